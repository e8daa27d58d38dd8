"""The shapes that the products of a linear model imply for its letters."""

from __future__ import annotations

from itertools import pairwise

from derive.checking.entries import defined_name
from derive.checking.ledger import Statements
from derive.checking.letters import calls, parts, symbols
from derive.syntax import statements as s
from derive.syntax import tree as t

_RESPONSES = ("y", "Y", "epsilon", "eps", "resid", "u")


def implied_shapes(claim: t.Node, statements: Statements) -> list[s.Shaped]:
    """A letter after the design matrix fits its columns. A response, or a bold or transposed letter, its rows."""
    whole = t.Group((claim, *statements))
    pairs = [pair for product in parts(whole, t.Mul) for pair in pairwise(product.factors)]
    shapes = {each.name: each.shape for each in statements if isinstance(each, s.Shaped)}
    taken = {*shapes, *map(defined_name, statements)}
    found = {
        name: (t.Sym("n"), t.Sym("p")) for name in _designs(whole, pairs) if name not in taken and not shapes
    }
    matrices = {name: shape for name, shape in (shapes | found).items() if len(set(shape)) == 2}
    if len(set(matrices.values())) != 1:
        return []
    [(rows, columns)] = set(matrices.values())
    transposed = [call.args[0] for call in calls(whole, "transpose")]
    coefficients = {right.name for left, right in pairs if left in matrices and isinstance(right, t.Sym)} | {
        "beta"
    }
    vectors = (
        name
        for name in dict.fromkeys(symbols(whole))
        if not name.sub and name not in (*taken, *found) and name.accent != "bar"
    )
    return [s.Shaped(name, shape) for name, shape in found.items()] + [
        s.Shaped(name, (columns if name.name in coefficients else rows,))
        for name in vectors
        if name.name in _RESPONSES
        or (name.name.islower() and (name.bold or name.name in coefficients or name in transposed))
    ]


def _designs(whole: t.Node, pairs: list[tuple[t.Node, t.Node]]) -> list[t.Sym]:
    """The X of `X' X`, or of `X beta` beside a transpose or an identity."""
    is_matrix_form = bool(calls(whole, "transpose")) or any(
        name.name == "I" or name.bold for name in symbols(whole)
    )
    return [
        name
        for name in (t.Sym("X"),)
        if (t.Call("transpose", (name,)), name) in pairs
        or (is_matrix_form and (name, t.Sym("beta")) in pairs)
    ]
