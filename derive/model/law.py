"""A law is data: a density and where it lives."""

from __future__ import annotations

from dataclasses import dataclass, field

import sympy as sp

from derive.algebra.functions import NamedLaw
from derive.algebra.sums import substitute
from derive.notation.arrange import arrange
from derive.syntax.tree import Dots, Group, Node, Rel, Sym, relation


@dataclass(frozen=True)
class Bound:
    """`quantity > 0`, or `>= 0` where it is closed. SymPy's own relations forget which."""

    quantity: sp.Expr
    closed: bool
    statement: Node | None = field(default=None, compare=False)

    @property
    def relation(self) -> sp.Basic:
        """With the constants on the right: `p <= 1`."""
        rest = self.quantity.as_content_primitive()[1]
        constant, varying = rest.as_independent(*rest.free_symbols, as_Add=True)
        scale, core = varying.as_coeff_Mul()
        constant, varying = constant / abs(scale or 1), core * sp.sign(scale)
        if varying.could_extract_minus_sign():
            return (sp.Le if self.closed else sp.Lt)(-varying, constant, evaluate=False)
        return (sp.Ge if self.closed else sp.Gt)(varying, -constant, evaluate=False)


@dataclass(frozen=True)
class Support:
    """The range of one variable: an interval, the integers in it, or a table's `values`."""

    lower: sp.Expr = -sp.oo
    upper: sp.Expr = sp.oo
    discrete: bool = False
    values: tuple[sp.Expr, ...] = ()

    def written(self, point: sp.Expr) -> Node:
        """`0 < x < 1`, `x > 0` or `x in {0, 1, ...}`."""
        name, lower, upper = arrange(point), arrange(self.lower), arrange(self.upper)
        if self.discrete and self.lower.is_finite:
            if self.lower == self.upper:
                return relation(name, "=", lower)
            items: list[Node] = [
                lower,
                arrange(self.lower + 1),
                Dots(),
                *[upper] * bool(self.upper.is_finite),
            ]
            if self.values or ((self.upper - self.lower).is_Integer and self.upper - self.lower < 4):
                values = self.values or [self.lower + step for step in range(self.upper - self.lower + 1)]
                items = [arrange(value) for value in values]
            return relation(name, "in", Group(tuple(items), "{}"))
        if self.discrete and not self.upper.is_finite:
            return relation(name, "in", Sym("Z"))
        # An end that moves with a parameter is included, as the likelihood takes it to be.
        signs = tuple("<" if end.is_number else "<=" for end in (self.lower, self.upper))
        if self.lower.is_finite and self.upper.is_infinite:
            return relation(name, signs[0].replace("<", ">"), lower)
        if self.lower == self.upper:
            return relation(name, "=", lower)
        return Rel((lower, name, upper), signs)


@dataclass(frozen=True)
class Law:
    """`density` (a mass function if discrete) is in the `points`, and holds on the supports only.

    A joint law has several points, ordered so that each support mentions earlier points alone.
    """

    points: tuple[sp.Symbol, ...]
    density: sp.Expr
    supports: tuple[Support, ...]
    written: Node | None = None
    """The density as the user or the family's entry spells it."""
    named: NamedLaw | None = None
    table: tuple[tuple[tuple[sp.Expr, ...], sp.Expr], ...] = ()
    """Each outcome with its probability, where the law was given as a table."""
    components: tuple[tuple[sp.Expr, Law], ...] = ()
    """A mixture's weights and parts."""
    cases: tuple[tuple[sp.Basic, Law], ...] = ()
    """A conditional law given case by case; the density is then a Piecewise."""
    cdf: sp.Expr | None = None
    """Inside the support, where the user or the family states it."""
    kind: str = "proper"
    """Or `propto` (an improper prior, which lacks a constant), `Jeffreys` (yet to be derived), or `censored`."""

    @property
    def point(self) -> sp.Symbol:
        return self.points[0]

    @property
    def support(self) -> Support:
        return self.supports[0]

    @property
    def discrete(self) -> bool:
        return self.support.discrete

    @property
    def ranges(self) -> tuple[Node, ...]:
        return tuple(map(Support.written, self.supports, self.points))

    def at(self, *values: sp.Expr) -> sp.Expr:
        """The density's formula at these values, which the caller knows to be in the support."""
        return substitute(self.density, dict(zip(self.points, values, strict=True)))

    @property
    def free_symbols(self) -> set[sp.Basic]:
        """Its parameters, covariates and the variables that it is conditional on."""
        ends = [end for support in self.supports for end in (support.lower, support.upper, *support.values)]
        return sp.Tuple(self.density, *ends).free_symbols - set(self.points)


@dataclass(frozen=True)
class Generating:
    """A stated moment generating function, with its `law` if that can be told."""

    formula: sp.Expr
    argument: sp.Symbol
    written: Node
    ranges: tuple[sp.Basic, ...] = ()
    assumptions: tuple[Node, ...] = ()
    """What stood among the ranges, but is about the parameters."""
    law: Law | None = None
