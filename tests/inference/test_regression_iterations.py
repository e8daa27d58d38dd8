import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from derive import solve

GAMMA = [0.3, 0.5, 0.9, 1.4, 2.8, 6.1]


@pytest.mark.parametrize("question", ["Newton", "GradientAscent[0.05]"])
def test_iteration_reaches_the_maximum_of_any_likelihood(answer, question):
    shape, _, scale = stats.gamma.fit(GAMMA, floc=0)
    found = answer(f"X_i ~ Gamma(a, b); find {question}", data={"X": GAMMA})
    assert found.status == "numeric"
    assert found.value == pytest.approx([shape, 1 / scale], rel=1e-6)


def test_newton_lists_the_plain_iterates_and_their_reweighted_form(answer):
    x, y = np.array([0.4, 1.1, 1.7, 2.3, 2.8, 3.6]), np.array([0, 0, 1, 0, 0, 1])
    found = answer("Y_i ~ Bernoulli(logistic(a + b*x_i)); find Newton", data={"x": x, "Y": y})
    steps = [step for top in found.steps for step in top.walk()]
    [table] = [step.table for step in steps if step.table]
    # From 0, every weight is 1/4 and the working response is 4*y - 2.
    assert float(table.rows[1][2][0].text) == pytest.approx(np.polyfit(x, 4 * y - 2, 1)[0])
    assert any("reweighted" in step.reason for step in steps)
    assert found.value == pytest.approx(sm.Logit(y, sm.add_constant(x)).fit(disp=0).params)


def test_a_rate_that_is_too_large_gives_no_value():
    [found] = solve("X_i ~ Gamma(a, b); find GradientAscent[5]", data={"X": GAMMA})
    assert (found.status, found.value) == ("unsolved", None)


def test_a_minimum_is_not_passed_off_as_a_maximum():
    assert (
        solve("X_i ~ Cauchy(theta, 1); data X = -5, 5; start theta = 0; find Newton")[0].status == "unsolved"
    )


@pytest.mark.parametrize("question", ["MLE[b]", "Newton"])
@pytest.mark.parametrize(
    "problem",
    [
        "Y_i ~ Bernoulli(1/(1 + exp(-a - b*x_i))); data x = 1, 2, 2, 3; data Y = 0, 0, 1, 1",
        "Y_i ~ Bernoulli(Phi(a + b*x_i)); data x = 1, 2, 3, 4; data Y = 0, 0, 1, 1",
        "Y_i ~ Poisson(exp(a + b*x_i)); data x = 0, 0, 1, 1; data Y = 0, 0, 2, 3",
        "Y_i ~ Poisson(exp(a + b*x_i)); data x = 2, 2, 2; data Y = 1, 2, 4",
    ],
)
def test_separated_or_collinear_data_have_no_estimate(problem, question):
    assert solve(f"{problem}; find {question}")[0].status == "undefined"
