"""Generalised linear models with the canonical link, by iteratively reweighted least squares."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from numeric.least_squares import Basis, blocks, factorise, has_intercept
from numeric.separation import separating_direction

MAX_ITERATIONS = 200
PILOT_ROWS_EACH = 2000
"""For each coefficient."""
SUSPICIOUS_ITERATIONS = 12
"""Newton's method needs fewer unless the maximum is far off or absent."""


class Family(NamedTuple):
    """The log-likelihood is sum(y*eta - cumulant(eta)) plus a constant."""

    moments: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
    """The cumulant function at eta and its two derivatives, the mean and the variance."""
    link: Callable[[float], float]
    saturated: Callable[[np.ndarray], float]
    """The greatest value that sum(y*eta - cumulant(eta)) approaches."""
    signs: Callable[[np.ndarray], np.ndarray]
    """The way in which each eta can run off without lowering the likelihood; 0 for neither."""

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return eta if self is NORMAL else self.moments(eta)[1]

    def deviance(self, y: np.ndarray, eta: np.ndarray) -> float:
        if self is NORMAL:
            # The general form would subtract two large sums of squares.
            residuals = y - eta
            return float(residuals @ residuals)
        return 2 * (self.saturated(y) - float(y @ eta - self.moments(eta)[0].sum()))


def _bernoulli(eta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    small = np.exp(-np.abs(eta))
    larger = 1 / (1 + small)
    smaller = small * larger
    mean = smaller + (eta > 0) * (larger - smaller)
    return np.maximum(eta, 0) + np.log1p(small), mean, smaller * larger


def _poisson(eta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    mean = np.exp(np.minimum(eta, 600))
    return mean, mean, mean


NORMAL = Family(lambda eta: (eta**2 / 2, eta, np.ones_like(eta)), float, lambda y: y @ y / 2, np.zeros_like)
BERNOULLI = Family(_bernoulli, lambda p: np.log(p / (1 - p)), lambda y: 0.0, lambda y: 2 * y - 1)
POISSON = Family(
    _poisson, np.log, lambda y: y @ (np.log(np.where(y > 0, y, 1)) - 1), lambda y: -1.0 * (y == 0)
)


class Separated(ArithmeticError):
    """The likelihood rises without end along `direction`."""

    def __init__(self, direction: np.ndarray) -> None:
        super().__init__("the likelihood has no maximum")
        self.direction = direction


class NotConverged(ArithmeticError):
    """An iteration reached its limit."""


class Iterate(NamedTuple):
    coefficients: np.ndarray
    deviance: float


class Maximum(NamedTuple):
    iterates: list[Iterate]
    basis: Basis
    """Of the weighted design, so that its spreads are standard errors."""

    @property
    def coefficients(self) -> np.ndarray:
        return self.iterates[-1].coefficients


def starting_point(X: np.ndarray, y: np.ndarray, family: Family) -> np.ndarray:
    """The fit of the intercept alone, or zero."""
    beta = np.zeros(X.shape[1])
    with np.errstate(divide="ignore"):
        if has_intercept(X) and np.isfinite(level := family.link(y.mean())):
            beta[0] = level
    return beta


def irls(X: np.ndarray, y: np.ndarray, family: Family) -> Maximum:
    """The maximum likelihood fit. Raises Collinear or Separated where there is no single maximum."""
    basis = factorise(X)
    change = basis.inverse
    if basis.by_cholesky and not basis.shift.any():
        Z, change = X, np.eye(X.shape[1])
    else:
        Z = np.asfortranarray(np.vstack([(X[rows] - basis.shift) @ change for rows in blocks(X)]))
    point = np.linalg.solve(change, basis.shifted(_head_start(X, y, family)))
    height, score, information = _derivatives(Z, y, family, point)
    iterates, ceiling, size = [], family.saturated(y), np.inf
    for count in range(MAX_ITERATIONS):
        iterates.append(Iterate(basis.unshifted(change @ point), 2 * (ceiling - height)))
        root = _inverse_root(information)
        suspicious = count == SUSPICIOUS_ITERATIONS or root is None
        if suspicious and (direction := separating_direction(Z, family.signs(y))) is not None:
            raise Separated(basis.unshifted(change @ direction))
        if root is None:
            break
        step = root @ (root.T @ score)
        size, previous = float(score @ step), size
        if size < 1e-20 or previous / 2 < size < 1e-14:
            return Maximum(iterates, Basis(basis.shift, change @ root, basis.by_cholesky))
        while (trial := _derivatives(Z, y, family, point + step))[0] < height - 1e-11 * (abs(height) + 1):
            step /= 2
        point, (height, score, information) = point + step, trial
    raise NotConverged


def _head_start(X: np.ndarray, y: np.ndarray, family: Family) -> np.ndarray:
    """On many rows, the fit to a few of them saves the first passes."""
    plain, stride = starting_point(X, y, family), len(X) // (PILOT_ROWS_EACH * X.shape[1])
    if stride >= 10:
        with suppress(ArithmeticError):
            pilot = irls(np.asfortranarray(X[::stride]), y[::stride].copy(), family).coefficients
            others = slice(1, None, stride)
            return min(plain, pilot, key=lambda beta: family.deviance(y[others], X[others] @ beta))
    return plain


def _inverse_root(information: np.ndarray) -> np.ndarray | None:
    try:
        return np.linalg.inv(np.linalg.cholesky(information).T)
    except np.linalg.LinAlgError:
        return None


def _derivatives(
    X: np.ndarray, y: np.ndarray, family: Family, beta: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log-likelihood, X'(y - mean) and X'WX in one pass."""
    height, score, information = 0.0, np.zeros(len(beta)), np.zeros((len(beta), len(beta)))
    for rows in blocks(X):
        block = X[rows]
        eta = block @ beta
        cumulant, mean, variance = family.moments(eta)
        height += y[rows] @ eta - cumulant.sum()
        score += (y[rows] - mean) @ block
        information += (block.T * variance) @ block
    return height, score, information
