"""Whether a statistic is sufficient."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, product
from math import isclose

import numpy as np
import sympy as sp

from derive.algebra.logs import expand_logs
from derive.algebra.sums import Maximum, Minimum, Obs, Product, Total, depends, mask, normal_form, substitute
from derive.algebra.tidy import tidy
from derive.algebra.timelimit import within
from derive.errors import InputError, Undefined, Unsolved
from derive.inference.claims.ruling import Ruling, ruling, settings, trial_values
from derive.inference.estimators.sampling import parameters_fixed
from derive.inference.likelihood.product import unknown_parameters
from derive.model.problem import Problem, Variable, base_of
from derive.notation.joining import listing
from derive.numbers import numeral
from derive.probability.moments import read_statistic
from derive.syntax import tree as t
from derive.verify.judge import judge
from derive.verify.values import value_of
from derive.work import Work, tree, words

SUFFICIENT = t.Call("Sufficient")
MOST_VARIED = 3
MOST_WRITTEN_OUT = 6
Sample = tuple[sp.Expr, ...]


def is_sufficient(call: t.Call, work: Work) -> Ruling:
    typed = call.args[0]
    parts = typed.items if isinstance(typed, t.Group) else (typed,)
    statistics = [work.problem.as_random(read_statistic(part, work)) for part in parts]
    every = unknown_parameters(work.problem)
    named = sp.Tuple(*map(work.read, call.args[1:])).free_symbols
    asked = tuple(each for each in every if not call.args[1:] or depends(each, *named))
    if not asked or depends(sp.Tuple(*statistics), *sp.Tuple(*asked).free_symbols):
        mend = "Write it as in IsSufficient[sum(X_i), theta]."
        raise InputError(
            "This takes a function of the data alone, and an unknown parameter.", mend, call.span
        )
    others = [tree(each) for each in every if each not in asked]
    target = words("{}", listing(list(map(tree, asked))))
    target += words(", with {} taken as known", listing(others)) if others else ()
    with parameters_fixed(work), work.supposing(replace(work.problem, parameters=asked)):
        found = work.ask(SUFFICIENT)
        if found.expression is not None and _determines(statistics, found.expression, typed, work):
            sentence = words("Yes: {} is sufficient for ", typed) + target
            sentence += words(", since the likelihood factorises through {}.", found.expression)
            return Ruling(None, tree(found.expression), SUFFICIENT, holds=True, sentence=sentence)
        if not _has_witness(statistics, typed, work):
            raise Unsolved(
                "It was not shown to determine that statistic, and no two samples show that it fails."
            )
    no = ruling(False, SUFFICIENT, found.formula or found.expression, "{} is not sufficient for ", typed)
    return replace(no, sentence=(*no.sentence, *target, "."))


def _in_totals(statistic: sp.Expr, problem: Problem) -> sp.Expr:
    def as_total(part: Product) -> sp.Expr:
        return sp.exp(Total(expand_logs(sp.log(part.body), problem.signs), part.index, part.size))

    positive = (each for each in statistic.atoms(Product) if problem.signs.positive(each.body))
    whole = normal_form(substitute(statistic, {each: as_total(each) for each in positive}))
    short = (each for each in whole.atoms(Total) if each.size.is_Integer and each.size <= MOST_WRITTEN_OUT)
    return substitute(
        whole,
        {
            each: sum(substitute(each.body, {each.index: sp.S(k + 1)}) for k in range(each.size))
            for each in short
        },
    )


def _determines(statistics: list[sp.Expr], sufficient: sp.Basic, typed: t.Node, work: Work) -> bool:
    """Write each part of the sufficient statistic as a function of the given ones."""
    problem = work.problem
    wanted = list(sufficient) if isinstance(sufficient, sp.Tuple) else [sufficient]
    names = typed.items if isinstance(typed, t.Group) else (typed,)
    letters = [sp.Symbol(f"given{place}", real=True) for place in range(len(names))]
    shown = dict(zip(map(tree, letters), names, strict=True))
    lines = []
    for part in (each for each in wanted if each not in statistics):
        for function in (
            within(3, lambda part=part: list(_inverses(part, statistics, letters, problem))) or ()
        ):
            value = substitute(function, dict(zip(letters, statistics, strict=True)))
            if judge(t.relation(tree(part), "=", tree(value)), problem, strict=True).holds:
                lines.append(t.relation(tree(part), "=", t.swap(tree(function), shown)))
                break
        else:
            return False
    for line in (each for each in lines if each.operands[0] != each.operands[1]):
        work.claim(line, words("so it is a function of {}", typed))
    return True


def _inverses(
    part: sp.Expr, statistics: list[sp.Expr], letters: list[sp.Symbol], problem: Problem
) -> Iterator[sp.Expr]:
    """Candidates only: the caller confirms each as an identity."""
    if isinstance(part, Maximum) and isinstance(part.body, sp.Abs):
        signed = (part.body.args[0], part.index, part.size)
        if (farthest := sp.Max(-Minimum(*signed), Maximum(*signed), evaluate=False)).has(*statistics):
            part = farthest
    (wanted, *given), hidden = mask(sp.Tuple(*(_in_totals(each, problem) for each in (part, *statistics))))
    symbols = sorted(sp.Tuple(*given).free_symbols, key=lambda each: (not wanted.has(each), str(each)))
    unknowns = [each for each in symbols if problem.is_random(hidden.get(each, each))]
    equations = [each - letter for each, letter in zip(given, letters, strict=True)]
    with suppress(NotImplementedError):
        for solution in sp.solve(equations, unknowns, dict=True, check=False) if unknowns else ():
            function = sp.expand(wanted.xreplace(solution)).xreplace(hidden)
            if not (problem.is_random(function) or function.has(sp.nan)):
                yield tidy(function)


def _grid(variable: Variable, values: dict[sp.Expr, sp.Expr], unknown: list[sp.Symbol]) -> list[sp.Expr]:
    """Evenly spaced values, so that sums and squares tie often."""
    assert variable.law is not None
    support = variable.law.support
    ends = [substitute(end, values) for end in (support.lower, support.upper)]
    lower, upper = (None if depends(end, *unknown) or not end.is_finite else end for end in ends)
    if support.values:
        return [each for each in support.values if each.is_number][:6]
    if support.discrete:
        return [each for step in range(6) if (each := (lower or sp.S.Zero) + step) <= (upper or sp.oo)]
    if lower is not None and upper is not None:
        return [lower + (upper - lower) * sp.Rational(step, 10) for step in range(1, 8)]
    if ends[0] == -ends[1] != -sp.oo:
        return [sp.Rational(step, 2) for step in (1, 3, -1, -5, 5, -7)]
    if ends[0] == -sp.oo:
        return [(upper - 8 if upper is not None else 0) + sp.S(step) for step in (1, 2, 3, 4, 6, -1, -2)]
    return [(lower or 0) + sp.S(step) for step in range(1, 8)]


def _has_witness(statistics: list[sp.Expr], typed: t.Node, work: Work) -> bool:
    """Two samples on which the statistic agrees, but whose likelihood ratio moves with the parameter."""
    problem = work.problem
    [variable, *others] = problem.observed_variables
    law = variable.law
    if others or law is None or law.points[1:] or any(isinstance(each, Obs) for each in law.free_symbols):
        return False
    unknown = sorted(sp.Tuple(*problem.parameters).free_symbols, key=str)
    fixed = {name: value for name, value in problem.fixed_values.items() if name.is_Symbol}
    named = [each.index for each in sp.Tuple(*statistics).atoms(Obs) if each.index.is_Integer]
    chosen = {variable.size: max([sp.S(MOST_VARIED), *named])} if variable.size.is_Symbol else {}
    chosen = {name: value for name, value in chosen.items() if name not in fixed}
    letters = sp.Tuple(*law.free_symbols, *statistics).free_symbols - {*unknown, *fixed, *chosen}
    letters = [each for each in sorted(letters, key=str) if each.is_Symbol and not problem.is_random(each)]
    chosen |= next(trial_values(letters, problem, {**fixed, **chosen}), {})
    fixed |= chosen
    if not (size := substitute(variable.size, fixed)).is_Integer or size > 100:
        return False
    grid, varied = _grid(variable, fixed, unknown), min(int(size), MOST_VARIED)
    # A continuous sample has no ties, and what holds only at a tie would prove nothing.
    heads = (each for each in product(grid, repeat=varied) if law.discrete or len(set(each)) == varied)
    rest = [grid[k % len(grid)] if law.discrete else grid[0] + (grid[1] - grid[0]) * (k + 1) / (size + 1)
            for k in range(size - varied)]  # fmt: skip
    points = list(islice(trial_values(unknown, problem, fixed), 12))
    shown = tree(problem.as_observed(sp.Tuple(*statistics) if statistics[1:] else statistics[0]))

    def statistic_at(sample: Sample) -> object:
        data = {base_of(variable.observed[0]).name: np.array(sample, float)}
        with suppress(Undefined):
            return value_of(shown, replace(problem, at=fixed, data=data))
        return None

    seen: dict[str, Sample] = {}
    for sample in ((*head, *rest) for head in heads):
        if (value := statistic_at(sample)) is None:
            continue
        first = seen.setdefault(repr(value), sample)
        if sorted(first) != sorted(sample) and (
            found := _moving_ratio(sample, first, points, variable, fixed)
        ):
            given = ("With {}, the", settings(chosen)) if chosen else ("The",)
            pair = [tree(sp.Tuple(*each) if each[1:] else each[0]) for each in (sample, first)]
            tie = t.relation(typed, "=", numeral(value))
            work.say(given[0] + " samples {} and {} both give {}.", *given[1:], *pair, tie)
            work.say(
                "The ratio of their likelihoods is {} at {}, but {} at {}. "
                "For a sufficient statistic it would not depend on the parameter.",
                *found,
            )
            return True
    return False


def _moving_ratio(
    top: Sample, bottom: Sample, points: list[dict], variable: Variable, fixed: dict[sp.Expr, sp.Expr]
) -> list[t.Node]:
    """Two values of the likelihood ratio that differ, each with its parameters."""
    ratios = []
    for point in points:
        above, below = (_likelihood(each, variable, {**fixed, **point}) for each in (top, bottom))
        if above is not None and below is not None and (above or below):
            ratios.append((float(above / below) if below else np.inf, point))
    for (first, here), (second, there) in combinations(ratios, 2):
        if not isclose(first, second, rel_tol=1e-6):
            return [numeral(first), settings(here), numeral(second), settings(there)]
    return []


def _likelihood(sample: Sample, variable: Variable, values: dict[sp.Expr, sp.Expr]) -> sp.Expr | None:
    """None where a member is on an end of a continuous support, or the density has no number."""
    law = variable.law
    assert law is not None
    lower, upper = (substitute(end, values) for end in (law.support.lower, law.support.upper))
    if not (lower.is_number and upper.is_number) or (not law.discrete and {lower, upper} & set(sample)):
        return None
    if not all(lower <= each <= upper for each in sample):
        return sp.S.Zero
    value = sp.Mul(*(substitute(law.at(each), values) for each in sample)).evalf(30)
    return value if value.is_Number and value.is_nonnegative and value.is_finite else None
