"""An expectation at a small sample size, written out as an integral over single numbers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from derive.verify.calculus import is_natural, kinks
from derive.verify.model import Coordinate, Source
from derive.verify.scope import Scope
from derive.verify.terms import (
    COMPARISONS,
    INFINITY,
    ONE,
    REDUCTIONS,
    TWO,
    ZERO,
    Term,
    Undecided,
    all_of,
    conjuncts,
    let,
    name,
    number,
    reduction,
    substituted,
)  # fmt: skip

X = "@x"
"""Each unit's own name in its rule, so that the members of a sample share one rule."""
MOST_MEMBERS = 400
LINEAR = ("add", "neg", "matrix", "stack", "transpose", "tr", "total", "diag", "column")


@dataclass(frozen=True)
class Piece:
    """Some variables with their joint density; or with `atoms`, a term whose value is their whole law."""

    coordinates: tuple[Coordinate, ...]
    density: Term | None = None
    atoms: Term | None = None
    proper: bool = True

    @property
    def parents(self) -> frozenset[str]:
        ends = [end for each in self.coordinates for end in (each.lower, each.upper)]
        return Term("pack", self.density or ONE, *ends).free


@dataclass(frozen=True)
class Unit:
    """One step of the iterated integral. Its terms are in X."""

    names: tuple[str, ...]
    range: Coordinate
    log_weight: Term = ZERO
    guide: Term = ZERO
    """Large where the integrand is, as far as that can be told before the later units are known."""
    edges: tuple[Term, ...] = ()
    equation: Term | None = None
    """A condition that vanishes at single values of this unit, which are then its only nodes."""
    atoms: Term | None = None
    features: tuple[Term, ...] = ()
    degree: float = math.inf
    """The integrand's, as a polynomial in the features."""
    key: Term = field(init=False)

    def __post_init__(self) -> None:
        own = self.range
        parts = (own.lower, own.upper, *own.values, self.log_weight, self.guide, *self.edges, *self.features)
        label = (own.discrete, self.degree, len(self.edges))
        object.__setattr__(self, "key", self.atoms or Term("unit", *parts, self.equation or ONE, label=label))

    @property
    def dense(self) -> bool:
        """Whether it takes a full rule on a continuum."""
        few = self.range.discrete or self.range.determined or self.atoms or self.equation
        return not few and self.degree == math.inf


@dataclass(frozen=True)
class Plan:
    units: tuple[Unit, ...]
    body: Term
    event: Term
    log_constant: Term
    settings: Mapping[str, int]
    """The names that are held, each with the place of its value among those conditioned on."""
    normalised: bool
    """Whether the weights must add to 1."""


@dataclass
class Unroller:
    """Writes reductions out, and gives each member of a sample a name of its own, such as `X[2]`."""

    scope: Scope
    held: frozenset[str]
    """Samples that are conditioned on whole; they stay arrays."""
    members: dict[str, tuple[Source, int]] = field(default_factory=dict)
    done: dict[Term, Term] = field(default_factory=dict)

    def __call__(self, term: Term) -> Term:
        if not any(key.endswith("[]") and key in self.scope.trial.model.owner for key in term.free):
            return term
        if term not in self.done:
            self.done[term] = self._unroll(term)
        return self.done[term]

    def whole(self, term: Term) -> int:
        value = self.scope.whole(term)
        if value is None:
            raise Undecided("a size or an index is not a whole number")
        return value

    def member(self, key: str, place: int) -> Term:
        own = f"{key[:-2]}[{place}]"
        self.members[own] = self.scope.trial.model.owner[key], place
        if len(self.members) > MOST_MEMBERS:
            raise Undecided("the sample is too large for its expectation to be computed directly")
        return name(own)

    def _unroll(self, term: Term) -> Term:
        owner = self.scope.trial.model.owner
        samples = [
            key for key in sorted(term.free) if key.endswith("[]") and key in owner and key not in self.held
        ]
        if term.op == "name":
            places = range(1, self.whole(owner[term.label].size) + 1)
            return Term("stack", *(self.member(term.label, k) for k in places)) if samples else term
        if (
            term.op == "member"
            and term.args[0].label in owner
            and term.args[1].free.issubset(self.scope.values)
        ):
            key, place = term.args[0].label, self.whole(term.args[1])
            return self.member(key, place) if samples or place > self.whole(owner[key].size) else term
        if term.op in ("moment", "density"):
            return term.remade(term.args[0], *map(self, term.args[1:]))
        if term.op in REDUCTIONS or term.op == "vector":
            return self._written_out(term) if samples else term
        if any(key.endswith("[]") for key in term.bound):
            return let(term, {key: self(name(key)) for key in samples})
        inside = self(term.args[0])
        if term.op in ("let", "diff") and inside.op == "add":
            return Term("add", *(term.remade(part, *map(self, term.args[1:])) for part in inside.args))
        return term.remade(*map(self, term.args))

    def _written_out(self, term: Term) -> Term:
        lower, upper, *rank = map(self.whole, term.args[1:])
        parts = [self(substituted(term.args[0], {term.bound[0]: number(k)})) for k in range(lower, upper + 1)]
        if term.op == "vector":
            return Term("matrix", *parts, label=1)
        if term.op == "prod":
            return Term("mul", *parts or [ONE])
        if term.op in ("sum", "mean"):
            total = Term("add", *parts or [ZERO])
            return total if term.op == "sum" else total / number(len(parts))
        return Term("combine", *parts, label=(term.op, *rank))

    def piece(self, source: Source, place: int | None) -> Piece:
        """One member of a sample, or a single variable, with its law written out."""
        at = {source.index: number(place)} if source.index and place else {}

        def written(term: Term) -> Term:
            return self(substituted(term, at))

        coordinates = tuple(
            replace(
                each,
                name=self.member(each.name, place).label if place else each.name,
                lower=written(each.lower),
                upper=written(each.upper),
                values=tuple(map(written, each.values)),
            )
            for each in source.coordinates
        )
        return Piece(coordinates, written(source.density or ONE), proper=source.proper)


def degree_in(
    term: Term, degrees: Mapping[str, float], features: list[Term] | None, others: frozenset[str]
) -> float:
    """The term's degree in some names. Given a list, a part in one unit alone is noted there as a feature."""
    if term.free.isdisjoint(degrees):
        return 0
    alone = features is not None and term.free.isdisjoint(others)
    is_power = term.op == "pow" and is_natural(term.args[1])
    if features is not None and alone and not is_power and degree_in(term, degrees, None, others) > 1:
        features.append(term)
        return 1

    def inner(part: Term) -> float:
        return degree_in(part, degrees, features, others)

    if term.op == "name":
        if features is not None:
            features.append(term)
        return degrees[term.label]
    if term.op in LINEAR:
        return max(map(inner, term.args))
    if term.op == "mul":
        return sum(map(inner, term.args))
    if term.op in ("div", "entry") and all(part.free.isdisjoint(degrees) for part in term.args[1:]):
        return inner(term.args[0])
    if term.op == "pow" and is_natural(term.args[1]):
        base, power = term.args[0], term.args[1].label
        if base.op in ("norm", "abs", "sqrt") and power % 2 == 0 and not base.args[1:]:
            return inner(base.args[0]) * (power // 2 if base.op == "sqrt" else power)
        return inner(base) * power if power else 0
    if term.op in ("let", "diff") and features is None:
        bound = {
            key: degree
            for key, value in zip(term.bound, term.args[1:], strict=True)
            if (degree := inner(value))
        }
        kept = {key: degree for key, degree in degrees.items() if key not in term.bound}
        return degree_in(term.args[0], kept | bound, None, others)
    return math.inf


def smooth_names(term: Term) -> frozenset[str]:
    """The names that move the term continuously, not only through a condition or a rounding."""
    if term.op in COMPARISONS or term.op in ("floor", "ceiling", "sign"):
        return frozenset()
    return term.free if not term.args or term.bound else frozenset().union(*map(smooth_names, term.args))


def held_sample(source: Source, unroll: Unroller) -> Term:
    """The log density of a sample that is conditioned on whole."""
    assert source.density is not None and source.index is not None
    each = Term("log_size", Term("cases", source.density, source.support))
    return unroll(reduction("sum", each, source.index, source.size))


def build_units(
    pieces: list[Piece], held: Mapping[str, int], factors: list[Term], body: Term, event: Term, scope: Scope
) -> tuple[tuple[Unit, ...], Term, Term]:
    """The units in the order of integration, what is left of the event, and the log of the constant factor."""
    steps = [
        (piece, each)
        for piece in pieces
        for each in (piece.coordinates[:1] if piece.atoms else piece.coordinates)
        if each.name not in held
    ]
    names = [
        tuple(c.name for c in piece.coordinates) if piece.atoms else (each.name,) for piece, each in steps
    ]
    latent = frozenset(key for group in names for key in group)
    observed = list(factors)
    factors = [*factors]
    for piece in pieces:
        if piece.density is not None:
            fixed = [each.holds(name(each.name)) for each in piece.coordinates if each.name in held]
            inside = Term("cases", piece.density, all_of(fixed)) if fixed else piece.density
            # Naming the variables ties the factor to them even where the density is flat.
            factors.append(Term("log_size", inside, *(name(each.name) for each in piece.coordinates)))
            observed += factors[-1:] if fixed or len(piece.coordinates) > 1 else []
    continuous = [each.name for piece, each in steps if not (each.discrete or each.determined or piece.atoms)]
    equations, event = _equations(event, continuous)
    integrand = Term("cases", body, event) if event.args else body
    units = []
    for place, (piece, each) in enumerate(steps):
        if piece.atoms:
            units.append(Unit(names[place], each, atoms=piece.atoms))
            continue
        later = [step[1] for step in steps[place + 1 :]]
        later_names = frozenset(key for group in names[place + 1 :] for key in group)
        mine = [factor for factor in factors if each.name in factor.free]
        own = [factor for factor in mine if factor.free.isdisjoint(later_names)]
        guide = [_typical(factor, later) for factor in observed if factor in mine and factor not in own]
        widths = [step.upper - step.lower for step in later if each.name in step.lower.free | step.upper.free]
        features, degree = [name(each.name)], math.inf
        if len(own) == len(mine) and not widths and all(each.name not in e.free for e in equations.values()):
            features, degree = _polynomial(integrand, each.name, latent)
        edges = (
            []
            if each.discrete
            else _edges([integrand, *mine], [*widths, *equations.values()], each, later, latent, scope)
        )
        mark = {each.name: name(X)}

        def marked(terms: list[Term], mark: dict[str, Term] = mark) -> list[Term]:
            return [substituted(term, mark) for term in terms]

        units.append(
            Unit(
                names[place],
                each,
                Term("add", ZERO, *marked(own)),
                Term(
                    "add", ZERO, *marked(own + [term for term in guide if term.free.isdisjoint(later_names)])
                ),
                tuple(marked(edges)),
                marked([equations[each.name]])[0] if each.name in equations else None,
                features=tuple(marked(features)),
                degree=degree,
            )
        )
    return (
        tuple(units),
        event,
        Term("add", ZERO, *(factor for factor in factors if factor.free.isdisjoint(latent))),
    )


def _polynomial(integrand: Term, key: str, latent: frozenset[str]) -> tuple[list[Term], float]:
    degree = degree_in(integrand, {key: 1}, None, latent)
    if degree < math.inf or len(latent) == 1:
        return [name(key)], degree
    features: list[Term] = []
    degree = degree_in(integrand, {key: 1}, features, latent - {key})
    features = list(dict.fromkeys(features))
    few = degree < math.inf and math.comb(len(features) + int(degree), len(features)) <= 21
    return (features, degree) if few else ([name(key)], math.inf)


def _equations(event: Term, continuous: list[str]) -> tuple[dict[str, Term], Term]:
    """Equalities that have no probability are solved, each for the last continuous variable in it."""
    equations, rest = {}, []
    for part in conjuncts(event):
        moving = [key for key in continuous if key in smooth_names(Term("pack", *part.args))]
        if part.op != "=" or not moving:
            rest.append(part)
        elif moving[-1] in equations:
            raise Undecided("two conditions of probability 0 cannot be imposed together")
        else:
            equations[moving[-1]] = part.args[0] - part.args[1]
    return equations, all_of(rest)


def _typical(term: Term, later: list[Coordinate]) -> Term:
    for each in reversed(later):
        below, above = each.lower != -INFINITY, each.upper != INFINITY
        inside = each.lower + ONE if below else each.upper - ONE if above else ZERO
        term = let(term, {each.name: (each.lower + each.upper) / TWO if below and above else inside})
    return term


def _edges(
    terms: list[Term],
    extra: list[Term],
    own: Coordinate,
    later: list[Coordinate],
    latent: frozenset[str],
    scope: Scope,
) -> list[Term]:
    """Kinks in this unit. One that a later unit moves leaves its mark where it meets that unit's ends."""
    edges = list(dict.fromkeys([*(kink for term in terms for kink in kinks(term, latent, scope)), *extra]))
    for each in reversed(later):
        ends = each.values or [
            end for end in (each.lower, each.upper) if "constant" not in end.ops or end.free
        ]
        moved = [edge for edge in edges if each.name in edge.free]
        edges = [edge for edge in edges if each.name not in edge.free]
        edges += [let(edge, {each.name: end}) for edge in moved[:8] for end in ends]
    return [edge for edge in dict.fromkeys(edges) if own.name in edge.free]
