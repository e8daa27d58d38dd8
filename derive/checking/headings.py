"""Where a document's problems begin."""

from __future__ import annotations

import re
from collections.abc import Iterator

from derive.checking.sentences import DISPLAY, OPEN

_EMPHASIS = r"(?:^[ \t]*#+ *|^[ \t]*\*\*|\\(?:textbf|(?:sub)+section\*?|paragraph\*?)\{|\{\\bf )"
_MARK = re.compile(
    r"(?P<heading>\\(?:section|chapter|question|problem)\b|\\begin\{(?:problem|exercise|question)\}"
    r"|^#{1,2} (?!\W*(?:[Pp]art|[Ss]tep|[a-z]\b|Solution))"
    r"|(?:^|[{*#\[] ?)(?:Problem|Question|Exercise|Task|Q|Ex\.)[\s~]*\d"
    rf"|{_EMPHASIS}\(?\d[\d.]*(?=[.):}}*]|\s*$|(?<=\.)\s))"
    r"|(?P<list>\\begin\{enumerate\}(?P<label>\[[^\]]*\])?)|(?P<end>\\end\{enumerate\})"
    r"|(?P<item>\\item\b(?!\s*\[\W*(?:\\\w+\{\W*)?[a-z]))|^(?P<number>\d+)[.)] ",
    re.MULTILINE,
)


def problem_starts(source: str, prose: str) -> Iterator[int]:
    """The items of an outermost list are problems, unless they are lettered or follow a model of their own."""
    depth, latest, are_problems = 0, 0, True
    for mark in _MARK.finditer(source):
        if (mark["list"] and not depth) or mark["number"] == "1":
            has_model = OPEN in prose[latest : mark.start()] or DISPLAY in prose[latest : mark.start()]
            are_problems = not has_model and not re.search(r"alph|roman|\b[ai]\b", mark["label"] or "")
        depth = max(0, depth + bool(mark["list"]) - bool(mark["end"]))
        if mark["heading"] or (are_problems and (mark["number"] or (mark["item"] and depth == 1))):
            latest = mark.start()
            yield latest
