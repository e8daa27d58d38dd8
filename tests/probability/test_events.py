"""Probabilities of named events. Expected values are worked by hand from the facts."""

import pytest

from derive import InputError, solve

SCREENING = "P(D) = 0.01; P(T | D) = 0.9; P(T | not D) = 0.1"
PARTS = "P(A) = 0.9; P(B) = 0.8; P(C) = 0.7; A, B, C independent"
VENN = (
    "P(A) = 0.22; P(B) = 0.25; P(C) = 0.28; P(A and B) = 0.11; P(A and C) = 0.05; P(B and C) = 0.07;"
    "P(A and B and C) = 0.01"
)


@pytest.mark.parametrize(
    ("facts", "question", "expected", "rule"),
    [
        (SCREENING, "P(T)", 0.108, "total probability"),
        (SCREENING, "P(D | T)", 1 / 12, "Bayes' rule"),
        (SCREENING, "P(D | T^c)", 1 / 892, "Bayes' rule"),
        (SCREENING, "P(D and T)", 0.009, "the chain rule"),
        (PARTS, "P(A or B or C)", 0.994, "the complement"),
        (PARTS, "P(B | A and (B or C))", 0.8 / 0.94, "independence"),
        (VENN, "P(A or B or C)", 0.53, "inclusion and exclusion"),
        (VENN, "P(not A and not B and C)", 0.17, "take away the part that is not wanted"),
        ("P(A) = 0.4; P(B) = 0.3; A, B disjoint", "P(A or B)", 0.7, "disjoint events add"),
        ("P(A) = 0.3; P(A or B) = 0.6; A, B independent", "P(B)", 3 / 7, "solve"),
        ("P(T) = 0.3; P(T | D) = 0.9; P(T | not D) = 0.1", "P(D | T)", 0.75, "solve"),
        ("P(A) = 2*P(B); P(A or B) = 0.6; P(A and B) = 0", "P(A)", 0.4, "solve those equations"),
        ("P(K) = p; P(C | K) = 1; P(C | not K) = 1/m; at p = 0.5, m = 5", "P(K | C)", 5 / 6, "Bayes' rule"),
    ],
)
def test_event_is_reached_by_the_named_rule(facts, question, expected, rule):
    [found] = solve(f"{facts}; find {question}")
    assert found.value == pytest.approx(expected)
    assert rule in [step.reason for step in found.steps]


@pytest.mark.parametrize(
    "facts",
    [
        "P(A) = 0.3; P(B) = 0.6; P(A and B) = 0.5",
        "P(A) = 0.7; P(B) = 0.6; A, B disjoint",
        "P(A) = 0.5; P(B) = 0.5; P(A and B) = 0.3; A, B independent",
        "P(A) = 0.3; P(not A) = 0.6",
        "P(A) = 1.2",
        "P(B) = 0; P(A | B) = 0.5",
        "P(A) = p; P(A and B) = 0.5; at p = 0.2",
    ],
)
def test_contradictory_facts_are_refused(facts):
    with pytest.raises(InputError, match="contradict|between 0 and 1"):
        solve(f"{facts}; find P(A)")


@pytest.mark.parametrize(
    ("text", "status", "missing"),
    [
        ("P(A) = 0.6; P(B) = 0.5; find P(A or B)", "undefined", "from 0.6 to 1. State P(A ∩ B)"),
        ("P(D) = 0.01; P(T | D) = 0.9; find P(D | T)", "unsolved", "State P(T"),
    ],
)
def test_too_few_facts_name_what_is_missing(text, status, missing):
    [found] = solve(text)
    assert found.status == status
    assert missing in found.reason


def test_nothing_is_conditional_on_a_null_event():
    [found] = solve("P(A) = 0.3; P(B) = 0; find P(A | B)")
    assert found.status == "undefined"


def test_causes_that_add_to_one_are_taken_as_disjoint_and_that_is_a_condition():
    [found] = solve("P(F) = 0.6; P(G) = 0.4; P(E | F) = 0.1; P(E | G) = 0.2; find P(E)")
    assert found.value == pytest.approx(0.14)
    assert found.conditions == ["P(F and G) = 0"]
