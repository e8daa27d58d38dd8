"""Several equations in as many unknowns, solved by elimination."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derive.algebra.signs import Signs
from derive.algebra.solving import solve_equation
from derive.algebra.sums import depends, masked, substitute
from derive.algebra.tidy import length, tidy
from derive.errors import Unsolved
from derive.inference.optimise.equations import equation_tree, solve_on_board
from derive.inference.optimise.objective import Letters
from derive.inference.optimise.relations import as_real
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words

Sides = tuple[sp.Expr, sp.Expr]


def solve_system(typed: Sequence[t.Rel], unknowns: Sequence[sp.Expr], work: Work) -> Result:
    letters = Letters.of(unknowns, work.problem.symbols)
    reals = {each: as_real(each) for each in map(letters.forward, unknowns)}
    read = [tuple(work.reader.number(side) for side in each.operands) for each in typed]
    equations = [tuple(substitute(letters.forward(side), reals) for side in sides) for sides in read]
    signs = Signs(substitute(letters.forward(fact), reals) for fact in work.problem.signs.facts)
    found: dict[sp.Symbol, sp.Expr] = {}
    while pending := [each for each in reals.values() if each not in found]:
        current = [(_with(found, left), _with(found, right)) for left, right in equations]
        place, unknown = _easiest(current, pending, signs)
        reason = words("equation {}" + ", with the above put in" * bool(found), str(place + 1))
        [root] = solve_on_board(*current[place], unknown, work, reason, signs)
        found = {each: tidy(substitute(value, {unknown: root}), signs) for each, value in found.items()}
        found[unknown] = root
        equations[place] = (sp.S.Zero, sp.S.Zero)
    values = [letters.back(found[each]) for each in reals.values()]
    for left, right in read:
        there = {tree(each): tree(value) for each, value in zip(unknowns, values, strict=True)}
        work.claim(t.swap(equation_tree([left], [right]), there), "so these values satisfy the equation")
    if any(each.is_integer and not value.is_integer for each, value in zip(unknowns, values, strict=True)):
        work.remark("Round up for a whole number.")
    return Result(sp.Tuple(*values), subject=t.Group(tuple(map(tree, unknowns))))


def _with(found: dict[sp.Symbol, sp.Expr], side: sp.Expr) -> sp.Expr:
    value = substitute(side, found)
    return min(value, masked(sp.expand_mul, value), key=length)


def _easiest(
    equations: Sequence[Sides], unknowns: Sequence[sp.Symbol], signs: Signs
) -> tuple[int, sp.Symbol]:
    """The equation and the unknown that give the shortest single root, with no doubtful division."""
    choices = []
    for place, (left, right) in enumerate(equations):
        for unknown in (each for each in unknowns if depends(left - right, each)):
            solution = solve_equation(left.as_ordered_terms(), right.as_ordered_terms(), unknown, signs)
            if solution.roots and len(solution.roots) == 1 and 0 not in signs.possible(solution.pivot):
                choices.append(
                    (depends(solution.roots[0], *unknowns), length(solution.roots[0]), place, unknown)
                )
    if not choices:
        raise Unsolved("No equation that is left gives one of the unknowns a single value in closed form.")
    return min(choices, key=lambda choice: choice[:3])[2:]
