"""The indices of a formula, and the lists and products that run over one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derive.syntax.tree import Div, Dots, Mul, Node, Num, Reduce, Sym, children, map_children, walk
from derive.syntax.vocabulary import INDEX_LETTERS


def free_letters(node: Node) -> set[str]:
    """The letters that no sum inside binds, those of subscripts such as `x_ij` included."""
    if isinstance(node, Sym):
        sub = node.sub
        is_double = isinstance(sub, Sym) and set(sub.name) <= INDEX_LETTERS
        return {
            node.name,
            *(sub.name if isinstance(sub, Sym) and is_double else free_letters(sub) if sub else ()),
        }
    letters = set().union(*map(free_letters, children(node)))
    if isinstance(node, Reduce):
        return letters - ({node.index.name} if node.index else INDEX_LETTERS)
    return letters


def general_term(items: Sequence[Node], index: Sym) -> tuple[Node, Node] | None:
    """For `X_1, X_2, ..., X_m`, the term `X_i` and the last index `m`."""
    if len(items) < 3 or items[-2] != Dots():
        return None
    ends = [node.sub for node in walk(items[-1]) if isinstance(node, Sym) and node.sub]
    for end in ends:
        term = reindexed(items[-1], end, index)
        if all(item == reindexed(term, index, Num(str(rank))) for rank, item in enumerate(items[:-2], 1)):
            return term, end
    return None


def reindexed(node: Node, old: Node | None, new: Node) -> Node:
    if isinstance(node, Sym):
        return replace(node, sub=new) if node.sub == old else node
    return map_children(node, lambda child: reindexed(child, old, new))


def product_of(factors: Sequence[tuple[str, Node]]) -> Node:
    """Multiply and divide from the left."""
    run: list[Node] = []
    for joint, factor in factors:
        run = [Div(product_of([("", each) for each in run]), factor)] if joint == "/" else [*run, factor]
    return run[0] if len(run) == 1 else Mul(tuple(run))
