"""Intervals, against SciPy, statsmodels and formulas worked by hand."""

import re
from math import ceil, exp, log, sqrt

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from derive import InputError, solve
from derive.steps import spoken

RNG = np.random.default_rng(6)
X, Y, W = RNG.normal(11, 2, 9), RNG.normal(10, 2, 9), RNG.normal(9, 4, 6)
NORMAL = "X_i ~ Normal(mu, sigma^2); "
Z = stats.norm.ppf(0.975)


def remarks(found):
    return " ".join(map(spoken, found.remarks))


def around(centre, margin):
    return [centre - margin, centre + margin]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("CI[mu, 90]", stats.ttest_1samp(X, 0).confidence_interval(0.9)),
        ("CI[mu, 95%, lower]", stats.ttest_1samp(X, 0, alternative="greater").confidence_interval().low),
        ("CI[mu, 0.95, large]", around(X.mean(), Z * stats.sem(X))),
        ("CI[exp(-mu)]", np.exp(-np.array(stats.ttest_1samp(X, 0).confidence_interval()))[::-1]),
        ("CI[sigma]", np.sqrt(9 * X.var() / stats.chi2.ppf([0.975, 0.025], 8))),
        ("CI[sigma^2, 0.9, upper]", 9 * X.var() / stats.chi2.ppf(0.1, 8)),
        ("CI[X_{n+1}]", around(X.mean(), stats.t.ppf(0.975, 8) * X.std(ddof=1) * sqrt(10 / 9))),
    ],
)
def test_one_normal_sample(answer, question, expected):
    assert answer(f"{NORMAL}find {question}", data={"X": X}).value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("second", "question", "expected", "method"),
    [
        ("sigma", "CI[mu - nu]", stats.ttest_ind(X, W).confidence_interval(), "pooled t"),
        ("tau", "CI[mu - nu]", stats.ttest_ind(X, W, equal_var=False).confidence_interval(), "Welch t"),
        ("tau", "CI[sigma^2/tau^2]", X.var(ddof=1) / W.var(ddof=1) / stats.f.ppf([0.975, 0.025], 8, 5), "F"),
    ],
)
def test_two_normal_samples(answer, second, question, expected, method):
    found = answer(f"{NORMAL}Y_j ~ Normal(nu, {second}^2), j = 1..m; find {question}", data={"X": X, "Y": W})
    assert found.value == pytest.approx(expected)
    assert f"the {method} interval" in remarks(found)


def test_paired_differences(answer):
    found = answer(f"{NORMAL}Y_i ~ Normal(nu, tau^2); find CI[mu - nu, 0.95, paired]", data={"X": X, "Y": Y})
    assert found.value == pytest.approx(stats.ttest_rel(X, Y).confidence_interval())


@pytest.mark.parametrize("count", [1, 2, 4])
def test_regression_coefficient_mean_and_prediction(count):
    rng, letters = np.random.default_rng(count), "uvwx"[:count]
    columns, response = rng.normal(size=(12, count)), rng.normal(size=12)
    mean = " + ".join(f"b_{k}*{letter}_i" for k, letter in enumerate(letters, 1))
    point = " + ".join(f"{k}*b_{k}" for k in range(1, count + 1))
    found = solve(
        f"Y_i ~ Normal(b_0 + {mean}, sigma^2); find CI[b_1]; find CI[b_0 + {point}, 0.9, predict]",
        data={"Y": response, **dict(zip(letters, columns.T, strict=True))},
    )
    peer = sm.OLS(response, sm.add_constant(columns)).fit()
    assert found[0].value == pytest.approx(peer.conf_int()[1])
    new = peer.get_prediction([1, *range(1, count + 1)])
    assert found[1].value == pytest.approx(new.conf_int(obs=True, alpha=0.1)[0])


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("X_i ~ Uniform(a, 0); a < 0; data X = -1, -3, -2", [-3 / 0.05 ** (1 / 3), -3 / 0.95 ** (1 / 3)]),
        ("X ~ Cauchy(a, 1); data X = 2", stats.cauchy(2).ppf([0.05, 0.95])),
        ("X ~ Beta(a, 1); data X = 0.5", [log(0.95) / log(0.5), log(0.05) / log(0.5)]),
    ],
)
def test_pivot_by_location_scale_or_distribution_function(answer, problem, expected):
    assert answer(f"{problem}; find CI[a, 0.9]").value == pytest.approx(expected)


def test_weighted_regression(answer):
    x = np.arange(1.0, 10)
    found = answer("Y_i ~ Normal(a + b*x_i, sigma^2*x_i); x_i > 0; find CI[a]", data={"x": x, "Y": X})
    assert found.value == pytest.approx(sm.WLS(X, sm.add_constant(x), weights=1 / x).fit().conf_int()[0])


@pytest.mark.parametrize("successes", [0, 2, 15])
@pytest.mark.parametrize("method", ["exact", "wilson"])
def test_binomial_intervals(answer, successes, method):
    found = answer(f"X ~ Binomial(15, p); data X = {successes}; find CI[p, 0.95, {method}]")
    assert found.value == pytest.approx(
        stats.binomtest(successes, 15).proportion_ci(method=method), abs=1e-12
    )


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (
            "X_i ~ Bernoulli(p); at n = 80, sum(X_i) = 20; find CI[log(p/(1 - p))]",
            around(log(1 / 3), Z * sqrt(1 / 20 + 1 / 60)),
        ),
        (
            "X_i ~ Exponential(mean=theta); at n = 10, sum(X_i) = 52; find CI[exp(-3/theta)]",
            around(exp(-3 / 5.2), Z * exp(-3 / 5.2) * 3 / 5.2 / sqrt(10)),
        ),
        (
            "X_i ~ Exponential(a); at n = 10, sum(X_i) = 52; find CI[a, 0.95, pivot = 2*a*sum(X_i)]",
            stats.chi2.ppf([0.025, 0.975], 20) / 104,
        ),
        (
            "X_i ~ Poisson(a); at n = 5, sum(X_i) = 17; find CI[a, 0.95, exact]",
            stats.chi2.ppf([0.025, 0.975], [34, 36]) / 10,
        ),
        ("X_i ~ Uniform(0, a); data X = 1, 2, 4; find CI[a, 0.9]", 4 / np.cbrt([0.95, 0.05])),
        ("X_i ~ pdf(exp(a - x), x > a); data X = 3, 4, 6; find CI[a]", 3 + np.log([0.025, 0.975]) / 3),
        ("E[X_i] = mu; Var[X_i] = v; at n = 64, mean(X_i) = 33, s = 16; find CI[mu]", around(33, 2 * Z)),
        ("X_i ~ Bernoulli(p); at mean(X_i) = 0.3; find Solve[Margin[p] <= 0.02, n]", ceil(Z**2 * 525)),
        (NORMAL + "at s = 3; find Solve[Margin[mu] <= 1, n]", 38),
    ],
)
def test_other_models(answer, problem, expected):
    assert answer(problem).value == pytest.approx(expected)


def test_poor_wald_interval_brings_the_exact_one(answer):
    found = answer("X_i ~ Bernoulli(p); data X = 0, 0, 0, 0, 0, 0; find CI[p]")
    assert found.value == [0, 0]
    assert "no width" in remarks(found)
    assert f"{1 - 0.025 ** (1 / 6):.4f}" in remarks(found)


def test_simulated_coverage_shows_the_wald_shortfall(answer):
    found = answer("X_i ~ Bernoulli(p); at n = 12, p = 0.1; find CI[p]", simulate=True)
    share = np.arange(13) / 12
    truth = stats.binom.pmf(np.arange(13), 12, 0.1) @ (
        abs(share - 0.1) <= Z * np.sqrt(share * (1 - share) / 12)
    )
    assert float(re.search(r"coverage is ([\d.]+),", remarks(found))[1]) == pytest.approx(truth, abs=0.015)


@pytest.mark.parametrize(
    ("problem", "status", "cause"),
    [
        (NORMAL + "data X = 3; find CI[mu]", "undefined", "too few observations"),
        (NORMAL + "data X = 0.1, 0.1, 0.1; find CI[sigma]", "undefined", "no spread"),
        ("Y_i ~ N(a + b*x_i, v); data x = 2, 2, 2; data Y = 1, 2, 4; find CI[b]", "undefined", "collinear"),
        ("X_i ~ Exponential(a); find CI[a, 0.9, pivot = sum(X_i)/a]", "unsolved", "no pivot"),
    ],
)
def test_interval_that_does_not_exist(answer, problem, status, cause):
    found = answer(problem)
    assert found.status == status
    assert cause in found.reason


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("CI[mu, 1.5]", "between 0 and 1"),
        ("CI[mu, 100]", "between 0 and 1"),
        ("CI[mu, 0.95, exat]", "not an option"),
        ("CI[mu, 0.95, lower, upper]", "contradict"),
        ("CI[tau]", "no unknown parameter"),
        ("CI[mean(X_i)]", "is a statistic"),
    ],
)
def test_bad_interval_is_refused(question, cause):
    with pytest.raises(InputError, match=cause):
        solve(f"{NORMAL}find {question}")


@pytest.mark.parametrize(("target", "shift", "slope"), [("-mu", 0, -1), ("1 - 2*mu", 1, -2)])
def test_a_falling_function_of_the_mean(target, shift, slope):
    [found] = solve(f"{NORMAL}find CI[{target}]", data={"X": X})
    assert found.value == pytest.approx(list(stats.ttest_1samp(shift + slope * X, 0).confidence_interval()))


def test_the_laws_behind_a_t_interval_are_judged():
    [found] = solve(NORMAL + "find CI[mu]")
    steps = [each for step in found.steps for each in step.walk()]
    laws = [(each.line.operands[1].name, each.verified == "given") for each in steps if r"\sim" in each.latex]
    assert laws == [("Normal", False), ("Normal", False), ("ChiSquared", False), ("StudentT", False)]
