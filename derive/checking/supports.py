"""A formula for a density or a distribution function is meant where its variable takes values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from derive.checking.comparison import Examiner
from derive.checking.letters import calls, letters
from derive.checking.settings import stated
from derive.checking.sides import Side
from derive.syntax import statements as s
from derive.syntax import tree as t


def assume_ranges(sides: Sequence[Side], examiner: Examiner) -> None:
    """For the letter at which a chain's head is taken, unless the writer gave it a range."""
    ledger, head = examiner.ledger, sides[0]
    if (
        ledger.is_closed
        or not head.readings
        or any(side.readings and calls(side.node, "cases") for side in sides)
    ):
        return
    for variable, point in _points(head.node):
        bounds = [
            each
            for each in ledger.entries.values()
            if each.kind == "condition" and each.letters & letters(point)
        ]
        is_bounded = any(not ledger.is_past(each) and each.statement not in ledger.implied for each in bounds)
        if is_bounded or ledger.knows(point) or not ledger.is_random(variable):
            continue
        question = t.Call("Density", (variable, point))
        answer = examiner.trials.derive(question, stated(question, ledger))
        match answer and answer.formula:
            case t.Call("cases", (t.Pair(_, t.Rel() as values), t.Pair(t.Num("0"), _))) if (
                "=" not in values.signs
            ):
                ledger.implied.add(s.Fact(values))
                ledger.state(s.Fact(values))


def _points(head: t.Node) -> Iterator[tuple[t.Node, t.Sym]]:
    for call in calls(head, "Density", "P"):
        match call.args:
            case (variable, t.Sym() as point) | (t.Rel((variable, t.Sym() as point)),) if (
                point.name.islower() and not call.given
            ):
                yield variable, point
