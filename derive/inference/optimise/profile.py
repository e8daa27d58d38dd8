"""Putting one unknown's best value back into the objective, or into another estimate."""

from __future__ import annotations

import sympy as sp

from derive.algebra.freeing import freed
from derive.algebra.logs import expand_logs
from derive.algebra.sums import Reduction, depends, outer_reductions, substitute
from derive.algebra.tidy import factored, length, product_of, tidy
from derive.inference.optimise.objective import Objective, gathered


def put_in(value: sp.Expr, inner: dict[sp.Symbol, sp.Expr], objective: Objective) -> sp.Expr:
    """Tidied, unless that would take a readable sum of squares apart."""
    if not inner:
        return value
    whole = substitute(value, inner)
    bulky = any(
        len(outer_reductions(objective.spelled_out(each))) > 1 for each in inner.values()
    ) and value.has(Reduction)
    return whole if bulky else min((whole, tidy(whole, objective.signs)), key=length)


def profile_terms(
    objective: Objective, unknown: sp.Symbol, value: sp.Expr, rest: list[sp.Symbol]
) -> tuple[sp.Expr, ...]:
    signs, terms = objective.signs, list[sp.Expr]()
    for term in objective.terms:
        outside = freed(term, unknown, signs)
        term = outside if len(outer_reductions(outside)) == 1 and not outside.has(sp.Add) else term
        term = substitute(term, {unknown: value})
        totals = [total for total in outer_reductions(term) if depends(total, *rest)]
        if any(total.body.is_Pow and total.body.base.is_Add for total in totals):
            terms.append(substitute(term, {total: _collected(total, rest) for total in totals}))
        elif any(depends(log, *rest) for log in term.atoms(sp.log)) and not any(
            total.has(sp.log) for total in totals
        ):
            scale, logs = term.as_independent(sp.log, as_Add=False)
            logs = logs.replace(sp.log, lambda inner: sp.log(factored(inner, signs)))
            terms += [product_of(scale, part) for part in sp.Add.make_args(expand_logs(logs, signs))]
        else:
            terms.append(tidy(term, signs))
    return gathered(terms, rest)


def _collected(expression: sp.Expr, unknowns: list[sp.Symbol]) -> sp.Expr:
    """Brackets that are linear in the unknowns, gathered by them: y - ybar - beta*(x - xbar)."""
    if not (unknowns and expression.args and expression.has(*unknowns)):
        return expression
    if expression.is_Add:
        slopes = {unknown: expression.diff(unknown) for unknown in unknowns}
        if not sp.Tuple(*slopes.values()).has(*unknowns):
            constant = expression.xreplace(dict.fromkeys(unknowns, sp.S.Zero))
            flipped = (
                product_of(-1, unknown, -slope) if slope.is_Add and constant.is_Add else unknown * slope
                for unknown, slope in slopes.items()
            )
            return sp.Add(constant, *flipped)
    return expression.func(*(_collected(argument, unknowns) for argument in expression.args))
