"""Whether two terms have the same value at a point, given how accurately each can be computed."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from derive.verify import blocks
from derive.verify.arithmetic import DOUBLE, Arithmetic, Value, doubles, precise
from derive.verify.scope import Trial
from derive.verify.setting import Point
from derive.verify.terms import ZERO, Term

WORKING, FINER, FINEST = 60, 120, 420
"""Digits. The last is enough to hold a tail of 1e-300 beside 1."""
ROUGH = 1e-9
"""The relative agreement that is asked of quadrature and of differences taken in doubles."""


class Outcome(Enum):
    SAME = "same"
    DIFFERENT = "different"
    UNSURE = "unsure"
    """They seem to differ, but by simulation or by little more than the error."""
    VAGUE = "vague"
    """The error is too large a share of the values for their agreement to mean anything."""
    UNDEFINED = "undefined"
    ONE_DIVERGES = "one diverges"
    BOTH_DIVERGE = "both diverge"


@dataclass(frozen=True)
class Comparison:
    outcome: Outcome
    left: Value = None
    right: Value = None
    order: int = 0
    """The sign of left minus right, where they differ."""


class Sides(NamedTuple):
    left: Value
    right: Value
    trial: Trial
    diverged: tuple[bool, bool]

    @property
    def gap(self) -> Value:
        return np.max(np.where(self.left == self.right, 0, np.abs(self.left - self.right)))

    @property
    def size(self) -> Value:
        sizes = np.maximum(np.abs(self.left), np.abs(self.right))
        return np.max(np.where(sizes < np.inf, sizes, 0))

    def distance(self, other: Sides) -> Value:
        pairs = ((self.left, other.left), (self.right, other.right))
        return sum(np.max(np.where(a == b, 0, np.abs(a - b))) for a, b in pairs)

    @property
    def defined(self) -> bool:
        return bool(np.all(self.left == self.left) and np.all(self.right == self.right))

    def verdict(self, outcome: Outcome) -> Comparison:
        order = 0 if outcome is Outcome.SAME else 1 if np.all(self.left > self.right) else -1
        return Comparison(outcome, doubles(self.left), doubles(self.right), order)


def sides(
    left: Term, right: Term, point: Point, numbers: Arithmetic = DOUBLE, shake: int = 0, recheck: bool = False
) -> Sides:
    scope = point.scope(numbers, shake)
    scope.trial.recheck = recheck
    first, diverged = scope(left), scope.trial.diverged
    scope.trial.diverged = False
    second = scope(right)
    if blocks.is_matrix(first) or blocks.is_matrix(second):
        first, second = _matrices(first, second, left.op == "matrix" or right.op == "matrix")
    return Sides(np.asarray(first), np.asarray(second), scope.trial, (diverged, scope.trial.diverged))


def _matrices(first: Value, second: Value, listed: bool) -> tuple[Value, Value]:
    """A list in brackets is no more a column than a row; and only 0 is both a number and a matrix."""
    both = isinstance(first, blocks.Block) and isinstance(second, blocks.Block)
    if listed and both and first.is_vector and first.shape == second.shape[::-1]:
        second = blocks.transpose(second)
    for matrix, other in ((first, second), (second, first)):
        if isinstance(matrix, blocks.Block) and not blocks.is_matrix(other) and other != 0 and other == other:
            raise blocks.Mismatch(
                "compare", *((matrix.shape, (1, 1)) if matrix is first else ((1, 1), matrix.shape))
            )
    return tuple(np.broadcast_arrays(*blocks.aligned(first, second, "compare")))


def compare(left: Term, right: Term, point: Point, closed: bool = False) -> Comparison:
    """Agreement is relative, with no absolute floor: a value counts as 0 only if it shrinks with the error."""
    rough = left.approximate or right.approximate or point.inexact
    if not closed or rough:
        quick = sides(left, right, point)
        tolerance = ROUGH if rough or "diff" in left.ops | right.ops else 1e-13
        if quick.defined and quick.gap <= tolerance * quick.size and quick.size > 1e-290:
            return quick.verdict(Outcome.SAME)
    if rough:
        return _with_errors(left, right, point, closed)
    working = sides(left, right, point, precise(WORKING))
    if working.defined and working.size > 0 and working.gap <= 1e-17 * working.size:
        return working.verdict(Outcome.SAME)
    finer = sides(left, right, point, precise(FINER))
    if not (working.defined and finer.defined):
        return Comparison(Outcome.UNDEFINED)
    if closed and finer.size < 1e-50:
        finest = sides(left, right, point, precise(FINEST))
        same = finest.gap <= 1e-17 * finest.size or finest.size < 1e-380
        return finest.verdict(Outcome.SAME if same else Outcome.DIFFERENT)
    noise = working.distance(finer)
    vanishing = finer.gap <= 1e-6 * noise < np.inf or (finer.gap <= 2 * noise and finer.size < 1e-100)
    if finer.gap <= 1e-17 * finer.size or vanishing:
        return finer.verdict(Outcome.SAME)
    if finer.gap > 100 * noise and (finer.size > 1e-90 or np.all(finer.left * finer.right != 0)):
        infinite = finer.gap == np.inf and not closed
        return finer.verdict(Outcome.UNDEFINED if infinite else Outcome.DIFFERENT)
    return Comparison(Outcome.UNDEFINED if noise > 1e20 else Outcome.VAGUE)


def _with_errors(left: Term, right: Term, point: Point, closed: bool) -> Comparison:
    numbers = precise(FINEST if closed and "CDF" in left.ops | right.ops else WORKING)
    found = sides(left, right, point, numbers)
    if not found.defined or found.gap == np.inf:
        lost = [not np.all(np.abs(side) < np.inf) for side in found[:2]]
        if all(lost) and all(found.diverged) and not found.defined:
            return Comparison(Outcome.BOTH_DIVERGE)
        diverges = lost.count(True) == 1 and found.diverged[lost.index(True)]
        infinite = found.defined and "constant" in (left.op, right.op)
        return found.verdict(Outcome.ONE_DIVERGES if diverges or infinite else Outcome.UNDEFINED)
    trial, gap, size = found.trial, found.gap, found.size
    if gap <= ROUGH * size and (size > 0 or not trial.simulated or ZERO in (left, right)):
        return found.verdict(Outcome.SAME)
    noise = max(found.distance(sides(left, right, point, numbers, shake)) for shake in (1, 2, 3))
    if not gap <= 3 * noise:
        noise += found.distance(sides(left, right, point, numbers, recheck=True))
    if not noise < np.inf:
        return Comparison(Outcome.VAGUE)
    if gap <= 3 * noise + 1e-50 * (size < 1e-50 and not closed):
        sharp = noise <= 0.03 * size or trial.vagueness < 3e-3 or ZERO in (left, right)
        return found.verdict(Outcome.SAME if sharp and (size > 0 or not trial.simulated) else Outcome.VAGUE)
    # Two rules can agree by luck near a kink, so a rough one must be far off before it refutes.
    certain = gap > 30 * noise + (1e-7 if trial.vagueness < 1e-8 else 3e-3) * size and not trial.simulated
    return found.verdict(Outcome.DIFFERENT if certain else Outcome.UNSURE)
