"""Solving one equation for one unknown, by the moves that a teacher names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import sympy as sp

from derive.algebra.freeing import by_dependence, freed, holding
from derive.algebra.functions import CDF, TABULATED, Logistic, Phi, Quantile, named_law
from derive.algebra.rational import as_ratio
from derive.algebra.signs import Signs
from derive.algebra.sums import Obs, Total, depends, masked, outer_reductions, substitute
from derive.algebra.tidy import factored, length, product_of, tidy

Terms = tuple[sp.Expr, ...]
"""A sum whose terms keep their places."""


@dataclass(frozen=True)
class Row:
    """`left = right`, reached by the reason, whose `{}` are filled with the mathematics."""

    left: Terms
    right: Terms
    reason: str
    maths: tuple[sp.Expr, ...] = ()
    tidied: sp.Expr | None = None
    """The right side in its final form, where that is a move of its own."""


@dataclass
class Solution:
    """`roots` is None where no closed form is found; the rows then reduce the equation as far as they can.

    The roots are all that the equation has, less those that are proved to be out of the unknown's range.
    """

    rows: list[Row] = field(default_factory=list)
    roots: list[sp.Expr] | None = None
    pivot: sp.Expr = sp.S.One
    """What was last divided by. Where it is 0 the equation does not fix the unknown."""
    reduced: sp.Expr = sp.S.Zero
    """The equation's left side less its right, times `multiplier`."""
    multiplier: sp.Expr = sp.S.One


def solve_equation(
    left: Sequence[sp.Expr], right: Sequence[sp.Expr], unknown: sp.Symbol, signs: Signs
) -> Solution:
    solver = _Solver(unknown, signs)
    solver.solution.roots = solver.roots(tuple(left), tuple(right))
    return solver.solution


def occurrences(expression: sp.Basic, unknown: sp.Basic) -> int:
    return 1 if expression == unknown else sum(occurrences(part, unknown) for part in expression.args)


def _negated(product: sp.Expr) -> sp.Expr:
    """The sign goes into a bracket, where there is one."""
    brackets = [factor for factor in sp.Mul.make_args(product) if factor.is_Add]
    if not brackets or product.as_coeff_Mul()[0] < 0:
        return -product
    return sp.Mul(*(-factor if factor == brackets[0] else factor for factor in sp.Mul.make_args(product)))


def _primitive(term: sp.Expr) -> sp.Expr:
    """With the numbers taken out of the brackets below the bar, so that like brackets are recognised."""
    below = [
        f for f in sp.Mul.make_args(term) if f.is_Pow and f.base.is_Add and f.exp.is_Integer and f.exp < 0
    ]
    return (
        sp.Mul(
            *(
                part
                for f in sp.Mul.make_args(term)
                for part in (f.as_content_primitive() if f in below else [f])
            )
        )
        if below
        else term
    )


def _terms(expressions: Sequence[sp.Expr]) -> Terms:
    terms = [term for each in expressions for term in sp.Add.make_args(each) if term != 0]
    return tuple(sorted(terms, key=lambda term: term.could_extract_minus_sign()))


def _is_shifted_member(body: sp.Expr) -> bool:
    return isinstance(body.as_coeff_Add()[1].as_coeff_Mul()[1], Obs)


def _quadratic_formula(a: sp.Expr, b: sp.Expr, c: sp.Expr) -> list[sp.Expr]:
    discriminant = b**2 - 4 * a * c
    root = sp.sqrt(min(discriminant, masked(sp.expand, discriminant), key=length))
    return [(-b + side * root) / (2 * a) for side in (1, -1)]


class _Solver:
    def __init__(self, unknown: sp.Symbol, signs: Signs) -> None:
        self.unknown, self.signs, self.solution = unknown, signs, Solution()

    def _row(self, left: Sequence[sp.Expr], right: Sequence[sp.Expr], reason: str, *maths: sp.Expr) -> None:
        self.solution.rows.append(Row(tuple(left), tuple(right), reason, maths))

    def roots(self, left: Terms, right: Terms) -> list[sp.Expr] | None:
        self.solution.reduced = sp.Add(*left) - sp.Add(*right)
        if not depends(self.solution.reduced, self.unknown):
            return None
        sides = sorted((sp.Add(*left), sp.Add(*right)), key=lambda side: not depends(side, self.unknown))
        if right and occurrences(sp.Tuple(*sides), self.unknown) == 1 and not holding(sides[0], self.unknown):
            return self._isolate(*sides)
        left, right = self._cleared(left, right)
        if holding(sp.Tuple(*left, *right), self.unknown):
            left = self._as_one_sum(left, right)
            split = [
                _terms([freed(term, self.unknown, self.signs) for term in side]) for side in (left, right)
            ]
            if holding(sp.Tuple(*split[0], *split[1]), self.unknown):
                return None
            if any(
                f.is_Add and depends(f, self.unknown) for term in split[0] for f in sp.Mul.make_args(term)
            ):
                split[0] = _terms([masked(sp.expand_mul, sp.Add(*split[0]))])
            self._row(split[0], split[1], "split the sum")
            left, right = self._cleared(*split)
        self.solution.reduced = sp.Add(*left) - sp.Add(*right)
        return self._collect(self.solution.reduced)

    def _as_one_sum(self, left: Terms, right: Terms) -> Terms:
        """Sums whose terms share a factor with the unknown in it are first written as one."""
        parts = [(term, holding(term, self.unknown)) for term in left]
        totals = [found[0] for term, found in parts if len(found) == 1 and found[0] in sp.Mul.make_args(term)]
        totals = [total for total in totals if isinstance(total, Total)]
        if (
            right
            or len(totals) != len(left)
            or len({total.args[1:] for total in totals}) != 1
            or len(left) < 2
        ):
            return left
        body = sp.Add(
            *(substitute(term, {total: total.body}) for term, total in zip(left, totals, strict=True))
        )
        short = factored(body, self.signs)
        if 2 * length(short) > length(body):
            return left
        self._row([totals[0].over(body)], [], "write as one sum")
        self._row([totals[0].over(short)], [], "cancel inside it")
        return (totals[0].over(short),)

    def _cleared(self, left: Terms, right: Terms) -> tuple[Terms, Terms]:
        """Multiply by the common denominator, and divide by the common factors that cannot be 0."""
        left, right = (tuple(map(_primitive, side)) for side in (left, right))
        terms = [*left, *right]
        if not terms or (len(terms) == 1 and not self._is_algebraic(terms)):
            return left, right
        powers = [sp.powsimp(term, combine="exp").as_coeff_Mul()[1].as_powers_dict() for term in terms]
        numbers = [term.as_coeff_Mul()[0] for term in terms]
        scale = letters = sp.S.One
        if all(number.is_Rational for number in numbers):
            scale = sp.Rational(sp.ilcm(1, *(n.q for n in numbers)), sp.igcd(0, *(n.p for n in numbers)))
            scale *= -1 if all(number < 0 for number in numbers) else 1
        for base in dict.fromkeys(base for each in powers for base in each):
            exponents = [sp.S(each.get(base, 0)) for each in powers]
            least = next(
                (e for e in exponents if all(self.signs.nonnegative(o - e) for o in exponents)), sp.S.Zero
            )
            if least.could_extract_minus_sign() or (least != 0 and 0 not in self.signs.possible(base)):
                letters *= base**-least
        multiplier = product_of(scale, letters)
        if multiplier in (1, -1) or not self._is_algebraic(terms):
            return left, right

        def times(term: sp.Expr) -> sp.Expr:
            number, rest = term.as_coeff_Mul()
            return product_of(scale * number, sp.powsimp(rest * letters, combine="exp"))

        cleared = [tuple(map(times, side)) for side in (left, right)]
        top, bottom = multiplier.as_numer_denom()
        reason, shown = ("divide by {}", 1 / multiplier) if abs(top) == 1 else ("multiply by {}", multiplier)
        self._row(cleared[0], cleared[1], reason, shown)
        self.solution.multiplier *= multiplier
        self.solution.reduced = sp.Add(*cleared[0]) - sp.Add(*cleared[1])
        return cleared[0], cleared[1]

    def _is_algebraic(self, terms: Sequence[sp.Expr]) -> bool:
        """Clearing denominators only clutters an equation that has no closed form."""
        whole = freed(sp.Add(*terms), self.unknown, self.signs)
        return not holding(whole, self.unknown) and self._generator(whole) is not None

    def _generator(self, expression: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]] | None:
        """The one function of the unknown in which the numerator is a polynomial, with its coefficients."""
        for split_powers in (False, True):
            ratio = as_ratio(expression, split_powers)
            degrees = zip(ratio.atoms, ratio.numerator.degrees(), strict=True)
            atoms = [atom for atom, degree in degrees if degree > 0 and depends(atom, self.unknown)]
            if len(atoms) == 1 and occurrences(atoms[0], self.unknown) == 1:
                scale = ratio.bottom if not depends(ratio.bottom, self.unknown) else sp.S.One
                return atoms[0], [coefficient / scale for coefficient in ratio.coefficients(atoms[0])]
        return None

    def _collect(self, expression: sp.Expr) -> list[sp.Expr] | None:
        rest, own = by_dependence(sp.Add.make_args(expression), self.unknown)
        if len(own) == 1 and occurrences(own[0], self.unknown) == 1:
            return self._moved(own[0], -sp.Add(*rest), "put the term in {} on one side", self.unknown)
        if not own:
            return [] if expression != 0 else None
        if (found := self._generator(expression)) is None:
            return self._by_logarithms(rest, own)
        atom, coefficients = found
        while coefficients[0] == 0 and 0 not in self.signs.possible(atom):
            coefficients = coefficients[1:]
        powers = [power for power, coefficient in enumerate(coefficients) if coefficient != 0 and power]
        if not powers:
            return []
        if len(powers) == 1:
            own_term = sp.Mul(self._neat(coefficients[-1]), atom ** powers[0])
            return self._moved(own_term, self._neat(-coefficients[0]), "multiply out and collect {}", atom)
        return self._polynomial(atom, coefficients)

    def _final(self, root: sp.Expr) -> sp.Expr:
        """Tidied, without taking a sum of squares or a weighted sum apart."""
        totals = outer_reductions(root)
        if any(total.body.has(sp.Add) and not _is_shifted_member(total.body) for total in totals):
            return masked(tidy, root)
        return tidy(root, self.signs)

    def _neat(self, expression: sp.Expr) -> sp.Expr:
        return min((expression, factored(expression, self.signs)), key=length)

    def _moved(self, own: sp.Expr, rest: sp.Expr, reason: str, *maths: sp.Expr) -> list[sp.Expr] | None:
        coefficient = sp.Mul(*by_dependence(sp.Mul.make_args(own), self.unknown)[0])
        upside_down = (
            rest.could_extract_minus_sign() and not rest.is_Add
            if coefficient.has(sp.Add)
            else coefficient.could_extract_minus_sign()
        )
        if upside_down or (coefficient.has(sp.Add) and self.signs.nonnegative(-coefficient)):
            own, rest = _negated(own), -rest
        if rest != 0 or "collect" in reason:
            self._row([own], [rest], reason, *maths)
        return self._isolate(own, rest)

    def _by_logarithms(self, rest: list[sp.Expr], own: list[sp.Expr]) -> list[sp.Expr] | None:
        """a*log(u) - a*log(v) = c is one logarithm."""
        parts = [by_dependence(sp.Mul.make_args(term), self.unknown) for term in own]
        if not all(len(inner) == 1 and isinstance(inner[0], sp.log) for _, inner in parts):
            return self._set_apart(rest, own)
        scale = sp.Mul(*parts[0][0])
        powers = [sp.Mul(*outer) / scale for outer, _ in parts]
        if not all(power.is_Integer for power in powers):
            return self._set_apart(rest, own)
        product = sp.Mul(
            *(inner[0].args[0] ** power for (_, inner), power in zip(parts, powers, strict=True))
        )
        value = sp.exp(-sp.Add(*rest) / scale)
        self._row([product], [value], "combine the logarithms and exponentiate")
        rest_of_it = solve_equation([product], [value], self.unknown, self.signs)
        self.solution.rows += rest_of_it.rows
        return rest_of_it.roots

    def _set_apart(self, rest: list[sp.Expr], own: list[sp.Expr]) -> list[sp.Expr] | None:
        """With no closed form, the unknown's side is at least set apart from the data's."""
        own = sorted(own, key=lambda term: term.could_extract_minus_sign())
        shared = [
            f for f in sp.Mul.make_args(own[0]) if f.is_integer and all(f in sp.Mul.make_args(t) for t in own)
        ]
        scale = sp.Mul(
            *(factor for factor in shared if factor.is_positive and not depends(factor, self.unknown))
        )
        right = sorted(
            (tidy(-term / scale, self.signs) for term in rest),
            key=lambda term: term.could_extract_minus_sign(),
        )
        if rest:
            reason = "gather the terms in {}" + " and divide by {}" * (scale != 1)
            self._row([term / scale for term in own], right, reason, self.unknown, *[scale] * (scale != 1))
        return None

    def _polynomial(self, atom: sp.Expr, coefficients: list[sp.Expr]) -> list[sp.Expr] | None:
        if coefficients[-1].could_extract_minus_sign():
            coefficients = [-coefficient for coefficient in coefficients]
        terms = [
            sp.Mul(self._neat(c), atom**power)
            for power, c in reversed(list(enumerate(coefficients)))
            if c != 0
        ]
        self._row(terms, [], "collect the powers of {}", atom)
        letter = sp.Dummy(real=True)
        _, factors = as_ratio(sp.Add(*(c * letter**power for power, c in enumerate(coefficients)))).factors()
        polynomials = [
            as_ratio(base).coefficients(letter) for base, power in factors if power > 0 and base.has(letter)
        ]
        if any(len(polynomial) > 3 for polynomial in polynomials):
            return None
        values = [value for polynomial in polynomials for value in self._small_degree(polynomial)]
        kept = [value for value in dict.fromkeys(values) if self._possible(atom, value)]
        how = "the quadratic formula" if any(len(p) == 3 for p in polynomials) else "factorise"
        if len(kept) == 1:
            self._row([atom], kept, how + "; the other root is out of range" * (len(values) > 1))
            return self._isolate(atom, kept[0])
        return kept if atom == self.unknown else None

    def _small_degree(self, coefficients: list[sp.Expr]) -> list[sp.Expr]:
        if len(coefficients) == 2:
            return [tidy(-coefficients[0] / coefficients[1], self.signs)]
        c, b, a = coefficients
        if self.signs.sign(b**2 - 4 * a * c) == -1:
            return []
        forms = [_quadratic_formula(a, b, c)]
        if self.signs.sign(a):
            p, q = (tidy(value / a, self.signs) for value in (b, c))
            forms.append(_quadratic_formula(sp.S.One, p, q))
        return min(forms, key=lambda roots: length(roots[0]))

    def _possible(self, expression: sp.Expr, value: sp.Expr) -> bool:
        """False if the expression is proved never to take the value."""
        if value.has(sp.I, sp.zoo, sp.nan) or 0 not in self.signs.possible(expression - value):
            return False
        return not self.signs.possible(expression).isdisjoint(self.signs.possible(value))

    def _isolate(self, left: sp.Expr, right: sp.Expr) -> list[sp.Expr] | None:
        """Undo the operations round the unknown, from the outside in."""
        if left == self.unknown:
            return [right] if not right.has(sp.I, sp.zoo, sp.nan) else []
        is_even = isinstance(left, sp.Abs) or (left.is_Pow and left.exp.is_even and left.exp > 0)
        if is_even and not self.signs.nonnegative(inner := left.args[0]):
            if self.signs.sign(right) == -1:
                return []
            if not (left.is_Pow or self.signs.nonnegative(right)):
                return None
            root = right ** (1 / left.exp) if left.is_Pow else right
            branches = [_Solver(self.unknown, self.signs)._isolate(inner, side * root) for side in (1, -1)]
            found = [value for branch in branches for value in branch or []]
            return None if None in branches else [v for v in found if self._possible(self.unknown, v)]
        if (undone := self._undone(left, right)) is None:
            return None
        left, right, reason, maths = undone
        if right.has(sp.I, sp.zoo, sp.nan):
            return []
        neat = self._neat(right)
        right = self._final(right) if left == self.unknown else neat
        if set(outer_reductions(right)) == set(outer_reductions(neat)):
            self._row([left], [right], reason, *maths)
        else:
            self.solution.rows.append(Row((left,), (neat,), reason, maths, right))
        return self._isolate(left, right)

    def _undone(self, left: sp.Expr, right: sp.Expr) -> tuple[sp.Expr, sp.Expr, str, Terms] | None:
        rest, own = by_dependence(left.args, self.unknown)
        if left.is_Add:
            other = sp.Add(*rest)
            move = ("add {}", (-other,)) if other.could_extract_minus_sign() else ("subtract {}", (other,))
            return own[0], right - other, *move
        if left.is_Mul:
            factor = sp.Mul(*rest)
            self.solution.pivot = factor.as_numer_denom()[0]
            if own[0].is_Pow and own[0].exp.could_extract_minus_sign() and right != 0:
                self.solution.pivot = right
                return 1 / own[0], factor / right, "cross-multiply", ()
            whole = factor.as_numer_denom()[0] == 1 or factor == -1
            return (
                own[0],
                right / factor,
                "multiply by {}" if whole else "divide by {}",
                (1 / factor if whole else factor,),
            )
        if left.is_Pow and own[0] == left.base:
            if left.exp == -1:
                return left.base, 1 / right, "take reciprocals", ()
            if self.signs.nonnegative(left.base) or left.exp.is_Rational and left.exp.q == 2:
                names = {2: "take the positive square root", sp.S.Half: "square both sides"}
                maths = () if left.exp in names else (1 / left.exp,)
                return (
                    left.base,
                    right ** (1 / left.exp),
                    names.get(left.exp, "raise both sides to the power {}"),
                    maths,
                )
            return None
        if left.is_Pow or isinstance(left, sp.exp):
            base, exponent = left.as_base_exp()
            if exponent.could_extract_minus_sign() and not exponent.is_Add and sp.denom(right) != 1:
                return -exponent, sp.log(1 / right) / sp.log(base), "take reciprocals, then logarithms", ()
            return exponent, sp.log(right) / sp.log(base), "take logarithms", ()
        if isinstance(left, CDF) and left.args[0].family in TABULATED and list(own) == [left.args[1]]:
            is_inside = self.signs.positive(right) and self.signs.positive(1 - right)
            return (
                (own[0], Quantile(left.args[0], right), "look it up in the table", ()) if is_inside else None
            )
        inverses = {
            sp.log: (sp.exp, "exponentiate"),
            sp.atan: (sp.tan, "take tangents"),
            Logistic: (lambda p: sp.log(p / (1 - p)), "take log-odds"),
            Phi: (lambda p: Quantile(named_law("Normal", 0, 1), p), "take normal quantiles"),
        }
        if type(left) not in inverses:
            return None
        inverse, reason = inverses[type(left)]
        return left.args[0], inverse(right), reason, ()
