"""Exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    DONE = 0
    WRONG = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    INTERRUPTED = 130
