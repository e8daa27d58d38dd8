"""The constant that makes a density integrate to 1."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.tidy import tidy
from derive.notation.joining import added
from derive.probability.calculus import cells_of, over_cells, under
from derive.probability.joint import ranges_of
from derive.syntax import tree as t
from derive.work import Result, Work, tree


def normalising_constant(constant: sp.Symbol, work: Work) -> Result:
    problem, law = work.problem, work.problem.unnormalised[constant]
    value = tidy(work.read(tree(constant)), problem.signs)
    others = {name: each for name, each in problem.definitions.items() if name != constant.name}
    with work.supposing(replace(problem, definitions=others)):
        if law.table:
            written, mass = added([tree(chance) for _, chance in law.table]), sum(p for _, p in law.table)
            work.chain(written).equals(mass, "add the probabilities")
        else:
            ranges = ranges_of(law)
            chain = work.chain(under(law.written or tree(law.density), ranges))
            cells = cells_of(law.density, ranges, work)
            mass = over_cells(chain, cells, "take each formula on its own range", work)
        equation = work.equation(t.relation(tree(mass), "=", tree(1)), constant, "the total probability is 1")
        equation.becomes(t.relation(tree(constant), "=", tree(value)), "solve")
    return Result(value)
