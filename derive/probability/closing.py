"""The last line of a chain, and the name of the move that reaches it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import combinations

import sympy as sp

from derive.algebra.sums import Total
from derive.algebra.tidy import tidy, totals_as_means
from derive.syntax import tree as t
from derive.work import Chain, Reason, tree, words


def conclude(expression: sp.Expr, chain: Chain) -> sp.Expr:
    """End the chain with the textbook form."""
    if expression.is_Add and expression.has(sp.Piecewise):
        expression = sp.piecewise_fold(expression)
        chain.equals(expression, "case by case")
    value = tidy(expression, chain.work.problem.signs)
    if expression.is_Add and len(value.atoms(sp.exp)) > len(expression.atoms(sp.exp)):
        # A factor that is forced out of a mixture's terms hides what each of them is.
        value = sp.Add(*(tidy(term, chain.work.problem.signs) for term in expression.args))
    if _signs_in(chain.last) != _signs_in(tree(value)) or value != expression:
        chain.equals(value, _how_tidied(expression, value, isinstance(chain.last, t.Add)))
    return value


def last_form(value: sp.Expr, chain: Chain) -> t.Node:
    """The value with its terms where the last line has them."""
    arranged, last = tree(value), chain.last
    same_terms = (
        isinstance(last, t.Add) and isinstance(arranged, t.Add) and set(last.terms) == set(arranged.terms)
    )
    return last if same_terms else arranged


def in_written_order(parts: Iterable[sp.Expr], line: t.Node) -> list[sp.Expr]:
    """From left to right; those that the line spells otherwise come last."""
    nodes = list(t.walk(line))
    return sorted(parts, key=lambda part: nodes.index(node) if (node := tree(part)) in nodes else len(nodes))


def _signs_in(node: t.Node) -> Counter[object]:
    """What is written, in whatever order."""
    return Counter(part if isinstance(part, t.Sym | t.Num) else type(part) for part in t.walk(node))


def _how_tidied(before: sp.Expr, after: sp.Expr, shown_as_sum: bool) -> Reason:
    if after.is_number:
        return "work out"
    points = [call.args[0] for call in before.atoms(sp.gamma)]
    if len(points) > len(after.atoms(sp.gamma)) and any(
        (a - b).is_Integer for a, b in combinations(points, 2)
    ):
        z = sp.Symbol("a")
        return words("{}, and cancel", sp.Eq(sp.gamma(z + 1), z * sp.gamma(z), evaluate=False))
    if after == totals_as_means(before) != before:
        return "the sum over its size is the mean"
    if before.atoms(Total) != after.atoms(Total):
        return "multiply out and collect the sums"
    if not before.is_Add and not shown_as_sum:
        return "multiply out and cancel" if before.has(sp.Add) and before != after else "multiply"
    if after.is_Add:
        return "collect terms"
    brackets = [each for each in after.args if each.is_Add]
    if _has_fractions(before) and _has_fractions(after) and not any(map(_has_fractions, brackets)):
        return "put over a common denominator" if brackets or before.is_Add else "collect terms"
    return "take out the common factor" if brackets else "collect terms"


def _has_fractions(expression: sp.Expr) -> bool:
    """Numbers below the bar do not count, nor does exp(-x)."""
    factors = (factor for term in sp.Add.make_args(expression) for factor in sp.Mul.make_args(term))
    return any(each.is_Pow and each.exp.is_negative and not each.is_number for each in factors)
