"""What the page says on the way to an answer. Values come from scipy, numpy or the textbook."""

import numpy as np
import pytest
from scipy import stats

from derive import solve
from derive.cli import run
from derive.errors import InputError
from derive.syntax.spelling import unicode

TWO_SAMPLES = "X_i ~ Normal(mu_X, 12), i = 1..9; Y_j ~ Normal(mu_Y, 4), j = 1..13"
SHIFTED = "X_i ~ pdf(exp(-(x - theta)), x > theta); data X = 1.9, 1.2, 3.4; theta ~ Exponential"
DESIGN = "X matrix(n, p); beta vector(p)"
NUMBERS = "data X = [[1, 0], [1, 1], [1, 3]]; data V = [[2, 1, 0], [1, 2, 1], [0, 1, 2]]; data Y = 1, 4, 5"
NORMAL_PRIOR = "X_i ~ Normal(theta, 9); theta ~ Normal(50, 16); at n = 6, Xbar = 54.5"
COUNTS = "data Y = 4, 5, 5, 3, 6, 12, 4, 13, 0, 11"


@pytest.fixture
def page(tmp_path, capsys):
    def printed(text):
        (tmp_path / "problem.txt").write_text(text, "utf-8")
        assert run(["solve", str(tmp_path / "problem.txt")]) == 0
        return " ".join(capsys.readouterr().out.split())

    return printed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{TWO_SAMPLES}; find E[S_X^2]", 12),
        (f"{TWO_SAMPLES}; find E[Xbar - mu_X]", 0),
        (f"{TWO_SAMPLES}; find P(S_X^2 > 6*S_Y^2)", stats.f(8, 12).sf(2)),
        (f"{TWO_SAMPLES}; find P(s_X^2 > 6*s_Y^2)", stats.f(8, 12).sf(2)),
        (f"{SHIFTED}(2); find MAP[theta]", 1.2),
        (f"{SHIFTED}(5); find MAP[theta]", 0),
        (f"{NORMAL_PRIOR}; find P(X_{{n+1}} > 60 | X)", stats.norm(1894 / 35, (363 / 35) ** 0.5).sf(60)),
        (
            "X_i ~ Geometric(p); p ~ Beta(3, 5); data X = 4, 1, 7, 2, 3; find P(X_6 > 2 | X)",
            17 * 18 / (25 * 26),
        ),
        ("X_i ~ Exponential(r); r ~ Gamma(2, 1); data X = 1, 2; find P(X_3 > 4 | X)", 1 / 16),
    ],
)
def test_value(text, expected):
    [answer] = solve(text)
    assert answer.value == pytest.approx(expected)


def test_flat_posterior_has_no_single_mode():
    [answer] = solve(f"{SHIFTED}(3); find MAP[theta]")
    assert answer.status == "undefined"


@pytest.mark.parametrize(
    "law",
    [
        "V positive definite; Y ~ Normal(X*beta, sigma^2*V)",
        "Y ~ Normal(X*beta, sigma^2*V)",
        "V positive definite; Y = X*beta + eps; eps ~ Normal(0, sigma^2*V)",
    ],
)
def test_covariance_takes_its_shape_from_the_law(law):
    X, y = np.array([[1, 0], [1, 1], [1, 3]]), np.array([1, 4, 5])
    weighted = X.T @ np.linalg.inv([[2, 1, 0], [1, 2, 1], [0, 1, 2]])
    [answer] = solve(f"{DESIGN}; {law}; {NUMBERS}; find MLE[beta]")
    assert answer.value == pytest.approx(np.linalg.solve(weighted @ X, weighted @ y))


def test_inner_matrix_of_a_covariance_needs_its_shape():
    with pytest.raises(InputError, match="no shape"):
        solve(f"{DESIGN}; V positive definite; Y ~ Normal(X*beta, X*V*X'); find Var[Y]")


@pytest.mark.parametrize(
    ("text", "said", "unsaid"),
    [
        (f"{SHIFTED}(2); find MAP[theta]", "This needs n > 2", "Newton"),
        (f"{SHIFTED}(2); find Quantile[theta | X, 0.5]", "Find Quantile[θ | X, 0.5]", "Credible"),
        ("T ~ Exponential(2); find median(T)", "median(T) =", "Percentile"),
        (f"{NORMAL_PRIOR}; find P(X_{{n+1}} > 60 | X)", "+ 9) a linear combination", "∫"),
        (
            "X ~ Binomial(3, p); Y ~ Binomial(4, q); p ~ Beta(1, 1); q ~ Beta(1, 1); data X = 1; data Y = 2;"
            "find P(p > q | X, Y)",
            "Find P(p > q | X, Y)",
            "∩",
        ),
        (f"Y_i ~ Mixture(w: Normal(mu, 1), 1 - w: Normal(mu, 16)); {COUNTS}; find EM", "∑(1 + 15", "swap"),
        (f"Y_i ~ Mixture(0.3: Poisson(a), 0.7: Poisson(b)); {COUNTS}; find EM", "local", "swap"),
        (f"Y_i ~ Mixture(w: Poisson(a), 1 - w: Poisson(b)); {COUNTS}; find EM", "swap", "Unsolved"),
        ("k > 0; c > 0; find ArgMin[(k^2*b^2 + c)/(k + 1)^2, k]", "b ≠ 0", "The estimate"),
        ("X_i ~ Uniform(0, t); find Solve[P(t < c*max(X_i)) = 0.9, c]", "c = 10^(1/n)", "needs"),
        (f"{DESIGN}; Y ~ Normal(X*beta, I); find Var[inv(X'*X)*X'*Y]", "det(XᵀX) ≠ 0", "Unsolved"),
        (
            "X_i ~ Poisson(r), i = 1..8; H0: r >= 1.5; H1: r < 1.5; reject sum(X_i) <= 6; find Size",
            "grows towards the boundary",
            "grid",
        ),
        (
            "X_i ~ Normal(mu, v); H0: v = 4; H1: v > 4; find Solve[Power[v = 9] >= 0.9, n]",
            f"{stats.chi2(26).sf(stats.chi2(26).ppf(0.95) * 4 / 9):.6g}",
            "Unsolved",
        ),
        ("X_i ~ Normal(mu, v); at n = 11, Xbar = 73.4, s = 8.2; find CI[mu, 0.9]", "8.2", "672.4"),
        ("X_i ~ Uniform(0, t); find Limit[max(X_i), n -> oo]", "P(Xᵢ < t − ε)ⁿ → 0", "as you like"),
        (
            "X_i ~ Poisson(r); find Limit[Distribution[sqrt(n)*(log(Xbar) - log(r))], n -> oo]",
            "g(u) = log(u)",
            "g(u) = √n",
        ),
        ("find p*p^a", "p·p^a", "pp"),
    ],
)
def test_wording(page, text, said, unsaid):
    printed = page(text)
    assert said in printed
    assert unsaid not in printed


def test_later_part_cites_a_run_of_earlier_lines(page):
    assert page(f"{SHIFTED}(2); find E[theta | X]; find MAP[theta]").count("Bayes' rule") == 1
    assert "as in (a)" in page("X_i ~ Poisson(r); find Fisher[r]; find CRLB[r^2]")


def test_straight_line_of_unknown_slope_asks_for_its_sign():
    [answer] = solve("X_i ~ pdf(exp(t - x), x > t); t ~ Exponential(2); find MAP[t]")
    assert "sign of n − 2" in answer.reason


def lines_of(text):
    return "\n".join(unicode(step.line) for top in solve(text)[0].steps for step in top.walk() if step.line)


def test_pooled_variance_is_shown_with_its_numbers():
    samples = "X_i ~ N(a, v), i = 1..9; Y_j ~ N(b, v), j = 1..12; at xbar = 1, ybar = 2, s_X = 4.9, s_Y = 4.5"
    assert "(8·4.9² + 11·4.5²)/19" in lines_of(f"{samples}; find CI[a - b]")


def test_posterior_chance_is_not_boxed_in_scratch_letters():
    [answer] = solve("X | t ~ Poisson(t); P(t = 1) = 0.4; P(t = 2) = 0.6; find P(t = 1 | X = 3)")
    assert "w" not in unicode(answer.brief or answer.formula)
