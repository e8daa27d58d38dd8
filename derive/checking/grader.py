"""Reading a document from the top: what each chain states, and what it claims."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from derive.algebra.timelimit import OutOfTime, time_limit
from derive.checking import stating
from derive.checking.comparison import Examiner, Pair
from derive.checking.feedback import unread
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    ESTIMATE_MARKS,
    calls,
    has,
    is_law,
    is_member,
    is_number,
    letter,
    letters,
    name_of,
    symbols,
    without_hats,
)  # fmt: skip
from derive.checking.link import Finding
from derive.checking.passages import Claim, Heading, Passage, Prose, Said, Unread
from derive.checking.sides import Side, read_side, understood
from derive.checking.solving import Equation, Solver, solved_for
from derive.checking.trial import Trials
from derive.errors import InputError
from derive.syntax import tree as t
from derive.syntax.source import defined_function, standing_alone
from derive.syntax.tokens import Token

INEQUALITIES = ("<", "<=", ">", ">=")
_UNJUDGED = ("->", "in", "!=")
_LOOK_AHEAD = 12
_SHORT_PROSE = 80


@dataclass
class Thread:
    """A chain in progress, which later rows and formulas may go on with."""

    number: int
    head: Side
    last: Side
    formula: int
    is_exact: bool = True
    """Whether every sign so far was `=`, `approx` or `propto`."""
    has_slip: bool = False
    is_equation: bool = False
    links: int = 0


@dataclass
class Grader:
    passages: Sequence[Passage]
    trials: Trials
    ledger: Ledger = field(default_factory=Ledger)
    findings: list[tuple[int, int, Finding]] = field(default_factory=list)
    """Each with its sign's offset and its chain's number."""
    results: dict[int, bool | None] = field(default_factory=dict)
    threads: list[tuple[Thread, bool]] = field(default_factory=list)
    equations: list[Equation] = field(default_factory=list)
    place: int = 0

    @property
    def examiner(self) -> Examiner:
        return Examiner(self.ledger, self.trials)

    def grade(self) -> None:
        for self.place, passage in enumerate(self.passages):
            match passage:
                case Heading(forgets):
                    self.ledger = Ledger() if forgets else self.ledger
                    self.ledger.open_problem()
                    self.equations.clear()
                case Said(statements):
                    stating.state_outright(statements, self.ledger)
                case Prose():
                    stating.hear(passage, self.ledger)
                case Unread(error, offset):
                    self.findings.append((offset, self.place, unread(Side(error=error))))
                case Claim():
                    self._chain(passage)

    def _record(self, sign: Token, number: int, decide: Callable[[], Finding | None]) -> Finding | None:
        try:
            with time_limit(self.trials.seconds):
                finding = decide()
        except OutOfTime:
            finding = Finding("undecided", note=(f"It was not decided in {self.trials.seconds:g} seconds.",))
        except InputError as error:
            finding = unread(Side(error=error))
        if finding:
            self.findings.append((sign.span.start, number, finding))
            self.ledger.has_slip |= finding.verdict == "wrong"
        return finding

    def _sides(self, claim: Claim) -> list[Side]:
        chain = claim.chain
        context = self.ledger.context(claim.latex, standing_alone(chain.tokens))
        if name := defined_function(chain.tokens) - self.ledger.context(claim.latex, ()).numbers:
            context = replace(context, functions=context.functions | name - {"p"})
        follows_law = [False, *(sign.text == "~" for sign in chain.signs)]
        sides = (
            read_side(side, context, follows_law[k], k in chain.cut) for k, side in enumerate(chain.sides)
        )
        return [understood(side, self.ledger) for side in sides]

    def _chain(self, claim: Claim) -> None:
        chain = claim.chain
        if stated := stating.statement_made(claim, self.ledger, self.trials):
            self.findings += [(sign.span.start, self.place, stated) for sign in chain.signs]
            return
        stating.assume_conditions(claim, self.ledger)
        if not chain.signs and not claim.is_display:
            return
        sides, signs = self._sides(claim), list(chain.signs)
        self._define_ahead(sides)
        if chain.continues:
            thread = self._thread_to_continue(claim)
        else:
            thread = Thread(self.place, sides[0], sides[0], claim.formula)
            if signs and self._is_repeated(claim, sides):
                thread = self.threads[-1][0]
            elif (
                len(signs) == 2
                and all(sign.text in INEQUALITIES for sign in signs)
                and self._double(claim, sides)
            ):
                return
            elif signs:
                self._record(
                    chain.arrow or signs[0], thread.number, lambda: self._opening(claim, sides, thread)
                )
                self._advance(thread, signs.pop(0).text, sides.pop(1))
            self.threads.append((thread, claim.is_display))
        for rank, (sign, side) in enumerate(zip(signs, sides[1:], strict=True), 1):
            following = sides[rank + 1] if rank < len(signs) and signs[rank].text == "=" else None
            pair = self._pair(claim, thread, sign.text, side, following)
            self._record(
                sign, thread.number, lambda pair=pair, sign=sign: self._later(claim, thread, pair, sign)
            )  # type: ignore[misc]
            self._advance(thread, sign.text, side)
        self._close(claim, thread)

    def _pair(self, claim: Claim, thread: Thread, sign: str, side: Side, following: Side | None) -> Pair:
        head = thread.head.node if thread.head.readings else None
        prose = f"{claim.before[-200:]} {claim.chain.remarks} {claim.after[:200]}"
        return Pair(thread.last, "=" if sign == ":=" else sign, side, head, following, claim.closed, prose)

    def _advance(self, thread: Thread, sign: str, side: Side) -> None:
        finding = self.findings[-1][2] if self.findings and self.findings[-1][1] == thread.number else None
        if finding and isinstance(finding.claim, t.Rel) and finding.claim.operands[-1] in side.readings:
            side = side.preferring(finding.claim.operands[-1])
        thread.has_slip |= bool(finding and finding.verdict == "wrong")
        thread.is_exact &= sign in ("=", ":=", "approx", "propto")
        thread.last, thread.links = side, thread.links + 1

    def _close(self, claim: Claim, thread: Thread) -> None:
        thread.formula = claim.formula
        if (
            not (thread.head.readings and thread.last.readings and thread.is_exact and thread.links)
            or thread.last.is_guessed
        ):
            return
        head, last = thread.head.node, thread.last.node
        is_quantity = bool(
            name_of(head)
            and (self.ledger.definition(name_of(head)) or isinstance(head, t.Apply))
            or calls(head)
            or has(head, t.Derivative, t.Apply, t.Integral, t.Reduce)
        )
        if is_quantity and not thread.is_equation and head != last:
            self.ledger.written[head] = last
        if is_number(last) and name_of(head) and not isinstance(head, t.Apply):
            self.ledger.values[head] = last
        if thread.has_slip:
            self.results[thread.number] = self._is_right(thread, claim)

    def _is_right(self, thread: Thread, claim: Claim) -> bool | None:
        if thread.is_equation or any(sign.text == "propto" for sign in claim.chain.signs):
            return None
        whole = t.relation(thread.head.node, "=", thread.last.node)
        try:
            with time_limit(self.trials.seconds):
                return self.trials.link(whole, self.examiner.statements(whole)).holds
        except OutOfTime:
            return None

    def _thread_to_continue(self, claim: Claim) -> Thread:
        """A display goes on from the last display, whatever the sentence between them holds."""
        recent = self.threads[-_LOOK_AHEAD:]
        shown = [thread for thread, is_display in recent if is_display and claim.is_display]
        adjacent = recent and not claim.before.strip() and recent[-1][0].formula >= claim.formula - 1
        if not recent:
            return Thread(self.place, Side(), Side(), claim.formula)
        return recent[-1][0] if adjacent or not shown else shown[-1]

    def _is_repeated(self, claim: Claim, sides: Sequence[Side]) -> bool:
        """The same left side again continues the chain."""
        if not self.threads or not (sides[0].readings and sides[1].readings) or claim.closed:
            return False
        thread, is_display = self.threads[-1]
        is_near = thread.formula == claim.formula or (
            thread.formula == claim.formula - 1 and len(claim.before.strip()) < _SHORT_PROSE
        )
        is_same = thread.head.readings[:1] == sides[0].readings[:1] and thread.is_exact and thread.links > 0
        has_values = (
            bool(thread.last.readings) and isinstance(thread.last.node, t.Num) and is_number(sides[1].node)
        )
        return (
            is_near
            and is_same
            and is_display
            and not thread.is_equation
            and not has_values
            and claim.chain.signs[0].text in ("=", "approx", "propto")
        )

    def _claims_ahead(self) -> list[Claim]:
        found = []
        for passage in self.passages[self.place + 1 : self.place + 3 * _LOOK_AHEAD]:
            if isinstance(passage, Heading):
                break
            found += [passage] * (isinstance(passage, Claim) and bool(passage.chain.signs))
        return found  # type: ignore[return-value]

    def _define_ahead(self, sides: Sequence[Side]) -> None:
        """A name may be used first and defined after, as in "where S = ..."."""
        used = letters(*(side.node for side in sides[1:] if side.readings))
        for claim in self._claims_ahead()[:4]:
            if (
                claim.is_display
                or len(claim.chain.sides[0]) > 6
                or claim.chain.signs[0].text not in ("=", ":=")
            ):
                continue
            head, body, *_ = self._sides(claim)
            name = head.readings and body.readings and not body.is_guessed and name_of(head.node)
            if (
                name
                and letter(name) in used
                and not self.ledger.knows(name)
                and stating.can_define(head.node, body.node)
                and not name.accent
            ):
                stating.define(head.node, body.node, self.ledger)

    def _equation(self, claim: Claim, left: Side, sign: str, right: Side) -> Equation:
        readings = [t.relation(a, sign, b) for a, b in product(left.readings, right.readings)][:6]
        moving = [part.variables[-1] for part in t.walk(left.node) if isinstance(part, t.Derivative)]
        return Equation(tuple(readings), claim.formula, moving[0] if moving else None)

    def _double(self, claim: Claim, sides: Sequence[Side]) -> bool:
        """`a < b < c` as one row of an inequality that is being solved."""
        chain = claim.chain
        if not all(side.readings for side in sides) or all(is_number(side.node) for side in sides):
            return False
        row = t.Rel(tuple(side.node for side in sides), tuple(sign.text for sign in chain.signs))
        equation = Equation((row,), claim.formula)
        if not (self._is_solved_next(claim, equation) or chain.arrow and self.equations):
            return False
        self._record(
            chain.arrow or chain.signs[0],
            self.place,
            lambda: self._solves(claim, equation) or _given(row, "It is set up to be solved."),
        )
        self._keep(equation)
        return True

    def _keep(self, equation: Equation) -> None:
        self.equations = [*self.equations[-5:], equation]
        if equation.row.signs[0] != "=":
            self.ledger.last_inequality = equation.formula
        unknown = solved_for(equation.row)
        if unknown and equation.row.signs == ("=",):
            value = next(side for side in equation.row.operands if side is not unknown)
            self.ledger.solved[without_hats(unknown)] = without_hats(value)

    def _opening(self, claim: Claim, sides: Sequence[Side], thread: Thread) -> Finding | None:
        """A chain's first link, which may state, define, set up or solve as well as claim."""
        sign, (left, right) = claim.chain.signs[0].text, sides[:2]
        if sign in _UNJUDGED:
            return None
        if right.is_words or left.is_words:
            stating.forget(left, self.ledger)
            return Finding("given", note=("It is said in words, or computed by code.",))
        following = sides[2] if len(sides) > 2 and claim.chain.signs[1].text == "=" else None
        pair = self._pair(claim, thread, sign, right, following)
        if not (left.readings and right.readings) or left.error or right.error:
            found = self.examiner.compare(pair)
            stating.forget(left if found.verdict != "correct" else Side(), self.ledger)
            return found
        if sign == "~" or is_law(right.node):
            return self._law(claim, pair)
        equation = self._equation(claim, left, "=" if pair.sign == "approx" else pair.sign, right)
        if pair.sign == "propto":
            return stating.kernel(pair, self.examiner) or self.examiner.compare(pair)
        if self._is_next_row(claim, equation) and (solved := self._solves(claim, equation)):
            thread.is_equation = not (name_of(left.node) and stating.is_estimate(left.node))
            self._keep(equation)
            stating.define_estimate(left.node, right.node, self.ledger)
            return solved
        is_solved_next = self._is_solved_next(claim, equation)
        if stated := stating.opening(pair, claim, self.examiner, is_solved_next):
            if name_of(left.node) and not isinstance(left.node, t.Apply):
                self._keep(equation) if is_solved_next or claim.chain.arrow or not is_number(
                    right.node
                ) else None
            return stated
        found = self.examiner.compare(pair, explain=False)
        if found.verdict in ("correct", "given"):
            self._keep(equation) if is_solved_next else None
            return found
        if is_solved_next or stating.is_condition(pair, claim, self.ledger):
            thread.is_equation = True
            self._keep(equation)
            if not is_solved_next and pair.sign == "=" and not has(pair.claim, t.Derivative, t.Apply):
                self.ledger.constraints.append(pair.claim)
            return _given(
                pair.claim,
                "It is set up to be solved." if is_solved_next else "It is a condition, not an identity.",
            )
        return self.examiner.compare(pair) if found.verdict == "wrong" else found

    def _law(self, claim: Claim, pair: Pair) -> Finding:
        is_loose = bool(
            claim.chain.signs
            and any(sign.note and "iid" not in sign.note for sign in claim.chain.signs if sign.text == "~")
        )
        found = self.examiner.compare(pair)
        is_approximate = is_loose or not claim.closed and stating.speaks_of_approximation(pair.prose)
        if found.verdict == "wrong" and is_approximate:
            return Finding(
                "undecided",
                found.claim,
                note=("It is not the exact law, but may be meant as an approximation.",),
            )
        return found

    def _is_next_row(self, claim: Claim, equation: Equation) -> bool:
        """Whether this row could go on from an equation: it has that equation's letters, and claims nothing new."""
        if (
            not self.equations
            or has(equation.row.operands[0], t.Derivative, t.Apply)
            and not claim.chain.arrow
        ):
            return False
        if calls(equation.row.operands[0]) and not calls(self.equations[-1].row):
            return False
        return bool(claim.chain.arrow) or not claim.closed

    def _solves(self, claim: Claim, equation: Equation) -> Finding | None:
        """The verdict on a row as the next step of solving; None if it is an unrelated fact."""
        solver, arrow = Solver(self.examiner), claim.chain.arrow.text if claim.chain.arrow else "=>"
        own = letters(without_hats(equation.row)) - {"n"}
        related = [
            each
            for each in reversed(self.equations)
            if own & letters(without_hats(each.row), *self.ledger.statements_about(each.row))
        ]
        related = [each for each in related if (each.row.signs[0] == "=") == (equation.row.signs[0] == "=")]
        unknown = solved_for(equation.row)
        if unknown is not None:
            related = [
                each
                for each in related
                if letters(without_hats(unknown))
                <= letters(without_hats(each.row), *self.ledger.statements_about(each.row))
            ]
        if not related or self._is_identity(equation):
            return None
        last = related[0]
        is_adjacent = last is self.equations[-1] and self._is_adjacent(claim, last)
        first = solver.step(last, equation, arrow, claim.closed, explain=False)
        others = related[1:] if first.verdict != "correct" and not (is_adjacent and claim.chain.arrow) else []
        for earlier in others:
            if earlier.formula != last.formula or solved_for(last.row):
                if (
                    found := solver.step(earlier, equation, arrow, claim.closed, explain=False)
                ).verdict == "correct":
                    return found
        if first.verdict == "correct":
            return first
        is_finished = solved_for(last.row) is not None and without_hats(solved_for(last.row)) != (
            unknown and without_hats(unknown)
        )
        is_sibling = self._is_sibling(claim, last, equation)
        if (
            not is_adjacent
            or not claim.chain.arrow
            and (is_finished or is_sibling or first.verdict == "undecided" and unknown is None)
        ):
            return None
        return solver.step(last, equation, arrow, claim.closed) if first.verdict == "wrong" else first

    def _is_sibling(self, claim: Claim, last: Equation, equation: Equation) -> bool:
        """Two equations of one system stand together before either is solved."""
        unknowns = {
            letter(name)
            for name in symbols(without_hats(last.row))
            if not is_member(name) and name.name not in ("n", "m")
        }
        hatted = {name for name in symbols(last.row) if name.accent in ESTIMATE_MARKS}
        is_system = (
            len(hatted) > 1 or len([each for each in unknowns if self.ledger.is_parameter(t.Sym(each))]) > 1
        )
        has_zero = all(t.Num("0") in each.row.operands for each in (last, equation))
        new_data = {each for each in letters(equation.row) ^ letters(last.row) if each.endswith("_")}
        return (
            is_system
            and solved_for(equation.row) is None
            and (has_zero or bool(new_data))
            and not self._leads_on(equation, last)
        )

    def _leads_on(self, equation: Equation, last: Equation) -> bool:
        """Whether the rows ahead solve this one, and never come back to the one before."""
        solver, verdicts = Solver(self.examiner), []
        for row in self._rows_ahead()[:4]:
            verdicts.append(
                [
                    solver.step(each, row, "=>", False, explain=False).verdict == "correct"
                    for each in (equation, last)
                ]
            )
        return bool(verdicts) and verdicts[0][0] and not any(back for _, back in verdicts)

    def _is_adjacent(self, claim: Claim, equation: Equation) -> bool:
        is_last = (
            not self.threads or self.threads[-1][0].formula <= equation.formula or not self.threads[-1][1]
        )
        return (
            is_last
            and claim.formula - equation.formula <= (0 if claim.closed else 3)
            and len(claim.before) < 3 * _SHORT_PROSE
        )

    def _is_identity(self, equation: Equation) -> bool:
        row = equation.row
        is_name = name_of(row.operands[0]) is not None
        return (
            len(row.signs) == 1
            and not is_name
            and bool(self.trials.link(row, self.examiner.statements(row), quick=True).holds)
        )

    def _rows_ahead(self) -> list[Equation]:
        rows = []
        for claim in self._claims_ahead()[:_LOOK_AHEAD]:
            if claim.chain.continues:
                continue
            sides = self._sides(claim)
            if not (sides[0].readings and sides[1].readings) or claim.chain.signs[0].text not in (
                "=",
                *INEQUALITIES,
            ):
                break
            rows.append(self._equation(claim, sides[0], claim.chain.signs[0].text, sides[1]))
        return rows

    def _is_solved_next(self, claim: Claim, equation: Equation) -> bool:
        """Whether the next rows solve this one for an unknown."""
        ahead = self._claims_ahead()
        if (
            not ahead
            or ahead[0].chain.continues
            or ahead[0].formula - claim.formula > (0 if claim.closed else 3)
        ):
            return False
        if ahead[0].chain.arrow and (claim.closed or ahead[0].formula == claim.formula):
            return True
        own, rows = letters(without_hats(equation.row)) | {"n"}, self._rows_ahead()
        reach = own.union(*(entry.letters for entry in self.ledger.about(equation.row)))
        for row in rows:
            if not letters(without_hats(row.row)) <= reach or calls(row.row) and not calls(equation.row):
                return False
            if unknown := solved_for(row.row):
                return letters(without_hats(unknown)) <= reach and not self.ledger.definition(
                    name_of(without_hats(unknown)) or t.Sym("")
                )
        return False

    def _later(self, claim: Claim, thread: Thread, pair: Pair, sign: Token) -> Finding | None:
        if sign.text in _UNJUDGED:
            return None
        if pair.right.is_words:
            return Finding("given", note=("It is said in words, or computed by code.",))
        if not (pair.left.readings and pair.right.readings):
            return unread(pair.left, pair.right)
        if sign.text == "~" or is_law(pair.right.node):
            return self._law(claim, pair)
        found = self.examiner.compare(pair, explain=False)
        if found.verdict in ("correct", "given"):
            return found
        equation = self._equation(claim, pair.left, pair.sign, pair.right)
        moving = [
            part.variables[-1]
            for part in t.walk(pair.head or pair.left.node)
            if isinstance(part, t.Derivative)
        ]
        is_last = sign is claim.chain.signs[-1]
        is_simple = name_of(pair.right.node) or isinstance(pair.right.node, t.Num | t.Reduce)
        if (
            stating.sets_up(pair, sign.note, self.ledger)
            or is_last
            and is_simple
            and not thread.is_equation
            and self._is_solved_next(claim, equation)
        ):
            self._keep(replace(equation, unknown=moving[0] if moving else None))
            if pair.head is not None and not thread.is_equation:
                self.ledger.written[pair.head] = pair.left.node
            thread.is_equation = True
            return _given(pair.claim, "It is set up to be solved.")
        if named := stating.names_result(pair, sign.text, self.ledger):
            return named
        if found.verdict != "wrong":
            return found
        if (
            thread.has_slip
            and thread.head.readings
            and self.examiner.compare(replace(pair, left=thread.head), explain=False).verdict == "correct"
        ):
            advice = (
                "This line is right, but it does not follow from the line before, which holds the slip.",
            )
            return replace(self.examiner.compare(pair), advice=advice, mended=pair.right.node)
        if claim.chain.continues and sign is claim.chain.signs[0] and claim.before.strip():
            for other, _ in self.threads[-3:]:
                if (
                    other is not thread
                    and (
                        again := self.examiner.compare(replace(pair, left=other.last), explain=False)
                    ).verdict
                    == "correct"
                ):
                    return again
        return self.examiner.compare(pair)


def _given(claim: t.Node, note: str) -> Finding:
    return Finding("given", claim, note=(note,))
