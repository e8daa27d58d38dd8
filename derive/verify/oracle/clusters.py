"""Dependent variables that repeat, such as the pairs of a sample, each replaced by a few atoms.

The atoms have the same moments as far as a polynomial integrand can tell, so the grid stays small.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from derive.verify.evaluator.scope import Scope, operation
from derive.verify.meaning.model import Coordinate
from derive.verify.meaning.terms import ONE, TRUE, Term, Undecided, name, number, pack, substituted
from derive.verify.oracle.degrees import degree_in
from derive.verify.oracle.grids import Grid
from derive.verify.oracle.rules import Atoms, smooth_error
from derive.verify.oracle.units import build_units
from derive.verify.oracle.unrolling import Piece
from numeric import atoms, quadrature

MOST_ATOMS = 20


def _names(pieces: Sequence[Piece]) -> list[str]:
    return [each.name for piece in pieces for each in piece.coordinates]


def condensed(pieces: list[Piece], body: Term, scope: Scope) -> list[Piece]:
    clusters: list[list[Piece]] = []
    for piece in pieces:
        parents = [cluster for cluster in clusters if piece.parents.intersection(_names(cluster))]
        clusters = [cluster for cluster in clusters if cluster not in parents]
        clusters.append([each for cluster in parents for each in cluster] + [piece])
    if sum(len(_names(cluster)) > 1 for cluster in clusters) < 2:
        return pieces
    return [piece for cluster in clusters for piece in _condensed(cluster, body, scope)]


def _condensed(cluster: list[Piece], body: Term, scope: Scope) -> list[Piece]:
    names = _names(cluster)
    degree = max(degree_in(body, *names), 2)
    if len(names) == 1 or any(piece.atoms for piece in cluster) or degree == math.inf:
        return cluster
    if math.comb(len(names) + int(degree), len(names)) > MOST_ATOMS:
        return cluster
    # Under common names, like clusters share their atoms.
    common = {key: name(f"@cluster{place}") for place, key in enumerate(names)}
    renamed = [
        Piece(
            tuple(
                replace(each.changed(common), name=common[each.name].label, observed="")
                for each in piece.coordinates
            ),
            substituted(piece.density or ONE, common),
        )
        for piece in cluster
    ]
    units, _, _ = build_units(
        renamed, (), (), Term("add", *common.values()) ** number(int(degree)), TRUE, scope
    )
    letters = tuple(letter.label for letter in common.values())
    law = Term("cluster", pack(*(unit.key for unit in units)), label=(units, int(degree)), bound=letters)
    return [Piece(tuple(Coordinate(key, key) for key in names), atoms=law)]


@operation("cluster")
def _cluster(term: Term, scope: Scope) -> Atoms:
    return scope.remembered(term, lambda: _few_atoms(term, scope))


def _few_atoms(term: Term, scope: Scope) -> Atoms:
    (units, degree), grid = term.label, Grid.start(scope)
    for unit in units:
        grid = grid.extended(unit, 12, prune=True)
    points, weights = (
        np.array([grid.columns[key] for key in term.bound]),
        np.exp(grid.log_weights) * grid.signs,
    )
    centred = points - (points @ weights)[:, None]
    highest = quadrature.add_up(weights * (centred**2).sum(axis=0) ** (degree / 2), grid.coarse, grid.band)
    error = float(
        smooth_error(highest.error, highest) + abs(weights.sum() - 1) + np.abs(weights) @ grid.error
    )
    if not (error < 1e-2 and np.isfinite(highest.value)):
        raise Undecided("the moments of a joint law could not be computed")
    chosen, masses = atoms.skeleton(atoms.monomials(list(centred), degree), weights)
    return Atoms.of(points.T[chosen], masses, error=error)
