"""Densities known up to a constant, normalised and summarised in logs.

Every function here takes one array for each parameter. A mean that does not exist is infinite or nan.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np

Function = Callable[..., np.ndarray]

FARTHEST = 1e10
"""How far past the problem's own numbers a tail is followed. Beyond that it is taken to be a power."""
SLOWEST_DECAY = 1e-3
MOST_ATOMS = 2**18
UNDERFLOW = 709.0


class Imprecise(ArithmeticError):
    """The quadrature did not settle."""


def log_sum(logs: np.ndarray, axis: int | None = None) -> np.ndarray:
    top = np.max(logs, axis=axis, initial=-np.inf, keepdims=True)
    top = np.where(np.isfinite(top), top, 0.0)
    with np.errstate(all="ignore"):
        return np.log(np.sum(np.exp(logs - top), axis=axis)) + top.squeeze(axis)


def evaluated(function: Function, *points: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.broadcast_to(function(*points), points[0].shape)


def heights(log_density: Function, *points: np.ndarray) -> np.ndarray:
    """Where the formula is undefined the density is 0."""
    values = evaluated(log_density, *points)
    return np.where(np.isnan(values), -np.inf, values)


def crossings(holds: Function, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Where a condition changes, between each pair of points on which it differs."""
    before = holds(left)
    for _ in range(60):
        middle = (left + right) / 2
        same = holds(middle) == before
        left, right = np.where(same, middle, left), np.where(same, right, middle)
    return right


class Density(ABC):
    log_mass: float
    """Of the function as given. It is infinite for an improper one."""

    @abstractmethod
    def mean(self, function: Function) -> float: ...

    @abstractmethod
    def chance(self, event: Function, cuts: Iterable[float] = ()) -> float:
        """`cuts` are places at which the event may begin or end."""

    @abstractmethod
    def atoms(self) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
        """Points with probabilities that roughly follow the law."""

    def rough_quantiles(self, function: Function, levels: Sequence[float]) -> np.ndarray:
        points, weights = self.atoms()
        values = evaluated(function, *points)
        order = np.argsort(values)
        places = np.searchsorted(np.cumsum(weights[order]), np.array(levels) * (1 - 1e-12))
        return values[order][np.minimum(places, len(order) - 1)]

    def quantile(self, function: Function, level: float) -> float:
        def below(bound: float) -> float:
            return self.chance(lambda *point: function(*point) <= bound)

        low, high = self.rough_quantiles(function, [level / 4, 1 - (1 - level) / 4])
        return first_reaching(below, level, low, high)


def first_reaching(
    rising: Callable[[float], float], level: float, low: float, high: float, whole: bool = False
) -> float:
    """Where a distribution function reaches a level. The bracket is widened until it holds the place."""
    from scipy.optimize import brentq

    rising = cache(rising)
    for _ in range(60):
        if rising(low) < level <= rising(high):
            break
        low, high = (low - 2 * (high - low), low) if rising(low) >= level else (high, high + 2 * (high - low))
    else:
        raise Imprecise
    if whole:
        places = range(int(low), int(high) + 1)
        return float(places[bisect_left(places, level, key=rising)])
    return float(
        brentq(
            lambda x: rising(x) - level,
            low,
            high,
            xtol=1e-14 * min(abs(low), high - low) + 1e-300,
            rtol=1e-13,
        )
    )


def densest(
    density: Density, log_density: Function, level: float, ends: tuple[float, float]
) -> tuple[float, float] | None:
    """The interval with this probability outside which the density is lower, or None if it has no single peak."""
    from scipy.optimize import brentq

    (points,), weights = density.atoms()
    changes = np.diff(heights(log_density, np.sort(points[weights > 1e-12])))
    trends = np.sign(changes[np.abs(changes) > 1e-9])
    if not trends.size or (np.diff(trends) > 0).any():
        return None

    def interval(below: float) -> np.ndarray:
        return np.array([density.quantile(lambda x: x, share) for share in (below, below + level)])

    def tilt(below: float) -> float:
        return float(np.diff(heights(log_density, interval(below)))[0])

    first, last = 1e-7 * (1 - level), (1 - 1e-7) * (1 - level)
    if tilt(first) <= 0:
        return ends[0], density.quantile(lambda x: x, level)
    if tilt(last) >= 0:
        return density.quantile(lambda x: x, 1 - level), ends[1]
    lower, upper = interval(brentq(tilt, first, last, xtol=1e-12))
    return float(lower), float(upper)


def signed_mean(
    log_integral: Callable[[Function], float], log_density: Function, function: Function, log_mass: float
) -> float:
    """The positive and negative parts are integrated apart, so that two infinities cannot cancel."""

    def part(sign: int) -> float:
        def log_part(x: np.ndarray) -> np.ndarray:
            height, value = heights(log_density, x), evaluated(function, x)
            lost = ~np.isfinite(value) & (height < log_mass - UNDERFLOW)
            if np.isnan(value[~lost]).any():
                raise Imprecise
            return np.where(lost, -np.inf, height + np.log(np.maximum(sign * value, 0)))

        with np.errstate(all="ignore"):
            return float(np.exp(log_integral(log_part) - log_mass))

    return part(1) - part(-1)


def log_tail(logs: np.ndarray, distances: np.ndarray) -> float:
    """The mass beyond the second of two points, if the density goes on as a power of the distance."""
    inner, outer = logs + np.log(distances)
    if not (np.isfinite(inner) and np.isfinite(outer)):
        return float(outer)
    decay = (inner - outer) / abs(np.log(distances[1] / distances[0]))
    return float(outer - np.log(decay)) if decay > SLOWEST_DECAY else np.inf


class Atoms(Density):
    """A law on listed values. If it is `endless`, they are the first of the integers from some point on."""

    def __init__(self, log_density: Function, values: np.ndarray, endless: bool = False) -> None:
        self.log_density, self.values, self.endless = log_density, values, endless
        self.log_mass = self._log_total(log_density)

    @classmethod
    def between(cls, log_density: Function, lower: float, upper: float) -> Atoms:
        first, count = np.ceil(lower), 512
        while first + count <= upper and count <= MOST_ATOMS:
            head = cls(log_density, first + np.arange(count), endless=True)
            if head._log_rest(log_density) < head.log_mass - 80 or (count == MOST_ATOMS and upper == np.inf):
                return head
            count *= 8
        if not upper - first <= 8 * MOST_ATOMS:
            raise Imprecise
        return cls(log_density, np.arange(first, np.floor(upper) + 1))

    def _log_rest(self, log_terms: Function) -> float:
        if not self.endless:
            return -np.inf
        last = self.values[-1] + 0.5
        places = np.array([last - len(self.values) // 64, last])
        logs = (heights(log_terms, places - 0.5) + heights(log_terms, places + 0.5)) / 2
        return log_tail(logs, places - min(self.values[0], 0))

    def _log_total(self, log_terms: Function) -> float:
        return float(log_sum(np.append(heights(log_terms, self.values), self._log_rest(log_terms))))

    def mean(self, function: Function) -> float:
        return signed_mean(self._log_total, self.log_density, function, self.log_mass)

    def chance(self, event: Function, cuts: Iterable[float] = ()) -> float:
        if self.endless and max(cuts, default=-np.inf) > self.values[-1]:
            raise Imprecise
        return self.mean(lambda x: np.asarray(event(x), float))

    def atoms(self) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
        return (self.values,), np.exp(heights(self.log_density, self.values) - self.log_mass)

    def quantile(self, function: Function, level: float) -> float:
        if self.atoms()[1].sum() < level:
            raise Imprecise
        return float(self.rough_quantiles(function, [level])[0])
