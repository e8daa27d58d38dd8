"""Statements without a keyword: functions, relations, shapes and declarations. Laws are in `law_clauses`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from derive.errors import InputError
from derive.syntax import arguments
from derive.syntax.conditions import for_each_name, rest_of_pair, skip_joints, trailing_ranges
from derive.syntax.law_clauses import law_comes, read_law, read_size, variables_of
from derive.syntax.parser import Parser
from derive.syntax.statements import (
    Data,
    Declared,
    Distributed,
    Fact,
    FunctionStated,
    Shaped,
    Statement,
    Values,
)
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
    Rel,
    Sym,
    relation,
    swap,
    walk,
)
from derive.syntax.vocabulary import DECLARATIONS, SHAPES
from derive.syntax.wording import CLAUSE_NOTE


def read_clauses(parser: Parser) -> list[Statement]:
    """Read to the end of the line, which is several statements if it was a sentence in words."""
    starts = [place for place, token in enumerate(parser.tokens) if token.note.startswith(CLAUSE_NOTE)]
    if not starts:
        return _clauses(parser)
    statements: list[Statement] = []
    parser.position = len(parser.tokens) - 1
    for start, end in pairwise([-1, *starts, parser.position]):
        if start + 1 < end:
            word = parser.tokens[start].note.removeprefix(CLAUSE_NOTE)
            own = Parser(parser.tokens[start + 1 : end], parser.context)
            statements += [own.spanned(_observed(word, own), 0)] if word else _clauses(own)
    return statements


def _observed(word: str, parser: Parser) -> Statement:
    items = parser.items()
    parser.finish()
    settings = tuple(item for item in items if isinstance(item, Rel) and item.signs == ("=",))
    if word == "data":
        name, first = settings[0].operands
        return Data(name, (first, *items[1:]))
    if len(settings) < len(items):
        raise _states_nothing(parser, 0)
    return Values(word, settings)


def _clauses(parser: Parser) -> list[Statement]:
    statements: list[Statement] = []
    while True:
        start = parser.position
        clause = read_law(parser) if law_comes(parser) else _declaration(parser) or _relations(parser)
        statements += [parser.spanned(statement, start) for statement in clause]
        if not skip_joints(parser) or parser.token.kind == "stop":
            parser.finish()
            return statements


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
    start, items = parser.position, [parser.relation()]
    while not isinstance(items[-1], Rel) and parser.accept(","):
        items.append(parser.relation())
    if not isinstance(stated := items[-1], Rel):
        raise _states_nothing(parser, start)
    items[-1] = stated = replace(stated, signs=tuple("=" if sign == ":=" else sign for sign in stated.signs))
    if functions := _function(parser, stated):
        return functions
    items += rest_of_pair(parser, stated)
    parser.accept_word("known")
    facts = (*for_each_name(items), *_members(parser, stated))
    if not all(isinstance(fact, Rel) for fact in facts):
        raise _states_nothing(parser, start)
    return [statement for fact in facts if isinstance(fact, Rel) for statement in _facts(fact)]


def _members(parser: Parser, stated: Rel) -> list[Rel]:
    """The `i = 1, ..., n` that may follow a relation between members of a sample."""
    start = parser.position
    if any(isinstance(part, Sym) and part.sub == Sym("i") for part in walk(stated)) and skip_joints(parser):
        size = read_size(parser) if parser.token.is_name("i") else None
        if size == Sym("n") or isinstance(size, Num):
            return [relation(Sym("n"), "=", size)] * isinstance(size, Num)
    parser.position = start
    return []


def _states_nothing(parser: Parser, start: int) -> InputError:
    mend = "To ask for it, start the line with find. Otherwise write a law with ~, or a relation."
    if start and parser.tokens[start].kind == "number":
        mend = "To give observations, write data X = 1, 2, 3."
    return InputError("This line states nothing.", mend, parser.span_from(start))


def _function(parser: Parser, stated: Rel) -> list[Statement]:
    """`f(x) = EXPR, RANGES`, or the mass function `P(X = x) = EXPR, RANGES`."""
    match stated:
        case Rel((Apply() as function, body), ("=",)):
            return _pieces(function, body, trailing_ranges(parser))
        case Rel((Apply() as function, body), ("propto",)) if function.function.name in ("p", "pi", "f"):
            law = Call("propto", (body, *trailing_ranges(parser)), span=stated.span)
            return [Distributed(variables_of(Group(function.args)), law, function.given)]
        case Rel((Call("P", (event,), given), body), ("=",)) if points := _points(event):
            following = parser.tokens[parser.position :][: 4 * len(points)]
            if any(token.is_name(*(point.name for point in points.values())) for token in following):
                law = Call("pmf", (body, *trailing_ranges(parser)), span=stated.span)
                return [Distributed(tuple(points), _in_own_letters(law, points), given)]
    return []


def _in_own_letters(law: Call, points: dict[Sym, Sym]) -> Call:
    """In `P(X = j, Y = i)` the letters are tied to the variables, whatever the order of their ranges."""
    own = {point: replace(name, name=name.name.lower()) for name, point in points.items()}
    is_taken = any(part in own.values() and part not in own for part in walk(law))
    if len(points) > 1 and is_taken:
        raise InputError("A variable's own letter has another use here.", "Write P(X = x, Y = y).", law.span)
    return replace(law, args=tuple(swap(each, own) for each in law.args)) if len(points) > 1 else law


def _points(event: Node) -> dict[Sym, Sym]:
    """Each variable's letter in `X = x and Y = y`."""
    points = {}
    for part in event.operands if isinstance(event, Logic) and event.operation == "and" else (event,):
        match part:
            case Rel((Sym() as name, Sym() as point), ("=",)):
                points[name] = point
            case _:
                return {}
    return points


def _pieces(function: Apply, body: Node, rest: Sequence[Node]) -> list[Statement]:
    """`x for 0 < x < 1, 2 - x for 1 <= x < 2` states the function twice."""
    for place, item in enumerate(rest):
        if isinstance(item, Rel) and item.signs == ("=",) and item.operands[0] == function:
            later = _pieces(function, item.operands[1], rest[place + 1 :])
            return [*_pieces(function, body, rest[:place]), *later]
    is_listing = any(isinstance(each, Rel) and each.signs == ("=",) for each in rest)
    for place, item in enumerate(rest[1:-1] if not is_listing else (), 1):
        if not isinstance(item, Rel):
            return [
                FunctionStated(function, body, tuple(rest[:place])),
                *_pieces(function, item, rest[place + 1 :]),
            ]
    return [FunctionStated(function, body, tuple(rest))]


def _counts_by_one(items: Sequence[Node]) -> bool:
    values = [item.value if isinstance(item, Num) else None for item in items]
    return values == [int(values[0] or 0) + step for step in range(len(values))]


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
        case Group((Num() as first, *_, Dots()) as items, "{}") if _counts_by_one(items[:-1]):
            return [Declared((name,), "integer"), Fact(relation(name, ">=", first))]
        case Pow(Sym("Reals" | "R"), size) if isinstance(name, Sym):
            shape = size.factors if isinstance(size, Mul) and len(size.factors) == 2 else (size,)
            return [Shaped(name, shape[:1] if shape[1:] == (Num("1"),) else shape)]
        case Group((lower, upper), "()" | "[]" | "(]" | "[)" as brackets):
            below = [relation(name, ">=" if brackets[0] == "[" else ">", lower)] * (lower != Neg(Sym("oo")))
            above = [relation(name, "<=" if brackets[1] == "]" else "<", upper)] * (upper != Sym("oo"))
            return [Fact(replace(bound, span=stated.span)) for bound in below + above]
    return [Fact(stated)]
