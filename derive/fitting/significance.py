"""Standard errors, tests and intervals for a model that was fixed before the data were seen."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from derive.errors import InputError
from derive.fitting.estimators import Estimate, Task, most_likely
from derive.fitting.results import Coefficient, Comparison
from numeric.glm import NORMAL
from numeric.least_squares import EPSILON, Basis, spreads
from numeric.selection import benjamini_hochberg, bonferroni

UPPER_POINT = 0.975


def residual_df(task: Task) -> int:
    return task.X.shape[0] - task.X.shape[1]


def dispersion(task: Task, found: Estimate) -> float | None:
    """The residual standard deviation; 1 where the mean fixes the variance."""
    if task.family is not NORMAL:
        return 1.0
    return float(np.sqrt((found.deviance or 0.0) / residual_df(task))) if residual_df(task) else None


def is_exact(task: Task, found: Estimate) -> bool:
    """Whether the residuals are no more than rounding."""
    return task.family is NORMAL and (found.deviance or 0.0) <= EPSILON**2 * float(task.y @ task.y)


def critical_value(task: Task) -> float:
    from scipy.special import ndtri, stdtrit

    return float(stdtrit(residual_df(task), UPPER_POINT) if task.family is NORMAL else ndtri(UPPER_POINT))


def tested(task: Task, found: Estimate, basis: Basis, names: list[str]) -> list[Coefficient]:
    from scipy.special import ndtr, stdtr

    rows = [Coefficient(name, float(value)) for name, value in zip(names, found.coefficients, strict=True)]
    if (scale := dispersion(task, found)) is None:
        return rows
    errors = (scale * spreads(basis, np.eye(len(rows)))).tolist()
    if is_exact(task, found):
        return [replace(row, se=se) for row, se in zip(rows, errors, strict=True)]
    statistics, reach = found.coefficients / errors, critical_value(task)
    tails = -np.abs(statistics)
    p_values = 2 * (stdtr(residual_df(task), tails) if task.family is NORMAL else ndtr(tails))
    adjusted: list[float | None] = [None] * len(rows)
    if task.options.adjust:
        adjust = bonferroni if task.options.adjust == "bonferroni" else benjamini_hochberg
        adjusted[task.intercept :] = adjust(p_values[task.intercept :]).tolist()
    return [
        Coefficient(
            row.term, row.estimate, se, z, p, q, (row.estimate - reach * se, row.estimate + reach * se)
        )
        for row, se, z, p, q in zip(
            rows, errors, statistics.tolist(), p_values.tolist(), adjusted, strict=True
        )
    ]


def intervals(task: Task, found: Estimate, X: np.ndarray) -> list[tuple[float, float] | None]:
    """For a new observation in a linear model, and for the mean in the others."""
    if found.basis is None or (scale := dispersion(task, found)) is None:
        return [None] * len(X)
    spread = np.hypot(spreads(found.basis, X), task.family is NORMAL)
    centre, margin = found.score(X), critical_value(task) * scale * spread
    return list(
        zip(
            task.family.mean(centre - margin).tolist(),
            task.family.mean(centre + margin).tolist(),
            strict=True,
        )
    )


def compare(task: Task, found: Estimate, smaller: np.ndarray, formula: str) -> Comparison:
    from scipy.special import chdtrc, fdtrc

    dropped = task.X.shape[1] - smaller.shape[1]
    outside = (
        most_likely(task.X, np.ascontiguousarray(column), NORMAL).deviance or 0.0 for column in smaller.T
    )
    if dropped < 1 or any(
        left > 1e-18 * size for left, size in zip(outside, (smaller**2).sum(axis=0), strict=True)
    ):
        raise InputError(
            f"{formula} is not a special case of the larger model.", "Give it some of the same terms."
        )
    if is_exact(task, found) or not residual_df(task):
        raise InputError(
            "The larger model fits exactly, so there is no error to test against.", "Give more rows."
        )
    larger = found.deviance or 0.0
    gain = max((most_likely(smaller, task.y, task.family).deviance or 0.0) - larger, 0.0)
    if task.family is not NORMAL:
        return Comparison(formula, "chi-square", gain, (dropped,), float(chdtrc(dropped, gain)))
    df = residual_df(task)
    ratio = gain / dropped / (larger / df)
    return Comparison(formula, "F", ratio, (dropped, df), float(fdtrc(dropped, df, ratio)))
