"""The rules of expectation for sums whose neighbouring terms share members, as in sum(X_i*X_{i+1})."""

from __future__ import annotations

from itertools import product

import sympy as sp

from derive.algebra.sums import Obs, Total, depends
from derive.algebra.tidy import tidy
from derive.probability.dependence import Setting
from derive.probability.operators import Expectation, Moment, Variance
from derive.probability.polynomials import as_totals, is_power, term_at
from derive.probability.task import Rewrite, Task


def _offsets(total: sp.Expr, setting: Setting) -> list[sp.Expr]:
    """[0, 1] for sum(X_i*X_{i+1}). Empty unless each term is one function of members of iid samples."""
    if not isinstance(total, Total) or setting.reductions(total.body):
        return []
    variables, members = setting.variables(total), total.body.atoms(Obs)
    if not setting.are_separate(variables):
        return []
    samples = [Total(each.symbol, each.index, each.size) for each in variables]
    weighted = depends(total.body.xreplace({each: sp.Dummy() for each in members}), total.index)
    if weighted or not (
        all(map(setting.is_random, members)) and all(map(setting.has_identical_terms, samples))
    ):
        return []
    offsets = {each.index - total.index for each in members}
    return sorted(offsets) if all(each.is_Integer for each in offsets) else []


def overlapping_terms(task: Task) -> Rewrite | None:
    """Var[sum(U_i)] = n*Var[U_1] + 2*(n - 1)*Cov[U_1, U_2], where only neighbours share a member."""
    moment, setting = task.moment, task.setting
    operands = _factors(moment, setting)
    offsets = [_offsets(each, setting) for each in operands]
    if moment.given or not any(each not in ([], [0]) for each in offsets):
        return None
    first, second = operands[0], operands[-1]
    if not setting.are_separate(setting.variables(moment)):
        return None
    if isinstance(moment, Expectation):
        result = moment.covariance(first, second) + moment.mean(first) * moment.mean(second)
        return Rewrite(result, "covariance plus the product of the means")
    if all(offsets):
        return _by_lag(task, first, second, sorted({u - v for u, v in product(offsets[0], offsets[-1])}))
    return _beside_members(task, *((first, second) if offsets[0] else (second, first)))


def _factors(moment: Moment, setting: Setting) -> tuple[sp.Expr, ...]:
    """The two things whose covariance is wanted, or would help."""
    if not isinstance(moment, Expectation):
        return moment.operands
    factors = sp.Mul.make_args(as_totals(moment.operand, setting))
    if len(factors) == 1 and is_power(factors[0]) and factors[0].exp == 2:
        return (factors[0].base,) * 2
    return factors if len(factors) == 2 else ()


def _by_lag(task: Task, first: Total, second: Total, lags: list[sp.Expr]) -> Rewrite:
    moment, signs = task.moment, task.work.problem.signs
    terms, counts = [], []
    for lag in (lag for lag in lags if lag >= 0 or not isinstance(moment, Variance)):
        start = max(sp.S.One, 1 - lag)
        counts.append(tidy(sp.Min(first.size, second.size - lag), signs) - start + 1)
        both_ways = 2 if lag and isinstance(moment, Variance) else 1
        pair = moment.covariance(term_at(first, start), term_at(second, start + lag))
        terms.append(sp.Mul(both_ways, counts[-1], pair))
    reason = "terms that share no member are independent; count the other pairs by how far apart they are"
    return Rewrite(sp.Add(*terms), reason, tuple(_at_least(count, 0) for count in counts))


def _beside_members(task: Task, total: Total, other: sp.Expr) -> Rewrite | None:
    setting, signs = task.setting, task.work.problem.signs
    if setting.reductions(other):
        return None
    meetings = dict.fromkeys(
        m - offset for m, offset in product(setting.members(other), _offsets(total, setting))
    )
    places = [k for k in meetings if not (signs.positive(1 - k) or signs.positive(k - total.size))]
    if not all((k - places[0]).is_Integer for k in places):
        return None
    result = sp.Add(*(task.moment.covariance(term_at(total, k), other) for k in places))
    inside = (each for k in places for each in (_at_least(k, 1), _at_least(total.size, k)))
    return Rewrite(result, "only the terms that share a member with it count", tuple(inside))


def _at_least(count: sp.Expr, least: sp.Expr | int) -> sp.Basic:
    """n >= 2, not n - 2 >= 0."""
    number, rest = count.as_coeff_Add()
    return sp.Ge(rest, least - number)
