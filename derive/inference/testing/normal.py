"""The exact pivots of a normal linear model: z and t for means, chi-square and F for variances."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from derive.algebra.functions import named_law
from derive.algebra.sums import Mean, Total, depends, substitute
from derive.errors import InputError, Undefined, Unsolved
from derive.inference.testing.formulas import minus, over, plus, root, square, times
from derive.inference.testing.linear import Fit, Pool, fit, pools_holding
from derive.inference.testing.names import introduce, symbol_of, value
from derive.inference.testing.parameters import unknown_letters
from derive.inference.testing.pivot import Pivot, centred_pivot, standardised
from derive.inference.testing.references import STANDARD, STANDARD_NORMAL, Reference
from derive.model.problem import Variable
from derive.probability.law_lines import Writer, cite_law, state_law, state_standardised
from derive.probability.sampling_normal import explain_lost_freedom
from derive.syntax import tree as t
from derive.work import Work, tree, words

NO_SPREAD = 1e-28
"""A residual sum of squares below this share of the raw one is rounding."""
STUDENT = "a standard normal variable over the root of an independent chi-square per degree of freedom"


def sample_variance(
    squares: t.Node, freedom: sp.Expr, variables: Sequence[Variable], label: t.Node | None, work: Work
) -> t.Pow:
    """Bring in s^2, and make sure that the data can estimate it."""
    if (count := value(tree(freedom), work)) is not None and count <= 0:
        raise Undefined(
            "There are too few observations to estimate the variance: no degree of freedom is left."
        )
    constant, sizes = freedom.as_coeff_Add()
    work.require(sizes > -constant)
    names = [square(t.Sym(letter, label)) for letter in ("s", "S", "v")]
    reason = (
        "the pooled estimate of the variance"
        if label == t.Sym("p")
        else "the unbiased estimate of the variance"
    )
    name = introduce(names, over(squares, tree(freedom)), reason, work)
    raw = sp.Add(
        *(Total(each.symbol**2, each.index, each.size) for each in variables if each.index is not None)
    )
    spread = value(squares, work)
    if spread is not None and spread <= NO_SPREAD * (value(tree(raw), work) or 0):
        raise Undefined("The data have no spread about their fitted mean, so the variance is estimated as 0.")
    assert isinstance(name, t.Pow)
    return name


def writer_for(*fits: Fit) -> Writer:
    """Estimates that are known only as numbers have no law that the verifier could see."""
    return state_law if all(each.by_formula for each in fits) else cite_law


def estimated_variance(fitted: Fit, labelled: bool, work: Work) -> t.Pow:
    """s^2 for a pool, with its chi-square law."""
    pool = fitted.pool
    variables = [sample.variable for sample in pool.samples]
    label = t.Sym("p") if variables[1:] else tree(variables[0].bases[0]) if labelled else None
    for letter in sorted(pool.scale.free_symbols & set(work.problem.at), key=str):
        work.remark("{} is estimated from the data. If its value is known, state: {} known.", letter, letter)
    name = sample_variance(plus(*map(tree, fitted.squares)), pool.freedom, variables, label, work)
    if pool.coefficients:
        explain_lost_freedom(
            scaled_variance(pool, name), pool.count, sp.S(len(pool.coefficients)), work, writer_for(fitted)
        )
    else:
        reason = words("a sum of {} squares of independent standard normal variables", pool.count)
        state_law(scaled_variance(pool, name), named_law("ChiSquared", pool.count), reason, work)
    return name


def scaled_variance(pool: Pool, name: t.Node) -> t.Node:
    return t.Div(times(tree(pool.freedom), name), tree(pool.scale))


def _deviation(parts: Sequence[tuple[sp.Expr, list[sp.Expr]]]) -> t.Node:
    """From each pool's variance and its multipliers: sigma/sqrt(n), sigma*sqrt(1/n + 1/m), or one root."""
    if parts[1:]:
        return root(plus(*(tree(scale * term) for scale, terms in parts for term in terms)))
    [(scale, terms)] = parts
    top, bottom = terms[0].as_numer_denom()
    if len(terms) == 1 and top == 1:
        return over(tree(sp.sqrt(scale)), root(tree(bottom)))
    return times(tree(sp.sqrt(scale)), root(plus(*(tree(term) for term in terms))))


def _variance(parts: Sequence[tuple[sp.Expr, list[sp.Expr]]]) -> t.Node:
    return plus(
        *(
            times(tree(scale), plus(*map(tree, terms))) if terms[1:] else tree(scale * terms[0])
            for scale, terms in parts
        )
    )


def mean_pivot(
    mean: t.Node, pools: Sequence[Pool], work: Work, new: tuple[t.Node, sp.Expr] | None = None
) -> Pivot:
    """For a linear function of the coefficients, or for a `new` observation (its name and variance) with that mean."""
    target, shown = work.read(mean), new[0] if new else mean
    fits = [fit(pool, work) for pool in pools_holding(target, pools) or pools[:1]]
    estimates = {name: formula for each in fits for name, formula in each.estimates.items()}
    estimate = t.swap(mean, {tree(name): tree(each) for name, each in estimates.items()})
    weights = {name: target.diff(name) for name in estimates}
    parts = [(each.pool.scale, each.variance_terms(weights)) for each in fits]
    if all(each.by_formula for each in fits) and estimates:
        _moments(estimate, mean, _variance(parts), _spread_reason(estimate, target, fits, work), work)
    if new is not None:
        parts = _with_new_observation(parts, new[1], work)
        law = t.Call("Normal", (t.Num("0"), _variance(parts)))
        reason = "the new observation is independent of the fit, so the variances add"
        cite_law(minus(estimate, shown), law, reason, work)
    else:
        law = t.Call("Normal", (shown, _variance(parts)))
        writer_for(*fits)(
            estimate, law, "a linear combination of independent normal variables is normal", work
        )
    spread = _deviation(parts)
    state_standardised(standardised(estimate, shown, spread), spread, law.args[1], "standardise", work)
    write = cite_law if new or fits[1:] else writer_for(*fits)
    if all(each.pool.known for each in fits):
        return centred_pivot(shown, estimate, spread, spread, STANDARD, "z", True)
    return _studentised(shown, estimate, spread, fits, parts, len(pools) > 1, write, work)


def _spread_reason(estimate: t.Node, target: sp.Expr, fits: Sequence[Fit], work: Work) -> str:
    """An intercept is correlated with the slopes, so it is first written about the centre of the data."""
    [fitted, *others] = fits
    if others or fitted.about_centre is None:
        return "independent terms: each variance times its squared weight"
    constant = substitute(target, dict.fromkeys(fitted.estimates, sp.S.Zero))
    centred = constant + fitted.about_centre({name: target.diff(name) for name in fitted.estimates})
    if not work.problem.is_random(centred):
        return "it is a weighted sum of the independent responses: each variance times its squared weight"
    work.claim(t.relation(estimate, "=", tree(centred)), "put in the intercept's formula")
    return "a slope weighs the responses by deviations that add to 0, so it is uncorrelated with their mean"


def _moments(estimate: t.Node, mean: t.Node, variance: t.Node, reason: str, work: Work) -> None:
    work.claim(t.relation(t.Call("E", (estimate,)), "=", mean), "linearity of expectation: it is unbiased")
    work.claim(t.relation(t.Call("Var", (estimate,)), "=", variance), reason)


def _with_new_observation(
    parts: list[tuple[sp.Expr, list[sp.Expr]]], noise: sp.Expr, work: Work
) -> list[tuple[sp.Expr, list[sp.Expr]]]:
    (scale, terms), *others = parts
    if others or depends(noise / scale, *unknown_letters(work.problem)):
        raise Unsolved("The new observation's variance must be a known multiple of the sample's.")
    return [(scale, [noise / scale, *terms])]


def _studentised(
    target: t.Node,
    estimate: t.Node,
    spread: t.Node,
    fits: Sequence[Fit],
    parts: Sequence[tuple[sp.Expr, list[sp.Expr]]],
    labelled: bool,
    write: Writer,
    work: Work,
) -> Pivot:
    scales = [
        each.pool.scale
        if each.pool.known
        else symbol_of(estimated_variance(each, labelled, work), work, positive=True)
        for each in fits
    ]
    estimated = [(scale, terms) for scale, (_, terms) in zip(scales, parts, strict=True)]
    error = _deviation(estimated)
    if fits[1:]:
        freedom, method = _satterthwaite(fits, estimated, work), "Welch t"
        reason = "approximately, since the variances are estimated separately"
    else:
        freedom, reason = fits[0].pool.freedom, STUDENT
        method = "pooled t" if fits[0].pool.samples[1:] else "t"
    law = named_law("StudentT", freedom)
    write(standardised(estimate, target, error), law, reason, work)
    return centred_pivot(target, estimate, error, spread, Reference(law), method, not fits[1:])


def _satterthwaite(
    fits: Sequence[Fit], parts: Sequence[tuple[sp.Expr, list[sp.Expr]]], work: Work
) -> sp.Expr:
    shares = [_variance([part]) for part in parts]
    below = [
        over(square(v), tree(each.pool.freedom))
        for v, each in zip(shares, fits, strict=True)
        if not each.pool.known
    ]
    reason = "Satterthwaite's degrees of freedom"
    name = introduce(map(t.Sym, ("nu", "k", "d")), over(square(plus(*shares)), plus(*below)), reason, work)
    return symbol_of(name, work, positive=True)


def variance_pivot(pool: Pool, labelled: bool, work: Work) -> Pivot:
    name = estimated_variance(fit(pool, work), labelled, work)
    law = Reference(named_law("ChiSquared", pool.freedom))
    return Pivot(tree(pool.scale), scaled_variance(pool, name), law, "chi-square", True)


def ratio_pivot(first: Pool, second: Pool, work: Work) -> Pivot:
    estimates = t.Div(*(estimated_variance(fit(pool, work), True, work) for pool in (first, second)))
    return f_pivot(
        estimates, t.Div(tree(first.scale), tree(second.scale)), (first.freedom, second.freedom), work
    )


def f_pivot(estimates: t.Node, target: t.Node, freedoms: tuple[sp.Expr, sp.Expr], work: Work) -> Pivot:
    quantity, law = t.Div(estimates, target), named_law("F", *freedoms)
    state_law(
        quantity, law, "a ratio of independent chi-square variables, each over its degrees of freedom", work
    )
    return Pivot(target, quantity, Reference(law), "F", True)


def paired_pivot(difference: sp.Expr, target: t.Node, work: Work) -> Pivot:
    """The differences are a sample of their own, whatever ties the two members of a pair."""
    variables = work.problem.variables_in(difference)
    if len(variables) != 2 or any(each.index is None for each in variables):
        raise InputError("Pairing needs two samples.", "Ask about the difference of their means.")
    index, size = variables[0].index, variables[0].size
    counts = {value(tree(each.size), work) or each.size for each in variables}
    if variables[1].index != index or len(counts) > 1:
        raise InputError("Paired samples share one index.", "Declare both with the index i, as X_i and Y_i.")
    member = introduce(
        [t.Sym(letter, tree(index)) for letter in "DWU"],
        difference,
        "the difference in each pair",
        work,
        "inline",
    )
    assert isinstance(member, t.Sym)
    work.say(
        "The differences are taken to be a normal sample, with mean {} and a variance of their own.", target
    )
    estimate = introduce(
        [t.Sym(member.name, accent="bar")], Mean(difference, index, size), "their mean", work
    )
    squares = t.Reduce("sum", square(minus(member, estimate)))
    name = sample_variance(squares, size - 1, variables, t.Sym(member.name), work)
    error, law = over(name.base, root(tree(size))), named_law("StudentT", size - 1)
    cite_law(standardised(estimate, target, error), law, "Student's pivot for one normal sample", work)
    spread = over(t.Sym("sigma", t.Sym(member.name)), root(tree(size)))
    return centred_pivot(target, estimate, error, spread, Reference(law), "paired t", True)


def as_large_sample(pivot: Pivot, work: Work) -> Pivot:
    if pivot.law.family != "StudentT":
        return pivot
    cite_law(
        pivot.quantity, STANDARD_NORMAL, "approximately: in a large sample the t law is nearly normal", work
    )
    return replace(pivot, law=STANDARD, method="large-sample z", exact=False)
