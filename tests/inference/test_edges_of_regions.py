"""Answers that turn on where a range ends, worked by hand."""

import pytest
from scipy import stats

from derive import solve
from derive.steps import spoken


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("(X, Y) ~ pdf(6, x^2 < y < x); find E[Y]", 2 / 5),
        ("(X, Y) ~ pdf(3, x^2 < y < sqrt(x)); find E[X]", 9 / 20),
        ("(X, Y) ~ pdf(c, y^2 < x < y + 2); find c", 2 / 9),
        ("X ~ pdf(x^2/3, -1 < x < 2); find Mode[X]", 2),
        ("X ~ pdf(x^2/3, -2 <= x <= 1); find Mode[X]", -2),
        ("Y_i = b*x_i + eps_i; at sigma = 3; find Var[Y_i]", 9),
        ("X ~ Normal(0, s^2); H0: s = 1; H1: s = 2; find MostPowerful[0.05]", stats.chi2.ppf(0.95, 1)),
    ],
)
def test_value(problem, expected):
    assert solve(problem)[0].value == pytest.approx(expected)


def test_a_summary_of_the_covariates_is_part_of_the_design():
    model = "Y_i = a + b*x_i + eps_i; find Unbiased[mean(Y_i), a]"
    assert [solve(f"{model}; at mean(x_i) = {centre}")[0].verdict for centre in (0, 1)] == [True, False]


def test_a_function_with_a_pole_is_not_called_concave():
    def sentences(steps):
        return [text for step in steps for text in (spoken(step.reason), *sentences(step.steps))]

    [answer] = solve("-1 <= x <= 2; find ArgMax[log(x^2), x]")
    assert answer.value == pytest.approx(2)
    assert not any("concave" in text for text in sentences(answer.steps))
