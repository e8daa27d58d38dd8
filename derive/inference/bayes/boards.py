"""After the data, the posterior is the unknowns' law, so the rules of probability apply to it as to any other."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sympy as sp

from derive.algebra.functions import NamedLaw
from derive.algebra.ranges import positive
from derive.algebra.sums import Obs, Reduction, depends, substitute
from derive.inference.bayes.evidence import Evidence, ancestors, conditions_in
from derive.inference.bayes.naming import Part
from derive.inference.bayes.posterior import Posterior
from derive.inference.bayes.several import share_of
from derive.model.families import law_of
from derive.model.law import Law
from derive.model.problem import Problem, Variable, base_of
from derive.notation.joining import listing
from derive.probability.joint import with_values
from derive.steps import Step
from derive.syntax import tree as t
from derive.work import Work, tree

CONDITIONAL = {"E", "Var", "SD", "Cov", "Corr", "P", "Density", "Distribution"}
SIGNS = ("integer", "positive", "nonnegative")


class Board:
    """Work in a problem that holds only under a condition. Its lines join the main board with that condition."""

    def __init__(self, work: Work, evidence: Evidence, given: t.Node) -> None:
        self.work, self.problem, self.evidence, self.given = work, work.problem, evidence, given
        self.variables: list[Variable] = []
        self.facts: list[sp.Basic] = []
        self.cases: list[sp.Basic] = []
        """What the last result needs of the unknowns. These are random, so it is no condition of the answer."""
        self.replacements: dict[sp.Expr, sp.Expr] = {}
        """What stands here for a variable of the main problem."""
        self.names: dict[sp.Expr, sp.Expr] = {}
        """Each letter that is short for a formula in the data."""

    @classmethod
    def after_the_data(
        cls, target: sp.Basic, posterior: Posterior, work: Work, shorten: bool = True
    ) -> Board:
        """The unknowns have their posterior laws."""
        joint, problem = posterior.joint, work.problem
        board = cls(work, joint.evidence, joint.evidence.given)
        later = joint.evidence.later_in(target, problem)
        above = {letter for each in ancestors(later, problem.variables) for letter in each.observed}
        needed = problem.as_observed(target).free_symbols | above
        parts: list[Part] = []
        for part in reversed(posterior.parts):
            if not needed.isdisjoint(part.law.points):
                parts.insert(0, share_of(part, needed, joint, work))
                needed = needed | part.law.free_symbols
        for part in parts:
            board._declare(part, shorten)
        board._include(target)
        return board

    @classmethod
    def given_the_unknowns(cls, target: sp.Basic, evidence: Evidence, work: Work) -> Board:
        """The unknowns are held fixed."""
        unknowns = {work.problem.as_random(letter): letter for letter in evidence.letters}
        board = cls(work, evidence, listing([tree(unknown) for unknown in unknowns]))
        board.replacements |= unknowns
        board._include(target)
        return board

    def _declare(self, part: Part, shorten: bool) -> None:
        law, problem = part.law, self.problem
        if part.standard is not None and law.named is None:
            self._declare_standard(part, part.standard)
            return
        if shorten and law.named is not None:
            law = law_of(self._shortened(law.named), *law.points)
        elif law.components:
            law = self._shortened_mixture(law)
        others = {x: self.put(problem.as_random(x)) for x in self.evidence.letters if x not in law.points}
        self.variables.append(
            Variable(tuple(map(problem.as_random, law.points)), law.points, with_values(law, others))
        )

    def _declare_standard(self, part: Part, standard: NamedLaw) -> None:
        location, scale = self._name(part.location, "m"), self._name(part.scale, "s")
        named, unknown = self._shortened(standard), self.problem.as_random(part.law.point)
        variable, point = self._letters("UTVW", {"integer": True} if part.law.discrete else {})
        self.replacements[unknown] = location + scale * variable
        self.variables.append(Variable((variable,), (point,), law_of(named, point)))
        self.work.bind(variable, (unknown - location) / scale)
        law = t.relation(tree(variable), "~", tree(named))
        self.work.say("Write {}, where {} given the data.", sp.Eq(unknown, self.replacements[unknown]), law)

    def _letters(self, names: Any, facts: dict[str, bool]) -> tuple[sp.Symbol, sp.Symbol]:
        """A new variable and its value."""
        symbols = self.problem.symbols
        variable = symbols.fresh(
            [each for each in names if each.lower() not in symbols.table] or ["U"], **facts
        )
        return variable, symbols.fresh([variable.name.lower()], **facts)

    def _shortened(self, named: NamedLaw) -> NamedLaw:
        letters = {"Normal": "mv", "StudentT": ["nu"]}.get(named.family, "abcd")
        values = (self._name(value, letters[k % len(letters)]) for k, value in enumerate(named.parameters))
        return named.func(named.args[0], *values)

    def _shortened_mixture(self, law: Law) -> Law:
        weights = [self._name(weight, "w") for weight, _ in law.components[:-1]]
        weights.append(1 - sp.Add(*weights))
        self.facts += [weight > 0 for weight in weights]
        laws = [law_of(self._shortened(part.named), law.point) for _, part in law.components if part.named]
        parts = tuple(zip(weights, laws, strict=True))
        return replace(
            law, density=sp.Add(*(weight * part.density for weight, part in parts)), components=parts
        )

    def _name(self, value: sp.Expr, letter: str) -> sp.Expr:
        if value.is_number or value.is_Atom or depends(value, *self.evidence.letters):
            return value
        facts = {"positive": self.work.problem.signs.positive(value), "integer": value.is_integer}
        candidates = [f"tilde({letter})", *(f"tilde({letter}_{count})" for count in range(2, 30))]
        name = self.problem.symbols.fresh(
            candidates, **{fact: True for fact, holds in facts.items() if holds}
        )
        self.work.define(name, value, "for short")
        self.names[name] = value
        return name

    def _include(self, target: sp.Basic) -> None:
        """Declare what the target holds beside the unknowns: observations that are yet to be made."""
        problem, evidence = self.problem, self.evidence
        settled = {each.symbols for each in (*evidence.seen, *evidence.unknowns) if each.index is None}
        others = [each for each in problem.variables if each.symbols not in settled]
        for variable in ancestors(problem.variables_in(target), others):
            if evidence.touches(variable):
                for member in sorted(target.atoms(Obs), key=sp.default_sort_key):
                    if member.base in variable.bases and evidence.is_new(member, problem):
                        self._declare_member(member, variable)
            else:
                self.variables.append(self._here(variable))

    def _here(self, variable: Variable) -> Variable:
        assert variable.law is not None
        return replace(variable, law=with_values(variable.law, self.evidence.values | self.replacements))

    def _declare_member(self, member: Obs, sample: Variable) -> None:
        assert sample.law is not None
        work, key = self.work, (Board, member)
        if key not in work.memory:
            facts = {fact: True for fact in SIGNS if member.base.assumptions0.get(fact)}
            new, value = self._letters([f"tilde({member.base})", *"WVU"], facts)
            law = with_values(sample.law, {sample.law.point: value, sample.index: member.index})
            work.say("Write {} for the new observation {}.", new, member)
            work.memory[key] = Variable((new,), (value,), law)
            work.problem = work.problem.declaring(work.memory[key])
        self.variables.append(self._here(work.memory[key]))
        self.replacements[member] = work.memory[key].symbol

    def put(self, expression: Any) -> Any:
        """In this board's letters, with what is seen at its value."""
        problem, evidence = self.problem, self.evidence
        seen = {
            part: problem.as_observed(part)
            for part in expression.atoms(Reduction, Obs)
            if all(each.symbol in evidence.values for each in problem.variables_in(part))
        }
        return substitute(expression, seen | evidence.values | self.replacements)

    def run(self, method: Callable[[Work], Any]) -> Any:
        """The method's lines and conditions pass to the main board. Its value is still in the short names."""
        work = self.work
        inner = Work(self._world(), work.answer, checking=work.checking)
        try:
            return method(inner)
        finally:
            work.steps += [self._conditioned(step) for step in inner.steps]
            work.remarks += [each for each in inner.remarks if each not in work.remarks]
            self.cases = [each for each in inner.conditions if depends(each, *self.evidence.letters)]
            work.require(*(self._spelled_out(each) for each in inner.conditions if each not in self.cases))

    def _spelled_out(self, condition: sp.Basic) -> sp.Basic:
        if isinstance(condition, sp.Gt | sp.Lt):
            return positive(substitute(condition.gts - condition.lts, self.names), self.work.problem.signs)
        return substitute(condition, self.names)

    def _world(self) -> Problem:
        """It keeps the facts about constants, about the data alone, and about fixed unknowns alone."""
        problem, evidence = self.problem, self.evidence
        letters = {base_of(x) for each in problem.variables for x in each.observed}
        data = {base_of(problem.as_observed(name)) for name in evidence.values}
        fixed = set(self.replacements.values()) & set(evidence.letters)
        facts = (problem.as_observed(fact) for fact in self.work.problem.signs.facts)
        kept = (fact for fact in facts if any(fact.free_symbols & letters <= each for each in (data, fixed)))
        return replace(
            problem, variables=tuple(self.variables), assumptions=(*kept, *self.facts), answered={}
        )

    def _conditioned(self, step: Step) -> Step:
        parts = tuple(part if isinstance(part, str) else self._given(part) for part in step.words)
        if step.line is None and not step.steps and parts and isinstance(parts[0], t.Node):
            parts = ("Given ", self.given, ", ", *parts)
        line = step.line and self._given(step.line)
        return replace(step, words=parts, line=line, steps=tuple(map(self._conditioned, step.steps)))

    def _given(self, node: t.Node) -> t.Node:
        node = t.map_children(node, self._given)
        match node:
            case t.Rel(operands=(subject, law), signs=("~",)) if (
                getattr(subject, "name", "") != "Distribution"
            ):
                return t.relation(t.Call("Distribution", (subject,), self.given), "~", law)
            case t.Call(name=name) if name in CONDITIONAL:
                own = conditions_in(node.given)
                # Given the unknowns, the data say no more about a new observation.
                if not all(tree(self.problem.as_random(letter)) in own for letter in self.evidence.letters):
                    return replace(node, given=listing([*own, *conditions_in(self.given)]))
        return node
