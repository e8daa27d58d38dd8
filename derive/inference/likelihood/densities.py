"""One observation's density, as it is shown and as a list of powers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import sympy as sp

from derive.algebra.functions import Indicator, LongFactorial
from derive.algebra.signs import Signs
from derive.algebra.sums import depends
from derive.algebra.tidy import factored
from derive.inference.likelihood.factors import Power, powers_as_written, powers_of, product_tree
from derive.inference.optimise.objective import Letters
from derive.model.problem import Variable
from derive.syntax import tree as t
from derive.work import Work, tree


def density_of(
    variable: Variable, work: Work, letters: Letters, unknowns: Sequence[sp.Symbol]
) -> tuple[t.Node, list[Power]]:
    """Rows of a table and cases of a formula become powers whose exponents select them."""
    law, problem = variable.law, work.problem
    assert law is not None

    def observed(expression: sp.Expr) -> sp.Expr:
        return letters.forward(problem.as_observed(expression))

    if law.cases:
        cases = [
            Power(observed(part.at(*variable.observed)), _selector(observed(condition), problem.signs))
            for condition, part in law.cases
        ]
        return t.Mul(tuple(case.written for case in cases)), _opened(cases)
    if law.table:
        hits = [Indicator(sp.And(*map(sp.Eq, variable.observed, outcome))) for outcome, _ in law.table]
        masses = [factored(observed(mass), problem.signs) for _, mass in law.table]
        rows = list(map(Power, masses, hits))
        return product_tree(rows), rows
    density = observed(law.at(*variable.observed))
    if isinstance(density, sp.Piecewise) and not any(depends(case, *unknowns) for _, case in density.args):
        return tree(density), _opened(list(_pieces(density, problem.signs)))
    is_conditional = problem.as_observed(law.density) != law.density
    if law.written is None or law.components or is_conditional or density.has(sp.Piecewise, LongFactorial):
        return tree(density), list(powers_of(density))
    written = t.swap(law.written, dict(zip(map(tree, law.points), map(tree, variable.observed), strict=True)))
    return written, list(powers_as_written(written, lambda node: observed(work.read(node))))


def _opened(cases: Sequence[Power]) -> list[Power]:
    return [power for density, selector in cases for power in powers_of(density, selector)]


def _selector(condition: sp.Basic, signs: Signs) -> sp.Expr:
    """1 where the condition holds: for a 0/1 label, z or 1 - z."""
    is_label = isinstance(condition, sp.Eq) and condition.lhs.is_integer and condition.rhs in (0, 1)
    if is_label and signs.holds(sp.And(condition.lhs >= 0, condition.lhs <= 1)):
        return condition.lhs if condition.rhs == 1 else 1 - condition.lhs
    return Indicator(condition)


def _pieces(density: sp.Piecewise, signs: Signs) -> Iterator[Power]:
    """A case holds only where no earlier one does."""
    earlier: list[sp.Basic] = []
    for value, condition in density.args:
        overlapping = [~each for each in earlier if signs.assuming(condition).holds(each) is not False]
        if value != 0:
            yield Power(value, Indicator(sp.And(condition, *overlapping)))
        earlier.append(condition)
