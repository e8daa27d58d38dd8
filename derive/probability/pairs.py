"""The joint law of two quantities, by solving for two variables and multiplying by the Jacobian."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import sympy as sp

from derive.algebra.ranges import Range
from derive.algebra.regions import Cell
from derive.algebra.sums import substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.notation.joining import listing
from derive.probability.calculus import cells_of, collapsed, over_cells
from derive.probability.conditioning import Condition, joint_under
from derive.probability.joint import Branch, state_conditions
from derive.probability.pieces import typed_range, written_range
from derive.probability.slicing import sliced, slices
from derive.syntax import tree as t
from derive.work import Result, Work, tree

Region = tuple[Range, ...]


def joint_law(call: t.Call, quantities: sp.Tuple, condition: Condition, work: Work) -> Result:
    """For Distribution[(U, V)] and Density[(U, V), (u, v)]."""
    if len(quantities) != 2 or condition.event != sp.true:
        raise Unsolved("A joint law is worked out for two quantities, given values but no event.")
    state_conditions(quantities, work)
    branches = joint_under(quantities, condition, work)
    if not any(branch.ranges for branch in branches):
        return _table(call, quantities, branches, work)
    if len(branches) > 1:
        raise Unsolved("A joint law is not worked out case by case.")
    points = _points(call, quantities, branches[0], work)
    name = t.Call("Density", (call.args[0], tree(points)), call.given)
    pieces = []
    for region, cells in _regions(quantities, points, branches[0], work).items():
        inside = work.problem.assuming(*(fact for over in region for fact in over.facts))
        with work.section("For {}", _written(region)), work.supposing(inside):
            reason = _reason(quantities, points, branches[0], cells, work)
            pieces.append((region, over_cells(work.chain(name), cells, reason, work)))
    otherwise = t.Pair(tree(0), t.Sym("otherwise"))
    cases = t.Call(
        "cases", (*(t.Pair(tree(value), _condition(region)) for region, value in pieces), otherwise)
    )
    if call.name == "Density":
        place = work.read(call.args[1]) if len(call.args) > 1 else points
        return Result(formula=t.swap(cases, dict(zip(map(tree, points), map(tree, place), strict=True))))
    [(region, value), *others] = pieces
    law = (cases,) if others else (tree(value), *map(typed_range, region))
    return Result(None, t.Call("pmf" if region[0].discrete else "pdf", law), call.args[0], "~")


def _reason(quantities: sp.Tuple, points: sp.Tuple, branch: Branch, cells: Sequence[Cell], work: Work) -> str:
    if not all(each.is_Symbol for each in branch.of(quantities)):
        is_discrete = all(point.is_integer for point in points)
        return "the joint law at the inverse" + ", times the size of the Jacobian" * (not is_discrete)
    if any(cell.ranges for cell in cells):
        return "add up the joint law over the other variables"
    first, second = map(work.problem.variable, quantities)
    if not (first and first.law and second and second.law):
        return "the joint law of the two"
    if first is second and len(first.symbols) > 1:
        return "the stated joint law"
    if first.law.free_symbols.isdisjoint(second.bases) and second.law.free_symbols.isdisjoint(first.bases):
        return "they are independent, so their laws multiply"
    return "the law of one times that of the next, given it"


def _written(region: Region) -> t.Node:
    return listing([written_range(over) for over in region])


def _condition(region: Region) -> t.Node:
    """In letters with no assumptions, which would swallow `x > 0`."""
    plain = {over.variable: sp.Symbol(over.variable.name, real=True) for over in region}
    ranges = [over.put(plain)._replace(variable=plain[over.variable]) for over in region]
    ends = [tree(sp.And(*over.facts)) for over in ranges if over.facts]
    counts = (tree(over.variable) for over in ranges if over.discrete)
    ends += [t.relation(each, "=", t.Call("floor", (each,))) for each in counts]
    return t.Logic("and", tuple(ends)) if len(ends) > 1 else ends[0] if ends else t.Sym("otherwise")


def _points(call: t.Call, quantities: sp.Tuple, branch: Branch, work: Work) -> sp.Tuple:
    """A variable's own letter, the user's, or a new one."""
    typed = work.read(call.args[1]) if len(call.args) > 1 else (None, None)
    if not isinstance(typed, sp.Tuple | tuple) or len(typed) != 2:
        raise Unsolved("The density of a pair takes a pair of values, as in Density[(U, V), (u, v)].")
    points: list[sp.Expr] = []
    for formula, letter in zip(branch.of(quantities), typed, strict=True):
        whole = {"integer": True} if branch.is_discrete_in(formula) else {}
        is_free = isinstance(letter, sp.Symbol) and letter not in (*branch.letters, *points) and not whole
        points.append(
            formula
            if formula.is_Symbol
            else letter
            if is_free
            else work.problem.symbols.fresh("uvws", **whole)
        )
    return sp.Tuple(*points)


def _regions(quantities: sp.Tuple, points: sp.Tuple, branch: Branch, work: Work) -> dict[Region, list[Cell]]:
    """Each region of the two points, with what is left to add up over it."""
    signs = [work.problem.signs.positive(each) or None for each in quantities]
    levels = [
        sp.Dummy(p.name, real=True, integer=p.is_integer, positive=sign)
        for p, sign in zip(points, signs, strict=True)
    ]
    kinds = [branch.is_discrete_in(formula) for formula in branch.of(quantities)]
    marked = Branch(
        {**branch.values, **{x: x for x in branch.letters}}, branch.weight, branch.density, branch.ranges
    )
    [part, *others] = slices(sliced(marked, quantities[0], levels[0]), quantities[1], levels[1], work)
    if others:
        raise Unsolved("The pair does not fix the variables, and its several inverses are not added up.")
    back = dict(zip(levels, points, strict=True))
    if not part.ranges and not all(each.is_Symbol for each in branch.of(quantities)):
        _say_inverse(branch.letters, part.put(back), points, work)
    plane = [Range(level, -sp.oo, sp.oo, kind).whole_line for level, kind in zip(levels, kinds, strict=True)]
    regions: dict[Region, list[Cell]] = defaultdict(list)
    cuttings = (
        cells_of(part.weight * part.density, (*order, *part.ranges), work, collapse=False)
        for order in (plane, plane[::-1])
    )
    for cell in min(cuttings, key=len):
        ranges = [
            over.put(back)._replace(variable=back.get(over.variable, over.variable)) for over in cell.ranges
        ]
        regions[tuple(ranges[:2])].append(collapsed(Cell(substitute(cell.body, back), tuple(ranges[2:]))))
    if not regions or (part.ranges and len(regions) > 1):
        raise Unsolved("The pieces of the joint density could not be put together.")
    return regions


def _say_inverse(letters: Sequence[sp.Expr], part: Branch, points: sp.Tuple, work: Work) -> None:
    inverses = [tidy(part.values[x], work.problem.signs) for x in letters]
    solved = listing(
        [t.relation(tree(x), "=", tree(each)) for x, each in zip(letters, inverses, strict=True)]
    )
    work.say("Solving for the old variables gives {}.", solved)
    if not any(point.is_integer for point in points):
        slopes = sp.ImmutableMatrix(inverses).jacobian(list(points))
        work.say("The Jacobian is the determinant of {}, which is {}.", tidy(slopes), tidy(slopes.det()))


def _table(call: t.Call, quantities: sp.Tuple, branches: Sequence[Branch], work: Work) -> Result:
    masses: dict[sp.Tuple, sp.Expr] = defaultdict(int)
    for branch in branches:
        masses[branch.of(quantities)] += branch.weight * branch.density
    rows = [
        (pair, tidy(masses[pair], work.problem.signs)) for pair in sorted(masses, key=sp.default_sort_key)
    ]
    work.table("Add the outcomes that give each pair", (call.args[0], "probability"), rows)
    if len(call.args) > 1:
        place = work.read(call.args[1])
        return Result(
            sp.Piecewise(*((mass, sp.And(*map(sp.Eq, place, pair))) for pair, mass in rows), (0, True))
        )
    return Result(None, t.Call("pmf", tuple(t.Pair(tree(a), tree(b)) for a, b in rows)), call.args[0], "~")
