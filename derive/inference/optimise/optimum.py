"""What the search found, and the estimate of any function of the unknowns."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import sympy as sp

from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import length, tidy
from derive.errors import Undefined, Unsolved
from derive.figures import Figure
from derive.inference.optimise.objective import Objective, hat
from derive.notation.joining import listing
from derive.numbers import exact, number_of, numeral, put_numbers_in
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words

LONGEST_SHOWN = 45
"""A longer estimate is left in terms of the other estimates."""


@dataclass(frozen=True)
class Optimum:
    """`formulas` are in the objective's letters. They may mention the `free` and `implicit` unknowns."""

    objective: Objective
    formulas: Mapping[sp.Symbol, sp.Expr]
    free: Mapping[sp.Symbol, t.Node] = field(default_factory=dict)
    """Those that the objective does not fix, each with its range."""
    implicit: Mapping[sp.Symbol, float | None] = field(default_factory=dict)
    """Those with no closed form, each with its number where there are data."""
    rivals: tuple[Mapping[sp.Symbol, sp.Expr], ...] = ()
    """Other points that are as good, on the data that tell them apart."""
    in_hats: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)
    """Each estimate in terms of the others."""
    figure: Callable[[], Figure] | None = None
    plateau: bool = False
    """Whether every point between the rivals is as good as they are."""

    def formula(self, target: sp.Expr) -> sp.Expr:
        """A function of the unknowns at the optimum, in the problem's letters."""
        objective = self.objective
        value = substitute(objective.letters.forward(target), self.formulas)
        if not target.is_Symbol and objective.letters.forward(target) not in self.formulas:
            value = tidy(value, objective.signs)
        for unknown, range_ in self.free.items():
            if depends(value, unknown):
                ties = [
                    sp.Eq(u, f, evaluate=False) for u, f in self.formulas.items() if u != f and f.has(unknown)
                ]
                where = (
                    words("wherever {}, for ", listing(tuple(map(tree, ties)))) if ties else ("all over ",)
                )
                cause = words("It is not unique: the {} reaches its {} ", objective.noun, objective.extreme)
                raise Undefined(spoken((*cause, *where, range_, ".")))
        return objective.letters.back(objective.spelled_out(value))

    def is_closed(self, target: sp.Expr) -> bool:
        return not depends(self.objective.letters.forward(self.formula(target)), *self.implicit)

    def number(self, target: sp.Expr, work: Work) -> float | None:
        """None where the data do not determine it."""
        if None in self.implicit.values() and not self.is_closed(target):
            return None
        letters = self.objective.letters
        numbers = {unknown: exact(value) for unknown, value in self.implicit.items() if value is not None}
        formula = letters.back(substitute(letters.forward(self.formula(target)), numbers))
        try:
            value = number_of(formula, work)
        except Undefined:
            raise Undefined(
                spoken(words("These data do not determine {}: its formula divides by zero.", target))
            ) from None
        others = (
            [number_of(self._at(rival, target), work) for rival in self.rivals] if value is not None else []
        )
        noise = 1e-9 * max(map(abs, numbers.values()), default=0)
        if any(
            other is not None and not math.isclose(other, value or 0, rel_tol=1e-7, abs_tol=noise)
            for other in others
        ):
            low, high = (numeral(pick(v for v in (*others, value) if v is not None)) for pick in (min, max))
            which = "every value from {} to {} is" if self.plateau else "{} and {} are"
            raise Undefined(spoken(words(f"It is not unique: {which} equally good.", low, high)))
        if value is not None and math.isinf(value):
            self._refuse_pole(target, work)
        return value

    def _refuse_pole(self, target: sp.Expr, work: Work) -> None:
        """A value that is merely too large to represent is finite at the exact estimates."""
        letters = self.objective.letters
        held = [letters.back(each) for each in self.formulas if depends(letters.forward(target), each)]
        point = {each: self.number(each, work) for each in held if each != target}
        finite = {each: exact(v) for each, v in point.items() if v is not None and math.isfinite(v)}
        if finite and target.subs(finite).has(sp.zoo, sp.oo, -sp.oo):
            where = listing(tuple(t.relation(tree(each), "=", tree(v)) for each, v in finite.items()))
            cause = "The {} is at {}, where {} is not finite."
            raise Undefined(spoken(words(cause, self.objective.extreme, where, target)))

    def _at(self, point: Mapping[sp.Symbol, sp.Expr], target: sp.Expr) -> sp.Expr:
        objective = self.objective
        return objective.letters.back(
            objective.spelled_out(substitute(objective.letters.forward(target), point))
        )

    def result(
        self, target: sp.Expr, work: Work, asked: t.Node, reason: str = "put in the estimates"
    ) -> Result:
        """The answer for one function of the unknowns, or for a Tuple of them."""
        objective, symbols = self.objective, work.problem.symbols
        targets = list(target) if isinstance(target, sp.Tuple) else [target]
        forward = objective.letters.forward(target)
        hatted = substitute(forward, {unknown: hat(unknown, symbols) for unknown in self.formulas})
        numbers = [self.number(each, work) for each in targets]
        own = all(objective.letters.forward(each) in self.formulas for each in targets)
        subject = tree(hatted) if own else asked
        closed = all(map(self.is_closed, targets))
        if not closed and None in numbers:
            raise Unsolved(
                "The equations have no closed-form solution. With data, they are solved numerically."
            )
        if not (own or self.free):
            work.bind(asked, hatted)
            work.given(t.relation(asked, "=", tree(hatted)), reason)
        if not closed:
            value = numbers if isinstance(target, sp.Tuple) else numbers[0]
            if not own:
                put_numbers_in(asked, tree(hatted), work)
            return Result(subject=subject, status="numeric", value=value, figure=self.figure)
        formulas = [self.formula(each) for each in targets]
        expression = sp.Tuple(*formulas) if isinstance(target, sp.Tuple) else formulas[0]
        if not own:
            start = work.chain(hatted, head=asked) if not self.free else work.chain(hatted)
            start.equals(expression, "put in the estimates")
        named = self.in_hats.get(forward)
        brief = tree(named) if named is not None and length(expression) > LONGEST_SHOWN else None
        counted = substitute(forward, self.formulas)
        if own and not self.free and counted.has(*objective.abbreviations):
            brief = tree(counted) if length(counted) < 2 * LONGEST_SHOWN else brief
        return Result(expression, brief=brief, subject=subject, figure=self.figure)
