"""Many tests at once: Bonferroni's correction and the Benjamini-Hochberg procedure, as tables."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import sympy as sp

from derive.errors import InputError, Unsolved
from derive.inference.testing.formulas import ONE, over, times
from derive.inference.testing.options import options_of_test
from derive.notation.joining import listing
from derive.numbers import number_of, numeral
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.verify.judge import Verdict
from derive.work import Result, Work
from numeric.selection import benjamini_hochberg, bonferroni

SLACK = 1 + 1e-12
"""A p-value that equals its threshold is rejected, whatever rounding does to the two."""
RANK, P_VALUE = t.Sym("k"), t.Sym("p")


def _read(call: t.Call, work: Work) -> tuple[np.ndarray, float]:
    keywords = [each for each in call.args if isinstance(each, t.Rel)]
    items = [
        item
        for each in call.args
        if each not in keywords
        for item in (each.items if isinstance(each, t.Group) else (each,))
    ]
    numbers = []
    for item in items or [P_VALUE] * ("p" in work.problem.data):
        column = work.problem.data.get(plain(item).lower())
        typed = work.reader.number(item) if column is None else sp.nan
        number = None if typed.has(sp.nan, sp.zoo) else number_of(typed, work)
        if column is None and number is None:
            raise InputError(f"{plain(item)} has no value.", "Give each p-value as a number.", item.span)
        found = np.array(number if column is None else column, ndmin=1).tolist()
        if not all(0 <= each <= 1 for each in found):
            raise InputError("A p-value must lie between 0 and 1.", "Mend it.", item.span)
        numbers += found
    level = number_of(options_of_test(keywords, work).alpha, work)
    if not numbers:
        raise InputError("There are no p-values.", f"Write {call.name}[0.01, 0.04, 0.3].", call.span)
    if level is None:
        raise Unsolved("The level needs a number.")
    return np.array(numbers), level


def _verdict(rejected: bool) -> str:
    return "reject" if rejected else "do not reject"


def _answer(
    call: t.Call, adjusted: np.ndarray, rejected: Sequence[bool], guarantee: str, level: float, work: Work
) -> Result:
    """`rejected` comes from the thresholds, so it checks the adjusted values."""
    agree = list(adjusted <= level * SLACK) == list(rejected)
    shown = numeral(adjusted.tolist())
    work.record(
        t.relation(t.Call(call.name), "=", shown),
        "the adjusted p-values, in the order given",
        lambda: Verdict(agree, "numeric"),
    )
    places = tuple(t.Num(str(place)) for place in np.flatnonzero(rejected) + 1)
    if places:
        which = "hypothesis {} is" if len(places) == 1 else "hypotheses {} are"
        work.remark(
            f"At level {{}}, {which} rejected, counting in the order given.", numeral(level), listing(places)
        )
    else:
        work.remark("At level {}, no hypothesis is rejected.", numeral(level))
    work.remark(guarantee, numeral(level))
    return Result(
        subject=t.Call(call.name), status="numeric", value=[float(f"{each:.15g}") for each in adjusted]
    )


def bonferroni_table(call: t.Call, work: Work) -> Result:
    p_values, level = _read(call, work)
    count, adjusted = len(p_values), bonferroni(p_values)
    threshold, share = over(numeral(level), numeral(count)), level / count
    work.say(
        "The chance of any false rejection is at most the sum of the {} tests' levels, so each is run at {}.",
        str(count),
        t.relation(
            threshold, "=" if math.isclose(float(f"{share:.6g}"), share) else "approx", numeral(share)
        ),
    )
    rejected = list(p_values <= share * SLACK)
    header = ("test", P_VALUE, t.Call("min", (ONE, times(numeral(count), P_VALUE))), "decision")
    rows = (
        (str(k + 1), numeral(p_values[k]), numeral(adjusted[k]), _verdict(rejected[k])) for k in range(count)
    )
    work.table("Multiply each p-value by the number of tests", header, rows)
    guarantee = (
        "The chance of rejecting any true hypothesis is at most {}, however the tests depend on each other."
    )
    return _answer(call, adjusted, rejected, guarantee, level, work)


def step_up_table(call: t.Call, work: Work) -> Result:
    p_values, level = _read(call, work)
    count, order, adjusted = len(p_values), np.argsort(p_values, kind="stable"), benjamini_hochberg(p_values)
    thresholds = level * np.arange(1, count + 1) / count
    last = max(np.flatnonzero(p_values[order] <= thresholds * SLACK) + 1, default=0)
    bar, scaled = (
        over(times(RANK, numeral(level)), numeral(count)),
        over(times(numeral(count), P_VALUE), RANK),
    )
    work.say(
        "Sort the p-values, find the largest rank {} with {}, and reject all up to it.",
        RANK,
        t.relation(P_VALUE, "<=", bar),
    )
    rows = (
        (
            str(k),
            str(j + 1),
            *map(numeral, (p_values[j], thresholds[k - 1], count * p_values[j] / k, adjusted[j])),
            _verdict(bool(k <= last)),
        )
        for k, j in enumerate(order, 1)
    )
    work.table(
        "An adjusted value is the least of its row's ratio and those below",
        (RANK, "test", P_VALUE, bar, scaled, "adjusted", "decision"),
        rows,
    )
    guarantee = "For independent tests, the expected share of false ones among the rejections is at most {}."
    return _answer(call, adjusted, list(np.argsort(order) < last), guarantee, level, work)
