"""Problems at the edge of a theorem's conditions. Expected values are worked out here or by SciPy."""

import numpy as np
import pytest
from scipy import stats

from derive import InputError, solve
from derive.steps import spoken

NO_MEAN = "X_i ~ pdf((1 + log(abs(x)))*e/(2*x^2*log(abs(x))^2), abs(x) > e)"
STUDENT = "X_i ~ Normal(mu, sigma^2); S = sqrt(sum((X_i - mean(X_i))^2)/(n - 1)); at n = 5"
HETEROZYGOTES = "X_i ~ Bernoulli(2*p*(1 - p))"
BELOW_ZERO = "X_i ~ Normal(mu, 1); mu >= 0; data X = -3, -3, -3, -3"

VALUES = {
    # Heavy tails
    f"{NO_MEAN}; find Limit[mean(X_i), n -> oo]": 0,
    "X_i ~ Cauchy(0, 1); find Limit[1/mean(X_i^2), n -> oo]": 0,
    "X ~ Cauchy(0, 1); find MGF[X, t]; at t = 0": 1,
    "X ~ Cauchy(0, 1); find E[a*X]; at a = 0": 0,
    "X_i ~ Normal(mu, i^2); find Limit[Var[MLE[mu]], n -> oo]": 6 / np.pi**2,
    # The size over a range
    "X_i ~ Normal(mu, 1); H0: mu <= 0; reject abs(mean(X_i)) > 1; at n = 4; find Size": 1,
    "X ~ Normal(mu, 1); H0: -1 <= mu <= 1; reject abs(X) > 3; find Size": stats.norm.sf([2, 4]).sum(),
    "X ~ Binomial(10, p); H0: p <= 1/2; reject X = 3; find Size": stats.binom.pmf(3, 10, 0.3),
    "X_i ~ Uniform(0, t); H0: t <= 1; reject max(X_i) > 0.9 or max(X_i) < 0.1; at n = 3; find Size": 1,
    "X ~ Uniform(0, t); H0: t <= 1; reject abs(X - 0.5) > 0.4; find Size": 1,
    "X_i ~ Normal(mu, s^2); H0: s^2 <= 1; reject sum((X_i - mean(X_i))^2) < 2; at n = 4; find Size": 1,
    # Pivots
    f"{STUDENT}; find P(abs(mean(X_i) - mu) < 2*S/sqrt(n))": 1 - 2 * stats.t.sf(2, 4),
    f"{STUDENT}; find P(abs(mean(X_i) - mu)/(S/sqrt(n)) > 2)": 2 * stats.t.sf(2, 4),
    f"{STUDENT}; find P(mean(X_i) - S < mu < mean(X_i) + 2*S)": np.diff(stats.t.cdf([-(20**0.5), 5**0.5], 4))[
        0
    ],
    "X_i ~ N(0, 1); Y_j ~ N(0, 1); at n = 4, m = 6; find P(sum(X_i^2) > 2*sum(Y_j^2))": stats.f.sf(3, 4, 6),
    "X_i ~ Pareto(k, a); find E[MLE[a]]; at n = 6, a = 2": 6 * 2 / 4,
    "X_i ~ pdf(exp(-(x - m)/s)/s, x > m); find E[1/MLE[s]]; at n = 6, s = 3": 6 / (4 * 3),
    # Ranges of a parameter
    f"{HETEROZYGOTES}; 0 <= p <= 1/2; data X = 1, 0, 0, 0; find MLE[p]": (1 - 0.5**0.5) / 2,
    f"{HETEROZYGOTES}; 1/2 <= p <= 1; data X = 1, 0, 0, 0; find MLE[p]": (1 + 0.5**0.5) / 2,
    f"{HETEROZYGOTES}; 0 <= p <= 1/2; data X = 1, 1, 1, 0; find MLE[p]": 0.5,
    "X_i ~ Poisson(1 + t^2); t >= 0; data X = 0, 1; find MLE[t]": 0,
    "X_i ~ Poisson(t^2); data X = 3, 5, 4; find MLE[t^2]": 4,
    "X_i ~ Normal(mu, 1); abs(mu) >= 1; data X = 0.2, -0.6; find MLE[mu]": -1,
    f"{BELOW_ZERO}; H0: mu = 0; H1: mu != 0; find PValue": stats.norm.sf(-6),
    # The prior of a hypothesis
    "X ~ Normal(mu, 1); H0: mu = 0; H1: mu = 1; P(H0) = 0.9; find P(H1)": 0.1,
    "X ~ Normal(mu, 1); mu ~ Normal(0, 1); H0: mu <= 1; H1: mu > 1; find P(H1)": stats.norm.sf(1),
}


@pytest.mark.parametrize("problem", VALUES)
def test_value(problem):
    [found] = solve(problem, timeout=120)
    assert found.value == pytest.approx(VALUES[problem], rel=1e-9), found.reason


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        ("X_i ~ Cauchy(0, 1); find Limit[mean(X_i), n -> oo]", "does not tend to 0"),
        ("X_i ~ Pareto(1, 1); find Limit[mean(X_i), n -> oo]", "tends to ∞"),
        ("X ~ StudentT(3); find MGF[X, t]", "every t other than 0"),
        ("X_i ~ Uniform(0, t); H0: t >= 2; H1: t < 2; data X = 0.5, 2.5; find LRT", "impossible under H₁"),
        ("X_i ~ Uniform(0, t); H0: t <= 2; H1: t > 2; data X = 0.5, 2.5; find LRT", "impossible under H₀"),
        ("X_i ~ Uniform(0, t); H0: t = 2; H1: t < 2; data X = 0.5, 2.5; find LRT", "both hypotheses"),
        ("X_i ~ Laplace(mu, b); data X = 1, 2, 5, 10; find MLE[mu]", "every value from 2 to 5"),
        ("X_i ~ Normal(a + b, 1); find MLE[a]", "a = x̄ − b"),
        ("X_i ~ Poisson(l); data X = 0, 0, 0; find MLE[log(l)]", "not finite"),
        ("X ~ Exponential(1); find Density[min(X, 2), y]", "no density"),
        ("P(A) = 0.5; P(B) = 0.4; find P(A and B)", "from 0 to 0.4"),
    ],
)
def test_there_is_shown_to_be_no_answer(problem, reason):
    [found] = solve(problem, timeout=120)
    assert found.status == "undefined"
    assert reason in found.reason


@pytest.mark.parametrize(
    ("problem", "remark"),
    [
        (f"{BELOW_ZERO}; find CI[mu, 0.95]", "All of the interval breaks"),
        ("X_i ~ Normal(mu, s^2); s^2 <= 20; data X = -3, 3, 9; find CI[s^2, 0.95]", "Part of the interval"),
        ("X_i ~ Normal(mu, 1); at n = 4, mean(X_i) = 0.2; find CI[1/mu, 0.95]", "holds 0"),
        ("X_i ~ Poisson(l); l ~ Gamma(1/2, 1); data X = 0, 0; find MAP[l]", "without bound"),
        ("X_i ~ Uniform(0, t); H0: t = 2; data X = 0.5, 1, 0.8; find PValue", "option lrt"),
    ],
)
def test_a_doubtful_answer_says_so(answer, problem, remark):
    assert any(remark in spoken(each) for each in answer(problem).remarks)


@pytest.mark.parametrize("question", ["Size", "Power[mu = 1]", "1 - Size"])
def test_what_rests_on_a_normal_approximation_is_not_called_exact(answer, question):
    found = answer(f"X_i ~ LogNormal(mu, 1); H0: mu = 0; reject mean(X_i) > 2; at n = 20; find {question}")
    assert found.sign == "approx"
    assert not any("exactly" in spoken(each) for each in found.remarks)


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ("X ~ Poisson(l); l > 3; l < 2; find E[X]", "cannot hold"),
        ("X ~ Bernoulli(p); p > 2; find Var[X]", "cannot hold"),
        ("X ~ Normal(a, 1); a > b; b > a; find E[X]", "cannot hold"),
        ("X ~ Normal(1, 0); find P(X <= 1)", "outside its range"),
        ("V positive definite; find Solve[V^2 = 4, V]", "no shape"),
        (
            "E[X_i] = 0; Var[X_i] = 1; Cov[X_i, X_j] = -0.5; at n = 10; find Var[sum(X_i)]",
            "negative variance",
        ),
        (
            "Var[X] = Var[Y] = Var[Z] = 1; Cov[X, Y] = Cov[X, Z] = Cov[Y, Z] = -0.9; find Var[X + Y]",
            "negative variance",
        ),
    ],
)
def test_statements_that_cannot_hold_are_refused(problem, cause):
    with pytest.raises(InputError, match=cause):
        solve(problem)


def test_a_race_of_exponentials_keeps_its_closed_form(answer):
    assert answer("X ~ Exponential(a); Y ~ Exponential(b); find P(X < Y)").text == "a/(a + b)"
