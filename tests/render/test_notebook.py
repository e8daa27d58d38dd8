from pathlib import Path

import nbformat
import numpy as np
import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from scipy import optimize, stats
from traitlets.config import Config

from derive import InputError, check, fit, solve

NOTEBOOK = Path(__file__).parents[2] / "docs" / "example.ipynb"
SAMPLE = np.random.default_rng(0).gamma(3, 0.5, 200)


@pytest.fixture
def shell():
    yield InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    InteractiveShell.clear_instance()


def test_the_example_notebook_runs_and_typesets(shell):
    with capture_output() as captured:
        for cell in nbformat.read(NOTEBOOK, as_version=4).cells:
            if cell.cell_type == "code":
                shell.run_cell(cell.source).raise_error()
    shown = [output.data for output in captured.outputs]
    assert any(r"\hat{\mu}" in data.get("text/markdown", "") for data in shown)
    assert any("image/png" in data for data in shown)


def test_bad_input_in_a_cell_is_a_message(shell):
    shell.run_line_magic("load_ext", "derive")
    with pytest.raises(UsageError, match="Poisson"):
        shell.run_cell_magic("derive", "", "X_i ~ Poison(lambda)\nfind MLE")


def test_each_kind_of_result_typesets_itself():
    answers = solve("X_i ~ Poisson(lambda); find MLE")
    assert r"\boxed{\hat{\lambda} = \bar{x}}" in answers._repr_markdown_()
    assert r"\boxed" in answers[0]._repr_markdown_()
    assert "wrong" in check("(a + b)^2 = a^2 + b^2")._repr_markdown_()
    assert "| 2.5 |" in fit({"x": [1, 2, 3], "y": [2, 3, 7]}, "y ~ x")._repr_markdown_()


def test_a_derived_score_and_hessian_go_into_scipy():
    answers = solve("X_i ~ Gamma(a, b); find LogLik; find Score; find Hessian", data={"X": SAMPLE})
    height, slope, curvature = (answer.function() for answer in answers)
    found = optimize.minimize(
        lambda at: -height(at),
        [2, 1],
        jac=lambda at: -slope(at),
        hess=lambda at: -curvature(at),
        method="trust-exact",
    )
    shape, _, scale = stats.gamma.fit(SAMPLE, floc=0)
    assert found.x == pytest.approx([shape, 1 / scale], rel=1e-5)


def test_named_arguments_broadcast_and_override_the_problem_s_numbers():
    [variance] = solve("X_i ~ Bernoulli(p); at n = 10, p = 0.5; find Var[mean(X_i)]")
    assert variance.function("p")(np.array([0.1, 0.2])) == pytest.approx([0.009, 0.016])


def test_a_sample_can_be_an_argument():
    [estimate] = solve("X_i ~ Normal(mu, sigma^2); data X = 1, 2, 4; find MLE[sigma^2]")
    assert estimate.function("X")(SAMPLE) == pytest.approx(np.var(SAMPLE))


def test_a_variance_is_an_argument_as_the_law_was_typed():
    [height] = solve("X_i ~ Normal(mu, sigma^2); find LogLik", data={"X": SAMPLE})
    assert height.function()([1, 4]) == pytest.approx(stats.norm(1, 2).logpdf(SAMPLE).sum())


def test_a_missing_value_is_named():
    [height] = solve("X_i ~ Poisson(lambda); find LogLik")
    with pytest.raises(InputError, match="needs n, x"):
        height.function()


def test_a_formula_in_matrices_says_that_it_has_no_function():
    [estimate] = solve("X matrix(n, p); beta vector(p); Y ~ Normal(X*beta, sigma^2*I); find MLE[beta]")
    with pytest.raises(InputError, match="matrices"):
        estimate.function()
