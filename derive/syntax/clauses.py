"""Statements without a keyword: laws, functions, relations, shapes and declarations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from derive.errors import InputError
from derive.syntax import arguments
from derive.syntax.brackets import level
from derive.syntax.indices import general_term
from derive.syntax.parser import Parser
from derive.syntax.statements import Declared, Distributed, Fact, FunctionStated, Shaped, Statement
from derive.syntax.tree import (
    Apply,
    Call,
    Dots,
    Group,
    Logic,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Range,
    Rel,
    Sym,
    relation,
)  # fmt: skip
from derive.syntax.vocabulary import DECLARATIONS, INDEX_LETTERS, SHAPES

_LAW_EXAMPLE = "Write a law as X_i ~ Normal(mu, sigma^2), or as X ~ pdf(2*x, 0 < x < 1)."


def read_clauses(parser: Parser) -> list[Statement]:
    """Read to the end of the line."""
    statements: list[Statement] = []
    while True:
        start = parser.position
        clause = _law(parser) if _law_comes(parser) else _declaration(parser) or _relations(parser)
        statements += [parser.spanned(statement, start) for statement in clause]
        if not _skip_joints(parser) or parser.token.kind == "stop":
            parser.finish()
            return statements


def _skip_joints(parser: Parser) -> bool:
    start = parser.position
    while parser.accept(",", ";", "and", "for", "&") or parser.accept_word(
        "where", "with", "if", "all", "when"
    ):
        pass
    return parser.position > start or parser.token.gap > 1


def _law_comes(parser: Parser) -> bool:
    is_conditional = False
    for position in level(parser.position, len(parser.tokens), parser.partners):
        token = parser.tokens[position]
        is_conditional = is_conditional or token.is_sign("given")
        if token.is_sign("~") or (token.is_name("iid") and parser.tokens[position + 1].kind != "stop"):
            return True
        if token.is_sign("=", "<", ">", "<=", ">=", "in") and not is_conditional:
            return False
    return False


def _law(parser: Parser) -> list[Statement]:
    names = parser.items(parser.sum)
    given = (
        arguments.conjunction(parser.items(lambda: _condition(parser))) if parser.accept("given") else None
    )
    while parser.accept_word("iid", "are", "is", "independent") or parser.accept("~"):
        pass
    law = arguments.law(parser)
    if not isinstance(law, Call):
        raise InputError("This is not a law.", _LAW_EXAMPLE, law.span)
    size = _size(parser)
    if len(names) == 1 and isinstance(names[0], Group) and Dots() in names[0].items:
        names = list(names[0].items)
    if sample := _sample(names):
        names, size = [sample[0]], sample[1]
    return [Distributed(_variables(name), law, given, size) for name in names]


def _condition(parser: Parser) -> Node:
    name = parser.sum()
    if parser.token.is_sign("=", "!=", "<", "<=", ">", ">="):
        return relation(name, parser.advance().text, parser.sum())
    return name


def _sample(names: Sequence[Node]) -> tuple[Node, Node] | None:
    """`X_1, ..., X_m` or `X_1, X_2, X_3` as `X_i` and a size."""
    if len(names) > 1 and Dots() not in names:
        names = [*names[:-1], Dots(), names[-1]]
        sample = general_term(names, Sym("i"))
        return sample if sample and sample[1] == Num(str(len(names) - 1)) else None
    return general_term(names, Sym("i"))


def _variables(name: Node) -> tuple[Sym, ...]:
    """A variance with a prior, `sigma^2`, counts as a name."""
    variables: list[Sym | Pow] = []
    for variable in name.items if isinstance(name, Group) else (name,):
        match variable:
            case Sym() | Pow(Sym(), Num("2")):
                variables.append(variable)
            case _:
                raise InputError("Only a variable's name can stand before ~.", _LAW_EXAMPLE, variable.span)
    return cast(tuple[Sym, ...], tuple(variables))


def _size(parser: Parser) -> Node | None:
    """A trailing `iid` or `j = 1..m`."""
    size = None
    while True:
        start = parser.position
        _skip_joints(parser)
        if parser.accept_word("iid", "independent", "independently"):
            continue
        if not (parser.token.is_name(*INDEX_LETTERS, "t") and parser.peek().is_sign("=", "in")):
            parser.position = start
            return size
        parser.position += 2
        first = parser.side()
        values = list(first.items) if isinstance(first, Group) else [first]
        while not isinstance(first, Range | Group) and Dots() not in values[:-1] and parser.accept(","):
            values.append(parser.sum())
        lower, size = (first.lower, first.upper) if isinstance(first, Range) else (values[0], values[-1])
        if lower != Num("1") or size == Dots():
            raise InputError(
                "A sample runs from 1 to its size.", "Write j = 1..m.", parser.span_from(start + 1)
            )


def _declaration(parser: Parser) -> list[Statement] | None:
    start = parser.position
    if word := _declared_word(parser):
        return _declared(parser.items(parser.sum), word)
    names = [parser.sum()]
    while parser.accept(",", "and"):
        names.append(parser.sum())
    if parser.accept("perp"):
        parser.accept("perp")
        return [Declared((*names, parser.sum()), "independent")]
    parser.accept_word("is", "are")
    statements = _shapes(parser, names)
    while word := _declared_word(parser):
        statements += _declared(names, word)
    if not statements:
        parser.position = start
    return statements or None


def _declared_word(parser: Parser) -> str:
    if not parser.token.is_name(*DECLARATIONS):
        return ""
    word = parser.advance().text
    return f"{word} definite" if word == "positive" and parser.accept_word("definite") else word


def _declared(names: Sequence[Node], word: str) -> list[Statement]:
    if word == "positive":
        return [Fact(relation(name, ">", Num("0"))) for name in names]
    return [Declared(tuple(names), word)]


def _shapes(parser: Parser, names: Sequence[Node]) -> list[Statement]:
    if not (parser.token.is_name(*SHAPES) and parser.peek().is_sign("(", "[")):
        return []
    word = parser.advance()
    shape = arguments.arguments(parser)[0]
    if len(shape) != (2 if word.text == "matrix" else 1) or not all(isinstance(name, Sym) for name in names):
        raise InputError("This shape is not clear.", "Write X matrix(n, p) or beta vector(p).", word.span)
    return [Shaped(name, shape) for name in names if isinstance(name, Sym)]


def _relations(parser: Parser) -> list[Statement]:
    """`a, b > 0` and `0 < a, b < 1` are said of each name."""
    start, names = parser.position, [parser.relation()]
    while not isinstance(names[-1], Rel) and parser.accept(","):
        names.append(parser.relation())
    stated = names.pop()
    if not isinstance(stated, Rel):
        mend = "To ask for it, start the line with find. Otherwise write a law with ~, or a relation."
        raise InputError("This line states nothing.", mend, parser.span_from(start))
    stated = replace(stated, signs=tuple("=" if sign == ":=" else sign for sign in stated.signs))
    if function := _function(parser, stated):
        return [function]
    parser.accept_word("known")
    each = [replace(stated, operands=(name, *stated.operands[1:])) for name in names]
    return [statement for fact in (*each, stated) for statement in _facts(fact)]


def _function(parser: Parser, stated: Rel) -> Statement | None:
    """`f(x) = EXPR, RANGES`, or the mass function `P(X = x) = EXPR, RANGES`."""
    match stated:
        case Rel((Apply() as function, body), ("=",)):
            return FunctionStated(function, body, _ranges(parser))
        case Rel((Apply() as function, body), ("propto",)) if function.function.name in ("p", "pi", "f"):
            law = Call("propto", (body, *_ranges(parser)), span=stated.span)
            return Distributed(_variables(Group(function.args)), law, function.given)
        case Rel((Call("P", (Rel((Sym() as name, Sym() as point), ("=",)),), None), body), ("=",)) if (
            parser.token.kind != "stop"
            and any(token.is_name(point.name) for token in parser.tokens[parser.position :][:4])
        ):
            return Distributed((name,), Call("pmf", (body, *_ranges(parser)), span=stated.span))
    return None


def _ranges(parser: Parser) -> tuple[Node, ...]:
    ranges: list[Node] = []
    while _skip_joints(parser) and parser.token.kind != "stop":
        ranges += parser.items()
    return tuple(part for each in ranges for part in _conjuncts(each))


def _conjuncts(node: Node) -> tuple[Node, ...]:
    return node.operands if isinstance(node, Logic) and node.operation == "and" else (node,)


def _facts(stated: Rel) -> list[Statement]:
    """Membership becomes a shape, a declaration or inequalities."""
    if stated.signs == ("=",):
        for name, other in (stated.operands, stated.operands[::-1]):
            if isinstance(name, Sym) and other == Call("transpose", (name,)):
                return [Declared((name,), "symmetric")]
    if stated.signs != ("in",):
        return [Fact(stated)]
    name, values = stated.operands
    match values:
        case Sym("Reals"):
            return []
        case Sym("Integers"):
            return [Declared((name,), "integer")]
        case Sym("Naturals"):
            return [Declared((name,), "integer"), Fact(relation(name, ">=", Num("0")))]
        case Pow(Sym("Reals" | "R"), size) if isinstance(name, Sym):
            shape = size.factors if isinstance(size, Mul) and len(size.factors) == 2 else (size,)
            return [Shaped(name, shape[:1] if shape[1:] == (Num("1"),) else shape)]
        case Group((lower, upper), "()" | "[]" | "(]" | "[)" as brackets):
            below = [relation(name, ">=" if brackets[0] == "[" else ">", lower)] * (lower != Neg(Sym("oo")))
            above = [relation(name, "<=" if brackets[1] == "]" else "<", upper)] * (upper != Sym("oo"))
            return [Fact(replace(bound, span=stated.span)) for bound in below + above]
    return [Fact(stated)]
