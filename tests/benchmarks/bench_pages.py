"""A ten-problem homework as a PDF, beside one cold `derive mle`."""

import tempfile
from pathlib import Path

from measuring import Figure, run_python, seconds

PROBLEMS = (
    "X_i ~ Normal(mu, sigma^2); find MLE",
    "X_i ~ Poisson(lambda); data X = 2, 0, 3, 1; find MLE; find Fisher[lambda]",
    "X_i ~ pdf(theta*x^(theta - 1), 0 < x < 1); theta > 0; find MLE; find MoM",
    "X_i ~ Uniform(0, theta); find Bias[MLE[theta], theta]",
    "X_i ~ Bernoulli(p); find MSE[(sum(X_i) + 1)/(n + 2), p]",
    "X_i ~ Exponential(lambda); find CRLB[1/lambda]",
    "X_i ~ Bernoulli(p); p ~ Beta(a, b); find E[p | X]",
    "X_i ~ Normal(mu, sigma^2); data X = 4.1, 5.3, 3.8, 6.0; find CI[mu, 0.95]",
    "X ~ Binomial(n, p); H0: p = 1/2; H1: p > 1/2; data X = 60; at n = 100; find Test",
    "Y_i ~ Normal(alpha + beta*x_i, sigma^2); find MLE[beta]",
)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        homework = Path(folder, "homework.txt")
        homework.write_text(
            "".join(f"# Problem {number}\n{text}\n" for number, text in enumerate(PROBLEMS, 1))
        )
        whole = seconds(
            lambda: run_python("-m", "derive", "solve", homework, "-o", homework.with_suffix(".pdf"))
        )
    cold = seconds(lambda: run_python("-m", "derive", "mle", "X_i ~ Normal(mu, sigma^2)"), repeats=5)
    return [Figure("A ten-problem homework as a PDF", whole / cold, "times a cold `derive mle`", 10)]
