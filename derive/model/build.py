"""From statements to a checked Problem."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np
import sympy as sp

from derive.algebra.sums import Obs
from derive.errors import InputError
from derive.model.attaching import attach_data
from derive.model.consistency import (
    check_bound,
    check_observed_values,
    check_summaries,
    check_support,
    on_data,
)
from derive.model.conventions import parameters_of, signed_symbols
from derive.model.declarations import Declarations
from derive.model.densities import SAMPLE_QUESTIONS, with_laws
from derive.model.implicit import asked_in, define_sample_deviation, spread_notes, with_questions_completed
from derive.model.law import Bound
from derive.model.misreadings import idle_notes, refuse_misreadings
from derive.model.observations import Observations, gather, read_settings
from derive.model.placeholders import without_placeholders
from derive.model.problem import Problem, Variable, base_of
from derive.model.records import records_of
from derive.model.references import with_references
from derive.model.shapes import with_shapes
from derive.model.spellings import names_in, standard_form
from derive.model.validity import validate_laws
from derive.notation.arrange import arrange
from derive.notation.habits import habits_of
from derive.notation.symbols import Symbols
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.spelling import plain


def build_problem(
    statements: Iterable[s.Statement], heading: str = "", data: Any = None, folder: Path | None = None
) -> Problem:
    """`data` maps names to arrays, or file names to uploads. Files are read only where there is a folder."""
    typed = without_placeholders(tuple(statements))
    shaped = with_shapes(typed)
    stated = with_references(with_laws(shaped))
    observations = gather(stated, data, folder)
    written = with_questions_completed(standard_form(stated, observations.lengths))
    # A symbol's sign must be known before it is made, so the model is read twice.
    draft = Declarations(written, Symbols()).read()
    symbols, assumed_positive = signed_symbols(draft, observations.columns)
    model = Declarations(written, symbols).read()
    model.law_bounds += [Bound(_letter(name, symbols), closed) for name, closed in assumed_positive.items()]
    unnormalised = validate_laws(model)
    _check_sizes(model)
    columns = attach_data(model, observations)
    readings = [
        *define_sample_deviation(model),
        *spread_notes(model),
        *idle_notes(model),
        *_uniqueness_notes(model),
    ]
    refuse_misreadings(model)
    known = frozenset(
        base_of(symbol)
        for names in model.declared("known")
        for name in names
        for symbol in model.reader.number(name).free_symbols
    )
    problem = Problem(
        symbols,
        heading,
        variables=_parents_first(model.variables),
        parameters=(parameters := parameters_of(model, known)),
        known=known,
        assumptions=model.assumptions(),
        bounds=_bounds(model, parameters),
        definitions=model.definitions,
        moments=tuple(model.moments),
        probabilities=tuple(model.probabilities),
        independent=tuple(model.declared("independent")),
        disjoint=tuple(model.declared("disjoint")),
        hypotheses={each.name: each.claims for each in model.of_kind(s.Hypothesis)},
        region=next((each.region for each in model.of_kind(s.Reject)), None),
        data=columns,
        records=records_of(model, columns),
        matrix_laws=tuple(model.matrix_laws),
        unnormalised=unnormalised,
        statements=typed,
        habits=habits_of(typed),
        questions=tuple(model.of_kind(s.Find)),
        notes=(*observations.notes, *readings),
    )
    return _with_numbers(problem, model, observations)


def _uniqueness_notes(model: Declarations) -> Iterator[str]:
    """A likelihood starts from the density, so it must be said where that came from."""
    asked = {call.name for call in asked_in(model)}
    for each in model.variables if asked & SAMPLE_QUESTIONS - {"MoM"} else ():
        if each.generating and each.named:
            law = plain(t.relation(arrange(each.symbol), "~", arrange(each.named)))
            yield f"By the uniqueness theorem, this generating function means that {law}."


def _bounds(model: Declarations, parameters: Sequence[sp.Expr]) -> tuple[Bound, ...]:
    """Where theta is the parameter and is positive, `theta^2 > 0` says nothing more."""
    bounds = dict.fromkeys(b for b in (*model.bounds, *model.law_bounds) if b.quantity.free_symbols)
    idle = {each**2 for each in parameters if Bound(each, False) in bounds}
    return tuple(bound for bound in bounds if bound.quantity not in idle)


def _letter(name: str, symbols: Symbols) -> sp.Expr:
    return (
        Obs(symbols[name], symbols.index(symbols.indexed[name])) if name in symbols.indexed else symbols[name]
    )


def _check_sizes(model: Declarations) -> None:
    for variable in model.variables:
        law, span = variable.law, variable.statement.span if variable.statement else None
        if variable.size in (base for each in model.variables for base in each.bases):
            mend = "Give the random count another letter, as in sum(X_i, i = 1..N)."
            raise InputError(f"{variable.size} is the size of the sample.", mend, span)
        is_count = variable.size.is_Symbol and variable.size in model.whole
        if is_count and law and law.named and variable.size in law.named.parameters:
            cause = f"{variable.size} is both the size of the sample and a parameter of its law."
            mend = f"Give the parameter another letter, as in {law.named.family}(k, ...)."
            raise InputError(cause, mend, span)


def _parents_first(variables: Sequence[Variable]) -> tuple[Variable, ...]:
    def parents(child: Variable) -> list[int]:
        mentioned = child.law.free_symbols if child.law else set()
        return [k for k, each in enumerate(variables) if not mentioned.isdisjoint(each.bases)]

    graph = {place: parents(variable) for place, variable in enumerate(variables)}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as cycle:
        variable = variables[cycle.args[1][0]]
        span = variable.statement.span if variable.statement else None
        raise InputError(
            f"The law of {variable.symbol} depends on itself.",
            "Use another letter. A sample's members are independent.",
            span,
        ) from None

    def depth(place: int) -> int:
        return 1 + max(map(depth, graph[place]), default=0)

    # Samples keep their typed order among themselves, whatever priors stand above them.
    has_child = {parent for found in graph.values() for parent in found}
    order = sorted(
        graph, key=lambda place: (place not in has_child, depth(place) * (place in has_child), place)
    )
    return tuple(variables[place] for place in order)


def _with_numbers(problem: Problem, model: Declarations, observations: Observations) -> Problem:
    settings = {
        word: [setting for each in model.of_kind(s.Values) if each.word == word for setting in each.settings]
        for word in ("at", "start")
    }
    at = read_settings(settings["at"], problem, model.reader)
    vectors = {
        name.name: np.array(at.pop(name).tolist() if at[name].is_Matrix else at.pop(name), float)
        for name in list(at)
        if isinstance(at[name], sp.Tuple | sp.MatrixBase)
    }
    problem = replace(problem, data={**problem.data, **vectors})
    problem = _with_derived_data(problem, model)
    _set_sizes(at, problem, observations)
    _check_stated_size(settings["at"], model)
    problem = replace(problem, at=at, start=read_settings(settings["start"], problem, model.reader))
    place = next((each for each in model.of_kind(s.Values) if each.word == "at"), None)
    for bound in (*model.bounds, *model.law_bounds):
        check_bound(bound, problem, place)
    for size in problem.symbols.sizes.values():
        check_bound(Bound(size - 1, True), problem, place)
    check_summaries(problem, place)
    if place:
        check_observed_values(problem, asked_in(model), place)
    for variable in problem.variables:
        if variable.law:
            check_support(variable, problem, observations.places)
    return problem


def _check_stated_size(settings: Sequence[t.Rel], model: Declarations) -> None:
    """`at n = 10` beside `i = 1..5` would change nothing."""
    sizes, n = list(model.symbols.sizes.values()), t.Sym("n")
    others = names_in(each for each in model.statements if not isinstance(each, s.Values))
    for setting in settings if len(sizes) == 1 and n not in others else ():
        if setting.operands[0] == n and sizes[0] not in map(model.reader.number, setting.operands):
            raise InputError(f"The sample's size is {sizes[0]}, not n.", "Keep one size.", setting.span)


def _with_derived_data(problem: Problem, model: Declarations) -> Problem:
    for name, formula in model.derived.items():
        letter = base_of(problem.as_observed(model.reader.number(name))).name
        lengths = {len(values) for values in problem.data.values()}
        if len(lengths) > 1:
            raise InputError(f"{plain(name)} needs columns of one length.", span=formula.span)
        if (
            letter not in problem.data
            and (values := on_data(model.reader.number(formula), problem)) is not None
        ):
            # Rounding undoes the error that binary arithmetic adds to typed decimals.
            problem = replace(
                problem, data={**problem.data, letter: np.array([float(f"{v:.14g}") for v in values.flat])}
            )
    return problem


def _set_sizes(at: dict[sp.Expr, sp.Expr], problem: Problem, observations: Observations) -> None:
    for name, values in problem.data.items():
        place = observations.places.get(name)
        if shape := problem.symbols.shapes.get(name) or problem.symbols.shapes.get(name.upper()):
            for size, length in zip(shape, values.shape, strict=False):
                if size.is_Symbol:
                    at.setdefault(size, sp.Integer(length))
            if (expected := tuple(size.xreplace(at) for size in shape)) != values.shape:
                shapes = [" by ".join(map(str, each)) for each in (values.shape, expected)]
                cause = f"The numbers for {name} have shape {shapes[0]}, but {shapes[1]} is expected."
                raise InputError(cause, "Check the rows and columns.", place.span if place else None)
        elif name in problem.symbols.indexed:
            size = problem.symbols.size_of(problem.symbols.indexed[name])
            if size.is_Symbol:
                at.setdefault(size, sp.Integer(len(values)))
            if (expected := size.xreplace(at)).is_number and expected != len(values):
                cause = f"There are {len(values)} values of {name}, but {expected} are expected."
                mend = "Give every column the same length, and let the data set the sample size."
                raise InputError(cause, mend, place.span if place else None)
    for variable in problem.variables:
        if variable.family == "Multinomial" and (trials := variable.trials) is not None and trials.is_Symbol:
            counts = [problem.data.get(base_of(value).name) for value in variable.observed]
            if all(each is not None for each in counts):
                at.setdefault(trials, sp.Integer(sum(each[0] for each in counts if each is not None)))
