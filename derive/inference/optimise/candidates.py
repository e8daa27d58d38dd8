"""A function with several stationary points: its value at each is set against its values at the ends."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from derive.algebra.limits import limit_of
from derive.algebra.sums import Reduction, depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import Undefined, Unsolved
from derive.inference.optimise.edges import not_reached
from derive.inference.optimise.stages import Slice, Stage
from derive.syntax import tree as t
from derive.work import Work, tree


class Candidate(NamedTuple):
    place: sp.Expr
    height: sp.Expr
    reached: bool = True
    """False at an open end, where the height is a limit."""


def best_candidate(part: Slice) -> Stage | None:
    """Declines unless every root can be placed in the range or out of it, and one height is proved the best."""
    objective, unknown, signs = part.objective, part.unknown, part.signs
    others = [each for each in objective.unknowns if each != unknown]
    if part.kinks or part.tied or part.has_pole or unknown.is_integer:
        return None
    if objective.expression.has(Reduction) or depends(objective.expression, *others):
        return None
    solution = part.stationary()
    if not solution.roots or not (candidates := _candidates(solution.roots, part)):
        return None

    def lead(first: Candidate, second: Candidate) -> int | None:
        if first.height == second.height:
            return 0
        gap = objective.sense * (first.height - second.height)
        return int(sp.sign(gap)) if gap.is_infinite else signs.sign(tidy(gap, signs))

    tops = [each for each in candidates if all(lead(each, other) in (0, 1) for other in candidates)]
    reached = [each.place for each in tops if each.reached]
    if not tops or (len(reached) > 1 and not all(place.is_number for place in reached)):
        return None

    def write(work: Work) -> None:
        part.show_equation(solution, work)
        work.say(
            "The {} is at a root or at an end of {}, so these are compared.", objective.extreme, part.range
        )
        for place, height, is_reached in candidates:
            if is_reached:
                work.chain(t.swap(objective.call, {tree(unknown): tree(place)})).equals(
                    height, "at a root" if place in (solution.roots or ()) else "at an end"
                )
            else:
                approach = t.relation(tree(unknown), "->", tree(place))
                work.chain(t.Call("Limit", (objective.call, approach))).equals(height, "towards an end")
        if not reached:
            raise not_reached(t.relation(tree(unknown), "->", tree(tops[0].place)), objective)

    return Stage(unknown, (reached or [unknown])[0], write, "the best of these", rivals=tuple(reached[1:]))


def _candidates(roots: list[sp.Expr], part: Slice) -> list[Candidate] | None:
    function, unknown, signs = part.objective.expression, part.unknown, part.signs

    def at(place: sp.Expr) -> Candidate:
        return Candidate(place, tidy(substitute(function, {unknown: place}), signs))

    found = []
    for root in roots:
        rooms = {signs.sign(side * (end.value - root)) for side, end in part.ends.items() if end.finite}
        if None in rooms or not part.is_real(root):
            return None
        found += [at(root)] if rooms <= {1} else []
    try:
        return found + [
            at(end.value)
            if end.closed
            else Candidate(end.value, limit_of(function, unknown, end.value, signs), False)
            for end in part.ends.values()
        ]
    except (Unsolved, Undefined):
        return None
