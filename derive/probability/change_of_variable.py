"""The density of a function of one continuous variable: f(h(y))*|h'(y)|, added over the inverses h."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from derive.algebra.growth import image_of
from derive.algebra.inverses import inverse_on
from derive.algebra.ranges import Range, positive
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.notation.joining import added
from derive.probability.calculus import cells_of, closing_reason, signs_for, times
from derive.probability.joint import Branch
from derive.probability.pieces import Piece, by_stretch, on_stretch, written_range
from derive.probability.target import BESIDE, MIXED, Target
from derive.syntax import tree as t
from derive.work import Work, tree

REASON = "change of variable: the density at the inverse, times the size of the inverse's slope"


class Share(NamedTuple):
    """What one inverse adds to the density."""

    written: t.Node
    value: sp.Expr


def by_change_of_variable(target: Target, branches: Sequence[Branch], work: Work) -> list[Piece]:
    shares = [
        _share(target, part, direction, work)
        for smooth in target.smooth_parts(branches, work)
        for part, direction in _monotone_parts(smooth.of(target.quantity), smooth, work)
    ]
    pieces = []
    for over, parts in by_stretch(shares, work.problem.signs):
        with on_stretch(over, work):
            value = tidy(sp.Add(*(part.value for part in parts)), work.problem.signs)
            reason = REASON if len(parts) == 1 else f"{REASON}, for each inverse"
            chain = work.chain(target.density).equals(added([part.written for part in parts]), reason)
            chain.equals(value, closing_reason(value))
            pieces.append((over, value))
    return pieces


def _share(target: Target, part: Branch, direction: int, work: Work) -> tuple[Range, Share]:
    [source], formula, y = part.ranges, part.of(target.quantity), target.point
    x, signs = source.variable, signs_for(part.ranges, work)
    if (ends := image_of(formula, source, direction, signs)) is None:
        raise Unsolved("The range of the function could not be found.")
    image = Range(y, *ends)
    inverse = tidy(inverse_on(formula, source, y, signs), image.inside(signs))
    slope = tidy(direction * inverse.diff(y), image.inside(signs))
    function, undone = (t.relation(tree(a), "=", tree(b)) for a, b in ((y, formula), (x, inverse)))
    trend = "rises" if direction > 0 else "falls"
    size = t.relation(t.Call("abs", (t.Derivative(tree(x), (tree(y),)),)), "=", tree(slope))
    work.say(
        "Where {}, {} {}; its inverse is {}, with {}.", written_range(source), function, trend, undone, size
    )
    written = times(part.weight, t.swap(tree(part.density), {tree(x): tree(inverse)}), slope)
    return image, Share(written, part.weight * substitute(part.density, {x: inverse}) * slope)


def _monotone_parts(formula: sp.Expr, branch: Branch, work: Work) -> Iterator[tuple[Branch, int]]:
    """Each with its direction. A pole is a break too, though the slope may keep its sign across it."""
    if not depends(formula, *branch.letters):
        raise Unsolved(MIXED)
    [x] = branch.letters
    slope = sp.together(formula.diff(x))
    quotient = sp.together(formula.replace(sp.tan, _tangent).replace(sp.cot, lambda z: 1 / _tangent(z)))
    poles = (base for base in sp.denom(quotient).as_powers_dict() if depends(base, x))
    sides = BESIDE(*(sp.sign(each, evaluate=False) for each in (slope, *poles)))
    for cell in cells_of(sides, branch.ranges, work):
        if (direction := work.problem.signs.sign(cell.body.args[0])) is None:
            work.require(positive(slope, work.problem.signs))
        yield replace(branch, ranges=cell.ranges), direction or 1


def _tangent(angle: sp.Expr) -> sp.Expr:
    return sp.sin(angle) / sp.cos(angle)
