"""The posterior mean as a weighted average of the prior mean and the MLE."""

from __future__ import annotations

import sympy as sp

from derive.algebra.solving import solve_equation
from derive.algebra.sums import masked, normal_form, outer_reductions
from derive.algebra.tidy import length, tidy
from derive.inference.bayes.kernel import log_terms
from derive.inference.bayes.posterior import Posterior
from derive.inference.optimise.objective import derivative_terms
from derive.model.families import stated
from derive.probability.calculus import plus
from derive.syntax import tree as t
from derive.work import Work, tree

LONGEST_WEIGHT = 30


def show_weighted_average(call: t.Call, mean: sp.Expr, posterior: Posterior, work: Work) -> None:
    """Wherever it is one: the weight that the two ends imply must be short, and lie between 0 and 1."""
    joint, signs = posterior.joint, work.problem.signs
    [letter], named = joint.letters, joint.priors[0].named
    centre = None if named is None or joint.likelihood.limits else stated(named, "mean")
    if named is None or centre is None or joint.supports[letter].discrete:
        return
    roots = solve_equation(
        derivative_terms(tuple(log_terms(joint.data)), letter, signs), [], letter, signs
    ).roots
    if not roots or len(roots) > 1 or roots[0] == centre:
        return
    estimate = tidy(joint.spelled_out(roots[0]), signs)
    weight = masked(sp.factor, normal_form((mean - centre) / (estimate - centre)))
    weight, rest = tidy(weight, signs), tidy(masked(sp.factor, 1 - weight), signs)
    needs = stated(named, "mean_needs")
    if length(weight) > LONGEST_WEIGHT or (needs is not None and not signs.holds(needs)):
        return
    if not (signs.positive(weight) and signs.positive(rest)):
        return
    with work.section("As a weighted average"):
        average = plus([t.Mul((tree(rest), tree(centre))), t.Mul((tree(weight), tree(estimate)))])
        work.claim(t.relation(tree(mean), "=", average), "split the fraction")
        work.say("The prior mean is {} and the MLE is {}, and their weights add to 1.", centre, estimate)
        for size in {
            each.size for each in joint.evidence.data if each.size.is_Symbol and len(joint.evidence.data) == 1
        }:
            if not outer_reductions(weight) and sp.limit(weight, size, sp.oo) == 1:
                work.say("As {}, the MLE takes all the weight.", t.relation(tree(size), "->", tree(sp.oo)))
