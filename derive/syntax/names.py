"""The writer's own letters: subscripts, accents, and whether `p(x)` is a call or a product."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import TYPE_CHECKING

from derive.errors import InputError
from derive.syntax import vocabulary as words
from derive.syntax.arguments import arguments, script
from derive.syntax.questions import QUESTIONS
from derive.syntax.tokens import Token
from derive.syntax.tree import (
    Apply,
    Call,
    Group,
    Node,
    Num,
    Ordered,
    Pow,
    Reduce,
    Rel,
    Sym,
    map_children,
)  # fmt: skip

if TYPE_CHECKING:
    from derive.syntax.parser import Parser

_SIZE = Sym("n")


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
    if is_rank and node.name in ("f", "g", "F", "G") and parser.token.is_sign("("):
        return replace(node, sub=Ordered("X", sub), span=None)
    if is_rank and not node.accent and not isinstance(sub, Group):
        return Ordered(node.name, sub)
    if isinstance(sub, Group) and sub.brackets == "{}":
        sub = replace(sub, brackets="")
    if node.accent == "bar" and sub == _SIZE:
        return node
    return replace(node, sub=Group((node.sub, sub), "") if node.sub else sub, span=None)


def accented(parser: Parser) -> Node:
    token = parser.advance()
    is_word = parser.token.is_sign("{") and parser.peek().kind == "name" and parser.peek(2).is_sign("}")
    node = _with_accent(script(parser) if is_word else parser.argument(), words.ACCENTS[token.text], token)
    while parser.accept("_"):
        node = subscripted(parser, node)
    return applied(parser, node, token)


def _with_accent(node: Node, accent: str, token: Token) -> Node:
    if isinstance(node, Sym) and not node.accent:
        sub = None if accent == "bar" and node.sub == _SIZE else node.sub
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


def applied(parser: Parser, node: Node, token: Token) -> Node:
    """The name as the writer's own function, if it is called."""
    if not isinstance(node, Sym):
        return node
    start, primes = parser.position, _primes(parser)
    is_function = _is_function(parser, node)
    if is_function and parser.token.is_sign("^") and _is_inverse(parser):
        parser.advance()
        parser.exponent()
        return Apply(replace(node, name=node.name + "inv"), *arguments(parser))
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
    if is_word and (name.lower() == "se" or not parser.is_number(name)):
        if parser.context.latex or node.accent:
            return True
        if not parser.token.gap:
            raise _unknown_function(token)
    if parser.token.is_sign("["):
        is_random = any(
            each.is_sign("given") or each.text[:1].isupper() or each.text == "hat" for each in inside
        )
        return name == "V" and parser.context.latex and is_random and not parser.is_number(name)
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
        name in ("V", "psi", "phi")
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
