"""A line in words as statements in the notation, and the refusal of words that are left over.

Only words that add nothing are dropped. Any other is refused, since it would be read as a factor.
"""

from __future__ import annotations

import re
from itertools import pairwise

from derive.errors import InputError
from derive.syntax.asking import (
    in_signs,
    is_question,
    quantity_in_signs,
    questions_in_signs,
    test_level,
    without_endings,
)
from derive.syntax.patterns import (
    Slots,
    Tokens,
    filled,
    fits,
    joined,
    match,
    outer,
    parted,
    substituted,
    whole,
    words_in,
    written,
)
from derive.syntax.phrasebook import events
from derive.syntax.phrasebook import questions as book
from derive.syntax.phrasebook.advice import ADVICE
from derive.syntax.phrasebook.claims import CLAIM_PHRASES
from derive.syntax.phrasebook.grammar import VERB
from derive.syntax.phrasebook.quantities import APPOSITION, DEFINITION, NAMES_A_MOMENT, OF_TWO, QUANTITIES
from derive.syntax.phrasebook.requests import OPENS_REQUEST, REQUEST_PHRASES
from derive.syntax.phrasebook.statements import HYPOTHESIS_PHRASES, REJECTION_PHRASES, STATEMENT_PHRASES
from derive.syntax.phrasebook.synonyms import SYNONYMS
from derive.syntax.phrasebook.unknowns import UNKNOWN_PHRASES
from derive.syntax.phrases import LAW_WORDS, NOT_WORDS, statement_in_signs
from derive.syntax.questions import QUESTIONS
from derive.syntax.requests import (
    Sentence,
    request_slots,
    settled_values,
    with_closing_clause,
    with_opening_clause,
    without_asides,
    without_labels,
)
from derive.syntax.tokens import SPACED, STOP, Token, tokenize
from derive.syntax.vocabulary import CONNECTIVES, DECLARATIONS, WORDS

_TABLES = {
    "": (*REQUEST_PHRASES, *STATEMENT_PHRASES),
    "H0": HYPOTHESIS_PHRASES,
    "find": UNKNOWN_PHRASES,
    "show": CLAIM_PHRASES,
    "reject": REJECTION_PHRASES,
}
_REQUESTS = {pattern for pattern, _ in (*REQUEST_PHRASES, *UNKNOWN_PHRASES)}
_KEYWORD = re.compile(r"(H0|H1|find|show|at|reject) ")
_TESTS = "(test|is there|do (the|these|you|we)|does (the|this)|can (we|you)|should)"
_STATED = ("E", "Var", "SD", "Cov", "Corr", "P")
_FUNCTIONS = ("Density", "Distribution", "CDF", "MGF", "Likelihood", "LogLik", "Score", "Power", "P")
_IN_PATTERNS = words_in(
    [
        *(part for name, rest, _ in book.QUESTION_PHRASES for part in (name, rest)),
        *(pattern for table in _TABLES.values() for pattern, _ in table),
        *(*book.OPTIONS.values(), *book.OPENINGS, *book.ENDINGS, *OF_TWO, APPOSITION),
        *(pattern for pattern, _ in (*QUANTITIES, *SYNONYMS)),
        *(*events.COMPARISONS.values(), *events.NUMBER_WORDS),
        *(pattern for pattern, _ in (*events.EVENT_PHRASES, *events.CLAUSE_PHRASES, *events.OPERAND_PHRASES)),
        "an its their respective above procedure but both either assuming",
    ]
)
_READ_WORDS = LAW_WORDS | _IN_PATTERNS - (NOT_WORDS - {"hat", "th", "tilde"})
_PROSE = _READ_WORDS | words_in(pattern for pattern, _, _ in ADVICE)
_PARSER_WORDS = frozenset({"definite", "independently", "ind", "indep"})
_MEND = (
    "Write it in symbols, as in X_i ~ Poisson(lambda) or find MLE[lambda]; derive --help lists the questions. "
    "A product needs its *."
)
_UNITS = ("seconds", "minutes", "hours", "days", "years", "inches", "feet", "pounds", "grams", "cm", "kg")
_PRONOUNS = ("it", "they", "them", "this", "these", "each", "both")
_DEEPEST = 12


def prose_words(text: str) -> set[str]:
    """The words of a line with LaTeX in it, which are not products of their letters."""
    outside = re.sub(r"\$[^$]*\$", " ", "$" * (text.count("$") % 2) + text)
    runs = re.findall(r"(?<![^\s\d–-])[A-Za-z]{2,}(?![^\s,.?:'–-])", outside)
    words = {run for run in runs if run.lower() in _PROSE or (len(run) > 3 and "$" in text)}
    # Alone in a formula, `at` or `by` is a product.
    is_prose = "$" in text or any(len(word) > 2 for word in words)
    return words if is_prose else words & {"is", "be", "of", "on"}


def with_remarks_read(tokens: Tokens) -> Tokens:
    """`\\text{ against the alternative }` as its words, if they are all known."""
    read: Tokens = []
    for token in tokens:
        words = tokenize(token.text) if token.kind == "remark" else []
        is_known = words and all(each.text.lower() in _READ_WORDS or each.is_sign(",", ":") for each in words)
        read += [each._replace(span=token.span, gap=SPACED) for each in words] if is_known else [token]
    return read


def sentences(word: str, tokens: Tokens, depth: int = 0) -> list[Sentence]:
    """`Test H0: p = 0.5 against H1: p > 0.5` is three statements."""
    if not tokens or depth > _DEEPEST:
        return [(word, tokens)]
    place = whole(tokens)
    if _is_worded(tokens) and (
        word in ("find", "show") or (not word and fits(f"({OPENS_REQUEST}) .+", tokens))
    ):
        tokens = without_asides(tokens)
        for pattern, template in SYNONYMS:
            tokens = substituted(pattern, template, tokens) or tokens
    if word in ("", "at") and (found := match(f"<level> , (?P<test>{_TESTS} .+)", tokens)):
        return sentences("", [*found["test"], *written(word, place), *found["level"]], depth + 1)
    if word == "H0" or (not word and tokens[0].text.lower() == "test"):
        rest, said = without_endings(tokens)
        if rest and "given" not in said and (level := test_level(said, place)):
            is_only_level = not word and fits("test( this| it)?", rest)
            return [("at", level), *([] if is_only_level else sentences(word, rest, depth + 1))]
    tokens = without_labels(tokens) if word == "find" else tokens
    if (lines := _reworded(word, tokens)) is not None:
        return [each for line in lines for each in sentences(*line, depth + 1)]
    if word == "find":
        asked, values = settled_values(tokens)
        questions, definitions = questions_in_signs(asked)
        return [*(("", each) for each in definitions), (word, [*questions, *values])]
    if not word and (found := match("(?P<asked>the .+) (is|equals) <value>", tokens)):
        asked = questions_in_signs(found["asked"])[0]
        if asked[0].text in _STATED and len(parted(asked, ",")) == 1:
            return [(word, [*asked, *written("=", place), *found["value"]])]
    if word == "reject":
        return [(word, in_signs(tokens))]
    is_about_population = word in ("H0", "H1") and _is_worded(tokens) and fits("the .+", tokens)
    if is_about_population and not _stray_words(relation := in_signs(tokens)):
        return [(word, relation)]
    if not word and _is_worded(tokens):
        return _stated(tokens, depth)
    return [(word, statement_in_signs(tokens) if word in ("", "H0", "H1") else tokens)]


def _stated(tokens: Tokens, depth: int) -> list[Sentence]:
    """Words that state no model may be a question with no verb, or name a quantity."""
    # Else this would give Z a mean of X.
    if fits(NAMES_A_MOMENT, tokens):
        if lines := _asked_or_defined(tokens, depth):
            return lines
        raise InputError("This wording is not known.", _MEND, whole(tokens).span)
    try:
        stated = statement_in_signs(tokens)
    except InputError:
        if lines := _asked_or_defined(tokens, depth):
            return lines
        raise
    is_unread = stated == tokens or _stray_words(stated)
    return (_asked_or_defined(tokens, depth) if is_unread else []) or [("", stated)]


def _asked_or_defined(tokens: Tokens, depth: int) -> list[Sentence]:
    if _is_bare_question(tokens):
        return sentences("find", tokens, depth + 1)
    if found := match(DEFINITION, tokens):
        body = quantity_in_signs(found["A"])
        if body != found["A"] and not _stray_words(body) and body[0].text not in _FUNCTIONS:
            return [("", filled("<X> = <A>", found | {"A": body}, whole(tokens)))]
    return []


def _is_bare_question(tokens: Tokens) -> bool:
    """`posterior mean of p`, which has no verb and so can state nothing."""
    head = (match("<head> (given|when|if|at|that|\\|) .+", tokens) or {"head": tokens})["head"]
    states = fits(r".* [=<>]=? .+|.* (\w+|[(\[]) [0-9.]+", head)
    states |= fits(f".* ({VERB}|[~:]|= .+ =|known|unknown|propto)( .*)?", tokens)
    return not states and is_question(tokens)


def _reworded(word: str, tokens: Tokens) -> list[Sentence] | None:
    """By the first wording that fits. Compiling the tables takes time, so a line with no word is spared."""
    place, is_worded = whole(tokens), _is_worded(tokens)
    asked, values = settled_values(tokens)
    if is_worded and not word and (lines := with_opening_clause(tokens)):
        return lines
    has_hypothesis = any(token.is_sign(":") for token in tokens)
    for pattern, template in _TABLES.get(word, ()) if is_worded or has_hypothesis or word == "show" else ():
        if (pattern in _REQUESTS and not is_worded) or (slots := match(pattern, asked)) is None:
            continue
        slots = _with_derived(slots, place) | request_slots(template, slots, place)
        lines = [_filled_line(line, slots, place) for line in template.split("; ")]
        lines = [(key, [*line, *values] if key in ("find", "show") else line) for key, line in lines if line]
        if lines != [(word, tokens)]:
            return lines
    return with_closing_clause(tokens) if is_worded and word == "find" else None


def _is_worded(tokens: Tokens) -> bool:
    padded = [*tokens, STOP]
    words = outer(tokens, lambda token: token.text.lower() in _READ_WORDS and token.text not in QUESTIONS)
    return any(padded[place + 1].gap or not padded[place + 1].is_sign("(", "[") for place in words)


def _filled_line(template: str, slots: Slots, place: Token) -> Sentence:
    keyword = _KEYWORD.match(template)
    return keyword[1] if keyword else "", filled(template[keyword.end() if keyword else 0 :], slots, place)


def _with_derived(slots: Slots, place: Token) -> Slots:
    listed, keys, values = (parted(slots.get(name, []), ",", "and") for name in ("list", "keys", "values"))
    if len(keys) != len(values):
        raise InputError("The two lists differ in length.", "Give each value its probability.", place.span)
    rows = ([*key, *written(":", place), *value] for key, value in zip(keys, values, strict=True))
    # The letter of `f(x)`, or the value of X.
    names = [token for token in slots.get("point", []) if token.kind == "name"]
    letter = written(names[0].text.lower(), place) if names else []
    return slots | {"letter": letter, "list": joined(listed, place), "table": joined(rows, place)}


def refuse_prose(word: str, tokens: Tokens, typed: Tokens) -> None:
    """Name the cause: a wording that has advice, else a word that no wording has, else the whole wording."""
    tokens = settled_values(tokens)[0]
    strays = _stray_words(tokens)
    if word == "find" and fits(
        "(a|an)( [a-zA-Z]+)* (test|interval|statistic|region|size|power|score|mle)|it|this|them", tokens
    ):
        strays.append(tokens[0])
    is_claim = len(tokens) > 1 and tokens[1].gap and tokens[0].text.lower() in ("is", "are", "show", "prove")
    is_unread = word == "find" and any(token.text in ("for", "is") and token.gap for token in tokens)
    is_unread |= any(token.is_name("dependent") for token in tokens)
    if word in ("find", "reject"):
        strays += (each for each in _left_over(tokens) if tokens != typed or each.text in _UNITS)
    if strays or is_claim or is_unread:
        for pattern, cause, mend in ADVICE:
            if fits(f"(.* )?(?:{pattern}).*", typed):
                raise InputError(cause, mend, whole(typed).span)
    for stray in (each for each in strays if each.text.lower() not in _READ_WORDS and each.text != "a"):
        raise InputError(f'The word "{stray.text}" has no meaning here.', _MEND, stray.span)
    if word == "find":
        _refuse_settings(tokens)
    if strays:
        raise InputError("This wording is not known.", _MEND, whole(typed).span)


def _refuse_settings(question: Tokens) -> None:
    """`find Var[X] when n = 4`."""
    outermost = set(outer(question, bool))
    for place, token in enumerate(question):
        is_word = token.text in ("at", "when", "if", "where", "with", "for") and place and token.gap
        is_inside = token.text != "at" and question[0].style != "worded" and place not in outermost
        if is_word and not is_inside and any(each.is_sign("=") for each in question[place:]):
            mend = "Give values on a line of their own, as in: at n = 4. Condition with a bar: E[Y | X = 1]."
            raise InputError(f'"{token.text}" cannot follow a question.', mend, token.span)


def _stray_words(tokens: Tokens) -> Tokens:
    strays = []
    for before, token, after in zip([STOP, *tokens], tokens, [*tokens[1:], STOP], strict=False):
        is_word = token.kind == "name" and re.fullmatch("[A-Za-z][a-z]+", token.text)
        if not is_word or token.text in WORDS or token.text in _PARSER_WORDS or before.is_sign("_"):
            continue
        follows = token.gap and (_is_plain_name(before) or before.is_sign(")", "]"))
        leads = after.gap and (_is_plain_name(after) or after.kind == "number")
        is_article = token.text.lower() in ("the", "its") and after.gap
        if (follows and (after.gap or not after.is_sign("_", "(", "["))) or leads or is_article:
            strays.append(token)
    return strays


def _left_over(tokens: Tokens) -> Tokens:
    """In a question in words, `5 minutes` is no product, and `it` no letter."""
    after_numbers = (
        token
        for before, token in pairwise(tokens)
        if (before.kind == "number" and token.gap) or token.is_name(*_PRONOUNS) and not before.is_sign("_")
    )
    return [
        each
        for each in after_numbers
        if re.fullmatch("[a-z]{2,}", each.text) and each.kind == "name" and each.text not in WORDS
    ]


def _is_plain_name(token: Token) -> bool:
    return token.kind == "name" and token.text not in (*CONNECTIVES, *DECLARATIONS, "matrix", "vector")
