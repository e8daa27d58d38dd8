"""Laws and questions in a textbook's words, turned into the notation's tokens.

Only words that add nothing are dropped. Any other is left to be refused, since it would be read as a factor.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from derive.errors import InputError
from derive.syntax.brackets import level, pair_brackets
from derive.syntax.catalogue import KEYWORDS, family_name
from derive.syntax.questions import QUESTIONS
from derive.syntax.tokens import STOP, Token, tokenize
from derive.syntax.vocabulary import CONNECTIVES, DECLARATIONS, QUESTION_WORDS, RELATIONS, WORDS

Tokens = list[Token]

_LINK = "be|is|are|follows?|has|have|forms?|denotes?|iid|independent"
_FILLER = (
    f"({_LINK}|an?|the|random|sample|from|distributed|as|independently|identically|and|distribution|variables?"
    "|population|drawn|observations|with|common|each)"
)
_AFTER_FAMILY = "(distribution|distributed|random|variables?|population)"
_OWN_LAWS = {
    "pdf": "pdf|(probability )?density( function)?",
    "pmf": "pmf|(probability )?mass function|probability function",
    "cdf": "cdf|cumulative distribution function",
}
_PARAMETERS = {
    "sd": "standard deviation|sd",
    "prob": "(success )?probability( of success)?",
    "mean": "mean|expected value|expectation",
    **{keyword: keyword for keyword in ("variance", "rate", "scale", "shape", "location")},
}
_ESTIMATE = "( estimat(e|or)s?)?"
_QUESTIONS = {
    "MLE": f"(maximum likelihood|ml|mles?){_ESTIMATE}",
    "MoM": f"(method of moments?|moments?(?= estimat)|mom){_ESTIMATE}",
    "MAP": f"map{_ESTIMATE}",
    "MSE": "mean squared? error",
    "MGF": "moment generating function",
    "E": "expected value|expectation|mean",
    "AVar": "(asymptotic|large sample) variance",
    "SD": "standard (deviation|error)",
    "P": "probability",
    "Fisher": "(fisher )?information",
    "CRLB": "cramer rao( lower)? bound",
    "Sufficient": "sufficient statistics?",
    "LogLik": "log likelihood( function)?",
    "Likelihood": "likelihood( function)?",
    "Score": "score( function)?",
    "Cov": "covariance",
    "median": "median",
    "Corr": "correlation( coefficient)?",
    "Density": "pdf|pmf|density( function)?",
    "PValue": "p value",
}
_PROSE = re.compile(
    "|".join(
        sorted(
            set(re.findall("[a-z]{2,}s?", " ".join([_FILLER, *_OWN_LAWS.values(), *_QUESTIONS.values()])))
            | {"follow", "variable", "estimate", "estimator", "parameter", "parameters", "on", "size", "that"}
        )
    )
)
_PARSER_WORDS = frozenset({"definite", "independently", "ind", "indep"})
_MEND = "Write it in symbols, as in X_i ~ Poisson(lambda) or find MLE[lambda]. A product needs its *."


def prose_words(text: str) -> set[str]:
    """The words of a line with LaTeX in it, which are not products of their letters."""
    outside = re.sub(r"\$[^$]*\$", " ", text)
    runs = re.findall(r"(?<![^\s-])[A-Za-z]{2,}(?![^\s,.?-])", outside)
    return {run for run in runs if _PROSE.fullmatch(run.lower()) or (len(run) > 3 and "$" in text)}


def refuse_settings(question: Tokens) -> None:
    """`find Var[X] when n = 4`."""
    for place in _outer(question, lambda token: token.text in ("at", "when", "if", "for", "where", "with")):
        if place and question[place].gap:
            mend = "Give values on a line of their own, as in: at n = 4. Condition with a bar: E[Y | X = 1]."
            raise InputError(
                f'"{question[place].text}" cannot follow a question.', mend, question[place].span
            )


def refuse_prose(tokens: Tokens) -> None:
    if len(tokens) > 1 and tokens[1].gap and _after("show|prove|verify|is|does", tokens):
        mend = (
            "Ask for the quantity, as in find Bias[T, theta] or find Limit[T, n -> oo], or run derive check."
        )
        raise InputError("A claim is not a question.", mend, tokens[0].span)
    for before, token, after in zip([STOP, *tokens], tokens, [*tokens[1:], STOP], strict=False):
        is_word = token.kind == "name" and re.fullmatch("[A-Za-z][a-z]+", token.text)
        if not is_word or token.text in WORDS or token.text in _PARSER_WORDS or before.is_sign("_"):
            continue
        follows = token.gap and (_is_plain_name(before) or before.is_sign(")", "]"))
        leads = after.gap and (_is_plain_name(after) or after.kind == "number")
        if (follows and (after.gap or not after.is_sign("_", "(", "["))) or leads:
            raise InputError(f'The word "{token.text}" has no meaning here.', _MEND, token.span)


def _is_plain_name(token: Token) -> bool:
    return token.kind == "name" and token.text not in (*CONNECTIVES, *DECLARATIONS, "matrix", "vector")


def _written(text: str, place: Token) -> Tokens:
    return [token._replace(span=place.span, style="worded") for token in tokenize(text)]


def _bracketed(name: str, arguments: Sequence[Tokens], place: Token, pair: str = "()") -> Tokens:
    inside = [token for each in arguments for token in (*each, *_written(",", place))][:-1]
    return [*_written(name + pair[0], place), *inside, *_written(pair[1], (inside or [place])[-1])]


def _outer(tokens: Tokens, wanted: Callable[[Token], object]) -> list[int]:
    return [place for place in level(0, len(tokens), pair_brackets(tokens)) if wanted(tokens[place])]


def _parted(tokens: Tokens, *signs: str) -> list[Tokens]:
    cuts = [-1, *_outer(tokens, lambda token: token.is_sign(*signs)), len(tokens)]
    return [tokens[start + 1 : end] for start, end in pairwise(cuts) if start + 1 < end]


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
    pair = _parted(subject, ",", "and")
    if len(pair) == 2 and _after("(are )?uncorrelated", tokens[links[0] :]) == []:
        return [*_bracketed("Cov", pair, link, "[]"), *_written("= 0", link)]
    rest, clauses = _without(_FILLER, tokens[links[0] + link.is_sign("~") :]), list[Tokens]()
    if (sized := _after(r"of size (n|[0-9]+)", rest)) is not None:
        clauses += [[*_written("n =", rest[2]), rest[2]]] * (rest[2].kind == "number")
        rest = _without(_FILLER, sized)
    law = _law(rest, clauses) if rest else None
    if law is None:
        return tokens
    subject = [each._replace(kind="sign", text="|") if each.is_name("given") else each for each in subject]
    if len(subject) == 1 and any(token.is_name("sample") for token in tokens):
        subject += _written("_i", link)
    if not any(token.is_sign("|") for token in subject):
        subject = [token._replace(text=",") if token.is_sign("and") else token for token in subject]
    are_independent = any(token.is_name("iid", "independent") for token in tokens)
    trailing = (token for clause in clauses for token in (*_written(",", clause[0]), *clause))
    return [*subject, *_written("~" + " iid" * are_independent, link), *law, *trailing]


def _links(tokens: Tokens) -> list[int]:
    return _outer(
        tokens, lambda token: token.is_sign("~") or re.fullmatch(f"{_LINK}|uncorrelated", token.text)
    )


def _condition_last(tokens: Tokens) -> Tokens:
    """What follows "given": `X = x, Y is ...` as `Y | X = x is ...`. Of a parameter it only states the value."""
    link = next(iter(_links(tokens)), 0)
    commas = _outer(tokens[:link], lambda token: token.is_sign(","))
    if not (commas and tokens[0].text[0].isupper() and tokens[commas[-1] - 1].text != "..."):
        return tokens
    return [*tokens[commas[-1] + 1 : link], *_written("|", tokens[0]), *tokens[: commas[-1]], *tokens[link:]]


def _without_zero_elsewhere(tokens: Tokens) -> Tokens:
    ending = " ".join(token.text.lower() for token in tokens[-6:])
    found = re.search(
        r" (, |and |, and )?((0|zero) (, )?(otherwise|elsewhere|else)|(else|otherwise) 0)$", ending
    )
    start = len(tokens) - found[0].count(" ") if found else len(tokens)
    is_ranged = len(_outer(tokens[:start], lambda token: token.is_sign(*RELATIONS))) > 1 if found else False
    return tokens[:start] if is_ranged else tokens


def _law(tokens: Tokens, clauses: list[Tokens]) -> Tokens | None:
    """The law, and in `clauses` whatever else its words state."""
    first = tokens[0]
    kind, formula = _first_of(_OWN_LAWS, tokens)
    formula = _without("given|by|is", formula)
    if (sign := _defining_sign(formula)) is not None:
        clauses.append(formula)
        return formula[:sign]
    if kind:
        is_called = bool(formula) and formula[0].is_sign("(", "[") and not formula[0].gap
        return tokens if is_called or not formula else _bracketed(kind, [formula], first)
    if (standard := _after("standard", tokens)) and (found := _family(standard)):
        is_located = found[0] in ("Normal", "Cauchy", "Logistic", "Laplace", "Gumbel", "Uniform")
        return [*_written(f"{found[0]}(0, 1)", first), *found[1]] if is_located else None
    family, rest = _family(tokens) or ("", tokens)
    if not family and not _first_of(_PARAMETERS, tokens)[0]:
        return tokens if len(tokens) > 1 and tokens[1].is_sign("(", "[", "_", "^") else None
    rest = _without("on|over|the|interval", rest)
    if rest and rest[0].is_sign("(", "[", "{", "\\{"):
        end = pair_brackets(rest)[0]
        arguments = [_keyed(each) for each in _parted(rest[1:end], ",")]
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
    end = next(iter(_outer(rest, lambda token: token.is_name("where"))), len(rest))
    arguments = [_parameter(each, clauses) for each in _parted(rest[:end], ",", "and")]
    return [*_bracketed(family, arguments, first), *rest[end:]] if all(arguments) else None


def _defining_sign(tokens: Tokens) -> int | None:
    """The place of the = in `f(x) = ...` or `f_X(x) = ...`."""
    signs = _outer(tokens, lambda token: token.is_sign("="))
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
    return [*_written(f"{keyword} =", argument[0]), *value] if is_spoken else argument


def _parameter(tokens: Tokens, clauses: list[Tokens]) -> Tokens:
    """`known variance sigma^2`, `rate lambda > 0` or `5 degrees of freedom` as an argument."""
    opening = _without("with|an?(?= [a-z]{4})|known|unknown|common|parameters?", tokens)
    keyword, value = _first_of(_PARAMETERS, opening)
    value = _without("parameter|of|equal to|=", value) if keyword else value
    units = [k for k in range(len(value)) if _after("degrees? of freedom|df|trials", value[k:]) == []]
    value = value[: units[0]] if units else value
    signs = _outer(value, lambda token: token.is_sign(*RELATIONS))
    if signs and (keyword or not value[signs[0]].is_sign("=") or value[0].text not in KEYWORDS):
        clauses.append(value)
        value = value[: signs[0]]
    if value and any(token.is_name("known") for token in tokens[: len(tokens) - len(opening)]):
        clauses.append([*value, *_written("known", value[-1])])
    return [*_written(f"{keyword} =", tokens[0]), *value] if keyword and value else value


def questions_in_signs(tokens: Tokens) -> Tokens:
    """`the mean and variance of X` as `E[X], Var[X]`."""
    asked: list[tuple[str, list[Tokens]]] = []
    for part in _parted(tokens, ",", "and"):
        name, subject = _named_question(part)
        last, arguments = asked[-1] if asked else ("", [])
        is_call = part[0].text in QUESTION_WORDS
        if name or is_call or not (last and arguments):
            asked.append((name, [subject] if subject else []))
        elif last == "P" or (last in ("Cov", "Corr") and len(arguments) == 1):
            arguments.append(part)
        else:
            asked.append((last, [part]))
    if not any(name for name, _ in asked) and _outer(tokens, lambda token: token.is_sign(*RELATIONS)):
        return tokens
    written: list[Tokens] = []
    for place, (name, arguments) in enumerate(asked):
        if name and not arguments and not (name in QUESTIONS and QUESTIONS[name].stands_alone):
            arguments = next((later for each, later in asked[place:] if each and later), [])
        written.append(_question(name, arguments, tokens[0]))
    is_same = not any(name for name, _ in asked) and not _outer(tokens, lambda token: token.is_sign("and"))
    return tokens if is_same else _bracketed("", written, tokens[0])[1:-1]


def _named_question(tokens: Tokens) -> tuple[str, Tokens]:
    """The question that the opening words name, and what it is asked of."""
    opening = _without("the|an?(?= [a-z]{3})", tokens)
    name, rest = _first_of(_QUESTIONS, opening)
    if not name and opening and len(opening[0].text) > 1:
        name, rest = QUESTION_WORDS.get(opening[0].text.lower(), ""), opening[1:]
    # The word "that" is tokenised as a t with a hat.
    subject = _after("of|for|hat t|about|between", rest)
    is_alone = not rest and (len(tokens) > 1 or len(tokens[0].text) > 3) and tokens[0].text not in QUESTIONS
    return (name, subject or []) if name and (subject or is_alone) else ("", tokens)


def _question(name: str, arguments: list[Tokens], place: Token) -> Tokens:
    if not name:
        return arguments[0]
    if name in ("Bias", "MSE") and arguments:
        tokens = arguments[0]
        targets = ((k, _after("as an estimat(e|or) (of|for)|for", tokens[k:])) for k in range(1, len(tokens)))
        arguments = next(([tokens[:k], target] for k, target in targets if target), arguments)
    nested = [(*_named_question(each), each) for each in arguments]
    inner = [_question(own, [about] * bool(about), place) if own else each for own, about, each in nested]
    return _bracketed(name, inner, place, "[]") if inner else _written(name, place)
