"""Refusing numbers that the model cannot have."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from derive.algebra.lambdify import compile_formula
from derive.algebra.summaries import from_summaries
from derive.algebra.sums import Mean, Obs, Reduction, Total, substitute
from derive.errors import InputError
from derive.model.densities import SAMPLE_QUESTIONS
from derive.model.law import Bound
from derive.model.problem import Problem, Variable, base_of
from derive.notation.arrange import arrange
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.spelling import plain

ROUNDED = 0.01
"""How far apart two summaries may be, as rounded figures are."""
FROM_OBSERVATIONS = SAMPLE_QUESTIONS | {"Test", "Statistic", "PValue", "Decision", "Margin", "Credible"}


def on_data(expression: sp.Expr, problem: Problem) -> np.ndarray | None:
    """The expression at each observation, where the data and the sample sizes fix it."""
    expression = substitute(problem.as_observed(expression), problem.fixed_values)
    if expression.has(Reduction):
        return None
    members = sorted(expression.atoms(Obs), key=str)
    letters = expression.free_symbols - {part for member in members for part in member.free_symbols}
    arguments = [*members, *sorted(letters, key=str)]
    if any(base_of(a).name not in problem.data for a in arguments) or any(m.index.is_number for m in members):
        return None
    with np.errstate(all="ignore"):
        return np.asarray(
            compile_formula(expression, arguments)(*(problem.data[base_of(a).name] for a in arguments))
        )


def check_bound(bound: Bound, problem: Problem, place: t.Node | None) -> None:
    """Refuse numbers, from `at` or from the data, that break an assumption."""
    value = substitute(problem.as_observed(bound.quantity), problem.at)
    values = np.array(float(value)) if value.is_number and value.is_real else on_data(value, problem)
    if values is not None and not np.all(values >= 0 if bound.closed else values > 0):
        where = (place if bound.quantity.free_symbols & set(problem.at) else None) or bound.statement
        mend = "Change the value or the model."
        mend += " (pi is the constant.)" * bound.quantity.has(sp.pi)
        cause = f"A value is outside its range: the model needs {plain(arrange(bound.relation))}."
        cause = cause if bound.quantity.free_symbols else "A parameter is outside its range."
        raise InputError(cause, mend, where.span if where else None)


def check_summaries(problem: Problem, place: t.Node | None) -> None:
    """Refuse summaries that no sample could have."""
    summaries = {name: value for name, value in problem.at.items() if name.has(Reduction) and value.is_number}
    letters = {name: value for name, value in problem.fixed_values.items() if name.is_Symbol}
    impossible = [
        target
        for target, value in summaries.items()
        if 0 not in problem.signs.possible(substitute(target - value, letters))
        or (isinstance(target, Total) and target.body.is_integer and value.is_integer is False)
    ]
    for total in sorted({total for target in summaries for total in target.atoms(Total, Mean)}, key=str):
        if isinstance(total.body, Obs):
            squares = Total((total.body - Mean(*total.args)) ** 2, total.index, total.size)
            impossible += [squares] * bool((from_summaries(squares, problem.at) or sp.S.Zero).is_negative)
    for target, value in summaries.items():
        others = {name: number for name, number in problem.at.items() if name != target}
        implied = _statistic_of_data(target, problem) if problem.data else from_summaries(target, others)
        if implied is not None and not math.isclose(implied, value, rel_tol=ROUNDED):
            source = "The data" if problem.data else "The other summaries"
            cause = (
                f"{source} make {plain(arrange(target))} equal to {float(implied):g}, not {float(value):g}."
            )
            raise InputError(cause, "Keep one of them.", place.span if place else None)
    if impossible:
        cause = f"No sample has these summaries: {plain(arrange(impossible[0]))} is outside its range."
        raise InputError(
            cause, "Check them against the sample size and the law.", place.span if place else None
        )


def _statistic_of_data(statistic: sp.Expr, problem: Problem) -> float | None:
    members = sorted(statistic.atoms(Obs), key=str)
    if not all(member.base.name in problem.data for member in members):
        return None
    sizes = {part.size: problem.at.get(part.size, part.size) for part in statistic.atoms(Reduction)}
    statistic = statistic.xreplace(sizes)
    if statistic.free_symbols - {member.base for member in members}:
        return None
    return float(compile_formula(statistic, members)(*(problem.data[each.base.name] for each in members)))


def check_observed_values(problem: Problem, calls: Sequence[t.Call], place: t.Node) -> None:
    """`at X = 17` is held to the same checks as `data X = 17`, where a question takes it for the observation."""
    is_inferred = any(call.name in FROM_OBSERVATIONS for call in calls)
    if not (is_inferred or any(isinstance(call.given, t.Sym) for call in calls)):
        return
    # A question's own value takes the place of the data.
    stated = {} if all(find.settings for find in problem.questions) else problem.data
    for variable in (each for each in problem.variables if each.law):
        values = {
            letter.name: np.array([float(problem.at[letter])])
            for letter in variable.observed
            if letter.is_Symbol and letter in problem.at and problem.at[letter].is_number
        }
        for name, value in values.items():
            if not np.array_equal(stated.get(name, value), value):
                raise InputError(f"{name} is given two values.", "Keep one of them.", place.span)
        if values and is_inferred:
            observed = replace(problem, data={**problem.data, **values})
            check_support(variable, observed, dict.fromkeys(values, place))


def check_support(variable: Variable, problem: Problem, places: Mapping[str, t.Node]) -> None:
    """Refuse data that the law cannot give, whatever its unknown parameters."""
    assert variable.law is not None
    letters = dict(zip(variable.law.points, variable.observed, strict=True))
    for observed, support in zip(variable.observed, variable.law.supports, strict=True):
        name = base_of(observed).name
        if name not in problem.data:
            continue
        values = problem.data[name]
        lower, upper = (
            _end(substitute(end, letters), problem, side)
            for end, side in ((support.lower, -1), (support.upper, 1))
        )
        slack = 1e-12 if support.lower == support.upper else 0
        outside = (values < lower - slack) | (values > upper + slack)
        if support.values and all(value.is_number for value in support.values):
            outside |= ~np.isin(values, [float(value) for value in support.values])
        elif support.discrete and not support.values:
            outside |= values != np.round(values)
        for end in () if support.discrete else (support.lower, support.upper):
            if end.is_number and end.is_finite and _degenerate_at(variable, letters, observed, end):
                outside |= values == float(end)
        if outside.any():
            position = int(np.argmax(outside))
            range_ = variable.law.ranges[variable.observed.index(observed)]
            cause = f"Value {position + 1} of {name} is {values[position]:g}, outside the support {plain(range_)}."
            raise InputError(
                cause, "Mend the value, or choose another law.", _span_of(places.get(name), position)
            )


def _end(end: sp.Expr, problem: Problem, side: int) -> np.ndarray | float:
    """An end of a support at its widest, where it depends on an unknown."""
    if (values := None if end.is_infinite else on_data(end, problem)) is not None:
        return values
    return 0.0 if end.is_finite and problem.signs.sign(end) == -side else side * np.inf


def _degenerate_at(
    variable: Variable, letters: Mapping[sp.Symbol, sp.Expr], observed: sp.Expr, end: sp.Expr
) -> bool:
    """Whether the density at this end is 0 or infinite, so that the end itself cannot be observed."""
    assert variable.law is not None
    value = substitute(substitute(variable.law.density, letters), {observed: end})
    return value == 0 or value.has(sp.zoo, sp.nan) or any(power.base == 0 for power in value.atoms(sp.Pow))


def _span_of(place: t.Node | None, position: int) -> Any:
    if isinstance(place, s.Data) and not any(isinstance(item, t.Pair) for item in place.items):
        return place.items[min(position, len(place.items) - 1)].span or place.span
    return place.span if place else None
