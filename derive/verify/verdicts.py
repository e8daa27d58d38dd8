"""What the judge says of a line, and how the evidence at many points is weighed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Literal, ParamSpec

import numpy as np

from derive.verify.compare import Comparison, Outcome
from derive.verify.evaluator.arithmetic import Value, doubles
from derive.verify.evaluator.blocks import Block, Mismatch, entries
from derive.verify.evaluator.scope import Exhausted, allowing
from derive.verify.meaning.terms import Undecided
from derive.verify.sampler import Point, Sampler
from derive.verify.setting import Setting

Number = float | list[Any]
Arguments = ParamSpec("Arguments")

LONGEST_SHOWN = 12
NEITHER_EXISTS = "neither side is finite"
SEEMS_FALSE = "the two sides seem to differ, but only an approximation says so"
INACCURATE = "the two sides could not be computed accurately enough"
PATIENCE = 6
"""How many points may prove useless for each one that agrees."""
ALLOWANCE = 12_000_000
"""The values of integrands that one line may cost: about a second's work."""
NO_POINT = "no point was found inside the assumptions at which both sides have a value"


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


def shown(point: Point, sampler: Sampler, names: Iterable[str]) -> dict[str, Number]:
    """Part of a point in the writer's own names: whole numbers first, and each sample at its own length."""
    wholes = [key for key, kind in sampler.kinds.items() if kind.whole]
    found = {}
    for key in dict.fromkeys([*wholes, *sorted(names, key=lambda key: (key.endswith("[]"), key))]):
        value = point.values.get(key)
        if value is None or key.startswith("@"):
            continue
        if key.endswith("[]") and key in sampler.kinds:
            source = sampler.source_of(key)
            value = value[: point.scope().whole(source.size if source else sampler.kinds[key].length)]
        if isinstance(value, Block) or np.size(value) <= LONGEST_SHOWN:
            found[key.removesuffix("[]")] = plain_number(value, 6)
    return found


def refutation(setting: Setting, sampler: Sampler, point: Point, reason: str = "", **details: Any) -> Verdict:
    if "arbitrary" in setting.whole.ops:
        return Verdict(None, reason="it depends on a function that is not defined")
    reason = reason or "it fails for some laws that fit the stated facts" * sampler.has_free_laws
    return Verdict(False, counterexample=shown(point, sampler, setting.whole.free), reason=reason, **details)


def difference(setting: Setting, sampler: Sampler) -> Callable[[Comparison], Verdict]:
    """How a comparison of the setting's two sides refutes."""

    def refute(found: Comparison) -> Verdict:
        reason = "one side is infinite or does not exist" * (found.outcome is Outcome.ONE_DIVERGES)
        return refutation(
            setting,
            sampler,
            found.point,
            reason,
            left=plain_number(found.left),
            right=plain_number(found.right),
        )

    return refute


def guarded(function: Callable[Arguments, Verdict]) -> Callable[Arguments, Verdict]:
    """Turn what cannot be evaluated into a verdict, and keep NumPy quiet about poles."""

    @wraps(function)
    def judged(*arguments: Arguments.args, **options: Arguments.kwargs) -> Verdict:
        try:
            with np.errstate(all="ignore"), allowing(ALLOWANCE):
                return function(*arguments, **options)
        except (Undecided, Mismatch) as doubt:
            return Verdict(None, reason=str(doubt))
        except Exhausted:
            return Verdict(None, reason="it takes too much computing to check")
        except RecursionError:
            return Verdict(None, reason="the line is nested too deeply to be evaluated")

    return judged


def unless_refuted(
    verdict: Verdict,
    points: Iterable[Point],
    test: Callable[[Point], Comparison],
    refute: Callable[[Comparison], Verdict],
) -> Verdict:
    """A verdict stands unless one of these further points shows a sure difference, while the allowance lasts."""
    with suppress(Exhausted), allowing(ALLOWANCE // 6):
        for point in points:
            with suppress(Undecided):
                if (found := test(point)).outcome is Outcome.DIFFERENT:
                    return refute(found)
    return verdict


def weigh(
    points: Iterable[Point],
    test: Callable[[Point], Comparison],
    needed: int,
    refute: Callable[[Comparison], Verdict],
) -> Verdict:
    """One sure difference refutes. To confirm takes `needed` agreements, or two if the points run out.

    Divergence counts only where nothing is finite, since a formula may need a condition such as n > 1: then
    one side that diverges refutes, and two confirm.
    """
    counts, doubts, diverging = Counter[Outcome](), list[str](), list[Comparison]()

    def confirmed(least: int) -> bool:
        return counts[Outcome.SAME] >= least + 3 * counts[Outcome.UNSURE]

    for point in points:
        try:
            found = test(point)
        except Undecided as doubt:
            doubts.append(str(doubt))
        except Exhausted:
            if not confirmed(1):
                raise
            return Verdict(True)
        else:
            if found.outcome is Outcome.DIFFERENT:
                return refute(found)
            counts[found.outcome] += 1
            diverging += [found] * (found.outcome is Outcome.ONE_DIVERGES)
        useless = counts[Outcome.VAGUE] + counts[Outcome.BOTH_DIVERGE] + len(diverging) + len(doubts)
        if confirmed(needed) or counts[Outcome.UNSURE] > 1 or useless > PATIENCE * (1 + counts[Outcome.SAME]):
            break
    if confirmed(min(needed, 2)):
        return Verdict(True)
    if counts[Outcome.UNSURE]:
        return Verdict(None, reason=SEEMS_FALSE)
    if counts[Outcome.BOTH_DIVERGE] and not diverging:
        return Verdict(True, reason=NEITHER_EXISTS * (not counts[Outcome.SAME]))
    if doubts or counts[Outcome.VAGUE]:
        return Verdict(None, reason=doubts[0] if doubts else INACCURATE)
    if diverging and not counts[Outcome.SAME]:
        return refute(diverging[0])
    return Verdict(None, reason=NO_POINT)
