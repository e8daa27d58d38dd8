"""The Bayes test: the hypotheses' posterior probabilities, and the choice with the smaller expected loss."""

from __future__ import annotations

import math
from functools import reduce

import sympy as sp

from derive.algebra.solving import solve_equation
from derive.algebra.sums import substitute
from derive.algebra.tidy import tidy
from derive.errors import InputError, Unsolved
from derive.inference.testing.cutoffs import Reduced, reduce_ratio
from derive.inference.testing.formulas import ONE, TWO, minus, over, plus, times
from derive.inference.testing.hypotheses import H0, H1, Hypotheses, read_hypotheses
from derive.inference.testing.names import introduce, result, value, written
from derive.inference.testing.ratios import check_supports, log_ratio
from derive.numbers import numeral
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words

DIGITS = 4


def priors(work: Work) -> tuple[t.Node, t.Node]:
    stated = {fact.operands[0]: fact.operands[1] for fact in work.problem.probabilities}
    null, rival = (stated.get(t.Call("P", (name,))) for name in (H0, H1))
    if null is None and rival is None:
        work.remark("No prior is stated, so the hypotheses are taken to be equally likely.")
        return over(ONE, TWO), over(ONE, TWO)
    null, rival = null or minus(ONE, rival or ONE), rival or minus(ONE, null or ONE)
    total = work.read(plus(null, rival))
    if total.is_number and total != 1:
        raise InputError(
            "The probabilities of H0 and H1 must add to 1.", "State only one of them.", rival.span
        )
    work.problem = work.problem.assuming(
        *(work.read(each) > 0 for each in (null, rival) if not work.read(each).is_number)
    )
    return null, rival


def _ratio(hypotheses: Hypotheses, work: Work) -> tuple[t.Node, Reduced | None]:
    if not hypotheses.are_simple(work.problem):
        raise Unsolved("The Bayes test here needs two simple hypotheses, each of which fixes the whole law.")
    ratio = log_ratio(hypotheses, work)
    check_supports(ratio, work)
    reduced = reduce_ratio(hypotheses, ratio, work)
    body = t.Call("exp", (_halved(ratio.formula),))
    return introduce(
        map(t.Sym, ("Lambda", "R")), body, words("the likelihood ratio, {} over {}", H1, H0), work
    ), reduced


def _halved(node: t.Node) -> t.Node:
    if isinstance(node, t.Mul) and node.factors[0] == TWO:
        return reduce(times, node.factors[1:])
    return over(node, TWO)


def _posterior(ratio: t.Node, null: t.Node, rival: t.Node, work: Work) -> tuple[t.Node, t.Node]:
    weight = times(rival, ratio)
    chances = over(null, plus(null, weight)), over(weight, plus(null, weight))
    data = t.Sym(work.problem.variables[0].bases[0].name) if work.problem.variables else t.Sym("X")
    work.given(
        t.relation(t.Call("P", (H1,), data), "=", chances[1]),
        "Bayes' rule, divided through by the null likelihood",
    )
    work.given(t.relation(t.Call("P", (H0,), data), "=", chances[0]), "its complement")
    return chances


def posterior_of(call: t.Call, work: Work) -> Result:
    hypotheses = read_hypotheses(work)
    null, rival = priors(work)
    chances = _posterior(_ratio(hypotheses, work)[0], null, rival, work)
    return result(call, chances[call.args[0] == H1], work)


def bayes_test(call: t.Call, work: Work) -> Result:
    first, second = (*call.args, ONE, ONE)[:2] if len(call.args) != 1 else (None, None)
    if first is None or second is None:
        raise InputError(
            "Decision takes two losses.", "Write Decision[loss of a type I error, of a type II].", call.span
        )
    for loss in (first, second):
        if (amount := work.reader.number(loss)).is_nonpositive:
            raise InputError("A loss must be positive.", "Give the cost of each kind of error.", loss.span)
        work.problem = work.problem.assuming(amount > 0)
    hypotheses = read_hypotheses(work)
    null, rival = priors(work)
    ratio, reduced = _ratio(hypotheses, work)
    cut = over(times(null, first), times(rival, second))
    with work.section("The smaller expected loss"):
        chances = _posterior(ratio, null, rival, work)
        risks = times(chances[0], first), times(chances[1], second)
        reason = "reject when its risk, of a type I error, is below that of accepting, of a type II error"
        rows = work.equation(t.relation(risks[0], "<", risks[1]), ratio, reason)
        rows.becomes(
            t.relation(times(null, first), "<", times(times(rival, ratio), second)),
            "multiply by the denominator",
        )
        rows.becomes(t.relation(ratio, ">", cut), words("divide by {}", times(rival, second)))
    if reduced is not None:
        _state_rule(reduced, cut, work)
    _say_choice(chances[1], risks, work)
    return result(t.Sym("k"), cut, work, asked=call)


def _state_rule(reduced: Reduced, cut: t.Node, work: Work) -> None:
    problem, letter, level = work.problem, sp.Dummy("u", real=True), sp.Dummy("k", real=True)
    function = substitute(
        problem.as_random(work.read(tree(reduced.function))), {work.read(reduced.statistic): letter}
    )
    roots = solve_equation(sp.Add.make_args(function), [level], letter, problem.signs).roots
    if roots and not roots[1:] and not problem.is_random(roots[0]):
        point = written(tidy(substitute(roots[0], {level: 2 * sp.log(work.read(cut))}), problem.signs), work)
        rule = t.relation(reduced.statistic, ">" if reduced.direction > 0 else "<", point)
        number = value(point, work)
        near = () if number is None or isinstance(point, t.Num) else (numeral(number),)
        work.remark(
            "In terms of the data, reject {} when {}" + ", which is {}" * len(near) + ".", H0, rule, *near
        )


def _say_choice(posterior: t.Node, risks: tuple[t.Node, t.Node], work: Work) -> None:
    chance, rejecting, accepting = (value(each, work) for each in (posterior, *risks))
    if chance is None or rejecting is None or accepting is None:
        return
    choice = (
        "either choice is as good"
        if math.isclose(rejecting, accepting)
        else "reject it"
        if rejecting < accepting
        else "accept it"
    )
    work.remark(
        "Given the data, {} has probability {}. "
        f"Rejecting {{}} has expected loss {{}} and accepting it {{}}, so {choice}.",
        H1, numeral(chance, DIGITS), H0, numeral(rejecting, DIGITS), numeral(accepting, DIGITS),
    )  # fmt: skip
