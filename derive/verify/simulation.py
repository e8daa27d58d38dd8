"""Simulation for the reader: a seeded sample from a problem's laws, and a Monte Carlo value of a question."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from derive.model.problem import Problem, base_of
from derive.syntax.tree import Node
from derive.verify.evaluate import point_at
from derive.verify.evaluator.blocks import entries
from derive.verify.evaluator.scope import Scope, Trial
from derive.verify.meaning.model import Source
from derive.verify.meaning.terms import TRUE, ZERO, Undecided, name, replaced
from derive.verify.oracle.grids import Grid
from derive.verify.oracle.units import Unit, build_units
from derive.verify.oracle.unrolling import Piece
from derive.verify.points import Values
from derive.verify.sampler import sampler_of
from derive.verify.setting import Rules, Setting
from derive.verify.verdicts import Number, plain_number, shown

DRAWS = 100_000
AT_ONCE = 4000
SHAKES = range(1, 65)


def _inputs(setting: Setting) -> list[str]:
    """The parameters, sizes and covariates of the laws."""
    return sorted(
        {key for source in setting.model.sources for key in source.free}.difference(setting.model.owner)
    )


def _typical(setting: Setting, names: Iterable[str]) -> tuple[Values, dict[str, Number]]:
    sampler = sampler_of(setting, names)
    for point in sampler.points(range(8)):
        return point.values, shown(point, sampler, sampler.kinds)
    raise Undecided("no values were found inside the assumptions")


@np.errstate(all="ignore")
def typical_values(problem: Problem) -> dict[str, float]:
    """Simple values inside the assumptions for every parameter, size and other letter, with `at` kept."""
    setting, symbols = Rules(replace(problem, data={}), pinned=True).read([]), problem.symbols
    model = setting.model
    letters = [key for key, symbol in symbols.table.items() if symbol.is_Symbol]
    taken = {*symbols.indexed, *symbols.sizes, "i", *problem.definitions}
    taken |= {key for pair in model.observed.items() if pair[0] != pair[1] for key in pair}
    _, values = _typical(
        setting, {key for key in (*letters, *_inputs(setting)) if not key.endswith("[]")} - taken
    )
    return {key: value for key, value in values.items() if not isinstance(value, list)}


@np.errstate(all="ignore")
def draw_sample(
    problem: Problem, values: Mapping[Any, Any], size: int, seed: int = 0
) -> dict[str, np.ndarray]:
    """A column for each variable and covariate, under its observed name as in `Problem.data`.

    `values` maps names or symbols to numbers, or to arrays for covariates; what it leaves out gets typical
    values. Raises Undecided for a law that cannot be drawn from.
    """
    setting, rng = Rules(problem).read([]), np.random.default_rng(seed)
    model = setting.model
    sizes = {key: size for source in model.sources for key in source.size.free}
    known = point_at(sizes | {str(key): value for key, value in values.items()}, setting).values
    if lacking := [key for key in _inputs(setting) if key not in known]:
        typical, _ = _typical(setting, lacking)
        known |= {key: typical[key] for key in lacking}
        for key in (key for key in lacking if key.endswith("[]")):
            length = Scope(known, Trial(model)).whole(
                setting.reader.size_of(problem.symbols.indexed.get(key[:-2], "i"))
            )
            known[key] = rng.choice(typical[key], length or size)
    drawn = {key[:-2]: column for key, column in known.items() if key.endswith("[]")}
    for source in model.sources:
        if source.coordinates[0].observed not in known:
            for own, column in zip(
                source.coordinates, _draw(source, Scope(known, Trial(model)), rng), strict=True
            ):
                drawn[own.observed.removesuffix("[]")] = column
                known[own.observed] = column if source.index else column[0]
        known |= {own.name: known[own.observed] for own in source.coordinates}
    return drawn


def _draw(source: Source, scope: Scope, rng: np.random.Generator) -> np.ndarray:
    """A row for each of the variable's letters."""
    if source.density is None or not source.proper:
        raise Undecided("a variable has no law to draw from")
    letters = {source.own(key): name(f"@drawn{place}") for place, key in enumerate(source.names)}
    coordinates = tuple(
        replace(
            own,
            name=letter.label,
            lower=replaced(own.lower, letters.get),
            upper=replaced(own.upper, letters.get),
        )
        for own, letter in zip(source.coordinates, letters.values(), strict=True)
    )
    units, _, _ = build_units(
        [Piece(coordinates, replaced(source.density, letters.get))], (), (), ZERO, TRUE, scope
    )
    count = scope.whole(source.size) or 1
    if units[1:]:
        return _from_grid(units, count, scope, rng)
    blocks = []
    for places in np.array_split(np.arange(1.0, count + 1), count // AT_ONCE + 1):
        grid = replace(Grid.start(scope, copies=len(places)), columns={source.index or "": places})
        blocks.append(grid.drawn(units[0], rng.random(len(places))).columns[units[0].names[0]])
    return np.concatenate(blocks)[None]


def _from_grid(units: tuple[Unit, ...], count: int, scope: Scope, rng: np.random.Generator) -> np.ndarray:
    """A joint law has no density for its first letter alone, so draw from its whole grid of nodes."""
    grid = Grid.start(scope)
    for unit in units:
        grid = grid.extended(unit.bare, 16 if len(units) < 3 else 4, prune=True)
    weights = np.exp(grid.log_weights - grid.log_weights.max())
    chosen = rng.choice(len(weights), count, p=weights / weights.sum())
    return np.array([grid.columns[unit.names[0]][chosen] for unit in units])


def specimen(problem: Problem, size: int) -> tuple[dict[str, np.ndarray], dict[Any, Any]] | None:
    """Simulated `data` of about this size, or that of the covariates, and the `at` that they were drawn under."""
    lengths = [each for each in dict.fromkeys(problem.symbols.sizes.values()) if each.is_Symbol]
    sizes = {each: sp.Integer(size + 7 * place) for place, each in enumerate(lengths)}
    stated = {key: value for key, value in problem.at.items() if key.is_Symbol}
    observed = {base_of(letter).name for each in problem.variables for letter in each.observed}
    covariates = {key: column for key, column in problem.data.items() if key not in observed}
    at = sizes | stated if covariates else stated | sizes
    try:
        values = typical_values(replace(problem, at={key: at[key] for key in at if key not in sizes}))
        values |= {str(key): float(value) for key, value in at.items()}
        data = draw_sample(problem, {**values, **covariates}, size)
    except Undecided:
        return None
    table = {symbol.name: symbol for each in problem.symbols.table.values() for symbol in each.free_symbols}
    return data, {table[key]: sp.Rational(str(value)) for key, value in values.items() if key in table} | at


@np.errstate(all="ignore")
def simulate(node: Node, problem: Problem, draws: int = DRAWS) -> tuple[Number, Number] | None:
    """A Monte Carlo value of a question at `at` and `data`, with its standard error; None if they leave it open."""
    answered = {question: formula for question, formula in problem.answered.items() if question != node}
    setting = Rules(replace(problem, answered=answered), pinned=True).read([node])
    [term] = setting.terms
    if "moment" not in term.ops or not term.free.issubset(setting.pins):
        return None
    try:
        scopes = (Scope(setting.pins, Trial(setting.model, shake, draws=draws)) for shake in (0, *SHAKES))
        estimate, *shaken = (entries(scope(term)) for scope in scopes)
    except Undecided:
        return None
    # A shake moves each estimate by between a half and the whole of its standard error: 7/12 in mean square.
    spread = np.sqrt(np.mean((np.array(shaken) - estimate) ** 2, axis=0) * 12 / 7)
    return (plain_number(estimate), plain_number(spread, 2)) if np.isfinite(estimate).all() else None
