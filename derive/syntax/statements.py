"""The statements of a problem, as written."""

from __future__ import annotations

from dataclasses import dataclass, field

from derive.syntax.tree import Apply, Call, Node, Pow, Rel, Sym


@dataclass(frozen=True)
class Statement(Node):
    pass


@dataclass(frozen=True)
class Distributed(Statement):
    """`X_i ~ LAW`, `(X, Y) ~ LAW`, `Y | Z = 1 ~ LAW` or `Y_j ~ LAW, j = 1..m`.

    The law is a Call under the name as typed, known or not (`N`, `pdf`, `Flat`). `X_1, ..., X_m ~ iid LAW`
    arrives as `X_i` with `size` m.
    """

    variables: tuple[Sym | Pow, ...]
    """A variance with a prior, `sigma^2`, counts as a variable."""
    law: Call
    given: Node | None = None
    size: Node | None = None
    ranges: tuple[Node, ...] = ()
    """The support, where it is written out after a named law."""

    @property
    def names(self) -> tuple[Sym, ...]:
        """The variables' letters: sigma for `sigma^2`."""
        bases = (each.base if isinstance(each, Pow) else each for each in self.variables)
        return tuple(each for each in bases if isinstance(each, Sym))


@dataclass(frozen=True)
class FunctionStated(Statement):
    """`f(x) = EXPR, 0 < x < theta`; `ranges` is what follows the first comma."""

    function: Apply
    body: Node
    ranges: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Fact(Statement):
    """A relation on its own: an assumption, a definition, a moment or a probability."""

    relation: Rel


@dataclass(frozen=True)
class Declared(Statement):
    """`a, b known`; the word may also be `unknown`, `independent`, `disjoint` or `integer`."""

    names: tuple[Node, ...]
    word: str


@dataclass(frozen=True)
class Shaped(Statement):
    """`X matrix(n, p)` or `beta vector(p)`."""

    name: Sym
    shape: tuple[Node, ...]


@dataclass(frozen=True)
class Hypothesis(Statement):
    """`H0: ...` or `H1: ...`: Rel nodes or a Distributed. `otherwise` has no claims."""

    name: str
    claims: tuple[Node, ...]


@dataclass(frozen=True)
class Reject(Statement):
    region: Node


@dataclass(frozen=True)
class Data(Statement):
    """`data X = 1, 0, 1`, or with a Pair for each value and its count."""

    name: Node
    items: tuple[Node, ...]


@dataclass(frozen=True)
class DataFile(Statement):
    path: str


@dataclass(frozen=True)
class Values(Statement):
    """`at n = 5, p = 0.3` or `start a = 1`; `word` says which."""

    word: str
    settings: tuple[Rel, ...]


@dataclass(frozen=True)
class Find(Statement):
    question: Node
    typed: str
    settings: tuple[Rel, ...] = ()
    """Values for this question alone: `find Var[X] at p = 0.3`."""
    part: str = field(default="", compare=False, repr=False)
    """The homework's label for it: the `b` of `(b) Find E[X]`."""


@dataclass(frozen=True)
class Section:
    """One independent problem: its heading, if any, and its statements in the order typed."""

    heading: str
    statements: tuple[Statement, ...]
