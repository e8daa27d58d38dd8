import math

import numpy as np
import pytest
from scipy import stats

from derive.errors import Undefined
from derive.model.build import build_problem
from derive.syntax.parser import parse
from derive.syntax.source import parse_problem
from derive.verify.evaluate import Undecided, evaluate
from derive.verify.simulation import draw_sample, simulate, specimen
from derive.verify.values import value_of
from tests.reading import read_problem


def problem(text, **data):
    return build_problem(parse_problem(f"{text}\nfind 1")[0].statements, data=data or None)


def value(formula, text="", **data):
    return value_of(parse(formula), problem(text, **data))


@pytest.mark.parametrize(
    ("formula", "text", "expected"),
    [
        ("mean(x_i^2) - mean(x_i)^2", "data x = 1000000001, 1000000002, 1000000003", 2 / 3),
        ("sum(x_i - mean(x_i))", "data x = 0.1, 0.2, 0.7", 0),
        ("sum(x_i^4)", "data x = 100000", 1e20),
        ("log(Gamma(200))", "", math.lgamma(200)),
        ("exp(z)/(1 + exp(z))", "at z = 800", 1),
        ("k*log(p)", "at k = 0, p = 0", 0),
        ("1 - Phi(9)", "", stats.norm.sf(9)),
        ("2*(1 - Phi(37))", "", 2 * stats.norm.sf(37)),
        ("1 - CDF[StudentT(300), 100]", "", stats.t.sf(100, 300)),
        ("1 - CDF[ChiSquared(3), 1300]", "", stats.chi2.sf(1300, 3)),
        ("Quantile[Normal(0, 1), 1 - 1e-30]", "", stats.norm.isf(1e-30)),
        ("sigma", "X_i ~ Normal(0, sigma^2); at sigma^2 = 9", 3),
        ("sum(x_i)", "X_i ~ Normal(mu, 1); at n = 16, mean(X_i) = 2.5", 40),
        ("sum(x_i^2)", "X_i ~ Normal(mu, 1); at n = 16, mean(X_i) = 2, sum((X_i - mean(X_i))^2) = 6", 70),
        ("sum(x_i^2)", "X_i ~ Normal(mu, 1); at n = 400, mean(X_i) = 2, sum((X_i - mean(X_i))^2) = 6", 1606),
        ("mean(x_i) +- 1", "data x = 1, 5", [2, 4]),
    ],
)
def test_a_value_keeps_its_relative_accuracy(formula, text, expected):
    assert value(formula, text) == pytest.approx(expected, rel=1e-11, abs=0)


@pytest.mark.parametrize("formula", ["mu + 1", "sum(x_i^2)", "max(x_i)", "g(1)"])
def test_what_the_numbers_leave_open_has_no_value(formula):
    assert value(formula, "X_i ~ Normal(mu, 1); at n = 16, mean(X_i) = 2.5") is None


@pytest.mark.parametrize(
    ("formula", "text"), [("a/b", "at a = 0, b = 0"), ("1/sum(x_i - mean(x_i))", "data x = 0.1, 0.2, 0.7")]
)
def test_division_by_zero_is_undefined(formula, text):
    with pytest.raises(Undefined):
        value(formula, text)


def test_many_observations_far_from_zero_lose_no_digits():
    small = np.random.default_rng(0).integers(0, 20, 100_000)
    x, y = 1e9 + small, 3.0 * small[::-1]
    assert value("mean(x_i^2) - mean(x_i)^2", x=x) == pytest.approx(small.var(), rel=1e-12)
    assert value("mean((x_i - mean(x_i))^2)", x=x) == pytest.approx(small.var(), rel=1e-12)
    covariance = np.cov(small, y, bias=True)[0, 1]
    assert value("mean(x_i*y_i) - mean(x_i)*mean(y_i)", x=x, y=y) == pytest.approx(covariance, rel=1e-10)
    assert value("log(prod(x_i)) + median(y_i) + x_2", x=x, y=y) == pytest.approx(
        np.log(x).sum() + np.median(y) + x[1], rel=1e-13
    )


PEERS = {
    "Bernoulli(0.3)": stats.bernoulli(0.3),
    "Binomial(12, 0.3)": stats.binom(12, 0.3),
    "Poisson(4.5)": stats.poisson(4.5),
    "Geometric(0.2)": stats.geom(0.2),
    "NegativeBinomial(3, 0.4)": stats.nbinom(3, 0.4),
    "DiscreteUniform(2, 8)": stats.randint(2, 9),
    "Categorical(0.2, 0.5, 0.3)": stats.rv_discrete(values=([1, 2, 3], [0.2, 0.5, 0.3])),
    "Normal(100, 4)": stats.norm(100, 2),
    "Exponential(2)": stats.expon(scale=0.5),
    "Gamma(3, 2)": stats.gamma(3, scale=0.5),
    "InverseGamma(3, 2)": stats.invgamma(3, scale=2),
    "Beta(0.5, 3)": stats.beta(0.5, 3),
    "Uniform(1, 4)": stats.uniform(1, 3),
    "LogNormal(1, 4)": stats.lognorm(2, scale=math.e),
    "Laplace(1, 2)": stats.laplace(1, 2),
    "Cauchy(1, 2)": stats.cauchy(1, 2),
    "Logistic(1, 2)": stats.logistic(1, 2),
    "Pareto(2, 3)": stats.pareto(3, scale=2),
    "Weibull(2, 3)": stats.weibull_min(2, scale=3),
    "Rayleigh(2)": stats.rayleigh(scale=2),
    "ChiSquared(5)": stats.chi2(5),
    "StudentT(4)": stats.t(4),
    "F(3, 7)": stats.f(3, 7),
}


@pytest.mark.parametrize("law", PEERS)
def test_quantiles_and_distribution_functions_agree_with_scipy(law):
    for level in (0.025, 0.4, 0.975):
        point = float(PEERS[law].ppf(level))
        assert value(f"Quantile[{law}, {level}]") == pytest.approx(point, rel=1e-10)
        assert value(f"CDF[{law}, {point!r}]") == pytest.approx(PEERS[law].cdf(point), rel=1e-10)


@pytest.mark.parametrize("law", PEERS)
def test_a_drawn_sample_has_its_law(law):
    sample = draw_sample(problem(f"X_i ~ {law}"), {}, 4000)["x"]
    for point in PEERS[law].ppf([0.1, 0.5, 0.9]):
        assert np.mean(sample <= point) == pytest.approx(PEERS[law].cdf(point), abs=0.025)


def test_a_specimen_follows_its_covariates_and_parameters():
    line = problem("Y_i ~ Normal(a + b*x_i, 0.01)")
    data, at = specimen(line, 200)
    expected = [float(at[line.symbols[letter]]) for letter in "ba"]
    assert np.polyfit(data["x"], data["y"], 1) == pytest.approx(expected, abs=0.03)


def test_a_simulation_reports_its_standard_error():
    estimate, error = simulate(parse("E[max(X_i)]"), problem("X_i ~ Uniform(0, 1); at n = 4"), draws=40_000)
    exact_error = math.sqrt(4 / (25 * 6) / 40_000)
    assert estimate == pytest.approx(0.8, abs=4 * exact_error)
    assert 0.8 * exact_error < error < 1.2 * exact_error


def test_evaluate_takes_numbers_and_lists():
    assert evaluate(parse("sum((x_i - mu)^2)/n"), {"x": [1, 2, 6], "mu": 3}) == pytest.approx(14 / 3)
    assert evaluate(parse("E[X^2]"), {"a": 2}, read_problem("X ~ Poisson(a); find a")) == pytest.approx(6)
    with pytest.raises(Undecided):
        evaluate(parse("a + b"), {"a": 1})
