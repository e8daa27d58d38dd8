"""The nodes and weights for one unit of an iterated integral."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from derive.verify.evaluator.arithmetic import Value
from derive.verify.evaluator.blocks import is_matrix
from derive.verify.evaluator.calculus import Stretch, as_function
from derive.verify.evaluator.scope import Scope
from derive.verify.meaning.terms import ZERO, name
from derive.verify.oracle.units import Unit, X
from numeric import atoms, quadrature
from numeric.crossings import crossings

MOST_ROOTS = 8
LONG_SERIES = 1024
"""The least number of terms in a second attempt at a series, in case the integrand outgrows the weights."""


@dataclass(frozen=True)
class Nodes:
    """A rule whose weights, in logs, include the density. `error` is relative, and beyond what it can show."""

    nodes: np.ndarray
    log_weights: np.ndarray
    coarse: Value = 1.0
    band: Value = 0
    signs: Value = 1.0
    error: Value = 0.0

    def scaled(self) -> tuple[np.ndarray, Value]:
        """The weights divided by the largest, and its log."""
        top = np.nan_to_num(self.log_weights.max(axis=0), neginf=0.0)
        return np.exp(self.log_weights - top), top


@dataclass(frozen=True)
class Atoms:
    """A joint law on a few points, one in each row of `points`; the rule's nodes are the rows' numbers."""

    points: np.ndarray
    rule: Nodes

    @classmethod
    def of(cls, points: np.ndarray, weights: np.ndarray, coarse: Value = 1.0, error: float = 0.0) -> Atoms:
        return cls(
            points.reshape(len(points), -1),
            Nodes(np.arange(len(points)), np.log(np.abs(weights)), coarse, 0, np.sign(weights), error),
        )


def unit_rule(unit: Unit, scope: Scope, per_unit: int) -> Nodes:
    own = unit.range
    ends = scope.number(own.lower), scope.number(own.upper)
    if own.values or own.determined:
        listed = np.broadcast_arrays(*(scope.along(scope(value), 1) for value in own.values or (own.lower,)))
        rule = Nodes(np.concatenate(listed), np.zeros(1))
    elif unit.equation is not None:
        rule = _roots(unit, ends, scope)
    else:
        if own.discrete:
            guide, least = as_function(unit.guide, X, scope), LONG_SERIES * (per_unit == 64)
            full = quadrature.counting_rule(guide, np.ceil(ends[0]), ends[1], least, scope.depth)
        else:
            full = Stretch.of(X, unit.guide, ends, scope).rule([*unit.edges, *unit.kinks], per_unit)
        rule = Nodes(full.nodes, np.log(full.weights), full.coarse, full.band)
    logs = rule.log_weights + as_function(unit.log_weight, X, scope)(rule.nodes)
    # By an end, or under a far-out parent, overflow says nothing of the law.
    spoilt = (np.isnan(logs) & ((rule.band > 0) | (scope.depth > 0))) | (np.isposinf(logs) & (rule.band > 0))
    logs = np.where(spoilt | np.isneginf(rule.log_weights), -np.inf, logs)
    shape = np.broadcast_shapes(rule.nodes.shape, logs.shape)
    return Nodes(np.broadcast_to(rule.nodes, shape), logs + np.zeros(shape), rule.coarse, rule.band)


def _roots(unit: Unit, ends: tuple[Value, Value], scope: Scope) -> Nodes:
    """Where the equation holds, each root weighted by the inverse of the slope there."""
    assert unit.equation is not None
    residual = as_function(unit.equation, X, scope)
    stretch = Stretch.of(X, unit.guide, ends, scope)
    centre, scale = stretch.centre, stretch.scale
    turns = stretch.breaks([kink for kink in unit.kinks if kink != unit.equation - ZERO])
    roots = crossings(residual, stretch.scan(turns, unit.equation), MOST_ROOTS)
    if not len(roots):
        return Nodes(scope.along(centre, 1), np.array(-np.inf))
    room = np.minimum(roots - ends[0], ends[1] - roots)
    step = 1e-5 * np.minimum(room, np.maximum(np.abs(roots), 1e-3 * scale))
    rise = np.abs(residual(roots + step) - residual(roots - step))
    real = np.abs(residual(roots)) < 1e-3 * rise
    return Nodes(np.where(real, roots, centre), np.where(real, np.log(2 * step / rise), -np.inf))


def smooth_error(gap: Value, size: quadrature.Integral) -> Value:
    """For a smooth integrand, halving the step nearly squares the relative gap to the coarser rule."""
    return np.nan_to_num(gap / size.value) ** 1.5


def thinned(unit: Unit, rule: Nodes, scope: Scope) -> Nodes:
    """A few atoms that integrate any polynomial of the unit's degree in its features, if those means exist."""
    (weights, top), degree = rule.scaled(), int(unit.degree)
    ordinary = unit.features == (name(X),)
    # Two atoms at least, so that the size of the integrand is seen as well as its mean.
    count = max(degree // 2 + 1, 2)
    if len(weights) <= count + 1 or (scope.depth and not ordinary):
        return rule
    features = [scope.having({X: rule.nodes}, 1)(feature) for feature in unit.features]
    if any(map(is_matrix, features)):
        return rule
    values = [
        np.where((weights > 0) & (np.isfinite(each) | (rule.band == 0)), each, 0.0) for each in features
    ]
    centred = [each - (each * weights).sum(axis=0) / weights.sum(axis=0) for each in values]
    highest = [np.where(weights > 0, each**degree * weights, 0.0) for each in centred]
    signed, absolute = (sum(parts, 0 * weights) for parts in (highest, map(np.abs, highest)))
    size, tried = (
        quadrature.add_up(absolute, 1.0, rule.band),
        quadrature.add_up(signed, rule.coarse, rule.band),
    )
    error = np.where(
        np.isfinite(size.value), smooth_error(tried.error, size) + np.nan_to_num(size.error / size.value), 1.0
    )
    if not scope.depth and not error < 1e-3:
        return rule
    if ordinary and degree == 1:
        nodes, masses = atoms.about_the_mean(values[0], weights)
    elif ordinary:
        nodes, masses = atoms.gauss_rule(values[0], weights, count)
    else:
        chosen, masses = atoms.skeleton(atoms.monomials(centred, degree), weights)
        nodes = rule.nodes[chosen]
    return Nodes(nodes, np.log(np.abs(masses)) + top, signs=np.sign(masses), error=error)
