"""Members of samples, and the index that each reduction runs over."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from derive.notation.symbols import INDEX_LETTERS, Definition
from derive.syntax import tree as t
from derive.verify.meaning import shapes
from derive.verify.meaning.expressions import REDUCTION_NAMES, from_sympy
from derive.verify.meaning.terms import (
    INFINITY,
    ONE,
    TRUE,
    ZERO,
    Term,
    indices_in,
    member,
    name,
    number,
    reduction,
    substituted,
    unknown,
)

if TYPE_CHECKING:
    from derive.verify.meaning.translate import Translator

WRITTEN_OUT = 40
"""A longer sum of factorials is added in logs, as a series is."""


@lru_cache(512)
def indexed_letters(nodes: tuple[t.Node, ...]) -> set[str]:
    parts = [part for node in nodes for part in t.walk(node)]
    indices = {"i", "j"} | {part.index.name for part in parts if isinstance(part, t.Reduce) and part.index}
    symbols = (part for part in parts if isinstance(part, t.Sym))
    return {_letter(each) for each in symbols if isinstance(each.sub, t.Sym) and each.sub.name in indices}


def barred(outer: Translator, symbol: t.Sym) -> Term:
    """The sample's mean. With a label other than its size, as for one of two groups, it is a name of its own."""
    index = _usual_index(outer, symbol.name)
    if symbol.sub is not None and outer(symbol.sub) != _size(outer, index):
        return name(t.key(symbol))
    body = outer(t.Sym(symbol.name, t.Sym(index)))
    return reduction("mean", body, index, _size(outer, index, body))


def is_index(outer: Translator, node: t.Node | None) -> bool:
    return isinstance(node, t.Sym) and node.name in ("i", "j", *outer.indices, *outer.problem.symbols.sizes)


def _indexed_definition(outer: Translator, letter: str, accent: str = "") -> Definition | None:
    """The definition of `letter_i`; or of `Y_i`, if it is random and the letter is its observed one."""
    for definition in outer.problem.definitions.values():
        named = definition.name
        if named.accent != accent or definition.arguments or t.key(named) in outer.expanding:
            continue
        if letter in (named.name, named.name.lower()) and is_index(outer, named.sub):
            if named.name == letter:
                return definition
            taken = f"{letter}[]" in outer.model.random or f"{letter}_i" in outer.problem.definitions
            if not (taken or outer.expand(definition).free.isdisjoint(outer.model.owner)):
                return definition
    return None


def _usual_index(outer: Translator, letter: str) -> str:
    definition = _indexed_definition(outer, letter)
    if definition and isinstance(definition.name.sub, t.Sym):
        return definition.name.sub.name
    return outer.problem.symbols.indexed.get(letter, "i")


def member_named(outer: Translator, symbol: t.Sym, sub: t.Node) -> Term | None:
    """`x_i`, `X_1` or `X_{n+1}`. A label, as in `mu_1` or `x_0`, makes no member."""
    letter, symbols = _letter(symbol), outer.problem.symbols
    if (entry := shapes.entry_named(outer, symbol, sub)) is not None:
        return entry
    definition = _indexed_definition(outer, symbol.name, symbol.accent)
    is_sample = letter in symbols.indexed or f"{letter}[]" in outer.model.owner or definition is not None
    labelled = not is_sample and f"{letter}_1" in symbols.table
    if not is_index(outer, sub):
        counts = {*INDEX_LETTERS, *outer.indices, "n", "m", *map(str, symbols.sizes.values())}
        letters = [part.name for part in t.walk(sub) if isinstance(part, t.Sym)]
        is_label = sub == t.Num("0") or isinstance(sub, t.Group) or not counts.issuperset(letters)
        if is_label or labelled or not (is_sample or letter in outer.indexed):
            return None
        if t.key(symbol) in symbols.table and f"{letter}[]" not in outer.model.owner:
            return None
    position = name(sub.name) if isinstance(sub, t.Sym) else outer(sub)
    outer.notes.whole |= position.free
    if position.op == "number" and position.label > 2:
        outer.notes.guards.append(Term("<=", position, _size(outer, _usual_index(outer, letter))))
    if definition and isinstance(definition.name.sub, t.Sym):
        body = substituted(outer.expand(definition), {definition.name.sub.name: position})
        return body if definition.name.name == symbol.name else outer.model.as_observed(body)
    if labelled:
        count = next(k for k in range(1, len(symbols.table) + 2) if f"{letter}_{k + 1}" not in symbols.table)
        listed = (outer(replace(symbol, sub=t.Num(str(k + 1)))) for k in range(count))
        return Term("member", Term("stack", *listed), position)
    return member(letter, position)


def _size(outer: Translator, index: str, body: Term = ZERO) -> Term:
    """Where an index ends: at the end of what it indexes."""
    size = outer.size_of(index)
    for part in body.walk():
        if part.op in ("member", "entry") and name(index) in part.args[1:]:
            holder, letter = part.args[0], str(part.args[0].label).removesuffix("[]")
            if holder.op == "stack":
                return number(len(holder.args))
            if shape := shapes.shape_of(outer, letter):
                return shape[min(part.args.index(name(index)), len(shape)) - 1]
            if source := outer.model.owner.get(outer.model.random.get(holder.label, holder.label)):
                return source.size
    outer.notes.whole |= size.free
    return size


def ordered(outer: Translator, letter: str, rank: Term) -> Term:
    index = _usual_index(outer, letter)
    body = outer(t.Sym(letter, t.Sym(index)))
    size = _size(outer, index, body)
    if rank in (ONE, size):
        return reduction("least" if rank == ONE else "greatest", body, index, size)
    outer.notes.whole |= rank.free
    if rank.free.isdisjoint(outer.indices) and rank.free.isdisjoint(("i", "j")):
        outer.notes.guards += [
            Term("<=", ONE, rank),
            Term("<=", rank, size),
            Term("<=", rank, Term("floor", rank)),
        ]
    if index in rank.free:
        body, index = substituted(body, {index: name(f"{index}'")}), f"{index}'"
    return reduction("order", body, index, size, rank)


def reduced(outer: Translator, node: t.Reduce) -> Term:
    op = REDUCTION_NAMES.get(node.operation, node.operation)
    named = [node.index] if node.index else []
    if node.condition is not None and not named:
        letters = [each for each in t.walk(node.condition) if isinstance(each, t.Sym)]
        named = list(dict.fromkeys(each for each in letters if each.name in INDEX_LETTERS and not each.sub))
        named = [each for each in named if each.name not in outer.indices] or named
    # An index spelled like a member, as in a sum over x_1, is a letter of its own.
    given = dict(outer.given)
    given.update((each, name(t.key(each))) for each in named if each.sub is not None)
    inner, _ = replace(outer, given=given, indices=(*outer.indices, *map(t.key, named))).binding(named)
    body = inner(node.body)
    indices = [t.key(each) for each in named]
    if not indices and op == "sum" and not indices_in(body) and body.free & outer.matrix_names():
        return Term("total", body)
    if not indices:
        body, index = _implicit_index(outer, body)
        indices = [index]
    if node.condition is not None:
        body = _where(op, body, inner.condition(node.condition))
    for index in reversed(indices):
        lower, upper = _limits(outer, node, index, body)
        outer.notes.whole |= lower.free | upper.free
        endless = "constant" in lower.ops | upper.ops
        if endless and op != "sum":
            return unknown("only a sum can have infinitely many terms here", node)
        counted = op == "sum" and node.upper is not None and "Gamma" in body.ops and upper.op == "number"
        series = endless or (counted and upper.label > WRITTEN_OUT)
        body = Term("series" if series else op, body, lower, upper, bound=(index,))
    return body


def _limits(outer: Translator, node: t.Reduce, index: str, body: Term) -> tuple[Term, Term]:
    if node.upper is not None:
        return outer(node.lower) if node.lower else ONE, outer(node.upper)
    subscripts = {pair[0] for pair in indices_in(body)}
    if index in subscripts or index not in body.free or index in ("i", "j", *outer.problem.symbols.sizes):
        return outer(node.lower) if node.lower else ONE, _size(outer, index, body)
    lower, upper = outer.range_of(name(index))
    if node.lower is not None or node.condition is not None or lower == -INFINITY:
        return outer(node.lower) if node.lower else ZERO, upper
    return lower, upper


def _implicit_index(outer: Translator, body: Term) -> tuple[Term, str]:
    """The index that is free in the body. With none, a bare `X` in it stands for `X_i`."""
    sizes = {key for size in outer.problem.symbols.sizes.values() for key in from_sympy(size).free} | {"n"}
    free = list(dict.fromkeys(index for index, _ in indices_in(body) if index not in sizes))
    free = free or sorted(body.free & {"i", *outer.problem.symbols.sizes})
    if free:
        return body, ([index for index in free if index not in outer.indices] or free)[-1]
    samples = outer.problem.symbols.indexed
    bare = {letter: member(letter, name("@i")) for letter in body.free if letter in samples}
    return substituted(body, bare), "@i"


def _where(op: str, body: Term, condition: Term) -> Term:
    neutral = {"sum": ZERO, "prod": ONE, "least": INFINITY, "greatest": -INFINITY}
    if op not in neutral:
        return unknown(f"a {op} over some of the indices cannot be evaluated", (body, condition))
    return Term("cases", body, condition, neutral[op], TRUE)


def _letter(symbol: t.Sym) -> str:
    return f"{symbol.accent}({symbol.name})" if symbol.accent else symbol.name
