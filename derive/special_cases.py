"""A problem restated at some of the numbers in `at`, for where no general formula serves."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from derive.algebra.sums import Reduction, substitute
from derive.errors import InputError, Undefined
from derive.model.build import build_problem
from derive.model.problem import Problem, base_of
from derive.model.spellings import names_in
from derive.numbers import number_of
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.syntax.statements import Data, DataFile, Fact, Find, Statement, Values
from derive.verify.meaning.moments import MOMENTS
from derive.work import Work, tree

VARYING = {"Limit", "Solve", "ArgMin", "ArgMax"}
ABOUT_LAWS = {
    *MOMENTS,
    *VARYING,
    "AVar",
    "Distribution",
    "Density",
    "Credible",
    "MAP",
    "Likelihood",
    "LogLik",
}
"""The questions to which it does not matter which parameters are unknown."""


def is_broken(condition: sp.Basic, work: Work) -> bool:
    if not (isinstance(condition, sp.Rel) and condition.has(Reduction)):
        return substitute(condition, work.problem.at) is sp.false
    gap = number_of(work.problem.as_observed(condition.lhs - condition.rhs), work)
    return gap is not None and not condition.func(gap, 0)


def is_inference(find: Find, problem: Problem) -> bool:
    return any(
        isinstance(part, t.Call) and part.name in QUESTIONS and part.name not in ABOUT_LAWS
        for part in _parts(find, problem)
    )


def fixable(find: Find, problem: Problem) -> set[sp.Symbol]:
    """The letters in `at` that may just as well be their numbers: those neither varied nor estimated."""
    varied: list[t.Node] = []
    for part in _parts(find, problem):
        if isinstance(part, t.Derivative):
            varied += part.variables
        elif isinstance(part, t.Call) and part.name in VARYING:
            varied += part.args[1:]
    names = {t.key(name) for name in names_in(varied)}
    letters = problem.fixed_values if is_inference(find, problem) else problem.at
    return {letter for letter in letters if letter.is_Symbol and letter.name not in names}


def _parts(find: Find, problem: Problem) -> Iterator[t.Node]:
    for node in (find.question, *(each.body for each in problem.definitions.values())):
        yield from t.walk(node)


def with_estimators_written_out(find: Find, work: Work) -> Find:
    """In a moment of an estimator that has been derived, the parameters may then take their numbers."""
    question = find.question
    if not (isinstance(question, t.Call) and question.name in MOMENTS):
        return find
    formulas: dict[t.Node, t.Node] = {
        call: tree(work.problem.as_random(work.memory[call].expression))
        for call in t.walk(question)
        if isinstance(call, t.Call)
        and call.name in ("MLE", "MoM")
        and call in work.memory
        and work.memory[call].expression is not None
    }
    return replace(find, question=t.swap(question, formulas))


def at_numbers(letters: set[sp.Symbol], find: Find, problem: Problem) -> tuple[Problem, t.Node]:
    """The problem of this one question with the letters' numbers as part of its model, and those numbers."""
    values = {
        letter: t.relation(tree(letter), "=", tree(problem.at[letter])) for letter in sorted(letters, key=str)
    }
    # The x of P(X <= x) is also the letter of X's density, where no number may replace it.
    observed = {base_of(value) for each in problem.variables for value in each.observed}
    asked = t.swap(find.question, {tree(letter): tree(problem.at[letter]) for letter in letters & observed})
    facts = [Fact(value) for letter, value in values.items() if letter not in observed]
    statements = [each for each in problem.statements if not isinstance(each, Data | DataFile | Find)]
    try:
        special = build_problem(
            [*statements, *facts, replace(find, question=asked)], problem.heading, problem.data
        )
    except InputError as error:
        raise Undefined(f"At these values: {error.cause}") from None
    return special, t.Group(tuple(values.values()), "")


def at_own_values(find: Find, problem: Problem) -> list[Statement]:
    """The statements of this one question, whose values take the place of any others for those letters."""
    names = {each.operands[0] for each in find.settings}
    statements: list[Statement] = []
    for statement in (each for each in problem.statements if not isinstance(each, Find)):
        if isinstance(statement, Values) and statement.word == "at":
            kept = tuple(each for each in statement.settings if each.operands[0] not in names)
            statements += [replace(statement, settings=kept)] if kept else []
        else:
            statements.append(statement)
    return [*statements, Values("at", find.settings, span=find.span), find]
