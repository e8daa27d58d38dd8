"""The number that a formula comes to at a problem's `at` and `data`, to full double precision."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from derive.errors import Undefined
from derive.model.problem import Problem
from derive.syntax import tree as t
from derive.verify.arithmetic import Value, doubles, precise
from derive.verify.blocks import Block, Mismatch, entries
from derive.verify.compare import FINER, FINEST, WORKING
from derive.verify.operations import signed_log
from derive.verify.plans import degree_in
from derive.verify.reductions import over_index
from derive.verify.scope import Scope, Trial, operation
from derive.verify.setting import Point, Setting
from derive.verify.terms import REDUCTIONS, Term, Undecided, name, replaced

FEW = 400
"""Up to this many observations, every one is read back as the decimal that was typed."""
SAME = 1e-9


def value_of(node: t.Node, problem: Problem) -> float | list[Any] | None:
    """None if `at` and `data` leave it open. Raises Undefined for 0/0 and its kin."""
    if isinstance(node, t.Rel | t.Logic):
        return None
    with np.errstate(all="ignore"):
        try:
            return _value(Setting.of(problem, [node], pinned=True))
        except (Undecided, Mismatch, RecursionError):
            return None


def _value(setting: Setting) -> float | list[Any] | None:
    [term] = setting.terms
    if "arbitrary" in term.ops:
        return None
    pins = setting.pins()
    if term.free.issubset(pins):
        found = [_exactly(term, Point({key: pins[key] for key in term.free}, setting.model, False))]
        if np.isnan(found[0]).any():
            raise Undefined(
                "The formula has no value at these numbers: it divides by 0 or leaves its domain."
            )
    else:
        # Summaries may still settle it, as mean(x_i) and sum(x_i^2) do the variance: try unlike data that fit.
        sampler = setting.sampler()
        unsettled = term.free - pins.keys() - {key for each in setting.numbers() for key in each.free}
        if unsettled and not term.approximate:
            return None
        found = [_exactly(term, point) for point in sampler.points(range(3))]
        if len(found) < 2 or not all(np.allclose(each, found[0], rtol=SAME, atol=0) for each in found):
            return None
        found[0] = np.vectorize(lambda each: float(f"{each:.13g}"))(found[0])
    array = found[0]
    return (array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array).tolist()


def _exactly(term: Term, point: Point) -> np.ndarray:
    """More digits until two precisions agree; a value that keeps shrinking with them is 0."""
    long = {key for key, value in point.values.items() if key.endswith("[]") and len(value) > FEW}
    if long:
        term = replaced(term, lambda part: _in_bulk(part, long))
    results: list[Value] = []
    for digits in (WORKING, FINER, FINEST):
        numbers = precise(digits)
        scope = replace(
            point, values={k: v for k, v in point.values.items() if k not in long}, _converted={}
        ).scope(numbers)
        scope = scope.having({key: point.values[key] for key in long})
        value = scope(term)
        if scope.trial.simulated or scope.trial.vagueness > 1e-4:
            raise Undecided("it could not be computed accurately")
        results.append(np.asarray(entries(value) if isinstance(value, Block) else value * numbers.exact(1)))
        if len(results) > 1 and np.all(
            (results[-1] != 0) & (abs(results[-1] - results[-2]) <= 1e-17 * abs(results[-1]))
        ):
            break
    noise = (abs(results[-1]) < 1e-30 * abs(results[-2])) | (abs(results[-1]) < 1e-330)
    wild = abs(results[-1]) > 1e30 * np.maximum(abs(results[-2]), 1e30)
    return np.where(wild, np.nan, np.where(noise, 0.0, doubles(results[-1])))


def _in_bulk(part: Term, long: set[str]) -> Term | None:
    return Term("bulk", part) if part.op in REDUCTIONS and not part.free.isdisjoint(long) else None


@operation("bulk")
def _bulk(wrapper: Term, scope: Scope) -> Value:
    """A reduction over very many observations, in NumPy, handed back with the digits that later steps need."""
    [term], numbers = wrapper.args, scope.numbers
    if scope.depth:
        return scope.one_by_one(wrapper, _bulk)
    plain = Scope({key: doubles(scope.values[key]) for key in term.free}, Trial(scope.trial.model))
    if term.op == "prod":
        sign, size = signed_log(term, plain)
        return numbers.functions["exp"](numbers.of(size)) * int(sign)
    columns = sorted(
        {part.args[0].label for part in term.args[0].walk() if part.op == "member"} & term.free, key=str
    )
    if term.op in ("sum", "mean") and _is_quadratic(term, columns):
        return _by_moments(term, columns, scope, plain)
    return numbers.of(plain(term))


def _is_quadratic(term: Term, columns: list[str]) -> bool:
    body = _in_letters(term, columns)
    return (
        term.bound[0] not in body.free
        and degree_in(body, {f"@{key[:-2]}": 1 for key in columns}, None, frozenset()) <= 2
    )


def _in_letters(term: Term, columns: list[str]) -> Term:
    def change(part: Term) -> Term | None:
        if part.op in REDUCTIONS:
            return Term("bulk", part)
        is_own = part.op == "member" and part.args[0].label in columns and part.args[1] == name(term.bound[0])
        return name(f"@{part.args[0].label[:-2]}") if is_own else None

    return replaced(term.args[0], change)


def _by_moments(term: Term, columns: list[str], scope: Scope, plain: Scope) -> Value:
    """The mean of a quadratic from the data's centred moments, which 1e9 + small loses nothing to."""
    numbers, (lower, upper) = scope.numbers, (plain.whole(limit) or 0 for limit in term.args[1:])
    inner = over_index(term, plain, lower, upper)
    data = [inner(Term("member", name(key), name(term.bound[0]))) for key in columns]
    centres = [column[0] + (column - column[0]).mean() for column in data]
    centred = [column - centre for column, centre in zip(data, centres, strict=True)]
    body, count = _in_letters(term, columns), len(columns)
    inside = {
        part: name(f"@inner{k}")
        for k, part in enumerate(dict.fromkeys(p for p in body.walk() if p.op == "bulk"))
    }
    scope = scope.having(
        {fresh.label: scope(part) for part, fresh in inside.items() if part.free.issubset(scope.values)}
    )
    body = replaced(body, inside.get)

    def at(*steps: tuple[int, int]) -> Value:
        offsets = [sum(step for place, step in steps if place == k) for k in range(count)]
        values = [numbers.exact(Fraction(float(c)) + o) for c, o in zip(centres, offsets, strict=True)]
        return scope.having({f"@{key[:-2]}": value for key, value in zip(columns, values, strict=True)})(body)

    mean = at()
    for j in range(count):
        mean += (at((j, 1)) - at((j, -1))) / 2 * float(centred[j].mean())
        for k in range(count):
            curvature = at((j, 1), (k, 1)) - at((j, 1)) - at((k, 1)) + at()
            mean += curvature / 2 * float((centred[j] * centred[k]).mean()) if curvature else 0
    return mean * (upper - lower + 1) if term.op == "sum" else mean
