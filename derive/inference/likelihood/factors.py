"""A density as a list of powers, and the product of each over a sample."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import sympy as sp

from derive.algebra.functions import Logistic
from derive.algebra.signs import Signs
from derive.algebra.sums import Product, Total, depends, split_total
from derive.algebra.tidy import product_of
from derive.notation.joining import multiplied
from derive.syntax import tree as t
from derive.work import tree

HIGHEST_WORKED_OUT = 3
"""A higher power of a number stays a power: 3^(-12), not 1/531441."""


class Power(NamedTuple):
    """`base^exponent`, kept apart so that (2*pi*sigma^2)^(-n/2) stays whole."""

    base: sp.Expr
    exponent: sp.Expr = sp.S.One

    @property
    def expression(self) -> sp.Expr:
        return self.base**self.exponent

    @property
    def written(self) -> t.Node:
        is_long = self.base.is_number and self.exponent.is_Number and abs(self.exponent) > HIGHEST_WORKED_OUT
        if self.base == sp.E or (self.exponent.is_Number and not is_long):
            return tree(self.expression)
        return t.Pow(tree(self.base), tree(self.exponent))


def powers_as_written(
    node: t.Node, read: Callable[[t.Node], sp.Expr], exponent: sp.Expr = sp.S.One
) -> Iterator[Power]:
    match node:
        case t.Mul(factors=factors):
            for factor in factors:
                yield from powers_as_written(factor, read, exponent)
        case t.Div(numerator=numerator, denominator=denominator):
            yield from powers_as_written(numerator, read, exponent)
            yield from powers_as_written(denominator, read, -exponent)
        case t.Call(name="sqrt", args=(base,)):
            yield Power(read(base), exponent / 2)
        case t.Pow(base=base, exponent=power) if not read(node).is_Symbol:
            yield Power(read(base), exponent * read(power))
        case _:
            yield from powers_of(read(node), exponent)


def powers_of(expression: sp.Expr, exponent: sp.Expr = sp.S.One) -> Iterator[Power]:
    for factor in sp.Mul.make_args(expression):
        base, power = factor.as_base_exp()
        yield from [Power(base, power * exponent)] * (factor != 1)


def simplest_bases(powers: Sequence[Power], index: sp.Symbol | None, signs: Signs) -> list[Power]:
    """A base that mixes data and parameters is split where the signs allow, and like bases are merged."""
    parts: list[Power] = []
    for base, exponent in powers:
        base = _over_one_bar(base)
        if exponent.is_Integer and signs.sign(base) == -1:
            # The density is positive, so the signs that are dropped cancel.
            base = -base
        factors = sp.Mul.make_args(base)
        is_quotient = any(
            factor.as_base_exp()[0] == sp.E or factor.as_base_exp()[1].is_negative for factor in factors
        )
        mixed = is_quotient or (index is not None and depends(base, index))
        if mixed and (exponent.is_Integer or all(map(signs.nonnegative, factors))):
            parts.append(Power(sp.Mul(*(factor for factor in factors if factor.is_number)), exponent))
            parts += (_lowered(factor, exponent, signs) for factor in factors if not factor.is_number)
        else:
            parts.append(Power(base, exponent))
    return merged(parts)


def _lowered(factor: sp.Expr, exponent: sp.Expr, signs: Signs) -> Power:
    """(b^k)^e as b^(k*e), where that holds."""
    base, power = factor.as_base_exp()
    return (
        Power(base, power * exponent)
        if exponent.is_Integer or signs.nonnegative(base)
        else Power(factor, exponent)
    )


def merged(powers: Iterable[Power]) -> list[Power]:
    exponents: dict[sp.Expr, sp.Expr] = {}
    for base, exponent in powers:
        exponents[base] = exponents.get(base, sp.S.Zero) + exponent
    return [Power(base, exponent) for base, exponent in exponents.items() if exponent != 0 and base != 1]


def _over_one_bar(base: sp.Expr) -> sp.Expr:
    """logistic(z) as exp(z)/(1 + exp(z)), and 1 less it as 1/(1 + exp(z))."""
    if isinstance(base, Logistic):
        return sp.exp(base.args[0]) / (1 + sp.exp(base.args[0]))
    return 1 / (1 + sp.exp((1 - base).args[0])) if isinstance(1 - base, Logistic) else base


def over_sample(power: Power, index: sp.Symbol, size: sp.Expr) -> Power:
    """The product of one power over the sample."""
    base, exponent = power
    if not depends(base, index):
        total = Total(exponent, index, size)
        return Power(base, split_total(total) if isinstance(total, Total) else total)
    if not depends(exponent, index):
        return Power(Product(base, index, size), exponent)
    return Power(Product(sp.Pow(base, exponent), index, size))


def product_tree(powers: Sequence[Power]) -> t.Node:
    """Products over the sample go last, and under the bar where their power is -1."""
    ordered = sorted(powers, key=lambda power: isinstance(power.base, Product))
    below = [power for power in ordered if power.exponent == -1]
    above = [power.written for power in ordered if power not in below]
    top = multiplied(above)
    return t.Div(top, tree(product_of(*(power.base for power in below)))) if below else top


def logarithm(power: Power) -> sp.Expr:
    """Of one factor; that of a product over the sample is a sum."""
    base, exponent = power
    if base == sp.E:
        return exponent
    number, rest = exponent.as_content_primitive() if exponent.is_Add and base.is_Mul else (1, exponent)
    negative = rest.is_Add and all(term.could_extract_minus_sign() for term in rest.args)
    scale = (-number, -rest) if negative else (number, rest)
    if not isinstance(base, Product):
        return product_of(*scale, sp.log(base, evaluate=not base.is_Rational))
    inner, own = (base.body, sp.S.One) if base.body.as_base_exp()[1].is_even else base.body.as_base_exp()
    return product_of(*scale, Total(product_of(own, sp.log(inner)), base.index, base.size))
