"""Each model beside statsmodels or scikit-learn, on seeded data."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from statsmodels.stats.multitest import multipletests

from derive.fitting import fit, recommend
from numeric.selection import folds

FAMILIES = {
    "linear": sm.families.Gaussian(),
    "logistic": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
}
SQUARED = "neg_mean_squared_error"


def sample(model="linear", rows=120, columns=4, seed=0, centre=0.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)) * np.linspace(0.5, 2, columns)
    eta = 0.3 + X[:, 0] - 0.4 * X[:, 2]
    y = {
        "linear": eta + random.normal(size=rows),
        "logistic": random.random(rows) < 1 / (1 + np.exp(-eta)),
        "poisson": random.poisson(np.exp(eta)),
    }[model].astype(float)
    X += centre
    return {f"x{at}": column for at, column in enumerate(X.T)} | {"y": y}, X, y


def column(result, name="estimate"):
    return [getattr(row, name) for row in result.coefficients]


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize(("rows", "centre"), [(120, 0), (15_000, 0), (15_000, 2000)])
def test_estimates_errors_and_p_values(model, rows, centre):
    data, X, y = sample(model, rows, centre=centre)
    ours = fit(data, "y ~ .", model)
    peer = sm.GLM(y, sm.add_constant(X), FAMILIES[model]).fit(tol=1e-9, use_t=model == "linear")
    for name, expected in [("estimate", peer.params), ("se", peer.bse), ("interval", peer.conf_int())]:
        assert_allclose(column(ours, name), expected, rtol=1e-6)
    assert_allclose(column(ours, "p_value"), peer.pvalues, rtol=1e-3, atol=1e-200)
    assert_allclose([ours.deviance, ours.log_likelihood], [peer.deviance, peer.llf])
    assert "unchecked" not in {step.verified for top in ours.steps for step in top.walk()}


def test_categories_f_test_and_predictions():
    frame = pd.DataFrame(sample()[0]).assign(town=list("abc") * 40)
    ours = fit(frame, "y ~ town + x0 + town:x0 + x1^2", against="y ~ x0", predict=frame[:5])
    peer = smf.ols("y ~ town + x0 + town:x0 + I(x1**2)", frame).fit()
    assert column(ours, "term") == ["1", "town[b]", "town[c]", "x0", "town:x0[b]", "town:x0[c]", "x1^2"]
    assert_allclose(column(ours), peer.params)
    assert_allclose([ours.r_squared, ours.residual_sd**2], [peer.rsquared, peer.scale])
    test = ours.comparison
    assert_allclose(
        [test.statistic, test.p_value, test.df[0]], peer.compare_f_test(smf.ols("y ~ x0", frame).fit())
    )
    expected = peer.get_prediction(frame[:5])
    assert_allclose([row.value for row in ours.predictions], expected.predicted_mean)
    assert_allclose([row.interval for row in ours.predictions], expected.conf_int(obs=True))


def test_likelihood_ratio_and_predicted_probabilities():
    frame = pd.DataFrame(sample("logistic")[0])
    ours = fit(frame, "y ~ x0 + x1", "logistic", against="y ~ 1", predict=frame[:4])
    peer = smf.logit("y ~ x0 + x1", frame).fit(disp=0)
    assert_allclose(
        [ours.comparison.statistic, ours.comparison.p_value], [peer.llr, peer.llr_pvalue], rtol=1e-6
    )
    assert_allclose([row.value for row in ours.predictions], peer.predict(frame[:4]))


@pytest.mark.parametrize(("adjust", "method"), [("bonferroni", "bonferroni"), ("bh", "fdr_bh")])
def test_adjusted_p_values(adjust, method):
    ours = fit(sample(columns=8)[0], "y ~ .", adjust=adjust)
    assert_allclose(
        column(ours, "adjusted_p_value")[1:], multipletests(column(ours, "p_value")[1:], method=method)[1]
    )


@pytest.mark.parametrize(("rows", "columns"), [(120, 4), (30, 80)])
@pytest.mark.parametrize("penalty", [0.5, 20])
def test_ridge_and_lasso(rows, columns, penalty):
    data, X, y = sample(rows=rows, columns=columns)
    peers = {"ridge": Ridge(penalty), "lasso": Lasso(penalty / (2 * rows), tol=1e-14, max_iter=10**6)}
    for name, peer in peers.items():
        ours = fit(data, "y ~ .", **{name: penalty})
        assert_allclose(column(ours), [peer.fit(X, y).intercept_, *peer.coef_], atol=1e-7)
        assert set(column(ours, "p_value")) == {None}


@pytest.mark.parametrize(
    ("model", "penalty", "peer"),
    [
        ("logistic", "ridge", LogisticRegression(C=1 / 6, tol=1e-10)),
        (
            "logistic",
            "lasso",
            LogisticRegression(C=2 / 6, l1_ratio=1, solver="saga", tol=1e-9, max_iter=10**4),
        ),
        ("poisson", "ridge", PoissonRegressor(alpha=6 / 120, tol=1e-10)),
    ],
)
def test_penalised_likelihoods(model, penalty, peer):
    data, X, y = sample(model)
    peer.fit(X, y)
    assert_allclose(
        column(fit(data, "y ~ .", model, **{penalty: 6})), np.append(peer.intercept_, peer.coef_), atol=1e-5
    )


def forward_peer(count, rows):
    everything = [(np.arange(rows), np.arange(rows))]
    return SequentialFeatureSelector(
        LinearRegression(), n_features_to_select=count, cv=everything, scoring=SQUARED
    )


def test_forward_selection():
    data, X, y = sample(columns=6)
    ours = fit(data, "y ~ .", select="forward", keep=4)
    assert sorted(ours.selected) == [
        f"x{at}" for at in forward_peer(4, 120).fit(X, y).get_support(indices=True)
    ]
    assert set(column(ours, "p_value")) == {None}
    assert fit(data, "y ~ .", select="forward").selected == ("x0", "x2")


@pytest.mark.parametrize(
    ("options", "peer"),
    [
        ({}, LinearRegression()),
        ({"ridge": 30, "standardise": True}, make_pipeline(StandardScaler(), Ridge(30))),
        ({"select": "forward", "keep": 3}, make_pipeline(forward_peer(3, 96), LinearRegression())),
    ],
)
def test_cross_validation_repeats_scaling_and_selection(options, peer):
    data, X, y = sample(columns=6)
    expected = -cross_val_score(peer, X, y, cv=list(folds(120, 5)), scoring=SQUARED)
    assert_allclose(fit(data, "y ~ .", folds=5, **options).cross_validation.fold_errors, expected)


def test_the_chosen_penalty_has_the_least_held_out_error():
    data, X, y = sample(columns=20)
    ours = fit(data, "y ~ .", ridge="cv")
    curve = ours.figure().panels[1].series[0]
    search = GridSearchCV(Ridge(), {"alpha": curve.x}, cv=list(folds(120, 10)), scoring=SQUARED).fit(X, y)
    assert_allclose(curve.y, -search.cv_results_["mean_test_score"])
    assert ours.penalty == search.best_params_["alpha"]


@pytest.mark.parametrize("cost", [0.1, 5, None])
def test_support_vector_machine(cost):
    data, X, y = sample("logistic")
    if cost is None:
        data["y"] = y = 1.0 * (X[:, 0] + X[:, 1] > 0.2)
    ours, peer = fit(data, "y ~ .", "svm", cost=cost), SVC(kernel="linear", C=cost or 1e7, tol=1e-8).fit(X, y)
    assert_allclose(column(ours), np.append(peer.intercept_, peer.coef_), rtol=1e-3, atol=1e-4)
    assert_allclose(ours.margin, 1 / np.linalg.norm(peer.coef_), rtol=1e-3)
    assert list(ours.support_vectors) == sorted(peer.support_ + 1)


class LeastErrorStump(ClassifierMixin, BaseEstimator):
    """By exhaustion. A tree of depth 1 would split by impurity, which is another algorithm."""

    def fit(self, X, y, sample_weight):
        self.classes_ = np.unique(y)
        rules = [(at, cut, flip) for at in range(X.shape[1]) for cut in np.sort(X[:, at]) for flip in (0, 1)]
        self.rule_ = min(rules, key=lambda rule: sample_weight @ (self.votes(X, *rule) != y) // 1e-12)
        return self

    def votes(self, X, at, cut, flip):
        return (X[:, at] > cut) ^ flip

    def predict(self, X):
        return self.votes(X, *self.rule_)


def test_adaboost_rounds():
    data, X, y = sample("logistic", rows=61)
    ours, peer = (
        fit(data, "y ~ .", "adaboost", rounds=8),
        AdaBoostClassifier(LeastErrorStump(), n_estimators=8),
    )
    assert_allclose([each.error for each in ours.rounds], peer.fit(X, y).estimator_errors_)
    assert_allclose([2 * each.weight for each in ours.rounds], peer.estimator_weights_)
    assert_allclose(ours.training_error, 1 - peer.score(X, y))


@pytest.mark.parametrize("offsets", [False, True])
def test_a_planted_table_is_recovered_on_held_out_cells(offsets):
    random = np.random.default_rng(1)
    truth = random.normal(size=(60, 3)) @ random.normal(size=(3, 40))
    truth += offsets * (3 + random.normal(size=(60, 1)) + random.normal(size=40))
    seen = random.random(truth.shape) < 0.5
    (users, items), (new_users, new_items) = np.nonzero(seen), np.nonzero(~seen)
    data = {"user": users, "item": items, "rating": truth[seen] + 0.01 * random.normal(size=seen.sum())}
    ours = recommend(data, 3, offsets=offsets, predict={"user": new_users, "item": new_items})
    assert np.abs([each.rating for each in ours.predictions] - truth[~seen]).mean() < 0.02
    assert (np.diff(ours.objectives) <= 0).all()
    assert not any(seen[int(each.user), int(each.item)] for each in ours.recommendations)
