"""What a fit returns. A number that would not be valid, such as a p-value after selection, is None."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from typing import Any

from derive.figures import Figure
from derive.steps import Step, Typeset


@dataclass(frozen=True)
class Coefficient:
    term: str
    estimate: float
    se: float | None = None
    statistic: float | None = None
    p_value: float | None = None
    adjusted_p_value: float | None = None
    interval: tuple[float, float] | None = None
    """At 95%."""


@dataclass(frozen=True)
class Comparison:
    """The test of a smaller model: `F`, or `chi-square` for a likelihood ratio."""

    formula: str
    law: str
    statistic: float
    df: tuple[int, ...]
    p_value: float


@dataclass(frozen=True)
class Validation:
    folds: int
    measure: str
    error: float
    se: float
    fold_errors: tuple[float, ...]


@dataclass(frozen=True)
class Prediction:
    """`value` is a mean, a probability or a classifier's score; None where the row lacks a value."""

    row: int
    value: float | None
    label: str | None = None
    interval: tuple[float, float] | None = None
    """At 95%: for a new observation in a linear model, else for the mean."""


@dataclass(frozen=True)
class Stump:
    term: str
    threshold: float | None
    """None for a constant vote."""
    above: int
    error: float
    weight: float
    loss: float


@dataclass(frozen=True, kw_only=True)
class Report(Typeset):
    heading: str = ""
    notes: tuple[str, ...] = ()
    """What the user must be told, such as rows left out."""
    summary: tuple[Step, ...] = field(default=(), repr=False)
    """The results as tables and sentences."""
    account: Callable[[], tuple[Step, ...]] = field(default=tuple, repr=False, compare=False)
    figure: Callable[[], Figure] | None = field(default=None, repr=False, compare=False)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """How the results were reached. They are derived on first use, since that loads SymPy."""
        return self.account()

    def as_json(self) -> dict[str, Any]:
        """Every field but the steps, the summary and the figure."""
        return _plain(self)


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {entry.name: _plain(getattr(value, entry.name)) for entry in fields(value) if entry.repr}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


@dataclass(frozen=True, kw_only=True)
class Fit(Report):
    formula: str
    model: str
    n: int
    coefficients: tuple[Coefficient, ...] = ()
    residual_sd: float | None = None
    r_squared: float | None = None
    df: int | None = None
    deviance: float | None = None
    """The residual sum of squares, in a linear model."""
    log_likelihood: float | None = None
    objective: float | None = None
    penalty: float | None = None
    selected: tuple[str, ...] | None = None
    """Terms in the order in which forward selection took them."""
    training_error: float | None = None
    """The share of rows that a classifier gets wrong."""
    margin: float | None = None
    """From the separating hyperplane to either side."""
    support_vectors: tuple[int, ...] | None = None
    """Counted from 1 among the table's rows."""
    rounds: tuple[Stump, ...] | None = None
    cross_validation: Validation | None = None
    comparison: Comparison | None = None
    predictions: tuple[Prediction, ...] | None = None


@dataclass(frozen=True)
class Profile:
    """A user or an item."""

    name: str
    offset: float
    vector: tuple[float, ...]


@dataclass(frozen=True)
class Rating:
    user: str
    item: str
    rating: float | None


@dataclass(frozen=True, kw_only=True)
class Recommendation(Report):
    rank: int
    n: int
    penalty: float
    mean: float
    objectives: tuple[float, ...]
    """After each sweep."""
    rmse: float
    held_out_rmse: float | None
    users: tuple[Profile, ...]
    items: tuple[Profile, ...]
    recommendations: tuple[Rating, ...]
    """For each user, the unrated items with the highest predictions."""
    predictions: tuple[Rating, ...] | None = None
