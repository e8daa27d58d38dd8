"""The likelihood's maximum over all the parameters, or over those that a hypothesis leaves free."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from string import digits

import sympy as sp

from derive.algebra.signs import Signs
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import is_zero
from derive.errors import Unsolved
from derive.inference.likelihood import likelihood_of
from derive.inference.optimise.objective import Objective, hat, merged_alike, sum_tree
from derive.inference.optimise.optimum import Optimum
from derive.inference.optimise.search import optimise
from derive.inference.testing.names import computed, introduce, put_in
from derive.inference.testing.parameters import Values, equations
from derive.model.problem import Problem
from derive.syntax import tree as t
from derive.work import Work, tree, words

Names = Mapping[t.Sym, t.Node]
NULL_HEIGHT = t.Sym("ell", t.Num("0"))


def _relations(relations: tuple[sp.Basic, ...], values: Values) -> tuple[sp.Basic, ...]:
    """With the values put in, and without those that the values make true."""
    changed = (each for old in relations if isinstance(each := substitute(old, values), sp.Rel | sp.Or))
    return tuple(
        each
        for each in changed
        if not (is_zero(each.lhs - each.rhs) if isinstance(each, sp.Eq) else sp.expand(each) is sp.true)
    )


def restricted_objective(values: Values, extra: tuple[sp.Symbol, ...], name: t.Sym, work: Work) -> Objective:
    """The log-likelihood with the values put in. `extra` are free letters that the hypothesis brings."""
    objective = likelihood_of(work).logarithm(work)
    letters = objective.letters
    forward = {
        unknown: letters.forward(substitute(letters.back(unknown), values))
        for unknown in objective.unknowns
        if depends(letters.back(unknown), *values)
    }
    terms = merged_alike([substitute(term, forward) for term in objective.terms])
    unknowns = [*(each for each in objective.unknowns if each not in forward), *extra]
    return replace(
        objective.renamed(name, terms, unknowns),
        signs=Signs(_relations(tuple(objective.signs.facts), forward)),
        bounds=tuple(replace(each, quantity=substitute(each.quantity, forward)) for each in objective.bounds),
    )


def restricted_optimum(values: Values, extra: tuple[sp.Symbol, ...], name: t.Sym, work: Work) -> Optimum:
    objective = restricted_objective(values, extra, name, work)
    shown = put_in(sum_tree(likelihood_of(work).logarithm(work).terms), values, work)
    work.define(objective.call, shown, words("put in {}", equations(values)))
    if not objective.unknowns:
        return Optimum(objective, {})
    problem, remarks = work.problem, list(work.remarks)
    bounds = (replace(each, quantity=substitute(each.quantity, values)) for each in problem.bounds)
    inner = replace(
        problem,
        assumptions=_relations(problem.assumptions, values),
        bounds=tuple(each for each in bounds if each.quantity.free_symbols),
    )
    with work.aside() as steps, work.supposing(inner):
        optimum = optimise(objective, work)
    hats = (part for each in objective.unknowns for part in t.walk(tree(hat(each, problem.symbols))))
    tildes: dict[t.Node, t.Node] = {
        h: replace(h, accent="tilde") for h in hats if isinstance(h, t.Sym) and h.accent
    }
    # The estimates under H0 wear tildes, to tell them from the unrestricted ones.
    marks = tildes if name == NULL_HEIGHT else {}
    work.steps += [step.rewritten(partial(t.swap, replacements=marks)) for step in steps]
    work.remarks[:] = remarks
    return optimum


def named_estimate(
    parameter: sp.Expr, optimum: Optimum, name: t.Node, reason: str | None, work: Work
) -> t.Node:
    """Bring in the estimate of a parameter such as sigma^2, and return what stands for its letter."""
    if optimum.is_closed(parameter):
        formula = work.problem.as_random(optimum.formula(parameter))
        top, bottom = formula.as_numer_denom()
        is_average = formula.is_Add and bottom.is_Integer and bottom > 1
        name = introduce([name], t.Div(tree(top), tree(bottom)) if is_average else formula, reason, work)
    elif (number := optimum.number(parameter, work)) is not None:
        name = computed([name], number, reason, work)
    else:
        raise Unsolved("The estimate has no closed form. With data, it is found numerically.")
    return name.base if isinstance(name, t.Pow) else name


def null_estimates(
    values: Values, extra: tuple[sp.Symbol, ...], work: Work, model: Problem | None = None
) -> Names:
    """What stands for each letter that H0 leaves free: its estimate under H0. The search is not shown."""
    scratch = work.scratch()
    if model is not None:
        scratch.problem, scratch.memory = model, {}
    optimum, names = restricted_optimum(values, extra, NULL_HEIGHT, scratch), {}
    for parameter in map(optimum.objective.letters.back, optimum.formulas):
        letter = tree(parameter.as_base_exp()[0])
        assert isinstance(letter, t.Sym)
        pooled = parameter.as_base_exp()[0] in values.values()
        name = t.Sym(letter.name.rstrip(digits)) if pooled else letter
        marked = t.swap(tree(parameter), {letter: replace(name, accent="tilde")})
        reason = f"the {'pooled ' * pooled}estimate, which maximises the likelihood under the null"
        names[letter] = named_estimate(parameter, optimum, marked, reason, work)
    return names
