"""The rules of expectation that go through the law of a statistic, or through a condition on one."""

from __future__ import annotations

from functools import partial

import sympy as sp

from derive.algebra.sums import (
    Maximum,
    Mean,
    Minimum,
    Obs,
    OrderStatistic,
    Product,
    Reduction,
    Total,
    depends,
    substitute,
)
from derive.algebra.tidy import is_zero
from derive.errors import Unsolved
from derive.model.law import Law
from derive.model.problem import Variable
from derive.probability.cores import cores, innermost_core, is_extreme_of_independents
from derive.probability.dependence import Setting
from derive.probability.joint import FEW_VALUES, outcomes_of, with_values
from derive.probability.naming import declared, named_statistic, with_rounded_named
from derive.probability.operators import Expectation, Moment, Variance
from derive.probability.order_rules import written_out
from derive.probability.polynomials import as_totals, degree, is_nested, term_at
from derive.probability.rules import as_product
from derive.probability.stand_ins import stand_ins
from derive.probability.tables import pivot_of
from derive.probability.task import Rewrite, Task, trial
from derive.probability.values import directly
from derive.syntax.tree import Group
from derive.work import Work, tree


def by_symmetry(task: Task) -> Rewrite | None:
    """E[X_1 | sum(X_i)] = sum(X_i)/n, and E[X_1/sum(X_i)] = 1/n, since the members are exchangeable."""
    moment, free = task.moment, Setting(task.work.problem)
    members = free.members(moment.operand)
    totals = free.reductions(as_totals(sp.Tuple(*moment.given) if moment.given else moment.operand, free))
    if not (
        isinstance(moment, Expectation) and len(members) == len(totals) == 1 and isinstance(totals[0], Total)
    ):
        return None
    total, term = totals[0], term_at(totals[0], members[0])
    alike = free.has_independent_terms(total) and free.has_identical_terms(total)
    if not alike or free.has_new_member(moment.operand, total):
        return None
    reason = "by symmetry, every member has the same share of the sum"
    if not moment.given:
        share = as_totals(moment.operand, free) * total / term
        shares_are_bounded = task.work.problem.signs.positive(term) and not free.is_random(share)
        return Rewrite(share / total.size, reason) if shares_are_bounded else None
    [condition] = moment.given
    statistic, value = condition.args if isinstance(condition, sp.Eq) else (condition, condition)
    if (
        moment.operand != term
        or not isinstance(statistic, Total | Mean)
        or (value != statistic and free.is_random(value))
    ):
        return None
    return Rewrite(
        value / (total.size if isinstance(statistic, Total) else 1),
        reason,
        must_exist=(Expectation.of(term),),
    )


def given_the_total(task: Task) -> Rewrite | None:
    """E[g(X_1) | sum(X_i) = t], through the conditional law of X_1."""
    moment, free = task.moment, Setting(task.work.problem)
    if not (isinstance(moment, Expectation) and task.has_laws and len(moment.given) == 1):
        return None
    [condition] = moment.given
    statistic, value = condition.args if isinstance(condition, sp.Eq) else (condition, None)
    if (
        not isinstance(statistic, Total | Mean)
        or free.reductions(moment.operand)
        or free.is_random(sp.S(value or 0))
    ):
        return None
    total = Total(*statistic.args)
    members = [term_at(total, index) for index in free.members(moment.operand)]
    only_members = not free.is_random(substitute(moment.operand, dict.fromkeys(members, sp.Dummy())))
    if not (
        isinstance(total.body, Obs)
        and only_members
        and not free.has_new_member(moment.operand, total)
        and free.has_independent_terms(total)
        and free.has_identical_terms(total)
    ):
        return None
    scale = total.size if isinstance(statistic, Mean) else 1
    return Rewrite(
        partial(_given_total, task, members, total, None if value is None else scale * value), "from above"
    )


def _given_total(task: Task, members: list[sp.Expr], total: Total, value: sp.Expr | None) -> sp.Expr:
    from derive.probability.by_definition import expect_directly
    from derive.probability.given_total import law_given_total

    work, conditions = task.work, len(task.work.conditions)
    [variable] = Setting(work.problem).variables(total)
    kind = {"integer": True} if variable.law and variable.law.discrete else {}
    point = work.problem.symbols.fresh(["t", "s"], **kind) if value is None else value
    with work.section(
        "The law of {} given {}", Group(tuple(map(tree, members)), ""), sp.Eq(total, point, evaluate=False)
    ):
        law = law_given_total(members, total, point, work)
    names = declared(law, [], work)
    work.say("Let {} have this law.", Group(tuple(map(tree, names)), ""))
    mean = expect_directly(substitute(task.moment.operand, dict(zip(members, names, strict=True))), work)
    if not point.is_Symbol:
        return mean
    needs = work.conditions[conditions:]
    idle = [
        each for each in needs if _holds_below(each, mean, task.moment.operand, members, law, point, work)
    ]
    work.conditions[conditions:] = needs = [each for each in needs if each not in idle]
    if idle:
        work.say("The formula is also right where {}, as listing the outcomes shows.", idle[0].negated)
    if value is not None:
        return mean
    # The total is in its own range by its nature, so a condition that says so is idle.
    stated_on_total = [substitute(each, {point: total}) for each in needs]
    work.conditions[conditions:] = [each for each in stated_on_total if not work.problem.signs.holds(each)]
    if idle:
        work.conditions += [
            each for each in needs if not depends(each, point) and each not in work.conditions
        ]
    return substitute(mean, {point: total})


def _holds_below(
    need: sp.Basic,
    mean: sp.Expr,
    operand: sp.Expr,
    members: list[sp.Expr],
    law: Law,
    total: sp.Symbol,
    work: Work,
) -> bool:
    """Whether the mean's formula is right at the few totals of counts that `total >= k` leaves out."""
    if not (isinstance(need, sp.Ge) and need.lhs == total and need.rhs in range(1, FEW_VALUES)):
        return False
    if not law.discrete or any(each.lower != 0 for each in law.supports) or mean.has(sp.factorial, sp.gamma):
        return False
    for value in map(sp.Integer, range(need.rhs)):
        rows = outcomes_of(with_values(law, {total: value}))
        true = sp.Add(
            *(mass * substitute(operand, dict(zip(members, row, strict=True))) for row, mass in rows)
        )
        if not rows or not is_zero(substitute(mean, {total: value}) - true, work.problem.signs):
            return False
    return True


def mean_and_deviations(task: Task) -> Rewrite | None:
    """In a normal sample, a function of the mean is independent of any function of the deviations from it."""
    moment, setting = task.moment, task.setting
    parts = sp.Mul.make_args(moment.operand) if isinstance(moment, Expectation) else moment.operands
    variables = setting.variables(*parts)
    if len(parts) < 2 or len(variables) != 1 or moment.given or variables[0].index is None:
        return None
    [variable] = variables
    total = Total(variable.symbol, variable.index, variable.size)
    if not (
        variable.family == "Normal"
        and setting.has_independent_terms(total)
        and setting.has_identical_terms(total)
    ):
        return None
    of_mean = [
        part
        for part in parts
        if not setting.is_random(substitute(as_totals(part, setting), {total: sp.Dummy()}))
    ]
    rest = [part for part in parts if part not in of_mean]
    if (
        not (of_mean and rest)
        or setting.members(*rest)
        or not all(_ignores_origin(each, variable) for each in rest)
    ):
        return None
    reason = "in a normal sample the mean is independent of the deviations from it"
    means = (moment.mean(sp.Mul(*of_mean)), moment.mean(sp.Mul(*rest)))
    return (
        Rewrite(sp.Mul(*means), reason)
        if isinstance(moment, Expectation)
        else Rewrite(sp.S.Zero, reason, must_exist=means)
    )


def _ignores_origin(statistic: sp.Expr, variable: Variable) -> bool:
    """Whether adding a constant to every member plainly leaves it as it is."""
    shift = sp.Dummy(real=True)
    members = {each for each in statistic.atoms(Obs) if each.base in variable.bases}
    moved = {each: each + shift for each in members}
    for each in statistic.atoms(Total, Mean):
        if each.body in members:
            moved[each] = each + shift * (each.size if isinstance(each, Total) else 1)
    return statistic.xreplace(moved) == statistic


def normal_sum_of_squares(task: Task) -> Rewrite | None:
    """A variance, or the mean of a square or higher power, is quickest through the chi-square law."""
    moment, setting = task.moment, task.setting
    if (
        moment.given
        or not task.has_laws
        or len(moment.operands) > 1
        or not setting.reductions(moment.operand)
    ):
        return None
    if (degree(moment.operand, setting) or 0) < (2 if isinstance(moment, Variance) else 4):
        return None
    core = innermost_core(as_totals(moment.operand, setting), setting)
    if not is_nested(core, setting) or degree(core, setting) != 2:
        return None
    from derive.probability.sampling import sampling_law

    return None if sampling_law(core, task.work.scratch()) is None else _through_law(task)


def rounded_quantity(task: Task) -> Rewrite | None:
    moment = task.moment
    if moment.given or not task.has_laws or not moment.has(sp.floor, sp.ceiling):
        return None
    if with_rounded_named(moment, trial(task.work)) == moment:
        return None
    return Rewrite(partial(with_rounded_named, moment, task.work), "in terms of that variable")


def logarithm_of_log_normal(task: Task) -> Rewrite | None:
    """E[g(log(X))] = E[g(W)], where W = log(X) is normal."""
    moment, setting = task.moment, task.setting
    logs = [each for each in moment.atoms(sp.log) if setting.is_random(each)]
    variable = task.work.problem.variable(logs[0].args[0]) if len(logs) == 1 else None
    if variable is None or variable.family != "LogNormal" or moment.given or setting.reductions(moment):
        return None
    fixed = not (setting.ancestors([variable]) or variable.law is None or variable.law.density.has(Obs))
    if not fixed or setting.is_random(substitute(moment, {logs[0]: sp.Dummy()})):
        return None
    if variable.index is not None and depends(variable.named, variable.index):
        return None
    return Rewrite(
        lambda: substitute(moment, {logs[0]: named_statistic(logs[0], task.work)}),
        "in terms of that variable",
    )


def function_of_statistic(task: Task) -> Rewrite | None:
    """E[g(T)] is an integral against the law of T."""
    operands = task.moment.operands
    if not (task.has_laws and task.setting.reductions(sp.Tuple(*operands))) or task.moment.given:
        return None
    if all(degree(operand, task.setting) is not None for operand in operands):
        return None
    if all(
        isinstance(factor, Product) for operand in operands for factor in as_product(operand, task.setting)
    ):
        return None
    whole = as_totals(sp.Tuple(*operands), task.setting)
    cores = {innermost_core(operand, task.setting) for operand in whole}
    if len(cores) == 1 and isinstance(min(cores), Reduction):
        return _through_law(task)
    return None


def extreme_of_named_law(task: Task) -> Rewrite | None:
    """The least of independent exponentials is exponential, so its moments are that family's."""
    from derive.probability.laws import find_law

    moment, work = task.moment, task.work
    if moment.given or len(moment.operands) > 1 or not (task.has_laws and moment.has(sp.Min, sp.Max)):
        return None
    core = next(iter(cores(moment.operand, work)), None)
    if core is None or core.has(Reduction) or not is_extreme_of_independents(core, work):
        return None
    if (Law, core) not in work.memory:
        board, named = trial(work), None
        with board.attempt():
            named = find_law(core, board).named
        if named is None:
            return None
    return Rewrite(
        lambda: substitute(moment, {core: named_statistic(core, work)}), "in terms of that variable"
    )


def whole_statistic(task: Task) -> Rewrite | None:
    """The last resort: a joint law of order statistics, or the law of a combination of sums."""
    moment = task.moment
    if not (isinstance(moment, Expectation) and task.has_laws):
        return None
    if moment.given:
        return directly(task) if _has_joint_law(moment, task.work) else None
    ordered = task.setting.reductions(moment.operand)
    if len(ordered) == 2 and all(isinstance(each, Minimum | Maximum | OrderStatistic) for each in ordered):
        return Rewrite(partial(_in_joint_law, task, ordered), "in terms of their joint law")
    return _through_law(task)


def _through_law(task: Task) -> Rewrite:
    operands = as_totals(sp.Tuple(*task.moment.operands), task.setting)
    core = innermost_core(operands[0], task.setting)
    if isinstance(core, Total):
        factors = sp.Mul.make_args(core.body)
        scale = sp.Mul(*(factor for factor in factors if not depends(factor, core.index)))
        operands, core = (
            substitute(operands, {core: scale * core.over(core.body / scale)}),
            core.over(core.body / scale),
        )
    side = -1 if task.work.problem.signs.sign(core) == -1 and isinstance(core, Total) else 1

    def renamed() -> sp.Expr:
        pivot = pivot_of(core, trial(task.work))
        unit = pivot.scale if pivot else side
        name = unit * named_statistic(core / unit, task.work)
        result = [
            each.subs(core, name) if core.is_Add or core.is_Mul else substitute(each, {core: name})
            for each in operands
        ]
        if len(Setting(task.work.problem).variables(*result)) > 1:
            raise Unsolved("The statistic is not a function of one sum or one order statistic.")
        return task.moment.with_operands(*result)

    small = written_out(task)
    if small and (task.setting.members(core) or not _has_law(side * core, task.work)):
        return small
    return Rewrite(renamed, "in terms of that variable")


def _has_joint_law(moment: Moment, work: Work) -> bool:
    board = trial(work)
    with board.attempt():
        return bool(stand_ins(sp.Tuple(*moment.operands, *moment.given), board))
    return False


def _has_law(statistic: sp.Expr, work: Work) -> bool:
    board = trial(work)
    with board.attempt():
        return bool(named_statistic(statistic, board))
    return False


def _in_joint_law(task: Task, statistics: list[Reduction]) -> sp.Expr:
    from derive.probability.order import joint_order_law

    work, key = task.work, (Law, *sorted(statistics, key=sp.default_sort_key))
    if key not in work.memory:
        with work.section("The joint law of {} and {}", *statistics):
            law, ordered = joint_order_law(statistics[0], statistics[1], work)
            work.memory[key] = dict(zip(ordered, declared(law, ordered, work), strict=True))
    return task.moment.mean(substitute(task.moment.operand, work.memory[key]))
