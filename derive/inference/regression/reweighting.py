"""Newton's method, as reweighted least squares, and gradient ascent on a vector of coefficients."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from derive.algebra.lambdify import compile_formula
from derive.algebra.matrices import values as m
from derive.errors import InputError, Unsolved
from derive.inference.regression import existence
from derive.inference.regression.board import (
    abbreviation,
    defining,
    free_name,
    invertible,
    require,
    require_free,
    simplify,
)
from derive.inference.regression.derivatives import differentiate
from derive.inference.regression.laws import VectorLaw, parameters_of, response_law
from derive.inference.regression.likelihood import normal_log_likelihood
from derive.inference.regression.predictor import Predictor, predictor_of
from derive.inference.regression.runs import converge, rate_of, updated
from derive.notation.matrix_layout import show
from derive.numbers import number_of
from derive.syntax import tree as t
from derive.work import Result, Work, words
from numeric.maximise import Surface


def in_matrices(call: t.Call, work: Work) -> Result:
    law, rate = response_law(work), rate_of(call, work)
    vector = next((each for each in parameters_of(law, work) if isinstance(each, m.Letter)), None)
    if vector is None:
        raise Unsolved("The iteration needs a vector of coefficients.")
    require_free(vector, work)
    subject = updated(vector.name)
    if law.is_normal:
        return Result(formula=show(_normal_update(law, vector, rate, work)), subject=subject)
    model = predictor_of(law, work)
    score = model.score(work)
    update = m.single(vector) + (
        score.scaled(work.read(rate)) if rate else m.inverse(-model.hessian(work)) @ score
    )
    with work.section("The update"):
        if rate:
            work.given(t.relation(subject, "=", show(update)), "a step up the gradient")
        else:
            _reweighted(model, score, subject, work)
    rule = Result(formula=show(model.spelt_out(update, subject, work)), subject=subject)
    speed, surface = number_of(work.read(rate), work) if rate else None, _surface(model, work)
    if surface is None or (rate and speed is None):
        return rule
    names = entry_names(vector, len(surface.lower))
    start = work.problem.start.get(work.problem.symbols[t.key(vector.symbol)], [0] * len(names))
    if np.shape(start) != (len(names),):
        raise InputError(f"The start needs {len(names)} numbers.", "Write start beta = (0, 0, ...).")
    return replace(
        rule, status="numeric", value=converge(surface, np.array(start, float), speed, names, work)
    )


def entry_names(vector: m.Letter, count: int) -> list[t.Node]:
    return [replace(vector.symbol, sub=t.Num(str(at + 1))) for at in range(count)]


def _normal_update(law: VectorLaw, vector: m.Letter, rate: t.Node | None, work: Work) -> m.Matrix:
    name, value, _ = normal_log_likelihood(law, work)
    with work.section("The update"):
        score = differentiate(name, value, [vector], work)
        if rate:
            move, reason = score.scaled(work.read(rate)), "a step up the gradient"
        else:
            hessian = differentiate(name, score, [vector, vector], work)
            require(invertible(hessian.distributed(1 / hessian.terms[0].scale)), work)
            move, reason = -m.inverse(hessian) @ score, "Newton's step"
        update = m.single(vector) + move
        return simplify(defining(updated(vector.name), show(update), reason, work), update)


def _reweighted(model: Predictor, score: m.Matrix, subject: t.Node, work: Work) -> None:
    X, beta, slopes = model.design, m.single(model.vector), model.as_vector(model.row.named_slope)
    W, z = (
        abbreviation(free_name(work, "W", "D"), model.weights),
        abbreviation(free_name(work, "z", "r"), slopes),
    )
    work.define(show(W), show(model.weights), "the weights")
    information = X.T @ W @ X
    require(invertible(X.T @ X), work)
    solver = m.inverse(information)
    chain = defining(
        subject, show(beta + solver @ score), "Newton's step: less the inverse Hessian times the score", work
    )
    chain.equals(show(solver @ (information @ beta + score)), "take the inverse out on the left")
    response = X @ beta + m.inverse(W) @ slopes
    chain.equals(show(solver @ X.T @ W @ response), words("take out {}", show(X.T @ W)))
    work.bind(show(z), show(response))
    chain.equals(
        show(solver @ X.T @ W @ z),
        words("with the working response {}", t.relation(show(z), "=", show(response))),
    )
    work.say(
        "Each step is a weighted regression of {} on {}: iteratively reweighted least squares.",
        show(z),
        show(X),
    )


def _surface(model: Predictor, work: Work) -> Surface | None:
    """The log-likelihood on the data, if they are all there. Raises Undefined if it has no single maximum."""
    problem, row = work.problem, model.row
    X = problem.data.get(t.key(model.matrix.symbol))
    data = {each: problem.data[each.name] for each in model.entries if each.name in problem.data}
    parts = [each.xreplace(problem.at) for each in (row.log_density, row.slope, row.weight)]
    if X is None or not parts[0].free_symbols <= {row.eta, *data}:
        return None
    existence.require_overlap(
        X, existence.directions(model.law.density, row.eta, data, model.signs), model.vector.name, work
    )
    existence.require_determined(X, entry_names(model.vector, X.shape[1]), work, range(X.shape[1]))
    height, slope, weight = (compile_formula(each, [row.eta], data) for each in parts)
    bound = np.full(X.shape[1], np.inf)
    return Surface(
        lambda beta: height(X @ beta).sum(),
        lambda beta: slope(X @ beta) @ X,
        lambda beta: -(X.T * weight(X @ beta)) @ X,
        -bound,
        bound,
    )
