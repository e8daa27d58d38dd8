"""The order in which a textbook writes terms and factors: (n - 1)*sigma^2, alpha + beta*x_i, 1 - p."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import Any

import sympy as sp

from derive.algebra.functions import Indicator, Logistic, Phi, Written
from derive.algebra.sums import Obs, Product, Reduction, Total

SIZES = ("n", "m")
DATA_LETTERS = "tuvwxyzXYZUVWTN"
GREEK = "alpha beta gamma delta epsilon eta theta kappa lambda mu nu xi rho sigma tau phi psi omega"
_GREEK_PLACES = {letter: place for place, letter in enumerate(GREEK.split(), 1)}
LEADING_CALLS = {"Var": 0, "Cov": 1}
OPERATORS = (Total, Product, sp.Sum, sp.Integral, sp.Derivative)


class Role(IntEnum):
    CONSTANT = 0
    SIZE = 1
    PARAMETER = 2
    DATA = 3


def _letter(symbol: sp.Basic) -> str:
    return str(getattr(symbol, "name", "")).removeprefix("hat(").split("_")[0].split("^")[0].rstrip(")")


def _role_of_letter(symbol: sp.Basic) -> Role:
    letter = _letter(symbol)
    if isinstance(symbol, Obs) or (len(letter) == 1 and letter in DATA_LETTERS):
        return Role.DATA
    return Role.SIZE if letter in SIZES else Role.PARAMETER


@lru_cache(maxsize=8192)
def _role(expression: sp.Expr) -> Role:
    if expression.has(Reduction):
        return Role.DATA
    return max(map(_role_of_letter, expression.free_symbols), default=Role.CONSTANT)


def is_observation(expression: sp.Expr) -> bool:
    return isinstance(expression, sp.Symbol | Obs) and _role_of_letter(expression) == Role.DATA


def _alphabetical(expression: sp.Expr) -> tuple[tuple[int, str], ...]:
    """n before m, then Latin letters, then Greek ones in their own order."""

    def place(symbol: sp.Basic) -> tuple[int, str]:
        letter = _letter(symbol)
        rank = SIZES.index(letter) - 2 if letter in SIZES else _GREEK_PLACES.get(letter, 0)
        return rank, symbol.name

    return tuple(sorted(place(symbol) for symbol in expression.atoms(sp.Symbol)))


def _tier(factor: sp.Expr) -> int:
    """Binomial coefficients lead; functions follow plain factors, and large operators come last."""
    base = factor.base if factor.is_Pow else factor
    if isinstance(base, sp.binomial):
        return -1
    if isinstance(base, Indicator | sp.Piecewise):
        return 5
    if isinstance(base, OPERATORS):
        return 4
    if isinstance(base, Written) or (base.is_Add and base.has(Logistic, Phi)):
        return 3
    if isinstance(base, sp.Function) or (base.is_Add and base.has(sp.exp, sp.gamma, Reduction)):
        return 2
    if base.is_Add and factor == base and any(sp.denom(term).free_symbols for term in base.args):
        return 1
    return int(factor.is_Pow and factor.exp == sp.S.Half and _role(base) > Role.SIZE)


@lru_cache(maxsize=8192)
def _factor_key(factor: sp.Expr) -> tuple[Any, ...]:
    base = factor.base if factor.is_Pow else factor
    if factor.is_Number:
        return (-2,)
    constant = abs(base.as_coeff_Add()[0]) if base.is_Add else 0
    shape = (bool(base.is_Add), _alphabetical(base), constant, sp.count_ops(base))
    return (_tier(factor), _role(base), _is_random(base), *shape, sp.default_sort_key(factor))


def ordered_factors(factors: Iterable[sp.Expr]) -> list[sp.Expr]:
    """Sizes, then parameters, then data. Factors that do not commute keep their order, at the end."""
    listed = list(factors)
    scalars = sorted((factor for factor in listed if factor.is_commutative), key=_factor_key)
    return scalars + [factor for factor in listed if not factor.is_commutative]


def _degree(term: sp.Expr) -> sp.Expr:
    if term.is_number:
        return sp.S.Zero
    if term.is_Mul:
        return sum(map(_degree, term.args))
    if term.is_Add:
        return max(map(_degree, term.args))
    if term.is_Pow and term.exp.is_Rational:
        return term.exp * _degree(term.base)
    if isinstance(term, Reduction):
        return _degree(term.body)
    return sp.Integer(2 if term.is_Symbol and term.name.endswith("^2") else 1)


def _is_random(term: sp.Expr) -> bool:
    return any(_role_of_letter(each) == Role.DATA and _letter(each).isupper() for each in term.free_symbols)


@lru_cache(maxsize=8192)
def _term_key(term: sp.Expr) -> tuple[Any, ...]:
    if term.is_number:
        return (4, bool(term.is_Number), sp.default_sort_key(term))
    core = term.as_coeff_Mul()[1]
    if term.has(Written):
        calls = sorted(
            (LEADING_CALLS.get(call.written, 2), _alphabetical(call)) for call in term.atoms(Written)
        )
        return (-1, calls, sp.default_sort_key(core))
    group = 0 if _is_random(term) else 3 if term.has(*OPERATORS) else 1 if _role(term) < Role.DATA else 2
    tier = 1 + max(map(_tier, sp.Mul.make_args(core)))
    letters = _alphabetical(sp.numer(core))
    parameters = [letter for letter in letters if letter[0] >= 0]
    return (
        group,
        tier,
        (not parameters, parameters, -_degree(core), letters, _alphabetical(core)),
        sp.default_sort_key(core),
    )


def _is_negative(term: sp.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_extended_negative) != term.has(sp.EulerGamma)


def ordered_terms(terms: Iterable[sp.Expr]) -> list[sp.Expr]:
    """Falling degree with the constant last, except that a positive term leads, as does the 1 of 1 + e^z."""
    listed = list(terms)
    if all(term.is_commutative for term in listed):
        listed.sort(key=_term_key)
    if len(listed) == 2 and listed[1] == 1 and (listed[0].has(sp.exp) or _role(listed[0]) == Role.DATA):
        leads = _is_random(listed[0]) and not listed[0].has(sp.exp) and not _is_negative(listed[0])
        return listed if leads else listed[::-1]
    if len(listed) == 2 and listed[1] == 1 and sp.denom(listed[0]).free_symbols:
        return listed[::-1]
    leader = next((place for place, term in enumerate(listed) if not _is_negative(term)), 0)
    return [listed.pop(leader), *listed]
