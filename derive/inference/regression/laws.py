"""The law of a random vector: normal with a covariance matrix, or independent entries from one family."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from derive.algebra.functions import NamedLaw
from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import Unknown
from derive.algebra.matrices.substitution import leaves, mentions
from derive.algebra.matrices.values import Letter, Matrix
from derive.errors import Unsolved
from derive.inference.regression.board import reader_for
from derive.model.families import read_named_law, stated
from derive.notation.matrices import MatrixReader
from derive.notation.read import Reader
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.statements import Distributed, Fact
from derive.work import Work


@dataclass(frozen=True)
class VectorLaw:
    statement: Distributed
    reader: MatrixReader

    @cached_property
    def random(self) -> Letter:
        letter = self.reader.letter(self.statement.names[0])
        assert letter is not None
        return letter

    @cached_property
    def observed(self) -> Letter:
        """In lower case; a parameter with a prior is its own observed value."""
        name = self.random.symbol
        return self.reader.letter(replace(name, name=name.name.lower())) or self.random

    @property
    def length(self) -> sp.Expr:
        return self.random.shape[0]

    @property
    def is_normal(self) -> bool:
        return family_name(self.statement.law.name) == "Normal"

    def is_truly_normal(self, work: Work) -> bool:
        """Unlike a vector of which only the mean and covariance were stated, for which a normal one stands in."""
        stated_here = (each for each in work.problem.statements if each.span == self.statement.span)
        return self.is_normal and not any(isinstance(each, Fact) for each in stated_here)

    @cached_property
    def entry_law(self) -> NamedLaw:
        """The law of one entry, its parameters written in the general entries of vectors."""
        call, values = self.statement.law, dict[str, sp.Expr]()

        def stand_in(node: t.Node) -> t.Node:
            if isinstance(node, t.Rel):
                return replace(node, operands=(node.operands[0], stand_in(node.operands[1])))
            values[name := f"argument{len(values)}"] = self.reader.read(node).entry
            return t.Sym(name)

        call = replace(call, args=tuple(map(stand_in, call.args)))
        return read_named_law(call, Reader(self.reader.scalars.symbols, bound=values))

    @cached_property
    def moments(self) -> tuple[Matrix, Matrix]:
        """The mean vector and the covariance matrix."""
        arguments = self.statement.law.args
        if self.is_normal and len(arguments) == 2 and not isinstance(arguments[1], t.Rel):
            mean, covariance = map(self.reader.read, arguments)
            if self.length == 1:
                return mean, covariance
            if not covariance.is_number:
                square = Matrix((), (self.length, self.length))
                return m.entrywise(mean.number, self.length) if mean.is_number else mean, square + covariance
        centre, variance = (stated(self.entry_law, fact) for fact in ("mean", "variance"))
        if (
            centre is None
            or variance is None
            or stated(self.entry_law, "variance_needs") not in (None, sp.true)
        ):
            raise Unsolved("The moments of this family need conditions that are not worked out for vectors.")
        return m.entrywise(centre, self.length), m.diagonal(m.entrywise(variance, self.length))

    @cached_property
    def arguments(self) -> list[Matrix]:
        if self.is_normal:
            return list(self.moments)
        return [m.entrywise(each, self.length) for each in self.entry_law.parameters]

    def mentions(self, unknown: Unknown) -> bool:
        return any(mentions(each, unknown) for each in self.arguments)


def vector_laws(work: Work) -> list[VectorLaw]:
    reader = reader_for(work)
    return [VectorLaw(each, reader) for each in work.problem.matrix_laws]


def response_law(work: Work, whole: bool = True) -> VectorLaw:
    """The law of the vector on which no other depends. Unless it must be `whole`, its moments will do."""
    laws = vector_laws(work)
    last = [law for law in laws if not any(other.mentions(law.random) for other in laws)]
    # A single new observation beside the vector is there to be predicted.
    last = [law for law in last if law.length != 1] or last
    if len(last) != 1:
        raise Unsolved("The likelihood of several vectors at once is not derived. Stack them into one.")
    if whole and last[0].is_normal and not last[0].is_truly_normal(work):
        raise Unsolved("A likelihood needs a whole law, and only moments were stated.")
    return last[0]


def parameters_of(law: VectorLaw, work: Work) -> list[Unknown]:
    """What the law leaves unknown, a square as it was typed. A vector counts if it is the mean or follows a matrix."""
    known = {symbol.name for symbol in work.problem.known}
    found = list(dict.fromkeys(leaf for each in law.arguments for leaf in leaves(each)))
    vectors = [each for each in found if isinstance(each, Letter) and each.shape[1] == 1]
    scalars = [each for each in found if not isinstance(each, Letter) and each.name not in known]
    ends = [factors[-1] for each in law.arguments for factors in _chains(each) if len(factors) > 1]
    coefficients = [
        each for each in vectors if each in ends or (not ends and each == law.arguments[0].letter)
    ]
    unknown = [each for each in coefficients if t.key(each.symbol) not in known]
    scales = sp.Tuple(*(term.scale for each in law.arguments for term in each.terms))
    return [*unknown, *(each**2 if scales.has(each**2) else each for each in scalars)]


def _chains(matrix: Matrix) -> list[tuple[m.Factor, ...]]:
    """Its products, and those inside its brackets and entrywise functions."""
    found = []
    for _, factors in matrix.terms:
        found.append(factors)
        for factor in factors:
            inner = [factor.inner] if isinstance(factor, m.Bracket) else []
            inner += (
                [held.matrix for held in m.held_in(factor.body)] if isinstance(factor, m.Entrywise) else []
            )
            found += [chain for each in inner for chain in _chains(each)]
    return found
