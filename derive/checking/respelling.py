"""Runs of tokens that a writer means as one name: `df`, `p-value`, the `+` of a positive test."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise

from derive.syntax.brackets import CLOSERS, OPENERS
from derive.syntax.tokens import STOP, Token, tokenize

LONGEST_WORD = 12
_STEP_LABEL = re.compile(
    r"\^\{(?:\((?P<step>[tkim]([-+]1)?|\d)\)|\(?(?P<word>old|new|MLE?|MAP|MO?M|OLS|LS|ridge)\)?)\}"
)
_WORDS = frozenset({"df", "SS", "MS", "CV", "LR", "RE", "ME", "OR", "RR", "PPV", "NPV", "IQR", "pvalue"})


def _run_at(tokens: Sequence[Token], start: int) -> int:
    """Where the letters that are typed close up from here end."""
    end = start
    while end < len(tokens) and tokens[end].kind == "name" and tokens[end].style == "typed":
        if end > start and (tokens[end].gap or tokens[end - 2].is_sign("_", "^")):
            break
        end += 1
    return end


def _spelled(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens)


def heading_word(head: Sequence[Token], known: Collection[str]) -> str:
    """A run of letters that is a chain's whole left side is a name, if it cannot be a product of known letters."""
    end = _run_at(head, 0)
    word, rest = _spelled(head[:end]), head[end:]
    if end < 2 or len(word) > LONGEST_WORD or (rest and not rest[0].is_sign("_", "(")):
        return ""
    is_product = any(token.text in known for token in head[:end]) or bool(re.search("[XY]", word))
    return (
        word if (word.isupper() and not is_product) or (len(word) > 3 and not set(word) <= set(known)) else ""
    )


def respelled(tokens: Sequence[Token], words: Collection[str], known: Collection[str]) -> list[Token]:
    for respell in (
        with_step_labels,
        _with_p_value,
        _with_outcomes,
        _with_counts,
        _with_commas,
        _with_positive_parts,
    ):
        tokens = respell(tokens)
    joined, at = list[Token](), 0
    if sum(token.is_sign("||") for token in tokens) == 1:
        tokens = [token._replace(text=",") if token.is_sign("||") else token for token in tokens]
    while at < len(tokens):
        end = _run_at(tokens, at)
        word = _spelled(tokens[at:end])
        is_labelled = word in ("SS", "MS") and end < len(tokens) and tokens[end].is_sign("_")
        is_word = word in words or is_labelled or (word in _WORDS and not set(word) <= set(known))
        joined += [tokens[at]._replace(text=word)] if is_word else tokens[at : max(end, at + 1)]
        at = max(end, at + 1)
    return joined


def with_fixed_parameters(tokens: Sequence[Token], random: Collection[str]) -> list[Token]:
    """`V_p(T)` is a variance, and `E_p[T]` holds p fixed even if p has a prior."""
    spelled = list(tokens)
    for at in reversed(range(len(tokens) - 4)):
        if not (tokens[at].is_name("E", "V", "Var", "P") and tokens[at + 1].is_sign("_")):
            continue
        is_braced = tokens[at + 2].is_sign("{")
        name, opening = tokens[at + 2 + is_braced], at + 3 + 2 * is_braced
        closing = _closing(spelled, opening)
        if closing is None or name.kind != "name" or not name.text.islower() or spelled[opening].is_sign("{"):
            continue
        inside = spelled[opening:closing]
        is_statistic = any(each.text[0].isupper() or each.text in ("hat", "delta") for each in inside)
        if is_statistic and name.text in random and not any(each.is_sign("|", "given") for each in inside):
            spelled.insert(closing, name)
            spelled.insert(closing, name._replace(kind="sign", text="given"))
        if is_statistic and tokens[at].text == "V":
            spelled[at] = tokens[at]._replace(text="Var")
    return spelled


def _closing(tokens: Sequence[Token], opening: int) -> int | None:
    depths = accumulate(each.is_sign(*OPENERS) - each.is_sign(*CLOSERS) for each in tokens[opening:])
    end = next((at for at, depth in enumerate(depths, opening) if depth <= 0), opening)
    return end if end > opening else None


def with_step_labels(tokens: Sequence[Token]) -> list[Token]:
    """The `(t)` over an iterate, or the `(i)` over an observation, is a subscript and no power."""
    spelled = list(tokens)
    for at in reversed(range(1, len(tokens))):
        label = tokens[at].is_sign("^") and _STEP_LABEL.match(_spelled(tokens[at : at + 9]))
        if not label or tokens[at - 1].is_name("e", "f", "M") or tokens[at - 1].is_sign(")", "]"):
            continue
        end = next(place for place in range(at, len(tokens)) if tokens[place].is_sign("}"))
        word = [tokens[end - 1]._replace(kind="name", text=label["word"], style="prose")] * bool(
            label["word"]
        )
        is_indexed = at > 1 and tokens[at - 2].is_sign("_")
        script = [
            tokens[at]._replace(text="_"),
            tokens[at + 1],
            *(word or tokens[at + 3 : end - 1]),
            tokens[end],
        ]
        spelled[at : end + 1] = [] if is_indexed and word and label["word"] != "old" else script
    return spelled


def _with_counts(tokens: Sequence[Token]) -> Sequence[Token]:
    """`{}_nC_r` and `{}^nP_r`"""
    for at, token in enumerate(tokens[:-2]):
        start = at - (4 if tokens[at - 1].is_sign("}") else 2)
        is_scripted = (
            start >= 0
            and tokens[start].is_sign("_", "^")
            and (start == 0 or tokens[start - 1].kind != "name")
        )
        if (
            token.is_name("C", "P")
            and is_scripted
            and tokens[at + 1].is_sign("_")
            and not (start and tokens[start - 1].is_sign(")", "]"))
        ):
            end = at + (5 if tokens[at + 2].is_sign("{") else 3)
            whole, part = _spelled(tokens[start + 1 : at]), _spelled(tokens[at + 2 : end])
            count = tokenize(
                f"(binomial({whole}, {part})" + f"*factorial({part})" * (token.text == "P") + ")"
            )
            return [
                *tokens[:start],
                *(each._replace(span=token.span) for each in count),
                *_with_counts(tokens[end:]),
            ]
    return tokens


def _with_commas(tokens: Sequence[Token]) -> list[Token]:
    """Where the comma is decimal, a semicolon parts numbers."""
    return [
        token._replace(text=",") if token.is_sign(";") and before.kind == after.kind == "number" else token
        for before, token, after in zip([STOP, *tokens], tokens, [*tokens[1:], STOP], strict=False)
    ]


def _with_positive_parts(tokens: Sequence[Token]) -> Sequence[Token]:
    """`(X - d)_+` and `(X - d)^+`"""
    if not re.search(r"\)[_^]\{?\+", _spelled(tokens)):
        return tokens
    for start in (at for at, token in enumerate(tokens) if token.is_sign("(")):
        end = _closing(tokens, start)
        if end and (mark := re.match(r"[_^](\+|\{\+\})", _spelled(tokens[end + 1 : end + 5]))):
            word, zero = (
                [each._replace(span=tokens[end].span) for each in tokenize(text)] for text in ("max", ", 0")
            )
            rest = _with_positive_parts(tokens[end + 1 + len(mark[0]) :])
            return [*tokens[:start], *word, *tokens[start:end], *zero, tokens[end], *rest]
    return tokens


def _with_p_value(tokens: Sequence[Token]) -> Sequence[Token]:
    is_p_value = re.fullmatch(r"p[-_ {]*val(ue)?\}?", _spelled(tokens), re.IGNORECASE)
    return [tokens[0]._replace(kind="name", text="pvalue", style="typed")] if is_p_value else tokens


def _with_outcomes(tokens: Sequence[Token]) -> list[Token]:
    """In `P(+ | D)` and `P(T^- | D)`, the minus is the complement of the plus."""
    if not any(first.is_name("P", "Pr") and second.is_sign("(", "[") for first, second in pairwise(tokens)):
        return list(tokens)
    spelled: list[Token] = []
    for before, token, after in zip([STOP, *tokens], tokens, [*tokens[1:], STOP], strict=False):
        if not (token.is_sign("+", "-") and after.is_sign(")", "]", "}", "|", ",", "and", "or")):
            spelled.append(token)
            continue
        is_raised = before.is_sign("^", "{")
        name = "" if is_raised or before.kind == "name" else "Positive"
        mark = ("1" if token.text == "+" else "c") if is_raised else "^c" * (token.text == "-")
        spelled += [each._replace(span=token.span) for each in tokenize(name + mark)]
    return spelled
