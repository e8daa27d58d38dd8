"""From a question as typed to its posterior, and on to its answer."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import sympy as sp

from derive.errors import InputError
from derive.inference.bayes.averages import show_weighted_average
from derive.inference.bayes.evidence import (
    Evidence,
    all_data,
    ancestors,
    conditions_in,
    listed,
    no_prior,
    read_evidence,
    whole_variable,
)  # fmt: skip
from derive.inference.bayes.intervals import credible_interval
from derive.inference.bayes.laws import law_given_data, marginal_of_sample
from derive.inference.bayes.mode import posterior_mode
from derive.inference.bayes.picture import picture
from derive.inference.bayes.posterior import joint_of, posterior_of
from derive.inference.bayes.summaries import summarise
from derive.inference.bayes.units import about_one_unit
from derive.model.problem import Problem
from derive.numbers import number_of
from derive.syntax import tree as t
from derive.work import Result, Work, tree

USUAL_LEVEL = sp.Rational(95, 100)


def answer(call: t.Call, work: Work) -> Result | None:
    call, extra = _regular(call, work)
    operands = _operands(call, work)
    target = sp.Tuple(*operands)
    evidence = read_evidence(call.given, target, work) if call.given else None
    if evidence is None:
        if call.name in ("MAP", "Credible"):
            raise no_prior(operands[0])
        return None
    if any(each.index is not None for each in evidence.unknowns):
        return about_one_unit(
            replace(call, args=(*call.args, *[extra] * bool(extra))), target, evidence, work
        )
    result = _answer(call, operands, extra, evidence, work)
    is_shaded = call.name == "Credible" and work.problem.as_observed(target) == evidence.letters
    level = _level(extra, work) if is_shaded else None
    return replace(result, figure=partial(picture, joint_of(evidence, work), work.problem, level))


def _answer(
    call: t.Call, operands: list[sp.Basic], extra: t.Node | None, evidence: Evidence, work: Work
) -> Result:
    wanted = work.problem.as_observed(sp.Tuple(*operands))
    if call.name == "MAP":
        return posterior_mode(call, wanted[0], evidence, work)
    posterior = posterior_of(evidence, wanted, work)
    if call.name == "Credible":
        return credible_interval(call, operands[0], _level(extra, work), posterior, work)
    if call.name in ("Distribution", "Density"):
        return law_given_data(call, operands[0], extra and work.reader.number(extra), posterior, work)
    result = summarise(call, operands, posterior, work)
    asked = any(find.question == call for find in work.problem.questions)
    if asked and call.name == "E" and tuple(wanted) == evidence.letters and result.expression is not None:
        show_weighted_average(call, result.expression, posterior, work)
    return result


def _regular(call: t.Call, work: Work) -> tuple[t.Call, t.Node | None]:
    """The question with its condition spelled out, and apart from it the level or the point."""
    problem, parts = work.problem, conditions_in(call.given)
    arguments = list(call.args)
    takes_extra, last = call.name in ("Density", "Credible"), parts[-1] if len(parts) > 1 else None
    if (
        takes_extra
        and last
        and not (
            isinstance(last, t.Rel) or whole_variable(last, problem) or problem.is_random(work.read(last))
        )
    ):
        arguments.append(parts.pop())
    extra = arguments.pop() if takes_extra and len(arguments) > 1 else None
    if parts == [t.Sym("data")] or not parts:
        parts = conditions_in(all_data(problem))
    parts = [each for part in parts for each in _spelled_out(part, call, problem)]
    if not arguments:
        seen = problem.observed_variables
        above = [each for each in ancestors(seen, problem.variables) if each not in seen]
        names = [tree(symbol) for each in above for symbol in each.symbols]
        if not names:
            raise no_prior(problem.parameters[0] if problem.parameters else sp.Symbol("theta"))
        arguments = [t.Group(tuple(names)) if len(names) > 1 else names[0]]
    arguments = (
        [_counted_from_the_end(each, problem) for each in arguments]
        if any(whole_variable(each, problem) for each in parts)
        else arguments
    )
    return replace(call, args=tuple(arguments), given=listed(parts) if parts else None), extra


def _counted_from_the_end(node: t.Node, problem: Problem) -> t.Node:
    """After seven observations X_8 is X_{n+1}, and the derivation is for any n."""
    if isinstance(node, t.Sym) and isinstance(node.sub, t.Num) and node.name in problem.symbols.indexed:
        size = problem.symbols.size_of(problem.symbols.indexed[node.name])
        later = sp.Rational(node.sub.text) - problem.at.get(size, sp.oo)
        return replace(node, sub=tree(size + later)) if later > 0 else node
    return t.map_children(node, lambda child: _counted_from_the_end(child, problem))


def _spelled_out(part: t.Node, call: t.Call, problem: Problem) -> list[t.Node]:
    """Counts under one letter as a list, and X_i as the whole sample unless the question is about unit i."""
    if (counts := whole_variable(part, problem)) and counts.index is None:
        return [tree(symbol) for symbol in counts.symbols]
    if isinstance(part, t.Sym) and part.sub and not any(part.sub in t.walk(each) for each in call.args):
        sample = whole_variable(replace(part, sub=None), problem)
        if sample and sample.index is not None and part.sub == tree(sample.index):
            return [replace(part, sub=None)]
    return [part]


def _operands(call: t.Call, work: Work) -> list[sp.Basic]:
    if call.name == "P":
        return [sp.And(*map(work.reader.condition, call.args))]
    return [work.read(node) if isinstance(node, t.Group) else work.reader.number(node) for node in call.args]


def _level(node: t.Node | None, work: Work) -> sp.Expr:
    if node is None:
        return USUAL_LEVEL
    node = node.operands[1] if isinstance(node, t.Rel) and node.signs == ("=",) else node
    level = work.reader.number(node)
    if (number := number_of(level, work)) is not None and not 0 < number < 1:
        raise InputError("A credible level lies between 0 and 1.", "Write 0.95 for 95%.", node.span)
    work.require(level > 0, level < 1)
    return level


def marginal(call: t.Call, work: Work) -> Result | None:
    """Of a whole sample whose parameter has a prior."""
    sample = whole_variable(call.args[0], work.problem)
    if sample is None or sample.index is None:
        return None
    above = [each for each in ancestors([sample], work.problem.variables) if each != sample]
    if not above or any(each.index is not None for each in above):
        return None
    return marginal_of_sample(call, Evidence(call.args[0], (sample,), tuple(above)), work)
