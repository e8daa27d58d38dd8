"""Matching a line's tokens against a pattern of words, and writing tokens from a template.

A pattern is a regular expression over the tokens, parted by single spaces. Words are in lower case, a bracket
with all inside it is its opening sign, and `<name>` stands for any tokens.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from derive.errors import Span
from derive.syntax.brackets import level, pair_brackets
from derive.syntax.tokens import STOP, Token, tokenize

Tokens = list[Token]
Slots = dict[str, Tokens]

_SLOT = re.compile(r"(?<!\?P)<(\w+)>")
_LONGEST = 400


def match(pattern: str, tokens: Tokens) -> Slots | None:
    """The tokens in each slot, if the pattern fits them all."""
    units, text = _skeleton(tuple(tokens))
    found = _compiled(pattern).fullmatch(text) if len(units) <= _LONGEST else None
    return _slots(found, tokens, units) if found else None


def substituted(pattern: str, template: str, tokens: Tokens) -> Tokens:
    """With each run of tokens that fits the pattern written anew."""
    units, text = _skeleton(tuple(tokens))
    runs = _compiled(rf"(?<!\S)(?:{pattern})(?!\S)").finditer(text) if len(units) <= _LONGEST else ()
    changed = list(tokens)
    for found in reversed(list(runs)):
        place = _place(found, 0, units)
        changed[place] = filled(" " + template, _slots(found, tokens, units), whole(tokens[place]))
    return changed


def _slots(found: re.Match[str], tokens: Tokens, units: list[tuple[int, int]]) -> Slots:
    return {name: tokens[_place(found, name, units)] for name, value in found.groupdict().items() if value}


def _place(found: re.Match[str], group: int | str, units: list[tuple[int, int]]) -> slice:
    first, last = (found.string.count(" ", 0, place) for place in found.span(group))
    return slice(units[first][0], units[last][1])


def fits(pattern: str, tokens: Tokens) -> bool:
    return match(pattern, tokens) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # "That" and "what" are tokenised as letters with hats.
    spelled = pattern.replace("that", "hat t").replace("what", "hat [wW]")
    return re.compile(_SLOT.sub(r"(?P<\1>\\S+(?: \\S+)*?)", spelled))


@lru_cache(8)
def _skeleton(tokens: tuple[Token, ...]) -> tuple[list[tuple[int, int]], str]:
    partners = pair_brackets(tokens)
    places = [place for place in level(0, len(tokens), partners) if not _is_hyphen(tokens, place)]
    texts = (tokens[place].text.replace(" ", "_") for place in places)
    words = (text.lower() if len(text) > 1 else text for text in texts)
    return [(place, partners.get(place, place) + 1) for place in places], " ".join(words)


def _is_hyphen(tokens: Sequence[Token], place: int) -> bool:
    if not (0 < place < len(tokens) - 1 and tokens[place].is_sign("-")):
        return False
    before, sign, after = tokens[place - 1 : place + 2]
    return before.kind == after.kind == "name" and len(after.text) > 1 and not (sign.gap or after.gap)


def words_in(patterns: Iterable[str]) -> set[str]:
    """With and without an ending that is marked optional, as in `estimators?`."""
    found = re.findall(r"([a-z]{2,})(\??)", " ".join(re.sub(r"<\w+>", "", each) for each in patterns))
    return {word[:end] for word, optional in found for end in (None, -1)[: 1 + len(optional)]}


def whole(tokens: Tokens) -> Token:
    """A token in the place of them all."""
    first, last = tokens[0].span, tokens[-1].span
    return tokens[0]._replace(span=Span(min(first.start, last.start), max(first.end, last.end)))


def written(text: str, place: Token) -> Tokens:
    return [token._replace(span=place.span, style="worded") for token in tokenize(text)]


def filled(template: str, slots: Mapping[str, Tokens], place: Token) -> Tokens:
    """A slot with nothing in it leaves no comma or bar behind."""
    pieces = (
        slots.get(piece, []) if rank % 2 else written(piece, place)
        for rank, piece in enumerate(_SLOT.split(template))
    )
    tokens: Tokens = []
    for token in (token for piece in pieces for token in piece):
        while token.style == "worded" and token.is_sign(",", "]", ")") and _is_dangling(tokens[-1]):
            tokens.pop()
        if not (_is_dangling(token) and tokens and tokens[-1].is_sign("[")):
            tokens.append(token)
    is_empty = len(tokens) > 2 and tokens[-2].is_sign("[") and tokens[-1].style == "worded"
    return tokens[:-2] if is_empty else tokens


def _is_dangling(token: Token) -> bool:
    return token.style == "worded" and token.is_sign(",", "|")


def joined(parts: Iterable[Tokens], place: Token = STOP) -> Tokens:
    return [token for each in parts for token in (*each, *written(",", place))][:-1]


def outer(tokens: Tokens, wanted: Callable[[Token], object]) -> list[int]:
    return [place for place in level(0, len(tokens), pair_brackets(tokens)) if wanted(tokens[place])]


def parted(tokens: Tokens, *signs: str) -> list[Tokens]:
    cuts = [-1, *outer(tokens, lambda token: token.is_sign(*signs)), len(tokens)]
    return [tokens[start + 1 : end] for start, end in pairwise(cuts) if start + 1 < end]
