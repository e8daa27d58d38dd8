"""Reading a function of the parameters whose formula holds for only some of their values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from derive.algebra.sums import depends
from derive.errors import Unsolved
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, words

Estimate = Callable[[sp.Expr], tuple[sp.Expr | None, float | None]]
"""A function of the parameters at their estimates: its formula in the data and its value, where there are such."""


def read_for_estimate(node: t.Node, work: Work, estimate: Estimate, *supposed: sp.Basic) -> sp.Expr:
    """The formula that holds at the estimates. What it needs of the parameters becomes a condition on the data."""
    target, needs = _read(node, work, supposed)
    on_data = []
    for need in (*supposed, *needs):
        if not isinstance(need, sp.Rel):
            raise Unsolved(spoken(words("The formula for {} needs {}.", node, need)))
        (left, first), (right, second) = estimate(need.lhs), estimate(need.rhs)
        if first is not None and second is not None and not need.func(first, second):
            if ~need in supposed:
                raise Unsolved(
                    spoken(words("The formula for {} needs {}, which the estimate breaks.", node, need))
                )
            work.say("The estimate breaks {}, so {} is needed where {}.", need, node, ~need)
            return read_for_estimate(node, work, estimate, *supposed, ~need)
        if left is not None and right is not None:
            on_data.append(need.func(left, right, evaluate=False))
    work.conditions += [each for each in on_data if each not in work.conditions]
    return target


def _read(node: t.Node, work: Work, supposed: tuple[sp.Basic, ...]) -> tuple[sp.Expr, list[sp.Basic]]:
    """With its conditions on the parameters taken off the board, where they would narrow the estimates."""
    before, assumptions = list(work.conditions), work.problem.assumptions
    if supposed:
        with work.supposing(work.problem.assuming(*supposed)):
            target = work.read(node)
    else:
        target = work.read(node)
    letters = sp.Tuple(*work.problem.parameters).free_symbols
    needs = [each for each in work.conditions if each not in before and depends(each, *letters)]
    if needs:
        work.conditions[:] = [each for each in work.conditions if each not in needs]
        work.problem = replace(work.problem, assumptions=assumptions).assuming(*work.conditions)
    return target, needs
