"""The distribution functions and quantiles of the named families, accurate in both tails."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from derive.syntax.catalogue import FAMILIES
from derive.verify.evaluator.arithmetic import DOUBLE, Value, doubles, precise
from derive.verify.evaluator.calculus import Stretch
from derive.verify.evaluator.scope import Scope, Trial, operation, wobble
from derive.verify.meaning.model import Coordinate, Source, with_family
from derive.verify.meaning.terms import ONE, ZERO, Term, Undecided, name
from numeric.crossings import crossings

ACCURACY = 1e-13


class Tails(NamedTuple):
    """`split(x, *parameters)` is the mass up to x and the mass beyond; `point` is its inverse."""

    split: Callable[..., tuple[Value, Value]]
    point: Callable[..., Value] | None = None
    """Of the masses below and above, and the parameters. A law on the integers has none."""


def _normal_split(z: Value) -> tuple[Value, Value]:
    return DOUBLE.functions["Phi"](z), DOUBLE.functions["Phi"](-z)


def _normal_point(p: Value, q: Value) -> Value:
    from statistics import NormalDist

    def one(tail: float) -> float:
        return NormalDist().inv_cdf(tail) if tail > 0 else -np.inf if tail == 0 else np.nan

    return np.vectorize(one, otypes=[float])(np.minimum(p, q)) * np.where(p < q, 1, -1)


def _hazard(cumulative: Value) -> tuple[Value, Value]:
    return -np.expm1(-cumulative), np.exp(-cumulative)


def _hazard_at(p: Value, q: Value) -> Value:
    return np.where(p < q, -np.log1p(-p), -np.log(q))


def _symmetric(z: Value, tail: Value) -> tuple[Value, Value]:
    return np.where(z < 0, tail, 1 - tail), np.where(z < 0, 1 - tail, tail)


def _signed(p: Value, q: Value, size: Callable[[Value], Value]) -> Value:
    return np.where(p == q, 0.0, size(np.minimum(p, q)) * np.where(p < q, -1, 1))


def _special() -> Any:
    import scipy.special

    return scipy.special


def _gamma_split(x: Value, a: Value) -> tuple[Value, Value]:
    return _special().gammainc(a, np.maximum(x, 0)), _special().gammaincc(a, np.maximum(x, 0))


def _gamma_point(p: Value, q: Value, a: Value) -> Value:
    return np.where(p < q, _special().gammaincinv(a, p), _special().gammainccinv(a, q))


def _beta_split(x: Value, rest: Value, a: Value, b: Value) -> tuple[Value, Value]:
    """`rest` is 1 - x, computed without cancellation."""
    x, rest, s = np.clip(x, 0, 1), np.clip(rest, 0, 1), _special()
    low = x < 0.5
    return np.where(low, s.betainc(a, b, x), s.betaincc(b, a, rest)), np.where(
        low, s.betaincc(a, b, x), s.betainc(b, a, rest)
    )


def _beta_point(p: Value, q: Value, a: Value, b: Value) -> Value:
    return np.where(p < q, _special().betaincinv(a, b, p), _special().betainccinv(a, b, q))


def _odds_split(odds: Value, a: Value, b: Value) -> tuple[Value, Value]:
    return _beta_split(1 / (1 + 1 / odds), 1 / (1 + odds), a, b)


def _odds_point(p: Value, q: Value, a: Value, b: Value) -> Value:
    return _beta_point(p, q, a, b) / _beta_point(q, p, b, a)


def _noncentral_split(x: Value, k: Value, shift: Value) -> tuple[Value, Value]:
    """SciPy gives nan for a tail too small for it."""
    below, above = _special().nctdtr(k, shift, x), _special().nctdtr(k, -shift, -x)
    return np.where(np.isnan(below), 1.0 * (x > shift), below), np.where(
        np.isnan(above), 1.0 * (x < shift), above
    )


def _with_rest(below: Value) -> tuple[Value, Value]:
    return below, 1 - below


def _counted(x: Value, first: Value, last: Value, inside: tuple[Value, Value]) -> tuple[Value, Value]:
    before, after = x < first, x >= last
    return np.where(before, 0, np.where(after, 1, inside[0])), np.where(
        before, 1, np.where(after, 0, inside[1])
    )


def _categorical(x: Value, *chances: Value) -> tuple[Value, Value]:
    below = sum(p * (k <= x) for k, p in enumerate(chances, 1))
    return below, sum(p * (k > x) for k, p in enumerate(chances, 1))


def _positive(x: Value) -> Value:
    return np.maximum(x, 0)


@cache
def _families() -> dict[str, Tails]:
    floor, sqrt = np.floor, np.sqrt
    return {
        "Normal": Tails(
            lambda x, m, v: _normal_split((x - m) / sqrt(v)),
            lambda p, q, m, v: m + sqrt(v) * _normal_point(p, q),
        ),
        "LogNormal": Tails(
            lambda x, m, v: _normal_split((np.log(_positive(x)) - m) / sqrt(v)),
            lambda p, q, m, v: np.exp(m + sqrt(v) * _normal_point(p, q)),
        ),
        "Exponential": Tails(lambda x, r: _hazard(r * _positive(x)), lambda p, q, r: _hazard_at(p, q) / r),
        "Weibull": Tails(
            lambda x, k, s: _hazard((_positive(x) / s) ** k),
            lambda p, q, k, s: s * _hazard_at(p, q) ** (1 / k),
        ),
        "Rayleigh": Tails(
            lambda x, s: _hazard((_positive(x) / s) ** 2 / 2), lambda p, q, s: s * sqrt(2 * _hazard_at(p, q))
        ),
        "Pareto": Tails(
            lambda x, c, a: _hazard(a * np.log(np.maximum(x / c, 1))),
            lambda p, q, c, a: c * np.exp(_hazard_at(p, q) / a),
        ),
        "Uniform": Tails(
            lambda x, a, b: (np.clip((x - a) / (b - a), 0, 1), np.clip((b - x) / (b - a), 0, 1)),
            lambda p, q, a, b: q * a + p * b,
        ),
        "Laplace": Tails(
            lambda x, m, s: _symmetric(x - m, np.exp(-abs(x - m) / s) / 2),
            lambda p, q, m, s: m + s * _signed(p, q, lambda tail: -np.log(2 * tail)),
        ),
        "Cauchy": Tails(
            lambda x, m, s: _symmetric(x - m, np.arctan2(s, abs(x - m)) / np.pi),
            lambda p, q, m, s: m + s * _signed(p, q, lambda tail: 1 / np.tan(np.pi * tail)),
        ),
        "Logistic": Tails(
            lambda x, m, s: _symmetric(x - m, 1 / (1 + np.exp(abs(x - m) / s))),
            lambda p, q, m, s: m + s * np.log(p / q),
        ),
        "Gamma": Tails(lambda x, a, r: _gamma_split(r * x, a), lambda p, q, a, r: _gamma_point(p, q, a) / r),
        "ChiSquared": Tails(
            lambda x, k: _gamma_split(x / 2, k / 2), lambda p, q, k: 2 * _gamma_point(p, q, k / 2)
        ),
        "InverseGamma": Tails(
            lambda x, a, s: _gamma_split(s / _positive(x), a)[::-1],
            lambda p, q, a, s: s / _gamma_point(q, p, a),
        ),
        "Beta": Tails(lambda x, a, b: _beta_split(x, 1 - x, a, b), _beta_point),
        "StudentT": Tails(
            lambda x, k: _symmetric(x, _odds_split(x * x / k, 0.5, k / 2)[1] / 2),
            lambda p, q, k: _signed(
                p, q, lambda tail: sqrt(k * _odds_point(1 - 2 * tail, 2 * tail, 0.5, k / 2))
            ),
        ),
        "NoncentralT": Tails(_noncentral_split, lambda p, q, k, shift: _special().nctdtrit(k, shift, p)),
        "F": Tails(
            lambda x, a, b: _odds_split(a * _positive(x) / b, a / 2, b / 2),
            lambda p, q, a, b: b / a * _odds_point(p, q, a / 2, b / 2),
        ),
        "NoncentralChiSquared": Tails(
            lambda x, k, shift: _with_rest(_special().chndtr(_positive(x), k, shift)),
            lambda p, q, k, shift: _special().chndtrix(p, k, shift),
        ),
        "NoncentralF": Tails(
            lambda x, a, b, shift: _with_rest(_special().ncfdtr(a, b, shift, _positive(x))),
            lambda p, q, a, b, shift: _special().ncfdtri(a, b, shift, p),
        ),
        "Bernoulli": Tails(lambda x, p: _counted(x, 0, 1, (1 - p, p))),
        "Binomial": Tails(
            lambda x, n, p: _counted(x, 0, n, _beta_split(1 - p, p, n - floor(x), floor(x) + 1))
        ),
        "Poisson": Tails(lambda x, m: _counted(x, 0, np.inf, _gamma_split(m, floor(x) + 1)[::-1])),
        "Geometric": Tails(lambda x, p: _counted(x, 1, np.inf, _hazard(-floor(x) * np.log1p(-p)))),
        "NegativeBinomial": Tails(
            lambda x, r, p: _counted(x, 0, np.inf, _beta_split(p, 1 - p, r, floor(x) + 1))
        ),
        "DiscreteUniform": Tails(
            lambda x, a, b: _counted(
                x, a, b, ((floor(x) - a + 1) / (b - a + 1), (b - floor(x)) / (b - a + 1))
            )
        ),
        "Categorical": Tails(_categorical),
    }


def _whole_point(tails: Tails, p: Value, q: Value, *parameters: Value) -> Value:
    """The least integer at which the mass reaches p, by halving."""
    high = np.full(np.broadcast(p, *parameters).shape, 2.0**40)
    low = -high
    for _ in range(41):
        middle = (low + high) / 2
        below, above = tails.split(middle, *parameters)
        reached = (below > 0) & np.where(p < q, below >= p * (1 - 1e-12), above <= q * (1 + 1e-12))
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return np.where(high < 2.0**40, high, np.inf)


def _from_density(family: str, count: int, scope: Scope) -> Tails:
    """For a family of `count` parameters that has no entry here: its density, added up on each side."""
    keys, x = [f"@parameter{place}" for place in range(count)], name("@x")
    law = with_family(Source((Coordinate("@u", ""),)), family, list(map(name, keys)))
    own, density = law.coordinates[0], law.density or ONE
    op, end, start = ("series", Term("floor", x), ONE) if own.discrete else ("integral", x, ZERO)
    ranges = (own.lower, end), (end + start, own.upper)
    masses = [Term(op, density, *ends, bound=("@u",)) for ends in ranges]

    def scope_at(*values: float) -> Scope:
        return Scope(dict(zip(("@x", *keys), np.array(values, float), strict=True)), Trial(scope.trial.model))

    def split(at: float, *parameters: float) -> tuple[float, float]:
        there = scope_at(at, *parameters)
        if at >= there(own.upper) or there(end + start) <= there(own.lower):
            return _with_rest(float(at >= there(own.upper)))
        return there(masses[0]), there(masses[1])

    def point(p: float, q: float, *parameters: float) -> float:
        def excess(at: np.ndarray) -> np.ndarray:
            below, above = splits(at, *parameters)
            return below - p if p < q else q - above

        there = scope_at(np.nan, *parameters)
        bulk = Stretch.of("@u", Term("log_size", density), (there(own.lower), there(own.upper)), there)
        brackets = (bulk.centre + bulk.scale * np.array([-reach, reach]) for reach in 3.0 ** np.arange(30))
        return next((root for ends in brackets for root in crossings(excess, ends)), np.nan)

    splits = np.vectorize(split, otypes=[float, float])
    return Tails(splits, None if own.discrete else np.vectorize(point, otypes=[float]))


@operation("CDF", "Quantile")
def _of_family(term: Term, scope: Scope) -> Value:
    if term.label not in _families() and term.label not in FAMILIES:
        raise Undecided(f"{term.label} has no {term.op}")
    tails = _families().get(term.label) or _from_density(term.label, len(term.args) - 1, scope)
    numbers = scope.numbers
    argument, parameters = scope.number(term.args[0]), [doubles(scope.number(each)) for each in term.args[1:]]
    blur = 1 + ACCURACY * wobble(term, scope.trial.shake) * bool(scope.trial.shake)
    if term.op == "Quantile":
        p, q = doubles(argument), doubles(1 - argument)
        point = (
            tails.point(p, q, *parameters) * blur if tails.point else _whole_point(tails, p, q, *parameters)
        )
        return numbers.of(np.where((p >= 0) & (q >= 0), point, np.nan)[()])
    x = doubles(argument) if tails.point else np.round(doubles(argument), 9)
    if term.label == "Normal" and numbers is not DOUBLE:
        mean, variance = map(scope, term.args[1:])
        functions = precise(numbers.digits).functions
        return functions["Phi"](functions["div"](argument - mean, functions["sqrt"](variance)))
    below, above = (np.asarray(each * blur) for each in tails.split(x, *parameters))
    # The smaller tail is the accurate one, and extra digits keep it through 1 - CDF.
    return np.where(below < above, numbers.of(below[()]), 1 - numbers.of(above[()]))[()]
