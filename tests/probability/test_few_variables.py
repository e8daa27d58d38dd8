"""Probabilities, expectations and laws of a few variables. Expected values are textbook closed forms."""

from math import e, erfc, exp, log, pi, sqrt

import pytest

from derive import InputError, solve


def phi(z):
    return erfc(-z / sqrt(2)) / 2


SQUARE = "X ~ Uniform(0, 1); Y ~ Uniform(0, 1)"
DICE = "X ~ DiscreteUniform(1, 6); Y ~ DiscreteUniform(1, 6)"
WAITS = "X ~ Geometric(1/2); Y ~ Geometric(1/2)"
TRIANGLE = "(X, Y) ~ pdf(15*x^2*y, 0 < x < y < 1)"


@pytest.mark.parametrize(
    ("model", "question", "expected"),
    [
        ("X ~ pdf(c*x*(2 - x), 0 < x < 2)", "c", 3 / 4),
        ("X ~ pmf(c/3^x, x = 0, 1, ...)", "c", 2 / 3),
        ("X ~ pdf(cases(x: 0 < x < 1, 2 - x: 1 <= x < 2))", "P(0.5 < X < 1.5)", 3 / 4),
        ("X_i ~ Exponential(1); at n = 3", "Quantile[min(X_i), 1/2]", log(2) / 3),
        ("X ~ Cauchy(0, 1); at t = 0", "MGF[X]", 1),
        ("X ~ Normal(70, 16)", "P(abs(X - 70) > 6)", 2 * phi(-1.5)),
        ("Z ~ Normal(0, 1)", "E[Z | Z > 1]", exp(-0.5) / sqrt(2 * pi) / phi(-1)),
        ("X ~ Binomial(1000, 1/2)", "P(X <= 469) + P(X >= 531)", 0.053677849645),
        ("X ~ Binomial(n, p); at n = 10, p = 1/2", "P(abs(X/n - p) <= 0.1)", 672 / 1024),
        ("X ~ Normal(mu, 1); at mu = 0, a = -1", "P(a*X > 1)", phi(-1)),
        ("X ~ Exponential(1); Y ~ Normal(0, 1)", "P(X > Y)", 0.5 + exp(0.5) * phi(-1)),
        ("X ~ Poisson(2); at k = 4", "Density[2*X, k]", 2 * exp(-2)),
        ("X ~ Poisson(2); at k = 3", "Density[2*X, k]", 0),
        ("X ~ Poisson(3)", "P(X >= 2)", 1 - 4 * exp(-3)),
        ("X ~ Geometric(p); at p = 0.3", "P(X > 7 | X > 4)", 0.7**3),
        ("X ~ Exponential(1)", "P(ceil(X) = 2)", exp(-1) - exp(-2)),
        ("X ~ Uniform(0, 1); N ~ Poisson(2)", "P(N > X)", 1 - exp(-2)),
        (WAITS, "E[min(X, Y)]", 4 / 3),
        ("X ~ Exponential(1)", "E[floor(X)]", 1 / (e - 1)),
        ("X ~ Exponential(1); at x = -1", "P(X <= x)", 0),
        ("X ~ Uniform(0, 1); at x = 2", "E[abs(X - x)]", 1.5),
        ("X ~ Uniform(-1, 2); at y = 0.25", "Density[X^2, y]", 2 / 3),
        ("X ~ Uniform(0, pi); at y = 0.6", "Density[sin(X), y]", 2 / (0.8 * pi)),
        ("Y ~ Mixture(0.3: Normal(0, 1), 0.7: Normal(2, 4))", "P(Y < 1)", 0.3 * phi(1) + 0.7 * phi(-0.5)),
        (TRIANGLE, "P(X + Y < 1)", 5 / 64),
        (TRIANGLE, "E[Y | X = 0.3]", 139 / 195),
        ("(X, Y) ~ pdf(8*x*y, 0 < x < y < 1); at x = 0.6", "P(X + Y < x)", 0.6**4 / 6),
        ("(X, Y) ~ pdf(exp(-y)/y, 0 < x < y)", "E[X^3]", 3 / 2),
        ("(X, Y) ~ pmf((x + y)/21, x = 1..3, y = 1..2)", "P(X > Y)", 12 / 21),
        (SQUARE + "; at s = 1.4", "Density[X + Y, s]", 0.6),
        (SQUARE + "; at s = 0.4", "Density[X*Y, s]", -log(0.4)),
        (SQUARE, "P(X^2 + Y^2 < 1)", pi / 4),
        (DICE, "P(X = 6 | X + Y >= 10)", 1 / 2),
        (DICE, "E[max(X, Y)]", 161 / 36),
        ("X ~ Exponential(a); Y ~ Exponential(b); at a = 1, b = 2", "P(X < Y)", 1 / 3),
        ("X ~ Uniform(0, 3); Y | X ~ Uniform(0, X)", "P(Y < 0.8)", 0.8 / 3 * (1 + log(3 / 0.8))),
        ("N ~ Poisson(4); Y | N ~ Binomial(N, 1/2)", "P(Y = 2)", 2 * exp(-2)),
        ("X_i ~ Bernoulli(1/2); at n = 10", "P(mean(X_i) >= 0.7)", 176 / 1024),
        ("X_i ~ Poisson(lambda); at n = 4, t = 3", "P(X_1 = 0 | sum(X_i) = t)", 0.75**3),
        ("X_i ~ DiscreteUniform(1, 6); at n = 3", "P(sum(X_i) = 10)", 27 / 216),
        ("X_i ~ pmf(-1: 1/2, 1: 1/2); at n = 10", "P(sum(X_i) = 0)", 252 / 1024),
        ("X_i ~ pdf(2*x, 0 < x < 1); at n = 2", "P(prod(X_i) < 0.5)", (1 + log(4)) / 4),
        ("X ~ Normal(0, 1); Y ~ Normal(0, 1)", "E[sqrt(X^2 + Y^2)]", sqrt(pi / 2)),
        ("X_i ~ Uniform(0, 1); at n = 4", "P(min(X_i) > 0.2 and max(X_i) < 0.7)", 1 / 16),
    ],
)
def test_exact_value(model, question, expected):
    [found] = solve(f"{model}; find {question}", timeout=120)
    assert found.status == "exact"
    assert found.value == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("model", "quantity", "law"),
    [
        ("U ~ Uniform(0, 1); lambda > 0", "-log(U)/lambda", "Exponential(lambda)"),
        ("U ~ Uniform(0, 1)", "tan(pi*(U - 1/2))", "Cauchy(0, 1)"),
        ("X ~ Gamma(a, b)", "1/X", "InverseGamma(a, b)"),
        ("X ~ Exponential(1); Y ~ Exponential(1)", "X - Y", "Laplace(0, 1)"),
        ("(X, Y) ~ pdf(exp(-y), 0 < x < y)", "Y", "Gamma(2, 1)"),
        ("(X, Y) ~ pdf(exp(-y), 0 < x < y)", "X | Y", "Uniform(0, Y)"),
        ("p ~ Uniform(0, 1); X | p ~ Binomial(n, p)", "X", "DiscreteUniform(0, n)"),
        ("X ~ Normal(0, 1)", "X/abs(X)", "pmf(-1: 1/2, 1: 1/2)"),
        (SQUARE, "max(X, Y)", "Beta(2, 1)"),
        ("X ~ pmf(-1: 1/4, 0: 1/4, 1: 1/4, 2: 1/4)", "X^2", "pmf(0: 1/4, 1: 1/2, 4: 1/4)"),
    ],
)
def test_law_is_named(model, quantity, law):
    [found] = solve(f"{model}; find Distribution[{quantity}]", timeout=120)
    assert found.text == law


@pytest.mark.parametrize(
    ("model", "question", "expected"),
    [
        ("X ~ Exponential(1)", "Density[X, -1]", 0),
        ("X ~ Geometric(1/2)", "Density[X, 0]", 0),
        (WAITS, "P(X + Y = 2)", 1 / 4),
        (WAITS, "P(X + Y = 3)", 1 / 4),
        ("T ~ StudentT(5)", "Var[T]", 5 / 3),
        ("X ~ Poisson(1.5); Y ~ Poisson(2.5)", "Var[X + Y]", 4),
        ("X ~ Binomial(n, p); at n = 7, p = 3/4", "E[X]", 21 / 4),
        ("X ~ Gamma(a, 1); at a = 2", "E[log(X)]", 0.42278433509846713),
        ("Z ~ Normal(0, 1); at a = 1", "E[Phi(Z - a)]", phi(-1 / sqrt(2))),
        ("0 < p < 1; at p = 0.3", "Limit[p^n, n -> oo]", 0),
    ],
)
def test_what_sympy_stats_gets_wrong(model, question, expected):
    [found] = solve(f"{model}; find {question}", timeout=120)
    assert found.value == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("model", "question", "why"),
    [
        ("Z ~ Normal(0, 1)", "E[1/Z]", "→ 0"),
        ("X ~ Cauchy(0, 1)", "E[X]", "behaves like 1/(πx)"),
        ("X ~ Exponential(1); at t = 2", "MGF[X, t]", "diverges"),
        ("X ~ LogNormal(0, 1); at t = 1", "MGF[X, t]", "diverges"),
        ("X ~ Normal(0, 1)", "E[log(X)]", "can be negative"),
        ("X ~ Uniform(-1, 1)", "E[sqrt(X)]", "can be negative"),
        ("X ~ Poisson(2)", "E[1/X]", "x = 0"),
        ("X ~ pmf(1/(x*(x + 1)), x = 1, 2, ...)", "E[X]", "diverges"),
        ("X ~ DiscreteUniform(1, 6)", "P(X > 3 | X > 7)", "probability 0"),
    ],
)
def test_what_does_not_exist_says_why(model, question, why):
    [found] = solve(f"{model}; find {question}", timeout=120)
    assert found.status == "undefined"
    assert why in found.reason


def test_density_of_mass_one_half_is_refused():
    with pytest.raises(InputError, match="mass"):
        solve("X ~ pdf(x, 0 < x < 1); find E[X]")


def test_generating_function_keeps_its_condition():
    [found] = solve("X ~ Exponential(1); find MGF[X, t]")
    assert found.conditions == ["t < 1"]


def test_no_closed_form_is_numeric():
    """Gompertz's constant."""
    [found] = solve("X ~ Exponential(1); find E[1/(1 + X)]", timeout=120)
    assert (found.status, found.value) == ("numeric", pytest.approx(0.596347362323194))


def test_long_fraction_is_left_as_a_formula():
    [found] = solve("X ~ Binomial(100, 0.3); find P(X = 30)")
    assert found.text.startswith("binomial(100, 30)")
    assert found.value == pytest.approx(0.0867838647534)


@pytest.mark.parametrize(
    ("text", "true"),
    [("find integral(sin(x)/x, x = 0..oo)", pi / 2), ("X ~ Cauchy(0, 1); find E[sin(X)/X]", 1 - 1 / e)],
)
def test_oscillating_tail_is_right_or_declined(text, true):
    [found] = solve(text, timeout=120)
    assert found.status == "unsolved" or found.value == pytest.approx(true, rel=1e-9)


def test_random_sum_is_not_given_the_law_of_a_fixed_one():
    """It is 0 whenever N is."""
    [found] = solve("N ~ Poisson(3); X_i ~ Exponential(1); S = sum(X_i, i = 1..N); find P(S = 0)")
    assert found.status == "unsolved" or found.value == pytest.approx(exp(-3))


def test_law_with_a_lump_has_no_density():
    [found] = solve("X ~ Exponential(1); find Distribution[min(X, 2)]")
    assert found.status == "unsolved"
    assert "partly discrete" in found.reason


@pytest.mark.parametrize(
    ("model", "event", "expected"),
    [
        ("X_i ~ pmf(-1: 1/2, 1: 1/2)", "sum(X_i) > 9", phi(-0.9)),
        ("E[X_i] = 5; Var[X_i] = 4", "mean(X_i) > 5.3", phi(-1.5)),
        ("X_i ~ DiscreteUniform(1, 6)", "sum(X_i) >= 380", phi(-29.5 / sqrt(3500 / 12))),
    ],
)
def test_normal_approximation_is_labelled(model, event, expected):
    [found] = solve(f"{model}; find P({event}); at n = 100", timeout=120)
    assert (found.sign, found.value) == ("approx", pytest.approx(expected))
    assert any("central limit theorem" in remark[0] for remark in found.remarks)


def test_an_observed_deviation_in_an_event_is_not_silently_random():
    with pytest.raises(InputError, match="could also be the random statistic"):
        solve("X_i ~ Normal(0, 4); at s = 2, n = 4; find P(mean(X_i) > s)")


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("(X, Y, Z) ~ Multinomial(10, 0.2, 0.3, 0.5); find P(X = 2 | Z = 5)", 10 * 0.4**2 * 0.6**3),
        ("X ~ LogNormal(0, 1); Y ~ LogNormal(1, 4); find median(3*X/Y^2)", 3 * 0.1353352832366127),
        ("X ~ pmf(x/2^(x + 1), x = 1, 2, ...); find Quantile[X, 0.9]", 6),
        ("(X, Y, Z) ~ Multinomial(n, 0.2, 0.3, 0.5); at n = 30; find Var[X | Z = 5]", 25 * 0.4 * 0.6),
        ("(X, Y, Z) ~ pdf(6, 0 < x < y < z < 1); at r = 1/4; find Density[Z - X, r]", 6 * 3 / 16),
        ("X ~ pdf(3*(1 - x^2)/4, -1 < x < 1); find Quantile[X, 0.25]", -0.3472963553338607),
        ("X ~ pdf(1/(pi*sqrt(1 - x^2)), -1 < x < 1); find P(X < 1/2)", 2 / 3),
        ("(X, Y) ~ pdf(3/4, x^2 < y < 1); find Density[X, -1/2]", 9 / 16),
        ("(X, Y) ~ pdf(1/pi, x^2 + y^2 < 1); find Density[Y, -0.6]", 1.6 / 3.141592653589793),
        ("X ~ Uniform(-2, 1); at y = -1; find Density[X^3, y]", 1 / 9),
        ("X ~ Exponential(1); find P(floor(X) = 2)", 0.1353352832366127 - 0.049787068367863944),
    ],
)
def test_every_step_is_confirmed(problem, expected):
    [found] = solve(problem)
    assert found.value == pytest.approx(expected)
    assert not any(each.line and each.verified == "unchecked" for step in found.steps for each in step.walk())
