"""Which runs of letters in a plain problem are not one name: `aX`, `np`, `X1`, `Yi`.

A run is one name unless the rest of the problem says otherwise.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from derive.syntax.catalogue import KEYWORDS
from derive.syntax.tokens import STOP, Token
from derive.syntax.vocabulary import DECLARATIONS, LETTER_NAMES, OWN_LAWS, SHAPES, WORDS

LONGEST_RUN = 30
_LETTER = "|".join([*sorted(LETTER_NAMES, key=lambda name: (-len(name), name)), "[A-Za-z]"])
_PIECE = re.compile(rf"({_LETTER})(bar|hat|[0-9]+)?")
_NUMBERED = re.compile(rf"({_LETTER})([0-9]+)")
_INDEXED = re.compile(r"([A-Za-z])([ijmn])")
_COVARIATES = frozenset("twxyzXYZ")


@dataclass
class _Usage:
    """How the statements use their names."""

    names: set[str] = field(default_factory=set)
    stated: set[str] = field(default_factory=set)
    """Those outside the questions."""
    variables: set[str] = field(default_factory=set)
    """Those that have a law or are a density's argument."""
    introduced: set[str] = field(default_factory=set)
    """Those that are given a meaning, or that label a subscript or a parameter."""
    members: set[tuple[str, str]] = field(default_factory=set)
    """Each letter with the subscripts that it takes."""
    squared: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)
    """Those in a list of one letter's members before a ~."""

    def note(self, keyword: str, tokens: Sequence[Token]) -> None:
        padded = [*tokens, STOP, STOP, STOP]
        for place, token in enumerate(tokens):
            if token.kind != "name":
                continue
            self.names.add(token.text)
            if keyword != "find":
                self.stated.add(token.text)
            mark, script = padded[place + 1], padded[place + 2 + padded[place + 2].is_sign("{")]
            if mark.is_sign("_") and mark.span.end > mark.span.start:
                self.members.add((token.text, script.text))
                self.introduced.add(script.text)
            elif mark.is_sign("^") and script.text == "2":
                self.squared.add(token.text)
            if mark.is_sign("~") and token.text.isupper():
                self.variables.add(token.text)
            if mark.is_name(*DECLARATIONS, *SHAPES) or (keyword in ("at", "start") and mark.is_sign("=")):
                self.introduced.add(token.text)
        if keyword in ("", "data"):
            self._note_subject(tokens)

    def _note_subject(self, tokens: Sequence[Token]) -> None:
        sign = next((k for k, each in enumerate(tokens) if each.is_sign("~", "=", ":=")), 0)
        bar = next((k for k, each in enumerate(tokens[:sign]) if each.is_sign("|")), sign)
        subject = [each.text for each in tokens[:bar] if each.kind == "name"]
        if not subject:
            return
        is_law, is_moment = tokens[sign].is_sign("~"), subject[0] in ("E", "Var", "SD", "Cov", "Corr")
        if not is_moment:
            self.introduced.update(subject)
        if is_law or is_moment or tokens[1].is_sign("("):
            self.variables.update(subject[not is_law :])
        if is_law and sum(name[0] == subject[0][0] for name in subject) > 1:
            self.listed.update(subject)
        if (is_law and not any(each.text in OWN_LAWS for each in tokens)) or is_moment:
            # The muX of X ~ Normal(muX, 1) is X's own parameter.
            own = tuple(name.lower() for name in subject[is_moment:] if name[0].isupper())
            self.introduced.update(each.text for each in tokens[sign:] if each.text.lower().endswith(own))

    @property
    def variable_letters(self) -> set[str]:
        return {*self.variables, *map(str.lower, self.variables)}

    def takes_subscript(self, name: str) -> bool:
        return any(letter == name for letter, _ in self.members)

    def is_sample(self, letter: str) -> bool:
        spellings = (letter, letter.upper())
        return any(
            (each, index) in self.members or (each.isupper() and each + index in self.variables)
            for each in spellings
            for index in "ij"
        ) or any(each + "1" in self.listed or (each, "1") in self.members for each in spellings)


def run_parts(statements: Sequence[tuple[str, Sequence[Token]]]) -> dict[str, str]:
    """Each such run with its parts, from each statement's keyword and tokens."""
    usage = _Usage()
    for keyword, tokens in statements:
        usage.note(keyword, tokens)
    runs = sorted(name for name in usage.names if 1 < len(name) < LONGEST_RUN and name not in KEYWORDS)
    parts = {run: _scripted(run, usage) or _product(run, usage) for run in runs}
    parts["V"] = "Var" * _is_variance_letter([token for _, tokens in statements for token in (*tokens, STOP)])
    return {run: spelling for run, spelling in parts.items() if spelling}


def _is_variance_letter(tokens: Sequence[Token]) -> bool:
    """Whether V is always called, and on something random, as in V(X) and V[2*Y + 1]."""
    calls = [tokens[place + 1 : place + 8] for place, token in enumerate(tokens) if token.is_name("V")]
    return bool(calls) and all(
        call[0].is_sign("(", "[") and any(each.kind == "command" or each.text[:1].isupper() for each in call)
        for call in calls
    )


def _scripted(run: str, usage: _Usage) -> str:
    if usage.takes_subscript(run):
        return ""
    if found := _NUMBERED.fullmatch(run):
        letter, number = found.groups()
        is_member = len(letter) == 1 and usage.is_sample(letter) and run not in usage.introduced
        if is_member or run in usage.listed or (letter, number) in usage.members:
            return f"{letter}_{{{number}}}"
        if number == "2" and letter in usage.squared and run not in usage.stated:
            return f"{letter}^{{2}}"
    elif (found := _INDEXED.fullmatch(run)) and (run not in WORDS or run in ("Xi", "xi")):
        letter, index = found.groups()
        # Whoever writes Yi for Y_i also writes xi for x_i, and otherwise xi may be the Greek letter.
        is_habit = index in "ij" and any(
            re.fullmatch("[A-Z]" + index, each) for each in usage.variables | usage.introduced
        )
        is_member = usage.is_sample(letter) and (letter.isupper() or run not in usage.stated)
        if is_habit or run in usage.listed or (is_member and run not in usage.introduced):
            return f"{letter}_{{{index}}}"
    return ""


def _product(run: str, usage: _Usage) -> str:
    pieces = list(_PIECE.finditer(run))
    if run in WORDS or run in usage.introduced or run[0] == "d" or len(pieces) < 2:
        return ""
    unknown = [piece[1] for piece in pieces if not _is_known(piece, usage)]
    first, last = pieces[0], pieces[-1]
    is_variable = last[1] in usage.variable_letters or usage.is_sample(last[1]) or _scripted(last[0], usage)
    is_covariate = last[1] in _COVARIATES and (
        usage.takes_subscript(run) or (last[1] == "t" and "t" in usage.names)
    )
    # A new letter may be the coefficient of a variable, but the wt of wt_i is a name.
    is_coefficient = len(first[0]) > 1 or first[0] in "abck" or (is_variable and first[0].islower())
    is_multiple = (
        len(pieces) == 2 and (is_variable or is_covariate) and (is_coefficient or _is_known(first, usage))
    )
    is_multiple |= first[0] in "abck" and all(piece[0] in usage.variable_letters for piece in pieces[1:])
    if is_multiple or unknown in ([], ["e"] * run.endswith("e")):
        return " ".join(_scripted(piece[0], usage) or _whole(piece) for piece in pieces)
    return ""


def _is_known(piece: re.Match[str], usage: _Usage) -> bool:
    return bool({piece[0], piece[1]} & (usage.names | usage.variable_letters)) or usage.is_sample(piece[1])


def _whole(piece: re.Match[str]) -> str:
    return rf"\mathit{{{piece[0]}}}" if (piece[2] or "").isdigit() else piece[0]
