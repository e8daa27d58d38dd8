"""The moves of matrix algebra, each of which a derivation shows as one line."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import product as choices

import sympy as sp

from derive.algebra.matrices.substitution import hold
from derive.algebra.matrices.values import (
    Bracket,
    Diagonal,
    Factor,
    Held,
    Inverse,
    Matrix,
    Term,
    chained,
    flipped,
    held_in,
    identity,
    inverse,
    product,
    shape_of,
    single,
    total,
    trace,
    upright,
)

Move = Callable[[Matrix], Matrix]


def _in_scales(matrix: Matrix, change: Callable[[Held], sp.Expr]) -> Matrix:
    def changed(scale: sp.Expr) -> sp.Expr:
        changes = {held: change(held) for held in held_in(scale) if held.role in ("value", "tr")}
        # SymPy would multiply a bracket out even where nothing in it changes.
        return scale.xreplace({held: new for held, new in changes.items() if new != held})

    return total(
        (product(changed(scale), factors, matrix.shape) for scale, factors in matrix.terms), matrix.shape
    )


def _inside(matrix: Matrix, move: Move) -> Matrix:
    """Make a move within every held number."""
    return _in_scales(matrix, lambda held: hold(held.role, move(held.matrix)))


def multiplied_out(matrix: Matrix) -> Matrix:
    def alternatives(factor: Factor) -> tuple[Term, ...]:
        if isinstance(factor, Bracket):
            return multiplied_out(factor.inner.T if factor.transposed else factor.inner).terms
        if isinstance(factor, Inverse):
            return inverse(simplified(factor.inner)).terms
        return (Term(sp.S.One, (factor,)),)

    parts = (
        product(
            sp.Mul(scale, *(each.scale for each in pick)),
            sum((each.factors for each in pick), ()),
            matrix.shape,
        )
        for scale, factors in _inside(matrix, multiplied_out).terms
        for pick in choices(*map(alternatives, factors))
    )
    return total(parts, matrix.shape)


def inverses_split(matrix: Matrix) -> Matrix:
    """inv(AB) = inv(B) inv(A) for square factors, kept only where something then cancels."""

    def split(factor: Factor) -> Matrix:
        if isinstance(factor, Inverse) and len(factor.inner.terms) == 1:
            inner = factor.inner.terms[0].factors
            if all(shape_of(each) == shape_of(factor) for each in inner):
                return reduce(Matrix.__matmul__, (inverse(single(each)) for each in reversed(inner)))
        return single(factor)

    def term(part: Matrix) -> Matrix:
        scale, factors = part.terms[0]
        opened = reduce(Matrix.__matmul__, map(split, factors)).scaled(scale) if factors else part
        return opened if size(cancelled(opened)) < size(cancelled(part)) else part

    return total(map(term, matrix.parts), matrix.shape)


def _beside(factors: tuple[Factor, ...], at: int, wanted: tuple[Factor, ...]) -> Iterator[tuple[int, int]]:
    """The runs made of the factor at this place and the wanted ones on either side of it."""
    if factors[at + 1 : at + 1 + len(wanted)] == wanted:
        yield at, at + 1 + len(wanted)
    if at >= len(wanted) and factors[at - len(wanted) : at] == wanted:
        yield at - len(wanted), at + 1


def _cancel(factors: tuple[Factor, ...]) -> tuple[Factor, ...]:
    for at, factor in enumerate(factors):
        following = factors[at + 1] if at + 1 < len(factors) else None
        if (
            isinstance(factor, Diagonal)
            and isinstance(following, Diagonal)
            and factor.inner.entry * following.inner.entry == 1
        ):
            return _cancel(factors[:at] + factors[at + 2 :])
        if isinstance(factor, Inverse):
            terms = factor.inner.terms
            for start, end in _beside(
                factors, at, terms[0].factors if len(terms) == 1 else (Bracket(factor.inner),)
            ):
                return _cancel(factors[:start] + factors[end:])
    return factors


def cancelled(matrix: Matrix) -> Matrix:
    """inv(A) A = I"""
    terms = _inside(matrix, cancelled).terms
    return total((product(scale, _cancel(factors), matrix.shape) for scale, factors in terms), matrix.shape)


def traces_split(matrix: Matrix) -> Matrix:
    """tr(A + cB) = tr(A) + c tr(B)"""
    return _in_scales(matrix, lambda held: sum(map(trace, held.matrix.parts)) if held.role == "tr" else held)


def traces_turned(matrix: Matrix) -> Matrix:
    """tr(AB) = tr(BA), where that brings an inverse to its matrix."""

    def turned(held: Held) -> sp.Expr:
        if held.role != "tr" or len(held.matrix.terms) != 1:
            return held
        factors = held.matrix.terms[0].factors
        turns = [factors[at:] + factors[:at] for at in range(len(factors))]
        return trace(
            chained(min(turns, key=lambda turn: (len(_cancel(turn)), shape_of(turn[0])[0] != 1)), None)
        )

    return _in_scales(matrix, turned)


def collected(matrix: Matrix) -> Matrix:
    """Like terms together, where each first stood. A 1 by 1 product is like its transpose."""
    scales: dict[tuple[Factor, ...], sp.Expr] = {}
    for part in matrix.parts:
        scale, factors = part.terms[0]
        if matrix.is_number and factors and any(held.role == "value" for held in held_in(scale)):
            scale, factors = part.number, ()
        like = flipped(factors) if matrix.is_number and flipped(factors) in scales else factors
        scales[like] = scales.get(like, sp.S.Zero) + scale
    if matrix.is_number and len(scales) < len(matrix.terms):
        scales = {upright(factors): scale for factors, scale in scales.items()}
    return total(
        (product(_neat(scale), factors, matrix.shape) for factors, scale in scales.items()), matrix.shape
    )


def _neat(scale: sp.Expr) -> sp.Expr:
    return min(scale, sp.factor(scale), key=sp.count_ops) if scale.has(sp.Add) else scale


def completed(matrix: Matrix) -> Matrix:
    """inv(A + B) A = I - inv(A + B) B, where the whole is then shorter."""
    parts = matrix.parts
    for place, part in enumerate(parts):
        for other in _completions(part):
            trial = total([*parts[:place], other, *parts[place + 1 :]], matrix.shape)
            if size(collected(cancelled(multiplied_out(trial)))) < size(matrix):
                return trial
    return matrix


def _completions(part: Matrix) -> Iterator[Matrix]:
    scale, factors = part.terms[0]
    for at, factor in enumerate(factors):
        if not isinstance(factor, Inverse) or len(factor.inner.terms) < 2:
            continue
        for term in factor.inner.terms:
            rest = replace(factor.inner, terms=tuple(other for other in factor.inner.terms if other != term))
            for start, end in _beside(factors, at, term.factors) if term.factors else ():
                taken = single(factor) @ rest if start == at else rest @ single(factor)
                kept = Bracket(identity(rest.shape[0]) - taken)
                yield product(scale / term.scale, (*factors[:start], kept, *factors[end:]), part.shape)


MOVES: tuple[tuple[Move, str], ...] = (
    (cancelled, "a matrix and its inverse cancel"),
    (multiplied_out, "multiply out"),
    (inverses_split, "the inverse of a product of square matrices reverses their order"),
    (collected, "collect like terms"),
    (traces_split, "the trace is linear"),
    (traces_turned, "a trace is unchanged when its factors rotate"),
    (completed, "beside the inverse of a sum, write one term as that sum less the rest"),
)


def moves(matrix: Matrix) -> Iterator[tuple[Matrix, str]]:
    """Each form on the way to the simplest, with the move that made it."""
    seen = set()
    while True:
        seen.add(matrix)
        for move, reason in MOVES:
            if (moved := move(matrix)) not in seen:
                if move is collected and matrix.is_number and _has_transposed_pair(matrix):
                    reason = "a 1 by 1 matrix is its own transpose, so the cross terms are alike"
                yield (matrix := moved), reason
                break
        else:
            return


def _has_transposed_pair(matrix: Matrix) -> bool:
    chains = [term.factors for term in matrix.terms]
    return any(flipped(chain) != chain and flipped(chain) in chains for chain in chains)


def simplified(matrix: Matrix) -> Matrix:
    return [matrix, *(moved for moved, _ in moves(matrix))][-1]


def size(matrix: Matrix) -> int:
    """Roughly how many letters it takes to write."""

    def of_term(term: Term) -> int:
        inner = [factor.inner for factor in term.factors if isinstance(factor, Bracket | Inverse | Diagonal)]
        inner += [held.matrix for held in held_in(term.scale)]
        return 1 + len(term.factors) + sum(map(size, inner))

    return sum(map(of_term, matrix.terms))


def factored(matrix: Matrix) -> Matrix:
    """With the factors that all terms share, on the left and on the right, outside a bracket."""
    if len(matrix.terms) < 2 or matrix.is_number:
        return matrix
    chains = [term.factors for term in matrix.terms]
    left = _shared(chains)
    right = _shared([chain[len(left) :][::-1] for chain in chains])[::-1]
    numbers, letters = zip(*(term.scale.as_coeff_Mul() for term in matrix.terms), strict=True)
    common = reduce(sp.gcd, numbers) * (letters[0] if len(set(letters)) == 1 else 1)
    common *= -1 if matrix.terms[0].scale.could_extract_minus_sign() else 1
    if not (left or right) and common in (1, -1):
        return matrix
    shape = (
        shape_of(left[-1])[1] if left else matrix.shape[0],
        shape_of(right[0])[0] if right else matrix.shape[1],
    )
    inner = (
        product(sp.cancel(scale / common), chain[len(left) : len(chain) - len(right)], shape)
        for scale, chain in matrix.terms
    )
    middle = total(inner, shape)
    bracket = Bracket(middle.T, transposed=True) if shape[0] == 1 != shape[1] else Bracket(middle)
    return product(common, (*left, bracket, *right), matrix.shape)


def _shared(chains: list[tuple[Factor, ...]]) -> tuple[Factor, ...]:
    length = 0
    while all(len(chain) > length and chain[length] == chains[0][length] for chain in chains):
        length += 1
    return chains[0][:length]
