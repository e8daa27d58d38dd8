"""Putting the solver's rows on the board."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derive.algebra.solving import Solution, solve_equation
from derive.errors import Unsolved
from derive.inference.optimise.objective import sum_tree
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Equation, Reason, Work, words


def equation_tree(left: Sequence[sp.Expr], right: Sequence[sp.Expr]) -> t.Rel:
    return t.relation(sum_tree(left), "=", sum_tree(right))


def show_solution(first: t.Rel, solution: Solution, unknown: sp.Symbol, work: Work, reason: Reason) -> None:
    show_rows(work.equation(first, unknown, reason), solution)


def show_rows(rows: Equation, solution: Solution) -> None:
    for row in solution.rows:
        rows.becomes(equation_tree(row.left, row.right), words(row.reason, *row.maths))


def solve_on_board(
    left: sp.Expr, right: sp.Expr, unknown: sp.Symbol, work: Work, reason: Reason
) -> list[sp.Expr]:
    """Set up `left = right` and solve it in steps. Raises Unsolved where there is no closed form."""
    sides = [[term for term in side.as_ordered_terms() if term != 0] for side in (left, right)]
    solution = solve_equation(sides[0], sides[1], unknown, work.problem.signs)
    show_solution(equation_tree([left], [right]), solution, unknown, work, reason)
    if solution.roots is None:
        raise Unsolved(spoken(words("This equation has no closed-form solution for {}.", unknown)))
    return solution.roots
