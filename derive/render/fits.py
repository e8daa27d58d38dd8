"""A fit to data as the blocks of a page."""

from __future__ import annotations

from typing import Any

from derive.fitting.results import Report
from derive.render.document import Block, Heading, Paragraph, Picture
from derive.render.records import step_record
from derive.render.working import Detail, working


def fit_blocks(report: Report, detail: Detail = "full", plots: bool = False) -> tuple[Block, ...]:
    blocks: list[Block] = [Heading((report.heading,), 1), *(Paragraph((note,)) for note in report.notes)]
    if detail != "answer":
        blocks += [*working(report.steps, detail), Heading(("Results",), 2)]
    blocks += working(report.summary)
    if plots and report.figure:
        blocks.append(Picture(report.figure()))
    return tuple(blocks)


def fit_record(report: Report) -> dict[str, Any]:
    return {**report.as_json(), "steps": [step_record(step) for step in report.steps]}
