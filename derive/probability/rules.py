"""The named rules of expectation. A rule rewrites one E, Var or Cov, or declines with None.

They are tried in the order of `RULES`. Those that need a law or a stated value are in `values.py`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import sympy as sp

from derive.algebra.functions import NamedLaw
from derive.algebra.sums import Mean, Obs, Product, Reduction, Total, depends, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Unsolved
from derive.model.families import stated
from derive.model.problem import Variable, base_of
from derive.probability import cumulants
from derive.probability.dependence import Setting
from derive.probability.operators import Covariance, Expectation, Moment, Variance
from derive.probability.polynomials import (
    as_totals,
    degree,
    is_linear,
    is_nested,
    is_power,
    linear_parts,
    measured_from,
    multiplied_out,
    term_at,
    with_tidy_scales,
)
from derive.probability.stated import independent_groups, stated_moments
from derive.syntax.tree import Node
from derive.work import Reason, Work, words


@dataclass(frozen=True)
class Rewrite:
    result: sp.Expr | Callable[[], sp.Expr]
    """A function, where finding the result writes lines of its own."""
    reason: Reason
    conditions: tuple[sp.Basic, ...] = ()
    must_exist: tuple[Moment, ...] = ()
    """Moments that the rule takes to be finite, though they are not in its result."""
    written: Node | None = None
    """The result as the user typed it."""


@dataclass(frozen=True)
class Task:
    """One moment to be rewritten."""

    moment: Moment
    work: Work
    on_board: Callable[[Work, Moment], sp.Expr | None]
    quoting: bool = True
    """Whether a family's mean and variance may be quoted, or are themselves the question."""

    def quietly(self, moment: Moment) -> sp.Expr | None:
        """Another moment's value, with no lines shown; None if it cannot be found."""
        return self.on_board(self.work, moment)

    @cached_property
    def setting(self) -> Setting:
        return Setting(self.work.problem, self.moment.given)

    @property
    def has_laws(self) -> bool:
        return all(variable.law for variable in self.setting.variables(*self.moment.operands))

    @property
    def is_one_variable(self) -> bool:
        """Whether a single integral or series would do it."""
        operands = self.moment.operands
        return (
            self.has_laws
            and self.setting.is_one_unit(*operands)
            and len(self.setting.variables(*operands)) == 1
        )

    def quoted(self, symbol: sp.Expr, fact: str) -> sp.Expr | None:
        """A named family's `mean` or `variance`, where it applies and may be quoted."""
        variable = self.work.problem.variable(symbol) if isinstance(symbol, sp.Symbol | Obs) else None
        if not (self.quoting and variable and variable.law and variable.law.named):
            return None
        if self.setting.ancestors([variable]) or not self.setting.keeps_laws(symbol):
            return None
        if len(variable.symbols) > 1:
            place = variable.bases.index(base_of(symbol))
            value = class_moment(variable.law.named, *[place] * (1 + (fact == "variance")))
        else:
            value = stated(variable.law.named, fact)
        return None if value is None else self.setting.at_member(value, variable, symbol)


def class_moment(law: NamedLaw, *places: int) -> sp.Expr:
    """Of a multinomial or Dirichlet vector: one coordinate's mean, or the covariance of two."""
    if law.family == "Multinomial":
        scale, *shares = law.parameters
        spread = scale
    else:
        whole = sp.Add(*law.parameters)
        scale, shares, spread = 1, [shape / whole for shape in law.parameters], 1 / (whole + 1)
    if len(places) == 1:
        return scale * shares[places[0]]
    return spread * shares[places[0]] * (int(places[0] == places[1]) - shares[places[1]])


Rule = Callable[[Task], Rewrite | None]


def held_value(task: Task) -> Rewrite | None:
    """E[g(X, Y) | X = x] = E[g(x, Y) | X = x]"""
    operands = tuple(substitute(operand, task.setting.held) for operand in task.moment.operands)
    if operands == task.moment.operands:
        return None
    return Rewrite(task.moment.with_operands(*operands), "put in the value that is given")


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


def idle_condition(task: Task) -> Rewrite | None:
    """E[X | Y] = E[X] for independent X and Y"""
    moment, free = task.moment, Setting(task.work.problem)
    on_event = len(task.setting.held) < len(moment.given)
    if (
        not moment.given
        or on_event
        or not free.independent(sp.Tuple(*moment.operands), sp.Tuple(*moment.given))
    ):
        return None
    return Rewrite(moment.of(*moment.operands), "independence, so the condition changes nothing")


def _parts(operand: sp.Expr, task: Task) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    shift, scales = linear_parts(operand, task.setting)
    for core in [core for core in scales if isinstance(core, Mean)]:
        total = Total(*core.args)
        scales[total] = scales.get(total, 0) + scales.pop(core) / core.size
    return shift, {core: scale for core, scale in scales.items() if scale != 0}


def _is_unsafe_to_split(task: Task, cores: list[sp.Expr]) -> bool:
    """1/X - 1/(X + X^2) may have a mean though neither term has."""
    singular = [core for core in cores if any(p.exp.is_negative for p in core.atoms(sp.Pow))]
    return task.is_one_variable and len(singular) > 1


def linearity(task: Task) -> Rewrite | None:
    """E[a*X + b*Y + c] = a*E[X] + b*E[Y] + c"""
    moment = task.moment
    if not isinstance(moment, Expectation):
        return None
    shift, scales = _parts(moment.operand, task)
    result = shift + sp.Add(*(scale * moment.mean(core) for core, scale in scales.items()))
    return (
        None if result == moment or _is_unsafe_to_split(task, list(scales)) else Rewrite(result, "linearity")
    )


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
        flat = with_tidy_scales(multiplied_out(total, setting), setting)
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
    if any(depends(condition, total.index) for condition in moment.given):
        return None
    return Rewrite(total.over(moment.mean(total.body)), "the mean of a sum is the sum of the means")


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
    groups = [sp.Mul(*group) for group in independent_groups(as_product(moment.operand, setting), setting)]
    if len(groups) > 1:
        result = sp.Mul(*(moment.mean(group) if setting.is_random(group) else group for group in groups))
    elif isinstance(groups[0], Product) and setting.has_independent_terms(groups[0]):
        result = groups[0].over(moment.mean(groups[0].body))
    else:
        return None
    reason = "the factors are independent, so their means multiply"
    return Rewrite(result, reason, tuple(setting.distinct_members(*groups)))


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
    everyone = [*variables, *parents]
    if (
        not parents
        or not setting.keeps_laws(*moment.operands)
        or any(v.law and v.law.cases for v in everyone)
    ):
        return None
    if any(each.index is not None and members != [each.index] for each in parents):
        return None
    return _conditioned(moment, parents)


def _conditioned(moment: Moment, parents: list[Variable]) -> Rewrite:
    given = (*moment.given, *(symbol for parent in parents for symbol in parent.symbols))
    means = [Expectation.of(operand, given=given) for operand in moment.operands]
    if isinstance(moment, Expectation):
        return Rewrite(moment.mean(means[0]), "the tower rule")
    within = moment.mean(moment.of(*moment.operands, given=given))
    name = "variance" if isinstance(moment, Variance) else "covariance"
    return Rewrite(within + moment.with_operands(*means), f"the law of total {name}")


def _has_simple_variance(operand: sp.Expr, task: Task) -> bool:
    """Whether Var[operand] is found without E[operand^2], so that the rules cannot go round in a circle."""
    if not is_linear(operand, task.setting):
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
    if mean is not None and is_zero(mean, task.work.problem.signs):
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


def _through_covariance(moment: Moment, first: sp.Expr, second: sp.Expr) -> Rewrite:
    result = moment.covariance(first, second) + moment.mean(first) * moment.mean(second)
    return Rewrite(result, "covariance plus the product of the means")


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


def _is_left_open(task: Task) -> bool:
    """Whether it is a moment of one observation that the stated ones do not fix. It keeps its form."""
    if task.has_laws or not task.setting.is_one_unit(*task.moment.operands):
        return False
    return stated_moments(task.work).implied(task.moment).has(Moment)


def expansion(task: Task) -> Rewrite | None:
    """(X + Y)^2 = X^2 + 2*X*Y + Y^2"""
    moment, setting = task.moment, task.setting
    if not isinstance(moment, Expectation) or task.is_one_variable:
        return None
    flat = multiplied_out(moment.operand, setting)
    if not flat.is_Add or _is_left_open(task):
        return None
    return Rewrite(moment.mean(with_tidy_scales(flat, setting)), "multiply out")


def shortcut(task: Task) -> Rewrite | None:
    """Var[X] = E[X^2] - E[X]^2, and Cov[X, Y] = E[X*Y] - E[X]*E[Y]"""
    moment = task.moment
    if isinstance(moment, Expectation):
        return None
    first, second = moment.operands[0], moment.operands[-1]
    if not task.has_laws and all(isinstance(operand, sp.Symbol | Obs) for operand in moment.operands):
        if stated_moments(task.work).as_written(moment.mean(first * second)) is None:
            return None
    result = moment.mean(first * second) - moment.mean(first) * moment.mean(second)
    if isinstance(moment, Variance):
        return Rewrite(result, "the mean of the square minus the square of the mean")
    return Rewrite(result, "the mean of the product minus the product of the means")
