"""CI, Margin, Test and its parts, LRT, Decision, Bonferroni and BH."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from derive.errors import Unsolved
from derive.inference.estimators.sampling import parameters_fixed, without_priors
from derive.loading import load
from derive.model.problem import Problem
from derive.syntax import tree as t
from derive.work import Result, Work

Method = Callable[[t.Call, Work], Result]
HYPOTHESES = (t.Sym("H0"), t.Sym("H1"))


def _estimable(problem: Problem) -> tuple[sp.Expr, ...]:
    """The parameters of what is observed. A new point x_0, or a number of trials, is part of the design."""
    laws = [each.law for each in problem.observed_variables if each.law]
    used = {symbol for law in laws for symbol in law.free_symbols}
    kept = tuple(each for each in problem.parameters if each.free_symbols <= used or not laws)
    trials = {each.trials for each in problem.observed_variables}
    return tuple(each for each in kept if each not in trials) or kept


def _method(path: str, uses_priors: bool = False) -> Method:
    """Imported when asked, since every P(...) passes through this module."""

    def answer(call: t.Call, work: Work) -> Result:
        if work.problem.matrix_laws:
            raise Unsolved(f"{call.name} needs the model in sums, as in Y_i ~ Normal(a + b*x_i, sigma^2).")
        method = load(f"inference.testing.{path}")
        if uses_priors and without_priors(work.problem) is not work.problem:
            return method(call, work)
        with parameters_fixed(work):
            parameters = work.problem.parameters
            work.problem = replace(work.problem, parameters=_estimable(work.problem))
            found = method(call, work)
            work.problem = replace(work.problem, parameters=parameters)
            return found

    return answer


interval = _method("confidence:interval")
margin = _method("confidence:margin")
test = p_value = _method("answers:p_value")
statistic = _method("answers:statistic")
region = _method("answers:region")
size = _method("answers:size")
power = _method("power:power")
likelihood_ratio = _method("answers:likelihood_ratio")
most_powerful = _method("answers:most_powerful")
decision = _method("decision:bayes_test", uses_priors=True)
bonferroni = _method("multiple:bonferroni_table")
benjamini_hochberg = _method("multiple:step_up_table")


def hypothesis_chance(call: t.Call, work: Work) -> Result | None:
    """A hypothesis on either side of the bar: P(H1), P(H1 | X), or P(X > 3 | H0) and its kin."""
    if not work.problem.hypotheses:
        return None
    if call.name == "P" and call.args[0] in HYPOTHESES:
        return _method("decision:posterior_of" if call.given else "decision:prior_of", uses_priors=True)(
            call, work
        )
    if call.given and any(part in HYPOTHESES for part in (call.given, *t.children(call.given))):
        return _method("stated:under_hypothesis")(call, work)
    return None
