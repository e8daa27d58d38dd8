"""What a law asks of its parameters without the user's saying so."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from derive.algebra.sums import depends
from derive.errors import InputError
from derive.model.families import bounds_of, probabilities_of, whole_parameters
from derive.model.law import Bound, Law
from derive.model.ranges import as_interval
from derive.notation.arrange import arrange
from derive.notation.read import Reader
from derive.syntax import tree as t
from derive.syntax.spelling import plain

SPREAD_KEYWORDS = {"sd", "std", "sigma", "scale", "sdlog"}


def _with_parts(law: Law) -> Iterator[Law]:
    yield law
    for _, part in law.components:
        yield from _with_parts(part)


def _shares(law: Law) -> list[sp.Expr]:
    """The numbers that are probabilities and add to 1."""
    if law.named is not None:
        return list(probabilities_of(law.named))
    return [weight for weight, _ in law.components] or [mass for _, mass in law.table]


def _choices(law: Law) -> list[sp.binomial]:
    """The binomial coefficients of a mass function that the user wrote."""
    is_written = law.discrete and not (law.named or law.components)
    return sorted(law.density.atoms(sp.binomial), key=sp.default_sort_key) if is_written else []


def implied_bounds(whole: Law, typed: t.Call, reader: Reader) -> list[Bound]:
    bounds = []
    for law in _with_parts(whole):
        bounds += bounds_of(law.named) if law.named else []
        gaps = [
            gap
            for top, chosen in (each.args for each in _choices(law))
            for gap in (top, chosen, top - chosen)
        ]
        bounds += [Bound(gap, True) for gap in (*gaps, *_shares(law)) if not depends(gap, *law.points)]
        bounds += [Bound(1 - share, True) for share in _shares(law) if share.is_Symbol]
    for part in t.walk(typed):
        match part:
            case t.Rel(operands=(t.Sym(name=keyword), value), signs=("=",)) if (
                keyword.lower() in SPREAD_KEYWORDS
            ):
                # The family may know only the square of a standard deviation.
                bounds.append(Bound(reader.number(value), False))
    return [each for bound in bounds for each in as_interval(replace(bound, statement=typed))]


def whole_numbers(whole: Law) -> Iterator[sp.Expr]:
    """The ends of a range of integers are whole, and so is the size of a set that is chosen from."""
    for law in _with_parts(whole):
        if law.named:
            yield from whole_parameters(law.named)
        elif law.discrete and not (law.table or law.components):
            sizes = [each.args[0] for each in _choices(law) if not depends(each.args[0], *law.points)]
            ends = [end for support in law.supports for end in (support.lower, support.upper)]
            yield from sorted(sp.Tuple(*sizes, *ends).free_symbols & law.free_symbols, key=str)


def constraints(whole: Law, typed: t.Call) -> Iterator[sp.Basic]:
    """That probabilities typed as separate letters add to 1. Any others must do so already."""
    for law in _with_parts(whole):
        shares = _shares(law)
        letters = [share for share in shares if not share.is_Number]
        # A table of formulas may hold a normalising constant, so its mass is checked with the densities'.
        is_formulas = not (law.named or law.components) and not all(each.is_Symbol for each in letters)
        if not shares or is_formulas or (total := sp.cancel(sp.Add(*shares))) == 1:
            continue
        if len(set(letters)) < 2 or not all(each.is_Symbol for each in letters):
            mend = "Make the last one 1 minus the others."
            raise InputError(f"These probabilities add to {plain(arrange(total))}, not 1.", mend, typed.span)
        yield sp.Eq(total, 1)
