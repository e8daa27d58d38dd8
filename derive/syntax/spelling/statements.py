"""The statements of a problem."""

from __future__ import annotations

from derive.syntax.spelling.dialects import Dialect
from derive.syntax.spelling.printer import Level, Piece, listed, spell
from derive.syntax.statements import (
    Data,
    DataFile,
    Declared,
    Distributed,
    Fact,
    Find,
    FunctionStated,
    Hypothesis,
    Reject,
    Shaped,
    Statement,
    Values,
)
from derive.syntax.tree import Call, Group, Num, Range, Sym, relation


@spell.register
def _statement(node: Statement, dialect: Dialect) -> Piece:
    return Piece(dialect["gap"].join(_phrases(node, dialect)), Level.LIST)


def _phrases(node: Statement, dialect: Dialect) -> list[str]:
    word = dialect.prose
    match node:
        case Distributed():
            return [
                dialect["wide ,"].join(
                    [_law(node, dialect), *[listed(node.ranges, dialect)] * bool(node.ranges)]
                )
            ]
        case FunctionStated(function, body, ranges):
            return [listed((relation(function, "=", body), *ranges), dialect, "wide ,")]
        case Fact(stated):
            return [spell(stated, dialect).text]
        case Declared(names, quality):
            return [listed(names, dialect), word(quality)]
        case Shaped(name, shape):
            kind = "vector" if len(shape) == 1 else "matrix"
            return [spell(name, dialect).text, spell(Call(kind, shape), dialect).text]
        case Hypothesis(name, claims):
            stated_claims = listed(claims, dialect) or word("otherwise")
            return [spell(Sym(name), dialect).text + dialect[":"] + stated_claims]
        case Reject(region):
            return [word("reject"), spell(region, dialect).text]
        case Data(name, items):
            return [word("data"), spell(relation(name, "=", Group(items, "")), dialect).text]
        case DataFile(path):
            return [word("data"), word(path)]
        case Values(keyword, settings):
            return [word(keyword), listed(settings, dialect)]
        case Find(question, _, settings):
            values = [word("at"), listed(settings, dialect)] if settings else []
            return [word("find"), spell(question, dialect).text, *values]
    raise TypeError(f"{node!r} is not a statement that can be spelled.")


def _law(node: Distributed, dialect: Dialect) -> str:
    first = node.names[0]
    text = spell(node.variables[0] if len(node.variables) == 1 else Group(node.variables), dialect).text
    if node.given:
        text += dialect["|"] + spell(node.given, dialect).text
    text += f" {dialect['~']} {spell(node.law, dialect).text}"
    if node.size and first.sub:
        text += dialect["wide ,"] + spell(relation(first.sub, "=", Range(Num("1"), node.size)), dialect).text
    return text
