"""Single coefficients, such as beta_2 - beta_3, rewritten as c'beta."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sympy as sp

from derive.algebra.matrices.values import Letter
from derive.errors import InputError, Unsolved
from derive.inference.regression.board import free_name
from derive.inference.testing.formulas import plus
from derive.notation.joining import listing
from derive.notation.matrix_layout import times, transposed
from derive.notation.read import Reader
from derive.numbers import number_of, numeral
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Work, tree

MOST_ENTRIES = 200
"""Where the data do not give the length."""


def entries_named(nodes: Sequence[t.Node], vector: Letter) -> list[t.Sym]:
    parts = (part for node in nodes for part in t.walk(node) if isinstance(part, t.Sym))
    own = (part for part in parts if part.sub and replace(part, sub=None) == vector.name)
    return list(dict.fromkeys(own))


def as_contrast(functions: Sequence[t.Node], vector: Letter, work: Work) -> t.Node:
    """One linear function of numbered entries as c'beta + d, or several as C*beta + d."""
    entries = entries_named(functions, vector)
    weights, constants = _coefficients(functions, entries, work)
    if not all(isinstance(entry.sub, t.Num) for entry in entries):
        if weights.tolist() != [[1]]:
            raise Unsolved(
                "An entry with a letter for its place is derived alone. Write the rest as c'*beta."
            )
        name = _declared("cav", vector.shape[:1], None, work)
        whole = times(transposed(name), vector.name)
        template = "{} has 1 in place {} and 0 elsewhere, so that {}."
        for write, opening in ((work.say, "The vector "), (work.remark, "Here ")):
            write(opening + template, name, entries[0].sub, t.relation(entries[0], "=", whole))
        return plus(whole, tree(constants[0]))
    return _with_numbered(functions, entries, weights, constants, vector, work)


def _with_numbered(
    functions: Sequence[t.Node],
    entries: list[t.Sym],
    weights: np.ndarray,
    constants: list[sp.Expr],
    vector: Letter,
    work: Work,
) -> t.Node:
    length = number_of(vector.shape[0], work)
    places = [_place(entry, length) for entry in entries]
    if np.linalg.matrix_rank(weights) < len(functions):
        raise InputError(
            "One of these says nothing that the others do not.", "Leave it out.", functions[-1].span
        )
    rows = np.zeros((len(functions), int(length or max(places) + 1)))
    rows[:, places] = weights
    count, is_known = sp.Integer(len(functions)), length is not None
    if count == 1:
        name = _declared("cav", vector.shape[:1], rows[0] if is_known else None, work)
        whole = plus(times(transposed(name), vector.name), tree(constants[0]))
    else:
        name = _declared("CAR", (count, vector.shape[0]), rows if is_known else None, work)
        whole = times(name, vector.name)
        if any(constants):
            offsets = -np.array(constants, float)
            whole = t.Add((whole, t.Neg(offset := _declared("dru", (count,), offsets, work))))
            work.say("Let {}.", t.relation(offset, "=", numeral(offsets.tolist())))
    shown = t.relation(name, "=", numeral((rows[0] if count == 1 else rows).tolist()))
    meaning = t.relation(t.Group(tuple(functions)) if count > 1 else functions[0], "=", whole)
    padding = "" if is_known else ", padded with zeros"
    work.say(f"Let {{}}{padding}, so that {{}}.", shown, meaning)
    work.remark(
        f"Here {{}}{padding}: entries are counted from 1, so {{}} goes with column {{}}.",
        shown,
        entries[0],
        places[0] + 1,
    )
    return whole


def _coefficients(
    functions: Sequence[t.Node], entries: list[t.Sym], work: Work
) -> tuple[np.ndarray, list[sp.Expr]]:
    letters = {f"entry{at}": sp.Dummy() for at in range(len(entries))}
    reader = Reader(work.problem.symbols, work.problem.definitions, bound=letters)
    stand_ins: dict[t.Node, t.Node] = dict(zip(entries, map(t.Sym, letters), strict=True))
    values = sp.Matrix([reader.number(t.swap(each, stand_ins)) for each in functions])
    weights = values.jacobian(list(letters.values()))
    constants = values.xreplace(dict.fromkeys(letters.values(), sp.S.Zero))
    shaped = any(each.name in work.problem.symbols.shapes for each in constants.free_symbols)
    if weights.free_symbols or shaped or (len(functions) > 1 and constants.free_symbols):
        raise Unsolved(
            f"{plain(listing(tuple(functions)))} is no sum of coefficients with numbers for weights."
        )
    return np.array(weights, float), list(constants)


def _place(entry: t.Sym, length: float | None) -> int:
    assert isinstance(entry.sub, t.Num)
    place = entry.sub.value
    if place.denominator > 1 or not 1 <= place <= (length or MOST_ENTRIES):
        mend = "Entries are counted from 1, in the order of the columns."
        raise InputError(f"There is no {plain(entry)} in {entry.name}.", mend, entry.span)
    return int(place) - 1


def _declared(letters: str, shape: tuple[sp.Expr, ...], numbers: np.ndarray | None, work: Work) -> t.Sym:
    name = free_name(work, *(each for each in letters if each not in work.problem.symbols.shapes))
    work.problem.symbols.shapes[name.name] = shape
    if numbers is not None:
        work.problem = replace(work.problem, data={**work.problem.data, name.name: numbers})
    return name
