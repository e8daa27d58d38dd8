"""The sum or integral of an expression against a joint law."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import sympy as sp

from derive.algebra.convergence import Divergent, check_real, convergence_conditions
from derive.algebra.functions import Indicator
from derive.algebra.integrals import outermost_areas
from derive.algebra.regions import Cell, has_kinks
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import tidy
from derive.algebra.timelimit import within
from derive.errors import Undefined, Unsolved
from derive.notation.joining import added, listing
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
from derive.probability.joint import Branch
from derive.probability.outcomes import coordinates, in_order, mass_of, named_outcomes, tabulate_values
from derive.probability.pieces import written_range
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Chain, Reason, Work, tree, words

MOST_TERMS_SHOWN = 30
MOST_PRODUCTS_SHOWN = 8
SECONDS_FOR_ABSOLUTE_VALUE = 3.0


def average(
    chain: Chain, expression: sp.Expr, branches: Sequence[Branch], work: Work, conditional: bool = False
) -> sp.Expr:
    """Continue a chain that ends in the expression's expectation, or in the probability of its indicator."""
    values = [branch.of(expression) for branch in branches]
    for branch, value in zip(branches, values, strict=True):
        _check_finite(branch, value, expression, work)
    if not any(branch.ranges for branch in branches):
        return _over_outcomes(chain, expression, values, branches, work)
    reason = _reason(expression, branches, conditional)
    pairs = [(value, branch) for value, branch in zip(values, branches, strict=True) if value != 0]
    if not sp.Tuple(expression, *(branch.density for branch in branches)).has(Indicator):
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
    """Say what the region is, or where it had to be cut because its inner limits change."""
    outer = [cell.ranges[0] for cell in cells if len(cell.ranges) > 1 and not cell.ranges[0].discrete]
    if (
        reason.endswith("event")
        and len(cells) == len(outer) == 1
        and depends(sp.Tuple(*cells[0].ranges[1][1:3]), outer[0].variable)
    ):
        return words(reason + ", which is {}", listing([written_range(over) for over in cells[0].ranges]))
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
    chain: Chain, expression: sp.Expr, values: list[sp.Expr], branches: Sequence[Branch], work: Work
) -> sp.Expr:
    pairs = [(value, branch.weight * branch.density) for value, branch in zip(values, branches, strict=True)]
    reason: Reason
    if isinstance(expression, Indicator):
        terms, how = _by_mass(pairs), "add the probabilities of the outcomes in the event"
        inside = [branch for value, branch in zip(values, branches, strict=True) if value != 0]
        names = coordinates(branches)
        named = named_outcomes(names, inside) if len(names) > 1 and set(values) <= {0, 1} else ()
        if 0 < len(inside) == len(terms) <= MOST_PRODUCTS_SHOWN and all(map(_is_staged, inside)):
            terms = [t.Mul(tuple(map(tree, branch.factors))) for branch in inside]
            how = "total probability: multiply along each way that the event can happen, and add"
        elif named and len({mass_of(branch) for branch in branches}) > 1:
            terms = [tree(mass_of(branch)) for branch in inside]
        reason = (how, *named)
    else:
        tabulate_values(expression, branches, work)
        masses = dict(_gathered(pairs))
        terms = [_product(value, masses[value]) for value in in_order(list(masses))]
        reason = "each value times its probability"
    total = tidy(sp.Add(*(value * mass for value, mass in pairs)), work.problem.signs)
    if len(terms) <= MOST_TERMS_SHOWN:
        chain.equals(added(terms), reason)
        reason = closing_reason(total)
    chain.equals(total, reason)
    return total


def _is_staged(branch: Branch) -> bool:
    return len(branch.factors) > 1 and sp.Mul(*branch.factors) == branch.weight * branch.density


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
    has_pole = (
        len(branch.ranges) > 1 and sp.denom(value).free_symbols and not value.has(Indicator, sp.Piecewise)
    )
    first = _first_outcome(branch, work) if has_pole else {}
    if (there := substitute(value, first)).has(sp.zoo, sp.nan, sp.I) or there.is_infinite:
        values = branch.put(first).values
        outcome = sp.And(
            *(sp.Eq(name, each) for name, each in values.items() if not depends(each, *branch.letters))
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


def _first_outcome(branch: Branch, work: Work) -> dict[sp.Expr, sp.Expr]:
    """Where all the counts are least, which is where a ratio such as X/(X + Y) is 0/0."""
    first: dict[sp.Expr, sp.Expr] = {}
    for over in (each for each in branch.ranges if each.discrete and each.lower.is_finite):
        first[over.variable] = substitute(over.lower, first)
    return first if work.problem.signs.positive(substitute(branch.density, first)) else {}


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
