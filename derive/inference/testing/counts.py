"""Tests on counts: Pearson's chi-square for classes, and Fisher's exact test for two proportions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import sympy as sp

from derive.algebra.functions import Indicator, named_law
from derive.algebra.sums import Total, substitute
from derive.errors import Unsolved
from derive.inference.testing.formulas import minus, over, plus, square
from derive.inference.testing.hypotheses import H0, Hypotheses, under
from derive.inference.testing.maxima import restricted_optimum
from derive.inference.testing.names import introduce, symbol_of, value, written
from derive.inference.testing.procedure import Procedure
from derive.inference.testing.references import Reference
from derive.model.problem import Problem
from derive.numbers import numeral
from derive.probability.law_lines import cite_law
from derive.syntax import tree as t
from derive.work import Work, tree, words

FEW_EXPECTED = 5
MOST_TABLES = 20_000
Cell = tuple[sp.Expr, sp.Expr, sp.Expr, sp.Expr]
"""A class, its count, the number of trials and its probability."""


def cells_of(problem: Problem) -> list[list[Cell]] | None:
    """For each observed variable, if all of them sort their observations into classes."""
    found = []
    for variable in problem.observed_variables:
        law = variable.law
        assert law is not None
        if law.named is not None and law.named.family == "Multinomial" and variable.index is None:
            trials, *chances = law.named.parameters
            pairs = zip(variable.symbols, variable.observed, chances, strict=True)
            found.append([(name, count, trials, chance) for name, count, chance in pairs])
        elif law.table and len(law.points) == 1 and variable.index is not None:
            member, over_sample = variable.observed[0], (variable.index, variable.size)
            found.append([
                (outcome, Total(Indicator(sp.Eq(member, outcome)), *over_sample), variable.size, chance)
                for (outcome,), chance in law.table
            ])  # fmt: skip
        else:
            return None
    return found or None


def _null_cells(hypotheses: Hypotheses, work: Work) -> tuple[list[list[Cell]], int]:
    """With the null probabilities, and how many parameters were estimated to get them."""
    scratch = work.scratch()
    if hypotheses.restriction is None:
        scratch.problem, scratch.memory = under(hypotheses.null, work), {}
    tables, values = cells_of(scratch.problem), hypotheses.restriction or {}
    if tables is None:
        raise Unsolved("Pearson's test needs observations that fall into a fixed list of classes.")
    optimum = restricted_optimum(values, hypotheses.extra, t.Sym("ell", t.Num("0")), scratch)
    if optimum.implicit:
        raise Unsolved("The estimates under the null hypothesis have no closed form.")
    names = {}
    for unknown in optimum.formulas:
        name = tree(unknown)
        assert isinstance(name, t.Sym)
        reason = words("the maximum likelihood estimate under {}", H0)
        names[unknown] = symbol_of(
            introduce([replace(name, accent="tilde")], optimum.formula(unknown), reason, work), work
        )
    fitted = [
        [(*cell[:3], substitute(substitute(cell[3], values), names)) for cell in table] for table in tables
    ]
    return fitted, len(optimum.formulas)


def pearson_test(hypotheses: Hypotheses, work: Work) -> Procedure:
    tables, estimated = _null_cells(hypotheses, work)
    cells = [cell for table in tables for cell in table]
    counts = [tree(cell[1]) for cell in cells]
    expected = [written(cell[2] * cell[3], work) for cell in cells]
    terms = [over(square(minus(count, mean)), mean) for count, mean in zip(counts, expected, strict=True)]
    with work.section("Pearson's chi-square"):
        _tabulate([cell[0] for cell in cells], (counts, expected, terms), work)
        reason = "add the squared gap between observed and expected counts, over the expected"
        name = introduce(map(t.Sym, "QWV"), plus(*terms), None, work)
        seen, mean = (t.Sym(letter, t.Sym("k")) for letter in "OE")
        work.given(t.relation(name, "=", t.Reduce("sum", over(square(minus(seen, mean)), mean))), reason)
        law = named_law("ChiSquared", len(cells) - len(tables) - estimated)
        reason = "approximately, under {}: {} classes, less {} for the totals and {} for estimated parameters"
        cite_law(name, law, words(reason, H0, *map(str, (len(cells), len(tables), estimated))), work)
    return Procedure(name, Reference(law), 1, "Pearson chi-square", False)


def _tabulate(classes: Sequence[sp.Expr], columns: Sequence[Sequence[t.Node]], work: Work) -> None:
    numbers = [[value(node, work) for node in column] for column in columns]
    if any(None in column for column in numbers):
        work.table("The counts", ("class", "observed", "expected"), zip(classes, *columns[:2], strict=True))
        return
    rows = ((name, *map(numeral, row)) for name, *row in zip(classes, *numbers, strict=True))
    work.table("The counts", ("class", "observed", "expected", "contribution"), rows)
    if any(mean is not None and mean < FEW_EXPECTED for mean in numbers[1]):
        work.remark(
            f"An expected count is below {FEW_EXPECTED}, so the chi-square law is only a rough guide."
        )


def fisher_exact(successes: tuple[int, int], trials: tuple[int, int], side: int) -> float | None:
    """Given all the successes, the first sample's share is hypergeometric. Two sides double the smaller tail."""
    total = sum(successes)
    shares = range(max(0, total - trials[1]), min(total, trials[0]) + 1)
    if sum(trials) > MOST_TABLES:
        return None
    ways = {k: math.comb(trials[0], k) * math.comb(trials[1], total - k) for k in shares}
    tails = {
        direction: Fraction(
            sum(w for k, w in ways.items() if direction * (k - successes[0]) >= 0), sum(ways.values())
        )
        for direction in (-1, 1)
    }
    return float(tails[side] if side else min(Fraction(1), 2 * min(tails[-1], tails[1])))
