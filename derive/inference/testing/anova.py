"""Several linear equations about the means of a normal model: the F test, or chi-square if the variance is known."""

from __future__ import annotations

from functools import partial

import sympy as sp

from derive.algebra.functions import named_law
from derive.algebra.sums import normal_form
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.inference.testing.formulas import minus, over, plus
from derive.inference.testing.hypotheses import H0
from derive.inference.testing.linear import Pool, fit
from derive.inference.testing.names import introduce, is_by_formula
from derive.inference.testing.normal import sample_variance, scaled_variance, writer_for
from derive.inference.testing.parameters import Values
from derive.inference.testing.pivot_tests import name_statistic
from derive.inference.testing.procedure import Procedure
from derive.inference.testing.references import Reference, Tail, noncentral_tail, noncentrality
from derive.probability.law_lines import cite_law
from derive.probability.sampling_normal import explain_lost_freedom
from derive.syntax import tree as t
from derive.work import Work, tree, words


def _residual_squares(pool: Pool, accent: str, label: str, work: Work) -> t.Node:
    with work.section("The fit under {}", t.Sym("H" + label)):
        body = plus(*map(tree, fit(pool, work, accent).squares))
        return introduce([t.Sym("RSS", t.Num(label))], body, "the residual sum of squares", work)


def f_test(restriction: Values, pool: Pool, work: Work) -> Procedure:
    count = sp.S(len(restriction))
    full = _residual_squares(pool, "hat", "1", work)
    restricted = _residual_squares(pool.restricted(restriction), "tilde", "0", work)
    with work.section("The statistic"):
        rise = minus(restricted, full)
        formula, law = over(rise, tree(pool.scale)), named_law("ChiSquared", count)
        reason = "under {}, the {} restrictions free that many independent normal directions"
        cite_law(formula, law, words(reason, H0, count), work)
        if not pool.known:
            variance = sample_variance(
                full, pool.freedom, [each.variable for each in pool.samples], None, work
            )
            lost, write = sp.S(len(pool.coefficients)), writer_for(fit(pool, work))
            explain_lost_freedom(scaled_variance(pool, variance), pool.count, lost, work, write)
            formula, law = over(over(rise, tree(count)), variance), named_law("F", count, pool.freedom)
        null = Reference(law)
        name = name_statistic(formula, null, "large when the restrictions spoil the fit", work)
        why = ", a ratio of independent chi-squares per degree of freedom" * (not pool.known)
        cite_law(name, law, words("under {}" + why, H0), work)
    alternative = partial(_alternative, name, null, restricted, pool)
    return Procedure(name, null, 1, "chi-square" if pool.known else "F", True, alternative)


def _alternative(statistic: t.Node, null: Reference, restricted: t.Node, pool: Pool, work: Work) -> Tail:
    if not is_by_formula(restricted, work):
        raise Unsolved("The power needs the estimates under the null hypothesis in closed form.")
    members = {each.variable.symbol: each.mean for each in pool.samples}
    misfit = work.problem.as_random(work.read(restricted)).xreplace(members)
    reason = "the restricted sum of squares with each observation at its mean, over the variance"
    shift = noncentrality(tidy(normal_form(misfit) / pool.scale, work.problem.signs), reason, work)
    return noncentral_tail(
        statistic, null, shift, "the rise now squares normal variables whose means are not 0", work
    )
