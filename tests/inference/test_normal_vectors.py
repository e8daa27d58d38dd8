"""Entries, chances and conditional laws of a normal vector. The values are worked out by hand."""

import math

import pytest
from scipy import stats

from derive import InputError, solve

PAIR = "X ~ Normal((1, 2), [[2, 1], [1, 3]])"
REGRESSION = "X matrix(n, p); beta vector(p); Y ~ Normal(X*beta, sigma^2*I)"


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Var[X_1 + X_2]", 7),
        ("Corr[X_1, X_2]", 1 / math.sqrt(6)),
        ("E[X_1*X_2]", 3),
        ("P(X_1 < X_2)", stats.norm.cdf(1 / math.sqrt(3))),
        ("MGF[X_1 - X_2, 2]", math.exp(-2 + 6)),
        ("E[X_1 | X_2 = 5]", 2),
        ("P(X_1 > 3 | X_2 = 5)", stats.norm.sf(3, 2, math.sqrt(5 / 3))),
    ],
)
def test_value(answer, question, expected):
    assert answer(f"{PAIR}; find {question}").value == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Var[Y_1 - Y_2]", "2*sigma^2"),
        ("E[(Y - X*beta)*(Y - X*beta)']", "sigma^2*I"),
        ("Var[MLE[beta_j]]", "sigma^2*e_j'*(X'*X)^(-1)*e_j"),
        ("Distribution[Y'*Y/sigma^2]", "NoncentralChiSquared(n, beta'*X'*X*beta/sigma^2)"),
    ],
)
def test_closed_form(answer, question, text):
    assert answer(f"{REGRESSION}; find {question}").text == text


@pytest.mark.parametrize("question", ["AVar[MLE[beta]]", "Sufficient[beta]", "P(Y'*Y > 1)", "Density[Y]"])
def test_a_vector_is_never_taken_for_a_number(question):
    assert solve(f"{REGRESSION}; find {question}")[0].status == "unsolved"


@pytest.mark.parametrize(
    ("covariance", "cause"), [("[[2, 5], [5, 3]]", "positive definite"), ("[[2, 1], [0, 3]]", "symmetric")]
)
def test_numbers_that_are_no_covariance_are_refused(covariance, cause):
    with pytest.raises(InputError, match=cause):
        solve(f"X ~ Normal((1, 2), {covariance}); find Var[X_1 - X_2]")
