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


@pytest.mark.parametrize(
    ("problem", "letter", "values"),
    [
        ("X ~ Uniform(-1, 2); find P(X^3 <= y)", "y", {-1 / 8: 1 / 6, 1: 2 / 3}),
        ("X ~ Uniform(-1, 3); find P(max(X, 0) <= y)", "y", {1: 1 / 2}),
        ("(X, Y) ~ pdf(1, 0 < x < 1, x < y < x + 1); find E[X | Y = y]", "y", {0.5: 0.25, 1.5: 0.75}),
        ("(X, Y) ~ pdf(1, 0 < x < 1, x < y < x + 1); find Var[X | Y = y]", "y", {1.75: 1 / 192}),
        (
            "(X, Y) ~ pdf(1/3, 0 < x < 2, 0 < y < 2, max(x, y) > 1); find E[Y | X = x]",
            "x",
            {0.5: 1.5, 1.5: 1},
        ),
        ("(X, Y) ~ pdf(1, 0 < x < 1, x < y < x + 1); find Density[Y]", "y", {-1: 0, 0.5: 0.5}),
        ("X ~ Poisson(2); find Density[X]", "x", {1.5: 0, 1: stats.poisson.pmf(1, 2)}),
    ],
)
def test_a_formula_holds_on_every_stretch(problem, letter, values):
    function = solve(problem)[0].function(letter)
    assert {point: float(function(point)) for point in values} == pytest.approx(values)


def test_a_conditional_density_is_not_judged_on_its_edge():
    [answer] = solve("f(y_1, y_2) = 1, 0 <= y_1 <= 2, 0 <= y_2 <= 1, 2*y_2 <= y_1; find f(y_1 | y_2)")
    assert answer.function("y_1", "y_2")(1.5, 0.5) == pytest.approx(1)


def test_an_observation_outside_every_support_has_no_posterior():
    [answer] = solve("X ~ Uniform(0, t); t ~ Uniform(1, 3); find E[t | X = x] at x = -1")
    assert answer.status == "undefined"


@pytest.mark.parametrize(("mean", "is_error"), [(49, True), (51, False)])
def test_a_type_two_error_needs_a_true_alternative(mean, is_error):
    [answer] = solve(f"X_i ~ Normal(m, 25); H0: m = 50; H1: m < 50; find Power[m = {mean}] at n = 20")
    assert any("type II" in spoken(each) for each in answer.remarks) == is_error
