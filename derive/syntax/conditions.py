"""The ranges and inequalities that follow a statement, one of which may speak of several names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derive.syntax.parser import Parser
from derive.syntax.tree import (
    Logic,
    Node,
    Pair,
    Rel,
    Sym,
    walk,
)


def skip_joints(parser: Parser) -> bool:
    start = parser.position
    while parser.accept(",", ";", "and", "for", "&") or parser.accept_word(
        "where", "with", "if", "all", "when"
    ):
        pass
    return parser.position > start or parser.token.gap > 1


def trailing_ranges(parser: Parser) -> tuple[Node, ...]:
    return read_ranges(parser) if skip_joints(parser) and parser.token.kind != "stop" else ()


def read_ranges(parser: Parser) -> tuple[Node, ...]:
    listed = for_each_name([part for each in parser.items() for part in _conjuncts(each)])
    return (*listed, *trailing_ranges(parser))


def _conjuncts(node: Node) -> tuple[Node, ...]:
    return node.operands if isinstance(node, Logic) and node.operation == "and" else (node,)


def rest_of_pair(parser: Parser, first: Rel) -> list[Node]:
    """What follows `0 < a` in `0 < a, b < 1`."""
    start, rest = parser.position, list[Node]()
    while _is_open_above(first) and not any(isinstance(each, Rel) for each in rest) and parser.accept(","):
        if not parser.starts_operand():
            break
        rest.append(parser.relation())
    if rest and _closes(first, rest[-1]):
        return rest
    parser.position = start
    return []


def _is_open_above(node: Node) -> bool:
    match node:
        case Rel((lower, Sym()), ("<" | "<=",)):
            return not any(isinstance(part, Sym) and part.name != "oo" for part in walk(lower))
    return False


def _closes(first: Rel, node: Node) -> bool:
    match node:
        case Rel((Sym() as name, upper), ("<" | "<=",)):
            return first.operands[1] not in (name, *walk(upper))
    return False


def for_each_name(items: Sequence[Node]) -> tuple[Node, ...]:
    """`a, b > 0` and `0 < a, b < 1` as a relation for each name."""
    shared: list[Node] = []
    for item in items:
        names: list[Node] = []
        is_listing = any(isinstance(each, Rel) and each.signs == ("=",) for each in shared)
        while isinstance(item, Rel) and not is_listing and shared and not isinstance(shared[-1], Rel | Pair):
            names.insert(0, shared.pop())
        first = shared[-1] if shared else None
        if (
            isinstance(first, Rel)
            and isinstance(item, Rel)
            and _is_open_above(first)
            and _closes(first, item)
        ):
            (lower, name), (last, upper), signs = first.operands, item.operands, first.signs + item.signs
            shared[-1:] = [Rel((lower, each, upper), signs, span=item.span) for each in (name, *names, last)]
        elif isinstance(item, Rel):
            shared += [*(replace(item, operands=(name, *item.operands[1:])) for name in names), item]
        else:
            shared.append(item)
    return tuple(shared)
