"""Decimals that may have been rounded, by up to one unit in the last digit."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import combinations

from derive.errors import Undefined
from derive.model.problem import Problem
from derive.syntax import tree as t
from derive.verify.meaning.terms import ZERO, Term, let, name, number
from derive.verify.meaning.translate import Translator
from derive.verify.values import value_of

LEEWAY = 1 + Fraction(1, 1000)


def _numerals(*nodes: t.Node) -> list[t.Num]:
    return list(dict.fromkeys(part for node in nodes for part in t.walk(node) if isinstance(part, t.Num)))


def loose_numerals(before: t.Node, after: t.Node, problem: Problem, approximate: bool = False) -> list[t.Num]:
    """The decimals that are new. One that the problem states is not, unless it is the whole of its side.

    After `approx`, failing any, a side that is one number.
    """
    bare = [side.operand if isinstance(side, t.Neg) else side for side in (after, before)]
    stated = (*problem.statements, *problem.moments, *problem.probabilities)
    known = (
        [] if isinstance(bare[0], t.Num) else [*stated, *(each.body for each in problem.definitions.values())]
    )
    exact = {each.value for each in _numerals(before, *known)}
    exact |= set() if isinstance(bare[0], t.Num) else _one_move_from(exact)
    loose = [each for each in _numerals(after) if not each.text.isdigit() and each.value not in exact]
    return loose or [side for side in bare if isinstance(side, t.Num) and approximate][:1]


def _one_move_from(values: set[Fraction]) -> set[Fraction]:
    """What a writer works out in their head from exact decimals, as 0.8 from a probability of 0.2."""
    decimals = [value for value in values if value.denominator > 1]
    alone = {each for value in decimals for each in (1 - value, value / 2, 1 - value / 2, value**2)}
    return alone | {each for a, b in combinations(decimals, 2) for each in (a + b, abs(a - b), a * b)}


def not_put_in(numerals: list[t.Num], before: t.Node, problem: Problem) -> list[t.Num]:
    """Without those that are exactly the value of a name or a question in the line before."""
    values = []
    for part in dict.fromkeys(part for part in t.walk(before) if isinstance(part, t.Sym | t.Call)):
        with suppress(Undefined):
            values.append(value_of(part, problem))
    exact = [value for value in values if isinstance(value, float)]
    return [
        each
        for each in numerals
        if not any(math.isclose(each.value, abs(value), rel_tol=1e-9) for value in exact)
    ]


def within_rounding(left: t.Node, right: t.Node, loose: Sequence[t.Num], reader: Translator) -> Term:
    """That the two sides differ by no more than rounding these numerals explains."""
    names = {numeral: f"@rounded{place}" for place, numeral in enumerate(loose)}
    marked = replace(reader, given={**reader.given, **{numeral: name(key) for numeral, key in names.items()}})
    gap, typed = marked(left) - marked(right), {key: number(numeral.value) for numeral, key in names.items()}
    slack = [ZERO]
    for numeral, key in names.items():
        unit = Fraction(10) ** int(Decimal(numeral.text).as_tuple().exponent)
        ends = (let(gap, typed | {key: number(numeral.value + side * unit)}) for side in (1, -1))
        slack.append(Term("max", *(Term("abs", end - let(gap, typed)) for end in ends)))
    return Term("<=", Term("abs", let(gap, typed)), Term("add", *slack) * number(LEEWAY))
