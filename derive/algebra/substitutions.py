"""The moves that change an integral's variable."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from derive.algebra.growth import image_of
from derive.algebra.kernels import match_kernel
from derive.algebra.moves import Area, Move, Term, become
from derive.algebra.ranges import Range, at_most
from derive.algebra.shapes import ONE, ZERO, collect_powers, linear, polynomial, shape_of, terms_in, without
from derive.algebra.signs import Signs
from derive.algebra.sums import depends, masked


def fresh_letter(area: Area, letters: str, **assumptions: bool) -> sp.Symbol:
    taken = {str(symbol) for symbol in sp.Tuple(area.body, *area.over[:3]).atoms(sp.Symbol)}
    names = (*letters, *(f"{letters[0]}_{count}" for count in range(1, len(taken) + 2)))
    return sp.Symbol(next(name for name in names if name not in taken), **assumptions)


Change = tuple[sp.Expr, sp.Expr]
"""A monotone function of x, and x in terms of its value U."""


U = sp.Dummy("u", positive=True)


def standardise(area: Area, signs: Signs) -> Iterator[Move]:
    """z = (x - mean)/sd, where the integrand holds a normal kernel."""
    x = area.over.variable
    bells = [factor for factor in sp.Mul.make_args(area.body) if isinstance(factor, sp.exp)]
    kernel = match_kernel(bells[0], x, -sp.oo, sp.oo, False, signs) if len(bells) == 1 else None
    if not kernel or kernel.law.family != "Normal" or kernel.law.parameters == (0, 1):
        return
    mean, deviation = kernel.law.parameters[0], sp.sqrt(kernel.law.parameters[1])
    base, power = without(area.body, *bells).as_base_exp()
    if mean == 0 and area.over[1:3] == (0, sp.oo) and base == x and power.is_odd:
        return  # Substituting for the square does it in one move.
    z = fresh_letter(area, "zuw", real=True)
    body = (without(area.body, *bells)).subs(x, mean + deviation * z) * sp.exp(-(z**2) / 2)
    ends = (end if end.is_infinite else (end - mean) / deviation for end in area.over[1:3])
    reason = ("substitute {}", sp.Eq(z, sp.Mul(x - mean, 1 / deviation), evaluate=False))
    move = become(reason, Area(body, Range(z, *ends)), deviation, *kernel.conditions)
    if kernel.constant == 1:
        yield move
    else:
        squared = Area(without(area.body, *bells) * kernel.form, area.over)
        yield Move(("complete the square",), (Term(kernel.constant, squared, move),))


def _changes(area: Area, signs: Signs) -> Iterator[Change]:
    x, lower, upper, _ = area.over
    shape = shape_of(area.body, area.over, signs)
    bases = [*shape.powers, *(factor.as_base_exp()[0] for factor in sp.Mul.make_args(area.body))]
    inside = [*shape.exponent, *(term for base in bases if base.is_Add for term in terms_in(base, x))]
    for term in dict.fromkeys(inside):
        base, exponent = term.as_base_exp()
        if base == x and exponent != 1 and signs.sign(exponent) and at_most(ZERO, lower, signs):
            yield term, U ** (1 / exponent)
        elif base == sp.E and (line := linear(exponent, x)) and signs.sign(line[1]):
            yield term, (sp.log(U) - line[0]) / line[1]
    for log in sorted(area.body.atoms(sp.log), key=sp.default_sort_key):
        if line := linear(log.args[0], x):
            side = area.over.inside(signs).sign(log) or 1
            yield side * log, (sp.exp(side * U) - line[0]) / line[1]
    if at_most(upper, ZERO, signs):
        yield -x, -U
    if area.over.finite and (lower, upper) != (0, 1):
        yield (x - lower) / (upper - lower), lower + (upper - lower) * U
    elif lower.is_infinite != upper.is_infinite and lower != 0:
        yield (upper - x, upper - U) if lower.is_infinite else (x - lower, lower + U)
    for base in shape.powers:
        coefficients = polynomial(base, x) or []
        if len(coefficients) == 2 and (lower, upper) == (0, sp.oo) and signs.sign(coefficients[0]) == 1:
            yield x / base, coefficients[0] * U / (1 - U)
        elif len(coefficients) == 3 and coefficients[1] != 0:
            yield x + coefficients[1] / 2, U - coefficients[1] / 2


def substitution(area: Area, signs: Signs) -> Iterator[Move]:
    x = area.over.variable
    for function, inverse in _changes(area, signs):
        direction = area.over.inside(signs).sign(function.diff(x))
        if not direction or not (image := image_of(function, area.over, direction, signs)):
            continue
        start, end = image
        u = fresh_letter(area, "uvw", **{"positive" if at_most(ZERO, start, signs) else "real": True})
        over, back = Range(u, start, end), inverse.subs(U, u)
        body = area.body.subs(function, u).subs(x, back) * direction * sp.together(back.diff(u))
        constant, varying = collect_powers(_brackets_closed(body, u), over, signs)
        yield become(("substitute {}", sp.Eq(u, function, evaluate=False)), Area(varying, over), constant)


def _brackets_closed(body: sp.Expr, u: sp.Symbol) -> sp.Expr:
    """Factor the sums that a substitution leaves, such as c + c*u/(1 - u)."""
    factors = []
    for base, exponent in (factor.as_base_exp() for factor in sp.Mul.make_args(body)):
        if base.is_Add and depends(base, u) and not depends(exponent, u):
            closed = masked(sp.factor, base)
            parts = [_rising(part, u) for part in sp.Mul.make_args(closed)]
            sign = sp.Mul(*(each for each, _ in parts))
            base = (
                sp.Mul(sign, *(part for _, part in parts))
                if sp.count_ops(closed) <= sp.count_ops(base)
                else base
            )
        elif isinstance(base, sp.log):
            base = sp.expand_log(base)
        factors.append(base ** (sp.expand_mul(exponent) if base == sp.E else exponent))
    return sp.Mul(*factors)


def _rising(part: sp.Expr, u: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """(u - 1)^k as a sign and (1 - u)^k."""
    base, exponent = part.as_base_exp()
    return ((-1) ** exponent, (1 - u) ** exponent) if base == u - 1 and exponent.is_Integer else (ONE, part)
