"""What is random under a condition, and what is independent of what."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple

import sympy as sp

from derive.algebra.sums import Obs, Reduction, depends, outer_reductions, substitute
from derive.model.problem import Problem, Variable, base_of
from derive.syntax import tree as t


class Source(NamedTuple):
    """A variable, one `member` of a sample, or all its members `up_to` a size."""

    variable: Variable
    member: sp.Expr | None = None
    up_to: sp.Expr | None = None


@dataclass(frozen=True)
class Setting:
    problem: Problem
    given: tuple[sp.Basic, ...] = ()

    @cached_property
    def held(self) -> dict[sp.Expr, sp.Expr]:
        """Each variable that the condition fixes, with its value: itself, where it is only named."""
        pairs = (each.args if isinstance(each, sp.Eq) else (each, each) for each in self.given)
        return {
            name: value
            for name, value in pairs
            if self._is_whole_variable(name) and (name == value or not self.problem.is_random(value))
        }

    def _is_whole_variable(self, name: sp.Basic) -> bool:
        variable = self.problem.variable(name) if isinstance(name, sp.Symbol | Obs) else None
        return variable is not None and name in (*variable.symbols, *variable.bases)

    @cached_property
    def _letters(self) -> frozenset[sp.Symbol]:
        bases = {base for variable in self.problem.variables for base in variable.bases}
        return frozenset(bases - set(map(base_of, self.held)))

    def is_random(self, expression: sp.Basic) -> bool:
        return not self._letters.isdisjoint(expression.free_symbols)

    def split(self, expression: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """A product's constant factor and its random one."""
        factors = sp.Mul.make_args(expression)
        random = [factor for factor in factors if self.is_random(factor)]
        return sp.Mul(*(factor for factor in factors if factor not in random)), sp.Mul(*random)

    def variables(self, *expressions: sp.Basic) -> list[Variable]:
        letters = self._letters & sp.Tuple(*expressions).free_symbols
        return [each for each in self.problem.variables if not letters.isdisjoint(each.bases)]

    def reductions(self, expression: sp.Basic) -> list[Reduction]:
        return [each for each in outer_reductions(expression) if self.is_random(each)]

    def sources(self, expression: sp.Basic) -> list[Source]:
        if not self.is_random(expression):
            return []
        if isinstance(expression, sp.Symbol | Obs):
            [variable] = self.variables(expression)
            return [Source(variable, expression.index if isinstance(expression, Obs) else None)]
        found = [source for argument in expression.args for source in self.sources(argument)]
        if isinstance(expression, Reduction):
            return [_swept(s, expression) for s in found]
        return found

    def members(self, *expressions: sp.Expr) -> list[sp.Expr]:
        """The indices of the single members that appear."""
        sources = self.sources(sp.Tuple(*expressions))
        return list(dict.fromkeys(source.member for source in sources if source.member is not None))

    def is_one_unit(self, *expressions: sp.Expr) -> bool:
        """Whether they rest on plain variables and one member of each sample, all under one index."""
        return not self.reductions(sp.Tuple(*expressions)) and len(self.members(*expressions)) <= 1

    def is_term_of(self, reduction: Reduction) -> bool:
        """Whether each term rests on its own member alone."""
        return all(source.member == reduction.index for source in self.sources(reduction.body))

    def parents(self, variable: Variable) -> list[Variable]:
        if variable.law is not None:
            mentioned = variable.law.free_symbols
            return [
                each
                for each in self.problem.variables
                if not mentioned.isdisjoint(each.bases) and each != variable
            ]
        conditions = [
            fact.operands[0].given
            for fact in self._facts_on(variable)
            if isinstance(fact.operands[0], t.Call)
        ]
        return [each for each in self.problem.variables if any(c and _names(c, each) for c in conditions)]

    def ancestors(self, variables: Iterable[Variable]) -> list[Variable]:
        """Those that are still random, reached through no held variable. Parents come first."""
        found: list[Variable] = []
        pending = list(variables)
        while pending:
            for parent in self.parents(pending.pop()):
                if parent not in found and not self._letters.isdisjoint(parent.bases):
                    found.append(parent)
                    pending.append(parent)
        return [each for each in self.problem.variables if each in found]

    def keeps_laws(self, *expressions: sp.Expr) -> bool:
        """Whether the condition only fixes parameters, so that the declared laws still hold under it."""
        if not self.given:
            return True
        if len(self.held) < len(self.given):
            return False
        free, own = Setting(self.problem), self.variables(*expressions)
        held = free.variables(*self.held)
        above, random = [*held, *free.ancestors(held)], [*own, *self.ancestors(own)]
        return not any(each in above for each in random) and all(
            self._unrelated(a, b) or a in self.parents(b) for a, b in product(held, random)
        )

    def at_member(self, formula: sp.Basic, variable: Variable, symbol: sp.Expr) -> sp.Basic:
        """A formula from the variable's law, for this member and these held values."""
        formula = substitute(formula, self.held)
        return substitute(formula, {variable.index: symbol.index}) if isinstance(symbol, Obs) else formula

    def independent(self, first: sp.Basic, second: sp.Basic) -> bool:
        """Members under different indices are taken to be different: see `distinct_members`."""
        if not self.keeps_laws(first, second):
            return False
        return not any(self._overlap(a, b) for a, b in product(self._roots(first), self._roots(second)))

    def independent_groups(self, parts: Iterable[sp.Basic]) -> list[list[sp.Basic]]:
        """The parts, gathered so that each group is independent of all the others."""
        groups: list[list[sp.Basic]] = []
        for part in parts:
            tied = [group for group in groups if not self.independent(sp.Tuple(*group), part)]
            groups = [*(group for group in groups if group not in tied), [*chain(*tied), part]]
        return groups

    def counted_members(self, *expressions: sp.Basic) -> Iterator[sp.Basic]:
        """The conditions under which X_3, say, is one of the members in a statistic beside it."""
        found = self.sources(sp.Tuple(*expressions))
        for source, whole in product(found, found):
            counted = isinstance(source.member, sp.Integer) and source.member > 1
            if counted and whole.variable == source.variable and isinstance(whole.up_to, sp.Symbol):
                yield sp.Ge(whole.up_to, source.member)

    def has_new_member(self, expression: sp.Basic, statistic: Reduction) -> bool:
        """Whether a member in it lies beyond those of the statistic, as X_{n+1} does."""
        return any(self.problem.signs.positive(each - statistic.size) for each in self.members(expression))

    def distinct_members(self, *expressions: sp.Expr) -> Iterator[sp.Basic]:
        """The conditions under which X_1 and X_n, say, are two members, and X_3 is one of those in a sum."""
        yield from self.counted_members(*expressions)
        sources = [source for source in self.sources(sp.Tuple(*expressions)) if source.member is not None]
        for place, source in enumerate(sources):
            for other in sources[:place]:
                if other.variable == source.variable and other.member != source.member:
                    early, late = sorted((other.member, source.member), key=sp.default_sort_key)
                    yield sp.Gt(late, early) if late == source.variable.size else sp.Ne(early, late)

    def _roots(self, expression: sp.Basic) -> list[Source]:
        own = self.sources(expression)
        inherited = (
            source._replace(variable=parent) if parent.index is not None else Source(parent)
            for source in own
            for parent in self.ancestors([source.variable])
        )
        return [*own, *inherited]

    def _overlap(self, first: Source, second: Source) -> bool:
        if first.variable != second.variable and self._unrelated(first.variable, second.variable):
            return False
        if not (
            self.has_independent_members(first.variable) and self.has_independent_members(second.variable)
        ):
            return True
        if first.member is not None and second.member is not None:
            return bool(first.member == second.member)
        single, whole = (first, second) if first.member is not None else (second, first)
        return (
            single.member is None
            or whole.up_to is None
            or not self.problem.signs.positive(single.member - whole.up_to)
        )

    def _unrelated(self, first: Variable, second: Variable) -> bool:
        """Of two variables, apart from what they inherit. Moments alone say nothing of independence."""
        if any(fact in self._facts_on(second) for fact in self._facts_on(first)):
            return self._declared_independent(first, second)
        samples = first.index is not None and second.index is not None and first.index != second.index
        stated = all(each.law or each.generating for each in (first, second))
        return stated or samples or self._declared_independent(first, second)

    def _declared_independent(self, first: Variable, second: Variable) -> bool:
        groups = (t.Group(names) for names in self.problem.independent)
        return any(_names(group, first) and _names(group, second) for group in groups)

    def _facts_on(self, variable: Variable) -> list[t.Rel]:
        calls = ((fact, fact.operands[0]) for fact in self.problem.moments)
        return [
            fact for fact, call in calls if isinstance(call, t.Call) and _names(t.Group(call.args), variable)
        ]

    def has_independent_members(self, variable: Variable) -> bool:
        """True of a sample, unless a moment such as Cov[X_i, X_j] ties its members together."""
        if variable.index is None:
            return False
        for fact in self._facts_on(variable):
            names = (
                part
                for part in t.walk(fact.operands[0])
                if isinstance(part, t.Sym) and _names(part, variable)
            )
            if len({name.sub for name in names}) > 1:
                return False
        return True

    def are_separate(self, variables: list[Variable]) -> bool:
        """Whether all are samples of independent members, with no random parent to tie them."""
        return not self.ancestors(variables) and all(map(self.has_independent_members, variables))

    def has_independent_terms(self, *reductions: Reduction) -> bool:
        variables = self.variables(*reductions)
        return (
            self.keeps_laws(*reductions)
            and all(map(self.is_term_of, reductions))
            and all(map(self.has_independent_members, [*variables, *self.ancestors(variables)]))
        )

    def has_identical_terms(self, reduction: Reduction) -> bool:
        """Whether no weight, covariate or index tells one term's law from another's."""
        own = self.variables(reduction)
        variables = [*own, *self.ancestors(own)]
        letters = {symbol: sp.Dummy() for each in variables for symbol in each.symbols}
        letters |= {Obs(base, reduction.index): sp.Dummy() for each in variables for base in each.bases}
        laws = [sp.Tuple(*(each.law.free_symbols - set(letters))) for each in variables if each.law]
        if any(isinstance(symbol, Obs) for law in laws for symbol in law):
            return False
        for variable in variables:
            values = t.Group(tuple(fact.operands[1] for fact in self._facts_on(variable)))
            in_law = variable.law and any(
                depends(end, variable.index) for end in _formulas(variable, letters)
            )
            if in_law or t.Sym(str(variable.index)) in t.walk(values):
                return False
        return not depends(substitute(reduction.body, letters), reduction.index)


def _swept(source: Source, reduction: Reduction) -> Source:
    """A member under the reduction's index stands for many. X_{i+1} is taken to reach them all."""
    if source.member is None or not depends(source.member, reduction.index):
        return source
    return Source(source.variable, up_to=reduction.size if source.member == reduction.index else sp.oo)


def _formulas(variable: Variable, letters: dict[sp.Expr, sp.Expr]) -> Iterator[sp.Expr]:
    assert variable.law is not None
    ends = (end for support in variable.law.supports for end in (support.lower, support.upper))
    return (substitute(formula, letters) for formula in (variable.law.density, *ends))


def _names(node: t.Node, variable: Variable) -> bool:
    letters = {base.name for base in variable.bases}
    names = (part for part in t.walk(node) if isinstance(part, t.Sym))
    return any((name.name if variable.index is not None else t.key(name)) in letters for name in names)
