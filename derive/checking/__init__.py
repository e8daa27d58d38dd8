"""Finding the wrong line in a writer's own algebra."""

from __future__ import annotations

import re
import sys
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from derive.checking.grader import Grader
from derive.checking.link import Finding, Link, Outcome, Report
from derive.checking.passages import LATEX, MARKDOWN, Claim, Passage, Said, kind_of, read_passages
from derive.checking.sides import read_side
from derive.checking.trial import Trials
from derive.engine import DEFAULT_SECONDS, RECURSION_LIMIT
from derive.errors import InputError
from derive.files import read_text
from derive.steps import Results
from derive.syntax.cursor import Context
from derive.syntax.spelling import plain
from derive.syntax.tree import Node, Rel

__all__ = ["SUFFIXES", "Link", "Report", "check", "claims", "report"]
SUFFIXES = (".txt", *LATEX, *MARKDOWN)


def check(source: str | Path, *, timeout: float = DEFAULT_SECONDS) -> list[Link]:
    """The verdict on each link of a document, given as a file or as its text. `timeout` is for each link.

    >>> [link.verdict for link in check("E[X^2] = Var[X] + E[X]^2")]
    ['correct']
    """
    return Results(report(source, timeout=timeout).links)


def report(source: str | Path, *, timeout: float = DEFAULT_SECONDS, suffix: str = "") -> Report:
    """A text opens no file. Its kind is told from `suffix`, or else from what it holds."""
    text, folder, filename = str(source), None, ""
    if isinstance(source, Path):
        text, folder, filename, suffix = (
            read_text(source),
            source.parent,
            str(source),
            suffix or source.suffix,
        )
    try:
        grader = Grader(_passages(text, suffix, folder), Trials(timeout, folder))
        grader.grade()
    except InputError as error:
        raise error.within(text, filename) from None
    rows = text.split("\n")
    starts = list(accumulate((len(row) + 1 for row in rows), initial=0))
    links: list[Link] = []
    is_markdown, previous = kind_of(text, suffix) in MARKDOWN, None
    for offset, chain, finding in sorted(grader.findings, key=lambda found: found[0]):
        line = bisect_right(starts, offset)
        # One statement may have several signs, as 0 < x < 1 has.
        if finding is previous and links[-1].line == line:
            continue
        previous, row = finding, rows[line - 1].rstrip()
        read = plain(finding.claim) if finding.claim else row.strip()
        links.append(
            Link(
                **vars(_in_markdown(finding) if is_markdown else finding),
                line=line,
                column=offset - starts[line - 1] + 1,
                read=read,
                row=row,
                chain=chain,
            )
        )
    last_lines = {link.chain: link.line for link in links}
    return Report(
        tuple(links),
        tuple(Outcome(chain, last_lines[chain], right) for chain, right in grader.progress.results.items()),
    )


def _in_markdown(finding: Finding) -> Finding:
    """With any comment that it asks for in Markdown's form."""
    note = (
        re.sub("% (derive: .*)", r"<!-- \1 -->", each) if isinstance(each, str) else each
        for each in finding.note
    )
    return replace(finding, note=tuple(note))


def claims(text: str) -> list[Node]:
    """The statements and chains that can be read in a text, unjudged."""
    found: list[Node] = []
    for passage in _passages(text):
        if isinstance(passage, Said):
            found += passage.statements
        elif isinstance(passage, Claim) and passage.chain.signs:
            signs = tuple(sign.text for sign in passage.chain.signs)
            sides = [
                read_side(side, Context(passage.latex), sign == "~")
                for side, sign in zip(passage.chain.sides, ("", *signs), strict=True)
            ]
            if all(side.readings for side in sides):
                found.append(Rel(tuple(side.node for side in sides), signs))
    return found


def _passages(text: str, suffix: str = "", folder: Path | None = None) -> list[Passage]:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    return read_passages(text, suffix, folder)
