"""The rules of expectation for sums over a sample."""

from __future__ import annotations

import sympy as sp

from derive.algebra.centring import one_index
from derive.algebra.sums import Mean, Obs, Reduction, Total, depends, substitute
from derive.algebra.tidy import tidy
from derive.probability import cumulants
from derive.probability.dependence import Setting
from derive.probability.operators import Covariance, Expectation, Variance
from derive.probability.polynomials import (
    as_totals,
    degree,
    is_nested,
    is_power,
    measured_from,
    multiplied_out,
    term_at,
    with_tidy_scales,
)
from derive.probability.task import Rewrite, Task


def _nested_sums(task: Task) -> list[Reduction]:
    operands = task.moment.operands
    if any(degree(operand, task.setting) is None for operand in operands):
        return []
    return [each for each in task.setting.reductions(sp.Tuple(*operands)) if is_nested(each, task.setting)]


def centring(task: Task) -> Rewrite | None:
    """Deviations from the sample mean are the same whatever the origin, so take the true mean for it."""
    moment, setting = task.moment, task.setting
    order = sum(degree(operand, setting) or 0 for operand in moment.operands) * (
        1 + isinstance(moment, Variance)
    )
    if order < 3 or not _nested_sums(task):
        return None
    variables = setting.variables(*moment.operands)
    members = sorted(
        (each for each in sp.Tuple(*moment.operands).atoms(Obs) if setting.is_random(each)), key=str
    )
    only_powers = not any(
        setting.is_random(call) for operand in moment.operands for call in operand.atoms(sp.Function)
    )
    centres = {member: task.quietly(moment.mean(member)) for member in members}
    if (
        not only_powers
        or setting.ancestors(variables)
        or None in centres.values()
        or not any(centres.values())
    ):
        return None
    operands = (measured_from(operand, centres, setting) for operand in moment.operands)
    return Rewrite(
        moment.with_operands(*operands), "measure each observation from its true mean, and multiply out"
    )


def unnesting(task: Task) -> Rewrite | None:
    """sum((X_i - mean(X_i))^2) = sum(X_i^2) - n*mean(X_i)^2"""
    setting, opened = task.setting, {}
    for total in _nested_sums(task):
        flat = with_tidy_scales(one_index(multiplied_out(total, setting)), setting)
        means = {
            p: (p.base.size * Mean(*p.base.args)) ** 2
            for p in flat.atoms(sp.Pow)
            if _is_squared_total(p, setting)
        }
        opened[total] = flat.xreplace(means) if isinstance(task.moment, Expectation) else flat
    if not opened:
        return None
    linear = all(degree(total, setting) == 1 for total in opened)
    reason = "the deviations from a mean add to 0" if linear else "multiply out inside the sum"
    return Rewrite(
        task.moment.with_operands(*(substitute(each, opened) for each in task.moment.operands)), reason
    )


def _is_squared_total(power: sp.Expr, setting: Setting) -> bool:
    total = power.base
    return (
        power.exp == 2
        and isinstance(total, Total)
        and isinstance(total.body, Obs)
        and setting.is_random(total)
    )


def mean_of_total(task: Task) -> Rewrite | None:
    """E[sum(Y_i)] = sum(E[Y_i])"""
    moment, total = task.moment, task.moment.operand
    if not (isinstance(moment, Expectation) and isinstance(total, Total)):
        return None
    free = Setting(task.work.problem)
    members = task.setting.members(total.body)
    foreign = any(not (each - members[0]).is_number for each in members)
    if foreign or any(
        depends(condition, total.index) or free.members(condition) for condition in moment.given
    ):
        return None
    return Rewrite(total.over(moment.mean(total.body)), "the mean of a sum is the sum of the means")


def with_one_member(task: Task) -> Rewrite | None:
    """E[sum(g(X_i, X_k))] = E[g(X_k, X_k)] + (n - 1)*E[g(X_1, X_2)], since one term meets X_k itself."""
    moment, total, setting = task.moment, task.moment.operand, task.setting
    if not (isinstance(moment, Expectation) and isinstance(total, Total)) or moment.given:
        return None
    if len(members := setting.members(total)) != 1 or setting.reductions(total.body):
        return None
    observations = total.body.atoms(Obs)
    samples = [Total(each.symbol, each.index, each.size) for each in setting.variables(total) if each.index]
    alike = all(setting.has_independent_terms(each) and setting.has_identical_terms(each) for each in samples)
    first = {each: Obs(each.base, 1) for each in observations}
    second = {each: Obs(each.base, 1 + (each.index == total.index)) for each in observations}
    weighted = not all(map(setting.is_random, observations)) or depends(
        total.body.xreplace(second), total.index, *members
    )
    if weighted or not alike or any(each.index not in (total.index, *members) for each in observations):
        return None
    result = moment.mean(total.body.xreplace(first)) + (total.size - 1) * moment.mean(
        total.body.xreplace(second)
    )
    inside = () if members[0].is_Symbol else (sp.Ge(total.size, members[0]),)
    return Rewrite(
        result, "one term has the same member twice, and the others have two different ones", inside
    )


def given_one_member(task: Task) -> Rewrite | None:
    """A condition on X_k changes that term's mean and variance, and no other's."""
    moment, total, free = task.moment, task.moment.operand, Setting(task.work.problem)
    condition = sp.Tuple(*moment.given)
    if (
        isinstance(moment, Covariance)
        or not isinstance(total, Total)
        or not free.has_independent_terms(total)
    ):
        return None
    if not free.is_one_unit(condition) or any(source.member is None for source in free.sources(condition)):
        return None
    if len(members := free.members(condition)) != 1 or members[0] == total.index:
        return None
    term = term_at(total, members[0])
    result = moment.with_operands(term) + moment.of(total) - moment.of(term)
    return Rewrite(
        result, "the other terms are independent of the condition", (sp.Ge(total.size, members[0]),)
    )


def variance_of_total(task: Task) -> Rewrite | None:
    """Var[sum(Y_i)] = sum(Var[Y_i]), with n*(n - 1) covariances more if the terms are only exchangeable"""
    moment, total, setting = task.moment, task.moment.operand, task.setting
    if not (isinstance(moment, Variance) and isinstance(total, Total) and setting.is_term_of(total)):
        return None
    variances = total.over(moment.variance(total.body))
    if setting.has_independent_terms(total):
        return Rewrite(variances, "the terms are independent, so their variances add")
    if task.has_laws or moment.given or not setting.has_identical_terms(total):
        return None
    pairs = (
        total.size * (total.size - 1) * moment.covariance(term_at(total, sp.S.One), term_at(total, sp.S(2)))
    )
    return Rewrite(variances + pairs, "the variance of a sum, with a covariance for each ordered pair")


def covariance_of_totals(task: Task) -> Rewrite | None:
    """Cov[sum(U_i), sum(V_i)] = sum(Cov[U_i, V_i]), and Cov[U_1, sum(V_i)] = Cov[U_1, V_1]"""
    moment, setting = task.moment, task.setting
    totals = [operand for operand in moment.operands if isinstance(operand, Total)]
    if not (isinstance(moment, Covariance) and totals and setting.has_independent_terms(*totals)):
        return None
    reason = "terms under different indices are independent"
    if len(totals) == 2:
        first, second = totals
        size = tidy(sp.Min(first.size, second.size), task.work.problem.signs)
        return Rewrite(
            Total(moment.covariance(first.body, term_at(second, first.index)), first.index, size), reason
        )
    [single] = [operand for operand in moment.operands if operand not in totals]
    factor = _as_factor(single, setting)
    if factor is None:
        return None
    inside = () if factor.index == totals[0].index else (sp.Ge(totals[0].size, factor.index),)
    return Rewrite(moment.covariance(single, term_at(totals[0], factor.index)), reason, inside)


def _as_factor(part: sp.Expr, setting: Setting) -> cumulants.Factor | None:
    if isinstance(part, Total):
        return cumulants.Factor(*part.args) if setting.has_independent_terms(part) else None
    members = setting.members(part)
    if not setting.is_one_unit(part) or any(source.member is None for source in setting.sources(part)):
        return None
    return cumulants.Factor(part, members[0], None)


def coinciding_indices(task: Task) -> Rewrite | None:
    """E[sum(U_i)*sum(V_i)] = n*E[U*V] + n*(n - 1)*E[U]*E[V], and so for any product of sums"""
    moment, setting = task.moment, task.setting
    if not (isinstance(moment, Expectation) and setting.reductions(moment.operand)):
        return None
    scale, core = setting.split(as_totals(moment.operand, setting))
    parts = [p for f in sp.Mul.make_args(core) for p in ([f.base] * int(f.exp) if is_power(f) else [f])]
    factors = [factor for part in parts if (factor := _as_factor(part, setting))]
    if len(factors) < len(parts):
        return None
    zero_means = set()

    def mean(term: sp.Expr) -> sp.Expr:
        if degree(term, setting) == 1 and task.quietly(moment.mean(term)) == 0:
            zero_means.add(term)
            return sp.S.Zero
        return moment.mean(term)

    totals = [part for part in parts if isinstance(part, Total)]
    if len({factor.size for factor in factors}) == 1 and all(map(setting.has_identical_terms, totals)):
        result, reason = cumulants.identical_terms(factors, mean), "count the terms by which indices coincide"
    else:
        result = cumulants.by_cumulants(factors, mean, task.work.problem.signs)
        reason = "moments from cumulants, which add over independent terms"
    reason += "; a lone factor of mean 0 removes its term" * bool(zero_means)
    return Rewrite(scale * result, reason, tuple(setting.distinct_members(core)))
