"""A table of ratings as a product of user and item vectors, by alternating least squares."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

MAX_SWEEPS = 2000


class Ratings(NamedTuple):
    """The observed cells: users and items are numbered from 0."""

    users: np.ndarray
    items: np.ndarray
    values: np.ndarray
    shape: tuple[int, int]

    def on(self, cells: np.ndarray) -> Ratings:
        return Ratings(self.users[cells], self.items[cells], self.values[cells], self.shape)


class Side(NamedTuple):
    """A vector and an offset for each user, or for each item."""

    vectors: np.ndarray
    offsets: np.ndarray


class Factors(NamedTuple):
    level: float
    users: Side
    items: Side

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        products = np.einsum("ij,ij->i", self.users.vectors[users], self.items.vectors[items])
        return self.level + self.users.offsets[users] + self.items.offsets[items] + products

    def squared_error(self, ratings: Ratings) -> float:
        return float(((ratings.values - self.predict(ratings.users, ratings.items)) ** 2).sum())

    def objective(self, ratings: Ratings, penalty: float) -> float:
        size = (self.users.vectors**2).sum() + (self.items.vectors**2).sum()
        return self.squared_error(ratings) + penalty * float(size)


def first_guess(ratings: Ratings, rank: int, offsets: bool, seed: int = 0) -> Factors:
    """Item vectors along the table's leading singular directions, which avoids most poor local minima."""
    from scipy.sparse import csr_array

    level = float(ratings.values.mean()) if offsets else 0.0
    table = csr_array((ratings.values - level, (ratings.users, ratings.items)), ratings.shape)
    directions = np.random.default_rng(seed).normal(size=(ratings.shape[1], rank))
    for _ in range(10):
        directions = np.linalg.qr(table.T @ (table @ directions))[0]
    length = np.sqrt(ratings.shape[1] * np.abs(ratings.values - level).mean())
    users, items = ratings.shape
    return Factors(
        level, Side(np.zeros((users, rank)), np.zeros(users)), Side(directions * length, np.zeros(items))
    )


def alternate(
    ratings: Ratings, start: Factors, penalty: float, offsets: bool, tolerance: float = 1e-6
) -> Iterator[tuple[Factors, float]]:
    """The factors and the objective after each sweep over the users and then the items."""
    factors, previous = start, np.inf
    users, items, centred = ratings.users, ratings.items, ratings.values - start.level
    for _ in range(MAX_SWEEPS):
        by_user = _best_side(users, items, centred, ratings.shape[0], factors.items, penalty, offsets)
        by_item = _best_side(items, users, centred, ratings.shape[1], by_user, penalty, offsets)
        factors = _balanced(Factors(start.level, by_user, by_item))
        objective = factors.objective(ratings, penalty)
        yield factors, objective
        if previous - objective <= tolerance * (objective + 1e-3 * (centred @ centred)):
            return
        previous = objective


def _best_side(
    own: np.ndarray,
    others: np.ndarray,
    values: np.ndarray,
    count: int,
    fixed: Side,
    penalty: float,
    offsets: bool,
) -> Side:
    """One ridge regression for each user (or item) on the vectors of what it rated."""
    from scipy.sparse import csr_array

    rank, shape = fixed.vectors.shape[1], (count, len(fixed.vectors))
    A = np.column_stack([fixed.vectors, np.ones(shape[1])]) if offsets else fixed.vectors
    rated = csr_array((np.ones(len(own)), (own, others)), shape)
    grams = np.stack([rated @ (A * column[:, None]) for column in A.T], axis=1)
    moments = csr_array((values - fixed.offsets[others], (own, others)), shape) @ A
    grams[:, range(rank), range(rank)] += penalty
    grams[np.bincount(own, minlength=count) == 0] = np.eye(A.shape[1])
    solved = np.linalg.solve(grams, moments[:, :, None])[:, :, 0]
    return Side(solved[:, :rank], solved[:, rank] if offsets else np.zeros(count))


def _balanced(factors: Factors) -> Factors:
    """The same products with the least penalty, which sweeps alone would approach only slowly."""
    (P, user_shape), (A, item_shape) = (
        np.linalg.qr(factors.users.vectors),
        np.linalg.qr(factors.items.vectors),
    )
    left, singular, right = np.linalg.svd(user_shape @ item_shape.T)
    return factors._replace(
        users=factors.users._replace(vectors=P @ left * np.sqrt(singular)),
        items=factors.items._replace(vectors=A @ right.T * np.sqrt(singular)),
    )
