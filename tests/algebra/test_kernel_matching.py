"""Every family's own density, times any constant, is named as that family."""

import pytest
import sympy as sp
from sympy import exp, oo

from derive.algebra.functions import named_law
from derive.algebra.kernels import match_dirichlet, match_kernel
from derive.algebra.signs import Signs
from derive.algebra.sums import Obs, Total
from derive.algebra.tidy import is_zero
from derive.model.families import law_of

mu, p = sp.symbols("mu p", real=True)
a, b, c = sp.symbols("a b c", positive=True)
n, i = sp.symbols("n i", integer=True, positive=True)
SIGNS = Signs([p > 0, p < 1])
LAWS = {
    "Gamma": (a, b),
    "Exponential": (a,),
    "ChiSquared": (a,),
    "InverseGamma": (a, b),
    "Beta": (a, b),
    "Normal": (mu, b**2),
    "LogNormal": (mu, b**2),
    "Pareto": (a, b),
    "Uniform": (a, a + b),
    "Weibull": (a, b),
    "Rayleigh": (b,),
    "Laplace": (mu, b),
    "Cauchy": (mu, b),
    "StudentT": (a,),
    "F": (a, b),
    "Logistic": (mu, b),
    "Poisson": (a,),
    "Binomial": (n, p),
    "Bernoulli": (p,),
    "Geometric": (p,),
    "NegativeBinomial": (a, p),
    "DiscreteUniform": (1, n),
}
COUNTS = ("Poisson", "Binomial", "Bernoulli", "Geometric", "NegativeBinomial", "DiscreteUniform")


@pytest.mark.parametrize("family", LAWS)
def test_family_is_named_and_its_mass_is_the_constant(family):
    point = sp.Symbol("x", real=True, **({"integer": True} if family in COUNTS else {}))
    law = law_of(named_law(family, *LAWS[family]), point)
    kernel = match_kernel(c * law.density, point, law.support.lower, law.support.upper, law.discrete, SIGNS)
    assert kernel.law.family == family
    assert all(
        is_zero(found - true, SIGNS) for found, true in zip(kernel.law.parameters, LAWS[family], strict=True)
    )
    assert kernel.conditions == ()
    assert float(kernel.mass.subs({a: 2.3, b: 1.7, c: 5, mu: -0.4, p: 0.3, n: 4})) == pytest.approx(5)


def test_coefficients_may_hold_sample_totals():
    member = Obs(sp.Symbol("x", real=True), i)
    kernel = match_kernel(exp(-Total((member - mu) ** 2, i, n) / 2 - mu**2 / 2), mu, -oo, oo, False, SIGNS)
    mean, variance = kernel.law.parameters
    assert is_zero(mean - Total(member, i, n) / (n + 1), SIGNS)
    assert is_zero(variance - 1 / (n + 1), SIGNS)


@pytest.mark.parametrize(
    ("body", "lower", "upper"),
    [
        (exp(-mu), 1, oo),
        (exp(mu), 0, oo),
        (1 / mu, 0, 1),
        (exp(-(mu**2)) * mu**2, -oo, oo),
        (exp(-mu) / (1 + mu), 0, oo),
    ],
)
def test_near_misses_are_not_named(body, lower, upper):
    assert match_kernel(body, mu, lower, upper, False, SIGNS) is None


def test_dirichlet():
    shares = sp.symbols("p_1:4", positive=True)
    kernel = match_dirichlet(6 * shares[0] * shares[1] ** 2 * (1 - shares[0] - shares[1]) ** a, shares, SIGNS)
    assert kernel.law == named_law("Dirichlet", 2, 3, a + 1)
    assert kernel.mass.subs(a, 1) == sp.Rational(6 * 2, 720)
