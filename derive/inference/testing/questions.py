"""CI, Margin, Test and its parts, LRT, Decision, Bonferroni and BH."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

from derive.inference.estimators.sampling import parameters_fixed
from derive.syntax import tree as t
from derive.work import Result, Work


def _method(module: str, name: str) -> Callable[[t.Call, Work], Result]:
    """Imported when asked, since every P(...) passes through this module. A prior plays no part in these."""

    def answer(call: t.Call, work: Work) -> Result:
        with parameters_fixed(work):
            return getattr(import_module(f"derive.inference.testing.{module}"), name)(call, work)

    return answer


interval = _method("confidence", "interval")
margin = _method("confidence", "margin")
test = p_value = _method("answers", "p_value")
statistic = _method("answers", "statistic")
region = _method("answers", "region")
size = _method("answers", "size")
power = _method("answers", "power")
likelihood_ratio = _method("answers", "likelihood_ratio")
decision = _method("decision", "bayes_test")
bonferroni = _method("multiple", "bonferroni_table")
benjamini_hochberg = _method("multiple", "step_up_table")


def hypothesis_chance(call: t.Call, work: Work) -> Result | None:
    """P(H1 | X)."""
    if call.given is None or not work.problem.hypotheses or call.args[0] not in (t.Sym("H0"), t.Sym("H1")):
        return None
    return _method("decision", "posterior_of")(call, work)
