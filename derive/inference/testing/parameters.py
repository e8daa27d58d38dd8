"""The unknown parameters, and the values that equations give them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import sympy as sp

from derive.algebra.solving import solve_equation
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import InputError, Unsolved
from derive.model.problem import Problem
from derive.notation.joining import listing
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import tree, words

Values = Mapping[sp.Expr, sp.Expr]


def unknown_letters(problem: Problem) -> list[sp.Symbol]:
    return [parameter.as_base_exp()[0] for parameter in problem.parameters]


def is_linear(expression: sp.Expr, letters: Sequence[sp.Expr]) -> bool:
    return not any(depends(expression.diff(letter), *letters) for letter in letters)


def list_of_unknowns(problem: Problem) -> str:
    """The mend for a question about something else."""
    names = ", ".join(plain(tree(each)) for each in problem.parameters)
    return (
        f"The unknown parameters are {names}." if names else "State a model, as in X_i ~ Normal(mu, sigma^2)."
    )


def equations(values: Values) -> t.Node:
    return listing(tuple(t.relation(tree(name), "=", tree(value)) for name, value in values.items()))


def solved_for_one(gap: sp.Expr, letters: Sequence[sp.Symbol], problem: Problem) -> Values:
    """The first of the letters that the equation `gap = 0` fixes, with its value."""
    for letter in (each for each in letters if depends(gap, each)):
        if not depends(slope := gap.diff(letter), letter):
            return {letter: -substitute(gap, {letter: sp.S.Zero}) / slope}
        roots = solve_equation(sp.Add.make_args(gap), [], letter, problem.signs).roots
        if roots == []:
            raise InputError(f"No value of {plain(tree(letter))} in its range fits.", "Mend the value.")
        if roots and not roots[1:]:
            return {letter: tidy(roots[0], problem.signs)}
    raise Unsolved(spoken(words("The equation {} fixes no parameter uniquely.", sp.Eq(gap, 0))))


def solved_in_turn(
    gaps: Iterable[sp.Expr], letters: Sequence[sp.Symbol], place: t.Node, problem: Problem
) -> Values:
    """Each gap is 0, and so are the model's own, such as that of probabilities from a total of 1."""
    values: dict[sp.Expr, sp.Expr] = {}
    ties = [each.lhs - each.rhs for each in problem.assumptions if isinstance(each, sp.Eq)]
    for gap in (*gaps, *ties):
        gap = substitute(gap, values)
        if is_zero(gap):
            continue
        if not depends(gap, *letters):
            mend = "Probabilities must add to 1." if ties else "Give each parameter one value."
            raise InputError("These values contradict each other or the model.", mend, place.span)
        solved = solved_for_one(gap, letters, problem)
        values = {**{name: substitute(old, solved) for name, old in values.items()}, **solved}
    for bound in problem.bounds:
        room = substitute(bound.quantity, values)
        if room.is_number and (room < 0 or (room == 0 and not bound.closed)):
            cause = f"This is outside the parameter's range, {plain(tree(bound.relation))}."
            raise InputError(cause, "Mend its value.", place.span)
    return values


def is_on_an_edge(values: Values, problem: Problem) -> bool:
    """Of the parameters' range, where large-sample theory fails."""
    return any(
        depends(each.quantity, *values) and substitute(each.quantity, values) == 0 for each in problem.bounds
    )
