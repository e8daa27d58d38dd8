"""`alpha` and `beta` as the chances of a test's two errors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derive.model.spellings import names_in
from derive.syntax import statements as s
from derive.syntax import tree as t

ALPHA, BETA = t.Sym("alpha"), t.Sym("beta")


def with_error_rates(statements: Sequence[s.Statement]) -> Sequence[s.Statement]:
    """Only where there is a test, and the letter is asked for and has no other use."""
    if not any(isinstance(each, s.Hypothesis) for each in statements):
        return statements
    statements = [new for each in statements for new in _without_level(each, statements)]
    taken = names_in(each for each in statements if not isinstance(each, s.Find))
    return [
        _as_rate(each) if isinstance(each, s.Find) and each.question not in taken else each
        for each in statements
    ]


def _without_level(statement: s.Statement, statements: Sequence[s.Statement]) -> list[s.Statement]:
    """In `H1: mu > 5, alpha = 0.05` the level is no part of the hypothesis."""
    match statement:
        case s.Hypothesis(name, (first, t.Rel((letter, t.Num()), ("=",)) as level)) if letter == ALPHA:
            if ALPHA not in names_in(
                e for e in statements if e is not statement and not isinstance(e, s.Find)
            ):
                return [s.Hypothesis(name, (first,), span=statement.span), s.Fact(level, span=level.span)]
    return [statement]


def _as_rate(find: s.Find) -> s.Find:
    if find.question == ALPHA:
        return replace(find, question=t.Call("Size", span=find.span))
    if find.question != BETA:
        return find
    sizes = tuple(each for each in find.settings if each.operands[0] == t.Sym("n"))
    power = t.Call("Power", tuple(each for each in find.settings if each not in sizes), span=find.span)
    return replace(find, question=t.Add((t.Num("1"), t.Neg(power)), span=find.span), settings=sizes)
