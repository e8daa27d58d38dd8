"""The verdict on one link between two expressions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import islice

from derive.checking.approximations import by_central_limit, from_two_moments
from derive.checking.arithmetic import Arithmetic, with_exact_givens
from derive.checking.carrying import STAND_IN, carried
from derive.checking.conventions import has_square_spread, other_conventions
from derive.checking.doubts import doubt
from derive.checking.editing import ONE
from derive.checking.feedback import given, refuted, unread, unsettled
from derive.checking.generic import ON_ONE_LAW, on_a_count, on_one_law
from derive.checking.ledger import Ledger, Statements
from derive.checking.letters import (
    CONSTANTS,
    calls,
    has,
    is_member,
    is_number,
    letter,
    letters,
    name_of,
    parts,
    symbols,
)
from derive.checking.link import Finding
from derive.checking.pair import Pair, with_constants, with_densities
from derive.checking.settings import lawless, stated, with_values
from derive.checking.trial import Trials
from derive.checking.variants import under_laws, variants
from derive.steps import Value, Words
from derive.syntax import tree as t
from derive.verify.judge import Verdict
from derive.verify.meaning.moments import MOMENTS
from derive.work import tree, words

MAX_VARIANTS = 40
OF_MODELS = ("f", "F", "p", "pi", "L", "l", "ell")
"""A formula for any other function defines it, and says nothing of which model is meant."""


@dataclass
class Examiner:
    ledger: Ledger
    trials: Trials

    def compare(self, pair: Pair) -> Finding:
        """A wrong link comes back with its counterexample, to which an Explainer adds the slip."""
        if not (pair.left.readings and pair.right.readings):
            return unread(pair.left, pair.right)
        pair = self._exact(pair)
        claim = pair.claim
        if (found := from_two_moments(pair, self)) and found.verdict == "correct":
            return found
        verdict = self.tried(claim, stated(claim, self.ledger), pair)
        if verdict.holds:
            self.ledger.confirmed.append(claim)
            return (
                self._with_masses(pair)
                or self._in_small_terms(pair, verdict)
                or Finding("correct", claim, verdict.how)
            )
        if found := self._on_another_reading(pair) or Arithmetic(self, pair).confirmed():
            return found
        if not pair.closed and (found := self._in_other_convention(pair)):
            return found
        if pair.left.error or pair.right.error:
            return unread(pair.left, pair.right)
        if not pair.closed and (tried := on_one_law(claim, self.ledger)):
            verdict = self.trials.link(*tried)
            if verdict.holds or (
                verdict.holds is False
                and letters(pair.right.node) <= letters(pair.left.node, *map(t.Sym, "fpFxX"), t.Sym("mu"))
            ):
                return (
                    Finding("correct", claim, "numeric", ON_ONE_LAW)
                    if verdict.holds
                    else refuted(claim, verdict)
                )
            verdict = Verdict(None, reason="it depends on a law that is not stated")
        if found := by_central_limit(pair, self) or Arithmetic(self, pair).supplied():
            return found
        if (
            not pair.closed
            and any(
                len(name.name) > 2
                for call in calls(claim, "P")
                if not has(call, t.Rel)
                for name in symbols(call)
            )
            and calls(pair.right.node, "P")
            and not is_number(pair.left.node)
        ):
            return given(claim, "It relates events that only words describe.")
        if (statements := self.statements(claim)) != stated(claim, self.ledger):
            verdict = self.tried(claim, statements, pair)
        if note := unsettled(verdict) or doubt(pair, verdict, self.ledger) or self._open_law(pair):
            return self._as_written(pair) or Finding("undecided", claim, note=note)
        return refuted(claim, verdict)

    def _in_small_terms(self, pair: Pair, verdict: Verdict) -> Finding | None:
        """Two tiny chances may differ, though 1 less each agree."""
        match pair.claim.operands:
            case t.Add((ours, t.Neg(left))), t.Add((theirs, t.Neg(right))) if ours == theirs == ONE:
                if pair.sign == "=" and calls(left, "P") and is_number(right):
                    claim = t.relation(left, "=", right)
                    verdict = self.trials.link(claim, stated(claim, self.ledger), quick=True)
        return refuted(claim, verdict) if verdict.holds is False else None

    def _with_masses(self, pair: Pair) -> Finding | None:
        """`P(X < a) = P(X <= a)` needs a variable with no mass at a."""
        statements = on_a_count(pair.claim, self.ledger)
        verdict = self.trials.link(pair.claim, statements, quick=True) if statements else None
        if not (statements and verdict and verdict.holds is False):
            return None
        if pair.closed:
            advice = words("It needs a continuous variable: it fails if {}.", statements[-1])
            return replace(refuted(pair.claim, verdict), advice=advice, mended=pair.left.node)
        if self.ledger.heard.has_counts:
            return Finding("undecided", pair.claim, note=("It holds only if the variable is continuous.",))
        return Finding("correct", pair.claim, "numeric", ("It holds for a continuous variable.",))

    def _in_other_convention(self, pair: Pair) -> Finding | None:
        """The document adopts it, if this link holds in it and so do those that held before."""
        for law, other in other_conventions(pair.claim, self.ledger):
            verdicts = (
                self.tried(
                    claim,
                    tuple(other if each == law else each for each in self.statements(claim)),
                    pair,
                    quick=True,
                )
                for claim in (pair.claim, *self.ledger.confirmed)
            )
            if (first := next(verdicts)).holds and all(each.holds is not False for each in verdicts):
                note = words("It holds if the law is {}.", other)
                if has_square_spread(law):
                    return Finding("undecided", pair.claim, note=note)
                self.ledger.reword(law, other)
                return Finding("correct", pair.claim, first.how, note)
        return None

    def _as_written(self, pair: Pair) -> Finding | None:
        """Where the model does not settle a link, what was written earlier may refute it."""
        if pair.left.is_guessed or pair.right.is_guessed:
            return None
        if found := Arithmetic(self, pair).refuted():
            return found
        left, right = ([*carried(side, self.ledger), side][0] for side in pair.claim.operands)
        written = pair.restated(left, pair.sign, right)
        if written.claim != pair.claim and not calls(written.claim):
            verdict = self.tried(written.claim, self.statements(written.claim), written, quick=True)
            if verdict.holds is False and not doubt(written, verdict, self.ledger):
                return refuted(written.claim, verdict)
        for claim, statements in under_laws(pair.claim, self.ledger):
            verdict = self.tried(claim, statements, pair, quick=True)
            is_whole = all(STAND_IN in symbols(call) for call in calls(claim))
            if (
                verdict.holds is False
                and is_whole
                and all(call.given or call.name == "P" for call in calls(pair.claim))
                and pair.sign == "="
                and letters(claim.operands[1]) <= letters(claim.operands[0], *statements)
            ):
                return refuted(pair.claim, verdict)
        return None

    def settle_past(self, pair: Pair, is_display: bool) -> None:
        """Decide whether a new problem goes on with the model of the last."""
        ledger = self.ledger
        if not (pair.left.readings and pair.right.readings) or pair.sign not in ("=", "~", "propto"):
            return
        Arithmetic(self, pair).take_earlier_values()
        claim = pair.claim
        past = [entry for entry in ledger.basis(claim) if ledger.is_past(entry)]
        name = name_of(pair.left.node)
        if not past or (name and not (isinstance(pair.left.node, t.Apply) and name.name in OF_MODELS)):
            return
        if (found := self.compare(pair)).verdict == "correct":
            if (
                not found.note
                and not self.trials.link(claim, (), quick=True).holds
                and not is_number(pair.right.node)
            ):
                ledger.renew_past()
            return
        own = letters(*(entry.statement for entry in ledger.entries.values() if not ledger.is_past(entry)))
        shared = letters(pair.right.node) & letters(*(entry.statement for entry in past)) - own - {"n"}
        is_symbolic = any(not each.endswith("_") for each in shared)
        if ledger.heard.refers_back or (is_symbolic and is_display and not ledger.heard.has_own_model):
            ledger.renew_past()
        elif any(entry.kind == "law" for entry in past) or not calls(pair.right.node, *MOMENTS):
            # A misquoted rule of moments says nothing against the moments that were stated.
            ledger.drop_past()

    def is_true(self, pair: Pair) -> bool | None:
        """Whether the link holds outright, owing nothing to an earlier slip."""
        pair = self._exact(pair)
        return self.tried(pair.claim, self.statements(pair.claim), pair, quick=True).holds

    def is_settled(self, node: t.Node) -> bool:
        """Whether the stated moments fix it, whatever the laws are."""
        if not all(self.ledger.basis(t.Call("E", (name,))) for name in lawless(node, self.ledger)):
            return False
        answer = self.trials.derive(node, stated(node, self.ledger))
        formula = answer.formula if answer else None
        return (
            formula is not None
            and not calls(formula)
            and letters(formula).isdisjoint(letters(*lawless(node, self.ledger)))
        )

    def _open_law(self, pair: Pair) -> Words:
        """A value for moments that nothing stated settles rests on a law that only the prose has."""
        left, right = pair.claim.operands
        variables = () if pair.closed or calls(right) or right == t.Num("0") else lawless(left, self.ledger)
        is_formula_of_moments = not is_number(right) and any(
            calls(each) for each in stated(pair.claim, self.ledger)
        )
        if not variables or is_formula_of_moments or self.is_settled(left):
            return ()
        return (
            *words("It turns on the law of {}, which is not stated.", variables[0]),
            f" Say so in a comment: % derive: {t.key(variables[0])} ~ ...",
        )

    def is_identity(self, relation: t.Rel) -> bool:
        return bool(self.trials.link(relation, stated(relation, self.ledger), quick=True).holds)

    def value(self, node: t.Node) -> Value:
        """The number that it comes to with the values given so far, if they settle it."""
        return self.trials.value(node, with_values(stated(node, self.ledger), node, self.ledger))

    def _exact(self, pair: Pair) -> Pair:
        return with_densities(with_constants(pair, self.ledger), self.ledger, self.trials)

    def statements(self, claim: t.Rel) -> Statements:
        """With the document's numbers, if the link puts them in."""
        left, right = claim.operands
        statements = stated(claim, self.ledger)
        puts_in = is_number(right) or letters(*self.ledger.values) & letters(left) - letters(right)
        return with_values(statements, claim, self.ledger) if puts_in else statements

    def tried(self, claim: t.Rel, statements: Statements, pair: Pair, quick: bool = False) -> Verdict:
        if claim.signs != ("propto",) and not any(name in CONSTANTS for name in symbols(claim)):
            is_arithmetic = claim.signs == ("=",) and not pair.closed and is_number(claim.operands[-1])
            exact = with_exact_givens(claim, self.ledger) if is_arithmetic else claim
            return self.trials.link(exact, statements, quick=quick)
        verdicts = []
        for varying in self._varying(claim, pair.head, statements):
            verdicts.append(self.trials.link(claim, statements, varying, quick))
            if verdicts[-1].holds:
                return verdicts[-1]
        return next((each for each in verdicts if each.holds is None), verdicts[0])

    def _varying(self, claim: t.Rel, head: t.Node | None, statements: Statements) -> list[tuple[t.Node, ...]]:
        """What a constant is free of: what is left of the bar, or the unknown parameters, or else any one letter."""
        match head:
            case t.Apply(_, arguments) if arguments and all(map(name_of, arguments)):
                return [arguments]
            case t.Call("Distribution" | "Density", (*_, point)) | t.Call("P", (t.Rel((_, point)),)) if (
                name_of(point)
            ):
                return [(point,)]
            case t.Call("log", (inner,)):
                return self._varying(claim, inner, statements)
        if parameters := self.trials.parameters(statements, claim):
            return [tuple(map(tree, parameters))]
        left, right = claim.operands
        names = (
            name for name in dict.fromkeys(symbols(right)) if not is_member(name) and name not in CONSTANTS
        )
        return [(name,) for name in names if letter(name) in letters(left) - {"n", "m"}] or [()]

    def _on_another_reading(self, pair: Pair) -> Finding | None:
        """A reading that rests on a guess counts only if no other holds."""
        guessed = None
        for claim, setting, shown in islice(variants(pair, self.ledger, self.trials), MAX_VARIANTS):
            verdict, meant = self.tried(claim, setting.statements, pair, quick=True), shown.operands[1]
            if not verdict.holds or self._is_ruled_out(pair, meant):
                continue
            if setting.guess:
                guessed = guessed or Finding("undecided", shown, note=setting.note)
            elif _reaches(meant) != _reaches(pair.right.node) and _has_same_sums(pair):
                continue
            elif pair.following is None and _reaches(meant) != _reaches(pair.right.node):
                note = words(
                    "It holds only if it means {}. Add brackets to say how far the sum reaches.", meant
                )
                guessed = guessed or Finding("undecided", pair.claim, note=note)
            else:
                return Finding("correct", shown, verdict.how, setting.note)
        return guessed

    def _is_ruled_out(self, pair: Pair, reading: t.Node) -> bool:
        """The next line shows which reading was meant."""
        following = pair.following
        if reading not in pair.right.readings[1:] or not (following and following.readings):
            return False
        usual, other = (
            self.is_true(pair.restated(each, "=", following.node)) for each in (pair.right.node, reading)
        )
        return usual is True and other is False


def _reaches(node: t.Node) -> list[int]:
    """How many terms each sum reaches over."""
    return [len(total.body.terms) if isinstance(total.body, t.Add) else 1 for total in parts(node, t.Reduce)]


def _has_same_sums(pair: Pair) -> bool:
    """Sums that are copied from the line before reach as far as they did there."""
    return set(parts(pair.right.node, t.Reduce)) <= set(parts(pair.left.node, t.Reduce))
