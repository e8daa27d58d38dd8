"""The verifier's own values of an objective, to test what the numerical maximiser reports."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise, product

import sympy as sp

from derive.algebra.sums import depends, outer_reductions, substitute
from derive.errors import Undefined
from derive.inference.optimise.domain import Domain
from derive.inference.optimise.objective import Objective
from derive.inference.optimise.surface import THINNED_SIZE, Numbers
from derive.numbers import exact
from derive.syntax import tree as t
from derive.verify.judge import Verdict
from derive.verify.values import value_of
from derive.work import Work, tree

Point = Mapping[sp.Symbol, sp.Expr]
FURTHER = (1, 10**2, 10**4, 10**7)
"""How many times further out a runaway path is followed."""


@dataclass(frozen=True)
class Heights:
    objective: Objective
    held: Point
    domain: Domain
    work: Work

    @property
    def _numbers(self) -> Numbers:
        return Numbers.of(self.objective, self.work.problem)

    @property
    def _function(self) -> sp.Expr:
        whole = self.objective.spelled_out(substitute(self.objective.expression, self.held))
        return self.objective.sense * self._numbers.with_summaries(whole)

    def _value(self, node: t.Node) -> float | None:
        try:
            value = value_of(node, self.work.problem)
        except Undefined:
            return None
        return value if isinstance(value, float) else None

    def _limit(self, unknown: sp.Symbol, side: int) -> float:
        end = self.domain.ends[unknown][side]
        limit = self._numbers.compiled(end.value, ()) if end.finite else None
        return side * math.inf if limit is None else float(limit(()))

    def is_summit(self, point: Point) -> Verdict:
        """Whether no short or long step along one axis is higher."""
        if not self.work.checking:
            return Verdict(None, "numeric")
        whole = self._function
        statistics = {
            part: self._value(tree(part)) for part in outer_reductions(whole) if not depends(part, *point)
        }
        whole = substitute(
            whole, {part: exact(value) for part, value in statistics.items() if value is not None}
        )
        if (top := self._value(_at(whole, point))) is None:
            return Verdict(None, "numeric")
        reaches = (1e-4, 0.7) if self._numbers.count <= THINNED_SIZE else (1e-4,)
        for (unknown, value), side, reach in product(point.items(), (1, -1), reaches):
            moved = value + side if unknown.is_integer else exact(value + side * reach * (abs(value) + 1e-3))
            near = {**point, unknown: moved}
            if side * (self._limit(unknown, side) - float(moved)) > 0 and self._allowed(near):
                other = self._value(_at(whole, near))
                if other is not None and other > top + 1e-11 * abs(top):
                    return Verdict(False, "numeric")
        return Verdict(True, "numeric")

    def _allowed(self, point: Point) -> bool:
        limits = (
            self._numbers.compiled(substitute(each.quantity, self.held), tuple(point))
            for each in self.domain.loose
        )
        return all(
            limit is not None and (limit(list(map(float, point.values()))) >= 0).all() for limit in limits
        )

    def keeps_rising(self, stop: Mapping[sp.Symbol, float]) -> bool:
        """Whether, at high precision, the function goes on rising far beyond where doubles gave out."""
        largest = max(map(abs, stop.values()))

        def beyond(unknown: sp.Symbol, value: float, times: int) -> sp.Expr:
            for side in (1, -1):
                limit = self._limit(unknown, side)
                if abs(limit - value) < 1e-6 * max(abs(limit), 1) < math.inf:
                    return exact(limit) + (exact(value) - exact(limit)) / times
            return exact(value) * (times if abs(value) > 1e-3 * largest else 1)

        path = [
            _at(self._function, {u: beyond(u, value, times) for u, value in stop.items()})
            for times in FURTHER
        ]
        gains = (self._value(t.Add((far, t.Neg(near)))) for near, far in pairwise(path))
        return all(gain is not None and gain >= 0 for gain in gains)


def _at(expression: sp.Expr, point: Point) -> t.Node:
    """The numbers go into the tree, since SymPy would work out Gamma(10^12) digit by digit."""
    letters = {unknown: sp.Symbol(f"point_{place}", real=True) for place, unknown in enumerate(point)}
    return t.swap(
        tree(substitute(expression, letters)), {tree(letters[u]): tree(value) for u, value in point.items()}
    )
