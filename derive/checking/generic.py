"""Proofs about any law, such as `integral((a*x + b)*f(x)) = a*E[X] + b`, are tried on one law with no symmetry."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import cast

from derive.checking.ledger import Ledger, Statements
from derive.checking.letters import calls, has, parts, symbols
from derive.checking.settings import Z, lawless, stated, thresholded
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.source import parse_statement
from derive.verify.meaning.moments import MOMENTS

ON_ONE_LAW = ("No law is stated, so it was tried on one picked at will.",)
_LAWS = {
    "counted": "X ~ Poisson(17/10)",
    "positive": "X ~ Gamma(3, 13/10)",
    "real": "X ~ Gumbel(3/10, 6/5)",
}
_X, _ZERO = t.Sym("X"), t.Num("0")


@cache
def _law(kind: str) -> s.Distributed:
    return cast(s.Distributed, parse_statement(_LAWS[kind])[0])


def on_one_law(claim: t.Rel, ledger: Ledger) -> tuple[t.Rel, Statements] | None:
    """If both sides speak of an X that has no law, and one does so through its density."""
    functions = [
        call
        for call in parts(claim, t.Apply)
        if call.function.name in ("f", "p", "F") and len(call.args) == 1
    ]
    if (
        not (functions and has(claim, t.Integral, t.Reduce))
        or ledger.laws
        or any(ledger.definition(call.function) or call.given or call.primes for call in functions)
    ):
        return None
    is_about = [
        bool(set(functions) & set(t.walk(side)) or calls(side, *MOMENTS)) or side == t.Num("1")
        for side in claim.operands
    ]
    others = {name for name in symbols(claim) if name.name.isupper()} - {
        _X,
        *(call.function for call in functions),
    }
    if not all(is_about) or others or any(call.function.sub not in (None, _X) for call in functions):
        return None
    is_positive = (
        any(each.lower == _ZERO for each in parts(claim, t.Integral))
        or t.Sym("t") in symbols(claim)
        and claim.signs[0][0] in "<>"
    )
    kind = "counted" if has(claim, t.Reduce) else "positive" if is_positive else "real"
    meant: dict[t.Node, t.Node] = {
        call: t.Call("P", (t.relation(_X, "<=", call.args[0]),))
        if call.function.name == "F"
        else t.Call("Density", (_X, *call.args))
        for call in functions
    }
    statements = (each for each in stated(claim, ledger) if not calls(each, *MOMENTS))
    means = [s.Fact(t.relation(t.Sym("mu"), "=", t.Call("E", (_X,))))] * (t.Sym("mu") in symbols(claim))
    return t.Rel(tuple(_limited(t.swap(side, meant)) for side in claim.operands), claim.signs), (
        *statements,
        *means,
        _law(kind),
    )


def on_a_count(claim: t.Rel, ledger: Ledger) -> Statements | None:
    """With a count for the one variable, if it has no law and is compared with thresholds on both sides."""
    variables = lawless(claim, ledger)
    if len(variables) != 1 or variables[0] == Z or not all(map(thresholded, claim.operands)):
        return None
    if any(calls(each, *MOMENTS) for each in stated(claim, ledger)):
        return None
    return *stated(claim, ledger), replace(_law("counted"), variables=tuple(variables))


def _limited(node: t.Node) -> t.Node:
    if isinstance(node, t.Reduce) and node.lower is None:
        return t.Reduce(node.operation, node.body, node.index or t.Sym("x"), _ZERO, t.Sym("oo"))
    return t.map_children(node, _limited)
