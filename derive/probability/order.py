"""The laws of a sample's minimum, maximum and other order statistics, from the law of one term."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import sympy as sp

from derive.algebra.functions import CDF, Indicator, Quantile
from derive.algebra.integrals import integrate, sum_series
from derive.algebra.kernels import match_kernel
from derive.algebra.solving import occurrences, solve_equation
from derive.algebra.sums import Maximum, Median, Minimum, Obs, OrderStatistic, Reduction, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Undefined, Unsolved
from derive.model.families import law_of, tabulated
from derive.model.law import Law, Support
from derive.notation.joining import multiplied
from derive.probability.dependence import Setting
from derive.probability.rewriting import continued
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words


def term_law(reduction: Reduction, work: Work) -> Law:
    """The common law of the terms."""
    from derive.probability.laws import find_law

    setting = Setting(work.problem)
    if not (setting.has_independent_terms(reduction) and setting.has_identical_terms(reduction)):
        raise Unsolved("Order statistics are worked out only for independent terms with one law.")
    key = (term_law, reduction.body)
    if key not in work.memory:
        variable = work.problem.variable(reduction.body) if isinstance(reduction.body, Obs) else None
        own = variable and variable.law and len(variable.symbols) == 1 and not setting.ancestors([variable])
        work.memory[key] = variable.law if variable and own else find_law(reduction.body, work)
    return work.memory[key]


@contextmanager
def inside(support: Support, points: tuple[sp.Symbol, ...], work: Work) -> Iterator[None]:
    below = sp.Le if support.discrete else sp.Lt
    ends = (support.lower, *points, support.upper)
    facts = [
        below(a, b) for a, b in zip(ends, ends[1:], strict=False) if not (a.is_infinite or b.is_infinite)
    ]
    with work.supposing(work.problem.assuming(*facts)):
        yield


def _chance(left: sp.Expr, sign: str, point: sp.Expr) -> t.Node:
    return t.Call("P", (t.relation(tree(left), sign, tree(point)),))


def _cdf(reduction: Reduction, law: Law, point: sp.Symbol, work: Work) -> sp.Expr:
    """One term's distribution function, inside the support."""
    signs, support = work.problem.signs, law.support
    chain = work.chain(_chance(reduction.body, "<=", point))
    if law.cdf is not None:
        value = substitute(law.cdf, {law.point: point}).replace(
            sp.floor, lambda z: z if z == point else sp.floor(z)
        )
        chain.equals(value, "the distribution function of one term")
        return value
    worked = (sum_series if law.discrete else integrate)(law.density, law.point, support.lower, point, signs)
    work.require(*(each for each in worked.conditions if not each.has(point)))
    if any(each.has(point) for each in worked.conditions):
        raise Unsolved("The distribution function has no single formula on the support.")
    area = (sp.Sum if law.discrete else sp.Integral)(law.density, (law.point, support.lower, point))
    chain.equals(area, "the distribution function of one term").equals(
        worked.value, "add up" if law.discrete else "integrate"
    )
    return worked.value


def _rank(reduction: Reduction, work: Work) -> sp.Expr:
    size = reduction.size
    if isinstance(reduction, Median):
        known = work.problem.at.get(size, size)
        if not known.is_odd:
            raise Unsolved(
                "The median's law depends on whether the sample size is odd: give it, as in `at n = 5`."
            )
        work.require(sp.Eq(size, known))
        return (known + 1) / 2
    if isinstance(reduction, OrderStatistic):
        if work.problem.signs.positive(substitute(reduction.rank - size, work.problem.at)):
            raise Undefined(spoken(words("The sample is too small to have a {}.", reduction)))
        work.require(reduction.rank >= 1, sp.Ge(size, reduction.rank))
        return reduction.rank
    return sp.S.One if isinstance(reduction, Minimum) else size


def order_law(reduction: Reduction, work: Work) -> Law:
    law, rank = term_law(reduction, work), _rank(reduction, work)
    if law.table:
        return _tabulated(reduction, law, rank, work)
    sign = (
        {"positive": True} if work.problem.signs.nonnegative(law.support.lower) and not law.discrete else {}
    )
    point = work.problem.symbols.fresh(
        ["w", "v", "u", "y"], **sign, **({"integer": True} if law.discrete else {})
    )
    with inside(law.support, (point,), work):
        cdf = _cdf(reduction, law, point, work)
        extreme = isinstance(reduction, Minimum | Maximum)
        whole = _extreme_cdf(reduction, cdf, point, work) if extreme else None
        density = _density(reduction, law, cdf, whole, point, rank, work)
        support = law.support
        kernel = match_kernel(density, point, support.lower, support.upper, law.discrete, work.problem.signs)
    if kernel is None or kernel.conditions:
        return Law((point,), density, (support,), cdf=whole)
    work.given(t.relation(tree(reduction), "~", tree(kernel.law)), "that is this law's density")
    return replace(law_of(kernel.law, point), density=density, written=None, cdf=whole)


def _extreme_cdf(reduction: Reduction, cdf: sp.Expr, point: sp.Symbol, work: Work) -> sp.Expr:
    greatest, size = isinstance(reduction, Maximum), reduction.size
    sign, each = ("<=", cdf) if greatest else (">", tidy(1 - cdf, work.problem.signs))
    chain = work.chain(_chance(reduction, sign, point))
    reason = words(
        "every term must be {} {}, and they are independent", "at most" if greatest else "above", point
    )
    chain.equals(t.Pow(_chance(reduction.body, sign, point), tree(size)), reason)
    chain.equals(t.Pow(tree(each), tree(size)), "from above")
    power = tidy(each**size, work.problem.signs) if isinstance(each, sp.exp) or each.is_Pow else each**size
    chain.equals(power, "multiply the exponents") if power != each**size or isinstance(each, sp.exp) else None
    return power if greatest else 1 - power


def _density(
    reduction: Reduction,
    law: Law,
    cdf: sp.Expr,
    whole: sp.Expr | None,
    point: sp.Symbol,
    rank: sp.Expr,
    work: Work,
) -> sp.Expr:
    signs, size = work.problem.signs, reduction.size
    if law.discrete:
        starts_at_zero = isinstance(cdf, CDF) or is_zero(
            substitute(cdf, {point: law.support.lower - 1}), signs
        )
        if whole is None or not starts_at_zero:
            raise Unsolved("For a discrete law, only the minimum and the maximum are worked out.")
        mass = whole - substitute(whole, {point: point - 1})
        chain = work.chain(_chance(reduction, "=", point)).equals(
            mass, "the step in the distribution function"
        )
        chain.equals(mass := tidy(mass, signs), "take out the common factor")
        return mass
    name = t.Call("Density", (tree(reduction), tree(point)))
    one, tail = law.at(point), tidy(1 - cdf, signs)
    if whole is not None:
        chain = continued(
            work,
            name,
            t.Derivative(tree(whole), (tree(point),)),
            "the derivative of the distribution function",
        )
        density = tidy(size * one * (cdf if isinstance(reduction, Maximum) else tail) ** (size - 1), signs)
        gathered = sp.powsimp(sp.expand_power_base(density), combine="exp")
        density = min(density, gathered, key=lambda form: occurrences(form, point))
        chain.equals(density, "chain rule")
        return density
    ways = sp.factorial(size) / (sp.factorial(rank - 1) * sp.factorial(size - rank))
    factors = [ways, cdf ** (rank - 1), tail ** (size - rank), one]
    shown = multiplied([tree(factor) for factor in factors if factor != 1])
    reason = words("{} terms fall below {}, one at it and {} above", rank - 1, point, size - rank)
    continued(work, name, shown, reason)
    return sp.Mul(*factors)


def _tabulated(reduction: Reduction, law: Law, rank: sp.Expr, work: Work) -> Law:
    size, signs = reduction.size, work.problem.signs
    if rank not in (1, size) or not all(outcome.is_number for (outcome,), _ in law.table):
        raise Unsolved("For a table, only the minimum and the maximum are worked out.")
    rows, reached, before = [], sp.S.Zero, sp.S.Zero
    for outcome, mass in sorted(law.table, key=lambda row: row[0][0], reverse=rank != size):
        reached = tidy(reached + mass, signs)
        rows.append((outcome, reached**size - before**size))
        reason = f"all are at {'most' if rank == size else 'least'} this value, but not all are beyond it"
        work.claim(t.relation(_chance(reduction, "=", outcome[0]), "=", tree(rows[-1][1])), reason)
        before = reached
    return tabulated((work.problem.symbols.fresh(["w", "v", "u"]),), rows)


def joint_order_law(first: Reduction, second: Reduction, work: Work) -> tuple[Law, list[Reduction]]:
    """The law of two order statistics of one continuous sample, and the two in rising order."""
    law, size = term_law(first, work), first.size
    if first.args[:3] != second.args[:3] or law.discrete:
        raise Unsolved("A joint law is worked out only for order statistics of one continuous sample.")
    ranks = {each: _rank(each, work) for each in (first, second)}
    rising = (
        isinstance(first, Minimum)
        or isinstance(second, Maximum)
        or work.problem.signs.positive(ranks[second] - ranks[first])
    )
    ordered = [first, second] if rising else [second, first]
    j, k = (ranks[each] for each in ordered)
    work.require(sp.Gt(k, j))
    sign = {"positive": True} if work.problem.signs.nonnegative(law.support.lower) else {}
    u, v = (work.problem.symbols.fresh(["u", "v", "y", "z"], **sign) for _ in range(2))
    with inside(law.support, (u, v), work):
        signs = work.problem.signs
        low = _cdf(first, law, u, work)
        high = substitute(low, {u: v})
        ways = tidy(sp.factorial(size) / sp.Mul(*map(sp.factorial, (j - 1, k - j - 1, size - k))), signs)
        powers = low ** (j - 1) * tidy(high - low, signs) ** (k - j - 1) * tidy(1 - high, signs) ** (size - k)
        density = ways * powers * law.at(u) * law.at(v)
        counts = {"below": j - 1, "between": k - j - 1, "above": size - k}
        places = {place: count for place, count in counts.items() if count != 0}
        reason = words(
            "one term is at each point" + "".join(f", {{}} {place}" for place in places), *places.values()
        )
        work.given(t.relation(t.Apply(t.Sym("f"), (tree(u), tree(v))), "=", tree(density)), reason)
    return Law((v, u), density, (law.support, Support(law.support.lower, v))), ordered[::-1]


def population_median(reduction: Reduction, work: Work) -> sp.Expr:
    law = term_law(reduction, work)
    if law.discrete:
        raise Unsolved("The large-sample behaviour of a median is worked out only for a continuous law.")
    median, reason = centre_of_symmetry(law, work), "the density is symmetric about it"
    if median is None:
        point = work.problem.symbols.fresh(["m", "w", "v"])
        with inside(law.support, (point,), work):
            cdf = _cdf(reduction, law, point, work)
            roots = solve_equation([cdf], [sp.S.Half], point, work.problem.signs).roots
        if not (roots and len(roots) == 1) and law.named is None:
            raise Unsolved("The median of this law has no closed form.")
        median = roots[0] if roots and len(roots) == 1 else Quantile(law.named, sp.S.Half)
        median, reason = tidy(median, work.problem.signs), "so this is the median"
    work.claim(t.relation(_chance(reduction.body, "<=", median), "=", tree(sp.S.Half)), reason)
    return median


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
