"""What must be put for the letters of one formula to make it another."""

from __future__ import annotations

from derive.checking.letters import (
    calls,
    name_of,
    stems,
)
from derive.checking.quantiles import quantile_readings
from derive.syntax import tree as t
from derive.verify.meaning.moments import MOMENTS

Substitution = dict[t.Node, t.Node]


def substitution(general: t.Node, special: t.Node) -> Substitution | None:
    """What to put for the names, sums and moments of one formula to make it the other."""
    found: Substitution = {}

    def match(pattern: t.Node, node: t.Node) -> bool:
        is_other_kind = type(pattern) is not type(node)
        is_summary = isinstance(pattern, t.Reduce | t.Ordered | t.Apply) or pattern in calls(
            pattern, *MOMENTS
        )
        is_count = (
            isinstance(pattern, t.Add) and isinstance(node, t.Num) and stems(pattern) in ({"n"}, {"m", "n"})
        )
        if (
            isinstance(pattern, t.Sym)
            or quantile_readings(pattern)
            or (is_other_kind and (is_summary or name_of(pattern) or is_count))
        ):
            return found.setdefault(pattern, node) == node
        ours, theirs = list(t.children(pattern)), list(t.children(node))
        if is_other_kind or is_summary or len(ours) != len(theirs) or not ours:
            return pattern == node
        is_same_call = not isinstance(pattern, t.Call) or (
            isinstance(node, t.Call) and pattern.name == node.name
        )
        return is_same_call and all(map(match, ours, theirs))

    return (
        {name: value for name, value in found.items() if name != value} if match(general, special) else None
    )
