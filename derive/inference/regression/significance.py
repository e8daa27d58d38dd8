"""Confidence intervals and tests in a normal linear model that is written in matrices."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from derive.algebra.matrices import values as m
from derive.algebra.matrices.substitution import mentions
from derive.algebra.matrices.values import Matrix
from derive.errors import InputError, Unsolved
from derive.inference.regression.board import reader_for
from derive.inference.regression.entries import stacked, with_units
from derive.inference.regression.laws import vector_laws
from derive.inference.regression.pivots import (
    NormalModel,
    mean_pivot,
    normal_model,
    quadratic_pivot,
    variance_pivot,
)
from derive.inference.testing.answers import say_rule
from derive.inference.testing.conclusions import conclude, say_method
from derive.inference.testing.formulas import minus
from derive.inference.testing.hypotheses import H0, H1, OPPOSITES, SIDES, Hypotheses, no_null, overlap
from derive.inference.testing.intervals import Interval, inverted, margin_of
from derive.inference.testing.names import introduce, spelled_out, with_numbers
from derive.inference.testing.options import Options, interval_options, options_of_test
from derive.inference.testing.pictures import null_law_picture
from derive.inference.testing.procedure import Procedure, p_value_of, state_region
from derive.notation.joining import listing
from derive.notation.matrix_layout import show
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Result, Work, tree


def _result(
    subject: t.Node, formula: t.Node, work: Work, sign: str = "=", asked: t.Node | None = None
) -> Result:
    observed = {law.random.name: law.observed.name for law in vector_laws(work)}
    whole = t.swap(reader_for(work).written_out(spelled_out(formula, work)), observed)
    number = with_numbers(asked or subject, formula, work)
    brief = None if formula == subject else formula
    return Result(formula=whole, subject=subject, sign=sign, value=number, brief=brief)


def _linear(nodes: list[t.Node], model: NormalModel, work: Work) -> t.Node:
    """As one number or vector that is linear in the coefficients."""
    functions = [reader_for(work).read(each) for each in nodes]
    responses = [each for law in vector_laws(work) for each in (law.random, law.observed)]
    for function in functions:
        is_random = any(mentions(function, each) for each in responses)
        if is_random or not model.is_linear(function) or (nodes[1:] and not function.is_number):
            name = plain(model.vector.name)
            raise Unsolved(f"In matrices this is derived for {name}_2, c'*{name}, C*{name} or the variance.")
    return stacked(functions, model.vector, work) if nodes[1:] else reader_for(work).written_out(nodes[0])


def _is_of_scale(node: t.Node, model: NormalModel, work: Work) -> bool:
    function = reader_for(work).read(node)
    return (
        model.scale is not None
        and function.is_number
        and function.number.free_symbols == model.scale.free_symbols
    )


def _exact(options: Options, *methods: str) -> Options:
    if options.pivot or options.method not in ("", "exact", *methods):
        raise Unsolved("In matrices only the exact pivot is derived. For another, state the model in sums.")
    return options


def _interval(call: t.Call, work: Work) -> tuple[Interval, Options]:
    model, typed = normal_model(work), call.args[0]
    options = _exact(interval_options(call.args[1:], work), "predict")
    if _is_of_scale(typed, model, work):
        work.problem = replace(work.problem, parameters=(model.scale,))
        return inverted(variance_pivot(model, work), work.read(typed), typed, _exact(options), work), options
    new = None
    if law := next(
        (each for each in vector_laws(work) if each.random.name == typed and each.is_normal), None
    ):
        new, typed = (typed, law.moments[1]), show(law.moments[0])
    mean = _linear([typed], model, work)
    if not reader_for(work).read(mean).is_number:
        name = plain(model.vector.name)
        raise InputError(
            "An interval is for one number.", f"Ask for {name}_2 or c'*{name}.", call.args[0].span
        )
    if options.method == "predict" and new is None:
        new = _new_observation(mean, model, work)
    pivot = mean_pivot(mean, model, work, new)
    pivot = replace(pivot, method=f"{pivot.method} prediction") if new else pivot
    return inverted(pivot, None, pivot.target, options, work), options


def _new_observation(mean: t.Node, model: NormalModel, work: Work) -> tuple[t.Node, Matrix]:
    match model.law.moments[1].terms:
        case [(variance, ())]:
            name = t.Sym(model.law.random.symbol.name, t.Sym("new"))
            work.say("Let {} be a new observation with mean {}.", name, mean)
            return name, m.number(variance)
    raise Unsolved("The variances differ, so declare the new observation with its own law.")


def interval(call: t.Call, work: Work) -> Result:
    found, options = _interval(call, work)
    say_method(found.method, found.kind, True, work)
    if options.side:
        return _result(found.target, found.formula, work, ">=" if options.side < 0 else "<=", call)
    return _result(call, found.formula, work)


def margin(call: t.Call, work: Work) -> Result:
    found, _ = _interval(call, work)
    formula = margin_of(found, work)
    work.given(t.relation(call, "=", formula), "how far the interval reaches from its centre")
    say_method(found.method, found.kind, True, work)
    return _result(call, formula, work)


def _links(claims: tuple[t.Node, ...]) -> Iterator[t.Rel]:
    for claim in claims:
        match claim:
            case t.Logic(operation="and", operands=parts):
                yield from _links(parts)
            case t.Rel(operands=(*others, last), signs=(sign, *more)) if sign in SIDES and (
                not more or {sign, *more} == {"="}
            ):
                yield from (t.Rel((other, last), (sign,), span=claim.span) for other in others)
            case _:
                raise Unsolved("In matrices a hypothesis is made of equations, or of one inequality.")


def _hypotheses(work: Work) -> tuple[Hypotheses, list[t.Rel]]:
    null, alternative = (work.problem.hypotheses.get(name, ()) for name in ("H0", "H1"))
    if not null:
        raise no_null()
    claims, rivals = list(_links(null)), list(_links(alternative))
    signs = {claim.signs[0] for claim in claims}
    if "!=" in signs or (claims[1:] and signs != {"="}) or work.problem.region:
        raise Unsolved(
            "In matrices the test is of equations, or of one inequality, with its standard region."
        )
    side = -SIDES[claims[0].signs[0]]
    if rivals:
        sign = rivals[0].signs[0]
        if claims[1:] or rivals[1:] or rivals[0].operands != claims[0].operands or sign == "=":
            raise Unsolved("In matrices the alternative is the null's opposite, or one side of it.")
        if sign not in ((OPPOSITES[claims[0].signs[0]],) if side else ("<", ">", "!=")):
            raise overlap(rivals[0])
        side = SIDES[sign]
    rival = listing(alternative) if alternative else "anything else"
    work.say("Test {}: {} against {}: {}.", H0, listing(null), H1, rival)
    return Hypotheses(null, alternative, side=side), claims


def _procedure(claims: list[t.Rel], side: int, work: Work) -> Procedure:
    sides = [[with_units(each, work, lettered=True) for each in claim.operands] for claim in claims]
    model, (left, right) = normal_model(work), sides[0]
    if len(claims) == 1 and model.scale is not None and _is_of_scale(left, model, work):
        null_value, (letter, power) = work.read(right), model.scale.as_base_exp()
        asked, degree = work.read(left).as_base_exp()
        if asked != letter or not degree.is_positive or null_value.has(letter) or null_value.is_nonpositive:
            raise Unsolved(
                f"A hypothesis on the variance sets {plain(tree(model.scale))} to a positive value."
            )
        pivot = variance_pivot(model, work)
        statistic = t.swap(pivot.quantity, {pivot.target: tree(null_value ** (power / degree))})
        return _named("Q", Procedure(statistic, pivot.law, side, pivot.method, True), work)
    gap = _linear([minus(*pair) for pair in sides], model, work)
    if reader_for(work).read(gap).is_number:
        pivot = mean_pivot(gap, model, work)
        assert pivot.estimate and pivot.error
        statistic = t.Div(pivot.estimate, pivot.error)
        return _named(pivot.method.upper(), Procedure(statistic, pivot.law, side, pivot.method, True), work)
    if side:
        raise Unsolved("Against several restrictions at once, the alternative must be their opposite.")
    statistic, law = quadratic_pivot(gap, model, work)
    letter, method = ("F", "F") if law.family == "F" else ("Q", "chi-square")
    return _named(letter, Procedure(statistic, law, 1, method, True), work)


def _named(letter: str, test: Procedure, work: Work) -> Procedure:
    with work.section("The test statistic"):
        name = introduce(map(t.Sym, (letter, "W", "U")), test.statistic, "the pivot, at the null value", work)
    return replace(test, statistic=name)


def test(call: t.Call, work: Work) -> Result:
    """Test and its parts: Statistic, Region and PValue."""
    options = _exact(options_of_test(call.args, work))
    if Procedure not in work.memory:
        hypotheses, claims = _hypotheses(work)
        work.memory[Procedure] = hypotheses, _procedure(claims, hypotheses.side, work)
    hypotheses, procedure = work.memory[Procedure]
    say_method(procedure.method, "test", True, work)
    cuts = state_region(procedure, options.alpha, work) if call.name in ("Test", "Region") else []
    if cuts:
        say_rule(procedure, cuts, work)
    if call.name == "Statistic":
        found = _result(procedure.statistic, procedure.statistic, work)
    elif call.name == "Region":
        points = tuple(cut.point for cut in cuts)
        found = _result(call, t.Group(points) if points[1:] else points[0], work)
    else:
        found = _result(t.Call("PValue"), p_value_of(procedure, work), work)
        conclude(found.value, options.alpha, hypotheses, work)
    return replace(found, figure=partial(null_law_picture, procedure, options.alpha, work.scratch()))
