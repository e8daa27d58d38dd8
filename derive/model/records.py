"""A sample that is seen only through a function of each member, such as Y_i = min(X_i, c)."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import sympy as sp

from derive.algebra.sums import Reduction
from derive.model.declarations import Declarations
from derive.model.problem import Record
from derive.model.spellings import index_of, names_in
from derive.notation.symbols import Definition
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS

LOSSY = ("min", "max", "indicator", "floor", "ceil")


def possible_records(model: Declarations) -> Iterator[Record]:
    """Each definition of a sample as a function of one other sample, member by member."""
    for definition in model.definitions.values():
        name, is_call = (
            definition.name,
            any(isinstance(p, t.Call) and p.name in QUESTIONS for p in t.walk(definition.body)),
        )
        if (
            definition.arguments
            or is_call
            or not name.name.isupper()
            or index_of(name) not in model.symbols.sizes
        ):
            continue
        formula = model.reader.read(definition.body)
        sources = [each for each in model.variables if not formula.free_symbols.isdisjoint(each.bases)]
        is_of_one = len(sources) == 1 and sources[0].symbols == (sources[0].symbol,) and sources[0].law
        if (
            is_of_one
            and isinstance(formula, sp.Expr)
            and not formula.has(Reduction)
            and formula.has(sources[0].symbol)
        ):
            yield Record(name, formula, sources[0].symbol)


def records_of(model: Declarations, data: Mapping[str, object]) -> tuple[Record, ...]:
    """Those that have data, and any that loses information and is defined for no other purpose."""
    if not any(
        each.name.name.lower() in data or _is_idle_and_lossy(each, model)
        for each in model.definitions.values()
    ):
        return ()
    summarised = {name.name.lower() for name in names_in(model.of_kind(s.Values))}
    seen = {*data, *summarised}
    return tuple(
        record
        for record in possible_records(model)
        if record.letter in data
        or (
            record.source.base.name.lower() not in seen
            and _is_idle_and_lossy(model.definitions[t.key(record.name)], model)
        )
    )


def _is_idle_and_lossy(definition: Definition, model: Declarations) -> bool:
    letter = definition.name.name.lower()
    mentions = [
        each for each in model.statements if any(name.name.lower() == letter for name in names_in([each]))
    ]
    return len(mentions) == 1 and isinstance(definition.body, t.Call) and definition.body.name in LOSSY
