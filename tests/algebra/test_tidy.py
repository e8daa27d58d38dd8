import pytest
import sympy as sp

from derive.algebra.functions import Indicator, Phi
from derive.algebra.signs import Signs
from derive.algebra.sums import Mean, Obs, Product, Total
from derive.algebra.tidy import expand_logs, is_zero, tidy

p, mu, z = sp.symbols("p mu z", real=True)
theta = sp.Symbol("theta", positive=True)
n, i, j = sp.symbols("n i j", integer=True, positive=True)
x, y, u = (Obs(sp.Symbol(name, real=True), i) for name in "xyu")
SIGNS = Signs([p > 0, p < 1, u > 0, u < theta])
xbar, ybar, root = Mean(x, i, n), Mean(y, i, n), sp.sqrt(n)


def total(body):
    return Total(body, i, n)


@pytest.mark.parametrize(
    ("expression", "textbook"),
    [
        ((p - p**2) / n, p * (1 - p) / n),
        (1 / p + 1 / (1 - p), 1 / (p * (1 - p))),
        (n / total(x), 1 / xbar),
        (-n / total(sp.log(u)), -n / total(sp.log(u))),
        (Mean(x**2, i, n) - xbar**2, total((x - xbar) ** 2) / n),
        (
            (n * total(x * y) - total(x) * total(y)) / (n * total(x**2) - total(x) ** 2),
            total((x - xbar) * (y - ybar)) / total((x - xbar) ** 2),
        ),
        (
            n * p * (1 - p) / (n + root) ** 2 + ((n * p + root / 2) / (n + root) - p) ** 2,
            (root + 1) ** -2 / 4,
        ),
        (n * theta * sp.gamma(n - 1) / sp.gamma(n), n * theta / (n - 1)),
        (sp.sqrt((1 - p) ** 2 * theta), (1 - p) * sp.sqrt(theta)),
        (sp.sqrt(mu**2 * theta), abs(mu) * sp.sqrt(theta)),
        (Indicator(u < theta) / theta, Indicator(u < theta) / theta),
    ],
    ids=str,
)
def test_textbook_form(expression, textbook):
    assert tidy(expression, SIGNS) == textbook


@pytest.mark.parametrize(
    ("logarithm", "expanded"),
    [
        (sp.log((1 - p) ** (n - z)), (n - z) * sp.log(1 - p)),
        (sp.log((z - mu) ** 2), 2 * sp.log(abs(z - mu))),
        (sp.log(z * mu), sp.log(z * mu)),
        (sp.log(Product(u**theta, i, n)), total(theta * sp.log(u))),
    ],
    ids=str,
)
def test_logs_expand_only_where_signs_allow(logarithm, expanded):
    assert expand_logs(logarithm, SIGNS) == expanded


@pytest.mark.parametrize(
    ("expression", "vanishes"),
    [
        (total((x - xbar) ** 2) - total(x**2) + total(x) ** 2 / n, True),
        (total(x) - Total(Obs(x.base, j), j, n), True),
        (sp.log(p / (1 - p)) - sp.log(p) + sp.log(1 - p), True),
        (Phi(z) + Phi(-z) - 1, True),
        (sp.polygamma(0, theta + 1) - sp.polygamma(0, theta) - 1 / theta, True),
        (sp.sqrt(n + 1) - root - 1, False),
        (sp.sqrt(z**2) - z, False),
        (sp.log(z**2) - 2 * sp.log(z), False),
        (total(x * y) - total(x) * total(y) / n, False),
    ],
    ids=str,
)
def test_zero_is_proved_and_never_guessed(expression, vanishes):
    assert is_zero(expression, SIGNS) is vanishes
