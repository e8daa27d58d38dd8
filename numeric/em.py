"""The EM iteration for a mixture of any components, and the likelihood that it climbs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from numeric.maximise import Surface, Vector

BLOCK = 2**14
"""So many observations at a time stay in the processor's cache."""
TOLERANCE = 1e-9
MOST_ITERATIONS = 1500
PLAIN_ITERATIONS = 300
PLAIN_OBSERVATIONS = 1e7
"""The iteration is left as it is until it has had so many rounds, or has read so many observations."""
COLLAPSE = 1e-20

Outcome = Literal["converged", "collapsed", "unfinished", "fell"]


@dataclass(frozen=True)
class Mixture:
    """Weights are an array with a row for each component and a column for each observation."""

    size: int
    log_parts: Callable[[Vector, slice], list[np.ndarray]]
    """For each component, the log of its share times its density, at some of the observations."""
    scores: Callable[[Vector, slice], np.ndarray]
    """Their derivatives, by component, parameter and observation."""
    expected: Callable[[np.ndarray], Surface]
    """The expected complete-data log-likelihood under these weights."""
    update: Callable[[np.ndarray, Vector | None], Vector]
    """Its maximiser. The present point is a start, for a search that needs one."""
    lower: Vector
    upper: Vector
    open_ends: np.ndarray
    """For each side and parameter, whether the law ceases to exist at that end."""

    def blocks(self) -> Iterator[slice]:
        return (slice(start, start + BLOCK) for start in range(0, self.size, BLOCK))

    def weigh(self, point: Vector) -> tuple[np.ndarray, float]:
        """The E step's weights, and the log-likelihood."""
        weights, height = np.zeros(0), 0.0
        with np.errstate(all="ignore"):
            for rows in self.blocks():
                logs = self.log_parts(point, rows)
                weights = weights if weights.size else np.empty((len(logs), self.size))
                block = weights[:, rows]
                for row, values in zip(block, logs, strict=True):
                    row[:] = values
                top = block.max(0)
                np.exp(np.subtract(block, top, out=block), out=block)
                totals = block.sum(0)
                block /= totals
                height += float(top.sum() + np.log(totals).sum())
        return weights, height

    def surface(self) -> Surface:
        """The log-likelihood itself. Its curvature is the complete data's less the missing information."""
        last: dict[bytes, tuple[np.ndarray, float]] = {}

        def weighed(point: Vector) -> tuple[np.ndarray, float]:
            if point.tobytes() not in last:
                last.clear()
                last[point.tobytes()] = self.weigh(point)
            return last[point.tobytes()]

        def derivative(point: Vector, order: int) -> np.ndarray:
            weights = weighed(point)[0]
            complete = self.expected(weights)
            assert complete.gradient and complete.hessian
            return (
                complete.gradient(point)
                if order == 1
                else complete.hessian(point) + self._missing(point, weights)
            )

        # On an end itself the derivatives are 0/0.
        margin = 1e-10 * ~self.open_ends
        return Surface(
            lambda point: weighed(point)[1],
            lambda point: derivative(point, 1),
            lambda point: derivative(point, 2),
            self.lower + margin[0],
            self.upper - margin[1],
        )

    def _missing(self, point: Vector, weights: np.ndarray) -> np.ndarray:
        """The variance of the complete-data score, given the data."""
        total = np.zeros((len(point), len(point)))
        for rows in self.blocks():
            shares = weights[:, None, rows]
            scores = np.where(shares > 0, self.scores(point, rows), 0.0)
            deviations = scores - (shares * scores).sum(0)
            total += sum(a @ b.T for a, b in zip(shares * deviations, deviations, strict=True))
        return total

    def gaps(self, point: Vector) -> np.ndarray:
        return np.array([point - self.lower, self.upper - point])


class Round(NamedTuple):
    point: Vector
    height: float
    extrapolated: bool = False


@dataclass
class Run:
    """`rounds` begins with the start."""

    rounds: list[Round] = field(default_factory=list)
    outcome: Outcome = "unfinished"

    @property
    def point(self) -> Vector:
        return self.rounds[-1].point

    @property
    def height(self) -> float:
        return self.rounds[-1].height


def iterate(mixture: Mixture, start: Vector, most: int = MOST_ITERATIONS) -> Run:
    """Until no parameter moves. A long run is hastened by extrapolating, wherever that raises the likelihood."""
    weights, height = mixture.weigh(start)
    run, plain = Run([Round(start, height)]), min(PLAIN_ITERATIONS, PLAIN_OBSERVATIONS / mixture.size)
    widest, moves = mixture.gaps(start), list[tuple[Vector, Vector]]()
    while len(run.rounds) <= most and run.outcome == "unfinished":
        before, point = run.rounds[-1], mixture.update(weights, run.point)
        gaps, rounding = mixture.gaps(point), 1e-15 * (abs(before.height) + mixture.size)
        widest = np.fmax(widest, gaps)
        scale = np.abs(point) + 1e-3 * np.minimum(widest.min(0), np.abs(point).max()) + 1e-300
        moves = [*moves[-len(point) :], (point, point - before.point)]
        is_settled = np.all(np.abs(point - before.point) <= TOLERANCE * scale)
        if len(run.rounds) > plain and len(moves) > 1 and not is_settled:
            ahead = _extrapolated(moves, scale)
            if (mixture.gaps(ahead) > 0).all() and (trial := mixture.weigh(ahead))[
                1
            ] >= before.height - rounding:
                weights = trial[0]
                run.rounds.append(Round(ahead, trial[1], extrapolated=True))
                continue
            moves = moves[-2:]
        weights, height = mixture.weigh(point)
        if (
            not np.isfinite(height)
            or (mixture.open_ends & np.isfinite(gaps) & (gaps <= COLLAPSE * widest)).any()
        ):
            run.outcome = "collapsed"
            break
        run.rounds.append(Round(point, height))
        run.outcome = (
            "fell" if height < before.height - 1e6 * rounding else "converged" if is_settled else "unfinished"
        )
    return run


def _extrapolated(moves: list[tuple[Vector, Vector]], scale: Vector) -> Vector:
    """The blend of the last updates whose steps most nearly cancel (Anderson's acceleration)."""
    points, steps = (np.array(column) for column in zip(*moves, strict=True))
    if not np.isfinite(steps / scale).all():
        return points[-1]
    blend = np.linalg.lstsq((np.diff(steps, axis=0) / scale).T, steps[-1] / scale, rcond=1e-10)[0]
    return points[-1] - blend @ np.diff(points, axis=0)


def trial_weights(values: np.ndarray, components: int, count: int) -> Iterator[np.ndarray]:
    """Seeded guesses at which component made each observation: by size, by distance from the middle, by chance."""
    generator, places = np.random.default_rng(0), np.arange(components)[:, None]
    by_size, by_distance = (
        np.argsort(np.argsort(key)) / len(values) for key in (values, abs(values - np.median(values)))
    )
    labels = [(ranks * components).astype(int) for ranks in (by_size, by_distance)]
    labels += [components - 1 - each for each in labels]
    while len(labels) < count:
        if len(labels) % 3:
            centres = generator.choice(np.unique(values), (components, 1))
            labels.append(np.argmin(np.abs(values - centres), 0))
        else:
            labels.append(generator.integers(components, size=len(values)))
    for each in labels:
        yield (0.98 * (each == places) + 0.02 / components)
