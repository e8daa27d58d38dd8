"""Rows aligned on their signs, and long lines broken at operators, in any unit of width."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, Protocol

from derive.render.document import Row, Tone
from derive.steps import Words
from derive.syntax.tree import Call, Group, Node, Num, Rel

LEFT_SHARE = 0.2
"""A left side that takes more of the room than this is not aligned, if that would break a line."""


class Setter(Protocol):
    @property
    def indent(self) -> float:
        """The width by which the rest of a broken line hangs."""

    def width(self, node: Node) -> float: ...

    def lines(self, node: Node, room: float) -> list[str]: ...


class Line(NamedTuple):
    left: str
    right: str
    """From the sign on."""
    reason: Words = ()
    tone: Tone = "quiet"
    hangs: int = 0
    """By how many indents."""

    @property
    def in_alignment(self) -> str:
        """As a row of a LaTeX alignment, where an opening bracket would be taken for an option."""
        left = "{}" + self.left if self.left.startswith("[") else self.left
        return (f"{left} &" + r"\qquad " * self.hangs + "{} " * bool(self.hangs) + self.right).lstrip()


class _Halves(NamedTuple):
    row: Row
    left: Node | None
    right: Node
    left_width: float
    right_width: float


def lay_out(rows: Sequence[Row], setter: Setter, room: float) -> list[list[Line]]:
    """Runs of lines. The lines of one run are aligned with each other."""
    starts = [place for place, row in enumerate(rows) if place == 0 or not row.continues]
    chains = [_chain(rows[start:end], setter, room) for start, end in pairwise([*starts, len(rows)])]
    runs = chains[:1]
    for before, chain in pairwise(chains):
        if _aligns(runs[-1], chain, len(before) == len(chain) == 1, setter, room):
            runs[-1] = runs[-1] + chain
        else:
            runs.append(chain)
    return [_lines(run, setter, room) for run in runs]


def _chain(rows: Sequence[Row], setter: Setter, room: float) -> list[_Halves]:
    head, *rest = [_halve(row, setter) for row in rows]
    too_wide = head.left_width + max(half.right_width for half in (head, *rest)) > room
    if too_wide and head.left_width > LEFT_SHARE * room:
        head = _whole(head.row, setter)
    return [head, *rest]


def _whole(row: Row, setter: Setter) -> _Halves:
    return _Halves(row, None, row.line, 0, setter.width(row.line))


def _halve(row: Row, setter: Setter) -> _Halves:
    line = row.line
    if not (isinstance(line, Rel) and _splits(line)):
        return _whole(row, setter)
    left, right = None if row.continues else line.operands[0], Rel((Num(""), *line.operands[1:]), line.signs)
    return _Halves(row, left, right, setter.width(left) if left else 0, setter.width(right))


def _splits(line: Rel) -> bool:
    first = line.operands[0]
    if isinstance(first, Call) and first.name == "Distribution" and line.signs == ("~",):
        # It is spelt as its argument alone, which the printer can know only beside the sign.
        return False
    return not isinstance(first, Rel) and not (isinstance(first, Group) and not first.brackets)


def _aligns(run: list[_Halves], chain: list[_Halves], single: bool, setter: Setter, room: float) -> bool:
    if (run[0].left is None) != (chain[0].left is None):
        return False
    left = max(half.left_width for half in run)
    shift = abs(left - chain[0].left_width)
    needed = max(left, chain[0].left_width) + max(half.right_width for half in run + chain)
    return shift < setter.indent / 2 or (
        needed <= 0.7 * room and shift <= (4 if single else 1) * setter.indent
    )


def _lines(run: list[_Halves], setter: Setter, room: float) -> list[Line]:
    widest = max(half.left_width for half in run)
    lines = []
    for row, left, right, _, _ in run:
        # Under a first line that is not aligned, the rest of its chain hangs.
        hangs = row.continues and not widest
        texts = setter.lines(right, room - widest - hangs * setter.indent)
        parts = [Line("", text.strip(), hangs=hangs + (place > 0)) for place, text in enumerate(texts)]
        parts[0] = parts[0]._replace(left=setter.lines(left, room)[0] if left else "")
        parts[-1] = parts[-1]._replace(reason=row.reason, tone=row.tone)
        lines += parts
    return lines


def flush_left(nodes: Sequence[Node], setter: Setter, room: float) -> list[Line]:
    return [
        Line("", text, hangs=place > 0)
        for node in nodes
        for place, text in enumerate(setter.lines(node, room))
    ]


def choose_breaks(
    widths: Sequence[float], costs: Sequence[float | None], room: float, indent: float
) -> list[int]:
    """Where each line starts, for the least total cost. `costs[k]` is that of a break before piece k."""
    edges = [0, *accumulate(widths)]
    allowed = [0, *(place for place in range(1, len(widths)) if costs[place] is not None), len(widths)]
    best: dict[int, tuple[float, list[int]]] = {0: (0, [])}
    for count, end in enumerate(allowed[1:], 1):
        options: list[tuple[float, list[int]]] = []
        for start in reversed(allowed[:count]):
            used = (edges[end] - edges[start] + (indent if start else 0)) / room
            if used > 1 and options:
                break
            strain = 1000 * used if used > 1 else 3 * (1 - used) ** 2
            options.append((best[start][0] + 6 + strain + (costs[start] or 0), [*best[start][1], start]))
        best[end] = min(options)
    return best[len(widths)][1]
