"""Least squares for the mean function that the model states."""

from __future__ import annotations

import sympy as sp

from derive.algebra.sums import Total, depends
from derive.errors import InputError, Undefined, Unsolved
from derive.inference.estimators.sampling import parameters_fixed
from derive.inference.likelihood.product import free_name
from derive.inference.optimise.objective import objective_of
from derive.inference.optimise.optimum import Optimum
from derive.inference.optimise.search import optimise
from derive.model.problem import Variable
from derive.probability.moments import expectation
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.syntax.statements import Distributed
from derive.work import Result, Work, tree

AT_THE_ESTIMATES = "the function at the least squares estimates"


def estimate(call: t.Call, work: Work) -> Result:
    if estimate not in work.memory:
        work.memory[estimate] = _minimised(work)
    optimum: Optimum = work.memory[estimate]
    unknowns = optimum.objective.letters.back(sp.Tuple(*optimum.objective.unknowns))
    typed = [item for each in call.args for item in (each.items if isinstance(each, t.Group) else (each,))]
    targets = [work.reader.number(each) for each in typed]
    outside = sp.Tuple(*work.problem.parameters).free_symbols - unknowns.free_symbols
    for node, target in zip(typed, targets, strict=True):
        if depends(target, *outside) or not depends(target, *unknowns.free_symbols):
            mend = f"Least squares estimates {', '.join(plain(tree(each)) for each in unknowns)}."
            raise InputError(f"{plain(node)} is not a parameter of the mean.", mend, node.span)
    targets = targets or list(unknowns)
    return optimum.result(sp.Tuple(*targets) if targets[1:] else targets[0], work, call, AT_THE_ESTIMATES)


def _mean(variable: Variable, work: Work) -> sp.Expr:
    """In `Y_i = a + b*x_i + eps_i` it is what stands beside the error, whatever law that has."""
    match variable.statement:
        case Distributed(law=t.Call("", (t.Add((signal, _)), _))):
            return work.reader.number(signal)
    try:
        with parameters_fixed(board := work.scratch()):
            mean = expectation(variable.symbol, board)
    except Undefined:
        raise Unsolved("Least squares needs a mean, which this law lacks.") from None
    work.require(*board.conditions)
    with parameters_fixed(work):
        work.claim(t.relation(t.Call("E", (tree(variable.symbol),)), "=", tree(mean)), "the mean function")
    return mean


def _minimised(work: Work) -> Optimum:
    problem = work.problem
    responses = problem.observed_variables or [each for each in problem.variables if each.law is None]
    if not responses or any(each.symbols[1:] for each in responses):
        raise Unsolved("Least squares needs a mean function, as in E[Y_i] = a + b*x_i.")
    terms = []
    for variable in responses:
        mean = problem.as_observed(_mean(variable, work))
        square = (variable.observed[0] - mean) ** 2
        terms.append(square if variable.index is None else Total(square, variable.index, variable.size))
    unknowns = [each for each in problem.parameters if depends(sp.Tuple(*terms), *each.free_symbols)]
    if not unknowns:
        raise Unsolved("The mean has no unknown parameter.")
    objective = objective_of(
        terms, unknowns, work, free_name(["Q", "R"], problem), sense=-1, noun="sum of squares"
    )
    work.define(objective.call, sp.Add(*objective.terms), "the sum of squared errors, to be minimised")
    return optimise(objective, work)
