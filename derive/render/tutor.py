"""Hints that start from wherever the student has got to."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property

from derive.checking import report
from derive.checking.link import Link
from derive.render.checks import explanation
from derive.render.document import Block, Paragraph, Part, Verbatim
from derive.render.hints import hint_blocks, moves, place_of
from derive.steps import Answer
from derive.syntax.spelling import plain

_CLAIM = re.compile(r"^[ \t]*check\b.*(?:\n\s*(?:[=<>~≈∝≤≥⇒⇔+*/-]|approx\b|propto\b).*)*", re.MULTILINE)


def without_work(text: str) -> str:
    """A problem with its `check` lines blanked, so that every other line keeps its place."""
    return _CLAIM.sub(lambda claim: re.sub(r"[^\n]", " ", claim[0]), text)


def work_in(text: str, timeout: float) -> tuple[Link, ...]:
    """The verdicts on a problem's own `check` lines."""
    return report(text, timeout=timeout, suffix=".txt").links if _CLAIM.search(text) else ()


def work_beside(answer: Answer, work: str, suffix: str, timeout: float) -> tuple[Link, ...]:
    """The verdicts on a separate document, read under the answer's model."""
    comment = {".txt": "{}", ".tex": "% derive: {}"}.get(suffix.lower(), "<!-- derive: {} -->")
    model = [comment.format(plain(each)) for each in answer.problem.statements] if answer.problem else []
    model = [line for line in model if not re.match(r"(\W+derive: )?(find |data [^=]*$)", line)]
    links = report("\n".join([*model, work]), timeout=timeout, suffix=suffix).links
    return tuple(replace(link, line=link.line - len(model)) for link in links if link.line > len(model))


@dataclass(frozen=True)
class Tutor:
    answer: Answer
    work: tuple[Link, ...] = ()

    @cached_property
    def slip(self) -> Link | None:
        return next((link for link in self.work if link.verdict == "wrong"), None)

    @cached_property
    def done(self) -> int:
        """How many moves the student has made."""
        claims = [link.claim for link in self.work if link.claim]
        return place_of(claims[-1], moves(self.answer)) if claims else 0

    @property
    def hints_left(self) -> int:
        return 0 if self.slip else max(0, len(moves(self.answer)) - self.done)

    def hint(self, number: int, repeat: bool = True) -> list[Block]:
        """Unless `repeat`, leave out what the hints before this one have shown."""
        if self.slip:
            body = (Verbatim(self.slip.row.strip()), *explanation(self.slip, correcting=False))
            return [Part((f"Look again at line {self.slip.line}",), body, "bad")]
        verdict = self._verdict() if repeat else []
        if self.work and not self.hints_left:
            return [*verdict, Paragraph(("Your last line matches the last move. There is no hint left.",))]
        known = (self.done or None) if repeat else self.done + number - 2
        return verdict + hint_blocks(self.answer, self.done + number, known)

    def _verdict(self) -> list[Block]:
        if doubts := [link for link in self.work if link.verdict == "undecided"]:
            return [
                Paragraph((f"Line {each.line} could not be judged. ", *each.note), "doubt") for each in doubts
            ]
        return [Paragraph(("Your work holds so far.",), "good")] if self.work else []
