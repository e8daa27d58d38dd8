"""The probability of an event about random variables or statistics."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.sums import Maximum, Mean, Minimum, Reduction, Total, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.algebra.timelimit import within
from derive.errors import InputError, Undefined, Unsolved
from derive.numbers import number_of, numeral
from derive.probability.calculus import as_closed, close, complement, times
from derive.probability.central_limit import by_central_limit, on_request
from derive.probability.conditioning import Condition, is_discrete, joint_under
from derive.probability.cores import closure_law, cores, products_as_sums
from derive.probability.dependence import Setting
from derive.probability.direct import average
from derive.probability.event_rules import joined
from derive.probability.intervals import by_law, by_pivot
from derive.probability.joint import (
    free_the_bound,
    random_symbols,
    refuse_random_sizes,
    state_conditions,
    state_values,
    units_of,
    with_values,
)
from derive.probability.jointly_normal import normal_law_given
from derive.probability.moments import note_new_members, note_unused_values, opened, read_statistic, result_of
from derive.probability.naming import with_rounded_named
from derive.probability.polynomials import as_totals, with_long_sums_folded
from derive.probability.quotients import as_quotients
from derive.probability.random_sums import with_random_sum_named
from derive.probability.sample_events import by_counting, by_every_term, by_members, by_permutations, by_rank
from derive.probability.stated import read_condition
from derive.probability.stretches import in_stretches
from derive.probability.tables import Pivot, pivot_of
from derive.probability.task import trial
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Chain, Reason, Result, Work, tree, words

SECONDS_FOR_EXACT = 2.0
ANY_VALUE = sp.Dummy(real=True)
Named = tuple[t.Node, sp.Expr]
"""A probability or an expectation as it is written, with its value."""


def probability(call: t.Call, work: Work) -> Result:
    if call.args[1:] == (t.Sym("clt"),):
        return _approximated(replace(call, args=call.args[:1]), work)
    if call.args[1:]:
        raise InputError("P takes one event.", "Join events with and, or write P[EVENT, clt].", call.span)
    free_the_bound(call, work)
    call = with_random_sum_named(call, work)
    # Reading a relation may already decide it, so its sides are looked at first.
    for relation in (part for part in t.walk(call) if isinstance(part, t.Rel) and "in" not in part.signs):
        refuse_random_sizes(sp.Tuple(*map(work.read, relation.operands)), work)
    event = _read_event(call.args[0], work)
    given = read_condition(call.given, work.reader)
    condition = Condition.of(sp.Tuple(*given), work.problem)
    note_new_members([event, *given], work)
    note_unused_values([event, *given], work)
    state_values(sp.Tuple(event, *given), work)
    shown = t.Call("P", (tree(event),), condition.written)
    chain = work.chain(call) if event in (sp.true, sp.false) else opened(call, shown, work)
    if (
        whole := in_stretches(
            call, (event, *given), lambda board: _chance(board.chain(shown), event, condition, board), work
        )
    ) is not None:
        return result_of(whole)
    value = _chance(chain, event, condition, work)
    _note_whole_bound(call, event, value, work)
    return replace(result_of(value), formula=as_closed(value, work))


def _note_whole_bound(call: t.Call, event: sp.Basic, value: sp.Expr, work: Work) -> None:
    problem = work.problem
    if isinstance(event, sp.Lt | sp.Le | sp.Gt | sp.Ge) and any(
        each.question == call for each in problem.questions
    ):
        for side in (each for each in event.args if each.is_Symbol and each.is_integer and value.has(each)):
            if not problem.is_random(side) and side not in (*problem.law_letters, *problem.at):
                work.remark("This is for a whole number {}.", side)


def _approximated(call: t.Call, work: Work) -> Result:
    """The normal approximation that is asked for, with the exact value beside it."""
    event, given = _read_event(call.args[0], work), read_condition(call.given, work.reader)
    if given:
        raise Unsolved("The normal approximation takes no condition. Ask for each of the two probabilities.")
    if event in (sp.true, sp.false):
        return replace(probability(call, work), subject=call)
    board = trial(work)
    value = on_request(opened(call, t.Call("P", (tree(event),)), work), event, work)
    with suppress(Unsolved, Undefined):
        exact = within(SECONDS_FOR_EXACT, chance, event, board)
        broken = any(substitute(each, work.problem.at) is sp.false for each in board.conditions)
        number = None if exact is None or broken or board.sign != "=" else number_of(exact, board)
        if number is not None:
            work.remark("The exact probability is {}.", numeral(number))
    return Result(value, subject=call)


def _read_event(node: t.Node, work: Work) -> sp.Basic:
    """An estimate such as MLE[theta] stands for the estimator."""
    if isinstance(node, t.Rel) and "in" not in node.signs:
        sides = tuple(tree(read_statistic(side, work)) for side in node.operands)
        node = t.Rel(sides, node.signs) if any(isinstance(each, t.Call) for each in t.walk(node)) else node
    event = with_long_sums_folded(work.reader.condition(node), Setting(work.problem))
    if event not in (sp.true, sp.false) and not work.problem.is_random(event):
        raise InputError(
            "Nothing in this event is random.", "Give it a law, as in X ~ Normal(0, 1).", node.span
        )
    return event


def chance(event: sp.Basic, work: Work, given: sp.Basic | None = None) -> sp.Expr:
    condition = Condition.of(given, work.problem)
    return _chance(work.chain(t.Call("P", (tree(event),), condition.written)), event, condition, work)


def _chance(chain: Chain, event: sp.Basic, condition: Condition, work: Work) -> sp.Expr:
    if condition.event == sp.false:
        raise Undefined("The condition can never hold, so there is no probability given it.")
    if condition.event != sp.true:
        return _given_event(chain, event, condition, work)
    if event in (sp.true, sp.false):
        value = sp.S(int(bool(event)))
        chain.equals(
            value, "it holds for every possible value" if event else "no possible value satisfies it"
        )
        return value
    state_conditions(sp.Tuple(event, *condition.parts), work)
    if not condition.held and (renamed := with_rounded_named(event, work)) != event:
        chain.equals(t.Call("P", (tree(event := renamed),)), "in terms of that variable")
    of_one = not condition.held and any(each.size == 1 for each in event.atoms(Reduction))
    if of_one and (value := by_members(chain, event, work)) is not None:
        return value
    for route in (
        _by_normal_regression,
        _by_own_law,
        _by_marginal,
        by_every_term,
        by_rank,
        by_permutations,
        by_counting,
        _by_independence,
        _by_statistic,
    ):
        if (value := route(chain, event, condition, work)) is not None:
            return value
    branches = joint_under(event, condition, work)
    return average(chain, Indicator(event), branches, work, conditional=bool(condition.held))


def chance_of_condition(condition: Condition, work: Work) -> Named:
    """The probability that a conditional one divides by."""
    name = t.Call("P", (tree(condition.event),), condition.values_only.written)
    if name not in work.memory:
        work.memory[name] = Result(_chance(work.chain(name), condition.event, condition.values_only, work))
    if (value := work.memory[name].expression) == 0:
        raise Undefined(spoken(words("The condition {} has probability 0.", condition.event)))
    return name, value


def ratio_of(whole: t.Node | Chain, above: Named, below: Named, reason: Reason, work: Work) -> sp.Expr:
    chain = whole if isinstance(whole, Chain) else work.chain(whole)
    value = tidy(above[1] / below[1], work.problem.signs)
    chain.equals(t.Div(above[0], below[0]), reason)
    chain.link(
        work.sign, t.Div(as_closed(above[1], work), as_closed(below[1], work)), "put in the results above"
    )
    return close(chain, value, work)


def _given_event(chain: Chain, event: sp.Basic, condition: Condition, work: Work) -> sp.Expr:
    below, rest = chance_of_condition(condition, work), condition.values_only
    both = sp.And(event, condition.event)
    name = t.Call("P", (joined("and", tree(event), tree(condition.event)),), rest.written)
    above = _chance(work.chain(name), both, rest, work)
    return ratio_of(chain, (name, above), below, "the definition of conditional probability", work)


def _by_normal_regression(chain: Chain, event: sp.Basic, condition: Condition, work: Work) -> sp.Expr | None:
    """One normal combination, at a value of another."""
    if not condition.held:
        return None
    symbols = random_symbols(event, work.problem)
    for quantity in symbols if len(symbols) == 1 else cores(event, work)[:1]:
        with work.attempt():
            if (law := normal_law_given(quantity, condition.parts, work)) is None:
                return None
            return by_law(chain, event, quantity, law, work, condition.written)
    return None


def _by_own_law(chain: Chain, event: sp.Basic, condition: Condition, work: Work) -> sp.Expr | None:
    """One variable, whose parameters are fixed or held."""
    setting = Setting(work.problem, condition.parts)
    if (
        setting.reductions(sp.Tuple(event, *condition.held))
        or not setting.keeps_laws(event)
        or any(map(setting.is_random, event.atoms(sp.floor, sp.ceiling)))
        or not all(each.law for each in work.problem.variables_in(event))
    ):
        return None
    units = [unit for unit in units_of(event, work.problem) if unit.symbols[0] not in condition.held]
    if len(units) != 1 or len(units[0].symbols) != 1:
        return None
    joint_under(event, condition, work)
    law = with_values(units[0].law, condition.held)
    return by_law(chain, event.xreplace(condition.held), units[0].symbols[0], law, work, condition.written)


def _by_marginal(chain: Chain, event: sp.Basic, condition: Condition, work: Work) -> sp.Expr | None:
    """A range of a count whose parameter has a density: the integral is done once, for every value."""
    from derive.probability.laws import find_law

    setting, symbols = Setting(work.problem), random_symbols(event, work.problem)
    if condition.held or len(symbols) != 1 or isinstance(event, sp.Eq) or event.has(Reduction):
        return None
    parents = setting.ancestors(setting.variables(event))
    if is_discrete(event, work.problem) and any(each.law and not each.law.discrete for each in parents):
        with work.attempt():
            law = find_law(symbols[0], work)
            if not law.density.has(sp.Integral, sp.Sum):
                return by_law(chain, event, symbols[0], law, work)
            raise Unsolved("The marginal law has no closed form.")
    return None


def _by_independence(chain: Chain, event: sp.Basic, condition: Condition, work: Work) -> sp.Expr | None:
    """P(A and B) = P(A)*P(B), and the same for the complements of `or`, for a minimum and for a maximum."""
    spelled, setting = _spelled_out(event), Setting(work.problem)
    if condition.held or not isinstance(spelled, sp.And | sp.Or):
        return None
    groups = [spelled.func(*group) for group in setting.independent_groups(spelled.args)]
    if len(groups) < 2:
        from derive.probability.normal_events import uncorrelated_groups

        if len(groups := [spelled.func(*group) for group in uncorrelated_groups(spelled.args, work)]) < 2:
            return None
    either = isinstance(spelled, sp.Or)
    parts = [sp.Not(group) if either else group for group in groups]

    def combined(factors: list[t.Node]) -> t.Node:
        product = times(*factors)
        return complement(product) if either else product

    if spelled != event:
        chain.equals(t.Call("P", (tree(spelled),)), "say it of each variable")
    reason = "the complement, and independence" if either else "independence"
    chain.equals(combined([t.Call("P", (tree(part),)) for part in parts]), reason)
    with work.aside() as side_work:
        values = _each_once(parts, work)
    chain.link(work.sign, combined([as_closed(value, work) for value in values]), "find each", side_work)
    value = tidy(1 - sp.Mul(*values) if either else sp.Mul(*values), work.problem.signs)
    return close(chain, value, work)


def _each_once(events: list[sp.Basic], work: Work) -> list[sp.Expr]:
    """The same event about another variable of the same law is not worked out again."""
    found: dict[object, tuple[t.Node, sp.Expr]] = {}
    values = []
    for event in events:
        name, key = t.Call("P", (tree(event),)), _up_to_naming(event, work)
        if key in found:
            work.chain(name).equals(found[key][0], "the two variables have the same law")
        else:
            found[key] = name, chance(event, work)
        values.append(found[key][1])
    return values


def _up_to_naming(event: sp.Basic, work: Work) -> object:
    setting, symbols = Setting(work.problem), random_symbols(event, work.problem)
    variables = setting.variables(event)
    if len(symbols) != 1 or event.has(Reduction) or setting.ancestors(variables):
        return event
    if not variables[0].law or len(variables[0].symbols) > 1:
        return event
    [unit] = units_of(event, work.problem)
    return substitute(event, {symbols[0]: ANY_VALUE}), unit.law.at(ANY_VALUE), unit.law.support


def _spelled_out(event: sp.Basic) -> sp.Basic:
    """max(X, Y) < c says X < c and Y < c."""
    if isinstance(event, sp.Lt | sp.Le | sp.Gt | sp.Ge):
        for form in (event, event.reversed):
            if isinstance(form.lhs, sp.Min | sp.Max):
                every = isinstance(form.lhs, sp.Max) == isinstance(form, sp.Lt | sp.Le)
                return (sp.And if every else sp.Or)(*(form.func(each, form.rhs) for each in form.lhs.args))
    return event


def _standard_first(statistics: list[sp.Expr], work: Work) -> list[sp.Expr]:
    """A ratio that is typed as an F or t statistic is looked up as it stands, not through its inner part."""
    from derive.probability.sampling import scaled_law

    if len(statistics) > 1 and statistics[0].is_Mul and (found := scaled_law(statistics[0], trial(work))):
        standard = statistics[0] / found.scale
        return sorted(statistics, key=lambda each: not is_zero(each - standard, work.problem.signs))
    return statistics


def _by_statistic(chain: Chain, event: sp.Basic, condition: Condition, work: Work) -> sp.Expr | None:
    """Through the law of a sum, an order statistic or a pivot."""
    from derive.probability.laws import find_law

    setting, statistics = Setting(work.problem), cores(event, work)
    if condition.held:
        return None
    if all(each.law for each in work.problem.variables_in(event)):
        # A mean of counts has no named law, nor has a product, but the sum behind them may.
        summed = products_as_sums(as_totals(event, setting), work)
        forms = {summed: "in terms of a sum"}
        # Plain variables are better compared by an integral, which often has a closed form.
        if any(map(setting.is_random, event.atoms(Reduction, sp.Pow))) and not is_discrete(
            event, work.problem
        ):
            forms[as_quotients(event, work)] = "divide by the spread, which is positive"
        for form in dict.fromkeys((event, *forms)):
            for statistic in _standard_first(cores(form, work), work):
                if (law := pivot_of(statistic, work) or closure_law(statistic, work)) is not None:
                    if form != event and (form == summed or not isinstance(law, Pivot)):
                        chain.equals(t.Call("P", (tree(form),)), forms[form])
                    if isinstance(law, Pivot):
                        return by_pivot(chain, form, statistic, law, work)
                    return by_law(chain, form, statistic, law, work)
    if not (statistics and setting.reductions(event)):
        return None
    start = chain.last
    if statistics[0].is_Add and not statistics[0].has(Total, Mean) and not is_discrete(event, work.problem):
        # A gap between order statistics has a density of its own, which leaves one integral to do.
        with work.attempt():
            if (law := find_law(statistics[0], work)).density.has(sp.Integral):
                raise Unsolved("The density has no closed form.")
            return by_law(replace(chain), event, statistics[0], law, work)
    with work.attempt():
        if statistics[0] in setting.reductions(event):
            return by_law(chain, event, statistics[0], find_law(statistics[0], work), work)
        return average(chain, Indicator(event), joint_under(event, condition, work), work)
    with work.attempt():
        if (event.has(Minimum, Maximum) or setting.members(event)) and (
            value := by_members(work.chain(start), event, work)
        ) is not None:
            return value
    return by_central_limit(chain, event, statistics[0], work)
