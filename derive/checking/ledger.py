"""What a document has stated so far. A statement holds until it is redefined."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import cast

from derive.checking.entries import (
    Entry,
    bounded,
    classified,
    defined_name,
    gives_meaning,
    is_law_of,
    is_overruled,
    key_of,
)
from derive.checking.hearing import Heard
from derive.checking.letters import (
    ESTIMATE_MARKS,
    calls,
    is_member,
    letter,
    letters,
    name_of,
    parts,
    stems,
    symbols,
)
from derive.model.spellings import names_in, standard_form
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.cursor import Context
from derive.verify.meaning.moments import MOMENTS

STALE = 80
"""After this many chains, what a formula stated may no longer be what the writer has in mind."""
Statements = tuple[s.Statement, ...]
PI, VARPI = t.Sym("pi"), t.Sym("varpi")
_MODEL_FUNCTIONS = ("L", "ell", "l", "I")


@dataclass
class Ledger:
    entries: dict[Hashable, Entry] = field(default_factory=dict)
    shelved: dict[Hashable, Entry] = field(default_factory=dict)
    """The laws of an earlier problem that a new model has ended. A formula may still use their variables."""
    values: dict[t.Node, t.Node] = field(default_factory=dict)
    """Numbers that the document gave to names. They count only where a link puts them in."""
    earlier_values: dict[t.Node, t.Node] = field(default_factory=dict)
    """Those of the problem before, which this one may go on with."""
    unrounded: dict[t.Node, t.Node] = field(default_factory=dict)
    """For a number that a chain reached, the arithmetic that it came from."""
    written: dict[t.Node, t.Node] = field(default_factory=dict)
    """The last form that each chain gave its head, right or wrong."""
    slipped: set[t.Node] = field(default_factory=set)
    """The heads of the chains that had a wrong link."""
    written_laws: dict[t.Node, t.Call] = field(default_factory=dict)
    """Likewise the laws claimed for statistics and posteriors."""
    constraints: dict[t.Rel, int] = field(default_factory=dict)
    """Equations that were assumed and not solved, each with its time."""
    solved: dict[t.Node, t.Node] = field(default_factory=dict)
    """The unknowns that rows were solved for."""
    settled: set[s.Statement] = field(default_factory=set)
    """Laws whose convention is beyond doubt."""
    confirmed: deque[t.Rel] = field(default_factory=lambda: deque(maxlen=6))
    """The latest links that held as they stand."""
    unjudged: list[t.Rel] = field(default_factory=list)
    """Undecided links in this problem's sentences, any of which may be an assumption."""
    implied: set[s.Statement] = field(default_factory=set)
    """Ranges that the writer left unsaid."""
    heard: Heard = field(default_factory=Heard)
    words: set[str] = field(default_factory=set)
    """Runs of letters that are one name."""
    unfinished: s.Distributed | None = None
    """A density that awaits its constant."""
    is_closed: bool = False
    """Whether all is said in statements, as in a `.txt`."""
    has_slip: bool = False
    problem: int = 0
    clock: int = 0
    """The number of chains read."""

    def open_problem(self) -> None:
        self.problem += 1
        self.heard, self.has_slip = Heard(), False
        self.confirmed.clear()
        self.unjudged.clear()
        self.earlier_values = self.values or self.earlier_values
        self.values, self.unrounded, self.solved, self.constraints = {}, {}, {}, {}

    def is_past(self, entry: Entry) -> bool:
        return entry.problem < self.problem and not entry.is_outright

    def renew_past(self) -> None:
        """This problem goes on with the model of the one before."""
        self.entries = {key: entry._replace(problem=self.problem) for key, entry in self.entries.items()}

    def recall(self, names: Iterable[t.Sym]) -> None:
        """Bring back the last problem's laws of these variables, which this problem does not define."""
        for name in (each for each in names if not self.basis(t.Call("E", (each,)))):
            for key, entry in list(self.shelved.items()):
                if is_law_of(entry.statement, name) and entry.problem == self.problem - 1:
                    self.entries = {key: self.shelved.pop(key), **self.entries}

    def drop_past(self) -> None:
        self.entries = {key: entry for key, entry in self.entries.items() if not self.is_past(entry)}
        self.written = {head: form for head, form in self.written.items() if not calls(head)}
        self.written_laws = {}

    def tick(self) -> None:
        """Stale moments and conditions lapse. Laws and definitions stay, but no longer convict."""
        self.clock += 1
        self.constraints = {
            each: time for each, time in self.constraints.items() if self.clock - time < STALE
        }
        for subject, entry in list(self.entries.items()):
            if (
                entry.kind not in ("law", "definition")
                and self.clock - entry.clock > STALE
                and not entry.is_outright
            ):
                del self.entries[subject]

    def is_stale(self, entry: Entry) -> bool:
        is_past = entry.problem < self.problem and entry.kind == "law"
        return not entry.is_outright and (is_past or self.clock - entry.clock > STALE)

    def with_own_pi(self, node: t.Node) -> t.Node:
        """Where a law has pi for a parameter it is not the constant, and the model calls it varpi."""
        if PI not in t.walk(node):
            return node
        laws = [*self.laws, node] if isinstance(node, s.Distributed) else self.laws
        return t.swap(node, {PI: VARPI}) if VARPI in names_in(standard_form(laws, {})) else node

    def state(self, statement: s.Statement, is_outright: bool = False) -> None:
        statement = cast(s.Statement, self.with_own_pi(statement))
        if isinstance(statement, s.Distributed):
            self._make_way(statement, is_outright)
        if name := defined_name(statement):
            self.forget(name)
        if any(is_overruled(entry, statement, is_outright) for entry in self.entries.values()):
            self._next_piece(statement)
        kind, subject = classified(statement)
        self.entries.pop(key_of(statement), None)
        self.entries[key_of(statement)] = Entry(
            statement,
            kind,
            frozenset(subject),
            frozenset(letters(statement)),
            self.problem,
            self.clock,
            is_outright,
        )

    def _next_piece(self, bound: s.Statement) -> None:
        """What was written for the last range of a point does not hold in this one."""
        point = bounded(bound)
        pieces = [head for head in self.written if point and point in t.walk(head)]
        functions = {
            t.key(head.function)
            for head in pieces
            if isinstance(head, t.Apply) and head.function.name in "FG"
        }
        self.written = {head: form for head, form in self.written.items() if head not in pieces}
        self.entries = {
            key: each
            for key, each in self.entries.items()
            if key not in functions and bounded(each.statement) != point
        }

    def _make_way(self, law: s.Distributed, is_outright: bool) -> None:
        """A new law ends what was said of its variable and, if it owes nothing to it, a stale model."""
        own, variables = (
            stems(*law.variables),
            stems(*(name for each in self.laws for name in each.variables)),
        )
        is_observed = all(name.name[0].isupper() for name in symbols(law.variables[0]))
        starts_afresh = is_observed and stems(law.law, law.given or t.Dots()).isdisjoint(variables - own)

        def is_ended(entry: Entry) -> bool:
            if starts_afresh and (entry.problem < self.problem or self.is_stale(entry)):
                is_statistic = (
                    entry.kind == "definition"
                    and stems(entry.statement) - stems(*entry.statement.relation.operands[:1]) <= own | {"n"}
                    if isinstance(entry.statement, s.Fact)
                    else False
                )
                return not is_statistic or any(
                    name.accent in ESTIMATE_MARKS for name in symbols(entry.statement)
                )
            if entry.is_outright and is_outright:
                return False
            if entry.kind == "definition":
                is_estimate = entry.subject <= letters(law.law) and not own.isdisjoint(stems(entry.statement))
                is_generic = entry.subject <= set(_MODEL_FUNCTIONS) and starts_afresh
                return is_estimate or is_generic or entry.subject <= letters(*law.variables)
            return entry.kind == "moment" and not own.isdisjoint(entry.subject)

        ended = {key: entry for key, entry in self.entries.items() if is_ended(entry)}
        self.shelved |= {key: entry for key, entry in ended.items() if entry.kind == "law"}
        self.entries = {key: entry for key, entry in self.entries.items() if key not in ended}
        for key, entry in self.entries.items():
            if entry.kind == "definition" and not (own & variables).isdisjoint(stems(entry.statement)):
                self.entries[key] = (
                    entry._replace(clock=self.clock - STALE - 1) if self._changes(law) else entry
                )
        if starts_afresh or not own.isdisjoint(variables):
            self.written, self.written_laws = {}, {}

    def _changes(self, law: s.Distributed) -> bool:
        earlier = self.law_of(law.variables[0])
        return earlier is not None and earlier.law != law.law

    def reword(self, law: s.Distributed, other: s.Distributed) -> None:
        self.entries[key_of(law)] = self.entries[key_of(law)]._replace(statement=other)
        self.settled.add(other)

    def forget(self, name: t.Sym) -> None:
        """Drop the name's definition, and every written form that rests on it."""
        self.values.pop(name, None)
        if self.entries.pop(t.key(name), None):
            self.written = {
                head: form for head, form in self.written.items() if letter(name) not in letters(head)
            }

    def forget_law(self, name: t.Node) -> None:
        if self.law_of(name):
            self.entries = {
                key: each for key, each in self.entries.items() if not is_law_of(each.statement, name)
            }
            self.written, self.written_laws = {}, {}

    @property
    def laws(self) -> list[s.Distributed]:
        return [
            entry.statement for entry in self.entries.values() if isinstance(entry.statement, s.Distributed)
        ]

    @property
    def samples(self) -> list[t.Sym]:
        """The variables with a law that are indexed by i."""
        return [name for law in self.laws for name in law.names if name.sub == t.Sym("i")]

    @property
    def parameters(self) -> list[t.Sym]:
        laws = self.laws
        points = {
            name.name.lower() for law in laws for name in symbols(law.variables[0]) if name.name.isupper()
        }
        named = (name for law in laws for name in symbols(law.law) if name.name.lower() not in points)
        arguments = (each for law in laws if family_name(law.law.name) for each in law.law.args)
        keywords = {each.operands[0] for each in arguments if isinstance(each, t.Rel)}
        return [name for name in dict.fromkeys(named) if name not in keywords and self.is_parameter(name)]

    def law_of(self, name: t.Node) -> s.Distributed | None:
        return next((law for law in self.laws if is_law_of(law, name)), None)

    def has_own_law(self, name: t.Node) -> bool:
        """Whether it has one that was stated for this problem, and lately."""
        return any(
            is_law_of(each.statement, name) and not self.is_stale(each) for each in self.entries.values()
        )

    def entry_of(self, statement: s.Statement) -> Entry | None:
        """What stands where this statement would."""
        return self.entries.get(key_of(statement))

    def definition(self, name: t.Sym) -> Entry | None:
        return self.entries.get(t.key(name))

    def observed_body(self, name: t.Sym) -> t.Node | None:
        """The formula for a name. That of u may come from U's, with the variables in lower case."""
        entry = self.definition(name) or self.definition(replace(name, name=name.name.upper()))
        if not (entry and isinstance(entry.statement, s.Fact)) or self.is_past(entry):
            return None
        head, body = entry.statement.relation.operands
        if not isinstance(head, t.Sym):
            return None
        return (
            body
            if head == name
            else t.swap(body, {each: t.Sym(each.name.lower()) for each in symbols(body) if self.law_of(each)})
        )

    def body_of(self, name: t.Sym, point: t.Sym) -> t.Node | None:
        """That formula, if it is in this letter."""
        body = self.observed_body(name)
        return body if body and point in symbols(body) else None

    def is_parameter(self, name: t.Sym) -> bool:
        """Whether a law or a stated moment mentions it, and nothing defines it."""
        mentions = (
            letter(name) in entry.letters
            for entry in self.entries.values()
            if entry.kind in ("law", "moment")
        )
        return not is_member(name) and not self.definition(name) and any(mentions)

    def knows(self, name: t.Sym) -> bool:
        return bool(self.definition(name) or self.is_parameter(name) or self.law_of(name))

    def is_random(self, name: t.Node) -> bool:
        """Whether it has a law, or is made of variables that have."""
        if not isinstance(name, t.Sym | t.Ordered):
            return not calls(name) and any(
                each.name.isupper() and self.is_random(each) for each in symbols(name)
            )
        definitions = (each.statement for each in self.basis(name) if each.kind == "definition")
        return any(map(self.law_of, (name, *definitions)))

    def table_values(self, variable: t.Node) -> list[t.Node]:
        """The values that a stated table gives this variable."""
        law = self.law_of(variable)
        rows = (
            [each.key for each in law.law.args if isinstance(each, t.Pair)]
            if law and law.law.name == "pmf"
            else []
        )
        place = [stems(each) for each in law.variables].index(stems(variable)) if law and rows else 0
        return list(dict.fromkeys(row.items[place] if isinstance(row, t.Group) else row for row in rows))

    def hypothesis(self, name: t.Sym) -> t.Node | None:
        """The one equation that `H_0` or `H_1` stands for."""
        entry = self.entries.get(("H0" if name.sub == t.Num("0") else "H1", "Hypothesis"))
        match entry and entry.statement:
            case s.Hypothesis(_, (t.Rel(signs=("=",)) as equation,)):
                return equation
        return None

    @property
    def names(self) -> set[str]:
        statements = (entry.statement for entry in self.entries.values())
        return {name.name for node in (*statements, *self.values) for name in symbols(node)}

    @property
    def means(self) -> list[t.Node]:
        facts = (
            entry.statement.relation for entry in self.entries.values() if isinstance(entry.statement, s.Fact)
        )
        return [
            fact.operands[-1] for fact in facts if calls(fact.operands[0], "E") and name_of(fact.operands[-1])
        ]

    @property
    def has_matrices(self) -> bool:
        return any(
            isinstance(each.statement, s.Shaped) or calls(each.statement, "transpose")
            for each in self.entries.values()
        )

    @property
    def posterior(self) -> t.Apply | None:
        """The head of the last chain, if that was of a posterior."""
        head = next(reversed(self.written), None)
        return (
            head
            if isinstance(head, t.Apply)
            and head.given
            and not any(map(is_member, symbols(t.Group(head.args))))
            else None
        )

    def context(self, latex: bool, standing_alone: Iterable[str] = ()) -> Context:
        stated = [entry.statement for entry in self.entries.values() if entry.kind == "definition"]
        functions = {each.function.function.name for each in stated if isinstance(each, s.FunctionStated)}
        numbers = {name.name for law in self.laws for name in symbols(law.law) if name.sub is None}
        numbers -= {call.function.name for law in self.laws for call in parts(law.law, t.Apply)}
        numbers |= {name.name for each in stated if isinstance(each, s.Fact) and (name := defined_name(each))}
        return Context(
            latex,
            frozenset(functions - numbers - {"p"}),
            frozenset({*numbers, *standing_alone} - {"l", "SE", "se"}),
        )

    def basis(self, *nodes: t.Node) -> list[Entry]:
        """The definitions, laws and moments that give these formulas their meaning."""
        chosen: dict[Hashable, Entry] = {}
        is_random = False
        while nodes:
            wanted, variables = letters(*nodes), stems(*nodes)
            asked = {call.name for node in nodes for call in calls(node)}
            functions = {call.function for node in nodes for call in parts(node, t.Apply)}
            is_whole = not asked <= {*MOMENTS, "Limit"} or not all(map(self.definition, functions))
            is_random |= bool(asked)
            fresh = {
                key: entry
                for key, entry in self.entries.items()
                if key not in chosen and gives_meaning(entry, wanted, variables, is_whole, is_random)
            }
            chosen |= fresh
            nodes = tuple(entry.statement for entry in fresh.values())
        return [entry for key, entry in self.entries.items() if key in chosen]

    def statements_about(self, *nodes: t.Node) -> Statements:
        """Their basis, with whatever else limits its letters, in the order stated."""
        basis = self.basis(*nodes)
        wanted = letters(*nodes).union({"n"}, *(entry.letters for entry in basis))
        limiting = [
            entry.statement
            for entry in self.entries.values()
            if (
                (entry.kind == "law" and not self.is_stale(entry))
                or (entry.kind == "moment" and entry.is_outright)
            )
            and not entry.letters.isdisjoint(wanted - {"n"})
        ]
        chosen = {entry.statement for entry in (*basis, *self.basis(*limiting))} | set(limiting)
        wanted |= letters(*chosen)
        return tuple(
            entry.statement
            for entry in self.entries.values()
            if entry.statement in chosen
            or entry.kind == "numbers"
            or (entry.kind == "condition" and entry.letters & wanted)
        )
