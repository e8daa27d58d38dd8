"""An expectation as an iterated integral: one unit for each variable, with all that its rule must know."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from derive.verify.evaluator.calculus import kinks
from derive.verify.evaluator.scope import Scope
from derive.verify.meaning import terms
from derive.verify.meaning.model import Coordinate
from derive.verify.meaning.terms import INFINITY, ONE, TWO, ZERO, Term, all_of, let, name, pack, substituted
from derive.verify.oracle.degrees import features_of
from derive.verify.oracle.unrolling import Piece

X = "@x"
"""Each unit's own name in its rule, so that the members of a sample share one rule."""
MOST_PROJECTED = 8
FLAT_IN_PLACES = ("max", "min", "combine", "cases", "indicator", "floor", "ceiling")


@dataclass(frozen=True)
class Unit:
    """Its terms are in X."""

    names: tuple[str, ...]
    range: Coordinate
    log_weight: Term = ZERO
    guide: Term = ZERO
    """Large where the weight is, as far as that can be told before the later units are known."""
    edges: tuple[Term, ...] = ()
    """Where these vanish, the weight may jump or bend."""
    kinks: tuple[Term, ...] = ()
    """Likewise for what is integrated."""
    equation: Term | None = None
    """A condition that vanishes at single values of this unit, which are then its only nodes."""
    atoms: Term | None = None
    features: tuple[Term, ...] = ()
    degree: float = math.inf
    """The integrand's, as a polynomial in the features."""

    @cached_property
    def key(self) -> Term:
        """Everything that decides its rule."""
        own = self.range
        ends, weights = (
            pack(own.lower, own.upper, *own.values),
            pack(self.log_weight, self.guide, self.equation or ONE),
        )
        parts = (pack(*self.edges, *self.kinks), ends, weights, pack(*self.features))
        return self.atoms or Term("unit", pack(*parts), label=(own.discrete, self.degree), bound=(X,))

    @property
    def on_points(self) -> bool:
        return bool(self.range.discrete or self.range.determined or self.atoms or self.equation)

    @property
    def dense(self) -> bool:
        """Whether it takes a full rule on a continuum."""
        return not self.on_points and self.degree == math.inf

    @cached_property
    def bare(self) -> Unit:
        """For drawing from, which takes no knowledge of the integrand."""
        return replace(self, kinks=(), features=(), degree=math.inf)


@dataclass(frozen=True)
class Integrand:
    """What is integrated, against which log weights."""

    body: Term
    factors: Sequence[Term]
    telling: Sequence[Term]
    """The factors that say something of an earlier variable: those of data, and joint densities."""
    equations: dict[str, Term]
    latent: frozenset[str]


def log_factor(piece: Piece, held: Collection[str]) -> Term:
    fixed = all_of([each.holds(name(each.name)) for each in piece.coordinates if each.name in held])
    density = piece.density or ONE
    # Naming the variables ties the factor to them even where the density is flat.
    letters = (name(each.name) for each in piece.coordinates)
    return Term("log_size", Term("cases", density, fixed) if fixed.args else density, *letters)


def build_units(
    pieces: Sequence[Piece],
    held: Collection[str],
    data: Sequence[Term],
    body: Term,
    event: Term,
    scope: Scope,
) -> tuple[tuple[Unit, ...], Term, Term]:
    """The units in the order of integration, what is left of the event, and the log of the constant factor."""
    free = [(piece, each) for piece in pieces for each in piece.coordinates if each.name not in held]
    factors = {piece: log_factor(piece, held) for piece in pieces if piece.density}
    telling = [
        f for piece, f in factors.items() if piece.coordinates[1:] or piece.coordinates[0].name in held
    ]
    continuous = [each.name for piece, each in free if not (each.discrete or each.determined or piece.atoms)]
    equations, event = _equations(event, continuous)
    integrand = Integrand(
        Term("cases", body, event) if event.args else body,
        [*data, *factors.values()],
        [*data, *telling],
        equations,
        frozenset(each.name for _, each in free),
    )
    units = []
    for place, (piece, each) in enumerate(free):
        if piece.atoms is None:
            units.append(_unit(each, [later for _, later in free[place + 1 :]], integrand, scope))
        elif each is piece.coordinates[0]:
            units.append(Unit(tuple(own.name for own in piece.coordinates), each, atoms=piece.atoms))
    constant = [factor for factor in integrand.factors if factor.free.isdisjoint(integrand.latent)]
    return tuple(units), event, Term("add", ZERO, *constant)


def single_unit(own: Coordinate, density: Term, scope: Scope, body: Term = ZERO) -> Unit:
    """The full rule for one law in X, split at the kinks of the body too."""
    [unit], _, _ = build_units([Piece((replace(own, name=X),), density)], (), (), body, terms.TRUE, scope)
    return replace(unit, features=(), degree=math.inf)


def _unit(own: Coordinate, later: list[Coordinate], integrand: Integrand, scope: Scope) -> Unit:
    key, later_names = own.name, {each.name for each in later}
    mine = [factor for factor in integrand.factors if key in factor.free]
    ready = [factor for factor in mine if factor.free.isdisjoint(later_names)]
    guesses = [
        _typical(factor, later) for factor in mine if factor in integrand.telling and factor not in ready
    ]
    widths = [each.upper - each.lower for each in later if key in each.lower.free | each.upper.free]
    equations = [each for each in integrand.equations.values() if key in each.free]
    is_leaf = len(ready) == len(mine) and not widths and not equations
    features, degree = features_of(integrand.body, key, integrand.latent) if is_leaf else ((), math.inf)

    def marked(parts: Sequence[Term]) -> tuple[Term, ...]:
        return tuple(substituted(part, {key: name(X)}) for part in parts)

    def breaks(parts: Sequence[Term], extra: Sequence[Term] = ()) -> tuple[Term, ...]:
        if own.discrete:
            return ()
        found = [*(kink for part in parts for kink in kinks(part, integrand.latent, scope)), *extra]
        return marked([edge for edge in _projected(found, later) if key in edge.free])

    is_polynomial = degree < math.inf and features == (name(key),)
    return Unit(
        (key,),
        own,
        log_weight=Term("add", ZERO, *marked(ready)),
        guide=Term("add", ZERO, *marked(ready + guesses)),
        edges=breaks([*mine, *widths], widths),
        kinks=()
        if is_polynomial
        else breaks([integrand.body, *(Term("=", each, ZERO) for each in equations)]),
        equation=marked([integrand.equations[key]])[0] if key in integrand.equations else None,
        features=marked(features),
        degree=degree,
    )


def _moving(term: Term) -> frozenset[str]:
    """The names that move the term continuously, not only through a condition or a rounding."""
    if term.op in terms.COMPARISONS or term.op in ("floor", "ceiling", "sign"):
        return frozenset()
    return term.free if not term.args or term.bound else frozenset().union(*map(_moving, term.args))


def without_ties(body: Term, pieces: Sequence[Piece]) -> Term:
    """A smooth function of continuous variables equals any one value with probability 0."""
    continuous = {
        each.name for piece in pieces for each in piece.coordinates if not (each.discrete or piece.atoms)
    }

    others = {each.name for piece in pieces for each in piece.coordinates} - continuous

    def change(part: Term) -> Term | None:
        if part.op in ("=", "!=") and part.free.isdisjoint(others):
            left, right = (_moving(side) & continuous for side in part.args)
            if left != right and pack(*part.args).ops.isdisjoint((*terms.KINKED, "combine")):
                return Term("or" if part.op == "=" else "and")
        return part if part.bound or part.free.isdisjoint(continuous) else None

    return terms.replaced(body, change) if "indicator" in body.ops else body


def _equations(event: Term, continuous: list[str]) -> tuple[dict[str, Term], Term]:
    """Equalities that have no probability are solved, each for the last continuous variable in it."""
    equations, rest = {}, []
    for part in terms.conjuncts(event):
        moving = [key for key in continuous if key in _moving(pack(*part.args))] if part.op == "=" else []
        if not moving:
            rest.append(part)
        elif moving[-1] in equations or not part.ops.isdisjoint(FLAT_IN_PLACES):
            raise terms.Undecided("this condition has probability 0 and cannot be imposed")
        else:
            equations[moving[-1]] = part.args[0] - part.args[1]
    return equations, all_of(rest)


def _typical(term: Term, later: list[Coordinate]) -> Term:
    """With some value inside its range for each later variable."""
    for each in reversed(later):
        below, above = each.lower != -INFINITY, each.upper != INFINITY
        inside = each.lower + ONE if below else each.upper - ONE if above else ZERO
        term = let(term, {each.name: (each.lower + each.upper) / TWO if below and above else inside})
    return term


def _reaches(edge: Term, end: Term) -> bool:
    """Only a maximum or a minimum stays finite at an infinite end."""
    return end not in (INFINITY, -INFINITY) or not edge.ops.isdisjoint(("max", "min", "combine"))


def _projected(edges: list[Term], later: list[Coordinate]) -> list[Term]:
    """A kink that a later variable moves leaves its mark where it meets that variable's ends, or turns at 0."""
    for each in reversed(later):
        turns = name(each.name) in edges and each.lower != ZERO
        ends = each.values or (each.lower, each.upper, *[ZERO] * turns)
        moved = [edge for edge in dict.fromkeys(edges) if each.name in edge.free][:MOST_PROJECTED]
        edges = [edge for edge in edges if each.name not in edge.free]
        edges += [let(edge, {each.name: end}) for edge in moved for end in ends if _reaches(edge, end)]
    return list(dict.fromkeys(edges))
