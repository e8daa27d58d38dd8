"""Statistics that are polynomials in single variables and in sums of independent terms."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, islice, takewhile

import sympy as sp

from derive.algebra.sums import Mean, Obs, Reduction, Total, depends, substitute
from derive.algebra.tidy import factored, tidy
from derive.probability.dependence import Setting

LONG_SUM = 8


def as_totals(expression: sp.Expr, setting: Setting) -> sp.Expr:
    """Each random mean as a total over its size."""
    means = (each for each in setting.reductions(expression) if isinstance(each, Mean))
    return substitute(
        expression,
        {
            **{each: each for each in setting.reductions(expression)},
            **{mean: Total(*mean.args) / mean.size for mean in means},
        },
    )


def is_power(expression: sp.Expr) -> bool:
    return bool(expression.is_Pow and expression.exp.is_Integer and expression.exp > 1)


def is_nested(expression: sp.Expr, setting: Setting) -> bool:
    """Whether it is a sum whose terms hold a random sum, as squared deviations from the mean do."""
    inner = setting.reductions(expression.body) if isinstance(expression, Total | Mean) else []
    if isinstance(expression, Total | Mean) and not inner:
        members = [each for each in setting.members(expression.body) if each != expression.index]
        return bool(members) and not any(depends(each, expression.index) for each in members)
    tied = (each for each in inner if depends(each, expression.index))
    return bool(inner) and all(
        is_nested(each, setting) and degree(each, setting) is not None for each in tied
    )


def degree(expression: sp.Expr, setting: Setting) -> int | None:
    """None if it is no polynomial. A sum of any function of single members has degree 1."""
    if not setting.is_random(expression):
        return 0
    if isinstance(expression, Total | Mean):
        if is_nested(expression, setting):
            return degree(expression.body, setting)
        return 1 if setting.is_term_of(expression) else None
    if is_power(expression):
        inner = degree(expression.base, setting)
        return inner and inner * int(expression.exp)
    if expression.is_Add or expression.is_Mul:
        parts = [degree(part, setting) for part in expression.args]
        known = [part for part in parts if part is not None]
        return None if len(known) < len(parts) else max(known) if expression.is_Add else sum(known)
    return 1 if setting.is_one_unit(expression) else None


def is_linear(expression: sp.Expr, setting: Setting) -> bool:
    """Of degree 1 in the variables themselves or in sums."""
    cores = linear_parts(expression, setting)[1]
    simple = all(isinstance(core, sp.Symbol | Obs | Total | Mean) for core in cores)
    return simple and degree(expression, setting) == 1


def linear_parts(expression: sp.Expr, setting: Setting) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """b and {U: a} in b + a*U + ..., with only constants multiplied through brackets."""
    shift, scales = sp.S.Zero, dict[sp.Expr, sp.Expr]()
    for scale, core in _terms(expression, setting):
        if core == 1:
            shift += scale
        else:
            scales[core] = scales.get(core, 0) + scale
    return shift, {core: scale for core, scale in scales.items() if scale != 0}


def _terms(expression: sp.Expr, setting: Setting) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    scale, core = setting.split(expression)
    if isinstance(core, sp.exp) and core.exp.is_Add:
        constant = sp.Add(*(term for term in core.exp.args if not setting.is_random(term)))
        scale, core = scale * sp.exp(constant), sp.exp(core.exp - constant)
    if not core.is_Add:
        yield scale, core
        return
    for term in core.args:
        yield from ((scale * inner, rest) for inner, rest in _terms(term, setting))


def multiplied_out(expression: sp.Expr, setting: Setting) -> sp.Expr:
    """A sum of products of random factors. Constants and weights stay whole, and no sum is left nested."""
    return sp.Add(*(scale * core for core, scale in _monomials(expression, setting).items()))


def _monomials(expression: sp.Expr, setting: Setting) -> dict[sp.Expr, sp.Expr]:
    if not setting.is_random(expression):
        return {sp.S.One: expression}
    if expression.is_Add:
        pairs = [pair for term in expression.args for pair in _monomials(term, setting).items()]
    elif expression.is_Mul or is_power(expression):
        pairs = [(sp.S.One, sp.S.One)]
        for factor in expression.args if expression.is_Mul else [expression.base] * int(expression.exp):
            right = _monomials(factor, setting).items()
            pairs = list(_gathered([(a * b, c * d) for a, c in pairs for b, d in right]).items())
    elif is_nested(expression, setting):
        pairs = list(_unnested(expression, setting))
    elif isinstance(expression, Mean):
        pairs = [(Total(*expression.args), 1 / expression.size)]
    else:
        pairs = [(expression, sp.S.One)]
    return _gathered(pairs)


def _gathered(pairs: list[tuple[sp.Expr, sp.Expr]]) -> dict[sp.Expr, sp.Expr]:
    scales: dict[sp.Expr, sp.Expr] = {}
    for core, scale in pairs:
        scales[core] = scales.get(core, 0) + scale
    return {core: scale for core, scale in scales.items() if scale != 0}


def _unnested(total: Reduction, setting: Setting) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """What does not vary with the index comes out of the sum."""
    for core, weight in _monomials(total.body, setting).items():
        factors = [*sp.Mul.make_args(core), *_weights(weight, setting)]
        inside = sp.Mul(*(factor for factor in factors if depends(factor, total.index)))
        outside = sp.Mul(*(factor for factor in factors if not depends(factor, total.index)))
        summed = Total(inside, total.index, total.size) / (total.size if isinstance(total, Mean) else 1)
        scale, random = setting.split(outside * summed)
        yield random, tidy(scale, setting.problem.signs)


def _weights(weight: sp.Expr, setting: Setting) -> Iterator[sp.Expr]:
    """Its factors, with x_i - xbar always that way round, so that equal sums are seen to be equal."""
    for factor in sp.Mul.make_args(factored(weight, setting.problem.signs)):
        members = [term for term in sp.Add.make_args(factor) if isinstance(term.as_coeff_Mul()[1], Obs)]
        backwards = factor.is_Add and members and all(term.could_extract_minus_sign() for term in members)
        yield from (sp.S.NegativeOne, -factor) if backwards else (factor,)


def with_tidy_scales(expression: sp.Expr, setting: Setting) -> sp.Expr:
    """Like terms collected, and each constant in textbook form."""
    shift, scales = linear_parts(expression, setting)
    signs = setting.problem.signs
    return tidy(shift, signs) + sp.Add(*(tidy(scale, signs) * core for core, scale in scales.items()))


def measured_from(expression: sp.Expr, centres: dict[sp.Expr, sp.Expr], setting: Setting) -> sp.Expr:
    """Put X_i = centre + (X_i - centre) and multiply out, keeping each deviation whole."""
    shifted = expression.xreplace({member: member + centre for member, centre in centres.items()})
    opened = shifted.replace(
        lambda part: isinstance(part, Total | Mean) and setting.is_random(part),
        lambda part: _opened(part, setting),
    )
    deviations = with_tidy_scales(multiplied_out(opened, setting), setting)
    return deviations.xreplace({member: member - centre for member, centre in centres.items()})


def _opened(total: Reduction, setting: Setting) -> sp.Expr:
    return sp.Add(*(scale * core for core, scale in _unnested(total, setting)))


def term_at(reduction: Reduction, member: sp.Expr) -> sp.Expr:
    return substitute(reduction.body, {reduction.index: member})


def with_long_sums_folded(whole: sp.Basic, setting: Setting) -> sp.Basic:
    """X_1 + ... + X_100, which is read term by term, as the sum that it is."""

    def folded(written: sp.Expr) -> sp.Expr:
        for first in sorted(written.atoms(Obs), key=sp.default_sort_key):
            variable = setting.problem.variable(first)
            if first.index != 1 or variable is None or variable.index is None:
                continue
            for term in (each for each in written.args if setting.members(each) == [1] and each.has(first)):
                body = term.xreplace(
                    {e: Obs(e.base, variable.index) for e in term.atoms(Obs) if e.index == 1}
                )
                terms = (substitute(body, {variable.index: sp.Integer(k)}) for k in count(1))
                run = list(takewhile(written.args.__contains__, islice(terms, len(written.args))))
                if len(run) >= LONG_SUM and not term.has(Reduction):
                    scale, core = term.as_coeff_Mul()[0], body.as_coeff_Mul()[1]
                    rest = sp.Add(*(each for each in written.args if each not in run))
                    total = scale * Total(core, variable.index, sp.Integer(len(run)))
                    return total + (folded(rest) if rest.is_Add else rest)
        return written

    long = (each for each in whole.atoms(sp.Add) if len(each.args) >= LONG_SUM)
    return whole.xreplace({each: folded(each) for each in long})
