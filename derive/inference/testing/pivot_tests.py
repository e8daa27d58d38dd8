"""A test from a pivot: put the null value in. Its power comes from how the pivot moves with the truth."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from derive.algebra.sums import substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.inference.testing.formulas import ONE, minus, over, times
from derive.inference.testing.hypotheses import H0, Hypotheses, shown_sides
from derive.inference.testing.large_samples import settled
from derive.inference.testing.names import introduce, is_by_formula
from derive.inference.testing.pivot import Pivot, standardised
from derive.inference.testing.procedure import Centring, Procedure
from derive.inference.testing.references import STANDARD_NORMAL, Reference, Tail, noncentral_tail
from derive.probability.law_lines import cite_law
from derive.syntax import tree as t
from derive.work import Work, tree, words

STATISTIC_NAMES = {"Normal": "ZU", "StudentT": "TU", "ChiSquared": "WQV", "F": "FR"}


def name_statistic(
    formula: t.Node, law: Reference, reason: str | tuple[str | t.Node, ...], work: Work
) -> t.Node:
    return introduce(map(t.Sym, STATISTIC_NAMES.get(law.family, "TU")), formula, reason, work)


def from_pivot(pivot: Pivot, hypotheses: Hypotheses, work: Work) -> Procedure:
    claim, problem = hypotheses.single, work.problem
    assert claim is not None and hypotheses.restriction is not None
    core, side = work.read(pivot.target), hypotheses.side
    if core == claim.target:
        centre = shown_sides(claim, work)[1]
    else:
        centre = tree(tidy(substitute(core, hypotheses.restriction), problem.signs))
        [letter] = hypotheses.restriction
        turn = problem.signs.sign(tidy(claim.target.diff(letter) / core.diff(letter), problem.signs))
        if turn is None:
            raise Unsolved("The hypothesis is no monotone function of the quantity that has a pivot.")
        side *= turn
    null_variance = pivot.method == "z" and not pivot.exact and pivot.error != pivot.spread
    reason = words(
        "put in {}" + ", and the variance that it implies" * null_variance,
        t.relation(pivot.target, "=", centre),
    )
    with work.section("The statistic"):
        if pivot.estimate is not None and pivot.error is not None:
            formula = standardised(pivot.estimate, centre, pivot.error)
        else:
            formula = _without_unit_divisor(t.swap(pivot.quantity, {pivot.target: centre}))
        name = name_statistic(formula, pivot.law, reason, work)
        where = (
            "at the boundary of {}, where rejection is likeliest" if hypotheses.one_sided_null else "under {}"
        )
        assert pivot.law.named is not None
        cite_law(name, pivot.law.named, words(where + ", approximately" * (not pivot.exact), H0), work)
    test = Procedure(name, pivot.law, side, pivot.method, pivot.exact)
    if pivot.estimate is None or pivot.error is None:
        return replace(test, alternative=partial(_rescaled, pivot, name, centre))
    return replace(
        test,
        alternative=partial(_shifted, pivot, name, centre),
        restated=Centring(pivot.estimate, centre, pivot.error),
    )


def _without_unit_divisor(node: t.Node) -> t.Node:
    return over(node.numerator, node.denominator) if isinstance(node, t.Div) else node


def _rescaled(pivot: Pivot, name: t.Node, centre: t.Node, work: Work) -> Tail:
    """The statistic is the pivot times the true variance over the null one."""
    assert pivot.law.named is not None
    ratio = over(centre, pivot.target)
    cite_law(times(name, ratio), pivot.law.named, "this is the pivot, whatever the truth", work)
    return lambda cut, side: pivot.law.beyond(times(cut, ratio), side, work)


def _shifted(pivot: Pivot, name: t.Node, centre: t.Node, work: Work) -> Tail:
    assert pivot.estimate is not None and pivot.error is not None and pivot.spread is not None
    spread, effect = pivot.spread, minus(pivot.target, centre)
    shift = over(effect, spread)
    if pivot.law.family == "StudentT":
        reason = "the numerator is normal about the true value, and the denominator's law does not change"
        return noncentral_tail(name, pivot.law, shift, reason + "; approximately" * (not pivot.exact), work)
    error = spread
    if pivot.method == "z" and is_by_formula(pivot.error, work):
        error = settled(pivot.error, work)
    if error == spread:
        reason = "the estimate is centred on the true value" + ", approximately" * (not pivot.exact)
        cite_law(name, t.Call("Normal", (shift, ONE)), reason, work)
        return lambda cut, side: t.Call("Phi", (minus(shift, cut) if side > 0 else minus(cut, shift),))

    reason = "approximately, with the variance of the alternative"
    cite_law(standardised(pivot.estimate, pivot.target, spread), STANDARD_NORMAL, reason, work)

    def tail(cut: t.Node, side: int) -> t.Node:
        reach = times(cut, error)
        return t.Call("Phi", (over(minus(effect, reach) if side > 0 else minus(reach, effect), spread),))

    return tail
