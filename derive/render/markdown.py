"""A document as Markdown that GitHub, Jupyter and Quarto all render."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from derive.render.breaking import Typesetter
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
    Picture,
    Rows,
    Verbatim,
)
from derive.render.layout import Line, flush_left, lay_out
from derive.render.measure import ems
from derive.steps import Words
from derive.syntax.spelling import latex
from derive.syntax.spelling.dialects import LATEX

ROOM = 40.0
_SETTER = Typesetter(LATEX)
# GitHub refuses \operatorname, and reads some punctuation as Markdown before it reads the mathematics.
_PORTABLE = {r"\operatorname": r"\mathrm", r"\,": r"\thinspace ", r"\{": r"\lbrace ", r"\}": r"\rbrace "}
_PORTABLE |= {"*": r"\ast ", "<": r"\lt ", ">": r"\gt ", "|": r"\vert ", "\\\\": "\\\\"}
_FRAGILE = re.compile("|".join(map(re.escape, _PORTABLE)))
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "$": r"<span>\$</span>", "\n": " "}


def as_markdown(document: Document, pictures: Sequence[str] = ()) -> str:
    """`pictures` names the file of each of the document's figures."""
    banner = [f"# {_escaped(document.title)}"] * bool(document.title)
    banner += [_escaped(document.author)] * bool(document.author)
    return "\n\n".join([*banner, *_blocks(document.blocks, iter(pictures), 0)]) + "\n"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]#|~@^{}<>&$\n]", lambda match: _ENTITIES.get(match[0], "\\" + match[0]), text)


def _portable(formula: str) -> str:
    return _FRAGILE.sub(lambda match: _PORTABLE[match[0]], formula).replace("  ", " ").strip()


def _prose(words: Words) -> str:
    return "".join(
        _escaped(part) if isinstance(part, str) else f"${_portable(latex(part))}$" for part in words
    )


def _blocks(blocks: Sequence[Block], pictures: Iterator[str], depth: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case Heading(words, level):
                yield f"{'#' * (level + 1)} {_prose(words)}"
            case Paragraph(words, tone):
                yield BADGES.get(tone, "") + _prose(words)
            case Rows(rows):
                for run in lay_out(rows, _SETTER, ROOM):
                    yield from _aligned(run)
            case Given(statements):
                yield from _aligned(flush_left(statements, _SETTER, ROOM))
            case Boxed(results):
                yield _boxed(flush_left(results, _SETTER, ROOM))
            case Grid():
                yield from filter(None, (_prose(block.caption), _table(block)))
            case Picture(figure):
                yield from (f"![plot]({quote(next(pictures))})", _prose(figure.caption))
            case Verbatim(text):
                fence = "```" + "`" * text.count("`")
                yield f"{fence}text\n{text}\n{fence}"
            case Part(title, inner):
                stars = "*" if depth or not title else "**"
                yield stars + _prose(title or ("Side work.",)) + stars
                yield from _blocks(inner, pictures, depth + 1)
                yield from () if title else ("*Therefore*",)


def _display(formula: str) -> str:
    return f"$$\n{_portable(formula)}\n$$"


def _environment(rows: Sequence[str]) -> str:
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def _in_formula(words: Words) -> str:
    parts = (rf"\text{{{part}}}" if isinstance(part, str) else latex(part) for part in words)
    return " ".join(parts)


def _aligned(run: Sequence[Line]) -> Iterator[str]:
    """A reason stands beside its line if it fits there, and otherwise as a note under the display."""
    room = 1.25 * ROOM - max(ems(line.left) for line in run) - max(ems(line.right) for line in run)
    rows, notes = list[str](), list[str]()
    for line in run:
        reason = _in_formula(line.reason)
        special = any(
            isinstance(part, str) and re.search(r"[\\{}$%#&_^~<>*|`]", part) for part in line.reason
        )
        if special or ems(reason) > max(room, 8):
            notes.append(f"({len(notes) + 1}) {_prose(line.reason)}" if len(run) > 1 else _prose(line.reason))
            reason = f"({len(notes)})" if len(run) > 1 else ""
        rows.append(line.in_alignment + (f" && {reason}" if reason else ""))
    yield _display(_environment(rows))
    yield from (f"> {note}" for note in notes)


def _boxed(lines: Sequence[Line]) -> str:
    inside = _environment([line.in_alignment for line in lines]) if lines[1:] else lines[0].right
    return _display(rf"\boxed{{{inside}}}")


def _table(grid: Grid) -> str:
    header, *rows = [[_prose(cell) for cell in row] for row in (grid.table.header, *grid.table.rows)]
    rule = ["--:" if number else ":--" for number in grid.number_columns]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
