"""Answers in matrices, evaluated on numbers and compared with NumPy's own arithmetic."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.linalg import inv
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import norm

from derive import solve
from derive.errors import InputError

RANDOM = np.random.default_rng(0)
X, A, V = RANDOM.normal(size=(7, 3)), RANDOM.normal(size=(3, 3)), np.cov(RANDOM.normal(size=(7, 30)))
beta, c, w = RANDOM.normal(size=3) / 2, RANDOM.normal(size=3), RANDOM.uniform(1, 2, size=7)
y, p, eta = np.array([1.0, 0, 0, 1, 1, 0, 1]), expit(X @ beta), X @ beta
G, RIDGE = inv(X.T @ X), inv(X.T @ X + 3 * np.eye(3))
NUMBERS = {"X": X, "A": A, "V": V, "beta": beta, "c": c, "w": w, "y": y}
SHAPES = "X matrix(n, p); beta vector(p); y vector(n); "
NORMAL = "Y ~ Normal(X*beta, sigma^2*I); at sigma = 2; "


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("A matrix(p, p); find diff(beta'*A*beta, beta)", (A + A.T) @ beta),
        ("A matrix(p, p); c vector(p); find diff(beta'*A*beta + c'*beta, beta, beta)", A + A.T),
        ("find diff(norm(beta), beta)", beta / np.linalg.norm(beta)),
        ("find diff(-(2 - norm(y - X*beta)^2), beta)", -2 * X.T @ (y - eta)),
        ("find diff(sum(log(1 + exp(x_i'*beta)) - y_i*x_i'*beta), beta)", X.T @ (p - y)),
        (
            "w vector(n); w_i > 0; find ArgMin[sum(w_i*(y_i - x_i'*beta)^2), beta]",
            sm.WLS(y, X, weights=w).fit().params,
        ),
        (
            "c vector(p); find ArgMin[norm(y - X*beta)^2 + 3*norm(beta - c)^2, beta]",
            RIDGE @ (X.T @ y + 3 * c),
        ),
        ("V matrix(n, n); Y ~ N(X*beta, sigma^2*V); find MLE[beta]", sm.GLS(y, X, sigma=V).fit().params),
        (NORMAL + "find MLE[sigma]", np.sqrt(sm.OLS(y, X).fit().ssr / 7)),
        (NORMAL + "find LogLik", norm.logpdf(y, eta, 2).sum()),
        (NORMAL + "find Fisher[sigma^2]", 7 / 32),
        (NORMAL + "find CRLB[beta]", 4 * G),
        (NORMAL + "find Var[MLE[sigma^2]]", 2 * 16 * 4 / 49),
        (
            NORMAL + "find MSE[inv(X'X + 3*I)*X'*Y, beta]",
            4 * np.trace(RIDGE @ X.T @ X @ RIDGE) + 9 * beta @ RIDGE @ RIDGE @ beta,
        ),
        (
            NORMAL + "c vector(p); Y_0 ~ N(c'*beta, sigma^2); find Var[Y_0 - c'*MLE[beta]]",
            4 * (1 + c @ G @ c),
        ),
        ("Y = X*beta + e; E[e] = 0; Var[e] = 4*I; find Var[inv(X'X)*X'*Y]", 4 * G),
        ("Y_i ~ Bernoulli(p_i); p_i = logistic(x_i'*beta); find Hessian", -(X.T * p * (1 - p)) @ X),
        ("Y ~ Bernoulli(Phi(X*beta)); find Score", sm.Probit(y, X).score(beta)),
        ("Y ~ Poisson(exp(X*beta)); find Newton", sm.Poisson(y, X).fit(disp=0).params),
    ],
)
def test_formula_has_the_right_value(answer, problem, expected):
    text = SHAPES + problem
    data = {name: value for name, value in NUMBERS.items() if re.search(rf"\b{name} (matrix|vector)", text)}
    assert_allclose(answer(text, data=data).value, expected, rtol=1e-7)


def test_residual_sum_of_squares_is_chi_square(answer):
    assert answer(SHAPES + NORMAL + "find Distribution[n*MLE[sigma^2]/sigma^2]").text == "ChiSquared(n - p)"


def test_least_squares_needs_independent_columns_and_ridge_does_not(answer):
    assert answer(SHAPES + "find ArgMin[norm(y - X*beta)^2, beta]").conditions == ["n >= p", "det(X'*X) != 0"]
    assert answer(SHAPES + "find ArgMin[norm(y - X*beta)^2 + norm(beta)^2, beta]").conditions == []


@pytest.mark.parametrize(
    ("problem", "status"),
    [
        ("find ArgMax[norm(y - X*beta)^2, beta]", "undefined"),
        ("p > n; find ArgMin[norm(y - X*beta)^2, beta]", "undefined"),
        (NORMAL + "data X = [[1, 2], [2, 4], [3, 6]]; data Y = 1, 3, 2; find MLE[beta]", "undefined"),
        ("beta_j >= 0; find ArgMin[norm(y - X*beta)^2, beta]", "unsolved"),
        (NORMAL + "sigma > 1; find MLE[sigma^2]", "unsolved"),
        ("Y = X*beta + e; E[e] = 0; Var[e] = 4*I; find Distribution[X'*Y]", "unsolved"),
        (NORMAL + "find Distribution[Y'*Y]", "unsolved"),
    ],
)
def test_no_formula_is_given_where_it_would_be_wrong(problem, status):
    assert solve(SHAPES + problem)[0].status == status


@pytest.mark.parametrize(
    ("problem", "shapes"),
    [("find beta*X", "p by 1.*n by p"), ("Y vector(m); Y ~ N(X*beta, I); find MLE", "size m.*size n")],
)
def test_mismatched_sizes_are_both_named(problem, shapes):
    with pytest.raises(InputError, match=shapes):
        solve(SHAPES + problem)


@pytest.mark.parametrize(
    "question",
    [
        "find E[MLE[sigma^2]]; at n = 3, p = 5",
        "find E[MLE[sigma^2]]; at n = 3, p = 3",
        "find Var[inv(X'*X)*X'*Y]; at n = 3, p = 5",
        "find tr(X*inv(X'*X)*X'); n = 3; p = 5",
    ],
)
def test_too_few_rows_leave_no_answer(answer, question):
    assert answer("X matrix(n, p); beta vector(p); " + NORMAL + question).status == "undefined"
