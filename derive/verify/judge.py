"""The one judge of the engine's steps and of students' lines.

It evaluates the tree as displayed, at seeded points inside the assumptions, and shares no rewrite rule with
the code that made the line.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from derive.model.problem import Problem
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.verify.distributions import has_law
from derive.verify.equivalence import equivalent
from derive.verify.identities import equal, rounded
from derive.verify.inequalities import ACCEPTS, ordered
from derive.verify.meaning.questions import PRINCIPLES
from derive.verify.meaning.terms import ONE, Term
from derive.verify.proportion import UpToConstant, has_constant
from derive.verify.setting import Rules
from derive.verify.verdicts import Verdict, guarded

__all__ = ["PRINCIPLES", "Verdict", "judge", "judge_equivalence"]


@guarded
def judge(
    line: t.Node,
    problem: Problem,
    varying: Sequence[t.Node] = (),
    *,
    pinned: bool = False,
    rounding: bool = False,
    any_law: bool = False,
    strict: bool = False,
) -> Verdict:
    """Whether a relation holds everywhere inside the problem's assumptions.

    `varying` lists the variables of a `propto` or `+ const`. With `pinned`, the problem's `at` and `data` hold.
    With `rounding`, a decimal that is new on the right may be off by one in its last digit. With `any_law`, an
    undeclared capital inside an expectation is a random variable, and the line must hold for every law. With
    `strict`, for a line that no rule vouches for, corners are searched harder and weak evidence confirms nothing.

    >>> from derive import solve
    >>> from derive.syntax.parser import parse
    >>> coins = solve("X_i ~ Bernoulli(p); find p")[0].problem
    >>> judge(parse("Var[mean(X_i)] = p*(1 - p)/n"), coins).holds
    True
    >>> judge(parse("Var[mean(X_i)] = p*(1 - p)"), coins).counterexample["n"]
    3
    """
    return _Reading(Rules(problem, pinned, any_law, rounding, strict), tuple(varying)).line(line)


@guarded
def judge_equivalence(
    before: t.Node,
    after: t.Node,
    unknown: t.Node | None,
    problem: Problem,
    *,
    pinned: bool = False,
    implies: bool = False,
    rounding: bool = False,
) -> Verdict:
    """Whether two equations or inequalities have the same solutions for the unknown, within its range.

    `theta` and `hat(theta)` are one unknown. With no unknown, each free number takes that part in turn. With
    `implies`, the second row may have more solutions, and with `rounding` its new decimals may be rounded.
    """
    return equivalent(before, after, unknown, Rules(problem, pinned, rounding=rounding), implies)


@dataclass(frozen=True)
class _Reading:
    rules: Rules
    varying: tuple[t.Node, ...]

    def line(self, line: t.Node) -> Verdict:
        match line:
            case t.Rel(operands=operands, signs=signs):
                return _all(map(self._link, operands, signs, operands[1:]))
            case t.Logic(operation="and", operands=parts) | t.Group(items=parts):
                return _all(map(self.line, parts))
            case s.Distributed(variables=variables, law=law, given=given):
                return has_law(t.Call("Distribution", variables, given), law, self.rules)
            case s.Fact(relation=relation):
                return self.line(relation)
        return self._truth(line)

    def _link(self, left: t.Node, sign: str, right: t.Node) -> Verdict:
        if sign in ("=>", "<=>"):
            return equivalent(left, right, next(iter(self.varying), None), self.rules, implies=sign == "=>")
        if sign == "~" or (sign == "=" and isinstance(left, t.Call) and left.name == "Distribution"):
            return has_law(left, right, self.rules)
        if sign == "->":
            return self._link(t.Call("Limit", (left, t.relation(t.Sym("n"), "->", t.Sym("oo")))), "=", right)
        if sign == "propto" or (sign == "=" and has_constant(left, right)):
            return UpToConstant(left, right, self.rules, additive=sign == "=").judge(self.varying)
        if sign in ACCEPTS:
            return ordered(self.rules.read([left, right]), sign)
        if sign not in ("=", ":=", "approx") or isinstance(right, t.Rel | t.Logic):
            return self._truth(t.relation(left, sign, right))
        verdict = equal(self.rules.read([left, right]))
        if not verdict.holds and (sign == "approx" or self.rules.rounding):
            return rounded(left, right, self.rules, verdict, sign == "approx")
        return verdict

    def _truth(self, line: t.Node) -> Verdict:
        return equal(self.rules.read([line], lambda reader: [Term("indicator", reader.condition(line)), ONE]))


def _all(verdicts: Iterable[Verdict]) -> Verdict:
    """The first refutation, or else the weakest verdict."""
    seen = []
    for verdict in verdicts:
        if verdict.holds is False:
            return verdict
        seen.append(verdict)
    return min(seen, key=lambda verdict: (verdict.holds is True, verdict.how == "symbolic"))
