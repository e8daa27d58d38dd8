"""The likely slip in a wrong link, and the mended line."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from derive.algebra.timelimit import within
from derive.checking.comparison import Examiner
from derive.checking.feedback import SEARCH_SECONDS, UNEXPLAINED
from derive.checking.ledger import Ledger, Statements
from derive.checking.letters import (
    CONSTANTS,
    calls,
    has,
    is_number,
    letters,
    numerals,
)
from derive.checking.link import Finding
from derive.checking.pair import Pair
from derive.checking.slip_rules import ARITHMETIC_RULES, Edit
from derive.checking.slips import find_slip
from derive.checking.trial import Trials
from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.syntax.statements import Fact
from derive.verify.meaning.moments import MOMENTS
from derive.work import tree, words

LARGEST_DENOMINATOR = 10_000


@dataclass
class Explainer:
    examiner: Examiner

    @property
    def ledger(self) -> Ledger:
        return self.examiner.ledger

    @property
    def trials(self) -> Trials:
        return self.examiner.trials

    def explained(self, found: Finding, pair: Pair) -> Finding:
        """In a document, a failure that nothing explains is more often a misreading than a slip."""
        if found.verdict != "wrong" or found.advice:
            return found
        if pair.sign[0] in "<>":
            return replace(found, advice=("The inequality fails at these values.",))
        assert isinstance(found.claim, t.Rel)
        pair = pair.restated(found.claim.operands[0], found.claim.signs[0], found.claim.operands[1])
        statements = self.examiner.statements(pair.claim)
        explanations = (self._slip, self._number, self._earlier_slip, self._result)
        edits = (within(SEARCH_SECONDS, explain, pair, statements) for explain in explanations)
        edit = next(filter(None, edits), None)
        if edit is None and not pair.closed and not self._stands_alone(pair.claim):
            return Finding("undecided", found.claim, note=(*UNEXPLAINED, *found.evidence))
        mended, advice = edit or (pair.left.node, ("No one small slip explains this line.",))
        return replace(found, mended=mended, advice=advice)

    def _stands_alone(self, claim: t.Rel) -> bool:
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
        return bool(self.examiner.tried(claim, statements, pair, quick=True).holds)

    def _slip(self, pair: Pair, statements: Statements) -> Edit | None:
        left, right = pair.claim.operands
        if isinstance(right.operand if isinstance(right, t.Neg) else right, t.Num):
            return None
        loose = t.Add((right, CONSTANTS[0]))
        if pair.sign == "=" and left == t.Call("LogLik") and self._holds(pair, statements, loose):
            return loose, ("A term that is free of the parameters was dropped or changed.",)
        # A mend that holds in general is likelier than one that the model's numbers make hold by chance.
        definitions = tuple(filter(_defines_statistic, statements))
        models = (
            list(dict.fromkeys([(), definitions, statements]))
            if statements and calls(left, *MOMENTS) and calls(right, *MOMENTS)
            else [statements]
        )

        def holds(model: Statements, line: t.Node) -> bool:
            return all(self._holds(pair, each, line) for each in dict.fromkeys((model, statements)))

        edits = (find_slip(left, right, partial(holds, model), statements) for model in models)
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
        if not calls(left, "Quantile") and is_number(left):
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


def _defines_statistic(statement: t.Node) -> bool:
    sides = (
        statement.relation.operands
        if isinstance(statement, Fact) and statement.relation.signs == ("=",)
        else ()
    )
    return bool(sides) and isinstance(sides[0], t.Sym) and not is_number(sides[1])


def _rounded(value: float | list, in_fractions: bool) -> t.Node:
    if isinstance(value, list):
        return t.Group(tuple(_rounded(each, in_fractions) for each in value))
    ratio = Fraction(value).limit_denominator(max(int(LARGEST_DENOMINATOR / max(abs(value), 1)), 1))
    if in_fractions and math.isclose(ratio, value, rel_tol=1e-12):
        return parse(str(ratio))
    return tree(round(value, 2) if abs(value) >= 100 else float(f"{value:.4g}"))
