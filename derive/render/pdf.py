"""A document as a PDF, set by Typst. `page.typ` holds the page's design."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files

import typst as compiler

from derive.errors import InputError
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
from derive.steps import Words
from derive.syntax.spelling.dialects import TYPST, typst_string
from derive.syntax.tree import Node

ROOM = 40.0
INLINE_ROOM = 28.0
KEPT_TOGETHER = 8
"""The most lines of a problem's statement that are never split between pages."""
CONTENTS_FROM = 2
"""Chapters, from which number on a document has a table of contents."""
_SETTER = Typesetter(TYPST)


def as_pdf(document: Document) -> bytes:
    try:
        return compiler.compile(as_typst(document).encode(), format="pdf")
    except RuntimeError as error:
        if "depth" not in str(error):
            raise
        raise InputError("A formula is nested too deeply for a PDF.", "Write HTML or text instead.") from None


def as_typst(document: Document) -> str:
    parts = [files("derive.render").joinpath("page.typ").read_text(encoding="utf-8")]
    if document.title:
        parts.append(f"#set document(title: {typst_string(document.title)})")
        parts.append(f"#align(center, text(size: 19pt, {typst_string(document.title)}))")
    if document.author:
        parts.append(f"#align(center, text(size: 12pt, {typst_string(document.author)}))")
    if sum(isinstance(each, Heading) and each.level == 0 for each in document.blocks) >= CONTENTS_FROM:
        parts.append("#outline(title: none, depth: 2)")
    return "\n\n".join([*parts, *_blocks(document.blocks, 0)])


def _content(words: Words) -> str:
    """Text goes in as a string, in which Typst reads no markup."""
    parts = (f"#{typst_string(part)};" if isinstance(part, str) else _inline(part) for part in words)
    return f"[{''.join(parts)}]"


def _inline(node: Node) -> str:
    """In a box, a formula does not break."""
    return " ".join(f"#box({_math(line)});" for line in _SETTER.lines(node, INLINE_ROOM))


def _math(formula: str) -> str:
    return f"${formula.strip()}$"


def _array(items: Iterable[str]) -> str:
    return "(" + "".join(item + ", " for item in items) + ")"


def _blocks(blocks: Sequence[Block], depth: int) -> Iterator[str]:
    room = ROOM - 1.5 * depth
    for block in blocks:
        match block:
            case Heading(words, level):
                yield f"#heading(level: {level + 1}, {_content(words)})"
            case Paragraph(words, tone):
                yield f'#toned("{tone}", {_content((BADGES.get(tone, ""), *words))})'
            case Rows(rows):
                yield from map(_rows, lay_out(rows, _SETTER, room))
            case Given(statements):
                lines = flush_left(statements, _SETTER, room)
                breakable = str(len(lines) > KEPT_TOGETHER).lower()
                yield f"#block(breakable: {breakable})[{_rows(lines)}]"
            case Boxed(results):
                yield "#boxed" + _array(_array(map(_math, _SETTER.lines(each, room - 2))) for each in results)
            case Grid(table, caption):
                yield from [f"#block(sticky: true, {_content(caption)})"] * bool(caption)
                aligns = _array("right" if number else "left" for number in block.number_columns)
                cells = _array(_content(cell) for row in table.rows for cell in row)
                yield f"#ruled({aligns}, {_array(map(_content, table.header))}, ..{cells})"
            case Picture(figure):
                from derive.render.plots import draw

                yield f"#picture({typst_string(draw(figure, 'svg').decode())}, {_content(figure.caption)})"
            case Verbatim(text):
                typed = _array(map(typst_string, text.splitlines()))
                yield f'#pad(left: 1.5em, raw({typed}.join("\\n"), block: true))' if text else ""
            case Part(title, inner, tone):
                body = "\n\n".join(_blocks(inner, depth + 1))
                yield f"#part({_content(title) if title else 'none'}, {depth}, {typst_string(tone)}, [\n{body}\n])"


def _rows(run: Sequence[Line]) -> str:
    def row(line: Line) -> str:
        reason = f'toned("{line.tone}", {_content(line.reason)})' if line.reason else "none"
        return _array([_math(line.left), _math(line.right), reason, f"{line.hangs:d}"])

    return "#rows" + _array(map(row, run))
