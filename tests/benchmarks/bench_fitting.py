"""Fitting a million rows by ten columns, beside statsmodels and scikit-learn."""

import tracemalloc

import numpy as np
import statsmodels.api as sm
from measuring import Figure, seconds
from sklearn.linear_model import Lasso

from derive.fitting import fit

ROWS, COLUMNS, PENALTY = 1_000_000, 10, 1e5


def measure():
    random = np.random.default_rng(0)
    X = random.normal(size=(COLUMNS, ROWS)).T
    eta = X @ np.linspace(-0.5, 0.5, COLUMNS)
    y, classes = eta + random.normal(size=ROWS), 1.0 * (random.logistic(size=ROWS) < eta)
    columns, with_ones = {f"x{at}": column for at, column in enumerate(X.T)}, sm.add_constant(X)

    def with_errors(result):
        return result.params, result.bse

    def lasso():
        peer = Lasso(PENALTY / (2 * ROWS), tol=1e-8).fit(X, y)
        return (np.append(peer.intercept_, peer.coef_),)

    races = [
        ("Least squares", "statsmodels", y, {}, lambda: with_errors(sm.OLS(y, with_ones).fit()), 1 / 4),
        ("Logistic regression", "statsmodels", classes, {"model": "logistic"},
         lambda: with_errors(sm.Logit(classes, with_ones).fit(disp=0)), 1 / 2),
        ("Lasso", "scikit-learn", y, {"lasso": PENALTY}, lasso, 2),
    ]  # fmt: skip
    return [
        figure
        for name, library, response, options, peer, target in races
        for figure in race(name, library, columns | {"y": response}, options, peer, target)
    ]


def race(name, library, data, options, peer, target):
    def ours():
        return fit(data, "y ~ .", **options)

    expected = peer()[0]
    tracemalloc.start()
    estimates = [row.estimate for row in ours().coefficients]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = sum(column.nbytes for column in data.values())
    return [
        Figure(f"{name}, a million rows", seconds(ours) / seconds(peer), f"times {library}'s time", target),
        Figure(f"{name}, agreement", float(np.abs(estimates - expected).max()), "largest difference", 1e-7),
        Figure(f"{name}, peak memory", 1 + peak / size, "times the data", 5),
    ]
