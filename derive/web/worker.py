"""One process does the mathematics, so that the server stays responsive and a question can be stopped."""

from __future__ import annotations

import multiprocessing
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

from derive.web.jobs import Job, Reply, perform


def _serve(connection: Any) -> None:
    with suppress(EOFError, OSError, KeyboardInterrupt):
        import_module("derive.engine")
        while True:
            connection.send(perform(connection.recv()))


class Worker:
    def __init__(self) -> None:
        self._busy = threading.Lock()
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def perform(self, job: Job) -> Reply:
        with self._busy:
            if not self._process.is_alive():
                self._start()
            try:
                self._connection.send(job)
                return self._connection.recv()
            except (EOFError, OSError):
                self.close()
                return {"error": {"cause": "The work was stopped."}}

    def stop(self) -> None:
        """End the job in hand, if there is one."""
        if self._busy.locked():
            self._process.terminate()

    def close(self) -> None:
        self._process.terminate()
        self._process.join()
