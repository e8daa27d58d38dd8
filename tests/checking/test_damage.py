"""Seeded damage to homework documents. None gives a traceback."""

import random
import re
from pathlib import Path

from derive import InputError
from derive.checking import claims, report

DOCUMENTS = sorted((Path(__file__).parent / "homework").iterdir())
PIECES = [
    *"{}()[]$&=<^_|,%~",
    "$$",
    r"\\",
    "\n\n",
    r"\end{align*}",
    r"\begin{cases}",
    r"\def\a{\a}\a",
    r"\sim",
    r"\iff",
    "0",
    "",
]


def damaged(rng):
    path = rng.choice(DOCUMENTS)
    parts = re.findall(r"\\?\w+|\W", path.read_text("utf-8"))
    for _ in range(rng.randint(1, 6)):
        place = rng.randrange(len(parts))
        parts[place : place + rng.randint(0, 3)] = [rng.choice([rng.choice(PIECES), rng.choice(parts)])]
    return "".join(parts), path.suffix


def outcome(read, *arguments, **options):
    try:
        return read(*arguments, **options)
    except InputError:
        return None


def test_damaged_documents_are_read():
    rng = random.Random(0)
    assert sum(bool(outcome(claims, damaged(rng)[0])) for _ in range(400)) > 300


def test_damaged_documents_are_checked():
    rng = random.Random(1)
    reports = [
        outcome(report, text, suffix=suffix, timeout=2) for text, suffix in (damaged(rng) for _ in range(8))
    ]
    assert sum(bool(each and each.links) for each in reports) > 5
