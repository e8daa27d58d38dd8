"""Stated facts about events, as equations in the probabilities of the finest outcomes.

An event is a set of outcomes, kept as the bits of an integer.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations
from operator import and_, or_

import sympy as sp

from derive.errors import InputError
from derive.model.problem import Problem
from derive.notation.read import Reader
from derive.syntax import tree as t

MOST_EVENTS = 12
CERTAIN = t.Sym("Omega")


def plain_event(node: t.Node) -> t.Node | None:
    """The event in `and`, `or` and `not`; None if it is not made of named events."""
    match node:
        case t.Sym():
            return node
        case t.Pow(base=inner, exponent=t.Sym("c" | "C")) | t.Call(name="transpose", args=(inner,)):
            return plain_event(t.Logic("not", (inner,)))
        case t.Group(items=items) | t.Mul(factors=items):
            return plain_event(t.Logic("and", items) if len(items) > 1 else items[0])
        case t.Logic(operation=operation, operands=operands):
            parts = tuple(part for part in map(plain_event, operands) if part is not None)
            return t.Logic(operation, parts) if len(parts) == len(operands) else None
    return None


def event_names(call: t.Node, problem: Problem) -> list[t.Sym] | None:
    """The events in a P(...), or None if it is about variables."""
    if not (isinstance(call, t.Call) and call.name == "P"):
        return None
    events = [plain_event(part) for part in (*call.args, *filter(None, [call.given]))]
    names = [name for event in events if event for name in _leaves(event)]
    variables = {base.name for variable in problem.variables for base in variable.bases}
    if None in events or any(
        {name.name, t.key(name)} & variables or t.key(name) in problem.definitions for name in names
    ):
        return None
    return [name for name in names if name != CERTAIN]


def _leaves(event: t.Node) -> list[t.Sym]:
    return (
        [event]
        if isinstance(event, t.Sym)
        else [name for part in t.children(event) for name in _leaves(part)]
    )


@dataclass(frozen=True)
class Stated:
    """P(event | given) = value"""

    call: t.Call
    event: t.Node
    given: t.Node | None
    value: sp.Expr


@dataclass(frozen=True)
class Facts:
    problem: Problem
    asked: tuple[t.Sym, ...] = ()

    @cached_property
    def relations(self) -> list[t.Rel]:
        """Each equation about events, a chain as its links."""
        links = (
            t.Rel((left, right), ("=",), span=fact.span)
            for fact in self.problem.probabilities
            for left, sign, right in zip(fact.operands, fact.signs, fact.operands[1:], strict=False)
            if sign == "="
            for right in [fact.operands[-1] if set(fact.signs) == {"="} else right]
        )
        return [
            link
            for link in links
            if all(event_names(call, self.problem) is not None for call in _calls(link))
        ]

    @cached_property
    def names(self) -> list[t.Sym]:
        stated = (
            name
            for link in self.relations
            for call in _calls(link)
            for name in event_names(call, self.problem) or ()
        )
        names = list(dict.fromkeys((*stated, *self.asked)))
        if len(names) > MOST_EVENTS:
            raise InputError(
                f"A problem may name up to {MOST_EVENTS} events.", "Use a variable with a table, pmf(...)."
            )
        return names

    @cached_property
    def everything(self) -> int:
        return (1 << (1 << len(self.names))) - 1

    @cached_property
    def _named(self) -> dict[t.Sym, int]:
        outcomes = range(1 << len(self.names))
        masks = {
            name: sum(1 << o for o in outcomes if o >> place & 1) for place, name in enumerate(self.names)
        }
        return {**masks, CERTAIN: self.everything}

    def logical(self, event: t.Node | None) -> int:
        """Its outcomes, the impossible ones included."""
        if not isinstance(event, t.Logic):
            return self._named[event] if isinstance(event, t.Sym) else self.everything
        parts = [self.logical(operand) for operand in event.operands]
        return (
            self.everything ^ parts[0]
            if event.operation == "not"
            else reduce(and_ if event.operation == "and" else or_, parts)
        )

    def outcomes(self, event: t.Node | None) -> int:
        return self.logical(event) & self.possible

    @cached_property
    def stated(self) -> list[Stated]:
        """The facts that give one probability as a number or a formula in letters."""
        found = []
        for link in self.relations:
            for call, other in (link.operands, link.operands[::-1]):
                if isinstance(call, t.Call) and call.name == "P" and not _calls(other):
                    event, given = parts_of(call)
                    found.append(
                        Stated(
                            call,
                            event,
                            given,
                            Reader(self.problem.symbols, self.problem.definitions).number(other),
                        )
                    )
        return found

    def groups(self, declared: tuple[tuple[t.Node, ...], ...]) -> list[list[t.Node]]:
        """The events of each `independent` or `disjoint` statement."""
        events = (
            [e for e in map(plain_event, group) if e and set(_leaves(e)) <= set(self.names)]
            for group in declared
        )
        return [group for group in events if len(group) > 1]

    @cached_property
    def possible(self) -> int:
        """All outcomes but those that disjointness, or a probability of 0 or 1, rules out."""
        null = 0
        for group in self.groups(self.problem.disjoint):
            null |= reduce(or_, (self.logical(a) & self.logical(b) for a, b in combinations(group, 2)))
        for fact in self.stated:
            if fact.value in (0, 1):
                null |= self.logical(fact.given) & (
                    self.logical(fact.event) ^ (self.everything if fact.value else 0)
                )
        return self.everything & ~null & ~self._left_over(null)

    def _left_over(self, null: int) -> int:
        """What lies outside disjoint events whose probabilities add to 1."""
        outside, plain = 0, [fact for fact in self.stated if fact.given is None]
        for start in range(len(plain)):
            covered, total = 0, sp.S.Zero
            for fact in plain[start:]:
                if not (mask := self.logical(fact.event) & ~null) & covered:
                    covered, total = covered | mask, total + fact.value
            outside |= self.everything & ~covered if sp.expand(total) == 1 else 0
        return outside

    @cached_property
    def unknowns(self) -> dict[int, sp.Symbol]:
        return {o: sp.Dummy(f"p{o}") for o in range(1 << len(self.names)) if self.possible >> o & 1}

    def mass(self, outcomes: int) -> sp.Expr:
        return sp.Add(*(unknown for o, unknown in self.unknowns.items() if outcomes >> o & 1))

    def formula(self, call: t.Call) -> sp.Expr:
        event, given = parts_of(call)
        both = self.mass(self.outcomes(event) & self.outcomes(given))
        return both if given is None else both / self.mass(self.outcomes(given))

    def equation(self, link: t.Rel) -> sp.Expr:
        """What the fact says is 0, cleared of fractions."""
        reader = Reader(self.problem.symbols, self.problem.definitions, self.formula)
        left, right = map(reader.number, link.operands)
        return sp.numer(sp.together(left - right))

    @cached_property
    def independences(self) -> list[tuple[int, list[int]]]:
        """Each intersection whose probability is a product, with its factors."""
        subsets = (
            [self.outcomes(event) for event in subset]
            for group in self.groups(self.problem.independent)
            for size in range(2, len(group) + 1)
            for subset in combinations(group, size)
        )
        return [(reduce(and_, masks), masks) for masks in subsets]


def parts_of(call: t.Call) -> tuple[t.Node, t.Node | None]:
    event = plain_event(t.Group(call.args))
    assert event is not None
    return event, call.given and plain_event(call.given)


def _calls(node: t.Node) -> list[t.Call]:
    return [part for part in t.walk(node) if isinstance(part, t.Call) and part.name == "P"]
