"""Moments that follow from the stated ones, for variables whose law is unknown.

Each fact is an equation in raw moments such as E[X], E[X^2] and E[X*Y], and is solved for its highest.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import sympy as sp

from derive.algebra.rational import as_ratio
from derive.algebra.sums import Obs, substitute
from derive.algebra.tidy import is_zero
from derive.errors import InputError, Unsolved
from derive.model.problem import Problem
from derive.notation.read import Reader
from derive.probability.dependence import Setting
from derive.probability.operators import (
    Covariance,
    Expectation,
    Moment,
    Variance,
    innermost_moments,
    tidy_around,
)
from derive.probability.polynomials import linear_parts, multiplied_out
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Work

NO_SUCH_COVARIANCES = "a negative variance for some combination of the variables"


def read_condition(given: t.Node | None, reader: Reader) -> tuple[sp.Basic, ...]:
    items = () if given is None else given.items if isinstance(given, t.Group) else (given,)
    return tuple(part for item in items for part in _conjuncts(_condition(item, reader)))


def _condition(node: t.Node, reader: Reader) -> sp.Basic:
    """SymPy finds X = 0 false of a positive X, but a variable may be held at an end of its support."""
    condition = reader.read(node)
    if condition is sp.false and isinstance(node, t.Rel) and node.signs == ("=",):
        name, value = sorted(map(reader.read, node.operands), key=lambda side: bool(side.is_number))
        if isinstance(name, sp.Symbol | Obs) and value.is_number:
            return sp.Eq(name, value, evaluate=False)
    return condition


def _conjuncts(condition: sp.Basic) -> tuple[sp.Basic, ...]:
    equations = isinstance(condition, sp.And) and all(isinstance(part, sp.Eq) for part in condition.args)
    return condition.args if equations else (condition,)


def as_moments(name: str, operands: list[sp.Expr], given: tuple[sp.Basic, ...]) -> sp.Expr:
    """Any of E, Var, SD, Cov and Corr, in terms of E, Var and Cov."""
    variances = [Variance.of(operand, given=given) for operand in operands]
    match name, len(operands):
        case "E", 1:
            return Expectation.of(*operands, given=given)
        case "Var" | "Cov", 1:
            return variances[0]
        case "SD", 1:
            return sp.sqrt(variances[0])
        case "Cov", 2:
            return Covariance.of(*operands, given=given)
        case "Corr", 2:
            return Covariance.of(*operands, given=given) / (sp.sqrt(variances[0]) * sp.sqrt(variances[1]))
    raise InputError(
        f"{name} cannot take these arguments.", "Write E[X], Var[X], SD[X], Cov[X, Y] or Corr[X, Y]."
    )


@dataclass(frozen=True)
class Stated:
    problem: Problem

    def _read(self, node: t.Node) -> sp.Expr:
        return self._reader.number(node)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.problem.symbols, self.problem.definitions, self._question)

    def _question(self, call: t.Call) -> sp.Expr:
        return as_moments(
            call.name, [self._read(part) for part in call.args], read_condition(call.given, self._reader)
        )

    @cached_property
    def facts(self) -> list[tuple[sp.Expr, sp.Expr, t.Rel]]:
        return [
            (self._read(fact.operands[0]), self._read(fact.operands[1]), fact)
            for fact in self.problem.moments
        ]

    def _in_own_indices(self, moment: Moment) -> tuple[Moment, dict[sp.Expr, sp.Expr]]:
        """E[X_1] as E[X_i], and Cov[X_1, X_2] as Cov[X_i, X_j], with the way back."""
        setting = Setting(self.problem)
        members = sorted(setting.members(*moment.operands), key=sp.default_sort_key)
        samples = [each for each in setting.variables(moment) if each.index is not None]
        if not members or len(members) > 2:
            return moment, {}
        indices = [samples[0].index, self.problem.symbols.index("j" if str(samples[0].index) == "i" else "i")]
        renaming = dict(zip(members, indices, strict=False))
        if set(members) <= set(indices) and indices[0] in members:
            return moment, {}
        return substitute(moment, renaming), {new: old for old, new in renaming.items()}

    def as_written(self, moment: Moment) -> tuple[sp.Expr, t.Node | None] | None:
        """The value, if this very moment is stated, and a number's own spelling."""
        general, back = self._in_own_indices(moment)
        spellings = (general, general.with_operands(*general.operands[::-1]))
        for left, value, fact in self.facts:
            if (
                isinstance(left, Moment)
                and self._in_own_indices(left)[0] in spellings
                and not value.has(Moment)
            ):
                return substitute(value, back), fact.operands[1] if value.is_number else None
        return None

    def implied(self, expression: sp.Expr) -> sp.Expr:
        """In the stated letters, and in those raw moments that the facts leave open."""
        values = {}
        for moment in innermost_moments(expression):
            general, back = self._in_own_indices(moment)
            values[moment] = substitute(substitute(self._raw(general), self._solved), back)
        return tidy_around(expression.xreplace(values))

    def sources(self, moment: Moment) -> list[t.Rel]:
        """The facts that involve nothing beyond this moment's own raw moments."""
        wanted = self._raw(self._in_own_indices(moment)[0]).atoms(Moment)
        used = [
            fact
            for raw, fact in self._equations
            if raw.atoms(Moment) & wanted
            and raw.has(*wanted)
            and _order(max(raw.atoms(Moment), key=_order)) <= _order(max(wanted, key=_order))
        ]
        means = [fact for fact in used if getattr(fact.operands[0], "name", "") == "E"]
        # A spread that follows from other spreads owes nothing to the means.
        plain_means = all(isinstance(part, t.Sym) for fact in means for part in t.children(fact.operands[0]))
        spreads = [fact for fact in used if fact not in means]
        return spreads if spreads and plain_means and not isinstance(moment, Expectation) else used

    def _raw(self, moment: Moment) -> sp.Expr:
        if not isinstance(moment, Expectation):
            first, second = moment.operands[0], moment.operands[-1]
            means = (self._raw(moment.mean(part)) for part in (first, second))
            return self._raw(moment.mean(first * second)) - sp.Mul(*means)
        setting = Setting(self.problem, moment.given)
        if moment.operand.has(Moment):
            return moment
        shift, scales = linear_parts(multiplied_out(moment.operand, setting), setting)
        return shift + sp.Add(
            *(scale * self._of_product(moment.mean(core), setting) for core, scale in scales.items())
        )

    def _of_product(self, moment: Moment, setting: Setting) -> sp.Expr:
        groups = setting.independent_groups(sp.Mul.make_args(moment.operand))
        return sp.Mul(*(self._in_own_indices(moment.mean(sp.Mul(*group)))[0] for group in groups))

    @cached_property
    def _equations(self) -> list[tuple[sp.Expr, t.Rel]]:
        """Each fact as an expression that is 0. A standard deviation is squared, to be a polynomial."""
        gaps = [
            (left**2 - value**2 if left.is_Pow else left - value, fact) for left, value, fact in self.facts
        ]
        raw = [
            (gap.xreplace({m: self._raw(self._in_own_indices(m)[0]) for m in innermost_moments(gap)}), f)
            for gap, f in gaps
        ]
        return sorted(
            raw,
            key=lambda pair: (
                max(map(_order, pair[0].atoms(Moment)), default=(0,))[0] + pair[0].has(sp.Pow) / 2
            ),
        )

    @cached_property
    def _solved(self) -> dict[sp.Expr, sp.Expr]:
        solved: dict[sp.Expr, sp.Expr] = {}
        for gap, fact in sorted(
            self._equations, key=lambda pair: getattr(pair[1].operands[0], "name", "") == "Corr"
        ):
            gap = tidy_around(substitute(gap, solved))
            for unknown in sorted(gap.atoms(Moment), key=_order, reverse=True):
                coefficients = as_ratio(gap).coefficients(unknown)
                if len(coefficients) == 2 and not any(each.has(unknown) for each in coefficients):
                    value = -coefficients[0] / coefficients[1]
                    solved = {old: substitute(new, {unknown: value}) for old, new in solved.items()}
                    solved[unknown] = value
                    break
            if not gap.has(Moment) and not is_zero(gap, self.problem.signs):
                if self.problem.signs.sign(gap) is None:
                    raise Unsolved(f"{plain(fact)} and the other moments give one quantity in two ways.")
                raise InputError(
                    "This contradicts the other stated moments.", "Mend or remove one.", fact.span
                )
        return solved

    def check(self) -> None:
        """Refuse facts that would give some combination of the variables a negative variance."""
        for gap, fault in self._never_negative():
            if not gap.has(Moment) and self.problem.signs.sign(substitute(gap, self.problem.at)) == -1:
                span = self.problem.moments[-1].span
                raise InputError(f"The stated moments imply {fault}.", "Mend one of them.", span)

    def _never_negative(self) -> Iterator[tuple[sp.Expr, str]]:
        """Minors of the covariance matrix, and the eigenvalues of that of exchangeable members."""
        variables = [each for each in self.problem.variables if each.law is None]
        letters = [each.symbol for each in variables]
        entries = {(each, each): self.implied(Variance.of(each)) for each in letters}
        for first, second in combinations(letters, 2):
            entries[first, second] = entries[second, first] = self.implied(Covariance.of(first, second))
        faults = {1: "a negative variance", 2: "a correlation beyond 1"}
        for size in sorted({1, 2, 3, len(letters)} - {0}):
            for group in combinations(letters, size):
                block = sp.Matrix([[entries[a, b] for b in group] for a in group])
                if size <= 2 or not block.subs(self.problem.at).free_symbols:
                    yield block.det("berkowitz"), faults.get(size, NO_SUCH_COVARIANCES)
        for variable in variables:
            if variable.index is not None and not Setting(self.problem).has_independent_members(variable):
                first, second = (Obs(variable.bases[0], sp.S(place)) for place in (1, 2))
                spread, shared = map(self.implied, (Variance.of(first), Covariance.of(first, second)))
                yield spread - shared, faults[2]
                yield spread + (variable.size - 1) * shared, NO_SUCH_COVARIANCES


def stated_moments(work: Work) -> Stated:
    key = (Stated, work.problem.moments)
    if key not in work.memory:
        work.memory[key] = Stated(work.problem)
    return work.memory[key]


def _order(moment: Moment) -> tuple[int, int, str]:
    """Higher powers last, and a product of two variables after their squares."""
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(moment.operand)]
    plain_powers = all(isinstance(base, sp.Symbol | Obs) and power.is_Integer for base, power in powers)
    return (sum(abs(int(power)) for _, power in powers) if plain_powers else 99, len(powers), str(moment))
