"""The likelihood of a vector's law and its derivatives."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import Unknown, as_matrix
from derive.algebra.matrices.values import Held, Letter, Matrix
from derive.errors import InputError, Unsolved
from derive.inference.regression.board import defining, free_name, reader_for, result
from derive.inference.regression.derivatives import differentiate
from derive.inference.regression.laws import VectorLaw, parameters_of, response_law
from derive.inference.regression.predictor import predictor_of
from derive.notation.matrix_layout import show, times
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Result, Work, tree


class LogLikelihood(NamedTuple):
    name: t.Node
    value: Matrix
    density: t.Node


def normal_density(law: VectorLaw) -> tuple[t.Node, Matrix]:
    """The density at the observed vector, and its logarithm. The covariance is a number times a matrix."""
    mean, covariance = law.moments
    scale = covariance.terms[0].scale if len(covariance.terms) == 1 else sp.S.One
    shape = covariance.distributed(1 / scale)
    gap = m.single(law.observed) - mean
    exponent = (gap.across @ m.inverse(shape) @ gap).scaled(-1 / (2 * scale))
    sizes = [(2 * sp.pi * scale, law.length / 2)]
    sizes += [] if shape == m.identity(law.length) else [(Held("det", shape), sp.S.Half)]
    powers = (t.Pow(tree(base), tree(-power)) for base, power in sizes)
    constant = m.total((m.number(-power * sp.log(base)) for base, power in sizes), m.NUMBER)
    return times(*powers, t.Call("exp", (show(exponent),))), constant + exponent


def normal_log_likelihood(law: VectorLaw, work: Work) -> LogLikelihood:
    if "vector likelihood" not in work.memory:
        arguments = tuple(show(as_matrix(each)) for each in parameters_of(law, work))
        whole, name = (
            t.Apply(free_name(work, *letters), arguments) for letters in (("L", "Lik"), ("ell", "l"))
        )
        density, value = normal_density(law)
        with work.section("Likelihood"):
            work.say(
                "{} is normal, with mean {} and covariance matrix {}.",
                law.random.name,
                *map(show, law.moments),
            )
            work.define(whole, density, "the multivariate normal density")
            defining(name, t.Call("log", (whole,)), "the log-likelihood", work).equals(
                show(value), "take logarithms"
            )
        work.bind(name, show(value))
        work.memory["vector likelihood"] = LogLikelihood(name, value, density)
    return work.memory["vector likelihood"]


def likelihood(call: t.Call, work: Work) -> Result:
    law = response_law(work)
    density = (
        normal_log_likelihood(law, work).density if law.is_normal else predictor_of(law, work).likelihood
    )
    return Result(formula=density)


def log_likelihood(call: t.Call, work: Work) -> Result:
    law = response_law(work)
    found = normal_log_likelihood(law, work) if law.is_normal else predictor_of(law, work)
    return result(found.value, found.name)


def asked_parameters(call: t.Call, law: VectorLaw, work: Work) -> list[Unknown]:
    """Those that the question names, or else the model's one vector."""
    parameters = parameters_of(law, work)
    asked = [reader_for(work).unknown(each) for each in call.args]
    for node, unknown in zip(call.args, asked, strict=True):
        if not law.mentions(unknown):
            raise InputError(
                f"{plain(node)} is not a parameter of the model.", "Name one from its law.", node.span
            )
    if not asked and len(parameters) != 1:
        vectors = [each for each in parameters if isinstance(each, Letter)]
        if len(vectors) != 1:
            raise Unsolved(f"Name the parameter, as in {call.name}[beta].")
        work.remark("This is for {} alone; name another parameter to ask about it.", vectors[0].name)
        return list(vectors)
    return asked or parameters


def derivatives(law: VectorLaw, unknowns: list[Unknown], work: Work) -> Result:
    """The log-likelihood's derivative by each unknown in turn."""
    variables = tuple(show(as_matrix(each)) for each in unknowns)
    if law.is_normal:
        name, value, _ = normal_log_likelihood(law, work)
        with work.section("Derivative" + "s" * (len(unknowns) > 1)):
            for order in range(1, len(unknowns) + 1):
                value = differentiate(name, value, unknowns[:order], work)
        return result(value, t.Derivative(name, variables))
    model = predictor_of(law, work)
    if any(each != model.vector for each in unknowns):
        raise Unsolved("For this law, only the derivatives by the coefficients are derived.")
    subject, value = (
        t.Derivative(model.name, variables),
        model.score(work) if len(unknowns) == 1 else model.hessian(work),
    )
    return result(model.spelt_out(value, subject, work), subject)


def score(call: t.Call, work: Work) -> Result:
    law = response_law(work)
    return derivatives(law, asked_parameters(call, law, work), work)


def hessian(call: t.Call, work: Work) -> Result:
    law = response_law(work)
    asked = asked_parameters(call, law, work)
    return derivatives(law, [asked[0], asked[-1]], work)
