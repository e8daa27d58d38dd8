"""A statistic's law as a table to look things up in: tail probabilities and critical values."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.functions import NamedLaw, named_law
from derive.algebra.integrals import integrate
from derive.algebra.solving import solve_equation
from derive.algebra.sums import substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.inference.testing.formulas import ONE, decimal, minus, negative, over, plus, square, times
from derive.inference.testing.names import introduce
from derive.model.law import Law
from derive.probability.law_lines import cite_law, state_law
from derive.probability.laws import find_law
from derive.probability.sampling import scaled_law
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES
from derive.work import Work, tree, words

STANDARD_NORMAL = named_law("Normal", 0, 1)
LETTERS = {"Normal": "z", "StudentT": "t", "ChiSquared": "chi", "F": "F"}
POINT = sp.Symbol("u", real=True)
Tail = Callable[[t.Node, int], t.Node]
"""The chance that the statistic is at a cut-off or beyond it on one side."""


@dataclass(frozen=True)
class Reference:
    """The law of `shift + scale*V`, where V has the `named` law, or else the `cdf` in POINT between `ends`."""

    named: NamedLaw | None
    scale: sp.Expr = sp.S.One
    shift: sp.Expr = sp.S.Zero
    cdf: sp.Expr = sp.S.Zero
    ends: sp.Tuple = sp.Tuple(-sp.oo, sp.oo)

    @property
    def family(self) -> str:
        return self.named.family if self.named is not None else ""

    @property
    def discrete(self) -> bool:
        return self.family in FAMILIES and FAMILIES[self.family].discrete

    @property
    def symmetric(self) -> bool:
        return self.family in ("Normal", "StudentT") and self.shift == 0

    @property
    def free_symbols(self) -> set[sp.Basic]:
        parts = sp.Tuple(self.named or 0, self.scale, self.shift, self.cdf, self.ends)
        return parts.free_symbols - {POINT}

    def at(self, values: Mapping[sp.Expr, sp.Expr]) -> Reference:
        parts = (self.named, self.scale, self.shift, self.cdf, self.ends)
        return Reference(*(None if part is None else substitute(part, values) for part in parts))

    def standardised(self, point: t.Node) -> t.Node:
        above, below = self.scale.as_numer_denom()
        return over(times(tree(below), minus(point, tree(self.shift))), tree(above))

    def below(self, point: t.Node, work: Work) -> t.Node:
        """The chance of at most this value."""
        if self.named is None:
            for end, side, clamp in zip(self.ends, (-1, 1), ("max", "min"), strict=True):
                if end.is_finite and not work.problem.signs.nonnegative(side * (end - work.read(point))):
                    point = t.Call(clamp, (point, tree(end)))
            return t.swap(tree(self.cdf), {tree(POINT): point})
        point = self.standardised(point)
        if self.named == STANDARD_NORMAL:
            return t.Call("Phi", (point,))
        return t.Call("CDF", (tree(self.named), point))

    def beyond(self, point: t.Node, side: int, work: Work) -> t.Node:
        """The chance of this value, or of one further out on that side."""
        if side < 0:
            return self.below(point, work)
        return minus(ONE, self.below(minus(point, ONE) if self.discrete else point, work))

    def critical(self, tail: sp.Expr, side: int, work: Work) -> t.Node:
        """The quantile that leaves `tail` on that side."""
        if self.named is None:
            return self._solved(tail if side < 0 else 1 - tail, work)
        if side < 0 and self.family in ("Normal", "StudentT"):
            point = negative(_table_value(self.named, tail, work))
        else:
            point = _table_value(self.named, tail if side > 0 else 1 - tail, work)
        above, below = self.scale.as_numer_denom()
        return plus(tree(self.shift), over(times(point, tree(above)), tree(below)))

    def _solved(self, chance: sp.Expr, work: Work) -> t.Node:
        letter, signs = sp.Dummy("q", positive=True), work.problem.signs
        inside = [
            side * (end - POINT) > 0 for end, side in zip(self.ends, (-1, 1), strict=True) if end.is_finite
        ]
        roots = solve_equation([self.cdf], [letter], POINT, signs.assuming(letter < 1, *inside)).roots
        if roots is None or len(roots) != 1:
            raise Unsolved(
                spoken(words("The distribution function {} has no closed-form inverse.", self.cdf))
            )
        return t.swap(tree(roots[0]), {tree(1 - letter): decimal(1 - chance), tree(letter): decimal(chance)})


STANDARD = Reference(STANDARD_NORMAL)


def _table_value(law: NamedLaw, tail: sp.Expr, work: Work) -> t.Node:
    """The point with `tail` above it, under its usual name."""
    quantile = t.Call("Quantile", (tree(law), decimal(1 - tail)))
    if law.family not in LETTERS:
        return quantile
    labels = (*map(tree, law.parameters if law.family != "Normal" else ()), decimal(tail))
    name: t.Node = t.Sym(LETTERS[law.family], t.Group(labels, "") if labels[1:] else labels[0])
    name = square(name) if law.family == "ChiSquared" else name
    reason = words("the point of {} with probability {} above it", law, decimal(tail))
    return introduce([name], quantile, reason, work, "inline")


def reference_of(statistic: sp.Expr, work: Work) -> Reference:
    """Derive the statistic's exact law, in the standard form in which tables give it."""
    found = scaled_law(statistic, work)
    if found is not None and work.problem.signs.positive(found.scale):
        named, scale, shift = found.named, found.scale, found.shift
    else:
        law = find_law(statistic, work)
        if law.named is None or (law.named.family not in (*LETTERS, "Gamma") and not law.discrete):
            return _by_formula(statistic, law, work)
        named, scale, shift = law.named, sp.S.One, sp.S.Zero
    standard = _standard(named)
    signs = work.problem.signs
    moved = replace(standard, scale=tidy(scale * standard.scale, signs), shift=shift + scale * standard.shift)
    if standard.named != named:
        rescaled = moved.standardised(tree(statistic))
        state_law(rescaled, standard.named, "rescale to the law that tables give", work)
    return moved


def _standard(law: NamedLaw) -> Reference:
    if law.family == "Normal":
        return Reference(STANDARD_NORMAL, sp.sqrt(law.parameters[1]), law.parameters[0])
    if law.family in ("Gamma", "Exponential"):
        shape, rate = (sp.S.One, *law.parameters)[-2:]
        return Reference(named_law("ChiSquared", 2 * shape), 1 / (2 * rate))
    if law.family == "Bernoulli":
        return Reference(named_law("Binomial", 1, *law.parameters))
    return Reference(law)


def _by_formula(statistic: sp.Expr, law: Law, work: Work) -> Reference:
    if law.discrete:
        raise Unsolved(spoken(words("{} has no named law. State the region with reject.", statistic)))
    lower, upper = law.support.lower, law.support.upper
    inside = [relation for relation in (lower < POINT, POINT < upper) if relation is not sp.true]  # noqa: SIM300
    with work.inside(*inside):
        if law.cdf is None:
            dummy = sp.Dummy("v", real=True)
            cdf = integrate(law.at(dummy), dummy, lower, POINT, work.problem.signs).value
        else:
            cdf = substitute(law.cdf, {law.point: POINT})
        chance = t.Call("P", (t.relation(tree(statistic), "<=", tree(POINT)),))
        write = work.claim if law.cdf is None else work.given
        write(t.relation(chance, "=", tree(cdf)), "the distribution function, inside the support")
    return Reference(None, cdf=cdf, ends=sp.Tuple(lower, upper))


def noncentral_tail(statistic: t.Node, null: Reference, shift: t.Node, reason: str, work: Work) -> Tail:
    """Away from H0, a t, chi-square or F statistic has the noncentral law with this shift."""
    assert null.named is not None
    law = t.Call(
        "Noncentral" + null.family.removeprefix("Student"), (*map(tree, null.named.parameters), shift)
    )
    cite_law(statistic, law, reason, work)
    return lambda cut, side: minus(ONE, t.Call("CDF", (law, cut))) if side > 0 else t.Call("CDF", (law, cut))


def noncentrality(formula: sp.Expr, reason: str, work: Work) -> t.Node:
    return introduce(
        map(t.Sym, ("delta", "lambda", "Delta")), formula, f"the noncentrality: {reason}", work, "inline"
    )
