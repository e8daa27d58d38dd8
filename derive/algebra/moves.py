"""The working of an integral or series: what stands on each line, and the move that leads to the next."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from derive.algebra.ranges import Range

Reason = tuple[Any, ...]
"""A sentence with a `{}` for each of the SymPy objects that follow it."""


@dataclass(frozen=True)
class Area:
    """An integral or a sum that is yet to be done."""

    body: sp.Expr
    over: Range


@dataclass(frozen=True)
class Bracket:
    """An antiderivative between limits."""

    body: sp.Expr
    over: Range


@dataclass(frozen=True)
class Term:
    """`coefficient*part`, not multiplied out. A tuple is a sum in brackets."""

    coefficient: sp.Expr
    part: Area | Bracket | sp.Expr | tuple[Term, ...]
    then: Move | None = None
    """What becomes of the part."""


@dataclass(frozen=True)
class Move:
    reason: Reason
    terms: tuple[Term, ...]
    conditions: tuple[sp.Basic, ...] = ()


@dataclass(frozen=True)
class Line:
    terms: tuple[Term, ...]
    reasons: tuple[Reason, ...]


def become(reason: Reason, part: Area | sp.Expr, coefficient: sp.Expr = sp.S.One, *needs: sp.Basic) -> Move:
    """A move to a single term."""
    return Move(reason, (Term(coefficient, part),), needs)


def value_of(terms: tuple[Term, ...]) -> sp.Expr:
    """What a finished working comes to."""
    return sp.Add(*(term.coefficient * _value(term) for term in terms))


def _value(term: Term) -> sp.Expr:
    if term.then:
        return value_of(term.then.terms)
    return value_of(term.part) if isinstance(term.part, tuple) else term.part


def conditions_of(terms: tuple[Term, ...]) -> Iterator[sp.Basic]:
    for term in terms:
        if term.then:
            yield from term.then.conditions
            yield from conditions_of(term.then.terms)


def lines_of(terms: tuple[Term, ...]) -> Iterator[Line]:
    """Make the moves a line at a time. Terms that take the same kind of move take it together."""
    while pending := list(_next_moves(terms)):
        kind = max(pending, key=_length).reason[0]
        terms = _advanced(terms, kind)
        yield Line(terms, tuple(dict.fromkeys(move.reason for move in pending if move.reason[0] == kind)))


def _length(move: Move) -> int:
    return 1 + max((_length(term.then) for term in move.terms if term.then), default=0)


def _next_moves(terms: tuple[Term, ...]) -> Iterator[Move]:
    for term in terms:
        if term.then:
            yield term.then
        elif isinstance(term.part, tuple):
            yield from _next_moves(term.part)


def _advanced(terms: tuple[Term, ...], kind: str) -> tuple[Term, ...]:
    advanced: list[Term] = []
    for term in terms:
        if term.then and term.then.reason[0] == kind:
            inner = term.then.terms
        elif isinstance(term.part, tuple):
            inner = _advanced(term.part, kind)
        else:
            advanced.append(term)
            continue
        if len(inner) == 1 or (term.coefficient == 1 and len(terms) == 1):
            advanced += [replace(each, coefficient=term.coefficient * each.coefficient) for each in inner]
        else:
            advanced.append(Term(term.coefficient, inner))
    return tuple(advanced)
