"""Steps as the blocks of a page, in as much detail as is wanted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from derive.render.document import Block, Grid, Paragraph, Part, Row, Rows
from derive.steps import Step, Words
from derive.syntax.tree import Node, Rel, relation

Detail = Literal["answer", "main", "full"]


def working(steps: Sequence[Step], detail: Detail = "full") -> list[Block]:
    return [] if detail == "answer" else _blocks(_main_steps(steps) if detail == "main" else steps)


def joined(phrases: Sequence[Words], separator: str) -> Words:
    return tuple(part for phrase in phrases for part in (separator, *phrase))[1:]


def _main_steps(steps: Sequence[Step]) -> list[Step]:
    """No side work, and each run of equalities in one line."""
    main: list[Step] = []
    for step in steps:
        previous = main[-1] if main else None
        if step.line is None:
            main.append(replace(step, steps=tuple(_main_steps(step.steps))))
        elif step.continues and previous and (ends := _equality(previous)) and (further := _equality(step)):
            main[-1] = Step(
                joined((previous.words, step.words), "; "),
                relation(ends[0], "=", further[1]),
                "unchecked" if previous.verified == "unchecked" else step.verified,
                previous.continues,
            )
        else:
            main.append(replace(step, steps=()))
    return main


def _equality(step: Step) -> tuple[Node, ...]:
    return step.line.operands if isinstance(step.line, Rel) and step.line.signs == ("=",) else ()


def _blocks(steps: Sequence[Step]) -> list[Block]:
    blocks: list[Block] = []
    head: Node | None = None
    for step in steps:
        if step.steps:
            blocks.append(Part(() if step.line else step.words, tuple(_blocks(step.steps))))
        if step.table:
            blocks.append(Grid(step.table, step.words))
        elif step.line:
            ends = _equality(step)
            head = (head if step.continues else ends[0]) if ends else None
            _add_row(blocks, step, relation(head, "=", ends[1]) if head else step.line)
        elif not step.steps:
            blocks.append(Paragraph(step.words))
    return blocks


def _add_row(blocks: list[Block], step: Step, restated: Node) -> None:
    """After side work, a chain takes up its first left side again."""
    row = Row(restated, step.words)
    if step.verified == "unchecked":
        row = Row(restated, (*step.words, " (unchecked)"), tone="doubt")
    if blocks and isinstance(blocks[-1], Rows):
        blocks[-1] = Rows((*blocks[-1].rows, replace(row, continues=step.continues)))
    else:
        blocks.append(Rows((row,)))
