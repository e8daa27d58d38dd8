"""Data files as people save them: CSV, TSV and workbooks, with titles, empty rows and any separator."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from derive.errors import InputError
from derive.model import workbooks
from derive.model.cells import is_word, readings
from derive.model.columns import TEXT, Table, as_column, as_text, folded, positions

MAX_BYTES = 500_000_000
MAX_COLUMNS = 10_000
HEADER_WITHIN = 50
"""The header is sought in this many rows from the top."""
QUICK_BYTES = 200_000
ROWS_AT_ONCE = 20_000
SEPARATORS = ",\t;| "
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
SUMMARY_WORDS = frozenset({"total", "totals", "grandtotal", "sum", "mean", "average"})
UNNAMED = "x"
"""The name of the one column of a bare list."""
_BARE = re.compile(rb"\s*+[-+.\d][-+.,\deE\s]*+")
_MIXED = re.compile(rb"\d,\d++,?\s++[-+\d]")
"""As in `1,5 2,5`, where the comma is a decimal mark."""
_PASSED_OVER = re.compile(r"# |```|[-: ]*---[-: ]*$")
"""A comment, or the fence or the rule of a table that was pasted from Markdown."""


class Upload(NamedTuple):
    """A file that is not on disk."""

    name: str
    content: bytes


class _Header(NamedTuple):
    """A row that might be the header. The greatest is."""

    fits: bool
    matches: int
    words: int
    earliness: int


def read_table(source: str | PathLike[str] | Upload, wanted: Iterable[str] = ()) -> Table:
    """Read a file. `wanted` are names that it may have; they help to find the header, and none is required."""
    name, content = source if isinstance(source, Upload) else _load(Path(source))
    _limit_size(name, len(content))
    if name.lower().endswith(workbooks.SUFFIXES):
        table = _read_workbook(name, content, tuple(wanted))
    else:
        text = _as_utf8(name, content)
        del content
        table = _bare_list(name, text) or _read_text(name, _with_row_names_headed(text), tuple(wanted))
    table = _without_footer(table)
    if not len(table):
        raise InputError(f"{name} has no rows under its header.", "Put one observation on each row.")
    return table


def _load(path: Path) -> Upload:
    try:
        _limit_size(path.name, path.stat().st_size)
        with path.open("rb") as file:
            return Upload(path.name, file.read(MAX_BYTES + 1))
    except (OSError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        cause = getattr(error, "strerror", error)
        raise InputError(f"{path} cannot be opened: {cause}.", "Check its name and its folder.") from None


def _limit_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} holds more than {MAX_BYTES // 10**6} MB.", "Keep only the columns in use.")


def _as_utf8(name: str, content: bytes) -> bytes:
    from charset_normalizer import from_bytes

    # A table is no prose, so the library is given no sample to judge its language by.
    text = from_bytes(content, steps=1, chunk_size=1, threshold=100, cp_isolation=ENCODINGS).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{name} is not a text file.", "Save it as CSV (UTF-8) or xlsx, with that suffix.")
    return str(text).encode()


def _find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> _Header:
    def filled(row: Sequence[str]) -> int:
        return max((at + 1 for at, cell in enumerate(row) if cell), default=0)

    best = _Header(False, 0, 0, 0)
    for at, row in enumerate(rows[:HEADER_WITHIN]):
        if not any(row):
            continue
        below = [other for other in rows[at + 1 : at + 11] if any(other)]
        fitting = sum(filled(other) <= len(row) and filled(row) <= len(other) for other in below)
        words = sum(map(is_word, row))
        if words:
            matches = sum(bool(positions(name, row)) for name in wanted)
            # A line that no separator splits fits trivially, so it must do more to count.
            whole = len(row) == 1 and not matches and any(is_word(other[0]) for other in below[:2])
            best = max(best, _Header(2 * fitting >= len(below) and not whole, matches, words, -at))
    return best


def _require(name: str, header: _Header) -> int:
    if not header.words:
        raise InputError(
            f"{name} has no row of column names among its first {HEADER_WITHIN}.",
            "Put a name above each column.",
        )
    if header.words > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns.", "Keep only the columns in use.")
    return -header.earliness


def _lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")


def _rows(text: bytes, separator: str) -> Any:
    return csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)


def _top(text: bytes, separator: str) -> list[list[str]]:
    try:
        return [[cell.strip() for cell in row] for row in islice(_rows(text, separator), HEADER_WITHIN + 10)]
    except csv.Error:
        return []


def _bare_list(name: str, text: bytes) -> Table | None:
    """Numbers with no header: one on each line, or three or more on the only line."""
    if not _BARE.fullmatch(text):
        return None
    rows = {line: row.replace(",", " ").split() for line, row in enumerate(_lines(text), 1) if row.strip()}
    widths = set(map(len, rows.values()))
    if widths != {1} and (len(rows) != 1 or widths == {2} or _MIXED.search(text)):
        return None
    cells = np.array([cell for row in rows.values() for cell in row], TEXT)
    return Table(name, (UNNAMED,), (cells,), np.array([line for line, row in rows.items() for _ in row]))


def _with_row_names_headed(text: bytes) -> bytes:
    """R's write.table gives the column of row names no cell in the header."""
    for separator in "\t ":
        header, *rows = _top(text, separator)[:10] or [[]]
        if rows and text.startswith(b'"') and all(len(row) == len(header) + 1 and row[-1] for row in rows):
            return b'""' + separator.encode() + text
    return text


def _read_text(name: str, text: bytes, wanted: Sequence[str]) -> Table:
    tops = {mark: _top(text, mark) for mark in SEPARATORS if mark.encode() in text or mark == ";"}
    headers = {mark: _find_header(rows, wanted) for mark, rows in tops.items()}
    if " " in headers and any(header.fits and header.words > 1 for header in list(headers.values())[:-1]):
        del headers[" "]
    separator = max(headers, key=lambda mark: headers[mark][:3])
    rows, at = _rows(text, separator), _require(name, headers[separator])
    header = [" ".join(cell.split()) for cell in next(islice(rows, at, None))]
    # One column shows no separator, and so says nothing of the decimal mark.
    mark = "," if separator == ";" and len(header) > 1 else "."
    sample = [row for row in tops[separator][at + 1 :] if len(row) == len(header)]
    proven = {readings(cell).mark for row in sample for cell in row} - {""}
    if len(text) > QUICK_BYTES and len(proven) < 2:
        likely = next(iter(proven), mark)
        if cells := _regular_columns(text, separator, rows.line_num, sample, likely):
            lines = range(rows.line_num + 1, rows.line_num + 1 + len(cells[0]))
            return _named(Table(name, tuple(header), cells, lines, usual_mark=likely))
    try:
        cells, numbers = _text_columns(name, rows, header)
    except csv.Error:
        raise InputError(
            f"{name}, line {rows.line_num}: a cell is too long.", "Close its quotation mark."
        ) from None
    return _named(Table(name, tuple(header), cells, numbers, usual_mark=mark))


def _regular_columns(
    text: bytes, separator: str, skipped: int, sample: list[list[str]], mark: str
) -> tuple[np.ndarray, ...]:
    """The columns at NumPy's speed; none unless every line is one row that is like those of the sample."""

    def number(cell: str) -> float:
        if "_" in cell or ("." in cell and mark == ","):
            raise ValueError(cell)
        return float(cell.replace(mark, ".")) if cell and cell != "NA" else np.nan

    def is_numeric(column: Iterable[str]) -> bool:
        with suppress(ValueError):
            return bool([number(cell) for cell in column])
        return False

    numeric = [is_numeric(column) for column in zip(*sample, strict=True)]
    kinds = [(f"c{at}", float if flag else object) for at, flag in enumerate(numeric)]
    careful: Any = {at: number for at, flag in enumerate(numeric) if flag}
    for converters in [None] * (mark == ".") + [careful] if careful else ():
        with suppress(ValueError):
            body = islice(_lines(text), skipped, None)
            block = np.loadtxt(body, kinds, None, separator, converters, ndmin=1, quotechar='"')
            columns = (
                block[key] if kind is float else np.strings.strip(block[key].astype(TEXT))
                for key, kind in kinds
            )
            may_be_empty = reduce(np.logical_and, (np.isnan(block[f"c{at}"]) for at in careful)).any()
            return (
                ()
                if may_be_empty or len(block) != text.rstrip().count(b"\n") + 1 - skipped
                else tuple(columns)
            )
    return ()


def _text_columns(name: str, rows: Any, header: list[str]) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    width, lines = len(header), []

    def observations() -> Iterator[list[str]]:
        for row in rows:
            if row == header or not (joined := "".join(row).strip()) or _PASSED_OVER.match(joined):
                continue
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise InputError(
                        f"{name}, line {rows.line_num}: {len(row)} cells stand under {width} names.",
                        "Put quotation marks round a cell that holds the separator, or name every column.",
                    )
                row = (row + [""] * width)[:width]
            lines.append(rows.line_num)
            yield row

    remaining, blocks = observations(), [np.empty((0, width), TEXT)]
    while block := list(islice(remaining, ROWS_AT_ONCE)):
        blocks.append(np.strings.strip(np.array(block, TEXT)))
    return tuple(np.concatenate([block[:, at] for block in blocks]) for at in range(width)), np.array(lines)


def _read_workbook(name: str, content: bytes, wanted: Sequence[str]) -> Table:
    sheets = workbooks.sheets_of(name, content)
    headers = {
        title: _find_header([list(map(as_text, row)) for row in rows[: HEADER_WITHIN + 10]], wanted)
        for title, rows in sheets.items()
    }
    title = max(
        headers, key=lambda each: (headers[each].matches, headers[each].words > 1, bool(headers[each].words))
    )
    rows, at = sheets[title], _require(name, headers[title])
    lines = [
        line for line in range(at + 1, len(rows)) if rows[line] != rows[at] and any(map(as_text, rows[line]))
    ]
    header = tuple(" ".join(as_text(cell).split()) for cell in rows[at])
    cells = tuple(as_column([rows[line][column] for line in lines]) for column in range(len(header)))
    notes = (f'The sheet "{title}" of {name} is read.',) if sum(map(bool, sheets.values())) > 1 else ()
    return _named(Table(name, header, cells, np.array(lines) + 1, "row", notes=notes))


def _named(table: Table) -> Table:
    """Drop the columns without a name, such as row numbers."""
    kept = [at for at, title in enumerate(table.header) if title]
    return replace(
        table, header=tuple(table.header[at] for at in kept), cells=tuple(table.cells[at] for at in kept)
    )


def _without_footer(table: Table) -> Table:
    """Drop a last row of totals, or a note under the table, and say so."""

    def is_footer(row: int) -> bool:
        first, *rest = (as_text(cells[row]).replace("nan", "") for cells in table.cells)
        above = table.cells[0][:row]
        is_note = bool(rest) and is_word(first) and " " in first and not any(rest)
        return is_note or (folded(first) in SUMMARY_WORDS and not (above == first).any())

    end = len(table)
    while end > max(1, len(table) - HEADER_WITHIN) and is_footer(end - 1):
        end -= 1
    if end == len(table):
        return table
    note = (
        f'{table.place(end)}: "{table.cells[0][end][:40]}" is taken for a footer, and the data end above it.'
    )
    cells = tuple(column[:end] for column in table.cells)
    return replace(table, cells=cells, lines=table.lines[:end], notes=(*table.notes, note))
