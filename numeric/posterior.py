"""Densities known up to a constant, normalised and summarised in logs.

Every function here takes one array for each parameter. A mean that does not exist is infinite or nan.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

Function = Callable[..., np.ndarray]

TOLERANCE = 1e-11
FARTHEST = 1e10
"""How far past the problem's own numbers a tail is followed. Beyond that it is taken to be a power."""
SLOWEST_DECAY = 1e-3
MOST_PANELS = 4000
MOST_ATOMS = 2**18
MOST_PEAKS = 12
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


def _signed_mean(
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


def _log_tail(logs: np.ndarray, distances: np.ndarray) -> float:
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
        return _log_tail(logs, places - min(self.values[0], 0))

    def _log_total(self, log_terms: Function) -> float:
        return float(log_sum(np.append(heights(log_terms, self.values), self._log_rest(log_terms))))

    def mean(self, function: Function) -> float:
        return _signed_mean(self._log_total, self.log_density, function, self.log_mass)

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


@cache
def _clenshaw_curtis(order: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights on (0, 1). The ends are nodes, so a jump cannot hide beside them."""
    nodes = -np.cos(np.pi * np.arange(order + 1) / order)
    basis = np.polynomial.legendre.legvander(nodes, order)
    return (nodes + 1) / 2, np.linalg.solve(basis.T, np.eye(order + 1)[0])


@dataclass(frozen=True)
class _Panels:
    """Intervals with the logs of their masses and of the errors in those."""

    left: np.ndarray
    right: np.ndarray
    mass: np.ndarray
    error: np.ndarray

    @classmethod
    def bounded(cls, log_density: Function, edges: np.ndarray) -> _Panels:
        """With the peaks among the edges, the higher edge bounds a panel, and most need no more."""
        logs = heights(log_density, edges)
        bound = np.maximum(logs[:-1], logs[1:]) + np.log(np.diff(edges))
        return cls(edges[:-1], edges[1:], bound, bound)

    @classmethod
    def measured(cls, log_density: Function, left: np.ndarray, right: np.ndarray) -> _Panels:
        (nodes, fine), (_, coarse) = _clenshaw_curtis(16), _clenshaw_curtis(8)
        logs = heights(log_density, left[:, None] + (right - left)[:, None] * nodes)
        with np.errstate(all="ignore"):
            mass = log_sum(logs + np.log(fine), 1)
            gap = np.abs(np.expm1(log_sum(logs[:, ::2] + np.log(coarse), 1) - mass))
            mass = mass + np.log(right - left)
            return cls(left, right, mass, np.where(np.isfinite(mass), mass + np.log(gap), -np.inf))

    def only(self, chosen: np.ndarray) -> _Panels:
        return _Panels(*(column[chosen] for column in vars(self).values()))

    def cut(self, log_density: Function, places: np.ndarray) -> _Panels:
        """The panels must be in order, and stay so."""
        owners = np.searchsorted(self.left, places) - 1
        inside = (owners >= 0) & (places < self.right[owners])
        if not inside.any():
            return self
        split = np.isin(np.arange(len(self.left)), owners[inside])
        left, right = (np.unique([*ends[split], *places[inside]]) for ends in (self.left, self.right))
        parts = (vars(each).values() for each in (self.only(~split), self.measured(log_density, left, right)))
        joined = _Panels(*map(np.concatenate, zip(*parts, strict=True)))
        return joined.only(np.argsort(joined.left))

    def refined(self, log_density: Function) -> _Panels:
        panels = self
        for _ in range(200):
            total = log_sum(panels.mass)
            if not np.isfinite(total):
                return panels
            # The logs of a large sample's density carry rounding errors in proportion to their size.
            rough = panels.error > total + np.log(TOLERANCE + 1e-15 * abs(total))
            finer = panels.cut(log_density, (panels.left + panels.right)[rough] / 2)
            if finer is panels or len(finer.left) > MOST_PANELS:
                break
            panels = finer
        if log_sum(panels.error) > total + np.log(1e-6):
            raise Imprecise
        return panels


def _remembering(function: Function) -> Function:
    """Integrals on one mesh share their nodes, and a node may cost a pass over the data."""
    known: dict[float, float] = {}

    def remembered(x: np.ndarray) -> np.ndarray:
        keys = x.ravel().tolist()
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            known.update(zip(new, heights(function, np.array(new)).tolist(), strict=True))
        return np.array([known[key] for key in keys]).reshape(x.shape)

    return remembered


def _ladder(least: float, greatest: float) -> np.ndarray:
    return least * 4.0 ** np.arange(max(2, np.log(greatest / least) / np.log(4)))


class Line(Density):
    """A density on an interval. `hints` are numbers on the problem's scale, near which a peak may lie."""

    def __init__(
        self, log_density: Function, lower: float, upper: float, hints: Iterable[float] = ()
    ) -> None:
        self.log_density, self.lower, self.upper = _remembering(log_density), lower, upper
        scan = self._scan(np.array([1.0, *hints]))
        self.edges = self._within(
            np.concatenate([scan, *map(self._around, self._peaks(scan))]), scan[0], scan[-1]
        )
        self.panels = _Panels.bounded(self.log_density, self.edges).refined(self.log_density)
        self.tails = self._tails(self.log_density)
        self.log_mass = float(log_sum(np.append(self.panels.mass, self.tails)))

    @staticmethod
    def _within(places: np.ndarray, first: float, last: float) -> np.ndarray:
        return np.unique(places[(places >= first) & (places <= last)])

    def _scan(self, hints: np.ndarray) -> np.ndarray:
        """Points on every scale. The first and the last are as near to the ends as rounding allows."""
        ends = [end for end in (self.lower, self.upper) if np.isfinite(end)]
        far = min(FARTHEST * np.max(np.abs([*hints, *ends])), self.upper - self.lower)
        near = 1e-6 * np.min(np.abs(hints[hints != 0]))
        gaps = [max(1e-12 * abs(end), 1e-18 * min(near, far)) for end in ends]
        first = self.lower + gaps[0] if np.isfinite(self.lower) else -2 * far
        last = self.upper - gaps[-1] if np.isfinite(self.upper) else 2 * far
        centres = zip(ends, gaps, strict=True) if ends else [(0.0, near)]
        rungs = [centre + side * _ladder(gap, far) for centre, gap in centres for side in (1, -1)]
        return self._within(
            np.concatenate([np.linspace(first, last, 17), hints, -hints, *rungs]), first, last
        )

    def _peaks(self, scan: np.ndarray) -> list[tuple[float, float]]:
        """Each local maximum, with a width over which the density hardly changes."""
        logs = self.log_density(scan)
        places = np.flatnonzero((logs[1:-1] > logs[:-2]) & (logs[1:-1] >= logs[2:])) + 1
        peaks = []
        for place in sorted(places, key=lambda each: -logs[each])[:MOST_PEAKS]:
            grid = scan[place - 1 : place + 2]
            for _ in range(40):
                grid = np.unique([grid[1], *np.linspace(grid[0], grid[2], 8)])
                top = int(np.clip(np.argmax(self.log_density(grid)), 1, len(grid) - 2))
                grid = grid[top - 1 : top + 2]
                if np.ptp(self.log_density(grid)) < 2 or grid[2] - grid[0] < 1e-13 * abs(grid[1]):
                    break
            peaks.append((grid[1], (grid[2] - grid[0]) / 2))
        return peaks

    @staticmethod
    def _around(peak: tuple[float, float]) -> np.ndarray:
        centre, width = peak
        steps = _ladder(width, 4 * (abs(centre) + width))
        return np.concatenate([centre - steps, [centre], centre + steps])

    def _tails(self, log_density: Function) -> np.ndarray:
        tails = []
        for end, last in ((self.lower, self.edges[0]), (self.upper, self.edges[-1])):
            origin = end if np.isfinite(end) else 0.0
            places = np.array([origin + (last - origin) * (16 if np.isfinite(end) else 1 / 2), last])
            tails.append(_log_tail(heights(log_density, places), np.abs(places - origin)))
        return np.array(tails)

    def _log_integral(self, log_body: Function) -> float:
        if np.inf in (tails := self._tails(log_body)):
            return np.inf
        edges = np.append(self.panels.left, self.panels.right[-1])
        panels = _Panels.bounded(log_body, self.edges if len(edges) > 600 else edges).refined(log_body)
        return float(log_sum(np.append(panels.mass, tails)))

    def mean(self, function: Function) -> float:
        return _signed_mean(self._log_integral, self.log_density, function, self.log_mass)

    def _nodes(self) -> np.ndarray:
        panels = self.panels
        return panels.left[:, None] + (panels.right - panels.left)[:, None] * _clenshaw_curtis(16)[0]

    def chance(self, event: Function, cuts: Iterable[float] = ()) -> float:
        def holds(x: np.ndarray) -> np.ndarray:
            return evaluated(event, x).astype(bool)

        marks = np.unique(list(cuts))
        probes = np.concatenate([self._nodes().ravel(), marks, (marks[1:] + marks[:-1]) / 2])
        probes = self._within(probes, self.edges[0], self.edges[-1])
        changes = np.flatnonzero(np.diff(holds(probes)))
        panels = self.panels.cut(self.log_density, crossings(holds, probes[changes], probes[changes + 1]))
        inside = panels.only(holds((panels.left + panels.right) / 2)).refined(self.log_density)
        logs = np.append(inside.mass, self.tails[holds(self.edges[[0, -1]])])
        return min(1.0, float(np.exp(log_sum(logs) - self.log_mass)))

    def atoms(self) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
        kept = self.panels.mass > self.log_mass - 25
        nodes, widths = self._nodes()[kept], (self.panels.right - self.panels.left)[kept]
        weights = np.exp(self.log_density(nodes) - self.log_mass) * widths[:, None] * _clenshaw_curtis(16)[1]
        return (nodes.ravel(),), weights.ravel()
