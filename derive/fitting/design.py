"""From a formula and a table to the matrix X and the response y."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from derive.errors import InputError
from derive.fitting.formula import Formula, Term
from derive.fitting.options import CLASSIFIERS
from derive.model.columns import Complete, Table, lookalikes
from derive.syntax.tree import Add, Call, Div, Mul, Neg, Node, Num, Pow, Reduce, Rel, Sym

MAX_LEVELS = 500
MAX_COLUMNS = 5000
MAX_ENTRIES = 200_000_000
LARGEST = 1e100
"""Beyond this size, or below its reciprocal, sums of squares leave the range of a float."""


def _special(name: str) -> Callable[..., np.ndarray]:
    def function(*arguments: np.ndarray) -> np.ndarray:
        from scipy import special

        return getattr(special, name)(*arguments)

    return function


FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    **{
        (name, 1): getattr(np, name)
        for name in ("exp", "log", "sqrt", "abs", "sign", "sin", "cos", "tan", "atan")
    },
    **{(name, 1): _special(name) for name in ("digamma", "factorial")},
    ("Gamma", 1): _special("gamma"),
    ("Phi", 1): _special("ndtr"),
    ("logistic", 1): _special("expit"),
    ("logit", 1): _special("logit"),
    ("floor", 1): np.floor,
    ("indicator", 1): np.asarray,
    ("log", 2): lambda value, base: np.log(value) / np.log(base),
    ("max", 2): np.maximum,
    ("min", 2): np.minimum,
}
COMPARISONS = {
    "=": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
CONSTANTS = {"e": np.e, "pi": np.pi}


def evaluate(node: Node, columns: Mapping[str, np.ndarray], training: Mapping[str, np.ndarray]) -> Any:
    """A term's values. A summary such as `mean(x)` is always that of the training rows."""

    def value(part: Node) -> Any:
        return evaluate(part, columns, training)

    match node:
        case Sym(name=name, bold=True):
            return columns[name]
        case Sym(name=name) if name in CONSTANTS:
            return CONSTANTS[name]
        case Num(text=text):
            return np.float64(text)
        case Neg(operand=operand):
            return -value(operand)
        case Add(terms=terms):
            return functools.reduce(operator.add, map(value, terms))
        case Mul(factors=factors):
            return functools.reduce(operator.mul, map(value, factors))
        case Div(numerator=numerator, denominator=denominator):
            return value(numerator) / value(denominator)
        case Pow(base=base, exponent=exponent):
            return np.power(value(base), value(exponent))
        case Call(name=name, args=args) if (name, len(args)) in FUNCTIONS:
            return FUNCTIONS[name, len(args)](*map(value, args))
        case Reduce(operation=operation, body=body, index=None):
            return getattr(np, operation)(evaluate(body, training, training))
        case Rel(operands=operands, signs=signs) if all(sign in COMPARISONS for sign in signs):
            pairs = zip(signs, itertools.pairwise(map(value, operands)), strict=True)
            return functools.reduce(operator.mul, (COMPARISONS[sign](*pair) for sign, pair in pairs), 1.0)
    known = ", ".join(dict.fromkeys(name for name, _ in FUNCTIONS))
    raise InputError(
        "A term uses something that a formula cannot hold.", f"Use arithmetic, mean and {known}."
    )


@dataclass(frozen=True)
class Rows:
    """The rows of a table in which some terms have all their values."""

    table: Table
    numbers: Mapping[str, np.ndarray]
    labels: Mapping[str, np.ndarray]
    kept: np.ndarray
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return int(np.count_nonzero(self.kept))

    def fault(self, bad: np.ndarray, cause: str, mend: str) -> InputError:
        return InputError(f"{self.table.place(np.flatnonzero(self.kept)[bad.argmax()])}: {cause}.", mend)

    def values(self, term: Term, training: Rows) -> np.ndarray:
        """The product of the term's numeric parts."""
        with np.errstate(all="ignore"):
            values = evaluate(Mul(term.parts), self.numbers, training.numbers) if term.parts else 1.0
        return np.broadcast_to(values, len(self))

    def require_finite(self, values: np.ndarray, text: str) -> None:
        with np.errstate(all="ignore"):
            if 1 / LARGEST < np.sqrt(values @ values) < LARGEST or not values.any():
                return
        if not np.isfinite(values).all():
            raise self.fault(
                ~np.isfinite(values), f"{text} has no finite value", "Correct the row or the term."
            )
        raise InputError(
            f"The size of {text} is outside {1 / LARGEST:g} to {LARGEST:g}.", "Change its units."
        )


def rows_for(terms: Iterable[Term], table: Table) -> Rows:
    terms = list(terms)
    numbers = list(dict.fromkeys(name for term in terms for name in term.numbers))
    labels = list(dict.fromkeys(name for term in terms for name in term.categories))
    found: Complete = table.complete(numbers, [name for name in labels if name not in numbers])
    texts = {name: table.labels(name)[found.kept] for name in labels}
    return Rows(table, found.columns, texts, found.kept, (*table.notes, *filter(None, [found.note])))


def levels_of(name: str, rows: Rows) -> list[str]:
    levels = sorted(set(rows.labels[name].tolist()))
    if len(levels) > MAX_LEVELS or len(levels) == len(rows) > 2:
        excess = (
            f"more than {MAX_LEVELS} categories" if len(levels) > MAX_LEVELS else "a category for each row"
        )
        raise InputError(
            f'The column "{name}" holds {len(levels)} texts, such as "{levels[0][:40]}": {excess}.',
            f"Leave it out (y ~ . - `{name}`), or keep only numbers in its cells.",
        )
    return (
        sorted(levels) if rows.table.is_text(name) else sorted(levels, key=lambda level: (len(level), level))
    )


@dataclass(frozen=True)
class Design:
    formula: Formula
    rows: Rows
    levels: Mapping[str, list[str]]

    @functools.cached_property
    def columns(self) -> list[tuple[Term, tuple[str, ...]]]:
        """Each column after the intercept, as its term and a level of each of the term's categories.

        A category drops its first level where the term without it is in the model and stands for that level.
        """
        present = {term.meaning for term in self.formula.terms} | (
            {((), ())} if self.formula.intercept else set()
        )
        found: list[tuple[Term, tuple[str, ...]]] = []
        for term in self.formula.terms:
            choices = []
            for name in term.categories:
                rest = (term.parts, tuple(other for other in term.categories if other != name))
                choices.append(self.levels[name][rest in present :])
                present.add(rest)
            found += [
                (term, levels) for levels in itertools.islice(itertools.product(*choices), MAX_COLUMNS + 1)
            ]
        return found

    @functools.cached_property
    def names(self) -> list[str]:
        named = [term.text + "".join(f"[{level}]" for level in levels) for term, levels in self.columns]
        return ["1"] * self.formula.intercept + named

    @property
    def groups(self) -> list[list[int]]:
        """The columns of each term."""
        numbered = enumerate(self.columns, self.formula.intercept)
        return [[at for at, _ in run] for _, run in itertools.groupby(numbered, lambda item: item[1][0])]

    @property
    def notes(self) -> list[str]:
        notes = list(self.rows.notes)
        for name, levels in self.levels.items():
            if not any(name in term.categories and levels[0] in chosen for term, chosen in self.columns):
                notes.append(f'{name} is categorical; each indicator compares a level with "{levels[0]}".')
            notes += lookalikes(name, levels)
        for term in self.formula.terms:
            if "*" in term.text.replace("**", "") and len({*term.numbers, *term.categories}) > 1:
                notes.append(f"{term.text} is the product alone; its factors are not added as terms.")
        return notes

    def matrix(self, rows: Rows) -> np.ndarray:
        if len(self.names) > MAX_COLUMNS or len(self.names) * len(rows) > MAX_ENTRIES:
            limits = f"{MAX_COLUMNS:,} columns and {MAX_ENTRIES:,} entries"
            raise InputError(f"The design is past the limits of {limits}.", "Use fewer terms or rows.")
        for name, levels in self.levels.items() if rows is not self.rows else ():
            if (unseen := ~np.isin(rows.labels[name], np.array(levels, rows.labels[name].dtype))).any():
                cause = f'{name} is "{rows.labels[name][unseen][0]}", which the fitted rows never show'
                raise rows.fault(unseen, cause, f"Use one of {', '.join(levels[:20])}.")
        X = np.empty((len(rows), len(self.names)), order="F")
        X[:, 0] = 1
        for at, (term, chosen) in enumerate(self.columns, self.formula.intercept):
            X[:, at] = rows.values(term, self.rows)
            rows.require_finite(X[:, at], term.text)
            for name, level in zip(term.categories, chosen, strict=True):
                X[:, at] *= rows.labels[name] == level
        return X


def design_of(formula: Formula, rows: Rows) -> Design:
    levels = {name: levels_of(name, rows) for term in formula.terms for name in term.categories}
    for name, found in levels.items():
        if len(found) == 1:
            raise InputError(
                f'{name} is "{found[0]}" in every row, so it has no effect to estimate.', "Leave it out."
            )
    return Design(formula, rows, levels)


def response_of(term: Term, rows: Rows, model: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """The response, and for a classifier the names of its classes, which it codes as 0 and 1."""
    if term.categories and model in CLASSIFIERS:
        y = rows.labels[term.categories[0]]
    elif term.categories:
        raise InputError(f"The response {term.text} is text.", "For two classes, choose the logistic model.")
    else:
        y = np.ascontiguousarray(rows.values(term, rows), float)
        rows.require_finite(y, term.text)
    if model == "poisson" and (bad := (y < 0) | (y != np.round(y))).any():
        raise rows.fault(
            bad, f"{term.text} is {y[bad][0]:g}, which is not a count", "Give counts 0, 1, 2, ..."
        )
    if model not in CLASSIFIERS:
        return y, ()
    classes = np.unique(y)
    names = tuple(each if term.categories else f"{each:g}" for each in classes[:6].tolist())
    if len(classes) != 2:
        cause = f"The {model} model needs two classes, and {term.text} has {len(classes)}: {', '.join(names)}"
        raise InputError(cause + (", ..." if len(classes) > 6 else "."), "Give a response with two values.")
    return (y == classes[1]).astype(float), names
