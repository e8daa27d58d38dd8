"""Approximate pivots: an estimate less its target, over a standard error, is nearly standard normal."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.functions import named_law
from derive.algebra.sums import Mean, Obs, Total, depends, mask, outer_reductions, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.estimators.information import information_bound
from derive.inference.estimators.sampling import free_parameters
from derive.inference.likelihood import estimates
from derive.inference.optimise.objective import hat
from derive.inference.optimise.optimum import Optimum
from derive.inference.testing.formulas import ONE, is_long, over, plus, root, times
from derive.inference.testing.maxima import Names, named_estimate, null_estimates
from derive.inference.testing.names import introduce, is_by_formula, put_in
from derive.inference.testing.normal import sample_variance
from derive.inference.testing.parameters import Values, is_linear, unknown_letters
from derive.inference.testing.pivot import Pivot, centred_pivot, standardised
from derive.inference.testing.procedure import Procedure
from derive.inference.testing.references import (
    STANDARD,
    STANDARD_NORMAL,
    Reference,
    Tail,
    noncentral_tail,
    noncentrality,
)
from derive.model.problem import Variable
from derive.probability.dependence import Setting
from derive.probability.law_lines import cite_law
from derive.probability.moments import expectation, variance_of
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Reason, Work, tree, words

NULL_ERROR = t.Sym("SE", t.Num("0"))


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


def _hatted(node: t.Node, optimum: Optimum, work: Work, announce: bool = True) -> t.Node:
    """Each parameter replaced by its estimate's name, whose definition is written if it is to `announce`."""
    names, reason = {}, "the maximum likelihood estimate" if announce else None
    for parameter in _parameters_in(node, work):
        name = tree(hat(optimum.objective.letters.forward(parameter), work.problem.symbols))
        names[tree(parameter.as_base_exp()[0])] = named_estimate(parameter, optimum, name, reason, work)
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
            for each in problem.variables_in(sp.Add(*terms)):
                if each.law and each.law.named is None and len(each.symbols) == 1:
                    _show_moments(sp.Add(*terms), each, work)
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


def _show_moments(estimate: sp.Expr, variable: Variable, work: Work) -> None:
    """Those of a law that is not in the tables."""
    own = [each.body for each in outer_reductions(estimate) if depends(each, *variable.bases)]
    for term in own or [variable.symbol]:
        expectation(term, work)
        variance_of(term, work)


def _nearly_normal(estimate: t.Node, target: t.Node, variance: t.Node, theorem: str, work: Work) -> None:
    cite_law(
        standardised(estimate, target, root(variance)), STANDARD_NORMAL, f"approximately, by {theorem}", work
    )


def wald_pivot(found: Estimate, work: Work) -> Pivot:
    error = root(_hatted(found.variance, found.optimum, work, announce=not found.derived))
    error = _brief(error, t.Sym("SE"), "the standard error, at the estimates", work)
    if error != root(found.variance):
        reason = "still approximately, with the estimates in the variance (Slutsky's theorem)"
        cite_law(standardised(found.formula, found.target, error), STANDARD_NORMAL, reason, work)
    return centred_pivot(found.target, found.formula, error, root(found.variance), STANDARD, "Wald", False)


def null_pivot(found: Estimate, restriction: Values, work: Work) -> Pivot:
    """With the variance that H0 implies, or Wald's where the parameters that H0 leaves free cannot be estimated."""
    with work.attempt():
        variance = put_in(found.variance, restriction, work)
        if _parameters_in(variance, work):
            variance = _factored(t.swap(variance, _estimates_if_any(restriction, work)))
        error = _brief(root(variance), NULL_ERROR, "the standard error under the null", work)
        return centred_pivot(found.target, found.formula, error, root(found.variance), STANDARD, "z", False)
    work.say(
        "The estimates under the null hypothesis are not found, so the unrestricted ones give the variance."
    )
    return wald_pivot(found, work)


def _estimates_if_any(restriction: Values, work: Work) -> Names:
    try:
        return null_estimates(restriction, (), work)
    except Undefined:
        raise Unsolved from None


def _brief(error: t.Node, name: t.Sym, reason: str, work: Work) -> t.Node:
    return introduce([name], error, reason, work) if is_long(error) else error


def _factored(variance: t.Node) -> t.Node:
    """v/n + v/m as v*(1/n + 1/m)."""
    terms = variance.terms if isinstance(variance, t.Add) else ()
    parts = [each for each in terms if isinstance(each, t.Div)]
    if not parts or len(parts) < len(terms) or len({each.numerator for each in parts}) > 1:
        return variance
    return times(parts[0].numerator, plus(*(over(ONE, each.denominator) for each in parts)))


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
    return centred_pivot(shown, estimate, error, root(spread), STANDARD, "large-sample z", False)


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


def at_expectations(statistic: t.Node, work: Work) -> sp.Expr:
    """Where it settles in a large sample: each sum and count in it at its expectation."""
    if not is_by_formula(statistic, work):
        raise Unsolved("The power needs the estimates in closed form.")
    scratch, problem = work.scratch(), work.problem
    formula = problem.as_random(work.read(statistic))
    singles = [x for each in problem.variables_in(formula) if each.index is None for x in each.symbols]
    parts = [each for each in (*outer_reductions(formula), *singles) if problem.is_random(each)]
    return substitute(formula, {part: expectation(part, scratch) for part in parts})


def settled(error: t.Node, work: Work) -> t.Node:
    """A standard error under H0, with each estimate in it where it settles."""
    if error == NULL_ERROR:
        error = work.problem.definitions[t.key(NULL_ERROR)].body
    limits: dict[t.Node, t.Node] = {}
    for name in dict.fromkeys(
        each for each in t.walk(error) if isinstance(each, t.Sym) and each.accent == "tilde"
    ):
        limit = tidy(at_expectations(name, work), work.problem.signs)
        reason = words("where {} settles in a large sample", name)
        limits[name] = introduce([replace(name, accent="star")], limit, reason, work, "inline")
    return t.swap(error, limits)


def chi_square_test(
    statistic: t.Node, freedom: sp.Expr, method: str, reason: Reason, work: Work
) -> Procedure:
    """Near H0 such a statistic is noncentral, by its own value at the expected data."""
    null = Reference(named_law("ChiSquared", freedom))
    cite_law(statistic, null.named, reason, work)

    def alternative(work: Work) -> Tail:
        shift = noncentrality(at_expectations(statistic, work), "the statistic at the expected data", work)
        return noncentral_tail(statistic, null, shift, "approximately, near the null hypothesis", work)

    return Procedure(statistic, null, 1, method, False, alternative)
