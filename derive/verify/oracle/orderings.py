"""Events about the order of three or more continuous variables, which no grid could hold."""

from __future__ import annotations

from dataclasses import replace
from itertools import permutations

import numpy as np

from derive.verify.evaluator.scope import Scope, operation
from derive.verify.meaning.model import Coordinate
from derive.verify.meaning.terms import COMPARISONS, ONE, Term, name, replaced, substituted
from derive.verify.oracle.rules import Atoms
from derive.verify.oracle.unrolling import Piece

MOST_ORDERED = 8
CHOOSING = ("max", "min", "combine")
"""Their value is one of their arguments, but for the median of an even number."""


def by_orderings(pieces: list[Piece], integrand: Term) -> list[Piece]:
    """Like variables that are only compared with each other are as likely to come in one order as in any other."""
    own = [each for piece in pieces for each in piece.coordinates]
    if not 2 < len(own) == len(pieces) <= MOST_ORDERED or any(each.discrete for each in own):
        return pieces
    keys = frozenset(each.name for each in own)
    laws = {
        (
            replace(each, name="", observed=""),
            piece.density and substituted(piece.density, {each.name: name("")}),
        )
        for piece, each in zip(pieces, own, strict=True)
    }
    if len(laws) > 1 or not (pieces[0].density and pieces[0].proper and _only_compares(integrand, keys)):
        return pieces
    return [
        Piece(
            tuple(Coordinate(each.name, each.name) for each in own), atoms=Term("orderings", label=len(own))
        )
    ]


def _only_compares(term: Term, keys: frozenset[str]) -> bool:
    if term.free.isdisjoint(keys) or (
        term.op in COMPARISONS and all(_is_one_of(side, keys) for side in term.args)
    ):
        return True
    return term.op != "name" and not term.bound and all(_only_compares(part, keys) for part in term.args)


def _is_one_of(term: Term, keys: frozenset[str]) -> bool:
    if term.op in CHOOSING and not (term.label == ("median",) and len(term.args) % 2 == 0):
        return all(_is_one_of(part, keys) for part in term.args)
    return term.op == "name" and term.label in keys


@operation("orderings")
def _orderings(term: Term, scope: Scope) -> Atoms:
    def every_order() -> Atoms:
        ranks = np.array(list(permutations(range(term.label))), dtype=float)
        return Atoms.of(ranks, np.full(len(ranks), 1 / len(ranks)))

    return scope.remembered(term, every_order)


def factorised(body: Term) -> Term:
    """With each indicator a polynomial in those of simpler events: a maximum is below a bound if each part is."""

    def indicator(event: Term) -> Term:
        event = _about_parts(event)
        if event.op == "and":
            return Term("mul", ONE, *map(indicator, event.args))
        if event.op == "or":
            return ONE - Term("mul", ONE, *(ONE - indicator(part) for part in event.args))
        return ONE - indicator(event.args[0]) if event.op == "not" else Term("indicator", event)

    return replaced(
        body, lambda part: indicator(part.args[0]) if part.op == "indicator" else part if part.bound else None
    )


def _about_parts(event: Term) -> Term:
    for place, side in enumerate(event.args if event.op in ("<", "<=", ">", ">=") else ()):
        kind = side.label[0] if side.op == "combine" else side.op
        if kind in ("max", "greatest", "min", "least"):
            parts = (
                event.remade(*(part if k == place else event.args[k] for k in (0, 1))) for part in side.args
            )
            is_below = ("<" in event.op) == (place == 0)
            return Term("and" if is_below == (kind in ("max", "greatest")) else "or", *parts)
    return event
