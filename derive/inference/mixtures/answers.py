"""MLE and EM for a sample whose law is a mixture."""

from __future__ import annotations

import sympy as sp

from derive.errors import Unsolved
from derive.inference.mixtures.fitting import fit
from derive.inference.mixtures.steps import Steps, derive_steps
from derive.inference.optimise.objective import hat
from derive.model.problem import Variable, base_of
from derive.syntax import tree as t
from derive.work import Result, Work, tree


def estimate(call: t.Call, sample: Variable, work: Work) -> Result:
    if Steps not in work.memory:
        work.memory[Steps] = derive_steps(sample, work)
    steps: Steps = work.memory[Steps]
    if base_of(sample.observed[0]).name not in work.problem.data:
        if call.name == "EM":
            return _update_rule(steps, work)
        raise Unsolved(
            "A mixture's MLE has no closed form. With data, the steps above are iterated to find it."
        )
    if fit not in work.memory:
        work.memory[fit] = fit(steps, work)
    every = steps.objective.letters.back(sp.Tuple(*steps.objective.unknowns))
    target = work.reader.number(call.args[0]) if call.args else every if len(every) > 1 else every[0]
    return work.memory[fit].result(
        target, work, call, "invariance: the MLE of a function is that function of the MLE"
    )


def _update_rule(steps: Steps, work: Work) -> Result:
    update = steps.update
    if update.implicit:
        raise Unsolved("The M step has no closed form. With data, it is solved numerically in each round.")
    names = tuple(tree(hat(unknown, work.problem.symbols)) for unknown in update.formulas)
    formulas = [update.objective.letters.back(formula) for formula in update.formulas.values()]
    work.remark(
        "Compute the weights at the present parameters, then these updates, and repeat until nothing moves."
    )
    if len(names) == 1:
        return Result(formulas[0], subject=names[0])
    return Result(sp.Tuple(*formulas), subject=t.Group(names))
