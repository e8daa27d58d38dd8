import math

import numpy as np
import pytest
from scipy import stats

from derive import solve
from derive.steps import spoken

S2 = "S2 = sum((X_i - mean(X_i))^2)/(n - 1)"
NORMAL = f"X_i ~ Normal(mu, sigma^2); {S2}; at n = 10, mu = 1, sigma = 2"


@pytest.mark.parametrize(
    ("model", "question", "expected"),
    [
        ("X_i ~ Uniform(a, b); data X = 1, 3", "MoM[a]", 2 - math.sqrt(3)),
        ("X_i ~ Uniform(-theta, theta); theta > 0; data X = 1, -1", "MoM[theta]", math.sqrt(3)),
        ("X_i ~ Beta(a, b); data X = 0.2, 0.5, 0.6, 0.3", "MoM[b]", 5.16),
        ("X_i ~ LogNormal(mu, sigma^2); data X = 1, 2, 3, 6", "MoM[sigma^2]", math.log(12.5 / 9)),
        ("X_i ~ Pareto(c, a); data X = 1, 2, 3, 6", "MoM[a]", 1 + math.sqrt(1 + 9 / 3.5)),
        ("X_i ~ Logistic(mu, 2); at n = 12", "Fisher[mu]", 1),
        ("X_i ~ pdf(cases(t: 0 < x < 1, 1 - t: 1 <= x < 2)); 0 < t < 1; at n = 1, t = 0.5", "Fisher[t]", 4),
        ("Y_i ~ Poisson(b*x_i); data x = 1, 3; data Y = 2, 4", "MoM[b]", 1.5),
        ("X_i ~ Laplace(mu, 2); at n = 8", "Fisher[mu]", 2),
        ("X_i ~ Bernoulli(p); p ~ Beta(1, 1); at n = 8, p = 0.5", "Fisher[p]", 32),
        ("X_i ~ Categorical(p_1, p_2, p_3); at n = 8, p_1 = 0.5", "CRLB[p_1]", 1 / 32),
        ("X_i ~ Gamma(a, b); at n = 1, a = 1", "CRLB[a]", 1 / (math.pi**2 / 6 - 1)),
        (NORMAL, "CRLB[mu + 2*sigma]", 1.2),
        (NORMAL, "AVar[mean(X_i)/sqrt(S2)]", 1.125 / 10),
        (NORMAL, "AVar[median(X_i)]", math.pi / 5),
        ("X_i ~ Normal(0, 1); at n = 10", "AVar[mean(X_i)^2]", 0.02),
        ("X_i ~ Uniform(0, theta); at n = 10, theta = 2", "AVar[MLE[theta]]", 0.04),
        ("X ~ Binomial(n, p); at n = 10, p = 0.2", "AVar[log(X/n)]", 0.4),
        (NORMAL, "Limit[S2, n -> oo]", 4),
        (NORMAL, "Limit[P(abs(mean(X_i) - mu) < 2*sqrt(S2/n)), n -> oo]", 0.9544997361),
        ("X_i ~ Uniform(0, 1)", "Limit[prod(X_i)^(1/n), n -> oo]", 1 / math.e),
        ("X_i ~ Uniform(0, theta); at theta = 2", "Limit[MLE[theta], n -> oo]", 2),
        ("X ~ Binomial(n, p); at p = 0.3", "Limit[X/n, n -> oo]", 0.3),
        ("X ~ Poisson(n)", "Limit[P(X <= n + sqrt(n)), n -> oo]", 0.8413447461),
        ("X ~ Binomial(n, 1/n)", "Limit[P(X = 2), n -> oo]", 1 / (2 * math.e)),
        ("X_i ~ Bernoulli(p); p ~ Beta(1, 1); at n = 8, p = 0.2", "Bias[E[p | X], p]", 0.06),
        ("X_i ~ Normal(a + b, 1); at n = 8", "CRLB[a + b]", 1 / 8),
        ("X_i ~ Normal(mu, 1); at n = 10, mu = 0", "AVar[mean(X_i)^2]", 0.02),
        ("X_i ~ Bernoulli(2*p*(1 - p)); 0 <= p <= 1/2; data X = 1: 3, 0: 7", "MoM[p]", (1 - 0.4**0.5) / 2),
        ("X_i ~ Uniform(0, t); data X = 1, 1.5", "MoM[P(X_1 > 3)]", 0),
        ("X_i ~ Normal(t, t^2); at n = 4, t = -2", "Fisher[t]", 3),
        ("X_i ~ Pareto(c, a); at n = 4, a = 3", "AVar[MLE[a]]", 9 / 4),
        ("X_i ~ Normal(mu, 1); at mu = 3", "Limit[2*sum(i*X_i)/(n*(n + 1)), n -> oo]", 3),
        ("(X_i, Y_i) ~ BivariateNormal(0, 0, 1, 1, r); data X = 1, 0; data Y = 1, 2", "MoM[r]", 0.5),
        ("X_i ~ Cauchy(0, 1)", "Limit[P(mean(X_i) > 1), n -> oo]", 1 / 4),
        ("0 < p < 1", "Limit[p^n, n -> oo]", 0),
    ],
)
def test_textbook_value(model, question, expected):
    [found] = solve(f"{model}; find {question}", timeout=120)
    assert found.value == pytest.approx(expected), found.reason


@pytest.mark.parametrize(
    ("problem", "status", "cause"),
    [
        ("X_i ~ Uniform(0, theta); find CRLB[theta]", "undefined", "support"),
        ("X_i ~ Normal(a + b, 1); find CRLB[a]", "undefined", "singular"),
        ("X_i ~ Normal(mu, 1); mu integer; find CRLB[mu]", "undefined", "separate values"),
        ("X_i ~ Normal(mu, 1); find CRLB[floor(mu)]", "unsolved", "differentiable"),
        ("Y_i ~ Poisson(exp(b/2^i)); find Limit[MLE[b], n -> oo]", "unsolved", "closed"),
        ("X_i ~ Mixture(1/2: U(0, 1), 1/2: U(2, 3)); find Limit[median(X_i), n -> oo]", "unsolved", "median"),
        ("X_i ~ Cauchy(theta, 1); find MoM[theta]", "undefined", "needs E[Xᵢ]"),
        ("X_i ~ Normal(theta^2, 1); find MoM[theta]", "undefined", "not unique"),
        ("X_i ~ Cauchy(0, 1); find Limit[sum(X_i)/n^2, n -> oo]", "unsolved", "lacks"),
        ("X_i ~ Normal(mu, 1); at mu = 0; find AVar[abs(mean(X_i))]", "unsolved", "not differentiable"),
        ("X_i ~ Normal(0, 1); find AVar[abs(mean(X_i))]", "unsolved", "not differentiable"),
        ("X_i ~ Normal(mu, 1); find Limit[sqrt(n)*(mean(X_i) - mu), n -> oo]", "unsolved", "magnified"),
        ("X_i ~ Uniform(0, 1); find Limit[max(X_i)^n, n -> oo]", "unsolved", "magnified"),
    ],
)
def test_no_formula_is_given_where_the_theorem_fails(problem, status, cause):
    [found] = solve(problem, timeout=120)
    assert (found.status, cause in found.reason) == (status, True), found.reason


@pytest.mark.parametrize(
    ("model", "statistic", "law"),
    [
        ("X_i ~ Poisson(r)", "sqrt(n)*(sqrt(Xbar) - sqrt(r))", "Normal(0, 1/4)"),
        ("X_i ~ Exponential(r)", "sqrt(n)*(MLE[r] - r)", "Normal(0, r^2)"),
        ("X_i ~ Uniform(0, t)", "n*(t - max(X_i))", "Exponential(1/t)"),
        ("X ~ Binomial(n, r/n)", "X", "Poisson(r)"),
        ("X_i ~ Poisson(r)", "Xbar", None),
    ],
)
def test_limit_law(model, statistic, law):
    [found] = solve(f"{model}; find Limit[Distribution[{statistic}], n -> oo]")
    assert found.text == law, found.reason


def test_a_condition_that_holds_in_the_end_is_none_on_a_limit():
    [found] = solve("X_i ~ Exponential(r); find Limit[Var[1/Xbar], n -> oo]")
    assert (found.value, found.conditions) == (0, [])


def test_a_limit_that_divides_by_the_mean_needs_it_nonzero():
    assert solve("X_i ~ Normal(mu, 1); find Limit[1/Xbar, n -> oo]")[0].conditions == ["mu != 0"]


def test_a_square_that_is_as_large_as_the_linear_term_is_not_dropped():
    assert (
        solve("X_i ~ Exponential(1); find AVar[sqrt(n)*(Xbar - 1) + n*(Xbar - 1)^2]")[0].status == "unsolved"
    )


def test_a_numerical_moment_estimate_matches_both_moments():
    shape, scale = solve("X_i ~ Weibull(k, lambda); data X = 1, 2, 3, 6; find MoM", timeout=120)[0].value
    assert stats.weibull_min(shape, scale=scale).stats() == pytest.approx((3, 3.5), rel=1e-9)


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ("X_i ~ Poisson(lambda); find CRLB[lambda, mean(X_i)]", "is efficient"),
        ("X_i ~ Poisson(lambda); find CRLB[lambda, X_1]", "efficiency is 1/n"),
        ("X_i ~ Poisson(lambda); find CRLB[lambda, mean(X_i) + 1]", "has bias 1"),
        ("X_i ~ NegativeBinomial(r, p); data X = 2, 3, 2, 3; find MoM[r]", "does not enforce"),
        ("X_i ~ Uniform(0, theta); data X = 1, 1, 10; find MoM[theta]", "does not enforce"),
    ],
)
def test_conclusion(problem, words):
    assert words in spoken(solve(problem, timeout=120)[0].remarks[-1])


def test_the_figure_compares_every_estimator_of_the_target():
    problem = "X_i ~ Bernoulli(p); at n = 4; find MSE[mean(X_i), p]; find MSE[(sum(X_i) + 1)/6, p]"
    plain, shrunken = solve(problem, timeout=120)[0].figure().panels[0].series
    assert plain.y == pytest.approx(plain.x * (1 - plain.x) / 4)
    assert shrunken.y == pytest.approx(np.full_like(plain.x, 1 / 36))


def test_moments_of_a_hidden_sample_are_not_matched():
    """The counts have mean a/b and variance a/b + a/b^2; here 4 and 6."""
    model = "L_i ~ Gamma(a, b); X_i | L_i ~ Poisson(L_i); find MoM[a]"
    [formula] = solve(model)
    [pasted] = solve(f"data x = 1, 4, 7; find {formula.text}")
    assert pasted.value == pytest.approx(8)
