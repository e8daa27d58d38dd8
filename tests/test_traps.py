"""Inputs on which SymPy, mpmath, SciPy, statsmodels or scikit-learn give a wrong value, fail or hang."""

import math
import re

import numpy as np
import pytest
from scipy import special, stats

from derive import InputError, check, fit, solve

SAMPLE = "data X = 1, 2, 6"
NO_SUCCESSES = "X_i ~ Bernoulli(p); data X = 0, 0, 0"
FAR_SAMPLE = "1000000001, 1000000002, 1000000003"
GEOMETRICS = "X ~ Geometric(1/2); Y ~ Geometric(1/2)"
TWO_SLOPES = "Y_i ~ Normal(a + b*x_i + c*z_i, 1); data Y = 6, 2, 3, 9"
LOGISTIC = "Y_i ~ Bernoulli(logistic(a + b*x_i)); data Y = 0, 0, 1, 1"
MIXTURE = "Y_i ~ Mixture(lambda: Normal(mu_0, sigma_0^2), 1 - lambda: Normal(mu_1, sigma_1^2))"

VALUES = {
    # Reading
    "find lambda + beta + S + A + N*p; at lambda = 1, beta = 2, S = 3, A = 4, N = 5, p = 6": 40,
    "find E*x + I^2; at E = 2, x = 3, I = 4": 22,
    "find n {p}_{1} + 5; at n = 2, p_1 = 3": 11,
    "find p(1-p); at p = 0.25": 3 / 16,
    rf"{SAMPLE}; find \bar{{X}}": 3,
    rf"{SAMPLE}; find \sum_{{i=1}}^n x_i": 9,
    "p > 0; X ~ Bernoulli(p); find E[X] - p": 0,
    # Sums and products over a sample
    f"{SAMPLE}; find Solve[diff(sum((x_i - mu)^2), mu) = 0, mu]": 3,
    f"{SAMPLE}; find sum((x_i - mean(x_j))^2)": 14,
    f"{SAMPLE}; find diff(sum(x_i^2), x_2)": 4,
    f"{SAMPLE}; g(a) = sum(a*x_i); find sum(g(x_i))": 81,
    "find sum(x_i); at n = 2, x_1 = 5, x_2 = 7": 12,
    "X ~ Binomial(5, p); data X = 2; find LogLik; at p = 0.3": stats.binom.logpmf(2, 5, 0.3),
    "X_i ~ pdf((x - mu)^2*exp(-(x - mu)^2/2)/sqrt(2*pi)); data X = 1; find LogLik; at mu = 3": math.log(
        4 * stats.norm.pdf(2)
    ),
    # Solving
    "0 <= p <= 1; find Solve[p*(1 - p) = 0, p]": [0, 1],
    "X ~ Bernoulli(p); find Solve[Var[X] = 0, p]": [0, 1],
    f"{NO_SUCCESSES}; find MLE[p]": 0,
    "find Solve[u*log(2*u) = 0, u]": 1 / 2,
    "a > 0; find Solve[10^10/a - 1/(10^9*a*u^2) = 0, u]": [-(10**-9.5), 10**-9.5],
    "find Solve[exp(-1.7*u) = 0.5, u]": math.log(2) / 1.7,
    "find Solve[exp(-0.4137*u) = 0.5, u]": math.log(2) / 0.4137,
    # Expectations, integrals and series
    "X ~ Exponential(1); find Density[X, x]; at x = -1": 0,
    "X ~ Geometric(1/2); find Density[X, 0]": 0,
    f"{GEOMETRICS}; find P(X + Y = 2)": 1 / 4,
    f"{GEOMETRICS}; find P(X + Y = 3)": 1 / 4,
    "X ~ StudentT(5); find Var[X]": 5 / 3,
    "X ~ Poisson(1.5); Y ~ Poisson(2.5); find Var[X + Y]": 4,
    "X ~ Gamma(a, 1); find E[log(X)]; at a = 2": special.digamma(2),
    "find sum(binomial(n, k)*p^k*(1 - p)^(n - k), k = 0..n); at p = 3/4": 1,
    "find integral(1/(a + cos(x)), x = 0..2*pi); at a = 2": 2 * math.pi / math.sqrt(3),
    "0 < p < 1; find Limit[p^n, n -> oo]": 0,
    # Quadrature and summation
    "find integral(exp(-(x - 100)^2/2)/sqrt(2*pi), x = -oo..oo)": 1,
    "X ~ Normal(100, 1); find E[logistic(X - 100)]": 1 / 2,
    "find sum(exp(-200)*200^k/k!, k = 0..oo)": 1,
    "find sum((k - 5)^2*exp(-5)*5^k/k!, k = 0..oo)": 5,
    # From formula to number
    "data x = 10, 20, 30; find sum(x_i, i = 1..2)": 30,
    "data x = 10, 20, 30; find prod(x_i)": 6000,
    "find Gamma(gamma) + gamma; at gamma = 4": 10,
    "find log(Gamma(a)); at a = 200": math.lgamma(200),
    "find exp(z)/(1 + exp(z)); at z = 800": 1,
    f"{NO_SUCCESSES}; find LogLik; at p = 0": 0,
    "find 1 - Phi(9)": stats.norm.sf(9),
    "Z ~ Normal(0, 1); find P(Z > 40 | Z > 39)": math.exp(stats.norm.logsf(40) - stats.norm.logsf(39)),
    f"data x = {FAR_SAMPLE}; find mean(x_i^2) - mean(x_i)^2": 2 / 3,
    f"X_i ~ Normal(mu, sigma^2); data X = {FAR_SAMPLE}; find MoM[sigma^2]": 2 / 3,
    # Fitting
    "X_i ~ Exponential(mean=theta); data X = 1, 2, 3; find MLE[theta]": 2,
    "X_i ~ Gamma(a, b); data X = 0.3, 0.5, 0.9, 1.4, 2.8, 6.1; find MLE[a]": stats.gamma.fit(
        [0.3, 0.5, 0.9, 1.4, 2.8, 6.1], floc=0
    )[0],
    f"{TWO_SLOPES}; data x = 1e7, 2e7, 3e7, 4e7; data z = 1, 0, 0, 1; find MLE[c]": 5,
    f"Y_i ~ Normal(a + b*x_i, 1); data x = {FAR_SAMPLE}; data Y = 1, 2, 3; find MLE[b]": 1,
    "data x = -1, 1; data y = -2, 2; find ArgMin[sum((y_i - b*x_i)^2) + abs(b), b]": 1.75,
    "find BH[0.03, 0.04]": [0.04, 0.04],
}


@pytest.mark.parametrize("problem", VALUES)
def test_value(problem):
    [answer] = solve(problem, timeout=120)
    assert answer.value == pytest.approx(VALUES[problem], rel=1e-9, abs=0), answer.reason


@pytest.mark.parametrize(
    ("problem", "text", "conditions"),
    [
        ("find diff(sum(x_i^2), x_i)", "2*x_i", []),
        ("X ~ Exponential(1); find MGF[X, t]", "1/(1 - t)", ["t < 1"]),
        ("X ~ Binomial(n, p); find E[X]", "n*p", []),
        ("theta > 0; find sum(exp(-theta*k), k = 0..oo)", "1/(1 - exp(-theta))", []),
        ("Z ~ Normal(0, 1); find E[Phi(Z - a)]", "Phi(-a/sqrt(2))", []),
    ],
)
def test_closed_form(problem, text, conditions):
    [answer] = solve(problem, timeout=120)
    assert (answer.text, list(answer.conditions)) == (text, conditions)


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        ("Z ~ Normal(0, 1); find E[1/Z]", "diverges"),
        ("X ~ Exponential(1); find MGF[X, t]; at t = 2", "diverges"),
        ("X ~ Cauchy(0, 1); find E[X]", "diverges"),
        ("X ~ DiscreteUniform(1, 6); find P(X > 3 | X > 7)", "probability 0"),
        ("find a/b; at a = 0, b = 0", "divides by 0"),
        (f"{TWO_SLOPES}; data x = 1, 2, 3, 4; data z = 3, 6, 9, 12; find MLE[c]", "collinear"),
        (f"{LOGISTIC}; data x = 1, 2, 3, 4; find MLE[b]", "separated"),
        (f"{LOGISTIC}; data x = 1, 2, 2, 3; find Newton", "separated"),
    ],
)
def test_no_value_exists(problem, reason):
    [answer] = solve(problem, timeout=120)
    assert (answer.status, answer.value) == ("undefined", None)
    assert reason in answer.reason


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ('find len("abc")', 'called "len"'),
        ("find 9^9^9^9", "too large"),
        ("find 2 (3 + 4", "never closed"),
        ("X ~ pdf(x, 0 < x < 1); find E[X]", "mass is 1/2"),
        ("find e*x; at e = 2, x = 3", "constant"),
        ("find BH[0.03, nan]", "no value"),
    ],
)
def test_refused(problem, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        solve(problem)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("check sum(x_i) - sum(x_j) = 0", "correct"),
        ("check sum((x_i - mean(x_j))^2) = sum(x_i^2) - sum(x_i)^2/n", "correct"),
        ("check diff(sum(x_i^2), x_i) = sum(2*x_i)", "wrong"),
        ("0 < p < 1\ncheck log((1 - p)^(n - k)) = (n - k)*log(1 - p)", "correct"),
        ("check log((x - mu)^2) = 2*log(abs(x - mu))", "correct"),
        ("check sqrt((x - mu)^2) = x - mu", "wrong"),
        ("check 1/10^7 = 0.0000003", "wrong"),
        ("check 1 - Phi(9) = 1 - Phi(10)", "wrong"),
        ("check 2*a + A = 3*a", "wrong"),
        ("check 2*a + b = 0 <=> a - 5*b = 0", "wrong"),
    ],
)
def test_verdict(claim, verdict):
    assert check(claim, timeout=120)[-1].verdict == verdict


def test_integer_data_do_not_wrap_round():
    [answer] = solve("find mean(x_i^4)", data={"x": np.array([100_000, 100_000])})
    assert answer.value == 1e20


def test_em_does_not_stop_on_a_slow_climb():
    """The sample is the two components' quantiles, so the maximum is all but the truth."""
    parts = [stats.norm.ppf((np.arange(size) + 0.5) / size, mean) for size, mean in ((300, 0), (700, 2))]
    [answer] = solve(f"{MIXTURE}; start mu_0 = 0, mu_1 = 2.5; find EM", {"Y": np.concatenate(parts)}, 120)
    assert answer.value == pytest.approx([0.3, 0, 1, 2, 1], abs=0.02)


def test_a_collapsed_variance_is_no_estimate():
    [answer] = solve(f"{MIXTURE}; data Y = 0, 1, 2, 3, 50; find EM", timeout=120)
    assert answer.value is None
    assert re.search("unbounded|without bound", answer.reason)


def estimates(data, formula, *model, **options):
    return [row.estimate for row in fit(data, formula, *model, **options).coefficients]


def test_a_polynomial_is_recovered_exactly():
    x = np.arange(21.0)
    data = {"x": x, "y": np.polyval(np.ones(6), x)}
    assert estimates(data, "y ~ x + x^2 + x^3 + x^4 + x^5") == pytest.approx(np.ones(6), rel=1e-12)


def test_a_small_direction_is_not_dropped():
    data = {"x": [1e7, 2e7, 3e7, 4e7], "z": [1, 0, 0, 1], "y": [6, 2, 3, 9]}
    assert estimates(data, "y ~ x + z")[1:] == pytest.approx([1e-7, 5], rel=1e-12)


def test_a_large_offset_does_not_hide_the_slope():
    assert estimates({"x": [1e9, 1e9 + 1, 1e9 + 2], "y": [1, 2, 3]}, "y ~ x") == [1 - 1e9, 1]


@pytest.mark.parametrize("model", ["linear", "logistic"])
@pytest.mark.parametrize("shift", [0, 1e6])
def test_collinear_columns_are_named(model, shift):
    x = [shift + value for value in (0.1, 0.7, 1.3, 1.9, 2.3)]
    data = {"w": [3, 1, 4, 1, 5], "x": x, "z": [3 * value for value in x], "y": [0, 1, 0, 1, 1]}
    with pytest.raises(InputError, match="z is collinear with x,"):
        fit(data, "y ~ w + x + z", model)


@pytest.mark.parametrize(
    ("model", "x", "y"),
    [
        ("logistic", [1, 2, 3, 4], [0, 0, 1, 1]),
        ("logistic", [1, 2, 2, 3], [0, 0, 1, 1]),
        ("poisson", [0, 0, 1, 1], [0, 0, 2, 3]),
    ],
)
def test_separated_responses_have_no_estimate(model, x, y):
    with pytest.raises(InputError, match="No MLE exists.*separated by x"):
        fit({"x": x, "y": y}, "y ~ x", model)


def test_nearly_separated_classes_have_one():
    data = {"x": [1, 2, 3, 3.01, 5, 6], "y": [0, 0, 1, 0, 1, 1]}
    assert estimates(data, "y ~ x", "logistic")[1] == pytest.approx(5.27024794051165, rel=1e-9)


def test_a_tiny_predicted_probability_keeps_its_digits():
    result = fit({"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}, "y ~ x", "logistic", predict={"x": [-100]})
    a, b = (row.estimate for row in result.coefficients)
    assert result.predictions[0].value == pytest.approx(special.expit(a - 100 * b), rel=1e-12, abs=0)


def test_penalties_are_on_the_scale_of_the_residual_sum_of_squares():
    data = {"x": [-1, 1], "y": [-2, 2]}
    assert estimates(data, "y ~ x", lasso=1) == pytest.approx([0, 1.75])
    assert estimates(data, "y ~ x", ridge=1) == pytest.approx([0, 4 / 3])


def test_the_lasso_does_not_choose_between_copies():
    with pytest.raises(InputError, match="not unique"):
        fit({"x": [1, 2, 4], "z": [1, 2, 4], "y": [1, 3, 4]}, "y ~ x + z", lasso=1)
