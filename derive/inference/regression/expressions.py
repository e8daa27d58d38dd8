"""A matrix expression as a question: its simplest form."""

from __future__ import annotations

from derive.algebra.matrices.rewriting import size
from derive.errors import Unsolved
from derive.inference.regression.board import opened, reader_for, result, simplify
from derive.inference.regression.derivatives import derivative_of
from derive.notation.matrix_layout import show
from derive.syntax import tree as t
from derive.work import Result, Work


def expression(node: t.Node, work: Work) -> Result:
    if isinstance(node, t.Derivative):
        return derivative_of(node, work)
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
