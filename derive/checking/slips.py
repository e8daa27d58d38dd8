"""The likely slip in a wrong line: the first small edit after which it holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import combinations, islice

from derive.checking.letters import calls, has, is_member, is_number, numerals, symbols
from derive.steps import Words
from derive.syntax import tree as t
from derive.work import words

MAX_EDITS = 700
ONE, TWO, N = t.Num("1"), t.Num("2"), t.Sym("n")
_SPLIT_FUNCTIONS = ("log", "sqrt", "exp", "abs")

Edit = tuple[t.Node, Words]
"""What should stand in a part's place, and the slip in words."""


@dataclass(frozen=True)
class Place:
    """A part of the wrong line, what it stands in, and the line before."""

    node: t.Node
    parent: t.Node | None
    before: t.Node
    letters: tuple[t.Sym, ...]

    @property
    def is_term(self) -> bool:
        is_summand = isinstance(self.parent, t.Add) and not isinstance(self.node, t.Neg)
        return (
            is_summand
            or isinstance(self.parent, t.Neg)
            or self.parent is None
            and not isinstance(self.node, t.Neg)
        )

    @property
    def is_exponent(self) -> bool:
        return isinstance(self.parent, t.Pow) and self.parent.exponent is self.node

    @property
    def is_factor(self) -> bool:
        return isinstance(self.parent, t.Mul | t.Div)


Rule = Callable[[Place], Iterator[Edit]]
RULES: list[Rule] = []
"""In the order tried: the slips with a name of their own come before the general ones."""


def rule(function: Rule) -> Rule:
    RULES.append(function)
    return function


def find_slip(
    before: t.Node, line: t.Node, holds: Callable[[t.Node], bool], names: Sequence[t.Sym] = ()
) -> Edit | None:
    """The mended line and the slip. Parts that were copied from the line before are suspected last."""
    copied = {part for part in t.walk(before) if isinstance(part, t.Add | t.Div | t.Call | t.Reduce)}
    copied -= {line} if not isinstance(line, t.Rel) else set()
    inside = {id(inner) for part in t.walk(line) if part in copied for inner in list(t.walk(part))[1:]}
    places = list(_places(line, None, lambda node: node))
    letters = tuple(dict.fromkeys([*symbols(before), *symbols(line), *names, N]))
    edits = (
        (rebuild(edited), slip)
        for was_copied in (False, True)
        for each in RULES
        for node, parent, rebuild in places
        if (id(node) in inside) == was_copied
        for edited, slip in each(Place(node, parent, before, letters))
    )
    tried = {line}
    for mended, slip in islice(edits, MAX_EDITS):
        if mended not in tried and holds(mended):
            return mended, slip
        tried.add(mended)
    return None


Rebuild = Callable[[t.Node], t.Node]


def _places(
    node: t.Node, parent: t.Node | None, rebuild: Rebuild
) -> Iterator[tuple[t.Node, t.Node | None, Rebuild]]:
    """Each part, with the function that puts another in its place."""
    if not isinstance(node, t.Rel | t.Group | t.Pair | t.Dots):
        yield node, parent, rebuild
    if isinstance(node, t.Sym | t.Ordered):
        return
    for rank, child in enumerate(t.children(node)):
        is_label = isinstance(node, t.Apply) and rank == 0 or isinstance(node, t.Derivative) and rank > 0
        if not (is_label or isinstance(node, t.Reduce) and rank > 0):
            yield from _places(child, node, _with_child(node, rank, rebuild))


def _with_child(node: t.Node, rank: int, rebuild: Rebuild) -> Rebuild:
    def put(new: t.Node) -> t.Node:
        parts = iter(new if place == rank else child for place, child in enumerate(t.children(node)))
        return rebuild(t.map_children(node, lambda _: next(parts)))

    return put


def _negated(node: t.Node) -> t.Node:
    return node.operand if isinstance(node, t.Neg) else t.Neg(node)


def _sum(terms: Sequence[t.Node]) -> t.Node:
    return terms[0] if len(terms) == 1 else t.Add(tuple(terms))


def _product(factors: Sequence[t.Node]) -> t.Node:
    kept = [part for each in factors for part in _factors(each) if part != ONE]
    return t.Mul(tuple(kept)) if len(kept) > 1 else kept[0] if kept else ONE


def _factors(node: t.Node) -> tuple[t.Node, ...]:
    return node.factors if isinstance(node, t.Mul) else (node,)


def _times(node: t.Node, factor: t.Node) -> t.Node:
    match node:
        case t.Neg(operand):
            return t.Neg(_times(operand, factor))
        case t.Div(above, below) if factor in _factors(below):
            return _over(above, _without(below, factor))
        case t.Div(above, below):
            return t.Div(_times(above, factor), below)
        case t.Mul((t.Num() | t.Div() as first, *rest)):
            return _product([_times(first, factor), *rest])
        case t.Num() if isinstance(factor, t.Num):
            return t.Num(str(Decimal(node.text) * Decimal(factor.text)))
    return _product([node, factor] if isinstance(node, t.Num) else [factor, node])


def _over(node: t.Node, divisor: t.Node) -> t.Node:
    match node:
        case _ if divisor == ONE:
            return node
        case t.Div(above, below):
            return (
                t.Div(_without(above, divisor), below)
                if divisor in _factors(above)
                else t.Div(above, _times(below, divisor))
            )
    return _without(node, divisor) if divisor in _factors(node) else t.Div(node, divisor)


def _without(product: t.Node, factor: t.Node) -> t.Node:
    factors = list(_factors(product))
    factors.remove(factor)
    return _product(factors)


def _squared(node: t.Node) -> t.Node:
    return t.Num(str(Decimal(node.text) ** 2)) if isinstance(node, t.Num) else t.Pow(node, TWO)


def _instead(right: t.Node, written: t.Node) -> Edit:
    return right, words("{} is not {}.", written, right)


def _has_matrices(place: Place) -> bool:
    lines = t.Group((place.before, place.node))
    return any(name.bold for name in symbols(lines)) or bool(calls(lines, "transpose", "inv"))


@rule
def transpose(place: Place) -> Iterator[Edit]:
    match place.node:
        case t.Call("transpose", (inner,)):
            yield inner, words("{} should not be transposed.", inner)
        case t.Sym() | t.Add() if _has_matrices(place) and place.parent != t.Call("transpose", (place.node,)):
            yield t.Call("transpose", (place.node,)), words("A transpose is missing on {}.", place.node)


@rule
def power_and_average(place: Place) -> Iterator[Edit]:
    """E[X^2] for E[X]^2, and the like for sums."""
    match place.node:
        case t.Call("E", (t.Pow(base, power),)) as mean:
            yield _instead(t.Pow(replace(mean, args=(base,)), power), mean)
        case t.Pow(t.Call("E" | "log", (inside,)) as mean, power):
            yield _instead(replace(mean, args=(t.Pow(inside, power),)), place.node)
        case t.Reduce(body=t.Pow(base, power)) as total:
            yield _instead(t.Pow(replace(total, body=base), power), total)
        case t.Pow(t.Reduce() as total, power):
            yield _instead(replace(total, body=t.Pow(total.body, power)), place.node)
        case t.Pow(t.Sym(name, None, "bar"), power):
            yield _instead(t.Reduce("mean", t.Pow(t.Sym(name, t.Sym("i")), power)), place.node)
        case t.Div(above, t.Call("E", (inside,)) as mean):
            yield _instead(replace(mean, args=(t.Div(above, inside),)), place.node)
    if isinstance(place.node, t.Reduce) and place.node.operation in ("sum", "prod"):
        yield _instead(
            replace(place.node, operation="sum" if place.node.operation == "prod" else "prod"), place.node
        )


@rule
def split_over_a_sum(place: Place) -> Iterator[Edit]:
    """A root, a log or a power taken term by term."""
    match place.node:
        case t.Call(name, (t.Add((first, *rest)),)) if name in _SPLIT_FUNCTIONS:
            yield _instead(t.Add((t.Call(name, (first,)), *rest)), place.node)
            yield _instead(t.Add(tuple(t.Call(name, (term,)) for term in (first, *rest))), place.node)
        case t.Add(terms):
            for name in _SPLIT_FUNCTIONS:
                inside = [_inside(term, name) for term in terms]
                if all(inside):
                    yield _instead(t.Call(name, (_sum([each for each in inside if each]),)), place.node)
            match terms:
                case (first, t.Pow(base, power)) | (first, t.Neg(t.Pow(base, power))):
                    start = first.base if isinstance(first, t.Pow) and first.exponent == power else first
                    yield _instead(
                        t.Pow(t.Add((start, t.Neg(base) if isinstance(terms[1], t.Neg) else base)), power),
                        place.node,
                    )
                case (t.Call("sqrt" | "log" as name, (inner,)), second):
                    yield _instead(t.Call(name, (t.Add((inner, second)),)), place.node)


def _inside(term: t.Node, function: str) -> t.Node | None:
    if isinstance(term, t.Neg):
        return (inner := _inside(term.operand, function)) and t.Neg(inner)
    return term.args[0] if isinstance(term, t.Call) and term.name == function else None


@rule
def constant_out_of_a_variance(place: Place) -> Iterator[Edit]:
    if place.is_factor and not calls(place.node) and place.node != ONE and _is_in_variance(place):
        yield (
            _squared(place.node),
            words(
                "A constant comes out of a variance squared: {}, not {}.", _squared(place.node), place.node
            ),
        )


def _is_in_variance(place: Place) -> bool:
    return any(place.node in t.walk(variance) for variance in calls(place.before, "Var"))


@rule
def chain_rule(place: Place) -> Iterator[Edit]:
    """The derivative of what is inside was left out."""
    if not (place.is_term and has(place.before, t.Derivative)):
        return
    slip = "The chain rule also brings the derivative of {}, which is {}."
    moving = {
        name for part in t.walk(place.before) if isinstance(part, t.Derivative) for name in part.variables
    }
    for inner in dict.fromkeys(
        part for part in t.walk(place.node) if isinstance(part, t.Add | t.Mul | t.Neg)
    ):
        for term in inner.terms if isinstance(inner, t.Add) else (inner,):
            unsigned = term.operand if isinstance(term, t.Neg) else term
            for variable in (each for each in _factors(unsigned) if each in moving and inner != place.node):
                slope = _without(unsigned, variable)
                scaled = _times(place.node, slope) if slope != ONE else place.node
                is_negative = isinstance(term, t.Neg)
                yield (
                    _negated(scaled) if is_negative else scaled,
                    words(slip, inner, t.Neg(slope) if is_negative else slope),
                )


@rule
def sign(place: Place) -> Iterator[Edit]:
    is_signed = (
        isinstance(place.parent, t.Add | t.Call | t.Reduce) or place.parent is None or place.is_exponent
    )
    if is_signed and place.node != t.Num("0"):
        yield _negated(place.node), words("The sign of {} is wrong.", place.node)
    if isinstance(place.node, t.Add) and len(place.node.terms) > 2:
        terms = place.node.terms
        for start in range(1, len(terms) - 1):
            flipped = (*terms[:start], *map(_negated, terms[start:]))
            yield t.Add(flipped), words("A minus sign applies to every term of {}.", _sum(terms[start:]))


@rule
def lost_factor(place: Place) -> Iterator[Edit]:
    if place.is_term or place.is_exponent:
        for factor in (N, TWO):
            yield from _rescaled(place, factor)


def _rescaled(place: Place, factor: t.Node) -> Iterator[Edit]:
    node = place.node
    if place.is_exponent:
        for power in (_times(node, factor), _over(node, factor)):
            yield from [(power, words("The exponent {} should be {}.", node, power))] * (power != ONE)
        return
    yield _times(node, factor), words("A factor of {} is missing from {}.", factor, node)
    yield _over(node, factor), words("{} should be divided by {}.", node, factor)


@rule
def off_by_one(place: Place) -> Iterator[Edit]:
    match place.node:
        case t.Add((t.Sym() as size, t.Num("1") | t.Neg(t.Num("1")))):
            yield size, words("{} stands where {} should.", place.node, size)
        case t.Sym("n" | "m", None, "") if not isinstance(place.parent, t.Add | t.Reduce):
            for shifted in (t.Add((place.node, t.Neg(ONE))), t.Add((place.node, ONE))):
                yield shifted, words("{} stands where {} should.", place.node, shifted)


@rule
def bracket(place: Place) -> Iterator[Edit]:
    slip = "A bracket is misplaced: {} should be {}."
    regrouped: list[t.Node] = []
    match place.node:
        case t.Add((first, t.Div(above, below), *rest)):
            regrouped += [_sum([t.Div(t.Add((first, above)), below), *rest])]
        case t.Add((t.Mul((factor, *others)), second, *rest)):
            regrouped += [_sum([t.Mul((factor, t.Add((_product(others), second)))), *rest])]
        case t.Add((t.Div(above, below), second)):
            regrouped += [t.Div(t.Add((above, second)), below), t.Div(above, t.Add((below, second)))]
        case t.Add((t.Reduce("sum") as total, second, *rest)):
            regrouped += [_sum([replace(total, body=t.Add((total.body, second))), *rest])]
        case t.Mul((*factors, t.Add((first, *rest)))):
            regrouped += [t.Add((_product([*factors, first]), *rest))]
        case t.Mul((*factors, t.Pow(base, power))):
            regrouped += [t.Pow(_product([*factors, base]), power)]
        case t.Div(t.Add((first, *rest)), below):
            regrouped += [t.Add((first, t.Div(_sum(rest), below))), t.Add((t.Div(first, below), *rest))]
        case t.Pow(t.Add((first, second)), power):
            regrouped += [
                t.Add(
                    (
                        first,
                        t.Neg(t.Pow(second.operand, power))
                        if isinstance(second, t.Neg)
                        else t.Pow(second, power),
                    )
                )
            ]
    yield from ((each, words(slip, place.node, each)) for each in regrouped)


@rule
def power(place: Place) -> Iterator[Edit]:
    node = place.node
    if isinstance(node, t.Pow) and isinstance(node.exponent, t.Num):
        yield node.base, words("{} should not be raised to a power.", node.base)
    elif isinstance(node, t.Call) and node.name == "sqrt":
        yield node.args[0], words("{} should not be under a root.", node.args[0])
    if not place.is_exponent and not isinstance(node, t.Neg) and node != ONE:
        yield _squared(node), words("{} should be squared.", node)
        yield t.Call("sqrt", (node,)), words("The square root of {} is missing.", node)
    if place.is_factor and node != ONE and not has(node, t.Reduce):
        yield t.Pow(node, N), words("{} is a factor {} times, once for each observation.", node, N)
    if place.is_exponent and not isinstance(node, t.Num):
        for shifted in (t.Add((node, t.Neg(ONE))), t.Add((node, ONE))):
            yield shifted, words("The exponent {} is out by one.", node)


@rule
def order_and_inverse(place: Place) -> Iterator[Edit]:
    match place.node:
        case t.Div(above, below):
            yield _over(below, above), words("{} is upside down.", place.node)
            for factor in _factors(below):
                yield (
                    _times(_times(place.node, factor), factor),
                    words("{} should multiply, not divide.", factor),
                )
            for factor in (each for each in _factors(above) if each != ONE):
                yield (
                    _over(_over(place.node, factor), factor),
                    words("{} should divide, not multiply.", factor),
                )
        case t.Mul(factors) if _has_matrices(place):
            for rank, factor in enumerate(factors[1:], 1):
                moved = t.Mul((factor, *factors[:rank], *factors[rank + 1 :]))
                yield moved, words("Matrices do not commute: {} goes on the left.", factor)
            for first, second in combinations(range(len(factors)), 2):
                swapped = list(factors)
                swapped[first], swapped[second] = factors[second], factors[first]
                yield (
                    t.Mul(tuple(swapped)),
                    words("{} and {} are in the wrong order.", factors[first], factors[second]),
                )


@rule
def whole_term(place: Place) -> Iterator[Edit]:
    node = place.node
    if isinstance(node, t.Add | t.Mul):
        parts = node.terms if isinstance(node, t.Add) else node.factors
        for rank, part in enumerate(parts):
            rest = (*parts[:rank], *parts[rank + 1 :])
            yield (
                _sum(rest) if isinstance(node, t.Add) else _product(rest),
                words("{} does not belong.", part),
            )
    if place.parent is None and isinstance(place.before, t.Add):
        for term in place.before.terms:
            yield (
                _sum([*(node.terms if isinstance(node, t.Add) else [node]), term]),
                words("The term {} was lost.", term),
            )


@rule
def decimal_point(place: Place) -> Iterator[Edit]:
    if isinstance(place.node, t.Num) and "." in place.node.text and place.node not in numerals(place.before):
        for moved in (Decimal(place.node.text).scaleb(shift) for shift in (-1, 1)):
            yield t.Num(f"{moved:f}"), words("The decimal point of {} is misplaced.", place.node)


@rule
def other_letter(place: Place) -> Iterator[Edit]:
    node = place.node
    if isinstance(node, t.Sym) or node == ONE and isinstance(place.parent, t.Div):
        is_indexed = isinstance(node, t.Sym) and is_member(node)
        for name in (each for each in place.letters if is_member(each) == is_indexed):
            yield name, words("{} stands where {} should.", node, name)
    if place.is_exponent and not is_number(node):
        for power in dict.fromkeys(part.exponent for part in t.walk(place.before) if isinstance(part, t.Pow)):
            yield power, words("The exponent {} should be {}.", node, power)


@rule
def other_factor(place: Place) -> Iterator[Edit]:
    """A factor of the line before, or a letter, left out of a term."""
    if place.is_term and (place.node != ONE or place.parent is None):
        parts = [
            part
            for each in t.walk(place.before)
            if isinstance(each, t.Mul | t.Div)
            for part in t.children(each)
        ]
        constants = [name for name in place.letters if name.name.islower() and not name.accent]
        factors = [*parts] if is_number(place.before) else [*constants, *parts, *map(_squared, constants)]
        for factor in dict.fromkeys(factors):
            if factor not in (ONE, t.Num("0")) and not calls(factor) and len(list(t.walk(factor))) < 12:
                yield from _rescaled(place, factor)


@rule
def numeral(place: Place) -> Iterator[Edit]:
    if isinstance(place.node, t.Num) and place.node.text.isdigit() and place.parent is not None:
        for near in (int(place.node.text) + step for step in (1, -1, 2, -2)):
            yield from [
                (t.Num(str(near)), words("{} stands where {} should.", place.node, t.Num(str(near))))
            ] * (near > 0)
