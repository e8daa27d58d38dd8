"""The derived steps as NumPy functions on the problem's data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from derive.algebra.lambdify import compile_formula
from derive.algebra.sums import Obs, depends, substitute
from derive.errors import Unsolved
from derive.inference.estimators.sampling import free_parameters
from derive.inference.likelihood.factors import logarithm
from derive.inference.mixtures.steps import Component, Steps
from derive.inference.optimise.domain import LOWER, UPPER, domain_of
from derive.inference.optimise.stages import NOT_SMOOTH
from derive.inference.optimise.surface import Numbers
from derive.model.problem import Problem
from derive.steps import spoken
from derive.work import words
from numeric.em import Mixture
from numeric.maximise import Surface, Vector, climb, starts


@dataclass(frozen=True)
class Compiled:
    """A point lists the `unknowns`: all the parameters but the last of any shares that add to 1."""

    steps: Steps
    problem: Problem

    @cached_property
    def tied(self) -> dict[sp.Expr, sp.Expr]:
        return free_parameters(self.problem)[1]

    @cached_property
    def unknowns(self) -> tuple[sp.Symbol, ...]:
        return tuple(each for each in self.steps.objective.unknowns if each not in self.tied)

    @cached_property
    def members(self) -> list[Obs]:
        """The observation, then any covariates."""
        parts = sp.Tuple(*(sp.Tuple(*power) for each in self.steps.components for power in each.powers))
        members = list(dict.fromkeys([self.steps.sample.observed[0], *sorted(parts.atoms(Obs), key=str)]))
        for member in members:
            if member.base.name not in self.problem.data:
                raise Unsolved(spoken(words("The iteration needs data for {}.", member.base)))
        return members

    @cached_property
    def columns(self) -> list[np.ndarray]:
        return [self.problem.data[member.base.name] for member in self.members]

    def function(self, expression: Any, *more: sp.Expr) -> Callable[..., Any]:
        """Of the unknowns, then the further arguments."""
        expression = substitute(self.steps.objective.letters.forward(expression), self.tied)
        return compile_formula(expression, [*self.unknowns, *more], self._known)

    @cached_property
    def _known(self) -> dict[sp.Expr, float]:
        """The sample's size is left to the length of its array, which may be a part of it."""
        values = self.problem.fixed_values.items()
        return {x: float(v) for x, v in values if x.is_Symbol and v.is_number and x != self.steps.sample.size}

    def every(self, point: Vector) -> dict[sp.Symbol, float]:
        """All the parameters."""
        unknowns = self.steps.objective.unknowns
        return dict(zip(unknowns, map(float, self.function(sp.Tuple(*unknowns))(*point)), strict=True))

    def log_part(self, component: Component) -> sp.Expr:
        return substitute(sp.Add(*map(logarithm, component.powers)), self.tied)

    def _on_its_range(self, component: Component) -> sp.Expr:
        sample, support = self.steps.sample, component.law.support
        assert sample.law is not None
        y, whole = sample.observed[0], self.log_part(component)
        if support == sample.law.support:
            return whole
        inside = (
            sp.Or(*(sp.Eq(y, value) for value in support.values))
            if support.values
            else (y >= support.lower) & (y <= support.upper)
        )
        return sp.Piecewise((whole, inside), (-sp.oo, True))

    @cached_property
    def is_smooth(self) -> bool:
        return not any(
            depends(part, *self.unknowns) for part in self.steps.objective.expression.atoms(*NOT_SMOOTH)
        )

    @cached_property
    def _ends(self) -> tuple[Vector, Vector, np.ndarray]:
        objective = self.steps.objective
        bounds = [
            replace(b, quantity=substitute(objective.letters.forward(b.quantity), self.tied))
            for b in self.problem.bounds
        ]
        ends = domain_of(self.unknowns, bounds, objective.signs, self.problem.symbols).ends
        sides = [[ends[unknown][side] for unknown in self.unknowns] for side in (LOWER, UPPER)]
        lower, upper = (
            self.function(sp.Tuple(*(end.value for end in side)))(*np.ones(len(side))) for side in sides
        )
        return lower, upper, np.array([[not end.closed for end in side] for side in sides])

    def _weighted(self, expression: Any) -> Callable[[Vector, np.ndarray], Any]:
        count = len(self.steps.weights)
        formula = self.function(expression, *self.members, *self.steps.weights)
        return lambda point, weights: formula(*point, *self.columns, *weights[:count])

    @cached_property
    def _expected(self) -> list[Callable[[Vector, np.ndarray], Any]]:
        height, unknowns = substitute(self.steps.objective.expression, self.tied), self.unknowns
        if not self.is_smooth:
            return [self._weighted(height)]
        slopes = [height.diff(unknown) for unknown in unknowns]
        curvature = sp.ImmutableMatrix([[slope.diff(unknown) for unknown in unknowns] for slope in slopes])
        return [self._weighted(each) for each in (height, sp.Tuple(*slopes), curvature)]

    def expected(self, weights: np.ndarray) -> Surface:
        value, *derivatives = (lambda point, each=each: each(point, weights) for each in self._expected)
        gradient, hessian = derivatives or (None, None)
        return Surface(value, gradient, hessian, *self._ends[:2])

    @cached_property
    def _formulas(self) -> list[Callable[[Vector, np.ndarray], Any]]:
        return [self._weighted(self.steps.update.formulas[unknown]) for unknown in self.unknowns]

    def update(self, weights: np.ndarray, present: Vector | None) -> Vector:
        if not self.steps.update.implicit:
            blank = np.ones(len(self.unknowns))
            point = np.array([formula(blank, weights) for formula in self._formulas])
            # A component that no observation belongs to keeps its parameters.
            return point if present is None else np.where(np.isnan(point), present, point)
        surface = self.expected(weights)
        found = (
            [present]
            if present is not None
            else starts(
                surface,
                Numbers.of(self.steps.objective, self.problem).guesses(self.steps.objective.expression),
                1,
            )
        )
        return climb(surface, found[0]).point if found else np.full(len(self.unknowns), np.nan)

    @cached_property
    def mixture(self) -> Mixture:
        components, columns = self.steps.components, self.columns
        logs = [self.function(self._on_its_range(each), *self.members) for each in components]
        slopes = sp.ImmutableMatrix(
            [
                [self.log_part(each).diff(x) if self.is_smooth else 0 for x in self.unknowns]
                for each in components
            ]
        )
        scores = self.function(slopes, *self.members)
        return Mixture(
            len(columns[0]),
            lambda point, rows: [each(*point, *(column[rows] for column in columns)) for each in logs],
            lambda point, rows: np.atleast_3d(scores(*point, *(column[rows] for column in columns))),
            self.expected,
            self.update,
            *self._ends,
        )

    def thinned(self, most: int) -> Compiled:
        """On a seeded part of a large sample, where a start is quick to try."""
        numbers = Numbers.of(self.steps.objective, self.problem)
        return (
            self
            if numbers.count <= most
            else replace(self, problem=replace(self.problem, data=numbers.thinned(most).data))
        )
