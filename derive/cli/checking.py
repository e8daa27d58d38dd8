"""`derive check`."""

from __future__ import annotations

import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from derive.cli.children import starting_children
from derive.cli.files import missing_file, read_source
from derive.cli.output import Output, output_options
from derive.cli.progress import progress_bar
from derive.cli.solving import timeout_option
from derive.cli.status import Status
from derive.errors import InputError

if TYPE_CHECKING:
    from derive.render.checks import Checked

MOST_WORKERS = 8
_SIGNS = ("=", "<", ">", "~", "approx", "propto", "≈", "∝", "≤", "≥")


@click.command(
    epilog="""\b
Examples:
  derive check hw3.tex
  derive check hw3.tex -o marked.pdf
  derive check submissions/ -o verdicts.csv
  derive check "E[X^2] = Var[X] + E[X]^2\""""
)
@click.argument("files", nargs=-1, required=True, type=click.Path(allow_dash=True, readable=False))
@click.option("--all", "every", is_flag=True, help="List the correct and the given lines too.")
@timeout_option
@output_options("json", "csv", plots=False)
def check(files: tuple[str, ...], every: bool, timeout: float, output: Output) -> Status:
    """Find the wrong line in your own algebra.

    FILES are .txt, .tex, .md, .Rmd or .qmd documents, folders of them, - for standard input, or one claim
    in quotes.
    """
    from derive.checking import report
    from derive.render import checks
    from derive.render.records import as_json

    first, paths = files[0], []
    is_claim = not os.path.exists(first) and any(sign in first for sign in _SIGNS)
    if len(files) == 1 and (is_claim or first == "-"):
        text, name = (first, "claim") if is_claim else (read_source(first).text, "stdin")
        documents, every = [checks.Checked(name, report(text, timeout=timeout))], every or is_claim
    elif len(files) == 1 and not os.path.isdir(first):
        paths = [Path(first)]
        if not os.path.exists(first):
            raise missing_file(paths[0])
        documents = [checks.Checked(first, report(paths[0], timeout=timeout))]
    else:
        paths = _documents(files)
        documents = _check_all(paths, timeout)
    output.deliver(
        lambda: (
            checks.message_blocks(documents, every)
            if output.format == "text"
            else checks.marked_blocks(documents)
        ),
        paths,
        {"json": lambda: as_json(checks.checks_record(documents)), "csv": lambda: checks.as_csv(documents)},
    )
    return status_of(documents)


def status_of(documents: Sequence[Checked]) -> Status:
    if any(document.counts["wrong"] for document in documents):
        return Status.WRONG
    if any(document.error for document in documents):
        return Status.BAD_INPUT
    doubtful = any(document.counts["undecided"] or not document.counts for document in documents)
    return Status.UNDECIDED if doubtful else Status.DONE


def _documents(names: Sequence[str]) -> list[Path]:
    found = [
        path for name in names for path in (_inside(Path(name)) if os.path.isdir(name) else [Path(name)])
    ]
    if not found:
        raise InputError(
            f"There is no document in {', '.join(names)}.", "Documents end in .txt, .tex or .md."
        )
    return list(dict.fromkeys(found))


def _inside(folder: Path) -> list[Path]:
    """Hidden files are passed over, and so are links that lead out of the folder."""
    from derive.checking import SUFFIXES

    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and path.resolve().is_relative_to(folder.resolve())
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _check_all(paths: Sequence[Path], timeout: float) -> list[Checked]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor, as_completed

    from derive.render.checks import Checked

    workers = min(len(paths), os.cpu_count() or 1, MOST_WORKERS)
    # On Ctrl-C a worker ends in silence, and this process reports it.
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_DFL)
    )
    try:
        with progress_bar() as progress:
            progress("Checking", 0, len(paths))
            with starting_children():
                jobs = [pool.submit(_check_one, path, timeout) for path in paths]
            for done, _ in enumerate(as_completed(jobs), 1):
                progress("Checking", done, len(paths))
    finally:
        pool.shutdown(cancel_futures=True)
    return [
        Checked(str(path), error=f"The check failed: {job.exception()!r}")
        if job.exception()
        else job.result()
        for path, job in zip(paths, jobs, strict=True)
    ]


def _check_one(path: Path, timeout: float) -> Checked:
    from derive.checking import report
    from derive.render.checks import Checked

    try:
        return Checked(str(path), report(path, timeout=timeout))
    except InputError as error:
        return Checked(str(path), error=str(error))
