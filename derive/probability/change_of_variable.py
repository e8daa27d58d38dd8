"""The density of a function of one continuous variable: f(h(y))*|h'(y)|, added over the inverses h."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from derive.algebra.ranges import Range
from derive.algebra.sums import substitute
from derive.algebra.tidy import tidy
from derive.notation.joining import added
from derive.probability.calculus import closing_reason, signs_for, times
from derive.probability.joint import Branch
from derive.probability.pieces import Piece, by_stretch, on_stretch, written_range
from derive.probability.slicing import inverted, monotone_parts
from derive.probability.target import Target
from derive.syntax import tree as t
from derive.work import Work, tree

REASON = "change of variable: the density at the inverse, times the size of the inverse's slope"


class Share(NamedTuple):
    """What one inverse adds to the density."""

    written: t.Node
    value: sp.Expr


def by_change_of_variable(target: Target, branches: Sequence[Branch], work: Work) -> list[Piece]:
    shares = [
        _share(target, replace(smooth, ranges=(over,)), direction, work)
        for smooth in target.smooth_parts(branches, work)
        for over, direction in monotone_parts(smooth.of(target.quantity), smooth.ranges[0], work)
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
    x = source.variable
    image, inverse, slope = inverted(formula, source, direction, y, signs_for(part.ranges, work))
    function, undone = (t.relation(tree(a), "=", tree(b)) for a, b in ((y, formula), (x, inverse)))
    trend = "rises" if direction > 0 else "falls"
    size = t.relation(t.Call("abs", (t.Derivative(tree(x), (tree(y),)),)), "=", tree(slope))
    work.say(
        "Where {}, {} {}; its inverse is {}, with {}.", written_range(source), function, trend, undone, size
    )
    written = times(part.weight, t.swap(tree(part.density), {tree(x): tree(inverse)}), slope)
    return image, Share(written, part.weight * substitute(part.density, {x: inverse}) * slope)
