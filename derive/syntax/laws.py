"""A law in words, said of one variable or of several."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import pairwise

from derive.syntax.attributes import Attribute, Attributes, keyed, opens_attributes, read_attributes
from derive.syntax.brackets import level, pair_brackets
from derive.syntax.catalogue import FAMILIES, LIST_FAMILIES, family_name
from derive.syntax.patterns import Tokens, filled, fits, match, outer, parted, written
from derive.syntax.phrasebook.grammar import MGF
from derive.syntax.tokens import STOP, Token
from derive.syntax.vocabulary import BARE_LAWS
from derive.syntax.wording import after, bracketed, first_of, listed, spelled, without

_AFTER_FAMILY = (
    "distributions?|distributed|random|variables?|populations?|trials|observations|errors|law|model"
    "|density|pdf"
)
_OWN_LAWS = {
    "propto": "(pdf|(probability )?density( function)?) (is |that is )?proportional to",
    "pdf": "pdf|(probability )?density( function)?",
    "pmf": "pmf|(probability )?mass function|(probability|frequency) function",
    "cdf": "cdf|(cumulative )?distribution function",
    "mgf": MGF,
}
_WITH = "(, )?(with|having|whose|for which|in which|based on|on(?= .* (freedom|df))|each|both)"
_BIVARIATE = "(?P<standard>standard )?(bivariate|jointly) (normal|normally|gaussian)"
_REGION = "(uniform|uniformly)( distributed| distribution)? (on|over|in) the"
_BY_LETTER = {
    "Normal": {"mean": "mean", "sd": "sd", "variance": "variance"},
    "LogNormal": {"mean": "meanlog", "sd": "sdlog", "variance": "s2"},
}
_UNIT_SHAPES = {
    "unitsquare": "pdf(1, 0 < <x> < 1, 0 < <y> < 1)",
    **dict.fromkeys(("unitdisk", "unitdisc"), "pdf(1/pi, <x>^2 + <y>^2 < 1)"),
}
_USUAL = {
    "Normal": (("mean", "mu", "location"), ("variance", "sigma^2", "sd precision scale")),
    "Poisson": (("mean", "lambda", "rate"),),
    "Bernoulli": (("prob", "p", "mean"),),
}
LAW_PATTERNS = (
    _AFTER_FAMILY, *_OWN_LAWS.values(), _WITH, _BIVARIATE, _REGION,
    "on over the interval given by is as follows unit square triangle region disk disc set otherwise value equals "
    "mixture",
)  # fmt: skip


@dataclass
class Laws:
    """One for all the subjects, or one for each."""

    laws: list[Tokens]
    clauses: list[Tokens] = field(default_factory=list)
    is_joint: bool = False


def read_law(tokens: Tokens, subjects: list[Tokens], is_sample: bool) -> Laws | None:
    first = tokens[0]
    if len(first.text) > 2 and (found := _own(tokens, subjects) or _joint(tokens, subjects)):
        return found
    if (sign := _defining_sign(tokens)) is not None:
        return Laws([[*written("pdf", first), *tokens[:sign]]], [tokens])
    if (standard := after("standard", tokens)) and (named := _family(standard)):
        is_located = named[0] in ("Normal", "Cauchy", "Logistic", "Laplace", "Gumbel", "Uniform")
        law = f"{named[0]}(0, 1)" if is_located else "Exponential(1)" * (named[0] == "Exponential")
        return Laws([[*written(law, first), *named[1]]]) if law else None
    if len(tokens) == 1 and first.text.title() in BARE_LAWS:
        return Laws([written(first.text.title(), first)])
    if len(subjects) > 1 and (found := _each_its_own(tokens, subjects)):
        return found
    family, rest = _family(tokens) or ("", tokens)
    if not family and (
        not tokens[1:]
        or tokens[1].is_sign("(", "[", "_", "^")
        and not tokens[1].gap
        or not opens_attributes(tokens)
    ):
        if terms := after("mixture( distribution)?", tokens):
            return Laws([terms]) if outer(terms, lambda token: token.is_sign("+")) else None
        if len(tokens) > 1 and tokens[1].is_sign("(") and family_name(first.text):
            return Laws([_called(first.text, tokens[1:], first)])
        bare = match(f"(?P<law>.+?)( ({_AFTER_FAMILY}))*", tokens) or {"law": tokens}
        return Laws([bare["law"]]) if len(tokens) > 1 and tokens[1].is_sign("(", "[", "_", "^") else None
    if len(rest) > 1 and family and family_name(rest[0].text) == family and rest[1].is_sign("("):
        rest = rest[1:]
    if family and (own := _own_of_named(tokens, rest, subjects)):
        return own
    rest = without("on|over|the|interval", rest) if family.endswith("Uniform") else rest
    glossed = match(r"(?P<bracket>\()( distribution)?( ,)? (?P<said>with (mean|rate|scale) <value>)", rest)
    if glossed and spelled(glossed["bracket"][1:-1]) == spelled(glossed["value"]):
        rest = glossed["said"]
    if rest and rest[0].is_sign("(", "[", "{", "\\{"):
        return Laws([_called(first.text if tokens[1] is rest[0] else family, rest, first)])
    if not rest and family in _USUAL and len(subjects) == 1 and not is_sample:
        return Laws([_with_usual_letters(family, subjects[0], first)])
    attributes = Attributes() if not rest else None
    if rest and (not family or after(f"{_WITH}|, (mean|rate|shape)", rest) is not None):
        attributes = read_attributes(_moments_by_name(rest, subjects) if family else rest)
    if attributes is None:
        return None
    if family in _BY_LETTER:
        _key_by_letters(attributes, _BY_LETTER[family])
    if is_sample and len(subjects) == 1 and subjects[0][0].text == "X":
        _name_the_rest(family, attributes, first)
    return _with_attributes(family, attributes, subjects, first) if attributes.items else None


def _with_usual_letters(family: str, subject: Tokens, place: Token) -> Tokens:
    """Of `Y has a Poisson distribution`. Only X has the bare letters, so that no two variables share one."""
    label = "" if spelled(subject) == "X" else "_" + spelled(subject).replace("_", "")
    letters = (re.sub("^[a-z]+", rf"\g<0>{label}", letter) for _, letter, _ in _USUAL[family])
    return written(f"{family}({', '.join(letters)})", place)


def _own(tokens: Tokens, subjects: list[Tokens]) -> Laws | None:
    kind, formula = first_of(_OWN_LAWS, tokens)
    formula = without("given|defined|by|is|as|follows|of the form|:", formula)
    if not kind or not formula:
        return None
    is_called = formula[0].is_sign("(", "[") and not formula[0].gap
    if kind == "mgf" and not is_called:
        stated = match(r"[Mm]( _ \S+)? (?P<point>\() = <body>", formula)
        letter = spelled(stated["point"][1:-1]) if stated else "t"
        body = stated["body"] if stated else formula
        if letter != "t" and any(token.is_name("t") for token in body):
            return None
        return Laws(
            [bracketed(kind, [[t._replace(text="t") if t.is_name(letter) else t for t in body]], tokens[0])]
        )
    # In `p(x) = p(1 - p)^x` the letter has two uses.
    is_reused = formula[0].is_name("p") and any(
        a.is_name("p") and not b.is_sign("(", "_") for a, b in pairwise([*formula, STOP])
    )
    if (
        (sign := _defining_sign(formula)) is not None
        and (kind == "cdf") == formula[0].is_name("F")
        and not is_reused
    ):
        return Laws([[*written("pdf", tokens[0]), *formula[:sign]]], [formula])
    if stated := match(r"[fFgGhHp]( _ \S+)? (?P<point>\() = <body>", formula):
        is_own_letter = kind == "pmf" or spelled(stated["point"][1:2]) in (
            "x",
            *(each[0].text.lower() for each in subjects),
        )
        return Laws([bracketed(kind, [stated["body"]], tokens[0])]) if is_own_letter else None
    if fits(r"[fFg]( _ \S+)?( \()?|p \(", formula) and not _is_formula(formula):
        return Laws([formula])
    if fits(r"P \( = .+", formula):
        return None
    return Laws([tokens if is_called else bracketed(kind, [formula], tokens[0])])


def _own_of_named(tokens: Tokens, rest: Tokens, subjects: list[Tokens]) -> Laws | None:
    """Of "an exponential distribution with density f(x) = ...", the formula says all."""
    said = tokens[len(tokens) - len(rest) - 1 :] if rest and len(rest[0].text) == 1 else rest
    said = without(",|with|having|whose|the", said)
    return (
        _own(said, subjects)
        if said and outer(said, lambda token: token.is_sign("=")) and len(said[0].text) > 2
        else None
    )


def _called(name: str, rest: Tokens, place: Token) -> Tokens:
    end = pair_brackets(rest)[0]
    is_set = rest[0].is_sign("{", "\\{")
    arguments = [rest[: end + 1]] if is_set else [keyed(each) for each in parted(rest[1:end], ",")]
    called = bracketed(name, arguments, place)
    return [*called[:-1], called[-1]._replace(span=rest[end].span), *without(_AFTER_FAMILY, rest[end + 1 :])]


def _each_its_own(tokens: Tokens, subjects: list[Tokens]) -> Laws | None:
    """`N(0, 1) and Exp(2), respectively`."""
    pieces = [
        without("an?(?= [a-z])|the|from", each)
        for each in listed(tokens[: -1 if tokens[-1].is_name("respectively") else None])
    ]
    if len(pieces) != len(subjects) or not all(
        each and (_family(each) or fits(r"(standard .+|[NUB] \(.*)", each)) for each in pieces
    ):
        return None
    each = [read_law(piece, [subject], False) for piece, subject in zip(pieces, subjects, strict=True)]
    found = [one for one in each if one and not one.clauses]
    return Laws([one.laws[0] for one in found]) if len(found) == len(each) else None


def _moments_by_name(tokens: Tokens, subjects: list[Tokens]) -> Tokens:
    """`with E[X] = 0` as `with mean 0`."""
    letter = re.escape(subjects[0][0].text)
    for _ in range(2 if len(subjects) == 1 else 0):
        said = match(r"(?P<before>.*(with|and|,)) (?P<word>[EV]|var) (?P<of>[(\[]) = <rest>", tokens)
        if said and re.fullmatch(f"{letter}(_?[ij])?", spelled(said["of"][1:-1])):
            word = "mean" if said["word"][0].text == "E" else "variance"
            tokens = filled(f"<before> {word} <rest>", said, tokens[0])
    return tokens


def _key_by_letters(attributes: Attributes, meanings: dict[str, str]) -> None:
    """Of "parameters mu and sigma", the second is a standard deviation wherever it stands."""
    items = []
    for item in attributes.items:
        keywords = [meanings.get(_meaning_of_letter(value)[0], "") for value in item.values]
        if item.keyword or not all(keywords):
            items.append(item)
            continue
        for keyword, value in zip(keywords, item.values, strict=True):
            items.append(Attribute(keyword, [parted(value, "=")[-1]]))
    attributes.items = items


def _meaning_of_letter(value: Tokens) -> tuple[str, str]:
    """Which parameter of a normal law a letter names, and its subscript."""
    name = spelled(parted(value, "=")[0])
    found = re.fullmatch(r"(mu|sigma|rho)(?:\^2)?_?(\w*)(?:\^2)?", name)
    if not found:
        return "", ""
    return {"mu": "mean", "rho": "correlation", "sigma": "variance" if "^2" in name else "sd"}[
        found[1]
    ], found[2]


def _name_the_rest(family: str, attributes: Attributes, place: Token) -> None:
    """What is not said of a sample's population has its usual letter, where books agree on one."""
    keywords = {item.keyword for item in attributes.items}
    letters = {token.text for value in attributes.values for token in value}
    for keyword, letter, others in _USUAL.get(family, ()):
        value = written(letter, place)
        if keywords.isdisjoint(("", keyword, *others.split())) and value[0].text not in letters:
            attributes.items.append(Attribute(keyword, [value]))


def _with_attributes(
    family: str, attributes: Attributes, subjects: list[Tokens], place: Token
) -> Laws | None:
    count = len(subjects)
    arity = len(FAMILIES[family].parameters.split()) if family in FAMILIES else 0
    items, unnamed = attributes.items, [item for item in attributes.items if not item.keyword]
    if count > 1 and arity == 1 and len(unnamed) == len(items) == count:
        items = [Attribute("", attributes.values)]
    if family == "Multinomial":
        if [item.keyword for item in items] not in (["trials", "prob"], ["", "prob"], [""]):
            return None
        items[0].values[0] = parted(items[0].values[0], "=")[-1]
    arguments: list[list[Tokens]] = [[] for _ in subjects]
    for item in items:
        head = written(f"{item.keyword} =", place) if item.keyword else []
        are_pairs = all(fits(r"\(", value) and len(parted(value[1:-1], ",")) > 1 for value in item.values)
        is_split = len(item.values) == count > 1 and (item.keyword or arity == 1 or are_pairs)
        if item.keyword == "df" or (family in ("F", *LIST_FAMILIES) and count == 1):
            head = []
        elif not is_split and len(item.values) > 1 and (item.keyword or attributes.are_respective):
            return None
        for rank, own in enumerate(arguments):
            for value in [item.values[rank]] if is_split else item.values:
                own += parted(value[1:-1], ",") if are_pairs and not head else [[*head, *value]]
    clauses = attributes.clauses
    if not family:
        shared = [each for each in arguments[0] if each[0].is_name("correlation", "covariance")]
        if shared and (
            count != 2 or shared != [each for each in arguments[1] if each[0].text == shared[0][0].text]
        ):
            return None
        clauses += [
            [*bracketed("Corr" if each[0].text == "correlation" else "Cov", subjects, place, "[]"), *each[1:]]
            for each in shared
        ]
        arguments = [[each for each in own if each not in shared] for own in arguments]
    laws = [bracketed(family, own, place) if own else [] for own in arguments]
    return Laws(laws[:1] if all(each == laws[0] for each in laws) else laws, clauses)


def _joint(tokens: Tokens, subjects: list[Tokens]) -> Laws | None:
    pair = parted(subjects[0][1:-1], ",") if len(subjects) == 1 and subjects[0][0].is_sign("(") else subjects
    if len(pair) != 2:
        return None
    if said := match(f"{_BIVARIATE}( ({_AFTER_FAMILY}))* (?P<rest>{_WITH} .+)", tokens):
        attributes = read_attributes(said["rest"])
        return _bivariate(attributes, pair, "standard" in said, tokens[0]) if attributes else None
    said = match(
        f"{_REGION} (?P<shape>unit \\S+|triangle|region|square|rectangle|set|disk|disc)(( :| where| given by| "
        f"defined by)? <region>)?",
        tokens,
    )
    if not said:
        return None
    points = {
        key: [each[0]._replace(text=each[0].text.lower()), *each[1:]]
        for key, each in zip("xy", pair, strict=True)
    }
    if "region" in said:
        is_bounded = outer(said["region"], lambda token: token.is_sign("<", "<=", ">", ">="))
        law = bracketed("propto", [written("1", tokens[0]), said["region"]], tokens[0])
        return Laws([law], is_joint=True) if is_bounded else None
    template = _UNIT_SHAPES.get(spelled(said["shape"]))
    return Laws([filled(template, points, tokens[0])], is_joint=True) if template else None


def _bivariate(attributes: Attributes, pair: list[Tokens], is_standard: bool, place: Token) -> Laws | None:
    said: dict[str, list[Tokens]] = {}
    for item in attributes.items:
        for value in item.values:
            if item.keyword:
                said.setdefault(item.keyword, []).append(value)
                continue
            keyword, label = _meaning_of_letter(value)
            values = said.setdefault(keyword, [])
            own = (str(len(values) + 1), spelled(pair[len(values) % 2]).lower())
            if keyword != "correlation" and label.lower() not in own:
                return None
            name, *stated = parted(value, "=")
            attributes.clauses += [value] * len(stated)
            values.append(name)
    if is_standard and said.keys() == {"correlation"}:
        said |= {"mean": [written("0", place)], "variance": [written("1", place)]}
    if "sd" in said and "variance" not in said:
        said["variance"] = [filled("(<A>)^2", {"A": each}, place) for each in said.pop("sd")]
    if len(said.get("covariance", ())) == 1 and "variance" in said and "correlation" not in said:
        slots = dict(
            zip(
                "abuvc",
                [*(said.get("mean", [[]]) * 2)[:2], *(said["variance"] * 2)[:2], *said["covariance"]],
                strict=True,
            )
        )
        is_whole = said.keys() == {"mean", "variance", "covariance"} and all(
            len(each) < 3 for each in said.values()
        )
        law = filled("Normal((<a>, <b>), [[<u>, <c>], [<c>, <v>]])", slots, place)
        return Laws([law], attributes.clauses, is_joint=True) if is_whole else None
    if said.keys() != {"mean", "variance", "correlation"} or len(said["correlation"]) > 1:
        return None
    if any(len(values) > 2 for values in said.values()):
        return None
    arguments = [*(said["mean"] * 2)[:2], *(said["variance"] * 2)[:2], *said["correlation"]]
    return Laws([bracketed("BivariateNormal", arguments, place)], attributes.clauses, is_joint=True)


def _is_formula(tokens: Tokens) -> bool:
    """`p(1 - p)`, as against the name `p(x)`."""
    return any(token.is_sign("+", "-", "*", "/") for token in tokens)


def _defining_sign(tokens: Tokens) -> int | None:
    """The place of the = in `f(x) = ...` or `f_X(x) = ...`."""
    signs = outer(tokens, lambda token: token.is_sign("="))
    places = level(0, signs[0], pair_brackets(tokens)) if signs else ()
    shape = "".join(tokens[place].text for place in places)
    return signs[0] if shape and re.fullmatch(r"([fFpg]|pi)(_.)?\(", shape) else None


def _family(tokens: Tokens) -> tuple[str, Tokens] | None:
    """The family that the opening words name, as `negative binomial` and `normally` do."""
    for count in (5, 4, 3, 2, 1):
        words = tokens[:count]
        typed = "".join(token.text for token in words if not token.is_sign("'"))
        is_square = spelled(words) == "chi^2" and after(f"{_AFTER_FAMILY}|with", tokens[count:]) is not None
        typed = "chi2" if is_square else typed
        name = family_name(typed) or family_name(typed.removesuffix("ly"))
        name = name or (family_name(typed.removesuffix("s")) if len(typed) > 6 else None)
        if len(words) == count and (words[-1].kind == "name" or is_square) and name:
            has_hyphen = bool(tokens[count:]) and tokens[count].is_sign("-") and not tokens[count].gap
            rest = without(_AFTER_FAMILY, tokens[count + has_hyphen :])
            return (name, rest) if len(typed) > 1 or after("with", rest) else None
    return None
