"""A sample of known size, written out member by member."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from derive.verify.evaluator.scope import Scope
from derive.verify.meaning import terms
from derive.verify.meaning.model import Coordinate, Source
from derive.verify.meaning.terms import ONE, REDUCTIONS, ZERO, Term, Undecided, name, number, substituted

MOST_MEMBERS = 400
TOO_LARGE = "the sample is too large for its expectation to be computed directly"


@dataclass(frozen=True)
class Piece:
    """Some variables with their joint density; or with `atoms`, a term whose value is their whole law."""

    coordinates: tuple[Coordinate, ...]
    density: Term | None = None
    atoms: Term | None = None
    proper: bool = True

    @property
    def is_continuous(self) -> bool:
        return not (self.atoms or self.coordinates[0].discrete)

    @property
    def parents(self) -> frozenset[str]:
        ends = [end for each in self.coordinates for end in (each.lower, each.upper)]
        return Term("pack", self.density or ONE, *ends).free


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

    def source_of(self, key: str) -> tuple[Source | None, int | None]:
        """The variable that a name belongs to, and which member of it that is."""
        return self.members.get(key) or (self.scope.trial.model.owner.get(key), None)

    def member(self, key: str, place: int) -> Term:
        own = f"{key[:-2]}[{place}]"
        self.members[own] = self.scope.trial.model.owner[key], place
        if len(self.members) > MOST_MEMBERS:
            raise Undecided(TOO_LARGE)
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
        if term.op in terms.EXPECTATIONS:
            return term.remade(term.args[0], *map(self, term.args[1:]))
        if term.op in REDUCTIONS or term.op == "vector":
            return self._written_out(term) if samples else term
        if any(key.endswith("[]") for key in term.bound):
            return terms.let(term, {key: self(name(key)) for key in samples})
        inside = self(term.args[0])
        if term.op in ("let", "diff") and inside.op == "add":
            return Term("add", *(term.remade(part, *map(self, term.args[1:])) for part in inside.args))
        return term.remade(*map(self, term.args))

    def _written_out(self, term: Term) -> Term:
        lower, upper, *rank = map(self.whole, term.args[1:])
        if upper - lower >= MOST_MEMBERS:
            raise Undecided(TOO_LARGE)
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
