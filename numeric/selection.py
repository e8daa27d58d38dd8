"""Choosing among models: forward selection, cross-validation and corrections for many tests."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from numeric.glm import NORMAL, Family, NotConverged, Separated, irls
from numeric.least_squares import Collinear, triangle


class Stage(NamedTuple):
    """The model after `term` has entered; the first stage has no term."""

    term: int | None
    columns: list[int]
    deviance: float
    criterion: float


def charge(rows: int, candidates: int) -> float:
    """What a coefficient must earn: BIC's log(n), or 2*log(p) where so many candidates would beat that."""
    return float(max(np.log(rows), 2 * np.log(max(candidates, 1))))


def forward(
    X: np.ndarray,
    y: np.ndarray,
    family: Family,
    terms: Sequence[Sequence[int]],
    keep: int | None,
    progress: Callable[[str, int, int], None],
) -> list[Stage]:
    """Add the term that lowers the deviance most: `keep` times, or while the criterion falls.

    Each term is a group of columns. The columns in no term, such as the intercept, are always in.
    """
    deviance_of, price = _deviance(X, y, family), charge(len(y), len(terms))
    start = sorted(set(range(X.shape[1])).difference(*terms))
    floor = 1e-24 * deviance_of(start) + 1e-300

    def stage(term: int | None, columns: list[int]) -> Stage:
        deviance = deviance_of(columns)
        misfit = len(y) * np.log(max(deviance, floor) / len(y)) if family is NORMAL else deviance
        return Stage(term, columns, deviance, float(misfit + price * len(columns)))

    stages, unused = [stage(None, start)], list(range(len(terms)))
    while unused and (keep is None or len(stages) <= keep):
        progress("Selecting", len(stages) - 1, keep or len(terms))
        trials = (stage(term, [*stages[-1].columns, *terms[term]]) for term in unused)
        best = min(trials, key=lambda trial: trial.deviance)
        if best.deviance == np.inf or (keep is None and best.criterion >= stages[-1].criterion):
            break
        stages.append(best)
        unused = [term for term in unused if term != best.term]
    return stages


def _deviance(X: np.ndarray, y: np.ndarray, family: Family) -> Callable[[list[int]], float]:
    """The least deviance on some columns; infinite where they have no single fit."""
    reduced = triangle(np.column_stack([X, y])) if family is NORMAL else X

    def deviance_of(columns: list[int]) -> float:
        if not columns:
            return family.deviance(y, np.zeros(len(y)))
        if len(columns) >= len(y):
            return np.inf
        if family is NORMAL:
            part = reduced[:, [*columns, -1]]
            left = np.abs(np.diag(np.linalg.qr(part, mode="r")))
            independent = (left > 1e-13 * np.linalg.norm(part, axis=0))[:-1].all()
            return float(left[-1] ** 2) if independent else np.inf
        try:
            return irls(X[:, columns], y, family).iterates[-1].deviance
        except (Collinear, Separated, NotConverged):
            return np.inf

    return deviance_of


def folds(rows: int, count: int, seed: int = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The training rows and the held-out rows of each fold, after a seeded shuffle."""
    fold_of = np.random.default_rng(seed).permutation(rows) % count
    return ((np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(count))


def bonferroni(p_values: np.ndarray) -> np.ndarray:
    return np.minimum(p_values * len(p_values), 1.0)


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    falling = np.argsort(-p_values)
    ranks = np.arange(len(p_values), 0, -1)
    adjusted = np.empty(len(p_values))
    adjusted[falling] = np.minimum.accumulate(p_values[falling] * len(p_values) / ranks)
    return adjusted
