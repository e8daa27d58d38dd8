"""Whoever types a scale or a mean would take a bare rate for one, so on their page each rate is labelled."""

from __future__ import annotations

from dataclasses import replace

from derive.steps import Answer, reworded
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name

BY_RATE = {"Gamma": 2, "Exponential": 1}
"""How many parameters each has. The last is the rate."""


def with_rates_labelled(answer: Answer) -> Answer:
    statements = answer.problem.statements if answer.problem else ()
    if not any(_has_scale(part) for each in statements for part in t.walk(each)):
        return answer
    return replace(
        answer,
        steps=tuple(step.rewritten(_labelled) for step in answer.steps),
        formula=answer.formula and _labelled(answer.formula),
        remarks=tuple(reworded(remark, _labelled) for remark in answer.remarks),
    )


def _has_scale(node: t.Node) -> bool:
    if not (isinstance(node, t.Call) and family_name(node.name) in BY_RATE):
        return False
    keywords = (each.operands[0] for each in node.args if isinstance(each, t.Rel))
    return any(isinstance(word, t.Sym | t.Call) and word.name in ("scale", "mean") for word in keywords)


def _labelled(node: t.Node) -> t.Node:
    node = t.map_children(node, _labelled)
    if not (isinstance(node, t.Call) and len(node.args) == BY_RATE.get(node.name)):
        return node
    if any(isinstance(each, t.Rel) for each in node.args):
        return node
    return replace(node, args=(*node.args[:-1], t.relation(t.Sym("rate"), "=", node.args[-1])))
