"""Each way from rows to a predictor. Cross-validation repeats the whole of it in every fold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from derive.errors import InputError
from derive.fitting.options import DEFAULT_FOLDS, DEFAULT_ROUNDS, Options, Progress, silent
from derive.fitting.results import Validation
from numeric import boosting
from numeric.glm import BERNOULLI, NORMAL, POISSON, Family, Iterate, irls
from numeric.least_squares import Basis, least_squares
from numeric.margin import Margin, soft_margin, widest_margin
from numeric.penalised import Penalised
from numeric.selection import Stage, folds, forward

FAMILIES = {"linear": NORMAL, "logistic": BERNOULLI, "poisson": POISSON}
MEASURES = {"linear": "mean squared error", "logistic": "mean deviance", "poisson": "mean deviance"}
DEFAULT_COST = 1.0


class Curve(NamedTuple):
    """The cross-validated error at each penalty."""

    penalties: np.ndarray
    errors: np.ndarray
    folds: int


@dataclass(frozen=True)
class Estimate:
    """Only an estimate whose standard errors are valid has a `basis`."""

    coefficients: np.ndarray
    basis: Basis | None = None
    deviance: float | None = None
    iterates: Sequence[Iterate] = ()
    penalty: float | None = None
    gradient: np.ndarray | None = None
    """Of the deviance, in the penalised slopes."""
    curve: Curve | None = None
    stages: Sequence[Stage] = ()
    margin: Margin | None = None
    cost: float | None = None
    rounds: Sequence[boosting.Round] = ()

    def score(self, X: np.ndarray) -> np.ndarray:
        return X @ self.coefficients if len(self.coefficients) else boosting.score(self.rounds, X)


@dataclass(frozen=True)
class Task:
    X: np.ndarray
    y: np.ndarray
    intercept: bool
    groups: Sequence[Sequence[int]]
    options: Options
    progress: Progress = silent

    @property
    def family(self) -> Family:
        return FAMILIES[self.options.model]

    @property
    def penalised(self) -> Penalised:
        return Penalised(
            self.X, self.y, self.family, self.options.power, self.intercept, self.options.standardise
        )

    @property
    def scales(self) -> np.ndarray:
        """What the support vector machine divides each column by."""
        spreads = self.X.std(axis=0) if self.options.standardise else np.ones(self.X.shape[1])
        return np.where(spreads > 0, spreads, 1.0)

    def on(self, rows: np.ndarray) -> Task:
        return Task(self.X[rows], self.y[rows], self.intercept, self.groups, self.options)

    def loss(self, scores: np.ndarray) -> float:
        """The total over its rows: deviance, or mistakes."""
        if self.options.model in FAMILIES:
            return self.family.deviance(self.y, scores)
        return self.mistakes(scores)

    def mistakes(self, scores: np.ndarray) -> int:
        return int(np.count_nonzero((scores > 0) != self.y))


def estimate(task: Task) -> Estimate:
    options = task.options
    if (options.model not in FAMILIES or options.power or options.select) and not task.groups:
        raise InputError("The formula has no predictor to work on.", "Name one after the ~.")
    if options.model == "svm":
        return _support_vectors(task)
    if options.model == "adaboost":
        return _boosted(task)
    if options.power:
        return _penalised(task)
    return _selected(task) if options.select else most_likely(task.X, task.y, task.family)


def most_likely(X: np.ndarray, y: np.ndarray, family: Family) -> Estimate:
    if X.shape[1] > len(X):
        raise InputError(
            f"{X.shape[1]} coefficients cannot be determined from {len(X)} rows.",
            "Use fewer terms, or ridge, the lasso or forward selection.",
        )
    if family is NORMAL:
        found = least_squares(X, y)
        return Estimate(found.coefficients, found.basis, found.rss)
    maximum = irls(X, y, family)
    return Estimate(maximum.coefficients, maximum.basis, maximum.iterates[-1].deviance, maximum.iterates)


def _selected(task: Task) -> Estimate:
    stages = forward(task.X, task.y, task.family, task.groups, task.options.keep, task.progress)
    coefficients = np.zeros(task.X.shape[1])
    if columns := sorted(stages[-1].columns):
        coefficients[columns] = most_likely(task.X[:, columns], task.y, task.family).coefficients
    return Estimate(coefficients, deviance=task.loss(task.X @ coefficients), stages=stages)


def _penalised(task: Task) -> Estimate:
    problem, penalty, curve = task.penalised, task.options.penalty, None
    if penalty is None:
        curve = _penalty_curve(task)
        penalty = float(curve.penalties[curve.errors.argmin()])
    [beta] = problem.path([penalty])
    scores = task.X @ beta
    gradient = problem.slopes_of_deviance(scores)
    problem.require_unique(penalty, beta, gradient)
    return Estimate(beta, deviance=task.loss(scores), penalty=penalty, gradient=gradient, curve=curve)


def _penalty_curve(task: Task) -> Curve:
    if len(task.y) < 3:
        raise InputError("There are too few rows to choose a penalty by cross-validation.", "Give a number.")
    count, penalties = min(task.options.folds or DEFAULT_FOLDS, len(task.y)), task.penalised.grid()
    totals = np.zeros(len(penalties))
    for done, (training, held_out) in enumerate(folds(len(task.y), count, task.options.seed)):
        task.progress("Choosing the penalty", done, count)
        test = task.on(held_out)
        totals += [test.loss(test.X @ beta) for beta in task.on(training).penalised.path(penalties)]
    return Curve(penalties, totals / len(task.y), count)


def _support_vectors(task: Task) -> Estimate:
    if not task.intercept:
        raise InputError("The support vector machine needs its intercept.", "Take 0 + out of the formula.")
    scales, signs, cost = task.scales, 2 * task.y - 1, task.options.cost
    if np.ptp(signs) == 0:
        raise InputError("Only one class is left.", "Use fewer folds.")
    found = widest_margin(task.X / scales, signs) if cost is None else None
    if found is None:
        cost = cost or DEFAULT_COST
        found = soft_margin(task.X / scales, signs, cost)
    if np.ptp(task.X / scales @ found.coefficients) < 1e-6:
        found.coefficients[1:] = 0
    return Estimate(found.coefficients / scales, margin=found, cost=cost)


def _boosted(task: Task) -> Estimate:
    wanted, rounds = task.options.rounds or DEFAULT_ROUNDS, []
    for each in boosting.adaboost(task.X, 2 * task.y - 1, wanted):
        rounds.append(each)
        task.progress("Boosting", len(rounds), wanted)
    return Estimate(np.empty(0), rounds=rounds)


def cross_validate(task: Task, count: int) -> Validation:
    totals, sizes = np.zeros(count), np.zeros(count)
    for fold, (training, held_out) in enumerate(folds(len(task.y), count, task.options.seed)):
        task.progress("Cross-validating", fold, count)
        test = task.on(held_out)
        totals[fold], sizes[fold] = test.loss(estimate(task.on(training)).score(test.X)), len(held_out)
    errors, measure = totals / sizes, MEASURES.get(task.options.model, "error rate")
    spread = float(errors.std(ddof=1) / np.sqrt(count))
    return Validation(count, measure, float(totals.sum() / sizes.sum()), spread, tuple(errors.tolist()))
