"""A position in a formula's tokens, with what is known of its letters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from derive.errors import InputError, Span
from derive.syntax.brackets import CLOSERS, level, pair_brackets, resolve_bars
from derive.syntax.limits import check_depth
from derive.syntax.tokens import Token
from derive.syntax.tree import Node

N = TypeVar("N", bound=Node)


@dataclass(frozen=True)
class Context:
    """What settles whether `p(x)` is a call or a product."""

    latex: bool = False
    functions: frozenset[str] = frozenset()
    numbers: frozenset[str] = frozenset()
    """Letters that stand alone elsewhere."""


class Cursor:
    def __init__(
        self,
        tokens: Sequence[Token],
        context: Context,
        offset: int = 0,
        flipped: frozenset[Span] = frozenset(),
    ) -> None:
        self.tokens = resolve_bars(tokens, pair_brackets(tokens))
        self.partners = pair_brackets(self.tokens)
        end = tokens[-1].span.end if tokens else offset
        self.tokens.append(Token("stop", "", Span(end, end + 1)))
        self.context, self.flipped = context, flipped
        self.position = self.depth = 0
        self.open_bar, self.in_integral = "", False
        self.factors: dict[int, tuple[Node, int]] = {}
        self.forks: list[Span] = []
        """Where the formula has a second fair reading, which is taken at the places in `flipped`."""

    @property
    def token(self) -> Token:
        return self.tokens[self.position]

    @property
    def previous(self) -> Token:
        return self.tokens[self.position - 1]

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def advance(self) -> Token:
        token = self.token
        if token.kind == "stop":
            raise self.unexpected()
        self.position += 1
        return token

    def accept(self, *signs: str) -> bool:
        found = self.token.is_sign(*signs)
        self.position += found
        return found

    def accept_word(self, *names: str) -> bool:
        found = self.token.is_name(*names)
        self.position += found
        return found

    def accept_script(self, *texts: str) -> bool:
        """Take one of these tokens, bare or alone in braces."""
        is_braced = self.token.is_sign("{") and self.peek(2).is_sign("}")
        found = self.peek(is_braced).text in texts
        self.position += found * (3 if is_braced else 1)
        return found

    def take_digit(self) -> str:
        """The first digit of a numeral, as in `\\frac12`; the rest is left to be read."""
        token = self.token
        if len(token.text) == 1 or not token.text[:2].isdigit():
            return self.advance().text
        self.tokens[self.position] = token._replace(text=token.text[1:])
        return token.text[0]

    def close(self, opener: int) -> str:
        if self.position != self.partners[opener]:
            raise self.unexpected()
        return self.advance().text

    def finish(self) -> None:
        if self.token.kind != "stop":
            raise self.unexpected()

    def within_bracket(self, opener: int) -> list[Token]:
        """The tokens directly inside a bracket."""
        return [self.tokens[position] for position in level(opener + 1, self.partners[opener], self.partners)]

    def is_number(self, name: str) -> bool:
        """Whether the letter stands alone, here or elsewhere: neither called nor a mere superscript."""
        return name in self.context.numbers or any(
            token.is_name(name)
            and not self.tokens[position + 1].is_sign("(", "[", "'", "_", "^")
            and not self._is_superscript(position)
            for position, token in enumerate(self.tokens)
        )

    def _is_superscript(self, position: int) -> bool:
        is_braced = self.partners.get(position - 1) == position + 1
        return self.tokens[position - 1 - is_braced].is_sign("^")

    def choose(self, usual: bool) -> bool:
        """Note a form with two fair readings, and say which is taken this time."""
        place = self.token.span
        if place not in self.forks:
            self.forks.append(place)
        return usual != (place in self.flipped)

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        check_depth(self.depth // 3, self.token.span)
        try:
            yield
        finally:
            self.depth -= 1

    @contextmanager
    def inside(self, bar: str = "", integral: bool = False) -> Iterator[None]:
        """Read within a bracket, a pair of bars or an integral."""
        outer = self.open_bar, self.in_integral
        self.open_bar, self.in_integral = bar, integral
        try:
            yield
        finally:
            self.open_bar, self.in_integral = outer

    def span_from(self, start: int) -> Span:
        return Span(self.tokens[start].span.start, self.previous.span.end)

    def spanned(self, node: N, start: int) -> N:
        return node if node.span else replace(node, span=self.span_from(start))

    def error(self, cause: str, mend: str) -> InputError:
        return InputError(cause, mend, self.token.span)

    def unexpected(self) -> InputError:
        token = self.token
        if token.kind == "stop" and not self.position:
            return self.error("A formula is missing here.", "Write one, such as E[X].")
        if token.kind == "stop" or token.is_sign(*CLOSERS):
            cause = f'Something is missing after "{self.previous.text}".'
            return InputError(cause, "Complete the formula.", self.previous.span)
        if token.kind == "remark":
            return self.error(
                f'The words "{token.text}" stand inside a formula.', "Give the quantity a letter."
            )
        if token.kind == "stray" and len(token.text) > 1:
            return self.error(
                f"The command {token.text} is not known.", "Define it, or spell the formula out."
            )
        if token.kind == "stray":
            return self.error(f"The character {token.text!r} has no meaning in a formula.", "Remove it.")
        shown = {"given": "|", "evaluated": "|"}.get(token.text, token.text)
        return self.error(f'"{shown}" cannot stand here.', "Remove it, or add what is missing before it.")
