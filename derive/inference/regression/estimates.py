"""The MLE, the posterior and the information of a vector's law."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import Unknown, as_matrix, derivative
from derive.algebra.matrices.rewriting import simplified
from derive.algebra.matrices.values import Letter, Matrix
from derive.errors import InputError, Unsolved
from derive.inference.regression.board import defining, free_name, hat, reader_for, result, sign_of, simplify
from derive.inference.regression.expressions import ZERO, differentiate, optimum
from derive.inference.regression.laws import VectorLaw, parameters_of, response_law, vector_laws
from derive.inference.regression.likelihood import (
    asked_parameters,
    derivatives,
    normal_density,
    normal_log_likelihood,
)
from derive.inference.regression.moments import mean_of
from derive.inference.regression.predictor import predictor_of
from derive.inference.regression.reweighting import in_matrices
from derive.notation.matrix_layout import show
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Result, Work, words


def mle(call: t.Call, work: Work) -> Result | None:
    law = response_law(work)
    parameters = parameters_of(law, work)
    if parameters and not law.is_normal:
        return _numerically(call, parameters, work)
    targets = [reader_for(work).read(each) for each in call.args] or list(map(as_matrix, parameters))
    wanted = [each for each in parameters if any(m.mentions(target, each) for target in targets)]
    if not wanted:
        raise InputError(
            f"{plain(call)} names no unknown parameter of the model.", "Name one from its law.", call.span
        )
    found = _normal_estimates(law, parameters, wanted, work)
    if len(targets) > 1:
        return Result(
            formula=t.Group(tuple(show(found[each]) for each in parameters)),
            subject=t.Group(tuple(map(hat, parameters))),
        )
    return _at_estimates(call, targets[0], found, work)


def _numerically(call: t.Call, parameters: list[Unknown], work: Work) -> Result:
    if call.args and call.args[0] != show(as_matrix(parameters[0])):
        raise Unsolved("The score has no closed-form root. Ask for the vector of coefficients, with data.")
    reached = in_matrices(t.Call("Newton"), work)
    if reached.value is None:
        raise Unsolved("The score has no closed-form root. With data, the update above finds it.")
    return replace(reached, formula=None, subject=hat(parameters[0]))


def _at_estimates(call: t.Call, target: Matrix, found: dict[Unknown, Matrix], work: Work) -> Result:
    for unknown, estimate in found.items():
        if target == as_matrix(unknown):
            return result(estimate, hat(unknown))
    for unknown, estimate in found.items():
        target = m.substituted(target, unknown, estimate)
    chain = defining(
        call, show(target), "invariance: the estimate of a function is that function of the estimate", work
    )
    return result(simplify(chain, target))


def _normal_estimates(
    law: VectorLaw, parameters: list[Unknown], wanted: list[Unknown], work: Work
) -> dict[Unknown, Matrix]:
    """The mean's parameter, whose estimate must be free of the rest, and then the covariance's scale."""
    mean, covariance = law.moments
    located = [each for each in parameters if m.mentions(mean, each)]
    scales = [each for each in parameters if m.mentions(covariance, each)]
    if (
        len(located) > 1
        or len(scales) > 1
        or set(located) & set(scales)
        or (scales and len(covariance.terms) > 1)
    ):
        raise Unsolved(
            "A closed form needs one unknown in the mean and one scale in the covariance. Declare the rest known."
        )
    name, value, _ = normal_log_likelihood(law, work)
    found: dict[Unknown, Matrix] = work.memory.setdefault("vector estimates", {})
    for unknown in located:
        if unknown not in found:
            found[unknown] = optimum(name, value, unknown, 1, work)
    for scale in scales:
        if scale in wanted and scale not in found:
            with work.section("Solve for {}", scale):
                found[scale] = _best_scale(name, value, scale, found, work)
    return found


def _best_scale(
    name: t.Node, value: Matrix, scale: sp.Expr, found: dict[Unknown, Matrix], work: Work
) -> Matrix:
    slope, variable = differentiate(name, value, [scale], work), show(as_matrix(scale))
    symbol, power = scale.as_base_exp()
    positive = sp.Dummy(positive=True)
    in_scale = slope.number.xreplace({symbol: positive ** (1 / power)})
    roots = sp.solve(in_scale, positive)
    if len(roots) != 1:
        raise Unsolved("The equation for the covariance's scale has no single root in closed form.")
    estimate = m.number(sp.factor_terms(roots[0]))
    equation = work.equation(t.relation(show(slope), "=", ZERO), variable, "set it to zero")
    equation.becomes(
        t.relation(variable, "=", show(estimate)), words("clear the denominators and solve for {}", variable)
    )
    if sign_of(sp.factor(in_scale.diff(positive).xreplace({positive: roots[0]})), work) != -1:
        raise Unsolved("The stationary point could not be shown to be a maximum.")
    work.say("The derivative is positive below this value and negative above it, so this is the maximum.")
    for unknown, point in found.items():
        estimate = m.substituted(estimate, unknown, point)
    work.define(hat(scale), show(estimate), "put in the estimate of the mean, which is best at every scale")
    return estimate


def posterior(work: Work) -> tuple[Letter, Matrix, Matrix]:
    """The vector with a prior, its posterior mode and its posterior covariance, where both laws are normal."""
    law = response_law(work)
    priors = [each for each in vector_laws(work) if law.mentions(each.random)]
    if len(priors) != 1 or not (law.is_normal and priors[0].is_normal) or work.problem.variables:
        raise Unsolved(
            "A posterior in matrices needs a normal response and one normal prior, on its coefficients."
        )
    vector = priors[0].random
    if "vector posterior" not in work.memory:
        name = t.Apply(free_name(work, "g", "h"), (vector.name,))
        both = normal_density(law)[1] + normal_density(priors[0])[1]
        varying = m.total((part for part in both.parts if m.mentions(part, vector)), m.NUMBER)
        with work.section("Log-posterior"):
            work.say(
                "The posterior is proportional to the likelihood times the prior, and both are normal densities."
            )
            work.define(
                name, show(varying), words("the two exponents add; the rest is free of {}", vector.name)
            )
        point = optimum(name, varying, vector, 1, work)
        work.memory["vector posterior"] = point, simplified(-derivative(derivative(varying, vector), vector))
    point, precision = work.memory["vector posterior"]
    scale = precision.terms[0].scale
    return vector, point, m.inverse(precision.distributed(1 / scale)).scaled(1 / scale)


def mode(call: t.Call, work: Work) -> Result:
    vector, point, _ = posterior(work)
    if call.args and call.args[0] != vector.name:
        raise Unsolved("A posterior mode does not pass through a function. Ask for the vector itself.")
    return result(point, hat(vector))


def fisher(call: t.Call, work: Work) -> Result:
    law = response_law(work)
    asked = asked_parameters(call, law, work)
    curvature = derivatives(law, [asked[0], asked[-1]], work)
    assert curvature.formula is not None
    with work.section("Information"):
        expected = t.Neg(t.Call("E", (curvature.subject or call,)))
        work.given(t.relation(call, "=", expected), "minus the expected Hessian")
        if law.is_normal:
            return result(mean_of(-reader_for(work).read(curvature.formula), [law], work))
        return result(predictor_of(law, work).information(work))
