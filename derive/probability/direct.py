"""An expectation by its definition: the sum or integral against the joint law."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import sympy as sp

from derive.algebra.convergence import Divergent, check_real, convergence_conditions
from derive.algebra.functions import Indicator
from derive.algebra.integrals import outermost_areas
from derive.algebra.regions import Cell, has_kinks
from derive.algebra.sums import depends
from derive.algebra.tidy import tidy
from derive.algebra.timelimit import within
from derive.errors import Undefined, Unsolved
from derive.notation.joining import added
from derive.probability.calculus import (
    add_up,
    carry_out,
    cells_of,
    closing_reason,
    explained,
    over_cells,
    signs_for,
    times,
    under,
)
from derive.probability.conditioning import Condition, joint_under
from derive.probability.cores import closure_law, cores, is_extreme_of_independents, through_core
from derive.probability.dependence import Setting
from derive.probability.joint import Branch, branches_of, state_conditions, units_of
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Chain, Reason, Work, tree, words

MOST_TERMS_SHOWN = 30
MOST_CASES = 8
SECONDS_FOR_ABSOLUTE_VALUE = 3.0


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
    for name in (name for name, value in condition.held.items() if name == value):
        if values := _few_values(name, work):
            return _case_by_case(expression, name, values, condition, work)
    branches = None if condition.held else _through_known_law(expression, work)
    branches = branches or joint_under(expression, condition, work)
    chain = work.chain(t.Call("E", (tree(expression),), condition.written))
    return average(chain, expression, branches, work, conditional=bool(condition.held))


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
            if (
                law := find_law(core, work)
                if is_extreme_of_independents(core, work)
                else closure_law(core, work)
            ):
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


def average(
    chain: Chain, expression: sp.Expr, branches: Sequence[Branch], work: Work, conditional: bool = False
) -> sp.Expr:
    """Continue a chain that ends in the expression's expectation, or in the probability of its indicator."""
    values = [branch.of(expression) for branch in branches]
    for branch, value in zip(branches, values, strict=True):
        _check_finite(branch, value, expression, work)
    if not any(branch.ranges for branch in branches):
        return _over_outcomes(chain, values, branches, isinstance(expression, Indicator), work)
    reason = _reason(expression, branches, conditional)
    pairs = [(value, branch) for value, branch in zip(values, branches, strict=True) if value != 0]
    if not expression.has(Indicator):
        chain.equals(added([under(times(v, b.weight, b.density), b.ranges) for v, b in pairs]), reason)
        whole = [Cell(v * b.weight * b.density, b.ranges) for v, b in pairs]
        if len(whole) == 1 and len(whole[0].ranges) == 1:
            return carry_out(chain, whole[0], work)
        if not any(has_kinks(cell.body, *(over.variable for over in cell.ranges)) for cell in whole):
            return add_up(chain, whole, work)
        reason = "split the region where the formula changes"
    pairs = [(value, _counts_first(value, branch)) for value, branch in pairs]
    cells = [cell for v, b in pairs for cell in cells_of(v * b.weight * b.density, b.ranges, work)]
    return over_cells(chain, cells, _with_cuts(reason, cells) if len(pairs) == 1 else reason, work)


def _with_cuts(reason: str, cells: Sequence[Cell]) -> Reason:
    """Say where a region had to be cut because its inner limits change."""
    outer = [cell.ranges[0] for cell in cells if len(cell.ranges) > 1 and not cell.ranges[0].discrete]
    starts = {over.lower for over in outer}
    cuts = dict.fromkeys(t.relation(tree(o.variable), "=", tree(o.upper)) for o in outer if o.upper in starts)
    return words(reason + "; the inner limits change at {}", t.Group(tuple(cuts), "")) if cuts else reason


def _counts_first(value: sp.Expr, branch: Branch) -> Branch:
    """An event that compares a count with a measurement is simplest one count at a time."""
    counts = [over for over in branch.ranges if over.discrete]
    others = [over for over in branch.ranges if not over.discrete]
    letters = [over.variable for over in others]
    if not has_kinks(value, *letters) or depends(
        sp.Tuple(*(end for over in counts for end in over[1:3])), *letters
    ):
        return branch
    return replace(branch, ranges=(*counts, *others))


def _reason(expression: sp.Expr, branches: Sequence[Branch], conditional: bool) -> str:
    ranges = max((branch.ranges for branch in branches), key=len)
    discrete = all(over.discrete for over in ranges)
    law = "conditional " if conditional else "joint " if len(ranges) > 1 else ""
    law += "probabilities" if discrete else "density"
    verb = "sum" if discrete else "integrate"
    by_case = ", case by case" if len(branches) > 1 else ""
    if isinstance(expression, Indicator):
        return f"{verb} the {law} over the event{by_case}"
    return f"{verb} against the {law}{by_case}"


def _over_outcomes(
    chain: Chain, values: list[sp.Expr], branches: Sequence[Branch], is_event: bool, work: Work
) -> sp.Expr:
    pairs = [(value, branch.weight * branch.density) for value, branch in zip(values, branches, strict=True)]
    if is_event:
        terms, reason = _by_mass(pairs), "add the probabilities of the outcomes in the event"
    else:
        terms, reason = [_product(*pair) for pair in _gathered(pairs)], "each value times its probability"
    total = tidy(sp.Add(*(value * mass for value, mass in pairs)), work.problem.signs)
    if len(terms) <= MOST_TERMS_SHOWN:
        chain.equals(added(terms), reason)
        reason = closing_reason(total)
    chain.equals(total, reason)
    return total


def _gathered(pairs: Iterable[tuple[sp.Expr, sp.Expr]]) -> list[tuple[sp.Expr, sp.Expr]]:
    """Each distinct first item, with the sum of its second items."""
    sums: dict[sp.Expr, sp.Expr] = defaultdict(int)
    for first, second in pairs:
        sums[first] += second
    return list(sums.items())


def _by_mass(pairs: list[tuple[sp.Expr, sp.Expr]]) -> list[t.Node]:
    """Outcomes of equal probability are counted."""
    return [times(count, mass) for mass, count in _gathered((m, v) for v, m in pairs) if count != 0]


def _product(value: sp.Expr, mass: sp.Expr) -> t.Node:
    """A value of 1 is written too, since each outcome should be seen."""
    return t.Mul((tree(value), tree(mass))) if value == 1 else times(value, mass)


def _check_finite(branch: Branch, value: sp.Expr, expression: sp.Expr, work: Work) -> None:
    if value.has(sp.zoo, sp.nan, sp.I) or value.is_infinite:
        outcome = sp.And(
            *(sp.Eq(name, each) for name, each in branch.values.items() if not depends(each, *branch.letters))
        )
        raise Undefined(
            spoken(words("{} is not a finite number when {}, which can happen.", expression, outcome))
        )
    check_real(value, branch.ranges, signs_for(branch.ranges, work))
    if len(branch.ranges) < 2 or not depends(value, *branch.letters) or isinstance(value, Indicator):
        return
    if all(over.finite for over in branch.ranges) and value.is_polynomial(*branch.letters):
        return
    facts = [fact for over in branch.ranges for fact in over.facts]
    if not signs_for(branch.ranges, work).assuming(*facts).nonnegative(value):
        _check_absolute(Cell(sp.Abs(value) * branch.density, branch.ranges), work)


def _check_absolute(cell: Cell, work: Work) -> None:
    """Signs can cancel in an inner integral and hide that the whole does not exist."""
    try:
        conditions = within(SECONDS_FOR_ABSOLUTE_VALUE, _absolute_conditions, cell, work)
    except Divergent as divergence:
        work.say("An expectation exists only if that of the absolute value is finite.")
        raise explained(divergence, work) from None
    except Unsolved:
        return
    work.require(*(conditions or ()))


def _absolute_conditions(cell: Cell, work: Work) -> list[sp.Basic]:
    signs = signs_for(cell.ranges, work)
    areas = outermost_areas(cell.body, cell.ranges, signs)
    return [condition for area in areas for condition in convergence_conditions(area, signs)]
