"""An unknown for each observation, such as a player's own chance or a hidden label."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp

from derive.algebra.sums import Obs, Reduction, substitute
from derive.errors import InputError, Unsolved
from derive.inference.bayes.evidence import Evidence, ancestors, listed
from derive.inference.mixtures.labels import without
from derive.model.problem import Problem, Variable, base_of
from derive.probability.joint import with_values
from derive.syntax import tree as t
from derive.work import Result, Work, tree

TANGLED = "This posterior has an unknown for each observation, and they do not come apart."


def about_one_unit(call: t.Call, target: sp.Basic, evidence: Evidence, work: Work) -> Result | None:
    """Independent units say nothing of each other, so one of them is a problem of its own."""
    problem = work.problem
    if not target.has(Obs) and any(each.index is not None for each in evidence.seen):
        return _without_units(call, evidence, work)
    places = {member.index for member in target.atoms(Obs)}
    if any(each.index is None for each in evidence.unknowns) or len(places) != 1 or target.has(Reduction):
        if all(each.index is None for each in evidence.seen):
            return None
        raise Unsolved(TANGLED)
    [place] = places
    seen = [
        each
        for each in evidence.seen
        if each.index is not None or getattr(each.symbol, "index", place) == place
    ]
    given = [
        tree(base_of(name))
        if value == problem.as_observed(name)
        else t.relation(tree(base_of(name)), "=", tree(value))
        for each in seen
        for name, value in zip(each.symbols, each.observed, strict=True)
    ]
    unit, letters = _unit(problem, place)
    plain = {
        part: replace(part, sub=None)
        for part in t.walk(call)
        if isinstance(part, t.Sym) and part.name in letters
    }
    question = replace(t.swap(replace(call, given=None), dict[t.Node, t.Node](plain)), given=listed(given))  # type: ignore[call-arg]
    work.say("The units are independent, so only unit {} matters. Its subscript is left off below.", place)
    inner = Work(unit, work.answer, checking=work.checking)
    back = {unit.symbols[name]: Obs(problem.symbols[name], place) for name in letters}
    try:
        result = inner.ask(question)
    finally:
        work.steps += inner.steps
        work.remarks += inner.remarks
    work.require(*(condition.xreplace(back) for condition in inner.conditions))
    formula = result.formula
    if formula is not None:
        own = {tree(base_of(x)) for each in evidence.unknowns for x in each.observed}
        formula = t.swap(formula, {tree(k): tree(v) for k, v in back.items() if tree(k) not in own})
    expression = result.expression if result.expression is None else result.expression.xreplace(back)
    return replace(result, expression=expression, formula=formula, subject=None)


def _without_units(call: t.Call, evidence: Evidence, work: Work) -> Result:
    """A parameter that the units share is learnt from the law of the data with their own unknowns summed out."""
    problem = work.problem
    child = next(each for each in problem.variables if each.index is not None and evidence.touches(each))
    hidden = [
        each for each in ancestors([child], problem.variables) if each.index is not None and each != child
    ]
    if not hidden:
        raise Unsolved(TANGLED)
    with work.supposing(without(hidden[-1], child, work)):
        return work.answer(call, work)


def _unit(problem: Problem, place: sp.Expr) -> tuple[Problem, list[str]]:
    """The problem of one unit, and the letters that lose their subscripts in it."""
    symbols = problem.symbols.copy()
    letters = list(symbols.indexed)
    plain = {
        Obs(symbols[name], symbols.index(index)): symbols[name] for name, index in symbols.indexed.items()
    }
    symbols.indexed, symbols.sizes = {}, {}

    def dropped(expression: Any) -> Any:
        return substitute(expression, plain)

    variables = tuple(
        Variable(
            tuple(map(base_of, each.symbols)),
            tuple(map(base_of, each.observed)),
            each.law and with_values(each.law, plain),
            statement=each.statement,
        )
        for each in problem.variables
    )
    at = {name: value for name, value in problem.at.items() if name.is_Symbol and name.name not in letters}
    at |= {
        name.base: value
        for name, value in problem.at.items()
        if isinstance(name, Obs) and name.index == place
    }
    position = substitute(place, problem.at)
    for name, column in problem.data.items() if position.is_Integer else ():
        if name in letters and position > len(column):
            raise InputError(
                f"There are only {len(column)} values of {name}.", f"Ask about units 1 to {len(column)}."
            )
        at[symbols[name]] = sp.Rational(repr(float(column[int(position) - 1 if name in letters else 0])))
    unit = replace(
        problem,
        symbols=symbols,
        variables=variables,
        assumptions=tuple(map(dropped, problem.assumptions)),
        bounds=tuple(replace(bound, quantity=dropped(bound.quantity)) for bound in problem.bounds),
        data={},
        at=at,
        answered={},
    )
    return unit, letters
