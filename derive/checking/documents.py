"""The formulas, statements in words, headings and `derive:` comments of a LaTeX or Markdown document, in order."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from derive.checking.habits import Habits, habits_of, with_decimal_points
from derive.checking.headings import problem_starts
from derive.checking.macros import Located, Macro, definitions, expand
from derive.checking.sentences import CLOSE, DISPLAY, OPEN, Wording, wordings
from derive.checking.tables import tables
from derive.errors import InputError
from derive.files import read_text
from derive.syntax.tokens import closing_braces

COMPUTED = "⍰"
"""Stands for a number that a code chunk computes."""
NEARBY = 300
MAX_INCLUDED_BYTES = 1_000_000

_DISPLAYS = (
    "equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|dmath|IEEEeqnarray|aligned|math"
)
_LATEX_ASIDES = re.compile(
    r"(?P<code>\\begin\{(?P<name>verbatim|Verbatim|lstlisting|minted|comment|Sinput|Soutput|Schunk|alltt|tikzpicture)\*?\}"
    r".*?(?:\\end\{(?P=name)\*?\}|\Z)|^<<[^\n]*>>=.*?(?:^@|\Z)|\\(?:verb\*?|lstinline)(?P<edge>[^A-Za-z\s{])[^\n]*?(?P=edge)"
    r"|\\iffalse\b.*?(?:\\fi\b|\Z)|\\end\{document\}.*|\\url\{[^}\n]*\})"
    r"|(?P<computed>\\Sexpr\{[^}\n]*\})|\\.|(?P<comment>%[^\n]*)",
    re.DOTALL | re.MULTILINE,
)
_MARKDOWN_ASIDES = re.compile(
    r"(?P<code>^[ \t>]*(?P<fence>`{3,}|~{3,})(?![ \t]*(?:math|\{=(?:la)?tex\}))[^\n`]*\n.*?(?:^[ \t>]*(?P=fence)|\Z))"
    r"|^[ \t]*```[ \t]*(?P<kind>math|\{=(?:la)?tex\})(?P<maths>.*?)(?:```|\Z)"
    r"|(?P<comment><!--.*?(?:-->|\Z)|(?:^|(?<=[^0-9\s][ \t])|(?<=\\\\))[ \t]*%[^\n$]*$)"
    r"|(?P<computed>`[^`\n]+`)|(?P<margin>^[ \t]*>(?=[ >\n]))|\\.",
    re.DOTALL | re.MULTILINE,
)
_DIRECTIVE = re.compile(r"(?:\s*%+|<!--)\s*derive\s*:(.*?)(?:-->)?\Z", re.DOTALL | re.IGNORECASE)
_OPENING = re.compile(rf"\$\$?|\\begin\{{({_DISPLAYS})(\*?)\}}(?:\{{[0-9rclRCL]+\}})?|\\.", re.DOTALL)
_INLINE = re.compile(r"((?:\\(?:text|mbox)\{[^{}\n]*\}|\\.|[^$\\\n]|\n(?![ \t\r]*\n))++)\$", re.DOTALL)
_GAP = re.compile(r"\S[^\S\n]*+\n[ \t\r]*+\n\s*+(?=[A-Za-z#*]{2,}[ ,.:]|\\(?:section|item)|\Z)")
_MARKUP = re.compile(r"\\(?:emph|text(?:bf|it)|item)\b|\\[ ,;@]|[*~{}]|\\(?=%)")
_INTERTEXT = re.compile(r"\\(?:short)?intertext(?=\{)")
_SENTENCE_END = re.compile(r"\.\s+(?=[A-Z])|\n\s*\n|\\sim|\\begin|\$\$|\\\[")
_INCLUDED = re.compile(r"\\(input|include|usepackage)\s*\{([^{}\n]+)\}")


@dataclass(frozen=True)
class Formula:
    body: Located
    is_display: bool
    before: str = ""
    """The prose since the last formula."""
    after: str = ""
    sentence: str = ""
    """The prose of the sentence in which it stands, past any other formulas."""
    habits: Habits = Habits()


@dataclass(frozen=True)
class Directive:
    """A statement in a comment."""

    text: str
    offset: int


@dataclass(frozen=True)
class Boundary:
    """A new problem begins."""


Part = Formula | Directive | Wording | Boundary
Place = tuple[int, int, int, int, bool]
"""Where a formula opens, where its body starts and stops, where it ends, and whether it is displayed."""


def read_document(text: str, is_markdown: bool, folder: Path | None = None) -> list[Part]:
    """Macros are also taken from the files in `folder` that the document includes."""
    visible, directives = _without_asides(with_decimal_points(text), is_markdown)
    source = expand(visible, _included_macros(visible, folder) if folder else {})
    tabled = list(tables(source.text))
    written = _replaced(source.text, ((each.start, " " * (each.end - each.start)) for each in tabled))
    places = [piece for place in _formulas(written, is_markdown) for piece in _parted(place, written)]
    prose = _prose(written, places)
    worded = [
        *wordings(prose, written),
        *(Wording(formula, each.start) for each in tabled for formula in each.formulas),
    ]
    placed: list[tuple[int, Part]] = [(each.offset, each) for each in directives]
    starts = list(problem_starts(written, prose))
    habits = habits_of(written, starts)
    placed += [(source.origins[start], Boundary()) for start in starts]
    placed += [
        (offset, replace(formula, habits=habits[bisect_right(starts, place[0])]))
        for place, (offset, formula) in zip(
            places, _with_prose(source._replace(text=written), places), strict=True
        )
    ]
    placed += [
        (source.origins[each.offset], each._replace(offset=source.origins[each.offset])) for each in worded
    ]
    return [part for _, part in sorted(placed, key=lambda pair: pair[0])]


def _with_prose(source: Located, places: Sequence[Place]) -> Iterator[tuple[int, Formula]]:
    text, previous = source.text, 0
    for (opening, start, stop, end, is_display), following in zip(places, [*places[1:], None], strict=False):
        after = text[end : min(following[0] if following else len(text), end + NEARBY)]
        ending = _SENTENCE_END.split(text[end : end + NEARBY])[0]
        sentence = _SENTENCE_END.split(text[max(previous, opening - NEARBY) : opening])[-1] + ending
        # A comment inside a display speaks for the whole of it.
        yield (
            source.origins[end - 1],
            Formula(source.cut(start, stop), is_display, text[previous:opening], after, sentence),
        )
        previous = end


def _replaced(text: str, changes: Iterable[tuple[int, str]]) -> str:
    characters = list(text)
    for start, new in changes:
        characters[start : start + len(new)] = new
    return "".join(characters)


def _prose(text: str, places: Sequence[Place]) -> str:
    """The words without their markup, each inline formula in one kind of bracket, and each display as a mark."""
    formulas = (
        DISPLAY.ljust(end - opening)
        if is_display
        else OPEN + text[start:stop].ljust(end - opening - 2) + CLOSE
        for opening, start, stop, end, is_display in places
    )
    bare = _MARKUP.sub(lambda found: _blank(found[0]), text)
    return _replaced(bare, zip((place[0] for place in places), formulas, strict=True))


def _parted(place: Place, text: str) -> Iterator[Place]:
    """A sentence between a display's rows parts it in two, and may hold formulas of its own."""
    opening, start, stop, end, is_display = place
    body = text[start:stop]
    closes, offset = closing_braces(body) if is_display else {}, start
    for found in _INTERTEXT.finditer(body):
        if found.end() in closes and offset + found.start() > start:
            yield opening, start, offset + found.start(), offset + found.start(), True
            opening = start = offset + closes[found.end()] + 1
            yield from _formulas(text[: start - 1], False, offset + found.end())
    yield opening, start, stop, end, is_display


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _without_asides(text: str, is_markdown: bool) -> tuple[str, list[Directive]]:
    """Code and comments become spaces, so that nothing moves."""
    directives = []

    def hidden(aside: re.Match[str]) -> str:
        if aside["comment"] and (said := _DIRECTIVE.match(aside[0])):
            directives.append(Directive(said[1], aside.start() + said.start(1)))
        if aside["computed"]:
            return COMPUTED + _blank(aside[0][1:])
        if is_markdown and aside["maths"]:
            edge = "$$" if aside["kind"] == "math" else "  "
            return (
                _blank(text[aside.start() : aside.start("maths") - 2])
                + edge
                + aside["maths"]
                + (edge + " ")[: aside.end() - aside.end("maths")]
            )
        if aside["comment"]:
            # A line that holds only a comment is no blank line, and so ends no formula.
            return "\u200b" + _blank(aside[0][1:]) if aside[0][0] != "\n" else _blank(aside[0])
        return _blank(aside[0]) if aside["code"] or (is_markdown and aside["margin"]) else aside[0]

    return (_MARKDOWN_ASIDES if is_markdown else _LATEX_ASIDES).sub(hidden, text), directives


def _included_macros(text: str, folder: Path) -> dict[str, Macro]:
    macros: dict[str, Macro] = {}
    names = [(kind, name.strip()) for kind, listed in _INCLUDED.findall(text) for name in listed.split(",")]
    for kind, name in dict.fromkeys(names):
        with suppress(InputError, OSError, ValueError):
            path = (folder / name).with_suffix(".sty" if kind == "usepackage" else ".tex").resolve()
            if (
                path.is_relative_to(folder.resolve())
                and path.is_file()
                and path.stat().st_size < MAX_INCLUDED_BYTES
            ):
                macros |= {
                    each.name: each.macro for each in definitions(_without_asides(read_text(path), False)[0])
                }
    return macros


def _formulas(text: str, is_markdown: bool, at: int = 0) -> Iterator[Place]:
    while opening := _OPENING.search(text, at):
        at = start = opening.end()
        if opening[0] == "$":
            inline = _INLINE.match(text, start)
            if inline and not (is_markdown and _is_money(inline)):
                at = inline.end()
                yield opening.start(), start, at - 1, at, False
            continue
        closer = (
            rf"\end{{{opening[1]}{opening[2]}}}"
            if opening[1]
            else {"$$": "$$", r"\[": r"\]", r"\(": r"\)"}.get(opening[0])
        )
        if closer:
            stop, at = _closed(text, start, closer)
            yield opening.start(), start, stop, at, closer != r"\)"


def _is_money(inline: re.Match[str]) -> bool:
    """As in "costs $40 or $95"."""
    follows_space = inline[1][-1].isspace()
    return inline[1][0].isdigit() and (
        follows_space or inline.string[inline.end() : inline.end() + 1].isdigit()
    )


def _closed(text: str, start: int, closer: str) -> tuple[int, int]:
    """A display that is never closed ends where the prose resumes, so that it costs no other."""
    gap = _GAP.search(text, start, start + 100 * NEARBY)
    limit = gap.start() + 1 if gap else len(text)
    stop = text.find(closer, start, limit)
    return (stop, stop + len(closer)) if stop >= 0 else (limit, limit)
