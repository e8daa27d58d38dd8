"""The short names of a derivation (s, z_0.025, T): bringing them in, spelling them out and their numbers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from derive.algebra.tidy import is_zero
from derive.inference.testing.formulas import is_long, root, times
from derive.model.problem import base_of
from derive.model.spellings import names_in
from derive.numbers import numeral, put_numbers_in
from derive.steps import Value
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.syntax.statements import Values
from derive.verify.values import value_of
from derive.work import Maths, Reason, Result, Work, tree

ALL_DIGITS, SURE_DIGITS = 17, 15
MOST_NODES_IN_A_BOX = 32


class Entry(NamedTuple):
    """`kind` is `statistic`, `inline` (it gets no line among the numbers) or `computed` (found numerically)."""

    name: t.Node
    body: t.Node
    kind: str


def _entries(work: Work) -> tuple[Entry, ...]:
    return work.memory.get(Entry, ())


def _letter(name: t.Node) -> t.Sym:
    letter = name.base if isinstance(name, t.Pow) else name
    assert isinstance(letter, t.Sym)
    return letter


def _is_free(name: t.Node, body: t.Node, work: Work) -> bool:
    """Unused, or already the user's name for the same thing."""
    letter, problem = _letter(name), work.problem
    if any(_letter(entry.name) == letter for entry in _entries(work)):
        return False
    if letter not in names_in(problem.statements):
        return letter.sub is not None or bool(letter.accent) or letter.name not in problem.symbols.indexed
    return t.key(letter) in problem.definitions and is_zero(
        problem.as_observed(work.read(name) - work.read(body)), problem.signs
    )


def introduce(
    candidates: Iterable[t.Node], body: Maths, reason: Reason | None, work: Work, kind: str = "statistic"
) -> t.Node:
    """Name a formula by the first candidate that is free. With no reason, no line is written."""
    names, shown = list(candidates), tree(body)
    for entry in _entries(work):
        if entry.body == shown and entry.name in names:
            return entry.name
    first = _letter(names[0])
    spares = (t.swap(names[0], {first: replace(first, sub=t.Num(str(k)))}) for k in range(1, 99))
    name = next(each for each in (*names, *spares) if _is_free(each, shown, work))
    if reason is None:
        work.bind(name, shown)
    else:
        work.define(name, shown, reason)
    work.memory[Entry] = (*_entries(work), Entry(name, shown, kind))
    return name


def computed(candidates: Iterable[t.Node], value: float, reason: Reason | None, work: Work) -> t.Node:
    """Name a number that has no formula."""
    name = introduce(candidates, numeral(value, ALL_DIGITS), None, work, "computed")
    if reason is not None:
        work.given(t.relation(name, "approx", numeral(value)), reason)
    return name


def symbol_of(name: t.Node, work: Work, **assumptions: bool) -> sp.Expr:
    """The name in SymPy, unexpanded."""
    symbol = work.problem.symbols.declare(t.key(_letter(name)), **assumptions)
    return symbol**2 if isinstance(name, t.Pow) else symbol


def _expanded(node: t.Node, entries: Iterable[Entry]) -> t.Node:
    for name, body, _ in reversed(list(entries)):
        bodies = {name: body}
        if isinstance(name, t.Pow):
            bodies[name.base] = root(body)
        if isinstance(body, t.Div):
            bodies[times(body.denominator, name)] = body.numerator
        node = t.swap(node, bodies)
    return node


def observed(node: t.Node, work: Work) -> t.Node:
    """X_i to x_i."""
    letters = {
        base_of(random).name: base_of(value).name
        for each in work.problem.variables
        for random, value in zip(each.symbols, each.observed, strict=True)
    }

    def change(part: t.Node) -> t.Node:
        if isinstance(part, t.Sym) and t.key(part) in letters:
            return tree(work.problem.symbols[letters[t.key(part)]])
        if isinstance(part, t.Sym | t.Ordered):
            is_member = part.name in letters and part.name in work.problem.symbols.indexed
            plain_name = is_member and letters[part.name].isalnum()
            return replace(part, name=letters[part.name]) if plain_name else part
        return t.map_children(part, change)

    return change(node)


def spelled_out(node: t.Node, work: Work) -> t.Node:
    return observed(_expanded(node, _entries(work)), work)


def value(node: t.Node, work: Work) -> float | None:
    """A scalar's number, where the data and `at` determine it."""
    number = value_of(spelled_out(node, work), work.problem)
    return None if isinstance(number, list) else number


def as_typed(node: t.Node, work: Work) -> t.Node:
    """The user's own spelling of a function of the parameters, unless a definition or a question hides them."""
    parts, expression = list(t.walk(node)), work.read(node)
    hidden = any(
        (isinstance(part, t.Sym) and t.key(part) in work.problem.definitions)
        or (isinstance(part, t.Call) and part.name in QUESTIONS)
        for part in parts
    )
    return tree(expression) if hidden else node


def put_in(node: t.Node, values: Mapping[sp.Expr, sp.Expr], work: Work) -> t.Node:
    """Values for parameters, with nothing worked out but the square of a scale such as sigma."""
    squares = {
        tree(name**2): tree(v**2)
        for name, v in values.items()
        if name**2 in work.problem.parameters and not v.is_Rational
    }
    return t.swap(node, {**squares, **{tree(name): tree(v) for name, v in values.items()}})


def _needed(node: t.Node, work: Work) -> list[Entry]:
    """The names on which the formula rests, in the order in which they were brought in."""
    parts, needed = set(t.walk(node)), list[Entry]()
    for entry in reversed(_entries(work)):
        if _letter(entry.name) in parts:
            needed.insert(0, entry)
            parts.update(t.walk(entry.body))
    return needed


def _is_given(entry: Entry, work: Work) -> bool:
    """Whether it is a spread that a summary fixes, with no observations to sum over."""
    return isinstance(entry.name, t.Pow) and not work.problem.data and value(entry.name, work) is not None


def _as_given(name: t.Node, work: Work) -> t.Node | None:
    """For s, its number or the root of the number for s^2, where the problem gives one."""
    if not isinstance(name, t.Pow) or work.problem.symbols.shapes:
        return None
    square, at = work.problem.as_observed(work.read(name)), work.problem.at
    for target, number in at.items():
        if number.is_Rational and square in (target, target**2):
            shown = numeral(float(number), SURE_DIGITS)
            return root(shown) if square == target else shown
    return None


def _is_only_squared(square: t.Node, formulas: list[t.Node]) -> bool:
    parts = [part for formula in formulas for part in t.walk(formula)]
    return parts.count(square) == parts.count(_letter(square))


def is_by_formula(node: t.Node, work: Work) -> bool:
    """Whether it rests on no number that was computed from these data."""
    return all(entry.kind != "computed" for entry in _needed(node, work))


def with_numbers(subject: t.Node, formula: t.Node, work: Work) -> Value:
    """Work out each name in turn, and then the formula."""
    number = value_of(spelled_out(formula, work), work.problem)
    if number is None:
        return None
    needed, problem = _needed(formula, work), work.problem
    tables = [entry for entry in needed if entry.kind == "inline"]
    settings = (each for line in problem.statements if isinstance(line, Values) for each in line.settings)
    stated, bodies = {each.operands[0] for each in settings}, [entry.body for entry in needed]
    with work.section("With the numbers"):
        for name, body, kind in needed:
            letter, body = (name.base, root(body)) if isinstance(name, t.Pow) else (name, body)
            if kind == "statistic" and (own := value(letter, work)) is not None:
                if (given := _as_given(name, work)) and _is_only_squared(name, [formula, *bodies]):
                    work.bind(letter, given)
                    continue
                if (memo := (with_numbers, name)) not in work.memory and letter not in stated:
                    body = given or observed(_expanded(body, tables), work)
                    work.memory[memo] = put_numbers_in(letter, body, work, False)
                work.bind(letter, numeral(own, SURE_DIGITS))
        if subject != formula:
            put_numbers_in(subject, observed(_expanded(formula, tables), work), work, titled=False)
    work.problem = problem
    return number


def result(
    subject: t.Node, formula: t.Node, work: Work, sign: str = "=", asked: t.Node | None = None
) -> Result:
    """The answer, from a formula in short names. Its numbers are shown under `asked`, if that is given."""
    whole = spelled_out(formula, work)
    number = with_numbers(asked or subject, formula, work)
    if not is_by_formula(formula, work):
        return Result(subject=subject, sign=sign, status="numeric", value=number)
    is_spread_given = any(_is_given(entry, work) for entry in _needed(formula, work))
    is_brief = (is_spread_given or is_long(whole, MOST_NODES_IN_A_BOX)) and formula != subject
    brief = observed(formula, work) if is_brief else None
    expression = work.problem.as_observed(work.read(whole))
    return Result(expression, whole, subject=subject, sign=sign, value=number, brief=brief)
