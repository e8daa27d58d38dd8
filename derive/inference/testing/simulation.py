"""Seeded Monte Carlo checks of coverage, size and power."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import sympy as sp

from derive.algebra.functions import Indicator, Quantile
from derive.algebra.lambdify import compile_formula
from derive.algebra.sums import Obs, substitute
from derive.errors import Unsolved
from derive.inference.testing.formulas import decimal
from derive.inference.testing.names import is_by_formula, spelled_out
from derive.inference.testing.parameters import Values, unknown_letters
from derive.model.problem import Problem, Variable, base_of
from derive.notation.joining import listing
from derive.numbers import numeral
from derive.syntax import tree as t
from derive.verify.meaning.terms import Undecided
from derive.verify.simulation import draw_sample, typical_values
from derive.verify.values import value_of
from derive.work import Work, tree

MOST_SAMPLES = 20_000
FEWEST_SAMPLES = 200
MOST_VALUES = 400_000
USUAL_SIZE = 30


def confirm_chance(
    event: t.Node, what: str, values: Values, work: Work, problem: Problem | None = None
) -> None:
    """How often the event happens at these values. Letters with no number get typical ones, which are named."""
    if not work.simulate:
        return
    problem = problem or work.problem
    try:
        if not is_by_formula(event, work):
            raise Unsolved("an estimate has no formula.")
        happens = Indicator(
            problem.as_observed(replace(work, problem=problem).reader.condition(spelled_out(event, work)))
        )
        point = _point(happens, values, problem)
        outcomes = _outcomes(happens, point, problem)
    except (Unsolved, Undecided) as cause:
        work.remark(f"The {what} was not simulated: {cause}")
        return
    share, count = float(outcomes.mean()), len(outcomes)
    named = (each for each in point if each not in problem.at or each in unknown_letters(problem))
    place = tuple(t.relation(tree(name), "=", decimal(point[name])) for name in named)
    work.remark(
        f"In {count:,} simulated samples{' at ' * bool(place)}{{}} the {what} is {{}}, with standard error {{}}.",
        listing(place) if place else "", numeral(share, 4), numeral(math.sqrt(share * (1 - share) / count), 2),
    )  # fmt: skip


def _point(happens: sp.Expr, values: Values, problem: Problem) -> dict[sp.Expr, sp.Expr]:
    """A number for each letter of the laws and of the event."""
    laws = [each.law.free_symbols for each in problem.variables if each.law]
    sizes = sp.Tuple(*(each.size for each in problem.variables)).free_symbols
    drawn = {base_of(letter) for each in problem.variables for letter in each.observed}
    letters = set().union(happens.free_symbols, sizes, *laws) - drawn
    wanted = [
        each
        for each in letters
        if each.is_Symbol and each.name not in (*problem.symbols.indexed, *problem.symbols.sizes)
    ]
    stated = {name: v for name, v in problem.at.items() if name.is_Symbol and name not in (*values, *drawn)}
    typical = typical_values(replace(problem, at=stated))
    point = {
        each: stated.get(each, USUAL_SIZE if each in sizes else sp.Rational(str(typical.get(each.name, 1))))
        for each in sorted(wanted, key=str)
    }
    return {name: sp.S(substitute(values.get(name, sp.S(v)), point)) for name, v in point.items()}


def _outcomes(happens: sp.Expr, point: Values, problem: Problem) -> np.ndarray:
    variables = [each for each in problem.variables if each.law]
    if not variables or any(each.law and problem.is_random(each.law.density) for each in variables):
        raise Unsolved("that needs the full law of the data.")
    lengths = [int(substitute(each.size, point)) for each in variables]
    count = min(MOST_SAMPLES, MOST_VALUES // sum(lengths))
    if count < FEWEST_SAMPLES:
        raise Unsolved("the samples are too large.")
    responses, covariates = problem.responses, problem.covariate_data
    if any(each.base.name not in (*responses, *covariates) for each in happens.atoms(Obs)):
        raise Unsolved("that needs data for the covariates.")
    samples: dict[sp.Expr, np.ndarray] = {}
    for seed, (variable, length) in enumerate(zip(variables, lengths, strict=True)):
        tiled = {name: np.tile(column, count) for name, column in covariates.items() if len(column) == length}
        numbers = {**{name: float(v) for name, v in point.items() if name != variable.size}, **tiled}
        columns = draw_sample(_repeated(variable, count * length, problem), numbers, count * length, seed)
        for letter in variable.observed:
            column = columns[base_of(letter).name]
            samples[letter] = column if variable.index is None else column.reshape(count, length)
    fixed = {each: covariates[each.base.name] for each in happens.atoms(Obs) if each.base.name in covariates}
    at_point = replace(problem, at=dict(point), data=covariates)
    tabled = (each for each in happens.atoms(Quantile) if responses.isdisjoint(map(str, each.free_symbols)))
    happens = substitute(happens, {each: sp.Float(value_of(tree(each), at_point)) for each in tabled})
    formula = compile_formula(
        happens, list(samples), {**{name: float(v) for name, v in point.items()}, **fixed}
    )
    return np.broadcast_to(formula(*samples.values()), count)


def _repeated(variable: Variable, length: int, problem: Problem) -> Problem:
    """A model in which the variable is one long sample, so that all its repetitions are drawn at once."""
    symbols = problem.symbols.copy()
    index = variable.index or symbols.index("i")
    symbols.sizes[index.name] = sp.Integer(length)
    random, seen = (
        tuple(Obs(base_of(letter), index) for letter in letters)
        for letters in (variable.symbols, variable.observed)
    )
    symbols.indexed |= {each.base.name: index.name for each in (*random, *seen)}
    long = replace(variable, symbols=random, observed=seen, index=index, size=sp.Integer(length))
    return replace(problem, symbols=symbols, variables=(long,), at={}, data={}, definitions={}, answered={})
