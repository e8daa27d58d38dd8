"""Integrals and series against numerical quadrature and summation, and against known divergences."""

import mpmath
import pytest
import sympy as sp
from sympy import Abs, Min, Rational, binomial, exp, factorial, gamma, log, oo, pi, sqrt

from derive.algebra.convergence import Divergent
from derive.algebra.functions import Indicator, Phi
from derive.algebra.integrals import NoClosedForm, integrate, sum_series
from derive.algebra.moves import Area, Bracket
from derive.algebra.ranges import Range
from derive.algebra.regions import partition
from derive.algebra.signs import Signs

x, y, t, mu, p = sp.symbols("x y t mu p", real=True)
a, b = sp.symbols("a b", positive=True)
n = sp.Symbol("n", integer=True, positive=True)
k = sp.Symbol("k", integer=True)
SIGNS = Signs([p > 0, p < 1])
NUMBERS = {
    a: Rational(17, 5),
    b: Rational(13, 10),
    t: Rational(1, 5),
    mu: Rational(-7, 10),
    p: Rational(3, 8),
    n: 6,
}

GAMMA = b**a / gamma(a) * x ** (a - 1) * exp(-b * x)
NORMAL = exp(-((x - mu) ** 2) / (2 * b**2)) / sqrt(2 * pi * b**2)
STUDENT = (1 + x**2 / a) ** (-(a + 1) / 2)
POISSON = exp(-a) * a**k / factorial(k)
BINOMIAL = binomial(n, k) * p**k * (1 - p) ** (n - k)
GEOMETRIC = p * (1 - p) ** (k - 1)


def number(expression):
    return float(expression.subs(NUMBERS))


def function_of(variable, body):
    return sp.lambdify(variable, body.subs(NUMBERS).rewrite(Phi, sp.erfc), "mpmath")


@pytest.mark.parametrize(
    ("body", "lower", "upper"),
    [
        (exp(t * x) * GAMMA, 0, oo),
        (GAMMA / x, 0, oo),
        (log(x) ** 2 * GAMMA, 0, oo),
        (x**4 * NORMAL, -oo, oo),
        (exp(t * x) * NORMAL, -oo, oo),
        (x * NORMAL, 0, oo),
        (Abs(x - mu) * NORMAL, -oo, oo),
        (Phi(x - t) * exp(-(x**2) / 2), -oo, oo),
        (x**2 * STUDENT, -oo, oo),
        (x ** (a - 1) * (1 - x) ** b * log(1 - x), 0, 1),
        (x ** (a - 1) * log(x), 0, 1),
        (x**-a, b, oo),
        (x**a * exp(-((x / b) ** a)), 0, oo),
        (x**a * (1 - x**a) ** b, 0, 1),
        (x * (1 - x / b) ** (n - 1), 0, b),
        (x * (1 + x) ** (-a - 1), 0, oo),
        (x**2 * exp(-Abs(x - mu) / b), -oo, oo),
        (x * exp(-b * x) * (1 - exp(-b * x)) ** (n - 1), 0, oo),
        (Min(x, b) * exp(-a * x), 0, oo),
        (1 / (x * (x + 1)), 1, oo),
        (1 / (4 + x**2), 3, oo),
        (1 / sqrt(Abs(x)), -1, 2),
        (x * sp.sin(x), 0, pi),
        (log(1 + x) ** 2 * (1 + x) ** (-a - 1), 0, oo),
    ],
)
def test_integral_agrees_with_quadrature(body, lower, upper):
    worked = integrate(body, x, lower, upper, SIGNS)
    ends = [number(sp.S(lower)), number(sp.S(upper))]
    cuts = [point for point in (number(mu), 0, number(b)) if ends[0] < point < ends[1]]
    expected = mpmath.quad(function_of(x, body), [ends[0], *cuts, ends[1]])
    assert all(condition.subs(NUMBERS) for condition in worked.conditions)
    assert number(worked.value) == pytest.approx(float(expected), rel=1e-7)


@pytest.mark.parametrize(
    ("body", "lower", "upper"),
    [
        (k**3 * POISSON, 0, oo),
        (POISSON / (k + 1), 0, oo),
        ((-1) ** k * POISSON, 0, oo),
        (k * POISSON, 3, oo),
        (k**2 * BINOMIAL, 0, n),
        (BINOMIAL / (k + 1), 0, n),
        (exp(t * k) * BINOMIAL, 0, n),
        (k**2 * GEOMETRIC, 1, oo),
        (GEOMETRIC / k, 1, oo),
        (GEOMETRIC, 2, n),
        (exp(t * k) * GEOMETRIC, 1, oo),
        (k * binomial(k + n - 1, k) * p**k, 0, oo),
        (binomial(k, n) * p**k * POISSON, n, oo),
        (k**2, 1, n),
        (k * p**k, 1, n),
        ((k + 1) * Rational(-1, 4) ** k, 4, oo),
        (k**2 * binomial(n + 2, k) * binomial(n + 3, n - k), 0, n),
    ],
)
def test_series_agrees_with_its_terms_added(body, lower, upper):
    worked = sum_series(body, k, lower, upper, SIGNS)
    first, last = int(number(sp.S(lower))), int(min(number(sp.S(upper)), 200))
    expected = mpmath.fsum(map(function_of(k, body), range(first, last + 1)))
    assert number(worked.value) == pytest.approx(float(expected), rel=1e-10)


@pytest.mark.parametrize(
    ("body", "lower", "upper", "condition"),
    [
        (exp(t * x) * GAMMA, 0, oo, t < b),
        (GAMMA / x, 0, oo, a > 1),
        (x**2 * STUDENT, -oo, oo, a > 2),
        (x * STUDENT, -oo, oo, a > 1),
        (exp(t * x), 0, 1, sp.Ne(t, 0)),
        (x / (1 + t**2 * x), 0, 1, sp.Ne(t, 0)),
    ],
)
def test_conditions_stay_with_the_formula(body, lower, upper, condition):
    assert integrate(body, x, lower, upper, SIGNS).conditions == (condition,)


@pytest.mark.parametrize(
    ("body", "lower", "upper", "end"),
    [
        (x / (1 + x**2), -oo, oo, oo),
        (exp(-(x**2) / 2) / x, -oo, oo, 0),
        (1 / (x - 1) ** 2, 0, 3, 1),
        (exp(2 * x) * exp(-x), 0, oo, oo),
        (1 / (x * log(x)), 2, oo, oo),
        (1 / (1 - exp(-x)), 0, 1, 0),
        (exp(x - log(x) ** 2), 1, oo, oo),
    ],
)
def test_divergent_tail_or_pole_is_found(body, lower, upper, end):
    with pytest.raises(Divergent) as caught:
        integrate(body, x, lower, upper, SIGNS)
    assert caught.value.tail.end == end


@pytest.mark.parametrize(
    ("body", "lower", "end"), [(1 / k, 1, oo), (POISSON / k, 0, 0), (2**k / 2**k, 1, oo)]
)
def test_divergent_series_is_found(body, lower, end):
    with pytest.raises(Divergent) as caught:
        sum_series(body, k, lower, oo, SIGNS)
    assert caught.value.tail.end == end


def test_sympys_wrong_integral_is_not_believed():
    """It gives 0 for a symbolic a."""
    signs = Signs([a > 1])
    try:
        value = integrate(1 / (a + sp.cos(x)), x, 0, 2 * pi, signs).value
    except NoClosedForm:
        value = integrate(1 / (2 + sp.cos(x)), x, 0, 2 * pi, signs).value
    assert float(value.subs(a, 2)) == pytest.approx(3.6275987284684357)


def test_gumbel_mean_is_real():
    assert integrate(x * exp(-x - exp(-x)), x, -oo, oo, SIGNS).value == sp.EulerGamma


def test_series_that_sympy_leaves_undone():
    assert sum_series(BINOMIAL.subs(p, Rational(3, 4)), k, 0, n, SIGNS).value == 1
    assert sp.cancel(sum_series(exp(-a * k), k, 0, oo, SIGNS).value - 1 / (1 - exp(-a))) == 0


def test_polynomial_is_shown_between_limits():
    lines = integrate(20 * x**4 * (1 - x), x, 0, 1, SIGNS).lines
    assert [type(line.terms[0].part) for line in lines] == [Area, Bracket, sp.Rational]


def test_region_is_cut_where_an_edge_meets_another():
    triangle = (Range(x, sp.S(0), sp.S(1)), Range(y, x, sp.S(1)))
    [cell] = partition(Indicator(x + y < 1), triangle, Signs()).cells
    assert cell.ranges == (Range(x, 0, Rational(1, 2)), Range(y, x, 1 - x))
