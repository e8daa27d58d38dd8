"""NIST's certified regressions."""

import json
from pathlib import Path

import pytest

from derive.fitting import fit

NIST = Path(__file__).parents[3] / "shared" / "data" / "nist"
DEGREES = {"Norris": 1, "Pontius": 2, "Filip": 10} | {f"Wampler{number}": 5 for number in range(1, 6)}
FORMULAS = {
    name: "y ~ " + " + ".join(f"x^{k + 1}" for k in range(degree)) for name, degree in DEGREES.items()
}
FORMULAS |= {"NoInt1": "y ~ 0 + x", "NoInt2": "y ~ 0 + x", "Longley": "y ~ ."}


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
