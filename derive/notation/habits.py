"""The arranger knows nothing of the problem. This brings its trees into the user's own habits."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.notation.joining import multiplied
from derive.notation.numerals import rational
from derive.syntax.statements import Data, DataFile, Distributed, Find, Hypothesis, Statement, Values
from derive.syntax.tree import Call, Div, Group, Logic, Mul, Node, Num, Reduce, Sym, map_children, swap, walk

WITH_LEVELS = ("CI", "Credible", "Margin", "Bonferroni", "BH")


@dataclass(frozen=True)
class Habits:
    sizes: frozenset[Node] = frozenset()
    variables: frozenset[str] = frozenset()
    medians: frozenset[Node] = frozenset()
    says_percentile: bool = False
    decimals: Mapping[Node, Node] | None = None
    """The typed decimal for each fraction, or None for a user who types only fractions."""

    def shown(self, node: Node) -> Node:
        node = self.named(node)
        node = _in_fractions(node) if self.decimals is None else swap(node, self.decimals)
        return _over_whole_samples(node, self.sizes) if self.sizes else node

    def named(self, node: Node) -> Node:
        """A quantile under the user's name for it, and variables in a condition as a list, not as events."""
        match node := map_children(node, self.named):
            case Call("Percentile", (body, Div(Num("1"), Num("2"))), None) if body in self.medians:
                return Reduce("median", body)
            case Call("Percentile") if not self.says_percentile:
                return replace(node, name="Quantile")
            case Call(given=Logic("and", parts)) if any(
                isinstance(part, Sym) and part.name in self.variables for part in parts
            ):
                return replace(node, given=Group(parts, ""))
        return node


def habits_of(statements: Sequence[Statement]) -> Habits:
    asked = [part for each in statements if isinstance(each, Find) for part in walk(each)]
    laws = [each for each in statements if isinstance(each, Distributed)]
    reductions = (part for part in asked if isinstance(part, Reduce))
    return Habits(
        sizes=frozenset(each.size for each in laws if each.size),
        variables=frozenset(name.name for each in laws for name in each.names),
        medians=frozenset(part.body for part in reductions if part == Reduce("median", part.body)),
        says_percentile=any(isinstance(part, Call) and part.name == "Percentile" for part in asked),
        decimals=_decimals(statements),
    )


def _over_whole_samples(node: Node, sizes: Container[Node]) -> Node:
    """A mean or an extreme needs no limits where it runs to a size that was declared, such as N."""
    match node := map_children(node, lambda child: _over_whole_samples(child, sizes)):
        case Reduce(operation, Sym(sub=sub) as body, index, Num("1"), upper) if (
            sub == index and upper in sizes
        ):
            return node if operation in ("sum", "prod") else Reduce(operation, body)
    return node


def _decimals(statements: Sequence[Statement]) -> dict[Node, Node] | None:
    """Whoever types 0.5 expects to see it, and whoever types only fractions expects no 0.3875."""
    parts = [part for each in statements if not isinstance(each, Data | Values) for part in walk(each)]
    settings = [part for each in statements if isinstance(each, Values) for part in walk(each)]
    has_levels = any(isinstance(part, Call) and part.name in WITH_LEVELS for part in parts)
    is_applied = has_levels or any(isinstance(each, Data | DataFile | Hypothesis) for each in statements)
    if not (is_applied or any(_is_decimal(part) or part == Num("100") for part in (*parts, *settings))):
        return None
    pairs = ((_fraction_of(part), part) for part in parts if isinstance(part, Num) and _is_decimal(part))
    typed = set(parts)
    return {fraction: part for fraction, part in pairs if fraction not in typed}


def _is_decimal(node: Node) -> bool:
    return isinstance(node, Num) and node.value.denominator > 1


def _fraction_of(decimal: Num) -> Div:
    return Div(*(rational(sp.Integer(part)) for part in decimal.value.as_integer_ratio()))


def _in_fractions(node: Node) -> Node:
    match node:
        case Num(from_fraction=True):
            return _fraction_of(node)
        case Mul((Num(from_fraction=True), *_)) | Div(
            Num(from_fraction=True) | Mul((Num(from_fraction=True), *_))
        ):
            above, below = (node.numerator, node.denominator) if isinstance(node, Div) else (node, Num("1"))
            (number, *top), bottom = (
                part.factors if isinstance(part, Mul) else (part,) for part in (above, below)
            )
            assert isinstance(number, Num)
            # A line that shows its arithmetic, such as 0.15*4, keeps its factors apart.
            if not any(isinstance(part, Num | Div) for part in (*top, *bottom[: isinstance(node, Div)])):
                fraction = _fraction_of(number)
                sides = ((fraction.numerator, *top), (fraction.denominator, *bottom))
                return Div(*(multiplied([_in_fractions(f) for f in side if f != Num("1")]) for side in sides))
    return map_children(node, _in_fractions)
