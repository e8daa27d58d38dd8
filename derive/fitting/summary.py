"""A fit's results as tables and sentences."""

from __future__ import annotations

from collections.abc import Iterator

from derive.fitting.options import Options
from derive.fitting.prose import LISTED_ROWS, abridged, degrees, number, say, table
from derive.fitting.results import Coefficient, Fit, Prediction
from derive.steps import Step

TITLES = {
    "linear": "Linear regression",
    "logistic": "Logistic regression",
    "poisson": "Poisson regression",
    "svm": "Linear support vector machine",
    "adaboost": "AdaBoost on stumps",
}
ADJUSTED = {"bonferroni": "Bonferroni p", "bh": "BH p"}


def heading_of(fit: Fit, options: Options) -> str:
    how = " by forward selection" if options.select else ("", " with the lasso", " with ridge")[options.power]
    return f"{TITLES[fit.model]}{how}: {fit.formula}, on {fit.n} rows"


def summary_of(fit: Fit, options: Options) -> tuple[Step, ...]:
    return tuple(_results(fit, options))


def _p(value: float | None) -> str:
    return "< 1e-300" if value is not None and value < 1e-300 else number(value, 4)


def _between(interval: tuple[float, float] | None) -> str:
    return f"[{number(interval[0])}, {number(interval[1])}]" if interval else ""


def _filled(caption: str, columns: dict[str, list[object]]) -> Step:
    """A table of the columns that hold anything."""
    kept = {title: cells for title, cells in columns.items() if any(cell not in (None, "") for cell in cells)}
    return table(caption, list(kept), zip(*kept.values(), strict=True))


def _coefficients(rows: list[Coefficient], fit: Fit, options: Options) -> Step:
    return _filled(
        "Coefficients",
        {
            "term": [row.term for row in rows],
            "estimate": [row.estimate for row in rows],
            "std. error": [row.se for row in rows],
            "t" if fit.model == "linear" else "z": [number(row.statistic, 4) for row in rows],
            "p-value": [_p(row.p_value) for row in rows],
            ADJUSTED.get(options.adjust or "", ""): [_p(row.adjusted_p_value) for row in rows],
            "95% interval": [_between(row.interval) for row in rows],
        },
    )


def _predictions(rows: tuple[Prediction, ...], model: str) -> Step:
    value = {"linear": "prediction", "logistic": "probability", "poisson": "mean"}.get(model, "score")
    return _filled(
        "Predictions",
        {
            "row": [row.row for row in rows],
            value: [row.value for row in rows],
            "class": [row.label for row in rows],
            f"95% {'prediction ' * (model == 'linear')}interval": [_between(row.interval) for row in rows],
        },
    )


def _results(fit: Fit, options: Options) -> Iterator[Step]:
    sparse = options.power == 1 and len(fit.coefficients) > LISTED_ROWS
    if shown := [row for row in fit.coefficients if row.estimate or not sparse]:
        yield _coefficients(shown, fit, options)
    if sparse:
        yield say("The other {} coefficients are exactly 0.", len(fit.coefficients) - len(shown))
    if fit.rounds:
        votes = [
            (at, "always" if each.threshold is None else f"{each.term} > {number(each.threshold)}",
             each.above if each.threshold is not None else -each.above, each.error, each.weight, each.loss)
            for at, each in enumerate(fit.rounds, 1)
        ]  # fmt: skip
        yield table(
            "Rounds", ["round", "stump", "vote", "weighted error", "weight", "mean loss"], abridged(votes)
        )
    yield from _measures(fit)
    if test := fit.comparison:
        law = f"{test.law}({', '.join(map(str, test.df))})"
        yield say("Against {}: {} = {}, p-value {}.", test.formula, law, test.statistic, _p(test.p_value))
    if held := fit.cross_validation:
        template = "Cross-validated {} in {} folds: {} (standard error {})."
        yield say(template, held.measure, held.folds, held.error, number(held.se, 3))
    if fit.predictions:
        yield _predictions(fit.predictions, fit.model)


def _measures(fit: Fit) -> Iterator[Step]:
    if fit.penalty is not None:
        yield say("The penalty is $lambda$ = {}, and the least objective {}.", fit.penalty, fit.objective)
    if fit.residual_sd is not None:
        yield say("The residual standard deviation is {}, on {}.", fit.residual_sd, degrees(fit.df))
    if fit.r_squared is not None:
        about_zero = (
            ""
            if fit.coefficients[:1] and fit.coefficients[0].term == "1"
            else ", about 0 as there is no intercept"
        )
        yield say("$R^2$ = {}{}.", fit.r_squared, about_zero)
    if fit.model != "linear" and fit.deviance is not None:
        yield say("The log-likelihood is {}, and the deviance {}.", fit.log_likelihood, fit.deviance)
    if fit.margin and fit.support_vectors:
        rows = ", ".join(map(str, fit.support_vectors[:LISTED_ROWS])) + ", …" * (
            len(fit.support_vectors) > LISTED_ROWS
        )
        yield say(
            "The margin is {} on each side, with {} support vectors: rows {}.",
            fit.margin,
            len(fit.support_vectors),
            rows,
        )
    elif fit.model == "svm":
        yield say("The best $w$ is 0: at this cost no hyperplane beats calling every row the commoner class.")
    if fit.training_error is not None:
        yield say("{} of the {} fitted rows are misclassified.", round(fit.training_error * fit.n), fit.n)
