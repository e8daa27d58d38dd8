"""What is said after an answer: the method, the decision, and the exact result where an approximation is poor."""

from __future__ import annotations

from contextlib import suppress

import sympy as sp

from derive.algebra.sums import Total, depends, substitute
from derive.errors import Undefined, Unsolved
from derive.inference.testing.counts import cells_of, fisher_exact, pearson_test
from derive.inference.testing.cutoffs import exact_test
from derive.inference.testing.hypotheses import H0, Hypotheses, read_hypotheses
from derive.inference.testing.intervals import Interval, exact_interval, interval_for
from derive.inference.testing.names import spelled_out, value
from derive.inference.testing.options import Options
from derive.inference.testing.parameters import unknown_letters
from derive.inference.testing.procedure import Procedure, p_value_of
from derive.inference.testing.procedure_choice import procedure_for
from derive.notation.joining import listing
from derive.numbers import number_of, numeral
from derive.steps import Value
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.verify.values import value_of
from derive.work import Work, tree

FEW_COUNTS = 10
"""With fewer successes or failures than this, the normal approximation to a count is poor."""
DIGITS = 4
CONSERVATIVE = ("Clopper-Pearson", "Garwood")


def say_method(method: str, kind: str, exact: bool, work: Work) -> None:
    if method.startswith("exact"):
        manner = "from the statistic's own law, with no approximation"
    elif method in CONSERVATIVE:
        manner = "which is exact: its coverage is at least the level"
    elif exact:
        manner = "which is exact under the model"
    else:
        manner = "which is approximate" + ", for large samples" * (method != "Welch t")
    work.remark(f"Method: the {method} {kind}, {manner}.")


def say_decision(
    rejected: bool, grounds: tuple[str | t.Node, ...], hypotheses: Hypotheses, work: Work
) -> None:
    claims = tuple(each for each in hypotheses.alternative if not isinstance(each, s.Distributed))
    if not rejected:
        ending = (
            "{} is not rejected. The evidence against it is too weak, which does not show that it is true."
        )
        work.remark("{}" * len(grounds) + ending, *grounds, H0)
    elif claims and hypotheses.rival is None:
        work.remark(
            "{}" * len(grounds) + "{} is rejected: the data give evidence that {}.",
            *grounds,
            H0,
            listing(claims),
        )
    else:
        work.remark("{}" * len(grounds) + "{} is rejected: the data give evidence against it.", *grounds, H0)


def conclude(p_value: Value, alpha: sp.Expr, hypotheses: Hypotheses, work: Work) -> None:
    level = number_of(alpha, work)
    if not isinstance(p_value, float) or level is None:
        return
    rejected = p_value <= level
    side = " is at most the level " if rejected else " is above the level "
    digits = DIGITS if abs(p_value - level) > 1e-3 * level else 10
    say_decision(
        rejected, ("The p-value ", numeral(p_value, digits), side, numeral(level), ", so "), hypotheses, work
    )


def _counts(work: Work) -> list[tuple[float, float | None, sp.Expr]] | None:
    """Each observed count, its number of trials if it has one, and its parameter."""
    found = []
    for variable in work.problem.observed_variables:
        named = variable.named
        if named is None or named.family not in ("Bernoulli", "Binomial", "Poisson"):
            return None
        [seen], each = variable.observed, variable.trials or sp.S.One
        count = number_of(
            seen if variable.index is None else Total(seen, variable.index, variable.size), work
        )
        trials = None if named.family == "Poisson" else number_of(variable.size * each, work)
        if count is None or (trials is None and named.family != "Poisson"):
            return None
        found.append((count, trials, named.parameters[-1]))
    return found


def _are_few(counts: list[tuple[float, float | None, sp.Expr]] | None) -> bool:
    return any(
        count < FEW_COUNTS or (trials is not None and trials - count < FEW_COUNTS)
        for count, trials, _ in counts or ()
    )


def _are_whole(counts: list[tuple[float, float | None, sp.Expr]] | None) -> bool:
    return all(abs(count - round(count)) < 1e-9 for count, _, _ in counts or ())


def compare_with_exact_test(test: Procedure, hypotheses: Hypotheses, work: Work) -> None:
    """Unasked: Pearson's statistic beside a likelihood ratio on classes, and an exact test of few counts."""
    if test.exact or hypotheses.restriction is None or value(test.statistic, work) is None:
        return
    if test.method == "likelihood ratio" and cells_of(work.problem) and hypotheses.single is None:
        with work.attempt():
            other = pearson_test(hypotheses, work)
            numbers = (
                value(each, work) for each in (other.statistic, other.null.beyond(other.statistic, 1, work))
            )
            work.remark(
                "Pearson's chi-square is {}, with p-value {}.", *(numeral(v, DIGITS) for v in numbers)
            )
        return
    counts = _counts(work)
    if counts is None or hypotheses.single is None or not _are_whole(counts):
        return
    if len(counts) == 1:
        count, trials, parameter = counts[0]
        null = number_of(substitute(parameter, hypotheses.restriction), work)
        size = trials or number_of(work.problem.observed_variables[0].size, work)
        if null is not None and size and _are_few([(null * size, trials, parameter)]):
            _add_exact_p_value(hypotheses, work)
    elif len(counts) == 2 and _are_few(counts):
        _add_fishers(counts, hypotheses, work)


def compare_with_wald(test: Procedure, work: Work) -> None:
    """Where H0 leaves parameters to estimate and pools none, books and packages often use the Wald error."""
    problem, restriction = work.problem, read_hypotheses(work).restriction or {}
    is_pooled = all(each in unknown_letters(problem) for each in restriction.values())
    if (
        test.method != "z"
        or test.exact
        or is_pooled
        or not problem.parameters[1:]
        or value(test.statistic, work) is None
    ):
        return
    with work.attempt(), suppress(Undefined):
        wald = procedure_for("wald", scratch := work.scratch())
        numbers = (value(each, scratch) for each in (wald.statistic, p_value_of(wald, scratch)))
        work.remark(
            "With the variance at the unrestricted estimates, as many books and packages have it, "
            "the statistic is {} and the p-value {}; Test[wald] derives that.",
            *(numeral(each, DIGITS) for each in numbers),
        )


def _add_exact_p_value(hypotheses: Hypotheses, work: Work) -> None:
    scratch = work.scratch()
    try:
        exact = exact_test(hypotheses, scratch)
        number = value(p_value_of(exact, scratch), scratch)
    except (Unsolved, Undefined):
        return
    if number is not None:
        poor = f"Fewer than {FEW_COUNTS} counts are expected under {{}}, so the approximation is poor. "
        work.remark(
            poor + f"The {exact.method} test gives the p-value {{}}; Test[exact] derives it.",
            H0,
            numeral(number, DIGITS),
        )


def _add_fishers(
    counts: list[tuple[float, float | None, sp.Expr]], hypotheses: Hypotheses, work: Work
) -> None:
    (first, one, p), (second, other, q) = counts
    assert hypotheses.single is not None and hypotheses.restriction is not None
    turn = work.problem.signs.sign(hypotheses.single.target.diff(p)) if p.is_Symbol else None
    number = None
    if one and other and turn and substitute(p - q, hypotheses.restriction) == 0:
        number = fisher_exact(
            (round(first), round(second)), (round(one), round(other)), turn * hypotheses.side
        )
    poor = f"A count is below {FEW_COUNTS}, so the approximation is rough."
    if number is None:
        work.remark(poor)
    else:
        doubled = ", doubling the smaller tail," * (not hypotheses.side)
        work.remark(f"{poor} Fisher's exact test{doubled} gives the p-value {{}}.", numeral(number, DIGITS))


def _fault(interval: Interval, target: sp.Expr, ends: list[float], work: Work) -> str:
    letter, power = target.as_base_exp()
    lower, upper = work.problem.signs.bounds(letter) if letter.is_Symbol and power == 1 else (-sp.oo, sp.oo)
    lower = sp.S.Zero if lower == -sp.oo and work.problem.signs.nonnegative(target) else lower
    if ends[1:] and ends[0] == ends[1]:
        return "The interval has no width"
    if (lower.is_number and min(ends) < lower) or (upper.is_number and max(ends) > upper):
        return "The interval leaves the range of possible values"
    return f"A count is below {FEW_COUNTS}" if interval.method == "Wald" and _are_few(_counts(work)) else ""


def compare_with_range(interval: Interval, number: Value, options: Options, work: Work) -> None:
    """No method uses the stated range of the parameter, or looks for a pole of its target."""
    if not isinstance(number, list) or "prediction" in interval.method:
        return
    target = work.read(interval.target)
    letter, power = target.as_base_exp()
    for bound in work.problem.bounds if interval.exact and letter.is_Symbol else ():
        rooms = [substitute(bound.quantity, {letter: sp.Float(end) ** (1 / power)}) for end in number]
        if broken := sum(bool(room.is_number and room.is_negative) for room in rooms):
            sentence = "{} of the interval breaks {}, which its pivot does not use. {}"
            advice = "The data speak against that assumption.", "Leaving that part out keeps the coverage."
            work.remark(sentence, "All" if broken == 2 else "Part", bound.relation, advice[broken == 1])
    divisor = sp.denom(sp.together(target))
    if (
        not interval.exact
        and 0 in work.problem.signs.possible(divisor)
        and depends(divisor, *unknown_letters(work.problem))
    ):
        with work.attempt(), suppress(Undefined):
            own = interval_for(tree(divisor), options, scratch := work.scratch())
            ends = value_of(spelled_out(own.formula, scratch), scratch.problem)
            if isinstance(ends, list) and ends[0] <= 0 <= ends[1]:
                sentence = "The interval for {} holds 0, where {} is infinite, so this one cannot be trusted."
                work.remark(sentence, divisor, interval.target)


def compare_with_exact_interval(interval: Interval, number: Value, options: Options, work: Work) -> None:
    if interval.exact or number is None:
        return
    target = work.read(interval.target)
    if not (fault := _fault(interval, target, number if isinstance(number, list) else [number], work)):
        return
    scratch, exact = work.scratch(), None
    try:
        other = exact_interval(target, interval.target, options, scratch)
        exact = (
            value_of(spelled_out(other.formula, scratch), scratch.problem)
            if _are_whole(_counts(work))
            else None
        )
    except (Unsolved, Undefined):
        pass
    if exact is None:
        work.remark(f"{fault}, so the approximation is poor here.")
        return
    shown = numeral(exact, DIGITS)
    shown = t.Group(shown.items, "[]") if isinstance(shown, t.Group) else shown
    work.remark(
        f"{fault}, so the approximation is poor. "
        f"The exact ({other.method}) method gives {{}}; the option exact derives it.",
        shown,
    )
