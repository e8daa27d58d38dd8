"""`fit`: from a table and a formula to estimates, tests and predictions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from derive.errors import InputError
from derive.fitting import significance
from derive.fitting.account import account
from derive.fitting.design import Design, design_of, response_of, rows_for
from derive.fitting.estimators import FAMILIES, Estimate, Task, cross_validate, estimate
from derive.fitting.formula import names_in, read_formula
from derive.fitting.options import Options, Progress, silent, table_from
from derive.fitting.plots import figure_of
from derive.fitting.results import Coefficient, Comparison, Fit, Prediction, Stump
from derive.fitting.summary import heading_of, summary_of
from numeric.glm import NotConverged, Separated
from numeric.least_squares import Collinear


def fit(
    data: Any,
    formula: str,
    model: str = "linear",
    *,
    ridge: float | str | None = None,
    lasso: float | str | None = None,
    standardise: bool = False,
    select: str | None = None,
    keep: int | None = None,
    folds: int | None = None,
    adjust: str | None = None,
    against: str | None = None,
    predict: Any = None,
    cost: float | None = None,
    rounds: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Fit:
    """Fit a model to a file, a dict of arrays or a DataFrame; `predict` takes new rows in the same forms.

    Collinear columns and separated classes have no single estimate, and raise InputError as bad input does.

    >>> round(fit({"x": [1, 2, 3], "y": [2, 3, 7]}, "y ~ x").coefficients[1].estimate, 9)
    2.5
    """
    options = Options(
        model, ridge, lasso, standardise, select, keep, folds, adjust, against, cost, rounds, seed
    )
    progress("Reading", 0, 1)
    table = table_from(data, names_in(formula))
    read = read_formula(formula, table)
    design = design_of(read, rows_for((read.response, *read.terms), table))
    y, classes = response_of(read.response, design.rows, model)
    task = Task(design.matrix(design.rows), y, read.intercept, design.groups, options, progress)
    if folds and folds > len(y):
        raise InputError(f"{len(y)} rows cannot make {folds} folds.", f"Ask for at most {len(y)}.")
    progress("Fitting", 0, 1)
    with _explained(design.names):
        found = estimate(task)
        result = _described(task, found, design, classes)
        if against is not None:
            result = replace(result, comparison=_against(task, found, design, against))
    if folds:
        result = _validated(result, task, design, folds)
    if predict is not None:
        result = _with_predictions(result, task, found, design, classes, predict)
    return replace(
        result,
        heading=heading_of(result, options),
        summary=summary_of(result, options),
        account=partial(account, task, found, design.names, result),
        figure=partial(figure_of, task, found, design),
    )


@contextmanager
def _explained(names: list[str]) -> Iterator[None]:
    """Put a numerical failure in the user's own terms."""

    def listed(columns: Any) -> str:
        return ", ".join("the intercept" if names[at] == "1" else names[at] for at in columns)

    try:
        yield
    except Collinear as found:
        how = f"collinear with {listed(found.others)}" if found.others else "zero in every row"
        cause = f"{names[found.column]} is {how}, so the coefficients are not unique."
        raise InputError(cause, f"Drop {names[found.column]}, or use a ridge penalty.") from None
    except Separated as found:
        involved = [at for at in np.flatnonzero(found.direction) if names[at] != "1"]
        raise InputError(
            f"No MLE exists: the responses are separated by {listed(involved) or 'the intercept alone'}, so the "
            "likelihood keeps rising as the coefficients grow without bound.",
            "Use a ridge penalty or fewer terms; for two classes, the svm model finds the widest margin.",
        ) from None
    except (NotConverged, np.linalg.LinAlgError):
        raise InputError(
            "The iteration did not converge.", "Rescale the columns, or use fewer terms."
        ) from None


def _described(task: Task, found: Estimate, design: Design, classes: tuple[str, ...]) -> Fit:
    notes, names = design.notes, design.names
    if classes and classes != ("0", "1"):
        notes.append(
            f'The class "{classes[1]}" is predicted when the score is positive, and "{classes[0]}" otherwise.'
        )
    shown = sorted(found.stages[-1].columns) if found.stages else range(len(found.coefficients))
    coefficients = [Coefficient(names[at], float(found.coefficients[at]) + 0.0) for at in shown]
    if found.basis is not None:
        coefficients = significance.tested(task, found, found.basis, names)
        if coefficients[0].p_value is None:
            notes.append("The model fits every row exactly, so there is no error variance to test against.")
    elif task.options.model in FAMILIES:
        cause = (
            "selection has already looked at the data" if found.stages else "a penalty biases the estimates"
        )
        notes.append(f"No standard errors or p-values are given: {cause}.")
    result = Fit(
        formula=design.formula.text,
        model=task.options.model,
        n=len(task.y),
        coefficients=tuple(coefficients),
        notes=tuple(notes),
        training_error=task.mistakes(found.score(task.X)) / len(task.y) if classes else None,
    )
    if found.deviance is not None:
        return _with_likelihood(result, task, found, found.deviance, design)
    if found.margin:
        rows, length = np.flatnonzero(design.rows.kept) + 1, np.linalg.norm(found.margin.coefficients[1:])
        return replace(
            result,
            objective=found.margin.primal,
            margin=float(1 / length) if length else None,
            support_vectors=tuple(rows[found.margin.support].tolist()),
        )
    stumps = (
        Stump(names[each.column], each.threshold if each.threshold < np.inf else None, *each[2:])
        for each in found.rounds
    )
    return replace(result, rounds=tuple(stumps), objective=found.rounds[-1].loss if found.rounds else 1.0)


def _with_likelihood(result: Fit, task: Task, found: Estimate, deviance: float, design: Design) -> Fit:
    y, n, model = task.y, result.n, result.model
    terms = list(dict.fromkeys(term.text for term, _ in design.columns))
    result = replace(
        result,
        deviance=deviance,
        penalty=found.penalty,
        objective=deviance
        + (found.penalty * task.penalised.size(found.coefficients) if found.penalty else 0),
        df=significance.residual_df(task) if found.basis else None,
        selected=tuple(terms[stage.term] for stage in found.stages if stage.term is not None)
        if found.stages
        else None,
    )
    if model == "linear":
        centred = y - y.mean() if task.intercept else y
        total, exact = float(centred @ centred), significance.is_exact(task, found)
        return replace(
            result,
            residual_sd=significance.dispersion(task, found) if found.basis else None,
            r_squared=1 - deviance / total if total and (np.ptp(y) or not task.intercept) else None,
            log_likelihood=None if exact else float(-n / 2 * (np.log(2 * np.pi * deviance / n) + 1)),
        )
    from scipy.special import gammaln

    constant = gammaln(y + 1).sum() if model == "poisson" else 0.0
    return replace(result, log_likelihood=float(task.family.saturated(y) - deviance / 2 - constant))


def _against(task: Task, found: Estimate, design: Design, text: str) -> Comparison:
    names_in(text)
    smaller = read_formula(text, design.rows.table)
    used = {*design.rows.numbers, *design.rows.labels}
    if smaller.response.meaning != design.formula.response.meaning:
        raise InputError(f"{text} has another response.", "Give both models the same left side.")
    if any(
        not used >= {*term.numbers} or not {*design.rows.labels} >= {*term.categories}
        for term in smaller.terms
    ):
        raise InputError(
            f"{text} uses a column that the larger model lacks.", "Give it some of the same terms."
        )
    return significance.compare(
        task, found, design_of(smaller, design.rows).matrix(design.rows), smaller.text
    )


def _validated(result: Fit, task: Task, design: Design, folds: int) -> Fit:
    try:
        with _explained(design.names):
            return replace(result, cross_validation=cross_validate(task, folds))
    except InputError as error:
        return replace(
            result, notes=(*result.notes, f"There is no cross-validated error. In one fold: {error.cause}")
        )


def _with_predictions(
    result: Fit, task: Task, found: Estimate, design: Design, classes: tuple[str, ...], data: Any
) -> Fit:
    terms = design.formula.terms
    table = table_from(data, [name for term in terms[:20] for name in (*term.numbers, *term.categories)])
    rows = rows_for(terms, table)
    X = design.matrix(rows)
    scores = found.score(X)
    values = task.family.mean(scores) if result.model in FAMILIES else scores
    predictions = [Prediction(row + 1, None) for row in range(len(table))]
    made = zip(
        np.flatnonzero(rows.kept).tolist(),
        scores,
        values,
        significance.intervals(task, found, X),
        strict=True,
    )
    for row, score, value, interval in made:
        predictions[row] = Prediction(
            row + 1, float(value), classes[int(score > 0)] if classes else None, interval
        )
    return replace(result, predictions=tuple(predictions), notes=(*result.notes, *rows.notes))
