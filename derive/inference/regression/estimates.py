"""The MLE, the posterior and the information of a vector's law."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import Unknown, as_matrix, derivative, jacobian
from derive.algebra.matrices.rewriting import simplified
from derive.algebra.matrices.substitution import mentions, substituted
from derive.algebra.matrices.values import Letter, Matrix
from derive.errors import InputError, Undefined, Unsolved
from derive.inference.regression.board import (
    defining,
    free_name,
    hat,
    is_broken,
    reader_for,
    result,
    sign_of,
    simplify,
)
from derive.inference.regression.derivatives import differentiate, named_function
from derive.inference.regression.existence import require_determined
from derive.inference.regression.laws import VectorLaw, parameters_of, response_law, vector_laws
from derive.inference.regression.likelihood import (
    asked_parameters,
    derivatives,
    normal_density,
    normal_log_likelihood,
)
from derive.inference.regression.moments import mean_of
from derive.inference.regression.optima import ZERO, estimates, joint_optimum, optimum
from derive.inference.regression.predictor import predictor_of
from derive.inference.regression.reweighting import entry_names, in_matrices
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
    wanted = [each for each in parameters if any(mentions(target, each) for target in targets)]
    if not wanted:
        raise InputError(
            f"{plain(call)} names no unknown parameter of the model.", "Name one from its law.", call.span
        )
    found = _normal_estimates(law, parameters, wanted, work)
    if len(targets) > 1:
        return estimates(found, parameters)
    return _at_estimates(call, targets[0], found, work)


def least_squares(call: t.Call, work: Work) -> Result:
    """It needs the mean alone, so the errors may have any law."""
    law = response_law(work, whole=False)
    mean, reader = law.moments[0], reader_for(work)
    located = [each for each in parameters_of(law, work) if mentions(mean, each)]
    targets = [reader.read(each) for each in call.args] or list(map(as_matrix, located))
    others = [each for each in parameters_of(law, work) if each not in located]
    if not targets or not all(
        any(mentions(target, each) for each in located) and not any(mentions(target, each) for each in others)
        for target in targets
    ):
        raise InputError("Least squares estimates the parameters of the mean.", "Write OLS[beta].", call.span)
    if least_squares not in work.memory:
        squares = t.Pow(t.Call("norm", (t.Add((law.observed.name, t.Neg(show(mean)))),)), t.Num("2"))
        name, function = named_function(squares, located, work, "Q", "R", "J")
        work.memory[least_squares] = joint_optimum(name, function, located, -1, work)
    found = work.memory[least_squares]
    return estimates(found, located) if targets[1:] else _at_estimates(call, targets[0], found, work)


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
    reason = "invariance: the estimate of a function is that function of the estimate"
    return result(_with_estimates(call, target, found, reason, work))


def _with_estimates(
    name: t.Node, function: Matrix, found: dict[Unknown, Matrix], reason: str, work: Work
) -> Matrix:
    """Define the name by a function of the hatted parameters, and put their formulas in."""
    hatted = t.swap(show(function), {show(as_matrix(each)): hat(each) for each in found})
    for unknown, estimate in found.items():
        function = substituted(function, unknown, estimate)
    if any(mentions(reader_for(work).read(hatted), each) for each in found):
        hatted = show(function)
    defining(name, hatted, reason, work).equals(show(function), "put in the estimates")
    return function


def _normal_estimates(
    law: VectorLaw, parameters: list[Unknown], wanted: list[Unknown], work: Work
) -> dict[Unknown, Matrix]:
    """The mean's parameters, whose estimates are free of the scale, and then the covariance's scale."""
    mean, covariance = law.moments
    located = [each for each in parameters if mentions(mean, each)]
    scales = [each for each in parameters if mentions(covariance, each)]
    if len(scales) > 1 or set(located) & set(scales) or (scales and len(covariance.terms) > 1):
        raise Unsolved(
            "A closed form needs a covariance that is known up to one scale. Declare the rest known."
        )
    name, value, _ = normal_log_likelihood(law, work)
    for vector in (each for each in located if isinstance(each, Letter) and each in wanted):
        design = jacobian(mean, vector).letter
        if design and (X := work.problem.data.get(t.key(design.symbol))) is not None:
            require_determined(X, entry_names(vector, X.shape[1]), work, range(X.shape[1]))
    found: dict[Unknown, Matrix] = work.memory.setdefault("vector estimates", {})
    if located and not found:
        found |= joint_optimum(name, value, sorted(located, key=lambda each: each not in wanted), 1, work)
    for scale in scales:
        if scale in wanted and scale not in found:
            _require_residuals(mean, located, work)
            with work.section("Solve for {}", scale):
                found[scale] = _best_scale(name, value, scale, found, work)
    return found


def _require_residuals(mean: Matrix, located: list[Unknown], work: Work) -> None:
    """With as many coefficients as rows the fit is perfect, and the likelihood grows without bound."""
    spare = sp.Gt(mean.shape[0], sp.Add(*(as_matrix(each).shape[0] for each in located)))
    if is_broken(spare, work):
        raise Undefined("The mean fits the data exactly, so the likelihood grows as the variance falls to 0.")
    work.require(spare)


def _best_scale(
    name: t.Node, value: Matrix, scale: sp.Expr, found: dict[Unknown, Matrix], work: Work
) -> Matrix:
    slope, variable = differentiate(name, value, [scale], work), show(as_matrix(scale))
    symbol, power = scale.as_base_exp()
    if work.problem.signs.bounds(symbol) != (0, sp.oo):
        raise Unsolved("The covariance's scale is estimated only when it may be any positive number.")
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
    return _with_estimates(hat(scale), estimate, found, "the mean's estimate is best at every scale", work)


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
        varying = m.total((part for part in both.parts if mentions(part, vector)), m.NUMBER)
        with work.section("Log-posterior"):
            work.say(
                "The posterior is proportional to the likelihood times the prior, and both are normal densities."
            )
            work.define(
                name, show(varying), words("the two exponents add; the rest is free of {}", vector.name)
            )
        point = optimum(name, varying, vector, 1, work)
        precision = simplified(-derivative(derivative(varying, vector), vector))
        scale = precision.terms[0].scale
        covariance = m.inverse(precision.distributed(1 / scale)).scaled(1 / scale)
        inverted = t.Pow(t.Neg(t.Derivative(name, (vector.name,) * 2)), t.Neg(t.Num("1")))
        work.chain(inverted).equals(show(covariance), "the posterior covariance")
        work.memory["vector posterior"] = vector, point, covariance
    return work.memory["vector posterior"]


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
        return result(predictor_of(law, work).information(call, work))


def lower_bound(call: t.Call, work: Work) -> Result:
    """For the coefficients or a linear function of them. They share no information with a normal law's scale."""
    if not call.args:
        raise InputError("It is not said what the bound is for.", "Write CRLB[beta].", call.span)
    law, target = response_law(work), reader_for(work).read(call.args[0])
    parameters = parameters_of(law, work)
    asked = [each for each in parameters if mentions(target, each)]
    sides = (
        [[each for each in parameters if mentions(moment, each)] for moment in law.moments]
        if law.is_normal
        else [parameters]
    )
    if (
        len(asked) != 1
        or sides.count(asked) != 1
        or len(call.args) > 1
        or any(asked[0] in side for side in sides if side != asked)
    ):
        raise Unsolved(
            "The bound is derived for a function of one parameter that shares no information with another."
        )
    information = reader_for(work).read(t.Call("Fisher", (show(as_matrix(asked[0])),)))
    slope = jacobian(target, asked[0]) if isinstance(asked[0], Letter) else derivative(target, asked[0])
    bound = slope @ m.inverse(information) @ slope.across
    return result(
        simplify(defining(call, show(bound), "the Cramér-Rao bound inverts the information", work), bound)
    )
