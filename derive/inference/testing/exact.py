"""Exact methods outside normal models: through the law of the one statistic on which the estimate rests."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from derive.algebra.freeing import freed
from derive.algebra.functions import named_law
from derive.algebra.sums import Mean, Total, depends, substitute
from derive.algebra.tidy import tidy, totals_as_means
from derive.errors import InputError, Undefined, Unsolved
from derive.inference.likelihood import estimates
from derive.inference.testing.formulas import ONE, TWO, ZERO, decimal, minus, over, plus, times
from derive.inference.testing.names import introduce, observed, value
from derive.inference.testing.parameters import unknown_letters
from derive.inference.testing.pivot import Ends, Pivot
from derive.inference.testing.references import POINT, Reference, reference_of
from derive.model.problem import Problem
from derive.probability.dependence import Setting
from derive.probability.law_lines import state_law
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Work, tree, words


def sole_statistic(expression: sp.Expr, problem: Problem) -> sp.Expr | None:
    """The one sum, extreme or single variable through which the data enter. A mean counts as its sum."""
    singles = [each.symbol for each in problem.variables_in(expression) if each.index is None]
    parts = {
        Total(*each.args) if isinstance(each, Mean) else each
        for each in Setting(problem).reductions(expression)
    }
    return (parts | set(singles)).pop() if len(parts) + len(singles) == 1 else None


def _sign(expression: sp.Expr, problem: Problem) -> int | None:
    """Wherever it is not 0."""
    possible = problem.signs.possible(expression) - {0}
    return min(possible) if len(possible) == 1 else None


def with_letter(expression: sp.Expr, statistic: sp.Expr, letter: sp.Expr) -> sp.Expr:
    """The letter in place of the statistic, and of a sum's mean too."""
    mean = {Mean(*statistic.args): letter / statistic.size} if isinstance(statistic, Total) else {}
    return substitute(expression, {statistic: letter, **mean})


def direction_in(expression: sp.Expr, statistic: sp.Expr, problem: Problem) -> int | None:
    """1 if the expression rises with the statistic, -1 if it falls, None if neither is proved."""
    function = with_letter(expression, statistic, letter := sp.Dummy(real=True))
    if depends(function.as_numer_denom()[1], letter) and not _sign(statistic, problem):
        return None
    return _sign(tidy(substitute(function.diff(letter), {letter: statistic}), problem.signs), problem)


def sole_parameter(problem: Problem) -> sp.Expr:
    if len(problem.parameters) != 1:
        raise Unsolved(
            "An exact method outside normal models is known for a single parameter, or a ratio of two scales."
        )
    return problem.parameters[0]


def carrier(parameter: sp.Expr, work: Work) -> tuple[sp.Expr, int]:
    """The statistic that estimates the parameter, and whether the estimate rises with it."""
    problem, scratch = work.problem, work.scratch()
    scratch.problem = replace(problem, data={})
    try:
        optimum = estimates(scratch)
        formula = problem.as_random(optimum.formula(parameter))
    except Undefined:
        raise Unsolved(
            "There is no single estimate to build an exact method on. Give a pivot or a region."
        ) from None
    statistic = sole_statistic(formula, problem) if optimum.is_closed(parameter) else None
    direction = None if statistic is None else direction_in(formula, statistic, problem)
    if statistic is None or direction is None:
        raise Unsolved("The estimate is no monotone function of one statistic, so no exact method is known.")
    trend = words(f", which {'rises' if direction > 0 else 'falls'} with {{}}", statistic) * (
        statistic != formula
    )
    work.say(
        "The maximum likelihood estimate of {} is {}" + "{}" * len(trend) + ".", parameter, formula, *trend
    )
    return (-statistic, -direction) if _sign(statistic, problem) == -1 else (statistic, direction)


class ScaleEstimate(NamedTuple):
    """`estimate/scale` is a chi-square variable over its degrees of freedom."""

    estimate: sp.Expr
    scale: sp.Expr
    freedom: sp.Expr


def scale_estimate(parameter: sp.Expr, work: Work) -> ScaleEstimate:
    statistic, _ = carrier(parameter, work)
    law, unknowns = reference_of(statistic, work), unknown_letters(work.problem)
    if law.named is None or law.family != "ChiSquared" or law.shift != 0 or depends(law.named, *unknowns):
        raise Unsolved
    [freedom] = law.named.parameters
    constant, scale = (law.scale * freedom).as_independent(*unknowns, as_Add=False)
    return ScaleEstimate(totals_as_means(statistic / constant), scale, freedom)


def continuous_pivot(parameter: sp.Expr, statistic: sp.Expr, law: Reference, work: Work) -> Pivot:
    """A rescaling with a tabled law if there is one, and otherwise the statistic's own distribution function."""
    if law.named is not None and not depends(law.named, *parameter.free_symbols):
        quantity, reference = law.standardised(tree(statistic)), Reference(law.named)
        return Pivot(
            tree(parameter),
            quantity,
            reference,
            "chi-square" if law.family == "ChiSquared" else "pivotal",
            True,
        )
    if law.named is not None:
        raise Unsolved(spoken(words("The law {} gives no pivot in closed form.", law.named)))
    if pivot := _by_location_or_scale(parameter, statistic, law, work):
        return pivot
    quantity = t.swap(tree(law.cdf), {tree(POINT): tree(statistic)})
    reason = "a continuous variable's own distribution function is uniform"
    state_law(quantity, named_law("Uniform", 0, 1), reason, work)
    return Pivot(tree(parameter), quantity, Reference(None, cdf=POINT, ends=sp.Tuple(0, 1)), "pivotal", True)


def _by_location_or_scale(parameter: sp.Expr, statistic: sp.Expr, law: Reference, work: Work) -> Pivot | None:
    """T - theta or T/theta, if its distribution function is free of the parameter."""
    signs = work.problem.signs
    for join, shift, scale in ((minus, parameter, sp.S.One), (over, sp.S.Zero, parameter)):
        if not (direction := signs.sign(scale)):
            continue
        quantity, point = join(tree(statistic), tree(parameter)), shift + scale * POINT
        ends = [(end - shift) / scale if end.is_finite else direction * end for end in law.ends][::direction]
        inside = [side * (end - POINT) > 0 for end, side in zip(ends, (-1, 1), strict=True) if end.is_finite]
        if depends(sp.Tuple(*ends), *parameter.free_symbols):
            continue
        below = substitute(law.cdf, {POINT: point})
        cdf = tidy(below if direction > 0 else 1 - below, signs.assuming(*inside))
        if not depends(cdf, *parameter.free_symbols):
            with work.inside(*inside):
                chance = t.Call("P", (t.relation(quantity, "<=", tree(POINT)),))
                work.claim(
                    t.relation(chance, "=", tree(cdf)),
                    words("this is free of {}, so it is a pivot", parameter),
                )
            return Pivot(
                tree(parameter), quantity, Reference(None, cdf=cdf, ends=sp.Tuple(*ends)), "pivotal", True
            )
    return None


def users_pivot(typed: t.Node, work: Work) -> Pivot:
    problem = work.problem
    quantity = problem.as_random(work.reader.number(typed))
    held = [each for each in problem.parameters if depends(quantity, *each.free_symbols)]
    if len(held) != 1 or not problem.is_random(quantity):
        mend = "Write one such as pivot = 2*lambda*sum(X_i)."
        raise InputError("A pivot holds the data and one unknown parameter.", mend, typed.span)
    law = reference_of(quantity, work)
    if law.discrete or not law.free_symbols.isdisjoint(unknown_letters(problem)):
        cause = "is discrete" if law.discrete else "depends on an unknown parameter"
        raise Unsolved(f"The law of {plain(typed)} {cause}, so it is no pivot.")
    letter = held[0].as_base_exp()[0]
    target = next(
        each for each in map(tree, (held[0], letter)) if each in t.walk(typed) or each == tree(letter)
    )
    inside = any(isinstance(part, t.Reduce) and target in t.walk(part) for part in t.walk(typed))
    shown = typed if target in t.walk(typed) and not inside else tree(freed(quantity, letter, problem.signs))
    if shown != typed:
        work.claim(t.relation(typed, "=", shown), words("bring {} outside", letter))
    return Pivot(
        tree(held[0]) if tree(held[0]) in t.walk(shown) else tree(letter), shown, law, "pivotal", True
    )


def count_limits(
    statistic: sp.Expr, law: Reference, tails: tuple[sp.Expr | None, sp.Expr | None], work: Work
) -> tuple[sp.Expr, Ends, str]:
    """The parameter of a count's law, the values at which the count is just in each tail, and the method."""
    if law.family not in ("Binomial", "Poisson") or law.named is None or (law.scale, law.shift) != (1, 0):
        raise Unsolved(
            "An exact interval from a discrete statistic is known for binomial and Poisson counts."
        )
    count = tree(statistic)
    if not statistic.is_Symbol:
        count = introduce(map(t.Sym, "kcr"), observed(count, work), "the observed count", work)
    count = observed(count, work)
    work.say(
        "The interval holds each value of {} at which a count as extreme as {} has probability at least {}.",
        law.named.parameters[-1], count, decimal(next(each for each in tails if each is not None)),
    )  # fmt: skip
    ends = [
        None if tail is None else _count_limit(count, law, tail, side, work)
        for tail, side in zip(tails, (-1, 1), strict=True)
    ]
    return (
        law.named.parameters[-1],
        (ends[0], ends[1]),
        "Clopper-Pearson" if law.family == "Binomial" else "Garwood",
    )


def _count_limit(count: t.Node, law: Reference, tail: sp.Expr, side: int, work: Work) -> t.Node:
    assert law.named is not None
    parameter, first = tree(law.named.parameters[-1]), plus(count, ONE) if side > 0 else count
    seen, most = value(count, work), tree(law.named.parameters[0])
    if side < 0 and seen == 0:
        work.say("No value of {} is too small for a count of 0.", parameter)
        return ZERO
    if side > 0 and law.family == "Binomial" and seen is not None and seen == value(most, work):
        work.say("No value of {} is too large when every trial succeeds.", parameter)
        return ONE
    if law.family == "Binomial":
        second = minus(most, count) if side > 0 else plus(minus(most, count), ONE)
        partner, point = t.Call("Beta", (first, second)), parameter
    else:
        partner, point = t.Call("ChiSquared", (times(TWO, first),)), times(TWO, parameter)
    chance = t.Call("CDF", (partner, point))
    line = t.relation(law.beyond(count, -side, work), "=", minus(ONE, chance) if side > 0 else chance)
    work.given(line, "a count's tail is the area under a continuous law (integrate by parts)")
    quantile = t.Call("Quantile", (partner, decimal(1 - tail if side > 0 else tail)))
    return quantile if law.family == "Binomial" else over(quantile, TWO)
