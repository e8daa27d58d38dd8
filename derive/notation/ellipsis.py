"""What the dots stand for in `p_1, ..., p_6` and `X_1 + ... + X_n`."""

from __future__ import annotations

from dataclasses import replace

from derive.errors import InputError
from derive.syntax import tree as t

MAX_LISTED = 200


def without_dots(node: t.Node) -> t.Node:
    """The node with its own dots written out, or turned into a reduction where they end at a symbol."""
    match node:
        case t.Add(terms=terms) if t.Dots() in terms:
            return t.Add(_filled(terms, "sum"))
        case t.Mul(factors=factors) if t.Dots() in factors:
            return t.Mul(_filled(factors, "prod"))
        case t.Group(items=items) if t.Dots() in items:
            return replace(node, items=listed(items))
        case t.Call(name="min" | "max" as name, args=args) if t.Dots() in args:
            items = _filled(args, name)
            return items[0] if len(items) == 1 else replace(node, args=items)
    return node


def listed(items: tuple[t.Node, ...]) -> tuple[t.Node, ...]:
    return _filled(items, None)


def _filled(items: tuple[t.Node, ...], operation: str | None) -> tuple[t.Node, ...]:
    if t.Dots() not in items:
        return items
    place = items.index(t.Dots())
    dots, before, after = items[place], items[:place], items[place + 1 :]
    index = t.Sym("i")
    general = _general_term(before[-1], after[0], index) if before and after else None
    if general is None:
        raise InputError("It is not clear what the dots stand for.", "Write every item.", dots.span)
    term, first, last = general

    def at(position: int) -> t.Node:
        return t.swap(term, {index: t.Num(str(position))})

    before = before[:-1]
    while before and before[-1] == at(first - 1):
        before, first = before[:-1], first - 1
    if (before and _is_instance(before[-1], term, index)) or (operation and not _is_end(last)):
        raise InputError("Dots may only count in steps of 1.", "Write every item.", dots.span)
    if isinstance(last, t.Num) and last.text.isdigit() and 0 < int(last.text) - first < MAX_LISTED:
        middle = tuple(map(at, range(first, int(last.text) + 1)))
    elif operation:
        middle = (t.Reduce(operation, term, index, t.Num(str(first)), last, span=dots.span),)
    else:
        cause = f"This list needs a stated length, of at most {MAX_LISTED}."
        raise InputError(cause, "End it at a number, as in p_1, ..., p_6.", dots.span)
    return (*before, *middle, *_filled(after[1:], operation))


def _is_instance(item: t.Node, term: t.Node, index: t.Sym) -> bool:
    """Whether it is the term at some other number, as X_1 is before X_3, so that the steps are not of 1."""
    numbers = (part for part in t.walk(item) if isinstance(part, t.Num))
    return any(t.swap(term, {index: number}) == item for number in numbers)


def _is_end(last: t.Node) -> bool:
    """A count that ends at 2^n goes up in other steps."""
    return not any(isinstance(part, t.Pow) for part in t.walk(last))


def _general_term(first: t.Node, last: t.Node, index: t.Sym) -> tuple[t.Node, int, t.Node] | None:
    """The term in `index`, where two items differ by one whole number alone."""
    differences: set[tuple[t.Node, t.Node]] = set()

    def merge(left: t.Node, right: t.Node) -> t.Node:
        if left == right:
            return left
        others = list(t.children(right))
        if type(left) is type(right) and others and len(others) == len(list(t.children(left))):
            partners = iter(others)
            return t.map_children(left, lambda child: merge(child, next(partners)))
        differences.add((left, right))
        return index

    term = merge(first, last)
    match list(differences):
        case [(t.Num(text=text), end)] if text.isdigit() and t.swap(term, {index: end}) == last:
            return term, int(text), end
    return None
