"""Equal-tailed credible intervals."""

from __future__ import annotations

import sympy as sp

from derive.algebra.functions import NamedLaw, Quantile, named_law
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import tidy
from derive.algebra.timelimit import within
from derive.errors import Unsolved
from derive.inference.bayes.boards import Board
from derive.inference.bayes.numerical import show_constant, show_number
from derive.inference.bayes.posterior import Posterior
from derive.inference.bayes.summaries import SECONDS_FOR_A_FORMULA
from derive.numbers import number_of, numeral
from derive.probability.laws import find_law
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words

SYMMETRIC = {"Normal", "StudentT"}


def credible_interval(
    call: t.Call, target: sp.Expr, level: sp.Expr, posterior: Posterior, work: Work
) -> Result:
    tail = sp.expand((1 - level) / 2)
    with work.section("Credible interval"):
        work.say("Cut {} of the posterior probability from each end.", tail)
        if posterior.parts and not posterior.table:
            with work.attempt():
                return _closed(call, target, tail, posterior, work)
        return _numerical(call, target, tail, posterior, work)


def _closed(call: t.Call, target: sp.Expr, tail: sp.Expr, posterior: Posterior, work: Work) -> Result:
    u = sp.Dummy(real=True)
    law, value, rising = _monotone(target, u, posterior, work) or _by_its_law(target, u, posterior, work)
    if law.family == "Normal":
        mean, variance = law.parameters
        law, value = (
            named_law("Normal", 0, 1),
            value.subs(u, mean + u * sp.Pow(variance, sp.S.Half, evaluate=variance.is_number)),
        )
    top = Quantile(law, 1 - tail)
    quantiles = (-top if law.family in SYMMETRIC else Quantile(law, tail), top)
    ends = [substitute(value, {u: quantile}) for quantile in quantiles][:: 1 if rising else -1]
    shown: t.Node = t.Group(tuple(map(tree, ends)), "[]")
    if law.family in SYMMETRIC and not depends(slope := value.diff(u), u):
        shown = t.PlusMinus(tree(value.subs(u, 0)), tree(top * (slope if rising else -slope)))
    inside = t.Call(
        "P",
        (t.Rel((tree(ends[0]), call.args[0], tree(ends[1])), ("<=", "<=")),),
        posterior.joint.evidence.given,
    )
    discrete = all(each.law and each.law.discrete for each in work.problem.variables_in(target))
    reason = "the ends are the posterior's quantiles" + (
        "" if target.is_Symbol else ", which a monotone function carries over"
    )
    work.claim(t.relation(inside, ">=" if discrete else "=", tree(1 - 2 * tail)), reason)
    work.remark("Given the data, the ends are fixed and {} is random.", call.args[0])
    return Result(sp.Tuple(*ends), shown)


def _monotone(
    target: sp.Expr, u: sp.Symbol, posterior: Posterior, work: Work
) -> tuple[NamedLaw, sp.Expr, bool] | None:
    """The target as a monotone function of a variable u that has a named law, and whether it rises."""
    problem, joint = work.problem, posterior.joint
    function = problem.as_observed(target)
    held = [letter for letter in joint.letters if depends(function, letter)]
    if len(held) != 1 or len(problem.variables_in(target)) > 1:
        return None
    part = posterior.part_of(held[0], work)
    direction = joint.signs.sign(tidy(function.diff(held[0]), joint.signs))
    has_pole = any(
        power.exp.is_negative and not joint.signs.sign(power.base) for power in function.atoms(sp.Pow)
    )
    if part is None or part.standard is None or not direction or has_pole:
        return None
    return part.standard, function.subs(held[0], part.location + part.scale * u), direction > 0


def _by_its_law(
    target: sp.Expr, u: sp.Symbol, posterior: Posterior, work: Work
) -> tuple[NamedLaw, sp.Expr, bool]:
    board = Board.after_the_data(target, posterior, work)
    law = within(SECONDS_FOR_A_FORMULA, board.run, lambda inner: find_law(board.put(target), inner))
    if law is None or law.named is None:
        raise Unsolved
    return substitute(law.named, board.names), u, True


def _numerical(call: t.Call, target: sp.Expr, tail: sp.Expr, posterior: Posterior, work: Work) -> Result:
    joint, function = posterior.joint, work.problem.as_observed(target)
    if any(each.observed[0] not in joint.letters for each in work.problem.variables_in(target)):
        raise Unsolved(
            spoken(
                words("The predictive law of {} has no name, so its quantiles are not found.", call.args[0])
            )
        )
    if (share := number_of(tail, work)) is None:
        raise Unsolved("The quantiles have no closed form, so the level must be a number.")
    if not posterior.parts:
        show_constant(posterior.quadrature, work)
    ends = [posterior.quadrature.quantile(function, level) for level in (share, 1 - share)]
    discrete = joint.supports[joint.letters[0]].discrete
    for end, sign in zip(ends, "<>", strict=True):
        beyond = t.Call("P", (t.relation(call.args[0], sign, numeral(end, 9)),), joint.evidence.given)
        line = t.relation(beyond, "<=" if discrete else "approx", tree(tail))
        show_number(line, "found numerically", work)
    return Result(status="numeric", value=ends)
