"""`derive hint`."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path

import click

from derive.cli.files import read_source
from derive.cli.output import Output, output_options
from derive.cli.solving import inputs_of, problem_source, solutions_of, timeout_option
from derive.cli.status import Status
from derive.errors import InputError


@click.command(
    epilog="""\b
Examples:
  derive hint "X_i ~ Poisson(lambda); find MLE"
  derive hint hw3.txt --question 2 --step 4
  derive hint hw3.txt --work attempt.tex"""
)
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@click.option(
    "--question", "-q", type=click.IntRange(1), default=1, metavar="K", help="Hint at the Kth `find`."
)
@click.option("--step", "-n", type=click.IntRange(1), metavar="N", help="Go straight to the Nth hint.")
@click.option("--work", type=click.Path(readable=False), help="Your work so far: .txt, .tex or Markdown.")
@timeout_option
@output_options(plots=False)
def hint(
    file: str, question: int, step: int | None, work: str | None, timeout: float, output: Output
) -> Status:
    """Give the next move, and withhold the answer.

    Your own `check` lines in FILE, or the document named by --work, are checked first; the hint is then
    about what comes after them.
    """
    from derive.render.tutor import Tutor, without_work, work_beside, work_in

    source, attempt = problem_source(file), read_source(work) if work else None
    solutions = solutions_of(source._replace(text=without_work(source.text)), timeout)
    answers = [answer for solution in solutions for answer in solution.answers]
    if question > len(answers):
        raise InputError(f"There is no question {question}.", f"Choose one from 1 to {len(answers)}.")
    answer, inputs = answers[question - 1], inputs_of(source, solutions)
    if attempt:
        inputs.append(Path(attempt.name))
        tutor = Tutor(answer, work_beside(answer, attempt.text, Path(attempt.name).suffix or ".txt", timeout))
    else:
        tutor = Tutor(answer, work_in(source.text, timeout))
    number = step or 1
    output.deliver(partial(tutor.hint, number), inputs)
    talking = not (step or output.path or file == "-") and output.format == "text"
    talking = talking and sys.stdin.isatty() and sys.stdout.isatty()
    while talking and number < tutor.hints_left and click.confirm("\nAnother hint?", default=True):
        number += 1
        output.deliver(partial(tutor.hint, number, repeat=False))
    if not talking and number < tutor.hints_left:
        click.echo(f"--step {number + 1} gives the next hint.", err=True)
    return Status.WRONG if tutor.slip else Status.UNDECIDED if answer.status == "unsolved" else Status.DONE
