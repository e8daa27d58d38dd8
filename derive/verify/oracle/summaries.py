"""Shortcuts for an integrand that sees a sample only through one total, or through a few of its ranks."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from derive.verify.evaluator.arithmetic import Value
from derive.verify.evaluator.calculus import as_function
from derive.verify.evaluator.scope import Scope, operation
from derive.verify.meaning import terms
from derive.verify.meaning.model import Coordinate, Source
from derive.verify.meaning.terms import ONE, REDUCTIONS, ZERO, Term, Undecided, let, name, number, substituted
from derive.verify.oracle.degrees import degree_in
from derive.verify.oracle.free_laws import free_piece
from derive.verify.oracle.rules import Atoms, unit_rule
from derive.verify.oracle.units import Unit, X, single_unit
from derive.verify.oracle.unrolling import TOO_LARGE, Piece, Unroller
from numeric import atoms, quadrature

WRITTEN_OUT = 8
"""Up to this size a polynomial in a sample is quicker member by member."""
MOST_UNLIKE, LONGEST_COUNT, MOST_TERMS = 40, 30_000, 600
LARGEST = 3000
WIDEST = 80
"""The most standard deviations that a term's law may span, to be put on a lattice."""
LATTICE_ERROR = 1e-4
"""What a lattice may be off by, relatively, even where a coarser one agrees with it."""
ATOMS, FEWER_ATOMS, TRACE = 20, 14, 1e-15

Summary = tuple[Term, list[Piece]]
"""The integrand in new variables, and their laws."""


def _uses(term: Term, key: str) -> Iterator[Term]:
    """The outermost reductions, or other parts, through which a term depends on a sample."""
    if key in term.free and (term.op in ("member", "name") or term.bound):
        yield term
    elif key in term.free:
        for argument in term.args:
            yield from _uses(argument, key)


def summarise(integrand: Term, source: Source, unroll: Unroller, held: frozenset[str]) -> Summary | None:
    key, owner = source.names[0], unroll.scope.trial.model.owner
    uses = list(dict.fromkeys(_uses(integrand, key)))
    if not (uses and source.index) or source.names[1:] or any(use.op not in REDUCTIONS for use in uses):
        return None
    bodies = {substituted(use.args[0], {use.bound[0]: name(source.index)}) for use in uses}
    body, ops, ends = next(iter(bodies)), {use.op for use in uses}, {use.args[1:3] for use in uses}
    is_child = not held.issuperset((source.free | body.free) & owner.keys() - {key})
    is_parent = any(key in other.free for other in owner.values())
    if len(bodies) > 1 or is_child or is_parent or set(_uses(body, key)) != {source.own(key)}:
        return None
    view = _View(integrand, source, uses, body, unroll)
    if len(ends) > 1 or uses[0].args[1] != ONE:
        return None
    if not uses[0].args[2].free.isdisjoint(owner):
        return view.by_random_total() if ops <= {"sum", "mean"} else None
    size = unroll.whole(uses[0].args[2])
    if not 2 <= size <= LARGEST or source.density is None:
        return None
    if ops <= {"sum", "mean"} or ops == {"prod"}:
        return view.by_total(size)
    return (
        view.by_ranks(size) if ops.isdisjoint(("sum", "mean", "prod")) and body == source.own(key) else None
    )


@dataclass(frozen=True)
class _View:
    """An integrand whose `uses` of one sample are all reductions of one `body`."""

    integrand: Term
    source: Source
    uses: list[Term]
    body: Term
    unroll: Unroller

    @property
    def own(self) -> Coordinate:
        return self.source.coordinates[0]

    def single(self, term: Term) -> Term:
        return terms.replaced(term, {self.source.own(self.own.name): name(X)}.get)

    def unit(self, body: Term = ZERO) -> Unit:
        if self.source.density is not None:
            return single_unit(self.own, self.single(self.source.density), self.unroll.scope, body)
        piece = free_piece(self.unroll.scope.trial.model, self.source, 1)
        if piece.coordinates[1:]:
            raise Undecided("the terms of the sum have no stated law")
        return Unit((X,), self.own, atoms=piece.atoms)

    def with_total(self, total: Term, size: Term) -> Term:
        values = {"sum": total, "mean": total / size, "prod": Term("exp", total)}
        return terms.outside_expectations(self.integrand, {use: values[use.op] for use in self.uses})

    def by_total(self, size: int) -> Summary | None:
        """A kinked function of a continuous total keeps its last member, whose rule can split at the kink."""
        key, is_product = f"@total {self.own.name[:-2]}", self.uses[0].op == "prod"
        whole, body = (
            self.with_total(name(key), number(size)),
            terms.log(self.body) if is_product else self.body,
        )
        kinked = any(part.op in terms.KINKED and key in part.free for part in whole.walk())
        countable = self.own.discrete or body.op == "indicator"
        is_polynomial = max(degree_in(part, key) for part in whole.args) < math.inf
        count = size - (kinked and not countable)
        if (is_polynomial and size <= WRITTEN_OUT) or count < 2:
            return None
        if is_product and (self.own.discrete or self.integrand.args[0] in self.uses):
            return None
        if count < size:
            whole = self.with_total(
                name(key) + substituted(body, {str(self.source.index): number(size)}), number(size)
            )
        unit, term = self.unit(Term("sqrt", self.single(body))), self.single(body)
        label = (unit, count, kinked, countable, self.source.index)
        return whole, [
            Piece((Coordinate(key, key),), atoms=Term("total_law", term, unit.key, label=label, bound=(X,)))
        ]

    def by_random_total(self) -> Summary | None:
        """Given the number of terms, a few atoms have the moments of their sum; a new variable picks one."""
        key, size = f"@pick {self.own.name[:-2]}", self.uses[0].args[2]
        degree = max(degree_in(part, key) for part in self.with_total(name(key), size).args)
        if degree == math.inf or not self.source.identical:
            return None
        count, term = int(degree) // 2 + 1, self.single(self.body)
        law = Term("partial_sums", term, self.unit(term).key, label=(self.unit(term), count), bound=(X,))
        node, weight = (Term("pick", law, size, name(key), label=part) for part in (0, 1))
        choice = Coordinate(key, key, ZERO, number(count - 1), True, tuple(map(number, range(count))))
        return self.with_total(node, size), [Piece((choice,), weight)]

    def by_ranks(self, size: int) -> Summary | None:
        """On the ordered simplex, a member that is never seen integrates to the mass between its neighbours."""
        middle = sorted({(size + 1) // 2, size // 2 + 1})
        named = {"least": [1], "greatest": [size], "median": middle}
        ranks = {use: named.get(use.op) or [self.unroll.whole(use.args[3])] for use in self.uses}
        seen = sorted({rank for each in ranks.values() for rank in each})
        if self.own.discrete or not self.source.identical or seen[2:] or not 1 <= seen[0] <= seen[-1] <= size:
            return None
        points = {rank: name(f"{self.own.name[:-2]}({rank})") for rank in seen}
        below = {0: ZERO, size + 1: ONE} | {rank: self._mass_below(point) for rank, point in points.items()}
        gaps = [
            Term("abs", below[high] - below[low]) ** number(high - low - 1)
            / number(math.factorial(high - low - 1))
            for low, high in pairwise([0, *seen, size + 1])
        ]
        gaps[0] *= number(math.factorial(size))
        gaps[-2] *= gaps[-1]
        pieces, lower = [], self.own.lower
        for point, gap in zip(points.values(), gaps, strict=False):
            weight = let(self.single(self.source.density or ONE), {X: point}) * Term("smooth", gap)
            pieces.append(Piece((Coordinate(point.label, point.label, lower, self.own.upper),), weight))
            lower = point
        values = {
            use: Term("add", *map(points.__getitem__, each)) / number(len(each))
            for use, each in ranks.items()
        }
        return terms.outside_expectations(self.integrand, values), pieces

    def _mass_below(self, point: Term) -> Term:
        if self.source.cdf is not None:
            return let(self.single(self.source.cdf), {X: point})
        return Term("mass_below", self.unit().key, point, label=self.unit())


def _laws_of_term(unit: Unit, term: Term, scope: Scope, per_unit: int = 16) -> tuple[atoms.Law, atoms.Law]:
    """A fine discrete law for one term of a total, and a coarser one. Of an endless series that is a shorter one."""
    table = scope(unit.atoms) if unit.atoms else None
    rule = replace(table.rule, nodes=table.points[:, 0]) if table else unit_rule(unit, scope, per_unit)
    weights, values = np.exp(rule.log_weights), as_function(term, X, scope)(rule.nodes)
    live = (weights > 1e-280) & np.isfinite(values)
    one_sign = (values[live] >= 0).all() or (values[live] <= 0).all()
    spread = quadrature.add_up(np.where(live, weights * values**2, 0), rule.coarse, rule.band)
    is_tame = table or one_sign or spread.error < 1e-4 * spread.value < np.inf
    if not (is_tame and abs(weights[live].sum() - 1) < 1e-5):
        raise Undecided("the law of the total could not be computed")
    is_cut = unit.range.discrete and np.any(rule.band)
    coarser = weights * (np.arange(len(weights)) < 0.75 * len(weights) if is_cut else rule.coarse)
    return (values[live], weights[live]), (values[live], coarser[live])


@operation("total_law")
def _total_law(term: Term, scope: Scope) -> Atoms:
    return scope.remembered(term, lambda: _add_laws(term, scope))


def _add_laws(term: Term, scope: Scope) -> Atoms:
    unit, count, kinked, countable, index = term.label
    places = range(1, count + 1 if index in term.free else 2)
    if len(places) > MOST_UNLIKE:
        raise Undecided(TOO_LARGE)
    per_unit, copies = 48 if kinked else 16, count // len(places)
    found = [
        _laws_of_term(unit, term.args[0], scope.having({index: np.float64(k)}), per_unit) for k in places
    ]
    finer, coarser = ([pair[side] for pair in found] for side in (0, 1))
    if all((nodes == np.round(nodes)).all() and np.ptp(nodes) * count < LONGEST_COUNT for nodes, _ in finer):
        (nodes, weights), (_, shares) = (atoms.law_of_count(parts * copies) for parts in (finer, coarser))
        return Atoms.of(nodes, weights, np.nan_to_num(shares / weights))
    if kinked and countable:
        raise Undecided("the law of the total could not be computed")
    if kinked:
        steps = 4 if count >= WRITTEN_OUT else 8
        fine, rough = _on_lattice(finer, copies, steps), _on_lattice(coarser, copies, steps // 2)
    else:
        fine, rough = atoms.law_of_sum(finer * copies, ATOMS), atoms.law_of_sum(coarser * copies, FEWER_ATOMS)
    # The coarser rule has nodes of its own, so they join the finer one with a trace of their weight.
    coarse = np.repeat([0, 1 / TRACE], [len(fine[0]), len(rough[0])])
    nodes, weights = np.concatenate([fine[0], rough[0]]), np.concatenate([fine[1], TRACE * rough[1]])
    return Atoms.of(nodes, weights, coarse, LATTICE_ERROR * kinked)


def _on_lattice(parts: list[atoms.Law], copies: int, steps: int) -> atoms.Law:
    """With so many steps to a standard deviation."""
    centred = [(nodes - nodes @ masses, masses) for nodes, masses in parts]
    spread = min(math.sqrt(nodes**2 @ masses) for nodes, masses in centred)
    if not max(np.ptp(nodes[masses > 1e-16]) for nodes, masses in centred) < WIDEST * spread:
        raise Undecided("the law of the total could not be computed")
    for sign in (1, -1) if len(parts) * copies < WRITTEN_OUT else ():
        if all(0 <= (sign * nodes).min() < 1e-3 * spread for nodes, _ in parts):
            positive = [(sign * nodes, masses) for nodes, masses in parts]
            nodes, masses = atoms.law_on_squares(positive * copies, math.sqrt(spread) / (4 * steps))
            return sign * nodes, masses
    nodes, masses = atoms.law_on_lattice(centred * copies, spread / steps)
    return nodes + copies * sum(each @ weights for each, weights in parts), masses


@operation("pick")
def _pick(term: Term, scope: Scope) -> Value:
    """A node or a weight, as the label says, of the few-atom law of a sum of so many terms."""
    law, (unit, count) = term.args[0], term.args[0].label
    if np.any(scope(term.args[1]) % 1) or np.any(scope(term.args[1]) < 0):
        raise Undecided("the number of terms has no stated law on the whole numbers")
    sizes, choices = (np.asarray(scope(each)).astype(int) for each in term.args[1:])
    if sizes.max() > MOST_TERMS or scope.is_batched(law.free):
        raise Undecided("the random sum has too many terms")
    flat = Scope(scope.values, scope.trial)
    longest = 2 ** int(sizes.max() + 16).bit_length()
    table = flat.remembered(
        law, lambda: atoms.partial_sums(_laws_of_term(unit, law.args[0], flat)[0], longest, count), longest
    )
    return table[term.label][choices, sizes]


@operation("smooth")
def _smooth(term: Term, scope: Scope) -> Value:
    """Marks a factor that has no kinks of its own."""
    return scope(term.args[0])


@operation("mass_below")
def _mass_below(term: Term, scope: Scope) -> Value:
    unit, points, flat = term.label, np.asarray(scope(term.args[1])), Scope(scope.values, scope.trial)
    nodes = flat.remembered(unit.key, lambda: unit_rule(unit, flat, 32).nodes, "nodes")
    inside = np.clip(np.nan_to_num(points.ravel()), nodes.min(), nodes.max())
    every, places = np.unique(np.concatenate([nodes, inside]), return_inverse=True)
    masses = quadrature.gap_masses(as_function(Term("exp", unit.log_weight), X, flat), every)
    reached = np.concatenate([[0], np.cumsum(masses)])
    return (reached[places[len(nodes) :]] / reached[-1]).reshape(points.shape)
