"""Checked documents: as messages for a terminal, as a marked-up page, and as records."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from derive.checking.link import Link, Outcome, Report
from derive.render.document import BADGES, Block, Grid, Heading, Paragraph, Part, Row, Rows, Tone, Verbatim
from derive.steps import Table
from derive.syntax.tree import Rel

TONES: dict[str, Tone] = {"correct": "good", "wrong": "bad", "undecided": "doubt", "given": "quiet"}
ROW_SHOWN = 300
_CSV_COLUMNS = ("file", "line", "column", "verdict", "read", "hint", "correction", "reason")
_RESULTS = {
    True: "The chain's final result is right all the same.",
    False: "The chain's final result is wrong.",
    None: "Whether the chain's final result is right could not be told.",
}


class Checked(NamedTuple):
    """One document, or the reason why it could not be read."""

    name: str
    report: Report = Report(())
    error: str = ""

    @property
    def counts(self) -> Counter[str]:
        return Counter(link.verdict for link in self.report.links)


def tally(documents: Iterable[Checked]) -> str:
    counts = sum((document.counts for document in documents), Counter[str]())
    parts = [f"{counts[verdict]} {verdict}" for verdict in TONES if counts[verdict]]
    return ", ".join(parts) + "." if parts else "No line of mathematics was found to check."


def message_blocks(documents: Sequence[Checked], every: bool = False) -> list[Block]:
    """Each message opens with `file:line:column:`, to which editors jump."""
    blocks: list[Block] = []
    for name, report, error in documents:
        if error:
            blocks.append(Part((f"{name}:1:1: unreadable",), (Verbatim(error),), "bad"))
        endings = _endings(report)
        for link in report.links:
            if every or link.verdict in ("wrong", "undecided"):
                read = [Paragraph(("Read as ", link.claim, "."), "quiet")] if link.claim else []
                body = (_source(link), *read, *explanation(link), *endings.get(id(link), ()))
                blocks.append(
                    Part((f"{name}:{link.line}:{link.column}: {link.verdict}",), body, TONES[link.verdict])
                )
    return blocks + _summary(documents)


def _source(link: Link) -> Verbatim:
    start = max(0, link.column - ROW_SHOWN // 2)
    return Verbatim(link.row[start : start + ROW_SHOWN].strip())


def explanation(link: Link, correcting: bool = True) -> Iterator[Block]:
    yield from (Paragraph(words) for words in (link.evidence, link.advice, link.note) if words)
    if correcting and link.mended and link.mended not in link.advice:
        yield Paragraph(("The line should read ", link.mended, "."))


def _endings(report: Report) -> dict[int, list[Block]]:
    """What is said of each chain's result, under the identity of its last wrong link."""
    slips = {link.chain: link for link in report.links if link.verdict == "wrong"}
    lengths = Counter(link.chain for link in report.links)
    slips = {chain: link for chain, link in slips.items() if lengths[chain] > 1}

    def sentence(outcome: Outcome) -> list[Block]:
        return [Paragraph((_RESULTS[outcome.is_right],))]

    return {id(slips[each.chain]): sentence(each) for each in report.outcomes if each.chain in slips}


def _summary(documents: Sequence[Checked]) -> list[Block]:
    total = Paragraph((tally(documents),), "strong")
    if len(documents) == 1:
        return [total]
    rows = []
    for document in documents:
        slips = [link.line for link in document.report.links if link.verdict == "wrong"]
        remark = "unreadable" if document.error else f"line {slips[0]}" if slips else ""
        rows.append((document.name, *(str(document.counts[verdict]) for verdict in TONES), remark))
    header, *cells = [tuple((cell,) for cell in row) for row in (("file", *TONES, "first slip"), *rows)]
    return [Grid(Table(header, tuple(cells))), total]


def marked_blocks(documents: Sequence[Checked]) -> list[Block]:
    """The student's lines, each with its verdict, and the hint under a slip."""
    blocks = _summary(documents) if len(documents) > 1 else []
    for document in documents:
        blocks += [Heading((document.name,), 1)] * bool(document.name)
        blocks += [Verbatim(document.error)] if document.error else _summary([document])
        blocks += _marked(document.report)
    return blocks


def _marked(report: Report) -> Iterator[Block]:
    endings = _endings(report)
    rows: list[Row] = []
    for before, link in zip([None, *report.links], report.links, strict=False):
        tone = TONES[link.verdict]
        if link.claim:
            follows = bool(rows) and before is not None and _follows(before, link)
            why = (". ", *link.note) if link.verdict == "undecided" else ()
            verdict = f"{BADGES.get(tone, '')}line {link.line}: {link.verdict}"
            rows.append(Row(link.claim, (verdict, *why), follows, tone))
        if link.verdict == "wrong" or (link.verdict == "undecided" and not link.claim):
            yield from [Rows(tuple(rows))] * bool(rows)
            rows = []
            source = () if link.claim else (_source(link),)
            body = (*source, *explanation(link), *endings.get(id(link), ()))
            yield Part((f"Line {link.line} is {link.verdict}",), body, tone)
    yield from [Rows(tuple(rows))] * bool(rows)


def _follows(before: Link, link: Link) -> bool:
    first, second = before.claim, link.claim
    if before.chain != link.chain or not (isinstance(first, Rel) and isinstance(second, Rel)):
        return False
    return first.operands[-1] == second.operands[0]


def checks_record(documents: Sequence[Checked]) -> dict[str, Any]:
    files = [
        {
            "file": document.name,
            **{verdict: document.counts[verdict] for verdict in TONES},
            **({"error": document.error} if document.error else {}),
            "results": [{"line": each.line, "right": each.is_right} for each in document.report.outcomes],
        }
        for document in documents
    ]
    return {"links": [record for document in documents for record in _links(document)], "files": files}


def _links(document: Checked) -> list[dict[str, Any]]:
    return [{"file": document.name, **link.record()} for link in document.report.links]


def as_csv(documents: Sequence[Checked]) -> str:
    sheet = io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    writer.writerow(_CSV_COLUMNS)
    for document in documents:
        unreadable = {"file": document.name, "verdict": "unreadable", "reason": document.error}
        for record in [unreadable] if document.error else _links(document):
            writer.writerow(_inert(str(record.get(column, ""))) for column in _CSV_COLUMNS)
    return sheet.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that opens like a formula."""
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
