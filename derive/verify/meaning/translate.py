"""From the tree as written to what it means in a problem."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from derive.errors import InputError
from derive.model.problem import Problem
from derive.notation.ellipsis import without_dots
from derive.notation.symbols import INDEX_LETTERS, Definition
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.verify.meaning import questions, shapes
from derive.verify.meaning.expressions import REDUCTION_NAMES, applied, from_sympy
from derive.verify.meaning.model import Model
from derive.verify.meaning.terms import (
    COMPARISONS,
    INFINITY,
    ONE,
    TRUE,
    TWO,
    ZERO,
    Term,
    all_of,
    assign,
    bound_to,
    derivative,
    indices_in,
    let,
    member,
    name,
    number,
    reduction,
    substituted,
    unknown,
)

CONSTANTS = ("pi", "e", "oo")
WRITTEN_OUT = 40


@dataclass
class Notes:
    """What translating finds out about the points at which the result makes sense."""

    guards: list[Term] = field(default_factory=list)
    whole: set[str] = field(default_factory=set)
    events: list[str] = field(default_factory=list)
    shapes: dict[str, tuple[Term, ...]] = field(default_factory=dict)
    """The shapes that were guessed for bold names."""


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

    def reading(self, *nodes: t.Node) -> Translator:
        """Note the letters that these trees index, so that `x_1` is known to be one of the `x_i`."""
        parts = [part for node in nodes for part in t.walk(node)]
        indices = {
            "i",
            "j",
            *(part.index.name for part in parts if isinstance(part, t.Reduce) and part.index),
        }
        letters = {
            _letter(part)
            for part in parts
            if isinstance(part, t.Sym) and isinstance(part.sub, t.Sym) and part.sub.name in indices
        }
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
                return self._reduce(node)
            case t.Ordered(name=letter, rank=rank):
                return self._ordered(letter, self(rank))
            case t.Apply():
                return self._apply(node)
            case t.Derivative(body=body, variables=variables):
                return self._derivative(body, variables)
            case t.Integral(body=body, variable=variable, lower=lower, upper=upper):
                inner, [dummy] = self._binding([variable])
                ends = (self(lower), self(upper)) if lower and upper else self._range_of(dummy)
                moved = assign(inner(body), dummy, name("@u")) if dummy.op != "name" else inner(body)
                return Term("integral", moved, *ends, bound=(dummy.label if dummy.op == "name" else "@u",))
            case t.Between():
                return self._between(node)
        return unknown(f"{plain(node)} has no value", node)

    def _binding(self, variables: Iterable[t.Node]) -> tuple[Translator, list[Term]]:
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
            and not self._is_index(symbol.sub)
        )

    def _range_of(self, variable: Term) -> tuple[Term, Term]:
        """An integral with no limits runs over its variable's support."""
        for source in self.model.sources:
            for each in source.coordinates:
                if variable.op == "name" and variable.label in (
                    each.observed,
                    each.observed.removesuffix("[]"),
                ):
                    return self.model.as_observed(each.lower), self.model.as_observed(each.upper)
        return -INFINITY, INFINITY

    def _derivative(self, body: t.Node, variables: tuple[t.Node, ...]) -> Term:
        inner, targets = self._binding(variables)
        term = inner(body)
        for variable, target in zip(variables, targets, strict=True):
            if term.free.isdisjoint(target.free) and (bare := without_accents(variable)) != variable:
                term = assign(term, self(bare), target)
            term = derivative(term, target)
        if inner is not self:
            freed = [each for each in inner.given if each not in self.given]
            term = let(term, {inner.given[each].label: self(each) for each in freed})
        return term

    def _between(self, node: t.Between) -> Term:
        if node.variable is None:
            return self._between(replace(node, variable=self._likely_variable(node)))
        inner, [target] = self._binding([node.variable])
        body = inner(node.body)
        if node.lower is None:
            return assign(body, target, self(node.upper))
        moved = assign(body, target, name("@end"))
        lower, upper = self(node.lower), self(node.upper)
        return Term("end", moved, upper, lower, bound=("@end",)) - Term(
            "end", moved, lower, upper, bound=("@end",)
        )

    def _likely_variable(self, node: t.Between) -> t.Node:
        in_limits = {part for limit in (node.lower, node.upper) if limit for part in t.walk(limit)}
        letters = [part for part in t.walk(node.body) if isinstance(part, t.Sym) and part not in in_limits]
        usual = [t.Sym(letter) for letter in "uyxtzsv" if t.Sym(letter) in letters]
        return (usual or letters or [t.Sym("x")])[0]

    def _power(self, base: t.Node, exponent: t.Node) -> Term:
        below = self(base)
        if exponent == t.Sym("T") and not below.free.isdisjoint(self._matrix_names()):
            return Term("transpose", below)
        above = self(exponent)
        if below == Term("constant", label="e"):
            return Term("exp", above)
        is_root = below.op == "sqrt" or (below.op == "pow" and below.args[1] == number(Fraction(1, 2)))
        if above == TWO and is_root and isinstance(base, t.Sym):
            return below.args[0]
        return below**above

    def _matrix_names(self) -> set[str]:
        return {key + end for key in (*self.problem.symbols.shapes, *self.notes.shapes) for end in ("", "[]")}

    def _name(self, symbol: t.Sym) -> Term:
        spelling, definitions = t.key(symbol), self.problem.definitions
        if spelling in definitions:
            return self._expand(definitions[spelling])
        if symbol.accent == "bar":
            if symbol.sub is not None and self(symbol.sub) != self._size(self._usual_index(symbol.name)):
                return name(spelling)
            index = self._usual_index(symbol.name)
            body = self(t.Sym(symbol.name, t.Sym(index)))
            return reduction("mean", body, index, self._size(index, body))
        if (shaped := shapes.matrix_named(self, symbol)) is not None:
            return shaped
        if symbol.sub is not None and (found := self._member(symbol, symbol.sub)) is not None:
            return found
        if spelling in CONSTANTS:
            return Term("constant", label=spelling)
        if spelling in self.problem.symbols.table:
            if f"{spelling}[]" in self.model.owner and self.random:
                return member(spelling, ONE)
            return from_sympy(self.problem.symbols.table[spelling])
        return name(spelling)

    def _expand(self, definition: Definition) -> Term:
        spelling = t.key(definition.name)
        if spelling in self.expanding:
            return name(spelling)
        inner = replace(self, expanding=self.expanding | {spelling}, indices=()).reading(definition.body)
        if definition.arguments:
            inner, _ = inner._binding(definition.arguments)
        body = inner(definition.body)
        return self.model.as_random(body) if self.random and not definition.arguments else body

    def _is_index(self, node: t.Node | None) -> bool:
        return isinstance(node, t.Sym) and node.name in ("i", "j", *self.indices, *self.problem.symbols.sizes)

    def _indexed_definition(self, letter: str, accent: str = "") -> Definition | None:
        """The definition of `letter_i`; or of `Y_i`, if it is random and the letter is its observed one."""
        for definition in self.problem.definitions.values():
            named = definition.name
            if named.accent != accent or definition.arguments or t.key(named) in self.expanding:
                continue
            if letter in (named.name, named.name.lower()) and self._is_index(named.sub):
                if named.name == letter:
                    return definition
                taken = f"{letter}[]" in self.model.random or f"{letter}_i" in self.problem.definitions
                if not (taken or self._expand(definition).free.isdisjoint(self.model.owner)):
                    return definition
        return None

    def _usual_index(self, letter: str) -> str:
        definition = self._indexed_definition(letter)
        if definition and isinstance(definition.name.sub, t.Sym):
            return definition.name.sub.name
        return self.problem.symbols.indexed.get(letter, "i")

    def _member(self, symbol: t.Sym, sub: t.Node) -> Term | None:
        """`x_i`, `X_1` or `X_{n+1}`. A label, as in `mu_1` or `x_0`, makes no member."""
        letter, symbols = _letter(symbol), self.problem.symbols
        if (entry := shapes.entry_named(self, symbol, sub)) is not None:
            return entry
        definition = self._indexed_definition(symbol.name, symbol.accent)
        is_sample = letter in symbols.indexed or f"{letter}[]" in self.model.owner or definition is not None
        labelled = not is_sample and f"{letter}_1" in symbols.table
        if not self._is_index(sub):
            counts = {*INDEX_LETTERS, *self.indices, "n", "m", *map(str, symbols.sizes.values())}
            letters = [part.name for part in t.walk(sub) if isinstance(part, t.Sym)]
            is_label = sub == t.Num("0") or isinstance(sub, t.Group) or not counts.issuperset(letters)
            if is_label or labelled or not (is_sample or letter in self.indexed):
                return None
            if t.key(symbol) in symbols.table and f"{letter}[]" not in self.model.owner:
                return None
        position = name(sub.name) if isinstance(sub, t.Sym) else self(sub)
        self.notes.whole |= position.free
        if position.op == "number" and position.label > 2:
            self.notes.guards.append(Term("<=", position, self._size(self._usual_index(letter))))
        if definition and isinstance(definition.name.sub, t.Sym):
            body = substituted(self._expand(definition), {definition.name.sub.name: position})
            return body if definition.name.name == symbol.name else self.model.as_observed(body)
        if labelled:
            count = next(
                k for k in range(1, len(symbols.table) + 2) if f"{letter}_{k + 1}" not in symbols.table
            )
            listed = (self(replace(symbol, sub=t.Num(str(k + 1)))) for k in range(count))
            return Term("member", Term("stack", *listed), position)
        return member(letter, position)

    def size_of(self, index: str) -> Term:
        sizes = self.problem.symbols.sizes
        return from_sympy(sizes.get(index, next(iter(sizes.values())))) if sizes else self(t.Sym("n"))

    def _size(self, index: str, body: Term = ZERO) -> Term:
        """Where an index ends: at the end of what it indexes."""
        size = self.size_of(index)
        for part in body.walk():
            if part.op in ("member", "entry") and name(index) in part.args[1:]:
                holder, letter = part.args[0], str(part.args[0].label).removesuffix("[]")
                if holder.op == "stack":
                    return number(len(holder.args))
                if shape := shapes.shape_of(self, letter):
                    return shape[min(part.args.index(name(index)), len(shape)) - 1]
                if source := self.model.owner.get(self.model.random.get(holder.label, holder.label)):
                    return source.size
        self.notes.whole |= size.free
        return size

    def _ordered(self, letter: str, rank: Term) -> Term:
        index = self._usual_index(letter)
        body = self(t.Sym(letter, t.Sym(index)))
        size = self._size(index, body)
        if rank in (ONE, size):
            return reduction("least" if rank == ONE else "greatest", body, index, size)
        self.notes.whole |= rank.free
        if rank.free.isdisjoint(self.indices) and rank.free.isdisjoint(("i", "j")):
            self.notes.guards += [
                Term("<=", ONE, rank),
                Term("<=", rank, size),
                Term("=", Term("floor", rank), rank),
            ]
        if index in rank.free:
            body, index = substituted(body, {index: name(f"{index}'")}), f"{index}'"
        return reduction("order", body, index, size, rank)

    def _reduce(self, node: t.Reduce) -> Term:
        op = REDUCTION_NAMES.get(node.operation, node.operation)
        named = [node.index] if node.index else []
        if node.condition is not None and not named:
            letters = [each for each in t.walk(node.condition) if isinstance(each, t.Sym)]
            named = list(
                dict.fromkeys(each for each in letters if each.name in INDEX_LETTERS and not each.sub)
            )
            named = [each for each in named if each.name not in self.indices] or named
        inner, _ = replace(self, indices=(*self.indices, *map(t.key, named)))._binding(named)
        body = inner(node.body)
        indices = [t.key(each) for each in named]
        if not indices and op == "sum" and not indices_in(body) and body.free & self._matrix_names():
            return Term("total", body)
        if not indices:
            body, index = self._implicit_index(body)
            indices = [index]
        if node.condition is not None:
            body = _where(op, body, inner.condition(node.condition))
        for index in reversed(indices):
            lower, upper = self._limits(node, index, body)
            self.notes.whole |= lower.free | upper.free
            endless = "constant" in lower.ops | upper.ops
            if endless and op != "sum":
                return unknown("only a sum can have infinitely many terms here", node)
            counted = op == "sum" and node.upper is not None and "Gamma" in body.ops and upper.op == "number"
            series = endless or (counted and upper.label > WRITTEN_OUT)
            body = Term("series" if series else op, body, lower, upper, bound=(index,))
        return body

    def _limits(self, node: t.Reduce, index: str, body: Term) -> tuple[Term, Term]:
        if node.upper is not None:
            return self(node.lower) if node.lower else ONE, self(node.upper)
        subscripts = {pair[0] for pair in indices_in(body)}
        if index in subscripts or index not in body.free or index in ("i", "j", *self.problem.symbols.sizes):
            return self(node.lower) if node.lower else ONE, self._size(index, body)
        lower, upper = self._range_of(name(index))
        if node.lower is not None or node.condition is not None or lower == -INFINITY:
            return self(node.lower) if node.lower else ZERO, upper
        return lower, upper

    def _implicit_index(self, body: Term) -> tuple[Term, str]:
        """The index that is free in the body. With none, a bare `X` in it stands for `X_i`."""
        sizes = {key for size in self.problem.symbols.sizes.values() for key in from_sympy(size).free} | {"n"}
        free = list(dict.fromkeys(index for index, _ in indices_in(body) if index not in sizes))
        free = free or sorted(body.free & {"i", *self.problem.symbols.sizes})
        if free:
            return body, ([index for index in free if index not in self.indices] or free)[-1]
        samples = self.problem.symbols.indexed
        bare = {letter: member(letter, name("@i")) for letter in body.free if letter in samples}
        return substituted(body, bare), "@i"

    def _apply(self, call: t.Apply) -> Term:
        definition = self.problem.definitions.get(t.key(call.function))
        if definition is None and call.function.sub is not None:
            definition = self.problem.definitions.get(t.key(replace(call.function, sub=t.Sym("i"))))
        if definition is None or t.key(definition.name) in self.expanding:
            return questions.undefined_function(self, call)
        _, targets = self._binding(definition.arguments or [without_accents(each) for each in call.args])
        body = self._expand(definition)
        if call.function.sub is not None and definition.name != call.function:
            body = substituted(body, {"i": self(call.function.sub)})
        for _ in range(call.primes if targets else 0):
            body = derivative(body, targets[0])
        pairs = [(target, self(value)) for target, value in zip(targets, call.args, strict=False)]
        return bound_to(body, pairs)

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
        match node:
            case t.Rel(operands=operands, signs=signs):
                return all_of(list(map(self._comparison, operands, signs, operands[1:])))
            case t.Logic(operation=operation, operands=operands):
                return Term(operation, *map(self.condition, operands))
            case t.Group(items=items) | t.Mul(factors=items):
                return all_of([self.condition(item) for item in items])
            case t.Sym(name="otherwise" | "else" | "true"):
                return TRUE
            case t.Sym(name="false"):
                return Term("or")
            case t.Pow(base=base, exponent=t.Sym(name="c" | "C")) | t.Call(name="transpose", args=(base,)):
                return Term("not", self.condition(base))
            case t.Sym() if t.key(node) in self.problem.definitions:
                return self.condition(self.problem.definitions[t.key(node)].body)
            case t.Sym():
                self.notes.events.append(t.key(node))
                return Term(">", name(t.key(node)), ONE / TWO)
        return unknown(f"{plain(node)} is not a condition", node)

    def _comparison(self, left: t.Node, sign: str, right: t.Node) -> Term:
        if sign == "in" and isinstance(right := without_dots(right), t.Group):
            value, items = self(left), [self(item) for item in right.items]
            if right.brackets == "{}":
                return Term("or", *(Term("=", value, item) for item in items))
            if len(items) == 2:
                above, below = ("<=" if bracket in "[]" else "<" for bracket in right.brackets or "[]")
                return Term("and", Term(above, items[0], value), Term(below, value, items[1]))
        if sign == "=" and isinstance(right, t.PlusMinus):
            return Term("or", *(Term("=", self(left), root) for root in self(right).args))
        if sign in COMPARISONS or sign == ":=":
            return Term(sign.removeprefix(":"), self(left), self(right))
        return unknown(f"the sign {sign} makes no condition", (left, right))


def _where(op: str, body: Term, condition: Term) -> Term:
    neutral = {"sum": ZERO, "prod": ONE, "least": INFINITY, "greatest": -INFINITY}
    if op not in neutral:
        return unknown(f"a {op} over some of the indices cannot be evaluated", (body, condition))
    return Term("cases", body, condition, neutral[op], TRUE)


def _letter(symbol: t.Sym) -> str:
    return f"{symbol.accent}({symbol.name})" if symbol.accent else symbol.name


def without_accents(node: t.Node) -> t.Node:
    if isinstance(node, t.Sym):
        return node if node.accent == "bar" else replace(node, accent="")
    return t.map_children(node, without_accents)
