"""What a matrix expression is made of, and the same expression made of something else."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce

import sympy as sp

from derive.algebra.matrices.values import (
    Bracket,
    Diagonal,
    Entrywise,
    Factor,
    Held,
    Inverse,
    Letter,
    Matrix,
    diagonal,
    entry_sum,
    entrywise,
    held_in,
    inverse,
    product,
    single,
    total,
    trace,
)


def rebuilt(
    matrix: Matrix, letters: Callable[[Letter], Matrix], scalars: Callable[[sp.Expr], sp.Expr]
) -> Matrix:
    """The same expression over other letters and numbers."""

    def again(inner: Matrix) -> Matrix:
        return rebuilt(inner, letters, scalars)

    def scalar(expression: sp.Expr) -> sp.Expr:
        return scalars(expression).xreplace(
            {held: hold(held.role, again(held.matrix)) for held in held_in(expression)}
        )

    def factor(old: Factor) -> Matrix:
        match old:
            case Inverse():
                return inverse(again(old.inner))
            case Diagonal():
                return diagonal(again(old.inner))
            case Letter():
                new = letters(replace(old, transposed=False))
            case Bracket():
                new = again(old.inner)
            case Entrywise():
                new = entrywise(scalar(old.body), old.length)
        return new.across if old.transposed else new

    def term(scale: sp.Expr, factors: tuple[Factor, ...]) -> Matrix:
        body = reduce(Matrix.__matmul__, map(factor, factors)) if factors else product(1, (), matrix.shape)
        return body.scaled(scalar(scale))

    return total((term(*each) for each in matrix.terms), matrix.shape)


def hold(role: str, matrix: Matrix) -> sp.Expr:
    if role in ("value", "entry"):
        return matrix.termwise(role)
    if role == "sum":
        return entry_sum(matrix)
    return trace(matrix) if role == "tr" else Held(role, matrix)


def substituted(matrix: Matrix, old: Letter | sp.Expr, new: Matrix) -> Matrix:
    """A letter, a symbol or a power such as sigma^2 replaced."""
    if isinstance(old, Letter):
        return rebuilt(matrix, lambda letter: new if letter == old else single(letter), lambda scalar: scalar)
    symbol, power = old.as_base_exp()
    return rebuilt(matrix, single, lambda scalar: scalar.xreplace({symbol: new.number ** (1 / power)}))


def leaves(matrix: Matrix) -> Iterator[Letter | sp.Symbol]:
    """Every letter, untransposed, and every scalar symbol, however deep."""

    def of_scalar(expression: sp.Expr) -> Iterator[Letter | sp.Symbol]:
        for symbol in sorted(expression.atoms(sp.Symbol), key=lambda each: each.name):
            yield from leaves(symbol.matrix) if isinstance(symbol, Held) else [symbol]

    for scale, factors in matrix.terms:
        yield from of_scalar(scale)
        for factor in factors:
            if isinstance(factor, Letter):
                yield replace(factor, transposed=False)
            else:
                yield from of_scalar(factor.body) if isinstance(factor, Entrywise) else leaves(factor.inner)


def mentions(matrix: Matrix, unknown: Letter | sp.Expr) -> bool:
    wanted = unknown if isinstance(unknown, Letter) else unknown.as_base_exp()[0]
    return any(type(leaf) is type(wanted) and leaf == wanted for leaf in leaves(matrix))
