"""Ridge and lasso: minimise deviance + penalty * sum(beta_j^2) or sum(|beta_j|), the intercept free."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from numeric.glm import MAX_ITERATIONS, NORMAL, Family, NotConverged, Separated, starting_point
from numeric.least_squares import Collinear, blocks, require_independent, triangle

GRID_POINTS = 40
ENTERING = 10
"""How many coefficients at zero one sweep of the lasso may wake."""

Solver = Callable[[float, np.ndarray], np.ndarray]
"""The slopes at a penalty, from a guess."""


def soft_threshold(value: float, threshold: float) -> float:
    return max(abs(value) - threshold, 0.0) * (1.0 if value > 0 else -1.0) + 0.0


class Penalised(NamedTuple):
    """A penalised problem. With `standardise`, the penalty falls on each slope times its column's spread."""

    X: np.ndarray
    y: np.ndarray
    family: Family
    power: int
    """2 for ridge, 1 for the lasso."""
    intercept: bool
    standardise: bool = False

    @property
    def predictors(self) -> np.ndarray:
        return self.X[:, int(self.intercept) :]

    def on(self, rows: np.ndarray) -> Penalised:
        return self._replace(X=self.X[rows], y=self.y[rows])

    def scales(self) -> np.ndarray:
        if not self.standardise:
            return np.ones(self.predictors.shape[1])
        return np.array([column.std() or 1.0 for column in self.predictors.T])

    def size(self, beta: np.ndarray) -> float:
        """The sum that the penalty multiplies."""
        return float((np.abs(beta[int(self.intercept) :] * self.scales()) ** self.power).sum())

    def slopes_of_deviance(self, eta: np.ndarray) -> np.ndarray:
        """The deviance's derivative in each penalised slope, on the penalty's scale."""
        return -2 * ((self.y - self.family.mean(eta)) @ self.predictors) / self.scales()

    def grid(self) -> np.ndarray:
        """Penalties from one that leaves nothing to one that changes little."""
        if self.power == 1:
            start = starting_point(self.X, self.y, self.family)
            top = np.abs(self.slopes_of_deviance(self.X @ start)).max() or 1.0
            return np.geomspace(top, top * (1e-4 if len(self.X) > self.X.shape[1] else 1e-2), GRID_POINTS)
        squares = len(self.X) * np.array([column.var() for column in self.predictors.T]) / self.scales() ** 2
        squares = squares[squares > 0] if squares.any() else np.ones(1)
        return np.geomspace(100 * squares.max(), 1e-5 * squares.min(), GRID_POINTS)

    def path(self, penalties: Sequence[float] | np.ndarray) -> Iterator[np.ndarray]:
        """The coefficients at each penalty in turn, each fit starting from the last."""
        beta = starting_point(self.X, self.y, self.family)
        if self.intercept and abs(self.family.signs(self.y).mean()) == 1:
            raise Separated(np.eye(len(beta))[0])
        solve = self._weighted(self.y, None) if self.family is NORMAL else self._reweighted
        for penalty in penalties:
            yield (beta := solve(penalty, beta))

    def _reweighted(self, penalty: float, beta: np.ndarray) -> np.ndarray:
        def objective(point: np.ndarray) -> float:
            return self.family.deviance(self.y, self.X @ point) + penalty * self.size(point)

        for _ in range(MAX_ITERATIONS):
            eta, level = self.X @ beta, objective(beta)
            _, mean, variance = self.family.moments(eta)
            weights = np.maximum(variance, 1e-12)
            step = self._weighted(eta + (self.y - mean) / weights, weights)(penalty, beta) - beta
            if np.abs(self.X @ step).max() < 1e-7 + 1e-12 * abs(beta[0]):
                return beta + step
            while objective(beta + step) > level + 1e-11 * (abs(level) + 1):
                step /= 2
            beta = beta + step
        raise NotConverged

    def _weighted(self, response: np.ndarray, weights: np.ndarray | None) -> Solver:
        """Penalised weighted least squares. Centring takes the intercept out of it."""
        X, scales = self.predictors, self.scales()
        centres, level = np.zeros(X.shape[1]), 0.0
        if self.intercept:
            shares = np.full(len(X), 1 / len(X)) if weights is None else weights / weights.sum()
            centres, level = shares @ X, float(shares @ response)

        def centred() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for rows in blocks(X):
                Z, z = X[rows] - centres, response[rows] - level
                yield (
                    (Z, z)
                    if weights is None
                    else (Z * np.sqrt(weights[rows, None]), z * np.sqrt(weights[rows]))
                )

        slopes_at = (_lasso if self.power == 1 else _ridge)(centred(), scales)

        def solve(penalty: float, guess: np.ndarray) -> np.ndarray:
            slopes = slopes_at(penalty, guess[int(self.intercept) :] * scales) / scales
            return np.append(level - centres @ slopes, slopes) if self.intercept else slopes

        return solve

    def require_unique(self, penalty: float, beta: np.ndarray, gradient: np.ndarray) -> None:
        """The lasso can trade weight freely among dependent columns that all press on the threshold."""
        pressing = np.abs(gradient) > penalty * (1 - 1e-9)
        kept = np.flatnonzero(np.append(np.ones(int(self.intercept), bool), pressing))
        if self.power == 2 or not beta[int(self.intercept) :].any() or not pressing.any():
            return
        # Independence in a sample of the rows proves it in all of them.
        for stride in dict.fromkeys([len(self.X) // (50 * len(kept)) + 1, 1]):
            part = self.X[::stride, kept]
            try:
                require_independent(triangle(part), np.linalg.norm(part, axis=0))
                return
            except Collinear as found:
                if stride == 1:
                    raise Collinear(int(kept[found.column]), kept[found.others].tolist()) from None


def _ridge(parts: Iterator[tuple[np.ndarray, np.ndarray]], scales: np.ndarray) -> Solver:
    reduced = np.empty((0, len(scales) + 1))
    for Z, z in parts:
        reduced = np.asarray(np.linalg.qr(np.vstack([reduced, np.column_stack([Z / scales, z])]), mode="r"))
    left, singular, right = np.linalg.svd(reduced[:, :-1], full_matrices=False)
    projected = singular * (reduced[:, -1] @ left)
    return lambda penalty, guess: (projected / (singular**2 + penalty)) @ right


def _lasso(parts: Iterator[tuple[np.ndarray, np.ndarray]], scales: np.ndarray) -> Solver:
    gram, moment = np.zeros((len(scales), len(scales))), np.zeros(len(scales))
    for Z, z in parts:
        gram += Z.T @ Z
        moment += z @ Z
    return _lasso_of(gram, moment, scales)


def _lasso_of(gram: np.ndarray, moment: np.ndarray, scales: np.ndarray) -> Solver:
    """`gram` is rescaled in place."""
    lengths = np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1.0))
    gram /= lengths
    gram /= lengths[:, None]
    units = lengths / scales
    return lambda penalty, guess: _descend(gram, moment / lengths, penalty / 2 / units, guess * units) / units


def least_with_sizes(gram: np.ndarray, moment: np.ndarray, threshold: float) -> np.ndarray:
    """Minimise beta'*gram*beta/2 - moment'*beta + threshold*sum(|beta_j|)."""
    return _lasso_of(gram.copy(), moment, np.ones(len(moment)))(2 * threshold, np.zeros(len(moment)))


def _descend(gram: np.ndarray, moment: np.ndarray, thresholds: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """Soft-threshold one coordinate at a time to find the signs, then solve exactly for those signs."""
    tolerance = 1e-12 * np.abs(moment).max()
    for _ in range(100 + 20 * len(beta)):
        active = np.flatnonzero(beta)
        pull = moment - beta[active] @ gram[active]
        excess = np.where(beta == 0, np.abs(pull) - thresholds, np.abs(pull - thresholds * np.sign(beta)))
        if excess.max() <= tolerance + 1e-15 * np.abs(beta).sum():
            return beta
        for j in np.argsort(-excess)[:ENTERING]:
            moved = soft_threshold(beta[j] + pull[j], thresholds[j])
            pull -= (moved - beta[j]) * gram[j]
            beta[j] = moved
        _settle(gram, moment, thresholds, beta)
    raise NotConverged


def _settle(gram: np.ndarray, moment: np.ndarray, thresholds: np.ndarray, beta: np.ndarray) -> None:
    """Move to the minimum for the present signs, dropping each coefficient that reaches zero on the way."""
    while len(active := np.flatnonzero(beta)):
        inner, now = gram[np.ix_(active, active)], beta[active]
        pull = moment[active] - inner @ now - thresholds[active] * np.sign(now)
        step = np.linalg.solve(inner + 1e-13 * np.eye(len(active)), pull)
        reach = np.divide(-now, step, out=np.full(len(now), np.inf), where=now * step < 0)
        beta[active] += min(reach.min(), 1.0) * step
        if reach.min() > 1:
            return
        beta[active[reach.argmin()]] = 0.0
