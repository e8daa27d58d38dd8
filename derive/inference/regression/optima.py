"""Where a quadratic in vectors is least or greatest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import sympy as sp

from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import Unknown, as_matrix, definiteness, derivative
from derive.algebra.matrices.rewriting import collected, factored, simplified
from derive.algebra.matrices.substitution import mentions, substituted
from derive.algebra.matrices.values import Held, Matrix
from derive.errors import Undefined, Unsolved
from derive.inference.regression.board import (
    defining,
    hat,
    invertible,
    is_broken,
    rank_bounds,
    reader_for,
    require,
    require_free,
    result,
    sign_of,
    simplify,
)
from derive.inference.regression.derivatives import differentiate, function_of, is_plain, named_function
from derive.inference.regression.lasso import lasso
from derive.notation.matrix_layout import show
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Result, Work, words

ZERO = t.Num("0")


def optimiser(call: t.Call, work: Work) -> Result:
    variables = call.args[1].items if isinstance(call.args[1], t.Group) else call.args[1:]
    unknowns = [reader_for(work).unknown(each) for each in variables]
    name, function = named_function(call.args[0], unknowns, work, "Q", "R", "J")
    if not function.is_number:
        raise Unsolved("Only a number can be least or greatest, and this is a vector or a matrix.")
    if call.name == "ArgMin" and len(unknowns) == 1 and (found := lasso(function, unknowns[0], work)):
        return found
    return estimates(
        joint_optimum(name, function, unknowns, 1 if call.name == "ArgMax" else -1, work), unknowns
    )


def estimates(found: Mapping[Unknown, Matrix], unknowns: Sequence[Unknown]) -> Result:
    if len(unknowns) == 1:
        return result(found[unknowns[0]], hat(unknowns[0]))
    return Result(
        formula=t.Group(tuple(show(found[each]) for each in unknowns)),
        subject=t.Group(tuple(map(hat, unknowns))),
    )


def joint_optimum(
    name: t.Node, function: Matrix, unknowns: Sequence[Unknown], sense: int, work: Work
) -> dict[Unknown, Matrix]:
    """The last unknown is solved for in terms of the others and put in, and so on to the first."""
    *others, last = unknowns
    point, found = optimum(name, function, last, sense, work), {}
    if others:
        profile, reduced = (
            function_of(others, work, "g", "h", "G", "J"),
            substituted(function, last, point),
        )
        chain = defining(profile, show(reduced), words("put in that best {}", show(as_matrix(last))), work)
        found = joint_optimum(profile, simplify(chain, reduced, whole_way=True), others, sense, work)
        for unknown, value in found.items():
            point = substituted(point, unknown, value)
    work.bind(hat(last), show(point))
    return {**found, last: point}


def optimum(name: t.Node, function: Matrix, unknown: Unknown, sense: int, work: Work) -> Matrix:
    """Where a quadratic function is greatest (sense 1) or least (-1)."""
    variable, extreme = show(as_matrix(unknown)), "maximum" if sense > 0 else "minimum"
    require_free(unknown, work)
    with work.section("Solve for {}", variable):
        slope = differentiate(name, function, [unknown], work)
        curvature = simplified(derivative(slope, unknown))
        if mentions(curvature, unknown):
            raise Unsolved("The gradient is not linear in the unknown, so its root has no closed form.")
        if not curvature.terms:
            raise Undefined(
                spoken(words("The function is linear in {}, so it has no single {}.", variable, extreme))
            )
        if any(is_broken(bound, work) for bound in rank_bounds(curvature)):
            raise Undefined(
                f"There are more unknowns than rows, so the Hessian is singular and no {extreme} is unique."
            )
        point, system = _root(slope, curvature, unknown, work)
    with work.section("It is a " + extreme):
        differentiate(name, slope, [unknown, unknown], work)
        _confirm(curvature, system, sense, work)
    return point


def _leading_scale(curvature: Matrix, work: Work) -> sp.Expr:
    """What an equation is divided by, and so only as much of it as has a known sign."""
    scale = curvature.terms[0].scale
    return scale if sign_of(scale, work) else scale.as_coeff_Mul()[0]


def _root(slope: Matrix, curvature: Matrix, unknown: Unknown, work: Work) -> tuple[Matrix, Matrix]:
    """Solve slope = 0, which is `system * unknown = constant`."""
    variable, scale = as_matrix(unknown), _leading_scale(curvature, work)
    at_zero = simplified(substituted(slope, unknown, Matrix((), variable.shape)))
    system, constant = (
        collected(curvature.distributed(1 / scale)),
        factored(collected(at_zero.distributed(-1 / scale))),
    )
    equation = work.equation(t.relation(show(slope), "=", ZERO), show(variable), "set it to zero")
    if not is_plain(slope):
        equation.becomes(t.relation(show(simplified(slope)), "=", ZERO), "multiply out")
    divisor = -scale if scale.could_extract_minus_sign() else scale
    reason = words("gather the terms in {}", show(variable))
    if divisor != 1:
        inverted = sp.fraction(divisor)[0] == 1
        reason += (
            words(" and multiply by {}", 1 / divisor) if inverted else words(" and divide by {}", divisor)
        )
    equation.becomes(t.relation(show(system @ variable), "=", show(constant)), reason)
    point = m.inverse(system) @ constant
    how = "divide by {}" if system.is_number else "multiply on the left by the inverse of {}"
    equation.becomes(t.relation(show(variable), "=", show(point)), words(how, show(system)))
    return simplify(work.chain(show(point)), point), system


def _confirm(curvature: Matrix, system: Matrix, sense: int, work: Work) -> None:
    kind, extreme = ("negative", "maximum") if sense > 0 else ("positive", "minimum")
    found = definiteness(curvature, lambda scalar: sign_of(scalar, work))
    if found and found.sign == sense:
        bound = "upper" if sense > 0 else "lower"
        raise Undefined(f"The function curves the other way, so it has no {bound} bound and no {extreme}.")
    if curvature.is_number:
        needed = sp.Gt(-sense * curvature.number, 0)
        if sign_of(sense * curvature.number, work) != -1:
            require(needed, work)
        work.say(f"This is {kind}, so the stationary point is the {extreme}.")
    elif found is None:
        scale = _leading_scale(curvature, work)
        signed = system.distributed(-sense * (sign_of(scale, work) or 1))
        require(sp.Gt(Held("whole", signed), 0, evaluate=False), work)
        template = (
            f"The stationary point is the {extreme} provided that {{}} is positive definite, written {{}}."
        )
        work.say(template, show(signed), work.conditions[-1])
    elif found.strict:
        why = ": each term is semidefinite and one is definite" * (len(curvature.terms) > 1)
        work.say(f"This is {kind} definite{why}. So the {extreme} is unique.")
    else:
        require(invertible(system), work)
        work.say(
            f"Its quadratic form is {'minus ' * (sense > 0)}a sum of squares, so it is {kind} semidefinite, and "
            f"definite when {{}} is invertible: that is, for independent columns. The {extreme} is then unique.",
            show(system),
        )
