"""The power of a test: as a function of the parameters, and at given values."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import sympy as sp

from derive.algebra.functions import Phi
from derive.algebra.sums import depends, masked, substitute
from derive.errors import InputError, Unsolved
from derive.inference.testing import stated
from derive.inference.testing.conclusions import (
    say_test_method,
)
from derive.inference.testing.formulas import ONE, minus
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
from derive.inference.testing.pictures import power_picture
from derive.inference.testing.procedure import (
    chance_of_rejecting,
    region_of,
    state_region,
)
from derive.inference.testing.selection import procedure_for
from derive.inference.testing.simulation import confirm_chance
from derive.model.spellings import names_in
from derive.notation.joining import listing
from derive.numbers import numeral
from derive.probability.moments import result_of
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.syntax.statements import Find
from derive.work import Result, Work, tree, words


def _settable(work: Work) -> list[sp.Symbol]:
    """The parameters first, then the model's other letters and a spread such as sigma_D."""
    problem = work.problem
    typed = names_in(each for each in problem.statements if not isinstance(each, Find))
    known = {*map(t.key, typed), *(size.name for size in problem.symbols.sizes.values() if size.is_Symbol)}
    others = (v for name, v in problem.symbols.table.items() if name in known or name.startswith("sigma"))
    return [*unknown_letters(problem), *others]


def _solvable(power: sp.Expr) -> sp.Expr:
    """Multiplied out, the sample size stands once inside Phi, so that Solve can undo each operation."""
    return power.replace(Phi, lambda z: Phi(masked(lambda u: sp.together(sp.expand_mul(u)), z)))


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
        letters = [each for each in _settable(work) if depends(gap, each) and depends(left, each)]
        if not letters:
            raise InputError(
                f"{plain(setting)} sets nothing in the model.", "Write Power[p = 0.7].", setting.span
            )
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
    if own := stated.region_in_force(options, work):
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
    if found.expression is not None:
        found = replace(found, expression=_solvable(found.expression))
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
    limits = (part for part in t.walk(function) if isinstance(part, t.Sym) and part.accent == "star")
    function = t.swap(function, {name: written(substitute(work.read(name), values), work) for name in limits})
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
