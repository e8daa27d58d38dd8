"""The answers about a test: its statistic, region, p-value, size and power."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import sympy as sp

from derive.algebra.sums import depends, substitute
from derive.errors import InputError, Unsolved
from derive.inference.testing import stated
from derive.inference.testing.conclusions import (
    compare_with_exact_test,
    conclude,
    say_decision,
    say_test_method,
)
from derive.inference.testing.formulas import ONE, ZERO, decimal, listing, minus, negative
from derive.inference.testing.hypotheses import (
    H0,
    H1,
    Hypotheses,
    read_hypotheses,
    shown_sides,
    solved_for_one,
    under,
)
from derive.inference.testing.linear import unknown_letters
from derive.inference.testing.maxima import Values, equations
from derive.inference.testing.names import put_in, result, spelled_out, value, written
from derive.inference.testing.options import Options, options_of_test
from derive.inference.testing.pictures import null_law_picture, power_picture
from derive.inference.testing.procedure import (
    Cut,
    Procedure,
    chance_of_rejecting,
    cuts_of,
    defined,
    p_value_of,
    region_of,
    state_region,
)
from derive.inference.testing.ratios import LRT, estimated_gap, log_ratio
from derive.inference.testing.selection import procedure_for
from derive.inference.testing.simulation import confirm_chance
from derive.numbers import numeral
from derive.probability.moments import result_of
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Result, Work, tree, words

P_VALUE, SIZE = t.Call("PValue"), t.Call("Size")


def _pictured(found: Result, test: Procedure, options: Options, work: Work) -> Result:
    say_test_method(test, work)
    return replace(
        found,
        figure=partial(
            null_law_picture, test, options.alpha, replace(work, steps=[], memory=dict(work.memory))
        ),
    )


def _stated_region(options: Options, work: Work) -> t.Node | None:
    """A method asked for by name sets the user's region aside."""
    return work.problem.region if options.method in ("", "exact") else None


def statistic(call: t.Call, work: Work) -> Result:
    options = options_of_test(call.args, work)
    if region := _stated_region(options, work):
        formula = stated.comparisons(region, work)[0].operands[0]
        work.given(t.relation(call, "=", formula), "the statistic of the stated region")
        return result(call, tree(work.read(formula)), work)
    test = procedure_for(options.method, work)
    subject = (
        test.statistic
        if isinstance(test.statistic, t.Sym) and test.null.family and not test.null.discrete
        else call
    )
    return _pictured(result(subject, test.statistic, work), test, options, work)


def _say_rule(test: Procedure, cuts: list[Cut], work: Work) -> None:
    """The region in numbers, on the statistic and on the estimate."""
    numbers = [value(cut.point, work) for cut in cuts]
    if None in numbers:
        work.remark("Reject {} when {}.", H0, region_of(test, cuts))
        return
    rules = [region_of(test, [Cut(cut.side, numeral(v)) for cut, v in zip(cuts, numbers, strict=True)])]
    if test.restated:
        estimates, points = zip(*(test.restated(cut.point) for cut in cuts), strict=True)
        if None not in (numbers := [value(point, work) for point in points]):
            moved = [Cut(cut.side, numeral(v)) for cut, v in zip(cuts, numbers, strict=True)]
            rules.append(region_of(test, moved, estimates[0]))
    work.remark("Reject {} when {}" + ", that is, when {}" * len(rules[1:]) + ".", H0, *rules)
    if test.null.discrete and (size := value(_null_chance(test, cuts, work), work)) is not None:
        work.remark("The statistic is discrete, so the size of this region is {}.", numeral(size))


def _null_chance(test: Procedure, cuts: list[Cut], work: Work) -> t.Node:
    return chance_of_rejecting(cuts, lambda point, side: test.null.beyond(point, side, work))


def _confirm_size(region: t.Node, hypotheses: Hypotheses, work: Work) -> None:
    if work.simulate:
        problem = under(hypotheses.null, work) if hypotheses.restriction is None else None
        confirm_chance(region, "size", hypotheses.restriction or {}, work, problem)


def region(call: t.Call, work: Work) -> Result:
    options = options_of_test(call.args, work)
    if own := _stated_region(options, work):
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
    _say_rule(test, cuts, work)
    _confirm_size(region_of(test, cuts), read_hypotheses(work), work)
    return _pictured(found, test, options, work)


def _own_cut_offs(own: t.Node, options: Options, work: Work) -> Result:
    letters = stated.open_letters(own, work)
    if len(letters) == 1:
        return work.ask(t.Call("Solve", (t.relation(SIZE, "=", decimal(options.alpha)), tree(letters[0]))))
    work.given(own, "the region, as stated")
    cuts = tuple(part.operands[1] for part in stated.comparisons(own, work))
    return result(t.Sym("c"), t.Group(cuts) if cuts[1:] else cuts[0], work)


def p_value(call: t.Call, work: Work) -> Result:
    """For Test, the rejection region comes first."""
    options, hypotheses = options_of_test(call.args, work), read_hypotheses(work)
    if own := _stated_region(options, work):
        return _own_p_value(own, call, hypotheses, work)
    test = procedure_for(options.method, work)
    cuts = state_region(test, options.alpha, work) if call.name == "Test" else []
    found = _pictured(result(P_VALUE, p_value_of(test, work), work), test, options, work)
    if cuts:
        _say_rule(test, cuts, work)
    conclude(found.value, options.alpha, hypotheses, work)
    compare_with_exact_test(test, hypotheses, work)
    if work.simulate:
        _confirm_size(region_of(test, cuts or cuts_of(test, options.alpha, work)), hypotheses, work)
    return found


def _own_p_value(own: t.Node, call: t.Call, hypotheses: Hypotheses, work: Work) -> Result:
    rejected = stated.is_rejected(own, work)
    if rejected is not None:
        grounds = words("The data are " + ("in" if rejected else "outside") + " the region {}, so ", own)
        say_decision(rejected, grounds, hypotheses, work)
    return replace(result_of(stated.p_value_of_region(own, hypotheses, work)), subject=P_VALUE)


def size(call: t.Call, work: Work) -> Result:
    options, hypotheses = options_of_test(call.args, work), read_hypotheses(work)
    if own := _stated_region(options, work):
        found = result_of(stated.size_of_region(own, hypotheses, work))
        work.remark("The stated region is judged exactly.")
        _confirm_size(own, hypotheses, work)
        return found
    test = procedure_for(options.method, work)
    cuts = state_region(test, options.alpha, work)
    formula = _null_chance(test, cuts, work) if test.null.discrete else decimal(options.alpha)
    reason = words("the chance of the region under {}" + ", by its choice" * (not test.null.discrete), H0)
    found = result(call, defined(call, formula, reason, "The size", work), work)
    _confirm_size(region_of(test, cuts), hypotheses, work)
    return _pictured(found, test, options, work)


def _truth(options: Options, hypotheses: Hypotheses, work: Work) -> Values:
    """The values at which the power is wanted: those asked about, or else a simple alternative's."""
    values: dict[sp.Expr, sp.Expr] = {}
    for setting in options.settings:
        if isinstance(setting, t.Rel) and setting.signs == ("=",):
            left, right = map(work.reader.number, setting.operands)
        elif hypotheses.single is not None and not isinstance(setting, t.Rel):
            left, right = hypotheses.single.target, work.reader.number(setting)
        else:
            raise InputError(f"{plain(setting)} sets no value.", "Write Power[p = 0.7].", setting.span)
        gap = substitute(left - right, values)
        letters = [
            each
            for each in (*unknown_letters(work.problem), *sorted(left.atoms(sp.Symbol), key=str))
            if depends(gap, each) and depends(left, each)
        ]
        if not letters or not (
            depends(left, *unknown_letters(work.problem)) or left.as_base_exp()[0].is_Symbol
        ):
            raise InputError(f"{plain(setting)} sets no parameter.", "Write Power[p = 0.7].", setting.span)
        solved = solved_for_one(gap, letters, work)
        values = {**{name: substitute(old, solved) for name, old in values.items()}, **solved}
    for bound in work.problem.bounds:
        if (room := substitute(bound.quantity, values)).is_number and (
            room < 0 or (room == 0 and not bound.closed)
        ):
            raise InputError(
                f"The power is asked outside the range {plain(tree(bound.relation))}.",
                "Mend the value.",
                options.settings[0].span,
            )
    return {**(hypotheses.rival or {}), **values}


def power(call: t.Call, work: Work) -> Result:
    options, hypotheses = options_of_test(call.args, work, settings=True), read_hypotheses(work)
    values = _truth(options, hypotheses, work)
    if own := _stated_region(options, work):
        return _own_power(own, values, hypotheses, work)
    test = procedure_for(options.method, work)
    if test.alternative is None:
        raise Unsolved(f"The power of the {test.method} test is not derived here.")
    cuts = state_region(test, options.alpha, work)
    with work.section("The power"):
        function = chance_of_rejecting(cuts, test.alternative(work))
        work.given(t.relation(t.Call("Power"), "=", function), "the chance of the rejection region")
        formula = _at(function, values, hypotheses, work)
        if formula != function:
            work.given(t.relation(call, "=", formula), words("put in {}", _as_typed(options, values, work)))
    found = result(call, formula, work)
    _comment_on_power(found, formula, values, hypotheses, work)
    say_test_method(test, work)
    rival = under(hypotheses.alternative, work) if work.simulate and hypotheses.restriction is None else None
    confirm_chance(region_of(test, cuts), "power", values, work, rival)
    return _with_curve(found, function, values, hypotheses, work)


def _as_typed(options: Options, values: Values, work: Work) -> t.Node:
    typed = all(isinstance(each, t.Rel) for each in options.settings)
    return listing(options.settings) if options.settings and typed else equations(values, work)


def _at(function: t.Node, values: Values, hypotheses: Hypotheses, work: Work) -> t.Node:
    """A difference of parameters that is given as a whole is put in as a whole."""
    wholes = {}
    if (claim := hypotheses.single) is not None and depends(claim.target, *values):
        target = shown_sides(claim, work)[0]
        if not isinstance(target, t.Sym) and any(v.free_symbols for v in values.values()):
            wholes[target] = written(sp.expand(substitute(claim.target, values)), work)
    sizes = {name: v for name, v in values.items() if name not in unknown_letters(work.problem)}
    function = spelled_out(function, work) if sizes else function
    return put_in(t.swap(function, wholes), values, work)


def _comment_on_power(
    found: Result, formula: t.Node, values: Values, hypotheses: Hypotheses, work: Work
) -> None:
    if isinstance(found.value, float):
        claim = hypotheses.single
        gap = None if claim is None else value(tree(substitute(claim.target - claim.value, values)), work)
        if gap is not None and (gap == 0 or (hypotheses.one_sided_null and gap * hypotheses.side < 0)):
            work.remark("{} is true at this value, so this is the chance of a type I error.", H0)
        else:
            work.remark("The chance of a type II error is {}.", numeral(value(minus(ONE, formula), work)))
        return
    problem = work.problem
    missing = [
        each for each in unknown_letters(problem) if each not in problem.at and tree(each) in t.walk(formula)
    ]
    if values and missing:
        work.remark(
            "The power also depends on {}: give a value, as in Power[..., {} = 2].",
            listing(tuple(map(tree, missing))),
            missing[0],
        )


def _with_curve(
    found: Result, function: t.Node, values: Values, hypotheses: Hypotheses, work: Work
) -> Result:
    if hypotheses.single is None or not hypotheses.restriction or len(hypotheses.restriction) > 1:
        return found
    [(letter, edge)] = hypotheses.restriction.items()
    others = {name: v for name, v in values.items() if name != letter}
    board = replace(work, steps=[], memory=dict(work.memory))
    curve = put_in(spelled_out(function, work), others, work)
    return replace(
        found,
        figure=partial(power_picture, curve, letter, substitute(edge, others), values.get(letter), board),
    )


def _own_power(own: t.Node, values: Values, hypotheses: Hypotheses, work: Work) -> Result:
    whole_law = hypotheses.restriction is None
    if whole_law and not hypotheses.alternative:
        raise Unsolved("The power needs a law under the alternative.")
    with work.section("The chance of the region under {}", H1):
        if values:
            work.say("Put in {}.", equations(values, work))
        chance = stated.chance_under(own, hypotheses.alternative if whole_law else values, work)
    if (miss := value(tree(1 - chance), work)) is not None:
        work.remark("The chance of not rejecting there is {}.", numeral(miss))
    work.remark("The stated region is judged exactly.")
    confirm_chance(
        own,
        "power",
        values,
        work,
        under(hypotheses.alternative, work) if whole_law and work.simulate else None,
    )
    return (
        result_of(chance)
        if values or whole_law
        else _with_curve(result_of(chance), tree(chance), values, hypotheses, work)
    )


def likelihood_ratio(call: t.Call, work: Work) -> Result:
    options, hypotheses = options_of_test(call.args, work), read_hypotheses(work)
    ratio = log_ratio(hypotheses, work)
    formula = ratio.formula
    if hypotheses.side and hypotheses.rival is None:
        formula = _one_sided(formula, estimated_gap(hypotheses, ratio, work), hypotheses, work)
    elif hypotheses.one_sided_null:
        raise Unsolved(
            "A range against a single value is beyond the method. Make the alternative a range too."
        )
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
    _say_rule(test, cuts, work)
    found = _pictured(found, test, options, work)
    conclude(value(p_value_of(test, work.scratch()), work), options.alpha, hypotheses, work)
    compare_with_exact_test(test, hypotheses, work)
    _confirm_size(region_of(test, cuts), hypotheses, work)
    return found


def _one_sided(formula: t.Node, gap: t.Node, hypotheses: Hypotheses, work: Work) -> t.Node:
    """Where the estimate is on the null's side, the alternative's best point is the boundary."""
    favoured = t.relation(gap, ">" if hypotheses.side > 0 else "<", ZERO)
    otherwise = negative(formula) if hypotheses.one_sided_null else ZERO
    cases = t.Call("cases", (t.Pair(formula, favoured), t.Pair(otherwise, t.Sym("otherwise"))))
    reason = "that is with no restriction; a hypothesis that excludes the estimate does best at its boundary"
    work.given(t.relation(LRT, "=", cases), reason)
    return cases
