"""What a solved problem shows: its answer, its detail, its closing line and its hints."""

import json
import re

import pytest

from derive.engine import solve_text
from derive.render.document import Document
from derive.render.hints import moves
from derive.render.records import as_json, solutions_record
from derive.render.solutions import answer_blocks, result_lines, solution_blocks
from derive.render.terminal import Terminal
from derive.render.tutor import Tutor, without_work, work_beside, work_in
from derive.steps import Answer, Solution, Step
from derive.syntax.parser import parse
from derive.syntax.spelling import plain

SIDE_WORK = (Step(("a side step",), parse("u = 2*b"), "symbolic"),)
CHAIN = (
    Step(("first move",), parse("T = a + b + b"), "symbolic"),
    Step(("second move",), parse("a + b + b = a + u"), "numeric", True, SIDE_WORK),
    Step(("third move",), parse("a + u = a + 2*b"), "symbolic", True),
)
ANSWER = Answer("T", "exact", parse("T"), parse("a + 2*b"), steps=CHAIN)


def shown(blocks):
    return Terminal(200).render(Document(tuple(blocks)))


def test_detail_runs_from_the_answer_to_every_step():
    alone, main, full = (shown(answer_blocks(ANSWER, detail)) for detail in ("answer", "main", "full"))
    assert all("T = a + 2b" in text for text in (alone, main, full))
    assert "move" not in alone
    assert "first move; second move; third move" in main and "a + u" not in main
    assert "a side step" in full and "T = a + u" in full


def test_closing_line_counts_what_was_checked():
    assert "Every step checked: 3 proved, 1 confirmed numerically." in shown(answer_blocks(ANSWER))


@pytest.mark.parametrize("detail", ["main", "full"])
def test_an_unchecked_step_is_marked_and_never_called_checked(detail):
    steps = (*CHAIN, Step(("a leap",), parse("a + 2*b = c"), "unchecked", True))
    text = shown(answer_blocks(Answer("T", "exact", parse("T"), parse("c"), steps=steps), detail))
    assert "a leap (unchecked)" in text
    assert "1 of 5 steps could not be checked" in text
    assert "Every step" not in text


@pytest.mark.parametrize(
    ("subject", "formula", "value", "expected"),
    [
        ("T", "1/3", 1 / 3, ["T = 1/3 approx 0.333333"]),
        ("T", "a/2", 0.25, ["T = a/2 = 0.25"]),
        ("T", "2", 2.0, ["T = 2"]),
        ("T", None, -2 / 3, ["T approx -0.666667"]),
        ("(a, b)", "(c, d)", [1.0, 2.0], ["a = c = 1", "b = d = 2"]),
        ("CI[mu]", "c +- d", [1.0, 2.0], ["CI[mu] = c +- d = [1, 2]"]),
    ],
)
def test_a_rounded_value_is_never_called_equal(subject, formula, value, expected):
    answer = Answer(subject, "exact", parse(subject), formula and parse(formula), value=value)
    assert list(map(plain, result_lines(answer))) == expected


def test_an_update_rule_is_not_equated_with_the_estimate():
    [solution] = solve_text("X_i ~ Exponential(b); data X = 1, 2, 6; start b = 0.3; find Newton")
    rule, estimate = map(plain, result_lines(solution.answers[0]))
    assert "approx" not in rule
    assert estimate.endswith("-> 0.333333")


def test_a_brief_form_is_boxed_in_place_of_the_formula():
    answer = Answer("T", "exact", parse("T"), parse("a + 2*b"), brief=parse("a + u"))
    assert list(map(plain, result_lines(answer))) == ["T = a + u"]


def test_steps_shared_by_two_answers_are_printed_once():
    solutions = solve_text("X_i ~ Normal(mu, sigma^2); find MLE[mu]; find MLE[sigma^2]")
    assert (
        shown(solution_blocks(solutions)).count("∏")
        == shown(answer_blocks(solutions[0].answers[0])).count("∏")
        > 0
    )


def test_json_holds_no_infinity():
    endless = Solution("", (), (Answer("T", "exact", parse("T"), value=[0.0, float("inf")]),))
    assert json.loads(as_json(solutions_record([endless])))["answers"][0]["value"] == [0.0, None]


def tutor_for(text):
    return Tutor(solve_text(without_work(text))[0].answers[0], work_in(text, 20))


@pytest.mark.parametrize(
    ("problem", "withheld"),
    [
        ("X_i ~ Exponential(lambda); data X = 1, 2, 4; find MLE[lambda]", ("1/x̄", "0.4285")),
        ("X_i ~ Bernoulli(p); find Var[mean(X_i)]", ("p(1 − p)/n\n", "p(1 − p)/n ")),
    ],
)
def test_no_hint_gives_the_answer(problem, withheld):
    tutor = tutor_for(problem)
    assert any(form in shown(answer_blocks(tutor.answer)) for form in withheld)
    hints = [shown(tutor.hint(number)) for number in range(1, tutor.hints_left + 3)]
    assert len(set(hints)) == tutor.hints_left > 2
    assert not any(form in hint for hint in hints for form in withheld)


def test_a_hint_follows_on_from_partial_work():
    tutor = Tutor(ANSWER, work_in("check b + a + b = b + b + a", 20))
    text = shown(tutor.hint(1))
    assert "Your work holds so far" in text
    assert f"Hint 2 of {len(moves(ANSWER))}. a side step" in text


def test_a_slip_in_partial_work_comes_before_any_hint():
    text = shown(
        tutor_for("X_i ~ Bernoulli(p)\nfind Var[mean(X_i)]\ncheck Var[mean(X_i)]\n  = Var[sum(X_i)]/n").hint(
            1
        )
    )
    assert "Look again at line 4" in text
    assert "Hint" not in text


def test_a_separate_attempt_is_read_under_the_problem_s_model():
    answer = solve_text("X_i ~ Poisson(lambda); find Var[mean(X_i)]")[0].answers[0]
    links = work_beside(answer, "So\n$E[X_1] = \\lambda$ and\n$E[X_1^2] = \\lambda^2$.", ".tex", 20)
    assert [(link.line, link.verdict) for link in links] == [(2, "correct"), (3, "wrong")]


@pytest.mark.parametrize(
    ("asked", "labels"),
    [
        ("(a) Find E[X] and Var[X].\n(b) Let Y = 2X. Find E[Y].", ["a.1", "a.2", "b"]),
        ("c) Find E[X].\nd) Find Var[X].", ["c", "d"]),
        ("(i) Find E[X].\n(ii) Find Var[X].", ["i", "ii"]),
        ("Find E[X].\n(a) Find Var[X].", ["a", "b"]),
        ("(b) Find E[X].\n(b) Find Var[X].", ["a", "b"]),
    ],
)
def test_answers_take_the_labels_of_the_homework(asked, labels):
    page = shown(solution_blocks(solve_text(f"X ~ Poisson(3)\n{asked}")))
    assert re.findall(r"^\((\S+)\) Find", page, re.MULTILINE) == labels


def test_a_given_variance_is_not_rooted_and_squared_again():
    text = "X_i ~ Normal(mu, sigma^2); n = 14, s^2 = 6.8; H0: sigma^2 = 4; H1: sigma^2 > 4; find Test"
    page = shown(solution_blocks(solve_text(text)))
    assert "W = 13·6.8/4" in page and "2.607" not in page
