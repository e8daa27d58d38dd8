"""A density in one continuous unknown, by adaptive quadrature on panels."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from numeric.posterior import (
    FARTHEST,
    Density,
    Function,
    Imprecise,
    crossings,
    evaluated,
    heights,
    log_sum,
    log_tail,
    signed_mean,
)

TOLERANCE = 1e-11
MOST_PANELS = 4000
MOST_PEAKS = 12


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
            tails.append(log_tail(heights(log_density, places), np.abs(places - origin)))
        return np.array(tails)

    def _log_integral(self, log_body: Function) -> float:
        if np.inf in (tails := self._tails(log_body)):
            return np.inf
        edges = np.append(self.panels.left, self.panels.right[-1])
        panels = _Panels.bounded(log_body, self.edges if len(edges) > 600 else edges).refined(log_body)
        return float(log_sum(np.append(panels.mass, tails)))

    def mean(self, function: Function) -> float:
        return signed_mean(self._log_integral, self.log_density, function, self.log_mass)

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
