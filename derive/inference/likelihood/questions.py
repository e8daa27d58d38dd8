"""Likelihood, LogLik, Score, Hessian, MLE and Sufficient."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.sums import depends, substitute
from derive.errors import InputError, Undefined
from derive.inference.likelihood.factors import product_tree
from derive.inference.likelihood.invariance import read_for_estimate
from derive.inference.likelihood.product import likelihood_of, unknown_parameters
from derive.inference.likelihood.sufficiency import factorise
from derive.inference.optimise.domain import extreme_over_members
from derive.inference.optimise.objective import Objective, eliminations, show_derivative, sum_tree
from derive.inference.optimise.optimum import Optimum
from derive.inference.optimise.search import optimise
from derive.numbers import number_of
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Result, Work, tree, words


def _spelled_out(node: t.Node, objective: Objective) -> t.Node:
    return t.swap(node, {tree(name): tree(total) for name, total in objective.abbreviations.items()})


def _result(expression: sp.Basic, shown: t.Node, subject: t.Node, objective: Objective) -> Result:
    return Result(
        objective.letters.back(objective.spelled_out(expression)), _spelled_out(shown, objective), subject
    )


def likelihood(call: t.Call, work: Work) -> Result:
    found = likelihood_of(work)
    inside = [Indicator(limit) for limit in found.limits]
    shown = product_tree(found.powers)
    shown = t.Mul((shown, *map(tree, inside))) if inside else shown
    return _result(
        sp.Mul(*(power.expression for power in found.powers), *inside), shown, found.call, found.blank
    )


def _on_support(work: Work, parameters: Sequence[sp.Expr] | None = None) -> Objective:
    found = likelihood_of(work, parameters)
    objective = found.logarithm(work)
    # The sign oracle takes the data to be in the support, so it would drop these.
    work.conditions += [
        each for each in map(objective.letters.back, found.limits) if each not in work.conditions
    ]
    return objective


def log_likelihood(call: t.Call, work: Work) -> Result:
    objective = _on_support(work)
    return _result(objective.expression, sum_tree(objective.terms), objective.call, objective)


def _in_letters(call: t.Call, work: Work) -> tuple[Objective, list[sp.Symbol]]:
    """The log-likelihood in the letters asked about, such as sigma where sigma^2 was typed."""
    parameters = list(unknown_parameters(work.problem))
    asked = [work.read(argument) for argument in call.args]
    for node, letter in zip(call.args, asked, strict=True):
        place = next(
            (k for k, each in enumerate(parameters) if each.free_symbols == letter.free_symbols), None
        )
        known = letter.free_symbols <= work.problem.known and letter.free_symbols
        if (place is None and not known) or not (letter.is_Symbol or (letter.is_Pow and letter.exp == 2)):
            raise _not_a_parameter(node, parameters)
        if place is None:
            parameters.append(letter)
        elif parameters[place] not in asked:
            parameters[place] = letter
    objective = _without_constraints(_on_support(work, parameters), work)
    letters = [objective.letters.forward(letter) for letter in asked]
    for node, letter in zip(call.args, letters, strict=True):
        if letter not in objective.unknowns:
            raise _not_a_parameter(node, objective.unknowns)
    for kink in sorted(objective.expression.atoms(sp.Abs), key=str):
        if depends(kink, *(letters or objective.unknowns)):
            nearest = extreme_over_members(kink, -1, work.problem.symbols)
            corner = sp.Eq(kink.args[0], 0, evaluate=False)
            if number_of(objective.letters.back(nearest), work) == 0:
                raise Undefined(spoken(words("The log-likelihood has a corner here, since {}.", corner)))
            work.remark("There is no derivative at a corner, where {}.", corner)
    return objective, letters


def _not_a_parameter(node: t.Node, parameters: Sequence[sp.Expr]) -> InputError:
    names = ", ".join(plain(tree(parameter)) for parameter in parameters)
    mend = f"The free parameters are {names}." if names else "Every parameter is a number or declared known."
    return InputError(f"{plain(node)} is not an unknown parameter of the model.", mend, node.span)


def _without_constraints(objective: Objective, work: Work) -> Objective:
    """Probabilities that add to 1 have one free letter fewer: the last."""
    for last, value in eliminations(objective, work).items():
        terms = tuple(substitute(term, {last: value}) for term in objective.terms)
        objective = objective.renamed(
            objective.name, terms, [each for each in objective.unknowns if each != last]
        )
        work.define(
            objective.call, sum_tree(terms), words("put in {}", t.relation(tree(last), "=", tree(value)))
        )
    return objective


def score(call: t.Call, work: Work) -> Result:
    objective, asked = _in_letters(call, work)
    letters = asked or list(objective.unknowns)
    with work.section("Score"):
        entries = [show_derivative(objective, [letter], work) for letter in letters]
    if len(letters) == 1:
        return _result(
            sp.Add(*entries[0]), sum_tree(entries[0]), objective.derivative_of(*letters), objective
        )
    vector = sp.Tuple(*(sp.Add(*terms) for terms in entries))
    return _result(vector, t.Group(tuple(map(sum_tree, entries))), call, objective)


def hessian(call: t.Call, work: Work) -> Result:
    objective, asked = _in_letters(call, work)
    letters = list(objective.unknowns)
    pairs = [(asked[0], asked[-1])] if asked else list(combinations_with_replacement(letters, 2))
    with work.section("Second derivative" + "s" * (len(pairs) > 1)):
        for first in dict.fromkeys(first for first, _ in pairs):
            show_derivative(objective, [first], work)
            for pair in (each for each in pairs if each[0] == first):
                terms = show_derivative(objective, pair, work)
    if len(pairs) == 1:
        return _result(sp.Add(*terms), sum_tree(terms), objective.derivative_of(*pairs[0]), objective)
    rows = [[objective.derivative(*sorted((a, b), key=letters.index)) for b in letters] for a in letters]
    shown = t.Matrix(tuple(t.Group(tuple(map(sum_tree, row)), "[]") for row in rows))
    return _result(
        sp.ImmutableMatrix([[sp.Add(*terms) for terms in row] for row in rows]), shown, call, objective
    )


def estimates(work: Work, wanted: sp.Basic = sp.S.Zero) -> Optimum:
    """Maximise the likelihood, once for each board. A count of trials that is not `wanted` is held fixed."""
    problem = work.problem
    parameters = unknown_parameters(problem)
    trials = [each.trials for each in problem.observed_variables]
    held = [
        each for each in parameters if each in trials and not depends(wanted, each) and len(parameters) > 1
    ]
    parameters = tuple(each for each in parameters if each not in held)
    if (memo := ("estimates", parameters)) not in work.memory:
        if not parameters:
            raise InputError("The model has no unknown parameter to estimate.", "Put a letter in its law.")
        for count in held:
            work.remark("The number of trials {} is taken as known.", count)
        work.memory[memo] = optimise(likelihood_of(work, parameters).logarithm(work), work)
    return work.memory[memo]


def mle(call: t.Call, work: Work) -> Result:
    parameters = unknown_parameters(work.problem)
    estimated: list[sp.Expr] = []

    def estimate(side: sp.Expr) -> tuple[sp.Expr | None, float | None]:
        estimated.append(side)
        optimum = estimates(work, side)
        return optimum.formula(side) if optimum.is_closed(side) else None, optimum.number(side, work)

    target = read_for_estimate(call.args[0], work, estimate) if call.args else None
    if target is not None and not depends(sp.Tuple(target, *estimated), *sp.Tuple(*parameters).free_symbols):
        raise _not_a_parameter(call.args[0], parameters)
    optimum = estimates(work, sp.S.Zero if target is None else target)
    if target is None:
        every = [optimum.objective.letters.back(unknown) for unknown in optimum.objective.unknowns]
        target = sp.Tuple(*every) if len(every) > 1 else every[0]
    return optimum.result(target, work, call, "invariance: the MLE of a function is that function of the MLE")


def sufficient(call: t.Call, work: Work) -> Result:
    parameters = unknown_parameters(work.problem)
    for node in call.args:
        if not depends(work.read(node), *sp.Tuple(*parameters).free_symbols):
            raise _not_a_parameter(node, parameters)
    return replace(factorise(likelihood_of(work), work), subject=call)
