"""SymPy's own integration and summation, under a time limit, and believed only if numbers agree."""

from __future__ import annotations

import random
from collections.abc import Iterator

import mpmath
import sympy as sp

from derive.algebra.functions import Phi, Written
from derive.algebra.moves import Area, Move, become
from derive.algebra.signs import Signs
from derive.algebra.sums import mask
from derive.algebra.timelimit import within

SECONDS = 2.0
POINTS = 3
TOLERANCE = 1e-7
READABLE = (sp.exp, sp.log, sp.gamma, sp.polygamma, sp.sin, sp.cos, sp.atan, sp.factorial, sp.binomial, Phi)
"""A closed form in any other function would not help a student."""


def by_sympy(area: Area, signs: Signs) -> Move | None:
    value = within(SECONDS, _attempt, area, signs)
    kind = "series" if area.over.discrete else "integral"
    return None if value is None else become((f"a standard {kind}, confirmed numerically",), value)


def _attempt(area: Area, signs: Signs) -> sp.Expr | None:
    x, lower, upper, discrete = area.over
    letter = sp.Dummy("x", integer=True) if discrete else sp.Dummy("x", real=True)
    (body, lower, upper), hidden = mask(sp.Tuple(area.body.subs(x, letter), lower, upper))
    if body.has(Written):
        return None
    try:
        value = (sp.summation if discrete else sp.integrate)(body, (letter, lower, upper))
    except (NotImplementedError, ValueError, TypeError, AttributeError, sp.PolynomialError):
        return None
    value = _in_course_functions(value, signs)
    if value.has(sp.Integral, sp.Sum, sp.I, sp.nan, sp.zoo, sp.oo, -sp.oo):
        return None
    if not all(isinstance(call, READABLE) for call in value.atoms(sp.Function)):
        return None
    points = list(_points(sp.Tuple(body, lower, upper).free_symbols - {letter}, signs))
    agree = (_agrees(sp.Tuple(value, body, lower, upper).subs(point), letter, discrete) for point in points)
    return value.xreplace(hidden) if points and all(agree) else None


def _in_course_functions(value: sp.Expr, signs: Signs) -> sp.Expr:
    def decided(*branches: sp.Tuple) -> sp.Expr:
        formula, condition = branches[0]
        return formula if condition.is_Relational and signs.holds(condition) else sp.nan

    value = value.replace(sp.Piecewise, decided)
    value = value.replace(sp.erfc, lambda z: 1 - sp.erf(z))
    value = value.replace(sp.erf, lambda z: 2 * Phi(sp.sqrt(2) * z) - 1)
    return value.xreplace({sp.EulerGamma: -sp.polygamma(0, 1, evaluate=False)})


def _points(symbols: set[sp.Symbol], signs: Signs) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    """A few seeded values of the parameters that satisfy the facts about them."""
    generator, found = random.Random(0), 0
    facts = [fact for fact in signs.facts if fact.free_symbols <= symbols]
    for _ in range(400):
        point = {symbol: _draw(symbol, generator) for symbol in sorted(symbols, key=str)}
        if all(fact.subs(point) == sp.true for fact in facts):
            yield point
            found += 1
            if found == POINTS or not symbols:
                return


def _draw(symbol: sp.Symbol, generator: random.Random) -> sp.Expr:
    size = (
        sp.Integer(generator.randint(2, 9))
        if symbol.is_integer
        else sp.Rational(generator.randint(5, 99), 23)
    )
    return size if symbol.is_nonnegative else generator.choice((1, -1)) * size


def _agrees(numbers: sp.Tuple, x: sp.Symbol, discrete: bool) -> bool:
    value, body, lower, upper = numbers
    function, ends = (
        sp.lambdify(x, body, "mpmath"),
        [mpmath.mpf(str(sp.N(end)).replace("oo", "inf")) for end in (lower, upper)],
    )
    try:
        with mpmath.workdps(25):
            total = (mpmath.nsum if discrete else mpmath.quad)(function, ends)
            size = (mpmath.nsum if discrete else mpmath.quad)(lambda t: abs(function(t)), ends)
            return bool(0 < size < mpmath.inf and abs(total - complex(value)) <= TOLERANCE * size)
    except (ArithmeticError, ValueError, TypeError):
        return False
