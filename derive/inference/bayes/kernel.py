"""A density up to its constant, as a list of powers, and the moves that shorten it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import sympy as sp

from derive.algebra.signs import Signs
from derive.algebra.sums import Product, depends, substitute
from derive.algebra.tidy import constant_and_rest, product_of
from derive.inference.likelihood.factors import Power, logarithm, powers_of
from derive.notation.joining import multiplied
from derive.syntax import tree as t

Powers = tuple[Power, ...]
Letters = Sequence[sp.Expr]


def holds(power: Power, letters: Letters) -> bool:
    return depends(sp.Tuple(*power), *letters)


def as_expression(powers: Powers) -> sp.Expr:
    return sp.Mul(*(power.expression for power in powers))


def at(powers: Powers, values: Mapping[sp.Expr, sp.Expr]) -> Powers:
    return tuple(Power(substitute(base, values), substitute(exponent, values)) for base, exponent in powers)


def log_terms(powers: Powers) -> list[sp.Expr]:
    return [
        term
        for power in powers
        for term in (sp.Add.make_args(power.exponent) if power.base == sp.E else [logarithm(power)])
    ]


def written(powers: Powers) -> t.Node:
    """Side by side, in their order, with nothing merged."""
    return multiplied([power.written for power in powers])


def without_constants(powers: Sequence[Power], letters: Letters, signs: Signs) -> Powers:
    return tuple(part for power in powers for part in _varying(power, letters, signs))


def _varying(power: Power, letters: Letters, signs: Signs) -> Iterator[Power]:
    base, exponent = power
    base = base.replace(sp.Abs, lambda inside: inside if signs.positive(inside) else sp.Abs(inside))
    if not holds(power, letters) or base == 1:
        return
    if not depends(base, *letters):
        terms = sp.Add.make_args(exponent)
        yield Power(base, sp.Add(*(term for term in terms if depends(term, *letters))))
        return
    factors = sp.Mul.make_args(base)
    divisible = len(factors) > 1 or (base.is_Pow or isinstance(base, sp.exp))
    positive = all(signs.nonnegative(factor.as_base_exp()[0]) for factor in factors)
    if divisible and (exponent.is_Integer or positive):
        for part in powers_of(base, exponent):
            yield from _varying(part, letters, signs)
    else:
        yield Power(base, exponent)


def collected(powers: Powers, letters: Letters, continuous: bool) -> Powers:
    """Each base once. For a continuous unknown, c^theta joins the exponential."""
    exponents: dict[sp.Expr, sp.Expr] = {}
    for power in powers:
        if continuous and not depends(power.base, *letters):
            power = Power(sp.E, logarithm(power))
        exponents[power.base] = exponents.get(power.base, sp.S.Zero) + power.exponent
    if sp.E in exponents:
        exponents[sp.E] = _by_function(exponents.pop(sp.E), letters)
    return tuple(Power(base, exponent) for base, exponent in exponents.items() if exponent != 0)


def _by_function(exponent: sp.Expr, letters: Letters) -> sp.Expr:
    """-theta*sum(x_i) - b*theta as -(b + sum(x_i))*theta."""
    groups: dict[sp.Expr, list[sp.Expr]] = {}
    for term in sp.Add.make_args(exponent):
        scale, function = constant_and_rest(term, letters)
        groups.setdefault(function, []).append(scale)
    terms = []
    for function, scales in groups.items():
        total = sp.Add(*scales)
        decays = total.is_Add and any(
            term.could_extract_minus_sign() for term in total.args if not term.is_number
        )
        terms.append(product_of(-1, -total, function) if decays else product_of(total, function))
    return sp.Add(*terms)


def is_inside_a_product(powers: Powers, letter: sp.Expr) -> bool:
    """Whether the letter stays in a product over the sample, which no named law's density has."""
    return any(depends(part, letter) for power in powers for part in power.base.atoms(Product))
