"""Terms from the SymPy objects that a problem holds as data: densities, supports, assumptions and numbers."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

import sympy as sp

from derive.algebra.functions import NamedLaw
from derive.algebra.sums import Obs, Reduction
from derive.verify.evaluator.operations import FUNCTIONS
from derive.verify.meaning.terms import (
    INFINITY,
    ONE,
    TRUE,
    ZERO,
    Term,
    gamma,
    log,
    member,
    name,
    number,
    unknown,
)

REDUCTION_NAMES = {"min": "least", "max": "greatest"}

COMPOSITES: dict[str, Callable[..., Term]] = {
    "factorial": lambda k: gamma(k + ONE),
    "binomial": lambda n, k: gamma(n + ONE) / (gamma(k + ONE) * gamma(n - k + ONE)),
    "B": lambda a, b: gamma(a) * gamma(b) / gamma(a + b),
    "digamma": lambda x: Term("polygamma", ZERO, x),
    "trigamma": lambda x: Term("polygamma", ONE, x),
    "polygamma": lambda order, x: Term("polygamma", order, x),
    "logit": lambda p: log(p / (ONE - p)),
    "ceil": lambda x: Term("ceiling", x),
    "inv": lambda matrix: matrix ** number(-1),
    "zeta": lambda s: Term("series", ONE / name("@k") ** s, ONE, INFINITY, bound=("@k",)),
}
_SYMPY_NAMES = {
    "Add": "add", "Mul": "mul", "Pow": "pow", "Abs": "abs", "gamma": "Gamma", "beta": "B", "Max": "max",
    "Min": "min", "And": "and", "Or": "or", "Not": "not",
}  # fmt: skip
_SEVERAL = {"add", "mul", "pow", "max", "min", "and", "or", "not"}
_CONSTANTS = {
    sp.pi: Term("constant", label="pi"),
    sp.E: Term("constant", label="e"),
    sp.oo: INFINITY,
    -sp.oo: -INFINITY,
    sp.EulerGamma: -Term("polygamma", ZERO, ONE),
    sp.true: TRUE,
    sp.false: Term("or"),
}


def applied(function: str, *arguments: Term) -> Term | None:
    """A built-in function of these arguments, if there is one of that name that takes so many."""
    if function in COMPOSITES and COMPOSITES[function].__code__.co_argcount == len(arguments):
        return COMPOSITES[function](*arguments)
    unary = function in FUNCTIONS or function in ("indicator", "transpose", "norm", "tr", "det", "diag")
    if (
        (unary and len(arguments) == 1)
        or (function in _SEVERAL and arguments)
        or (function, len(arguments)) == ("norm", 2)
    ):
        return Term(function, *arguments)
    return None


@lru_cache(4096, typed=True)
def from_sympy(expression: sp.Basic) -> Term:
    if expression in _CONSTANTS:
        return _CONSTANTS[expression]
    if expression.is_Symbol:
        return name(expression.name)
    if expression.is_Rational or expression.is_Float:
        return number(Fraction(str(expression)))
    if isinstance(expression, Obs):
        return member(expression.base.name, from_sympy(expression.index))
    if isinstance(expression, NamedLaw):
        return Term("law", *map(from_sympy, expression.parameters), label=expression.family)
    if isinstance(expression, sp.Piecewise):
        return Term("cases", *(from_sympy(part) for pair in expression.args for part in pair.args))
    if isinstance(expression, sp.Integral | sp.Sum) and all(len(limits) == 3 for limits in expression.limits):
        body, op = (
            from_sympy(expression.function),
            "integral" if isinstance(expression, sp.Integral) else "series",
        )
        for variable, *ends in expression.limits:
            body = Term(op, body, *map(from_sympy, ends), bound=(variable.name,))
        return body
    arguments = tuple(map(from_sympy, expression.args))
    if isinstance(expression, Reduction):
        op = REDUCTION_NAMES.get(expression.operation, expression.operation)
        return Term(op, arguments[0], ONE, *arguments[2:], bound=(expression.index.name,))
    if expression.is_Relational:
        return Term(expression.rel_op.replace("==", "="), *arguments)
    kind = getattr(expression, "written", "") or type(expression).__name__
    if kind in ("CDF", "Quantile"):
        return Term(kind, arguments[1], *arguments[0].args, label=arguments[0].label)
    found = applied(_SYMPY_NAMES.get(kind, kind), *arguments)
    return found or unknown(f"{kind} cannot be evaluated", expression)
