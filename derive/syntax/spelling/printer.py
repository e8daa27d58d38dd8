"""The printer's core: a spelled piece knows how tightly it binds, and its parent adds the brackets."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import ROUND_DOWN, Context, Decimal
from enum import IntEnum, auto
from fractions import Fraction
from functools import singledispatch
from typing import NamedTuple

from derive.syntax.spelling.dialects import Dialect
from derive.syntax.tree import (
    Call,
    Dots,
    Group,
    Logic,
    Matrix,
    Node,
    Num,
    Ordered,
    Pair,
    Range,
    Rel,
    Sym,
    key,
    walk,
)

LONGEST_NUMERAL = 24
"""The plain spelling, which can be pasted back, keeps every digit of a longer one."""
SHOWN_DIGITS = 8
LOOKS_ROUNDED = 6
"""An exact decimal of more places is a fraction in the plain spelling."""


class Level(IntEnum):
    LIST = auto()
    IMPLICATION = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    RELATION = auto()
    RANGE = auto()
    SUM = auto()
    NEGATIVE = auto()
    QUOTIENT = auto()
    PRODUCT = auto()
    OPERATOR = auto()
    POWER = auto()
    ATOM = auto()


class Piece(NamedTuple):
    text: str
    level: Level = Level.ATOM
    reaching: bool = False
    """Whether it ends in an operator, such as a sum, that would take in a factor written after it."""


@singledispatch
def spell(node: Node, dialect: Dialect) -> Piece:
    raise TypeError(f"{node!r} is not a tree that can be spelled.")


def bracketed(piece: Piece, dialect: Dialect, pair: str = "()") -> Piece:
    return Piece(dialect.fence(pair[0], piece.text, pair[1]))


def tight(node: Node, level: Level, dialect: Dialect) -> Piece:
    """The node, in brackets if it binds less tightly than `level`."""
    piece = spell(node, dialect)
    return piece if piece.level >= level else bracketed(piece, dialect)


def listed(nodes: Iterable[Node], dialect: Dialect, comma: str = ",") -> str:
    return dialect[comma].join([spell(node, dialect).text for node in nodes])


def subscript(node: Node, dialect: Dialect) -> str:
    if isinstance(node, Group) and node.brackets in ("", "()"):
        return dialect.sub(listed(node.items, dialect.inline))
    return dialect.sub(spell(node, dialect.inline).text)


def superscript(node: Node, dialect: Dialect) -> str:
    if dialect.abbreviates:
        return dialect.sup(spell(node, dialect.inline).text)
    return dialect.sup(tight(node, Level.ATOM, dialect).text)


@spell.register
def _numeral(node: Num, dialect: Dialect) -> Piece:
    digits, _, exponent = node.text.lower().partition("e")
    if not dialect.abbreviates and node.from_fraction and len(digits.partition(".")[2]) > LOOKS_ROUNDED:
        return Piece("/".join(str(Decimal(part)) for part in node.value.as_integer_ratio()), Level.QUOTIENT)
    if dialect.abbreviates and len(digits) > LONGEST_NUMERAL:
        return cut_short(node.value, dialect)
    return _scientific(digits, exponent, dialect) if exponent and dialect.abbreviates else Piece(node.text)


def cut_short(number: Fraction, dialect: Dialect) -> Piece:
    """The leading digits of an exact number that would fill the page, with dots for the rest."""
    leading = Context(SHOWN_DIGITS, ROUND_DOWN).divide(Decimal(number.numerator), Decimal(number.denominator))
    digits, _, exponent = format(leading, "g").partition("e")
    digits += dialect["..."] * (leading != number)
    return _scientific(digits, exponent, dialect) if exponent else Piece(digits, Level.PRODUCT)


def _scientific(digits: str, exponent: str, dialect: Dialect) -> Piece:
    power = "10" + dialect.sup(str(int(exponent)).replace("-", dialect["negative"]))
    return (
        Piece(power, Level.POWER)
        if digits == "1"
        else Piece(digits + dialect["times"] + power, Level.PRODUCT)
    )


@spell.register
def _name(node: Sym, dialect: Dialect) -> Piece:
    if not dialect.abbreviates:
        return Piece(key(node))
    if node.sub is None and re.fullmatch(r"H[01]", node.name):
        return spell(Sym("H", Num(node.name[1])), dialect)
    text = dialect.letter(node.name)
    if node.bold:
        text = dialect["bold"] % text
    if node.accent and node.accent != "star":
        text = dialect[node.accent] % text
    if node.sub is not None:
        text += subscript(node.sub, dialect)
    return Piece(dialect["star"] % text, Level.POWER) if node.accent == "star" else Piece(text)


@spell.register
def _order_statistic(node: Ordered, dialect: Dialect) -> Piece:
    rank = f"({spell(node.rank, dialect.inline).text})"
    lowered = dialect.sub(rank)
    return Piece(
        dialect.letter(node.name) + (lowered if dialect.typeset or "{" not in lowered else "_" + rank)
    )


@spell.register
def _relation(node: Rel, dialect: Dialect) -> Piece:
    level = Level.IMPLICATION if {"=>", "<=>"} & set(node.signs) else Level.RELATION
    first, *rest = [_side(operand, level, dialect) for operand in node.operands]
    match node:
        case Rel((Call("Distribution", (variable,), given), *_), ("~", *_)) if dialect.abbreviates:
            first = listed(filter(None, (variable, given)), dialect, "|")
    links = (f" {dialect[sign]} {text}" for sign, text in zip(node.signs, rest, strict=True))
    return Piece(first + "".join(links), level)


def _side(node: Node, level: Level, dialect: Dialect) -> str:
    """One side of a relation. A bare list, as in `x = 0, 1, ...`, stays bare."""
    if isinstance(node, Group):
        return spell(node, dialect).text
    return tight(node, Level(level + 1), dialect).text


@spell.register
def _logic(node: Logic, dialect: Dialect) -> Piece:
    of_events = dialect.abbreviates and not any(isinstance(part, Rel) for part in walk(node))
    mark = dialect[f"event {node.operation}" if of_events else node.operation]
    if node.operation == "not":
        operand = tight(node.operands[0], Level.ATOM, dialect).text
        return Piece(mark % operand, Level.POWER if of_events else Level.NOT)
    operands = [tight(operand, Level.NOT, dialect).text for operand in node.operands]
    return Piece(mark.join(operands), Level.AND if node.operation == "and" else Level.OR)


@spell.register
def _group(node: Group, dialect: Dialect) -> Piece:
    if node.brackets:
        return bracketed(Piece(listed(node.items, dialect)), dialect, node.brackets)
    equations = any(isinstance(item, Rel) for item in node.items)
    return Piece(listed(node.items, dialect, "wide ," if equations else ","), Level.LIST)


@spell.register
def _range(node: Range, dialect: Dialect) -> Piece:
    if dialect.abbreviates:
        return Piece(listed(_counted(node), dialect), Level.RANGE)
    ends = [tight(end, Level.NEGATIVE, dialect).text for end in (node.lower, node.upper)]
    return Piece("..".join(ends), Level.RANGE)


def _counted(node: Range) -> tuple[Node, ...]:
    """`0, 1`, `0, 1, ...` or `1, ..., n`."""
    second = Num(f"{float(node.lower.value) + 1:.15g}") if isinstance(node.lower, Num) else None
    if second and node.upper in (second, Sym("oo")):
        return (node.lower, second) if node.upper == second else (node.lower, second, Dots())
    return node.lower, Dots(), node.upper


@spell.register
def _pair(node: Pair, dialect: Dialect) -> Piece:
    return Piece(listed((node.key, node.value), dialect, ":"), Level.LIST)


@spell.register
def _dots(node: Dots, dialect: Dialect) -> Piece:
    return Piece(dialect["..."])


@spell.register
def _matrix(node: Matrix, dialect: Dialect) -> Piece:
    rows = [listed(row.items, dialect, "column") for row in node.rows]
    return Piece(dialect["matrix"] % dialect["row"].join(rows))
