"""Where an expression in one variable may change sign."""

from __future__ import annotations

import sympy as sp

from derive.algebra.shapes import linear, polynomial, terms_in
from derive.algebra.signs import Signs
from derive.algebra.sums import depends, masked
from derive.errors import Unsolved


class Undecided(Exception):
    """The sign of `gap` is needed, and is not the same throughout."""

    def __init__(self, gap: sp.Expr, weak: bool = False) -> None:
        self.gap, self.weak = gap, weak


def roots(gap: sp.Expr, x: sp.Expr, signs: Signs) -> list[sp.Expr]:
    """Every real point where gap may change sign, its poles included. Some may be neither."""
    if not depends(gap, x) or isinstance(gap, sp.exp) or (gap.is_Pow and not depends(gap.base, x)):
        return []
    if gap.is_Mul or gap.is_Pow:
        parts = gap.args if gap.is_Mul else (gap.base,)
        return list(dict.fromkeys(root for part in parts for root in roots(part, x, signs)))
    if line := linear(gap, x):
        return [sp.expand_mul(-line[0] / line[1])]
    terms = terms_in(gap, x)
    level = -terms.pop(sp.S.One, sp.S.Zero)
    if len(terms) == 1:
        [(term, coefficient)] = terms.items()
        if (found := _preimages(term, level / coefficient, x, signs)) is not None:
            return found
    factored = masked(sp.factor, gap)
    if sum(depends(part, x) for part in sp.Mul.make_args(factored)) > 1 or factored.is_Pow:
        return roots(factored, x, signs)
    if (coefficients := polynomial(gap, x)) and len(coefficients) == 3:
        c, b, a = coefficients
        return [root - b / (2 * a) for root in _square_roots(sp.factor(b**2 - 4 * a * c) / (4 * a**2), signs)]
    for term, coefficient in terms.items():
        rest = gap - coefficient * term
        if term.is_Pow and term.exp == sp.S.Half and rest.is_polynomial(x) and term.base.is_polynomial(x):
            return roots(sp.expand(rest**2 - coefficient**2 * term.base), x, signs)
    raise Unsolved("The edge of the region could not be solved for.")


def _square_roots(value: sp.Expr, signs: Signs) -> list[sp.Expr]:
    if (sign := signs.sign(value)) is None:
        raise Undecided(value)
    return [-sp.sqrt(value), sp.sqrt(value)] if sign >= 0 else []


def _preimages(term: sp.Expr, value: sp.Expr, x: sp.Expr, signs: Signs) -> list[sp.Expr] | None:
    """Solve term = value by undoing the outermost function."""
    if isinstance(term, sp.log):
        return roots(term.args[0] - sp.exp(value), x, signs)
    if isinstance(term, sp.atan):
        return roots(term.args[0] - sp.tan(value), x, signs)
    if isinstance(term, sp.sin | sp.cos | sp.tan):
        return _angles(term, value, x, signs)
    base, exponent = term.as_base_exp()
    if exponent == 1 or (depends(base, x) and depends(exponent, x)):
        return None
    poles = roots(base, x, signs) if not (exponent.is_positive or signs.sign(base) == 1) else []
    if exponent.is_odd:
        root = sp.real_root(value ** sp.sign(exponent), abs(exponent)) if value != 0 or exponent > 0 else None
        return poles + (roots(base - root, x, signs) if root is not None else [])
    if (sign := signs.sign(value)) is None:
        raise Undecided(value)
    if sign <= 0:
        return roots(base, x, signs)
    if depends(exponent, x):
        return roots(exponent - sp.log(value) / sp.log(base), x, signs)
    root = value ** (1 / exponent)
    mirrored = roots(base + root, x, signs) if exponent.is_even and signs.sign(base) != 1 else []
    return poles + mirrored + roots(base - root, x, signs)


def _angles(term: sp.Expr, value: sp.Expr, x: sp.Expr, signs: Signs) -> list[sp.Expr] | None:
    """Where a sine, cosine or tangent has the value, over the few turns that a bounded range allows."""
    line, ends = linear(term.args[0], x), [term.args[0].subs(x, end) for end in signs.bounds(x)]
    if not line or not all(end.is_number and abs(end) < 10 * sp.pi for end in ends):
        return None
    firsts = _in_one_turn(term, value, signs)
    turns = range(int(sp.floor(min(ends) / (2 * sp.pi))), int(sp.ceiling(max(ends) / (2 * sp.pi))) + 1)
    return list(
        dict.fromkeys((first + 2 * sp.pi * turn - line[0]) / line[1] for turn in turns for first in firsts)
    )


def _in_one_turn(term: sp.Expr, value: sp.Expr, signs: Signs) -> tuple[sp.Expr, ...]:
    """The angles at which it has the value, and a tangent's poles."""
    if isinstance(term, sp.tan):
        return sp.atan(value), sp.atan(value) + sp.pi, -sp.pi / 2, sp.pi / 2
    for margin in (1 - value, 1 + value):
        if (sign := signs.sign(margin)) is None:
            raise Undecided(margin)
        if sign < 0:
            return ()
    if isinstance(term, sp.sin):
        return sp.asin(value), sp.pi - sp.asin(value)
    return -sp.acos(value), sp.acos(value)
