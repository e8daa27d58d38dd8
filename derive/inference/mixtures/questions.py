"""The questions about a mixture. Every MLE passes through here, so the rest is imported only for a mixture."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derive.errors import InputError
from derive.model.problem import Problem, Variable
from derive.syntax import tree as t
from derive.work import Result, Work


def _labels(problem: Problem, children: Sequence[Variable]) -> list[tuple[Variable, Variable]]:
    """Each child with each of its parents that is no mere parameter with a prior."""
    return [
        (child, parent)
        for child in children
        if child.law
        for parent in problem.variables_in(sp.Tuple(*child.law.free_symbols))
        if parent.law and (parent.index is not None or parent.symbols != parent.observed)
    ]


def _ask_in(problem: Problem, call: t.Call, work: Work) -> Result:
    with work.supposing(problem):
        return work.answer(call, work)


def _without_hidden(call: t.Call, seen: Sequence[Variable], work: Work) -> Result | None:
    for child, parent in _labels(work.problem, seen):
        if parent not in seen:
            from derive.inference.mixtures.labels import without

            return _ask_in(without(parent, child, work), call, work)
    return None


def summed_out(call: t.Call, work: Work) -> Result | None:
    """Any question about the likelihood, where a label or a random effect is not observed."""
    return _without_hidden(call, work.problem.observed_variables, work)


def _mixed_sample(problem: Problem) -> Variable | None:
    match problem.observed_variables:
        case (sample,) if sample.index is not None and sample.law and sample.law.components:
            return sample
    return None


def mle(call: t.Call, work: Work) -> Result | None:
    problem = work.problem
    if result := summed_out(call, work):
        return result
    for child, label in _labels(problem, problem.observed_variables):
        if child.law and not child.law.cases and label.law and label.law.discrete:
            from derive.inference.mixtures.labels import with_cases

            if by_class := with_cases(child, label, problem):
                with work.attempt():
                    return _ask_in(by_class, call, work)
    sample = _mixed_sample(problem)
    if sample is None or not (problem.data or len(problem.parameters) > 1):
        return None
    if call.args and work.read(call.args[0]).free_symbols.isdisjoint(
        sp.Tuple(*problem.parameters).free_symbols
    ):
        return None
    from derive.inference.mixtures.answers import estimate

    return estimate(call, sample, work)


def em(call: t.Call, work: Work) -> Result:
    problem = work.problem
    labels = [parent for _, parent in _labels(problem, problem.variables)]
    seen = [each for each in problem.observed_variables if problem.data or each not in labels]
    if result := _without_hidden(call, seen, work):
        return result
    if (sample := _mixed_sample(problem)) is None:
        mend = "State one, as in Y_i ~ Mixture(w: Poisson(a), 1 - w: Poisson(b)), or a label with no data."
        raise InputError("EM needs a sample from a mixture.", mend, call.span)
    from derive.inference.mixtures.answers import estimate

    return estimate(call, sample, work)
