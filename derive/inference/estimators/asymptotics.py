"""Large-sample variances: by information for a maximum likelihood estimate, else by the delta method."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import sympy as sp

from derive.algebra.limits import leading_term
from derive.algebra.rational import as_ratio
from derive.algebra.sums import Mean, Median, Obs, Reduction, depends, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.estimators.information import JUMPS, Irregular, check_regular, information_bound
from derive.inference.estimators.large_samples import (
    Smooth,
    drop_passing_conditions,
    in_averages,
    needing_moments,
    population_value,
)
from derive.inference.estimators.sampling import parameters_fixed
from derive.inference.optimise.objective import sum_tree
from derive.model.problem import Problem
from derive.probability.closing import conclude
from derive.probability.dependence import Setting
from derive.probability.moments import covariance_of, expectation, read_statistic, result_of, variance_of
from derive.probability.order import term_law
from derive.probability.polynomials import degree, term_at
from derive.probability.rewriting import continued
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.work import Chain, Result, Work, tree, words


def variance(call: t.Call, work: Work) -> Result:
    target = estimated_by_likelihood(call.args[0], work)
    if target is not None:
        reason = "the MLE is asymptotically normal, with the inverse information as its variance"
        if target not in work.problem.parameters:
            reason = "the delta method on the MLE, whose large-sample variance is the inverse information"
        _require_interior(work)
        return result_of(information_bound(target, work, call, reason))
    if (regular := _with_ends_known(work)) is not None:
        ends = set(work.problem.parameters) - set(regular.parameters)
        with work.supposing(regular):
            target = estimated_by_likelihood(call.args[0], work)
            if target is not None and target.free_symbols.isdisjoint(ends):
                work.say(
                    "An end of the support is estimated with an error of order 1/n, so it counts as known."
                )
                return variance(call, work)
    statistic = read_statistic(call.args[0], work)
    with parameters_fixed(work):
        value = delta_variance(statistic, work, call)
    for size in work.problem.symbols.sizes.values():
        drop_passing_conditions(size, work)
    return result_of(value)


def _with_ends_known(work: Work) -> Problem | None:
    """The problem without the parameters that are ends of the support, if the density jumps there."""
    problem, ends = work.problem, []
    for law in (each.law for each in problem.observed_variables if each.law):
        for end in (law.support.lower, law.support.upper):
            if end in problem.parameters and not law.discrete and len(law.points) == 1:
                height = law.at(end)
                is_finite = not height.has(sp.zoo, sp.nan) and all(p.base != 0 for p in height.atoms(sp.Pow))
                ends += [end] * (is_finite and problem.signs.positive(height))
    others = tuple(each for each in problem.parameters if each not in ends)
    return replace(problem, parameters=others) if ends and others else None


def _require_interior(work: Work) -> None:
    problem = work.problem
    letters = sp.Tuple(*problem.parameters).free_symbols
    for fact in problem.assumptions:
        if isinstance(fact, sp.Le | sp.Ge) and depends(fact, *letters) and not fact.has(Obs):
            if substitute(fact.lhs - fact.rhs, problem.at) == 0:
                raise Unsolved("On the boundary of its range the MLE is not nearly normal.")
            work.require(fact.strict)


def estimated_by_likelihood(node: t.Node, work: Work) -> sp.Expr | None:
    """g(theta), if the statistic is g of maximum likelihood estimates in a regular model."""
    estimates = []

    def parameter(call: t.Call) -> sp.Expr:
        if call.name != "MLE" or not (call.args or len(work.problem.parameters) == 1):
            raise Unsolved
        estimates.append(call)
        return work.reader.number(call.args[0]) if call.args else work.problem.parameters[0]

    reader = work.reader
    reader.ask = parameter
    try:
        target = reader.number(node)
        with parameters_fixed(work):
            check_regular(work.problem.parameters, work)
            pure = not work.problem.is_random(target) and not target.has(Obs)
    except (Unsolved, Irregular):
        return None
    # In MLE[mu] - mu the second mu is a constant, so the two cannot be told apart by this reading.
    outside = t.swap(node, dict.fromkeys(estimates, t.Num("1")))
    constants = not any(isinstance(part, t.Call) and part.name in QUESTIONS for part in t.walk(outside))
    letters = {str(each) for each in sp.Tuple(*work.problem.parameters).free_symbols}
    mixed = constants and any(isinstance(part, t.Sym) and t.key(part) in letters for part in t.walk(outside))
    return target if estimates and pure and not mixed and _tells_signs_apart(target, work) else None


def _tells_signs_apart(target: sp.Expr, work: Work) -> bool:
    """Normal(theta^2, 1) is the same law at -theta, so the estimate of theta settles nowhere."""
    densities = sp.Tuple(*(each.law.density for each in work.problem.observed_variables if each.law))
    letters = (each for each in target.free_symbols if {-1, 1} <= set(work.problem.signs.possible(each)))
    return all(
        densities.xreplace({each: -each}) != densities or target.xreplace({each: -each}) == target
        for each in letters
    )


def delta_variance(statistic: sp.Expr, work: Work, name: t.Node | None = None) -> sp.Expr:
    """The variance of the normal law that the statistic approaches, its 1/n included."""
    name = name or t.Call("AVar", (tree(statistic),))
    setting = Setting(work.problem)
    reductions = setting.reductions(statistic)
    averages = all(each.operation in ("sum", "mean", "prod", "median") for each in reductions)
    weighted = degree(statistic, setting) == 1 and not all(map(setting.has_identical_terms, reductions))
    if not reductions:
        return _of_counts(statistic, work, name)
    if weighted or not averages:
        exact = variance_of(statistic, work)
        return _to_first_order(exact, continued(work, name, exact, "the exact variance", "approx"))
    whole = in_averages(statistic, work)
    smooth = _without_small_terms(whole, work)
    if smooth.function.has(*JUMPS):
        raise Unsolved("The delta method needs a differentiable function of the averages.")
    with work.section("The averages"), needing_moments(smooth):
        centres = {letter: population_value(part, work)[0] for letter, part in smooth.parts.items()}
        _check_one_scale(whole, centres, work)
        spreads = _covariances(_moving_parts(smooth, centres, work), centres, work)
    if all(is_zero(spread, work.problem.signs) for spread in spreads.values()):
        raise Unsolved("The averages have variance 0 to first order, so the delta method gives nothing.")
    return _delta_method(smooth, centres, spreads, work, name)


def _moving_parts(smooth: Smooth, centres: dict[sp.Symbol, sp.Expr], work: Work) -> Smooth:
    """An average in which the derivative is 0 adds nothing, so its variance is not needed."""
    slopes = {letter: substitute(smooth.function.diff(letter), centres) for letter in smooth.parts}
    moving = {
        letter: part
        for letter, part in smooth.parts.items()
        if not is_zero(slopes[letter], work.problem.signs)
    }
    return Smooth(smooth.function, moving or smooth.parts)


def _without_small_terms(smooth: Smooth, work: Work) -> Smooth:
    sizes = {part.size for part in smooth.parts.values() if part.size.is_Symbol}
    leading = leading_term(smooth.function, min(sizes)) if len(sizes) == 1 else None
    if leading is None or not leading.free_symbols >= set(smooth.parts) or is_zero(leading - smooth.function):
        return smooth
    simpler = Smooth(tidy(leading, work.problem.signs), smooth.parts)
    work.say("To first order in {} the statistic is {}.", min(sizes), simpler.statistic)
    return simpler


def _of_counts(statistic: sp.Expr, work: Work, name: t.Node) -> sp.Expr:
    """A function of single variables that are nearly normal, such as a binomial count."""
    setting = Setting(work.problem)
    symbols = [s for each in setting.variables(statistic) for s in each.symbols if statistic.has(s)]
    if setting.members(statistic) or statistic.has(*JUMPS) or not symbols:
        raise Unsolved("A large-sample variance needs a statistic made of sums, means or quantiles.")
    letters = [work.problem.symbols.fresh(["u", "v", "w"]) for _ in symbols]
    smooth = Smooth(
        substitute(statistic, dict(zip(symbols, letters, strict=True))),
        dict(zip(letters, symbols, strict=True)),
    )
    with work.section("Means and variances"):
        centres = {letter: expectation(symbol, work) for letter, symbol in smooth.parts.items()}
        spreads = {(a, a): variance_of(symbol, work) for a, symbol in smooth.parts.items()}
        for a, b in combinations(letters, 2):
            if not setting.independent(smooth.parts[a], smooth.parts[b]):
                spreads[a, b] = covariance_of(smooth.parts[a], smooth.parts[b], work)
    return _delta_method(smooth, centres, spreads, work, name)


def _covariances(
    smooth: Smooth, centres: dict[sp.Symbol, sp.Expr], work: Work
) -> dict[tuple[sp.Symbol, sp.Symbol], sp.Expr]:
    """Each average's large-sample variance, and each covariance that is not 0 by independence."""
    setting, spreads = Setting(work.problem), {}
    for letter, part in smooth.parts.items():
        is_median = isinstance(part, Median)
        spreads[letter, letter] = (
            _of_median(part, centres[letter], work) if is_median else variance_of(part.body, work) / part.size
        )
    for (a, first), (b, second) in combinations(smooth.parts.items(), 2):
        if setting.independent(first, second):
            continue
        if not (isinstance(first, Mean) and isinstance(second, Mean) and first.size == second.size):
            raise Unsolved("The joint large-sample law of a median and another statistic is out of reach.")
        spreads[a, b] = covariance_of(first.body, term_at(second, first.index), work) / first.size
    return spreads


def _of_median(median: Reduction, centre: sp.Expr, work: Work) -> sp.Expr:
    law = term_law(median, work)
    height = tidy(law.at(centre), work.problem.signs)
    if is_zero(height, work.problem.signs) or height.has(sp.zoo, sp.nan):
        raise Undefined(
            "The density is 0 or infinite at the median, so the sample median is not nearly normal."
        )
    density = t.Apply(t.Sym("f"), (tree(centre),))
    at_centre = t.swap(law.written or tree(law.density), {tree(law.point): tree(centre)})
    continued(work, density, at_centre, "the density at the median").equals(height, "work out")
    shown = t.Div(t.Num("1"), t.Mul((t.Num("4"), tree(median.size), t.Pow(tree(height), t.Num("2")))))
    chain = continued(work, t.Call("AVar", (tree(median),)), shown, "the large-sample variance of a median")
    return conclude(1 / (4 * median.size * height**2), chain)


def _delta_method(
    smooth: Smooth,
    centres: dict[sp.Symbol, sp.Expr],
    spreads: dict[tuple[sp.Symbol, sp.Symbol], sp.Expr],
    work: Work,
    name: t.Node,
) -> sp.Expr:
    signs = work.problem.signs
    if smooth.function in smooth.parts:
        [spread] = spreads.values()
        if not isinstance(smooth.statistic, Median):
            return conclude(spread, continued(work, name, spread, "the central limit theorem"))
        return spread
    slopes = {letter: tidy(smooth.function.diff(letter), signs) for letter in smooth.parts}
    if not any(depends(slope, *smooth.parts) for slope in slopes.values()):
        if len(slopes) == 1:
            require_nonzero(*slopes.values(), work=work)
        reason = "it is linear in the averages: each variance times its squared weight"
        return _weighted(slopes, spreads, reason, work, name)
    with work.section("The delta method"):
        function = t.Apply(
            t.Sym("h" if "g" in work.problem.symbols.table else "g"), tuple(map(tree, smooth.parts))
        )
        parts = t.Apply(function.function, tuple(map(tree, smooth.parts.values())))
        scale, offset, core = _free_of_sizes(smooth, work)
        held = parts if offset == 0 else sum_tree([parts, offset])
        work.define(
            function, core, words("the statistic is {}", held if scale == 1 else t.Mul((tree(scale), held)))
        )
        slopes = {letter: _slope(function, core, letter, centres, work) for letter in smooth.parts}
        if all(is_zero(slope, signs) for slope in slopes.values()):
            return _second_order(smooth, centres, spreads, work, name)
        if len(slopes) == 1:
            require_nonzero(*(scale * slope for slope in slopes.values()), work=work)
        reason = "each variance times its squared derivative"
        reason = reason if len(slopes) > 1 else "the squared derivative times the variance"
        return _weighted(slopes, spreads, reason, work, name, scale)


def _weighted(
    slopes: dict[sp.Symbol, sp.Expr],
    spreads: dict[tuple[sp.Symbol, sp.Symbol], sp.Expr],
    reason: str,
    work: Work,
    name: t.Node,
    scale: sp.Expr = sp.S.One,
) -> sp.Expr:
    terms = {(a, b): (1 + (a != b)) * slopes[a] * slopes[b] * spread for (a, b), spread in spreads.items()}
    shown = [
        _term_tree(slopes[a], slopes[b], a == b, spreads[a, b]) for (a, b), term in terms.items() if term != 0
    ]
    reason += ", with the covariances" * any(a != b for a, b in spreads)
    line = sum_tree(shown)
    if scale != 1:
        line, reason = t.Mul((tree(scale**2), line)), reason + "; the factor in front comes out squared"
    chain = continued(work, name, line, reason)
    return _to_first_order(conclude(sp.Add(*(scale**2 * term for term in terms.values())), chain), chain)


def _check_one_scale(smooth: Smooth, centres: dict[sp.Symbol, sp.Expr], work: Work) -> None:
    """In sqrt(n)*u + n*u^2 near u = 0, the square is as large as the linear term."""

    def orders(derivatives: Iterable[sp.Expr], size: sp.Symbol) -> list[sp.Expr]:
        terms = (leading_term(each, size) for each in derivatives if each != 0)
        return [sp.cancel(size * term.diff(size) / term) for term in terms if term]

    derivatives = [smooth.function.diff(letter) for letter in centres]
    for size in (
        part.size for part in smooth.parts.values() if smooth.function.has(part.size) and part.size.is_Symbol
    ):
        slopes = [tidy(substitute(each, centres), work.problem.signs) for each in derivatives]
        general, settled = orders(derivatives, size), orders(slopes, size)
        if (
            general
            and settled
            and all(order.is_number for order in (*general, *settled))
            and max(general) > max(settled)
        ):
            raise Unsolved(
                "Its higher-order terms are magnified as the sample grows, so the delta method fails."
            )


def require_nonzero(*quantities: sp.Expr, work: Work) -> None:
    """At a flat point or a corner the first-order formula is not the answer."""
    factors = (factor for each in quantities for factor, power in as_ratio(each).factors()[1] if power > 0)
    plain = (factor for factor in factors if not factor.has(sp.sign, sp.Abs))
    work.require(*(sp.Ne(factor, 0) for factor in plain if 0 in work.problem.signs.possible(factor)))


def _free_of_sizes(smooth: Smooth, work: Work) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """`scale*(core + offset)`, where that leaves the sample's size out of the core."""
    sizes = [size for size in work.problem.symbols.sizes.values() if size.is_Symbol]
    scale, rest = sp.factor_terms(smooth.function).as_independent(*smooth.parts, as_Add=False)
    offset, core = rest.as_independent(*smooth.parts, as_Add=True)
    if scale.has(*sizes) and not core.has(*sizes) and not core.is_Symbol:
        return scale, offset, core
    return sp.S.One, sp.S.Zero, smooth.function


def _term_tree(first: sp.Expr, second: sp.Expr, same: bool, spread: sp.Expr) -> t.Node:
    factors = [t.Pow(tree(first), t.Num("2"))] if same else [t.Num("2"), tree(first), tree(second)]
    return tree(spread) if same and first == 1 else t.Mul((*factors, tree(spread)))


def _slope(
    name: t.Apply, function: sp.Expr, letter: sp.Symbol, centres: dict[sp.Symbol, sp.Expr], work: Work
) -> sp.Expr:
    signs = work.problem.signs
    derivative = tidy(function.diff(letter), signs)
    work.claim(t.relation(t.Derivative(name, (tree(letter),)), "=", tree(derivative)), "differentiate")
    slope = tidy(substitute(derivative, centres), signs)
    corner = any(is_zero(substitute(each.args[0], centres), signs) for each in function.atoms(sp.Abs))
    if corner or slope.has(sp.zoo, sp.nan):
        raise Unsolved(
            "The function is not differentiable where the averages settle, so the delta method fails."
        )
    require_nonzero(*(substitute(each.args[0], centres) for each in function.atoms(sp.Abs)), work=work)
    if slope != derivative:
        point = t.Group(
            tuple(t.relation(tree(each), "=", tree(centre)) for each, centre in centres.items()), ""
        )
        put_in = t.swap(tree(derivative), {tree(each): tree(centre) for each, centre in centres.items()})
        if put_in != tree(slope):
            work.claim(t.relation(put_in, "=", tree(slope)), words("at {}", point))
    return slope


def _second_order(
    smooth: Smooth,
    centres: dict[sp.Symbol, sp.Expr],
    spreads: dict[tuple[sp.Symbol, sp.Symbol], sp.Expr],
    work: Work,
    name: t.Node,
) -> sp.Expr:
    """With no linear term, g is nearly g''/2 times the square of a normal variable."""
    [letter, *others] = smooth.parts
    bend = tidy(substitute(smooth.function.diff(letter, 2), centres), work.problem.signs)
    if others or bend.has(sp.zoo, sp.nan) or is_zero(bend, work.problem.signs):
        raise Unsolved("The derivatives vanish where the averages settle, so the delta method gives nothing.")
    work.remark(
        "The first derivative is 0, so the limit law is a multiple of a chi-square, not a normal law."
    )
    value = bend**2 * spreads[letter, letter] ** 2 / 2
    reason = words(
        "second order: half the square of the second derivative, {}, times the squared variance", bend
    )
    chain = continued(work, name, value, reason)
    return _to_first_order(conclude(value, chain), chain)


def _to_first_order(value: sp.Expr, chain: Chain) -> sp.Expr:
    """n - 1 and n + 5 are both n in a large sample."""
    work = chain.work
    sizes = [size for size in work.problem.symbols.sizes.values() if size.is_Symbol and value.has(size)]
    leading = leading_term(value, sizes[0]) if len(sizes) == 1 and not value.has(Reduction) else None
    if leading is None or is_zero(leading - value, work.problem.signs):
        return value
    leading = tidy(leading, work.problem.signs)
    ratio = t.Call(
        "Limit", (t.Div(tree(value), tree(leading)), t.relation(tree(sizes[0]), "->", tree(sp.oo)))
    )
    work.claim(t.relation(ratio, "=", t.Num("1")), words("so for large {} it is {}", sizes[0], leading))
    return leading
