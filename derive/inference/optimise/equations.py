"""Putting the solver's rows on the board."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from derive.algebra.signs import Signs
from derive.algebra.solving import Solution, solve_equation
from derive.algebra.sums import Mean
from derive.errors import Unsolved
from derive.inference.optimise.objective import sum_tree
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Equation, Reason, Work, tree, words


def equation_tree(left: Sequence[sp.Expr], right: Sequence[sp.Expr]) -> t.Rel:
    return t.relation(sum_tree(left), "=", sum_tree(right))


def show_solution(first: t.Rel, solution: Solution, unknown: sp.Symbol, work: Work, reason: Reason) -> None:
    show_rows(work.equation(first, unknown, reason), solution)


def set_to_zero(terms: Sequence[sp.Expr], solution: Solution, unknown: sp.Symbol, work: Work) -> None:
    """The derivative stands on the line above, so it is not copied out again."""
    first = equation_tree(terms, [])
    if not solution.rows:
        work.equation(first, unknown, "set it to zero")
        return
    opening, *rest = solution.rows
    rows = [
        replace(
            opening, reason=f"set it to zero{',' if ' and ' in opening.reason else ' and'} {opening.reason}"
        ),
        *rest,
    ]
    show_rows(Equation(work, first, tree(unknown)), replace(solution, rows=rows))


def show_rows(rows: Equation, solution: Solution) -> None:
    for row in solution.rows:
        rows.becomes(equation_tree(row.left, row.right), words(row.reason, *row.maths))
        if row.tidied is not None:
            reason = "write with means" if row.tidied.has(Mean) else "expand the sums"
            rows.work.chain(sum_tree(row.right), head=sum_tree(row.left)).equals(row.tidied, reason)


def solve_on_board(
    left: sp.Expr, right: sp.Expr, unknown: sp.Symbol, work: Work, reason: Reason, signs: Signs | None = None
) -> list[sp.Expr]:
    """Set up `left = right` and solve it in steps. Raises Unsolved where there is no closed form."""
    sides = [[term for term in side.as_ordered_terms() if term != 0] for side in (left, right)]
    solution = solve_equation(sides[0], sides[1], unknown, signs or work.problem.signs)
    show_solution(equation_tree([left], [right]), solution, unknown, work, reason)
    if solution.roots is None:
        raise Unsolved(spoken(words("This equation has no closed-form solution for {}.", unknown)))
    return solution.roots
