"""The rules of expectation that put in, drop or bring in a condition."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.sums import Obs, Reduction, substitute
from derive.errors import Unsolved
from derive.model.problem import Variable
from derive.probability.dependence import Setting
from derive.probability.operators import Expectation, Moment, Variance
from derive.probability.polynomials import degree, is_linear
from derive.probability.task import Rewrite, Task


def held_value(task: Task) -> Rewrite | None:
    """E[g(X, Y) | X = x] = E[g(x, Y) | X = x]"""
    operands = tuple(substitute(operand, task.setting.held) for operand in task.moment.operands)
    if operands == task.moment.operands:
        return None
    return Rewrite(task.moment.with_operands(*operands), "put in the value that is given")


def idle_condition(task: Task) -> Rewrite | None:
    """E[X | Y] = E[X] for independent X and Y"""
    moment, free = task.moment, Setting(task.work.problem)
    statistics = [each for each in moment.given if isinstance(each, Reduction)]
    on_event = len(task.setting.held) + len(statistics) < len(moment.given)
    if (
        not moment.given
        or on_event
        or not free.independent(sp.Tuple(*moment.operands), sp.Tuple(*moment.given))
    ):
        return None
    return Rewrite(moment.of(*moment.operands), "independence, so the condition changes nothing")


def random_number_of_terms(task: Task) -> Rewrite | None:
    """Condition on N in sum(X_i, i = 1..N)."""
    sizes = sp.Tuple(*(each.size for operand in task.moment.operands for each in operand.atoms(Reduction)))
    counts = task.setting.variables(sizes)
    if not counts:
        return None
    if not task.setting.keeps_laws(*task.moment.operands) or any(each.index is not None for each in counts):
        raise Unsolved("A sum with a random number of terms cannot be worked out under this condition.")
    return _conditioned(task.moment, [*task.setting.ancestors(counts), *counts])


def tower(task: Task) -> Rewrite | None:
    """E[Y] = E[E[Y | X]], and Var[Y] = E[Var[Y | X]] + Var[E[Y | X]]"""
    moment, setting = task.moment, task.setting
    variables, members = setting.variables(*moment.operands), setting.members(*moment.operands)
    one_unit = setting.is_one_unit(*moment.operands)
    parents = [each for each in setting.ancestors(variables) if each.index is None or one_unit]
    samples = [each for each in setting.ancestors(variables) if each.index is not None]
    if (
        samples
        and not one_unit
        and not parents
        and any(degree(each, setting) is None for each in moment.operands)
    ):
        return (
            _conditioned(moment, samples, whole_samples=True)
            if setting.keeps_laws(*moment.operands)
            else None
        )
    everyone = [*variables, *parents]
    if (
        not parents
        or not setting.keeps_laws(*moment.operands)
        or any(v.law and v.law.cases for v in everyone)
    ):
        return None
    if any(each.index is not None and members != [each.index] for each in parents):
        return None
    return replace(_conditioned(moment, parents), must_exist=_absolute_mean(task))


def _absolute_mean(task: Task) -> tuple[Moment, ...]:
    """Conditional means of 0 can hide a mean that does not exist, unless the variance is known to be finite."""
    moment, operand = task.moment, task.moment.operand
    if not (isinstance(moment, Expectation) and task.has_laws) or task.work.problem.signs.nonnegative(
        operand
    ):
        return ()
    finite = is_linear(operand, task.setting) and task.quietly(moment.variance(operand)) is not None
    return (
        ()
        if finite or not isinstance(operand.as_base_exp()[0], sp.Symbol | Obs)
        else (moment.mean(sp.Abs(operand)),)
    )


def _conditioned(moment: Moment, parents: list[Variable], whole_samples: bool = False) -> Rewrite:
    given = (
        *moment.given,
        *(symbol for parent in parents for symbol in (parent.bases if whole_samples else parent.symbols)),
    )
    means = [Expectation.of(operand, given=given) for operand in moment.operands]
    if isinstance(moment, Expectation):
        return Rewrite(moment.mean(means[0]), "the tower rule")
    within = moment.mean(moment.of(*moment.operands, given=given))
    name = "variance" if isinstance(moment, Variance) else "covariance"
    return Rewrite(within + moment.with_operands(*means), f"the law of total {name}")
