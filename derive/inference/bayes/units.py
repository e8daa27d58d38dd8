"""An unknown for each observation, such as a player's own chance or a hidden label."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import sympy as sp

from derive.algebra.sums import Obs, Reduction, substitute
from derive.errors import InputError, Unsolved
from derive.inference.bayes.evidence import Evidence, ancestors, conditions_in
from derive.inference.mixtures.labels import without
from derive.model.problem import Problem, Variable, base_of
from derive.notation.joining import added, listing
from derive.numbers import number_of
from derive.probability.joint import with_values
from derive.syntax import tree as t
from derive.work import Result, Work, tree

TANGLED = "This posterior has an unknown for each observation, and they do not come apart."


def about_units(call: t.Call, target: sp.Basic, evidence: Evidence, work: Work) -> Result | None:
    """None where only single members are given, whose joint law the rules of probability can take whole."""
    places = {member.index for member in target.atoms(Obs) if work.problem.is_random(member)}
    if (
        all(each.index is not None for each in evidence.unknowns)
        and len(places) == 1
        and not target.has(Reduction)
    ):
        return _about_one(call, places.pop(), evidence, work)
    samples = [each for each in evidence.seen if each.index is not None]
    if not samples:
        return None
    shared = [tree(each.symbol) for each in evidence.unknowns if each.index is None]
    if len(places) == 1 and shared and call.name in ("E", "P", "Var"):
        return _through_the_shared(call, shared, work)
    above = ancestors(samples[:1], evidence.unknowns)
    hidden = [work.problem.variable(each.symbol) for each in above if each.index is not None]
    child = work.problem.variable(samples[0].symbol)
    if places or not (child and hidden and hidden[-1]):
        raise Unsolved(TANGLED)
    # What the units share is learnt from the law of the data, with each unit's own unknown summed out.
    with work.supposing(without(hidden[-1], child, work)):
        return work.answer(call, work)


def _through_the_shared(call: t.Call, shared: list[t.Node], work: Work) -> Result:
    """A unit's own unknown given what the units share, then the average of that over the shared posterior."""

    def inner(name: str) -> t.Node:
        return tree(work.read(t.Call(name, call.args, listing([*conditions_in(call.given), *shared]))))

    parts = [t.Call("E", (inner(call.name),), call.given)]
    parts += [t.Call("Var", (inner("E"),), call.given)] if call.name == "Var" else []
    work.given(
        t.relation(call, "=", added(parts)), "the law of total variance" if parts[1:] else "the tower rule"
    )
    results = [work.ask(part) for part in parts]
    if all(result.expression is not None for result in results):
        return Result(sp.Add(*(result.expression for result in results)))
    numbers = [
        result.value if result.expression is None else number_of(result.expression, work)
        for result in results
    ]
    return Result(status="numeric", value=float(np.sum(np.array(numbers, float))))


def _about_one(call: t.Call, place: sp.Expr, evidence: Evidence, work: Work) -> Result:
    """Independent units say nothing of each other, so one of them is a problem of its own."""
    problem, letters = work.problem, work.problem.symbols.indexed
    given = [
        tree(
            base_of(name)
            if value == problem.as_observed(name)
            else sp.Eq(base_of(name), value, evaluate=False)
        )
        for name, value in evidence.values.items()
        if not (isinstance(name, Obs) and name.index.is_Integer and name.index != place)
    ]
    indexed = (part for part in t.walk(call) if isinstance(part, t.Sym) and part.name in letters)
    plain: dict[t.Node, t.Node] = {part: replace(part, sub=None) for part in indexed}
    question = t.Call(call.name, tuple(t.swap(each, plain) for each in call.args), listing(given))
    work.say("The units are independent, so only unit {} matters. Its subscript is left off below.", place)
    inner = Work(_unit(problem, place), work.answer, checking=work.checking)
    try:
        result = inner.ask(question)
    finally:
        work.steps += inner.steps
        work.remarks += inner.remarks
    points = {base_of(letter).name for letter in evidence.letters}
    back = {
        problem.symbols[name]: Obs(problem.symbols[name], place) for name in letters if name not in points
    }
    work.require(*(condition.xreplace(back) for condition in inner.conditions))
    formula = result.formula and t.swap(result.formula, {tree(old): tree(new) for old, new in back.items()})
    expression = None if result.expression is None else result.expression.xreplace(back)
    return replace(result, expression=expression, formula=formula, brief=None, subject=None)


def _unit(problem: Problem, place: sp.Expr) -> Problem:
    """The problem of one unit, in which no letter has a subscript."""
    symbols = replace(problem.symbols.copy(), indexed={}, sizes={})
    plain = {
        Obs(symbols[name], symbols.index(i)): symbols[name] for name, i in problem.symbols.indexed.items()
    }

    def single(variable: Variable) -> Variable:
        letters = (tuple(map(base_of, each)) for each in (variable.symbols, variable.observed))
        law = variable.law and with_values(variable.law, plain)
        return Variable(next(letters), next(letters), law, statement=variable.statement)

    return replace(
        problem,
        symbols=symbols,
        variables=tuple(map(single, problem.variables)),
        assumptions=tuple(substitute(fact, plain) for fact in problem.assumptions),
        bounds=tuple(replace(bound, quantity=substitute(bound.quantity, plain)) for bound in problem.bounds),
        data={},
        at=_own_numbers(problem, place),
        answered={},
    )


def _own_numbers(problem: Problem, place: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    indexed, position = problem.symbols.indexed, substitute(place, problem.at)
    at = {name: value for name, value in problem.at.items() if name.is_Symbol and name.name not in indexed}
    at |= {
        name.base: value
        for name, value in problem.at.items()
        if isinstance(name, Obs) and name.index == place
    }
    for name, column in problem.data.items() if position.is_Integer else ():
        row = int(position) if name in indexed else 1
        if row > len(column):
            raise InputError(
                f"There are only {len(column)} values of {name}.", "Ask about one of those units."
            )
        at[problem.symbols[name]] = sp.Rational(repr(float(column[row - 1])))
    return at
