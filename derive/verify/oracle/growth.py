"""The mean of a polynomial in the totals of a large sample, from its means in small ones.

With like members it is a polynomial in their number, so a few small samples settle it.
"""

from __future__ import annotations

import math
from fractions import Fraction

from derive.verify.evaluator.scope import Scope
from derive.verify.meaning.terms import EXPECTATIONS, ONE, ZERO, Term, name, number, pack, replaced
from derive.verify.oracle.degrees import degree_in

SMALL_ENOUGH, HIGHEST = 6, 8
GREATEST_GAIN = 1e10
"""How much extrapolating may magnify the errors of the small samples."""


def from_small_samples(term: Term, scope: Scope) -> Term | None:
    """A combination of expectations over small samples that equals this one, if there is any."""
    body, event, *targets = term.args[0].args
    owner = scope.trial.model.owner
    samples = [key for key in sorted(body.free) if key in owner and owner[key].index]
    large = [key for key in samples if (scope.whole(owner[key].size) or 0) > SMALL_ENOUGH]
    if term.op != "moment" or event.args or not large or not pack(*targets).free.isdisjoint(samples):
        return None
    size = owner[large[0]].size
    if not all(owner[key].identical for key in samples) or any(key.endswith("[]") for key in term.free):
        return None
    letters = {key for key in samples if owner[key].size == size}
    shape = _skeleton(body, size, letters)
    degree, count = degree_in(shape, "@count"), scope.whole(size) or 0
    if degree > min(HIGHEST, count - 1) or not shape.free.isdisjoint(letters):
        return None
    places = range(int(degree) + 1)
    weights = [
        math.prod((Fraction(count - j, k - j) for j in places if j != k), start=Fraction(1)) for k in places
    ]
    if sum(map(abs, weights)) > GREATEST_GAIN:
        return None
    small = (
        term.remade(pack(_over(body, size, letters, k), event, *targets), *term.args[1:]) for k in places
    )
    return Term("add", *(number(weight) * each for weight, each in zip(weights, small, strict=True)))


def _is_total(part: Term, size: Term, letters: set[str]) -> bool:
    return part.op in ("sum", "mean") and part.args[1:] == (ONE, size) and not part.free.isdisjoint(letters)


def _skeleton(body: Term, size: Term, letters: set[str], indices: frozenset[Term] = frozenset()) -> Term:
    """The body with each total as the count times its term, and without the members that totals run over."""

    def change(part: Term) -> Term | None:
        if _is_total(part, size, letters):
            return name("@count") * _skeleton(part.args[0], size, letters, indices | {name(part.bound[0])})
        if part.op == "member" and part.args[0].label in letters and part.args[1] in indices:
            return ZERO
        return part if part.free.isdisjoint(letters) else None

    found = replaced(body, change)
    # A term that uses its index as a number is not the same for every member.
    return Term("exp", name("@count")) if pack(*indices).free & found.free else found


def _over(body: Term, size: Term, letters: set[str], count: int) -> Term:
    """With the totals cut to so many members, while a mean still divides by the full size."""

    def change(part: Term) -> Term | None:
        if not _is_total(part, size, letters):
            return part if part.op in EXPECTATIONS else None
        total = Term("sum", _over(part.args[0], size, letters, count), ONE, number(count), bound=part.bound)
        return total if part.op == "sum" else total / size

    return replaced(body, change)
