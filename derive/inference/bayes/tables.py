"""An unknown with a few values: Bayes' rule as a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.ranges import Range
from derive.algebra.regions import Cell
from derive.algebra.sums import substitute
from derive.errors import Undefined
from derive.inference.bayes.joint import Joint, impossible
from derive.inference.bayes.kernel import Powers, as_expression, at, holds
from derive.inference.bayes.priors import prior_powers
from derive.inference.likelihood.factors import Power
from derive.model.families import tabulated
from derive.model.law import Law
from derive.notation.joining import added
from derive.numbers import number_of
from derive.probability.calculus import evaluate, times, unevaluated
from derive.syntax import tree as t
from derive.work import Work, tree, words


@dataclass(frozen=True)
class Row:
    """A value with its weight: prior times likelihood."""

    value: sp.Expr
    weight: sp.Expr
    name: t.Node
    written: t.Node


@dataclass(frozen=True)
class Table:
    letter: sp.Symbol
    rows: tuple[Row, ...]

    @property
    def total(self) -> sp.Expr:
        return sp.Add(*(row.weight for row in self.rows))

    @property
    def law(self) -> Law:
        return tabulated((self.letter,), [((row.value,), row.weight / self.total) for row in self.rows])

    def average(self, function: sp.Expr) -> tuple[sp.Expr, t.Node]:
        """The posterior mean of a function of the unknown, and the same in the weights' names."""
        terms = [(substitute(function, {self.letter: row.value}), row) for row in self.rows]
        if any(value.has(sp.zoo, sp.nan, sp.oo, -sp.oo, sp.I) for value, _ in terms):
            raise Undefined("It is not a finite number at one of the values that the posterior allows.")
        above = added([times(value, row.name) for value, row in terms if value != 0])
        mean = sp.Add(*(value * row.weight for value, row in terms)) / self.total
        return mean, t.Div(above, added([row.name for row in self.rows]))

    def spelled_out(self, node: t.Node) -> t.Node:
        return t.swap(node, {row.name: row.written for row in self.rows})


def _unworked(power: Power) -> t.Node:
    """0.7^9 says where it came from, and 0.040353607 does not."""
    if power.base.is_Rational and power.exponent.is_Integer and power.exponent > 1:
        return t.Pow(tree(power.base), tree(power.exponent))
    return power.written


def tabled_likelihood(joint: Joint) -> Powers:
    """A sample's leaves out the factors that are free of the unknown, which may be enormous."""
    powers = joint.data if joint.evidence.statistics else joint.likelihood.powers
    is_sample = any(each.index is not None for each in joint.evidence.data)
    return tuple(power for power in powers if not is_sample or holds(power, joint.letters))


def table_of(powers: Powers, x: sp.Symbol, joint: Joint, work: Work, over: Sequence[Range] = ()) -> Table:
    """Write the weight of each value that the data leave possible, integrated `over` any other unknowns."""
    if joint.is_listed:
        powers = (*prior_powers(joint.priors[0], work), *tabled_likelihood(joint))
    symbols, rows = work.problem.symbols, list[Row]()
    letter = next((each for each in "wqrh" if not any(name[0] == each for name in symbols.table)), "weight")
    for value in joint.listed_values(x):
        limits = [Indicator(substitute(limit, {x: value})) for limit in joint.likelihood.limits]
        factors = [] if 0 in limits else [each for each in at(powers, {x: value}) if each.expression != 1]
        weight = joint.spelled_out(as_expression(tuple(factors)) * sp.Mul(*limits))
        if weight == 0:
            continue
        name = tree(symbols.fresh([f"{letter}_{len(rows) + 1}"]))
        shown = times(*map(_unworked, factors), *limits)
        place = sp.Eq(x, value, evaluate=False)
        if over:
            weight = evaluate(unevaluated(Cell(weight, tuple(over))), work)
            shown = tree(weight)
        work.define(name, shown, words("prior times likelihood at {}", place))
        counts = {tree(count): tree(total) for count, total in joint.likelihood.blank.abbreviations.items()}
        rows.append(Row(value, weight, name, t.swap(shown, counts)))
    table = Table(x, tuple(rows))
    if table.total.has(sp.nan, sp.zoo) or number_of(sp.sign(table.total), work) == 0:
        raise impossible(x)
    work.say(
        "Each posterior probability is its weight's share of the total, so a constant factor does not matter."
    )
    return table
