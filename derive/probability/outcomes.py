"""Naming the outcomes behind a sum of probabilities."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derive.algebra.sums import Obs
from derive.algebra.tidy import tidy
from derive.notation.joining import added, listing
from derive.probability.joint import Branch
from derive.steps import Words
from derive.syntax import tree as t
from derive.work import Work, tree, words

MOST_NAMED = 12
MOST_TABULATED = 36


def coordinates(branches: Sequence[Branch]) -> list[sp.Expr]:
    """The variables that tell listed outcomes apart. There are none if some outcome is not plainly theirs."""
    if not branches or any(branch.ranges for branch in branches):
        return []
    names = [name for name in branches[0].values if isinstance(name, sp.Symbol | Obs)]
    names = [name for name in names if len({branch.values.get(name) for branch in branches}) > 1]
    rows = {tuple(branch.values.get(name) for name in names) for branch in branches}
    return names if len(rows) == len(branches) and not any(None in row for row in rows) else []


def _tuple(parts: Sequence[sp.Expr]) -> t.Node:
    return listing([tree(each) for each in parts], "()")


def _listed(names: Sequence[sp.Expr], branches: Sequence[Branch]) -> t.Node:
    return listing([_tuple([branch.values[name] for name in names]) for branch in branches])


def named_outcomes(names: Sequence[sp.Expr], branches: Sequence[Branch]) -> Words:
    """`: (X, Y) = (0, 1), (1, 0)`, to end a reason, if they are few enough."""
    if not (names and 0 < len(branches) <= MOST_NAMED):
        return ()
    return words(": {} = {}", _tuple(names), _listed(names, branches))


def mass_of(branch: Branch) -> sp.Expr:
    return branch.weight * branch.density


def tabulate_values(quantity: sp.Expr, branches: Sequence[Branch], work: Work) -> None:
    """The law of a function of a joint table, where several outcomes share a value."""
    names, groups = coordinates(branches), dict[sp.Expr, list[Branch]]()
    for branch in branches:
        groups.setdefault(branch.of(quantity), []).append(branch)
    if len(names) < 2 or not len(groups) < len(branches) <= MOST_TABULATED:
        return
    rows = []
    for value in in_order(list(groups)):
        masses = [mass_of(branch) for branch in groups[value]]
        total = tree(tidy(sp.Add(*masses), work.problem.signs))
        shown = t.relation(added(list(map(tree, masses))), "=", total) if masses[1:] else total
        rows.append((value, _listed(names, groups[value]), shown))
    work.table(words("The law of {}", quantity), (quantity, _tuple(names), "probability"), rows)


def tabulate_conditional(
    joint: Sequence[Branch], divided: Sequence[Branch], mass: sp.Expr, work: Work
) -> None:
    names = coordinates(joint)
    if names and len(joint) <= MOST_NAMED:
        rows = [
            (
                _listed(names, [old]),
                t.relation(t.Div(tree(mass_of(old)), tree(mass)), "=", tree(mass_of(new))),
            )
            for old, new in zip(joint, divided, strict=True)
        ]
        work.table(
            "The conditional law is the joint one divided by this", (_tuple(names), "probability"), rows
        )


def in_order(values: list[sp.Expr]) -> list[sp.Expr]:
    return sorted(values) if all(each.is_comparable for each in values) else values
