"""Which test a problem gets, by the method asked for or by default."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import sympy as sp

from derive.algebra.sums import depends
from derive.errors import Unsolved
from derive.inference.estimators.sampling import free_parameters
from derive.inference.testing.anova import f_test
from derive.inference.testing.counts import cells_of, counted_sample, pearson_test
from derive.inference.testing.cutoffs import exact_test, mean_only_test, most_powerful_test
from derive.inference.testing.exact import direction_in
from derive.inference.testing.formulas import ONE, over, plus, square, times
from derive.inference.testing.hypotheses import H0, Claim, Hypotheses, read_hypotheses, shown_sides, under
from derive.inference.testing.large_samples import estimate_of, null_pivot, wald_pivot
from derive.inference.testing.linear import Pool, pools_of
from derive.inference.testing.most_powerful import best_test
from derive.inference.testing.parameters import is_linear, is_on_an_edge, unknown_letters
from derive.inference.testing.pivot import Pivot
from derive.inference.testing.pivot_choice import (
    distribution_free,
    exact_pivot,
    is_regular,
    suits_large_samples,
)
from derive.inference.testing.pivot_tests import from_pivot
from derive.inference.testing.procedure import Cut, Procedure
from derive.inference.testing.ratio_shape import show_shape
from derive.inference.testing.ratios import log_ratio, wilks_test
from derive.inference.testing.score import score_test
from derive.syntax import tree as t
from derive.work import Work, tree


def procedure_for(method: str, work: Work) -> Procedure:
    if (memo := (Procedure, method)) not in work.memory:
        work.memory[memo] = _chosen(read_hypotheses(work), method, work)
    return work.memory[memo]


def _chosen(hypotheses: Hypotheses, method: str, work: Work) -> Procedure:
    problem, simple = work.problem, hypotheses.are_simple(work.problem)
    if method == "best":
        return best_test(hypotheses, work)
    if method == "pearson" or (method == "score" and free_parameters(problem)[1]):
        return pearson_test(hypotheses, work)
    if simple and (method == "lrt" or hypotheses.single is None):
        return most_powerful_test(hypotheses, work)
    if hypotheses.restriction is None:
        return _against_any_law(hypotheses, work)
    if method == "lrt":
        return _generalised_ratio_test(hypotheses, work)
    if method == "score":
        if not is_regular(work) or is_on_an_edge(hypotheses.restriction, problem):
            raise Unsolved(
                "The score test needs a fixed support, and a null value inside the parameter's range."
            )
        return score_test(hypotheses, work)
    if hypotheses.single is None:
        return _of_several(hypotheses, method, work)
    if pivot := _pivot(hypotheses, method, work):
        return from_pivot(pivot, hypotheses, work)
    return (most_powerful_test if simple and problem.parameters[1:] else exact_test)(hypotheses, work)


def _against_any_law(hypotheses: Hypotheses, work: Work) -> Procedure:
    model = under(hypotheses.null, work)
    is_table = any(each.law and (each.law.table or each.law.points[1:]) for each in model.observed_variables)
    by_classes = (is_table and cells_of(model)) or (model.parameters and counted_sample(model))
    return (pearson_test if by_classes else mean_only_test)(hypotheses, work)


def _of_several(hypotheses: Hypotheses, method: str, work: Work) -> Procedure:
    if method not in ("", "exact"):
        raise Unsolved(
            f"The option {method} takes a single restriction. For several there are lrt, score and pearson."
        )
    if pool := _linear_in_means(hypotheses, work):
        return f_test(hypotheses.restriction or {}, pool, work)
    if method == "exact" or not is_regular(work):
        raise Unsolved("No exact test of several restrictions is known in this model.")
    return wilks_test(hypotheses, work)


def _generalised_ratio_test(hypotheses: Hypotheses, work: Work) -> Procedure:
    """Exactly where the ratio is a monotone function of a statistic with a known law, and else by Wilks."""
    ratio = log_ratio(hypotheses, work)
    if not is_regular(work):
        test = exact_test(hypotheses, work)
        if hypotheses.side:
            return test
        side = direction_in(work.problem.as_random(ratio.expression), work.read(test.statistic), work.problem)
        if side is None or not (end := test.null.ends[side < 0]).is_finite:
            raise Unsolved("The support depends on the parameter, so the chi-square law does not apply.")
        work.remark("Data that are impossible under {} reject it too, at no cost to the size.", H0)
        return replace(test, method="exact likelihood ratio", side=side, limit=Cut(-side, tree(end)))
    pool = _linear_in_means(hypotheses, work)
    is_cut = pool and any(depends(bound.quantity, *pool.coefficients) for bound in work.problem.bounds)
    if pool is None or is_cut or hypotheses.rival is not None:
        is_single = hypotheses.single is not None and hypotheses.rival is None and not is_cut
        exact = show_shape(ratio, partial(procedure_for, "exact"), work) if is_single else None
        if exact and hypotheses.side:
            return exact
        if exact:
            work.remark(
                "Test[exact] takes the two cut-offs from the exact law of {}, with equal tails.",
                exact.statistic,
            )
        return wilks_test(hypotheses, work)
    test = procedure_for("", work)
    count = tree(sp.S(len(hypotheses.restriction or ())))
    gain = (
        square(test.statistic)
        if test.null.symmetric
        else times(count, test.statistic)
        if not pool.known
        else test.statistic
    )
    if not pool.known:
        gain = times(tree(pool.count), t.Call("log", (plus(ONE, over(gain, tree(pool.freedom))),)))
    with work.section("The ratio and the {} statistic", test.method):
        line = t.relation(tree(work.problem.as_random(work.read(ratio.formula))), "=", gain)
        work.claim(
            line,
            "split the null sum of squares: the ratio grows with the statistic's size, so the tests agree",
        )
    return test


def _pivot(hypotheses: Hypotheses, method: str, work: Work) -> Pivot | None:
    claim, restriction = hypotheses.single, hypotheses.restriction
    assert claim is not None and restriction is not None
    target, (shown, _) = claim.target, shown_sides(claim, work)
    with work.section("The pivot"):
        pivot = distribution_free(target, shown, method, work) or exact_pivot(target, shown, method, work)
        pivot = pivot or _of_the_ratio(claim, method, work)
        if pivot or method == "exact" or not suits_large_samples(work):
            return pivot
        if method != "wald" and is_on_an_edge(restriction, work.problem):
            work.say("The null value is on the edge of its range, where the normal approximation fails.")
            return None
    found = estimate_of(target, shown, work)
    with work.section("The pivot"):
        return wald_pivot(found, work) if method == "wald" else null_pivot(found, restriction, work)


def _of_the_ratio(claim: Claim, method: str, work: Work) -> Pivot | None:
    """That two variances or two rates are equal is a statement about their ratio."""
    sides, problem = [work.read(side) for side in claim.typed.operands], work.problem
    if not all(depends(side, *unknown_letters(problem)) and problem.signs.positive(side) for side in sides):
        return None
    return exact_pivot(sides[0] / sides[1], claim.typed, method, work)


def _linear_in_means(hypotheses: Hypotheses, work: Work) -> Pool | None:
    """The samples with one variance about whose means H0 is a set of linear equations."""
    for pool in pools_of(work.problem) or ():
        others = [each for each in unknown_letters(work.problem) if each not in pool.coefficients]
        if not hypotheses.extra and all(
            is_linear(claim.target, pool.coefficients) and not depends(claim.target, *others)
            for claim in hypotheses.claims
        ):
            return pool
    return None
