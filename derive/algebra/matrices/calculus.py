"""Derivatives by a vector or a number, and the sign of a quadratic form."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import sympy as sp

from derive.algebra.matrices.rewriting import simplified
from derive.algebra.matrices.substitution import hold, mentions
from derive.algebra.matrices.values import (
    Bracket,
    Diagonal,
    Entrywise,
    Factor,
    Held,
    Inverse,
    Letter,
    Matrix,
    chained,
    diagonal,
    entrywise,
    flipped,
    held_in,
    identity,
    inverse,
    number,
    product,
    single,
    total,
    trace,
)  # fmt: skip
from derive.errors import Unsolved

Unknown: TypeAlias = Letter | sp.Expr
SignOf = Callable[[sp.Expr], int | None]


def derivative(matrix: Matrix, unknown: Unknown) -> Matrix:
    """By a vector, a number's gradient (a column) or a vector's Jacobian (a column for each variable)."""
    if not isinstance(unknown, Letter):
        symbol = unknown.as_base_exp()[0]
        return _by_number(matrix, symbol).distributed(1 / unknown.diff(symbol))
    if unknown.shape[1] != 1 or 1 not in matrix.shape:
        raise Unsolved("Only numbers and vectors are differentiated by a vector, and nothing by a matrix.")
    return (
        jacobian(matrix, unknown).T
        if matrix.is_number
        else jacobian(matrix if matrix.is_vector else matrix.T, unknown)
    )


def jacobian(matrix: Matrix, vector: Letter) -> Matrix:
    """Of a column or a number, by the product and chain rules."""
    shape, parts = (matrix.shape[0], vector.shape[0]), []
    for scale, factors in matrix.terms:
        body = product(1, factors, matrix.shape)
        for held in held_in(scale):
            if mentions(held.matrix, vector):
                parts.append((body @ _of_held(held, vector)).scaled(scale.diff(held)))
        # A number u'Av is also v'A'u, so each of its ends takes a turn on the right.
        for chain in (flipped(factors), factors) if matrix.is_number and len(factors) > 1 else (factors,):
            if chain and mentions(single(chain[-1]), vector):
                parts.append((chained(chain[:-1], shape[0]) @ _of_column(chain[-1], vector)).scaled(scale))
        for at in range(matrix.is_number, len(factors) - 1):
            if mentions(single(factors[at]), vector):
                parts.append(_of_middle(factors, at, vector).scaled(scale))
    return total(parts, shape)


def _of_column(factor: Factor, vector: Letter) -> Matrix:
    if isinstance(factor, Letter):
        return identity(vector.shape[0])
    if isinstance(factor, Bracket):
        return jacobian(factor.inner.T if factor.transposed else factor.inner, vector)
    assert isinstance(factor, Entrywise)
    return total(
        (
            diagonal(slope) @ jacobian(inner, vector)
            for slope, inner in _slopes(factor.body, factor.length, vector)
        ),
        (factor.length, vector.shape[0]),
    )


def _of_middle(factors: tuple[Factor, ...], at: int, vector: Letter) -> Matrix:
    """diag(u) v = diag(v) u"""
    factor, right = factors[at], chained(factors[at + 1 :], None)
    if not isinstance(factor, Diagonal):
        raise Unsolved("The variable stands inside a matrix, where no rule here differentiates it.")
    return chained(factors[:at], right.shape[0]) @ diagonal(right) @ jacobian(factor.inner, vector)


def _slopes(body: sp.Expr, length: sp.Expr | None, vector: Letter) -> list[tuple[Matrix, Matrix]]:
    """For each vector that an entrywise formula uses: the formula's slope in it, and that vector."""
    moving = [held for held in held_in(body) if mentions(held.matrix, vector)]
    if any(held.role != "entry" for held in moving) or body.has(
        sp.Abs, sp.sign, sp.Max, sp.Min, sp.Piecewise
    ):
        raise Unsolved("The function has corners or couples its entries, so no gradient is derived.")
    slopes = (body.diff(held) for held in moving)
    shortest = (min(slope, sp.expand(slope), sp.factor(slope), key=sp.count_ops) for slope in slopes)
    return [(entrywise(slope, length), held.matrix) for slope, held in zip(shortest, moving, strict=True)]


def _of_held(held: Held, vector: Letter) -> Matrix:
    if held.role == "value":
        return jacobian(held.matrix, vector)
    if held.role != "sum":
        raise Unsolved(
            "The variable stands inside a trace or a determinant, where no rule here differentiates it."
        )
    slopes = _slopes(held.matrix.entry, held.matrix.shape[0], vector)
    return total((slope.across @ jacobian(inner, vector) for slope, inner in slopes), (1, vector.shape[0]))


def _by_number(matrix: Matrix, symbol: sp.Symbol) -> Matrix:
    def of_held(held: Held) -> sp.Expr:
        moved = _by_number(held.matrix, symbol)
        if held.role == "det":
            return held * trace(inverse(held.matrix) @ moved)
        return hold(held.role, moved)

    def of_scalar(scalar: sp.Expr) -> sp.Expr:
        moving = (held for held in held_in(scalar) if mentions(held.matrix, symbol))
        return scalar.diff(symbol) + sum(scalar.diff(held) * of_held(held) for held in moving)

    def of_factor(factor: Factor) -> Matrix:
        assert not isinstance(factor, Letter)
        if isinstance(factor, Inverse):
            return -single(factor) @ _by_number(factor.inner, symbol) @ single(factor)
        if isinstance(factor, Diagonal):
            return diagonal(_by_number(factor.inner, symbol))
        moved = (
            _by_number(factor.inner, symbol)
            if isinstance(factor, Bracket)
            else entrywise(of_scalar(factor.body), factor.length)
        )
        return moved.T if factor.transposed else moved

    parts = []
    for scale, factors in matrix.terms:
        parts.append(product(of_scalar(scale), factors, matrix.shape))
        for at, factor in enumerate(factors):
            if mentions(single(factor), symbol):
                before, after = (
                    chained(factors[:at], matrix.shape[0]),
                    chained(factors[at + 1 :], matrix.shape[1]),
                )
                parts.append((before @ of_factor(factor) @ after).scaled(scale))
    return total(parts, matrix.shape)


class Definiteness(NamedTuple):
    """`sign` times the matrix is positive semidefinite; if `strict`, positive definite."""

    sign: int
    strict: bool


def definiteness(matrix: Matrix, sign_of: SignOf) -> Definiteness | None:
    """Decided where every term is c B'CB, with C positive definite and all c of one sign."""
    signs, strict = set(), False
    for scale, factors in simplified(matrix).terms:
        if factors != flipped(factors):
            return None
        centre = _sign_of_centre(factors[len(factors) // 2], sign_of) if len(factors) % 2 else 1
        signs.add((sign_of(scale) or 0) * centre)
        strict |= len(factors) < 2
    return Definiteness(signs.pop(), strict) if signs in ({1}, {-1}) else None


def _sign_of_centre(factor: Factor, sign_of: SignOf) -> int:
    if isinstance(factor, Inverse):
        found = definiteness(factor.inner, sign_of)
        return found.sign if found else 0
    if isinstance(factor, Diagonal):
        return sign_of(factor.inner.entry) or 0
    return int(isinstance(factor, Letter) and factor.positive)


def as_matrix(unknown: Unknown) -> Matrix:
    return single(unknown) if isinstance(unknown, Letter) else number(unknown)
