"""Two kinds of number behind one interface: doubles, and mpmath numbers of any precision.

Both come in NumPy arrays. What has no real value, such as 1/0 or log(-1), is nan in both.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import Any

import mpmath
import numpy as np

from derive.verify.meaning.terms import Undecided

Value = Any
"""A number, an array with one axis for each enclosing index or grid, or a matrix of those."""

FEW = 3000
"""Up to this many values, a Python loop costs less than importing SciPy."""
HUGE_EXPONENT = 1e60
SHIFT, BERNOULLI = 20, (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)
"""How many terms of a polygamma series are added, and the coefficients of its tail."""


def _special(one: Callable[[float], float], scipy_name: str, few: int = FEW) -> Callable[[Value], Value]:
    def guarded(x: float) -> float:
        try:
            return float(one(x))
        except OverflowError:
            return math.inf
        except ValueError:
            return math.inf if x <= 0 else math.nan

    def function(x: Value) -> Value:
        if np.ndim(x) == 0:
            return np.float64(guarded(float(x)))
        if x.size <= few:
            return np.array([guarded(each) for each in x.ravel().tolist()]).reshape(x.shape)
        import scipy.special

        return getattr(scipy.special, scipy_name)(x)

    return function


def _polygamma(order: Value, x: Value) -> Value:
    """The Hurwitz zeta series, with its tail by the Euler-Maclaurin formula."""
    if np.ndim(order) or order % 1 or not 0 <= order < SHIFT / 2 or np.any(x < -SHIFT / 2):
        return doubles(precise(20).functions["polygamma"](order, x))
    m, far = int(order), x + SHIFT
    total = sum(1 / (x + k) ** (m + 1) for k in range(SHIFT)) + far ** -(m + 1) / 2
    total += far**-m / m if m else -np.log(far)
    for j, bernoulli in enumerate(BERNOULLI, 1):
        total += bernoulli * math.comb(m + 2 * j - 1, m) / (2 * j) * far ** -(m + 2 * j)
    return np.where(np.isfinite(total), (-1) ** (m + 1) * math.factorial(m) * total, np.nan)[()]


_erfc = _special(math.erfc, "erfc")


def doubles(value: Value) -> Value:
    return value.astype(float, copy=False) if isinstance(value, np.ndarray) else np.float64(value)


class Arithmetic:
    """Double precision."""

    digits = 16
    tie = 1e-13
    """Values this close, relatively, are equal in a condition."""

    def __init__(self) -> None:
        self.constants: dict[str, Value] = {
            key: np.float64(value) for key, value in {"pi": math.pi, "e": math.e, "oo": math.inf}.items()
        }
        self.nan: Value = np.float64(math.nan)
        self.functions: dict[str, Callable[..., Value]] = {
            "exp": np.exp, "log": np.log, "sqrt": np.sqrt, "abs": np.abs, "sign": np.sign, "pow": np.power,
            "sin": np.sin, "cos": np.cos, "tan": np.tan, "asin": np.arcsin, "acos": np.arccos,
            "atan": np.arctan, "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh, "asinh": np.arcsinh,
            "atanh": np.arctanh, "floor": np.floor, "ceiling": np.ceil,
            "div": lambda a, b: a / b if np.ndim(b) == 0 and b else np.where(b == 0, np.nan, a / b)[()],
            "Gamma": _special(math.gamma, "gamma"), "loggamma": _special(math.lgamma, "gammaln"),
            "erf": _special(math.erf, "erf"), "erfc": _erfc, "Phi": lambda z: _erfc(-z / math.sqrt(2)) / 2,
            "polygamma": _polygamma, "logistic": lambda z: np.exp(-np.logaddexp(0, -z)),
        }  # fmt: skip

    def exact(self, value: int | Fraction) -> Value:
        try:
            return np.float64(value)
        except OverflowError:
            return self.nan

    def of(self, value: Value) -> Value:
        """A double, or an array of them, in this arithmetic."""
        return doubles(value)


class Precise(Arithmetic):
    """mpmath, in a context of its own so that threads do not share a precision."""

    def __init__(self, digits: int) -> None:
        self.digits, self.tie = digits, 10.0 ** -min(digits - 10, 300)
        self.context = mp = mpmath.MPContext()
        mp.dps = digits
        self.nan, self.constants = mp.nan, {"pi": +mp.pi, "e": +mp.e, "oo": mp.inf}
        same = "log sqrt sign asin acos atan sinh cosh tanh asinh atanh erf erfc"
        unary = {key: getattr(mp, key) for key in same.split()} | {
            "abs": abs,
            "exp": self._exp,
            "Gamma": lambda x: mp.inf if x <= 0 and mp.isint(x) else mp.gamma(x),
            "loggamma": lambda x: mp.inf if x <= 0 and mp.isint(x) else mp.re(mp.loggamma(x)),
            "Phi": lambda z: mp.erfc(-z / mp.sqrt(2)) / 2,
            "logistic": lambda z: 1 / (1 + self._exp(-z)),
        }
        unary |= {key: partial(self._of_moderate, getattr(mp, key)) for key in ("sin", "cos", "tan", "floor")}
        unary["ceiling"] = partial(self._of_moderate, mp.ceil)
        binary = {
            "div": lambda a, b: mp.convert(a) / b,
            "pow": self._power,
            "polygamma": lambda order, x: mp.psi(int(order), x),
        }
        self.functions = {key: self._real(function, 1) for key, function in unary.items()}
        self.functions |= {key: self._real(function, 2) for key, function in binary.items()}
        # A double stands for its shortest decimal, which is what the user typed.
        self._read = np.frompyfunc(lru_cache(4096)(lambda x: mp.mpf(repr(float(x)))), 1, 1)

    def _of_moderate(self, function: Callable[[Value], Value], x: Value) -> Value:
        """For a function that depends on the last digits of its argument."""
        if 10 ** (self.digits - 20) < abs(x) < math.inf:
            raise Undecided("a number is too large for its sine, cosine or whole part to be computed")
        return function(x)

    def _exp(self, x: Value) -> Value:
        if abs(x) > HUGE_EXPONENT:
            return self.context.inf if x > 0 else self.context.zero
        return self.context.exp(x)

    def _power(self, base: Value, exponent: Value) -> Value:
        if base > 0 and abs(exponent) > HUGE_EXPONENT and base != 1:
            return self._exp(exponent * self.context.log(base))
        return self.context.convert(base) ** exponent

    def _real(self, function: Callable[..., Value], arity: int) -> Callable[..., Value]:
        def guarded(*arguments: Value) -> Value:
            try:
                value = function(*arguments)
            except (ArithmeticError, ValueError):
                return self.nan
            return self.nan if isinstance(value, self.context.mpc) else value

        return np.frompyfunc(guarded, arity, 1)

    def exact(self, value: int | Fraction) -> Value:
        return self.context.mpf(value.numerator) / value.denominator

    def of(self, value: Value) -> Value:
        return self._read(value)


DOUBLE = Arithmetic()


@cache
def precise(digits: int) -> Precise:
    return Precise(digits)
