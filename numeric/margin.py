"""The linear support vector machine, by a primal-dual interior point method."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from numeric.glm import MAX_ITERATIONS, NotConverged
from numeric.separation import strict_separator


class Margin(NamedTuple):
    """The minimiser of w'w/2 + cost * sum(max(0, 1 - y_i*(w'x_i + b))), with the dual's multipliers."""

    coefficients: np.ndarray
    """b, then w."""
    multipliers: np.ndarray
    primal: float
    dual: float

    @property
    def support(self) -> np.ndarray:
        return np.flatnonzero(self.multipliers)


def widest_margin(X: np.ndarray, signs: np.ndarray) -> Margin | None:
    """The hard margin, or None where no hyperplane parts the classes. The first column of X is 1."""
    separator = strict_separator(X - _centres(X), signs)
    if separator is None:
        return None
    # The hard margin's multipliers sum to its w'w, so no separator's w'w is a cost that binds.
    rough = soft_margin(X, signs, float(separator[1:] @ separator[1:]))
    return soft_margin(X, signs, 2 * float(rough.multipliers.sum()))


def _centres(X: np.ndarray) -> np.ndarray:
    return np.append(0.0, X[:, 1:].mean(axis=0))


def soft_margin(X: np.ndarray, signs: np.ndarray, cost: float) -> Margin:
    centres = _centres(X)
    rows = (X - centres) * signs[:, None]
    penalised = np.append(0.0, np.ones(X.shape[1] - 1))
    beta = np.zeros(X.shape[1])
    # Each constraint has a slack and a multiplier: row 0 for the margins, row 1 for the shortfalls.
    slacks, prices = np.ones((2, len(X))), np.full((2, len(X)), cost / 2)
    for _ in range(MAX_ITERATIONS):
        if (slacks * prices).sum() < 1e-12 * prices[0].sum():
            break
        beta, slacks, prices = _advance(rows, penalised, beta, slacks, prices)
    margins, w = rows @ beta, beta[1:]
    multipliers = np.where(prices[0] / prices[0].max() > slacks[0], prices[0], 0.0)
    primal = w @ w / 2 + cost * np.where(margins < 1 - 1e-9, 1 - margins, 0).sum()
    pulled = prices[0] @ rows[:, 1:]
    dual = prices[0].sum() - pulled @ pulled / 2
    if not abs(primal - dual) <= 1e-5 * primal:
        raise NotConverged
    return Margin(np.append(beta[0] - centres @ beta, w), multipliers, float(primal), float(dual))


def _advance(
    rows: np.ndarray, penalised: np.ndarray, beta: np.ndarray, slacks: np.ndarray, prices: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One of Mehrotra's predictor-corrector steps on the optimality conditions."""
    weights = 1 / (slacks / prices).sum(axis=0)
    system = np.diag(penalised) + (rows.T * weights) @ rows
    unmet = 1 - rows @ beta - slacks[1] + slacks[0]

    def direction(target: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        eased = target / prices - slacks
        wanted = unmet + eased[0] - eased[1]
        move = np.linalg.solve(system, (prices[0] + weights * wanted) @ rows - penalised * beta)
        price_moves = np.outer([1, -1], weights * (wanted - rows @ move))
        slack_moves = eased - slacks / prices * price_moves
        steepest = max((-slack_moves / slacks).max(), (-price_moves / prices).max())
        return move, slack_moves, price_moves, 0.995 / max(steepest, 0.995)

    _, slack_moves, price_moves, length = direction(np.zeros_like(slacks))
    gap = (slacks * prices).mean()
    predicted = ((slacks + length * slack_moves) * (prices + length * price_moves)).mean()
    move, slack_moves, price_moves, length = direction(predicted**3 / gap**2 - slack_moves * price_moves)
    return beta + length * move, slacks + length * slack_moves, prices + length * price_moves
