"""Whole documents. The homework files are model-labelled: a comment `wrong` ends each line that holds a slip."""

import json
import re
from pathlib import Path

import pytest

from derive import InputError, check
from derive.checking import claims, report
from derive.checking.passages import MAX_DOCUMENT
from derive.syntax.parser import parse

HERE = Path(__file__).parent
CASES = [
    case
    for path in sorted((HERE.parent / "cases").glob("check_*.json"))
    for case in json.loads(path.read_text("utf-8"))
]
NOTES = HERE.parents[2] / "shared" / "notes" / "lecture_notes.txt"


def lines(links, *verdicts):
    return {link.line for link in links if link.verdict in verdicts}


def verdicts(text, suffix=".tex"):
    return [link.verdict for link in report(text, timeout=120, suffix=suffix).links]


def assert_finds_exactly(links, slips):
    assert [(link.line, link.reason) for link in links if link.verdict == "undecided"] == []
    assert lines(links, "wrong") == set(slips)
    assert lines(links, "correct", "wrong")
    assert all(link.hint and link.counterexample is not None for link in links if link.verdict == "wrong")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_acceptance_case(case):
    links = report(case["document"], timeout=120, suffix=case["suffix"]).links
    assert_finds_exactly(links, case["wrong_lines"])
    continued = {
        number for number, row in enumerate(case["document"].splitlines(), 1) if re.match(r"\s*&?\s*=", row)
    }
    assert continued <= {link.line for link in links}


@pytest.mark.parametrize("path", sorted((HERE / "homework").iterdir()), ids=lambda path: path.stem)
def test_homework(path):
    rows = path.read_text("utf-8").splitlines()
    marked = [number for number, row in enumerate(rows, 1) if re.search(r"(%|//|<!--) wrong", row)]
    assert_finds_exactly(check(path, timeout=120), marked)


@pytest.mark.skipif(not NOTES.exists(), reason="the course's notes are not part of this repository")
def test_course_notes_give_up_their_slips():
    """SL-6, SL-10 and SL-46, each with the page before it."""
    rows = NOTES.read_text("utf-8").splitlines()
    for first, slips in ((255, {271, 283}), (1100, {1112})):
        excerpt = "\n" * (first - 1) + "\n".join(rows[first - 1 : max(slips)])
        assert lines(report(excerpt, timeout=120, suffix=".md").links, "wrong") == slips


def test_link_stands_at_its_sign_in_the_source():
    text = "\\newcommand{\\two}[1]{2#1}\n\\[ \\two{a} + a\n   = 3a \\]"
    [link] = report(text, suffix=".tex").links
    assert (link.line, link.column, link.read, link.row) == (3, 4, "2*a + a = 3*a", "   = 3a \\]")


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        (
            "% $1 = 2$\n\\begin{verbatim}$1 = 2$\\end{verbatim} \\verb|$1=2$| $1 = 1$ \\end{document} $1 = 2$",
            ".tex",
        ),
        ("<<chunk>>=\nd$a = d$b\n@\n$1 = 1$", ".Rnw"),
        ("```{r}\nd$a = d$b\n```\n`d$a = d$b` <!-- $1 = 2$ -->\nIt costs $4 = or $5. $1 = 1$", ".Rmd"),
    ],
)
def test_code_comments_and_money_are_not_mathematics(text, suffix):
    assert verdicts(text, suffix) == ["correct"]


@pytest.mark.parametrize(
    "damage",
    [
        r"\[ \frac{a}{b = 2a \]",
        r"\def\loop{\loop\loop} \[ \loop = 2a \]",
        r"\[ \mystery{a} = 2a \]",
        r"\[ \Sexpr{system('ls')} + a = 2a \]",
        "\\[ a + (b = 2a \n\nThe display was never closed.",
        "% derive: X ~ ~",
        r"\[" + "(" * 201 + "a" + ")" * 201 + r"= a \]",
    ],
)
def test_damage_costs_that_formula_alone(damage):
    assert verdicts(damage + "\n\\[ (a + 1)^2 = a^2 + 1 \\]") == ["undecided", "wrong"]


def test_one_lost_bracket_is_forgiven_if_the_line_then_holds():
    assert verdicts(r"\[ 2(a + b) = (2a + 2b \]") == ["correct"]


def test_macros_come_only_from_the_documents_own_folder(tmp_path):
    folder = tmp_path / "homework"
    folder.mkdir()
    (folder / "own.tex").write_text(r"\newcommand{\own}{2}")
    (tmp_path / "outer.tex").write_text(r"\newcommand{\outside}{2}")
    text = r"\input{own}\input{../outer} \[ 1 + 1 = \own \] \[ 1 + 1 = \outside \]"
    (folder / "a.tex").write_text(text)
    assert [link.verdict for link in check(folder / "a.tex")] == ["correct", "undecided"]
    assert verdicts(text) == ["undecided", "undecided"]


@pytest.mark.parametrize(
    "text",
    ["", "x" * (MAX_DOCUMENT + 1), ("$" + "1=" * 7000 + "1$ ") * 3, "X ~ ~\ncheck 1 = 1"],
    ids=range(4),
)
def test_unusable_document_is_refused(text):
    with pytest.raises(InputError):
        check(text)


def test_claims_are_read_without_being_judged():
    assert claims("check 1 + 1\n = 3") == [parse("1 + 1 = 3")]


def test_a_covariate_is_not_taken_for_an_earlier_problems_sample():
    text = r"""$$X_i \sim N(\mu, \sigma^2)$$

$$\mu_i = x_i \beta \quad \text{Var}(\varepsilon_i) = \sigma^2$$

$$\text{Var}[\mu_i + \varepsilon_i] = \sigma^2$$"""
    assert "wrong" not in verdicts(text, ".md")


def test_a_row_about_another_moment_is_no_slip_in_solving():
    text = r"""$$X_i \sim N(\mu, \sigma^2)$$

$$\mu_i = x_i \beta, \quad \varepsilon_i \sim N(0, \sigma^2)$$

$$E[\mu_i + \varepsilon_i] = \mu_i$$

$$\text{Var}[\mu_i + \varepsilon_i] = \sigma^2$$"""
    assert "wrong" not in verdicts(text, ".md")


def test_a_mend_holds_in_general_and_not_by_the_chance_of_the_numbers():
    model = r"Let $Var(X) = 4$, $Var(Y) = 9$ and $Cov(X, Y) = 3$. Define $U = 2X - Y$."
    links = report(model + r" \[ Var(U) = 4 Var(X) + Var(Y) - 2 Cov(X, Y) \]", suffix=".tex").links
    [wrong] = (link for link in links if link.verdict == "wrong")
    assert "factor of 2" in wrong.hint
