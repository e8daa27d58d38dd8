"""An expectation by its definition: the sum or integral against the joint law."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import sympy as sp

from derive.algebra.convergence import Divergent, convergence_conditions
from derive.algebra.functions import Indicator
from derive.algebra.integrals import work_out
from derive.algebra.moves import Area
from derive.algebra.regions import Cell, has_kinks, partition
from derive.algebra.sums import depends
from derive.algebra.tidy import tidy
from derive.algebra.timelimit import within
from derive.errors import Undefined, Unsolved
from derive.probability.calculus import (
    add_up,
    carry_out,
    cells_of,
    closing_reason,
    explained,
    over_cells,
    plus,
    signs_for,
    times,
    under,
)
from derive.probability.conditioning import Condition, joint_under
from derive.probability.joint import Branch, state_conditions
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Chain, Work, tree, words

MOST_TERMS_SHOWN = 12
SECONDS_FOR_ABSOLUTE_VALUE = 3.0


def expect_directly(expression: sp.Expr, work: Work, given: sp.Basic | None = None) -> sp.Expr:
    """For a few plain variables or single members of samples. With no closed form, the integral is returned."""
    condition = Condition.of(given, work.problem)
    state_conditions(sp.Tuple(expression, *condition.parts), work)
    if condition.event != sp.true:
        return _given_event(expression, condition, work)
    branches = joint_under(expression, condition, work)
    chain = work.chain(t.Call("E", (tree(expression),), condition.written))
    return average(chain, expression, branches, work, conditional=bool(condition.held))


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
        chain.equals(plus([under(times(v, b.weight, b.density), b.ranges) for v, b in pairs]), reason)
        whole = [Cell(v * b.weight * b.density, b.ranges) for v, b in pairs]
        if len(whole) == 1 and len(whole[0].ranges) == 1:
            return carry_out(chain, whole[0], work)
        if not any(has_kinks(cell.body, *(over.variable for over in cell.ranges)) for cell in whole):
            return add_up(chain, whole, work)
        reason = "split the region where the formula changes"
    cells = [cell for v, b in pairs for cell in cells_of(v * b.weight * b.density, b.ranges, work)]
    return over_cells(chain, cells, reason, work)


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
    terms = [(value, branch.weight * branch.density) for value, branch in zip(values, branches, strict=True)]
    reason = "each value times its probability"
    if is_event:
        terms, reason = (
            [term for term in terms if term[0] != 0],
            "add the probabilities of the outcomes in the event",
        )
    if not is_event or len(terms) > 4:
        grouped: dict[sp.Expr, sp.Expr] = defaultdict(int)
        for value, mass in terms:
            grouped[mass if is_event else value] += value if is_event else mass
        terms = [pair[::-1] if is_event else pair for pair in grouped.items()]
    total = tidy(sp.Add(*(value * mass for value, mass in terms)), work.problem.signs)
    if len(terms) <= 3 * MOST_TERMS_SHOWN:
        products = (tree(mass) if is_event and v == 1 else _product(v, mass) for v, mass in terms)
        chain.equals(plus(list(products)), reason)
        reason = closing_reason(total)
    chain.equals(total, reason)
    return total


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
    signs, conditions = signs_for(cell.ranges, work), []
    parts = partition(cell.body, cell.ranges, signs)
    for part in parts.cells:
        body = part.body
        for depth in reversed(range(len(part.ranges))):
            known = signs.assuming(
                *parts.conditions, *(f for over in part.ranges[:depth] for f in over.facts)
            )
            if depth:
                body = work_out(Area(body, part.ranges[depth]), known).value
            else:
                conditions += convergence_conditions(Area(body, part.ranges[0]), known)
    return conditions
