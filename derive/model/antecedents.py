"""What `it`, `the MLE` and a question with no subject refer to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from derive.errors import InputError
from derive.model.spellings import Statements, index_of, laws_in, names_in
from derive.syntax import statements as s
from derive.syntax import tree as t

ANTECEDENT, SOLE, EACH = t.Sym("antecedent"), t.Sym("soleVariable"), t.Sym("eachVariable")
PARAMETER = t.Sym("parameter")
ESTIMATORS = ("MLE", "MoM", "MAP", "OLS", "UMVUE")
_LAWS = ("Distribution", "Density")
_SUMMARIES = (*_LAWS, "MGF", "CDF", "E", "Var", "SD", "Quantile", "Mode")
_WITH_TARGET = ("Bias", "MSE", "Unbiased", "Consistent", "Efficient")
_ABOUT_FIRST = (*_SUMMARIES, *_WITH_TARGET, "AVar", "IsSufficient")
CONDITIONED = (*_SUMMARIES, "P")


class _Subject(NamedTuple):
    quantity: t.Node
    given: t.Node | None = None
    target: t.Node | None = None
    """What it was said to estimate."""


def with_antecedents(statements: Sequence[s.Statement], model: Statements) -> Iterator[s.Statement]:
    """`model` has the same statements, with every law written with a `~`."""
    variables = _variables(model)
    subject = _Subject(variables[0]) if len(variables) == 1 else None
    estimators: dict[str, t.Node] = {}
    for statement in statements:
        names = names_in([statement])
        if not isinstance(statement, s.Find):
            subject = _introduced(statement) or subject
            yield statement
        elif EACH in names and variables:
            yield from (cast(s.Find, t.swap(statement, {EACH: each})) for each in variables)
        else:
            if SOLE in names or EACH in names:
                subject = _sole_subject(variables, subject, statement)
            question = t.swap(statement.question, {t.Call(k, (PARAMETER,)): v for k, v in estimators.items()})
            if {SOLE, ANTECEDENT}.isdisjoint(names):
                subject = _subject_of(question)
            else:
                question = _about(subject, t.swap(question, {SOLE: ANTECEDENT}), statement)
            if isinstance(question, t.Call) and question.name in ESTIMATORS and question.args:
                # After two of one kind, "the MLE" names neither.
                is_new = estimators.setdefault(question.name, question) == question
                estimators[question.name] = question if is_new else t.Call(question.name, (PARAMETER,))
            yield replace(statement, question=question)


def _variables(model: Statements) -> list[t.Node]:
    """Those with a law or a definition, or none if there is a sample."""
    names = [name for law in laws_in(model) for name in law.names]
    defined = [each.quantity for each in map(_introduced, model) if each]
    is_sampled = any(index_of(name) for name in names)
    return [] if is_sampled else list(dict.fromkeys([*names, *defined]))


def _introduced(statement: s.Statement) -> _Subject | None:
    match statement:
        case s.Fact(t.Rel((t.Sym() as name, body), ("=",))) if any(
            each.name[0].isupper() for each in t.walk(body) if isinstance(each, t.Sym | t.Ordered)
        ):
            return _Subject(name)
    return None


def _sole_subject(variables: list[t.Node], subject: _Subject | None, find: s.Find) -> _Subject:
    if subject and (not variables or _is_estimator(subject.quantity) or variables == [subject.quantity]):
        return subject
    if len(variables) == 1:
        return _Subject(variables[0])
    raise InputError(
        "It is not clear which variable is meant.", "Name it, as in: the variance of X.", find.span
    )


def _is_estimator(node: t.Node) -> bool:
    return isinstance(node, t.Call) and node.name in ESTIMATORS


def _subject_of(question: t.Node) -> _Subject | None:
    if not isinstance(question, t.Call):
        return None
    if question.name in ESTIMATORS:
        return _Subject(question if question.args else replace(question, args=(PARAMETER,)))
    if question.name in _ABOUT_FIRST and question.args and (question.name in _LAWS or not question.given):
        has_target = question.name in _WITH_TARGET and len(question.args) == 2
        return _Subject(question.args[0], question.given, question.args[1] if has_target else None)
    return None


def _about(subject: _Subject | None, question: t.Node, find: s.Find) -> t.Node:
    if subject and subject.given:
        takes_condition = isinstance(question, t.Call) and question.name in CONDITIONED and not question.given
        question, subject = (
            (replace(cast(t.Call, question), given=subject.given), subject)
            if takes_condition
            else (question, None)
        )
    if subject is None:
        raise InputError(
            "It is not clear what this refers to.", "Name it, as in: Is Xbar unbiased?", find.span
        )
    aimed = {
        t.Call(name, (ANTECEDENT,)): t.Call(name, (ANTECEDENT, g))
        for name in _WITH_TARGET
        if (g := subject.target)
    }
    return t.swap(t.swap(question, aimed), {ANTECEDENT: subject.quantity})
