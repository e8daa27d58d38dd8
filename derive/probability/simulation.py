"""A seeded Monte Carlo estimate to print beside a formula."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.numbers import number_of, numeral
from derive.syntax import tree as t
from derive.verify.simulation import DRAWS, simulate, typical_values
from derive.work import Work, tree

ERROR_DIGITS = 2


def confirm_by_simulation(question: t.Node, value: sp.Expr, work: Work) -> None:
    """Letters that have no number are given typical ones, which the remark names."""
    if not work.simulate or work.problem.is_random(value):
        return
    problem = work.problem
    laws = (each.law.free_symbols | each.size.free_symbols for each in problem.variables if each.law)
    wanted = value.free_symbols.union(*laws)
    typical = {
        problem.symbols[name]: sp.nsimplify(number, rational=True)
        for name, number in typical_values(problem).items()
        if name in problem.symbols.table and isinstance(number, int | float)
    }
    chosen = {
        letter: number for letter, number in typical.items() if letter in wanted and letter not in problem.at
    }
    pinned = replace(
        work,
        problem=replace(
            problem,
            at={**problem.at, **chosen},
            answered={k: v for k, v in problem.answered.items() if k != question},
        ),
    )
    estimate, exact = simulate(question, pinned.problem), number_of(value, pinned)
    if estimate is None or exact is None:
        work.remark("{} was not simulated: that needs a full law and a number for every letter.", question)
        return
    shown = [t.relation(tree(letter), "=", tree(number)) for letter, number in chosen.items()]
    work.remark(
        f"{DRAWS:,} simulated samples{{}}{{}} give {{}} with standard error {{}}; the formula gives {{}}.",
        " at " * bool(shown),
        t.Group(tuple(shown), "") if shown else "",
        t.relation(question, "approx", numeral(estimate[0])),
        numeral(estimate[1], ERROR_DIGITS),
        numeral(exact),
    )
