"""Reductions over a sample, derivatives and integrals."""

from __future__ import annotations

from itertools import groupby

from derive.syntax.spelling.dialects import Dialect
from derive.syntax.spelling.printer import (
    Level,
    Piece,
    bracketed,
    listed,
    spell,
    subscript,
    superscript,
    tight,
)
from derive.syntax.tree import (
    Apply,
    Between,
    Call,
    Derivative,
    Group,
    Integral,
    Node,
    Num,
    Pow,
    Range,
    Reduce,
    Sym,
    relation,
    walk,
)

_SAMPLE_LIMITS = ((Sym("i"), Num("1"), Sym("n")), (Sym("j"), Num("1"), Sym("m")))


def _extent(variable: Node | None, lower: Node | None, upper: Node | None) -> tuple[Node, ...]:
    """`x = a..b` as an argument of a call, or as much of it as there is."""
    span = Range(lower, upper) if lower and upper else upper
    if variable and span:
        return (relation(variable, "=", span),)
    if variable and lower:
        return (relation(variable, ">=", lower),)
    return tuple(filter(None, (variable, span)))


def _limits(lower: Node | None, upper: Node | None, dialect: Dialect) -> str:
    below = subscript(lower, dialect).replace(" = ", "=") if lower else ""
    return below + (superscript(upper, dialect) if upper else "")


def _as_call(name: str, body: Node, details: tuple[Node, ...], dialect: Dialect) -> Piece:
    return Piece(dialect.function(name) + dialect.fence("(", listed((body, *details), dialect), ")"))


def _big_operator(node: Reduce, dialect: Dialect) -> str:
    """The sign of a sum or product, with its limits. On one line, the sample's own go without saying."""
    whole_sample = (node.index, node.lower, node.upper) in _SAMPLE_LIMITS and node.index in list(
        walk(node.body)
    )
    if whole_sample and not dialect.stacked and not node.condition:
        return dialect[node.operation]
    start = relation(node.index, "=", node.lower) if node.index and node.lower else node.lower
    below = tuple(filter(None, (start, node.condition))) or tuple(filter(None, (node.index,)))
    return dialect[node.operation] + _limits(Group(below, "") if below else None, node.upper, dialect)


@spell.register
def _reduction(node: Reduce, dialect: Dialect) -> Piece:
    if dialect.abbreviates and node.operation in ("sum", "prod"):
        sign, body = _big_operator(node, dialect), tight(node.body, Level.QUOTIENT, dialect)
        snug = len(sign) == 1 and body.level >= Level.PRODUCT and not body.text[0].isdigit()
        return Piece(sign + ("" if snug else " ") + body.text, Level.OPERATOR, reaching=True)
    match node:
        case Reduce("mean", Sym(name, Sym() as sub, ""), index, None, None, None) if dialect.abbreviates:
            if index in (None, sub):
                return spell(Sym(name, accent="bar"), dialect)
    index = node.index if node.lower or node.upper or not node.condition else None
    details = _extent(index, node.lower, node.upper) + tuple(filter(None, (node.condition,)))
    return _as_call(node.operation, node.body, details, dialect)


def _derivative_operator(node: Derivative, dialect: Dialect, name: str = "") -> str:
    """`∂/∂x`, or `∂f/∂x` when given the name."""
    order, partial = len(node.variables), dialect["partial"]
    gap = " " if dialect.typeset else ""
    above = partial + (dialect.sup(str(order)) if order > 1 else "") + (gap + name if name else "")
    repeats = [(variable, len(list(run))) for variable, run in groupby(node.variables)]
    powers = [variable if count == 1 else Pow(variable, Num(str(count))) for variable, count in repeats]
    below = dialect["thin"].join(partial + gap + tight(power, Level.POWER, dialect).text for power in powers)
    return dialect["fraction"] % (above, below) if dialect.stacked else above + dialect["/"] + below


@spell.register
def _derivative(node: Derivative, dialect: Dialect) -> Piece:
    if not dialect.abbreviates:
        return _as_call("diff", node.body, node.variables, dialect)
    level = Level.OPERATOR if dialect.stacked else Level.QUOTIENT
    body = spell(node.body, dialect)
    if isinstance(node.body, Sym | Apply) or (isinstance(node.body, Call) and not node.body.args):
        return Piece(_derivative_operator(node, dialect, body.text), level)
    if body.level < Level.OPERATOR:
        body = bracketed(body, dialect, "[]")
    return Piece(f"{_derivative_operator(node, dialect)} {body.text}", level, reaching=True)


def _integral_ends(node: Integral, dialect: Dialect) -> tuple[str, str]:
    """What stands before the integrand, and after it."""
    variable = tight(node.variable, Level.ATOM, dialect).text
    differential = dialect["d"] + (" " if dialect["integral"] == "integral" else "") + variable
    return dialect["integral"] + _limits(node.lower, node.upper, dialect) + " ", dialect[
        "thin"
    ] + differential


@spell.register
def _integral(node: Integral, dialect: Dialect) -> Piece:
    if not dialect.abbreviates:
        return _as_call("integral", node.body, _extent(node.variable, node.lower, node.upper), dialect)
    before, after = _integral_ends(node, dialect)
    return Piece(
        before + tight(node.body, Level.QUOTIENT, dialect).text + after, Level.PRODUCT, reaching=True
    )


@spell.register
def _between(node: Between, dialect: Dialect) -> Piece:
    if not dialect.abbreviates:
        return _as_call("between", node.body, _extent(node.variable, node.lower, node.upper), dialect)
    first = node.lower or node.upper
    below = relation(node.variable, "=", first) if node.variable else first
    if node.lower is None:
        text = dialect["at"] % tight(node.body, Level.NEGATIVE, dialect).text + _limits(below, None, dialect)
    else:
        text = bracketed(spell(node.body, dialect), dialect, "[]").text + _limits(below, node.upper, dialect)
    return Piece(text, Level.POWER)
