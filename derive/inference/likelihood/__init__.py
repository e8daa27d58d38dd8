"""The likelihood of any model, and what follows from it."""

from __future__ import annotations

import sympy as sp

from derive.inference.likelihood.product import likelihood_of
from derive.inference.likelihood.questions import estimates
from derive.work import Work

__all__ = ["estimates", "likelihood_of", "log_likelihood"]


def log_likelihood(work: Work) -> sp.Expr:
    """Derive the log-likelihood on the board, and return it in the problem's own letters."""
    objective = likelihood_of(work).logarithm(work)
    return objective.letters.back(objective.spelled_out(objective.expression))
