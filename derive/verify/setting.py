"""Some trees, read in a problem."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from derive.errors import InputError
from derive.model.problem import Problem
from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.verify.evaluator import named, reductions  # noqa: F401  (they register their operations)
from derive.verify.evaluator.blocks import Block
from derive.verify.evaluator.scope import Scope, Trial
from derive.verify.meaning.building import model_of, undeclared_variables
from derive.verify.meaning.expressions import from_sympy
from derive.verify.meaning.model import Model, Source, event_source
from derive.verify.meaning.shapes import shape_of
from derive.verify.meaning.terms import Term, Undecided, let, outside_expectations, pack, substituted
from derive.verify.meaning.translate import Translator
from derive.verify.oracle import expectation  # noqa: F401  (likewise)
from derive.verify.points import Values

Read = Callable[[Translator], Sequence[Term]]


@dataclass(frozen=True)
class Rules:
    """How lines are to be read. The options are those of `judge`."""

    problem: Problem
    pinned: bool = False
    any_law: bool = False
    rounding: bool = False
    strict: bool = False

    def read(self, nodes: Sequence[t.Node], read: Read | None = None) -> Setting:
        """The nodes' terms, or those that `read` makes from them."""
        return self._read(nodes, read, undeclared_variables(nodes, self.problem) if self.any_law else ())

    def _read(self, nodes: Sequence[t.Node], read: Read | None, extra: tuple[Source, ...]) -> Setting:
        reader = Translator(self.problem, model_of(self.problem, extra)).reading(*nodes)
        found = read(reader) if read else [reader(node) for node in nodes]
        if events := sorted(set(reader.notes.events).difference(reader.model.owner)):
            return self._read(nodes, read, (*extra, *map(event_source, events)))
        setting = Setting(reader, (), self.pinned, self.strict)
        return replace(
            setting, terms=tuple(setting.with_numbers(reader.model.as_observed(term)) for term in found)
        )

    def freeing(self, names: Iterable[str]) -> Rules:
        """Without the numbers that `at` gives these names."""
        freed = set(names)
        at = {key: value for key, value in self.problem.at.items() if str(key) not in freed}
        return replace(self, problem=replace(self.problem, at=at)) if self.pinned else self


@lru_cache(1024)
def _as_tree(spelling: str) -> t.Node | None:
    try:
        return parse(spelling)
    except InputError:
        return None


@dataclass(frozen=True)
class Setting:
    """Its terms are in observed letters. When `pinned`, the problem's `at` and `data` hold at every point."""

    reader: Translator
    terms: tuple[Term, ...]
    pinned: bool
    strict: bool

    @property
    def problem(self) -> Problem:
        return self.reader.problem

    @property
    def model(self) -> Model:
        return self.reader.model

    @property
    def whole(self) -> Term:
        return pack(*self.terms)

    @property
    def has_matrices(self) -> bool:
        return bool(self.reader.notes.shapes or self.problem.matrix_laws)

    @property
    def guessed_shapes(self) -> bool:
        return bool(self.reader.notes.shapes.keys() - self.problem.symbols.shapes.keys())

    def require_values(self) -> None:
        """Raise Undecided at once for a part that no point could give a value."""
        if "unknown" in self.whole.ops and "either" not in self.whole.ops:
            raise Undecided(next(part.label[0] for part in self.whole.walk() if part.op == "unknown"))

    def stated(self, expression: object) -> Term:
        """A SymPy object in observed letters. A symbol such as `sigma^2` or `hat(p)` means what it spells."""
        term = from_sympy(expression)
        letters = term.free.difference(self.model.owner)
        spelled = [
            key for key in letters if key in self.problem.definitions or "^" in key or key.startswith("bar(")
        ]
        values = {key: self.reader(node) for key in spelled if (node := _as_tree(key))}
        return self.model.as_observed(substituted(term, values))

    @cached_property
    def numbers(self) -> dict[Term, Term]:
        """`at`, if it holds."""
        return {self.stated(key): self.stated(value) for key, value in self.problem.at.items() if self.pinned}

    def with_numbers(self, term: Term) -> Term:
        """Put `at` in exactly: its summaries wherever they stand as typed, and then its symbols."""
        summaries = {key: value for key, value in self.numbers.items() if key.op != "name"}
        for key, value in list(summaries.items()):
            if key.op in ("sum", "mean"):
                other = Term("mean" if key.op == "sum" else "sum", *key.args, bound=key.bound)
                summaries.setdefault(other, value / key.args[2] if key.op == "sum" else value * key.args[2])
        term = outside_expectations(term, summaries) if summaries else term
        return let(term, {key.label: value for key, value in self.numbers.items() if key.op == "name"})

    @cached_property
    def pins(self) -> Values:
        """The values that `data` and `at` give to names, as doubles."""
        pins: Values = {}
        for key, data in self.problem.data.items() if self.pinned else ():
            column, is_sample = np.asarray(data, dtype=float), f"{key}[]" in self.model.random
            if shape_of(self.reader, key) and not is_sample:
                pins[key] = Block(column.reshape(len(column), -1))
            elif key in self.model.random and not is_sample:
                pins[key] = column[0]
            else:
                pins[f"{key}[]"] = column
        empty = Scope({}, Trial(self.model))
        plain = {key: value for key, value in self.numbers.items() if not value.free}
        pins |= {key.label: empty(value) for key, value in plain.items() if key.op == "name"}
        for member in (key for key in plain if key.op == "member" and key.free.issubset(pins)):
            # A member just past the data, such as x_{n+1}, lengthens them.
            sample, place = member.args
            if empty.having(pins).whole(place) == len(pins[sample.label]) + 1:
                pins[sample.label] = np.append(pins[sample.label], empty(plain[member]))
        return pins
