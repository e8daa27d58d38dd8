"""Laws that are stated by their moment generating functions."""

from math import comb, erfc, exp, sqrt

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from derive import solve
from derive.algebra.functions import named_law
from derive.errors import InputError
from derive.model.generating import KNOWN, of_family
from derive.steps import spoken
from derive.syntax.spelling import plain

TABLE = "M_Y(t) = e^t/6 + 2*e^(2*t)/6 + 3*e^(3*t)/6"
TWO_WAITS = "X ~ mgf(1/((1 - t)*(1 - 2*t)))"
PEERS = {
    "Bernoulli": ((0.3,), stats.bernoulli(0.3)),
    "Binomial": ((5, 0.3), stats.binom(5, 0.3)),
    "Poisson": ((2,), stats.poisson(2)),
    "Geometric": ((0.6,), stats.geom(0.6)),
    "NegativeBinomial": ((3, 0.6), stats.nbinom(3, 0.6)),
    "Normal": ((1, 4), stats.norm(1, 2)),
    "Exponential": ((2,), stats.expon(scale=1 / 2)),
    "ChiSquared": ((3,), stats.chi2(3)),
    "Gamma": ((3, 2), stats.gamma(3, scale=1 / 2)),
    "Uniform": ((1, 3), stats.uniform(1, 2)),
    "Laplace": ((1, 2), stats.laplace(1, 2)),
    "InverseGaussian": ((1, 2), stats.invgauss(1 / 2, scale=2)),
}


def steps_of(answer):
    return [each for step in answer.steps for each in step.walk()]


@pytest.mark.parametrize("family", KNOWN)
def test_each_listed_function_is_its_familys_and_is_recognised(family):
    (numbers, peer), t = PEERS[family], sp.Symbol("t", real=True)
    formula = of_family(named_law(family, *map(sp.nsimplify, numbers)), t)
    lower, upper = peer.support()
    expected = peer.expect(lambda x: np.exp(x / 10), lb=max(lower, -200), ub=min(upper, 200))
    assert float(formula.subs(t, sp.Rational(1, 10))) == pytest.approx(expected, rel=1e-6)
    [found] = solve(f"X ~ mgf({formula}); find Distribution[X]")
    assert found.expression.family == family
    assert list(map(float, found.expression.parameters)) == pytest.approx(numbers)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (f"{TABLE}; find Var[Y]", 5 / 9),
        (f"{TABLE}; find P(Y > 1)", 5 / 6),
        ("M(t) = (1 - 2000*t)^(-4), t < 1/2000; find SD[X]", 4000),
        ("M(t) = exp(3*(e^t - 1)); find E[X*(X - 1)]", 9),
        ("M_X(s) = exp(3*s + 8*s^2); find P(X > 7)", erfc(1 / sqrt(2)) / 2),
        ("M(t) = exp(mu*t + sigma^2*t^2/2); at mu = 1, sigma = 2; find E[X^4]", 1 + 24 + 48),
        ("M(t) = (e^(5*t) - e^(2*t))/(3*t), t != 0; find Var[X]", 9 / 12),
        ("m(t) = (0.4*e^t/(1 - 0.6*e^t))^3; find P(Y = 5)", comb(4, 2) * 0.4**3 * 0.6**2),
        ("M(t) = 0.3/(1 - t) + 1.4/(2 - t); find P(X > 1)", 0.3 * exp(-1) + 0.7 * exp(-2)),
        (f"{TWO_WAITS}; find E[(X - 3)^3]", 2 + 16),
        (f"{TWO_WAITS}; at t = 0.1; find MGF[2*X + 1, t]", exp(0.1) / (0.8 * 0.6)),
        (f"{TWO_WAITS}; Y ~ mgf(1/((1 - t)*(1 - 3*t))); find Var[X + Y]", 15),
    ],
)
def test_moments_and_probabilities(problem, expected):
    [found] = solve(problem)
    assert found.value == pytest.approx(expected)
    assert not any(each.line and each.verified == "unchecked" for each in steps_of(found))


def test_a_moment_is_a_derivative_and_a_probability_needs_uniqueness():
    mean, chance = solve("M(t) = (0.3 + 0.7*e^t)^10; find E[X], P(X = 0)")
    assert "E[X] = M_X'(0)" in [plain(each.line) for each in steps_of(mean) if each.line]
    assert any("uniqueness" in spoken(each.reason) for each in steps_of(chance))


@pytest.mark.parametrize("question", ["P(X > 1)", "E[exp(X)]", "E[exp(3*X)]"])
def test_what_the_formula_does_not_give_is_unsolved(question):
    [found] = solve(f"{TWO_WAITS}; find {question}")
    assert found.status == "unsolved"


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("2/(1 - t)", "is 1 at 0, and this is 2"),
        ("1 + t", "variance would be -1"),
        ("exp(t^3)", "No law"),
        ("exp(-abs(t))", "smooth"),
        ("1/(1 - t), t > 1", "0 inside"),
    ],
)
def test_a_formula_that_generates_no_law_is_refused(formula, cause):
    with pytest.raises(InputError, match=cause):
        solve(f"X ~ mgf({formula}); find E[X]")
