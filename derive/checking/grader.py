"""Reading a document from the top: what each chain states, and what it claims."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial

from derive.algebra.timelimit import OutOfTime, time_limit
from derive.checking import models, tacit
from derive.checking.assumptions import assume_conditions
from derive.checking.comparison import Examiner
from derive.checking.defining import define_ahead, define_from_remarks
from derive.checking.equations import Equations
from derive.checking.feedback import given, unread
from derive.checking.laws import finish_law
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    is_number,
    symbols,
)
from derive.checking.link import Finding
from derive.checking.pair import Pair
from derive.checking.passages import Claim, Heading, Passage, Prose, Said, Unread
from derive.checking.progress import LOOK_AHEAD, Progress, double_row
from derive.checking.roles import LOOSE, SET_UP, Roles
from derive.checking.sentences import PRIOR
from derive.checking.sides import Side, sides_of
from derive.checking.solving import Row
from derive.checking.threads import Thread, repeats
from derive.checking.trial import Trials
from derive.errors import InputError
from derive.syntax import tree as t
from derive.syntax.tokens import Token

_LEADS_ON = re.compile(r"(^|\b(which|this|that|it|is|so|and|equals|gives|get|then))\W*$")


class Grader:
    def __init__(self, passages: Sequence[Passage], trials: Trials) -> None:
        self.examiner = Examiner(Ledger(), trials)
        self.progress = Progress(passages, self.examiner, Equations(self.examiner))
        self.roles = Roles(self.progress)
        self.interval: Row | None = None
        """The last chain, if it was a double inequality."""
        self.findings: list[tuple[int, int, Finding]] = []
        """Each with its sign's offset and its chain's number."""

    @property
    def ledger(self) -> Ledger:
        return self.examiner.ledger

    def grade(self) -> None:
        for place, passage in enumerate(self.progress.passages):
            self.progress.place = place
            match passage:
                case Heading(forgets):
                    self.examiner.ledger = Ledger(is_closed=True) if forgets else self.ledger
                    self.ledger.open_problem()
                    self.progress.equations = Equations(self.examiner)
                case Said(statements):
                    models.state_outright(statements, self.ledger)
                case Prose():
                    models.hear(passage, self.ledger)
                case Unread(error, offset):
                    self.findings.append((offset, place, unread(Side(error=error))))
                case Claim():
                    self._claim(passage)

    def _decided(self, decide: Callable[[], Finding | None]) -> Finding | None:
        """Whatever stops one link costs that link alone."""
        seconds = self.examiner.trials.seconds
        try:
            with time_limit(seconds):
                return decide()
        except OutOfTime:
            return Finding(
                "undecided", note=(f"It was not decided in {seconds:g} seconds. --timeout allows more.",)
            )
        except InputError as error:
            return unread(Side(error=error))
        except Exception as error:
            # A document may hold any formula at all, and the rest of it still counts.
            return Finding("undecided", note=(f"It could not be evaluated ({type(error).__name__}).",))

    def _link(self, thread: Thread, sign: Token, side: Side, decide: Callable[[], Finding | None]) -> None:
        if finding := self._decided(decide):
            thread.anchor = (
                (thread.anchor or thread.last)
                if finding.verdict == "undecided" or finding.note in LOOSE
                else None
            )
            is_idle = thread.claim.is_worded and finding.verdict == "undecided"
            self.findings += [(sign.span.start, thread.number, finding)] * (not is_idle)
            if (
                finding.verdict == "undecided"
                and isinstance(finding.claim, t.Rel)
                and not thread.claim.is_display
            ):
                self.ledger.unjudged.append(finding.claim)
            thread.is_grounded = finding.verdict == "correct"
            thread.has_slip |= finding.verdict == "wrong"
            self.ledger.has_slip |= thread.has_slip
            if finding.verdict == "wrong" or not thread.arithmetic:
                thread.arithmetic = side.node if side.readings and is_number(side.node) else None
            meant = finding.claim.operands[-1] if isinstance(finding.claim, t.Rel) else None
            if finding.verdict == "correct" and meant is not None and meant in side.readings:
                side = side.narrowed(meant)
        thread.last = side

    def _claim(self, claim: Claim) -> None:
        chain = claim.chain
        if chain.is_index_range or (claim.is_worded and self._is_said_outright(chain.sides[0])):
            return
        self.ledger.heard.hear(chain.remarks)
        if chain.signs:
            self.ledger.tick()
            models.note_owner(claim, self.ledger)
        if self._fills_ends(claim):
            return
        is_solved = (claim.is_display and self.progress.equations.is_open) or any(
            each.chain.arrow for each in self.progress.ahead(1)
        )
        if stated := self._decided(partial(models.statement_made, claim, self.examiner, is_solved)):
            self.findings += [(sign.span.start, self.progress.place, stated) for sign in chain.signs]
            return
        assume_conditions(claim, self.ledger)
        if not chain.signs and not claim.is_display:
            return
        define_from_remarks(claim, self.ledger)
        self.ledger.recall(t.Sym(token.text) for token in chain.tokens if token.is_name(*"UVWXY"))
        sides = sides_of(claim, self.ledger)
        define_ahead(claim, sides, self.progress.ahead(LOOK_AHEAD), self.ledger)
        self._decided(partial(self._prepare, claim, sides))
        sides = sides_of(claim, self.ledger)
        if self._is_double_inequality(claim, sides):
            return
        thread, done = self._thread(claim, sides)
        for rank, sign in list(enumerate(chain.signs))[done:]:
            self._link(thread, sign, sides[rank + 1], partial(self.roles.later, claim, thread, sides, rank))
            thread.signs.append(sign.text)
        thread.claim = claim
        self.progress.close(thread)
        if thread.head.readings:
            models.note_subject(thread.head.node, self.ledger)
        self._decided(partial(finish_law, claim, self.examiner))

    def _fills_ends(self, claim: Claim) -> bool:
        """Deal with `60.1 < mu < 69.9` straight after other ends for the same middle."""
        earlier = self.interval
        is_double = len(claim.chain.signs) == 2 and claim.is_display
        self.interval = row = (
            double_row(claim, sides_of(claim, self.ledger), self.progress.place) if is_double else None
        )
        if not (earlier and row and claim.formula - earlier.claim.formula < 2):
            return False
        (*_, middle, _), (lower, same, upper) = earlier.relation.operands, row.relation.operands
        if middle != same or not (is_number(lower) and is_number(upper)):
            return False
        for sign, old, new in zip(
            claim.chain.signs, earlier.relation.operands[::2], (lower, upper), strict=True
        ):
            pair = Pair(Side((old,)), "=", Side((new,)))
            found = self._decided(partial(self.roles.judged, pair))
            self.findings += [(sign.span.start, self.progress.place, found)] if found else []
        return True

    def _is_said_outright(self, head: Sequence[Token]) -> bool:
        """A comment overrules whatever the words seem to say of the same letter."""
        entries = (
            each
            for each in self.ledger.entries.values()
            if each.is_outright and each.problem == self.ledger.problem
        )
        said = {name for entry in entries if entry.kind in ("law", "moment") for name in entry.subject}
        return any(
            token.text.lower() in said or (said and token.text == PRIOR)
            for token in head
            if token.kind == "name"
        )

    def _prepare(self, claim: Claim, sides: Sequence[Side]) -> None:
        """Settle what a chain takes as read."""
        tacit.take_as_read(sides, self.examiner)
        for left, sign, right in zip(sides, claim.chain.signs, sides[1:], strict=False):
            self.examiner.settle_past(Pair(left, sign.text, right), claim.is_display)
        if (name := claim.chain.sides[0][:2]) and name[-1].is_sign("(") and sides[0].readings:
            self.ledger.heard.functions |= {
                name[0].text for each in symbols(sides[0].node) if self.ledger.law_of(each)
            }

    def _thread(self, claim: Claim, sides: Sequence[Side]) -> tuple[Thread, int]:
        """The chain that this claim opens or goes on with, and how many of its links that has dealt with."""
        chain = claim.chain
        if (
            chain.continues
            and self.progress.threads
            and (claim.is_display or _LEADS_ON.search(claim.before[-40:]))
        ):
            return self._continued(claim), 0
        if self.progress.threads and chain.signs and repeats(self.progress.threads[-1], claim, sides):
            return self.progress.threads[-1], 0
        thread = Thread(self.progress.place, sides[0], sides[0], claim)
        if chain.signs:
            self._link(
                thread,
                chain.arrow or chain.signs[0],
                sides[1],
                partial(self.roles.opening, claim, thread, sides),
            )
            thread.signs.append(chain.signs[0].text)
        self.progress.threads = [*self.progress.threads[-LOOK_AHEAD:], thread]
        return thread, 1

    def _continued(self, claim: Claim) -> Thread:
        """A display goes on from the last display, whatever the sentence between them holds."""
        shown = [thread for thread in self.progress.threads if thread.claim.is_display]
        return shown[-1] if shown and claim.is_display and claim.before.strip() else self.progress.threads[-1]

    def _is_double_inequality(self, claim: Claim, sides: Sequence[Side]) -> bool:
        """Deal with `a < b < c` as one row, if it is being solved."""
        chain, row = claim.chain, double_row(claim, sides, self.progress.place)
        if row is None:
            return False

        def decide() -> Finding | None:
            found = self.progress.follows(row)
            return found or (
                given(row.relation, SET_UP)
                if self.progress.equations.is_solved(row, self.progress.rows_ahead())
                else None
            )

        if finding := self._decided(decide):
            self.findings.append(((chain.arrow or chain.signs[0]).span.start, self.progress.place, finding))
            self.progress.equations.keep(row)
        return finding is not None
