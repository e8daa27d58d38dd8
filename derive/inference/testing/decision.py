"""The Bayes test: the hypotheses' posterior probabilities, and the choice with the smaller expected loss."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import sympy as sp

from derive.algebra.solving import solve_equation
from derive.algebra.sums import substitute
from derive.algebra.tidy import tidy
from derive.errors import InputError, Unsolved
from derive.inference.bayes.evidence import conditions_in
from derive.inference.testing.bayes_factors import bayes_factor, check_apart, claims_with_priors
from derive.inference.testing.cutoffs import Reduced, reduce_ratio
from derive.inference.testing.formulas import ONE, TWO, ZERO, minus, over, plus, times
from derive.inference.testing.hypotheses import H0, H1, Hypotheses, read_hypotheses
from derive.inference.testing.names import introduce, result, value
from derive.inference.testing.ratios import Impossible, check_supports, log_ratio
from derive.inference.testing.stated import under_hypothesis
from derive.notation.joining import listing
from derive.numbers import numeral
from derive.probability.conditioning import is_discrete
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words

DIGITS = 4
RATIO_NAMES = ("Lambda", "R")


class Weighing(NamedTuple):
    """The likelihood ratio or Bayes factor, H1 over H0, and the hypotheses' prior probabilities."""

    ratio: t.Node
    null: t.Node
    rival: t.Node
    reduced: Reduced | None = None
    excluded: t.Sym | None = None
    """A hypothesis under which the data are impossible."""


def _stated_priors(work: Work) -> tuple[t.Node, t.Node] | None:
    stated = {fact.operands[0]: fact.operands[1] for fact in work.problem.probabilities}
    null, rival = (stated.get(t.Call("P", (name,))) for name in (H0, H1))
    if null is None and rival is None:
        return None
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


def _even_priors(work: Work) -> tuple[t.Node, t.Node]:
    work.remark("No P(H0) is stated, so the hypotheses are taken to be equally likely.")
    return over(ONE, TWO), over(ONE, TWO)


def _all_data(work: Work) -> t.Node:
    return listing(
        [tree(base) for each in work.problem.observed_variables for base in each.bases] or [t.Sym("X")]
    )


def _is_all_data(given: t.Node, work: Work) -> bool:
    """Whether it names every variable, as X, x or X_i."""
    parts = conditions_in(given)
    if not all(isinstance(part, t.Sym) and not isinstance(part.sub, t.Num) for part in parts):
        return False
    letters = {part.name.lower() for part in parts if isinstance(part, t.Sym)}
    wanted = {
        base.name.lower().split("_")[0] for each in work.problem.observed_variables for base in each.bases
    }
    return letters == {"data"} or wanted <= letters


def _weigh(given: t.Node, work: Work) -> Weighing:
    priors = _stated_priors(work)
    if (claims := claims_with_priors(work)) is None:
        priors = priors or _even_priors(work)
        try:
            ratio, reduced = _ratio(_simple(read_hypotheses(work), work), work)
        except Impossible as cause:
            work.say("{}", str(cause))
            return Weighing(
                tree(work.problem.symbols.fresh(RATIO_NAMES, positive=True)),
                *priors,
                excluded=cause.hypothesis,
            )
        return Weighing(ratio, *priors, reduced)
    check_apart(claims, given, work)
    factor, (null, rival) = bayes_factor(claims, given, work)
    if priors is None and not any(each.is_point for each in claims):
        return Weighing(factor, null, rival)
    work.remark("Within each hypothesis, the parameter's prior is its stated law given that hypothesis.")
    return Weighing(factor, *(priors or _even_priors(work)))


def _simple(hypotheses: Hypotheses, work: Work) -> Hypotheses:
    if not hypotheses.are_simple(work.problem):
        raise Unsolved(
            "The Bayes test needs two hypotheses that each fix the whole law, or a prior for the parameter."
        )
    return hypotheses


def _ratio(hypotheses: Hypotheses, work: Work) -> tuple[t.Node, Reduced | None]:
    ratio = log_ratio(hypotheses, work)
    check_supports(ratio, hypotheses, work)
    reduced = reduce_ratio(hypotheses, ratio, work)
    body = t.Call("exp", (_halved(ratio.formula),))
    return introduce(
        map(t.Sym, RATIO_NAMES), body, words("the likelihood ratio, {} over {}", H1, H0), work
    ), reduced


def _halved(node: t.Node) -> t.Node:
    if isinstance(node, t.Mul) and node.factors[0] == TWO:
        return reduce(times, node.factors[1:])
    return over(node, TWO)


def _posterior(weighing: Weighing, given: t.Node, work: Work) -> tuple[t.Node, t.Node]:
    null, weight = weighing.null, times(weighing.rival, weighing.ratio)
    chances = over(null, plus(null, weight)), over(weight, plus(null, weight))
    reason = "Bayes' rule, divided through by the null likelihood"
    work.given(t.relation(t.Call("P", (H1,), given), "=", chances[1]), reason)
    work.given(t.relation(t.Call("P", (H0,), given), "=", chances[0]), "its complement")
    return chances


def _at_the_data(chances: tuple[t.Node, t.Node], weighing: Weighing) -> tuple[t.Node, t.Node]:
    return {H0: (ZERO, ONE), H1: (ONE, ZERO), None: chances}[weighing.excluded]


def prior_of(call: t.Call, work: Work) -> Result:
    place = int(call.args[0] == H1)
    if priors := _stated_priors(work):
        work.given(t.relation(call, "=", priors[place]), "as stated, since one of the two hypotheses holds")
        return result(call, priors[place], work)
    claims = claims_with_priors(work)
    if claims is None or any(each.is_point for each in claims):
        raise Unsolved("No prior probability is stated for the hypotheses. Add one, as in P(H0) = 0.5.")
    return replace(work.ask(claims[place].question(None)), subject=call)


def posterior_of(call: t.Call, work: Work) -> Result:
    assert call.given is not None
    claims, place = claims_with_priors(work), int(call.args[0] == H1)
    if claims and not (any(each.is_point for each in claims) or _stated_priors(work)):
        check_apart(claims, call.given, work)
        return replace(work.ask(claims[place].question(call.given)), subject=call)
    if claims is None and not _is_all_data(call.given, work):
        return _given_an_event(call, call.given, work)
    weighing = _weigh(call.given, work)
    return result(call, _at_the_data(_posterior(weighing, call.given, work), weighing)[place], work)


def _given_an_event(call: t.Call, given: t.Node, work: Work) -> Result:
    """Such as X = 3, or that a test rejects."""
    _simple(read_hypotheses(work), work)
    parts, chances = conditions_in(given), []
    if not all(isinstance(part, t.Rel | t.Logic) for part in parts):
        raise Unsolved("The hypotheses are weighed on all the data, or on an event such as X_1 = 3.")
    event = t.Logic("and", tuple(parts)) if parts[1:] else parts[0]
    is_point = (
        isinstance(event, t.Rel)
        and event.signs == ("=",)
        and not is_discrete(work.read(event.operands[0]), work.problem)
    )
    question = t.Call("Density", tuple(t.children(event))) if is_point else t.Call("P", (event,))
    for name in (H0, H1):
        found = under_hypothesis(replace(question, given=name), work)
        chances.append(
            introduce([t.Sym("q", t.Num(name.name[1]))], found.formula, words("under {}", name), work)
        )
    weights = list(map(times, _stated_priors(work) or _even_priors(work), chances))
    formula = over(weights[call.args[0] == H1], plus(*weights))
    work.given(t.relation(call, "=", formula), "Bayes' rule")
    return result(call, formula, work)


def bayes_test(call: t.Call, work: Work) -> Result:
    if len(call.args) == 1:
        raise InputError(
            "Decision takes two losses.", "Write Decision[loss of a type I error, of a type II].", call.span
        )
    first, second = call.args or (ONE, ONE)
    for loss in (first, second):
        if (amount := work.reader.number(loss)).is_nonpositive:
            raise InputError("A loss must be positive.", "Give the cost of each kind of error.", loss.span)
        work.problem = work.problem.assuming(amount > 0)
    ratio, null, rival, reduced, _ = weighing = _weigh(_all_data(work), work)
    cut = over(times(null, first), times(rival, second))
    with work.section("The smaller expected loss"):
        chances = _posterior(weighing, _all_data(work), work)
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
    chances = _at_the_data(chances, weighing)
    _say_choice(chances[1], (times(chances[0], first), times(chances[1], second)), work)
    return result(t.Sym("k"), cut, work, asked=call)


def _state_rule(reduced: Reduced, cut: t.Node, work: Work) -> None:
    problem, letter, level = work.problem, sp.Dummy("u", real=True), sp.Dummy("k", real=True)
    function = substitute(
        problem.as_random(work.read(tree(reduced.function))), {work.read(reduced.statistic): letter}
    )
    roots = solve_equation(sp.Add.make_args(function), [level], letter, problem.signs).roots
    if roots and not roots[1:] and not problem.is_random(roots[0]):
        point = tree(tidy(substitute(roots[0], {level: 2 * sp.log(work.read(cut))}), problem.signs))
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
