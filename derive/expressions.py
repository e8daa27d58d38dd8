"""A `find` that is a formula: the questions inside it are derived, and the rest is worked out."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from derive.algebra.tidy import tidy
from derive.errors import Undefined, Unsolved
from derive.loading import load
from derive.model.problem import Problem
from derive.numbers import put_numbers_in
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS, VERDICTS
from derive.work import Result, Work, tree

HIGHEST_AT_ONCE = 4
"""Checking a derivative by differences costs twice as much for each order."""


def derivation(question: t.Node, work: Work) -> Result:
    """Any expression is a question."""
    if isinstance(question, t.Call) and question.name in QUESTIONS:
        return work.ask(question)
    problem = work.problem
    if problem.symbols.shapes and (
        result := load("inference.regression.questions:expression")(question, work)
    ):
        return result
    for constant in problem.unnormalised:
        if question == tree(constant):
            return load("probability.constants:normalising_constant")(constant, work)
    return _expression(question, work)


def show(call: t.Call, work: Work) -> Result:
    return load("inference.claims.stated:judge_claim")(call, work, derivation)


def _expression(question: t.Node, work: Work) -> Result:
    from derive.probability.calculus import as_closed, close, evaluate

    if any(call.name in VERDICTS for call in _outer_questions(question)):
        raise Unsolved("A yes or a no cannot stand in a formula. Ask it on a line of its own.")
    results = {call: work.ask(call) for call in _outer_questions(question)}
    if any(result.expression is None for result in results.values()):
        value = put_numbers_in(question, question, work)
        if value is None:
            raise Unsolved("Part of this expression has only a numerical value, and the rest has none yet.")
        return Result(status="numeric", value=value)
    expression = work.read(question)
    if expression.has(sp.zoo, sp.nan):
        raise Undefined("The expression divides by zero.")
    work.require(*_where_valid(question, expression))
    if isinstance(question, t.Derivative) and len(question.variables) > HIGHEST_AT_ONCE and not results:
        return _one_order_at_a_time(question, work)
    chain = work.chain(question)
    if results:
        formulas = {call: result.formula or tree(result.expression) for call, result in results.items()}
        chain.equals(t.swap(question, dict[t.Node, t.Node](formulas.items())), "put in the results above")
    if expression.has(sp.Integral, sp.Sum):
        alone = isinstance(expression, sp.Integral | sp.Sum) and not results
        expression = evaluate(expression, work)
        if alone:
            return Result(expression, as_closed(expression, work))
    elif not (results or _needs_working(question, work.problem)):
        work.given(question, "the expression, as given")
        return Result(expression, formula=question)
    if isinstance(expression, sp.Expr) and not expression.is_Matrix:
        expression = tidy(expression, work.problem.signs)
    return Result(close(chain, expression, work), as_closed(expression, work))


def _where_valid(question: t.Node, expression: sp.Basic) -> Iterator[sp.Basic]:
    """A sum's closed form needs its limits in order, and a modulus has no slope at its corner."""
    for _, lower, upper in (
        limit for each in sorted(expression.atoms(sp.Sum), key=str) for limit in each.limits
    ):
        if lower.is_Integer and lower > 1 and upper.is_Symbol:
            yield upper >= lower - 1
    if any(isinstance(part, t.Derivative) for part in t.walk(question)):
        yield from (sp.Ne(each.args[0], 0) for each in sorted(expression.atoms(sp.sign), key=str))


def _needs_working(question: t.Node, problem: Problem) -> bool:
    defined = {definition.name.name for definition in problem.definitions.values()}
    return any(
        isinstance(part, t.Derivative | t.Apply) or (isinstance(part, t.Sym) and part.name in defined)
        for part in t.walk(question)
    )


def _one_order_at_a_time(question: t.Derivative, work: Work) -> Result:
    body = question.body
    for variable in question.variables:
        slope = t.Derivative(body, (variable,))
        value = tidy(work.read(slope), work.problem.signs)
        body = tree(value)
        work.chain(slope).equals(body, "differentiate")
    work.given(t.relation(question, "=", body), "the last of these derivatives")
    return Result(value)


def _outer_questions(node: t.Node) -> list[t.Call]:
    """Those that stand inside no other question, and under no index of a sum."""
    if isinstance(node, t.Call) and node.name in QUESTIONS:
        return [node]
    return [call for child in t.children(node) for call in _outer_questions(child)]
