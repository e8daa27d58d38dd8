"""Proofs by multiplying out.

Two terms are equal if they are the same ratio of polynomials in their other parts. Sums and expectations are
linear, so each is taken apart into those of single products, with what does not vary outside.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache, reduce

from derive.verify.evaluator.operations import MAKE_MATRICES
from derive.verify.meaning.terms import INFINITY, ONE, Term, name, pack, substituted

MOST_PRODUCTS = 150
LARGEST_POWER = 12
INDEX = "@index"


@dataclass(frozen=True)
class Atom:
    """A part that is not multiplied out, with the names that it depends on."""

    identity: Hashable
    free: frozenset[str] = field(compare=False)


Monomial = frozenset[tuple[Atom, int]]
Polynomial = dict[Monomial, int | Fraction]
Ratio = tuple[Polynomial, Polynomial]

_ONE: Polynomial = {frozenset(): 1}


class _GiveUp(Exception):
    pass


def proves_equal(left: Term, right: Term) -> bool:
    """The terms must be numbers, not matrices, since factors are taken to commute."""
    if not (left.ops | right.ops).isdisjoint(MAKE_MATRICES):
        return False
    try:
        (a, b), (c, d) = _ratio(left), _ratio(right)
        return a == c if b == d else _times(a, d) == _times(c, b)
    except _GiveUp:
        return False


def proves_same_zeros(first: Term, second: Term, positive: Collection[str]) -> bool:
    """Whether the numerators differ only by factors that cannot be 0 where both terms have a value."""
    if not (first.ops | second.ops).isdisjoint(MAKE_MATRICES):
        return False
    try:
        numerators = [_ratio(each)[0] for each in (first, second)]
        nonzero = {
            atom
            for part in pack(first, second).walk()
            if _is_positive(part, positive)
            for atom in _atoms(part)
        }
    except _GiveUp:
        return False
    if not all(numerators) or len(numerators[0]) != len(numerators[1]):
        return False
    nonzero |= {atom for each in numerators for monomial in each for atom, power in monomial if power < 0}
    lead, size = next(iter(numerators[0].items()))
    for monomial, coefficient in numerators[1].items():
        factor = _merged(monomial, frozenset((atom, -power) for atom, power in lead))
        scaled = {
            _merged(each, factor): value * coefficient / Fraction(size)
            for each, value in numerators[0].items()
        }
        if all(atom in nonzero for atom, _ in factor) and scaled == numerators[1]:
            return True
    return False


def _is_positive(term: Term, positive: Collection[str]) -> bool:
    if term.op == "name":
        return term.label in positive
    return term.op == "exp" or (term.op in ("pow", "sqrt") and _is_positive(term.args[0], positive))


def _atoms(term: Term) -> list[Atom]:
    return [atom for monomial in _ratio(term)[0] for atom, _ in monomial]


def _collected(terms: Iterable[tuple[Monomial, int | Fraction]]) -> Polynomial:
    total: Polynomial = {}
    for monomial, coefficient in terms:
        total[monomial] = total.get(monomial, 0) + coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _merged(left: Monomial, right: Monomial) -> Monomial:
    """A single product's powers may be negative, so that it never needs a denominator."""
    if not (left and right):
        return left or right
    powers = dict(left)
    for atom, power in right:
        powers[atom] = powers.get(atom, 0) + power
    return frozenset(pair for pair in powers.items() if pair[1])


def _times(first: Polynomial, second: Polynomial) -> Polynomial:
    if first is _ONE or second is _ONE:
        return second if first is _ONE else first
    if len(first) * len(second) > MOST_PRODUCTS:
        raise _GiveUp
    return _collected((_merged(m, n), a * b) for m, a in first.items() for n, b in second.items())


def _plus(first: Ratio, second: Ratio) -> Ratio:
    (a, b), (c, d) = first, second
    if b == d:
        return _collected([*a.items(), *c.items()]), b
    return _collected([*_times(a, d).items(), *_times(c, b).items()]), _times(b, d)


def _product(first: Ratio, second: Ratio) -> Ratio:
    return _times(first[0], second[0]), _times(first[1], second[1])


def _inverse(ratio: Ratio) -> Ratio:
    above, below = ratio
    if not above:
        raise _GiveUp
    if len(above) > 1:
        return below, above
    [(monomial, coefficient)] = above.items()
    return _times(
        below, {frozenset((atom, -power) for atom, power in monomial): 1 / Fraction(coefficient)}
    ), _ONE


def _single(identity: Hashable, free: frozenset[str]) -> Ratio:
    return {frozenset({(Atom(identity, free), 1)}): 1}, _ONE


def _frozen(ratio: Ratio) -> Hashable:
    return frozenset(ratio[0].items()), frozenset(ratio[1].items())


def _free(monomials: Iterable[Monomial]) -> frozenset[str]:
    return frozenset().union(*(atom.free for monomial in monomials for atom, _ in monomial))


@lru_cache(4096)
def _ratio(term: Term) -> Ratio:
    match term.op:
        case "number":
            return {frozenset(): term.label} if term.label else {}, _ONE
        case "constant" if term == INFINITY:
            raise _GiveUp
        case "transpose" | "either":
            return _ratio(term.args[0])
        case "neg":
            return _product(({frozenset(): -1}, _ONE), _ratio(term.args[0]))
        case "add" | "mul":
            return reduce(_plus if term.op == "add" else _product, map(_ratio, term.args))
        case "div":
            return _product(_ratio(term.args[0]), _inverse(_ratio(term.args[1])))
        case "pow" if power := _small_power(term.args[1]):
            base = _ratio(term.args[0])
            return reduce(_product, [base if power > 0 else _inverse(base)] * abs(power))
        case "sum" | "mean" if INDEX not in term.free:
            return _total(term)
        case "moment":
            return _expectation(term)
    if term.bound or not term.args or term.op == "member" or "constant" in term.ops:
        return _single(term, term.free)
    return _single((term.op, term.label, *(_frozen(_ratio(each)) for each in term.args)), term.free)


def _small_power(exponent: Term) -> int:
    sign, size = (-1, exponent.args[0]) if exponent.op == "neg" else (1, exponent)
    is_small = size.op == "number" and isinstance(size.label, int) and abs(size.label) <= LARGEST_POWER
    return sign * size.label if is_small else 0


def _linear(body: Term, bound: Iterable[str], of_product: Callable[[Monomial], Ratio]) -> Ratio:
    """A linear operator on the body, given its value on a product of parts that all hold a bound name."""
    (above, below), names = _ratio(body), frozenset(bound)
    if not _free(below).isdisjoint(names):
        above, below = _times(above, _single(("inverse", _frozen((below, _ONE))), _free(below))[0]), _ONE
    total: Ratio = {}, _ONE
    for monomial, coefficient in above.items():
        inside = frozenset(pair for pair in monomial if not pair[0].free.isdisjoint(names))
        total = _plus(total, _product(({monomial - inside: coefficient}, _ONE), of_product(inside)))
    return total[0], _times(total[1], below)


def _total(term: Term) -> Ratio:
    lower, upper = term.args[1:]
    count, limits = _ratio(upper - lower + ONE), pack(lower, upper)

    def of_product(inside: Monomial) -> Ratio:
        return _single(("sum", inside, limits), _free([inside]) - {INDEX} | limits.free) if inside else count

    total = _linear(substituted(term.args[0], {term.bound[0]: name(INDEX)}), [INDEX], of_product)
    return total if term.op == "sum" else _product(total, _inverse(count))


def _expectation(term: Term) -> Ratio:
    body, event, *targets = term.args[0].args
    condition = pack(event, *targets, *term.args[1 : 1 + len(targets)])
    outside = pack(*term.args[1:], *targets).free.difference(term.bound) | pack(*term.args[1:]).free

    def of_product(inside: Monomial) -> Ratio:
        free = (_free([inside]) | event.free).difference(term.bound) | outside
        return _single(("moment", inside, condition), free) if inside else (_ONE, _ONE)

    return _linear(body, term.bound, of_product)
