"""Inequalities that must hold at every point."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from derive.verify.compare import FINEST, Comparison, Outcome, Pair, compare
from derive.verify.corners import Corners
from derive.verify.evaluator.arithmetic import precise
from derive.verify.evaluator.blocks import is_matrix
from derive.verify.identities import seeds_for
from derive.verify.meaning.terms import Undecided
from derive.verify.points import LARGE
from derive.verify.sampler import Point, Sampler, sampler_of
from derive.verify.setting import Setting
from derive.verify.verdicts import Verdict, difference, unless_refuted, weigh

ACCEPTS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (1, 0), "!=": (-1, 1)}
"""For each sign, the signs of left minus right that meet it."""
RATIONAL = {"number", "add", "neg", "mul", "div", "pow", "pack"}
MOST_TIES = 8


def ordered(setting: Setting, sign: str) -> Verdict:
    setting.require_values()
    sampler, ties = sampler_of(setting), list[Point]()
    claim, refute = _Inequality(setting, sign, sampler), difference(setting, sampler)

    def test(point: Point) -> Comparison:
        found = claim.at(point)
        if found.outcome is Outcome.DIFFERENT and not found.order and claim.is_of_data:
            # Data with no spread make many a strict inequality an equality; that alone refutes nothing.
            ties.append(point)
            return found if len(ties) >= MOST_TIES else replace(found, outcome=Outcome.UNDEFINED)
        return found

    needed = 1 if sampler.is_closed else 6 if setting.whole.approximate else 8
    verdict = weigh(sampler.points(seeds_for(setting, sampler)), test, needed, refute)
    if verdict.holds and not sampler.is_closed:
        verdict = unless_refuted(verdict, claim.corners(), claim.beyond, refute)
    return replace(verdict, how="symbolic") if setting.whole.ops <= RATIONAL else verdict


@dataclass(frozen=True)
class _Inequality:
    setting: Setting
    sign: str
    sampler: Sampler

    @property
    def is_of_data(self) -> bool:
        return bool("member" in self.setting.whole.ops or self.sampler.sources) and not self.sampler.is_closed

    def at(self, point: Point) -> Comparison:
        """SAME where it holds, and DIFFERENT where it surely fails."""
        (left, right), accepted = self.setting.terms, ACCEPTS[self.sign]
        first, second = map(point.scope(), (left, right))
        if is_matrix(first) or is_matrix(second):
            raise Undecided("an inequality between matrices cannot be checked")
        is_exact = not (self.setting.whole.approximate or point.inexact)
        is_clear = abs(first - second) > 1e-6 * max(abs(first), abs(second), 1e-3)
        if is_exact and is_clear and not self.sampler.is_closed and np.sign(first - second) in accepted:
            return Comparison(Outcome.SAME, point)
        found = compare(left, right, point, self.sampler.is_closed)
        if np.isnan(found.left) or np.isnan(found.right):
            return replace(found, outcome=Outcome.UNDEFINED)
        if found.outcome is Outcome.SAME and is_exact and "diff" not in self.setting.whole.ops:
            found = replace(found, order=_fine_order(Pair(left, right, point)))
        if found.order in accepted:
            return replace(found, outcome=Outcome.SAME)
        doubtful = found.outcome in (Outcome.UNSURE, Outcome.VAGUE)
        return found if doubtful else replace(found, outcome=Outcome.DIFFERENT)

    def beyond(self, point: Point) -> Comparison:
        """In a corner, a tie counts only if it is exact, and an integral that diverges says nothing."""
        found = self.at(point)
        is_tie = not found.order and (self.setting.whole.approximate or self.is_of_data)
        says_nothing = is_tie or not np.isfinite(found.left + found.right)
        return replace(found, outcome=Outcome.UNDEFINED) if says_nothing else found

    def corners(self) -> Iterator[Point]:
        sides, sampler, is_rough = self.setting.terms, self.sampler, self.setting.whole.approximate
        has_sizes = sampler.has_whole_numbers
        for point in islice(sampler.points([0, *LARGE[:has_sizes], *range(1, 4)]), 1 + has_sizes):
            search = Corners(sides, point, sampler)
            yield point
            if is_rough:
                yield from search.outlying()
            elif self.sign != "!=":
                yield from search.failures(np.positive if "<" in self.sign else np.negative)
            if self.setting.strict and not is_rough and 0 not in ACCEPTS[self.sign]:
                yield from search.ties()


def _fine_order(pair: Pair) -> int:
    """Sides that agree to many digits may still be in order, as Phi(12) and 1 are."""
    fine, finer = (pair.sides(precise(digits)) for digits in (FINEST - 60, FINEST))
    is_steady = abs(fine.gap - finer.gap) < finer.gap / 1000
    return 0 if not is_steady else 1 if finer.left > finer.right else -1
