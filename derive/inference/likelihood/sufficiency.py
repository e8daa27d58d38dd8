"""A sufficient statistic, by the factorisation theorem."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations

import sympy as sp

from derive.algebra.freeing import freed
from derive.algebra.functions import Indicator
from derive.algebra.sums import (
    Maximum,
    Minimum,
    Obs,
    Product,
    Reduction,
    depends,
    masked,
    normal_form,
    outer_reductions,
)
from derive.algebra.tidy import factored
from derive.errors import Unsolved
from derive.inference.likelihood.factors import Power, logarithm, merged, powers_of, product_tree
from derive.inference.likelihood.product import Likelihood
from derive.model.problem import base_of
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words


def factorise(likelihood: Likelihood, work: Work) -> Result:
    blank, problem = likelihood.blank, work.problem
    unknowns, variables = blank.unknowns, problem.observed_variables
    data = [base_of(value) for each in variables for value in each.observed]
    parts = [part for power in likelihood.powers for part in _parted(power, likelihood, data)]
    with_unknowns = merged(part for part in parts if depends(part.expression, *unknowns))
    with_unknowns = [power._replace(exponent=_by_parameter(power, likelihood)) for power in with_unknowns]
    without = merged(part for part in parts if not depends(part.expression, *unknowns))
    limits = _joined(likelihood.limits)
    inside = [Power(Indicator(limit)) for limit in limits]
    with work.section("Factorise"):
        totals = [
            total for power in (*with_unknowns, *inside) for total in outer_reductions(power.expression)
        ]
        if any(depends(total, *unknowns) and total.has(*data) for total in totals):
            return _order_statistics(work, data)
        g, h = product_tree([*with_unknowns, *inside]), product_tree(without)
        work.chain(likelihood.call).equals(
            t.Mul((g, h)) if without else g, "gather the factors that hold a parameter"
        )
        whole = blank.spelled_out(sp.Tuple(*(power.expression for power in with_unknowns), *limits))
        statistics = _independent(_statistics(whole, data, unknowns), likelihood)
        statistics = [abs(each) if _ignores_sign(whole, each, work) else each for each in statistics]
        if not statistics:
            raise Unsolved("The likelihood does not depend on the data.")
        statistic = problem.as_random(sp.Tuple(*statistics) if len(statistics) > 1 else statistics[0])
        work.given(
            t.relation(t.Sym("g"), "=", g), words("this factor sees the data only through {}", statistic)
        )
        work.given(t.relation(t.Sym("h"), "=", h), "this one holds no parameter")
        jointly = "jointly sufficient for" if len(unknowns) > 1 else "sufficient for"
        work.say(
            f"By the factorisation theorem, {{}} is {jointly} {{}}.",
            statistic,
            t.Group(tuple(map(tree, unknowns)), ""),
        )
    return Result(blank.letters.back(statistic))


def _joined(limits: Sequence[sp.Basic]) -> list[sp.Basic]:
    """-a <= min(x_i) and max(x_i) <= a say that max(|x_i|) <= a."""
    for below, above in permutations(limits, 2):
        least, most = below.rhs, above.lhs
        are_extremes = isinstance(least, Minimum) and isinstance(most, Maximum) and least.args == most.args
        if are_extremes and below.lhs == -above.rhs:
            both = sp.Le(most.over(abs(most.body)), above.rhs, evaluate=False)
            return [both, *(each for each in limits if each not in (below, above))]
    return list(limits)


def _ignores_sign(whole: sp.Basic, statistic: sp.Expr, work: Work) -> bool:
    """Whether a single observation enters only through its size."""
    if not statistic.is_Symbol or work.problem.signs.nonnegative(statistic):
        return False
    return bool(whole.xreplace({statistic: -statistic}) == whole)


def _parted(power: Power, likelihood: Likelihood, data: list[sp.Symbol]) -> list[Power]:
    """The power with the unknowns taken outside its sums, and apart from what is free of them."""
    blank = likelihood.blank
    base, exponent = power
    if isinstance(base, Product) and depends(base, *blank.unknowns) and base.has(*data):
        base, exponent = sp.E, logarithm(power)
    for unknown in blank.unknowns if exponent.has(*data) else ():
        exponent = freed(exponent, unknown, blank.signs)
    if depends(base, *blank.unknowns):
        pieces = list(powers_of(factored(base, blank.signs), exponent))
        counted = blank.spelled_out(exponent).has(*data)
        return (
            pieces
            if counted and all(blank.signs.nonnegative(each.base) for each in pieces)
            else [Power(base, exponent)]
        )
    constant, own = masked(sp.expand_mul, exponent).as_independent(*blank.unknowns, as_Add=True)
    return [Power(base, part) for part in (own, constant) if part != 0]


def _by_parameter(power: Power, likelihood: Likelihood) -> sp.Expr:
    """The exponent with one term for each function of the unknowns."""
    weights: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(power.exponent):
        weight, own = term.as_independent(*likelihood.blank.unknowns, as_Add=False)
        weights[own] = weights.get(own, 0) + weight
    return sp.Add(*(own * masked(sp.factor_terms, weight) for own, weight in weights.items()))


def _statistics(whole: sp.Basic, data: list[sp.Symbol], unknowns: tuple[sp.Symbol, ...]) -> list[sp.Expr]:
    """The functions of the data that are left. Sums that only ever occur added together count as one."""

    def found(part: sp.Basic) -> list[sp.Expr]:
        if not part.has(*data):
            return []
        if isinstance(part, Reduction | Obs | sp.Symbol):
            return [part]
        if part.is_Add and not depends(part, *unknowns):
            return [_bare(part, data)]
        return [statistic for argument in part.args for statistic in found(argument)]

    return list(dict.fromkeys(found(whole)))


def _bare(statistic: sp.Expr, data: list[sp.Symbol]) -> sp.Expr:
    """Without the constants added to it or multiplying it."""
    varying = statistic.as_independent(*data, as_Add=True)[1]
    core = sp.factor_terms(varying).as_independent(*data, as_Add=False)[1]
    return -core if core.could_extract_minus_sign() else core


def _independent(statistics: list[sp.Expr], likelihood: Likelihood) -> list[sp.Expr]:
    """Less any that the others determine, as the last count is determined; simplest first."""
    blank = likelihood.blank
    identities = {blank.spelled_out(old): blank.spelled_out(new) for old, new in blank.identities.items()}
    kept: list[sp.Expr] = []
    rows: list[dict[sp.Expr, sp.Expr]] = []
    for statistic in sorted(
        statistics, key=lambda each: (sorted(map(str, each.atoms(Obs))), sp.count_ops(each))
    ):
        expanded = sp.expand_mul(normal_form(statistic).xreplace(identities), deep=False)
        row = {
            term: number
            for term, number in expanded.as_coefficients_dict().items()
            if term.has(Obs) or term == statistic
        }
        columns = list(dict.fromkeys(term for each in (*rows, row) for term in each))
        if sp.Matrix([[each.get(term, 0) for term in columns] for each in (*rows, row)]).rank() > len(rows):
            kept.append(statistic)
            rows.append(row)
    return kept


def _order_statistics(work: Work, data: list[sp.Symbol]) -> Result:
    [variable, *others] = work.problem.observed_variables
    if (
        others
        or variable.index is None
        or not variable.law
        or depends(sp.Tuple(*variable.law.free_symbols), variable.index)
        or len(data) > 1
    ):
        raise Unsolved(
            "The parameters cannot be taken outside the product, so no reduction of the data is found."
        )
    name = variable.bases[0].name
    ordered = t.Group((t.Ordered(name, t.Num("1")), t.Dots(), t.Ordered(name, tree(variable.size))))
    work.say(
        "The parameters cannot be taken outside the product, so no sum summarises the data. "
        "The product does not depend on their order, so the order statistics {} are sufficient.",
        ordered,
    )
    return Result(formula=ordered)
