"""What starts with a built-in word: a function, a question, a law or an indicator."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from derive.errors import InputError
from derive.syntax import vocabulary as words
from derive.syntax.arguments import CALL_BRACKETS, arguments, conjunction, law, law_call, scripts
from derive.syntax.names import accented, applied, symbol
from derive.syntax.questions import QUESTIONS
from derive.syntax.tokens import Token
from derive.syntax.tree import (
    Add,
    Apply,
    Call,
    Div,
    Group,
    Logic,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Reduce,
    Sym,
    relation,
)  # fmt: skip

if TYPE_CHECKING:
    from derive.syntax.parser import Parser

_SEVERAL_ARGUMENTS = {"binomial": (2,), "polygamma": (2,), "Quantile": (2,), "CDF": (2, 1), "norm": (1, 2)}
_ANY_ARGUMENTS = ("cases", "diag", "Gamma")


def named(parser: Parser) -> Node:
    token = parser.token
    name = token.text
    if found := indicator(parser):
        return found
    if name == "Gamma" and parser.peek().is_sign("'") and parser.peek(2).is_sign("("):
        parser.position += 2
        point = (parser.bracket(),)
        return Mul((Call("Gamma", point), Call("digamma", point)))
    if name == "F" and (found := _law_function(parser)):
        return found
    if name in words.ACCENTS and parser.peek().is_sign("(", "{"):
        return accented(parser)
    if starts_call(parser):
        if name in words.QUESTION_WORDS:
            return _question(parser)
        return law_call(parser) if name in words.FAMILIES else _function(parser)
    if name in QUESTIONS and QUESTIONS[name].stands_alone and not parser.peek().is_sign("_"):
        return Call(parser.advance().text)
    return applied(parser, symbol(parser), token)


def starts_call(parser: Parser) -> bool:
    """Whether a built-in word stands here with its argument."""
    token, following = parser.token, parser.peek()
    name = token.text
    if token.kind != "name" or name not in words.CALLABLE_WORDS:
        return False
    if name in parser.context.functions if len(name) == 1 else token.style == "bold":
        return False
    after = _after_scripts(parser)
    if after.is_sign(*CALL_BRACKETS):
        return following is after or name not in words.FAMILIES
    starts_operand = after.kind in ("name", "number", "command") and after.text not in words.CONNECTIVES
    if name == "E" and following.is_sign("|", "||") and parser.open_bar != following.text:
        return parser.context.latex
    if name == "E":
        is_random = after.kind == "command" or after.text[:1].isupper() or after.text in ("ell", "log", "l")
        return (
            parser.context.latex
            and following is after
            and starts_operand
            and (is_random or token.style == "upright")
        )
    takes_operand = words.FUNCTIONS.get(name) in (*words.BRACKETLESS, "sqrt") or name in ("Var", "var")
    return takes_operand and (starts_operand or after.is_sign("|", "||", "begin"))


def _after_scripts(parser: Parser) -> Token:
    position = parser.position + 1
    while parser.tokens[position].is_sign("_", "^") and position + 2 < len(parser.tokens):
        position += 1 + parser.tokens[position + 1].is_sign("-")
        position = min(parser.partners.get(position, position) + 1, len(parser.tokens) - 1)
    return parser.tokens[position]


def starts_plain_factor(parser: Parser) -> bool:
    """A number or a letter, as against a function, a sum or a bracket."""
    token = parser.token
    if token.kind == "command":
        return token.text in words.ACCENTS or token.text == "sqrt"
    is_operator = token.text in words.REDUCTIONS or token.text in words.CALCULUS or starts_call(parser)
    return token.kind == "number" or (token.kind == "name" and parser.starts_operand() and not is_operator)


def indicator(parser: Parser) -> Node | None:
    """`1(x > 0)`, `I{x > 0}`, `1_{x > 0}` or `I_{(0, 1)}(x)`."""
    if parser.token.text not in ("1", "I", "indicator"):
        return None
    opener = parser.position + 1 + parser.peek().is_sign("_")
    if opener not in parser.partners:
        return None
    inside = parser.tokens[opener : parser.partners[opener]]
    if any(token.is_sign(*words.RELATIONS) for token in inside):
        parser.position = opener
        event = parser.bracket()
        return Call("indicator", (Logic("and", event.items) if isinstance(event, Group) else event,))
    has_range = parser.peek().is_sign("_") and any(token.is_sign(",") for token in inside)
    if has_range and parser.tokens[parser.partners[opener] + 1].is_sign("("):
        parser.position = opener
        values = parser.bracket()
        is_wrapped = isinstance(values, Group) and len(values.items) == 1
        values = values.items[0] if is_wrapped and isinstance(values, Group) else values
        return Call("indicator", (relation(parser.bracket(), "in", values),))
    return None


def _question(parser: Parser) -> Node:
    token = parser.advance()
    name = words.QUESTION_WORDS[token.text]
    sub, power = scripts(parser)
    if not parser.token.is_sign(*CALL_BRACKETS):
        return Call(name, (_bare_argument(parser),))
    is_round = parser.token.is_sign("(")
    if name == "P":
        _name_events(parser)
    args, given = arguments(parser, name)
    if sub and not (isinstance(sub, Sym) and sub.sub is None and sub.name not in words.LABELS):
        return Apply(Sym(name, sub), args, given)
    if name == "P" and args:
        method = args[-1:] if args[1:] and args[-1] == Sym("clt") else ()
        events = args[: len(args) - len(method)]
        args, given = (_event(conjunction(events, are_events=True)), *method), given and _event(given)
    is_difference = name == "E" and [type(each) for each in args] == [Add]
    if is_difference and parser.token.is_sign("^") and parser.choose(is_round):
        parser.advance()
        args = tuple(map(parser.raised, args))
    return Pow(Call(name, args, given), power) if power else Call(name, args, given)


def _name_events(parser: Parser) -> None:
    """Words inside the bracket that opens here name an event."""
    for at in range(parser.position, parser.partners[parser.position]):
        token = parser.tokens[at]
        if token.kind == "remark" and (name := re.sub(r"[^A-Za-z0-9]", "", token.text.title())):
            parser.tokens[at] = token._replace(kind="name", text="Event" * name[0].isdigit() + name)


def _event(node: Node) -> Node:
    """A bar over an event is its complement."""
    match node:
        case Sym(accent="bar") if node.name not in "XYZxyz":
            return Logic("not", (replace(node, accent=""),))
        case Reduce("mean", Logic() as inner):
            return Logic("not", (_event(inner),))
        case Logic(_, operands):
            return replace(node, operands=tuple(map(_event, operands)))
    return node


def _function(parser: Parser) -> Node:
    token = parser.advance()
    name = words.FUNCTIONS.get(token.text, token.text)
    base, power = scripts(parser)
    if name in ("log10", "log2"):
        name, base = "log", Num(name[3:])
    if base and name != "log":
        raise InputError(f"{token.text} takes no subscript.", "Remove it.", token.span)
    if parser.token.is_sign(*CALL_BRACKETS):
        args, given = arguments(parser, name)
        if name == "log" and len(args) == 2:
            args, base = args[:-1], args[-1]
        _check_count(token, name, args, given)
        if name == "log" and parser.context.latex:
            args = (_rest_of_logarithm(parser, args[0]),)
    else:
        args, given = (parser.factor() if name == "sqrt" else _bare_argument(parser),), None
    call: Node = Call(name, args, given)
    if power == Neg(Num("1")) and name == "Phi":
        return Call("Quantile", (Call("Normal", (Num("0"), Num("1"))), *args))
    if power == Neg(Num("1")) and name in ("sin", "cos", "tan", "logit"):
        return Call("logistic" if name == "logit" else "a" + name, args)
    if base and base != Sym("e"):
        call = Div(call, Call("log", (base,)))
    return Pow(call, power) if power else call


def _rest_of_logarithm(parser: Parser, argument: Node) -> Node:
    """`\\log(1-p)^{n-x}` is the log of a power, and `\\log(x)^2` the square of a log."""
    if parser.token.is_sign("^"):
        is_square = parser.peek(1 + parser.peek().is_sign("{")).text == "2"
        if parser.choose(not is_square):
            parser.advance()
            return parser.raised(argument)
    if parser.token.is_sign("!"):
        parser.advance()
        return Call("factorial", (argument,))
    return argument


def _check_count(token: Token, name: str, args: Sequence[Node], given: Node | None) -> None:
    counts = _SEVERAL_ARGUMENTS.get(name, (1,))
    if (
        (given and name not in ("Quantile", "CDF"))
        or not args
        or (name not in _ANY_ARGUMENTS and len(args) not in counts)
    ):
        wanted = "one argument" if counts[0] == 1 else "two arguments"
        example = "x" if counts[0] == 1 else "LAW, q" if name in ("Quantile", "CDF") else "n, k"
        raise InputError(f"{token.text} takes {wanted}.", f"Write {token.text}({example}).", token.span)


def _bare_argument(parser: Parser) -> Node:
    """The run of plain factors after a function without brackets: `log 2 pi` is log(2 pi)."""
    start, is_plain = parser.position, starts_plain_factor(parser)
    factors = [parser.factor()]
    while parser.starts_operand() and (starts_plain_factor(parser) or parser.token.is_sign("(")):
        joins = is_plain and starts_plain_factor(parser) and not isinstance(factors[-1], Apply)
        if not parser.choose(joins):
            break
        factors.append(parser.factor())
    return parser.spanned(Mul(tuple(factors)), start) if len(factors) > 1 else factors[0]


def _law_function(parser: Parser) -> Node | None:
    """`F_{LAW}(x)` is the law's distribution function, and `F_{LAW}^{-1}(q)` its quantile."""
    start = parser.position
    if not (
        parser.peek().is_sign("_") and parser.peek(2).is_sign("{") and parser.peek(4).is_sign("(", "_", "^")
    ):
        return None
    parser.position += 3
    named = law(parser)
    if not (isinstance(named, Call) and parser.accept("}")):
        parser.position = start
        return None
    _, power = scripts(parser)
    if not parser.token.is_sign("(") or power not in (None, Neg(Num("1"))):
        raise parser.unexpected()
    return Call("Quantile" if power else "CDF", (named, parser.bracket()))
