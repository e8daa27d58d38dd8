"""Observations and reductions over a sample of symbolic size.

`sympy.Sum` cannot be solved through or simplified, so these nodes replace it. Nested reductions may reuse
an index, the inner one binding it: use `substitute`, since `xreplace` ignores that.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import sympy as sp

from derive.errors import Unsolved


class Obs(sp.Expr):
    """`base_index`: a member of a sample, or a covariate. It has its base symbol's assumptions."""

    is_commutative = True
    _diff_wrt = True

    @property
    def base(self) -> sp.Symbol:
        return self.args[0]

    @property
    def index(self) -> sp.Expr:
        return self.args[1]

    @property
    def name(self) -> str:
        """SymPy takes every free symbol to have one."""
        return f"{self.base}_{self.index}"

    def __new__(cls, base: sp.Symbol, index: sp.Expr | int) -> Obs:
        return sp.Expr.__new__(cls, base, sp.Integer(index) if isinstance(index, int) else index)

    def _eval_is_extended_real(self) -> bool:
        return True

    def _eval_is_finite(self) -> bool:
        return True

    def _eval_is_extended_positive(self) -> bool | None:
        return self.base.is_positive

    def _eval_is_extended_negative(self) -> bool | None:
        return self.base.is_negative

    def _eval_is_integer(self) -> bool | None:
        return self.base.is_integer

    def _eval_derivative(self, symbol: sp.Expr) -> sp.Expr:
        return sp.S.One if symbol == self else sp.S.Zero

    def _sympystr(self, printer: Any) -> str:
        return f"{self.base}_{self.index}"

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return {self, self.base} | self.index.free_symbols


class Reduction(sp.Expr):
    """`operation(body)` as `index` runs from 1 to `size`."""

    is_commutative = True
    operation = ""

    def __new__(cls, body: sp.Expr, index: sp.Symbol, size: sp.Expr, *rest: sp.Expr) -> sp.Expr:
        body, size = sp.S(body), sp.S(size)
        if index not in body.free_symbols and body.is_Number:
            return cls.of_constant(body, size)
        return sp.Expr.__new__(cls, body, index, size, *rest)

    @classmethod
    def of_constant(cls, constant: sp.Expr, size: sp.Expr) -> sp.Expr:
        return constant

    @property
    def body(self) -> sp.Expr:
        return self.args[0]

    @property
    def index(self) -> sp.Symbol:
        return self.args[1]

    @property
    def size(self) -> sp.Expr:
        return self.args[2]

    def over(self, body: sp.Expr) -> sp.Expr:
        """The same reduction of another body."""
        return self.func(body, *self.args[1:])

    @property
    def free_symbols(self) -> set[sp.Basic]:
        inside = {symbol for symbol in self.body.free_symbols if self.index not in symbol.free_symbols}
        return inside.union(*(argument.free_symbols for argument in self.args[2:]))

    def _eval_subs(self, old: sp.Expr, new: sp.Expr) -> sp.Expr | None:
        return self if self.index in old.free_symbols else None

    def _eval_is_extended_real(self) -> bool:
        return True

    def _eval_is_finite(self) -> bool:
        return True

    def _eval_is_extended_positive(self) -> bool | None:
        return (self.body.is_positive and self.size.is_positive) or None

    def _eval_is_extended_negative(self) -> bool | None:
        return False if self.body.is_nonnegative else None

    def _eval_is_integer(self) -> bool | None:
        return (self.body.is_integer and self.operation in ("min", "max")) or None

    def _sympystr(self, printer: Any) -> str:
        return f"{self.operation}({', '.join(printer._print(a) for a in (self.body, *self.args[3:]))})"


class Total(Reduction):
    operation = "sum"

    @classmethod
    def of_constant(cls, constant: sp.Expr, size: sp.Expr) -> sp.Expr:
        return size * constant

    def _eval_derivative(self, symbol: sp.Expr) -> sp.Expr:
        return self.over(self.body.diff(symbol))


class Mean(Reduction):
    operation = "mean"

    def _eval_derivative(self, symbol: sp.Expr) -> sp.Expr:
        return self.over(self.body.diff(symbol))


class Product(Reduction):
    operation = "prod"

    @classmethod
    def of_constant(cls, constant: sp.Expr, size: sp.Expr) -> sp.Expr:
        return constant**size

    def _eval_derivative(self, symbol: sp.Expr) -> sp.Expr:
        return self * Total(self.body.diff(symbol) / self.body, self.index, self.size)


class Minimum(Reduction):
    operation = "min"


class Maximum(Reduction):
    operation = "max"


class Median(Reduction):
    operation = "median"


class OrderStatistic(Reduction):
    """`OrderStatistic(body, index, size, rank)` is the `rank`-th smallest."""

    operation = "order"

    @property
    def rank(self) -> sp.Expr:
        return self.args[3]


def depends(expression: sp.Basic, *symbols: sp.Basic) -> bool:
    """Whether any of the symbols or observations is free in the expression."""
    return not expression.free_symbols.isdisjoint(symbols)


def substitute(expression: sp.Basic, replacements: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """Replace all at once. What holds an index is left alone inside a reduction that binds that index."""
    if expression in replacements:
        return sp.S(replacements[expression])
    if isinstance(expression, Reduction):
        replacements = {old: new for old, new in replacements.items() if not depends(old, expression.index)}
    if not (expression.args and replacements):
        return expression
    arguments = tuple(substitute(argument, replacements) for argument in expression.args)
    return expression if arguments == expression.args else expression.func(*arguments)


def differentiate(expression: sp.Expr, variable: sp.Expr) -> sp.Expr:
    """With respect to a symbol, a power of one such as sigma^2, or one member x_i of a sample."""
    symbol = variable.base if variable.is_Pow else variable
    if isinstance(symbol, Obs) and expression.has(Reduction):
        return _by_member(expression, symbol) / variable.diff(symbol)
    return expression.diff(symbol) / variable.diff(symbol)


def _by_member(expression: sp.Expr, member: Obs) -> sp.Expr:
    """Only one term of each sum holds the member."""
    reductions = {part: sp.Dummy(real=True) for part in outer_reductions(expression)}
    outer = substitute(expression, reductions)
    result = outer.diff(member)
    for part, dummy in reductions.items():
        if not part.has(member.base):
            continue
        if not isinstance(part, Total | Mean) or part.body.has(Reduction):
            raise Unsolved(f"A {part.operation} of this form cannot be differentiated by one of its members.")
        term = substitute(part.body, {part.index: member.index}).diff(member)
        result += outer.diff(dummy) * term / (part.size if isinstance(part, Mean) else 1)
    return result.xreplace({dummy: part for part, dummy in reductions.items()})


def outer_reductions(expression: sp.Basic) -> list[Reduction]:
    """The reductions that stand inside no other, each once, in a fixed order."""
    if isinstance(expression, Reduction):
        return [expression]
    return list(dict.fromkeys(found for argument in expression.args for found in outer_reductions(argument)))


def mask(expression: sp.Basic) -> tuple[sp.Basic, dict[sp.Symbol, sp.Expr]]:
    """Hide reductions and observations behind signed dummies, for `solve`, `factor` or `limit`.

    `masked.xreplace(hidden)` undoes it.
    """
    dummies: dict[sp.Expr, sp.Symbol] = {}

    def hide(part: sp.Basic) -> sp.Basic:
        if isinstance(part, Reduction | Obs):
            if part not in dummies:
                sign = "positive" if part.is_positive else "nonnegative" if part.is_nonnegative else "real"
                dummies[part] = sp.Dummy(f"t{len(dummies)}", **{sign: True})
            return dummies[part]
        return part.func(*map(hide, part.args)) if part.has(Reduction, Obs) else part

    return hide(expression), {dummy: part for part, dummy in dummies.items()}


def masked(operation: Callable[[sp.Expr], sp.Expr], expression: sp.Expr) -> sp.Expr:
    """Apply a SymPy operation that must not look inside sums."""
    hidden_expression, hidden = mask(expression)
    return operation(hidden_expression).xreplace(hidden)


def split_total(total: Total, body: sp.Expr | None = None) -> sp.Expr:
    """sum(a*u_i + b) = a*sum(u_i) + n*b, for the terms as they stand: nothing is multiplied out."""
    parts = []
    for term in sp.Add.make_args(total.body if body is None else body):
        factors = sp.Mul.make_args(term)
        constant = sp.Mul(*(factor for factor in factors if not depends(factor, total.index)))
        varying = sp.Mul(*(factor for factor in factors if depends(factor, total.index)))
        parts.append(constant * total.over(varying))
    return sp.Add(*parts)


def normal_form(expression: sp.Basic) -> sp.Basic:
    """Write every sum and mean as totals of single products, so that equal statistics cancel."""
    if not expression.has(Total, Mean):
        return expression
    expression = expression.func(*map(normal_form, expression.args))
    if not isinstance(expression, Total | Mean):
        return expression
    total = sp.Expr.__new__(Total, *expression.args)
    split = split_total(total, _multiply_out(total.body, total.index))
    return split / total.size if isinstance(expression, Mean) else split


def _multiply_out(body: sp.Expr, index: sp.Symbol) -> sp.Expr:
    """Distribute only over what varies with the index, and leave denominators whole."""
    if not depends(body, index):
        return body
    if body.is_Add:
        return sp.Add(*(_multiply_out(term, index) for term in body.args))
    if body.is_Mul:
        factors = body.args
    elif body.is_Pow and body.base.is_Add and body.exp.is_Integer and body.exp > 1:
        factors = (body.base,) * int(body.exp)
    else:
        return body
    product = sp.S.One
    for factor in factors:
        terms = sp.Add.make_args(_multiply_out(factor, index)) if depends(factor, index) else (factor,)
        product = sp.Add(*(left * right for left in _varying_terms(product, index) for right in terms))
    return product


def _varying_terms(expression: sp.Expr, index: sp.Symbol) -> tuple[sp.Expr, ...]:
    return sp.Add.make_args(expression) if depends(expression, index) else (expression,)
