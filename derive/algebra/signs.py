"""The sign oracle: what stated facts prove about a sign. It may fail to decide, but never guesses.

Products and functions are judged by their parts. A sum is a polynomial in its atoms, and each atom in turn
is eliminated against its bounds. An answer holds wherever the expression is defined and real.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import product
from math import comb
from threading import get_ident
from typing import NamedTuple

import sympy as sp

from derive.algebra.functions import CDF, Indicator, Logistic, Phi, Quantile
from derive.algebra.rational import Ratio, as_ratio
from derive.algebra.sums import (
    Maximum,
    Mean,
    Median,
    Minimum,
    Obs,
    OrderStatistic,
    Product,
    Reduction,
    Total,
    depends,
    substitute,
)

Possible = frozenset[int]
"""The signs that have not been ruled out."""
NEGATIVE, ZERO, POSITIVE = frozenset({-1}), frozenset({0}), frozenset({1})
NONNEGATIVE, NONPOSITIVE, NONZERO = ZERO | POSITIVE, ZERO | NEGATIVE, NEGATIVE | POSITIVE
ANY = NONZERO | ZERO
ALLOWED = {">": POSITIVE, ">=": NONNEGATIVE, "<": NEGATIVE, "<=": NONPOSITIVE, "==": ZERO, "!=": NONZERO}

MOST_ELIMINATIONS = 6
MOST_TERMS = 60
SIZE_LETTERS = ("n", "m", "N", "M")
"""A fact about x_n is about the last member only."""
SYMMETRIC_FAMILIES = ("StudentT",)
POSITIVE_FAMILIES = ("ChiSquared", "F", "Gamma", "InverseGamma", "Beta", "Exponential")


class Bound(NamedTuple):
    value: sp.Expr
    side: int
    """1 for a lower bound, -1 for an upper."""
    strict: bool


class Signs:
    """Facts are relations. One about `x_i` holds for every index."""

    def __init__(self, facts: Iterable[sp.Basic] = ()) -> None:
        self.facts = tuple(facts)

    @property
    def _prover(self) -> _Prover:
        return _prover_for(self.facts, get_ident())

    def assuming(self, *relations: sp.Basic) -> Signs:
        return Signs(dict.fromkeys((*self.facts, *relations)))

    def possible(self, expression: sp.Expr) -> Possible:
        """Which of -1, 0 and 1 the sign may be."""
        expression = sp.S(expression)
        if expression.has(sp.I, sp.nan, sp.zoo) or not expression.is_commutative:
            return ANY
        return self._prover.possible(_canonical(expression))

    def sign(self, expression: sp.Expr) -> int | None:
        """The strict sign, where it is proved."""
        possible = self.possible(expression)
        return min(possible) if len(possible) == 1 else None

    def positive(self, expression: sp.Expr) -> bool:
        return self.possible(expression) == POSITIVE

    def nonnegative(self, expression: sp.Expr) -> bool:
        return self.possible(expression) <= NONNEGATIVE

    def holds(self, relation: sp.Basic | bool) -> bool | None:
        """True if the facts imply it, False if they imply its opposite."""
        relation = sp.S(relation)
        if relation in (sp.true, sp.false):
            return bool(relation)
        if relation in self.facts:
            return True
        if isinstance(relation, sp.Not):
            inner = self.holds(relation.args[0])
            return None if inner is None else not inner
        if isinstance(relation, sp.And | sp.Or):
            decisive = isinstance(relation, sp.Or)
            verdicts = [self.holds(part) for part in relation.args]
            return decisive if decisive in verdicts else None if None in verdicts else not decisive
        if not _is_comparison(relation):
            return None
        possible, allowed = self.possible(relation.lhs - relation.rhs), ALLOWED[relation.rel_op]
        return True if possible <= allowed else None if possible & allowed else False

    def bounds(self, symbol: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """The tightest known ends, open or closed. Where two cannot be compared, a number is preferred."""
        known = self._prover.bounds(_canonical(symbol))
        ends = []
        for side in (1, -1):
            values = sorted((b.value for b in known if b.side == side), key=lambda v: not v.is_number)
            if not isinstance(symbol, Obs):
                values = [value for value in values if not _free_indices(value)]
            best = values[0] if values else -side * sp.oo
            for value in values[1:]:
                if (value.is_number or not best.is_number) and self.nonnegative(side * (value - best)):
                    best = value
            ends.append(best)
        return ends[0], ends[1]


def _is_comparison(relation: sp.Basic) -> bool:
    return relation.is_Relational and all(
        isinstance(side, sp.Expr) and not side.is_Matrix for side in relation.args
    )


@lru_cache(maxsize=4096)
def _canonical(expression: sp.Basic) -> sp.Basic:
    """Means as totals, decimals as fractions, and no product or sum left unevaluated."""
    if expression.is_Float:
        return sp.Rational(expression)
    if not expression.args or isinstance(expression, Obs):
        return expression
    arguments = [_canonical(argument) for argument in expression.args]
    if isinstance(expression, Mean):
        return Total(*arguments) / expression.size
    unchanged = tuple(arguments) == expression.args and not (expression.is_Mul or expression.is_Add)
    return expression if unchanged else expression.func(*arguments)


def _free_indices(expression: sp.Basic) -> set[sp.Basic]:
    members = (each for each in expression.free_symbols if isinstance(each, Obs))
    return {each.index for each in members if each.index.is_Symbol and each.index.name not in SIZE_LETTERS}


def _times(left: Possible, right: Possible) -> Possible:
    return frozenset(a * b for a in left for b in right)


def _plus(left: Possible, right: Possible) -> Possible:
    return frozenset().union(*(ANY if a * b < 0 else {a or b} for a in left for b in right))


def _assumed(expression: sp.Expr) -> Possible:
    """What SymPy's own assumptions say."""
    if expression.is_extended_positive:
        return POSITIVE
    if expression.is_extended_negative:
        return NEGATIVE
    if expression.is_extended_nonnegative:
        return ZERO if expression.is_zero else NONNEGATIVE
    return NONPOSITIVE if expression.is_extended_nonpositive else ANY


def _settled(possible: Possible) -> bool:
    return len(possible) <= 1


def _against(value: sp.Expr | int, possible: Possible) -> list[Bound]:
    """The bounds on an atom, given the sign of atom - value."""
    return [Bound(sp.S(value), side, 0 not in possible) for side in (1, -1) if -side not in possible]


@lru_cache(maxsize=128)
def _prover_for(facts: tuple[sp.Basic, ...], thread: int) -> _Prover:
    """A thread has its own, since a question in progress is recorded as undecided."""
    return _Prover(facts)


class _Prover:
    def __init__(self, facts: Sequence[sp.Basic]) -> None:
        self.facts = [entry for fact in facts for entry in _differences(fact)]
        self.known: dict[tuple[sp.Expr, frozenset[sp.Expr]], Possible] = {}
        self.known_bounds: dict[sp.Expr, list[Bound]] = {}

    def possible(self, expression: sp.Expr, spent: frozenset[sp.Expr] = frozenset()) -> Possible:
        """`spent` holds the atoms already eliminated, whose return would be a circle."""
        if expression.is_Rational:
            return frozenset({(expression.p > 0) - (expression.p < 0)})
        question = (expression, spent)
        if question not in self.known:
            self.known[question] = possible = ANY
            try:
                for narrower in self._arguments(expression, spent):
                    possible &= narrower
                    if _settled(possible):
                        break
            except ZeroDivisionError:
                possible = ANY
            finally:
                del self.known[question]
            self.known[question] = possible or ANY
        return self.known[question]

    def _arguments(self, expression: sp.Expr, spent: frozenset[sp.Expr]) -> Iterator[Possible]:
        """Independent arguments about the sign, cheapest first."""
        if expression.has(sp.oo, -sp.oo) and (expression.is_Add or expression.is_Mul):
            yield _assumed(expression)
            return
        if expression.is_number:
            yield _assumed(expression)
        yield self._by_parts(expression, spent)
        yield from self._by_facts(expression)
        if expression.is_Pow and expression.exp.is_Integer:
            return
        if expression.is_Mul and not any(self._is_mentioned(factor) for factor in expression.args):
            return
        ratio = as_ratio(expression)
        if len(ratio.numerator) + len(ratio.denominator) > MOST_TERMS:
            return
        if not ratio.denominator.is_ground:
            if expression.is_Add:
                yield _times(self.possible(ratio.top, spent), self.possible(ratio.bottom, spent) - ZERO)
            return
        if expression.is_Add and ratio.top != expression * ratio.bottom:
            yield self.possible(ratio.top, spent)
            return
        yield from self._by_elimination(ratio, spent)
        if expression.is_Add:
            constant, factors = ratio.factors()
            if len(factors) > 1 or (factors and factors[0][1] > 1):
                powers = (self._of_power(base, sp.Integer(power), spent) for base, power in factors)
                yield reduce(_times, powers, self.possible(constant))
            yield self._by_one_total(expression)

    def _is_mentioned(self, factor: sp.Expr) -> bool:
        return any(difference.has(factor) for difference, _ in self.facts) and not factor.is_Number

    def _by_parts(self, expression: sp.Expr, spent: frozenset[sp.Expr]) -> Possible:
        if expression.is_Add:
            return reduce(_plus, (self.possible(term) for term in expression.args))
        if expression.is_Mul:
            return reduce(
                _times, (self.possible(f, spent if f.is_Add else frozenset()) for f in expression.args)
            )
        if expression.is_Pow:
            return self._of_power(expression.base, expression.exp, frozenset())
        return self._of_atom(expression)

    def _of_power(self, base: sp.Expr, exponent: sp.Expr, spent: frozenset[sp.Expr]) -> Possible:
        inner = self.possible(base, spent)
        if exponent.is_negative:
            inner -= ZERO
        if exponent.is_even or (exponent.is_Rational and exponent.q % 2 == 0 and inner != NEGATIVE):
            inner = _times(inner, inner) - NEGATIVE
        elif not (exponent.is_odd or inner <= NONNEGATIVE):
            return ANY
        return inner if exponent.is_nonzero else inner | POSITIVE

    def _of_atom(self, atom: sp.Expr) -> Possible:
        match atom:
            case sp.Symbol() | Obs():
                return _assumed(atom)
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
        return _assumed(atom)

    def _all_positive(self, *expressions: sp.Expr) -> bool:
        return all(self.possible(each) == POSITIVE for each in expressions)

    def _of_quantile(self, law: sp.Expr, level: sp.Expr) -> Possible:
        if law.family in SYMMETRIC_FAMILIES or (law.family == "Normal" and law.parameters[0] == 0):
            return self.possible(2 * level - 1)
        return POSITIVE if law.family in POSITIVE_FAMILIES and self._all_positive(level) else ANY

    def _of_reduction(self, reduction: Reduction) -> Possible:
        body = self.possible(reduction.body)
        if isinstance(reduction, Product):
            return body | _times(body, body)
        if isinstance(reduction, Minimum | Maximum | OrderStatistic):
            return body
        may_be_empty = isinstance(reduction, Total) and not self._all_positive(reduction.size)
        return _plus(body, body) | (ZERO if may_be_empty else body)

    def _by_facts(self, expression: sp.Expr) -> Iterator[Possible]:
        """A fact about a multiple of this very expression."""
        scale, core = expression.as_content_primitive()
        for difference, allowed in self._facts_about(expression):
            other = difference.as_content_primitive()[1]
            if other == core:
                yield allowed
            elif other == -core:
                yield _times(allowed, NEGATIVE)

    def _facts_about(self, expression: sp.Expr) -> Iterator[tuple[sp.Expr, Possible]]:
        """The facts that share a letter with it, those about x_i restated for its own indices."""
        letters = expression.free_symbols
        members = sorted((each for each in letters if isinstance(each, Obs)), key=sp.default_sort_key)
        for difference, allowed in self.facts:
            if not depends(difference, *letters):
                continue
            yield difference, allowed
            for index, member in product(sorted(_free_indices(difference), key=str), members):
                if index != member.index and depends(difference, Obs(member.base, index)):
                    yield substitute(difference, {index: member.index}), allowed

    def _by_one_total(self, expression: sp.Expr) -> Possible:
        """a*sum(u_i) + b = sum(a*u_i + b/n), whose terms may all have one sign."""
        totals = [atom for atom in as_ratio(expression).atoms if isinstance(atom, Total)]
        if not totals or depends(expression, totals[0].index) or not self._all_positive(totals[0].size):
            return ANY
        alike = [total for total in totals if total.args[1:] == totals[0].args[1:]]
        ratio = as_ratio(expression)
        places = [ratio.atoms.index(total) for total in alike]
        if any(sum(powers[place] for place in places) > 1 for powers in ratio.numerator.monoms()):
            return ANY
        atoms = tuple(atom.size * atom.body if atom in alike else atom for atom in ratio.atoms)
        term = self.possible(Ratio(ratio.numerator, ratio.denominator, atoms).top)
        return _plus(term, term)

    def _by_elimination(self, ratio: Ratio, spent: frozenset[sp.Expr]) -> Iterator[Possible]:
        degrees = zip(ratio.atoms, ratio.numerator.degrees(), strict=True)
        atoms = [atom for atom, degree in degrees if degree > 0]
        if not atoms or len(spent) >= MOST_ELIMINATIONS:
            return
        # The bounds of a compound atom mention plainer ones, so it goes first.
        atom = max(atoms, key=lambda each: (each not in spent, _depth(each)))
        if atom in spent:
            return
        coefficients, spent = ratio.coefficients(atom), spent | {atom}
        if len(coefficients) == 2 and atom.is_Pow and atom.exp == sp.S.Half:
            yield self._with_root(*coefficients, atom, spent)
        bounds = [*self.bounds(atom), *self._bounds_among(atom, atoms)]
        usable = [bound for bound in bounds if spent.isdisjoint(as_ratio(bound.value).atoms)]
        lowers, uppers = ([bound for bound in usable if bound.side == side] for side in (1, -1))
        for lower, upper in product(lowers, uppers):
            yield self._between(coefficients, lower, upper, spent)
        for bound in usable:
            yield self._beyond(coefficients, bound, spent)
        if len(coefficients) == 3:
            constant, linear, square = coefficients
            gap = self.possible(4 * square * constant - linear**2, spent)
            leading = self.possible(square, spent)
            if gap <= NONNEGATIVE and leading in (POSITIVE, NEGATIVE):
                yield leading | (gap & ZERO)

    def _with_root(self, rest: sp.Expr, scale: sp.Expr, root: sp.Expr, spent: frozenset[sp.Expr]) -> Possible:
        """scale*sqrt(u) + rest has the sign of the part with the larger square."""
        larger = self.possible(scale**2 * root.base - rest**2, spent)
        by_root, by_rest = self.possible(scale) - ZERO, self.possible(rest) - ZERO
        tied = ZERO | (by_root & by_rest)
        return frozenset().union(*({1: by_root, -1: by_rest, 0: tied}[sign] for sign in larger))

    def _beyond(self, coefficients: list[sp.Expr], bound: Bound, spent: frozenset[sp.Expr]) -> Possible:
        """Expand in powers of the distance from the bound."""
        distance, possible = POSITIVE if bound.strict else NONNEGATIVE, ZERO
        for order in reversed(range(len(coefficients))):
            terms = (
                comb(k, order) * c * bound.value ** (k - order)
                for k, c in enumerate(coefficients)
                if k >= order
            )
            taylor = self.possible(bound.side**order * sp.Add(*terms), spent)
            possible = _plus(possible, _times(taylor, distance) if order else taylor)
            if possible >= NONZERO:
                return ANY
        return possible

    def _between(
        self, coefficients: list[sp.Expr], lower: Bound, upper: Bound, spent: frozenset[sp.Expr]
    ) -> Possible:
        """Expand in the Bernstein basis (x - lower)^j * (upper - x)^(degree - j)."""
        degree, possible, ends = len(coefficients) - 1, ZERO, ZERO - ZERO
        for j in range(degree + 1):
            terms = (
                c * comb(k, r) * comb(degree - k, j - r) * upper.value**r * lower.value ** (k - r)
                for k, c in enumerate(coefficients)
                for r in range(min(j, k) + 1)
            )
            weight = self.possible(sp.Add(*terms), spent)
            never_zero = (j == 0 or lower.strict) and (j == degree or upper.strict)
            possible = _plus(possible, weight if never_zero else weight | ZERO)
            ends |= weight if j in (0, degree) else ends
            if possible >= NONZERO:
                return ANY
        return possible if 0 in ends else possible - ZERO

    def bounds(self, atom: sp.Expr) -> list[Bound]:
        if atom not in self.known_bounds:
            self.known_bounds[atom] = []
            try:
                found = [*self._stated_bounds(atom), *self._natural_bounds(atom)]
            finally:
                del self.known_bounds[atom]
            self.known_bounds[atom] = _tightest(found)
        return self.known_bounds[atom]

    def _stated_bounds(self, atom: sp.Expr) -> Iterator[Bound]:
        for difference, allowed in self._facts_about(atom):
            ratio = as_ratio(difference)
            coefficients = ratio.coefficients(atom)
            if len(coefficients) == 2 and _settled(slope := self.possible(coefficients[1])) and slope != ZERO:
                side = _times(allowed, _times(slope, self.possible(ratio.bottom) - ZERO))
                yield from _against(-coefficients[0] / coefficients[1], side)

    def _natural_bounds(self, atom: sp.Expr) -> Iterator[Bound]:
        sign = self._by_parts(atom, frozenset())
        yield from _against(0, sign)
        if atom.is_integer and sign == POSITIVE:
            yield Bound(sp.S.One, 1, False)
        match atom:
            case sp.NumberSymbol() | sp.Function() | sp.Pow() if atom.is_number and atom.is_comparable:
                estimate = sp.Rational(atom.evalf(20))
                yield from (Bound(estimate - side * abs(estimate) / 10**12, side, False) for side in (1, -1))
            case sp.exp(args=(power,)):
                yield from _against(1, self.possible(power))
                yield Bound(1 + power, 1, 0 not in self.possible(power))
            case sp.log(args=(argument,)):
                yield Bound(argument - 1, -1, 0 not in sign)
                yield Bound(1 - 1 / argument, 1, 0 not in sign)
            case sp.Pow() if self._all_positive(atom.base):
                yield from _against(1, _times(self.possible(atom.base - 1), self.possible(atom.exp)))
            case Phi() | Logistic():
                yield Bound(sp.S.One, -1, True)
                yield from _against(sp.S.Half, self.possible(atom.args[0]))
            case CDF() | Indicator():
                yield Bound(sp.S.One, -1, False)
            case sp.sin() | sp.cos() | sp.sign():
                yield from (Bound(sp.Integer(-side), side, False) for side in (1, -1))
            case sp.Abs(args=(argument,)):
                yield from (Bound(value, 1, False) for value in (argument, -argument))
            case sp.Max() | sp.Min():
                yield from (Bound(value, 1 if isinstance(atom, sp.Max) else -1, False) for value in atom.args)
            case sp.polygamma(args=(order, point)) if order in (0, 1) and self._all_positive(point):
                yield Bound(1 / point, 1, True) if order else Bound(sp.log(point), -1, True)
            case Reduction() if not isinstance(atom, Product) and self._all_positive(atom.size):
                scale = atom.size if isinstance(atom, Total) else 1
                for bound in self.bounds(atom.body):
                    if not depends(bound.value, atom.index):
                        yield bound._replace(value=scale * bound.value)

    def _bounds_among(self, atom: sp.Expr, atoms: Sequence[sp.Expr]) -> Iterator[Bound]:
        """Bounds by the other atoms of the same sum: min <= mean <= max, Cauchy-Schwarz, monotony."""
        for other in atoms:
            if other == atom:
                continue
            if isinstance(atom, sp.log | sp.exp | Phi | Logistic) and type(other) is type(atom):
                yield from _against(other, self.possible(atom.args[0] - other.args[0]))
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


def _depth(atom: sp.Basic) -> int:
    return 1 + max(map(_depth, atom.args), default=0)


def _tightest(bounds: list[Bound]) -> list[Bound]:
    """Of the numerical bounds on each side, only the best."""
    kept = []
    for side in (1, -1):
        numbers = [bound for bound in bounds if bound.side == side and bound.value.is_Rational]
        if numbers:
            kept.append(max(numbers, key=lambda bound: (bound.side * bound.value, bound.strict)))
    return kept + list(dict.fromkeys(bound for bound in bounds if not bound.value.is_Rational))


def _differences(fact: sp.Basic) -> Iterator[tuple[sp.Expr, Possible]]:
    """A fact as expressions with their possible signs."""
    if isinstance(fact, sp.And):
        for part in fact.args:
            yield from _differences(part)
    if not _is_comparison(fact) or fact.has(sp.oo, -sp.oo):
        return
    difference, allowed = _canonical(fact.lhs - fact.rhs), ALLOWED[fact.rel_op]
    if allowed <= NONPOSITIVE:
        difference, allowed = -difference, _times(allowed, NEGATIVE)
    yield difference, allowed
    if allowed == POSITIVE and difference.is_integer:
        yield difference - 1, NONNEGATIVE
    if allowed in (POSITIVE, NONNEGATIVE):
        yield from ((weaker, allowed) for weaker in _consequences(difference))


def _consequences(difference: sp.Expr) -> Iterator[sp.Expr]:
    """What is at least as large: a bound on |u| or on an extreme member bounds u or every member."""
    for term in sp.Add.make_args(difference):
        number, atom = term.as_coeff_Mul()
        rest = difference - term
        if isinstance(atom, Maximum if number < 0 else Minimum) and not depends(rest, atom.index):
            yield rest + number * atom.body
        elif number < 0 and isinstance(atom, sp.Abs):
            yield from (rest + side * number * atom.args[0] for side in (1, -1))
        elif number < 0 and atom.is_Pow and atom.exp == 2 and rest.is_Rational and rest > 0:
            yield from (sp.sqrt(-rest / number) + side * atom.base for side in (1, -1))
