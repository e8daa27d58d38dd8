"""Typeset lines broken at operators.

The breaks are chosen on the LaTeX. Every typeset dialect has its break marks at the same places.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from derive.render.layout import choose_breaks
from derive.render.measure import ems
from derive.syntax.spelling import latex
from derive.syntax.spelling.dialects import LATEX, Dialect
from derive.syntax.spelling.printer import spell
from derive.syntax.tree import Call, Div, Mul, Neg, Node, Num, Pow, Sym, map_children

_RELATION, _TERM, _FACTOR, _ADJOINED, _COMMA = "\x01\x02\x03\x04\x05"
_COSTS = {_RELATION: 0, _COMMA: 1, _TERM: 2, _FACTOR: 5, _ADJOINED: 6}
_MARK = re.compile(f"([{''.join(_COSTS)}])")
_BEFORE = dict.fromkeys(
    ["=", "<", "<=", ">", ">=", "approx", "propto", "~", "=>", "<=>", "and", "or"], _RELATION
)
_BEFORE |= dict.fromkeys(["+", "-", "+-"], _TERM) | dict.fromkeys(["*", "wide *"], _FACTOR)
_INSIDE_BRACKETS = 7
_ONE = Num("1")


@dataclass(frozen=True)
class Typesetter:
    """Widths are in ems. `shrink` scales down a piece that no break can save."""

    dialect: Dialect
    shrink: Callable[[str, float], str] = lambda text, room: text
    indent: float = 2

    def width(self, node: Node) -> float:
        return ems(latex(node))

    def lines(self, node: Node, room: float) -> list[str]:
        if self.width(node) <= room:
            return [spell(node, self.dialect).text]
        node = _opened(node, room - self.indent - 4)
        guide, marks = _pieces(node, LATEX)
        pieces, _ = _pieces(node, self.dialect)
        widths = [ems(piece) for piece in guide]
        starts = choose_breaks(widths, _costs(guide, marks), room, self.indent + 1)
        lines = []
        for start, end in pairwise([*starts, len(pieces)]):
            sign = self.dialect["times"] if marks[start] == _ADJOINED else ""
            text = (sign + "".join(pieces[start:end])).strip()
            left = room - (self.indent + 1 if start else 0)
            lines.append(self.shrink(text, left) if sum(widths[start:end]) > left else text)
        return lines


def _opened(node: Node, room: float) -> Node:
    """The same quantity with no fraction, root or exponent too wide for a line, since those cannot break."""
    if ems(latex(node)) <= room:
        return node
    node = map_children(node, lambda child: _opened(child, room))
    match node:
        case Div(above, below) if ems(latex(below)) <= room:
            return Mul((Div(_ONE, below), above))
        case Div(above, below):
            inverse = Pow(below, Neg(_ONE))
            return inverse if above == _ONE else Mul((above, inverse))
        case Call("sqrt", (radicand,)):
            return Pow(radicand, Div(_ONE, Num("2")))
        case Pow(Sym("e", None), exponent):
            return Call("exp", (exponent,))
    return node


@cache
def _breakable(dialect: Dialect) -> Dialect:
    marks = {name: _BEFORE.get(name, "") + mark for name, mark in dialect.marks.items()}
    marks |= {comma: dialect[comma] + _COMMA for comma in (",", "wide ,")}

    def unmarked(script: Callable[[str], str]) -> Callable[[str], str]:
        return lambda text: script(_MARK.sub("", text))

    return replace(
        dialect,
        marks=marks,
        fence=dialect.loose_fence or dialect.fence,
        adjoin=lambda left, right: _ADJOINED + dialect.adjoin(left, right),
        sub=unmarked(dialect.sub),
        sup=unmarked(dialect.sup),
    )


def _pieces(node: Node, dialect: Dialect) -> tuple[list[str], list[str]]:
    """The text between break marks, and the mark before each piece."""
    parts = _MARK.split(spell(node, _breakable(dialect)).text)
    return parts[::2], ["", *parts[1::2]]


def _costs(pieces: list[str], marks: list[str]) -> list[float | None]:
    """A line cannot break inside a TeX group, and would rather not inside brackets."""
    costs: list[float | None] = []
    groups = brackets = 0
    started = False
    for piece, mark in zip(pieces, marks, strict=True):
        costs.append(_COSTS[mark] + _INSIDE_BRACKETS * brackets if started and not groups else None)
        groups += len(re.findall(r"(?<!\\)\{|\\begin|\\left", piece))
        groups -= len(re.findall(r"(?<!\\)\}|\\end|\\right", piece))
        brackets += len(re.findall(r"[(\[]|\\\{|\\l[vV]ert", piece))
        brackets -= len(re.findall(r"[)\]]|\\\}|\\r[vV]ert", piece))
        started = started or bool(piece.strip())
    return costs
