"""The page takes the route that a lecturer would, and shows nothing twice."""

import pytest
from scipy import stats

from derive import solve
from derive.cli import run

NORMAL = "X_i ~ Normal(mu, 10), i = 1..15"
WAITS = "Y_1, Y_2, Y_3 ~ Exponential(mean = theta)"
BOUNDED = "X_i ~ Uniform(0, theta); theta ~ Pareto(2, 3); data X = 1.7, 3.2"
SYMMETRIC = "X_i ~ Uniform(-theta, theta)"


@pytest.fixture
def page(tmp_path, capsys):
    def printed(text):
        (tmp_path / "problem.txt").write_text(text, "utf-8")
        assert run(["solve", str(tmp_path / "problem.txt")]) == 0
        return " ".join(capsys.readouterr().out.split())

    return printed


@pytest.mark.parametrize(
    ("problem", "said", "unsaid"),
    [
        ("X_i ~ Bernoulli(p); find Consistent[Xbar*(1 - Xbar), p*(1 - p)]", "a continuous function", "MSE"),
        (f"{NORMAL}; find P(5 <= S^2 <= 16)", "CDF[χ²(14), 112/5] − CDF[χ²(14), 7]", "Gamma"),
        (f"{WAITS}; find Var[min(Y_1, Y_2, Y_3)]", "variance of Exponential(rate = 3/θ)", "P(Y₂ > w) = ∫"),
        ("X ~ pdf(4*x*exp(-2*x), x > 0); find MGF[X]; find E[X]", "E[X] = M_X′(0)", "E[X] = ∫"),
        ("X ~ Pareto(1, 3); find MGF[X]; find E[X]", "E[X] = 3/2", "M_X"),
        ("N ~ Poisson(12); X | N ~ Binomial(N, 1/4); find E[N | X = 5]", "∝ 9ⁿ⁻⁵/(n − 5)!", "prior"),
        (f"{BOUNDED}; find Credible[theta, 0.95, hpd]", f"[3.2, {3.2 * 20 ** (1 / 5):.5f}]", "found numer"),
        ("X ~ Normal(m, 4); at m = 1; find P(X > 2)", "1 − Φ(0.5)", "unchecked"),
        ("X ~ Normal(0, 1); find Solve[Phi(c) + c > 2, c]", "c > 1.1", "unchecked"),
    ],
)
def test_route(page, problem, said, unsaid):
    text = page(problem)
    assert said in text
    assert unsaid not in text


@pytest.mark.parametrize(
    ("problem", "once"),
    [
        ("X ~ Uniform(0, 2); Y | X ~ Uniform(0, X^2); find Var[Y]", "E[X⁴] = ∫"),
        (f"{NORMAL}; find P(S^2 > 16); find Var[S^2]", "rotated"),
    ],
)
def test_nothing_is_derived_twice(page, problem, once):
    assert page(problem).count(once) == 1


@pytest.mark.parametrize(
    ("question", "sign", "expected"),
    [
        ("Solve[P(abs(Xbar - mu) <= c*S) = 0.9, c]", "=", stats.t.ppf(0.95, 14) / 15**0.5),
        ("Solve[P(S^2 > c) <= 0.05, c]", ">=", stats.chi2.ppf(0.95, 14) * 10 / 14),
        ("Quantile[S^2, 0.9]", "=", stats.chi2.ppf(0.9, 14) * 10 / 14),
    ],
)
def test_a_point_is_looked_up_in_the_table_of_its_pivot(question, sign, expected):
    [found] = solve(f"{NORMAL}; find {question}")
    assert (found.status, found.sign, found.value) == ("exact", sign, pytest.approx(expected))
    assert "Gamma" not in found.text


@pytest.mark.parametrize(
    ("problem", "verdict"),
    [
        ("X ~ Normal(0, sigma^2); find IsSufficient[abs(X), sigma]", True),
        ("X ~ Normal(mu, 1); find IsSufficient[abs(X), mu]", False),
        (f"{SYMMETRIC}; find IsSufficient[max(abs(X_i)), theta]", True),
        (f"{SYMMETRIC}; find IsSufficient[(min(X_i), max(X_i)), theta]", True),
        (f"{SYMMETRIC}; find IsSufficient[max(X_i), theta]", False),
        ("X_i ~ Normal(mu, sigma^2); find Consistent[sum(X_i, i = 1..10)/10, mu]", False),
    ],
)
def test_verdict(problem, verdict):
    assert solve(problem)[0].verdict is verdict


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        ("X ~ Exponential(1); Y ~ Uniform(0, 1); find Density[(X, Y)]", "so their laws multiply"),
        ("f(x, y) = x + y, 0 < x < 1, 0 < y < 1; find Density[(X, Y)]", "the stated joint law"),
        ("X_i ~ Poisson(m); find ell''(m)", "differentiate"),
    ],
)
def test_the_last_reason_names_the_move(problem, reason):
    [found] = solve(problem)
    assert reason in [step.reason for top in found.steps for step in top.walk() if step.line][-1]
