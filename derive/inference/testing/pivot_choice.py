"""Which pivot a model offers for a target, by the method asked for or by default."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations

import sympy as sp

from derive.algebra.rational import as_ratio
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import InputError, Unsolved
from derive.inference.estimators.information import Irregular, check_regular
from derive.inference.testing.exact import scale_estimate
from derive.inference.testing.large_samples import means_pivot, sample_means
from derive.inference.testing.linear import Inseparable, Pool, pools_holding, pools_of
from derive.inference.testing.normal import (
    as_large_sample,
    f_pivot,
    mean_pivot,
    paired_pivot,
    ratio_pivot,
    variance_pivot,
)
from derive.inference.testing.parameters import is_linear, unknown_letters
from derive.inference.testing.pivot import Pivot
from derive.model.problem import Problem
from derive.probability.dependence import Setting
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words


def monotone(target: sp.Expr, core: sp.Expr, problem: Problem) -> tuple[sp.Expr, sp.Symbol, int] | None:
    """The target as a function of the core alone, the letter that stands for the core, and its direction."""
    unknowns = [each for each in unknown_letters(problem) if depends(core, each)]
    first = next((each for each in unknowns if not depends(core.as_numer_denom()[1], each)), unknowns[0])
    rest, own = core.as_independent(first, as_Add=False)
    base, power = own.as_base_exp()
    if base != first or not power.is_number:
        return None
    letter = sp.Dummy("u", **{"positive" if problem.signs.positive(core) else "real": True})
    function = tidy(substitute(target, {first: (letter / rest) ** (1 / power)}), problem.signs)
    if depends(function, *unknown_letters(problem)):
        return None
    slope, bottom = (
        substitute(each, {letter: core}) for each in (function.diff(letter), as_ratio(function).bottom)
    )
    direction = problem.signs.sign(tidy(slope, problem.signs))
    return (function, letter, direction) if direction and problem.signs.sign(bottom) else None


def is_regular(work: Work) -> bool:
    """Whether no support moves with a parameter, as large-sample theory needs."""
    try:
        check_regular(work.problem.parameters, work)
    except Irregular:
        return False
    return True


def suits_large_samples(work: Work) -> bool:
    """One continuous observation is no large sample, though one count may be."""
    observed = work.problem.observed_variables
    lone = (
        len(observed) == 1
        and observed[0].index is None
        and not (observed[0].law and observed[0].law.discrete)
    )
    return is_regular(work) and not lone


def distribution_free(target: sp.Expr, shown: t.Node, method: str, work: Work) -> Pivot | None:
    """The pivots that use only the samples' means."""
    if method == "paired":
        difference = substitute(target, sample_means(work))
        if depends(difference, *unknown_letters(work.problem)) or not is_linear(
            target, unknown_letters(work.problem)
        ):
            raise InputError(
                "Pairing compares the means of two samples.", "Ask about their difference.", shown.span
            )
        return paired_pivot(difference, shown, work)
    lawless = not any(each.law for each in work.problem.variables)
    if lawless and method == "exact":
        raise Unsolved("An exact method needs the law of the data, and only its moments are stated.")
    if lawless or (method == "large" and pools_of(work.problem) is None):
        return means_pivot(target, shown, work)
    return None


def exact_pivot(target: sp.Expr, shown: t.Node, method: str, work: Work) -> Pivot | None:
    """Its own target is the one asked about, or something of which that is a monotone function."""
    problem = work.problem
    pools = pools_of(problem)
    if pools is None and method == "exact" and len(problem.parameters) == 2:
        return _of_two_scales(target, work)
    if pools is None or method in ("wald", "score"):
        return None
    coefficients = [each for pool in pools for each in pool.coefficients]
    others = [each for each in unknown_letters(problem) if each not in coefficients]
    if not depends(target, *others):
        if not is_linear(target, coefficients):
            core = next((each for each in coefficients if monotone(target, each, problem)), None)
            if core is None:
                return None
            shown = tree(core)
        try:
            pivot = mean_pivot(shown, pools, work)
        except Inseparable:
            # This raises Undefined unless the target is one of those that the data still determine.
            work.scratch().ask(t.Call("MLE", (shown,)))
            raise
        return as_large_sample(pivot, work) if method == "large" else pivot
    return (
        None if method == "large" else _of_variances(target, [each for each in pools if not each.known], work)
    )


def _of_variances(target: sp.Expr, pools: Sequence[Pool], work: Work) -> Pivot | None:
    for pool in pools:
        if monotone(target, pool.scale, work.problem):
            return variance_pivot(pool, len(pools) > 1, work)
    for first, second in permutations(pools, 2):
        found = monotone(target, first.scale / second.scale, work.problem)
        if found and found[2] > 0:
            return ratio_pivot(first, second, work)
    return None


def _of_two_scales(target: sp.Expr, work: Work) -> Pivot | None:
    """Each sample has a statistic that is a multiple of a chi-square variable, as exponential samples do."""
    problem = work.problem
    with work.attempt():
        pair = [scale_estimate(parameter, work) for parameter in problem.parameters]
        if not Setting(problem).independent(*(each.estimate for each in pair)):
            raise Unsolved
        for top, bottom in permutations(pair):
            if (found := monotone(target, top.scale / bottom.scale, problem)) and found[2] > 0:
                ratio = t.Div(tree(top.estimate), tree(bottom.estimate))
                return f_pivot(ratio, tree(top.scale / bottom.scale), (top.freedom, bottom.freedom), work)
        raise Unsolved
    return None


def prediction_pivot(centre: t.Node, noise: sp.Expr | None, name: t.Node, work: Work) -> Pivot:
    """For a new observation, whose variance is the sample's unless it is given."""
    mean, pools = work.read(centre), pools_of(work.problem)
    if pools is None or not is_linear(mean, unknown_letters(work.problem)):
        raise Unsolved("A prediction interval is known for normal models with a linear mean.")
    pool = (pools_holding(mean, pools) or pools)[0]
    if noise is None and any(each.weight != 1 for each in pool.samples):
        raise Unsolved(
            spoken(words("The variances differ, so declare the new observation with its own law."))
        )
    return mean_pivot(centre, pools, work, (name, pool.scale if noise is None else noise))
