"""Each problem must reach the closed forms written under its questions, and each document its marked slips."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from derive.checking import report
from derive.engine import solve_text
from derive.render.checks import Checked, marked_blocks
from derive.render.solutions import solution_blocks
from derive.syntax.tree import relation
from derive.verify.judge import judge
from tests.shelf import Shelf

FOLDER = Path(__file__).parent.parent / "worked_examples"
FILES = sorted(path for path in FOLDER.glob("*/*") if path.suffix in (".txt", ".tex", ".md"))
ROWS = {"PR": 28, "ES": 16, "ML": 12, "BA": 16, "MX": 10, "CI": 14, "HT": 18, "RG": 38}
EXPECTED = re.compile(r"^find .*\n(?:// expect (.*)\n)?", re.MULTILINE)
MARKED = re.compile(r"(//|%|<!--) wrong\b")


def having(pattern):
    found = [
        path for path in FILES if path.suffix != ".txt" or re.search(pattern, path.read_text("utf-8"), re.M)
    ]
    return [pytest.param(path, id=path.name) for path in found if path.suffix == ".txt" or "check" in pattern]


@pytest.mark.parametrize("path", having("^find "))
def test_problem_reaches_its_closed_forms(path, tmp_path_factory):
    text = re.sub(r"^check .*\n(?:[ \t]+\S.*\n)*", "", path.read_text("utf-8"), flags=re.M)
    expectations = EXPECTED.findall(text)
    assert any(expectations)
    text = re.sub(r"^// expect (?!undefined)", "find ", text, flags=re.M)
    solutions = solve_text(text, timeout=120, folder=path.parent)
    answers, asked = (answer for solution in solutions for answer in solution.answers), set()
    for expectation in expectations:
        answer = next(answers)
        asked.add(id(answer))
        assert answer.status in (("undefined",) if expectation == "undefined" else ("exact", "numeric")), (
            answer.reason
        )
        assert all(part.verified != "unchecked" for step in answer.steps for part in step.walk())
        if expectation in ("", "undefined"):
            continue
        expected = next(answers)
        if expected.value is None:
            claim = relation(answer.formula, "=", expected.formula)
            assert answer.formula == expected.formula or judge(claim, answer.problem).holds, answer.text
        else:
            assert answer.value is not None, answer.text
            np.testing.assert_allclose(answer.value, expected.value, rtol=rounding(expectation), atol=1e-300)
    if not re.search("^check ", path.read_text("utf-8"), re.M):
        shown = [
            replace(each, answers=tuple(a for a in each.answers if id(a) in asked)) for each in solutions
        ]
        Shelf(tmp_path_factory).put(path, solution_blocks(shown, plots=True))


def rounding(expectation):
    """A decimal of four or more figures is taken as rounded to its last place."""
    figures = [len(number.replace(".", "").lstrip("0")) for number in re.findall(r"\d+\.\d+", expectation)]
    is_numerals = re.fullmatch(r"[-\d\s.,e()\[\]]+", expectation)
    return max([1e-9, *(10.0 ** (1 - count) for count in figures if count >= 4 and is_numerals)])


@pytest.mark.parametrize("path", having("^check "))
def test_document_has_exactly_its_marked_slips(path, tmp_path_factory):
    rows = path.read_text("utf-8").splitlines()
    checked = report(path)
    Shelf(tmp_path_factory).put(path, marked_blocks([Checked(path.name, checked)]))
    links = checked.links
    assert links
    assert {link.line for link in links if link.verdict == "wrong"} == {
        number for number, row in enumerate(rows, 1) if MARKED.search(row)
    }
    assert [link.line for link in links if link.verdict == "undecided"] == []


def test_index_lists_every_file_and_every_row_of_the_course():
    index = (FOLDER / "README.md").read_text("utf-8")
    assert set(re.findall(r"\]\((\w+/[^)]+)\)", index)) == {
        path.relative_to(FOLDER).as_posix() for path in FILES
    }
    covered = {re.match(r"[A-Z]+-\d+", path.name)[0] for path in FILES if re.match(r"[A-Z]+-\d+", path.name)}
    assert {f"{group}-{k}" for group, count in ROWS.items() for k in range(1, count + 1)} <= covered
