import json
import re
import subprocess
import sys

import numpy as np
import pytest

from derive.errors import InputError
from derive.fitting import fit, recommend

RANDOM = np.random.default_rng(0)
X, Z = RANDOM.uniform(1, 3, size=(2, 40))
Y = RANDOM.normal(size=40)
DATA = {"y": Y, "x": X, "Body mass (kg)": Z, "town": ["a", "b"] * 20, "sold": ["no", "yes", "yes", "no"] * 10}
ONE, B = np.ones(40), np.arange(40) % 2


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("y ~ x + x^2 + log(body_mass)", [ONE, X, X**2, np.log(Z)]),
        ("Y ~ X² + body mass", [ONE, X**2, Z]),
        ("y ~ I(x**2) + `Body mass (kg)` - 1", [X**2, Z]),
        ("y ~ x*bodymass + x^-1 + 2e-1*x", [ONE, X * Z, 1 / X, X / 5]),
        ("y ~ 0 + town + (x - mean(x))^2", [1 - B, B, (X - X.mean()) ** 2]),
        ("y ~ . - sold - x", [ONE, Z, B]),
        ("y ~ 1(x > 2) + max(x - 2, 0) + e^x + x + x", [ONE, X > 2, np.maximum(X - 2, 0), np.exp(X), X]),
        ("y ~ 1", [ONE]),
    ],
)
def test_a_formula_means_these_columns(formula, columns):
    expected = np.linalg.lstsq(np.column_stack(columns), Y)[0]
    assert [row.estimate for row in fit(DATA, formula).coefficients] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ twon", {}, 'Did you mean "town"?'),
        ("y = x", {}, "one ~"),
        ("y ~ x +", {}, "term is missing"),
        ("y ~ y", {}, "both sides"),
        ("y ~ x - town", {}, "not among the terms"),
        ("y ~ log(x - 2)", {}, "has no finite value"),
        ("y ~ 9^9^9^9*x", {}, ""),
        ("y ~ len(x)", {}, ""),
        ("y ~ log(town)", {}, '"a" is not a number'),
        ("town ~ x", {}, "is text"),
        ("y ~ x", {"model": "logistic"}, "needs two classes"),
        ("y ~ x", {"model": "poisson"}, "not a count"),
        ("y ~ x", {"ridge": -1}, "cannot be -1"),
        ("y ~ x", {"lasso": 1, "adjust": "bh"}, "none is valid"),
        ("y ~ x", {"folds": 41}, "cannot make"),
        ("y ~ x + x^2", {"against": "y ~ log(x)"}, "not a special case"),
        ("y ~ town", {"predict": {"town": ["c"]}}, "never show"),
    ],
)
def test_bad_input_is_explained(formula, options, message):
    with pytest.raises(InputError, match=re.escape(message) or None):
        fit(DATA, formula, **options)


def test_rows_with_missing_values_are_counted_and_keep_their_place():
    gapped = {"x": [1, 2, None, 3], "y": [2, 3, 5, 7]}
    result = fit(gapped, "y ~ x", predict=gapped)
    assert result.n == 3 and result.notes[0].startswith("1 of the 4 rows")
    assert [row.value for row in result.predictions] == pytest.approx([1.5, 4, None, 6.5])


@pytest.mark.parametrize(
    "options",
    [
        {"model": "logistic", "lasso": "cv"},
        {"model": "logistic", "select": "forward"},
        {"model": "svm"},
        {"model": "adaboost"},
    ],
)
def test_every_model_gives_json_a_figure_and_progress(options):
    stages = set()
    result = fit(
        DATA, "sold ~ x + y", folds=3, predict=DATA, progress=lambda stage, *_: stages.add(stage), **options
    )
    assert len(json.loads(json.dumps(result.as_json(), allow_nan=False))["predictions"]) == 40
    assert "unchecked" not in {step.verified for top in result.steps for step in top.walk()}
    assert result.figure().panels and "Cross-validating" in stages


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x", {}),
        ("y ~ x", {"ridge": 1}),
        ("y ~ x", {"lasso": 1}),
        ("1(y > 0) ~ x", {"model": "poisson"}),
        ("sold ~ x", {"model": "svm"}),
        ("sold ~ x", {"model": "adaboost"}),
    ],
)
def test_the_account_is_derived_and_checked(formula, options):
    lines = [step.verified for top in fit(DATA, formula, **options).steps for step in top.walk() if step.line]
    assert "unchecked" not in lines
    assert len(lines) - lines.count("given") >= 4


def test_a_second_rating_of_one_pair_is_refused():
    with pytest.raises(InputError, match="row 3: a rates x a second time"):
        recommend({"user": list("aba"), "item": list("xyx"), "rating": [1, 2, 3]}, 1)


def test_pairs_to_predict_are_found_by_the_fitted_names():
    ratings = {"who": ["Ann", "Ann", "ann", "Bo"], "what": list("xyxy"), "stars": [1, 2, 3, 5]}
    result = recommend(ratings, 1, penalty=1, predict={"what": ["x"], "who": ["Bo"]})
    assert [(each.user, each.item) for each in result.predictions] == [("Bo", "x")]
    assert any('"Ann" and "ann"' in note for note in result.notes)
    with pytest.raises(InputError, match='no column called "user"'):
        recommend(ratings, 1, penalty=1, predict={"what": ["x"], "stars": [1]})


def test_fitting_does_not_import_sympy():
    code = "import sys, derive; derive.fit({'x': [1, 2, 3], 'y': [2, 3, 7]}, 'y ~ x'); print('sympy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
