"""The distribution function of one quantity, and its inverse."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial

import sympy as sp

from derive.algebra.functions import CDF, Indicator, Quantile, named_law
from derive.algebra.integrals import integrate, sum_series
from derive.algebra.solving import solve_equation
from derive.algebra.sums import substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import InputError, Unsolved
from derive.model.law import Law, Support
from derive.numbers import numeral
from derive.probability.calculus import cells_of
from derive.probability.central_limit import is_of_sums, quantile_by_central_limit
from derive.probability.intervals import written_score
from derive.probability.joint import outcomes_of, ranges_of
from derive.probability.moments import note_unused_values, read_statistic
from derive.probability.tables import pivot_of
from derive.syntax import tree as t
from derive.verify.judge import judge
from derive.work import Maths, Result, Work, tree, words

MOST_ADDED = 40
NOT_COUNTED = (
    f"A quantile of a discrete law needs a named family, a table of numbers, or at most {MOST_ADDED} terms."
)
Rows = list[tuple[tuple[sp.Expr, ...], sp.Expr]]


@contextmanager
def inside(support: Support, points: tuple[sp.Symbol, ...], work: Work) -> Iterator[None]:
    below = sp.Le if support.discrete else sp.Lt
    ends = (support.lower, *points, support.upper)
    facts = [
        below(a, b) for a, b in zip(ends, ends[1:], strict=False) if not (a.is_infinite or b.is_infinite)
    ]
    with work.supposing(work.problem.assuming(*facts)):
        yield


def chance_that(left: Maths, sign: str, point: sp.Expr) -> t.Node:
    return t.Call("P", (t.relation(tree(left), sign, tree(point)),))


def cdf_of(term: sp.Expr, law: Law, point: sp.Symbol, work: Work) -> sp.Expr:
    """The distribution function, inside the support."""
    signs, support = work.problem.signs, law.support
    chain = work.chain(chance_that(term, "<=", point))
    if law.cdf is not None:
        value = substitute(law.cdf, {law.point: point}).replace(
            sp.floor, lambda z: z if z == point else sp.floor(z)
        )
        if (score := _standard_score(law, point, work)) is not None:
            chain.equals(t.Call("Phi", (score,)), "standardise")
        else:
            chain.equals(value, "the distribution function")
        return value
    worked = (sum_series if law.discrete else integrate)(law.density, law.point, support.lower, point, signs)
    work.require(*(each for each in worked.conditions if not each.has(point)))
    if any(each.has(point) for each in worked.conditions):
        raise Unsolved("The distribution function has no single formula on the support.")
    area = (sp.Sum if law.discrete else sp.Integral)(law.density, (law.point, support.lower, point))
    chain.equals(area, "the distribution function").equals(
        worked.value, "add up" if law.discrete else "integrate"
    )
    return worked.value


def centre_of_symmetry(law: Law, work: Work) -> sp.Expr | None:
    lower, upper, offset = law.support.lower, law.support.upper, sp.Dummy(positive=True)
    if lower.is_infinite != upper.is_infinite or law.density.has(sp.Piecewise, Indicator):
        return None
    letters = sorted(law.free_symbols, key=str)
    located = list(law.named.parameters[:1]) if law.named else []
    candidates = [*located, sp.S.Zero, *letters] if lower.is_infinite else [(lower + upper) / 2]
    return next(
        (c for c in candidates if is_zero(law.at(c + offset) - law.at(c - offset), work.problem.signs)), None
    )


def quantile(call: t.Call, work: Work) -> Result:
    """The least value at which the distribution function reaches the level."""
    quantity, level = read_statistic(call.args[0], work), work.reader.number(call.args[1])
    if work.problem.signs.holds(sp.And(level > 0, level < 1)) is False:
        raise InputError("A quantile's level lies between 0 and 1.", "Write 90% as 0.9.", call.span)
    work.require(level > 0, level < 1)
    note_unused_values([quantity], work)
    return _quantile(quantity, level, work)


def _quantile(quantity: sp.Expr, level: sp.Expr, work: Work) -> Result:
    from derive.probability.laws import find_law

    if not work.problem.variable(quantity) and (pivot := pivot_of(quantity, work)):
        point = Quantile(pivot.law, level)
        work.claim(_reaches(pivot.written, point, level), "the table of this law")
        if pivot.scale != 1:
            work.claim(_reaches(quantity, pivot.scale * point, level), words("multiply by {}", pivot.scale))
        return Result(pivot.scale * point)
    law = None
    with work.attempt() if is_of_sums(quantity, work) else nullcontext():
        law = find_law(quantity, work)
    if law is None:
        return Result(_of_sum(quantity, level, work))
    with work.attempt():
        return Result(quantile_of(quantity, law, level, work))
    if law.discrete:
        raise Unsolved(NOT_COUNTED)
    point = work.problem.symbols.fresh(["m", "w", "v"])
    with _on_its_stretch(quantity, law, level, point, work):
        equation = t.relation(tree(cdf_of(quantity, law, point, work)), "=", tree(level))
        found = replace(work.ask(t.Call("Solve", (equation, tree(point)))), subject=None)
        return _only_root(found, point, work)


def _only_root(found: Result, point: sp.Symbol, work: Work) -> Result:
    """The distribution function's formula may reach the level again, outside the stretch on which it holds."""
    if isinstance(found.expression, sp.Tuple):
        raise Unsolved("It could not be told which root is the quantile.")
    if not isinstance(found.value, list):
        return found
    facts = [substitute(each, work.problem.at) for each in work.problem.assumptions if each.has(point)]
    inner = [root for root in found.value if all(each.subs(point, root) is sp.true for each in facts)]
    if len(inner) != 1:
        raise Unsolved("It could not be told which root is the quantile.")
    work.say("Only {} has {}.", numeral(inner[0]), sp.And(*facts))
    return Result(status="numeric", value=inner[0])


def _of_sum(statistic: sp.Expr, level: sp.Expr, work: Work) -> sp.Expr:
    """A mean of counts has no named law, but their total may. Failing that, it is nearly normal."""
    from derive.probability.sampling import affine_parts

    shift, scale, core = affine_parts(statistic, work)
    if core == statistic or not work.problem.signs.positive(scale):
        return quantile_by_central_limit(statistic, level, work)
    if (inner := _quantile(core, level, work).expression) is None:
        raise Unsolved("This quantile has no closed form.")
    value = sp.expand_mul(shift + scale * inner, deep=False)
    line = t.relation(t.Call("Quantile", (tree(statistic), tree(level))), work.sign, tree(value))
    work.given(line, "an increasing function carries a quantile to a quantile")
    return value


def quantile_of(quantity: sp.Expr, law: Law, level: sp.Expr, work: Work) -> sp.Expr:
    if law.discrete:
        return _counted_quantile(quantity, law, level, work)
    if level == sp.S.Half and (value := centre_of_symmetry(law, work)) is not None:
        work.claim(_reaches(quantity, value, level), "the density is symmetric about it")
        return value
    if law.named is None or law.cdf is not None:
        return _solved(quantity, law, level, work)
    with work.attempt():
        return _solved(quantity, law, level, work)
    value = Quantile(law.named, level)
    work.claim(_reaches(quantity, value, level), "the definition of this law's quantile")
    return value


def _reaches(quantity: Maths, value: sp.Expr, level: sp.Expr) -> t.Node:
    return t.relation(chance_that(quantity, "<=", value), "=", tree(level))


def _solved(quantity: sp.Expr, law: Law, level: sp.Expr, work: Work) -> sp.Expr:
    point = work.problem.symbols.fresh(["m", "w", "v"])
    with _on_its_stretch(quantity, law, level, point, work):
        cdf = cdf_of(quantity, law, point, work)
        roots = None if cdf.has(CDF) else solve_equation([cdf], [level], point, work.problem.signs).roots
    if not roots or len(roots) > 1:
        raise Unsolved("This quantile has no closed form.")
    value, score = tidy(roots[0], work.problem.signs), _standard_score(law, point, work)
    left = tree(cdf) if score is None else t.Call("Phi", (score,))
    equation = work.equation(t.relation(left, "=", tree(level)), point, "set it equal to the level")
    if score not in (None, tree(point)):
        inverse = Quantile(named_law("Normal", 0, 1), level)
        with inside(law.support, (point,), work):
            equation.becomes(t.relation(score, "=", tree(inverse)), "invert the normal distribution function")
    # The root is checked against the law itself, and not merely against the equation.
    check = partial(judge, _reaches(quantity, value, level), work.problem)
    work.record(t.relation(tree(point), "=", tree(value)), words("solve for {}", point), check)
    return value


def _standard_score(law: Law, point: sp.Symbol, work: Work) -> t.Node | None:
    if law.named is None or law.named.family not in ("Normal", "LogNormal"):
        return None
    return written_score(point, law.named, work)


@contextmanager
def _on_its_stretch(
    quantity: sp.Expr, law: Law, level: sp.Expr, point: sp.Symbol, work: Work
) -> Iterator[None]:
    stretch = _stretch_of(quantity, law, level, work)
    title = nullcontext() if stretch == law.support else work.section("For {}", stretch.written(point))
    with title, inside(stretch, (point,), work):
        yield


def _stretch_of(quantity: sp.Expr, law: Law, level: sp.Expr, work: Work) -> Support:
    """The piece of the density in which the quantile lies."""
    if not law.density.has(sp.Piecewise, sp.Abs):
        return law.support
    signs, reached = work.problem.signs, sp.S.Zero
    for cell in cells_of(law.density, ranges_of(law), work):
        reached += integrate(cell.body, *cell.ranges[0][:3], signs).value
        if (side := signs.sign(substitute(reached - level, work.problem.at))) is None:
            break
        if (end := cell.ranges[0].upper) != law.support.upper:
            verdict = (
                "at least {}, so the point is no higher" if side >= 0 else "below {}, so the point is higher"
            )
            so_far = t.relation(chance_that(quantity, "<=", end), "=", tree(tidy(reached, signs)))
            work.claim(so_far, words(f"the area so far is {verdict}", level))
        if side >= 0:
            work.require(level <= reached)
            return Support(*cell.ranges[0][1:3])
        work.require(level > reached)
    raise Unsolved("It could not be told in which piece of the density the quantile lies.")


def _first_outcomes(law: Law, level: sp.Expr) -> Rows:
    """All of a finite range. Of an endless one, enough to reach the level, if that is few enough to list."""
    [over] = ranges_of(law)
    if over.terms:
        return outcomes_of(law)
    rows, reached = Rows(), sp.S.Zero
    for step in (
        range(MOST_ADDED) if over.lower.is_Integer and level.is_number and not law.free_symbols else ()
    ):
        rows.append(((over.lower + step,), mass := law.at(over.lower + step)))
        if (reached := reached + mass) >= level:
            return rows
    return []


def _counted_quantile(quantity: sp.Expr, law: Law, level: sp.Expr, work: Work) -> sp.Expr:
    if law.named is not None and not law.table:
        value = Quantile(law.named, level)
        work.given(t.relation(chance_that(quantity, "<=", value), ">=", tree(level)), "the least such value")
        return value
    rows, reached = law.table or _first_outcomes(law, level), sp.S.Zero
    if not (
        rows and level.is_number and all(outcome.is_number and mass.is_number for (outcome,), mass in rows)
    ):
        raise Unsolved(NOT_COUNTED)
    for (outcome,), mass in sorted(rows):
        reached += mass
        work.claim(
            t.relation(chance_that(quantity, "<=", outcome), "=", tree(reached)), "add the probabilities"
        )
        if reached >= level:
            break
    work.say("So {} is the least value at which the distribution function reaches {}.", outcome, level)
    return outcome
