"""An expression as a ratio of polynomials in its atoms: symbols, observations, sums, logarithms and so on.

Nothing looks inside an atom, and the sparse arithmetic is many times faster than `together` and `cancel`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from math import lcm

import sympy as sp
from sympy.polys.rings import PolyElement, PolyRing

HIGHEST_POWER = 24
"""A sum raised higher than this is an atom."""


@dataclass(frozen=True)
class Ratio:
    """In lowest terms, with integer coefficients."""

    numerator: PolyElement
    denominator: PolyElement
    atoms: tuple[sp.Expr, ...]

    def written(self, polynomial: PolyElement) -> sp.Expr:
        terms = (
            sp.Mul(sp.Integer(int(number)), *(a**k for a, k in zip(self.atoms, powers, strict=True) if k))
            for powers, number in polynomial.terms()
        )
        return sp.Add(*terms)

    @property
    def top(self) -> sp.Expr:
        return self.written(self.numerator)

    @property
    def bottom(self) -> sp.Expr:
        return self.written(self.denominator)

    def coefficients(self, atom: sp.Expr) -> list[sp.Expr]:
        """Of the numerator as a polynomial in the atom, constant term first."""
        if atom not in self.atoms or not self.numerator:
            return [self.top]
        place = self.atoms.index(atom)
        degrees = range(self.numerator.degree(place) + 1)
        return [self.written(self.numerator.coeff_wrt(place, degree)) for degree in degrees]

    def factors(self) -> tuple[sp.Rational, list[tuple[sp.Expr, int]]]:
        """The constant, and each irreducible factor with its power (negative in the denominator)."""
        (above, tops), (below, bottoms) = _factored(self.numerator), _factored(self.denominator)
        powers = [*tops, *((factor, -power) for factor, power in bottoms)]
        return sp.Rational(above, below), [(self.written(factor), power) for factor, power in powers]


def _factored(polynomial: PolyElement) -> tuple[int, list[tuple[PolyElement, int]]]:
    """`factor_list` is dense and slow, so common atoms come out first and obvious cases skip it."""
    if not polynomial:
        return 0, []
    ring = polynomial.ring
    common = tuple(map(min, zip(*polynomial.monoms(), strict=True)))
    content, rest = polynomial.quo_term((common, 1)).primitive()
    factors = [(atom, power) for atom, power in zip(ring.gens, common, strict=True) if power]
    if rest.is_ground:
        return int(content * rest.LC), factors
    used = [place for place, degree in enumerate(rest.degrees()) if degree]
    if any(rest.degree(place) == 1 and len(rest.coeff_wrt(place, 1)) == 1 for place in used):
        return int(content), [*factors, (rest, 1)]
    unit, found = rest.set_ring(_ring_of(tuple(ring.symbols[place] for place in used))).factor_list()
    return int(content * unit), factors + [(factor.set_ring(ring), power) for factor, power in found]


@cache
def _ring_of(symbols: tuple[sp.Symbol, ...]) -> PolyRing:
    return PolyRing(symbols, sp.ZZ)


@cache
def _ring(count: int) -> PolyRing:
    return _ring_of(sp.symbols(f"g:{count}"))


Powers = list[tuple[sp.Expr, sp.Rational]]


def _whole(part: sp.Expr) -> Powers:
    return [(part, sp.S.One)]


def _as_powers(part: sp.Expr) -> Powers:
    """b^(2*a + 1/2) is (b^a)^2 * b^(1/2)."""
    if not (part.is_Pow or isinstance(part, sp.exp)):
        return _whole(part)
    base, exponent = (part.base, part.exp)
    pieces = [
        term.as_coeff_Mul(rational=True)
        for term in sp.Add.make_args(exponent if base == sp.E else sp.expand_mul(exponent))
    ]
    if any(max(abs(number.p), number.q) > HIGHEST_POWER for number, _ in pieces):
        return _whole(part)
    powers = [(base**rest, number) for number, rest in pieces]
    # SymPy may turn b^a into something else, such as a reciprocal, which would be split without end.
    stable = all(rest == 1 or (base**rest).as_base_exp() == (base, rest) for _, rest in pieces)
    return powers if stable else _whole(part)


def _is_arithmetic(part: sp.Expr) -> bool:
    if part.is_Pow:
        return bool(part.exp.is_Integer and (abs(part.exp) <= HIGHEST_POWER or not part.base.is_Add))
    return bool(part.is_Add or part.is_Mul or part.is_Rational)


def _leaves(part: sp.Expr, split: Callable[[sp.Expr], Powers]) -> Iterator[tuple[sp.Expr, int]]:
    """Each atom, with the order of the root of it that is needed."""
    if _is_arithmetic(part):
        for argument in part.args:
            yield from _leaves(argument, split)
        return
    for base, power in split(part):
        if power.q == 1 and base != part:
            yield from _leaves(base, split)
        else:
            yield base, power.q


@lru_cache(maxsize=4096)
def as_ratio(expression: sp.Expr, split_powers: bool = False) -> Ratio:
    """With `split_powers`, n is the square of the atom sqrt(n), and exp(2*a) the square of exp(a).

    Raises ZeroDivisionError where a denominator is identically zero.
    """
    split = _as_powers if split_powers else _whole
    roots: dict[sp.Expr, int] = {}
    for atom, order in _leaves(expression, split):
        roots[atom] = lcm(order, roots.get(atom, 1))
    bases = sorted(roots, key=sp.default_sort_key) or [sp.S.One]
    ring = _ring(len(bases))
    generators = dict(zip(bases, ring.gens, strict=True))

    def raised(pair: tuple[PolyElement, PolyElement], power: int) -> tuple[PolyElement, PolyElement]:
        top, bottom = pair if power > 0 else pair[::-1]
        if not bottom:
            raise ZeroDivisionError
        return top ** abs(power), bottom ** abs(power)

    def power_of(base: sp.Expr, power: sp.Rational, whole: sp.Expr) -> tuple[PolyElement, PolyElement]:
        if power.q == 1 and base != whole:
            return raised(convert(base), int(power))
        return raised((generators[base], ring.one), int(power * roots[base]))

    def convert(part: sp.Expr) -> tuple[PolyElement, PolyElement]:
        if part.is_Rational:
            return ring(part.p), ring(part.q)
        if part.is_Add:
            top, bottom = ring.zero, ring.one
            for above, below in map(convert, part.args):
                _, left, right = bottom.cofactors(below)
                top, bottom = top * right + above * left, bottom * right
            return top, bottom
        if part.is_Mul:
            pairs = [convert(factor) for factor in part.args]
        elif _is_arithmetic(part):
            pairs = [raised(convert(part.base), int(part.exp))] if part.exp else []
        else:
            pairs = [power_of(base, power, part) for base, power in split(part)]
        return ring.mul([top for top, _ in pairs]), ring.mul([bottom for _, bottom in pairs])

    top, bottom = convert(expression)
    top, bottom = top.cancel(bottom)
    return Ratio(top, bottom, tuple(base ** sp.Rational(1, roots.get(base, 1)) for base in bases))
