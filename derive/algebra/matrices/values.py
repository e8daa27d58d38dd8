"""A matrix expression is a sum of products. A vector is a column, and a number is 1 by 1."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import sympy as sp

from derive.syntax.tree import Node, Sym

Shape = tuple[sp.Expr | None, sp.Expr | None]
"""Sizes are None for an `I` or a `0` that has no neighbour yet."""
NUMBER: Shape = (sp.S.One, sp.S.One)
ANY: Shape = (None, None)


class Mismatch(Exception):
    """Shapes that do not allow an operation."""

    def __init__(self, verb: str, *operands: Matrix) -> None:
        super().__init__(verb)
        self.verb, self.operands = verb, operands


@dataclass(frozen=True)
class Letter:
    name: Node
    shape: Shape
    transposed: bool = False
    symmetric: bool = False
    positive: bool = False
    """Positive definite."""
    row_of: Letter | None = None
    """The matrix X, for its row x_i."""

    @property
    def symbol(self) -> Sym:
        """The name of a declared vector or matrix, unlike one such as E[Y]."""
        assert isinstance(self.name, Sym)
        return self.name


@dataclass(frozen=True)
class Bracket:
    """A sum that has not been multiplied out."""

    inner: Matrix
    transposed: bool = False


@dataclass(frozen=True)
class Inverse:
    inner: Matrix


@dataclass(frozen=True)
class Diagonal:
    """The diagonal matrix of a vector."""

    inner: Matrix


@dataclass(frozen=True)
class Entrywise:
    """The vector whose entries are `body`, a formula in the entries of other vectors."""

    body: sp.Expr
    length: sp.Expr | None
    transposed: bool = False

    def __repr__(self) -> str:
        return f"Entrywise({sp.srepr(self.body)}, {self.length}, {self.transposed})"


Factor = Letter | Bracket | Inverse | Diagonal | Entrywise


def shape_of(factor: Factor) -> Shape:
    match factor:
        case Inverse():
            return factor.inner.shape
        case Diagonal():
            return factor.inner.shape[0], factor.inner.shape[0]
        case Letter():
            shape = factor.shape
        case Bracket():
            shape = factor.inner.shape
        case Entrywise():
            shape = factor.length, sp.S.One
    return (shape[1], shape[0]) if factor.transposed else shape


def flipped(factors: tuple[Factor, ...]) -> tuple[Factor, ...]:
    """(AB)' = B'A'"""

    def flip(factor: Factor) -> Factor:
        if isinstance(factor, Inverse):
            return factor if factor.inner == factor.inner.T else Inverse(factor.inner.T)
        if isinstance(factor, Diagonal) or (isinstance(factor, Letter) and factor.symmetric):
            return factor
        return replace(factor, transposed=not factor.transposed)

    return tuple(map(flip, reversed(factors)))


class Term(NamedTuple):
    """With no factors, a multiple of the identity."""

    scale: sp.Expr
    factors: tuple[Factor, ...] = ()


@dataclass(frozen=True, eq=False)
class Matrix:
    """Terms keep their order for display; equality ignores it."""

    terms: tuple[Term, ...]
    shape: Shape

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        if "_spelling" not in self.__dict__:
            terms = sorted(f"{sp.srepr(term.scale)}{term.factors}" for term in self.terms)
            self.__dict__["_spelling"] = f"{terms}{self.shape}".replace("\\", "")
        return self.__dict__["_spelling"]

    @property
    def is_number(self) -> bool:
        return self.shape == NUMBER

    @property
    def is_vector(self) -> bool:
        return self.shape[1] == 1 and not self.is_number

    @property
    def T(self) -> Matrix:
        return Matrix(tuple(Term(scale, flipped(factors)) for scale, factors in self.terms), self.shape[::-1])

    def __add__(self, other: Matrix) -> Matrix:
        free, fixed = (self, other) if self.shape == ANY else (other, self)
        fits = free.shape == ANY and (
            not free.terms or (fixed.shape[0] == fixed.shape[1] and not fixed.is_number)
        )
        if self.shape != other.shape and not fits:
            raise Mismatch("added", self, other)
        return Matrix(self.terms + other.terms, fixed.shape)

    def __neg__(self) -> Matrix:
        return self.scaled(-1)

    def __sub__(self, other: Matrix) -> Matrix:
        return self + -other

    def __matmul__(self, other: Matrix) -> Matrix:
        if self.is_number or other.is_number:
            first_scales = self.is_number and (not other.is_number or not self._whole().factors)
            return other.scaled(self.number) if first_scales else self.scaled(other.number)
        if None not in (self.shape[1], other.shape[0]) and self.shape[1] != other.shape[0]:
            raise Mismatch("multiplied", self, other)
        shape = (self.shape[0] or other.shape[0], other.shape[1] or self.shape[1])
        left, right = self._whole(), other._whole()
        return product(left.scale * right.scale, left.factors + right.factors, shape)

    def _whole(self) -> Term:
        if len(self.terms) > 1:
            return Term(sp.S.One, (Bracket(self),))
        return self.terms[0] if self.terms else Term(sp.S.Zero)

    def scaled(self, scale: sp.Expr | int) -> Matrix:
        whole = self._whole()
        return self if scale == 1 else product(scale * whole.scale, whole.factors, self.shape)

    def distributed(self, scale: sp.Expr | int) -> Matrix:
        """Scaled term by term."""
        return total((part.scaled(scale) for part in self.parts), self.shape)

    @property
    def letter(self) -> Letter | None:
        """The letter, if the matrix is one and no more."""
        match self.terms:
            case (Term(scale=1, factors=(Letter(transposed=False) as letter,)),):
                return letter
        return None

    @property
    def across(self) -> Matrix:
        """The transpose as it is first written: of a sum, (a + b)' and not a' + b'."""
        return single(Bracket(self, True)) if len(self.terms) > 1 and not self.is_number else self.T

    @property
    def parts(self) -> list[Matrix]:
        return [Matrix((term,), self.shape) for term in self.terms]

    @property
    def number(self) -> sp.Expr:
        """A 1 by 1 matrix as a SymPy expression."""
        if not self.is_number:
            raise Mismatch("used as a number", self)
        return self.termwise("value")

    @property
    def entry(self) -> sp.Expr:
        """A vector's general entry. A number is the same in every entry."""
        if not (self.is_vector or self.is_number):
            raise Mismatch("used entry by entry", self)
        return self.termwise("entry") if self.is_vector else self.number

    def termwise(self, role: str) -> sp.Expr:
        def held(factors: tuple[Factor, ...]) -> sp.Expr:
            match factors:
                case ():
                    return sp.S.One
                case (Bracket(inner=inner),):
                    return inner.termwise(role)
                case (Entrywise(body=body),):
                    return body
                case (Diagonal(inner=inner), *rest) if role == "entry":
                    return inner.entry * chained(tuple(rest), None).entry
            return Held(role, product(1, upright(factors) if role == "value" else factors, self.shape))

        return sp.Add(*(scale * held(factors) for scale, factors in self.terms))


def upright(factors: tuple[Factor, ...]) -> tuple[Factor, ...]:
    """The same one of a 1 by 1 product and its transpose, whichever is given."""

    def rank(chain: tuple[Factor, ...]) -> tuple[int, str]:
        return sum(getattr(factor, "transposed", False) for factor in chain), repr(chain)

    return min(factors, flipped(factors), key=rank)


class Held(sp.Symbol):
    """A number made from a matrix, which SymPy treats as a symbol.

    The role is `value` (of a 1 by 1 product), `tr`, `det`, or a vector's general `entry` or `sum`. A `whole`
    matrix is held only to be passed on.
    """

    role: str
    matrix: Matrix

    def __new__(cls, role: str, matrix: Matrix) -> Held:
        factors = matrix.terms[0].factors if role == "value" else ()
        square = len(factors) % 2 == 0 and role == "value" and factors == flipped(factors)
        held = sp.Symbol.__xnew__(cls, f"{role}{matrix}", **{"positive" if square else "real": True})
        held.role, held.matrix = role, matrix
        return held


def held_in(expression: sp.Expr) -> list[Held]:
    return sorted(expression.atoms(Held), key=lambda held: held.name)


def entries_in(expression: sp.Expr) -> list[Held]:
    return [held for held in held_in(expression) if held.role == "entry"]


def number(value: sp.Expr | int) -> Matrix:
    return product(value, (), NUMBER)


def identity(size: sp.Expr | None = None) -> Matrix:
    return product(1, (), (size, size))


def single(factor: Factor) -> Matrix:
    return product(1, (factor,), shape_of(factor))


def product(scale: sp.Expr | int, factors: tuple[Factor, ...], shape: Shape) -> Matrix:
    """Any inner run that is 1 by 1 joins the scale, so that vectors stand only at the ends or back to back."""
    scale = sp.S(scale)
    if scale == 0:
        return Matrix((), shape)
    if scale == 1 and len(factors) == 1 and isinstance(factors[0], Bracket) and not factors[0].transposed:
        return Matrix(factors[0].inner.terms, shape)
    start = None
    for at, factor in enumerate(factors):
        rows, columns = shape_of(factor)
        start = at if rows == 1 else start
        if columns == 1 and start is not None and at + 1 - start < len(factors):
            inner = product(1, factors[start : at + 1], NUMBER).number
            return product(scale * inner, factors[:start] + factors[at + 1 :], shape)
    return Matrix((Term(scale, factors),), shape)


def total(parts: Iterable[Matrix], shape: Shape) -> Matrix:
    return reduce(Matrix.__add__, parts, Matrix((), shape))


def chained(factors: tuple[Factor, ...], size: sp.Expr | None) -> Matrix:
    """A product of factors, or the identity of that size if there are none."""
    return (
        product(1, factors, (shape_of(factors[0])[0], shape_of(factors[-1])[1]))
        if factors
        else identity(size)
    )


def inverse(matrix: Matrix) -> Matrix:
    if matrix.shape[0] != matrix.shape[1] or not matrix.terms:
        raise Mismatch("inverted", matrix)
    if matrix.is_number:
        return number(1 / matrix.number)
    if len(matrix.terms) > 1:
        return single(Inverse(matrix))
    scale, factors = matrix.terms[0]
    match factors:
        case ():
            return matrix.scaled(scale**-2)
        case (Diagonal(inner=inner),):
            return diagonal(entrywise(1 / (scale * inner.entry), inner.shape[0]))
        case (Inverse(inner=inner),):
            return inner.scaled(1 / scale)
    return single(Inverse(product(1, factors, matrix.shape))).scaled(1 / scale)


def entrywise(body: sp.Expr, length: sp.Expr | None) -> Matrix:
    """The vector with this general entry, as a combination of plain vectors where it is one."""
    entries = entries_in(body)
    shape, parts = (
        (length, sp.S.One),
        [term.as_independent(*entries, as_Add=False) for term in sp.Add.make_args(body)],
    )
    if body == 0:
        return Matrix((), shape)
    if not entries or any(varying == 1 for _, varying in parts):
        content = body.primitive()[0] * _leading_sign(body) if entries else 1
        return single(Entrywise(body / content, length)).scaled(content)
    parts.sort(key=lambda part: (part[0].could_extract_minus_sign(), part[1] not in entries, str(part[1])))
    return total((_vector_of(varying, length).scaled(scale) for scale, varying in parts), shape)


def _vector_of(term: sp.Expr, length: sp.Expr | None) -> Matrix:
    """A product of letters' entries is spelt diag(u)*v, as a user would type it."""
    if term.is_Add:
        return entrywise(term, length)
    if isinstance(term, Held):
        return term.matrix
    if term.is_Mul and all(isinstance(each, Held) and each.matrix.letter for each in term.args):
        *others, last = (each.matrix for each in entries_in(term))
        return reduce(Matrix.__matmul__, [*map(diagonal, others), last])
    return single(Entrywise(term, length))


def _leading_sign(body: sp.Expr) -> int:
    """Of the term that a textbook puts first: a number as in 1 - p, else the plainest vector."""
    first = min(
        sp.Add.make_args(body), key=lambda term: (not term.is_number, not entries_in(term), len(str(term)))
    )
    return -1 if first.could_extract_minus_sign() else 1


def entry_sum(vector: Matrix) -> sp.Expr:
    body, length = vector.entry, vector.shape[0]
    scale, varying = sp.factor_terms(body).as_independent(*entries_in(body), as_Add=False)
    sign = _leading_sign(varying)
    return (
        sign * scale * Held("sum", entrywise(sign * varying, length)) if entries_in(body) else length * body
    )


def diagonal(vector: Matrix) -> Matrix:
    if not vector.is_vector:
        raise Mismatch("made a diagonal", vector)
    body, length = vector.entry, vector.shape[0]
    entries = entries_in(body)
    if not entries:
        return identity(length).scaled(body)
    scale, varying = body.as_independent(*entries, as_Add=False)
    return single(Diagonal(entrywise(varying, length))).scaled(scale)


def trace(matrix: Matrix) -> sp.Expr:
    if matrix.shape[0] != matrix.shape[1] or matrix.shape == ANY:
        raise Mismatch("given a trace", matrix)
    if matrix.is_number or not matrix.terms:
        return matrix.termwise("value")
    if len(matrix.terms) > 1:
        return Held("tr", matrix)
    scale, factors = matrix.terms[0]
    return scale * (Held("tr", product(1, factors, matrix.shape)) if factors else matrix.shape[0])
