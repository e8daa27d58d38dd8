"""Tests on one statistic whose law is derived: Neyman and Pearson's, and the exact test of one parameter."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import sympy as sp

from derive.algebra.solving import occurrences
from derive.algebra.sums import Mean, Total, depends, normal_form, substitute
from derive.algebra.tidy import product_of, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.likelihood import log_likelihood
from derive.inference.testing.exact import carrier, direction_in, sole_parameter, sole_statistic, with_letter
from derive.inference.testing.hypotheses import H0, H1, Hypotheses, under
from derive.inference.testing.names import introduce
from derive.inference.testing.parameters import equations, unknown_letters
from derive.inference.testing.procedure import Procedure
from derive.inference.testing.ratios import LRT, Ratio, log_ratio
from derive.inference.testing.references import STANDARD, STANDARD_NORMAL, Reference, Tail, reference_of
from derive.model.problem import Problem
from derive.probability.dependence import Setting
from derive.probability.moments import expectation, variance_of
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words


@dataclass(frozen=True)
class Reduced:
    """The log ratio is `function` of the statistic alone, and rises (1) or falls (-1) with it."""

    statistic: t.Node
    function: sp.Expr
    direction: int


def reduce_ratio(hypotheses: Hypotheses, ratio: Ratio, work: Work) -> Reduced | None:
    """Find the statistic through which the data enter, and say which way the ratio moves with it."""
    problem = work.problem if hypotheses.claims else under(hypotheses.null, work)
    with work.supposing(problem):
        whole = problem.as_random(work.read(ratio.formula))
        found = _monotone_in_one(whole, problem)
        if set(ratio.null.limits) != set(ratio.rival.limits):
            step = _step_at_the_end(ratio, work)
            agrees = step is not None and (not problem.is_random(whole) or (found and found[::2] == step))
            found = (step[0], whole, step[1]) if step and agrees else None
    if found is None:
        return None
    statistic, function, direction = found
    if not direction and not (direction := _by_monotone_score(statistic, hypotheses, work)):
        return None
    with work.section("From the ratio to a cut-off"):
        if function != whole:
            shown = tree(problem.as_observed(function))
            work.chain(LRT).equals(shown, words("collect the terms in {}", problem.as_observed(statistic)))
        trend, sign = ("rises", ">") if direction > 0 else ("falls", "<")
        rule = t.relation(tree(statistic), sign, t.Sym("c"))
        work.say(
            f"The ratio {trend} with {{}}, so it is large exactly when {{}} for some cut-off.",
            statistic,
            rule,
        )
    return Reduced(tree(statistic), function, direction)


def _monotone_in_one(whole: sp.Expr, problem: Problem) -> tuple[sp.Expr, sp.Expr, int] | None:
    """The statistic, the log ratio in terms of it, and the direction: 0 where no sign is proved."""
    setting, signs, letter = Setting(problem), problem.signs, sp.Dummy(real=True)
    form = whole if sole_statistic(whole, problem) is not None else normal_form(whole)
    if (statistic := sole_statistic(form, problem)) is None:
        terms = sp.Add.make_args(sp.expand_mul(form))
        random = tidy(sp.Add(*filter(setting.is_random, terms)), signs)
        return (random, whole, 1) if setting.reductions(random) else None
    direction = direction_in(form, statistic, problem) or 0
    if not direction and not setting.reductions(statistic):
        weight, core = setting.split(
            sp.Add(*filter(setting.is_random, sp.Add.make_args(sp.expand_mul(form))))
        )
        if isinstance(core, sp.Pow | sp.Abs) and (sign := signs.sign(weight)):
            return core, whole, sign
    function = with_letter(form, statistic, letter)
    if not depends(slope := function.diff(letter), letter):
        number, logs = sp.factor_terms(slope).as_coeff_Mul()
        slope, rest = number * tidy(sp.logcombine(logs), signs), substitute(function, {letter: sp.S.Zero})
        collected = product_of(slope, statistic) + rest
        form = collected if form != whole or occurrences(function, letter) > 1 else whole
    if signs.possible(statistic) <= {-1, 0}:
        return -statistic, form, -direction
    return statistic, form, direction


def _by_monotone_score(statistic: sp.Expr, hypotheses: Hypotheses, work: Work) -> int:
    """If the score rises with the statistic at every value of the parameter, so does the ratio of any two."""
    problem = work.problem
    if hypotheses.single is None or len(problem.parameters) != 1:
        return 0
    [letter] = unknown_letters(problem)
    score = normal_form(problem.as_random(log_likelihood(work).diff(letter)))
    core = -statistic if statistic.could_extract_minus_sign() else statistic
    direction = direction_in(score, core, problem) if sole_statistic(score, problem) == core else None
    turn = problem.signs.sign(hypotheses.single.target.diff(letter))
    return (direction or 0) * (turn or 0) * hypotheses.side * (1 if core == statistic else -1)


def _step_at_the_end(ratio: Ratio, work: Work) -> tuple[sp.Expr, int] | None:
    """Where one support reaches further, the ratio jumps at one extreme of the data: which, and which way."""
    problem = work.problem
    own, other = (
        [
            problem.as_random(work.read(tree(each.gts - each.lts)))
            for each in first.limits
            if each not in second.limits
        ]
        for first, second in ((ratio.null, ratio.rival), (ratio.rival, ratio.null))
    )
    if own[1:] or other[1:] or (statistic := sole_statistic(sp.Tuple(*own, *other), problem)) is None:
        return None
    wider = problem.signs.sign(other[0] - own[0]) if own and other else 1 if own else -1
    direction = direction_in((own or other)[0], statistic, problem)
    return (statistic, -direction * wider) if direction and wider else None


def _law_under(statistic: t.Node, hypotheses: Hypotheses, name: t.Sym, work: Work) -> tuple[Reference, bool]:
    """Exactly if possible, and else by the central limit theorem."""
    with (
        work.section("The law of {} under {}", statistic, name),
        work.supposing(under(hypotheses.side_of(name), work)),
    ):
        law, exact = _any_law(work.read(statistic), work)
    return _translated(law, work), exact


def _any_law(statistic: sp.Expr, work: Work) -> tuple[Reference, bool]:
    with work.attempt():
        return reference_of(statistic, work), True
    if not Setting(work.problem).reductions(statistic) or statistic.atoms(Total, Mean) != set(
        Setting(work.problem).reductions(statistic)
    ):
        raise Unsolved(spoken(words("No law is known for {}, so the cut-off cannot be fixed.", statistic)))
    return nearly_normal(statistic, work), False


def nearly_normal(statistic: sp.Expr, work: Work) -> Reference:
    try:
        mean, variance = expectation(statistic, work), variance_of(statistic, work)
    except Undefined:
        raise Unsolved("The central limit theorem needs a finite variance, which this law lacks.") from None
    law = t.Call("Normal", (tree(mean), tree(variance)))
    work.given(t.relation(tree(statistic), "~", law), "approximately, by the central limit theorem")
    return Reference(STANDARD_NORMAL, sp.sqrt(variance), mean)


def _translated(law: Reference, work: Work) -> Reference:
    """Into this problem's own symbols."""
    return law.at({each: work.problem.symbols[each.name] for each in law.free_symbols if each.is_Symbol})


def most_powerful_test(hypotheses: Hypotheses, work: Work) -> Procedure:
    reduced = reduce_ratio(hypotheses, log_ratio(hypotheses, work), work)
    work.say(
        "By the Neyman-Pearson lemma, rejecting for a large ratio is the most powerful test of its size."
    )
    if reduced is None:
        raise Unsolved("The ratio is no monotone function of one statistic, so its cut-off has no formula.")
    return test_on(reduced.statistic, reduced.direction, hypotheses, work)


def test_on(statistic: t.Node, side: int, hypotheses: Hypotheses, work: Work) -> Procedure:
    """Reject on one side of a statistic, by its law under H0."""
    null, exact = _law_under(statistic, hypotheses, H0, work)

    def alternative(work: Work) -> Tail:
        if hypotheses.restriction is None:
            return _tail_of(_law_under(statistic, hypotheses, H1, work)[0], work)
        return _tail_of(_any_law(work.read(statistic), work)[0], work)

    return Procedure(statistic, null, side, "Neyman-Pearson", exact, alternative)


def _tail_of(law: Reference, work: Work) -> Tail:
    return lambda cut, side: law.beyond(cut, side, work)


def exact_test(hypotheses: Hypotheses, work: Work) -> Procedure:
    claim, values, problem = hypotheses.single, hypotheses.restriction, work.problem
    if claim is None or values is None:
        raise Unsolved("An exact test outside normal models needs a hypothesis about a single parameter.")
    with work.section("The statistic and its law"):
        parameter = sole_parameter(problem)
        statistic, direction = carrier(parameter, work)
        letter = parameter.as_base_exp()[0]
        turn = problem.signs.sign(tidy(claim.target.diff(letter), problem.signs))
        if turn is None:
            raise Unsolved("The hypothesis is no monotone function of the parameter.")
        law = reference_of(statistic, work)
        name, null = tree(statistic), law.at(values)
        if null.named is not None:
            line = t.relation(null.standardised(name), "~", tree(null.named))
            work.given(line, words("at {}", equations(values)))
    method = f"exact {law.family.replace('Binomial', 'binomial')}" if law.discrete else "exact"
    return Procedure(name, null, hypotheses.side * direction * turn, method, True, partial(_tail_of, law))


def mean_only_test(hypotheses: Hypotheses, work: Work) -> Procedure:
    """A whole law against any other: only its mean is put to the test."""
    problem = under(hypotheses.null, work)
    [sample, *others] = problem.observed_variables
    if others or sample.index is None or problem.parameters:
        raise Unsolved("Against any other law, the null hypothesis must fix the law of one sample.")
    average = Mean(sample.symbol, sample.index, sample.size)
    with work.section("The mean under {}", H0), work.supposing(problem):
        law = nearly_normal(average, work)
    law = _translated(law, work)
    name = introduce(map(t.Sym, "ZU"), law.standardised(tree(average)), "standardise", work)
    work.remark("Only the mean is tested: another law with the same mean would not be detected.")
    return Procedure(name, STANDARD, 0, "large-sample z", False)
