"""Polynomials of degree two in many standard normal variables, rewritten in as few variables as will do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

SLIGHT = 1e-8
"""Beside a polynomial's largest coefficient, anything smaller is rounding."""


def probes(count: int, curved: bool) -> np.ndarray:
    """Points, one in each column, that settle such a polynomial: 0, each axis both ways, and each pair of axes."""
    axes = np.eye(count)
    first, second = np.triu_indices(count * curved, 1)
    return np.hstack([np.zeros((count, 1)), axes, -axes, axes[:, first] + axes[:, second]])


@dataclass(frozen=True)
class Quadratic:
    """`constant + linear @ z + z @ square @ z`."""

    constant: float
    linear: np.ndarray
    square: np.ndarray
    ranks: tuple[int, ...] = ()
    """Once turned: how many squares each variable is the sum of, or 0 for one that is still normal."""

    @classmethod
    def through(cls, heights: np.ndarray, count: int) -> Quadratic:
        """From its values at the `probes`."""
        up, down, pairs = np.split(heights[1:] - heights[0], [count, 2 * count])
        square = np.zeros((count, count))
        if len(pairs):
            first, second = np.triu_indices(count, 1)
            square[first, second] = (pairs - up[first] - up[second]) / 2
            square += square.T + np.diag((up + down) / 2)
        return cls(heights[0], (up - down) / 2, square)

    @property
    def size(self) -> float:
        return max(np.abs(self.linear).max(), np.abs(self.square).max(), 1e-300)

    def cleaned(self, array: np.ndarray) -> np.ndarray:
        return np.where(np.abs(array) > SLIGHT * self.size, array, 0.0)


def turned(forms: Sequence[Quadratic]) -> list[Quadratic] | None:
    """The same polynomials in sums of squares and then normal variables, all independent; None if there are none."""
    squares = [form.square / form.size for form in forms]
    kept, rest = _closed_span(np.array([form.linear / form.size for form in forms]).T, squares)
    # Matrices that commute share the eigenvectors of any general combination of them.
    mixed = sum(np.sqrt(place + np.pi) * square for place, square in enumerate(squares))
    levels, axes = np.linalg.eigh(rest.T @ mixed @ rest)
    spaces = np.split(rest @ axes, np.flatnonzero(np.diff(levels) > 10 * SLIGHT) + 1, axis=1)
    spaces = [space for space in spaces if any((np.abs(square @ space) > SLIGHT).any() for square in squares)]
    ranks, found = (*(space.shape[1] for space in spaces), *[0] * kept.shape[1]), []
    for form in forms:
        weights = [space[:, 0] @ form.square @ space[:, 0] for space in spaces]
        if any(
            form.cleaned(form.square @ each - weight * each).any()
            for each, weight in zip(spaces, weights, strict=True)
        ):
            return None
        linear = np.concatenate([weights, form.linear @ kept])
        square = np.pad(kept.T @ form.square @ kept, (len(spaces), 0))
        found.append(
            Quadratic(
                float(form.cleaned(np.array(form.constant))),
                form.cleaned(linear),
                form.cleaned(square),
                ranks,
            )
        )
    return found if ranks else None


def _closed_span(columns: np.ndarray, matrices: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal bases of the least space that holds the columns and that the matrices keep, and of the rest."""
    rank = -1
    while True:
        axes, lengths, _ = np.linalg.svd(columns)
        before, rank = rank, int((lengths > SLIGHT).sum())
        if rank in (before, 0):
            return axes[:, :rank], axes[:, rank:]
        columns = np.hstack([axes[:, :rank], *(matrix @ axes[:, :rank] for matrix in matrices)])
