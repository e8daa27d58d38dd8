"""Laws that are not stated: some random table of a few atoms that has the stated moments and probabilities."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from derive.verify.arithmetic import Value
from derive.verify.grids import Atoms
from derive.verify.model import SEED, Coordinate, Model, Source
from derive.verify.plans import Piece
from derive.verify.scope import Scope, operation
from derive.verify.terms import Term, Undecided, all_of, name, number, replaced, substituted
from numeric.crossings import settle

MOST_CELLS = 300
WEIGHT = "@weight"


def _mentions(term: Term) -> set[str]:
    return {part.label for part in term.walk() if part.op == "name"}


def block_of(model: Model, source: Source) -> list[Source]:
    """The variables that may depend on this one: every other single one, or samples that share a fact."""
    lawless = [each for each in model.sources if each.density is None]
    if source.index is None:
        return [each for each in lawless if each.index is None]
    names = set(source.names)
    for _ in lawless:
        names.update(key for left, _ in model.facts if names & _mentions(left) for key in _mentions(left))
    return [each for each in lawless if each.index is not None and names.intersection(each.names)]


def free_piece(model: Model, source: Source, place: int | None) -> Piece:
    block = block_of(model, source)
    keys = [each.names[0] for each in block]
    letters = [key.removesuffix("[]") + "@" for key in keys]

    def in_letters(term: Term) -> Term:
        """Members as single letters, and each expectation as a weighted sum over the table."""

        def change(part: Term) -> Term | None:
            held = part.args[0] if part.op == "member" else part
            if held.op == "name" and held.label in keys:
                return name(letters[keys.index(held.label)])
            if part.op != "moment":
                return None
            body, event, *targets = part.args[0].args
            settings = [
                Term("=", target, value) for target, value in zip(targets, part.args[1:], strict=False)
            ]
            return Term("weighted", in_letters(body), in_letters(all_of([event, *settings])), name(WEIGHT))

        return replaced(term, change)

    def at_place(term: Term) -> Term:
        indices = {each.index: number(place) for each in block if each.index and place}
        return substituted(in_letters(term), indices)

    stated = [(left, right) for left, right in model.facts if _mentions(left).intersection(keys)]
    for left, _ in stated:
        members = {part.args[1] for part in left.walk() if part.op == "member" and part.args[0].label in keys}
        if len(members) > 1 or _mentions(left).intersection(model.owner).difference(keys):
            raise Undecided("no law could be built that has the stated moments")
    facts = [at_place(left - right) for left, right in stated]
    limits = [at_place(limit) for limit in model.limits if not limit.free.isdisjoint(keys)]
    together = [
        [keys.index(term.label) for term in group if term.label in keys] for group in model.independent
    ]
    label = (
        tuple(letters),
        tuple(each.coordinates[0].discrete for each in block),
        tuple(map(tuple, together)),
    )
    atoms = Term(
        "free_law", Term("pack", all_of(limits), *facts), name(SEED), label=label, bound=(*letters, WEIGHT)
    )
    own = [f"{key[:-2]}[{place}]" if place else key for key in keys]
    return Piece(tuple(Coordinate(key, key) for key in own), atoms=atoms)


@operation("weighted")
def _weighted(term: Term, scope: Scope) -> Value:
    body, event, weights = map(scope, term.args)
    weights = weights * event
    return (weights * body).sum(axis=0) / weights.sum(axis=0)


@operation("free_law")
def _free_law(term: Term, scope: Scope) -> Atoms:
    """A joint table over a few values of each variable, moved from a random start until the facts hold."""
    (letters, is_event, independent), (limits, *facts) = term.label, term.args[0].args
    reals = len(letters) - sum(is_event)
    each = max(4, (len(facts) + 3) // 2) if reals == 1 else 4 if reals == 2 else 3 if reals <= 4 else 2
    shape = tuple(2 if event else each for event in is_event)
    if np.prod(shape) > MOST_CELLS:
        raise Undecided("there are too many variables with no stated law")
    cells = np.indices(shape).reshape(len(shape), -1)
    rows = np.cumsum([0, *(0 if event else each for event in is_event)])

    def table(x: np.ndarray) -> dict[str, np.ndarray]:
        squares = x[rows[-1] :] ** 2
        columns = [
            cell[:, None] * 1.0 if event else x[row + cell]
            for cell, event, row in zip(cells, is_event, rows, strict=False)
        ]
        return {**dict(zip(letters, columns, strict=True)), WEIGHT: squares / squares.sum(axis=0)}

    def residuals(
        chosen: list[Term], groups: tuple[tuple[int, ...], ...]
    ) -> Callable[[np.ndarray], np.ndarray]:
        def function(x: np.ndarray) -> np.ndarray:
            values = table(x)
            inner = scope.having(values, 2)
            misses = [np.broadcast_to(inner(fact), x.shape[1:])[None] for fact in chosen]
            joint = values[WEIGHT].reshape(*shape, -1)
            return np.concatenate(misses + [_dependence(joint, group) for group in groups if len(group) > 1])

        return function

    single = [
        fact
        for fact in facts
        if sum(not event and key in fact.free for key, event in zip(letters, is_event, strict=True)) == 1
        and "indicator" not in fact.ops
    ]
    for attempt in range(2):
        rng = np.random.default_rng([int(scope(term.args[1])) + 1, attempt, *"".join(letters).encode()])
        spread = np.tile(np.linspace(-1.5, 1.5, each), reals) + rng.uniform(-0.4, 0.4, rows[-1])
        centres = np.repeat(rng.choice([-1.0, 1.0], reals) * rng.uniform(0.5, 1.5, reals), each)
        atoms = np.round(
            np.exp(spread) / (1 + 8 * attempt) if limits.args else spread + centres, 1 + bool(limits.args)
        )
        roots = np.sqrt(rng.uniform(0.15, 1, cells.shape[1]))
        if single:
            atoms = _placed(residuals(single, ()), atoms, roots)
        x: np.ndarray | None = np.concatenate([atoms, roots])
        if x is not None and (facts or any(len(group) > 1 for group in independent)):
            x = settle(residuals(facts, independent), x, 80)
        if x is None:
            continue
        values = table(x[:, None])
        weights = np.where(values[WEIGHT] < 1e-20, 0.0, values[WEIGHT])[:, 0]
        if np.all(scope.having(values, 2)(limits)):
            return Atoms(np.hstack([values[key] for key in letters]), weights, error=1e-12)
    return Atoms(np.full((1, len(letters)), np.nan), np.array([np.nan]))


def _placed(
    residuals: Callable[[np.ndarray], np.ndarray], atoms: np.ndarray, roots: np.ndarray
) -> np.ndarray:
    """Move the atoms alone first, so that a far mean is not met by distorting the probabilities."""
    moved = settle(lambda x: residuals(np.vstack([x, np.tile(roots[:, None], x.shape[1])])), atoms, 15)
    return atoms if moved is None else moved


def _dependence(joint: np.ndarray, group: tuple[int, ...]) -> np.ndarray:
    """How far these axes of a table are from being independent."""

    def margin(kept: tuple[int, ...]) -> np.ndarray:
        return joint.sum(axis=tuple(a for a in range(joint.ndim - 1) if a not in kept), keepdims=True)

    product = np.ones(1)
    for axis in group:
        product = product * margin((axis,))
    return (margin(group) - product).reshape(-1, joint.shape[-1])
