"""From a matrix expression to the written tree."""

from __future__ import annotations

import sympy as sp

from derive.algebra.matrices import values as m
from derive.algebra.matrices.values import Held, Matrix
from derive.errors import Unsolved
from derive.notation.arrange import arrange, layout
from derive.notation.joining import added, multiplied
from derive.syntax import tree as t


def show(matrix: Matrix) -> t.Node:
    terms = [_term(term, matrix.is_number) for term in matrix.terms]
    flat = [part for term in terms for part in (term.terms if isinstance(term, t.Add) else (term,))]
    return added(flat)


def times(*nodes: t.Node) -> t.Node:
    factors = tuple(part for node in nodes for part in (node.factors if isinstance(node, t.Mul) else (node,)))
    return multiplied(factors)


def transposed(node: t.Node) -> t.Node:
    return t.Call("transpose", (node,))


def _term(term: m.Term, is_number: bool) -> t.Node:
    negative = term.scale.could_extract_minus_sign()
    scale, body = -term.scale if negative else term.scale, [_factor(each) for each in term.factors]
    if is_number and not body:
        # A trace or a quadratic form reads best after the letters that multiply it.
        held = [each for each in sp.Mul.make_args(scale) if isinstance(each, Held)]
        if not held:
            return arrange(term.scale)
        scale, body = scale / sp.Mul(*held), [arrange(each) for each in held]
    above, below = sp.fraction(scale)
    if is_number and below != 1:
        shown: t.Node = t.Div(times(*[arrange(above)] * (above != 1), *body), arrange(below))
    else:
        shown = times(*[arrange(scale)] * (scale != 1), *(body or [t.Sym("I")]))
    return t.Neg(shown) if negative else shown


def _factor(factor: m.Factor) -> t.Node:
    match factor:
        case m.Inverse():
            return t.Pow(show(factor.inner), t.Neg(t.Num("1")))
        case m.Diagonal():
            body, length = factor.inner.entry, factor.inner.shape[0]
            parts = [body] if sp.fraction(body)[1] != 1 else sorted(sp.Mul.make_args(body), key=sp.count_ops)
            return times(*(t.Call("diag", (show(m.entrywise(part, length)),)) for part in parts))
        case m.Letter():
            shown = factor.name
        case m.Bracket():
            shown = show(factor.inner)
        case m.Entrywise():
            shown = _entrywise(factor.body)
    return transposed(shown) if factor.transposed else shown


def _entrywise(body: sp.Expr) -> t.Node:
    """Functions and quotients of vectors are taken entry by entry. A product is spelt diag(u)*v."""
    entries = m.entries_in(body)
    if not entries:
        raise Unsolved(
            "The result needs a vector of ones. Declare one, as in u vector(n), and write sums with it."
        )
    stand_ins = {held: sp.Symbol(f"vector{at}", real=True) for at, held in enumerate(entries)}
    vectors: dict[t.Node, t.Node] = {arrange(symbol): show(held.matrix) for held, symbol in stand_ins.items()}

    def spelt(node: t.Node) -> t.Node:
        if node in vectors:
            return vectors[node]
        if not isinstance(node, t.Mul):
            return t.map_children(node, spelt)
        varying = [each for each in node.factors if any(part in vectors for part in t.walk(each))]
        fixed = [each for each in node.factors if each not in varying]
        return times(
            *fixed, *(t.Call("diag", (spelt(each),)) for each in varying[:-1]), *map(spelt, varying[-1:])
        )

    return spelt(arrange(body.xreplace(stand_ins)))


def general_entry(vector: Matrix, index: str = "i") -> t.Node:
    """y_i for y, and x_i'*beta for X*beta."""
    first, *rest = vector.terms[0].factors
    if (
        not isinstance(first, m.Letter)
        or not isinstance(first.name, t.Sym)
        or first.transposed
        or first.name.sub
    ):
        raise Unsolved("The entries of this vector have no notation here.")
    if not rest:
        return t.Sym(first.name.name, t.Sym(index))
    return times(transposed(t.Sym(first.name.name.lower(), t.Sym(index))), *map(_factor, rest))


@layout.register
def _held(held: Held) -> t.Node:
    if held.role == "entry":
        return general_entry(held.matrix)
    if held.role == "sum":
        return t.Reduce(
            "sum", arrange(held.matrix.entry), t.Sym("i"), t.Num("1"), arrange(held.matrix.shape[0])
        )
    return t.Call(held.role, (show(held.matrix),)) if held.role in ("tr", "det") else show(held.matrix)
