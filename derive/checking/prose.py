"""Statements that are split between words and formulas, rewritten as the one formula that they amount to."""

from __future__ import annotations

import re
from collections.abc import Sequence

from derive.checking.documents import Formula
from derive.checking.rows import LINK_SIGNS, Chain
from derive.syntax.tokens import Token, tokenize
from derive.syntax.vocabulary import FAMILIES

LAW_WORDS = frozenset({*FAMILIES, "N", "U", "Gamma", "iid", "chi"})
_ONE_PARAMETER = ("Bernoulli", "Poisson", "Exponential", "Geometric")
_IS = re.compile(
    r"\s*(?:is|are|be|ha(?:s|ve)|follows?|denotes?|forms?|iid|i\.i\.d|independent)\b[\w\s.,\\-]{0,80}?"
    r"(?:(?P<family>[A-Za-z]+)\s*(?:(?P<bracket>\()|(?:distribution|random variables?)?\s*"
    r"with (?P<keyword>mean|rate|parameter|(?:success )?probability))\s*)?"
)
_MATRIX = re.compile(r"\s*([a-z-]+\s+){0,3}(matrix|vector)\s*")


def spelled_out(earlier: Chain | None, formula: Formula, tokens: Sequence[Token]) -> list[Token]:
    """The formula's tokens, joined to the lone formula before it where the words between make them one statement."""
    if earlier is None or earlier.signs or not earlier.sides[0] or not tokens:
        return list(tokens)
    if any(token.is_sign(*LINK_SIGNS) for token in tokens):
        return list(tokens)
    first, second = earlier.sides[0], [token for token in tokens if not token.is_sign(".")]
    said = _IS.fullmatch(formula.before)
    if said and _is_shape(second):
        return _shaped(first, second, tokens[0])
    if _MATRIX.fullmatch(formula.before) and _is_shape(first) and len(second) == 1:
        return _shaped(second, first, tokens[0])
    if said and first[0].text[0].isupper() and (law := _law(said, second)):
        return [*first, tokens[0]._replace(kind="sign", text="~"), *law]
    return list(tokens)


def _is_shape(tokens: Sequence[Token]) -> bool:
    """`n \\times p`"""
    return len(tokens) == 3 and tokens[1].is_sign("*") and tokens[0].kind == "name"


def _shaped(name: Sequence[Token], shape: Sequence[Token], place: Token) -> list[Token]:
    *power, closing = tokenize("Reals^{}")
    return [*name, place._replace(kind="sign", text="in"), *power, *shape, closing]


def _law(said: re.Match[str], tokens: Sequence[Token]) -> list[Token]:
    """`are iid $LAW$`, `from a Poisson($lambda$)`, or `are exponential with mean $theta$`."""
    if len(tokens) > 1 and tokens[0].text in LAW_WORDS:
        return list(tokens)
    family = (said["family"] or "").title()
    if not (family in LAW_WORDS and (said["bracket"] or family in _ONE_PARAMETER)):
        return []
    keyword = "mean = " * (family == "Exponential" and said["keyword"] == "mean")
    return [*tokenize(f"{family}({keyword}"), *tokens, *tokenize(")")]
