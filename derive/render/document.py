"""What every page is made of. Results become these blocks, and each format prints the blocks."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from derive.steps import Table, Words, spoken
from derive.syntax.tree import Node

if TYPE_CHECKING:
    from derive.figures import Figure

Tone = Literal["plain", "strong", "quiet", "good", "bad", "doubt"]
BADGES = {"good": "✓ ", "bad": "✗ ", "doubt": "? "}
_NUMBER = re.compile(r"[−<≈ +-]*[\d∞][\d.,e×%/⁰¹²³⁴-⁹⁻+-]*")


@dataclass(frozen=True)
class Heading:
    """Level 0 is a chapter of a book, 1 a problem and 2 one of its questions."""

    words: Words
    level: int


@dataclass(frozen=True)
class Paragraph:
    words: Words
    tone: Tone = "plain"


@dataclass(frozen=True)
class Row:
    """A line of mathematics. One that `continues` is printed without its left side."""

    line: Node
    reason: Words = ()
    continues: bool = False
    tone: Tone = "quiet"


@dataclass(frozen=True)
class Rows:
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Given:
    """A problem's statements, as they were read."""

    statements: tuple[Node, ...]


@dataclass(frozen=True)
class Boxed:
    lines: tuple[Node, ...]


@dataclass(frozen=True)
class Grid:
    table: Table
    caption: Words = ()

    @property
    def number_columns(self) -> list[bool]:
        """Which columns hold numbers, and so are set flush right."""
        columns = [[spoken(row[place]) for row in self.table.rows] for place in range(len(self.table.header))]
        return [any(cells) and all(map(_NUMBER.fullmatch, filter(None, cells))) for cells in columns]


@dataclass(frozen=True)
class Picture:
    """Stands at the top level, never in a Part."""

    figure: Figure


@dataclass(frozen=True)
class Verbatim:
    text: str


@dataclass(frozen=True)
class Part:
    """A titled group of steps or, with no title, side work."""

    title: Words
    blocks: tuple[Block, ...]
    tone: Tone = "plain"


Block = Heading | Paragraph | Rows | Given | Boxed | Grid | Picture | Verbatim | Part


@dataclass(frozen=True)
class Document:
    blocks: tuple[Block, ...]
    title: str = ""
    author: str = ""

    @property
    def figures(self) -> list[Figure]:
        return [block.figure for block in self.blocks if isinstance(block, Picture)]

    def without_pictures(self) -> Document:
        return replace(self, blocks=tuple(block for block in self.blocks if not isinstance(block, Picture)))
