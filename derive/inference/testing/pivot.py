"""A pivot, and turning an inequality about it into one about the parameter, a move at a time."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from derive.errors import Unsolved
from derive.inference.testing.formulas import ONE, TWO, minus, negative, over, plus, root, square, times
from derive.inference.testing.references import Reference
from derive.steps import Words, spoken
from derive.syntax import tree as t
from derive.work import Work, words


@dataclass(frozen=True)
class Pivot:
    """`quantity` holds the `target` once, and has a law that is free of the unknown parameters."""

    target: t.Node
    quantity: t.Node
    law: Reference
    method: str
    exact: bool
    estimate: t.Node | None = None
    error: t.Node | None = None
    """The standard error, where the quantity is (estimate - target)/error."""
    spread: t.Node | None = None
    """The estimate's standard deviation, in the parameters."""


def centred_pivot(
    target: t.Node, estimate: t.Node, error: t.Node, spread: t.Node, law: Reference, method: str, exact: bool
) -> Pivot:
    return Pivot(target, standardised(estimate, target, error), law, method, exact, estimate, error, spread)


def standardised(estimate: t.Node, centre: t.Node, error: t.Node) -> t.Node:
    """A centre that has letters stays whole, so that an inequality can be solved for it."""
    difference = minus(estimate, centre)
    lost = centre not in t.walk(difference) and any(isinstance(part, t.Sym) for part in t.walk(centre))
    if lost or (isinstance(estimate, t.Add) and isinstance(centre, t.Add)):
        difference = t.Add((estimate, t.Neg(centre)))
    return over(difference, error)


class Move(NamedTuple):
    """What is left in the middle, what becomes of each end, and -1 if the inequality turns round."""

    inner: t.Node
    apply: Callable[[t.Node], t.Node]
    direction: int
    reason: Words


def moves(quantity: t.Node, target: t.Node, work: Work) -> list[Move]:
    """Undo the operations round the target, from the outside in."""
    found = []
    while quantity != target:
        holders = [child for child in t.children(quantity) if target in t.walk(child)]
        move = _undo(quantity, holders[0], work) if len(holders) == 1 else None
        if move is None:
            raise Unsolved(spoken(words("An inequality about {} cannot be solved for {}.", quantity, target)))
        found.append(move)
        quantity = move.inner
    return found


def _sign(node: t.Node, work: Work) -> int:
    """A statistic that is never negative, such as s, is positive with probability 1."""
    match node:
        case t.Call(name="sqrt" | "exp") | t.Pow(exponent=t.Num("2")):
            return 1
        case t.Mul() | t.Div():
            with suppress(Unsolved):
                return prod(_sign(factor, work) for factor in t.children(node))
        case t.Sym() if (own := work.problem.definitions.get(t.key(node))) and not own.arguments:
            return _sign(own.body, work)
    possible = work.problem.signs.possible(work.read(node)) - {0}
    if len(possible) != 1:
        raise Unsolved(
            spoken(words("The sign of {} is not known, so the inequality cannot be solved.", node))
        )
    return min(possible)


def _undo(node: t.Node, inner: t.Node, work: Work) -> Move | None:
    match node:
        case t.Add(terms=terms):
            rest = plus(*(term for term in terms if term is not inner))
            if isinstance(inner, t.Neg):
                reason = words("subtract from {}, which turns the inequality round", rest)
                return Move(inner.operand, lambda end: minus(rest, end), -1, reason)
            if isinstance(rest, t.Neg):
                return Move(inner, lambda end: plus(negative(rest), end), 1, words("add {}", rest.operand))
            return Move(inner, lambda end: minus(end, rest), 1, words("subtract {}", rest))
        case t.Neg():
            return Move(inner, negative, -1, words("change the sign, which turns the inequality round"))
        case t.Mul(factors=factors):
            others = tuple(factor for factor in factors if factor is not inner)
            rest = t.Mul(others) if others[1:] else others[0]
            return Move(inner, lambda end: over(end, rest), _sign(rest, work), words("divide by {}", rest))
        case t.Div(numerator=top, denominator=bottom) if top is inner:
            return Move(
                top, lambda end: times(end, bottom), _sign(bottom, work), words("multiply by {}", bottom)
            )
        case t.Div(numerator=top, denominator=bottom) if _sign(bottom, work):
            reason = words("take reciprocals, which turns the inequality round")
            reason += words(", and multiply by {}", top) if top != ONE else ()
            return Move(bottom, lambda end: over(top, end), -_sign(top, work), reason)
        case t.Pow(base=base, exponent=power) if base is inner and _sign(base, work) > 0:
            if power == TWO:
                return Move(base, root, 1, words("take square roots"))
            reason = words("raise to the power {}", over(ONE, power))
            return Move(base, lambda end: t.Pow(end, over(ONE, power)), _sign(power, work), reason)
        case t.Pow(base=base, exponent=power) if power is inner and _sign(base, work) > 0:
            scale = t.Call("log", (base,))
            reason = words("take logarithms, and divide by {}", scale)
            return Move(power, lambda end: over(t.Call("log", (end,)), scale), _sign(scale, work), reason)
        case t.Call(name="sqrt"):
            return Move(inner, square, 1, words("square"))
        case t.Call(name="log" | "exp" as name):
            inverse, verb = ("exp", "exponentiate") if name == "log" else ("log", "take logarithms")
            return Move(inner, lambda end: t.Call(inverse, (end,)), 1, words(verb))
    return None


Ends = tuple[t.Node | None, t.Node | None]


def between(ends: Ends, middle: t.Node) -> t.Rel:
    if ends[1] is None:
        assert ends[0] is not None
        return t.relation(middle, ">=", ends[0])
    operands = tuple(each for each in (ends[0], middle, ends[1]) if each is not None)
    return t.Rel(operands, ("<=",) * (len(operands) - 1))


def moved(ends: Ends, move: Move) -> Ends:
    lower, upper = (None if end is None else move.apply(end) for end in ends)
    return (lower, upper) if move.direction > 0 else (upper, lower)
