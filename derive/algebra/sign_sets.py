"""Sets of possible signs, bounds, and stated facts in those terms."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from derive.algebra.sums import Maximum, Mean, Minimum, Obs, Total, depends

Possible = frozenset[int]
"""The signs that have not been ruled out."""
NEGATIVE, ZERO, POSITIVE = frozenset({-1}), frozenset({0}), frozenset({1})
NONNEGATIVE, NONPOSITIVE, NONZERO = ZERO | POSITIVE, ZERO | NEGATIVE, NEGATIVE | POSITIVE
ANY = NONZERO | ZERO
ALLOWED = {">": POSITIVE, ">=": NONNEGATIVE, "<": NEGATIVE, "<=": NONPOSITIVE, "==": ZERO, "!=": NONZERO}

SIZE_LETTERS = ("n", "m", "N", "M")
"""A fact about x_n is about the last member only."""


class Bound(NamedTuple):
    value: sp.Expr
    side: int
    """1 for a lower bound, -1 for an upper."""
    strict: bool


def times(left: Possible, right: Possible) -> Possible:
    return frozenset(a * b for a in left for b in right)


def plus(left: Possible, right: Possible) -> Possible:
    return frozenset().union(*(ANY if a * b < 0 else {a or b} for a in left for b in right))


def assumed(expression: sp.Expr) -> Possible:
    """What SymPy's own assumptions say."""
    if expression.is_extended_positive:
        return POSITIVE
    if expression.is_extended_negative:
        return NEGATIVE
    if expression.is_extended_nonnegative:
        return ZERO if expression.is_zero else NONNEGATIVE
    return NONPOSITIVE if expression.is_extended_nonpositive else ANY


def settled(possible: Possible) -> bool:
    return len(possible) <= 1


def against(value: sp.Expr | int, possible: Possible) -> list[Bound]:
    """The bounds on an atom, given the sign of atom - value."""
    return [Bound(sp.S(value), side, 0 not in possible) for side in (1, -1) if -side not in possible]


def is_comparison(relation: sp.Basic) -> bool:
    return relation.is_Relational and all(
        isinstance(side, sp.Expr) and not side.is_Matrix for side in relation.args
    )


@lru_cache(maxsize=4096)
def canonical(expression: sp.Basic) -> sp.Basic:
    """Means as totals, decimals as fractions, and no product or sum left unevaluated."""
    if expression.is_Float:
        return sp.Rational(expression)
    if not expression.args or isinstance(expression, Obs):
        return expression
    arguments = [canonical(argument) for argument in expression.args]
    if isinstance(expression, Mean):
        return Total(*arguments) / expression.size
    unchanged = tuple(arguments) == expression.args and not (expression.is_Mul or expression.is_Add)
    return expression if unchanged else expression.func(*arguments)


def free_indices(expression: sp.Basic) -> set[sp.Basic]:
    members = (each for each in expression.free_symbols if isinstance(each, Obs))
    return {each.index for each in members if each.index.is_Symbol and each.index.name not in SIZE_LETTERS}


def differences(fact: sp.Basic) -> Iterator[tuple[sp.Expr, Possible]]:
    """A fact as expressions with their possible signs."""
    if isinstance(fact, sp.And):
        for part in fact.args:
            yield from differences(part)
    if not is_comparison(fact) or fact.has(sp.oo, -sp.oo):
        return
    difference, allowed = canonical(fact.lhs - fact.rhs), ALLOWED[fact.rel_op]
    if allowed <= NONPOSITIVE:
        difference, allowed = -difference, times(allowed, NEGATIVE)
    yield difference, allowed
    if allowed == POSITIVE and difference.is_integer:
        yield difference - 1, NONNEGATIVE
    if allowed in (POSITIVE, NONNEGATIVE):
        yield from ((weaker, allowed) for weaker in _consequences(difference))


def _consequences(difference: sp.Expr) -> Iterator[sp.Expr]:
    """What is at least as large: a bound on |u| or on an extreme member bounds u or every member."""
    for term in sp.Add.make_args(difference):
        number, atom = term.as_coeff_Mul()
        rest = difference - term
        if isinstance(atom, Maximum if number < 0 else Minimum) and not depends(rest, atom.index):
            yield rest + number * atom.body
        elif number < 0 and isinstance(atom, sp.Abs):
            yield from (rest + side * number * atom.args[0] for side in (1, -1))
        elif number < 0 and atom.is_Pow and atom.exp == 2 and rest.is_Rational and rest > 0:
            yield from (sp.sqrt(-rest / number) + side * atom.base for side in (1, -1))
