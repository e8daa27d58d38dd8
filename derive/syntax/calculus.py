"""Derivatives, integrals, and antiderivatives between limits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from derive.errors import InputError
from derive.syntax.arguments import read_limits
from derive.syntax.names import symbol
from derive.syntax.tokens import Token
from derive.syntax.tree import (
    Apply,
    Between,
    Derivative,
    Dots,
    Group,
    Integral,
    Neg,
    Node,
    Num,
    Pow,
    Range,
    Rel,
    Sym,
)  # fmt: skip
from derive.syntax.vocabulary import INDEX_LETTERS

if TYPE_CHECKING:
    from derive.syntax.parser import Parser

MAX_ORDER = 20


def called_calculus(name: str, args: tuple[Node, ...], token: Token) -> Node:
    body, *rest = args
    if name == "diff" and rest and not isinstance(rest[0], Num):
        variables: list[Node] = []
        for each in rest:
            variables += variables[-1:] * (_order(each, token) - 1) if isinstance(each, Num) else [each]
        return Derivative(body, tuple(variables))
    if name == "diff":
        raise InputError("The variable is missing.", "Write diff(f, x).", token.span)
    match name, rest:
        case "between", [Rel((variable, Range(lower, upper)), ("=",))]:
            return Between(body, variable, lower, upper)
        case "between", [Rel((variable, point), ("=",))]:
            return Between(body, variable, None, point)
        case "between", _:
            raise InputError("The limits are not clear.", "Write between(F, x = a..b).", token.span)
    if len(rest) == 3 and isinstance(rest[0], Sym) and not isinstance(rest[1], Rel):
        return Integral(body, *rest)
    for limits in rest or [Dots()]:
        match limits:
            case Rel((variable, Range(lower, upper)), ("=",)) | Group((variable, lower, upper)):
                body = Integral(body, variable, lower, upper)
            case Sym():
                body = Integral(body, limits)
            case _:
                raise InputError("The range is not clear.", "Write integral(f, x = a..b).", token.span)
    return body


def _order(order: Node, token: Token) -> int:
    if not (isinstance(order, Num) and order.text.isdigit() and 1 <= int(order.text) <= MAX_ORDER):
        raise InputError(
            f"A derivative's order is a whole number up to {MAX_ORDER}.", "Change it.", token.span
        )
    return int(order.text)


def integral(parser: Parser) -> Node:
    sign = parser.previous
    lower, upper = read_limits(parser)
    if lower == Sym("Reals"):
        lower, upper = Neg(Sym("oo")), Sym("oo")
    with parser.inside(integral=True):
        body = Num("1") if parser.at_differential() else parser.sum()
    if not parser.at_differential() or (lower is None) != (upper is None):
        raise InputError(
            "This integral lacks a limit or its dx.", "Give both limits, and end it with dx.", sign.span
        )
    parser.advance()
    return Integral(body, _variable(parser), lower, upper)


def _variable(parser: Parser) -> Node:
    start = parser.position
    return parser.postfixed(symbol(parser), start) if parser.token.kind == "name" else parser.factor()


def _is_d(token: Token) -> bool:
    return token.is_name("d") or (token.kind == "command" and token.text == "partial")


def _opening_d(parser: Parser) -> int:
    """Take `d` or `d^2`, and give its order."""
    token = parser.advance()
    if not parser.accept("^"):
        return 1
    is_plain_number = parser.token.kind == "number" and not parser.context.latex
    return _order(parser.numeral() if is_plain_number else parser.argument(), token)


def _differentials(parser: Parser, order: int) -> tuple[Node, ...]:
    """`d sigma^2` is with respect to the variance, unless the numerator asks for a second derivative."""
    token = parser.token
    variables: list[Node] = []
    while _is_d(parser.token) and len(variables) < order:
        repeats = _opening_d(parser)
        variables += [_variable(parser)] * repeats
    for rank, variable in reversed(list(enumerate(variables))):
        if len(variables) < order and isinstance(variable, Pow):
            power, repeats = _order(variable.exponent, token), order - len(variables) + 1
            if power > repeats and power % repeats == 0:
                variables[rank : rank + 1] = [Pow(variable.base, Num(str(power // repeats)))] * repeats
            else:
                variables[rank : rank + 1] = [variable.base] * power
    if len(variables) != order:
        raise InputError("The orders above and below differ.", "Write d^2/dx^2 or d^2/(dx dy).", token.span)
    return tuple(variables)


def fraction_derivative(parser: Parser) -> Node | None:
    top = parser.position
    bottom = parser.partners.get(top, top) + 1
    if not (parser.token.is_sign("{") or _is_d(parser.token)) or bottom not in parser.partners:
        return None
    if not (_is_d(parser.tokens[top + (top in parser.partners)]) and _is_d(parser.tokens[bottom + 1])):
        return None
    if parser.tokens[bottom + 2].is_sign("}", "_", "+", "-", "*") or parser.peek(2).is_sign("_"):
        return None
    is_braced = parser.accept("{")
    with parser.inside():
        order = _opening_d(parser)
        body = parser.sum() if is_braced and not parser.token.is_sign("}") else None
        if is_braced:
            parser.close(top)
        parser.advance()
        variables = _differentials(parser, order)
    parser.close(bottom)
    return Derivative(body or _operand(parser), variables)


def _operand(parser: Parser) -> Node:
    """What a derivative in operator form acts on: the product that follows, or fairly the whole sum."""
    is_bracketed = parser.token.is_sign("(", "[", "\\{")
    start, body = parser.position, parser.signed(parser.product)
    if parser.token.is_sign("+", "-") and not is_bracketed and parser.choose(False):
        parser.position = start
        return parser.sum()
    return body


def stroke_derivative(parser: Parser) -> Node | None:
    """`d/dx f`, `dy/dx` or `d^2 f/(dx dy)`."""
    stroke = parser.position + 1
    while not parser.tokens[stroke].is_sign("/"):
        token = parser.tokens[stroke]
        if token.kind == "stop" or (token.kind == "sign" and token.text not in "^({_") or _is_d(token):
            return None
        stroke = parser.partners.get(stroke, stroke) + 1
    is_bracketed = parser.tokens[stroke + 1].is_sign("(")
    below = parser.tokens[stroke + 1 + is_bracketed :][:2]
    if (
        parser.peek().is_sign("_")
        or not _is_d(below[0])
        or not (below[1].kind in ("name", "command") or below[1].is_sign("("))
    ):
        return None
    order = _opening_d(parser)
    body = None if parser.position == stroke else parser.factor()
    if not parser.accept("/"):
        raise parser.unexpected()
    parser.position += is_bracketed
    variables = _differentials(parser, order)
    if is_bracketed:
        parser.close(stroke + 1)
    return Derivative(body or _operand(parser), variables)


def subscript_derivative(parser: Parser) -> Node:
    token = parser.advance()
    variable, order = read_limits(parser)
    body = _operand(parser)
    variable = variable or (body.args[0] if isinstance(body, Apply) and len(body.args) == 1 else None)
    if variable is None:
        raise InputError("The derivative's variable is missing.", "Write diff(f, x).", token.span)
    return Derivative(body, (variable,) * (_order(order, token) if order else 1))


def has_two_limits(parser: Parser) -> bool:
    """As after an antiderivative; but in `(1 - p)^x_i` the subscript belongs to the exponent."""
    second = parser.partners.get(parser.position + 1, parser.position + 1) + 1
    if second + 1 >= len(parser.tokens) or {parser.token.text, parser.tokens[second].text} != {"_", "^"}:
        return False
    is_indexed_power = parser.token.is_sign("^") and parser.peek().kind == "name"
    return not is_indexed_power or (
        parser.previous.is_sign("]") and parser.tokens[second + 1].text not in INDEX_LETTERS
    )


def evaluated(parser: Parser, body: Node, start: int) -> Node:
    """`[F]_a^b`, `F |_{x=a}^{b}`, or `f |_{x=a}`."""
    lower, upper = read_limits(parser)
    variable = None
    if isinstance(lower, Rel) and lower.signs == ("=",):
        variable, lower = lower.operands
    if isinstance(upper, Rel) and upper.signs == ("=",):
        variable, upper = upper.operands
    if lower is None:
        raise parser.unexpected()
    between = Between(body, variable, lower, upper) if upper else Between(body, variable, None, lower)
    return parser.spanned(between, start)
