"""The ways in which a question can end without a formula."""

from __future__ import annotations

from typing import NamedTuple

CARET_CONTEXT = 60


class Span(NamedTuple):
    """Offsets into the source text, end excluded."""

    start: int
    end: int


class InputError(ValueError):
    """Input that cannot be used: where it is, what is wrong and what to type instead."""

    def __init__(self, cause: str, mend: str = "", span: Span | None = None) -> None:
        super().__init__(cause)
        self.cause, self.mend, self.span = cause, mend, span
        self.source, self.filename = "", ""

    def within(self, source: str, filename: str = "") -> InputError:
        """Attach the text that the span points into."""
        if not self.source:
            self.source, self.filename = source, filename
        return self

    @property
    def line(self) -> int | None:
        return self.source.count("\n", 0, self.span.start) + 1 if self.span and self.source else None

    @property
    def column(self) -> int | None:
        if not (self.span and self.source):
            return None
        return self.span.start - self.source.rfind("\n", 0, self.span.start)

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.filename, f"line {self.line}" if self.line else ""]))
        heading = f"{place}: {self.cause}" if place else self.cause
        return "\n".join(filter(None, [heading, self._excerpt(), self.mend]))

    def _excerpt(self) -> str:
        if not (self.span and self.line and self.column):
            return ""
        row = self.source.split("\n")[self.line - 1].rstrip().replace("\t", " ")
        cut = max(0, self.column - 1 - CARET_CONTEXT)
        row, before = row[cut : cut + 2 * CARET_CONTEXT], self.column - 1 - cut
        width = max(1, min(self.span.end - self.span.start, len(row) - before))
        return f"    {row}\n    {' ' * before}{'^' * width}"


class Unsolved(Exception):
    """The mathematics is out of reach. The message says what stopped it."""


class Refuted(Unsolved):
    """The verifier found a counterexample to a step, which is therefore never shown."""


class OutsideSupport(Unsolved):
    """A letter was supposed to lie where the condition that it sets cannot happen."""


class Undefined(Exception):
    """The quantity was shown not to exist, to be infinite or not to be unique."""


class Infinite(Undefined):
    """An integral or a series was shown to diverge, for general values of its letters."""
