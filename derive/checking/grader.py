"""Reading a document from the top: what each chain states, and what it claims."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from derive.algebra.timelimit import OutOfTime, time_limit, within
from derive.checking import models, naming, tacit
from derive.checking.arithmetic import FROM_TEXT
from derive.checking.assumptions import assume_conditions
from derive.checking.comparison import Examiner
from derive.checking.conditions import is_condition, is_slope, sets_up
from derive.checking.defining import define, define_ahead, define_from_remarks
from derive.checking.doubts import brings_in_letters, is_vague
from derive.checking.editing import ZERO
from derive.checking.equations import INEQUALITIES, Equations, row_of
from derive.checking.feedback import given, unread
from derive.checking.laws import finish_law
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    calls,
    has,
    is_estimate,
    is_law,
    is_number,
    letters,
    name_of,
    symbols,
    without_hats,
)
from derive.checking.link import Finding
from derive.checking.pair import Pair
from derive.checking.passages import Claim, Heading, Passage, Prose, Said, Unread
from derive.checking.sentences import PRIOR
from derive.checking.sides import Side, sides_of
from derive.checking.solving import Row
from derive.checking.threads import KEEPS_VALUE, Thread, has_result, record, repeats
from derive.checking.trial import Trials
from derive.errors import InputError
from derive.syntax import tree as t
from derive.syntax.tokens import Token

LOOK_AHEAD = 12
_UNJUDGED = ("->", "in", "!=")
_LEADS_ON = re.compile(r"(^|\b(which|this|that|it|is|so|and|equals|gives|get|then))\W*$")
_DIFFERENTIATES = re.compile(r"differentiat|derivative|first.order|gradient", re.IGNORECASE)
_IN_WORDS = "It is said in words or of sets, or is computed by code."
_PASSED_OVER = "Its letters are defined only in words, so the next line is checked against the line before."
_NEW_LETTERS = "It brings in letters that only the text defines."
_LOOSE = tuple((note,) for note in (_PASSED_OVER, _NEW_LETTERS, FROM_TEXT))
_SET_UP = "It is set up to be solved."


class Grader:
    def __init__(self, passages: Sequence[Passage], trials: Trials) -> None:
        self.passages, self.place = passages, 0
        self.examiner = Examiner(Ledger(), trials)
        self.equations = Equations(self.examiner)
        self.threads: list[Thread] = []
        self.interval: Row | None = None
        """The last chain, if it was a double inequality."""
        self.findings: list[tuple[int, int, Finding]] = []
        """Each with its sign's offset and its chain's number."""
        self.results: dict[int, bool | None] = {}
        """For each chain with a slip, whether it ends right."""

    @property
    def ledger(self) -> Ledger:
        return self.examiner.ledger

    def grade(self) -> None:
        for place, passage in enumerate(self.passages):
            self.place = place
            match passage:
                case Heading(forgets):
                    self.examiner.ledger = Ledger(is_closed=True) if forgets else self.ledger
                    self.ledger.open_problem()
                    self.equations = Equations(self.examiner)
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
                if finding.verdict == "undecided" or finding.note in _LOOSE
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
        is_solved = (claim.is_display and self.equations.is_open) or any(
            each.chain.arrow for each in self._ahead(1)
        )
        if stated := self._decided(partial(models.statement_made, claim, self.examiner, is_solved)):
            self.findings += [(sign.span.start, self.place, stated) for sign in chain.signs]
            return
        assume_conditions(claim, self.ledger)
        if not chain.signs and not claim.is_display:
            return
        define_from_remarks(claim, self.ledger)
        self.ledger.recall(t.Sym(token.text) for token in chain.tokens if token.is_name(*"UVWXY"))
        sides = sides_of(claim, self.ledger)
        define_ahead(claim, sides, self._ahead(LOOK_AHEAD), self.ledger)
        self._decided(partial(self._prepare, claim, sides))
        sides = sides_of(claim, self.ledger)
        if self._is_double_inequality(claim, sides):
            return
        thread, done = self._thread(claim, sides)
        for rank, sign in list(enumerate(chain.signs))[done:]:
            self._link(thread, sign, sides[rank + 1], partial(self._later, claim, thread, sides, rank))
            thread.signs.append(sign.text)
        thread.claim = claim
        self._close(thread)
        if thread.head.readings:
            models.note_subject(thread.head.node, self.ledger)
        self._decided(partial(finish_law, claim, self.examiner))

    def _fills_ends(self, claim: Claim) -> bool:
        """Deal with `60.1 < mu < 69.9` straight after other ends for the same middle."""
        earlier = self.interval
        is_double = len(claim.chain.signs) == 2 and claim.is_display
        self.interval = row = (
            _double_row(claim, sides_of(claim, self.ledger), self.place) if is_double else None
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
            found = self._decided(partial(self.examiner.judged, pair))
            self.findings += [(sign.span.start, self.place, found)] if found else []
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
        if chain.continues and self.threads and (claim.is_display or _LEADS_ON.search(claim.before[-40:])):
            return self._continued(claim), 0
        if self.threads and chain.signs and repeats(self.threads[-1], claim, sides):
            return self.threads[-1], 0
        thread = Thread(self.place, sides[0], sides[0], claim)
        if chain.signs:
            self._link(
                thread, chain.arrow or chain.signs[0], sides[1], partial(self._opening, claim, thread, sides)
            )
            thread.signs.append(chain.signs[0].text)
        self.threads = [*self.threads[-LOOK_AHEAD:], thread]
        return thread, 1

    def _continued(self, claim: Claim) -> Thread:
        """A display goes on from the last display, whatever the sentence between them holds."""
        shown = [thread for thread in self.threads if thread.claim.is_display]
        return shown[-1] if shown and claim.is_display and claim.before.strip() else self.threads[-1]

    def _close(self, thread: Thread) -> None:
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

    def _ahead(self, count: int) -> list[Claim]:
        """The next claims of this problem."""

        def claims() -> Iterator[Claim]:
            for passage in self.passages[self.place + 1 : self.place + 3 * LOOK_AHEAD]:
                if isinstance(passage, Heading):
                    return
                if isinstance(passage, Claim) and passage.chain.signs:
                    yield passage

        return list(islice(claims(), count))

    def _rows_ahead(self) -> Iterator[Row]:
        for claim in self._ahead(LOOK_AHEAD):
            sides, sign = sides_of(claim, self.ledger), claim.chain.signs[0].text
            if not (sides[0].readings and sides[1].readings) or sign not in ("=", *INEQUALITIES):
                return
            yield _double_row(claim, sides, self.place) or row_of(claim, self.place, sides[0], sign, sides[1])

    def _follows(self, row: Row) -> Finding | None:
        between = (
            thread.number for thread in self.threads if thread.claim.is_display or len(thread.signs) > 1
        )
        return self.equations.follow(row, max(between, default=0))

    def _from_last_chain(self, row: Row) -> Finding | None:
        """As in `alpha = P(...) = 1 - Phi(...) => c = ...`, where the chain's two ends are solved."""
        last = self.threads[-1] if self.threads else None
        if not (
            last
            and last.keeps_value
            and last.head.readings
            and last.last.readings
            and name_of(last.head.node)
        ):
            return None
        return self.equations.solves_ends(row_of(last.claim, last.number, last.head, "=", last.last), row)

    def _is_double_inequality(self, claim: Claim, sides: Sequence[Side]) -> bool:
        """Deal with `a < b < c` as one row, if it is being solved."""
        chain, row = claim.chain, _double_row(claim, sides, self.place)
        if row is None:
            return False

        def decide() -> Finding | None:
            found = self._follows(row)
            return found or (
                given(row.relation, _SET_UP) if self.equations.is_solved(row, self._rows_ahead()) else None
            )

        if finding := self._decided(decide):
            self.findings.append(((chain.arrow or chain.signs[0]).span.start, self.place, finding))
            self.equations.keep(row)
        return finding is not None

    def _pair(self, claim: Claim, thread: Thread, sides: Sequence[Side], rank: int) -> Pair:
        signs = claim.chain.signs
        following = sides[rank + 2] if rank + 1 < len(signs) and signs[rank + 1].text == "=" else None
        if rank + 1 == len(signs) and (ahead := self._ahead(1)) and ahead[0].chain.continues:
            following = sides_of(ahead[0], self.ledger)[1] if ahead[0].chain.signs[0].text == "=" else None
        head = thread.head.node if thread.head.readings else None
        prose = f"{claim.before[-200:]} {claim.chain.remarks} {claim.after[:200]}"
        sign = "=" if signs[rank].text == ":=" else signs[rank].text
        return Pair(
            thread.last,
            sign,
            sides[rank + 1],
            head,
            following,
            claim.closed,
            prose,
            signs[rank].note,
            thread.is_grounded,
            claim.is_supposed,
        )

    def _opening(self, claim: Claim, thread: Thread, sides: Sequence[Side]) -> Finding | None:
        """A chain's first link, which may state, define, set up or solve as well as claim."""
        pair, examiner = self._pair(claim, thread, sides, 0), self.examiner
        left, right = pair.left, pair.right
        if pair.sign in _UNJUDGED:
            return None
        if not (left.readings and right.readings) or left.error or right.error:
            return self._unreadable(claim, pair)
        if pair.sign in ("~", "propto") or is_law(right.node):
            return naming.unmodelled_density(pair, examiner) or examiner.judged(pair)
        if found := naming.differential(pair, examiner):
            return found
        row = row_of(claim, self.place, left, "=" if pair.sign == "approx" else pair.sign, right)
        if found := self._follows(row) or self.equations.root_of_slope(row) or self._from_last_chain(row):
            thread.is_equation = not is_estimate(left.node)
            if not thread.is_equation:
                define(left.node, right.node, self.ledger)
            self.equations.keep(row)
            return found
        is_solved = len(claim.chain.signs) == 1 and self.equations.is_solved(row, self._rows_ahead())
        if found := naming.opening(pair, claim, examiner, is_solved):
            if found.verdict == "given" and (
                found.note == (naming.EQUATION,) or (is_solved and self._ahead(1)[0].chain.arrow)
            ):
                self.equations.keep(row)
            return examiner.explained(found, pair)
        found = examiner.compare(pair)
        if _is_final(found):
            return found
        if (is_solved or is_condition(pair, claim, self.ledger)) and not self._rearranges_identity(row):
            thread.is_equation = True
            derived = self._from_slope(row)
            self.equations.keep(row, is_constraint=not is_solved)
            is_set_up = is_solved or sets_up(pair, self.ledger)
            return derived or given(
                pair.claim, _SET_UP if is_set_up else "It is a condition, not an identity."
            )
        found = self._bridged(thread, pair, found)
        if found.note == (_NEW_LETTERS,) and not calls(row.relation) and not has(row.relation, t.Apply):
            self.equations.keep(row)
        return found

    def _rearranges_identity(self, row: Row) -> bool:
        """Whether the display before is a true link in the same letters, so that this one is a claim too."""
        last = self.threads[-1] if self.threads else None
        if not (
            last
            and last.is_grounded
            and last.signs == ["="]
            and not last.is_equation
            and last.claim.is_display
        ):
            return False
        before = t.Group((last.head.node, last.last.node))
        is_next = row.claim.formula - last.claim.formula < 2 and not row.claim.before.strip()
        return (
            is_next
            and letters(before) == letters(row.relation)
            and not calls(before)
            and not is_slope(before)
        )

    def _bridged(self, thread: Thread, pair: Pair, found: Finding) -> Finding:
        """A line in letters with no formula, such as a textbook's rule, may stand between two comparable ones."""
        examiner = self.examiner
        if (
            pair.closed
            or not (found.verdict == "undecided" or found.note in _LOOSE)
            or pair.sign not in KEEPS_VALUE
        ):
            return examiner.explained(found, pair)
        if thread.anchor and thread.keeps_value and thread.anchor.readings:
            across = replace(
                pair, left=thread.anchor, sign="propto" if "propto" in thread.signs else pair.sign
            )
            if is_vague(pair.left, pair, self.ledger) and (direct := examiner.compare(across)).verdict in (
                "correct",
                "wrong",
            ):
                return examiner.explained(direct, across)
        if found.verdict == "given" or not (pair.left.readings and pair.right.readings):
            return found
        if pair.following and is_vague(pair.right, pair, self.ledger):
            skipping = replace(pair, right=pair.following, following=None)
            if examiner.compare(skipping).verdict in ("correct", "wrong"):
                return given(pair.claim, _PASSED_OVER)
        return given(pair.claim, _NEW_LETTERS) if brings_in_letters(pair, self.ledger) else found

    def _unreadable(self, claim: Claim, pair: Pair) -> Finding:
        """A name that is given a meaning which cannot be read has none that can be used."""
        is_words = pair.left.is_words or pair.right.is_words or claim.chain.continues
        found = given(None, _IN_WORDS) if is_words else self.examiner.compare(pair)
        if found.verdict != "correct" and pair.left.readings and (name := name_of(pair.left.node)):
            self.ledger.forget(name)
        return found

    def _from_slope(self, row: Row) -> Finding | None:
        """The verdict on an equation straight after a derivative, or after a formula and the word "differentiate"."""
        last = self.threads[-1] if self.threads else None
        if not (last and last.keeps_value and last.head.readings and last.last.readings and row.is_equation):
            return None
        head, formula, zero = last.head.node, last.last.node, Side((ZERO,))
        if is_slope(head):
            return self.equations.from_slopes(
                [row_of(last.claim, last.number, last.last, "=", zero, head)], row
            )
        if not _DIFFERENTIATES.search(" ".join(list(self.ledger.heard.recent)[-2:])):
            return None
        solved = (without_hats(each.solved_for) for each in self._rows_ahead() if each.solved_for)
        slopes = [
            row_of(last.claim, last.number, Side((t.Derivative(formula, (unknown,)),)), "=", zero)
            for unknown in dict.fromkeys(solved)
            if letters(unknown) <= letters(formula)
        ]
        return self.equations.from_slopes(slopes, row)

    def _later(self, claim: Claim, thread: Thread, sides: Sequence[Side], rank: int) -> Finding | None:
        pair, examiner = self._pair(claim, thread, sides, rank), self.examiner
        if pair.sign in _UNJUDGED:
            return None
        if pair.right.is_words or pair.left.is_words:
            return given(None, _IN_WORDS)
        found = examiner.compare(pair)
        if _is_final(found) or found.claim is None:
            return found
        if pair.sign == "~" and (taken := naming.unmodelled_density(pair, examiner)):
            return taken
        may_start_afresh = (
            rank == 0
            and not claim.chain.continues
            and (not thread.has_slip or claim.formula != thread.claim.formula)
        )
        if (
            may_start_afresh
            and (afresh := examiner.compare(replace(pair, left=thread.head))).verdict == "correct"
        ):
            return afresh
        row = row_of(claim, thread.number, pair.left, pair.sign, pair.right, pair.head)
        target = pair.right.node
        is_target = bool(name_of(target)) or isinstance(target, t.Num | t.Reduce)
        may_end_in_equation = (
            rank + 1 == len(claim.chain.signs) and not thread.is_equation and is_target and row.is_lopsided
        )
        if sets_up(pair, self.ledger) or (
            may_end_in_equation and self.equations.is_solved(row, self._rows_ahead())
        ):
            self._close(thread)
            self.equations.keep(row)
            thread.is_equation = True
            return given(pair.claim, _SET_UP)
        if named := naming.names_result(pair, examiner):
            return named
        if (
            found.verdict == "undecided"
            and thread.signs == ["="]
            and calls(pair.left.node)
            and not self.ledger.basis(pair.left.node)
        ):
            return naming.opening(pair, claim, examiner, is_solved=False) or found
        if (
            pair.sign == "="
            and not pair.closed
            and name_of(pair.left.node)
            and thread.signs == ["="]
            and (
                name_of(thread.head.node if thread.head.readings else t.Dots())
                or not self.ledger.basis(pair.left.node)
            )
        ):
            return examiner.explained(naming.named(pair, examiner, claim.is_display), pair)
        if pair.sign == "=" and not pair.closed and name_of(pair.left.node) and name_of(pair.right.node):
            return given(pair.claim, "It identifies two names.")
        return (
            self._bridged(thread, pair, found)
            if found.verdict != "wrong"
            else self._wrong(claim, thread, pair, found, rank)
        )

    def _wrong(self, claim: Claim, thread: Thread, pair: Pair, wrong: Finding, rank: int) -> Finding:
        examiner = self.examiner
        if rank == 0 and claim.before.strip():
            # After a sentence, the row may go on from a display before the last.
            for other in (each for each in self.threads[-3:] if each is not thread and each.last.readings):
                if (found := examiner.compare(replace(pair, left=other.last))).verdict == "correct":
                    return found
        is_after_slip = thread.has_slip and thread.keeps_value and pair.sign in KEEPS_VALUE
        if is_after_slip and examiner.is_true(replace(pair, left=thread.head)):
            advice = (
                "This line is right, but it does not follow from the line before, which holds the slip.",
            )
            return replace(wrong, advice=advice, mended=pair.right.node)
        return examiner.explained(wrong, pair)


def _is_final(found: Finding) -> bool:
    """Numbers that cannot be checked may rather be one side of an equation."""
    return found.verdict in ("correct", "given") and found.note != (FROM_TEXT,)


def _double_row(claim: Claim, sides: Sequence[Side], number: int) -> Row | None:
    signs = tuple(sign.text for sign in claim.chain.signs)
    if len(signs) != 2 or not set(signs) <= set(INEQUALITIES) or not all(side.readings for side in sides):
        return None
    relation = t.Rel(tuple(side.node for side in sides), signs)
    return None if is_number(relation) else Row((relation,), claim, number)
