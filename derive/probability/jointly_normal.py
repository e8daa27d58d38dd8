"""Jointly normal variables: the moments that a pair's law states, and one combination given another."""

from __future__ import annotations

import sympy as sp

from derive.algebra.functions import named_law
from derive.algebra.sums import Reduction
from derive.algebra.tidy import tidy
from derive.model.families import law_of, read_named_law
from derive.model.law import Law
from derive.model.problem import Problem, Variable
from derive.notation.read import Reader
from derive.probability.dependence import Setting
from derive.probability.law_lines import state_law
from derive.probability.operators import Covariance, Expectation, Variance
from derive.probability.pieces import conditional
from derive.probability.sampling_forms import NotNormal, covariance, linear_form
from derive.probability.task import Rewrite, Task
from derive.syntax import tree as t
from derive.syntax.statements import Distributed
from derive.work import Work, tree, words


def stated_pair(expression: sp.Basic, problem: Problem) -> t.Call | None:
    """The law, as typed, of the normal pair that holds all its variables."""
    names = {tree(each.symbol) for each in problem.variables_in(expression)}
    random = {tree(each.symbol): each for each in problem.variables}
    for pair in (each for each in problem.statements if isinstance(each, Distributed)):
        if len(pair.variables) == 2 and names and names <= set(pair.variables) <= random.keys():
            fixed = random.keys().isdisjoint(t.walk(pair.law))
            if fixed and all(_is_normal_as_typed(random[name], problem) for name in pair.variables):
                return pair.law
    return None


def _is_normal_as_typed(variable: Variable, problem: Problem) -> bool:
    """A posterior or a hypothesis may have given it another law since."""
    typed, reader = variable.statement, Reader(problem.symbols, problem.definitions)
    if variable.family != "Normal" or variable.index is not None or not isinstance(typed, Distributed):
        return False
    return typed.law.name == "Normal" and read_named_law(typed.law, reader) == variable.named


def of_normal_pair(task: Task) -> Rewrite | None:
    """A mean, a variance or the covariance, as the pair's law has it."""
    moment, problem = task.moment, task.work.problem
    plain = task.quoting and not moment.given and all(each.is_Symbol for each in moment.operands)
    if not plain or (law := stated_pair(moment, problem)) is None:
        return None
    first, second = (linear_form(moment.operands[place], problem) for place in (0, -1))
    value = first.mean if isinstance(moment, Expectation) else covariance(first, second, problem)
    value = tidy(value, problem.signs)
    if isinstance(moment, Covariance) and len(law.args) == 5:
        *_, variance, other, correlation = law.args
        spreads = (tree(sp.sqrt(task.work.read(each))) for each in (variance, other))
        reason = "the correlation times the two standard deviations"
        return Rewrite(value, reason, written=t.Mul((correlation, *spreads)))
    return Rewrite(value, words("read from {}", law))


def _regressor(operands: sp.Tuple, given: tuple[sp.Basic, ...], problem: Problem) -> tuple[sp.Expr, ...]:
    """The one normal combination that is held, and its value. Nothing where a declared law gives the answer."""
    if len(given) != 1 or sp.Tuple(operands, *given).has(Reduction):
        return ()
    held, value = given[0].args if isinstance(given[0], sp.Eq) else (given[0], given[0])
    if not isinstance(held, sp.Expr) or (value != held and problem.is_random(value)):
        return ()
    of_pair = value != held and stated_pair(sp.Tuple(operands, held), problem)
    if Setting(problem, given).keeps_laws(*operands) and not of_pair:
        return ()
    try:
        *_, form = (linear_form(each, problem) for each in (*operands, held))
    except NotNormal:
        return ()
    return (held, value) if problem.signs.positive(tidy(covariance(form, form, problem))) else ()


def normal_regression(task: Task) -> Rewrite | None:
    """E[T | S] = E[T] + Cov[T, S]/Var[S]*(S - E[S]), and Var[T | S] = Var[T] - Cov[T, S]^2/Var[S]"""
    moment = task.moment
    if not (found := _regressor(sp.Tuple(*moment.operands), moment.given, task.work.problem)):
        return None
    (held, value), free = found, moment.of(*moment.operands)
    first, second = (free.covariance(moment.operands[place], held) for place in (0, -1))
    slope = first / Variance.of(held)
    if isinstance(moment, Expectation):
        line = free + slope * (value - Expectation.of(held))
        return Rewrite(line, "jointly normal, so the conditional mean is the regression line")
    return Rewrite(free - slope * second, "jointly normal, so take away what the regression line explains")


def normal_law_given(quantity: sp.Expr, given: tuple[sp.Basic, ...], work: Work) -> Law | None:
    """The law of one normal combination at a value of another."""
    from derive.probability.rewriting import quiet_value, work_out

    problem = work.problem
    if not (found := _regressor(sp.Tuple(quantity), given, problem)) or found[0] == found[1]:
        return None
    moments = [kind.of(quantity, given=given) for kind in (Expectation, Variance)]
    if (spread := quiet_value(work, moments[1])) is None or not problem.signs.positive(spread):
        return None
    named = named_law("Normal", *(work_out(each, work) for each in moments))
    subject = conditional(tree(quantity), tree(given[0]))
    state_law(subject, named, "a conditional law of jointly normal variables is normal", work)
    return law_of(named, problem.symbols.fresh("uvw"))
