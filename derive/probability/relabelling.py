"""A monotone function of one count, such as 2*X or a mean of counts, whose values are not consecutive."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from derive.algebra.inverses import inverse_on
from derive.algebra.ranges import Range
from derive.algebra.sums import substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.model.law import Law
from derive.probability.conditioning import is_discrete
from derive.probability.cores import closure_law, cores, with_core
from derive.probability.dependence import Setting
from derive.probability.joint import FEW_VALUES, random_symbols, ranges_of, with_values
from derive.probability.pieces import on_stretch, where
from derive.probability.polynomials import as_totals
from derive.syntax import tree as t
from derive.work import Work, tree, words


@dataclass(frozen=True)
class Relabelled:
    """The value `formula` has the probability `mass`, as the count runs `over` its range."""

    formula: sp.Expr
    mass: sp.Expr
    over: Range
    direction: int
    point: sp.Symbol
    inverse: sp.Expr
    """The count, in terms of the point."""

    def _at(self, count: sp.Expr) -> sp.Expr:
        return substitute(self.formula, {self.over.variable: count})

    @property
    def _mass_at_point(self) -> sp.Expr:
        return substitute(self.mass, {self.over.variable: self.inverse})

    @property
    def written(self) -> t.Node:
        """pmf(..., y = 0, 2, 4, ...)"""
        first, *others = (tree(self._at(self.over.lower + step)) for step in range(3))
        last = [tree(tidy(self._at(self.over.upper)))] if self.over.finite else []
        values = (t.relation(tree(self.point), "=", first), *others, t.Dots(), *last)
        return t.Call("pmf", (tree(self._mass_at_point), *values))

    @property
    def density(self) -> sp.Expr:
        ends = [self._at(end) if end.is_finite else self.direction * sp.oo for end in self.over[1:3]]
        lower, upper = ends[:: self.direction]
        inside = where(Range(self.point, lower, upper, True))
        return sp.Piecewise(
            (self._mass_at_point, inside & sp.Eq(sp.floor(self.inverse), self.inverse)), (0, True)
        )


def relabelled(quantity: sp.Expr, subject: t.Node, work: Work) -> Relabelled | None:
    """None where the quantity is not of this kind, and where a table or a shifted count would do."""
    if is_discrete(quantity, work.problem) and work.problem.is_random(quantity):
        with work.attempt():
            return _relabelled(as_totals(quantity, Setting(work.problem)), subject, work)
    return None


def _relabelled(quantity: sp.Expr, subject: t.Node, work: Work) -> Relabelled:
    core = next(iter(cores(quantity, work) or random_symbols(quantity, work.problem)))
    slope = with_core(quantity, core, probe := sp.Dummy(real=True), work).diff(probe)
    if slope in (1, -1) or work.problem.is_random(slope):
        raise Unsolved("It is a shifted count, or a function of several.")
    count = work.problem.symbols.fresh("klj", integer=True)
    law = _law_of_count(core, work)
    [over] = ranges_of(law := with_values(law, {law.point: count}))
    formula, signs = with_core(quantity, core, count, work), work.problem.signs
    direction = over.inside(signs).sign(substitute(formula, {count: count + 1}) - formula)
    if law.table or not direction or over.lower.is_infinite or (over.terms or sp.oo) <= FEW_VALUES:
        raise Unsolved("Its values are few, or do not move one way with the count.")
    own = [subject.name.lower()] if isinstance(subject, t.Sym) and not subject.accent else []
    point = work.problem.symbols.fresh([*own, *"ywuv"])
    inverse = tidy(inverse_on(formula, over._replace(discrete=False), point, signs), signs)
    with on_stretch(over, work):
        chain = work.chain(t.Call("P", (t.relation(subject, "=", tree(formula)),)))
        chain.equals(t.Call("P", (t.relation(tree(core), "=", tree(count)),)), words("solve for {}", core))
        chain.equals(law.density, "the mass function")
    work.say("So the value {} comes from {}.", sp.Eq(point, formula), sp.Eq(count, inverse, evaluate=False))
    return Relabelled(formula, law.density, over, direction, point, inverse)


def _law_of_count(core: sp.Expr, work: Work) -> Law:
    from derive.probability.laws import find_law

    law = find_law(core, work) if work.problem.variable(core) else closure_law(core, work)
    if law is None or not law.discrete:
        raise Unsolved("The count has no known law.")
    return law
