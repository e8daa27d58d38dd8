"""What summaries such as mean(x_i) = 0.55 say about other statistics."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from derive.algebra.sums import Product, Total, normal_form, outer_reductions, substitute


def from_summaries(expression: sp.Expr, values: Mapping[sp.Expr, sp.Expr]) -> sp.Expr | None:
    """The expression's number, where the values of symbols and summaries fix it."""
    letters = {target: value for target, value in values.items() if target.is_Symbol}

    def plainly(statistic: sp.Expr) -> sp.Expr:
        return _outside_sums(
            normal_form(substitute(_in_totals(statistic), _constants(letters, statistic))), letters
        )

    equations = [(plainly(target), value) for target, value in values.items() if not target.is_Symbol]
    known: dict[sp.Expr, sp.Expr] = {}
    for statistic, value in sorted(equations, key=lambda equation: len(_unknowns(equation[0]))):
        gap = substitute(statistic, known)
        while gap.is_Pow and gap.exp.is_Number and len(_unknowns(gap)) > 0:
            gap, value = gap.base, value ** (1 / gap.exp)
        for unknown in reversed(_unknowns(gap)):
            dummy = sp.Dummy(positive=True)
            roots = sp.solve(substitute(gap, {unknown: dummy}) - value, dummy, check=False)
            if len(roots) == 1:
                known = {old: substitute(new, {unknown: roots[0]}) for old, new in known.items()}
                known[unknown] = roots[0]
                break
    result = substitute(plainly(expression), known)
    result = result if result.is_number else sp.expand(result)
    return result if result.is_number else None


def _unknowns(expression: sp.Expr) -> list[sp.Expr]:
    found = outer_reductions(expression) or sorted(expression.free_symbols, key=sp.count_ops)[-1:]
    return sorted(found, key=lambda part: (sp.count_ops(part), str(part)))


def _in_totals(expression: sp.Expr) -> sp.Expr:
    """A product of positive terms is known through the sum of their logarithms."""
    return expression.replace(
        lambda part: isinstance(part, Product) and part.body.is_positive,
        lambda part: sp.exp(Total(sp.log(part.body), part.index, part.size)),
    )


def _constants(letters: Mapping[sp.Expr, sp.Expr], expression: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    sizes = {part.size for part in expression.atoms(Total)} | {
        part.size for part in outer_reductions(expression)
    }
    return {letter: value for letter, value in letters.items() if letter not in sizes}


def _outside_sums(expression: sp.Expr, letters: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    """Sizes get their numbers, but each sum keeps its symbolic limit, by which it is recognised."""
    return substitute(expression, {**{part: part for part in outer_reductions(expression)}, **letters})
