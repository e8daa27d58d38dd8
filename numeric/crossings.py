"""Where functions vanish: sign changes along a grid, and some solution of a system of equations."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np

Function = Callable[[np.ndarray], np.ndarray]


def crossings(function: Function, grid: np.ndarray, most: int = 4) -> np.ndarray:
    """The places where the sign changes along the grid's first axis, poles and jumps included.

    Other axes hold separate functions; one with fewer crossings than the rest is padded with nan.
    """
    x, y = np.broadcast_arrays(grid, function(grid))
    changes = ((y[:-1] < 0) & (y[1:] >= 0)) | ((y[:-1] > 0) & (y[1:] <= 0))
    count = min(int(changes.sum(axis=0).max()), most)
    if not count:
        return np.empty((0, *x.shape[1:]))
    places = np.argsort(~changes, axis=0, kind="stable")[:count]
    real, a, fa, b, fb = (
        np.take_along_axis(array, places + shift, axis=0)
        for array, shift in ((changes, 0), (x, 0), (y, 0), (x, 1), (y, 1))
    )
    return np.where(real, _narrow(function, a, fa, b, fb, ~real), np.nan)


def touchings(function: Function, grid: np.ndarray, most: int = 3) -> np.ndarray:
    """The places along a grid where a function comes down to 0 and turns back, to 8 digits."""
    y = function(grid)
    before, here, after = (part * np.sign(y[1:-1]) for part in (y[:-2], y[1:-1], y[2:]))
    dips = np.flatnonzero((here <= np.minimum(before, after)) & (3 * here < np.maximum(before, after)))[:most]
    if not len(dips):
        return np.empty(0)
    ends = grid[[dips, dips + 2]]
    step = 1e-5 * (ends[1] - ends[0])

    def slope(x: np.ndarray) -> np.ndarray:
        return (function((x + step).ravel()) - function((x - step).ravel())).reshape(x.shape)

    turns = crossings(slope, ends, 1)
    turns = np.array([float(f"{each:.8g}") for each in turns[0]]) if len(turns) else ends[0]
    return turns[np.abs(function(turns)) < 1e-11 * before[dips]]


def _narrow(
    function: Function, a: np.ndarray, fa: np.ndarray, b: np.ndarray, fb: np.ndarray, done: np.ndarray
) -> np.ndarray:
    """The Illinois method, with a halving now and then so that a pole is found too."""
    for step in range(120):
        guess = b - fb * (b - a) / (fb - fa)
        halve = ~np.isfinite(guess) | (step > 8 and step % 2 == 1)
        guess = np.where(halve, (a + b) / 2, guess)
        settled = (np.abs(guess - b) <= 4e-16 * np.abs(b)) & ((np.abs(fb) <= np.abs(fa)) | halve)
        done = done | (fb == 0) | np.isnan(fb) | settled
        if done.all():
            break
        guess = np.where(done, b, guess)
        value = function(guess)
        crossed = value * np.sign(fb) < 0
        a, fa, b, fb = np.where(crossed, b, a), np.where(crossed, fb, fa / 2), guess, value
    return b


def sign_changes(
    function: Callable[[float], float], lower: float, upper: float
) -> tuple[list[float], list[float]]:
    """The roots and the poles at which the sign changes, by scanning an interval on many scales."""
    heights = np.vectorize(cache(function), otypes=[float])
    scales = np.geomspace(1e-12, 1e12, 1200)
    middle = np.linspace(lower, upper, 400) if np.isfinite(upper - lower) else np.empty(0)
    grid = np.unique(np.concatenate([scales, -scales, lower + scales, upper - scales, middle]))
    grid = grid[(grid > lower) & (grid < upper)]
    grid = grid[np.isfinite(heights(grid)) & (heights(grid) != 0)]
    with np.errstate(all="ignore"):
        places = crossings(heights, grid, len(grid))
    after = np.clip(np.searchsorted(grid, places), 1, len(grid) - 1)
    small = np.abs(heights(places)) <= np.abs(heights(grid[[after - 1, after]])).max(axis=0)
    return places[small].tolist(), places[~small].tolist()


def settle(
    residuals: Function, start: np.ndarray, steps: int = 60, tolerance: float = 1e-13
) -> np.ndarray | None:
    """Move `start` as little as need be to make the residuals vanish, by Gauss-Newton steps.

    `residuals` takes one candidate in each column and returns one residual in each row.
    """
    x, size = start.astype(float), len(start)
    shares = 0.5 ** np.arange(10)
    history: list[float] = []
    for _ in range(steps):
        nudge = 1e-7 * np.maximum(np.abs(x), 1e-4)
        table = residuals(x[:, None] + np.hstack([np.zeros((size, 1)), np.diag(nudge)]))
        if not np.isfinite(table).all():
            return None
        now, slopes = table[:, 0], (table[:, 1:] - table[:, :1]) / nudge
        scale = np.maximum(np.abs(slopes) @ np.maximum(np.abs(x), 1e-2), 1e-300)
        miss = np.linalg.norm(now / scale)
        if not (np.isfinite(miss) and np.isfinite(slopes / scale[:, None]).all()):
            return None
        if miss < tolerance / 300:
            return x
        history.append(float(np.linalg.norm(now)))
        if len(history) > 5 and history[-1] > history[-5] / 2:
            break
        move = np.linalg.lstsq(slopes / scale[:, None], -now / scale, rcond=1e-9)[0]
        misses = np.linalg.norm(residuals(x[:, None] + move[:, None] * shares) / scale[:, None], axis=0)
        better = np.flatnonzero(misses < miss * (1 - shares / 4))
        if not len(better):
            break
        x = x + move * shares[better[0]]
    return x if miss < tolerance else None


def isolated_roots(residuals: Function, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different roots of a square system that Newton's method reaches, and the Jacobian determinant at each.

    Starts and roots are columns, and no step is longer than 1.
    """
    x, (size, count) = starts, starts.shape
    nudges = 1e-5 * np.hstack([np.zeros((size, 1)), np.eye(size), -np.eye(size)])
    for _ in range(40):
        table = residuals((x[:, :, None] + nudges[:, None]).reshape(size, -1)).reshape(size, count, -1)
        slopes = np.moveaxis(table[..., 1 : size + 1] - table[..., size + 1 :], 1, 0) / 2e-5
        determinants = np.linalg.det(np.nan_to_num(slopes, posinf=0, neginf=0))
        usable = np.isfinite(table).all(axis=(0, 2)) & (np.abs(determinants) > 1e-200)
        safe = np.where(usable[:, None, None], slopes, np.eye(size))
        steps = np.where(usable, np.linalg.solve(safe, table[..., 0].T[..., None])[..., 0].T, np.nan)
        lengths = np.abs(steps).max(axis=0)
        x = x - steps / np.maximum(lengths, 1)
        if not (lengths > 1e-10).any():
            break
    found: list[int] = []
    for place in np.flatnonzero(lengths < 1e-9):
        if all(np.abs(x[:, place] - x[:, other]).max() > 1e-6 for other in found):
            found.append(int(place))
    return x[:, found], determinants[found]
