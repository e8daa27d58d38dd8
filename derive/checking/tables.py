"""Tables in a document that give a mass function or data, rewritten as the formulas that they amount to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MAX_TABLE = 4000

_TABLE = re.compile(
    rf"\\begin\{{(tabular|array)\}}(?:\[\w\])?\{{(?:[^{{}}]|\{{[^{{}}]*\}})*\}}(?P<latex>.{{0,{MAX_TABLE}}}?)\\end\{{\1\}}"
    r"|(?P<markdown>(?:^[ \t]*\|[^\n]*(?:\n|\Z)){2,60})",
    re.DOTALL | re.MULTILINE,
)
_DECORATION = re.compile(r"\\(?:hline|(?:top|mid|bottom)rule|cline\{[^}]*\}|[(),;])|\*\*|\$|\u200b")
_NUMBER = re.compile(r"-?[\d.]+(?:/\d+)?|-?\\[dt]?frac[\d{} ]+")
_CHANCE = re.compile(
    r"(?i:prob)|(?:^|\\|\{)(?:[pfP]|Pr)\}?(?:_\{?[A-Za-z, ]+\}?)? *(?:\\left)?[(\[]|^p(?:_[a-z])?$"
)
_MARGIN = re.compile(r"(?i:total|sum|margin)|[pfP]_?\w? *\(|\\Sigma")
_LABEL = re.compile(r"(?:([A-Za-z]) *= *)?(.*)")

Rows = Sequence[Sequence[str]]


class Table(NamedTuple):
    start: int
    end: int
    formulas: list[str]


def tables(text: str) -> Iterator[Table]:
    for found in _TABLE.finditer(text):
        rows = _rows(found)
        if len(rows) > 1 and len(set(map(len, rows))) == 1:
            columns = list(zip(*rows, strict=True))
            formulas = _masses(rows) or _masses(columns) or _joint(rows) or _data(rows) or _data(columns)
            yield from [Table(found.start(), found.end(), formulas)] * bool(formulas)


def _rows(found: re.Match[str]) -> list[list[str]]:
    if found["markdown"]:
        lines = [
            line.strip().strip("|")
            for line in found["markdown"].splitlines()
            if re.search(r"[^-:| \t]", line)
        ]
        cells = [line.split("|") for line in lines]
    else:
        cells = [line.split("&") for line in found["latex"].split("\\\\")]
    rows = [[_DECORATION.sub("", cell).strip() for cell in row] for row in cells]
    return [row for row in rows if any(row)]


def _are_numbers(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and all(map(_NUMBER.fullmatch, cells))


def _masses(rows: Rows) -> list[str]:
    """A row of values over a row of chances."""
    (name, *values), (label, *chances) = (row[:-1] if _MARGIN.match(rows[0][-1]) else row for row in rows[:2])
    if not (_CHANCE.search(label) and _are_numbers(values) and all(chances)):
        return []
    owner = re.search(r"[(\[_{] *([A-Z])\b", label) or re.search(r"\b([A-Za-z])(?:_i)?\b", name)
    listed = ", ".join(f"{value}: {chance}" for value, chance in zip(values, chances, strict=True))
    return [rf"{owner[1].upper() if owner else 'X'} \sim pmf({listed})"]


def _joint(rows: Rows) -> list[str]:
    """The corner, as `x \\ y`, or the labels, as `X = 0`, say which variable is which."""
    rows = [row[:-1] if _MARGIN.search(rows[0][-1]) or not rows[0][-1] else row for row in rows]
    (corner, *heads), *body = rows[:-1] if _MARGIN.search(rows[-1][0]) or not rows[-1][0] else rows
    down, across = ([_LABEL.match(cell) for cell in cells] for cells in ([row[0] for row in body], heads))
    firsts, seconds = ([label[2] for label in labels if label] for labels in (down, across))
    if not (_are_numbers(firsts) and _are_numbers(seconds)):
        return []
    names = [label[1] for label in (down[0], across[0]) if label and label[1]]
    names = (
        names
        if len(names) == 2
        else re.findall(r"(?<![A-Za-z\\])[A-Za-z](?![A-Za-z(])|(?<= \\)[A-Za-z]\b", corner)
    )
    if len(names) != 2 or _CHANCE.search(corner):
        return []
    listed = ", ".join(
        f"({first}, {second}): {chance}"
        for first, row in zip(firsts, body, strict=True)
        for second, chance in zip(seconds, row[1:], strict=True)
    )
    return [rf"({names[0].upper()}, {names[1].upper()}) \sim pmf({listed})"]


def _data(rows: Rows) -> list[str]:
    named = ((re.fullmatch(r"(?:[\w ]+ \(?)?([xyXY])(?:_i)?\)?", name), values) for name, *values in rows)
    return [
        f"{name[1].lower()} = ({', '.join(values)})"
        for name, values in named
        if name and _are_numbers(values)
    ]
