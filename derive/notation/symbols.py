"""One table of symbols for each problem, since one name under two assumptions is two SymPy symbols."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import sympy as sp

from derive.syntax.tree import Node, Sym

INDEX_LETTERS = ("i", "j", "k", "l")


@dataclass(frozen=True)
class Definition:
    """`T = body`, or `L(theta) = body`, whose bare name means its value at its own arguments."""

    name: Sym
    body: Node
    arguments: tuple[Node, ...] = ()


@dataclass
class Symbols:
    """A symbol's name is its plain spelling, so `sigma^2` and `hat(beta_1)` print as they should."""

    table: dict[str, sp.Symbol] = field(default_factory=dict)
    sizes: dict[str, sp.Expr] = field(default_factory=dict)
    """Where each index ends: {"i": n, "j": m}."""
    indexed: dict[str, str] = field(default_factory=dict)
    """Each sample's and covariate's letter, in both cases, with its usual index: {"X": "i", "x": "i"}."""
    shapes: dict[str, tuple[sp.Expr, ...]] = field(default_factory=dict)
    """One length for a vector, two for a matrix."""

    def __getitem__(self, name: str) -> sp.Symbol:
        return self.declare(name)

    def declare(self, name: str, **assumptions: bool) -> sp.Symbol:
        """The symbol of that name; the assumptions count only when it is new."""
        if name not in self.table:
            self.table[name] = sp.Symbol(name, real=True, **assumptions)
        return self.table[name]

    def fresh(self, candidates: Iterable[str], **assumptions: bool) -> sp.Symbol:
        """A new symbol under the first name that is free."""
        names = list(candidates)
        numbered = (f"{names[0]}{count}" for count in range(1, len(self.table) + 2))
        return self.declare(next(n for n in (*names, *numbered) if n not in self.table), **assumptions)

    def index(self, name: str) -> sp.Symbol:
        return self.declare(name, integer=True, positive=True)

    def size_of(self, index: str) -> sp.Expr:
        """An index that nothing declares runs over the first sample."""
        if index in self.sizes:
            return self.sizes[index]
        return next(iter(self.sizes.values())) if self.sizes else self.index("n")

    def copy(self) -> Symbols:
        return Symbols(dict(self.table), dict(self.sizes), dict(self.indexed), dict(self.shapes))
