"""The most powerful test: Neyman and Pearson's, or Karlin and Rubin's against a whole side."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.sums import Maximum
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.inference.likelihood.exponential_family import moving_extreme, natural_form, state_form
from derive.inference.testing.cutoffs import most_powerful_test, test_on
from derive.inference.testing.hypotheses import H0, H1, Hypotheses
from derive.inference.testing.parameters import unknown_letters
from derive.inference.testing.procedure import Procedure
from derive.syntax import tree as t
from derive.work import Work, tree


def best_test(hypotheses: Hypotheses, work: Work) -> Procedure:
    problem, claim = work.problem, hypotheses.single
    if hypotheses.are_simple(problem):
        return most_powerful_test(hypotheses, work)
    if claim is None or len(problem.parameters) != 1:
        raise Unsolved(
            "A most powerful test is derived for two simple hypotheses, or for one unknown parameter."
        )
    if not hypotheses.side:
        raise Unsolved(
            "Against both sides there is seldom a uniformly most powerful test: each side has its own. "
            "Ask for LRT or Test."
        )
    [letter] = unknown_letters(problem)
    statistic, slope = _ordering_statistic(letter, work)
    direction = problem.signs.sign(tidy(slope / claim.target.diff(letter), problem.signs))
    if not direction:
        raise Unsolved("The likelihood ratio was not shown to be monotone in one statistic.")
    if problem.signs.possible(statistic) <= {-1, 0}:
        statistic, direction = -statistic, -direction
    side = direction * hypotheses.side
    work.say(
        f"So the likelihood ratio of a larger {{}} to a smaller one never {'falls' if direction > 0 else 'rises'} "
        "as {} grows. By the Karlin-Rubin theorem, rejecting when {} is most powerful against every value in {}, "
        "and its size is reached on the boundary of {}.",
        claim.target,
        statistic,
        t.relation(tree(statistic), "<>"[side > 0], t.Sym("c")),
        H1,
        H0,
    )
    return replace(test_on(tree(statistic), side, hypotheses, work), method="uniformly most powerful")


def _ordering_statistic(letter: sp.Symbol, work: Work) -> tuple[sp.Expr, sp.Expr]:
    """The one statistic in the likelihood, and a slope whose sign says which way the parameter moves it."""
    natural = natural_form(work)
    if natural and len(natural) == 1:
        state_form(natural, work)
        [(statistic, factor)] = natural.items()
        slope = tidy(factor.diff(letter), work.problem.signs)
        if sign := work.problem.signs.sign(slope):
            chain = work.chain(t.Derivative(tree(factor), (tree(letter),))).equals(
                slope, "the factor's slope"
            )
            chain.link("<>"[sign > 0], 0, "so the factor is monotone")
        return statistic, slope
    if natural is None and (extreme := moving_extreme(work)) is not None:
        law = work.problem.observed_variables[0].law
        assert law is not None
        work.say("Two likelihoods have a constant ratio until {} leaves the smaller support.", extreme)
        return extreme, (law.support.upper if isinstance(extreme, Maximum) else law.support.lower).diff(
            letter
        )
    raise Unsolved("The likelihood ratio was not shown to be monotone in one statistic.")
