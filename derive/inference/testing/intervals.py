"""Confidence intervals: state the pivot, bound it, and solve for the parameter."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import prod

import sympy as sp

from derive.algebra.sums import Obs, depends
from derive.errors import InputError, Unsolved
from derive.inference.testing.exact import (
    carrier,
    continuous_pivot,
    count_limits,
    sole_parameter,
    users_pivot,
)
from derive.inference.testing.formulas import TWO, decimal, minus, negative, over, plus, root, square, times
from derive.inference.testing.large_samples import Estimate, estimate_of, wald_pivot
from derive.inference.testing.names import as_typed, value
from derive.inference.testing.options import Options
from derive.inference.testing.parameters import list_of_unknowns, unknown_letters
from derive.inference.testing.pivot import Ends, Move, Pivot, between, moved, moves
from derive.inference.testing.pivot_choice import (
    distribution_free,
    exact_pivot,
    is_regular,
    monotone,
    prediction_pivot,
    suits_large_samples,
)
from derive.inference.testing.references import STANDARD, reference_of
from derive.numbers import numeral
from derive.probability.sampling_forms import normal_parameters
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Work, tree, words

PILOT_DIGITS = 12


@dataclass(frozen=True)
class Interval:
    """An end that a one-sided bound leaves open is None."""

    target: t.Node
    ends: Ends
    method: str
    exact: bool
    pivot: Pivot | None = None
    critical: t.Node | None = None
    """The multiple of the standard error, where the interval is the estimate plus or minus a margin."""

    @property
    def kind(self) -> str:
        return "bound" if None in self.ends else "interval"

    @property
    def formula(self) -> t.Node:
        lower, upper = self.ends
        if lower is None or upper is None:
            return lower or upper or t.Dots()
        if self.critical and self.pivot and self.pivot.estimate and self.pivot.error:
            return t.PlusMinus(self.pivot.estimate, times(self.critical, self.pivot.error))
        return t.Group((lower, upper), "[]")


def interval_for(typed: t.Node, options: Options, work: Work) -> Interval:
    target, problem = work.reader.number(typed), work.problem
    shown = as_typed(typed, work)
    if problem.is_random(target) or options.method == "predict":
        return _prediction(target, typed, options, work)
    if not depends(target, *unknown_letters(problem)):
        mend = list_of_unknowns(problem)
        raise InputError(f"{plain(typed)} holds no unknown parameter.", mend, typed.span)
    with work.section("The pivot"):
        pivot = (
            users_pivot(options.pivot, work)
            if options.pivot
            else distribution_free(target, shown, options.method, work)
        )
        pivot = pivot or exact_pivot(target, shown, options.method, work)
    found = None
    if pivot is None and options.method != "exact" and suits_large_samples(work):
        found = estimate_of(target, shown, work)
        with work.section("The pivot"):
            pivot = None if options.method == "score" else wald_pivot(found, work)
    if pivot is not None:
        return inverted(pivot, target, shown, options, work)
    return (
        _score_interval(found, target, options, work)
        if found
        else exact_interval(target, shown, options, work)
    )


def _prediction(target: sp.Expr, typed: t.Node, options: Options, work: Work) -> Interval:
    problem, noise = work.problem, None
    if problem.is_random(target):
        variable = problem.variable(target) if isinstance(target, sp.Symbol | Obs) else None
        later = isinstance(target, Obs) and variable and problem.signs.positive(target.index - variable.size)
        if variable is None or not (later or (variable not in problem.observed_variables)):
            mend = "Name a parameter, or a new observation such as X_{n+1}."
            raise InputError(f"{plain(typed)} is a statistic, not something to estimate.", mend, typed.span)
        try:
            mean, noise = normal_parameters(target, problem)
        except Unsolved:
            raise Unsolved("A prediction interval is known for normal models with a linear mean.") from None
        centre = tree(mean)
    else:
        base = problem.observed_variables[0].bases[0].name if problem.observed_variables else "Y"
        centre, typed = as_typed(typed, work), t.Sym(base, t.Sym("new"))
        work.say("Let {} be a new observation with mean {}.", typed, centre)
    with work.section("The pivot"):
        pivot = prediction_pivot(centre, noise, typed, work)
    return inverted(replace(pivot, method=f"{pivot.method} prediction"), None, typed, options, work)


def _onwards(core: t.Node, target: sp.Expr | None, shown: t.Node, work: Work) -> list[Move]:
    """From the pivot's own target to the monotone function of it that was asked about."""
    if target is None or core == shown or work.read(core) == target:
        return []
    found = monotone(target, work.read(core), work.problem)
    if found is None:
        raise Unsolved(spoken(words("{} is not known to be a monotone function of {}.", shown, core)))
    function, letter, direction = found
    reason = words("{} " + ("rises" if direction > 0 else "falls") + " with {}", shown, core)
    reason = words("take square roots") if function == sp.sqrt(letter) else reason
    return [Move(shown, lambda end: t.swap(tree(function), {tree(letter): end}), direction, reason)]


def _solved(
    ends: Ends, middle: t.Node, steps: list[Move], reason: str | tuple[str | t.Node, ...], work: Work
) -> Ends:
    letters = [tree(each) for each in unknown_letters(work.problem)]
    final = steps[-1].inner if steps else middle
    unknown = next((part for part in t.walk(final) if part in letters), final)
    rows = work.equation(between(ends, middle), unknown, reason)
    for move in steps:
        ends = moved(ends, move)
        rows.becomes(between(ends, move.inner), move.reason)
    return ends


def inverted(pivot: Pivot, target: sp.Expr | None, shown: t.Node, options: Options, work: Work) -> Interval:
    onwards = _onwards(pivot.target, target, shown, work)
    steps = [*moves(pivot.quantity, pivot.target, work), *onwards]
    tails = options.tails(prod(move.direction for move in steps))
    with work.section("The interval"):
        lower, upper = (
            None if tail is None else pivot.law.critical(tail, side, work)
            for tail, side in zip(tails, (-1, 1), strict=True)
        )
        chance = "this has probability " + ("{}" if pivot.exact else "about {}") + ", whatever the parameters"
        ends = _solved((lower, upper), pivot.quantity, steps, words(chance, decimal(1 - options.alpha)), work)
    critical = None if onwards or pivot.error is None else upper or negative(lower or t.Dots())
    return Interval(shown, ends, pivot.method, pivot.exact, pivot, critical)


def exact_interval(target: sp.Expr, shown: t.Node, options: Options, work: Work) -> Interval:
    with work.section("The statistic and its law"):
        if not is_regular(work):
            work.say("The support depends on the parameter, so large-sample theory does not apply.")
        parameter = sole_parameter(work.problem)
        statistic, _ = carrier(parameter, work)
        law = reference_of(statistic, work)
        pivot = None if law.discrete else continuous_pivot(parameter, statistic, law, work)
    if pivot is not None:
        return inverted(pivot, target, shown, options, work)
    assert law.named is not None
    middle = tree(law.named.parameters[-1])
    steps = [*moves(middle, tree(parameter), work), *_onwards(tree(parameter), target, shown, work)]
    with work.section("The interval"):
        _, ends, method = count_limits(statistic, law, options.tails(prod(m.direction for m in steps)), work)
        ends = _solved(ends, middle, steps, "set each tail to its share and solve", work)
    return Interval(shown, ends, method, True)


def _score_interval(found: Estimate, target: sp.Expr, options: Options, work: Work) -> Interval:
    """Keep the parameter in the variance, and solve the quadratic inequality that results."""
    variance, unknowns = work.read(found.variance), unknown_letters(work.problem)
    polynomial = variance.as_poly(target) if target.is_Symbol else None
    if (
        polynomial is None
        or polynomial.degree() > 2
        or any(depends(c, *unknowns) for c in polynomial.coeffs())
    ):
        raise Unsolved("A score interval in closed form needs one parameter, and a variance quadratic in it.")
    constant, linear, quadratic = (polynomial.coeff_monomial(target**power) for power in range(3))
    with work.section("The interval"):
        z = STANDARD.critical(options.alpha / (1 if options.side else 2), 1, work)
        c, u = sp.Dummy("c", positive=True), sp.Dummy("u", real=True)
        names = {tree(c): z, tree(u): found.formula}
        lead, half, last = (
            t.swap(tree(each), names)
            for each in (1 - c**2 * quadratic, u + c**2 * linear / 2, u**2 - c**2 * constant)
        )
        if not work.problem.signs.nonnegative(-quadratic):
            work.require(work.read(lead) > 0)
        reach = plus(
            t.swap(found.variance, {found.target: found.formula}),
            t.swap(tree(c**2 * (linear**2 / 4 - quadratic * constant)), names),
        )
        first = t.relation(square(minus(found.formula, found.target)), "<=", times(square(z), found.variance))
        rows = work.equation(
            first, found.target, "square the pivot's inequality, keeping the parameter in the variance"
        )
        collected = plus(
            times(lead, square(found.target)), negative(times(times(TWO, half), found.target)), last
        )
        rows.becomes(t.relation(collected, "<=", t.Num("0")), "collect the powers")
        lower, upper = (over(join(half, times(z, root(reach))), lead) for join in (minus, plus))
        rows.becomes(between((lower, upper), found.target), "between the roots, by the quadratic formula")
    ends = (lower if options.side <= 0 else None, upper if options.side >= 0 else None)
    return Interval(found.target, ends, "score (Wilson)", False)


def margin_of(interval: Interval, work: Work) -> t.Node:
    """For planning, where `at` gives the parameters and there is nothing to estimate them from, they are used."""
    pivot, problem = interval.pivot, work.problem
    if pivot is None or interval.critical is None or pivot.error is None or pivot.spread is None:
        if interval.ends[0] is None or interval.ends[1] is None:
            raise Unsolved("This one-sided bound is not an estimate plus a margin.")
        return over(minus(interval.ends[1], interval.ends[0]), TWO)
    planned = [each for each in unknown_letters(problem) if depends(work.read(pivot.spread), each)]
    summarised = any(not each.is_Symbol for each in problem.at)
    if planned and all(each in problem.at for each in planned) and not (problem.data or summarised):
        work.say("There are no data yet, so the planning values in at stand for the estimates.")
        return times(interval.critical, pivot.spread)
    return times(interval.critical, _from_pilot(pivot.error, work))


def _from_pilot(error: t.Node, work: Work) -> t.Node:
    """While the size is open, summaries in `at` come from a pilot study, and stay fixed as the size varies."""
    problem = work.problem
    if all(size in problem.at or size.is_number for size in problem.symbols.sizes.values()):
        return error
    names = (part for part in t.walk(error) if isinstance(part, t.Sym) and t.key(part) in problem.definitions)
    pilot = {name: numeral(v, PILOT_DIGITS) for name in names if (v := value(name, work)) is not None}
    if pilot:
        work.say("The summaries in at are taken from a pilot study, whatever the size of the new one.")
    return t.swap(error, dict[t.Node, t.Node](pilot.items()))
