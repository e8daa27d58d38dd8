"""Extremes, ranks, random sums and the ends of a support. Expected values are worked by hand."""

from math import erfc, exp, log, sqrt, tanh

import pytest

from derive import solve

THINNED = "N ~ Poisson(3); X_i ~ Bernoulli(0.5); S = sum(X_i, i = 1..N)"
SLOPED = "(X, Y) ~ pdf(x + y, 0 < x < 1, 0 < y < 1)"
NESTED = "X ~ Uniform(0, 1); Y | X ~ Uniform(0, X)"
CHILD = "X ~ Exponential(1); Y | X ~ Normal(X, 1)"


@pytest.mark.parametrize(
    ("model", "question", "expected"),
    [
        ("X_i ~ Poisson(1); at n = 2", "P(max(X_i) < 2)", 4 * exp(-2)),
        ("X_i ~ Poisson(1); at n = 2", "P(max(X_i) = 1)", 3 * exp(-2)),
        ("X_i ~ Poisson(1); at n = 3", "P(min(X_i) < 1)", 1 - (1 - exp(-1)) ** 3),
        ("X_i ~ Uniform(0, 1); at n = 1", "P(min(X_i) > 0.2 and max(X_i) < 0.7)", 0.5),
        ("X_i ~ Exponential(1); at n = 4", "P(X_1 = max(X_i))", 1 / 4),
        ("X_i ~ Exponential(1); at n = 5", "P(X_2 > X_(2))", 3 / 5),
        ("X_i ~ Exponential(1); at n = 4", "P(X_{n+1} > max(X_i))", 1 / 5),
        ("X_i ~ Normal(0, 1); at n = 2", "P(X_{n+1} - mean(X_i) > 1)", erfc(1 / sqrt(3)) / 2),
        ("X_i ~ Normal(0, 1); at n = 3", "P(X_3 - mean(X_i) > 1)", erfc(sqrt(3) / 2) / 2),
        ("X_i ~ Poisson(1); at n = 2", "E[X_{n+1} | sum(X_i)]", 1),
        ("X_i ~ Uniform(0, 1); at n = 2", "E[X_{n+1}*max(X_i)]", 1 / 3),
        ("X_i ~ Bernoulli(1/2); at n = 2", "P(X_1 = max(X_i))", 3 / 4),
        ("X_i ~ DiscreteUniform(1, 6); at n = 3", "P(max(X_i) - min(X_i) = 1)", 30 / 216),
        (THINNED, "P(S = 0)", exp(-1.5)),
        (THINNED, "P(N = 3 | S = 1)", 1.5**2 / 2 * exp(-1.5)),
        (THINNED, "E[N | S = 0]", 1.5),
        ("N ~ Geometric(1/2); X_i ~ Exponential(2)", "P(sum(X_i, i = 1..N) > 1)", exp(-1)),
        ("X_i ~ Normal(0, 1); at n = 5", "P(X_(2) < 0 < X_(4))", 20 / 32),
        ("X_i ~ DiscreteUniform(1, 6); at n = 3", "P(median(X_i) = 3)", 52 / 216),
        ("X_i ~ Bernoulli(p); at n = 3, p = 1/2", "E[max(X_i)]", 7 / 8),
        ("X_i ~ Bernoulli(1/2); at n = 3", "E[abs(X_i - mean(X_i))]", 1 / 3),
        ("X_i ~ Uniform(0, 1); at n = 4, t = 0.8", "E[min(X_i) | max(X_i) = t]", 0.2),
        ("X_i ~ Bernoulli(p); at n = 4, p = 1/2, y = 1/4", "Density[mean(X_i), y]", 1 / 4),
        ("X_i ~ Uniform(0, 1); at n = 5", "Var[sum(1(X_{i+1} > X_i), i = 1..n-1)]", 1 / 2),
        ("X_i ~ Normal(0, 1); at n = 4", "Var[sum((X_{i+1} - X_i)^2, i = 1..n-1)]", 32),
        ("X_i ~ Bernoulli(1/2); at n = 4", "Cov[X_2, sum(X_i*X_{i+1})]", 1 / 4),
        ("N ~ Poisson(3); X_i ~ Exponential(1)", "P(sum(X_i, i = 1..N) = 0)", exp(-3)),
        ("X ~ Binomial(100000, 0.00002)", "P(X > 3)", 0.1428747349979),
        ("X ~ Normal(1, 1)", "E[X | X^2 = 1]", tanh(1)),
        ("(X, Y) ~ pdf(1, 0 < x < 1, -x < y < x)", "E[E[X | Y]]", 2 / 3),
        ("X ~ Gamma(2, 1); Y ~ Gamma(1, 1)", "Density[(X + Y, X/(X + Y)), (2, 1/4)]", exp(-2)),
        ("X ~ Uniform(0, 2.5)", "E[floor(X)]", 0.8),
        (NESTED + "; at y = 3", "P(Y < y)", 1),
        (NESTED + "; at y = 1/2", "E[abs(Y - y)]", 1 / 8 + log(2) / 4),
        ("N ~ Geometric(1/2); X_i ~ Uniform(0, 1)", "P(max(X_i, i = 1..N) < 1/2)", 1 / 3),
        ("X ~ Geometric(1/2)", "E[X/(X + 1)]", 2 - 2 * log(2)),
        ("(X, Y) ~ pdf(1/pi, x^2 + y^2 < 1)", "E[sqrt(X^2 + Y^2)]", 2 / 3),
        ("X ~ Uniform(0, 1)", "E[floor(6*X)]", 5 / 2),
        ("X ~ pdf(cases(x: 0 < x < 1, 2 - x: 1 <= x < 2))", "Quantile[X, 7/8]", 3 / 2),
        ("X ~ pmf(1: 0.2, 2: 0.3, 5: 0.5)", "Quantile[X, 0.6]", 5),
        ("X ~ Gamma(2, 1); Y ~ Gamma(3, 1)", "Var[X/(X + Y)]", 1 / 25),
        ("X ~ Uniform(-pi/2, pi/2)", "P(tan(X) > 1)", 1 / 4),
        ("L ~ Exponential(1); N | L ~ Poisson(L)", "P(N > 10)", 1 / 2048),
        (SLOPED, "E[Y | X = 0]", 2 / 3),
        (SLOPED, "P(Y < 1/2 | X = 0)", 1 / 4),
        (CHILD, "P(Y > 0 | X = 0)", 1 / 2),
    ],
)
def test_value(answer, model, question, expected):
    assert answer(f"{model}; find {question}").value == pytest.approx(expected)


@pytest.mark.parametrize("model", [CHILD, SLOPED])
def test_a_value_outside_the_support_is_no_condition(answer, model):
    assert answer(f"{model}; find E[Y | X = -1]").status == "undefined"


def test_a_thinned_poisson_count_is_poisson(answer):
    assert answer(f"{THINNED}; find Distribution[S]").text == "Poisson(3/2)"


@pytest.mark.parametrize(
    "problem",
    [
        "N ~ Poisson(3); X_i ~ Exponential(1); find Distribution[sum(X_i, i = 1..N)]",
        f"{THINNED}; find P(S = 1 and X_1 = 1)",
        "E[X_i] = 1; Var[X_i] = 1; find P(X_1 = max(X_i))",
    ],
)
def test_what_the_shortcuts_do_not_cover_is_declined(answer, problem):
    assert answer(problem).status == "unsolved"


@pytest.mark.parametrize(
    "problem",
    [
        "X_i ~ Normal(0, 1); find Cov[X_3, mean(X_i)]; at n = 2",
        "X_i ~ Normal(0, 1); find Corr[X_1 - mean(X_i), X_1]; at n = 1",
        "X ~ Normal(0, 1); Y | X ~ Normal(X, 1); find E[Y/X]",
        "N ~ Poisson(2); X | N ~ Binomial(N, p); find E[X/N]",
        "N ~ Poisson(2); X_i ~ Normal(mu, 1); find E[sum(X_i, i = 1..N)/N]",
        "X ~ Poisson(1); Y ~ Poisson(2); find E[X/(X + Y)]",
        f"{NESTED}; find E[Y | X = x]; at x = 2",
    ],
)
def test_what_has_no_value_is_undefined(problem):
    assert solve(problem)[0].status == "undefined"


@pytest.mark.parametrize(
    ("problem", "text"),
    [
        ("X ~ Uniform(0, 1); Y ~ Uniform(0, 1); find E[X | X + Y]", "(X + Y)/2"),
        ("X ~ Geometric(p); find Distribution[2*X]", "pmf(p*(1 - p)^(y/2 - 1), y = 2, 4, 6, ...)"),
        ("X ~ Laplace(0, 1); find P(X < t)", "cases(exp(t)/2: t <= 0, 1 - exp(-t)/2: otherwise)"),
        ("X ~ LogNormal(mu, s^2); find Distribution[1/X]", "LogNormal(-mu, s^2)"),
        ("X ~ Normal(0, 1); Y ~ Normal(0, 1); find Var[max(X, Y)]", "1 - 1/pi"),
        ("X ~ Hypergeometric(N, K, n); find E[X]", "n*K/N"),
        ("X ~ InverseGaussian(mu, lambda); find Var[X]", "mu^3/lambda"),
    ],
)
def test_closed_form(answer, problem, text):
    assert answer(problem).text == text


@pytest.mark.parametrize(
    ("model", "question", "expected"),
    [
        ("X_i ~ Uniform(0, 1)", "P(X_1 < X_2 < X_3 < X_4 < X_5)", 1 / 120),
        ("X_i ~ Normal(0, 1); at n = 1", "P(X_1 > mean(X_i))", 0),
        ("X_i ~ Uniform(0, 1); at n = 5", "P(sum(X_i) > 5)", 0),
        ("N ~ Geometric(1/2); X_i ~ Uniform(0, 1)", "E[mean(X_i, i = 1..N)]", 1 / 2),
    ],
)
def test_value_with_a_step_beyond_the_verifier(model, question, expected):
    assert solve(f"{model}; find {question}")[0].value == pytest.approx(expected)
