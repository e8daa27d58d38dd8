"""The rules that bring in a law or a stated moment."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import sympy as sp

from derive.algebra.tidy import tidy
from derive.model.families import stated
from derive.model.problem import base_of
from derive.notation.joining import added
from derive.probability.calculus import times
from derive.probability.operators import Covariance, Expectation, Moment, Variance
from derive.probability.stated import stated_moments
from derive.probability.task import Rewrite, Task, class_moment
from derive.syntax.statements import Distributed
from derive.syntax.tree import Group
from derive.work import words


def found_above(task: Task) -> Rewrite | None:
    value = task.work.memory.get(task.moment)
    return None if value is None else Rewrite(value, "from above")


def as_stated(task: Task) -> Rewrite | None:
    found = stated_moments(task.work).as_written(task.moment)
    if found is None:
        return None
    statements = (each.statement for each in task.setting.variables(task.moment))
    from_noise = any(isinstance(each, Distributed) and not each.law.name for each in statements)
    noise = (
        "the signal plus the noise's mean"
        if isinstance(task.moment, Expectation)
        else "only the noise varies"
    )
    return Rewrite(found[0], noise if from_noise else "as stated", written=found[1])


def implied_by_stated(task: Task) -> Rewrite | None:
    if task.has_laws or task.setting.reductions(task.moment):
        return None
    facts = stated_moments(task.work)
    value = facts.implied(task.moment)
    if value.has(Moment):
        return None
    return Rewrite(value, words("from {}", Group(tuple(facts.sources(task.moment)), "")))


def of_family(task: Task) -> Rewrite | None:
    moment = task.moment
    fact = {Expectation: "mean", Variance: "variance"}.get(type(moment))
    value = fact and task.quoted(moment.operand, fact)
    if value is None:
        return None
    [variable] = task.setting.variables(moment.operand)
    assert variable.law and variable.law.named
    named = task.setting.at_member(variable.law.named, variable, moment.operand)
    needs = stated(named, f"{fact}_needs")
    reason = words(f"the {fact} of {{}}", named)
    return Rewrite(tidy(value, task.work.problem.signs), reason, () if needs is None else (needs,))


def between_classes(task: Task) -> Rewrite | None:
    """The covariance of two coordinates of a multinomial or Dirichlet vector."""
    moment = task.moment
    means = [task.quoted(operand, "mean") for operand in moment.operands]
    if not (isinstance(moment, Covariance) and None not in means and task.is_one_variable):
        return None
    [variable] = task.setting.variables(moment)
    assert variable.law and variable.law.named
    value = class_moment(
        variable.law.named, *(variable.bases.index(base_of(each)) for each in moment.operands)
    )
    return Rewrite(
        task.setting.at_member(value, variable, moment.operand),
        words("the covariance in {}", variable.law.named),
    )


def over_components(task: Task) -> Rewrite | None:
    """E[g(Y)] is the weighted mean of E[g(Y) | component]."""
    moment, work = task.moment, task.work
    if not (isinstance(moment, Expectation) and task.is_one_variable and not moment.given):
        return None
    [variable] = task.setting.variables(moment.operand)
    assert variable.law
    terms = []
    for weight, law in variable.law.components:
        board = replace(work.scratch(), problem=work.problem.declaring(replace(variable, law=law)), memory={})
        value = task.on_board(board, moment)
        if value is None or value.has(sp.Integral, sp.Sum):
            return None
        terms.append((weight, value))
    reason = "the tower rule: each component's value, times its weight"
    written = added([times(*term) for term in terms])
    return Rewrite(sp.Add(*(w * value for w, value in terms)), reason, written=written) if terms else None


def by_definition(task: Task) -> Rewrite | None:
    """The integral or series itself."""
    moment = task.moment
    if not (isinstance(moment, Expectation) and task.has_laws) or task.setting.reductions(moment.operand):
        return None
    return directly(task)


def directly(task: Task) -> Rewrite:
    return Rewrite(partial(_integrated, task.moment, task), "from above")


def _integrated(moment: Moment, task: Task) -> sp.Expr:
    from derive.probability.by_definition import expect_directly

    given = moment.given
    condition = None if not given else given[0] if len(given) == 1 else sp.Tuple(*given)
    if len(given) > 1 and not any(isinstance(each, sp.Expr) for each in given):
        condition = sp.And(*given)
    task.work.memory[moment] = value = expect_directly(moment.operand, task.work, condition)
    return value
