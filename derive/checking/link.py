"""What checking a document finds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from derive.steps import Typeset, Words, spoken
from derive.syntax.spelling import plain
from derive.syntax.tree import Node

Grade = Literal["correct", "wrong", "given", "undecided"]


@dataclass(frozen=True)
class Finding:
    """The verdict on one link, with what a reader needs to accept it."""

    verdict: Grade
    claim: Node | None = None
    """The link as it was understood; None if it could not be read."""
    verified: Literal["symbolic", "numeric"] | None = None
    note: Words = ()
    """Why it is given or undecided, or on what reading it is correct."""
    advice: Words = ()
    """For a wrong link, the likely slip."""
    mended: Node | None = None
    """What should stand right of the sign."""
    counterexample: dict[str, Any] | None = None
    evidence: Words = ()
    """The counterexample in a sentence, with the value of each side."""
    is_small_slip: bool = False
    """Whether one small edit mends a row that solves an equation."""

    @property
    def reason(self) -> str | None:
        return spoken(self.note) or None

    @property
    def hint(self) -> str | None:
        return spoken(self.advice) or None

    @property
    def correction(self) -> str | None:
        return plain(self.mended) if self.mended else None


@dataclass(frozen=True, kw_only=True)
class Link(Finding, Typeset):
    """A finding at the sign that it is about."""

    line: int
    column: int
    read: str
    row: str = field(repr=False)
    """The source line on which the sign stands."""
    chain: int
    """Links of one chain share this number."""

    def record(self) -> dict[str, Any]:
        """The fields of the JSON output."""
        names = (
            "line",
            "column",
            "verdict",
            "read",
            "verified",
            "reason",
            "hint",
            "correction",
            "counterexample",
        )
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


@dataclass(frozen=True)
class Outcome:
    """Whether a chain with a wrong link still ends at the right result; None if that cannot be told."""

    chain: int
    line: int
    is_right: bool | None


@dataclass(frozen=True)
class Report:
    links: tuple[Link, ...]
    outcomes: tuple[Outcome, ...] = ()
