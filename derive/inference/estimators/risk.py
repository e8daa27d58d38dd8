"""Bias and mean squared error."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import sympy as sp

from derive.algebra.lambdify import compile_formula
from derive.algebra.sums import Obs
from derive.algebra.tidy import is_zero
from derive.errors import InputError, Undefined, Unsolved
from derive.figures import Figure, Panel, Series
from derive.inference.estimators.sampling import parameters_fixed, without_priors
from derive.model.problem import Problem
from derive.probability.closing import conclude
from derive.probability.moments import opened, read_statistic, result_of
from derive.probability.operators import Expectation, Variance
from derive.probability.rewriting import work_out
from derive.probability.simulation import confirm_by_simulation
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words

PLOTTED_SIZE = 10
"""The sample size of a figure, where the problem gives none."""


def _spelled_out(call: t.Call, work: Work) -> tuple[t.Call, sp.Expr, sp.Expr]:
    """The question, its estimator and its target. A Bayes estimator is put in while there is still a prior."""
    statistic, target = (read_statistic(argument, work) for argument in call.args)
    nested = any(isinstance(part, t.Call) and part in work.memory for part in t.walk(call.args[0]))
    if not nested or without_priors(work.problem) is work.problem:
        return call, statistic, target
    spelled = replace(call, args=(tree(statistic), call.args[1]))
    work.given(t.relation(call, "=", spelled), "put in the estimator, and hold the parameter fixed")
    return spelled, statistic, target


def _bias(call: t.Call, statistic: sp.Expr, target: sp.Expr, work: Work) -> sp.Expr:
    if work.problem.is_random(target):
        gap = Expectation.of(statistic - target)
        return work_out(gap, work, opened(call, gap, work, "the mean error"))
    estimator = t.Call("E", call.args[:1])
    mean = Expectation.of(statistic)
    if mean not in work.memory:
        work_out(mean, work, opened(estimator, mean, work))
    chain = work.chain(call).equals(t.Add((estimator, t.Neg(call.args[1]))), "the definition of bias")
    chain.equals(t.Add((tree(work.memory[mean]), t.Neg(tree(target)))), "put in the mean")
    return conclude(work.memory[mean] - target, chain)


def bias(call: t.Call, work: Work) -> Result:
    call, statistic, target = _spelled_out(call, work)
    with parameters_fixed(work):
        value = _bias(call, statistic, target, work)
        confirm_by_simulation(call, value, work)
    if is_zero(value, work.problem.signs):
        work.remark("{} is unbiased for {}.", *call.args)
    return result_of(value)


def squared_error(call: t.Call, work: Work) -> Result:
    call, statistic, target = _spelled_out(call, work)
    bias_call, variance_call = t.Call("Bias", call.args), t.Call("Var", call.args[:1])
    with parameters_fixed(work):
        square = Expectation.of((statistic - target) ** 2)
        if work.problem.is_random(target):
            return result_of(
                work_out(square, work, opened(call, square, work, "the mean of the squared error"))
            )
        # Under no title, these lines are recognised where an earlier answer has shown them.
        offset = _bias(bias_call, statistic, target, work)
        moment = Variance.of(statistic)
        spread = work.memory.get(moment) or work_out(moment, work, opened(variance_call, moment, work))
        with work.section("Mean squared error"):
            chain = work.chain(call)
            chain.equals(t.Add((variance_call, t.Pow(bias_call, t.Num("2")))), "variance plus squared bias")
            shown = tree(spread) if offset == 0 else t.Add((tree(spread), t.Pow(tree(offset), t.Num("2"))))
            value = conclude(spread + offset**2, chain.equals(shown, "put in both"))
        confirm_by_simulation(call, value, work)
    parameter = _plotted_parameter(value, target, work.problem)
    figure = None if parameter is None else partial(_risk_curves, call, value, parameter, work)
    return Result(value, status=result_of(value).status, figure=figure)


def efficiency(call: t.Call, work: Work) -> Result:
    """The second's variance over the first's, or their mean squared errors if either is biased."""
    pair, signs, remarks = call.args[:2], work.problem.signs, len(work.remarks)
    with parameters_fixed(work):
        means = [work.read(t.Call("E", (each,))) for each in pair]
    own = {mean for mean in means if mean in work.problem.parameters}
    if call.args[2:]:
        target = work.reader.number(call.args[2])
    elif is_zero(means[0] - means[1], signs) or len(own) == 1:
        target = own.pop() if own else means[0]
    else:
        mend = "Name what they estimate, as in Efficiency[T, U, theta]."
        raise InputError("The two estimators have different means.", mend, call.span)
    unbiased = all(is_zero(mean - target, signs) for mean in means)
    risks = [t.Call("Var", (each,)) if unbiased else t.Call("MSE", (each, tree(target))) for each in pair]
    with parameters_fixed(work):
        first, second = map(work.read, risks)
        del work.remarks[remarks:]
        if is_zero(first, signs):
            raise Undefined("The first estimator has no error, so the ratio divides by 0.")
        ratio = t.Div(*reversed(risks))
        work.define(
            call, ratio, words("both are unbiased for {}" if unbiased else "one is biased for {}", target)
        )
        value = conclude(
            second / first,
            work.chain(ratio, head=call).equals(t.Div(tree(second), tree(first)), "from above"),
        )
    work.remark("This is {}, so a value above 1 favours {}.", ratio, pair[0])
    return result_of(value)


def _plotted_parameter(risk: sp.Expr, target: sp.Expr, problem: Problem) -> sp.Symbol | None:
    """The target's one letter, if everything else in the risk has a number."""
    others = risk.free_symbols - target.free_symbols - set(problem.at) - set(problem.symbols.sizes.values())
    single = len(target.free_symbols) == 1 and not others and not risk.has(Obs, sp.Integral, sp.Sum)
    return next(iter(target.free_symbols)) if single else None


def _risk_curves(call: t.Call, risk: sp.Expr, parameter: sp.Symbol, work: Work) -> Figure:
    """With every other estimator of the same target whose MSE the problem asks for."""
    problem = work.problem
    sizes = {
        size: problem.at.get(size, PLOTTED_SIZE) for size in problem.symbols.sizes.values() if size.is_Symbol
    }
    numbers = {
        letter: float(v)
        for letter, v in {**problem.at, **sizes}.items()
        if letter.is_Symbol and letter != parameter
    }
    grid = _grid(parameter, problem)
    series = []
    for rival in dict.fromkeys([call, *_rivals(call, problem)]):
        try:
            formula = risk if rival == call else work.scratch().ask(rival).expression
            heights = compile_formula(formula, [parameter], numbers)(grid)
        except (Unsolved, Undefined):
            continue
        series.append(Series("line", grid, np.broadcast_to(heights, grid.shape), words("{}", rival.args[0])))
    at = t.Group(tuple(t.relation(tree(size), "=", tree(value)) for size, value in sizes.items()), "")
    caption = words("Mean squared error at {}", at) if sizes else words("Mean squared error")
    return Figure(caption, (Panel(words("{}", parameter), words("MSE"), tuple(series)),))


def _rivals(call: t.Call, problem: Problem) -> list[t.Call]:
    parts = (part for find in problem.questions for part in t.walk(find.question))
    return [
        part
        for part in parts
        if isinstance(part, t.Call) and part.name == "MSE" and part.args[1:] == call.args[1:]
    ]


def _grid(parameter: sp.Symbol, problem: Problem) -> np.ndarray:
    ends = (end.xreplace(dict(problem.at)) for end in problem.signs.bounds(parameter))
    lower, upper = (float(end) if end.is_number and end.is_finite else None for end in ends)
    centre = float(problem.at.get(parameter, 0))
    reach = max(2 * abs(centre), 3.0)
    if lower is None:
        lower = (centre if upper is None else upper) - reach
    if upper is None:
        upper = max(lower, centre) + reach
    return np.linspace(lower, upper, 202)[1:-1]
