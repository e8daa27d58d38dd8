"""The likely slip in a wrong line: the first small edit after which it holds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice

from derive.checking.editing import (
    places_in,
)
from derive.checking.letters import has, is_member, name_of, numerals, symbols
from derive.checking.slip_rules import RULES, Edit, N, Place, Rule
from derive.syntax import tree as t

MAX_EDITS = 700


def find_slip(
    before: t.Node,
    line: t.Node,
    holds: Callable[[t.Node], bool],
    context: Sequence[t.Node] = (),
    rules: Sequence[Rule] = RULES,
) -> Edit | None:
    """The mended line and the slip. Parts that were copied from the line before are suspected last."""
    copied = {part for part in t.walk(before) if isinstance(part, t.Add | t.Div | t.Call | t.Reduce)}
    copied -= {line} if not isinstance(line, t.Rel) else set()
    inside = {id(inner) for part in t.walk(line) if part in copied for inner in list(t.walk(part))[1:]}
    unknown = line.operands[0] if isinstance(line, t.Rel) and name_of(line.operands[0]) else None
    places = [
        place
        for place in places_in(line, None, lambda node: node)
        if not unknown or place[0] not in t.walk(unknown)
    ]
    whole = t.Group((before, line, *context))
    is_of_sample = has(whole, t.Reduce) or any(map(is_member, symbols(whole)))
    letters = tuple(dict.fromkeys([*symbols(whole), *[N] * is_of_sample]))
    numbers = tuple(dict.fromkeys(numerals(t.Group((before, *context)))))
    edits = (
        (rebuild(edited), slip)
        for was_copied in (False, True)
        for each in rules
        for node, parent, rebuild in places
        if (id(node) in inside) == was_copied
        for edited, slip in each(Place(node, parent, before, letters, numbers))
    )
    tried = {line}
    for mended, slip in islice(edits, MAX_EDITS):
        if mended not in tried and holds(mended):
            return mended, slip
        tried.add(mended)
    return None
