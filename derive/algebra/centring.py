"""Sums in terms of deviations from the mean: put x_i = xbar + d_i and use sum(d_i) = 0."""

from __future__ import annotations

import sympy as sp

from derive.algebra.rational import as_ratio
from derive.algebra.sums import (
    Mean,
    Obs,
    Reduction,
    Total,
    depends,
    normal_form,
    outer_reductions,
    substitute,
)


def _varying_atoms(total: Total) -> list[sp.Expr] | None:
    """The observations (or their logs) of which the body is a product, if it is one."""
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(total.body)]
    if all(isinstance(base, Obs | sp.log) and power.is_Integer and power > 0 for base, power in powers):
        return [base for base, power in powers for _ in range(power)]
    return None


def _centred_total(total: Reduction) -> sp.Expr:
    atoms = _varying_atoms(total) if isinstance(total, Total) else None
    if not atoms:
        return total
    deviations = {atom: sp.Dummy() for atom in atoms}
    means = {atom: Mean(atom, total.index, total.size) for atom in atoms}
    polynomial = sp.Poly(
        sp.Mul(*(means[atom] + deviations[atom] for atom in atoms)), *deviations.values(), domain="EX"
    )
    parts = []
    for powers, coefficient in polynomial.terms():
        if sum(powers) != 1:
            body = sp.Mul(
                *((atom - means[atom]) ** power for atom, power in zip(deviations, powers, strict=True))
            )
            parts.append(coefficient * total.over(body))
    return sp.Add(*parts)


def centred(expression: sp.Expr) -> sp.Expr:
    """sum(x_i^2) as sum((x_i - xbar)^2) + n*xbar^2, and so for every product, over one denominator."""
    expression = normal_form(one_index(expression))
    return _cancelled(
        substitute(expression, {each: _centred_total(each) for each in outer_reductions(expression)})
    )


def _cancelled(expression: sp.Expr) -> sp.Expr:
    if not expression.has(Reduction) or isinstance(expression, Reduction):
        return expression
    if not isinstance(expression, sp.Add | sp.Mul | sp.Pow):
        return expression.func(*map(_cancelled, expression.args))
    ratio = as_ratio(expression)
    if ratio.atoms == (expression,):
        return expression.func(*map(_cancelled, expression.args))
    return substitute(ratio.top / ratio.bottom, {atom: _cancelled(atom) for atom in ratio.atoms})


def one_index(expression: sp.Expr) -> sp.Expr:
    """sum(x_j) as sum(x_i), where both indices run to the same size and nothing is captured."""
    reductions = sorted(expression.atoms(Reduction), key=lambda each: each.index.name, reverse=True)
    first = {each.size: each.index for each in reductions}
    if all(each.index == first[each.size] for each in reductions):
        return expression

    def renamed(reduction: Reduction) -> sp.Expr:
        index = first[reduction.size]
        inner = reduction.body.atoms(Reduction)
        if depends(reduction.body, index) or any(depends(each, reduction.index) for each in inner):
            return reduction
        return reduction.func(
            substitute(reduction.body, {reduction.index: index}), index, *reduction.args[2:]
        )

    return expression.replace(lambda part: isinstance(part, Reduction), renamed)
