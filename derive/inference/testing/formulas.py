"""Formulas built as trees, so that they keep the shape in which a textbook prints them."""

from __future__ import annotations

from decimal import Decimal

import sympy as sp

from derive.notation.joining import added
from derive.syntax import tree as t
from derive.work import tree

ZERO, ONE, TWO = t.Num("0"), t.Num("1"), t.Num("2")
MOST_NODES_IN_A_ROW = 45


def is_long(node: t.Node, most: int = MOST_NODES_IN_A_ROW) -> bool:
    """Whether a reader is better served by a name for it."""
    return sum(1 for _ in t.walk(node)) > most


def negative(node: t.Node) -> t.Node:
    return node if node == ZERO else node.operand if isinstance(node, t.Neg) else t.Neg(node)


def plus(*terms: t.Node) -> t.Node:
    kept = tuple(term for term in terms if term != ZERO) or (ZERO,)
    if len(kept) > 1 and isinstance(kept[0], t.Add):
        return t.Add((*kept[0].terms, *kept[1:]))
    return added(kept)


def minus(first: t.Node, second: t.Node) -> t.Node:
    """A step that undoes the one before cancels it, as in 1 - (1 - u) or u + 1 - 1."""
    if isinstance(second, t.Add) and second.terms[0] == first == ONE:
        return plus(*map(negative, second.terms[1:]))
    if isinstance(first, t.Add) and first.terms[-1] == second == ONE:
        return plus(*first.terms[:-1])
    return plus(first, negative(second))


def times(first: t.Node, second: t.Node) -> t.Node:
    if isinstance(first, t.Neg):
        return negative(times(first.operand, second))
    if isinstance(second, t.Neg):
        return negative(times(first, second.operand))
    if ONE in (first, second):
        return second if first == ONE else first
    return t.Mul(
        tuple(f for side in (first, second) for f in (side.factors if isinstance(side, t.Mul) else (side,)))
    )


def over(top: t.Node, bottom: t.Node) -> t.Node:
    if isinstance(top, t.Neg):
        return negative(over(top.operand, bottom))
    return top if bottom == ONE else t.Div(top, bottom)


def root(node: t.Node) -> t.Node:
    return node if node == ONE else t.Call("sqrt", (node,))


def square(node: t.Node) -> t.Node:
    return t.Pow(node, TWO)


def decimal(value: sp.Expr) -> t.Node:
    """39/40 as 0.975. A number with no short decimal, or a formula, is left as it is."""
    if not value.is_Rational or value.is_Integer or 10**15 % value.q:
        return tree(value)
    size = t.Num(f"{Decimal(abs(value.p)) / Decimal(value.q):f}")
    return t.Neg(size) if value < 0 else size
