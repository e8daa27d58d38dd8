"""A new variable that stands for a statistic, and has its law."""

from __future__ import annotations

import sympy as sp

from derive.algebra.sums import substitute
from derive.model.law import Law
from derive.model.problem import Variable
from derive.probability.conditioning import is_discrete
from derive.syntax.tree import relation
from derive.work import Work, tree

STATISTIC_LETTERS = "WVUTRQ"


def named_statistic(statistic: sp.Expr, work: Work) -> sp.Symbol:
    """A new variable with the statistic's law."""
    from derive.probability.laws import find_law

    key = (Law, statistic)
    if key not in work.memory:
        with work.section("The law of {}", statistic):
            [work.memory[key]] = declared(find_law(statistic, work), [statistic], work)
    return work.memory[key]


def declared(law: Law, statistics: list[sp.Expr], work: Work) -> tuple[sp.Symbol, ...]:
    """New variables with this law, shown as names for the statistics."""
    symbols, names = work.problem.symbols, []
    for point in law.points:
        taken = {*symbols.table, *work.problem.definitions}
        letters = [letter for letter in (point.name.upper(), *STATISTIC_LETTERS) if letter not in taken]
        names.append(symbols.fresh(letters or ["W"], **({"positive": True} if point.is_positive else {})))
    for name, statistic in zip(names, statistics, strict=False):
        work.given(relation(tree(name), "=", tree(statistic)), "a name for it")
    work.problem = work.problem.declaring(Variable(tuple(names), law.points, law))
    return tuple(names)


def with_rounded_named(whole: sp.Basic, work: Work) -> sp.Basic:
    """floor(10*X) as floor(W), where W = 10*X, since a variable's range can be cut at the whole numbers."""
    problem = work.problem
    inner = {each.args[0] for each in whole.atoms(sp.floor, sp.ceiling) if problem.is_random(each)}
    if len(inner) != 1 or problem.variable(core := inner.pop()) or is_discrete(core, problem):
        return whole
    if problem.is_random(substitute(whole, {core: sp.Dummy()})):
        return whole
    return substitute(whole, {core: named_statistic(core, work)})
