"""What follows `data`: observations, counts or a file's name."""

from __future__ import annotations

import re

from derive.errors import InputError, Span
from derive.syntax.cursor import Context
from derive.syntax.limits import check_numeral
from derive.syntax.parser import Parser
from derive.syntax.statements import Data, DataFile, Statement, Values
from derive.syntax.summaries import successes
from derive.syntax.tokens import tokenize
from derive.syntax.tree import Group, Neg, Node, Num, Rel, Sym

SEPARATOR = re.compile(r"=|<-|:(?![\\/])|(?:[ -]values)? (?:are|were):? (?=\$?[-−.0-9])")
_WRAPPED = re.compile(r"\s*(?:c|np\.array)?[(\[{]+([^()\[\]{}]*)[)\]}]+\s*")
_ENTRY = re.compile(r"[^\s,;]+")
_SIGNED = re.compile(r"([-−+]?)((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")
_ONLY_NUMERALS = re.compile(r"[-−+0-9.eE\s,;]*")
_MISSING = re.compile(r"\b(?:NA|NaN|nan|None|null)\b|,\s*,")
_MEND = "Write data X = 1.5, 2, 0.7, or data heights.csv."


def read_data(text: str, offset: int, context: Context) -> Statement:
    separator = SEPARATOR.search(text)
    text = re.sub(r"(?<=[0-9])\.$", "", text)
    text = re.sub(r"(?<=[0-9]),? and (?=[-−0-9.]+$)", lambda found: ",".ljust(len(found[0])), text)
    if re.match(r"\s*[-−(\[{]?[0-9.]", text) and not re.search(r"\.[A-Za-z]{3}|=", text):
        if word := re.search("[A-Za-z]{3,}", text):
            if said := successes(tokenize(text.rstrip("."), offset=offset)):
                return Values(
                    "at", tuple(e for e in Parser(said, context, offset).items() if isinstance(e, Rel))
                )
            raise InputError(f'"{word[0]}" is not a number.', _MEND, _place(word, offset))
        return Data(Sym("data"), _items(text, offset, context))
    if not separator:
        path = text.strip().strip("\"'")
        if not re.search(r"\.[A-Za-z]\w*$", path):
            raise InputError("The data have no name.", _MEND, Span(offset, offset + len(text)))
        return DataFile(path)
    name = _parser(text[: separator.start()], offset, context).formula()
    return Data(name, _items(text[separator.end() :], offset + separator.end(), context))


def _parser(text: str, offset: int, context: Context) -> Parser:
    return Parser(tokenize(text, latex=context.latex, offset=offset), context, offset)


def _items(text: str, offset: int, context: Context) -> tuple[Node, ...]:
    if missing := _MISSING.search(text):
        raise InputError("An observation is missing.", "Leave it out.", _place(missing, offset))
    if span := re.match(r"\s*c\([^()]*:", text):
        raise InputError("A range such as 1:10 is not read.", "List every value.", _place(span, offset))
    if (wrapped := _WRAPPED.fullmatch(text)) and not text.lstrip().startswith("[["):
        text, offset = wrapped[1], offset + wrapped.start(1)
    if not text.strip():
        raise InputError("There are no observations.", _MEND, Span(offset - 1, offset))
    if _ONLY_NUMERALS.fullmatch(text):
        _refuse_commas_in_numbers(text, offset)
        return tuple(_number(entry, offset) for entry in _ENTRY.finditer(text))
    listed = _parser(text.rstrip(", \t"), offset, context).formula()
    return listed.items if isinstance(listed, Group) and not listed.brackets else (listed,)


def _place(found: re.Match[str], offset: int) -> Span:
    return Span(offset + found.start(), offset + found.end())


def _refuse_commas_in_numbers(text: str, offset: int) -> None:
    """`1,5 2,3` and `1,200, 1,350` may be two numbers or four."""
    tight = re.search(r"[0-9],[0-9]", text)
    if not tight or "." in text:
        return
    are_decimal = re.search(r"[0-9](?:[ \t]+|;\s*)[-0-9]", text)
    are_thousands = re.search(r", ", text) and not re.search(r",[0-9]{1,2}(?![0-9])|,[0-9]{4}", text)
    if are_decimal or are_thousands:
        mend = "Write decimals with a point and thousands without a comma: 1.5, 1200."
        raise InputError("This comma may be part of a number.", mend, _place(tight, offset))


def _number(entry: re.Match[str], offset: int) -> Node:
    span, found = _place(entry, offset), _SIGNED.fullmatch(entry[0])
    if not found:
        raise InputError(f'"{entry[0][:20]}" is not a number.', "Part the observations with commas.", span)
    check_numeral(found[2], span)
    number = Num(found[2].rstrip("."), span=span)
    return Neg(number, span=span) if found[1] in ("-", "−") else number
