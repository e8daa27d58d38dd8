"""Limits of a formula, and of a statistic in probability."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.limits import INFINITIES, leading_term, limit_of
from derive.algebra.sums import Obs, Reduction, Total, depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import InputError, Undefined, Unsolved
from derive.inference.estimators.asymptotics import estimated_by_likelihood, require_nonzero
from derive.inference.estimators.large_samples import (
    as_sums_of_terms,
    drop_passing_conditions,
    in_averages,
    needing_moments,
)
from derive.inference.estimators.limit_laws import limit_of_law, limit_of_probability
from derive.inference.estimators.sampling import parameters_fixed, without_priors
from derive.inference.estimators.settling import centres_of, limit_at_infinity, not_decisive, settled
from derive.probability.calculus import evaluate
from derive.probability.dependence import Setting
from derive.probability.joint import free_the_bound, state_values
from derive.probability.moments import expectation, opened, read_statistic, variance_of
from derive.probability.rewriting import continued
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.work import Result, Work, tree, words


def limit(call: t.Call, work: Work) -> Result:
    if isinstance(body := call.args[0], t.Call) and body.name == "P":
        free_the_bound(body, work)
    match call.args[1]:
        case t.Rel(operands=(name, towards), signs=("->" | "=",)) if isinstance(work.read(name), sp.Symbol):
            variable, point = work.read(name), work.reader.number(towards)
        case other:
            raise InputError(
                "A limit needs its variable and where it goes.", "Write Limit[EXPR, n -> oo].", other.span
            )
    result = _limit(call, variable, point, work)
    if point == sp.oo:
        drop_passing_conditions(variable, work)
    return result


def _limit(call: t.Call, variable: sp.Symbol, point: sp.Expr, work: Work) -> Result:
    body, growing = call.args[0], point == sp.oo and variable in work.problem.symbols.sizes.values()
    if point == sp.oo and isinstance(body, t.Call) and body.name == "P" and body.given is None:
        with work.attempt(), not_decisive():
            event = as_sums_of_terms(work.reader.condition(body.args[0]), variable, work)
            state_values(event, work)
            return Result(limit_of_probability(call, event, variable, work))
    if isinstance(body, t.Call) and body.name == "Distribution":
        return limit_of_law(call, variable, point, work)
    try:
        expression = read_statistic(body, work)
        if not _moves_with(variable, expression, body, work):
            expression = work.reader.number(body)
    except Unsolved:
        if not (growing and _is_one_growing_sample(variable, work)):
            raise
        if (target := estimated_by_likelihood(body, work)) is None:
            raise
        work.given(t.relation(call, "=", tree(target)), "in a regular model the MLE is consistent")
        return Result(target)
    random = _moves_with(variable, expression, body, work)
    if random and without_priors(work.problem) is not work.problem:
        work.say("The parameters are held at their values, so each mean below is given them.")
    with parameters_fixed(work):
        if random and point == sp.oo:
            value = _in_probability(call, expression, variable, work)
        elif random:
            raise Unsolved("A statistic's limit is taken as a sample size grows: write n -> oo.")
        else:
            value = _of_formula(call, expression, variable, point, work)
    if value in INFINITIES:
        raise Undefined(spoken(words("The limit is infinite: it tends to {}.", value)))
    _conclusion(body, value, random, work)
    return Result(value)


def _is_one_growing_sample(size: sp.Symbol, work: Work) -> bool:
    """With covariates, or a sample of fixed size, the information need not grow without bound."""
    setting = Setting(work.problem)
    return all(
        each.size == size and setting.has_identical_terms(Total(each.symbol, each.index, size))
        for each in work.problem.observed_variables
    )


def _moves_with(letter: sp.Symbol, statistic: sp.Expr, typed: t.Node, work: Work) -> bool:
    """Whether the statistic's law changes with the letter. If not, its sums are constants in the limit."""
    variables = work.problem.variables_in(statistic)
    if any(isinstance(part, t.Call) and part.given for part in t.walk(typed)):
        return any(depends(each.size, letter) for each in variables)
    if work.problem.is_random(work.reader.number(typed)):
        variables += Setting(work.problem).ancestors(variables)
    return any(
        depends(each.size, letter) or (each.law and letter in each.law.free_symbols) for each in variables
    )


def _is_nested(call: t.Call) -> bool:
    return any(isinstance(part, t.Call) and part.name in QUESTIONS for part in t.walk(call.args[0]))


def _conclusion(body: t.Node, value: sp.Expr, of_statistic: bool, work: Work) -> None:
    if of_statistic and depends(value, *sp.Tuple(*work.problem.parameters).free_symbols):
        work.remark("The limit is in probability, so {} is a consistent estimator of {}.", body, value)
    elif isinstance(body, t.Call) and body.name == "MSE" and value == 0:
        work.remark("Its mean squared error tends to 0, so {} is consistent for {}.", *body.args)
    elif isinstance(body, t.Call) and body.name == "Bias" and value == 0:
        work.remark("{} is asymptotically unbiased for {}.", *body.args)


def _of_formula(
    call: t.Call, expression: sp.Expr, variable: sp.Symbol, point: sp.Expr, work: Work
) -> sp.Expr:
    if growing := [each for each in expression.atoms(Reduction) if depends(each, variable)]:
        return _of_series(call, expression, growing, variable, point, work)
    signs = work.problem.signs
    value = (
        limit_at_infinity(expression, variable, signs)
        if point == sp.oo
        else limit_of(expression, variable, point, signs)
    )
    chain = work.chain(call)
    if not depends(expression, variable):
        continued(work, call, value, words("it does not depend on {}", variable))
        return value
    if _is_nested(call):
        chain = continued(work, call, replace(call, args=(tree(expression), call.args[1])), "from above")
    leading = leading_term(expression, variable) if point == sp.oo else None
    if leading is not None and depends(leading, variable):
        shown = replace(call, args=(tree(tidy(leading, work.problem.signs)), call.args[1]))
        chain.equals(shown, words("keep the highest powers of {}", variable))
    rational = leading is not None and not depends(leading, variable)
    chain.equals(
        value, words("the ratio of the highest powers of {}", variable) if rational else "take the limit"
    )
    return value


def _of_series(
    call: t.Call, expression: sp.Expr, sums: list[Reduction], size: sp.Symbol, point: sp.Expr, work: Work
) -> sp.Expr:
    """A continuous function of partial sums, each of which converges."""
    if any(each.has(Obs) for each in sums):
        raise Unsolved(
            "The limit depends on how the covariates behave as the sample grows, which is not stated."
        )
    are_partial = all(
        isinstance(each, Total) and each.size == size and not each.body.has(size) for each in sums
    )
    if point == sp.oo and are_partial:
        letters = {each: sp.Dummy(real=True) for each in sums}
        with not_decisive():
            series = {letters[s]: evaluate(sp.Sum(s.body, (s.index, 1, sp.oo)), work) for s in sums}
        value = settled(substitute(expression, letters), series, size, work.problem.signs)
        if value is not None and not value.has(sp.Sum):
            continued(work, call, value, "each partial sum tends to its series")
            return value
    raise Unsolved(spoken(words("The limit of {} is out of reach.", expression)))


def _in_probability(call: t.Call, statistic: sp.Expr, size: sp.Symbol, work: Work) -> sp.Expr:
    for method in (_by_averages, _by_chebyshev):
        with work.attempt():
            return method(call, statistic, size, work)
    # Neither works, so keep the first one's steps and its reason.
    return _by_averages(call, statistic, size, work)


def _by_chebyshev(call: t.Call, statistic: sp.Expr, size: sp.Symbol, work: Work) -> sp.Expr:
    """If the variance tends to 0, the statistic has the limit of its mean."""

    def limit_of_moment(name: str, moment: sp.Expr) -> sp.Expr:
        of_moment = replace(call, args=(t.Call(name, call.args[:1]), call.args[1]))
        return _of_formula(of_moment, moment, size, sp.oo, work)

    with not_decisive():
        if limit_of_moment("Var", variance_of(statistic, work)) != 0:
            raise Unsolved("The variance does not tend to 0.")
        value = limit_of_moment("E", expectation(statistic, work))
    work.given(t.relation(call, "=", tree(value)), "Chebyshev's inequality: the variance tends to 0")
    return value


def _by_averages(call: t.Call, statistic: sp.Expr, size: sp.Symbol, work: Work) -> sp.Expr:
    statistic = as_sums_of_terms(statistic, size, work)
    smooth = in_averages(statistic, work)
    with needing_moments(smooth):
        centres = centres_of(smooth.parts, size, work, heavy_tails=True)
    value = settled(smooth.function, centres, size, work.problem.signs)
    if value is None:
        raise Unsolved(
            "The averages' limits do not fix this one: their errors are magnified as the sample grows. "
            "For its limit law, ask for Limit[P(STATISTIC <= c), n -> oo]."
        )
    if value not in INFINITIES:
        require_nonzero(sp.denom(sp.together(value)), work=work)
    spelled = replace(call, args=(tree(statistic), call.args[1]))
    estimated = _is_nested(call) or statistic != read_statistic(call.args[0], work)
    chain = continued(work, call, spelled, "from above") if estimated else opened(call, spelled, work)
    if statistic.atoms(Reduction) != smooth.statistic.atoms(Reduction):
        chain.equals(replace(call, args=(tree(smooth.statistic), call.args[1])), "write it in averages")
    chain.equals(
        value, "the limit above" if smooth.function in centres else "a continuous function of those limits"
    )
    return value
