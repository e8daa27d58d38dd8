"""Questions in a textbook's words, turned into the notation's tokens."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import cast

from derive.errors import InputError
from derive.syntax.events import event_in_signs
from derive.syntax.patterns import Slots, Tokens, filled, fits, joined, match, outer, parted, whole, written
from derive.syntax.phrasebook import questions as book
from derive.syntax.phrasebook.quantities import APPOSITION, OF_TWO, QUANTITIES
from derive.syntax.phrasebook.terms import ARTICLE, NOUNS
from derive.syntax.questions import QUESTIONS
from derive.syntax.tokens import Token
from derive.syntax.vocabulary import QUESTION_WORDS

_LEADS_ON = (
    "(of|for|that|about|between|on|at|when|if|against|under|with|using|in|from|given|based|per"
    "|contained|[fpFMI] _) .+"
)
_LEADS_ON += r"|[a-zA-Z]+ [(\[]"
_NAMED = "|".join(dict.fromkeys(re.sub(r"\?P<\w+>", "", name) for name, _, _ in book.QUESTION_PHRASES))
_CONDITIONAL = "|".join(
    re.sub(r"\?P<\w+>", "", name) for name, _, meaning in book.QUESTION_PHRASES if "<given>" in meaning
)
_OPENINGS = (*(f"(?P<{name}>{words})" for name, words in book.OPTIONS.items()), *book.OPENINGS)
_OF_POPULATION = (
    r"(the )?((population|true|unknown) )*(mean|variance|standard deviation)( [a-z]{3,}( \^ 2)?| mu)?"
)
_OF_TEST = "(of|for) (the|this|that|your|the resulting|the above) (test|procedure|rule)(?! of (size|level))"
_DEEPEST = 6


@dataclass(frozen=True)
class _Asked:
    """`a 95% / confidence interval / for mu`."""

    typed: Tokens
    name: Tokens
    rest: Tokens
    said: Slots = field(default_factory=dict)
    """What the words before its name say."""


def questions_in_signs(tokens: Tokens) -> tuple[Tokens, list[Tokens]]:
    """`the mean and variance of Y = 2*X` as `E[Y], Var[Y]`, with the definitions that it makes."""
    tokens = _pairs_joined(tokens)
    parts = [each if isinstance(each, _Asked) else _statistic(each) for each in _parts(tokens)]
    if parts and all(isinstance(each, list) and each[0].style == "worded" for each in parts):
        tokens = joined(cast(list[Tokens], parts), tokens[0])
    if not any(isinstance(part, _Asked) for part in parts):
        is_listed = all(piece[0].text in QUESTION_WORDS for piece in parted(tokens, ",", "and"))
        is_event = outer(tokens, lambda token: token.is_sign("=", "<", ">", "<=", ">=", "!=", "in"))
        is_joined = outer(tokens, lambda token: token.is_sign("and")) and (is_listed or not is_event)
        return joined(parted(tokens, ",", "and"), tokens[0]) if is_joined else tokens, []
    questions: list[Tokens] = []
    definitions: list[Tokens] = []
    for place, part in enumerate(parts):
        if not isinstance(part, _Asked):
            questions.append(part)
            continue
        if "its" in part.said:
            part = _with_owner(part)
        elif not part.rest and ("posterior" in part.said or not _meanings(part, [])):
            later = (each.rest for each in parts[place:] if isinstance(each, _Asked) and each.rest)
            part = replace(part, rest=next(later, []) or _unnamed_subject(part, parts[:place]))
            # In `the variance and MSE of T for theta`, only the last has a target.
            has_target = any(token.is_sign("for") for each in _meanings(part, []) for token in each)
            if has_target and (found := match("<rest> for [^=]+", part.rest)):
                part = replace(part, rest=found["rest"])
        questions += _meanings(part, definitions) or [part.typed]
    return joined(questions, tokens[0]), definitions


def _statistic(tokens: Tokens) -> Tokens:
    """`the sample mean`, asked for by itself."""
    is_named = len(tokens) > 1 and tokens[1].gap and fits(f"(the )?({'|'.join(NOUNS)}|sample range)", tokens)
    return quantity_in_signs(tokens) if is_named else tokens


def is_question(tokens: Tokens) -> bool:
    """Whether the words open with a question's name, as `posterior mean of p` does."""
    return any(map(_asked, parted(tokens, ",", "and")[:1]))


def _with_owner(asked: _Asked) -> _Asked:
    """`its variance` is the variance of it."""
    if "its" not in asked.said:
        return asked
    word = asked.said["its"][0]
    return replace(
        asked, rest=[*written("of them" if word.text.lower() == "their" else "of it", word), *asked.rest]
    )


def _unnamed_subject(asked: _Asked, earlier: list[_Asked | Tokens]) -> Tokens:
    if "posterior" in asked.said:
        return []
    if owned := [each for each in earlier if isinstance(each, _Asked) and "its" in each.said]:
        return _with_owner(replace(owned[-1], rest=[])).rest
    is_each = "plain" in asked.said and asked.name[-1].text.endswith("s")
    return written("of eachVariable" if is_each else "of soleVariable", asked.typed[0])


def _parts(tokens: Tokens) -> list[_Asked | Tokens]:
    """The questions of a list. A comma or an `and` may also stand inside one."""
    parts: list[_Asked | Tokens] = []
    start = end = 0
    for piece in parted(tokens, ",", "and"):
        first = next(place for place in range(end, len(tokens)) if tokens[place] is piece[0])
        end, last = first + len(piece), parts[-1] if parts else None
        asked = _asked(piece)
        is_said = asked and asked.said.keys() & {"posterior", "plain", "conditional", "its"}
        if isinstance(last, _Asked) and "posterior" in last.said and not is_said:
            asked = _after_posterior(piece, last) or asked
        is_open = isinstance(last, _Asked) and last.rest
        is_pair = isinstance(last, _Asked) and fits("between ((?!and |with ).)+", last.rest)
        if isinstance(last, _Asked) and fits(f"(of|for|on) {_OF_POPULATION}", last.rest):
            is_pair = fits(_OF_POPULATION, piece)
        if is_open and (is_pair or not (asked or piece[0].text in QUESTION_WORDS)):
            parts[-1] = _asked(tokens[start:end]) or tokens[start:end]
            if isinstance(last, _Asked) and isinstance(longer := parts[-1], _Asked):
                parts[-1] = replace(longer, said=last.said)
        else:
            start = first
            parts.append(asked or piece)
    return parts


def _after_posterior(piece: Tokens, last: _Asked) -> _Asked | None:
    """In `the posterior mean and variance` the one word serves both."""
    has_article = piece[0].is_name("the", "a", "an")
    asked = _asked([*last.said["posterior"], *piece[has_article:]])
    if not asked or not fits(f"{_CONDITIONAL}|posterior modes?", asked.name) or (has_article and last.rest):
        return None
    if last.rest:
        mend = 'Repeat the word "posterior", or write one question for each.'
        raise InputError("It is not clear whether this is about the posterior too.", mend, whole(piece).span)
    return asked


def _asked(typed: Tokens) -> _Asked | None:
    """The question that the opening words name, if any."""
    if len(typed) == 1:
        question = QUESTIONS.get(typed[0].text)
        if question.stands_alone or len(question.name) == 1 if question else len(typed[0].text) <= 3:
            return None
    opened = match(f"({ARTICLE}|(?P<its>its|their( respective)?)) <words>", typed) or {"words": typed}
    words, said = opened.pop("words"), opened
    if found := match("(?P<word>posterior)( (?P<rest>(of|for|given) .+))?", words):
        return _Asked(
            typed, written("distribution", words[0]), found.get("rest", []), {"posterior": found["word"]}
        )
    for _ in range(_DEEPEST):
        if found := match(
            f"(?P<name>{_NAMED})( {_OF_TEST})?( (?P<rest>{_LEADS_ON}))?",
            words,
        ):
            if fits("(posterior|predictive) .+", found["name"]):
                said["posterior"] = written("posterior", words[0])
            return _Asked(typed, found["name"], found.get("rest", []), said)
        if said.keys() & book.OPTIONS.keys() and fits("statistic", words):
            return _Asked(typed, written("test statistic", words[0]), [], said)
        if said.keys() & book.OPTIONS.keys() and (found := match("intervals? <rest>", words)):
            return _Asked(typed, written("confidence interval", words[0]), found["rest"], said)
        found = next(filter(None, (match(f"(?:{each}) <words>", words) for each in _OPENINGS)), None)
        if not found:
            break
        words, said = found.pop("words"), said | found
    return None


def without_endings(tokens: Tokens, keeps_alpha: bool = False) -> tuple[Tokens, Slots]:
    """A level or a condition, taken from the end. `keeps_alpha` is for `the power at alpha = 2`."""
    said: Slots = {}
    for ending in book.ENDINGS:
        found = match(f"((?P<before>.+?)( ,)? )??{ending}", tokens)
        if found is not None and said.keys().isdisjoint(found.keys() - {"before"}):
            if keeps_alpha and "before" not in found and fits(r"\S+ alpha = .+", tokens):
                continue
            tokens = found.pop("before", [])
            said |= found
    return tokens, said


def _meanings(asked: _Asked, definitions: list[Tokens], depth: int = 0) -> list[Tokens]:
    """One question for each thing that it is asked of, or none if the wording is not known."""
    place = whole(asked.typed)
    is_power = fits("power.*|.*(ii|2|two) error.*", asked.name)
    rest, endings = without_endings(asked.rest, is_power)
    said, refusal = asked.said | endings, None
    is_one_sided = fits(".*(confidence|credible|posterior) (bound|limit)", asked.name)
    if is_one_sided and said.keys().isdisjoint({"lower", "upper"}):
        return []
    if not rest and "posterior" in said and not fits(".*(predictive|probability).*", asked.name):
        rest = written("of parameter", place)
    for name, following, template in book.QUESTION_PHRASES:
        named = match(name, asked.name)
        slots = match(following, rest) if named is not None else None
        if named is None or slots is None:
            continue
        try:
            slots |= named | _qualifiers(said, template, place)
        except InputError as error:
            refusal = error
            continue
        slots["bracketed"] = slots.get("bracketed", [])[1:-1]
        letters = slots["bracketed"] if template.startswith("Fisher") else slots.get("letters", [])[1:-1]
        if fits(r"(.* )?(?<!\^ )[0-9.]+( .*)?", letters):
            continue
        if "interval" in slots:
            slots["interval"] = _interval_arguments(slots["interval"], said, depth)
            if not slots["interval"]:
                continue
        if "event" in slots:
            slots["event"] = in_signs(slots["event"])
        if "list" in slots:
            slots["list"] = joined(map(quantity_in_signs, parted(slots["list"], ",", "and")), place)
        slots |= {key: _subject(slots[key], said, definitions, depth) for key in "XYg" if key in slots}
        slots["target"] = slots.get("g", written("parameter", place))
        listed = (each[each[0].is_name("of") :] for each in parted(slots.get("T", []), ",", "and"))
        subjects = list(listed) or [
            written("parameter" * bool(re.search("<posterior>|^Credible", template)), place)
        ]
        return [
            filled(template, slots | {"T": _subject(each, said, definitions, depth)}, place)
            for each in subjects
        ]
    if refusal:
        raise refusal
    return []


def _interval_arguments(tokens: Tokens, said: Slots, depth: int) -> Tokens:
    """The bracket of the CI[...] that these words ask for."""
    asked = _asked(tokens)
    inner = _meanings(replace(asked, said=asked.said | said), [], depth + 1) if asked else []
    return inner[0][1:] if len(inner) == 1 and inner[0][0].text == "CI" else []


def _qualifiers(said: Slots, template: str, place: Token) -> Slots:
    """The slots that the words round a question fill. A word with no slot is refused."""
    options = [name for name in book.OPTIONS if name in said]
    is_interval = "<confidence>" in template
    needs = {
        **dict.fromkeys(options, "<options>"),
        **dict.fromkeys(("conditional", "plain"), "<given>|<posterior>|^<X>$"),
        "given": "<given>|<posterior>",
        "posterior": "<given>|<posterior>|^MAP|^Credible",
        **dict.fromkeys(("confidence", "percent", "alpha", "level"), "<confidence>|<level>|PValue|Statistic"),
        "both": "<confidence>",
        "pivot": "^CI",
    }
    for word in (word for word in needs if word in said and not re.search(needs[word], template)):
        typed = " ".join(token.text for token in said[word])
        raise InputError(
            f'"{typed}" does not go with this question.', "Leave it out.", whole(said[word]).span
        )
    if "conditional" in said and "given" not in said and template != "<X>":
        raise InputError(
            "The condition is missing.", "Add it, as in: given X = x.", said["conditional"][0].span
        )
    data = written("data", place)
    given = in_signs(said.get("given", data if "posterior" in said or "data" in said else []))
    levels = (
        {"confidence": confidence_level(said, place)} if is_interval else {"level": test_level(said, place)}
    )
    pivots = [filled("pivot = <pivot>", said, place)] if "pivot" in said else []
    chosen = joined([*(written(option, place) for option in options), *pivots], place)
    return {"given": given, "posterior": given or data, "options": chosen, **levels}


def confidence_level(said: Slots, place: Token) -> Tokens:
    if level := said.get("level"):
        is_high = level[0].kind == "number" and float(level[0].text) / (100 if level[1:] else 1) > 0.5
        if not is_high:
            mend = "Put the confidence first, as in: a 95% confidence interval for mu."
            raise InputError("This level may be the confidence or its complement.", mend, level[0].span)
    forms = {
        "confidence": "<confidence>",
        "percent": "<percent>%",
        "alpha": "1 - <alpha>",
        "level": "<level>",
    }
    return _one_level(forms, said, place)


def test_level(said: Slots, place: Token) -> Tokens:
    forms = {"confidence": "<confidence>", "percent": "<percent>%", "alpha": "<alpha>", "level": "<level>"}
    level = _one_level(forms, said, place)
    return level and [*written("level =", place), *level]


def _one_level(forms: dict[str, str], said: Slots, place: Token) -> Tokens:
    levels = [filled(form, said, place) for key, form in forms.items() if key in said]
    if len(levels) > 1:
        raise InputError("The level is given twice.", "Keep one.", place.span)
    percent = match("(?P<number>[0-9.]+) %", levels[0]) if levels else None
    if percent:
        return written(f"{Decimal(percent['number'][0].text) / 100:f}", whole(levels[0]))
    return levels[0] if levels else []


def _subject(tokens: Tokens, said: Slots, definitions: list[Tokens], depth: int) -> Tokens:
    """What a question is asked of, which may be a question too, a statistic by name, or `Y = 2*X`."""
    if not tokens or depth > _DEEPEST:
        return tokens
    for noun, meaning in QUANTITIES if any(len(token.text) > 1 for token in tokens) else ():
        if (slots := match(noun, tokens)) is not None:
            slots |= {key: _subject(slots[key], said, definitions, depth + 1) for key in "AB" if key in slots}
            return filled(meaning, slots, whole(tokens))
    named = match(APPOSITION, tokens)
    if named and not _asked(tokens) and not fits("[a-z]{3,} (of|for) .+", named["name"]):
        tokens = named["name"]
    defined = match(r"(?P<name>([A-Z]|(hat|tilde) (?!t )\S+)( _ \S+)?) = <body>", tokens)
    if defined and any(token.text[0].isupper() for token in defined["body"]):
        definitions += [tokens] * (tokens not in definitions)
        return defined["name"]
    asked = _asked(tokens) if len(tokens) > 1 else None
    inner = _meanings(_with_owner(asked), definitions, depth + 1) if asked else []
    if inner and "given" in said:
        mend = "Write it in symbols, as in Var[E[Y | X]]."
        raise InputError("It is not clear which question the condition belongs to.", mend, whole(tokens).span)
    return inner[0] if len(inner) == 1 else tokens


def quantity_in_signs(tokens: Tokens) -> Tokens:
    """`the variance of the sample mean` as `Var[mean(data)]`. A definition stays as it is."""
    is_defined = outer(tokens, lambda token: token.is_sign("="))
    return tokens if is_defined and tokens[0].text != "the" else _subject(_pairs_joined(tokens), {}, [], 1)


def in_signs(event: Tokens) -> Tokens:
    """`X is at least 2` as `X >= 2`."""
    return event_in_signs(_pairs_joined(event), quantity_in_signs)


def _pairs_joined(tokens: Tokens) -> Tokens:
    """`the sum of X and Y`, whose `and` would else part a list."""
    variable = r"(?P<{}>[A-Z]( _ \S+)?)"
    pair = f"(of|between) {variable.format('X')} and {variable.format('Y')}"
    for words, template in OF_TWO.items() if any(each.is_sign("and") for each in tokens) else ():
        if found := match(f"((?P<before>.+?) )??the ({words}) {pair}( <after>)?", tokens):
            tokens = filled(f"<before> {template} <after>", found, whole(tokens))
    return tokens
