"""Where a document's problems begin."""

from __future__ import annotations

import re
from collections.abc import Iterator

from derive.checking.sentences import DISPLAY, OPEN

MAX_LEAD = 5000
_PROBLEM = r"(?:Problem|Question|Exercise|Task|Q|Ex\.)[\s~]*\d"
_EMPHASIS = r"(?:^[ \t]*#+ *|^[ \t]*\*\*|\\(?:textbf|(?:sub)+section\*?|paragraph\*?)\{|\{\\bf )"
_MARK = re.compile(
    r"(?P<heading>\\(?:chapter|question|problem)\b|\\begin\{(?:problem|exercise|question)\}"
    rf"|(?:^|[{{*#\[] ?){_PROBLEM})"
    rf"|(?P<section>\\section\b|^#{{1,2}}(?= (?!\W*(?:[Pp]art|[Ss]tep|[a-z]\b|Solution|{_PROBLEM}))))"
    rf"|(?P<numbered>{_EMPHASIS}\(?\d[\d.]*(?=[.):}}*]|\s*$|(?<=\.)\s))"
    r"|(?P<list>\\begin\{enumerate\}(?P<label>\[[^\]]*\])?)|(?P<end>\\end\{enumerate\})"
    r"|(?P<item>\\item\b(?!\s*\[\W*(?:\\\w+\{\W*)?[a-z]))|^(?P<number>\d+)[.)] ",
    re.MULTILINE,
)
_MODEL = re.compile(r"\\sim\b|\b(?:model|sample|distribut\w+|density|data)\b")


def problem_starts(source: str, prose: str) -> Iterator[int]:
    """Sections and the items of an outermost list are problems, unless they are lettered or follow a shared model."""
    depth, latest, are_problems = 0, 0, True
    are_parts: dict[str, bool] = {}
    for mark in _MARK.finditer(source):
        lead = prose[max(latest, mark.start() - MAX_LEAD) : mark.start()]
        if rank := mark["section"] or (mark["numbered"] and "numbered"):
            is_problem = not are_parts.setdefault(rank, OPEN in lead and bool(_MODEL.search(lead)))
        else:
            if (mark["list"] and not depth) or mark["number"] == "1":
                is_lettered = re.search(r"alph|roman|\b[ai]\b", mark["label"] or "")
                are_problems = not (OPEN in lead or DISPLAY in lead or is_lettered)
            depth = max(0, depth + bool(mark["list"]) - bool(mark["end"]))
            is_item = bool(mark["number"] or (mark["item"] and depth == 1))
            is_problem = bool(mark["heading"]) or (are_problems and is_item)
        if is_problem:
            latest = mark.start()
            yield latest
