"""An event in words, turned into signs."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

from derive.errors import InputError
from derive.syntax.patterns import Slots, Tokens, filled, fits, match, outer, parted, whole, written
from derive.syntax.phrasebook.events import (
    CLAUSE_PHRASES,
    COMPARISONS,
    EVENT_PHRASES,
    NUMBER_WORDS,
    OPERAND_PHRASES,
)

Reader = Callable[[Tokens], Tokens]
"""Turns a quantity in words, such as `the sample mean`, into signs."""

_COMBINATIONS = ("any", "all", "one", "two")
_OF_ALL = {"least": "theirMin", "most": "theirMax", "gap": "abs(firstVariable - secondVariable)"}
_COMPARISON = "|".join(f"(?:{words})" for words in COMPARISONS.values())


def event_in_signs(event: Tokens, quantity: Reader) -> Tokens:
    """`X is at least 1 and at most 3` as `X >= 1 and X <= 3`."""
    words = outer(event, lambda token: token.kind == "name" and len(token.text) > 1 and token.text.islower())
    if len(event) < 2 or not words:
        return event
    place = whole(event)
    for pattern, template in EVENT_PHRASES:
        if (slots := match(pattern, event)) is not None:
            return _phrase(template, slots, quantity, event)
    if both := match("both (?P<X>((?!is |are ).)+) and <Y> (?P<said>(are|exceed|lie|fall) .+)", event):
        each = {key: event_in_signs([*both[key], *both["said"]], quantity) for key in "XY"}
        return filled("<X> and <Y>", each, place)
    event = (match("(both|either) <rest>", event) or {"rest": event})["rest"]
    return _clauses(event, quantity)


def _phrase(template: str, slots: Slots, quantity: Reader, event: Tokens) -> Tokens:
    place = whole(event)
    if "list" not in slots and any(f"<{name}>" in template for name in _COMBINATIONS):
        return filled(template, {name: written(name + "OfEvents", place) for name in _COMBINATIONS}, place)
    if "list" in slots:
        return filled(template, _combinations(parted(slots["list"], ",", "and", "or"), event), place)
    if "<count>" in template:
        return filled(template, {"count": _operand(slots["R"], [], quantity)}, place)
    for name, meaning in _OF_ALL.items():
        if f"<{name}>" in template:
            left = written(meaning, place)
            return filled(
                template.replace(f"<{name}> ", ""),
                {"comparison": event_in_signs([*left, *slots["comparison"]], quantity)},
                place,
            )
    if "L" not in slots:
        return filled(template, slots, place)
    left = quantity(slots["L"])
    _refuse_unclear_distance(slots.get("comparison") or slots.get("A", []) * ("abs" in template), left)
    slots |= {key: _operand(slots[key], left, quantity) for key in "AR" if key in slots} | {"L": left}
    if ("<comparison>" in template or "abs" in template) and outer(
        slots.get("R", []), lambda token: token.is_sign("+", "-")
    ):
        slots["R"] = filled("(<R>)", slots, place)
    if "comparison" in slots:
        slots["comparison"] = _compared([*left, *slots["comparison"]], quantity)[len(left) :]
    return filled(template, slots, place)


def _refuse_unclear_distance(distance: Tokens, left: Tokens) -> None:
    mend = "Write the event in symbols, as in P(abs(X - 50) <= 5)."
    if any(token.is_sign("%") or token.is_name("percent") for token in distance):
        raise InputError(
            "This percentage may be a share of the value, or a distance.", mend, whole(distance).span
        )
    is_mean = left[0].text in ("mean", "bar")
    if is_mean and fits(".* standard deviations?", distance):
        cause = "This may be the standard deviation of the mean, or of one observation."
        raise InputError(cause, mend, whole(distance).span)


def _combinations(events: list[Tokens], typed: Tokens) -> Slots:
    def between(word: str, parts: list[Tokens]) -> Tokens:
        return [token for each in parts for token in (*written(word, typed[0]), *each)][1:]

    def alone(*chosen: Tokens) -> Tokens:
        parts = [each if each in chosen else [*written("not", typed[0]), *each] for each in events]
        return filled("(<A>)", {"A": between("and", parts)}, typed[0])

    return {
        "any": between("or", events),
        "all": between("and", events),
        "one": between("or", list(map(alone, events))),
        "two": between("or", [alone(*pair) for pair in combinations(events, 2)]),
    }


def _clauses(event: Tokens, quantity: Reader) -> Tokens:
    """A clause with no subject has that of the one before."""
    joints = [
        place
        for place in outer(event, lambda token: token.is_sign("and", "or") or token.is_name("but"))
        if not fits("than or equal", event[place - 1 : place + 2])
    ]
    signs: Tokens = []
    subject: Tokens = []
    for start, end in zip([-1, *joints], [*joints, len(event)], strict=True):
        clause = event[start + 1 : end]
        if start >= 0:
            signs += written("or" if event[start].is_sign("or") else "and", event[start])
        if fits(f"({_COMPARISON}) .+", clause):
            clause = [*subject, *clause]
        subject = (match(f"<left> ({_COMPARISON}) .+", clause) or {}).get("left", [])
        shorter = (
            filled(form, slots, clause[0]) for p, form in CLAUSE_PHRASES if (slots := match(p, clause))
        )
        signs += next(shorter, Tokens()) or _compared(clause, quantity)
    return signs


def _compared(clause: Tokens, quantity: Reader) -> Tokens:
    for sign, words in {**COMPARISONS, "": "(?P<sign>[<>]=?|!?=)"}.items():
        if found := match(f"<left> ({words}) <right>", clause):
            left = quantity(found["left"])
            sides = found | {"left": left, "right": _operand(found["right"], left, quantity)}
            return filled(f"<left> {sign or '<sign>'} <right>", sides, whole(clause))
    return clause


def _operand(tokens: Tokens, left: Tokens, quantity: Reader) -> Tokens:
    if tokens[0].text in NUMBER_WORDS:
        tokens = [*written(str(NUMBER_WORDS.index(tokens[0].text)), tokens[0]), *tokens[1:]]
    for pattern, template in OPERAND_PHRASES:
        if (slots := match(pattern, tokens)) is not None:
            return filled(template, slots | {"L": left}, whole(tokens))
    return quantity(tokens)
