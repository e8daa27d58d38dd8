"""The author's own LaTeX macros, expanded so that every character still knows its place in the source."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from derive.syntax.tokens import closing_braces

MAX_NESTING = 30
MAX_EXPANSION = 20_000
"""Characters that one use of a macro may come to."""
MAX_GROWTH = 4_000_000
RUNAWAY = "Endlessly"
"""Added to the name of a macro that cannot be expanded, so that its formula cannot be read."""

_DEFINITION = re.compile(
    r"\\(?:(?P<operator>DeclareMathOperator)|(?:re)?newcommand|providecommand|DeclareRobustCommand|[gex]?def)\*?"
    r"\s*\{?\s*\\(?P<name>[A-Za-z]+|[0-9])\s*\}?\s*"
    r"(?:\[(?P<count>[0-9])\]\s*(?:\[(?P<default>[^\]\n]*)\]\s*)?|(?P<marks>(?:#[0-9])*))(?=\{|\\[A-Za-z])"
)
_PAIRED = re.compile(
    r"\\DeclarePairedDelimiter\s*\{?\\([A-Za-z]+)\}?\s*\{(\\?[^{}]*|\\\{)\}\s*\{(\\\}|[^{}]*)\}"
)
_ALIAS = re.compile(r"\\let\s*\\([A-Za-z]+)\s*=?\s*(\\[A-Za-z]+)")
_USE = re.compile(r"\\([A-Za-z]+|.)", re.DOTALL)
_ARGUMENT = re.compile(r"\s*(\\[A-Za-z]+|\\.|[^\s}$])", re.DOTALL)
_OPTION = re.compile(r"\s*\[([^\]\n]*)\]")
_SCRIPT = re.compile(r"[_^]\s*$")


class Macro(NamedTuple):
    body: str
    arity: int = 0
    default: str | None = None
    shorter: Macro | None = None
    """What it means when its last argument, which must then be in braces, is left out."""


class Located(NamedTuple):
    """A text, and for each of its characters an offset in the source."""

    text: str
    origins: Sequence[int]

    def cut(self, start: int, end: int) -> Located:
        return Located(self.text[start:end], self.origins[start:end])


class Definition(NamedTuple):
    start: int
    end: int
    name: str
    macro: Macro


class _Runaway(Exception):
    """A macro that calls itself, or grows past the limit."""


def _derivative(d: str) -> Macro:
    """`\\dv[2]{f}{x}`, or as an operator, `\\dv[2]{x}`."""
    operator = Macro(rf"\frac{{{d}^{{#1}}}}{{{d}^{{#1}} #2}}", 2, "1")
    return Macro(rf"\frac{{{d}^{{#1}} #2}}{{{d}^{{#1}} #3}}", 3, "1", operator)


PACKAGE_MACROS = {
    "pd": Macro(r"\frac{\partial #1}{\partial #2}", 2),
    "pdv": _derivative(r"\partial"),
    "dv": _derivative("d"),
    "od": _derivative("d"),
    "dd": Macro(" d "),
    "dif": Macro(" d "),
    "qty": Macro(""),
    "R": Macro(r"\mathbb{R}"),
}
"""What common packages define, for a document that does not."""


def definitions(text: str) -> list[Definition]:
    closes = closing_braces(text)
    found = [*_commands(text, closes), *_aliases(text)]
    outermost: list[Definition] = []
    for definition in sorted(found):
        if not outermost or definition.start >= outermost[-1].end:
            outermost.append(definition)
    return outermost


def _commands(text: str, closes: Mapping[int, int]) -> Iterator[Definition]:
    for found in _DEFINITION.finditer(text):
        if argument := _argument(text, found.end(), closes):
            start, stop, end = argument
            body = rf"\operatorname{{{text[start:stop]}}}" if found["operator"] else text[start:stop]
            count = int(found["count"] or len(found["marks"] or "") // 2)
            yield Definition(found.start(), end, found["name"], Macro(body, count, found["default"]))


def _aliases(text: str) -> Iterator[Definition]:
    for found in _PAIRED.finditer(text):
        yield Definition(*found.span(), found[1], Macro(f"{found[2]} #1 {found[3]} ", 1))
    for found in _ALIAS.finditer(text):
        yield Definition(*found.span(), found[1], Macro(found[2]))


def _argument(text: str, at: int, closes: Mapping[int, int]) -> tuple[int, int, int] | None:
    """Where an argument starts and stops, and where the text goes on."""
    found = _ARGUMENT.match(text, at)
    if not found or (found[1] == "{" and found.start(1) not in closes):
        return None
    start = found.start(1)
    return (
        (start + 1, closes[start], closes[start] + 1)
        if start in closes
        else (start, found.end(), found.end())
    )


def expand(text: str, earlier: Mapping[str, Macro]) -> Located:
    """The document without its definitions. Each macro holds from where it is defined; one that runs away is left."""
    macros, source = {**PACKAGE_MACROS, **earlier}, Located(text, range(len(text)))
    expander, start = _Expander(macros), 0
    parts = []
    for definition in definitions(text):
        parts.append(expander.expanded(source.cut(start, definition.start)))
        macros[definition.name], start = definition.macro, definition.end
        expander.runaways.clear()
    return _joined([*parts, expander.expanded(source.cut(start, len(text)))])


def _joined(parts: Sequence[Located]) -> Located:
    return Located(
        "".join(part.text for part in parts), [origin for part in parts for origin in part.origins]
    )


def _written_at(text: str, origin: int) -> Located:
    return Located(text, [origin] * len(text))


class _Expander:
    def __init__(self, macros: Mapping[str, Macro]) -> None:
        self.macros = macros
        self.runaways: set[str] = set()
        self.growth = self.allowance = 0

    def expanded(self, source: Located, depth: int = 0) -> Located:
        text, parts, start = source.text, [], 0
        closes = closing_braces(text)
        for use in _USE.finditer(text):
            if use.start() < start or use[1] not in self.macros:
                continue
            call = self.called(self.macros[use[1]], source, use, closes)
            if call is not None:
                body = self.nested(call[0], depth) if depth else self.outermost(call[0], use)
                is_script = _SCRIPT.search(text, max(0, use.start() - 3), use.start())
                left, right = (
                    _written_at(edge, source.origins[use.start()])
                    for edge in ("{}" if is_script else ("", " "))
                )
                parts += [source.cut(start, use.start()), left, body, right]
                start = call[1]
        return _joined([*parts, source.cut(start, len(text))])

    def outermost(self, body: Located, use: re.Match[str]) -> Located:
        self.allowance = min(self.growth + len(body.text) + MAX_EXPANSION, MAX_GROWTH)
        try:
            if use[1] not in self.runaways:
                return self.nested(body, 0)
        except _Runaway:
            self.runaways.add(use[1])
        return _written_at(rf"\{use[1]}{RUNAWAY}", body.origins[0] if body.origins else 0)

    def nested(self, body: Located, depth: int) -> Located:
        self.growth += len(body.text) + 1
        if depth > MAX_NESTING or self.growth > self.allowance:
            raise _Runaway
        return self.expanded(body, depth + 1)

    @staticmethod
    def called(
        macro: Macro, source: Located, use: re.Match[str], closes: Mapping[int, int]
    ) -> tuple[Located, int] | None:
        """The macro's body with its arguments put in, and where the use ends."""
        origin, at = source.origins[use.start()], use.end()
        at += bool(macro.arity) and source.text.startswith("*", at)
        arguments = []
        if macro.default is not None:
            option = _OPTION.match(source.text, at)
            arguments.append(source.cut(*option.span(1)) if option else _written_at(macro.default, origin))
            at = option.end() if option else at
        while len(arguments) < macro.arity:
            if (
                macro.shorter
                and len(arguments) == macro.shorter.arity
                and not source.text.startswith("{", at)
            ):
                macro = macro.shorter
                break
            if not (argument := _argument(source.text, at, closes)):
                return None
            arguments.append(source.cut(*argument[:2]))
            at = argument[2]
        parts = []
        for rank, piece in enumerate(re.split(r"#([1-9])", macro.body)):
            if rank % 2 == 0:
                parts.append(_written_at(piece + " " * bool(re.search(r"\\[A-Za-z]+$", piece)), origin))
            elif int(piece) <= len(arguments):
                parts += [arguments[int(piece) - 1], _written_at(" ", origin)]
        return _joined(parts), at
