"""Small edits to a tree, written as a person would write the result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from derive.syntax import tree as t

ZERO, ONE, TWO = t.Num("0"), t.Num("1"), t.Num("2")
Rebuild = Callable[[t.Node], t.Node]


def places_in(
    node: t.Node, parent: t.Node | None, rebuild: Rebuild
) -> Iterator[tuple[t.Node, t.Node | None, Rebuild]]:
    """Each part, with the function that puts another in its place."""
    if not isinstance(node, t.Rel | t.Group | t.Pair | t.Dots):
        yield node, parent, rebuild
    if isinstance(node, t.Sym | t.Ordered):
        return
    for rank, child in enumerate(t.children(node)):
        is_label = (isinstance(node, t.Apply) and rank == 0) or (isinstance(node, t.Derivative) and rank > 0)
        if not (is_label or (isinstance(node, t.Reduce) and rank > 0)):
            yield from places_in(child, node, _with_child(node, rank, rebuild))


def _with_child(node: t.Node, rank: int, rebuild: Rebuild) -> Rebuild:
    def put(new: t.Node) -> t.Node:
        parts = iter(new if place == rank else child for place, child in enumerate(t.children(node)))
        return rebuild(t.map_children(node, lambda _: next(parts)))

    return put


def negated(node: t.Node) -> t.Node:
    return node.operand if isinstance(node, t.Neg) else t.Neg(node)


def product_of(factors: Sequence[t.Node]) -> t.Node:
    kept = [part for each in factors for part in factors_of(each) if part != ONE]
    return t.Mul(tuple(kept)) if len(kept) > 1 else kept[0] if kept else ONE


def factors_of(node: t.Node) -> tuple[t.Node, ...]:
    return node.factors if isinstance(node, t.Mul) else (node,)


def times(node: t.Node, factor: t.Node) -> t.Node:
    match node:
        case t.Neg(operand):
            return t.Neg(times(operand, factor))
        case t.Div(above, below) if factor in factors_of(below):
            return over(above, without(below, factor))
        case t.Div(above, below) if (square := t.Pow(factor, TWO)) in factors_of(below):
            return t.Div(above, t.swap(below, {square: factor}))
        case t.Div(above, below):
            return t.Div(times(above, factor), below)
        case t.Mul((t.Num() | t.Div() as first, *rest)):
            return product_of([times(first, factor), *rest])
        case t.Num() if isinstance(factor, t.Num):
            return t.Num(str(Decimal(node.text) * Decimal(factor.text)))
    return product_of([node, factor] if isinstance(node, t.Num) else [factor, node])


def over(node: t.Node, divisor: t.Node) -> t.Node:
    match node:
        case _ if divisor == ONE:
            return node
        case t.Div(above, below):
            return (
                t.Div(without(above, divisor), below)
                if divisor in factors_of(above)
                else t.Div(above, times(below, divisor))
            )
    return without(node, divisor) if divisor in factors_of(node) else t.Div(node, divisor)


def without(product: t.Node, factor: t.Node) -> t.Node:
    factors = list(factors_of(product))
    factors.remove(factor)
    return product_of(factors)


def squared(node: t.Node) -> t.Node:
    return t.Num(str(Decimal(node.text) ** 2)) if isinstance(node, t.Num) else t.Pow(node, TWO)
