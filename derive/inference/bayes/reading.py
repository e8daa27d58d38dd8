"""The many ways to type a question about a posterior, brought to one."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.inference.bayes.evidence import ancestors, conditions_in, no_prior, whole_variable
from derive.model.problem import Problem
from derive.notation.joining import listing
from derive.syntax import tree as t
from derive.work import Work, tree

WITH_A_NUMBER = ("Density", "Credible", "Percentile")
"""These take a point or a level after their subject."""


def standard_form(call: t.Call, work: Work) -> t.Call:
    """With its subject and its condition spelled out, and any point or level as its second argument."""
    problem, parts = work.problem, conditions_in(call.given)
    arguments = list(call.args) or [_every_unknown(problem)]
    while call.name in (*WITH_A_NUMBER, "MGF") and len(parts) > 1 and _is_number(parts[-1], work):
        arguments.insert(len(call.args), parts.pop())
    if not parts or parts == [t.Sym("data")]:
        parts = _all_data(problem)
    parts = [each for part in parts for each in _spelled_out(part, call, problem)]
    if any(whole_variable(each, problem) for each in parts):
        arguments[0] = _counted_from_the_end(arguments[0], problem)
    if call.name == "MGF":
        point = arguments[1] if len(arguments) > 1 else t.Sym("t")
        return t.Call("E", (t.Call("exp", (t.Mul((point, arguments[0])),)),), listing(parts), span=call.span)
    return t.Call(call.name, tuple(arguments), listing(parts) if parts else None, span=call.span)


def _is_number(node: t.Node, work: Work) -> bool:
    if isinstance(node, t.Rel) or whole_variable(node, work.problem):
        return False
    return not work.problem.is_random(work.read(node))


def _all_data(problem: Problem) -> list[t.Node]:
    """The condition that MAP and Credible leave unsaid."""
    observed = (each for each in problem.observed_variables if ancestors([each], problem.variables) != [each])
    return [tree(base) for each in observed for base in each.bases]


def _every_unknown(problem: Problem) -> t.Node:
    seen = problem.observed_variables
    above = (each for each in ancestors(seen, problem.variables) if each not in seen)
    if not (names := [tree(symbol) for each in above for symbol in each.symbols]):
        raise no_prior(problem.parameters[0] if problem.parameters else sp.Symbol("theta"))
    return listing(names, "()")


def _spelled_out(part: t.Node, call: t.Call, problem: Problem) -> list[t.Node]:
    """Counts under one letter as a list, and X_i as the whole sample unless the question is about unit i."""
    if (counts := whole_variable(part, problem)) and counts.index is None:
        return [tree(symbol) for symbol in counts.symbols]
    if isinstance(part, t.Sym) and part.sub and not any(part.sub in t.walk(each) for each in call.args):
        sample = whole_variable(replace(part, sub=None), problem)
        if sample and sample.index is not None and part.sub == tree(sample.index):
            return [replace(part, sub=None)]
    return [part]


def _counted_from_the_end(node: t.Node, problem: Problem) -> t.Node:
    """After seven observations X_8 is X_{n+1}, and the derivation is for any n."""
    if isinstance(node, t.Sym) and isinstance(node.sub, t.Num) and node.name in problem.symbols.indexed:
        size = problem.symbols.size_of(problem.symbols.indexed[node.name])
        later = sp.Rational(node.sub.text) - problem.at.get(size, sp.oo)
        return replace(node, sub=tree(size + later)) if later > 0 else node
    return t.map_children(node, lambda child: _counted_from_the_end(child, problem))
