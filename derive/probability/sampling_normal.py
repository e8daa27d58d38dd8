"""The normal facts: linear combinations are normal, and sums of squares are chi-square."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, product

import sympy as sp

from derive.algebra.centring import centred
from derive.algebra.functions import NamedLaw, named_law
from derive.algebra.sums import Mean, Obs, Total, depends, normal_form, substitute
from derive.algebra.tidy import is_zero, product_of, tidy
from derive.model.problem import Problem
from derive.notation.joining import added
from derive.probability.calculus import times
from derive.probability.closing import in_written_order
from derive.probability.dependence import Setting
from derive.probability.jointly_normal import stated_pair
from derive.probability.law_lines import Writer, state_law, state_standardised
from derive.probability.moments import opened
from derive.probability.operators import Variance
from derive.probability.polynomials import linear_parts
from derive.probability.rewriting import work_out
from derive.probability.sampling_forms import (
    EVERY,
    Form,
    NotNormal,
    added_up,
    covariance,
    covariance_terms,
    linear_form,
    normal_parameters,
    over_sample,
)
from derive.syntax import tree as t
from derive.work import Maths, Work, tree, words

OTHER, THIRD = (sp.Dummy(name, integer=True, positive=True) for name in "uv")


def normal_law(expression: sp.Expr, work: Work, name: t.Node | None = None) -> NamedLaw:
    """The law of a linear combination of independent normal variables, shown under its `name`."""
    if (memo := (normal_law, expression)) in work.memory:
        return work.memory[memo]
    problem, shown = work.problem, name or tree(expression)
    form = linear_form(expression, problem)
    spreads = list(covariance_terms(form, form, problem))
    mean, variance = tidy(form.mean, problem.signs), tidy(sp.Add(*spreads), problem.signs)
    if is_zero(variance, problem.signs):
        raise NotNormal
    law = named_law("Normal", mean, variance)
    if isinstance(expression, sp.Symbol | Obs) and len(form.weights) == 1:
        return law
    work.require(*Setting(problem).distinct_members(expression))
    shift, scales = linear_parts(expression, Setting(problem))
    single = len(scales) == len(form.weights) == 1 and set(scales) == set(form.weights)
    if not single:
        work.chain(t.Call("E", (shown,))).equals(form.mean, "linearity of expectation").equals(
            mean, "collect"
        )
    if single:
        [(core, scale)] = scales.items()
        centre, spread = normal_parameters(core, problem)
        moved = added([times(scale, centre), *[tree(shift)] * (shift != 0)])
        work.chain(t.Call("E", (shown,))).equals(moved, "linearity of expectation").equals(mean, "work out")
        reasons = ["a constant factor comes out squared"] * (scale != 1) + ["an added constant drops out"] * (
            shift != 0
        )
        squared = times(*[t.Pow(tree(scale), t.Num("2"))] * (scale != 1), spread)
        work.chain(t.Call("Var", (shown,))).equals(squared, "; ".join(reasons)).equals(variance, "work out")
        reason = "a linear function of a normal variable is normal"
    elif stated_pair(expression, problem):
        work_out(
            Variance.of(expression), work, opened(t.Call("Var", (shown,)), Variance.of(expression), work)
        )
        reason = "a linear combination of jointly normal variables is normal"
    else:
        _add_variances(expression, shown, form, spreads, variance, work)
        reason = "a linear combination of independent normal variables is normal"
    state_law(shown, law, reason, work)
    work.memory[memo] = law
    return law


def _add_variances(
    expression: sp.Expr, shown: t.Node, form: Form, spreads: list[sp.Expr], variance: sp.Expr, work: Work
) -> None:
    problem, setting = work.problem, Setting(work.problem)
    scales = linear_parts(expression, setting)[1]
    scales = {core: scales[core] for core in in_written_order(scales, tree(expression))}
    tied = [pair for pair in combinations(scales, 2) if not setting.independent(*pair)]
    terms, reason = list(map(tree, spreads)), "independent terms: each variance times its squared weight"
    if setting.ancestors(problem.variables_in(expression)):
        work.claim(
            t.relation(shown, "=", _in_errors(form, problem)), "each variable is its mean plus its own error"
        )
        reason = "those errors are independent: each variance times its squared weight"
    elif tied:
        terms, reason = _with_covariances(scales, tied, work), "the variance of a sum, with its covariances"
    elif len(scales) == len(spreads) > 1:
        terms = _with_covariances(scales, [], work)
    elif len(spreads) > len(form.weights):
        reason = "each variance times its squared weight, and the covariances where a member appears twice"
    work.chain(t.Call("Var", (shown,))).equals(added(terms), reason).equals(variance, "collect")


def _with_covariances(
    scales: dict[sp.Expr, sp.Expr], tied: list[tuple[sp.Expr, sp.Expr]], work: Work
) -> list[t.Node]:
    """The terms of the variance, after a line for each covariance."""
    problem = work.problem

    def between(first: sp.Expr, second: sp.Expr) -> sp.Expr:
        forms = linear_form(first, problem), linear_form(second, problem)
        return tidy(covariance(*forms, problem), problem.signs)

    terms = [scale**2 * between(core, core) for core, scale in scales.items()]
    for first, second in tied:
        shared = between(first, second)
        work.chain(t.Call("Cov", (tree(first), tree(second)))).equals(
            shared, "each shared variance times its two weights"
        )
        terms.append(2 * scales[first] * scales[second] * shared)
    return [tree(term) for term in terms if term != 0]


def _in_errors(form: Form, problem: Problem) -> t.Node:
    """Its mean, and its weight on how far each variable lies from its mean given its parents."""
    terms = [form.mean] * (form.mean != 0)
    for error, weight in form.weights.items():
        term = product_of(weight, error - normal_parameters(error, problem)[0])
        terms.append(over_sample(term, error, problem) if depends(error, EVERY) else term)
    return added([tree(each) for each in terms])


@dataclass(frozen=True)
class Squares:
    """One square, or a sum of squares over a sample, which is `scale` times a chi-square variable."""

    statistic: sp.Expr
    root: sp.Expr
    form: Form
    index: sp.Symbol | None
    scale: sp.Expr
    count: sp.Expr = sp.S.One
    lost: sp.Expr = sp.S.Zero

    @property
    def freedom(self) -> sp.Expr:
        return self.count - self.lost

    def shift(self, problem: Problem) -> sp.Expr:
        """The noncentrality: its value over its scale when each root is at its mean."""
        if is_zero(self.form.mean, problem.signs):
            return sp.S.Zero
        if self.lost != 0:
            raise NotNormal
        if self.index is None:
            return self.form.mean**2 / self.scale
        weight = Setting(problem).split(self.statistic.body)[0]
        return added_up(weight * self.form.mean**2, self.index, self.count) / self.scale


def squares_in(expression: sp.Expr, problem: Problem) -> list[tuple[sp.Expr, Squares]]:
    """The expression as independent sums of squares, each with its coefficient."""
    try:
        return _independent_squares(expression, problem)
    except NotNormal:
        if not expression.has(Total, Mean) or all(
            each.family != "Normal" for each in problem.variables_in(expression)
        ):
            raise
        return _independent_squares(sp.expand_mul(centred(expression), deep=False), problem)


def _independent_squares(expression: sp.Expr, problem: Problem) -> list[tuple[sp.Expr, Squares]]:
    parts = _terms(expression, problem)
    if not all(uncorrelated(a, b, problem) for (_, a), (_, b) in combinations(parts, 2)):
        raise NotNormal
    return parts


def _terms(expression: sp.Expr, problem: Problem) -> list[tuple[sp.Expr, Squares]]:
    constant, random = Setting(problem).split(expression)
    if random.is_Add:
        return [(constant * c, part) for term in random.args for c, part in _terms(term, problem)]
    if isinstance(random, Total | Mean):
        total = Total(*random.args)
        return [(constant / (total.size if isinstance(random, Mean) else 1), _sum_of_squares(total, problem))]
    if not (random.is_Pow and random.exp == 2):
        raise NotNormal
    form = linear_form(random.base, problem)
    variance = tidy(covariance(form, form, problem), problem.signs)
    if variance == 0:
        raise NotNormal
    return [(constant, Squares(random, random.base, form, None, variance))]


def _sum_of_squares(total: Total, problem: Problem) -> Squares:
    """The terms' covariance matrix must be a constant times I - H, for a projection H of known rank."""
    index, signs = total.index, problem.signs
    weight, square = Setting(problem).split(total.body)
    if not (square.is_Pow and square.exp == 2):
        raise NotNormal
    form = linear_form(square.base, problem)
    if form.members != [index]:
        raise NotNormal
    own = (w**2 * normal_parameters(e, problem)[1] for e, w in form.weights.items() if depends(e, index))
    scale = tidy(weight * sp.Add(*own), signs)
    if depends(scale, index):
        raise NotNormal
    shared = -covariance(form, form.at(index, OTHER), problem) * weight / scale
    lost = sp.S.Zero if is_zero(shared, signs) else _rank_of_projection(shared, total, problem)
    return Squares(total, square.base, form, index, scale, total.size, lost)


def _rank_of_projection(entry: sp.Expr, total: Total, problem: Problem) -> sp.Expr:
    """`entry` is in row `total.index` and column OTHER."""
    index, size = total.index, total.size
    entry = normal_form(entry)
    through = substitute(entry, {OTHER: THIRD}) * substitute(entry, {index: THIRD})
    squared = normal_form(added_up(through, THIRD, size))
    renamed = {
        each: Total(substitute(each.body, {THIRD: index}), index, size)
        for each in squared.atoms(Total)
        if each.index == THIRD and not depends(each, index)
    }
    rank = tidy(added_up(substitute(entry, {OTHER: index}), index, size), problem.signs)
    if not (rank.is_Integer and is_zero(squared.xreplace(renamed) - entry, problem.signs)):
        raise NotNormal
    return rank


def uncorrelated(first: Squares, second: Squares, problem: Problem) -> bool:
    """Whether every term of one has covariance 0 with every term of the other."""
    return all(
        is_zero(covariance(a, b, problem), problem.signs)
        for a, b in product(
            _instances(first, second, problem, OTHER), _instances(second, first, problem, OTHER, THIRD)
        )
    )


def _instances(part: Squares, other: Squares, problem: Problem, *indices: sp.Expr) -> list[Form]:
    """Its typical terms, and those of the members that the other names. A new draw has no term."""
    if part.index is None:
        return [part.form]
    named = other.form.members if other.index is None else []
    counted = (member for member in named if not problem.signs.positive(member - part.count))
    return [part.form.at(part.index, member) for member in (*indices, *counted)]


def explain_independence(pairs: Iterable[tuple[Squares, Squares]], work: Work) -> None:
    """The covariance of uncorrelated roots that share a variable. Cochran's theorem speaks for residuals."""
    problem = work.problem
    for first, second in pairs:
        memo = (explain_independence, frozenset((first.root, second.root)))
        if first.lost != 0 or second.lost != 0 or memo in work.memory:
            continue
        if not Setting(problem).independent(first.statistic, second.statistic):
            work.memory[memo] = True
            shared = covariance_terms(first.form, second.form, problem)
            terms = [tree(each) for each in sorted(shared, key=lambda each: each.could_extract_minus_sign())]
            chain = work.chain(t.Call("Cov", (tree(first.root), tree(second.root))))
            if len(terms) > 1 and not stated_pair(sp.Tuple(first.root, second.root), problem):
                chain.equals(added(terms), "each shared variance times its two weights")
            chain.equals(0, "jointly normal with covariance 0, so they are independent")


def as_squares(root: sp.Expr, problem: Problem) -> Squares:
    """The square of a normal variable of mean 0."""
    [(_, part)] = _terms(sp.Pow(root, 2, evaluate=False), problem)
    if part.shift(problem) != 0:
        raise NotNormal
    return part


def _of_one_scale(expression: sp.Expr, problem: Problem) -> tuple[sp.Expr, list[tuple[sp.Expr, Squares]]]:
    parts = squares_in(expression, problem)
    scale = tidy(parts[0][0] * parts[0][1].scale, problem.signs)
    if not all(is_zero(coefficient * part.scale - scale, problem.signs) for coefficient, part in parts[1:]):
        raise NotNormal
    return scale, parts


def noncentral_chi_square(expression: sp.Expr, work: Work) -> tuple[sp.Expr, NamedLaw]:
    """The scale and the law of several squares whose roots' means are not 0. One square has a plain density."""
    problem = work.problem
    scale, parts = _of_one_scale(expression, problem)
    freedom = sp.Add(*(part.freedom for _, part in parts))
    shift = tidy(sp.Add(*(part.shift(problem) for _, part in parts)), problem.signs)
    if freedom == 1:
        raise NotNormal
    work.require(*Setting(problem).distinct_members(expression))
    explain_independence(combinations((part for _, part in parts), 2), work)
    law = named_law("NoncentralChiSquared", freedom, shift)
    reason = (
        "squares of independent normal variables of variance 1: their squared means add to the noncentrality"
    )
    state_law(expression / scale, law, reason, work)
    return scale, law


def chi_square(expression: sp.Expr, work: Work) -> tuple[sp.Expr, sp.Expr]:
    """The scale and the degrees of freedom with which the expression is a multiple of a chi-square."""
    scale, parts = _of_one_scale(expression, work.problem)
    if any(part.shift(work.problem) != 0 for _, part in parts):
        raise NotNormal
    work.require(*Setting(work.problem).distinct_members(expression))
    regrouped = sp.Add(*(coefficient * part.statistic for coefficient, part in parts))
    if not all(expression.has(part.root) for _, part in parts):
        work.claim(t.relation(tree(expression), "=", tree(regrouped)), "complete the square about the mean")
    for _, part in parts:
        _explain(part, work)
    freedom = sp.Add(*(part.freedom for _, part in parts))
    if len(parts) > 1:
        explain_independence(combinations((part for _, part in parts), 2), work)
        standard = sp.Add(*(part.statistic / part.scale for _, part in parts))
        reason = "independent chi-square variables add, and so do their degrees of freedom"
        state_law(standard, named_law("ChiSquared", freedom), reason, work)
    return scale, freedom


def _explain(part: Squares, work: Work) -> None:
    if (memo := (_explain, part.statistic)) in work.memory:
        return
    work.memory[memo] = True
    standard, law = part.statistic / part.scale, named_law("ChiSquared", part.freedom)
    if part.lost != 0:
        work.require(part.count > part.lost)
        explain_lost_freedom(standard, part.count, part.lost, work)
        return
    spread = normal_law(part.root, work).parameters[1]
    if spread != 1:
        unit = t.Div(tree(part.root), tree(sp.sqrt(spread)))
        state_standardised(unit, sp.sqrt(spread), spread, "divide by the standard deviation", work)
    single = "the square of a standard normal variable"
    many = words("a sum of {} squares of independent standard normal variables", part.count)
    state_law(standard, law, single if part.index is None else many, work)


def explain_lost_freedom(
    standard: Maths, count: sp.Expr, lost: sp.Expr, work: Work, write: Writer = state_law
) -> None:
    """Why a sum of `count` squared residuals has fewer degrees of freedom than terms."""
    if explain_lost_freedom not in work.memory:
        work.memory[explain_lost_freedom] = True
        work.say(
            "The {} standardised errors are independent standard normal variables, and stay so in any rotated "
            "axes. Choose axes so that the estimates depend on just {} of the new coordinates. "
            "The residuals then depend only on the other {}.",
            count, lost, count - lost,
        )  # fmt: skip
    reason = words("{} squares are left, independent of the estimates (Cochran's theorem)", count - lost)
    write(standard, named_law("ChiSquared", count - lost), reason, work)
