"""Bounds on a probability from a mean and a variance alone."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.probability.calculus import complement
from derive.probability.moments import expectation, variance_of
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words

_SHAPE = "The event must say that one quantity lies inside or outside an interval with fixed ends."


class _Side(NamedTuple):
    """`quantity` is above `end` (direction 1), or below it (-1)."""

    quantity: sp.Expr
    direction: int
    end: sp.Expr


def chebyshev(call: t.Call, work: Work) -> Result:
    event = _without_modulus(_event(call, work), work)
    parts = event.args if isinstance(event, sp.And | sp.Or) else (event,)
    sides = [_side(part, work) for part in parts]
    quantity = sides[0].quantity
    if any(each.quantity != quantity for each in sides):
        raise Unsolved(_SHAPE)
    mean, variance = expectation(quantity, work), variance_of(quantity, work)
    reaches = [tidy(each.direction * (each.end - mean), work.problem.signs) for each in sides]
    is_tail = isinstance(event, sp.Or) or (len(sides) == 1 and not work.problem.signs.positive(-reaches[0]))
    distance = _least([each if is_tail else -each for each in reaches], mean, work)
    far: t.Node = t.Call("P", (t.relation(t.Call("abs", (tree(quantity - mean),)), ">=", tree(distance)),))
    ratio: t.Node = t.Div(tree(variance), t.Pow(tree(distance), t.Num("2")))
    asked, sign = t.Call("P", call.args), "<=" if is_tail else ">="
    if not is_tail:
        far, ratio = complement(far), complement(ratio)
    if len(sides) == 2 and reaches[0] == reaches[1]:
        far = asked
    else:
        reason = (
            "every value in the event is {} or more"
            if is_tail
            else "the event holds whenever it is less than {}"
        )
        work.given(t.relation(asked, sign, far), words(reason + " from the mean", distance))
    work.given(t.relation(far, sign, ratio), "Chebyshev's inequality")
    return _bound(asked, sign, ratio, variance / distance**2, work)


def markov(call: t.Call, work: Work) -> Result:
    quantity, direction, end = _side(_event(call, work), work)
    if not work.problem.signs.holds(quantity >= 0):
        cause = words("Markov's inequality needs {}, which is not known.", quantity >= 0)
        raise Unsolved(spoken(cause))
    mean, level = expectation(quantity, work), _least([end], sp.S.Zero, work)
    asked, sign, ratio = (
        t.Call("P", call.args),
        "<=" if direction > 0 else ">=",
        t.Div(tree(mean), tree(level)),
    )
    shown = ratio if direction > 0 else complement(ratio)
    work.given(
        t.relation(asked, sign, shown), words("Markov's inequality, since {} is never negative", quantity)
    )
    return _bound(asked, sign, shown, mean / level, work)


def _event(call: t.Call, work: Work) -> sp.Basic:
    if call.given is not None:
        raise Unsolved("This bound is for a probability with no condition.")
    return work.read(call.args[0])


def _without_modulus(event: sp.Basic, work: Work) -> sp.Basic:
    if event.is_Relational and event.has(sp.Abs):
        modulus, direction, end = _side(event, work)
        if isinstance(modulus, sp.Abs):
            [inner] = modulus.args
            return sp.Or(inner >= end, inner <= -end) if direction > 0 else sp.And(inner < end, inner > -end)
    return event


def _side(relation: sp.Basic, work: Work) -> _Side:
    if not isinstance(relation, sp.Lt | sp.Le | sp.Gt | sp.Ge):
        raise Unsolved(_SHAPE)
    terms = sp.Add.make_args(relation.gts - relation.lts)
    random = sp.Add(*filter(work.problem.is_random, terms))
    fixed = sp.Add(*terms) - random
    if random == 0:
        raise Unsolved(_SHAPE)
    return _Side(-random, -1, fixed) if random.could_extract_minus_sign() else _Side(random, 1, -fixed)


def _least(distances: list[sp.Expr], mean: sp.Expr, work: Work) -> sp.Expr:
    if any(work.problem.signs.holds(each <= 0) for each in distances):
        raise Unsolved(spoken(words("The inequality says nothing where an end is on this side of {}.", mean)))
    work.require(*(each > 0 for each in distances))
    return sp.Min(*distances)


def _bound(asked: t.Node, sign: str, shown: t.Node, share: sp.Expr, work: Work) -> Result:
    value = tidy(share if sign == "<=" else 1 - share, work.problem.signs)
    work.chain(shown, asked).equals(value, "work out")
    if work.problem.signs.holds(share >= 1):
        work.remark("This bound says nothing, since every probability lies between 0 and 1.")
    return Result(value, subject=asked, sign=sign)
