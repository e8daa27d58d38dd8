"""Events and conditions."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from derive.notation.ellipsis import without_dots
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.verify.meaning.terms import (
    COMPARISONS,
    ONE,
    TRUE,
    TWO,
    Term,
    all_of,
    name,
    unknown,
)

if TYPE_CHECKING:
    from derive.verify.meaning.translate import Translator


def condition_of(outer: Translator, node: t.Node) -> Term:
    match node:
        case t.Rel(operands=operands, signs=signs):
            return all_of(list(map(partial(_comparison, outer), operands, signs, operands[1:])))
        case t.Logic(operation=operation, operands=operands):
            return Term(operation, *map(outer.condition, operands))
        case t.Group(items=items) | t.Mul(factors=items):
            return all_of([outer.condition(item) for item in items])
        case t.Sym(name="otherwise" | "else" | "true"):
            return TRUE
        case t.Sym(name="false"):
            return Term("or")
        case t.Pow(base=base, exponent=t.Sym(name="c" | "C")) | t.Call(name="transpose", args=(base,)):
            return Term("not", outer.condition(base))
        case t.Sym() if t.key(node) in outer.problem.definitions:
            return outer.condition(outer.problem.definitions[t.key(node)].body)
        case t.Sym():
            outer.notes.events.append(t.key(node))
            return Term(">", name(t.key(node)), ONE / TWO)
    return unknown(f"{plain(node)} is not a condition", node)


def _comparison(outer: Translator, left: t.Node, sign: str, right: t.Node) -> Term:
    if sign == "in" and isinstance(right := without_dots(right), t.Group):
        value, items = outer(left), [outer(item) for item in right.items]
        if right.brackets == "{}":
            return Term("or", *(Term("=", value, item) for item in items))
        if len(items) == 2:
            above, below = ("<=" if bracket in "[]" else "<" for bracket in right.brackets or "[]")
            return Term("and", Term(above, items[0], value), Term(below, value, items[1]))
    if sign == "=" and isinstance(right, t.PlusMinus):
        return Term("or", *(Term("=", outer(left), root) for root in outer(right).args))
    if sign in COMPARISONS or sign == ":=":
        return Term(sign.removeprefix(":"), outer(left), outer(right))
    return unknown(f"the sign {sign} makes no condition", (left, right))
