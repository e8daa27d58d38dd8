"""What can be asked of a fit, and which requests make sense together."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

from derive.errors import InputError
from derive.model.columns import Table, table_of
from derive.model.tables import Upload, read_table

MODELS = ("linear", "logistic", "poisson", "svm", "adaboost")
CLASSIFIERS = ("logistic", "svm", "adaboost")
ADJUSTMENTS = ("bonferroni", "bh")
DEFAULT_FOLDS = 10
DEFAULT_ROUNDS = 50
MAX_FOLDS = 1000
MAX_ROUNDS = 10_000

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done and how much there is."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress report that tells nobody."""


def table_from(data: Any, wanted: Iterable[str]) -> Table:
    return read_table(data, wanted) if isinstance(data, str | PathLike | Upload) else table_of(data)


def require_count(name: str, value: object, least: int, most: int) -> None:
    if value is not None and not (isinstance(value, numbers.Integral) and least <= int(value) <= most):
        raise InputError(f"{name} cannot be {value}.", f"Give a whole number from {least} to {most:,}.")


def penalty_of(name: str, value: float | str) -> float | None:
    """A penalty as a number, or None for `cv`."""
    if str(value).lower() == "cv":
        return None
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(
            f"The {name} penalty cannot be {value}.", "Give a number that is not negative, or cv."
        )
    return number


@dataclass(frozen=True)
class Options:
    model: str = "linear"
    ridge: float | str | None = None
    lasso: float | str | None = None
    standardise: bool = False
    select: str | None = None
    keep: int | None = None
    folds: int | None = None
    adjust: str | None = None
    against: str | None = None
    cost: float | None = None
    rounds: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in (
            ("model", MODELS),
            ("select", ("forward", None)),
            ("adjust", (*ADJUSTMENTS, None)),
        ):
            if (value := getattr(self, name)) not in choices:
                raise InputError(
                    f"{name} cannot be {value}.", f"Choose from {', '.join(filter(None, choices))}."
                )
        require_count("folds", self.folds, 2, MAX_FOLDS)
        require_count("rounds", self.rounds, 1, MAX_ROUNDS)
        require_count("keep", self.keep, 1, 10_000)
        require_count("seed", self.seed, 0, 2**32)
        if self.cost is not None and not (isinstance(self.cost, numbers.Real) and 0 < self.cost < math.inf):
            raise InputError(f"cost cannot be {self.cost}.", "Give a positive number.")
        self._require_compatible()

    def _require_compatible(self) -> None:
        def given(*names: str) -> list[str]:
            return [
                name for name in names if getattr(self, name) is not None and getattr(self, name) is not False
            ]

        choosers, tests = given("ridge", "lasso", "select"), given("adjust", "against")
        if len(choosers) > 1:
            raise InputError(f"{' and '.join(choosers)} cannot be used together.", "Keep one of them.")
        if self.model in ("svm", "adaboost") and choosers + tests:
            raise InputError(
                f"{(choosers + tests)[0]} does not apply to the {self.model} model.", "Leave it out."
            )
        if (self.power or self.select) and tests:
            raise InputError(
                f"{tests[0]} needs p-values, and none is valid after {choosers[0]}.", "Drop one of the two."
            )
        for name, applies, needed in (
            ("keep", self.select, "forward selection"),
            ("cost", self.model == "svm", "the svm model"),
            ("rounds", self.model == "adaboost", "the adaboost model"),
            (
                "standardise",
                given("ridge", "lasso") or self.model == "svm",
                "ridge, the lasso or the svm model",
            ),
        ):
            if given(name) and not applies:
                raise InputError(f"{name} applies only to {needed}.", "Leave it out, or ask for that too.")

    @property
    def penalty(self) -> float | None:
        """None where cross-validation is to choose it."""
        if self.lasso is not None:
            return penalty_of("lasso", self.lasso)
        return 0.0 if self.ridge is None else penalty_of("ridge", self.ridge)

    @property
    def power(self) -> int:
        """Of the coefficients in the penalty: 2 for ridge, 1 for the lasso, 0 for none."""
        return 0 if self.penalty == 0 else 2 if self.lasso is None else 1
