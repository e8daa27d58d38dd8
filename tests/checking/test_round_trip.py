"""The engine's own exports are accepted, and one corrupted line in them is found and blamed alone."""

import random
import re
from functools import cache

import pytest

from derive.checking import report
from derive.engine import solve_text
from derive.render.document import Document
from derive.render.markdown import as_markdown
from derive.render.solutions import solution_blocks
from derive.render.tex import as_latex

PROBLEMS = [
    "X_i ~ Poisson(lambda); data X = 2, 0, 3; find MLE[lambda]",
    "X_i ~ Normal(mu, sigma^2); find MLE",
    "X_i ~ pdf(theta*x^(theta - 1), 0 < x < 1); theta > 0; find MLE[theta]",
    "X_i ~ Bernoulli(p); T = (sum(X_i) + 1)/(n + 2); find MSE[T, p]",
    "E[X_i] = mu; Var[X_i] = sigma^2; find E[sum((X_i - mean(X_i))^2)]",
    "X ~ pdf(3*x^2, 0 < x < 1); find Var[X]",
    "P(D) = 0.01; P(T | D) = 0.9; P(T | not D) = 0.1; find P(D | T)",
    "Y_i ~ Normal(beta*x_i, 1); find MLE[beta]",
]
CORRUPTIONS = [
    r"2\left({}\right)",
    r"-\left({}\right)",
    r"{} + 1",
    r"\frac{{{}}}{{3}}",
    r"\left({}\right)^3 + 2",
]
ROW = re.compile(r"(.*?&= )(.*?)( \\tag\*.*| \\\\|)$")
TRIALS = 3


@cache
def exported(problem):
    return Document(tuple(solution_blocks(solve_text(problem, timeout=120))))


def links_of(text, suffix=".tex"):
    return report(text, timeout=120, suffix=suffix).links


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize(("written", "suffix"), [(as_latex, ".tex"), (as_markdown, ".md")])
def test_every_link_is_accepted(problem, written, suffix):
    links = links_of(written(exported(problem)), suffix)
    assert [link.read for link in links if link.verdict not in ("correct", "given")] == []
    assert sum(link.verdict == "correct" for link in links) > 3


def test_corrupted_line_is_found_and_no_other_is_blamed():
    rng, found, blamed = random.Random(0), [], []
    for problem in PROBLEMS:
        text = as_latex(exported(problem), fragment=True)
        rows = text.split("\n")
        checked = [link.line for link in links_of(text) if link.verdict == "correct"]
        usable = [line for line in checked if (row := ROW.match(rows[line - 1])) and row[2] != "0"]
        for line in rng.choices(usable, k=TRIALS):
            start, side, end = ROW.match(rows[line - 1]).groups()
            corrupted = [*rows[: line - 1], start + rng.choice(CORRUPTIONS).format(side) + end, *rows[line:]]
            wrong = {link.line for link in links_of("\n".join(corrupted)) if link.verdict == "wrong"}
            found.append(line in wrong)
            # The next row no longer follows from the corrupted one either.
            blamed += [(corrupted[line - 1], corrupted[other - 1]) for other in wrong - {line, line + 1}]
    assert blamed == []
    assert sum(found) >= 0.95 * len(found)
