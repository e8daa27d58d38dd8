"""A formula's rows to chains of sides and signs, before any side is parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from derive.syntax.brackets import CLOSERS, OPENERS
from derive.syntax.tokens import STOP, WIDE, Token
from derive.syntax.vocabulary import (
    ARROWS,
    BARE_LAWS,
    CALLABLE_WORDS,
    CONNECTIVES,
    DECLARATIONS,
    LABELS,
    RELATIONS,
)

LINK_SIGNS = tuple(RELATIONS)
_OPERATORS = ("+", "-", "*", "/", "+-")
_LAYOUTS = re.compile(r"(align|gather|split|multline|eqnarray|equation|flalign).*")
_JUSTIFIES = re.compile(r"\b(since|because|by|using|as|from|recall|note|use)\b|^\(", re.IGNORECASE)
_LEADS_ON = re.compile(r"\b(which|this|is|so|by|get)\b|[:,]$")
_CONCLUDES = re.compile(
    r"\W*(so|hence|thus|therefore|then|giving|gives|which gives|i\.e\.)\W*", re.IGNORECASE
)


@dataclass
class Chain:
    """`a = b <= c`. Its first side is empty if it goes on from an earlier chain."""

    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    signs: list[Token] = field(default_factory=list)
    arrow: Token | None = None
    """The `=>` or `<=>` that leads to it."""
    tail: list[Token] = field(default_factory=list)
    """What qualifies it, such as `, i = 1, ..., n` or `for x > 0`."""
    is_beside: bool = False
    """Whether it stands in one row with the chain before."""
    label: str = ""
    """`H0` or `H1`."""
    remarks: str = ""
    cut: set[int] = field(default_factory=set)
    """The sides after which some mathematics was left unread."""

    @property
    def tokens(self) -> list[Token]:
        joined = [
            token for sign, side in zip(self.signs, self.sides[1:], strict=True) for token in (sign, *side)
        ]
        return [*self.sides[0], *joined]

    @property
    def is_index_range(self) -> bool:
        """`i = 1, ..., n`"""
        return (
            len(self.sides[0]) == 1
            and self.sides[0][0].is_name("i", "j")
            and any(each.is_sign("...") for each in self.tail)
        )

    @property
    def continues(self) -> bool:
        return not self.sides[0]


@dataclass
class _Piece:
    """What stands between two partings. `joint` is the strongest of those before it."""

    joint: str
    parting: list[Token] = field(default_factory=list)
    parts: list[list[Token]] = field(default_factory=lambda: [[]])
    signs: list[Token] = field(default_factory=list)

    @property
    def chain(self) -> Chain:
        return Chain(self.parts, self.signs)

    @property
    def arrow(self) -> Token | None:
        return next((token for token in self.parting if token.is_sign(*ARROWS)), None)

    @property
    def opens_row(self) -> bool:
        return self.joint == "row" or self.arrow is not None

    @property
    def is_listed(self) -> bool:
        return not self.signs and self.joint in (",", ":") and not self.said

    @property
    def said(self) -> str:
        return " ".join(token.text for token in self.parting if token.kind != "sign" or token.text.isalpha())


def chains(tokens: Sequence[Token], earlier: Chain | None = None) -> list[Chain]:
    """A formula that opens with `+` or `*` goes on with the last side of the `earlier` chain."""
    pieces, assembly = list(_pieces(_without_layout(tokens))), _Assembly(earlier)
    for piece, following in zip(pieces, [*pieces[1:], None], strict=False):
        assembly.add(piece, following)
    return [_with_condition(chain) for chain in assembly.found]


def _with_condition(chain: Chain) -> Chain:
    """The = of `X | S = n ~ LAW` is no link."""
    signs = [sign.text for sign in chain.signs]
    if signs[:2] == ["=", "~"] and sum(token.is_sign("|") for token in chain.sides[0]) == 1:
        chain.sides[:2] = [[*chain.sides[0], chain.signs.pop(0), *chain.sides[1]]]
    return chain


@dataclass
class _Assembly:
    earlier: Chain | None
    found: list[Chain] = field(default_factory=list)
    label: str = ""
    in_tail: bool = False
    in_reason: bool = False
    """Inside a justification such as "since E[X] = 0", which runs to the end of its row."""

    def add(self, piece: _Piece, following: _Piece | None) -> None:
        current = self.found[-1] if self.found else None
        is_beside = current is not None and bool(current.signs) and not piece.opens_row
        self.in_tail &= is_beside
        self.in_reason = is_beside and (self.in_reason or bool(_JUSTIFIES.search(piece.said)))
        if current:
            current.remarks += " " + piece.said
        if self.in_reason or not (piece.signs or piece.parts[0]):
            return
        if following and following.joint == ":" and not piece.signs and not (is_beside and piece.is_listed):
            self.label = _hypothesis(piece.parts[0])
        elif not piece.arrow and (open_chain := current or self.earlier) and _goes_on(current, piece):
            _extend(open_chain, piece)
        elif current and is_beside and (not piece.signs or _qualifies(piece, following)):
            self._set_aside(current, piece, following)
        elif current and not current.signs and piece.joint == "," and not piece.arrow:
            current.sides[-1] += piece.parting
            _extend(current, piece)
        else:
            self._open(current, piece, following)

    def _set_aside(self, chain: Chain, piece: _Piece, following: _Piece | None) -> None:
        """A range, a remark, or mathematics that has no clear place."""
        self.in_tail |= _qualifies(piece, following)
        if self.in_tail or piece.is_listed:
            chain.tail += [*piece.parting, *piece.chain.tokens]
        if not self.in_tail and not _is_remark(piece):
            chain.cut.add(len(chain.signs))

    def _open(self, current: Chain | None, piece: _Piece, following: _Piece | None) -> None:
        is_beside = current is not None and not piece.opens_row and not _CONCLUDES.fullmatch(piece.said)
        is_head = following is not None and not following.parts[0]
        if current and not (piece.signs or piece.arrow or is_head):
            current.cut.add(len(current.signs))
        self.found.append(Chain(piece.parts, piece.signs, piece.arrow, is_beside=is_beside, label=self.label))
        self.label, self.in_tail = "", False


def _hypothesis(label: Sequence[Token]) -> str:
    spelled = "".join(token.text for token in label if token.kind != "sign")
    return {"H0": "H0", "Ho": "H0", "H1": "H1", "Ha": "H1", "HA": "H1"}.get(spelled, "")


def _goes_on(current: Chain | None, piece: _Piece) -> bool:
    first = piece.parts[0][:1]
    if current is None:
        return bool(first) and first[0].is_sign("+", "*")
    last = current.sides[-1]
    if not first or not last or last[-1].is_sign(*_OPERATORS):
        return True
    if not first[0].is_sign(*_OPERATORS) or piece.joint not in ("row", "gap") or piece.said:
        return False
    is_indented = any(token.is_sign("&") for token in piece.parting) or first[0].gap == WIDE
    return not (first[0].text == "-" and piece.signs) or (
        is_indented and bool(current.signs) and piece.joint == "gap"
    )


def _extend(chain: Chain, piece: _Piece) -> None:
    """A sign that ends one row and opens the next is one sign."""
    if not chain.sides[-1] and not piece.parts[0] and chain.signs and piece.signs:
        del chain.sides[-1], chain.signs[-1]
    chain.sides[-1] += piece.parts[0]
    chain.sides += piece.parts[1:]
    chain.signs += piece.signs


def _qualifies(piece: _Piece, following: _Piece | None) -> bool:
    """A range or a condition, as against another fact."""
    if not piece.signs:
        return piece.said.split()[-1:] in (["iid"], ["independent"])
    if not any(sign.is_sign("=", "approx", "propto", "~", ":=", "->") for sign in piece.signs):
        return sum(map(len, piece.parts)) <= 8 and not _CONCLUDES.fullmatch(piece.said)
    is_listed = (
        following is not None and following.joint == "," and not following.signs and bool(following.parts[0])
    )
    has_dots = any(token.is_sign("..", "...") for token in piece.parts[-1])
    return len(piece.parts[0]) == 1 and (is_listed or (has_dots and len(piece.parts[-1]) <= 3))


def _is_remark(piece: _Piece) -> bool:
    """An equation's number, or anything among words."""
    return (
        bool(piece.said)
        or re.fullmatch(r"\(([0-9.]+|[a-z]{1,3}|\*+)\)", _spelled(piece.parts[0])) is not None
    )


def _spelled(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens)


def _without_layout(tokens: Sequence[Token]) -> list[Token]:
    """`aligned` and its kin only arrange rows. An array behind a lone brace is `cases`."""
    kept: list[Token] = []
    is_shown: list[bool] = []
    for token in tokens:
        if token.is_sign("begin"):
            is_cases = token.note == "array" and bool(kept) and kept[-1].is_sign("\\{")
            is_matrix = token.note == "array" and bool(kept) and kept[-1].is_sign("(", "[")
            is_shown.append(
                is_cases or is_matrix or not (token.note == "array" or _LAYOUTS.fullmatch(token.note))
            )
            if is_cases:
                kept.pop()
                token = token._replace(note="cases")
            kept += [token] * is_shown[-1]
        elif token.is_sign("end"):
            kept.append(token if is_shown and is_shown.pop() else token._replace(text="\\\\"))
        else:
            kept.append(token)
    return kept


def _enclosed(tokens: Sequence[Token]) -> dict[int, int]:
    """The brackets that do close. None stays open across an aligned sign, so damage costs one row."""
    partners: dict[int, int] = {}
    opened: list[int] = []
    for position, token in enumerate(tokens):
        if token.is_sign(*OPENERS):
            opened.append(position)
        elif token.is_sign("}", "end"):
            wanted = "{" if token.text == "}" else "begin"
            while opened and tokens[opened[-1]].text != wanted:
                opened.pop()
            partners |= {opened.pop(): position} if opened else {}
        elif token.is_sign(*CLOSERS) and opened and not tokens[opened[-1]].is_sign("{", "begin"):
            partners[opened.pop()] = position
        elif token.is_sign(*LINK_SIGNS) and position and tokens[position - 1].is_sign("&", "\\\\"):
            while opened and not tokens[opened[-1]].is_sign("begin"):
                opened.pop()
    return partners


def _inner(tokens: Sequence[Token]) -> Iterator[Token]:
    """A bracket's tokens, without the breaks of rows that it spans."""
    depth = 0
    for token in tokens:
        depth += token.is_sign("begin") - token.is_sign("end")
        if depth or not token.is_sign("&", "\\\\"):
            yield token


def _pieces(tokens: Sequence[Token]) -> Iterator[_Piece]:
    partners, piece, position = _enclosed(tokens), _Piece("row"), 0
    while position < len(tokens):
        token, end = tokens[position], partners.get(position, position) + 1
        group, following = tokens[position:end], tokens[end] if end < len(tokens) else STOP
        following = (
            tokens[end + 1]
            if following.is_sign("&") and not token.is_sign("&") and _is_link_at(tokens, end + 1)
            else following
        )
        is_empty = not (piece.signs or piece.parts[0])
        joint = _joint(group, piece, following)
        if not joint and token.gap == WIDE and piece.parts[-1] and not token.is_sign(*LINK_SIGNS):
            yield piece
            piece = _Piece("gap")
        if joint and not is_empty:
            yield piece
            piece = _Piece(joint)
        if joint:
            piece.joint = "row" if "row" in (joint, piece.joint) else piece.joint
            piece.parting += group
        elif token.is_sign(*LINK_SIGNS):
            piece.signs.append(token)
            piece.parts.append([])
        elif not token.is_sign("&") and not (is_empty and _is_numbering(group, following)):
            piece.parts[-1] += _inner(group)
        position = end
    yield piece


def _is_link_at(tokens: Sequence[Token], position: int) -> bool:
    return position < len(tokens) and tokens[position].is_sign(*LINK_SIGNS)


def _joint(group: Sequence[Token], piece: _Piece, following: Token) -> str:
    """How this token or bracket parts the row, if it does."""
    token, side = group[0], piece.parts[-1]
    if token.is_sign("\\\\"):
        return "row"
    if token.is_sign(",", ";", ".", ":", *ARROWS, "for", "because"):
        return token.text
    if token.is_sign("&"):
        return "" if following.is_sign(*LINK_SIGNS) or (piece.signs and not side) else "gap"
    if token.is_sign("and", "or"):
        is_spelled_out = token.span.end - token.span.start == len(token.text)
        return "words" if piece.signs and is_spelled_out else ""
    awaits_operand = bool(piece.signs) and (not side or side[-1].is_sign(*_OPERATORS, "_", "^"))
    is_declaration = bool(side) and not piece.signs and token.is_name(*DECLARATIONS, "iid")
    if awaits_operand or is_declaration:
        return ""
    if token.is_sign("(", "[") and len(group) > 2:
        return (
            "words" if token.gap and (side or piece.parting) and _is_prose(group[1], group[2], True) else ""
        )
    stands_apart = bool(piece.signs and token.gap) if side else bool(piece.parting) and piece.joint != "row"
    return "words" if _is_prose(token, following, stands_apart) else ""


def _is_prose(token: Token, following: Token, stands_apart: bool) -> bool:
    """Words are a side of their own, not prose, if a sign follows at once."""
    if token.kind == "remark":
        return stands_apart or not following.is_sign(*LINK_SIGNS) or bool(_LEADS_ON.search(token.text))
    if token.is_name(*CONNECTIVES, *DECLARATIONS):
        return True
    if token.style != "prose" or len(token.text) == 1 or token.text in LABELS | BARE_LAWS:
        return False
    if token.text in CALLABLE_WORDS and following.kind != "stop" and not following.is_sign("\\\\", ")", "&"):
        return False
    is_used = following.is_sign("(", "[", "\\{", "_", "^", *LINK_SIGNS, *_OPERATORS)
    return bool(_CONCLUDES.fullmatch(token.text)) or ((stands_apart or following.gap > 0) and not is_used)


def _is_numbering(group: Sequence[Token], following: Token) -> bool:
    """The `(1)` that opens a row."""
    is_spaced = following.gap > 0 and (following.kind != "sign" or following.is_sign("-"))
    return is_spaced and re.fullmatch(r"\([1-9]\)", _spelled(group)) is not None
