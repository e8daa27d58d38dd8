"""Chebyshev's and Markov's bounds, against values worked by hand."""

import pytest
from scipy import stats

from derive import solve


@pytest.mark.parametrize(
    ("problem", "sign", "bound"),
    [
        ("E[X] = 3; Var[X] = 4; find Chebyshev[|X - 3| >= 4]", "<=", 4 / 16),
        ("X ~ Poisson(9); find Chebyshev[3 < X < 18]", ">=", 1 - 9 / 36),
        ("X ~ Poisson(9); find Chebyshev[X <= 4 or X >= 15]", "<=", 9 / 25),
        ("X ~ Exponential(2); find Chebyshev[X > 2]", "<=", 1 / 9),
        ("X ~ Exponential(2); find Chebyshev[X < 2]", ">=", 8 / 9),
        ("X_i ~ (m, 9); at n = 100; find Chebyshev[|m - Xbar| < 1]", ">=", 0.91),
        ("E[X] = 5; X >= 0; find Markov[X >= 20]", "<=", 1 / 4),
        ("X ~ Exponential(2); find Markov[X < 3]", ">=", 5 / 6),
    ],
)
def test_bound(problem, sign, bound):
    [answer] = solve(problem)
    assert (answer.sign, answer.value) == (sign, pytest.approx(bound))


@pytest.mark.parametrize(("lower", "upper"), [(1, 12), (4, 20), (5, 11)])
def test_the_bound_holds(lower, upper):
    [answer] = solve(f"X ~ Gamma(8, 1); find Chebyshev[{lower} < X < {upper}]")
    assert 0 < answer.value <= stats.gamma.cdf(upper, 8) - stats.gamma.cdf(lower, 8)


@pytest.mark.parametrize(
    "problem",
    [
        "X ~ Normal(1, 1); find Markov[X > 3]",
        "X ~ Poisson(9); find Chebyshev[10 < X < 18]",
        "X ~ Poisson(9); find Chebyshev[X < 10 or X > 18]",
        "X ~ Poisson(9); find Chebyshev[X = 2]",
        "X ~ Poisson(9); Y ~ Poisson(9); find Chebyshev[X < 2 or Y > 18]",
        "X ~ Cauchy(0, 1); find Chebyshev[|X| > 3]",
    ],
)
def test_no_bound_where_the_inequality_does_not_apply(problem):
    [answer] = solve(problem)
    assert answer.status in ("unsolved", "undefined")
