"""A hatted parameter that nothing defines, and the errors of a regression that has no law."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from derive.model.spellings import index_of, laws_in, names_in
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.syntax.spelling import unicode

ERRORS = ("eps", "epsilon", "varepsilon", "e", "u")
ALGEBRAIC = ("ArgMin", "ArgMax", "Solve")
SCALES = ("sigma", "tau")
SIGMA = t.Sym("sigma")
KINDS = {
    "MLE": "maximum likelihood",
    "OLS": "least squares",
    "MoM": "method of moments",
    "MAP": "maximum a posteriori",
    "UMVUE": "best unbiased",
}


def with_estimates_named(typed: Sequence[s.Statement]) -> tuple[list[s.Statement], list[str]]:
    """The statements, and a note for each thing that was taken for granted."""
    statements = list(typed)
    meanings = dict(_hats(statements))
    notes = [
        f"{unicode(name)} is taken to be the {KINDS[call.name]} estimator, {unicode(call)}."
        for name, call in meanings.items()
    ]
    statements = [cast(s.Statement, t.swap(each, meanings)) for each in statements]
    is_statistical = any(each.name in QUESTIONS and each.name not in ALGEBRAIC for each in _calls(statements))
    for error in _lawless_errors(statements) if is_statistical else ():
        statements.append(s.Fact(t.relation(t.Call("E", (error,)), "=", t.Num("0"))))
        has_letter = SIGMA not in names_in(
            each for each in statements if not isinstance(each, s.Find | s.Values)
        )
        if has_letter:
            statements.append(s.Fact(t.relation(t.Call("Var", (error,)), "=", t.Pow(SIGMA, t.Num("2")))))
        notes.append(
            f"The {unicode(error)} are taken to be independent errors with mean 0{' and variance σ²' * has_letter}."
        )
    return statements, notes


def _calls(statements: Sequence[t.Node]) -> list[t.Call]:
    return [part for each in statements for part in t.walk(each) if isinstance(part, t.Call)]


def _definitions(statements: Sequence[s.Statement]) -> list[t.Rel]:
    facts = (each.relation for each in statements if isinstance(each, s.Fact))
    return [each for each in facts if each.signs == ("=",) and isinstance(each.operands[0], t.Sym | t.Pow)]


def _lawless_errors(statements: list[s.Statement]) -> Iterator[t.Sym]:
    is_described = any(name.sub == t.Sym("error") for name in names_in(statements))
    for fact in () if is_described else _definitions(statements):
        response, body = fact.operands
        for term in body.terms if index_of(response) and isinstance(body, t.Add) else ():
            if isinstance(term, t.Sym) and term.name in ERRORS and index_of(term):
                uses = (each for each in statements if not isinstance(each, s.Find))
                if sum(term.name in [name.name for name in names_in([each])] for each in uses) == 1:
                    yield term


def _hats(statements: list[s.Statement]) -> Iterator[tuple[t.Node, t.Call]]:
    calls, definitions = _calls(statements), _definitions(statements)
    if any(each.name in ("ArgMin", "ArgMax") for each in calls):
        return
    stated = [each for each in statements if not isinstance(each, s.Find)]
    statistics = [each for each in definitions if not index_of(each.operands[0])]
    model = [
        each for each in stated if isinstance(each, s.Distributed | s.FunctionStated | s.Fact | s.Shaped)
    ]
    model = [each for each in model if getattr(each, "relation", None) not in statistics]
    taken = {
        *names_in(each for each in stated if getattr(each, "relation", None) not in definitions),
        *names_in(each.operands[0] for each in definitions),
        *names_in(node for each in calls if each.name in ("Solve", "Limit") for node in each.args[1:]),
    }
    fixed = {
        *names_in(each.operands[0] for each in definitions),
        *(name for law in laws_in(statements) for name in law.names),
        *names_in(each for each in stated if isinstance(each, s.Declared) and each.word == "known"),
    }
    has_law = any(isinstance(each, s.Distributed | s.FunctionStated) for each in stated)
    has_law = has_law or any(each.name == "P" for each in _calls(stated))
    parts = [part for each in statements for part in t.walk(each)]
    for name in (each for each in names_in(statements) if each.accent == "hat" and each not in taken):
        letter = replace(name, accent="")
        if letter not in names_in(model) or letter in fixed or index_of(letter) or letter.name.isupper():
            continue
        own = {letter, t.Pow(letter, t.Num("2"))} if letter.name in SCALES else {letter}
        kinds = {
            each.name for each in calls if each.name in KINDS and (not each.args or own & set(each.args))
        }
        if len(kinds) < 2:
            kind = kinds.pop() if kinds else "MLE" if has_law else "OLS"
            square = t.Pow(name, t.Num("2"))
            is_variance = letter.name in SCALES and square in parts
            if is_variance:
                yield square, t.Call(kind, (replace(square, base=letter),), span=name.span)
            if not is_variance or parts.count(name) > parts.count(square):
                yield name, t.Call(kind, (letter,), span=name.span)
