"""Credible intervals: with equal tails, one-sided, or of highest density."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from derive.algebra.functions import NamedLaw, Quantile, named_law
from derive.algebra.signs import Signs
from derive.algebra.solving import solve_equation
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import tidy
from derive.algebra.timelimit import within
from derive.errors import InputError, Unsolved
from derive.inference.bayes.boards import Board
from derive.inference.bayes.naming import rehearsal
from derive.inference.bayes.numerical import precisely, show_constant, show_number
from derive.inference.bayes.posterior import Posterior
from derive.inference.bayes.summaries import SECONDS_FOR_A_FORMULA, given_the_unknowns
from derive.inference.testing.options import Options
from derive.inference.testing.pivot import between
from derive.model.families import law_of
from derive.numbers import number_of, numeral
from derive.probability.conditioning import is_discrete
from derive.probability.joint import ranges_of
from derive.probability.laws import find_law
from derive.syntax import tree as t
from derive.work import Result, Work, tree
from numeric.posterior import densest, first_reaching

AS_QUANTILE = t.Sym("upper")
"""This very option marks an upper bound that was asked for as a quantile."""
SYMMETRIC = {"Normal", "StudentT"}
U, LEVEL = sp.Dummy("u", real=True), sp.Dummy("q", positive=True)
Monotone = tuple[NamedLaw, sp.Expr, bool]
"""A law for U, the target as a monotone function of U, and whether that rises."""


def credible_interval(
    call: t.Call, target: sp.Expr, options: Options, posterior: Posterior, work: Work
) -> Result:
    if options.method and options.side:
        raise InputError("Two options contradict each other.", "Keep one of them.", call.span)
    with work.section("Quantile" if _is_quantile(call) else "Credible interval"):
        found = None
        if posterior.parts and not posterior.table:
            with work.attempt():
                found = _of_one_unknown(target, posterior, work) or _by_its_law(target, posterior, work)
        if options.method == "hpd":
            if found and (interval := _from_its_peak(call, found, options.alpha, work)):
                return interval
            if not (found and _is_symmetric(found)):
                return _highest(call, target, options.alpha, posterior.for_quadrature(target, work), work)
            work.say(
                "The posterior is symmetric about its one peak, so its densest interval has equal tails."
            )
        end = {0: "each end", -1: "the lower end", 1: "the upper end"}[options.side]
        if not _is_quantile(call):
            share = options.alpha / (1 if options.side else 2)
            work.say(f"Cut {{}} of the posterior probability from {end}.", share)
        else:
            work.say("Find the point with {} of the posterior probability below it.", 1 - options.alpha)
        if found:
            answer = _from_quantiles(call, target, found, options, work)
        else:
            answer = _numerical(call, target, options, posterior.for_quadrature(target, work), work)
    return (
        replace(answer, subject=call.args[0], sign=">=" if options.side < 0 else "<=")
        if options.side
        else answer
    )


def _is_quantile(call: t.Call) -> bool:
    return call.args[-1] is AS_QUANTILE


def _is_symmetric(found: Monotone) -> bool:
    return found[0].family in SYMMETRIC and not depends(found[1].diff(U), U)


def _from_its_peak(call: t.Call, found: Monotone, alpha: sp.Expr, work: Work) -> Result | None:
    """A density that only falls is highest from the start of its range."""
    named, value, rising = found
    law = law_of(named, U)
    if law.discrete or not rising or depends(value.diff(U), U) or law.support.lower.is_infinite:
        return None
    signs = work.problem.signs.assuming(*ranges_of(law)[0].facts)
    if signs.sign(tidy(law.density.diff(U) / law.density, signs)) != -1:
        return None
    inverse = _inverse(named, work)
    top = Quantile(named, 1 - alpha) if inverse is None else substitute(inverse, {LEVEL: 1 - alpha})
    ends = [substitute(value, {U: end}) for end in (law.support.lower, top)]
    work.say("The density falls over its whole range, so the densest interval starts where the range does.")
    inside = t.Call("P", (between((tree(ends[0]), tree(ends[1])), call.args[0]),), call.given)
    work.claim(t.relation(inside, "=", tree(1 - alpha)), "the upper end is its quantile")
    return Result(sp.Tuple(*ends), t.Group(tuple(map(tree, ends)), "[]"))


def _from_quantiles(call: t.Call, target: sp.Expr, found: Monotone, options: Options, work: Work) -> Result:
    law, value, rising = found
    if law.family == "Normal":
        mean, variance = law.parameters
        law, value = named_law("Normal", 0, 1), value.subs(U, mean + U * sp.sqrt(variance))

    def end(tail: sp.Expr, side: int) -> sp.Expr:
        if inverse := _inverse(law, work):
            return substitute(value, {U: substitute(inverse, {LEVEL: 1 - tail if side > 0 else tail})})
        top = Quantile(law, 1 - tail)
        return substitute(
            value, {U: top if side > 0 else -top if law.family in SYMMETRIC else Quantile(law, tail)}
        )

    order = 1 if rising else -1
    ends = [tail and end(tail, order * side) for tail, side in zip(options.tails(), (-1, 1), strict=True)]
    lower, upper = (None if each is None else tree(each) for each in ends)
    inside = t.Call("P", (between((lower, upper), call.args[0]),), call.given)
    reason = "the ends are its quantiles" if target.is_Symbol else "a monotone function keeps the quantiles"
    if _is_quantile(call) and target.is_Symbol:
        reason = "that law's quantile"
    work.claim(
        t.relation(inside, ">=" if is_discrete(target, work.problem) else "=", tree(1 - options.alpha)),
        reason,
    )
    if not _is_quantile(call):
        work.remark("Given the data, the ends are fixed and {} is random.", call.args[0])
    if lower is None or upper is None:
        return Result(ends[lower is None])
    if _is_symmetric(found):
        margin = order * Quantile(law, 1 - options.alpha / 2) * value.diff(U)
        return Result(sp.Tuple(*ends), t.PlusMinus(tree(value.subs(U, 0)), tree(margin)))
    return Result(sp.Tuple(*ends), t.Group((lower, upper), "[]"))


def _inverse(named: NamedLaw, work: Work) -> sp.Expr | None:
    """The quantile at LEVEL, where the family's distribution function is elementary."""
    law = law_of(named, U)
    if law.cdf is None or law.discrete or named.family in SYMMETRIC:
        return None
    constants = {
        each: sp.Dummy(positive=work.problem.signs.positive(each) or None, real=True)
        for each in named.parameters
    }
    law = law_of(named.func(named.args[0], *map(constants.get, named.parameters)), U)
    signs = Signs([LEVEL < 1, *ranges_of(law)[0].facts])
    roots = solve_equation([law.cdf], [LEVEL], U, signs).roots
    return roots[0].xreplace({v: k for k, v in constants.items()}) if roots and not roots[1:] else None


def _of_one_unknown(target: sp.Expr, posterior: Posterior, work: Work) -> Monotone | None:
    function, signs = work.problem.as_observed(target), posterior.joint.signs
    held = [letter for letter in posterior.joint.letters if depends(function, letter)]
    if len(held) != 1 or len(work.problem.variables_in(target)) > 1:
        return None
    part, direction = posterior.part_of(held[0], work), signs.sign(tidy(function.diff(held[0]), signs))
    has_pole = any(power.exp.is_negative and not signs.sign(power.base) for power in function.atoms(sp.Pow))
    if part is None or part.standard is None or not direction or has_pole:
        return None
    return part.standard, function.subs(held[0], part.location + part.scale * U), direction > 0


def _by_its_law(target: sp.Expr, posterior: Posterior, work: Work) -> Monotone:
    def family(on: Work) -> NamedLaw | None:
        board = Board.after_the_data(target, posterior, on)
        named = board.run(lambda inner: find_law(board.put(target), inner)).named
        return None if named is None else substitute(named, board.names)

    if within(SECONDS_FOR_A_FORMULA, family, rehearsal(work)) is None or (named := family(work)) is None:
        raise Unsolved
    return named, U, True


def _share(tail: sp.Expr, posterior: Posterior, work: Work) -> float:
    if (share := number_of(tail, work)) is None:
        raise Unsolved("The ends have no closed form, so the level must be a number.")
    if not posterior.parts:
        show_constant(posterior.quadrature, work)
    return share


def _numerical(call: t.Call, target: sp.Expr, options: Options, posterior: Posterior, work: Work) -> Result:
    ends, quantile = [], _quantile_function(target, posterior, work)
    for tail, sign in zip(options.tails(), "<>", strict=True):
        if tail is not None:
            share = _share(tail, posterior, work)
            ends.append(quantile(share if sign == "<" else 1 - share))
            beyond = t.Call("P", (t.relation(call.args[0], sign, numeral(ends[-1], 9)),), call.given)
            line = t.relation(beyond, "<=" if is_discrete(target, work.problem) else "approx", tree(tail))
            show_number(line, "found numerically", work)
    return Result(status="numeric", value=ends if ends[1:] else ends[0])


def _highest(call: t.Call, target: sp.Expr, alpha: sp.Expr, posterior: Posterior, work: Work) -> Result:
    quadrature, letter = posterior.quadrature, work.problem.as_observed(target)
    if quadrature.letters != (letter,) or is_discrete(target, work.problem):
        raise Unsolved("An interval of highest density is found for a single continuous unknown itself.")
    with precisely():
        ends = densest(
            quadrature.density,
            quadrature.log_posterior,
            1 - _share(alpha, posterior, work),
            quadrature.ends(letter),
        )
    if ends is None:
        raise Unsolved("The posterior has no single peak, so its densest region need not be one interval.")
    work.say("Lower a level line on the density until the values above it hold the probability.")
    inside = t.Call("P", (between((numeral(ends[0], 9), numeral(ends[1], 9)), call.args[0]),), call.given)
    show_number(t.relation(inside, "approx", tree(1 - alpha)), "found numerically", work)
    return Result(status="numeric", value=list(ends))


def _quantile_function(target: sp.Expr, posterior: Posterior, work: Work) -> Callable[[float], float]:
    problem, quadrature = work.problem, posterior.quadrature
    if not posterior.joint.evidence.later_in(target, problem):
        return lambda level: quadrature.quantile(problem.as_observed(target), level)

    def below(bound: float) -> float:
        """A new observation's chance given the unknowns, averaged over the posterior."""
        event = target <= sp.Rational(bound)
        if event in (sp.true, sp.false):
            return float(bool(event))
        return quadrature.mean(given_the_unknowns("P", [event], posterior, rehearsal(work)))

    def quantile(level: float) -> float:
        with precisely():
            return first_reaching(below, level, -1.0, 1.0, whole=bool(target.is_integer))

    return quantile
