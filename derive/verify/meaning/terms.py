"""What a tree means once its definitions are put in and its indices are explicit.

A name ending in `[]` holds a whole sample or covariate, so that `x` and `x_i` never clash.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

REDUCTIONS = frozenset({"sum", "prod", "mean", "least", "greatest", "median", "order", "every"})
COMPARISONS = frozenset({"=", "!=", "<", "<=", ">", ">="})
EXPECTATIONS = frozenset({"moment", "density"})
COSTLY = EXPECTATIONS | {"integral", "series", "limit"}
KINKED = COMPARISONS | {"abs", "sign", "max", "min", "floor", "ceiling"}
APPROXIMATE = COSTLY | {"end", "CDF", "Quantile", "in_doubles"}
"""Operations that are computed in double precision, whatever precision is asked for."""


class Undecided(Exception):
    """The verifier cannot give this a value. The message says why."""


class Term:
    """`op(*args)`, with the names in `bound` bound inside the first argument.

    Equal terms are one object, so they hash and compare at no cost.
    """

    __slots__ = ("op", "args", "label", "bound", "free", "ops", "__weakref__")
    op: str
    args: tuple[Term, ...]
    label: Any
    bound: tuple[str, ...]
    free: frozenset[str]
    ops: frozenset[str]

    def __new__(cls, op: str, *args: Term, label: Any = None, bound: tuple[str, ...] = ()) -> Term:
        key = (op, args, label, bound)
        if (term := _made.get(key)) is not None:
            return term
        term = super().__new__(cls)
        term.op, term.args, term.label, term.bound = key
        frees = [argument.free for argument in args]
        if bound:
            frees[0] = frees[0].difference(bound)
        term.free = frozenset((label,) if op == "name" else ()).union(*frees)
        term.ops = frozenset((op,)).union(*[argument.ops for argument in args])
        return _made.setdefault(key, term)

    def __repr__(self) -> str:
        parts = [*([] if self.label is None else [self.label]), *self.bound, *self.args]
        return (
            str(self.label) if self.op in ("name", "number") else f"{self.op}({', '.join(map(str, parts))})"
        )

    def __add__(self, other: Term) -> Term:
        return Term("add", self, other)

    def __neg__(self) -> Term:
        return Term("neg", self)

    def __sub__(self, other: Term) -> Term:
        return Term("add", self, -other)

    def __mul__(self, other: Term) -> Term:
        return Term("mul", self, other)

    def __truediv__(self, other: Term) -> Term:
        return Term("div", self, other)

    def __pow__(self, other: Term) -> Term:
        return Term("pow", self, other)

    @property
    def approximate(self) -> bool:
        return not self.ops.isdisjoint(APPROXIMATE)

    def remade(self, *args: Term) -> Term:
        return self if args == self.args else Term(self.op, *args, label=self.label, bound=self.bound)

    def walk(self) -> Iterator[Term]:
        yield self
        for argument in self.args:
            yield from argument.walk()


_made: WeakValueDictionary[tuple[Any, ...], Term] = WeakValueDictionary()


def name(text: str) -> Term:
    return Term("name", label=text)


def number(value: int | Fraction) -> Term:
    return Term("number", label=value.numerator if value.denominator == 1 else value)


def member(letter: str, index: Term) -> Term:
    return Term("member", name(f"{letter}[]"), index)


def unknown(reason: str, identity: object = None) -> Term:
    """Something with no value. It may still cancel against itself in a proof."""
    return Term("unknown", label=(reason, identity))


ZERO, ONE, TWO = number(0), number(1), number(2)
INFINITY = Term("constant", label="oo")
TRUE = Term("and")


def let(body: Term, values: Mapping[str, Term]) -> Term:
    used = {key: value for key, value in values.items() if key in body.free and value != name(key)}
    return Term("let", body, *used.values(), bound=tuple(used)) if used else body


def replaced(term: Term, change: Callable[[Term], Term | None]) -> Term:
    """Replace subterms, outermost first, wherever `change` offers another."""
    return change(term) or term.remade(*[replaced(argument, change) for argument in term.args])


def assign(body: Term, target: Term, value: Term) -> Term:
    """The body where `target` has this value. It may be a name, `sigma^2`, `x_1` or a whole subterm."""
    if target.op == "name":
        return let(body, {target.label: value})
    if target.op == "pow" and target.args[0].op == "name" and target.args[1].op == "number":
        base, exponent = target.args
        return assign(body, base, Term("same_sign", value ** (ONE / exponent), base))
    if target.op == "member":
        sample, index = target.args
        return assign(body, sample, Term("put", sample, index, value))
    if target.op == "vector" and target.args[0].op == "member":
        return assign(body, target.args[0].args[0], Term("column", value))
    if target.op == "transpose":
        return assign(body, target.args[0], Term("transpose", value))
    marked = replaced(body, lambda part: name("@target") if part == target else None)
    if marked == body and not body.free.isdisjoint(target.free):
        return unknown("it is not clear what is held fixed while the variable moves", (body, target, value))
    return let(marked, {"@target": value})


def derivative(body: Term, target: Term) -> Term:
    moving = f"@d{sum(part.op == 'diff' for part in body.walk())}"
    return Term("diff", assign(body, target, name(moving)), target, bound=(moving,))


def all_of(conditions: list[Term]) -> Term:
    kept = [condition for condition in conditions if condition != TRUE]
    return kept[0] if len(kept) == 1 else Term("and", *kept)


def conjuncts(condition: Term) -> list[Term]:
    return (
        [part for each in condition.args for part in conjuncts(each)]
        if condition.op == "and"
        else [condition]
    )


def substituted(term: Term, values: Mapping[str, Term]) -> Term:
    """Put terms in for free names. An index that would capture one of them is renamed."""
    return _substituted(term, tuple(pair for pair in values.items() if pair[0] in term.free))


@lru_cache(20_000)
def _substituted(term: Term, pairs: tuple[tuple[str, Term], ...]) -> Term:
    values = dict(pairs)
    if term.free.isdisjoint(values):
        return term
    if term.op == "name":
        return values[term.label]
    if not term.bound:
        return term.remade(*[_substituted(argument, pairs) for argument in term.args])
    inner = {key: value for key, value in pairs if key not in term.bound}
    bound = term.bound
    if term.op in REDUCTIONS and any(bound[0] in value.free for value in inner.values()):
        bound = (f"{bound[0]}'",)
        inner[term.bound[0]] = name(bound[0])
    rest = (_substituted(argument, pairs) for argument in term.args[1:])
    return Term(term.op, substituted(term.args[0], inner), *rest, label=term.label, bound=bound)


def reduction(op: str, body: Term, index: str, upper: Term, *rank: Term) -> Term:
    return Term(op, body, ONE, upper, *rank, bound=(index,))


def pack(*parts: Term) -> Term:
    """Several terms as one, for the names and operations that they hold between them."""
    return Term("pack", *parts)


def outside_expectations(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace subterms, but not in an inner expectation, which has a sample of its own."""
    return replaced(term, lambda part: part if part.op in EXPECTATIONS else values.get(part))


def log(term: Term) -> Term:
    return Term("log", term)


def gamma(term: Term) -> Term:
    return Term("Gamma", term)


def indices_in(term: Term) -> list[tuple[str, str]]:
    """Each free name that stands in a subscript, with the sample that it indexes, left to right."""
    if term.op in ("member", "entry"):
        letter = next(iter(sorted(term.args[0].free)), "")
        return [(index, letter) for subscript in term.args[1:] for index in sorted(subscript.free)]
    if term.ops.isdisjoint(("member", "entry")):
        return []
    found = [indices_in(argument) for argument in term.args]
    return [pair for pair in found[0] if pair[0] not in term.bound] + [p for rest in found[1:] for p in rest]


@lru_cache(2048)
def counting_names(term: Term) -> frozenset[str]:
    """The names in subscripts and in the limits of reductions."""
    own = term.args[1:] if term.op in REDUCTIONS or term.op in ("member", "vector") else ()
    return pack(*own).free.union(*map(counting_names, term.args)) & term.free


def bound_to(body: Term, pairs: list[tuple[Term, Term]]) -> Term:
    """Give several variables their values at once."""
    moved = [(target, value) for target, value in pairs if target != value]
    if len(moved) == 1:
        return assign(body, *moved[0])
    for place, (target, _) in enumerate(moved):
        body = assign(body, target, name(f"@a{place}"))
    return let(body, {f"@a{place}": value for place, (_, value) in enumerate(moved)})
