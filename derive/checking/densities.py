"""A density or a mass function that a document writes out, as the law of its variable."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from derive.checking.assumptions import clauses
from derive.checking.editing import ONE, ZERO, product_of
from derive.checking.feedback import given
from derive.checking.laws import is_derived, state_law
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    calls,
    has,
    letters,
    symbols,
)
from derive.checking.link import Finding
from derive.checking.passages import Claim
from derive.checking.trial import Trials
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.syntax.tokens import Token, tokenize

_USUAL_RANGES = {
    "integral(f, x = -oo..oo) = 1": "-oo < x < oo",
    "integral(f, x = 0..oo) = 1": "x > 0",
    "integral(f, x = 0..1) = 1": "0 < x < 1",
    "sum(f, x = 0..1) = 1": "x = 0..1",
    "sum(f, x = 0..oo) = 1": "x = 0..oo",
}


def _density_letters(claim: Claim) -> tuple[str, ...]:
    """Those after the first two may name a prior."""
    return ("f", "F", "p", "pi", "xi", *("g", "h") * ("prior" in claim.before[-120:].lower()))


def _range_of(claim: Claim, ledger: Ledger) -> list[Token]:
    """An interval alone is that of the function's argument. A prior with no range has the widest that suits it."""
    ranges, head = list(claim.chain.tail or claim.range_after), claim.chain.sides[0]
    opening = next((at for at, token in enumerate(head[:-1]) if token.is_sign("(")), None)
    if opening is None:
        return ranges
    point, body = head[opening + 1], "".join(token.text for token in claim.chain.sides[1])
    if len(ranges) > 1 and ranges[1].is_sign("(", "["):
        return [ranges[0], point, *tokenize("in"), *ranges[1:]]
    is_prior = (
        head[0].text in _density_letters(claim)[2:]
        and len(head) == 4
        and t.Sym(point.text) in ledger.parameters
        and not ledger.law_of(t.Sym(point.text))
    )
    if ranges or not is_prior:
        return ranges
    is_real = re.search(rf"{point.text}(-[^()]+\))?\^2", body)
    bounds = "0 < {} < 1" if f"1-{point.text}" in body else "-oo < {} < oo" if is_real else "{} > 0"
    return tokenize(", " + bounds.format(point.text))


def density_stated(claim: Claim, ledger: Ledger, trials: Trials) -> Finding | None:
    """`f(x) = ..., 0 < x < 1`, whose range may also stand in the next formula."""
    chain = claim.chain
    if t.Sym(chain.sides[0][0].text) in ledger.heard.owners:
        return None
    ranges = _range_of(claim, ledger)
    said = next(iter(clauses([*chain.tokens, *ranges], claim, ledger)), None)
    law = said if isinstance(said, s.Distributed) else None
    if isinstance(said, s.FunctionStated) and said.function.function.name in _density_letters(claim):
        law = _law_of_density(said) or _unranged_law(said, claim, ledger, trials)
    if law is None or is_derived(law, ledger):
        return None
    current, formula = ledger.law_of(law.variables[0]), law.law.args[0]
    if (
        current
        and (entry := ledger.entry_of(current))
        and not ledger.is_stale(entry)
        and letters(law.law) <= letters(current) | letters(*law.variables)
    ):
        return None
    if (
        (ledger.heard.has_independence or law.names[0].name in ledger.heard.samples)
        and len(law.variables) == 1
        and not law.names[0].sub
        and law.names[0].name.isupper()
    ):
        name = law.names[0].name
        name = name if name in ledger.heard.samples else next(iter(ledger.heard.samples), name)
        points = {t.Sym(law.names[0].name.lower()): t.Sym(name.lower())}
        law = replace(
            law,
            variables=(t.Sym(name, t.Sym("i")),),
            law=cast(t.Call, t.swap(law.law, points)),
            size=ledger.heard.samples.get(name),
        )
    state_law(law, claim, ledger, trials)
    if isinstance(said, s.FunctionStated):
        ledger.state(replace(said, ranges=(), body=formula))
    return given(said, "It states the model.")


def _unranged_law(
    said: s.FunctionStated, claim: Claim, ledger: Ledger, trials: Trials
) -> s.Distributed | None:
    """What the words call a density, with no range, has the one on which its mass is 1."""
    point = next(iter(said.function.args), None)
    if (
        said.ranges
        or not isinstance(point, t.Sym)
        or t.key(point) not in tuple("xyt")
        or len(said.function.args) > 1
        and t.Sym("y") in said.function.args
    ):
        return None
    if (
        ledger.has_own_law(point)
        or said.function.function.name == "F"
        or not re.search(r"densit|p\.?[dm]\.?f|mass", claim.before[-120:])
    ):
        return None
    names = (name for name in dict.fromkeys(symbols(said.body)) if name != point)
    usual = tuple(s.Fact(_usual_bounds(name, said.body)) for name in names if name.name != "mu")
    for mass, values in _USUAL_RANGES.items():
        total, bounds = (
            t.swap(parse(each), {t.Sym("x"): point, t.Sym("f"): said.body}) for each in (mass, values)
        )
        if isinstance(total, t.Rel) and trials.link(total, usual, quick=True).holds:
            kind = "pmf" if mass.startswith("sum") else "pdf"
            return s.Distributed(
                (t.Sym(point.name.upper()),),
                t.Call(kind, (said.body, *[bounds] * (not calls(said.body, "cases")))),
            )
    return None


def _usual_bounds(parameter: t.Sym, density: t.Node) -> t.Rel:
    is_chance = t.Add((ONE, t.Neg(parameter))) in t.walk(density)
    return t.Rel((ZERO, parameter, ONE), ("<", "<")) if is_chance else t.relation(ZERO, "<", parameter)


def _law_of_density(said: s.FunctionStated) -> s.Distributed | None:
    call, body, ranges = said.function, said.body, said.ranges
    match body:
        case t.Call("cases", (t.Pair(inside, condition), t.Pair(t.Num("0"), _))):
            body, ranges = inside, condition.operands if isinstance(condition, t.Logic) else (condition,)
        case t.Mul((*factors, t.Call("indicator", (condition,)))) if not any(
            calls(each, "indicator") for each in factors
        ):
            body, ranges = product_of(factors), (condition, *ranges)
    points = [each for each in call.args if isinstance(each, t.Sym) and each.name in _points_of(ranges)]
    is_partial = any(each not in points for each in call.args if each in (t.Sym("x"), t.Sym("y")))
    if not points or is_partial or call.primes or (call.given is not None and len(points[0].name) > 1):
        return None
    is_counted = any(isinstance(each, t.Rel) and each.signs[0] in ("=", "in") for each in ranges) and (
        call.function.name == "p" or has(t.Group(ranges), t.Dots, t.Range)
    )
    kind = "cdf" if call.function.name == "F" else "pmf" if is_counted else "pdf"
    variables = tuple(
        t.Sym(each.name.upper() if len(each.name) == 1 else each.name, each.sub if len(points) > 1 else None)
        for each in points
    )
    if isinstance(owner := call.function.sub, t.Sym) and owner.name.isupper() and len(points) == 1:
        variables = (owner,)
    return s.Distributed(variables, t.Call(kind, (body, *ranges)))


def _points_of(ranges: Sequence[t.Node]) -> set[str]:
    names = [name.name for each in ranges[:3] for name in symbols(each)]
    return {name for name in names if name in tuple("xyzktuvw")} or set(names[:1])
