"""A problem's random variables as terms: where each lives and what its density is."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp

from derive.algebra.functions import named_law
from derive.model.families import law_of
from derive.model.law import Law
from derive.model.problem import Variable, base_of
from derive.verify.meaning.expressions import from_sympy
from derive.verify.meaning.terms import INFINITY, ONE, ZERO, Term, all_of, member, name, replaced, substituted

SEED = "@seed"
"""The name under which a point says which of all the laws with the stated moments it uses."""
LOPSIDED = 2000
"""From this seed on, such a law has very unequal weights and far-flung values."""


@dataclass(frozen=True)
class Coordinate:
    """One letter of a variable. `name` is bound inside an expectation, and `observed` has a value outside."""

    name: str
    observed: str
    lower: Term = -INFINITY
    upper: Term = INFINITY
    discrete: bool = False
    values: tuple[Term, ...] = ()

    @property
    def determined(self) -> bool:
        """Whether the other coordinates fix it, as they do the last class of a multinomial law."""
        return self.lower == self.upper and not self.values

    def changed(self, values: Mapping[str, Term]) -> Coordinate:
        lower, upper, *listed = (substituted(term, values) for term in (self.lower, self.upper, *self.values))
        return replace(self, lower=lower, upper=upper, values=tuple(listed))

    def holds(self, value: Term) -> Term:
        """That a value is within the ends."""
        ends = [] if self.determined else [(self.lower, value), (value, self.upper)]
        return all_of([Term("<=", *pair) for pair in ends if pair[0] != -INFINITY and pair[1] != INFINITY])


@dataclass(frozen=True)
class Source:
    """A variable or a sample. With no density its law is any that has the stated moments."""

    coordinates: tuple[Coordinate, ...]
    density: Term | None = None
    index: str | None = None
    size: Term = ONE
    proper: bool = True
    cdf: Term | None = None
    stands_for: Term | None = None
    """For the hidden standard normals behind a correlated vector: that vector's density at its observed value."""
    normal: tuple[Term, ...] | None = None
    """Its mean and variance, if it is normal."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(coordinate.name for coordinate in self.coordinates)

    def own(self, key: str) -> Term:
        """One of its letters as its law mentions it: `X`, or `X_i`."""
        return Term("member", name(key), name(self.index)) if self.index else name(key)

    @cached_property
    def free(self) -> frozenset[str]:
        """Its parameters, covariates and parents."""
        ends = [term for each in self.coordinates for term in (each.lower, each.upper, *each.values)]
        return Term("and", self.density or ONE, self.size, *ends).free - {*self.names, self.index}

    @cached_property
    def identical(self) -> bool:
        """Whether it is a sample whose members all have one law."""
        ends = [term for each in self.coordinates for term in (each.lower, each.upper, *each.values)]
        own = dict.fromkeys(map(self.own, self.names), ONE)
        return (
            bool(self.index)
            and self.index not in replaced(Term("pack", self.density or ONE, *ends), own.get).free
        )

    @property
    def bounded_by_parameters(self) -> bool:
        return any((each.lower.free | each.upper.free) - set(self.names) for each in self.coordinates)

    @cached_property
    def support(self) -> Term:
        return all_of([each.holds(self.own(each.name)) for each in self.coordinates])


@dataclass(frozen=True, eq=False)
class Model:
    sources: tuple[Source, ...]
    facts: tuple[tuple[Term, Term], ...] = ()
    """Stated moments and probabilities, each with its value."""
    independent: tuple[tuple[Term, ...], ...] = ()
    limits: tuple[Term, ...] = ()
    """Assumptions on variables that have no law."""
    correlated: Mapping[str, Term] = field(default_factory=dict)
    """Normal vectors with a full covariance matrix, each as a function of hidden independent ones."""
    memory: dict[Any, Any] = field(default_factory=dict, init=False)
    points: dict[Any, Any] = field(default_factory=dict, init=False)

    @cached_property
    def owner(self) -> dict[str, Source]:
        return {key: source for source in self.sources for key in source.names}

    @cached_property
    def observed(self) -> dict[str, str]:
        """Each random letter's observed one."""
        return {each.name: each.observed for source in self.sources for each in source.coordinates}

    @cached_property
    def random(self) -> dict[str, str]:
        return {observed: key for key, observed in self.observed.items()}

    def as_observed(self, term: Term) -> Term:
        return substituted(term, {key: name(self.observed[key]) for key in term.free if key in self.observed})

    def as_random(self, term: Term, names: Iterable[str] | None = None) -> Term:
        chosen = term.free if names is None else names
        return substituted(term, {key: name(self.random[key]) for key in chosen if key in self.random})

    def needs(self, names: Iterable[str]) -> list[str]:
        """The names, other than random ones, on which the laws of these variables depend."""
        pending, seen = [key for key in names if key in self.owner], set[str]()
        while pending:
            source = self.owner[pending.pop()]
            stated = () if source.density else (SEED, *self.fact_names)
            fresh = source.free.union(stated) - seen
            seen |= fresh
            pending += [key for key in fresh if key in self.owner]
        return sorted(seen.difference(self.owner))

    @cached_property
    def fact_names(self) -> frozenset[str]:
        indices = {source.index for source in self.sources}
        return frozenset(
            key for pair in self.facts for term in pair for key in term.free if key not in indices
        )


def _key(symbol: sp.Expr, sample: bool) -> str:
    return base_of(symbol).name + "[]" * sample


def source_of(variable: Variable) -> Source:
    sample = variable.index is not None
    letters = [
        (_key(r, sample), _key(o, sample)) for r, o in zip(variable.symbols, variable.observed, strict=True)
    ]
    index = None if variable.index is None else variable.index.name
    bare = Source(tuple(Coordinate(*pair) for pair in letters), None, index, from_sympy(sp.S(variable.size)))
    return with_law(bare, variable.law) if variable.law else bare


def with_law(bare: Source, law: Law, parameters: Mapping[str, Term] | None = None) -> Source:
    """Give a variable this law, with terms put in for any of the law's symbols."""
    points = [bare.own(key) for key in bare.names]
    values = {
        **(parameters or {}),
        **{symbol.name: point for symbol, point in zip(law.points, points, strict=True)},
    }
    coordinates = tuple(
        replace(
            coordinate,
            lower=from_sympy(support.lower),
            upper=from_sympy(support.upper),
            discrete=support.discrete,
            values=tuple(map(from_sympy, support.values)),
        ).changed(values)
        for coordinate, support in zip(bare.coordinates, law.supports, strict=True)
    )
    density = _tabulated(law) if law.table else from_sympy(law.density)
    if law.kind == "Jeffreys":
        density = Term("unknown", label=("Jeffreys' prior has not been derived", None))
    parameters_if_normal = law.named.parameters if law.named and law.named.family == "Normal" else ()
    cdf = None if law.cdf is None else substituted(from_sympy(law.cdf), values)
    return replace(
        bare,
        coordinates=coordinates,
        density=substituted(density, values),
        proper=law.kind == "proper",
        cdf=cdf,
        normal=tuple(substituted(from_sympy(each), values) for each in parameters_if_normal) or None,
    )


def _tabulated(law: Law) -> Term:
    rows = []
    for outcome, mass in law.table:
        same = [
            Term("=", from_sympy(p), from_sympy(value)) for p, value in zip(law.points, outcome, strict=True)
        ]
        rows += [from_sympy(mass), all_of(same)]
    return Term("cases", *rows)


@lru_cache(64)
def _general_law(family: str, parameters: int, points: int) -> Law:
    letters = [sp.Symbol(f"@p{place}", real=True) for place in range(parameters)]
    return law_of(
        named_law(family, *letters), *(sp.Symbol(f"@x{place}", real=True) for place in range(points))
    )


def with_family(bare: Source, family: str, parameters: Sequence[Term]) -> Source:
    law = _general_law(family, len(parameters), len(bare.coordinates))
    return with_law(bare, law, {f"@p{place}": value for place, value in enumerate(parameters)})


def event_source(key: str) -> Source:
    return Source((Coordinate(key, key, ZERO, ONE, True, (ZERO, ONE)),))


def vector_of(letter: str, size: Term) -> Term:
    return Term("vector", member(letter, name("@row")), ONE, size, bound=("@row",))
