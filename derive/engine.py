"""From a problem's text to its answers."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import sympy as sp

from derive.algebra.sums import Reduction, substitute
from derive.algebra.timelimit import OutOfTime, time_limit
from derive.errors import Infinite, InputError, Undefined, Unsolved
from derive.expressions import derivation
from derive.inference.claims.ruling import Ruling
from derive.loading import load
from derive.model.build import build_problem
from derive.model.estimates import with_estimates_named
from derive.model.problem import Problem
from derive.numbers import numeral, put_numbers_in
from derive.special_cases import (
    at_numbers,
    at_own_values,
    fixable,
    is_broken,
    is_inference,
    with_estimators_written_out,
)
from derive.steps import Answer, Solution, Status, Step, Words, reworded, spoken, with_accents_on_letters
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS, TARGETED, VERDICTS, Question
from derive.syntax.source import parse_problem
from derive.syntax.statements import Fact, Find
from derive.verify.meaning.moments import MOMENTS
from derive.work import Result, Work, tree, words

DEFAULT_SECONDS = 20.0
RECURSION_LIMIT = 10_000
"""Enough for the deepest nesting that the parser allows."""
MATRIX_METHOD = "inference.regression.questions:other"
"""Tried first where there are matrices, which the other methods would take for numbers."""
ABOUT_ESTIMATORS = {*MOMENTS, "AVar", "Distribution"} - {"P"}
UNCONDITIONAL = {*VERDICTS, "OLS", "UMVUE", "Efficiency", "MostPowerful"} - {"Show"}


def solve_text(
    text: str,
    data: Any = None,
    timeout: float = DEFAULT_SECONDS,
    simulate: bool = False,
    folder: Path | None = None,
    filename: str = "",
) -> list[Solution]:
    """Answer every `find`. A `data FILE` statement is read from `folder`, and refused if there is none."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    try:
        sections = [section for section in parse_problem(text) if section.statements]
        problems = []
        for section in sections:
            statements, notes = with_estimates_named(section.statements)
            problem = checked_problem(statements, section.heading, data, folder, timeout)
            problems.append(replace(problem, notes=(*problem.notes, *notes)))
        for problem in problems:
            if problem.independent or any(isinstance(each, Fact) for each in problem.statements):
                load("reconcile:refuse_restrictions")(problem)
        if not any(problem.questions for problem in problems):
            raise InputError("There is no question.", "Add a line such as: find MLE[theta]")
        return [
            Solution(
                problem.heading,
                tuple(each for each in problem.statements if not isinstance(each, Find)),
                tuple(answer(*each, timeout, simulate) for each in _questions(problem, data, folder)),
                tuple(each.part for each in problem.questions),
            )
            for problem in problems
        ]
    except InputError as error:
        raise error.within(text, filename) from None


def _questions(problem: Problem, data: Any, folder: Path | None) -> Iterator[tuple[Find, Problem]]:
    """Each question with its problem. One that brings values of its own has a problem to itself."""
    typed = (each for each in problem.statements if isinstance(each, Find))
    for find, as_typed in zip(problem.questions, typed, strict=True):
        own = problem
        if find.settings:
            own = checked_problem(at_own_values(as_typed, problem), problem.heading, data, folder)
        yield own.questions[0] if find.settings else find, own


def checked_problem(
    statements: Any,
    heading: str = "",
    data: Any = None,
    folder: Path | None = None,
    timeout: float = DEFAULT_SECONDS,
) -> Problem:
    try:
        with time_limit(max(timeout, DEFAULT_SECONDS)):
            problem = build_problem(statements, heading, data, folder)
            if problem.moments or problem.probabilities:
                problem = _reconciled(problem, data, folder)
            if problem.probabilities:
                load("probability.events:check_probabilities")(problem)
    except OutOfTime:
        raise InputError("The model could not be read in time.", "Simplify it, or raise --timeout.") from None
    except Unsolved as reason:
        raise InputError(str(reason)) from None
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The model cannot be worked with ({_described(error)}).", "Check its formulas."
        ) from error
    return problem


def _reconciled(problem: Problem, data: Any, folder: Path | None) -> Problem:
    notes = []
    while change := load("reconcile:restated")(problem, new_work):
        problem = build_problem(change[0], problem.heading, data, folder)
        notes.append(change[1])
    return replace(problem, notes=(*problem.notes, *notes))


def new_work(problem: Problem, simulate: bool = False) -> Work:
    """An empty board. It has its own symbol table, so that one answer's names never reach the next."""
    return Work(replace(problem, symbols=problem.symbols.copy()), _ask, simulate)


def answer(find: Find, problem: Problem, timeout: float = DEFAULT_SECONDS, simulate: bool = False) -> Answer:
    """Only input that cannot be used raises. Whatever else stops the work, the steps reached are kept."""
    work = new_work(problem, simulate)
    for note in problem.notes:
        work.say("{}", note)
    status: Status = "unsolved"
    try:
        with time_limit(timeout):
            return _answered_inside_ranges(find, problem, work)
    except Undefined as error:
        status, reason = "undefined", str(error)
    except Unsolved as error:
        reason = str(error)
    except OutOfTime:
        reason = f"No answer was reached in {timeout:g} seconds. --timeout allows more."
    except InputError as error:
        error.span = error.span or find.question.span
        raise
    except Exception as error:
        # SymPy raises almost anything on mathematics that it cannot do.
        reason = f"The algebra stopped here ({_described(error)})."
    return Answer(
        find.typed, status, find.question, steps=tuple(work.steps), reason=reason, problem=work.problem
    )


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error)[:200]}"


def _answered_inside_ranges(find: Find, problem: Problem, work: Work) -> Answer:
    """The algebra is done inside a family's range. On an end a formula still holds, but a limit or a 0/0 may not."""
    ends = [each for each in problem.assumptions if substitute(each, problem.at) is sp.false]
    is_limit = any(isinstance(part, t.Call) and part.name == "Limit" for part in t.walk(find.question))
    try:
        if not (ends and is_limit):
            return _answered(find, problem, work)
    except Unsolved:
        if (special := _answered_at_all_numbers(find, problem)) is None:
            raise
        return special
    except Undefined as error:
        # An integral that diverges for a general t may converge at the t that is asked about.
        if isinstance(error, Infinite) and (special := _answered_at_all_numbers(find, problem)):
            return special
        if not ends:
            raise
    if special := _answered_at_all_numbers(find, problem):
        return special
    cause = "The argument needs {}, and these numbers are on the end of that range."
    raise Unsolved(spoken(words(cause, ends[0])))


def _answered_at_all_numbers(find: Find, problem: Problem) -> Answer | None:
    """What has no general formula may still have a value."""
    if not is_inference(find, problem) and (letters := fixable(find, problem)):
        with suppress(Unsolved, Undefined, InputError):
            return _answered_at(letters, ("No general formula is found",), find, problem, new_work(problem))
    return None


def _answered(find: Find, problem: Problem, work: Work) -> Answer:
    if problem.records:
        load("inference.likelihood.records:observe_records")(find.question, work)
    result = derivation(find.question, work)
    broken = [each for each in work.conditions if is_broken(each, work)]
    if broken:
        return _answered_where_broken(broken, find, problem, work)
    formula = result.formula or (None if result.expression is None else tree(result.expression))
    value, sign = result.value, work.sign if result.sign == "=" else result.sign
    if value is None and formula is not None:
        value = put_numbers_in(result.subject or find.question, formula, work, sign=sign)
    if value is None and formula == find.question:
        _refuse_bare_question(find.question)
    if isinstance(value, float) and math.isinf(value) and result.expression not in (sp.oo, -sp.oo):
        raise Unsolved("At these numbers it is infinite, or too large to represent.")

    def shown(node: t.Node) -> t.Node:
        return with_accents_on_letters(problem.habits.shown(node))

    numeric = any(isinstance(each, Result) and each.status == "numeric" for each in work.memory.values())
    if isinstance(result, Ruling):
        work.remarks.append(result.sentence)
    return Answer(
        find.typed,
        "numeric" if numeric else result.status,
        with_accents_on_letters(result.subject or find.question),
        formula and problem.habits.shown(formula),
        sign,
        value,
        requires=tuple(map(tree, work.conditions)),
        steps=tuple(step.rewritten(shown) for step in work.steps),
        remarks=tuple(reworded(remark, shown) for remark in work.remarks),
        verdict=result.holds if isinstance(result, Ruling) else None,
        brief=result.brief and shown(result.brief),
        expression=result.expression,
        problem=work.problem,
        figure=result.figure,
    )


def _refuse_bare_question(name: t.Node) -> None:
    """`find Chebyshev`, with no brackets, would be its own answer."""
    if isinstance(name, t.Sym) and len(name.name) > 1 and name.name in QUESTIONS:
        _check_arguments(t.Call(name.name, span=name.span), QUESTIONS[name.name])


def _answered_where_broken(broken: list[sp.Basic], find: Find, problem: Problem, work: Work) -> Answer:
    """Derive again, at the numbers that break the general answer's conditions."""
    held = {symbol for each in broken for symbol in each.atoms(sp.Symbol)} & set(problem.at)
    if not held <= fixable(find, problem):
        find = with_estimators_written_out(find, work)
    letters = held & fixable(find, problem)
    unknown = letters - set(problem.fixed_values)
    if letters and all(each.atoms(sp.Symbol) & unknown for each in broken if each.has(Reduction)):
        with suppress(InputError):
            return _answered_at(
                letters, words("The general formula needs {}", broken[0]), find, problem, work
            )
    raise Unsolved(spoken(words("The formula needs {}, which these numbers break.", broken[0])))


def _answered_at(letters: set[sp.Symbol], why: Words, find: Find, problem: Problem, work: Work) -> Answer:
    special, values = at_numbers(letters, find, problem)
    work.problem, work.memory = special, {}
    del work.conditions[:], work.remarks[:]
    work.steps[:] = [Step(why + words(", so it is derived again at {}.", values))]
    return _answered(special.questions[0], special, work)


def _ask(call: t.Call, work: Work) -> Result:
    question = QUESTIONS[call.name]
    _check_arguments(call, question)
    data = work.problem.data
    if call.name in ABOUT_ESTIMATORS and not any(getattr(part, "given", None) for part in t.walk(call)):
        # Here an estimator is a function of the random sample, and the data supply only the covariates.
        work.problem = replace(work.problem, data=work.problem.covariate_data)
    try:
        methods = [*[MATRIX_METHOD] * bool(work.problem.symbols.shapes), *question.methods]
        result = next(filter(None, (load(path)(call, work) for path in methods)), None)
    finally:
        if work.problem.data is not data:
            work.problem = replace(work.problem, data={**work.problem.data, **data})
    if result is None:
        raise Unsolved(f"There is no method for {call.name} in this model.")
    if isinstance(result, Ruling):
        return result
    if result.formula is not None or result.expression is not None:
        work.bind(call, result.formula or result.expression)
    elif result.value is not None:
        work.bind(call, numeral(result.value, 17))
    return result


def _check_arguments(call: t.Call, question: Question) -> None:
    required, _, optional = question.arguments.partition("?")
    least, extra = (
        len([name for name in part.split(",") if name.strip(" .")]) for part in (required, optional)
    )
    if call.name in TARGETED and len(call.args) == 1:
        raise InputError("It is not said what this estimates.", f"Write {call.name}[T, theta].", call.span)
    if call.given is not None and call.name in UNCONDITIONAL:
        raise Unsolved(f"{call.name} is not derived under a condition.")
    if len(call.args) < least or (len(call.args) > least + extra and "..." not in question.arguments):
        example = ", ".join(part.strip() for part in (required, optional) if part.strip())
        raise InputError(
            f"{call.name} cannot take these arguments.", f"Write {call.name}[{example}].", call.span
        )
