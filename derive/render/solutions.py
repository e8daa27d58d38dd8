"""Solved problems as the blocks of a page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_lowercase

import numpy as np

from derive.errors import Unsolved
from derive.numbers import numeral
from derive.render.document import Block, Boxed, Given, Heading, Paragraph, Picture
from derive.render.rates import with_rates_labelled
from derive.render.repeats import not_yet_shown, with_citations
from derive.render.working import Detail, joined, working
from derive.steps import Answer, Solution, Step, Words
from derive.syntax.statements import Data
from derive.syntax.tree import (
    Call,
    Dots,
    Group,
    Logic,
    Matrix,
    Neg,
    Node,
    Num,
    PlusMinus,
    Rel,
    Sym,
    relation,
    walk,
)

DATA_SHOWN = 24
FULL_DIGITS = 14
"""Beyond these, a float holds noise."""
_ITERATIONS = ("Newton", "GradientAscent", "EM")
_INTERVALS = ("CI", "Credible")


def solution_blocks(
    solutions: Sequence[Solution], detail: Detail = "full", plots: bool = False, restate: bool = True
) -> tuple[Block, ...]:
    blocks: list[Block] = []
    for number, solution in enumerate(solutions, 1):
        if solution.heading or len(solutions) > 1:
            blocks.append(Heading((_numbered(solution.heading, number, len(solutions)),), 1))
        if restate and solution.statements:
            blocks.append(Given(tuple(map(shortened, solution.statements))))
        blocks += _answers(solution, detail, plots, restate or len(solution.answers) > 1)
    return tuple(blocks)


def _numbered(heading: str, number: int, count: int) -> str:
    """A heading that brings its own number keeps it."""
    if not heading:
        return f"Problem {number}"
    has_number = any(character.isdigit() for word in heading.split()[:2] for character in word)
    return heading if has_number or count == 1 else f"{number}. {heading}"


def shortened(statement: Node) -> Node:
    """With a long list of data cut short."""
    if isinstance(statement, Data) and len(statement.items) > DATA_SHOWN:
        return replace(statement, items=(*statement.items[:8], Dots(), statement.items[-1]))
    return statement


def _answers(solution: Solution, detail: Detail, plots: bool, titled: bool) -> Iterator[Block]:
    shown: list[Step] = []
    plotted: list[object] = []
    earlier: dict[str, Sequence[Step]] = {}
    answers = map(with_rates_labelled, solution.answers)
    for label, answer, title in zip(_labels(solution), answers, _question_titles(solution), strict=False):
        if titled:
            yield Heading(title, 2)
        fresh = not_yet_shown(answer.steps, shown)
        if detail != "answer" and len(fresh) < len(answer.steps) - 1:
            yield Paragraph(("This builds on the steps above.",), "quiet")
        yield from answer_blocks(answer, detail, with_citations(fresh, earlier))
        earlier[label] = answer.steps
        shown += answer.steps
        if plots:
            yield from _plot(answer, plotted)


def _plot(answer: Answer, plotted: list[object]) -> Iterator[Block]:
    """Its plot, unless that is among those `plotted`. A plot that fails costs the page nothing else."""
    try:
        figure = answer.figure() if answer.figure else None
    except Unsolved:
        return
    except Exception as error:
        yield Paragraph((f"The plot could not be drawn ({type(error).__name__}: {error}).",), "quiet")
        return
    if figure:
        curves = [
            (each.label, np.asarray(each.x).tobytes()) for panel in figure.panels for each in panel.series
        ]
        if (figure.caption, curves) not in plotted:
            plotted.append((figure.caption, curves))
            yield Picture(figure)


def _question_titles(solution: Solution) -> list[Words]:
    asked = [_as_asked(answer) for answer in solution.answers]
    if len(asked) == 1:
        return [("Find ", *asked[0])]
    return [
        (f"({label}) Find ", *question) for label, question in zip(_labels(solution), asked, strict=False)
    ]


def _labels(solution: Solution) -> Sequence[str]:
    """The homework's own, where every question has one. Several answers to (b) are (b.1), (b.2)."""
    count, parts = len(solution.answers), solution.parts
    if len(parts) == count and all(parts):
        return [
            f"{part}.{rank}" if size > 1 else part
            for part, size in Counter(parts).items()
            for rank in range(1, size + 1)
        ]
    return ascii_lowercase if count <= len(ascii_lowercase) else [str(place + 1) for place in range(count)]


def _as_asked(answer: Answer) -> Words:
    finds = answer.problem.questions if answer.problem else ()
    for find in (each for each in finds if each.typed == answer.question):
        values = (" at ", Group(find.settings, "")) if find.settings else ()
        return _named(find.question, answer), *values
    return (answer.question,)


def _named(node: Node, answer: Answer) -> Node:
    return answer.problem.habits.named(node) if answer.problem else node


def answer_blocks(
    answer: Answer, detail: Detail = "full", steps: Sequence[Step] | None = None
) -> list[Block]:
    blocks = working(answer.steps if steps is None else steps, detail)
    if answer.status in ("exact", "numeric"):
        blocks += [Boxed(lines)] if (lines := result_lines(answer)) else []
    elif answer.status == "undefined":
        blocks.append(Paragraph((f"Undefined. {answer.reason}",)))
    else:
        blocks.append(Paragraph((f"Unsolved. {answer.reason}",), "doubt"))
    if answer.requires:
        blocks.append(
            Paragraph(("This needs ", *joined([(each,) for each in answer.requires], " and "), "."))
        )
    blocks += [Paragraph(remark) for remark in answer.remarks]
    return blocks + _what_was_checked(answer)


def result_lines(answer: Answer) -> tuple[Node, ...]:
    """`name = formula ≈ number`, a line for each name."""
    subject, formula, value = _named(answer.subject, answer), answer.brief or answer.formula, answer.value
    asked = _as_asked(answer)[0]
    if isinstance(asked, Call) and asked.name in _ITERATIONS and formula and value is not None:
        # The formula is the update rule, and the value is where it leads.
        return (*result_lines(replace(answer, value=None)), relation(subject, "->", numeral(value)))
    if isinstance(formula, Rel | Logic):
        return (formula,)
    if isinstance(subject, Group) and answer.sign == "=":
        count = len(subject.items)
        formulas = formula.items if isinstance(formula, Group) else [None] * count * (formula is None)
        values = value if isinstance(value, list) else [None] * count * (value is None)
        if len(formulas) == len(values) == count:
            parts = zip(subject.items, formulas, values, strict=True)
            return tuple(line for name, part, number in parts for line in _result(name, "=", part, number))
    return _result(subject, answer.sign, formula, None if answer.sign in ("~", "propto") else value)


def _result(subject: Node, sign: str, formula: Node | None, value: float | list | None) -> tuple[Node, ...]:
    operands, signs = [subject], []
    if formula is not None and (formula != subject or value is None):
        operands, signs = [subject, formula], [sign]
    if value is not None and not (formula and _is_numerals(formula)):
        shown = numeral(value)
        operands.append(
            Group(shown.items, _brackets(subject, formula)) if isinstance(shown, Group) else shown
        )
        is_bound = not signs and sign in ("<", "<=", ">", ">=")
        signs.append(sign if is_bound else "=" if shown == numeral(value, FULL_DIGITS) else "approx")
    if len(operands) == 2 and operands[1] == subject:
        return (subject,)
    return (Rel(tuple(operands), tuple(signs)),) if signs else ()


def _is_numerals(formula: Node) -> bool:
    return all(isinstance(part, Num | Neg | Group | Matrix) or part == Sym("oo") for part in walk(formula))


def _brackets(subject: Node, formula: Node | None) -> str:
    if isinstance(formula, Group) and formula.brackets:
        return formula.brackets
    interval = isinstance(formula, PlusMinus) or (isinstance(subject, Call) and subject.name in _INTERVALS)
    return "[]" if interval else "()"


def _what_was_checked(answer: Answer) -> list[Block]:
    counts = Counter(step.verified for top in answer.steps for step in top.walk() if step.line)
    if unchecked := counts["unchecked"]:
        marked = "it is" if unchecked == 1 else "they are"
        return [
            Paragraph(
                (f"{unchecked} of {counts.total()} steps could not be checked; {marked} marked.",), "doubt"
            )
        ]
    if not counts["symbolic"] + counts["numeric"]:
        return [Paragraph(("Each line is a definition or a named result.",), "quiet")] if counts else []
    labels = {"symbolic": "proved", "numeric": "confirmed numerically", "given": "given"}
    tally = ", ".join(
        f"{count} {labels[label]}" for label in labels for kind, count in counts.items() if kind == label
    )
    if answer.status == "unsolved":
        return [Paragraph((f"The steps so far were checked: {tally}.",), "quiet")]
    return [Paragraph((f"Every step checked: {tally}.",), "good")]
