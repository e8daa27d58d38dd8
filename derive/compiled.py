"""An answer's formula as a NumPy function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy as sp

from derive.algebra.lambdify import compile_formula
from derive.algebra.sums import Obs, Reduction, depends
from derive.errors import InputError, Unsolved
from derive.model.problem import Problem, base_of
from derive.notation.read import Reader
from derive.steps import Answer
from derive.syntax.parser import parse
from derive.syntax.tree import Sym, walk


def numpy_function(answer: Answer, names: Sequence[str] = ()) -> Callable[..., Any]:
    """With names, a function of those, in order. With none, a function of one vector of the parameters.

    Whatever is not an argument comes from the problem's `data` and `at`.
    """
    problem = answer.problem
    if answer.expression is None or problem is None:
        raise InputError(f"{answer.question} has no formula to compute.", answer.reason or "Use its value.")
    if answer.formula and any(
        isinstance(part, Sym) and part.name in problem.symbols.shapes for part in walk(answer.formula)
    ):
        mend = "Write the model with an index, as in Y_i ~ Normal(a + b*x_i, sigma^2)."
        raise InputError("A formula in matrices of symbolic size has no NumPy function.", mend)
    expression = problem.as_observed(answer.expression)
    arguments = [_argument(name, problem) for name in names] or list(problem.parameters)
    fixed = _fixed(expression, arguments, problem)
    # A density's point is a letter of its own, free of the sign that the variable has.
    own = {letter.name: letter for letter in expression.free_symbols if letter.is_Symbol}
    arguments = [own.get(str(each), each) if each.is_Symbol else each for each in arguments]
    fixed = {own.get(str(name), name) if name.is_Symbol else name: value for name, value in fixed.items()}
    _require_values(expression, [*arguments, *fixed])
    try:
        function = compile_formula(expression, arguments, fixed)
    except Unsolved as reason:
        raise InputError(f"{answer.question} cannot be computed with NumPy. {reason}") from None
    return function if names else lambda parameters: function(*np.ravel(parameters))


def _argument(name: str, problem: Problem) -> sp.Expr:
    symbols = problem.symbols.copy()
    typed = f"{name}_{symbols.indexed[name]}" if name in symbols.indexed else name
    return problem.as_observed(Reader(symbols).read(parse(typed)))


def _fixed(expression: sp.Basic, arguments: Sequence[sp.Expr], problem: Problem) -> dict[sp.Expr, Any]:
    varying = {letter for argument in arguments for letter in base_of(argument).free_symbols}
    # A sample given as an argument brings its own size.
    varying |= {problem.symbols.size_of(str(each.index)) for each in arguments if isinstance(each, Obs)}
    fixed: dict[sp.Expr, Any] = {
        name: float(value) for name, value in problem.at.items() if not depends(name, *varying)
    }
    for letter in sorted(expression.atoms(sp.Symbol) - varying, key=str):
        if (column := problem.data.get(letter.name)) is None:
            continue
        if index := problem.symbols.indexed.get(letter.name):
            fixed[Obs(letter, problem.symbols.index(index))] = column
        else:
            fixed[letter] = column[0]
    return fixed


def _require_values(expression: sp.Basic, supplied: Sequence[sp.Expr]) -> None:
    covered = {letter for each in supplied for letter in each.atoms(sp.Symbol)}
    if any(isinstance(each, Obs) for each in supplied):
        covered |= {letter for each in expression.atoms(Reduction) for letter in each.size.free_symbols}
    missing = sorted(
        {base_of(letter).name for letter in expression.free_symbols if base_of(letter) not in covered}
    )
    if missing:
        raise InputError(
            f"The formula also needs {', '.join(missing)}.",
            f"Give data or at in the problem, or name the arguments, as in function({missing[0]!r}).",
        )
