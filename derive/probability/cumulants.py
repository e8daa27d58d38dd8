"""The mean of a product of sums of independent terms, by which of their indices coincide."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import factorial
from typing import NamedTuple

import sympy as sp

from derive.algebra.signs import Signs
from derive.algebra.sums import Total, substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved

MOST_FACTORS = 8
MeanOf = Callable[[sp.Expr], sp.Expr]


class Factor(NamedTuple):
    """The sum of `term` as `index` runs up to `size`; with no size, the one term at `index`."""

    term: sp.Expr
    index: sp.Expr
    size: sp.Expr | None

    def at(self, index: sp.Expr) -> sp.Expr:
        return self.term if self.size is None else substitute(self.term, {self.index: index})


def _partitions(items: Sequence[int]) -> Iterator[list[tuple[int, ...]]]:
    if not items:
        yield []
        return
    for rest in _partitions(items[1:]):
        yield [(items[0],), *rest]
        for place, block in enumerate(rest):
            yield [*rest[:place], (items[0], *block), *rest[place + 1 :]]


def _patterns(factors: Sequence[Factor]) -> Iterator[tuple[int, list[list[Factor]]]]:
    """Each way of grouping the factors, with the number of set partitions that give it."""
    if len(factors) > MOST_FACTORS:
        raise Unsolved(f"Moments of a product of more than {MOST_FACTORS} sums are out of reach.")
    kinds = [factors.index(factor) for factor in factors]
    counts = Counter(tuple(sorted(blocks)) for blocks in _partitions(sorted(kinds)))
    for blocks, count in counts.items():
        yield count, [[factors[kind] for kind in block] for block in blocks]


def identical_terms(factors: Sequence[Factor], mean: MeanOf) -> sp.Expr:
    """For one iid sample: k different indices can be chosen in n*(n - 1)*...*(n - k + 1) ways."""
    index, size = factors[0].index, factors[0].size
    assert size is not None
    return sp.Add(
        *(
            sp.Mul(
                count, *(size - k for k in range(len(blocks))), *(mean(_product(b, index)) for b in blocks)
            )
            for count, blocks in _patterns(factors)
        )
    )


def by_cumulants(factors: Sequence[Factor], mean: MeanOf, signs: Signs) -> sp.Expr:
    """A moment is the sum over partitions of products of joint cumulants, and those add over the sample."""
    return sp.Add(
        *(
            count * sp.Mul(*(_cumulant_of_sums(block, mean, signs) for block in blocks))
            for count, blocks in _patterns(factors)
        )
    )


def _product(block: Sequence[Factor], index: sp.Expr) -> sp.Expr:
    return sp.Mul(*(factor.at(index) for factor in block))


def _cumulant_of_sums(block: Sequence[Factor], mean: MeanOf, signs: Signs) -> sp.Expr:
    """A joint cumulant of independent variables is 0, so only terms under one index count."""
    members = {factor.index for factor in block if factor.size is None}
    sizes = [factor.size for factor in block if factor.size is not None]
    if not members:
        index = block[0].index
        return Total(_cumulant(block, index, mean), index, tidy(sp.Min(*sizes), signs))
    if len(members) > 1 or any(signs.positive(member - size) for member in members for size in sizes):
        return sp.S.Zero
    return _cumulant(block, members.pop(), mean)


def _cumulant(block: Sequence[Factor], index: sp.Expr, mean: MeanOf) -> sp.Expr:
    return sp.Add(
        *(
            count
            * (-1) ** (len(parts) - 1)
            * factorial(len(parts) - 1)
            * sp.Mul(*(mean(_product(p, index)) for p in parts))
            for count, parts in _patterns(block)
        )
    )
