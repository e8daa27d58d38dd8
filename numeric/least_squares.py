"""Least squares to nearly every digit that the data hold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numeric import doubled

EPSILON = float(np.finfo(float).eps)
SMALL = 50_000
"""With fewer entries than this, the careful route costs nothing noticeable."""
CHOLESKY_CONDITION = 1e5
"""The worst condition number of the scaled X'X at which the normal equations keep eleven digits."""
BLOCK_ENTRIES = 50_000


class Collinear(ArithmeticError):
    """`column` is a linear combination of the `others`; of none, if it is zero."""

    def __init__(self, column: int, others: list[int]) -> None:
        super().__init__(f"column {column} depends on columns {others}")
        self.column, self.others = column, others


class Basis(NamedTuple):
    """(X - shift) @ inverse has orthonormal columns. Only a design whose first column is 1 is shifted."""

    shift: np.ndarray
    inverse: np.ndarray
    by_cholesky: bool

    def unshifted(self, coefficients: np.ndarray) -> np.ndarray:
        """Coefficients on X - shift, as coefficients on X."""
        moved = coefficients.copy()
        moved[0] -= self.shift @ coefficients
        return moved

    def shifted(self, coefficients: np.ndarray) -> np.ndarray:
        return self._replace(shift=-self.shift).unshifted(coefficients)

    def solve(self, moment: np.ndarray) -> np.ndarray:
        return self.unshifted(self.inverse @ (self.inverse.T @ moment))


class LeastSquares(NamedTuple):
    coefficients: np.ndarray
    residuals: np.ndarray
    basis: Basis

    @property
    def rss(self) -> float:
        return float(self.residuals @ self.residuals)


def blocks(X: np.ndarray) -> Iterator[slice]:
    """Runs of rows that fit the processor's cache."""
    size = max(BLOCK_ENTRIES // max(X.shape[1], 1), 512)
    return (slice(start, start + size) for start in range(0, len(X), size))


def has_intercept(X: np.ndarray) -> bool:
    return bool(X.shape[1]) and bool((X[:, 0] == 1).all())


def factorise(X: np.ndarray) -> Basis:
    """Cholesky where the design is large and well conditioned, else QR. Raises Collinear."""
    shift = np.zeros(X.shape[1])
    if X.size > SMALL and (inverse := _cholesky_inverse(X.T @ X)) is not None:
        return Basis(shift, inverse, True)
    if has_intercept(X):
        shift[1:] = X[:, 1:].mean(axis=0)
        if X.size > SMALL:
            shifted = (X[rows] - shift for rows in blocks(X))
            if (inverse := _cholesky_inverse(np.asarray(sum(Z.T @ Z for Z in shifted)))) is not None:
                return Basis(shift, inverse, True)
    R = triangle(X, shift)
    require_independent(R, np.sqrt(np.einsum("ij,ij->j", X, X)))
    return Basis(shift, np.linalg.inv(R), False)


def _cholesky_inverse(gram: np.ndarray) -> np.ndarray | None:
    lengths = np.sqrt(np.diag(gram))
    if not lengths.all():
        return None
    eigenvalues = np.linalg.eigvalsh(gram / np.outer(lengths, lengths))
    if eigenvalues[0] * CHOLESKY_CONDITION < eigenvalues[-1]:
        return None
    return np.linalg.inv(np.linalg.cholesky(gram).T)


def triangle(X: np.ndarray, shift: np.ndarray | float = 0.0) -> np.ndarray:
    """R of the QR factorisation of X - shift, without Q or a copy of X."""
    R = np.empty((0, X.shape[1]))
    for rows in blocks(X):
        R = np.asarray(np.linalg.qr(np.vstack([R, X[rows] - shift]), mode="r"))
    return R


def require_independent(R: np.ndarray, lengths: np.ndarray) -> None:
    """A column is dependent when rounding the data could explain what the earlier ones leave of it."""
    for column, length in enumerate(lengths):
        left = abs(R[column, column]) if column < len(R) else 0.0
        if left > 1e-6 * length:
            continue
        weights = np.linalg.solve(R[:column, :column], R[:column, column])
        parts = np.abs(weights) * lengths[:column]
        if left <= 16 * EPSILON * (length + parts.sum()):
            others = np.flatnonzero(parts > 1e-9 * length).tolist()
            raise Collinear(column, others or ([0] if length else []))


def least_squares(X: np.ndarray, y: np.ndarray) -> LeastSquares:
    """Minimise ||y - X*beta||^2. Raises Collinear where the minimiser is not unique."""
    basis = factorise(X)
    if basis.by_cholesky:
        beta, residuals = np.zeros(X.shape[1]), y
        for _ in range(2):
            moment = residuals @ X - basis.shift * residuals.sum()
            beta = beta + basis.solve(moment)
            # The squared length by which the step moves the residuals.
            if np.square(basis.inverse.T @ moment).sum() > 1e-20 * (residuals @ residuals):
                residuals = y - X @ beta
        return LeastSquares(beta, residuals, basis)
    return _refined(X, y, basis)


def _refined(X: np.ndarray, y: np.ndarray, basis: Basis) -> LeastSquares:
    """Correct the estimate by X'(y - X*beta), taken in doubled precision, until it stops moving."""
    beta, previous = np.zeros(X.shape[1]), np.inf
    for _ in range(12):
        high, low = doubled.residuals(X, y, beta)
        shifted = (doubled.two_sum(column, -centre) for column, centre in zip(X.T, basis.shift, strict=True))
        moment = np.array([doubled.dot(z, high) + z @ low + lost @ high for z, lost in shifted])
        step, size = basis.solve(moment), float(np.linalg.norm(basis.inverse.T @ moment))
        beta = beta + step
        if (np.abs(step) <= 4 * EPSILON * np.abs(beta)).all() or size == previous:
            break
        previous = size
    # The last step is finer than the coefficients can hold, but it counts in the residuals.
    return LeastSquares(beta, high - X @ step, basis)


def spreads(basis: Basis, rows: np.ndarray) -> np.ndarray:
    """sqrt(x' inv(X'X) x) for each row x. The identity's rows give the coefficients' own."""
    return np.linalg.norm((rows - np.outer(rows[:, 0], basis.shift)) @ basis.inverse, axis=1)
