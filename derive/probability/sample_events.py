"""Events about a whole sample that come down to its single members."""

from __future__ import annotations

from itertools import permutations

import sympy as sp

from derive.algebra.functions import named_law
from derive.algebra.sums import Maximum, Median, Minimum, OrderStatistic, Reduction, substitute
from derive.algebra.tidy import tidy
from derive.model.families import law_of
from derive.model.problem import Variable
from derive.probability.calculus import as_closed, close, complement
from derive.probability.conditioning import Condition, is_discrete
from derive.probability.dependence import Setting
from derive.probability.intervals import by_law
from derive.probability.joint import random_symbols, units_of
from derive.probability.order import rank_of
from derive.probability.order_rules import members_written
from derive.probability.polynomials import linear_parts, term_at
from derive.syntax import tree as t
from derive.work import Chain, Work, tree, words

MOST_PERMUTED = 7
ORDERED = (Minimum, Maximum, Median, OrderStatistic)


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


def _solved_for_extreme(event: sp.Basic, setting: Setting) -> sp.Basic:
    """a*max(X_i) + b < c as a bound on the maximum itself, where the sign of a is known."""
    if not isinstance(event, sp.Lt | sp.Le | sp.Gt | sp.Ge):
        return event
    shift, scales = linear_parts(event.lhs - event.rhs, setting)
    if len(scales) != 1:
        return event
    [(extreme, scale)], signs = scales.items(), setting.problem.signs
    if not isinstance(extreme, Minimum | Maximum) or extreme in event.args or not (side := signs.sign(scale)):
        return event
    bound = sp.Add(*(-term / scale for term in sp.Add.make_args(shift)))
    return (event if side > 0 else event.reversed).func(extreme, bound)


def by_every_term(chain: Chain, event: sp.Basic, condition: Condition, work: Work) -> sp.Expr | None:
    """P(max(X_i) < c) = P(X_i < c)^n, and the same for a minimum, for both, and for their complements."""
    from derive.probability.chance import chance

    setting = Setting(work.problem)
    if condition.held or not event.has(Minimum, Maximum):
        return None
    event, typed = _solved_for_extreme(event, setting), event
    opposite, direct = sp.to_nnf(sp.Not(event)), _of_every_term(event, setting)
    if not (found := direct or _of_every_term(opposite, setting)):
        return None
    bound, extreme = found

    def line(every: t.Node) -> t.Node:
        return every if direct else complement(every)

    if event != typed:
        chain.equals(t.Call("P", (tree(event),)), words("solve for {}", extreme))
    if not direct:
        chain.equals(line(t.Call("P", (tree(opposite),))), "the complement")
    reason = "it must hold of every term, and they are independent"
    chain.equals(line(t.Pow(t.Call("P", (tree(bound),)), tree(extreme.size))), reason)
    with work.aside() as side_work:
        each = chance(bound, work)
    # (1 - a/n)^n is the form whose limit is known.
    opened = sp.expand_mul(each)
    is_standard = extreme.size.is_Symbol and opened.has(extreme.size) and opened.as_coeff_Add()[0] == 1
    shown = tree(opened) if is_standard else as_closed(each, work)
    chain.equals(line(t.Pow(shown, tree(extreme.size))), "find it for one term", side_work)
    every = (opened if is_standard else each) ** extreme.size
    value = every if direct else 1 - every
    return close(chain, value if is_standard else tidy(value, work.problem.signs), work)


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
    size, rank = statistic.size, rank_of(statistic, work)
    if setting.has_new_member(member, statistic):
        ranks = {-1: rank, 1: size + 1 - rank}
    else:
        work.require(size >= members[0])
        ranks = {-1: rank - 1, 0: 1, 1: size - rank}
    value = sp.Add(*(count for side, count in ranks.items() if relation.func(side, 0))) / sp.Add(
        *ranks.values()
    )
    chain.equals(value, "ties have probability 0, and by symmetry every rank is equally likely")
    return value


def by_permutations(chain: Chain, event: sp.Basic, condition: Condition, work: Work) -> sp.Expr | None:
    """Independent variables with one continuous law are equally likely to stand in each order."""
    setting, members = Setting(work.problem), random_symbols(event, work.problem)
    sides = {side for each in event.atoms(sp.Rel) for part in each.args for side in _compared(part)}
    if condition.held or not 2 < len(members) <= MOST_PERMUTED or sides != set(members):
        return None
    if not _are_alike(members, setting):
        return None
    orders = [
        dict(zip(members, map(sp.Integer, ranks), strict=True)) for ranks in permutations(range(len(members)))
    ]
    count = sum(bool(event.xreplace(order)) for order in orders)
    reason = f"by symmetry the orders are equally likely, and the event holds in {count} of them"
    chain.equals(t.Div(tree(count), t.Call("factorial", (tree(len(members)),))), reason)
    return close(chain, sp.Rational(count, len(orders)), work)


def _are_alike(members: list[sp.Expr], setting: Setting) -> bool:
    variables, point = setting.variables(*members), sp.Dummy(real=True)
    if setting.ancestors(variables) or not all(each.law and len(each.symbols) == 1 for each in variables):
        return False
    laws = [unit.law for unit in units_of(sp.Tuple(*members), setting.problem)]
    independent = len(setting.independent_groups(members)) == len(members)
    return independent and len({(law.at(point), law.support) for law in laws}) == 1 and not laws[0].discrete


def _compared(side: sp.Expr) -> tuple[sp.Expr, ...]:
    return side.args if isinstance(side, sp.Min | sp.Max) else (side,)


def by_counting(chain: Chain, event: sp.Basic, condition: Condition, work: Work) -> sp.Expr | None:
    """X_(k) <= c says that at least k terms are at most c, and their number is binomial."""
    from derive.probability.chance import chance

    setting, relations = Setting(work.problem), event.atoms(sp.Rel)
    statistics = setting.reductions(event)
    if condition.held or not event.has(OrderStatistic, Median) or event.has(sp.Eq, sp.Ne):
        return None
    forms = {each: each if each.lhs in statistics else each.reversed for each in relations}
    bounds = {form.rhs for form in forms.values()}
    ranked = all(isinstance(form.lhs, ORDERED) for form in forms.values())
    if not ranked or len(bounds) > 1 or setting.is_random(bound := bounds.pop()):
        return None
    continuous, (body, _, size) = not is_discrete(event, work.problem), statistics[0].args[:3]
    signs = {sp.Le if isinstance(form, sp.Le | sp.Gt) or continuous else sp.Lt for form in forms.values()}
    if len(signs) > 1 or len({each.args[:3] for each in statistics}) > 1:
        return None
    if not (_is_of_like_terms(statistics[0], setting) and (not continuous or work.problem.variable(body))):
        return None
    below, name = signs.pop()(body, bound), work.problem.symbols.fresh("BKC", integer=True, nonnegative=True)
    counted = {
        each: (sp.Ge if form.lts == form.lhs else sp.Lt)(name, rank_of(form.lhs, work))
        for each, form in forms.items()
    }
    success = chance(below, work)
    if success in (0, 1):
        sure = sp.S(
            int(
                bool(
                    event.xreplace(
                        {
                            each: sp.S(isinstance(new, sp.Ge) == (success == 1))
                            for each, new in counted.items()
                        }
                    )
                )
            )
        )
        chain.equals(sure, "the bound lies outside the support")
        return sure
    point = work.problem.symbols.fresh("bkc", integer=True, nonnegative=True)
    trials = work.problem.at.get(size, size)
    law = law_of(named_law("Binomial", trials, success), point)
    work.require(sp.Eq(size, trials))
    work.say("Let {} count the terms with {}. It has the law {}.", name, below, law.named)
    work.problem = work.problem.declaring(Variable((name,), law.points, law))
    chain.equals(t.Call("P", (tree(event.xreplace(counted)),)), "say it of the count")
    return by_law(chain, event.xreplace(counted), name, law, work)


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
