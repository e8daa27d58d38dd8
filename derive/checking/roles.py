"""What part a link plays in its chain: a claim, a definition, an equation set up, or a step in solving one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from derive.checking import naming
from derive.checking.arithmetic import FROM_TEXT
from derive.checking.comparison import Examiner
from derive.checking.conditions import is_condition, is_slope, sets_up
from derive.checking.defining import define
from derive.checking.doubts import brings_in_letters, is_vague
from derive.checking.editing import ZERO
from derive.checking.equations import row_of
from derive.checking.explaining import Explainer
from derive.checking.feedback import given
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    calls,
    has,
    is_estimate,
    is_law,
    letters,
    name_of,
    without_hats,
)
from derive.checking.link import Finding
from derive.checking.pair import Pair
from derive.checking.passages import Claim
from derive.checking.progress import Progress
from derive.checking.sides import Side, sides_of
from derive.checking.solving import Row
from derive.checking.threads import KEEPS_VALUE, Thread
from derive.syntax import tree as t

_UNJUDGED = ("->", "in", "!=")
_DIFFERENTIATES = re.compile(r"differentiat|derivative|first.order|gradient", re.IGNORECASE)
_IN_WORDS = "It is said in words or of sets, or is computed by code."
_PASSED_OVER = "Its letters are defined only in words, so the next line is checked against the line before."
_NEW_LETTERS = "It brings in letters that only the text defines."
LOOSE = tuple((note,) for note in (_PASSED_OVER, _NEW_LETTERS, FROM_TEXT))
SET_UP = "It is set up to be solved."


@dataclass
class Roles:
    progress: Progress

    @property
    def examiner(self) -> Examiner:
        return self.progress.examiner

    @property
    def ledger(self) -> Ledger:
        return self.progress.ledger

    def explained(self, found: Finding, pair: Pair) -> Finding:
        return Explainer(self.examiner).explained(found, pair)

    def judged(self, pair: Pair) -> Finding:
        return self.explained(self.examiner.compare(pair), pair)

    def _pair(self, claim: Claim, thread: Thread, sides: Sequence[Side], rank: int) -> Pair:
        signs = claim.chain.signs
        following = sides[rank + 2] if rank + 1 < len(signs) and signs[rank + 1].text == "=" else None
        if rank + 1 == len(signs) and (ahead := self.progress.ahead(1)) and ahead[0].chain.continues:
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

    def opening(self, claim: Claim, thread: Thread, sides: Sequence[Side]) -> Finding | None:
        """A chain's first link, which may state, define, set up or solve as well as claim."""
        pair, examiner = self._pair(claim, thread, sides, 0), self.examiner
        left, right = pair.left, pair.right
        if pair.sign in _UNJUDGED:
            return None
        if not (left.readings and right.readings) or left.error or right.error:
            return self._unreadable(claim, pair)
        if pair.sign in ("~", "propto") or is_law(right.node):
            return naming.unmodelled_density(pair, examiner) or self.judged(pair)
        if found := naming.differential(pair, examiner):
            return found
        row = row_of(claim, self.progress.place, left, "=" if pair.sign == "approx" else pair.sign, right)
        if (
            found := self.progress.follows(row)
            or self.progress.equations.root_of_slope(row)
            or self._from_last_chain(row)
        ):
            thread.is_equation = not is_estimate(left.node)
            if not thread.is_equation:
                define(left.node, right.node, self.ledger)
            self.progress.equations.keep(row)
            return found
        is_solved = len(claim.chain.signs) == 1 and self.progress.equations.is_solved(
            row, self.progress.rows_ahead()
        )
        if found := naming.opening(pair, claim, examiner, is_solved):
            if found.verdict == "given" and (
                found.note == (naming.EQUATION,) or (is_solved and self.progress.ahead(1)[0].chain.arrow)
            ):
                self.progress.equations.keep(row)
            return self.explained(found, pair)
        found = examiner.compare(pair)
        if _is_final(found):
            return found
        if (is_solved or is_condition(pair, claim, self.ledger)) and not self._rearranges_identity(row):
            thread.is_equation = True
            derived = self._from_slope(row)
            self.progress.equations.keep(row, is_constraint=not is_solved)
            is_set_up = is_solved or sets_up(pair, self.ledger)
            return derived or given(
                pair.claim, SET_UP if is_set_up else "It is a condition, not an identity."
            )
        found = self._bridged(thread, pair, found)
        if found.note == (_NEW_LETTERS,) and not calls(row.relation) and not has(row.relation, t.Apply):
            self.progress.equations.keep(row)
        return found

    def _from_last_chain(self, row: Row) -> Finding | None:
        """As in `alpha = P(...) = 1 - Phi(...) => c = ...`, where the chain's two ends are solved."""
        last = self.progress.threads[-1] if self.progress.threads else None
        if not (
            last
            and last.keeps_value
            and last.head.readings
            and last.last.readings
            and name_of(last.head.node)
        ):
            return None
        return self.progress.equations.solves_ends(
            row_of(last.claim, last.number, last.head, "=", last.last), row
        )

    def _rearranges_identity(self, row: Row) -> bool:
        """Whether the display before is a true link in the same letters, so that this one is a claim too."""
        last = self.progress.threads[-1] if self.progress.threads else None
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
            or not (found.verdict == "undecided" or found.note in LOOSE)
            or pair.sign not in KEEPS_VALUE
        ):
            return self.explained(found, pair)
        if thread.anchor and thread.keeps_value and thread.anchor.readings:
            across = replace(
                pair, left=thread.anchor, sign="propto" if "propto" in thread.signs else pair.sign
            )
            if is_vague(pair.left, pair, self.ledger) and (direct := examiner.compare(across)).verdict in (
                "correct",
                "wrong",
            ):
                return self.explained(direct, across)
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
        last = self.progress.threads[-1] if self.progress.threads else None
        if not (last and last.keeps_value and last.head.readings and last.last.readings and row.is_equation):
            return None
        head, formula, zero = last.head.node, last.last.node, Side((ZERO,))
        if is_slope(head):
            return self.progress.equations.from_slopes(
                [row_of(last.claim, last.number, last.last, "=", zero, head)], row
            )
        if not _DIFFERENTIATES.search(" ".join(list(self.ledger.heard.recent)[-2:])):
            return None
        solved = (without_hats(each.solved_for) for each in self.progress.rows_ahead() if each.solved_for)
        slopes = [
            row_of(last.claim, last.number, Side((t.Derivative(formula, (unknown,)),)), "=", zero)
            for unknown in dict.fromkeys(solved)
            if letters(unknown) <= letters(formula)
        ]
        return self.progress.equations.from_slopes(slopes, row)

    def later(self, claim: Claim, thread: Thread, sides: Sequence[Side], rank: int) -> Finding | None:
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
            may_end_in_equation and self.progress.equations.is_solved(row, self.progress.rows_ahead())
        ):
            self.progress.close(thread)
            self.progress.equations.keep(row)
            thread.is_equation = True
            return given(pair.claim, SET_UP)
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
            return self.explained(naming.named(pair, examiner, claim.is_display), pair)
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
            for other in (
                each for each in self.progress.threads[-3:] if each is not thread and each.last.readings
            ):
                if (found := examiner.compare(replace(pair, left=other.last))).verdict == "correct":
                    return found
        is_after_slip = thread.has_slip and thread.keeps_value and pair.sign in KEEPS_VALUE
        if is_after_slip and examiner.is_true(replace(pair, left=thread.head)):
            advice = (
                "This line is right, but it does not follow from the line before, which holds the slip.",
            )
            return replace(wrong, advice=advice, mended=pair.right.node)
        return self.explained(wrong, pair)


def _is_final(found: Finding) -> bool:
    """Numbers that cannot be checked may rather be one side of an equation."""
    return found.verdict in ("correct", "given") and found.note != (FROM_TEXT,)
