"""Questions that have no general formula at the numbers in `at`."""

import math

import pytest


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("find integral(1/(a + cos(x)), x = 0..2*pi); at a = 2", 2 * math.pi / math.sqrt(3)),
        ("X ~ Binomial(n, p); find E[1/(X + 1)]; at n = 3, p = 0", 1),
        ("X_i ~ Bernoulli(p); find Limit[(1 - p)^n, n -> oo]; at p = 0, n = 4", 1),
    ],
)
def test_it_is_derived_at_the_numbers(answer, problem, expected):
    assert answer(problem).value == pytest.approx(expected)


def test_at_never_makes_a_parameter_known(answer):
    assert answer("X_i ~ Pareto(c, a); data X = 1, 2, 3; find MoM[c]; at a = 1.5").status == "unsolved"


def test_an_estimator_keeps_its_formula_where_its_mean_is_infinite(answer):
    assert answer("X_i ~ Pareto(c, a); find E[MLE[c]]; at n = 2, a = 0.4, c = 1").status == "undefined"
