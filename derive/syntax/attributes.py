"""What follows "with": `means 1 and 2, known variance sigma^2 and 5 degrees of freedom`."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise

from derive.syntax.catalogue import KEYWORDS
from derive.syntax.patterns import Tokens, fits, match, outer, written
from derive.syntax.phrasebook.grammar import BE, FACT
from derive.syntax.tokens import Token
from derive.syntax.vocabulary import FUNCTIONS, LETTER_NAMES, RELATIONS
from derive.syntax.wording import after, first_of, listed, spelled, without

PARAMETERS = {
    "sd": "standard deviations?|std dev|sds?",
    "prob": "(success )?probabilit(y|ies)( of success)?",
    "mean": "means?( values?)?|average|expected values?|expectations?",
    "correlation": "correlation( coefficient)?",
    "df": "degrees of freedom",
    **{
        word: f"{word}s?"
        for word in ("variance", "covariance", "rate", "scale", "shape", "location", "precision", "minimum")
    },
}
_OPENING = (
    "with|on(?= .* (freedom|df) )|having|whose|for which|in which|based on|each|both|the|an?(?= ([a-z]{4}|sd))|known"
    "|unknown|common|same|equal"
    "|finite|constant|respective|population|true|(value of the )?parameters?|has|have"
)
_UNITS = {
    "": "((numerator|denominator) )?(degrees? of freedom|df)( in the (numerator|denominator))?",
    "trials": "(independent )?trials",
    "prob": "of (a )?success( on each trial)?",
}
_STANDING = f"(, )?((which |that )?{BE} )?(?P<all>both |all )?(assumed )?(?P<word>known|unknown)"
ATTRIBUTE_PATTERNS = (
    *PARAMETERS.values(),
    _OPENING,
    *_UNITS.values(),
    _STANDING,
    "respectively unit to cm mm kg lb mph ft hr sec",
)


@dataclass
class Attribute:
    keyword: str
    values: list[Tokens]
    is_plural: bool = False


@dataclass
class Attributes:
    items: list[Attribute] = field(default_factory=list)
    clauses: list[Tokens] = field(default_factory=list)
    """Whatever else the words state."""
    are_respective: bool = False

    @property
    def values(self) -> list[Tokens]:
        return [value for item in self.items for value in item.values]


def read_attributes(tokens: Tokens) -> Attributes | None:
    found = Attributes(are_respective=any(token.is_name("respectively", "respective") for token in tokens))
    tokens = [
        each._replace(kind="sign", text="and") if each.is_name("but", "with") else each
        for each in tokens
        if not each.is_name("respectively")
    ]
    sides = [token.text for token in tokens if token.is_name("numerator", "denominator")]
    if sides not in ([], ["numerator", "denominator"]):
        return None
    for piece in listed(tokens):
        if fits(f"{FACT}.* [=<>].*", piece) or outer(piece, lambda token: token.is_sign("~")):
            start = next(place for place, token in enumerate(tokens) if token is piece[0])
            found.clauses.append(tokens[start:])
            break
        if not _add(piece, found):
            return None
    return found


def _add(piece: Tokens, found: Attributes) -> bool:
    if said := match(_STANDING, piece):
        meant = found.values if "all" in said else found.items[-1].values if found.items else []
        found.clauses += _declared(meant, said["word"])
        return bool(meant)
    opening = without(_OPENING, piece)
    if not opening:
        return piece[-1].is_name("each", "both")
    words = piece[: len(piece) - len(opening)]
    if turned := match("(?P<value>0|unit) (?P<word>mean|variance)s?", opening):
        opening = [*turned["word"], *written(" 0" if turned["value"][0].text == "0" else " 1", piece[0])]
    keyword, value = first_of(PARAMETERS, opening)
    named = [*words, *opening[: len(opening) - len(value)]]
    is_plural = any(token.text.endswith("s") and token.text not in ("success", "has") for token in named)
    value = (
        without("parameters?|of|equal to|=|(is|are|be)( known to be| equal to)?(?! (un)?known $)", value)
        if keyword
        else value
    )
    standing = [token for token in words if token.is_name("known", "unknown")]
    if said := match(f"(<value> )??{_STANDING}", value):
        value, standing = said.get("value", []), said["word"]
        if "all" in said or (found.items and found.items[-1].is_plural and not named):
            found.clauses += _declared(found.values if "all" in said else found.items[-1].values, standing)
    if said := match(r"(?P<name>\S+( _ \S+)?( \^ \S+)?) (is|equals)( known to be| equal to)? <value>", value):
        value = [*said["name"], *written("=", piece[0]), *said["value"]]
    for unit, pattern in _UNITS.items():
        if said := match(f"<value> ({pattern})", value):
            value, keyword = said["value"], keyword or unit
    if not value:
        return bool(keyword and standing and standing[0].text == "unknown")
    if _has_word(value):
        return False
    continues = (
        bool(found.items) and not (keyword or named) and (found.items[-1].is_plural or found.are_respective)
    )
    value = _named(value, found, is_keyed=bool(keyword or (continues and found.items[-1].keyword)))
    if value and continues:
        found.items[-1].values.append(value)
    elif value:
        found.items.append(Attribute(keyword, [value], is_plural))
    found.clauses += _declared([value], standing)
    return True


def _has_word(value: Tokens) -> bool:
    """A unit, say, or a parameter's name that is not known. Either would be read as a factor."""

    def is_word(token: Token) -> bool:
        is_letters = token.kind == "name" and len(token.text) > 1 and token.text.isalpha()
        return is_letters and token.text not in (*LETTER_NAMES, *FUNCTIONS, "oo")

    pairs = ((a, b) for a, b in pairwise(value) if b.gap and "sign" not in (a.kind, b.kind))
    return any(is_word(a) or is_word(b) for a, b in pairs)


def _named(value: Tokens, found: Attributes, is_keyed: bool) -> Tokens:
    """Of `lambda > 0` or `sigma = 2` the letter, unless that is a keyword or has had its turn."""
    signs = outer(value, lambda token: token.is_sign(*RELATIONS))
    if not signs or (
        not is_keyed and value[signs[0]].is_sign("=") and spelled(value[: signs[0]]) in KEYWORDS
    ):
        return value
    found.clauses.append(value)
    name = (
        value[signs[0] + 1 : signs[1]] if len(signs) == 2 and value[0].kind != "name" else value[: signs[0]]
    )
    is_repeated = any(token.text == name[0].text for each in found.values for token in each) and (
        not value[signs[0]].is_sign("=") or spelled(name) in map(spelled, found.values)
    )
    return [] if is_repeated and not is_keyed else name


def _declared(values: list[Tokens], standing: Tokens) -> list[Tokens]:
    """A parameter is unknown unless the contrary is said."""
    is_known = bool(standing) and standing[0].text == "known"
    names = (
        each
        for each in values
        if each and each[0].kind == "name" and not outer(each, lambda t: t.is_sign("="))
    )
    return [[*name, *written(" known", name[-1])] for name in names if is_known]


def opens_attributes(tokens: Tokens) -> bool:
    rest = without(_OPENING, tokens)
    return bool(first_of(PARAMETERS, rest)[0]) or fits("(0|unit) (mean|variance).*", rest)


def keyed(argument: Tokens) -> Tokens:
    """`mean 5` as `mean = 5`."""
    if len(argument) < 2 or len(argument[0].text) < 2 or after("[a-z]+ [-+*/^_=(]", argument) is not None:
        return argument
    keyword, value = first_of(PARAMETERS, argument)
    is_spoken = keyword and value and value[0].gap and value[0].kind in ("number", "name", "command")
    return [*written(f"{keyword} =", argument[0]), *value] if is_spoken else argument
