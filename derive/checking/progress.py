"""How far the reading of a document has come: the chains so far, and the rows to come."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from derive.algebra.timelimit import within
from derive.checking.comparison import Examiner
from derive.checking.equations import INEQUALITIES, Equations, row_of
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    is_number,
)
from derive.checking.link import Finding
from derive.checking.pair import Pair
from derive.checking.passages import Claim, Heading, Passage
from derive.checking.sides import Side, sides_of
from derive.checking.solving import Row
from derive.checking.threads import Thread, has_result, record
from derive.syntax import tree as t

LOOK_AHEAD = 12


@dataclass
class Progress:
    passages: Sequence[Passage]
    examiner: Examiner
    equations: Equations
    place: int = 0
    threads: list[Thread] = field(default_factory=list)
    results: dict[int, bool | None] = field(default_factory=dict)
    """For each chain with a slip, whether it ends right."""

    @property
    def ledger(self) -> Ledger:
        return self.examiner.ledger

    def close(self, thread: Thread) -> None:
        if not (thread.head.readings and thread.last.readings) or thread.last.is_guessed:
            return
        head, last = thread.head.node, thread.last.node
        if thread.is_equation and is_number(head) and not is_number(last):
            self.equations.keep(row_of(thread.claim, thread.number, thread.head, "=", thread.last))
        if thread.has_slip and has_result(thread, self.ledger):
            sign = next((each for each in ("propto", "approx") if each in thread.signs), "=")
            whole = Pair(thread.head, sign, thread.last, head)
            self.results[thread.number] = within(self.examiner.trials.seconds, self.examiner.is_true, whole)
        record(thread, self.ledger)

    def ahead(self, count: int) -> list[Claim]:
        """The next claims of this problem."""

        def claims() -> Iterator[Claim]:
            for passage in self.passages[self.place + 1 : self.place + 3 * LOOK_AHEAD]:
                if isinstance(passage, Heading):
                    return
                if isinstance(passage, Claim) and passage.chain.signs:
                    yield passage

        return list(islice(claims(), count))

    def rows_ahead(self) -> Iterator[Row]:
        for claim in self.ahead(LOOK_AHEAD):
            sides, sign = sides_of(claim, self.ledger), claim.chain.signs[0].text
            if not (sides[0].readings and sides[1].readings) or sign not in ("=", *INEQUALITIES):
                return
            yield double_row(claim, sides, self.place) or row_of(claim, self.place, sides[0], sign, sides[1])

    def follows(self, row: Row) -> Finding | None:
        between = (
            thread.number for thread in self.threads if thread.claim.is_display or len(thread.signs) > 1
        )
        return self.equations.follow(row, max(between, default=0))


def double_row(claim: Claim, sides: Sequence[Side], number: int) -> Row | None:
    signs = tuple(sign.text for sign in claim.chain.signs)
    if len(signs) != 2 or not set(signs) <= set(INEQUALITIES) or not all(side.readings for side in sides):
        return None
    relation = t.Rel(tuple(side.node for side in sides), signs)
    return None if is_number(relation) else Row((relation,), claim, number)
