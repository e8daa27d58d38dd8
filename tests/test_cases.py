"""The acceptance cases in tests/cases are model-labelled; each value was computed by code outside this project."""

import json
from pathlib import Path

import numpy as np
import pytest

from derive import InputError, solve

CASES = [
    case
    for path in sorted((Path(__file__).parent / "cases").glob("solve_*.json"))
    for case in json.loads(path.read_text("utf-8"))
]


def cases(key):
    return [pytest.param(case, id=case["id"]) for case in CASES if key in case]


def assert_close(value, expected, case):
    assert value is not None
    np.testing.assert_allclose(
        value,
        expected["value"],
        expected.get("rtol", case.get("rtol", 1e-6)),
        0 if expected["value"] else 1e-9,
    )


@pytest.mark.parametrize("case", cases("expect"))
def test_value_is_reached_by_checked_steps_and_its_formula_pastes_back(case):
    closed = []
    for answer, expected in zip(solve(case["problem"], timeout=120), case["expect"], strict=True):
        assert answer.status in {"numeric": ("numeric", "exact")}.get(
            expected["status"], (expected["status"],)
        ), answer.reason
        if answer.status != "undefined":
            assert_close(answer.value, expected, case)
            assert answer.steps
            assert all(part.verified != "unchecked" for step in answer.steps for part in step.walk())
        closed += [(answer.text, expected)] * (expected["status"] == "exact")
    model = [line for line in case["problem"].splitlines() if not line.startswith("find ")]
    again = solve("\n".join([*model, *(f"find {text}" for text, _ in closed)])) if closed else []
    for answer, (_, expected) in zip(again, closed, strict=True):
        assert_close(answer.value, expected, case)


@pytest.mark.parametrize("case", cases("exit"))
def test_bad_input_is_refused(case):
    with pytest.raises(InputError):
        solve(case["problem"])
