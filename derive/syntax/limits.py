"""The stated limits on what is read. Past them, input is refused at once."""

from __future__ import annotations

from derive.errors import InputError, Span

MAX_DEPTH = 200
MAX_FORMULA = 20_000
MAX_PROBLEM = 20_000_000
MAX_STATEMENTS = 5_000
MAX_DIGITS = 400


def check_depth(depth: int, span: Span | None) -> None:
    if depth > MAX_DEPTH:
        raise InputError(
            f"This formula nests more than {MAX_DEPTH} deep.",
            "Name its parts in definitions of their own.",
            span,
        )


def check_numeral(numeral: str, span: Span) -> None:
    exponent = numeral.lower().partition("e")[2]
    if len(numeral) > MAX_DIGITS or exponent and abs(int(exponent)) > MAX_DIGITS:
        raise InputError(f"This number has more than {MAX_DIGITS} digits.", "Change the units.", span)
