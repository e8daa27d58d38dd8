"""The laws of a sample's minimum, maximum and other order statistics, from the law of one term."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.functions import CDF, named_law
from derive.algebra.kernels import match_kernel
from derive.algebra.solving import occurrences
from derive.algebra.sums import Maximum, Median, Minimum, Obs, OrderStatistic, Reduction, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Undefined, Unsolved
from derive.model.families import law_of, tabulated
from derive.model.law import Law, Support
from derive.notation.joining import multiplied
from derive.probability.dependence import Setting
from derive.probability.joint import FEW_VALUES, outcomes_of, ranges_of
from derive.probability.quantiles import cdf_of, chance_that, inside, quantile_of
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


def rank_of(reduction: Reduction, work: Work) -> sp.Expr:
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
    law, rank = term_law(reduction, work), rank_of(reduction, work)
    if law.table or (ranges_of(law)[0].terms or FEW_VALUES + 1) <= FEW_VALUES:
        return _tabulated(reduction, list(law.table) or outcomes_of(law), rank, work)
    sign = (
        {"positive": True} if work.problem.signs.nonnegative(law.support.lower) and not law.discrete else {}
    )
    point = work.problem.symbols.fresh(
        ["w", "v", "u", "y", "z", "s", "t"], **sign, **({"integer": True} if law.discrete else {})
    )
    with inside(law.support, (point,), work):
        cdf = cdf_of(reduction.body, law, point, work)
        extreme = isinstance(reduction, Minimum | Maximum)
        whole = _extreme_cdf(reduction, cdf, point, work) if extreme else None
        if law.discrete and not extreme:
            whole = _at_least(rank, reduction.size, cdf)
            work.chain(chance_that(reduction, "<=", point)).equals(
                whole, words("at least {} terms are at most {}", rank, point)
            )
        density = _density(reduction, law, cdf, whole, point, rank, work)
        support = law.support
        kernel = match_kernel(density, point, support.lower, support.upper, law.discrete, work.problem.signs)
    if kernel is None or kernel.conditions:
        return Law((point,), density, (support,), cdf=whole)
    reason = f"that is this law's {'mass function' if law.discrete else 'density'}"
    work.given(t.relation(tree(reduction), "~", tree(kernel.law)), reason)
    return replace(law_of(kernel.law, point), density=density, written=None, cdf=whole)


def _extreme_cdf(reduction: Reduction, cdf: sp.Expr, point: sp.Symbol, work: Work) -> sp.Expr:
    greatest, size = isinstance(reduction, Maximum), reduction.size
    sign, each = ("<=", cdf) if greatest else (">", tidy(1 - cdf, work.problem.signs))
    chain = work.chain(chance_that(reduction, sign, point))
    reason = words(
        "every term must be {} {}, and they are independent", "at most" if greatest else "above", point
    )
    chain.equals(t.Pow(chance_that(reduction.body, sign, point), tree(size)), reason)
    chain.equals(t.Pow(tree(each), tree(size)), "from above")
    power = tidy(each**size, work.problem.signs) if isinstance(each, sp.exp) or each.is_Pow else each**size
    if power != each**size or isinstance(each, sp.exp):
        chain.equals(power, "multiply the exponents")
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
            raise Unsolved("The distribution function has no single formula down to the least value.")
        mass = whole - substitute(whole, {point: point - 1})
        chain = work.chain(chance_that(reduction, "=", point)).equals(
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
    reason = words(
        "of the terms, {} must fall below {}, one at it and {} above", rank - 1, point, size - rank
    )
    continued(work, name, shown, reason)
    return sp.Mul(*factors)


def _tabulated(
    reduction: Reduction, table: list[tuple[tuple[sp.Expr, ...], sp.Expr]], rank: sp.Expr, work: Work
) -> Law:
    size, signs = reduction.size, work.problem.signs
    if not all(outcome.is_number for (outcome,), _ in table):
        raise Unsolved("The values of the table could not be put in order.")
    size = 2 * rank - 1 if isinstance(reduction, Median) else size
    falling = rank == 1 and size != 1
    counted, side = (size, "least") if falling else (rank, "most")
    reason = words(f"{{}} terms must be at {side} this value, and fewer be beyond it", counted)
    rows, reached, before = [], sp.S.Zero, sp.S.Zero
    for outcome, mass in sorted(table, key=lambda row: row[0][0], reverse=falling):
        reached = tidy(reached + mass, signs)
        now = sp.S.One if reached == 1 else _at_least(counted, size, reached)
        rows.append((outcome, now - before))
        work.claim(t.relation(chance_that(reduction, "=", outcome[0]), "=", tree(now - before)), reason)
        before = now
    return tabulated((work.problem.symbols.fresh(["w", "v", "u"]),), sorted(rows))


def _at_least(count: sp.Expr, size: sp.Expr, chance: sp.Expr) -> sp.Expr:
    """The probability of at least so many successes in `size` trials."""
    if count == size:
        return chance**size
    if not (count.is_Integer and count <= FEW_VALUES):
        return 1 - CDF(named_law("Binomial", size, chance), count - 1)
    return 1 - sp.Add(*(sp.binomial(size, k) * chance**k * (1 - chance) ** (size - k) for k in range(count)))


def joint_order_law(first: Reduction, second: Reduction, work: Work) -> tuple[Law, list[Reduction]]:
    """The law of two order statistics of one continuous sample, and the two in rising order."""
    law, size = term_law(first, work), first.size
    if first.args[:3] != second.args[:3] or law.discrete:
        raise Unsolved("A joint law is worked out only for order statistics of one continuous sample.")
    ranks = {each: rank_of(each, work) for each in (first, second)}
    rising = (
        isinstance(first, Minimum)
        or isinstance(second, Maximum)
        or not (
            isinstance(first, Maximum)
            or isinstance(second, Minimum)
            or _is_later(ranks[first], ranks[second], work)
        )
    )
    ordered = [first, second] if rising else [second, first]
    j, k = (ranks[each] for each in ordered)
    if work.problem.signs.nonnegative(j - k):
        raise Unsolved("The two order statistics are the same member.")
    work.require(sp.Gt(k, j))
    sign = {"positive": True} if work.problem.signs.nonnegative(law.support.lower) else {}
    u, v = (work.problem.symbols.fresh(["u", "v", "y", "z"], **sign) for _ in range(2))
    with inside(law.support, (u, v), work):
        signs = work.problem.signs
        low = cdf_of(first.body, law, u, work)
        high = substitute(low, {u: v})
        ways = tidy(sp.factorial(size) / sp.Mul(*map(sp.factorial, (j - 1, k - j - 1, size - k))), signs)
        powers = low ** (j - 1) * tidy(high - low, signs) ** (k - j - 1) * tidy(1 - high, signs) ** (size - k)
        density = ways * powers * law.at(u) * law.at(v)
        counts = {"below": j - 1, "between": k - j - 1, "above": size - k}
        places = {place: count for place, count in counts.items() if count != 0}
        ends = (law.support.lower, u, v, law.support.upper)
        rise = tuple(tree(end) for end in ends if not end.is_infinite)
        reason = words(
            "for {}: one term is at each point" + "".join(f", {{}} {place}" for place in places),
            t.Rel(rise, ("<",) * (len(rise) - 1)),
            *places.values(),
        )
        work.given(t.relation(t.Apply(t.Sym("f"), (tree(u), tree(v))), "=", tree(density)), reason)
    return Law((v, u), density, (law.support, Support(law.support.lower, v))), ordered[::-1]


def _is_later(rank: sp.Expr, other: sp.Expr, work: Work) -> bool:
    """Where nothing says which is the greater, letters are taken in their order, and after numbers."""
    gap = rank - other
    sign = work.problem.signs.sign(gap) or work.problem.signs.sign(substitute(gap, work.problem.at))
    return sign == 1 if sign else sp.default_sort_key(rank) > sp.default_sort_key(other)


def population_median(reduction: Reduction, work: Work) -> sp.Expr:
    law = term_law(reduction, work)
    if law.discrete:
        raise Unsolved("The large-sample behaviour of a median is worked out only for a continuous law.")
    return quantile_of(reduction.body, law, sp.S.Half, work)
