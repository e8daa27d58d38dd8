"""Members of a sample, and sums, products and order statistics over an index."""

from __future__ import annotations

import numpy as np

from derive.verify.evaluator.arithmetic import DOUBLE, Value, doubles
from derive.verify.evaluator.blocks import Block, assemble, entries, mapped
from derive.verify.evaluator.scope import Scope, operation
from derive.verify.meaning.terms import REDUCTIONS, Term, Undecided

MOST_TERMS = 20_000_000
MOST_PRECISE_TERMS = 20_000


def _places(index: Value, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Offsets from 0 for these indices, and which of them exist."""
    wanted = np.asarray(doubles(index))
    exists = (wanted >= 1) & (wanted <= length) & (wanted == np.round(wanted))
    return np.where(exists, wanted - 1, 0).astype(int), exists


@operation("member")
def _member(term: Term, scope: Scope) -> Value:
    sample, index = map(scope.number, term.args)
    rest = sample.shape[1:]
    for run, places in scope.runs:
        if run is index and len(rest) < run.ndim and places.start >= 0 and places.stop <= len(sample):
            return sample[places].reshape(run.shape[: run.ndim - len(rest)] + rest)
    places_, exists = _places(index, len(sample))
    if not rest or not places_.ndim:
        return np.where(exists, sample[places_], scope.numbers.nan)[()]
    chosen = np.take_along_axis(_padded(sample, scope), scope.along(places_, 1), axis=0)[0]
    return np.where(exists, chosen, scope.numbers.nan)


def _padded(sample: np.ndarray, scope: Scope) -> np.ndarray:
    return sample.reshape(sample.shape[:1] + (1,) * (scope.depth + 1 - sample.ndim) + sample.shape[1:])


@operation("stack")
def _stack(term: Term, scope: Scope) -> Value:
    return np.stack(np.broadcast_arrays(*map(scope.number, term.args)))


@operation("put")
def _put(term: Term, scope: Scope) -> Value:
    """A sample with one member changed."""
    sample, index, value = map(scope.number, term.args)
    return np.where(
        scope.axis(np.arange(1, len(sample) + 1)) == doubles(index), value, _padded(sample, scope)
    )


@operation("entry")
def _entry(term: Term, scope: Scope) -> Value:
    """`v_i` of a vector, `A_{ij}` of a matrix, or with one index a matrix's row, as a column."""
    if scope.is_batched(term.args[0].free):
        return scope.one_by_one(term, _entry)
    matrix, *indices = map(scope, term.args)
    if not isinstance(matrix, Block):
        return entries(matrix)
    array = matrix.entries.ravel() if matrix.is_vector else matrix.entries
    if len(indices) > array.ndim:
        raise Undecided("a vector has only one index")
    places, exists = zip(*map(_places, indices, array.shape), strict=True)
    found = np.logical_and.reduce(np.broadcast_arrays(*exists))
    if len(indices) == array.ndim:
        return np.where(found, array[places], scope.numbers.nan)[()]
    return Block(np.where(found[..., None], array[places], scope.numbers.nan)[..., None])


def over_index(term: Term, scope: Scope, lower: int, upper: int) -> Scope:
    """The scope of a reduction's body."""
    count = upper - lower + 1
    if count > (MOST_TERMS if scope.numbers is DOUBLE else MOST_PRECISE_TERMS):
        raise Undecided("a sum has too many terms to be added one by one")
    run = scope.axis(scope.numbers.of(np.arange(lower, upper + 1, dtype=float)))
    runs = (*scope.runs, (run, slice(lower - 1, upper)))
    return Scope({**scope.values, term.bound[0]: run}, scope.trial, scope.numbers, scope.depth + 1, runs)


@operation(*REDUCTIONS)
def _reduce(term: Term, scope: Scope) -> Value:
    if scope.depth and any(scope.is_batched(limit.free) for limit in term.args[1:]):
        return scope.one_by_one(term, _reduce)
    lower, upper, *rank = map(scope.whole, term.args[1:])
    if lower is None or upper is None or None in rank:
        return scope.numbers.nan
    if upper < lower:
        return {"sum": scope.numbers.exact(0), "prod": scope.numbers.exact(1), "every": np.True_}.get(
            term.op, scope.numbers.nan
        )
    body = over_index(term, scope, lower, upper)(term.args[0])
    values = scope.along(body, upper - lower + 1)
    return mapped(lambda _: combine(term.op, values, *rank), body)


def combine(op: str, values: np.ndarray, rank: int | None = None) -> Value:
    count = len(values)
    if op in ("sum", "mean"):
        return values.sum(axis=0) if op == "sum" else values.sum(axis=0) / count
    if op == "every":
        return values.all(axis=0)
    if op == "prod":
        return values.prod(axis=0)
    if op in ("least", "greatest"):
        return values.min(axis=0) if op == "least" else values.max(axis=0)
    ordered = np.sort(values, axis=0)
    if rank is None:
        return (ordered[(count - 1) // 2] + ordered[count // 2]) / 2
    return ordered[rank - 1] if 1 <= rank <= count else ordered[0] * np.nan


@operation("combine")
def _combine(term: Term, scope: Scope) -> Value:
    """A reduction whose terms are written out. The label is its operation and any rank."""
    return combine(term.label[0], _stack(term, scope), *term.label[1:])


@operation("vector")
def _vector(term: Term, scope: Scope) -> Value:
    """The column whose entries are the body at each index."""
    upper = scope.whole(term.args[2]) or 0
    values = scope.along(over_index(term, scope, 1, upper)(term.args[0]), upper)
    return assemble([[value] for value in values])


@operation("column")
def _column(term: Term, scope: Scope) -> Value:
    """A vector's entries as a sample."""
    return np.moveaxis(scope(term.args[0]).entries[..., 0], -1, 0)
