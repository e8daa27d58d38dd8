"""Starting a child process that Ctrl-C cannot catch half loaded."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def starting_children() -> Iterator[None]:
    """A child inherits the deafness, and so prints no traceback if Ctrl-C comes during its imports."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
