"""The reference laws of tests, by their customary letters: `z_{0.025}`, `t_{9, 0.95}`, `P(chi^2_4 > 7)`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from derive.checking.editing import ONE, TWO
from derive.checking.letters import is_number, items_of, symbols
from derive.syntax import tree as t

STANDARD_NORMAL = t.Call("Normal", (t.Num("0"), ONE))
_FAMILIES = {("z", 0): "Normal", ("t", 1): "StudentT", ("chi", 1): "ChiSquared", ("f", 2): "F"}


def _law_and_levels(node: t.Node) -> tuple[t.Call, list[t.Node]] | None:
    """The law that a letter names with its subscripts, and those of them that are chances."""
    match node:
        case t.Pow(t.Sym("chi") as name, t.Num("2")):
            scripts: tuple[t.Node, ...] = ()
        case t.Apply(t.Sym("t" | "F", sub) as name, scripts, None, 0) if sub:
            pass
        case t.Sym() as name if name.name != "chi" and name.accent in ("", "star"):
            scripts = ()
        case _:
            return None
    scripts += name.sub.items if isinstance(name.sub, t.Group) else (name.sub,) if name.sub else ()
    degrees = tuple(each for each in scripts if not _is_level(each))
    family = _FAMILIES.get((name.name.lower(), len(degrees)))
    if family is None or t.Sym("i") in degrees:
        return None
    return t.Call(family, degrees) if degrees else STANDARD_NORMAL, list(filter(_is_level, scripts))


def _is_level(node: t.Node) -> bool:
    return any(
        each == t.Sym("alpha") or (isinstance(each, t.Num) and 0 < each.value < 1) for each in t.walk(node)
    )


def quantile_readings(node: t.Node) -> list[t.Node]:
    """The level may be that of either tail; of a symmetric law, the positive point is the usual one."""
    law, levels = _law_and_levels(node) or (STANDARD_NORMAL, [])
    if len(levels) != 1:
        return []
    upper, lower = (t.Call("Quantile", (law, each)) for each in (t.Add((ONE, t.Neg(levels[0]))), levels[0]))
    if law.name in ("Normal", "StudentT") and is_number(levels[0]):
        return [t.Call("abs", (upper,)), lower]
    return (
        [lower, upper]
        if law.name in ("Normal", "StudentT") and isinstance(levels[0], t.Add)
        else [upper, lower]
    )


def with_degrees(name: t.Sym, degrees: t.Node | None) -> t.Sym:
    """`t_{0.025}` has the degrees of freedom that were last given."""
    is_short = name.name == "t" and isinstance(name.sub, t.Num) and _is_level(name.sub)
    return replace(name, sub=t.Group((name.sub, degrees), "")) if is_short and name.sub and degrees else name


def with_bracketed_scripts(factors: Sequence[t.Node]) -> tuple[t.Node, ...]:
    """The bracket of `t_9(0.975)` or `chi^2_{0.05}(4)` holds a second subscript, and is no factor."""
    for at, (first, second) in enumerate(pairwise(factors)):
        name = first.base if isinstance(first, t.Pow) else first
        if not (isinstance(name, t.Sym) and name.sub and name.name in ("t", "F", "chi")) or quantile_readings(
            first
        ):
            continue
        is_number_of_freedom = _is_level(name.sub) and name.name == "chi"
        scripts = t.Group((*items_of(name.sub), second), "")
        joined = t.swap(first, {name: replace(name, sub=scripts)})
        if (is_number_of_freedom or isinstance(second, t.Num)) and quantile_readings(joined):
            return (*factors[:at], joined, *with_bracketed_scripts(factors[at + 2 :]))
    return tuple(factors)


def with_quantiles(node: t.Node, rank: int = 0) -> t.Node:
    if readings := quantile_readings(node):
        return readings[rank]
    return (
        node if isinstance(node, t.Sym) else t.map_children(node, lambda child: with_quantiles(child, rank))
    )


def is_tabled(node: t.Node) -> bool:
    """Whether it is a quantile that a table settles."""
    return any(map(is_number, quantile_readings(node)))


def tail_chance(event: t.Rel, is_reference: bool) -> t.Node | None:
    """`P(a < T_9 < b)` by the law's distribution function. A bare Z is standard only if it `is_reference`."""
    operands = event.operands if all(sign[0] == "<" for sign in event.signs) else event.operands[::-1]
    if {sign[0] for sign in event.signs} not in ({"<"}, {">"}):
        return None
    for place, operand in enumerate(operands):
        is_folded = isinstance(operand, t.Call) and operand.name == "abs"
        variable = operand.args[0] if is_folded and isinstance(operand, t.Call) else operand
        law, levels = _law_and_levels(variable) or (None, [])
        below, above = operands[:place][-1:], operands[place + 1 :][:1]
        if (
            law is None
            or levels
            or (law == STANDARD_NORMAL and not is_reference)
            or len(below + above) < len(operands) - 1
        ):
            continue
        if (
            law == STANDARD_NORMAL
            and variable == t.Sym("z")
            and any(each.name.isupper() for each in symbols(event))
        ):
            continue
        ends = [_below(law, end, is_folded) for end in (*above, *below)]
        return t.Add((ends[0] if above else ONE, t.Neg(ends[-1]))) if below else ends[0]
    return None


def _below(law: t.Call, point: t.Node, is_folded: bool) -> t.Node:
    chance = t.Call("Phi", (point,)) if law == STANDARD_NORMAL else t.Call("CDF", (law, point))
    return t.Add((t.Mul((TWO, chance)), t.Neg(ONE))) if is_folded else chance
