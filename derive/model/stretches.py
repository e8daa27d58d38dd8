"""A density or a cdf that is typed case by case along the whole line."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from derive.algebra.sums import depends
from derive.notation.arrange import arrange
from derive.notation.read import Reader
from derive.syntax import tree as t


class Stretch(NamedTuple):
    formula: sp.Expr
    lower: sp.Expr
    upper: sp.Expr


def stretches_of(written: t.Node, point: sp.Symbol, reader: Reader) -> list[Stretch]:
    """From left to right, or none unless the cases fit end to end."""
    if not (isinstance(written, t.Call) and written.name == "cases"):
        return []
    typed: list[Stretch] = []
    rest = sp.S.Zero
    for case in written.args:
        if not isinstance(case, t.Pair) or case.value == t.Sym("otherwise"):
            rest = reader.number(getattr(case, "key", case))
            break
        if (ends := _ends(case.value, point, reader)) is None:
            return []
        # After `x < 0`, a bare `x < 2` starts from 0.
        follows = typed and ends[0] == -sp.oo and typed[0].lower == -sp.oo
        typed.append(Stretch(reader.number(case.key), typed[-1].upper if follows else ends[0], ends[1]))
    line = _end_to_end(typed)
    if not line:
        return []
    before, after = Stretch(rest, -sp.oo, line[0].lower), Stretch(rest, line[-1].upper, sp.oo)
    return [each for each in (before, *line, after) if each.lower != each.upper]


def _ends(condition: t.Node, point: sp.Symbol, reader: Reader) -> tuple[sp.Expr, sp.Expr] | None:
    """Read from the tree, since a point that is known to be positive would swallow `x < 0`."""
    if not isinstance(condition, t.Rel) or condition.operands.count(name := arrange(point)) != 1:
        return None
    is_rising = set(condition.signs) <= {"<", "<="}
    if not (is_rising or set(condition.signs) <= {">", ">="}):
        return None
    operands = condition.operands[:: 1 if is_rising else -1]
    below, above = operands[: operands.index(name)], operands[operands.index(name) + 1 :]
    if below[1:] or above[1:]:
        return None
    ends = (reader.number(below[0]) if below else -sp.oo, reader.number(above[0]) if above else sp.oo)
    return None if depends(sp.Tuple(*ends), point) else ends


def _end_to_end(stretches: list[Stretch]) -> list[Stretch]:
    starting, uppers = {each.lower: each for each in stretches}, {each.upper for each in stretches}
    line = [each for each in stretches if each.lower not in uppers]
    if len(line) != 1 or any((each.upper - each.lower).is_extended_nonpositive for each in stretches):
        return []
    while line[-1].upper in starting and len(line) < len(stretches):
        line.append(starting[line[-1].upper])
    return line if len(set(line)) == len(stretches) else []


def inner_part(stretches: list[Stretch], point: sp.Symbol, top: int) -> Stretch | None:
    """Without the 0 on the left and the `top` on the right: 0 for a density, and 1 for a cdf."""
    inner = stretches[bool(stretches) and stretches[0].formula == 0 :]
    inner = inner[: len(inner) - (bool(inner) and inner[-1].formula == top)]
    if not inner or len(inner) == len(stretches):
        return None
    cases = [(each.formula, point < each.upper) for each in inner[:-1]]
    return Stretch(sp.Piecewise(*cases, (inner[-1].formula, True)), inner[0].lower, inner[-1].upper)


def jumps_of(stretches: list[Stretch], point: sp.Symbol) -> list[tuple[tuple[sp.Expr], sp.Expr]]:
    """The table of a cdf that rises in steps alone."""
    if not stretches or stretches[0].formula != 0 or any(depends(each.formula, point) for each in stretches):
        return []
    return [((after.lower,), after.formula - before.formula) for before, after in pairwise(stretches)]


def first_jump(stretches: list[Stretch], point: sp.Symbol) -> sp.Expr | None:
    for before, after in pairwise(stretches):
        gap = (after.formula - before.formula).subs(point, after.lower)
        if gap.is_number and gap.is_finite and abs(gap.evalf()) > 1e-12:
            return after.lower
    return None
