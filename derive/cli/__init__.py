"""The `derive` command. Each subcommand imports its libraries when it runs."""

from __future__ import annotations

import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from derive.cli.commands import derive
from derive.cli.status import Status
from derive.errors import InputError

COLLECT_EVERY = 300_000
"""New objects between two runs of the garbage collector."""
_OPTION = re.compile(r"--.*|-|-[hoqn]|-[qn]\d+|-o\S+\.\w+", re.DOTALL)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    # Importing SymPy makes many objects and no garbage, and only a fit gains by BLAS's threads.
    gc.set_threshold(COLLECT_EVERY)
    if not {"fit", "recommend"} & set(sys.argv[1:2]):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.unraisablehook = _unless_time_limit
    status = run(sys.argv[1:])
    # Spares the collections that Python would make as it exits.
    gc.freeze()
    sys.exit(status)


def _unless_time_limit(event: sys.UnraisableHookArgs) -> None:
    """A time limit that lands in a finaliser is raised again, so Python's traceback for it is noise."""
    if event.exc_type.__name__ != "OutOfTime":
        sys.__unraisablehook__(event)


def run(arguments: Sequence[str]) -> int:
    """Run one command and give its exit status. No failure shows a traceback unless DERIVE_DEBUG is set."""
    # A formula may open with a minus sign. After a space it cannot be taken for an option.
    spaced = [
        " " + each if each.startswith("-") and not _OPTION.fullmatch(each) else each for each in arguments
    ]
    try:
        # Click would otherwise expand the `*` and `~` of a formula on Windows.
        return derive.main(spaced, "derive", standalone_mode=False, windows_expand_args=False) or 0
    except click.ClickException as error:
        error.show()
        return Status.BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        return _fail("Interrupted.", Status.INTERRUPTED)
    except InputError as error:
        return _fail(str(error), Status.BAD_INPUT)
    except OSError as error:
        return _fail(
            ": ".join(filter(None, [str(error.filename or ""), error.strerror])) + ".", Status.BAD_INPUT
        )
    except Exception as error:
        if os.environ.get("DERIVE_DEBUG"):
            raise
        fault = f"derive failed, through no fault of yours ({type(error).__name__}: {error})."
        return _fail(f"{fault}\nSet DERIVE_DEBUG=1 to see where.", Status.UNDECIDED)


def _fail(message: str, status: Status) -> int:
    from derive.render.terminal import printable

    click.echo(printable(message), err=True)
    return status
