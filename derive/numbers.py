"""The last lines of an answer: the formula with the numbers put in, and its value."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import product
from typing import Any

import sympy as sp

from derive.algebra.summaries import from_summaries
from derive.algebra.sums import Reduction, Total
from derive.errors import Undefined, Unsolved
from derive.steps import Value
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.verify.judge import Verdict
from derive.verify.values import value_of
from derive.work import Work, tree

SHOWN_DIGITS = 6


def numeral(value: Any, digits: int = SHOWN_DIGITS) -> t.Node:
    """A number, or a list of them, rounded for display."""
    if isinstance(value, list):
        if value and isinstance(value[0], list):
            return t.Matrix(tuple(t.Group(tuple(numeral(v, digits) for v in row), "[]") for row in value))
        return t.Group(tuple(numeral(item, digits) for item in value))
    whole = float(value).is_integer() and abs(value) < 1e15
    size = (
        t.Sym("oo")
        if math.isinf(value)
        else t.Num(f"{abs(value):.0f}" if whole else f"{abs(value):.{digits}g}")
    )
    return t.Neg(size) if value < 0 else size


def exact(value: float) -> sp.Rational:
    """A computed number with all its digits, which a printed Float would lose."""
    return sp.Rational(repr(float(value)))


def number_of(expression: Any, work: Work) -> float | None:
    """A scalar's value at the data and `at`, or None where they do not determine it."""
    problem = work.problem
    if expression.free_symbols and not (problem.at or problem.data):
        return None
    value = value_of(_with_summaries(tree(expression), work), problem)
    return None if isinstance(value, list) else value


def put_numbers_in(
    subject: t.Node, formula: t.Node, work: Work, titled: bool = True, sign: str = "="
) -> Value:
    """Show the formula with its numbers, rounded no further than its value can bear."""
    problem = work.problem
    formula, general = _with_summaries(formula, work), formula
    is_summarised = formula != general
    value = value_of(formula, problem)
    if value is None or isinstance(formula, t.Num):
        return value
    formula = _live_cases(formula, work)
    parts = {part: value_of(part, problem) for part in _inputs(formula, work)}
    rounded = numeral(value)
    if isinstance(formula, t.Group) and isinstance(rounded, t.Group):
        rounded = t.Group(rounded.items, formula.brackets)
    elif isinstance(formula, t.PlusMinus) and isinstance(rounded, t.Group):
        rounded = t.Group(rounded.items, "[]")
    for digits in (SHOWN_DIGITS, 7, 8, 10, 17):
        shown = t.swap(formula, {part: numeral(v, digits) for part, v in parts.items() if v is not None})
        if _agree(_value_or_none(shown, work), value, 10.0 ** (1 - SHOWN_DIGITS)):
            break
    else:
        shown = formula
    last = subject
    if rounded == general:
        return value
    with work.section("With the numbers") if titled and (parts or is_summarised) else nullcontext():
        for line, reason in (
            (shown, "put in the numbers"),
            *((line, "work out") for line in _before_rounding(formula, value, work)),
            *((line, "work out the point to look up") for line in _before_tables(shown, value, work)),
            (rounded, "work out" if parts or is_summarised else "as a decimal"),
        ):
            if line != last and (line is rounded or line != general):
                exact = _agree(_value_or_none(line, work), value, 1e-15) and (
                    parts
                    or isinstance(value, list)
                    or _value_or_none(t.Add((line, t.Neg(formula))), work) == 0
                )
                link = t.relation(
                    last, sign if last is subject and sign != "=" else "=" if exact else "approx", line
                )
                work.record(link, reason, _agreement(line, value, work), continues=last is not subject)
                last = line
    return value


def _before_rounding(formula: t.Node, value: Value, work: Work) -> list[t.Node]:
    """The 52.07 that is rounded up to 53."""
    if not (isinstance(formula, t.Call) and formula.name in ("ceil", "floor")):
        return []
    inner = _value_or_none(formula.args[0], work)
    lines: list[t.Node] = [] if inner is None else [t.Call(formula.name, (numeral(inner),))]
    return [line for line in lines if inner != value and _value_or_none(line, work) == value]


def _before_tables(formula: t.Node, value: Value, work: Work) -> list[t.Node]:
    """The 1 - Phi(1.16737) that a student takes to a table."""
    calls = (part for part in t.walk(formula) if isinstance(part, t.Call) and part.name in ("Phi", "CDF"))
    places = {call: _value_or_none(call.args[-1], work) for call in calls if not _is_plain(call.args[-1])}
    for digits in (SHOWN_DIGITS, 7, 8) if places else ():
        rounded = {
            call: replace(call, args=(*call.args[:-1], numeral(place, digits)))
            for call, place in places.items()
            if place is not None
        }
        line = t.swap(formula, rounded)
        if line != formula and _agree(_value_or_none(line, work), value, 10.0 ** (1 - SHOWN_DIGITS)):
            return [line]
    return []


def _is_plain(number: t.Node) -> bool:
    return all(isinstance(part, t.Num | t.Neg) for part in t.walk(number))


def _live_cases(node: t.Node, work: Work) -> t.Node:
    """Each `cases` as the one branch that these numbers take."""
    if isinstance(node, t.Call) and node.name == "cases":
        for case in (each for each in node.args if isinstance(each, t.Pair)):
            holds = (
                1
                if case.value == t.Sym("otherwise")
                else _value_or_none(t.Call("indicator", (case.value,)), work)
            )
            if holds != 0:
                return _live_cases(case.key, work) if holds else node
    return t.map_children(node, lambda child: _live_cases(child, work))


def _agreement(line: t.Node, value: Value, work: Work) -> Any:
    return lambda: Verdict(_agree(_value_or_none(line, work), value, 10.0 ** (1 - SHOWN_DIGITS)), "numeric")


def _value_or_none(node: t.Node, work: Work) -> Value:
    try:
        return value_of(node, work.problem)
    except Undefined:
        return None


def _agree(first: Value, second: Value, tolerance: float) -> bool:
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(
            _agree(a, b, tolerance) for a, b in zip(first, second, strict=True)
        )
    if first is None or second is None or isinstance(first, list) or isinstance(second, list):
        return False
    return math.isclose(first, second, rel_tol=tolerance)


def _inputs(node: t.Node, work: Work) -> Iterator[t.Node]:
    """The letters, statistics and table look-ups that a student would replace by numbers."""
    looked_up = isinstance(node, t.Call) and node.name in ("Quantile", *QUESTIONS)
    is_whole = looked_up or _is_number_from_matrices(node, work) or _is_short_square(node, work)
    if isinstance(node, t.Reduce | t.Ordered) or is_whole:
        yield node
    elif isinstance(node, t.Sym):
        yield from [node] * (t.key(node) not in ("pi", "e", "oo"))
    else:
        for child in t.children(node):
            yield from _inputs(child, work)


def _is_short_square(node: t.Node, work: Work) -> bool:
    """`s^2` is 6.8, and not the square of a rounded root."""
    if not (isinstance(node, t.Pow) and isinstance(node.base, t.Sym) and node.exponent == t.Num("2")):
        return False
    root = _value_or_none(node.base, work)
    return isinstance(root, float) and _is_short(root * root) and not _is_short(root)


def _is_short(number: float) -> bool:
    return math.isclose(number, float(f"{number:.{SHOWN_DIGITS}g}"), rel_tol=1e-12)


def _is_number_from_matrices(node: t.Node, work: Work) -> bool:
    return (
        bool(work.problem.symbols.shapes)
        and isinstance(node, t.Mul | t.Call)
        and isinstance(_value_or_none(node, work), float)
        and any(isinstance(_value_or_none(child, work), list) for child in t.children(node))
    )


def _with_summaries(formula: t.Node, work: Work) -> t.Node:
    """Each statistic replaced by the number that the summaries in `at` give it."""
    problem = work.problem
    summaries = {target: value for target, value in problem.at.items() if not target.is_Symbol}
    if not summaries:
        return formula
    numbers = {}
    for part in _inputs(formula, work):
        if isinstance(part, t.Reduce | t.Ordered) or (isinstance(part, t.Sym) and (part.accent or part.sub)):
            try:
                statistic = problem.as_observed(work.read(part))
                value = None if statistic.is_number else from_summaries(statistic, problem.at)
            except Unsolved:
                continue
            if value is not None:
                numbers[part] = _from_a_spread(statistic, summaries, work) or tree(value)
    return t.swap(formula, numbers)


def _from_a_spread(statistic: sp.Expr, summaries: dict[sp.Expr, sp.Expr], work: Work) -> t.Node | None:
    """A sum of squares as (n - 1)*s^2, where that is how it was given."""
    if not (isinstance(statistic, Total) and statistic.body.has(Reduction)):
        return None
    for (target, value), power in product(summaries.items(), (1, 2)):
        count = statistic / target**power
        if not count.has(Reduction) and (count := count.xreplace(work.problem.at)).is_Integer and count > 1:
            given = numeral(float(value), 15) if value.is_Rational and 10**9 % value.q == 0 else tree(value)
            return t.Mul((tree(count), given if power == 1 else t.Pow(given, tree(power))))
    return None
