"""The bounds, shapes and declarations that a document assumes."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from derive.checking.ledger import Ledger
from derive.checking.letters import (
    calls,
    is_member,
    is_number,
    name_of,
    symbols,
)
from derive.checking.passages import Claim
from derive.errors import InputError
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.clauses import read_clauses
from derive.syntax.parser import Parser
from derive.syntax.source import defined_function
from derive.syntax.tokens import Token


def clauses(tokens: Sequence[Token], claim: Claim, ledger: Ledger) -> list[s.Statement]:
    context = ledger.context(claim.latex, ())
    with suppress(InputError):
        return read_clauses(
            Parser(tokens, replace(context, functions=context.functions | defined_function(tokens)))
        )
    return []


def is_assumption(statement: s.Statement, ledger: Ledger) -> bool:
    """A declaration, or a plain bound on a name."""
    if not isinstance(statement, s.Fact):
        return isinstance(statement, s.Shaped | s.Declared)
    sides = statement.relation.operands
    are_plain = all(is_number(side) or (name_of(side) and not isinstance(side, t.Apply)) for side in sides)
    points = [name for name in map(t.Sym, "stuvwxyz") if name in sides and not ledger.definition(name)]
    are_plain |= (
        bool(points)
        and not calls(statement)
        and not any(each.name.isupper() or is_member(each) for each in symbols(statement))
    )
    return (
        are_plain
        and not is_number(statement.relation)
        and statement.relation.signs[0] not in ("propto", "->", "~")
    )


def assume(statements: Sequence[s.Statement], ledger: Ledger) -> None:
    """A bound on a random or defined quantity is an event or a result, and narrows nothing."""
    for statement in statements:
        names = list(symbols(statement))
        is_event = any(name.name.isupper() or name.accent or ledger.definition(name) for name in names)
        if not isinstance(statement, s.Fact) or (
            not is_event and statement.relation.signs[0] not in ("=", "in")
        ):
            ledger.state(statement)


def assume_conditions(claim: Claim, ledger: Ledger) -> None:
    """What follows a formula, as in `, for t < lambda`."""
    tail = claim.chain.tail or claim.range_after
    start = next(
        (
            at
            for at, token in enumerate(tail)
            if token.kind in ("name", "number")
            and token.style != "prose"
            and token.text not in ("if", "where", "when", "all", "with")
        ),
        0,
    )
    assume([each for each in clauses(tail[start:], claim, ledger) if is_assumption(each, ledger)], ledger)
