"""The statistician's functions that SymPy lacks, or would rewrite beyond recognition.

A subclass of `Written` is printed as `written(arguments)`.
"""

from __future__ import annotations

import sympy as sp


class Written(sp.Function):
    written = ""

    def _eval_is_extended_real(self) -> bool:
        return True

    def _eval_is_commutative(self) -> bool:
        return True


class Phi(Written):
    """The standard normal distribution function."""

    written = "Phi"
    is_positive = True

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return {sp.S.Zero: sp.S.Half, sp.oo: sp.S.One, -sp.oo: sp.S.Zero}.get(z)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.exp(-(self.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi)

    def _eval_rewrite_as_erfc(self, z: sp.Expr, **hints: object) -> sp.Expr:
        return sp.erfc(-z / sp.sqrt(2)) / 2

    def _eval_evalf(self, precision: int) -> sp.Expr | None:
        return self.rewrite(sp.erfc)._eval_evalf(precision)


class Logistic(Written):
    written = "logistic"
    is_positive = True

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return {sp.S.Zero: sp.S.Half, sp.oo: sp.S.One, -sp.oo: sp.S.Zero}.get(z)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * (1 - self)

    def _eval_rewrite_as_exp(self, z: sp.Expr, **hints: object) -> sp.Expr:
        return sp.exp(z) / (1 + sp.exp(z))

    def _eval_evalf(self, precision: int) -> sp.Expr | None:
        return self.rewrite(sp.exp)._eval_evalf(precision)


class Indicator(Written):
    """1 where the condition holds, else 0."""

    written = "indicator"
    is_integer = True
    is_nonnegative = True

    @classmethod
    def eval(cls, condition: sp.Basic) -> sp.Expr | None:
        return {sp.true: sp.S.One, sp.false: sp.S.Zero}.get(condition)

    def _eval_derivative(self, symbol: sp.Expr) -> sp.Expr:
        return sp.S.Zero

    def _eval_power(self, exponent: sp.Expr) -> sp.Expr | None:
        return self if exponent.is_positive else None

    def _eval_evalf(self, precision: int) -> None:
        return None


class LongFactorial(Written):
    """A number's factorial that is left as it stands, since its digits would fill the page."""

    written = "factorial"
    is_positive = True

    @classmethod
    def eval(cls, count: sp.Expr) -> sp.Expr | None:
        return None if count.is_Integer and count > 10 else sp.factorial(count)

    def _eval_evalf(self, precision: int) -> sp.Expr | None:
        return sp.factorial(self.args[0])._eval_evalf(precision)


class NamedLaw(sp.Expr):
    """A family with its parameters in the default convention: `NamedLaw(Str("Gamma"), a, b)`."""

    is_commutative = True
    is_number = False

    @property
    def family(self) -> str:
        return self.args[0].name

    @property
    def parameters(self) -> tuple[sp.Expr, ...]:
        return self.args[1:]


def named_law(family: str, *parameters: sp.Expr | int) -> NamedLaw:
    return NamedLaw(sp.core.symbol.Str(family), *map(sp.S, parameters))


class Quantile(Written):
    """`Quantile(law, q)` of a NamedLaw."""

    written = "Quantile"


class CDF(Written):
    """`CDF(law, x)` of a NamedLaw."""

    written = "CDF"
    is_nonnegative = True


TABULATED = {"ChiSquared": "chi-square", "StudentT": "t", "F": "F"}
"""Families whose probabilities are looked up, even where the integral could be done."""
NOT_SMOOTH = (sp.Abs, sp.sign, Indicator, sp.Piecewise, sp.Min, sp.Max, sp.floor, sp.ceiling)
"""The functions with a corner or a jump."""


class Given(sp.Expr):
    """`Given(expression, condition)`, as the last argument of a Written function: E[Y | X = 1]."""

    is_commutative = True
    is_number = False
