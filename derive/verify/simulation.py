"""Simulation for the reader: a seeded sample from a problem's laws, and a Monte Carlo value of a question."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from derive.model.problem import Problem, base_of
from derive.syntax.tree import Node
from derive.verify.blocks import entries
from derive.verify.evaluate import point_at
from derive.verify.grids import Grid
from derive.verify.plans import Piece, build_units
from derive.verify.scope import Scope, Trial
from derive.verify.setting import Setting
from derive.verify.terms import TRUE, Term, Undecided, name, replaced
from derive.verify.verdicts import Number, counterexample, plain_number

DRAWS = 100_000
AT_ONCE = 4000


def typical_values(problem: Problem, seed: int = 0) -> dict[str, Any]:
    """Simple values inside the assumptions for every parameter and size, with `at` kept."""
    setting = Setting.of(replace(problem, data={}), [], pinned=True)
    wanted = [key for source in setting.model.sources for key in source.free if not key.endswith("[]")]
    symbols = problem.symbols
    wanted += [
        key
        for key, each in symbols.table.items()
        if each.is_Symbol
        and key not in (*symbols.indexed, *symbols.sizes, "i", *problem.definitions)
        and setting.model.observed.get(key, key) == key == setting.model.random.get(key, key)
    ]
    sampler = setting.sampler(key for key in wanted if setting.model.observed.get(key, key) == key)
    with np.errstate(all="ignore"):
        for point in sampler.points(range(seed, seed + 8)):
            return {
                key: value
                for key, value in counterexample(point, sampler, sampler.kinds).items()
                if not isinstance(value, list)
            }
    raise Undecided("no values were found inside the assumptions")


def draw_sample(
    problem: Problem, values: Mapping[Any, Any], size: int, seed: int = 0
) -> dict[str, np.ndarray]:
    """A column for each variable and covariate, under its observed name as in `Problem.data`.

    `values` maps names or symbols to numbers, or to arrays for covariates. A parameter that is left out gets a
    typical value, and a covariate that is left out is drawn. Raises Undecided for a law that cannot be drawn from.
    """
    setting = Setting.of(problem, [])
    model, rng = setting.model, np.random.default_rng(seed)
    sizes = {key: size for source in model.sources for key in source.size.free}
    stated = {str(key): value for key, value in values.items()}
    lacking = (
        {
            key
            for source in model.sources
            for key in source.free
            if key not in model.owner and not key.endswith("[]")
        }
        - stated.keys()
        - sizes.keys()
    )
    typical = (
        {key: value for key, value in typical_values(problem).items() if key in lacking} if lacking else {}
    )
    known = point_at({**typical, **sizes, **stated}, setting).values
    covariates = sorted(
        {key for source in model.sources for key in source.free if key.endswith("[]")}
        - model.owner.keys()
        - known.keys()
    )
    with np.errstate(all="ignore"):
        for point in setting.sampler(covariates).points(range(1)) if covariates else ():
            lengths = {
                key: Scope(known, Trial(model))(
                    setting.reader.size_of(problem.symbols.indexed.get(key[:-2], "i"))
                )
                for key in covariates
            }
            known |= {key: rng.choice(point.values[key], int(length)) for key, length in lengths.items()}
        drawn = {key[:-2]: known[key] for key in known if key.endswith("[]")}
        for source in model.sources:
            if source.coordinates[0].observed in known:
                known |= {each.name: known[each.observed] for each in source.coordinates}
                continue
            if source.density is None or not source.proper:
                raise Undecided("a variable has no law to draw from")
            scope = Scope(known, Trial(model))
            count = scope.whole(source.size) or 1
            own = {source.own(key): name(f"@draw {key[0]}{place}") for place, key in enumerate(source.names)}

            def single(term: Term, own: dict[Term, Term] = own) -> Term:
                return replaced(term, own.get)

            coordinates = tuple(
                replace(each, name=fresh.label, lower=single(each.lower), upper=single(each.upper))
                for each, fresh in zip(source.coordinates, own.values(), strict=True)
            )
            units, _, _ = build_units(
                [Piece(coordinates, single(source.density))], {}, [], name("@none"), TRUE, scope
            )
            columns = []
            for start in range(0, count, AT_ONCE):
                places = np.arange(start, min(start + AT_ONCE, count)) + 1.0
                grid = replace(Grid.start(scope, (), len(places)), columns={source.index or "@one": places})
                grid = (
                    _resampled(grid, units, rng)
                    if len(units) > 1
                    else grid.drawn(units[0], rng.random(len(places)))
                )
                columns.append([grid.columns[fresh.label] for fresh in own.values()])
            for each, column in zip(source.coordinates, np.hstack(columns), strict=True):
                known[each.name] = column if source.index else column[0]
                drawn[each.observed.removesuffix("[]")] = column
    return drawn


def specimen(problem: Problem, size: int) -> tuple[dict[str, np.ndarray], dict[Any, Any]] | None:
    """Simulated `data` of about this size, and the `at` that they were drawn under."""
    lengths = [each for each in dict.fromkeys(problem.symbols.sizes.values()) if each.is_Symbol]
    sizes = {each: sp.Integer(size + 7 * place) for place, each in enumerate(lengths)}
    stated = {
        key: value
        for key, value in problem.at.items()
        if key.is_Symbol and (problem.data or key not in sizes)
    }
    observed = {base_of(letter).name for each in problem.variables for letter in each.observed}
    covariates = {key: column for key, column in problem.data.items() if key not in observed}
    at = sizes | stated if covariates else stated | sizes
    try:
        values = typical_values(replace(problem, at={k: v for k, v in at.items() if k not in sizes}))
        values |= {str(key): float(value) for key, value in at.items()}
        data = draw_sample(problem, {**values, **covariates}, size)
    except Undecided:
        return None
    table = {symbol.name: symbol for each in problem.symbols.table.values() for symbol in each.free_symbols}
    return data, {table[key]: sp.Rational(str(value)) for key, value in values.items() if key in table} | at


def _resampled(grid: Grid, units: tuple, rng: np.random.Generator) -> Grid:
    """A joint law has no density for its first coordinate alone, so draw from its whole grid of nodes."""
    count = len(grid.owner)
    if any(not unit.key.free.isdisjoint(grid.columns) for unit in units):
        raise Undecided("a joint law with covariates cannot be drawn from")
    full = Grid.start(grid.scope, ())
    for unit in units:
        full = full.extended(replace(unit, degree=np.inf), 16 if len(units) < 3 else 4, prune=True)
    weights = np.exp(full.log_weights - full.log_weights.max())
    chosen = rng.choice(len(weights), count, p=weights / weights.sum())
    return replace(grid, columns={key: column[chosen] for key, column in full.columns.items()})


def simulate(node: Node, problem: Problem, draws: int = DRAWS) -> tuple[Number, Number] | None:
    """A Monte Carlo estimate of a question at `at` and `data`, with its standard error; None if they leave it open."""
    setting = Setting.of(
        replace(problem, answered={k: v for k, v in problem.answered.items() if k != node}),
        [node],
        pinned=True,
    )
    [term], pins = setting.terms, setting.pins()
    if "moment" not in term.ops or not term.free.issubset(pins):
        return None
    try:
        with np.errstate(all="ignore"):
            estimate, *shaken = (
                entries(Scope(pins, Trial(setting.model, shake, draws))(term)) for shake in range(9)
            )
    except Undecided:
        return None
    # Each shake moves an estimate by between a half and the whole of its standard error.
    spread = np.sqrt(np.mean((np.array(shaken) - estimate) ** 2, axis=0) * 12 / 7)
    return (plain_number(estimate), plain_number(spread, 2)) if np.isfinite(estimate).all() else None
