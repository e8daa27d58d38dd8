"""The laws of logarithms, used only where the signs are proved."""

from __future__ import annotations

import sympy as sp

from derive.algebra.functions import Logistic
from derive.algebra.rational import as_ratio
from derive.algebra.signs import Signs
from derive.algebra.sums import Product, Total


def expand_logs(expression: sp.Expr, signs: Signs) -> sp.Expr:
    """Logs of products and powers as sums and multiples. Constants such as log(2*pi) stay whole."""
    if not expression.has(sp.log):
        return expression
    arguments = [expand_logs(argument, signs) for argument in expression.args]
    return _log_of(arguments[0], signs) if isinstance(expression, sp.log) else expression.func(*arguments)


def _log_of(argument: sp.Expr, signs: Signs) -> sp.Expr:
    """A factor that may be zero is split off too: its log is then minus infinity on both sides."""
    if isinstance(argument, sp.exp):
        return argument.exp
    if isinstance(argument, Logistic):
        return argument.args[0] - sp.log(1 + sp.exp(argument.args[0]))
    if isinstance(argument, Product) and signs.nonnegative(argument.body):
        return Total(_log_of(argument.body, signs), argument.index, argument.size)
    if argument.is_Pow and signs.nonnegative(argument.base):
        return argument.exp * _log_of(argument.base, signs)
    if argument.is_Pow and argument.exp.is_even:
        return argument.exp * sp.log(_magnitude(argument.base, signs))
    if argument.is_Rational and argument.p == 1:
        return -sp.log(argument.q)
    if argument.is_Mul:
        return _log_of_product(argument, signs)
    if argument.is_Add and argument.has(Logistic) and isinstance(1 - argument, Logistic):
        return -sp.log(1 + sp.exp((1 - argument).args[0]))
    return sp.log(argument)


def _log_of_product(product: sp.Expr, signs: Signs) -> sp.Expr:
    constant = sp.Mul(*(factor for factor in product.args if factor.is_number))
    factors = [factor for factor in product.args if not factor.is_number]
    split = [factor for factor in factors if signs.nonnegative(factor)]
    rest = sp.Mul(*(factor for factor in factors if factor not in split))
    logs = sp.Add(*(_log_of(factor, signs) for factor in split))
    if not constant.is_positive:
        return logs + sp.log(constant * rest)
    return logs + _log_of_constant(constant) + (_log_of(rest, signs) if not rest.is_Mul else sp.log(rest))


def _log_of_constant(constant: sp.Expr) -> sp.Expr:
    """log(sqrt(2)/(2*sqrt(pi))) = -log(2*pi)/2."""
    has_root = any(factor.is_Pow and abs(factor.exp) == sp.S.Half for factor in sp.Mul.make_args(constant))
    order = 2 if has_root else 1
    top, bottom = sp.fraction(constant**order)
    return (-sp.log(bottom) if top == 1 else sp.log(top / bottom)) / order


def _magnitude(expression: sp.Expr, signs: Signs) -> sp.Expr:
    return -expression if signs.nonnegative(-expression) else sp.Abs(expression)


def irreducible_logs(expression: sp.Expr, signs: Signs) -> sp.Expr:
    """Every log as logs of primes and irreducible factors, so that equal logs cancel."""

    def split(argument: sp.Expr) -> sp.Expr:
        constant, factors = as_ratio(argument).factors()
        logs, rest = [], sp.sign(constant)
        for base, power in factors:
            side = 1 if signs.nonnegative(base) else -1 if signs.nonnegative(-base) else 0
            if side == 0:
                rest *= base**power
            else:
                logs.append(power * _log_of(side * base, signs))
                rest *= sp.Integer(side) ** power
        primes = sp.factorrat(abs(constant), limit=1000) if constant else {}
        return sp.Add(*logs, *(k * sp.log(prime) for prime, k in primes.items()), sp.log(rest))

    return expand_logs(expression, signs).replace(sp.log, split)
