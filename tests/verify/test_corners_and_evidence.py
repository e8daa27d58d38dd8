"""Lines that ordinary points would pass or fail wrongly, judged as a student's are."""

import pytest
from scipy import stats

from derive.syntax.parser import parse
from derive.verify.judge import judge, judge_equivalence
from derive.verify.values import value_of
from tests.reading import read_problem

NORMAL = "X_i ~ Normal(mu, s^2)"
TWO = f"{NORMAL}; Y_j ~ Normal(nu, s^2), j = 1..m"
SXX, SYY = "sum((X_i - mean(X_i))^2)", "sum((Y_j - mean(Y_j))^2)"
PAIR = "X ~ Normal(0, 1); Y ~ Normal(0, 1)"
CUBE = "X ~ Uniform(0, 1); Y ~ Uniform(0, 1); Z ~ Uniform(0, 1)"
SPREAD = "E[X] = mu; Var[X] = s^2; a > 0"


def strictly(text, line):
    return judge(parse(line), read_problem(f"{text}\nfind 1"), any_law=True, strict=True, rounding=True).holds


@pytest.mark.parametrize(
    ("text", "true", "false"),
    [
        ("", "(x - 7.3)^2 >= 0", "(x - 7.3)^2 > 1/10000"),
        ("0 < p < 1", "p*(1 - p) <= 1/4", "p*(1 - p) < 1/4"),
        ("", "Phi(10*x) < 1", "exp(x) > 1 + x"),
        ("a > 0; b > 0", "min(a, b) <= (a + b)/2", "min(a, b) <= 5"),
        ("", "sqrt((x - 5)^2) = abs(5 - x)", "sqrt((x - 5)^2) = 5 - x"),
        ("", "sum(x_i)^2 <= n*sum(x_i^2)", "sum(x_i)^2 <= (n - 1)*sum(x_i^2)"),
        ("X_i ~ Exponential(b)", "sum((x_i - mean(x_i))^2) > 0", "sum(x_i^2) >= sum(x_i)"),
        (
            "X_i ~ pdf(cases(1/2: x < 1, 1/2: x > 2), 0 < x < 3)",
            "min(abs(x_i - 3/2)) >= 1/2",
            "min(x_i) > 1/10",
        ),
        (
            "X_i ~ Bernoulli(p)",
            "Var[mean(X_i)] <= 1/(4*n)",
            "MSE[(sum(X_i) + 1)/(n + 2), p] <= MSE[mean(X_i), p]",
        ),
        ("", "Var[X + Y] <= 2*(Var[X] + Var[Y])", "Var[X + Y] >= Var[X]"),
        ("", "P(A and B) >= P(A) + P(B) - 1", "P(A or B) >= P(A) + P(B) - 1/2"),
        (SPREAD, "P(abs(X - mu) >= a) <= s^2/a^2", "P(abs(X - mu) >= a) <= s^2/(2*a^2)"),
        ("X_i ~ Uniform(0, t); t in {1, 2}", "prod(1/t) = t^(-n)", "prod(1/t) = 2^(-n)"),
        ("", "(x - 3)^2*(x - 1) = 0 <=> (x - 3)*(x - 1) = 0", "(x - 3)^2*(x - 1) = 0 <=> x = 1"),
        ("X ~ Binomial(10, 0.2)", "P(X = 0) = 0.8^10", "P(X = 0) = 0.8^9"),
        ("X ~ Geometric(p)", "P(X > k) = (1 - p)^k", "P(X >= k) = 1 - P(X <= k)"),
        ("X_i ~ Bernoulli(p)", "P(mean(X_i) > 1 - 1/n) = p^n", "P(mean(X_i) > 9/10) = p^n"),
        ("X_i ~ Gamma(a, b)", "P(X_{n+1} > max(X_i)) = 1/(n + 1)", "P(X_1 < X_2 < X_3) = 1/8"),
        (CUBE, "P(max(X, Y, Z) > 1/2) = 7/8", "P(min(X, Y, Z) < 1/2) = 87/100"),
        (
            "N ~ Geometric(p); X_i ~ Uniform(0, 1)",
            "E[mean(X_i, i = 1..N)] = 1/2",
            "E[mean(X_i, i = 1..N)] = p",
        ),
        (CUBE, "P(X + Y > Z) = 5/6", "P(X + Y > Z) = 21/25"),
        ("(X, Y) ~ pdf(1/2, abs(x) + abs(y) < 1)", "Var[X] = 1/6", "Var[X] = 17/100"),
        ("X_i ~ Poisson(3)", "sum(x_1, x_1 = 1..4) = 10", "sum(x_1, x_1 = 1..4) = 4*x_1"),
        ("Y ~ Normal(0, v)", "E[1 - Y^2/v] = 0", "E[1 - Y^2/v] = 1/100000"),
        ("X_i ~ Cauchy(0, 1), i = 1..3", "E[X_(2)] = 0", "E[X_(2)] = 1/100"),
        ("X_i ~ Laplace(mu, b)", "Var[Score[mu]] = n/b^2", "Var[Score[mu]] = n/(2*b^2)"),
        ("X ~ Uniform(0, 1)", "P(-log(X) <= y) = max(1 - exp(-y), 0)", "P(-log(X) <= y) = 1 - exp(-y)"),
        (PAIR, "P(X/(X + Y) <= w) = 1/2 + atan(2*w - 1)/pi", "P(X/(X + Y) <= w) = 1/2 + atan(w)/pi"),
        (
            f"{PAIR}; U = X^2 + Y^2; V = Y/X; u > 0",
            "Density[(U, V), (u, v)] = exp(-u/2)/(2*pi*(1 + v^2))",
            "Density[(U, V), (u, v)] = exp(-u/2)/(4*pi*(1 + v^2))",
        ),
        (
            "N ~ Poisson(a); E[X_i] = mu; Var[X_i] = v; S = sum(X_i, i = 1..N)",
            "Var[S] = a*(mu^2 + v)",
            "Var[S] = a*v",
        ),
        ("X_i ~ Normal(0, 1)", "E[X_1^2/sum(X_i^2)] = 1/n", "E[X_1^2/sum(X_i^2)] = 101/(100*n)"),
        (
            f"{NORMAL}, i = 1..30",
            f"E[sqrt({SXX})] = s*sqrt(2)*Gamma(15)/Gamma(29/2)",
            f"E[sqrt({SXX})] = s*sqrt(29)",
        ),
        (
            f"{NORMAL}, i = 1..25",
            f"(mean(X_i) - mu)/sqrt({SXX}/600) ~ StudentT(24)",
            f"(mean(X_i) - mu)/sqrt({SXX}/600) ~ StudentT(25)",
        ),
        (TWO, f"(m - 1)*{SXX}/((n - 1)*{SYY}) ~ F(n - 1, m - 1)", f"(m - 1)*{SXX}/((n - 1)*{SYY}) ~ F(n, m)"),
    ],
)
def test_a_true_line_is_confirmed_and_one_that_fails_only_somewhere_is_refuted(text, true, false):
    assert strictly(text, true) is True
    assert strictly(text, false) is False


@pytest.mark.parametrize(
    ("text", "false"),
    [
        ("X ~ Cauchy(0, 1)", "E[X] = 2*E[X] + 1"),
        ("X_i ~ Cauchy(0, 1)", "Var[mean(X_i)] = Var[X_1]/n^2"),
        ("X ~ Normal(1000, 1)", "E[X^2] = E[X]^2"),
        (f"{CUBE}; W ~ Uniform(0, 1)", "P(X + Y > Z*W + Z*(1 - W)) = 21/25"),
        ("X ~ Normal(0, 1)", "min(X, 3) ~ Normal(0, 1)"),
        ("", "Limit[(-1)^n, n -> oo] = 1"),
    ],
)
def test_weak_evidence_confirms_nothing(text, false):
    assert strictly(text, false) is not True


@pytest.mark.parametrize(
    ("text", "true"),
    [
        ("X ~ Pareto(1, 1.02)", "E[X] = 51"),
        ("", "integral(sin(x)/x, x = 0..oo) = pi/2"),
        ("E[N] = a; E[X_i] = mu", "E[sum(X_i, i = 1..N)] = a*mu"),
    ],
)
def test_what_is_out_of_reach_is_not_refuted(text, true):
    assert strictly(text, true) is not False


def test_rows_about_counts_are_told_apart():
    dice = read_problem("X_i ~ Categorical(p_1, p_2, p_3, p_4, p_5, p_6); C > 0; find 1")
    before = parse("sum(1(x_i = 4))/p_4 = C")
    for face, holds in ((4, True), (5, False)):
        after = parse(f"p_4 = sum(1(x_i = {face}))/C")
        assert judge_equivalence(before, after, parse("p_4"), dice).holds is holds


@pytest.mark.parametrize(
    ("line", "how"), [("n*a = b*sum(x_i)", "symbolic"), ("(b + a)*(n*a - b*sum(x_i)) = 0", "numeric")]
)
def test_only_a_factor_known_to_be_positive_makes_a_proof(line, how):
    problem = read_problem("X_i ~ Gamma(a, b); find 1")
    verdict = judge_equivalence(parse("n*a/b - sum(x_i) = 0"), parse(line), parse("b"), problem)
    assert (verdict.holds, verdict.how) == (True, how)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("CDF[Hypergeometric(20, 7, 5), 2]", stats.hypergeom(20, 7, 5).cdf(2)),
        ("Quantile[InverseGaussian(1, 2), 0.9]", stats.invgauss(0.5, scale=2).ppf(0.9)),
        ("Quantile[Gumbel(100, 0.1), 0.001]", stats.gumbel_r(100, 0.1).ppf(0.001)),
        ("CDF[NoncentralF(2, 10, 3), 4]", stats.ncf(2, 10, 3).cdf(4)),
        ("CDF[NoncentralChiSquared(2, 3), 4]", stats.ncx2(2, 3).cdf(4)),
    ],
)
def test_every_family_has_a_distribution_function_and_quantiles(formula, expected):
    assert value_of(parse(formula), read_problem("find 1")) == pytest.approx(expected, rel=1e-9)


def test_a_member_past_the_data_takes_its_stated_value():
    problem = read_problem("Y_i ~ Normal(b*x_i, 1); data x = 1, 2; data Y = 1, 3; at x_{n+1} = 5; find 1")
    assert value_of(parse("x_{1 + n} - mean(x_i)"), problem) == 3.5
