"""The board on which a method writes. Each line is judged as it is written; a refuted one raises."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from derive.algebra.signs import Signs
from derive.errors import Refuted, Unsolved
from derive.model.families import read_named_law
from derive.model.problem import Problem
from derive.notation.arrange import arrange
from derive.notation.read import Reader
from derive.steps import Status, Step, Table, Value, Verified, Words, spoken
from derive.syntax.questions import QUESTIONS
from derive.syntax.spelling import plain
from derive.syntax.tree import Add, Apply, Call, Mul, Node, Num, Pow, Sym, map_children, relation
from derive.verify.judge import Verdict, judge, judge_equivalence

if TYPE_CHECKING:
    from derive.figures import Figure

Maths = Any
"""A tree, which is shown as it is, or a SymPy object or number, which is arranged first."""
Reason = str | Words
APPROXIMATE = "This is the normal approximation, by the central limit theorem; no exact law was found."
BY_THEOREM = "This is the normal approximation, by the central limit theorem."
BY_MOMENTS = "This is the normal law with the same mean and variance. No sum of many terms justifies it."


@dataclass(frozen=True)
class Result:
    """What a question's method returns. The value is computed from the formula unless it is given."""

    expression: Any = None
    """In SymPy: an Expr, a Tuple (an interval or vector), a Matrix, a relation or a NamedLaw."""
    formula: Node | None = None
    """The form to show, where the arranger's would not do."""
    subject: Node | None = None
    sign: str = "="
    status: Status = "exact"
    value: Value = None
    figure: Callable[[], Figure] | None = None
    brief: Node | None = None
    """A shorter form for the page, in names that the steps define."""


def tree(maths: Maths) -> Node:
    return maths if isinstance(maths, Node) else arrange(maths)


def words(template: str, *maths: Maths) -> Words:
    """Put mathematics in for each `{}`: words("divide by {}", n)."""
    first, *rest = template.split("{}")
    parts: list[str | Node] = [first]
    for item, text in zip(maths, rest, strict=True):
        parts += [item if isinstance(item, str) else tree(item), text]
    return tuple(part for part in parts if part != "")


def _as_words(reason: Reason) -> Words:
    return (reason,) if isinstance(reason, str) else reason


@dataclass
class Work:
    """One answer in progress. `problem` grows with the names and conditions that the steps bring in."""

    problem: Problem
    answer: Callable[[Call, Work], Result]
    simulate: bool = False
    steps: list[Step] = field(default_factory=list)
    conditions: list[sp.Basic] = field(default_factory=list)
    remarks: list[Words] = field(default_factory=list)
    memory: dict[Any, Any] = field(default_factory=dict)
    """What this board has derived already, under any key, so that nothing is shown twice."""
    checking: bool = True

    def ask(self, question: Call) -> Result:
        """Derive a nested question here, once."""
        if question not in self.memory:
            self.memory[question] = self.answer(question, self)
        return self.memory[question]

    def read(self, node: Node) -> Any:
        """A tree in SymPy, with definitions put in and nested questions derived."""
        return self.reader.read(node)

    @property
    def reader(self) -> Reader:
        return Reader(self.problem.symbols, self.problem.definitions, self._formula_of)

    @property
    def sign(self) -> str:
        """Whatever is built on an approximate probability is approximate too."""
        return "approx" if any((e,) in self.remarks for e in (APPROXIMATE, BY_THEOREM, BY_MOMENTS)) else "="

    def _formula_of(self, question: Call) -> Any:
        if question.name not in QUESTIONS:
            return read_named_law(question, self.reader)
        result = self.ask(question)
        if result.expression is None:
            raise Unsolved(spoken(words("{} has no closed form to work with.", question)))
        return result.expression

    def scratch(self) -> Work:
        """A board for a result whose steps are neither shown nor checked."""
        return Work(self.problem, self.answer, memory=dict(self.memory), checking=False)

    def say(self, template: str, *maths: Maths) -> None:
        self.steps.append(Step(words(template, *maths)))

    def remark(self, template: str, *maths: Maths) -> None:
        """A sentence that follows the answer."""
        if (sentence := words(template, *maths)) not in self.remarks:
            self.remarks.append(sentence)

    def table(self, caption: Reason, header: Sequence[Maths], rows: Iterable[Sequence[Maths]]) -> None:
        """Cells are strings or mathematics."""

        def cells(row: Sequence[Maths]) -> tuple[Words, ...]:
            return tuple(words("{}", cell) for cell in row)

        self.steps.append(Step(_as_words(caption), table=Table(cells(header), tuple(map(cells, rows)))))

    def given(self, line: Maths, reason: Reason) -> None:
        """A hypothesis or a named theorem."""
        self.steps.append(Step(_as_words(reason), tree(line)))

    def define(self, name: Maths, body: Maths, reason: Reason) -> None:
        """Show `name = body`; later lines may use the name."""
        self.bind(name, body)
        self.given(relation(tree(name), "=", tree(body)), reason)

    def bind(self, name: Maths, body: Maths) -> None:
        """Give a meaning to `T`, `L(theta)`, `hat(sigma)^2` or a question, without a line."""
        value = tree(body)
        match tree(name):
            case Sym() as symbol:
                self.problem = self.problem.defining(symbol, value)
            case Apply(function=function, args=arguments):
                self.problem = self.problem.defining(function, value, arguments)
            case Pow(base=Sym() as symbol, exponent=Num("2")):
                self.problem = self.problem.defining(symbol, Call("sqrt", (value,)))
            case question:
                self.problem = replace(self.problem, answered={**self.problem.answered, question: value})

    def require(self, *conditions: sp.Basic) -> None:
        """Conditions that the answer needs, unless the assumptions imply them."""
        for condition in conditions:
            if not self.problem.signs.holds(condition) and condition not in self.conditions:
                implied = Signs([condition])
                self.conditions[:] = [
                    *(each for each in self.conditions if Signs().holds(each) or not implied.holds(each)),
                    condition,
                ]
                self.problem = self.problem.assuming(condition)

    def claim(self, line: Maths, reason: Reason) -> None:
        """A relation that holds everywhere inside the assumptions."""
        shown = tree(line)
        self.record(shown, reason, lambda: judge(shown, self.problem))

    def chain(self, start: Maths, head: Maths = None) -> Chain:
        """With a `head`, the chain carries on from the line just written, `head = start`."""
        if head is None:
            return Chain(self, tree(start))
        return Chain(self, tree(start), self.steps[-1], tree(head))

    def equation(self, line: Maths, unknown: Maths, reason: Reason) -> Equation:
        """Set up an equation or inequality to be solved."""
        self.given(line, reason)
        return Equation(self, tree(line), tree(unknown))

    def record(
        self,
        line: Node,
        reason: Reason,
        check: Callable[[], Verdict],
        continues: bool = False,
        side_work: Sequence[Step] = (),
    ) -> None:
        """Write a line that `check` confirms, independently of the code that made the line."""
        verified: Verified = "unchecked"
        if self.checking:
            verdict = check()
            if verdict.holds is False:
                raise Refuted(f"A step ({spoken(_as_words(reason))}) failed its check and was withdrawn.")
            verified = verdict.how if verdict.holds else "unchecked"
        self.steps.append(Step(_as_words(reason), line, verified, continues, tuple(side_work)))

    @contextmanager
    def section(self, template: str, *maths: Maths) -> Iterator[None]:
        """Group the lines written inside under a title."""
        start = len(self.steps)
        try:
            yield
        finally:
            if inner := tuple(self.steps[start:]):
                self.steps[start:] = [Step(words(template, *maths), None, _weakest(inner), steps=inner)]

    @contextmanager
    def aside(self) -> Iterator[list[Step]]:
        """Collect lines as the `side_work` of a later line."""
        start, collected = len(self.steps), list[Step]()
        yield collected
        collected += self.steps[start:]
        del self.steps[start:]

    @contextmanager
    def supposing(self, problem: Problem) -> Iterator[None]:
        """Work for a while in another problem: one case of several, or under a hypothesis."""
        outer, memory = self.problem, self.memory
        self.problem, self.memory = problem, {}
        try:
            yield
        finally:
            self.problem, self.memory = outer.assuming(*self.conditions), memory

    @contextmanager
    def inside(self, *relations: sp.Basic) -> Iterator[None]:
        """Judge the lines of the block under further assumptions, keeping the names that it defines."""
        outer = self.problem.assumptions
        self.problem = self.problem.assuming(*relations)
        try:
            yield
        finally:
            self.problem = replace(self.problem, assumptions=outer).assuming(*self.conditions)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Try a route. If it raises Unsolved, its lines are wiped and the code after the block runs."""
        start, problem = len(self.steps), self.problem
        conditions, remarks, memory = list(self.conditions), list(self.remarks), dict(self.memory)
        try:
            yield
        except Unsolved:
            del self.steps[start:]
            self.problem, self.conditions, self.remarks, self.memory = problem, conditions, remarks, memory


def _weakest(steps: Iterable[Step]) -> Verified:
    labels = {step.verified for step in steps}
    order: tuple[Verified, ...] = ("unchecked", "numeric", "symbolic", "given")
    return next(label for label in order if label in labels)


@dataclass
class Chain:
    """`a = b = c ...`, a link a line. A link that would repeat or only reorder the line before is dropped."""

    work: Work
    last: Node
    _end: Step | None = None
    _head: Node | None = None

    def equals(self, value: Maths, reason: Reason, side_work: Sequence[Step] = ()) -> Chain:
        return self.link("=", value, reason, side_work)

    def link(
        self, sign: str, value: Maths, reason: Reason, side_work: Sequence[Step] = (), varying: Maths = ()
    ) -> Chain:
        """Any sign; `varying` lists the variables of a `propto`."""
        right = tree(value)
        if right == self.last or (sign == "=" and not side_work and self._only_reorders(right)):
            return self
        line, work = relation(self.last, sign, right), self.work
        continues = bool(work.steps) and work.steps[-1] is self._end
        # After an interruption, a chain of equalities takes up its first left side again.
        shown = relation(self._head, sign, right) if self._head and not continues else line
        variables = tuple(map(tree, varying))
        work.record(shown, reason, lambda: judge(line, work.problem, variables), continues, side_work)
        self._head = (self._head if self._end else self.last) if sign == "=" else None
        self.last, self._end = right, work.steps[-1]
        return self

    def _only_reorders(self, right: Node) -> bool:
        """A chain's first link may be all that a line has to say, and the order of matrices matters."""
        if self._end is None or self.work.problem.symbols.shapes:
            return False
        return _in_any_order(right) == _in_any_order(self.last)


def _in_any_order(node: Node) -> Node:
    match node := map_children(node, _in_any_order):
        case Add(terms):
            return Add(tuple(sorted(terms, key=plain)))
        case Mul(factors):
            return Mul(tuple(sorted(factors, key=plain)))
    return node


@dataclass
class Equation:
    """Rows that solve for an unknown. Each must have the same solutions as the row before."""

    work: Work
    last: Node
    unknown: Node

    def becomes(self, line: Maths, reason: Reason) -> Equation:
        before, after = self.last, tree(line)
        if after != before:
            self.work.record(
                after, reason, lambda: judge_equivalence(before, after, self.unknown, self.work.problem)
            )
            self.last = after
        return self
