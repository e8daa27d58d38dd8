"""Equal-tailed credible intervals."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from derive.algebra.functions import NamedLaw, Quantile, named_law
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import tidy
from derive.algebra.timelimit import within
from derive.errors import Unsolved
from derive.inference.bayes.boards import Board
from derive.inference.bayes.naming import rehearsal
from derive.inference.bayes.numerical import precisely, show_constant, show_number
from derive.inference.bayes.posterior import Posterior
from derive.inference.bayes.summaries import SECONDS_FOR_A_FORMULA, given_the_unknowns
from derive.numbers import number_of, numeral
from derive.probability.conditioning import is_discrete
from derive.probability.laws import find_law
from derive.syntax import tree as t
from derive.work import Result, Work, tree
from numeric.posterior import first_reaching

SYMMETRIC = {"Normal", "StudentT"}
U = sp.Dummy("u", real=True)
Monotone = tuple[NamedLaw, sp.Expr, bool]
"""A law for U, the target as a monotone function of U, and whether that rises."""


def credible_interval(
    call: t.Call, target: sp.Expr, level: sp.Expr, posterior: Posterior, work: Work
) -> Result:
    tail = sp.expand((1 - level) / 2)
    with work.section("Credible interval"):
        work.say("Cut {} of the posterior probability from each end.", tail)
        if posterior.parts and not posterior.table:
            with work.attempt():
                found = _of_one_unknown(target, posterior, work) or _by_its_law(target, posterior, work)
                return _from_quantiles(call, target, found, tail, work)
        return _numerical(call, target, tail, posterior.for_quadrature(target, work), work)


def _from_quantiles(call: t.Call, target: sp.Expr, found: Monotone, tail: sp.Expr, work: Work) -> Result:
    law, value, rising = found
    if law.family == "Normal":
        mean, variance = law.parameters
        law, value = named_law("Normal", 0, 1), value.subs(U, mean + U * sp.sqrt(variance))
    top, order = Quantile(law, 1 - tail), 1 if rising else -1
    quantiles = (-top if law.family in SYMMETRIC else Quantile(law, tail), top)
    lower, upper = (substitute(value, {U: quantile}) for quantile in quantiles[::order])
    shown: t.Node = t.Group((tree(lower), tree(upper)), "[]")
    if law.family in SYMMETRIC and not depends(slope := value.diff(U), U):
        shown = t.PlusMinus(tree(value.subs(U, 0)), tree(order * top * slope))
    inside = t.Call("P", (t.Rel((tree(lower), call.args[0], tree(upper)), ("<=", "<=")),), call.given)
    reason = "the ends are its quantiles" if target.is_Symbol else "a monotone function keeps the quantiles"
    work.claim(
        t.relation(inside, ">=" if is_discrete(target, work.problem) else "=", tree(1 - 2 * tail)), reason
    )
    work.remark("Given the data, the ends are fixed and {} is random.", call.args[0])
    return Result(sp.Tuple(lower, upper), shown)


def _of_one_unknown(target: sp.Expr, posterior: Posterior, work: Work) -> Monotone | None:
    function, signs = work.problem.as_observed(target), posterior.joint.signs
    held = [letter for letter in posterior.joint.letters if depends(function, letter)]
    if len(held) != 1 or len(work.problem.variables_in(target)) > 1:
        return None
    part, direction = posterior.part_of(held[0], work), signs.sign(tidy(function.diff(held[0]), signs))
    has_pole = any(power.exp.is_negative and not signs.sign(power.base) for power in function.atoms(sp.Pow))
    if part is None or part.standard is None or not direction or has_pole:
        return None
    return part.standard, function.subs(held[0], part.location + part.scale * U), direction > 0


def _by_its_law(target: sp.Expr, posterior: Posterior, work: Work) -> Monotone:
    def family(on: Work) -> NamedLaw | None:
        board = Board.after_the_data(target, posterior, on)
        named = board.run(lambda inner: find_law(board.put(target), inner)).named
        return None if named is None else substitute(named, board.names)

    if within(SECONDS_FOR_A_FORMULA, family, rehearsal(work)) is None or (named := family(work)) is None:
        raise Unsolved
    return named, U, True


def _numerical(call: t.Call, target: sp.Expr, tail: sp.Expr, posterior: Posterior, work: Work) -> Result:
    if (share := number_of(tail, work)) is None:
        raise Unsolved("The quantiles have no closed form, so the level must be a number.")
    if not posterior.parts:
        show_constant(posterior.quadrature, work)
    ends = list(map(_quantile_function(target, posterior, work), (share, 1 - share)))
    for end, sign in zip(ends, "<>", strict=True):
        beyond = t.Call("P", (t.relation(call.args[0], sign, numeral(end, 9)),), call.given)
        line = t.relation(beyond, "<=" if is_discrete(target, work.problem) else "approx", tree(tail))
        show_number(line, "found numerically", work)
    return Result(status="numeric", value=ends)


def _quantile_function(target: sp.Expr, posterior: Posterior, work: Work) -> Callable[[float], float]:
    problem, quadrature = work.problem, posterior.quadrature
    if not posterior.joint.evidence.later_in(target, problem):
        return lambda level: quadrature.quantile(problem.as_observed(target), level)

    def below(bound: float) -> float:
        """A new observation's chance given the unknowns, averaged over the posterior."""
        event = target <= sp.Rational(bound)
        if event in (sp.true, sp.false):
            return float(bool(event))
        return quadrature.mean(given_the_unknowns("P", [event], posterior, rehearsal(work)))

    def quantile(level: float) -> float:
        with precisely():
            return first_reaching(below, level, -1.0, 1.0, whole=bool(target.is_integer))

    return quantile
