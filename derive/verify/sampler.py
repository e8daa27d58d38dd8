"""Which names a line needs values for, what those must satisfy, and the points that do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.verify.evaluator.arithmetic import DOUBLE, Arithmetic, Value
from derive.verify.evaluator.blocks import Block, mapped
from derive.verify.evaluator.scope import Scope, Trial
from derive.verify.meaning import terms
from derive.verify.meaning.expressions import from_sympy
from derive.verify.meaning.model import SEED, Model, Source
from derive.verify.meaning.shapes import shape_of
from derive.verify.meaning.terms import ONE, TWO, ZERO, Term, all_of, name, pack, substituted
from derive.verify.oracle.free_laws import free_piece
from derive.verify.points import COLUMNS, EVERY, OTHER, Kind, Values, draw_point
from derive.verify.setting import Setting

MOST_FAILURES = 4


@dataclass(frozen=True)
class Point:
    values: Values
    model: Model
    inexact: bool = False
    """Whether it was solved for, and so meets its equations to double precision only."""
    _converted: dict[int, Values] = field(default_factory=dict, init=False)

    def scope(self, numbers: Arithmetic = DOUBLE, shake: int = 0) -> Scope:
        if numbers is not DOUBLE and numbers.digits not in self._converted:
            self._converted[numbers.digits] = {
                key: mapped(numbers.of, value) for key, value in self.values.items()
            }
        values = self._converted.get(numbers.digits, self.values)
        if shake and self.inexact:
            rng = np.random.default_rng(shake)
            values = {key: _blurred(values[key], rng) for key in sorted(values)}
        return Scope(values, Trial(self.model, shake), numbers)

    def having(self, values: Values) -> Point:
        return Point({**self.values, **values}, self.model, self.inexact)


def _blurred(value: Value, rng: np.random.Generator) -> Value:
    if isinstance(value, Block):
        return value
    return np.where(value % 1 == 0, value, value * (1 + 1e-12 * rng.uniform(-1, 1, np.shape(value))))[()]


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

    @property
    def is_closed(self) -> bool:
        """Whether every point is the same."""
        return self.pins.keys() >= self.kinds.keys() and not self.has_free_laws and not self.generic

    @property
    def has_whole_numbers(self) -> bool:
        return any(kind.whole for kind in self.kinds.values())

    def points(self, seeds: Iterable[int]) -> Iterator[Point]:
        inexact = any(each.op == "=" for each in self.conditions)
        known = {} if self.pins else self.model.points.setdefault((self.conditions, *self.kinds.items()), {})
        failures = 0
        for seed in seeds:
            if seed not in known:
                values = draw_point(self.model, self.conditions, self.kinds, self.sources, self.pins, seed)
                known[seed] = values and Point(values, self.model, inexact)
            if known[seed]:
                yield self.completed(known[seed])
            failures = 0 if known[seed] else failures + 1
            if failures == MOST_FAILURES:
                return

    def completed(self, point: Point) -> Point:
        """With the generic letters; and with an atom of its table for each variable that has no stated law."""
        values = {key: point.values[own][-1] for key, own in self.generic.items()}
        for source in self.sources if self.has_free_laws else ():
            own = source.coordinates[0]
            if not (
                source.density
                or source.index
                or own.observed in self.model.fact_names
                or own.observed in self.pins
            ):
                piece = free_piece(self.model, source, None)
                atoms = point.scope()(piece.atoms or ZERO)
                column = [each.name for each in piece.coordinates].index(own.name)
                values[own.observed] = atoms.points[atoms.rule.log_weights.argmax(), column]
        return point.having(values) if values else point

    def source_of(self, key: str) -> Source | None:
        return self.model.owner.get(self.model.random.get(self.generic.get(key, key), ""))

    def is_whole(self, key: str) -> bool:
        source = self.source_of(key)
        return self.kinds.get(key, Kind()).whole or bool(source and source.coordinates[0].discrete)

    def sign_of(self, key: str) -> int:
        return self.kinds.get(key, Kind()).sign

    def movable(self, names: Iterable[str], point: Point) -> list[str]:
        """The free numbers that can change without changing the length of a sample."""
        sizes = [size for kind in self.kinds.values() for size in (kind.length, *kind.shape)]
        fixed = pack(*sizes, *(source.size for source in self.sources)).free | {"i", "j", *self.pins}
        return [
            key
            for key in sorted(names)
            if key not in fixed and key[0] != "@" and isinstance(point.values[key], float)
        ]

    @cached_property
    def on_support(self) -> Term:
        """That the observed values are possible."""
        return all_of([support_of(source, self.model) for source in self.sources])

    @cached_property
    def outside_holes(self) -> list[Term]:
        """That each density given case by case is positive at the observed values."""
        holed = [each for each in self.sources if each.density and "cases" in each.density.ops]
        return [_at_observed(Term(">", each.density or ONE, ZERO), each, self.model) for each in holed]

    def range_of(self, key: str) -> Term:
        """The conditions on one name. Equations are left out, as the other names could move to meet them."""
        own = [each for each in self.conditions if key in each.free and each.op != "="]
        if (sign := self.sign_of(key)) and not key.endswith("[]"):
            own.append(Term(">", name(key) * terms.number(sign), ZERO))
        elif sign:
            signed = Term(">=", Term("member", name(key), name(EVERY)) * terms.number(sign), ZERO)
            own.append(terms.reduction("every", signed, EVERY, self.kinds[key].length))
        if key in self.generic and (source := self.source_of(key)):
            own.append(self.model.as_observed(source.coordinates[0].holds(name(key))))
        elif source := self.source_of(key):
            own.append(support_of(source, self.model))
        return all_of(own)

    def admits(self, scope: Scope, equations: bool = True) -> Value:
        """Where, in a scope made from one of these points, the conditions still hold."""
        kept = [each for each in self.conditions if equations or each.op != "="]
        return scope(all_of([each for each in kept if not each.free.issubset(self.pins)]))


def _for_every(condition: Term, index: str, size: Term) -> Term:
    return terms.reduction("every", substituted(condition, {index: name(EVERY)}), EVERY, size)


def support_of(source: Source, model: Model) -> Term:
    return _at_observed(source.support, source, model)


def _at_observed(condition: Term, source: Source, model: Model) -> Term:
    inside = model.as_observed(condition)
    return _for_every(inside, source.index, source.size) if source.index and inside.args else inside


def sampler_of(setting: Setting, also: Iterable[str] = ()) -> Sampler:
    """For the setting's terms, and for any names more."""
    model, wanted = setting.model, setting.whole.free.union(also)
    needs = _Needs(setting)
    conditions = needs.assumptions(wanted) + setting.reader.notes.guards + needs.index_ranges()
    generic = {}
    for key in wanted - pack(*conditions).free - setting.pins.keys():
        sample = model.observed.get(f"{key}[]", f"{key}[]")
        if sample in model.random and key not in model.needs([model.random[sample]]):
            generic[key] = sample
    names, sources = needs.closure(wanted.difference(generic).union(generic.values()), conditions)
    pins = {key: value for key, value in setting.pins.items() if key in names}
    conditions = [each for each in conditions if each.free & names - pins.keys()] + needs.tall(names)
    conditions += [support_of(each, model) for each in sources if each.coordinates[0].observed in pins]
    kinds = {key: needs.kind(key) for key in sorted(names) if key != SEED}
    kept = tuple(each for each in dict.fromkeys(conditions) if each != terms.TRUE)
    return Sampler(model, kept, kinds, tuple(sources), pins, generic, SEED in wanted)


@dataclass(frozen=True)
class _Needs:
    setting: Setting

    @cached_property
    def sizes(self) -> list[str]:
        """The samples' sizes, the first sample's first."""
        stated = map(from_sympy, self.setting.problem.symbols.sizes.values())
        return list(
            dict.fromkeys(
                key for size in (self.setting.reader.size_of("i"), *stated) for key in sorted(size.free)
            )
        )

    @cached_property
    def shapes(self) -> list[tuple[Term, ...]]:
        reader = self.setting.reader
        return [shape_of(reader, key) for key in (*reader.problem.symbols.shapes, *reader.notes.shapes)]

    def assumptions(self, wanted: frozenset[str]) -> list[Term]:
        """With those of a parameter repeated for its hat, and with the summaries in `at`."""
        setting = self.setting
        stated = [
            part for each in setting.problem.assumptions for part in terms.conjuncts(setting.stated(each))
        ]
        stated = [each for each in stated if "unknown" not in each.ops]
        for key in sorted(wanted | pack(*stated).free):
            if (base := _without_hat(key)) != key:
                stated += [substituted(each, {base: name(key)}) for each in stated if each.free == {base}]
        stated += [
            Term("=", key, value) for key, value in setting.numbers.items() if key.op != "name" or value.free
        ]
        for fact, value in setting.model.facts if SEED in wanted else ():
            if fact.op == "moment" and fact.args[0].args[0].op == "indicator" and value.free:
                stated += [Term("<", ZERO, value), Term("<", value, ONE)]
        return [self._on_every_member(each) for each in stated]

    def _on_every_member(self, condition: Term) -> Term:
        usual = ("i", "j", *self.setting.problem.symbols.sizes)
        for index, _ in terms.indices_in(condition):
            if index in usual:
                return _for_every(condition, index, self.setting.reader.size_of(index))
        return condition

    def index_ranges(self) -> list[Term]:
        """A free index stands for some member."""
        model, reader, ranges = self.setting.model, self.setting.reader, []
        for index, letter in dict.fromkeys(terms.indices_in(self.setting.whole)):
            source = model.owner.get(model.random.get(letter, letter))
            ends = shape_of(reader, letter) or (source.size if source else reader.size_of(index),)
            if index not in self.sizes:
                ranges += [Term("<=", ONE, name(index)), *(Term("<=", name(index), end) for end in ends)]
        return ranges

    def tall(self, names: set[str]) -> list[Term]:
        """Matrices are no numbers in disguise, and have more rows than all designs have columns."""
        sizes = [
            size
            for size in dict.fromkeys(size for shape in self.shapes for size in shape)
            if size.free <= names
        ]
        rows = name(self.sizes[0]) if self.sizes else None
        columns = [size for size in sizes if size != rows and (rows, size) in self.shapes]
        wide = [Term("<", Term("add", *columns), rows)] if columns and rows in sizes and rows else []
        return [Term("<=", TWO, size) for size in sizes if size.free] + wide

    def closure(self, wanted: frozenset[str], conditions: list[Term]) -> tuple[set[str], list[Source]]:
        """The names and variables that bear on the wanted names, however indirectly."""
        model, pins, names, count = self.setting.model, self.setting.pins.keys(), set(wanted), -1

        def bears(source: Source) -> bool:
            observed = {each.observed for each in source.coordinates}
            limits = source.bounded_by_parameters and observed & pins and source.free & names - pins
            return bool(observed & names or limits)

        while count < len(names):
            count, sources = len(names), list(filter(bears, model.sources))
            names.update(
                model.observed.get(key, key) for source in sources for key in (*source.free, *source.names)
            )
            names.update(*[each.free for each in conditions if each.free & names - pins])
            kinds = [self.kind(key) for key in names if key.endswith("[]") or self.shapes]
            names.update(*(size.free for kind in kinds for size in (*kind.shape, kind.length)))
        return names, list(filter(bears, model.sources))

    def kind(self, key: str) -> Kind:
        reader, symbols, letter = self.setting.reader, self.setting.problem.symbols, key.removesuffix("[]")
        known = [symbols.table[each] for each in (letter, _without_hat(letter)) if each in symbols.table]
        sign = any(each.is_nonnegative for each in known) - any(each.is_nonpositive for each in known)
        if key.endswith("[]"):
            return Kind(sign=sign, length=reader.size_of(symbols.indexed.get(letter, "i")))
        if self.shapes and (shape := shape_of(reader, key)):
            return Kind(sign=sign, shape=shape, symmetric=self._is_symmetric(key))
        if key in self.sizes:
            return Kind(True, 1, min(self.sizes.index(key), OTHER))
        if any(name(key) in shape for shape in self.shapes):
            return Kind(True, 1, COLUMNS)
        whole = key in reader.notes.whole or any(each.is_integer for each in known)
        # A writer who asks whether a count is above k means a whole number, without saying so.
        return Kind(whole or (self.setting.strict and key in reader.notes.thresholds), sign)

    def _is_symmetric(self, key: str) -> bool:
        problem, words = self.setting.problem, ("symmetric", "positive definite")
        declared = [
            each for each in problem.statements if isinstance(each, s.Declared) and each.word in words
        ]
        covariances = [argument for law in problem.matrix_laws for argument in law.law.args[1:]]
        is_said = any(t.Sym(key) in t.walk(node) for node in (*declared, *covariances))
        return is_said or key.startswith(("Sigma", "Omega"))


def _without_hat(key: str) -> str:
    accent, _, base = key.removesuffix(")").partition("(")
    return base if accent in ("hat", "tilde", "star") and base else key
