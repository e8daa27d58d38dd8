"""An objective as NumPy functions of the unknowns, on the problem's numbers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from derive.algebra.freeing import freed
from derive.algebra.functions import NOT_SMOOTH
from derive.algebra.lambdify import compile_formula
from derive.algebra.summaries import from_summaries
from derive.algebra.sums import Obs, depends, outer_reductions, substitute
from derive.inference.optimise.domain import LOWER, UPPER, Domain
from derive.inference.optimise.objective import Objective
from derive.model.problem import Problem, base_of
from numeric.maximise import Surface

THINNED_SIZE = 2000
PLAIN_GUESSES = (0.0, 0.01, 0.1, 0.5, 1.0, 2.0, 5.0, 20.0, 200.0)
EVERY_SCALE = tuple(np.geomspace(1e-6, 1e6, 97))
EVERY_POINT_BELOW = 60
"""In a smaller sample each observation is tried as a start, since each may make a peak of its own."""


@dataclass(frozen=True)
class Numbers:
    """Values for everything in an objective but its unknowns."""

    objective: Objective
    data: Mapping[str, np.ndarray]
    at: Mapping[sp.Expr, Any]

    @classmethod
    def of(cls, objective: Objective, problem: Problem) -> Numbers:
        return cls(objective, problem.data, problem.at)

    @property
    def count(self) -> int:
        return max(map(len, self.data.values()), default=0)

    def thinned(self, most: int) -> Numbers:
        """A seeded part of a large sample, on which to look for starts."""
        rows = {
            size: np.random.default_rng(0).choice(size, most)
            for size in map(len, self.data.values())
            if size > most
        }
        data = {name: values[rows.get(len(values), slice(None))] for name, values in self.data.items()}
        at = {name: most if name.is_integer and value in rows else value for name, value in self.at.items()}
        return Numbers(self.objective, data, at)

    def compiled(self, expression: Any, arguments: tuple[sp.Symbol, ...]) -> Any:
        """A function of a point, or None where a number is missing."""
        objective = self.objective
        expression = self.with_summaries(objective.spelled_out(expression))
        free = expression.free_symbols - set(arguments)
        members = expression.atoms(Obs)
        fixed: dict[sp.Expr, Any] = {}
        for letter in (*members, *(free - {part for member in members for part in member.args})):
            own = objective.letters.back(letter)
            if base_of(letter).name in self.data:
                fixed[letter] = (
                    self.data[base_of(letter).name] if letter in members else self.data[letter.name][0]
                )
            elif (value := sp.S(own).xreplace({k: sp.S(v) for k, v in self.at.items()})).is_number:
                fixed[letter] = float(value)
            else:
                return None
        formula = compile_formula(expression, arguments, fixed)
        return lambda point: formula(*point)

    def with_summaries(self, expression: Any) -> Any:
        if all(name.is_Symbol for name in self.at):
            return expression
        unknowns, signs = self.objective.unknowns, self.objective.signs
        if not isinstance(expression, sp.Expr) or expression.is_Matrix:
            return (
                expression.func(*map(self.with_summaries, expression.args))
                if isinstance(expression, sp.Tuple)
                else expression.applyfunc(self.with_summaries)
            )
        for unknown in unknowns:
            expression = freed(expression, unknown, signs)
        known = {
            name: value
            for name, value in self.at.items()
            if not depends(self.objective.letters.forward(name), *unknowns)
        }
        values = {
            part: from_summaries(part, known)
            for part in outer_reductions(expression)
            if not depends(part, *unknowns)
        }
        return substitute(expression, {part: value for part, value in values.items() if value is not None})

    def surface(
        self, expression: sp.Expr, unknowns: tuple[sp.Symbol, ...], domain: Domain, smooth: bool = True
    ) -> Surface | None:
        """The function to be maximised, with its derivatives where they exist and are wanted."""
        height = self.objective.sense * expression
        value = self.compiled(height, unknowns)
        ends = [
            self.compiled(sp.Tuple(*(domain.ends[u][side].value for u in unknowns)), ())
            for side in (LOWER, UPPER)
        ]
        if value is None or None in ends:
            return None
        box = [end(()) for end in ends]
        limits = [self.compiled(bound.quantity, unknowns) for bound in domain.loose]

        def inside(point: np.ndarray) -> float:
            return value(point) if all(np.all(limit(point) >= 0) for limit in limits if limit) else -np.inf

        if not smooth or any(part.has(*unknowns) for part in height.atoms(*NOT_SMOOTH)):
            return Surface(inside, None, None, *box)
        slopes = [height.diff(unknown) for unknown in unknowns]
        curvature = sp.ImmutableMatrix(
            len(unknowns), len(unknowns), lambda r, c: slopes[max(r, c)].diff(unknowns[min(r, c)])
        )
        # Together, since they share their passes over the data.
        rows = lru_cache(1)(self.compiled(sp.ImmutableMatrix([slopes]).col_join(curvature), unknowns))
        return Surface(
            inside, lambda point: rows(tuple(point))[0], lambda point: rows(tuple(point))[1:], *box
        )

    def guesses(self, expression: sp.Expr) -> list[float]:
        """Values on the scale of the data and of the formula's own numbers, from which a climb may start."""
        own = {abs(float(number)) for number in (*expression.atoms(sp.Rational), *self.at.values()) if number}
        guesses = [*PLAIN_GUESSES, *own, *(1 / size for size in own), *(() if self.data else EVERY_SCALE)]
        for values in self.data.values():
            places = values if len(values) < EVERY_POINT_BELOW else np.quantile(values, np.linspace(0, 1, 15))
            scales = [size for size in (abs(values.mean()), values.std(), values.var()) if size > 0]
            guesses += [*places, *scales, *(1 / size for size in scales)]
        return guesses
