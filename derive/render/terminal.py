"""A document as text for a terminal."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import click

from derive.render.document import (
    BADGES,
    Block,
    Boxed,
    Document,
    Given,
    Grid,
    Heading,
    Paragraph,
    Part,
    Row,
    Rows,
    Tone,
    Verbatim,
)
from derive.render.layout import Line, choose_breaks, flush_left, lay_out
from derive.steps import Words
from derive.syntax.spelling import plain, unicode
from derive.syntax.spelling.dialects import GREEK
from derive.syntax.tree import Node

GAP = 3
_STYLES: dict[str, dict[str, Any]] = {
    "quiet": {"dim": True},
    "good": {"fg": "green"},
    "bad": {"fg": "red"},
    "doubt": {"fg": "yellow"},
    "strong": {"bold": True},
}
_BREAKS = {"[=<>≤≥≈∝~⇒⇔]|approx|and|or": 0, "[+−±-]": 2, "[·*]": 5, "/": 9}
_BREAK = re.compile(
    "|".join(f"((?= (?:{signs}) ))" for signs in _BREAKS) + r"|((?<=[,;]) )|((?<! )(?=[·*/]))"
)
_UNBROKEN = "\N{NO-BREAK SPACE}"
_IN_ASCII = str.maketrans(
    {glyph: name for name, glyph in reversed(GREEK.items())}
    | {"✓": "OK", "✗": "X", "│": "|", "─": "-", "═": "=", "−": "-", "–": "-", "·": "*", "×": "x", "…": "..."}
    | {"≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "²": "^2", "’": "'", "√": "sqrt", "∑": "sum", "∞": "oo"}
)


def cells(text: str) -> int:
    """How many columns the text takes: none for an accent, two for a wide character."""
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(each) in "WF") for each in text if not unicodedata.combining(each)
    )


def printable(text: str) -> str:
    """Without the control characters by which a file could drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


@dataclass(frozen=True)
class Terminal:
    columns: int = 100
    colour: bool = False
    ascii: bool = False
    indent: float = 4

    def render(self, document: Document) -> str:
        banner = [
            self.paint(self.say((text,)), "strong") for text in (document.title, document.author) if text
        ]
        lines = banner + [""] * bool(banner) + self._blocks(document.blocks, spaced=True)
        return "".join(line.rstrip() + "\n" for line in lines)

    @property
    def _spell(self) -> Callable[[Node], str]:
        return plain if self.ascii else unicode

    def paint(self, text: str, tone: str) -> str:
        return click.style(text, **_STYLES[tone]) if self.colour and text and tone in _STYLES else text

    def say(self, words: Words, space: str = " ") -> str:
        """`space` stands for the spaces inside each short formula."""
        parts = [part if isinstance(part, str) else self._kept_together(part, space) for part in words]
        text = printable("".join(parts))
        return text.translate(_IN_ASCII) if self.ascii else text

    def _kept_together(self, node: Node, space: str) -> str:
        text = self._spell(node)
        return text.replace(" ", space) if len(text) < self.columns / 2 else text

    def wrap(self, words: Words, room: int) -> list[str]:
        lines = [""]
        for word in self.say(words, _UNBROKEN).replace("\n", " ").split(" "):
            if lines[-1] and cells(lines[-1]) + 1 + cells(word) > room:
                lines.append("")
            lines[-1] += " " * bool(lines[-1]) + word.replace(_UNBROKEN, " ")
        return lines

    def width(self, node: Node) -> float:
        return cells(self._spell(node))

    def lines(self, node: Node, room: float) -> list[str]:
        text = printable(self._spell(node))
        if cells(text) <= room:
            return [text]
        starts, costs, depth = [0], [0.0], 0
        for match in _BREAK.finditer(text, 1):
            passed = text[starts[-1] : match.start()]
            depth += sum(map(passed.count, "([{")) - sum(map(passed.count, ")]}"))
            inside_bars = text[: match.start()].replace(" | ", "").count("|") % 2
            starts.append(match.start())
            costs.append([*_BREAKS.values(), 1, 7][(match.lastindex or 1) - 1] + 7 * (depth + inside_bars))
        pieces = [text[start:end] for start, end in pairwise([*starts, len(text)])]
        chosen = choose_breaks([cells(piece) for piece in pieces], costs, room, self.indent)
        return ["".join(pieces[start:end]).strip() for start, end in pairwise([*chosen, len(pieces)])]

    def _blocks(self, blocks: Sequence[Block], spaced: bool = False) -> list[str]:
        lines: list[str] = []
        for before, block in zip([None, *blocks], blocks, strict=False):
            printed = list(self._block(block, "  " if spaced else ""))
            if spaced and lines and printed and _stands_apart(before, block):
                lines.append("")
            lines += printed
        return lines

    def _block(self, block: Block, margin: str) -> Iterator[str]:
        inner = replace(self, columns=self.columns - len(margin))
        match block:
            case Heading(words, level):
                title = self.wrap(words, self.columns)
                yield from (self.paint(line, "strong") for line in title)
                if level < 2:
                    yield self.say(("═" if level == 0 else "─",)) * max(map(cells, title))
            case Paragraph(words, tone):
                text = self.wrap((BADGES.get(tone, ""), *words), self.columns)
                yield from (self.paint(line, tone) for line in text)
            case Rows(rows):
                yield from (margin + line for line in inner._rows(rows))
            case Given(statements):
                yield from (margin + line for line in inner._listed(statements))
            case Boxed(results):
                yield from (self.paint(line, "strong") for line in self._listed(results))
            case Grid():
                yield from self.wrap(block.caption, self.columns) if block.caption else ()
                yield from (margin + line for line in self._grid(block))
            case Verbatim(text):
                yield from ("    " + line for line in printable(text).splitlines())
            case Part(title, blocks, tone):
                yield from (
                    self.paint(self.paint(line, tone), "strong")
                    for line in self.wrap(title, self.columns)
                    if title
                )
                bar = "  " if title else margin + self.paint(self.say(("│ ",)), "quiet")
                narrower = replace(self, columns=max(20, self.columns - 2 - len(margin) * (not title)))
                yield from (bar + line for line in narrower._blocks(blocks))

    def _listed(self, nodes: Sequence[Node]) -> list[str]:
        return [
            " " * int(self.indent) * line.hangs + line.right for line in flush_left(nodes, self, self.columns)
        ]

    def _rows(self, rows: Sequence[Row]) -> Iterator[str]:
        lines: list[tuple[str, Line]] = []
        for run in lay_out(rows, self, self.columns - 1):
            left = max(cells(line.left) for line in run)
            for line in run:
                lead = " " * (left - cells(line.left) + int(self.indent) * line.hangs) + line.left
                lines.append((lead + " " * bool(left) + line.right, line))
        column = self._reason_column([cells(text) for text, line in lines if line.reason])
        for text, line in lines:
            yield from self._with_reason(text, line.reason, line.tone, column)

    def _reason_column(self, widths: list[int]) -> int:
        """Beside the widest line that leaves room for a reason, and seldom left of the middle."""
        furthest = self.columns - max(18, self.columns // 3)
        fitting = [width + GAP for width in widths if width + GAP <= furthest]
        return max([*fitting, min(self.columns // 2, furthest)]) if fitting else self.columns // 3

    def _with_reason(self, text: str, reason: Words, tone: Tone, column: int) -> Iterator[str]:
        if not reason:
            yield text
            return
        start = max(column, cells(text) + GAP)
        if start > column and start + cells(self.say(reason)) > self.columns:
            yield text
            text, start = "", column
        for line in self.wrap(reason, self.columns - start):
            yield text + " " * (start - cells(text)) + self.paint(line, tone)
            text = ""

    def _grid(self, grid: Grid) -> Iterator[str]:
        rows = [[self.say(cell) for cell in row] for row in (grid.table.header, *grid.table.rows)]
        widths = [max(map(cells, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, [self.say(("─",)) * width for width in widths])
        numbers = grid.number_columns
        for row in rows:
            padding = [" " * (width - cells(cell)) for cell, width in zip(row, widths, strict=True)]
            parts = zip(row, padding, numbers, strict=True)
            yield "  ".join(pad + cell if right else cell + pad for cell, pad, right in parts)


def _stands_apart(before: Block | None, block: Block) -> bool:
    if isinstance(before, Heading):
        return isinstance(block, Heading)
    if isinstance(block, Heading | Boxed | Grid) or isinstance(before, Given | Grid):
        return True
    return any(isinstance(each, Part) and each.title for each in (before, block))
