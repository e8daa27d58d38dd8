"""SymPy to tree, in a textbook's order and layout. Nothing else is rewritten.

A new kind of node is shown by registering it: `@layout.register`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache, singledispatch
from numbers import Rational
from typing import Any

import sympy as sp
from sympy.core.relational import Relational
from sympy.core.symbol import Str
from sympy.logic.boolalg import BooleanAtom

from derive.algebra.functions import Given, NamedLaw, Phi, Written
from derive.algebra.sums import Obs, OrderStatistic, Product, Reduction, Total
from derive.errors import InputError, Unsolved
from derive.notation.joining import multiplied
from derive.notation.numerals import coefficient, rational, rounded, signed
from derive.notation.order import is_observation, ordered_factors, ordered_terms
from derive.syntax import tree
from derive.syntax.parser import parse
from derive.syntax.tree import Add, Call, Div, Group, Neg, Node, Num, Pow, Rel, Sym

ONE = Num("1")
SAMPLE_SIZE = re.compile(r"[nmrs](_?\w)?")
"""A mean over any other count of terms, such as N or n - 1, shows its limits."""
FUNCTION_NAMES = {"gamma": "Gamma", "beta": "B", "Abs": "abs", "Max": "max", "Min": "min", "ceiling": "ceil"}
CONSTANTS: dict[sp.Basic, Node] = {
    sp.pi: Sym("pi"),
    sp.E: Sym("e"),
    sp.oo: Sym("oo"),
    -sp.oo: Neg(Sym("oo")),
    sp.EulerGamma: Neg(Call("digamma", (ONE,))),
}


def arrange(maths: Any) -> Node:
    """Any SymPy object or Python number as a tree."""
    if isinstance(maths, Node):
        return maths
    if isinstance(maths, tuple | list):
        return Group(_each(maths))
    if isinstance(maths, sp.Basic | sp.MatrixBase):
        return _arranged(maths)
    if isinstance(maths, bool):
        return _arranged(sp.true if maths else sp.false)
    return _arranged(sp.Rational(maths) if isinstance(maths, Rational) else sp.Float(float(maths)))


@lru_cache(maxsize=8192, typed=True)
def _cached(expression: sp.Basic) -> Node:
    if expression.has(sp.erf, sp.erfc):
        expression = expression.replace(sp.erf, lambda z: 2 * Phi(sp.sqrt(2) * z) - 1)
        expression = expression.replace(sp.erfc, lambda z: 2 * Phi(-sp.sqrt(2) * z))
    return CONSTANTS[expression] if expression in CONSTANTS else layout(expression)


def _arranged(expression: Any) -> Node:
    return _cached(expression.as_immutable() if isinstance(expression, sp.MatrixBase) else expression)


def _each(items: Iterable[Any]) -> tuple[Node, ...]:
    return tuple(map(arrange, items))


@singledispatch
def layout(expression: Any) -> Node:
    raise Unsolved(f"The result holds something that has no notation here ({type(expression).__name__}).")


layout.register(sp.Rational, rational)
layout.register(sp.Float, rounded)


@cache
def _name(spelling: str) -> Node:
    if spelling.isalnum():
        return Sym(spelling)
    try:
        return parse(spelling)
    except InputError:
        return Sym(spelling)


@layout.register(sp.Symbol)
@layout.register(sp.MatrixSymbol)
@layout.register(Str)
def _symbol(symbol: Any) -> Node:
    return _name(str(symbol.name))


@layout.register
def _observation(member: Obs) -> Node:
    base, index = arrange(member.base), arrange(member.index)
    assert isinstance(base, Sym)
    return Sym(base.name, index if base.sub is None else Group((base.sub, index), ""), base.accent)


@layout.register
def _reduction(reduction: Reduction) -> Node:
    body, index = arrange(reduction.body), Sym(reduction.index.name)
    if isinstance(reduction, Total | Product):
        return tree.Reduce(reduction.operation, body, index, ONE, arrange(reduction.size))
    indices = {each.index for each in reduction.body.free_symbols if isinstance(each, Obs)}
    if indices == {reduction.index} and (
        reduction.size.is_number or SAMPLE_SIZE.fullmatch(str(reduction.size))
    ):
        return tree.Reduce(reduction.operation, body)
    return tree.Reduce(reduction.operation, body, index, ONE, arrange(reduction.size))


@layout.register
def _order_statistic(statistic: OrderStatistic) -> Node:
    if not isinstance(statistic.body, Obs):
        raise Unsolved("Only a sample's own order statistics can be written.")
    return tree.Ordered(statistic.body.base.name, arrange(statistic.rank))


@layout.register(sp.Add)
@layout.register(sp.MatAdd)
def _sum(total: Any) -> Node:
    return Add(_each(ordered_terms(total.args)))


@layout.register(sp.Mul)
@layout.register(sp.Pow)
def _product(product: Any) -> Node:
    if product.has(sp.nan, sp.zoo):
        raise Unsolved("The result divides by zero.")
    number, factors = sp.S.One, list[sp.Expr]()
    for factor in _flattened(product):
        if factor.is_Number and number in (1, -1):
            number *= factor
        elif factor == -1:
            number = -number
        elif factor == sp.EulerGamma:
            number, factors = -number, [*factors, sp.polygamma(0, 1, evaluate=False)]
        else:
            factors.append(factor)
    return signed(bool(number.is_extended_negative), _fraction(abs(number), factors))


def _flattened(product: sp.Expr) -> list[sp.Expr]:
    return [inner for factor in product.args for inner in _flattened(factor)] if product.is_Mul else [product]


def _fraction(number: sp.Expr, factors: Sequence[sp.Expr]) -> Node:
    """One fraction bar, with what is too tall for it written after it."""
    number, factors = _merge_roots(number, factors)
    top = ordered_factors(factor for factor in factors if not _is_reciprocal(factor))
    bottom = ordered_factors(_inverted(factor) for factor in factors if _is_reciprocal(factor))
    above, below = coefficient(number)
    below += map(_factor, bottom)
    if not below:
        return multiplied([*above, *map(_factor, top)])
    after = [factor for factor in top if _stands_after(factor, bottom)]
    fraction = Div(multiplied([*above, *(_factor(f) for f in top if f not in after)]), multiplied(below))
    return multiplied([fraction, *map(_factor, after)])


def _is_reciprocal(factor: sp.Expr) -> bool:
    if not (factor.is_Pow and factor.is_commutative):
        return False
    number, rest = factor.exp.as_coeff_Mul()
    return bool(number.is_negative and (rest == 1 or (number.is_Integer and rest.is_Symbol)))


def _inverted(power: sp.Expr) -> sp.Expr:
    return power.base if power.exp == -1 else sp.Pow(power.base, -power.exp, evaluate=False)


def _merge_roots(number: sp.Expr, factors: Sequence[sp.Expr]) -> tuple[sp.Expr, list[sp.Expr]]:
    """SymPy's sqrt(2)/(2*sqrt(pi)) is a textbook's 1/sqrt(2*pi)."""
    roots = [factor for factor in factors if factor.is_Pow and factor.exp in (sp.S.Half, -sp.S.Half)]
    inside = []
    for root in roots:
        radicand = root.base if root.exp > 0 else sp.Pow(root.base, -1, evaluate=False)
        if root.base.is_Integer and number.is_Rational and root.exp > 0:
            shared = sp.igcd(number.q, root.base)
            number, radicand = number * shared, radicand / shared**2
        inside.append(radicand)
    if not roots or (len(roots) == 1 and not roots[0].base.is_Integer):
        return number, list(factors)
    below = all(_is_reciprocal(part) or (part.is_Rational and part.p == 1) for part in inside)
    if below:
        inside = [1 / part if part.is_Rational else part.base for part in inside]
    merged = sp.Pow(sp.Mul(*inside, evaluate=False), -sp.S.Half if below else sp.S.Half, evaluate=False)
    return number, [*(factor for factor in factors if factor not in roots), merged]


def _stands_after(factor: sp.Expr, bottom: Sequence[sp.Expr]) -> bool:
    if any(part.has(Reduction, sp.Integral, sp.Sum) for part in bottom):
        return False
    if isinstance(factor, Total | Product):
        return not isinstance(factor.body, Obs) or list(bottom) == [factor.size]
    if isinstance(factor, sp.exp):
        return any(isinstance(node, Div | tree.Reduce) for node in tree.walk(arrange(factor)))
    if isinstance(factor, sp.log):
        return not bottom
    return (
        isinstance(factor, sp.Integral | sp.Sum | sp.Piecewise | sp.MatrixBase) or not factor.is_commutative
    )


def _factor(factor: sp.Expr) -> Node:
    if not factor.is_Pow:
        return arrange(factor)
    if factor.base == sp.EulerGamma and factor.exp.is_even:
        return Pow(Call("digamma", (ONE,)), arrange(factor.exp))
    base = arrange(factor.base)
    if factor.exp == sp.S.Half:
        return Call("sqrt", (base,))
    if (
        factor.base.is_Symbol
        and factor.exp.is_Integer
        and isinstance(base, Pow)
        and base.exponent == Num("2")
    ):
        return Pow(base.base, arrange(2 * factor.exp))
    return Pow(base, arrange(factor.exp))


@layout.register
def _function(call: sp.Function) -> Node:
    name = type(call).__name__
    if isinstance(call, sp.core.function.AppliedUndef):
        function = _name(name)
        return tree.Apply(function if isinstance(function, Sym) else Sym(name), _each(call.args))
    return Call(FUNCTION_NAMES.get(name, name), _each(call.args))


@layout.register
def _absolute(call: sp.Abs) -> Node:
    """SymPy picks either sign for what is inside. The observation leads: |x_i - mu|."""
    inside = call.args[0]
    leading = [term for term in inside.args if inside.is_Add and is_observation(term.as_coeff_Mul()[1])]
    backwards = leading and all(term.could_extract_minus_sign() for term in leading)
    return Call("abs", (arrange(-inside if backwards else inside),))


@layout.register(sp.Max)
@layout.register(sp.Min)
def _extreme(call: Any) -> Node:
    return Call(FUNCTION_NAMES[type(call).__name__], _each(call.args))


@layout.register
def _written(call: Written) -> Node:
    *first, last = call.args
    if isinstance(last, Given):
        return Call(call.written, _each([*first, last.args[0]]), arrange(last.args[1]))
    return Call(call.written, _each(call.args))


@layout.register
def _polygamma(call: sp.polygamma) -> Node:
    order, point = call.args
    name = {0: "digamma", 1: "trigamma"}.get(order)
    return Call(name, (arrange(point),)) if name else Call("polygamma", _each(call.args))


@layout.register
def _log_gamma(call: sp.loggamma) -> Node:
    return Call("log", (Call("Gamma", _each(call.args)),))


@layout.register
def _law(law: NamedLaw) -> Node:
    return Call(law.family, _each(law.parameters))


@layout.register
def _cases(cases: sp.Piecewise) -> Node:
    rows = (
        tree.Pair(arrange(v), Sym("otherwise") if when is sp.true else arrange(when))
        for v, when in cases.args
    )
    return Call("cases", tuple(rows))


@layout.register
def _truth(value: BooleanAtom) -> Node:
    return Sym("true" if value else "false")


@layout.register
def _relation(relation: Relational) -> Node:
    return Rel(_each(relation.args), ("=" if relation.rel_op == "==" else relation.rel_op,))


@layout.register
def _membership(relation: sp.Contains) -> Node:
    return Rel(_each(relation.args), ("in",))


@layout.register
def _conjunction(both: sp.And) -> Node:
    """a < x and x < b is the chain a < x < b."""
    rising = [part for part in both.args if isinstance(part, sp.Lt | sp.Le | sp.Gt | sp.Ge)]
    chains = [[part] for part in rising]
    for part in rising:
        first = next((chain for chain in chains if chain[-1] is part), None)
        second = next((chain for chain in chains if chain is not first and chain[0].lts == part.gts), None)
        if first and second and not part.gts.is_number:
            first += second
            chains.remove(second)
    parts = [*map(_chain, chains), *(arrange(part) for part in both.args if part not in rising)]
    return parts[0] if len(parts) == 1 else tree.Logic("and", tuple(parts))


def _chain(links: Sequence[sp.Basic]) -> Node:
    if len(links) == 1:
        return arrange(links[0])
    operands = [links[0].lts, *(link.gts for link in links)]
    return Rel(_each(operands), tuple(link.rel_op.replace(">", "<") for link in links))


@layout.register(sp.Or)
@layout.register(sp.Not)
def _logic(statement: Any) -> Node:
    return tree.Logic(type(statement).__name__.lower(), _each(statement.args))


@layout.register
def _tuple(items: sp.Tuple) -> Node:
    return Group(_each(items))


@layout.register
def _set(items: sp.FiniteSet) -> Node:
    return Group(_each(items.args), "{}")


@layout.register
def _interval(interval: sp.Interval) -> Node:
    brackets = ("(" if interval.left_open else "[") + (")" if interval.right_open else "]")
    return Group(_each([interval.start, interval.end]), brackets)


@layout.register
def _matrix(matrix: sp.ImmutableDenseMatrix) -> Node:
    return tree.Matrix(tuple(Group(_each(row), "") for row in matrix.tolist()))


@layout.register
def _matrix_product(product: sp.MatMul) -> Node:
    scalar, matrices = product.as_coeff_matrices()
    negative = scalar.could_extract_minus_sign()
    scalar = -scalar if negative else scalar
    return signed(negative, multiplied(_each([scalar] * (scalar != 1) + list(matrices))))


@layout.register
def _matrix_power(power: sp.MatPow) -> Node:
    return Pow(arrange(power.base), arrange(power.exp))


@layout.register(sp.Transpose)
@layout.register(sp.Trace)
def _matrix_function(call: Any) -> Node:
    return Call("tr" if isinstance(call, sp.Trace) else "transpose", _each(call.args))


@layout.register
def _identity(_: sp.Identity) -> Node:
    return Sym("I")


@layout.register
def _integral(integral: sp.Integral) -> Node:
    node = arrange(integral.function)
    for limit in integral.limits:
        node = tree.Integral(node, *_each(limit))
    return node


@layout.register(sp.Sum)
@layout.register(sp.Product)
def _series(series: Any) -> Node:
    node = arrange(series.function)
    for index, lower, upper in map(_each, series.limits):
        assert isinstance(index, Sym)
        node = tree.Reduce("sum" if isinstance(series, sp.Sum) else "prod", node, index, lower, upper)
    return node


@layout.register
def _derivative(derivative: sp.Derivative) -> Node:
    return tree.Derivative(arrange(derivative.expr), _each(derivative.variables))
