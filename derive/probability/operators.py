"""E, Var and Cov as parts of an expression, still to be worked out."""

from __future__ import annotations

import sympy as sp

from derive.algebra.functions import Given, Written
from derive.algebra.signs import Signs
from derive.algebra.tidy import tidy


class Moment(Written):
    """The methods `mean`, `variance` and `covariance` make another under the same condition."""

    is_number = False

    @classmethod
    def of(cls, *operands: sp.Expr, given: tuple[sp.Basic, ...] = ()) -> Moment:
        *first, last = map(sp.S, operands)
        condition = given[0] if len(given) == 1 else sp.Tuple(*given)
        return cls(*first, Given(last, condition) if given else last)

    @property
    def operands(self) -> tuple[sp.Expr, ...]:
        return tuple(part.args[0] if isinstance(part, Given) else part for part in self.args)

    @property
    def operand(self) -> sp.Expr:
        return self.operands[0]

    @property
    def given(self) -> tuple[sp.Basic, ...]:
        """Variables and events."""
        if not isinstance(self.args[-1], Given):
            return ()
        condition = self.args[-1].args[1]
        return tuple(condition) if isinstance(condition, sp.Tuple) else (condition,)

    def with_operands(self, *operands: sp.Expr) -> Moment:
        return self.of(*operands, given=self.given)

    def mean(self, operand: sp.Expr) -> Moment:
        return Expectation.of(operand, given=self.given)

    def variance(self, operand: sp.Expr) -> Moment:
        return Variance.of(operand, given=self.given)

    def covariance(self, first: sp.Expr, second: sp.Expr) -> Moment:
        if first == second:
            return self.variance(first)
        return Covariance.of(*sorted((first, second), key=sp.default_sort_key), given=self.given)

    def _eval_evalf(self, precision: int) -> None:
        return None


class Expectation(Moment):
    written = "E"


class Variance(Moment):
    written = "Var"


class Covariance(Moment):
    written = "Cov"


def innermost_moments(expression: sp.Basic) -> list[Moment]:
    """Those that hold no other, each once, in a fixed order."""
    inner = [found for argument in expression.args for found in innermost_moments(argument)]
    return list(dict.fromkeys(inner)) or ([expression] if isinstance(expression, Moment) else [])


def tidy_around(expression: sp.Expr, signs: Signs | None = None) -> sp.Expr:
    """Textbook form, with the moments left as they are."""
    hidden = {moment: sp.Dummy(f"m{k}", real=True) for k, moment in enumerate(innermost_moments(expression))}
    return tidy(expression.xreplace(hidden), signs).xreplace(
        {dummy: moment for moment, dummy in hidden.items()}
    )
