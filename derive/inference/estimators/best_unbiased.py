"""The UMVUE: an unbiased function of a complete sufficient statistic (Lehmann and Scheffé)."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from derive.algebra.sums import Maximum, Obs, depends, masked, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.algebra.timelimit import within
from derive.errors import InputError, Undefined, Unsolved
from derive.inference.estimators.sampling import parameters_fixed
from derive.inference.likelihood.exponential_family import moving_extreme, natural_form, state_form
from derive.inference.likelihood.product import unknown_parameters
from derive.model.law import Bound
from derive.notation.joining import listing
from derive.probability.moments import expectation, read_statistic
from derive.syntax import tree as t
from derive.verify.judge import judge
from derive.work import Result, Work, tree

SECONDS_FOR_A_MEAN = 3
POWERS = ((1,), (1, 2), (-1,), (1, 2, 3), (-1, -2), (sp.S.Half,), (1, 2, 3, 4))
"""The sets of powers of the statistic whose means are combined."""


def estimate(call: t.Call, work: Work) -> Result:
    parameters, outer = unknown_parameters(work.problem), work.problem
    if not call.args and len(parameters) != 1:
        raise InputError("It is not said what to estimate.", "Write UMVUE[theta].", call.span)
    typed = call.args[0] if call.args else tree(parameters[0])
    with (
        parameters_fixed(work),
        work.supposing(replace(work.problem, parameters=parameters, data=outer.covariate_data)),
    ):
        target = work.reader.number(typed)
        if work.problem.is_random(target) or not depends(target, *_letters(work)):
            raise InputError(
                "This is no function of the unknown parameters.", "Write UMVUE[theta].", typed.span
            )
        statistics = _complete_statistics(work)
        with work.section("An unbiased function of {}", listing(list(map(tree, statistics)))):
            estimator = _by_matching_means(typed, target, statistics, work)
            if estimator is None:
                estimator = _by_conditioning(typed, target, statistics, work)
    work.say("By the Lehmann-Scheffé theorem, it has the least variance of all unbiased estimators.")
    return Result(outer.as_observed(estimator))


def _letters(work: Work) -> list[sp.Symbol]:
    return sorted(sp.Tuple(*work.problem.parameters).free_symbols, key=str)


def _complete_statistics(work: Work) -> list[sp.Expr]:
    problem, letters = work.problem, _letters(work)
    if any(isinstance(each, sp.Eq | sp.Or) and depends(each, *letters) for each in problem.assumptions):
        raise Unsolved("The parameters do not fill an open set, so no statistic is known to be complete.")
    if natural := natural_form(work):
        is_square = len(natural) == len(letters) and not any(each.is_integer for each in letters)
        if not is_square or not _is_onto_an_open_set(list(natural.values()), letters, work):
            raise Unsolved(
                "The exponential family is not of full rank, so its statistic may not be complete."
            )
        state_form(natural, work)
        statistics = list(natural)
        sentence = "The natural parameters fill an open set, so {} is complete and sufficient."
        work.say(sentence, listing(list(map(tree, statistics)), "()"))
        return statistics
    if (extreme := moving_extreme(work)) is not None and _sweeps_the_support(extreme, letters[0], work):
        work.say(
            "It is complete too: if a function of it has mean 0 wherever the end of the support lies, "
            "then moving that end shows the function to be 0."
        )
        return [extreme]
    raise Unsolved("No complete sufficient statistic was found.")


def _is_onto_an_open_set(natural: list[sp.Expr], letters: list[sp.Symbol], work: Work) -> bool:
    slope = tidy(sp.Matrix(natural).jacobian(letters).det(), work.problem.signs)
    return judge(t.relation(tree(slope), "=", tree(0)), work.problem).holds is False


def _sweeps_the_support(extreme: sp.Expr, letter: sp.Symbol, work: Work) -> bool:
    """Under theta >= 1, nothing is learnt of a function of max(X_i) below 1, so it is not complete."""
    law, signs = work.problem.observed_variables[0].law, work.problem.signs
    assert law is not None
    ends = law.support.lower, law.support.upper
    fixed, moving = ends if isinstance(extreme, Maximum) else ends[::-1]
    if bool(letter.is_integer) != law.discrete or (law.discrete and abs(moving.diff(letter)) != 1):
        return False
    if any(isinstance(each, sp.Ne) and depends(each, letter) for each in work.problem.assumptions):
        return False
    reached = (moving.subs(letter, end) for end in signs.bounds(letter))
    return any(each == fixed or (law.discrete and each == fixed - 1) for each in reached)


def _candidates(typed: t.Node, statistics: list[sp.Expr], work: Work) -> Iterator[list[sp.Expr]]:
    """Sets of functions of the sufficient statistic. A unique MLE is always one."""

    def by_likelihood(*targets: t.Node) -> list[sp.Expr]:
        with suppress(Unsolved, Undefined):
            board = work.scratch()
            found = [read_statistic(t.Call("MLE", (each,)), board) for each in targets]
            return [] if any(each.has(sp.Piecewise, sp.Max, sp.Min) for each in found) else found
        return []

    if len(statistics) == 1:
        [statistic] = statistics
        statistic = -statistic if work.problem.signs.possible(statistic) <= {-1, 0} else statistic
        yield from ([statistic**power for power in powers] for powers in POWERS)
    own = by_likelihood(typed)
    yield own
    if statistics[1:]:
        each = by_likelihood(*map(tree, work.problem.parameters))
        yield from (each, own + each, statistics)


def _weights(target: sp.Expr, means: list[sp.Expr], work: Work) -> list[sp.Expr] | None:
    """Constants with which the means, and 1, add up to the target at every value of the parameters."""
    letters, unknowns = _letters(work), [sp.Dummy() for _ in range(len(means) + 1)]
    gap = target - sp.Add(*(c * mean for c, mean in zip(unknowns, (*means, 1), strict=True)))
    equations: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(masked(lambda each: sp.expand(sp.numer(sp.together(each))), gap)):
        constant, own = term.as_independent(*letters, as_Add=False)
        equations[own] = equations.get(own, 0) + constant
    for solution in sp.linsolve(list(equations.values()), unknowns):
        free = dict.fromkeys(unknowns, sp.S.Zero)
        return [tidy(each.xreplace(free), work.problem.signs) for each in solution]
    return None


def _by_matching_means(
    typed: t.Node, target: sp.Expr, statistics: list[sp.Expr], work: Work
) -> sp.Expr | None:
    means: dict[sp.Expr, sp.Expr | None] = {}

    def mean_of(function: sp.Expr) -> sp.Expr | None:
        if function not in means:
            means[function] = None
            with suppress(Unsolved, Undefined):
                mean = within(SECONDS_FOR_A_MEAN, expectation, function, work.scratch())
                means[function] = None if mean is None or mean.has(sp.Integral, sp.Sum, sp.Float) else mean
        return means[function]

    for functions in filter(None, _candidates(typed, statistics, work)):
        if any(mean_of(each) is None for each in functions):
            continue
        if (weights := _weights(target, [means[each] for each in functions], work)) is None:
            continue
        *slopes, shift = weights
        used = [(slope, function) for slope, function in zip(slopes, functions, strict=True) if slope != 0]
        for _, function in used:
            expectation(function, work)
        for below in (factor for each in weights for factor in sp.Mul.make_args(sp.factor(sp.denom(each)))):
            if below.is_polynomial() and not work.problem.signs.sign(below):
                is_above = work.problem.signs.nonnegative(below)
                work.require(Bound(below, closed=False).relation if is_above else sp.Ne(below, 0))
        estimator = sp.Add(*(slope * function for slope, function in used), shift)
        line = t.relation(t.Call("E", (tree(estimator),)), "=", tree(target))
        if not (estimator in means and is_zero(means[estimator] - target, work.problem.signs)):
            work.claim(line, "choose the constants that make it unbiased")
        return tidy(estimator, work.problem.signs)
    return None


def _indicators(typed: t.Node, target: sp.Expr, work: Work) -> Iterator[tuple[sp.Expr, t.Node]]:
    """Events of the first member whose probabilities, times a constant, are the target."""
    [variable, *others] = work.problem.observed_variables
    law = variable.law
    if others or law is None or variable.index is None:
        return
    first = tree(Obs(variable.bases[0], sp.S.One))
    if isinstance(typed, t.Call) and typed.name == "P" and typed.given is None:
        yield sp.S.One, t.swap(typed.args[0], {tree(variable.symbol): first, tree(variable.bases[0]): first})
    elif law.discrete and law.support.lower.is_Integer:
        for value in (law.support.lower + step for step in range(4)):
            ratio = tidy(sp.simplify(target / law.at(value)), work.problem.signs)
            if ratio.is_finite is not False and not depends(ratio, *_letters(work), variable.index):
                yield ratio, t.relation(first, "=", tree(value))


def _by_conditioning(typed: t.Node, target: sp.Expr, statistics: list[sp.Expr], work: Work) -> sp.Expr:
    """Rao and Blackwell's improvement of an indicator."""
    for factor, event in _indicators(typed, target, work) if len(statistics) == 1 else ():
        with work.attempt(), suppress(Undefined):
            law = work.problem.observed_variables[0].law
            letter = work.problem.symbols.fresh("stu", **({"integer": True} if law and law.discrete else {}))
            crude: t.Node = t.Call("indicator", (event,))
            crude = crude if factor == 1 else t.Mul((tree(factor), crude))
            work.claim(t.relation(t.Call("E", (crude,)), "=", tree(target)), "a first unbiased estimator")
            work.say("Its mean given the statistic is unbiased too (Rao-Blackwell).")
            given = t.relation(tree(statistics[0]), "=", tree(letter))
            estimator = substitute(work.read(t.Call("E", (crude,), given)), {letter: statistics[0]})
            # The formula was derived for some values of the statistic, and must serve for all of them.
            work.conditions[:] = [each for each in work.conditions if not depends(each, letter)]
            kept = (each for each in work.problem.assumptions if not depends(each, letter))
            work.problem = replace(work.problem, assumptions=tuple(kept))
            work.claim(t.relation(t.Call("E", (tree(estimator),)), "=", tree(target)), "the tower rule")
            if depends(estimator, *_letters(work)) or (
                work.checking and work.steps[-1].verified == "unchecked"
            ):
                raise Unsolved("The conditional mean was not confirmed.")
            return estimator
    raise Unsolved("No unbiased function of the complete sufficient statistic was found.")
