"""Matching each column of data to the letter that stands for it."""

from __future__ import annotations

from itertools import count, takewhile

import numpy as np

from derive.errors import InputError, Span
from derive.model.declarations import Declarations
from derive.model.observations import Observations
from derive.model.problem import base_of
from derive.model.records import possible_records
from derive.model.spellings import names_in
from derive.syntax import tree as t


def attach_data(model: Declarations, observations: Observations) -> dict[str, np.ndarray]:
    """Each column under its observed name. A name with no law is a covariate, or a sample in capitals."""
    columns: dict[str, np.ndarray] = {}
    for name, values in observations.columns.items():
        place = observations.places.get(name)
        if (classes := _classes(name, model)) and name not in model.symbols.shapes:
            if len(classes) != len(values):
                cause = f"{name} has {len(classes)} classes, but there are {len(values)} numbers."
                raise InputError(cause, "Give one number for each class.", _span(place))
            columns |= {letter: values[k : k + 1] for k, letter in enumerate(classes)}
            continue
        letter = _letter_for(name, model, place)
        columns[letter] = values
        observations.places |= {letter: place} if place else {}
    return columns


def _span(place: t.Node | None) -> Span | None:
    return place.span if place else None


def _observed_letters(model: Declarations) -> dict[str, str]:
    """Each variable's observed name, under both its names."""
    return {
        letter.name: base_of(value).name
        for each in model.variables
        for symbol, value in zip(each.symbols, each.observed, strict=True)
        for letter in (base_of(symbol), base_of(value))
    }


def _classes(name: str, model: Declarations) -> list[str]:
    """x_1, ..., x_k, where `data X` gives the counts of a multinomial X."""
    observed = _observed_letters(model)
    numbered = (observed.get(f"{name}_{k}", "") for k in count(1))
    return [] if name in observed else list(takewhile(bool, numbered))


def _letter_for(name: str, model: Declarations, place: t.Node | None) -> str:
    symbols, observed = model.symbols, _observed_letters(model)
    spellings = [name, name.lower(), name.upper()]
    if name in symbols.shapes:
        return name.lower() if any(t.Sym(name) in law.variables for law in model.matrix_laws) else name
    if declared := [observed[each] for each in spellings if each in observed]:
        return declared[0]
    if any(each.name.name == name.upper() and not each.arguments for each in model.definitions.values()):
        for record in (each for each in possible_records(model) if each.letter == name.lower()):
            symbols.indexed[record.letter] = record.source.index.name
            return record.letter
        mend = f"State the law of {name} itself, or give the data of the variables in its formula."
        raise InputError(
            f"{name} is a function of other variables, so it cannot have data.", mend, _span(place)
        )
    letter = next((each for each in spellings if each in symbols.indexed), None)
    if letter is None and name.upper() in symbols.shapes:
        return name
    if letter is None:
        _check_used(name, model, place)
        letter, symbols.indexed[name] = name, "i"
    is_covariate = any(symbols[letter] in each.law.free_symbols for each in model.variables if each.law)
    return letter if is_covariate or letter == letter.lower() else model.declare_sample(letter)


def _check_used(name: str, model: Declarations, place: t.Node | None) -> None:
    used = {each.name.lower() for each in names_in(model.statements) if each != getattr(place, "name", None)}
    if name.lower() not in used and any(each.law for each in model.variables):
        variables = ", ".join(str(each.bases[0]) for each in model.variables)
        raise InputError(
            f"Nothing in the model is called {name}.", f"Its variables are {variables}.", _span(place)
        )
