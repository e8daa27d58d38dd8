"""Which bracket closes which, and what each upright bar is."""

from __future__ import annotations

from collections.abc import Sequence

from derive.errors import InputError
from derive.syntax.limits import check_depth
from derive.syntax.tokens import Token
from derive.syntax.vocabulary import BRACKETS

OPENERS, CLOSERS = tuple(BRACKETS), tuple(BRACKETS.values())


def pair_brackets(tokens: Sequence[Token]) -> dict[int, int]:
    """The position of each opening bracket's partner. Round may pair with square, as in `(0, 1]`."""
    partners: dict[int, int] = {}
    opened: list[int] = []
    for position, token in enumerate(tokens):
        if token.is_sign(*OPENERS):
            opened.append(position)
            check_depth(len(opened), token.span)
        elif token.is_sign(*CLOSERS):
            if not opened:
                raise InputError(f'This "{token.text}" closes nothing.', "Remove it, or open it.", token.span)
            start = opened.pop()
            partners[start] = position
            if BRACKETS[tokens[start].text] != token.text and not _is_interval(tokens, start, partners):
                raise _unclosed(tokens[start])
    if opened:
        raise _unclosed(tokens[opened[-1]])
    return partners


def _unclosed(opener: Token) -> InputError:
    return InputError(
        f'This "{opener.text}" is never closed.', f'Add its "{BRACKETS[opener.text]}".', opener.span
    )


def _is_interval(tokens: Sequence[Token], start: int, partners: dict[int, int]) -> bool:
    commas = sum(tokens[position].is_sign(",") for position in level(start + 1, partners[start], partners))
    return tokens[start].text + tokens[partners[start]].text in ("(]", "[)") and commas == 1


def level(start: int, end: int, partners: dict[int, int]) -> list[int]:
    """The positions from start to end that are inside no further bracket."""
    positions = []
    while start < end:
        positions.append(start)
        start = partners.get(start, start) + 1
    return positions


def resolve_bars(tokens: Sequence[Token], partners: dict[int, int]) -> list[Token]:
    """Leave `|` for absolute values only. The others become `given`, `evaluated`, or `||` for a norm."""
    resolved = list(tokens)
    if not any(token.is_sign("|") for token in tokens):
        return resolved
    for start, end in [(-1, len(tokens)), *partners.items()]:
        bars = [position for position in level(start + 1, end, partners) if tokens[position].is_sign("|")]
        for position, sign in _roles(tokens, bars).items():
            resolved[position] = tokens[position]._replace(text=sign)
    return [token for token in resolved if not token.is_sign("")]


def _roles(tokens: Sequence[Token], bars: list[int]) -> dict[int, str]:
    roles: dict[int, str] = {}
    for rank, (first, second, third, fourth) in enumerate(
        zip(bars, bars[1:], bars[2:], bars[3:], strict=False)
    ):
        is_outermost = rank % 2 == 0
        if (
            second == first + 1
            and fourth == third + 1
            and third > second + 1
            and is_outermost
            and first not in roles
        ):
            roles |= {first: "||", second: "", third: "||", fourth: ""}
    for bar in bars:
        if bar not in roles and bar + 1 < len(tokens) and tokens[bar + 1].is_sign("_"):
            roles[bar] = "evaluated"
    left = [bar for bar in bars if bar not in roles]
    if len(left) % 2:
        for rank in range(0, len(left), 2):
            later = left[rank + 1 :]
            if (
                left[rank]
                and _ends_operand(tokens[left[rank] - 1])
                and (not later or later[1] > later[0] + 1)
            ):
                return roles | {left[rank]: "given"}
    return roles


def _ends_operand(token: Token) -> bool:
    return token.kind in ("name", "number") or token.is_sign(*CLOSERS, "|", "'", "!", "...", "*")
