"""Events about one normal sample that are independent, as those about its mean and its variance are."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, combinations, product

import sympy as sp

from derive.errors import Unsolved
from derive.probability.cores import cores
from derive.probability.dependence import Setting
from derive.probability.joint import random_symbols
from derive.probability.sampling_normal import Squares, explain_independence, squares_in, uncorrelated
from derive.work import Work


def uncorrelated_groups(events: Sequence[sp.Basic], work: Work) -> list[list[sp.Basic]]:
    """The events, gathered so that the normal combinations behind different groups are uncorrelated."""
    problem = work.problem
    if any(each.family != "Normal" for each in problem.variables_in(sp.Tuple(*events))):
        return []
    try:
        roots = {event: _roots(event, work) for event in events}
    except Unsolved:
        return []

    def pairs(first: list[sp.Basic], second: list[sp.Basic]) -> list[tuple[Squares, Squares]]:
        return [pair for a, b in product(first, second) for pair in product(roots[a], roots[b])]

    groups: list[list[sp.Basic]] = []
    for event in events:
        tied = [
            group for group in groups if not all(uncorrelated(*p, problem) for p in pairs(group, [event]))
        ]
        groups = [*(group for group in groups if group not in tied), [*chain(*tied), event]]
    across = [pair for first, second in combinations(groups, 2) for pair in pairs(first, second)]
    explain_independence(across, work)
    for first, second in dict.fromkeys((a.root, b.root) for a, b in across if a.lost + b.lost != 0):
        work.say("{} and {} are jointly normal with covariance 0, so they are independent.", first, second)
    return groups


def _roots(event: sp.Basic, work: Work) -> list[Squares]:
    """The normal combinations of which the event is a function, each as the root of a square."""
    problem = work.problem
    inner = cores(event, work)[:1] or [*Setting(problem).reductions(event), *random_symbols(event, problem)]
    found: list[Squares] = []
    for core in inner:
        try:
            parts = squares_in(sp.Pow(core, 2, evaluate=False), problem)
        except Unsolved:
            parts = squares_in(core, problem)
        found += [part for _, part in parts]
    return found
