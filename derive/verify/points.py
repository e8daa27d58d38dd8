"""Seeded points inside a problem's assumptions, in small and simple numbers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple
from zlib import crc32

import numpy as np

from derive.verify.arithmetic import Value
from derive.verify.blocks import Block, Mismatch
from derive.verify.model import SEED, Coordinate, Model, Source
from derive.verify.scope import Scope, Trial
from derive.verify.terms import COMPARISONS, ONE, REDUCTIONS, Term, Undecided, all_of, name
from numeric.crossings import settle
from numeric.quadrature import locate

SIZES = ((3, 4, 5, 3, 8, 5, 4, 7), (4, 3, 3, 5, 5, 8, 3, 7), (2, 5, 4, 4, 3, 6, 2, 3))
"""The first sample's size at each point in turn, the second's, and any other whole number's."""
SMALL = tuple(seed for seed in range(80) if seed % 8 in (0, 1, 2, 6))
"""The seeds whose samples are small enough for an expectation to be quick."""
SMALLEST = -1
"""The seed of a point with samples of two, where an integral over the whole sample is within reach."""
PLAIN = (0.6, 0.7, 0.8, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 2.2, 2.4, 2.5, 2.7, 3.0)
SHARES = (0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8)
WIDE = (0.15, 0.1, 0.05, 0.02, 0.01, 1e-3, 1e-4, 1e-6, 4.0, 5.0, 7.0, 12.0, 30.0, 100.0, 1e3, 1e6)
SPARE = 12
"""The least length of a covariate, so that a sum may run to any small limit."""
MOST_DRAWN = 5000
TRIES = 40
FAR = -14.0
"""Below this log density, simple numbers are no fair sample and the law's own centre is sought."""

Values = dict[str, Value]


class Kind(NamedTuple):
    """What is known of a name apart from the stated conditions."""

    whole: bool = False
    sign: int = 0
    rank: int = 2
    """For a whole number, which row of SIZES it follows."""
    shape: tuple[Term, ...] = ()
    symmetric: bool = False
    length: Term = ONE


@dataclass
class Drawing:
    """One attempt at a point. Each name has a stream of its own, so other names do not disturb it."""

    model: Model
    conditions: Sequence[Term]
    kinds: Mapping[str, Kind]
    seed: int
    attempt: int = 0
    values: Values = field(default_factory=dict)

    @property
    def scope(self) -> Scope:
        return Scope(self.values, Trial(self.model))

    def stream(self, key: str) -> Random:
        return Random(
            crc32(f"{key.lower() if key.endswith('[]') else key} {self.seed} {self.attempt}".encode())
        )

    def turn(self, key: str) -> bool:
        """True at the first point, and both ways among the first three, in another pattern for each name."""
        if self.attempt or not 0 < self.seed < 3:
            return self.seed <= 0 and not self.attempt or self.stream(key + "?").random() < 0.5
        return crc32(key.encode()) % 3 == self.seed

    def ready(self, key: str, extra: Iterable[str] = ()) -> list[Term]:
        """The conditions that this name is the last to be drawn for."""
        known = {key, *self.values, *extra}
        return [each for each in self.conditions if key in each.free and each.free <= known]

    def draw(self, key: str) -> bool:
        kind = self.kinds.get(key, Kind())
        if kind.shape:
            value = self._matrix(key, kind)
        elif key.endswith("[]"):
            length = max((self.scope.whole(kind.length) or 0) + 1, SPARE)
            value = self._members(key, None, Coordinate(key, key), length) if length <= MOST_DRAWN else None
        else:
            value = self._number(key, kind)
        if value is not None:
            self.values[key] = value
        return value is not None

    def _number(self, key: str, kind: Kind) -> Value | None:
        conditions = all_of([each for each in self.ready(key) if kind.whole or each.op != "="])
        used = {abs(float(value)) for value in self.values.values() if isinstance(value, np.float64)}

        def allowed(candidates: Iterable[float]) -> list[float]:
            array = np.array([each for each in candidates if each * kind.sign > 0 or not kind.sign])
            holds = self.scope.having({key: array}, 1)(conditions) if len(array) else True
            inside = array[np.broadcast_to(holds, array.shape)].tolist()
            return [each for each in inside if abs(each) not in used] or inside

        if kind.whole:
            row = SIZES[min(kind.rank, 2)]
            first = 2 + kind.rank if self.seed == SMALLEST else row[self.seed % len(row)]
            first += self.stream(key).randrange(4) if self.attempt > 3 else 0
            near = [
                round(mark) + step for mark in self._landmarks(key, conditions) for step in (1, 2, -1, -2, 0)
            ]
            found = allowed(
                map(float, [first, *range(first + 1, first + 9), *range(first - 1, -1, -1), *near, 30, 100])
            )
            return np.float64(found[0]) if found else None
        for pool in self._pools(key, conditions):
            if found := allowed(pool):
                found.sort()
                lower, upper = [each for each in found if each < 0], [each for each in found if each > 0]
                if not (lower and upper):
                    lower, upper = found[: (len(found) + 1) // 2], found[len(found) // 2 :]
                return np.float64(self.stream(key).choice(upper if self.turn(key) else lower))
        return None

    def _pools(self, key: str, conditions: Term) -> Iterable[list[float]]:
        plain = [*PLAIN, *(SHARES if self.seed > 2 or self.attempt else ())]
        beyond = self.scope.having({key: np.array([1.2, 3.0, -1.2, -3.0])}, 1)(conditions)
        if np.any(
            np.broadcast_to(beyond, 4) & (np.array([1, 1, -1, -1]) * self.kinds.get(key, Kind()).sign >= 0)
        ):
            yield [sign * each for each in plain for sign in (1, -1)]
        yield [sign * each for each in SHARES for sign in (1, -1)]
        marks = self._landmarks(key, conditions)
        yield [_rounded(mark + sign * each, 0.1) for mark in marks for each in PLAIN for sign in (1, -1)]
        pairs = zip([0.0, *marks], marks, strict=False)
        yield [_rounded(a + share * (b - a), abs(b - a)) for a, b in pairs for share in SHARES if a != b]
        yield [sign * each for each in WIDE for sign in (1, -1)]

    def _landmarks(self, key: str, conditions: Term) -> list[float]:
        """The values that the conditions compare with, and the ends of any data that they mention."""
        sides = [side for part in conditions.walk() if part.op in COMPARISONS for side in part.args]
        known = [side for side in sides if side.free.issubset(self.values) and key not in side.free]
        values = [self.scope(side) for side in known] + [
            self.values[k] for k in sorted(conditions.free - {key}) if k in self.values
        ]
        numbers = [
            end
            for value in values
            if not isinstance(value, Block)
            for end in (np.nanmin(value), np.nanmax(value))
        ]
        return sorted({float(each) for each in numbers if np.isfinite(each)})

    def _matrix(self, key: str, kind: Kind) -> Block | None:
        rows, columns = (*(self.scope.whole(size) or 1 for size in kind.shape), 1)[:2]
        if rows * columns > MOST_DRAWN:
            return None
        stream = self.stream(key)
        numbers = [
            stream.choice(PLAIN) * stream.choice((1, kind.sign or -1)) / 2 for _ in range(rows * columns)
        ]
        matrix = np.array(numbers).reshape(rows, columns)
        return Block(
            np.round(matrix @ matrix.T / 2, 2) + np.eye(rows)
            if kind.symmetric and rows == columns
            else matrix
        )

    def draw_source(self, source: Source) -> bool:
        """Values on the support for the letters that have none; a sample gets one to spare, for `X_{n+1}`."""
        size = self.scope.whole(source.size) or 0
        if size > MOST_DRAWN and any(each.observed not in self.values for each in source.coordinates):
            return False
        for coordinate in source.coordinates:
            if coordinate.observed not in self.values:
                observed = coordinate.changed({k: name(v) for k, v in self.model.observed.items()})
                last = source if coordinate is source.coordinates[-1] else None
                members = self._members(
                    coordinate.observed, last, observed, size + bool(source.index), source.index
                )
                if members is None or np.isnan(members[:size]).any():
                    return False
                self.values[coordinate.observed] = members if source.index else members[0]
        return True

    def _members(
        self, key: str, source: Source | None, own: Coordinate, count: int, index: str | None = None
    ) -> np.ndarray | None:
        """A row of candidates for each member, and from each row one that has a density and meets the conditions."""
        places = np.arange(1.0, count + 1)[:, None]
        rows = self.scope.having({index or "i": places}, 2)
        limits = [each.args[0].args[0].args[0] for each in self.ready(key) if each.label == "every"]
        limits += [each for each in self.ready(key) if not key.endswith("[]") and each.op != "="]
        limits = [each for each in limits if each.ops.isdisjoint(REDUCTIONS)]
        rows = rows.having(
            {each: places for limit in limits for each in limit.free if each.startswith("@every")}
        )
        lower, upper = (np.broadcast_to(rows(end), (count, 1)) for end in (own.lower, own.upper))
        density = (
            Term("log_size", self.model.as_observed(source.density)) if source and source.density else None
        )

        def height(candidates: np.ndarray) -> np.ndarray:
            full = np.broadcast_to(candidates, (count, candidates.shape[1]))
            at = rows.having({key: full})
            logs = np.broadcast_to(at(density) if density else 0.0, full.shape)
            positive = at(Term("sign_of", density.args[0])) > 0 if density else True
            closed = own.discrete or own.determined
            inside = (full >= lower) & (full <= upper) if closed else (full > lower) & (full < upper)
            return np.where(inside & at(all_of(limits)) & positive & np.isfinite(logs), logs, -np.inf)

        sign = self.kinds.get(key, Kind()).sign
        candidates = _candidates(own, lower, upper, rows)
        if not density and (sign or limits):
            candidates = np.array([[*PLAIN, *SHARES, *(-np.array(PLAIN)), 0.0, 1.0, *WIDE]])
            candidates = candidates * np.where(candidates * sign >= 0, 1, np.nan)
        heights = height(candidates)
        if density and not (own.values or own.determined) and heights[0].max() < FAR:
            centre, scale = locate(lambda x: height(x.reshape(len(x), -1).T).T, lower[:, 0], upper[:, 0], 1)
            candidates = centre[:, None] + scale[:, None] * np.linspace(-1, 1, 13)
            candidates = np.round(
                candidates,
                0 if own.discrete else 2 - int(np.floor(np.log10(np.nan_to_num(scale.min(), nan=1)))),
            )
            heights = height(candidates)
        if not density and (sign or limits) and np.isfinite(heights[0, : -len(WIDE) - 2]).any():
            heights[:, -len(WIDE) - 2 :] = -np.inf
        return self._chosen(key, np.broadcast_to(candidates, heights.shape), heights, not own.discrete)

    def _chosen(
        self, key: str, candidates: np.ndarray, heights: np.ndarray, distinct: bool
    ) -> np.ndarray | None:
        stream, chosen = self.stream(key), list[float]()
        used = (
            {float(value) for value in self.values.values() if isinstance(value, np.float64)}
            if distinct
            else set()
        )
        fair = np.isfinite(heights) & (heights > heights.max(axis=1, keepdims=True) + FAR)
        for row, keep in zip(candidates, fair, strict=True):
            options = row[keep].tolist()
            fresh = [each for each in options if each not in used] or options
            if len(candidates) == 1 and len(fresh) > 1:
                fresh = (
                    sorted(fresh)[len(fresh) // 2 :] if self.turn(key) else sorted(fresh)[: len(fresh) // 2]
                )
            chosen.append(stream.choice(fresh) if fresh else np.nan)
            used.update(chosen[-1:] if distinct or len(chosen) == 1 else ())
            used = used if distinct or len(chosen) == 1 else set()
        return None if np.isnan(chosen[0]) else np.array(chosen)

    def solve(self, equations: list[Term], movable: list[str]) -> bool:
        """Move these names until the equations hold: by factors, which keep their signs, or else by shifts."""
        if not movable:
            return bool(np.all(self.scope(all_of(equations))))
        starts = {key: np.atleast_1d(self.values[key]) for key in movable}
        bases = {key: _basis(start, starts.values()) for key, start in starts.items()}
        ends = np.cumsum([0, *(basis.shape[1] for basis in bases.values())])

        def moved(x: np.ndarray, by_factors: bool) -> Values:
            values = {}
            for (key, start), basis, first in zip(starts.items(), bases.values(), ends, strict=False):
                change = basis @ (x[first : first + basis.shape[1]] - 1)
                column = start[:, None] * np.exp(change) if by_factors else start[:, None] + change
                values[key] = column if key.endswith("[]") else column[0]
            return values

        for by_factors in (True, False)[:: 1 if self.attempt % 2 == 0 else -1]:

            def residuals(x: np.ndarray, by_factors: bool = by_factors) -> np.ndarray:
                at = self.scope.having(moved(x, by_factors), 1)
                return np.array(
                    [np.broadcast_to(at(each.args[0] - each.args[1]), x.shape[1:]) for each in equations]
                )

            if (x := settle(residuals, np.ones(ends[-1]))) is not None:
                self.values |= {
                    key: value[..., 0][()] for key, value in moved(x[:, None], by_factors).items()
                }
                return True
        return False


def _basis(start: np.ndarray, others: Iterable[np.ndarray]) -> np.ndarray:
    """The directions in which a sample may move: any for a small one, a few for a large one."""
    if len(start) <= 2 * SPARE:
        return np.eye(len(start))
    own = np.nan_to_num(start)
    columns = [
        np.ones(len(own)),
        own**2,
        np.abs(own),
        *(np.nan_to_num(each) for each in others if len(each) == len(own)),
    ]
    return np.array(columns).T / 4


def _rounded(value: float, width: float) -> float:
    return round(value, 2 - int(np.floor(np.log10(width))))


def _candidates(own: Coordinate, lower: np.ndarray, upper: np.ndarray, rows: Scope) -> np.ndarray:
    if own.values or own.determined:
        columns = [np.broadcast_to(rows(value), lower.shape) for value in own.values or (own.lower,)]
        return np.round(np.hstack(columns), 14)
    below, above = np.isfinite(lower[0, 0]), np.isfinite(upper[0, 0])
    if own.discrete:
        steps = np.arange(7.0)
        return np.ceil(lower) + steps if below else np.floor(upper) - steps if above else steps[None] - 3
    offsets = np.array([0.3, 0.4, 0.9, 1.1, 1.9, 2.1, 3.5, 4.0, *PLAIN])
    if below and above:
        width = max(float(np.nanmin(upper - lower)), 1e-12)
        shares = np.array([0.1, 0.15, *SHARES, 0.85, 0.9])
        return np.round(lower + (upper - lower) * shares, 2 - int(np.floor(np.log10(width))))
    return np.round(
        lower + offsets if below else upper - offsets if above else np.hstack([offsets, -offsets])[None], 12
    )


def draw_point(
    model: Model,
    conditions: Sequence[Term],
    kinds: Mapping[str, Kind],
    sources: Sequence[Source],
    pins: Values,
    seed: int,
) -> Values | None:
    """Values for the names in `kinds` and for these variables, or None if none were found."""
    later = {each.observed for source in sources for each in source.coordinates}
    early = {key for source in sources for key in source.free} | {
        key for key, kind in kinds.items() if kind.whole
    }
    names = sorted(
        kinds.keys() - later - pins.keys(),
        key=lambda key: (not kinds[key].whole, kinds[key].rank, key.endswith("[]"), key),
    )
    open_conditions = [each for each in conditions if not each.free.issubset(pins)]
    equations = [each for each in open_conditions if each.op == "=" and each.label != "every"]
    for attempt in range(TRIES):
        drawing = Drawing(model, open_conditions, kinds, seed, attempt, {**pins, SEED: np.float64(seed)})

        def solved(drawing: Drawing = drawing) -> bool:
            ready = [each for each in equations if each.free.issubset(drawing.values)]
            broken = [each for each in ready if not np.all(drawing.scope(each))]
            free = {key for each in broken for key in each.free if key not in pins}
            movable = [
                key
                for key in sorted(free)
                if not (kinds.get(key, Kind()).whole or kinds.get(key, Kind()).shape)
            ]
            movable = [key for key in movable if key.endswith("[]")] or movable
            return not broken or drawing.solve(
                [each for each in ready if not each.free.isdisjoint(free)], movable
            )

        try:
            if (
                all(drawing.draw(key) for key in names if key in early)
                and solved()
                and all(drawing.draw_source(source) for source in sources)
                and all(drawing.draw(key) for key in names if key not in early)
                and solved()
                and all(
                    np.all(drawing.scope(each)) for each in open_conditions if each.op != "=" or each.label
                )
            ):
                return drawing.values
        except (Undecided, Mismatch):
            return None
    return None
