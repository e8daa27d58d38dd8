"""AdaBoost on stumps, for labels -1 and 1."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np


class Round(NamedTuple):
    """A stump that votes `above` where its column exceeds the threshold, and the opposite elsewhere."""

    column: int
    threshold: float
    above: int
    error: float
    weight: float
    loss: float
    """The mean of exp(-y_i*F_i) after this round."""

    def votes(self, X: np.ndarray) -> np.ndarray:
        return np.where(X[:, self.column] > self.threshold, self.above, -self.above)


def score(rounds: Sequence[Round], X: np.ndarray) -> np.ndarray:
    return sum((each.weight * each.votes(X) for each in rounds), np.zeros(len(X)))


def adaboost(X: np.ndarray, signs: np.ndarray, rounds: int) -> Iterator[Round]:
    """Stops early when no stump beats chance, or one makes no error: its weight is then reported as 1."""
    orders = [np.argsort(column, kind="stable") for column in X.T]
    weights, loss = np.full(len(X), 1 / len(X)), 1.0
    for _ in range(rounds):
        signed = weights * signs
        stumps = (_best_stump(at, X[order, at], signed[order]) for at, order in enumerate(orders))
        stump = min(stumps, key=lambda each: round(each.error, 13))
        agreement = signs * stump.votes(X)
        error = float(weights[agreement < 0].sum())
        if error > 0.5 - 1e-12:
            return
        weight = float(np.log((1 - error) / error) / 2) if error else 1.0
        weights = weights * np.exp(-weight * agreement)
        loss *= float(weights.sum())
        weights /= weights.sum()
        yield stump._replace(error=error, weight=weight, loss=loss)
        if not error:
            return


def _best_stump(column: int, values: np.ndarray, signed: np.ndarray) -> Round:
    """Over sorted values. A cut above them all is the constant vote."""
    edges = signed.sum() - 2 * np.cumsum(signed)
    edges[:-1][values[1:] == values[:-1]] = 0.0
    cut = int(np.abs(edges).round(13).argmax())
    threshold = (values[cut] + values[cut + 1]) / 2 if cut + 1 < len(values) else np.inf
    return Round(column, float(threshold), 1 if edges[cut] > 0 else -1, (1 - abs(edges[cut])) / 2, 0.0, 0.0)
