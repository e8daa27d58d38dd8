"""What the writer is told of a link that is wrong, or that cannot be read."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from derive.checking.documents import COMPUTED
from derive.checking.link import Finding
from derive.checking.macros import MAX_EXPANSION, MAX_NESTING, RUNAWAY
from derive.checking.sides import Side
from derive.errors import InputError
from derive.steps import Words
from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.verify.judge import Verdict

SEARCH_SECONDS = 5
UNEXPLAINED = ("It fails as read, but no slip explains that, so it may have been misread. ",)


def unread(*sides: Side) -> Finding:
    error = next((side.error for side in sides if side.error), None)
    if error is None:
        return Finding("undecided", note=("One side is not a formula.",))
    if COMPUTED in error.cause:
        return Finding("undecided", note=("It holds a number that code computes, and no code is run.",))
    if macro := re.search(rf"(\\\w+){RUNAWAY}", error.cause):
        limits = f"nests more than {MAX_NESTING} deep or comes to more than {MAX_EXPANSION:,} characters"
        return Finding("undecided", note=(f"The macro {macro[1]} calls itself, {limits}.",))
    return Finding("undecided", note=(f"It cannot be read. {error.cause} {error.mend}".strip(),))


def given(claim: t.Node | None, note: str) -> Finding:
    return Finding("given", claim, note=(note,))


def unsettled(verdict: Verdict) -> Words:
    return (
        (f"It could be neither confirmed nor refuted: {verdict.reason.rstrip('.')}.",)
        if verdict.holds is None
        else ()
    )


def refuted(claim: t.Rel, verdict: Verdict) -> Finding:
    return Finding("wrong", claim, counterexample=dict(verdict.counterexample), evidence=evidence(verdict))


def evidence(verdict: Verdict) -> Words:
    at = point(verdict.counterexample or {})
    if verdict.left is None or verdict.right is None:
        return ("It fails", *((" at ", *at) if at else ()), f": {verdict.reason}." if verdict.reason else ".")
    first, second = _distinct(verdict.left, verdict.right)
    sentence = f"the line before is {first} and this line is {second}."
    return ("At ", *at, f" {sentence}") if at else (sentence[0].upper() + sentence[1:],)


def point(counterexample: Mapping[str, Any]) -> Words:
    parts: list[str | t.Node] = []
    for name, value in counterexample.items():
        parts += [", "] * bool(parts) + [_name(name), f" = {shown(value)}"]
    return tuple(parts)


def _name(spelling: str) -> str | t.Node:
    try:
        return parse(spelling)
    except InputError:
        return spelling


def shown(value: Any, digits: int = 4) -> str:
    if isinstance(value, list | tuple):
        return "(" + ", ".join(shown(each, digits) for each in value) + ")"
    return f"{value:.{digits}g}".replace("-", "−") if isinstance(value, float) else str(value)


def _distinct(first: Any, second: Any) -> tuple[str, str]:
    """With enough digits to tell them apart."""
    digits = next((count for count in range(4, 17) if shown(first, count) != shown(second, count)), 4)
    return shown(first, digits), shown(second, digits)
