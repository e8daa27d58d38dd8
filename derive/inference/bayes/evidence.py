"""What a question conditions on, and which variables that leaves to be learnt about."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.sums import Obs, Reduction, depends, substitute
from derive.errors import InputError, Unsolved
from derive.model.problem import Problem, Variable, base_of
from derive.probability.joint import with_values
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, words


@dataclass(frozen=True)
class Evidence:
    given: t.Node
    seen: tuple[Variable, ...]
    """Each with its value, a letter or a number, as its `observed`."""
    unknowns: tuple[Variable, ...]
    """Parents first."""
    statistics: tuple[tuple[sp.Expr, sp.Expr], ...] = ()
    """Where all that is known of a sample is some statistics: each with its value."""

    @property
    def letters(self) -> tuple[sp.Symbol, ...]:
        return tuple(letter for each in self.unknowns for letter in each.observed)

    @property
    def values(self) -> dict[sp.Expr, sp.Expr]:
        """What stands for each variable that is seen."""
        pairs = (pair for each in self.seen for pair in zip(each.symbols, each.observed, strict=True))
        return dict(pairs)

    @property
    def data(self) -> tuple[Variable, ...]:
        """Those that make the likelihood."""
        return tuple(each for each in self.seen if _parents(each, self.unknowns))

    def touches(self, variable: Variable) -> bool:
        """Whether it is seen, or some of its members are."""
        return any(base_of(name) in variable.bases for name in self.values)

    def later_in(self, target: sp.Basic, problem: Problem) -> list[Variable]:
        """The target's variables that are no unknowns."""
        return [each for each in problem.variables_in(target) if each.observed[0] not in self.letters]

    def is_new(self, member: Obs, problem: Problem) -> bool:
        """Whether a member of a sample is not among those seen, as X_{n+1} is not."""
        sample = next(
            (each for each in self.seen if each.index is not None and member.base in each.bases), None
        )
        if sample is None:
            return member not in self.values
        return bool(substitute(member.index - sample.size, problem.at).is_positive)

    @property
    def is_proper(self) -> bool:
        return all(each.law and each.law.kind == "proper" for each in self.unknowns)


def conditions_in(given: t.Node | None) -> list[t.Node]:
    """Each part of a condition. `X_1, ..., X_n` is the whole sample, `X`."""
    match given:
        case t.Group(items=items) if t.Dots() in items:
            letters = [next(part for part in t.walk(item) if isinstance(part, t.Sym)) for item in items[:1]]
            others = [item for item in items if item != t.Dots() and not _names(item, letters[0].name)]
            return [t.Sym(letters[0].name), *others]
        case t.Group(items=items) | t.Logic(operation="and", operands=items):
            return [part for item in items for part in conditions_in(item)]
    return [] if given is None else [given]


def _names(node: t.Node, letter: str) -> bool:
    return any(isinstance(part, t.Sym) and part.name == letter for part in t.walk(node))


def _parents(child: Variable, candidates: Iterable[Variable]) -> list[Variable]:
    mentioned = child.law.free_symbols if child.law else set()
    return [each for each in candidates if not mentioned.isdisjoint(each.bases)]


def ancestors(variables: Iterable[Variable], candidates: Sequence[Variable]) -> list[Variable]:
    """The variables among the candidates, and all those above them, in the candidates' order."""
    found, pending = [], list(variables)
    while pending:
        if (variable := pending.pop()) not in found:
            found.append(variable)
            pending += _parents(variable, candidates)
    return [each for each in candidates if each in found]


def whole_variable(node: t.Node, problem: Problem) -> Variable | None:
    """The sample or the counts that a bare letter stands for, in either case."""
    if not (isinstance(node, t.Sym) and node.sub is None and not node.accent):
        return None
    for each in problem.variables:
        letters = [{base_of(x).name.split("_")[0] for x in side} for side in (each.symbols, each.observed)]
        if each.index is not None and node.name in letters[0] | letters[1]:
            return each
        if len(each.symbols) > 1 and {node.name} in letters:
            return each
    return None


def read_evidence(given: t.Node, target: sp.Basic, work: Work) -> Evidence | None:
    """None where the condition is an event, or says nothing about what stands above the target."""
    problem = work.problem
    samples = [each for part in conditions_in(given) if (each := whole_variable(part, problem))]
    reading = _Reading(work, list(dict.fromkeys(samples)))
    for part in conditions_in(given):
        if not (whole_variable(part, problem) or reading.take(part)):
            if samples:
                cause = words("A whole sample and {} cannot be conditioned on together.", part)
                raise Unsolved(spoken(cause))
            return None
    seen = reading.variables()
    if seen is None or not all(each.law for each in problem.variables):
        return None
    complete = {each.symbols for each in seen}
    hidden = [_with(each, reading.values) for each in problem.variables if each.symbols not in complete]
    evidence = Evidence(given, seen, (), tuple(reading.statistics.items()))
    members = [member for member in target.atoms(Obs) if problem.is_random(member)]
    new = sp.Tuple(*(member for member in members if evidence.is_new(member, problem)))
    old = problem.variables_in(sp.Tuple(*(member for member in members if member not in new)))
    if reading.statistics and any(map(evidence.touches, old)):
        return None
    asked = [each for each in hidden if depends(target, *each.bases)]
    asked += [each for each in seen if depends(new, *each.bases)]
    if unknowns := _linked(ancestors(asked, hidden), ancestors(seen, hidden), seen):
        return replace(evidence, unknowns=tuple(unknowns))
    parameters = sp.Tuple(*problem.parameters).free_symbols
    if samples and not problem.is_random(target) and depends(target, *parameters):
        raise no_prior(target.args[0])
    return None


def no_prior(target: sp.Basic) -> InputError:
    cause = spoken(words("{} has no prior, so it has no posterior.", target))
    return InputError(cause, "Give the parameter a law, as in theta ~ Gamma(2, 1) or theta ~ Flat.")


def _linked(asked: list[Variable], above_data: list[Variable], seen: Sequence[Variable]) -> list[Variable]:
    """Those above the data that share a factor of the joint density, directly or not, with what is asked."""
    linked = [each for each in above_data if each in asked]
    factors = [[each, *_parents(each, above_data)] for each in (*above_data, *seen)]
    for _ in factors:
        linked += [each for factor in factors if any(part in linked for part in factor) for each in factor]
        linked = [each for each in above_data if each in linked]
    return linked


def _with(variable: Variable, values: Mapping[sp.Expr, sp.Expr]) -> Variable:
    """The variable, with the numbers of those that are seen in its law."""
    assert variable.law is not None
    numbers = {name: value for name, value in values.items() if name not in variable.symbols}
    return replace(variable, law=with_values(variable.law, numbers))


class _Reading:
    """Collects the parts of a condition."""

    def __init__(self, work: Work, samples: list[Variable]) -> None:
        self.work, self.problem, self.samples = work, work.problem, samples
        self.named: list[sp.Expr] = []
        self.values: dict[sp.Expr, sp.Expr] = {}
        self.statistics: dict[sp.Expr, sp.Expr] = {}

    def take(self, part: t.Node) -> bool:
        """Whether the part fixes a variable, a member of a sample or a statistic."""
        problem, is_equation = self.problem, isinstance(part, t.Rel) and part.signs == ("=",)
        if isinstance(part, t.Rel | t.Logic) and not is_equation:
            return False
        sides = [self.work.read(side) for side in (t.children(part) if is_equation else [part])]
        if not all(isinstance(side, sp.Expr) for side in sides):
            return False
        name, value = problem.as_random(sides[0]), problem.as_observed(sides[-1])
        holding = problem.variables_in(name)
        if len(holding) != 1 or (is_equation and problem.is_random(sides[1])):
            return False
        if isinstance(name, Reduction):
            self.samples += holding * (holding[0] not in self.samples)
            self.statistics[problem.as_observed(name)] = value
        elif name in holding[0].symbols and holding[0].index is not None and not is_equation:
            self.samples += holding
        elif name.is_Symbol or (isinstance(name, Obs) and name.index.is_Integer):
            self.named.append(name)
            self.values |= {name: value} if value != problem.as_observed(name) else {}
        else:
            return False
        return True

    def variables(self) -> tuple[Variable, ...] | None:
        """None where only a part of a pair is given."""
        seen = []
        for variable in self.problem.variables:
            if variable in self.samples:
                seen.append(variable)
                continue
            for unit in self._units(variable):
                if not set(unit.symbols) <= set(self.named):
                    return None
                values = (self.values.get(name, self.problem.as_observed(name)) for name in unit.symbols)
                seen.append(replace(unit, observed=tuple(values)))
        return tuple(_with(each, self.values) if each.law else each for each in seen)

    def _units(self, variable: Variable) -> Iterator[Variable]:
        own = [name for name in self.named if base_of(name) in variable.bases]
        if own and variable.index is None:
            yield variable
        for place in dict.fromkeys(name.index for name in own if isinstance(name, Obs)):
            members = tuple(Obs(base, place) for base in variable.bases)
            law = variable.law and with_values(variable.law, {variable.index: place})
            yield Variable(members, members, law, statement=variable.statement)
