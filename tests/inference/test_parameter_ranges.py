"""Maxima over listed values, whole numbers and ranges with ends. Each expected value is worked out here."""

import numpy as np
import pytest
from scipy import optimize

from derive import solve


@pytest.mark.parametrize(
    ("model", "data", "expected"),
    [
        ("Uniform(0, t); t in {1, 2, 5}", [0.5, 2.1], 5),
        ("DiscreteUniform(1, N); N in {4, 6, 8, 12, 20}", [5, 7], 8),
        ("pdf(exp(-(x - t)), x > t); t in {0, 1, 2}", [1.5, 3], 1),
        ("Uniform(t, t + 2); t in {0, 1, 2}", [1.5, 2.5], 1),
        ("Uniform(0, k); k integer", [1.2, 3.4], 4),
        ("Uniform(k, k + 2); k integer", [1.5, 2.5], 1),
        ("Laplace(k, 1); k integer", [1.2, 2.4, 7], 2),
        ("Pareto(k, a); k integer", [2.5, 4, 9], [2, 3 / np.log(2.5 * 4 * 9 / 8)]),
        ("Uniform(m - sqrt(3)*s, m + sqrt(3)*s)", [1, 2, 7], [4, np.sqrt(3)]),
        ("Normal(0, 1 + tau^2)", [0.5, -0.3, 0.2], 0),
    ],
)
def test_the_estimate_is_a_value_that_is_allowed(model, data, expected):
    [found] = solve(f"X_i ~ {model}; find MLE", data={"X": data})
    np.testing.assert_allclose(found.value, expected)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("X_i ~ Uniform(0, t); data X = 1, 2; find MLE[P(X_1 > 3)]", 0),
        ("X_i ~ Uniform(0, t); data X = 1, 4; find MLE[P(X_1 > 3)]", 1 / 4),
        ("X_i ~ Pareto(k, a); data X = 4, 5, 9; find MLE[P(X_1 > 3)]", 1),
        ("k integer; 0 < k < 5; find ArgMax[k^2, k]", 4),
        ("X_i ~ Uniform(0, t); find Solve[MSE[max(X_i), t] < MSE[2*mean(X_i), t], n]", 3),
    ],
)
def test_a_formula_is_used_only_where_it_holds(answer, problem, expected):
    assert answer(problem).value == pytest.approx(expected)


@pytest.mark.parametrize(
    "problem",
    [
        "X_i ~ Pareto(1, a); data X = 2, 3, 7; find MLE[E[X_1]]",
        "X_i ~ Normal(0, 1 + tau^2); tau > 0; data X = 0.5, -0.3, 0.2; find MLE[tau^2]",
        "X_i ~ pdf(t*exp(-t*x)/(1 - exp(-t)), 0 < x < 1); t > 0; data X = 0.7, 0.9, 0.4; find MLE[t]",
    ],
)
def test_no_estimate(answer, problem):
    assert answer(problem).status == "undefined"


def test_a_flat_peak_is_found_to_many_digits(answer):
    logs = np.log(np.array([1001, 1002, 1004, 999]) / 1000)
    shape = optimize.brentq(
        lambda k: 1 / k + logs.mean() - np.average(logs, weights=np.exp(k * logs)), 1, 2000
    )
    found = answer("X_i ~ Weibull(k, s); data X = 1001, 1002, 1004, 999; find MLE[k]")
    assert found.value == pytest.approx(shape, rel=1e-8)
