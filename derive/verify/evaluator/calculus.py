"""Derivatives, integrals, series and limits, all by numerical means."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import numpy as np

from derive.verify.evaluator.arithmetic import DOUBLE, Value, doubles, precise
from derive.verify.evaluator.blocks import Block, entries, is_matrix, mapped
from derive.verify.evaluator.operations import signed_log
from derive.verify.evaluator.scope import Estimate, Scope, operation
from derive.verify.meaning.terms import (
    COMPARISONS,
    COSTLY,
    REDUCTIONS,
    ZERO,
    Term,
    Undecided,
    let,
    number,
    substituted,
)
from numeric import quadrature
from numeric.crossings import crossings

VAGUEST = 0.02
"""An estimate whose error is a larger share of it than this is of no use."""
ABOUT_ZERO, NEAR_ZERO = "@about zero", 0.05
LIMIT_DIGITS = 150
MOST_KINKED_TERMS = 30
_STENCIL = np.array([-3.0, -2, -1, 1, 2, 3]), np.array([-1.0, 9, -45, 45, -9, 1]), 60
_PAIR = np.array([-1.0, 1]), np.array([-1.0, 1]), 2


@operation("diff")
def _differentiate(term: Term, scope: Scope) -> Value:
    """A gradient has its variable's shape, and a vector's derivative has a column for each variable."""
    at = scope(term.args[1])
    if not isinstance(at, Block):
        # A step is a share of its point, and the points of an outer difference about 0 are all but 0.
        if ABOUT_ZERO in scope.values and np.all(abs(doubles(at)) < NEAR_ZERO):
            return _slope(term, scope, at, 0 * at)
        if np.ndim(at) == 0 and at == 0 and "diff" in term.args[0].ops:
            scope = scope.having({ABOUT_ZERO: scope.numbers.exact(1)})
        return _slope(term, scope, at, abs(at))
    rows, columns = at.shape
    units = np.eye(rows * columns, dtype=int).reshape(-1, rows, columns)
    slopes = [_slope(term, scope, at, scope.numbers.exact(1), unit) for unit in units]
    stacked = np.stack(np.broadcast_arrays(*map(entries, slopes)), axis=-1)
    if not is_matrix(slopes[0]):
        return Block(stacked.reshape(*stacked.shape[:-1], rows, columns))
    if not (at.is_vector and isinstance(slopes[0], Block) and slopes[0].is_vector):
        raise Undecided("the derivative of a matrix by a matrix cannot be checked")
    is_row = slopes[0].shape[0] == 1
    return Block(np.swapaxes(stacked[..., 0, :, :], -1, -2) if is_row else stacked[..., 0, :])


@lru_cache(1024)
def _rough_step(term: Term) -> float:
    """Relative, in doubles. A difference is wrong wherever it spans a kink, so there it must be short."""
    body, moving = term.args[0], {*term.bound, *term.args[1].free}
    is_kinked = any(part.op == "abs" and part.free & moving for part in body.walk())
    return 1e-7 if is_kinked and not body.approximate and "diff" not in body.ops else 2e-3


def _slope(term: Term, scope: Scope, at: Value, size: Value, direction: np.ndarray | None = None) -> Value:
    numbers = scope.numbers
    rough = numbers is DOUBLE or term.args[0].approximate
    offsets, weights, divisor = _STENCIL if rough else _PAIR
    share = _rough_step(term) * (1 + scope.trial.shake / 3) if rough else 10.0 ** -(numbers.digits // 6)
    step = numbers.of(share * np.where(doubles(size) == 0, 1.0, doubles(size))[()])
    moves = scope.axis(numbers.of(offsets)) * step
    moved = moves + at if direction is None else Block(at.entries + moves[..., None, None] * direction)
    body = scope.having({term.bound[0]: moved}, 1)(term.args[0])
    values = scope.along(body, len(offsets))
    # The slope of a rough estimate can be steadily wrong, so it has no more standing than a simulation.
    scope.trial.simulated |= term.args[0].approximate and scope.trial.vagueness > 1e-4
    half = len(offsets) // 2
    rise = sum((values[-1 - k] - values[k]) * int(weights[-1 - k]) for k in range(half))
    run = np.asarray(step)[..., None, None] if isinstance(body, Block) else step
    return mapped(lambda _: rise / (run * divisor), body)


def kinks(term: Term, names: frozenset[str], scope: Scope) -> Iterator[Term]:
    """Quantities in these variables at whose zeros the term may jump, bend or blow up."""
    if term.free.isdisjoint(names) or term.op == "smooth":
        return
    for argument in term.args[bool(term.bound) :]:
        yield from kinks(argument, names, scope)
    if term.op == "let":
        values = dict(zip(term.bound, term.args[1:], strict=True))
        moving = names.difference(values).union(
            key for key in values if not values[key].free.isdisjoint(names)
        )
        yield from (let(kink, values) for kink in kinks(term.args[0], moving, scope))
    elif term.op == "diff":
        yield from kinks(let(term.args[0], {term.bound[0]: term.args[1]}), names, scope)
    elif term.op in REDUCTIONS:
        yield from _kinks_of_terms(term, names, scope)
    elif term.op in COMPARISONS:
        yield from _squared(term)
        yield from _steps(*term.args)
        yield term.args[0] - term.args[1]
    elif term.op in ("max", "min") or (term.op == "combine" and term.label[0] not in ("sum", "mean", "prod")):
        yield from (first - second for first, second in combinations(term.args, 2))
    elif term.op in ("abs", "sign", "sqrt", "log") or (term.op == "pow" and not is_natural(term.args[1])):
        yield from _squared(term.args[0])
        yield term.args[0]
    elif term.op == "div":
        yield from _squared(term.args[1])
        yield term.args[1]
    if term.op in ("integral", "series"):
        yield term.args[2] - term.args[1]


def _steps(*sides: Term) -> Iterator[Term]:
    """A comparison of floor(x) with a whole number can change only where x passes it or a neighbour."""
    for rounded, other in (sides[:2], sides[1::-1]):
        if rounded.op in ("floor", "ceiling"):
            yield from (rounded.args[0] - other + number(shift) for shift in (-1, 0, 1))


def _squared(term: Term) -> Iterator[Term]:
    """A square touches 0 without changing sign, and is least there, so its base's zeros matter too."""
    if term.op == "pow" and is_natural(term.args[1]):
        yield term.args[0]
    elif term.op in ("add", "neg", "mul", *COMPARISONS) or term.op == "div":
        for argument in term.args[: 1 if term.op == "div" else None]:
            yield from _squared(argument)


def _kinks_of_terms(term: Term, names: frozenset[str], scope: Scope) -> Iterator[Term]:
    limits = Term("pack", *term.args[1:3]).free
    if limits.isdisjoint(names) and limits.issubset(scope.values) and not scope.is_batched(limits):
        lower, upper = scope.whole(term.args[1]) or 0, scope.whole(term.args[2]) or 0
        for kink in kinks(term.args[0], names, scope):
            places = range(lower, min(upper, lower + MOST_KINKED_TERMS) + 1)
            yield from (substituted(kink, {term.bound[0]: number(place)}) for place in places)


def is_natural(term: Term) -> bool:
    return term.op == "number" and isinstance(term.label, int) and term.label >= 0


def _may_vanish(kink: Term) -> list[Term]:
    """A kink's factors, without those that are never 0."""
    if kink.op in ("mul", "neg"):
        return [factor for argument in kink.args for factor in _may_vanish(argument)]
    if kink.op in ("pow", "sqrt", "abs", "div"):
        return _may_vanish(kink.args[0])
    return [] if kink.op in ("exp", "Gamma", "logistic", "Phi") else [kink]


def as_function(term: Term, variable: str, scope: Scope) -> quadrature.Function:
    """The term at each value of a variable along a new first axis."""

    def function(x: np.ndarray) -> np.ndarray:
        values = scope.along(scope.having({variable: x}, 1).number(term), len(x))
        scope.spend(values.size)
        return values

    return function


@dataclass(frozen=True)
class Stretch:
    """The range of one variable, with where its weight lies."""

    variable: str
    ends: tuple[Value, Value]
    centre: Value
    scale: Value
    scope: Scope

    @classmethod
    def of(cls, variable: str, log_size: Term, ends: tuple[Value, Value], scope: Scope) -> Stretch:
        located = quadrature.locate(
            as_function(log_size, variable, scope), *ends, scope.depth, log_size.approximate
        )
        return cls(variable, ends, *located, scope)

    def scan(self, marks: Sequence[Value], edge: Term) -> np.ndarray:
        """Increasing points over the whole range: the marks among them, or flanked if they may be poles."""
        nodes = quadrature.split_rule(*self.ends, [self.centre], self.scale, 4, self.scope.depth).nodes
        if any(part.op == "div" and self.variable in part.args[1].free for part in edge.walk()):
            marks = [mark + side * 1e-9 * np.abs(mark) for mark in marks for side in (-1, 1)]
        inside = (
            np.where((mark > self.ends[0]) & (mark < self.ends[1]), mark, self.centre) for mark in marks
        )
        rows = [*nodes, *inside] if marks else nodes
        return np.sort(np.stack(np.broadcast_arrays(*rows)) if marks else nodes, axis=0)

    def breaks(self, edges: Sequence[Term]) -> list[Value]:
        """Where the edges change sign. An inner one comes first, as it may lie between two zeros of the next."""
        found: list[Value] = []
        for edge in dict.fromkeys(factor for kink in edges for factor in _may_vanish(kink)):
            if self.variable not in edge.free or not edge.free.issubset((self.variable, *self.scope.values)):
                continue
            if edge.op == "name":
                found += [np.float64(0)] if np.any((self.ends[0] < 0) & (self.ends[1] > 0)) else []
            elif not is_matrix(self.scope.having({self.variable: self.centre})(edge)):
                found += list(crossings(as_function(edge, self.variable, self.scope), self.scan(found, edge)))
        return found

    def rule(self, edges: Sequence[Term], per_unit: int) -> quadrature.Rule:
        breaks = [self.centre, *self.breaks(edges)]
        return quadrature.split_rule(*self.ends, breaks, self.scale, per_unit, self.scope.depth)


def _summed(term: Term, scope: Scope, rule: quadrature.Rule) -> quadrature.Integral:
    sign, size = signed_log(term.args[0], scope.for_integrand().having({term.bound[0]: rule.nodes}, 1))
    scope.spend(np.size(size))
    terms = np.where(rule.weights == 0, 0.0, sign * np.exp(size + np.log(rule.weights)))
    terms = np.where(np.isnan(terms) & (rule.band > 0), 0.0, terms)
    terms = scope.along(terms, len(rule.nodes))
    return quadrature.add_up(quadrature.faded(terms) if terms.ndim == 1 else terms, rule.coarse, rule.band)


def vagueness(result: quadrature.Integral) -> float:
    shares = np.where(np.isfinite(result.value) & (result.size > 0), result.error / result.size, 0.0)
    return float(np.max(np.nan_to_num(shares, nan=1.0)))


def _accepted(result: quadrature.Integral, scope: Scope, sign: Value = 1) -> Estimate:
    if scope.depth:
        value = np.where(np.isfinite(result.value), result.value * sign, np.nan)
        return Estimate(value, result.error, typical_share(result.error / result.size))
    if vagueness(result) > VAGUEST:
        raise Undecided("an integral or series could not be computed accurately")
    scope.trial.diverged = max(scope.trial.diverged, float(result.growth))
    return Estimate((result.value * sign)[()], result.error[()], vagueness(result))


def typical_share(errors: np.ndarray) -> float:
    """Among many inner integrals the far-out ones are poor and count for little; but none is taken as exact."""
    ordered = np.sort(np.nan_to_num(errors), axis=None)
    return max(float(ordered[len(ordered) * 3 // 5]), 2e-8)


def _nesting(term: Term) -> int:
    inner = max(map(_nesting, term.args), default=0) if not term.ops.isdisjoint(COSTLY) else 0
    return inner + (term.op in COSTLY)


def _integrate(term: Term, scope: Scope) -> Estimate:
    body, variable = term.args[0], term.bound[0]
    start, end = map(scope.number, term.args[1:])
    ends = np.minimum(start, end), np.maximum(start, end)
    edges = list(kinks(body, frozenset({variable}), scope))
    stretch = Stretch.of(variable, Term("log_size", body), ends, scope)
    levels = scope.depth + _nesting(term)
    for per_unit in (5,) if levels > 2 else (8,) if scope.depth else (8, 32) if levels > 1 else (16, 64):
        result = _summed(term, scope, rule := stretch.rule(edges, per_unit))
        if body.approximate and not scope.depth and vagueness(result) > VAGUEST:
            noise = _summed(term, scope.shaken, rule).size
            if noise > 3 * result.size:
                return Estimate(result.value[()], noise[()])
        if vagueness(result) < (1e-3 if body.approximate else 1e-6):
            break
    if not (scope.depth or np.isfinite(result.value) or body.ops.isdisjoint(("sin", "cos"))):
        raise Undecided("an integrand swings too long for its integral to be computed")
    return _accepted(result, scope, np.where(start > end, -1, 1))


def _add_series(term: Term, scope: Scope) -> Estimate:
    log_size = as_function(Term("log_size", term.args[0]), term.bound[0], scope)
    lower, upper = map(scope.number, term.args[1:])
    rule = quadrature.counting_rule(log_size, lower, upper, 0, scope.depth)
    result = _summed(term, scope, rule)
    if len(rule.nodes) >= 1024 and rule.band[-9] and not scope.depth and np.isinf(upper):
        sign, size = signed_log(term.args[0], scope.having({term.bound[0]: rule.nodes}, 1))
        result = quadrature.extrapolate(scope.along(sign * np.exp(size), len(rule.nodes)), result)
    if not scope.depth and not np.isfinite(result.value):
        # Terms that only begin to fall far out look divergent from the first few thousand.
        far, farther = log_size(np.array([1e12, 1e15])) + np.log([1e12, 1e15])
        if farther < far - 0.1 or np.isneginf(farther) or np.isfinite(upper):
            raise Undecided("a series has too many terms that matter to be added")
        result = replace(result, growth=np.inf if result.growth else 0.0)
    return _accepted(result, scope)


@operation("integral", "series")
def _integral(term: Term, scope: Scope) -> Value:
    return scope.estimated(term, _integrate if term.op == "integral" else _add_series)


def _approach(term: Term, scope: Scope, sides: tuple[int, ...]) -> Value:
    """The value that the body settles at, from 1e-8 to 1e-32 of the way from the point."""
    numbers = precise(LIMIT_DIGITS)
    values = {key: mapped(numbers.of, value) for key, value in scope.values.items()}
    near = replace(scope, values=values, numbers=numbers)
    towards, results = near(term.args[1]), []
    for side in sides:
        # One of them is odd, so that what alternates is not taken to settle.
        reach = [numbers.exact(each) for each in (10**8, 10**16 + 1, 10**32 + 2)]
        places = (
            [r if towards > 0 else -r for r in reach]
            if abs(towards) == np.inf
            else [towards + side / r for r in reach]
        )
        first, second, third = (near.having({term.bound[0]: place})(term.args[0]) for place in places)
        if is_matrix(third):
            raise Undecided("the limit of a matrix cannot be checked")
        if third != third:
            continue
        if abs(third) == np.inf or abs(third) > 1.1 * abs(second) > 1.21 * abs(first) > 0:
            results.append((np.inf if third > 0 else -np.inf, 0.0))
        elif abs(third) <= 1e-2 * abs(second) and abs(second) <= 0.1 * abs(first):
            results.append((0.0, 0.0))
        elif abs(third - second) <= 1e-3 * abs(third):
            shrinking = min(abs(third - second) / abs(second - first), 1) if second != first else 1
            results.append((float(third), float(abs(third - second) * shrinking + 1e-15 * abs(third))))
        else:
            raise Undecided("a limit is approached too slowly to be checked")
    if not results or not np.isclose(results[0][0], results[-1][0], rtol=1e-6, atol=0):
        return Estimate(DOUBLE.nan, 0.0)
    return Estimate(np.float64(results[0][0]), results[0][1])


@operation("limit")
def _limit(term: Term, scope: Scope) -> Value:
    if scope.is_batched(term.free):
        return scope.one_by_one(term, _limit)
    towards = scope.number(term.args[1])
    from_above = abs(towards) == np.inf or (term.args[1] == ZERO and term.label is None)
    sides = (1,) if from_above else (1, -1) if term.label is None else (term.label,)
    return scope.estimated(term, lambda limit, inner: _approach(limit, inner, sides))


@operation("end")
def _end(term: Term, scope: Scope) -> Value:
    """An antiderivative at one limit; where it has no value there, its limit from the other's side."""
    place = scope.number(term.args[1])
    value = scope.having({term.bound[0]: place}).number(term.args[0])
    if np.all(value == value):
        return value
    if scope.is_batched(term.free) and np.ndim(place) == 0 and place in (0, np.inf, -np.inf):
        side = np.sign(doubles(place) or doubles(scope(term.args[2])))
        near = (scope.numbers.of(side * 10.0 ** (power if place else -power)) for power in (30, 40))
        far, farther = (scope.having({term.bound[0]: each})(term.args[0]) for each in near)
        return np.where(np.isclose(doubles(far), doubles(farther), 1e-9, 1e-12), farther, scope.numbers.nan)
    side = 1 if np.all(scope.number(term.args[2]) > place) else -1
    return scope(Term("limit", *term.args[:2], label=side, bound=term.bound))
