"""What to draw of a fit."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from derive.figures import Figure, Panel, Series
from derive.fitting.design import Design, response_of
from derive.fitting.estimators import FAMILIES, MEASURES, Estimate, Task
from derive.fitting.prose import prose

DRAWN_POINTS = 3000
DRAWN_PATHS = 30
LABELLED_PATHS = 8


def figure_of(task: Task, found: Estimate, design: Design) -> Figure:
    if found.penalty:
        return _paths(task, found, found.penalty, design.names)
    if task.options.model == "adaboost":
        losses = np.array([1.0, *(each.loss for each in found.rounds)])
        panel = Panel(
            ("round",), ("mean exponential loss",), (Series("line", np.arange(len(losses)), losses),)
        )
        return Figure(("The loss after each round",), (panel,))
    drawn = np.random.default_rng(0).permutation(len(task.y))[:DRAWN_POINTS]
    if task.options.model not in FAMILIES:
        return _margin(task, found, design, drawn)
    _, fitted, variance = task.family.moments(found.score(task.X[drawn]))
    response = (design.formula.response.text,)
    residuals = Series("points", fitted, (task.y[drawn] - fitted) / np.sqrt(np.maximum(variance, 1e-12)))
    ends = np.array([fitted.min(), fitted.max()])
    if (
        len(used := {name for term in design.formula.terms for name in term.numbers}) == 1
        and not design.levels
    ):
        first = _curve(task, found, design, used.pop(), drawn)
    else:
        first = Panel(
            ("fitted",), response, (Series("points", fitted, task.y[drawn]), Series("line", ends, ends))
        )
    kind = "residual" if task.options.model == "linear" else "Pearson residual"
    second = Panel(("fitted",), (kind,), (residuals, Series("line", ends, np.zeros(2))))
    return Figure(("The fit and its residuals",), (first, second))


def _curve(task: Task, found: Estimate, design: Design, name: str, drawn: np.ndarray) -> Panel:
    x = design.rows.numbers[name]
    grid = np.linspace(x.min(), x.max(), 200)
    rows = replace(design.rows, numbers={name: grid}, kept=np.ones(len(grid), bool))
    columns = [np.ones(len(grid))] * task.intercept + [
        rows.values(term, design.rows) for term, _ in design.columns
    ]
    curve = Series("line", grid, task.family.mean(found.score(np.column_stack(columns))), ("fit",))
    return Panel((name,), (design.formula.response.text,), (Series("points", x[drawn], task.y[drawn]), curve))


def _paths(task: Task, found: Estimate, penalty: float, names: list[str]) -> Figure:
    penalties = found.curve.penalties if found.curve else task.penalised.grid()
    paths, chosen = np.array(list(task.penalised.path(penalties))), Series("rule", np.array([penalty]))
    largest = [at for at in np.argsort(-np.abs(paths).max(axis=0)) if at >= task.intercept][:DRAWN_PATHS]
    lines = [
        Series("line", penalties, paths[:, at], (names[at],) if rank < LABELLED_PATHS else ())
        for rank, at in enumerate(largest)
    ]
    panels = [Panel(prose("$lambda$"), ("coefficient",), (*lines, chosen), log_x=True)]
    if found.curve:
        errors = Series("line", penalties, found.curve.errors)
        panels.append(
            Panel(
                prose("$lambda$"), (f"held-out {MEASURES[task.options.model]}",), (errors, chosen), log_x=True
            )
        )
    return Figure(("The coefficients as the penalty grows",), tuple(panels))


def _margin(task: Task, found: Estimate, design: Design, drawn: np.ndarray) -> Figure:
    """In the plane of two predictors, and otherwise along the score."""
    beta, X, support = (
        found.coefficients,
        task.X,
        np.intersect1d(drawn, found.margin.support if found.margin else []),
    )
    labels = response_of(design.formula.response, design.rows, "svm")[1]
    groups = [
        (f"class {label}{note}", rows[task.y[rows] == code])
        for note, rows in (("", np.setdiff1d(drawn, support)), (", support vector", support))
        for code, label in enumerate(labels)
    ]
    if len(beta) == 3 and abs(beta[2]) * np.ptp(X[:, 2]) > 0.1 * abs(beta[1]) * np.ptp(X[:, 1]):
        across, up, titles = X[:, 1], X[:, 2], design.names[1:]
        ends = np.array([across.min(), across.max()])
        lines = [
            Series("line", ends, (level - beta[0] - beta[1] * ends) / beta[2], (label,))
            for level, label in ((0, "boundary"), (-1, "score -1"), (1, "score 1"))
        ]
    else:
        across, up, titles = found.score(X), task.y, ["score", "class"]
        lines = [Series("rule", np.array([-1.0, 0.0, 1.0]), label=("boundary and margins",))]
    points = [Series("points", across[rows], up[rows], (label,)) for label, rows in groups]
    return Figure(
        ("The separating hyperplane and its margins",),
        (Panel((titles[0],), (titles[1],), (*points, *lines)),),
    )
