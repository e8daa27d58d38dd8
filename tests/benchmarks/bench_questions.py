"""Every question of the acceptance cases in one warm process, verification included, beside importing SymPy."""

import json
import time
from pathlib import Path

import numpy as np
from measuring import Figure, sympy_import_seconds

from derive import solve
from derive.engine import answer, checked_problem
from derive.syntax.source import parse_problem

CASES = Path(__file__).parent.parent / "cases"


def measure():
    solve("U_i ~ Rayleigh(r); find MSE[MLE[r^2], r^2]; find CI[r]; find P(U_1 > 1); at r = 2, n = 9")
    times = {}
    for path in sorted(CASES.glob("solve_*.json")):
        for case in (each for each in json.loads(path.read_text("utf-8")) if "expect" in each):
            start = time.perf_counter()
            [section] = parse_problem(case["problem"])
            problem = checked_problem(section.statements)
            for question in problem.questions:
                answer(question, problem)
                times.setdefault(case["topic"], []).append(
                    (time.perf_counter() - start) / sympy_import_seconds()
                )
                start = time.perf_counter()
    every = sum(times.values(), [])
    return [
        Figure(f"a warm question, median of {len(every)}", np.median(every), "imports", 0.3),
        Figure("the 95th percentile", np.quantile(every, 0.95), "imports", 3),
        *(
            Figure(f"the median of topic {topic}", np.median(times[topic]), "imports", 0.5)
            for topic in sorted(times)
        ),
    ]
