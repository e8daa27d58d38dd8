"""Tests of hypotheses, against SciPy, statsmodels and values worked by hand."""

import re
from math import ceil, exp, log, sqrt

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower
from statsmodels.stats.proportion import proportions_ztest

from derive import InputError, solve
from derive.steps import spoken

RNG = np.random.default_rng(6)
X, Y, W = RNG.normal(11, 2, 9), RNG.normal(10, 2, 7), RNG.normal(9, 4, 6)
NORMAL = "X_i ~ Normal(mu, sigma^2); "
SIDES = {"!=": "two-sided", ">": "greater", "<": "less"}
TABLES = "H0: X ~ pmf(1: 0.02, 2: 0.03, 3: 0.25, 4: 0.7); H1: X ~ pmf(1: 0.3, 2: 0.1, 3: 0.5, 4: 0.1); "
z = stats.norm.ppf


def remarks(found):
    return " ".join(map(spoken, found.remarks))


@pytest.mark.parametrize("sign", SIDES)
def test_t_tests(answer, sign):
    one = answer(f"{NORMAL}H0: mu = 12; H1: mu {sign} 12; find Test", data={"X": X})
    assert one.value == pytest.approx(stats.ttest_1samp(X, 12, alternative=SIDES[sign]).pvalue)
    model = f"{NORMAL}Y_j ~ Normal(nu, tau^2), j = 1..m; H0: mu = nu; H1: mu {sign} nu; find PValue"
    peer = stats.ttest_ind(X, W, equal_var=False, alternative=SIDES[sign])
    assert answer(model, data={"X": X, "Y": W}).value == pytest.approx(peer.pvalue)


def test_alternative_may_be_written_the_other_way_round(answer):
    model = f"{NORMAL}Y_j ~ Normal(nu, sigma^2), j = 1..m; H0: mu - nu >= 1; H1: nu + 1 > mu; find PValue"
    expected = stats.ttest_ind(X - 1, Y, alternative="less").pvalue
    assert answer(model, data={"X": X, "Y": Y}).value == pytest.approx(expected)


def test_several_means_get_the_f_test(answer):
    model = "X_i ~ N(a, v); Y_j ~ N(b, v), j = 1..m; W_k ~ N(c, v), k = 1..r; H0: a = b = c; find Test"
    assert answer(model, data={"X": X, "Y": Y, "W": W}).value == pytest.approx(stats.f_oneway(X, Y, W).pvalue)


def test_regression_with_a_square(answer):
    x = np.arange(9.0)
    found = answer("Y_i ~ N(a + b*x_i + c*x_i^2, v); H0: c = 0; find PValue", data={"x": x, "Y": X})
    assert found.value == pytest.approx(sm.OLS(X, np.vander(x, 3)).fit().pvalues[0])


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (
            NORMAL + "H0: sigma = 2; H1: sigma > 2; at n = 20, s = 3; find PValue",
            stats.chi2.sf(19 * 9 / 4, 19),
        ),
        (
            NORMAL + "Y_j ~ N(nu, tau^2), j = 1..m; H0: sigma^2 = tau^2; "
            "at n = 8, m = 6, s_X = 3, s_Y = 2; find PValue",
            2 * stats.f.sf(9 / 4, 7, 5),
        ),
        (
            "X ~ Bin(200, p); Y ~ Bin(150, q); data X = 45; data Y = 20; H0: p = q; find PValue",
            proportions_ztest([45, 20], [200, 150])[1],
        ),
        (
            "X ~ Bin(15, p); data X = 2; H0: p = 0.4; H1: p < 0.4; find PValue[exact]",
            stats.binom.cdf(2, 15, 0.4),
        ),
        ("X ~ Bin(5, p); H0: p = 1/2; H1: p < 1/2; find Size[exact, level = 1/32]", 1 / 32),
        (
            "X_i ~ Geometric(p); H0: p = 0.5; H1: p < 0.5; data X = 3, 5, 8; find Test[exact]",
            stats.nbinom.sf(12, 3, 0.5),
        ),
        ("X_i ~ Uniform(0, a); H0: a = 6; H1: a < 6; data X = 2, 4, 3; find PValue", (4 / 6) ** 3),
        ("X_i ~ Uniform(0, a); H0: a = 1; at n = 3; find Region[lrt]", [0.05 ** (1 / 3), 1]),
        ("X_i ~ Uniform(0, a); H0: a = 1; H1: a = 2; data X = 0.3, 1.4; find PValue[lrt]", 0),
        (
            "X_i ~ Bernoulli(p); H0: p = 0.5; H1: p > 0.5; reject mean(X_i) > 0.9; data X = 1, 1, 0; find PValue",
            0.5,
        ),
        (
            "X_i ~ Bernoulli(p); H0: p <= 0.5; reject sum(X_i) >= 8; at n = 10; find Size",
            stats.binom.sf(7, 10, 0.5),
        ),
        (
            "X_i ~ N(mu, 25); H0: mu = 10; H1: mu > 10; reject mean(X_i) > c; at n = 25; find Region",
            10 + z(0.95),
        ),
        ("X_i ~ Uniform(0, a); H0: a = 2; data X = 0.5, 2.4, 1; find PValue[lrt]", 0),
        ("X_i ~ Uniform(0, a); H0: a = 2; at n = 3; find Power[a = 3, lrt]", 1 - 0.95 * 8 / 27),
        ("X_i ~ Bernoulli(p); H0: p = 0; H1: p > 0; data X = 0, 0, 1; find PValue", 0),
        ("X_i ~ Exp(mean=m); H0: m <= 2; data X = 1, 5, 6; find PValue[lrt]", stats.gamma.sf(6, 3)),
        (
            "X_i ~ Exp(a); Y_j ~ Exp(b), j = 1..m; H0: a = b; H1: a > b; data X = 1, 2, 3; data Y = 4, 7, 1, 9;"
            "find PValue[exact]",
            stats.f.sf(5.25 / 2, 8, 6),
        ),
        ("X_i ~ Poisson(a); H0: a = 2; at n = 20, sum(X_i) = 52; find Statistic[score]", 12 / sqrt(40)),
        (
            NORMAL + "H0: mu = 0, sigma = 1; data X = 1, 2, 0.5, -1; find Statistic[score]",
            2.5**2 / 4 + (6.25 - 4) ** 2 / 8,
        ),
        (
            "X ~ Bin(50, p); Y ~ Bin(60, q); W ~ Bin(40, r); data X = 20; data Y = 30; data W = 10;"
            "H0: p = q = r; find Test[pearson]",
            stats.chi2_contingency([[20, 30], [30, 30], [10, 30]]).pvalue,
        ),
        (
            "(A, B, C, D) ~ Multinomial(100, a, b, c, d); data A = 30; data B = 25; data C = 10; data D = 35;"
            "H0: a*d = b*c; find Test[pearson]",
            stats.chi2_contingency([[30, 25], [10, 35]], correction=False).pvalue,
        ),
        (
            "data X = 0: 109, 1: 65, 2: 22, 3: 3, 4: 1; H0: X_i ~ Poisson(a); H1: otherwise; find Test",
            stats.chisquare([109, 65, 26], 200 * np.diff([0, *stats.poisson.cdf([0, 1], 0.61), 1]), 1).pvalue,
        ),
        (TABLES + "find Region", [1, 2]),
        (TABLES + "find Power", 0.4),
        (TABLES + "data X = 3; find PValue", 0.3),
    ],
)
def test_other_models(answer, problem, expected):
    assert answer(problem).value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (
            NORMAL + "H0: mu = 0; H1: mu > 0; at n = 200, mean(X_i) = 30, s = 1",
            stats.t.sf(30 * sqrt(200), 199),
        ),
        (NORMAL + "H0: sigma^2 = 1; H1: sigma^2 > 1; at n = 11, s = 11", stats.chi2.sf(1210, 10)),
        ("X ~ Normal(mu, 1); H0: mu = 0; data X = 37", 2 * stats.norm.sf(37)),
    ],
)
def test_far_tails_keep_their_digits(answer, problem, expected):
    assert answer(f"{problem}; find PValue").value == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (
            NORMAL + "H0: mu = 0; at n = 12; find Power[mu = 1, sigma = 1.5]",
            TTestPower().power(2 / 3, 12, 0.05),
        ),
        (
            NORMAL + "H0: mu = 0; at sigma = 2; find Solve[Power[mu = 1] >= 0.8, n]",
            ceil(TTestPower().solve_power(0.5, alpha=0.05, power=0.8)),
        ),
        (
            NORMAL + "H0: sigma = 2; H1: sigma < 2; at n = 20; find Power[sigma = 1]",
            stats.chi2.cdf(4 * stats.chi2.ppf(0.05, 19), 19),
        ),
        (
            "X_i ~ Bernoulli(p); H0: p = 0.5; H1: p > 0.5; find Solve[Power[p = 0.6] >= 0.9, n]",
            ceil(((z(0.95) * 0.5 + z(0.9) * sqrt(0.24)) / 0.1) ** 2),
        ),
        (
            "X ~ Bin(100, p); Y ~ Bin(100, q); H0: p = q; H1: p > q; find Power[p = 0.6, q = 0.4]",
            stats.norm.cdf((0.2 - z(0.95) * sqrt(0.005)) / sqrt(0.0048)),
        ),
        (
            "H0: X_i ~ Uniform(0, 1); H1: X_i ~ pdf(2*x, 0 < x < 1); at n = 4; find Power",
            stats.gamma.cdf(2 * stats.gamma.ppf(0.05, 4), 4),
        ),
        (
            "X_i ~ N(a, v); Y_j ~ N(b, v), j = 1..m; W_k ~ N(c, v), k = 1..r; H0: a = b = c;"
            "at n = 5, m = 5, r = 5; find Power[a = 0, b = 1, c = 2, v = 1]",
            stats.ncf.sf(stats.f.ppf(0.95, 2, 12), 2, 12, 10),
        ),
        (
            "(A, B, C) ~ Multinomial(100, a, b, c); H0: a = b = c; find Power[a = 0.5, b = 0.25, pearson]",
            stats.ncx2.sf(stats.chi2.ppf(0.95, 2), 2, 12.5),
        ),
    ],
)
def test_power_and_sample_size(answer, problem, expected):
    assert answer(problem).value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (NORMAL + "H0: mu = 1; data X = 1, 2, 6", 3 * log(26 / 14)),
        ("X_i ~ Bernoulli(p); data X = 0, 0, 0, 0; H0: p = 0.3", -8 * log(0.7)),
        ("X_i ~ Poisson(a); H0: a = 1; H1: a > 1; data X = 0, 1", 0),
        ("X_i ~ Poisson(a); H0: a <= 1; H1: a > 1; data X = 0, 1", -2 * (log(0.5) + 1)),
        ("X_i ~ Categorical(p_1, p_2, p_3); data X = 1: 6, 2: 0, 3: 3; H0: p_1 = p_2 = p_3", 12 * log(2)),
        (
            "H0: X ~ Normal(0, 1); H1: X ~ Laplace(0, 1); data X = 2.5",
            2 * (stats.laplace.logpdf(2.5) - stats.norm.logpdf(2.5)),
        ),
    ],
)
def test_likelihood_ratio(answer, problem, expected):
    assert answer(f"{problem}; find LRT").value == pytest.approx(expected)


def test_a_null_difference_gives_its_own_variance(answer):
    found = answer("X ~ Bin(200, p); Y ~ Bin(150, q); data X = 90; data Y = 45; H0: p - q = 0.1; find Test")
    q = optimize.brentq(lambda q: 90 / (q + 0.1) - 110 / (0.9 - q) + 45 / q - 105 / (1 - q), 0.1, 0.8)
    null, wald = (0.05 / sqrt(a * (1 - a) / 200 + b * (1 - b) / 150) for a, b in ((q + 0.1, q), (0.45, 0.3)))
    assert found.value == pytest.approx(2 * stats.norm.sf(null))
    assert f"{2 * stats.norm.sf(wald):.4g}" in remarks(found)


def test_logistic_coefficient_by_each_method():
    x, y = np.arange(1.0, 9), np.array([0, 0, 1, 0, 1, 0, 1, 1])
    peer, information = sm.Logit(y, sm.add_constant(x)).fit(disp=0), 8 * x.var() / 4
    model = "Y_i ~ Bernoulli(logistic(a + b*x_i)); H0: b = 0; find Statistic; find Statistic[score]"
    default, score = solve(model, data={"x": x, "Y": y}, timeout=120)
    assert default.value == pytest.approx(peer.params[1] * sqrt(information))
    assert score.value == pytest.approx(x @ (y - 0.5) / sqrt(information))
    assert f"{peer.pvalues[1]:.4g}" in remarks(default)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (
            "X_i ~ Poisson(a); H0: a = 1; H1: a = 2; P(H0) = 0.7; data X = 2, 1, 3; find P(H0 | X)",
            0.7 / (0.7 + 19.2 * exp(-3)),
        ),
        ("X ~ Bin(5, p); H0: p = 0.5; H1: p = 0.8; data X = 5; find P(H1 | X = 2)", 0.0512 / 0.3637),
        ("X ~ Bin(5, p); H0: p = 0.5; H1: p = 0.8; find P(X >= 4 | H0)", 6 / 32),
        ("X_i ~ Uniform(0, a); H0: a = 2; H1: a = 1; data X = 0.4, 1.3; find P(H1 | X)", 0),
        ("X ~ N(m, 1); m ~ Flat; H0: m <= 0; data X = 1; find P(H0 | X)", stats.norm.sf(1)),
        (
            "X ~ N(m, 1); m ~ N(0, 1); H0: m <= 0; P(H0) = 0.9; data X = 1; find P(H0 | X)",
            1 / (1 + stats.norm.cdf(0.5**0.5) / stats.norm.sf(0.5**0.5) / 9),
        ),
        (
            "X ~ Bin(10, p); p ~ Uniform(0, 1); H0: p = 1/2; data X = 8; find P(H0 | X)",
            1 / (1 + 1024 / 45 / 11),
        ),
    ],
)
def test_chances_of_hypotheses_and_under_them(answer, problem, expected):
    assert answer(problem).value == pytest.approx(expected)


@pytest.mark.parametrize(
    "problem",
    [
        "X_i ~ Normal(mu, 1); H0: mu = 0; H1: mu >= 2; find LRT",
        "X_i ~ Normal(mu, 1); H0: mu <= 0; find P(X_1 > 1 | H0)",
        "X_i ~ Gamma(a, b); H0: a = 1, b = 1; find Test[wald]",
        "X_i ~ Bernoulli(p); H0: p = 0.5; at n = 20; find Power[p = 1]",
    ],
)
def test_what_the_method_does_not_cover_is_declined(answer, problem):
    assert answer(problem).status == "unsolved"


def test_pearson_counts_the_estimated_parameter(answer):
    found = answer(
        """(A, B, C) ~ Multinomial(n, p_1, p_2, p_3); data A = 35; data B = 40; data C = 25; 0 < q < 1
        H0: p_1 = q^2, p_2 = 2*q*(1 - q), p_3 = (1 - q)^2; find Test[pearson]"""
    )
    assert found.value == pytest.approx(stats.chisquare([35, 40, 25], [30.25, 49.5, 20.25], ddof=1).pvalue)


@pytest.mark.parametrize(("first", "second", "sign"), [("0.3", "0.6", "≥"), ("0.6", "0.3", "≤")])
def test_neyman_pearson_minds_the_direction(answer, first, second, sign):
    found = answer(f"X_i ~ Geometric(p); H0: p = {second}; H1: p = {first}; at n = 8; find LRT")
    assert f"when ∑Xᵢ {sign}" in remarks(found).replace("∑Xᵢ − n", "∑Xᵢ")


def test_ratio_that_turns_back_at_the_end_of_a_support_gets_no_cut_off(answer):
    assert answer("H0: X ~ Uniform(0, 1); H1: X ~ Exponential(1); find Power").status == "unsolved"


@pytest.mark.parametrize(("question", "method"), [("Bonferroni", "bonferroni"), ("BH", "fdr_bh")])
def test_many_tests(answer, question, method):
    p_values = [0.04, 0.3, 0.001, 0.025, 0.025, 0.012]
    rejected, adjusted, *_ = multipletests(p_values, method=method)
    found = answer(f"find {question}{p_values}")
    assert found.value == pytest.approx(adjusted)
    assert f" {', '.join(map(str, np.flatnonzero(rejected) + 1))} " in remarks(found)


def test_conclusion_never_says_that_the_null_is_true(answer):
    text = NORMAL + "H0: mu = 5; H1: mu > 5; at n = 9, s = 3, mean(X_i) = 7{}; find Test"
    assert "evidence that μ > 5" in remarks(answer(text.format("")))
    assert "does not show that it is true" in remarks(answer(text.format(", level = 0.01")))


def test_few_counts_bring_an_exact_p_value(answer):
    one = answer("X ~ Bin(12, p); data X = 4; H0: p = 0.1; H1: p > 0.1; find Test")
    assert f"{stats.binom.sf(3, 12, 0.1):.4g}" in remarks(one)
    two = answer("X ~ Bin(12, p); Y ~ Bin(14, q); data X = 9; data Y = 3; H0: p = q; H1: p > q; find Test")
    assert f"{stats.fisher_exact([[9, 3], [3, 11]], alternative='greater').pvalue:.4g}" in remarks(two)


def test_simulated_power_agrees(answer):
    found = answer(NORMAL + "H0: mu = 5; at n = 6; find Power[mu = 5.5, sigma = 0.6]", simulate=True)
    assert float(re.search(r"power is ([\d.]+),", remarks(found))[1]) == pytest.approx(found.value, abs=0.015)


def test_figure_shades_the_level_and_the_p_value(answer):
    found = answer(NORMAL + "H0: mu = 5; H1: mu > 5; at n = 30, s = 3, mean(X_i) = 5.5; find Test")
    [panel] = found.figure().panels
    areas = {
        spoken(each.label): np.trapezoid(each.y, each.x) for each in panel.series if each.style == "shade"
    }
    assert areas == pytest.approx({"rejection region": 0.05, "p-value": found.value}, abs=0.006)


def test_power_curve_passes_through_the_level(answer):
    [panel] = answer("X_i ~ Normal(mu, 4); H0: mu = 1; at n = 16; find Power").figure().panels
    curve = panel.series[0]
    assert np.interp([1, 2], curve.x, curve.y) == pytest.approx([0.05, 0.516], abs=0.002)


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (NORMAL + "H0: mu <= 1; H1: mu >= 1; find Test", "overlap"),
        (NORMAL + "H0: mu = 1; H1: mu > 0; find Test", "overlap"),
        (NORMAL + "H0: mu <= 1; H1: mu < 0; find Test", "overlap"),
        (NORMAL + "H0: mu = 1; H1: mu = 1; find LRT", "overlap"),
        (NORMAL + "H0: mu = 0; H1: sigma > 1; find Test", "different things"),
        (NORMAL + "H0: mu = 0; at level = 0; find Test", "between 0 and 1"),
        (NORMAL + "H0: mu = 0; find Power[nu = 3]", "sets nothing"),
        (NORMAL + "find Test", "no null hypothesis"),
        ("X_i ~ Bernoulli(p); H0: p = 1.5; find Test", "outside"),
        ("X_i ~ Bernoulli(p); H0: p = 0.5; find Power[p = 2]", "outside"),
        ("find BH[0.1, 1.2]", "between 0 and 1"),
    ],
)
def test_bad_test_is_refused(problem, cause):
    with pytest.raises(InputError, match=cause):
        solve(problem)
