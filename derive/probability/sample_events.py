"""Events about a whole sample that come down to its single members."""

from __future__ import annotations

import sympy as sp

from derive.algebra.sums import Maximum, Minimum, OrderStatistic, Reduction, substitute
from derive.algebra.tidy import tidy
from derive.probability.calculus import as_closed, close, complement
from derive.probability.conditioning import Condition, is_discrete
from derive.probability.dependence import Setting
from derive.probability.order_rules import members_written
from derive.probability.polynomials import term_at
from derive.syntax import tree as t
from derive.work import Chain, Work, tree

ORDERED = (Minimum, Maximum, OrderStatistic)


def _is_of_like_terms(statistic: Reduction, setting: Setting) -> bool:
    shared = any(each.index is None for each in setting.ancestors(setting.variables(statistic)))
    return not shared and setting.has_independent_terms(statistic) and setting.has_identical_terms(statistic)


def _of_every_term(event: sp.Basic, setting: Setting) -> tuple[sp.Basic, Reduction] | None:
    """max(X_i) < b and min(X_i) > a say that every term has a < X_i < b."""
    bounds, extremes = [], []
    for part in sp.And.make_args(event):
        if not isinstance(part, sp.Lt | sp.Le | sp.Gt | sp.Ge):
            return None
        if isinstance(part.lts, Maximum) and not setting.is_random(part.gts):
            extreme = part.lts
        elif isinstance(part.gts, Minimum) and not setting.is_random(part.lts):
            extreme = part.gts
        else:
            return None
        bounds.append(substitute(part, {extreme: extreme.body}))
        extremes.append(extreme)
    if len({each.args for each in extremes}) > 1 or not _is_of_like_terms(extremes[0], setting):
        return None
    return sp.And(*bounds), extremes[0]


def by_every_term(chain: Chain, event: sp.Basic, condition: Condition, work: Work) -> sp.Expr | None:
    """P(max(X_i) < c) = P(X_i < c)^n, and the same for a minimum, for both, and for their complements."""
    from derive.probability.chance import chance

    setting = Setting(work.problem)
    if condition.held or not event.has(Minimum, Maximum):
        return None
    opposite, direct = sp.to_nnf(sp.Not(event)), _of_every_term(event, setting)
    if not (found := direct or _of_every_term(opposite, setting)):
        return None
    bound, extreme = found

    def line(every: t.Node) -> t.Node:
        return every if direct else complement(every)

    if not direct:
        chain.equals(line(t.Call("P", (tree(opposite),))), "the complement")
    reason = "it must hold of every term, and they are independent"
    chain.equals(line(t.Pow(t.Call("P", (tree(bound),)), tree(extreme.size))), reason)
    with work.aside() as side_work:
        each = chance(bound, work)
    chain.equals(line(t.Pow(as_closed(each, work), tree(extreme.size))), "find it for one term", side_work)
    every = each**extreme.size
    return close(chain, tidy(every if direct else 1 - every, work.problem.signs), work)


def by_rank(chain: Chain, event: sp.Basic, condition: Condition, work: Work) -> sp.Expr | None:
    """A member of a continuous sample, or a new draw beside it, is equally likely to have each rank."""
    setting = Setting(work.problem)
    if condition.held or not isinstance(event, sp.Rel) or is_discrete(event, work.problem):
        return None
    relation = event.reversed if isinstance(event.lhs, ORDERED) else event
    member, statistic = relation.args
    members = setting.members(member)
    if not (
        isinstance(statistic, ORDERED)
        and (variable := work.problem.variable(statistic.body))
        and variable.law
        and len(members) == 1
        and member == term_at(statistic, members[0])
        and _is_of_like_terms(statistic, setting)
    ):
        return None
    size = statistic.size
    rank = (
        statistic.rank
        if isinstance(statistic, OrderStatistic)
        else 1
        if isinstance(statistic, Minimum)
        else size
    )
    if setting.has_new_member(member, statistic):
        ranks = {-1: rank, 1: size + 1 - rank}
    else:
        work.require(size >= members[0])
        ranks = {-1: rank - 1, 0: 1, 1: size - rank}
    work.require(size >= rank)
    value = sp.Add(*(count for side, count in ranks.items() if relation.func(side, 0))) / sp.Add(
        *ranks.values()
    )
    chain.equals(value, "ties have probability 0, and by symmetry every rank is equally likely")
    return value


def by_members(chain: Chain, event: sp.Basic, work: Work) -> sp.Expr | None:
    """A sample of two or three is just a few variables."""
    from derive.probability.chance import chance

    if (found := members_written(event, Setting(work.problem))) is None:
        return None
    written, sizes = found
    work.require(*sizes)
    chain.equals(t.Call("P", (tree(written),)), "write the sample out")
    with work.aside() as side_work:
        value = chance(written, work)
    chain.equals(as_closed(value, work), "find that", side_work)
    return value
