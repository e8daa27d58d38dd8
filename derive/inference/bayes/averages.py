"""The posterior mean as a weighted average of the prior mean and the MLE."""

from __future__ import annotations

import sympy as sp

from derive.algebra.solving import solve_equation
from derive.algebra.sums import Reduction, masked, normal_form
from derive.algebra.tidy import length, tidy
from derive.inference.bayes.joint import Joint
from derive.inference.bayes.kernel import log_terms
from derive.inference.optimise.objective import derivative_terms
from derive.model.families import stated
from derive.syntax import tree as t
from derive.work import Work, tree

LONGEST_WEIGHT = 30


def _two_ends(joint: Joint, work: Work) -> tuple[sp.Expr, sp.Expr] | None:
    """The prior mean and the MLE, where each has a formula."""
    [letter], named, signs = joint.letters, joint.priors[0].named, work.problem.signs
    if named is None or joint.likelihood.limits or joint.supports[letter].discrete:
        return None
    centre, needs = stated(named, "mean"), stated(named, "mean_needs")
    score = derivative_terms(tuple(log_terms(joint.data)), letter, signs)
    if centre is None or not score or (needs is not None and not signs.holds(needs)):
        return None
    roots = solve_equation(score, [], letter, signs).roots or []
    return (
        (centre, tidy(joint.spelled_out(roots[0]), signs)) if len(roots) == 1 and roots[0] != centre else None
    )


def show_weighted_average(mean: sp.Expr, joint: Joint, work: Work) -> None:
    """Wherever it is one: the weight that the two ends imply must be short, and lie between 0 and 1."""
    if length(mean) > 2 * LONGEST_WEIGHT or (ends := _two_ends(joint, work)) is None:
        return
    (centre, estimate), signs = ends, work.problem.signs
    share = normal_form((mean - centre) / (estimate - centre))
    weight, rest = (tidy(masked(sp.factor, each), signs) for each in (share, 1 - share))
    if length(weight) > LONGEST_WEIGHT or not (signs.positive(weight) and signs.positive(rest)):
        return
    with work.section("As a weighted average"):
        average = t.Add((t.Mul((tree(rest), tree(centre))), t.Mul((tree(weight), tree(estimate)))))
        work.claim(t.relation(tree(mean), "=", average), "split the fraction")
        work.say("The prior mean is {} and the MLE is {}, and their weights add to 1.", centre, estimate)
        size = joint.evidence.data[0].size
        if size.is_Symbol and not weight.has(Reduction) and sp.limit(weight, size, sp.oo) == 1:
            work.say("As {}, the MLE takes all the weight.", t.relation(tree(size), "->", tree(sp.oo)))
