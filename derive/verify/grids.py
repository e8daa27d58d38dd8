"""Weighted points that stand for the law of some variables: a product of rules, or a simulation."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from derive.verify.arithmetic import Value
from derive.verify.blocks import Block, is_matrix, mapped
from derive.verify.calculus import continuous_rule, scan_grid
from derive.verify.plans import Unit, X
from derive.verify.scope import Scope, batch_shape
from derive.verify.terms import Term, Undecided, name
from numeric import quadrature
from numeric.crossings import crossings
from numeric.simulate import invert

MOST_POINTS = 600_000
FADING = (-45.0, -60.0, -75.0)
"""Log weights, relative to the largest, past which points join the two end bands and are then dropped."""


class TooLarge(Undecided):
    def __init__(self) -> None:
        super().__init__("the expectation has too many dimensions to be computed")


@dataclass(frozen=True)
class Atoms:
    """A joint law on a few points, one in each row."""

    points: np.ndarray
    weights: np.ndarray
    coarse: np.ndarray | None = None
    band: np.ndarray | None = None
    error: float = 0.0


@dataclass(frozen=True)
class Nodes:
    """A rule whose weights, in logs, include the density. `error` is relative, and beyond what it can show."""

    nodes: np.ndarray
    log_weights: np.ndarray
    coarse: np.ndarray
    band: np.ndarray
    signs: Value = 1.0
    error: Value = 0.0


def _at(term: Term, scope: Scope) -> quadrature.Function:
    return lambda x: scope.along(scope.having({X: x}, 1)(term), len(x))


def unit_rule(unit: Unit, scope: Scope, per_unit: int) -> Nodes:
    own = unit.range
    ends = scope(own.lower), scope(own.upper)
    if own.values or own.determined:
        nodes = np.concatenate(
            np.broadcast_arrays(*(scope.along(scope(v), 1) for v in own.values or (own.lower,)))
        )
        rule = _plain(nodes, np.ones(nodes.shape), scope)
    elif own.discrete:
        least = 64 * (per_unit // 32) * 8
        rule = quadrature.counting_rule(_at(unit.guide, scope), np.ceil(ends[0]), ends[1], least, scope.depth)
    elif unit.equation is not None:
        rule = _roots(unit, ends, scope)
    else:
        rule = continuous_rule(X, unit.guide, list(unit.edges), ends, scope, per_unit)
    logs = np.log(rule.weights) + _at(unit.log_weight, scope)(rule.nodes)
    logs = np.where((rule.weights > 0) & ~(np.isposinf(logs) & (rule.band > 0)), logs, -np.inf)
    logs = np.where(np.isnan(logs) & ((rule.band > 0) | (scope.depth > 0)), -np.inf, logs)
    return Nodes(np.broadcast_to(rule.nodes, logs.shape), logs, rule.coarse, rule.band)


def _plain(nodes: np.ndarray, weights: np.ndarray, scope: Scope) -> quadrature.Rule:
    count = len(nodes)
    return quadrature.Rule(nodes, weights, scope.axis(np.ones(count)), scope.axis(np.zeros(count, dtype=int)))


def _roots(unit: Unit, ends: tuple[Value, Value], scope: Scope) -> quadrature.Rule:
    """Where the equation holds, each root weighted by the inverse of the slope there."""
    assert unit.equation is not None
    residual = _at(unit.equation, scope)
    centre, scale = quadrature.locate(_at(unit.guide, scope), *ends, scope.depth)
    roots = crossings(residual, scan_grid(*ends, centre, scale, scope, 16), 8)
    if not len(roots):
        return _plain(scope.along(centre, 1), scope.along(0.0, 1), scope)
    step = 1e-5 * np.minimum(
        np.minimum(roots - ends[0], ends[1] - roots), np.maximum(np.abs(roots), 1e-3 * scale)
    )
    before, after = residual(roots - step), residual(roots + step)
    real = np.abs(residual(roots)) < 1e-3 * np.abs(after - before)
    return _plain(
        np.where(real, roots, centre), np.where(real, 2 * step / np.abs(after - before), 0.0), scope
    )


def _thinned(unit: Unit, rule: Nodes, scope: Scope) -> Nodes:
    """A few atoms that integrate any polynomial of the unit's degree in its features, if those means exist."""
    top = np.nan_to_num(rule.log_weights.max(axis=0), neginf=0.0)
    weights, degree = np.exp(rule.log_weights - top), int(unit.degree)
    ordinary = unit.features == (name(X),)
    if len(weights) <= degree // 2 + 2 or (scope.depth and not ordinary):
        return rule
    features = [scope.having({X: rule.nodes}, 1)(feature) for feature in unit.features]
    if any(map(is_matrix, features)):
        return rule
    values = [np.where(weights > 0, scope.along(feature, len(weights)), 0.0) for feature in features]
    values = [np.where(np.isfinite(each) | (rule.band == 0), each, 0.0) for each in values]
    centred = [each - (each * weights).sum(axis=0) / weights.sum(axis=0) for each in values]
    highest = sum(each ** (degree + degree % 2) for each in centred) ** (degree / max(degree + degree % 2, 1))
    size = quadrature.add_up(np.where(weights > 0, highest * weights, 0.0), 1.0, rule.band)
    tried = quadrature.add_up(
        np.where(weights > 0, sum(each**degree for each in centred) * weights, 0.0), rule.coarse, rule.band
    )
    error = np.where(np.isfinite(size.value), np.nan_to_num((tried.error + size.error) / size.value), 1.0)
    if not scope.depth and not error < 1e-3:
        return rule
    if ordinary:
        nodes, masses = quadrature.gauss_rule(values[0], weights, max(degree // 2 + 1, 2))
    else:
        powers = combinations_with_replacement([np.ones(len(weights)), *centred], degree)
        chosen, masses = quadrature.skeleton(
            np.array([math.prod(each) * np.ones(len(weights)) for each in powers]), weights
        )
        nodes = rule.nodes[chosen]
    plain = _plain(nodes, masses, scope)
    return Nodes(nodes, np.log(np.abs(masses)) + top, plain.coarse, plain.band, np.sign(masses), error)


@dataclass(frozen=True)
class Grid:
    """Points in one flat list. Those of one `owner`, a place on the enclosing axes, lie together."""

    scope: Scope
    columns: Mapping[str, Value]
    log_weights: np.ndarray
    signs: np.ndarray
    coarse: np.ndarray
    band: np.ndarray
    owner: np.ndarray
    error: np.ndarray

    @classmethod
    def start(cls, scope: Scope, shape: tuple[int, ...], copies: int = 1) -> Grid:
        count = math.prod(shape) * copies
        columns = {
            key: _flat(key, value, shape) for key, value in scope.values.items() if batch_shape(key, value)
        }
        steady = {key: value for key, value in scope.values.items() if key not in columns}
        ones, owner = np.ones(count), np.arange(count) // copies
        return cls(Scope(steady, scope.trial), columns, 0 * ones, ones, ones, 0 * owner, owner, 0 * ones)

    @property
    def starts(self) -> np.ndarray:
        return np.searchsorted(self.owner, np.arange(self.owner[-1] + 1))

    def __call__(self, term: Term) -> Value:
        return self.scope.having(self.columns, 1)(term)

    def rule(self, unit: Unit, per_unit: int, thin: bool) -> Nodes:
        """The unit's rule, with a column for each point if it depends on them and a single one if not."""

        def compute(scope: Scope, per_unit: int) -> Nodes:
            rule = unit_rule(unit, scope, per_unit)
            return _thinned(unit, rule, scope) if thin and unit.degree < math.inf else rule

        if not unit.key.free.isdisjoint(self.columns):
            if len(self.owner) * (40 if unit.range.discrete else 16 * per_unit) > 4 * MOST_POINTS:
                raise TooLarge
            return compute(self.scope.having(self.columns, 1), per_unit)
        per_unit = max(per_unit, 16) if unit.degree < math.inf else per_unit
        rule = self.scope.remembered(unit.key, lambda: compute(self.scope, per_unit), (per_unit, thin))
        columns = (
            np.asarray(part)[..., None]
            for part in (rule.nodes, rule.log_weights, rule.coarse, rule.band, rule.signs)
        )
        return Nodes(*columns, rule.error)

    def atoms(self, unit: Unit) -> tuple[Atoms, Nodes]:
        """A unit's stated atoms, and a rule whose nodes are their row numbers."""
        term = unit.key
        atoms: Atoms = self.scope.remembered(term, lambda: self.scope(term))
        rows = np.arange(len(atoms.weights))
        coarse = np.ones(len(rows)) if atoms.coarse is None else atoms.coarse
        band = 0 * rows if atoms.band is None else atoms.band
        return atoms, Nodes(
            *(each[:, None] for each in (rows, np.log(atoms.weights), coarse, band)), error=atoms.error
        )

    def extended(self, unit: Unit, per_unit: int, prune: bool) -> Grid:
        atoms, rule = self.atoms(unit) if unit.atoms else (None, self.rule(unit, per_unit, thin=True))
        if len(self.owner) * len(rule.nodes) > MOST_POINTS:
            raise TooLarge
        logs = (rule.log_weights + self.log_weights).T
        relative = logs - np.maximum.reduceat(logs.max(axis=1), self.starts)[self.owner, None]
        keep = ~(relative < FADING[2]) if prune else ~np.isneginf(relative)
        keep &= ~np.isneginf(logs)
        keep[self.starts, 0] |= ~np.logical_or.reduceat(keep.any(axis=1), self.starts)
        point, node = np.nonzero(keep)

        def picked(array: Value) -> Value:
            if np.size(array) == 1:
                return np.ravel(array)[0]
            return array[node, point if array.shape[1] > 1 else 0]

        nodes = np.broadcast_to(picked(rule.nodes), point.shape)
        band = np.maximum(self.band[point], picked(rule.band))
        if prune and not (unit.atoms or unit.degree < math.inf or unit.range.values):
            faded = relative[point, node]
            band = np.maximum(band, (faded < FADING[0]).astype(int) + (faded < FADING[1]))
        columns = {key: _taken(key, value, point) for key, value in self.columns.items()}
        columns |= (
            dict(zip(unit.names, atoms.points[nodes].T, strict=True)) if atoms else {unit.names[0]: nodes}
        )
        signs, coarse = self.signs[point] * picked(rule.signs), self.coarse[point] * picked(rule.coarse)
        error = (self.error + rule.error)[point]
        return Grid(self.scope, columns, logs[point, node], signs, coarse, band, self.owner[point], error)

    def drawn(self, unit: Unit, uniforms: np.ndarray) -> Grid:
        """The same points with one draw of the unit each, weighted by the mass of its rule."""
        steady = unit.key.free.isdisjoint(self.columns)
        atoms, rule = (
            self.atoms(unit) if unit.atoms else (None, self.rule(unit, 128 if steady else 16, thin=False))
        )
        top = np.nan_to_num(rule.log_weights.max(axis=0), neginf=0.0)
        weights = np.exp(rule.log_weights - top)
        discrete = bool(unit.range.discrete or unit.range.determined or atoms or unit.equation)
        values = invert(rule.nodes, weights, uniforms, discrete)
        columns = (
            dict(zip(unit.names, atoms.points[values].T, strict=True)) if atoms else {unit.names[0]: values}
        )
        return replace(
            self,
            columns={**self.columns, **columns},
            log_weights=self.log_weights + top + np.log(weights.sum(axis=0)),
            error=np.maximum(self.error, 0 if discrete else 5e-5 if steady else 3e-3),
        )


def _flat(key: str, value: Value, shape: tuple[int, ...]) -> Value:
    if isinstance(value, Block):
        return Block(np.broadcast_to(value.entries, shape + value.shape).reshape(-1, *value.shape))
    if key.endswith("[]"):
        return np.stack([np.broadcast_to(each, shape).ravel() for each in value])
    return mapped(lambda array: np.broadcast_to(array, shape).ravel(), value)


def _taken(key: str, value: Value, points: np.ndarray) -> Value:
    return value[:, points] if key.endswith("[]") else mapped(lambda array: array[points], value)
