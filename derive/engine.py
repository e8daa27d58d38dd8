"""From a problem's text to its answers."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import sympy as sp

from derive.algebra.sums import Reduction, substitute
from derive.algebra.tidy import tidy
from derive.algebra.timelimit import OutOfTime, time_limit
from derive.errors import InputError, Undefined, Unsolved
from derive.loading import load
from derive.model.build import build_problem
from derive.model.problem import Problem, base_of
from derive.numbers import number_of, numeral, put_numbers_in, typed_decimals
from derive.steps import Answer, Solution, Status, spoken
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS, Question
from derive.syntax.source import parse_problem
from derive.syntax.statements import Data, DataFile, Fact, Find
from derive.verify.meaning.moments import MOMENTS
from derive.work import Result, Work, tree, words

DEFAULT_SECONDS = 20.0
RECURSION_LIMIT = 10_000
"""Enough for the deepest nesting that the parser allows."""
ABOUT_ESTIMATORS = {*MOMENTS, "AVar", "Distribution"} - {"P"}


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
        problems = [
            checked_problem(each.statements, each.heading, data, folder, timeout) for each in sections
        ]
        for problem in problems:
            if problem.independent or any(isinstance(each, Fact) for each in problem.statements):
                load("reconcile:refuse_restrictions")(problem)
        if not any(problem.questions for problem in problems):
            raise InputError("There is no question.", "Add a line such as: find MLE[theta]")
        return [
            Solution(
                problem.heading,
                tuple(each for each in problem.statements if not isinstance(each, Find)),
                tuple(answer(question, problem, timeout, simulate) for question in problem.questions),
            )
            for problem in problems
        ]
    except InputError as error:
        raise error.within(text, filename) from None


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
    if not ends:
        return _answered(find, problem, work)
    if not any(isinstance(part, t.Call) and part.name == "Limit" for part in t.walk(find.question)):
        with suppress(Undefined):
            return _answered(find, problem, work)
    raise Unsolved(
        spoken(words("The argument needs {}, and these numbers are on the end of that range.", ends[0]))
    )


def _answered(find: Find, problem: Problem, work: Work) -> Answer:
    result = derivation(find.question, work)
    broken = [each for each in work.conditions if _is_broken(each, work)]
    if broken:
        return _answered_at(broken, find, problem, work)
    formula = result.formula or (None if result.expression is None else tree(result.expression))
    value = result.value
    if value is None and formula is not None:
        value = put_numbers_in(result.subject or find.question, formula, work, sign=result.sign)
    if isinstance(value, float) and math.isinf(value) and result.expression not in (sp.oo, -sp.oo):
        raise Unsolved("At these numbers it is infinite, or too large to represent.")
    decimals = typed_decimals(problem)
    as_typed = partial(t.swap, replacements=decimals)
    numeric = any(isinstance(each, Result) and each.status == "numeric" for each in work.memory.values())
    return Answer(
        find.typed,
        "numeric" if numeric else result.status,
        result.subject or find.question,
        formula and as_typed(formula),
        result.sign,
        value,
        requires=tuple(map(tree, work.conditions)),
        steps=tuple(step.rewritten(as_typed) if decimals else step for step in work.steps),
        remarks=tuple(work.remarks),
        brief=result.brief,
        expression=result.expression,
        problem=work.problem,
        figure=result.figure,
    )


def _is_broken(condition: sp.Basic, work: Work) -> bool:
    if not (isinstance(condition, sp.Rel) and condition.has(Reduction)):
        return substitute(condition, work.problem.at) is sp.false
    gap = number_of(work.problem.as_observed(condition.lhs - condition.rhs), work)
    return gap is not None and not condition.func(gap, 0)


def _answered_at(broken: list[sp.Basic], find: Find, problem: Problem, work: Work) -> Answer:
    """Derive again, with the numbers that break the general answer's conditions as part of the model."""
    letters = sorted(
        {symbol for each in broken for symbol in each.atoms(sp.Symbol)} & set(problem.at), key=str
    )
    values = [t.relation(tree(letter), "=", tree(problem.at[letter])) for letter in letters]
    if not values or any(
        each.has(Reduction) and not each.atoms(sp.Symbol) & set(letters) - set(problem.fixed_values)
        for each in broken
    ):
        raise Unsolved(spoken(words("The formula needs {}, which these numbers break.", broken[0])))
    # The x of P(X <= x) is also the letter of X's density, where no number may replace it.
    observed = {base_of(value) for each in problem.variables for value in each.observed}
    asked = t.swap(
        find.question, {tree(letter): tree(problem.at[letter]) for letter in letters if letter in observed}
    )
    facts = [Fact(value) for letter, value in zip(letters, values, strict=True) if letter not in observed]
    statements = [each for each in problem.statements if not isinstance(each, Data | DataFile | Find)]
    try:
        special = build_problem(
            [*statements, *facts, replace(find, question=asked)], problem.heading, problem.data
        )
    except InputError as error:
        raise Undefined(f"At these values: {error.cause}") from None
    work.problem, work.memory = special, {}
    del work.steps[:], work.conditions[:], work.remarks[:]
    work.say(
        "The general formula needs {}, so it is derived again at {}.", broken[0], t.Group(tuple(values), "")
    )
    try:
        return _answered(special.questions[0], special, work)
    except InputError:
        raise Unsolved(spoken(words("The formula needs {}, which these numbers break.", broken[0]))) from None


def derivation(question: t.Node, work: Work) -> Result:
    """Any expression is a question."""
    if isinstance(question, t.Call) and question.name in QUESTIONS:
        return work.ask(question)
    problem = work.problem
    if problem.symbols.shapes and (
        result := load("inference.regression.questions:expression")(question, work)
    ):
        return result
    for constant in problem.unnormalised:
        if question == tree(constant):
            return load("probability.constants:normalising_constant")(constant, work)
    return _expression(question, work)


def _expression(question: t.Node, work: Work) -> Result:
    results = {call: work.ask(call) for call in _outer_questions(question)}
    if any(result.expression is None for result in results.values()):
        value = put_numbers_in(question, question, work)
        if value is None:
            raise Unsolved("Part of this expression has only a numerical value, and the rest has none yet.")
        return Result(status="numeric", value=value)
    expression = work.read(question)
    if expression.has(sp.zoo, sp.nan):
        raise Undefined("The expression divides by zero.")
    work.require(*_where_valid(question, expression))
    chain = work.chain(question)
    if results:
        formulas = {call: result.formula or tree(result.expression) for call, result in results.items()}
        chain.equals(t.swap(question, dict[t.Node, t.Node](formulas.items())), "put in the results above")
    if expression.has(sp.Integral, sp.Sum):
        expression = load("probability.calculus:evaluate")(expression, work)
    elif not (results or _needs_working(question, work.problem)):
        work.given(question, "the expression, as given")
        return Result(expression, formula=question)
    if isinstance(expression, sp.Expr) and not expression.is_Matrix:
        expression = tidy(expression, work.problem.signs)
    from derive.probability.calculus import as_closed, close

    return Result(close(chain, expression, work), as_closed(expression, work))


def _where_valid(question: t.Node, expression: sp.Basic) -> Iterator[sp.Basic]:
    """A sum's closed form needs its limits in order, and a modulus has no slope at its corner."""
    for _, lower, upper in (
        limit for each in sorted(expression.atoms(sp.Sum), key=str) for limit in each.limits
    ):
        if lower.is_Integer and lower > 1 and upper.is_Symbol:
            yield upper >= lower - 1
    if any(isinstance(part, t.Derivative) for part in t.walk(question)):
        yield from (sp.Ne(each.args[0], 0) for each in sorted(expression.atoms(sp.sign), key=str))


def _needs_working(question: t.Node, problem: Problem) -> bool:
    defined = {definition.name.name for definition in problem.definitions.values()}
    return any(
        isinstance(part, t.Derivative | t.Apply) or (isinstance(part, t.Sym) and part.name in defined)
        for part in t.walk(question)
    )


def _outer_questions(node: t.Node) -> list[t.Call]:
    """Those that stand inside no other question, and under no index of a sum."""
    if isinstance(node, t.Call) and node.name in QUESTIONS:
        return [node]
    return [call for child in t.children(node) for call in _outer_questions(child)]


def _ask(call: t.Call, work: Work) -> Result:
    question = QUESTIONS[call.name]
    _check_arguments(call, question)
    data = work.problem.data
    if call.name in ABOUT_ESTIMATORS and not any(getattr(part, "given", None) for part in t.walk(call)):
        # Here an estimator is a function of the random sample, and the data supply only the covariates.
        responses = {base_of(value).name for each in work.problem.variables for value in each.observed}
        work.problem = replace(
            work.problem, data={name: data[name] for name in data if name not in responses}
        )
    try:
        result = next(filter(None, (load(path)(call, work) for path in question.methods)), None)
    finally:
        if work.problem.data is not data:
            work.problem = replace(work.problem, data=data)
    if result is None:
        raise Unsolved(f"There is no method for {call.name} in this model.")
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
    if len(call.args) < least or (len(call.args) > least + extra and "..." not in question.arguments):
        example = ", ".join(part.strip() for part in (required, optional) if part.strip())
        raise InputError(
            f"{call.name} cannot take these arguments.", f"Write {call.name}[{example}].", call.span
        )
