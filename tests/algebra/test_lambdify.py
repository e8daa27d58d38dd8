import math

import numpy as np
import pytest
import sympy as sp

from derive.algebra.functions import Indicator, Phi, Quantile, named_law
from derive.algebra.lambdify import compile_formula
from derive.algebra.sums import Maximum, Mean, Obs, OrderStatistic, Total
from derive.errors import Unsolved

z, k, gamma, e = sp.symbols("z k gamma e", real=True)
n, i, j = sp.symbols("n i j", integer=True, positive=True)
x = Obs(sp.Symbol("x", real=True), i)


@pytest.mark.parametrize(
    ("formula", "point", "expected"),
    [
        (sp.log(sp.gamma(z)), 200, 857.9336698),
        (sp.exp(z) / (1 + sp.exp(z)), 800, 1),
        (sp.exp(z) / (1 + sp.exp(z)) ** 2, 800, 0),
        (sp.log(1 + sp.exp(z)), 800, 800),
        (z * sp.log(z), 0, 0),
        (z**4, 100000, 1e20),
        (1 - Phi(z), 9, 1.128588406e-19),
        (sp.log(1 - Phi(z)), 40, -804.6084420),
        (1 - sp.exp(-z), 1e-20, 1e-20),
        (sp.gamma(z + 1) / sp.gamma(z), 500, 500),
        (Quantile(named_law("StudentT", z), sp.Rational(39, 40)), 10, 2.228138852),
        (sp.Piecewise((z, z < 1), (2 - z, True)), 1.5, 0.5),
    ],
    ids=str,
)
def test_formula_is_computed_stably(formula, point, expected):
    assert compile_formula(formula, [z])(point) == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("statistic", "expected"),
    [
        (Total((x - Mean(x, i, n)) ** 2, i, n) / (n - 1), [7, 1]),
        (Total(i * x, i, n), [23, 10]),
        (Total(Total(abs(x - Obs(x.base, j)), j, n), i, n), [20, 8]),
        (Maximum(x, i, n) - Obs(x.base, 1), [5, 0]),
        (OrderStatistic(x, i, n, sp.Integer(2)), [2, 2]),
        (Mean(Indicator(x > 2), i, n), [1 / 3, 1 / 3]),
    ],
    ids=str,
)
def test_statistics_of_a_batch_of_samples(statistic, expected):
    assert compile_formula(statistic, [x])([[1, 2, 6], [3, 2, 1]]) == pytest.approx(expected)


def test_fixed_data_and_a_grid_of_parameters():
    squares = compile_formula(Total((x - z) ** 2, i, n) / n, [z], {x: [1, 2, 6]})
    assert squares(np.array([0, 3])) == pytest.approx([41 / 3, 14 / 3])


def test_names_shadow_nothing():
    assert compile_formula(sp.gamma(gamma) * e * sp.E, [gamma, e])(4, 2) == pytest.approx(12 * math.e)


def test_a_matrix_of_a_squared_parameter():
    assert compile_formula(sp.Matrix([[z**4, 1]]), [z**2])(3) == pytest.approx(np.array([[9, 1]]))


def test_a_missing_value_is_named():
    with pytest.raises(Unsolved, match="for k"):
        compile_formula(z + k, [z])
