"""Habits that hold throughout a problem, and so are settled before any formula is read."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from derive.syntax.tokens import STOP, Token

_DECIMAL_COMMA = re.compile(r"(?<![0-9])0\{,\}[0-9]|[0-9]\{,\}(?:[0-9]{1,2}|[0-9]{4,})(?![0-9])")
_OWN_PI = re.compile(
    r"\\pi\s*=\s*0?\.\d|1\s*-\s*\\pi(?![_(a-z])|<\s*\\pi\s*<|(?:hat\{?|partial\s*)\\pi(?![_a-z])"
)
_INDEX_N = re.compile(r"_\{n\s*=\s*1\}\^\{?N")
_SIGMOID = re.compile(r"sigmoid|logistic|\\sigma\(\w\)\s*=[^$]{0,20}1\s*\+\s*(?:e\^|\\exp)", re.IGNORECASE)


def with_decimal_points(text: str) -> str:
    """If any `{,}` can only be a decimal comma, all are. Nothing else moves."""
    if not _DECIMAL_COMMA.search(text):
        return text
    return re.sub(r"(?<![0-9])([0-9]+)\{,\}(?=[0-9])", "  \\1.", text)


@dataclass(frozen=True)
class Habits:
    has_own_pi: bool = False
    """Whether pi is a probability."""
    counts_with_n: bool = False
    """Whether n is an index, that runs to N."""
    has_sigmoid: bool = False

    def applied(self, tokens: Sequence[Token]) -> list[Token]:
        """With the letters that this program uses for the same things."""
        padded = [STOP, *tokens, STOP, STOP]
        return [token._replace(text=self._spelling(*padded[at : at + 4])) for at, token in enumerate(tokens)]

    def _spelling(self, before: Token, token: Token, after: Token, inside: Token) -> str:
        if token.is_name("pi") and self.has_own_pi:
            is_bracket = after.is_sign("(")
            is_kept = inside.kind == "name" if is_bracket else before.text == "2" or after.is_sign("_")
            return "pi" if is_kept else "varpi"
        if token.is_name("n") and self.counts_with_n:
            return "i"
        if token.is_name("N") and self.counts_with_n:
            return "N" if token.style != "typed" or before.is_sign("~") or after.is_sign("_") else "n"
        if token.is_name("sigma") and self.has_sigmoid and after.is_sign("(", "'"):
            return "sigmoid"
        return token.text


def habits_of(source: str, starts: Sequence[int]) -> list[Habits]:
    """Those before the first problem, and then those of each."""
    has_sigmoid = bool(_SIGMOID.search(source))
    problems = (source[start:end] for start, end in pairwise([0, *starts, len(source)]))
    return [Habits(bool(_OWN_PI.search(each)), bool(_INDEX_N.search(each)), has_sigmoid) for each in problems]
