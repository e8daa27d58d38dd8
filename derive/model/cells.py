"""Numbers and labels as spreadsheets spell them."""

from __future__ import annotations

import math
import re
import unicodedata
from typing import NamedTuple

_ERRORS = frozenset({"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"})
BLANKS = _ERRORS | {"", "na", "n/a", "nan", "null", "<na>"}
"""Missing in any column."""
GAPS = BLANKS | {".", "-", "--", "–", "—", "?", "none", "n.a.", "missing", "\\n"}
"""Missing among numbers; among words these may be categories."""

_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_DECORATION = _FULL_WIDTH | str.maketrans({"−": "-", "–": "-"} | dict.fromkeys("$€£¥₹"))
_THIN_GROUPS = re.compile(r"(?<=\d)[ \u00a0\u2009\u202f'’](?=\d{3}(?!\d))")
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


class Readings(NamedTuple):
    """A cell's value under each decimal mark, or None where it is no number under that mark."""

    point: float | None
    comma: float | None

    @property
    def is_number(self) -> bool:
        return self != (None, None)

    @property
    def mark(self) -> str:
        """The decimal mark that this cell proves, if any."""
        if (self.point is None) == (self.comma is None):
            return ""
        return "." if self.comma is None else ","

    def under(self, mark: str) -> float | None:
        return self.point if mark == "." else self.comma


def readings(cell: str) -> Readings:
    """`1,5` reads one way, `1,500` two ways and `15` the same in both. `45%` is 0.45."""
    text = _THIN_GROUPS.sub("", cell.translate(_DECORATION).strip())
    if text.casefold() in GAPS:
        return Readings(math.nan, math.nan)
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    percent = text.endswith("%")
    text = text.removesuffix("%").strip()

    def under(mark: str, other: str) -> float | None:
        if not _SPELLINGS[mark].fullmatch(text):
            return None
        return float(text.replace(other, "").replace(mark, ".")) / (100 if percent else 1)

    return Readings(under(".", ","), under(",", "."))


def label(cell: str) -> str:
    """One spelling for texts that look the same, and none for a missing value."""
    text = " ".join(unicodedata.normalize("NFC", cell).translate(_FULL_WIDTH).split())
    return "" if text.casefold() in BLANKS else text


def is_word(cell: str) -> bool:
    return not readings(cell).is_number
