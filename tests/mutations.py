"""Seeded damage to sound texts, and the readers that must survive it."""

import random
import re
import traceback
from contextlib import suppress

from derive.errors import InputError

WORDS = r"""
x̄ σ² ₁ √ ∑ ∏ ∫ ≤ ∞ − ± … ٣ ½ 名 0 1e400 1e-400 9^9^9 oo .. ... -> => +- $$ ``` <!-- -->
find check data at start known reject matrix vector not and iid H0: pdf( pmf( sum( cases( d/dx E[ P( MLE
\frac \sum_ \int \left( \right) \sqrt[ \bar \text{ \\ \[ \] \( \begin{align} \end{align} \begin{cases}
\newcommand{\a}{\a\a} \a \def\b#1{#1#2} \b \let\c \input{x} \verb \partial \lim \binom \mid
"""
DEBRIS = [*"()[]{}|^_,;:=<>~'!*/+-.$&#%\\\"`\n\t \0\u200b\u202e\ufeff", *WORDS.split(), "% derive: "]


def mutated(text, chance):
    pieces = re.findall(r"\\?\w+|.", text, re.DOTALL)
    for _ in range(chance.choice([1, 1, 2, 3, 8])):
        start = chance.randrange(len(pieces) + 1)
        span = slice(start, start + chance.choice([0, 1, 1, 2, 6]))
        pieces[span] = chance.choice(
            [
                [],
                [chance.choice(DEBRIS)],
                chance.choices(DEBRIS, k=4),
                chance.choices(pieces or DEBRIS, k=2),
                pieces[span][::-1],
                pieces[span] * chance.choice([2, 2, 300]),
            ]
        )
    return "".join(pieces)


def problem(text):
    from derive.syntax.source import parse_problem
    from derive.syntax.spelling import latex, plain, unicode

    for section in parse_problem(text):
        for statement in section.statements:
            for spelled in (plain, unicode, latex):
                spelled(statement)


def document(text):
    from derive.checking import claims

    claims(text)


def table(text):
    from derive import fit
    from derive.model.tables import Upload

    formula, _, rows = text.partition("\n")
    fit(Upload("table.csv", rows.encode()), formula)


def faults(reader, text, seed, count):
    """The damaged texts on which the reader raises anything but InputError, each with its traceback."""
    chance, found = random.Random(seed), []
    for damaged in (mutated(text, chance) for _ in range(count)):
        try:
            with suppress(InputError):
                reader(damaged)
        except Exception:
            found.append((damaged, traceback.format_exc(-3)))
    return found
