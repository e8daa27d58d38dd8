"""Seeded simulation: evenly spread uniform numbers, and draws from a law given by a quadrature rule."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

KOROBOV = {509: 35, 2039: 1487, 8191: 1716}
"""Lattice sizes, each with the multiplier that generates it."""
SHIFTS = 8


class Simulated(NamedTuple):
    estimate: np.ndarray
    standard_error: np.ndarray


def lattice(size: int, dimension: int, seed: int = 0) -> np.ndarray:
    """One coordinate of SHIFTS randomly shifted copies of a lattice, laid end to end."""
    steps = np.arange(size) * pow(KOROBOV[size], dimension, size) % size / size
    shifted = (steps + np.random.default_rng([seed, dimension]).random((SHIFTS, 1))) % 1
    return (1 - np.abs(2 * shifted - 1)).ravel()


def invert(
    nodes: np.ndarray,
    weights: np.ndarray,
    uniforms: np.ndarray,
    discrete: bool,
    columns: np.ndarray | int = 0,
) -> np.ndarray:
    """A quantile for each uniform number, of the law in its own column of nodes and weights."""
    order = np.argsort(nodes, axis=0, kind="stable")
    nodes, weights = np.take_along_axis(nodes, order, axis=0), np.take_along_axis(weights, order, axis=0)
    reached = np.cumsum(weights, axis=0)
    levels = np.nan_to_num((reached if discrete else reached - weights / 2) / reached[-1])
    # Lifting each column above the last lets one search serve them all.
    lifted = (levels + 2 * np.arange(nodes.shape[1])).T.ravel()
    above = np.searchsorted(lifted, uniforms + 2 * columns) - len(nodes) * columns
    if discrete:
        return nodes[np.minimum(above, len(nodes) - 1), columns]
    above = np.clip(above, 1, len(nodes) - 1)
    low, high = levels[above - 1, columns], levels[above, columns]
    share = np.clip(np.nan_to_num((uniforms - low) / (high - low)), 0, 1)
    return nodes[above - 1, columns] * (1 - share) + nodes[above, columns] * share


def over_batches(estimates: np.ndarray) -> Simulated:
    """The mean of independent estimates along the first axis."""
    return Simulated(estimates.mean(axis=0), estimates.std(axis=0, ddof=1) / np.sqrt(len(estimates)))
