"""The verdict on one link between two expressions."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import islice

from derive.algebra.timelimit import within
from derive.checking.approximations import by_central_limit
from derive.checking.arithmetic import Arithmetic
from derive.checking.carrying import STAND_IN, carried
from derive.checking.conventions import has_square_spread, other_conventions
from derive.checking.doubts import doubt
from derive.checking.editing import ONE
from derive.checking.feedback import SEARCH_SECONDS, UNEXPLAINED, given, refuted, unread, unsettled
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
    numerals,
    parts,
    symbols,
)
from derive.checking.link import Finding
from derive.checking.pair import Pair, with_constants, with_densities
from derive.checking.settings import lawless, stated, with_values
from derive.checking.slip_rules import ARITHMETIC_RULES, Edit
from derive.checking.slips import find_slip
from derive.checking.trial import Trials
from derive.checking.variants import under_laws, variants
from derive.steps import Value, Words
from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.verify.judge import Verdict
from derive.verify.meaning.moments import MOMENTS
from derive.work import tree, words

MAX_VARIANTS = 40
LARGEST_DENOMINATOR = 10_000


@dataclass
class Examiner:
    ledger: Ledger
    trials: Trials

    def compare(self, pair: Pair) -> Finding:
        """A wrong link comes back with its counterexample; `explained` adds the slip."""
        if not (pair.left.readings and pair.right.readings):
            return unread(pair.left, pair.right)
        pair = self._exact(pair)
        claim = pair.claim
        verdict = self._tried(claim, stated(claim, self.ledger), pair)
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
        if (statements := self._statements(claim)) != stated(claim, self.ledger):
            verdict = self._tried(claim, statements, pair)
        if note := unsettled(verdict) or doubt(pair, verdict, self.ledger) or self._open_law(pair):
            return self._as_written(pair) or Finding("undecided", claim, note=note)
        return refuted(claim, verdict)

    def judged(self, pair: Pair) -> Finding:
        return self.explained(self.compare(pair), pair)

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
                self._tried(
                    claim,
                    tuple(other if each == law else each for each in self._statements(claim)),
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
            verdict = self._tried(written.claim, self._statements(written.claim), written, quick=True)
            if verdict.holds is False and not doubt(written, verdict, self.ledger):
                return refuted(written.claim, verdict)
        for claim, statements in under_laws(pair.claim, self.ledger):
            verdict = self._tried(claim, statements, pair, quick=True)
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
        if not past or (name_of(pair.left.node) and not isinstance(pair.left.node, t.Apply)):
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
        else:
            ledger.drop_past()

    def is_true(self, pair: Pair) -> bool | None:
        """Whether the link holds outright, owing nothing to an earlier slip."""
        pair = self._exact(pair)
        return self._tried(pair.claim, self._statements(pair.claim), pair, quick=True).holds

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

    def _statements(self, claim: t.Rel) -> Statements:
        """With the document's numbers, if the link puts them in."""
        left, right = claim.operands
        statements = stated(claim, self.ledger)
        puts_in = is_number(right) or letters(*self.ledger.values) & letters(left) - letters(right)
        return with_values(statements, claim, self.ledger) if puts_in else statements

    def _tried(self, claim: t.Rel, statements: Statements, pair: Pair, quick: bool = False) -> Verdict:
        if claim.signs != ("propto",) and not any(name in CONSTANTS for name in symbols(claim)):
            return self.trials.link(claim, statements, quick=quick)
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
            verdict, meant = self._tried(claim, setting.statements, pair, quick=True), shown.operands[1]
            if not verdict.holds or self._is_ruled_out(pair, meant):
                continue
            if setting.guess:
                guessed = guessed or Finding("undecided", shown, note=setting.note)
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

    def explained(self, found: Finding, pair: Pair) -> Finding:
        """For a wrong link, the likely slip and the mended line."""
        if found.verdict != "wrong" or found.advice:
            return found
        if pair.sign[0] in "<>":
            return replace(found, advice=("The inequality fails at these values.",))
        assert isinstance(found.claim, t.Rel)
        pair = pair.restated(found.claim.operands[0], found.claim.signs[0], found.claim.operands[1])
        statements = self._statements(pair.claim)
        explanations = (self._slip, self._number, self._earlier_slip, self._result)
        edits = (within(SEARCH_SECONDS, explain, pair, statements) for explain in explanations)
        edit = next(filter(None, edits), None)
        if edit is None and not pair.closed and not self.stands_alone(pair.claim):
            return Finding("undecided", found.claim, note=(*UNEXPLAINED, *found.evidence))
        mended, advice = edit or (pair.left.node, ("No one small slip explains this line.",))
        return replace(found, mended=mended, advice=advice)

    def stands_alone(self, claim: t.Rel) -> bool:
        """Whether it is algebra in one set of letters, which owes nothing to how the document was read."""
        left, right = claim.operands
        is_modelled = any(call.name not in MOMENTS for call in calls(claim)) or bool(calls(left)) != bool(
            calls(right)
        )
        is_plain = not (is_modelled or has(claim, t.Apply)) and claim.signs != ("~",)
        is_defined = any(each.kind == "definition" for each in self.ledger.basis(claim))
        return is_plain and not is_defined and letters(right) <= letters(left) | {"n"}

    def _holds(self, pair: Pair, statements: Statements, line: t.Node) -> bool:
        """A decimal that a mend brings in gets no allowance for rounding."""
        claim = t.relation(pair.left.node, pair.sign, line)
        if any("." in each.text and each not in numerals(pair.right.node) for each in numerals(line)):
            exact = t.relation(pair.left.node, "=", line) if pair.sign == "approx" else claim
            return bool(self.trials.link(exact, statements, quick=True, rounding=False).holds)
        return bool(self._tried(claim, statements, pair, quick=True).holds)

    def _slip(self, pair: Pair, statements: Statements) -> Edit | None:
        left, right = pair.claim.operands
        if isinstance(right.operand if isinstance(right, t.Neg) else right, t.Num):
            return None
        loose = t.Add((right, CONSTANTS[0]))
        if pair.sign == "=" and left == t.Call("LogLik") and self._holds(pair, statements, loose):
            return loose, ("A term that is free of the parameters was dropped or changed.",)
        # A mend that holds in general is likelier than one that the model's numbers make hold by chance.
        models = (
            [(), statements]
            if statements and calls(left, *MOMENTS) and calls(right, *MOMENTS)
            else [statements]
        )
        edits = (find_slip(left, right, partial(self._holds, pair, model), statements) for model in models)
        return next(filter(None, edits), None)

    def _reversed_slip(self, pair: Pair, statements: Statements) -> Edit | None:
        """An edit of the line before that would lead to this one."""
        return (
            self._slip(pair.restated(pair.right.node, "=", pair.left.node), statements)
            if pair.sign in ("=", "approx")
            else None
        )

    def _earlier_slip(self, pair: Pair, statements: Statements) -> Edit | None:
        if (
            pair.is_grounded
            or pair.left.node == pair.head
            or not (edit := self._reversed_slip(pair, statements))
        ):
            return None
        return pair.right.node, ("The slip may be in the line before. ", *edit[1])

    def _number(self, pair: Pair, statements: Statements) -> Edit | None:
        """The right value, and what the wrong one is the value of."""
        left, right = pair.claim.operands
        if not is_number(right) or (value := self.trials.value(left, statements)) is None:
            return None
        result = _rounded(value, in_fractions=not any("." in each.text for each in numerals(right)))
        mistaken = None
        if is_number(left):
            mistaken = find_slip(
                right,
                left,
                lambda line: bool(self.trials.link(t.relation(line, "=", right), (), quick=True).holds),
                rules=ARITHMETIC_RULES,
            )
        advice = words("The line before comes to {}.", result)
        return result, (*advice, *(words(" This is the value of {}.", mistaken[0]) if mistaken else ()))

    def _result(self, pair: Pair, statements: Statements) -> Edit | None:
        """What the engine makes of the line before."""
        left = pair.left.node
        is_statistic = pair.sign == "~" and not calls(left, "Distribution")
        answer = self.trials.derive(t.Call("Distribution", (left,)) if is_statistic else left, statements)
        if (
            answer is None
            or answer.formula is None
            or answer.formula == left
            or not self._holds(pair, statements, answer.formula)
        ):
            return None
        return answer.formula, words(
            "Its law is {}." if pair.sign == "~" else "The line before comes to {}.", answer.formula
        )


def _rounded(value: float | list, in_fractions: bool) -> t.Node:
    if isinstance(value, list):
        return t.Group(tuple(_rounded(each, in_fractions) for each in value))
    ratio = Fraction(value).limit_denominator(max(int(LARGEST_DENOMINATOR / max(abs(value), 1)), 1))
    if in_fractions and math.isclose(ratio, value, rel_tol=1e-12):
        return parse(str(ratio))
    return tree(round(value, 2) if abs(value) >= 100 else float(f"{value:.4g}"))


def _reaches(node: t.Node) -> list[int]:
    """How many terms each sum reaches over."""
    return [len(total.body.terms) if isinstance(total.body, t.Add) else 1 for total in parts(node, t.Reduce)]
