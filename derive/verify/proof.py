"""Proofs by multiplying out: two terms are equal if they are the same ratio of polynomials in their other parts."""

from __future__ import annotations

from fractions import Fraction

from derive.verify.evaluator.operations import MAKE_MATRICES
from derive.verify.meaning.terms import Term

MOST_PRODUCTS = 400
LARGEST_POWER = 12

Monomial = frozenset[tuple[Term, int]]
Polynomial = dict[Monomial, int | Fraction]
Ratio = tuple[Polynomial, Polynomial]

_ONE: Polynomial = {frozenset(): 1}


class _GiveUp(Exception):
    pass


def proves_equal(left: Term, right: Term) -> bool:
    """The terms must be numbers, not matrices, since factors are taken to commute."""
    if left == right:
        return True
    if not (left.ops | right.ops).isdisjoint(MAKE_MATRICES):
        return False
    try:
        (a, b), (c, d) = _ratio(left), _ratio(right)
        return a == c if b == d else _times(a, d) == _times(c, b)
    except _GiveUp:
        return False


def _plus(first: Polynomial, second: Polynomial) -> Polynomial:
    total = dict(first)
    for monomial, coefficient in second.items():
        total[monomial] = total.get(monomial, 0) + coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _times(first: Polynomial, second: Polynomial) -> Polynomial:
    if first is _ONE or second is _ONE:
        return second if first is _ONE else first
    if len(first) * len(second) > MOST_PRODUCTS:
        raise _GiveUp
    total: Polynomial = {}
    for left, a in first.items():
        for right, b in second.items():
            powers = dict(left)
            for part, power in right:
                powers[part] = powers.get(part, 0) + power
            monomial = frozenset(powers.items())
            total[monomial] = total.get(monomial, 0) + a * b
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _product(ratios: list[Ratio]) -> Ratio:
    above, below = _ONE, _ONE
    for numerator, denominator in ratios:
        above, below = _times(above, numerator), _times(below, denominator)
    return above, below


def _inverse(ratio: Ratio) -> Ratio:
    if not ratio[0]:
        raise _GiveUp
    return ratio[1], ratio[0]


def _ratio(term: Term) -> Ratio:
    match term.op:
        case "number":
            return {frozenset(): term.label} if term.label else {}, _ONE
        case "constant" if term.label == "oo":
            raise _GiveUp
        case "neg":
            above, below = _ratio(term.args[0])
            return {monomial: -coefficient for monomial, coefficient in above.items()}, below
        case "add":
            above, below = {}, _ONE
            for a, b in map(_ratio, term.args):
                same = b == below
                above = _plus(above, a) if same else _plus(_times(above, b), _times(a, below))
                below = below if same else _times(below, b)
            return above, below
        case "mul":
            return _product(list(map(_ratio, term.args)))
        case "div":
            return _product([_ratio(term.args[0]), _inverse(_ratio(term.args[1]))])
        case "pow":
            base, exponent = term.args
            power = exponent.args[0] if exponent.op == "neg" else exponent
            if (
                power.op == "number"
                and isinstance(power.label, int)
                and 0 < abs(power.label) <= LARGEST_POWER
            ):
                ratio = _ratio(base) if (power is exponent) == (power.label > 0) else _inverse(_ratio(base))
                return _product([ratio] * abs(power.label))
    return {frozenset({(term, 1)}): 1}, _ONE
