"""A statistic as a multiple of a chi-square, t or F variable, whose probabilities are looked up."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from derive.algebra.functions import NamedLaw, named_law
from derive.algebra.sums import Total, substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Work, tree


@dataclass(frozen=True)
class Pivot:
    """The statistic is `scale` times the `written` variable, which has the law."""

    law: NamedLaw
    scale: sp.Expr
    written: t.Node


def pivot_of(statistic: sp.Expr, work: Work) -> Pivot | None:
    """With the steps to its law. One or two squares have a closed form, and need no table."""
    from derive.probability.sampling import scaled_law
    from derive.probability.sampling_normal import chi_square

    signs = work.problem.signs
    with work.attempt():
        scale, freedom = chi_square(statistic, work)
        if freedom in (1, 2) or not signs.positive(scale):
            raise Unsolved
        return Pivot(named_law("ChiSquared", freedom), scale, tree(statistic / scale))
    with work.attempt():
        found = scaled_law(statistic, work) if statistic.is_Mul else None
        if not (found and found.named.family in ("StudentT", "F") and found.shift == 0):
            raise Unsolved
        if not work.problem.signs.positive(found.scale):
            raise Unsolved
        return Pivot(found.named, found.scale, in_named_spreads(statistic / found.scale, work))
    return None


def in_named_spreads(ratio: sp.Expr, work: Work) -> t.Node:
    """With S for a sum of squared deviations, where the problem has such a name."""
    problem, named = work.problem, {}
    for definition in (each for each in problem.definitions.values() if not each.arguments):
        if not (isinstance(definition.body, t.Call) and definition.body.name == "sqrt"):
            continue
        constant, total = (work.scratch().read(definition.name) ** 2).as_independent(Total, as_Add=False)
        if isinstance(total, Total) and ratio.has(total) and not problem.is_random(constant):
            named[total] = sp.Dummy(positive=True), constant, definition.name
    if not named:
        return tree(ratio)
    short = substitute(ratio, {total: letter**2 / constant for total, (letter, constant, _) in named.items()})
    names = {letter: sp.Symbol(plain(name), positive=True) for letter, _, name in named.values()}
    return tree(tidy(short, problem.signs).xreplace(names))
