"""A prior as it is stated, or derived by Jeffreys' rule, and the range that the model allows its parameter."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from derive.algebra.ranges import Range
from derive.algebra.regions import Cell
from derive.algebra.sums import substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.inference.bayes.evidence import Evidence
from derive.inference.bayes.kernel import as_expression, without_constants
from derive.inference.likelihood.factors import Power, powers_as_written, powers_of
from derive.inference.likelihood.product import describe, free_name
from derive.inference.optimise.domain import LOWER, UPPER, Domain, domain_of
from derive.model.law import Bound, Law, Support
from derive.model.problem import Problem, Variable
from derive.probability.calculus import unevaluated
from derive.syntax import tree as t
from derive.work import Chain, Work, tree


def density_of(letters: tuple[sp.Expr, ...], problem: Problem, given: t.Node | None = None) -> t.Node:
    """f(theta), under a letter that is not the user's."""
    return t.Apply(free_name(["f", "p", "pi"], problem), tuple(map(tree, letters)), given)


def _as_typed(law: Law, problem: Problem) -> t.Node | None:
    """Its own spelling, unless that names a parent by its capital."""
    return law.written if problem.as_observed(law.density) == law.density else None


def prior_tree(law: Law, problem: Problem) -> t.Node:
    return _as_typed(law, problem) or tree(problem.as_observed(law.density))


def prior_powers(law: Law, work: Work) -> list[Power]:
    if law.table:
        masses = ((mass, sp.Eq(law.point, outcome[0])) for outcome, mass in law.table)
        return [Power(sp.Piecewise(*masses, (0, True)))]
    if (typed := _as_typed(law, work.problem)) and not (law.components or law.cases):
        return list(powers_as_written(typed, work.read))
    return list(powers_of(work.problem.as_observed(law.density)))


def stated_bounds(evidence: Evidence, problem: Problem) -> Iterator[Bound]:
    """The user's own, and what the laws ask of their parameters."""
    known = {base for each in (*evidence.seen, *evidence.unknowns) for base in each.bases}
    for bound in problem.bounds:
        if any(each.bases[0] not in known for each in problem.variables_in(bound.quantity)):
            continue
        quantity = problem.as_observed(substitute(bound.quantity, evidence.values))
        top, bottom = sp.fraction(quantity)
        is_reciprocal = top.is_positive and bottom != 1
        quantity = bottom if is_reciprocal else quantity
        yield replace(bound, quantity=quantity, closed=bound.closed and not is_reciprocal)
    yield from (Bound(x, closed=False) for x in evidence.letters if _is_scale(x, evidence, problem))


def _is_scale(letter: sp.Symbol, evidence: Evidence, problem: Problem) -> bool:
    """Like the sigma of Normal(mu, sigma^2), its sign never shows. A prior that is stated on both signs keeps
    them, unless a family needs the square to be positive."""
    laws = [each.law for each in (*evidence.seen, *evidence.unknowns) if each.law]
    children = [law for law in laws if letter in law.free_symbols]
    formulas = sp.Tuple(
        *(part for law in children for part in (law.density, law.support.lower, law.support.upper))
    )
    if not children or formulas.subs(letter, -letter) != formulas:
        return False
    is_vague = any(law.kind != "proper" for law in laws if letter in law.points)
    strict = (bound.quantity for bound in problem.bounds if not bound.closed)
    return is_vague or any({letter**2, letter**-2} & set(sp.Mul.make_args(each)) for each in strict)


def support_bounds(law: Law, problem: Problem) -> Iterator[Bound]:
    for point, support in zip(law.points, law.supports, strict=True):
        is_determined = len(law.points) > 1 and support.lower == support.upper
        for side, end in ((1, support.lower), (-1, support.upper)):
            if not (end.is_infinite or is_determined):
                yield Bound(side * (point - problem.as_observed(end)), closed=True)


def support_in(domain: Domain, letter: sp.Symbol, own: Support) -> Support:
    if own.values:
        return own
    discrete = own.discrete or bool(letter.is_integer)
    ends = domain.ends[letter].items()
    lower, upper = (end.value - side * int(discrete and not end.closed) for side, end in ends)
    return Support(lower, upper, discrete)


def state_prior(variable: Variable, evidence: Evidence, work: Work) -> Law:
    law, problem = variable.law, work.problem
    assert law is not None
    allowed = domain_of(law.points, list(stated_bounds(evidence, problem)), problem.signs, problem.symbols)
    if law.kind == "proper":
        describe(variable, work)
        _cut(variable, allowed, work)
        return law
    if law.kind == "Jeffreys":
        with work.inside(*allowed.interior()):
            density = _jeffreys(law.points, work)
        law = replace(law, density=density, written=tree(density), kind="propto")
    if all(each == Support() for each in law.supports):
        law = replace(law, supports=tuple(support_in(allowed, point, Support()) for point in law.points))
    work.problem = work.problem.declaring(replace(variable, law=law))
    line = t.relation(density_of(law.points, problem), "propto", prior_tree(law, problem))
    sentence = "The prior is {} for {}. It need not have a finite integral, but the posterior must."
    work.say(sentence, line, t.Group(law.ranges, ""))
    return law


def _cut(variable: Variable, allowed: Domain, work: Work) -> None:
    """A normal prior on a probability reaches where the model cannot. Its kernel stays as it is."""
    law = variable.law
    assert law is not None
    if len(law.points) > 1 or law.support.values:
        return
    ends, own = allowed.ends[law.point], {LOWER: law.support.lower, UPPER: law.support.upper}
    gaps = [side * (own[side] - end.value) for side, end in ends.items() if end.finite]
    if any(gap == sp.oo or work.problem.signs.positive(gap) for gap in gaps):
        inside = Support(ends[LOWER].value, ends[UPPER].value, law.discrete)
        work.say("The model needs {}, so the prior is cut to that range.", inside.written(law.point))
        x, kept = law.point, support_in(allowed, law.point, law.support)
        kept = replace(kept, lower=sp.Max(kept.lower, own[LOWER]), upper=sp.Min(kept.upper, own[UPPER]))
        mass = unevaluated(Cell(law.density, (Range(x, kept.lower, kept.upper, kept.discrete),)))
        work.problem = work.problem.declaring(replace(variable, law=Law((x,), law.density / mass, (kept,))))


def _jeffreys(points: tuple[sp.Symbol, ...], work: Work) -> sp.Expr:
    from derive.inference.estimators.information import Irregular, information_entry
    from derive.inference.estimators.sampling import parameters_fixed

    with parameters_fixed(work):
        try:
            entries = [[information_entry(a, b, work) for b in points] for a in points]
        except Irregular as reason:
            raise Unsolved(f"Jeffreys' prior needs the Fisher information. {reason}") from None
        signs = work.problem.signs
        information = tidy(sp.Matrix(entries).det(), signs)
        density = as_expression(without_constants([Power(information, sp.S.Half)], points, signs))
        root = t.Call("sqrt", (tree(information),))
        of = "information" if len(points) == 1 else "determinant of the information"
        line = t.relation(density_of(points, work.problem), "propto", root)
        work.given(line, f"Jeffreys' prior is the square root of the {of}")
        Chain(work, root, work.steps[-1]).link("propto", density, "drop the constants", varying=points)
    return density
