"""A problem made ready for evaluation: its model, its conditions and its points, each worked out once."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import combinations

import numpy as np

from derive.errors import InputError
from derive.model.problem import Problem
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.verify import calculus, expectation, named, reductions  # noqa: F401  (they register operations)
from derive.verify.arithmetic import DOUBLE, Arithmetic, Value
from derive.verify.blocks import Block, mapped
from derive.verify.expressions import from_sympy
from derive.verify.free_laws import free_piece
from derive.verify.model import (
    SEED,
    Coordinate,
    Model,
    Source,
    event_source,
    source_of,
    vector_of,
    with_family,
)
from derive.verify.operations import MAKE_MATRICES
from derive.verify.points import Kind, Values, draw_point
from derive.verify.questions import family_of, moment
from derive.verify.scope import Scope, Trial
from derive.verify.shapes import shape_of
from derive.verify.terms import (
    ONE,
    REDUCTIONS,
    TWO,
    ZERO,
    Term,
    all_of,
    conjuncts,
    indices_in,
    let,
    name,
    reduction,
    replaced,
    substituted,
)  # fmt: skip
from derive.verify.translate import Translator

MODELS_KEPT = 24
MOMENTS = ("E", "Var", "SD", "Cov", "Corr", "MGF", "P", "Bias", "MSE")
ALWAYS_RANDOM = "TUVWXYZ"
NOISE = ("epsilon", "varepsilon", "eps")

_models: OrderedDict[tuple[object, ...], tuple[Problem, Model]] = OrderedDict()


def model_of(problem: Problem, extra: tuple[Source, ...] = ()) -> Model:
    """A problem changes with every line of a derivation, but these parts of it seldom do."""
    parts = (
        problem.variables,
        problem.moments,
        problem.probabilities,
        problem.independent,
        problem.matrix_laws,
    )
    lawless = {base for each in problem.variables if each.law is None for base in each.bases}
    lawless |= {problem.symbols.table.get(source.names[0].removesuffix("[]")) for source in extra}
    limits = tuple(each for each in problem.assumptions if lawless and each.free_symbols & lawless)
    key = (*map(id, (*parts, problem.disjoint)), extra, limits, *problem.symbols.shapes)
    if (found := _models.get(key)) is None:
        found = _models[key] = problem, _build_model(problem, extra)
        if len(_models) > MODELS_KEPT:
            _models.popitem(last=False)
    return found[1]


def _build_model(problem: Problem, extra: tuple[Source, ...]) -> Model:
    model = Model((*map(source_of, problem.variables), *extra))
    for law in problem.matrix_laws:
        model = _with_vector(model, law, problem)
    stated = [fact.operands[0] for fact in problem.probabilities] + [
        n for group in problem.disjoint for n in group
    ]
    reader = Translator(problem, model)
    for node in stated:
        reader(node) if isinstance(node, t.Call) else reader.condition(node)
    events = [key for key in dict.fromkeys(reader.notes.events) if key not in model.owner]
    model = replace(model, sources=(*map(event_source, events), *model.sources))
    reader = Translator(replace(problem, answered={}), model)
    facts = [
        (reader(fact.operands[0]), reader(fact.operands[-1]))
        for fact in problem.moments + problem.probabilities
    ]
    for first, second in (pair for group in problem.disjoint for pair in combinations(group, 2)):
        facts.append(
            (moment(model, Term("indicator", reader.condition(t.Logic("and", (first, second))))), ZERO)
        )
    lawless = {key for source in model.sources if source.density is None for key in source.names}
    limits = [term for term in map(from_sympy, problem.assumptions) if term.ops.isdisjoint(REDUCTIONS)]
    return replace(
        model,
        facts=tuple(facts),
        independent=tuple(tuple(map(reader, group)) for group in problem.independent),
        limits=tuple(term for term in limits if term.free & lawless),
    )


def _with_vector(model: Model, law: s.Distributed, problem: Problem) -> Model:
    """A random vector is a sample of its entries; a correlated normal one is made from independent ones."""
    reader, key = Translator(problem, model), t.key(law.variables[0])
    family, shape = family_of(reader, law.law), shape_of(reader, key)
    if family is None:
        return model
    if not shape:
        bare = Source((Coordinate(key, key.lower()),))
        return replace(model, sources=(*model.sources, with_family(bare, *family)))
    (kind, parameters), observed = family, key.lower() if key[0].isupper() else key
    diagonal = (
        kind != "Normal"
        or not any(len(shape_of(reader, each)) == 2 for each in parameters[1].free)
        or parameters[1].op == "diag"
    )
    if not diagonal:
        hidden = Source((Coordinate(f"@{key}[]", f"@{key} seen[]"),), None, "@row", shape[0])
        vector = parameters[0] + Term("cholesky", parameters[1]) * vector_of(f"@{key}", shape[0])
        gap, spread = name(observed) - parameters[0], parameters[1]
        distance = Term("mul", Term("transpose", gap), spread**-ONE, gap)
        density = Term("exp", -distance / TWO) / Term(
            "sqrt", Term("det", TWO * Term("constant", label="pi") * spread)
        )
        hidden = replace(with_family(hidden, kind, [ZERO, ONE]), stands_for=density)
        return replace(
            model,
            sources=(*model.sources, hidden),
            correlated={**model.correlated, key: vector, observed: vector},
        )
    parameters[1:] = [Term("diag", parameters[1])] if kind == "Normal" else parameters[1:]
    bare = Source((Coordinate(f"{key}[]", f"{observed}[]"),), None, "@row", shape[0])
    source = with_family(bare, kind, [Term("entry", parameter, name("@row")) for parameter in parameters])
    # An earlier vector's law may have mentioned this one, as a model does its prior's parameter.
    own = {key: vector_of(key, shape[0])}
    earlier = [
        replace(each, density=each.density and substituted(each.density, own)) for each in model.sources
    ]
    is_parent = any(key in each.free for each in model.sources)
    return replace(model, sources=(source, *earlier) if is_parent else (*earlier, source))


def undeclared_variables(nodes: Iterable[t.Node], problem: Problem) -> tuple[Source, ...]:
    """The capitals inside expectations that nothing declares. One also seen outside is a constant, unless it is
    one of the usual letters for a variable."""
    model, inside, outside = model_of(problem), list[t.Sym](), set[t.Sym]()

    def visit(node: t.Node, within: bool, expanded: frozenset[str]) -> None:
        if isinstance(node, t.Sym):
            definition = problem.definitions.get(t.key(node)) or problem.definitions.get(f"{node.name}_i")
            if definition and node.name not in expanded:
                visit(definition.body, within, expanded | {node.name})
            elif within:
                inside.append(node)
            else:
                outside.add(node)
        elif isinstance(node, t.Apply):
            for argument in node.args:
                visit(argument, within, expanded)
        else:
            for child in t.children(node):
                visit(child, within or (isinstance(node, t.Call) and node.name in MOMENTS), expanded)

    for node in nodes:
        visit(node, False, frozenset())
    reader = Translator(problem, model).reading(*nodes)
    for node in nodes:
        reader(node)
    taken = {*model.owner, *model.random, *reader.notes.events, *reader.notes.whole, *reader.notes.shapes}
    taken |= (
        {key for source in model.sources for key in source.free}
        | model.fact_names
        | set(map(str, problem.known))
    )
    found = {}
    for symbol in inside:
        for key in sorted(reader(symbol).free - taken):
            letter = key.removesuffix("[]")
            usual = symbol.name in ALWAYS_RANDOM or symbol.name in NOISE or symbol.accent in ("hat", "tilde")
            if symbol.name in letter and (usual or (letter[0].isupper() and symbol not in outside)):
                index = problem.symbols.indexed.get(letter, "i") if key.endswith("[]") else None
                observed = key.lower() if letter[0] in ALWAYS_RANDOM else f"@seen {key}"
                found[key] = Source(
                    (Coordinate(key, observed),), None, index, reader.size_of(index) if index else ONE
                )
    return tuple(found[key] for key in sorted(found))


@lru_cache(1024)
def _as_tree(spelling: str) -> t.Node | None:
    from derive.syntax.parser import parse

    try:
        return parse(spelling)
    except InputError:
        return None


@dataclass(frozen=True)
class Point:
    values: Values
    model: Model
    inexact: bool
    """Whether it was solved for, and so meets its equations to double precision only."""
    _converted: dict[int, Values] = field(default_factory=dict)

    def scope(self, numbers: Arithmetic = DOUBLE, shake: int = 0) -> Scope:
        values = self.values
        if numbers is not DOUBLE:
            if numbers.digits not in self._converted:
                self._converted[numbers.digits] = {
                    key: mapped(numbers.of, value) for key, value in values.items()
                }
            values = self._converted[numbers.digits]
        if shake and self.inexact:
            rng = np.random.default_rng(shake)
            values = {key: _blurred(value, rng) for key, value in sorted(values.items())}
        return Scope(values, Trial(self.model, shake), numbers)

    def having(self, values: Values) -> Point:
        return Point({**self.values, **values}, self.model, self.inexact)


def _blurred(value: Value, rng: np.random.Generator) -> Value:
    if isinstance(value, Block):
        return value
    return np.where(value % 1 == 0, value, value * (1 + 1e-12 * rng.uniform(-1, 1, np.shape(value))))[()]


@dataclass(frozen=True)
class Setting:
    """Some trees, read in a problem. When `pinned`, the problem's `at` and `data` hold at every point."""

    problem: Problem
    reader: Translator
    terms: tuple[Term, ...]
    pinned: bool

    @classmethod
    def of(
        cls,
        problem: Problem,
        nodes: Sequence[t.Node],
        read: Callable[[Translator], Sequence[Term]] | None = None,
        pinned: bool = False,
        extra: tuple[Source, ...] = (),
    ) -> Setting:
        reader = Translator(problem, model_of(problem, extra)).reading(*nodes)
        terms = read(reader) if read else [reader(node) for node in nodes]
        if events := sorted(set(reader.notes.events).difference(reader.model.owner)):
            return cls.of(problem, nodes, read, pinned, (*extra, *map(event_source, events)))
        setting = cls(problem, reader, tuple(map(reader.model.as_observed, terms)), pinned)
        return replace(setting, terms=tuple(map(setting.with_numbers, setting.terms))) if pinned else setting

    @property
    def model(self) -> Model:
        return self.reader.model

    def _stated(self, expression: object) -> Term:
        """A SymPy object in observed letters. A symbol such as `sigma^2` or `hat(p)` means what it spells."""
        term, spelled = from_sympy(expression), {}
        for key in term.free.difference(self.model.owner):
            if (key in self.problem.definitions or "^" in key or key.startswith("bar(")) and (
                node := _as_tree(key)
            ):
                spelled[key] = self.reader(node)
        return self.model.as_observed(substituted(term, spelled))

    def numbers(self) -> dict[Term, Term]:
        return (
            {self._stated(key): self._stated(value) for key, value in self.problem.at.items()}
            if self.pinned
            else {}
        )

    def with_numbers(self, term: Term) -> Term:
        """Put `at` in exactly: its summaries wherever they stand as typed, and then its symbols."""
        numbers = self.numbers()
        summaries = {key: value for key, value in numbers.items() if key.op != "name"}
        for key, value in list(summaries.items()):
            if key.op in ("sum", "mean"):
                other = Term("mean" if key.op == "sum" else "sum", *key.args, bound=key.bound)
                summaries.setdefault(other, value / key.args[2] if key.op == "sum" else value * key.args[2])
        term = (
            replaced(term, lambda part: part if part.op == "moment" else summaries.get(part))
            if summaries
            else term
        )
        symbols = {key.label: value for key, value in numbers.items() if key.op == "name"}
        return let(term, symbols)

    def pins(self) -> Values:
        if not self.pinned:
            return {}
        pins: Values = {}
        for key, column in self.problem.data.items():
            single = key in self.model.random and f"{key}[]" not in self.model.random
            if shape_of(self.reader, key) and f"{key}[]" not in self.model.random:
                pins[key] = Block(np.asarray(column, dtype=float).reshape(len(column), -1))
            else:
                pins[key if single else f"{key}[]"] = (
                    np.float64(column[0]) if single else np.asarray(column, dtype=float)
                )
        empty = Scope({}, Trial(self.model))
        return pins | {
            key.label: empty(value)
            for key, value in self.numbers().items()
            if key.op == "name" and not value.free
        }

    def conditions(self, wanted: frozenset[str]) -> list[Term]:
        stated = [part for each in self.problem.assumptions for part in conjuncts(self._stated(each))]
        stated = [each for each in stated if "unknown" not in each.ops]
        for key in sorted(wanted.union(*(each.free for each in stated))):
            accent, _, base = key.removesuffix(")").partition("(")
            if accent in ("hat", "tilde", "star") and base:
                stated += [substituted(each, {base: name(key)}) for each in stated if each.free == {base}]
        stated += [
            Term("=", key, value) for key, value in self.numbers().items() if key.op != "name" or value.free
        ]
        if SEED in wanted:
            chances = [
                right
                for left, right in self.model.facts
                if left.args and left.args[0].args[:1] and left.args[0].args[0].op == "indicator"
            ]
            stated += [
                Term("<", *pair) for right in chances if right.free for pair in ((ZERO, right), (right, ONE))
            ]
        return [self._everywhere(each) for each in dict.fromkeys(stated)]

    def _everywhere(self, condition: Term) -> Term:
        """A condition on `x_i` is one on every member."""
        free = [
            index for index, _ in indices_in(condition) if index in ("i", "j", *self.problem.symbols.sizes)
        ]
        if not free:
            return condition
        body = Term("indicator", substituted(condition, {free[0]: name("@every")}))
        return Term("=", reduction("prod", body, "@every", self.reader.size_of(free[0])), ONE, label="every")

    def _kind(self, key: str, sizes: list[str]) -> Kind:
        letter, notes = key.removesuffix("[]"), self.reader.notes
        symbol = self.problem.symbols.table.get(letter)
        if letter.startswith(("hat(", "tilde(")) and (symbol is None or not symbol.is_positive):
            symbol = self.problem.symbols.table.get(letter.partition("(")[2][:-1], symbol)
        sign = 0 if symbol is None else 1 if symbol.is_nonnegative else -1 if symbol.is_nonpositive else 0
        if key.endswith("[]"):
            return Kind(sign=sign, length=self.reader.size_of(self.problem.symbols.indexed.get(letter, "i")))
        if shape := shape_of(self.reader, key):
            return Kind(sign=sign, shape=shape, symmetric=self._is_symmetric(key))
        whole = key in notes.whole or key in sizes or (symbol is not None and bool(symbol.is_integer))
        return Kind(whole, sign or whole, sizes.index(key) if key in sizes else 2)

    def _is_symmetric(self, key: str) -> bool:
        words = ("symmetric", "positive definite")
        declared = [
            each for each in self.problem.statements if isinstance(each, s.Declared) and each.word in words
        ]
        named_ = [t.key(n) for each in declared for n in each.names if isinstance(n, t.Sym)]
        covariances = [
            part for law in self.problem.matrix_laws for arg in law.law.args[1:] for part in t.walk(arg)
        ]
        return key in named_ or key.startswith(("Sigma", "Omega")) or t.Sym(key) in covariances

    def _needs(
        self, wanted: frozenset[str], conditions: list[Term]
    ) -> tuple[set[str], list[Source], list[Term]]:
        """The names, variables and conditions that bear on the wanted names, however indirectly."""
        model, names, pins = self.model, set(wanted), self.pins()
        sources: list[Source] = []
        while True:
            before = len(names)
            sources = [each for each in model.sources if any(c.observed in names for c in each.coordinates)]
            if self.pinned:
                sources += [
                    each
                    for each in model.sources
                    if each not in sources
                    and each.coordinates[0].observed in pins
                    and each.bounded_by_parameters
                    and each.free & names - pins.keys()
                ]
            for source in sources:
                names |= {model.observed.get(key, key) for key in (*source.free, *source.names)}
            kept = [each for each in conditions if each.free & names - pins.keys()]
            names.update(key for each in kept for key in each.free)
            for key in list(names):
                kind = (
                    self._kind(key, [])
                    if key.endswith("[]") or self.problem.symbols.shapes or self.reader.notes.shapes
                    else Kind()
                )
                names.update(each for size in (*kind.shape, kind.length) for each in size.free)
            if len(names) == before:
                return names, [each for each in model.sources if each in sources], kept

    def inside(self, sources: Iterable[Source]) -> list[Term]:
        """That the observed values are on their supports."""
        supports = [
            (source.index, self.model.as_observed(source.support))
            for source in sources
            if source.support.args
        ]
        return [
            self._everywhere(substituted(each, {index: name("i")}) if index == "@row" else each)
            for index, each in supports
        ]

    def sampler(self, also: Iterable[str] = ()) -> Sampler:
        model, notes = self.model, self.reader.notes
        wanted = Term("pack", *self.terms).free.union(also)
        conditions = self.conditions(wanted) + notes.guards
        sizes = [
            key
            for size in (
                self.reader.size_of("i"),
                *(from_sympy(v) for v in self.problem.symbols.sizes.values()),
            )
            for key in sorted(size.free)
        ]
        sizes = list(dict.fromkeys(sizes))
        for index, letter in dict.fromkeys(pair for term in self.terms for pair in indices_in(term)):
            if index not in sizes:
                holder = model.owner.get(model.random.get(letter, letter))
                shape = shape_of(self.reader, letter)
                size = (
                    min(shape, key=lambda each: each == name("n"))
                    if shape
                    else holder.size
                    if holder
                    else self.reader.size_of(index)
                )
                conditions += [Term("<=", ONE, name(index)), Term("<=", name(index), size)]
        mentioned = frozenset().union(*(each.free for each in conditions))
        generic = {
            key: own
            for key in wanted - mentioned
            if (own := model.observed.get(f"{key}[]", f"{key}[]")) in model.random
            and key not in model.needs([model.random[own]])
            and key not in self.pins()
        }
        names, sources, conditions = self._needs(
            wanted.difference(generic).union(generic.values()), conditions
        )
        pins = {key: value for key, value in self.pins().items() if key in names}
        if self.problem.symbols.shapes or notes.shapes:
            shapes = [size for key in sorted(names) for size in shape_of(self.reader, key)[1:]]
            conditions += [
                Term("<", size, name("n"))
                for size in dict.fromkeys(shapes)
                if size != name("n") and "n" in names
            ]
        conditions += self.inside(each for each in sources if each.coordinates[0].observed in pins)
        kinds = {key: self._kind(key, sizes) for key in sorted(names) if key != SEED}
        supports = tuple(
            (each, frozenset(c.observed for c in source.coordinates))
            for source in sources
            for each in self.inside([source])
        )
        return Sampler(
            model, tuple(conditions), kinds, tuple(sources), pins, generic, SEED in wanted, supports
        )


@dataclass(frozen=True)
class Sampler:
    model: Model
    conditions: tuple[Term, ...]
    kinds: Mapping[str, Kind]
    sources: tuple[Source, ...]
    pins: Values
    generic: Mapping[str, str]
    """Letters such as the x of f(x), each with the sample of which it is one more member."""
    has_free_laws: bool
    supports: tuple[tuple[Term, frozenset[str]], ...]
    """That each variable's observed values are possible, with the names of those values."""

    @property
    def is_closed(self) -> bool:
        """Whether every point is the same."""
        return self.pins.keys() >= self.kinds.keys() and not self.has_free_laws and not self.generic

    def points(self, seeds: Iterable[int]) -> Iterator[Point]:
        inexact = any(each.op == "=" and not each.label for each in self.conditions)
        known = (
            self.model.points.setdefault((self.conditions, tuple(self.kinds.items())), {})
            if not self.pins
            else {}
        )
        failures = 0
        for seed in seeds:
            if seed not in known:
                values = draw_point(self.model, self.conditions, self.kinds, self.sources, self.pins, seed)
                known[seed] = values and Point(values, self.model, inexact)
            if (point := known[seed]) is not None:
                yield self._completed(point)
            failures = 0 if point else failures + 1
            if failures == 4:
                return

    def _completed(self, point: Point) -> Point:
        values = {key: point.values[own][-1] for key, own in self.generic.items()}
        for source in self.sources if self.has_free_laws else ():
            own = source.coordinates[0]
            if (
                source.density is None
                and not source.index
                and own.observed not in self.model.fact_names | self.pins.keys()
            ):
                piece, scope = free_piece(self.model, source, None), point.scope()
                if (term := piece.atoms) is not None:
                    atoms = scope.remembered(term, lambda scope=scope, term=term: scope(term))  # type: ignore[misc]
                    values[own.observed] = atoms.points[
                        atoms.weights.argmax(), [c.name for c in piece.coordinates].index(own.name)
                    ]
        return point.having(values) if values else point

    def admits(self, scope: Scope, equations: bool = True) -> Value:
        """Where, in a scope made from one of these points, the conditions still hold."""
        kept = [each for each in self.conditions if equations or each.op != "=" or each.label]
        return scope(all_of([each for each in kept if not each.free.issubset(self.pins)]))

    def is_whole(self, key: str) -> bool:
        source = self.model.owner.get(self.model.random.get(key, key))
        return self.kinds[key].whole or bool(source and source.coordinates[0].discrete)

    def allows(self, key: str, values: np.ndarray, point: Point, supports: bool = False) -> np.ndarray:
        """Which of these values of one name are in its range. With `supports`, the data must stay possible too."""
        scope, sign = point.scope().having({key: values}, 1), self.kinds[key].sign
        own = [
            each
            for each in self.conditions
            if key in each.free and (supports or each.op != "=" or each.label)
        ]
        own += [each for each, bounded in self.supports if key in each.free and (supports or key in bounded)]
        return np.broadcast_to(scope(all_of(own)) & ((values * sign > 0) | (sign == 0)), values.shape)

    def along(self, key: str, moved: Mapping[str, Term]) -> Sampler:
        """The same, with one name more that stands for a member of a sample."""
        [fresh] = moved[key].free - {key}
        every = [*self.conditions, *(each for each, _ in self.supports)]
        conditions = tuple(
            Term("and", let(each, moved))
            for each in every
            if key in each.free and (each.op != "=" or each.label)
        )
        kinds = {**self.kinds, fresh: Kind(self.is_whole(key), self.kinds[key].sign)}
        return replace(self, conditions=conditions, kinds=kinds, supports=())

    def has_matrices(self, terms: Iterable[Term]) -> bool:
        return any(kind.shape for kind in self.kinds.values()) or any(
            not term.ops.isdisjoint(MAKE_MATRICES) for term in terms
        )
