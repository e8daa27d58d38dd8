"""The slips that students make, each as the small edits that would undo it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import combinations

from derive.checking.editing import (
    ONE,
    TWO,
    factors_of,
    negated,
    over,
    product_of,
    squared,
    times,
    without,
)
from derive.checking.letters import calls, has, is_member, is_number, numerals, parts, symbols
from derive.notation.joining import added
from derive.steps import Words
from derive.syntax import tree as t
from derive.work import words

N = t.Sym("n")
NEAR_ONE = 0.15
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
    numbers: tuple[t.Num, ...]
    """Those of the line before and of the model."""

    @property
    def is_term(self) -> bool:
        is_summand = isinstance(self.parent, t.Add) and not isinstance(self.node, t.Neg)
        return (
            is_summand
            or isinstance(self.parent, t.Neg)
            or (self.parent is None and not isinstance(self.node, t.Neg))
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
                    yield _instead(t.Call(name, (added([each for each in inside if each]),)), place.node)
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
            squared(place.node),
            words("A constant comes out of a variance squared: {}, not {}.", squared(place.node), place.node),
        )


def _is_in_variance(place: Place) -> bool:
    return any(place.node in t.walk(variance) for variance in calls(place.before, "Var"))


@rule
def independence(place: Place) -> Iterator[Edit]:
    """A rule for independent variables, used on others."""
    match place.node:
        case t.Add((t.Call("Var", first), t.Call("Var", second))):
            twice = t.Mul((TWO, t.Call("Cov", first + second)))
            for term in (twice, t.Neg(twice)):
                yield t.Add((*place.node.terms, term)), words("The covariance term {} is missing.", term)
        case t.Mul((t.Call("E" | "P" as name, first, None), t.Call(other, second, None))) if other == name:
            joint = t.Call(name, (t.Mul(first + second) if name == "E" else t.Logic("and", first + second),))
            yield joint, words("{} equals {} only for independent ones.", joint, place.node)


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
            for variable in (each for each in factors_of(unsigned) if each in moving and inner != place.node):
                slope = without(unsigned, variable)
                scaled = times(place.node, slope) if slope != ONE else place.node
                is_negative = isinstance(term, t.Neg)
                yield (
                    negated(scaled) if is_negative else scaled,
                    words(slip, inner, t.Neg(slope) if is_negative else slope),
                )


@rule
def sign(place: Place) -> Iterator[Edit]:
    is_signed = (
        isinstance(place.parent, t.Add | t.Call | t.Reduce) or place.parent is None or place.is_exponent
    )
    if is_signed and place.node != t.Num("0"):
        if isinstance(place.parent, t.Add) and isinstance(place.node, t.Sym | t.Num):
            yield negated(place.node), words("The sign of {} in {} is wrong.", place.node, place.parent)
        else:
            yield negated(place.node), words("The sign of {} is wrong.", place.node)
    if isinstance(place.node, t.Add) and len(place.node.terms) > 2:
        terms = place.node.terms
        for start in range(1, len(terms) - 1):
            flipped = (*terms[:start], *map(negated, terms[start:]))
            yield t.Add(flipped), words("A minus sign applies to every term of {}.", added(terms[start:]))


@rule
def other_number(place: Place) -> Iterator[Edit]:
    """The wrong one of the problem's numbers was put in."""
    if isinstance(place.node, t.Num) and place.node in place.numbers and not place.is_exponent:
        for number in (each for each in place.numbers if min(each.value, place.node.value) not in (0, 1, 2)):
            yield _in_place_of(number, place.node)


@rule
def lost_factor(place: Place) -> Iterator[Edit]:
    for factor in _usual_factors(place):
        yield _multiplied(place, factor)


@rule
def extra_factor(place: Place) -> Iterator[Edit]:
    for factor in _usual_factors(place):
        yield _divided(place, factor)


def _usual_factors(place: Place) -> list[t.Node]:
    return [*[N] * (N in place.letters), TWO] if place.is_term or place.is_exponent else []


def _multiplied(place: Place, factor: t.Node) -> Edit:
    node, mended = place.node, times(place.node, factor)
    if place.is_exponent:
        return mended, words("The exponent {} should be {}.", node, mended)
    if isinstance(node, t.Div):
        return mended, words("A factor of {} is missing: {} should be {}.", factor, node, mended)
    return (
        (mended, words("A factor of {} is missing from {}.", factor, node))
        if node != ONE
        else _in_place_of(factor, node)
    )


def _divided(place: Place, factor: t.Node) -> Edit:
    node, mended = place.node, over(place.node, factor)
    if place.is_exponent:
        return mended, words("The exponent {} should be {}.", node, mended)
    return mended, words("{} should be divided by {}.", node, factor)


def _in_place_of(right: t.Node, written: t.Node) -> Edit:
    return right, words("{} stands where {} should.", written, right)


@rule
def off_by_one(place: Place) -> Iterator[Edit]:
    match place.node:
        case t.Add((t.Sym() as size, t.Num("1") | t.Neg(t.Num("1")))):
            yield _in_place_of(size, place.node)
        case t.Sym("n" | "m", None, "") if not isinstance(place.parent, t.Add | t.Reduce):
            for shifted in (t.Add((place.node, t.Neg(ONE))), t.Add((place.node, ONE))):
                yield _in_place_of(shifted, place.node)


@rule
def bracket(place: Place) -> Iterator[Edit]:
    slip = "A bracket is misplaced: {} should be {}."
    regrouped: list[t.Node] = []
    match place.node:
        case t.Add((first, t.Div(above, below), *rest)):
            regrouped += [added([t.Div(t.Add((first, above)), below), *rest])]
        case t.Add((t.Mul((factor, *others)), second, *rest)):
            regrouped += [added([t.Mul((factor, t.Add((product_of(others), second)))), *rest])]
        case t.Add((t.Div(above, below), second)):
            regrouped += [t.Div(t.Add((above, second)), below), t.Div(above, t.Add((below, second)))]
        case t.Add((t.Reduce("sum") as total, second, *rest)):
            regrouped += [added([replace(total, body=t.Add((total.body, second))), *rest])]
        case t.Mul((*factors, t.Add((first, *rest)))):
            regrouped += [t.Add((product_of([*factors, first]), *rest))]
        case t.Div(t.Add((first, *rest)), below):
            regrouped += [t.Add((first, t.Div(added(rest), below))), t.Add((t.Div(first, below), *rest))]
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
def power_of_a_power(place: Place) -> Iterator[Edit]:
    match place.node:
        case t.Pow(base, t.Num() as outer) if any(
            each.exponent == outer and has(each.base, t.Pow, t.Call) and base in t.walk(each.base)
            for each in parts(place.before, t.Pow)
        ):
            product = t.Mul((outer, base))
            yield (
                product,
                words("A power of a power multiplies the exponents: {}, not {}.", product, place.node),
            )


@rule
def power(place: Place) -> Iterator[Edit]:
    node = place.node
    if isinstance(node, t.Pow) and isinstance(node.exponent, t.Num):
        yield node.base, words("{} should not be raised to a power.", node.base)
    elif isinstance(node, t.Call) and node.name == "sqrt":
        yield node.args[0], words("{} should not be under a root.", node.args[0])
    # Near 1 a root or a square moves a number so little that it fits by chance.
    is_near_one = isinstance(node, t.Num) and abs(node.value - 1) < NEAR_ONE
    if not place.is_exponent and not isinstance(node, t.Neg) and not is_near_one:
        yield squared(node), words("{} should be squared.", node)
        yield t.Call("sqrt", (node,)), words("{} should be under a square root.", node)
    if place.is_factor and node != ONE and N in place.letters and not has(node, t.Reduce):
        yield t.Pow(node, N), words("{} is a factor {} times, once for each observation.", node, N)
    if place.is_exponent and not isinstance(node, t.Num):
        for shifted in (t.Add((node, t.Neg(ONE))), t.Add((node, ONE))):
            yield shifted, words("The exponent {} is out by one.", node)


@rule
def order_and_inverse(place: Place) -> Iterator[Edit]:
    if (isinstance(place.parent, t.Rel) and not isinstance(place.node, t.Div)) or (
        place.is_term and isinstance(place.node, t.Sym)
    ):
        yield t.Div(ONE, place.node), words("{} is upside down.", place.node)
    match place.node:
        case t.Div(above, below):
            yield over(below, above), words("{} is upside down.", place.node)
            for factor in factors_of(below):
                yield (
                    times(times(place.node, factor), factor),
                    words("{} should multiply, not divide.", factor),
                )
            for factor in (each for each in factors_of(above) if each != ONE):
                yield (
                    over(over(place.node, factor), factor),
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
        pieces = node.terms if isinstance(node, t.Add) else node.factors
        for rank, part in enumerate(pieces):
            rest = (*pieces[:rank], *pieces[rank + 1 :])
            yield (
                added(rest) if isinstance(node, t.Add) else product_of(rest),
                words("{} does not belong.", part),
            )
    if place.parent is None and isinstance(place.before, t.Add):
        for term in place.before.terms:
            yield (
                added([*(node.terms if isinstance(node, t.Add) else [node]), term]),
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
    if isinstance(node, t.Sym) or (node == ONE and isinstance(place.parent, t.Div)):
        is_indexed = isinstance(node, t.Sym) and is_member(node)
        for name in (each for each in place.letters if is_member(each) == is_indexed):
            yield _in_place_of(name, node)
    if place.is_exponent and not is_number(node):
        for power in dict.fromkeys(part.exponent for part in t.walk(place.before) if isinstance(part, t.Pow)):
            yield power, words("The exponent {} should be {}.", node, power)


@rule
def other_factor(place: Place) -> Iterator[Edit]:
    """A factor of the line before, or a letter, left out of a term."""
    if place.is_term and (place.node != ONE or place.parent is None):
        pieces = [
            part
            for each in t.walk(place.before)
            if isinstance(each, t.Mul | t.Div)
            for part in t.children(each)
        ]
        constants = [name for name in place.letters if name.name.islower() and not name.accent]
        factors = [*pieces] if is_number(place.before) else [*constants, *pieces, *map(squared, constants)]
        for factor in dict.fromkeys(factors):
            if factor not in (ONE, t.Num("0")) and not calls(factor) and len(list(t.walk(factor))) < 12:
                yield _multiplied(place, factor)
                yield _divided(place, factor)


@rule
def numeral(place: Place) -> Iterator[Edit]:
    if isinstance(place.node, t.Num) and place.node.text.isdigit() and place.parent is not None:
        for near in (int(place.node.text) + step for step in (1, -1, 2, -2)):
            if near > 0:
                yield _in_place_of(t.Num(str(near)), place.node)


ARITHMETIC_RULES = (split_over_a_sum, sign, bracket, power, order_and_inverse)
"""Those that could explain a wrong number, and seldom fit one by chance."""
