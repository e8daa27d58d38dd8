"""From an expectation and the sizes of its samples to the integral that gives it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from derive.verify.evaluator.scope import Scope
from derive.verify.meaning import terms
from derive.verify.meaning.model import Model, Source
from derive.verify.meaning.terms import ONE, Term, Undecided, name, pack, substituted
from derive.verify.oracle.clusters import condensed
from derive.verify.oracle.free_laws import free_piece
from derive.verify.oracle.orderings import by_orderings, factorised
from derive.verify.oracle.summaries import summarise
from derive.verify.oracle.systems import solved
from derive.verify.oracle.units import Unit, build_units, without_ties
from derive.verify.oracle.unrolling import Piece, Unroller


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

    @cached_property
    def has_inner_estimates(self) -> bool:
        """Whether the body holds an integral or expectation that varies from point to point."""
        latent = {key for unit in self.units for key in unit.names}
        return self.body.approximate and any(
            part.op in terms.COSTLY and part.free & latent for part in self.body.walk()
        )


@lru_cache(2048)
def structure(term: Term, model: Model) -> Term:
    """The names that decide which members an expectation involves."""
    sizes = {key for source in model.sources for key in source.size.free}
    return pack(
        *map(name, sorted((terms.counting_names(term.args[0]) | sizes) & term.free - model.owner.keys()))
    )


@lru_cache(1024)
def of_first_member(term: Term, model: Model) -> Term:
    """An expectation about one member of a sample of like members is the same for each of them."""
    inside = term.args[0]
    indices = {index for index, letter in terms.indices_in(inside) if letter in model.owner}
    if len(indices) != 1 or any(key.endswith("[]") for key in model.fact_names.difference(model.owner)):
        return term
    [index], marker = indices, name("@one")
    samples = [key for key in inside.free if key in model.owner and key.endswith("[]")]
    members = {Term("member", name(key), marker): ONE for key in samples if model.owner[key].identical}
    rest = terms.replaced(substituted(inside, {index: marker}), members.get)
    if any(part.op == "name" and part.label in (marker.label, *samples) for part in rest.walk()):
        return term
    return term.remade(substituted(inside, {index: ONE}), *term.args[1:])


def plan_of(term: Term, scope: Scope, shortcuts: bool) -> Plan:
    sizes = structure(term, scope.trial.model)
    bare = Scope({key: scope.values[key] for key in sizes.free}, scope.trial)
    return bare.remembered(sizes, lambda: _plan(term.args[0], bare, shortcuts), (term.args[0], shortcuts))


def _plan(inside: Term, scope: Scope, shortcuts: bool) -> Plan:
    model, targets = scope.trial.model, inside.args[2:]
    whole = frozenset(target.label for target in targets if target.op == "name")
    unroll = Unroller(scope, frozenset(key for key in whole if key.endswith("[]")))
    integrand, made = pack(*inside.args[:2]), list[Piece]()
    for source in model.sources if shortcuts else ():
        if source.names[0] not in pack(*targets).free and (
            summary := summarise(integrand, source, unroll, whole)
        ):
            integrand, made = summary[0], made + summary[1]
    body, event = map(unroll, integrand.args)
    held, settings = _held(map(unroll, targets), unroll)
    event = terms.all_of([event, *settings])
    data = [
        _log_density(source, unroll)
        for source in dict.fromkeys(model.owner[key] for key in sorted(unroll.held))
    ]
    pieces = _ancestry(pack(body, event, *data, *map(name, held)), unroll) + made
    # Atoms cannot split at a kink, so they come first and leave that to the later units.
    pieces.sort(key=lambda piece: piece.atoms is None)
    body = body if held else without_ties(body, pieces)
    if shortcuts and not held:
        pieces = by_orderings(pieces, pack(body, event))
        body = factorised(body) if sum(piece.is_continuous for piece in pieces) > 2 else body
    if shortcuts and not held and not event.args:
        pieces = condensed(pieces, body, scope)
    pieces, event = (pieces, event) if data else solved(pieces, event, held)
    units, event, constant = build_units(pieces, held, data, body, event, scope)
    unconditioned = all(key.startswith("@") for key in held) and not any(unit.equation for unit in units)
    return Plan(units, body, event, constant, held, unconditioned and all(piece.proper for piece in pieces))


def _held(targets: Iterable[Term], unroll: Unroller) -> tuple[dict[str, int], list[Term]]:
    """The names that conditions set.

    For a variable with no stated law, or a count that the other coordinates fix, the setting is an event instead.
    """
    held, events = {}, []
    for place, target in enumerate(targets):
        source, _ = unroll.source_of(target.label) if target.op == "name" else (None, None)
        lawless = source is not None and source.density is None
        if target.op != "name" or (lawless and target.label.endswith("[]")):
            raise Undecided("this condition cannot be imposed")
        last = source.coordinates[-1] if source and source.coordinates[1:] else None
        is_fixed = last is not None and last.name == target.label and last.determined and last.discrete
        key = f"@given{place}" if lawless or is_fixed else target.label
        held[key] = place
        events += [Term("=", target, name(key))] * (lawless or is_fixed)
    return held, events


def _log_density(source: Source, unroll: Unroller) -> Term:
    """Of a sample that is conditioned on whole."""
    if not (source.density and source.index and unroll.held.issuperset(source.names)):
        raise Undecided("only whole observations can be conditioned on")
    each = Term("log_size", Term("cases", source.density, source.support))
    return unroll(terms.reduction("sum", each, source.index, source.size))


def _ancestry(term: Term, unroll: Unroller) -> list[Piece]:
    """The variables that a term mentions, with their parents, parents first."""
    found, seen = list[Piece](), set[str]()

    def visit(key: str) -> None:
        source, place = unroll.source_of(key)
        if source is None or key in seen or key.endswith("[]"):
            return
        piece = (
            unroll.piece(source, place)
            if source.density
            else free_piece(unroll.scope.trial.model, source, place)
        )
        seen.update(each.name for each in piece.coordinates)
        for parent in sorted(piece.parents):
            visit(parent)
        found.append(piece)

    for key in sorted(term.free):
        visit(key)
    return found
