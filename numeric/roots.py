"""Every sign change of a function of one variable."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np


def sign_changes(
    function: Callable[[float], float], lower: float, upper: float
) -> tuple[list[float], list[float]]:
    """The roots and the poles at which the sign changes, by scanning on many scales and bisecting."""
    scales = np.geomspace(1e-12, 1e12, 1200)
    middle = np.linspace(lower, upper, 400) if np.isfinite(upper - lower) else np.empty(0)
    grid = np.unique(np.concatenate([scales, -scales, lower + scales, upper - scales, middle]))
    grid = grid[(grid > lower) & (grid < upper)]
    heights = np.array([function(x) for x in grid], dtype=float)
    known = np.isfinite(heights) & (heights != 0)
    grid, heights = grid[known], heights[known]
    roots, poles = list[float](), list[float]()
    for place in np.flatnonzero(np.sign(heights[:-1]) != np.sign(heights[1:])):
        low, high = grid[place], grid[place + 1]
        while low < (mid := (low + high) / 2) < high:
            low, high = (mid, high) if np.sign(function(mid)) == np.sign(heights[place]) else (low, mid)
        small = abs(function(high)) <= np.max(np.abs(heights[place : place + 2]))
        (roots if small else poles).append(float(high))
    return roots, poles
