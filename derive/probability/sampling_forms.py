"""A linear combination of normal variables, as its mean plus a weight on each independent error."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import sympy as sp

from derive.algebra.sums import Mean, Obs, Total, depends, normal_form, substitute
from derive.algebra.tidy import is_zero
from derive.errors import Unsolved
from derive.model.problem import Problem
from derive.probability.dependence import Setting

EVERY = sp.Dummy("k", integer=True, positive=True)
"""The index of a weight that is summed over its whole sample."""


class NotNormal(Unsolved):
    """The expression is no linear combination of normal variables."""


@dataclass(frozen=True)
class Form:
    """An error is named by its variable: `X`, `X_1`, or `X_EVERY` for all the members of a sample."""

    mean: sp.Expr
    weights: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)

    def __add__(self, other: Form) -> Form:
        errors = dict.fromkeys((*self.weights, *other.weights))
        sums = {each: self.weights.get(each, 0) + other.weights.get(each, 0) for each in errors}
        return Form(self.mean + other.mean, {error: weight for error, weight in sums.items() if weight != 0})

    def times(self, factor: sp.Expr) -> Form:
        return Form(factor * self.mean, {error: factor * weight for error, weight in self.weights.items()})

    def at(self, index: sp.Expr, member: sp.Expr) -> Form:
        """The same form with another value for a free index."""
        change = {index: member}
        weights = {substitute(error, change): substitute(w, change) for error, w in self.weights.items()}
        return Form(substitute(self.mean, change), weights)

    @property
    def members(self) -> list[sp.Expr]:
        """The indices of the single members that it names."""
        return list(dict.fromkeys(e.index for e in self.weights if isinstance(e, Obs) and e.index != EVERY))


def normal_parameters(symbol: sp.Expr, problem: Problem) -> tuple[sp.Expr, sp.Expr]:
    """The mean and variance with which a variable, or one member of a sample, was declared."""
    variable = problem.variable(symbol)
    named = variable.named if variable else None
    if not (variable and named and named.family == "Normal") or problem.is_random(named.parameters[1]):
        raise NotNormal
    if isinstance(symbol, Obs) != (variable.index is not None):
        raise NotNormal
    member = {variable.index: symbol.index} if isinstance(symbol, Obs) else {}
    mean, variance = (substitute(parameter, member) for parameter in named.parameters)
    return mean, variance


def linear_form(expression: sp.Expr, problem: Problem) -> Form:
    if not problem.is_random(expression):
        return Form(expression)
    if isinstance(expression, sp.Symbol | Obs):
        mean, _ = normal_parameters(expression, problem)
        return linear_form(mean, problem) + Form(sp.S.Zero, {expression: sp.S.One})
    if expression.is_Add:
        return sum((linear_form(term, problem) for term in expression.args), Form(sp.S.Zero))
    if expression.is_Mul:
        constant, random = Setting(problem).split(expression)
        if not random.is_Mul:
            return linear_form(random, problem).times(constant)
    if isinstance(expression, Total | Mean):
        total = _summed(linear_form(expression.body, problem), expression.index, expression.size, problem)
        return total.times(1 / expression.size) if isinstance(expression, Mean) else total
    raise NotNormal


def _summed(term: Form, index: sp.Symbol, size: sp.Expr, problem: Problem) -> Form:
    total = Form(added_up(term.mean, index, size))
    for error, weight in term.weights.items():
        if isinstance(error, Obs) and error.index == index:
            if size_of(error, problem) != size:
                raise NotNormal
            total += Form(sp.S.Zero, {Obs(error.base, EVERY): substitute(weight, {index: EVERY})})
        elif depends(error, index):
            raise NotNormal
        elif not is_zero(shared := added_up(weight, index, size), problem.signs):
            total += Form(sp.S.Zero, {error: normal_form(shared)})
    return total


def added_up(term: sp.Expr, index: sp.Symbol, size: sp.Expr) -> sp.Expr:
    return Total(term, index, size) if depends(term, index) else size * term


def size_of(error: sp.Expr, problem: Problem) -> sp.Expr:
    variable = problem.variable(error)
    assert variable is not None
    return variable.size


def over_sample(term: sp.Expr, error: sp.Expr, problem: Problem) -> sp.Expr:
    """The sum over EVERY member, under the sample's own index once nothing can be captured by it."""
    variable = problem.variable(error)
    assert variable is not None and variable.index is not None
    index = variable.index
    if not (depends(term, index) and depends(term, EVERY)):
        return (
            added_up(substitute(term, {EVERY: index}), index, variable.size)
            if depends(term, EVERY)
            else variable.size * term
        )
    split = normal_form(Total(term, EVERY, variable.size))
    totals = [each for each in split.atoms(Total) if each.index == EVERY]
    if any(depends(each, index) for each in totals):
        raise NotNormal
    return split.xreplace(
        {each: Total(substitute(each.body, {EVERY: index}), index, each.size) for each in totals}
    )


def covariance_terms(first: Form, second: Form, problem: Problem) -> Iterator[sp.Expr]:
    """Members under different indices are taken to be different."""
    for error, weight in first.weights.items():
        for other, other_weight in second.weights.items():
            product = weight * other_weight
            if error == other:
                term = product * normal_parameters(error, problem)[1]
                yield over_sample(term, error, problem) if depends(error, EVERY) else term
            elif isinstance(error, Obs) and isinstance(other, Obs) and error.base == other.base:
                single = other if error.index == EVERY else error
                if EVERY in (error.index, other.index) and _is_in_sample(single, problem):
                    yield substitute(product, {EVERY: single.index}) * normal_parameters(single, problem)[1]


def _is_in_sample(member: Obs, problem: Problem) -> bool:
    """X_{n+1} is a new observation."""
    return not problem.signs.positive(member.index - size_of(member, problem))


def covariance(first: Form, second: Form, problem: Problem) -> sp.Expr:
    return sp.Add(*covariance_terms(first, second, problem))
