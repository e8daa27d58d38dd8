"""The normal approximation, where it is asked for and where only moments are known."""

from math import sqrt

import pytest
from scipy.stats import binom, norm

from derive import solve
from derive.steps import spoken

COINS = "X ~ Binomial(100, 0.5)"


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("E[X_i] = 2.5; SD[X_i] = 1.2; n = 100; find P(X_1 + ... + X_100 > 270)", norm.sf(20 / 12)),
        (f"{COINS}; find P[X = 50, clt]", norm.cdf(0.1) - norm.cdf(-0.1)),
        (f"{COINS}; find P[45 < X <= 55, clt]", norm.cdf(1.1) - norm.cdf(-0.9)),
        (f"{COINS}; find 1 - P[X <= 55, clt]", norm.sf(1.1)),
        (f"{COINS}; find P[X/100 > 0.6, clt]", norm.sf(2.1)),
        ("X ~ Poisson(50); Y ~ Poisson(40); find P[X > Y, clt]", norm.sf(-9.5 / sqrt(90))),
        ("X_i ~ Bernoulli(0.3); at n = 200; find P[Xbar <= 0.25, clt]", norm.cdf(-9.5 / sqrt(42))),
        ("X ~ Gamma(50, 2); find P[X > 30, clt]", norm.sf(sqrt(2))),
    ],
)
def test_it_is_marked_as_approximate(problem, expected):
    [found] = solve(problem)
    assert (found.sign, found.value) == ("approx", pytest.approx(expected))


def test_the_uncorrected_and_exact_values_follow():
    [found] = solve(f"{COINS}; find P[X > 55, clt]")
    remarks = " ".join(map(spoken, found.remarks))
    assert f"{norm.sf(1):.6f}" in remarks and f"{binom.sf(55, 100, 0.5):.6f}" in remarks


@pytest.mark.parametrize(
    "problem", ["X_i ~ Cauchy(0, 1); find P[Xbar > 1, clt]", "X_i ~ Beta(1, 2); find P[max(X_i) > 0.5, clt]"]
)
def test_where_the_theorem_does_not_apply_it_is_unsolved(problem):
    [found] = solve(problem)
    assert found.status == "unsolved"
