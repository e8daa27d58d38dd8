"""Time limits without signals: a watchdog thread raises in the working thread, on any platform.

It cannot interrupt one long call into C, such as a huge power.
"""

from __future__ import annotations

import ctypes
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

Returned = TypeVar("Returned")
REPEAT_SECONDS = 0.25
"""The exception is raised again at this interval, in case a bare `except` swallowed it."""


class OutOfTime(BaseException):
    """Not an Exception, so that no library's `except Exception` swallows it."""


class _Limits(threading.local):
    def __init__(self) -> None:
        self.deadlines: list[float] = []


_limits = _Limits()


def _interrupt(thread: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(OutOfTime))


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise OutOfTime in the block once the seconds have passed. Limits nest."""
    worker, depth = threading.get_ident(), len(_limits.deadlines)
    running, guard = threading.Lock(), threading.Lock()
    finished = False

    def watch() -> None:
        wait = min(max(seconds, 0), threading.TIMEOUT_MAX)
        while not running.acquire(timeout=wait):
            with guard:
                if finished:
                    return
                _interrupt(worker)
            wait = REPEAT_SECONDS

    running.acquire()
    try:
        _limits.deadlines.append(time.monotonic() + seconds)
        threading.Thread(target=watch, daemon=True).start()
        yield
    finally:
        # A plain assignment comes first, since the exception can arrive at any call.
        finished = True
        try:
            with guard:
                running.release()
        finally:
            del _limits.deadlines[depth:]


def within(seconds: float, function: Callable[..., Returned], *arguments: Any) -> Returned | None:
    """The function's result, or None if it takes too long. An enclosing limit still raises."""
    try:
        with time_limit(seconds):
            return function(*arguments)
    except OutOfTime:
        if any(deadline <= time.monotonic() for deadline in _limits.deadlines):
            raise
        return None
