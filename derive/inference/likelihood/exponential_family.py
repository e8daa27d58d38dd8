"""A log-likelihood as a sum of statistics, each times a function of the parameters."""

from __future__ import annotations

from collections import defaultdict

import sympy as sp

from derive.algebra.sums import Maximum, Minimum, Total, depends, masked, normal_form
from derive.algebra.tidy import tidy
from derive.inference.likelihood.product import likelihood_of
from derive.probability.dependence import Setting
from derive.syntax import tree as t
from derive.work import Work, tree


def natural_form(work: Work) -> dict[sp.Expr, sp.Expr] | None:
    """Each statistic with its natural parameter. None if the support moves, or the two do not come apart."""
    likelihood = likelihood_of(work)
    if likelihood.limits:
        return None
    objective, problem = likelihood.logarithm(work), work.problem
    whole = problem.as_random(objective.letters.back(objective.spelled_out(objective.expression)))
    unknowns = objective.letters.back(sp.Tuple(*objective.unknowns)).free_symbols
    data = [base for each in problem.observed_variables for base in each.bases]
    for form in (whole, normal_form(whole)):
        weights: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
        for term in sp.Add.make_args(masked(lambda each: sp.expand(each, log=False), form)):
            weight, own = term.as_independent(*unknowns, as_Add=False)
            weights[own] += weight
        if not any(own.has(*data) for own in weights):
            break
    else:
        return None
    natural: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for own, weight in weights.items():
        if depends(own, *unknowns) and weight.has(*data):
            varying = sp.factor_terms(weight.as_independent(*data, as_Add=True)[1])
            factor, statistic = varying.as_independent(*data, as_Add=False)
            sign = -1 if statistic.could_extract_minus_sign() else 1
            natural[sign * statistic] += sign * factor * own
    return {statistic: tidy(slope, problem.signs) for statistic, slope in natural.items()} or None


def state_form(natural: dict[sp.Expr, sp.Expr], work: Work) -> None:
    terms = tuple(t.Mul((tree(slope), tree(statistic))) for statistic, slope in natural.items())
    work.say(
        "This is an exponential family: the data meet the parameters only in {}, and the support is fixed.",
        t.Add(terms) if terms[1:] else terms[0],
    )


def moving_extreme(work: Work) -> Maximum | Minimum | None:
    """The sample's largest or smallest member, where one end of the support moves and that alone is sufficient."""
    problem = work.problem
    [variable, *others] = problem.observed_variables
    if others or variable.index is None or len(problem.parameters) != 1 or not likelihood_of(work).limits:
        return None
    if not Setting(problem).has_identical_terms(Total(variable.symbol, variable.index, variable.size)):
        return None
    statistic = work.ask(t.Call("Sufficient")).expression
    is_extreme = isinstance(statistic, Maximum | Minimum) and statistic.body == variable.symbol
    return statistic if is_extreme and len(likelihood_of(work).limits) == 1 else None
