"""Which test a problem gets, by the method asked for or by default."""

from __future__ import annotations

from derive.algebra.sums import Obs, depends
from derive.errors import Unsolved
from derive.inference.testing.choice import distribution_free, is_regular, normal_pivot
from derive.inference.testing.counts import cells_of, pearson_test
from derive.inference.testing.cutoffs import exact_test, mean_only_test, most_powerful_test
from derive.inference.testing.hypotheses import H0, Hypotheses, read_hypotheses, shown_sides, under
from derive.inference.testing.large_samples import estimate_of, null_pivot, wald_pivot
from derive.inference.testing.linear import Pool, is_linear, pools_of, unknown_letters
from derive.inference.testing.normal import several_restrictions
from derive.inference.testing.pivot import Pivot
from derive.inference.testing.pivotal import from_pivot, name_statistic
from derive.inference.testing.procedure import Procedure
from derive.inference.testing.ratios import wilks_test
from derive.probability.sampling_normal import state_law
from derive.work import Work, words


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
        return wilks_test(hypotheses, work) if is_regular(work) else exact_test(hypotheses, work)
    if hypotheses.single is None:
        pools = _linear_in_means(hypotheses, work)
        if pools is None and (method == "exact" or not is_regular(work)):
            raise Unsolved("No exact test of several restrictions is known in this model.")
        return wilks_test(hypotheses, work) if pools is None else _f_test(hypotheses, pools, work)
    pivot = _pivot(hypotheses, method, work)
    if pivot is not None:
        return from_pivot(pivot, hypotheses, work)
    return (
        most_powerful_test(hypotheses, work)
        if simple and len(work.problem.parameters) > 1
        else exact_test(hypotheses, work)
    )


def _pivot(hypotheses: Hypotheses, method: str, work: Work) -> Pivot | None:
    claim, problem = hypotheses.single, work.problem
    assert claim is not None and hypotheses.restriction is not None
    target, (shown, _) = claim.target, shown_sides(claim, work)
    with work.section("The pivot"):
        pivot = distribution_free(target, shown, method, work) or normal_pivot(target, shown, method, work)
        pivot = pivot or _variance_ratio(hypotheses, method, work)
    if pivot is not None or method == "exact" or not is_regular(work):
        return pivot
    found = estimate_of(target, shown, work)
    covariates = any(
        isinstance(symbol, Obs)
        for each in problem.observed_variables
        if each.law
        for symbol in each.law.free_symbols
    )
    if method == "wald" or (covariates and len(problem.parameters) > 1):
        return wald_pivot(found, work)
    return null_pivot(found, hypotheses.restriction, work) or wald_pivot(found, work)


def _variance_ratio(hypotheses: Hypotheses, method: str, work: Work) -> Pivot | None:
    """That two variances are equal is a statement about their ratio."""
    assert hypotheses.single is not None
    left, right = (work.read(side) for side in hypotheses.single.typed.operands)
    scales = [pool.scale for pool in pools_of(work.problem) or () if not pool.known]
    if not all(any(depends(side, *scale.free_symbols) for scale in scales) for side in (left, right)):
        return None
    return normal_pivot(left / right, hypotheses.single.typed, method, work)


def _linear_in_means(hypotheses: Hypotheses, work: Work) -> list[Pool] | None:
    pools = pools_of(work.problem) or []
    for pool in pools:
        others = [each for each in unknown_letters(work.problem) if each not in pool.coefficients]
        if not hypotheses.extra and all(
            is_linear(claim.target, pool.coefficients) and not depends(claim.target, *others)
            for claim in hypotheses.claims
        ):
            return pools
    return None


def _f_test(hypotheses: Hypotheses, pools: list[Pool], work: Work) -> Procedure:
    formula, law = several_restrictions(pools, hypotheses.restriction or {}, work)
    with work.section("The statistic"):
        name = name_statistic(formula, law, "large when the restrictions spoil the fit", work)
        assert law.named is not None
        reason = (
            "under {}"
            if law.family != "F"
            else "under {}, a ratio of independent chi-squares per degree of freedom"
        )
        state_law(name, law.named, words(reason, H0), work)
    return Procedure(name, law, 1, "F" if law.family == "F" else "chi-square", True)
