"""A cold `derive mle` on the normal model, beside importing SymPy."""

import statistics

from measuring import Figure, peak_megabytes, run_python, seconds

MODEL = "X_i ~ Normal(mu, sigma^2)"


def measure():
    def ratio():
        own = seconds(lambda: run_python("-m", "derive", "mle", MODEL), repeats=1)
        return own / seconds(lambda: run_python("-c", "import sympy"), repeats=1)

    memory = peak_megabytes(f"from derive.cli import run; run(['mle', '{MODEL}'])")
    return [
        Figure(
            "cold `derive mle`, normal model", statistics.median(ratio() for _ in range(11)), "imports", 2.5
        ),
        Figure("its peak memory", memory, "MB", 200),
    ]
