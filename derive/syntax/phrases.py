"""Laws in a textbook's words, turned into the notation's tokens."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from derive.syntax.brackets import level, pair_brackets
from derive.syntax.catalogue import KEYWORDS, family_name
from derive.syntax.patterns import Tokens, fits, match, outer, parted, words_in, written
from derive.syntax.tokens import STOP, Token
from derive.syntax.vocabulary import BARE_LAWS, RELATIONS

_LINK = "be|is|are|follows?|has|have|forms?|denotes?|iid|independent"
_FILLER = (
    f"({_LINK}|an?|the|random|sample|from|distributed|as|independently|identically|and"
    "|distribution(?! function)|variables?|population|drawn|observations|with|common"
    "|each|continuous|discrete(?! uniform))"
)
_AFTER_FAMILY = "(distribution|distributed|random|variables?|population)"
_OWN_LAWS = {
    "pdf": "pdf|(probability )?density( function)?",
    "pmf": "pmf|(probability )?mass function|probability function",
    "cdf": "cdf|(cumulative )?distribution function",
}
_PARAMETERS = {
    "sd": "standard deviation|sd",
    "prob": "(success )?probability( of success)?",
    "mean": "mean|expected value|expectation",
    **{keyword: keyword for keyword in ("variance", "rate", "scale", "shape", "location")},
}
LAW_WORDS = words_in(
    [_FILLER, _AFTER_FAMILY, *_OWN_LAWS.values(), *_PARAMETERS.values(), "parameters? on that"]
)


def _bracketed(name: str, arguments: Sequence[Tokens], place: Token, pair: str = "()") -> Tokens:
    inside = [token for each in arguments for token in (*each, *written(",", place))][:-1]
    return [*written(name + pair[0], place), *inside, *written(pair[1], (inside or [place])[-1])]


def _after(pattern: str, tokens: Tokens) -> Tokens | None:
    """What is left once the opening words match, in any letter case and with or without hyphens."""
    places = [place for place, token in enumerate(tokens[:24]) if not (place and token.is_sign("-"))]
    found = re.match(f"(?:{pattern}) ", "".join(tokens[place].text.lower() + " " for place in places))
    return tokens[places[found[0].count(" ") - 1] + 1 :] if found else None


def _without(pattern: str, tokens: Tokens) -> Tokens:
    rest = _after(f"({pattern})( ({pattern}))*", tokens)
    return tokens if rest is None else rest


def _first_of(table: dict[str, str], tokens: Tokens) -> tuple[str, Tokens]:
    rests = ((name, _after(pattern, tokens)) for name, pattern in table.items())
    return next(((name, rest) for name, rest in rests if rest is not None), ("", tokens))


def statement_in_signs(tokens: Tokens) -> Tokens:
    """`X is normal with mean 3 and variance 4` as `X ~ Normal(mean = 3, variance = 4)`."""
    tokens = _without_zero_elsewhere(tokens)
    tokens = [
        each
        for each, after in pairwise([*tokens, STOP])
        if not (each.is_sign(",") and after.is_name("where"))
    ]
    if (stated := _after("given( hat t)?", tokens)) is not None:
        tokens = _condition_last(stated)
    links = _links(tokens)
    if not links or links[0] == 0:
        return tokens
    subject, link = tokens[: links[0]], tokens[links[0]]
    pair = parted(subject, ",", "and")
    if len(pair) == 2 and _after("(are )?uncorrelated", tokens[links[0] :]) == []:
        return [*_bracketed("Cov", pair, link, "[]"), *written("= 0", link)]
    rest, clauses = _without(_FILLER, tokens[links[0] + link.is_sign("~") :]), list[Tokens]()
    if (sized := _after(r"of size (n|[0-9]+)", rest)) is not None:
        clauses += [[*written("n =", rest[2]), rest[2]]] * (rest[2].kind == "number")
        rest = _without(_FILLER, sized)
    law = _law(rest, clauses) if rest else None
    if law is None:
        return tokens
    subject = [each._replace(kind="sign", text="|") if each.is_name("given") else each for each in subject]
    if len(subject) == 1 and any(token.is_name("sample") for token in tokens):
        subject += written("_i", link)
    if not any(token.is_sign("|") for token in subject):
        subject = [token._replace(text=",") if token.is_sign("and") else token for token in subject]
    are_independent = any(token.is_name("iid", "independent") for token in tokens)
    trailing = (token for clause in clauses for token in (*written(",", clause[0]), *clause))
    return [*subject, *written("~" + " iid" * are_independent, link), *law, *trailing]


def _links(tokens: Tokens) -> list[int]:
    return outer(
        tokens, lambda token: token.is_sign("~") or re.fullmatch(f"{_LINK}|uncorrelated", token.text)
    )


def _condition_last(tokens: Tokens) -> Tokens:
    """What follows "given": `X = x, Y is ...` as `Y | X = x is ...`. Of a parameter it only states the value."""
    link = next(iter(_links(tokens)), 0)
    commas = outer(tokens[:link], lambda token: token.is_sign(","))
    if not (commas and tokens[0].text[0].isupper() and tokens[commas[-1] - 1].text != "..."):
        return tokens
    return [*tokens[commas[-1] + 1 : link], *written("|", tokens[0]), *tokens[: commas[-1]], *tokens[link:]]


def _without_zero_elsewhere(tokens: Tokens) -> Tokens:
    ending = " ".join(token.text.lower() for token in tokens[-6:])
    found = re.search(
        r" (, |and |, and )?((0|zero) (, )?(otherwise|elsewhere|else)|(else|otherwise) 0)$", ending
    )
    start = len(tokens) - found[0].count(" ") if found else len(tokens)
    is_ranged = len(outer(tokens[:start], lambda token: token.is_sign(*RELATIONS))) > 1 if found else False
    return tokens[:start] if is_ranged else tokens


def _law(tokens: Tokens, clauses: list[Tokens]) -> Tokens | None:
    """The law, and in `clauses` whatever else its words state."""
    first = tokens[0]
    kind, formula = _first_of(_OWN_LAWS, tokens)
    formula = _without("given|by|is", formula)
    if (sign := _defining_sign(formula)) is not None:
        clauses.append(formula)
        return formula[:sign]
    if kind and fits(r"[fFg]( _ \S+)?( \()?|p \(", formula) and not _is_formula(formula):
        return formula
    if kind:
        is_called = bool(formula) and formula[0].is_sign("(", "[") and not formula[0].gap
        return tokens if is_called or not formula else _bracketed(kind, [formula], first)
    if (standard := _after("standard", tokens)) and (found := _family(standard)):
        is_located = found[0] in ("Normal", "Cauchy", "Logistic", "Laplace", "Gumbel", "Uniform")
        return [*written(f"{found[0]}(0, 1)", first), *found[1]] if is_located else None
    if len(tokens) == 1 and first.text.title() in BARE_LAWS:
        return written(first.text.title(), first)
    family, rest = _family(tokens) or ("", tokens)
    if not family and not _first_of(_PARAMETERS, tokens)[0]:
        bare = match(f"(?P<law>.+?)( {_AFTER_FAMILY})*", tokens) or {"law": tokens}
        return bare["law"] if len(tokens) > 1 and tokens[1].is_sign("(", "[", "_", "^") else None
    rest = _without("on|over|the|interval", rest)
    if rest and rest[0].is_sign("(", "[", "{", "\\{"):
        end = pair_brackets(rest)[0]
        arguments = [_keyed(each) for each in parted(rest[1:end], ",")]
        is_set = rest[0].is_sign("{", "\\{")
        called = _bracketed(first.text if tokens[1] is rest[0] else family, arguments, first)
        called = _bracketed(family, [rest[: end + 1]], first) if is_set else called
        return [
            *called[:-1],
            called[-1]._replace(span=rest[end].span),
            *_without(_AFTER_FAMILY, rest[end + 1 :]),
        ]
    if family and _after("with", rest) is None:
        return None
    end = next(iter(outer(rest, lambda token: token.is_name("where"))), len(rest))
    arguments = [_parameter(each, clauses) for each in parted(rest[:end], ",", "and")]
    return [*_bracketed(family, arguments, first), *rest[end:]] if all(arguments) else None


def _is_formula(tokens: Tokens) -> bool:
    """`p(1 - p)`, as against the name `p(x)`."""
    return any(token.is_sign("+", "-", "*", "/") for token in tokens)


def _defining_sign(tokens: Tokens) -> int | None:
    """The place of the = in `f(x) = ...` or `f_X(x) = ...`."""
    signs = outer(tokens, lambda token: token.is_sign("="))
    shape = (
        "".join(tokens[place].text for place in level(0, signs[0], pair_brackets(tokens))) if signs else ""
    )
    return signs[0] if re.fullmatch(r"[fFpg](_.)?\(", shape) else None


def _family(tokens: Tokens) -> tuple[str, Tokens] | None:
    """The family that the opening words name, as `negative binomial` and `normally` do."""
    for count in (4, 3, 2, 1):
        words = tokens[:count]
        typed = "".join(token.text for token in words if not token.is_sign("'")).removesuffix("ly")
        if len(words) == count and words[-1].kind == "name" and (name := family_name(typed)):
            rest = _without(_AFTER_FAMILY, tokens[count:])
            return (name, rest) if len(typed) > 1 or _after("with", rest) else None
    return None


def _keyed(argument: Tokens) -> Tokens:
    """`mean 5` as `mean = 5`."""
    keyword, value = _first_of(_PARAMETERS, argument)
    is_spoken = keyword and value and value[0].gap and value[0].kind in ("number", "name", "command")
    return [*written(f"{keyword} =", argument[0]), *value] if is_spoken else argument


def _parameter(tokens: Tokens, clauses: list[Tokens]) -> Tokens:
    """`known variance sigma^2`, `rate lambda > 0` or `5 degrees of freedom` as an argument."""
    opening = _without("with|an?(?= [a-z]{4})|known|unknown|common|parameters?", tokens)
    keyword, value = _first_of(_PARAMETERS, opening)
    value = _without("parameter|of|equal to|=", value) if keyword else value
    units = [k for k in range(len(value)) if _after("degrees? of freedom|df|trials", value[k:]) == []]
    value = value[: units[0]] if units else value
    signs = outer(value, lambda token: token.is_sign(*RELATIONS))
    if signs and (keyword or not value[signs[0]].is_sign("=") or value[0].text not in KEYWORDS):
        clauses.append(value)
        value = value[: signs[0]]
    if value and any(token.is_name("known") for token in tokens[: len(tokens) - len(opening)]):
        clauses.append([*value, *written("known", value[-1])])
    return [*written(f"{keyword} =", tokens[0]), *value] if keyword and value else value
