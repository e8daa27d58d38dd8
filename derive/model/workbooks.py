"""The cells of a spreadsheet's sheets."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from functools import reduce
from typing import Any

from derive.errors import InputError

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_UNPACKED = 500_000_000
MAX_CELLS = 30_000_000
_FILLED_PAST_Z = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')
_ROW = re.compile(rb'<c r="[A-Z]+(\d{1,7})"')


def sheets_of(name: str, content: bytes) -> dict[str, list[list[Any]]]:
    """Each sheet's rows, counted from its top left corner."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            _limit(name, zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        return {
            title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
            for title in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, NotImplementedError):
        raise InputError(
            f"{name} is not a workbook that can be read.", "Save it again as xlsx or CSV."
        ) from None


def _limit(name: str, archive: zipfile.ZipFile) -> None:
    """A sheet is held as a full rectangle, so one far cell can make a small file huge."""
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
        raise InputError(f"{name} unpacks to more than {MAX_UNPACKED // 10**6} MB.", "Save it as CSV.")
    for part in (each for each in archive.namelist() if each.startswith("xl/worksheets/")):
        column, row = _corner(archive.read(part))
        if reduce(lambda count, letter: 26 * count + ord(letter) - 64, column, 0) * row > MAX_CELLS:
            raise InputError(
                f"A sheet of {name} reaches to {column}{row}, past the limit of {MAX_CELLS:,} cells.",
                "Clear what stands outside the table, or save it as CSV.",
            )


def _corner(sheet: bytes) -> tuple[str, int]:
    """Of the filled cells, as the size that a sheet states may be absent or count empty ones.

    Columns up to Z cannot pass the limit, and are not told apart.
    """
    wide = {found[1].decode() for found in _FILLED_PAST_Z.finditer(sheet)}
    last = _ROW.match(sheet, sheet.rfind(b"<c ", 0, sheet.rfind(b"</c>")))
    return max(wide, key=lambda column: (len(column), column), default="Z"), int(last[1]) if last else 0
