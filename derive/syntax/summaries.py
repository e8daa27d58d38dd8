"""What was observed, in words: the data, their summaries or a count of successes."""

from __future__ import annotations

import re
from itertools import pairwise

from derive.errors import InputError
from derive.syntax.patterns import Tokens, filled, fits, joined, match, whole, written
from derive.syntax.phrasebook.grammar import BE, DRAWN, IS, NAME, REPORTS, UNITS
from derive.syntax.vocabulary import LETTER_NAMES
from derive.syntax.wording import Clause, first_of, listed, spelled, without

# fmt: off
_SUMMARIES = {
    "mean(data)": "means?|averages?|proportion( of successes)?", "sum(data)": "sum(?! of squares)|total",
    "median(data)": "median",
    "max(data)": "maximum|largest (observation|value)", "min(data)": "minimum|smallest (observation|value)",
    "s^2": "variances?", "s": "standard deviations?|sd", "n": "sizes?",
}
_SUMMARY = "|".join(_SUMMARIES.values())
_NAMES = {"mean(data)": r"bar[a-zA-Z]", "s^2": r"[sS](_[a-zA-Z])?\^2(_[a-zA-Z])?", "s": "[sS](_[a-zA-Z])?",
"n": r"[nm](_\w)?"}
_SIZE = r"(n = )?(?P<n>[0-9]+)"
_SAMPLE = (
    f"((the|[aA]|an|this|our|1) )?((observed|simple|random|particular|resulting) )*(samples?|data( set)?)"
    f"( of (size )?{_SIZE}( {UNITS})?)?"
)
_COUNTED = f"(the |these )?(n = )?(?P<m>[0-9]+) (independent )?{UNITS}"
_WE_FIND = "(we |you )?(observe|observed|find|found|obtain|obtained|get|got|have|compute|record|recorded|see)( that)?"
_LISTED = f"(the )?(following )?((observed|sample|recorded) )*((?P<count>[0-9]+) )?(data|results|sample|{UNITS})"
_NUMBERS = r"(?P<values>[(\[{]|\\\{|(- )?[0-9.]+(( ,| and| , and)? (- )?[0-9.]+)*)"
_TESTS = "(the )?((?P<m>[0-9]+) )?(independent )?(hypothesis )?(tests|hypotheses)"
_DATA = (
    f"({_WE_FIND} )?{_LISTED}( (of|for|on) (?P<X>[A-Za-z]))?( {BE})?( {DRAWN}| recorded| as follows)?( :)? {_NUMBERS}",
    f"({_SAMPLE}|{_COUNTED}) ({REPORTS}|{BE})( {_LISTED})?( :)? {_NUMBERS}",
    f"{_WE_FIND}( :)? {_NUMBERS}",
    f"({_TESTS} {REPORTS}|{_WE_FIND}) (the )?(following )?(?P<X>p) values( of)?( :)? {_NUMBERS}",
    f"(the )?(?P<X>p) values( (of|for|from) {_TESTS})? ({BE}|:)( :)? {_NUMBERS}",
    f"(?P<X>{NAME}) = {_NUMBERS} {BE} observed",
    f"(the )?observed value of (?P<X>{NAME}) {BE} ([a-z] = )?{_NUMBERS}",
    f"(?P<X>{NAME}) ({BE} observed|turn(s|ed) out) to (be|equal) {_NUMBERS}",
)
_PAIRS = (
    rf"(the )?(observed )?(data )?(points |pairs )?(?P<names>\() (data )?(pairs |points |values )?({BE}|:)( :)? "
    r"(?P<rows>\((( ,| and| , and) \()+)"
)
_SUCCESSES = (
    r"(exactly )?([xy] = )?(?P<k>[0-9]+)( (of them )?(are|were))? success(es)?( ((are|were) (observed|recorded)"
    r"|occur(red)?))?"
)
_TRIALS = f"([aA] (random )?sample of (size )?)?{_SIZE}( (independent )?(bernoulli )?{UNITS})?"
_COUNTS = (
    f"(({_WE_FIND}|there (are|were)) )?{_SUCCESSES} (in|out of|among) {_TRIALS}",
    f"(in|out of|of|among) {_TRIALS}( ,)? (({_WE_FIND}|there (are|were)) )?{_SUCCESSES}",
    f"{_TRIALS} {REPORTS} {_SUCCESSES}",
    f"(({_WE_FIND}|there (are|were)|the (sample|experiment) {REPORTS}) )?{_SUCCESSES}",
)
_REPORTED = (
    f"({_SAMPLE}|{_COUNTED}) ({REPORTS}|with)( the( following)? (summary )?(statistics|results))?( :)? <said>",
    f"(in|for|from|based on|with) ({_SAMPLE}|{_COUNTED})( ,)? ({_WE_FIND} )?<said>",
    f"(the )?(summary statistics|summaries|(summary|sample) (statistics|data|results|values))( {BE})?( :)? <said>",
    f"({_WE_FIND} )?(?P<said>[aA] sample .+?) (from|in|based on|with) {_COUNTED}",
    "(the )?(data|sample) (are|is) summari[sz]ed (by|as)( :)? <said>",
    "(the )?observed (?P<said>(mean|average|variance|standard deviation) .+)",
    f"{_WE_FIND} <said>",
    "(?P<said>(the |[aA] )?(observed |resulting )?(sample|largest|smallest) .+)",
    f"(the )?(sample )?(?P<noun>({_SUMMARY})( and (the )?(sample )?({_SUMMARY}))?) of ({_SAMPLE}|{_COUNTED}"
    f"|(the|these) {UNITS}) (?P<said>{BE} .+)",
)
_OPENING = "the|an?(?= [a-z]{3})|observed|resulting|sample|corresponding"
_VALUE = (
    f"((of|for) (the )?(?P<X>[A-Za-z])( _ [ij])?( sample| values| ' s)? )?(({IS}|of|equal to|equals) "
    f")?((?P<name>.+) (=|{BE}) )?(?P<value>(- )?[0-9.]+( %| / [0-9.]+)?)"
)
SUMMARY_PATTERNS = (_PAIRS, *_DATA, *_COUNTS, *_REPORTED, _OPENING, _VALUE, "first second respectively")
# fmt: on


def observed(tokens: Tokens) -> list[Clause] | None:
    if not any(token.kind == "number" for token in tokens):
        return None
    place = whole(tokens)
    if counted := successes(tokens):
        return [("at", counted)]
    if pairs := _pairs(tokens):
        return pairs
    for pattern in _DATA:
        if (said := match(pattern, tokens)) and (values := _numbers(said["values"])):
            counts = [said[key][0] for key in ("n", "m", "count") if key in said]
            if wrong := [count for count in counts if count.text != str(len(values))]:
                cause = f"There are {len(values)} values, but {wrong[0].text} are expected."
                raise InputError(cause, "List every observation.", wrong[0].span)
            return [
                (
                    "data",
                    [*said.get("X", written("data", place)), *written("=", place), *joined(values, place)],
                )
            ]
    for pattern in _REPORTED:
        if (said := match(pattern, tokens)) and (
            settings := _settings([*said.get("noun", []), *said["said"]])
        ):
            sizes = [filled("n = <n>", {"n": said[key]}, place) for key in "nm" if key in said]
            # A parameter's value is part of the model, where `at` would only put it in at the end.
            stated = (*LETTER_NAMES, *([] if sizes else ["n"]))
            return [("" if each[0].text in stated else "at", each) for each in (*sizes, *settings)]
    if fits("(the )?((first|second) sample|sample (means|variances|standard deviations)) .+", tokens):
        mend = "Name each by its letter, as in: xbar = 5.2, s_X = 1.1, ybar = 4.8, s_Y = 1.3."
        raise InputError("It is not said which sample this is about.", mend, place.span)
    return None


def successes(tokens: Tokens) -> Tokens | None:
    """Which variable they belong to is for the model to say."""
    is_count = any(token.is_name("success", "successes") for token in tokens)
    said = next(filter(None, (match(pattern, tokens) for pattern in _COUNTS)), None) if is_count else None
    if not said:
        return None
    return filled("successes = <k>" + ", trials = <n>" * ("n" in said), said, whole(tokens))


def _pairs(tokens: Tokens) -> list[Clause]:
    """`the (x, y) pairs are (1, 3), (2, 5)` as a column for each letter."""
    said = match(_PAIRS, tokens)
    rows = [_numbers(each) for each in listed(said["rows"])] if said else []
    if not said or any(len(row) != 2 for row in rows):
        return []
    place = whole(tokens)
    names = listed(said["names"][1:-1])
    if len(names) != 2:
        return []
    columns = zip(names, zip(*rows, strict=True), strict=True)
    return [("data", [*name[:1], *written("=", place), *joined(column, place)]) for name, column in columns]


def _numbers(tokens: Tokens) -> list[Tokens]:
    inside = tokens[1:-1] if tokens[0].is_sign("(", "[", "{", "\\{") else tokens
    gaps = {bool(each.gap) for before, each in pairwise(inside) if before.is_sign(",")}
    # `1,200, 1,350` may be two numbers or four.
    if len(gaps) > 1 or not all(each.kind == "number" or each.is_sign(",", "and", "-") for each in inside):
        return []
    if any(a.is_sign("-") and b.gap for a, b in pairwise(inside)):
        return []
    signed = zip([tokens[0], *inside], inside, strict=False)
    return [
        [before, each] if before.is_sign("-") else [each] for before, each in signed if each.kind == "number"
    ]


def _settings(tokens: Tokens) -> list[Tokens] | None:
    """`a mean of 5.2 and s = 1.1`."""
    tokens = [each._replace(kind="sign", text="and") if each.is_name("with") else each for each in tokens]
    pieces = listed(tokens)
    paired = match(f"(?P<nouns>[a-z ,]+ and [a-z ]+?) {BE} <values>(( ,)? respectively)?", tokens)
    if paired and len(nouns := listed(paired["nouns"])) == len(values := listed(paired["values"])):
        pieces = [[*noun, *value] for noun, value in zip(nouns, values, strict=True)]
    settings: list[Tokens] = []
    for piece in pieces:
        if not (setting := _setting(piece)):
            return None
        settings.append(setting)
    return settings


def _setting(piece: Tokens) -> Tokens | None:
    meaning, rest = first_of(_SUMMARIES, without(_OPENING, piece))
    is_called = piece[0].kind == "command" or bool(
        meaning and rest and rest[0].is_sign("(", "[") and not rest[0].gap
    )
    said = match(_VALUE, rest) if meaning and not is_called else None
    if not said:
        return (
            piece
            if fits(r"(?!sample |the )((?!is |are |of ).)+ = (- )?[0-9.]+( %| / [0-9.]+)?", piece)
            else None
        )
    name = spelled(said.get("name", []))
    if re.fullmatch(_NAMES.get(meaning, "_"), name):
        return filled("<name> = <value>", said, piece[0])
    if name not in ("", "hatp"):
        return None
    if "X" in said:
        letter = said["X"][0].text.upper()
        meaning = {"mean(data)": f"bar({letter})", "s": f"s_{letter}", "s^2": f"s_{letter}^2"}.get(
            meaning, ""
        )
    return filled(f"{meaning} = <value>", said, piece[0]) if meaning else None
