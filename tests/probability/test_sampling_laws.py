"""Each closure fact is set against the statistic computed on SciPy's own draws."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from derive.engine import new_work
from derive.errors import Refuted
from derive.probability.law_lines import state_law
from derive.probability.sampling import sampling_law
from derive.syntax.parser import parse
from tests.reading import read_problem

DRAWS, N, M = 4000, 5, 7
VALUES = {"n": N, "m": M, "mu": 2, "nu": -1, "sigma": 3, "lambda": 2, "theta": 3}
NORMAL = "X_i ~ Normal(mu, sigma^2); Y_j ~ Normal(nu, sigma^2), j = 1..m; Q = sum((X_i - mean(X_i))^2)"
SCIPY = {
    "Normal": lambda mean, variance: stats.norm(mean, variance**0.5),
    "Gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "ChiSquared": stats.chi2,
    "StudentT": stats.t,
    "F": stats.f,
    "Beta": stats.beta,
    "Cauchy": stats.cauchy,
}


def law_of(model, statistic):
    work = new_work(read_problem(model))
    return sampling_law(work.read(parse(statistic)), work), work


def assert_follows(law, sample):
    numbers = (
        float(each.subs({s: VALUES[s.name] for s in each.free_symbols})) for each in law.named.parameters
    )
    assert stats.kstest(sample, SCIPY[law.named.family](*numbers).cdf).pvalue > 1e-3


def squares(x):
    return x.var(1) * x.shape[1]


@pytest.mark.parametrize(
    ("statistic", "family", "compute"),
    [
        ("2*mean(X_i) - mean(Y_j)", "Normal", lambda x, y: 2 * x.mean(1) - y.mean(1)),
        ("X_1 - mean(X_i)", "Normal", lambda x, y: x[:, 0] - x.mean(1)),
        ("Q/sigma^2", "ChiSquared", lambda x, y: squares(x) / 9),
        ("sum(X_i^2) - n*mean(X_i)^2", "Gamma", lambda x, y: squares(x)),
        ("(Q + sum((Y_j - mean(Y_j))^2))/sigma^2", "ChiSquared", lambda x, y: (squares(x) + squares(y)) / 9),
        ("(Q + n*(mean(X_i) - mu)^2)/sigma^2", "ChiSquared", lambda x, y: ((x - 2) ** 2).sum(1) / 9),
        ("(mean(X_i) - mu)/sqrt(Q/(n*(n - 1)))", "StudentT", lambda x, y: (x.mean(1) - 2) / stats.sem(x, 1)),
        ("(X_1 - X_2)^2/(Y_1 - Y_2)^2", "F", lambda x, y: ((x[:, 0] - x[:, 1]) / (y[:, 0] - y[:, 1])) ** 2),
        ("(Q/(n - 1))/mean((Y_j - nu)^2)", "F", lambda x, y: x.var(1, ddof=1) / ((y + 1) ** 2).mean(1)),
    ],
)
def test_statistic_of_normal_samples(statistic, family, compute):
    law, _ = law_of(NORMAL, statistic)
    rng = np.random.default_rng(0)
    assert law.named.family == family
    assert_follows(law, compute(rng.normal(2, 3, (DRAWS, N)), rng.normal(-1, 3, (DRAWS, M))))


@pytest.mark.parametrize(
    ("model", "statistic", "source", "compute"),
    [
        ("X_i ~ Exponential(lambda)", "mean(X_i)", stats.expon(scale=0.5), lambda x: x.mean(1)),
        ("X_i ~ Exponential(lambda)", "X_1/(X_1 + X_2)", stats.expon(), lambda x: x[:, 0] / x[:, :2].sum(1)),
        ("X_i ~ Beta(theta, 1)", "sum(-log(X_i))", stats.beta(3, 1), lambda x: -np.log(x).sum(1)),
        ("X_i ~ Cauchy(mu, theta)", "mean(X_i)", stats.cauchy(2, 3), lambda x: x.mean(1)),
    ],
)
def test_sum_within_a_family(model, statistic, source, compute):
    assert_follows(law_of(model, statistic)[0], compute(source.rvs((DRAWS, N), random_state=1)))


def test_sum_of_geometric_waits_counts_trials():
    law, _ = law_of("X_i ~ Geometric(1/4), i = 1..3", "sum(X_i)")
    assert law.support.lower == 3
    assert float(law.at(sp.S(8))) == pytest.approx(stats.nbinom.pmf(5, 3, 0.25))


def test_squares_about_the_wrong_mean_are_noncentral():
    law, _ = law_of("X ~ Normal(1, 4); Y ~ Normal(2, 4)", "(X^2 + Y^2)/4")
    assert (law.named.family, law.named.parameters) == ("NoncentralChiSquared", (2, sp.Rational(5, 4)))


def test_residuals_of_a_line_lose_two_degrees_of_freedom():
    model = """Y_i ~ Normal(a + b*x_i, sigma^2)
        B = sum((x_i - mean(x_i))*Y_i)/sum((x_i - mean(x_i))^2)"""
    law, work = law_of(model, "sum((Y_i - mean(Y_i) - B*(x_i - mean(x_i)))^2)/sigma^2")
    assert (law.named.family, law.named.parameters) == ("ChiSquared", (work.problem.symbols["n"] - 2,))


@pytest.mark.parametrize(
    ("model", "statistic"),
    [
        (NORMAL, "sum((X_i - mean(X_i) + 1)^2)"),
        (NORMAL, "X_1/sqrt(Q)"),
        (NORMAL, "(X_1 - mu)/sqrt(Q/(n - 1))"),
        (NORMAL, "Q/sum((X_i - mu)^2)"),
        (NORMAL, "sum((X_i - X_1)^2)"),
        (NORMAL, "sum((X_i - mu - 2*(mean(X_i) - mu)/3)^2)"),
        ("X ~ Binomial(3, p); Y ~ Binomial(4, q)", "X + Y"),
        ("X ~ Poisson(a); Y ~ Poisson(b)", "X - Y"),
        ("X_i ~ Exponential(t_i)", "sum(X_i)"),
        ("X_i ~ Poisson(lambda); lambda ~ Gamma(2, 1)", "sum(X_i)"),
    ],
)
def test_fact_whose_condition_fails_is_not_used(model, statistic):
    law, work = law_of(model, statistic)
    assert law is None
    assert work.steps == []


def test_a_wrong_law_is_withdrawn():
    work, total = new_work(read_problem("X_i ~ Poisson(lambda)")), parse("sum(X_i)")
    state_law(total, parse("Poisson(n*lambda)"), "they add", work)
    assert work.steps[-1].verified == "numeric"
    with pytest.raises(Refuted):
        state_law(total, parse("Poisson(lambda)"), "they add", work)
