"""Which test a problem gets, by the method asked for or by default."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.sums import Obs, depends
from derive.errors import Unsolved
from derive.inference.testing.choice import distribution_free, is_regular, normal_pivot, suits_large_samples
from derive.inference.testing.counts import cells_of, pearson_test
from derive.inference.testing.cutoffs import exact_test, mean_only_test, most_powerful_test
from derive.inference.testing.exact import direction_in
from derive.inference.testing.formulas import ONE, over, plus, square, times
from derive.inference.testing.hypotheses import H0, Hypotheses, read_hypotheses, shown_sides, under
from derive.inference.testing.large_samples import estimate_of, null_pivot, wald_pivot
from derive.inference.testing.linear import Pool, is_linear, pools_of, unknown_letters
from derive.inference.testing.normal import several_restrictions
from derive.inference.testing.pivot import Pivot
from derive.inference.testing.pivotal import from_pivot, name_statistic
from derive.inference.testing.procedure import Procedure
from derive.inference.testing.ratios import log_ratio, wilks_test
from derive.model.problem import Problem
from derive.probability.law_lines import cite_law
from derive.syntax import tree as t
from derive.work import Work, tree, words


def procedure_for(method: str, work: Work) -> Procedure:
    if (memo := (Procedure, method)) not in work.memory:
        work.memory[memo] = _chosen(read_hypotheses(work), method, work)
    return work.memory[memo]


def _chosen(hypotheses: Hypotheses, method: str, work: Work) -> Procedure:
    simple = hypotheses.are_simple(work.problem)
    if method == "pearson":
        return pearson_test(hypotheses, work)
    if simple and (method == "lrt" or hypotheses.single is None):
        return most_powerful_test(hypotheses, work)
    if hypotheses.restriction is None:
        return (pearson_test if cells_of(under(hypotheses.null, work)) else mean_only_test)(hypotheses, work)
    if method == "lrt":
        return _generalised_ratio_test(hypotheses, work)
    if hypotheses.single is None:
        pool = _linear_in_means(hypotheses, work)
        if pool is None and (method == "exact" or not is_regular(work)):
            raise Unsolved("No exact test of several restrictions is known in this model.")
        return wilks_test(hypotheses, work) if pool is None else _f_test(hypotheses, pool, work)
    pivot = _pivot(hypotheses, method, work)
    if pivot is not None:
        return from_pivot(pivot, hypotheses, work)
    return (
        most_powerful_test(hypotheses, work)
        if simple and len(work.problem.parameters) > 1
        else exact_test(hypotheses, work)
    )


def _generalised_ratio_test(hypotheses: Hypotheses, work: Work) -> Procedure:
    """Exactly where the ratio is a monotone function of a statistic with a known law, and else by Wilks."""
    ratio = log_ratio(hypotheses, work)
    if not is_regular(work):
        test = exact_test(hypotheses, work)
        if hypotheses.side:
            return test
        side = direction_in(work.problem.as_random(ratio.expression), work.read(test.statistic), work.problem)
        if side is None:
            raise Unsolved("The support depends on the parameter, so the chi-square law does not apply.")
        work.remark("Data that are impossible under {} reject it too, at no cost to the size.", H0)
        return replace(test, side=side)
    pool = _linear_in_means(hypotheses, work)
    if pool is None or hypotheses.rival is not None:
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
    claim, problem = hypotheses.single, work.problem
    assert claim is not None and hypotheses.restriction is not None
    target, (shown, _) = claim.target, shown_sides(claim, work)
    with work.section("The pivot"):
        pivot = distribution_free(target, shown, method, work) or normal_pivot(target, shown, method, work)
        pivot = pivot or _variance_ratio(hypotheses, method, work)
        if pivot is None and method != "exact" and suits_large_samples(work):
            found = estimate_of(target, shown, work)
            # A regression coefficient is tested with its own standard error, as every package prints it.
            by_wald = method == "wald" or (_has_covariates(problem) and len(problem.parameters) > 1)
            pivot = (None if by_wald else null_pivot(found, hypotheses.restriction, work)) or wald_pivot(
                found, work
            )
    return pivot


def _has_covariates(problem: Problem) -> bool:
    laws = (each.law for each in problem.observed_variables if each.law)
    return any(isinstance(symbol, Obs) for law in laws for symbol in law.free_symbols)


def _variance_ratio(hypotheses: Hypotheses, method: str, work: Work) -> Pivot | None:
    """That two variances are equal is a statement about their ratio."""
    assert hypotheses.single is not None
    left, right = (work.read(side) for side in hypotheses.single.typed.operands)
    scales = [pool.scale for pool in pools_of(work.problem) or () if not pool.known]
    if not all(any(depends(side, *scale.free_symbols) for scale in scales) for side in (left, right)):
        return None
    return normal_pivot(left / right, hypotheses.single.typed, method, work)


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


def _f_test(hypotheses: Hypotheses, pool: Pool, work: Work) -> Procedure:
    formula, law = several_restrictions(pool, hypotheses.restriction or {}, work)
    with work.section("The statistic"):
        name = name_statistic(formula, law, "large when the restrictions spoil the fit", work)
        assert law.named is not None
        reason = (
            "under {}"
            if law.family != "F"
            else "under {}, a ratio of independent chi-squares per degree of freedom"
        )
        cite_law(name, law.named, words(reason, H0), work)
    return Procedure(name, law, 1, "F" if law.family == "F" else "chi-square", True)
