"""CI, Margin, Test and its parts, LRT, Decision, Bonferroni and BH."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

import sympy as sp

from derive.errors import Unsolved
from derive.inference.estimators.sampling import parameters_fixed
from derive.model.problem import Problem
from derive.syntax import tree as t
from derive.work import Result, Work


def _estimable(problem: Problem) -> tuple[sp.Expr, ...]:
    """The parameters of what is observed. A new point x_0, or a number of trials, is part of the design."""
    laws = [each.law for each in problem.observed_variables if each.law]
    used = {symbol for law in laws for symbol in law.free_symbols}
    kept = tuple(each for each in problem.parameters if each.free_symbols <= used or not laws)
    trials = {law.named.parameters[0] for law in laws if law.named and law.named.family == "Binomial"}
    return tuple(each for each in kept if each not in trials) or kept


def _method(module: str, name: str) -> Callable[[t.Call, Work], Result]:
    """Imported when asked, since every P(...) passes through this module. A prior plays no part in these."""

    def answer(call: t.Call, work: Work) -> Result:
        if work.problem.matrix_laws:
            raise Unsolved(f"{call.name} needs the model in sums, as in Y_i ~ Normal(a + b*x_i, sigma^2).")
        with parameters_fixed(work):
            parameters = work.problem.parameters
            work.problem = replace(work.problem, parameters=_estimable(work.problem))
            found = getattr(import_module(f"derive.inference.testing.{module}"), name)(call, work)
            work.problem = replace(work.problem, parameters=parameters)
            return found

    return answer


interval = _method("confidence", "interval")
margin = _method("confidence", "margin")
test = p_value = _method("answers", "p_value")
statistic = _method("answers", "statistic")
region = _method("answers", "region")
size = _method("answers", "size")
power = _method("power", "power")
likelihood_ratio = _method("answers", "likelihood_ratio")
decision = _method("decision", "bayes_test")
bonferroni = _method("multiple", "bonferroni_table")
benjamini_hochberg = _method("multiple", "step_up_table")


def hypothesis_chance(call: t.Call, work: Work) -> Result | None:
    """P(H1 | X)."""
    if call.given is None or not work.problem.hypotheses or call.args[0] not in (t.Sym("H0"), t.Sym("H1")):
        return None
    return _method("decision", "posterior_of")(call, work)
