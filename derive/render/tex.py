"""A document as LaTeX, in packages that every TeX installation has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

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
    Tone,
    Verbatim,
)
from derive.render.layout import Line, flush_left, lay_out
from derive.render.measure import ems
from derive.steps import Words, spoken
from derive.syntax.spelling import latex
from derive.syntax.spelling.dialects import LATEX, latex_text
from derive.syntax.tree import Node

ROOM = 39.5
"""Ems in a displayed line, with these margins."""
LETTER = 0.47
"""The mean width of a letter of prose, in ems."""
LONG_TABLE = 30
PREAMBLE = r"""\documentclass[11pt,fleqn]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage[margin=1in]{geometry}
\usepackage{amsmath,amssymb,graphicx}
\allowdisplaybreaks
\raggedright
\setlength{\mathindent}{1.5em}
\setlength{\parskip}{0.5ex}
"""
_DISPLAYS = (r"\begin{align*}", r"\[")
_FONTS = {"quiet": r"\small", "good": r"\small", "strong": r"\bfseries"}
_TABLE = "\\smallskip\\noindent\\quad{\\renewcommand{\\arraystretch}{1.3}%%\n%s}\\par\\medskip"
_SECTIONS = (r"\part*", r"\section*", r"\subsection*")


def _shrunk(formula: str, room: float) -> str:
    return rf"\resizebox{{{room:.1f}em}}{{!}}{{$\displaystyle {formula}$}}"


_SETTER = Typesetter(LATEX, _shrunk)


def as_latex(document: Document, fragment: bool = False, pictures: Sequence[str] = ()) -> str:
    """`pictures` names the file of each of the document's figures."""
    # A blank line before a display would open an empty paragraph.
    parts = _blocks(document.blocks, iter(pictures), 0)
    body = "".join(("\n" if part.startswith(_DISPLAYS) else "\n\n") + part for part in parts).lstrip() + "\n"
    if fragment:
        return body
    banner = ""
    if document.title or document.author:
        banner = f"\\title{{{latex_text(document.title)}}}\n\\author{{{latex_text(document.author)}}}\n"
        banner += "\\date{}\n\\maketitle\n"
    return f"{PREAMBLE}\n\\begin{{document}}\n{banner}\n{body}\n\\end{{document}}\n"


def _prose(words: Words, room: float = ROOM) -> str:
    return "".join(latex_text(part) if isinstance(part, str) else _inline(part, room) for part in words)


def _inline(node: Node, room: float) -> str:
    return " ".join(f"${line}$" for line in _SETTER.lines(node, room))


def _blocks(blocks: Sequence[Block], pictures: Iterator[str], depth: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case Heading(words, level):
                yield f"{_SECTIONS[level]}{{{_prose(words, 0.7 * ROOM)}}}"
            case Paragraph(words, tone):
                yield _paragraph(words, tone)
            case Rows(rows):
                yield "\n".join(map(_aligned, lay_out(rows, _SETTER, ROOM)))
            case Given(statements):
                yield _aligned(flush_left(statements, _SETTER, ROOM))
            case Boxed(results):
                yield _boxed(results)
            case Grid():
                yield _table(block)
            case Picture(figure):
                image = rf"\includegraphics[width=0.8\linewidth]{{{next(pictures)}}}"
                yield _environment("center", [image + r" \\", rf"{{\small {_prose(figure.caption)}}}"])
            case Verbatim(text):
                lines = [latex_text(line).replace("-", "-{}") + r"\par" for line in text.splitlines()]
                yield _environment("quote", [r"\small\ttfamily\raggedright", *lines])
            case Part(title, inner):
                font = r"\textit" if depth or not title else r"\textbf"
                yield rf"\smallskip\noindent{font}{{{_prose(title or ('Side work.',))}}}\nopagebreak"
                yield from _blocks(inner, pictures, depth + 1)
                if not title:
                    yield r"\noindent\textit{Therefore}\nopagebreak"


def _environment(name: str, lines: Sequence[str], options: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{options}", *("  " + line for line in lines), rf"\end{{{name}}}"])


def _paragraph(words: Words, tone: Tone) -> str:
    text = _prose((BADGES.get(tone, ""), *words))
    return rf"{{{_FONTS[tone]} {text}}}" if tone in _FONTS else text


def _stacked(rows: Sequence[str]) -> list[str]:
    return [*(row + r" \\" for row in rows[:-1]), *rows[-1:]]


def _aligned(run: Sequence[Line]) -> str:
    rows = [line.in_alignment + (rf" \tag*{{{_reason(line.reason)}}}" if line.reason else "") for line in run]
    return _environment("align*", _stacked(rows))


def _reason(words: Words) -> str:
    room = 0.8 * ROOM
    if LETTER * len(spoken(words)) < room:
        return rf"\small {_prose(words, room)}"
    return rf"\parbox[t]{{{room:.0f}em}}{{\small\raggedleft {_prose(words, room)}}}"


def _boxed(results: Sequence[Node]) -> str:
    lines = flush_left(results, _SETTER, ROOM - 1.5)
    inside = (
        _environment("aligned", _stacked([line.in_alignment for line in lines]))
        if lines[1:]
        else lines[0].right
    )
    return rf"\[ \boxed{{{inside}}} \]"


def _table(grid: Grid) -> str:
    table = grid.table
    columns = "{" + "".join("r" if number else "l" for number in grid.number_columns) + "}"
    header, *rows = [" & ".join(map(_prose, row)) + r" \\" for row in (table.header, *table.rows)]
    widths = [max(map(_cell_width, column)) + 1.2 for column in zip(table.header, *table.rows, strict=True)]
    parts = [_prose(grid.caption) + r"\par\nopagebreak"] if grid.caption else []
    # A tabular cannot break across pages, so a long table is several.
    for start in range(0, max(1, len(rows)), LONG_TABLE):
        lines = [r"\hline", header, r"\hline", *rows[start : start + LONG_TABLE], r"\hline"]
        tabular = _environment("tabular", lines, columns)
        if sum(widths) > ROOM:
            tabular = f"\\resizebox{{{ROOM}em}}{{!}}{{%\n{tabular}}}"
        parts.append(_TABLE % tabular)
    return "\n".join(parts)


def _cell_width(cell: Words) -> float:
    return sum(0.55 * len(part) if isinstance(part, str) else ems(latex(part)) for part in cell)
