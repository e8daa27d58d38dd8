"""From the written tree to a matrix expression."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce

import sympy as sp

from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import Unknown, derivative
from derive.algebra.matrices.rewriting import multiplied_out
from derive.algebra.matrices.substitution import leaves
from derive.algebra.matrices.values import Held, Letter, Matrix
from derive.errors import InputError, Unsolved
from derive.notation.matrix_layout import show
from derive.notation.read import FUNCTIONS, Reader
from derive.notation.symbols import INDEX_LETTERS
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.syntax.spelling import plain

MAX_MATRIX_POWER = 8


def _described(matrix: Matrix) -> str:
    rows, columns = matrix.shape
    return f"{plain(show(matrix))}, " + (
        "which is square" if rows is None else f"which is {rows} by {columns}"
    )


@dataclass(frozen=True)
class MatrixReader:
    """`formula_of` supplies a nested question's answer."""

    scalars: Reader
    symmetric: frozenset[str] = frozenset()
    positive: frozenset[str] = frozenset()
    formula_of: Callable[[t.Call], t.Node] | None = None
    expanding: frozenset[str] = frozenset()

    @property
    def shapes(self) -> Mapping[str, tuple[sp.Expr, ...]]:
        return self.scalars.symbols.shapes

    def read(self, node: t.Node) -> Matrix:
        try:
            return self._read(node)
        except m.Mismatch as found:
            cause = f"{', and '.join(map(_described, found.operands))}, cannot be {found.verb}."
            raise InputError(
                cause, "Check the order of the factors, the transposes and the sizes.", node.span
            ) from None

    def letter(self, name: t.Sym) -> Letter | None:
        key = t.key(name)
        if (shape := self.shapes.get(key)) is None:
            return None
        name, positive = replace(name, span=None, bold=False), key in self.positive
        return Letter(
            name, (shape[0], (*shape, sp.S.One)[1]), False, positive or key in self.symmetric, positive
        )

    def unknown(self, node: t.Node) -> Unknown:
        if isinstance(node, t.Sym) and (letter := self.letter(node)):
            return letter
        value = self.read(node)
        base = value.number.as_base_exp()[0] if value.is_number else None
        if type(base) is not sp.Symbol:
            raise Unsolved(f"{plain(node)} is neither a whole vector nor a single symbol.")
        return value.number

    def written_out(self, node: t.Node) -> t.Node:
        """With definitions and the answers to questions put in."""
        if (meaning := self._meaning(node)) is not None:
            return meaning[1].written_out(meaning[0])
        if isinstance(node, t.Derivative):
            return replace(node, body=self.written_out(node.body))
        return t.map_children(node, self.written_out)

    def _meaning(self, node: t.Node) -> tuple[t.Node, MatrixReader] | None:
        if isinstance(node, t.Call) and node.name in QUESTIONS and self.formula_of:
            return self.formula_of(node), self
        name = node.function if isinstance(node, t.Apply) else node
        definition = self.scalars.definitions.get(t.key(name)) if isinstance(name, t.Sym) else None
        if definition is None or (
            isinstance(node, t.Apply) and (node.primes or len(node.args) > len(definition.arguments))
        ):
            return None
        if (key := t.key(definition.name)) in self.expanding:
            raise InputError(
                f"{key} is defined in terms of itself.", "Give the new quantity another name.", node.span
            )
        arguments = map(self.written_out, node.args) if isinstance(node, t.Apply) else ()
        body = replace(self, expanding=self.expanding | {key}).written_out(definition.body)
        return t.swap(body, dict(zip(definition.arguments, arguments, strict=False))), self

    def _read(self, node: t.Node) -> Matrix:
        if (meaning := self._meaning(node)) is not None:
            return self.read(meaning[0])
        match node:
            case t.Sym():
                return self._name(node)
            case t.Add(terms=terms):
                return reduce(_add, map(self.read, terms))
            case t.Neg(operand=operand):
                return -self.read(operand)
            case t.Mul(factors=factors):
                return reduce(Matrix.__matmul__, map(self.read, factors))
            case t.Div(numerator=numerator, denominator=denominator):
                above, below = self.read(numerator), self.read(denominator)
                return (
                    above.scaled(1 / below.number)
                    if below.is_number
                    else _apply(lambda a, b: a / b, above, below)
                )
            case t.Pow(base=base, exponent=exponent):
                return self._power(base, exponent)
            case t.Call(name=name, args=args) if name in FUNCTIONS:
                return _apply(FUNCTIONS[name], *map(self.read, args))
            case t.Call(name=name, args=(argument, *rest)) if name in OPERATIONS:
                if rest and not (name == "norm" and rest in ([t.Num("1")], [t.Num("2")])):
                    raise Unsolved(f"There is no rule for {plain(node)}.")
                return OPERATIONS["norm 1" if rest == [t.Num("1")] else name](self.read(argument))
            case t.Derivative(body=body, variables=variables):
                return reduce(derivative, map(self.unknown, variables), self.read(body))
            case t.Reduce(operation="sum" | "mean" as operation, body=body, condition=None):
                summed, length = _summed(self.read(body))
                if node.upper and (self.scalars.number(node.upper) != length or node.lower != t.Num("1")):
                    raise Unsolved(f"{plain(node)} does not run over a whole vector.")
                return summed.scaled(1 / length if operation == "mean" else 1)
        if any(isinstance(part, t.Sym) and self._is_shaped(part) for part in t.walk(node)):
            raise Unsolved(f"There is no rule for {plain(node)} among matrices.")
        return m.number(self.scalars.number(node))

    def _is_shaped(self, name: t.Sym) -> bool:
        return t.key(name) in self.shapes or (name.name in self.shapes and name.sub is not None)

    def _name(self, name: t.Sym) -> Matrix:
        if letter := self.letter(name):
            return m.single(letter)
        if name.name == "I" and not name.accent:
            return m.identity(name.sub and self.scalars.number(name.sub))
        if isinstance(name.sub, t.Sym) and name.sub.name in INDEX_LETTERS:
            whole = self.letter(replace(name, sub=None)) or self.letter(t.Sym(name.name.upper()))
            if whole is None:
                raise Unsolved(f"{plain(name)} belongs to no declared vector. Add: {name.name} vector(n)")
            if whole.shape[1] == 1:
                return m.number(m.single(whole).entry)
            return m.single(Letter(replace(name, span=None), (whole.shape[1], sp.S.One), row_of=whole))
        if self._is_shaped(name):
            raise Unsolved(
                f"{plain(name)} is one entry of {name.name}. Write it as c'*{name.name}, with c a vector."
            )
        if len(name.name) > 1 and not name.sub and all(letter in self.shapes for letter in name.name):
            raise InputError(
                f"{name.name} is one name.", f"For a product, write {'*'.join(name.name)}.", name.span
            )
        return m.number(self.scalars.number(name))

    def _power(self, base: t.Node, exponent: t.Node) -> Matrix:
        below = self.read(base)
        if exponent == t.Sym("T") and not below.is_number:
            return below.across
        power = self.read(exponent)
        if isinstance(base, t.Call) and base.name == "norm" and len(base.args) == 1 and power == m.number(2):
            return _squared_length(self.read(base.args[0]))
        if below.is_number or below.is_vector:
            names = {"u": below.entry, "v": power.entry}
            value = Reader(self.scalars.symbols, bound=names).number(
                t.Pow(t.Sym("u"), t.Sym("v"), span=base.span)
            )
            return _apply(lambda *_: value, below, power)
        times = power.number
        if not (times.is_Integer and 0 < abs(times) <= MAX_MATRIX_POWER):
            raise Unsolved(f"A matrix is raised only to whole powers up to {MAX_MATRIX_POWER}.")
        return reduce(Matrix.__matmul__, [below if times > 0 else m.inverse(below)] * abs(int(times)))


def _add(first: Matrix, second: Matrix) -> Matrix:
    """A number beside a vector is added to each entry."""
    if {(each.is_number, each.is_vector) for each in (first, second)} == {(True, False), (False, True)}:
        return _apply(sp.Add, first, second)
    return first + second


def _apply(function: Callable[..., sp.Expr], *arguments: Matrix) -> Matrix:
    vectors = [each for each in arguments if not each.is_number]
    if any(each.shape != vectors[0].shape for each in vectors):
        raise m.Mismatch("combined entry by entry", *vectors)
    value = function(*(each.entry for each in arguments))
    return m.entrywise(value, vectors[0].shape[0]) if vectors else m.number(value)


def _squared_length(matrix: Matrix) -> Matrix:
    gram = matrix.across @ matrix
    return gram if gram.is_number else m.number(m.trace(gram))


def _determinant(matrix: Matrix) -> Matrix:
    if matrix.shape[0] != matrix.shape[1]:
        raise m.Mismatch("given a determinant", matrix)
    return matrix if matrix.is_number else m.number(Held("det", matrix))


OPERATIONS: dict[str, Callable[[Matrix], Matrix]] = {
    "transpose": lambda matrix: matrix.across,
    "inv": m.inverse,
    "diag": m.diagonal,
    "tr": lambda matrix: m.number(m.trace(matrix)),
    "det": _determinant,
    "norm": lambda matrix: m.number(sp.sqrt(_squared_length(matrix).number)),
    "norm 1": lambda matrix: m.number(Held("sum", _apply(sp.Abs, matrix))),
}


def _is_row(factor: m.Factor) -> bool:
    return isinstance(factor, Letter) and factor.row_of is not None


def by_entries(scalar: sp.Expr) -> sp.Expr:
    """x_i'v is the general entry of Xv."""

    def entry(held: Held) -> sp.Expr:
        if held.role != "value" or not any(
            isinstance(leaf, Letter) and leaf.row_of for leaf in leaves(held.matrix)
        ):
            return held
        if (opened := multiplied_out(held.matrix)) != held.matrix:
            return by_entries(opened.number)
        factors = held.matrix.terms[0].factors
        row, *rest = factors if _is_row(factors[0]) else m.flipped(factors)
        if not isinstance(row, Letter) or row.row_of is None or any(map(_is_row, rest)):
            raise Unsolved("A term that is quadratic in a row has no matrix form here.")
        return m.chained((row.row_of, *rest), None).entry

    return scalar.xreplace({held: entry(held) for held in m.held_in(scalar)})


def _summed(body: Matrix) -> tuple[Matrix, sp.Expr]:
    """The sum over entries or rows, and how many there are: sum(c_i x_i) = X'c, sum(c_i x_i x_i') = X' diag(c) X."""
    if body.is_number or (
        body.is_vector and not any(isinstance(leaf, Letter) and leaf.row_of for leaf in leaves(body))
    ):
        return _summed_entries(by_entries(body.entry))
    parts, length = [], None
    for scale, factors in multiplied_out(body).terms:
        rows = [at for at, factor in enumerate(factors) if _is_row(factor)]
        first = factors[rows[0]] if rows else None
        if (
            not isinstance(first, Letter)
            or first.row_of is None
            or rows != list(range(rows[0], rows[0] + len(rows)))
        ):
            raise Unsolved("This sum over rows has no matrix form here.")
        design, length = m.single(first.row_of), first.row_of.shape[0]
        weights, last = m.entrywise(by_entries(scale), length), factors[rows[-1]]
        if len(rows) == 1:
            middle = weights.across @ design if first.transposed else design.T @ weights
        else:
            assert isinstance(last, Letter) and last.row_of
            middle = design.T @ m.diagonal(weights) @ m.single(last.row_of)
        parts.append(m.chained(factors[: rows[0]], None) @ middle @ m.chained(factors[rows[-1] + 1 :], None))
    return m.total(parts, body.shape), length


def _summed_entries(body: sp.Expr) -> tuple[Matrix, sp.Expr]:
    entries = m.entries_in(body)
    lengths = list(dict.fromkeys(held.matrix.shape[0] for held in entries))
    if not entries:
        raise Unsolved("The sum runs over no declared vector.")
    if len(lengths) > 1:
        raise m.Mismatch("summed together", *(held.matrix for held in entries))
    scale, varying = body.as_independent(*entries, as_Add=False)
    compound = [held for held in entries if held.matrix.letter is None]
    if (
        len(compound) == 1
        and varying.is_polynomial(*entries)
        and sp.degree(varying, compound[0]) == 1 < len(entries)
    ):
        return _summed_linear(body, compound[0], lengths[0]), lengths[0]
    bases = [
        base
        for factor in sp.Mul.make_args(varying)
        for base in ([factor.base] * 2 if factor.is_Pow and factor.exp == 2 else [factor])
    ]
    vectors = sorted((m.entrywise(base, lengths[0]) for base in bases), key=m.Matrix.__repr__)
    pair = next(([each] * 2 for each in vectors if vectors.count(each) > 1), vectors[-2:])
    plain_pair = not any(
        isinstance(f, m.Entrywise) for each in pair for term in each.terms for f in term.factors
    )
    if len(pair) < 2 or not plain_pair:
        return m.number(scale * Held("sum", m.entrywise(varying, lengths[0]))), lengths[0]
    weights = m.entrywise(sp.cancel(varying / (pair[0].entry * pair[1].entry)), lengths[0])
    return (pair[0].across @ m.diagonal(weights) @ pair[1]).scaled(scale), lengths[0]


def _summed_linear(body: sp.Expr, entry: Held, length: sp.Expr) -> Matrix:
    """sum(c_i*(Xv)_i + d_i) = c'Xv + sum(d_i)"""
    slope, rest = body.diff(entry), sp.expand(body.xreplace({entry: 0}))
    first = (
        m.entrywise(slope, length).across @ entry.matrix
        if m.entries_in(slope)
        else m.number(slope * m.entry_sum(entry.matrix))
    )
    others = (
        _summed_entries(each)[0] if m.entries_in(each) else m.number(length * each)
        for each in sp.Add.make_args(rest)
    )
    return m.total([first, *others], m.NUMBER)
