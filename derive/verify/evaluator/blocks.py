"""Matrices as values. A vector is a column, and a 1 by 1 product is a number."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from derive.verify.evaluator.arithmetic import Value, doubles


class Mismatch(Exception):
    """Two matrices that cannot be added, multiplied or compared."""

    def __init__(self, verb: str, first: tuple[int, ...], second: tuple[int, ...]) -> None:
        shapes = [f"{rows} by {columns}" for rows, columns in (first, second)]
        binary = verb in ("add", "multiply", "divide", "compare", "join")
        what = f"a {shapes[0]} and a {shapes[1]} matrix" if binary else f"a {shapes[0]} matrix"
        super().__init__(f"the sizes do not fit: one cannot {verb} {what}")


def _spread(scalar: Value) -> Value:
    return scalar[..., None, None] if isinstance(scalar, np.ndarray) else scalar


@dataclass(frozen=True, eq=False)
class Block:
    """The last two axes of `entries` are rows and columns; any before them belong to indices and grids."""

    entries: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.entries.shape[-2:]

    @property
    def is_vector(self) -> bool:
        return 1 in self.shape


@dataclass(frozen=True, eq=False)
class Identity:
    """A multiple of the identity, whose size is that of the matrix beside it."""

    scale: Value

    def beside(self, shape: tuple[int, ...], verb: str = "add") -> Block:
        if shape[0] != shape[1]:
            raise Mismatch(verb, shape, (shape[0], shape[0]))
        return Block(np.eye(shape[0], dtype=int) * np.asarray(self.scale)[..., None, None])


_MATRICES = (Block, Identity)


def is_matrix(value: Value) -> bool:
    return isinstance(value, _MATRICES)


def entries(value: Value) -> Value:
    return (
        value.entries if isinstance(value, Block) else value.scale if isinstance(value, Identity) else value
    )


def mapped(function: Callable[[Value], Value], value: Value) -> Value:
    """Apply a function to each entry."""
    return type(value)(function(entries(value))) if is_matrix(value) else function(value)


def aligned(first: Value, second: Value, verb: str) -> tuple[Value, Value]:
    """Entries that can be combined one by one. A number stands for that number in every place."""
    if isinstance(first, Identity) and isinstance(second, Block):
        first = first.beside(second.shape, verb)
    if isinstance(second, Identity) and isinstance(first, Block):
        second = second.beside(first.shape, verb)
    if isinstance(first, Block) and isinstance(second, Block) and first.shape != second.shape:
        raise Mismatch(verb, first.shape, second.shape)
    if not (isinstance(first, Block) or isinstance(second, Block)):
        return entries(first), entries(second)
    left, right = (each.entries if isinstance(each, Block) else _spread(each) for each in (first, second))
    return left, right


def entrywise(function: Callable[[Value, Value], Value], first: Value, second: Value, verb: str) -> Value:
    result = function(*aligned(first, second, verb))
    return Block(result) if isinstance(first, Block) or isinstance(second, Block) else Identity(result)


def multiply(first: Value, second: Value) -> Value:
    if not (isinstance(first, Block) and isinstance(second, Block)):
        plain = (each.scale if isinstance(each, Identity) else each for each in (first, second))
        return entrywise(np.multiply, next(plain), next(plain), "multiply")
    if first.shape[1] != second.shape[0]:
        raise Mismatch("multiply", first.shape, second.shape)
    product = first.entries @ second.entries
    return product[..., 0, 0][()] if product.shape[-2:] == (1, 1) else Block(product)


def transpose(value: Value) -> Value:
    return Block(np.swapaxes(value.entries, -1, -2)) if isinstance(value, Block) else value


def assemble(rows: Sequence[Sequence[Value]]) -> Block:
    """A matrix from its entries, or from smaller matrices side by side."""
    pieces = [
        [each.entries if isinstance(each, Block) else _spread(np.asarray(each)) for each in row]
        for row in rows
    ]
    batch = np.broadcast_shapes(*(piece.shape[:-2] for row in pieces for piece in row))
    try:
        return Block(np.block([[np.broadcast_to(p, batch + p.shape[-2:]) for p in row] for row in pieces]))
    except ValueError:
        raise Mismatch("join", pieces[0][0].shape[-2:], pieces[-1][-1].shape[-2:]) from None


def square(value: Block, verb: str) -> np.ndarray:
    if value.shape[0] != value.shape[1]:
        raise Mismatch(verb, value.shape, value.shape)
    return value.entries


def eliminate(matrix: np.ndarray, tie: float) -> tuple[np.ndarray, Value]:
    """The inverse and the determinant, in the precision of the entries. A singular inverse is nan."""
    size = matrix.shape[-1]
    if matrix.dtype != object:
        unusable = ~np.isfinite(matrix).all(axis=(-1, -2), keepdims=True)
        usable = np.where(unusable, np.eye(size), matrix)
        singular = unusable | (np.linalg.cond(usable) * tie > 1)[..., None, None]
        inverse = np.linalg.inv(np.where(singular, np.eye(size), matrix))
        return np.where(singular, np.nan, inverse), np.linalg.det(matrix)
    if matrix.ndim > 2:
        inverses, determinants = zip(*(eliminate(each, tie) for each in matrix), strict=True)
        return np.array(inverses), np.array(determinants)
    rows, determinant = np.hstack([matrix, np.eye(size, dtype=int)]), 1
    for k in range(size):
        best = k + int(np.argmax(np.abs(doubles(rows[k:, k]))))
        if not abs(rows[best, k]) > tie * np.abs(matrix[:, k]).max():
            return matrix * np.nan, 0 * rows[best, k]
        rows[[k, best]] = rows[[best, k]]
        determinant = determinant * rows[k, k] * (1 if best == k else -1)
        pivot = rows[k] / rows[k, k]
        rows = rows - np.outer(rows[:, k], pivot)
        rows[k] = pivot
    return rows[:, size:], determinant


def diagonal(value: Block) -> Block:
    """The diagonal matrix of a vector, or the diagonal of a matrix."""
    if value.is_vector:
        return Block(value.entries * np.eye(max(value.shape), dtype=int))
    return Block(np.diagonal(square(value, "take the diagonal of"), axis1=-2, axis2=-1)[..., None])
