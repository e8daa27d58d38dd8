"""What is known of each kind of atom: its sign and its bounds, given the signs of its parts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import sympy as sp

from derive.algebra.functions import CDF, Indicator, Logistic, Phi, Quantile
from derive.algebra.sign_sets import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Bound,
    Possible,
    against,
    assumed,
    plus,
    times,
)
from derive.algebra.sums import (
    Maximum,
    Median,
    Minimum,
    Obs,
    OrderStatistic,
    Product,
    Reduction,
    Total,
    depends,
)

SYMMETRIC_FAMILIES = ("StudentT",)
POSITIVE_FAMILIES = ("ChiSquared", "F", "Gamma", "InverseGamma", "Beta", "Exponential")

LARGEST_ENCLOSED = sp.Float("1e10000")


class AtomRules(ABC):
    @abstractmethod
    def possible(self, expression: sp.Expr, spent: frozenset[sp.Expr] = frozenset()) -> Possible: ...

    @abstractmethod
    def bounds(self, atom: sp.Expr) -> list[Bound]: ...

    def _of_power(self, base: sp.Expr, exponent: sp.Expr, spent: frozenset[sp.Expr]) -> Possible:
        inner = self.possible(base, spent)
        if exponent.is_negative:
            inner -= ZERO
        if exponent.is_even or (exponent.is_Rational and exponent.q % 2 == 0 and inner != NEGATIVE):
            inner = times(inner, inner) - NEGATIVE
        elif not (exponent.is_odd or inner <= NONNEGATIVE):
            return ANY
        return inner if exponent.is_nonzero else inner | POSITIVE

    def _of_atom(self, atom: sp.Expr) -> Possible:
        match atom:
            case sp.Symbol() | Obs():
                return assumed(atom)
            case sp.exp() | Phi() | Logistic():
                return POSITIVE
            case sp.log():
                return self.possible(atom.args[0] - 1)
            case sp.Abs():
                return frozenset(map(abs, self.possible(atom.args[0])))
            case sp.sign() | sp.atan() | sp.erf() | sp.sinh() | sp.tanh():
                return self.possible(atom.args[0])
            case sp.gamma() | sp.beta():
                return POSITIVE if self._all_positive(*atom.args) else ANY
            case sp.factorial():
                return POSITIVE if self._all_positive(atom.args[0] + 1) else ANY
            case sp.binomial(args=(top, chosen)):
                return POSITIVE if self._all_positive(top + 1, chosen + 1, top - chosen + 1) else ANY
            case sp.polygamma(args=(order, point)) if order.is_positive and self._all_positive(point):
                return POSITIVE if order.is_odd else NEGATIVE if order.is_even else ANY
            case sp.Max() | sp.Min():
                pick = max if isinstance(atom, sp.Max) else min
                return frozenset(map(pick, product(*map(self.possible, atom.args))))
            case sp.Piecewise():
                return frozenset().union(*(self.possible(value) for value, _ in atom.args))
            case Quantile():
                return self._of_quantile(*atom.args)
            case Reduction():
                return self._of_reduction(atom)
        return assumed(atom)

    def _all_positive(self, *expressions: sp.Expr) -> bool:
        return all(self.possible(each) == POSITIVE for each in expressions)

    def _of_quantile(self, law: sp.Expr, level: sp.Expr) -> Possible:
        if law.family in SYMMETRIC_FAMILIES or (law.family == "Normal" and law.parameters[0] == 0):
            return self.possible(2 * level - 1)
        return POSITIVE if law.family in POSITIVE_FAMILIES and self._all_positive(level) else ANY

    def _of_reduction(self, reduction: Reduction) -> Possible:
        body = self.possible(reduction.body)
        if isinstance(reduction, Product):
            return body | times(body, body)
        if isinstance(reduction, Minimum | Maximum | OrderStatistic):
            return body
        may_be_empty = isinstance(reduction, Total) and not self._all_positive(reduction.size)
        return plus(body, body) | (ZERO if may_be_empty else body)

    def _natural_bounds(self, atom: sp.Expr, sign: Possible) -> Iterator[Bound]:
        yield from against(0, sign)
        if atom.is_integer and sign == POSITIVE:
            yield Bound(sp.S.One, 1, False)
        if isinstance(atom, sp.NumberSymbol | sp.Function | sp.Pow) and atom.is_number and atom.is_comparable:
            yield from _enclosure(atom)
            if not isinstance(atom, Phi | Logistic):
                return
        match atom:
            case sp.exp(args=(power,)):
                yield from against(1, self.possible(power))
                yield Bound(1 + power, 1, 0 not in self.possible(power))
            case sp.log(args=(argument,)):
                yield Bound(argument - 1, -1, 0 not in sign)
                yield Bound(1 - 1 / argument, 1, 0 not in sign)
            case sp.Pow() if self._all_positive(atom.base):
                yield from against(1, times(self.possible(atom.base - 1), self.possible(atom.exp)))
            case Phi() | Logistic():
                yield Bound(sp.S.One, -1, True)
                yield from against(sp.S.Half, self.possible(atom.args[0]))
            case CDF() | Indicator():
                yield Bound(sp.S.One, -1, False)
            case sp.sin() | sp.cos() | sp.sign():
                yield from (Bound(sp.Integer(-side), side, False) for side in (1, -1))
            case sp.Abs(args=(argument,)):
                yield from (Bound(value, 1, False) for value in (argument, -argument))
                yield from self._above_size(argument)
            case sp.Max() | sp.Min():
                yield from (Bound(value, 1 if isinstance(atom, sp.Max) else -1, False) for value in atom.args)
            case sp.polygamma(args=(order, point)) if order in (0, 1) and self._all_positive(point):
                yield Bound(1 / point, 1, True) if order else Bound(sp.log(point), -1, True)
            case Reduction() if not isinstance(atom, Product) and self._all_positive(atom.size):
                scale = atom.size if isinstance(atom, Total) else 1
                for bound in self.bounds(atom.body):
                    if not depends(bound.value, atom.index):
                        yield bound._replace(value=scale * bound.value)

    def _above_size(self, argument: sp.Expr) -> Iterator[Bound]:
        """|u| <= max(-a, b), for numbers a <= u <= b."""
        numbers = [bound for bound in self.bounds(argument) if bound.value.is_Rational]
        if {bound.side for bound in numbers} == {1, -1}:
            yield Bound(max(abs(bound.value) for bound in numbers), -1, False)

    def _bounds_among(self, atom: sp.Expr, atoms: Sequence[sp.Expr]) -> Iterator[Bound]:
        """Bounds by the other atoms of the same sum: min <= mean <= max, Cauchy-Schwarz, monotony."""
        for other in atoms:
            if other == atom:
                continue
            if isinstance(atom, sp.log | sp.exp | Phi | Logistic) and type(other) is type(atom):
                yield from against(other, self.possible(atom.args[0] - other.args[0]))
            if isinstance(atom, Total) and isinstance(other, Total) and atom == other.over(other.body**2):
                yield Bound(other**2 / other.size, 1, False)
            if (mine := _place_in_sample(atom)) and (theirs := _place_in_sample(other)):
                same = mine.body == theirs.body or mine.body == _member_at(theirs.body, mine.body)
                if same and mine.rank != theirs.rank and len({mine.size, theirs.size} - {None}) == 1:
                    yield Bound(
                        other * mine.scale / theirs.scale, 1 if mine.rank > theirs.rank else -1, False
                    )


class _Place(NamedTuple):
    body: sp.Expr
    size: sp.Expr | None
    rank: int
    scale: sp.Expr


def _place_in_sample(atom: sp.Expr) -> _Place | None:
    """Rank -1 for the least member, 1 for the greatest, and 0 for what lies between them."""
    if isinstance(atom, Obs):
        return _Place(atom, None, 0, sp.S.One)
    if not isinstance(atom, Total | Minimum | Maximum | Median | OrderStatistic):
        return None
    rank = isinstance(atom, Maximum) - isinstance(atom, Minimum)
    return _Place(atom.body, atom.size, rank, atom.size if isinstance(atom, Total) else sp.S.One)


def _member_at(member: sp.Expr, like: sp.Expr) -> sp.Expr:
    return Obs(member.base, like.index) if isinstance(member, Obs) and isinstance(like, Obs) else member


def _enclosure(number: sp.Expr) -> list[Bound]:
    """Fractions on either side of a number, unless they would be too long to write."""
    rough = number.evalf(20)
    if rough and not 1 / LARGEST_ENCLOSED < abs(rough) < LARGEST_ENCLOSED:
        return []
    estimate = sp.Rational(rough)
    return [Bound(estimate - side * abs(estimate) / 10**12, side, False) for side in (1, -1)]
