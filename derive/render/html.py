"""A document as one HTML file, with MathML and no script."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files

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
from derive.render.mathml import CONVERTIBLE, mathml
from derive.steps import Words, spoken
from derive.syntax.tree import Node

ROOM = 38.0
_SETTER = Typesetter(CONVERTIBLE)


def stylesheet() -> str:
    return files("derive.render").joinpath("page.css").read_text(encoding="utf-8")


def as_html(document: Document) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(document.title or 'Derivation')}</title>\n<style>\n{stylesheet()}</style>\n</head>\n"
        f'<body class="derivation-page">\n{Markup().article(document)}\n</body>\n</html>\n'
    )


def _right_side(line: Line) -> str:
    # After an empty group, a sign that opens the line is spaced as an operator.
    formula = line.right if line.right.startswith("-") and not line.hangs else "{}" + line.right
    return f'<span class="hangs-{line.hangs:d}">{mathml(formula)}</span>'


@dataclass(frozen=True)
class Markup:
    """`room` is the width in ems at which lines break. If `folded`, side work starts closed."""

    room: float = ROOM
    folded: bool = False

    def article(self, document: Document) -> str:
        banner = [f"<h1>{escape(document.title)}</h1>"] * bool(document.title)
        banner += [f'<p class="author">{escape(document.author)}</p>'] * bool(document.author)
        return "\n".join(
            ['<article class="derivation">', *banner, *self._blocks(document.blocks), "</article>"]
        )

    def _prose(self, words: Words) -> str:
        return "".join(escape(part) if isinstance(part, str) else self._inline(part) for part in words)

    def _inline(self, node: Node) -> str:
        return " ".join(mathml(line, display=False) for line in _SETTER.lines(node, self.room))

    def _listed(self, nodes: Sequence[Node], kind: str) -> str:
        lines = "".join(f"<div>{_right_side(line)}</div>" for line in flush_left(nodes, _SETTER, self.room))
        return f'<div class="{kind}">{lines}</div>'

    def _blocks(self, blocks: Sequence[Block]) -> Iterator[str]:
        for block in blocks:
            match block:
                case Heading(words, level):
                    yield f"<h{level + 1}>{self._prose(words)}</h{level + 1}>"
                case Paragraph(words, tone):
                    yield f'<p class="{tone}">{BADGES.get(tone, "")}{self._prose(words)}</p>'
                case Rows(rows):
                    for run in lay_out(rows, _SETTER, self.room):
                        yield "\n".join(['<div class="rows">', *map(self._row, run), "</div>"])
                case Given(statements):
                    yield self._listed(statements, "given")
                case Boxed(results):
                    yield self._listed(results, "boxed")
                case Grid():
                    yield self._table(block)
                case Picture():
                    yield self._picture(block)
                case Verbatim(text):
                    yield f"<pre>{escape(text)}</pre>"
                case Part(title, inner, tone):
                    opening = f'<details class="part-{tone}"{"" if self.folded and not title else " open"}>'
                    yield f"{opening}<summary>{self._prose(title or ('Side work',))}</summary>"
                    yield from self._blocks(inner)
                    yield "</details>"

    def _row(self, line: Line) -> str:
        left = mathml(line.left) if line.left else ""
        reason = f'<span class="reason {line.tone}">{self._prose(line.reason)}</span>' if line.reason else ""
        return f'<div class="left">{left}</div><div class="right">{_right_side(line)}{reason}</div>'

    def _table(self, grid: Grid) -> str:
        kinds = ["number" if number else "text" for number in grid.number_columns]

        def row(cells: Sequence[Words], tag: str) -> str:
            parts = zip(cells, kinds, strict=True)
            return "".join(f'<{tag} class="{kind}">{self._prose(cell)}</{tag}>' for cell, kind in parts)

        body = "\n".join(f"<tr>{row(cells, 'td')}</tr>" for cells in grid.table.rows)
        caption = f"<p>{self._prose(grid.caption)}</p>" if grid.caption else ""
        return f'{caption}<div class="table"><table>\n<tr>{row(grid.table.header, "th")}</tr>\n{body}\n</table></div>'

    def _picture(self, picture: Picture) -> str:
        from derive.render.plots import draw

        caption = picture.figure.caption
        source = "data:image/svg+xml;base64," + b64encode(draw(picture.figure, "svg")).decode()
        image = f'<img alt="{escape(spoken(caption))}" src="{source}">'
        return f"<figure>{image}<figcaption>{self._prose(caption)}</figcaption></figure>"
