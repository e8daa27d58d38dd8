"""Weighted points that stand for the law of some variables: a product of rules, or a simulation."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from derive.verify.evaluator.arithmetic import Value
from derive.verify.evaluator.blocks import Block, mapped
from derive.verify.evaluator.scope import Scope, batch_shape
from derive.verify.meaning.terms import Undecided
from derive.verify.oracle.rules import Atoms, Nodes, thinned, unit_rule
from derive.verify.oracle.units import Unit
from numeric.simulate import invert

MOST_POINTS = 400_000
NEAR, NEAREST, DROPPED = -45.0, -60.0, -75.0
"""Log weights, relative to the largest, past which points join the two end bands and are then dropped."""
FINE, FAIR = (128, 5e-5), (12, 4e-3)
"""The fineness of a rule that is drawn from, with the error that interpolating in it leaves."""


class TooLarge(Undecided):
    def __init__(self) -> None:
        super().__init__("the expectation has too many dimensions to be computed")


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
    def start(cls, scope: Scope, shape: tuple[int, ...] = (), copies: int = 1) -> Grid:
        columns = {
            key: _flat(key, value, shape) for key, value in scope.values.items() if batch_shape(key, value)
        }
        steady = {key: value for key, value in scope.values.items() if key not in columns}
        owner = np.arange(math.prod(shape) * copies) // copies
        ones = np.ones(len(owner))
        return cls(Scope(steady, scope.trial), columns, 0 * ones, ones, ones, 0 * owner, owner, 0 * ones)

    @property
    def starts(self) -> np.ndarray:
        return np.searchsorted(self.owner, np.arange(self.owner[-1] + 1))

    @property
    def at_points(self) -> Scope:
        return self.scope.having(self.columns, 1)

    def _rule(self, unit: Unit, per_unit: int) -> tuple[Nodes, np.ndarray]:
        """The unit's rule, with a column for each setting of its parents, and the column of each point."""
        parents = {key: self.columns[key] for key in unit.key.free if key in self.columns}
        places = np.arange(len(self.owner)) if parents else np.zeros(len(self.owner), dtype=int)
        if len(parents) == 1 and np.ndim(column := next(iter(parents.values()))) == 1:
            distinct, places = np.unique(column, return_inverse=True)
            parents = dict.fromkeys(parents, distinct)
        if (places.max() + 1) * (40 if unit.on_points else 16 * per_unit) > 4 * MOST_POINTS:
            raise TooLarge
        scope = self.scope.having(parents, bool(parents))

        def compute() -> Nodes:
            rule = scope(unit.key).rule if unit.atoms else unit_rule(unit, scope, per_unit)
            rule = thinned(unit, rule, scope) if unit.degree < math.inf else rule
            parts = (rule.nodes, rule.log_weights, rule.coarse, rule.band, rule.signs)
            nodes, logs, coarse, band, signs = np.broadcast_arrays(
                *(part if parents else np.asarray(part)[..., None] for part in parts)
            )
            return Nodes(nodes, logs, coarse, band, signs, np.broadcast_to(rule.error, nodes.shape[1:]))

        is_small = not parents or places.max() < 300
        rule = scope.remembered(unit.key, compute, ("rule", per_unit)) if is_small else compute()
        return rule, places if rule.nodes.shape[1] > 1 else 0 * places

    def _named(self, unit: Unit, nodes: np.ndarray) -> dict[str, np.ndarray]:
        if unit.atoms is None:
            return {unit.names[0]: nodes}
        atoms: Atoms = self.scope(unit.atoms)
        return dict(zip(unit.names, atoms.points[nodes].T, strict=True))

    def extended(self, unit: Unit, per_unit: int, prune: bool) -> Grid:
        """Every point with every node of the unit's rule; if `prune`, without those of next to no weight."""
        steady = unit.key.free.isdisjoint(self.columns)
        rule, places = self._rule(unit, max(per_unit, 16) if steady and not unit.dense else per_unit)
        if len(places) * len(rule.nodes) > MOST_POINTS:
            raise TooLarge
        logs, starts = rule.log_weights.T[places] + self.log_weights[:, None], self.starts
        self.scope.spend(logs.size)
        relative = logs - np.maximum.reduceat(logs.max(axis=1), starts)[self.owner, None]
        keep = ~(np.isneginf(logs) | (prune & (relative < DROPPED)))
        keep[starts, 0] |= ~np.logical_or.reduceat(keep.any(axis=1), starts)
        point, node = np.nonzero(keep)
        at = node, places[point]
        band = np.maximum(self.band[point], rule.band[at])
        if prune and unit.degree == math.inf and not (unit.atoms or unit.range.values):
            band = np.maximum(band, np.digitize(relative[point, node], (NEAR, NEAREST)))
        columns = {key: _taken(key, value, point) for key, value in self.columns.items()}
        return Grid(
            self.scope,
            columns | self._named(unit, rule.nodes[at]),
            logs[point, node],
            self.signs[point] * rule.signs[at],
            self.coarse[point] * rule.coarse[at],
            band,
            self.owner[point],
            self.error[point] + rule.error[at[1]],
        )

    def drawn(self, unit: Unit, uniforms: np.ndarray) -> Grid:
        """The same points with one draw of the unit each, weighted by the mass of its rule."""
        unit = unit.bare
        per_unit, error = FINE if unit.key.free.isdisjoint(self.columns) else FAIR
        rule, places = self._rule(unit, per_unit)
        weights, top = rule.scaled()
        self.scope.spend(len(places) if weights.shape[1] == 1 else len(places) * len(weights) // 4)
        return replace(
            self,
            columns={
                **self.columns,
                **self._named(unit, invert(rule.nodes, weights, uniforms, unit.on_points, places)),
            },
            log_weights=self.log_weights + (top + np.log(weights.sum(axis=0)))[places],
            error=np.maximum(self.error, 0 if unit.on_points else error),
        )


def _flat(key: str, value: Value, shape: tuple[int, ...]) -> Value:
    if isinstance(value, Block):
        return Block(np.broadcast_to(value.entries, shape + value.shape).reshape(-1, *value.shape))
    if key.endswith("[]"):
        return np.stack([np.broadcast_to(each, shape).ravel() for each in value])
    return mapped(lambda array: np.broadcast_to(array, shape).ravel(), value)


def _taken(key: str, value: Value, points: np.ndarray) -> Value:
    return value[:, points] if key.endswith("[]") else mapped(lambda array: array[points], value)
