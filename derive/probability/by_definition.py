"""The expectation of a function of a few variables, under any condition."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.sums import Obs, depends, substitute
from derive.errors import Undefined
from derive.probability.calculus import times
from derive.probability.conditioning import Condition, joint_under
from derive.probability.cores import closure_law, cores, is_extreme_of_independents, through_core
from derive.probability.dependence import Setting
from derive.probability.direct import average
from derive.probability.joint import Branch, branches_of, state_conditions, units_of
from derive.probability.task import trial
from derive.syntax import tree as t
from derive.work import Work, tree

MOST_CASES = 8


def expect_directly(expression: sp.Expr, work: Work, given: sp.Basic | None = None) -> sp.Expr:
    """For a few variables or single members of samples. With no closed form, the integral is returned."""
    condition = Condition.of(given, work.problem)
    state_conditions(sp.Tuple(expression, *condition.parts), work)
    if (sharp := condition.with_totals_held()) != condition:
        with work.attempt():
            return _given_values(expression, sharp, work)
    if condition.event != sp.true:
        return _given_event(expression, condition, work)
    return _given_values(expression, condition, work)


def _given_values(expression: sp.Expr, condition: Condition, work: Work) -> sp.Expr:
    named = [name for name, value in condition.held.items() if name == value]
    for name in named:
        if values := _few_values(name, work):
            return _case_by_case(expression, name, values, condition, work)
    for name in named:
        if not isinstance(name, sp.Symbol | Obs):
            return _at_any_value(expression, name, condition, work)
    return _in_cases(expression, named, condition, work)


def _at_any_value(expression: sp.Expr, name: sp.Expr, condition: Condition, work: Work) -> sp.Expr:
    """E[X | X + Y] is E[X | X + Y = t], with the sum put back for t."""
    letter = work.problem.symbols.fresh("tsw", **({"integer": True} if name.is_integer else {}))
    mean = _in_cases(expression, [letter], replace(condition, held={**condition.held, name: letter}), work)
    # What is still asked of the letter only says that it is a possible value.
    work.conditions[:] = [each for each in work.conditions if not depends(each, letter)]
    work.say("This holds for every possible {}, so put {} in its place.", letter, name)
    return substitute(mean, {letter: name})


def _in_cases(expression: sp.Expr, letters: list[sp.Expr], condition: Condition, work: Work) -> sp.Expr:
    """With a formula for each range of the letters that are held."""
    if not letters or (side := _where_it_changes(expression, letters, condition, work)) is None:
        return _in_one_formula(expression, condition, work)
    means = []
    for fact in (side, side.negated.strict):
        with work.section("For {}", fact), work.supposing(work.problem.assuming(fact)):
            means.append(_in_cases(expression, letters, condition, work))
            work.conditions[:] = [each for each in work.conditions if not depends(each, *letters)]
    return sp.Piecewise((means[0], side), (means[1], True))


def _in_one_formula(expression: sp.Expr, condition: Condition, work: Work) -> sp.Expr:
    branches = None if condition.held else _through_known_law(expression, work)
    branches = branches or joint_under(expression, condition, work)
    chain = work.chain(t.Call("E", (tree(expression),), condition.written))
    return average(chain, expression, branches, work, conditional=bool(condition.held))


def _where_it_changes(
    expression: sp.Expr, named: list[sp.Expr], condition: Condition, work: Work
) -> sp.Rel | None:
    """An inequality in what is held that the formula needs, and whose opposite can happen too."""
    board = trial(work)
    with board.attempt():
        _in_one_formula(expression, condition, board)
    for side in board.conditions:
        if isinstance(side, sp.Lt | sp.Le | sp.Gt | sp.Ge) and side.has(*named):
            other = trial(work)
            other.problem = other.problem.assuming(side.negated.strict)
            with suppress(Undefined):
                joint_under(expression, condition, other)
                if side not in other.conditions:
                    return side
    return None


def _few_values(name: sp.Expr, work: Work) -> list[sp.Expr]:
    if Setting(work.problem).reductions(name):
        return []
    values = {branch.of(name) for branch in branches_of(units_of(name, work.problem), Branch())}
    return sorted(values) if len(values) <= MOST_CASES and all(value.is_Number for value in values) else []


def _case_by_case(
    expression: sp.Expr, name: sp.Expr, values: list[sp.Expr], condition: Condition, work: Work
) -> sp.Expr:
    """E[Y | X] for an X of few values: one mean for each."""
    means = [_given_values(expression, Condition({**condition.held, name: v}, sp.true), work) for v in values]
    cases = [(mean, sp.Eq(name, value)) for mean, value in zip(means[:-1], values, strict=False)]
    return sp.Piecewise(*cases, (means[-1], True))


def _through_known_law(expression: sp.Expr, work: Work) -> list[Branch] | None:
    """One integral in place of several: for |X - Y| with normal X and Y, or for the greatest of several."""
    from derive.probability.laws import find_law

    for core in cores(expression, work)[:1]:
        with work.attempt():
            if is_extreme_of_independents(core, work) and (find_law, core) not in work.memory:
                work.memory[find_law, core] = find_law(core, work)
            if law := work.memory.get((find_law, core)) or closure_law(core, work):
                return through_core(expression, core, law, work)
    return None


def _given_event(expression: sp.Expr, condition: Condition, work: Work) -> sp.Expr:
    """E[X | A] = E[X*1(A)]/P(A)"""
    from derive.probability.chance import chance_of_condition, ratio_of

    rest, restricted = condition.values_only, expression * Indicator(condition.event)
    below = chance_of_condition(condition, work)
    top = t.Call("E", (times(expression, Indicator(condition.event)),), rest.written)
    branches = joint_under(restricted, rest, work)
    above = average(work.chain(top), restricted, branches, work, conditional=bool(rest.held))
    whole = t.Call("E", (tree(expression),), condition.written)
    return ratio_of(whole, (top, above), below, "the average over the event", work)
