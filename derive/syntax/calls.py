"""What starts with a name: a symbol, a function, a question, a law, or a product such as `p(1 - p)`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import TYPE_CHECKING

from derive.errors import InputError
from derive.syntax import vocabulary as words
from derive.syntax.indices import general_term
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
    Ordered,
    Pow,
    Reduce,
    Rel,
    Sym,
    map_children,
    relation,
)  # fmt: skip

if TYPE_CHECKING:
    from derive.syntax.parser import Parser

_CALL_BRACKETS = ("(", "[", "{", "\\{")
_SIZES = (Sym("n"), Sym("m"), Sym("N"))
_SEVERAL_ARGUMENTS = {"binomial": (2,), "polygamma": (2,), "Quantile": (2,), "CDF": (2,), "norm": (1, 2)}
_ANY_ARGUMENTS = ("cases", "diag", "Gamma")


def named(parser: Parser) -> Node:
    token = parser.token
    name = token.text
    if found := indicator(parser):
        return found
    if name == "F" and (found := _law_function(parser)):
        return found
    if name in words.ACCENTS and parser.peek().is_sign("(", "{"):
        return accented(parser)
    if starts_call(parser):
        if name in words.QUESTION_WORDS:
            return _question(parser)
        return _law_call(parser) if name in words.FAMILIES else _function(parser)
    if name in QUESTIONS and QUESTIONS[name].stands_alone and not parser.peek().is_sign("_"):
        return Call(parser.advance().text)
    return _applied(parser, symbol(parser), token)


def starts_call(parser: Parser) -> bool:
    """Whether a built-in word stands here with its argument."""
    token, following = parser.token, parser.peek()
    name = token.text
    if (
        token.kind != "name"
        or name not in words.CALLABLE_WORDS
        or token.style == "bold"
        and name not in ("E", "P")
    ):
        return False
    if len(name) == 1 and name in parser.context.functions:
        return False
    after = _after_scripts(parser)
    if after.is_sign(*_CALL_BRACKETS):
        return following is after or name not in words.FAMILIES
    starts_operand = after.kind in ("name", "number", "command") and after.text not in words.CONNECTIVES
    if name == "E":
        is_random = after.kind == "command" or after.kind == "name" and after.text[0].isupper()
        return (
            parser.context.latex
            and following is after
            and (is_random or starts_operand and token.style == "upright")
        )
    takes_operand = words.FUNCTIONS.get(name) in (*words.BRACKETLESS, "sqrt") or name in ("Var", "var")
    return takes_operand and (starts_operand or after.is_sign("|", "||"))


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
    return token.kind == "number" or token.kind == "name" and parser.starts_operand() and not is_operator


def symbol(parser: Parser) -> Node:
    start = parser.position
    node: Node = parser.letter()
    while parser.accept("_"):
        node = subscripted(parser, node)
    is_bracketed_index = parser.token.is_sign("[") and not parser.token.gap and parser.peek(2).is_sign("]")
    if is_bracketed_index and not parser.context.latex and isinstance(node, Sym) and len(node.name) == 1:
        node = subscripted(parser, node)
    return parser.spanned(replace(node, span=None), start)


def subscripted(parser: Parser, node: Node) -> Node:
    """Read what follows `_`."""
    if isinstance(node, Pow) and isinstance(node.base, Sym):
        return Pow(subscripted(parser, node.base), node.exponent)
    if isinstance(node, Call) and node.name == "transpose":
        return Call("transpose", (subscripted(parser, node.args[0]),))
    if node == Sym("Reals") and parser.accept_script("+"):
        return Group((Num("0"), Sym("oo")))
    if isinstance(node, Sym) and parser.token.is_name("hat", "bar", "tilde"):
        return replace(node, accent=parser.advance().text, span=None)
    if not isinstance(node, Sym):
        raise InputError("Only a letter can take a subscript.", "Write it as in x_i.", parser.previous.span)
    position = parser.position
    is_rank = parser.token.is_sign("(") or (
        parser.token.is_sign("{")
        and parser.peek().is_sign("(")
        and parser.partners[position + 1] + 1 == parser.partners[position]
    )
    sub = script(parser)
    if is_rank and not node.accent and not isinstance(sub, Group):
        return Ordered(node.name, sub)
    if isinstance(sub, Group) and sub.brackets == "{}":
        sub = replace(sub, brackets="")
    if node.accent == "bar" and sub in _SIZES:
        return node
    return replace(node, sub=Group((node.sub, sub), "") if node.sub else sub, span=None)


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
    return parser.bracket() if parser.token.is_sign(*_CALL_BRACKETS) else parser.argument()


def accented(parser: Parser) -> Node:
    token = parser.advance()
    is_word = parser.token.is_sign("{") and parser.peek().kind == "name" and parser.peek(2).is_sign("}")
    node = _with_accent(script(parser) if is_word else parser.argument(), words.ACCENTS[token.text], token)
    while parser.accept("_"):
        node = subscripted(parser, node)
    return _applied(parser, node, token)


def _with_accent(node: Node, accent: str, token: Token) -> Node:
    if isinstance(node, Sym) and not node.accent:
        sub = None if accent == "bar" and node.sub in _SIZES else node.sub
        return replace(node, sub=sub, accent=accent, span=None)
    if accent == "bar":
        return Reduce("mean", _indexed(node))
    if isinstance(node, Pow):
        return Pow(_with_accent(node.base, accent, token), node.exponent)
    raise InputError(f"A {accent} can stand only on a letter.", "Give the estimate a name.", token.span)


def _indexed(node: Node) -> Node:
    """Under a long bar, `x y` means x_i y_i."""
    if isinstance(node, Sym):
        is_observation = node.name in tuple("xyzwXYZW") and not (node.sub or node.accent)
        return replace(node, sub=Sym("i")) if is_observation else node
    return map_children(node, _indexed)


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
        return Call("indicator", (relation(parser.bracket(), "in", values),))
    return None


def arguments(parser: Parser, kind: str = "") -> tuple[tuple[Node, ...], Node | None]:
    """A call's arguments, and what it is conditional on. `kind` is the name of what is called."""
    start = parser.position
    parser.advance()
    args: list[Node] = []
    given: list[Node] = []
    with parser.inside():
        if kind in ("Quantile", "CDF"):
            args.append(law(parser))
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


def _scripts(parser: Parser) -> tuple[Node | None, Node | None]:
    sub = power = None
    while parser.token.is_sign("_", "^"):
        if parser.advance().text == "_":
            sub = script(parser)
        else:
            power = parser.signed(lambda: script(parser))
    return sub, power


def _question(parser: Parser) -> Node:
    token = parser.advance()
    name = words.QUESTION_WORDS[token.text]
    sub, power = _scripts(parser)
    if not parser.token.is_sign(*_CALL_BRACKETS):
        return Call(name, (_bare_argument(parser),))
    is_round = parser.token.is_sign("(")
    args, given = arguments(parser, name)
    if sub and not (isinstance(sub, Sym) and sub.sub is None and sub.name not in words.LABELS):
        return Apply(Sym(name, sub), args, given)
    if name == "P" and len(args) > 1:
        args = (conjunction(args, are_events=True),)
    match name, args:
        case "E", (Add() as difference,) if parser.token.is_sign("^") and parser.choose(is_round):
            parser.advance()
            args = (parser.raised(difference),)
    return Pow(Call(name, args, given), power) if power else Call(name, args, given)


def _function(parser: Parser) -> Node:
    token = parser.advance()
    name = words.FUNCTIONS.get(token.text, token.text)
    base, power = _scripts(parser)
    if name in ("log10", "log2"):
        name, base = "log", Num(name[3:])
    if base and name != "log":
        raise InputError(f"{token.text} takes no subscript.", "Remove it.", token.span)
    if parser.token.is_sign(*_CALL_BRACKETS):
        args, given = arguments(parser, name)
        if name == "log" and len(args) == 2:
            args, base = args[:1], args[1]
        _check_count(token, name, args, given)
        if name == "log" and parser.context.latex:
            args = (_rest_of_logarithm(parser, args[0]),)
    else:
        args = (parser.factor() if name == "sqrt" else _bare_argument(parser),)
    call: Node = Call(name, args)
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
    if given or not args or name not in _ANY_ARGUMENTS and len(args) not in counts:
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


def law(parser: Parser) -> Node:
    """What stands after `~`: any name with brackets, `chi^2_k`, `t_k`, `F_{a,b}`, or else a formula."""
    parser.accept_word("iid", "independent", "ind", "indep")
    start, token = parser.position, parser.token
    if token.kind == "name" and parser.peek().is_sign("(", "["):
        return _law_call(parser)
    if token.text in words.BARE_LAWS:
        return parser.spanned(Call(parser.advance().text), start)
    if token.is_name("chi", "t", "T", "F", "N") and parser.peek().is_sign("_", "^"):
        parser.advance()
        degrees, _ = _scripts(parser)
        if parser.token.is_sign("("):
            degrees = parser.bracket()
        if degrees and not parser.starts_operand() and not parser.token.is_sign("/", "*", "+", "-"):
            name = {"chi": "ChiSquared", "F": "F", "N": "N"}.get(token.text, "StudentT")
            return parser.spanned(
                Call(name, degrees.items if isinstance(degrees, Group) else (degrees,)), start
            )
        parser.position = start
    return parser.side()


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
    _, power = _scripts(parser)
    if not parser.token.is_sign("(") or power not in (None, Neg(Num("1"))):
        raise parser.unexpected()
    return Call("Quantile" if power else "CDF", (named, parser.bracket()))


def _law_call(parser: Parser) -> Node:
    start, name = parser.position, parser.advance().text
    return parser.spanned(Call(name, *arguments(parser, name)), start)


def _applied(parser: Parser, node: Node, token: Token) -> Node:
    """The name as the writer's own function, if it is called."""
    if not isinstance(node, Sym):
        return node
    start, primes = parser.position, _primes(parser)
    is_function = _is_function(parser, node)
    if is_function and parser.token.is_sign("^") and _is_inverse(parser):
        raise InputError(f"The inverse of {node.name} is not known.", "Write it out.", token.span)
    if parser.token.is_sign("(", "[") and _is_called(parser, node, token):
        args, given = arguments(parser)
        usual = None if primes else _conventional(parser, node, token, args, given)
        return usual or Apply(node, args, given, primes)
    if primes and is_function:
        return Apply(node, (), None, primes)
    parser.position = start
    return node


def _is_function(parser: Parser, node: Sym) -> bool:
    if node.name in parser.context.functions:
        return True
    if node.name not in words.FUNCTION_LETTERS or node.bold:
        return False
    return node.name in ("L", "ell") or not parser.is_number(node.name)


def _is_inverse(parser: Parser) -> bool:
    return "".join(parser.peek(ahead).text for ahead in range(1, 6)).startswith(("{-1}(", "-1("))


def _primes(parser: Parser) -> int:
    """Count `'`, `^\\prime` and `^{\\prime\\prime}`."""
    count = 0
    while True:
        is_braced = parser.token.is_sign("^") and parser.peek().is_sign("{")
        skipped = parser.token.is_sign("^") + is_braced
        if not parser.peek(skipped).is_sign("'"):
            return count
        parser.position += skipped
        while parser.accept("'"):
            count += 1
        if is_braced:
            parser.accept("}")


def _is_called(parser: Parser, node: Sym, token: Token) -> bool:
    name, inside = node.name, parser.within_bracket(parser.position)
    is_word = len(name) > 1 and name not in words.LETTER_NAMES and name not in parser.context.functions
    if is_word and not parser.is_number(name):
        if parser.context.latex or node.accent:
            return True
        if not parser.token.gap:
            raise _unknown_function(token)
    if parser.token.is_sign("["):
        return False
    if _is_function(parser, node) or any(each.is_sign(",", ";", "given") for each in inside):
        return True
    if name in ("V", "p") and any(each.is_sign(*words.RELATIONS) for each in inside):
        return True
    if node.bold:
        return False
    if node.sub is None and parser.is_number(name):
        is_density = name in ("p", "pi") and bool(inside) and inside[0].text in words.LETTER_NAMES
        return _is_lone(inside) and parser.choose(is_density or name in words.FUNCTION_LETTERS)
    if (
        name in ("V", "psi")
        or (name, token.style) == ("gamma", "typed")
        or (name == "M" and node.sub is not None)
    ):
        return True
    if not _is_lone(inside) or name in words.FACTOR_LETTERS:
        return False
    return (inside[0].kind != "number" or name == "p" or name.isupper()) and parser.choose(True)


def _is_lone(inside: Sequence[Token]) -> bool:
    """Whether a bracket holds one numeral, or one letter with its marks."""
    shape = "".join({"name": "a", "number": "1", "command": "c"}.get(each.kind, each.text) for each in inside)
    return bool(re.fullmatch(r"1|(c?a|c\{)([_^][a1{])*", shape))


def _conventional(
    parser: Parser, node: Sym, token: Token, args: tuple[Node, ...], given: Node | None
) -> Node | None:
    """A letter whose call has a usual meaning, unless the writer defined it."""
    if node.accent or node.name in parser.context.functions:
        return None
    if node.name == "psi" and node.sub in (None, Num("1")) and len(args) == 1 and token.style == "symbol":
        return Call("trigamma" if node.sub else "digamma", args)
    if node.sub:
        return None
    if node.name == "p" and len(args) == 1 and isinstance(args[0], Rel):
        return Call("P", args, given)
    if node.name == "V" and len(args) == 1 and parser.context.latex:
        return Call("Var", args, given)
    typed = {("gamma", 1): "Gamma", ("beta", 2): "B"} if token.style == "typed" else {}
    name = {("B", 2): "B", ("N", 2): "N", ("C", 2): "binomial", **typed}.get((node.name, len(args)))
    return Call(name, args) if name and not given else None


def _unknown_function(token: Token) -> InputError:
    name = token.text
    known = {word.lower(): word for word in sorted(words.CALLABLE_WORDS, reverse=True)} | {
        word.lower(): word for word in QUESTIONS
    }
    close = get_close_matches(name.lower(), known, n=1, cutoff=0.7)
    product = "*".join(name) if len(name) <= 3 and name.isalpha() else name
    mend = f"Did you mean {known[close[0]]}?" if close else f"For a product write {product}*(...)."
    return InputError(f'There is no function or question called "{name}".', mend, token.span)


def extreme(operation: str, args: tuple[Node, ...]) -> Node:
    """`max(X_1, ..., X_n)` is over the sample, and `max(a, b)` of its arguments."""
    if listed := general_term(args, Sym("i")):
        return (
            Reduce(operation, listed[0])
            if listed[1] == Sym("n")
            else Reduce(operation, listed[0], Sym("i"), Num("1"), listed[1])
        )
    return Call(operation, args)
