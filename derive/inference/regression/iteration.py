"""Newton's method and gradient ascent on any likelihood in scalars."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import sympy as sp

from derive.algebra.tidy import length, tidy
from derive.errors import Unsolved
from derive.inference.likelihood.product import likelihood_of
from derive.inference.optimise.domain import domain_of
from derive.inference.optimise.objective import Objective, show_derivative, sum_tree
from derive.inference.optimise.surface import Numbers
from derive.inference.regression import existence
from derive.inference.regression.board import continued, free_name
from derive.inference.regression.predictor import INDEX, indexed, row_of
from derive.inference.regression.runs import converge, rate_of, updated
from derive.notation.matrix_layout import times
from derive.numbers import number_of
from derive.syntax import tree as t
from derive.work import Chain, Result, Work, tree, words
from numeric.maximise import Surface, starts


def _inverse(node: t.Node) -> t.Node:
    return t.Pow(node, t.Neg(t.Num("1")))


def _together(nodes: Sequence[t.Node]) -> t.Node:
    return t.Group(tuple(nodes)) if len(nodes) > 1 else nodes[0]


def _solved(rows: Sequence[Sequence[t.Node]], right: Sequence[t.Node]) -> t.Node:
    """The solution of a linear system that is written out entry by entry."""
    if len(right) == 1:
        return t.Div(right[0], rows[0][0])
    return t.Mul((_inverse(t.Matrix(tuple(t.Group(tuple(row), "[]") for row in rows))), _together(right)))


def in_scalars(call: t.Call, work: Work) -> Result:
    rate, objective = rate_of(call, work), likelihood_of(work).logarithm(work)
    unknowns = objective.unknowns
    if not unknowns or likelihood_of(work).limits:
        raise Unsolved("The iteration needs an unknown parameter, and a support that does not depend on it.")

    def derivative(*letters: sp.Symbol) -> t.Node:
        return sum_tree(objective.derivative(*sorted(letters, key=unknowns.index)))

    with work.section("Score" if rate else "Score and Hessian"):
        for letters in [(each,) for each in unknowns] + (
            [] if rate else list(combinations_with_replacement(unknowns, 2))
        ):
            show_derivative(objective, letters, work)
    names = [tree(each) for each in unknowns]
    forms: list[t.Node] = []
    for entry in (objective.derivative_of, derivative):
        slopes, curvatures = (
            [entry(each) for each in unknowns],
            [[entry(a, b) for b in unknowns] for a in unknowns],
        )
        move = times(rate, _together(slopes)) if rate else t.Neg(_solved(curvatures, slopes))
        forms.append(t.Add((_together(names), move)))
    subject = _together([updated(each) for each in names])
    with work.section("The update"):
        why = "a step up the gradient" if rate else "the root of the score's tangent"
        work.given(t.relation(subject, "=", forms[0]), why)
        if rate or len(unknowns) == 1:
            chain = continued(forms[0], work).equals(forms[1], "put in the derivatives")
            forms[1] = forms[1] if rate else _shortened(chain, objective)
        if not rate:
            _reweighted_in_sums(forms[0], objective, work)
    formula = t.swap(forms[1], {tree(name): tree(total) for name, total in objective.abbreviations.items()})
    problem, numbers = work.problem, Numbers.of(objective, work.problem)
    bounds = [replace(each, quantity=objective.letters.forward(each.quantity)) for each in problem.bounds]
    surface = numbers.surface(
        objective.expression, unknowns, domain_of(unknowns, bounds, objective.signs, problem.symbols)
    )
    speed = number_of(work.read(rate), work) if rate else None
    if surface is None or (rate and speed is None):
        return Result(formula=formula, subject=subject)
    if surface.gradient is None:
        raise Unsolved("The log-likelihood has corners, so it has no derivatives to iterate on.")
    existence.check(call, work)
    value = converge(surface, _start(objective, surface, numbers, work), speed, names, work)
    return Result(
        formula=formula, subject=subject, status="numeric", value=value if len(value) > 1 else value[0]
    )


def _shortened(chain: Chain, objective: Objective) -> t.Node:
    """Newton's rule for one parameter with its double fraction cleared, where that is shorter."""
    [unknown] = objective.unknowns
    slope, curvature = (sp.Add(*objective.derivative(*[unknown] * order)) for order in (1, 2))
    raw = unknown - slope / curvature
    if length(neat := tidy(raw, objective.signs)) < 0.9 * length(raw):
        chain.equals(neat, "clear the fractions")
    return chain.last


def _start(objective: Objective, surface: Surface, numbers: Numbers, work: Work) -> np.ndarray:
    """What `start` gives; for the rest 0 in a regression, and otherwise a guess on the data's scale."""
    stated = [objective.letters.back(each).xreplace(work.problem.start) for each in objective.unknowns]
    if all(each.is_number for each in stated):
        return np.array(stated, float)
    point = np.zeros(len(stated))
    if len(work.problem.data) < 2 or surface.height(point) == -np.inf:
        guesses = [float(f"{each:.2g}") for each in numbers.guesses(objective.expression)]
        point = next(iter(starts(surface, guesses, 1)), point)
    return np.array(
        [each if each.is_number else guess for each, guess in zip(stated, point, strict=True)], float
    )


def _reweighted_in_sums(update: t.Node, objective: Objective, work: Work) -> None:
    """Where the law has a linear predictor, Newton's step is a weighted regression."""
    eta = sp.Symbol(free_name(work, "eta", "u").name, real=True)
    model = existence.linear_model(work.problem, eta)
    if model is None or model.coefficients != objective.unknowns:
        return
    row = row_of(model.density, eta, work.problem.signs, work)
    if not row.weight.has(eta) or tree(model.variable.index) != INDEX:
        return

    def summed(*factors: t.Node) -> t.Node:
        body = times(*(each for each in factors if each != t.Num("1")))
        return t.Reduce("sum", body, INDEX, t.Num("1"), tree(model.variable.size))

    columns = model.columns
    w, z = (replace(free_name(work, *letters), sub=INDEX) for letters in (("w", "v"), ("z", "t", "r")))
    offset = model.predictor.xreplace(dict.fromkeys(model.coefficients, 0))
    with work.attempt(), work.section("As iteratively reweighted least squares"):
        work.define(indexed(eta, row), model.predictor, "the linear predictor")
        if row.link:
            work.define(
                indexed(row.link.mean, row), indexed(row.link.formula, row), "its function in the law"
            )
        work.define(
            w, indexed(row.named_weight, row), "minus a term's second derivative in its linear predictor"
        )
        work.define(
            z,
            t.Add((indexed(eta - offset, row), t.Div(indexed(row.named_slope, row), w))),
            "the working response",
        )
        system = [[summed(w, tree(a * b)) for b in columns] for a in columns]
        solution = _solved(system, [summed(w, tree(each), z) for each in columns])
        work.chain(update).equals(solution, words("weighted least squares of {} with weights {}", z, w))
