"""Writing out why the roots that the search found are the maximum, or saying that they are not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NoReturn

import sympy as sp

from derive.algebra.sums import Reduction, depends, mask
from derive.errors import Undefined, Unsolved
from derive.inference.optimise.curvature import Argument, Stationary, second_order
from derive.inference.optimise.domain import Domain, End
from derive.inference.optimise.objective import Objective, hat
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words

MOST_IN_HESSIAN = 3


def show_peak(
    points: Sequence[Stationary], original: Objective, profile: Objective, domain: Domain, work: Work
) -> None:
    """`points` are in the order solved, and `profile` is the objective as the search left it."""
    roots = {unknown: root for point in points for unknown, root in point.roots.items()}
    ends = _ends_in_reach(roots, profile, domain)
    # Only degenerate data put a root on an end, so the argument takes it to be strictly inside.
    inside = [
        sp.Gt(room, 0)
        for unknown, _, room in ends
        if not depends(roots[unknown], *original.unknowns) and mask(roots[unknown])[0].is_rational_function()
    ]

    def argument_for(point: Stationary) -> Argument | None:
        return second_order(point, point.objective.signs.assuming(*inside), work.problem.symbols)

    separate = all(point.solution and point.objective.name == original.name for point in points)
    together = separate and len(points) > 1 and len(roots) <= MOST_IN_HESSIAN
    whole = argument_for(Stationary(profile, roots)) if together else None
    with work.section(f"It is a {original.extreme}"):
        if len(points) > 1 and not whole:
            work.say("Each step found the best value of its unknown, whatever the later ones are:")
        for point in points[:1] if whole else points:
            argument = (
                whole or argument_for(point) or _on_condition(point, work) or _refuse(point, domain, work)
            )
            with work.inside(*(original.letters.back(original.spelled_out(each)) for each in inside)):
                argument(work)
        edges = tuple(
            t.relation(tree(hat(unknown, work.problem.symbols)), "=", tree(end.value))
            for unknown, end, _ in ends
            if end.closed
        )
        if edges:
            cases = t.Logic("or", edges) if len(edges) > 1 else edges[0]
            work.say(
                "If {}, the {} is at that end of the range, so the formula still holds.",
                cases,
                original.extreme,
            )


def _ends_in_reach(
    roots: Mapping[sp.Symbol, sp.Expr], objective: Objective, domain: Domain
) -> list[tuple[sp.Symbol, End, sp.Expr]]:
    """Each end that its unknown's root is not proved to stay off, with the distance between them."""
    return [
        (unknown, end, room)
        for unknown, root in roots.items()
        for side, end in domain.ends[unknown].items()
        if end.finite and not objective.signs.positive(room := side * (end.value - root))
    ]


def _on_condition(point: Stationary, work: Work) -> Argument | None:
    """A parabola opens the right way for only some values of its letters, which the answer then needs."""
    objective, [unknown, *others] = point.objective, point.roots
    bend = -objective.sense * sp.Add(*objective.derivative(unknown, unknown))
    if (
        others
        or bend.has(Reduction)
        or depends(bend, *objective.unknowns)
        or 1 not in objective.signs.possible(bend)
    ):
        return None
    needed = sp.Gt(bend.as_content_primitive()[1], 0)
    work.require(objective.letters.back(needed))
    return second_order(point, objective.signs.assuming(needed), work.problem.symbols)


def _refuse(point: Stationary, domain: Domain, work: Work) -> NoReturn:
    objective = point.objective
    opposite = replace(objective, sense=-objective.sense)
    closed = any(end.closed for unknown in point.roots for end in domain.ends[unknown].values())
    if not closed and second_order(point._replace(objective=opposite), objective.signs, work.problem.symbols):
        cause = "The only stationary point is a {} in {}, so there is no {}."
        names = t.Group(tuple(map(tree, point.roots)), "")
        raise Undefined(spoken(words(cause, opposite.extreme, names, objective.extreme)))
    raise Unsolved(f"A stationary point was found, but could not be shown to be the {objective.extreme}.")
