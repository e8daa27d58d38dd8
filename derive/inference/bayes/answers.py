"""From a question to its posterior, and on to its answer."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import sympy as sp

from derive.algebra.sums import depends
from derive.errors import Unsolved
from derive.inference.bayes.averages import show_weighted_average
from derive.inference.bayes.censoring import given_an_event
from derive.inference.bayes.evidence import Evidence, ancestors, no_prior, read_evidence, whole_variable
from derive.inference.bayes.intervals import AS_QUANTILE, credible_interval
from derive.inference.bayes.laws import law_given_data, marginal_of_sample
from derive.inference.bayes.mode import posterior_mode
from derive.inference.bayes.picture import picture
from derive.inference.bayes.posterior import joint_of, posterior_of
from derive.inference.bayes.reading import WITH_A_NUMBER, standard_form
from derive.inference.bayes.summaries import summarise
from derive.inference.bayes.units import about_units
from derive.inference.testing.options import CREDIBLE_WORDS, interval_options
from derive.numbers import put_numbers_in
from derive.syntax import tree as t
from derive.work import Result, Work

MOST_NODES_BOXED = 45


def answer(typed: t.Call, work: Work) -> Result | None:
    """None where the condition says nothing of any parameter or parent."""
    call = standard_form(typed, work)
    if call.name == "Percentile":
        found = answer(replace(call, name="Credible", args=(*call.args, AS_QUANTILE)), work)
        return found and replace(found, subject=None, sign="=")
    operands = _operands(call, work)
    target = sp.Tuple(*operands)
    if found := given_an_event(call, target, work):
        return found
    evidence = read_evidence(call.given, target, work) if call.given else None
    if evidence is None:
        if call.name in ("MAP", "Credible"):
            raise no_prior(operands[0])
        return None
    if any(each.index is not None for each in evidence.unknowns):
        return about_units(call, target, evidence, work)
    if (
        call.name in ("MAP", "Credible")
        or not evidence.is_proper
        or any(each.index is not None for each in evidence.seen)
    ):
        return _from_posterior(typed, call, operands, evidence, work)
    if any(depends(target, *each.observed) for each in evidence.unknowns if each.observed != each.symbols):
        # The x of P(X > x | Y) is a number, but here it would be the letter of X's density.
        return None
    # With no sample in it, the joint law is small enough for the rules of probability to try next.
    with work.attempt():
        return _from_posterior(typed, call, operands, evidence, work)
    return None


def _from_posterior(
    typed: t.Call, call: t.Call, operands: list[sp.Basic], evidence: Evidence, work: Work
) -> Result:
    target = sp.Tuple(*operands)
    result, joint = _by_kind(call, operands, evidence, work), joint_of(evidence, work)
    is_the_unknown = work.problem.as_observed(target) == evidence.letters and len(operands) == 1
    is_asked = any(find.question == typed for find in work.problem.questions)
    if call.name == "E" and is_the_unknown and is_asked and result.expression is not None:
        show_weighted_average(result.expression, joint, work)
    if is_asked and result.brief is not None and call.name != "MAP":
        result = replace(result, value=put_numbers_in(typed, result.brief, work))
        result = replace(result, brief=_for_the_box(typed, result))
    shaded = result if call.name == "Credible" and is_the_unknown and result.sign == "=" else None
    return replace(result, figure=partial(picture, joint, work.problem, shaded))


def _for_the_box(question: t.Call, result: Result) -> t.Node | None:
    """A table's weights are scratch work: a short formula is written out, and a long one gives way to its number."""
    if result.formula is None:
        return result.brief
    if len(list(t.walk(result.formula))) <= MOST_NODES_BOXED:
        return None
    return result.brief if result.value is None else question


def _by_kind(call: t.Call, operands: list[sp.Basic], evidence: Evidence, work: Work) -> Result:
    wanted = work.problem.as_observed(sp.Tuple(*operands))
    if call.name == "MAP":
        if evidence.later_in(operands[0], work.problem):
            raise Unsolved("The mode of a prediction is not derived. Ask for its Distribution.")
        return posterior_mode(call, wanted[0], evidence, work)
    if call.name == "Credible":
        options = interval_options(call.args[1:], work, CREDIBLE_WORDS)
        return credible_interval(call, operands[0], options, posterior_of(evidence, wanted, work), work)
    posterior = posterior_of(evidence, wanted, work)
    if call.name in ("Distribution", "Density"):
        return law_given_data(call, operands[0], posterior, work)
    return summarise(call, operands, posterior, work)


def _operands(call: t.Call, work: Work) -> list[sp.Basic]:
    if call.name == "P":
        return [sp.And(*map(work.reader.condition, call.args))]
    nodes = call.args[:1] if call.name in WITH_A_NUMBER else call.args
    takes_a_list = call.name in ("MAP", "Distribution")
    return [
        work.read(each) if takes_a_list and isinstance(each, t.Group) else work.reader.number(each)
        for each in nodes
    ]


def marginal(call: t.Call, work: Work) -> Result | None:
    """Of a whole sample whose parameter has a prior."""
    sample = whole_variable(call.args[0], work.problem)
    if sample is None or sample.index is None:
        return None
    above = [each for each in ancestors([sample], work.problem.variables) if each != sample]
    if not above or any(each.index is not None for each in above):
        return None
    return marginal_of_sample(Evidence(call.args[0], (sample,), tuple(above)), work)
