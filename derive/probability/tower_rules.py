"""The rules of expectation that put in, drop or bring in a condition."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.sums import Obs, Product, Reduction, Total, substitute
from derive.errors import Unsolved
from derive.probability.dependence import Setting
from derive.probability.joint import FEW_VALUES, outcomes_of, ranges_of, with_values
from derive.probability.operators import Expectation, Moment, Variance
from derive.probability.polynomials import degree, is_linear
from derive.probability.random_sums import no_terms
from derive.probability.task import Rewrite, Task
from derive.work import words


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
    for count in (each for each in counts if each.law and each.law.support.lower == 0):
        if any(_is_void(operand, count.symbol) for operand in task.moment.operands):
            raise no_terms(count.symbol)
    held = [symbol for each in (*task.setting.ancestors(counts), *counts) for symbol in each.symbols]
    return _conditioned(task.moment, held)


def _is_void(operand: sp.Expr, count: sp.Expr) -> bool:
    """Whether it has no value when there are no terms."""
    empty = {
        each: each.of_constant(sp.S.One, sp.S.Zero) if isinstance(each, Total | Product) else sp.nan
        for each in operand.atoms(Reduction)
        if each.size == count
    }
    return substitute(operand, {**empty, count: sp.S.Zero}).has(sp.nan, sp.zoo)


def over_labels(task: Task) -> Rewrite | None:
    """E[g(X, Z)] is the sum of P(Z = z)*E[g(X, z) | Z = z], where the law of X is given for each value of Z."""
    moment, setting = task.moment, task.setting
    if not (isinstance(moment, Expectation) and task.has_laws) or setting.reductions(moment.operand):
        return None
    variables = setting.variables(moment.operand)
    ancestors = setting.ancestors(variables)
    children = [each for each in (*variables, *ancestors) if each.law and each.law.cases]
    labels = [each for each in ancestors if any(each in setting.parents(child) for child in children)]
    if not labels or not setting.keeps_laws(moment.operand):
        return None
    label = labels[0]
    if label.law is None or label.index is not None or label.symbols[1:] or setting.ancestors([label]):
        return None
    law = with_values(label.law, setting.held)
    rows = law.table or (outcomes_of(law) if 0 < (ranges_of(law)[0].terms or 0) <= FEW_VALUES else ())
    terms = (
        mass * Expectation.of(moment.operand, given=(*moment.given, sp.Eq(label.symbol, value)))
        for (value,), mass in rows
    )
    reason = words("the tower rule: the mean at each value of {}, times its probability", label.symbol)
    return Rewrite(sp.Add(*terms), reason) if rows else None


def tower(task: Task) -> Rewrite | None:
    """E[Y] = E[E[Y | X]], and Var[Y] = E[Var[Y | X]] + Var[E[Y | X]]"""
    moment, setting = task.moment, task.setting
    variables, one_unit = setting.variables(*moment.operands), setting.is_one_unit(*moment.operands)
    ancestors = setting.ancestors(variables)
    if not ancestors or not setting.keeps_laws(*moment.operands):
        return None
    if parents := [each for each in ancestors if each.index is None or one_unit]:
        members = setting.members(*moment.operands)
        by_cases = any(each.law and each.law.cases for each in (*variables, *parents))
        if by_cases or any(each.index is not None and members != [each.index] for each in parents):
            return None
        held = [symbol for parent in parents for symbol in parent.symbols]
    elif any(degree(each, setting) is None for each in moment.operands):
        held = [base for sample in ancestors for base in sample.bases]
    else:
        return None
    return replace(_conditioned(moment, held), must_exist=_hidden_by(held, task))


def _hidden_by(held: list[sp.Expr], task: Task) -> tuple[Moment, ...]:
    """The means that must be finite, since a conditional mean can cancel what makes the whole infinite."""
    moment, operand, setting = task.moment, task.moment.operand, task.setting
    if not (isinstance(moment, Expectation) and task.has_laws):
        return ()
    bottom = setting.split(sp.denom(operand))[1]
    if bottom != 1 and bottom.is_integer:
        return (moment.mean(1 / bottom),)
    if task.work.problem.signs.nonnegative(operand):
        return ()
    inner = Setting(task.work.problem, (*moment.given, *held))
    if bottom != 1 and _is_normal(operand, inner):
        return (moment.mean(sp.sqrt(Variance.of(operand, given=inner.given))),)
    if bottom == 1 and not isinstance(operand.as_base_exp()[0], sp.Symbol | Obs):
        return ()
    finite = is_linear(operand, setting) and task.quietly(moment.variance(operand)) is not None
    return () if finite else (moment.mean(sp.Abs(operand)),)


def _is_normal(operand: sp.Expr, setting: Setting) -> bool:
    """Its mean size is then a multiple of its standard deviation, about a mean that is tested anyway."""
    laws = (each.law and each.law.named for each in setting.variables(operand))
    return is_linear(operand, setting) and all(law and law.family == "Normal" for law in laws)


def _conditioned(moment: Moment, held: list[sp.Expr]) -> Rewrite:
    given = (*moment.given, *held)
    means = [Expectation.of(operand, given=given) for operand in moment.operands]
    if isinstance(moment, Expectation):
        return Rewrite(moment.mean(means[0]), "the tower rule")
    within = moment.mean(moment.of(*moment.operands, given=given))
    name = "variance" if isinstance(moment, Variance) else "covariance"
    return Rewrite(within + moment.with_operands(*means), f"the law of total {name}")
