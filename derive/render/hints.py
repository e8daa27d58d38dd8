"""The next move of a derivation, with its result and the answer withheld."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from derive.numbers import numeral
from derive.render.document import Block, Paragraph, Row, Rows
from derive.render.working import joined, working
from derive.steps import Answer, Step, Words
from derive.syntax.tree import Add, Group, Mul, Node, Num, Rel, Sym, children, relation, walk

BLANK = Sym("?")


class Move(NamedTuple):
    step: Step
    line: Node
    titles: tuple[Words, ...]
    """Of the sections that it stands in."""


def moves(answer: Answer) -> list[Move]:
    """Each line that a student would write, up to the one that gives the answer away."""
    outcome = answer.brief or answer.formula or (None if answer.value is None else numeral(answer.value))
    unseen = set(outcome.items if isinstance(outcome, Group) else filter(None, [outcome]))
    found = []
    for move in _moves(answer.steps, ()):
        found.append(move)
        stated = {outcome, *unseen} & _results(move.line)
        unseen -= stated
        if stated and (outcome in stated or not unseen):
            break
    return found


def _moves(steps: Sequence[Step], titles: tuple[Words, ...]) -> Iterator[Move]:
    for step in steps:
        yield from _moves(step.steps, titles if step.line else (*titles, step.words))
        if step.line:
            yield Move(step, step.line, titles)


def _results(line: Node) -> set[Node | None]:
    if isinstance(line, Group) and not line.brackets:
        return {result for item in line.items for result in _results(item)}
    return {line, *line.operands[1:]} if isinstance(line, Rel) else {line}


def hint_blocks(answer: Answer, number: int, known: int | None = None) -> list[Block]:
    """Hint `number`, counted from 1, after the work that leads up to it, but for the first `known` moves."""
    every = moves(answer)
    if not every:
        return [Paragraph(("There is no step to hint at here.",), "doubt")]
    number = min(number, len(every))
    move = every[number - 1]
    since = [replace(each.step, steps=()) for each in every[known : number - 1]]
    blocks = working(_before(answer.steps, move.step) if known is None else since)
    advice = joined([*move.titles[-1:], move.step.words], ": ")
    blocks.append(Paragraph((f"Hint {number} of {len(every)}. ", *advice, "."), "strong"))
    if opening := _opening(move):
        blocks.append(Rows((Row(opening),)))
    if number == len(every):
        stuck = f"The derivation gets no further. {answer.reason}"
        blocks.append(
            Paragraph((stuck if answer.status == "unsolved" else "That is the last move.",), "quiet")
        )
    return blocks


def _opening(move: Move) -> Node | None:
    """The line with a blank for its result, unless its left side is itself the new part."""
    if not (isinstance(move.line, Rel) and len(move.line.signs) == 1):
        return None
    left, sign = move.line.operands[0], move.line.signs[0]
    if move.step.continues:
        return relation(Num(""), sign, BLANK)
    return (
        None
        if isinstance(left, Add | Mul) or move.line.operands[1] == Num("0")
        else relation(left, sign, BLANK)
    )


def _before(steps: Sequence[Step], stop: Step) -> tuple[Step, ...]:
    """Tables are left out, since they hold results."""
    kept: list[Step] = []
    for step in steps:
        if any(inner is stop for inner in step.walk()):
            begun = _before(step.steps, stop)
            return (*kept, Step(() if step.line else step.words, steps=begun)) if begun else tuple(kept)
        if not step.table:
            kept.append(replace(step, steps=_before(step.steps, stop)))
    return tuple(kept)


def place_of(line: Node, every: Sequence[Move]) -> int:
    """How many moves lie behind a student who has written this line: up to the one most like it."""
    parts = _parts(line)

    def likeness(place: int) -> tuple[float, int]:
        others = _parts(every[place].line)
        return (parts & others).total() / (parts | others).total(), place

    score, place = max(map(likeness, range(len(every))), default=(0, 0))
    return place + 1 if score > 0 else 0


def _parts(line: Node) -> Counter[str]:
    """The subformulas of what a line arrives at, whatever the order of terms and the case of letters."""
    solving = isinstance(line, Rel) and (line.operands[-1] == Num("0") or isinstance(line.operands[0], Add))
    result = line.operands[-1] if isinstance(line, Rel) and not solving else line
    return Counter(map(_shape, walk(result)))


def _shape(node: Node) -> str:
    if isinstance(node, Sym | Num):
        return node.name.lower() if isinstance(node, Sym) else node.text
    inner = list(map(_shape, children(node)))
    label = getattr(node, "name", None) or getattr(node, "operation", type(node).__name__)
    return f"{label}({','.join(sorted(inner) if isinstance(node, Add | Mul | Rel) else inner)})"
