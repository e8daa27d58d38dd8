"""Single entries of a vector, rewritten as products: beta_2 is e_2'beta, and several at once are C*beta."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import jacobian
from derive.algebra.matrices.rewriting import simplified
from derive.algebra.matrices.substitution import substituted
from derive.algebra.matrices.values import Letter, Matrix
from derive.errors import InputError, Unsolved
from derive.inference.regression.board import free_name, reader_for
from derive.notation.matrix_layout import show, times, transposed
from derive.numbers import number_of, numeral
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.verify.values import value_of
from derive.work import Result, Work, tree, words

_UNITS = "unit vectors"


def _whole(name: t.Sym, work: Work) -> Letter | None:
    """The vector of which this is an entry, unless it is a name of its own."""
    problem = work.problem
    if name.sub is None or t.key(name) in (*problem.symbols.shapes, *problem.definitions):
        return None
    letter = reader_for(work).letter(replace(name, sub=None, accent=""))
    return letter if letter and letter.shape[1] == 1 else None


def with_units(node: t.Node, work: Work, lettered: bool = False) -> t.Node:
    """A letter such as j is a place only if `lettered`, and where no sum or row of a matrix uses it."""
    definitions = work.problem.definitions
    parts = list(t.walk(node))
    for part in parts:
        if isinstance(part, t.Sym) and (own := definitions.get(t.key(part))):
            parts += [each for each in t.walk(own.body) if each not in parts]
    names = [each for each in dict.fromkeys(parts) if isinstance(each, t.Sym) and each.sub]
    shapes = work.problem.symbols.shapes
    rows = any(isinstance(each.sub, t.Sym) and len(shapes.get(each.name.upper(), ())) > 1 for each in names)
    lettered = lettered and not rows and not any(isinstance(each, t.Reduce) for each in parts)
    products: dict[t.Node, t.Node] = {
        name: times(transposed(_unit(name, vector, work)), replace(name, sub=None))
        for name in names
        if (lettered or isinstance(name.sub, t.Num)) and (vector := _whole(name, work))
    }
    if products:
        moved = {key: replace(each, body=t.swap(each.body, products)) for key, each in definitions.items()}
        work.problem = replace(work.problem, definitions=moved)
    return t.swap(node, products)


def _unit(entry: t.Sym, vector: Letter, work: Work) -> t.Sym:
    units, length = work.memory.setdefault(_UNITS, {}), vector.shape[0]
    if (entry.sub, length) not in units:
        count, numbers = number_of(length, work), None
        if isinstance(entry.sub, t.Num):
            if entry.sub.value.denominator > 1 or not 1 <= entry.sub.value <= (count or np.inf):
                mend = "Entries are counted from 1, in the order of the columns."
                raise InputError(f"There is no {plain(entry)} in {entry.name}.", mend, entry.span)
            numbers = None if count is None else 1.0 * (np.arange(1, count + 1) == entry.sub.value)
        taken = (name.name for (_, other), name in units.items() if other != length)
        name = replace(free_name(work, *sorted({*"eu"} - {*taken}), "v"), sub=entry.sub)
        units[entry.sub, length] = _declared(name, (length,), numbers, work)
        meaning = t.relation(entry, "=", times(transposed(name), replace(entry, sub=None)))
        work.say("Let {} have 1 in place {} and 0 elsewhere, so that {}.", name, entry.sub, meaning)
        work.remark("Here {} picks entry {} of a vector, counting from 1.", name, entry.sub)
    return units[entry.sub, length]


def _declared(name: t.Sym, shape: tuple[sp.Expr, ...], numbers: np.ndarray | None, work: Work) -> t.Sym:
    work.problem.symbols.shapes[t.key(name)] = shape
    if numbers is not None:
        work.problem = replace(work.problem, data={**work.problem.data, t.key(name): numbers})
    return name


def orthonormal(found: Result, work: Work) -> Result:
    """The lines hold for any vectors, and only the last uses that these are units."""
    if not isinstance(found.expression, sp.Expr):
        return found
    units, products = work.memory[_UNITS].values(), {}
    for held in m.held_in(found.expression):
        ends: list[Any] = [getattr(each, "name", None) for term in held.matrix.terms for each in term.factors]
        if held.role == "value" and len(ends) == 2 and all(each in units for each in ends):
            first, second = (each.sub for each in ends)
            if first == second or (isinstance(first, t.Num) and isinstance(second, t.Num)):
                products[held] = sp.S(int(first == second))
    if not products:
        return found
    value = found.expression.xreplace(products)
    reason = words(
        "since {}", t.Group(tuple(t.relation(tree(a), "=", tree(b)) for a, b in products.items()), "")
    )
    work.given(t.relation(found.formula or tree(found.expression), "=", tree(value)), reason)
    return replace(found, expression=value, formula=None)


def stacked(functions: Sequence[Matrix], vector: Letter, work: Work) -> t.Node:
    """Several numbers that are linear in the vector, as C*beta - d."""
    zero = Matrix((), vector.shape)
    slopes = [value_of(show(simplified(jacobian(each, vector).T)), work.problem) for each in functions]
    offsets = [
        value_of(show(simplified(-substituted(each, vector, zero))), work.problem) for each in functions
    ]
    if None in (*slopes, *offsets):
        raise Unsolved("Several equations are joined only on numbers. Give the data, or write C*beta = d.")
    rows, count = np.array(slopes, float).reshape(len(functions), -1), sp.Integer(len(functions))
    if np.linalg.matrix_rank(rows) < count:
        raise InputError(
            "One of the equations follows from the others, or contradicts them.", "Leave it out."
        )
    C = _declared(free_name(work, *"CAR"), (count, vector.shape[0]), rows, work)
    names, whole = [t.relation(C, "=", numeral(rows.tolist()))], times(C, vector.name)
    if any(offsets):
        d = _declared(free_name(work, *"dru"), (count,), np.array(offsets, float), work)
        names, whole = [*names, t.relation(d, "=", numeral(offsets))], t.Add((whole, t.Neg(d)))
    for write in (work.say, work.remark):
        write("The equations are {}, with {}.", t.relation(whole, "=", t.Num("0")), t.Group(tuple(names), ""))
    return whole
