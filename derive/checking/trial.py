"""Putting one link, on one reading, to the verifier."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import sympy as sp

from derive.checking.ledger import Statements
from derive.checking.letters import calls, has, is_law, is_member, symbols
from derive.engine import answer, checked_problem
from derive.errors import InputError, Undefined
from derive.model.families import law_of, read_named_law
from derive.model.problem import Problem
from derive.notation.read import Reader
from derive.steps import Answer, Value
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.verify.judge import PRINCIPLES, Verdict, judge, judge_equivalence
from derive.verify.values import value_of
from derive.verify.verdicts import NO_POINT, SEEMS_FALSE
from derive.work import tree


@dataclass
class Trials:
    """Remembers each model that it builds and each question that it derives."""

    seconds: float
    folder: Path | None = None
    problems: dict[Statements, Problem | InputError] = field(default_factory=dict)
    answers: dict[tuple[t.Node, Statements], Answer] = field(default_factory=dict)

    def problem(self, statements: Statements, *nodes: t.Node) -> Problem:
        """The model in which these formulas are read. Raises InputError if the statements make none."""
        defining = [each for each in statements if isinstance(each, s.Fact)]
        members = [
            name
            for node in (*nodes, *defining)
            for name in symbols(node)
            if is_member(name) and name.accent in ("", "bar")
        ]
        laws = (each for each in statements if isinstance(each, s.Distributed))
        declared = {name for law in laws for name in symbols(law.variables[0])}
        single = {name.name for name in declared}
        indexed = {
            t.Sym(spelling, name.sub if _is_index(name.sub) else t.Sym("i"))
            for name in members
            for spelling in (name.name, *{name.name.upper()} & single)
            if not isinstance(name.sub, t.Num) or t.Sym(name.name.upper()) in declared
        }
        wholes = {
            t.Call(call.name)
            for node in nodes
            for call in calls(node, "Likelihood", "LogLik", "MLE", "Fisher")
        }
        key = (*statements, s.Find(t.Group(tuple(sorted(indexed | wholes, key=repr)), ""), ""))
        if key not in self.problems:
            try:
                self.problems[key] = checked_problem(key, folder=self.folder, timeout=self.seconds)
            except InputError as error:
                self.problems[key] = error
        found = self.problems[key]
        if isinstance(found, InputError):
            raise found
        return found

    def derive(self, question: t.Node, statements: Statements) -> Answer | None:
        """The engine's answer, if it has one."""
        if (question, statements) not in self.answers:
            try:
                find, problem = s.Find(question, ""), self.problem(statements, question)
                self.answers[question, statements] = answer(find, problem, self.seconds / 4)
            except InputError as error:
                self.answers[question, statements] = Answer("", "unsolved", question, reason=error.cause)
        found = self.answers[question, statements]
        return found if found.status in ("exact", "numeric") else None

    def _prepared(self, statements: Statements, *nodes: t.Node, everything: bool = False) -> Problem:
        """With the engine's formula for each question that the verifier has no first principles for."""
        problem = self.problem(statements, *nodes)
        answered: dict[t.Node, t.Node] = {}
        definitions = [each.body for each in problem.definitions.values()]
        for call in (call for node in (*nodes, *definitions) for call in calls(node)):
            if (everything or call.name not in PRINCIPLES or call.name == "Fisher") and (
                found := self.derive(call, statements)
            ):
                answered |= {**(found.problem.answered if found.problem else {}), call: _formula(found)}
        return replace(problem, answered=answered) if answered else problem

    def link(
        self,
        claim: t.Rel,
        statements: Statements,
        varying: Sequence[t.Node] = (),
        quick: bool = False,
        rounding: bool = True,
    ) -> Verdict:
        """A `quick` trial does not turn to the engine for what the verifier cannot compute."""

        def under(problem: Problem, line: t.Node = claim) -> Verdict:
            return judge(line, problem, varying, pinned=True, rounding=rounding, any_law=True, strict=True)

        def decide() -> Verdict:
            verdict = under(self._prepared(statements, claim))
            if verdict.reason == NO_POINT and (domain := _domain(claim, *statements)):
                return under(self._prepared((*statements, *domain), claim))
            if verdict.holds is None and not quick and claim.signs == ("~",) and not calls(claim):
                return self._by_derived_law(claim, statements) or verdict
            if (
                verdict.holds is None
                and not quick
                and calls(claim)
                and any(isinstance(each, s.Distributed) for each in statements)
            ):
                problem = self._prepared(statements, claim, everything=True)
                derived = under(problem)
                if derived.reason == SEEMS_FALSE:
                    # Two independent methods then agree: a rough integral, and the engine's checked formula.
                    exact = t.swap(claim, problem.answered)
                    derived = derived if calls(exact) else under(problem, exact)
                return verdict if derived.holds is None else derived
            return verdict

        return _guarded(decide)

    def _by_derived_law(self, claim: t.Rel, statements: Statements) -> Verdict | None:
        """The claimed law against the one that the engine finds for the statistic."""
        statistic, law = claim.operands
        found = self.derive(t.Call("Distribution", (statistic,)), statements)
        if not (found and isinstance(found.formula, t.Call) and is_law(found.formula)):
            return None
        variable = t.Sym("Statistic")
        return self.link(
            t.relation(variable, "~", law),
            (*statements, s.Distributed((variable,), found.formula)),
            quick=True,
        )

    def step(
        self, before: t.Rel, after: t.Rel, unknown: t.Node, statements: Statements, strict: bool
    ) -> Verdict:
        """Whether a row keeps the solutions of the one before. Unless `strict`, it may gain some."""

        def decide() -> Verdict:
            problem = self._prepared(statements, before, after)
            return judge_equivalence(
                before, after, unknown, problem, pinned=True, rounding=True, implies=not strict
            )

        return _guarded(decide)

    def density(self, law: t.Node, variable: t.Node, statements: Statements) -> t.Node:
        """A named law's density, in this variable. Anything else is taken to be a density already."""
        if not (isinstance(law, t.Call) and is_law(law)):
            return law
        problem = self.problem(statements, law)
        reader, point = Reader(problem.symbols.copy(), problem.definitions), sp.Symbol("point", real=True)
        return t.swap(tree(law_of(read_named_law(law, reader), point).density), {t.Sym(point.name): variable})

    def parameters(self, statements: Statements, claim: t.Node) -> tuple[sp.Expr, ...]:
        try:
            return self.problem(statements, claim).parameters
        except InputError:
            return ()

    def value(self, node: t.Node, statements: Statements) -> Value:
        try:
            return value_of(node, self._prepared(statements, node))
        except (InputError, Undefined):
            return None


def _domain(*nodes: t.Node) -> Statements:
    """Where the logarithms and roots of plain numbers are real."""
    inside = (call.args[0] for node in nodes for call in calls(node, "log", "sqrt"))
    plain = (each for each in inside if any(symbols(each)) and not has(each, t.Call, t.Apply, t.Reduce))
    return tuple(s.Fact(t.relation(each, ">", t.Num("0"))) for each in dict.fromkeys(plain))


def _is_index(sub: t.Node | None) -> bool:
    return isinstance(sub, t.Sym) and sub.name in ("i", "j")


def _guarded(decide: Callable[[], Verdict]) -> Verdict:
    try:
        return decide()
    except InputError as error:
        return Verdict(None, reason=f"the statements before it cannot be used. {error.cause}")
    except Exception as error:
        # A document may hold any formula at all, and SymPy and NumPy raise almost anything on some.
        return Verdict(None, reason=f"it could not be evaluated ({type(error).__name__})")


def _formula(found: Answer) -> t.Node:
    return found.formula if found.status == "exact" and found.formula else tree(found.value)
