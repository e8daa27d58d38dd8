import pytest
import sympy as sp

from derive.algebra.functions import Given, Written, named_law
from derive.algebra.sums import Mean, Obs, OrderStatistic, Total
from derive.notation.arrange import arrange
from derive.syntax.spelling import plain

p, mu, z, a, b, alpha, beta = sp.symbols("p mu z a b alpha beta", real=True)
variance, theta = sp.Symbol("sigma^2", positive=True), sp.Symbol("theta", positive=True)
n, i = sp.symbols("n i", integer=True, positive=True)
x, y, big = (Obs(sp.Symbol(name, real=True), i) for name in "xyX")


class Expected(Written):
    written = "E"


@pytest.mark.parametrize(
    ("expression", "spelling"),
    [
        (p * (1 - p) / n, "p*(1 - p)/n"),
        (-1 + n, "n - 1"),
        (y - alpha - beta * x, "y_i - alpha - beta*x_i"),
        (b + a * big, "a*X_i + b"),
        (1 / sp.sqrt(2 * sp.pi * variance), "1/sqrt(2*pi*sigma^2)"),
        (sp.exp(-((x - mu) ** 2) / (2 * variance)), "exp(-(x_i - mu)^2/(2*sigma^2))"),
        (n / (2 * variance**2), "n/(2*sigma^4)"),
        (Total((x - Mean(x, i, n)) ** 2, i, n) / n, "(1/n)*sum((x_i - mean(x_i))^2, i = 1..n)"),
        (p**x * (1 - p) ** (1 - x), "p^x_i*(1 - p)^(1 - x_i)"),
        (sp.Rational(37, 100), "0.37"),
        (z / theta ** sp.Rational("0.1234567"), "z/theta^(1234567/10000000)"),
        (sp.Rational(1, 12), "1/12"),
        (sp.Rational(9, 10) * theta, "0.9*theta"),
        (1.5e-7, "1.5e-7"),
        (sp.erf(z / sp.sqrt(2)) / 2 + sp.S.Half, "Phi(z)"),
        (sp.polygamma(1, theta), "trigamma(theta)"),
        (sp.loggamma(theta), "log(Gamma(theta))"),
        (sp.And(x < theta, x > 0), "0 < x_i < theta"),
        (OrderStatistic(big, i, n, sp.Integer(2)), "X_(2)"),
        (named_law("Gamma", n, theta), "Gamma(n, theta)"),
        (Expected(Given(a, sp.Eq(b, 1))), "E[a | b = 1]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_textbook_order_and_layout(expression, spelling):
    assert plain(arrange(expression)) == spelling


def test_a_very_long_power_is_written_as_one():
    assert plain(arrange(sp.Rational(999, 1000) ** 5000)) == "999^5000/10^15000"
    assert plain(arrange(sp.Integer(2) ** 4000 * 3)) == str(2**4000 * 3)
