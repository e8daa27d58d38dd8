"""A product taken apart by how each factor varies, so that kernels can be compared by coefficients."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp

from derive.algebra.gammas import as_gammas
from derive.algebra.ranges import Range, at_most, vanishes
from derive.algebra.signs import Signs
from derive.algebra.sums import Reduction, depends, masked, normal_form

Coefficients = dict[sp.Expr, sp.Expr]
ONE, ZERO = sp.S.One, sp.S.Zero


@dataclass(frozen=True)
class Shape:
    """constant * prod(base^power) * prod(Gamma(argument)^power) * exp(offset + sum(coefficient*term))"""

    constant: sp.Expr
    offset: sp.Expr
    powers: Coefficients
    gammas: Coefficients
    exponent: Coefficients

    def power(self, base: sp.Expr) -> sp.Expr:
        return self.powers.get(base, ZERO)

    def slope(self, term: sp.Expr) -> sp.Expr:
        """The coefficient of `term` in the exponent."""
        return self.exponent.get(term, ZERO)

    def common_ratio(self, k: sp.Expr) -> sp.Expr:
        """The r of a factor r^k."""
        return sp.Mul(*map(sp.exp, sp.Add.make_args(sp.expand_mul(self.slope(k)))))

    def ratio(self, other: Shape) -> sp.Expr | None:
        """self/other, if that is a constant."""
        pairs = (self.powers, other.powers), (self.gammas, other.gammas), (self.exponent, other.exponent)
        for mine, theirs in pairs:
            gaps = (mine.get(key, ZERO) - theirs.get(key, ZERO) for key in {**mine, **theirs})
            if not all(vanishes(gap) or vanishes(sp.exp(gap) - 1) for gap in gaps):
                return None
        offset = self.offset - other.offset
        return (
            self.constant / other.constant * sp.exp(offset if offset.is_Atom else masked(sp.factor, offset))
        )


def terms_in(expression: sp.Expr, x: sp.Expr) -> Coefficients:
    """Multiply out only what varies with x: each varying product (or 1) with its coefficient."""
    if not depends(expression, x):
        return {ONE: expression}
    collected: Coefficients = defaultdict(lambda: ZERO)
    if expression.is_Add:
        for term in expression.args:
            for varying, coefficient in terms_in(term, x).items():
                collected[varying] += coefficient
    elif factors := _factors_to_distribute(expression):
        collected[ONE] = ONE
        for factor in factors:
            collected = _product(collected, terms_in(factor, x), x)
    else:
        return {expression: ONE}
    return {varying: coefficient for varying, coefficient in collected.items() if not vanishes(coefficient)}


def _factors_to_distribute(expression: sp.Expr) -> tuple[sp.Expr, ...]:
    if (
        expression.is_Pow
        and expression.base.is_Add
        and expression.exp.is_Integer
        and 1 < expression.exp <= 40
    ):
        return (expression.base,) * int(expression.exp)
    return expression.args if expression.is_Mul else ()


def _product(left: Coefficients, right: Coefficients, x: sp.Expr) -> Coefficients:
    product: Coefficients = defaultdict(lambda: ZERO)
    for first, a in left.items():
        for second, b in right.items():
            varying = first * second
            if first != 1 and second != 1 and not varying.is_Pow:
                varying = sp.powsimp(varying, combine="exp")
            product[varying if depends(varying, x) else ONE] += (
                a * b * (1 if depends(varying, x) else varying)
            )
    return product


def polynomial(expression: sp.Expr, x: sp.Expr) -> list[sp.Expr] | None:
    """Its coefficients, the constant first, if it is a polynomial in x."""
    by_degree = {}
    for varying, coefficient in terms_in(expression, x).items():
        base, degree = (x, ZERO) if varying == 1 else varying.as_base_exp()
        if base != x or not degree.is_Integer or not 0 <= degree <= 200:
            return None
        by_degree[int(degree)] = coefficient
    return [by_degree.get(degree, ZERO) for degree in range(max(by_degree, default=0) + 1)]


def linear(expression: sp.Expr, x: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """(intercept, slope), if it is of the first degree in x."""
    coefficients = polynomial(expression, x)
    return (coefficients[0], coefficients[1]) if coefficients and len(coefficients) == 2 else None


def without(product: sp.Expr, *factors: sp.Expr) -> sp.Expr:
    """Division would leave x^(a - 1)*x^(1 - a) uncancelled."""
    return sp.Mul(*(factor for factor in sp.Mul.make_args(product) if factor not in factors))


def factors_of(expression: sp.Expr, over: Range, signs: Signs, power: sp.Expr = ONE) -> Iterator[tuple]:
    """(base, exponent) pairs. A power of a product is split only where that is true on the whole range."""
    x = over.variable
    base, exponent = expression.as_base_exp()
    if not depends(expression, x):
        yield expression, power
    elif expression.is_Mul:
        varying = [factor for factor in expression.args if depends(factor, x)]
        if power.is_integer or all(_is_positive(factor, over, signs) for factor in varying):
            yield without(expression, *varying), power
            for factor in varying:
                yield from factors_of(factor, over, signs, power)
        else:
            yield expression, power
    elif not depends(base, x):
        yield base, exponent * power
    elif exponent != 1 and (power.is_integer or _is_positive(base, over, signs)):
        yield from factors_of(base, over, signs, exponent * power)
    else:
        yield expression, power


def _is_positive(factor: sp.Expr, over: Range, signs: Signs) -> bool:
    if factor.is_positive or (factor.as_base_exp()[0] == over.variable and over.lower.is_nonnegative):
        return True
    return over.inside(signs).sign(factor) == 1


def collect_powers(expression: sp.Expr, over: Range, signs: Signs) -> tuple[sp.Expr, sp.Expr]:
    """(constant, varying): constants apart and each base once, with nothing else rewritten."""
    x = over.variable
    constant, powers = ONE, defaultdict[sp.Expr, sp.Expr](lambda: ZERO)
    for base, exponent in factors_of(expression, over, signs):
        if depends(base, x) or depends(exponent, x):
            powers[base] += exponent
        else:
            constant *= base**exponent
    constant *= _merge_multiples(powers)
    varying = ONE
    for base, exponent in powers.items():
        if base == sp.E and (line := polynomial(exponent, x)) and len(line) <= 2:
            constant, exponent = constant * sp.exp(line[0]), _signed(sp.Add(*line[1:]), x)
        elif base == sp.E and exponent.is_Add:
            own = sp.Add(*(term for term in exponent.args if depends(term, x)))
            constant, exponent = constant * sp.exp(exponent - own), own
        varying *= base**exponent
    scale, varying = varying.as_coeff_Mul()
    return constant * scale, varying


def _merge_multiples(powers: Coefficients) -> sp.Expr:
    """Count (1 + a*x)/2 as a power of 1 + a*x where both are bases, and return the constant left over."""
    constant = ONE
    for base in [base for base in powers if base.is_Add]:
        content, primitive = base.as_content_primitive()
        if content != 1 and primitive in powers and powers[base].is_number:
            constant *= content ** powers[base]
            powers[primitive] += powers.pop(base)
    return constant


def _signed(slope: sp.Expr, x: sp.Expr) -> sp.Expr:
    """-(lambda - t)*x, not (t - lambda)*x: an exponential that is integrated is a decaying one."""
    slope = sp.expand_mul(slope)
    decays = slope.is_Add and any(term.could_extract_minus_sign() for term in slope.args)
    return -x * (-slope) if decays else slope * x


def shape_of(expression: sp.Expr, over: Range, signs: Signs) -> Shape:
    reading = _Reading(over, signs)
    reading.multiply(_freed(expression, over.variable), ONE)
    offset = reading.exponent.pop(ONE, ZERO)
    parts = (reading.powers, reading.gammas, reading.exponent)
    return Shape(reading.constant, offset, *({k: v for k, v in p.items() if not vanishes(v)} for p in parts))


def _freed(expression: sp.Expr, x: sp.Expr) -> sp.Expr:
    """Bring x out of sample totals, as in sum((x_i - mu)^2)."""
    holding = {total: normal_form(total) for total in expression.atoms(Reduction) if depends(total, x)}
    return expression.xreplace(holding)


class _Reading:
    """Accumulates a Shape, factor by factor."""

    def __init__(self, over: Range, signs: Signs) -> None:
        self.over, self.signs, self.x = over, signs, over.variable
        self.constant = ONE
        self.powers: Coefficients = defaultdict(lambda: ZERO)
        self.gammas: Coefficients = defaultdict(lambda: ZERO)
        self.exponent: Coefficients = defaultdict(lambda: ZERO)

    def multiply(self, expression: sp.Expr, power: sp.Expr) -> None:
        for base, exponent in factors_of(expression, self.over, self.signs, power):
            if depends(exponent, self.x):
                self._exponential(base, exponent)
            elif not depends(base, self.x):
                self.constant *= base**exponent
            elif isinstance(base, sp.gamma):
                self.gammas[sp.expand_mul(base.args[0])] += exponent
            elif isinstance(base, sp.factorial | sp.binomial | sp.beta):
                self.multiply(as_gammas(base), exponent)
            elif base.is_Add:
                self._sum(base, exponent)
            elif base == self.x:
                self._linear(ZERO, ONE, exponent)
            else:
                self.powers[base] += exponent

    def _exponential(self, base: sp.Expr, exponent: sp.Expr) -> None:
        for term, coefficient in terms_in(exponent, self.x).items():
            if term == 1 and base != sp.E:
                self.multiply(base, coefficient)
            elif isinstance(term, sp.log) and not depends(base, self.x):
                self.multiply(term.args[0], coefficient * sp.log(base))
            else:
                self._in_exponent(term * sp.log(base) if depends(base, self.x) else term, coefficient, base)

    def _in_exponent(self, term: sp.Expr, coefficient: sp.Expr, base: sp.Expr) -> None:
        scale, term = collect_powers(term, self.over, self.signs)
        if isinstance(term, sp.Abs) and (line := linear(term.args[0], self.x)):
            scale, term = scale * sp.Abs(line[1]), sp.Abs(self.x + line[0] / line[1])
        self.exponent[term] += scale * coefficient * (ONE if depends(base, self.x) else sp.log(base))

    def _sum(self, base: sp.Expr, exponent: sp.Expr) -> None:
        coefficients = polynomial(base, self.x)
        if coefficients is None:
            self._scaled_sum(base, exponent)
        elif len(coefficients) < 2:
            self.constant *= coefficients[0] ** exponent
        elif len(coefficients) == 2:
            self._linear(coefficients[0], coefficients[1], exponent)
        elif (parts := self._factorised(base, exponent)) is not None:
            self.multiply(parts, exponent)
        elif exponent.is_integer or self.signs.sign(coefficients[-1]) == 1:
            self.constant *= coefficients[-1] ** exponent
            monic = (sp.expand(c / coefficients[-1]) * self.x**k for k, c in enumerate(coefficients))
            self.powers[sp.Add(*monic)] += exponent
        else:
            self.powers[base] += exponent

    def _factorised(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr | None:
        parts = masked(sp.factor, base)
        varying = [part for part in sp.Mul.make_args(parts) if depends(part, self.x)]
        if len(varying) == 1 and varying[0].is_Add:
            return None
        return parts if exponent.is_integer else None

    def _scaled_sum(self, base: sp.Expr, exponent: sp.Expr) -> None:
        """A sum such as 1 + c*exp(x), scaled so that its constant term is 1."""
        terms = terms_in(base, self.x)
        scale = terms.get(ONE, ONE)
        if not (exponent.is_integer or self.signs.sign(scale) == 1):
            scale = ONE
        self.constant *= scale**exponent
        self.powers[sp.Add(*(term * coefficient / scale for term, coefficient in terms.items()))] += exponent

    def _linear(self, intercept: sp.Expr, slope: sp.Expr, exponent: sp.Expr) -> None:
        root = sp.expand(-intercept / slope)
        falls = at_most(self.over.upper, root, self.signs)
        base = root - self.x if falls else self.x - root
        self.constant *= (-slope if falls else slope) ** exponent
        if self.over.discrete and exponent.is_Integer:
            self.gammas[base + 1] += exponent
            self.gammas[base] -= exponent
        else:
            self.powers[base] += exponent
