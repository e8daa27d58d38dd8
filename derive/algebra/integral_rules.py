"""The moves that do an integral, in the order in which a lecturer would think of them.

A rule takes an Area and yields the moves worth trying. The integrals that a move leaves are done in turn.
"""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from derive.algebra.antiderivatives import IMMEDIATE, WORKED, Rule, antiderivative
from derive.algebra.functions import CDF, NamedLaw, Phi
from derive.algebra.growth import limit_at, tail_at
from derive.algebra.kernels import Kernel, match_kernel
from derive.algebra.moves import Area, Bracket, Move, Term, become
from derive.algebra.ranges import Range, at_most, open_conditions, positive, same
from derive.algebra.shapes import ONE, ZERO, collect_powers, linear, polynomial, shape_of, terms_in, without
from derive.algebra.signs import Signs
from derive.algebra.substitutions import fresh_letter, standardise, substitution
from derive.algebra.sums import depends, masked
from derive.algebra.tidy import tidy

SHORT_POLYNOMIAL = 4
"""A product that multiplies out to more terms is better read as a kernel."""
MOST_TERMS = 45


def constants_out(area: Area, signs: Signs) -> Iterator[Move]:
    constant, varying = collect_powers(area.body, area.over, signs)
    if varying == area.body:
        return
    merged = len(sp.Mul.make_args(varying)) < sum(depends(f, area.over.variable) for f in area.body.args)
    reason = "take the constant out" if constant != 1 else "collect powers"
    if merged and constant != 1:
        reason = "collect powers and take the constant out"
    yield become((reason,), Area(varying, area.over), constant)


def _summands(area: Area) -> list[sp.Expr]:
    """The terms of the body, in rising powers."""
    x = area.over.variable
    terms = terms_in(area.body, x)
    return [terms[varying] * varying for varying in sorted(terms, key=lambda each: _rank(each, x))]


def _rank(varying: sp.Expr, x: sp.Expr) -> float:
    power = sp.S(varying.as_powers_dict().get(x, 0)).as_coeff_Add()[0]
    return -float(power)


def _between_limits(terms: list[sp.Expr], over: Range, signs: Signs, rules: tuple[Rule, ...]) -> Move | None:
    found = [each for term in terms if (each := antiderivative(term, over, signs, rules))]
    if len(found) < len(terms):
        return None
    if not (ends := _evaluated(sp.Add(*(each.formula for each in found)), over, signs)):
        return None
    bracket, vanishing = ends
    divisors = _nonzero([divisor for each in found for divisor in each.nonzero], signs.assuming(*vanishing))
    names = dict.fromkeys(each.rule for each in found)
    reason = next(iter(names)) if len(names) == 1 else "integrate term by term"
    return Move((reason,), (bracket,), (*vanishing, *divisors))


def _nonzero(divisors: list[sp.Expr], signs: Signs) -> tuple[sp.Basic, ...]:
    return tuple(sp.Ne(*positive(each, signs).args) for each in divisors if signs.sign(each) is None)


def _evaluated(formula: sp.Expr, over: Range, signs: Signs) -> tuple[Term, tuple[sp.Basic, ...]] | None:
    """The formula between limits, and what must hold for it to be finite at both."""
    upper = limit_at(formula, over.variable, over.upper, -1, signs)
    lower = limit_at(formula, over.variable, over.lower, 1, signs)
    if not (upper and lower):
        return None
    values = [term for term in (Term(ONE, upper.value), _subtracted(lower.value)) if term.part != 0]
    limits = Move(("put in the limits",), tuple(values) or (Term(ONE, ZERO),))
    return Term(ONE, Bracket(formula, over), limits), (*upper.conditions, *lower.conditions)


def _subtracted(value: sp.Expr) -> Term:
    return Term(ONE, -value) if value.could_extract_minus_sign() and not value.is_Add else Term(-ONE, value)


def _integrated(area: Area, signs: Signs, rules: tuple[Rule, ...], most: int) -> Iterator[Move]:
    if move := _between_limits(list(sp.Add.make_args(area.body)), area.over, signs, rules):
        yield move
        return
    terms = _summands(area)
    if 1 < len(terms) <= most and (move := _between_limits(terms, area.over, signs, rules)):
        expanded = sp.Add(*(_collected(term, area.over, signs) for term in terms))
        yield Move(("multiply out",), (Term(ONE, Area(expanded, area.over), move),))


def _collected(term: sp.Expr, over: Range, signs: Signs) -> sp.Expr:
    return sp.Mul(*collect_powers(term, over, signs))


def at_sight(area: Area, signs: Signs) -> Iterator[Move]:
    """Where taking the constant out first would be an idle line."""
    x, lower, upper, _ = area.over
    if not depends(area.body, x):
        if area.over.finite:
            length = (Term(ONE, upper), _subtracted(lower)) if lower != 0 else upper
            yield Move(("a constant times the length of the range",), (Term(area.body, length),))
        return
    constant, varying = collect_powers(area.body, area.over, signs)
    if constant.is_Rational or (isinstance(varying, sp.exp) and same(constant, -varying.exp.diff(x))):
        yield from immediate(area, signs)


def immediate(area: Area, signs: Signs) -> Iterator[Move]:
    return _integrated(area, signs, IMMEDIATE, SHORT_POLYNOMIAL)


def worked(area: Area, signs: Signs) -> Iterator[Move]:
    return _integrated(area, signs, WORKED, MOST_TERMS)


def through_form(area: Area, kernel: Kernel, move: Move) -> Move:
    """Show the kernel in its standard form first, unless it stands so already."""
    if kernel.form == area.body:
        return move
    squares = kernel.law.family in ("Normal", "LogNormal") and kernel.constant.has(sp.exp)
    reason = "complete the square" if squares else "regroup the factors"
    return Move((reason,), (Term(kernel.constant, Area(kernel.form, area.over), move),))


def whole_kernel(area: Area, signs: Signs) -> Iterator[Move]:
    if kernel := match_kernel(area.body, *area.over, signs):
        adds = "probabilities add" if area.over.discrete else "density integrates"
        reason = (
            (kernel.theorem,) if kernel.theorem else (f"the kernel of {{}}, whose {adds} to 1", kernel.law)
        )
        yield through_form(area, kernel, become(reason, kernel.written_mass, ONE, *kernel.conditions))


def partial_kernel(area: Area, signs: Signs) -> Iterator[Move]:
    """Part of a named law's range, through its distribution function."""
    x, lower, upper, _ = area.over
    for start, end in ((ZERO, ONE), (ZERO, sp.oo), (-sp.oo, sp.oo)):
        if not (at_most(start, lower, signs) and at_most(upper, end, signs)):
            continue
        if kernel := match_kernel(area.body, x, start, end, False, signs):
            above = ONE if same(upper, end) else _cdf(kernel.law, upper)
            below = ZERO if same(lower, start) else _cdf(kernel.law, lower)
            reason = ("the kernel of {}, so its distribution function gives the area", kernel.law)
            yield through_form(
                area, kernel, become(reason, above - below, kernel.form_mass, *kernel.conditions)
            )


def _cdf(law: NamedLaw, end: sp.Expr) -> sp.Expr:
    if law.family not in ("Normal", "LogNormal"):
        return CDF(law, end)
    return Phi(
        ((end if law.family == "Normal" else sp.log(end)) - law.parameters[0]) / sp.sqrt(law.parameters[1])
    )


def symmetry(area: Area, signs: Signs) -> Iterator[Move]:
    x, lower, upper, _ = area.over
    if not same(lower, -upper):
        return
    mirrored = area.body.subs(x, -x)
    if mirrored == -area.body:
        tail = tail_at(area.body, x, upper, -1, signs)
        if tail and (needs := open_conditions((tail.condition,), signs)) is not None:
            yield become(("the integrand is odd, and each half converges",), ZERO, ONE, *needs)


def halves(area: Area, signs: Signs) -> Iterator[Move]:
    x, lower, upper, _ = area.over
    if same(lower, -upper) and area.body.subs(x, -x) == area.body:
        yield become(("the integrand is even",), Area(area.body, area.over.between(ZERO, upper)), sp.S(2))


def bell_moment(area: Area, signs: Signs) -> Iterator[Move]:
    """Integrals against exp(-z^2/2) over the whole line that a course quotes."""
    z = area.over.variable
    rest = area.body * sp.exp(z**2 / 2)
    if (area.over.lower, area.over.upper) != (-sp.oo, sp.oo):
        return
    if isinstance(rest, Phi) and (line := linear(rest.args[0], z)):
        reason = ("this is the chance that one standard normal is below {} for another", rest.args[0])
        yield become(reason, Phi(line[0] / sp.sqrt(1 + line[1] ** 2)), sp.sqrt(2 * sp.pi))
    if rest == z**2:
        yield become(("integrate by parts; the boundary terms vanish",), Area(area.body / rest, area.over))
    elif coefficients := polynomial(rest, z):
        moments = [ZERO if k % 2 else sp.factorial2(k - 1) for k in range(len(coefficients))]
        terms = tuple(Term(c, moment) for c, moment in zip(coefficients, moments, strict=True) if c != 0)
        reason = ("the standard normal moments, from order 0, are {}", sp.Tuple(*moments))
        move = Move(reason, (Term(sp.sqrt(2 * sp.pi), terms),))
        expanded = Area(sp.Add(*_summands(Area(rest, area.over))) * sp.exp(-(z**2) / 2), area.over)
        yield move if expanded == area else Move(("multiply out",), (Term(ONE, expanded, move),))


def by_parts(area: Area, signs: Signs) -> Iterator[Move]:
    """Phi is differentiated, and the rest integrated."""
    x = area.over.variable
    for cdf in (factor for factor in sp.Mul.make_args(area.body) if isinstance(factor.as_base_exp()[0], Phi)):
        found = antiderivative(without(area.body, cdf), area.over, signs, WORKED)
        if not found or not all(map(signs.sign, found.nonzero)):
            continue
        if (ends := _evaluated(found.formula * cdf, area.over, signs)) is not None:
            rest = Term(-ONE, Area(found.formula * cdf.diff(x), area.over))
            yield Move(("integrate by parts",), (ends[0], rest), ends[1])


def cancel_in_bracket(area: Area, signs: Signs) -> Iterator[Move]:
    """A bracket such as (1 + x)*exp(-x) - exp(-x), which is one term."""
    for bracket in (factor for factor in sp.Mul.make_args(area.body) if factor.is_Add):
        if len(terms := _summands(Area(bracket, area.over))) == 1:
            body = without(area.body, bracket) * terms[0]
            yield become(("multiply out and cancel",), Area(body, area.over))


def inverse_gaussian(area: Area, signs: Signs) -> Iterator[Move]:
    """x^(k - 1/2)*exp(-a*x - b/x) over x > 0: each power of x, or of 1/x, is a derivative in a or in b."""
    x, shape = area.over.variable, shape_of(area.body, area.over, signs)
    order, rates = shape.power(x) + sp.S.Half, (-shape.slope(x), -shape.slope(1 / x))
    fits = set(shape.exponent) == {x, 1 / x} and set(shape.powers) == {x} and not shape.gammas
    if not (fits and area.over[1:3] == (0, sp.oo) and order.is_Integer and abs(order) <= SHORT_POLYNOMIAL):
        return
    if (needs := open_conditions(tuple(positive(rate, signs) for rate in rates), signs)) is None:
        return
    a, b = (fresh_letter(area, letters, positive=True) for letters in ("acr", "bds"))
    mass = sp.sqrt(sp.pi / a) * sp.exp(-2 * sp.sqrt(a * b))
    standard = sp.Eq(sp.Integral(sp.exp(-a * x - b / x) / sp.sqrt(x), (x, 0, sp.oo)), mass, evaluate=False)
    letter, values = a if order > 0 else b, dict(zip((a, b), rates, strict=True))
    value = tidy(((-1) ** order * mass.diff(letter, abs(order))).subs(values, simultaneous=True), signs)
    reason = ("differentiate the standard integral {} in {}", standard, letter) if order else ("{}", standard)
    yield become(reason, value, shape.constant * sp.exp(shape.offset), *needs)


def split_sum(area: Area, signs: Signs) -> Iterator[Move]:
    """Multiply out as little as will do: first only the shortest bracket, then every one."""
    x = area.over.variable
    brackets = [factor for factor in sp.Mul.make_args(area.body) if len(terms_in(factor, x)) > 1]
    if not brackets:
        return
    shortest = min(brackets, key=lambda factor: len(terms_in(factor, x)))
    rest, terms = without(area.body, shortest), _summands(Area(shortest, area.over))
    if len(terms) <= MOST_TERMS:
        pieces = (collect_powers(term * rest, area.over, signs) for term in terms)
        kind = "sum" if area.over.discrete else "integral"
        reason = f"split the {kind}" if area.body.is_Add else f"multiply out and split the {kind}"
        yield Move((reason,), tuple(Term(constant, Area(body, area.over)) for constant, body in pieces))


def log_moment(area: Area, signs: Signs) -> Iterator[Move]:
    """log(g)^k is the k-th derivative of g^s at s = 0."""
    x = area.over.variable
    powers = {base: power for base, power in area.body.as_powers_dict().items() if isinstance(base, sp.log)}
    if not powers or not all(sp.S(power).is_Integer and 0 < power <= 4 for power in powers.values()):
        return
    orders = [
        (fresh_letter(area, letter, real=True), int(power))
        for letter, power in zip("sr", powers.values(), strict=False)
    ]
    if len(powers) > len(orders):
        return
    rest = area.body / sp.Mul(*(log**power for log, power in powers.items()))
    raised = rest * sp.Mul(*(log.args[0] ** s for log, (s, _) in zip(powers, orders, strict=True)))
    if not (kernel := match_kernel(raised, *area.over, signs)):
        return
    at_zero = {s: ZERO for s, _ in orders}
    needs = open_conditions(tuple(condition.subs(at_zero) for condition in kernel.conditions), signs)
    if needs is not None:
        value = masked(sp.factor_terms, kernel.mass.diff(*orders).subs(at_zero))
        identity = sp.Eq(
            sp.Integral(raised, (x, area.over.lower, area.over.upper)), kernel.mass, evaluate=False
        )
        place = (
            sp.Eq(orders[0][0], 0)
            if len(orders) == 1
            else sp.Eq(sp.Tuple(*at_zero), sp.Tuple(0, 0), evaluate=False)
        )
        yield become(("differentiate {} under the integral sign, at {}", identity, place), value, ONE, *needs)


def partial_fractions(area: Area, signs: Signs) -> Iterator[Move]:
    x = area.over.variable
    top, bottom = sp.fraction(area.body)
    if depends(bottom, x) and polynomial(top, x) and (degrees := polynomial(bottom, x)) and len(degrees) <= 7:
        letter = sp.Dummy("x")
        parts = masked(lambda each: sp.apart(each, letter), area.body.subs(x, letter)).subs(letter, x)
        if parts.is_Add and (move := _between_limits(list(parts.args), area.over, signs, WORKED)):
            divisors = (power.base for power in sorted(parts.atoms(sp.Pow), key=str) if power.exp.is_negative)
            needs = _nonzero([each for each in divisors if not depends(each, x)], signs)
            yield Move(("partial fractions",), (Term(ONE, Area(parts, area.over), move),), needs)


INTEGRAL_RULES = (
    at_sight,
    constants_out,
    immediate,
    whole_kernel,
    symmetry,
    bell_moment,
    standardise,
    log_moment,
    worked,
    by_parts,
    cancel_in_bracket,
    split_sum,
    inverse_gaussian,
    partial_fractions,
    partial_kernel,
    halves,
    substitution,
)
