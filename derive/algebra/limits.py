"""Limits of formulas, using the signs that SymPy cannot know."""

from __future__ import annotations

import sympy as sp

from derive.algebra.functions import Phi
from derive.algebra.rational import as_ratio
from derive.algebra.signs import Signs
from derive.algebra.sums import depends
from derive.algebra.tidy import is_zero, tidy
from derive.algebra.timelimit import within
from derive.errors import Undefined, Unsolved

LIMIT_SECONDS = 5


INFINITIES = (sp.oo, -sp.oo)


def limit_of(expression: sp.Expr, variable: sp.Symbol, point: sp.Expr, signs: Signs) -> sp.Expr:
    """It may be infinite. Towards a finite point it is two-sided, unless the facts allow one side only."""
    if not depends(expression, variable):
        return expression
    if point == sp.oo and (value := _at_infinity(expression, variable, signs)) is not None:
        return tidy(value, signs)
    sides = [
        side
        for side in (1, -1)
        if side * point != sp.oo and (point in INFINITIES or side in signs.possible(variable - point))
    ]
    values: list[sp.Expr] = [
        within(LIMIT_SECONDS, _by_sympy, expression, variable, point, side, signs) for side in sides
    ]
    if not values or None in values:
        raise Unsolved("The limit could not be found; it may depend on a sign or a range that is not stated.")
    if values[0] != values[-1] and (values[0] in INFINITIES or not is_zero(values[0] - values[-1], signs)):
        raise Undefined("The limits from the right and from the left differ.")
    return tidy(values[0], signs)


def _at_infinity(expression: sp.Expr, size: sp.Symbol, signs: Signs) -> sp.Expr | None:
    """By leading powers, geometric decay and continuity, with the signs that SymPy cannot know."""
    leading = leading_term(expression, size)
    if leading is not None:
        scale, power = leading.as_independent(size, as_Add=False)
        exponent = sp.S.Zero if power == 1 else tidy(size * power.diff(size) / power)
        if exponent.is_number and exponent <= 0:
            return scale if exponent == 0 else sp.S.Zero
        sign = signs.sign(scale)
        return sign * sp.oo if sign and exponent.is_number else None
    if expression.is_Pow and not depends(expression.base, size):
        far, base = _at_infinity(expression.exp, size, signs), expression.base
        if far in INFINITIES:
            small = signs.positive(1 - base) and signs.positive(1 + base)
            shrinks = small if far == sp.oo else signs.positive(base - 1)
            return sp.S.Zero if shrinks else None
    if not isinstance(expression, sp.Add | sp.Mul | sp.Pow | sp.exp | sp.log | sp.Abs | Phi):
        return None
    parts = [_at_infinity(part, size, signs) for part in expression.args]
    if None in parts or (
        expression.is_Pow and parts[0] in (0, 1, *INFINITIES) and depends(expression.exp, size)
    ):
        return None
    if expression.is_Mul and any(part in INFINITIES for part in parts):
        return None
    value = expression.func(*parts)
    return (
        None if value.has(sp.nan, sp.zoo) or (value.has(*INFINITIES) and value not in INFINITIES) else value
    )


def _through_logarithm(product: sp.Expr, size: sp.Symbol) -> sp.Expr | None:
    """For 1^oo, as in (1 - a/n)^n: the powers' logarithms are added and expanded."""
    pairs = [factor.as_base_exp() for factor in sp.Mul.make_args(product)]
    powers = [(base, power) for base, power in pairs if power.has(size)]
    if not any(base.has(size) for base, _ in powers):
        return None
    growth = next(power for base, power in powers if base.has(size))
    rest, joined, exponent = (
        sp.Mul(*(base**power for base, power in pairs if not power.has(size))),
        sp.S.One,
        sp.S.Zero,
    )
    for base, power in powers:
        if base == sp.E:
            exponent += power
            continue
        # Powers such as (n - a)^n and n^-n are joined, so that their base tends to 1.
        share = sp.limit(power / growth, size, sp.oo)
        joined, rest = joined * base**share, rest * base ** sp.expand(power - growth * share)
    if sp.limit(joined, size, sp.oo) != 1:
        return None
    exponent += growth * sp.log(joined)
    value = sp.limit(rest, size, sp.oo) * sp.exp(sp.limit(exponent, size, sp.oo))
    return value if value.is_finite and not value.has(sp.Limit) and value != 0 else None


def _by_sympy(
    expression: sp.Expr, variable: sp.Symbol, point: sp.Expr, side: int, signs: Signs
) -> sp.Expr | None:
    """Each letter is first written so that SymPy knows its range: p in (0, 1) becomes u/(1 + u)."""
    forward, back = {}, {}
    for letter in sorted(expression.free_symbols - {variable}, key=sp.default_sort_key):
        lower, upper = signs.bounds(letter)
        if letter.is_Symbol and lower.is_number and lower.is_finite and signs.positive(letter - lower):
            stand_in = sp.Dummy(positive=True)
            between = upper.is_number and upper.is_finite
            forward[letter] = (lower + upper * stand_in) / (1 + stand_in) if between else lower + stand_in
            back[stand_in] = (letter - lower) / (upper - letter) if between else letter - lower
    step = sp.Dummy(positive=True)
    place = -side * step if point in INFINITIES else point + side / step
    body = sp.expand_func(expression).rewrite(sp.erfc).xreplace({**forward, variable: place})
    try:
        value = _through_logarithm(body, step) or sp.limit(body, step, sp.oo)
    except (NotImplementedError, ValueError, TypeError):
        return None
    unclear = value.has(sp.Limit, sp.AccumBounds, sp.nan, sp.zoo, sp.I) or (
        value.has(*INFINITIES) and value not in INFINITIES
    )
    return None if unclear else value.xreplace(back)


def leading_term(expression: sp.Expr, size: sp.Symbol) -> sp.Expr | None:
    """What a ratio of powers of n behaves like as n grows; None for any other function of n."""
    if not depends(expression, size):
        return expression
    if expression.is_Mul or (expression.is_Pow and expression.exp.is_Rational):
        parts = [leading_term(part, size) for part in expression.args]
        return None if None in parts else expression.func(*parts)
    if isinstance(expression, sp.log):
        inner = leading_term(expression.args[0], size)
        return None if inner is None or inner == 1 or depends(inner, size) else sp.log(inner)
    ratio = as_ratio(expression, True)
    atoms = [atom for atom in ratio.atoms if depends(atom, size)]
    if len(atoms) != 1 or atoms[0].as_base_exp()[0] != size or not atoms[0].as_base_exp()[1].is_Rational:
        return None
    place = ratio.atoms.index(atoms[0])
    if not ratio.numerator:
        return sp.S.Zero
    top, bottom = (
        ratio.written(side.coeff_wrt(place, side.degree(place))) * atoms[0] ** side.degree(place)
        for side in (ratio.numerator, ratio.denominator)
    )
    return top / bottom
