"""A derivation is a value: steps with reasons, which the renderers print."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from string import digits
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from derive.syntax.spelling import latex, plain, unicode
from derive.syntax.tree import Node, Num, Reduce, Sym, map_children, walk

if TYPE_CHECKING:
    from derive.figures import Figure
    from derive.model.problem import Problem

Verified = Literal["symbolic", "numeric", "given", "unchecked"]
Status = Literal["exact", "numeric", "undefined", "unsolved"]
Value = float | list[Any] | None
Item = TypeVar("Item")
Words = tuple[str | Node, ...]
"""Prose with mathematics in it."""


def spoken(words: Words) -> str:
    return "".join(part if isinstance(part, str) else unicode(part) for part in words)


def reworded(words: Words, change: Callable[[Node], Node]) -> Words:
    return tuple(part if isinstance(part, str) else change(part) for part in words)


def with_accents_on_letters(node: Node) -> Node:
    """The hat of an estimate of `p1` stands on the p, and the digit goes below."""
    if isinstance(node, Sym) and node.accent in ("hat", "tilde") and node.sub is None:
        letter = node.name.rstrip(digits)
        return node if letter == node.name else replace(node, name=letter, sub=Num(node.name[len(letter) :]))
    return map_children(node, with_accents_on_letters)


class Typeset:
    """Shown as typeset mathematics in a notebook."""

    def _repr_markdown_(self) -> str | None:
        from derive.render.notebook import markdown_of

        return markdown_of(self)


class Results(list[Item], Typeset):
    pass


@dataclass(frozen=True)
class Table:
    header: tuple[Words, ...]
    rows: tuple[tuple[Words, ...], ...]

    def rewritten(self, change: Callable[[Node], Node]) -> Table:
        header, *rows = (tuple(reworded(cell, change) for cell in row) for row in (self.header, *self.rows))
        return Table(header, tuple(rows))


@dataclass(frozen=True)
class Step:
    """A line of mathematics with its reason, a titled group of `steps`, a table, or a sentence alone.

    A line that `continues` is a Rel whose left side is the previous line's right side, and is not printed.
    A line may have `steps` too: the side work that leads to it.
    """

    words: Words
    line: Node | None = None
    verified: Verified = "given"
    continues: bool = False
    steps: tuple[Step, ...] = ()
    table: Table | None = None

    @property
    def reason(self) -> str:
        return spoken(self.words)

    @property
    def latex(self) -> str:
        return latex(self.line) if self.line else ""

    def rewritten(self, change: Callable[[Node], Node]) -> Step:
        return replace(
            self,
            words=reworded(self.words, change),
            line=self.line and change(self.line),
            steps=tuple(step.rewritten(change) for step in self.steps),
            table=self.table and self.table.rewritten(change),
        )

    def walk(self) -> Iterator[Step]:
        yield self
        for step in self.steps:
            yield from step.walk()


@dataclass(frozen=True)
class Answer(Typeset):
    """The answer to one `find`."""

    question: str
    status: Status
    subject: Node
    """What stands left of the sign in the boxed answer: the question, or a name such as a hatted letter."""
    formula: Node | None = None
    """Before numbers are put in, with no abbreviation."""
    sign: str = "="
    value: Value = None
    requires: tuple[Node, ...] = ()
    steps: tuple[Step, ...] = ()
    reason: str | None = None
    remarks: tuple[Words, ...] = ()
    """Sentences after the answer: a conclusion, or how it was confirmed."""
    verdict: bool | None = None
    """The yes or no, where that is what was asked. The last remark then says it in words."""
    brief: Node | None = None
    """The formula in names that the steps define, where it is too long to box."""
    expression: Any = field(default=None, repr=False)
    """The formula in SymPy."""
    problem: Problem | None = field(default=None, repr=False, compare=False)
    figure: Callable[[], Figure] | None = field(default=None, repr=False, compare=False)

    @property
    def text(self) -> str | None:
        sizes = self.problem.symbols.sizes if self.problem else {}
        ends = {"i": "n"} | {index: str(size) for index, size in sizes.items()}
        return plain(_without_usual_limits(self.formula, ends)) if self.formula else None

    @property
    def latex(self) -> str | None:
        return latex(self.formula) if self.formula else None

    @property
    def conditions(self) -> list[str]:
        return [plain(condition) for condition in self.requires]

    def function(self, *names: str) -> Callable[..., Any]:
        """The formula as a vectorised NumPy function."""
        from derive.compiled import numpy_function

        return numpy_function(self, names)


def _without_usual_limits(node: Node, ends: dict[str, str]) -> Node:
    """`sum(x_i)` for `sum(x_i, i = 1..n)`, where the index is the only one and runs over its sample."""
    node = map_children(node, lambda child: _without_usual_limits(child, ends))
    if not (isinstance(node, Reduce) and node.index and node.upper and node.lower == Num("1")):
        return node
    subscripts = {part.sub for part in walk(node.body) if isinstance(part, Sym) and isinstance(part.sub, Sym)}
    indices = {sub for sub in subscripts if sub.name in (*ends, "j", "k", "l")}
    usual = indices == {node.index} and plain(node.upper) == ends.get(node.index.name)
    return Reduce(node.operation, node.body) if usual else node


@dataclass(frozen=True)
class Solution:
    """One problem of a file: its heading, what it states, and its answers."""

    heading: str
    statements: tuple[Node, ...]
    answers: tuple[Answer, ...]
    parts: tuple[str, ...] = ()
    """The label typed for each answer, if any."""
