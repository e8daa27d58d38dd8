"""Approximate pivots: an estimate less its target, over a standard error, is nearly standard normal."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.sums import Mean, Obs, Total, depends, mask, outer_reductions, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.estimators.information import information_bound
from derive.inference.estimators.sampling import free_parameters
from derive.inference.likelihood import estimates
from derive.inference.optimise.objective import hat
from derive.inference.optimise.optimum import Optimum
from derive.inference.testing.formulas import ONE, is_long, over, plus, root, times
from derive.inference.testing.linear import is_linear, unknown_letters
from derive.inference.testing.maxima import Values, restricted_optimum
from derive.inference.testing.names import computed, introduce, put_in
from derive.inference.testing.normal import sample_variance
from derive.inference.testing.pivot import Pivot, centred_pivot, standardised
from derive.inference.testing.references import STANDARD_NORMAL, Reference
from derive.probability.dependence import Setting
from derive.probability.law_lines import cite_law
from derive.probability.moments import expectation, variance_of
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words


@dataclass(frozen=True)
class Estimate:
    """A nearly normal estimate of the target, with its variance in the parameters."""

    target: t.Node
    formula: t.Node
    variance: t.Node
    optimum: Optimum
    derived: bool = False
    """Whether the board already shows how the estimates were found."""


def _parameters_in(node: t.Node, work: Work) -> list[sp.Expr]:
    parts = set(t.walk(node))
    return [each for each in work.problem.parameters if tree(each.as_base_exp()[0]) in parts]


def _named_estimate(
    parameter: sp.Expr, optimum: Optimum, name: t.Node, reason: str | None, work: Work
) -> t.Node:
    if optimum.is_closed(parameter):
        formula = work.problem.as_random(optimum.formula(parameter))
        top, bottom = formula.as_numer_denom()
        shown = (
            t.Div(tree(top), tree(bottom))
            if formula.is_Add and bottom.is_Integer and bottom > 1
            else tree(formula)
        )
        return introduce([name], shown, reason, work)
    number = optimum.number(parameter, work)
    if number is None:
        raise Unsolved("The estimate has no closed form. With data, it is found numerically.")
    return computed([name], number, reason, work)


def _hatted(node: t.Node, optimum: Optimum, work: Work, announce: bool = True) -> t.Node:
    """Each parameter replaced by its estimate's name, whose definition is written if it is to `announce`."""
    names = {}
    for parameter in _parameters_in(node, work):
        name = tree(hat(optimum.objective.letters.forward(parameter), work.problem.symbols))
        name = _named_estimate(
            parameter, optimum, name, "the maximum likelihood estimate" if announce else None, work
        )
        names[tree(parameter.as_base_exp()[0])] = name.base if isinstance(name, t.Pow) else name
    return t.swap(node, names)


def _averages(formula: sp.Expr, work: Work) -> list[sp.Expr] | None:
    """The independent terms of an estimator that is linear in sums or counts."""
    setting = Setting(work.problem)
    if not all(
        isinstance(each, Total | Mean) and setting.is_term_of(each) for each in setting.reductions(formula)
    ):
        return None
    masked, hidden = mask(formula)
    letters = [each for each in masked.free_symbols if setting.is_random(hidden.get(each, each))]
    terms = list(sp.expand_mul(formula, deep=False).as_ordered_terms())
    random = [term for term in terms if setting.is_random(term)]
    apart = all(setting.independent(a, b) for k, a in enumerate(random) for b in random[:k])
    return random if is_linear(masked, letters) and apart else None


def estimate_of(target: sp.Expr, shown: t.Node, work: Work) -> Estimate:
    """By the central limit theorem where the estimator is an average, and else by the information."""
    scratch, problem = work.scratch(), work.problem
    optimum = estimates(scratch, target)
    parameters = _parameters_in(tree(target), work)
    if optimum.is_closed(target) and is_linear(target, unknown_letters(problem)):
        parts = sp.Add(*(target.diff(each) * optimum.formula(each) for each in parameters if each.is_Symbol))
        terms = _averages(problem.as_random(parts), work)
        if terms and is_zero(
            expectation(problem.as_random(optimum.formula(target)), scratch) - target, problem.signs
        ):
            formula = _hatted(shown, optimum, work)
            variance = plus(*(tree(variance_of(term, scratch)) for term in terms))
            work.claim(
                t.relation(t.Call("E", (formula,)), "=", shown), "linearity of expectation: it is unbiased"
            )
            work.claim(
                t.relation(t.Call("Var", (formula,)), "=", variance), "the variances of independent terms add"
            )
            _nearly_normal(formula, shown, variance, "the central limit theorem", work)
            return Estimate(shown, formula, variance, optimum)
    optimum = estimates(work, target)
    formula = _hatted(shown, optimum, work, announce=False)
    name = t.Call("AVar", (formula,))
    delta = "" if target in free_parameters(problem)[0] else ", by the delta method"
    variance = tree(information_bound(target, work, name, "the large-sample variance" + delta))
    theorem = "the large-sample law of a maximum likelihood estimate"
    _nearly_normal(formula, shown, name if is_long(variance) else variance, theorem, work)
    return Estimate(shown, formula, variance, optimum, True)


def _nearly_normal(estimate: t.Node, target: t.Node, variance: t.Node, theorem: str, work: Work) -> None:
    cite_law(
        standardised(estimate, target, root(variance)), STANDARD_NORMAL, f"approximately, by {theorem}", work
    )


def wald_pivot(found: Estimate, work: Work) -> Pivot:
    error = root(_hatted(found.variance, found.optimum, work, announce=not found.derived))
    if is_long(error):
        error = introduce([t.Sym("SE")], error, "the standard error, at the estimates", work)
    if error != root(found.variance):
        reason = "still approximately, with the estimates in the variance (Slutsky's theorem)"
        cite_law(standardised(found.formula, found.target, error), STANDARD_NORMAL, reason, work)
    law = Reference(STANDARD_NORMAL)
    return centred_pivot(found.target, found.formula, error, root(found.variance), law, "Wald", False)


def null_pivot(found: Estimate, restriction: Values, work: Work) -> Pivot | None:
    """With the variance that H0 implies. None where the parameters that H0 leaves free have no formula."""
    variance = put_in(found.variance, restriction, work)
    if left := _parameters_in(variance, work):
        names = _null_estimates(left, restriction, work)
        if names is None:
            return None
        variance = _factored(t.swap(variance, names))
    law = Reference(STANDARD_NORMAL)
    return centred_pivot(found.target, found.formula, root(variance), root(found.variance), law, "z", False)


def _factored(variance: t.Node) -> t.Node:
    """v/n + v/m as v*(1/n + 1/m)."""
    terms = variance.terms if isinstance(variance, t.Add) else ()
    parts = [each for each in terms if isinstance(each, t.Div)]
    if not parts or len(parts) < len(terms) or len({each.numerator for each in parts}) > 1:
        return variance
    return times(parts[0].numerator, plus(*(over(ONE, each.denominator) for each in parts)))


def _null_estimates(left: list[sp.Expr], restriction: Values, work: Work) -> Mapping[t.Node, t.Node] | None:
    shared = [each for each in restriction.values() if depends(each, *unknown_letters(work.problem))]
    if not all(each.is_Symbol for each in shared):
        return None
    scratch = work.scratch()
    scratch.problem = replace(scratch.problem, data={})
    try:
        optimum = restricted_optimum(restriction, (), t.Sym("ell", t.Num("0")), scratch)
    except (Unsolved, Undefined):
        return None
    if not all(map(optimum.is_closed, left)):
        return None
    names: dict[t.Node, t.Node] = {}
    for parameter in left:
        letter = tree(parameter.as_base_exp()[0])
        assert isinstance(letter, t.Sym)
        pooled = parameter.as_base_exp()[0] in shared
        marked = t.Sym(letter.name, None if pooled else letter.sub, "tilde")
        reason = "the pooled estimate" if pooled else "the estimate"
        name = t.swap(tree(parameter), {letter: marked})
        name = _named_estimate(
            parameter, optimum, name, f"{reason}, which maximises the likelihood under the null", work
        )
        names[letter] = name.base if isinstance(name, t.Pow) else name
    return names


def sample_means(work: Work) -> dict[sp.Expr, Obs]:
    """Each unknown parameter that is the mean of a sample, with a member of that sample."""
    problem, found = work.problem, dict[sp.Expr, Obs]()
    for variable in problem.variables:
        if variable.index is not None and len(variable.symbols) == 1:
            try:
                mean = expectation(variable.symbol, work.scratch())
            except (Unsolved, Undefined):
                continue
            if mean in problem.parameters:
                found.setdefault(mean, variable.symbol)
    return found


def means_pivot(target: sp.Expr, shown: t.Node, work: Work) -> Pivot:
    """For a function of the samples' means, with no use of their laws."""
    problem, setting = work.problem, Setting(work.problem)
    members = {mean: member for mean, member in sample_means(work).items() if depends(target, mean)}
    if not members or depends(
        substitute(target, dict.fromkeys(members, sp.Dummy())), *unknown_letters(problem)
    ):
        raise Unsolved(spoken(words("{} is not a function of the samples' means. State their laws.", target)))
    listed = list(members.values())
    if not all(setting.independent(a, b) for k, a in enumerate(listed) for b in listed[:k]):
        raise Unsolved("The samples are not known to be independent. Say so, or add the option paired.")
    averages, true_terms, terms = {}, [], []
    for mean, member in members.items():
        [variable] = problem.variables_in(member)
        averages[tree(mean)] = tree(Mean(member, variable.index, variable.size))
        true, estimated = _member_variance(member, len(members) > 1, work)
        factor = tidy(target.diff(mean) ** 2 / variable.size, problem.signs)
        true_terms.append(tree(factor * true))
        terms.append(tree(factor * estimated))
    estimate, spread = t.swap(shown, averages), plus(*true_terms)
    theorem = "the central limit theorem" + " and the delta method" * (not is_linear(target, list(members)))
    _nearly_normal(estimate, shown, spread, theorem, work)
    error = root(t.swap(plus(*terms), averages))
    if error != root(spread):
        reason = (
            "still approximately, with the sample's variance in place of the true one (Slutsky's theorem)"
        )
        cite_law(standardised(estimate, shown, error), STANDARD_NORMAL, reason, work)
    return centred_pivot(
        shown, estimate, error, root(spread), Reference(STANDARD_NORMAL), "large-sample z", False
    )


def _member_variance(member: Obs, labelled: bool, work: Work) -> tuple[sp.Expr, sp.Expr]:
    """The true variance, and what stands for it in the standard error."""
    [variable] = work.problem.variables_in(member)
    label = tree(member.base) if labelled else None
    try:
        true = variance_of(member, work.scratch())
    except Unsolved:
        true = None
    if true is not None and not depends(true, *unknown_letters(work.problem)):
        return true, true
    squares = Total(
        (member - Mean(member, variable.index, variable.size)) ** 2, variable.index, variable.size
    )
    name = sample_variance(tree(squares), variable.size - 1, [variable], label, work)
    if true is None:
        true = work.problem.symbols.declare(t.key(t.Sym("sigma", label)), positive=True) ** 2
    assert isinstance(name.base, t.Sym)
    return true, work.problem.symbols.declare(t.key(name.base), positive=True) ** 2


def settled(error: t.Node, work: Work) -> t.Node:
    """Where a standard error under H0 settles in a large sample: each average in it at its expectation."""
    scratch, problem, limits = work.scratch(), work.problem, dict[t.Node, t.Node]()
    for name in dict.fromkeys(
        part for part in t.walk(error) if isinstance(part, t.Sym) and part.accent == "tilde"
    ):
        estimate = problem.as_random(work.read(name))
        singles = [each.symbol for each in problem.variables_in(estimate) if each.index is None]
        parts = [each for each in (*outer_reductions(estimate), *singles) if problem.is_random(each)]
        limit = tidy(
            substitute(estimate, {part: expectation(part, scratch) for part in parts}), problem.signs
        )
        reason = words("where {} settles in a large sample", name)
        limits[name] = introduce([replace(name, accent="star")], limit, reason, work, "inline")
    return t.swap(error, limits)
