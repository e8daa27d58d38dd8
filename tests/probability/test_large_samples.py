"""A new draw beside a sample, quantiles of long sums, and the conditions of a limit law."""

from math import sqrt

import numpy as np
import pytest
from scipy import stats

from derive import solve

UNIFORMS = "X_i ~ Uniform(-0.5, 0.5), i = 1..75; T = sum(X_i)"
Z = stats.norm.ppf(0.95)


def test_prediction_pivot_has_the_t_law():
    model = "X_i ~ Normal(mu, sigma^2); T = (X_{n+1} - Xbar)/S"
    law, tail = solve(f"{model}; find Distribution[sqrt(n/(n + 1))*T]; find P(T > 2); at n = 10")
    assert "StudentT(n - 1)" in law.text
    assert tail.value == pytest.approx(stats.t.sf(2 / sqrt(1.1), 9))


@pytest.mark.parametrize("member", ["X_1", "X_n"])
def test_member_of_the_sample_gives_no_t_law(member):
    [found] = solve(f"X_i ~ Normal(mu, sigma^2); find Distribution[({member} - Xbar)/S]")
    assert found.status == "unsolved"


@pytest.mark.parametrize(("quantity", "expected"), [("T", 2.5 * Z), ("Xbar", Z / 30), ("5 - 2*T", 5 + 5 * Z)])
def test_quantile_of_a_long_sum_is_marked_approximate(quantity, expected):
    [found] = solve(f"{UNIFORMS}; find Quantile[{quantity}, 0.95]")
    assert (found.sign, found.value) == ("approx", pytest.approx(expected))
    assert "central limit theorem" in str(found.remarks)


def test_quantile_of_a_long_count_is_a_whole_number():
    masses = np.polynomial.polynomial.polypow([0, *[1 / 6] * 6], 100)
    [found] = solve("X_i ~ DiscreteUniform(1, 6), i = 1..100; T = sum(X_i); find Quantile[T, 0.9]")
    assert found.value == np.searchsorted(masses.cumsum(), 0.9)


def test_quantile_of_a_mean_of_counts_is_exact():
    [found] = solve("X_i ~ Poisson(2), i = 1..30; find Quantile[Xbar, 0.9]")
    assert (found.sign, found.value) == ("=", pytest.approx(stats.poisson.ppf(0.9, 60) / 30))


@pytest.mark.parametrize("sample", ["Uniform(0, 1), i = 1..4", "StudentT(2), i = 1..100"])
def test_quantile_beyond_the_normal_approximation_is_declined(sample):
    [found] = solve(f"X_i ~ {sample}; T = sum(X_i); find Quantile[T, 0.99999]")
    assert found.status == "unsolved"


@pytest.mark.parametrize(
    ("problem", "formula", "conditions"),
    [
        ("X_i ~ Exponential(1); find Limit[P(max(X_i) - log(n) <= x), n -> oo]", "exp(-exp(-x))", []),
        ("X_i ~ Exponential(1); find Limit[P(max(X_i) - log(n) <= t), n -> oo]", "exp(-exp(-t))", []),
        ("X_i ~ Uniform(0, 1); find Limit[P(n*(max(X_i) - 1) <= x), n -> oo]", "exp(x)", ["x < 0"]),
        ("X_i ~ Pareto(1, 2); find Limit[P(max(X_i)/sqrt(n) <= t), n -> oo]", "exp(-1/t^2)", ["t > 0"]),
        ("X ~ Exponential(1); find P(X - 3 <= x)", "1 - exp(-x - 3)", ["x > -3"]),
        ("X ~ Exponential(1); find P(X <= x)", "1 - exp(-x)", ["x > 0"]),
    ],
)
def test_bound_has_just_the_conditions_that_it_needs(problem, formula, conditions):
    [found] = solve(problem)
    assert (found.text, found.conditions) == (formula, conditions)
