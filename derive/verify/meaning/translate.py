"""From the tree as written to what it means in a problem."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from derive.errors import InputError
from derive.model.problem import Problem
from derive.notation.ellipsis import without_dots
from derive.notation.symbols import Definition
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.verify.meaning import conditions, indexing, operators, questions, shapes
from derive.verify.meaning.expressions import applied, from_sympy
from derive.verify.meaning.model import Model
from derive.verify.meaning.terms import (
    INFINITY,
    ONE,
    TWO,
    Term,
    all_of,
    member,
    name,
    number,
    unknown,
)

CONSTANTS = ("pi", "e", "oo")


@dataclass
class Notes:
    """What translating finds out about the points at which the result makes sense."""

    guards: list[Term] = field(default_factory=list)
    whole: set[str] = field(default_factory=set)
    thresholds: set[str] = field(default_factory=set)
    """Letters that a count is said to be above or below."""
    events: list[str] = field(default_factory=list)
    shapes: dict[str, tuple[Term, ...]] = field(default_factory=dict)
    """The shape of each vector or matrix that was met, stated or guessed."""


@dataclass(frozen=True)
class Translator:
    """Capitals stay random in what it returns; `Model.as_observed` gives them their values."""

    problem: Problem
    model: Model
    notes: Notes = field(default_factory=Notes)
    given: Mapping[t.Node, Term] = field(default_factory=dict)
    """Names and numerals that stand for these terms, whatever else they are defined as."""
    indexed: frozenset[str] = frozenset()
    indices: tuple[str, ...] = ()
    """The indices that enclosing reductions name."""
    expanding: frozenset[object] = frozenset()
    random: bool = False
    """Inside an expectation, where an estimate is an estimator."""
    derived_first: bool = False
    """Inside a limit, where a derived formula can be followed further than a computed value."""

    def reading(self, *nodes: t.Node) -> Translator:
        """Note the letters that these trees index, so that `x_1` is known to be one of the `x_i`."""
        letters = indexing.indexed_letters(nodes)
        return replace(self, indexed=self.indexed | letters) if letters else self

    def __call__(self, node: t.Node) -> Term:
        if self.given and isinstance(node, t.Sym | t.Num) and node in self.given:
            return self.given[node]
        try:
            node = without_dots(node)
        except InputError as error:
            return unknown(error.cause, node)
        match node:
            case t.Num():
                return number(node.value)
            case t.Sym():
                return self._name(node)
            case t.Add(terms=parts) | t.Mul(factors=parts):
                op = "add" if isinstance(node, t.Add) else "mul"
                return Term(op, *map(self, parts)) if len(parts) > 1 else self(parts[0])
            case t.Neg(operand=operand):
                return -self(operand)
            case t.Div(numerator=above, denominator=below):
                return self(above) / self(below)
            case t.Pow(base=base, exponent=exponent):
                return self._power(base, exponent)
            case t.Call():
                return self._call(node)
            case t.Rel() | t.Logic():
                return self.condition(node)
            case t.Group(items=items) if items:
                return Term("matrix", *map(self, items), label=1) if len(items) > 1 else self(items[0])
            case t.PlusMinus(centre=centre, margin=margin):
                return Term("matrix", self(centre) - self(margin), self(centre) + self(margin), label=1)
            case t.Matrix(rows=rows) if len({len(row.items) for row in rows}) == 1:
                return Term(
                    "matrix", *(self(item) for row in rows for item in row.items), label=len(rows[0].items)
                )
        return self._operator(node)

    def _operator(self, node: t.Node) -> Term:
        match node:
            case t.Reduce():
                return indexing.reduced(self, node)
            case t.Ordered(name=letter, rank=rank):
                return indexing.ordered(self, letter, self(rank))
            case t.Apply():
                return operators.applied_to(self, node)
            case t.Derivative(body=body, variables=variables):
                return operators.differentiated(self, body, variables)
            case t.Integral():
                return operators.integrated(self, node)
            case t.Between():
                return operators.between(self, node)
        return unknown(f"{plain(node)} has no value", node)

    def binding(self, variables: Iterable[t.Node]) -> tuple[Translator, list[Term]]:
        """A translator in which these variables are free to move, even if they are defined; and their terms."""
        letters = [each.base if isinstance(each, t.Pow) else each for each in variables]
        freed: dict[t.Node, Term] = {
            each: name(t.key(each)) for each in letters if isinstance(each, t.Sym) and self._is_defined(each)
        }
        inner = replace(self, given={**self.given, **freed}) if freed else self
        return inner, [inner(each) for each in variables]

    def _is_defined(self, symbol: t.Sym) -> bool:
        return (
            symbol not in self.given
            and t.key(symbol) in self.problem.definitions
            and not indexing.is_index(self, symbol.sub)
        )

    def range_of(self, variable: Term) -> tuple[Term, Term]:
        """An integral with no limits runs over its variable's support."""
        for source in self.model.sources:
            for each in source.coordinates:
                if variable.op == "name" and variable.label in (
                    each.observed,
                    each.observed.removesuffix("[]"),
                ):
                    return self.model.as_observed(each.lower), self.model.as_observed(each.upper)
        return -INFINITY, INFINITY

    def _power(self, base: t.Node, exponent: t.Node) -> Term:
        below = self(base)
        if exponent == t.Sym("T") and not below.free.isdisjoint(self.matrix_names()):
            return Term("transpose", below)
        above = self(exponent)
        if below == Term("constant", label="e"):
            return Term("exp", above)
        is_root = below.op == "sqrt" or (below.op == "pow" and below.args[1] == number(Fraction(1, 2)))
        if above == TWO and is_root and isinstance(base, t.Sym):
            return below.args[0]
        return below**above

    def matrix_names(self) -> set[str]:
        return {key + end for key in (*self.problem.symbols.shapes, *self.notes.shapes) for end in ("", "[]")}

    def _name(self, symbol: t.Sym) -> Term:
        spelling, definitions = t.key(symbol), self.problem.definitions
        if spelling in definitions:
            return self.expand(definitions[spelling])
        if symbol.accent == "bar":
            return indexing.barred(self, symbol)
        if (shaped := shapes.matrix_named(self, symbol)) is not None:
            return shaped
        if symbol.sub is not None and (found := indexing.member_named(self, symbol, symbol.sub)) is not None:
            return found
        if spelling in CONSTANTS:
            return Term("constant", label=spelling)
        if spelling in self.problem.symbols.table:
            if f"{spelling}[]" in self.model.owner and self.random:
                return member(spelling, ONE)
            return from_sympy(self.problem.symbols.table[spelling])
        return name(spelling)

    def expand(self, definition: Definition) -> Term:
        spelling = t.key(definition.name)
        if spelling in self.expanding:
            return name(spelling)
        inner = replace(self, expanding=self.expanding | {spelling}, indices=()).reading(definition.body)
        if definition.arguments:
            inner, _ = inner.binding(definition.arguments)
        body = inner(definition.body)
        return self.model.as_random(body) if self.random and not definition.arguments else body

    def size_of(self, index: str) -> Term:
        sizes = self.problem.symbols.sizes
        return from_sympy(sizes.get(index, next(iter(sizes.values())))) if sizes else self(t.Sym("n"))

    def _call(self, call: t.Call) -> Term:
        if call.name == "cases":
            pairs = [
                each if isinstance(each, t.Pair) else t.Pair(each, t.Sym("otherwise")) for each in call.args
            ]
            return Term("cases", *(part for p in pairs for part in (self(p.key), self.condition(p.value))))
        if call.name == "indicator":
            return Term("indicator", all_of([self.condition(each) for each in call.args]))
        if (answer := questions.meaning(self, call)) is not None:
            return answer
        return applied(call.name, *map(self, call.args)) or unknown(f"{plain(call)} has no value", call)

    def condition(self, node: t.Node) -> Term:
        return conditions.condition_of(self, node)
