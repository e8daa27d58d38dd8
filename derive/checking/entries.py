"""One statement of a document: its kind, what it is about, and which earlier one it replaces."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, NamedTuple

from derive.checking.letters import (
    is_member,
    letter,
    letters,
    name_of,
    stems,
    symbols,
)
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.verify.meaning.moments import MOMENTS

Kind = Literal["definition", "law", "moment", "numbers", "hypothesis", "condition"]


class Entry(NamedTuple):
    statement: s.Statement
    kind: Kind
    subject: frozenset[str]
    """The letters that it is about; for a law or a moment, without marks or case."""
    letters: frozenset[str]
    problem: int
    clock: int
    is_outright: bool
    """Said in a `.txt` or a comment, as against gathered from a formula."""


def gives_meaning(
    entry: Entry, wanted: set[str], variables: set[str], is_whole: bool, is_random: bool
) -> bool:
    match entry.kind:
        case "definition":
            return entry.subject <= wanted
        case "law":
            return is_whole or not entry.subject.isdisjoint(variables)
        case "moment":
            return is_whole or (is_random and not entry.subject.isdisjoint(variables))
    return is_whole and entry.kind == "hypothesis"


def bounded(statement: s.Statement) -> t.Sym | None:
    """The name that an inequality bounds."""
    match statement:
        case s.Fact(t.Rel((_, t.Sym() as name, _), ("<" | "<=", "<" | "<="))):
            return name
        case s.Fact(t.Rel((t.Sym() as name, _), ("<" | "<=" | ">" | ">=",))):
            return name
    return None


def is_overruled(entry: Entry, statement: s.Statement, is_outright: bool) -> bool:
    """A function is given piece by piece: "for x < 0", then "for 0 < x < 1", then "for x > 1"."""
    name = bounded(statement)
    return (
        name is not None
        and name == bounded(entry.statement)
        and t.key(name) in tuple("tuvwxyz")
        and not is_outright
    )


def defined_name(statement: s.Statement) -> t.Sym | None:
    match statement:
        case s.FunctionStated(function, _, ()):
            return function.function
        case s.Fact(t.Rel((left, _), ("=",))):
            name = name_of(left)
            return name if name and name.accent != "bar" else None
    return None


def classified(statement: s.Statement) -> tuple[Kind, set[str]]:
    if name := defined_name(statement):
        return "definition", {letter(name)}
    match statement:
        case s.Distributed(variables):
            return "law", stems(*variables)
        case s.FunctionStated(function):
            return "law", stems(*function.args)
        case s.Fact(t.Rel((t.Call(question) as moment, *_), ("=", *_))) if question in MOMENTS:
            return "moment", stems(moment)
        case s.Values() | s.Data() | s.DataFile():
            return "numbers", set()
        case s.Hypothesis() | s.Reject():
            return "hypothesis", set()
    return "condition", set()


def is_law_of(statement: s.Statement, name: t.Node) -> bool:
    """The law of `X_i` is also that of `X`, `x_1` and the bar; that of `mu_1` is not that of `mu_2`."""
    if not isinstance(statement, s.Distributed):
        return False
    samples = {each.name for variable in statement.variables for each in symbols(variable) if is_member(each)}
    return bool(letters(*statement.variables) & letters(name)) or any(
        each.name in samples for each in symbols(name)
    )


def key_of(statement: s.Statement) -> Hashable:
    """Two statements with one key cannot both hold. A definition's is the name's spelling."""
    if name := defined_name(statement):
        return t.key(name)
    match statement:
        case s.Distributed(variables, _, given):
            names = [name for variable in variables for name in symbols(variable)]
            own = (name if isinstance(name.sub, t.Num) else letter(name) for name in names)
            return "law", *own, given if isinstance(given, t.Rel) else None
        case s.FunctionStated(function):
            return t.key(function.function)
        case s.Fact(t.Rel((left, _), (sign,))) if sign == "=" or isinstance(left, t.Sym):
            return left, sign[0]
        case s.Fact(t.Rel((_, middle, _))):
            return middle, "range"
        case s.Hypothesis(subject) | s.Shaped(subject) | s.Data(subject):
            return subject, type(statement).__name__
        case s.Values(word, settings):
            return word, *(setting.operands[0] for setting in settings)
    return statement
