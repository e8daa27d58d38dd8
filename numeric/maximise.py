"""Maximising a smooth function on a box by Newton's method, from several starts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

MAX_ITERATIONS = 200
STEP_TOLERANCE = 1e-8
"""Newton's method squares the error, so one more step of this size reaches rounding."""
ROUNDING = 1e-13
Vector = np.ndarray


@dataclass(frozen=True)
class Surface:
    """The value may be nan or -inf outside the function's domain. Without derivatives, none are used."""

    value: Callable[[Vector], float]
    gradient: Callable[[Vector], Vector] | None
    hessian: Callable[[Vector], np.ndarray] | None
    lower: Vector
    upper: Vector

    def height(self, point: Vector) -> float:
        value = float(self.value(point))
        return value if np.isfinite(value) else -np.inf


@dataclass(frozen=True)
class Summit:
    """`flat`: a whole ridge is as high. `escaped`: the function still rises towards infinity or a pole."""

    point: Vector
    height: float
    outcome: Literal["converged", "flat", "escaped", "failed"]


def climb(surface: Surface, start: Vector) -> Summit:
    """The local maximum reached from the start."""
    if surface.gradient is None or surface.hessian is None:
        return _without_derivatives(surface, start)
    point, height = start, surface.height(start)
    trail = [point]
    for _ in range(MAX_ITERATIONS):
        gradient, hessian = surface.gradient(point), np.atleast_2d(surface.hessian(point))
        free = ~(((point <= surface.lower) & (gradient < 0)) | ((point >= surface.upper) & (gradient > 0)))
        if not free.any():
            return Summit(point, height, "converged")
        block = hessian[np.ix_(free, free)]
        if not (np.isfinite(gradient[free]).all() and np.isfinite(block).all()):
            break
        step, widths = np.zeros_like(point), np.zeros_like(point)
        step[free], widths[free], curvature = _ascent(gradient[free], block)
        reach = np.abs(point) + np.minimum(widths, 1 + np.abs(point))
        settled = np.all(np.abs(step) <= STEP_TOLERANCE * reach)
        reached = None if settled else _line_search(surface, point, height, step, gradient[free] @ step[free])
        if reached is None:
            near = np.all(np.abs(step) <= 1e-6 * reach)
            if near and curvature > 1e-11:
                point = np.clip(point + step, surface.lower, surface.upper)
            if np.any((np.abs(point) > 1e4 * (1 + np.abs(start))) & (widths > 10 * np.abs(point))):
                return Summit(point, height, "escaped")
            if _still_rises(surface, trail) or not near or curvature < -1e-8:
                break
            return Summit(point, height, "converged" if curvature > 1e-11 else "flat")
        point, height = reached
        trail.append(point)
    for limit in (surface.lower, surface.upper):
        # A maximum on an end where the slope is 0 is approached without ever being reached.
        snapped = np.where(np.abs(point - limit) < 1e-9 * np.abs(start - limit), limit, point)
        if np.any(snapped != point) and surface.height(snapped) >= height:
            return climb(surface, snapped)
    return Summit(point, height, "escaped" if _still_rises(surface, trail) else "failed")


def _ascent(gradient: Vector, hessian: np.ndarray) -> tuple[Vector, Vector, float]:
    """Newton's step with every curvature turned downward, the peak's widths, and the least scaled curvature."""
    diagonal = np.abs(np.diag(hessian))
    widths = 1 / np.sqrt(np.where(diagonal > 1e-280, diagonal, 1.0))
    curvatures, axes = np.linalg.eigh(-hessian * np.outer(widths, widths))
    step = axes @ (axes.T @ (gradient * widths) / np.maximum(np.abs(curvatures), 1e-12))
    return step * widths, widths, float(curvatures[0])


def _line_search(
    surface: Surface, point: Vector, height: float, step: Vector, slope: float
) -> tuple[Vector, float] | None:
    def moved(length: float) -> tuple[Vector, float]:
        candidate = np.clip(point + length * step, surface.lower, surface.upper)
        return candidate, surface.height(candidate)

    noise = ROUNDING * abs(height)
    best = moved(1.0)
    if slope <= noise:
        # The gain is below rounding, where Newton's step is still good but heights no longer tell.
        return best if best[1] >= height - 1e3 * noise and slope > 1e-12 * noise else None
    if best[1] - height > 0.6 * slope:
        for doubling in range(1, 8):
            if (further := moved(2.0**doubling))[1] <= best[1]:
                break
            best = further
    for halving in range(1, 60):
        if best[1] > height:
            return best
        best = moved(0.5**halving)
    return None


def _still_rises(surface: Surface, trail: Sequence[Vector]) -> bool:
    """Whether the path was running off, rather than settling, when the iteration stopped."""
    if len(trail) < 3:
        return False
    last, height = trail[-1], surface.height(trail[-1])
    stride = last - trail[-2]
    with np.errstate(all="ignore"):
        gap = np.minimum(last - surface.lower, surface.upper - last)
        first_gap = np.minimum(trail[0] - surface.lower, surface.upper - trail[0])
        if np.any((gap > 0) & (gap < 1e-14 * first_gap)) or np.any(
            np.abs(last) > 1e9 * (1 + np.abs(trail[0]))
        ):
            return True
        reach = np.max(np.abs(stride) / (np.abs(last) + 1e-300))
        beyond = np.clip(last + stride / max(reach, 1e-300), surface.lower, surface.upper)
    moving = reach > 1e-4 and np.max(np.abs(last)) > 2 * np.max(np.abs(trail[0]))
    return bool(moving and surface.height(beyond) >= height - ROUNDING * abs(height))


def _without_derivatives(surface: Surface, start: Vector) -> Summit:
    from scipy.optimize import minimize

    point, options = start, {"xatol": 1e-11, "fatol": 1e-13, "maxiter": 600 * len(start)}
    bounds = list(zip(surface.lower, surface.upper, strict=True))
    for _ in range(3):
        with np.errstate(all="ignore"):
            found = minimize(
                lambda x: -surface.height(x), point, method="Nelder-Mead", bounds=bounds, options=options
            )
        point = found.x
    return Summit(point, surface.height(point), "converged" if found.success else "failed")


def starts(surface: Surface, guesses: Iterable[float], count: int) -> list[Vector]:
    """Good points made of the guessed values: the best found a coordinate at a time, then its rivals."""
    values = np.array(list(guesses), dtype=float)
    choices = [_inside(values, low, high) for low, high in zip(surface.lower, surface.upper, strict=True)]
    generator = np.random.default_rng(0)
    best = np.array([options[np.argmin(np.abs(options - 1))] for options in choices])
    for _ in range(300):
        if surface.height(best) > -np.inf:
            break
        best = np.array([generator.choice(options) for options in choices])
    peaks: dict[tuple[float, ...], float] = {}
    for _ in range(2 if len(choices) > 1 else 1):
        for place, options in enumerate(choices):
            line = np.tile(best, (len(options), 1))
            line[:, place] = options
            heights = np.array([-np.inf, *map(surface.height, line), -np.inf])
            local = (heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])
            peaks |= dict(zip(map(tuple, line[local]), heights[1:-1][local], strict=True))
            best = line[np.argmax(heights[1:-1])] if local.any() else best
    ranked = [np.array(point) for point in sorted(peaks, key=peaks.__getitem__, reverse=True)]
    scattered = (np.array([generator.choice(options) for options in choices]) for _ in range(count))
    return [point for point in (*ranked, *scattered) if surface.height(point) > -np.inf][:count]


def _inside(values: Vector, lower: float, upper: float) -> Vector:
    if np.isfinite(lower) and np.isfinite(upper):
        spread = lower + (upper - lower) * np.array([0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98])
    elif np.isfinite(lower) or np.isfinite(upper):
        spread = lower + np.abs(values) if np.isfinite(lower) else upper - np.abs(values)
    else:
        spread = -values
    options = np.unique(np.concatenate([values, spread]))
    inner = options[(options > lower) & (options < upper)]
    return inner if inner.size else np.array([lower])


def pole_on_end(surface: Surface, point: Vector) -> tuple[int, int] | None:
    """A coordinate and a side (-1 or 1) at whose end the function is infinite, for some values of the others."""
    for place, (side, ends) in product(range(len(point)), ((-1, surface.lower), (1, surface.upper))):
        others = [other for other in range(len(point)) if other != place]
        for other, share in [(place, 1.0), *product(others, (0.1, 1e-3))] if np.isfinite(ends[place]) else ():
            path = np.tile(point, (4, 1))
            if other != place and np.isfinite(surface.lower[other]):
                path[:, other] += (1 - share) * (surface.lower[other] - point[other])
            path[:, place] = ends[place] + (point[place] - ends[place]) * np.array([1e-4, 1e-7, 1e-10, 0])
            if surface.value(path[-1]) == np.inf and np.all(np.diff([*map(surface.height, path[:-1])]) > 0):
                return place, side
    return None


def summits(surface: Surface, points: Iterable[Vector]) -> list[Summit]:
    """The distinct ends of the climbs from these points, highest first."""
    found: list[Summit] = []
    with np.errstate(all="ignore"):
        ends = [climb(surface, point) for point in points]
    for summit in sorted(ends, key=lambda each: -each.height):
        scale = np.max(np.abs(summit.point)) + 1e-3
        same = [
            k for k, other in enumerate(found) if np.allclose(summit.point, other.point, 1e-5, 1e-6 * scale)
        ]
        if not same:
            found.append(summit)
        elif summit.outcome == "converged" and found[same[0]].outcome in ("failed", "escaped"):
            found[same[0]] = summit
    return found
