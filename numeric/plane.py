"""A density of two parameters, on a grid that is centred on its peak and stretched towards its tails."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from numeric.maximise import Surface, starts
from numeric.posterior import FARTHEST, Density, Function, Imprecise, crossings, evaluated, heights, log_sum

REACH = 16
EVEN = 3.0
"""The grid is nearly even for so many standard deviations, and runs to sinh(REACH) times as far."""
NEGLIGIBLE = 50.0
FINEST = 400_000
ACCURACY = 1e-5


@dataclass(frozen=True)
class _Axis:
    """A parameter's range, as the image of the real line."""

    lower: float
    upper: float
    far: float

    def place(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parameter, and the log of its derivative. Where it is too extreme to compute with, nan."""
        if np.isinf(self.lower) and np.isinf(self.upper):
            return np.where(np.abs(z) < self.far, z, np.nan), np.zeros_like(z)
        if np.isinf(self.lower) or np.isinf(self.upper):
            x = self.lower + np.exp(z) if np.isinf(self.upper) else self.upper - np.exp(z)
            slope = z
        else:
            width, share = self.upper - self.lower, -np.logaddexp(0, -z)
            x, slope = self.lower + width * np.exp(share), np.log(width) + 2 * share - z
        usable = (x > self.lower) & (x < self.upper) & (np.abs(x) < self.far) & (z > -100)
        return np.where(usable, x, np.nan), slope

    def coordinate(self, x: float) -> float:
        below, above = (np.log(gap) if np.isfinite(gap) else 0.0 for gap in (x - self.lower, self.upper - x))
        if np.isfinite(self.lower):
            return below - above
        return above if np.isfinite(self.upper) else x


class Plane(Density):
    """The trapezoid rule, whose error for a smooth density falls exponentially with the spacing."""

    def __init__(
        self, log_density: Function, lower: np.ndarray, upper: np.ndarray, hints: Iterable[float] = ()
    ) -> None:
        guesses = [1.0, *hints]
        far = FARTHEST * np.max(np.abs(guesses))
        self.log_density, self.axes = (
            log_density,
            [_Axis(*ends, far) for ends in zip(lower, upper, strict=True)],
        )
        surface = Surface(lambda x: float(heights(log_density, *x[:, None])[0]), None, None, lower, upper)
        with np.errstate(all="ignore"):
            self.centre, spread = self._peak(starts(surface, guesses, 3))
            self.spread = EVEN * spread
            box, spacing, before = self._box(), 0.25, np.inf
            while abs(self.log_mass - before) > 1e-8 and 4 * self.logs.size < FINEST:
                self._lay([np.arange(first, last + spacing / 2, spacing) for first, last in box])
                spacing, before = spacing / 2, float(log_sum(self.logs[::2, ::2]) + np.log(4))
        self.mean(lambda first, second: np.ones_like(first))  # raises unless the mass has settled

    def _box(self) -> list[np.ndarray]:
        """The ticks between which the mass lies. A near search is enough for a large sample's sharp peak."""
        for reach, spacing in ((2.5, 0.5), (REACH, 1.0)):
            self._lay([np.arange(-reach, reach + spacing, spacing)] * 2)
            matter = self.logs > self.log_mass - NEGLIGIBLE
            box = [self.ticks[k][matter.any(1 - k)][[0, -1]] + [-spacing, spacing] for k in range(2)]
            if np.abs(box).max() <= reach:
                break
        return box

    def _free(self, z: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The parameters at these unbounded coordinates, and the log density of the coordinates."""
        (first, slope), (second, other) = (axis.place(each) for axis, each in zip(self.axes, z, strict=True))
        usable, logs = ~np.isnan(first + second), np.full(first.shape, -np.inf)
        logs[usable] = heights(self.log_density, first[usable], second[usable]) + (slope + other)[usable]
        return [first, second], logs

    def _height(self, z: np.ndarray) -> float:
        return float(self._free(z[:, None])[1][0])

    def _peak(self, points: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The mode, and a triangular root of the covariance that the curvature there implies."""
        free = [np.array(list(map(_Axis.coordinate, self.axes, point))) for point in points]
        found = sorted((self._climb(each, np.eye(2)) for each in free), key=self._height, reverse=True)
        if not found or not np.isfinite(self._height(found[0])):
            raise Imprecise
        centre, spread = found[0], np.eye(2)
        for _ in range(3):
            spread = self._spread(centre, spread)
            centre = self._climb(centre, spread)
        rivals = [each - centre for each in found if self._height(each) > self._height(centre) - 20]
        rivals = [self._climb(centre + each, spread) - centre for each in rivals]
        if any(np.abs(np.linalg.solve(spread, each)).max() > 8 for each in rivals):
            raise Imprecise
        return centre, spread

    def _climb(self, start: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """To well within a standard deviation of a peak, which is all that the grid needs."""
        from scipy.optimize import minimize

        options = {
            "initial_simplex": start + np.vstack([np.zeros(2), spread.T]),
            "fatol": 0.01,
            "xatol": np.inf,
        }
        return minimize(lambda z: -self._height(z), start, method="Nelder-Mead", options=options).x

    def _spread(self, centre: np.ndarray, guess: np.ndarray) -> np.ndarray:
        top = self._height(centre)
        steps = np.column_stack([self._step(centre, top, direction) for direction in guess.T])
        drops = [self._drop(centre, top, steps @ way) for way in ([1, 0], [0, 1], [1, 1], [1, -1])]
        if not 0 < min(drops[:2]) <= max(drops[:2]) < np.inf:
            raise Imprecise
        limit = 0.999 * np.sqrt(drops[0] * drops[1])
        cross = np.clip(np.nan_to_num((drops[2] - drops[3]) / 4), -limit, limit)
        try:
            return np.linalg.cholesky(steps @ np.linalg.inv([[drops[0], cross], [cross, drops[1]]]) @ steps.T)
        except np.linalg.LinAlgError:
            raise Imprecise from None

    def _drop(self, centre: np.ndarray, top: float, step: np.ndarray) -> float:
        return 2 * top - self._height(centre + step) - self._height(centre - step)

    def _step(self, centre: np.ndarray, top: float, direction: np.ndarray) -> np.ndarray:
        """About one standard deviation."""
        for _ in range(100):
            drop = self._drop(centre, top, direction)
            if 0.2 < drop < 2:
                break
            direction = direction * (0.4 if drop >= 2 else 2.1)
        return direction

    def _coordinates(self, ticks: np.ndarray) -> np.ndarray:
        return (np.sinh(ticks).T @ self.spread.T + self.centre).T

    def _lay(self, ticks: list[np.ndarray]) -> None:
        self.ticks, self.spacing = ticks, ticks[0][1] - ticks[0][0]
        self.grid = np.array(np.meshgrid(*ticks, indexing="ij"))
        self.points, logs = self._free(self._coordinates(self.grid))
        area = np.log(self.spacing**2 * np.linalg.det(self.spread)) + np.log(np.cosh(self.grid)).sum(0)
        self.logs = logs + area
        self.log_mass = float(log_sum(self.logs))
        if not np.isfinite(self.log_mass):
            raise Imprecise
        self.weights = np.exp(self.logs - self.log_mass)

    def mean(self, function: Function) -> float:
        with np.errstate(all="ignore"):
            terms = np.where(self.weights > 0, self.weights * evaluated(function, *self.points), 0.0)
        outside = np.pad(np.isnan(sum(self.points)), 1, constant_values=True)
        rim = outside[:-2, 1:-1] | outside[2:, 1:-1] | outside[1:-1, :-2] | outside[1:-1, 2:]
        error = abs(terms.sum() - 4 * terms[::2, ::2].sum()) + 100 * np.abs(terms[rim]).sum()
        if not error < ACCURACY * np.abs(terms).sum() + 1e-300:
            raise Imprecise
        return float(terms.sum())

    def chance(self, event: Function, cuts: Iterable[float] = ()) -> float:
        """Each line of the grid is integrated up to the event's edge, through its sinc interpolant."""
        from scipy.special import sici

        def holds(ticks: np.ndarray) -> np.ndarray:
            with np.errstate(all="ignore"):
                places = (
                    axis.place(z)[0] for axis, z in zip(self.axes, self._coordinates(ticks), strict=True)
                )
                return evaluated(event, *places).astype(bool)

        inside = holds(self.grid)
        edges = [np.diff(inside, axis=k) * np.delete(self.weights, 0, k) for k in range(2)]
        turned = edges[0].sum() > edges[1].sum()
        inside, weights = (each.T if turned else each for each in (inside, self.weights))
        across, along = self.ticks[::-1] if turned else self.ticks
        rows, columns = np.nonzero(np.diff(inside, axis=1))
        places = crossings(
            lambda x: holds(np.array([x, across[rows]] if turned else [across[rows], x])),
            along[columns],
            along[columns + 1],
        )
        beyond = (
            weights[rows] * (0.5 - sici(np.pi * (places[:, None] - along) / self.spacing)[0] / np.pi)
        ).sum(1)
        shares = inside[:, 0] * weights.sum(1)
        np.add.at(shares, rows, np.where(inside[rows, columns], -beyond, beyond))
        if abs(shares.sum() - 2 * shares[::2].sum()) > ACCURACY:
            raise Imprecise
        return float(np.clip(shares.sum(), 0, 1))

    def atoms(self) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
        kept = self.weights > 1e-14
        return tuple(each[kept] for each in self.points), self.weights[kept]
