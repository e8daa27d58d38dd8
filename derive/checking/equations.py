"""Which rows are equations to be solved, and which earlier row each one goes on from."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, product

from derive.checking.comparison import Examiner
from derive.checking.conditions import is_function_value, is_slope
from derive.checking.editing import ZERO
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    ESTIMATE_MARKS,
    calls,
    has,
    is_estimate,
    is_member,
    is_number,
    letters,
    name_of,
    symbols,
    without_hats,
)
from derive.checking.link import Finding
from derive.checking.passages import Claim
from derive.checking.quantiles import with_quantiles
from derive.checking.sides import Side
from derive.checking.solving import Row, Solver
from derive.syntax import tree as t
from derive.verify.meaning.moments import MOMENTS

INEQUALITIES = ("<", "<=", ">", ">=")
KEPT_ROWS = 8
LONG_PROSE = 240
NEARBY_FORMULAS = 20
_SETS_TO_ZERO = re.compile(r"\bzero|\bsolv|vanish|stationary|equating|first.order|maxim|\bMLE", re.IGNORECASE)
_SO = re.compile(r"\W*(and )?(so|hence|thus|therefore|giving|which gives)( that)?\W*", re.IGNORECASE)


def row_of(claim: Claim, number: int, left: Side, sign: str, right: Side, head: t.Node | None = None) -> Row:
    readings = tuple(t.relation(a, sign, b) for a, b in product(left.readings[:3], right.readings[:3]))
    moving = [part.variables[-1] for part in t.walk(head or left.node) if isinstance(part, t.Derivative)]
    return Row(readings, claim, number, moving[0] if moving else None)


@dataclass
class Equations:
    examiner: Examiner
    rows: list[Row] = field(default_factory=list)

    @property
    def ledger(self) -> Ledger:
        return self.examiner.ledger

    @property
    def is_open(self) -> bool:
        """Whether an inequality is part of the way to being solved."""
        return bool(self.rows) and not self.rows[-1].is_equation and self.rows[-1].solved_for is None

    def keep(self, row: Row, is_constraint: bool = False) -> None:
        self.rows = [*self.rows[-KEPT_ROWS:], row]
        if not row.is_equation:
            return
        name = name_of(row.solved_for) if row.solved_for else None
        if name and self.ledger.definition(name) and not is_estimate(name):
            return
        if (unknown := row.solved_for) is not None:
            value = next(side for side in row.relation.operands if side is not unknown)
            self.ledger.values |= (
                {unknown: value} if is_number(value) and not has(value, t.Group, t.PlusMinus) else {}
            )
            self.ledger.solved[without_hats(_unlabelled(row).solved_for or unknown)] = without_hats(value)
        elif is_constraint and not has(row.relation, t.Derivative, t.Apply) and not calls(row.relation):
            self.ledger.constraints[row.relation] = self.ledger.clock

    def _reach(self, row: Row, upward: bool = True) -> set[str]:
        """Its letters, those of the definitions and the likelihood that it mentions, and names defined by them."""
        own, is_whole = letters(row.bare), calls(row.relation) or has(row.relation, t.Apply)
        below = [
            each.letters
            for each in self.ledger.basis(row.relation, row.bare)
            if each.kind == "definition" or is_whole
        ]
        above = [
            each.subject
            for each in self.ledger.entries.values()
            if each.kind == "definition" and each.letters & own
        ]
        return own.union({"n"}, *below, *(above if upward else ()))

    def follow(self, row: Row, latest: int) -> Finding | None:
        """The verdict on a row as the next step of solving; None if it is an unrelated fact.

        `latest` is the number of the last chain that could have come between.
        """
        row = _unlabelled(row) if self.rows and row.claim.formula == self.rows[-1].claim.formula else row
        earlier = [each for each in reversed(self.rows) if self._may_lead_to(each, row)][:4]
        earlier = [each for each in earlier if not _is_beside(each, row)]
        if not earlier or self._is_identity(row):
            return None
        solver, last = Solver(self.examiner), earlier[0]
        is_next = last is self.rows[-1] and last.number >= latest and _is_close(last, row)
        found = solver.step(last, row, strict=not (is_next and row.arrow), explain=False)
        if found.verdict == "correct":
            return found
        for other in earlier[1:]:
            if (back := solver.step(other, row, strict=True, explain=False)).verdict == "correct":
                return (
                    self._jump_back(last, row, back)
                    if is_next and row.arrow and found.verdict == "wrong"
                    else back
                )
        if both := self._of_both(row, last):
            return both
        if (solved := self._of_system(row)) and solved.verdict != "undecided":
            return solved
        if not is_next or (not row.arrow and self._is_unrelated(last, row, found)):
            return None
        return solver.step(last, row, strict=False)

    def _of_both(self, row: Row, last: Row) -> Finding | None:
        """A row may put one equation into another."""
        others = [
            each for each in self._system if each is not last and letters(each.bare) & letters(row.bare)
        ]
        if not (others and row.is_equation) or letters(row.bare) <= letters(last.bare):
            return None
        return Solver(self.examiner).together(others[-1], last, row)

    @property
    def _system(self) -> list[Row]:
        """The last two equations that are not yet solved."""
        return [row for row in self.rows if row.is_equation and not is_estimate(row.relation.operands[0])][
            -2:
        ]

    def _of_system(self, row: Row) -> Finding | None:
        """The verdict on a row that gives one of the two unknowns of two equations."""
        system, own = self._system, letters(row.bare.operands[0])
        if (
            len(system) < 2
            or not is_estimate(row.relation.operands[0])
            or row.claim.formula - system[1].claim.formula > 4
        ):
            return None
        first, second = (self._unknowns(each) for each in system)
        is_pair = letters(system[0].bare) != letters(system[1].bare) or _powers_of_data(
            system[0]
        ) != _powers_of_data(system[1])
        others = [name for name in dict.fromkeys(first + second) if not letters(name) <= own]
        if (
            not is_pair
            or len(others) != 1
            or not own <= letters(*first, *second)
            or not own.isdisjoint(letters(*self.ledger.solved))
        ):
            return None
        solver = Solver(self.examiner)
        if others[0] in self.ledger.solved:
            return solver.step(system[own <= letters(*second)], row, strict=False)
        is_free = letters(*others).isdisjoint(letters(row.bare))
        return (
            solver.system(system[0], system[1], row, others[0])
            if is_free and others[0] in first and others[0] in second
            else None
        )

    def _unknowns(self, row: Row) -> list[t.Node]:
        names = (name for name in symbols(row.relation) if name.name != "n")
        return [
            without_hats(name)
            for name in names
            if name.accent in ESTIMATE_MARKS or self.ledger.is_parameter(name)
        ]

    def root_of_slope(self, row: Row) -> Finding | None:
        """An estimate may solve a derivative that only the words set to zero."""
        row = _unlabelled(row)
        unknown = row.solved_for and without_hats(row.solved_for)
        follows_slope = is_slope(next(reversed(self.ledger.written), None)) and _SO.fullmatch(
            row.claim.before
        )
        if (
            row.claim.closed
            or row.claim.is_supposed
            or unknown == row.solved_for
            or not (_SETS_TO_ZERO.search(" ".join(self.ledger.heard.recent)) or follows_slope)
        ):
            return None
        for head, form in reversed(self.ledger.written.items()):
            variables = (
                head.variables
                if isinstance(head, t.Derivative)
                else head.args
                if isinstance(head, t.Apply)
                else ()
            )
            is_of_sample = any(map(is_member, symbols(form))) == any(map(is_member, symbols(row.relation)))
            if (
                is_slope(head)
                and variables == (unknown,)
                and (is_of_sample or is_number(row.relation.operands[1]))
            ):
                slope = replace(row, readings=(t.relation(form, "=", ZERO),), unknown=unknown)
                found = Solver(self.examiner).step(slope, row, strict=False)
                is_afresh = unknown in self.ledger.solved and found.verdict == "wrong"
                return None if found.verdict == "undecided" or is_afresh else found
        return None

    def solves_ends(self, ends: Row, row: Row) -> Finding | None:
        head, last = ends.relation.operands
        unknown = row.solved_for
        if not (
            unknown
            and row.is_equation
            and row.arrow
            and letters(unknown) <= letters(last)
            and letters(head) <= letters(with_quantiles(row.relation))
        ):
            return None
        name = name_of(head)
        entry = self.ledger.entries.pop(t.key(name), None) if name else None
        found = Solver(self.examiner).step(ends, row, strict=False)
        self.ledger.entries |= {t.key(name): entry} if name and entry and name.name != "alpha" else {}
        return found if found.verdict != "undecided" else None

    def from_slopes(self, slopes: Sequence[Row], row: Row) -> Finding | None:
        """An equation that says that a derivative is 0 is correct, and one that a small edit would make so is wrong."""
        if row.claim.closed or calls(row.relation) or has(row.relation, t.Derivative, t.Apply):
            return None
        slopes, solver = [each for each in slopes if _is_close(each, row)], Solver(self.examiner)
        earlier = [
            replace(slope, readings=(t.relation(form, "=", ZERO),))
            for slope in slopes[:1]
            for head, form in self.ledger.written.items()
            if is_slope(head)
        ]
        for slope in (*slopes, *earlier):
            if (found := solver.step(slope, row, strict=True, explain=False)).verdict == "correct":
                return found
        findings = (solver.step(slope, row, strict=False) for slope in slopes)
        return next((found for found in findings if found.verdict == "wrong" and found.is_small_slip), None)

    def _jump_back(self, last: Row, row: Row, back: Finding) -> Finding:
        found = Solver(self.examiner).step(last, row, strict=False, explain=False)
        advice = ("This row is right, but it does not follow from the row before, which holds the slip.",)
        is_same_unknown = (
            last.solved_for is None
            or row.solved_for is None
            or letters(without_hats(last.solved_for)) == letters(without_hats(row.solved_for))
        )
        return (
            replace(found, advice=advice, mended=row.relation)
            if self.ledger.has_slip and is_same_unknown
            else back
        )

    def _may_lead_to(self, earlier: Row, row: Row) -> bool:
        left = row.relation.operands[0]
        if (
            is_estimate(left)
            and earlier.solved_for
            and is_estimate(earlier.solved_for)
            and left != earlier.solved_for
        ):
            is_rival = without_hats(left) == without_hats(earlier.solved_for) and not row.arrow
            if is_rival:
                return False
        if (is_function_value(left) and not is_number(row.relation.operands[-1])) or self._is_mere_value(
            earlier, row
        ):
            return False
        if (
            row.claim.formula - earlier.claim.formula > NEARBY_FORMULAS
            or calls(row.relation, "ArgMax", "ArgMin")
            or has(row.relation, t.Group, t.Dots)
        ):
            return False
        if earlier.is_equation != row.is_equation or (
            row.claim.closed and earlier.claim.formula != row.claim.formula
        ):
            return False
        if (calls(left) and not calls(earlier.relation)) or (
            has(left, t.Derivative, t.Apply)
            and not (row.arrow and has(earlier.relation, t.Derivative, t.Apply))
        ):
            return False
        own = letters(without_hats(row.solved_for) if row.solved_for else row.bare) - {"n"}
        return not (own or {"n"}).isdisjoint(
            self._reach(earlier, upward=row.solved_for is None) - ({"n"} - letters(earlier.bare))
        )

    def _is_identity(self, row: Row) -> bool:
        return (
            row.is_equation
            and not name_of(row.relation.operands[0])
            and self.examiner.is_identity(row.relation)
        )

    def _is_mere_value(self, earlier: Row, row: Row) -> bool:
        """`n = 9` does not solve an equation that has other letters with no values."""
        if row.arrow or row.solved_for is None or not is_number(row.relation.operands[-1]):
            return False
        return bool(letters(earlier.bare) - letters(row.bare, *self.ledger.values))

    def _is_unrelated(self, last: Row, row: Row, found: Finding) -> bool:
        """With no arrow, a row that does not follow may begin another equation of a system."""
        if last.solved_for is not None:
            return (
                row.solved_for is None
                or without_hats(last.solved_for) != without_hats(row.solved_for)
                or (is_number(row.relation.operands[-1]) and found.verdict != "wrong")
            )
        if found.verdict == "undecided" and row.solved_for is None:
            return True
        names = dict.fromkeys(symbols(last.relation))
        unknowns = [name for name in names if name.accent in ESTIMATE_MARKS or self.ledger.is_parameter(name)]
        unknowns = unknowns or [name for name in names if not is_member(name) and name.name not in ("n", "m")]
        has_zeros = all(ZERO in each.relation.operands for each in (last, row))
        has_other_data = any(each.endswith("_") for each in letters(row.bare) ^ letters(last.bare))
        has_higher_moment = _powers_of_data(row) != _powers_of_data(last)
        return (
            len(unknowns) > 1
            and row.solved_for is None
            and (has_zeros or has_other_data or has_higher_moment)
        )

    def is_solved(self, row: Row, ahead: Iterable[Row]) -> bool:
        """Whether the next rows solve this one for an unknown."""
        rows = iter(ahead)
        following = next(rows, None)
        left, right = row.relation.operands[0], row.relation.operands[-1]
        if (
            following is None
            or not _is_close(row, following)
            or (following.is_equation != row.is_equation and not row.is_equation)
        ):
            return False
        if is_function_value(left) and not is_number(right):
            return False
        if following.arrow and (not row.is_equation or (row.claim.closed and not calls(row.relation))):
            return True
        if not self._ends_solved(row, chain([following], rows)):
            return following.arrow is not None and not calls(row.relation) and self._leads_to(row, following)
        return row.is_lopsided or following.arrow is not None or self._leads_to(row, following)

    def _leads_to(self, row: Row, following: Row) -> bool:
        return Solver(self.examiner).step(row, following, strict=True, explain=False).verdict == "correct"

    def _ends_solved(self, row: Row, rows: Iterable[Row]) -> bool:
        reach = self._reach(row)
        for each in rows:
            if not letters(each.bare) <= reach or (
                calls(each.relation, *MOMENTS) and not calls(row.relation)
            ):
                return False
            if self._is_mere_value(row, each):
                return False
            if each.solved_for is not None:
                name = name_of(without_hats(each.solved_for))
                is_matched = any(
                    is_member(other)
                    for side in row.relation.operands
                    if not calls(side)
                    for other in symbols(side)
                )
                is_claim = (
                    bool(calls(row.relation))
                    and name is not None
                    and self.ledger.is_parameter(name)
                    and not is_matched
                    and not is_number(row.relation.operands[-1])
                )
                return name is not None and not self.ledger.definition(name) and not is_claim
        return False


def _unlabelled(row: Row) -> Row:
    """An estimate may be labelled with its method's initial, or with the constant that tunes it."""
    match row.relation.operands[0]:
        case t.Sym(sub=t.Sym() as label) as name if name.accent and (
            label in symbols(row.relation) or (name.bold and label.name.isupper())
        ):
            plain = (
                replace(each, operands=(replace(name, sub=None), *each.operands[1:])) for each in row.readings
            )
            return replace(row, readings=tuple(plain))
    return row


def _is_beside(first: Row, second: Row) -> bool:
    """Facts side by side in one row are separate."""
    return (
        second.claim.chain.is_beside
        and first.claim.formula == second.claim.formula
        and second.number - first.number <= 1
    )


def _is_close(first: Row, second: Row) -> bool:
    apart = second.claim.formula - first.claim.formula
    if _is_beside(first, second):
        return False
    return apart == 0 or (not second.claim.closed and apart <= 3 and len(second.claim.before) < LONG_PROSE)


def _powers_of_data(row: Row) -> set[t.Node]:
    return {
        part.exponent
        for total in t.walk(row.relation)
        if isinstance(total, t.Reduce)
        for part in t.walk(total)
        if isinstance(part, t.Pow)
    }
