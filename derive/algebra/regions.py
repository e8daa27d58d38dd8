"""Cut a region of integration into cells on which abs, indicators, cases, min and max are plain formulas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.ranges import Range, at_most, compare, positive, same
from derive.algebra.roots import Undecided, roots
from derive.algebra.shapes import linear
from derive.algebra.signs import Signs
from derive.algebra.sums import depends
from derive.errors import Unsolved

KINKS = (sp.Abs, sp.sign, Indicator, sp.Piecewise, sp.Min, sp.Max)
MOST_CUTS = 200
Numbers = Mapping[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class Cell:
    """Ranges run from the outermost inwards, and each may mention those before it."""

    body: sp.Expr
    ranges: tuple[Range, ...]


@dataclass(frozen=True)
class Partition:
    """The cells on which the body is not zero, provided that the conditions hold."""

    cells: tuple[Cell, ...]
    conditions: tuple[sp.Basic, ...]


def has_kinks(body: sp.Expr, *variables: sp.Expr) -> bool:
    return any(depends(kink, *variables) for kink in body.atoms(*KINKS))


def partition(
    body: sp.Expr, ranges: Sequence[Range], signs: Signs, numbers: Numbers | None = None
) -> Partition:
    """Where a cut depends on a parameter alone, its place becomes a condition.

    It is put where the numbers put it, or else inside the range.
    """
    cutter = _Cutter(signs, numbers or {})
    cells = [cell for cell in cutter.cells(body, tuple(ranges), ()) if cell.body != 0]
    return Partition(tuple(_joined(cells)), tuple(cutter.conditions))


Known = tuple[tuple[sp.Expr, int], ...]
"""Expressions with the sign that they have on a cell."""


@dataclass
class _Cutter:
    signs: Signs
    numbers: Numbers
    conditions: list[sp.Basic] = field(default_factory=list)
    cuts: int = 0

    def cells(self, body: sp.Expr, ranges: tuple[Range, ...], known: Known) -> list[Cell]:
        try:
            return [Cell(_Place(ranges, known, self.signs).smooth(body), ranges)]
        except Undecided as undecided:
            parts = self._cut(undecided, ranges, known)
        return [cell for part in parts for cell in self.cells(body, *part)]

    def _cut(self, question: Undecided, ranges: tuple[Range, ...], known: Known) -> list[tuple]:
        """Smaller cells, on which more is known: the sign of gap, or of something that it needs first."""
        gap, self.cuts = question.gap, self.cuts + 1
        if self.cuts > MOST_CUTS:
            raise Unsolved("The region falls into too many pieces.")
        levels = [level for level, over in enumerate(ranges) if depends(gap, over.variable)]
        if not levels:
            return [(ranges, (*known, *self._assume(question)))]
        level = levels[-1]
        try:
            parts = _Place(ranges[:level], known, self.signs).cut(gap, ranges[level])
        except Undecided as undecided:
            return self._cut(undecided, ranges, known)
        return [((*ranges[:level], part, *ranges[level + 1 :]), (*known, (gap, s))) for part, s in parts]

    def _assume(self, question: Undecided) -> Known:
        negative = question.gap.xreplace(self.numbers).is_negative or self.signs.nonnegative(-question.gap)
        sign = -1 if negative else 1
        weak = question.weak and sign > 0
        condition = positive(sign * question.gap, self.signs)
        self.conditions.append(condition.weak if weak else condition)
        self.signs = self.signs.assuming(self.conditions[-1])
        return () if weak else ((question.gap, sign),)


@dataclass(frozen=True)
class _Place:
    """One cell, which answers questions of sign or asks to be cut."""

    ranges: tuple[Range, ...]
    known: Known
    signs: Signs

    def sign(self, gap: sp.Expr, weak: bool = False) -> int:
        """With `weak`, 1 may stand for "not negative"."""
        if infinite := {sp.oo, -sp.oo} & set(sp.Add.make_args(gap)):
            return 1 if sp.oo in infinite else -1
        for expression, sign in self.known:
            if same(gap, expression) or same(-gap, expression):
                return sign if same(gap, expression) else -sign
        spread = self._spread(gap)
        signs = self.signs.assuming(*(fact for over in self.ranges if over.discrete for fact in over.facts))
        if (found := signs.sign(spread)) is not None:
            return found
        if weak and at_most(sp.S.Zero, spread, signs):
            return 1
        raise Undecided(gap, weak)

    def _spread(self, gap: sp.Expr) -> sp.Expr:
        """Write each continuous variable as a free point of its range, so that no facts about it are needed."""
        for x, lower, upper, discrete in reversed(self.ranges):
            u = sp.Symbol(f"along {x}", positive=True)
            if lower == upper:
                gap = gap.subs(x, lower)
            elif discrete or (lower.is_infinite and upper.is_infinite):
                continue
            elif lower.is_infinite or upper.is_infinite:
                gap = gap.subs(x, upper - u if lower.is_infinite else lower + u)
            else:
                gap = gap.subs(x, (lower + upper * u) / (1 + u))
        return gap

    def smooth(self, body: sp.Basic) -> sp.Basic:
        if not body.has(*KINKS) or not depends(body, *(over.variable for over in self.ranges)):
            return body
        if isinstance(body, Indicator):
            return sp.S(int(self.holds(body.args[0])))
        if isinstance(body, sp.Piecewise):
            return next((self.smooth(value) for value, where in body.args if self.holds(where)), sp.S.Zero)
        if body.is_Mul:
            indicators = (self.smooth(factor) for factor in body.args if isinstance(factor, Indicator))
            if any(value == 0 for value in indicators):
                return sp.S.Zero
        arguments = [self.smooth(argument) for argument in body.args]
        if isinstance(body, sp.Abs | sp.sign):
            return self.sign(arguments[0]) * (arguments[0] if isinstance(body, sp.Abs) else sp.S.One)
        if isinstance(body, sp.Min | sp.Max):
            best, wanted = arguments[0], 1 if isinstance(body, sp.Max) else -1
            for argument in arguments[1:]:
                best = argument if self.sign(argument - best) == wanted else best
            return best
        return body.func(*arguments)

    def holds(self, event: sp.Basic) -> bool:
        if isinstance(event, sp.And | sp.Or):
            return (all if isinstance(event, sp.And) else any)(map(self.holds, event.args))
        if isinstance(event, sp.Not):
            return not self.holds(event.args[0])
        if event in (sp.true, sp.false):
            return bool(event)
        if not event.is_Relational:
            raise Unsolved("The event is not made of equations and inequalities.")
        gap = self.smooth(event.lhs - event.rhs)
        if not isinstance(event, sp.Eq | sp.Ne) or all(
            over.discrete for over in self.ranges if depends(gap, over.variable)
        ):
            return bool(event.func(self.sign(self._without_root(gap)), 0))
        if gap.has(sp.floor, sp.ceiling):
            raise Unsolved("The edge of the region could not be solved for.")
        return isinstance(event, sp.Ne)

    def _without_root(self, gap: sp.Expr) -> sp.Expr:
        """What has the sign of y - sqrt(1 - x^2), and can be solved for x."""
        inner = [over.variable for over in self.ranges if depends(gap, over.variable)][-1:]
        if not inner or not gap.is_Add:
            return gap
        rest, term = gap.as_independent(*inner, as_Add=True)
        scale, root = term.as_coeff_Mul()
        if rest == 0 or not (root.is_Pow and root.exp == sp.S.Half) or linear(root.base, inner[0]):
            return gap
        side = self.sign(rest)
        return term if side in (0, sp.sign(scale)) else side * (rest**2 - scale**2 * root.base)

    def cut(self, gap: sp.Expr, over: Range) -> list[tuple[Range, int]]:
        """The parts of the range on which gap keeps one sign, which stays inside this cell."""
        x = over.variable
        crossings = self._ordered(roots(gap, x, self._inside(over)))
        inner = [root for root in crossings if self._strictly_inside(root, over)]
        if over.discrete:
            return self._cut_integers(gap, over, inner)
        edges = [over.lower, *inner, over.upper]
        parts = [over.between(*pair) for pair in zip(edges, edges[1:], strict=False)]
        return [(part, self._sign_on(gap, part, crossings)) for part in parts]

    def _inside(self, over: Range) -> Signs:
        return self.signs.assuming(*(fact for each in (*self.ranges, over) for fact in each.facts))

    def _strictly_inside(self, root: sp.Expr, over: Range) -> bool:
        """For integers, the ends count as inside."""
        if over.discrete:
            return (
                self.sign(root - over.lower, weak=True) >= 0 and self.sign(over.upper - root, weak=True) >= 0
            )
        return self.sign(root - over.lower) > 0 and self.sign(over.upper - root) > 0

    def _ordered(self, points: list[sp.Expr]) -> list[sp.Expr]:
        ordered: list[sp.Expr] = []
        for point in points:
            # Where the order is open, a letter is taken to exceed a number.
            gaps = [point - other for other in ordered]
            sides = [-self.sign(-gap) if point.is_number else self.sign(gap) for gap in gaps]
            if 0 not in sides:
                ordered.insert(sides.count(1), point)
        return ordered

    def _sign_on(self, gap: sp.Expr, part: Range, crossings: list[sp.Expr]) -> int:
        x = part.variable
        if line := linear(gap, x):
            return self.sign(line[1]) * (1 if self.sign(crossings[0] - part.lower) <= 0 else -1)
        slopes = self._inside(part).possible(gap.diff(x))
        # A polynomial is level only at single points, as x^3 is at 0.
        is_polynomial = gap.is_polynomial(x)
        slopes = slopes - {0} if is_polynomial else slopes
        slope = min(slopes) if len(slopes) == 1 else None
        for end, side in ((part.lower, 1), (part.upper, -1)):
            if slope and end in crossings and (is_polynomial or same(gap.subs(x, end), sp.S.Zero)):
                return slope * side
        return self.sign(gap.subs(x, _middle(part)))

    def _cut_integers(self, gap: sp.Expr, over: Range, crossings: list[sp.Expr]) -> list[tuple[Range, int]]:
        parts, start, before = [], over.lower, over.lower - 1
        for root in (*crossings, None):
            end = over.upper if root is None else sp.ceiling(root) - 1
            if compare(start, end, self.signs) != 1:
                between = over.between(before, over.upper + 1 if root is None else root)
                probe = start if (end - start).is_Integer else _middle(between)
                parts.append((over.between(start, end), self.sign(gap.subs(over.variable, probe))))
            if root is not None:
                # From the ceiling to the floor is one term if the root is whole, and none otherwise.
                parts += [(over.between(sp.ceiling(root), sp.floor(root)), 0)] * (
                    root.is_integer is not False
                )
                start, before = sp.floor(root) + 1, root
        return parts


def _middle(part: Range) -> sp.Expr:
    if part.finite:
        return (part.lower + part.upper) / 2
    if part.lower.is_infinite:
        return sp.S.Zero if part.upper.is_infinite else part.upper - 1
    return part.lower + 1


def _joined(cells: list[Cell]) -> list[Cell]:
    """Neighbours with the same body, which differ in one range only, are one cell."""
    for first in cells:
        for second in cells:
            if first is not second and first.body == second.body and (union := _union(first, second)):
                return _joined([union if cell is first else cell for cell in cells if cell is not second])
    return cells


def _union(first: Cell, second: Cell) -> Cell | None:
    differing = [pair for pair in zip(first.ranges, second.ranges, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return None
    [(left, right)] = differing
    if not same(left.upper + int(left.discrete), right.lower):
        return None
    return Cell(
        first.body, tuple(left.between(left.lower, right.upper) if r is left else r for r in first.ranges)
    )
