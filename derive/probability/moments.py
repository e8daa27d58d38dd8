"""The questions E, Var, SD, Cov, Corr and MGF, and the same for other methods to call."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from derive.algebra.sums import Maximum, Minimum, Obs, Reduction, substitute
from derive.errors import Infinite, InputError, Undefined, Unsolved
from derive.model.problem import base_of
from derive.model.spellings import names_in
from derive.probability.closing import last_form
from derive.probability.dependence import Setting
from derive.probability.generating import use_found_function
from derive.probability.joint import has_random_size, ranges_of, state_values
from derive.probability.operators import Covariance, Expectation, Moment, Variance
from derive.probability.polynomials import LONG_SUM, with_long_sums_folded
from derive.probability.random_sums import with_random_sum_named
from derive.probability.rewriting import continued, work_out
from derive.probability.simulation import confirm_by_simulation
from derive.probability.stated import as_moments, read_condition, stated_moments
from derive.probability.stretches import in_stretches
from derive.probability.task import trial
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.work import Chain, Result, Work, tree, words

MOST_VALUES_TO_SUM = 10_000
ESTIMATING = ("MLE", "MoM", "MAP", "UMVUE", "CRLB", "CI")


def expectation(expression: sp.Expr, work: Work) -> sp.Expr:
    return _once(Expectation.of(expression), work)


def variance_of(expression: sp.Expr, work: Work) -> sp.Expr:
    return _once(Variance.of(expression), work)


def covariance_of(first: sp.Expr, second: sp.Expr, work: Work) -> sp.Expr:
    return _once(Covariance.of(first, second), work)


def _once(moment: Moment, work: Work) -> sp.Expr:
    return work.memory[moment] if moment in work.memory else work_out(moment, work)


def read_statistic(node: t.Node, work: Work) -> sp.Expr:
    """As a function of the random sample: an estimate such as MLE[theta] becomes an estimator."""
    typed = {t.key(name) for name in names_in([node])}
    reader = work.reader

    def ask(call: t.Call) -> Any:
        assert reader.ask is not None
        remarks = len(work.remarks)
        formula, problem = reader.ask(call), work.problem
        # They are about the estimate, and would be read as being about the moment.
        del work.remarks[remarks:]
        if call.name not in QUESTIONS:
            return formula
        pairs = (pair for each in problem.variables for pair in zip(each.observed, each.symbols, strict=True))
        return formula.xreplace(
            {base_of(x): base_of(big) for x, big in pairs if typed.isdisjoint((str(x), base_of(x).name))}
        )

    statistic = with_long_sums_folded(replace(reader, ask=ask).number(node), Setting(work.problem))
    return statistic.xreplace({member: work.problem.as_random(member) for member in statistic.atoms(Obs)})


def opened(question: t.Node, expression: sp.Expr, work: Work, reason: str = "") -> Chain:
    """A chain from the question as typed to the expression that it stands for."""
    defined = [name for name in names_in([question]) if t.key(name) in work.problem.definitions or name.name in
               {each.name.name for each in work.problem.definitions.values()}]  # fmt: skip
    nested = any(isinstance(part, t.Call) and part.name in QUESTIONS for part in list(t.walk(question))[1:])
    if t.Dots() in t.walk(question) and any(_is_long_sum(part) for part in t.walk(tree(expression))):
        return continued(work, question, expression, reason or "write it as a sum")
    if not (reason or defined or nested):
        return work.chain(question)
    reason = reason or ("put in the result above" if nested else "put in the definition")
    return work.chain(question).equals(expression, reason)


def _is_long_sum(node: t.Node) -> bool:
    """Written out, it has too many variables for the verifier."""
    end = node.upper if isinstance(node, t.Reduce) else None
    return isinstance(end, t.Num) and float(end.text) >= LONG_SUM


def _answer(call: t.Call, work: Work) -> Result:
    if work.problem.moments:
        stated_moments(work).check()
    use_found_function(call, work)
    operands, given = _read(call, work)
    if _needs_its_law(sp.Tuple(*operands), sp.Tuple(*given), work):
        operands, given = _read(call := with_random_sum_named(call, work), work)
    note_new_members([*operands, *given], work)
    note_unused_values([*operands, *given], work)
    state_values(sp.Tuple(*operands, *given), work)
    work.require(*Setting(work.problem).counted_members(*operands, *given))
    expression = as_moments(call.name, operands, given)
    if call.name == "Corr" and any(_is_constant(each, given, work) for each in operands):
        raise Undefined("A constant has variance 0, so it has no correlation.")
    reason = {"SD": "the square root of the variance", "Corr": "the definition of correlation"}.get(
        call.name, ""
    )
    chain = opened(call, expression, work, reason)
    # Asked for a family's own mean or variance, we derive it rather than quote it.
    quoting = call.name in ("Cov", "Corr") or bool(call.given) or not _is_plain_variable(operands[0], work)
    quoting = quoting or _is_only_estimated(call, work)
    if (
        whole := in_stretches(call, given, lambda board: work_out(expression, board, None, quoting), work)
    ) is not None:
        return result_of(whole)
    _check_possible(given, work)
    value = work_out(expression, work, chain, quoting)
    confirm_by_simulation(call, value, work)
    return replace(result_of(value), formula=last_form(value, chain))


def _is_only_estimated(call: t.Call, work: Work) -> bool:
    """In MLE[Var[X_i]] the variance is the target, and not the question."""
    holding = [each.question for each in work.problem.questions if call in t.walk(each.question)]
    return bool(holding) and all(isinstance(each, t.Call) and each.name in ESTIMATING for each in holding)


def _read(call: t.Call, work: Work) -> tuple[list[sp.Expr], tuple[sp.Basic, ...]]:
    return [read_statistic(each, work) for each in call.args], read_condition(call.given, work.reader)


def _needs_its_law(operands: sp.Tuple, given: sp.Tuple, work: Work) -> bool:
    """Whether a random number of terms stands where the tower rule alone would not get through."""
    extremes = sp.Tuple(*operands.atoms(Minimum, Maximum))
    on_event = any(isinstance(each, sp.Lt | sp.Le | sp.Gt | sp.Ge) for each in given)
    return has_random_size(sp.Tuple(operands if on_event else extremes, given), work)


def _is_constant(operand: sp.Expr, given: tuple[sp.Basic, ...], work: Work) -> bool:
    """At the numbers, too: the general formula may have cancelled a variance that they make 0."""
    if not (work.problem.is_random(operand) and work.problem.at):
        return not work.problem.is_random(operand)
    with suppress(Unsolved, Undefined):
        return substitute(work_out(Variance.of(operand, given=given), work.scratch()), work.problem.at) == 0
    return False


def note_new_members(operands: list[sp.Basic], work: Work) -> None:
    """Beside a statistic of the whole sample, a numbered member is meant to be one of its terms."""
    whole = sp.Tuple(*operands)
    for member in sorted(whole.atoms(Obs), key=sp.default_sort_key):
        variable = work.problem.variable(member)
        if not (variable and substitute(member.index - variable.size, work.problem.at).is_positive):
            continue
        statistics = (each for each in whole.atoms(Reduction) if each.has(member.base))
        if member.index.is_Integer and any(each.size == variable.size for each in statistics):
            new = Obs(member.base, work.problem.symbols.index("n") + 1)
            sentence = words("The sample is too small to have a {}. A new draw is written {}.", member, new)
            raise Undefined(spoken(sentence))
        work.remark("{} lies beyond the sample, so it is taken as a new, independent draw.", member)


def note_unused_values(operands: list[sp.Basic], work: Work) -> None:
    """`at` gives a number to a letter of the answer, and a parameter that is averaged over is in none."""
    whole, setting = sp.Tuple(*operands), Setting(work.problem)
    for parent in setting.ancestors(setting.variables(whole)):
        if parent.symbol in work.problem.at and not whole.has(parent.symbol):
            value = sp.Eq(parent.symbol, work.problem.at[parent.symbol], evaluate=False)
            sentence = "{} is not used: {} has a law, and is averaged over. To hold it, add | {} inside the question."
            work.remark(sentence, value, parent.symbol, value)


def _check_possible(given: tuple[sp.Basic, ...], work: Work) -> None:
    """Raise Undefined if the condition gives a variable a value that it cannot take."""
    for name, value in Setting(work.problem, given).held.items():
        variable = work.problem.variable(name)
        if value != name and variable and variable.law:
            from derive.probability.conditioning import Condition, joint_under

            with suppress(Unsolved):
                joint_under(name, Condition({name: value}, sp.true), board := trial(work))
                work.require(*(each for each in board.conditions if value in each.args))


def _is_plain_variable(operand: sp.Expr, work: Work) -> bool:
    variable = work.problem.variable(operand) if isinstance(operand, sp.Symbol | Obs) else None
    if variable is None or variable.law is None or len(variable.symbols) > 1:
        return False
    too_long = (ranges_of(variable.law)[0].terms or 0) > MOST_VALUES_TO_SUM
    return not (too_long or work.problem.is_random(sp.Tuple(*variable.law.free_symbols)))


def result_of(value: sp.Expr) -> Result:
    """A decimal in a formula comes from quadrature."""
    return Result(value, status="numeric" if value.has(sp.Float, sp.Integral, sp.Sum) else "exact")


mean = variance = standard_deviation = covariance = correlation = _answer


def generating_function(call: t.Call, work: Work) -> Result:
    point = work.reader.number(call.args[1] if len(call.args) > 1 else t.Sym("t"))
    if work.problem.is_random(point):
        raise InputError("The second argument of MGF is a number or a letter.", "Write MGF[X, t].", call.span)
    operand = sp.exp(point * read_statistic(call.args[0], work))
    moment = Expectation.of(operand, given=read_condition(call.given, work.reader))
    note_unused_values([moment], work)
    question = replace(call, args=(call.args[0], tree(point)))
    try:
        value = work_out(moment, work, opened(question, moment, work, "the definition"))
    except Infinite:
        if point.is_Symbol and work.problem.signs.possible(point) >= {-1, 0, 1}:
            raise Infinite(
                spoken(words("It is infinite for every {} other than 0, where it is 1.", point))
            ) from None
        raise
    confirm_by_simulation(question, value, work)
    return result_of(value)
