"""The questions about a posterior. Most E, P and Distribution questions are not, and pass by unread."""

from __future__ import annotations

from derive.model.problem import Problem
from derive.syntax import tree as t
from derive.work import Result, Work


def _has_hierarchy(problem: Problem) -> bool:
    return any(
        problem.variables_in(symbol)
        for each in problem.variables
        if each.law
        for symbol in each.law.free_symbols
    )


def _names_a_sample(node: t.Node, problem: Problem) -> bool:
    return isinstance(node, t.Sym) and node.sub is None and node.name in problem.symbols.indexed


def summary(call: t.Call, work: Work) -> Result | None:
    if call.given is None or not (_has_hierarchy(work.problem) or _names_a_sample(call.given, work.problem)):
        return None
    return mode(call, work)


def distribution(call: t.Call, work: Work) -> Result | None:
    if call.given is None and _names_a_sample(call.args[0], work.problem) and _has_hierarchy(work.problem):
        from derive.inference.bayes.answers import marginal

        return marginal(call, work)
    return summary(call, work)


def mode(call: t.Call, work: Work) -> Result | None:
    from derive.inference.bayes.answers import answer

    return answer(call, work)


credible = mode
