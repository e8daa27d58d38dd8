"""A table's columns: found by name, and read as numbers or as categories."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from derive.errors import InputError
from derive.model.cells import GAPS, is_word, label, readings

TEXT = np.dtypes.StringDType()
SAMPLED_CELLS = 2000
_TRUTH = {"true": 1.0, "false": 0.0}


def folded(name: str) -> str:
    """A name without its case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def _without_unit(name: str) -> str:
    return folded(re.sub(r"\s*[(\[].*[)\]]\s*$", "", name))


def positions(name: str, header: Sequence[str]) -> list[int]:
    """The columns that answer to a name: as spelt, else in any case, else loosely, else less a `(unit)`."""
    for spelling, wanted in (
        (str, name),
        (str.casefold, name.casefold()),
        (folded, folded(name)),
        (_without_unit, folded(name)),
    ):
        if wanted and (found := [at for at, title in enumerate(header) if spelling(title) == wanted]):
            return found
    return []


def lookalikes(name: str, levels: Iterable[str]) -> Iterator[str]:
    """A note on labels that differ only in case or a full stop. They stay apart, as AA and Aa must."""
    seen: dict[str, str] = {}
    for level in levels:
        if (first := seen.setdefault(level.casefold().strip(". "), level)) != level:
            yield f'"{first}" and "{level}" count as two categories of {name}; spell them alike if they are one.'


class Complete(NamedTuple):
    """Columns less the rows in which any of them is missing. `note` says how many, or is empty."""

    columns: dict[str, np.ndarray]
    kept: np.ndarray
    note: str


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    header: tuple[str, ...]
    cells: tuple[np.ndarray, ...]
    """For each column, floats, or text that has not been read yet."""
    lines: Sequence[int] | np.ndarray
    """Where each row stands in the file."""
    row_word: str = "line"
    usual_mark: str = "."
    """The decimal mark to expect where no cell proves one."""
    notes: tuple[str, ...] = ()
    """What was passed over in reading, for the user to be told."""
    _read: dict[int, np.ndarray] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    def has(self, name: str) -> bool:
        return name in self._places or bool(positions(name, self.header))

    def title(self, name: str) -> str:
        """The column's name as the file spells it."""
        return self.header[self._position(name)]

    def place(self, row: int) -> str:
        return f"{self.name}, {self.row_word} {self.lines[row]}"

    def numbers(self, name: str) -> np.ndarray:
        """Floats, with nan where a value is missing."""
        at = self._position(name)
        if at not in self._read:
            values = self._to_numbers(at)
            if np.isinf(values).any():
                raise self._fault(
                    at, int(np.isinf(values).argmax()), "is not finite", "Correct it or empty it."
                )
            self._read[at] = values
        return self._read[at]

    def is_text(self, name: str) -> bool:
        """Whether words outnumber numbers. A stray word does not make a column text."""
        cells = self.cells[self._position(name)]
        if cells.dtype != TEXT:
            return False
        filled = [cell for cell in _sample(cells) if cell.casefold() not in GAPS]
        return 2 * sum(map(is_word, filled)) > len(filled)

    def labels(self, name: str) -> np.ndarray:
        """Text, empty where a value is missing."""
        cells = self.cells[self._position(name)]
        if not self.is_text(name):
            with suppress(InputError):
                distinct, codes = np.unique(self.numbers(name), return_inverse=True)
                return np.array([f"{value:.15g}".replace("nan", "") for value in distinct], TEXT)[codes]
        texts = cells.tolist()
        labels = {text: label(text) for text in set(texts)}
        return (
            cells if list(labels) == list(labels.values()) else np.array(list(map(labels.get, texts)), TEXT)
        )

    def complete(self, numbers: Iterable[str], labels: Iterable[str] = ()) -> Complete:
        columns = {name: self.numbers(name) for name in numbers} | {
            name: self.labels(name) for name in labels
        }
        missing = np.zeros(len(self), bool)
        gapped = []
        for name, column in columns.items():
            if (gaps := column == "" if column.dtype == TEXT else np.isnan(column)).any():
                missing |= gaps
                gapped.append(self.title(name))
        if not gapped:
            return Complete(columns, ~missing, "")
        where = " or ".join(dict.fromkeys(gapped))
        if missing.all():
            raise InputError(
                f"Every row of {self.name} lacks a value in {where}.", "Fill it in, or leave it out."
            )
        count, first = int(missing.sum()), self.lines[int(missing.argmax())]
        note = (
            f"{count} of the {len(self)} rows of {self.name} {'is' if count == 1 else 'are'} left out for a "
            f"missing value in {where} ({'' if count == 1 else 'the first is '}{self.row_word} {first})."
        )
        return Complete({name: column[~missing] for name, column in columns.items()}, ~missing, note)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for at, title in enumerate(self.header):
            places.setdefault(title, []).append(at)
        return places

    def _position(self, name: str) -> int:
        found = self._places.get(name) or positions(name, self.header)
        if len(found) > 1:
            titles = " and ".join(f'"{self.header[at]}"' for at in found)
            raise InputError(f'"{name}" could be any of the columns {titles} of {self.name}.', "Rename one.")
        if not found:
            raise self.no_column(name)
        return found[0]

    def no_column(self, name: str) -> InputError:
        spellings = {folded(title): title for title in self.header}
        close = difflib.get_close_matches(folded(name), spellings, n=1)
        listed = ", ".join(self.header[:20]) + (", ..." if len(self.header) > 20 else "")
        guess = f'Did you mean "{spellings[close[0]]}"? ' if close else ""
        return InputError(f'{self.name} has no column called "{name}".', f"{guess}Its columns are {listed}.")

    def _fault(self, at: int, row: int, cause: str, mend: str) -> InputError:
        cell = str(self.cells[at][row])[:40]
        return InputError(f'{self.place(row)}, column "{self.header[at]}": "{cell}" {cause}.', mend)

    def _to_numbers(self, at: int) -> np.ndarray:
        cells = self.cells[at]
        if cells.dtype != TEXT:
            return cells
        mark = _proven_mark(cells) or self._mark or self._customary_mark(at)
        if (values := _plain_numbers(cells, mark)) is not None:
            return values
        known: dict[str, float] = {}
        for row, cell in enumerate(cells.tolist()):
            if cell not in known:
                known[cell] = self._number(at, row, mark)
        return np.array([known[cell] for cell in cells.tolist()])

    def _number(self, at: int, row: int, mark: str) -> float:
        cell = self.cells[at][row]
        both = readings(cell)
        if (value := _TRUTH.get(cell.casefold(), both.under(mark))) is not None:
            return value
        if both.is_number:
            raise self._fault(
                at, row, f'does not use the decimal mark "{mark}" as the rest does', "Use one mark."
            )
        raise self._fault(
            at, row, "is not a number", "Correct the cell, or empty it if the value is missing."
        )

    @cached_property
    def _mark(self) -> str:
        """The decimal mark on which all columns that prove one agree."""
        marks = {_proven_mark(cells) if cells.dtype == TEXT else "" for cells in self.cells} - {""}
        return marks.pop() if len(marks) == 1 else ""

    def _customary_mark(self, at: int) -> str:
        """With nothing to prove the mark, a cell such as `1,234` is trusted only if it has the usual one."""
        mark, other = ",." if self.usual_mark == "," else ".,"
        for row in np.flatnonzero(np.strings.find(self.cells[at], other) >= 0).tolist():
            both = readings(self.cells[at][row])
            if both.mark:
                return both.mark
            if both.is_number and both.point == both.point:
                cause = f"could be {both.point:g} or {both.comma:g}"
                raise self._fault(
                    at, row, cause, "Save it without thousands marks, or with another decimal place."
                )
        return mark


def _sample(cells: np.ndarray) -> list[str]:
    filled = cells[cells != ""]
    return filled[:: len(filled) // SAMPLED_CELLS + 1].tolist()


def _proven_mark(cells: np.ndarray) -> str:
    marks = [mark for cell in _sample(cells) if (mark := readings(cell).mark)]
    return max(".,", key=marks.count) if marks else ""


def _plain_numbers(cells: np.ndarray, mark: str) -> np.ndarray | None:
    """The whole column at once, when no cell is decorated."""
    if any((np.strings.find(cells, sign) >= 0).any() for sign in ("_", "," if mark == "." else ".")):
        return None
    spelt = np.where((cells == "") | (cells == "NA"), "nan", cells)
    try:
        return (spelt if mark == "." else np.strings.replace(spelt, ",", ".")).astype(float)
    except ValueError:
        return None


def table_of(columns: Any, name: str = "the data") -> Table:
    """A dict of arrays or a DataFrame as a Table. Float arrays are not copied."""
    if not hasattr(columns, "items"):
        raise InputError("The data are not a table.", "Give a path, a dict of arrays or a DataFrame.")
    named = [(str(title), _as_cells(str(title), values)) for title, values in columns.items()]
    lengths = {len(cells) for _, cells in named}
    if len(lengths) > 1:
        sizes = ", ".join(f"{title} has {len(cells)}" for title, cells in named)
        raise InputError(f"The columns differ in length: {sizes}.", "Give each the same number of rows.")
    if not any(lengths):
        raise InputError("The data have no rows.", "Give at least one column with values.")
    header, cells = zip(*named, strict=True)
    return Table(name, header, cells, range(1, lengths.pop() + 1), "row")


def _as_cells(title: str, values: Any) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.empty(())
    if array.ndim != 1:
        raise InputError(
            f'The column "{title}" is not a flat list of values.', "Give one value for each row."
        )
    if array.dtype.kind in "biuf":
        return (
            np.ma.filled(values.astype(float), np.nan)
            if np.ma.isMaskedArray(values)
            else array.astype(float, copy=False)
        )
    return as_column(array.tolist())


def as_column(values: Sequence[Any]) -> np.ndarray:
    """Typed cells: floats if all are numbers or empty, else text."""
    if all(isinstance(value, int | float) or value is None or str(value) == "" for value in values):
        return np.array([np.nan if value is None or value == "" else value for value in values], float)
    return np.array([as_text(value) for value in values], TEXT)


def as_text(value: Any) -> str:
    if isinstance(value, float):
        text = repr(float(value)).removesuffix(".0")
        # A fourth decimal place keeps a stored 1.234 from being taken for thousands.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    return "" if value is None else str(value).strip()
