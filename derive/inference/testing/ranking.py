"""Neyman and Pearson's test for one observation with a table of outcomes: rank them by their ratio."""

from __future__ import annotations

from itertools import accumulate
from typing import NamedTuple

import sympy as sp

from derive.errors import Unsolved
from derive.inference.testing.hypotheses import H0, H1, Hypotheses, under
from derive.syntax import tree as t
from derive.work import Work, tree


class Outcome(NamedTuple):
    value: sp.Expr
    null: sp.Expr
    rival: sp.Expr

    @property
    def ratio(self) -> sp.Expr:
        return self.rival / self.null if self.null else sp.oo


class Ranking(NamedTuple):
    """The outcomes, largest ratio first."""

    variable: t.Node
    outcomes: tuple[Outcome, ...]

    def down_to(self, ratio: sp.Expr) -> list[Outcome]:
        return [each for each in self.outcomes if each.ratio >= ratio]

    def event(self, outcomes: list[Outcome]) -> t.Node:
        values = sorted(each.value for each in outcomes)
        return t.relation(self.variable, "in", t.Group(tuple(map(tree, values)), "{}"))

    def region(self, alpha: sp.Expr) -> t.Node:
        """Outcomes with equal ratios are rejected together or not at all."""
        regions = (self.down_to(each.ratio) for each in self.outcomes)
        allowed = [region for region in regions if sum(each.null for each in region) <= alpha]
        if not allowed:
            raise Unsolved("Even the most telling outcome is likelier under H0 than the level: never reject.")
        return self.event(allowed[-1])


def ranking_of(hypotheses: Hypotheses, work: Work) -> Ranking | None:
    """None unless both hypotheses give one observation a table of numbers."""
    problem = work.problem
    if Ranking in work.memory:
        return work.memory[Ranking]
    stated = [
        each
        for each in problem.observed_variables
        if each.index is not None or not (each.law and each.law.table)
    ]
    if stated or not hypotheses.are_simple(problem):
        return None
    tables = []
    for name in (H0, H1):
        [variable, *others] = under(hypotheses.side_of(name), work).observed_variables
        rows = variable.law.table if variable.law and variable.index is None and not others else ()
        if not rows or any(len(outcome) > 1 or not (outcome[0] + mass).is_number for outcome, mass in rows):
            return None
        tables.append({outcome: mass for (outcome,), mass in rows})
    outcomes = (
        Outcome(v, *(table.get(v, sp.S.Zero) for table in tables)) for v in {**tables[0], **tables[1]}
    )
    ranked = tuple(
        sorted((each for each in outcomes if each.null or each.rival), key=lambda each: -each.ratio)
    )
    sizes = accumulate(each.null for each in ranked)
    work.table(
        "The outcomes by their likelihood ratio. Rejecting from the top down is most powerful (Neyman-Pearson)",
        (variable.symbol, "under H0", "under H1", "ratio", "size so far"),
        (
            [tree(cell) for cell in (*each, each.ratio, size)]
            for each, size in zip(ranked, sizes, strict=True)
        ),
    )
    work.memory[Ranking] = Ranking(tree(variable.symbol), ranked)
    return work.memory[Ranking]
