"""Steps for an account of a fit, with their mathematics in the user's notation."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache

from derive.steps import Step, Table, Verified, Words
from derive.syntax.parser import parse
from derive.syntax.tree import Node

LISTED_ROWS = 30
PATIENCE_SECONDS = 600
"""Each derivation takes under one, and a busy machine must not cut it short."""


@cache
def _maths(notation: str) -> Node:
    return parse(notation, functions=frozenset({"R", "D", "Q", "ell", "f"}))


def number(value: float | None, digits: int = 6) -> str:
    return "" if value is None else f"{value:.{digits}g}".replace("e+", "e")


def degrees(count: int | None) -> str:
    return f"{count} degree{'s' * (count != 1)} of freedom"


def prose(template: str, *values: object) -> Words:
    """Notation between dollar signs becomes mathematics. A value for `{}` stays text, whatever it holds."""
    remaining = iter(values)
    parts: list[str | Node] = []
    for piece in filter(None, re.split(r"(\$[^$]+\$|\{\})", template)):
        if piece == "{}":
            value = next(remaining)
            parts.append(number(value) if isinstance(value, float) else str(value))
        else:
            parts.append(_maths(piece[1:-1]) if piece.startswith("$") else piece)
    return tuple(parts)


def say(template: str, *values: object) -> Step:
    return Step(prose(template, *values))


def line(notation: str, reason: str, *values: object) -> Step:
    return Step(prose(reason, *values), _maths(notation))


def checked(holds: bool, template: str, *values: object) -> Step:
    """A sentence that reports a check on the numbers."""
    verified: Verified = "numeric" if holds else "unchecked"
    return Step(prose(template, *values), verified=verified)


@cache
def derived(problem: str) -> tuple[Step, ...]:
    """The engine's checked steps for a problem's one question."""
    from derive.engine import solve_text

    [[answer]] = (solution.answers for solution in solve_text(problem, timeout=PATIENCE_SECONDS))
    return answer.steps


def section(title: str, steps: Iterable[Step]) -> Step:
    return Step(prose(title), steps=tuple(steps))


def table(caption: str, header: Sequence[str | Words], rows: Iterable[Sequence[object]]) -> Step:
    titles = tuple((title,) if isinstance(title, str) else title for title in header)
    cells = tuple(tuple(prose("{}", "" if cell is None else cell) for cell in row) for row in rows)
    return Step((caption,), table=Table(titles, cells))


def abridged(rows: Sequence[Sequence[object]]) -> list[Sequence[object]]:
    """The first rows and the last of a long run."""
    if len(rows) <= LISTED_ROWS:
        return list(rows)
    return [*rows[: LISTED_ROWS // 2], ["…"] * len(rows[0]), *rows[-2:]]
