"""A statement in a textbook's words, turned into the notation's tokens.

A sentence is reworded by the phrasebook and cut into clauses, until each is a report of what was observed, a
description of some variables, or in signs. A clause that is none of these keeps its words, and so is refused.
"""

from __future__ import annotations

from itertools import chain, pairwise

from derive.errors import InputError
from derive.syntax.attributes import ATTRIBUTE_PATTERNS
from derive.syntax.laws import LAW_PATTERNS
from derive.syntax.meanings import meant
from derive.syntax.patterns import Tokens, fits, match, outer, whole, words_in
from derive.syntax.phrasebook.advice import STATEMENT_ADVICE
from derive.syntax.phrasebook.models import MODEL_PHRASES
from derive.syntax.predicates import PREDICATE_PATTERNS, described
from derive.syntax.summaries import SUMMARY_PATTERNS, observed
from derive.syntax.tidying import TIDYING_PATTERNS, tidied, with_aside_as_clause, without_idle_words
from derive.syntax.tokens import STOP, Token
from derive.syntax.vocabulary import CALLABLE_WORDS, DECLARATIONS, LETTER_NAMES, SHAPES
from derive.syntax.wording import Clause, in_one_line

# fmt: off
_FRACTIONS = ("half", "third", "thirds", "quarter", "quarters", "fourth", "fourths", "fifth", "fifths", "sixth")
_SMALL_WORDS = ("be", "of", "to", "on", "as", "an", "it", "so", "each", "has", "have", "respectively")
_PATTERNS = (
    *ATTRIBUTE_PATTERNS, *LAW_PATTERNS, *PREDICATE_PATTERNS, *SUMMARY_PATTERNS, *TIDYING_PATTERNS, *_FRACTIONS,
    *(row[0] for row in (*MODEL_PHRASES, *STATEMENT_ADVICE)),
)
NOT_WORDS = {
    *map(str.lower, LETTER_NAMES),
    *words_in(["hat bar tilde eps pr sqrt log exp xy xyz mn nm nmk ij ijk ijnm bz hs pg sz th ed er es ly re"]),
    *words_in(["ai xn pf pq sq nat ing ion ian"]),
}
"""Letters, formulas and pieces of words that the patterns mention."""
# fmt: on
LAW_WORDS = words_in(_PATTERNS) - NOT_WORDS
_IN_SIGNS = {*map(str.lower, CALLABLE_WORDS), *DECLARATIONS, *SHAPES, "iid"}
_CUES = LAW_WORDS - _IN_SIGNS | {"mean", "variance", "independent"}
"""A line with none of these is spared the compiling of the phrasebook."""
_DEEPEST = 16


def statement_in_signs(tokens: Tokens) -> Tokens:
    """`X is normal with mean 3 and variance 4` as `X ~ Normal(mean = 3, variance = 4)`."""
    clauses = _clauses(tidied(tokens), 0)
    for _, clause in clauses:
        _refuse_as_factors(clause)
    return tokens if clauses == [("", tokens)] else in_one_line(clauses, whole(tokens))


def _has_words(tokens: Tokens) -> bool:
    cues = outer(tokens, lambda token: token.kind == "name" and token.text.lower() in _CUES)
    return bool(cues) or any(map(_is_that, pairwise(tokens)))


def _is_that(pair: tuple[Token, Token]) -> bool:
    """The word, which is tokenised as a t with a hat."""
    hat, letter = pair
    return hat.text == "hat" and letter.is_name("t") and letter.span.end - letter.span.start == len("that")


def _clauses(tokens: Tokens, depth: int) -> list[Clause]:
    if not tokens or depth > _DEEPEST:
        return [("", tokens)] * bool(tokens)
    tokens = without_idle_words(tokens)
    if is_worded := _has_words(tokens):
        tokens = with_aside_as_clause(tokens)
    if is_worded and (report := observed(tokens)) is not None:
        return report
    if is_worded and (lines := _reworded(tokens)):
        read = ([(word, line)] if word else _clauses(line, depth + 1) for word, line in lines)
        return list(chain.from_iterable(read))
    if (stated := described(tokens)) is not None:
        read = (_clauses(line, depth + 1) if _is_unread(line, tokens) else [("", line)] for line in stated)
        return list(chain.from_iterable(read))
    if is_worded:
        _refuse_unread(tokens)
    return [("", tokens)]


def _reworded(tokens: Tokens) -> list[Clause]:
    """By the first wording that fits and changes something."""
    for pattern, template in MODEL_PHRASES:
        slots = match(pattern, tokens)
        if slots is not None and (lines := meant(template, slots, tokens)) != [("", tokens)]:
            return lines
    return []


def _is_unread(line: Tokens, sentence: Tokens) -> bool:
    """Whether a clause is still as it was typed, as what follows "where" is."""
    is_typed = all(token.style != "worded" for token in line)
    return (
        is_typed
        and len(line) < len(sentence)
        and (_has_words(line) or any(each.is_sign("~") for each in line))
    )


def _refuse_unread(tokens: Tokens) -> None:
    for pattern, cause, mend in STATEMENT_ADVICE:
        if fits(f"(.* )?(?:{pattern})( .*)?", tokens):
            raise InputError(cause, mend, whole(tokens).span)


def _refuse_as_factors(tokens: Tokens) -> None:
    """A small word that is left beside a number or a comma looks like a letter to the parser."""
    for before, token, following in zip([STOP, *tokens], tokens, [*tokens[1:], STOP], strict=False):
        is_apart = bool(token.gap) and (before.kind == "number" or before.is_sign(","))
        is_small = token.is_name(*_SMALL_WORDS) and is_apart and not following.is_sign("=", "_", "*")
        is_operand = before is STOP or before.is_sign("=", "+", "-", "*", "/", "<", ">")
        is_that = _is_that((token, following)) and token.gap and not is_operand
        is_fraction = token.is_name(*_FRACTIONS) and before.text in ("-", "a", "1")
        if is_small or is_that or is_fraction:
            mend = "Write each statement on a line of its own, and each number in digits."
            raise InputError("This wording is not known.", mend, following.span if is_that else token.span)
