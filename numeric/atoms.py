"""Discrete laws of a few atoms that stand in for finer ones, and the laws of their sums."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations_with_replacement

import numpy as np

Law = tuple[np.ndarray, np.ndarray]
"""Atoms and their masses."""


def gauss_rule(nodes: np.ndarray, weights: np.ndarray, count: int) -> Law:
    """`count` atoms with the same moments, up to order 2*count - 1, as a finer discrete law.

    Each column is a law of its own. One with too few atoms gets some of no weight.
    """
    mass = weights.sum(axis=0)
    share = weights / np.maximum(mass, 1e-300)
    mean = (share * nodes).sum(axis=0)
    x, basis = nodes - mean, [np.sqrt(share)]
    jacobi = np.zeros((*mean.shape, count, count))
    for k in range(1, count):
        step = x * basis[-1]
        before = np.sqrt((step * step).sum(axis=0))
        for known in basis[:-3:-1]:
            step = step - (known * step).sum(axis=0) * known
        length = np.sqrt((step * step).sum(axis=0))
        alive = length > 1e-10 * before
        basis.append(np.where(alive, step / length, 0.0))
        jacobi[..., k, k - 1], jacobi[..., k, k] = alive * length, (x * basis[-1] ** 2).sum(axis=0)
    atoms, vectors = np.linalg.eigh(np.nan_to_num(jacobi))
    return atoms.T + mean, mass * vectors[..., 0, :].T ** 2


def about_the_mean(nodes: np.ndarray, weights: np.ndarray) -> Law:
    """Two atoms with the mean and the mean deviation of a finer law, which need have no variance."""
    mass = weights.sum(axis=0)
    share = weights / np.maximum(mass, 1e-300)
    mean = (share * nodes).sum(axis=0)
    deviation = (share * np.abs(nodes - mean)).sum(axis=0)
    return np.array([mean - deviation, mean + deviation]), np.array([mass, mass]) / 2


def monomials(features: Sequence[np.ndarray], degree: int) -> np.ndarray:
    """A row for each product of at most `degree` of the features."""
    ones = np.ones(len(features[0]))
    return np.array(
        [math.prod(each, start=ones) for each in combinations_with_replacement([ones, *features], degree)]
    )


def skeleton(functions: np.ndarray, weights: np.ndarray) -> tuple[list[int], np.ndarray]:
    """A few of a rule's nodes, with weights that integrate the rows of `functions` as the whole rule does."""
    rest = functions * weights
    rest = rest / np.maximum(np.abs(rest).sum(axis=1, keepdims=True), 1e-300)
    chosen, rows = list[int](), list[np.ndarray]()
    while np.abs(rest).max() > 1e-13 and len(chosen) < len(functions):
        row, node = np.unravel_index(np.argmax(np.abs(rest)), rest.shape)
        pivot = rest[row] / rest[row, node]
        rest = rest - np.outer(rest[:, node], pivot)
        chosen.append(int(node))
        rows.append(pivot)
    basis = np.array(rows)
    return chosen, np.linalg.solve(basis[:, chosen], basis.sum(axis=1)) * weights[chosen]


def law_of_sum(parts: Sequence[Law], count: int) -> Law:
    """Atoms for a sum of independent terms, thinned after each addition so that smooth means are kept.

    A sum of one sign is thinned on the log scale, which also keeps its negative powers.
    """
    signs = {sign for nodes, _ in parts for sign in np.sign(nodes[[nodes.argmin(), nodes.argmax()]])}
    sign = signs.pop() if len(signs) == 1 else 0

    def thinned(nodes: np.ndarray, weights: np.ndarray) -> Law:
        atoms, masses = gauss_rule(np.log(sign * nodes) if sign else nodes, weights, count)
        return sign * np.exp(atoms) if sign else atoms, masses

    return _pairwise(lambda a, b: thinned(*_added(a, b)), parts, lambda part: thinned(*part))


def law_of_count(parts: Sequence[Law]) -> Law:
    """The exact law of a sum of independent whole numbers."""

    def tally(part: Law) -> Law:
        return part[0].min(), np.bincount((part[0] - part[0].min()).astype(int), part[1])

    least, masses = _pairwise(lambda a, b: (a[0] + b[0], np.convolve(a[1], b[1])), parts, tally)
    return least + np.arange(len(masses)), masses


def _shared_out(places: np.ndarray, masses: np.ndarray) -> Law:
    """Each mass shared among three neighbouring integers so as to keep the mean and variance.

    Returns the first integer and the masses from there on, of which a few may be below 0.
    """
    matters = np.abs(masses) > 1e-18
    nearest = np.round(places[matters])
    u, least = places[matters] - nearest, nearest.min() - 1
    shares = np.concatenate([u * (u - 1) / 2, 1 - u * u, u * (u + 1) / 2]) * np.tile(masses[matters], 3)
    return least, np.bincount(
        (np.concatenate([nearest - 1, nearest, nearest + 1]) - least).astype(int), shares
    )


def law_on_squares(parts: Sequence[Law], step: float) -> Law:
    """Atoms at the squares of evenly spaced points, for a short sum of positive terms: close together near 0."""

    def thinned(part: Law) -> Law:
        least, masses = _shared_out(np.sqrt(part[0]) / step, part[1])
        return ((least + np.arange(len(masses))) * step) ** 2, masses

    return _pairwise(lambda a, b: thinned(_added(a, b)), parts, thinned)


def _added(a: Law, b: Law) -> Law:
    return np.add.outer(a[0], b[0]).ravel(), np.outer(a[1], b[1]).ravel()


def law_on_lattice(parts: Sequence[Law], step: float) -> Law:
    """Evenly spaced atoms for a sum of terms of mean 0, for a function of it that is not smooth."""

    def add(a: Law, b: Law) -> Law:
        masses = np.convolve(a[1], b[1])
        first, last = np.flatnonzero(np.abs(masses) > 1e-20)[[0, -1]]
        return a[0] + b[0] + first, masses[first : last + 1]

    least, masses = _pairwise(add, parts, lambda part: _shared_out(part[0] / step, part[1]))
    return (least + np.arange(len(masses))) * step, masses


def _pairwise(add: Callable[[Law, Law], Law], parts: Sequence[Law], prepare: Callable[[Law], Law]) -> Law:
    """Add by halves. Where the parts are one and the same object, each partial sum is found once."""
    same = all(part is parts[0] for part in parts)

    @cache
    def total(start: int, count: int) -> Law:
        if count == 1:
            return prepare(parts[start])
        half = count // 2
        return add(total(start, half), total(start if same else start + half, count - half))

    return total(0, len(parts))


def partial_sums(term: Law, longest: int, count: int) -> Law:
    """`count` atoms for the sum of k like terms, in column k, for each k up to `longest`."""
    nodes, masses = gauss_rule(*term, count)
    sums = np.zeros((count, 1)), np.eye(count, 1)
    for _ in range(math.ceil(math.log2(longest + 1))):
        added, weights = sums[0][:, None] + nodes[:, None], sums[1][:, None] * masses[:, None]
        more = gauss_rule(added.reshape(count * count, -1), weights.reshape(count * count, -1), count)
        sums = np.hstack([sums[0], more[0]]), np.hstack([sums[1], more[1]])
        nodes, masses = gauss_rule(*_added((nodes, masses), (nodes, masses)), count)
    return sums
