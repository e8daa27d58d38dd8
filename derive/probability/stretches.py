"""A distribution function that has several formulas, each on its own stretch of the line."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import sympy as sp

from derive.algebra.ranges import Range
from derive.algebra.signs import Signs
from derive.errors import Undefined, Unsolved
from derive.probability.conditioning import is_discrete
from derive.probability.pieces import by_stretch, on_stretch
from derive.probability.task import trial
from derive.syntax import tree as t
from derive.work import Work

MOST_STRETCHES = 6

Method = Callable[[Work], sp.Expr]


def in_stretches(call: t.Call, event: sp.Basic, method: Method, work: Work) -> sp.Expr | None:
    """The probability case by case in the t of P(T <= t); None where one formula covers the support."""
    letter = _free_bound(call, event, work)
    stretches = []
    with suppress(Unsolved, Undefined):
        stretches = [] if letter is None else _stretches(letter, method, work)
    if len(stretches) < 2:
        return None
    ordered = [over for over, _ in by_stretch([(each, None) for each in stretches], work.problem.signs)]
    cases = []
    for over in ordered:
        with on_stretch(over, work):
            cases.append((method(work), letter <= over.upper if over != ordered[-1] else True))
    ends = [letter > ordered[0].lower, letter < ordered[-1].upper]
    work.require(*(each for each in ends if each != sp.true))
    return sp.Piecewise(*cases)


def _free_bound(call: t.Call, event: sp.Basic, work: Work) -> sp.Symbol | None:
    """The t of P(T <= t), where that is the whole question and t has no number."""
    problem = work.problem
    in_laws = problem.law_letters
    sides = [
        side for side in event.args if event.is_Relational and side.is_Symbol and not problem.is_random(side)
    ]
    asked = any(each.question == call for each in problem.questions)
    return (
        sides[0]
        if asked and not is_discrete(event, problem) and sides and sides[0] not in (*in_laws, *problem.at)
        else None
    )


def _stretches(letter: sp.Symbol, method: Method, work: Work) -> list[Range]:
    """Each trial settles on one range of the letter, and leaves those on either side to be tried."""
    found: list[Range] = []
    pending = [Range(letter, *work.problem.signs.bounds(letter))]
    while pending and len(found) < MOST_STRETCHES:
        over, board = pending.pop(), trial(work)
        board.problem, board.memory = board.problem.assuming(*over.facts), {}
        if method(board) in (0, 1):
            continue
        if any(letter not in each.args for each in board.conditions if each.has(letter)):
            return []
        lower, upper = Signs((*over.facts, *board.conditions)).bounds(letter)
        found.append(over.between(lower, upper))
        rest = (over.between(over.lower, lower), over.between(upper, over.upper))
        pending += [part for part in rest if part.lower != part.upper]
    return [] if pending else found
