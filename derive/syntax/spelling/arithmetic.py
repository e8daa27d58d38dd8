"""Sums, products, quotients and powers."""

from __future__ import annotations

import re

from derive.syntax.spelling.dialects import GLYPHS, Dialect
from derive.syntax.spelling.printer import (
    LONGEST_NUMERAL,
    Level,
    Piece,
    bracketed,
    cut_short,
    spell,
    superscript,
    tight,
)
from derive.syntax.tree import (
    Add,
    Apply,
    Call,
    Derivative,
    Div,
    Dots,
    Mul,
    Neg,
    Node,
    Num,
    PlusMinus,
    Pow,
    Reduce,
    Sym,
    children,
    walk,
)

# Before a bracket, these letters would read as functions.
_CALLABLE = frozenset({"B", "E", "F", "I", "L", "M", "N", "P", "f", "g", "h", "ell", "psi", "Gamma", "Phi"})
_ENDS_OPEN = re.compile(r"[_^][^ ()]+$|\^\(.*\)$|√[^()]+$|[!*]$")


def _signed_terms(node: Add, dialect: Dialect) -> list[str]:
    """Each term's text, all but the first with its sign."""
    first, *rest = node.terms
    texts = [tight(first, Level.NEGATIVE, dialect).text]
    for term in rest:
        sign, size = ("-", term.operand) if isinstance(term, Neg) else ("+", term)
        texts.append(dialect[sign] + tight(size, Level.QUOTIENT, dialect).text)
    return texts


@spell.register
def _sum(node: Add, dialect: Dialect) -> Piece:
    if len(node.terms) == 1:
        return spell(node.terms[0], dialect)
    return Piece("".join(_signed_terms(node, dialect)), Level.SUM)


@spell.register
def _negative(node: Neg, dialect: Dialect) -> Piece:
    operand = tight(node.operand, Level.QUOTIENT, dialect)
    return Piece(dialect["negative"] + operand.text, Level.NEGATIVE, operand.reaching)


@spell.register
def _plus_minus(node: PlusMinus, dialect: Dialect) -> Piece:
    centre, margin = tight(node.centre, Level.SUM, dialect), tight(node.margin, Level.QUOTIENT, dialect)
    return Piece(centre.text + dialect["+-"] + margin.text, Level.RANGE)


@spell.register
def _product(node: Mul, dialect: Dialect) -> Piece:
    pieces = _signed_factors(node, dialect)
    if len(pieces) == 1:
        return spell(node.factors[0], dialect)
    level = min(Level.PRODUCT, *(piece.level for piece in pieces))
    return Piece("".join(piece.text for piece in pieces), level, pieces[-1].reaching)


def _signed_factors(node: Mul, dialect: Dialect) -> list[Piece]:
    """Each factor, all but the first with the sign or gap that comes before it."""
    last = len(node.factors) - 1
    pieces = [
        _factor(factor, place == 0, place == last, dialect) for place, factor in enumerate(node.factors)
    ]
    joined = pieces[:1]
    for place in range(1, last + 1):
        left, right = pieces[place - 1], pieces[place]
        sign = _between(node.factors[place - 1], left, node.factors[place], right, dialect)
        joined.append(right._replace(text=sign + right.text))
    return joined


def _factor(node: Node, first: bool, last: bool, dialect: Dialect) -> Piece:
    piece = spell(node, dialect)
    if piece.reaching and not last:
        return _closed(node, piece, dialect)
    if piece.level == Level.QUOTIENT and piece.text.endswith(")") and dialect.abbreviates:
        return piece
    leading_sign = first and isinstance(node, Neg) and not isinstance(node.operand, Div)
    return piece if piece.level >= Level.PRODUCT or leading_sign else bracketed(piece, dialect)


def _closed(node: Node, piece: Piece, dialect: Dialect) -> Piece:
    """An operator with its reach ended: `log(p)`, not `(log p)`."""
    if isinstance(node, Call):
        argument = bracketed(spell(node.args[0], dialect), dialect)
        return Piece(dialect.function(node.name) + argument.text, Level.POWER)
    return bracketed(piece, dialect)


def _between(before: Node, left: Piece, after: Node, right: Piece, dialect: Dialect) -> str:
    if not dialect.abbreviates:
        return dialect["*"]
    if Level.QUOTIENT in (left.level, right.level):
        return dialect["wide *"]
    dotted = (
        isinstance(before, Mul | Dots)
        or isinstance(after, Mul | Dots)
        or right.text[0].isdigit()
        or (isinstance(after, Div | Derivative) and isinstance(before, Num | Div) and dialect.stacked)
        or (isinstance(before, Sym) and before.name in _CALLABLE and _opens_with_bracket(right))
        or before in (Sym("E"), after)
        or (isinstance(after, Pow) and isinstance(before, Sym) and after.base == before)
        or (isinstance(after, Call) and after.name == "indicator")
        or (_is_word(before) and _is_word(after))
        or (not dialect.typeset and _runs_together(before, left, after, right))
    )
    if dotted:
        return dialect["*"]
    if dialect.typeset and (_is_word(before) or _is_word(after) or _is_bracketed_logarithm(before)):
        return dialect["thin"]
    return dialect.adjoin(left.text, right.text)


def _opens_with_bracket(piece: Piece) -> bool:
    return piece.text.lstrip().startswith(("(", r"\left(", r"\Bigl(", r"lr(\("))


def _is_word(node: Node) -> bool:
    base = node.base if isinstance(node, Pow) else node
    return isinstance(base, Sym) and len(base.name) > 1 and base.name not in GLYPHS


def _is_bracketed_logarithm(node: Node) -> bool:
    return isinstance(node, Call) and node.name == "log"


def _is_named(node: Node, piece: Piece) -> bool:
    """Whether it is spelled with a name, which would merge with a letter beside it."""
    base = node.base if isinstance(node, Pow) else node
    if isinstance(base, Call | Reduce):
        return bool(re.match(r"\w+[(\[]|\w\w\w|ψ", piece.text))
    return isinstance(base, Apply) or _is_word(base)


def _runs_together(before: Node, left: Piece, after: Node, right: Piece) -> bool:
    return (
        _is_named(before, left)
        or _is_named(after, right)
        or isinstance(before, Div | Derivative)
        or isinstance(after, Div | Derivative)
        or bool(_ENDS_OPEN.search(left.text))
        or left.text.startswith("√")
    )


@spell.register
def _quotient(node: Div, dialect: Dialect) -> Piece:
    match node:
        case Div(Num() as top, Num() as bottom) if dialect.abbreviates and bottom.value:
            if len(top.text + bottom.text) > LONGEST_NUMERAL:
                return cut_short(top.value / bottom.value, dialect)
    if dialect.stacked:
        storeys = tuple(_storey(part, dialect) for part in (node.numerator, node.denominator))
        return Piece(dialect["fraction"] % storeys, Level.OPERATOR)
    above, below = spell(node.numerator, dialect), spell(node.denominator, dialect)
    # A sum over a divisor is the sum of the quotients, so there its reach does no harm.
    spaced = above.reaching and _ends_in_sum(node.numerator) and above.level >= Level.PRODUCT
    spaced = spaced and (below.reaching or above.text[-1] in ")²³⁴")
    leading_sign = above.level == Level.NEGATIVE
    if (above.reaching and not spaced) or (above.level < Level.PRODUCT and not leading_sign):
        above = bracketed(above, dialect)
    if below.level < Level.OPERATOR or (below.reaching and "/" in below.text):
        below = bracketed(below, dialect)
    text = above.text + dialect["wide /" if spaced else "/"] + below.text
    return Piece(text, min(above.level, Level.QUOTIENT), below.reaching)


def _storey(node: Node, dialect: Dialect) -> str:
    """A simple fraction inside a fraction takes a slash, as a standard error does."""
    inside = (part for child in children(node) for part in walk(child))
    simple = isinstance(node, Div) and not any(
        isinstance(part, Add | Derivative | Div | Reduce) for part in inside
    )
    return spell(node, dialect.inline if simple else dialect).text


def _ends_in_sum(node: Node) -> bool:
    if isinstance(node, Mul):
        return _ends_in_sum(node.factors[-1])
    return isinstance(node, Reduce) and node.operation == "sum" and not isinstance(node.body, Div)


@spell.register
def _power(node: Pow, dialect: Dialect) -> Piece:
    base, exponent = tight(node.base, Level.ATOM, dialect).text, superscript(node.exponent, dialect)
    if isinstance(node.base, Sym) and dialect.abbreviates and not dialect.typeset and "^" not in exponent:
        # On one line, a raised exponent goes before a subscript that could not be lowered.
        letter, mark, subscript = base.partition("_")
        return Piece(letter + exponent + mark + subscript, Level.POWER)
    return Piece(base + exponent, Level.POWER)
