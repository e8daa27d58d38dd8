"""After the data, the posterior is the unknowns' law, so the rules of probability apply to it as to any other."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from derive.algebra.functions import NamedLaw
from derive.algebra.sums import Obs, Reduction, depends, substitute
from derive.inference.bayes.evidence import Evidence, ancestors, conditions_in, listed
from derive.inference.bayes.naming import Part
from derive.model.families import law_of
from derive.model.problem import Problem, Variable, base_of
from derive.probability.joint import with_values
from derive.steps import Step
from derive.syntax import tree as t
from derive.work import Work, tree

CONDITIONAL = {"E", "Var", "SD", "Cov", "Corr", "P", "Density", "Distribution"}


@dataclass
class Board:
    """Work in a problem that holds only under a condition. Its lines join the main board with that condition."""

    work: Work
    evidence: Evidence
    given: t.Node
    variables: list[Variable] = field(default_factory=list)
    replacements: dict[sp.Expr, sp.Expr] = field(default_factory=dict)
    """What stands here for a variable of the main problem."""
    names: dict[sp.Expr, sp.Expr] = field(default_factory=dict)
    """Each letter that is short for a formula in the data."""

    def __post_init__(self) -> None:
        self.problem = self.work.problem

    def declare(self, part: Part, shorten: bool) -> None:
        law = part.law
        if shorten and part.standard is not None and law.named is None:
            self._declare_standard(part)
            return
        if shorten and law.named is not None:
            law = law_of(self._shortened(law.named), *law.points)
        symbols = tuple(map(self.problem.as_random, law.points))
        unknowns = {
            x: self.put(self.problem.as_random(x)) for x in self.evidence.letters if x not in law.points
        }
        self.variables.append(Variable(symbols, law.points, with_values(law, unknowns)))

    def _declare_standard(self, part: Part) -> None:
        assert part.standard is not None
        symbols, discrete = self.problem.symbols, part.law.discrete
        location, scale = self._name(part.location, "m"), self._name(part.scale, "s")
        letters = [each for each in "UTVW" if each.lower() not in symbols.table]
        variable = symbols.fresh(letters or ["U"], **{"integer": True} if discrete else {})
        point = symbols.fresh([variable.name.lower()], **{"integer": True} if discrete else {})
        unknown, named = self.problem.as_random(part.law.point), self._shortened(part.standard)
        self.work.say(
            "Write {}, where {} given the data.",
            sp.Eq(unknown, location + scale * variable),
            t.relation(tree(variable), "~", tree(named)),
        )
        self.work.bind(variable, (unknown - location) / scale)
        self.variables.append(Variable((variable,), (point,), law_of(named, point)))
        self.replacements[unknown] = location + scale * variable

    def _shortened(self, named: NamedLaw) -> NamedLaw:
        letters = "mv" if named.family == "Normal" else "abcdgh"
        parameters = (
            self._name(value, letters[place % len(letters)]) for place, value in enumerate(named.parameters)
        )
        return named.func(named.args[0], *parameters)

    def _name(self, value: sp.Expr, letter: str) -> sp.Expr:
        if value.is_number or value.is_Atom or depends(value, *self.evidence.letters):
            return value
        signs = self.work.problem.signs
        facts = {"positive": True} if signs.positive(value) else {}
        facts |= {"integer": True} if value.is_integer else {}
        candidates = [f"tilde({letter})", *(f"tilde({letter}_{count})" for count in range(2, 30))]
        name = self.problem.symbols.fresh(candidates, **facts)
        self.work.define(name, value, "for short")
        self.names[name] = value
        return name

    def include(self, target: sp.Basic) -> None:
        """Declare what the target holds beside the unknowns: observations that are yet to be made."""
        problem, evidence = self.problem, self.evidence
        done = {each.symbols for each in (*evidence.seen, *evidence.unknowns) if each.index is None}
        later = [each for each in problem.variables if each.symbols not in done]
        whole = {each.symbols for each in evidence.seen}
        for variable in ancestors(problem.variables_in(target), later):
            assert variable.law is not None
            variable = replace(variable, law=with_values(variable.law, evidence.values | self.replacements))
            members = sorted(
                (m for m in target.atoms(Obs) if m.base in variable.bases), key=sp.default_sort_key
            )
            if variable.symbols in whole or any(
                each.symbol in evidence.values and base_of(each.symbol) in variable.bases
                for each in evidence.seen
            ):
                for member in members:
                    self._declare_member(
                        member,
                        variable,
                        is_seen=member in evidence.values
                        or (
                            variable.symbols in whole
                            and not problem.signs.positive(member.index - variable.size)
                            and not _is_later(member, variable, problem)
                        ),
                    )
            else:
                self.variables.append(variable)

    def _declare_member(self, member: Obs, sample: Variable, is_seen: bool) -> None:
        assert sample.law is not None
        if is_seen:
            self.replacements[member] = self.evidence.values.get(member, self.problem.as_observed(member))
            return
        symbols, point = self.problem.symbols, sample.law.point
        letters = [f"tilde({member.base})", *(each for each in "WVU" if each.lower() not in symbols.table)]
        new = symbols.fresh(
            letters,
            **member.base.assumptions0
            and {k: True for k in ("integer", "positive", "nonnegative") if member.base.assumptions0.get(k)},
        )
        value = symbols.fresh(
            [new.name.lower()],
            **{k: True for k in ("integer", "positive", "nonnegative") if point.assumptions0.get(k)},
        )
        self.work.say("Write {} for the new observation {}.", new, member)
        law = with_values(sample.law, {point: value, sample.index: member.index})
        self.variables.append(Variable((new,), (value,), law))
        self.replacements[member] = new
        self.work.problem = self.work.problem.declaring(
            Variable(
                (new,),
                (value,),
                with_values(self.problem.variable(member).law, {point: value, sample.index: member.index}),
            )
        )

    def put(self, expression: Any) -> Any:
        seen = {name: value for name, value in self.evidence.values.items() if not isinstance(name, Obs)}
        whole = {
            part: self.problem.as_observed(part)
            for part in expression.atoms(Reduction)
            if all(
                each.symbols in {s.symbols for s in self.evidence.seen}
                for each in self.problem.variables_in(part)
            )
        }
        return substitute(expression, seen | self.replacements | whole)

    def run(self, method: Callable[[Work], Any]) -> Any:
        """The method's lines and conditions pass to the main board. Its value is still in the short names."""
        work = self.work
        inner = Work(self._world(), work.answer, checking=work.checking)
        try:
            return method(inner)
        finally:
            work.steps += [self._conditioned(step) for step in inner.steps]
            work.remarks += [each for each in inner.remarks if each not in work.remarks]
            work.require(*(substitute(condition, self.names) for condition in inner.conditions))

    def _world(self) -> Problem:
        problem, letters = self.problem, self.evidence.letters
        gone = [*letters, *map(problem.as_random, letters)] if self.given == self.evidence.given else []
        facts = [
            problem.as_observed(fact) if not depends(fact, *gone) else fact for fact in problem.signs.facts
        ]
        data = {base_of(x) for each in self.evidence.seen for x in each.observed}
        kept = [
            fact
            for fact in facts
            if not (depends(fact, *gone) and (depends(fact, *data) or problem.variables_in(fact)[1:]))
        ]
        kept = [
            fact
            for fact in kept
            if not depends(fact, *self.replacements)
            and all(
                each in self.evidence.unknowns or each.symbols in {u.symbols for u in self.evidence.unknowns}
                for each in problem.variables_in(fact)
            )
        ]
        future = {base_of(x) for each in self.variables for x in each.observed} - set(letters)
        kept = [fact for fact in kept if not depends(fact, *future)]
        return replace(problem, variables=tuple(self.variables), assumptions=tuple(kept), answered={})

    def _conditioned(self, step: Step) -> Step:
        parts = tuple(part if isinstance(part, str) else self._given(part) for part in step.words)
        line = step.line and self._given(step.line)
        return replace(step, words=parts, line=line, steps=tuple(map(self._conditioned, step.steps)))

    def _given(self, node: t.Node) -> t.Node:
        node = t.map_children(node, self._given)
        if (
            isinstance(node, t.Rel)
            and node.signs == ("~",)
            and getattr(node.operands[0], "name", "") != "Distribution"
        ):
            return t.relation(t.Call("Distribution", node.operands[:1], self.given), "~", node.operands[1])
        if not (isinstance(node, t.Call) and node.name in CONDITIONAL):
            return node
        own = conditions_in(node.given)
        unknowns = {tree(self.problem.as_random(letter)) for letter in self.evidence.letters}
        # Given the unknowns, the data say no more about a new observation.
        return (
            node if unknowns <= set(own) else replace(node, given=listed([*own, *conditions_in(self.given)]))
        )


def _is_later(member: Obs, sample: Variable, problem: Problem) -> bool:
    """X_8, when the data are seven."""
    return bool(substitute(member.index - sample.size, problem.at).is_positive)
