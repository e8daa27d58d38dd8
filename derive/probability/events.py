"""Probabilities of named events from stated facts, by the shortest argument from the usual rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import sympy as sp

from derive.algebra.inverses import solved_for
from derive.algebra.tidy import tidy
from derive.errors import InputError, Undefined, Unsolved
from derive.model.problem import Problem
from derive.notation.read import Reader
from derive.probability.calculus import closing_reason, complement
from derive.probability.consistency import TOLERANCE, Solutions, solutions
from derive.probability.event_rules import Argument, Quantity, Reasoner, chance_of
from derive.probability.facts import Facts, Stated, event_names, parts_of
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Result, Work, tree, words

MOST_OUTCOMES_CHECKED = 128


def check_probabilities(problem: Problem) -> None:
    """Raise an InputError at the first fact that cannot hold with those before it."""
    facts = Facts(problem)
    for fact in facts.stated:
        value = fact.value.subs(problem.at)
        if value.is_number and not 0 <= value <= 1:
            raise InputError("A probability lies between 0 and 1.", "Write 5% as 0.05.", fact.call.span)
        if not facts.outcomes(fact.given):
            raise _contradiction(fact.call)
    if len(facts.unknowns) <= MOST_OUTCOMES_CHECKED and not _can_hold(facts, facts.relations):
        counts = range(1, len(facts.relations) + 1)
        raise _contradiction(
            next(facts.relations[n - 1] for n in counts if not _can_hold(facts, facts.relations[:n]))
        )


def _contradiction(place: t.Node) -> InputError:
    cause = spoken(words("The probabilities contradict each other: {} cannot hold with the others.", place))
    return InputError(cause, "Check the numbers, and which are conditional.", place.span)


def _can_hold(facts: Facts, links: Sequence[t.Rel]) -> bool:
    numbers = facts.problem.at
    unknowns = set(facts.unknowns.values())
    found = solutions(
        facts,
        [link for link in links if facts.equation(link).subs(numbers).free_symbols <= unknowns],
        numbers,
    )
    return found is not None and (not found.numeric or found.extremes(sp.S.Zero) is not None)


def probability(call: t.Call, work: Work) -> Result | None:
    if t.Sym("clt") in call.args[1:]:
        return None
    if (asked := event_names(call, work.problem)) is None:
        return None
    facts = Facts(work.problem, tuple(asked))
    event, given = parts_of(call)
    if not facts.outcomes(given):
        work.claim(t.relation(t.Call("P", (given or event,)), "=", tree(0)), "by the stated facts")
        raise Undefined(spoken(words("{} has probability 0, so nothing has a probability given it.", given)))
    quantity = Quantity(event, given)
    if argument := Reasoner(facts, facts.stated).shortest(quantity):
        return Result(_written(argument, work, call))
    for unknown, fact, equation in _equations_in_one_unknown(facts):
        found = replace(unknown, value=_solved(unknown, fact, equation, work.scratch()))
        if found.value is not None and (
            argument := Reasoner(facts, [*facts.stated, found]).shortest(quantity)
        ):
            _solved(unknown, fact, equation, work)
            return Result(found.value if argument.value is not None else _written(argument, work, call))
    with work.attempt(), suppress(Undefined):
        return Result(_by_equations(call, facts, work))
    if causes := _apparent_partition(facts):
        _take_as_disjoint(causes, work)
        return probability(call, work)
    return Result(_by_equations(call, facts, work))


def _apparent_partition(facts: Facts) -> list[t.Node]:
    """The conditions of one event's stated probabilities, where their own probabilities add to 1."""
    plain_values = {fact.event: fact.value for fact in facts.stated if fact.given is None}
    for event in dict.fromkeys(fact.event for fact in facts.stated):
        causes = [fact.given for fact in facts.stated if fact.event == event and fact.given in plain_values]
        overlap = any(facts.outcomes(a) & facts.outcomes(b) for a, b in combinations(causes, 2))
        if overlap and sp.expand(sum(plain_values[cause] for cause in causes)) == 1:
            return list(filter(None, causes))
    return []


def _take_as_disjoint(causes: list[t.Node], work: Work) -> None:
    """That is an assumption, so the answer lists it among its conditions."""
    work.say(
        "The probabilities of {} add to 1, so they are taken to be disjoint.", t.Group(tuple(causes), "")
    )
    work.problem = replace(work.problem, disjoint=(*work.problem.disjoint, tuple(causes)))
    overlaps = (chance_of(t.Logic("and", pair)) for pair in combinations(causes, 2))
    work.conditions += [sp.Eq(sp.Symbol(plain(overlap)), 0) for overlap in overlaps]


def _value(argument: Argument, work: Work) -> sp.Expr:
    if argument.value is not None:
        return argument.value
    values = {need.quantity.call: _value(need, work) for need in argument.needs}
    return Reader(work.problem.symbols, ask=values.__getitem__).number(argument.formula)


def _written(argument: Argument, work: Work, name: t.Node | None = None) -> sp.Expr:
    """What it rests on comes first. A stated fact needs no line unless it is the question."""
    value, key = tidy(_value(argument, work), work.problem.signs), (Argument, argument.quantity.call)
    if name is None and (key in work.memory or argument.reason == "as stated"):
        return value
    work.memory[key] = value
    if argument.value is not None:
        work.chain(name or argument.quantity.call).equals(value, argument.reason)
        return value
    values = {need.quantity.call: _put_in(need, work) for need in argument.needs}
    if isinstance(argument.formula, t.Div):
        below = _value(replace(argument, formula=argument.formula.denominator), work)
        if below == 0:
            raise Undefined("The condition has probability 0.")
    chain = work.chain(name or argument.quantity.call).equals(argument.formula, argument.reason)
    chain.equals(t.swap(argument.formula, dict[t.Node, t.Node](values.items())), "put in the probabilities")
    chain.equals(value, closing_reason(value))
    return value


def _put_in(need: Argument, work: Work) -> t.Node:
    if need.is_obvious:
        return complement(tree(need.needs[0].value))
    return tree(_written(need, work))


def _equations_in_one_unknown(facts: Facts) -> Iterator[tuple[Stated, Stated, Argument]]:
    """Give an event's probability a name, and write a stated fact in terms of it."""
    for name in facts.names:
        call = chance_of(name)
        if Reasoner(facts, facts.stated).shortest(Quantity(name)):
            continue
        unknown = Stated(call, name, None, sp.Symbol(plain(call)))
        for fact in facts.stated:
            others = [unknown, *(each for each in facts.stated if each is not fact)]
            argument = Reasoner(facts, others).shortest(Quantity(fact.event, fact.given))
            if argument is not None:
                yield unknown, fact, argument


def _solved(unknown: Stated, fact: Stated, argument: Argument, work: Work) -> sp.Expr | None:
    formula = _value(argument, work)
    if (root := solved_for(formula, fact.value, unknown.value)) is None:
        return None
    root = tidy(root, work.problem.signs)
    work.claim(
        t.relation(tree(_written(argument, work)), "=", tree(fact.value)),
        words("the stated value of {}", fact.call),
    )
    work.chain(unknown.call).equals(root, "solve")
    return root


def _by_equations(call: t.Call, facts: Facts, work: Work) -> sp.Expr:
    """Where no chain of rules gets there, the facts are equations in the finest outcomes."""
    found = solutions(facts, facts.relations, {}) if len(facts.unknowns) <= MOST_OUTCOMES_CHECKED else None
    if found is None:
        raise Unsolved("No argument from the stated facts was found.")
    if (value := found.fixed(facts.formula(call))) is None:
        raise _not_fixed(call, found)
    value = tidy(value, work.problem.signs)
    work.say("Each fact is an equation in the probabilities of the finest outcomes, which add to 1.")
    work.chain(call).equals(value, "solve those equations")
    return value


def _not_fixed(call: t.Call, found: Solutions) -> Exception:
    """It is shown not to be unique where the facts allow a whole range of values."""
    if not found.complete:
        return Unsolved(spoken(words("{} does not follow from the facts by linear equations.", call)))
    sentence = spoken(words("The facts do not fix {}.", call))
    span = found.extremes(found.facts.formula(call)) if found.numeric and call.given is None else None
    advice = _what_is_missing(call, found.facts)
    if span and span[1] - span[0] > TOLERANCE:
        return Undefined(f"{sentence} It can be anything from {abs(span[0]):.4g} to {span[1]:.4g}. {advice}")
    return Unsolved(f"{sentence} {advice}")


def _what_is_missing(call: t.Call, facts: Facts) -> str:
    for extra in _candidates(call, facts):
        supposed = t.relation(extra, "=", t.Sym("missing"))
        completed = solutions(facts, [*facts.relations, supposed], {})
        if completed and completed.fixed(facts.formula(call)) is not None:
            is_joint = isinstance(extra.args[0], t.Logic)
            return spoken(
                words("State {}" + ", or that the events are independent or disjoint" * is_joint + ".", extra)
            )
    return "State more of the joint probabilities, or which events are independent or disjoint."


def _candidates(call: t.Call, facts: Facts) -> Iterator[t.Call]:
    """The facts that a problem most often leaves out."""
    names = facts.names
    singles = (t.Call("P", (name,)) for name in names)
    others = (
        t.Call("P", (fact.event,), t.Logic("not", (fact.given,)))
        for fact in facts.stated
        if isinstance(fact.given, t.Sym)
    )
    joint = (
        t.Call("P", (t.Logic("and", subset),)) for size in (2, 3) for subset in combinations(names, size)
    )
    return (extra for group in (singles, others, joint) for extra in group if extra != call)
