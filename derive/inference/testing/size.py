"""A stated region's chance at given values, and its size: the greatest chance over the null hypothesis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from derive.algebra.functions import CDF
from derive.algebra.lambdify import compile_formula
from derive.algebra.limits import limit_of
from derive.algebra.signs import Signs
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import InputError, Unsolved
from derive.inference.testing.hypotheses import H0, Hypotheses, read_hypotheses, under
from derive.inference.testing.parameters import Values, equations, unknown_letters
from derive.model.families import law_of
from derive.numbers import exact, number_of, numeral
from derive.probability.chance import chance
from derive.probability.moments import result_of
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Result, Work, tree, words

MOST_MASSES = 40
GRID = 4000
DERIVED_GRID = 24
"""The points at which the chance is derived afresh, where it has no one formula."""
TIE = 1e-9


class NullRange(NamedTuple):
    """From the boundary with H1 to the other end."""

    letter: sp.Symbol
    edge: sp.Expr
    end: sp.Expr
    inward: int

    def at(self, share: Any, edge: Any, end: Any) -> Any:
        """The point that is this share of the way along."""
        if self.end.is_finite:
            return edge + (end - edge) * share
        return edge + self.inward * (1 + abs(edge)) * (share / (1 - share)) ** 2


def chance_under(region: t.Node, side: Values | Sequence[t.Node], work: Work) -> sp.Expr:
    """The probability of the region, with these values for the parameters or these laws."""
    special = under(side, work)
    with work.supposing(special):
        event = special.as_random(work.reader.condition(region))
        if not special.is_random(event):
            raise InputError(
                f"{plain(region)} does not depend on the data.",
                "Write a region such as sum(X_i) >= 15.",
                region.span,
            )
        found = tree(chance(event, work))
    return work.read(found)


def size_of_region(region: t.Node, work: Work) -> Result:
    side: Values | Sequence[t.Node]
    null = _interval_range(work)
    if null is None and (hypotheses := read_hypotheses(work)).one_sided_null:
        null = _one_sided_range(hypotheses, work)
    if null is None:
        side = read_hypotheses(work).side_of(H0)
    else:
        place, power = _worst_case(region, null, work)
        if place.is_Float:
            return Result(
                status="numeric", value=number_of(substitute(power, {null.letter: exact(place)}), work)
            )
        if place == null.end:
            return _at_the_end(power, null, work)
        side = {null.letter: place}
    with work.section("The chance of the region under {}", H0):
        if not isinstance(side, Sequence):
            work.say("Put in {}.", equations(side))
        return result_of(chance_under(region, side, work))


def _one_sided_range(hypotheses: Hypotheses, work: Work) -> NullRange:
    assert hypotheses.restriction is not None and hypotheses.single is not None
    [(letter, edge)], signs = hypotheses.restriction.items(), work.problem.signs
    inward = -hypotheses.side * (signs.sign(hypotheses.single.target.diff(letter)) or 0)
    if not inward:
        raise Unsolved("The hypothesis is no monotone function of the parameter.")
    return NullRange(letter, edge, signs.bounds(letter)[inward > 0], inward)


def _interval_range(work: Work) -> NullRange | None:
    """That of a null hypothesis such as -1 <= mu <= 1."""
    match work.problem.hypotheses.get("H0"):
        case [t.Rel(operands=[_, _, _], signs=signs) as claim] if set(signs) <= {"<", "<="}:
            lower, letter, upper = map(work.reader.number, claim.operands)
            own = work.problem.signs.bounds(letter) if letter in unknown_letters(work.problem) else None
            if own and Signs().positive(upper - lower) and not depends(lower + upper, letter):
                return NullRange(letter, sp.Max(lower, own[0]), sp.Min(upper, own[1]), 1)
    return None


def _worst_case(region: t.Node, null: NullRange, work: Work) -> tuple[sp.Expr, sp.Expr]:
    """Where in the range the region is likeliest, and its chance as a function of the letter."""
    scratch = work.scratch()
    power = _chance(region, scratch)
    one_formula = not depends(sp.Tuple(*scratch.conditions), null.letter)
    one_cut = isinstance(region, t.Rel) and not (region.signs[1:] or _is_folded(work.read(region), work))
    if (one_formula or one_cut) and _falls_inward(power, null, scratch):
        sentence = (
            "The chance of rejecting, {}, grows towards the boundary of {}, so the size is its value there."
        )
        work.say(sentence, power, H0)
        return null.edge, power
    place = _by_formula(power, null, work) if one_formula else _point_by_point(region, null, work)
    if place is None:
        raise Unsolved(spoken(words("The greatest value of {} over {} was not found.", power, H0)))
    shown = place if place in (null.edge, null.end) else numeral(float(place))
    where = t.relation(tree(null.letter), "->" if place.is_infinite else "=", tree(shown))
    if one_formula:
        work.say("The chance of rejecting is {}.", power)
    work.say("The size is the greatest chance of rejecting over {}. On a grid, that is at {}.", H0, where)
    return place, power


def _at_the_end(power: sp.Expr, null: NullRange, work: Work) -> Result:
    try:
        value = limit_of(power, null.letter, null.end, work.problem.signs)
    except Unsolved:
        near = null.at(1 - exact(TIE), null.edge, null.end)
        if number_of(substitute(power, {null.letter: near}), work) != 1:
            raise
        return Result(status="numeric", value=1.0)
    approach = t.relation(tree(null.letter), "->", tree(null.end))
    work.chain(t.Call("Limit", (tree(power), approach))).equals(value, "take the limit")
    return result_of(value)


def _chance(region: t.Node, work: Work) -> sp.Expr:
    return chance(work.problem.as_random(work.reader.condition(region)), work)


def _is_folded(region: sp.Basic, work: Work) -> bool:
    """Whether a modulus or a square may make two tails of its one cut-off."""
    return any(map(work.problem.is_random, work.problem.as_random(region).atoms(sp.Abs, sp.Pow)))


def _falls_inward(power: sp.Expr, null: NullRange, work: Work) -> bool:
    if power.has(sp.Piecewise, sp.Sum):
        return False
    sums = {each: _as_sum(each) for each in power.atoms(CDF)}
    slope = power.xreplace(sums).diff(null.letter)
    slope = tidy(sp.factor(slope) if power != power.xreplace(sums) else slope, work.problem.signs)
    return not slope.has(sp.Derivative, sp.Subs) and work.problem.signs.nonnegative(-null.inward * slope)


def _as_sum(chance: CDF) -> sp.Expr:
    """A count's distribution function as its few masses, which can be differentiated in a parameter."""
    named, last = chance.args
    law = law_of(named, sp.Dummy(integer=True))
    first, upper = law.support.lower, law.support.upper
    if not (law.discrete and (last - first).is_Integer and (upper - last).is_extended_nonnegative):
        return chance
    values = range(last - first + 1)
    return sp.Add(*(law.at(first + k) for k in values)) if len(values) <= MOST_MASSES else chance


def _by_formula(power: sp.Expr, null: NullRange, work: Work) -> sp.Expr | None:
    numbers = {name: value for name, value in work.problem.at.items() if name != null.letter}
    curve, edge, end = (substitute(each, numbers) for each in (power, null.edge, null.end))
    if sp.Tuple(curve, edge, end).free_symbols - {null.letter}:
        return None
    height, ends = compile_formula(curve, [null.letter]), (float(edge), float(end))
    shares = np.linspace(0, 1 - TIE, GRID)
    heights = np.broadcast_to(height(null.at(shares, *ends)), GRID)
    if not np.isfinite(heights).all() or heights.max() <= 0:
        return None
    for place, share in ((null.edge, 0), (null.end, -1)):
        if heights[share] >= heights.max() * (1 - TIE):
            return place
    for _ in range(3):
        best = np.clip(np.argmax(height(null.at(shares, *ends))), 1, GRID - 2)
        shares = np.linspace(shares[best - 1], shares[best + 1], GRID)
    return sp.Float(null.at(shares[0], *ends))


def _point_by_point(region: t.Node, null: NullRange, work: Work) -> sp.Expr | None:
    """Such a coarse grid can confirm the boundary, or find a point at which rejection is certain."""
    points = [null.at(sp.Rational(k, DERIVED_GRID), null.edge, null.end) for k in range(DERIVED_GRID)]
    heights = [number_of(chance_under(region, {null.letter: each}, work.scratch()), work) for each in points]
    known = np.array([height for height in heights if height is not None])
    if len(known) < DERIVED_GRID:
        return None
    if known.max() <= known[0] * (1 + TIE):
        return null.edge
    return points[known.argmax()] if known.max() == 1 else None
