"""What the algebra leaves to the data: empty ranges, open ends, and bounds that tie unknowns together."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import sympy as sp

from derive.algebra.signs import Signs
from derive.algebra.sums import Obs, depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import InputError, Undefined
from derive.inference.optimise.domain import LOWER, UPPER, Domain, End, extreme_over_members
from derive.inference.optimise.objective import Objective
from derive.inference.optimise.stages import Slice
from derive.model.law import Bound
from derive.numbers import number_of
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.statements import Data, DataFile
from derive.work import Work, tree, words

Point = Mapping[sp.Symbol, sp.Expr]


def on_the_numbers(expression: sp.Expr, objective: Objective, work: Work) -> float | None:
    """None where it holds an unknown, or the numbers do not determine it. Raises Undefined for 0/0."""
    if depends(expression, *objective.unknowns):
        return None
    return number_of(objective.letters.back(objective.spelled_out(expression)), work)


def width(ends: Mapping[int, End], objective: Objective, work: Work) -> float | None:
    finite = all(end.finite for end in ends.values())
    return on_the_numbers(ends[UPPER].value - ends[LOWER].value, objective, work) if finite else None


def check_feasible(objective: Objective, domain: Domain, work: Work) -> None:
    for unknown, ends in domain.ends.items():
        if (width(ends, objective, work) or 0) < 0:
            range_ = Slice(objective, unknown, ends).range
            cause = spoken(words("No value of {} allows these data: it would need {}.", unknown, range_))
            given = (each.span for each in work.problem.statements if isinstance(each, Data | DataFile))
            raise InputError(cause, "Mend the data, or the support.", next(given, None))


def divides_by_zero(point: Point, objective: Objective, work: Work) -> bool:
    try:
        for formula in point.values():
            on_the_numbers(formula, objective, work)
    except Undefined:
        return True
    return False


def open_end_conditions(
    point: Point, objective: Objective, domain: Domain, signs: Signs, work: Work
) -> Iterator[sp.Basic]:
    """Raises Undefined where the numbers put the best point on an end that is not allowed."""
    for unknown, ends in domain.ends.items():
        for side, end in ends.items():
            if end.open_rival is None and (end.closed or not end.finite):
                continue
            value = end.value if end.open_rival is None else end.open_rival
            room = side * (value - point[unknown])
            if (gap := on_the_numbers(room, objective, work)) is not None and gap <= 0:
                raise not_reached(t.relation(tree(unknown), "->", tree(value)), objective)
            if end.open_rival is not None and not signs.nonnegative(room):
                yield room > 0


def not_reached(limit: t.Node, objective: Objective) -> Undefined:
    cause = "There is no {}: the {} keeps improving as {}, which is out of range."
    return Undefined(spoken(words(cause, objective.extreme, objective.noun, limit)))


def loose_conditions(
    point: Point, objective: Objective, domain: Domain, signs: Signs, work: Work
) -> Iterator[tuple[Bound, Bound, bool]]:
    """Each loose bound that is not proved, the same at the point, and whether the numbers break it."""
    for bound in domain.loose:
        least = extreme_over_members(tidy(substitute(bound.quantity, point), signs), -1, work.problem.symbols)
        gap = on_the_numbers(least, objective, work)
        if gap == 0 and not bound.closed:
            raise not_reached(t.relation(tree(bound.quantity), "->", t.Num("0")), objective)
        if not signs.nonnegative(least):
            yield bound, replace(bound, quantity=least), gap is not None and gap < 0


def nonzero_divisors(
    point: Mapping[sp.Symbol, sp.Expr], objective: Objective, signs: Signs
) -> list[sp.Basic]:
    """Those that hold only constants, and that the objective does not divide by already."""
    own = {power.base for power in objective.expression.atoms(sp.Pow) if power.exp.is_negative}
    roots = (each for each in point.values() if not each.has(sp.Piecewise))
    divisors = {power.base for root in roots for power in root.atoms(sp.Pow) if power.exp.is_negative}
    return [
        sp.Ne(each, 0)
        for each in sorted(divisors - own, key=sp.default_sort_key)
        if not objective.spelled_out(each).has(Obs)
        and not depends(each, *point)
        and 0 in signs.possible(each)
    ]
