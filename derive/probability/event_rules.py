"""The rules for probabilities of events, and the search for the shortest argument that uses them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import combinations
from operator import or_

import sympy as sp

from derive.notation.joining import added
from derive.probability.calculus import complement, minus
from derive.probability.facts import Facts, Stated
from derive.syntax import tree as t

DEEPEST = 5
MOST_QUANTITIES = 3000
ONE = t.Num("1")


@dataclass(frozen=True)
class Quantity:
    event: t.Node
    given: t.Node | None = None

    @property
    def call(self) -> t.Call:
        return t.Call("P", (self.event,), self.given)


@dataclass(frozen=True)
class Argument:
    """The quantity has a `value` outright, or is `formula`, whose probabilities are its `needs`."""

    quantity: Quantity
    reason: str
    formula: t.Node = ONE
    needs: tuple[Argument, ...] = ()
    value: sp.Expr | None = None

    @property
    def length(self) -> float:
        own = 0 if self.value is not None else 0.1 if self.is_obvious else 1
        return own + sum(need.length for need in self.needs)

    @property
    def is_obvious(self) -> bool:
        """The complement of a stated probability needs no lines of its own."""
        return self.reason == "the complement" and self.needs[0].value is not None


Rule = tuple[str, t.Node]
"""A reason, and a formula in other probabilities."""


def chance_of(event: t.Node, given: t.Node | None = None) -> t.Call:
    return Quantity(event, given).call


def opposite(event: t.Node) -> t.Node:
    return (
        event.operands[0]
        if isinstance(event, t.Logic) and event.operation == "not"
        else t.Logic("not", (event,))
    )


def parts(event: t.Node | None, operation: str) -> tuple[t.Node, ...]:
    if isinstance(event, t.Logic) and event.operation == operation:
        return tuple(inner for operand in event.operands for inner in parts(operand, operation))
    return () if event is None else (event,)


def joined(operation: str, *events: t.Node | None) -> t.Node:
    items = tuple(dict.fromkeys(part for event in events for part in parts(event, operation)))
    return t.Logic(operation, items) if len(items) > 1 else items[0]


def names_in(event: t.Node | None) -> set[t.Node]:
    if isinstance(event, t.Logic):
        return set().union(*map(names_in, event.operands))
    return set() if event is None else {event}


@dataclass
class Reasoner:
    facts: Facts
    stated: Sequence[Stated]
    found: dict[tuple[Quantity, int], Argument | None] = field(default_factory=dict)

    def shortest(self, quantity: Quantity) -> Argument | None:
        for depth in range(DEEPEST + 1):
            if argument := self._argue(quantity, depth):
                # A deeper argument may be shorter, as the complement is for a union of independent events.
                return self._argue(quantity, depth + 1) or argument
        return None

    def _argue(self, quantity: Quantity, depth: int) -> Argument | None:
        if (quantity, depth) not in self.found and len(self.found) < MOST_QUANTITIES:
            best = self._outright(quantity)
            if best is None and depth:
                arguments = filter(
                    None, (self._applied(quantity, rule, depth) for rule in self._rules(quantity))
                )
                best = min(arguments, key=lambda each: each.length, default=None)
            self.found[quantity, depth] = best
        return self.found.get((quantity, depth))

    def _applied(self, quantity: Quantity, rule: Rule, depth: int) -> Argument | None:
        needs = []
        for call in dict.fromkeys(part for part in t.walk(rule[1]) if isinstance(part, t.Call)):
            need = Quantity(call.args[0], call.given)
            if need == quantity or not (argument := self._argue(need, depth - 1)):
                return None
            needs.append(argument)
        return Argument(quantity, *rule, tuple(needs))

    def _key(self, quantity: Quantity) -> tuple[int, int]:
        given = self.facts.logical(quantity.given)
        return self.facts.logical(quantity.event) & given, given

    @cached_property
    def _stated(self) -> dict[tuple[int, int], sp.Expr]:
        return {self._key(Quantity(fact.event, fact.given)): fact.value for fact in self.stated}

    def _outright(self, quantity: Quantity) -> Argument | None:
        if (value := self._stated.get(self._key(quantity))) is not None:
            return Argument(quantity, "as stated", value=value)
        inside, given = (mask & self.facts.possible for mask in self._key(quantity))
        if given and inside in (0, given):
            return Argument(
                quantity, "it is certain" if inside else "it cannot happen", value=sp.S(int(bool(inside)))
            )
        return None

    def _independent(self, first: t.Node, second: t.Node) -> bool:
        mine, theirs = names_in(first), names_in(second)
        groups = self.facts.groups(self.facts.problem.independent)
        return not mine & theirs and any(mine | theirs <= set(group) for group in groups)

    def _rules(self, quantity: Quantity) -> Iterator[Rule]:
        event, given = quantity.event, quantity.given
        if given is not None:
            yield from self._conditional(event, given)
            return
        yield from self._intersection(event)
        yield from self._union(event)
        yield from self._total(event)
        yield "the complement", complement(chance_of(self._complement(event)))
        yield from self._from_larger(event)

    def _complement(self, event: t.Node) -> t.Node:
        """By De Morgan's laws."""
        if isinstance(event, t.Logic) and event.operation != "not":
            return joined("or" if event.operation == "and" else "and", *map(opposite, event.operands))
        return opposite(event)

    def _conditional(self, event: t.Node, given: t.Node) -> Iterator[Rule]:
        if not self.facts.outcomes(given):
            return
        if self._independent(event, given):
            yield "independence", chance_of(event)
        if self._key(Quantity(opposite(event), given)) in self._stated:
            yield "the complement", complement(chance_of(opposite(event), given))
        if {self._key(Quantity(each, event)) for each in (given, opposite(given))} & set(self._stated):
            yield "Bayes' rule", t.Div(t.Mul((chance_of(given, event), chance_of(event))), chance_of(given))
        yield (
            "the definition of conditional probability",
            t.Div(chance_of(joined("and", event, given)), chance_of(given)),
        )

    def _intersection(self, event: t.Node) -> Iterator[Rule]:
        factors = parts(event, "and")
        if (
            len(factors) > 1
            and all(self._independent(*pair) for pair in combinations(factors, 2))
            and any(
                names_in(event) <= set(group) for group in self.facts.groups(self.facts.problem.independent)
            )
        ):
            yield "independence", t.Mul(tuple(map(chance_of, factors)))
            return
        target = self.facts.logical(event)
        for fact in self.stated:
            for inner in (fact.event, opposite(fact.event)):
                if fact.given and self.facts.logical(inner) & self.facts.logical(fact.given) == target:
                    yield "the chain rule", t.Mul((chance_of(inner, fact.given), chance_of(fact.given)))
        for factor in factors if len(factors) > 1 else ():
            rest = joined("and", *(each for each in factors if each != factor))
            for smaller, larger in ((factor, rest), (rest, factor)):
                if not self.facts.outcomes(smaller) & ~self.facts.outcomes(larger):
                    yield "one event implies the other", chance_of(smaller)
            if len(terms := parts(factor, "or")) > 1:
                yield (
                    "the distributive law",
                    chance_of(joined("or", *(joined("and", rest, each) for each in terms))),
                )
            yield (
                "take away the part that is not wanted",
                minus(chance_of(rest), chance_of(joined("and", rest, opposite(factor)))),
            )
        if len(factors) == 2:
            yield (
                "inclusion and exclusion",
                t.Add((*map(chance_of, factors), t.Neg(chance_of(joined("or", *factors))))),
            )

    def _union(self, event: t.Node) -> Iterator[Rule]:
        terms = parts(event, "or")
        if len(terms) < 2:
            return
        if not any(self.facts.outcomes(a) & self.facts.outcomes(b) for a, b in combinations(terms, 2)):
            yield "disjoint events add", added([chance_of(term) for term in terms])
        elif len(terms) <= 4:
            subsets = (subset for size in range(1, len(terms) + 1) for subset in combinations(terms, size))
            signed = ((len(subset) % 2, chance_of(joined("and", *subset))) for subset in subsets)
            yield "inclusion and exclusion", added([term if odd else t.Neg(term) for odd, term in signed])

    @cached_property
    def _partitions(self) -> list[Sequence[t.Node]]:
        """Each event with its complement, and the conditions of stated facts where they split the whole."""
        facts, found = self.facts, list[Sequence[t.Node]]()
        for event in dict.fromkeys(fact.event for fact in self.stated):
            conditions = [
                fact.given for fact in self.stated if fact.given and names_in(fact.event) == names_in(event)
            ]
            masks = [facts.outcomes(each) for each in conditions]
            if len(masks) > 1 and sum(masks) == reduce(or_, masks):
                rest = [opposite(joined("or", *conditions))] * (sum(masks) != facts.possible)
                found.append([*conditions, *rest])
        return [*found, *((name, opposite(name)) for name in facts.names)]

    def _total(self, event: t.Node) -> Iterator[Rule]:
        for cases in self._partitions:
            if names_in(joined("or", *cases)) <= names_in(event) and len(names_in(event)) == 1:
                continue
            cases = [case for case in cases if self.facts.outcomes(case)]
            if len(cases) < 2 or any(case in parts(event, "and") for case in cases):
                continue
            yield (
                "total probability",
                added([t.Mul((chance_of(event, case), chance_of(case))) for case in cases]),
            )
            yield (
                "split it into disjoint cases",
                added([chance_of(joined("and", event, case)) for case in cases]),
            )

    def _from_larger(self, event: t.Node) -> Iterator[Rule]:
        """Turn round a stated fact in which the event takes part."""
        for fact in self.stated:
            if fact.given == event and fact.value != 0:
                yield (
                    "the chain rule, turned round",
                    t.Div(chance_of(joined("and", fact.event, event)), chance_of(fact.event, event)),
                )
            terms = parts(fact.event, "or")
            if fact.given is None and len(terms) == 2 and event in terms:
                other = terms[1 - terms.index(event)]
                formula = (chance_of(fact.event), t.Neg(chance_of(other)), chance_of(joined("and", *terms)))
                yield "inclusion and exclusion, turned round", t.Add(formula)
