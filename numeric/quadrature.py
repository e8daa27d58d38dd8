"""Integration rules. The nodes lie along the first axis; any other axes hold separate integrals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

Function = Callable[[np.ndarray], np.ndarray]

SCAN = 48
REACH = 4.0
"""A double-exponential rule stops at this abscissa, about 1e-19 of the way from each end."""
NEAR, NEAREST = 1, 2
"""The two bands of nodes by each end, whose shares show whether an integral converges."""
STALLED = 0.97
"""Terms that shrink more slowly than this from one band to the next have no finite sum."""
SURELY_DIVERGENT = 1.5
"""The integral of 1/x grows by 1.8. One that grows by less may be of a power that only just converges."""
FARTHEST = 1e9
LONGEST = 200_000
NEGLIGIBLE = 70.0
"""A term this far below the largest, in logs, ends a series."""


@dataclass(frozen=True)
class Rule:
    nodes: np.ndarray
    weights: np.ndarray
    coarse: np.ndarray
    """Factors that turn the weights into those of a rule half as fine."""
    band: np.ndarray


_NO_RULE = Rule(np.ones(1), np.array([np.nan]), np.ones(1), np.zeros(1, dtype=int))
"""For a series too long to add: its sum comes out as nan."""


@dataclass(frozen=True)
class Integral:
    """A divergent one is infinite, or nan if it has no sign."""

    value: np.ndarray
    error: np.ndarray
    size: np.ndarray
    """The integral of the absolute value."""
    growth: np.ndarray | float = 0.0
    """Where it diverges, the share of the outermost band of nodes over that of the band before."""


def _column(values: np.ndarray, rank: int) -> np.ndarray:
    return values.reshape((-1,) + (1,) * rank)


def stretch(t: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Map the real line onto a range, increasing. Returns the points and the slope there."""
    below, above = np.isfinite(lower).all(), np.isfinite(upper).all()
    if below and above:
        left, right, width = 1 / (1 + np.exp(-t)), 1 / (1 + np.exp(t)), upper - lower
        return np.where(t < 0, lower + width * left, upper - width * right), width * left * right
    if below:
        return lower + np.exp(t), np.exp(t)
    if above:
        return upper - np.exp(-t), np.exp(-t)
    return np.sinh(t), np.cosh(t)


def locate(
    log_size: Function, lower: np.ndarray, upper: np.ndarray, rank: int, costly: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Where an integrand's mass lies and how widely, by scanning its logarithm ever more closely."""
    reach = SCAN // 4 if costly or rank else SCAN
    centre, step = np.zeros((1,) * rank), np.full((1,) * rank, SCAN / reach)
    found = np.True_
    for zoom in range(14):
        offsets = _column(np.arange(-reach, reach + 1.0), rank)
        x, slope = stretch(centre + step * offsets, lower, upper)
        height = log_size(x) + np.log(slope)
        height = np.where(np.isfinite(height), height, -np.inf)
        # On a plateau, the nearest place is as good as any.
        top, best = height.max(axis=0), (height - 1e-4 * np.abs(offsets)).argmax(axis=0) - reach
        found = np.isfinite(top) & (found if zoom else np.abs(best) < reach - 1)
        centre = np.where(found, centre + step * best, centre)
        near = (height > top - 2).sum(axis=0)
        narrow = found & (near < 3)
        if not narrow.any():
            break
        step = np.where(narrow, step / 8, step)
        reach = SCAN // 4
    x, slope = stretch(centre, lower, upper)
    return x, slope * np.where(found, np.minimum(near * step / 2, 1.0), 1.0)


@cache
def _abscissae(per_unit: int) -> tuple[np.ndarray, ...]:
    steps = np.arange(-round(REACH * per_unit), round(REACH * per_unit) + 1)
    z = np.pi / 2 * np.sinh(steps / per_unit)
    slope = np.pi / 2 * np.cosh(steps / per_unit) / per_unit
    return z, slope, 2.0 * (steps % 2 == 0), (np.abs(z) > 12).astype(int) + (np.abs(z) > 23)


def split_rule(
    lower: np.ndarray,
    upper: np.ndarray,
    breaks: Sequence[np.ndarray],
    scale: np.ndarray,
    per_unit: int,
    rank: int,
) -> Rule:
    """A tanh-sinh or exp-sinh rule on each piece between the breaks. A break of nan is the first again,
    and so is one too far off for a single rule to span the distance.
    """
    usable = (
        np.where(np.abs(each - breaks[0]) < FARTHEST * np.maximum(scale, 1), each, breaks[0])
        for each in breaks
    )
    inner = [np.clip(each, lower, upper) for each in usable]
    ends = np.sort(np.stack(np.broadcast_arrays(lower, *inner, np.maximum(lower, upper), scale)[:-1]), axis=0)
    z, slope, coarse, band = (_column(each, rank) for each in _abscissae(per_unit))
    nodes, weights = list[np.ndarray](), list[np.ndarray]()
    for start, end in zip(ends[:-1], ends[1:], strict=True):
        if nodes and (start == end).all():
            continue
        shift = (
            0.0 if np.isfinite(start + end).all() else np.log(scale) * (1 if np.isfinite(start).all() else -1)
        )
        x, dx = stretch(z + shift, start, end)
        inside = (x > start) & (x < end)
        nodes.append(np.where(inside, x, x[len(x) // 2]))
        weights.append(np.where(inside, dx * slope, 0.0))
    pieces = len(nodes)
    return Rule(*map(np.concatenate, (nodes, weights, [coarse] * pieces, [band] * pieces)))


def counting_rule(log_size: Function, lower: np.ndarray, upper: np.ndarray, least: int, rank: int) -> Rule:
    """The integers of a range, as far as their terms matter, and `least` of them if there are so many."""
    if not np.isfinite(lower).all():
        return _two_sided(log_size, upper, least, rank)
    longest, count = max(int(min(np.max(upper - lower), 1e9)) + 1, 1), max(least, 64)
    band = np.zeros(min(count, longest), dtype=int)
    while count < longest:
        x = lower + _column(np.arange(count, dtype=float), rank)
        height = np.where(x <= upper, np.nan_to_num(log_size(x), nan=-np.inf, neginf=-np.inf), -np.inf)
        matters = (height > height.max(axis=0) - NEGLIGIBLE).reshape(count, -1).any(axis=1)
        if matters.any() and not matters[-8:].any():
            band = np.zeros(max(least, np.flatnonzero(matters)[-1] + 9), dtype=int)
            band[-8:-4], band[-4:] = NEAR, NEAREST
            break
        if (
            not rank
            and count >= 4096
            and height[-1] >= height.max()
            and (far := _far_window(log_size, lower, upper))
        ):
            return far
        if not rank and count >= 4096 and _falls_ever_faster(height):
            if count > LONGEST:
                return _NO_RULE
        elif height.size > 60_000 or (count >= 4096 and height[-1].max() < height.max()):
            band = np.repeat([0, NEAR, NEAREST], [count // 4, count // 4, count // 2])
            break
        count *= 4
        band = np.zeros(min(count, longest), dtype=int)
    x = lower + _column(np.arange(len(band), dtype=float), rank)
    return Rule(
        np.minimum(x, upper), 1.0 * (x <= upper), _column(np.ones(len(band)), rank), _column(band, rank)
    )


def _falls_ever_faster(height: np.ndarray) -> bool:
    """Whether log terms bend down as a geometric series' do, over doubling lengths; a power's keep straight."""
    quarter, half, whole = height[[len(height) // 4 - 1, len(height) // 2 - 1, -1]]
    early = quarter - height[len(height) // 8 - 1]
    bends = (half - quarter) - early, (whole - half) - (half - quarter)
    return bool(bends[1] < 1.3 * bends[0] < -1e-9)


def _far_window(log_size: Function, lower: np.ndarray, upper: np.ndarray) -> Rule | None:
    """The integers about a peak that is too far out to count up to."""
    centre, _ = locate(lambda x: log_size(np.round(x)), lower, upper, 0)
    if centre < lower + 1000:
        return None
    for half in 4.0 ** np.arange(4, 10):
        x = np.arange(
            max(round(float(centre)) - half, float(lower)), min(float(centre) + half, float(upper)) + 0.5
        )
        height = log_size(x)
        if all(height[end] < height.max() - NEGLIGIBLE or x[end] in (lower, upper) for end in (0, -1)):
            return Rule(x, np.ones(len(x)), np.ones(len(x)), np.zeros(len(x), dtype=int))
    return _NO_RULE


def _two_sided(log_size: Function, upper: np.ndarray, least: int, rank: int) -> Rule:
    turn, endless = (upper if np.isfinite(upper).all() else np.array(0.0)), np.array(np.inf)
    down = counting_rule(lambda x: log_size(-x), -turn, endless, least, rank)
    if np.isfinite(upper).all():
        return Rule(-down.nodes, down.weights, down.coarse, down.band)
    up = counting_rule(log_size, turn + 1, endless, least, rank)
    pairs = (
        (-down.nodes, up.nodes),
        (down.weights, up.weights),
        (down.coarse, up.coarse),
        (down.band, up.band),
    )
    return Rule(*map(np.concatenate, pairs))


def faded(terms: np.ndarray) -> np.ndarray:
    """With 0 for terms that could not be computed, if they lie in a tail that had died away before them."""
    known = np.flatnonzero(~np.isnan(terms))
    if len(known) in (0, len(terms)):
        return terms
    nearby = np.interp(np.arange(len(terms)), known, np.abs(terms[known]))
    return np.where(np.isnan(terms) & (nearby < 1e-16 * nearby.max()), 0.0, terms)


def add_up(
    terms: np.ndarray, coarse: np.ndarray | float, band: np.ndarray, starts: np.ndarray | None = None
) -> Integral:
    """Add weighted values along the first axis, whole or in the runs that begin at `starts`.

    The error is judged by the coarser rule, and by how fast the terms die away at the ends.
    """

    def total(values: np.ndarray) -> np.ndarray:
        return values.sum(axis=0) if starts is None else np.add.reduceat(values, starts, axis=0)

    def ends(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return total(np.where(band == NEAR, values, 0)), total(np.where(band == NEAREST, values, 0))

    value, whole = total(terms), total(np.abs(terms))
    error = np.abs(value - total(terms * coarse)) + 1e-12 * whole
    if not np.any(band):
        return Integral(value, error, whole)
    near, nearest = ends(np.abs(terms))
    error = error + 3 * np.where(nearest < STALLED * near, nearest**2 / (near - nearest), nearest)
    diverges = np.isinf(nearest + near) | ((nearest > STALLED * near) & (nearest > 1e-8 * whole))
    if diverges.any():
        parts = (ends(np.maximum(sign * terms, 0)) for sign in (1, -1))
        up, down = (
            np.isinf(last + before) | (last > np.maximum(STALLED * before, 1e-30)) for before, last in parts
        )
        value = np.where(diverges, np.where(up == down, np.nan, np.where(up, np.inf, -np.inf)), value)
    growth = np.where(diverges, np.where(np.isfinite(near), nearest / near, np.inf), 0.0)
    return Integral(value, np.where(diverges, 0.0, error), whole, growth)


@cache
def _legendre() -> tuple[np.ndarray, np.ndarray]:
    beside = np.arange(1, 4) / np.sqrt(4 * np.arange(1, 4) ** 2 - 1)
    nodes, vectors = np.linalg.eigh(np.diag(beside, -1))
    return (nodes[:, None] + 1) / 2, vectors[0] ** 2


def gap_masses(density: Function, points: np.ndarray) -> np.ndarray:
    """The integral over each gap between close, increasing points."""
    nodes, weights = _legendre()
    widths = np.diff(points)
    heights = np.nan_to_num(density((points[:-1] + nodes * widths).ravel()), posinf=0.0)
    return weights @ heights.reshape(len(nodes), -1) * widths


def extrapolate(terms: np.ndarray, plain: Integral) -> Integral:
    """The sum of a slowly converging series, by Wynn's method on partial sums of doubling length."""
    sums = np.cumsum(terms)[len(terms) // 2 ** np.arange(8, -1, -1) - 1]
    steps = np.abs(np.diff(sums))
    ratios = steps[-3:] / steps[-4:-1]
    if not (np.isfinite(sums).all() and ratios.max() < STALLED and np.ptp(ratios) < 0.1 * ratios.max()):
        return plain
    before, column, best = np.zeros(len(sums) + 1), sums, [sums[-1]]
    for order in range(1, len(sums)):
        before, column = column, before[1:-1] + 1 / np.diff(column)
        if order % 2 == 0 and np.isfinite(column[-1]):
            best.append(column[-1])
    if len(best) < 2:
        return plain
    changes = np.abs(np.diff(best))
    return Integral(
        np.asarray(best[int(changes.argmin()) + 1]), changes.min() + 1e-13 * plain.size, plain.size
    )
