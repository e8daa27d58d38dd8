"""Taking an unknown outside the sums that hold it."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derive.algebra.logs import expand_logs
from derive.algebra.signs import Signs
from derive.algebra.sums import (
    Mean,
    Obs,
    Reduction,
    Total,
    depends,
    normal_form,
    outer_reductions,
    substitute,
)
from derive.algebra.tidy import length


def freed(expression: sp.Expr, unknown: sp.Expr, signs: Signs) -> sp.Expr:
    """Split each sum that holds the unknown, multiplying out only as much as takes the unknown outside."""

    def split(total: Reduction) -> sp.Expr:
        body = substitute(total.body, {part: split(part) for part in holding(total.body, unknown)})
        if not isinstance(total, Total | Mean):
            return total
        pieces: dict[sp.Expr, sp.Expr] = {}
        for own, rest in _separated(body, unknown, total.index, signs):
            pieces[own] = pieces.get(own, sp.S.Zero) + rest
        return sp.Add(*(_summed(total, own, rest, signs) for own, rest in pieces.items()))

    return substitute(expression, {part: split(part) for part in holding(expression, unknown)})


def holding(expression: sp.Expr, unknown: sp.Expr) -> list[Reduction]:
    return [part for part in outer_reductions(expression) if depends(part, unknown)]


def _summed(total: Reduction, own: sp.Expr, rest: sp.Expr, signs: Signs) -> sp.Expr:
    parts = [
        part
        for factor in (*sp.Mul.make_args(own), *sp.Mul.make_args(rest))
        for part in observation_first(factor, signs)
    ]
    constant, varying = (sp.Mul(*factors) for factors in by_dependence(parts, total.index))
    whole = total.over(varying)
    # A body of the first degree is always split: sum(x_i - a) is sum(x_i) - n*a.
    if (
        varying.is_Add
        and own == 1
        and length(split := normal_form(whole)) <= length(whole) + 2 * len(varying.args)
    ):
        whole = split
    return constant * whole


def observation_first(factor: sp.Expr, signs: Signs) -> list[sp.Expr]:
    """mu - x_i as -1 times x_i - mu; and w_i - 1, for a share, as -1 times 1 - w_i."""
    if factor.is_Add and factor.has(Obs) and factor.as_coeff_Add()[0] < 0 and signs.nonnegative(-factor):
        return [sp.S.NegativeOne, -factor]
    bare = [term for term in factor.args if factor.is_Add and isinstance(term.as_coeff_Mul()[1], Obs)]
    negative = (
        bare and all(term.could_extract_minus_sign() for term in bare) and not factor.as_coeff_Add()[0] > 0
    )
    return [sp.S.NegativeOne, -factor] if negative else [factor]


def by_dependence(parts: Sequence[sp.Expr], symbol: sp.Expr) -> tuple[list[sp.Expr], list[sp.Expr]]:
    return [p for p in parts if not depends(p, symbol)], [p for p in parts if depends(p, symbol)]


def _separated(
    body: sp.Expr, unknown: sp.Expr, index: sp.Symbol, signs: Signs
) -> list[tuple[sp.Expr, sp.Expr]]:
    """The body as a sum of (a part with the unknown) * (a part without)."""
    one = sp.S.One
    if not depends(body, unknown):
        return [(one, body)]
    if not depends(body, index):
        rest, own = by_dependence(sp.Mul.make_args(body), unknown)
        if not (body.is_Add or any(factor.is_Add for factor in own)):
            return [(sp.Mul(*own), sp.Mul(*rest))]
    if body.is_Add:
        rest, own = by_dependence(body.args, unknown)
        parts = [part for term in own for part in _separated(term, unknown, index, signs)]
        return [*[(one, sp.Add(*rest))] * bool(rest), *parts]
    if body.is_Mul or (body.is_Pow and body.base.is_Add and body.exp.is_Integer and 1 < body.exp < 7):
        products = [(one, one)]
        for factor in body.args if body.is_Mul else [body.base] * int(body.exp):
            parts = _separated(factor, unknown, index, signs)
            products = [(a * c, b * d) for a, b in products for c, d in parts]
        return products
    if isinstance(body, sp.log) and (expanded := expand_logs(body, signs)) != body:
        return _separated(expanded, unknown, index, signs)
    base, exponent = body.as_base_exp()
    if exponent.is_Add and not depends(base, unknown):
        rest, own = by_dependence(exponent.args, unknown)
        return [(base ** sp.Add(*own), base ** sp.Add(*rest))]
    if base.is_Mul and not depends(exponent, unknown):
        rest, own = by_dependence(base.args, unknown)
        if all(map(signs.nonnegative, (*own, sp.Mul(*rest)))):
            return [(sp.Mul(*(_raised(factor, exponent) for factor in own)), sp.Mul(*rest) ** exponent)]
    return [(body, one)]


def _raised(factor: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    base, power = factor.as_base_exp()
    return base ** (power * exponent)
