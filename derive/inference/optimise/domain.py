"""Where each unknown may lie."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.signs import Signs
from derive.algebra.solving import occurrences, solve_equation
from derive.algebra.sums import Maximum, Minimum, Obs, depends
from derive.algebra.tidy import tidy
from derive.inference.optimise.objective import Objective
from derive.model.law import Bound
from derive.notation.symbols import Symbols

LOWER, UPPER = -1, 1


@dataclass(frozen=True)
class End:
    value: sp.Expr
    closed: bool = False
    open_rival: sp.Expr | None = None
    """An open end on the same side, which binds instead for some data."""

    @property
    def finite(self) -> bool:
        return not self.value.is_infinite

    def admits(self, value: sp.Expr, side: int) -> sp.Basic:
        inner = (sp.Le if self.closed else sp.Lt)(*(value, self.value)[::side])
        return inner if self.open_rival is None else inner & End(self.open_rival).admits(value, side)

    def whole(self, side: int) -> End:
        """The last whole number that it admits."""
        inward, outward = (sp.floor, sp.ceiling)[::side]
        if not self.finite:
            return self
        value = inward(self.value) if self.closed else outward(self.value) - side
        if self.open_rival is not None:
            value = (sp.Min if side == UPPER else sp.Max)(value, outward(self.open_rival) - side)
        return End(value, True)


@dataclass(frozen=True)
class Domain:
    """The ends that bind one unknown alone, by side; and the `loose` bounds, which tie several together."""

    ends: dict[sp.Symbol, dict[int, End]]
    loose: tuple[Bound, ...]

    def with_whole_ends(self) -> Domain:
        ends = {
            unknown: {side: end.whole(side) if unknown.is_integer else end for side, end in own.items()}
            for unknown, own in self.ends.items()
        }
        return replace(self, ends=ends)

    def interior(self) -> list[sp.Basic]:
        return [
            sp.Gt(side * (end.value - unknown), 0, evaluate=False)
            for unknown, ends in self.ends.items()
            for side, end in ends.items()
            if end.finite
        ]


def domain_of(
    unknowns: Sequence[sp.Symbol], bounds: Sequence[Bound], signs: Signs, symbols: Symbols
) -> Domain:
    candidates: dict[tuple[sp.Symbol, int], list[End]] = {}
    loose = []
    for bound in bounds:
        held = [unknown for unknown in unknowns if depends(bound.quantity, unknown)]
        found = as_end(bound, held[0], signs) if len(held) == 1 else None
        if found:
            candidates.setdefault((held[0], found[0]), []).append(found[1])
        elif held and not Signs().positive(bound.quantity):
            loose.append(bound)
    ends = {}
    for unknown in unknowns:
        lower = candidates.setdefault((unknown, LOWER), [])
        if unknown.is_positive and not any(signs.nonnegative(end.value) for end in lower):
            # A bound below 0, as from a variance 1 + tau^2, shows that the law exists at 0 itself.
            strict = any(not each.closed and each.quantity == sp.sqrt(unknown) for each in bounds)
            lower.append(End(sp.S.Zero, not strict and any(signs.positive(-end.value) for end in lower)))
        ends[unknown] = {
            side: _tightest(
                _for_every_member(candidates.get((unknown, side), []), side, symbols), side, signs
            )
            for side in (LOWER, UPPER)
        }
    return Domain(ends, tuple(loose))


def by_ends(
    objective: Objective, symbols: Symbols
) -> tuple[dict[sp.Symbol, sp.Expr], dict[sp.Symbol, sp.Expr]] | None:
    """Where a support's two ends mix two unknowns: new letters for the ends, and the unknowns in those letters."""
    ends = [bound.quantity.as_independent(*objective.unknowns, as_Add=True)[1] for bound in objective.bounds]
    held = [unknown for unknown in objective.unknowns if depends(sp.Tuple(*ends), unknown)]
    if len(ends) != 2 or len(held) != 2 or not any(all(depends(end, each) for each in held) for end in ends):
        return None
    slopes = sp.Matrix([-ends[0], ends[1]]).jacobian(held)
    if slopes.free_symbols or slopes.det() == 0:
        return None
    names = [symbols.fresh(letters) for letters in ("auc", "bvd")]
    return dict(zip(names, (-ends[0], ends[1]), strict=True)), dict(
        zip(held, slopes.inv() * sp.Matrix(names), strict=True)
    )


def as_end(bound: Bound, unknown: sp.Symbol, signs: Signs) -> tuple[int, End] | None:
    """The side and the place at which a monotone quantity reaches 0."""
    slope = bound.quantity.diff(unknown)
    direction = signs.sign(slope)
    if not direction:
        return None
    if not depends(slope, unknown):
        return -direction, End(sp.expand(-bound.quantity.subs(unknown, 0) / slope), bound.closed)
    if occurrences(bound.quantity, unknown) != 1:
        return None
    # The facts that mention the unknown would rule out the very end that is sought.
    facts = [fact for fact in signs.facts if not depends(fact, unknown)]
    if signs.nonnegative(unknown):
        facts.append(unknown > 0)
    if Signs(facts).sign(slope) != direction:
        return None
    rest, own = bound.quantity.as_independent(unknown, as_Add=True)
    roots = solve_equation([own], [-rest], unknown, Signs(facts)).roots if rest != 0 else None
    return (-direction, End(roots[0], bound.closed)) if roots and len(roots) == 1 else None


def _for_every_member(ends: list[End], side: int, symbols: Symbols) -> list[End]:
    """theta >= x_i for every i is theta >= max(x_i)."""
    opposed = [end for end in ends if end.value.has(Obs) and replace(end, value=-end.value) in ends]
    if opposed and side == LOWER:
        ends = [
            *(end for end in ends if end not in opposed),
            replace(opposed[0], value=sp.Abs(opposed[0].value)),
        ]
    return [replace(end, value=extreme_over_members(end.value, -side, symbols)) for end in ends]


def extreme_over_members(value: sp.Expr, side: int, symbols: Symbols) -> sp.Expr:
    """The greatest (side 1) or least (side -1) value of an expression in x_i."""
    indices = [
        member.index for member in value.free_symbols if isinstance(member, Obs) and member.index.is_Symbol
    ]
    if not indices:
        return value
    index = indices[0]
    shift, varying = value.as_independent(index, as_Add=True)
    scale, body = varying.as_independent(index, as_Add=False)
    if not (scale.is_positive or scale.is_negative):
        scale, body = sp.S.One, varying
    kind = Maximum if (side > 0) == bool(scale.is_positive) else Minimum
    return shift + scale * kind(body, index, symbols.size_of(index.name))


def _tightest(ends: list[End], side: int, signs: Signs) -> End:
    """Of two ends at one place, the open one binds."""
    kept: list[End] = []
    for end in sorted(ends, key=lambda each: each.closed):
        if not any(signs.nonnegative(side * (end.value - other.value)) for other in kept):
            kept = [other for other in kept if not signs.nonnegative(side * (other.value - end.value))] + [
                end
            ]
    if len(kept) < 2:
        return kept[0] if kept else End(side * sp.oo)
    pick = sp.Min if side == UPPER else sp.Max
    closed, opened = ([end.value for end in kept if end.closed == wanted] for wanted in (True, False))
    if not closed:
        return End(tidy(pick(*opened), signs))
    return End(tidy(pick(*closed), signs), True, pick(*opened) if opened else None)
