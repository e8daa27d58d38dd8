"""A derivation is a value: steps with reasons, which the renderers print."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from derive.syntax.spelling import latex, plain, unicode
from derive.syntax.tree import Node

if TYPE_CHECKING:
    from derive.figures import Figure
    from derive.model.problem import Problem

Verified = Literal["symbolic", "numeric", "given", "unchecked"]
Status = Literal["exact", "numeric", "undefined", "unsolved"]
Value = float | list[Any] | None
Words = tuple[str | Node, ...]
"""Prose with mathematics in it."""


def spoken(words: Words) -> str:
    return "".join(part if isinstance(part, str) else unicode(part) for part in words)


@dataclass(frozen=True)
class Table:
    header: tuple[Words, ...]
    rows: tuple[tuple[Words, ...], ...]


@dataclass(frozen=True)
class Step:
    """A line of mathematics with its reason, a titled group of `steps`, a table, or a sentence alone.

    A line that `continues` is a Rel whose left side is the previous line's right side, and is not printed.
    A line may have `steps` too: the side work that leads to it.
    """

    words: Words
    line: Node | None = None
    verified: Verified = "given"
    continues: bool = False
    steps: tuple[Step, ...] = ()
    table: Table | None = None

    @property
    def reason(self) -> str:
        return spoken(self.words)

    @property
    def latex(self) -> str:
        return latex(self.line) if self.line else ""

    def walk(self) -> Iterator[Step]:
        yield self
        for step in self.steps:
            yield from step.walk()


@dataclass(frozen=True)
class Answer:
    """The answer to one `find`."""

    question: str
    status: Status
    subject: Node
    """What stands left of the sign in the boxed answer: the question, or a name such as a hatted letter."""
    formula: Node | None = None
    """Before numbers are put in, with no abbreviation."""
    sign: str = "="
    value: Value = None
    requires: tuple[Node, ...] = ()
    steps: tuple[Step, ...] = ()
    reason: str | None = None
    remarks: tuple[Words, ...] = ()
    """Sentences after the answer: a conclusion, or how it was confirmed."""
    expression: Any = field(default=None, repr=False)
    """The formula in SymPy."""
    problem: Problem | None = field(default=None, repr=False, compare=False)
    figure: Callable[[], Figure] | None = field(default=None, repr=False, compare=False)

    @property
    def text(self) -> str | None:
        return plain(self.formula) if self.formula else None

    @property
    def latex(self) -> str | None:
        return latex(self.formula) if self.formula else None

    @property
    def conditions(self) -> list[str]:
        return [plain(condition) for condition in self.requires]


@dataclass(frozen=True)
class Solution:
    """One problem of a file: its heading, what it states, and its answers."""

    heading: str
    statements: tuple[Node, ...]
    answers: tuple[Answer, ...]
