"""Seeded Monte Carlo checks of coverage, size and power."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.sums import substitute
from derive.inference.testing.formulas import decimal, listing
from derive.inference.testing.linear import unknown_letters
from derive.inference.testing.maxima import Values
from derive.inference.testing.names import spelled_out
from derive.model.problem import Problem, base_of
from derive.numbers import numeral
from derive.syntax import tree as t
from derive.verify.simulation import DRAWS, simulate, typical_values
from derive.work import Work, tree


def confirm_chance(
    event: t.Node, what: str, values: Values, work: Work, problem: Problem | None = None
) -> None:
    """How often the event happens at these values. Letters with no number get typical ones, which are named."""
    if not work.simulate:
        return
    problem = problem or work.problem
    responses = {base_of(letter).name for each in problem.variables for letter in each.observed}
    at = {
        name: v
        for name, v in problem.at.items()
        if name.is_Symbol and name.name not in responses and name not in values
    }
    bare = replace(
        problem, at=at, data={name: v for name, v in problem.data.items() if name not in responses}
    )
    whole = spelled_out(event, work)
    typical = {
        problem.symbols[name]: sp.nsimplify(number, rational=True)
        for name, number in typical_values(bare).items()
        if name in problem.symbols.table and isinstance(number, int | float)
    }
    chosen = {name: number for name, number in typical.items() if name not in at and name not in values}
    chosen |= {name: substitute(v, {**at, **chosen}) for name, v in values.items()}
    random = tree(problem.as_random(work.reader.condition(whole)))
    estimate = simulate(t.Call("P", (random,)), replace(bare, at={**at, **chosen}))
    if estimate is None:
        work.remark(f"The {what} was not simulated: that needs a full law and a formula for every estimate.")
        return
    named = {**{name: at[name] for name in unknown_letters(problem) if name in at}, **chosen}
    place = tuple(t.relation(tree(name), "=", decimal(number)) for name, number in named.items())
    work.remark(
        f"In {DRAWS:,} simulated samples{' at ' * bool(place)}{{}} the {what} is {{}}, with standard error {{}}.",
        listing(place) if place else "", numeral(float(estimate[0]), 4), numeral(float(estimate[1]), 2),
    )  # fmt: skip
