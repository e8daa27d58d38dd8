"""`derive solve`, and a short form for each question."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from derive.cli.files import Source, read_source
from derive.cli.output import Output, output_options, with_options
from derive.cli.status import Status
from derive.errors import InputError
from derive.syntax.questions import QUESTIONS

if TYPE_CHECKING:
    from derive.render.working import Detail
    from derive.steps import Solution

SHORT_FORMS = {name.lower(): question for name, question in QUESTIONS.items() if name != "Solve"}
LONGEST_TIMEOUT = 86_400


def _seconds(context: click.Context, parameter: click.Parameter, seconds: float) -> float:
    if not 0 < seconds <= LONGEST_TIMEOUT:
        raise click.BadParameter(f"give a number of seconds above 0 and at most {LONGEST_TIMEOUT:,}.")
    return seconds


timeout_option = click.option(
    "--timeout",
    default=20.0,
    callback=_seconds,
    metavar="SECONDS",
    help="Give up on a question after this long (20 by default).",
)
detail_option = click.option(
    "--detail",
    type=click.Choice(["answer", "main", "full"]),
    default="full",
    help="The answer alone, the main steps, or every step (the default).",
)
solving_options = with_options(
    detail_option,
    click.option("--simulate", is_flag=True, help="Also confirm each answer by a seeded simulation."),
    timeout_option,
    output_options("json"),
)


def problem_source(name: str) -> Source:
    """A file, or the problem itself when that is what was typed."""
    typed_out = not os.path.exists(name) and not name.endswith(".txt") and ("find " in name or " ~ " in name)
    source = Source(name) if typed_out else read_source(name)
    if "\\documentclass" in source.text:
        mend = f'To check its algebra, run "derive check {name}".'
        raise InputError(f"{name} is a LaTeX document, not a problem file.", mend)
    return source


def solutions_of(source: Source, timeout: float, simulate: bool = False) -> list[Solution]:
    from derive.engine import solve_text

    return solve_text(source.text, None, timeout, simulate, source.folder, source.name)


def inputs_of(source: Source, solutions: Sequence[Solution]) -> list[Path]:
    from derive.syntax.statements import DataFile

    statements = [statement for solution in solutions for statement in solution.statements]
    data = [source.folder / Path(each.path).expanduser() for each in statements if isinstance(each, DataFile)]
    return [*data, source.path] if source.path else data


def status_of(solutions: Sequence[Solution]) -> Status:
    unsolved = any(answer.status == "unsolved" for solution in solutions for answer in solution.answers)
    return Status.UNDECIDED if unsolved else Status.DONE


def answer(
    source: Source, output: Output, detail: Detail, simulate: bool, timeout: float, restate: bool = True
) -> Status:
    from derive.render.records import as_json, solutions_record
    from derive.render.solutions import solution_blocks

    solutions = solutions_of(source, timeout, simulate)
    output.deliver(
        lambda: solution_blocks(solutions, detail, bool(output.plot), restate),
        inputs_of(source, solutions),
        {"json": lambda: as_json(solutions_record(solutions))},
    )
    return status_of(solutions)


@click.command(
    epilog="""\b
Examples:
  derive solve hw3.txt
  derive solve hw3.txt -o hw3.pdf --title "Homework 3" --author "A. Student" --plot
  derive solve "X_i ~ Poisson(lambda); find MLE; find Fisher[lambda]" --detail main"""
)
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@solving_options
def solve(file: str, **options: Any) -> Status:
    """Answer each `find` of a problem file, step by step.

    FILE may be - for standard input, or the problem itself in quotes.
    """
    return answer(problem_source(file), **options)


def short_form(name: str) -> click.Command:
    """`derive mle MODEL theta` is the problem `MODEL; find MLE[theta]`."""
    question = SHORT_FORMS[name]
    required, _, optional = (part.strip() for part in question.arguments.partition("?"))
    usage = " ".join(filter(None, ["MODEL", required, f"[{optional}]" if optional else ""]))
    described = f"{question.help}.\n\nMODEL is one or more statements in quotes, parted by semicolons."

    @click.command(name, help=described, short_help=question.help)
    @click.argument("typed", nargs=-1, required=True, metavar=usage)
    @click.option("--data", metavar="FILE", help="A CSV, TSV or xlsx file, or values such as 'X = 1, 0, 1'.")
    @click.option("--at", metavar="VALUES", help="Numbers to put in, such as 'n = 10, p = 0.3'.")
    @solving_options
    def command(typed: tuple[str, ...], data: str | None, at: str | None, **options: Any) -> Status:
        model, *arguments = typed
        if required and not arguments:
            if "~" in model:
                raise click.UsageError(f"{question.name} needs {required} after the model.")
            model, arguments = "", [model]
        if model.endswith(".txt"):
            raise click.UsageError(f'A file is for "derive solve {model}"; here MODEL is typed out.')
        asked = f"{question.name}[{', '.join(arguments)}]" if arguments else question.name
        lines = [model, data and f"data {data}", at and f"at {at}", f"find {asked}"]
        restate = options["output"].format != "text"
        return answer(Source("\n".join(filter(None, lines))), restate=restate, **options)

    return command
