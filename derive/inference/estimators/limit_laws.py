"""Limit laws, and limits of probabilities by the two limit theorems."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.functions import Indicator, NamedLaw, Phi, named_law
from derive.algebra.integrals import integrate, sum_series
from derive.algebra.kernels import match_kernel
from derive.algebra.limits import INFINITIES, limit_of
from derive.algebra.sums import Obs, Reduction, depends, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Unsolved
from derive.inference.estimators.asymptotics import delta_variance, estimated_by_likelihood
from derive.inference.estimators.large_samples import as_sums_of_terms, in_averages, needing_moments
from derive.inference.estimators.sampling import parameters_fixed
from derive.inference.estimators.settling import centres_of, limit_at_infinity, not_decisive, settled
from derive.model.families import bounds_of, law_of
from derive.model.law import Law, Support
from derive.probability.calculus import minus
from derive.probability.dependence import Setting
from derive.probability.laws import find_law, law_formula
from derive.probability.moments import read_statistic
from derive.probability.polynomials import degree
from derive.probability.rewriting import continued
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Reason, Result, Work, tree, words


def limit_of_law(call: t.Call, variable: sp.Symbol, point: sp.Expr, work: Work) -> Result:
    """`Limit[Distribution[T], n -> oo]`, by the first argument that reaches it."""
    asked = call.args[0]
    assert isinstance(asked, t.Call)
    if point != sp.oo or asked.given is not None or len(asked.args) != 1:
        return Result(_by_parameters(call, variable, point, work))
    with work.attempt(), not_decisive():
        if _is_linear(asked.args[0], work):
            return Result(_by_parameters(call, variable, point, work))
    for method in (_through_likelihood, _by_central_limit, _by_densities):
        with work.attempt(), not_decisive(), parameters_fixed(work):
            law, reason = method(asked.args[0], variable, work)
            work.given(t.relation(call, "=", law_formula(law)), reason)
            return Result(law.named, law_formula(law))
    raise Unsolved(
        "No limit law was found. If the statistic settles on a constant, centre and scale it, "
        "as in sqrt(n)*(mean(X_i) - mu). Or ask for Limit[P(STATISTIC <= c), n -> oo]."
    )


def _is_linear(typed: t.Node, work: Work) -> bool:
    """The exact law of any other statistic is costly to look for, and seldom has a name."""
    statistic = read_statistic(typed, work.scratch())
    setting = Setting(work.problem)
    return not setting.reductions(statistic) or degree(statistic, setting) == 1


def _by_parameters(call: t.Call, variable: sp.Symbol, point: sp.Expr, work: Work) -> NamedLaw:
    """Each parameter's limit, where those are still a law of the family."""
    law = work.read(call.args[0])
    if not isinstance(law, NamedLaw) or any(depends(each, variable) for each in law.atoms(Reduction)):
        raise Unsolved("The limit of a law is found only for a named family whose parameters have limits.")
    values = [limit_of(each, variable, point, work.problem.signs) for each in law.parameters]
    limiting = named_law(law.family, *values)
    if sp.Tuple(*values).has(*INFINITIES) or any(is_zero(bound.quantity) for bound in bounds_of(limiting)):
        raise Unsolved(
            spoken(words("The parameters tend to {}, which is no law of this family.", sp.Tuple(*values)))
        )
    for parameter, value in zip(law.parameters, values, strict=True):
        if parameter != value:
            work.claim(
                t.relation(replace(call, args=(tree(parameter), call.args[1])), "=", tree(value)),
                "take the limit",
            )
    return limiting


def _normal_limit(centre: sp.Expr, variance: sp.Expr, size: sp.Symbol, work: Work) -> Law:
    values = [
        limit_of(tidy(each, work.problem.signs), size, sp.oo, work.problem.signs)
        for each in (centre, variance)
    ]
    if sp.Tuple(*values).has(*INFINITIES) or is_zero(values[1], work.problem.signs):
        raise Unsolved("The statistic is not centred and scaled to have a limit law.")
    for value, general in zip(values, (centre, variance), strict=True):
        if depends(general, size):
            limit = t.Call("Limit", (tree(general), t.relation(tree(size), "->", tree(sp.oo))))
            work.claim(t.relation(limit, "=", tree(value)), "take the limit")
    return law_of(named_law("Normal", *values), sp.Dummy(real=True))


def _through_likelihood(typed: t.Node, size: sp.Symbol, work: Work) -> tuple[Law, Reason]:
    """A multiple of the error of a maximum likelihood estimate, which needs no closed form."""
    estimates = {part for part in t.walk(typed) if isinstance(part, t.Call) and part.name == "MLE"}
    estimate = estimates.pop() if len(estimates) == 1 else None
    if estimate is None or (target := estimated_by_likelihood(estimate, work)) is None:
        raise Unsolved("It is not a function of one maximum likelihood estimate in a regular model.")
    letter = work.problem.symbols.fresh(["u", "v", "w"])
    function = work.read(t.swap(typed, {estimate: tree(letter)}))
    if work.problem.is_random(function) or depends(slope := function.diff(letter), letter):
        raise Unsolved("It is not linear in the estimate.")
    variance = slope**2 * work.ask(t.Call("AVar", (estimate,))).expression
    law = _normal_limit(substitute(function, {letter: target}), variance, size, work)
    return law, "the MLE is asymptotically normal about the true value"


def _by_central_limit(typed: t.Node, size: sp.Symbol, work: Work) -> tuple[Law, Reason]:
    statistic = as_sums_of_terms(read_statistic(typed, work), size, work)
    smooth = in_averages(statistic, work)
    with needing_moments(smooth):
        centres = centres_of(smooth.parts, size, work)
    law = _normal_limit(*_nearly_normal(statistic, centres, work), size, work)
    is_linear = all(not depends(smooth.function.diff(letter), *smooth.parts) for letter in smooth.parts)
    return law, "the central limit theorem" + ", with the delta method" * (not is_linear)


def _nearly_normal(
    statistic: sp.Expr, centres: dict[sp.Symbol, sp.Expr], work: Work
) -> tuple[sp.Expr, sp.Expr]:
    """The mean and the variance of the normal law that a smooth function of averages comes close to."""
    smooth = in_averages(statistic, work)
    if not smooth.parts or any(each.operation not in ("mean", "median") for each in smooth.parts.values()):
        raise Unsolved("The central limit theorem is about averages, not extremes.")
    remarks = len(work.remarks)
    variance = delta_variance(statistic, work)
    if len(work.remarks) > remarks:
        raise Unsolved("The limit law is not normal.")
    return tidy(substitute(smooth.function, centres), work.problem.signs), variance


def _by_densities(typed: t.Node, size: sp.Symbol, work: Work) -> tuple[Law, Reason]:
    """Scheffé's theorem: densities that tend to a density."""
    law = find_law(read_statistic(typed, work), work)
    if law.table or law.density.has(sp.Piecewise, Indicator, sp.Integral, sp.Sum, Reduction):
        raise Unsolved("The exact law has no single formula.")
    lower, upper = (
        limit_of(end, size, sp.oo, work.problem.signs) for end in (law.support.lower, law.support.upper)
    )
    below = sp.Le if law.discrete else sp.Lt
    inside = [
        below(*pair)
        for pair in ((lower, law.point), (law.point, upper))
        if not sp.Tuple(*pair).has(*INFINITIES)
    ]
    with work.inside(*inside):
        signs = work.problem.signs
        density = limit_at_infinity(law.density, size, signs)
        if lower == upper or density in (0, *INFINITIES):
            raise Unsolved("The densities do not tend to a density.")
        mass = (sum_series if law.discrete else integrate)(density, law.point, lower, upper, signs)
        if mass.conditions or not is_zero(mass.value - 1, signs):
            raise Unsolved("Some of the mass escapes in the limit.")
        kernel = match_kernel(density, law.point, lower, upper, law.discrete, signs)
        limit = t.Call("Limit", (tree(law.density), t.relation(tree(size), "->", tree(sp.oo))))
        work.claim(t.relation(limit, "=", tree(density)), words("at each fixed {}", law.point))
    limiting = Law(
        law.points, density, (Support(lower, upper, law.discrete),), named=kernel.law if kernel else None
    )
    return (
        limiting,
        f"that limit is a {'mass function' if law.discrete else 'density'}, so it gives the limit law",
    )


def _as_interval(event: sp.Basic, work: Work) -> tuple[sp.Expr, sp.Expr, sp.Expr, bool]:
    """The event as lower < U < upper, and whether it is that event or its complement."""
    if isinstance(event, sp.And) and len(event.args) == 2:
        first, second = (_as_interval(part, work) for part in event.args)
        if first[0] == second[0] and first[3] and second[3]:
            return first[0], sp.Max(first[1], second[1]), sp.Min(first[2], second[2]), True
    if not isinstance(event, sp.Lt | sp.Le | sp.Gt | sp.Ge):
        raise Unsolved("The limit theorems apply to inequalities about one statistic.")
    members = {member: work.problem.as_random(member) for member in event.atoms(Obs)}
    small, large = event.lts.xreplace(members), event.gts.xreplace(members)
    if work.problem.is_random(small) and work.problem.is_random(large):
        for inner, outer, below in ((small, large, True), (large, small, False)):
            if inner.has(sp.Abs) and work.problem.signs.nonnegative(outer):
                return _as_interval(
                    sp.Lt(inner / outer, 1, evaluate=False)
                    if below
                    else sp.Gt(inner / outer, 1, evaluate=False),
                    work,
                )
        return small - large, -sp.oo, sp.S.Zero, True
    statistic, bound, below = (small, large, True) if work.problem.is_random(small) else (large, small, False)
    scale, core = statistic.as_independent(sp.Abs, as_Add=False)
    if isinstance(core, sp.Abs) and work.problem.signs.nonnegative(scale):
        work.require(bound > 0)
        inner = core.args[0]
        backwards = all(
            term.could_extract_minus_sign()
            for term in sp.Add.make_args(inner)
            if work.problem.is_random(term)
        )
        return scale * (-inner if backwards else inner), -bound, bound, below
    return (statistic, -sp.oo, bound, True) if below else (statistic, bound, sp.oo, True)


def _standardise(
    end: sp.Expr, centre: sp.Expr, spread: sp.Expr, score: sp.Expr, call: t.Call, work: Work
) -> None:
    shown: t.Node = t.Div(minus(tree(end), tree(centre)) if centre != 0 else tree(end), tree(spread))
    if not is_zero((end - centre) / spread - score, work.problem.signs):
        shown = replace(call, args=(shown, call.args[1]))
    if score not in INFINITIES and shown != tree(score) and spread != 1:
        work.claim(t.relation(shown, "=", tree(score)), "standardise the bound")


def limit_of_probability(call: t.Call, event: sp.Basic, size: sp.Symbol, work: Work) -> sp.Expr:
    statistic, lower, upper, inside = _as_interval(event, work)
    smooth, signs = in_averages(statistic, work), work.problem.signs
    with needing_moments(smooth):
        centres = centres_of(smooth.parts, size, work)
    gaps = [
        end if end in INFINITIES else settled(end - smooth.function, centres, size, signs)
        for end in (lower, upper)
    ]
    sides = [None if gap is None else signs.sign(gap) for gap in gaps]
    if sides[0] and sides[1]:
        value = sp.Integer((sides[0] < 0 < sides[1]) == inside)
        work.given(t.relation(call, "=", tree(value)), "that is what convergence in probability means")
        return value
    centre, variance = _nearly_normal(statistic, centres, work)
    spread = sp.sqrt(variance)
    ends = [
        end if end in INFINITIES else limit_of(tidy((end - centre) / spread, signs), size, sp.oo, signs)
        for end in (lower, upper)
    ]
    for end, score in zip((lower, upper), ends, strict=True):
        if end not in INFINITIES:
            _standardise(end, centre, spread, score, call, work)
    value = Phi(ends[1]) - Phi(ends[0]) if inside else 1 - Phi(ends[1]) + Phi(ends[0])
    reason = words(
        "the central limit theorem: the statistic is nearly {}",
        t.Call("Normal", (tree(centre), tree(spread**2))),
    )
    chain = continued(work, call, value, reason)
    if is_zero(ends[0] + ends[1], signs) and ends[1] not in INFINITIES:
        value = 2 * Phi(ends[1]) - 1 if inside else 2 * Phi(ends[0])
        chain.equals(value, "symmetry")
    return value
