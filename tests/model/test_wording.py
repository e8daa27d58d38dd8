"""Problems as students type them. Each is read as meant, or refused with its mend."""

import math

import pytest
from scipy import stats

from derive import InputError, solve
from derive.syntax.source import parse_problem


def statements(text):
    [section] = parse_problem(text)
    return [getattr(each, "question", each) for each in section.statements]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (
            "X ~ N(1, 1); Y ~ N(2, 1); find E[XY], Var[aX + b]",
            "X ~ N(1, 1); Y ~ N(2, 1); find E[X*Y], Var[a*X + b]",
        ),
        ("X ~ Bin(n, p); find E[X] - np", "X ~ Bin(n, p); find E[X] - n*p"),
        ("X_i ~ pdf(thetax^(theta-1), 0<x<1); theta > 0", "X_i ~ pdf(theta*x^(theta-1), 0<x<1); theta > 0"),
        ("f(x) = kxe^(-x), x > 0; find k", "f(x) = k*x*e^(-x), x > 0; find k"),
        ("X1, ..., Xn ~ Exp(r); find Var[X1 + X2]", "X_1, ..., X_n ~ Exp(r); find Var[X_1 + X_2]"),
        ("Yi ~ N(a + b*xi, 1)", "Y_i ~ N(a + b*x_i, 1)"),
        ("Yi = a + bxi + ei; ei ~ N(0, 1)", "Y_i = a + b*x_i + e_i; e_i ~ N(0, 1)"),
        ("X1, X2, X3 ~ Exp(r)", "X_i ~ Exp(r), i = 1..3"),
        ("X is a random sample from N(mu, 1)", "X_i ~ N(mu, 1)"),
        ("Given X = x, Y is uniform on (0, x)", "Y | X = x ~ Uniform(0, x)"),
        ("f(x) = (t + 1)*x^t for 0 < x < 1, where t > -1", "f(x) = (t + 1)*x^t, 0 < x < 1, t > -1"),
        ("Y_i ~ N(a + bx_i, 1)", "Y_i ~ N(a + b*x_i, 1)"),
        ("X_i ~ N(mu, sigma^2); find MLE[sigma2]", "X_i ~ N(mu, sigma^2); find MLE[sigma^2]"),
        ("Let X_1, ..., X_n be a random sample from N(mu, 1)", "X_1, ..., X_n ~ N(mu, 1)"),
        (r"Let $X_1, \ldots, X_n$ be i.i.d. $\mathrm{Exp}(\lambda)$.", "X_1, ..., X_n ~ Exp(lambda)"),
        ("X has a Poisson distribution with mean 3", "X ~ Poisson(mean = 3)"),
        ("X is normally distributed with mean 3 and standard deviation 4", "X ~ Normal(mean = 3, sd = 4)"),
        ("X is normal with mean mu and known variance v", "X ~ Normal(mean = mu, variance = v); v known"),
        ("X is chi-square with 5 degrees of freedom", "X ~ ChiSquared(5)"),
        ("X is exponential with rate r > 0", "X ~ Exponential(rate = r); r > 0"),
        ("X and Y are independent standard normal random variables", "X ~ Normal(0, 1); Y ~ Normal(0, 1)"),
        ("X is uniform on (0, t)", "X ~ Uniform(0, t)"),
        ("X_i iid with mean mu and variance v", "E[X_i] = mu; Var[X_i] = v"),
        ("X has pdf 2x for 0 < x < 1, and 0 elsewhere", "X ~ pdf(2*x, 0 < x < 1)"),
        ("X ~ pdf(2x), 0 < x < 1", "X ~ pdf(2*x, 0 < x < 1)"),
        ("0 < a, b < 1", "0 < a < 1; 0 < b < 1"),
        ("0 < a, b < a", "0 < a; b < a"),
        ("(a) Compute the mean and variance of X", "find E[X]; find Var[X]"),
        ("find the bias of the method of moments estimator of p for p^2", "find Bias[MoM[p], p^2]"),
        ("What is the probability that X > 1 and Y < 2?", "find P(X > 1 and Y < 2)"),
        ("find the covariance of X and Y", "find Cov[X, Y]"),
        (r"find the MLE of \mu and \sigma^2", "find MLE[mu]; find MLE[sigma^2]"),
        ("Var[X] = ?  # part one", "find Var[X]"),
    ],
)
def test_wording_means_its_symbols(typed, meant):
    assert statements(typed) == statements(meant)


@pytest.mark.parametrize(
    ("problem", "name"),
    [
        ("X ~ N(muX, 1); Y ~ N(mu, 1); find E[X]", "muX"),
        ("X_i ~ N(xi, 1); find E[X_1]", "xi"),
        ("X ~ Poisson(ab); ab known; a, b > 0; find E[X]", "ab"),
        ("Y_i ~ Poisson(wt_i); find E[Y_i]", "wt_i"),
        ("X ~ Poisson(rate2); find E[X]", "rate2"),
    ],
)
def test_a_run_of_letters_that_is_a_name_stays_one(problem, name):
    assert solve(problem)[0].text == name


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("P(X = 0) = 0.2; P(X = 1) = 0.5; P(X = 2) = 0.3; find E[X]", 1.1),
        ("f(x) = x for 0 < x < 1, 2 - x for 1 <= x < 2, 0 otherwise; find Var[X]", 1 / 6),
        ("f(x) = 1, 0 < x < 1; f(y | x) = 1/x, 0 < y < x; find E[Y]", 1 / 4),
        ("f(x, y) = x + y, 0 < x, y < 1; find E[X]", 7 / 12),
        ("Y_i ~ f(y; t); f(y; t) = t*exp(-t*y), y > 0; data Y = 1, 3; find MLE[t]", 0.5),
        ("X_i ~ pdf(t/x^2, 0 < t <= x < oo); data X = 2, 3; find MLE[t]", 2),
        ("X_i ~ N(0, 1 + tau^2); data X = 0.5, -0.3, 0.2; find MLE[tau^2]", 0),
        ("(X_i, Y_i) ~ pdf(1/(pi*r^2), x^2 + y^2 < r^2); data X = 3, 0; data Y = 4, 1; find MLE[r]", 5),
        ("X_i ~ pdf(cases(t: 0 < x < 1, 1 - t: 1 <= x < 2)); at t = 0.5; find E[X_1]", 1),
        ("X ~ Gamma(k, 1); k in {1, 2, ...}; at k = 3; find E[X]", 3),
        ("E(X) = 1; V(X) = 2; find V[3X + 1]", 18),
        ("Var[X] = 1; Var[Y] = 2; X and Y are uncorrelated; find Var[X - Y]", 3),
        ("X ~ Binomial(10, p); X = 3; find MLE[p]", 0.3),
        ("X ~ pdf(2*x, 0 < x < 1); x = 0.5; find P(X < x)", 0.25),
        ("X_1, X_2 ~ N(0, 1); X_3 ~ N(0, 4); find Var[X_1 + X_2 + X_3]", 6),
        ("X ~ pdf(1/2, 0 < x < 1 or 2 < x < 3); find E[X]", 1.5),
        ("X_n ~ N(2, 1/n); find Limit[X_n, n -> oo]", 2),
        ("X_i ~ N(0, 1); find Var[Xbar_5 - Xbar_10]", 0.1),
        ("X_i ~ Poisson(2); at n = 3; find E[sum(X_i*X_j, i <= j)]", 3 * 6 + 3 * 4),
        ("find sum(k, k in {1, 3, 5}) + sum(k, k = 1..4, k != 2)", 17),
        ("X ~ pmf(x/12, x = 2, 4, 6); find E[X]", 56 / 12),
        ("X = Poisson(3); find mean(X)", 3),
        ("X ~ Exp(2); find median(X)", math.log(2) / 2),
        ("X ~ Exp(2); find CDF[X, 1]", 1 - math.exp(-2)),
        ("X_i ~ N(1, 4); find Var[X]", 4),
        ("X_i ~ N(1, 4); find E[s^2]", 4),
        ("X ~ N(1, 4); find E[x^2]", 5),
        ("X ~ N(1, 4); find Var[X_1 + X_2]", 8),
        ("X ~ N(μ=3, σ²=4); find Var[X]", 4),
        ("X ~ Uniform{1, 6}; find Var[X]", 6.25),
        ("X ~ Uniform{1, ..., 6}; find Var[X]", 35 / 12),
        ("X ~ Hypergeometric(52, 13, 5); find P(X >= 2)", stats.hypergeom(52, 13, 5).sf(1)),
        ("(X, Y) ~ BivariateNormal(1, 2, 4, 9, 0.5); find Var[X + Y]", 19),
        ("(X, Y) ~ N((1, 2), [[4, 3], [3, 9]]); find E[Y | X = 3]", 3.5),
        ("X_i ~ N(mu, sigma^2); at n = 5, sigma = 3; find Var[S^2]", 2 * 81 / 4),
        ("X_i ~ N(mu, 1); n = 10; xbar = 3; find MLE[mu]", 3),
        ("X_i ~ Uniform(0, t); at n = 4, t = 5; find Bias[hat(t)_MLE]", -1),
        ("X_i ~ N(mu, 4); Y_j ~ N(nu, 9), j = 1..n; at n = 13; find Var[Xbar - Ybar]", 1),
        ("X_i ~ N(mu, sigma^2); sigma^2 <= 1; data X = -1, -5, 0.5; find MLE[sigma^2]", 1),
        ("X_i ~ Exp(1); at n = 4, k = 2; find Cov[X_k, Xbar]", 0.25),
        ("g(a) = sum(a*x_i); data x = 1, 2, 6; find sum(g(x_i))", 81),
    ],
)
def test_value(problem, expected):
    [found] = solve(problem)
    assert found.value == pytest.approx(expected), found.reason


@pytest.mark.parametrize(
    ("problem", "mend"),
    [
        ("X ~ N(1, 1); find Var[Y]", "Y known"),
        ("P(X = 0) = 0.2; P(X = 1) = 0.5; find E[X]", "has no law"),
        ("X_i ~ N(mu, 1); find the best estimator", "in symbols"),
        ("X ~ U(0, 1); Y ~ U(0, x); find E[Y]", "Y | X"),
        ("X_i ~ N(0, 1); find E[S_n]", "no definition"),
        ("X_ij ~ N(mu_i, 1); find MLE", "one index"),
        ("theta_X = 1; find Var[X]", "no law"),
        ("e ~ N(0, 4); find Var[e]", "eps"),
        ("X_i ~ N(0, 1); find Var[Xbar_1 - Xbar_2]", "whole sample"),
        ("X_i ~ Poisson(2); find E[X_1 + X_3 + ... + X_9]", "every item"),
        ("find 1/2 + 1/4 + ... + 1/2^n", "every item"),
        ("X_i ~ N(mu, 1); data X = 10-19: 3, 20-29: 5; find MLE", "midpoint"),
        ("X_i ~ Poisson(r); data X = c(1:10); find MLE", "every value"),
        ("X ~ LogNormal(0, 1); X = log(X); find E[X]", "new letter"),
        ("X ~ Poisson(3); X < 0; find E[X]", "remove"),
        ("X_i ~ N(mu, s^2); s unknown; s = 3; find MLE", "at s"),
        ("X has law 2x; find E[X]", "in symbols"),
        ("X_i ~ N(mu, 1); X = [1, 2, 3]; find MLE", "data X"),
        ("X_i ~ N(mu, s^2); sigma known; find MLE", "spelling"),
        ("X_i ~ N(mu, 1), i = 1..5; at n = 10; find Var[Xbar]", "one size"),
        ("X ~ Geometric(p), x = 0, 1, ...; find E[X]", "pmf"),
        ("X ~ Binomial(2.5, 0.3); find E[X]", "whole number"),
        ("F(x) = x^2 + 1, 0 < x < 1; find E[X]", "not from 0"),
        ("X_i ~ Poisson(e); find MLE[e]", "another letter"),
        ("n ~ Poisson(3); X_i ~ Exp(1); find E[sum(X_i)]", "i = 1..N"),
    ],
)
def test_refusal_names_the_mend(problem, mend):
    with pytest.raises(InputError) as caught:
        solve(problem)
    assert mend in str(caught.value)
    assert caught.value.line == 1


@pytest.mark.parametrize(
    ("problem", "said"),
    [("X_i ~ N(mu, 1); find E[S^2]", "divisor n - 1"), ("X ~ N(mu, sigma); find E[X]", "sd=sigma")],
)
def test_a_convention_that_books_differ_on_is_stated(problem, said):
    assert said in solve(problem)[0].steps[0].reason


@pytest.mark.parametrize(
    ("problem", "text"),
    [
        ("X ~ Uniform(0, 1); find E[X^2*(1 - X)/2]*21/5", "7/40"),
        ("X ~ Uniform(0, 0.5); find E[X]*0.7", "0.175"),
        ("X_1, ..., X_N ~ Poisson(r); find MLE", "mean(x_i)"),
    ],
)
def test_the_answer_keeps_the_habits_of_the_problem(problem, text):
    assert solve(problem)[0].text == text
