"""The joint law under a condition that fixes the value of a variable, or of a sum or ratio of variables."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.ranges import Range
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import OutsideSupport, Undefined
from derive.model.law import Law
from derive.model.problem import Problem
from derive.notation.joining import listing
from derive.probability.calculus import cells_of, over_cells, times
from derive.probability.joint import (
    Branch,
    Unit,
    branches_of,
    by_whole_parts,
    introduce,
    random_symbols,
    units_of,
    with_values,
)
from derive.probability.outcomes import tabulate_conditional
from derive.probability.pieces import written_range
from derive.probability.slicing import slices, within
from derive.probability.stand_ins import stand_ins
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words


@dataclass(frozen=True)
class Condition:
    """What stands right of the bar: quantities held at values, and an event."""

    held: dict[sp.Expr, sp.Expr]
    """A quantity that is only named, as in E[Y | X], is held at itself."""
    event: sp.Basic

    @classmethod
    def of(cls, given: sp.Basic | None, problem: Problem) -> Condition:
        parts = () if given is None else given.args if isinstance(given, sp.Tuple | sp.And) else (given,)
        held, events = {}, []
        for part in parts:
            if isinstance(part, sp.Eq) and problem.is_random(part.rhs):
                part = sp.Eq(part.lhs - part.rhs, 0) if problem.is_random(part.lhs) else part.reversed
            if isinstance(part, sp.Expr):
                held[part] = part
            elif isinstance(part, sp.Eq) and (part.lhs.is_Symbol or not is_discrete(part.lhs, problem)):
                held[part.lhs] = part.rhs
            else:
                events.append(part)
        return cls(held, sp.And(*events))

    @property
    def parts(self) -> tuple[sp.Basic, ...]:
        held = (
            name if name == value else sp.Eq(name, value, evaluate=False) for name, value in self.held.items()
        )
        return (*held, *[self.event] * (self.event != sp.true))

    @property
    def written(self) -> t.Node | None:
        parts = tuple(map(tree, self.parts))
        return listing(parts) if parts else None

    def with_totals_held(self) -> Condition:
        """X + Y = t, for counts, is an event, but it can also be solved for Y as it would be for densities."""
        if not isinstance(self.event, sp.Eq):
            return self
        return Condition({**self.held, self.event.lhs: self.event.rhs}, sp.true)

    @property
    def values_only(self) -> Condition:
        return replace(self, event=sp.true)


def is_discrete(expression: sp.Basic, problem: Problem) -> bool:
    return all(each.law is not None and each.law.discrete for each in problem.variables_in(expression))


def joint_under(subject: sp.Basic, condition: Condition, work: Work) -> list[Branch]:
    """The branches of the conditional law, given the held values. The event is left to the caller."""
    whole = sp.Tuple(subject, *condition.parts)
    statistics, formulas = stand_ins(whole, work)
    units = units_of(substitute(whole, formulas), work.problem)
    units, known = _with_parameters_held(units, condition.held, work)
    for unit in units:
        introduce(unit, known, work)
    branches = []
    for branch in branches_of([*units, *statistics], Branch(known)):
        values = {**branch.values, **{name: branch.of(formula) for name, formula in formulas.items()}}
        branches.append(by_whole_parts(replace(branch, values=values), subject, work))
    observed = {name: value for name, value in condition.held.items() if name not in known}
    if not observed:
        return branches
    # A quantity held at itself needs a letter that is no variable's while the law is sliced.
    letters = {name: sp.Dummy("held", real=True, integer=name.is_integer) for name in observed}
    for name, value in observed.items():
        level = letters[name] if value == name else value
        branches = [each for branch in branches for each in slices(branch, name, level, work)]
    branches = [branch.put({letter: name for name, letter in letters.items()}) for branch in branches]
    return _normalised([branch for branch in branches if branch.weight != 0], observed, work)


def _with_parameters_held(
    units: list[Unit], held: dict[sp.Expr, sp.Expr], work: Work
) -> tuple[list[Unit], dict[sp.Expr, sp.Expr]]:
    """A held variable with no random parent is just a parameter of the others: its own law cancels."""
    known: dict[sp.Expr, sp.Expr] = {}
    rest = []
    for unit in units:
        parents = random_symbols(sp.Tuple(*unit.law.free_symbols), work.problem)
        if all(each in held for each in unit.symbols) and all(each in known for each in parents):
            _check_possible(with_values(unit.law, known), unit.symbols, held, work)
            known |= {symbol: held[symbol] for symbol in unit.symbols}
        else:
            rest.append(unit)
    return rest, known


def _check_possible(law: Law, symbols: tuple[sp.Expr, ...], held: dict[sp.Expr, sp.Expr], work: Work) -> None:
    value, support = held[symbols[0]], law.support
    listed = support.values and value.is_number and all(v.is_number for v in support.values)
    inside = within(Range(law.point, support.lower, support.upper, support.discrete), value)
    if inside == 0 or (listed and value not in support.values):
        raise Undefined(spoken(words("{} never takes the value {}.", symbols[0], value)))
    if isinstance(inside, Indicator) and not work.problem.is_random(value):
        work.require(*sp.And.make_args(inside.args[0]))


def _normalised(branches: list[Branch], observed: dict[sp.Expr, sp.Expr], work: Work) -> list[Branch]:
    """Divide by the marginal density of what is held."""
    smooth = [
        replace(branch, density=cell.body, ranges=cell.ranges)
        for branch in branches
        for cell in cells_of(_settled(branch, work), branch.ranges, work, collapse=False)
    ]
    name = _marginal_name(observed, work.problem)
    is_new = (Condition, name) not in work.memory
    if is_new:
        cells = [cell for b in smooth for cell in cells_of(b.weight * b.density, b.ranges, work)]
        reason = "add up the joint law over the other variables"
        work.memory[Condition, name] = over_cells(work.chain(name), cells, reason, work)
    if (mass := work.memory[Condition, name]) == 0:
        if sp.Tuple(*work.conditions).free_symbols & sp.Tuple(*observed.values()).free_symbols - set(
            work.problem.at
        ):
            raise OutsideSupport("The conditional law has several cases, which could not be told apart.")
        raise Undefined("The condition cannot happen: its probability or density is 0.")
    opened = [_open_where_void(each, mass) for each in work.conditions]
    work.problem = work.problem.assuming(*(each for each in opened if each not in work.conditions))
    work.conditions[:] = opened
    if not mass.has(sp.Sum):
        work.require(*(each.args[0] >= 0 for each in sorted(mass.atoms(sp.factorial), key=str)))
    signs = work.problem.signs
    divided = [replace(b, weight=sp.S.One, density=tidy(b.weight * b.density / mass, signs)) for b in smooth]
    if is_new and len(smooth) == 1 and smooth[0].ranges:
        quotient = t.Div(times(smooth[0].weight, smooth[0].density), tree(mass))
        line = (
            quotient
            if quotient == (result := tree(divided[0].density))
            else t.relation(quotient, "=", result)
        )
        ranges = t.Group(tuple(map(written_range, smooth[0].ranges)), "")
        work.say("The conditional law is the joint one divided by this: {} for {}.", line, ranges)
    elif is_new:
        tabulate_conditional(smooth, divided, mass, work)
    return divided


def _open_where_void(condition: sp.Basic, mass: sp.Expr) -> sp.Basic:
    """An end of a range is left out where the divisor is 0."""
    if isinstance(condition, sp.Le | sp.Ge) and not mass.has(sp.Sum, sp.Integral):
        for letter, end in (condition.args, condition.args[::-1]):
            if letter.is_Symbol and not letter.is_integer and substitute(mass, {letter: end}) == 0:
                return condition.strict
    return condition


def _settled(branch: Branch, work: Work) -> sp.Expr:
    """The density, with a held value taken to lie in its support."""
    density = branch.density
    for indicator in sorted(density.atoms(Indicator), key=sp.default_sort_key):
        if not depends(indicator, *branch.letters):
            if possible := work.problem.signs.holds(indicator.args[0]) is not False:
                work.require(*sp.And.make_args(indicator.args[0]))
            density = density.xreplace({indicator: sp.S(int(possible))})
    return density


def _marginal_name(held: dict[sp.Expr, sp.Expr], problem: Problem) -> t.Node:
    """P(Y = y), or the density of Y at y."""
    if all(is_discrete(name, problem) and name != value for name, value in held.items()):
        return t.Call("P", (tree(sp.And(*(sp.Eq(name, value) for name, value in held.items()))),))
    if len(held) == 1 and (name := next(iter(held))).is_Symbol and held[name] == name:
        return t.Apply(t.Sym("f", tree(name)), (tree(name),))
    names, values = (tree(tuple(each)) if len(held) > 1 else tree(*each) for each in (held, held.values()))
    return t.Call("Density", (names, values))
