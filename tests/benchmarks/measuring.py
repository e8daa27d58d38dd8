"""What every benchmark shares. Figures are ratios beside a peer measured in the same run."""

import statistics
import subprocess
import sys
import time
from functools import cache
from typing import NamedTuple


class Figure(NamedTuple):
    work: str
    measured: float
    unit: str
    target: float
    at_most: bool = True

    @property
    def met(self):
        return self.measured <= self.target if self.at_most else self.measured >= self.target


def seconds(function, repeats=3):
    """The median wall time of some calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run_python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], check=True, capture_output=True, encoding="utf-8"
    ).stdout


@cache
def sympy_import_seconds():
    return seconds(lambda: run_python("-c", "import sympy"), repeats=7)


def peak_megabytes(code):
    """The peak resident memory of a fresh process that runs the code (Linux only)."""
    report = "print([row for row in open('/proc/self/status') if row.startswith('VmHWM')][0].split()[1])"
    return int(run_python("-c", f"{code}\n{report}").split()[-1]) / 1024
