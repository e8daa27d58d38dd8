"""Laws that are not stated: some random table of a few atoms that has the stated moments and probabilities."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from derive.verify.evaluator.arithmetic import Value
from derive.verify.evaluator.scope import Scope, operation
from derive.verify.meaning.model import LOPSIDED, SEED, Coordinate, Model, Source
from derive.verify.meaning.terms import Term, Undecided, all_of, name, number, pack, replaced, substituted
from derive.verify.oracle.rules import Atoms
from derive.verify.oracle.unrolling import Piece
from numeric.crossings import settle

MOST_CELLS = 300
WEIGHT = "@weight"
ATTEMPTS = 2


def _mentions(term: Term) -> set[str]:
    return {part.label for part in term.walk() if part.op == "name"}


def _block(model: Model, source: Source) -> list[Source]:
    """The variables that may depend on this one: every other single one, or samples that share a fact."""
    lawless = [each for each in model.sources if each.density is None]
    if source.index is None:
        return [each for each in lawless if each.index is None]
    names = set(source.names)
    for _ in lawless:
        names.update(
            [
                key
                for left, _ in model.facts
                if names & _mentions(left)
                for key in _mentions(left) & model.owner.keys()
            ]
        )
    return [each for each in lawless if each.index is not None and names.intersection(each.names)]


def _in_letters(term: Term, letters: dict[str, str]) -> Term:
    """Members as single letters, and each expectation as a weighted sum over the table."""

    def change(part: Term) -> Term | None:
        held = part.args[0] if part.op == "member" else part
        if held.op == "name" and held.label in letters:
            return name(letters[held.label])
        if part.op != "moment":
            return None
        body, event, *targets = (_in_letters(each, letters) for each in part.args[0].args)
        settings = [
            (target, _in_letters(value, letters))
            for target, value in zip(targets, part.args[1:], strict=False)
        ]
        events = [Term("=", *pair) for pair in settings if pair[0] != pair[1]]
        given = [target for target, value in settings if target == value]
        return Term("weighted", body, all_of([event, *events]), name(WEIGHT), *given)

    return replaced(term, change)


@lru_cache(512)
def free_piece(model: Model, source: Source, place: int | None) -> Piece:
    block = _block(model, source)
    letters = {each.names[0]: each.names[0].removesuffix("[]") + "@" for each in block}
    indices = {each.index: number(place) for each in block if each.index and place}
    stated = [(left, right) for left, right in model.facts if _mentions(left) & letters.keys()]
    for left, _ in stated:
        members = {
            part.args[1] for part in left.walk() if part.op == "member" and part.args[0].label in letters
        }
        if len(members) > 1 or (_mentions(left) & model.owner.keys()) - letters.keys():
            raise Undecided("no law could be built that has the stated moments")
    limits = all_of([limit for limit in model.limits if limit.free & letters.keys()])
    needs = substituted(
        _in_letters(pack(limits, *(left - right for left, right in stated)), letters), indices
    )
    together = [[term.label for term in group if term.label in letters] for group in model.independent]
    independent = tuple(tuple(map(list(letters).index, group)) for group in together if len(group) > 1)
    table = _Table(
        tuple(letters.values()), tuple(each.coordinates[0].discrete for each in block), independent
    )
    atoms = Term("free_law", needs, name(SEED), label=table, bound=(*letters.values(), WEIGHT))
    own = [f"{key[:-2]}[{place}]" if place else key for key in letters]
    return Piece(tuple(Coordinate(key, key) for key in own), atoms=atoms)


@operation("weighted")
def _weighted(term: Term, scope: Scope) -> Value:
    """A mean over the table's cells; given some letters, over the cells that share their values."""
    body, event, weights, *given = map(scope, term.args)
    weights = weights * event
    if not given:
        return (weights * body).sum(axis=0) / weights.sum(axis=0)
    alike = np.logical_and.reduce([column[:, 0, None] == column[:, 0] for column in given]) * 1.0
    return alike @ (weights * body) / (alike @ weights)


@dataclass(frozen=True)
class _Table:
    """A joint table over a few values of each letter.

    It is held as one vector: the values of the real letters in turn, then the roots of the cells' weights.
    """

    letters: tuple[str, ...]
    is_event: tuple[bool, ...]
    independent: tuple[tuple[int, ...], ...]
    values_each: int = 4
    scattered: bool = False
    """Whether every cell has real values of its own, which makes a strong correlation easier to reach."""

    @property
    def reals(self) -> list[str]:
        return [letter for letter, event in zip(self.letters, self.is_event, strict=True) if not event]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(2 if event else self.values_each for event in self.is_event)

    @cached_property
    def cells(self) -> dict[str, np.ndarray]:
        return dict(zip(self.letters, np.indices(self.shape).reshape(len(self.shape), -1), strict=True))

    @property
    def values_of_one(self) -> int:
        return math.prod(self.shape) if self.scattered else self.values_each

    def columns(self, x: np.ndarray) -> dict[str, np.ndarray]:
        *values, roots = np.split(x, self.values_of_one * np.arange(1, len(self.reals) + 1))
        reals = {
            key: own if self.scattered else own[self.cells[key]]
            for key, own in zip(self.reals, values, strict=True)
        }
        cells = {key: cell[:, None] * 1.0 for key, cell in self.cells.items()}
        return cells | reals | {WEIGHT: roots**2 / (roots**2).sum(axis=0)}

    def misses(self, facts: Sequence[Term], x: np.ndarray, scope: Scope) -> np.ndarray:
        columns = self.columns(x)
        scope.spend(x.size)
        found = [np.atleast_2d(scope.having(columns, 2)(fact) + 0 * x[0]) for fact in facts]
        joint = columns[WEIGHT].reshape(*self.shape, -1)
        return np.concatenate(found + [_dependence(joint, group) for group in self.independent])

    def start(
        self, rng: np.random.Generator, scale: float | None, lopsided: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Values of both signs; or with a scale, positive ones."""
        count = len(self.reals)
        spread = np.tile(np.linspace(-1.5, 1.5, self.values_of_one), (count, 1))
        spread = rng.permuted(spread, axis=1).ravel()
        spread += rng.uniform(-0.3, 0.3, len(spread))
        centres = np.repeat(rng.choice([-1.0, 1.0], count) * rng.uniform(0.5, 1.5, count), self.values_of_one)
        values = np.round(spread + centres, 1) if scale is None else np.round(np.exp(spread) * scale, 2)
        roots = np.sqrt(rng.uniform(0.15, 1, math.prod(self.shape)))
        if lopsided:
            scales = np.repeat(np.exp(rng.normal(size=count)), self.values_of_one)
            return values * scales * np.exp(rng.normal(size=len(values))), roots ** rng.uniform(
                4, 7 + len(roots)
            )
        return values, roots

    def fit(
        self, facts: Sequence[Term], values: np.ndarray, roots: np.ndarray, scope: Scope
    ) -> np.ndarray | None:
        # The values move alone first, so that a far mean is not met by distorting the probabilities.
        simple = [
            fact
            for fact in facts
            if (self.scattered or len(fact.free.intersection(self.reals)) == 1)
            and "indicator" not in fact.ops
        ]
        if simple:
            alone = replace(self, independent=())
            moved = settle(
                lambda x: alone.misses(simple, np.vstack([x, roots[:, None] + 0 * x[0]]), scope),
                values,
                25,
                1e-6,
            )
            values = values if moved is None else moved
        x = np.concatenate([values, roots])
        if not (facts or self.independent):
            return x
        near = settle(lambda x: self.misses(facts, x, scope), x, 40, 3e-3)
        if near is None:
            return None
        # A weight that must be 0 gets there only slowly, so one that is nearly there is put there.
        snapped = np.where((np.abs(near) < 3e-4) & (np.arange(len(x)) >= len(values)), 0.0, near)
        found = self._settled(facts, snapped, len(values), scope)
        return (
            self._settled(facts, near, len(values), scope)
            if found is None and np.any(snapped != near)
            else found
        )

    def _settled(
        self, facts: Sequence[Term], start: np.ndarray, values: int, scope: Scope
    ) -> np.ndarray | None:
        """With the weights that are 0 kept so."""
        embed = np.eye(len(start))[:, (start != 0) | (np.arange(len(start)) < values)]
        found = settle(lambda y: self.misses(facts, embed @ y, scope), start @ embed)
        return None if found is None else embed @ found


def _dependence(joint: np.ndarray, group: tuple[int, ...]) -> np.ndarray:
    """How far these axes of a table are from being independent."""

    def margin(*kept: int) -> np.ndarray:
        return joint.sum(
            axis=tuple(axis for axis in range(joint.ndim - 1) if axis not in kept), keepdims=True
        )

    return (margin(*group) - math.prod(map(margin, group))).reshape(-1, joint.shape[-1])


@operation("free_law")
def _free_law(term: Term, scope: Scope) -> Atoms:
    return scope.remembered(term, lambda: _fitted(term, scope))


def _fitted(term: Term, scope: Scope) -> Atoms:
    """All nan if no such law was found at these values of the facts' symbols."""
    (limits, *facts), reals = term.args[0].args, len(term.label.reals)
    each = max(4, (len(facts) + 3) // 2) if reals == 1 else 4 if reals == 2 else 3 if reals <= 4 else 2
    table: _Table = replace(term.label, values_each=each)
    if math.prod(table.shape) > MOST_CELLS:
        raise Undecided("there are too many variables with no stated law")
    seed = int(scope(term.args[1]))
    for attempt in range(1 if seed >= LOPSIDED else ATTEMPTS):
        rng = np.random.default_rng([seed + 1, attempt, *"".join(table.letters).encode()])
        table = replace(table, scattered=attempt > 0 and reals > 1 and not table.independent)
        scale = 1 / (1 + 8 * attempt) if limits.args else None
        x = table.fit(facts, *table.start(rng, scale, seed >= LOPSIDED), scope)
        if x is not None and np.all(scope.having(columns := table.columns(x[:, None]), 2)(limits)):
            return Atoms.of(
                np.hstack([columns[key] for key in table.letters]), columns[WEIGHT][:, 0], error=1e-12
            )
    return Atoms.of(np.full((1, len(table.letters)), np.nan), np.array([np.nan]))
