"""The moves that sum a series."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from derive.algebra.functions import CDF
from derive.algebra.gammas import as_factorials
from derive.algebra.integral_rules import constants_out, split_sum, through_form, whole_kernel
from derive.algebra.kernels import match_kernel
from derive.algebra.moves import Area, Move, Term, become
from derive.algebra.ranges import Range, at_most, open_conditions, positive, same
from derive.algebra.shapes import ONE, ZERO, Shape, collect_powers, linear, polynomial, shape_of, without
from derive.algebra.signs import Signs
from derive.algebra.substitutions import fresh_letter
from derive.algebra.sums import depends, masked
from derive.algebra.tidy import tidy

FEW_TERMS = 7
MOST_TERMS = 2000
SPELLED_OUT = 12


def _terms(body: sp.Expr, k: sp.Expr, first: sp.Expr, count: int) -> list[sp.Expr]:
    return [body.subs(k, first + step) for step in range(count)]


def _written_out(area: Area, most: int) -> Iterator[Move]:
    count = area.over.terms
    if count is None or count > most:
        return
    terms = _terms(area.body, area.over.variable, area.over.lower, count)
    if 0 < count <= SPELLED_OUT:
        yield Move(("write out the terms",), tuple(Term(ONE, term) for term in terms))
    else:
        yield become((f"add the {count} terms",), sp.Add(*terms))


def few_terms(area: Area, signs: Signs) -> Iterator[Move]:
    return _written_out(area, FEW_TERMS)


def many_terms(area: Area, signs: Signs) -> Iterator[Move]:
    numeric = area.body.free_symbols <= {area.over.variable}
    return _written_out(area, MOST_TERMS if numeric else 5 * SPELLED_OUT)


def plain_limits(area: Area, signs: Signs) -> Iterator[Move]:
    """A limit such as min(n, K) is not needed where a binomial coefficient is 0 beyond K."""
    k, lower, upper, _ = area.over
    choices = [each.args for each in sp.Mul.make_args(area.body) if isinstance(each, sp.binomial)]
    choices = [(top, chosen) for top, chosen in choices if top.is_integer and signs.nonnegative(top)]
    counts = [part for top, chosen in choices for part in (chosen, top - chosen)]

    def plain(limit: sp.Expr, side: int) -> sp.Expr:
        if not isinstance(limit, sp.Max if side > 0 else sp.Min):
            return limit
        idle = (
            end for end in limit.args if end != 0 and any(same(side * (k - end), each) for each in counts)
        )
        spare = next(idle, None)
        return limit.func(*(end for end in limit.args if end != spare))

    if (over := area.over.between(plain(lower, 1), plain(upper, -1))) != area.over:
        yield become(("the terms that this adds are 0",), Area(area.body, over))


def power_sums(area: Area, signs: Signs) -> Iterator[Move]:
    k, lower, upper, _ = area.over
    if area.over.finite and (coefficients := polynomial(area.body, k)):
        primitive = sp.Add(*(c * sp.bernoulli(d + 1, k) / (d + 1) for d, c in enumerate(coefficients)))
        value = masked(sp.factor, primitive.subs(k, upper + 1) - primitive.subs(k, lower))
        yield become(
            ("the sums of powers of the integers" if len(coefficients) > 1 else "count the terms",), value
        )


def geometric(area: Area, signs: Signs) -> Iterator[Move]:
    k, lower, upper, _ = area.over
    shape = shape_of(area.body, area.over, signs)
    if shape.powers or shape.gammas or set(shape.exponent) != {k} or lower.is_infinite:
        return
    ratio, first = sp.powsimp(area.body.subs(k, k + 1) / area.body).subs(k, 0), area.body.subs(k, lower)
    if (needs := _geometric_conditions(ratio, upper, signs)) is not None:
        beyond, kind = (ZERO, "a") if upper == sp.oo else (area.body.subs(k, upper + 1), "a finite")
        yield become(
            (kind + " geometric series with ratio {}", ratio), (first - beyond) / (1 - ratio), ONE, *needs
        )


def differentiated_geometric(area: Area, signs: Signs) -> Iterator[Move]:
    """A polynomial times r^k: each factor k comes from r*d/dr."""
    k, lower, upper, _ = area.over
    factors = [factor for factor in sp.Mul.make_args(area.body) if polynomial(factor, k)]
    shape = shape_of(without(area.body, *factors), area.over, signs)
    if not factors or shape.powers or shape.gammas or set(shape.exponent) != {k} or lower.is_infinite:
        return
    r, ratio = fresh_letter(area, "rqs", positive=True), shape.common_ratio(k)
    plain = (r**lower - (r ** (upper + 1) if upper != sp.oo else 0)) / (1 - r)
    total, derivative = ZERO, plain
    for coefficient in polynomial(sp.Mul(*factors), k) or ():
        total, derivative = total + coefficient * derivative, r * derivative.diff(r)
    if (needs := _geometric_conditions(ratio, upper, signs)) is not None:
        identity = sp.Eq(sp.Sum(r**k, (k, lower, upper)), plain, evaluate=False)
        reason = (
            "differentiate the geometric series {}, and put {}",
            identity,
            sp.Eq(r, ratio, evaluate=False),
        )
        yield become(reason, tidy(total.subs(r, ratio), signs), shape.constant * sp.exp(shape.offset), *needs)


def _geometric_conditions(ratio: sp.Expr, upper: sp.Expr, signs: Signs) -> tuple[sp.Basic, ...] | None:
    if upper != sp.oo:
        return () if signs.sign(1 - ratio) else (sp.Ne(ratio, 1),)
    return open_conditions((positive(1 - ratio, signs), positive(1 + ratio, signs)), signs)


def _natural_start(shape: Shape, k: sp.Expr) -> sp.Expr | None:
    """Where the series would start if it ran from its first term that is not zero: 2 for 1/(k - 2)!."""
    below = [argument for argument, power in shape.gammas.items() if power.is_negative]
    starts = [start for argument in below if not depends(start := 1 + k - argument, k) and start.is_integer]
    return next(
        (start for start in starts if not start.is_number),
        max(filter(lambda s: s.is_number, starts), default=None),
    )


def _shifted_kernel(area: Area, signs: Signs) -> tuple[sp.Expr, Area, sp.Expr] | None:
    """(start, area, constant): the area is a whole kernel in j = k - start."""
    k, _, upper, _ = area.over
    shape = shape_of(area.body, area.over, signs)
    if (start := _natural_start(shape, k)) is None or shape.powers or set(shape.exponent) - {k}:
        return None
    j = k if start == 0 else fresh_letter(area, "jlr", integer=True, nonnegative=True)
    gammas = sp.Mul(*(sp.gamma(argument) ** power for argument, power in shape.gammas.items()))
    exponential = shape.common_ratio(k) ** k
    ends = [argument + k - 1 for argument in shape.gammas if not depends(argument + k, k)]
    last = (ends[0] if ends else sp.oo) - start
    kernel = match_kernel((gammas * exponential).subs(k, j + start), j, ZERO, last, True, signs)
    if not kernel or last == 1:
        return None
    return (
        start,
        Area(kernel.form, Range(j, ZERO, last, True)),
        as_factorials(shape.constant * sp.exp(shape.offset) * kernel.constant),
    )


def shift_index(area: Area, signs: Signs) -> Iterator[Move]:
    """Cancel factors such as k(k - 1) into the factorials, and count from the first term that is left."""
    k, lower, upper, _ = area.over
    if not (found := _shifted_kernel(area, signs)):
        return
    start, whole, constant = found
    j, early = whole.over.variable, start - lower
    if early.is_Integer and early > 0 and any(_terms(area.body, k, lower, min(int(early), SPELLED_OUT))):
        return
    last = whole.over.upper if at_most(whole.over.upper, upper - start, signs) else upper - start
    part = whole.over.between(ZERO if early.is_nonnegative else -early, last)
    if start == 0 and whole.body == area.body:
        return
    reason: tuple = ("regroup the factors",)
    if start != 0:
        vanishing = "drop the terms that are 0, " if early.is_positive else ""
        reason = (vanishing + "cancel within the factorials and put {}", sp.Eq(j, k - start, evaluate=False))
    yield become(reason, Area(whole.body, part), constant)


def missing_terms(area: Area, signs: Signs) -> Iterator[Move]:
    """A kernel's series that lacks its first few terms, or else any part of it."""
    k, lower, upper, _ = area.over
    found = _shifted_kernel(area, signs)
    if not found or found[0] != 0:
        return
    whole = found[1].over
    to_the_end = same(upper, whole.upper)
    if to_the_end and lower.is_Integer and 0 < lower <= FEW_TERMS:
        missing = (Term(-ONE, term) for term in _terms(area.body, k, ZERO, int(lower)))
        yield Move(("add and subtract the missing terms",), (Term(ONE, Area(area.body, whole)), *missing))
    elif kernel := match_kernel(area.body, *whole, signs):
        share = (ONE if to_the_end else CDF(kernel.law, upper)) - (
            CDF(kernel.law, lower - 1) if lower != 0 else 0
        )
        reason = ("the kernel of {}, so its distribution function gives the sum", kernel.law)
        yield through_form(area, kernel, become(reason, share, kernel.form_mass, *kernel.conditions))


def falling_factorials(area: Area, signs: Signs) -> Iterator[Move]:
    """k^2 = k(k - 1) + k, since each such product cancels into k!."""
    k = area.over.variable
    factors = [factor for factor in sp.Mul.make_args(area.body) if polynomial(factor, k)]
    whole = sp.Mul(*factors)
    rest = area.body / whole
    if not depends(whole, k) or not depends(rest, k):
        return
    start = _natural_start(shape_of(rest, area.over, signs), k) or ZERO
    weights, difference = [], whole
    for order in range(len(polynomial(whole, k) or ())):
        weights.append(masked(sp.factor, sp.expand(difference.subs(k, start)) / sp.factorial(order)))
        difference = sp.expand(difference.subs(k, k + 1) - difference)
    parts = [(w, sp.Mul(*(k - start - r for r in range(order)))) for order, w in enumerate(weights) if w != 0]
    if len(parts) > 1:
        identity = sp.Eq(whole, sp.Add(*(weight * product for weight, product in parts)), evaluate=False)
        reason = ("split the sum",) if identity.lhs == identity.rhs else ("split the sum, using {}", identity)
        yield Move(reason, tuple(Term(w, Area(product * rest, area.over)) for w, product in reversed(parts)))


def series_fractions(area: Area, signs: Signs) -> Iterator[Move]:
    """Partial fractions beside r^k, as in r^k/(k*(k + 1)). Without it the parts would diverge."""
    k, lower, upper, _ = area.over
    ratio = sp.Mul(*(each for each in sp.Mul.make_args(area.body) if each.is_rational_function(k)))
    rest, bottom = area.body / ratio, linear(sp.denom(ratio), k)
    if upper != sp.oo or ratio.free_symbols != {k} or sp.denom(ratio).is_number or not depends(rest, k):
        return
    if (parts := sp.apart(ratio, k)).is_Add:
        pieces = (part.as_coeff_Mul() for part in parts.args)
        reason = ("split the sum, using {}", sp.Eq(ratio, parts, evaluate=False))
        yield Move(reason, tuple(Term(c, Area(part * rest, area.over)) for c, part in pieces))
    elif bottom and (gap := lower - 1 + bottom[0] / bottom[1]).is_Integer and 0 < gap <= FEW_TERMS:
        missing = (Term(-ONE, term) for term in _terms(area.body, k, lower - gap, int(gap)))
        whole = Area(area.body, area.over.between(lower - gap, upper))
        yield Move(("add and subtract the missing terms",), (Term(ONE, whole), *missing))


def vandermonde(area: Area, signs: Signs) -> Iterator[Move]:
    """The sum of 1/(Gamma(k + a)*Gamma(k + d)*Gamma(b - k)*Gamma(c - k)) over every term that is not 0."""
    k, lower, upper, _ = area.over
    shape = shape_of(area.body, area.over, signs)
    if shape.powers or shape.exponent or not all(p.is_Integer and p < 0 for p in shape.gammas.values()):
        return
    arguments = [argument for argument, power in shape.gammas.items() for _ in range(-power)]
    rising, falling = ([a - side * k for a in arguments if not depends(a - side * k, k)] for side in (1, -1))
    if not (len(rising) == len(falling) == 2 and len(arguments) == 4):
        return
    if any(at_most(lower, 1 - a, signs) for a in rising) and any(
        at_most(b - 1, upper, signs) for b in falling
    ):
        pairs = sp.Mul(*(sp.gamma(a + b - 1) for a in rising for b in falling))
        value = shape.constant * sp.gamma(sp.Add(*rising, *falling) - 3) / pairs
        yield become(("Vandermonde's identity",), as_factorials(value))


def negative_vandermonde(area: Area, signs: Signs) -> Iterator[Move]:
    """The sum of Gamma(a + j)*Gamma(b + n - j)/(j!*(n - j)!) from j = 0 to n, as when waiting times add."""
    k, lower, upper, _ = area.over
    shape = shape_of(area.body, area.over, signs)
    above = [argument for argument, power in shape.gammas.items() if power == 1]
    rising, falling = ([each for each in above if not depends(each - side * k, k)] for side in (1, -1))
    if shape.powers or shape.exponent or not (area.over.finite and len(rising) == len(falling) == 1):
        return
    below = {argument: power for argument, power in shape.gammas.items() if argument not in above}
    starts, ends = ([each for each in below if not depends(each - side * k, k)] for side in (1, -1))
    if list(below.values()) != [-1, -1] or not (starts and ends):
        return
    first, last = 1 + k - starts[0], ends[0] + k - 1
    skipped = first - lower
    if not (same(last, upper) and skipped.is_Integer and skipped >= 0):
        return
    a, b, count = rising[0].subs(k, first), falling[0].subs(k, last), last - first
    value = sp.gamma(a) * sp.gamma(b) * sp.gamma(a + b + count) / (sp.gamma(a + b) * sp.factorial(count))
    if signs.positive(a) and signs.positive(b):
        reason = ("Vandermonde's identity for negative binomial coefficients",)
        yield become(reason, as_factorials(shape.constant * sp.exp(shape.offset) * value))


def logarithmic(area: Area, signs: Signs) -> Iterator[Move]:
    """The sum of r^k/k from 1 is -log(1 - r)."""
    k, lower, upper, _ = area.over
    if upper != sp.oo or lower.is_infinite:
        return
    place = k - lower + 1
    constant, rest = collect_powers(area.body * place, area.over, signs)
    kernel = match_kernel(rest.subs(k, k + lower - 1), k, ONE, sp.oo, True, signs)
    if kernel and kernel.law.family == "Geometric":
        [success] = kernel.law.parameters
        value = -sp.log(success) / (1 - success)
        yield become(("the logarithmic series",), value, constant * kernel.constant, *kernel.conditions)


SERIES_RULES = (
    few_terms,
    plain_limits,
    constants_out,
    power_sums,
    geometric,
    differentiated_geometric,
    whole_kernel,
    shift_index,
    vandermonde,
    negative_vandermonde,
    falling_factorials,
    missing_terms,
    logarithmic,
    series_fractions,
    split_sum,
    many_terms,
)
