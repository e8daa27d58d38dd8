"""Sums and order statistics as variables of their own, so that they can join a joint law."""

from __future__ import annotations

import sympy as sp

from derive.algebra.sums import Maximum, Mean, Minimum, Obs, OrderStatistic, Reduction, Total, substitute
from derive.errors import Unsolved
from derive.model.law import Law
from derive.probability.dependence import Setting
from derive.probability.joint import Unit, kind_of, random_symbols, with_values
from derive.work import Work

NO_JOINT_LAW = "This needs the joint law of statistics of one sample, which is not known."


def stand_ins(expression: sp.Basic, work: Work) -> tuple[list[Unit], dict[sp.Expr, sp.Expr]]:
    """New independent units, and each statistic in terms of them and of single members."""
    setting = Setting(work.problem)
    units: list[Unit] = []
    formulas: dict[sp.Expr, sp.Expr] = {}
    by_sample: dict[tuple[sp.Expr, ...], list[Reduction]] = {}
    for statistic in setting.reductions(expression):
        variables = setting.variables(statistic)
        if len(variables) > 1 or setting.ancestors(variables) or not setting.has_independent_terms(statistic):
            raise Unsolved(NO_JOINT_LAW)
        by_sample.setdefault(variables[0].bases, []).append(statistic)
    for bases, statistics in by_sample.items():
        singles = (each for each in random_symbols(expression, work.problem) if isinstance(each, Obs))
        members = list(dict.fromkeys(each.index for each in singles if each.base in bases))
        sums = all(isinstance(each, Total | Mean) for each in statistics)
        unit, found = _sums(statistics, members, work) if sums else _ordered(statistics, members, work)
        units.append(unit)
        formulas |= found
    return units, formulas


def _unit(law: Law, statistics: list[sp.Expr], work: Work) -> Unit:
    """A joint law has just been written in new letters, which it keeps."""
    fresh, is_joint = work.problem.symbols.fresh, len(law.points) > 1
    letters = {point: point if is_joint else fresh("ruvw", **kind_of(point)) for point in law.points}
    for letter, statistic in zip(letters.values(), statistics, strict=False):
        work.say("Write {} for the value of {}.", letter, statistic)
    return Unit(tuple(sp.Dummy(real=True) for _ in letters), with_values(law, letters))


def _sums(
    statistics: list[Reduction], members: list[sp.Expr], work: Work
) -> tuple[Unit, dict[sp.Expr, sp.Expr]]:
    """The sum is the members that appear alone, plus the rest, which is independent of them."""
    from derive.probability.laws import find_law

    body, index, size = statistics[0].args
    alike = not members or Setting(work.problem).has_identical_terms(statistics[0])
    counted = all(member.is_Integer or member == size for member in members)
    counted &= not any(work.problem.signs.positive(member - size) for member in members)
    if not (alike and counted) or any(each.args != statistics[0].args for each in statistics):
        raise Unsolved(NO_JOINT_LAW)
    terms = [substitute(body, {index: member}) for member in members]
    rest = Total(body, index, size - len(members))
    if members:
        work.require(size > len(members), *(size >= member for member in members))
        work.say("Without {}, the sum is independent of it and has the law of {}.", sp.Add(*terms), rest)
    if (Unit, rest) not in work.memory:
        work.memory[Unit, rest] = _unit(find_law(rest, work), [rest], work)
    unit = work.memory[Unit, rest]
    total = sp.Add(*terms, *unit.symbols)
    return unit, {each: total / size if isinstance(each, Mean) else total for each in statistics}


def _ordered(
    statistics: list[Reduction], members: list[sp.Expr], work: Work
) -> tuple[Unit, dict[sp.Expr, sp.Expr]]:
    from derive.probability.laws import find_law
    from derive.probability.order import joint_order_law

    pair = len(statistics) == 2 and all(
        isinstance(each, Minimum | Maximum | OrderStatistic) for each in statistics
    )
    if members or not (pair or len(statistics) == 1):
        raise Unsolved(NO_JOINT_LAW)
    law, rising = (
        joint_order_law(statistics[0], statistics[1], work)
        if pair
        else (find_law(statistics[0], work), statistics)
    )
    unit = _unit(law, rising, work)
    return unit, dict(zip(rising, unit.symbols, strict=False))
