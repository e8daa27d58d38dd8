"""Words that stand for part of the model: `data`, `parameter` and the option `approximate`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from derive.errors import InputError
from derive.model.densities import with_laws
from derive.model.spellings import Statements, index_of, laws_in, names_in
from derive.notation.joining import listing
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.spelling import plain

DATA, PARAMETER, APPROXIMATE = t.Sym("data"), t.Sym("parameter"), t.Sym("approximate")
NOISES = {"e", "eps", "epsilon"}


def without_placeholders(statements: Sequence[s.Statement]) -> tuple[s.Statement, ...]:
    if {DATA, PARAMETER, APPROXIMATE}.isdisjoint(names_in(statements)):
        return tuple(statements)
    model = with_laws(list(statements))
    written = (cast(s.Statement, _resolved(each, model)) for each in statements)
    return tuple(
        replace(new, typed=plain(new.question)) if isinstance(new, s.Find) and new != old else new
        for old, new in zip(statements, written, strict=True)
    )


def _resolved(node: t.Node, statements: Statements) -> t.Node:
    """`| data` is all that is observed, and `parameter` the one letter with a prior."""
    if isinstance(node, t.Call) and node.given == DATA:
        observed = [_letter(name) for name in _observed(statements) if name not in names_in(node.args)]
        if not (
            observed and (_with_priors(statements) or any(isinstance(e, s.Hypothesis) for e in statements))
        ):
            mend = "State one, as in theta ~ Beta(2, 3)."
            raise InputError("Nothing has a prior, so there is no posterior.", mend, node.span)
        node = replace(node, given=listing(observed))
    if isinstance(node, s.Data) and node.name == DATA:
        model = [each for each in statements if not isinstance(each, s.Data | s.Values)]
        return replace(node, name=_letter(_only(_observed(model), node, "data X = 1.5, 2")))
    if isinstance(node, t.Reduce) and node.body == DATA:
        members = (name for law in laws_in(statements) for name in law.names if name.name not in NOISES)
        samples = [name for name in dict.fromkeys([*members, *_observed(statements)]) if index_of(name)]
        return replace(node, body=_only(samples, node, f"{node.operation}(X_i)"))
    if (
        isinstance(node, t.Call)
        and node.args[:1] == (PARAMETER,)
        and (node.given or node.name in ("MAP", "Credible"))
    ):
        unknown = _only(_with_priors(statements), node, "the posterior mean of theta")
        node = replace(node, args=(unknown, *node.args[1:]))
    if isinstance(node, t.Call) and APPROXIMATE in node.args:
        return _approximate(node, laws_in(statements))
    return t.map_children(node, lambda child: _resolved(child, statements))


def _approximate(question: t.Call, laws: list[s.Distributed]) -> t.Call:
    """Of a normal sample, z with its standard deviation. Else Wald's interval, or the usual test."""
    is_normal = all(family_name(each.law.name) == "Normal" for each in laws)
    method = "large" if is_normal else "wald" if question.name in ("CI", "Margin") else ""
    others = tuple(each for each in question.args if each != APPROXIMATE)
    return replace(question, args=(*others, t.Sym(method)) if method else others)


def _only(names: list[t.Node], place: t.Node, example: str) -> t.Node:
    if len(names) != 1:
        raise InputError("It is not clear which variable is meant.", f"Name it, as in: {example}", place.span)
    return names[0]


def _letter(name: t.Node) -> t.Node:
    return t.Sym(name.name) if isinstance(name, t.Sym) and index_of(name) else name


def _with_priors(statements: Statements) -> list[t.Node]:
    """The variables with no data on which another's law or a regression's mean depends."""
    laws = laws_in(statements)
    in_formulas = names_in(each for each in statements if isinstance(each, s.Fact))
    parents = [*_parents(laws), *(name for name in in_formulas if name.name.islower() and not index_of(name))]
    excluded = _with_data(statements) | NOISES
    variables = (pair for law in laws for pair in zip(law.variables, law.names, strict=True))
    return list(
        dict.fromkeys(
            each for each, name in variables if name in parents and name.name.lower() not in excluded
        )
    )


def _parents(laws: list[s.Distributed]) -> list[t.Sym]:
    return [
        name for law in laws for name in names_in(filter(None, [law.law, law.given])) if name not in law.names
    ]


def _with_data(statements: Statements) -> set[str]:
    return {
        name.name.lower() for each in statements if isinstance(each, s.Data) for name in names_in([each.name])
    }


def _observed(statements: Statements) -> list[t.Node]:
    """The variables on which no law depends, or which have data. If some have numbers, only those."""
    laws, seen = laws_in(statements), _with_data(statements)
    hidden = [name for name in _parents(laws) if name.name.lower() not in seen]
    variables = [name for law in laws for name in law.names if name not in hidden]
    if not variables or any(name.name in NOISES for name in variables):
        sides = (each.relation.operands[0] for each in statements if isinstance(each, s.Fact))
        variables = [name for name in names_in(sides) if name.name.isupper()]
    seen |= {
        name.name.lower()
        for name in names_in(e for e in statements if isinstance(e, s.Values) or sets_number(e))
    }
    return list(dict.fromkeys([name for name in variables if name.name.lower() in seen] or variables))


def sets_number(statement: s.Statement) -> bool:
    is_equation = isinstance(statement, s.Fact) and statement.relation.signs == ("=",)
    return is_equation and isinstance(statement, s.Fact) and not names_in(statement.relation.operands[1:])
