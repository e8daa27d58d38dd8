"""`derive fit` and `derive recommend`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from derive.cli.output import Output, output_options
from derive.cli.progress import progress_bar
from derive.cli.solving import detail_option

if TYPE_CHECKING:
    from derive.fitting.results import Report
    from derive.render.working import Detail

TABLE = click.Path(path_type=Path, readable=False)
seed_option = click.option("--seed", default=0, help="Of the folds and of any random start.")


def _deliver(report: Report, output: Output, detail: Detail, *tables: Path | None) -> None:
    from derive.render.fits import fit_blocks, fit_record
    from derive.render.records import as_json

    output.deliver(
        lambda: fit_blocks(report, detail, bool(output.plot)),
        [table for table in tables if table],
        {"json": lambda: as_json(fit_record(report))},
    )


@click.command(
    epilog="""\b
Examples:
  derive fit cars.csv "mpg ~ weight + weight^2 + log(power)"
  derive fit cars.csv "mpg ~ ." --lasso cv --plot path.png
  derive fit trial.xlsx "cured ~ dose + sex" --model logistic --against "cured ~ dose\""""
)
@click.argument("file", type=TABLE)
@click.argument("formula")
@click.option("--model", default="linear", metavar="NAME", help="linear, logistic, poisson, svm or adaboost.")
@click.option(
    "--ridge", metavar="LAMBDA", help="Add LAMBDA times the sum of squared coefficients; cv picks it."
)
@click.option("--lasso", metavar="LAMBDA", help="Add LAMBDA times the sum of their sizes; cv picks it.")
@click.option("--standardise", "--standardize", is_flag=True, help="Scale each column before a penalty.")
@click.option("--select", metavar="forward", help="Choose terms by forward selection.")
@click.option("--keep", type=int, metavar="K", help="How many terms selection keeps.")
@click.option("--folds", type=int, metavar="K", help="Estimate the error by K-fold cross-validation.")
@click.option("--adjust", metavar="RULE", help="Adjust the p-values: bonferroni or bh.")
@click.option("--against", metavar="FORMULA", help="Test this smaller model.")
@click.option("--predict", type=TABLE, help="Predict for the rows of this file.")
@click.option("--cost", type=float, help="The price of a margin violation, for svm.")
@click.option("--rounds", type=int, help="How many stumps, for adaboost.")
@seed_option
@detail_option
@output_options("json")
def fit(file: Path, formula: str, output: Output, detail: Detail, **options: Any) -> None:
    """Fit a regression or a classifier to a CSV, TSV or xlsx file.

    In FORMULA, x^2 is a square, . is every other column, and 0 + drops the intercept.
    """
    from derive import fitting

    with progress_bar() as progress:
        report = fitting.fit(file, formula, progress=progress, **options)
    _deliver(report, output, detail, file, options["predict"])


@click.command(epilog="Example: derive recommend ratings.csv --rank 3 --top 5")
@click.argument("file", type=TABLE)
@click.option("--rank", default=2, metavar="K", help="The length of each user's and item's vector.")
@click.option(
    "--penalty", default="cv", metavar="LAMBDA", help="On the vectors' sizes; cv (the default) picks it."
)
@click.option("--offsets/--no-offsets", default=True, help="Give each user and item an offset (the default).")
@click.option("--top", default=3, help="How many items to recommend to each user.")
@click.option("--predict", type=TABLE, help="Predict for the users and items of this file.")
@seed_option
@detail_option
@output_options("json")
def recommend(file: Path, output: Output, detail: Detail, **options: Any) -> None:
    """Fit a table of user, item and rating by alternating least squares."""
    from derive import fitting

    with progress_bar() as progress:
        report = fitting.recommend(file, progress=progress, **options)
    _deliver(report, output, detail, file, options["predict"])
