"""The gamma function: its other spellings, and the recurrence Gamma(a + 1) = a*Gamma(a)."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

LONGEST_GAMMA_SHIFT = 12


def shifted_gammas(expression: sp.Expr, end: Callable[..., sp.Expr]) -> sp.Expr:
    """Gamma functions whose arguments differ by integers, in terms of the least or greatest of them."""
    factorials = not expression.has(sp.gamma, sp.beta)
    expression = as_gammas(expression)
    calls = sorted(expression.atoms(sp.gamma, sp.polygamma), key=sp.default_sort_key)
    points = {call: sp.expand_mul(call.args[-1]) for call in calls}
    shifted = {}
    for call, point in points.items():
        gaps = (points[other] - point for other in calls if other.args[:-1] == call.args[:-1])
        gap = end(gap for gap in gaps if gap.is_Integer and abs(gap) <= LONGEST_GAMMA_SHIFT)
        between, side = [point + k for k in range(min(gap, 0), max(gap, 0))], -sp.sign(gap)
        if isinstance(call, sp.polygamma):
            steps = (
                sp.diff(sp.log(_STEP), _STEP, call.args[0] + 1).xreplace({_STEP: each}) for each in between
            )
            shifted[call] = sp.polygamma(call.args[0], point + gap) + side * sp.Add(*steps)
        else:
            moved = sp.factorial(point + gap - 1) if factorials else sp.gamma(point + gap)
            shifted[call] = moved * sp.Mul(*between) ** side
    return expression.xreplace(shifted)


_STEP = sp.Dummy("step")


def absorbed(product: sp.Expr) -> sp.Expr:
    """a*Gamma(a) = Gamma(a + 1)"""
    for factor in product.args if product.is_Mul else ():
        if isinstance(factor, sp.gamma) and factor.args[0] in product.args:
            return product / (factor * factor.args[0]) * sp.gamma(factor.args[0] + 1)
    return product


def as_gammas(expression: sp.Expr) -> sp.Expr:
    """Factorials, binomial coefficients and beta functions in terms of Gamma."""
    gamma = sp.gamma
    expression = expression.replace(sp.factorial, lambda k: gamma(k + 1))
    expression = expression.replace(
        sp.binomial, lambda n, k: gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1))
    )
    return expression.replace(sp.beta, lambda a, b: gamma(a) * gamma(b) / gamma(a + b))


def as_factorials(expression: sp.Expr) -> sp.Expr:
    """Gamma of a whole number as a factorial."""
    return expression.replace(sp.gamma, lambda a: sp.factorial(a - 1) if a.is_integer else sp.gamma(a))


def evaluated(expression: sp.Expr) -> sp.Expr:
    """Gamma(3), which a line showed, as 2."""
    return expression.xreplace({each: sp.gamma(*each.args) for each in expression.atoms(sp.gamma)})
