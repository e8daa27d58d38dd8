"""The verdict on one link between two expressions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from derive.algebra.timelimit import within
from derive.checking.doubts import doubt, numbers_put_in
from derive.checking.fairness import Setting, carried, described_moments, settings, with_values
from derive.checking.feedback import SEARCH_SECONDS, refuted, unread, unsettled
from derive.checking.ledger import Ledger, Statements
from derive.checking.letters import (
    CONSTANTS,
    MOMENTS,
    calls,
    has,
    is_law,
    is_member,
    is_number,
    letter,
    letters,
    name_of,
    symbols,
)  # fmt: skip
from derive.checking.link import Finding
from derive.checking.sides import Side
from derive.checking.slips import find_slip
from derive.checking.trial import Trials
from derive.model.catalogue import family_name
from derive.steps import Words
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.verify.judge import Verdict
from derive.work import tree, words

MAX_VARIANTS = 40
_DROPS_CONSTANTS = re.compile(r"constant|ignor|drop|omit|not (depend|involv)|up to", re.IGNORECASE)
_APPROXIMATE = re.compile(r"approx|asymptot|large|central limit|CLT|roughly|Wilks", re.IGNORECASE)
_CARRIED = ("It follows from what was written earlier.",)
_NOT_STRICT = {"<": "<=", ">": ">="}


@dataclass(frozen=True)
class Pair:
    """Two sides of a chain that begins at `head`, and what stands round them."""

    left: Side
    sign: str
    right: Side
    head: t.Node | None = None
    following: Side | None = None
    """The next side, if `=` leads to it."""
    closed: bool = False
    prose: str = ""
    mark: str = ""
    """What is written over the sign."""

    @property
    def claim(self) -> t.Rel:
        return t.relation(self.left.node, self.sign, self.right.node)


@dataclass(frozen=True)
class Variant:
    claim: t.Rel
    setting: Setting
    shown: t.Rel
    """The claim in the writer's own terms."""


@dataclass
class Examiner:
    ledger: Ledger
    trials: Trials

    def compare(self, pair: Pair, explain: bool = True) -> Finding:
        if not (pair.left.readings and pair.right.readings):
            return unread(pair.left, pair.right)
        pair = self._with_density(self._with_constants(pair))
        claim, statements = pair.claim, self.statements(pair.claim)
        verdict = self.tried(claim, statements, pair)
        if verdict.holds:
            return Finding("correct", claim, verdict.how)
        if found := self._on_another_reading(pair, statements):
            return found
        if pair.left.error or pair.right.error:
            return unread(pair.left, pair.right)
        valued = with_values(statements, claim, self.ledger)
        if valued != statements and self._puts_numbers_in(claim):
            at_values = self.tried(claim, valued, pair)
            statements, verdict = (statements, verdict) if at_values.holds is None else (valued, at_values)
        if (
            not pair.closed
            and pair.sign in ("=", "approx")
            and (put := numbers_put_in(*claim.operands, self.ledger))
        ):
            self.ledger.values |= put
            values = t.Group(tuple(t.relation(name, "=", value) for name, value in put.items()), "")
            return Finding("given", claim, note=words("It puts in {}.", values))
        if note := self._doubt(pair, verdict, statements):
            return Finding("undecided", claim, note=note)
        wrong = refuted(claim, verdict)
        return self._explained(wrong, pair, statements) if explain else wrong

    def is_true(self, pair: Pair) -> bool | None:
        """Whether the link holds outright, owing nothing to an earlier slip."""
        claim = pair.claim
        holds = self.tried(claim, self.statements(claim), pair).holds
        if holds is False and is_number(pair.right.node):
            return self.tried(claim, with_values(self.statements(claim), claim, self.ledger), pair).holds
        return holds

    def _explained(self, wrong: Finding, pair: Pair, statements: Statements) -> Finding:
        left, right = pair.claim.operands
        if pair.sign[0] in "<>":
            return replace(wrong, advice=("The inequality fails at these values.",))
        if (
            pair.sign == "="
            and pair.head == t.Call("LogLik")
            and self._holds(pair, t.Add((right, CONSTANTS[0])), statements)
        ):
            return replace(
                wrong,
                advice=("A constant term was dropped or changed. Say so.",),
                mended=t.Add((right, CONSTANTS[0])),
            )
        names = [name for each in statements for name in symbols(each) if not isinstance(each, s.Values)]
        # A mend that holds in general is likelier than one that the model's numbers make hold by chance.
        for model in dict.fromkeys(
            [*[()] * bool(calls(left, *MOMENTS) and calls(right, *MOMENTS)), statements]
        ):
            if not isinstance(right.operand if isinstance(right, t.Neg) else right, t.Num):
                if edit := within(
                    SEARCH_SECONDS,
                    find_slip,
                    left,
                    right,
                    partial(self._holds, pair, statements=model),
                    names,
                ):
                    return replace(wrong, mended=edit[0], advice=edit[1])
        mended = self._true_form(pair, statements) or left
        advice = (
            words("The line before comes to {}.", mended)
            if mended != left
            else ("No one small slip explains this line.",)
        )
        return replace(wrong, mended=mended, advice=advice)

    def value(self, node: t.Node) -> float | None:
        """The number that it comes to with the values given so far, if they settle it."""
        return self.trials.value(node, with_values(self.ledger.statements_about(node), node, self.ledger))

    def statements(self, claim: t.Rel) -> Statements:
        return (*self.ledger.statements_about(claim), *described_moments(claim, self.ledger))

    def tried(self, claim: t.Rel, statements: Statements, pair: Pair, quick: bool = False) -> Verdict:
        needs_variable = claim.signs == ("propto",) or any(name in CONSTANTS for name in symbols(claim))
        if not needs_variable and not is_law(claim.operands[1]):
            return self.trials.link(claim, statements, quick=quick)
        verdicts = []
        for varying in self._varying(claim, pair.head, statements):
            verdicts.append(self.trials.link(claim, statements, varying, quick))
            if verdicts[-1].holds:
                return verdicts[-1]
        return next((each for each in verdicts if each.holds is None), verdicts[0])

    def _varying(self, claim: t.Rel, head: t.Node | None, statements: Statements) -> list[tuple[t.Node, ...]]:
        """What a constant is free of: the variable left of the bar, or else the unknown parameters."""
        match head:
            case t.Apply(_, arguments) | t.Call("Distribution" | "Density", arguments) if arguments and all(
                map(name_of, arguments)
            ):
                return [arguments[-1:] if isinstance(head, t.Call) else arguments]
            case t.Call("P", (t.Rel((_, point)),), given) if given and name_of(point):
                return [(point,)]
            case t.Call("log", (inner,)):
                return self._varying(claim, inner, statements)
        if parameters := self.trials.parameters(statements, claim):
            return [tuple(map(tree, parameters))]
        shared = [
            name
            for name in dict.fromkeys(symbols(claim.operands[1]))
            if not is_member(name) and name not in CONSTANTS
        ]
        shared = [
            name
            for name in shared
            if letter(name) in letters(claim.operands[0]) and name.name not in ("n", "m")
        ]
        return [(name,) for name in shared] or [()]

    def _with_density(self, pair: Pair) -> Pair:
        """In a chain of densities a law stands for its density; but `p(theta | x) = LAW` is a claim of that law."""
        head, left, right = pair.head, pair.left.node, pair.right.node
        if is_law(left) and is_law(right) and isinstance(left, t.Call) and isinstance(right, t.Call):
            if family_name(left.name) == family_name(right.name):
                return replace(
                    pair,
                    left=Side((t.Group(left.args),)),
                    sign="approx" if pair.sign == "approx" else "=",
                    right=Side((t.Group(right.args),)),
                )
        if not (is_law(right) or is_law(left)) or not isinstance(head, t.Apply) or len(head.args) != 1:
            return pair
        if left == head:
            return replace(pair, sign="~")
        statements = self.statements(pair.claim)
        sides = [
            Side((self.trials.density(side, head.args[0], statements) if is_law(side) else side,))
            for side in (left, right)
        ]
        return replace(pair, left=sides[0], sign="propto" if is_law(right) else pair.sign, right=sides[1])

    def _with_constants(self, pair: Pair) -> Pair:
        """A new `c` or `C` that is added, or that multiplies, only gathers constants."""
        right, known = pair.right.node, letters(pair.left.node)
        spare = [
            name for name in symbols(right) if name.name in ("c", "C", "K") and not self.ledger.about(name)
        ]
        if (
            pair.sign != "="
            or len(spare) != 1
            or letter(spare[0]) in known
            and not calls(pair.head or right, "LogLik", "Likelihood")
        ):
            return pair
        if isinstance(right, t.Add) and spare[0] in right.terms:
            left, right = (t.swap(side, {spare[0]: CONSTANTS[0]}) for side in (pair.left.node, right))
            return replace(pair, left=Side((left,)), right=Side((right,)))
        is_kernel = isinstance(pair.head, t.Apply) or pair.head == t.Call("Likelihood")
        return (
            replace(pair, sign="propto")
            if is_kernel and isinstance(right, t.Mul) and right.factors[0] == spare[0]
            else pair
        )

    def _on_another_reading(self, pair: Pair, statements: Statements) -> Finding | None:
        for count, variant in enumerate(self._variants(pair, statements)):
            if count == MAX_VARIANTS:
                break
            verdict = self.tried(variant.claim, variant.setting.statements, pair, quick=True)
            if not verdict.holds or self._is_ruled_out(pair, variant.shown.operands[1]):
                continue
            if variant.setting.guess:
                return Finding("undecided", variant.shown, note=variant.setting.note)
            if pair.following is None and _sums(variant.shown.operands[1]) != _sums(pair.right.node):
                note = words(
                    "It holds only if it means {}. Add brackets to say how far the sum reaches.",
                    variant.shown.operands[1],
                )
                return Finding("undecided", pair.claim, note=note)
            return Finding("correct", variant.shown, verdict.how, variant.setting.note)
        return None

    def _variants(self, pair: Pair, statements: Statements) -> Iterator[Variant]:
        usual, plain_setting = pair.claim, Setting(statements)
        left, right = usual.operands
        others = [(left, each) for each in pair.right.readings[1:]] + [
            (each, right) for each in pair.left.readings[1:]
        ]
        others += zip(pair.left.readings[1:], pair.right.readings[1:], strict=False)
        for sides in others:
            claim = t.Rel(sides, usual.signs)
            yield Variant(claim, Setting(self.statements(claim)), claim)
        ours, theirs = carried(left, self.ledger), carried(right, self.ledger)
        written = (
            [(each, right) for each in ours]
            + [(left, each) for each in theirs]
            + list(zip(ours, theirs, strict=False))
        )
        for sides in written:
            claim = t.Rel(sides, usual.signs)
            yield Variant(claim, Setting(self.statements(claim), _CARRIED), usual)
        if kernel := self._written_kernel(usual):
            yield Variant(kernel, Setting(statements, _CARRIED), usual)
        yield from (
            Variant(claim, replace(plain_setting, note=note), claim) for claim, note in self._customs(pair)
        )
        for setting in settings(usual, statements, self.ledger, pair.closed):
            yield Variant(usual, setting, usual)
        for sides in written[:1] + others[:2]:
            claim = t.Rel(sides, usual.signs)
            if (valued := with_values(self.statements(claim), claim, self.ledger)) != self.statements(claim):
                yield Variant(claim, Setting(valued, ("with the numbers given earlier",)), usual)

    def _written_kernel(self, claim: t.Rel) -> t.Rel | None:
        """A posterior's law may be read off the kernel that an earlier chain reached."""
        subject, law = claim.operands
        variables = (
            subject.args if isinstance(subject, t.Apply | t.Call) and subject.given and is_law(law) else ()
        )
        for head, kernel in self.ledger.written.items():
            if isinstance(head, t.Apply) and head.given and head.args == variables and len(variables) == 1:
                sides = [
                    self.trials.density(each, variables[0], self.statements(claim)) if is_law(each) else each
                    for each in (kernel, law)
                ]
                return t.Rel(tuple(sides), ("propto",))
        return None

    def _customs(self, pair: Pair) -> Iterator[tuple[t.Rel, Words]]:
        """Loose usage that a marker would accept."""
        left, right = pair.claim.operands
        is_logarithm = pair.head is not None and (
            pair.head == t.Call("LogLik") or pair.head in calls(pair.head, "log")
        )
        if is_logarithm and (
            pair.sign == "propto" or pair.sign == "=" and _DROPS_CONSTANTS.search(pair.prose)
        ):
            yield t.relation(left, "=", t.Add((right, CONSTANTS[0]))), ("up to a constant",)
        if pair.sign in _NOT_STRICT and not is_number(pair.claim):
            yield t.relation(left, _NOT_STRICT[pair.sign], right), ("except where both sides are equal",)
        if pair.closed:
            return
        one = {call: t.Div(call, t.Sym("n")) for call in calls(pair.claim, "Fisher")}
        if one:
            yield (
                t.Rel(
                    tuple(t.swap(side, dict[t.Node, t.Node](one.items())) for side in (left, right)),
                    (pair.sign,),
                ),
                ("for one observation",),
            )
        if (
            calls(left, "Likelihood", "LogLik")
            and not any(map(is_member, symbols(right)))
            and not calls(right)
        ):
            single = {
                name: replace(name, sub=t.Num("1")) for name in symbols(right) if self.ledger.law_of(name)
            }
            at_one = [
                t.Between(side, t.Sym("n"), None, t.Num("1"))
                for side in (left, t.swap(right, dict[t.Node, t.Node](single.items())))
            ]
            yield from [(t.Rel(tuple(at_one), (pair.sign,)), ("for one observation",))] * bool(single)
        if left == t.Call("LogLik") or left == t.Call("Likelihood"):
            other = t.Call("Likelihood" if left == t.Call("LogLik") else "LogLik")
            yield t.relation(other, pair.sign, right), words("with that letter for {}", other)

    def _is_ruled_out(self, pair: Pair, reading: t.Node) -> bool:
        """The next line shows which reading was meant."""
        if reading == pair.right.node or not (pair.following and pair.following.readings):
            return False
        usual, other = (t.relation(each, "=", pair.following.node) for each in (pair.right.node, reading))
        holds = [self.tried(each, self.statements(each), pair, quick=True).holds for each in (usual, other)]
        return holds == [True, False]

    def _puts_numbers_in(self, claim: t.Rel) -> bool:
        left, right = claim.operands
        named = letters(*self.ledger.values)
        return is_number(right) or bool(named & letters(left) - letters(right))

    def _doubt(self, pair: Pair, verdict: Verdict, statements: Statements) -> Words:
        if note := unsettled(verdict):
            return note
        if pair.sign == "~" and (
            _APPROXIMATE.search(pair.prose) and not pair.closed or pair.mark and "iid" not in pair.mark
        ):
            return ("It is not the exact law, but may be meant as an approximation.",)
        if pair.left.is_guessed or pair.right.is_guessed:
            return ("It is not clear where this row ends.",)
        if pair.sign == "approx" and (note := _approximation(pair.claim, verdict, statements)):
            return note
        is_cancellation = pair.right.node in (t.Num("0"), t.Num("1")) and pair.head != pair.left.node
        free = bool(verdict.counterexample) and not is_cancellation
        return () if pair.closed else doubt(*pair.claim.operands, self.ledger, free)

    def _holds(self, pair: Pair, line: t.Node, statements: Statements) -> bool:
        return bool(
            self.tried(t.relation(pair.left.node, pair.sign, line), statements, pair, quick=True).holds
        )

    def _true_form(self, pair: Pair, statements: Statements) -> t.Node | None:
        """What the line before comes to."""
        left = pair.left.node
        if is_number(pair.right.node) and (value := self.trials.value(left, statements)) is not None:
            return tree(float(f"{value:.4g}"))
        found = self.trials.derive(
            t.Call("Distribution", (left,)) if pair.sign == "~" and not calls(left, "Distribution") else left,
            statements,
        )
        return (
            found.formula
            if found and found.formula and self._holds(pair, found.formula, statements)
            else None
        )


def _sums(node: t.Node) -> list[int]:
    """How many terms each sum reaches over."""
    return [
        len(part.body.terms) if isinstance(part.body, t.Add) else 1
        for part in t.walk(node)
        if isinstance(part, t.Reduce)
    ]


def _approximation(claim: t.Rel, verdict: Verdict, statements: Sequence[s.Statement]) -> Words:
    """Only arithmetic can be a wrong approximation."""
    left, right = claim.operands
    if verdict.counterexample or not is_number(right):
        return ("An approximation between formulas cannot be refuted.",)
    error = relative_error(verdict)
    laws = [family_name(each.law.name) for each in statements if isinstance(each, s.Distributed)]
    may_be_normal = bool(calls(left, "P", "PValue", "Power", "Size")) and set(laws) != {"Normal"}
    may_be_series = has(right, t.Add, t.Call) and has(left, t.Call, t.Pow) and "." not in repr(right)
    if error < (0.5 if may_be_normal or calls(right, "Phi") else 0.05 if may_be_series else 0):
        return (f"It is an approximation, out by {error:.1%}.",)
    return ()


def relative_error(verdict: Verdict) -> float:
    left, right = verdict.left, verdict.right
    return (
        abs(left - right) / max(abs(left), abs(right))
        if isinstance(left, float | int) and isinstance(right, float | int)
        else 1.0
    )
