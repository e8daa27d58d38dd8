"""Expectations from the laws alone: by enumeration and quadrature where they reach, else by simulation."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from derive.verify.arithmetic import DOUBLE, Value
from derive.verify.blocks import Block, entries, is_matrix, mapped
from derive.verify.calculus import VAGUEST, typical_share, vagueness
from derive.verify.free_laws import free_piece
from derive.verify.grids import Grid, TooLarge
from derive.verify.model import Model
from derive.verify.operations import signed_log
from derive.verify.plans import Piece, Plan, Unroller, build_units, held_sample
from derive.verify.scope import Estimate, Scope, batch_shape, operation
from derive.verify.summaries import summarise
from derive.verify.terms import (
    ONE,
    REDUCTIONS,
    Term,
    Undecided,
    all_of,
    indices_in,
    name,
    replaced,
    substituted,
)
from numeric import quadrature
from numeric.simulate import SHIFTS, lattice, over_batches

STANDARD_ERRORS = 4
HEAVIEST = 0.05
"""A simulation in which one draw makes up more of the sum than this is not trusted."""


@lru_cache(2048)
def _structure(term: Term) -> frozenset[str]:
    """The names that decide which members an expectation involves."""
    own = term.args[1:] if term.op in REDUCTIONS or term.op in ("member", "vector") else ()
    found = frozenset().union(*(part.free for part in own), *map(_structure, term.args))
    return found & term.free


def structure(term: Term, scope: Scope) -> Term:
    owner = scope.trial.model.owner
    sizes = [key for each in term.args[0].free if each in owner for key in owner[each].size.free]
    return Term("pack", *map(name, sorted(_structure(term).union(sizes).intersection(scope.values))))


def plan_of(term: Term, scope: Scope, shortcuts: bool) -> Plan:
    sizes = structure(term, scope)
    bare = Scope({key: scope.values[key] for key in sizes.free}, scope.trial)
    return bare.remembered(sizes, lambda: _plan(term.args[0], bare, shortcuts), (term.args[0], shortcuts))


def _plan(pack: Term, scope: Scope, shortcuts: bool) -> Plan:
    model, (_, _, *targets) = scope.trial.model, pack.args
    whole = {target.label for target in targets if target.op == "name"}
    unroll = Unroller(scope, frozenset(key for key in whole if key.endswith("[]")))
    integrand, extra = Term("pack", *pack.args[:2]), list[Piece]()
    for source in model.sources if shortcuts else ():
        if source.index and source.names[0] not in Term("pack", *targets).free:
            integrand, pieces = summarise(integrand, source, unroll, frozenset(whole))
            extra += pieces
    (body, event), held = map(unroll, integrand.args), dict[str, int]()
    for place, target in enumerate(map(unroll, targets)):
        if target.op != "name":
            raise Undecided("this condition cannot be imposed")
        source = (
            unroll.members[target.label][0]
            if target.label in unroll.members
            else model.owner.get(target.label)
        )
        if source is not None and source.density is None:
            if target.label.endswith("[]"):
                raise Undecided("a sample with no stated law cannot be conditioned on")
            event, target = all_of([event, Term("=", target, name(f"@given{place}"))]), name(f"@given{place}")
        held[target.label] = place
    samples = dict.fromkeys(model.owner[key] for key in sorted(unroll.held))
    if any(not unroll.held.issuperset(source.names) for source in samples):
        raise Undecided("only whole observations can be conditioned on")
    factors = [held_sample(source, unroll) for source in samples]
    pieces = (
        _ancestry([body, event, *factors, *map(name, held), *(p.density or body for p in extra)], unroll)
        + extra
    )
    normalised = all(key.startswith("@") for key in held) and all(piece.proper for piece in pieces)
    units, rest, constant = build_units(pieces, held, factors, body, event, scope)
    return Plan(units, body, rest, constant, held, normalised and not any(unit.equation for unit in units))


def _ancestry(terms: Iterable[Term], unroll: Unroller) -> list[Piece]:
    """The variables that these terms mention, with their parents, parents first."""
    model, found, seen = unroll.scope.trial.model, list[Piece](), set[str]()

    def visit(key: str) -> None:
        source, place = unroll.members.get(key) or (model.owner.get(key), None)
        if source is None or key in seen or key.endswith("[]"):
            return
        piece = unroll.piece(source, place) if source.density else free_piece(model, source, place)
        seen.update(each.name for each in piece.coordinates)
        for parent in sorted(piece.parents):
            visit(parent)
        found.append(piece)

    for key in sorted(Term("pack", *terms).free):
        visit(key)
    return found


def _conditioned(term: Term, plan: Plan, scope: Scope) -> tuple[Scope, tuple[int, ...]]:
    """The scope with the held variables set, and the shape of its enclosing axes."""
    values = {**scope.values, **{key: scope(term.args[1 + place]) for key, place in plan.settings.items()}}
    shape = np.broadcast_shapes(*(batch_shape(key, value) for key, value in values.items()))
    return replace(scope, values=values), shape


def _weighted(plan: Plan, grid: Grid, logs: np.ndarray) -> tuple[Value, np.ndarray, np.ndarray]:
    """The body, its weighted values and the weights themselves, which are 0 outside the event."""
    inside = np.broadcast_to(grid(plan.event), logs.shape)
    weights = np.where(inside, np.exp(logs), 0.0) * grid.signs
    body = grid.scope.for_integrand.having(grid.columns, 1)(plan.body)
    values = grid.scope.along(body, len(logs))
    spread = (slice(None), None, None) if isinstance(body, Block) else slice(None)
    terms = values * weights[spread]
    if not np.isfinite(terms).all():
        if not is_matrix(body):
            sign, size = signed_log(plan.body, grid.scope.having(grid.columns, 1))
            terms = np.where(np.isfinite(terms), terms, sign * np.exp(size + logs) * grid.signs)
        negligible = ~inside | np.isneginf(logs)
        negligible = negligible[spread] | (np.isnan(terms) & ((grid.band > 0) | (logs < -30))[spread])
        terms = np.where(negligible, 0.0, terms)
    return body, terms, weights


def _on_grid(term: Term, plan: Plan, outer: Scope, effort: int) -> Estimate:
    scope, shape = _conditioned(term, plan, outer)
    grid, dense = Grid.start(scope, shape), sum(unit.dense for unit in plan.units)
    if dense > 2:
        raise TooLarge
    per_unit = (16 if dense < 2 and len(plan.units) < 3 and not shape else 8) * effort
    for unit in plan.units:
        grid = grid.extended(unit, per_unit, prune=len(plan.units) > 1)
    starts = grid.starts
    top = np.nan_to_num(np.maximum.reduceat(grid.log_weights, starts), neginf=0.0)
    body, terms, weights = _weighted(plan, grid, grid.log_weights - top[grid.owner])
    mass = quadrature.add_up(weights, grid.coarse, grid.band, starts)
    blur = np.add.reduceat(np.abs(weights) * grid.error, starts) / np.maximum(mass.size, 1e-300)
    if plan.normalised and not shape:
        everything = float(np.sum(np.exp(grid.log_weights) * grid.signs))
        blur = blur + (abs(everything - 1) if everything == everything else 0)
    if term.op == "density":
        constant = grid.scope.along(Grid.start(scope, shape)(plan.log_constant), len(starts))
        error = np.nan_to_num(mass.error / mass.value) + blur
        value = np.log(mass.value) + top + constant
        return Estimate(
            value.reshape(shape)[()],
            error.reshape(shape)[()],
            typical_share(error) if shape else float(error[0]),
        )
    spread = (slice(None), None, None) if isinstance(body, Block) else slice(None)
    total = quadrature.add_up(terms, grid.coarse[spread], grid.band[spread], starts)
    weight = np.where(np.isfinite(mass.value) & (mass.value > 0), mass.value, np.nan)[spread]
    value = total.value / weight
    error = (
        total.error
        + np.abs(np.nan_to_num(value, posinf=0, neginf=0)) * mass.error[spread]
        + blur[spread] * total.size
    ) / weight
    outer.trial.diverged |= not shape and bool(np.any(~np.isfinite(total.value) & (total.error == 0)))
    error = np.where(np.isfinite(value), error, 0.0)
    # A region that every node missed may still have some mass.
    missed = len(plan.units) > 1 and not shape and not total.size.any() and "indicator" in plan.body.ops
    error = error + 1e-29 * (len(plan.units) > 1)
    vague = vagueness(quadrature.Integral(value, error, total.size / weight))
    vague = typical_share(error * weight / total.size) if shape else vague

    def shaped(array: np.ndarray) -> Value:
        return array.reshape(shape + array.shape[1:])[()]

    return Estimate(
        mapped(lambda _: shaped(value), body),
        shaped(error),
        vague,
        missed and not all(unit.range.values or unit.atoms for unit in plan.units),
    )


def simulated(
    term: Term, scope: Scope, uniforms: Callable[[int, bool], np.ndarray]
) -> tuple[Estimate, Value]:
    """An estimate from SHIFTS independent batches, and its standard error."""
    plan = plan_of(term, scope, shortcuts=False)
    scope, _ = _conditioned(term, plan, scope)
    latent = {key for unit in plan.units for key in unit.names}
    nested = any(not unit.key.free.isdisjoint(latent) for unit in plan.units)
    grid = Grid.start(scope, (), len(uniforms(0, nested)))
    for place, unit in enumerate(plan.units):
        grid = grid.drawn(unit, uniforms(place, nested))
    top = np.nan_to_num(grid.log_weights.max(), neginf=0.0)
    body, terms, weights = _weighted(plan, grid, grid.log_weights - top)
    masses = weights.reshape(SHIFTS, -1).mean(axis=1)
    blur = float(grid.error.max())
    if term.op == "density":
        mass, spread = over_batches(masses)
        error = STANDARD_ERRORS * spread / mass + blur
        return Estimate(np.log(mass) + top + scope(plan.log_constant), error, float(error), True), spread
    batches = terms.reshape(SHIFTS, -1, *terms.shape[1:]).mean(axis=1)
    value, spread = over_batches(batches / masses.reshape((-1,) + (1,) * (terms.ndim - 1)))
    size, largest = np.abs(terms).sum(axis=0) / weights.sum(), np.abs(terms).max(axis=0) / weights.sum()
    error = STANDARD_ERRORS * spread + blur * size + largest
    vague = float(np.max(np.where(largest < HEAVIEST * size, error / size, 1.0)))
    return Estimate(mapped(lambda _: value, body), error, vague, True), spread


def _expect(term: Term, scope: Scope) -> Estimate:
    best: Estimate | None = None
    plan = plan_of(term, scope, shortcuts=True)
    if any(unit.atoms and scope.is_batched(unit.key.free) for unit in plan.units):
        return _one_by_one(term, scope)
    try:
        best = _on_grid(term, plan, scope, 1)
        rough = best.vagueness > 1e-3 or scope.trial.diverged
        if rough and not scope.is_batched(term.free):
            scope.trial.diverged = False
            best = _on_grid(term, plan, scope, 4 if len(plan.units) == 1 else 2)
    except Undecided:
        if scope.is_batched(term.free):
            return _one_by_one(term, scope)
        if term.op == "moment" and (infinite := _diverges_in_one(term, scope)) is not None:
            return infinite
    if not scope.is_batched(term.free) and (best is None or (best.vagueness > 2e-3 and len(plan.units) > 1)):
        drawn, _ = simulated(term, scope, lambda place, nested: lattice(509 if nested else 2039, place))
        best = drawn if best is None or drawn.vagueness < best.vagueness else best
    if best is None or not best.vagueness <= (3 if best.simulated else 1) * VAGUEST:
        raise Undecided("an expectation could not be computed accurately")
    return best


def _diverges_in_one(term: Term, outer: Scope) -> Estimate | None:
    """If the integral over one variable diverges with the others held anywhere, so does the whole."""
    plan = plan_of(term, outer, shortcuts=False)
    if not plan.normalised or plan.event.args:
        return None
    last = {unit.key: unit for unit in plan.units if unit.degree < np.inf and not unit.atoms}
    for chosen in last.values():
        grid = Grid.start(_conditioned(term, plan, outer)[0], ())
        for place, unit in enumerate(each for each in plan.units if each is not chosen):
            grid = grid.drawn(unit, np.array([0.3 + 0.4 * (place * 0.618 % 1)]))
        grid = grid.extended(chosen, 16, prune=False)
        body, terms, _ = _weighted(plan, grid, grid.log_weights - grid.log_weights.max())
        if not is_matrix(body) and not (total := quadrature.add_up(terms, grid.coarse, grid.band)).error:
            outer.trial.diverged = not np.isfinite(total.value)
            return Estimate(total.value[()], 0.0) if outer.trial.diverged else None
    return None


def _one_by_one(term: Term, scope: Scope) -> Estimate:
    value = scope.one_by_one(term, _moment)
    return Estimate(value, 0 * np.nan_to_num(entries(value)))


@lru_cache(1024)
def _of_first_member(term: Term, model: Model) -> Term:
    """An expectation about one member of a sample of like members is the same for each of them."""
    indices = {index for index, letter in indices_in(term.args[0]) if letter in model.owner}
    if len(indices) != 1 or any(key.endswith("[]") for key in model.fact_names.difference(model.owner)):
        return term
    [index] = indices
    samples = [key for key in term.args[0].free if key in model.owner and key.endswith("[]")]
    own = {Term("member", name(key), name(index)): ONE for key in samples if model.owner[key].identical}
    rest = replaced(
        substituted(term.args[0], {index: name("@one")}),
        {substituted(k, {index: name("@one")}): v for k, v in own.items()}.get,
    )
    if any(part.op == "name" and part.label in ("@one", *samples) for part in rest.walk()):
        return term
    return term.remade(substituted(term.args[0], {index: ONE}), *term.args[1:])


@operation("moment", "density")
def _moment(term: Term, scope: Scope) -> Value:
    term = _of_first_member(term, scope.trial.model)
    if scope.depth and scope.is_batched(structure(term, scope).free):
        return scope.one_by_one(term, _moment)
    if scope.trial.draws:
        return scope.estimated(Term("simulated", term, label=scope.trial.draws), _by_plain_simulation)
    return scope.estimated(term, _expect)


def _by_plain_simulation(wrapper: Term, scope: Scope) -> Estimate:
    """Independent draws, whose standard error is the one that a reader expects."""
    if scope.is_batched(wrapper.free):
        return _expect(wrapper.args[0], scope)

    def uniforms(place: int, nested: bool) -> np.ndarray:
        count = wrapper.label // (10 if nested else 1) // SHIFTS * SHIFTS
        return np.random.default_rng(place).random(count)

    estimate, spread = simulated(wrapper.args[0], scope, uniforms)
    return Estimate(estimate.value, DOUBLE.of(spread), simulated=True)
