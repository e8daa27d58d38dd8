"""Checking a document: the time of a link beside importing SymPy, and how it grows with length."""

import json
import statistics
from pathlib import Path

from measuring import Figure, peak_megabytes, seconds, sympy_import_seconds

from derive.checking import report

CHAIN = r"""
Let $X_i \sim \text{Poisson}(\lambda)$ and $T = \bar{X} + @$.
\begin{align*}
E[(T - \lambda)^2] &= \text{Var}(T) + (E[T] - \lambda)^2 \\
 &= \frac{1}{n^2}\sum_{i=1}^n \text{Var}(X_i) + @^2 \\
 &= \frac{n\lambda}{n^2} + @^2 \\
 &= \frac{\lambda + @^2 n}{n} \\
\sum_{i=1}^n (x_i - @)^2 &= \sum_{i=1}^n (x_i^2 - 2 \cdot @ x_i + @^2) \\
 &= \sum_{i=1}^n x_i^2 - 2 \cdot @ n\bar{x} + @^2 n \\
\frac{d}{d\lambda} \lambda^{@} e^{-\lambda} &= @ \lambda^{@ - 1} e^{-\lambda} - \lambda^{@} e^{-\lambda} \\
 &= (@ - \lambda) \lambda^{@ - 1} e^{-\lambda}
\end{align*}
"""


def document(links):
    """Ten links to a part, and no two parts alike."""
    return "".join(CHAIN.replace("@", str(part + 2)) for part in range(links // 10))


def link_seconds():
    """Each link of the acceptance documents, at its document's mean."""
    times = []
    for path in sorted((Path(__file__).parents[1] / "cases").glob("check_*.json")):
        for case in json.loads(path.read_text("utf-8")):
            count = len(report(case["document"], suffix=case["suffix"]).links)
            taken = seconds(lambda case=case: report(case["document"], suffix=case["suffix"]), repeats=1)
            times += [taken / count] * count
    return times


def measure():
    median = statistics.median(link_seconds()) / sympy_import_seconds()
    short, long = (seconds(lambda count=count: report(document(count)), repeats=1) for count in (100, 1000))
    folder = str(Path(__file__).parent)
    code = f"import sys; sys.path.insert(0, {folder!r}); from bench_checking import *; report(document(1000))"
    return [
        Figure("the median link of a checked document", median, "imports", 0.1),
        Figure("checking 1,000 links beside 100", long / short, "times", 12),
        Figure("its peak memory", peak_megabytes(code), "MB", 300),
    ]
