"""Seeded damage to real problems, and runs of random tokens: each is read or refused with a mend."""

import json
import random
import re
from pathlib import Path

from derive.errors import InputError
from derive.syntax.source import parse_problem
from derive.syntax.spelling import latex, plain, unicode

PIECES = r"""
    ( ) [ ] { } \{ \} | || ^ _ , ; : = < ~ .. ... ! ' % + - * / & \\ $ 1 2.5 x X i n d p f E I T F e pi oo and not in
    \frac \sqrt \sum \prod \int \lim \partial \hat \bar \left. \right| \text{if} \text{ \mathbf \mathbb \binom \choose
    \begin{cases} \end{cases} \begin{pmatrix} \end{pmatrix} \overset \underbrace \tag \langle \rangle ² ᵢ ̄ √ ∑ ∂ ½
    log Var sum diff integral max Quantile Mixture pdf cases iid known matrix data at find H0: otherwise dx
""".split()  # noqa: SIM905
LINES = sorted(
    {
        line
        for path in (Path(__file__).parents[1] / "cases").glob("solve_*.json")
        for case in json.loads(path.read_text("utf-8"))
        for line in case["problem"].splitlines()
        if len(line) < 100
    }
)


def damaged(rng):
    if rng.random() < 0.5:
        return rng.choice(["", "find "]) + rng.choice(["", " "]).join(
            rng.choices(PIECES, k=rng.randint(1, 7))
        )
    parts = re.findall(r"\w+|\W", rng.choice(LINES))
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(parts) + 1)
        parts[place : place + rng.randint(0, 1)] = rng.choices(PIECES, k=rng.randint(0, 2))
    return "".join(parts)


def is_read(text):
    try:
        sections = parse_problem(text)
    except InputError as error:
        assert error.mend and error.line == 1, text
        return False
    return all(
        spelled(each)
        for section in sections
        for each in section.statements
        for spelled in (plain, unicode, latex)
    )


def test_no_input_gives_a_traceback():
    rng = random.Random(0)
    outcomes = [is_read(damaged(rng)) for _ in range(4000)]
    assert 200 < sum(outcomes) < 3800
