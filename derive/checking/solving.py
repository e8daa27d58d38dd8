"""Rows that solve an equation or an inequality. With or without arrows and hats, each must keep its solutions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from derive.algebra.timelimit import within
from derive.checking.comparison import Examiner
from derive.checking.fairness import carried, settings
from derive.checking.feedback import SEARCH_SECONDS, point
from derive.checking.ledger import Ledger, Statements, defined_name
from derive.checking.letters import (
    ESTIMATE_MARKS,
    is_member,
    is_number,
    letter,
    letters,
    name_of,
    symbols,
    without_hats,
)  # fmt: skip
from derive.checking.link import Finding
from derive.checking.slips import find_slip
from derive.syntax import tree as t
from derive.verify.judge import Verdict
from derive.work import words

_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class Equation:
    """A row that the next may solve. `unknown` is the letter that it was set up for, where that is known."""

    readings: tuple[t.Rel, ...]
    formula: int
    unknown: t.Node | None = None

    @property
    def row(self) -> t.Rel:
        return self.readings[0]


def solved_for(row: t.Rel) -> t.Node | None:
    """The letter that stands alone on one side."""
    for side in row.operands:
        name = name_of(side)
        if name and not isinstance(side, t.Apply) and name.accent != "bar":
            others = (each for each in row.operands if each is not side)
            if letter(name) not in letters(*others):
                return side
    return None


@dataclass
class Solver:
    examiner: Examiner

    @property
    def ledger(self) -> Ledger:
        return self.examiner.ledger

    def step(
        self, before: Equation, after: Equation, arrow: str, closed: bool, explain: bool = True
    ) -> Finding:
        claim = t.relation(before.row, arrow, after.row)
        first, second = without_hats(before.row), without_hats(after.row)
        assert isinstance(first, t.Rel) and isinstance(second, t.Rel)
        unknowns = self._unknowns(before, after, first, second)
        statements = self._statements(first, second, unknowns)
        verdict = self._tried(first, second, unknowns, statements, arrow)
        if verdict.holds:
            return Finding("correct", claim, verdict.how)
        for rows, others, guess in self._variants(before, after, statements, unknowns, closed):
            if (again := self._tried(*rows, unknowns, others, arrow)).holds:
                return (
                    Finding("undecided", claim, note=guess) if guess else Finding("correct", claim, again.how)
                )
        if verdict.holds is None:
            return Finding(
                "undecided", claim, note=(f"It could be neither confirmed nor refuted: {verdict.reason}.",)
            )
        known = letters(first, *statements) | {"n"}
        if new := [name for name in symbols(second) if letter(name) not in known]:
            return Finding(
                "undecided", claim, note=words("Nothing says how {} is related to the row before.", new[0])
            )
        if (
            not closed
            and not is_number(first)
            and letters(first) - letters(second)
            and _has_new_numbers(first, second)
        ):
            return Finding(
                "undecided", claim, note=("It holds for particular numbers only, and they are not stated.",)
            )
        if not explain:
            return Finding("wrong", claim)
        return self._explained(claim, verdict, first, unknowns, statements, arrow)

    def _unknowns(self, before: Equation, after: Equation, first: t.Rel, second: t.Rel) -> list[t.Node]:
        named = [solved_for(after.row), after.unknown, before.unknown]
        hatted = [name for name in symbols(t.Group((after.row, before.row))) if name.accent in ESTIMATE_MARKS]
        shared = [name for name in symbols(second) if letter(name) in letters(first) and not is_member(name)]
        shared.sort(
            key=lambda name: (
                not self.ledger.is_parameter(name),
                name.name in ("n", "m"),
                name.name.isupper(),
            )
        )
        reach = letters(first, *self.ledger.statements_about(first))
        likely = [without_hats(each) for each in (*named, *hatted, *shared, *symbols(second)) if each]
        return [each for each in dict.fromkeys(likely) if letters(each) <= reach][:3]

    def _statements(self, first: t.Rel, second: t.Rel, unknowns: Sequence[t.Node]) -> Statements:
        """An unknown is free, whatever it was defined as."""
        about = self.ledger.statements_about(first, second)
        return tuple(
            each
            for each in about
            if not (defined_name(each) and defined_name(each) in map(name_of, unknowns[:1]))
        )

    def _tried(
        self, first: t.Rel, second: t.Rel, unknowns: Sequence[t.Node], statements: Statements, arrow: str
    ) -> Verdict:
        verdict = Verdict(None, reason="it is not clear what is solved for")
        for unknown in unknowns:
            verdict = self.examiner.trials.step(first, second, unknown, statements, arrow)
            if verdict.holds is not None:
                break
        return verdict

    def _variants(
        self,
        before: Equation,
        after: Equation,
        statements: Statements,
        unknowns: Sequence[t.Node],
        closed: bool,
    ) -> Iterator[tuple[tuple[t.Rel, t.Rel], Statements, tuple[str | t.Node, ...]]]:
        first, second = _relation(without_hats(before.row)), _relation(without_hats(after.row))
        pairs = [(each, second) for each in (*before.readings[1:], *carried(first, self.ledger))]
        pairs += [(first, each) for each in after.readings[1:] if not _differs_in_reach(each, after.row)]
        if estimates := self._estimates(first, second, unknowns):
            pairs.append((t.swap(first, estimates), t.swap(second, estimates)))
        for rows in ((_relation(without_hats(a)), _relation(without_hats(b))) for a, b in pairs):
            yield rows, self._statements(*rows, unknowns), ()
        both = t.Rel((*first.operands, t.Call("abs", second.operands)), ("=",) * len(first.operands))
        for setting in settings(both, statements, self.ledger, closed):
            yield (first, second), setting.statements, setting.note if setting.guess else ()

    def _estimates(self, first: t.Rel, second: t.Rel, unknowns: Sequence[t.Node]) -> dict[t.Node, t.Node]:
        """The other unknowns of a system, with what they were solved for."""
        found: dict[t.Node, t.Node] = {}
        for name, value in self.ledger.solved.items():
            if letters(name) <= letters(first, second) and letters(name).isdisjoint(letters(*unknowns[:1])):
                found = {each: t.swap(form, {name: value}) for each, form in found.items()} | {
                    name: t.swap(value, found)
                }
        return found

    def _explained(
        self,
        claim: t.Rel,
        verdict: Verdict,
        first: t.Rel,
        unknowns: Sequence[t.Node],
        statements: Statements,
        arrow: str,
    ) -> Finding:
        before, after = map(_relation, claim.operands)

        def holds(row: t.Node) -> bool:
            return bool(
                self._tried(first, _relation(without_hats(row)), unknowns[:1], statements, "<=>").holds
            )

        flipped = replace(after, signs=tuple(_REVERSED.get(sign, sign) for sign in after.signs))
        edit = (
            (flipped, words("The inequality points the wrong way."))
            if flipped != after and holds(flipped)
            else None
        )
        edit = edit or within(SEARCH_SECONDS, find_slip, before, after, holds)
        mended, advice = edit or (
            None,
            (f"A solution is {'lost' if verdict.lost else 'gained'}: {verdict.reason}.",),
        )
        at = point(verdict.counterexample or {})
        evidence = (*(("At ", *at, ", ") if at else ()), f"{verdict.reason}.")
        return Finding("wrong", claim, None, (), advice, mended, dict(verdict.counterexample), evidence)


def _relation(node: t.Node) -> t.Rel:
    assert isinstance(node, t.Rel)
    return node


def _differs_in_reach(reading: t.Node, usual: t.Node) -> bool:
    return [part.body for part in t.walk(reading) if isinstance(part, t.Reduce)] != [
        part.body for part in t.walk(usual) if isinstance(part, t.Reduce)
    ]


def _has_new_numbers(first: t.Node, second: t.Node) -> bool:
    old = set(t.walk(first))
    return any(
        isinstance(part, t.Num) and part not in old and (part.value > 4 or "." in part.text)
        for part in t.walk(second)
    )
