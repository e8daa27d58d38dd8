"""Links that put numbers in: those that the document gave earlier, and those that only its words give."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, permutations, product
from typing import TYPE_CHECKING

from derive.checking.carrying import carried, equal_forms
from derive.checking.doubts import lacks_data
from derive.checking.editing import ONE
from derive.checking.feedback import given, refuted
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    calls,
    has,
    has_new_numbers,
    is_member,
    is_number,
    letters,
    name_of,
    numerals,
    symbols,
    without_hats,
)
from derive.checking.link import Finding
from derive.checking.matching import Substitution, substitution
from derive.checking.pair import Pair
from derive.checking.quantiles import is_tabled, quantile_readings, with_quantiles
from derive.checking.settings import WITH_VALUES, lawless, stated, thresholded, with_values
from derive.syntax import tree as t
from derive.syntax.indices import reindexed
from derive.syntax.parser import parse
from derive.syntax.questions import QUESTIONS
from derive.work import words

if TYPE_CHECKING:
    from derive.checking.comparison import Examiner

MAX_DEPTH = 6
MAX_SIZES = 8
MAX_LETTERS = 4
LARGE = 100
N = t.Sym("n")
FROM_TEXT = "It puts in numbers that only the text gives."


def _is_quantity(node: t.Node) -> bool:
    """A name, a question or a sum, as against arithmetic on such."""
    if isinstance(node, t.Call):
        return node.name in QUESTIONS
    is_operator = isinstance(
        node, t.Reduce | t.Apply | t.Integral | t.Derivative | t.Between | t.Ordered | t.Sym
    )
    return (is_operator and not is_number(node)) or bool(quantile_readings(node))


def quantities(node: t.Node) -> list[t.Node]:
    found = (
        [node] if _is_quantity(node) else [each for child in t.children(node) for each in quantities(child)]
    )
    return list(dict.fromkeys(found))


def _in_lower_case(node: t.Node) -> t.Node:
    """A statistic and its observed value are written alike, and a sum's limits may be left out."""
    if isinstance(node, t.Reduce) and node.upper in (None, N):
        return t.Reduce(
            node.operation,
            t.swap(node.body, {each: replace(each, name=each.name.lower()) for each in symbols(node.body)}),
        )
    is_statistic = isinstance(node, t.Sym) and (
        node.accent == "bar" or node.name.endswith("bar") or node.name == "S"
    )
    return replace(node, name=node.name.lower()) if is_statistic and isinstance(node, t.Sym) else node


def _exact(filled: t.Node, written: t.Node, results: Iterable[t.Node]) -> t.Node:
    """A decimal that was filled in gets no allowance for rounding, unless it is a result in three digits or more."""
    rounded = [
        each
        for each in results
        if isinstance(each, t.Num) and len(each.text.replace(".", "").lstrip("0")) > 2
    ]
    decimals = set(numerals(filled)) - {*numerals(written), *rounded}
    return t.swap(filled, {each: parse(f"({each.value})") for each in decimals if not each.text.isdigit()})


def _written_out(total: t.Node, numbers: Mapping[t.Node, t.Node]) -> t.Node | None:
    """A sum, term by term, if its letters were each given their numbers one by one."""
    if (
        not (isinstance(total, t.Reduce) and total.operation == "sum")
        or total.condition
        or total.lower not in (None, ONE)
    ):
        return None
    index = total.index or t.Sym("i")
    counts = {
        next(rank for rank in count() if reindexed(name, index, t.Num(str(rank + 1))) not in numbers)
        for name in symbols(total.body)
        if name.sub == index
    }
    size = numbers.get(total.upper or N, total.upper)
    if (
        len(counts) != 1
        or (terms := counts.pop()) < 2
        or size not in (t.Num(str(terms)), *[None, N] * (terms > 2))
    ):
        return None
    return t.Add(tuple(reindexed(total.body, index, t.Num(str(rank + 1))) for rank in range(terms)))


def with_exact_givens(claim: t.Rel, ledger: Ledger) -> t.Rel:
    """A decimal of the model that is copied into some arithmetic is no rounded result."""
    *others, right = claim.operands
    model = (each.statement for each in ledger.entries.values() if each.kind in ("law", "moment"))
    stated_numbers = {number for each in model for number in numerals(each) if not number.text.isdigit()}
    if isinstance(right, t.Num) or stated_numbers.isdisjoint(numerals(right)):
        return claim
    exact = t.swap(
        right, {each: parse(f"({each.value})") for each in stated_numbers - set(numerals(others[0]))}
    )
    return replace(claim, operands=(*others, exact))


@dataclass(frozen=True)
class Arithmetic:
    examiner: Examiner
    pair: Pair

    def filled(self, node: t.Node, numbers: Mapping[t.Node, t.Node], depth: int = 0) -> t.Node:
        """With a number for each quantity that has one, directly or through what defines it."""
        ledger = self.examiner.ledger
        number = numbers.get(node) or numbers.get(_in_lower_case(node))
        if number:
            return number
        if not _is_quantity(node):
            filled = t.map_children(node, lambda child: self.filled(child, numbers, depth))
            is_determinant = (
                isinstance(filled, t.Call) and filled.name == "abs" and isinstance(filled.args[0], t.Matrix)
            )
            return replace(filled, name="det") if is_determinant and isinstance(filled, t.Call) else filled
        forms = [
            *filter(None, [ledger.written.get(node), _written_out(node, numbers)]),
            *equal_forms(node, ledger, numbers),
        ]
        results = (self.filled(form, numbers, depth + 1) for form in forms if depth < MAX_DEPTH)
        return next(filter(is_number, results), None) or self._from_facts(node) or node

    def _from_facts(self, node: t.Node) -> t.Node | None:
        """The chance of an event, if the stated chances settle it."""
        ledger = self.examiner.ledger
        if node not in calls(node, "P") or has(node, t.Rel) or not ledger.basis(node):
            return None
        answer = self.examiner.trials.derive(node, stated(node, ledger))
        return answer.formula if answer and answer.formula and is_number(answer.formula) else None

    def _claims(self) -> Iterator[t.Rel]:
        """With the numbers as they were written, then as they were before rounding."""
        ledger = self.examiner.ledger
        written = {**ledger.written, **ledger.values}
        for table in (
            written,
            written | {name: form for name, form in ledger.unrounded.items() if name in written},
        ):
            numbers = {
                key: form
                for name, form in table.items()
                for key in (_in_lower_case(name), name)
                if is_number(form) and not isinstance(form, t.Group)
            }
            left, right = (self.filled(side, numbers) for side in self.pair.claim.operands)
            claim = t.relation(left, self.pair.sign, _exact(right, self.pair.right.node, numbers.values()))
            yield from (
                replace(
                    claim,
                    operands=tuple(
                        with_quantiles(side, rank) if is_number(with_quantiles(side)) else side
                        for side in claim.operands
                    ),
                )
                for rank in self.pair.tails
            )

    def _verdict(self, claim: t.Rel) -> Finding | None:
        ledger = self.examiner.ledger
        statements = () if is_number(claim) else with_values(stated(claim, ledger), claim, ledger)
        verdict = self.examiner.trials.link(with_exact_givens(claim, ledger), statements, quick=True)
        if verdict.holds:
            return Finding("correct", self.pair.claim, verdict.how, WITH_VALUES)
        return refuted(claim, verdict) if verdict.holds is False else None

    def _to_a_whole_number(self) -> Finding | None:
        """A large amount is often rounded to whole units."""
        left, right = self.pair.claim.operands
        if (
            self.pair.closed
            or self.pair.sign != "="
            or not (isinstance(right, t.Num) and right.value >= LARGE)
        ):
            return None
        value = self.examiner.value(left)
        is_rounded = isinstance(value, float) and round(value) == right.value
        return Finding("correct", self.pair.claim, "numeric", ("It is rounded.",)) if is_rounded else None

    def confirmed(self) -> Finding | None:
        if found := self._to_a_whole_number():
            return found
        claims = [each for each in dict.fromkeys(self._claims()) if each != self.pair.claim]
        return next(
            (found for found in map(self._verdict, claims) if found and found.verdict == "correct"), None
        )

    def take_earlier_values(self) -> None:
        """Those of the last problem count if they fit this link, or if they alone can be meant."""
        ledger, (left, right) = self.examiner.ledger, self.pair.claim.operands
        earlier, own = ledger.earlier_values, ledger.values
        if (
            not is_number(right)
            or is_number(self.filled(left, own))
            or any(earlier.get(name, value) != value for name, value in own.items())
        ):
            return
        filled = self.filled(left, earlier | own)
        found = self._verdict(t.relation(filled, self.pair.sign, right)) if is_number(filled) else None
        are_meant = len(quantities(self.filled(left, own))) > 1 and not (
            own or ledger.heard.sizes or ledger.heard.has_own_model
        )
        if (
            found
            and (found.verdict == "correct" or are_meant or ledger.heard.refers_back)
            and not name_of(left)
        ):
            ledger.values = earlier | own

    def refuted(self) -> Finding | None:
        """Wrong, if the numbers that were written settle both sides."""
        claim = next(self._claims())
        return self._verdict(claim) if is_number(claim) and claim != self.pair.claim else None

    def supplied(self) -> Finding | None:
        """The verdict on a link whose numbers stand for letters that have none yet."""
        pair, ledger = self.pair, self.examiner.ledger
        if not pair.closed and lacks_data(pair, ledger) and not carried(pair.left.node, ledger):
            return given(pair.claim, "It puts in data that only the text gives.")
        if pair.closed or pair.right.is_guessed or pair.sign not in ("=", "approx"):
            return None
        claim = next(self._claims())
        left, right = claim.operands
        unknown = [each for each in quantities(left) if each not in quantities(right) and self._is_open(each)]
        if unknown == [N] and is_number(right) and (found := self._with_size(claim)):
            return found
        if put := self._put_in():
            return self._tabled(put) or self._noted(put)
        if found := self._misplaced(left, unknown):
            return found
        is_evaluated = is_number(right) or (
            not calls(left)
            and not has(right, t.Integral, t.Reduce)
            and has_new_numbers(left, right)
            and not has(left, t.Apply, t.Reduce)
            and bool(ledger.values)
        )
        has_numbers = bool(ledger.values or ledger.heard.sizes) or has_new_numbers(left, right)
        is_cancellation = right in (t.Num("0"), t.Num("1")) and (
            pair.head != pair.left.node or calls(left, "Limit")
        )
        errors = {
            each: t.Call("SD", (each.sub,))
            for each in unknown
            if isinstance(each, t.Sym) and each.name == "SE" and each.sub and ledger.is_random(each.sub)
        }
        if errors and not is_number(right):
            plugged = pair.restated(
                t.swap(
                    without_hats(t.swap(left, dict.fromkeys(errors, t.Sym("SE")))),
                    {t.Sym("SE"): next(iter(errors.values()))},
                ),
                "=",
                without_hats(right),
            )
            return self.examiner.compare(plugged) if len(errors) == 1 else None
        typed = quantities(pair.claim.operands[1])
        if typed and all(isinstance(each, t.Call) and each.name in ("E", "Var", "Cov") for each in typed):
            # A rule for moments, whatever numbers they have.
            return None
        if unknown and is_evaluated and has_numbers and not is_cancellation and not self._is_constant(left):
            return given(pair.claim, FROM_TEXT)
        return None

    def _misplaced(self, left: t.Node, unknown: Sequence[t.Node]) -> Finding | None:
        """Wrong, if the line has one of the text's numbers for each letter, and no way of matching them gives it."""
        ledger, (general, right) = self.examiner.ledger, self.pair.claim.operands
        known = [each for each in numerals(left) if each not in numerals(general)]
        spare = [each for each in dict.fromkeys(numerals(right)) if each not in numerals(left)]
        stated_numbers = ledger.heard.numerals | {
            each.text for value in ledger.values.values() for each in numerals(value)
        }
        if not (
            is_number(right)
            and 0 < len(unknown) == len(spare) <= MAX_LETTERS
            and set(known) <= set(numerals(right))
        ):
            return None
        if (
            len(quantities(general)) < 3
            or not all(isinstance(each, t.Sym) and not ledger.definition(each) for each in unknown)
            or any(each.text not in stated_numbers for each in spare)
        ):
            return None
        findings = [
            self._verdict(t.relation(t.swap(left, dict(zip(unknown, values, strict=True))), "=", right))
            for order in permutations(spare)
            for values in product(*map(self._spellings, unknown, order))
        ]
        return findings[0] if all(each and each.verdict == "wrong" for each in findings) else None

    def _spellings(self, name: t.Node, number: t.Num) -> list[t.Node]:
        """The number that stands for a spread may be its square, and that for a size its root."""
        if name == N and number not in self.examiner.ledger.heard.sizes:
            return [number, t.Pow(number, t.Num("2"))]
        is_spread = isinstance(name, t.Sym) and name.name in ("s", "S", "sigma", "tau")
        return [number, *[t.Call("sqrt", (number,))] * is_spread]

    def _is_open(self, quantity: t.Node) -> bool:
        is_algebra = isinstance(quantity, t.Integral | t.Derivative | t.Between) and not calls(quantity)
        ledger = self.examiner.ledger
        if thresholded(quantity) and lawless(quantity, ledger) and not ledger.basis(quantity):
            return True
        laws = (
            [each.statement for each in ledger.basis(quantity) if each.kind == "law"]
            if calls(quantity)
            else []
        )
        names = [
            name
            for name in symbols(t.Group((quantity, *laws)))
            if not (ledger.law_of(name) or ledger.definition(name))
        ]
        is_fixed = (
            bool(laws)
            and letters(*names) <= letters(*ledger.values)
            and not any(map(is_member, symbols(t.Group(tuple(laws)))))
        )
        return (
            (not is_algebra or has(quantity, t.Apply))
            and not is_fixed
            and self.examiner.value(quantity) is None
        )

    def _is_constant(self, node: t.Node) -> bool:
        """Whether its letters cancel, so that no numbers for them would change it."""
        if has(node, t.Apply):
            return False
        renamed = t.swap(
            node, {each: t.Mul((t.Num("2"), each)) for each in symbols(node) if not each.name.isupper()}
        )
        return (
            not calls(node) and renamed != node and self.examiner.is_identity(t.relation(node, "=", renamed))
        )

    def _with_size(self, claim: t.Rel) -> Finding | None:
        """The sample's size is often given only in words."""
        sizes = self.examiner.ledger.heard.sizes[-MAX_SIZES:]
        findings = {
            size: self._verdict(
                replace(claim, operands=(t.swap(claim.operands[0], {N: size}), claim.operands[1]))
            )
            for size in sizes
        }
        for size, found in findings.items():
            if found and found.verdict == "correct":
                self.examiner.ledger.values[N] = size
                return replace(
                    found, note=words("It holds with {}, as the text says.", t.relation(N, "=", size))
                )
        put = self._put_in().get(N)
        used = [size for size in sizes if size in numerals(claim.operands[1])]
        return findings[used[0]] if used and put is None else None

    def _put_in(self) -> Substitution:
        """The numbers, if the link does no more than put some in for letters that have no other."""
        pair, ledger = self.pair, self.examiner.ledger

        def is_open(name: t.Node, value: t.Node) -> bool:
            if name in ledger.values:
                return ledger.values[name] == value or any(
                    each.text in ledger.heard.numerals for each in numerals(value)
                )
            is_count = isinstance(name, t.Add) and letters(name) <= letters(*ledger.values)
            is_derived = (
                is_count or bool(calls(name) and ledger.basis(name)) or self.examiner.value(name) is not None
            )
            return is_number(value) and not is_derived and not is_number(self.filled(name, ledger.values))

        found = substitution(*pair.claim.operands)
        if not found or (pair.left.node in found and not name_of(pair.left.node)):
            return {}
        return found if all(is_open(*each) or is_tabled(each[0]) for each in found.items()) else {}

    def _tabled(self, put: Substitution) -> Finding | None:
        for name, value in put.items():
            if is_tabled(name) and self.examiner.ledger.values.get(name) != value:
                verdicts = [
                    self._verdict(t.relation(each, "approx", value)) for each in quantile_readings(name)
                ]
                if all(each and each.verdict == "wrong" for each in verdicts):
                    return verdicts[0]
        return None

    def _noted(self, put: Substitution) -> Finding:
        self.examiner.ledger.values |= {
            name: value for name, value in put.items() if not isinstance(name, t.Add)
        }
        values = t.Group(tuple(t.relation(name, "=", value) for name, value in put.items()), "")
        return Finding("given", self.pair.claim, note=words("It puts in {}.", values))
