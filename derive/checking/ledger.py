"""What a document has stated so far. A statement holds until it is redefined."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from derive.checking.letters import MOMENTS, calls, is_member, letter, letters, name_of, stems, symbols
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.cursor import Context

Statements = tuple[s.Statement, ...]
_INDEPENDENCE = re.compile(r"(?<!not )(independen|uncorrelated)|\bi\.?i\.?d\b|random sample", re.IGNORECASE)


class Entry(NamedTuple):
    statement: s.Statement
    problem: int
    is_outright: bool
    """Said in a `.txt` or a comment, as against gathered from a formula."""
    letters: frozenset[str]
    stems: frozenset[str]
    defined: str
    """The letter that it defines, if any."""


@dataclass
class Ledger:
    entries: dict[Hashable, Entry] = field(default_factory=dict)
    values: dict[t.Node, t.Node] = field(default_factory=dict)
    """Numbers that the document gave to names. They count only where a link puts them in."""
    written: dict[t.Node, t.Node] = field(default_factory=dict)
    """The last form that each chain gave its head, right or wrong."""
    constraints: list[t.Rel] = field(default_factory=list)
    """Equations that were assumed and not solved."""
    solved: dict[t.Node, t.Node] = field(default_factory=dict)
    """The unknowns that rows were solved for."""
    has_slip: bool = False
    settled: set[s.Statement] = field(default_factory=set)
    """Laws whose convention the prose has named."""
    described: set[t.Node] = field(default_factory=set)
    """Names that the prose called a mean or a variance."""
    quoted: set[str] = field(default_factory=set)
    """The numerals of this problem's prose."""
    speaks_of_independence: bool = False
    problem: int = 0

    def open_problem(self) -> None:
        self.problem += 1
        self.speaks_of_independence = self.has_slip = False
        self.values, self.solved, self.constraints, self.quoted = {}, {}, [], set()

    def hear(self, prose: str) -> None:
        self.speaks_of_independence |= bool(_INDEPENDENCE.search(prose))
        self.quoted |= set(re.findall(r"\d+(?:\.\d+)?", prose))

    def state(self, statement: s.Statement, is_outright: bool = False) -> None:
        subject = _subject(statement)
        if isinstance(statement, s.Distributed):
            self._make_way(statement, is_outright)
        name = defined_name(statement)
        if name is not None:
            self.forget(name)
        self.entries.pop(subject, None)
        found = frozenset(letters(statement)), frozenset(stems(statement))
        self.entries[subject] = Entry(
            statement, self.problem, is_outright, *found, letter(name) if name else ""
        )

    def _make_way(self, law: s.Distributed, is_outright: bool) -> None:
        """A new law ends what was said of its variable and, in a new problem, the model before it."""
        own, used = stems(*law.variables), stems(law.law, law.given or t.Dots())
        variables = {stem for each in self.laws for stem in stems(*each.variables)}
        starts_afresh = used.isdisjoint(variables) and all(
            name.name[0].isupper() for name in symbols(law.variables[0])
        )
        for subject, entry in list(self.entries.items()):
            is_derived = (
                bool(entry.defined) and entry.defined in letters(law.law) and not own.isdisjoint(entry.stems)
            )
            is_about = _is_moment(entry.statement) and not own.isdisjoint(entry.stems)
            is_replaced = entry.defined in letters(*law.variables)
            is_past = entry.problem < self.problem and starts_afresh
            if is_past or (is_derived or is_about or is_replaced) and not (is_outright and entry.is_outright):
                del self.entries[subject]
        if not own.isdisjoint(variables) or starts_afresh:
            self.written.clear()

    def forget(self, name: t.Sym) -> None:
        """Drop the name's definition, and every written form that rests on it."""
        spelling = t.key(name)
        self.values.pop(name, None)
        if self.entries.pop(("definition", spelling), None):
            self.written = {
                head: form for head, form in self.written.items() if letter(name) not in letters(head)
            }

    def forget_law(self, names: Iterable[t.Node]) -> None:
        for name in names:
            self.entries = {
                k: entry for k, entry in self.entries.items() if not _is_law_of(entry.statement, name)
            }
        self.written.clear()

    @property
    def laws(self) -> list[s.Distributed]:
        return [
            entry.statement for entry in self.entries.values() if isinstance(entry.statement, s.Distributed)
        ]

    def law_of(self, name: t.Node) -> s.Distributed | None:
        return next((law for law in self.laws if _is_law_of(law, name)), None)

    def is_current(self, statement: s.Statement) -> bool:
        """Whether it was stated in this problem."""
        return any(
            entry.statement == statement and entry.problem == self.problem for entry in self.entries.values()
        )

    def definition(self, name: t.Sym) -> Entry | None:
        return self.entries.get(("definition", t.key(name)))

    def is_parameter(self, name: t.Sym) -> bool:
        """Whether a law or a stated moment mentions it, and nothing defines it."""
        modelled = (
            e
            for e in self.entries.values()
            if isinstance(e.statement, s.Distributed) or _is_moment(e.statement)
        )
        return (
            not is_member(name)
            and not self.definition(name)
            and any(letter(name) in e.letters for e in modelled)
        )

    def knows(self, name: t.Sym) -> bool:
        return bool(self.definition(name)) or self.is_parameter(name) or self.law_of(name) is not None

    def context(self, latex: bool, standing_alone: Iterable[str]) -> Context:
        stated = [entry.statement for entry in self.entries.values()]
        functions = {each.function.function.name for each in stated if isinstance(each, s.FunctionStated)}
        numbers = {name.name for law in self.laws for name in symbols(law.law) if name.sub is None}
        numbers |= {name.name for each in stated if isinstance(each, s.Fact) and (name := defined_name(each))}
        return Context(
            latex, frozenset(functions - {"p"} - numbers), frozenset({*numbers, *standing_alone} - {"l"})
        )

    def about(self, *nodes: t.Node) -> list[Entry]:
        """The statements on which these formulas rest, in the order made."""
        wanted, wanted_stems = letters(*nodes), stems(*nodes)
        needs_all = any(call.name not in (*MOMENTS, "Limit") for node in nodes for call in calls(node))
        needs_all |= any(isinstance(part, t.Apply) for node in nodes for part in t.walk(node))
        chosen: set[Hashable] = set()
        while fresh := [
            subject
            for subject, entry in self.entries.items()
            if subject not in chosen and _bears_on(entry, wanted, wanted_stems, needs_all)
        ]:
            chosen.update(fresh)
            for entry in map(self.entries.__getitem__, fresh):
                wanted, wanted_stems = wanted | entry.letters, wanted_stems | entry.stems
                needs_all |= any(call.name not in MOMENTS for call in calls(entry.statement))
        return [entry for subject, entry in self.entries.items() if subject in chosen]

    def statements_about(self, *nodes: t.Node) -> Statements:
        return tuple(entry.statement for entry in self.about(*nodes))


def _bears_on(entry: Entry, wanted: set[str], wanted_stems: set[str], needs_all: bool) -> bool:
    if entry.defined:
        return entry.defined in wanted
    if isinstance(entry.statement, s.Values | s.Data | s.DataFile):
        return True
    return (
        needs_all
        or not entry.stems.isdisjoint(wanted_stems)
        or "n" in entry.stems
        and isinstance(entry.statement, s.Fact)
    )


def defined_name(statement: s.Statement) -> t.Sym | None:
    match statement:
        case s.FunctionStated(function, _, ()):
            return function.function
        case s.Fact(t.Rel((left, _), ("=",))):
            name = name_of(left)
            return name if name and name.accent != "bar" else None
    return None


def _is_moment(statement: s.Statement) -> bool:
    match statement:
        case s.Fact(t.Rel((t.Call(name), *_), ("=", *_))):
            return name in MOMENTS
    return False


def _is_law_of(statement: s.Statement, name: t.Node) -> bool:
    """The law of `X_i` is also that of `X`, `x_1` and the bar; that of `mu_1` is not that of `mu_2`."""
    return isinstance(statement, s.Distributed) and not letters(*statement.variables).isdisjoint(
        letters(name)
    )


def _subject(statement: s.Statement) -> Hashable:
    """Two statements with one subject cannot both hold."""
    if name := defined_name(statement):
        return "definition", t.key(name)
    match statement:
        case s.Distributed(variables, _, given):
            own = (
                name
                if isinstance(name, t.Sym) and isinstance(name.sub, t.Num)
                else min(letters(name), default="")
                for name in variables
            )
            return "law", *own, given if isinstance(given, t.Rel) else None
        case s.FunctionStated(function):
            return "definition", t.key(function.function)
        case s.Fact(t.Rel((left, _), ("=",))):
            return "value", left
        case s.Fact(t.Rel((t.Sym() as left, _), (sign,))):
            return "bound", left, sign[0]
        case s.Fact(t.Rel((_, middle, _))):
            return "range", middle
        case s.Hypothesis(name) | s.Shaped(name) | s.Data(name):
            return type(statement), name
        case s.Values(word, settings):
            return word, *(setting.operands[0] for setting in settings)
    return statement
