"""Rows that solve an equation or an inequality. With or without arrows and hats, each must keep its solutions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from derive.algebra.timelimit import within
from derive.checking.carrying import CARRIED, carried
from derive.checking.comparison import Examiner
from derive.checking.editing import ZERO
from derive.checking.entries import defined_name
from derive.checking.feedback import SEARCH_SECONDS, point, refuted, unsettled
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    ESTIMATE_MARKS,
    calls,
    has_new_numbers,
    is_member,
    letter,
    letters,
    name_of,
    symbols,
    without_hats,
)
from derive.checking.link import Finding
from derive.checking.passages import Claim
from derive.checking.quantiles import with_quantiles
from derive.checking.settings import Setting, settings, stated
from derive.checking.slip_rules import Edit
from derive.checking.slips import find_slip
from derive.steps import Words
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.verify.judge import Verdict
from derive.verify.meaning.moments import MOMENTS
from derive.work import words

_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def _each_side(row: t.Rel, change: Callable[[t.Node], t.Node]) -> t.Rel:
    return replace(row, operands=tuple(map(change, row.operands)))


def _bare(row: t.Rel) -> t.Rel:
    return _each_side(row, without_hats)


@dataclass(frozen=True)
class Row:
    """A relation that the next may solve. `unknown` is the letter that it was set up for, where that is known."""

    readings: tuple[t.Rel, ...]
    claim: Claim
    number: int
    unknown: t.Node | None = None

    @property
    def relation(self) -> t.Rel:
        return self.readings[0]

    @cached_property
    def bare(self) -> t.Rel:
        return _bare(self.relation)

    @property
    def arrow(self) -> str | None:
        return self.claim.chain.arrow.text if self.claim.chain.arrow else None

    @property
    def is_equation(self) -> bool:
        return self.relation.signs == ("=",)

    @property
    def is_lopsided(self) -> bool:
        """Whether its sides have different letters, as those of an identity seldom do."""
        return letters(self.bare.operands[0]) - {"n"} != letters(self.bare.operands[-1]) - {"n"}

    @cached_property
    def solved_for(self) -> t.Node | None:
        """The letter that stands alone on one side."""
        for side in self.relation.operands:
            name = name_of(side)
            others = [each for each in self.relation.operands if each is not side]
            if (
                name
                and not isinstance(side, t.Apply)
                and name.accent != "bar"
                and name.name != "I"
                and letter(name) not in letters(*others)
                and not (side is self.relation.operands[-1] and calls(others[0], *MOMENTS))
            ):
                return side
        return None


class Step(NamedTuple):
    """Two rows, without their hats, on one reading."""

    before: t.Rel
    after: t.Rel
    setting: Setting


@dataclass
class Solver:
    examiner: Examiner

    @property
    def ledger(self) -> Ledger:
        return self.examiner.ledger

    def step(self, before: Row, after: Row, strict: bool, explain: bool = True) -> Finding:
        """Unless it is `strict`, a row that no `<=>` leads to may gain solutions."""
        claim = t.relation(before.relation, after.arrow or "=>", after.relation)
        unknowns, strict = self._unknowns(before, after), strict or after.arrow == "<=>"
        usual = self._step(self._tabled(before.bare), self._tabled(after.bare), unknowns)
        verdict = self._tried(usual, unknowns, strict)
        if verdict.holds:
            return Finding("correct", claim, verdict.how)
        for variant in self._variants(before, after, usual, unknowns):
            if (again := self._tried(variant, unknowns, True)).holds:
                note = variant.setting.note
                return (
                    Finding("undecided", claim, note=note)
                    if variant.setting.guess
                    else Finding("correct", claim, again.how, note)
                )
        if note := unsettled(verdict) or self._doubt(usual, after.claim.closed):
            return Finding("undecided", claim, note=note)
        if not after.arrow and set(calls(usual.after, *MOMENTS)) - set(calls(usual.before, *MOMENTS)):
            return Finding("undecided", claim, note=("It is about another moment, so it may be a new fact.",))
        step = self._with_estimates(usual, unknowns) if self._loses_an_unknown(usual) else None
        return self._explained(claim, verdict, step or usual, unknowns if explain else ())

    def system(self, first: Row, second: Row, row: Row, other: t.Node) -> Finding | None:
        """A value for one unknown of two is right if, with it put in, the equations agree on the other."""
        value = {row.bare.operands[0]: row.bare.operands[1]}
        one, two = (_each_side(each.bare, lambda side: t.swap(side, value)) for each in (first, second))
        verdicts = [
            self._tried(self._step(a, b, [other]), [other], False) for a, b in ((one, two), (two, one))
        ]
        claim = t.relation(t.Logic("and", (first.relation, second.relation)), "=>", row.relation)
        if agreed := next((each for each in verdicts if each.holds), None):
            return Finding("correct", claim, agreed.how)
        if any(each.holds is None for each in verdicts):
            return None
        advice = words("With it put in, the two equations give different values of {}.", other)
        return replace(refuted(claim, verdicts[0]), advice=advice)

    def together(self, first: Row, second: Row, row: Row) -> Finding | None:
        """Correct, if it holds wherever both equations do."""
        whole = t.Group((first.bare, second.bare, row.bare))
        summaries = [each for each in t.walk(whole) if isinstance(each, t.Reduce)]
        names = {
            each: t.Sym("q", t.Num(str(rank))) for rank, each in enumerate([*summaries, *symbols(whole)])
        }
        *equations, claim = (
            _each_side(each.bare, lambda side: t.swap(side, names)) for each in (first, second, row)
        )
        facts = tuple(
            s.Fact(t.relation(t.Add((a, t.Neg(b))), "=", ZERO)) for a, b in (e.operands for e in equations)
        )
        verdict = self.examiner.trials.link(claim, facts, quick=True)
        shown = t.relation(t.Logic("and", (first.relation, second.relation)), "=>", row.relation)
        return Finding("correct", shown, verdict.how) if verdict.holds else None

    def _tabled(self, row: t.Rel) -> t.Rel:
        """Beside a chance, `z_alpha` is no free letter."""
        return _each_side(
            row, lambda side: side if letters(side) & letters(*self.ledger.values) else with_quantiles(side)
        )

    def _loses_an_unknown(self, step: Step) -> bool:
        return bool(letters(*self.ledger.solved) & letters(step.before) - letters(step.after))

    def _unknowns(self, before: Row, after: Row) -> list[t.Node]:
        hatted = [
            name for row in (after, before) for name in symbols(row.relation) if name.accent in ESTIMATE_MARKS
        ]
        shared = [
            name
            for name in symbols(after.bare)
            if letter(name) in letters(before.bare) and not is_member(name)
        ]
        shared.sort(
            key=lambda name: (
                not self.ledger.is_parameter(name),
                name.name in ("n", "m"),
                name.name.isupper(),
            )
        )
        reach = letters(before.bare, *self.ledger.statements_about(before.bare))
        named = [after.solved_for, before.unknown, *hatted, *shared, *symbols(after.bare)]
        likely = dict.fromkeys(without_hats(each) for each in named if each)
        return [each for each in likely if letters(each) <= reach][:3]

    def _step(self, before: t.Rel, after: t.Rel, unknowns: Sequence[t.Node], note: Words = ()) -> Step:
        """The unknown is free whatever it was defined as, and so is a name that the first row defines."""
        about = stated(t.Group((before, after)), self.ledger, is_solved=True)
        free = [name_of(each) for each in unknowns[:1]]
        kept = (
            each
            for each in about
            if not (
                defined_name(each)
                and (defined_name(each) in free or getattr(each, "relation", None) == before)
            )
        )
        return Step(before, after, Setting(tuple(kept), note))

    def _tried(self, step: Step, unknowns: Sequence[t.Node], strict: bool) -> Verdict:
        verdict = Verdict(None, reason="it is not clear what is solved for")
        for unknown in unknowns:
            verdict = self.examiner.trials.step(
                step.before, step.after, unknown, step.setting.statements, strict
            )
            if verdict.holds is not None:
                break
        return verdict

    def _variants(self, before: Row, after: Row, usual: Step, unknowns: Sequence[t.Node]) -> Iterator[Step]:
        for reading in before.readings[1:]:
            if _sums(reading) == _sums(before.relation):
                yield self._step(_bare(reading), usual.after, unknowns)
        for reading in after.readings[1:]:
            if _sums(reading) == _sums(after.relation):
                yield self._step(usual.before, _bare(reading), unknowns)
        for written in carried(usual.before, self.ledger):
            if isinstance(written, t.Rel) and not self.examiner.is_identity(written):
                yield self._step(_bare(written), usual.after, unknowns, CARRIED)
        if step := self._with_estimates(usual, unknowns):
            yield step
        whole = t.relation(usual.before, "<=>", usual.after)
        for setting in settings(whole, usual.setting.statements, self.ledger, after.claim.closed):
            yield usual._replace(setting=setting)

    def _with_estimates(self, step: Step, unknowns: Sequence[t.Node]) -> Step | None:
        """With the other unknowns of a system replaced by what they were solved for."""
        found: dict[t.Node, t.Node] = {}
        for name, value in self.ledger.solved.items():
            if letters(name) <= letters(step.before, step.after) and letters(name).isdisjoint(
                letters(*unknowns[:1])
            ):
                found = {each: t.swap(form, {name: value}) for each, form in found.items()} | {
                    name: t.swap(value, found)
                }
        first, second = (_each_side(row, lambda side: t.swap(side, found)) for row in step[:2])
        return (
            self._step(first, second, unknowns, ("It holds with the earlier solution put in.",))
            if found
            else None
        )

    def _doubt(self, step: Step, closed: bool) -> Words:
        known = letters(step.before, *step.setting.statements) | {"n"}
        if new := [name for name in symbols(step.after) if letter(name) not in known]:
            return words("Nothing says how {} is related to the row before.", new[0])
        if (
            not closed
            and has_new_numbers(step.before, step.after)
            and letters(step.before) - letters(step.after)
        ):
            return ("It holds for particular numbers only, and they are not stated.",)
        return ()

    def _explained(self, claim: t.Rel, verdict: Verdict, step: Step, unknowns: Sequence[t.Node]) -> Finding:
        before, after = claim.operands

        def holds(row: t.Node) -> bool:
            if not isinstance(row, t.Rel) or (_is_solved(after) and not _is_solved(row)):
                return False
            return bool(self._tried(step._replace(after=_bare(row)), unknowns[:1], True).holds)

        assert isinstance(after, t.Rel)
        flipped = replace(after, signs=tuple(_REVERSED.get(sign, sign) for sign in after.signs))
        edit: Edit | None = (
            (flipped, words("The inequality points the wrong way."))
            if flipped != after and holds(flipped)
            else None
        )
        edit = edit or (within(SEARCH_SECONDS, find_slip, before, after, holds) if unknowns else None)
        change = (
            "loses a solution"
            if verdict.lost
            else "gains a solution"
            if verdict.gained
            else "does not follow"
        )
        solved = None if edit or not unknowns else within(SEARCH_SECONDS, self._solution, step, after, holds)
        mended, advice = edit or solved or (None, (f"This row {change}. No one small slip explains it.",))
        at = point(verdict.counterexample)
        evidence = (*(("At ", *at, ", ") if at else ()), f"{verdict.reason}.")
        return Finding(
            "wrong", claim, None, (), advice, mended, dict(verdict.counterexample), evidence, bool(edit)
        )

    def _solution(self, step: Step, row: t.Rel, holds: Callable[[t.Node], bool]) -> Edit | None:
        """What the engine solves the row before for."""
        unknown = row.operands[0]
        if not name_of(unknown) or row.signs != ("=",):
            return None
        question = t.Call("Solve", (step.before, without_hats(unknown)))
        answer = self.examiner.trials.derive(question, step.setting.statements)
        mended = t.relation(unknown, "=", answer.formula) if answer and answer.formula else None
        return (mended, words("The row before gives {}.", mended)) if mended and holds(mended) else None


def _is_solved(row: t.Node) -> bool:
    """Whether its left side is a name that the right lacks."""
    left, *rest = t.children(without_hats(row))
    return name_of(left) is not None and letters(left).isdisjoint(letters(*rest))


def _sums(row: t.Node) -> list[t.Node]:
    return [part.body for part in t.walk(row) if isinstance(part, t.Reduce)]
