"""Definite integrals and series, with their conditions and the lines that a lecturer would write."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from derive.algebra.convergence import check_real, convergence_conditions, inner_poles, oscillates
from derive.algebra.gammas import evaluated
from derive.algebra.integral_rules import INTEGRAL_RULES, constants_out
from derive.algebra.kernels import match_kernel
from derive.algebra.last_resort import by_sympy
from derive.algebra.moves import Area, Line, Move, Term, conditions_of, lines_of, value_of
from derive.algebra.ranges import Range, open_conditions, same
from derive.algebra.regions import Cell, has_kinks, partition
from derive.algebra.series_rules import SERIES_RULES
from derive.algebra.shapes import ONE
from derive.algebra.signs import Signs
from derive.algebra.substitutions import substitution
from derive.algebra.tidy import tidy
from derive.errors import Unsolved

MOST_SUBSTITUTIONS = 3
MOST_DEAD_ENDS = 16
"""Areas that are still open count too, which bounds the depth."""


class NoClosedForm(Unsolved):
    """No rule gave a formula. Under the conditions, the value may still be found numerically."""

    def __init__(self, message: str, conditions: tuple[sp.Basic, ...] = ()) -> None:
        super().__init__(message)
        self.conditions = conditions


@dataclass(frozen=True)
class Worked:
    """`lines` lead from the integral as it was asked up to `value`, before that is tidied."""

    value: sp.Expr
    conditions: tuple[sp.Basic, ...]
    working: tuple[Term, ...]

    @property
    def lines(self) -> list[Line]:
        return list(lines_of(self.working))


def integrate(body: sp.Expr, x: sp.Expr, lower: sp.Expr, upper: sp.Expr, signs: Signs) -> Worked:
    """The integral from lower up to upper. Raises Divergent (an Undefined) or NoClosedForm (an Unsolved)."""
    return work_out(Area(sp.S(body), Range(x, sp.S(lower), sp.S(upper))), signs)


def sum_series(body: sp.Expr, k: sp.Expr, lower: sp.Expr, upper: sp.Expr, signs: Signs) -> Worked:
    """The sum over the integers from lower to upper. Raises as `integrate` does."""
    return work_out(Area(sp.S(body), Range(k, sp.S(lower), sp.S(upper), True)), signs)


def work_out(area: Area, signs: Signs) -> Worked:
    terms = (Term(ONE, area, _plan(area, signs)),)
    conditions: list[sp.Basic] = []
    for condition in conditions_of(terms):
        if (needed := open_conditions((condition,), signs)) is None:
            raise NoClosedForm("The parts converge under conditions that exclude one another.")
        conditions += needed
        signs = signs.assuming(*needed)
    return Worked(tidy(evaluated(value_of(terms)), signs), tuple(conditions), terms)


def outermost_areas(body: sp.Expr, ranges: Sequence[Range], signs: Signs) -> list[Area]:
    """What is left of a repeated integral, cell by cell, once the inner ones are done."""
    parts, areas = partition(body, ranges, signs), []
    for cell in parts.cells:
        inner = cell.body
        for depth in range(len(cell.ranges) - 1, 0, -1):
            outside = (fact for over in cell.ranges[:depth] for fact in over.facts)
            inner = work_out(
                Area(inner, cell.ranges[depth]), signs.assuming(*parts.conditions, *outside)
            ).value
        areas.append(Area(inner, cell.ranges[0]))
    return areas


def follows_the_rules(area: Area, signs: Signs) -> bool:
    """Whether a smooth area can be done without the slow last resort."""
    return _Search(signs).finish(area, MOST_SUBSTITUTIONS) is not None


def _plan(area: Area, signs: Signs) -> Move:
    """Cut at kinks and poles, make sure of convergence, and search for moves on each piece."""
    if move := _at_kinks(area, signs) or _at_poles(area, signs):
        signs = signs.assuming(*move.conditions)
        terms = (replace(t, then=_plan(t.part, signs)) if isinstance(t.part, Area) else t for t in move.terms)
        return replace(move, terms=tuple(terms))
    check_real(area.body, [area.over], signs)
    conditions = convergence_conditions(area, signs)
    signs = signs.assuming(*conditions)
    if not (move := _Search(signs).finish(area, MOST_SUBSTITUTIONS) or by_sympy(area, signs)):
        if oscillates(area, signs):
            raise Unsolved("The integrand oscillates, and dies away too slowly to be integrated numerically.")
        raise NoClosedForm("No closed form was found.", conditions)
    return replace(move, conditions=(*conditions, *move.conditions))


def _at_kinks(area: Area, signs: Signs) -> Move | None:
    if not has_kinks(area.body, area.over.variable) or match_kernel(area.body, *area.over, signs):
        return None
    parts = partition(area.body, (area.over,), signs)
    terms = tuple(Term(ONE, Area(cell.body, cell.ranges[0])) for cell in parts.cells)
    if len(terms) == 2 and not area.over.discrete and _are_mirrored(*parts.cells):
        reason_for_half = ("the integrand is symmetric about {}", parts.cells[1].ranges[0].lower)
        return Move(reason_for_half, (Term(sp.S(2), terms[1].part),), parts.conditions)
    if len(terms) > 1:
        reason = "split the range where the formula changes"
    else:
        whole = terms and parts.cells[0].ranges == (area.over,)
        reason = "one formula holds on the whole range" if whole else "keep the range on which it is not 0"
    return Move((reason,), terms or (Term(ONE, sp.S.Zero),), parts.conditions)


def _are_mirrored(left: Cell, right: Cell) -> bool:
    (x, start, centre, _), (_, middle, end, _) = left.ranges[0], right.ranges[0]
    even_ends = (start, end) == (-sp.oo, sp.oo) or (left.ranges[0].finite and same(2 * centre - start, end))
    return centre == middle and even_ends and same(left.body.subs(x, 2 * centre - x), right.body)


def _at_poles(area: Area, signs: Signs) -> Move | None:
    if area.over.discrete or not (poles := inner_poles(area, signs)[0]):
        return None
    sides = (area.over.between(area.over.lower, poles[0]), area.over.between(poles[0], area.over.upper))
    reason = ("split the range at the pole {}", poles[0])
    return Move(reason, tuple(Term(ONE, Area(area.body, side)) for side in sides))


@dataclass
class _Search:
    """Depth-first, in the order of the rules: a move stands only if all that it leaves can be done."""

    signs: Signs
    seen: dict[Area, Move | None] = field(default_factory=dict)

    def finish(self, area: Area, substitutions: int) -> Move | None:
        if area not in self.seen and sum(move is None for move in self.seen.values()) < MOST_DEAD_ENDS:
            self.seen[area] = None
            self.seen[area] = next(self._finished_moves(area, substitutions), None)
        return self.seen.get(area)

    def _finished_moves(self, area: Area, substitutions: int) -> Iterator[Move]:
        for rule in SERIES_RULES if area.over.discrete else INTEGRAL_RULES:
            left = substitutions - (rule is substitution)
            for move in rule(area, self.signs) if left >= 0 else ():
                if finished := self._completed(move, left):
                    yield finished
                if rule is constants_out:
                    return

    def _completed(self, move: Move, substitutions: int) -> Move | None:
        terms = []
        for term in move.terms:
            if term.then:
                then = self._completed(term.then, substitutions)
            elif isinstance(term.part, Area):
                then = self.finish(term.part, substitutions)
            else:
                terms.append(term)
                continue
            if then is None:
                return None
            term = replace(term, then=then)
            terms.append(term)
        return replace(move, terms=tuple(terms))
