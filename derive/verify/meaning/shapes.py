"""The names that stand for vectors and matrices."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from derive.syntax import tree as t
from derive.verify.meaning.expressions import from_sympy
from derive.verify.meaning.model import vector_of
from derive.verify.meaning.terms import Term, name, substituted

if TYPE_CHECKING:
    from derive.verify.meaning.translate import Translator


def shape_of(outer: Translator, key: str) -> tuple[Term, ...]:
    shapes = outer.problem.symbols.shapes
    for each in (
        key,
        key.removeprefix("hat(").removesuffix(")"),
        key.upper() * (f"{key}[]" in outer.model.random or key in outer.model.correlated),
    ):
        if each in shapes:
            return tuple(map(from_sympy, shapes[each]))
        if source := outer.model.owner.get(f"{each}[]"):
            return (source.size,) if source.index == "@row" else ()
    return outer.notes.shapes.get(key, ())


def matrix_named(outer: Translator, symbol: t.Sym) -> Term | None:
    """A vector, a matrix, or `I` in a problem that has some."""
    key, notes = t.key(symbol), outer.notes
    if not (symbol.bold or outer.problem.symbols.shapes or notes.shapes):
        return None
    if symbol.name == "I" and not symbol.accent and key not in outer.problem.symbols.shapes:
        return Term("identity", *([outer(symbol.sub)] if symbol.sub else []))
    if key in outer.model.correlated and outer.random:
        return outer.model.correlated[key]
    key = key.lower() if key in outer.model.correlated else key
    shape = shape_of(outer, key)
    if not shape and symbol.bold and symbol.sub is None and f"{key}[]" not in outer.model.random:
        shape = _usual_shape(symbol.name)
    if not shape:
        return None
    notes.whole.update(key for size in shape for key in size.free)
    if f"{key}[]" in outer.model.owner or f"{key}[]" in outer.model.random:
        return vector_of(key, shape[0])
    notes.shapes[key] = shape
    return name(key)


def _usual_shape(letter: str) -> tuple[Term, ...]:
    rows, columns = name("n"), name("p")
    if letter in ("y", "Y", "e", "r", "z", "mu", "epsilon", "varepsilon", "eps"):
        return (rows,)
    return (rows, columns) if letter == "X" else (rows, rows) if letter[0].isupper() else (columns,)


def entry_named(outer: Translator, symbol: t.Sym, sub: t.Node) -> Term | None:
    """`beta_j` of a vector, `A_{i, j}` of a matrix, or `x_i`, the i-th row of X."""
    if not (outer.problem.symbols.shapes or outer.notes.shapes):
        return None
    whole = replace(symbol, sub=None)
    if not shape_of(outer, t.key(whole)) and len(shape_of(outer, symbol.name.upper())) == 2:
        whole = t.Sym(symbol.name.upper())
    if not shape_of(outer, t.key(whole)):
        return None
    parts = sub.items if isinstance(sub, t.Group) else sub.factors if isinstance(sub, t.Mul) else (sub,)
    if isinstance(sub, t.Sym) and len(sub.name) == 2 and set(sub.name) <= set("ijkl"):
        parts = tuple(map(t.Sym, sub.name))
    matrix, indices = outer(whole), [outer(part) for part in parts]
    outer.notes.whole.update(key for index in indices for key in index.free)
    if matrix.op == "vector" and len(indices) == 1:
        return substituted(matrix.args[0], {"@row": indices[0]})
    return Term("entry", matrix, *indices)
