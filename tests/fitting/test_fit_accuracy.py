"""Certified values, and inputs on which the usual libraries go wrong."""

import json
from pathlib import Path

import pytest

from derive.errors import InputError
from derive.fitting import fit

NIST = Path(__file__).parents[3] / "shared" / "data" / "nist"
DEGREES = {"Norris": 1, "Pontius": 2, "Filip": 10} | {f"Wampler{number}": 5 for number in range(1, 6)}
FORMULAS = {
    name: "y ~ " + " + ".join(f"x^{k + 1}" for k in range(degree)) for name, degree in DEGREES.items()
}
FORMULAS |= {"NoInt1": "y ~ 0 + x", "NoInt2": "y ~ 0 + x", "Longley": "y ~ ."}


def estimates(data, formula, *model, **options):
    return [row.estimate for row in fit(data, formula, *model, **options).coefficients]


@pytest.mark.skipif(not NIST.exists(), reason="NIST's reference data are not here")
@pytest.mark.parametrize("name", FORMULAS)
def test_certified_digits(name):
    certified = json.loads((NIST / "certified.json").read_text(encoding="utf-8"))["datasets"][name]
    result = fit(NIST / certified["file"], FORMULAS[name])
    ours = [row.estimate for row in result.coefficients] + [row.se for row in result.coefficients]
    expected = [
        *certified["estimates"],
        *certified["standard_errors"],
        certified["residual_sd"],
        certified["r_squared"],
    ]
    for got, wanted in zip([*ours, result.residual_sd, result.r_squared], expected, strict=True):
        assert abs(got - wanted) <= (1e-7 if name == "Filip" else 1e-9) * (abs(wanted) or 1)


def test_a_small_direction_is_not_dropped():
    data = {"x": [1e7, 2e7, 3e7, 4e7], "z": [1, 0, 0, 1], "y": [6, 2, 3, 9]}
    assert estimates(data, "y ~ x + z")[1:] == pytest.approx([1e-7, 5], rel=1e-12)


def test_a_large_offset_does_not_hide_the_slope():
    assert estimates({"x": [1e9, 1e9 + 1, 1e9 + 2], "y": [1, 2, 3]}, "y ~ x") == [1 - 1e9, 1]


@pytest.mark.parametrize("model", ["linear", "logistic"])
@pytest.mark.parametrize("shift", [0, 1e6])
def test_collinear_columns_are_named(model, shift):
    x = [shift + value for value in (0.1, 0.7, 1.3, 1.9, 2.3)]
    data = {"w": [3, 1, 4, 1, 5], "x": x, "z": [3 * value for value in x], "y": [0, 1, 0, 1, 1]}
    with pytest.raises(InputError, match="z is collinear with x,"):
        fit(data, "y ~ w + x + z", model)


@pytest.mark.parametrize(
    ("model", "x", "y"),
    [
        ("logistic", [1, 2, 3, 4], [0, 0, 1, 1]),
        ("logistic", [1, 2, 2, 3], [0, 0, 1, 1]),
        ("poisson", [0, 0, 1, 1], [0, 0, 2, 3]),
    ],
)
def test_separated_responses_have_no_estimate(model, x, y):
    with pytest.raises(InputError, match="No MLE exists.*separated by x"):
        fit({"x": x, "y": y}, "y ~ x", model)


def test_nearly_separated_classes_have_one():
    data = {"x": [1, 2, 3, 3.01, 5, 6], "y": [0, 0, 1, 0, 1, 1]}
    assert estimates(data, "y ~ x", "logistic")[1] == pytest.approx(5.27024794051165, rel=1e-9)


def test_penalties_are_on_the_scale_of_the_residual_sum_of_squares():
    data = {"x": [-1, 1], "y": [-2, 2]}
    assert estimates(data, "y ~ x", lasso=1) == pytest.approx([0, 1.75])
    assert estimates(data, "y ~ x", ridge=1) == pytest.approx([0, 4 / 3])


def test_the_lasso_does_not_choose_between_copies():
    with pytest.raises(InputError, match="not unique"):
        fit({"x": [1, 2, 4], "z": [1, 2, 4], "y": [1, 3, 4]}, "y ~ x + z", lasso=1)
