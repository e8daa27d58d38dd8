"""The law of a few members given their sample's total, which is what Rao-Blackwell needs."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.kernels import match_kernel
from derive.algebra.sums import Total
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.model.families import law_of
from derive.model.law import Law, Support
from derive.probability.rewriting import continued
from derive.probability.sampling import sampling_law
from derive.syntax import tree as t
from derive.work import Work, tree, words


def law_given_total(members: list[sp.Expr], total: Total, value: sp.Expr, work: Work) -> Law:
    """f(x)*g(t - x)/h(t), where g is the density of the other members' total and h that of the whole."""
    variable = work.problem.variable(total.body)
    whole = sampling_law(total, work)
    if variable is None or variable.law is None or whole is None:
        raise Unsolved("Conditioning on a total needs the total's law, and no closure fact gives it.")
    term, count = variable.law, len(members)
    work.require(sp.Gt(total.size, count))
    kind = {"integer": True} if term.discrete else {"positive": True} if term.point.is_positive else {}
    points = tuple(work.problem.symbols.fresh(["u", "v", "w", "y"], **kind) for _ in members)
    others = sampling_law(Total(total.body, total.index, total.size - count), work.scratch())
    if others is None:
        raise Unsolved("The law of the other members' total is not known.")
    rest = others.at(value - sum(points))
    above = [*(term.at(point) for point in points), rest]
    inside = (sp.Ge if term.discrete else sp.Gt)(value, whole.support.lower)
    work.require(*[inside] * bool(whole.support.lower.is_finite))
    density = tidy(sp.Mul(*above) / whole.at(value), work.problem.signs)
    name = t.Apply(t.Sym("f"), tuple(map(tree, points)), tree(value))
    ratio = t.Div(t.Mul(tuple(map(tree, above))), tree(whole.at(value)))
    reason = words("the others must add up to {}, independently", value - sum(points))
    continued(work, name, ratio, reason).equals(density, "cancel")
    supports = tuple(
        _support(term.support, value - sum(points[:k]), total.size - k - 1) for k in range(count)
    )
    law, support = Law(points, density, supports), supports[0]
    kernel = match_kernel(density, points[0], support.lower, support.upper, term.discrete, work.problem.signs)
    if count > 1 or kernel is None or kernel.conditions:
        return law
    work.say("That is the {} of {}.", "mass function" if term.discrete else "density", kernel.law)
    return replace(law_of(kernel.law, points[0]), written=None)


def _support(term: Support, remaining: sp.Expr, others: sp.Expr) -> Support:
    """The others need their least values. Beyond their greatest, a count's binomial coefficient is 0."""
    if term.lower.is_infinite or term.upper.is_finite:
        return term
    return Support(term.lower, remaining - others * term.lower, term.discrete)
