"""Shortcuts for an integrand that sees a sample only through one total, or through a few of its ranks."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from derive.verify.arithmetic import Value
from derive.verify.grids import Atoms, unit_rule
from derive.verify.model import Coordinate, Source
from derive.verify.plans import Piece, Unroller, X, build_units, degree_in
from derive.verify.scope import Scope, operation
from derive.verify.terms import (
    COMPARISONS,
    ONE,
    REDUCTIONS,
    TWO,
    Term,
    Undecided,
    let,
    log,
    name,
    number,
    replaced,
    substituted,
)  # fmt: skip
from numeric import quadrature

WRITTEN_OUT = 8
"""Up to this size a polynomial in the sample is quicker member by member."""
MOST_UNLIKE = 40
ATOMS, FEWER_ATOMS, TRACE = 20, 14, 1e-15
KINKED = frozenset({*COMPARISONS, "abs", "sign", "max", "min"})


def _uses(term: Term, key: str) -> Iterator[Term]:
    """The outermost reductions, or other parts, through which a term depends on a sample."""
    if key in term.free and (term.op in REDUCTIONS or term.op in ("member", "name") or term.bound):
        yield term
    elif key in term.free:
        for argument in term.args:
            yield from _uses(argument, key)


def summarise(pack: Term, source: Source, unroll: Unroller, held: frozenset[str]) -> tuple[Term, list[Piece]]:
    """The integrand in new variables with their laws, or as it was."""
    key, owner = source.names[0], unroll.scope.trial.model.owner
    uses = list(dict.fromkeys(_uses(pack, key)))
    related = any(key in other.free for other in owner.values()) or not held.issuperset(
        source.free & owner.keys()
    )
    if related or len(source.names) > 1 or not uses or any(use.op not in REDUCTIONS for use in uses):
        return pack, []
    size = unroll.whole(source.size)
    if any((unroll.whole(use.args[1]), unroll.whole(use.args[2])) != (1, size) for use in uses) or size < 2:
        return pack, []
    assert source.index is not None
    bodies = {substituted(use.args[0], {use.bound[0]: name(source.index)}) for use in uses}
    ops, body = {use.op for use in uses}, next(iter(bodies))
    alone = set(_uses(body, key)) == {source.own(key)} and held.issuperset(body.free & owner.keys() - {key})
    if len(bodies) > 1 or not alone or source.density is None:
        return pack, []
    if ops <= {"sum", "mean"} or ops == {"prod"}:
        return _by_total(pack, source, uses, body, size, unroll)
    if ops.isdisjoint(("sum", "mean", "prod")) and body == source.own(key):
        return _by_ranks(pack, source, uses, size, unroll)
    return pack, []


def _outside_moments(term: Term, values: dict[Term, Term]) -> Term:
    """An inner expectation has a sample of its own."""
    return replaced(term, lambda part: part if part.op in ("moment", "density") else values.get(part))


def _single(term: Term, source: Source) -> Term:
    own = source.own(source.names[0])
    return replaced(term, lambda part: name(X) if part == own else None)


def _by_total(
    pack: Term, source: Source, uses: list[Term], body: Term, size: int, unroll: Unroller
) -> tuple[Term, list[Piece]]:
    key, own = f"@total {source.names[0][:-2]}", source.coordinates[0]
    is_product, term = uses[0].op == "prod", _single(body, source)

    def with_total(total: Term) -> Term:
        values = {"sum": total, "mean": total / number(size), "prod": Term("exp", total)}
        return _outside_moments(pack, {use: values[use.op] for use in uses})

    whole = with_total(name(key))
    degree = max(degree_in(part, {key: 1}, None, frozenset()) for part in whole.args)
    if is_product and (own.discrete or pack.args[0] in uses):
        return pack, []
    if degree < math.inf and size <= WRITTEN_OUT:
        return pack, []
    kinked = any(part.op in KINKED and key in part.free for part in whole.walk())
    countable = own.discrete or term.op == "indicator"
    count = size - (kinked and not countable)
    if count < 2:
        return pack, []
    assert source.density is not None and source.index is not None
    term = log(term) if is_product else term
    piece = Piece((replace(own, name=X),), _single(source.density, source))
    [unit], _, _ = build_units([piece], {}, [], Term("sin", term), Term("and"), unroll.scope)
    atoms = Term("total_law", unit.key, term, label=(unit, count, kinked and countable, source.index))
    if count < size:
        last = substituted(body, {source.index: number(size)})
        whole = with_total(name(key) + (log(last) if is_product else last))
    return whole, [Piece((Coordinate(key, key),), atoms=atoms)]


@operation("total_law")
def _total_law(term: Term, scope: Scope) -> Atoms:
    unit, count, exact, index = term.label
    alike = index not in term.free
    if not alike and count > MOST_UNLIKE:
        raise Undecided("the sample is too large for its expectation to be computed directly")
    parts = []
    for place in range(1, 2 if alike else count + 1):
        at = scope.having({index: np.float64(place)})
        rule = unit_rule(unit, at, 16)
        weights = np.exp(rule.log_weights)
        values = at.along(at.having({X: rule.nodes}, 1)(term.args[1]), len(weights))
        live = (weights > 1e-280) & np.isfinite(values)
        one_sign = (values[live] > 0).all() or (values[live] < 0).all()
        spread = quadrature.add_up(np.where(live, weights * values**2, 0), rule.coarse, rule.band)
        if abs(weights[live].sum() - 1) > 1e-5 or not (
            one_sign or spread.error < 1e-4 * spread.value < np.inf
        ):
            raise Undecided("the law of the total could not be computed")
        parts.append((values[live], weights[live]))
    parts *= count if alike else 1
    if all(
        (nodes == np.round(nodes)).all() and np.ptp(nodes) * count < 30_000
        for nodes, _ in parts[:MOST_UNLIKE]
    ):
        nodes, weights = quadrature.law_of_count(parts)
        band = np.zeros(len(nodes), dtype=int)
        if rule.band.any() and unit.range.discrete:
            last = np.flatnonzero(weights > 1e-290)[-1] + 1
            band[max(last - 8, 0) :], band[max(last - 4, 0) :] = quadrature.NEAR, quadrature.NEAREST
        return Atoms(nodes[:, None], weights, np.ones(len(nodes)), band)
    if exact:
        raise Undecided("the law of the total could not be computed")
    (nodes, weights), (others, shares) = (quadrature.law_of_sum(parts, each) for each in (ATOMS, FEWER_ATOMS))
    # The coarser rule has nodes of its own, so they join the finer one with a trace of their weight.
    coarse = np.concatenate([np.zeros(ATOMS), np.full(FEWER_ATOMS, 1 / TRACE)])
    return Atoms(np.concatenate([nodes, others])[:, None], np.concatenate([weights, TRACE * shares]), coarse)


def _by_ranks(
    pack: Term, source: Source, uses: list[Term], size: int, unroll: Unroller
) -> tuple[Term, list[Piece]]:
    """On the ordered simplex, a member that the integrand never sees integrates to the mass between its neighbours."""
    own, density = source.coordinates[0], _single(source.density or ONE, source)

    def ranks(use: Term) -> list[int]:
        middle = sorted({(size + 1) // 2, size // 2 + 1})
        return {"least": [1], "greatest": [size], "median": middle}.get(use.op) or [unroll.whole(use.args[3])]

    seen = sorted({rank for use in uses for rank in ranks(use)})
    if own.discrete or source.index in density.free or len(seen) > 2 or not 1 <= seen[0] <= seen[-1] <= size:
        return pack, []
    names = {rank: name(f"{own.name[:-2]}({rank})") for rank in seen}
    [unit], _, _ = build_units(
        [Piece((replace(own, name=X),), density)], {}, [], Term("sin", name(X)), Term("and"), unroll.scope
    )

    def mass_below(point: Term) -> Term:
        if source.cdf is not None:
            return let(_single(source.cdf, source), {X: point})
        return Term("mass_below", unit.key, point, label=unit, bound=(X,))

    pieces, before, below, lower = [], 0, number(0), own.lower
    for rank in seen:
        point = names[rank]
        between = Term("abs", mass_below(point) - below) if before else mass_below(point)
        ways = number(
            math.factorial(size - before) // math.factorial(rank - before - 1) // math.factorial(size - rank)
        )
        above = Term("abs", ONE - mass_below(point)) ** number(size - rank if rank == seen[-1] else 0)
        weight = Term(
            "mul",
            ways,
            let(density, {X: point}),
            Term("smooth", between ** number(rank - before - 1) * above),
        )
        pieces.append(Piece((Coordinate(point.label, point.label, lower, own.upper),), weight))
        before, below, lower = rank, mass_below(point), point
    values = {
        use: names[ranks(use)[0]]
        if len(ranks(use)) == 1
        else Term("add", *map(names.__getitem__, ranks(use))) / TWO
        for use in uses
    }
    return _outside_moments(pack, values), pieces


@operation("smooth")
def _smooth(term: Term, scope: Scope) -> Value:
    """Marks a factor that has no kinks of its own."""
    return scope(term.args[0])


@operation("mass_below")
def _mass_below(term: Term, scope: Scope) -> Value:
    unit, points = term.label, np.asarray(scope(term.args[1]))
    flat = Scope(scope.values, scope.trial)
    nodes = flat.remembered(unit.key, lambda: unit_rule(unit, flat, 32).nodes, "nodes")
    inside = np.clip(np.nan_to_num(points.ravel()), nodes.min(), nodes.max())
    every, places = np.unique(np.concatenate([nodes, inside]), return_inverse=True)
    masses = quadrature.gap_masses(
        lambda x: np.exp(flat.along(flat.having({X: x}, 1)(unit.log_weight), len(x))), every
    )
    reached = np.concatenate([[0], np.cumsum(masses)])
    return (reached[places[len(nodes) :]] / reached[-1]).reshape(points.shape)
