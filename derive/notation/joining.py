"""Trees joined as they stand. A single part stays itself."""

from __future__ import annotations

from collections.abc import Sequence

from derive.syntax.tree import Add, Group, Mul, Node, Num


def added(terms: Sequence[Node]) -> Node:
    return Add(tuple(terms)) if len(terms) > 1 else terms[0] if terms else Num("0")


def multiplied(factors: Sequence[Node]) -> Node:
    return Mul(tuple(factors)) if len(factors) > 1 else factors[0] if factors else Num("1")


def listing(items: Sequence[Node], brackets: str = "") -> Node:
    return items[0] if len(items) == 1 else Group(tuple(items), brackets)
