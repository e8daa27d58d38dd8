"""A child process with a cap on its memory, and on the processor time of each call."""

import io
import multiprocessing
import os
import resource
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

MEMORY_BYTES = 3 * 2**30
CPU_SECONDS = 30


def cap():
    """Allow CPU_SECONDS more."""
    hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + CPU_SECONDS, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    # A test run in the background inherits deafness to Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _under_cap(function, arguments):
    # Each of BLAS's threads reserves address space.
    os.environ.update(OPENBLAS_NUM_THREADS="1", DERIVE_DEBUG="1")
    cap()
    return function(*arguments)


class Child:
    """It serves many calls, so that its imports are paid for once. One that a cap has ended is replaced."""

    def __init__(self):
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def __call__(self, function, *arguments):
        try:
            return self.pool.submit(_under_cap, function, arguments).result()
        except BrokenProcessPool:
            self.__init__()
            raise


capped = Child()


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def command(arguments, text):
    from derive.cli import run

    sys.stdin = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        return Ran(run(arguments), out.getvalue(), err.getvalue())


def command_with_less_time(arguments, text):
    from unittest.mock import patch

    with patch("derive.engine.DEFAULT_SECONDS", 0.2):
        return command([*arguments, "--timeout", "0.2"], text)


def post(fields):
    """To the local page's server, with no socket."""
    from types import SimpleNamespace

    from derive.web.app import create_app
    from derive.web.jobs import perform

    reply = create_app(SimpleNamespace(perform=perform), 20).test_client().post("/run", json=fields)
    return reply.status_code, reply.json
