"""Several continuous variables that as many equations pin down, as in the joint density of two functions of them."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from derive.verify.evaluator.scope import Scope, operation
from derive.verify.meaning.model import Coordinate
from derive.verify.meaning.terms import TRUE, Term, Undecided, conjuncts, pack
from derive.verify.oracle.rules import Atoms
from derive.verify.oracle.units import FLAT_IN_PLACES, log_factor
from derive.verify.oracle.unrolling import Piece
from numeric.crossings import isolated_roots
from numeric.quadrature import stretch

STARTS = 200


def solved(pieces: list[Piece], event: Term, held: Collection[str]) -> tuple[list[Piece], Term]:
    """The pieces as one whose atoms are the solutions, if the event is such a system; else they are unchanged."""
    own, equations = [each for piece in pieces for each in piece.coordinates], conjuncts(event)
    is_system = len(own) == len(equations) > 1 and all(part.op == "=" for part in equations)
    is_smooth = event.ops.isdisjoint(FLAT_IN_PLACES) and all(piece.density for piece in pieces)
    if not (is_system and is_smooth) or any(
        each.discrete or each.determined or each.name in held for each in own
    ):
        return pieces, event
    residuals = pack(*(part.args[0] - part.args[1] for part in equations))
    ends = pack(*(pack(each.lower, each.upper) for each in own))
    height = Term("add", *(log_factor(piece, ()) for piece in pieces))
    law = Term("solutions", pack(residuals, ends, height), bound=tuple(each.name for each in own))
    return [Piece(tuple(Coordinate(key, key) for key in law.bound), atoms=law, proper=False)], TRUE


@operation("solutions")
def _solutions(term: Term, scope: Scope) -> Atoms:
    return scope.remembered(term, lambda: _weighted_roots(term, scope))


def _weighted_roots(term: Term, scope: Scope) -> Atoms:
    """Each solution weighs the density there, over the size of the equations' Jacobian."""
    residuals, ends, height = term.args[0].args

    def inside(free: np.ndarray) -> tuple[Scope, Sequence[np.ndarray]]:
        """The point of the support that these real numbers stand for, and how fast it moves with each."""
        there, slopes = scope.having({}, 1), list[np.ndarray]()
        for key, limits, row in zip(term.bound, ends.args, free, strict=True):
            value, slope = stretch(row, *map(there, limits.args))
            there, slopes = there.having({key: value}), [*slopes, slope]
        return there, slopes

    def misses(free: np.ndarray) -> np.ndarray:
        scope.spend(free.size)
        return np.array(np.broadcast_arrays(*map(inside(free)[0], residuals.args), free[0])[:-1])

    starts = np.random.default_rng(0).normal(0, 1.5, (len(term.bound), STARTS))
    roots, determinants = isolated_roots(misses, starts)
    if not len(determinants):
        raise Undecided("no values of the variables were found that meet the conditions")
    there, slopes = inside(roots)
    weights = np.exp(there(height)) * np.prod(slopes, axis=0) / np.abs(determinants)
    return Atoms.of(np.array([there.values[key] for key in term.bound]).T, weights, error=1e-8)
