"""Whether an integrand is a polynomial, in a variable or in a few functions of it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from derive.verify.evaluator.calculus import is_natural
from derive.verify.meaning.terms import Term, name

LINEAR = ("add", "neg", "matrix", "stack", "transpose", "tr", "total", "diag", "column")
MOST_MONOMIALS = 21


@dataclass
class _Counter:
    degrees: Mapping[str, float]
    others: frozenset[str] | None = None
    """If given, a part that holds none of these names counts as a feature, of degree 1."""
    features: dict[Term, None] = field(default_factory=dict)

    def __call__(self, term: Term) -> float:
        if term.free.isdisjoint(self.degrees):
            return 0
        if self._is_feature(term):
            self.features[term] = None
            return 1
        if term.op == "name":
            return self.degrees[term.label]
        if term.op in LINEAR:
            return max(map(self, term.args))
        if term.op == "mul":
            return sum(map(self, term.args))
        is_total = term.op in ("sum", "mean", "vector", "member") and self.others is None
        if (is_total or term.op in ("div", "entry")) and not any(map(self, term.args[1:])):
            return self(term.args[0])
        if term.op == "pow" and is_natural(term.args[1]):
            return self._power(term.args[0], term.args[1].label)
        if term.op in ("let", "diff") and self.others is None:
            bound = dict(zip(term.bound, map(self, term.args[1:]), strict=True))
            return _Counter({k: degree for k, degree in {**self.degrees, **bound}.items() if degree})(
                term.args[0]
            )
        return math.inf

    def _is_feature(self, term: Term) -> bool:
        if self.others is None or not term.free.isdisjoint(self.others):
            return False
        is_power = term.op == "pow" and is_natural(term.args[1])
        return term.op == "name" or (not is_power and _Counter(self.degrees)(term) > 1)

    def _power(self, base: Term, power: int) -> float:
        if base.op in ("norm", "abs", "sqrt") and power % 2 == 0 and not base.args[1:]:
            return self(base.args[0]) * (power // 2 if base.op == "sqrt" else power)
        return self(base) * power if power else 0


def degree_in(term: Term, *names: str) -> float:
    """The total degree; infinite if it is no polynomial in these names."""
    return _Counter(dict.fromkeys(names, 1))(term)


def features_of(term: Term, key: str, variables: frozenset[str]) -> tuple[tuple[Term, ...], float]:
    """Functions of one variable in which the term is a polynomial, and its degree in them."""
    degree = degree_in(term, key)
    if degree == math.inf and len(variables) > 1:
        counter = _Counter({key: 1}, variables - {key})
        found, count = counter(term), len(counter.features)
        if found < math.inf and math.comb(count + int(found), count) <= MOST_MONOMIALS:
            return tuple(counter.features), found
    return (name(key),), degree
