"""Equalities that must hold at every point."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from derive.syntax import tree as t
from derive.verify.compare import WORKING, Comparison, Outcome, compare
from derive.verify.corners import Corners
from derive.verify.evaluator.arithmetic import precise
from derive.verify.evaluator.blocks import Mismatch
from derive.verify.meaning.terms import COSTLY, EXPECTATIONS, KINKED
from derive.verify.points import LARGE, MIDDLING, SMALL, SMALLEST
from derive.verify.proof import proves_equal
from derive.verify.rounding import loose_numerals, not_put_in, within_rounding
from derive.verify.sampler import Point, Sampler, sampler_of
from derive.verify.setting import Rules, Setting
from derive.verify.verdicts import (
    INACCURATE,
    NEITHER_EXISTS,
    Verdict,
    difference,
    refutation,
    unless_refuted,
    weigh,
)

SEEDS = range(48)
FAR = 10
BENDING = KINKED | {"sqrt", "asin", "acos", "atan"}
"""A line with one of these may hold in one region and fail in the next."""


def seeds_for(setting: Setting, sampler: Sampler) -> Iterable[int]:
    return [0] if sampler.is_closed else SEEDS if setting.whole.ops.isdisjoint(EXPECTATIONS) else SMALL


def points_needed(setting: Setting, sampler: Sampler) -> int:
    """A smooth identity that holds at a few general points holds everywhere; one with cases needs more."""
    ops = setting.whole.ops
    if sampler.is_closed:
        return 1
    if setting.whole.approximate:
        return 5 if "cases" in ops else 2 if ops.isdisjoint((*KINKED, "sqrt")) else 3
    return 4 if ops.isdisjoint(KINKED) else 12


def equal(setting: Setting) -> Verdict:
    left, right = setting.terms
    if left == right or (not setting.has_matrices and proves_equal(left, right)):
        return Verdict(True, "symbolic")
    setting.require_values()
    sampler, results = sampler_of(setting), list[Comparison]()
    refute = difference(setting, sampler)

    def test(point: Point) -> Comparison:
        results.append(compare(left, right, point, sampler.is_closed, setting.strict))
        return results[-1]

    try:
        verdict = weigh(
            sampler.points(seeds_for(setting, sampler)), test, points_needed(setting, sampler), refute
        )
    except Mismatch as clash:
        if setting.guessed_shapes:
            raise
        return refutation(replace(setting, terms=()), sampler, next(sampler.points(SEEDS)), str(clash))
    if verdict.reason == INACCURATE and not sampler.is_closed:
        nearer = weigh(_near_its_numbers(setting, sampler), test, points_needed(setting, sampler), refute)
        verdict = nearer if nearer.holds else verdict
    if verdict.holds and not (sampler.is_closed or any(each.simulated for each in results)):
        verdict = unless_refuted(verdict, _corners(setting, sampler), test, refute)
    if (
        sampler.has_whole_numbers
        and setting.whole.ops & COSTLY
        and not (sampler.is_closed or verdict.holds is False)
    ):
        verdict = _at_other_sizes(
            verdict, results, lambda seeds: weigh(sampler.points(seeds), test, len(seeds), refute)
        )
    return replace(verdict, holds=None) if setting.strict and verdict.reason == NEITHER_EXISTS else verdict


def _near_its_numbers(setting: Setting, sampler: Sampler) -> Iterator[Point]:
    """P(X > 55) is too thin a tail to compute while the mean of X is a letter of ordinary size."""
    numbers = [float(part.label) for part in setting.whole.walk() if part.op == "number"]
    far = max(numbers, key=abs, default=0.0)
    if abs(far) < FAR or "indicator" not in setting.whole.ops:
        return
    for place, point in enumerate(sampler.points(SMALL)):
        for key in sampler.movable(setting.whole.free & sampler.kinds.keys(), point):
            if not sampler.is_whole(key) and np.shape(point.values[key]) == ():
                moved = point.having({key: np.float64(far + (-1) ** place * 0.17 * (1 + place))})
                if np.all(sampler.admits(moved.scope()) & moved.scope()(sampler.range_of(key))):
                    yield moved


def _corners(setting: Setting, sampler: Sampler) -> Iterator[Point]:
    ops, is_rough = setting.whole.ops, setting.whole.approximate
    if not is_rough and all(side.ops & {"indicator", "cases"} for side in setting.terms):
        yield from _off_the_support(sampler)
    if setting.strict and not setting.has_matrices and sampler.has_whole_numbers:
        yield from sampler.points([MIDDLING])
    for point in islice(sampler.points(SEEDS), not setting.has_matrices):
        search = Corners(setting.terms, point, sampler, exact=False)
        if not is_rough and (setting.strict or ops & BENDING):
            yield from search.failures(np.abs, rounds=0)
        elif setting.strict and sampler.has_free_laws and ops & KINKED and _has_quantities(setting):
            yield from search.outlying()


def _has_quantities(setting: Setting) -> bool:
    """Whether some variable with no law is more than an event."""
    return any(each.density is None and not each.coordinates[0].values for each in setting.model.sources)


def _off_the_support(sampler: Sampler) -> Iterator[Point]:
    """Points with an end of a support among the data. Two sides that both have indicators must agree there too."""
    for source in sampler.sources:
        own = source.coordinates[0]
        for point in sampler.points(range(2)) if source.index and source.bounded_by_parameters else ():
            data = np.unique(point.values[own.observed][: point.scope().whole(source.size)])
            for key in sampler.movable((own.lower.free | own.upper.free) & sampler.kinds.keys(), point):
                for value in ((data[1:] + data[:-1]) / 2)[:4]:
                    moved = point.having({key: np.floor(value) if sampler.is_whole(key) else value})
                    if np.all(sampler.admits(moved.scope()) & moved.scope()(sampler.range_of(key))):
                        yield moved


def _at_other_sizes(
    verdict: Verdict, results: list[Comparison], at: Callable[[Sequence[int]], Verdict]
) -> Verdict:
    """A sample of two can be integrated over where a larger one was simulated; a large one has lighter tails."""
    simulated = any(each.simulated and np.any(abs(each.left - each.right) > 1e-9) for each in results)
    seemed_false = any(each.outcome is Outcome.UNSURE for each in results)
    if simulated or verdict.holds is None:
        smallest = at([SMALLEST])
        if smallest.holds is False and results[-1].outcome is Outcome.DIFFERENT:
            return smallest
    if verdict.reason == NEITHER_EXISTS or (verdict.holds is None and not seemed_false):
        large = at(LARGE)
        if large.holds or (large.holds is False and results[-1].outcome is Outcome.DIFFERENT):
            return large
    return verdict


def rounded(left: t.Node, right: t.Node, rules: Rules, exactly: Verdict, approximate: bool) -> Verdict:
    """Whether a gap that was found `exactly` is within what rounding explains."""
    loose = loose_numerals(left, right, rules.problem, approximate)
    if loose and not approximate and not isinstance(right, t.Num):
        loose = not_put_in(loose, left, rules.problem)
    if not (loose or approximate):
        return exactly
    setting = rules.read([left, right], lambda reader: [within_rounding(left, right, loose, reader)])
    sampler = sampler_of(setting)
    if approximate and not (sampler.is_closed and loose):
        exactly = Verdict(None, reason="it is an approximation, with no stated accuracy")
    if not loose:
        return exactly

    def test(point: Point) -> Comparison:
        scope = point.scope(precise(WORKING))
        within = np.all(scope(setting.terms[0]))
        shaken = (np.all(point.scope(precise(WORKING), shake)(setting.terms[0])) for shake in (1, 2, 3))
        if scope.trial.vagueness > 1e-2 or (scope.trial.simulated and within and not all(shaken)):
            return Comparison(Outcome.VAGUE, point)
        return Comparison(Outcome.SAME if within else Outcome.DIFFERENT, point)

    return weigh(
        sampler.points(seeds_for(setting, sampler)), test, points_needed(setting, sampler), lambda _: exactly
    )
