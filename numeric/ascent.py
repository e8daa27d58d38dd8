"""Newton's method and gradient ascent exactly as a course states them, with every iterate kept."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from numeric.maximise import Surface, Vector

NEWTON_STEPS = 200
GRADIENT_STEPS = 20_000
HALVINGS = 60


class Visit(NamedTuple):
    point: Vector
    height: float
    slope: float
    """The gradient's length."""


class Run(NamedTuple):
    visits: list[Visit]
    outcome: Literal["maximum", "stationary", "diverged", "unsettled"]
    guarded: bool = False
    """Whether any Newton step had to be shortened or turned uphill."""


def iterate(surface: Surface, start: Vector, rate: float | None = None) -> Run:
    """Gradient ascent at a fixed rate, or Newton's method if there is none."""
    assert surface.gradient and surface.hessian
    point, visits, guarded = start, list[Visit](), False
    for count in range(NEWTON_STEPS if rate is None else GRADIENT_STEPS):
        height, gradient = _height(surface, point), np.atleast_1d(surface.gradient(point))
        if not (np.isfinite(height) and np.abs(gradient).max() < 1e150):
            return Run(visits, "diverged", guarded)
        visits.append(Visit(point, height, float(np.linalg.norm(gradient))))
        if rate is None or count % 5 == 0:
            step, concave, width = _newton_step(gradient, np.atleast_2d(surface.hessian(point)))
            # Newton's step measures the distance that is left, however small the rate makes the moves.
            if (np.abs(step) <= (1e-9 if rate else 1e-11) * (np.abs(point) + np.minimum(width, 1))).all():
                return Run(visits, "maximum" if concave else "stationary", guarded)
        if rate is not None:
            point = point + rate * gradient
            continue
        shares = (0.5**halving for halving in range(HALVINGS))
        floor = height - 1e-12 * (1 + abs(height))
        share = next((each for each in shares if _height(surface, point + each * step) >= floor), None)
        if share is None:
            return Run(visits, "diverged", guarded)
        point, guarded = point + share * step, guarded or share < 1 or not concave
    return Run(visits, "unsettled", guarded)


def _height(surface: Surface, point: Vector) -> float:
    inside = ((surface.lower <= point) & (point <= surface.upper)).all()
    return surface.height(point) if inside else -np.inf


def _newton_step(gradient: Vector, hessian: np.ndarray) -> tuple[Vector, bool, Vector]:
    """The step, turned uphill where the surface curves upwards; whether it is concave; each axis's width."""
    if not np.isfinite(hessian).all():
        return np.full(len(gradient), np.nan), False, np.ones(len(gradient))
    width = 1 / np.sqrt(np.where(np.diag(hessian) != 0, np.abs(np.diag(hessian)), 1.0))
    curvatures, axes = np.linalg.eigh(-hessian * width * width[:, None])
    step = width * (axes @ ((gradient * width) @ axes / np.maximum(np.abs(curvatures), 1e-13)))
    return step, bool(curvatures[0] > 1e-13), width
