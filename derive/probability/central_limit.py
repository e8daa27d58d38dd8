"""The normal approximation to a sum, where its exact law is not known or the approximation is asked for."""

from __future__ import annotations

import sympy as sp

from derive.algebra.functions import Quantile, named_law
from derive.algebra.ranges import Range
from derive.algebra.sums import Mean, Reduction, Total, substitute
from derive.algebra.tidy import tidy
from derive.errors import Undefined, Unsolved
from derive.model.families import law_of
from derive.model.law import Law
from derive.numbers import exact, number_of, numeral
from derive.probability.cores import cores
from derive.probability.dependence import Setting
from derive.probability.intervals import at_point, is_plain, parts_of_event, standardised, written_event
from derive.probability.joint import Branch, branches_of, random_symbols, ranges_of, units_of
from derive.probability.moments import expectation, variance_of
from derive.probability.polynomials import is_linear, linear_parts
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import APPROXIMATE, BY_MOMENTS, BY_THEOREM, Chain, Reason, Work, tree, words

SUMS = {
    "Binomial",
    "Poisson",
    "NegativeBinomial",
    "Gamma",
    "ChiSquared",
    "Normal",
    "Hypergeometric",
    "Multinomial",
}
"""The families whose members are sums of many like terms."""
Sizes = dict[sp.Expr, sp.Expr]


def by_central_limit(chain: Chain, event: sp.Basic, statistic: sp.Expr, work: Work) -> sp.Expr:
    sizes = _sizes(statistic, work)
    if (sure := work.problem.signs.assuming(*sizes).holds(event)) is not None:
        work.require(*sizes)
        chain.equals(
            int(sure), "it holds for every possible value" if sure else "no possible value satisfies it"
        )
        return sp.S(int(sure))
    law = _normal(*_moments(statistic, work))
    value = _as_normal(chain, event, statistic, law, work)
    work.remark(APPROXIMATE)
    return value


def on_request(chain: Chain, event: sp.Basic, work: Work) -> sp.Expr:
    """For any linear combination of variables and sums, whether or not its exact law is known."""
    setting = Setting(work.problem)
    found = cores(event, work)[:1] or random_symbols(event, work.problem)
    if len(found) != 1 or not (is_linear(found[0], setting) or is_of_sums(found[0], work)):
        raise Unsolved("The normal approximation is for an event about one sum, mean or count.")
    [statistic] = found
    if is_of_sums(statistic, work):
        law = _normal(*_moments(statistic, work))
    else:
        law = _normal(*_mean_and_variance(statistic, work))
    sizes = {each.size: work.problem.at.get(each.size, each.size) for each in statistic.atoms(Mean)}
    value = _as_normal(chain, event, statistic, law, work, sizes)
    families = {each.family for each in setting.variables(statistic)}
    if is_of_sums(statistic, work) or (
        families <= SUMS and not setting.ancestors(setting.variables(statistic))
    ):
        work.remark(BY_THEOREM)
    else:
        work.remark(BY_MOMENTS)
    [whole], point_event = ranges_of(law), at_point(event, statistic, law.point, work)
    corrected = _corrected(point_event, statistic, whole, work, sizes)
    if corrected is None and _step(statistic, work) is not None:
        work.remark("No continuity correction is made, since the bound or the size is a letter.")
    if corrected and not event.has(sp.Eq, sp.Ne):
        board = work.scratch()
        plain = standardised(board.chain(0), parts_of_event(point_event, whole, board), law, "approx", board)
        number = number_of(plain, board)
        shown = tree(plain) if number is None else t.relation(tree(plain), "approx", numeral(number))
        work.remark("Without the continuity correction it is {}.", shown)
    return value


def _normal(mean: sp.Expr, variance: sp.Expr) -> Law:
    if variance == 0:
        raise Unsolved("It does not vary, so it has no normal approximation.")
    return law_of(named_law("Normal", mean, variance), sp.Dummy("s", real=True))


def _as_normal(
    chain: Chain, event: sp.Basic, statistic: sp.Expr, law: Law, work: Work, sizes: Sizes | None = None
) -> sp.Expr:
    [whole], point_event = ranges_of(law), at_point(event, statistic, law.point, work)
    corrected = _corrected(point_event, statistic, whole, work, sizes or {})
    parts = parts_of_event(point_event, whole, work) if corrected is None else corrected
    if not parts or parts == [whole]:
        raise Unsolved("The normal approximation says nothing about this event.")
    if corrected:
        work.require(*(sp.Eq(size, number) for size, number in (sizes or {}).items()))
    if corrected or not is_plain(event, statistic):
        correction = "the continuity correction: cut midway between possible values"
        reason: Reason = correction if corrected else words("solve for {}", statistic)
        chain.equals(t.Call("P", (written_event(parts, whole, statistic),)), reason)
    return standardised(chain, parts, law, "approx", work)


def quantile_by_central_limit(statistic: sp.Expr, level: sp.Expr, work: Work) -> sp.Expr:
    signs, (mean, variance) = work.problem.signs, _moments(statistic, work)
    deviation, score = tidy(sp.sqrt(variance), signs), Quantile(named_law("Normal", 0, 1), level)
    score = sp.S.Zero if level == sp.S.Half else score
    value, shown = mean + deviation * score, t.Add((tree(mean), t.Mul((tree(deviation), tree(score)))))
    call = t.Call("Quantile", (tree(statistic), tree(level)))
    reason = "the central limit theorem: the mean, plus the standard deviation times the normal quantile"
    work.given(t.relation(call, "approx", shown), reason)
    if isinstance(statistic, Total) and _counts_in_ones(statistic.body, work):
        value = sp.ceiling(value - sp.S.Half)
        reason = "the continuity correction: the least whole number that reaches it with half a step added"
        work.given(t.relation(call, "approx", tree(value)), reason)
    if (point := number_of(value, work)) is not None:
        sized = signs.assuming(*_sizes(statistic, work))
        if sized.holds(statistic < exact(point)) or sized.holds(statistic > exact(point)):
            raise Unsolved("The normal approximation puts this quantile outside the possible values.")
    work.remark(APPROXIMATE)
    return value


def is_of_sums(statistic: sp.Expr, work: Work) -> bool:
    """Whether it is linear in sums of independent terms."""
    setting = Setting(work.problem)
    sums = linear_parts(statistic, setting)[1]
    return bool(sums) and all(
        isinstance(each, Total | Mean) and setting.has_independent_terms(each) for each in sums
    )


def _sizes(statistic: sp.Expr, work: Work) -> list[sp.Basic]:
    return [sp.Eq(s.size, work.problem.at.get(s.size, s.size)) for s in statistic.atoms(Total, Mean)]


def _moments(statistic: sp.Expr, work: Work) -> tuple[sp.Expr, sp.Expr]:
    setting = Setting(work.problem)
    if not is_of_sums(statistic, work):
        raise Unsolved(
            spoken(words("{} has no known law, and is not a sum of independent terms.", statistic))
        )
    if any(parent.index is None for parent in setting.ancestors(setting.variables(statistic))):
        raise Unsolved("The terms share a random parameter, so the central limit theorem does not apply.")
    return _mean_and_variance(statistic, work)


def _mean_and_variance(statistic: sp.Expr, work: Work) -> tuple[sp.Expr, sp.Expr]:
    try:
        with work.section("Its mean and variance"):
            return expectation(statistic, work), variance_of(statistic, work)
    except Undefined:
        raise Unsolved(
            "No exact law is known, and the normal approximation needs a finite variance."
        ) from None


def _step(statistic: sp.Expr, work: Work) -> sp.Expr | None:
    """The gap between neighbouring values: of a mean of counts, or of whole multiples of counts."""
    if isinstance(statistic, Mean):
        return 1 / statistic.size if _counts_in_ones(statistic.body, work) else None
    shift, scales = linear_parts(statistic, Setting(work.problem))
    terms = [core.body if isinstance(core, Total) else core for core in scales]
    if (
        shift != 0
        or any(each.has(Reduction) for each in terms)
        or not all(e.is_Integer for e in scales.values())
    ):
        return None
    return abs(sp.gcd(list(scales.values()))) if all(_counts_in_ones(each, work) for each in terms) else None


def _corrected(
    event: sp.Basic, statistic: sp.Expr, whole: Range, work: Work, sizes: Sizes
) -> list[Range] | None:
    """The event widened by half a step, where the statistic has even steps and the bounds are numbers."""
    if (step := _step(statistic, work)) is None:
        return None
    step, count = substitute(step, sizes), sp.Dummy("k", integer=True)
    counted = substitute(event, {whole.variable: step * count})
    if counted.free_symbols != {count}:
        return None
    parts = parts_of_event(counted, Range(count, -sp.oo, sp.oo, True), work)
    return [whole.between((part.lower - sp.S.Half) * step, (part.upper + sp.S.Half) * step) for part in parts]


def _counts_in_ones(term: sp.Expr, work: Work) -> bool:
    if not all(each.law for each in work.problem.variables_in(term)):
        return False
    branches = branches_of(units_of(term, work.problem), Branch())
    values = [branch.of(term) for branch in branches]
    if all(value.is_Integer for value in values):
        return sp.gcd([value - values[0] for value in values]) == 1
    return any(value.is_Symbol for value in values) and all(value.is_integer for value in values)
