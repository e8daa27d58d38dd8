"""Typeset results in Jupyter, and the `%%derive` cell magic."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from derive.errors import InputError
from derive.render.document import Block, Document, Picture
from derive.render.markdown import as_markdown
from derive.steps import Answer, Solution

if TYPE_CHECKING:
    from derive.render.working import Detail

MAGIC_WORDS = ("answer", "main", "full", "plot", "check")


def markdown_of(result: Any) -> str | None:
    """An answer, a link, a list of either, or a fit."""
    items = result if isinstance(result, list) else [result]
    return as_markdown(Document(tuple(_blocks(items)))) if items else None


def _blocks(items: Sequence[Any]) -> Sequence[Block]:
    if isinstance(items[0], Answer):
        from derive.render.solutions import solution_blocks

        return solution_blocks([Solution("", (), tuple(items))], restate=False)
    if hasattr(items[0], "verdict"):
        from derive.checking.link import Report
        from derive.render.checks import Checked, marked_blocks

        return marked_blocks([Checked("", Report(tuple(items)))])
    from derive.render.fits import fit_blocks

    return fit_blocks(items[0])


def register_magic(shell: Any) -> None:
    def derive(line: str, cell: str) -> None:
        """Solve the problem in this cell. The first line may say: answer, main or full; plot; check.

        The answers, or the links, are left in the variable `derived`.
        """
        from IPython.core.error import UsageError

        words = line.replace("--", " ").replace("detail", " ").split()
        if unknown := [word for word in words if word not in MAGIC_WORDS]:
            raise UsageError(f"%%derive does not know {unknown[0]}. It takes {', '.join(MAGIC_WORDS)}.")
        try:
            shell.user_ns["derived"], blocks = _checked(cell) if "check" in words else _solved(cell, words)
        except InputError as error:
            raise UsageError(str(error)) from None
        _display(blocks)

    shell.register_magic_function(derive, "cell")


def _checked(cell: str) -> tuple[list[Any], Sequence[Block]]:
    from derive.checking import report
    from derive.render.checks import Checked, marked_blocks

    found = report(cell)
    return list(found.links), marked_blocks([Checked("", found)])


def _solved(cell: str, words: Sequence[str]) -> tuple[list[Any], Sequence[Block]]:
    from derive.engine import solve_text
    from derive.render.solutions import solution_blocks

    detail: Detail = "answer" if "answer" in words else "main" if "main" in words else "full"
    solutions = solve_text(cell, folder=Path())
    answers = [answer for solution in solutions for answer in solution.answers]
    return answers, solution_blocks(solutions, detail, "plot" in words)


def _display(blocks: Sequence[Block]) -> None:
    from itertools import groupby

    from IPython.display import Markdown, display

    for is_picture, run in groupby(blocks, lambda block: isinstance(block, Picture)):
        document = Document(tuple(run))
        display(*document.figures if is_picture else [Markdown(as_markdown(document))])
