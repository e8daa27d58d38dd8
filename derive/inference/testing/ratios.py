"""Twice the log of the likelihood ratio, and the large-sample tests that rest on it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.logs import expand_logs
from derive.algebra.sums import Maximum, Mean, Minimum, Reduction, Total, masked, outer_reductions, substitute
from derive.algebra.tidy import length, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.estimators.sampling import free_parameters
from derive.inference.likelihood import estimates, likelihood_of
from derive.inference.optimise.objective import sum_tree
from derive.inference.optimise.optimum import Optimum
from derive.inference.testing.formulas import TWO, minus, over, plus, root, times
from derive.inference.testing.hypotheses import H0, H1, Hypotheses, shown_sides, under
from derive.inference.testing.large_samples import chi_square_test
from derive.inference.testing.maxima import restricted_optimum
from derive.inference.testing.names import computed, introduce, symbol_of, value
from derive.inference.testing.parameters import Values, is_on_an_edge
from derive.inference.testing.procedure import Procedure
from derive.inference.testing.references import STANDARD, STANDARD_NORMAL
from derive.model.problem import Problem
from derive.probability.law_lines import cite_law
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words

LRT = t.Call("LRT")


@dataclass(frozen=True)
class Height:
    """The greatest log-likelihood that a hypothesis allows, and what the data must meet for it to be finite."""

    name: t.Node
    expression: sp.Expr
    limits: tuple[sp.Basic, ...] = ()
    optimum: Optimum | None = None
    point: Values | None = None
    """Where it is reached, in the log-likelihood's letters, if that has a closed form."""


@dataclass(frozen=True)
class Ratio:
    expression: sp.Expr
    formula: t.Node
    null: Height
    rival: Height


def _label(hypothesis: t.Sym) -> t.Sym:
    return t.Sym("ell", t.Num(hypothesis.name[1]))


def _cancelled(expression: sp.Expr) -> sp.Expr:
    return min(expression, masked(sp.factor, in_totals(expression)), key=length)


def in_totals(expression: sp.Expr) -> sp.Expr:
    means = (each for each in outer_reductions(expression) if isinstance(each, Mean))
    return substitute(expression, {each: Total(*each.args) / each.size for each in means})


def _brief(expression: sp.Expr, work: Work) -> sp.Expr:
    """Tidied, unless it holds sums of squares, which tidying takes apart at great cost."""
    if any(total.body.has(Reduction) for total in outer_reductions(expression)):
        return expression
    return min(expression, tidy(expression, work.problem.signs), key=length)


def _height(optimum: Optimum, values: Values, hypothesis: t.Sym, work: Work) -> Height:
    """The optimum is over the parameters that the values leave free."""
    objective, likelihood = optimum.objective, likelihood_of(work)
    back, name = objective.letters.back, replace(_label(hypothesis), accent="hat")
    if optimum.implicit:
        number = None if None in optimum.implicit.values() else optimum.number(objective.expression, work)
        if number is None:
            raise Unsolved("The maximum has no closed form. With data, it is found numerically.")
        named = computed([name], number, "the log-likelihood at its maximum", work)
        return Height(named, symbol_of(named, work), (), optimum)
    point = {
        unknown: substitute(objective.letters.forward(substitute(back(unknown), values)), optimum.formulas)
        for unknown in likelihood.blank.unknowns
    }
    limits = tuple(back(substitute(limit, point)) for limit in likelihood.limits)
    terms = [back(substitute(term, optimum.formulas)) for term in objective.terms]
    if objective.unknowns:
        work.define(name, sum_tree(terms), "put in the estimates")
        logs, others = ([term for term in terms if term.has(sp.log) == kind] for kind in (True, False))
        neat = [*(_brief(term, work) for term in logs), *sp.Add.make_args(_cancelled(sp.Add(*others)))]
        if length(sp.Add(*neat)) < length(sp.Add(*terms)):
            work.chain(sum_tree(terms), head=name).equals(
                sum_tree(terms := [e for e in neat if e != 0]), "cancel"
            )
    expression = objective.spelled_out(sp.Add(*terms))
    return Height(name if objective.unknowns else objective.call, expression, limits, optimum, point)


def _under_values(values: Values, extra: tuple[sp.Symbol, ...], hypothesis: t.Sym, work: Work) -> Height:
    likelihood_of(work).logarithm(work)
    with work.section("Under {}", hypothesis):
        return _height(restricted_optimum(values, extra, _label(hypothesis), work), values, hypothesis, work)


def _under_law(claims: tuple[t.Node, ...], hypothesis: t.Sym, work: Work) -> Height:
    problem = under(claims, work)
    with work.section("Under {}", hypothesis), work.supposing(problem):
        if problem.parameters:
            height = _height(estimates(work), {}, hypothesis, work)
            formula, limits = tree(height.expression), list[t.Node]()
        else:
            formula, limits = _log_density(problem, work)
    name = introduce([_label(hypothesis)], formula, "the log-likelihood", work)
    return Height(name, work.read(formula), tuple(work.read(limit) for limit in limits))


def _check_comparable(hypotheses: Hypotheses, work: Work) -> None:
    shapes = [
        [
            (each.bases[0].name, each.law.discrete, set(each.law.support.values))
            for each in problem.observed_variables
            if each.law
        ]
        for problem in (under(hypotheses.null, work), under(hypotheses.alternative, work))
    ]
    if shapes[0] != shapes[1]:
        raise Unsolved("The two laws are not on the same outcomes, so their ratio has no single formula.")


def _log_density(problem: Problem, work: Work) -> tuple[t.Node, list[t.Node]]:
    """With the ends of the supports, which no parameter moves here but the other hypothesis may."""

    objective = likelihood_of(work).logarithm(work)
    limits: list[t.Node] = []
    for each in problem.observed_variables:
        assert each.law is not None
        ends = (each.law.support.lower, Minimum, ">="), (each.law.support.upper, Maximum, "<=")
        for end, extreme, sign in ends:
            seen = (
                each.observed[0] if each.index is None else extreme(each.observed[0], each.index, each.size)
            )
            limits += [t.relation(tree(seen), sign, tree(end))] if end.is_finite else []
    return tree(objective.spelled_out(objective.expression)), limits


def log_ratio(hypotheses: Hypotheses, work: Work) -> Ratio:
    """Each likelihood is maximised over what its hypothesis leaves free; a range is left open on both sides."""
    if Ratio in work.memory:
        return work.memory[Ratio]
    if hypotheses.apart and (hypotheses.rival is None or hypotheses.one_sided_null):
        raise Unsolved(
            "The ratio is derived for two single values, or for hypotheses that meet at one boundary."
        )
    if hypotheses.restriction is None:
        if not hypotheses.alternative:
            raise Unsolved("A likelihood ratio needs a law under each hypothesis.")
        _check_comparable(hypotheses, work)
        null, rival = _under_law(hypotheses.null, H0, work), _under_law(hypotheses.alternative, H1, work)
    else:
        unrestricted = estimates(work) if hypotheses.rival is None else None
        null = _under_values(hypotheses.restriction, hypotheses.extra, H0, work)
        if unrestricted:
            with work.section("With no restriction"):
                rival = _height(unrestricted, {}, H1, work)
        else:
            rival = _under_values(hypotheses.rival or {}, (), H1, work)
    shown = _term_by_term(null, rival, work) or tree(_neatest(2 * (rival.expression - null.expression), work))
    logs = null.point and any(isinstance(part, t.Call) and part.name == "log" for part in t.walk(shown))
    reason = (
        "subtract term by term; a difference of logs is the log of a ratio"
        if logs
        else "subtract and collect"
    )
    with work.section("The ratio"):
        first = times(TWO, minus(rival.name, null.name))
        work.define(LRT, first, words("twice the log of the likelihood ratio, {} over {}", H1, H0))
        work.chain(first, head=LRT).equals(shown, reason)
    counts = likelihood_of(work).blank.abbreviations if null.point else {}
    formula = t.swap(shown, {tree(name): tree(total) for name, total in counts.items()})
    work.memory[Ratio] = Ratio(2 * (rival.expression - null.expression), formula, null, rival)
    return work.memory[Ratio]


def _term_by_term(null: Height, rival: Height, work: Work) -> t.Node | None:
    """Both heights come from one log-likelihood, so each a*log(u) of it gives a*log(u_1/u_0)."""
    if null.point is None or rival.point is None:
        return None
    objective, signs = likelihood_of(work).logarithm(work), work.problem.signs
    parts, others = [], sp.S.Zero
    for term in objective.terms:
        factor, varying = term.as_independent(*objective.unknowns, as_Add=False)
        if not isinstance(varying, sp.log):
            others += term
            continue
        inner = varying.args[0].as_independent(*objective.unknowns, as_Add=False)[1]
        top, bottom = (
            _brief(objective.letters.back(substitute(inner, each.point or {})), work)
            for each in (rival, null)
        )
        if signs.sign(factor) == -1:
            factor, top, bottom = -factor, bottom, top
        if top != bottom:
            parts.append((factor, t.Call("log", (_quotient(top, bottom),))))
    high, low = (
        _cancelled(objective.letters.back(substitute(others, each))) for each in (rival.point, null.point)
    )
    rest = _neatest(high - low, work)
    if any(factor.as_numer_denom()[1] == 2 for factor, _ in parts) or len(parts) + (rest != 0) < 2:
        return plus(*(times(tree(2 * factor), log) for factor, log in parts), tree(tidy(2 * rest, signs)))
    last = tree(rest)
    return times(
        TWO,
        plus(
            *(times(tree(factor), log) for factor, log in parts),
            *(last.terms if isinstance(last, t.Add) else [last]),
        ),
    )


def _quotient(top: sp.Expr, bottom: sp.Expr) -> t.Node:
    """Cancelled only where that leaves it shorter, so that a typed 0.35 stays in sight."""
    whole = top / bottom
    if top.is_number != bottom.is_number and not all(
        each.as_numer_denom()[1] == 1 or each.is_number for each in (top, bottom)
    ):
        return tree(whole)
    fractions = all(each.as_numer_denom()[1] != 1 for each in (top, bottom))
    if not (top.is_number or bottom.is_number) and (
        fractions or length(whole) < length(top) + length(bottom)
    ):
        return tree(whole)
    return over(tree(top), tree(bottom))


def _neatest(difference: sp.Expr, work: Work) -> sp.Expr:
    signs = work.problem.signs
    return min(
        (tidy(difference, signs), tidy(sp.expand_mul(expand_logs(difference, signs)), signs)), key=length
    )


class Impossible(Undefined):
    """The data cannot occur under one hypothesis."""

    def __init__(self, hypothesis: t.Sym, limit: sp.Basic) -> None:
        outcome, verdict = (
            ("infinite", "rejected at every level") if hypothesis == H0 else ("0", "not rejected")
        )
        cause = "These data are impossible under {}, which needs {}: the ratio is {}, and {} is {}."
        super().__init__(spoken(words(cause, hypothesis, limit, outcome, H0, verdict)))
        self.hypothesis = hypothesis


def check_supports(ratio: Ratio, hypotheses: Hypotheses, work: Work) -> None:
    """The formula holds only for data that both hypotheses allow. With no restriction, any are allowed."""
    sides = [(ratio.null, ratio.rival, H0), (ratio.rival, ratio.null, H1)]
    is_unrestricted = hypotheses.restriction is not None and hypotheses.rival is None
    own = [
        (hypothesis, limit)
        for height, other, hypothesis in sides[: 1 if is_unrestricted else 2]
        for limit in height.limits
        if isinstance(limit, sp.Rel) and limit not in other.limits
    ]
    broken = {
        hypothesis: limit
        for hypothesis, limit in own
        if (gap := value(tree(limit.lhs - limit.rhs), work)) and not limit.func(gap, 0)
    }
    if broken and is_unrestricted and hypotheses.side:
        # The boundary between the two is ruled out, and so is every value on its far side from the estimate.
        gap = value(estimated_gap(hypotheses, ratio, work), work)
        if gap is None:
            raise Unsolved("The boundary between the hypotheses rules these data out.")
        if gap * hypotheses.side < 0:
            broken = {H1: broken[H0]} | ({} if hypotheses.one_sided_null else broken)
    if len(broken) > 1:
        raise Undefined("These data are impossible under both hypotheses.")
    if broken:
        raise Impossible(*broken.popitem())
    work.require(*(limit for _, limit in own))


def freedom_of(hypotheses: Hypotheses, work: Work) -> sp.Expr:
    assert hypotheses.restriction is not None
    problem = work.problem
    if is_on_an_edge(hypotheses.restriction, problem):
        raise Unsolved(
            "The null value is on the edge of the parameter's range, where the chi-square law fails."
        )
    everything = len(free_parameters(problem)[0])
    left = len(problem.parameters) - len(hypotheses.restriction) + len(hypotheses.extra)
    if hypotheses.rival is not None or everything <= left:
        raise Unsolved(
            "The chi-square law needs a null hypothesis that is a special case of the alternative."
        )
    work.say("The number of free parameters is {} in all, and {} under {}.", str(everything), str(left), H0)
    return sp.S(everything - left)


def estimated_gap(hypotheses: Hypotheses, ratio: Ratio, work: Work) -> t.Node:
    """The estimate less its null value."""
    claim, optimum = hypotheses.single, ratio.rival.optimum
    assert claim is not None and optimum is not None
    if optimum.is_closed(claim.target):
        estimate = tree(optimum.formula(claim.target))
    else:
        estimate = computed(
            [t.Sym("g", accent="hat")], optimum.number(claim.target, work) or 0, "the estimate", work
        )
    return minus(estimate, shown_sides(claim, work)[1])


def wilks_test(hypotheses: Hypotheses, work: Work) -> Procedure:
    ratio = log_ratio(hypotheses, work)
    with work.section("The law under {}", H0):
        freedom = freedom_of(hypotheses, work)
        name = introduce(map(t.Sym, "WGQ"), ratio.formula, None, work)
        work.given(
            t.relation(name, "=", times(TWO, minus(ratio.rival.name, ratio.null.name))), "the statistic"
        )
        reason = "approximately, in a large sample: the difference in free parameters (Wilks's theorem)"
        test = chi_square_test(name, freedom, "likelihood ratio", reason, work)
        if not hypotheses.side:
            return test
        signed = times(t.Call("sign", (estimated_gap(hypotheses, ratio, work),)), root(name))
        name = introduce(
            map(t.Sym, "RZ"), signed, "the alternative has one side, so take the signed root", work
        )
        cite_law(name, STANDARD_NORMAL, "approximately", work)
    return Procedure(name, STANDARD, hypotheses.side, "likelihood ratio", False)
