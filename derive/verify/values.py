"""The number that a formula comes to at a problem's `at` and `data`, to full double precision."""

from __future__ import annotations

from typing import Any

import numpy as np

from derive.errors import Undefined
from derive.model.problem import Problem
from derive.syntax import tree as t
from derive.verify.bulk import in_bulk
from derive.verify.compare import EXACT, FINER, FINEST, WORKING
from derive.verify.evaluator.arithmetic import DOUBLE, Value, doubles, precise
from derive.verify.evaluator.blocks import Block, Mismatch, entries
from derive.verify.meaning.terms import COSTLY, Term, Undecided, pack
from derive.verify.sampler import Point, sampler_of
from derive.verify.setting import Rules, Setting
from derive.verify.verdicts import plain_number

FEW = 400
"""Up to this many observations, every one is read back as the decimal that was typed."""
SETTLED = 1e-9


@np.errstate(all="ignore")
def value_of(node: t.Node, problem: Problem) -> float | list[Any] | None:
    """None if `at` and `data` leave it open. Raises Undefined for 0/0 and its kin."""
    if isinstance(node, t.Rel | t.Logic):
        return None
    try:
        array = _value(Rules(problem, pinned=True).read([node]))
    except (Undecided, Mismatch, RecursionError):
        return None
    return (array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array).tolist()


def _value(setting: Setting) -> np.ndarray:
    [term], pins = setting.terms, setting.pins
    if "arbitrary" in term.ops or term.op == "identity":
        raise Undecided("it has no one value")
    if term.free.issubset(pins):
        value = _exactly(term, Point({key: pins[key] for key in term.free}, setting.model))
        if np.isnan(value).any():
            raise Undefined(
                "The formula has no value at these numbers: it divides by 0 or leaves its domain."
            )
        return value
    # Summaries may still settle it, as mean(x_i) and sum(x_i^2) do the variance: try unlike data that fit them.
    if term.approximate or term.free.issubset(pins.keys() | pack(*setting.numbers).free):
        found = [_exactly(term, point) for point in sampler_of(setting).points(range(3))]
        if found[1:] and all(
            np.shape(each) == np.shape(found[0]) and np.allclose(each, found[0], SETTLED, 0) for each in found
        ):
            return np.asarray(plain_number(found[0], 13), dtype=float)
    raise Undecided("the numbers do not settle it")


def _exactly(term: Term, point: Point) -> np.ndarray:
    """More digits until two precisions agree. What keeps shrinking with them is 0, and what keeps growing a pole."""
    if any(isinstance(value, Block) and value.entries.size > FEW for value in point.values.values()):
        return np.asarray(entries(point.scope(DOUBLE)(term)))
    long = {key: value for key, value in point.values.items() if key.endswith("[]") and len(value) > FEW}
    short = Point({key: value for key, value in point.values.items() if key not in long}, point.model)
    term, results = in_bulk(term, set(long)) if long else term, list[Value]()
    for digits in (WORKING, FINER, FINEST):
        scope = short.scope(precise(digits)).having(long)
        results.append(np.asarray(entries(scope(term)) * scope.numbers.exact(1)))
        if scope.trial.simulated or scope.trial.vagueness > 1e-4:
            raise Undecided("it could not be computed accurately")
        sizes = [abs(each) for each in results[-2:]]
        if results[1:] and np.all((sizes[1] > 0) & (abs(results[-1] - results[-2]) <= EXACT * sizes[1])):
            break
    vanishing, exploding = sizes[1] < 1e-30 * sizes[0], sizes[1] > 1e30 * np.maximum(sizes[0], 1e30)
    if term.ops & COSTLY and "indicator" not in term.ops:
        shaken = entries(short.scope(precise(digits), shake=1).having(long)(term))
        vanishing |= sizes[1] < 1e-2 * abs(shaken - results[-1])
    return np.where(exploding, np.nan, np.where(vanishing, 0.0, doubles(results[-1])))
