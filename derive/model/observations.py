"""The numbers of a problem: its data, and the values given by `at` and `start`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import sympy as sp

from derive.algebra.sums import substitute
from derive.errors import InputError
from derive.model.problem import Problem
from derive.model.spellings import index_of, names_in
from derive.notation.arrange import arrange
from derive.notation.read import CONSTANTS, Reader
from derive.notation.symbols import Symbols
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.spelling import plain

MAX_OBSERVATIONS = 20_000_000
COUNT_COLUMNS = ("count", "counts", "freq", "frequency")


@dataclass
class Observations:
    """Columns under their names as typed, each with the statement that gave it."""

    columns: dict[str, np.ndarray] = field(default_factory=dict)
    places: dict[str, t.Node] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    shaped: frozenset[str] = frozenset()
    """The vectors and matrices."""

    def add(self, name: str, values: np.ndarray, place: t.Node | None) -> None:
        span = place.span if place else None
        if name.lower() in map(str.lower, self.columns):
            raise InputError(f"The data for {name} are given twice.", "Keep one of them.", span)
        if values.ndim > 1 + (name in self.shaped) or not len(values) or not np.isfinite(values).all():
            raise InputError(f"The data for {name} must be a list of finite numbers.", span=span)
        self.columns[name] = values
        self.places |= {name: place} if place else {}

    @property
    def lengths(self) -> dict[str, int]:
        return {name.lower(): len(values) for name, values in self.columns.items() if name not in self.shaped}


def gather(statements: Sequence[s.Statement], supplied: Any, folder: Path | None) -> Observations:
    """With no folder, a `data FILE` statement is refused unless `supplied` holds a file of that name."""
    found = Observations(
        shaped=frozenset(t.key(each.name) for each in statements if isinstance(each, s.Shaped))
    )
    model = [each for each in statements if not isinstance(each, s.Data | s.DataFile)]
    files = {name: value for name, value in dict(supplied or {}).items() if hasattr(value, "content")}
    for statement in statements:
        if isinstance(statement, s.Data):
            _add_typed(found, statement)
        elif isinstance(statement, s.DataFile):
            if statement.path not in files and folder is None:
                mend = "Paste the numbers, as in data X = 1, 2, 3, or upload the file."
                raise InputError("Files on disk are not read here.", mend, statement.span)
            source = files.get(statement.path) or Path(folder or "", statement.path).expanduser()
            _add_file(found, source, statement, model)
    for name, values in dict(supplied or {}).items():
        if name not in files:
            try:
                column = np.atleast_1d(np.asarray(values, dtype=float))
            except (TypeError, ValueError):
                raise InputError(f"The data for {name} must be numbers.") from None
            found.add(str(name), column, None)
    return found


def _add_typed(found: Observations, statement: s.Data) -> None:
    names = statement.name.items if isinstance(statement.name, t.Group) else (statement.name,)
    if isinstance(statement.name, t.Sym) and t.key(statement.name) in found.shaped:
        found.add(t.key(statement.name), array_of(t.Group(statement.items, span=statement.span)), statement)
        return
    counts = [_count(item.value) if isinstance(item, t.Pair) else 1 for item in statement.items]
    if sum(counts) > MAX_OBSERVATIONS:
        mend = "Give summaries instead, as in at n = 100, mean(X_i) = 0.4."
        raise InputError(f"There are more than {MAX_OBSERVATIONS:,} observations.", mend, statement.span)
    items = [item.key if isinstance(item, t.Pair) else item for item in statement.items]
    for item in (
        each.key for each in statement.items if isinstance(each, t.Pair) and isinstance(each.key, t.Add)
    ):
        mend = "Give each class by its midpoint, as in data X = 14.5: 3, 24.5: 5."
        raise InputError("A count belongs to one value, not to a class.", mend, item.span)
    rows = [item.items if isinstance(item, t.Group) else (item,) for item in items]
    if len(names) > 1 and len(rows) == len(names) and len(rows[0]) == 1:
        rows, counts = [tuple(items)], [1]
    if any(len(row) != len(names) for row in rows):
        mend = "Write data X = 1, 2, 3 or data (X, Y) = (1, 2), (3, 4)."
        raise InputError("Each observation needs one number for each name.", mend, statement.span)
    for place, name in enumerate(names):
        if not isinstance(name, t.Sym):
            raise InputError("Data belong to a variable.", "Write data X = 1, 2, 3.", name.span)
        column = np.repeat([_number(row[place]) for row in rows], counts)
        found.add(name.name if index_of(name) else t.key(name), column, statement)


def array_of(node: t.Node) -> np.ndarray:
    """A vector or a matrix of typed numbers."""
    if not isinstance(node, t.Group | t.Matrix):
        return np.array(_number(node))
    parts = [array_of(part) for part in t.children(node)]
    if len({part.shape for part in parts}) > 1:
        raise InputError("The rows differ in length.", "Write [[1, 2], [1, 3]].", node.span)
    return parts[0] if len(parts) == 1 and parts[0].ndim and isinstance(node, t.Group) else np.array(parts)


def _number(node: t.Node) -> float:
    if isinstance(node, t.Num):
        return float(node.text)
    if isinstance(node, t.Neg):
        return -_number(node.operand)
    value = Reader(Symbols()).number(node)
    if not (value.is_number and value.is_real):
        raise InputError(f"{plain(node)} is not a number.", "Data are numbers parted by commas.", node.span)
    return float(value)


def _count(node: t.Node) -> int:
    count = _number(node)
    if count < 0 or not count.is_integer():
        raise InputError("A count is a whole number, 0 or more.", "Write value: count.", node.span)
    return int(count)


def _add_file(found: Observations, source: Any, statement: s.DataFile, model: Sequence[s.Statement]) -> None:
    from derive.model.tables import read_table

    laws = [each for each in model if isinstance(each, s.Distributed)]
    indices = {name.name: index_of(name) for name in names_in(model) if index_of(name)}
    declared = list(dict.fromkeys(name.name for law in laws for name in law.names))
    indices = dict.fromkeys(declared) | indices
    spellings = {name.lower(): name for name in sorted(indices, reverse=True)}
    wanted = [name for name in indices if name in spellings.values() and name.lower() not in found.lengths]
    try:
        table = read_table(source, wanted)
        present = [name for name in wanted if table.has(name)]
        if not present:
            samples = [name for name in wanted if name in declared and name.isupper()]
            if len(samples) != 1 or len(table.header) != 1:
                raise table.no_column(wanted[0] if wanted else "X")
            found.notes.append(f"{samples[0]} is read from the column {table.header[0]}.")
            table, present = replace(table, header=tuple(samples)), samples
        for name in (each for each in COUNT_COLUMNS if table.has(each) and each not in wanted):
            mend = "Give counts as in data X = 0: 12, 1: 7, or rename that column."
            raise InputError(f'The column "{name}" seems to count the rows, but each row is read once.', mend)
        for together in _linked(present, indices, model):
            columns, _, note = table.complete(together)
            for name, values in columns.items():
                found.add(name, values, statement)
            found.notes += [note] if note else []
    except InputError as error:
        raise InputError(str(error), span=statement.span) from None
    found.notes += table.notes


def _linked(names: list[str], indices: Mapping[str, str | None], model: Iterable[t.Node]) -> list[list[str]]:
    """Columns that are read row by row together: those under one index that meet in some statement."""
    groups = [[name] for name in names]
    for statement in model:
        used = {name.name.lower() for name in names_in([statement]) if index_of(name)}
        for index in dict.fromkeys(indices.values()):
            met = [g for g in groups if indices[g[0]] == index and any(name.lower() in used for name in g)]
            if len(met) > 1:
                groups = [group for group in groups if group not in met] + [sum(met, [])]
    return groups


def read_settings(settings: Iterable[t.Rel], problem: Problem, reader: Reader) -> dict[sp.Expr, sp.Expr]:
    """`at` or `start`, with `sigma^2 = 4` kept as `sigma = 2`."""
    values: dict[sp.Expr, sp.Expr] = {}
    for setting in settings:
        if isinstance(vector := setting.operands[-1], t.Group | t.Matrix):
            names = reader.read(setting.operands[0])
            numbers = reader.read(vector)
            values |= (
                dict(zip(names, numbers, strict=False)) if isinstance(names, sp.Tuple) else {names: numbers}
            )
            continue
        value = substitute(reader.number(setting.operands[-1]), values)
        if set(setting.signs) != {"="} or value.has(sp.zoo, sp.nan) or value.is_extended_real is False:
            raise InputError(
                "Each setting is a name, = and a number.", "Write at n = 10, p = 0.3.", setting.span
            )
        for node in setting.operands[:-1]:
            target, number = problem.as_observed(reader.number(node)), value
            if target.is_Pow and target.exp.is_Number and target.base.is_Symbol:
                if not value.is_positive:
                    raise InputError(f"{plain(node)} must be positive.", span=setting.span)
                target, number = target.base, value ** (1 / target.exp)
            if target.is_number:
                if target == number:
                    continue
                is_constant = plain(node) in CONSTANTS
                what = (
                    f"the constant {float(target):.4g}"
                    if is_constant
                    else f"{plain(arrange(target))} already"
                )
                mend = "Choose another letter." if is_constant else "Keep one of its values."
                raise InputError(f"{plain(node)} is {what}.", mend, setting.span)
            if values.setdefault(target, number) != number:
                raise InputError(f"{plain(node)} is given two values.", "Keep one of them.", setting.span)
            if target.is_integer and number.is_integer is False:
                raise InputError(f"{plain(node)} must be a whole number.", span=setting.span)
    return {target: substitute(number, values) for target, number in values.items()}
