"""A generalised likelihood ratio as a function of one statistic whose law is exact."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from derive.algebra.sums import Total, depends, masked, substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.inference.testing.procedure import Cut, Procedure, region_of
from derive.inference.testing.ratios import Ratio, in_totals
from derive.syntax import tree as t
from derive.work import Work, tree, words

LETTER = sp.Dummy("u", positive=True)


def _function_of(test: Procedure, ratio: Ratio, work: Work) -> tuple[sp.Expr, sp.Expr]:
    """The ratio with LETTER for the statistic, and where that is least."""
    problem = work.problem
    statistic, whole = (
        in_totals(problem.as_random(work.read(each))) for each in (test.statistic, ratio.formula)
    )
    core = next((each for each in sp.Mul.make_args(statistic) if isinstance(each, Total)), None)
    if test.null.family not in ("ChiSquared", "F") or core is None:
        raise Unsolved
    function = substitute(whole, {core: LETTER * core / statistic})
    function = function.replace(sp.log, lambda inside: sp.log(masked(sp.factor, inside)))
    if problem.is_random(function):
        raise Unsolved
    top, bottom = sp.fraction(sp.factor(function.diff(LETTER)))
    rise = top.diff(LETTER)
    if depends(rise, LETTER) or not problem.signs.positive(rise / bottom):
        raise Unsolved
    return function, tidy(-substitute(top, {LETTER: sp.S.Zero}) / rise, problem.signs)


def show_shape(ratio: Ratio, exact_test: Callable[[Work], Procedure], work: Work) -> Procedure | None:
    """The exact test, if the ratio falls and then rises with its chi-square or F statistic."""
    if any(each.law and each.law.discrete for each in work.problem.observed_variables):
        return None
    with work.attempt():
        scratch = work.scratch()
        _function_of(exact_test(scratch), ratio, scratch)  # declines before any line is checked
        test = exact_test(work)
        function, least = _function_of(test, ratio, work)
        name, labels = test.statistic, [None] if test.side else [t.Num("1"), t.Num("2")]
        with work.section("The ratio and {}", name):
            whole = tree(work.problem.as_random(work.read(ratio.formula)))
            shown = t.swap(tree(function), {tree(LETTER): name})
            work.claim(t.relation(whole, "=", shown), words("the data enter only through {}", name))
            cuts = [Cut(side, t.Sym("c", label)) for side, label in zip(test.sides, labels, strict=True)]
            sentence = "This falls until {} and then rises, so the test rejects when {}."
            work.say(sentence, t.relation(name, "=", tree(least)), region_of(test, cuts))
        return test
    return None
