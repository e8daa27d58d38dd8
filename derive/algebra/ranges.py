"""Where a variable of integration or summation runs, and the comparisons that ranges need."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import sympy as sp

from derive.algebra.signs import Signs
from derive.algebra.sums import masked, substitute


class Range(NamedTuple):
    """An interval, or if `discrete` the integers in it."""

    variable: sp.Expr
    lower: sp.Expr
    upper: sp.Expr
    discrete: bool = False

    @property
    def facts(self) -> list[sp.Basic]:
        below = sp.Le if self.discrete else sp.Lt
        facts = [below(self.lower, self.variable)] if self.lower != -sp.oo else []
        facts += [below(self.variable, self.upper)] if self.upper != sp.oo else []
        return [fact for fact in facts if fact not in (sp.true, sp.false)]

    @property
    def finite(self) -> bool:
        return not (self.lower.is_infinite or self.upper.is_infinite)

    @property
    def terms(self) -> int | None:
        """How many terms a sum has, if that is a number."""
        gap = self.upper - self.lower
        return max(int(gap) + 1, 0) if self.discrete and gap.is_Integer else None

    @property
    def whole_line(self) -> Range:
        """Every value that the letter can stand for."""
        if not self.variable.is_nonnegative:
            return self.between(-sp.oo, sp.oo)
        return self.between(int(self.discrete and bool(self.variable.is_positive)), sp.oo)

    def between(self, lower: sp.Expr, upper: sp.Expr) -> Range:
        return self._replace(lower=sp.S(lower), upper=sp.S(upper))

    def put(self, values: Mapping[sp.Expr, sp.Expr]) -> Range:
        return self.between(substitute(self.lower, values), substitute(self.upper, values))

    def inside(self, signs: Signs) -> Signs:
        return signs.assuming(*self.facts)


def vanishes(expression: sp.Expr) -> bool:
    """A quick proof that a coefficient is zero."""
    if expression.is_Atom:
        return expression == 0
    return sp.expand(sp.numer(sp.together(expression))) == 0


def same(left: sp.Expr, right: sp.Expr) -> bool:
    if left == right or left.is_infinite or right.is_infinite:
        return left == right
    return vanishes(left - right)


def compare(left: sp.Expr, right: sp.Expr, signs: Signs) -> int | None:
    """The sign of left - right, where either may be infinite."""
    if same(left, right):
        return 0
    if left == sp.oo or right == -sp.oo:
        return 1
    if left == -sp.oo or right == sp.oo:
        return -1
    return signs.sign(left - right)


def at_most(left: sp.Expr, right: sp.Expr, signs: Signs) -> bool:
    order = compare(left, right, signs)
    return order <= 0 if order is not None else bool(signs.holds(left <= right))


def positive(expression: sp.Expr, signs: Signs) -> sp.Basic:
    """The condition expression > 0 as a student writes it: `t < lambda`, `n > 1`."""
    if (sign := signs.sign(expression)) is not None:
        return sp.true if sign > 0 else sp.false
    undecided = sp.S.One
    for factor in sp.Mul.make_args(masked(sp.factor, expression)):
        undecided *= signs.sign(factor) or factor
    if undecided.is_Pow and undecided.exp == -1:
        undecided = undecided.base
    undecided = _without_exponential(
        sp.expand_mul(undecided) if undecided.as_coeff_Mul()[1].is_Add else undecided, signs
    )
    terms = sp.Add.make_args(undecided := _without_root(undecided, signs))
    letters = [
        term
        for term in terms
        if term.as_coeff_Mul()[1].is_Symbol and not (undecided - term).has(*term.free_symbols)
    ]
    # A letter that may have either sign, such as the t of a generating function, is the one to bound.
    letters.sort(key=lambda term: (signs.sign(term) is not None, term.could_extract_minus_sign()))
    if letters and (len(letters) <= 2 or signs.sign(letters[0]) is None):
        scale, letter = letters[0].as_coeff_Mul()
        return (sp.Gt if scale > 0 else sp.Lt)(letter, (letters[0] - undecided) / scale)
    smaller = -sp.Add(*(term for term in terms if term.could_extract_minus_sign()))
    larger = undecided + smaller
    return sp.Lt(smaller, larger) if larger.is_number else sp.Gt(larger, smaller)


def _without_exponential(expression: sp.Expr, signs: Signs) -> sp.Expr:
    """a - b*exp(t) has the sign of log(a/b) - t, for positive a and b."""
    powers = expression.atoms(sp.exp)
    if len(powers) != 1:
        return expression
    [power] = powers
    slope, rest = sp.expand_mul(expression).coeff(power), expression.subs(power, 0)
    side = signs.sign(rest)
    if not side or signs.sign(slope) != -side or not same(expression, slope * power + rest):
        return expression
    return side * (sp.log(side * rest) - sp.log(-side * slope) - power.exp)


def _without_root(expression: sp.Expr, signs: Signs) -> sp.Expr:
    """a - b*sqrt(u) has the sign of a^2 - b^2*u, for positive numbers a and b."""
    number, term = expression.as_coeff_Add()
    scale, root = term.as_coeff_Mul()
    if not (root.is_Pow and root.exp == sp.S.Half and number * scale < 0 and signs.nonnegative(root.base)):
        return expression
    return sp.sign(number) * (number**2 - scale**2 * root.base)


def open_conditions(conditions: tuple[sp.Basic, ...], signs: Signs) -> tuple[sp.Basic, ...] | None:
    """Those that the facts do not imply; None if the facts rule one out."""
    needed = []
    for condition in conditions:
        holds = bool(condition) if condition in (sp.true, sp.false) else signs.holds(condition)
        if holds is False:
            return None
        if holds is None and condition not in needed:
            needed.append(condition)
    return tuple(needed)
