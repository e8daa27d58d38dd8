"""Small changes to a statement's tokens that spare every wording a second spelling."""

from __future__ import annotations

import re
from itertools import pairwise, takewhile

from derive.syntax.brackets import pair_brackets
from derive.syntax.patterns import Tokens, fits, match, outer, whole, written
from derive.syntax.tokens import STOP, Token
from derive.syntax.vocabulary import LETTER_NAMES, RELATIONS

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMERALS = {word: count for count, word in enumerate(_SMALL.split())}
_NUMERALS |= {word: 10 * count for count, word in enumerate(_TENS.split(), 2)}
_SHORT_FORMS = {
    "rv": " random variable",
    "rvs": " random variables",
    "itself": "",
    "usual": "",
    "being": " be",
}
TIDYING_PATTERNS = (*_NUMERALS, *_SHORT_FORMS, "otherwise elsewhere else")


def tidied(tokens: Tokens) -> Tokens:
    tokens = _without_glosses(_with_subscripts(_with_numerals(tokens)))
    return [
        new
        for each in tokens
        for new in (
            written(_SHORT_FORMS[each.text], each) if each.gap and each.text in _SHORT_FORMS else [each]
        )
    ]


def with_spoken_accents(tokens: Tokens) -> Tokens:
    """`theta-hat` and `x bar`, where the accent has nothing of its own to stand on."""
    read: Tokens = []
    for token, following in pairwise([*tokens, STOP]):
        has_hyphen = len(read) > 1 and read[-1].is_sign("-") and not (read[-1].gap or token.gap)
        letter = read[-1 - has_hyphen] if read else STOP
        is_accent = token.is_name("hat", "bar", "tilde") and (
            following.gap or not following.is_sign("(", "[", "{")
        )
        if is_accent and letter.kind == "name" and (len(letter.text) == 1 or letter.text in LETTER_NAMES):
            accent, *rest = written(letter.text + token.text, whole([letter, token]))
            read[-1 - has_hyphen :] = [accent._replace(gap=letter.gap), *rest]
        else:
            read.append(token)
    return read


def _without_glosses(tokens: Tokens) -> Tokens:
    """`X (in minutes)`, and a closing `(iid)`."""
    for start in outer(tokens, lambda token: token.is_sign("(") and token.gap):
        inside = list(takewhile(lambda token: not token.is_sign(")"), tokens[start + 1 :]))
        if (
            len(inside) > 1
            and inside[0].text in ("in", "measured")
            and fits("(measured )?in( [a-z]{2,})+", inside)
            and not inside[-1].is_name(*LETTER_NAMES)
        ):
            return [*tokens[:start], *tokens[start + len(inside) + 2 :]]
        if start + 3 == len(tokens) and inside and inside[0].is_name("iid", "independent", "independently"):
            return [*tokens[:start], *inside]
    return tokens


def _with_numerals(tokens: Tokens) -> Tokens:
    """`twenty-five` as 25. Any other hyphen, as in `one-half`, is no minus sign, so that word stays."""
    padded, read, place = [*tokens, STOP, STOP], list[Token](), 0
    while place < len(tokens):
        token, mark, following = padded[place : place + 3]
        count = _NUMERALS.get(token.text.lower()) if token.kind == "name" else None
        is_joined = mark.is_sign("-") and not mark.gap
        if count and count >= 20 and is_joined and _NUMERALS.get(following.text, 0) in range(1, 10):
            count, place = count + _NUMERALS[following.text], place + 2
        elif (
            is_joined
            and not following.is_name("mean")
            or mark.is_sign("=", "~")
            or not (token.gap or mark.gap)
        ):
            count = None
        read.append(token if count is None else token._replace(kind="number", text=str(count)))
        place += 1 + (count == 0 and is_joined)
    return read


def _with_subscripts(tokens: Tokens) -> Tokens:
    """`X1, ..., Xn` as `X_1, ..., X_n`, since the rest of the problem takes its samples from what is read here."""
    dots = [place for place, token in enumerate(tokens) if token.is_sign("...")]
    near = (token.text for place in dots for token in tokens[max(0, place - 2) : place + 3])
    letters = {found[1] for text in near if (found := re.fullmatch("([A-Z]|[xye])([0-9]+|[mn])", text))}
    ranked = (
        a.text[0]
        for a, sign, b in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if re.fullmatch("[A-Z]1", a.text) and sign.is_sign("<") and b.text == a.text[0] + "2"
    )
    letters |= set(ranked) if any(token.is_name("order") for token in tokens) else set()
    spelled: Tokens = []
    for token in tokens:
        found = re.fullmatch("([A-Za-z])([0-9]+|[ijmn])", token.text) if letters else None
        if found and found[1] in letters and token.text not in ("An", "In", "On"):
            spelled += [token._replace(text=found[1]), *written(f"_{found[2]}", token)]
        else:
            spelled.append(token)
    return spelled


def with_aside_as_clause(tokens: Tokens) -> Tokens:
    """A closing `(theta > 0)` is no factor, nor is the `(n > 1)` after a sample."""
    if (
        found := match(r"(?P<list>.+ \.\.\. , \S+ _ n) (?P<aside>\() (?P<rest>(is|are|be) .+)", tokens)
    ) and fits("n >=? [0-9]+", found["aside"][1:-1]):
        return [
            *found["list"],
            *written(",", tokens[0]),
            *found["aside"][1:-1],
            *written(",", tokens[0]),
            *found["rest"],
        ]
    if not tokens[-1].is_sign(")"):
        return tokens
    start = next(place for place, end in pair_brackets(tokens).items() if end == len(tokens) - 1)
    inside = tokens[start + 1 : -1]
    names = [token.text for token in inside if token.kind == "name"]
    is_aside = start and tokens[start].gap and not tokens[start - 1].is_name("P", "Pr", "I", "indicator")
    is_bound = outer(inside, lambda token: token.is_sign("<", "<=", ">", ">="))
    if (
        is_aside
        and is_bound
        and all(name in (*LETTER_NAMES, "p", "oo") for name in names)
        and tokens[start - 1].kind != "sign"
    ):
        return [*tokens[:start], *written(" where", tokens[start]), *inside]
    return tokens


def without_idle_words(tokens: Tokens) -> Tokens:
    """A comma before "where", and the "0 elsewhere" that follows a density's range."""
    tokens = [
        each
        for each, after in pairwise([*tokens, STOP])
        if not (each.is_sign(",") and after.is_name("where"))
    ]
    if not any(token.is_name("otherwise", "elsewhere", "else") for token in tokens):
        return tokens
    found = match(
        r"<stated> (, |and |, and )?((([fpF]( _ \S+)? \( =|it is|is|equals) )?0 (, )?(otherwise|elsewhere|else)"
        r"|(else|otherwise) 0)( (?P<rest>(,|where) .+))?",
        tokens,
    )
    if (
        not found
        or found["stated"][-1].is_sign("=")
        or fits(".* with probability (?!density|mass|function).*", tokens)
    ):
        return tokens
    marks = outer(
        found["stated"],
        lambda token: token.is_sign(*RELATIONS) or token.is_name("on", "pdf", "pmf", "density"),
    )
    return [*found["stated"], *found.get("rest", [])] if len(marks) > 1 else tokens
