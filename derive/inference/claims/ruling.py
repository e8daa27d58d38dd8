"""A verdict, and what it takes to establish one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

import sympy as sp

from derive.algebra.sums import substitute
from derive.algebra.tidy import is_zero
from derive.errors import Unsolved
from derive.inference.estimators.sampling import without_priors
from derive.model.problem import Problem
from derive.model.spellings import names_in
from derive.steps import Words, spoken
from derive.syntax import tree as t
from derive.syntax.statements import Find
from derive.verify.judge import judge
from derive.work import Maths, Result, Work, tree, words

TRIAL_VALUES = tuple(map(sp.Rational, ("2", "3", "1/3", "3/5", "9/2", "8", "1/7", "-2", "-1/3", "25")))
MOST_TRIALS = 2000


@dataclass(frozen=True)
class Ruling(Result):
    """The formula is the quantity that decides. There is no expression, since a verdict is no number."""

    holds: bool = False
    sentence: Words = ()


def ruling(holds: bool, subject: t.Node | None, shown: Maths, template: str, *maths: Maths) -> Ruling:
    sentence = words(("Yes: " if holds else "No: ") + template, *maths)
    return Ruling(None, None if shown is None else tree(shown), subject, holds=holds, sentence=sentence)


def quietly(question: t.Call, work: Work) -> Any:
    """A nested question's formula, without the remarks that would forestall the verdict."""
    remarks = len(work.remarks)
    formula = work.read(question)
    del work.remarks[remarks:]
    return formula


def vanishes(quantity: sp.Expr, work: Work, problem: Problem | None = None) -> bool:
    """True by an identity, and False by a point at which it is not 0.

    A property of an estimator is one of every value of the parameters, so by default `at` fixes only the design.
    """
    if problem is None:
        problem = without_priors(work.problem)
        design = {
            name: value
            for name, value in problem.fixed_values.items()
            if name.is_Symbol or not problem.is_random(problem.as_random(name))
        }
        problem = replace(problem, at=design, data=problem.covariate_data)
    there = substitute(quantity, problem.at)
    if not there.has(sp.Float) and any(is_zero(each, problem.signs) for each in (quantity, there)):
        return True
    line = t.relation(tree(quantity), "=", tree(0))
    if not there.has(sp.Float) and judge(line, problem, pinned=True).holds is False:
        return False
    if there.is_number and there.is_real and abs(there) > 1e-6:
        return False
    raise Unsolved(spoken(words("It could not be decided whether {} is 0.", quantity)))


def not_zero(quantity: sp.Expr, work: Work) -> str:
    """It may still be 0 at some values of its letters."""
    signs = work.problem.signs
    return (
        "not 0"
        if 0 not in signs.possible(substitute(quantity, work.problem.fixed_values))
        else "not 0 in general"
    )


def require_defined(claimed: t.Node, derived: list[t.Node | None], work: Work) -> None:
    """The q of `Var[X] = p*q` may be the book's name for 1 - p, so the claim cannot be called false."""
    problem = work.problem
    stated = names_in(
        [*(each for each in problem.statements if not isinstance(each, Find)), *filter(None, derived)]
    )
    known = {name.name.lower() for name in stated} | {"pi", "e", "oo", "i", *problem.symbols.sizes}
    known |= {str(size) for size in problem.symbols.sizes.values()}
    for name in _letters(claimed):
        is_statistic = t.key(name) in problem.definitions
        if not is_statistic and (
            name.name.lower() not in known or (name.accent in ("hat", "tilde") and name not in stated)
        ):
            raise Unsolved(spoken(words("The claim holds {}, which the problem does not define.", name)))


def _letters(node: t.Node) -> Iterator[t.Sym]:
    """But for subscripts, which are labels or indices."""
    if isinstance(node, t.Sym):
        yield node
    else:
        for child in t.children(node):
            yield from _letters(child)


def trial_values(
    letters: list[sp.Symbol], problem: Problem, fixed: Mapping[sp.Expr, sp.Expr]
) -> Iterator[dict[sp.Expr, sp.Expr]]:
    """Plain numbers for the letters, at which every assumption about them holds."""

    def allowed(values: Mapping[sp.Expr, sp.Expr]) -> bool:
        facts = (each for each in problem.assumptions if each.free_symbols <= {*values, *fixed})
        return all(substitute(each, {**fixed, **values}) is sp.true for each in facts)

    def fits(letter: sp.Symbol, value: sp.Expr) -> bool:
        kinds = ("integer", "positive", "nonnegative", "negative", "nonpositive")
        own = all(getattr(value, "is_" + kind) for kind in kinds if getattr(letter, "is_" + kind))
        return own and allowed({letter: value})

    choices = [[value for value in TRIAL_VALUES if fits(letter, value)] for letter in letters]
    points = (dict(zip(letters, each, strict=True)) for each in islice(product(*choices), MOST_TRIALS))
    return filter(allowed, points)


def settings(values: Mapping[sp.Expr, sp.Expr]) -> t.Node:
    return t.Group(tuple(t.relation(tree(name), "=", tree(value)) for name, value in values.items()), "")
