"""Reading `y ~ x + log(z)`. Terms go through the notation's parser, and are never run as Python."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from derive.errors import InputError, Span
from derive.model.columns import Table
from derive.syntax.parser import parse
from derive.syntax.tree import Mul, Node, Num, Sym, swap, walk

MAX_LENGTH = 100_000
_QUOTED = r"`[^`]+`|\"[^\"]+\""
_LETTER = r"[^\W⁰¹²³⁴⁵⁶⁷⁸⁹]"
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_WORD = rf"(?!\d){_LETTER}(?:{_LETTER}|[\u0300-\u036f]|\.(?={_LETTER}))*"
_TOKENS = re.compile(rf"(?P<quoted>{_QUOTED})|{_NUMBER}|(?P<words>{_WORD}(?: +{_LETTER}+)*)|\S")
_CATEGORY = re.compile(r"(?:C|factor|as\.factor)\s*\((.+)\)")
_NOT_COLUMNS = ("e", "pi", "and", "or", "not")


class Term(NamedTuple):
    """A product of numeric `parts` and of indicators for the `categories`. A Sym in a part names a column."""

    text: str
    parts: tuple[Node, ...] = ()
    categories: tuple[str, ...] = ()

    @property
    def meaning(self) -> tuple[tuple[Node, ...], tuple[str, ...]]:
        return self.parts, self.categories

    @property
    def numbers(self) -> list[str]:
        """The columns that its parts use."""
        return [
            node.name for part in self.parts for node in walk(part) if isinstance(node, Sym) and node.bold
        ]


class Formula(NamedTuple):
    text: str
    response: Term
    terms: tuple[Term, ...]
    intercept: bool


def names_in(text: str) -> list[str]:
    """What might be column names, to find a file's header by."""
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise InputError(
            f"A formula is text of at most {MAX_LENGTH:,} characters.", "Write it like y ~ x + z."
        )
    found = (token["words"] or (token["quoted"] or "")[1:-1] for token in _TOKENS.finditer(text))
    return list(dict.fromkeys(filter(None, found)))[:20]


def read_formula(text: str, table: Table) -> Formula:
    try:
        return _read(text, table)
    except InputError as error:
        raise error.within(text, "formula") from None


def _read(text: str, table: Table) -> Formula:
    sides = list(_split(text, Span(0, len(text)), "~"))
    if len(sides) != 2:
        raise InputError("A formula has one ~, with the response on its left.", "Write it like y ~ x + z.")
    response, intercept = _term(text, sides[0][1], table), True
    if len(response.categories) + bool(response.parts) != 1:
        raise InputError("The response mixes categories and numbers.", "Name one column.", sides[0][1])
    pieces = list(_split(text, sides[1][1], "+-−"))
    terms: dict[object, Term] = {}
    for sign, span in pieces[1:] if len(pieces) > 1 and pieces[0][1].start == pieces[0][1].end else pieces:
        piece, adding = text[span.start : span.end], sign not in ("-", "−")
        if piece in ("0", "1"):
            intercept = (piece == "1") == adding
            continue
        others = (title for title in table.header if title not in (*response.numbers, *response.categories))
        for term in (
            [_column(title, table) for title in others] if piece == "." else [_term(text, span, table)]
        ):
            if term.meaning == response.meaning:
                raise InputError(f"{piece} stands on both sides.", "Take it out of the predictors.", span)
            if adding:
                terms.setdefault(term.meaning, term)
            elif terms.pop(term.meaning, None) is None:
                mend = "A minus removes an earlier term. Put a difference in brackets: y ~ (x - z)."
                raise InputError(f"{piece} is not among the terms before it.", mend, span)
    if not (terms or intercept):
        raise InputError("The formula has no terms.", "Name a predictor after the ~.", sides[1][1])
    return Formula(text.strip(), response, tuple(terms.values()), intercept)


def _split(text: str, span: Span, signs: str) -> Iterator[tuple[str, Span]]:
    """The pieces between signs that stand outside all brackets, each with the sign before it."""

    def trimmed(start: int, end: int) -> Span:
        start = end - len(text[start:end].lstrip())
        return Span(start, start + len(text[start:end].rstrip()))

    depth, start, sign, last = 0, span.start, "", ""
    for token in _TOKENS.finditer(text, span.start, span.end):
        mark = token.group()
        depth += (mark in ("(", "[", "{")) - (mark in (")", "]", "}"))
        if depth == 0 and len(mark) == 1 and mark in signs and last not in ("^", "*", "/"):
            yield sign, trimmed(start, token.start())
            start, sign = token.end(), mark
        last = mark
    yield sign, trimmed(start, span.end)


def _column(name: str, table: Table, text: str = "") -> Term:
    title = table.title(name)
    if table.is_text(title):
        return Term(text or title, categories=(title,))
    return Term(text or title, (Sym(title, bold=True),))


def _term(text: str, span: Span, table: Table) -> Term:
    typed = text[span.start : span.end]
    if not typed:
        raise InputError("A term is missing.", "Write it like y ~ x + z.", span)
    if typed.casefold() in map(str.casefold, table.header):
        return _column(typed, table, typed)
    parts: list[Node] = []
    categories: list[str] = []
    for _, (start, end) in _split(text, span, ":*"):
        if marked := _CATEGORY.fullmatch(text, start, end):
            categories.append(table.title(marked[1].strip('`" ')))
    tree = _parsed(text, span, table)
    for factor in tree.factors if isinstance(tree, Mul) else (tree,):
        if (
            isinstance(factor, Sym)
            and factor.bold
            and (factor.name in categories or table.is_text(factor.name))
        ):
            categories.append(factor.name)
        else:
            parts.append(factor)
    term = Term(typed, tuple(parts), tuple(dict.fromkeys(categories)))
    if not (term.numbers or categories):
        raise InputError(f"The term {typed} uses no column.", "Use 1 for the intercept and 0 for none.", span)
    return term


def _parsed(text: str, span: Span, table: Table) -> Node:
    """Columns pass through the parser under stand-in names, since it would read `rate` as a product."""
    stand_ins: dict[Node, Node] = {}

    def stand_in(name: str, place: Span) -> str:
        if not table.has(name):
            missing = table.no_column(name)
            raise InputError(missing.cause, missing.mend, place)
        stand_ins[Sym("v", Num(str(len(stand_ins))))] = Sym(table.title(name), bold=True)
        return f" (v_{{{len(stand_ins) - 1}}}) "

    def spelt(token: re.Match[str]) -> str:
        place, words = Span(span.start + token.start(), span.start + token.end()), token["words"]
        if token["quoted"]:
            return stand_in(token["quoted"][1:-1], place)
        if not words:
            return "*" if token.group() == ":" else token.group()
        if text[place.end : span.end].lstrip().startswith("("):
            return "" if words in ("I", "C", "factor", "as.factor") else words.removeprefix("np.")
        pieces = words.split()
        if table.has(words) or not all(table.has(each) or each in _NOT_COLUMNS for each in pieces):
            return stand_in(words, place)
        return " ".join(stand_in(each, place) if table.has(each) else each for each in pieces)

    spelling = _TOKENS.sub(spelt, text[span.start : span.end])
    try:
        return swap(parse(spelling), stand_ins)
    except InputError as error:
        raise InputError(error.cause, error.mend, span) from None
