"""Each wording in wordings/ builds the same problem as its symbols, or is refused with its mend."""

import math
from pathlib import Path

import pytest
from scipy import stats

from derive import InputError, solve
from derive.model.build import build_problem
from derive.syntax.source import parse_problem


def wordings():
    model = ""
    files = sorted(Path(__file__).with_name("wordings").glob("*.txt"))
    for line in (line for file in files for line in file.read_text(encoding="utf-8").splitlines()):
        if line.startswith("@"):
            model = line[1:]
        elif " ==> " in line:
            typed, meant = line.split(" ==> ")
            yield pytest.param(model, typed, meant, id=typed)


def meaning(model, text):
    [section] = parse_problem(f"{model}\n{text}")
    problem = build_problem(section.statements)
    laws = [
        (each.symbols, each.size, each.law and (each.law.density, each.law.supports))
        for each in problem.variables
    ]
    data = {name: values.tolist() for name, values in problem.data.items()}
    facts = [
        "moments",
        "probabilities",
        "at",
        "hypotheses",
        "region",
        "independent",
        "disjoint",
        "known",
        "assumptions",
    ]
    return (
        [(each.question, each.settings) for each in problem.questions],
        laws,
        data,
        [getattr(problem, name) for name in facts],
    )


@pytest.mark.parametrize(("model", "typed", "meant"), list(wordings()))
def test_wording(model, typed, meant):
    if meant.startswith("! "):
        with pytest.raises(InputError) as caught:
            meaning(model, typed)
        assert meant[2:] in f"{caught.value.cause} {caught.value.mend}"
    else:
        assert meaning(model, typed) == meaning(model, meant)


def test_a_number_that_nothing_uses_is_pointed_out():
    [answer] = solve("X ~ Normal(0, 4); sigma = 3; find Var[X]")
    assert "Nothing uses sigma = 3" in answer.steps[0].reason


def test_values_that_close_a_question_hold_for_it_alone():
    text = "X_i ~ Poisson(m); at m = 8; find Var[Xbar] when n = 4; find Var[Xbar] at n = 5, m = 1; find Var[Xbar]"
    assert [answer.value for answer in solve(text)] == [pytest.approx(8 / 4), pytest.approx(1 / 5), None]


@pytest.mark.parametrize(("claimed", "verdict"), [(3, True), (2, False)])
def test_a_claim_about_the_normalising_constant_settles_it(claimed, verdict):
    claim, mean = solve(f"f(x) = c*x^2, 0 < x < 1. Show that c = {claimed}. Find E[X]")
    assert (claim.verdict, mean.value) == (verdict, pytest.approx(3 / 4))


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("f(y₁, y₂) = 6(1 − y₂), 0 ≤ y₁ ≤ y₂ ≤ 1; find Cov(Y₁, Y₂)", 1 / 40),
        ("f(y1, y2) = 6(1 - y2), 0 <= y1 <= y2 <= 1; find E[Y1]", 1 / 4),
        ("f(y_1) = 1, 0 < y_1 < 1; f(y_2 | y_1) = 1/y_1, 0 < y_2 < y_1; find E[Y_2]", 1 / 4),
        ("f(x_1, x_2) = (x_1 - 1)^2 + (x_2 - x_1)^2; find ArgMin[f(x_1, x_2), (x_1, x_2)]", [1, 1]),
        ("X has a Poisson distribution, and P(X = 2) = 3 P(X = 1). Find the mean of X", 6),
        ("X is Poisson. Y is Poisson. E[X] = 2. E[Y] = 5. Find Var[X + Y]", 7),
    ],
)
def test_numbered_variables_and_unnamed_parameters(problem, expected):
    assert solve(problem)[0].value == pytest.approx(expected)


@pytest.mark.parametrize(
    "model", ["Y_i = a + b*x_i + w_i", "Y_i = b*x_i + sigma*eps_i", "X_i ~ N(0, 1); Y_i = a*X_i + 2*eps_i"]
)
def test_an_error_with_no_law_is_never_a_constant(model):
    with pytest.raises(InputError, match="random|no law"):
        solve(f"{model}; find Var[Y_i]")


def test_the_slope_of_an_unnamed_log_likelihood_is_the_score():
    [found] = solve(r"X_i ~ Poisson(m); data X = 1, 4, 2; at m = 2; find \frac{\partial \ell}{\partial m}")
    assert found.value == pytest.approx(7 / 2 - 3)


def test_a_question_with_no_brackets_is_not_its_own_answer():
    with pytest.raises(InputError, match="Chebyshev cannot take these arguments"):
        solve("X ~ Poisson(m); find Chebyshev")


def test_a_correction_takes_the_listed_p_values():
    [found] = solve("p-values: 0.01, 0.2, 0.03; find Bonferroni at level = 0.05")
    assert found.value == pytest.approx([0.03, 0.6, 0.09])


def test_two_sample_variances_need_no_at():
    text = "X_1, ..., X_10 ~ N(a, sigma^2); Y_1, ..., Y_12 ~ N(b, sigma^2)"
    [found] = solve(f"{text}; xbar = 74.5, ybar = 70.1, s_X^2 = 20, s_Y^2 = 26; find CI[a - b]")
    error = ((9 * 20 + 11 * 26) / 20 * (1 / 10 + 1 / 12)) ** 0.5
    assert found.value == pytest.approx(list(stats.t.interval(0.95, 20, 4.4, error)))


def test_a_joint_density_that_is_not_transformed_cites_no_jacobian():
    [found] = solve("X ~ Uniform(0, 2); Y | X ~ Uniform(0, X); find Density[(X, Y)]")
    reasons = [step.reason for top in found.steps for step in top.walk()]
    assert any("times that of the next" in each for each in reasons)
    assert not any("Jacobian" in each for each in reasons)


@pytest.mark.parametrize("asked", ["d^10/dx^10 x^11", r"\frac{d^{10}}{dx^{10}} x^{11}", "diff(x^11, x, 10)"])
def test_a_derivative_of_high_order_is_worked_out(asked):
    assert solve(f"find {asked}")[0].text == f"{math.factorial(11)}*x"


def test_data_do_not_make_a_variable_with_no_law_a_constant():
    assert solve("P[X = x] = x/6; data X = 1, 2, 3; find Var[X]")[0].status == "unsolved"
