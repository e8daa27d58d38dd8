"""Sums, products and extremes over an index, and how far each one reaches."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from derive.errors import InputError
from derive.syntax.arguments import read_limits
from derive.syntax.indices import free_letters, general_term, product_of
from derive.syntax.tokens import Token
from derive.syntax.tree import (
    Add,
    Apply,
    Call,
    Dots,
    Group,
    Node,
    Num,
    Range,
    Reduce,
    Rel,
    Sym,
)  # fmt: skip
from derive.syntax.vocabulary import INDEX_LETTERS

if TYPE_CHECKING:
    from derive.syntax.parser import Parser


def called_reduction(operation: str, args: tuple[Node, ...], token: Token) -> Node:
    body, *rest = args
    if not rest:
        return Reduce(operation, body)
    if isinstance(rest[0], Rel) and Dots() not in rest and any(isinstance(each, Num) for each in rest):
        raise InputError(
            "The range is not clear.", f"Write {token.text}(x_i, i = 1..n), or every term.", token.span
        )
    if len(rest) == 3 and isinstance(rest[0], Sym) and operation in ("sum", "prod"):
        return Reduce(operation, body, rest[0], rest[1], rest[2])
    is_index = (
        len(rest) == 1 and isinstance(rest[0], Sym) and rest[0].name in INDEX_LETTERS & free_letters(body)
    )
    if not isinstance(rest[0], Rel) and not is_index:
        if operation in ("sum", "prod") and Dots() not in rest:
            raise InputError("The range is not clear.", f"Write {token.text}(x_i, i = 1..n).", token.span)
        return extreme(operation, args)
    if Dots() in rest:
        return _over(operation, body, Group(tuple(rest), ""), None)
    if len(rest) == 2 and isinstance(rest[1], Rel) and rest[1].signs != ("=",):
        return replace(_over(operation, body, rest[0], None), condition=rest[1])
    for limits in reversed(rest):
        body = _over(operation, body, limits, None)
    return body


def _over(operation: str, body: Node, below: Node | None, above: Node | None) -> Reduce:
    """A reduction from what is written under and over its sign."""
    match below:
        case None:
            return (
                Reduce(operation, body)
                if above is None
                else Reduce(operation, body, Sym("i"), Num("1"), above)
            )
        case Sym():
            return Reduce(operation, body, below, Num("1") if above else None, above)
        case Num():
            index = min(free_letters(body) & INDEX_LETTERS, default="i")
            return Reduce(operation, body, Sym(index), below, above)
        case Rel((Sym() as letter, Range(lower, upper)), ("=",) | ("in",)):
            return Reduce(operation, body, letter, lower, upper)
        case Rel((Sym() as letter, lower), ("=",)):
            return Reduce(operation, body, letter, lower, above or Sym("n"))
        case Rel((Sym() as letter, lower), (">=",)) if not free_letters(lower) & INDEX_LETTERS:
            return Reduce(operation, body, letter, lower, above or Sym("oo"))
        case Rel((Num() as lower, Sym() as letter, upper), ("<=", "<=")):
            return Reduce(operation, body, letter, lower, upper)
        case Rel((Num("1"), Sym() as first, Sym() as second, Sym("n")), ("<=", "<", "<=")):
            return Reduce(operation, body, condition=Rel((first, second), ("<",)))
        case Group((Rel((_, lower), ("=",)), *listed)) if Dots() in listed and not _counts_on(
            lower, listed[: listed.index(Dots())]
        ):
            raise InputError(
                "An index counts in steps of 1.", "For odd values, put 2*k + 1 for k.", listed[0].span
            )
        case Group((Rel((Sym() as letter, lower), ("=",)), *_, Dots(), upper)):
            return Reduce(operation, body, letter, lower, upper)
        case Group((Rel((Sym() as letter, lower), ("=",)), *_, Dots())):
            return Reduce(operation, body, letter, lower, Sym("oo"))
        case Group((Sym() as first, Sym() as second)):
            return _over(operation, _over(operation, body, second, above), first, above)
        case Group((Rel(signs=("=",)) as first, Rel() as condition)):
            return replace(_over(operation, body, first, above), condition=condition)
    return Reduce(operation, body, condition=below)


def _counts_on(first: Node, rest: Sequence[Node]) -> bool:
    if isinstance(first, Num):
        return all(
            isinstance(each, Num) and each.value == first.value + step for step, each in enumerate(rest, 1)
        )
    return all(each == Add((first, Num(str(step)))) for step, each in enumerate(rest, 1))


def prefix_reduction(parser: Parser, operation: str) -> Node:
    below, above = read_limits(parser)
    if operation not in ("sum", "prod"):
        body = parser.bracket() if parser.token.is_sign("(", "\\{") and not below else parser.product()
        return (
            extreme(operation, body.items)
            if isinstance(body, Group)
            else _over(operation, body, below, above)
        )
    named = _over(operation, Dots(), below, above).index
    body = _reach(parser, operation, named)
    if operation == "sum":
        indices = {named.name} if named else free_letters(body) & INDEX_LETTERS - {"k", "l"}
        body = _run_on(parser, body, indices)
    return _over(operation, body, below, above)


def _reach(parser: Parser, operation: str, index: Sym | None) -> Node:
    """The product after the sign, up to a later sum that has no use for the index."""
    start, opener = parser.position, parser.token
    indices = {index.name} if index else INDEX_LETTERS
    factors, ends = [("", parser.signed(parser.factor))], [parser.position]
    while following := parser.next_factor():
        is_sum = any(
            token.kind == "command" and token.text in ("sum", "prod")
            for token in parser.tokens[ends[-1] : ends[-1] + 2]
        )
        if is_sum and isinstance(following[1], Reduce) and not free_letters(following[1]) & indices:
            break
        factors.append(following)
        ends.append(parser.position)
    indexed = [rank for rank, (_, factor) in enumerate(factors, 1) if free_letters(factor) & indices]
    kept = len(factors)
    for cut in range(indexed[-1], len(factors)) if indexed and operation == "prod" else ():
        # A prior may follow a likelihood's product, but a lone last factor belongs inside it.
        parser.position = ends[cut - 1]
        is_closed_off = cut == 1 and opener.is_sign("[")
        is_apart = factors[cut][0] == "*" or isinstance(factors[cut][1], Apply) or cut + 1 < len(factors)
        if (is_closed_off or is_apart or (cut == 1 and opener.is_sign("("))) and parser.choose(is_closed_off):
            kept = cut
            break
    parser.position = ends[kept - 1]
    return parser.spanned(product_of(factors[:kept]), start)


def _run_on(parser: Parser, first: Node, indices: set[str]) -> Node:
    """A sum stops at `+` or `-`, unless its index comes back."""
    terms, ends = [first], [parser.position]
    with suppress(InputError):
        while parser.token.is_sign("+", "-") and not _sum_comes_next(parser):
            terms.append(parser.term())
            ends.append(parser.position)
    kept = max((rank for rank, term in enumerate(terms, 1) if free_letters(term) & indices), default=1)
    parser.position = ends[kept - 1]
    if kept < len(terms) and parser.choose(False):
        kept += 1
    elif kept > 1 and not parser.choose(True):
        kept = 1
    parser.position = ends[kept - 1]
    return Add(tuple(terms[:kept])) if kept > 1 else first


def _sum_comes_next(parser: Parser) -> bool:
    position = parser.position + 1
    while position < len(parser.tokens) and not parser.tokens[position].is_sign("+", "-", "=", ")", "]", "}"):
        if parser.tokens[position].kind == "command" and parser.tokens[position].text == "sum":
            return True
        position = parser.partners.get(position, position) + 1
    return False


def extreme(operation: str, args: tuple[Node, ...]) -> Node:
    """`max(X_1, ..., X_n)` is over the sample, and `max(a, b)` of its arguments."""
    if listed := general_term(args, Sym("i")):
        return (
            Reduce(operation, listed[0])
            if listed[1] == Sym("n")
            else Reduce(operation, listed[0], Sym("i"), Num("1"), listed[1])
        )
    return Call(operation, args)
