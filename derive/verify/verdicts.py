"""What the judge says of a line, and how the evidence at many points is weighed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Literal, ParamSpec

import numpy as np

from derive.verify.arithmetic import Value, doubles
from derive.verify.blocks import Block, Mismatch, entries
from derive.verify.compare import Comparison, Outcome
from derive.verify.setting import Point, Sampler
from derive.verify.terms import Undecided

Number = float | list[Any]
Arguments = ParamSpec("Arguments")
LONGEST_SHOWN = 12
PATIENCE = 8


@dataclass(frozen=True)
class Verdict:
    """`holds` is None when the line was neither confirmed nor refuted, and `reason` then says why."""

    holds: bool | None
    how: Literal["symbolic", "numeric"] = "numeric"
    counterexample: Mapping[str, Number] = field(default_factory=dict)
    reason: str = ""
    left: Number | None = None
    right: Number | None = None
    """The two sides' values at the counterexample."""
    lost: tuple[Number, ...] = ()
    gained: tuple[Number, ...] = ()
    """Values of the unknown, at the counterexample, that solve only the row before, or only the row after."""


def plain_number(value: Value, digits: int = 12) -> Number:
    array = np.asarray(doubles(entries(value)))
    array = array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array
    if array.ndim:
        return [plain_number(each, digits) for each in array]
    number = float(f"{float(array):.{digits}g}")
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def counterexample(point: Point, sampler: Sampler, wanted: Iterable[str]) -> dict[str, Number]:
    """The point in the writer's own names, whole numbers first, and each sample at its own length."""
    scope, shown = point.scope(), {}
    wanted = {*wanted, *(key for key, kind in sampler.kinds.items() if kind.whole)}
    for key in sorted(
        wanted,
        key=lambda key: (key not in sampler.kinds or not sampler.kinds[key].whole, key.endswith("[]"), key),
    ):
        value = point.values.get(key)
        if value is None or key.startswith("@"):
            continue
        if key.endswith("[]") and key in sampler.kinds:
            source = sampler.model.owner.get(sampler.model.random.get(key, key))
            value = value[: scope.whole(source.size if source else sampler.kinds[key].length)]
        if isinstance(value, Block) or np.size(value) <= LONGEST_SHOWN:
            shown[key.removesuffix("[]")] = plain_number(value, 6)
    return shown


def guarded(function: Callable[Arguments, Verdict]) -> Callable[Arguments, Verdict]:
    """Turn what cannot be evaluated into a verdict, and keep NumPy quiet about poles."""

    @wraps(function)
    def judged(*arguments: Arguments.args, **options: Arguments.kwargs) -> Verdict:
        try:
            with np.errstate(all="ignore"):
                return function(*arguments, **options)
        except Undecided as doubt:
            return Verdict(None, reason=str(doubt))
        except Mismatch as clash:
            return Verdict(None, reason=str(clash))
        except RecursionError:
            return Verdict(None, reason="the line is nested too deeply to be evaluated")

    return judged


def weigh(
    points: Iterable[Point],
    test: Callable[[Point], Comparison],
    needed: int,
    refute: Callable[[Point, Comparison], Verdict],
    least: int = 2,
) -> Verdict:
    """One sure difference refutes. To confirm takes `needed` agreements, or `least` if the points run out."""
    counts: dict[Outcome, int] = dict.fromkeys(Outcome, 0)
    doubts, diverging = list[str](), None
    for point in points:
        try:
            found = test(point)
        except Undecided as doubt:
            doubts.append(str(doubt))
            if len(doubts) > 5 and not counts[Outcome.SAME]:
                break
            continue
        if found.outcome is Outcome.DIFFERENT:
            return refute(point, found)
        counts[found.outcome] += 1
        diverging = diverging or ((point, found) if found.outcome is Outcome.ONE_DIVERGES else None)
        agreeing = counts[Outcome.SAME] + counts[Outcome.BOTH_DIVERGE]
        if agreeing >= needed + 3 * counts[Outcome.UNSURE] or counts[Outcome.UNSURE] > 1:
            break
        if counts[Outcome.VAGUE] + counts[Outcome.ONE_DIVERGES] + len(doubts) > PATIENCE * (1 + agreeing):
            break
    if counts[Outcome.SAME] + counts[Outcome.BOTH_DIVERGE] >= min(needed, least) + 3 * counts[Outcome.UNSURE]:
        return Verdict(True)
    if counts[Outcome.UNSURE]:
        return Verdict(None, reason=SEEMS_FALSE)
    if diverging and not (counts[Outcome.SAME] or counts[Outcome.VAGUE] or doubts):
        return refute(*diverging)
    if doubts or counts[Outcome.VAGUE]:
        return Verdict(
            None, reason=doubts[0] if doubts else "the two sides could not be computed accurately enough"
        )
    return Verdict(None, reason="no point was found inside the assumptions at which both sides have a value")


SEEMS_FALSE = "the two sides seem to differ, but only an approximation says so"
