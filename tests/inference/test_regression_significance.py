"""Intervals, tests and the lasso in matrices, beside statsmodels and scikit-learn."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.linear_model import Lasso

from derive import InputError, solve

X = np.array([[1, 1, 0], [1, 2, 3], [1, 4, 1], [1, 5, 2], [1, 7, 7], [1, 8, 1]], float)
Y, WEIGHTS = np.array([1, 3, 4, 8, 9, 9.0]), np.array([1, 2, 1, 3, 2, 1.0])
DATA = {"X": X, "Y": Y}
SHAPES = "X matrix(n, p); beta vector(p)"
MODEL = f"{SHAPES}; Y ~ Normal(X*beta, sigma^2*I)"
OLS = sm.OLS(Y, X).fit()
NEW = OLS.get_prediction([1, 3, 2])


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("find CI[beta_2, 0.9]", OLS.conf_int(0.1)[1]),
        ("x_0 vector(p); at x_0 = (1, 3, 2); find CI[x_0'*beta, predict]", NEW.conf_int(obs=True)[0]),
        ("find CI[sigma]", np.sqrt(OLS.ssr / stats.chi2.ppf([0.975, 0.025], 3))),
        ("H0: beta_2 = beta_3 = 0; find Test", OLS.f_pvalue),
        ("H0: beta_2 = 1, beta_1 = 2*beta_3; find Statistic", OLS.f_test("x1 = 1, const = 2*x2").fvalue),
        ("H0: beta_2 <= 1; find PValue", stats.t.sf((OLS.params[1] - 1) / OLS.bse[1], 3)),
        ("H0: sigma = 2; H1: sigma < 2; find PValue", stats.chi2.cdf(OLS.ssr / 4, 3)),
        (
            "sigma known; at sigma = 2; H0: beta = 0; find Test",
            stats.chi2.sf(OLS.fittedvalues @ OLS.fittedvalues / 4, 3),
        ),
    ],
)
def test_value_agrees_with_statsmodels(answer, question, expected):
    assert answer(f"{MODEL}; {question}", data=DATA).value == pytest.approx(expected, rel=1e-9)


def test_a_known_covariance_gives_the_weighted_interval(answer):
    model = f"{SHAPES}; V matrix(n, n); V known; Y ~ Normal(X*beta, sigma^2*V)"
    found = answer(f"{model}; find CI[beta_3]", data={**DATA, "V": np.diag(1 / WEIGHTS)})
    assert found.value == pytest.approx(sm.WLS(Y, X, WEIGHTS).fit().conf_int()[2], rel=1e-9)


@pytest.mark.parametrize(
    ("problem", "status"),
    [
        (f"{MODEL}; find CI[beta_1*beta_2]", "unsolved"),
        (f"{MODEL}; find CI[beta'*beta]", "unsolved"),
        (f"{MODEL}; H0: beta_1 = 0; H1: beta_2 > 0; find Test", "unsolved"),
        (f"{SHAPES}; Y ~ Poisson(exp(X*beta)); find CI[beta_1]", "unsolved"),
        (f"{MODEL}; at n = 3, p = 3; find CI[sigma^2]", "undefined"),
    ],
)
def test_no_pivot_is_forced(problem, status):
    assert solve(problem)[0].status == status


@pytest.mark.parametrize("entry", ["beta_0", "beta_4"])
def test_entries_are_counted_from_one(entry):
    with pytest.raises(InputError, match="counted from 1"):
        solve(f"{MODEL}; find CI[{entry}]", DATA)


@pytest.mark.parametrize(("share", "penalty"), [("1", "8*norm(beta, 1)"), ("1/2", "4*sum(abs(beta_j))")])
def test_lasso_agrees_with_scikit_learn(answer, share, penalty):
    peer = Lasso(8 / 12, fit_intercept=False, tol=1e-14, max_iter=10**5).fit(X, Y)
    found = answer(f"{MODEL}; find ArgMin[{share}*norm(y - X*beta)^2 + {penalty}, beta]", data=DATA)
    assert found.value == pytest.approx(peer.coef_, abs=1e-9)


def test_lasso_with_no_design_is_the_soft_threshold(answer):
    problem = "y vector(p); b vector(p); find ArgMin[norm(y - b)^2 + lambda*norm(b, 1), b]"
    found = answer(f"{problem}; at lambda = 2, y = (3, -0.5, -2)")
    assert (found.status, found.value) == ("exact", [2, 0, -1])
