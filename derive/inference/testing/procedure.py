"""A test as a statistic with its null law, and what follows: the region, the p-value, the size, the power."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from derive.inference.testing.formulas import ONE, TWO, ZERO, decimal, minus, plus, times
from derive.inference.testing.hypotheses import H0
from derive.inference.testing.names import value
from derive.inference.testing.references import Reference, Tail
from derive.syntax import tree as t
from derive.work import Work, words


class Cut(NamedTuple):
    side: int
    point: t.Node


class Centring(NamedTuple):
    """The statistic is (estimate - centre)/error."""

    estimate: t.Node
    centre: t.Node
    error: t.Node

    def cuts(self, cuts: list[Cut]) -> list[Cut]:
        """The statistic's cut-offs as the estimate's."""
        return [Cut(side, plus(self.centre, times(point, self.error))) for side, point in cuts]


@dataclass(frozen=True)
class Procedure:
    """Values on the `side` (1 large, -1 small, 0 both) speak against H0."""

    statistic: t.Node
    null: Reference
    side: int
    method: str
    exact: bool
    alternative: Callable[[Work], Tail] | None = None
    """Derives the statistic's law at any values of the parameters."""
    restated: Centring | None = None
    limit: Cut | None = None
    """On the other side: the end of the statistic's range under H0, beyond which H0 is certainly false."""

    @property
    def sides(self) -> tuple[int, ...]:
        return (self.side,) if self.side else (-1, 1)


def cuts_of(test: Procedure, alpha: sp.Expr, work: Work) -> list[Cut]:
    """A discrete statistic's cut-off is itself rejected."""
    tail, cuts = alpha / len(test.sides), []
    for side in test.sides:
        point = test.null.critical(tail, side, work)
        if test.null.discrete and not _is_attained(test, point, side, tail, work):
            point = plus(point, ONE) if side > 0 else minus(point, ONE)
        cuts.append(Cut(side, point))
    return sorted([*cuts, test.limit], key=lambda cut: cut.side) if test.limit else cuts


def _is_attained(test: Procedure, point: t.Node, side: int, tail: sp.Expr, work: Work) -> bool:
    chance, wanted = value(test.null.beyond(point, side, work), work), value(decimal(tail), work)
    return chance is not None and wanted is not None and math.isclose(chance, wanted, rel_tol=1e-12)


def region_of(test: Procedure, cuts: list[Cut], statistic: t.Node | None = None) -> t.Node:
    subject, closed = statistic or test.statistic, "=" * test.null.discrete
    if statistic is None and cuts[1:] and test.null.symmetric:
        return t.relation(t.Call("abs", (subject,)), ">", cuts[1].point)
    parts = tuple(t.relation(subject, "<>"[cut.side > 0] + closed, cut.point) for cut in cuts)
    return t.Logic("or", parts) if parts[1:] else parts[0]


def state_region(test: Procedure, alpha: sp.Expr, work: Work) -> list[Cut]:
    if (memo := (state_region, test, alpha)) in work.memory:
        return work.memory[memo]
    with work.section("The rejection region"):
        work.memory[memo] = cuts = cuts_of(test, alpha, work)
        amount = "at most {}" if test.null.discrete else "{}" if test.exact else "about {}"
        shared = ", half in each tail" * (not test.side)
        reason = words(f"reject here: under {{}} this has probability {amount}{shared}", H0, decimal(alpha))
        work.given(region_of(test, cuts), reason)
        if test.restated:
            restated = region_of(test, test.restated.cuts(cuts), test.restated.estimate)
            work.given(restated, "the same region, in terms of the estimate")
    return cuts


def p_value_of(test: Procedure, work: Work) -> t.Node:
    null, statistic = test.null, test.statistic
    if test.side:
        formula = null.beyond(statistic, test.side, work)
        extreme = "as large as" if test.side > 0 else "as small as"
        reason = words(f"the chance under {{}} of a value at least {extreme} the one observed", H0)
        if test.limit:
            possible = t.relation(statistic, "<=" if test.limit.side > 0 else ">=", test.limit.point)
            formula = t.Call("cases", (t.Pair(formula, possible), t.Pair(ZERO, t.Sym("otherwise"))))
    elif null.symmetric:
        formula = times(TWO, null.beyond(t.Call("abs", (statistic,)), 1, work))
        reason = words("the chance under {} of a value at least as far from 0 as the one observed", H0)
    else:
        formula = times(TWO, t.Call("min", tuple(null.beyond(statistic, side, work) for side in test.sides)))
        formula = t.Call("min", (ONE, formula)) if null.discrete else formula
        reason = words("twice the smaller tail under {} at the observed value", H0)
    with work.section("The p-value"):
        work.given(t.relation(t.Call("PValue"), "=", formula), reason)
    return formula


def chance_of_rejecting(cuts: list[Cut], tail: Tail) -> t.Node:
    return plus(*(tail(cut.point, cut.side) for cut in reversed(cuts)))
