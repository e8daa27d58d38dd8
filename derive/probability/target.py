"""The quantity whose law is wanted, and the regions over which its density is found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from derive.algebra.ranges import Range
from derive.algebra.regions import Cell
from derive.algebra.sums import substitute
from derive.errors import Unsolved
from derive.probability.calculus import cells_of
from derive.probability.joint import Branch
from derive.syntax import tree as t
from derive.work import Work, tree

BESIDE = sp.Function("beside")
"""Keeps formulas side by side, so that a region is cut for all of them at once."""


class Mixed(Unsolved):
    """The quantity is constant over part of a continuous range. `atoms` are its values there, where known."""

    def __init__(self, *atoms: sp.Expr) -> None:
        super().__init__(
            "The law is partly discrete and partly continuous, so it has no density. P(...) gives its cdf."
        )
        self.atoms = atoms


@dataclass(frozen=True)
class Target:
    quantity: sp.Expr
    subject: t.Node
    """The quantity as it is written."""
    point: sp.Expr
    given: t.Node | None = None
    discrete: bool = False

    @property
    def density(self) -> t.Node:
        if self.discrete:
            return self.chance("=")
        return t.Call("Density", (self.subject, tree(self.point)), self.given)

    def chance(self, sign: str) -> t.Node:
        return t.Call("P", (t.relation(self.subject, sign, tree(self.point)),), self.given)

    @cached_property
    def level(self) -> sp.Symbol:
        """Stands for the point, whose letter may also be a variable of integration."""
        return sp.Dummy("level", **self.point.assumptions0)

    def cells(self, body: sp.Expr, ranges: Sequence[Range], work: Work) -> list[tuple[Range, Cell]]:
        """The cells of a body that mentions the level, each with the values of the point for which it counts."""
        line = Range(self.level, -sp.oo, sp.oo, self.discrete).whole_line
        back, found = {self.level: self.point}, []
        for cell in cells_of(body, (line, *ranges), work, collapse=False):
            outer, *inner = (over.put(back) for over in cell.ranges)
            found.append(
                (outer._replace(variable=self.point), Cell(substitute(cell.body, back), tuple(inner)))
            )
        return found

    def smooth_parts(self, branches: Sequence[Branch], work: Work) -> list[Branch]:
        """Parts on which the quantity and the density are plain formulas."""
        parts = []
        for branch in branches:
            for cell in cells_of(BESIDE(branch.of(self.quantity), branch.density), branch.ranges, work):
                formula, density = cell.body.args
                if density != 0:
                    parts.append(Branch({self.quantity: formula}, branch.weight, density, cell.ranges))
        return parts
