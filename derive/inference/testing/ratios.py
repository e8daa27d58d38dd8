"""Twice the log of the likelihood ratio, and the large-sample tests that rest on it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.functions import named_law
from derive.algebra.logs import expand_logs
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import length, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.estimators.sampling import free_parameters
from derive.inference.likelihood import estimates, likelihood_of
from derive.inference.optimise.objective import sum_tree
from derive.inference.optimise.optimum import Optimum
from derive.inference.testing.formulas import TWO, minus, root, times
from derive.inference.testing.hypotheses import H0, H1, Hypotheses, shown_sides, under
from derive.inference.testing.maxima import Values, restricted_optimum
from derive.inference.testing.names import computed, introduce, symbol_of, value, written
from derive.inference.testing.procedure import Procedure
from derive.inference.testing.references import STANDARD_NORMAL, Reference
from derive.model.problem import Problem
from derive.probability.sampling_normal import state_law
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words

LRT = t.Call("LRT")


@dataclass(frozen=True)
class Height:
    """The greatest log-likelihood that a hypothesis allows, and what the data must meet for it to be finite."""

    name: t.Node
    expression: sp.Expr
    limits: tuple[sp.Basic, ...] = ()
    optimum: Optimum | None = None


@dataclass(frozen=True)
class Ratio:
    expression: sp.Expr
    null: Height
    rival: Height


def _label(hypothesis: t.Sym) -> t.Sym:
    return t.Sym("ell", t.Num(hypothesis.name[1]))


def _height(optimum: Optimum, hypothesis: t.Sym, work: Work) -> Height:
    objective = optimum.objective
    limits = tuple(
        objective.letters.back(substitute(limit, optimum.formulas)) for limit in _limits(optimum, work)
    )
    if not objective.unknowns:
        return Height(
            objective.call, objective.letters.back(objective.spelled_out(objective.expression)), limits
        )
    name, back = replace(_label(hypothesis), accent="hat"), objective.letters.back
    if optimum.implicit:
        number = optimum.number(objective.expression, work) if None not in optimum.implicit.values() else None
        if number is None:
            raise Unsolved("The maximum has no closed form. With data, it is found numerically.")
        named = computed([name], number, "the log-likelihood at its maximum", work)
        return Height(named, symbol_of(named, work), (), optimum)
    raw = [back(substitute(term, optimum.formulas)) for term in objective.terms]
    neat = [min(term, tidy(term, work.problem.signs), key=length) for term in raw]
    work.define(name, sum_tree(raw), "put in the estimates")
    work.chain(sum_tree(raw), head=name).equals(sum_tree(neat), "cancel")
    return Height(name, objective.spelled_out(sp.Add(*neat)), (), optimum)


def _limits(optimum: Optimum, work: Work) -> list[sp.Basic]:
    from derive.inference.likelihood.product import _on_extremes

    return [_on_extremes(bound, work.problem) for bound in optimum.objective.bounds]


def _under_values(values: Values, extra: tuple[sp.Symbol, ...], hypothesis: t.Sym, work: Work) -> Height:
    likelihood_of(work).logarithm(work)
    with work.section("Under {}", hypothesis):
        return _height(restricted_optimum(values, extra, _label(hypothesis), work), hypothesis, work)


def _under_law(claims: tuple[t.Node, ...], hypothesis: t.Sym, work: Work) -> Height:
    problem = under(claims, work)
    with work.section("Under {}", hypothesis), work.supposing(problem):
        if problem.parameters:
            height = _height(estimates(work), hypothesis, work)
            formula, limits = tree(height.expression), []
        else:
            formula, limits = _log_density(problem, work)
    name = introduce([_label(hypothesis)], formula, "the log-likelihood", work)
    return Height(name, work.read(formula), tuple(work.read(limit) for limit in limits))


def _log_density(problem: Problem, work: Work) -> tuple[t.Node, list[t.Node]]:
    """With the ends of the supports, which no parameter moves here but the other hypothesis may."""
    from derive.algebra.sums import Maximum, Minimum

    objective = likelihood_of(work).logarithm(work)
    limits = []
    for each in problem.observed_variables:
        assert each.law is not None
        ends = (each.law.support.lower, Minimum, ">="), (each.law.support.upper, Maximum, "<=")
        for end, extreme, sign in ends:
            seen = (
                each.observed[0] if each.index is None else extreme(each.observed[0], each.index, each.size)
            )
            limits += [t.relation(tree(seen), sign, tree(end))] if end.is_finite else []
    return tree(objective.spelled_out(objective.expression)), limits


def log_ratio(hypotheses: Hypotheses, work: Work) -> Ratio:
    """Each likelihood is maximised over what its hypothesis leaves free; a range is left open on both sides."""
    if Ratio in work.memory:
        return work.memory[Ratio]
    if hypotheses.restriction is None:
        if not hypotheses.alternative:
            raise Unsolved("A likelihood ratio needs a law under each hypothesis.")
        null, rival = _under_law(hypotheses.null, H0, work), _under_law(hypotheses.alternative, H1, work)
    else:
        null = _under_values(hypotheses.restriction, hypotheses.extra, H0, work)
        if hypotheses.rival is None:
            with work.section("With no restriction"):
                rival = _height(estimates(work), H1, work)
        else:
            rival = _under_values(hypotheses.rival, (), H1, work)
    _check_supports(null, rival, work)
    difference = 2 * (rival.expression - null.expression)
    expression = _neatest(difference, work)
    with work.section("The ratio"):
        first = times(TWO, minus(rival.name, null.name))
        work.define(LRT, first, words("twice the log of the likelihood ratio, {} over {}", H1, H0))
        work.chain(first, head=LRT).equals(written(expression, work), "subtract, and collect the logarithms")
    work.memory[Ratio] = Ratio(expression, null, rival)
    return work.memory[Ratio]


def _neatest(difference: sp.Expr, work: Work) -> sp.Expr:
    signs = work.problem.signs
    return min(
        (tidy(difference, signs), tidy(sp.expand_mul(expand_logs(difference, signs)), signs)), key=length
    )


def _check_supports(null: Height, rival: Height, work: Work) -> None:
    for height, other, hypothesis, outcome in ((null, rival, H0, "infinite"), (rival, null, H1, "0")):
        for limit in height.limits:
            if not isinstance(limit, sp.Rel) or limit in other.limits:
                continue
            gap = value(tree(limit.lhs - limit.rhs), work)
            if gap is not None and gap != 0 and not limit.func(gap, 0):
                verdict = "rejected at every level" if hypothesis == H0 else "not rejected"
                cause = f"These data are impossible under {{}}, which needs {{}}: the ratio is {outcome}, and {{}} is {verdict}."
                raise Undefined(spoken(words(cause, hypothesis, limit, H0)))
            work.require(limit)


def freedom_of(hypotheses: Hypotheses, work: Work) -> sp.Expr:
    assert hypotheses.restriction is not None
    problem = work.problem
    everything = len(free_parameters(problem)[0])
    left = len(problem.parameters) - len(hypotheses.restriction) + len(hypotheses.extra)
    if hypotheses.rival is not None or everything <= left:
        raise Unsolved(
            "The chi-square law needs a null hypothesis that is a special case of the alternative."
        )
    work.say("There are {} free parameters in all and {} under {}.", str(everything), str(left), H0)
    return sp.S(everything - left)


def estimated_gap(hypotheses: Hypotheses, ratio: Ratio, work: Work) -> t.Node:
    """The estimate less its null value."""
    claim, optimum = hypotheses.single, ratio.rival.optimum
    assert claim is not None and optimum is not None
    if optimum.is_closed(claim.target):
        estimate = tree(optimum.formula(claim.target))
    else:
        estimate = computed(
            [t.Sym("g", accent="hat")], optimum.number(claim.target, work) or 0, "the estimate", work
        )
    return minus(estimate, shown_sides(claim, work)[1])


def wilks_test(hypotheses: Hypotheses, work: Work) -> Procedure:
    ratio = log_ratio(hypotheses, work)
    _refuse_boundary(hypotheses, work)
    with work.section("The law under {}", H0):
        law = named_law("ChiSquared", freedom_of(hypotheses, work))
        name = introduce(map(t.Sym, "WGQ"), written(ratio.expression, work), "the statistic", work)
        state_law(
            name,
            law,
            "approximately, in a large sample: the difference in free parameters (Wilks's theorem)",
            work,
        )
        if not hypotheses.side:
            return Procedure(name, Reference(law), 1, "likelihood ratio", False)
        signed = times(t.Call("sign", (estimated_gap(hypotheses, ratio, work),)), root(name))
        name = introduce(
            map(t.Sym, "RZ"), signed, "the alternative has one side, so take the signed root", work
        )
        state_law(name, STANDARD_NORMAL, "approximately", work)
    return Procedure(name, Reference(STANDARD_NORMAL), hypotheses.side, "likelihood ratio", False)


def _refuse_boundary(hypotheses: Hypotheses, work: Work) -> None:
    values = hypotheses.restriction or {}
    for bound in work.problem.bounds:
        if depends(bound.quantity, *values) and substitute(bound.quantity, values) == 0:
            raise Unsolved(
                "The null value is on the edge of the parameter's range, where the chi-square law fails."
            )
