"""What follows a name: its scripts, and its arguments, which may be laws."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from derive.syntax import vocabulary as words
from derive.syntax.tree import (
    Call,
    Group,
    Logic,
    Node,
    Rel,
    Sym,
)  # fmt: skip

if TYPE_CHECKING:
    from derive.syntax.parser import Parser

CALL_BRACKETS = ("(", "[", "{", "\\{")


def script(parser: Parser) -> Node:
    """One letter, one numeral or a group. A word there is only a label, as in `theta_{MLE}`."""
    if parser.token.kind == "number":
        return parser.number()
    if parser.token.is_sign("{") and parser.peek().kind == "name" and parser.peek(2).is_sign("}"):
        parser.position += 3
        return Sym(parser.peek(-2).text)
    if parser.token.is_sign("{") and parser.peek(2).is_sign("given") and parser.peek(4).is_sign("}"):
        parser.position += 5
        return Sym(f"{parser.peek(-4).text}Given{parser.peek(-2).text}")
    return parser.bracket() if parser.token.is_sign(*CALL_BRACKETS) else parser.argument()


def arguments(parser: Parser, kind: str = "") -> tuple[tuple[Node, ...], Node | None]:
    """A call's arguments, and what it is conditional on. `kind` is the name of what is called."""
    start = parser.position
    parser.advance()
    args: list[Node] = []
    given: list[Node] = []
    with parser.inside():
        if kind in ("Quantile", "CDF"):
            args.append(law(parser))
            given += [parser.relation()] if parser.accept("given") else []
            parser.accept(",")
        if parser.position != parser.partners[start]:
            args += parser.items((lambda: parser.item(lambda: law(parser))) if kind == "Mixture" else None)
        while kind in words.OWN_LAWS and (parser.accept(";", "for") or parser.accept_word("if", "where")):
            args += parser.items()
        while parser.accept("given", ";") or parser.accept_word("given"):
            given += parser.items()
    parser.close(start)
    return tuple(args), conjunction(given, kind == "P") if given else None


def conjunction(items: Sequence[Node], are_events: bool = False) -> Node:
    if len(items) == 1:
        return items[0]
    are_events = are_events or all(isinstance(item, Rel | Logic) for item in items)
    return Logic("and", tuple(items)) if are_events else Group(tuple(items), "")


def scripts(parser: Parser) -> tuple[Node | None, Node | None]:
    sub = power = None
    while parser.token.is_sign("_", "^"):
        if parser.advance().text == "_":
            sub = script(parser)
        else:
            power = parser.signed(lambda: script(parser))
    return sub, power


def law(parser: Parser) -> Node:
    """What stands after `~`: any name with brackets, `chi^2_k`, `t_k`, `F_{a,b}`, or else a formula."""
    parser.accept_word("iid", "independent", "ind", "indep")
    start, token = parser.position, parser.token
    if token.kind == "name" and token.text not in words.REDUCTIONS and parser.peek().is_sign("(", "["):
        return law_call(parser)
    if token.text in words.BARE_LAWS:
        return parser.spanned(Call(parser.advance().text), start)
    if token.is_name("chi", "t", "T", "F", "N") and parser.peek().is_sign("_", "^"):
        parser.advance()
        degrees, _ = scripts(parser)
        if parser.token.is_sign("("):
            degrees = parser.bracket()
        if degrees and not parser.starts_operand() and not parser.token.is_sign("/", "*", "+", "-"):
            name = {"chi": "ChiSquared", "F": "F", "N": "N"}.get(token.text, "StudentT")
            return parser.spanned(
                Call(name, degrees.items if isinstance(degrees, Group) else (degrees,)), start
            )
        parser.position = start
    return parser.side()


def law_call(parser: Parser) -> Node:
    start, name = parser.position, parser.advance().text
    return parser.spanned(Call(name, *arguments(parser, name)), start)


def read_limits(parser: Parser) -> tuple[Node | None, Node | None]:
    """What stands under and over a sum or an integral."""
    limits: dict[str, Node] = {}
    while parser.token.is_sign("_", "^") and parser.token.text not in limits:
        sign = parser.advance().text
        runs_on = parser.token.kind == "number" and parser.peek().kind == "name" and not parser.peek().gap
        limits[sign] = parser.argument() if runs_on else parser.signed(lambda: script(parser))
    return limits.get("_"), limits.get("^")
