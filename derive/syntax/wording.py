"""What the readers of a statement's words share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from derive.syntax.patterns import Tokens, joined, parted, written
from derive.syntax.tokens import Token

Clause = tuple[str, Tokens]
"""A statement's keyword, if it has one, and what follows that."""

CLAUSE_NOTE = "clause "
"""On a comma that opens another statement of the same sentence, before its keyword."""


def in_one_line(clauses: Iterable[Clause], place: Token) -> Tokens:
    line: Tokens = []
    for word, tokens in clauses:
        comma = written(",", place)[0]._replace(note=CLAUSE_NOTE + word)
        line += [comma] * bool(line or word) + tokens
    return line or [written(",", place)[0]._replace(note=CLAUSE_NOTE)]


def bracketed(name: str, arguments: Sequence[Tokens], place: Token, pair: str = "()") -> Tokens:
    inside = joined(arguments, place)
    # Only after a tilde is `propto` a name.
    return [*written(f"~{name}{pair[0]}", place)[1:], *inside, *written(pair[1], (inside or [place])[-1])]


def after(pattern: str, tokens: Tokens) -> Tokens | None:
    """What is left once the opening words match, in any letter case and with or without hyphens."""
    places = [place for place, token in enumerate(tokens[:24]) if not (place and token.is_sign("-"))]
    found = re.match(f"(?:{pattern}) ", "".join(tokens[place].text.lower() + " " for place in places))
    return tokens[places[found[0].count(" ") - 1] + 1 :] if found else None


def without(pattern: str, tokens: Tokens) -> Tokens:
    while (rest := after(pattern, tokens)) is not None:
        tokens = rest
    return tokens


def first_of(table: Mapping[str, str], tokens: Tokens) -> tuple[str, Tokens]:
    rests = ((name, after(pattern, tokens)) for name, pattern in table.items())
    return next(((name, rest) for name, rest in rests if rest is not None), ("", tokens))


def listed(tokens: Tokens) -> list[Tokens]:
    return parted(tokens, ",", "and")


def spelled(tokens: Tokens) -> str:
    return "".join(token.text for token in tokens if not token.is_sign("{", "}"))
