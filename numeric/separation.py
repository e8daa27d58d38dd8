"""Whether a hyperplane parts two classes, by linear programming."""

from __future__ import annotations

import numpy as np

ROWS_AT_ONCE = 500
SLACK = 1e-10


def separating_direction(X: np.ndarray, signs: np.ndarray) -> np.ndarray | None:
    """A direction d, with X*d not zero, in which each x_i'd has its row's sign or is zero.

    A row whose sign is 0 must have x_i'd = 0. Along such a direction a logistic likelihood (signs -1 and 1)
    or a Poisson one (-1 for a zero count, else 0) rises for ever, so it has no maximum.
    """
    scales = _scales(X)
    rows = X / scales
    tied = np.linalg.qr(rows[signs == 0], mode="r") / np.sqrt(len(X))
    rows *= signs[:, None]
    gain = rows.mean(axis=0)
    direction = _optimum(-gain, np.vstack([rows, tied, -tied]) if len(tied) else rows, 0.0, (-1, 1))
    if direction is None or (rows @ direction).max() < 1e-7:
        return None
    return np.where(np.abs(direction) < SLACK, 0.0, direction) / scales


def strict_separator(X: np.ndarray, signs: np.ndarray) -> np.ndarray | None:
    """Coefficients d with sign_i * x_i'd >= 1 for every row, if there are any."""
    scales = _scales(X)
    rows = X / scales * signs[:, None]
    found = _optimum(np.zeros(X.shape[1]), rows, 1.0, (None, None))
    return None if found is None else found / scales


def _scales(X: np.ndarray) -> np.ndarray:
    largest = np.abs(X).max(axis=0)
    return np.where(largest > 0, largest, 1.0)


def _optimum(
    cost: np.ndarray, rows: np.ndarray, floor: float, box: tuple[float | None, ...]
) -> np.ndarray | None:
    """Minimise cost'd subject to rows*d >= floor, bringing in only the rows that turn out to bind."""
    from scipy.optimize import linprog

    used = np.zeros(len(rows), bool)
    used[:: len(rows) // ROWS_AT_ONCE + 1] = True
    while True:
        options = {"primal_feasibility_tolerance": SLACK}
        found = linprog(cost, -rows[used], np.full(used.sum(), -floor), bounds=box, options=options)
        if not found.success:
            return None
        margins = np.where(used, 0.0, rows @ found.x - floor)
        broken = np.flatnonzero(margins < -SLACK)
        if not len(broken):
            return found.x
        used[broken[np.argsort(margins[broken])[:ROWS_AT_ONCE]]] = True
