"""The likelihood's maximum over all the parameters, or over those that a hypothesis leaves free."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from derive.algebra.signs import Signs
from derive.algebra.sums import depends, substitute
from derive.inference.likelihood import likelihood_of
from derive.inference.optimise.objective import Objective, hat, merged_alike, sum_tree
from derive.inference.optimise.optimum import Optimum
from derive.inference.optimise.search import optimise
from derive.inference.testing.names import put_in, written
from derive.notation.joining import listing
from derive.steps import Step
from derive.syntax import tree as t
from derive.work import Work, tree, words

Values = Mapping[sp.Expr, sp.Expr]


def equations(values: Values, work: Work) -> t.Node:
    return listing(tuple(t.relation(tree(name), "=", written(value, work)) for name, value in values.items()))


def _relations(relations: tuple[sp.Basic, ...], values: Values) -> tuple[sp.Basic, ...]:
    changed = (substitute(each, values) for each in relations)
    return tuple(
        each for each in changed if isinstance(each, sp.Rel | sp.Or) and sp.expand(each) is not sp.true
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


def _renamed(step: Step, names: Mapping[t.Node, t.Node]) -> Step:
    """The estimates under H0 wear tildes, to tell them from the unrestricted ones."""
    return replace(
        step,
        words=tuple(part if isinstance(part, str) else t.swap(part, names) for part in step.words),
        line=step.line and t.swap(step.line, names),
        steps=tuple(_renamed(inner, names) for inner in step.steps),
    )


def restricted_optimum(values: Values, extra: tuple[sp.Symbol, ...], name: t.Sym, work: Work) -> Optimum:
    objective = restricted_objective(values, extra, name, work)
    shown = put_in(sum_tree(likelihood_of(work).logarithm(work).terms), values, work)
    work.define(objective.call, shown, words("put in {}", equations(values, work)))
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
    work.steps += [_renamed(step, tildes) for step in steps] if name.sub == t.Num("0") else steps
    work.remarks[:] = remarks
    return optimum
