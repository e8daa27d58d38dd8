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

import sympy as sp

from derive.algebra.rational import Ratio, as_ratio
from derive.algebra.sign_rules import AtomRules
from derive.algebra.sign_sets import (
    ALLOWED,
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Bound,
    Possible,
    against,
    assumed,
    canonical,
    differences,
    free_indices,
    is_comparison,
    plus,
    settled,
    times,
)
from derive.algebra.sums import Obs, Total, depends, substitute

MOST_ELIMINATIONS = 6
MOST_ATTEMPTS = 400
"""Terms multiplied out for one question. Proofs need few; it is the search for a false one that branches."""
MOST_TERMS = 40
MOST_TERMS_TO_FACTOR = 12
MOST_PARTS = 250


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
        return self._prover.decide(canonical(expression))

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
        if not is_comparison(relation):
            return None
        possible, allowed = self.possible(relation.lhs - relation.rhs), ALLOWED[relation.rel_op]
        return True if possible <= allowed else None if possible & allowed else False

    def bounds(self, symbol: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """The tightest known ends, open or closed. Where two cannot be compared, a number is preferred."""
        self._prover.budget = MOST_ATTEMPTS
        known = self._prover.bounds(canonical(symbol))
        ends = []
        for side in (1, -1):
            values = sorted((b.value for b in known if b.side == side), key=lambda v: not v.is_number)
            if not isinstance(symbol, Obs):
                values = [value for value in values if not free_indices(value)]
            best = values[0] if values else -side * sp.oo
            for value in values[1:]:
                if (value.is_number or not best.is_number) and self.nonnegative(side * (value - best)):
                    best = value
            ends.append(best)
        return ends[0], ends[1]


@lru_cache(maxsize=128)
def _prover_for(facts: tuple[sp.Basic, ...], thread: int) -> _Prover:
    """A thread has its own, since a question in progress is recorded as undecided."""
    return _Prover(facts)


class _Prover(AtomRules):
    def __init__(self, facts: Sequence[sp.Basic]) -> None:
        self.facts = [entry for fact in facts for entry in differences(fact)]
        self.known: dict[tuple[sp.Expr, frozenset[sp.Expr]], Possible] = {}
        self.known_bounds: dict[sp.Expr, list[Bound]] = {}
        self.letters: dict[sp.Expr, Possible] = {}
        self.within_letter = False
        self.decided: dict[sp.Expr, Possible] = {}
        self.relevant: dict[frozenset[sp.Basic], list[tuple[sp.Expr, Possible]]] = {}
        self.budget = MOST_ATTEMPTS

    def decide(self, expression: sp.Expr) -> Possible:
        if expression not in self.decided:
            self.budget = MOST_ATTEMPTS
            self.decided[expression] = self.possible(expression)
        return self.decided[expression]

    def possible(self, expression: sp.Expr, spent: frozenset[sp.Expr] = frozenset()) -> Possible:
        """`spent` holds the atoms already eliminated, whose return would be a circle."""
        if expression.is_Rational:
            return frozenset({(expression.p > 0) - (expression.p < 0)})
        if isinstance(expression, sp.Symbol | Obs) and not self.within_letter:
            return self._of_letter(expression)
        return self._searched(expression, spent)

    def _of_letter(self, letter: sp.Expr) -> Possible:
        """Found once, on a budget of its own, since every question comes back to it."""
        if letter not in self.letters:
            outer = self.budget, self.known
            self.budget, self.known, self.within_letter = MOST_ATTEMPTS // 5, {}, True
            try:
                self.letters[letter] = self._searched(letter, frozenset())
            finally:
                (self.budget, self.known), self.within_letter = outer, False
        return self.letters[letter]

    def _searched(self, expression: sp.Expr, spent: frozenset[sp.Expr]) -> Possible:
        question = (expression, spent)
        if question not in self.known:
            self.known[question] = possible = ANY
            try:
                for narrower in self._arguments(expression, spent):
                    possible &= narrower
                    if settled(possible):
                        break
            except ZeroDivisionError:
                possible = ANY
            finally:
                del self.known[question]
            if self.budget <= 0:
                return possible or ANY
            self.known[question] = possible or ANY
        return self.known[question]

    def _arguments(self, expression: sp.Expr, spent: frozenset[sp.Expr]) -> Iterator[Possible]:
        """Independent arguments about the sign, cheapest first."""
        if expression.has(sp.oo, -sp.oo) and (expression.is_Add or expression.is_Mul):
            yield assumed(expression)
            return
        if expression.is_number:
            yield assumed(expression)
        yield self._by_parts(expression, spent)
        yield from self._by_facts(expression)
        if self.budget <= 0:
            return
        if expression.is_Pow and expression.exp.is_Integer:
            return
        if expression.is_Mul and not any(self._is_mentioned(factor) for factor in expression.args):
            return
        if _parts(expression) > MOST_PARTS:
            return
        ratio = as_ratio(expression)
        terms = len(ratio.numerator) + len(ratio.denominator)
        self.budget -= terms if expression.is_Add else 1
        if terms > MOST_TERMS:
            return
        if not ratio.denominator.is_ground:
            if expression.is_Add:
                yield times(self.possible(ratio.top, spent), self.possible(ratio.bottom, spent) - ZERO)
            return
        if expression.is_Add and ratio.top != expression * ratio.bottom:
            yield self.possible(ratio.top, spent)
            return
        if expression.is_Add and terms <= MOST_TERMS_TO_FACTOR:
            constant, factors = ratio.factors()
            if len(factors) > 1 or (factors and factors[0][1] > 1):
                powers = (self._of_power(base, sp.Integer(power), spent) for base, power in factors)
                yield reduce(times, powers, self.possible(constant))
            yield self._by_one_total(expression)
        yield from self._by_elimination(ratio, spent)

    def _is_mentioned(self, factor: sp.Expr) -> bool:
        return any(difference.has(factor) for difference, _ in self.facts) and not factor.is_Number

    def _by_parts(self, expression: sp.Expr, spent: frozenset[sp.Expr]) -> Possible:
        if expression.is_Add:
            return reduce(plus, (self.possible(term) for term in expression.args))
        if expression.is_Mul:
            return reduce(
                times, (self.possible(f, spent if f.is_Add else frozenset()) for f in expression.args)
            )
        if expression.is_Pow:
            return self._of_power(expression.base, expression.exp, frozenset())
        return self._of_atom(expression)

    def _by_facts(self, expression: sp.Expr) -> Iterator[Possible]:
        """A fact about a multiple of this very expression."""
        for difference, allowed in self._facts_about(expression):
            if len(sp.Add.make_args(difference)) != len(sp.Add.make_args(expression)):
                continue
            core = expression.as_content_primitive()[1]
            other = difference.as_content_primitive()[1]
            if other == core:
                yield allowed
            elif other == -core:
                yield times(allowed, NEGATIVE)

    def _facts_about(self, expression: sp.Expr) -> list[tuple[sp.Expr, Possible]]:
        """The facts that share a letter with it, those about x_i restated for its own indices."""
        letters = frozenset(expression.free_symbols)
        if letters not in self.relevant:
            self.relevant[letters] = list(self._facts_with(letters))
        return self.relevant[letters]

    def _facts_with(self, letters: frozenset[sp.Basic]) -> Iterator[tuple[sp.Expr, Possible]]:
        members = sorted((each for each in letters if isinstance(each, Obs)), key=sp.default_sort_key)
        for difference, allowed in self.facts:
            if not depends(difference, *letters):
                continue
            yield difference, allowed
            for index, member in product(sorted(free_indices(difference), key=str), members):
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
        return plus(term, term)

    def _by_elimination(self, ratio: Ratio, spent: frozenset[sp.Expr]) -> Iterator[Possible]:
        degrees = zip(ratio.atoms, ratio.numerator.degrees(), strict=True)
        atoms = [atom for atom, degree in degrees if degree > 0]
        if not atoms or self.budget <= 0 or len(spent) >= MOST_ELIMINATIONS:
            return
        # The bounds of a compound atom mention plainer ones, so it goes first.
        atom = max(atoms, key=lambda each: (each not in spent, _depth(each)))
        if atom in spent:
            return
        coefficients, spent = ratio.coefficients(atom), spent | {atom}
        if len(coefficients) == 2 and atom.is_Pow and atom.exp == sp.S.Half:
            yield self._with_root(coefficients[0], coefficients[1], atom, spent)
        bounds = [*self.bounds(atom), *self._bounds_among(atom, atoms)]
        usable = [bound for bound in bounds if spent.isdisjoint(as_ratio(bound.value).atoms)]
        lowers, uppers = ([bound for bound in usable if bound.side == side] for side in (1, -1))
        # One term is decided by each bound on its own.
        for lower, upper in product(lowers, uppers) if len(ratio.numerator) > 1 else ():
            if self.budget > 0:
                yield self._between(coefficients, lower, upper, spent)
        for bound in usable:
            if self.budget > 0:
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
            possible = plus(possible, times(taylor, distance) if order else taylor)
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
            possible = plus(possible, weight if never_zero else weight | ZERO)
            ends |= weight if j in (0, degree) else ends
            if possible >= NONZERO:
                return ANY
        return possible if 0 in ends else possible - ZERO

    def bounds(self, atom: sp.Expr) -> list[Bound]:
        if atom not in self.known_bounds:
            self.known_bounds[atom] = []
            try:
                found = [
                    *self._stated_bounds(atom),
                    *self._natural_bounds(atom, self._by_parts(atom, frozenset())),
                ]
            finally:
                del self.known_bounds[atom]
            if self.budget <= 0:
                return _tightest(found)
            self.known_bounds[atom] = _tightest(found)
        return self.known_bounds[atom]

    def _stated_bounds(self, atom: sp.Expr) -> Iterator[Bound]:
        for difference, allowed in self._facts_about(atom):
            ratio = as_ratio(difference)
            coefficients = ratio.coefficients(atom)
            if len(coefficients) == 2 and settled(slope := self.possible(coefficients[1])) and slope != ZERO:
                side = times(allowed, times(slope, self.possible(ratio.bottom) - ZERO))
                yield from against(-coefficients[0] / coefficients[1], side)


def _parts(expression: sp.Expr) -> int:
    """How much arithmetic it holds outside its atoms."""
    arithmetic = expression.is_Add or expression.is_Mul or expression.is_Pow
    return 1 + sum(map(_parts, expression.args)) if arithmetic else 1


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
