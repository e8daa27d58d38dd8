"""Rows that solve an equation, and the options that `derive check` uses."""

import pytest

from derive.syntax.parser import parse
from derive.verify.judge import judge, judge_equivalence
from tests.reading import read_problem


def problem(text):
    return read_problem(f"{text}\nfind 1")


def same_solutions(text, before, after, unknown, **options):
    return judge_equivalence(parse(before), parse(after), parse(unknown), problem(text), **options)


NORMAL = "X_i ~ Normal(mu, sigma^2)"
DESIGN = "X matrix(n, p); beta vector(p); Y ~ Normal(X*beta, sigma^2*I)"

ROWS = [
    (
        "X_i ~ Bernoulli(p); 0 < sum(x_i) < n",
        "p",
        "sum(x_i)/p - (n - sum(x_i))/(1 - p) = 0",
        "hat(p) = mean(x_i)",
        "hat(p) = 1 - mean(x_i)",
    ),
    (
        NORMAL,
        "sigma^2",
        "Score[sigma^2] = 0",
        "hat(sigma)^2 = mean((x_i - mu)^2)",
        "hat(sigma)^2 = sum((x_i - mu)^2)/(n - 1)",
    ),
    (
        NORMAL,
        "(mu, sigma^2)",
        "Score = (0, 0)",
        "mu = mean(x_i) and sigma^2 = mean((x_i - mu)^2)",
        "mu = mean(x_i) and sigma^2 = mean(x_i^2)",
    ),
    (
        "X_i ~ Gamma(a, b)",
        "a",
        "Score[a] = 0",
        "digamma(a) = log(b) + mean(log(x_i))",
        "digamma(a) = log(b) + log(mean(x_i))",
    ),
    ("X_i ~ Cauchy(t, 1)", "t", "Score[t] = 0", "sum((x_i - t)/(1 + (x_i - t)^2)) = 0", "sum(x_i - t) = 0"),
    ("X_i ~ Uniform(0, t)", "c", "E[c*max(X_i)] = t", "c = (n + 1)/n", "c = n/(n + 1)"),
    ("", "u", "exp(u) + a^2 + 1 = 0", "2*exp(u) + 2*a^2 = -2", "exp(u) = a^2"),
    ("a > 0", "u", "10^10/a - 1/(10^9*a*u^2) = 0", "10^19*u^2 = 1", "10^18*u^2 = 1"),
    ("", "u", "u*log(2*u) = 0", "u = 1/2", "u = 2"),
    ("", "u", "exp(-0.4137*u) = 0.5", "u = log(2)/0.4137", "u = log(2)*0.4137"),
    (
        f"{NORMAL}; z > 0",
        "mu",
        "(bar(X) - mu)/(sigma/sqrt(n)) <= z",
        "mu >= bar(X) - z*sigma/sqrt(n)",
        "mu <= bar(X) - z*sigma/sqrt(n)",
    ),
    (f"{NORMAL}; z > 0", "mu", "abs(bar(X) - mu) <= z", "bar(X) - z <= mu <= bar(X) + z", "bar(X) - z <= mu"),
    (
        "X_i ~ Poisson(a); hat(a) = mean(x_i)",
        "a",
        "hat(a) - a <= sqrt(hat(a)/n)",
        "a >= hat(a) - sqrt(hat(a)/n)",
        "a >= hat(a) - sqrt(hat(a))",
    ),
    ("n integer; n > 0", "n", "1.96*0.5/sqrt(n) <= 0.1", "n >= 97", "n >= 96"),
    (
        "X_i ~ Exponential(b); c > 0",
        "mean(x_i)",
        "exp(-sum(x_i)) > c",
        "mean(x_i) < -log(c)/n",
        "mean(x_i) > -log(c)/n",
    ),
    (DESIGN, "beta", "X'*(y - X*beta) = 0", "hat(beta) = inv(X'*X)*X'*y", "hat(beta) = X'*y"),
]


@pytest.mark.parametrize(("text", "unknown", "before", "right", "wrong"), ROWS, ids=[row[2] for row in ROWS])
def test_a_row_must_keep_the_solutions(text, unknown, before, right, wrong):
    assert same_solutions(text, before, right, unknown).holds is True
    assert same_solutions(text, before, wrong, unknown).holds is False


def test_a_lost_root_is_named():
    verdict = same_solutions("", "u^2 = 3*u", "u = 3", "u")
    assert (verdict.holds, verdict.lost, verdict.gained) == (False, (0,), ())


def test_a_gained_root_is_named_and_is_allowed_after_an_arrow():
    assert same_solutions("", "u = 2", "u^2 = 4", "u").gained == (-2,)
    assert same_solutions("", "u = 2", "u^2 = 4", "u", implies=True).holds is True
    assert same_solutions("b > 0", "a = b*(c + 1)", "a = b*(c - 1)", "b", implies=True).holds is False


def test_an_identity_is_no_equation_with_one_root():
    assert same_solutions("", "(u + 1)^2 = u^2 + 2*u + 1", "u = 9", "u").lost


def test_a_root_outside_the_range_is_no_loss():
    assert same_solutions("u > 0", "u^2 = 4", "u = 2", "u").holds is True


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        ("E[X^2] = Var[X] + E[X]^2", True),
        ("E[X^2] = E[X]^2", False),
        ("E[X*Y] = E[X]*E[Y]", False),
        ("E[X*Y | X] = X*E[Y | X]", True),
        ("Var[A*X + B] = A^2*Var[X] + 0*B", True),
        ("Var[sum(X_i)] = n*Var[X_1]", True),
        ("MSE[hat(theta), theta] = Var[hat(theta)] + Bias[hat(theta), theta]^2", True),
        ("MSE[hat(theta), theta] = Var[hat(theta)] + Bias[hat(theta), theta]", False),
        ("E[X^2] >= E[X]^2", True),
        ("P(abs(X - E[X]) >= abs(epsilon)) <= Var[X]/epsilon^2", True),
    ],
)
def test_with_no_law_a_line_must_hold_for_every_law(line, holds):
    assert judge(parse(line), problem(""), any_law=True).holds is holds


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        ("2/3 = 0.67", True),
        ("2/3 = 0.66", True),
        ("2/3 = 0.65", False),
        ("sqrt(0.16 + 0.18) = sqrt(0.16) + sqrt(0.18)", False),
        ("1.96*sqrt(0.00284375) = 1.96*0.05333", True),
        ("a/3 = 0.33*a", True),
        ("log(1 + a^2) approx a^2", None),
    ],
)
def test_a_new_decimal_may_be_rounded(line, holds):
    assert judge(parse(line), problem(""), rounding=True).holds is holds


def test_a_rounded_probability_is_judged_to_its_last_digit():
    coins = problem("X ~ Binomial(100, 1/2)")
    assert judge(parse("P(X >= 55) = 0.1841"), coins, rounding=True).holds is True
    assert judge(parse("P(X >= 55) = 0.1843"), coins, rounding=True).holds is False


@pytest.mark.parametrize(
    ("before", "after", "holds"),
    [
        ("sqrt(m) >= 15.68", "m >= 245.9", True),
        ("sqrt(m) >= 15.68", "m >= 245.8", True),
        ("sqrt(m) >= 15.68", "m >= 245.6", False),
        ("sqrt(m) >= 15.68", "m <= 245.9", False),
        ("3*m = 2", "m = 0.667", True),
        ("3*m = 2", "m = 0.669", False),
    ],
)
def test_a_row_may_round_its_solution(before, after, holds):
    assert same_solutions("", before, after, "m", rounding=True).holds is holds


def test_a_decimal_that_the_problem_states_is_exact():
    events = problem("P(A) = 0.5; P(B) = 0.4; P(A and B) = 0.1")
    assert judge(parse("P(A | B) = 0.1/0.5"), events, rounding=True).holds is False


def test_a_decimal_that_is_exactly_a_value_put_in_is_not_rounded():
    table = problem("X ~ pmf(0: 0.2, 1: 0.5, 2: 0.3)")
    assert judge(parse("E[X^2] - E[X]^2 = 1.7 - 1.1"), table, rounding=True).holds is False
    assert judge(parse("E[X^2] - E[X]^2 = 1.7 - 1.2"), table, rounding=True).holds is True


def test_rounding_is_not_allowed_unasked():
    assert judge(parse("2/3 = 0.67"), problem("")).holds is False


def test_numbers_hold_only_when_pinned():
    coins = problem("X_i ~ Bernoulli(p); at n = 100, mean(X_i) = 0.55, p = 0.5")
    for line in (
        "sum(x_i) = 55",
        "Var[mean(X_i)] = 0.0025",
        "P(sum(X_i) <= 55) = CDF[Binomial(100, 0.5), 55]",
    ):
        assert judge(parse(line), coins, pinned=True).holds is True
        assert judge(parse(line), coins).holds is False


def test_a_counterexample_is_small_and_gives_both_sides():
    verdict = judge(parse("sqrt(n + 1)*p = (sqrt(n) + 1)*p"), problem("X_i ~ Bernoulli(p)"))
    n, p = verdict.counterexample["n"], verdict.counterexample["p"]
    assert n <= 8 and 0 < p < 1 and round(p, 2) == p
    assert (verdict.left, verdict.right) == pytest.approx(((n + 1) ** 0.5 * p, (n**0.5 + 1) * p))


def test_sizes_that_do_not_fit_are_named():
    verdict = judge(parse("X*X*beta = X*beta"), problem(DESIGN))
    n, p = verdict.counterexample["n"], verdict.counterexample["p"]
    assert verdict.holds is False and verdict.reason.count(f"{n} by {p}") == 2


@pytest.mark.parametrize("line", ["g(a) = a^2", "MLE[mu] = 3", "log(-1 - mu^2) = 0"])
def test_what_has_no_value_is_undecided_with_a_reason(line):
    verdict = judge(parse(line), problem(NORMAL))
    assert verdict.holds is None and verdict.reason


def test_rounding_in_a_heavy_tail_refutes_nothing():
    noisy = problem("X ~ Cauchy(0, 1); Y | X ~ Normal(X, 4)")
    assert judge(parse("Var[E[Y | X] - X] = 0"), noisy).holds is not False


@pytest.mark.parametrize(
    ("text", "line", "never"),
    [
        ("", "10^10^10^10 = 3", True),
        ("", "10^10^10^10 = 10^10^10^11", True),
        ("", "sum(x*0.999999^(x - 1), x = 1..oo) = 10^12", False),
        ("X ~ Geometric(0.000001)", "P(X > 50) = 0.999999^50", False),
        ("", "sum(1/(k + 50000)^2, k = 1..oo) = trigamma(50001)", False),
        ("", "sin(exp(10^9)) = 0", True),
        ("X ~ Exponential(1)", "P(X > 10^12) = exp(-10^12)", False),
        ("X ~ Pareto(3, 1)", "P(X > 10^30) = 3/10^30", False),
        ("X_i ~ Uniform(0, 1), i = 1..10^9", "E[max(X_i)] = 10^9/(10^9 + 1)", False),
        ("X_i ~ Poisson(a)", "Limit[Var[mean(X_i)], n -> oo] = 0", False),
    ],
)
def test_numbers_out_of_reach_get_no_wrong_verdict(text, line, never):
    assert judge(parse(line), problem(text)).holds is not never


def test_only_a_proof_is_called_symbolic():
    assert judge(parse("1/a - 1/b = (b - a)/(a*b)"), problem("")).how == "symbolic"
    assert judge(parse("exp(a)*exp(b) = exp(a + b)"), problem("")).how == "numeric"
