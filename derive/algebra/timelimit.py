"""Time limits without signals: a watchdog thread raises in the working thread, on any platform.

It cannot interrupt one long call into C, so under a limit SymPy is kept from starting on a huge exact number.
"""

from __future__ import annotations

import _thread
import ctypes
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar

import sympy as sp

from derive.errors import Unsolved

Returned = TypeVar("Returned")
REPEAT_SECONDS = 0.25
"""The exception is raised again at this interval, in case a bare `except` swallowed it."""
MAX_EXACT_DIGITS = 1_000_000
MAX_DIGITS_UNDER_A_ROOT = 2_000
"""SymPy tests such a number for primality."""


class OutOfTime(BaseException):
    """Not an Exception, so that no library's `except Exception` swallows it."""


class _Limits(threading.local):
    def __init__(self) -> None:
        self.remaining: list[Callable[[], float]] = []
        """The seconds left to each limit that is in force."""


_limits = _Limits()


def _interrupt(thread: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(OutOfTime))


@contextmanager
def time_limit(seconds: float, clock: Callable[[], float] = time.monotonic) -> Iterator[None]:
    """Raise OutOfTime in the block once the seconds have passed. Limits nest."""
    worker, depth, deadline = threading.get_ident(), len(_limits.remaining), clock() + seconds
    running, guard = threading.Lock(), threading.Lock()
    finished = False

    def remaining() -> float:
        return deadline - clock()

    def watch() -> None:
        wait = seconds
        while not running.acquire(timeout=min(max(wait, 0), threading.TIMEOUT_MAX)):
            if (wait := remaining()) > 0:
                continue
            with guard:
                if finished:
                    return
                _interrupt(worker)
            wait = REPEAT_SECONDS

    running.acquire()
    try:
        _limits.remaining.append(remaining)
        # Thread.start would wait for ever if an outer limit interrupted the new thread as it began.
        _thread.start_new_thread(watch, ())
        yield
    finally:
        # A plain assignment comes first, since the exception can arrive at any call.
        finished = True
        try:
            with guard:
                running.release()
        finally:
            del _limits.remaining[depth:]


def within(seconds: float, function: Callable[..., Returned], *arguments: Any) -> Returned | None:
    """The function's result, or None if it takes too long. An enclosing limit still raises.

    These are seconds of processor time, so that a busy machine gives the same answers as an idle one.
    """
    try:
        with time_limit(seconds, time.process_time):
            return function(*arguments)
    except OutOfTime:
        if any(remaining() <= 0 for remaining in _limits.remaining):
            raise
        return None


def _unless_out_of_time(report: Callable[[Any], object]) -> Callable[[Any], object]:
    """A finaliser that is interrupted cannot pass the exception on, and Python would print it. It is raised again."""
    return lambda lost: None if lost.exc_type is OutOfTime else report(lost)


sys.unraisablehook = _unless_out_of_time(sys.unraisablehook)


def _digits_of_power(base: sp.Rational, exponent: sp.Expr) -> float:
    if not isinstance(exponent, sp.Rational):
        return 0
    digits = math.log10(max(abs(base.p), base.q))
    if exponent.q > 1 and digits > MAX_DIGITS_UNDER_A_ROOT:
        return math.inf
    return digits * min(abs(exponent.p) // exponent.q, sys.maxsize)


def _digits_of_factorial(_: type, count: sp.Expr) -> float:
    if not (isinstance(count, sp.Integer) and count.p > 0):
        return 0
    return math.lgamma(min(count.p, sys.maxsize) + 1) / math.log(10)


def _digits_of_gamma(owner: type, point: sp.Expr) -> float:
    is_half = isinstance(point, sp.Rational) and point.q == 2
    return _digits_of_factorial(owner, sp.Integer(abs(point.p) // 2)) if is_half else 0


def _guarded(method: Callable[[Any, Any], Any], digits: Callable[[Any, Any], float]) -> Any:
    @wraps(method)
    def guarded(owner: Any, argument: Any) -> Any:
        if _limits.remaining and digits(owner, argument) > MAX_EXACT_DIGITS:
            raise Unsolved(
                "An exact number here has too many digits to work with. "
                "Write a letter for the large number, and give its value with `at`."
            )
        return method(owner, argument)

    return guarded


# Any substitution or product can reach these four, and SymPy has no hook before them.
# Outside a time limit they act as before, so a program's own use of SymPy is untouched.
sp.Integer._eval_power = _guarded(sp.Integer._eval_power, _digits_of_power)
sp.Rational._eval_power = _guarded(sp.Rational._eval_power, _digits_of_power)
sp.factorial.eval = classmethod(_guarded(sp.factorial.eval.__func__, _digits_of_factorial))
sp.gamma.eval = classmethod(_guarded(sp.gamma.eval.__func__, _digits_of_gamma))
