"""The answers about a test: its statistic, region, p-value, size and likelihood ratio."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from derive.errors import Unsolved
from derive.inference.testing import stated
from derive.inference.testing.conclusions import (
    compare_with_exact_test,
    compare_with_wald,
    conclude,
    say_decision,
    say_method,
)
from derive.inference.testing.formulas import ZERO, decimal, negative
from derive.inference.testing.hypotheses import H0, Hypotheses, read_hypotheses, under
from derive.inference.testing.names import result, value, with_numbers
from derive.inference.testing.options import Options, options_of_test
from derive.inference.testing.pictures import null_law_picture
from derive.inference.testing.pivot_choice import is_regular
from derive.inference.testing.procedure import (
    Cut,
    Procedure,
    chance_of_rejecting,
    cuts_of,
    p_value_of,
    region_of,
    state_region,
)
from derive.inference.testing.procedure_choice import procedure_for
from derive.inference.testing.ranking import ranking_of
from derive.inference.testing.ratios import LRT, check_supports, estimated_gap, log_ratio
from derive.inference.testing.simulation import confirm_chance
from derive.inference.testing.size import size_of_region
from derive.numbers import numeral
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words

P_VALUE, SIZE = t.Call("PValue"), t.Call("Size")


def _pictured(found: Result, test: Procedure, options: Options, work: Work) -> Result:
    say_method(test.method, "test", test.exact, work)
    return replace(found, figure=partial(null_law_picture, test, options.alpha, work.scratch()))


def statistic(call: t.Call, work: Work) -> Result:
    options = options_of_test(call.args, work)
    if region := stated.region_in_force(options, work):
        formula = stated.comparisons(region, work)[0].operands[0]
        work.given(t.relation(call, "=", formula), "the statistic of the stated region")
        return result(call, tree(work.read(formula)), work)
    test = procedure_for(options.method, work)
    subject = (
        test.statistic
        if isinstance(test.statistic, t.Sym) and test.null.family and not test.null.discrete
        else call
    )
    found = _pictured(result(subject, test.statistic, work), test, options, work)
    compare_with_wald(test, work)
    return found


def _in_numbers(cuts: list[Cut], work: Work) -> list[Cut]:
    """None of them, unless all have values."""
    numbers = [value(cut.point, work) for cut in cuts]
    return (
        [] if None in numbers else [Cut(cut.side, numeral(v)) for cut, v in zip(cuts, numbers, strict=True)]
    )


def say_rule(test: Procedure, cuts: list[Cut], work: Work) -> None:
    """The region in numbers, on the statistic and on the estimate."""
    rule = region_of(test, _in_numbers(cuts, work) or cuts)
    if test.restated and (moved := _in_numbers(test.restated.cuts(cuts), work)):
        restated = region_of(test, moved, test.restated.estimate)
        work.remark("Reject {} when {}, that is, when {}.", H0, rule, restated)
    else:
        work.remark("Reject {} when {}.", H0, rule)
    if test.null.discrete and (size := value(_null_chance(test, cuts, work), work)) is not None:
        work.remark("The statistic is discrete, so the size of this region is {}.", numeral(size))


def _null_chance(test: Procedure, cuts: list[Cut], work: Work) -> t.Node:
    return chance_of_rejecting(cuts, lambda point, side: test.null.beyond(point, side, work))


def _confirm_size(region: t.Node, work: Work) -> None:
    if work.simulate and Hypotheses in work.memory:
        hypotheses = read_hypotheses(work)
        problem = under(hypotheses.null, work) if hypotheses.restriction is None else None
        confirm_chance(region, "size", hypotheses.restriction or {}, work, problem)


def region(call: t.Call, work: Work) -> Result:
    options = options_of_test(call.args, work)
    if own := stated.region_in_force(options, work):
        return _own_cut_offs(own, options, work)
    test = procedure_for(options.method, work)
    cuts = state_region(test, options.alpha, work)
    names = tuple(t.Sym("c", t.Num(str(k))) for k in (1, 2))
    subject, formula = (
        (t.Group(names), t.Group(tuple(cut.point for cut in cuts)))
        if cuts[1:]
        else (t.Sym("c"), cuts[0].point)
    )
    found = result(subject, formula, work)
    say_rule(test, cuts, work)
    _confirm_size(region_of(test, cuts), work)
    return _pictured(found, test, options, work)


def most_powerful(call: t.Call, work: Work) -> Result:
    """The answer is the rejection region itself."""
    options, hypotheses = options_of_test(call.args, work), read_hypotheses(work)
    if options.alpha.is_number and (ranking := ranking_of(hypotheses, work)):
        work.remark("Reject {} when {}.", H0, own := ranking.region(options.alpha))
        return Result(formula=own)
    test = procedure_for("best", work)
    cuts = state_region(test, options.alpha, work)
    found = result(t.Sym("c"), cuts[0].point, work)
    say_rule(test, cuts, work)
    if test.null.discrete:
        work.remark(
            "It is most powerful at its own size. To use all of the level, randomise at the next value."
        )
    rule = region_of(test, [Cut(cuts[0].side, found.formula or cuts[0].point)])
    _confirm_size(region_of(test, cuts), work)
    return _pictured(Result(formula=rule, value=found.value), test, options, work)


def _own_cut_offs(own: t.Node, options: Options, work: Work) -> Result:
    letters = stated.open_letters(own, work)
    if len(letters) == 1:
        sign = "<=" if all(each.law and each.law.discrete for each in work.problem.variables) else "="
        return work.ask(t.Call("Solve", (t.relation(SIZE, sign, decimal(options.alpha)), tree(letters[0]))))
    work.given(own, "the rejection region")
    cuts = tuple(part.operands[1] for part in stated.comparisons(own, work))
    if isinstance(own, t.Rel) and own.signs == ("in",):
        return result(own.operands[0], own.operands[1], work, "in")
    return result(t.Sym("c"), t.Group(cuts) if cuts[1:] else cuts[0], work)


def p_value(call: t.Call, work: Work) -> Result:
    """For Test, the rejection region comes first."""
    options, hypotheses = options_of_test(call.args, work), read_hypotheses(work)
    if own := stated.region_in_force(options, work):
        return _own_p_value(own, hypotheses, work)
    test = procedure_for(options.method, work)
    cuts = state_region(test, options.alpha, work) if call.name == "Test" else []
    found = _pictured(result(P_VALUE, p_value_of(test, work), work), test, options, work)
    if cuts:
        say_rule(test, cuts, work)
    conclude(found.value, options.alpha, hypotheses, work)
    if test.method == "exact" and not (test.side or is_regular(work)):
        work.remark("This test has equal tails. The option lrt gives another, whose p-value may differ.")
    compare_with_exact_test(test, hypotheses, work)
    compare_with_wald(test, work)
    if work.simulate:
        _confirm_size(region_of(test, cuts or cuts_of(test, options.alpha, work)), work)
    return found


def _own_p_value(own: t.Node, hypotheses: Hypotheses, work: Work) -> Result:
    rejected = stated.is_rejected(own, work)
    if rejected is not None:
        grounds = words("The data are " + ("in" if rejected else "outside") + " the region {}, so ", own)
        say_decision(rejected, grounds, hypotheses, work)
    return replace(stated.p_value_of_region(own, work), subject=P_VALUE)


def size(call: t.Call, work: Work) -> Result:
    options = options_of_test(call.args, work)
    if own := stated.region_in_force(options, work):
        found = size_of_region(own, work)
        stated.say_if_exact(work)
        _confirm_size(own, work)
        return found
    test = procedure_for(options.method, work)
    cuts = state_region(test, options.alpha, work)
    formula = _null_chance(test, cuts, work) if test.null.discrete else decimal(options.alpha)
    reason = words("the chance of the region under {}" + ", by its choice" * (not test.null.discrete), H0)
    with work.section("The size"):
        work.given(t.relation(call, "=", formula), reason)
    found = result(call, formula, work)
    _confirm_size(region_of(test, cuts), work)
    return _pictured(found, test, options, work)


def likelihood_ratio(call: t.Call, work: Work) -> Result:
    options, hypotheses = options_of_test(call.args, work), read_hypotheses(work)
    ratio = log_ratio(hypotheses, work)
    check_supports(ratio, hypotheses, work)
    formula = ratio.formula
    if hypotheses.side and hypotheses.rival is None:
        formula = _one_sided(formula, estimated_gap(hypotheses, ratio, work), hypotheses, work)
    if ranking := ranking_of(hypotheses, work):
        with work.attempt():
            work.remark("Reject {} when {}.", H0, ranking.region(options.alpha))
        return result(LRT, formula, work)
    test: Procedure | None
    try:
        test = procedure_for("lrt", work)
        cuts = state_region(test, options.alpha, work)
    except Unsolved as cause:
        work.remark("Reject {} when the ratio is large. {}", H0, str(cause))
        test = None
    found = result(LRT, formula, work)
    if test is None:
        return found
    if hypotheses.side or test.exact:
        with_numbers(test.statistic, test.statistic, work)
    say_rule(test, cuts, work)
    found = _pictured(found, test, options, work)
    conclude(value(p_value_of(test, work.scratch()), work), options.alpha, hypotheses, work)
    compare_with_exact_test(test, hypotheses, work)
    _confirm_size(region_of(test, cuts), work)
    return found


def _one_sided(formula: t.Node, gap: t.Node, hypotheses: Hypotheses, work: Work) -> t.Node:
    """Where the estimate is on the null's side, the alternative's best point is the boundary."""
    favoured = t.relation(gap, ">" if hypotheses.side > 0 else "<", ZERO)
    otherwise = negative(formula) if hypotheses.one_sided_null else ZERO
    cases = t.Call("cases", (t.Pair(formula, favoured), t.Pair(otherwise, t.Sym("otherwise"))))
    reason = "that is with no restriction; a hypothesis that excludes the estimate does best at its boundary"
    work.given(t.relation(LRT, "=", cases), reason)
    return cases
