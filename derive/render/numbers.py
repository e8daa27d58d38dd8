"""Numbers as they are shown."""

from __future__ import annotations

import math
from typing import Any

from derive.steps import Table, spoken
from derive.syntax.tree import Group, Matrix, Neg, Node, Num, Sym

DIGITS = 6


def numeral(value: float, digits: int = DIGITS) -> Node:
    if math.isnan(value):
        return Sym("undefined")
    if value < 0:
        return Neg(numeral(-value, digits))
    if math.isinf(value):
        return Sym("oo")
    whole = 10**digits <= value < 1e12
    return Num(f"{value:.0f}" if whole else f"{abs(value):.{digits}g}".replace("e+", "e"))


def numerals(value: Any, brackets: str = "()") -> Node:
    """A number, a list of them, or a list of rows."""
    if not isinstance(value, list):
        return numeral(value)
    if value and all(isinstance(row, list) for row in value):
        return Matrix(tuple(Group(tuple(map(numerals, row))) for row in value))
    return Group(tuple(map(numerals, value)), brackets)


def is_rounded(value: Any) -> bool:
    """Whether its numerals lose more than floating-point noise."""
    if isinstance(value, list):
        return any(map(is_rounded, value))
    shown = numeral(abs(value))
    return isinstance(shown, Num) and not math.isclose(float(shown.text), abs(value), rel_tol=1e-14)


def number_columns(table: Table) -> list[bool]:
    """Which columns hold numbers, and so are set flush right."""

    def is_number(text: str) -> bool:
        return text.lstrip("−-<≈ ")[:1].isdigit() and not any(map(str.isalpha, text.replace("e", "")))

    columns = [[spoken(row[place]) for row in table.rows] for place in range(len(table.header))]
    return [any(cells) and all(map(is_number, filter(None, cells))) for cells in columns]
