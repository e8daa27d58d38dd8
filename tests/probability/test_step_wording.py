"""What the steps say: laws under their conditions, formulas on their ranges, and the textbook's route."""

from math import erfc, exp, sqrt

import pytest
from scipy import stats

from derive import solve
from derive.steps import spoken
from derive.syntax.spelling import plain

HEIGHTS = "(X, Y) ~ BivariateNormal(170, 160, 49, 36, 0.4)"
BY_MATRIX = "(X, Y) ~ Normal((1, 2), [[4, -1], [-1, 9]])"
SIGNAL = "X ~ Normal(0, 4); Y | X ~ Normal(X, 1)"
QUOTIENT = "X ~ pdf(2*x, 0 < x < 1); Y ~ Uniform(0, 1)"
RANGE = "X_i ~ Uniform(0, 1), i = 1..5; R = X_(5) - X_(1)"


def above(z):
    return erfc(z / sqrt(2)) / 2


def text_of(answer):
    steps = [each for step in answer.steps for each in step.walk()]
    return "\n".join(f"{plain(each.line) if each.line else ''} # {spoken(each.reason)}" for each in steps)


@pytest.mark.parametrize(
    ("model", "question", "expected"),
    [
        (HEIGHTS, "P(Y > X)", above(10 / sqrt(51.4))),
        (HEIGHTS, "P(Y > 165 | X = 177)", above(2.6 / sqrt(30.24))),
        (HEIGHTS, "P(X > Y | X + Y = 330)", above(-10 / sqrt(51.4 - 13**2 / 118.6))),
        (HEIGHTS, "E[X | X + Y = 340]", 170 + 10 * 65.8 / 118.6),
        (HEIGHTS, "Cov[X, Y | X + Y = 340]", 16.8 - 65.8 * 52.8 / 118.6),
        (BY_MATRIX, "Var[X | Y = 5]", 4 - 1 / 9),
        (SIGNAL, "P(X > 0 | Y = 1)", above(-sqrt(0.8))),
        ("X ~ LogNormal(1, 4)", "E[log(X)^2]", 5),
        ("X ~ Normal(2, 4)", "E[X*(4 - 3*X)]", -16),
    ],
)
def test_normal_moments_need_no_integral(model, question, expected):
    [found] = solve(f"{model}; find {question}")
    assert found.value == pytest.approx(expected)
    assert "integral(" not in text_of(found)


@pytest.mark.parametrize(
    ("problem", "said"),
    [
        ("U ~ Beta(2, 3); X | U ~ Binomial(10, U); find P(X = 0)", "Given U, X has mass function"),
        ("U ~ Beta(2, 3); X | U ~ Poisson(U); find P(X = 0 | U = 1/2)", "Given U = 1/2, X has mass function"),
        ("X ~ cdf(1 - (1 + x)*exp(-x), x > 0); find Density[X, x]", "= x·exp(−x) for x > 0"),
        ("X ~ propto(x^2, 0 < x < 1); find Density[X, x]", "divided by its total mass"),
        (f"{QUOTIENT}; find median(X/Y)", "P(X/Y <= 1) = 1/3"),
        (f"{QUOTIENT}; find median(X/Y)", "For m > 1"),
        (f"{QUOTIENT}; find Quantile[X/Y, 1/12]", "For 0 < m < 1"),
        ("X ~ Poisson(lambda); P(X = 2) = 3*P(X = 4); find lambda", "cancels to λ² = 4"),
        (f"{RANGE}; find Density[R, r]", "for 0 < u < v < 1"),
        (f"{RANGE}; find P(R < 1/2)", "Beta(4, 2)"),
        (f"{RANGE}; find P(R < 1/2)", "= 0.1875"),
        ("X ~ Binomial(n, 3/n); find MGF[X, t]", "(1 - 3/n)^(n - x)*(3*exp(t)/n)^x"),
        ("X_i ~ Normal(theta, theta^2); theta > 0; find MLE[theta]", "where θ > 0"),
        ("X_i ~ Exponential(mean=theta); find MLE[theta]", "where θ > 0"),
        ("X_i ~ pmf(a^x/(x!*(exp(a) - 1)), x = 1, 2, ...); data X = 1, 3; find MLE[a]", "where a > 0"),
    ],
)
def test_steps_say(problem, said):
    [found] = solve(problem)
    assert said in text_of(found)


def test_end_where_the_marginal_density_is_0_is_left_out():
    [found] = solve("(X, Y) ~ pdf(6*(1 - x - y), x > 0, y > 0, x + y < 1); find Var[Y | X = x]")
    assert set(map(plain, found.requires)) == {"x > 0", "x < 1"}


@pytest.mark.parametrize("count", [1, 2])
def test_mean_given_the_total_holds_at_small_totals(count):
    [found] = solve(f"X_i ~ Poisson(lambda); find E[1(X_1 = {count}) | sum(X_i)]")
    assert list(map(plain, found.requires)) == ["n > 1"]


def test_no_step_only_reorders():
    [found] = solve("X ~ Exponential(2); Y ~ Exponential(3); find P(max(X, Y) <= w); at w = 1")
    assert found.value == pytest.approx((1 - exp(-2)) * (1 - exp(-3)))
    lines = [each.line for step in found.steps for each in step.walk() if each.continues]
    assert all(sorted(plain(line.operands[0])) != sorted(plain(line.operands[1])) for line in lines)


def test_event_about_both_of_a_pair_is_not_taken_for_one_about_the_first():
    """X - Y and X + Y are independent here, and the event is X + Y > 1."""
    [found] = solve("(X, Y) ~ BivariateNormal(0, 0, 1, 1, 1/2); find P(X > 0 and Y > 0 | X - Y = 1)")
    assert found.value == pytest.approx(above(1 / sqrt(3)))


NORMAL_SAMPLE = "X_i ~ Normal(mu, sigma^2)"
FOUR = "X_i ~ Normal(0, 4), i = 1..4"


@pytest.mark.parametrize(
    ("problem", "said", "unsaid"),
    [
        (f"{NORMAL_SAMPLE}; find Distribution[X_1 - Xbar]", "with its covariances", "independent terms"),
        (f"{FOUR}; find Distribution[(X_1 - X_2)^2/(X_1 + X_2)^2]", "Cov[X_1 - X_2, X_1 + X_2]", None),
        (f"{FOUR}; find Distribution[(X_1 - X_2)/abs(X_1 + X_2)]", "with covariance 0", None),
        (f"{FOUR}; find Distribution[(X_1 - X_2)^2 + (X_1 + X_2)^2]", "with covariance 0", None),
        (f"{FOUR}; find P(X_1^2 + X_2^2 + X_3^2 > 20)", "say it of the chi-square", "gamma"),
        (f"{HEIGHTS}; find E[X*Y]", "covariance plus the product of the means", "tower"),
        (f"{SIGNAL}; find E[X*Y]", "take out what is known", None),
        (f"{RANGE}; find E[R]", "the mean of Beta(5, 1); the mean of Beta(1, 5)", None),
        ("N ~ Poisson(6); X | N ~ Binomial(N, 1/3); find Var[X]", "= E[2*N/9] + Var[N/3]", None),
        ("X_i ~ Exponential(1); find Limit[P(sum(X_i) <= n + 2*sqrt(n)), n -> oo]", "standardise", "delta"),
        (
            "X_i ~ Exponential(1); find Limit[P(max(X_i) - log(n) <= x), n -> oo]",
            "(1 - exp(-x)/n)^n",
            "Density",
        ),
        ("X ~ Normal(m, 4); find E[abs(X - m)]", "symmetric about m", "split the range"),
        ("X ~ Normal(1, 4); find E[abs(X)]", "split the range", "symmetric"),
        ("X ~ pdf(2*x/a*exp(-x^2/a), x > 0); find E[X^4]", "substitute u = x²", "substitute z"),
        ("X ~ Pareto(2, 3); find median(X)", "1 - 8/m^3 = 1/2", None),
        ("X_i ~ Normal(0, 1); find Solve[P(Xbar < 0.3) >= 0.99, n]", "ceil(60.1322)", None),
        ("X ~ Binomial(n, p); find MLE[p]", "the mass function at the observed value", "density at"),
        ("X ~ Binomial(n, p); find E[(X + 2)/(n + 4)]", "common denominator", "common factor"),
        ("X_i ~ Gamma(3, scale=theta); find MSE[c*Xbar, theta]", "common factor", "common denominator"),
        ("T ~ Mixture(0.25: Exponential(1/2), 0.75: Exponential(1/10)); find Var[T]", "0.75*200", None),
        (
            "X | p ~ Bernoulli(p); P(p = 0.1) = 0.3; P(p = 0.6) = 0.7; find P(X = 1)",
            "0.3*0.1 + 0.7*0.6",
            None,
        ),
    ],
)
def test_reason_names_the_move_that_is_made(problem, said, unsaid):
    [found] = solve(problem)
    assert said in text_of(found)
    assert unsaid is None or unsaid not in text_of(found)


LABELLED = "Z ~ Bernoulli(0.25); X | Z = 1 ~ Poisson(6); X | Z = 0 ~ Poisson(2)"
JOINT = "p(x, y) = (x + 2*y)/48, x = 0, 1, 2, y = 0, 1, 2, 3"
MOMENTS = "E[X] = 2; E[Y] = -1; Var[X] = 4; Var[Y] = 9; Corr[X, Y] = 0.25"
SQUARES = "X_i ~ Normal(mu, sigma^2); T = c*sum((X_i - Xbar)^2); at n = 5, sigma = 1, c = 1/2"
TWO_SAMPLES = "X_i ~ Normal(a, s^2), i = 1..10; Y_j ~ Normal(b, s^2), j = 1..8"


@pytest.mark.parametrize(
    ("problem", "expected", "said", "unsaid"),
    [
        (f"{LABELLED}; find E[X]", 3, "the tower rule", "sum("),
        (
            f"{LABELLED}; at t = 1; find MGF[X, t]",
            exp(6 * (exp(1) - 1)) / 4 + 3 * exp(2 * (exp(1) - 1)) / 4,
            "the tower rule",
            "case by case",
        ),
        (f"{JOINT}; find P(X + Y <= 1)", 3 / 48, "(0, 1), (1, 0)", "?"),
        (f"{JOINT}; find E[Y | X = 1]", 17 / 8, "divided by this", "?"),
        (f"{MOMENTS}; find Var[X - Y]", 10, "0.25*2*3", "E[X] = 2"),
        ("X ~ Gamma(3, scale = 2); find E[X + 1]", 7, "Gamma(3, scale = 2)", "1/2"),
        ("X ~ Normal(70, 64); find Quantile[X, 0.9]", 70 + 8 * 1.2815515655, "m = 8*", "m/8"),
        ("X ~ Normal(70, 64); find Distribution[3*X - 10]", None, "3^2*64", "independent"),
        (f"{SQUARES}; find E[(T - sigma^2)^2]", 8 / 4 + 1, "variance plus squared mean", "indices"),
        (f"{TWO_SAMPLES}; find P(S_X^2/S_Y^2 > 2.5)", stats.f.sf(2.5, 9, 7), "F(9, 7)", "45/14"),
        (
            "X_i ~ Normal(20, 16), i = 1..10; find P(Xbar > 21 and S^2 < 20)",
            above(sqrt(10) / 4) * stats.chi2.cdf(45 / 4, 9),
            "covariance 0",
            "?",
        ),
        (
            "(X, Y) ~ pdf(8*x*y, 0 < x < y < 1); at x = 1/2, y = 3/4; find f_{Y|X}(y|x)",
            2,
            "the conditional law",
            "?",
        ),
    ],
)
def test_the_route_is_a_lecturers(problem, expected, said, unsaid):
    [found] = solve(problem)
    assert found.value == (expected and pytest.approx(expected))
    assert said in text_of(found) and unsaid not in text_of(found)


def test_a_number_for_a_parameter_that_is_averaged_over_is_pointed_out():
    averaged, held = solve("X ~ Poisson(a); a ~ Gamma(2, 1); at a = 2; find P(X > 1), P(X > 1 | a = 2)")
    assert (averaged.value, held.value) == pytest.approx((1 / 2, 1 - 3 * exp(-2)))
    assert "not used" in spoken(averaged.remarks[0]) and not held.remarks


def test_a_tail_far_from_the_seeded_points_is_checked():
    [found] = solve(
        "X_i | theta ~ Normal(theta, 9); theta ~ Normal(50, 16); n = 12; at Xbar = 54.5; find P(theta > 55 | X)"
    )
    assert not any(each.line and each.verified == "unchecked" for step in found.steps for each in step.walk())
