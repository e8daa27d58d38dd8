"""The sampling model: what is random when the parameters are held fixed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import sympy as sp

from derive.algebra.sums import substitute
from derive.model.problem import Problem
from derive.work import Work


def without_priors(problem: Problem) -> Problem:
    """A parameter keeps the range that its prior gave it."""
    letters = sp.Tuple(*problem.parameters).free_symbols
    kept = tuple(each for each in problem.variables if letters.isdisjoint(each.bases))
    if len(kept) == len(problem.variables):
        return problem
    return replace(problem.assuming(*problem.support_facts()), variables=kept)


@contextmanager
def parameters_fixed(work: Work) -> Iterator[None]:
    """Bias, risk and information are averages over the data alone, whatever prior there may be."""
    fixed = without_priors(work.problem)
    if fixed is work.problem:
        yield
    else:
        with work.supposing(fixed):
            yield


def free_parameters(problem: Problem) -> tuple[list[sp.Expr], dict[sp.Expr, sp.Expr]]:
    """Those that vary freely, and the others in terms of them, as p_3 = 1 - p_1 - p_2."""
    free, tied = list(problem.parameters), dict[sp.Expr, sp.Expr]()
    for constraint in (each for each in problem.assumptions if isinstance(each, sp.Eq)):
        gap = substitute(constraint.lhs - constraint.rhs, tied)
        linear = (
            each for each in reversed(free) if each.is_Symbol and gap.diff(each).is_number and gap.has(each)
        )
        if (last := next(linear, None)) is not None:
            value = last - gap / gap.diff(last)
            tied = {**{old: substitute(new, {last: value}) for old, new in tied.items()}, last: value}
            free.remove(last)
    return free, tied
