"""Inference from what is recorded of a sample, such as Y_i = min(X_i, c), in place of the sample itself."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.sums import Obs, depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import InputError, Unsolved
from derive.inference.estimators.sampling import parameters_fixed
from derive.model.consistency import check_support, on_data
from derive.model.law import Law
from derive.model.own_laws import renamed
from derive.model.problem import Record, Variable, base_of
from derive.probability.chance import chance
from derive.probability.laws import find_law
from derive.probability.quantiles import cdf_of, chance_that, inside
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.work import Work, tree, words

OF_THE_LIKELIHOOD = {"Likelihood", "LogLik", "Score", "Hessian", "MLE"}
OF_THE_LAWS = {"E", "Var", "SD", "Cov", "Corr", "MGF", "P", "Distribution", "Density", "Percentile"}
OF_THE_LAWS |= {"Mode", "Independent"}


def observe_records(question: t.Node, work: Work) -> None:
    """Make each record a variable with its own law, unless the question is about the laws alone."""
    parts = list(_outside_estimates(question, work))
    calls = [each for each in parts if isinstance(each, t.Call) and each.name in QUESTIONS.keys() - {"Show"}]
    if calls and all(each.name in OF_THE_LAWS and not _is_given_a_record(each, work) for each in calls):
        return
    by_likelihood = all(each.name in OF_THE_LIKELIHOOD for each in calls)
    letters = {each.name.lower() for each in parts if isinstance(each, t.Sym)}
    sources = [base_of(record.source).name.lower() for record in work.problem.records]
    for record, source in zip(work.problem.records, sources, strict=True):
        if source in letters or source in work.problem.data or sources.count(source) > 1:
            cause = "{} is a function of {}, so only one of them can be what is observed."
            raise Unsolved(spoken(words(cause, record.name, record.source)))
        _observe(record, by_likelihood, work)


def _outside_estimates(node: t.Node, work: Work) -> Iterator[t.Node]:
    """Its parts, with definitions put in. The target of an estimate is a function of the parameters alone."""
    yield node
    definition = work.problem.definitions.get(t.key(node)) if isinstance(node, t.Sym) else None
    if definition and all(definition.name.name != record.name.name for record in work.problem.records):
        yield from _outside_estimates(definition.body, work)
    elif not (isinstance(node, t.Call) and node.name == "MLE"):
        for child in t.children(node):
            yield from _outside_estimates(child, work)


def _is_given_a_record(call: t.Call, work: Work) -> bool:
    names = {t.Sym(name) for each in work.problem.records for name in (each.name.name, each.letter, "data")}
    return call.given is not None and not names.isdisjoint(t.walk(call.given))


def _observe(record: Record, by_likelihood: bool, work: Work) -> None:
    source, symbols = work.problem.variable(record.source), work.problem.symbols
    assert source is not None and source.law is not None and source.index is not None
    work.say(
        "What is observed is {}, and not {}.",
        t.relation(record.name, "=", tree(record.formula)),
        record.source,
    )
    unknowns = sp.Tuple(*work.problem.parameters).free_symbols
    if depends(record.formula, *unknowns):
        raise Unsolved("What is observed cannot depend on an unknown parameter.")
    is_censored = isinstance(record.formula, sp.Min | sp.Max) and record.source in record.formula.args
    if is_censored and not by_likelihood:
        raise Unsolved("Of censored data, only the likelihood, its derivatives and the MLE are derived.")
    with parameters_fixed(work):
        law = _censored(record, source, work) if is_censored else find_law(record.formula, work)
    for need in (each for each in work.conditions if depends(each, *unknowns)):
        raise Unsolved(spoken(words("The law of {} has this form only where {}.", record.name, need)))
    point = sp.Symbol(record.letter, **law.point.assumptions0)
    symbols.table[record.letter] = point
    symbols.table[record.name.name] = sp.Symbol(record.name.name, **point.assumptions0)
    symbols.indexed |= dict.fromkeys((record.letter, record.name.name), source.index.name)
    if point != law.point:
        law = replace(renamed(replace(law, points=(point,)), {law.point: point}), named=law.named)
    member, value = (Obs(symbols[name], source.index) for name in (record.name.name, record.letter))
    seen = Variable((member,), (value,), law, source.index, source.size, source.statement)
    problem = work.problem
    # An estimate's target may still speak of the hidden sample, which has no data and so no part in the likelihood.
    stays = by_likelihood and record.letter in problem.data
    work.problem = replace(
        problem,
        variables=(*(each for each in problem.variables if stays or each != source), seen),
        definitions={key: each for key, each in problem.definitions.items() if each.name != record.name},
    )
    check_support(seen, work.problem, {})


def _censored(record: Record, source: Variable, work: Work) -> Law:
    """Each value's factor of the likelihood: its density, or at the limit the chance of lying beyond."""
    assert source.law is not None
    law, from_above = source.law, isinstance(record.formula, sp.Min)
    limit = record.formula.func(*(each for each in record.formula.args if each != record.source))
    if limit.has(record.source) or law.density.has(sp.Piecewise, Indicator) or law.table:
        raise Unsolved("Censoring is derived for a fixed limit, and a density with one formula.")
    point = sp.Symbol(record.letter, **law.point.assumptions0)
    side = 1 if from_above else -1
    overshoot = on_data(side * (Obs(point, source.index) - limit), work.problem)
    if overshoot is not None and (overshoot > 0).any():
        raise InputError(
            spoken(words("A value of {} lies beyond its limit {}.", record.name, limit)), "Mend the data."
        )
    if law.discrete and not limit.is_integer:
        raise Unsolved("A count must be censored at a whole number.")
    if law.discrete:
        beyond = chance((sp.Ge if from_above else sp.Le)(record.source, limit), work)
    else:
        beyond = _tail(record.source, law, point, from_above, work)
    uncut = Indicator((sp.Lt if from_above else sp.Gt)(point, limit))
    work.say(
        "A value with {} contributes its density, and one at the limit the chance of lying beyond it.",
        uncut.args[0],
    )
    written = t.Mul((t.Pow(tree(law.at(point)), tree(uncut)), t.Pow(tree(beyond), tree(1 - uncut))))
    return Law(
        (point,), law.at(point) ** uncut * beyond ** (1 - uncut), law.supports, written, kind="censored"
    )


def _tail(member: Obs, law: Law, point: sp.Symbol, is_upper: bool, work: Work) -> sp.Expr:
    sign = {"positive": True} if work.problem.signs.nonnegative(law.support.lower) else {}
    letter = work.problem.symbols.fresh("tuvw", **sign)
    with inside(law.support, (letter,), work):
        tail = cdf_of(member, law, letter, work)
        if is_upper:
            tail = tidy(1 - tail, work.problem.signs)
            work.chain(chance_that(member, ">", letter)).equals(tail, "the complement")
    return substitute(tail, {letter: point})
