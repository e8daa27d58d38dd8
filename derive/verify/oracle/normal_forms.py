"""Normal variables that are seen only through linear and quadratic forms, as in a t or F statistic.

Independent standard normals stay so when the axes are turned. The forms are measured numerically, and the axes
turned until a few normal variables and a few sums of squares are all that the forms depend on.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from derive.verify.evaluator.arithmetic import Value
from derive.verify.evaluator.blocks import is_matrix
from derive.verify.evaluator.scope import Scope
from derive.verify.meaning.model import Coordinate, Model, Source, with_family
from derive.verify.meaning.moments import moment
from derive.verify.meaning.terms import ONE, ZERO, Term, name, number, replaced, substituted
from derive.verify.oracle.degrees import degree_in
from numeric.quadratics import Quadratic, probes, turned

MOST_PROBED = 2_000_000
"""The variables times the points at which the forms are measured."""
MOST_LEFT = 3


def in_fewer_variables(term: Term, scope: Scope) -> tuple[Term, Scope] | None:
    """The same expectation, over a model that has the turned variables too."""
    model, integrand = scope.trial.model, term.args[0]
    sources = [each for each in model.sources if each.names[0] in integrand.free and _is_plain(each, model)]
    keys = [each.names[0] for each in sources]
    if (
        term.op != "moment"
        or integrand.args[2:]
        or not keys
        or any(key.startswith("@turned") for key in keys)
    ):
        return None
    if max(degree_in(p, *keys) for p in integrand.args) < math.inf:
        return None
    forms = dict[Term, str]()

    def change(part: Term) -> Term | None:
        if part.free.isdisjoint(keys):
            return part
        if part.free.issubset((*keys, *scope.values)) and degree_in(part, *keys) <= 2:
            return name(forms.setdefault(part, f"@form{len(forms)}"))
        return part if part.bound else None

    outline, normals = replaced(integrand, change), _Normals(sources, scope)
    measured = normals.measure(list(forms)) if outline.free.isdisjoint(keys) and normals.count > 2 else None
    if measured is None or (found := turned(measured)) is None or len(found[0].linear) > MOST_LEFT:
        return None
    wider, variables = _with_turned(model, found[0].ranks)
    values = dict(scope.values)
    polynomials = {
        key: _written(form, variables, values) for key, form in zip(forms.values(), found, strict=True)
    }
    body, event = substituted(outline, polynomials).args
    return (
        moment(wider, body, event),
        Scope(values, replace(scope.trial, model=wider)),
    )


def _is_plain(source: Source, model: Model) -> bool:
    """Whether it is normal and independent of everything else."""
    is_parent = any(source.names[0] in other.free for other in model.sources)
    return source.normal is not None and source.free.isdisjoint(model.owner) and not is_parent


@dataclass(frozen=True)
class _Normals:
    sources: Sequence[Source]
    scope: Scope

    @property
    def sizes(self) -> list[int]:
        """A sample has a member to spare, for `X_{n+1}`."""
        return [(self.scope.whole(each.size) or 0) + bool(each.index) for each in self.sources]

    @property
    def count(self) -> int:
        return sum(self.sizes)

    def measure(self, forms: list[Term]) -> list[Quadratic] | None:
        """Each form, as a function of the standardised variables."""
        is_curved = max(degree_in(form, *(each.names[0] for each in self.sources)) for form in forms) > 1
        if self.count ** (2 + is_curved) > 2 * MOST_PROBED:
            return None
        scores = probes(self.count, is_curved)
        self.scope.spend(scores.size)
        heights = list(map(self.scope.having(self._at(scores), 1), forms))
        if any(map(is_matrix, heights)) or not all(np.isfinite(each).all() for each in heights):
            return None
        return [Quadratic.through(np.broadcast_to(each, scores.shape[1:]), self.count) for each in heights]

    def _at(self, scores: np.ndarray) -> Mapping[str, Value]:
        values = {}
        for source, block in zip(self.sources, np.split(scores, np.cumsum(self.sizes)), strict=False):
            members = self.scope.having({source.index or "": np.arange(1.0, len(block) + 1)}, 1)
            mean, variance = (np.reshape(members.number(each), (-1, 1)) for each in source.normal or ())
            rows = mean + np.sqrt(variance) * block
            values[source.names[0]] = rows if source.index else rows[0]
        return values


@lru_cache(64)
def _with_turned(model: Model, ranks: tuple[int, ...]) -> tuple[Model, list[Term]]:
    """A rank of 0 stands for a standard normal variable, and any other for a sum of so many squares of them."""
    keys = [f"@turned{len(model.sources) + place}" for place in range(len(ranks))]
    laws = [("ChiSquared", [number(rank)]) if rank else ("Normal", [ZERO, ONE]) for rank in ranks]
    sources = [
        with_family(Source((Coordinate(key, f"{key} seen"),)), *law)
        for key, law in zip(keys, laws, strict=True)
    ]
    return replace(model, sources=(*model.sources, *sources)), list(map(name, keys))


def _written(form: Quadratic, variables: list[Term], values: dict[str, Value]) -> Term:
    """Its coefficients are names, put among the `values`, so that one plan serves every point."""
    products = [(form.constant, ONE), *zip(form.linear, variables, strict=True)]
    products += [(size, variables[j] * variables[k]) for (j, k), size in np.ndenumerate(form.square)]
    parts = []
    for size, product in products:
        if size:
            values[key := f"@coefficient{len(values)}"] = np.float64(size)
            parts.append(name(key) * product)
    return Term("add", ZERO, *parts)
