"""Seeded points inside a problem's assumptions, in small and simple numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from typing import NamedTuple
from zlib import crc32

import numpy as np

from derive.verify.evaluator.arithmetic import Value
from derive.verify.evaluator.blocks import Block, Mismatch
from derive.verify.evaluator.operations import signed_log
from derive.verify.evaluator.scope import Scope, Trial
from derive.verify.meaning.model import SEED, Coordinate, Model, Source
from derive.verify.meaning.terms import COMPARISONS, ONE, REDUCTIONS, Term, Undecided, all_of, name, pack
from numeric.crossings import settle
from numeric.quadrature import locate

SIZES = (
    (3, 4, 5, 3, 8, 5, 4, 7),
    (4, 3, 3, 5, 5, 8, 3, 7),
    (2, 5, 4, 4, 3, 6, 2, 3),
    (2, 3, 2, 3, 4, 2, 2, 3),
)
"""At each point in turn: the first sample's size, the second's, any other whole number, a matrix's columns."""
OTHER, COLUMNS = 2, 3
SMALL = tuple(seed for seed in range(80) if seed % 8 in (0, 1, 2, 6))
"""The seeds whose samples are small enough for an expectation to be quick."""
LARGE = (1000, 1001)
"""Seeds with samples of about 24, where a statistic's tails are light enough to be simulated."""
MIDDLING = 500
"""The seed of a point whose sizes and other whole numbers are larger: 13 for the first sample."""
SMALLEST = -1
"""The seed of a point with a sample of two, where an integral over the whole sample is within reach."""

PLAIN = (0.6, 0.7, 0.8, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 2.2, 2.4, 2.5, 2.7, 3.0)
SHARES = (0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8)
WIDE = (0.15, 0.1, 0.05, 0.02, 0.01, 1e-3, 1e-4, 1e-6, 4.0, 5.0, 7.0, 12.0, 30.0, 100.0, 1e3, 1e6)
OFFSETS = np.array([0.3, 0.4, 0.9, 1.1, 1.9, 2.1, 3.5, 4.0, *PLAIN])
SPARE = 12
"""The least length of a covariate, so that a sum may run to any small limit."""
MOST_DRAWN = 5000
TRIES = 40
FAR = -14.0
"""Below this log density, simple numbers are no fair sample and the law's own centre is sought."""
EVERY = "@every"
"""The index of a condition on every member."""

Values = dict[str, Value]


class Kind(NamedTuple):
    """What is known of a name apart from the stated conditions."""

    whole: bool = False
    sign: int = 0
    row: int = OTHER
    """For a whole number, the row of SIZES that it follows."""
    shape: tuple[Term, ...] = ()
    symmetric: bool = False
    length: Term = ONE


def _both_signs(numbers: Iterable[float]) -> list[float]:
    return [sign * each for each in numbers for sign in (1, -1)]


def _decimals(width: float) -> int:
    """Enough places to tell apart a hundred values across this width."""
    return 2 - int(np.floor(np.log10(width))) if 0 < width < np.inf else 2


@dataclass
class Drawing:
    """One attempt at a point. Each name has a stream of its own, so other names do not disturb it."""

    model: Model
    conditions: Sequence[Term]
    kinds: Mapping[str, Kind]
    seed: int
    attempt: int
    values: Values

    @property
    def scope(self) -> Scope:
        return Scope(self.values, Trial(self.model))

    def _stream(self, key: str) -> Random:
        return Random(
            crc32(f"{key.lower() if key.endswith('[]') else key} {self.seed} {self.attempt}".encode())
        )

    def _one_of(self, key: str, options: list[float]) -> float:
        """From the upper half at the first point, and from both halves among the first three."""
        ordered = sorted(options)
        low, high = [each for each in ordered if each < 0], [each for each in ordered if each > 0]
        if not (low and high):
            low, high = ordered[: (len(ordered) + 1) // 2], ordered[len(ordered) // 2 :]
        if self.attempt or self.seed > 2:
            return self._stream(key).choice(ordered)
        return self._stream(key).choice(
            high if self.seed <= 0 or crc32(key.encode()) % 3 == self.seed else low
        )

    def _ready(self, key: str) -> list[Term]:
        """The conditions that this name is the last to be drawn for."""
        return [each for each in self.conditions if key in each.free and each.free <= {key, *self.values}]

    def _used(self) -> set[float]:
        return {abs(float(value)) for value in self.values.values() if isinstance(value, np.float64)}

    def draw(self, key: str) -> bool:
        kind = self.kinds[key]
        value: Value | None
        if kind.shape:
            value = self._matrix(key, kind)
        elif key.endswith("[]"):
            length = max((self.scope.whole(kind.length) or 0) + 1, SPARE)
            value = self._members(Coordinate(key, key), None, length, "i") if length <= MOST_DRAWN else None
        else:
            value = self._number(key, kind)
        self.values[key] = value
        return value is not None

    def _number(self, key: str, kind: Kind) -> Value | None:
        """Equal numbers would hide a slip between two letters, so those in use are avoided."""
        conditions, used = (
            all_of([each for each in self._ready(key) if kind.whole or each.op != "="]),
            self._used(),
        )
        pools = self._whole_numbers(key, kind, conditions) if kind.whole else self._pools(key, conditions)
        for pool in pools:
            array = np.array([each for each in pool if each * kind.sign > 0 or not kind.sign], dtype=float)
            inside = (
                array[self.scope.having({key: array}, 1)(conditions) & (array == array)].tolist()
                if len(array)
                else []
            )
            if kind.whole or len(inside) > 3 or (inside and pool[0] != PLAIN[0]):
                fresh = [each for each in inside if abs(each) not in used] or inside
                if fresh and not (pool[0] == PLAIN[0] and max(map(abs, inside)) < 1):
                    return np.float64(fresh[0] if kind.whole else self._one_of(key, fresh))
        return None

    def _whole_numbers(self, key: str, kind: Kind, conditions: Term) -> Iterator[list[float]]:
        first = (
            2 + kind.row % COLUMNS if self.seed == SMALLEST else SIZES[kind.row][self.seed % len(SIZES[0])]
        )
        first += 20 * (self.seed >= LARGE[0] and kind.row < OTHER)
        first += 5 * (self.seed == MIDDLING and kind.row != COLUMNS)
        first += self._stream(key).randrange(4) if self.attempt > 3 else 0
        yield list(map(float, [*range(first, first + 9), *range(first - 1, -1, -1)]))
        yield [
            float(round(mark) + step)
            for mark in self._landmarks(key, conditions)
            for step in (1, 2, -1, -2, 0)
        ] + [30.0, 100.0]

    def _pools(self, key: str, conditions: Term) -> Iterator[list[float]]:
        """The simplest first. A range that ends by 1 skips the first pool, which would only reach its top."""
        yield _both_signs([*PLAIN, *(SHARES if self.seed > 2 or self.attempt else ())])
        yield _both_signs(SHARES)
        marks = self._landmarks(key, conditions)
        yield marks if "=" in conditions.ops else []
        yield [round(mark + each, 3) for mark in marks for each in _both_signs(PLAIN)]
        gaps = pairwise(sorted({0.0, *marks}))
        yield [round(a + share * (b - a), _decimals(b - a)) for a, b in gaps for share in SHARES]
        yield _both_signs(WIDE)

    def _landmarks(self, key: str, conditions: Term) -> list[float]:
        """The values that the conditions compare with, and the ends of any data that they mention."""
        sides = [side for part in conditions.walk() if part.op in COMPARISONS for side in part.args]
        sides += map(name, sorted(conditions.free))
        values = [
            self.scope(side) for side in sides if side.free.issubset(self.values) and key not in side.free
        ]
        ends = [
            end(value) for value in values if not isinstance(value, Block) for end in (np.nanmin, np.nanmax)
        ]
        return sorted({float(each) for each in ends if np.isfinite(each)})

    def _matrix(self, key: str, kind: Kind) -> Block | None:
        rows, columns = (*(self.scope.whole(size) or 1 for size in kind.shape), 1)[:2]
        if rows * columns > MOST_DRAWN:
            return None
        numbers = self._stream(key).choices(PLAIN if kind.sign > 0 else _both_signs(PLAIN), k=rows * columns)
        matrix = np.array(numbers).reshape(rows, columns) / 2
        return Block(
            np.round(matrix @ matrix.T / 2, 2) + np.eye(rows)
            if kind.symmetric and rows == columns
            else matrix
        )

    def draw_source(self, source: Source) -> bool:
        """Values on the support for the letters that have none; a sample gets one to spare, for `X_{n+1}`."""
        size = self.scope.whole(source.size) or 0
        observed = {key: name(letter) for key, letter in self.model.observed.items()}
        usable = source.density is not None and "unknown" not in source.density.ops
        for own in source.coordinates:
            if own.observed not in self.values:
                density = source.density if usable and own is source.coordinates[-1] else None
                count = size + bool(source.index)
                members = (
                    self._members(own.changed(observed), density, count, source.index)
                    if size <= MOST_DRAWN
                    else None
                )
                if members is None or np.isnan(members[:size]).any():
                    return False
                self.values[own.observed] = members if source.index else members[0]
        return True

    def _members(
        self, own: Coordinate, density: Term | None, count: int, index: str | None
    ) -> np.ndarray | None:
        """A row of candidates for each member, and from each row one that has a density and meets the conditions."""
        key, places = own.observed, np.arange(1.0, count + 1)[:, None]
        rows = self.scope.having({index or EVERY: places, EVERY: places}, 2)
        ready = [each.args[0] if each.op == "every" else each for each in self._ready(key) if each.op != "="]
        limits = all_of(
            [each for each in ready if each.ops.isdisjoint(REDUCTIONS) and (EVERY in each.free or not index)]
        )
        lower, upper = (np.broadcast_to(rows(end), (count, 1)) for end in (own.lower, own.upper))
        sign = self.kinds.get(key, Kind()).sign

        def heights_of(candidates: np.ndarray) -> np.ndarray:
            full = np.broadcast_to(candidates, (count, candidates.shape[1]))
            at = rows.having({key: full})
            signs, logs = signed_log(self.model.as_observed(density), at) if density else (1, 0.0)
            margin = np.minimum(full - lower, upper - full)
            inside = (margin > -1e-12) if own.discrete or own.determined else (margin > 0)
            return np.where(
                inside & at(limits) & (signs > 0) & np.isfinite(logs) & (full * sign >= 0), logs, -np.inf
            )

        candidates = _candidates(own, lower, upper, rows)
        heights = heights_of(candidates)
        if density and heights[0].max() < FAR and not (own.values or own.determined):
            centre, scale = locate(
                lambda x: heights_of(np.round(x.T) if own.discrete else x.T).T, lower[:, 0], upper[:, 0], 1
            )
            candidates = centre[:, None] + scale[:, None] * np.linspace(-1, 1, 13)
            candidates = np.round(candidates, 0 if own.discrete else _decimals(scale.min()))
            heights = heights_of(candidates)
        elif (
            np.isfinite(heights).sum(axis=1).min() < 4
            and limits.args
            and not (own.discrete or own.determined)
        ):
            candidates = np.array([[0.0, 1.0, *_both_signs((*SHARES, *PLAIN, *WIDE[:3], *WIDE[8:-2]))]])
            heights = heights_of(candidates)
        return self._chosen(key, np.broadcast_to(candidates, heights.shape), heights, own.discrete)

    def _chosen(
        self, key: str, candidates: np.ndarray, heights: np.ndarray, discrete: bool
    ) -> np.ndarray | None:
        """Continuous values all differ, and so do the first two counts."""
        stream, chosen, used = self._stream(key), list[float](), set() if discrete else self._used()
        for row, fair in zip(candidates, heights > heights.max(axis=1, keepdims=True) + FAR, strict=True):
            fresh = [each for each in row[fair].tolist() if abs(each) not in used] or row[fair].tolist()
            if not fresh:
                chosen.append(np.nan)
                continue
            # A count of 0 at the end would hide a sum that starts or stops in the wrong place.
            at_end = discrete and self.seed == self.attempt == 0 and len(chosen) in (0, len(candidates) - 2)
            fresh = [each for each in fresh if each or not at_end] or fresh
            is_last = len(chosen) == len(candidates) - 1
            chosen.append(self._one_of(key, fresh) if is_last else stream.choice(fresh))
            used = set() if discrete and len(chosen) > 1 else used | {abs(chosen[-1])}
        return None if np.isnan(chosen[0]) else np.array(chosen)

    def meet_equations(self, pins: Values) -> bool:
        """Move data, or else real numbers, until the equations among the drawn names hold."""
        ready = [each for each in self.conditions if each.op == "=" and each.free.issubset(self.values)]
        free = pack(*(each for each in ready if not np.all(self.scope(each)))).free
        real = [
            key for key in sorted(free - pins.keys()) if not (self.kinds[key].whole or self.kinds[key].shape)
        ]
        movable = [key for key in real if key.endswith("[]")] or real
        equations = [each for each in ready if each.free.intersection(movable)]
        ways = (False, True) if self.attempt % 2 else (True, False)
        return not free or (bool(movable) and any(self._solve(equations, movable, each) for each in ways))

    def _solve(self, equations: list[Term], movable: list[str], by_factors: bool) -> bool:
        """Factors keep the numbers' signs, and shifts need not."""
        starts = {key: np.atleast_1d(self.values[key]) for key in movable}
        bases = [_basis(start, starts.values()) for start in starts.values()]
        ends = np.cumsum([basis.shape[1] for basis in bases])

        def moved(x: np.ndarray) -> Values:
            values = {}
            for (key, start), basis, part in zip(starts.items(), bases, np.split(x - 1, ends), strict=False):
                column = (
                    start[:, None] * np.exp(basis @ part) if by_factors else start[:, None] + basis @ part
                )
                values[key] = column if key.endswith("[]") else column[0]
            return values

        def residuals(x: np.ndarray) -> np.ndarray:
            at = self.scope.having(moved(x), 1)
            return np.array(
                [np.broadcast_to(at(each.args[0] - each.args[1]), x.shape[1:]) for each in equations]
            )

        if (x := settle(residuals, np.ones(ends[-1]))) is not None:
            self.values |= {key: value[..., 0][()] for key, value in moved(x[:, None]).items()}
        return x is not None


def _basis(start: np.ndarray, others: Iterable[np.ndarray]) -> np.ndarray:
    """The directions in which a sample may move: any for a small one, a few for a large one."""
    if len(start) <= 2 * SPARE:
        return np.eye(len(start))
    columns = [
        np.ones(len(start)),
        start**2,
        np.abs(start),
        *(each for each in others if len(each) == len(start)),
    ]
    return np.nan_to_num(np.array(columns).T) / 4


def _candidates(own: Coordinate, lower: np.ndarray, upper: np.ndarray, rows: Scope) -> np.ndarray:
    if own.values or own.determined:
        return np.hstack([np.broadcast_to(rows(value), lower.shape) for value in own.values or (own.lower,)])
    below, above = np.isfinite(lower[0, 0]), np.isfinite(upper[0, 0])
    if own.discrete:
        steps = np.arange(7.0)
        return np.ceil(lower) + steps if below else np.floor(upper) - steps if above else steps[None] - 3
    if below and above:
        shares = np.array([0.1, 0.15, *SHARES, 0.85, 0.9])
        return np.round(lower + (upper - lower) * shares, _decimals(np.nanmin(upper - lower)))
    return np.round(
        lower + OFFSETS if below else upper - OFFSETS if above else np.hstack([OFFSETS, -OFFSETS])[None], 12
    )


def draw_point(
    model: Model,
    conditions: Sequence[Term],
    kinds: Mapping[str, Kind],
    sources: Sequence[Source],
    pins: Values,
    seed: int,
) -> Values | None:
    """Values for the names in `kinds`, these variables among them, or None if none were found."""
    observed = {each.observed for source in sources for each in source.coordinates}
    order = {
        key: (not kind.whole, kind.row != COLUMNS, kind.row, key.endswith("[]"))
        for key, kind in kinds.items()
    }
    names = sorted(kinds.keys() - observed - pins.keys(), key=lambda key: (order[key], key))
    first = [key for key in names if kinds[key].whole or any(key in source.free for source in sources)]
    # A whole number that no size or law needs may be bounded by the data, so it waits for them.
    first = [
        key for key in first if kinds[key].row != OTHER or not _waits(key, conditions, observed, sources)
    ]
    unsettled = [each for each in conditions if not each.free.issubset(pins)]
    for attempt in range(TRIES):
        drawing = Drawing(model, unsettled, kinds, seed, attempt, {**pins, SEED: np.float64(seed)})
        try:
            if (
                all(map(drawing.draw, first))
                and drawing.meet_equations(pins)
                and all(map(drawing.draw_source, sources))
                and all(drawing.draw(key) for key in names if key not in first)
                and drawing.meet_equations(pins)
                and all(np.all(drawing.scope(each)) for each in unsettled if each.op != "=")
            ):
                return drawing.values
        except (Undecided, Mismatch):
            return None
    return None


def _waits(key: str, conditions: Sequence[Term], observed: set[str], sources: Sequence[Source]) -> bool:
    is_bounded = any(key in each.free and each.free & observed for each in conditions)
    return is_bounded and not any(key in source.free for source in sources)
