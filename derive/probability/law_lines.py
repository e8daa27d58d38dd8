"""Writing `T ~ LAW`: judged where that is quick, and otherwise cited as a theorem."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache

from derive.model.problem import Problem
from derive.syntax import tree as t
from derive.verify.evaluator.scope import allowing
from derive.verify.judge import Verdict, judge
from derive.work import Maths, Reason, Work, tree

Writer = Callable[[Maths, Maths, Reason, Work], None]
QUICK = 1_500_000
"""The values of integrands that one law may cost: enough for a polynomial in two samples."""


@dataclass(frozen=True)
class _Claim:
    """Equal where the line and the model are, since a test and its interval rest on the same laws."""

    line: t.Node
    model: Hashable
    problem: Problem = field(compare=False)


@lru_cache(256)
def _verdict(claim: _Claim) -> Verdict:
    with allowing(QUICK):
        return judge(claim.line, claim.problem)


def _judged(line: t.Node, problem: Problem) -> Verdict:
    names = (*problem.definitions.items(), *problem.answered.items())
    model = (problem.variables, problem.assumptions, problem.moments, problem.independent, names)
    return _verdict(_Claim(line, model, problem))


def cite_law(statistic: Maths, law: Maths, reason: Reason, work: Work) -> None:
    """A law that holds only approximately, under a hypothesis, or of a variable that the model lacks."""
    work.given(t.relation(tree(statistic), "~", tree(law)), reason)


def state_law(statistic: Maths, law: Maths, reason: Reason, work: Work) -> None:
    """An exact law."""
    line = t.relation(tree(statistic), "~", tree(law))
    verdict = _judged(line, work.problem) if work.checking else Verdict(None)
    _write(line, reason, verdict, work)


def state_standardised(score: Maths, spread: Maths, variance: Maths, reason: Reason, work: Work) -> None:
    """After the line that gives a normal law, only the divisor is left to check."""
    line = t.relation(tree(score), "~", t.Call("Normal", (t.Num("0"), t.Num("1"))))
    divisor = t.relation(t.Pow(tree(spread), t.Num("2")), "=", tree(variance))
    _write(line, reason, judge(divisor, work.problem) if work.checking else Verdict(None), work)


def _write(line: t.Node, reason: Reason, verdict: Verdict, work: Work) -> None:
    if verdict.holds is None:
        work.given(line, reason)
    else:
        work.record(line, reason, lambda: verdict)
