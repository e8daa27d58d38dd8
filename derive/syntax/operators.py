"""What starts with an operator: a fraction, a root, a limit or an array, or else a sum or a piece of calculus."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from derive.errors import InputError
from derive.syntax.arguments import arguments, conjunction, read_limits
from derive.syntax.calculus import (
    called_calculus,
    fraction_derivative,
    integral,
    stroke_derivative,
    subscript_derivative,
)
from derive.syntax.names import accented, symbol
from derive.syntax.reductions import called_reduction, prefix_reduction
from derive.syntax.tree import (
    Call,
    Div,
    Group,
    Node,
    Num,
    Pair,
    Pow,
)  # fmt: skip
from derive.syntax.vocabulary import ACCENTS, CALCULUS, REDUCTIONS

if TYPE_CHECKING:
    from derive.syntax.parser import Parser


def command(parser: Parser) -> Node:
    name = parser.token.text
    if name in ACCENTS:
        return accented(parser)
    if name == "partial":
        return stroke_derivative(parser) or subscript_derivative(parser)
    if name == "nabla":
        return subscript_derivative(parser)
    if name == "top":
        raise parser.unexpected()
    parser.advance()
    if name == "frac":
        return fraction_derivative(parser) or Div(parser.argument(), parser.argument())
    if name == "binom":
        return Call("binomial", (parser.argument(), parser.argument()))
    if name == "sqrt":
        return _root(parser)
    return integral(parser) if name == "int" else prefix_reduction(parser, name)


def named_operator(parser: Parser) -> Node | None:
    token, following = parser.token, parser.peek()
    if token.text == "d":
        return stroke_derivative(parser)
    if token.is_name("Sigma", "Pi") and _is_capital_operator(parser):
        parser.advance()
        return prefix_reduction(parser, "sum" if token.text == "Sigma" else "prod")
    if token.text == "arg" and following.is_name("min", "max"):
        parser.position += 2
        return _over_variable(parser, "arg" + following.text)
    name = REDUCTIONS.get(token.text) or CALCULUS.get(token.text)
    is_called = following.is_sign("(", "[", "\\{")
    if not name or not (
        is_called or following.is_sign("_", "{", "|") or following.kind in ("name", "command")
    ):
        return None
    if name in ("lim", "argmin", "argmax") and is_called:
        parser.advance()
        return Call(_QUESTION_OF[name], arguments(parser)[0])
    if (name == "mean" and following.is_sign("_")) or (name in ("diff", "between") and not is_called):
        return None
    parser.advance()
    if name in _QUESTION_OF:
        return _over_variable(parser, name)
    if not is_called:
        return integral(parser) if name == "integral" else prefix_reduction(parser, name)
    args, given = arguments(parser)
    if not args or given:
        raise InputError(
            f"{token.text} needs a formula, with no condition.", f"Write {token.text}(x_i).", token.span
        )
    return called_reduction(name, args, token) if name in REDUCTIONS else called_calculus(name, args, token)


_QUESTION_OF = {"lim": "Limit", "argmin": "ArgMin", "argmax": "ArgMax"}


def _is_capital_operator(parser: Parser) -> bool:
    """Capital sigma or pi for a sum or a product: with limits, or before an indexed term."""
    if parser.token.style == "bold":
        return False
    if parser.peek().is_sign("_"):
        return parser.peek(2).is_sign("{") and parser.peek(4).is_sign("=")
    start = parser.position + 1
    if not (parser.peek().kind == "name" or parser.peek().is_sign("(")):
        return False
    term = parser.tokens[start : parser.partners.get(start, start + 4)]
    return any(token.is_name("i", "j") for token in term)


def _root(parser: Parser) -> Node:
    if parser.token.is_sign("[") and parser.tokens[parser.partners[parser.position] + 1].is_sign("{"):
        order = parser.bracket()
        return Pow(parser.argument(), Div(Num("1"), order))
    if parser.token.kind == "number":
        return Call("sqrt", (parser.number(),))
    return Call("sqrt", (symbol(parser) if parser.token.kind == "name" else parser.argument(),))


def _over_variable(parser: Parser, name: str) -> Node:
    """`lim_{n -> oo} f` or `argmax_theta f`."""
    below, _ = read_limits(parser)
    if below is None:
        raise parser.error(f"{name} needs its variable.", f"Write it underneath, as in {name}_{{x}}.")
    if isinstance(below, Group):
        below = replace(below, brackets="()")
    return Call(_QUESTION_OF[name], (parser.signed(parser.product) if name == "lim" else parser.sum(), below))


def environment(parser: Parser) -> Node:
    """`cases`, or a matrix."""
    start, name = parser.position, parser.advance().note
    is_cases = "cases" in name
    rows: list[list[Node]] = []
    with parser.inside():
        while not parser.token.is_sign("end"):
            rows.append([_case(parser)] if is_cases else _cells(parser))
            if not parser.accept("\\\\"):
                break
    parser.close(start)
    if not rows:
        raise InputError(f"This {name} is empty.", "Fill it in.", parser.span_from(start))
    if is_cases:
        return Call("cases", tuple(row[0] for row in rows))
    return Call("det", (parser.matrix(rows, start),)) if name == "vmatrix" else parser.matrix(rows, start)


def _cells(parser: Parser) -> list[Node]:
    cells = [parser.sum()]
    while parser.accept("&"):
        cells.append(parser.sum())
    return cells


def _case(parser: Parser) -> Node:
    value = parser.sum()
    while parser.accept("&", ",", ";", ":", "for") or parser.accept_word("if", "when"):
        pass
    conditions = [parser.implication()]
    while parser.accept(",", ".", ";"):
        if not parser.token.is_sign("\\\\", "end"):
            conditions.append(parser.implication())
    return Pair(value, conjunction(conditions))
