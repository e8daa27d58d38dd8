"""Expected values come from scipy's laws and quadrature, or from the textbook's formula."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from derive import solve
from derive.errors import InputError
from derive.render.plots import draw
from derive.steps import spoken

COINS = "X_i ~ Bernoulli(p); p ~ Beta(2, 3); data X = 1: 7, 0: 3"
MIDGES = np.array([1.64, 1.70, 1.72, 1.74, 1.82, 1.82, 1.82, 1.90, 2.08])
BOTH_UNKNOWN = "Y_i ~ Normal(mu, sigma^2); mu ~ Flat; sigma^2 ~ propto(1/sigma^2, sigma^2 > 0); data Y = "
BOTH_UNKNOWN += ", ".join(map(str, MIDGES))
T = stats.t(8, MIDGES.mean(), MIDGES.std(ddof=1) / 3)
DICE = "X_i ~ DiscreteUniform(1, k); k ~ pmf(4: 1/3, 6: 1/3, 12: 1/3); data X = 5, 2, 3"
SHARES = "(Y_1, Y_2, Y_3) ~ Multinomial(30, a, b, c); (a, b, c) ~ Dirichlet(1, 1, 1); data Y = 14, 10, 6"
SPREAD = "X_i ~ Normal(0, sigma^2); data X = 1, 2, 3, 4"
RANGES = "X_i ~ Uniform(0, t); t ~ Gamma(2.5, 1); data X = 1, 2, 0.5"
RATES = "X_i | r_i ~ Poisson(r_i); r_i ~ Exponential(b); b ~ Gamma(2, 1); data X = 3, 0, 5"
TWO_BETAS = np.array([3 * special.beta(17, 36), special.beta(23, 30)])


def average(function, kernel, lower, upper):
    total, mass = (
        integrate.quad(each, lower, upper, epsabs=0)[0]
        for each in (lambda x: function(x) * kernel(x), kernel)
    )
    return total / mass


@pytest.mark.parametrize(
    ("model", "question", "expected"),
    [
        (COINS, "SD[p | X]", stats.beta(9, 6).std()),
        (COINS, "P(X_11 = 1 | X)", 9 / 15),
        (COINS, "Credible[p/(1 - p), 0.9]", stats.betaprime(9, 6).ppf([0.05, 0.95])),
        (COINS, "Density[p | X, 0.3]", stats.beta(9, 6).pdf(0.3)),
        (COINS, "E[p | X_i]", 9 / 15),
        (COINS, "Quantile[p | X, 0.3]", stats.beta(9, 6).ppf(0.3)),
        ("X ~ Uniform(0, 1); Y | X ~ Uniform(0, X); at y = 0.7, x = 0.5", "P(X > x | Y = y)", 1),
        ("T_i ~ pdf(exp(g - t), t > g); g ~ Exponential(1); data T = 3, 2", "MAP[g]", 2),
        (COINS, "Credible[1/p | X, 90, lower]", 1 / stats.beta(9, 6).ppf(0.9)),
        ("X ~ Exponential(r); r ~ Flat", "E[r | X > 2]", 1 / 2),
        ("X_i ~ Exp(r); Y ~ Exp(r); r ~ Gamma(2, 1); data X = 1, 2", "E[r | X, Y > 5]", 4 / 9),
        (COINS, "MAP", 8 / 13),
        (f"{SPREAD}; sigma ~ Flat", "MAP[sigma]", 7.5**0.5),
        (COINS, "MAP[p^2]", (7 / 12) ** 2),
        (
            "X_i ~ Normal(m, 1); m ~ Normal(0, 1); m > 0; data X = -1, -2",
            "E[m | X]",
            stats.truncnorm(3**0.5, np.inf, -1, 3**-0.5).mean(),
        ),
        ("X_i ~ Bernoulli(p); p ~ Uniform(0, 1)", "P(X_3 = 1 | X_1 = 1, X_2 = 1)", 3 / 4),
        ("X_i ~ Bernoulli(p); p ~ Uniform(0, 1); at n = 10", "E[p | sum(X_i) = 7]", 8 / 12),
        ("X_i ~ Bernoulli(p); p ~ Beta(a, b); at a = 2, b = 3, n = 10, p = 0.3", "Bias[E[p | X], p]", 1 / 30),
        ("X_i ~ Exponential(mean=theta); theta ~ Jeffreys; data X = 2, 5, 3.5", "E[theta | X]", 5.25),
        ("X_i ~ Exponential(l); l ~ Gamma(2, 3); data X = 1, 2.5", "Density[X]", 54 / 6.5**4),
        ("Y_i ~ Poisson(x_i*r); r ~ Gamma(3, 5); data Y = 3, 5; data x = 2, 2.5", "E[r | Y]", 11 / 9.5),
        ("X ~ Uniform(0, 3); Y | X ~ Uniform(0, X)", "E[X | Y = 1]", 2 / np.log(3)),
        ("X | N ~ Binomial(N, 0.3); N ~ Poisson(10)", "E[N | X = 4]", 11),
        ("m ~ Normal(0, 4); t | m ~ Normal(m, 1); X | t ~ Normal(t, 2)", "Cov[t, m | X = 3.5]", 8 / 7),
        (BOTH_UNKNOWN, "Credible[mu, 0.95]", T.ppf([0.025, 0.975])),
        (BOTH_UNKNOWN, "E[sigma^2 | Y]", 9 * MIDGES.var() / 6),
        (DICE, "P(X_{n+1} = 1 | X)", 8 / 9 / 6 + 1 / 9 / 12),
        (DICE, "SD[k | X]", 6 * 8**0.5 / 9),
        (SHARES, "Var[c | Y]", stats.beta(7, 26).var()),
        (
            "X ~ Binomial(43, p); p ~ Mixture(3/4: Beta(2, 8), 1/4: Beta(8, 2)); data X = 15",
            "E[p | X]",
            TWO_BETAS @ [17, 23] / 53 / TWO_BETAS.sum(),
        ),
        (
            "M ~ Bernoulli(1/2); p ~ Uniform(0, 1); X ~ Binomial(10, M*p + (1 - M)/2)",
            "P(M = 1 | X = 9)",
            1024 / 1134,
        ),
        ("X_i | t_i ~ Normal(t_i, 1); t_i ~ Normal(0, 3); data X = 5, 8", "E[t_2 | X]", 6),
        ("X_i | t_i ~ Normal(t_i, 1); t_i ~ Normal(m, 3); m ~ Normal(0, 2); data X = 5, 8", "E[m | X]", 3.25),
    ],
)
def test_closed_form(answer, model, question, expected):
    found = answer(f"{model}; find {question}")
    assert found.status == "exact", found.reason
    assert found.value == pytest.approx(expected, rel=1e-9)


def test_densest_interval_has_level_ends_or_starts_at_the_peak(answer):
    ends, law = answer(f"{COINS}; find Credible[p, 0.9, hpd]").value, stats.beta(9, 6)
    assert np.diff(law.cdf(ends)) == pytest.approx([0.9])
    assert law.pdf(ends[0]) == pytest.approx(law.pdf(ends[1]))
    found = answer("X_i ~ Bernoulli(p); p ~ Beta(1, 1); data X = 0, 0, 0; find Credible[p, 0.95, hpd]")
    assert found.value == pytest.approx([0, 1 - 0.05**0.25])


def half_cauchy(sigma):
    return sigma**-4 * np.exp(-3.75 / sigma**2) / (1 + sigma**2)


@pytest.mark.parametrize(
    ("model", "question", "expected"),
    [
        (
            "X_i ~ Normal(0, s^2); s ~ propto(1/(1 + s^2), s > 0); data X = 1, -2, 0.5, 1.5",
            "E[s | X]",
            average(lambda s: s, half_cauchy, 0, np.inf),
        ),
        (
            "X_i ~ DiscreteUniform(1, k); k ~ propto(1/k, k = 1, 2, ...); data X = 100, 37",
            "E[k | X]",
            special.zeta(2, 100) / special.zeta(3, 100),
        ),
        (
            "X ~ Binomial(16, p); Y ~ Binomial(30, p); p ~ Beta(1, 3); data X = 6",
            "Credible[Y, 0.9]",
            stats.betabinom(30, 7, 13).ppf([0.05, 0.95]),
        ),
        (SHARES, "P(a > b | Y)", stats.beta(15, 11).sf(0.5)),
        (DICE, "MAP[k]", 6),
        (
            RANGES,
            "P(X_{n+1} > 3 | X)",
            average(lambda t: max(0, 1 - 3 / t), lambda t: t**-1.5 * np.exp(-t), 2, 60),
        ),
        (
            RATES,
            "E[r_1 | X]",
            average(lambda b: 4 / (1 + b), lambda b: b**4 * np.exp(-b) / (1 + b) ** 11, 0, 60),
        ),
    ],
)
def test_quadrature(answer, model, question, expected):
    found = answer(f"{model}; find {question}")
    assert found.status == "numeric", found.reason
    assert found.value == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    "model", [SPREAD, "X_i ~ pdf(exp(-x^2/(2*sigma^2))/sqrt(2*pi*sigma^2)); data X = 1, 2, 3, 4"]
)
def test_a_vague_prior_on_a_scale_is_on_positive_values(answer, model):
    found = answer(f"{model}; sigma ~ Flat; find E[sigma | X]")
    assert found.value == pytest.approx(15**0.5 / special.gamma(1.5))


def test_an_unwanted_unknown_is_integrated_out_before_summing(answer):
    found = answer("X ~ Binomial(N, p); N ~ Poisson(20); p ~ Beta(2, 2); find MAP[N | X = 2]")
    sizes = np.arange(2, 200)
    assert found.value == sizes[np.argmax(stats.poisson.pmf(sizes, 20) * stats.betabinom.pmf(2, sizes, 2, 2))]


def test_narrow_peak_of_a_large_sample():
    tosses = np.arange(100_000) < 30_000

    def kernel(p):
        return np.exp(30_000 * np.log(p / 0.3) + 70_000 * np.log((1 - p) / 0.7) - 50 * (p - 0.5) ** 2)

    [found] = solve(
        "X_i ~ Bernoulli(p); p ~ Normal(0.5, 0.01); find E[p | X]", {"X": tosses * 1.0}, timeout=120
    )
    assert found.value == pytest.approx(average(lambda p: p, kernel, 0.28, 0.32), rel=1e-9)


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        ("X_i ~ Bernoulli(p); p ~ propto(1/(p*(1 - p)), 0 < p < 1); data X = 0, 0; find MAP[p]", "improper"),
        ("X ~ Uniform(0, t); t ~ Flat; data X = 2; find E[t | X]", "improper"),
        ("X_i ~ Uniform(0, t); t ~ Uniform(0, 2); data X = 1, 3; find E[t | X]", "No value of t"),
        ("X_i ~ Normal(0, v); v ~ InverseGamma(0.2, 1); data X = 1; find E[v | X]", "diverges"),
        ("X ~ Binomial(3, p); p ~ Beta(1, 1); find E[p | X = 4]", "never takes"),
    ],
)
def test_what_does_not_exist_is_undefined(answer, problem, reason):
    found = answer(problem)
    assert found.status == "undefined"
    assert reason in found.reason


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ("X_i ~ Poisson(l); find Credible[l]", "no prior"),
        (f"{COINS}; find Credible[p, 1.5]", "between 0 and 1"),
    ],
)
def test_bad_input_is_named(problem, cause):
    with pytest.raises(InputError, match=cause):
        solve(problem)


def test_an_insufficient_statistic_is_not_taken_for_the_sample(answer):
    assert (
        answer("X_i ~ Normal(0, v); v ~ InverseGamma(3, 1); find E[v | mean(X_i) = 2]").status == "unsolved"
    )


def test_signal_plus_noise_skips_no_line(answer):
    found = answer("X ~ Normal(mu, sigma^2); Y | X ~ Normal(X, tau^2); find E[X | Y]")
    reasons = iter(part.reason for step in found.steps for part in step.walk())
    moves = ["Bayes' rule", "drop the", "multiply out", "collect", "complete the square", "weighted average"]
    assert all(any(move in reason for reason in reasons) for move in moves)


def test_posterior_is_named_confirmed_and_drawn(answer):
    found = answer(f"{COINS}; find Distribution[p | X]")
    remarks = " ".join(map(spoken, found.remarks))
    assert "Beta(9, 6)" in remarks and "numerically" in remarks
    posterior, *_ = found.figure().panels[0].series
    assert posterior.y == pytest.approx(stats.beta(9, 6).pdf(posterior.x), rel=1e-7)


@pytest.mark.parametrize("problem", [f"{DICE}; find E[k | X]", f"{BOTH_UNKNOWN}; find Credible[mu]"])
def test_tables_and_pairs_are_drawn(answer, problem):
    assert draw(answer(problem).figure(), "png").startswith(b"\x89PNG")
