"""`derive examples`: the worked examples, listed, shown, run or bound into a book."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from derive.cli.output import Output, output_options
from derive.cli.progress import progress_bar
from derive.cli.reference import unknown
from derive.cli.solving import detail_option, status_of
from derive.cli.status import Status
from derive.files import read_text

if TYPE_CHECKING:
    from derive.render.document import Block
    from derive.render.working import Detail

_PACKAGE = Path(__file__).parents[1]
_FOLDERS = (_PACKAGE / "worked_examples", _PACKAGE.parent / "worked_examples")
"""In an installed package, and in a checkout."""


class Example(NamedTuple):
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def topic(self) -> str:
        return self.path.parent.name

    @property
    def title(self) -> str:
        heading = re.search(r"[A-Z]+-\d+\w*: (.*?)(?: -->|\}|)$", read_text(self.path), re.MULTILINE)
        return heading[1] if heading else ""

    @property
    def is_problem(self) -> bool:
        return self.path.suffix == ".txt" and not re.search(r"^check\b", read_text(self.path), re.MULTILINE)


def all_examples() -> list[Example]:
    def order(path: Path) -> list[str]:
        return [path.parent.name, *(part.zfill(4) for part in re.split(r"(\d+)", path.stem))]

    folder = next(filter(Path.is_dir, _FOLDERS))
    paths = [path for path in folder.glob("*/*") if path.suffix in (".txt", ".tex", ".md")]
    return [Example(path) for path in sorted(paths, key=order)]


def _names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    names = dict.fromkeys(name for each in all_examples() for name in (each.topic, each.name))
    return [name for name in names if name.lower().startswith(typed.lower())]


@click.command(
    epilog="""\b
Examples:
  derive examples likelihood
  derive examples ML-3 > mine.txt
  derive examples ML-3 --run
  derive examples -o book.pdf --plot"""
)
@click.argument("names", nargs=-1, shell_complete=_names)
@click.option("--run", is_flag=True, help="Work them out. Any format but text implies this.")
@detail_option
@output_options()
def examples(names: tuple[str, ...], run: bool, detail: Detail, output: Output) -> Status:
    """List, show or run the worked examples.

    NAMES are examples or topics; with none, all are meant.
    """
    chosen = _chosen(names)
    inputs = [example.path for example in all_examples()]
    if run or output.plot or output.format != "text":
        statuses = [Status.DONE]
        with progress_bar() as progress:
            blocks: list[Block] = []
            for done, example in enumerate(chosen):
                progress(example.name, done, len(chosen))
                blocks += _chapter(chosen, done)
                pages, status = worked(example, detail, bool(output.plot))
                blocks += pages
                statuses.append(status)
        book = output if names else replace(output, title=output.title or "Worked examples")
        book.deliver(lambda: blocks, inputs)
        return max(statuses)
    if names and not {name.lower() for name in names} & {example.topic for example in chosen}:
        output.deliver(tuple, inputs, {"text": lambda: "\n".join(read_text(each.path) for each in chosen)})
    else:
        output.deliver(tuple, inputs, {"text": lambda: "\n".join(_listing(chosen))})
    return Status.DONE


def _chosen(names: Sequence[str]) -> list[Example]:
    every, chosen = all_examples(), []
    for name in names:
        matching = [each for each in every if name.lower() in (each.name.lower(), each.topic)]
        if not matching:
            raise unknown(
                "example", name, [label for each in every for label in (each.name, each.topic)], "examples"
            )
        chosen += matching
    return chosen or every


def _listing(chosen: Sequence[Example]) -> Iterator[str]:
    for topic, group in groupby(chosen, lambda example: example.topic):
        yield topic
        yield from (f"  {example.name:<8} {example.title}" for example in group)
        yield ""
    yield f'"derive examples {chosen[0].name}" shows one, and --run works it out.\n'


def _chapter(chosen: Sequence[Example], place: int) -> list[Block]:
    from derive.render.document import Heading

    topic = chosen[place].topic
    opens = place == 0 or chosen[place - 1].topic != topic
    several = any(example.topic != topic for example in chosen)
    return [Heading((topic.replace("_", " ").capitalize(),), 0)] if opens and several else []


def worked(example: Example, detail: Detail, plots: bool) -> tuple[Sequence[Block], Status]:
    """A document's slips are what it is there to show, so they do not count against it."""
    if example.is_problem:
        from derive.engine import solve_text
        from derive.render.solutions import solution_blocks

        solutions = solve_text(
            read_text(example.path), folder=example.path.parent, filename=example.path.name
        )
        return solution_blocks(solutions, detail, plots), status_of(solutions)
    from derive.checking import report
    from derive.render.checks import Checked, marked_blocks

    return marked_blocks([Checked(f"{example.name}: {example.title}", report(example.path))]), Status.DONE
