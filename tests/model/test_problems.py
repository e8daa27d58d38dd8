import numpy as np
import pytest
import sympy as sp
from scipy import stats

from derive import InputError, solve
from derive.algebra.functions import named_law
from derive.algebra.lambdify import compile_formula
from derive.model.families import law_of, stated
from derive.syntax.catalogue import FAMILIES

PEERS = {
    "Bernoulli": ((0.3,), stats.bernoulli(0.3)),
    "Binomial": ((7, 0.3), stats.binom(7, 0.3)),
    "Poisson": ((2.5,), stats.poisson(2.5)),
    "Geometric": ((0.3,), stats.geom(0.3)),
    "NegativeBinomial": ((4, 0.3), stats.nbinom(4, 0.3)),
    "DiscreteUniform": ((2, 9), stats.randint(2, 10)),
    "Hypergeometric": ((20, 14, 9), stats.hypergeom(20, 14, 9)),
    "BetaBinomial": ((7, 1.5, 2), stats.betabinom(7, 1.5, 2)),
    "Normal": ((1.5, 4), stats.norm(1.5, 2)),
    "Exponential": ((2.5,), stats.expon(scale=0.4)),
    "Gamma": ((3.5, 2), stats.gamma(3.5, scale=0.5)),
    "InverseGamma": ((3.5, 2), stats.invgamma(3.5, scale=2)),
    "Beta": ((2.5, 4), stats.beta(2.5, 4)),
    "Uniform": ((1, 4), stats.uniform(1, 3)),
    "LogNormal": ((0.5, 0.25), stats.lognorm(0.5, scale=np.exp(0.5))),
    "Laplace": ((1, 2.5), stats.laplace(1, 2.5)),
    "Cauchy": ((1, 2.5), stats.cauchy(1, 2.5)),
    "Logistic": ((1, 2.5), stats.logistic(1, 2.5)),
    "Pareto": ((2, 3.5), stats.pareto(3.5, scale=2)),
    "Weibull": ((1.5, 3), stats.weibull_min(1.5, scale=3)),
    "Rayleigh": ((1.5,), stats.rayleigh(scale=1.5)),
    "HalfNormal": ((1.5,), stats.halfnorm(scale=1.5)),
    "Maxwell": ((1.5,), stats.maxwell(scale=1.5)),
    "InverseGaussian": ((1.5, 2), stats.invgauss(0.75, scale=2)),
    "Gumbel": ((1, 2.5), stats.gumbel_r(1, 2.5)),
    "ChiSquared": ((5,), stats.chi2(5)),
    "StudentT": ((5,), stats.t(5)),
    "NoncentralT": ((5, 1), stats.nct(5, 1)),
    "NoncentralChiSquared": ((5, 1), stats.ncx2(5, 1)),
    "NoncentralF": ((4, 9, 1), stats.ncf(4, 9, 1)),
    "F": ((4, 9), stats.f(4, 9)),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_every_stated_fact_agrees_with_scipy(name):
    parameters, peer = PEERS[name]
    named, x = named_law(name, *(sp.Rational(str(value)) for value in parameters)), sp.Symbol("x", real=True)
    law, points = law_of(named, x), peer.ppf([0.1, 0.5, 0.9])
    densities = [float(law.at(sp.Rational(str(point)))) for point in points]
    np.testing.assert_allclose(densities, (peer.pmf if law.discrete else peer.pdf)(points))
    assert (float(law.support.lower), float(law.support.upper)) == peer.support()
    if law.cdf is not None:
        np.testing.assert_allclose(compile_formula(law.cdf, [x])(points), peer.cdf(points))
    for fact, expected in (("mean", peer.mean()), ("variance", peer.var())):
        if (formula := stated(named, fact)) is not None:
            assert float(formula) == pytest.approx(expected)


@pytest.mark.parametrize(
    "model",
    [
        "X_i ~ Exponential(1/t)",
        "X_i ~ Exp(mean=t)",
        "X_1, ..., X_n ~ iid Gamma(1, scale=t)",
        "X ~ exponential(scale=t)",
        "X_i ~ pdf(exp(-x/t)/t, x > 0)",
        "X_i ~ pdf(exp(-y/t)/t, y >= 0, t > 0)",
        "X_i ~ pdf(exp(-x/t)/t*1(x > 0))",
        "X_i ~ pdf(cases(exp(-x/t)/t: x > 0, 0: otherwise))",
        "X_i ~ propto(exp(-x/t), 0 < x < oo)",
        "X_i ~ cdf(1 - exp(-x/t), x > 0)",
        "f(x) = exp(-x/t)/t, x > 0",
        r"X_i \sim \text{Exponential}(\frac{1}{t})",
    ],
)
def test_spellings_of_one_model(answer, model):
    assert answer(f"{model}\ndata X = 1, 2, 6\nfind MLE[t]").value == pytest.approx(3)


def test_two_samples_may_share_an_index(answer):
    model = "X_1, ..., X_n ~ Poisson(a); Y_1, ..., Y_m ~ Poisson(a); data X = 1, 2; data Y = 3, 4, 5"
    assert answer(f"{model}; find MLE[a]").value == pytest.approx(3)


def test_data_as_counts(answer):
    assert answer("X_i ~ Bernoulli(p); data X = 0: 12, 1: 8; find MLE[p]").value == pytest.approx(0.4)


def test_data_file_is_found_beside_the_problem(tmp_path):
    (tmp_path / "waits.csv").write_text("Waiting times\n\nid;X\n1;1,5\n2;\n3;2,5\n")
    (tmp_path / "hw.txt").write_text("X_i ~ Exponential(mean=t)\ndata waits.csv\nfind MLE[t]\n")
    [found] = solve(tmp_path / "hw.txt")
    assert found.value == pytest.approx(2)
    assert "missing" in found.steps[0].reason


def test_a_lone_column_is_the_sample_and_a_column_of_counts_is_refused(tmp_path):
    (tmp_path / "hw.txt").write_text("X_i ~ Poisson(t)\ndata calls.csv\nfind MLE[t]\n")
    (tmp_path / "calls.csv").write_text("calls\n1\n4\n")
    assert solve(tmp_path / "hw.txt")[0].value == pytest.approx(2.5)
    (tmp_path / "calls.csv").write_text("x,count\n1,9\n4,1\n")
    with pytest.raises(InputError, match="0: 12"):
        solve(tmp_path / "hw.txt")


def test_multinomial_counts(answer):
    model = "X ~ Multinomial(n, (2 + t)/4, (1 - t)/4, (1 - t)/4, t/4); data X = 125, 18, 20, 34"
    assert answer(f"{model}; find MLE[t]").value == pytest.approx((15 + np.sqrt(53809)) / 394)


def test_paired_differences_take_their_data_from_the_pairs(answer):
    model = "D_i = X_i - Y_i; D_i ~ Normal(d, s^2); data X = 5, 7, 9; data Y = 4, 4, 4"
    assert answer(f"{model}; find MLE[d]").value == pytest.approx(3)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("Y_i ~ Poisson(m_i); log(m_i) = a; data Y = 1, 3", np.log(2)),
        ("Y_i ~ Bernoulli(p_i); log(p_i/(1 - p_i)) = a; data Y = 1, 1, 0", np.log(2)),
        ("Y_i = a - eps_i; eps_i ~ Exponential(1); data Y = 1, 4", 4),
        ("Y_i = 2 + c*eps_i; eps_i ~ Normal(0, 1); data Y = 1, 3", 1),
        ("Y_i ~ Bernoulli(pi); data Y = 1, 1, 0, 0", 0.5),
        ("Y_i ~ Normal(i*a, 1); data Y = 1, 2, 4", 17 / 14),
        ("Y_i ~ Uniform(0, i*a); data Y = 1, 5, 6", 2.5),
        ("Y_i ~ Binomial(n_i, p); data Y = 18, 4; data n = 45, 30", 22 / 75),
    ],
)
def test_other_ways_to_write_a_parameter(answer, model, expected):
    assert answer(f"{model}; find MLE").value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (
            "X ~ Normal(0, 1); Y ~ Normal(0, 1); Cov[X, Y] = 0.5; find P(X + Y > 1)",
            stats.norm.sf(1 / np.sqrt(3)),
        ),
        ("X ~ Normal(1, 4); Y ~ Normal(2, 9); Corr[X, Y] = 0.5; find E[Y | X = 3]", 3.5),
        ("X ~ Poisson(2); Y ~ Poisson(3); Cov[X, Y] = 1; find Var[X - Y]", 3),
        ("X_i ~ Normal(0, 1); Cov[X_i, X_j] = r; at n = 5, r = 0.2; find Var[mean(X_i)]", 0.36),
        ("X ~ Exponential(r); E[X] = 2; find P(X > 1)", np.exp(-0.5)),
        ("X ~ Normal(m, 1); P(X > 0) = 0.9; find m", stats.norm.ppf(0.9)),
        ("X ~ Poisson(r); E[X] = r; X >= 0; at r = 2; find Var[X]", 2),
    ],
)
def test_facts_beside_a_law_are_used(answer, problem, expected):
    found = answer(problem)
    assert found.value == pytest.approx(expected), found.reason


@pytest.mark.parametrize(
    ("question", "expected"), [("E[1/(sum(X_i) + 1)]", 1), ("Limit[max(X_i), n -> oo]", 0)]
)
def test_an_argument_from_inside_the_range_is_not_used_on_its_end(question, expected):
    [found] = solve(f"X_i ~ Bernoulli(p); at n = 3, p = 0; find {question}")
    assert found.status == "unsolved" or found.value == expected


def test_every_condition_is_kept():
    assert solve("X_i ~ Uniform(0, t); find P(X_1 <= x); at x = -1, t = 2")[0].value in (0, None)


def test_numbers_outside_a_condition_are_derived_again():
    general, special = (solve(f"X ~ Pareto(1, a); find E[X]; at a = {a}")[0] for a in (3, 1))
    assert (general.value, general.conditions) == (1.5, ["a > 1"])
    assert special.status == "undefined"


@pytest.mark.parametrize(
    ("problem", "line", "cause"),
    [
        ("X_i ~ Poison(l)\nfind MLE", 1, "Did you mean Poisson"),
        ("X_i ~ Gamma(a, sd=2)\nfind MLE", 1, 'no parameter called "sd"'),
        ("X_i ~ Normal(mu)\nfind MLE", 1, "takes 2 parameters"),
        ("X_i ~ pdf(x, 0 < x < 1)\nfind MLE", 1, "mass is 1/2"),
        ("X_i ~ pdf(c*x, 0 < x < 1)\nfind MLE", 1, "mass is c/2"),
        ("X_i ~ pdf(4*x - 1, 0 < x < 1)\nfind E[X_i]", 1, "negative"),
        ("X_i ~ pdf((1 + a*x)/2, -1 < x < 1)\n-3 < a < 3\nfind MLE", 1, "negative"),
        ("X_i ~ pdf(1/x, x > 1)\nfind E[X_i]", 1, "mass"),
        ("X_i ~ pmf(0: 0.5, 1: 0.6)\nfind E[X_i]", 1, "not 1"),
        ("X_i ~ pmf(0: t, 1: t/2)\nfind MLE", 1, "not 1"),
        ("Y_i ~ Mixture(0.5: Poisson(a), 0.6: Poisson(b))\nfind EM", 1, "not 1"),
        ("X_i ~ Binomial(n, p)\nfind MLE[p]", 1, "both the size"),
        ("X_i ~ Poisson(l)\ndata X = 1, 2.5\nfind MLE", 2, "outside the support"),
        ("X_i ~ Uniform(0, t)\ndata X = 1, -2\nfind MLE", 2, "outside the support"),
        ("X_i ~ Pareto(c, a)\ndata X = 1, -2\nfind MLE", 2, "outside the support"),
        ("X_i ~ Gamma(a, b)\ndata X = 1, 0\nfind MLE", 2, "outside the support"),
        ("X_i ~ Poisson(l)\ndata Z = 1, 2\nfind MLE", 2, "Nothing in the model"),
        ("X_i ~ Poisson(l)\ndata X = 1, 2\nat n = 3\nfind MLE", 2, "3 are expected"),
        ("X_i ~ Bernoulli(p)\nat p = 1.5\nfind LogLik", 2, "outside its range"),
        ("X_i ~ Bernoulli(p)\nfind MLE[q]", 2, "not an unknown parameter"),
        ("X_i ~ Bernoulli(p)\nat n = 4, sum(X_i) = 7\nfind MLE", 2, "No sample has"),
        ("X_i ~ Normal(m, 1)\nat n = 5, sum(X_i) = 10, sum(X_i^2) = 4\nfind MLE", 2, "No sample has"),
        ("X ~ Normal(0, 1)\nX > 0\nfind E[X]", 2, "do not make this hold"),
        ("X ~ Uniform(0, 1)\nY ~ Uniform(0, 1)\nX < Y\nfind E[X]", 3, "do not make this hold"),
        ("X ~ Normal(0, 1)\nY ~ Normal(0, 1)\nY = -X\nfind Var[X + Y]", 3, "do not make this hold"),
        ("X ~ Normal(0, 1)\nY | X ~ Normal(X, 1)\nX, Y independent\nfind E[Y]", 3, "depends on another"),
        ("X ~ Bernoulli(0.5)\nY ~ Bernoulli(0.5)\nP(X = 1 and Y = 1) = 0.4\nfind Cov[X, Y]", 3, "joint law"),
        ("X_i ~ Normal(m, 1)\ndata X = 1, 2, 3\nat mean(X_i) = 10\nfind MLE", 3, "equal to 2"),
        ("X_i ~ Normal(m, 1)\nat n = 5, mean(X_i) = 2, sum(X_i) = 30\nfind MLE", 2, "other summaries"),
        ("Z_i ~ Exponential(r)\nY_i = Z_i - mean(Z_i)\ndata Y = 1, 2\nfind MLE", 3, "cannot have data"),
        ("T = T + 1\nfind T", 1, "in terms of itself"),
        ("X ~ Normal(Y, 1)\nY ~ Normal(X, 1)\nfind E[X]", 1, "depends on itself"),
        ("find 9^9^9^9", 1, "too large"),
        ("find (10^9)!", 1, "up to"),
    ],
)
def test_bad_input_names_its_line_and_cause(problem, line, cause):
    with pytest.raises(InputError) as caught:
        solve(problem)
    assert caught.value.line == line
    assert cause in str(caught.value)
    assert "^" in str(caught.value)


def test_a_question_past_its_time_is_unsolved():
    [found] = solve("Y_i ~ Normal(a + b*x_i + c*z_i + d*w_i, s^2); find MLE", timeout=0.001)
    assert found.status == "unsolved"
    assert "seconds" in found.reason


def test_a_formula_is_not_used_where_it_fails():
    corner, beside = (solve(f"find diff(abs(x), x); at x = {x}")[0] for x in (0, -2))
    assert (corner.value, beside.value) == (None, -1)
    empty, full = (solve(f"find sum(k, k = 3..m); at m = {m}")[0] for m in (1, 5))
    assert (empty.value or 0, full.value) == (0, 12)
