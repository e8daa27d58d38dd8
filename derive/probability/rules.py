"""The named rules of expectation. A rule rewrites one E, Var or Cov, or declines with None.

`rewriting.RULES` gives the order in which they are tried.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations, permutations

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.sums import Mean, Obs, Product, Reduction, Total, depends
from derive.algebra.tidy import is_zero
from derive.probability.dependence import Setting
from derive.probability.joint import random_symbols
from derive.probability.jointly_normal import stated_pair
from derive.probability.operators import Covariance, Expectation, Moment, Variance
from derive.probability.polynomials import (
    as_totals,
    is_linear,
    is_nested,
    is_power,
    linear_parts,
    multiplied_out,
    with_tidy_scales,
)
from derive.probability.stated import stated_moments
from derive.probability.task import Rewrite, Task
from derive.work import words


def constant(task: Task) -> Rewrite | None:
    """E[c] = c, and Var[c] = Cov[c, X] = 0"""
    moment = task.moment
    named = all(operand in moment.given for operand in moment.operands[:1])
    if all(map(task.setting.is_random, moment.operands)) and not named:
        return None
    if isinstance(moment, Expectation):
        return Rewrite(
            moment.operand,
            "it is known, given the condition"
            if Setting(task.work.problem).is_random(moment.operand)
            else "a constant is its own mean",
        )
    return Rewrite(sp.S.Zero, "a constant does not vary")


def squared_sign(task: Task) -> Rewrite | None:
    """sign(X - c)^2 = 1 with probability 1, for a continuous X"""
    moment = task.moment
    squares = [each for each in moment.atoms(sp.Pow) if isinstance(each.base, sp.sign) and each.exp == 2]
    sure = [each for each in squares if is_linear(each.base.args[0], task.setting)]
    if (
        not sure
        or moment.given
        or not all(v.law and not v.law.discrete for v in task.setting.variables(*sure))
    ):
        return None
    return Rewrite(moment.xreplace(dict.fromkeys(sure, sp.S.One)), "a sign's square is 1, with probability 1")


def _parts(operand: sp.Expr, task: Task) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    shift, scales = linear_parts(operand, task.setting)
    for core in [core for core in scales if isinstance(core, Mean) and not task.setting.is_random(core.size)]:
        total = Total(*core.args)
        scales[total] = scales.get(total, 0) + scales.pop(core) / core.size
    return shift, {core: scale for core, scale in scales.items() if scale != 0}


def _is_unsafe_to_split(task: Task, cores: list[sp.Expr]) -> bool:
    """|X| - |X - 1| has a mean even where neither term has. Powers of one variable cannot cancel so."""
    setting = task.setting
    tied = [a for a in cores if any(a != b and not setting.independent(a, b) for b in cores)]
    unbounded = [core for core in tied if not isinstance(core, Indicator)]
    if len(unbounded) < 2 or not task.has_laws:
        return False
    parts = sp.Tuple(*unbounded).atoms(sp.Function, sp.Pow, sp.Max, sp.Min, Reduction)
    powers_only = all(
        is_power(part) or isinstance(part, Total | Mean) for part in parts if setting.is_random(part)
    )
    if powers_only and len(setting.variables(*unbounded)) == 1:
        return False
    return sum(task.diverges(task.moment.with_operands(core)) for core in unbounded) > 1


def linearity(task: Task) -> Rewrite | None:
    """E[a*X + b*Y + c] = a*E[X] + b*E[Y] + c"""
    moment = task.moment
    if not isinstance(moment, Expectation):
        return None
    shift, scales = _parts(moment.operand, task)
    result = shift + sp.Add(*(scale * moment.mean(core) for core, scale in scales.items()))
    if result == moment or _is_unsafe_to_split(task, list(scales)):
        return None
    known = any(map(task.work.problem.is_random, scales.values()))
    reasons = ["linearity"] * (not known or len(scales) > 1 or shift != 0) + [
        "take out what is known"
    ] * known
    return Rewrite(result, "; ".join(reasons))


def scaling(task: Task) -> Rewrite | None:
    """Var[a*X + b] = a^2*Var[X]"""
    moment = task.moment
    if not isinstance(moment, Variance):
        return None
    shift, scales = _parts(moment.operand, task)
    if len(scales) == 1:
        [(core, scale)] = scales.items()
    else:
        scale, core = task.setting.split(moment.operand)
        shift = sp.Add(*(term for term in sp.Add.make_args(core) if not task.setting.is_random(term)))
        core -= shift
    if core == moment.operand:
        return None
    reasons = ["a constant factor comes out squared"] * (scale != 1) + ["an added constant drops out"] * (
        shift != 0
    )
    return Rewrite(scale**2 * moment.variance(core), "; ".join(reasons) or "collect terms")


def variance_of_sum(task: Task) -> Rewrite | None:
    """Var[a*X + b*Y] = a^2*Var[X] + b^2*Var[Y] + 2*a*b*Cov[X, Y]"""
    moment = task.moment
    scales = _parts(moment.operand, task)[1] if isinstance(moment, Variance) else {}
    if len(scales) < 2 or (task.is_one_variable and not is_linear(moment.operand, task.setting)):
        return None
    if _is_unsafe_to_split(task, list(scales)):
        return None
    tied = [(a, b) for a, b in combinations(scales, 2) if not task.setting.independent(a, b)]
    variances = (scale**2 * moment.variance(core) for core, scale in scales.items())
    covariances = (2 * scales[a] * scales[b] * moment.covariance(a, b) for a, b in tied)
    reason = "the variance of a sum, with its covariances" if tied else "independent, so the variances add"
    return Rewrite(sp.Add(*variances, *covariances), reason, tuple(task.setting.distinct_members(*scales)))


def bilinearity(task: Task) -> Rewrite | None:
    """Cov[a*X + b, c*Y + d*Z] = a*c*Cov[X, Y] + a*d*Cov[X, Z]"""
    moment = task.moment
    if not isinstance(moment, Covariance):
        return None
    if any(each.is_Add and each == sp.denom(other) for each, other in permutations(moment.operands)):
        return None
    left, right = (_parts(operand, task)[1] for operand in moment.operands)
    if left == right == {moment.operand: 1}:
        return Rewrite(moment.variance(moment.operand), "a variable's covariance with itself is its variance")
    if (left, right) == tuple({operand: 1} for operand in moment.operands):
        return None
    terms = (a * b * moment.covariance(u, v) for u, a in left.items() for v, b in right.items())
    means = tuple(moment.variance(core) for core in left if core in right)
    return Rewrite(sp.Add(*terms), "covariance is linear in each argument", must_exist=means)


def uncorrelated(task: Task) -> Rewrite | None:
    """Cov[X, Y] = 0 for independent X and Y"""
    moment = task.moment
    if not (isinstance(moment, Covariance) and task.setting.independent(*moment.operands)):
        return None
    conditions = tuple(task.setting.distinct_members(*moment.operands))
    means = tuple(map(moment.mean, moment.operands))
    return Rewrite(sp.S.Zero, "independent variables have covariance 0", conditions, means)


def as_product(operand: sp.Expr, setting: Setting) -> list[sp.Expr]:
    """exp(a*sum(Y_i) + U) as prod(exp(a*Y_i)) and exp(U), and a power of a product as a product."""
    factors = []
    for factor in sp.Mul.make_args(operand):
        base, exponent = factor.as_base_exp()
        if isinstance(base, Product) and not setting.is_random(exponent):
            whole = exponent.is_integer or setting.problem.signs.nonnegative(base.body)
            factors.append(base.over(base.body**exponent) if whole else factor)
        elif not setting.is_random(base):
            shift, scales = linear_parts(as_totals(exponent, setting), setting)
            factors += [base**shift] * (shift != 0)
            for core, scale in scales.items():
                summed = isinstance(core, Total) and not depends(base**scale, core.index)
                factors.append(
                    Product(base ** (scale * core.body), *core.args[1:]) if summed else base ** (scale * core)
                )
        else:
            factors.append(factor)
    return factors


def independent_factors(task: Task) -> Rewrite | None:
    """E[X*Y] = E[X]*E[Y] for independent X and Y"""
    moment, setting = task.moment, task.setting
    if not isinstance(moment, Expectation):
        return None
    groups = [sp.Mul(*group) for group in setting.independent_groups(as_product(moment.operand, setting))]
    if len(groups) > 1:
        result = sp.Mul(*(moment.mean(group) if setting.is_random(group) else group for group in groups))
    elif isinstance(groups[0], Product) and setting.has_independent_terms(groups[0]):
        result = groups[0].over(moment.mean(groups[0].body))
    else:
        return None
    reason = "the factors are independent, so their means multiply"
    return Rewrite(result, reason, tuple(setting.distinct_members(*groups)))


def _has_simple_variance(operand: sp.Expr, task: Task) -> bool:
    """Whether Var[operand] is found without E[operand^2], so that the rules cannot go round in a circle."""
    beside_member = Setting(task.work.problem).members(*task.moment.given) and task.setting.reductions(
        operand
    )
    if beside_member or not is_linear(operand, task.setting):
        return False
    for core in linear_parts(operand, task.setting)[1]:
        if isinstance(core, Total | Mean):
            if (
                not task.setting.has_independent_terms(core)
                and task.has_laws
                and not is_nested(core, task.setting)
            ):
                return False
        elif task.has_laws and task.quoted(core, "variance") is None:
            return False
    return task.has_laws or task.setting.keeps_laws(operand)


def second_moment(task: Task) -> Rewrite | None:
    """E[X^2] = Var[X] + E[X]^2"""
    moment, square = task.moment, task.moment.operand
    if not (isinstance(moment, Expectation) and is_power(square) and square.exp == 2):
        return None
    inner = square.base
    if not _has_simple_variance(inner, task):
        return None
    if (
        isinstance(inner, sp.Symbol | Obs)
        and not task.has_laws
        and _is_left_open(replace(task, moment=moment.variance(inner)))
    ):
        return None
    shift = linear_parts(inner, task.setting)[0]
    mean = task.quietly(moment.mean(inner)) if inner.is_Add or task.setting.reductions(inner) else None
    # The mean of a shifted sum of several terms is not seen at a glance, so it is derived.
    is_evident = shift == 0 or not (inner - shift).is_Add
    if mean is not None and is_evident and is_zero(mean, task.work.problem.signs):
        if shift in inner.args:
            return Rewrite(
                moment.variance(inner - shift), words("the definition of variance, as the mean is {}", -shift)
            )
        return Rewrite(moment.variance(inner), "its mean is 0, so this is its variance")
    return Rewrite(moment.variance(inner) + moment.mean(inner) ** 2, "variance plus squared mean")


def product_moment(task: Task) -> Rewrite | None:
    """E[X*Y] = Cov[X, Y] + E[X]*E[Y]"""
    moment, pair = task.moment, task.moment.operand.args
    if not (isinstance(moment, Expectation) and moment.operand.is_Mul and len(pair) == 2):
        return None
    if task.is_one_variable and all(task.quoted(part, "mean") is not None for part in pair):
        return _through_covariance(moment, *pair)
    if task.is_one_variable or any(part.is_Add or not _has_simple_variance(part, task) for part in pair):
        return None
    if not task.setting.reductions(moment.operand):
        bare = all(isinstance(part, sp.Symbol | Obs) for part in pair)
        if task.has_laws or not bare:
            return None
    return _through_covariance(moment, *pair)


def product_of_normal_pair(task: Task) -> Rewrite | None:
    """E[X*Y] = Cov[X, Y] + E[X]*E[Y], where the pair's law states all three"""
    moment, pair = task.moment, task.moment.operand.args
    if not (isinstance(moment, Expectation) and moment.operand.is_Mul and len(pair) == 2):
        return None
    plain = task.quoting and not moment.given and all(each.is_Symbol for each in pair)
    return _through_covariance(moment, *pair) if plain and stated_pair(moment, task.work.problem) else None


def _through_covariance(moment: Moment, first: sp.Expr, second: sp.Expr) -> Rewrite:
    result = moment.covariance(first, second) + moment.mean(first) * moment.mean(second)
    return Rewrite(result, "covariance plus the product of the means")


def _is_left_open(task: Task) -> bool:
    """Whether it is a moment of one observation that the stated ones do not fix. It keeps its form."""
    if task.has_laws or not task.setting.is_one_unit(*task.moment.operands):
        return False
    return stated_moments(task.work).implied(task.moment).has(Moment)


def _needs_two_moments(task: Task) -> bool:
    """A quadratic in a measurement whose mean and variance are known. A count's X*(X - 1) is best summed whole."""
    operand = task.moment.operand
    symbols = random_symbols(operand, task.work.problem)
    [variable] = task.setting.variables(operand)
    return (
        len(symbols) == 1
        and not (variable.law and variable.law.discrete)
        and operand.is_Mul
        and all(is_linear(factor, task.setting) for factor in operand.args)
        and len(operand.args) == 2
        and task.quoted(symbols[0], "variance") is not None
    )


def expansion(task: Task) -> Rewrite | None:
    """(X + Y)^2 = X^2 + 2*X*Y + Y^2"""
    moment, setting = task.moment, task.setting
    if not isinstance(moment, Expectation) or (task.is_one_variable and not _needs_two_moments(task)):
        return None
    flat = multiplied_out(moment.operand, setting)
    if not flat.is_Add or moment.operand.is_Add or _is_left_open(task):
        return None
    return Rewrite(moment.mean(with_tidy_scales(flat, setting)), "multiply out")


def shortcut(task: Task) -> Rewrite | None:
    """Var[X] = E[X^2] - E[X]^2, and Cov[X, Y] = E[X*Y] - E[X]*E[Y]"""
    moment = task.moment
    if isinstance(moment, Expectation):
        return None
    first, second = moment.operands[0], moment.operands[-1]
    only_stated = not task.has_laws and all(
        isinstance(operand, sp.Symbol | Obs) for operand in moment.operands
    )
    if only_stated and stated_moments(task.work).as_written(moment.mean(first * second)) is None:
        return None
    result = moment.mean(first * second) - moment.mean(first) * moment.mean(second)
    if isinstance(moment, Variance):
        return Rewrite(result, "the mean of the square minus the square of the mean")
    return Rewrite(result, "the mean of the product minus the product of the means")
