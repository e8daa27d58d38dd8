"""Looking beyond the ordinary points, for a corner of the assumptions in which a line fails.

Many variants of one point are evaluated at once in doubles. They only suggest: the caller compares in earnest.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from derive.verify.evaluator.blocks import Mismatch
from derive.verify.meaning.model import LOPSIDED, SEED
from derive.verify.meaning.terms import Term, Undecided, all_of, counting_names, pack
from derive.verify.points import Values
from derive.verify.sampler import Point, Sampler

SIZES = np.array(
    [1.5, 0.7, 2, 0.5, 3, 0.3, 1, 0.9, 0.2, 5, 0.1, 10, 0.95, 0.05, 30, 0.99, 0.01, 100, 1e-3, 1e3]
)
MODERATE = 15
"""How many of the SIZES leave an integral easy to compute."""
COUNTS = np.array([*range(11), 12, 15, 20, 30, 50, 100, 1e3, 1e4])
MANY, FEW = 512, 48
"""The variants of a point, where they can be evaluated together and where each takes a turn."""
ROUNDS, KEPT = 4, 4
CLEAR = 1e-6
"""A smaller relative gap may be rounding."""

Excess = Callable[[np.ndarray], np.ndarray]
"""From the first side less the second, something that is positive where the line fails."""


@dataclass(frozen=True)
class Corners:
    """Unless `exact`, variants keep their whole numbers and avoid round values, where < and <= would differ."""

    sides: tuple[Term, ...]
    point: Point
    sampler: Sampler
    exact: bool = True

    def failures(self, excess: Excess, rounds: int = ROUNDS) -> Iterator[Point]:
        """The plainest failures among scattered variants; if there are none, the worst are varied again."""
        variants = self._scattered(self._count, SIZES)
        for _ in range(1 + rounds if self.keys else 0):
            first, second = self._values(variants)
            gap, size = excess(first - second), np.maximum(abs(first), abs(second))
            if len(failing := np.flatnonzero((gap > CLEAR * size) & (gap > 1e-9))):
                yield from self._plainest(variants, failing)
                return
            scores = gap / (size + 1e-9 + abs(gap)), gap
            worst = [np.argsort(-score, kind="stable")[:KEPT] for score in scores]
            variants = self._about(variants, np.concatenate(worst))

    def ties(self) -> Iterator[Point]:
        """Where the sides touch, though they differ nearby. Data and whole numbers are not moved to get there."""
        reals = [key for key in self.keys if not (self.sampler.is_whole(key) or self._is_data(key))]
        variants = {key: self._numbers(key, self._count, SIZES[:9]) for key in reals}
        nudged = {key: variants[key] + 0.003 * (1 + place) for place, key in enumerate(reals)}
        if reals:
            here, near = (abs(np.subtract(*self._values(each))) for each in (variants, nudged))
            yield from self._plainest(variants, np.flatnonzero((here < 1e-14) & (near > 1e-9)))

    def outlying(self) -> Iterator[Point]:
        """For a line with integrals: a few variants, each with lopsided laws for the variables that have none."""
        variants = self._scattered(MANY, SIZES[:MODERATE])
        places = np.flatnonzero(self._possible(variants) if variants else False).tolist()
        points = {tuple(variants[key][..., place].tobytes() for key in variants): place for place in places}
        found = [self._picked(variants, place) for place in list(points.values())[: FEW // 2]]
        if not self.sampler.has_free_laws:
            yield from found
            return
        for turn in range(FEW // 2 if self.sampler.model.facts else FEW):
            point = found[turn % len(found)] if found and turn % 2 else self.point
            yield self.sampler.completed(point.having({SEED: np.float64(LOPSIDED + turn)}))

    @cached_property
    def keys(self) -> list[str]:
        free, sampler = pack(*self.sides).free, self.sampler
        numbers = [
            key for key in sampler.movable(free, self.point) if self.exact or not sampler.is_whole(key)
        ]
        samples = [key for key in sorted(free - sampler.pins.keys()) if key.endswith("[]")]
        sources = {key: sampler.source_of(key) for key in numbers + samples}
        return [
            key
            for key, source in sources.items()
            if not (source and any(own.values or own.determined for own in source.coordinates))
            and not (source and sampler.has_free_laws)
        ]

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    @property
    def _count(self) -> int:
        return MANY if counting_names(pack(*self.sides)).isdisjoint(self.keys) else FEW

    def _is_data(self, key: str) -> bool:
        return key.endswith("[]") or self.sampler.source_of(key) is not None

    def _numbers(self, key: str, shape: int | tuple[int, ...], sizes: np.ndarray) -> np.ndarray:
        if self.sampler.is_whole(key):
            is_dear = len(sizes) < len(SIZES) or key in counting_names(pack(*self.sides))
            return self._random.choice(COUNTS[:MODERATE] if is_dear else COUNTS, shape)
        pool = [*sizes, *sizes, *-sizes] if self.sampler.sign_of(key) <= 0 else [*sizes]
        if self.exact and not self._is_data(key):
            return self._random.choice([*pool, 0.0, 0.0], shape)
        return self._tidy(key, self._random.choice(pool, shape) * self._random.uniform(1.01, 1.09, shape), 3)

    def _scattered(self, count: int, sizes: np.ndarray) -> Values:
        """Each name moves in some variants and stays in the rest, since a move may leave the assumptions."""
        variants, chance = {}, self._random.uniform(0.2, 1, count)
        for key in self.keys:
            start = np.asarray(self.point.values[key])[..., None]
            moved = self._numbers(key, (*start.shape[:-1], count), sizes)
            if key.endswith("[]"):
                # All anew, one outlier, all rescaled, or all close together.
                forms = [moved, np.where(self._random.random(moved.shape) < 0.3, moved, start)]
                forms += start * abs(moved[0]), moved[0] * (1 + 0.01 * np.arange(len(start))[:, None])
                moved = self._tidy(key, np.choose(np.arange(count) % 4, forms), 4)
            variants[key] = np.where(self._random.random(count) < chance, moved, start)
        return variants

    def _about(self, variants: Values, chosen: np.ndarray) -> Values:
        """Steps of every size from the chosen variants, which stay among them."""
        steps = 10 ** self._random.uniform(-3, 0, self._count) * (np.arange(self._count) >= len(chosen))
        moved = {}
        for key, values in variants.items():
            start = values[..., np.resize(chosen, self._count)]
            moves = self._random.normal(size=start.shape) * (self._random.random(self._count) < 0.7) * steps
            near = np.clip(self._tidy(key, start * np.exp(moves), 5), -SIZES.max() * 10, SIZES.max() * 10)
            is_counted = key in counting_names(pack(*self.sides))
            moved[key] = start if is_counted else np.where(moves == 0, start, near)
        return moved

    def _tidy(self, key: str, values: np.ndarray, digits: int) -> np.ndarray:
        if self.sampler.is_whole(key):
            return np.round(values)
        scale = 10.0 ** np.maximum(digits - 1 - np.floor(np.log10(abs(values) + 1e-12)), 0)
        return np.round(values * scale) / scale

    def _possible(self, variants: Values) -> np.ndarray:
        scope, sampler = self.point.scope().having(variants, 1), self.sampler
        inside = scope(all_of([sampler.on_support, *map(sampler.range_of, variants), *sampler.outside_holes]))
        return np.broadcast_to(inside & sampler.admits(scope), next(iter(variants.values())).shape[-1:])

    def _values(self, variants: Values) -> list[np.ndarray]:
        """The two sides, which are nan where a variant is outside the assumptions or overflows."""
        scope = self.point.scope().having(variants, 1)
        with suppress(Undecided, Mismatch):
            possible, sides = self._possible(variants), map(scope.number, self.sides)
            return [np.where(possible & np.isfinite(side), side, np.nan) for side in sides]
        return [np.full(self._count, np.nan)] * 2

    def _plainest(self, variants: Values, places: np.ndarray) -> Iterator[Point]:
        oddness = np.zeros(len(places))
        for key, values in variants.items():
            moved = values[..., places] != np.asarray(self.point.values[key])[..., None]
            oddness += np.atleast_2d(moved * (1 + abs(np.log10(abs(values[..., places]) + 1e-4)))).sum(axis=0)
        return (self._picked(variants, place) for place in places[np.argsort(oddness, kind="stable")[:3]])

    def _picked(self, variants: Values, place: int) -> Point:
        return self.point.having({key: values[..., place][()] for key, values in variants.items()})
