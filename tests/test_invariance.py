"""Properties that hold whatever the model: letters, order and spelling change no answer."""

import itertools
import random
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize

from derive import solve
from derive.syntax.catalogue import FAMILIES

PROBLEMS = [
    "X_i ~ Gamma(alpha, scale=theta); alpha known; data X = 1.2, 3.1, 0.4; at alpha = 2, theta = 3; find MLE[theta]",
    "X_i ~ Normal(alpha, theta^2); T = mean(X_i)^2; at n = 5, alpha = 1, theta = 2; find MSE[T, alpha^2]",
    "X_i ~ Uniform(0, theta); T = max(X_i); at n = 4, theta = 3; find Var[T]",
    "X_i ~ Poisson(theta); theta ~ Gamma(alpha, 2); alpha known; data X = 1, 4; at alpha = 3; find E[theta | X]",
    "X_i ~ Normal(theta, alpha^2); H0: theta = 1; H1: theta > 1; data X = 1.5, 2.2, 0.9; find PValue",
    "X ~ Exponential(theta); T | X ~ Poisson(alpha*X); at theta = 2, alpha = 3; find Var[T]",
]
AWKWARD_NAMES = [
    "lambda",
    "beta",
    "gamma",
    "b",
    "w",
    "zeta",
    "kappa",
    "theta_1",
    "rate2",
    "d",
    "u",
    "L",
    "H",
    "C",
]


@pytest.mark.parametrize("seed", range(18))
def test_renaming_and_reordering_change_no_value(seed):
    generator, problem = random.Random(seed), PROBLEMS[seed % len(PROBLEMS)]
    theta, alpha = generator.sample(
        [name for name in AWKWARD_NAMES if "~ Gamma(alpha, 2)" not in problem or name.islower()], 2
    )
    names = {
        "theta": theta,
        "alpha": alpha,
        "X": generator.choice("WYZ"),
        "T": generator.choice(["S", "R", "V"]),
    }
    statements = re.sub(r"\b(theta|alpha|X|T)(?=\b|_i)", lambda found: names[found[1]], problem).split("; ")
    generator.shuffle(statements)
    [changed], [original] = solve("\n".join(statements)), solve(problem)
    assert original.value is not None
    assert changed.value == pytest.approx(original.value, rel=1e-10), (statements, changed.reason)


@pytest.mark.parametrize(
    ("name", "estimated"),
    [
        *[("Bernoulli", "p"), ("Poisson", "lambda"), ("Geometric", "p"), ("NegativeBinomial", "p")],
        *[("Normal", "mu s2"), ("Exponential", "lambda"), ("Gamma", "alpha beta"), ("InverseGamma", "beta")],
        *[("LogNormal", "mu s2"), ("Laplace", "s"), ("Pareto", "c alpha"), ("Weibull", "k lambda")],
        *[("Rayleigh", "sigma"), ("HalfNormal", "sigma"), ("Maxwell", "a"), ("ChiSquared", "k")],
    ],
)
def test_named_family_and_its_density_typed_out_agree(name, estimated):
    family = FAMILIES[name]
    typed = f"{'pmf' if family.discrete else 'pdf'}({family.density}, {family.support}); {family.assumptions}"
    letters = family.parameters.split()
    values = ", ".join(f"{letter} = {0.4 if letter == 'p' else 2.5}" for letter in letters)
    rest = f"data X = {'1, 0, 1, 1' if name == 'Bernoulli' else '3, 4, 7, 5'}; at {values}"
    rest += "; find LogLik; find Var[mean(X_i)]"
    rest += "".join(
        f"; find MLE[{each}]" if each in estimated.split() else f"; {each} known" for each in letters
    )
    named, own = (
        [answer.value for answer in solve(f"X_i ~ {law}; {rest}")] for law in (family.signature, typed)
    )
    assert None not in named
    np.testing.assert_allclose(own, named, rtol=1e-8)


@settings(max_examples=8)
@given(power=st.integers(0, 3), inner=st.integers(1, 3), moment=st.integers(1, 3), inverse=st.booleans())
def test_generated_density_agrees_with_quadrature_and_a_maximiser(power, inner, moment, inverse):
    def kernel(x, t):
        return x**power * np.exp(-(x**inner) * (1 / t if inverse else t))

    def mass(t):
        return integrate.quad(kernel, 0, np.inf, (t,))[0]

    data = np.array([0.4, 1.3, 0.9, 2.1])
    law = f"propto(x^{power}*exp(-x^{inner}{'/' if inverse else '*'}t), x > 0); t > 0"
    estimate, variance = solve(
        f"X_i ~ {law}; at t = 1.5; find MLE[t]; find Var[mean(X_i^{moment})]", data={"X": data}
    )
    best = optimize.minimize_scalar(
        lambda t: -np.log(kernel(data, t) / mass(t)).sum(), bounds=(0.05, 20), options={"xatol": 1e-9}
    )
    first, second = (
        integrate.quad(lambda x, k: x**k * kernel(x, 1.5), 0, np.inf, (k,))[0] / mass(1.5)
        for k in (moment, 2 * moment)
    )
    assert estimate.value == pytest.approx(best.x, rel=1e-4)
    assert variance.value == pytest.approx((second - first**2) / 4, rel=1e-6)


PARTS = {
    "mean(X_i)": lambda x: x.mean(axis=1),
    "sum(X_i^2)": lambda x: (x**2).sum(axis=1),
    "sum((X_i - mean(X_i))^2)": lambda x: x.shape[1] * x.var(axis=1),
    "X_1": lambda x: x[:, 0],
    "sum(i*X_i)": lambda x: x @ np.arange(1, x.shape[1] + 1),
    "mean(1(X_i > 0))": lambda x: (x > 0).mean(axis=1),
}


@pytest.mark.parametrize("seed", range(8))
def test_generated_statistic_agrees_with_every_sample_listed(seed):
    generator = random.Random(seed)
    outcomes, size, weight = sorted(generator.sample(range(-2, 5), 3)), generator.choice([3, 4]), seed - 5.5
    first, second = generator.sample(sorted(PARTS), 2)
    places = np.array(list(itertools.product(range(3), repeat=size)))
    samples, chances = np.array(outcomes, float)[places], np.array([0.15, 0.15, 0.7])[places].prod(axis=1)
    one, other = PARTS[first](samples), PARTS[second](samples)
    law = "pmf({}: t/2, {}: t/2, {}: 1 - t)".format(*outcomes)
    questions = f"find E[{first}*{second}]; find MSE[{first} + ({weight})*{second}, t]"
    product, risk = solve(f"X_i ~ {law}; at n = {size}, t = 0.3; {questions}")
    assert product.value == pytest.approx(chances @ (one * other)), product.reason
    assert risk.value == pytest.approx(chances @ (one + weight * other - 0.3) ** 2), risk.reason


@settings(max_examples=6)
@given(weights=st.lists(st.integers(0, 4), min_size=2, max_size=3), end=st.integers(1, 3))
def test_generated_polynomial_density_agrees_with_quadrature(weights, end):
    kernel = np.polynomial.Polynomial([1, *weights])
    cdf = kernel.integ() / kernel.integ()(end)
    formula = " + ".join(f"{weight}*x^{power}" for power, weight in enumerate(weights, 1))
    tail, variance = solve(
        f"X_i ~ propto(1 + {formula}, 0 < x < {end}); at n = 3; find P(min(X_i) > 1/2); find Var[mean(X_i)]"
    )
    assert tail.value == pytest.approx((1 - cdf(0.5)) ** 3)
    first, second = (integrate.quad(lambda x, k: x**k * cdf.deriv()(x), 0, end, (k,))[0] for k in (1, 2))
    assert variance.value == pytest.approx((second - first**2) / 3)
