"""A distribution function or a conditional moment that has several formulas, each on its own stretch of the line."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise

import sympy as sp

from derive.algebra.ranges import Range
from derive.algebra.signs import Signs
from derive.errors import OutsideSupport, Undefined, Unsolved
from derive.probability.conditioning import is_discrete
from derive.probability.pieces import by_stretch, on_stretch
from derive.probability.task import trial
from derive.syntax import tree as t
from derive.work import Work

MOST_STRETCHES = 6

Method = Callable[[Work], sp.Expr]


def in_stretches(call: t.Call, relations: Sequence[sp.Basic], method: Method, work: Work) -> sp.Expr | None:
    """Case by case in the t of P(T <= t) or the x of E[Y | X = x]; None where the first formula found is all."""
    letter = _free_letter(call, relations, work)
    stretches, is_first = list[Range](), True
    with suppress(Unsolved, Undefined):
        if letter is not None:
            stretches, is_first = _stretches(letter, method, call.name == "P" and not call.given, work)
    if not stretches or (is_first and len(stretches) == 1):
        return None
    ordered = [over for over, _ in by_stretch([(each, None) for each in stretches], work.problem.signs)]
    has_gaps = any(before.upper != after.lower for before, after in pairwise(ordered))
    cases = []
    for over in ordered:
        with on_stretch(over, work):
            cases.append((method(work), letter <= over.upper if over != ordered[-1] else True))
    ends = [letter > ordered[0].lower, letter < ordered[-1].upper]
    work.require(*(each for each in ends if each != sp.true))
    if has_gaps and call.given:
        work.remark("It has no value between these ranges, where the condition cannot happen.")
    elif has_gaps:
        raise Unsolved("The formulas that were found leave a gap between them.")
    return sp.Piecewise(*cases)


def _free_letter(call: t.Call, relations: Sequence[sp.Basic], work: Work) -> sp.Symbol | None:
    """The only letter with no number that a continuous quantity is set against, in a question of its own."""
    problem = work.problem
    letters = {
        side
        for each in relations
        if each.is_Relational and not is_discrete(each, problem)
        for side in each.args
        if side.is_Symbol and not problem.is_random(side) and side not in (*problem.law_letters, *problem.at)
    }
    is_asked = any(each.question == call for each in problem.questions)
    return letters.pop() if is_asked and len(letters) == 1 else None


def _stretches(letter: sp.Symbol, method: Method, is_cdf: bool, work: Work) -> tuple[list[Range], bool]:
    """Each trial settles on one range of the letter, and leaves those on either side to be tried.

    Those outside the support are left out. The flag says whether the first trial was inside it.
    """
    found: list[Range] = []
    pending, is_first = [Range(letter, *work.problem.signs.bounds(letter))], True
    for _ in range(3 * MOST_STRETCHES):
        over, board = pending.pop(), trial(work)
        board.problem, board.memory = board.problem.assuming(*over.facts), {}
        try:
            is_outside = method(board) in (0, 1) and is_cdf
        except OutsideSupport:
            is_outside = True
        except Undefined:
            if not found and is_first:
                raise
            is_outside, board.conditions = True, []
        is_plain = all(letter in each.args for each in board.conditions if each.has(letter))
        if not (is_plain or is_outside):
            return [], True
        lower, upper = Signs((*over.facts, *(board.conditions if is_plain else ()))).bounds(letter)
        is_first = is_first and (bool(found) or not is_outside)
        found += [] if is_outside else [over.between(lower, upper)]
        rest = (over.between(over.lower, lower), over.between(upper, over.upper))
        pending += [part for part in rest if part.lower != part.upper]
        if not pending:
            return found, is_first
    return [], True
