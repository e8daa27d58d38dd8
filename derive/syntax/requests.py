"""What a request says besides its question: a claim's parts, labels, and values or conditions that go with it."""

from __future__ import annotations

import re
from string import ascii_lowercase

from derive.errors import InputError
from derive.syntax.asking import in_signs, quantity_in_signs
from derive.syntax.brackets import pair_brackets
from derive.syntax.patterns import Slots, Tokens, filled, fits, joined, match, outer, parted, whole, written
from derive.syntax.phrasebook.claims import PROPERTIES
from derive.syntax.phrasebook.request_terms import SHOW
from derive.syntax.phrases import statement_in_signs
from derive.syntax.tokens import Token
from derive.syntax.vocabulary import RELATIONS

Sentence = tuple[str, Tokens]
"""A statement's keyword, if it has one, and what follows that."""

_LABELS = (*ascii_lowercase[:8], "i", "ii", "iii", "iv", "v")
_OPENING_CLAUSE = (
    "(?P<word>if|given( that)?|when|for|assuming( that)?|with) <clause> ,( then)? "
    f"(find|compute|calculate|determine|derive|evaluate|what (is|are)|(?P<claims>{SHOW})) <asked>"
)
_CLOSING_CLAUSE = "(?P<asked>.+?)( ,)? (?P<word>at|when|if|for|with|where|assuming( that)?) (?P<clause>{}.+)"
_CLOSING_SIZE = (
    "<asked>( ,)? (?P<word>at|when|if|for|with|and) (a sample (of )?size (of )?)?(?P<clause>n = [0-9]+)"
)
_ASIDE = (
    "(with|without|using|if|in terms|as a function|to|correct to|use|by|at|and)( \\S+)* [a-z]{4,}( \\S+)*"
)
_TAKES_VALUES = r"(.* )?(power|type|rejecting|accepting|reject) .*"
_TAKES_LEVEL = r"(.* )?(intervals?|bounds?|test|region|value|statistic|size|error|ci) .*"


def request_slots(template: str, slots: Slots, place: Token) -> Slots:
    """The slots that a meaning names, and that the wording gives only in words."""
    derived: Slots = {}
    if "<asked>" in template:
        derived["asked"] = quantity_in_signs(slots["T"])
    if "<under>" in template:
        derived["under"] = [token for token in slots["X"] if token.kind == "name"][:1]
        slots = slots | {"T": derived["under"]}
    if "<X>" in template and "<Y>" in template and re.search(r"(Independent|Cov)\[", template):
        derived |= {key: quantity_in_signs(slots[key]) for key in "XY"}
    if "<inside>" in template:
        derived["inside"] = slots["bracketed"][1:-1]
    if "<pair>" in template:
        derived["pair"] = joined((quantity_in_signs(slots[key]) for key in "XY"), place)
    if "<defined>" in template:
        derived["defined"] = quantity_in_signs(slots["A"])
    if "<named>" in template:
        derived["named"] = quantity_in_signs(filled("<A> of <T>", slots, place))
    if "<law>" in template:
        stated = statement_in_signs([*written("X has", place), *slots["A"]])
        derived["law"] = stated[2:] if stated[1].is_sign("~") else slots["A"]
    if "<properties>" in template:
        derived["properties"] = _properties(slots["T"], slots["B"])
    if "event" in slots:
        derived["event"] = in_signs(slots["event"])
    if "unsure" in slots:
        derived |= _hypotheses(in_signs(slots["unsure"]))
    return derived


def _properties(subject: Tokens, said: Tokens) -> Tokens:
    """`an unbiased and consistent estimator of p` as a question for each property."""
    place, adjective = whole(said), "|".join(PROPERTIES)
    found = match(
        f"(both )?(an? )?(?P<list>({adjective})(( ,| and| , and)( an?)? ({adjective}))*)"
        "( estimators?| estimates?| statistics?)?( (of|for) <g>)?",
        said,
    )
    if not found:
        return said
    names = (name for token in found["list"] for words, name in PROPERTIES.items() if fits(words, [token]))
    return joined(
        (filled(f"the {name} of <T> for <g>", found | {"T": subject}, place) for name in names), place
    )


def _hypotheses(claim: Tokens) -> Slots:
    """What the data are to show is the alternative. An equation can only be the null."""
    found = match("<left> (?P<sign>[<>=]|!=) <right>", claim)
    if not found or len(outer(claim, lambda token: token.is_sign("<", ">", "=", "!="))) > 1:
        mend = "Write: Test H0: mu = 5 against H1: mu > 5."
        raise InputError("It is not clear which hypothesis this is.", mend, whole(claim).span)
    null = filled("<left> = <right>", found, whole(claim))
    return {"null": null, "alternative": [] if found["sign"][0].is_sign("=") else claim}


def without_asides(tokens: Tokens) -> Tokens:
    """`(with continuity correction)`, whose brackets are only punctuation."""
    for start, end in pair_brackets(tokens).items():
        if (
            start
            and tokens[start].gap
            and tokens[start].is_sign("(")
            and fits(_ASIDE, tokens[start + 1 : end])
        ):
            first = tokens[start + 1]._replace(gap=tokens[start].gap)
            return [*tokens[:start], first, *tokens[start + 2 : end], *tokens[end + 1 :]]
    return tokens


def without_labels(tokens: Tokens) -> Tokens:
    """`(a) E[X] (b) Var[X]` as a plain list. The labels must run in order from the first token."""
    starts = [
        place
        for place in outer(tokens, lambda token: token.is_sign("("))
        if tokens[place + 3 :] and tokens[place + 1].text in _LABELS and tokens[place + 2].is_sign(")")
        if tokens[place + 3].gap and (tokens[place].gap or not place)
    ]
    ranks = [_LABELS.index(tokens[place + 1].text) for place in starts]
    is_list = starts[:1] == [0] and ranks == list(range(ranks[0], ranks[0] + len(ranks)))
    if not is_list or tokens[3].is_sign("*", "/", "+", "-", "^"):
        return tokens
    items = (tokens[start + 3 : end] for start, end in zip(starts, [*starts[1:], len(tokens)], strict=True))
    return joined(
        ((match("<item>( ,| and| , and)", each) or {"item": each})["item"] for each in items), tokens[0]
    )


def with_opening_clause(tokens: Tokens) -> list[Sentence] | None:
    """`If Y = 2X, find E[Y]`."""
    found = match(_OPENING_CLAUSE, tokens)
    if not found or fits("so|not|it is( not)?", found["clause"]):
        return None
    keyword = "show" if found.get("claims") else "find"
    return [(keyword if word else word, said) for word, said in _with_clause(found)]


def with_closing_clause(question: Tokens) -> list[Sentence] | None:
    """`find E[Y] when n = 4`. A power takes its own values, and a test its level."""
    if settled_values(question)[1]:
        return None
    if fits(_TAKES_VALUES, question):
        sized = match(_CLOSING_SIZE, question)
        return _with_clause(sized) if sized and not fits(".* (such|so) that .*", question) else None
    found = match(_CLOSING_CLAUSE.format(r"(all |each )?(hat |bar )?\S+( _ \S+)?( \^ 2)? [<>=]=? "), question)
    if not found:
        return None
    if found["clause"][0].is_name("alpha", "level") and fits(_TAKES_LEVEL, question):
        return None
    is_spoken = found["word"][0].gap and found["word"][0].text not in ("for", "with")
    is_range = found["word"][0].text == "for" and fits(r"(\S+ <=? )?[a-z]+ [<>]=? \S+", found["clause"])
    return _with_clause(found) if is_spoken or is_range or _are_values(found["clause"]) else None


def _with_clause(found: Slots) -> list[Sentence]:
    """Values hold for this question alone, an event is its condition, and anything else is part of the model."""
    clause, asked, word = found["clause"], found["asked"], found["word"][0]
    if _are_values(clause):
        values = joined(parted(clause, ",", "and"), word)
        return [("find", [*asked, _settled(word), *values])]
    if word.text.lower() != "where" and _is_event(in_signs(clause)):
        if (
            not outer(in_signs(clause), lambda token: token.is_sign(*RELATIONS))
            and len(parted(asked, ",", "and")) == 1
        ):
            return [("find", [*asked, *written("given", word), *clause])]
        if outer(in_signs(clause), lambda token: token.is_sign("or")):
            raise InputError(
                "This condition has several cases.", "Write it as in E[X | A or B].", whole(clause).span
            )
        return [("find", [*asked, _settled(word), *joined(parted(in_signs(clause), "and"), word)])]
    return [("", clause), ("find", asked)]


def _settled(place: Token) -> Token:
    return place._replace(kind="sign", text=",", style="settled")


def _are_values(clause: Tokens) -> bool:
    sides = [
        match(r"(hat |bar )?\S+( _ \S+)?( \^ 2)? = <value>", each) for each in parted(clause, ",", "and")
    ]
    return all(each and all(token.kind != "name" for token in each["value"]) for each in sides)


def _is_event(clause: Tokens) -> bool:
    """`X > 1` and `X = x`, but not the definition `Y = 2X`."""
    if fits(r"(not )?[A-Z]( (and|or) (not )?[A-Z])*", clause):
        return True
    term = r"([0-9.]+ (\* )?)?[A-Z][0-9]?( _ [0-9])?( \^ [0-9])?"
    if fits(rf"({term}( [-+*/] {term})+|(max|min|abs) \(|\| {term} \|) (=|[<>]=?) [-0-9./ a-z]+", clause):
        return not any(token.is_name("i", "j") for token in clause)
    return fits(r"([0-9.]+ <=? )?(bar )?[A-Z]( _ \S+)?( [-+] [A-Z])? ([<>]=? .+|= [a-z]|in .+)", clause)


def settled_values(question: Tokens) -> tuple[Tokens, Tokens]:
    """The question, and the values or conditions that close it, after their comma."""
    place = next((k for k, token in enumerate(question) if token.style == "settled"), len(question))
    return question[:place], question[place:]
