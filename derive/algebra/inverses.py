"""The inverse of a function on a stretch where it is monotone."""

from __future__ import annotations

import sympy as sp

from derive.algebra.functions import Logistic, Phi, Quantile, named_law
from derive.algebra.ranges import Range
from derive.algebra.shapes import linear, polynomial, without
from derive.algebra.signs import Signs
from derive.algebra.sums import depends
from derive.errors import Unsolved

UNDO = {
    sp.log: sp.exp,
    sp.atan: sp.tan,
    Logistic: lambda p: sp.log(p / (1 - p)),
    Phi: lambda p: Quantile(named_law("Normal", 0, 1), p),
}


ANGLES = {sp.sin: sp.asin, sp.cos: sp.acos, sp.tan: sp.atan, sp.cot: lambda v: sp.pi / 2 - sp.atan(v)}


def solved_for(formula: sp.Expr, value: sp.Expr, x: sp.Expr) -> sp.Expr | None:
    """The only x at which a ratio of linear functions of x has the value."""
    top, bottom = sp.fraction(sp.together(formula))
    line = linear(top - value * bottom, x)
    return sp.factor_terms(-line[0] / line[1]) if line else None


def inverse_on(formula: sp.Expr, over: Range, value: sp.Expr, signs: Signs) -> sp.Expr:
    """Undo the formula from the outside in. The range decides between the two signs of a root."""
    x = over.variable
    if (root := solved_for(formula, value, x)) is not None:
        return root
    varying = [part for part in formula.args if depends(part, x)]
    if formula.is_Add and len(varying) == 1:
        return inverse_on(varying[0], over, value - (formula - varying[0]), signs)
    if formula.is_Mul and len(varying) == 1:
        return inverse_on(varying[0], over, value / without(formula, *varying), signs)
    if type(formula) in UNDO:
        return inverse_on(formula.args[0], over, UNDO[type(formula)](value), signs)
    if type(formula) in ANGLES:
        return inverse_on(formula.args[0], over, _angle(formula, over, value), signs)
    base, exponent = formula.as_base_exp()
    if not depends(base, x):
        return inverse_on(exponent, over, sp.log(value) / sp.log(base), signs)
    if exponent != 1 and not depends(exponent, x):
        side = over.inside(signs).sign(base)
        if side == 1 or (side == -1 and exponent.is_integer):
            return inverse_on(base, over, side * (side**exponent * value) ** (1 / exponent), signs)
    if (coefficients := polynomial(formula, x)) and len(coefficients) == 3 and coefficients[1] != 0:
        c, b, a = coefficients
        return inverse_on((x + b / (2 * a)) ** 2, over, (value - c) / a + (b / (2 * a)) ** 2, signs)
    return _through_inner_function(formula, over, value, signs)


def _angle(formula: sp.Expr, over: Range, value: sp.Expr) -> sp.Expr:
    """The branch of the inverse that is right at one point of the range, and so on all of it."""
    probe = formula.args[0].subs(over.variable, (2 * over.lower + over.upper) / 3)
    principal = ANGLES[type(formula)]
    for side in (1, -1) if probe.is_number and probe.is_finite else ():
        turns = float((probe - side * principal(formula.func(probe))) / sp.pi)
        if abs(turns - round(turns)) < 1e-9:
            return round(turns) * sp.pi + side * principal(value)
    raise Unsolved("The function could not be inverted.")


def _through_inner_function(formula: sp.Expr, over: Range, value: sp.Expr, signs: Signs) -> sp.Expr:
    """As in exp(x)/(1 + exp(x)), a ratio of linear functions of exp(x)."""
    inner, u = formula.atoms(sp.Function, sp.Pow) - {formula}, sp.Dummy("u")
    for part in sorted(inner, key=sp.default_sort_key):
        outer = formula.xreplace({part: u})
        if not depends(outer, over.variable) and (root := solved_for(outer, value, u)) is not None:
            return inverse_on(part, over, root, signs)
    raise Unsolved("The function could not be inverted.")
