"""Whether an integral or series exists: each tail and each pole is tested on its own."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.growth import Tail, tail_at
from derive.algebra.moves import Area
from derive.algebra.ranges import Range, at_most, compare, open_conditions, positive
from derive.algebra.regions import partition
from derive.algebra.roots import Undecided, roots
from derive.algebra.signs import Signs
from derive.algebra.sums import depends
from derive.errors import Undefined, Unsolved

FAST_DECAY = 8


class Divergent(Undefined):
    """The area is infinite near `tail.end`; in a series, a finite end is a term that is infinite.

    It is so `given` what the rest of the range needs to converge.
    """

    def __init__(self, area: Area, tail: Tail, given: Sequence[sp.Basic] = ()) -> None:
        super().__init__(f"The {'series' if area.over.discrete else 'integral'} diverges.")
        self.area, self.tail, self.given = area, tail, given


def inner_poles(area: Area, signs: Signs) -> tuple[list[sp.Expr], list[sp.Basic]]:
    """The poles that lie within the range, and the conditions that keep the doubtful ones out of it."""
    x, lower, upper, discrete = area.over
    powers = [power.base for power in area.body.atoms(sp.Pow) if not power.exp.is_nonnegative]
    if discrete:
        powers = [power.base for power in area.body.atoms(sp.Pow) if power.exp.is_negative]
    bases = {
        base for base in (*powers, *(log.args[0] for log in area.body.atoms(sp.log))) if depends(base, x)
    }
    inside, poles, conditions = area.over.inside(signs), [], []
    for base in sorted(bases, key=sp.default_sort_key):
        if base.is_positive or inside.sign(base):
            continue
        try:
            candidates = roots(base, x, inside)
        except (Undecided, Unsolved):
            raise Unsolved("It could not be told whether the integrand has a pole.") from None
        for root in candidates:
            sides = compare(lower, root, signs), compare(root, upper, signs)
            if set(sides) <= ({-1, 0} if discrete else {-1}):
                poles.append(root)
            elif not (at_most(root, lower, signs) or at_most(upper, root, signs)):
                conditions.append(_outside(root, area, sides[0], signs))
    return poles, conditions


def _outside(root: sp.Expr, area: Area, side: int | None, signs: Signs) -> sp.Basic:
    gap = root - area.over.upper if side == -1 else area.over.lower - root
    if gap.is_infinite:
        raise Unsolved("It could not be told whether the integrand has a pole.")
    return positive(gap, signs)


def check_real(body: sp.Expr, ranges: Sequence[Range], signs: Signs) -> None:
    """Raise Undefined where a root or a logarithm is taken of something negative on part of the region."""
    roots_taken = [power.base for power in body.atoms(sp.Pow) if power.exp.is_integer is False]
    inside = signs.assuming(*(fact for over in ranges for fact in over.facts))
    for argument in sorted(
        {*roots_taken, *(log.args[0] for log in body.atoms(sp.log))}, key=sp.default_sort_key
    ):
        if not depends(argument, *(over.variable for over in ranges)) or inside.nonnegative(argument):
            continue
        with suppress(Unsolved):
            negative = partition(Indicator(argument < 0), ranges, signs)
            if negative.cells and not negative.conditions:
                raise Undefined("It takes a root or a logarithm of something that can be negative.")


def oscillates(area: Area, signs: Signs) -> bool:
    """Whether a sine or cosine runs to infinity and dies away too slowly for quadrature to be trusted."""
    x, lower, upper, _ = area.over
    waves = {wave: sp.S.One for wave in area.body.atoms(sp.sin, sp.cos) if depends(wave, x)}
    ends = [(end, side) for end, side in ((upper, -1), (lower, 1)) if end.is_infinite and waves]
    tails = (tail_at(area.body.xreplace(waves) * x**FAST_DECAY, x, end, side, signs) for end, side in ends)
    return not all(tail and signs.holds(tail.condition) for tail in tails)


def convergence_conditions(area: Area, signs: Signs) -> tuple[sp.Basic, ...]:
    """What absolute convergence needs. Raises Divergent where the facts rule it out."""
    x, lower, upper, discrete = area.over
    poles, conditions = inner_poles(area, signs)
    for pole in poles:
        if pole.is_integer and area.body.subs(x, pole).has(sp.zoo, sp.oo, -sp.oo, sp.nan):
            raise Divergent(area, Tail(pole, None, sp.false))
    for end, side in ((upper, -1), (lower, 1)):
        if (end.is_infinite or not discrete) and (tail := tail_at(area.body, x, end, side, signs)):
            if (needed := open_conditions((tail.condition,), signs.assuming(*conditions))) is None:
                raise Divergent(area, tail, conditions)
            conditions += needed
    return tuple(conditions)
