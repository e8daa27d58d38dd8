"""Whether two terms have the same value at a point, given how accurately each can be computed."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from derive.verify.evaluator import blocks
from derive.verify.evaluator.arithmetic import DOUBLE, Arithmetic, Value, doubles, precise
from derive.verify.evaluator.scope import Trial
from derive.verify.meaning.terms import COSTLY, INFINITY, ZERO, Term, pack
from derive.verify.sampler import Point
from numeric.quadrature import SURELY_DIVERGENT

WORKING, FINER, FINEST = 60, 120, 420
"""Digits. The last is enough to hold a tail of 1e-300 beside 1."""
DIGIT_COST = 400
"""What each digit of an evaluation takes from a line's allowance."""
EXACT, IN_DOUBLES, ROUGH = 1e-17, 1e-13, 1e-9
"""The relative agreement that is asked of many digits, of doubles, and of quadrature or differences."""
WIDEST_GAP = {(False, False): 2e-3, (False, True): 3e-4, (True, False): 1e-2, (True, True): 2e-3}
"""By whether it was simulated and is strict: the most, relatively, that a wide bound on the error excuses."""
LEFT_OVER = 1e-7
"""What the tails that a rule cuts off may leave of an expectation whose terms cancel."""
UNSEEN = 0.01
"""The most probability that can lie between the points of a rule."""


class Outcome(Enum):
    SAME = auto()
    DIFFERENT = auto()
    UNSURE = auto()
    """They seem to differ, but by simulation or by little more than the error."""
    VAGUE = auto()
    """The error is too large a share of the values for their agreement to mean anything."""
    UNDEFINED = auto()
    ONE_DIVERGES = auto()
    BOTH_DIVERGE = auto()


@dataclass(frozen=True)
class Comparison:
    outcome: Outcome
    point: Point
    left: Value = np.nan
    right: Value = np.nan
    order: int = 0
    """The sign of left minus right, where they differ."""
    simulated: bool = False


def _largest_gap(first: np.ndarray, second: np.ndarray) -> Value:
    return np.where(first == second, 0, abs(first - second)).max()


@dataclass(frozen=True)
class Sides:
    point: Point
    left: np.ndarray
    right: np.ndarray
    trial: Trial
    diverged: tuple[float, float]

    @cached_property
    def gap(self) -> Value:
        return _largest_gap(self.left, self.right)

    @cached_property
    def size(self) -> Value:
        sizes = np.maximum(abs(self.left), abs(self.right))
        return np.where(sizes < np.inf, sizes, 0).max()

    @cached_property
    def defined(self) -> bool:
        return bool(np.all((self.left == self.left) & (self.right == self.right)))

    def agree(self, tolerance: float) -> bool:
        if not self.left.ndim:
            left, right = self.left.item(), self.right.item()
            return 1e-290 < abs(left) < np.inf and abs(left - right) <= tolerance * abs(left)
        return self.defined and self.size > 1e-290 and self.gap <= tolerance * self.size

    def distance(self, other: Sides) -> Value:
        return _largest_gap(self.left, other.left) + _largest_gap(self.right, other.right)

    def found(self, outcome: Outcome) -> Comparison:
        order = 0 if outcome is Outcome.SAME else 1 if np.all(self.left > self.right) else -1
        return Comparison(
            outcome, self.point, doubles(self.left), doubles(self.right), order, self.trial.simulated
        )


@dataclass(frozen=True)
class Pair:
    left: Term
    right: Term
    point: Point
    strict: bool = False

    @property
    def has_only_probabilities(self) -> bool:
        """Simulated, these are bounded, so no rare large value can put them far out."""
        costly = [part for part in pack(self.left, self.right).walk() if part.op in (*COSTLY, "diff")]
        insides = [part.args[0].args for part in costly if part.op == "moment"]
        is_plain = all(
            body.op == "indicator" and not (event.args or held or body.ops & COSTLY)
            for body, event, *held in insides
        )
        return is_plain and len(insides) == len(costly)

    def sides(
        self, numbers: Arithmetic = DOUBLE, shake: int = 0, recheck: bool = False, unseen: float = 0.0
    ) -> Sides:
        scope = self.point.scope(numbers, shake)
        scope.trial.recheck, scope.trial.unseen, scope.trial.thorough = recheck, unseen, self.strict
        scope.spend(0 if numbers is DOUBLE else DIGIT_COST * numbers.digits)
        first, diverged = scope(self.left), scope.trial.diverged
        scope.trial.diverged = 0.0
        second = scope(self.right)
        if blocks.is_matrix(first) or blocks.is_matrix(second):
            first, second = _entries(first, second, "matrix" in (self.left.op, self.right.op))
        return Sides(
            self.point, np.asarray(first), np.asarray(second), scope.trial, (diverged, scope.trial.diverged)
        )


def _entries(first: Value, second: Value, listed: bool) -> tuple[Value, ...]:
    """A list in brackets is no more a column than a row; and only 0 is both a number and a matrix."""
    shapes = [each.shape if isinstance(each, blocks.Block) else (1, 1) for each in (first, second)]
    if listed and 1 in shapes[0] and shapes[0] == shapes[1][::-1]:
        second = blocks.transpose(second)
    numbers = [each for each in (first, second) if not blocks.is_matrix(each)]
    if shapes[0] != shapes[1] and numbers and abs(numbers[0]) > 0:
        raise blocks.Mismatch("compare", *shapes)
    return tuple(np.broadcast_arrays(*blocks.aligned(first, second, "compare")))


def compare(left: Term, right: Term, point: Point, closed: bool = False, strict: bool = False) -> Comparison:
    """Agreement is relative, with no absolute floor: a value counts as 0 only if it shrinks with the error.

    A `closed` line has no other point to be tried at, so it is never settled in doubles if it need not be.
    """
    pair, rough = Pair(left, right, point, strict), left.approximate or right.approximate or point.inexact
    if rough or not closed:
        quick = pair.sides()
        if quick.agree(ROUGH if rough or "diff" in left.ops | right.ops else IN_DOUBLES):
            return quick.found(Outcome.SAME)
    return _with_errors(pair, closed) if rough else _with_digits(pair, closed)


def _with_digits(pair: Pair, closed: bool) -> Comparison:
    working = pair.sides(precise(WORKING))
    if working.agree(EXACT):
        return working.found(Outcome.SAME)
    if not (working.defined and (finer := pair.sides(precise(FINER))).defined):
        return Comparison(Outcome.UNDEFINED, pair.point)
    if not (np.all(abs(finer.left) < np.inf) and np.all(abs(finer.right) < np.inf)):
        return _overflowed(pair, finer, closed)
    if closed and finer.size < 1e-50:
        finest = pair.sides(precise(FINEST))
        vanishes = finest.size * 1e190 < 1e-190 and not finest.size > 1e-30 * finer.size > 0
        return finest.found(
            Outcome.SAME if finest.gap <= EXACT * finest.size or vanishes else Outcome.DIFFERENT
        )
    noise = working.distance(finer)
    vanishing = finer.gap <= 1e-6 * noise < np.inf or (finer.gap <= 2 * noise and finer.size < 1e-100)
    if finer.gap <= EXACT * finer.size or vanishing:
        return finer.found(Outcome.SAME)
    # A tail that is subtracted from 1 may have vanished at both precisions.
    may_have_vanished = finer.size < 1e-90 and not np.all(finer.left * finer.right != 0)
    if finer.gap > 100 * noise and not may_have_vanished:
        return finer.found(Outcome.DIFFERENT)
    return Comparison(Outcome.UNDEFINED if noise > 1e20 else Outcome.VAGUE, pair.point)


def _overflowed(pair: Pair, found: Sides, closed: bool) -> Comparison:
    """An infinity that was not written may only be a number too large to hold."""
    is_written = INFINITY in pack(pair.left, pair.right).walk()
    if not found.gap:
        return found.found(Outcome.SAME if is_written else Outcome.UNDEFINED)
    return found.found(Outcome.DIFFERENT if closed else Outcome.UNDEFINED)


def _without_value(pair: Pair, found: Sides) -> Comparison:
    lost = [not np.all(abs(side) < np.inf) for side in (found.left, found.right)]
    said = [side in (INFINITY, -INFINITY) for side in (pair.left, pair.right)]
    if all(lost):
        if any(said):
            return found.found(Outcome.SAME if found.defined and not found.gap else Outcome.UNDEFINED)
        alike = not found.defined or not found.gap
        return found.found(Outcome.BOTH_DIVERGE if alike and any(found.diverged) else Outcome.UNDEFINED)
    side = lost.index(True)
    if found.diverged[side] > SURELY_DIVERGENT or said[side]:
        return found.found(Outcome.ONE_DIVERGES)
    return found.found(Outcome.VAGUE if found.diverged[side] else Outcome.UNDEFINED)


def _with_errors(pair: Pair, closed: bool) -> Comparison:
    numbers = precise(FINEST if closed and "CDF" in pair.left.ops | pair.right.ops else WORKING)
    found = pair.sides(numbers)
    if not (np.all(abs(found.left) < np.inf) and np.all(abs(found.right) < np.inf)):
        return _without_value(pair, found)
    trial, gap, size = found.trial, found.gap, found.size
    says_zero = ZERO in (pair.left, pair.right)
    telling = size > 0 or says_zero or not trial.simulated
    is_sharp = (pair.left.ops | pair.right.ops).isdisjoint(COSTLY) or (
        pair.strict and trial.vagueness < ROUGH
    )
    if gap <= (ROUGH if is_sharp else 1e-6) * size:
        return found.found(Outcome.SAME if telling else Outcome.VAGUE)
    noise = max(found.distance(pair.sides(numbers, shake)) for shake in (1, 2, 3))
    slack = 1.5 if trial.simulated else 3
    if not gap <= slack * noise:
        noise += found.distance(pair.sides(numbers, recheck=True))
    if size < 1e-40:
        noise += found.distance(pair.sides(precise(FINEST)))
    if not noise < np.inf:
        return Comparison(Outcome.VAGUE, pair.point)
    if gap <= slack * noise:
        both_vanish = size <= slack * noise and trial.vagueness < 1e-3
        allowed = 0.02 if not trial.simulated else 0.06 if trial.vagueness > 1e-2 else 0.25
        is_close = noise <= allowed * size and gap <= WIDEST_GAP[trial.simulated, pair.strict] * size
        sharp = is_close or both_vanish or says_zero
        return found.found(Outcome.SAME if sharp else Outcome.VAGUE)
    ops = pair.left.ops | pair.right.ops
    if says_zero and size < LEFT_OVER and "moment" in ops and "indicator" not in ops:
        return found.found(Outcome.VAGUE)
    # Two rules can agree by luck near a kink, so a rough one must be far off before it refutes.
    certain = gap > 30 * noise + (1e-5 if trial.vagueness < 1e-8 else 3e-3) * size and not trial.simulated
    if trial.simulated and pair.has_only_probabilities:
        certain = (
            gap
            > 3 * max(found.distance(pair.sides(numbers, k, unseen=UNSEEN)) for k in (1, 2, 3)) + 3e-3 * size
        )
    far_tail = size < 1e-8 and "indicator" in ops
    certain = certain and (size > 1e-250 or ops.isdisjoint(COSTLY))
    return found.found(Outcome.DIFFERENT if certain else Outcome.VAGUE if far_tail else Outcome.UNSURE)
