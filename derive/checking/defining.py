"""Giving a name its formula, also where the formula comes after the name is used."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from derive.checking.ledger import Ledger
from derive.checking.letters import (
    calls,
    is_estimate,
    is_number,
    letter,
    letters,
    name_of,
    parts,
    symbols,
    without_hats,
)
from derive.checking.passages import Claim
from derive.checking.sides import Side, sides_of
from derive.errors import InputError
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.parser import parse

_EXPLAINS = re.compile(r"(\b(where|with|writing|and)|^)\W*$")


_DEFINING_REMARK = re.compile(r"\b(?:with|where|writing|let) \$([^$]+)\$")


def define(head: t.Node, body: t.Node, ledger: Ledger) -> None:
    """A body that cannot be computed leaves the name with no meaning."""
    name = name_of(head)
    assert name is not None
    is_circular = any(
        letter(name) in letters(each.statement) - each.subject
        for each in ledger.basis(body)
        if each.kind == "definition"
    )
    is_observed = (
        isinstance(body, t.Sym)
        and body.name.lower() == name.name.lower()
        and not (name.accent or body.accent)
    )
    is_vague = isinstance(body, t.Group | t.Dots | t.Range) or calls(body, "ArgMax", "ArgMin")
    is_generic = any(
        t.Dots() in call.args or (name.accent and not ledger.definition(call.function))
        for call in parts(body, t.Apply)
    )
    if (
        is_circular
        or is_observed
        or is_vague
        or is_generic
        or name in symbols(body)
        or name.accent == "bar"
        or is_number(body)
    ):
        ledger.forget(name)
    else:
        ledger.solved |= {without_hats(head): without_hats(body)} if is_estimate(head) else {}
        ledger.state(
            s.FunctionStated(head, body) if isinstance(head, t.Apply) else s.Fact(t.relation(head, "=", body))
        )


def define_ahead(claim: Claim, sides: Sequence[Side], ahead: Sequence[Claim], ledger: Ledger) -> None:
    """A name may be used first and defined after, as in "where S = ..."."""
    used = letters(*(side.node for side in sides[1:] if side.readings and not name_of(side.node)))
    explaining = takewhile(
        lambda each: (
            each.formula == claim.formula or each.chain.is_beside or _EXPLAINS.search(each.before[-40:])
        ),
        ahead,
    )
    for each in (
        each for each in explaining if each.chain.signs[0].text in ("=", ":=") and not each.chain.continues
    ):
        head, body, *_ = sides_of(each, ledger)
        if (
            not (head.readings and body.readings)
            or body.is_guessed
            or not (each.chain.is_beside or each.formula > claim.formula)
        ):
            continue
        left, right = _solved_reciprocal(head.node, body.node)
        is_explained = (
            each.formula == claim.formula or bool(re.search("[a-z]", each.before)) or not each.is_display
        )
        name = name_of(left)
        if (
            name
            and is_explained
            and not each.chain.arrow
            and letter(name) in used
            and not ledger.knows(name)
            and not name.accent
        ):
            define(left, right, ledger)
            ledger.values |= {left: right} if is_number(right) and not each.is_display else {}


def _solved_reciprocal(head: t.Node, body: t.Node) -> tuple[t.Node, t.Node]:
    """A precision is defined as `1/tau^2 = ...`."""
    match head:
        case t.Div(t.Num("1") as one, name) if name_of(name) and letters(name).isdisjoint(letters(body)):
            return name, t.Div(one, body)
    return head, body


def define_from_remarks(claim: Claim, ledger: Ledger) -> None:
    """As in the remark "with $p_i = ...$"."""
    for text in _DEFINING_REMARK.findall(claim.chain.remarks):
        with suppress(InputError):
            match parse(text, latex=True):
                case t.Rel((head, body), ("=",)) if (name := name_of(head)) and not ledger.knows(name):
                    define(head, body, ledger)
