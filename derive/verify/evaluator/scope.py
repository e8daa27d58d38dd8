"""The evaluator's core: values for names, and a table that says how each operation is computed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar
from zlib import crc32

import numpy as np

from derive.verify.evaluator.arithmetic import DOUBLE, Arithmetic, Value, doubles
from derive.verify.evaluator.blocks import Block, entries, is_matrix, mapped
from derive.verify.meaning.terms import Term, Undecided

if TYPE_CHECKING:
    from derive.verify.meaning.model import Model

Operation = Callable[[Term, "Scope"], Value]
Kept = TypeVar("Kept")
OPERATIONS: dict[str, Operation] = {}
MEMORY_LIMIT = 4000
JITTER = 1e-13
OVERHEAD = 4000
"""Any one computation costs about as much as this many values of an integrand."""
allowance: ContextVar[float] = ContextVar("allowance", default=np.inf)


def operation(*names: str) -> Callable[[Operation], Operation]:
    def register(function: Operation) -> Operation:
        OPERATIONS.update(dict.fromkeys(names, function))
        return function

    return register


@contextmanager
def allowing(values: float) -> Iterator[None]:
    """Let the block cost at most so many values of integrands."""
    token = allowance.set(min(values, allowance.get()))
    try:
        yield
    finally:
        allowance.reset(token)


class Exhausted(Exception):
    """A line has had its share of computing."""


@dataclass(frozen=True)
class Estimate:
    """A value from quadrature or simulation, with a bound on its error."""

    value: Value
    error: Value
    vagueness: float = 0.0
    """The error relative to the integral of the absolute value."""
    simulated: bool = False


@dataclass
class Trial:
    """One evaluation's record. With a `shake`, each estimate is moved by about its error."""

    model: Model
    shake: int = 0
    jitter: float = 0.0
    """By how much, relatively, each term of each addition is disturbed, to show what is only rounding."""
    recheck: bool = False
    """Whether integrands are evaluated with jitter, and with the estimates in them shaken."""
    draws: int = 0
    """If set, each outermost expectation is simulated with this many draws."""
    thorough: bool = False
    """Whether a simulation takes more points."""
    unseen: float = 0.0
    """What a shake adds to the error of a simulation, for a region that all its points missed."""
    vagueness: float = 0.0
    simulated: bool = False
    diverged: float = 0.0
    """The fastest growth of an integral that diverged."""

    def absorb(self, inner: Trial) -> None:
        self.vagueness = max(self.vagueness, inner.vagueness)
        self.simulated |= inner.simulated
        self.diverged = max(self.diverged, inner.diverged)


@dataclass(frozen=True)
class Scope:
    """Each index or grid takes a new leading axis, so that the values outside it broadcast as they are."""

    values: Mapping[str, Value]
    trial: Trial
    numbers: Arithmetic = DOUBLE
    depth: int = 0
    runs: tuple[tuple[np.ndarray, slice], ...] = ()
    """The enclosing indices' arrays, each with the slice that it amounts to."""

    def __call__(self, term: Term) -> Value:
        return OPERATIONS[term.op](term, self)

    def number(self, term: Term) -> Value:
        """The value of a term that may not be a matrix."""
        if is_matrix(value := self(term)):
            raise Undecided("a number is needed where a matrix stands")
        return value

    def having(self, values: Mapping[str, Value], axes: int = 0) -> Scope:
        return Scope({**self.values, **values}, self.trial, self.numbers, self.depth + axes, self.runs)

    def for_integrand(self, error: float = 0.0) -> Scope:
        """`error` is that of the nodes, which shows where an integrand's terms cancel at every one of them."""
        if not self.trial.recheck:
            return self
        return replace(self, trial=replace(self.trial, jitter=JITTER + error, shake=1, recheck=False))

    @property
    def shaken(self) -> Scope:
        """For telling whether an integrand is anything but the error of the estimates in it."""
        return replace(self, trial=replace(self.trial, shake=1))

    def spend(self, values: int) -> None:
        """Count work, not time, so that the same line gets the same verdict on every machine."""
        left = allowance.get() - values - OVERHEAD
        allowance.set(left)
        if left < 0:
            raise Exhausted

    def axis(self, values: np.ndarray) -> np.ndarray:
        """These values along the next new axis."""
        return values.reshape((-1,) + (1,) * self.depth)

    def along(self, value: Value, length: int) -> np.ndarray:
        """The entries of a value computed one axis deeper, with that axis first and at full length."""
        array = np.asarray(entries(value))
        rank = self.depth + 1 + 2 * isinstance(value, Block)
        array = array.reshape((1,) * (rank - array.ndim) + array.shape)
        return array if len(array) == length else np.broadcast_to(array, (length, *array.shape[1:]))

    def is_batched(self, names: frozenset[str]) -> bool:
        """Whether any of these names varies along an enclosing axis."""
        return any(batch_shape(key, self.values[key]) for key in names if key in self.values)

    def whole(self, term: Term) -> int | None:
        """The value of a size, limit or rank; None if it is no whole number."""
        if term.op == "number":
            return term.label if isinstance(term.label, int) else None
        found = self.number(term)
        value = float(found.item() if isinstance(found, np.ndarray) else found)
        return round(value) if math.isfinite(value) and abs(value - round(value)) < 1e-9 else None

    def one_by_one(self, term: Term, compute: Operation) -> Value:
        """Loop over the enclosing axes, for a computation that takes single numbers only."""
        shapes = {key: batch_shape(key, self.values[key]) for key in term.free if key in self.values}
        shape = np.broadcast_shapes(*shapes.values())
        if np.prod(shape) > MEMORY_LIMIT:
            raise Undecided("the expression nests too many sums and integrals to be computed")
        results = []
        for place in np.ndindex(shape):
            picked = {key: _pick(key, self.values[key], own, place) for key, own in shapes.items()}
            results.append(compute(term, Scope({**self.values, **picked}, self.trial, self.numbers)))
        stacked = np.array([entries(result) for result in results])
        return mapped(lambda first: stacked.reshape(shape + np.shape(first))[()], results[0])

    def fingerprint(self, term: Term) -> tuple[Any, ...]:
        """The term with the doubles that it depends on, as a key."""
        arrays = (entries(self.values[key]) for key in sorted(term.free) if key in self.values)
        return (term, *((array.shape, array.tobytes()) for array in arrays))

    def remembered(self, term: Term, compute: Callable[[], Kept], variant: object = None) -> Kept:
        key, memory = (variant, self.fingerprint(term)), self.trial.model.memory
        if key not in memory:
            if len(memory) > MEMORY_LIMIT:
                memory.clear()
            return memory.setdefault(key, compute())
        return memory[key]

    def estimated(self, term: Term, compute: Callable[[Term, Scope], Estimate]) -> Value:
        """A value computed in doubles, once for each setting of the names that it depends on."""
        if missing := sorted(term.free.difference(self.values)):
            raise Undecided(f"{missing[0].removesuffix('[]')} has no value")
        trial = self.trial
        inner = Trial(trial.model, recheck=trial.recheck, thorough=trial.thorough)
        depth = self.depth if self.depth and self.is_batched(term.free) else 0
        scope = Scope({key: mapped(doubles, self.values[key]) for key in term.free}, inner, DOUBLE, depth)

        def attempt() -> tuple[Estimate | str, Trial]:
            try:
                return compute(term, scope), inner
            except Undecided as doubt:
                return str(doubt), inner

        estimate, inner = scope.remembered(term, attempt, (depth, trial.recheck, trial.thorough))
        if isinstance(estimate, str):
            raise Undecided(estimate)
        trial.absorb(inner)
        trial.absorb(Trial(trial.model, vagueness=estimate.vagueness, simulated=estimate.simulated))
        value = estimate.value
        if trial.shake:
            error = (
                estimate.error + inner.vagueness * np.abs(entries(value)) + trial.unseen * estimate.simulated
            )
            value = mapped(lambda plain: plain + np.nan_to_num(error) * wobble(term, trial.shake), value)
        return mapped(self.numbers.of, value)


@lru_cache(4096)
def wobble(identity: object, seed: int) -> float:
    """A factor between 1/2 and 1 in size and of either sign, the same on every run."""
    bits = crc32(repr(identity).encode()) * (2 * seed + 1) * 2654435761 >> 20
    return (0.5 + (bits >> 1) % 1000 / 2000) * (1 if bits % 2 else -1)


def batch_shape(key: str, value: Value) -> tuple[int, ...]:
    shape = np.shape(entries(value))
    return shape[:-2] if isinstance(value, Block) else shape[1:] if key.endswith("[]") else shape


def _pick(key: str, value: Value, shape: tuple[int, ...], place: tuple[int, ...]) -> Value:
    if not shape:
        return value
    own = tuple(min(at, length - 1) for at, length in zip(place[-len(shape) :], shape, strict=True))
    return mapped(lambda array: array[(slice(None), *own) if key.endswith("[]") else own], value)
