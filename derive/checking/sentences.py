"""Statements that are made in words, rewritten as the formulas that they amount to.

The patterns run over a document's prose, in which each inline formula stands between OPEN and CLOSE.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derive.syntax.catalogue import FAMILIES, FAMILY_WORDS, family_name

OPEN, CLOSE, DISPLAY = "\x02", "\x03", "\x04"
PRIOR, POSTERIOR = "prior", "posterior"
"""These stand for the parameter, and for it given the data, where the words do not name it."""
MAX_SENTENCE = 600

_FORMULA = rf"{OPEN}[^{CLOSE}]*{CLOSE}"
_NUMBER = r"-?\d+(?:\.\d+)?(?:/\d+)?(?:\s?%)?"
_VALUE = rf"(?:{_FORMULA}|{_NUMBER}|zero\b|one\b)"
_WORD = r"[A-Za-z][\w.'-]*"
_SENTENCE = re.compile(rf"(?:{_FORMULA}|(?<=i\.d)\.|(?<=r\.v)\.|\.(?=\S)|\n(?![ \t]*\n)|[^.;:?\n{DISPLAY}])+")
_SUBJECT = re.compile(
    rf"(?P<names>{_FORMULA}(?:(?:,|,? and) {_FORMULA})*)(?:'s|s)?(?:,? (?:given|conditional on) (?P<given>{_FORMULA}))?"
    rf"(?P<aside>(?: \([^()]*\)|, which)?(?: (?!and |with |where |so |then |that ){_WORD}){{0,7}}?),? "
    r"(?P<verb>is|are|be|ha(?:s|ve)|follows?|denotes?|forms?|iid|i\.i\.d\.?|independent|from"
    r"|with(?= (?:mean|var)))(?= )"
)
_GIVEN = re.compile(
    rf"(?:given|conditional(?:ly)? on)(?: that)? ({_FORMULA}),?(?: {_WORD}){{0,4}} $", re.IGNORECASE
)
_FAMILY_NAMES = "|".join(
    re.sub(r"(?<=[a-z])(?=[A-Z])", "[- ]?", word) for word in sorted(FAMILY_WORDS, key=len, reverse=True)
)
_FAMILY = re.compile(
    rf"(?P<standard>standard |unit )?\b(?P<family>{_FAMILY_NAMES})(?:ly|s)?\b"
    rf"(?: ?(?P<brackets>\([^()]*\)|{OPEN} *(?:\\left)?[(\[][^{CLOSE}]*{CLOSE}))?"
    rf"|(?P<law>{OPEN} *(?:\\[a-z]+ ?\{{? ?)?"
    rf"(?:(?:{_FAMILY_NAMES}|Gamma|[NUB])\}}? ?(?:\\left)?[(\[]|\\chi\^|t_)[^{CLOSE}=]*{CLOSE})",
    re.IGNORECASE,
)
_SMALL_N = re.compile(rf"(?<=\s)[nN]{OPEN}(?=\()")
"""A normal law whose letter stands outside the formula."""
_INTERVAL = re.compile(
    rf"\b(?:on|over|in) (?:the )?(?:interval )?{OPEN}? *"
    rf"(?:\\left)?[(\[](?P<ends>[^{CLOSE}]*,[^{CLOSE}]*?)(?:\\right)?[)\]]"
    rf"|(?:between|from) (?P<lower>{_VALUE}) (?:and|to) (?P<upper>{_VALUE})"
)
_KEYWORDS = {
    "mean": "mean|expected value|expectation",
    "sd": r"standard deviation|sd|s\.d\.",
    "prob": "(?:success )?probability(?: of success)?",
    "": "parameter",
    **{word: word for word in ("variance", "rate", "scale", "shape", "location")},
}
_PARAMETER = re.compile(
    rf"(?<!sample )\b(?P<keyword>{'|'.join(_KEYWORDS.values())})s?(?: parameter)?(?: of| equal to| is| =)? "
    rf"(?P<values>{_VALUE}(?:(?:,|,? and) {_VALUE})*)|(?P<count>{_VALUE}) (?:degrees? of freedom|trials)",
    re.IGNORECASE,
)
_FILLER = re.compile(
    r"(?: ?,? (?:an?|the|from|and|of|as|to|be|is|are|with|each|all|both|also|now|again|then|assumed"
    r"|modell?ed|said|known|taken|by|according|drawn|size|simple"
    r"|random|sample|variables?|observations|draws|iid|i\.i\.d\.?|independent(?:ly)?|identically"
    r"|mutually|conditionally"
    rf"|distributed|distribution|population|having|continuous|approximately|asymptotically|exactly"
    rf"|\d+|{OPEN} *n\b[^{CLOSE}]*{CLOSE}))* ?",
    re.IGNORECASE,
)
_ENDS_DESCRIPTION = re.compile(
    r"\b(?:so|then|hence|thus|let|where|while|but|if|find|which|we)\b", re.IGNORECASE
)
_POPULATION = re.compile(
    r"\b(?:from (?:an?|the)|for an?(?= normal)"
    r"|(?:is|are)(?= (?:\w+ )?\w+ly distributed| (?:\w+ )?normal with)|follows? an?) ",
    re.IGNORECASE,
)
_PRIOR = re.compile(rf"\bprior(?: distribution)?(?: (?:on|for|of) (?P<name>{_FORMULA}))?")
_POSTERIOR = re.compile(
    r"(?:\bposterior(?: distribution)? is|\bkernel of)(?: (?:an?|the|again|then|therefore))* "
)
_SHAPE = rf"{OPEN} *(?P<shape>\w+ *\\times *\w+) *{CLOSE}"
_SHAPES = (
    re.compile(rf"(?P<name>{_FORMULA}) (?:is|be|denotes?)(?: {_WORD}){{0,4}} {_SHAPE}"),
    re.compile(rf"{_SHAPE}(?: {_WORD}){{0,3}} (?:matrix|vector) (?P<name>{_FORMULA})"),
)
_UNBIASED = re.compile(
    rf"(?:(?P<before>{_FORMULA}(?: and {_FORMULA})?) (?:are|be)(?: {_WORD}){{0,3}} )?unbiased (?:estimators?|for)"
    rf"(?: (?P<after>{_FORMULA}(?: and {_FORMULA})?)(?= of))?(?: of)?(?: {_WORD}){{0,3}}? (?P<target>{_FORMULA})"
)
_PAIR = re.compile(
    rf"(?P<names>{_FORMULA}(?: and {_FORMULA})?)(?: {_WORD}){{1,4}}? "
    r"(?P<standard>standard )?(?:bivariate|jointly) normal"
)
_CORRELATION = re.compile(rf"correlation(?: coefficient)?(?: of| is)? ({_VALUE})")
_VARIABLE = re.compile(
    r"\\(?:bar|overline) ?\{?(?P<mean>[XYxy])|(?:P|Pr|E|Var)\}?(?:\\left)?[(\[][^XY()]{0,12}(?P<one>[XY])"
)
_IS_OTHERWISE = re.compile(
    r"\b(total|sum|prior|posterior|two)\b|[$(,\x02] *[XY](_\S+)? *(\\(over|stack)\w+\{.{0,20}\{)?\\sim"
)
_RELATION = re.compile(r"[=<>]|\\(?:in|geq?|leq?|sim)(?![a-z])")
_USUAL = {"Normal": (r"\mu", r"\sigma^2"), "Poisson": (r"\lambda",), "Bernoulli": ("p",)}
"""The letters of a family whose parameters are not named."""


class Wording(NamedTuple):
    """A formula that some words amount to, and where they end."""

    formula: str
    offset: int
    sentence: str = ""


def wordings(prose: str, source: str) -> Iterator[Wording]:
    """`source` is the document with its formulas, at the same offsets."""
    for found in _SENTENCE.finditer(prose):
        if len(found[0]) > MAX_SENTENCE:
            continue
        pieces = list(re.finditer(r"\S+", found[0]))
        sentence = _SMALL_N.sub(OPEN + "N", " ".join(piece[0] for piece in pieces))
        places = [found.start() + at for piece in pieces for at in range(piece.start(), piece.end() + 1)]
        ahead = source[found.end() :][:MAX_SENTENCE]
        described = list(_descriptions(sentence)) or _population(sentence, ahead)
        for formula, end in (
            *described,
            *_priors(sentence),
            *_normal_pair(sentence, ahead),
            *_others(sentence),
        ):
            yield Wording(formula, places[max(end, 1) - 1], sentence)


def _bare(text: str) -> str:
    text = {"zero": "0", "one": "1"}.get(text, text)
    return re.sub(f"[{OPEN}{CLOSE}]", " ", text).strip(" .,").replace("%", r"\%").replace("\\\\%", r"\%")


def _names(listed: str) -> list[str]:
    """Of `Y = X^2`, the Y."""
    names = [_bare(each) for each in re.findall(_FORMULA, listed)]
    names = names if " and " in listed or not any(map(_RELATION.search, names)) else names[-1:]
    names = [name if re.search(r"\||\\mid", name) else _RELATION.split(name)[0] for name in names]
    parted = [name.split(",") if re.fullmatch(r"[A-Z](, ?[A-Z])+", name) else [name] for name in names]
    return [name.strip() for each in parted for name in each]


def _subject(sentence: str, at: int) -> re.Match[str] | None:
    """In "with rate theta, and T is ...", the theta ends one clause and does not open the next."""
    found = _SUBJECT.search(sentence, at)
    if found and (turn := found["names"].rfind(f"{CLOSE}, and {OPEN}")) >= 0:
        last = found.start() + turn + 1
        if any(each.start() < found.start() < each.end() for each in _PARAMETER.finditer(sentence, 0, last)):
            return _SUBJECT.search(sentence, last)
    return found


def _descriptions(sentence: str) -> Iterator[tuple[str, int]]:
    """As in "X and Y are independent normal with mean 0 and variance 4"."""
    at = 0
    while subject := _subject(sentence, at):
        at = subject.start("verb")
        following = _subject(sentence, subject.end())
        is_parameter = following and _PARAMETER.search(sentence[: following.end("names")], subject.end())
        stop = following.start() if following and not is_parameter else len(sentence)
        description = _ENDS_DESCRIPTION.split(sentence[subject.end() : stop])[0]
        if (
            re.search(r"(?i:given|conditional on|if|when|that) $", sentence[: subject.start()])
            and f"{CLOSE}, {OPEN}" in subject["names"]
        ):
            at = sentence.index(CLOSE, subject.start())
            continue
        names, condition = _names(subject["names"]), _GIVEN.search(sentence[: subject.start()])
        is_object = sentence[: subject.start()].endswith(" of ") and not _FAMILY.search(description)
        if (
            is_object
            or re.fullmatch(r"\\(var)?[Pp]hi", names[0])
            and "standard normal" in description
            or "sim" in subject["names"]
            or not all(re.match(r"[^=]*([A-Z]|epsilon|[exy]_)|(\\[a-z]+|p)$", name) for name in names)
        ):
            continue
        given = _bare(subject["given"] or (condition[1] if condition else ""))
        formulas, end = _described(
            [rf"{name} \mid {given}" if given else name for name in names], description
        )
        yield from ((formula, subject.end() + end) for formula in formulas)
        at = subject.end() + end if formulas else at


def _described(names: Sequence[str], description: str) -> tuple[list[str], int]:
    """The laws or the moments that the words give these names, and how many characters that takes."""
    family = _FAMILY.search(description)
    if (
        family
        and _FILLER.fullmatch(description[: family.start()])
        and not description.startswith(" prior", family.end())
    ):
        laws, end = _laws(family, description, len(names))
        sign = r"\overset{approx}{\sim}" if re.search("approx|asympt", description[:end]) else r"\sim"
        return [f"{name} {sign} {law}" for name, law in zip(names, laws, strict=False)], end
    found = list(_PARAMETER.finditer(description))
    lead = description[: found[0].start()] if found else ""
    if (
        family
        or not re.fullmatch(r"[\w .,-]*", lead)
        or re.search(r"\b(sum|total|average|number|not)\b", lead)
    ):
        return [], 0
    questions = {"mean": "E[{}] = {}", "variance": "Var[{}] = {}", "sd": "Var[{}] = {{{}}}^2"}
    moments = [
        questions[keyword].format(re.sub(r"_\{?1\}? *,.*", "_i", name), value)
        for place, name in enumerate(names)
        for keyword, value in _parameters(found, place, len(names))
        if keyword in questions
    ]
    return moments, found[-1].end() if moments else 0


def _parameters(found: Sequence[re.Match[str]], place: int, count: int) -> Iterator[tuple[str, str]]:
    """Each keyword with its value, for the variable at this place among `count`."""
    for each in found:
        typed = each["keyword"] or "parameter"
        keyword = next(name for name, words in _KEYWORDS.items() if re.fullmatch(words, typed, re.IGNORECASE))
        values = [_bare(value) for value in re.findall(_VALUE, each["values"] or each["count"])]
        is_plural = each[0][len(typed) :].startswith("s")
        if is_plural and len(values) == 1 and not re.search(r"[(\[]", values[0]):
            values = values[0].split(",")
        own = values[place : place + 1] if len(values) == count else values if is_plural else values[:1]
        for value in own:
            name, *rest = _RELATION.split(value)
            is_valued = "=" in value and len(rest) == 1 and re.fullmatch(r"[-\d. /^]+", rest[0])
            yield keyword, (rest[0] if is_valued else name).strip()


def _laws(found: re.Match[str], description: str, count: int = 1) -> tuple[list[str], int]:
    """A law for each of `count` variables, if the words fix one, and where the words end."""
    if found["law"]:
        return [_bare(found["law"])] * count, found.end()
    family = family_name(found["family"]) or ""
    if found["brackets"]:
        return [f"{family}{_bare(found['brackets'])}"] * count, found.end()
    if found["standard"] and family in ("Normal", "Uniform", "Cauchy", "Exponential"):
        return [f"{family}({'1' if family == 'Exponential' else '0, 1'})"] * count, found.end()
    if family == "Uniform" and (interval := _INTERVAL.search(description, found.end())):
        ends = interval["ends"] or f"{interval['lower']}, {interval['upper']}"
        return [f"Uniform({_bare(ends)})"] * count, min(interval.end() + 1, len(description))
    parameters = list(_PARAMETER.finditer(description, found.end()))
    laws = [_law(family, list(_parameters(parameters, place, count))) for place in range(count)]
    return laws if all(laws) else [], (parameters or [found])[-1].end()


def _law(name: str, parameters: Sequence[tuple[str, str]]) -> str:
    if name not in FAMILIES:
        return ""
    family, arguments = FAMILIES[name], dict[str, str]()
    letters = family.parameters.split()
    for keyword, value in parameters:
        if (name, keyword) == ("Normal", "sd"):
            keyword, value = "variance", f"{{{value}}}^2"
        unset = [letter for letter in letters if letter not in arguments]
        letter, formula = (family.setting(keyword) or ("", "")) if keyword else ((unset or [""])[0], "v")
        if letter not in unset:
            return ""
        arguments[letter] = value if formula == "v" else f"{keyword} = {value}"
    arguments = dict(zip(letters, _USUAL.get(name, ()), strict=False)) | arguments
    return (
        f"{name}({', '.join(map(arguments.__getitem__, letters))})" if len(arguments) == len(letters) else ""
    )


def _population(sentence: str, ahead: str) -> list[tuple[str, int]]:
    """ "Scores are normally distributed with ..." is about the X or the Y that the next formulas hold."""
    opening, variable = _POPULATION.search(sentence), _VARIABLE.search(sentence + ahead)
    if not (opening and variable) or _IS_OTHERWISE.search(
        (sentence + ahead)[: max(variable.end(), len(sentence))]
    ):
        return []
    letter = (variable["mean"] or variable["one"]).upper()
    is_sample = variable["mean"] or "sample" in sentence
    formulas, end = _described([letter + "_i" * bool(is_sample)], " " + sentence[opening.end() :])
    return [(formula, opening.end() + end - 1) for formula in formulas if "sim" in formula]


def _normal_pair(sentence: str, ahead: str) -> Iterator[tuple[str, int]]:
    """What the words leave out has its usual letter, to which a formula may give a number."""
    said = _PAIR.search(sentence)
    names = re.findall(r"[A-Z](?:_\d)?", said["names"]) if said else []
    if not said or len(names) != 2:
        return
    rest = sentence[said.end() :]
    found, is_numbered = list(_PARAMETER.finditer(rest)), re.search(r"(mu|sigma)_\{?[12]", rest + ahead)
    means, variances = [], []
    for place, name in enumerate(names):
        label, own = place + 1 if is_numbered else name[-1], dict(_parameters(found, place, 2))
        usual = ("0", "1") if said["standard"] else (rf"\mu_{label}", rf"\sigma_{label}")
        means.append(own.get("mean", usual[0]))
        variances.append(own.get("variance") or f"{{{own.get('sd', usual[1])}}}^2")
    link = _CORRELATION.search(rest)
    if link or not re.search(r"[Cc]ov|Sigma|matrix", rest):
        correlation = _RELATION.split(_bare(link[1]))[0] if link else r"\rho"
        yield rf"({', '.join(names)}) \sim Normal({', '.join([*means, *variances, correlation])})", said.end()


def _priors(sentence: str) -> Iterator[tuple[str, int]]:
    """ "a uniform prior on p", "the prior for p is Beta(2, 3)" and "the posterior is Beta(8, 7)"."""
    for said in _POSTERIOR.finditer(sentence):
        if family := _FAMILY.match(sentence, said.end()):
            laws, end = _laws(family, sentence)
            yield from (
                (rf"\text{{{POSTERIOR}}} \sim {law}", end) for law in laws if "Normal(\\mu," not in law
            )
    prior = _PRIOR.search(sentence)
    if not prior or r"\sim" in sentence[prior.start() :][:60]:
        return
    own = re.search(rf"({_FORMULA}) (?:has|have|is given) ", sentence[: prior.start()])
    name = _bare(prior["name"] or (own[1] if own else ""))
    name = name or rf"\text{{{PRIOR}}}"
    for family in _FAMILY.finditer(sentence):
        between = sentence[min(family.end(), prior.end()) : max(family.start(), prior.start())]
        if re.fullmatch(r" ?((is|be|an?|the) )*", between):
            laws, end = _laws(family, sentence)
            laws = [law for law in laws if "(\\mu, \\sigma^2)" not in law or family["law"]]
            is_flat = not laws and family_name(family["family"] or "") == "Uniform"
            yield from (
                (rf"{name} \sim {law}", max(end, prior.end())) for law in laws or ["Uniform(0, 1)"] * is_flat
            )
            return


def _others(sentence: str) -> Iterator[tuple[str, int]]:
    for found in (each for pattern in _SHAPES for each in pattern.finditer(sentence)):
        if not _RELATION.search(found["name"]):
            yield rf"{_bare(found['name'])} \in \mathbb{{R}}^{{{found['shape']}}}", found.end()
    for found in _UNBIASED.finditer(sentence):
        listed = found["before"] or found["after"] or ""
        for name in _names(listed) if "=" not in listed else ():
            yield f"E[{name}] = {_names(found['target'])[0]}", found.end()
        rest = sentence[found.end() :]
        if listed and re.match(r",? (with|have|has|and have) ", rest):
            formulas, end = _described(_names(listed), rest)
            yield from ((formula, found.end() + end) for formula in formulas)
