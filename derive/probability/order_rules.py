"""Rules of expectation for medians, for sums beside an extreme, and for samples small enough to write out."""

from __future__ import annotations

from functools import partial

import sympy as sp

from derive.algebra.sums import (
    Maximum,
    Mean,
    Median,
    Minimum,
    OrderStatistic,
    Product,
    Reduction,
    Total,
    substitute,
)
from derive.probability.dependence import Setting
from derive.probability.operators import Expectation
from derive.probability.polynomials import as_totals, term_at
from derive.probability.task import Rewrite, Task
from derive.work import Work, words

MOST_WRITTEN_OUT = {True: 6, False: 3}
"""Members of a discrete sample, and of a continuous one."""
WRITTEN_OUT = {Total: sp.Add, Product: sp.Mul, Minimum: sp.Min, Maximum: sp.Max}


def _known_size(reduction: Reduction, task: Task) -> sp.Expr:
    return task.work.problem.at.get(reduction.size, reduction.size)


def symmetric_median(task: Task) -> Rewrite | None:
    """The sample median of a symmetric law is symmetric about the same point."""
    from derive.probability.order import term_law
    from derive.probability.quantiles import centre_of_symmetry

    moment, median = task.moment, task.moment.operand
    if not (isinstance(moment, Expectation) and isinstance(median, Median) and task.has_laws) or moment.given:
        return None
    centre = centre_of_symmetry(term_law(median, task.work.scratch()), task.work)
    if centre is None or task.quietly(moment.mean(median.body)) is None:
        return None
    return Rewrite(centre, words("the law is symmetric about {}, and so is the median's", centre))


def middle_members(task: Task) -> Rewrite | None:
    """The median is the middle order statistic, or the mean of the middle two."""
    medians = [each for each in task.setting.reductions(task.moment) if isinstance(each, Median)]
    if not medians or not (size := _known_size(medians[0], task)).is_Integer:
        return None
    ranks = {(size + 1) // 2, size // 2 + 1}
    middle = sp.Add(*(OrderStatistic(*medians[0].args, rank) for rank in ranks)) / len(ranks)
    reason = "the middle one" if len(ranks) == 1 else "the mean of the middle two"
    return Rewrite(substitute(task.moment, {medians[0]: middle}), reason, (sp.Eq(medians[0].size, size),))


def beside_an_extreme(task: Task) -> Rewrite | None:
    """Given the maximum, one member equals it and the other n - 1 are a sample from the law cut off there."""
    moment, free = task.moment, Setting(task.work.problem)
    extremes = [each for each in free.reductions(moment) if isinstance(each, Minimum | Maximum)]
    variables = free.variables(moment)
    if not (isinstance(moment, Expectation) and len(extremes) == len(variables) == 1):
        return None
    [extreme], [variable] = extremes, variables
    if (
        variable.law is None
        or variable.law.discrete
        or extreme.body != variable.symbol
        or free.ancestors(variables)
        or free.has_new_member(moment.operand, extreme)
    ):
        return None
    value = extreme
    if moment.given:
        [condition, *others] = moment.given
        statistic, value = condition.args if isinstance(condition, sp.Eq) else (condition, extreme)
        if others or statistic != extreme:
            return None
    factors = sp.Mul.make_args(as_totals(moment.operand, free))
    rest = [each for each in factors if free.is_random(substitute(each, {extreme: sp.Dummy()}))]
    if len(rest) != 1 or rest[0].has(extreme) or not free.has_identical_terms(extreme):
        return None
    [part] = rest
    if (
        isinstance(part, Total)
        and part.size == extreme.size
        and free.is_term_of(part)
        and free.has_identical_terms(part)
    ):
        term, count = term_at(part, extreme.index), part.size
    elif free.is_one_unit(part) and not part.has(Reduction):
        term, count = substitute(part, {free.members(part)[0]: extreme.index}), sp.S.One
    else:
        return None

    def result() -> sp.Expr:
        share = count * _share_given(term, extreme, task.work)
        averaged = sp.Mul(*(share if each == part else each for each in factors))
        return substitute(averaged, {extreme: value}) if moment.given else moment.mean(averaged)

    return Rewrite(result, words("given {}, one member equals it and the others lie beyond", extreme))


def _share_given(term: sp.Expr, extreme: Reduction, work: Work) -> sp.Expr:
    """E[term | extreme]"""
    from derive.probability.by_definition import expect_directly
    from derive.probability.order import term_law
    from derive.probability.quantiles import inside

    support, member, size = term_law(extreme, work).support, extreme.body, extreme.size
    point = work.problem.symbols.fresh(["c", "s", "y"])
    with inside(support, (point,), work):
        others = expect_directly(
            term, work, member < point if isinstance(extreme, Maximum) else member > point
        )
    return substitute((substitute(term, {member: point}) + (size - 1) * others) / size, {point: extreme})


def typical_member(task: Task) -> Rewrite | None:
    """Beside statistics that treat all members alike, X_i may as well be X_1."""
    moment, free = task.moment, Setting(task.work.problem)
    members, statistics = (
        free.members(moment),
        [each for each in moment.atoms(Reduction) if free.is_random(each)],
    )
    if (
        len(members) != 1
        or not statistics
        or members[0] not in {each.index for each in free.variables(moment)}
    ):
        return None
    alike = all(free.is_term_of(each) and free.has_identical_terms(each) for each in statistics)
    if not (alike and free.are_separate(free.variables(moment))):
        return None
    if any(each.size != variable.size for each in statistics for variable in free.variables(moment)):
        return None
    return Rewrite(substitute(moment, {members[0]: sp.S.One}), "by symmetry it is the same for every member")


def sample_of_one(task: Task) -> Rewrite | None:
    """Its minimum, maximum and median are all its one member."""
    single = {
        each: term_at(each, sp.S.One) for each in task.setting.reductions(task.moment) if each.size == 1
    }
    return Rewrite(substitute(task.moment, single), "the sample has one member") if single else None


def written_out(task: Task) -> Rewrite | None:
    """A sample of two or three is just a few variables."""
    found = members_written(task.moment, task.setting)
    return found and Rewrite(found[0], "write the sample out", found[1])


def members_written(whole: sp.Basic, setting: Setting) -> tuple[sp.Basic, tuple[sp.Basic, ...]] | None:
    """With each statistic of a small sample in terms of its members, and the sizes that this rests on."""
    reductions = [each for each in whole.atoms(Reduction) if setting.is_random(each)]
    discrete = all(each.law and each.law.discrete for each in setting.variables(whole))
    sizes = {each.size: setting.problem.at.get(each.size, each.size) for each in reductions}
    if not (reductions and all(size.is_Integer for size in sizes.values())):
        return None
    if sum(sizes.values()) > MOST_WRITTEN_OUT[discrete] or any(
        type(each) not in (Mean, *WRITTEN_OUT) for each in reductions
    ):
        return None
    if not all(substitute(member, sizes).is_Integer for member in setting.members(whole)):
        return None
    result = whole.replace(lambda part: isinstance(part, Reduction), partial(_members_of, sizes))
    conditions = tuple(sp.Eq(size, value) for size, value in sorted(sizes.items(), key=str))
    return substitute(result, sizes), conditions


def _members_of(sizes: dict[sp.Expr, sp.Expr], reduction: Reduction) -> sp.Expr:
    if reduction.size not in sizes:
        return reduction
    terms = [term_at(reduction, sp.Integer(place)) for place in range(1, sizes[reduction.size] + 1)]
    return (
        sp.Add(*terms) / len(terms) if isinstance(reduction, Mean) else WRITTEN_OUT[type(reduction)](*terms)
    )
