"""Expectations from the laws alone: by enumeration and quadrature where they reach, else by simulation."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from derive.verify.evaluator.arithmetic import Value
from derive.verify.evaluator.blocks import Block, entries, is_matrix, mapped
from derive.verify.evaluator.calculus import VAGUEST, typical_share, vagueness
from derive.verify.evaluator.operations import signed_log
from derive.verify.evaluator.scope import Estimate, Scope, batch_shape, operation
from derive.verify.meaning.terms import EXPECTATIONS, Term, Undecided
from derive.verify.oracle.grids import Grid, TooLarge
from derive.verify.oracle.growth import from_small_samples
from derive.verify.oracle.normal_forms import in_fewer_variables
from derive.verify.oracle.plans import Plan, of_first_member, plan_of, structure
from numeric import quadrature
from numeric.simulate import SHIFTS, lattice, over_batches

STANDARD_ERRORS = 5
BATCHES = 250
HEAVIEST = 0.05
"""A simulation in which one draw makes up more of the sum than this is not trusted."""
GOOD = 2e-3
"""Quadrature with a larger relative error than this is tried again."""
RARE = 1e-4
"""An event less likely than this is out of a simulation's reach."""
PRUNED = 1e-29
"""More than the mass of the points that a grid drops."""

Uniforms = Callable[[int, bool], np.ndarray]
"""For each unit in turn, and whether some unit needs a rule for every draw."""


@dataclass(frozen=True)
class Terms:
    """The body on a grid, times weights that are 0 outside the event and are divided by exp(top)."""

    body: Value
    values: np.ndarray
    weights: np.ndarray
    top: np.ndarray

    def spread(self, array: np.ndarray) -> np.ndarray:
        """One number for each point, shaped to meet the body's values."""
        return array[:, None, None] if isinstance(self.body, Block) else array


def _conditioned(term: Term, plan: Plan, scope: Scope) -> tuple[Scope, tuple[int, ...]]:
    """The scope with the held variables set, and the shape of its enclosing axes."""
    values = {**scope.values, **{key: scope(term.args[1 + place]) for key, place in plan.settings.items()}}
    return replace(scope, values=values), np.broadcast_shapes(
        *(batch_shape(*item) for item in values.items())
    )


def _body_on(grid: Grid, body: Term) -> Value:
    """A polynomial may vanish at each of a few atoms. Its value is then only their error, which a recheck shows."""
    at = grid.at_points
    value = at.for_integrand()(body)
    if not grid.scope.trial.recheck:
        return value
    blurred = at.for_integrand(min(10 * grid.error.max(), 1e-6))(body)
    return blurred if np.all(abs(entries(value)) <= abs(entries(blurred) - entries(value))) else value


def _terms(plan: Plan, grid: Grid) -> Terms:
    top, at = np.nan_to_num(np.maximum.reduceat(grid.log_weights, grid.starts), neginf=0.0), grid.at_points
    logs = np.where(at(plan.event), grid.log_weights - top[grid.owner], -np.inf)
    weights, body = np.exp(logs) * grid.signs, _body_on(grid, plan.body)
    if plan.has_inner_estimates and not grid.scope.trial.recheck:
        # What is no more than the error of the inner estimates is 0, however heavy the tail that weighs it.
        noise = np.abs(entries(at.shaken(plan.body)) - entries(body))
        body = mapped(lambda plain: np.where(np.abs(plain) <= 2 * noise, 0.0, plain), body)
    found = Terms(body, weights, weights, top)
    values = grid.scope.along(body, len(logs)) * found.spread(weights)
    grid.scope.spend(values.size)
    if not np.isfinite(values).all():
        if not is_matrix(body):
            sign, size = signed_log(plan.body, at)
            values = np.where(np.isfinite(values), values, sign * np.exp(size + logs) * grid.signs)
        far_out = found.spread((grid.band > 0) | (logs < -30))
        values = np.where(found.spread(np.isneginf(logs)) | (np.isnan(values) & far_out), 0.0, values)
    return replace(found, values=values)


def _may_outgrow(plan: Plan) -> bool:
    """Whether counts of negligible probability may matter, as they do to the mean of exp(t*X)."""
    names = {key for unit in plan.units for key in unit.names}
    exponents = (part.args[-1] for part in plan.body.walk() if part.op in ("exp", "pow"))
    are_counts = len(plan.units) > 1 and all(not unit.atoms and unit.range.discrete for unit in plan.units)
    return are_counts and any(not each.free.isdisjoint(names) for each in exponents)


def _on_grid(term: Term, plan: Plan, outer: Scope, effort: int) -> Estimate:
    scope, shape = _conditioned(term, plan, outer)
    start = grid = Grid.start(scope, shape)
    several = len(plan.units) > 1
    dense = sum(unit.dense or bool(unit.equation) for unit in plan.units)
    if dense > 2 + (len(plan.units) == 3 and effort == 1 and not shape):
        raise TooLarge
    outgrown = _may_outgrow(plan) and not shape
    for unit in plan.units:
        per_unit = (3 if dense > 2 else 8 if several or shape else 16) * effort
        grid = grid.extended(
            unit, 64 if outgrown and effort > 1 else per_unit, prune=several and not outgrown
        )
    found, starts = _terms(plan, grid), grid.starts
    mass = quadrature.add_up(found.weights, grid.coarse, grid.band, starts)
    blur = np.add.reduceat(np.abs(found.weights) * grid.error, starts) / np.maximum(mass.size, 1e-300)
    if plan.normalised and not shape:
        blur = blur + np.nan_to_num(abs(np.exp(grid.log_weights) @ grid.signs - 1))
    if term.op == "density":
        error = np.nan_to_num(mass.error / mass.value) + blur
        value = (
            np.log(np.where(mass.value > 0, mass.value, np.nan))
            + found.top
            + start.at_points(plan.log_constant)
        )
        return Estimate(
            value.reshape(shape)[()], error.reshape(shape)[()], typical_share(error) if shape else error[0]
        )
    total = quadrature.add_up(found.values, found.spread(grid.coarse), found.spread(grid.band), starts)
    weight = found.spread(np.where((mass.value > 0) & (mass.value < np.inf), mass.value, np.nan))
    value, size = total.value / weight, total.size / weight
    error = (
        total.error / weight
        + size * found.spread(mass.error / mass.value + blur)
        + PRUNED * (several and "indicator" in plan.body.ops)
    )
    error = np.where(np.isfinite(value), error, 0.0)
    # With several units the ends are judged from few points: enough to agree that it diverges, not to insist.
    if not (shape or several or plan.has_inner_estimates):
        outer.trial.diverged = max(outer.trial.diverged, float(np.max(total.growth)))
    # A region that every node missed may still have some mass.
    # So may one that only the outermost atoms of a total reach.
    least = 0.01 * any(unit.key.op == "total_law" for unit in plan.units)
    cut_short = (
        any(unit.range.discrete for unit in plan.units) and grid.band.any() and "indicator" in plan.body.ops
    )
    missed = not np.any(size > least) and (cut_short or any(unit.kinks for unit in plan.units))
    vague = typical_share(error / size) if shape else vagueness(quadrature.Integral(value, error, size))
    value, error = (array.reshape(shape + array.shape[1:])[()] for array in (value, error))
    return Estimate(mapped(lambda _: value, found.body), error, vague, simulated=missed)


def _simulated(term: Term, outer: Scope, uniforms: Uniforms, count: int = SHIFTS) -> tuple[Estimate, Value]:
    """An estimate from `count` independent batches, and its standard error."""
    plan = plan_of(term, outer, shortcuts=False)
    scope, _ = _conditioned(term, plan, outer)
    latent = {key for unit in plan.units for key in unit.names}
    nested = any(not unit.bare.key.free.isdisjoint(latent) for unit in plan.units)
    grid = Grid.start(scope, copies=len(uniforms(0, nested)))
    for place, unit in enumerate(plan.units):
        grid = grid.drawn(unit, uniforms(place, nested))
    found, blur = _terms(plan, grid), float(grid.error.max())
    masses = found.weights.reshape(count, -1).mean(axis=1)
    if term.op == "density":
        mass, spread = over_batches(masses)
        error = STANDARD_ERRORS * spread / mass + blur
        return Estimate(
            np.log(mass) + found.top[0] + scope(plan.log_constant), error, float(error), True
        ), spread
    batches = found.values.reshape(count, -1, *found.values.shape[1:]).mean(axis=1)
    value, spread = over_batches(batches / found.spread(masses))
    shares = np.abs(found.values) / found.weights.sum()
    size, largest = shares.sum(axis=0), shares.max(axis=0)
    error = STANDARD_ERRORS * spread + blur * size + largest
    vague = float(np.max(np.where(largest < HEAVIEST * size, error / size, 1.0)))
    return Estimate(mapped(lambda _: value, found.body), error, vague, True), spread


def _diverges_in_one(term: Term, outer: Scope) -> Estimate | None:
    """If the integral over one variable diverges with the others held anywhere, so does the whole."""
    plan = plan_of(term, outer, shortcuts=False)
    parents = {key for unit in plan.units for key in unit.bare.key.free}
    if term.op == "density" or not plan.normalised or plan.event.args:
        return None
    for chosen in {
        unit.key: unit for unit in plan.units if not (unit.atoms or unit.names[0] in parents)
    }.values():
        grid = Grid.start(_conditioned(term, plan, outer)[0])
        for place, unit in enumerate(each for each in plan.units if each is not chosen):
            grid = grid.drawn(unit, np.array([0.3 + 0.4 * (place * 0.618 % 1)]))
        if chosen.degree < np.inf and not is_matrix(
            (found := _terms(plan, grid := grid.extended(chosen, 16, False))).body
        ):
            total = quadrature.add_up(found.values, grid.coarse, grid.band)
            if not (total.error or np.isfinite(total.value)):
                outer.trial.diverged = float(total.growth)
                return Estimate(total.value[()], 0.0)
    return None


def _by_quadrature(term: Term, scope: Scope) -> Estimate | None:
    plan, found = plan_of(term, scope, shortcuts=True), None
    try:
        found = _on_grid(term, plan, scope, 1)
        refinable = not any(unit.atoms for unit in plan.units)
        cut_short = _may_outgrow(plan) and not np.isfinite(entries(found.value)).all()
        if refinable and (
            found.vagueness > GOOD
            or cut_short
            or scope.trial.diverged
            or (found.simulated and not plan.units[1:])
        ):
            scope.trial.diverged = 0.0
            found = _on_grid(term, plan, scope, 4 if len(plan.units) == 1 else 2)
    except Undecided:
        return found
    # Atoms that stand for a total may lie just outside its range.
    is_total = any(unit.key.op == "total_law" for unit in plan.units)
    return None if is_total and np.isnan(entries(found.value)).any() else found


def _on_lattice(term: Term, scope: Scope) -> Estimate | None:
    try:
        drawn, _ = _simulated(term, scope, lambda place, nested: lattice(509 if nested else 2039, place))
        if (GOOD if scope.trial.thorough else VAGUEST) < drawn.vagueness < 6 * VAGUEST:
            drawn, _ = _simulated(term, scope, lambda place, nested: lattice(2039 if nested else 8191, place))
    except TooLarge:
        return None
    return drawn


def _expect(term: Term, scope: Scope) -> Estimate:
    if scope.depth:
        return _expect_many(term, scope)
    if (fewer := in_fewer_variables(term, scope)) is not None:
        with suppress(Undecided):
            found = _expect(*fewer)
            scope.trial.absorb(fewer[1].trial)
            return found
    best = _by_quadrature(term, scope)
    if best is not None and (best.vagueness <= GOOD and np.isfinite(entries(best.value)).all()):
        return best
    if len(plan_of(term, scope, shortcuts=False).units) > 1:
        if (infinite := _diverges_in_one(term, scope)) is not None:
            return infinite
        is_rare = best is not None and "indicator" in term.args[0].ops and np.all(entries(best.value) < RARE)
        if best is None or (best.vagueness > VAGUEST / 4 and not is_rare):
            best = min(
                filter(None, [best, _on_lattice(term, scope)]), key=lambda each: each.vagueness, default=None
            )
    if best is None or not best.vagueness <= (3 if best.simulated else 1) * VAGUEST:
        raise Undecided("an expectation could not be computed accurately")
    return best


def _expect_many(term: Term, scope: Scope) -> Estimate:
    """One for each place on the enclosing axes: all on one grid if they fit."""
    plan = plan_of(term, scope, shortcuts=True)
    held = [key for key, place in plan.settings.items() if scope.is_batched(term.args[1 + place].free)]
    if not any(
        unit.atoms and (scope.is_batched(unit.key.free) or unit.key.free.intersection(held))
        for unit in plan.units
    ):
        try:
            return _on_grid(term, plan, scope, 1)
        except TooLarge:
            pass
    value = scope.one_by_one(term, _moment)
    return Estimate(value, 1e-12 * np.abs(entries(value)))


def _extrapolated(combination: Term, scope: Scope) -> Estimate:
    """The small samples share their atoms, so the error of those is not magnified: only rounding is."""
    parts = [scope(part) for part in combination.args]
    value = mapped(lambda _: sum(map(entries, parts)), parts[-1])
    return Estimate(value, 1e-14 * sum(np.abs(entries(part)) for part in parts))


@operation(*EXPECTATIONS)
def _moment(term: Term, scope: Scope) -> Value:
    term = of_first_member(term, scope.trial.model)
    if scope.depth and scope.is_batched(structure(term, scope.trial.model).free):
        return scope.one_by_one(term, _moment)
    if scope.trial.draws and not scope.is_batched(term.free):
        return scope.estimated(Term("simulated", term, label=scope.trial.draws), _by_plain_simulation)
    small = from_small_samples(term, scope)
    return scope.estimated(term, _expect) if small is None else scope.estimated(small, _extrapolated)


def _by_plain_simulation(wrapper: Term, scope: Scope) -> Estimate:
    """Independent draws, whose standard error is the one that a reader expects."""

    def uniforms(place: int, nested: bool) -> np.ndarray:
        return np.random.default_rng(place).random(
            wrapper.label // (10 if nested else 1) // BATCHES * BATCHES
        )

    estimate, spread = _simulated(wrapper.args[0], scope, uniforms, BATCHES)
    return Estimate(estimate.value, spread, simulated=True)
