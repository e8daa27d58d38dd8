"""Mathematics as it is written. The parser and the arranger both make these trees.

A tree has no brackets of its own: nesting implies them, so `(a + b) + c` is an Add inside an Add.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

from derive.errors import Span


@dataclass(frozen=True)
class Node:
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Num(Node):
    """An unsigned numeral as typed: `3`, `0.50`, `1e-6`."""

    text: str
    from_fraction: bool = field(default=False, compare=False, repr=False, kw_only=True)
    """Whether it is an exact fraction that the arranger chose to show as a decimal."""

    @property
    def value(self) -> Fraction:
        return Fraction(Decimal(self.text))


@dataclass(frozen=True)
class Sym(Node):
    """A name in ASCII (`mu`, `ell`, `S2`; also the constants `pi`, `e`, `oo`).

    `X_i` has `sub=Sym("i")`, `mu_1` has `sub=Num("1")` and `t_{n-1, a}` a Group. The accent is `hat`,
    `tilde`, `bar` (the sample's mean) or `star`.
    """

    name: str
    sub: Node | None = None
    accent: str = ""
    bold: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Ordered(Node):
    """The order statistic `X_(rank)`."""

    name: str
    rank: Node


@dataclass(frozen=True)
class Add(Node):
    """`a - b` is `Add((a, Neg(b)))`."""

    terms: tuple[Node, ...]


@dataclass(frozen=True)
class Neg(Node):
    operand: Node


@dataclass(frozen=True)
class Mul(Node):
    """Factors keep their order, which matters for matrices."""

    factors: tuple[Node, ...]


@dataclass(frozen=True)
class Div(Node):
    numerator: Node
    denominator: Node


@dataclass(frozen=True)
class Pow(Node):
    base: Node
    exponent: Node


@dataclass(frozen=True)
class Call(Node):
    """A built-in function, a family or a question, under its name in the notation.

    Signs become calls too: `abs`, `factorial`, `indicator`, `transpose`, `norm`. A keyword argument is a
    Rel, `E[Y | X = 1]` has a `given`, and a bare question such as `LogLik` has no arguments.
    """

    name: str
    args: tuple[Node, ...] = ()
    given: Node | None = None


@dataclass(frozen=True)
class Apply(Node):
    """A function that the writer named: `L(theta)`, `f_1(y)`, `R'(beta)`, `p(theta | x)`, `f(x; theta)`."""

    function: Sym
    args: tuple[Node, ...]
    given: Node | None = None
    primes: int = 0


@dataclass(frozen=True)
class Reduce(Node):
    """`sum`, `prod`, `mean`, `min`, `max` or `median` over an index.

    With no index it runs over the one that is free in the body, and with no limits over that index's
    sample. `sum(f, i < j)` has only a condition. `max(a, b)` is a Call.
    """

    operation: str
    body: Node
    index: Sym | None = None
    lower: Node | None = None
    upper: Node | None = None
    condition: Node | None = None


@dataclass(frozen=True)
class Derivative(Node):
    """One variable for each order. A variable may be a power, as in d/d(sigma^2)."""

    body: Node
    variables: tuple[Node, ...]


@dataclass(frozen=True)
class Integral(Node):
    body: Node
    variable: Node
    lower: Node | None = None
    upper: Node | None = None


@dataclass(frozen=True)
class Between(Node):
    """An antiderivative between limits, `[F]_lower^upper`; with no lower limit, its value at `upper`."""

    body: Node
    variable: Node | None
    lower: Node | None
    upper: Node


@dataclass(frozen=True)
class Rel(Node):
    """A chain `a < b <= c`. Signs: `= != < <= > >= approx propto ~ -> in := => <=>`."""

    operands: tuple[Node, ...]
    signs: tuple[str, ...]


@dataclass(frozen=True)
class Logic(Node):
    """`and`, `or` or `not`."""

    operation: str
    operands: tuple[Node, ...]


@dataclass(frozen=True)
class Group(Node):
    """Items parted by commas, in `()`, `[]` (an interval), `(]`, `[)`, `{}` (a set) or no brackets."""

    items: tuple[Node, ...]
    brackets: str = "()"


@dataclass(frozen=True)
class PlusMinus(Node):
    centre: Node
    margin: Node


@dataclass(frozen=True)
class Range(Node):
    """`1..n`"""

    lower: Node
    upper: Node


@dataclass(frozen=True)
class Pair(Node):
    """`key: value`, in a table, a mixture, counts, or `cases(value: condition, ...)`."""

    key: Node
    value: Node


@dataclass(frozen=True)
class Dots(Node):
    """The `...` of a list, a sum or a product."""


@dataclass(frozen=True)
class Matrix(Node):
    """Entries written out; each row is a Group."""

    rows: tuple[Group, ...]


def relation(left: Node, sign: str, right: Node) -> Rel:
    return Rel((left, right), (sign,))


def _field_names(kind: type[Node]) -> tuple[str, ...]:
    """Every field that is not keyword-only, as the span is."""
    return kind.__match_args__


def children(node: Node) -> Iterator[Node]:
    for name in _field_names(type(node)):
        value = getattr(node, name)
        if isinstance(value, Node):
            yield value
        elif isinstance(value, tuple):
            yield from (item for item in value if isinstance(item, Node))


def walk(node: Node) -> Iterator[Node]:
    """Every node, parents first, left to right."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(list(children(current))))


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    changed: dict[str, Any] = {}
    for name in _field_names(type(node)):
        value = getattr(node, name)
        if isinstance(value, Node):
            changed[name] = change(value)
        elif isinstance(value, tuple):
            changed[name] = tuple(change(item) if isinstance(item, Node) else item for item in value)
    return replace(node, **changed) if changed else node


def swap(node: Node, replacements: Mapping[Any, Node]) -> Node:
    """Replace whole subtrees, outermost first, without regard to bound indices."""
    if node in replacements:
        return replacements[node]
    return map_children(node, lambda child: swap(child, replacements))


def key(name: Sym) -> str:
    """The plain spelling of a name, which is also its SymPy symbol's name: `mu_1`, `hat(beta_1)`."""
    text = name.name if name.sub is None else f"{name.name}_{_subscript(name.sub)}"
    return f"{name.accent}({text})" if name.accent else text


def _subscript(sub: Node) -> str:
    if isinstance(sub, Num):
        return sub.text
    if isinstance(sub, Sym) and sub.sub is None and not sub.accent:
        return sub.name
    from derive.syntax.spelling import plain

    return "{" + plain(sub) + "}"
