import random

import pytest
import sympy as sp

from derive.algebra.functions import Phi
from derive.algebra.signs import Signs
from derive.algebra.sums import Maximum, Mean, Minimum, Obs, Total

p, q, r, t, mu, theta, rate, rho = sp.symbols("p q r t mu theta lambda rho", real=True)
n, i, j = sp.symbols("n i j", integer=True, positive=True)
x, y, u = (Obs(sp.Symbol(name, real=True), i) for name in "xyu")
b = Obs(sp.Symbol("b", integer=True), i)
FACTS = Signs(
    [p > 0, q > 0, r > 0, sp.Eq(p + q + r, 1), x > 0, x < theta, t < rate, rate > 0, u > 0, u < 1]
    + [b >= 0, b <= 1, n > 1, abs(rho) < 1]
)


def total(body):
    return Total(body, i, n)


@pytest.mark.parametrize(
    ("expression", "signs"),
    [
        (1 - p, {1}),
        (1 - p - q, {1}),
        (p + q + r - 1, {0}),
        (p**2 - p, {-1}),
        (1 / p + 1 / (1 - p), {1}),
        (p - q, {-1, 0, 1}),
        (theta, {1}),
        (theta - Obs(x.base, j), {1}),
        (theta - Obs(x.base, 1), {1}),
        (theta - Maximum(x, i, n), {1}),
        (Maximum(x, i, n) - Minimum(x, i, n), {0, 1}),
        (Mean(x, i, n) - Minimum(x, i, n), {0, 1}),
        (total(sp.log(u)), {-1}),
        (total(u) - total(u**2), {1}),
        (n - total(b), {0, 1}),
        (1 - Mean(b, i, n), {0, 1}),
        (total((y - mu) ** 2), {0, 1}),
        (total(y**2) - total(y) ** 2 / n, {0, 1}),
        (total(y), {-1, 0, 1}),
        (1 - t / rate, {1}),
        (t, {-1, 0, 1}),
        (n - 2, {0, 1}),
        (n - 3, {-1, 0, 1}),
        (n - sp.sqrt(n), {1}),
        (1 - rho**2, {1}),
        (sp.polygamma(1, rate), {1}),
        (rate * sp.polygamma(1, rate) - 1, {1}),
        (1 - sp.exp(-rate), {1}),
        (1 - (1 - p) ** n, {1}),
        (1 - Phi(mu), {1}),
        (mu**2 - mu + 1, {1}),
        (mu**2 - 2 * mu * t + t**2, {0, 1}),
        (sp.sqrt(mu**2 + 4 * rate) - mu, {1}),
        (sp.log(theta) - sp.log(x), {1}),
        (4 - sp.pi, {1}),
        (sp.oo - mu, {1}),
    ],
    ids=str,
)
def test_possible_signs(expression, signs):
    assert FACTS.possible(expression) == signs


def test_relations_are_proved_refuted_or_left_open():
    assert FACTS.holds(sp.And(p < 1, n >= 2)) is True
    assert FACTS.holds(p >= 1) is False
    assert FACTS.holds(total(b) > 0) is None
    assert FACTS.assuming(Mean(b, i, n) > 0).holds(total(b) > 0) is True


def test_bounds():
    assert FACTS.bounds(x) == (0, theta)
    assert FACTS.bounds(t) == (-sp.oo, rate)
    assert FACTS.bounds(n) == (2, sp.oo)


def test_a_fact_about_one_member_is_not_about_all():
    assert Signs([Obs(y.base, 1) > 0, Obs(y.base, n) > 0]).sign(y) is None


def test_no_claimed_sign_is_contradicted_at_a_point():
    draw = random.Random(0)
    signs = Signs([p >= 0, p <= 1, q > 0, q < p + 1, t < q, n > 1])
    leaves = [p, q, t, n, 1 - p, sp.sqrt(q), sp.exp(t), sp.log(q), sp.S.One, sp.S.Half, abs(t), q - t]
    points = [
        {p: a, q: (a + 1) * c, t: (a + 1) * c - d, n: size}
        for a in (sp.S.Zero, sp.S.Half, sp.S.One)
        for c in (sp.Rational(1, 50), sp.S.Half, sp.Rational(49, 50))
        for d, size in ((sp.Rational(1, 100), 2), (sp.S.One, 2), (sp.S(9), 30))
    ]
    decided = 0
    for _ in range(80):
        terms = (draw.choice([1, 1, -1]) * draw.choice(leaves) * draw.choice(leaves) for _ in range(3))
        expression = sp.Add(*terms)
        possible = signs.possible(expression)
        if len(possible) < 3:
            decided += 1
            values = (sp.S(expression.xreplace(point)).evalf(20, chop=True) for point in points)
            assert {int(sp.sign(value)) for value in values} <= possible, expression
    assert decided > 10


@pytest.mark.parametrize("order", [(p, q, r, t), (t, r, q, p), (q, t, p, r)], ids=str)
def test_an_answer_does_not_depend_on_earlier_questions(order):
    signs = Signs([p > 0, q > p, r > q, t > r, mu < t + order.index(p)])
    assert [signs.sign(letter) for letter in order] == [1, 1, 1, 1]
    assert signs.sign(q * t - p * r) == 1
