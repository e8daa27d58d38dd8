"""Matrix expressions as questions: their simplest form, their derivatives and their optimisers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import sympy as sp

from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import Unknown, as_matrix, definiteness, derivative
from derive.algebra.matrices.rewriting import collected, factored, multiplied_out, simplified, size
from derive.algebra.matrices.substitution import mentions, substituted
from derive.algebra.matrices.values import Held, Letter, Matrix
from derive.errors import Undefined, Unsolved
from derive.inference.regression.board import (
    continued,
    defining,
    free_name,
    hat,
    invertible,
    is_broken,
    opened,
    rank_bounds,
    reader_for,
    require,
    require_free,
    result,
    sign_of,
    simplify,
)  # fmt: skip
from derive.notation.matrix_layout import show, times, transposed
from derive.steps import Words, spoken
from derive.syntax import tree as t
from derive.work import Result, Work, words

ZERO = t.Num("0")


def expression(node: t.Node, work: Work) -> Result:
    if isinstance(node, t.Derivative):
        return _derivative(node, work)
    if isinstance(node, t.Rel | t.Group):
        raise Unsolved("Ask for one matrix expression at a time; an identity is for `check`.")
    written = len(work.steps)
    chain, matrix = opened(node, work)
    if any(isinstance(part, t.Derivative) for part in t.walk(node)):
        chain.equals(show(matrix), "differentiate")
    matrix = simplify(chain, matrix)
    chain.equals(show(matrix), "gather the constant factors")
    for name in (
        each.name for each in work.problem.definitions.values() if not (each.arguments or each.name.sub)
    ):
        if (
            name != node
            and size(matrix) > 3
            and name in t.walk(node)
            and reader_for(work).read(name) == matrix
        ):
            chain.equals(name, "that is its definition")
    if len(work.steps) == written:
        work.given(node, "the expression, as given")
    return result(matrix)


def _derivative(node: t.Derivative, work: Work) -> Result:
    whole = node
    while isinstance(inner := whole.body, t.Derivative):
        whole = t.Derivative(inner.body, inner.variables + whole.variables)
    body, variables = whole.body, whole.variables
    unknowns = [reader_for(work).unknown(each) for each in variables]
    name, function = named_function(body, list(dict.fromkeys(unknowns)), work, "f", "g", "h")
    for order in range(1, len(unknowns) + 1):
        function = differentiate(name, function, unknowns[:order], work)
    return result(in_final_form(function, work), node)


def named_function(
    body: t.Node, unknowns: Sequence[Unknown], work: Work, *letters: str
) -> tuple[t.Node, Matrix]:
    """Give the function a name, unless it has one, and multiply it out."""
    reader, name = reader_for(work), body
    written = reader.written_out(body)
    if isinstance(body, t.Sym | t.Apply) and written != body:
        chain, function = opened(body, work)
    else:
        name = _function_of(unknowns, work, *letters)
        chain, function = opened(written, work, defining(name, written, "the function", work))
    return name, simplify(chain, function, whole_way=True)


def differentiate(name: t.Node, function: Matrix, unknowns: Sequence[Unknown], work: Work) -> Matrix:
    """Write the derivative by the last unknown of a function that is the derivative by the others."""
    variables = tuple(show(as_matrix(each)) for each in unknowns)
    raw = derivative(function, unknowns[-1])
    opens = _is_polynomial(function, unknowns[-1]) or not mentions(raw, unknowns[-1])
    found = collected(multiplied_out(raw) if opens else raw)
    work.chain(t.Derivative(name, variables)).equals(show(found), _rule(function, unknowns[-1]))
    return found


def in_final_form(found: Matrix, work: Work) -> Matrix:
    """Go on from a derivative just written."""
    return simplify(continued(show(found), work), found)


def _is_polynomial(function: Matrix, unknown: Unknown) -> bool:
    return _is_plain(function) and not any(
        held.role == "sum" and mentions(held.matrix, unknown)
        for term in function.terms
        for held in m.held_in(term.scale)
    )


def _is_plain(function: Matrix) -> bool:
    """Whether it is a sum of products of letters, with no bracket to keep."""
    return not any(isinstance(factor, m.Bracket) for term in function.terms for factor in term.factors)


def _rule(function: Matrix, unknown: Unknown) -> Words:
    """The standard derivatives that the function calls on."""
    if not isinstance(unknown, Letter):
        return ("differentiate each term",)
    v, c, M = show(m.single(unknown)), t.Sym("c"), t.Sym("M")
    slope = derivative(function, unknown)
    if not function.is_number and not mentions(slope, unknown):
        return words("the derivative of {} is {}", times(M, v), M)
    if (
        not function.is_number
        or not _is_polynomial(function, unknown)
        or mentions(derivative(slope, unknown), unknown)
    ):
        return ("chain rule",)
    curvatures = [
        derivative(derivative(part, unknown), unknown) for part in function.parts if mentions(part, unknown)
    ]
    rules = (
        [words("{} has gradient {}", times(transposed(c), v), c)]
        if not all(each.terms for each in curvatures)
        else []
    )
    if any(len(collected(each).terms) > 1 for each in curvatures):
        rules.append(
            words("{} has gradient {}", times(transposed(v), M, v), times(t.Add((M, transposed(M))), v))
        )
    elif any(each.terms for each in curvatures):
        rules.append(
            words("a symmetric {} has gradient {}", times(transposed(v), M, v), times(t.Num("2"), M, v))
        )
    return (*rules[0], ", and ", *rules[1]) if len(rules) > 1 else rules[0] if rules else ("it is constant",)


def optimiser(call: t.Call, work: Work) -> Result:
    variables = call.args[1].items if isinstance(call.args[1], t.Group) else call.args[1:]
    unknowns = [reader_for(work).unknown(each) for each in variables]
    name, function = named_function(call.args[0], unknowns, work, "Q", "R", "J")
    if not function.is_number:
        raise Unsolved("Only a number can be least or greatest, and this is a vector or a matrix.")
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
            _function_of(others, work, "g", "h", "G", "J"),
            substituted(function, last, point),
        )
        chain = defining(profile, show(reduced), words("put in that best {}", show(as_matrix(last))), work)
        found = joint_optimum(profile, simplify(chain, reduced, whole_way=True), others, sense, work)
        for unknown, value in found.items():
            point = substituted(point, unknown, value)
    work.bind(hat(last), show(point))
    return {**found, last: point}


def _function_of(unknowns: Sequence[Unknown], work: Work, *letters: str) -> t.Node:
    return t.Apply(free_name(work, *letters), tuple(show(as_matrix(each)) for each in unknowns))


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
    if not _is_plain(slope):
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
