"""Writing out what a wording of a model means, with the slots that are worked out from others."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from derive.errors import InputError
from derive.syntax.patterns import Slots, Tokens, filled, fits, joined, match, parted, whole, written
from derive.syntax.phrasebook.grammar import NAME, VERB
from derive.syntax.tokens import Token
from derive.syntax.wording import Clause, spelled


def meant(template: str, slots: Slots, tokens: Tokens) -> list[Clause]:
    place = whole(tokens)
    slots = slots | {
        name: derive(slots, place) for name, derive in _DERIVED.items() if f"<{name}>" in template
    }
    lines = (("at", text[3:]) if text.startswith("at ") else ("", text) for text in template.split("; "))
    return [(word, filled(text, slots, place)) for word, text in lines]


def _items(tokens: Tokens) -> list[Tokens]:
    return parted(tokens, ",", "and", "or")


def _table(slots: Slots, place: Token) -> Tokens:
    keys = _items(slots["keys"])
    values = [slots["value"]] * len(keys) if "value" in slots else _items(slots["values"])
    if len(keys) != len(values):
        raise InputError("The two lists differ in length.", "Give each value its probability.", place.span)
    return joined(
        ([*key, *written(":", place), *value] for key, value in zip(keys, values, strict=True)), place
    )


def _even(slots: Slots, place: Token) -> Tokens:
    if any(token.is_sign("...", "..") for token in slots["keys"]):
        raise InputError("These values are not all listed.", "Write X ~ Uniform{1, ..., 6}.", place.span)
    return _table(slots | {"value": written(f"1/{len(_items(slots['keys']))}", place)}, place)


def _letter(slots: Slots, place: Token) -> Tokens:
    """That of `f(x)`, or the value of X."""
    name = next(token for token in [*slots["point"], place] if token.kind == "name" or token is place)
    return written(name.text.lower(), place)


def _success(slots: Slots, place: Token) -> Tokens:
    chance = {"=1": "<A>", "=0": "1 - (<A>)"}.get(
        spelled(slots["event"][1:-1]).removeprefix(spelled(slots["X"]))
    )
    if not chance:
        raise InputError(
            "This does not give the chance of a success.", "Write X ~ Bernoulli(0.3).", place.span
        )
    return filled(f"<X> ~ Bernoulli({chance})", slots, place)


def _listing(slots: Slots, place: Token) -> Tokens:
    """`p(0) = 0.4, p(1) = 0.6` as a table."""
    rows = [match(r"[pf] (?P<point>\() = (?P<mass>[^=]+)", each) for each in parted(slots["A"], ",", "and")]
    if not all(row and all(token.kind != "name" for token in row["point"]) for row in rows):
        raise InputError("These are not single values.", "Write X ~ pmf(0: 0.4, 1: 0.6).", place.span)
    return joined(([*row["point"][1:-1], *written(":", place), *row["mass"]] for row in rows if row), place)


def _chained(sign: str, slots: Slots, place: Token) -> Tokens:
    return [each for item in _items(slots["list"]) for each in (*written(sign, place), *item)][1:]


def _subjects(slots: Slots, place: Token) -> Tokens:
    """Those of the clauses that "they" looks back on."""
    found = (match(f"(?P<X>{NAME}) ({VERB}|~) .+", each) for each in parted(slots["A"], ",", "and"))
    subjects = [each["X"] for each in found if each and each["X"][0].text[0].isupper()]
    return joined(subjects, place) if len(subjects) > 1 else written("they", place)


def _ranks(slots: Slots, place: Token) -> Tokens:
    """`Y_1 < Y_2 < Y_3` as a definition for each."""
    names = [each for each in parted(slots["ranked"], "<", "<=", ",") if not each[0].is_sign("...")]
    return joined((filled("<Y> = X_(<k>)", {"Y": each, "k": each[2:]}, place) for each in names), place)


_DERIVED: dict[str, Callable[[Slots, Token], Tokens]] = {
    "list": lambda slots, place: joined(
        _items(slots["list"][1:-1] if fits(r"\(", slots["list"]) else slots["list"]), place
    ),
    "sum": partial(_chained, "+"),
    "product": partial(_chained, "*"),
    "union": partial(_chained, "or"),
    "ranks": _ranks,
    "listing": _listing,
    "square": lambda slots, place: joined(
        (filled("0 < <x> < 1", {"x": each}, place) for each in parted(slots["point"][1:-1], ",")), place
    ),
    "subjects": _subjects,
    "table": _table,
    "even": _even,
    "letter": _letter,
    "success": _success,
    "variable": lambda slots, _: [token for token in slots["X"] if token.kind == "name"][:1],
    "last": lambda slots, _: parted(slots["size"], "=")[0],
    "second": lambda slots, _: parted(slots["other"], "=")[0],
    "sizes": lambda slots, place: joined(
        [slots[key] for key in ("size", "other") if len(parted(slots[key], "=")) > 1], place
    ),
}
