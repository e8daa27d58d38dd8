"""Extremes, ranks, random sums and the ends of a support. Expected values are worked by hand."""

from math import erfc, exp, sqrt

import pytest

THINNED = "N ~ Poisson(3); X_i ~ Bernoulli(0.5); S = sum(X_i, i = 1..N)"
SLOPED = "(X, Y) ~ pdf(x + y, 0 < x < 1, 0 < y < 1)"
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
        ("X_i ~ Normal(0, 1); at n = 2", "P(X_3 - mean(X_i) > 1)", erfc(1 / sqrt(3)) / 2),
        ("X_i ~ Normal(0, 1); at n = 3", "P(X_3 - mean(X_i) > 1)", erfc(sqrt(3) / 2) / 2),
        ("X_i ~ Poisson(1); at n = 2", "E[X_3 | sum(X_i)]", 1),
        ("X_i ~ Uniform(0, 1); at n = 2", "E[X_3*max(X_i)]", 1 / 3),
        ("X_i ~ Bernoulli(1/2); at n = 2", "P(X_1 = max(X_i))", 3 / 4),
        ("X_i ~ DiscreteUniform(1, 6); at n = 3", "P(max(X_i) - min(X_i) = 1)", 30 / 216),
        (THINNED, "P(S = 0)", exp(-1.5)),
        (THINNED, "P(N = 3 | S = 1)", 1.5**2 / 2 * exp(-1.5)),
        (THINNED, "E[N | S = 0]", 1.5),
        ("N ~ Geometric(1/2); X_i ~ Exponential(2)", "P(sum(X_i, i = 1..N) > 1)", exp(-1)),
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
