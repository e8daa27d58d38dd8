"""The power of a test: as a function of the parameters, and at given values."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp

from derive.algebra.functions import Phi
from derive.algebra.sums import depends, masked, substitute
from derive.errors import InputError, Undefined, Unsolved
from derive.inference.testing import stated
from derive.inference.testing.conclusions import say_method
from derive.inference.testing.formulas import ONE, minus
from derive.inference.testing.hypotheses import H0, H1, Hypotheses, read_hypotheses, under
from derive.inference.testing.names import put_in, result, spelled_out, value
from derive.inference.testing.options import Options, options_of_test
from derive.inference.testing.parameters import Values, equations, solved_in_turn, unknown_letters
from derive.inference.testing.pictures import power_picture
from derive.inference.testing.procedure import chance_of_rejecting, region_of, state_region
from derive.inference.testing.procedure_choice import procedure_for
from derive.inference.testing.simulation import confirm_chance
from derive.inference.testing.size import chance_under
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
    gaps, letters = [], list[sp.Symbol]()
    for setting in options.settings:
        if isinstance(setting, t.Rel) and setting.signs == ("=",):
            left, right = map(work.reader.number, setting.operands)
        elif hypotheses.single is not None and not isinstance(setting, t.Rel):
            left, right = hypotheses.single.target, work.reader.number(setting)
        else:
            raise InputError(f"{plain(setting)} sets no value.", "Write Power[p = 0.7].", setting.span)
        if not (own := [each for each in _settable(work) if depends(left, each)]):
            cause = f"{plain(setting)} sets nothing in the model."
            raise InputError(cause, "Write Power[p = 0.7].", setting.span)
        gaps.append(left - right)
        letters += own
    letters += unknown_letters(work.problem)
    asked = solved_in_turn(gaps, letters, options.settings[0], work.problem) if gaps else {}
    return {**(hypotheses.rival or {}), **asked}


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
        formula = _at(function, values, work)
        if formula != function:
            work.given(t.relation(call, "=", formula), words("put in {}", _as_typed(options, values)))
    try:
        found = result(call, formula, work)
    except Undefined:
        if test.exact:
            raise
        raise Unsolved("The normal approximation breaks down at this value. Add the option exact.") from None
    if found.expression is not None:
        found = replace(found, expression=_solvable(found.expression))
    _comment_on_power(found, formula, values, hypotheses, work)
    say_method(test.method, "test", test.exact, work)
    rival = under(hypotheses.alternative, work) if work.simulate and hypotheses.restriction is None else None
    confirm_chance(region_of(test, cuts), "power", values, work, rival)
    return _with_curve(found, function, values, hypotheses, work)


def _as_typed(options: Options, values: Values) -> t.Node:
    typed = all(isinstance(each, t.Rel) for each in options.settings)
    return listing(options.settings) if options.settings and typed else equations(values)


def _at(function: t.Node, values: Values, work: Work) -> t.Node:
    """With the values put in, also inside the names that move with them."""
    unknowns, definitions = unknown_letters(work.problem), work.problem.definitions
    fixed = [name for name in values if name in unknowns]
    named = (part for part in t.walk(function) if isinstance(part, t.Sym) and t.key(part) in definitions)
    moving = {name: body for name in named if depends(body := work.read(name), *fixed)}
    function = t.swap(function, {name: tree(substitute(body, values)) for name, body in moving.items()})
    function = spelled_out(function, work) if len(fixed) < len(values) else function
    return _cancelled(
        put_in(function, values, work), sp.Tuple(*values.values()).free_symbols & set(unknowns), work
    )


def _cancelled(node: t.Node, letters: set[sp.Symbol], work: Work) -> t.Node:
    """Where only a difference or a ratio of two parameters is given, the one that is left cancels."""
    node = t.map_children(node, lambda child: _cancelled(child, letters, work))
    if isinstance(node, t.Add | t.Div) and any(tree(each) in t.walk(node) for each in letters):
        with suppress(Unsolved):
            if not depends(whole := work.read(node), *letters):
                return tree(whole)
    return node


def _comment_on_power(
    found: Result, formula: t.Node, values: Values, hypotheses: Hypotheses, work: Work
) -> None:
    if isinstance(found.value, float):
        claim = hypotheses.single
        gap = None if claim is None else value(tree(substitute(claim.target - claim.value, values)), work)
        if gap is not None and (gap == 0 or (hypotheses.one_sided_null and gap * hypotheses.side < 0)):
            work.remark("{} is true at this value, so this is the chance of a type I error.", H0)
        elif gap is None or gap * hypotheses.side >= 0:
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
    curve = put_in(spelled_out(function, work), others, work)
    return replace(
        found,
        figure=partial(
            power_picture, curve, letter, substitute(edge, others), values.get(letter), work.scratch()
        ),
    )


def _own_power(own: t.Node, values: Values, hypotheses: Hypotheses, work: Work) -> Result:
    whole_law = hypotheses.restriction is None
    if whole_law and not hypotheses.alternative:
        raise Unsolved("The power needs a law under the alternative.")
    with work.section("The chance of the region under {}", H1):
        if values:
            work.say("Put in {}.", equations(values))
        chance = chance_under(own, hypotheses.alternative if whole_law else values, work)
    if (miss := value(tree(1 - chance), work)) is not None:
        work.remark("The chance of not rejecting there is {}.", numeral(miss))
    stated.say_if_exact(work)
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
