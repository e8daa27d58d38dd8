"""The exact law of a sum that no closure fact covers, where the sample is small and its size is given."""

from __future__ import annotations

from collections import defaultdict

import sympy as sp

from derive.algebra.sums import Mean, Reduction, Total, substitute
from derive.model.families import tabulated
from derive.model.law import Law
from derive.probability.dependence import Setting
from derive.probability.joint import Branch, branches_of, units_of
from derive.steps import Step
from derive.work import Work, words

MOST_TERMS_TO_INTEGRATE = 3
MOST_TERMS_TO_COUNT = 20
MOST_VALUES = 400
MOST_ROWS_SHOWN = 25


def small_sample_law(statistic: Reduction, work: Work) -> Law | None:
    from derive.probability.laws import find_law

    size, setting = statistic.size.xreplace(work.problem.at), Setting(work.problem)
    if not (isinstance(statistic, Total | Mean) and size.is_Integer and size <= MOST_TERMS_TO_COUNT):
        return None
    if not setting.has_independent_terms(statistic):
        return None
    scale = 1 / size if isinstance(statistic, Mean) else sp.S.One
    terms = [scale * substitute(statistic.body, {statistic.index: sp.S(k)}) for k in range(1, size + 1)]
    masses = _convolved(terms, work)
    if masses is None and size > MOST_TERMS_TO_INTEGRATE:
        return None
    work.require(sp.Eq(statistic.size, size))
    if masses is None:
        work.say("With {} terms, it is {}.", size, sp.Add(*terms))
        return find_law(sp.Add(*terms), work)
    rows = [(value, masses[value]) for value in sorted(masses, key=sp.default_sort_key)]
    caption = words(
        "The law of {} comes from adding one term at a time, and collecting equal values.", statistic
    )
    if len(rows) <= MOST_ROWS_SHOWN:
        work.table(caption, ("value", "probability"), rows)
    else:
        work.steps.append(Step(caption))
    return tabulated((work.problem.symbols.fresh("suvw"),), [((value,), mass) for value, mass in rows])


def _convolved(terms: list[sp.Expr], work: Work) -> dict[sp.Expr, sp.Expr] | None:
    """Each value of the sum with its probability, if the terms have few outcomes."""
    masses = {sp.S.Zero: sp.S.One}
    for term in terms:
        branches = branches_of(units_of(term, work.problem), Branch())
        if any(branch.ranges for branch in branches) or len(masses) > MOST_VALUES:
            return None
        longer: dict[sp.Expr, sp.Expr] = defaultdict(int)
        for branch in branches:
            for value, mass in masses.items():
                longer[value + branch.of(term)] += mass * branch.weight
        masses = {value: sp.expand(mass) for value, mass in longer.items()}
    return masses
