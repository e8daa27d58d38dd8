"""Inference from a function of each member. Expected values are textbook formulas or SciPy's censored fits."""

import numpy as np
import pytest
from scipy import stats

from derive import InputError, solve

LIFETIMES = "X_i ~ Exponential(l); Y_i = min(X_i, 5); data Y = 1, 2, 5, 5, 3"


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (f"{LIFETIMES}; find MLE[l]", 3 / 16),
        (f"{LIFETIMES}; find MLE[P(X_1 > 4)]", np.exp(-4 * 3 / 16)),
        (f"{LIFETIMES}; find LogLik; at l = 2", 3 * np.log(2) - 32),
        (f"{LIFETIMES}; find E[Y_1]; at l = 1", 1 - np.exp(-5)),
        ("X_i ~ Geometric(p); Y_i = min(X_i, 4); data Y = 1, 4, 2, 4, 3; find MLE[p]", 3 / 12),
        ("X_i ~ Uniform(0, t); Y_i = min(X_i, 2); data Y = 1, 2, 2, 0.5; find MLE[t]", 4),
        ("X_i ~ Poisson(l); Y_i = 1(X_i > 0); data Y = 1, 0, 1, 1; find MLE[l]", np.log(4)),
        ("X_i ~ Normal(mu, 1); Y_i = 1(X_i < 0); data Y = 1: 14, 0: 6; find MLE[mu]", -stats.norm.ppf(0.7)),
        ("X_i ~ Exponential(l); Y_i = floor(X_i); data Y = 0, 1, 3; find MLE[l]", np.log(7 / 4)),
        ("X_i ~ Exponential(l); l ~ Gamma(2, 1); Y_i = 2*X_i; data Y = 1, 3; find E[l | Y]", 4 / 3),
    ],
)
def test_the_answer_rests_on_what_is_recorded(answer, problem, expected):
    assert answer(problem).value == pytest.approx(expected)


def test_censored_fits_agree_with_scipy(answer):
    shape, _, scale = stats.weibull_min.fit(stats.CensoredData([1, 2, 3], right=[4, 5]), floc=0)
    found = answer(
        "X_i ~ Weibull(k, s); Y_i = min(X_i, c_i); data Y = 1, 2, 4, 5, 3; data c = 6, 6, 4, 5, 7; find MLE"
    )
    assert found.value == pytest.approx([shape, scale], rel=1e-4)
    mean, sd = stats.norm.fit(stats.CensoredData([1, 2.5, 0.7], left=[0, 0]))
    found = answer("X_i ~ Normal(mu, sigma^2); Y_i = max(X_i, 0); data Y = 0, 0, 1, 2.5, 0.7; find MLE")
    assert found.value == pytest.approx([mean, sd**2], rel=1e-4)


def test_a_censored_sample_needs_no_data(answer):
    found = answer("X_i ~ Exponential(l); Y_i = min(X_i, c); c > 0; find MLE[l]")
    assert found.text == "sum(1(y_i < c))/sum(y_i)"


@pytest.mark.parametrize(
    "problem",
    [
        f"{LIFETIMES}; find CI[l, 0.95]",
        f"{LIFETIMES}; find E[MLE[l]]",
        f"{LIFETIMES}; data X = 1, 2, 6, 7, 3; find MLE[l]",
        "X_i ~ Uniform(0, t); Y_i = 1(X_i > 2); data Y = 0, 0, 0; find MLE[t]",
    ],
)
def test_what_would_ignore_the_censoring_is_declined(answer, problem):
    assert answer(problem).status == "unsolved"


def test_a_value_beyond_the_limit_is_refused():
    with pytest.raises(InputError, match="beyond its limit"):
        solve("X_i ~ Exponential(l); Y_i = min(X_i, 5); data Y = 1, 7; find MLE[l]")
