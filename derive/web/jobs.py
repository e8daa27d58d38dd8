"""What the page can ask for. A job is plain data, and so is its reply."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from derive.errors import InputError
from derive.render.document import Block, Document, Given, Heading
from derive.render.html import Markup

if TYPE_CHECKING:
    from derive.render.checks import Checked
    from derive.steps import Solution

Reply = dict[str, Any] | bytes
READ_SHOWN = 200
"""The most statements that the page echoes."""


class Job(NamedTuple):
    action: str
    text: str
    checking: bool = False
    uploads: tuple[tuple[str, bytes], ...] = ()
    room: float = 38
    question: int = 0
    hint: int = 1
    timeout: float = 20


def perform(job: Job) -> Reply:
    from derive.engine import RECURSION_LIMIT

    sys.setrecursionlimit(RECURSION_LIMIT)
    try:
        return ACTIONS[job.action](job)
    except InputError as error:
        error.within(job.text)
        return {"error": {"cause": error.cause, "mend": error.mend, "line": error.line, "span": error.span}}
    except Exception as error:
        return {"error": {"cause": f"derive failed, through no fault of yours ({error!r})."}}


def _markup(job: Job, blocks: Sequence[Block]) -> str:
    return Markup(job.room, folded=True).article(Document(tuple(blocks)))


@lru_cache(maxsize=8)
def _solutions(text: str, uploads: tuple[tuple[str, bytes], ...], timeout: float) -> list[Solution]:
    """With no folder, the engine reads no file."""
    from derive.engine import solve_text
    from derive.model.tables import Upload

    return solve_text(text, {name: Upload(name, content) for name, content in uploads}, timeout, folder=None)


@lru_cache(maxsize=8)
def _checked(text: str, timeout: float) -> Checked:
    from derive.checking import report
    from derive.render.checks import Checked

    return Checked("", report(text, timeout=timeout))


def _blocks(job: Job, plots: bool = True, restate: bool = True) -> Sequence[Block]:
    from derive.render.checks import marked_blocks
    from derive.render.solutions import solution_blocks

    if job.checking:
        return marked_blocks([_checked(job.text, job.timeout)])
    return solution_blocks(_solutions(job.text, job.uploads, job.timeout), plots=plots, restate=restate)


def _read(job: Job) -> Reply:
    from derive.checking import claims
    from derive.render.solutions import shortened
    from derive.render.tutor import without_work
    from derive.syntax.source import parse_problem
    from derive.syntax.statements import Find

    if job.checking:
        read = claims(job.text)[:READ_SHOWN]
        return {"html": _markup(job, [Given(tuple(map(shortened, read)))]) if read else ""}
    blocks: list[Block] = []
    questions = []
    for section in parse_problem(without_work(job.text))[:READ_SHOWN]:
        blocks += [Heading((section.heading,), 1)] * bool(section.heading)
        blocks.append(Given(tuple(map(shortened, section.statements[:READ_SHOWN]))))
        questions += [each.typed for each in section.statements if isinstance(each, Find)]
    return {"html": _markup(job, blocks), "questions": questions}


def _run(job: Job) -> Reply:
    return {
        "html": _markup(job, _blocks(job, restate=False)),
        "status": "Checked." if job.checking else "Done.",
    }


def _hint(job: Job) -> Reply:
    from derive.render.tutor import Tutor, without_work, work_in

    solutions = _solutions(without_work(job.text), job.uploads, job.timeout)
    answers = [answer for solution in solutions for answer in solution.answers]
    tutor = Tutor(answers[min(job.question, len(answers) - 1)], work_in(job.text, job.timeout))
    return {"html": _markup(job, tutor.hint(job.hint))}


def _latex(job: Job) -> Reply:
    from derive.render.tex import as_latex

    return {"latex": as_latex(Document(tuple(_blocks(job, plots=False))), fragment=True)}


def _pdf(job: Job) -> Reply:
    from derive.render.pdf import as_pdf

    return as_pdf(Document(tuple(_blocks(job))))


ACTIONS: dict[str, Callable[[Job], Reply]] = {
    "read": _read,
    "run": _run,
    "hint": _hint,
    "latex": _latex,
    "pdf": _pdf,
}
