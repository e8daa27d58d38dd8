"""Derivatives, integrals, and functions at their arguments."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from derive.syntax import tree as t
from derive.verify.meaning import questions
from derive.verify.meaning.terms import (
    Term,
    assign,
    bound_to,
    derivative,
    let,
    name,
    substituted,
)

if TYPE_CHECKING:
    from derive.verify.meaning.translate import Translator


def integrated(outer: Translator, node: t.Integral) -> Term:
    inner, [variable] = outer.binding([node.variable])
    ends = (outer(node.lower), outer(node.upper)) if node.lower and node.upper else outer.range_of(variable)
    if variable.op == "name":
        return Term("integral", inner(node.body), *ends, bound=(variable.label,))
    return Term("integral", assign(inner(node.body), variable, name("@u")), *ends, bound=("@u",))


def differentiated(outer: Translator, body: t.Node, variables: tuple[t.Node, ...]) -> Term:
    inner, targets = outer.binding(variables)
    term = inner(body)
    for variable, target in zip(variables, targets, strict=True):
        if term.free.isdisjoint(target.free) and (bare := without_accents(variable)) != variable:
            term = assign(term, outer(bare), target)
        term = derivative(term, target)
    if inner is not outer:
        freed = [each for each in inner.given if each not in outer.given]
        term = let(term, {inner.given[each].label: outer(each) for each in freed})
    return term


def between(outer: Translator, node: t.Between) -> Term:
    if node.variable is None:
        return between(outer, replace(node, variable=_likely_variable(outer, node)))
    inner, [target] = outer.binding([node.variable])
    body = inner(node.body)
    if node.lower is None:
        return assign(body, target, outer(node.upper))
    moved = assign(body, target, name("@end"))
    lower, upper = outer(node.lower), outer(node.upper)
    return Term("end", moved, upper, lower, bound=("@end",)) - Term(
        "end", moved, lower, upper, bound=("@end",)
    )


def _likely_variable(outer: Translator, node: t.Between) -> t.Node:
    in_limits = {part for limit in (node.lower, node.upper) if limit for part in t.walk(limit)}
    letters = [part for part in t.walk(node.body) if isinstance(part, t.Sym) and part not in in_limits]
    usual = [t.Sym(letter) for letter in "uyxtzsv" if t.Sym(letter) in letters]
    return (usual or letters or [t.Sym("x")])[0]


def applied_to(outer: Translator, call: t.Apply) -> Term:
    definition = outer.problem.definitions.get(t.key(call.function))
    if definition is None and call.function.sub is not None:
        definition = outer.problem.definitions.get(t.key(replace(call.function, sub=t.Sym("i"))))
    if definition is None or t.key(definition.name) in outer.expanding:
        return questions.undefined_function(outer, call)
    _, targets = outer.binding(definition.arguments or [without_accents(each) for each in call.args])
    body = outer.expand(definition)
    if call.function.sub is not None and definition.name != call.function:
        body = substituted(body, {"i": outer(call.function.sub)})
    for _ in range(call.primes if targets else 0):
        body = derivative(body, targets[0])
    pairs = [(target, outer(value)) for target, value in zip(targets, call.args, strict=False)]
    return bound_to(body, pairs)


def without_accents(node: t.Node) -> t.Node:
    if isinstance(node, t.Sym):
        return node if node.accent == "bar" else replace(node, accent="")
    return t.map_children(node, without_accents)
