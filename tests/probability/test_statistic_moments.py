import math
import re

import pytest

from derive import solve
from derive.errors import InputError
from derive.steps import spoken

IID = "E[X_i] = mu; Var[X_i] = sigma^2"
SQUARES = "sum((X_i - mean(X_i))^2)"
LINE = "Y_i ~ Normal(alpha + beta*x_i, sigma^2); data x = 1, 2, 6; at alpha = 1, beta = 2, sigma = 3"
TWO = "E[X] = 1; E[Y] = 2; Var[X] = 1; Var[Y] = 4"


@pytest.mark.parametrize(
    ("model", "question", "expected"),
    [
        (f"{IID}; at n = 4, sigma = 3", "Var[sum(i*X_i)]", 270),
        (f"{IID}; at n = 4, sigma = 3", "Cov[X_1, mean(X_i)]", 9 / 4),
        (f"{IID}; at n = 4, sigma = 3", "Var[X_{n+1} - mean(X_i)]", 9 * 5 / 4),
        (f"{IID}; at n = 4, sigma = 3", "E[sum((X_i - X_1)^2)]", 54),
        (f"{IID}; at n = 4, sigma = 3", "E[sum((X_{i+1} - X_i)^2, i = 1..n-1)]", 54),
        ("X_i ~ Uniform(0, 1); at n = 4", "E[sum(abs(X_i - X_j), i < j)]", 2),
        ("X_i ~ Uniform(0, 1); at n = 4", "E[sum(X_i) | X_1 > 1/2]", 9 / 4),
        ("X_i ~ Normal(0, 1); Y_i | X_i ~ Normal(b*X_i, 4); at n = 6", "Var[sum(X_i*Y_i)/sum(X_i^2)]", 1),
        ("X ~ Cauchy(0, 1)", "E[abs(X) - abs(X - 1)]", math.log(2) / math.pi - 1 / 2),
        ("X_i ~ Normal(0, 1); at n = 4", "Var[sum(X_i*X_j, i < j)]", 6),
        ("Var[X_i] = 2; at n = 4", f"E[{SQUARES}]", 6),
        (f"{IID}; Cov[X_i, X_j] = c; at n = 4, sigma = 3, c = 2", f"E[{SQUARES}]", 21),
        (f"{TWO}; X, Y independent", "Var[X*Y]", 12),
        (f"{TWO}; Corr[X, Y] = 1/2", "Var[X - Y]", 3),
        ("E[Y | X] = 2*X; Var[Y | X] = X^2; E[X] = 1; Var[X] = 3", "Var[Y]", 16),
        ("X_i ~ Poisson(2); at n = 5", f"Var[{SQUARES}/(n - 1)]", 2 / 5 + 2),
        ("X_i ~ Bernoulli(1/2); at n = 2", "E[mean(X_i)^3]", 5 / 16),
        ("X_i ~ Exponential(2); at n = 5", "E[1/mean(X_i)]", 2.5),
        ("X_i ~ Exponential(1); at n = 5", "E[max(X_i)]", 137 / 60),
        ("X_i ~ Geometric(1/2); at n = 2", "E[min(X_i)]", 4 / 3),
        ("X_i ~ Uniform(0, 1); at n = 1", "Cov[min(X_i), max(X_i)]", 1 / 12),
        ("X_i ~ Uniform(0, 1); at n = 4", "Corr[min(X_i), max(X_i)]", 1 / 4),
        ("X_i ~ Uniform(0, 1); at n = 4", "Cov[mean(X_i), max(X_i)]", 1 / 60),
        ("X_i ~ Uniform(0, 1); at n = 4", "Var[median(X_i)]", 1 / 30),
        ("X_i ~ Uniform(0, 1); at n = 2", "E[mean(X_i)^2*max(X_i)]", 7 / 30),
        ("X_i ~ Normal(3, 2); at n = 6", f"E[mean(X_i)/{SQUARES}]", 1 / 2),
        ("X_i ~ Poisson(lambda); at n = 4, t = 2", "E[1(X_1 = 0) | sum(X_i) = t]", 9 / 16),
        ("X_i ~ Bernoulli(p); p ~ Beta(1, 1); at n = 4", "Var[sum(X_i)]", 2),
        ("N ~ Poisson(3); X_i ~ Exponential(mean=2)", "Var[sum(X_i, i = 1..N)]", 24),
        ("Y ~ Mixture(0.3: Normal(0, 1), 0.7: Normal(2, 4))", "Var[Y]", 3.94),
        ("(X, Y, Z) ~ Multinomial(10, 0.2, 0.3, 0.5)", "Cov[X, Y]", -0.6),
        (LINE, "Cov[MLE[alpha], MLE[beta]]", -27 / 14),
        (LINE, "E[sum((Y_i - MLE[alpha] - MLE[beta]*x_i)^2)]", 9),
    ],
)
def test_textbook_value(model, question, expected):
    [found] = solve(f"{model}; find {question}", timeout=120)
    assert found.value == pytest.approx(expected), found.reason


def test_the_steps_name_their_rules(answer):
    found = answer(f"{IID}; find Var[mean(X_i)]")
    assert [step.reason for step in found.steps] == [
        "a constant factor comes out squared",
        "the terms are independent, so their variances add",
        "as stated",
        "the terms are all equal",
    ]


def test_a_regression_variance_comes_in_centred_form(answer):
    found = answer("Y_i ~ Normal(alpha + beta*x_i, sigma^2); find Var[MLE[beta]]")
    assert found.text == "sigma^2/sum((x_i - mean(x_i))^2)"


def test_a_condition_is_reported(answer):
    assert answer("X_i ~ Exponential(lambda); find E[1/mean(X_i)]").conditions == ["n > 1"]


@pytest.mark.parametrize(
    ("problem", "missing"),
    [(f"{TWO}; find Var[X + Y]", "Cov[X, Y]"), (f"{IID}; find Var[{SQUARES}]", "E[(Xᵢ − μ)⁴]")],
)
def test_a_missing_fact_is_named(problem, missing):
    [found] = solve(problem, timeout=120)
    assert found.status == "unsolved"
    assert missing in found.reason


@pytest.mark.parametrize(
    "problem",
    [
        "X_i ~ Cauchy(0, 1); find E[mean(X_i)]",
        "X ~ Cauchy(0, 1); Y ~ Normal(0, 1); find Cov[X, Y]",
        "X ~ Cauchy(0, 1); Y ~ Normal(0, 1); find E[X*Y]",
        "X ~ Normal(0, 1); Y ~ Normal(0, 1); find E[X/Y]",
        "X ~ Bernoulli(p); find E[X | X = 2]",
        "V ~ InverseGamma(1/2, 1); X | V ~ Normal(0, V); find E[X]",
        "X ~ Normal(0, 1); find Corr[X, 3]",
        "X_i ~ Bernoulli(p); find E[1/mean(X_i)]",
    ],
)
def test_a_moment_that_does_not_exist(problem):
    assert solve(problem, timeout=120)[0].status == "undefined"


@pytest.mark.parametrize(
    "facts", ["E[X] = 2; E[X^2] = 3", f"{TWO}; Cov[X, Y] = 3", "E[X] = 1; Var[X] = 1; E[X^2] = 5"]
)
def test_impossible_moments_are_refused(facts):
    with pytest.raises(InputError):
        solve(f"{facts}; find E[X]")


@pytest.mark.parametrize(
    ("question", "exact"), [("Var[mean(X_i)]", 1 / 15), ("Bias[MLE[theta], theta]", -1 / 3)]
)
def test_simulation_lands_within_its_standard_error(question, exact):
    [found] = solve(
        f"X_i ~ Uniform(0, theta); at n = 5, theta = 2; find {question}", simulate=True, timeout=120
    )
    remark = spoken(found.remarks[-1]).replace("−", "-")
    estimate, error = map(float, re.search(r"≈ (\S+) with standard error (\S+);", remark).groups())
    assert abs(estimate - exact) < 4 * error < abs(exact) / 10
