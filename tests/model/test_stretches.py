"""Laws typed case by case along the whole line, against values worked by hand."""

from math import sqrt

import pytest

from derive import InputError, solve

BENT = "X ~ cdf(cases(0: x < 0, x/8: 0 <= x < 2, x^2/16: 2 <= x < 4, 1: x >= 4))"
STEPS = "F(x) = cases(0: x < 1, 0.3: 1 <= x < 3, 0.4: 3 <= x < 4, 1: x >= 4)"
GAPPED = "X ~ pdf(cases(0: x < 0, 1/4: x < 1, 0: x < 2, 3/4: x < 3, 0: otherwise))"


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        *(
            (f"{BENT}; find Density[X, u] at u = {u}", f)
            for u, f in ((-1, 0), (1, 1 / 8), (3, 3 / 8), (5, 0))
        ),
        *((f"{GAPPED}; find Density[X, u] at u = {u}", f) for u, f in ((-1, 0), (1.5, 0), (2.5, 3 / 4))),
        (f"{BENT}; find E[X]", 31 / 12),
        (f"{STEPS}; find E[X]", 3),
        (f"{STEPS}; find P(X < 3)", 0.3),
        ("X ~ cdf(cases(x^2: 0 < x < 1, 0: x <= 0, 1: x >= 1)); find CDF[X] at x = 0.5", 1 / 4),
        ("X_i ~ cdf(cases(0: x < t, 1 - t/x: otherwise)); data X = 3, 2, 5; find MLE[t]", 2),
        ("X_i ~ Uniform(a, b); find MoM[a] at xbar = 2, n = 2, sum((x_i - xbar)^2) = 2", 2 - sqrt(3)),
    ],
)
def test_value(problem, expected):
    assert solve(problem)[0].value == pytest.approx(expected)


def test_jumps_that_cancel_are_refused():
    with pytest.raises(InputError, match="jumps at 1/2"):
        solve("X ~ cdf(cases(0: x < 0, x: 0 <= x < 1/2, x - 1/4: 1/2 <= x < 1, 1: x >= 1)); find P(X < 0.6)")
