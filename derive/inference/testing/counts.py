"""Tests on counts: Pearson's chi-square for classes, and Fisher's exact test for two proportions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.sums import Total, depends, substitute
from derive.errors import Unsolved
from derive.inference.testing.formulas import minus, over, plus, square
from derive.inference.testing.hypotheses import H0, Hypotheses, under
from derive.inference.testing.large_samples import chi_square_test
from derive.inference.testing.maxima import Names, null_estimates
from derive.inference.testing.names import introduce, value
from derive.inference.testing.parameters import Values
from derive.inference.testing.procedure import Procedure
from derive.model.law import Law
from derive.model.problem import Problem, Variable
from derive.numbers import numeral
from derive.syntax import tree as t
from derive.work import Work, tree, words

FEW_EXPECTED = 5
MOST_TABLES = 20_000
MOST_CLASSES = 60


class Cell(NamedTuple):
    name: t.Node | str
    observed: sp.Expr
    trials: sp.Expr
    chance: sp.Expr


def cells_of(problem: Problem) -> list[list[Cell]] | None:
    """For each observed variable, if all of them sort their observations into classes."""
    found = [_cells(variable) for variable in problem.observed_variables]
    return found if found and all(found) else None


def _cells(variable: Variable) -> list[Cell]:
    law, seen, size = variable.law, variable.observed[0], variable.size
    assert law is not None
    family, parameters = (law.named.family, law.named.parameters) if law.named is not None else ("", ())
    if variable.index is not None and any(depends(each, variable.index) for each in law.free_symbols):
        return []
    if family == "Multinomial" and variable.index is None:
        classes = zip(map(tree, variable.symbols), variable.observed, parameters[1:], strict=True)
        return [Cell(name, count, parameters[0], chance) for name, count, chance in classes]
    if family in ("Binomial", "Bernoulli") and (family == "Bernoulli" or variable.index is None):
        count = seen if variable.index is None else Total(seen, variable.index, size)
        trials, chance = (size, *parameters)[-2:]
        return [
            Cell("successes", count, trials, chance),
            Cell("failures", trials - count, trials, 1 - chance),
        ]
    if law.table and len(law.points) == 1 and variable.index is not None:
        return [
            _cell(sp.Eq(seen, outcome), tree(outcome), chance, variable) for (outcome,), chance in law.table
        ]
    return []


def _cell(event: sp.Basic, name: t.Node, chance: sp.Expr, sample: Variable) -> Cell:
    return Cell(name, Total(Indicator(event), sample.index, sample.size), sample.size, chance)


def _grouped(sample: Variable, estimates: Names, work: Work) -> list[Cell]:
    """Whole numbers, in runs that are just long enough to expect a few observations in each."""
    law, seen = sample.law, sample.observed[0]
    assert law is not None
    size, cells, first = value(tree(sample.size), work), list[Cell](), law.support.lower
    for last in (law.support.lower + step for step in range(MOST_CLASSES)):
        chance = sp.Add(*(law.at(first + step) for step in range(last - first + 1)))
        rest = 1 - sp.Add(*(cell.chance for cell in cells))
        inside, beyond = (value(t.swap(tree(each), estimates), work) for each in (chance, rest - chance))
        if size is None or inside is None or beyond is None:
            raise Unsolved("The classes are chosen by their expected counts, which need the data.")
        if size * beyond < FEW_EXPECTED:
            return [*cells, _cell(seen >= first, tree(law.point >= first), rest, sample)]
        if size * inside >= FEW_EXPECTED:
            event = sp.Eq(seen, first) if first == last else (seen >= first) & (seen <= last)
            cells.append(
                _cell(
                    event, tree(first) if first == last else t.Range(tree(first), tree(last)), chance, sample
                )
            )
            first = last + 1
    raise Unsolved(
        f"The counts spread over more than {MOST_CLASSES} values. State the classes as a Multinomial law."
    )


def counted_sample(problem: Problem) -> Variable | None:
    """The one sample, if its members share a law on the whole numbers from some point on."""
    match problem.observed_variables:
        case (Variable(law=Law() as law, index=sp.Symbol() as index) as sample,):
            alike = not any(depends(each, index) for each in law.free_symbols)
            return sample if alike and law.discrete and law.support.lower.is_Integer else None
    return None


def pearson_test(hypotheses: Hypotheses, work: Work) -> Procedure:
    if hypotheses.side:
        raise Unsolved("Pearson's test has no sides. Leave H1 out, or use the default test.")
    values = hypotheses.restriction or {}
    model = work.problem if values else replace(under(hypotheses.null, work), data=work.problem.data)
    tables, sample = cells_of(model), counted_sample(model)
    if not (tables or (sample and not values)):
        raise Unsolved(
            "Pearson's test needs counts of classes, or a whole discrete law as the null hypothesis."
        )
    with work.section("Pearson's chi-square"):
        estimates = null_estimates(values, hypotheses.extra, work, model) if model.parameters else {}
        if sample and not tables:
            tables = [_grouped(sample, estimates, work)]
            work.say(
                f"Neighbouring values are grouped until each class expects at least {FEW_EXPECTED} observations."
            )
        return _from_cells(tables or [], values, estimates, work)


def _from_cells(tables: list[list[Cell]], values: Values, estimates: Names, work: Work) -> Procedure:
    cells = [cell for table in tables for cell in table]
    counts = [tree(cell.observed) for cell in cells]
    expected = [t.swap(tree(cell.trials * substitute(cell.chance, values)), estimates) for cell in cells]
    terms = [over(square(minus(count, mean)), mean) for count, mean in zip(counts, expected, strict=True)]
    _tabulate([cell.name for cell in cells], (counts, expected, terms), work)
    name = introduce(map(t.Sym, "QWV"), plus(*terms), None, work)
    seen, mean = (t.Sym(letter, t.Sym("k")) for letter in "OE")
    reason = "add the squared gap between observed and expected counts, over the expected"
    work.given(t.relation(name, "=", t.Reduce("sum", over(square(minus(seen, mean)), mean))), reason)
    classes, totals, estimated = sizes = len(cells), len(tables), len(estimates)
    if classes <= totals + estimated:
        raise Unsolved("There are too few classes: no degree of freedom is left.")
    reason = "approximately, under {}: {} classes, less {} for the totals and {} for estimated parameters"
    freedom = sp.S(classes - totals - estimated)
    return chi_square_test(name, freedom, "Pearson chi-square", words(reason, H0, *map(str, sizes)), work)


def _tabulate(classes: Sequence[t.Node | str], columns: Sequence[Sequence[t.Node]], work: Work) -> None:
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
