"""Reading inequalities: assumptions as bounds, and the ranges of a density as supports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import sympy as sp

from derive.algebra.sums import depends
from derive.errors import InputError
from derive.model.law import Bound, Support
from derive.notation.read import Reader
from derive.syntax import tree as t
from derive.syntax.spelling import plain

INEQUALITIES = {"<", "<=", ">", ">="}
RANGE_MEND = "Write a range such as 0 < x < theta, x = 0, 1, ... or x = 1..k."
Ends = tuple[list[sp.Expr], list[sp.Expr]]


class NotRanges(InputError):
    """The inequalities make sense, but give no lower and upper end for each variable."""


def read_bounds(node: t.Node, reader: Reader) -> Iterator[Bound]:
    """Each link of `0 <= p <= 1`, `p in [0, 1)` or `abs(a) < 1`; an infinite end binds nothing."""
    match node:
        case t.Logic(operation="and", operands=operands):
            for operand in operands:
                yield from read_bounds(operand, reader)
        case t.Rel(operands=(name, t.Group(items=(lower, upper), brackets=brackets)), signs=("in",)):
            signs = ("<=" if brackets[0] == "[" else "<", "<=" if brackets[-1] == "]" else "<")
            yield from read_bounds(t.Rel((lower, name, upper), signs, span=node.span), reader)
        case t.Rel(operands=(_, t.Sym(name="R" | "Reals")), signs=("in",)):
            return
        case t.Rel(operands=operands, signs=signs) if INEQUALITIES.issuperset(signs):
            for sign, (left, right) in zip(signs, pairwise(operands), strict=True):
                smaller, larger = (left, right) if sign[0] == "<" else (right, left)
                for low in _each(smaller, reader):
                    for high in _each(larger, reader):
                        lows = (low.args[0], -low.args[0]) if isinstance(low, sp.Abs) else (low,)
                        yield from (Bound(high - a, "=" in sign, node) for a in lows if high - a != sp.oo)
        case t.Logic(operation="or"):
            raise NotRanges(f"{plain(node)} is not one range.", RANGE_MEND, node.span)
        case _:
            raise InputError(f"{plain(node)} is not a range.", RANGE_MEND, node.span)


def links_of(ranges: Iterable[t.Node]) -> Iterator[t.Node]:
    """`0 < theta <= x` as `0 < theta` and `theta <= x`, since the first is about a parameter alone."""
    for node in ranges:
        if isinstance(node, t.Rel) and INEQUALITIES.issuperset(node.signs):
            pairs = zip(pairwise(node.operands), node.signs, strict=True)
            yield from (t.Rel(sides, (sign,), span=node.span) for sides, sign in pairs)
        else:
            yield node


def as_interval(bound: Bound) -> list[Bound]:
    """`theta*(1 - theta) >= 0` as `theta >= 0` and `theta <= 1`, where the solutions form one interval.

    `1/theta > 0` is `theta > 0`.
    """
    letters = list(bound.quantity.free_symbols)
    if len(letters) == 1 and (scale := bound.quantity * letters[0]).is_number and scale.is_positive:
        return [Bound(letters[0], False, bound.statement)]
    if len(letters) != 1 or not bound.quantity.is_polynomial(*letters) or not bound.closed:
        return [bound]
    polynomial = sp.Poly(bound.quantity, *letters)
    if polynomial.degree() < 2 or not (polynomial.domain.is_ZZ or polynomial.domain.is_QQ):
        return [bound]
    crossings = [root for root, order in polynomial.real_roots(multiple=False) if order % 2]
    rising = polynomial.LC() > 0
    if len(crossings) > (1 if rising else 2) or not (crossings or rising):
        return [bound]
    sides = [1 if rising else -1] if len(crossings) == 1 else [1, -1]
    return [
        Bound(side * (letters[0] - root), True, bound.statement)
        for side, root in zip(sides, crossings, strict=False)
    ]


def _each(node: t.Node, reader: Reader) -> list[sp.Expr]:
    return [reader.number(item) for item in (node.items if isinstance(node, t.Group) else (node,))]


def read_supports(
    points: tuple[sp.Symbol, ...], ranges: Sequence[t.Node], reader: Reader, discrete: bool = False
) -> tuple[tuple[sp.Symbol, ...], tuple[Support, ...]]:
    """The points in an order in which each support mentions earlier ones alone, and those supports."""
    counted, rest = _counted_supports(ranges, reader)
    discrete = discrete or bool(counted)
    quantities = [
        bound.quantity - (1 if discrete and not bound.closed else 0)
        for node in rest
        for bound in read_bounds(node, reader)
    ]
    for point, support in list(counted.items()) if len(points) > 1 else ():
        if not support.values:
            quantities += [gap for gap in (point - support.lower, support.upper - point) if gap.is_finite]
            counted[point] = Support(discrete=True)
    place = ranges[0].span if ranges else None
    if any(symbol not in points for symbol in counted) or not all(depends(q, *points) for q in quantities):
        names = " or ".join(map(str, points))
        raise InputError(f"This range is not about {names}.", RANGE_MEND, place)
    for order in dict.fromkeys((points, points[::-1])):
        if (ends := _nested_ends(order, quantities)) is not None:
            return order, tuple(_support(ends[point], counted.get(point), discrete) for point in order)
    raise NotRanges("This region cannot be described by ranges.", RANGE_MEND, place)


def _support(ends: Ends, counted: Support | None, discrete: bool) -> Support:
    base = counted or Support(discrete=discrete)
    return Support(sp.Max(base.lower, *ends[0]), sp.Min(base.upper, *ends[1]), discrete, base.values)


def _nested_ends(order: tuple[sp.Symbol, ...], quantities: list[sp.Expr]) -> dict[sp.Symbol, Ends] | None:
    """Eliminate the innermost point first: each lower end must lie below each upper end."""
    found: dict[sp.Symbol, Ends] = {}
    curved: list[sp.Expr] = []
    for place in reversed(range(len(order))):
        point, outer = order[place], order[:place]
        lowers, uppers, remaining = list[sp.Expr](), list[sp.Expr](), list[sp.Expr]()
        for quantity in quantities:
            slope = quantity.diff(point)
            if slope == 0:
                remaining.append(quantity)
            elif slope.has(sp.sign):
                return None
            elif not depends(slope, point) and (slope.is_positive or slope.is_negative):
                (lowers if slope.is_positive else uppers).append(sp.expand(-quantity.subs(point, 0) / slope))
            elif (curvature := slope / point).is_negative and not depends(curvature, point):
                square = sp.expand(-2 * quantity.subs(point, 0) / curvature)
                lowers.append(-sp.sqrt(square))
                uppers.append(sp.sqrt(square))
                remaining.append(square)
            elif len(order) > 1 and not outer and quantity.free_symbols == {point}:
                curved.append(quantity)
            else:
                return None
        if not outer and curved and not _cut_by_curves(point, curved, (lowers, uppers)):
            return None
        gaps = [upper - lower for lower in lowers for upper in uppers]
        quantities = remaining + [gap for gap in gaps if depends(gap, *outer) and gap.is_polynomial(*outer)]
        curved += [
            gap for gap in gaps if gap.free_symbols == set(order[:1]) and gap not in quantities and outer
        ]
        found[point] = lowers, uppers
    return found


def _cut_by_curves(point: sp.Symbol, gaps: list[sp.Expr], ends: Ends) -> bool:
    """A region between two curves stops where they cross. False if what is left is no interval."""
    lowers, uppers = ends
    x = sp.Dummy(real=True)
    stated = sp.Interval(
        sp.Max(-sp.oo, *(end for end in lowers if end.is_number)),
        sp.Min(sp.oo, *(end for end in uppers if end.is_number)),
    )
    kept = stated
    for gap in gaps:
        allowed = sp.solveset(gap.subs(point, x) >= 0, x, sp.S.Reals)
        if isinstance(allowed, sp.ConditionSet):
            return not gap.is_polynomial(point)
        kept = sp.Intersection(kept, allowed)
    pieces = [
        each
        for each in (kept.args if isinstance(kept, sp.Union) else (kept,))
        if isinstance(each, sp.Interval)
    ]
    if len(pieces) != 1:
        return False
    lowers += [pieces[0].inf] * (pieces[0].inf != stated.inf)
    uppers += [pieces[0].sup] * (pieces[0].sup != stated.sup)
    return True


def _counted_supports(
    ranges: Sequence[t.Node], reader: Reader
) -> tuple[dict[sp.Expr, Support], list[t.Node]]:
    """`x = 1..k`, `x in {0, 1}` and `x = 0, 1, ...`, whose items arrive as separate arguments."""
    lists: dict[sp.Expr, list[t.Node]] = {}
    rest: list[t.Node] = []
    current: list[t.Node] | None = None
    for node in ranges:
        match node:
            case t.Rel(operands=(name, first), signs=("=",)):
                items = first.items if isinstance(first, t.Group) else (first,)
                current = lists[reader.number(name)] = list(items)
            case t.Rel(operands=(name, t.Group(items=items, brackets="{}")), signs=("in",)):
                lists[reader.number(name)], current = list(items), None
            case t.Rel() | t.Logic():
                rest.append(node)
                current = None
            case _:
                (rest if current is None else current).append(node)
    return {name: _counted(items, reader) for name, items in lists.items()}, rest


def _counted(items: list[t.Node], reader: Reader) -> Support:
    if isinstance(items[0], t.Range) and len(items) == 1:
        return Support(reader.number(items[0].lower), reader.number(items[0].upper), True)
    if t.Dots() not in items:
        values = tuple(dict.fromkeys(map(reader.number, items)))
        return Support(sp.Min(*values), sp.Max(*values), True, values)
    runs: list[list[sp.Expr]] = [[]]
    for item in items:
        if item == t.Dots():
            runs.append([])
        else:
            runs[-1].append(reader.number(item))
    if any(after - before != 1 for run in runs for before, after in pairwise(run)):
        raise InputError("Dots may only count in steps of 1.", RANGE_MEND, items[0].span)
    return Support(runs[0][0] if runs[0] else -sp.oo, runs[-1][-1] if runs[-1] else sp.oo, True)
