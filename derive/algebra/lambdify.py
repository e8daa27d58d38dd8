"""Formulas as vectorised NumPy functions. No source text is generated, so no name can shadow another.

A sample lies along the last axis of its array. Any axes before it, and the axes of a parameter given as an
array, are batches: 1000 simulated samples are one array of shape (1000, n).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp

from derive.algebra.functions import CDF, Indicator, Logistic, Phi, Quantile
from derive.algebra.sums import Obs, OrderStatistic, Reduction, depends
from derive.errors import Unsolved

Values = dict[Any, Any]
Code = Callable[[Values], Any]


@dataclass(frozen=True)
class Axis:
    index: sp.Symbol
    size: sp.Expr


Axes = tuple[Axis, ...]
"""One trailing axis for each reduction that encloses a part."""


def _special(name: str) -> Callable[..., Any]:
    def call(*values: Any) -> Any:
        from scipy import special

        return getattr(special, name)(*values)

    return call


def _log_gamma(value: Any) -> Any:
    return math.lgamma(value) if np.ndim(value) == 0 and value > 0 else _special("gammaln")(value)


def _log_beta(a: Any, b: Any) -> Any:
    return _log_gamma(a) + _log_gamma(b) - _log_gamma(a + b)


def _logistic(z: Any) -> Any:
    return np.exp(-np.logaddexp(0, -z))


def _weighted(weight: Any, logarithm: Any) -> Any:
    """0*log(0) is 0 in a likelihood."""
    product = weight * logarithm
    return np.where((weight == 0) & np.isinf(logarithm), 0.0, product) if np.isnan(product).any() else product


def _polygamma(order: Any, point: Any) -> Any:
    return _special("psi")(point) if order == 0 else _special("polygamma")(int(order), point)


def _noncentral_t(freedom: Any, shift: Any, x: Any) -> Any:
    """SciPy gives nan far out in a tail."""
    chance = _special("nctdtr")(freedom, shift, x)
    return np.where(np.isnan(chance) & (freedom > 0) & ~np.isnan(x - shift), 1.0 * (x > shift), chance)


def _folded(operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *values: reduce(operation, values)


# fmt: off
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    sp.Add: _folded(np.add), sp.Mul: _folded(np.multiply), sp.Pow: np.power,
    sp.Max: _folded(np.maximum), sp.Min: _folded(np.minimum),
    sp.And: _folded(np.logical_and), sp.Or: _folded(np.logical_or), sp.Not: np.logical_not,
    sp.Lt: np.less, sp.Le: np.less_equal, sp.Gt: np.greater, sp.Ge: np.greater_equal,
    sp.Eq: np.equal, sp.Ne: np.not_equal,
    sp.exp: np.exp, sp.log: np.log, sp.Abs: np.abs, sp.sign: np.sign, sp.floor: np.floor, sp.ceiling: np.ceil,
    sp.sin: np.sin, sp.cos: np.cos, sp.tan: np.tan, sp.asin: np.arcsin, sp.acos: np.arccos, sp.atan: np.arctan,
    sp.sinh: np.sinh, sp.cosh: np.cosh, sp.tanh: np.tanh, sp.Mod: np.mod,
    sp.gamma: _special("gamma"), sp.loggamma: _log_gamma, sp.polygamma: _polygamma, sp.zeta: _special("zeta"),
    sp.factorial: lambda k: _special("gamma")(k + 1), sp.binomial: _special("binom"), sp.beta: _special("beta"),
    sp.erf: _special("erf"), sp.erfc: _special("erfc"), Phi: _special("ndtr"), Logistic: _logistic,
    sp.lowergamma: lambda a, x: _special("gammainc")(a, x) * _special("gamma")(a),
    sp.uppergamma: lambda a, x: _special("gammaincc")(a, x) * _special("gamma")(a),
    sp.LambertW: lambda x, branch=0: _special("lambertw")(x, int(branch)).real,
    sp.DiracDelta: lambda x, order=0: np.zeros_like(x), sp.Heaviside: np.heaviside,
    Indicator: lambda holds: np.asarray(holds, float),
}
LOGS: dict[Any, Callable[..., Any]] = {
    sp.gamma: _log_gamma, sp.factorial: lambda k: _log_gamma(k + 1), sp.beta: _log_beta,
    sp.binomial: lambda n, k: -np.log1p(n) - _log_beta(k + 1, n - k + 1),
    Phi: _special("log_ndtr"), Logistic: lambda z: -np.logaddexp(0, -z), sp.exp: lambda z: z,
}
"""The log of each function, where the function itself would overflow or underflow."""
LAWS: dict[tuple[Any, str], Callable[..., Any]] = {
    (CDF, "Normal"): lambda mean, variance, x: _special("ndtr")((x - mean) / np.sqrt(variance)),
    (Quantile, "Normal"): lambda mean, variance, q: mean + np.sqrt(variance) * _special("ndtri")(q),
    (CDF, "StudentT"): _special("stdtr"), (Quantile, "StudentT"): _special("stdtrit"),
    (CDF, "NoncentralT"): _noncentral_t,
    (CDF, "NoncentralChiSquared"): lambda k, shift, x: _special("chndtr")(np.maximum(x, 0), k, shift),
    (CDF, "NoncentralF"): lambda top, bottom, shift, x: _special("ncfdtr")(top, bottom, shift, np.maximum(x, 0)),
    (CDF, "ChiSquared"): lambda k, x: _special("gammainc")(k / 2, np.maximum(x, 0) / 2),
    (Quantile, "ChiSquared"): lambda k, q: 2 * _special("gammaincinv")(k / 2, q),
    (CDF, "Gamma"): lambda shape, rate, x: _special("gammainc")(shape, rate * np.maximum(x, 0)),
    (Quantile, "Gamma"): lambda shape, rate, q: _special("gammaincinv")(shape, q) / rate,
    (CDF, "InverseGamma"): lambda shape, scale, x: _special("gammaincc")(shape, scale / np.maximum(x, 0)),
    (Quantile, "InverseGamma"): lambda shape, scale, q: scale / _special("gammainccinv")(shape, q),
    (CDF, "Beta"): lambda a, b, x: _special("betainc")(a, b, np.clip(x, 0, 1)),
    (Quantile, "Beta"): _special("betaincinv"),
    (CDF, "F"): lambda top, bottom, x: _special("fdtr")(top, bottom, np.maximum(x, 0)),
    (Quantile, "F"): _special("fdtri"),
    (CDF, "Poisson"): lambda mean, x: np.where(x < 0, 0.0, _special("pdtr")(np.floor(x), mean)),
    (CDF, "Binomial"): lambda n, p, x: np.where(
        x < 0, 0.0, np.where(x >= n, 1.0, _special("betaincc")(np.floor(x) + 1, n - np.floor(x), p))
    ),
}
REDUCTIONS: dict[str, Callable[..., Any]] = {
    "sum": np.sum, "mean": np.mean, "prod": np.prod, "min": np.min, "max": np.max, "median": np.median,
}
# fmt: on


def compile_formula(
    expression: Any, arguments: Sequence[sp.Expr], fixed: Mapping[sp.Expr, Any] | None = None
) -> Callable[..., Any]:
    """A function of the arguments: symbols, observations (as arrays) or whole parts such as sigma**2.

    Whatever rests only on `fixed` values, such as a total of the data, is computed once, here. A sample size
    that is not supplied is the length of its array. A Tuple or Matrix gives an array with its own axes first.
    Where the formula is undefined the value is nan or inf, without a warning.
    """
    keys = [_key(argument) for argument in arguments]
    constants = {_key(name): np.asarray(value, float) for name, value in (fixed or {}).items()}
    whole = expression.as_immutable() if isinstance(expression, sp.MatrixBase) else sp.S(expression)
    whole = sp.Tuple(*whole) if isinstance(whole, list) else whole
    with np.errstate(all="ignore"):
        code = _Compiler(whole, keys, constants).compile(whole, ())

    def formula(*values: Any) -> Any:
        with np.errstate(all="ignore"):
            given = {name: np.asarray(value, float) for name, value in zip(keys, values, strict=True)}
            return np.asarray(code(constants | given))[()]

    return formula


def _key(name: sp.Expr) -> sp.Basic:
    """A sample is one argument, under whichever index it is read."""
    return sp.Tuple(name.base) if isinstance(name, Obs) and not name.index.is_number else name


def _spread(value: Any, count: int) -> Any:
    return value[(..., *[None] * count)] if count and np.ndim(value) else value


def _stacked(shape: tuple[int, ...], entries: Sequence[Any]) -> Any:
    stack = np.array(np.broadcast_arrays(*entries), float)
    return stack.reshape(shape + stack.shape[1:])


class _Compiler:
    def __init__(self, whole: sp.Basic, arguments: Sequence[sp.Basic], constants: Values) -> None:
        self.names = {*arguments, *(name for name in constants if name not in arguments)}
        self.constants = constants
        self.samples = {
            reduction.size: _key(member)
            for reduction in sorted(whole.atoms(Reduction), key=sp.default_sort_key)
            for member in sorted(reduction.body.atoms(Obs), key=sp.default_sort_key)
            if member.index == reduction.index and _key(member) in self.names
        }
        """An array whose length gives each size."""
        self.varying = {symbol for argument in arguments for symbol in argument.free_symbols}
        self.varying |= {
            size for size, key in self.samples.items() if key in arguments and size not in constants
        }
        self.codes: dict[tuple[sp.Basic, Axes], Code] = {}
        self.repeated: set[tuple[sp.Basic, Axes]] = set()

    def compile(self, part: sp.Basic, axes: Axes) -> Code:
        """A part that occurs twice is compiled once, and computed once in a call."""
        key = (part, axes)
        if key in self.codes:
            self.repeated.add(key)
            return self.codes[key]
        code, repeated = self._code(part, axes), self.repeated
        if not self._varies(part, axes):
            value = code(self.constants)
            self.codes[key] = lambda values: value
            return self.codes[key]

        def shared(values: Values) -> Any:
            if key not in repeated:
                return code(values)
            if shared not in values:
                values[shared] = code(values)
            return values[shared]

        self.codes[key] = shared
        return shared

    def _varies(self, part: sp.Basic, axes: Axes) -> bool:
        return depends(part, *self.varying) or any(
            depends(part, axis.index) and axis.size in self.varying for axis in axes
        )

    def _apply(self, function: Callable[..., Any], parts: Sequence[sp.Basic], axes: Axes) -> Code:
        codes = [self.compile(part, axes) for part in parts]
        return lambda values: function(*[code(values) for code in codes])

    def _code(self, part: sp.Basic, axes: Axes) -> Code:
        bound = [axis.index for axis in axes]
        if part in self.names and not depends(part, *bound):
            return lambda values: _spread(values[part], len(axes))
        if part in bound:
            place = _innermost(bound, part)
            size = self.compile(axes[place].size, ())
            return lambda values: _spread(np.arange(1.0, size(values) + 1), len(axes) - 1 - place)
        if part.is_Symbol:
            return self._implied(part, axes)
        if part.is_Atom or _is_plain_number(part):
            number = bool(part) if part in (sp.true, sp.false) else _real(part)
            return lambda values: number
        if isinstance(part, Obs):
            return self._member(part, axes)
        if isinstance(part, Reduction):
            return self._reduction(part, axes)
        if isinstance(part, sp.Tuple | sp.MatrixBase):
            shape = getattr(part, "shape", (len(part),))
            return self._apply(lambda *entries: _stacked(shape, entries), list(part), axes)
        if isinstance(part, sp.Piecewise):
            return self._apply(_cases, [item for pair in part.args for item in pair], axes)
        if isinstance(part, CDF | Quantile) and (entry := (type(part), part.args[0].family)) in LAWS:
            return self._apply(LAWS[entry], [*part.args[0].parameters, part.args[1]], axes)
        return self._stable(part, axes) or self._plain(part, axes)

    def _plain(self, part: sp.Basic, axes: Axes) -> Code:
        if type(part) not in FUNCTIONS:
            raise Unsolved(f"There is no numerical routine for {type(part).__name__} here.")
        return self._apply(FUNCTIONS[type(part)], part.args, axes)

    def _implied(self, symbol: sp.Symbol, axes: Axes) -> Code:
        if symbol**2 in self.names:
            return lambda values: _spread(np.sqrt(values[symbol**2]), len(axes))
        if symbol in self.samples:
            return lambda values: float(values[self.samples[symbol]].shape[-1])
        raise Unsolved(f"No value is given for {symbol}.")

    def _member(self, member: Obs, axes: Axes) -> Code:
        key, bound = sp.Tuple(member.base), [axis.index for axis in axes]
        if key not in self.names:
            raise Unsolved(f"No data are given for {member.base}.")
        if member.index in bound:
            place = _innermost(bound, member.index)
            layout = (..., *[None] * place, slice(None), *[None] * (len(axes) - 1 - place))
            return lambda values: np.atleast_1d(values[key])[layout]
        if member.index.is_Symbol and member.index not in {*self.names, *self.samples}:
            return lambda values: _spread(values[key], len(axes))
        position = self.compile(member.index, axes)

        def pick(values: Values) -> Any:
            places = np.asarray(position(values)).astype(int) - 1
            return _spread(values[key][..., places], len(axes) - places.ndim)

        return pick

    def _reduction(self, reduction: Reduction, axes: Axes) -> Code:
        outer = axes if depends(reduction, *(axis.index for axis in axes)) else ()
        body = self.compile(reduction.body, (*outer, Axis(reduction.index, reduction.size)))
        size = self.compile(reduction.size, ())
        rank = self.compile(reduction.rank, ()) if isinstance(reduction, OrderStatistic) else None

        def evaluate(values: Values) -> Any:
            terms, count = np.atleast_1d(body(values)), int(np.max(size(values)))
            terms = np.broadcast_to(terms[..., :count], (*terms.shape[:-1], count))
            if rank:
                return _spread(np.sort(terms)[..., int(rank(values)) - 1], len(axes) - len(outer))
            return _spread(REDUCTIONS[reduction.operation](terms, axis=-1), len(axes) - len(outer))

        return evaluate

    def _stable(self, part: sp.Basic, axes: Axes) -> Code | None:
        """Forms whose printed spelling overflows or cancels."""
        if isinstance(part, sp.log):
            return self._logarithm(part.args[0], axes)
        if part.is_Add:
            for term in part.args:
                number, core = term.as_coeff_Mul()
                if -number in part.args and isinstance(core, Phi | Logistic):
                    return self.compile(part + number - term - number * core.func(-core.args[0]), axes)
                if -number in part.args and isinstance(core, sp.exp):
                    rest = part + number - term
                    return self._apply(lambda c, z, r: c * np.expm1(z) + r, [number, core.exp, rest], axes)
        if part.is_Mul:
            return self._product(part, axes)
        return None

    def _logarithm(self, argument: sp.Expr, axes: Axes) -> Code | None:
        if type(argument) in LOGS:
            return self._apply(LOGS[type(argument)], argument.args, axes)
        if not argument.is_Add:
            return None
        if isinstance(complement := 1 - argument, Phi | Logistic):
            return self._logarithm(complement.func(-complement.args[0]), axes)
        if all(term == 1 or isinstance(term, sp.exp) for term in argument.args):
            return self._apply(
                _folded(np.logaddexp), [getattr(term, "exp", sp.S.Zero) for term in argument.args], axes
            )
        return self._apply(np.log1p, [argument - 1], axes) if 1 in argument.args else None

    def _product(self, product: sp.Expr, axes: Axes) -> Code | None:
        powers = [factor.as_base_exp() if factor.is_Pow else (factor, sp.S.One) for factor in product.args]
        for base, power in powers:
            if isinstance(base, sp.log) and power == 1:
                return self._apply(_weighted, [product / base, base], axes)
            if (
                power.is_Integer
                and power < 0
                and (turned := _in_logistics(product, base, -power)) is not None
            ):
                return self.compile(turned, axes)
        large = [(b, k) for b, k in powers if isinstance(b, sp.gamma | sp.factorial) and k.is_Integer]
        if len(large) < 2:
            return None
        rest = product / sp.Mul(*(base**power for base, power in large))
        logs = sp.Add(*(power * sp.log(base, evaluate=False) for base, power in large))
        signs = sp.Mul(*(sp.sign(base, evaluate=False) ** abs(power) for base, power in large))
        return self._apply(lambda r, s, z: r * s * np.exp(z), [rest, signs, logs], axes)


def _in_logistics(product: sp.Expr, base: sp.Expr, order: sp.Expr) -> sp.Expr | None:
    """1/(1 + e^z) = logistic(-z), and each e^z above the bar turns one into logistic(z)."""
    growth = base - 1
    count = next((k for k in (1, order) if isinstance(growth, sp.exp) and growth**k in product.args), None)
    if count is None:
        return None
    rest = product * base**order / growth**count
    return rest * Logistic(growth.exp) ** count * Logistic(-growth.exp) ** (order - count)


def _innermost(bound: Sequence[sp.Basic], index: sp.Basic) -> int:
    return max(place for place, each in enumerate(bound) if each == index)


def _is_plain_number(part: sp.Basic) -> bool:
    """One that SymPy can evaluate without overflow, such as log(factorial(400))."""
    return isinstance(part, sp.Expr) and not part.is_Matrix and part.is_number and part.evalf().is_Float


def _real(number: sp.Basic) -> float:
    value = number.evalf(17)
    return float(value) if value.is_extended_real else math.nan


def _cases(*items: Any) -> Any:
    return np.select([np.asarray(when, bool) for when in items[1::2]], items[::2], math.nan)
