"""The antiderivatives of a first calculus course, each with the name of its rule."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import sympy as sp

from derive.algebra.functions import Phi
from derive.algebra.ranges import Range
from derive.algebra.shapes import ONE, ZERO, collect_powers, linear, polynomial
from derive.algebra.signs import Signs
from derive.algebra.sums import depends, masked

MOST_PARTS = 12
"""How often integration by parts is repeated."""


@dataclass(frozen=True)
class Antiderivative:
    formula: sp.Expr
    rule: str
    nonzero: tuple[sp.Expr, ...] = ()
    """What the formula divides by."""


Rule = Callable[[sp.Expr, Range, Signs], Antiderivative | None]


def antiderivative(
    term: sp.Expr, over: Range, signs: Signs, rules: tuple[Rule, ...]
) -> Antiderivative | None:
    """Of a single product, valid between its poles."""
    constant, varying = collect_powers(term, over, signs)
    for rule in rules:
        if found := rule(varying, over, signs):
            return Antiderivative(constant * found.formula, found.rule, found.nonzero)
    return None


def _log_of_size(argument: sp.Expr, over: Range, signs: Signs) -> sp.Expr:
    sign = over.inside(signs).sign(argument)
    return sp.log(sign * argument if sign else sp.Abs(argument))


def _of_power(base: sp.Expr, power: sp.Expr, over: Range, signs: Signs) -> sp.Expr:
    return _log_of_size(base, over, signs) if power == -1 else base ** (power + 1) / (power + 1)


def _power(body: sp.Expr, over: Range, signs: Signs) -> Antiderivative | None:
    """(a + b*x)^c"""
    base, power = (over.variable, ZERO) if body == 1 else body.as_base_exp()
    if depends(power, over.variable) or not (line := linear(base, over.variable)):
        return None
    formula = _of_power(base, power, over, signs) / line[1]
    if power == -1:
        return Antiderivative(formula, "a reciprocal integrates to a logarithm")
    return Antiderivative(formula, "the power rule", (power + 1, line[1]))


def _exponential(body: sp.Expr, over: Range, signs: Signs) -> Antiderivative | None:
    """exp(a + b*x)"""
    rate = _logarithmic_slope(body, over.variable)
    if rate is None:
        return None
    decays = any(term.could_extract_minus_sign() for term in sp.Add.make_args(rate))
    return Antiderivative(-body / (-rate) if decays else body / rate, "integrate the exponential", (rate,))


def _logarithmic_slope(body: sp.Expr, x: sp.Expr) -> sp.Expr | None:
    slope = ZERO
    for base, exponent in (factor.as_base_exp() for factor in sp.Mul.make_args(body)):
        if depends(base, x) or not (line := linear(exponent, x)):
            return None
        slope += line[1] * sp.log(base)
    return slope


def _trigonometric(body: sp.Expr, over: Range, signs: Signs) -> Antiderivative | None:
    if not isinstance(body, sp.sin | sp.cos) or not (line := linear(body.args[0], over.variable)):
        return None
    return Antiderivative(
        -body.diff(over.variable) / line[1] ** 2, "integrate the sine or cosine", (line[1],)
    )


def _arctangent(body: sp.Expr, over: Range, signs: Signs) -> Antiderivative | None:
    """1/(a*x^2 + b*x + c) with no real root"""
    coefficients = polynomial(1 / body, over.variable)
    if not coefficients or len(coefficients) != 3:
        return None
    c, b, a = coefficients
    gap = sp.factor(c / a - (b / (2 * a)) ** 2)
    if signs.sign(gap) != 1:
        return None
    formula = sp.atan((over.variable + sp.cancel(b / (2 * a))) / sp.sqrt(gap)) / (a * sp.sqrt(gap))
    return Antiderivative(formula, "the integrand is the derivative of an arctangent")


def _arcsine(body: sp.Expr, over: Range, signs: Signs) -> Antiderivative | None:
    """sqrt(a*x^2 + b*x + c) and its reciprocal, for a negative a"""
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(body)]
    if {power for _, power in powers} not in ({sp.S.Half}, {-sp.S.Half}):
        return None
    radicand, x = sp.expand(sp.Mul(*(base for base, _ in powers))), over.variable
    coefficients = polynomial(radicand, x)
    if not coefficients or len(coefficients) != 3 or signs.sign(coefficients[2]) != -1:
        return None
    c, b, a = coefficients
    centred, square = x + sp.cancel(b / (2 * a)), sp.factor((b / (2 * a)) ** 2 - c / a)
    if signs.sign(square) != 1:
        return None
    angle = sp.asin(centred / sp.sqrt(square))
    if powers[0][1] < 0:
        return Antiderivative(angle / sp.sqrt(-a), "the integrand is the derivative of an arcsine")
    area = centred * sp.sqrt(radicand) / 2 + sp.sqrt(-a) * square * angle / 2
    return Antiderivative(area, "the area under a circle: a triangle and a sector")


def _inner_functions(body: sp.Expr, x: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Expr]]:
    """Each factor, with its base and exponent."""
    for factor in sp.Mul.make_args(body):
        base, exponent = factor.as_base_exp()
        if depends(base, x) != depends(exponent, x):
            yield factor, base, exponent
    for factor in sp.Mul.make_args(body):
        if isinstance(factor, sp.exp):
            yield from ((sp.exp(term), sp.E, term) for term in sp.Add.make_args(factor.args[0]))


def _chain(body: sp.Expr, over: Range, signs: Signs) -> Antiderivative | None:
    """g'(x)*g(x)^c and g'(x)*exp(g(x))"""
    x = over.variable
    for factor, base, exponent in _inner_functions(body, x):
        slope = (base if depends(base, x) else exponent * sp.log(base)).diff(x)
        if slope == 0:
            continue
        scale, rest = collect_powers(body / factor / masked(sp.factor_terms, slope), over, signs)
        if rest != 1:
            continue
        rule = "the chain rule in reverse"
        if depends(exponent, x):
            return Antiderivative(scale * factor, rule, (1 / scale,))
        divisors = (1 / scale,) if exponent == -1 else (1 / scale, exponent + 1)
        return Antiderivative(scale * _of_power(base, exponent, over, signs), rule, divisors)
    return None


def _with_degree(body: sp.Expr, x: sp.Expr) -> tuple[int, sp.Expr]:
    """(k, rest) of x^k*rest, for a small whole k."""
    degree = body.as_powers_dict().get(x, ZERO)
    return (
        (int(degree), body / x**degree) if sp.S(degree).is_Integer and 0 < degree <= MOST_PARTS else (0, body)
    )


def _power_times_exponential(body: sp.Expr, over: Range, signs: Signs) -> Antiderivative | None:
    x = over.variable
    degree, rest = _with_degree(body, x)
    if not degree or (rate := _logarithmic_slope(rest, x)) is None:
        return None
    terms = ((-1) ** k * sp.ff(degree, k) * x ** (degree - k) / rate ** (k + 1) for k in range(degree + 1))
    return Antiderivative(sp.Add(*(term * rest for term in terms)), "integrate by parts", (rate,))


def _power_times_logarithm(body: sp.Expr, over: Range, signs: Signs) -> Antiderivative | None:
    x = over.variable
    logs = [log for log in body.atoms(sp.log) if depends(log, x)]
    if len(logs) != 1 or depends(logs[0].diff(x) * x, x):
        return None
    [log], powers = logs, body.as_powers_dict()
    degree, rise = sp.S(powers.get(log, ZERO)), powers.get(x, ZERO) + 1
    if (
        not (degree.is_Integer and 0 < degree <= MOST_PARTS)
        or rise == 0
        or body != x ** (rise - 1) * log**degree
    ):
        return None
    step = -log.diff(x) * x / rise
    terms = (sp.ff(degree, k) * step**k * log ** (degree - k) * x**rise / rise for k in range(degree + 1))
    return Antiderivative(sp.Add(*terms), "integrate by parts", (rise,))


def _power_times_bell(body: sp.Expr, over: Range, signs: Signs) -> Antiderivative | None:
    """z^k*exp(-z^2/2)"""
    z = over.variable
    degree, bell = _with_degree(body, z)
    # On a half-line the gamma integral is the shorter way.
    if bell != sp.exp(-(z**2) / 2) or (degree and (over.lower, over.upper) == (0, sp.oo)):
        return None
    formula, weight = ZERO, ONE
    for k in range(degree, 0, -2):
        formula, weight = formula - weight * z ** (k - 1) * bell, weight * (k - 1)
    rule = "integrate by parts" if degree else "the standard normal density integrates to its cdf"
    return Antiderivative(formula + weight * sp.sqrt(2 * sp.pi) * Phi(z), rule)


IMMEDIATE: tuple[Rule, ...] = (_power, _exponential, _trigonometric)
WORKED: tuple[Rule, ...] = (
    *IMMEDIATE,
    _arctangent,
    _arcsine,
    _chain,
    _power_times_exponential,
    _power_times_logarithm,
    _power_times_bell,
)
