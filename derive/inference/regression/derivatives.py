"""Derivatives of matrix expressions, each with the rule that gives it."""

from __future__ import annotations

from collections.abc import Sequence

from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import Unknown, as_matrix, derivative
from derive.algebra.matrices.rewriting import collected, multiplied_out
from derive.algebra.matrices.substitution import mentions
from derive.algebra.matrices.values import Letter, Matrix
from derive.inference.regression.board import (
    continued,
    defining,
    free_name,
    opened,
    reader_for,
    result,
    simplify,
)
from derive.notation.matrix_layout import show, times, transposed
from derive.steps import Words
from derive.syntax import tree as t
from derive.work import Result, Work, words


def derivative_of(node: t.Derivative, work: Work) -> Result:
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
        name = function_of(unknowns, work, *letters)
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
    return is_plain(function) and not any(
        held.role == "sum" and mentions(held.matrix, unknown)
        for term in function.terms
        for held in m.held_in(term.scale)
    )


def is_plain(function: Matrix) -> bool:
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


def function_of(unknowns: Sequence[Unknown], work: Work, *letters: str) -> t.Node:
    return t.Apply(free_name(work, *letters), tuple(show(as_matrix(each)) for each in unknowns))
