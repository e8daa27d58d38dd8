"""Reductions over very many observations: in NumPy, but handed back with the digits that later steps need."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from derive.verify.evaluator.arithmetic import Value, doubles
from derive.verify.evaluator.blocks import mapped
from derive.verify.evaluator.operations import signed_log
from derive.verify.evaluator.reductions import over_index
from derive.verify.evaluator.scope import Kept, Scope, Trial, operation
from derive.verify.meaning.terms import REDUCTIONS, Term, name, pack, replaced
from derive.verify.oracle.degrees import degree_in


def in_bulk(term: Term, samples: set[str]) -> Term:
    """Mark the parts that read these samples, which stay doubles whatever the precision."""

    def change(part: Term) -> Term | None:
        reads = part.op in (*REDUCTIONS, "member", "vector") and not part.free.isdisjoint(samples)
        return Term("bulk", part) if reads else part if part.op in ("moment", "density") else None

    return replaced(term, change)


@operation("bulk")
def _bulk(wrapper: Term, scope: Scope) -> Value:
    [term], numbers = wrapper.args, scope.numbers
    if scope.is_batched(term.free):
        return scope.one_by_one(wrapper, _bulk)
    plain = Scope({key: mapped(doubles, scope.values[key]) for key in term.free}, Trial(scope.trial.model))
    if term.op == "prod":
        sign, size = _once(term, plain, lambda: signed_log(term, plain))
        return numbers.functions["exp"](numbers.of(size)) * int(sign)
    if term.op in ("sum", "mean") and (mean := _mean_of_quadratic(term, scope, plain)) is not None:
        return mean * (scope(term.args[2]) - scope(term.args[1]) + 1) if term.op == "sum" else mean
    return mapped(numbers.of, _once(term, plain, lambda: plain(term)))


def _once(term: Term, plain: Scope, compute: Callable[[], Kept]) -> Kept:
    """Whatever the precision, and whichever line asks. Data are known by identity, and kept so that it lasts."""
    data = [plain.values[key] for key in sorted(term.free) if key.endswith("[]")]
    numbers = pack(*(name(key) for key in sorted(term.free) if not key.endswith("[]")))
    return plain.remembered(numbers, lambda: (compute(), data), (term, *map(id, data)))[0]


def _mean_of_quadratic(term: Term, scope: Scope, plain: Scope) -> Value | None:
    """From the data's centred moments, so that 1e9 plus a little loses nothing. None if it is no quadratic."""
    index, letters, inner = term.bound[0], dict[Term, str](), dict[Term, str]()

    def change(part: Term) -> Term | None:
        if part.op == "member" and part.args[1] == name(index):
            return name(letters.setdefault(part, f"@letter{len(letters)}"))
        if part.op in (*REDUCTIONS, "member") and index not in part.free:
            return name(inner.setdefault(part, f"@inner{len(inner)}"))
        return None

    body = replaced(term.args[0], change)
    if index in body.free or body.ops & REDUCTIONS or degree_in(body, *letters.values()) > 2:
        return None
    scope = scope.having({key: scope(Term("bulk", part)) for part, key in inner.items()})
    columns = Term("centred", pack(*letters), *term.args[1:], bound=term.bound)
    centres, means, products = _once(columns, plain, lambda: _centred_moments(columns, plain))

    def at(*raised: int) -> Value:
        """The body at the centre, with 1 added to a letter each time that it is listed."""
        values = (Fraction(centre) + raised.count(place) for place, centre in enumerate(centres))
        return scope.having(dict(zip(letters.values(), map(scope.numbers.exact, values), strict=True)))(body)

    mean = at()
    for j, row in enumerate(products):
        mean += (2 * at(j) - (3 * at() + at(j, j)) / 2) * means[j]
        mean += sum((at(j, k) - at(j) - at(k) + at()) / 2 * product for k, product in enumerate(row))
    return mean


def _centred_moments(term: Term, plain: Scope) -> tuple[list[float], list[float], list[list[float]]]:
    """A centre for each column, and the means of the deviations from it and of their products."""
    lower, upper = (plain.whole(limit) or 0 for limit in term.args[1:])
    columns = list(map(over_index(term, plain, lower, upper), term.args[0].args))
    centres = [float(column[0] + (column - column[0]).mean()) for column in columns]
    centred = [column - centre for column, centre in zip(columns, centres, strict=True)]
    products = [[float((first * second).mean()) for second in centred] for first in centred]
    return centres, [float(each.mean()) for each in centred], products
