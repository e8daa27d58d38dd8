"""Writing matrix algebra on the board, a move to a line."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import sympy as sp

from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import Unknown, as_matrix, definiteness
from derive.algebra.matrices.rewriting import factored, moves, size
from derive.algebra.matrices.values import Held, Letter, Matrix
from derive.algebra.sums import Obs, substitute
from derive.errors import InputError, Undefined, Unsolved
from derive.notation.matrices import MatrixReader
from derive.notation.matrix_layout import show
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.syntax.spelling import plain
from derive.syntax.statements import Declared, Fact
from derive.verify.values import value_of
from derive.work import Chain, Reason, Result, Work, tree, words


def reader_for(work: Work) -> MatrixReader:
    def declared(word: str) -> set[str]:
        stated = (
            each for each in work.problem.statements if isinstance(each, Declared) and each.word == word
        )
        return {t.key(name) for each in stated for name in each.names if isinstance(name, t.Sym)}

    def formula_of(question: t.Call) -> t.Node:
        result = work.ask(question)
        if result.expression is None:
            raise Unsolved(f"{plain(question)} has no closed form to work with.")
        return result.formula or tree(result.expression)

    reader = MatrixReader(work.reader, frozenset(declared("symmetric")), formula_of=formula_of)
    covariances = (
        reader.read(law.law.args[1]) for law in work.problem.matrix_laws if _has_covariance(law.law)
    )
    named = (each.scaled(1 / each.terms[0].scale).letter for each in covariances if len(each.terms) == 1)
    positive = {t.key(each.symbol) for each in named if each}
    reader = replace(reader, positive=frozenset(positive | declared("positive definite")))
    if reader_for not in work.memory and (work.problem.data or work.problem.at):
        _check_numbers(reader, work)
        work.memory[reader_for] = True
    return reader


def _check_numbers(reader: MatrixReader, work: Work) -> None:
    """The algebra relies on what is declared of a matrix, so its numbers must bear that out."""
    for key in sorted(reader.symmetric | reader.positive):
        letter = reader.letter(name) if isinstance(name := parse(key), t.Sym) else None
        if not (letter and letter.symmetric) or (numbers := value_of(letter.name, work.problem)) is None:
            continue
        matrix = np.atleast_2d(numbers)
        slack = 1e-12 * np.abs(matrix).max()
        if matrix.shape != matrix.T.shape or np.abs(matrix - matrix.T).max() > slack:
            raise InputError(f"The numbers of {plain(letter.name)} are not symmetric.", "Correct them.")
        if letter.positive and np.linalg.eigvalsh(matrix)[0] < -slack:
            cause = f"The numbers of {plain(letter.name)} are not positive definite: a variance would be negative."
            raise InputError(cause, "Correct them.")


def _has_covariance(law: t.Call) -> bool:
    return len(law.args) == 2 and not isinstance(law.args[1], t.Rel)


def free_name(work: Work, *candidates: str) -> t.Sym:
    """The first letter that the problem does not use."""
    problem = work.problem
    used = {part.name for each in problem.statements for part in t.walk(each) if isinstance(part, t.Sym)}
    used |= {definition.name.name for definition in problem.definitions.values()}
    return t.Sym(next((name for name in candidates if name not in used), candidates[0] * 2))


def abbreviation(name: t.Node, matrix: Matrix) -> Matrix:
    """Anything shown in a matrix's place, such as W or E[Y]."""
    return m.single(Letter(name, matrix.shape, symmetric=matrix == matrix.T))


def hat(unknown: Unknown) -> t.Node:
    node = show(as_matrix(unknown))
    name = node.base if isinstance(node, t.Pow) else node
    assert isinstance(name, t.Sym)
    return t.swap(node, {name: replace(name, accent="hat")})


def sign_of(scalar: sp.Expr, work: Work) -> int | None:
    """An assumption such as w_i > 0 is about a vector's general entry."""
    symbols, members = work.problem.symbols, {}
    for held in m.held_in(scalar):
        if held.role == "entry" and (letter := held.matrix.letter):
            members[held] = Obs(symbols[letter.symbol.name], symbols.index("i"))
        elif held.role == "value" and (
            found := definiteness(held.matrix, lambda inner: sign_of(inner, work))
        ):
            members[held] = found.sign * sp.Dummy(positive=True)
    return work.problem.signs.sign(scalar.xreplace(members))


def require(condition: sp.Basic, work: Work) -> None:
    """A condition on a matrix, which is no fact for the scalar sign oracle."""
    if condition not in work.conditions:
        work.conditions.append(condition)


def require_free(unknown: Unknown, work: Work) -> None:
    """A stationary point need not be the optimum once the unknown is restricted."""
    letters = {part.name for part in t.walk(show(as_matrix(unknown))) if isinstance(part, t.Sym)}
    for fact in (each.relation for each in work.problem.statements if isinstance(each, Fact)):
        defines = fact.signs[0] in ("=", ":=") and isinstance(fact.operands[0], t.Sym | t.Apply | t.Call)
        if not defines and any(isinstance(part, t.Sym) and part.name in letters for part in t.walk(fact)):
            raise Unsolved(
                f"Among matrices, no optimum is derived under a restriction such as {plain(fact)}."
            )


def invertible(matrix: Matrix) -> sp.Basic:
    return sp.Ne(Held("det", matrix), 0, evaluate=False)


def _inverted_in(matrix: Matrix) -> Iterator[Matrix]:
    for scale, factors in matrix.terms:
        for held in m.held_in(scale):
            yield from _inverted_in(held.matrix)
        for factor in factors:
            if isinstance(factor, m.Inverse):
                yield factor.inner
            if isinstance(factor, m.Inverse | m.Bracket | m.Diagonal):
                yield from _inverted_in(factor.inner)


def rank_bounds(square: Matrix) -> list[sp.Basic]:
    """A product has full rank only if no factor is narrower than it: X'X needs n >= p."""
    if len(square.terms) != 1 or square.shape[0] is None:
        return []
    sizes = dict.fromkeys(m.shape_of(factor)[0] for factor in square.terms[0].factors)
    return [sp.Ge(size, square.shape[0]) for size in sizes if size not in (None, square.shape[0])]


def is_broken(bound: sp.Basic, work: Work) -> bool:
    """By the sizes as they are declared, defined or given in `at`."""
    return work.problem.signs.holds(substitute(work.read(tree(bound)), work.problem.at)) is False


def require_inverses(matrix: Matrix, work: Work) -> None:
    """The sizes that its inverses need, and independent columns where a matrix is only semidefinite."""
    for square in _inverted_in(matrix):
        for bound in rank_bounds(square):
            if is_broken(bound, work):
                cause = "{} has no inverse: its rank is less than its size."
                raise Undefined(spoken(words(cause, show(square))))
            work.require(bound)
        found = definiteness(square, lambda scalar: sign_of(scalar, work))
        if rank_bounds(square) and not (found and found.strict):
            require(invertible(square), work)


def defining(name: t.Node, body: t.Node, reason: Reason, work: Work) -> Chain:
    """A definition as the first link of a chain."""
    work.define(name, body, reason)
    return continued(body, work, name)


def continued(last: t.Node, work: Work, head: t.Node | None = None) -> Chain:
    """A chain that goes on from the right side of the line just written."""
    return Chain(work, last, work.steps[-1], head)


def opened(node: t.Node, work: Work, chain: Chain | None = None) -> tuple[Chain, Matrix]:
    """Begin a chain at an expression, and write it with its names and notation spelt out."""
    reader = reader_for(work)
    written, matrix = reader.written_out(node), reader.read(node)
    require_inverses(matrix, work)
    chain = chain or work.chain(node)
    asks = any(part in work.memory for part in t.walk(node))
    chain.equals(written, "put in the results above" if asks else "put in the definitions")
    if reason := _notation_in(written, show(matrix)):
        chain.equals(show(matrix), reason)
    return chain, matrix


def _letters_in_sums(node: t.Node) -> int:
    sums = (part.body for part in t.walk(node) if isinstance(part, t.Reduce))
    return sum(isinstance(part, t.Sym) for body in sums for part in t.walk(body))


def _notation_in(node: t.Node, read: t.Node) -> str:
    """What reading the expression has changed, if a student would write a line for it."""
    sums = [part for part in t.walk(node) if isinstance(part, t.Reduce)]
    if _letters_in_sums(read) < _letters_in_sums(node):
        return "write the sum" + "s" * (len(sums) > 1) + " in matrices"
    for part in t.walk(node):
        if isinstance(part, t.Call) and part.name == "norm":
            return "a squared length is an inner product"
        if (
            isinstance(part, t.Call)
            and part.name == "transpose"
            and isinstance(part.args[0], t.Mul | t.Call | t.Pow)
        ):
            return "a transpose reverses a product, and leaves a symmetric matrix alone"
    return ""


def simplify(chain: Chain, matrix: Matrix, whole_way: bool = False) -> Matrix:
    """Write the moves up to the shortest form that they pass, or up to the last."""
    require_inverses(matrix, chain.work)
    path = [(matrix, ""), *moves(matrix)]
    end = len(path) - 1 if whole_way else min(range(len(path)), key=lambda at: size(path[at][0]))
    tidier = factored(path[-1][0])
    if (
        tidier != path[-1][0]
        and not whole_way
        and size(tidier) <= size(path[end][0]) + 2
        and _is_worthwhile(tidier)
    ):
        path, end = (
            ([*path, (tidier, "take out the common factors")], len(path)) if tidier != matrix else (path, 0)
        )
    for form, reason in path[1 : end + 1]:
        chain.equals(show(form), reason)
    return path[end][0]


def _is_worthwhile(tidier: Matrix) -> bool:
    """Whether more than a bare number was taken out."""
    return len(tidier.terms[0].factors) > 1 or not tidier.terms[0].scale.is_Number


def result(matrix: Matrix, subject: t.Node | None = None) -> Result:
    return Result(matrix.number if matrix.is_number else Held("whole", matrix), show(matrix), subject)
