"""What the writer is told of a link that is wrong, or that cannot be read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from derive.algebra.timelimit import within
from derive.checking.documents import COMPUTED
from derive.checking.link import Finding
from derive.checking.sides import Side
from derive.checking.slips import find_slip
from derive.errors import InputError
from derive.steps import Words
from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.verify.judge import Verdict
from derive.work import words

SEARCH_SECONDS = 8


def unread(*sides: Side) -> Finding:
    error = next((side.error for side in sides if side.error), None)
    if error is None:
        return Finding("undecided", note=("One side is not a formula.",))
    if COMPUTED in error.cause:
        return Finding("undecided", note=("It holds a number that code computes, and no code is run.",))
    return Finding("undecided", note=(f"It cannot be read. {error.cause} {error.mend}".strip(),))


def explained(
    claim: t.Rel, verdict: Verdict, holds: Callable[[t.Node], bool], true_form: Callable[[], t.Node | None]
) -> Finding:
    left, right = claim.operands
    bare = right.operand if isinstance(right, t.Neg) else right
    edit = None if isinstance(bare, t.Num) else within(SEARCH_SECONDS, find_slip, left, right, holds)
    if claim.signs[0][0] in "<>":
        mended, advice = None, words("The inequality fails at these values.")
    elif edit:
        mended, advice = edit
    else:
        mended = true_form() or left
        advice = (
            words("The line before comes to {}.", mended)
            if mended != left
            else ("No single small slip explains this line.",)
        )
    return Finding(
        "wrong", claim, None, (), advice, mended, dict(verdict.counterexample or {}), evidence(verdict)
    )


def evidence(verdict: Verdict, subjects: tuple[str, str] = ("the line before", "this line")) -> Words:
    at = point(verdict.counterexample or {})
    if verdict.left is None or verdict.right is None:
        return ("It fails", *((" at ", *at) if at else ()), f": {verdict.reason}." if verdict.reason else ".")
    first, second = _distinct(verdict.left, verdict.right)
    sentence = f"{subjects[0]} is {first} and {subjects[1]} is {second}."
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
