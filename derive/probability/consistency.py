"""What stated probabilities allow: whether they can all hold, and which others they fix."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from derive.probability.facts import Facts
from derive.syntax import tree as t

TOLERANCE = 1e-9


@dataclass(frozen=True)
class Solutions:
    """The outcomes' probabilities in terms of a few of them. Equations that stay non-linear are left out."""

    facts: Facts
    general: Mapping[sp.Symbol, sp.Expr]
    complete: bool

    @property
    def free(self) -> list[sp.Symbol]:
        return [unknown for unknown, value in self.general.items() if unknown == value]

    def fixed(self, formula: sp.Expr) -> sp.Expr | None:
        value = sp.cancel(formula.xreplace(self.general))
        return None if value.has(sp.nan, sp.zoo, *self.free) else value

    def extremes(self, formula: sp.Expr) -> tuple[float, float] | None:
        """The least and greatest value of a sum of outcomes; None if some outcome must be negative."""
        rows = [self._row(value) for value in self.general.values()]
        if not self.free:
            value = self._row(formula.xreplace(self.general))[0]
            return (value, value) if all(row[0] >= -TOLERANCE for row in rows) else None
        from scipy.optimize import linprog

        constant, *slopes = self._row(formula.xreplace(self.general))
        limits = [[-entry for entry in row[1:]] for row in rows], [row[0] for row in rows]
        least, most = (linprog([side * slope for slope in slopes], *limits) for side in (1, -1))
        return (constant + least.fun, constant - most.fun) if least.success and most.success else None

    def _row(self, linear: sp.Expr) -> list[float]:
        coefficients = sp.expand(linear).as_coefficients_dict()
        return [float(coefficients.get(term, 0)) for term in (sp.S.One, *self.free)]

    @property
    def numeric(self) -> bool:
        free = {sp.S.One, *self.free}
        return all(set(sp.expand(value).as_coefficients_dict()) <= free for value in self.general.values())


def solutions(facts: Facts, links: Sequence[t.Rel], numbers: Mapping[sp.Expr, sp.Expr]) -> Solutions | None:
    """None if the equations have no solution. A product becomes linear once all factors but one are known."""
    unknowns = list(facts.unknowns.values())
    if not unknowns:
        return None
    general = {unknown: unknown for unknown in unknowns}
    pending = [sp.Add(*unknowns) - 1, *(facts.equation(link).subs(numbers) for link in links)]
    pending += [facts.mass(both) - sp.Mul(*map(facts.mass, factors)) for both, factors in facts.independences]
    while True:
        pending = [equation.xreplace(general) for equation in pending]
        usable = [equation for equation in pending if _degree(equation, unknowns) <= 1]
        # An equation in letters alone is a claim about those letters, not about the outcomes.
        linear = [each for each in map(sp.expand, usable) if each.is_number or each.has(*unknowns)]
        if not usable:
            return Solutions(facts, general, not pending)
        pending = [equation for equation in pending if equation not in usable]
        if not (found := sp.linsolve(linear, unknowns) if linear else {tuple(unknowns)}):
            return None
        values = dict(zip(unknowns, next(iter(found)), strict=True))
        general = {unknown: sp.expand(value.xreplace(values)) for unknown, value in general.items()}


def _degree(expression: sp.Expr, unknowns: Sequence[sp.Symbol]) -> float:
    """An upper bound, found without multiplying out."""
    if expression.free_symbols.isdisjoint(unknowns):
        return 0
    if expression.is_Add or expression.is_Mul:
        return (max if expression.is_Add else sum)([_degree(part, unknowns) for part in expression.args])
    return 1 if expression.is_Symbol else float("inf")
