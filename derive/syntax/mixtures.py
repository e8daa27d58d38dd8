"""A mixture that is written as a sum of laws: `0.3 N(0, 1) + 0.7 N(4, 4)`."""

from __future__ import annotations

from fractions import Fraction

from derive.syntax import arguments
from derive.syntax.brackets import level
from derive.syntax.catalogue import family_name
from derive.syntax.parser import Parser
from derive.syntax.tree import Add, Call, Div, Group, Neg, Node, Num, Pair


def weighted_laws(parser: Parser) -> Node | None:
    """Only weights that plainly add to 1 make one, since any others may be meant to scale variables."""
    tokens, start = parser.tokens, parser.position
    places = list(level(start, len(tokens), parser.partners))
    end = next(
        k
        for k in places
        if tokens[k].kind == "stop"
        or tokens[k].is_sign(",", "and", "for")
        or tokens[k].is_name("where", "with", "iid")
    )
    cuts = [start - 1, *(k for k in places if k < end and tokens[k].is_sign("+")), end]
    terms = []
    for before, stop in zip(cuts, cuts[1:], strict=False):
        name = max((k for k in places if before < k < stop), default=0) - 1
        if (
            len(cuts) < 3
            or name <= before + 1
            or not (family_name(tokens[name].text) and tokens[name + 1].is_sign("("))
        ):
            return None
        terms.append((tokens[before + 1 : name - tokens[name - 1].is_sign("*")], name))
    weights = [_bare(Parser(weight, parser.context).formula()) for weight, _ in terms]
    if not _add_to_one(weights):
        return None
    pairs = []
    for weight, (_, parser.position) in zip(weights, terms, strict=True):
        pairs.append(Pair(weight, arguments.law_call(parser)))
    return parser.spanned(Call("Mixture", tuple(pairs)), start)


def _bare(node: Node) -> Node:
    return _bare(node.items[0]) if isinstance(node, Group) and len(node.items) == 1 else node


def _add_to_one(weights: list[Node]) -> bool:
    total: dict[Node | None, Fraction] = {None: Fraction(-1)}
    pending = [(weight, Fraction(1)) for weight in weights]
    while pending:
        node, factor = pending.pop()
        match _bare(node):
            case Add(terms):
                pending += [(term, factor) for term in terms]
            case Neg(operand):
                pending.append((operand, -factor))
            case Div(top, Num() as bottom) if bottom.value:
                pending.append((top, factor / Fraction(bottom.text)))
            case Num() as number:
                total[None] += factor * Fraction(number.text)
            case other:
                total[other] = total.get(other, Fraction(0)) + factor
    return not any(total.values())
