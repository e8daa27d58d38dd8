"""Any kind of document as one sequence of statements and claims."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from derive.checking.documents import Boundary, Directive, Formula, Part, read_document
from derive.checking.rows import LINK_SIGNS, Chain, chains
from derive.checking.sentences import Wording
from derive.errors import InputError, Span
from derive.syntax.cursor import Context
from derive.syntax.source import Piece, letters_of, parse_statement, split_problem
from derive.syntax.statements import Find, Statement
from derive.syntax.tokens import STOP, Names, Token, is_latex, tokenize
from derive.syntax.vocabulary import ARROWS, FAMILIES

MARKDOWN = (".md", ".markdown", ".rmd", ".qmd")
LATEX = (".tex", ".rnw", ".ltx")
MAX_DOCUMENT = 2_000_000
MAX_LINKS = 20_000

MAX_RANGE = 100
_LAW_WORDS = frozenset({*FAMILIES, "N", "U", "Gamma", "iid", "chi"})
_LEADS_TO_RANGE = re.compile(r"[\s,]*+(for|on|where|when|with|if|and)?\s*+(all\s*)?")
_CHECK = re.compile(r"check\b[:\s]*", re.IGNORECASE)
_SUPPOSES = re.compile(
    r"\b(assum(e|ing)|suppose|if|when(ever)?|such that|subject to|provided|require|set(ting)?|solv(e|ing)"
    r"|equating)( that)?\W*$",
    re.IGNORECASE,
)
_ZEROES = re.compile(r"\bto (zero|0)( gives| yields|,? we (get|have|obtain|find))?\W*$")


@dataclass(frozen=True)
class Claim:
    """A chain, with where it stands. In a `.txt` nothing is left to the prose, so the claim is `closed`."""

    chain: Chain
    formula: int
    is_display: bool = True
    latex: bool = True
    closed: bool = False
    before: str = ""
    after: str = ""
    sentence: str = ""
    range_after: tuple[Token, ...] = ()
    """The bounds in the next formulas, if only words such as "for" lead to them."""
    is_worded: bool = False
    """Whether it was made from a sentence or a table."""

    @property
    def is_supposed(self) -> bool:
        return bool(_SUPPOSES.search(self.before[-60:]))

    @property
    def follows_zeroing(self) -> bool:
        """As after "setting the gradient to zero"."""
        return bool(_ZEROES.search(self.before[-60:]))


@dataclass(frozen=True)
class Said:
    """Statements made outright, by a line of a `.txt` or in a comment."""

    statements: tuple[Statement, ...]


@dataclass(frozen=True)
class Prose:
    """What was written before a formula, and the formula if it has no sign."""

    text: str
    lone: tuple[Token, ...] = ()
    after: str = ""


@dataclass(frozen=True)
class Heading:
    """A new problem. In a `.txt` it is independent of those before."""

    forgets: bool


@dataclass(frozen=True)
class Unread:
    """Something that costs itself alone."""

    error: InputError
    offset: int


Passage = Claim | Said | Prose | Heading | Unread


def kind_of(text: str, suffix: str) -> str:
    """The kind of document, as a suffix. Where the file's name does not say, its text does."""
    if suffix.lower() in (*MARKDOWN, *LATEX):
        return suffix.lower()
    if re.search(r"^[ \t]*check\b", text, re.MULTILINE | re.IGNORECASE) and not re.search(
        r"\$|\\begin|\\\[", text
    ):
        return ".txt"
    if re.search(r"\\documentclass|\\begin\{document\}|^[ \t]*%", text, re.MULTILINE):
        return ".tex"
    return ".md" if re.search(r"\$|\\begin\{(?!cases|[pbv]?matrix)|\\\[|\\\(|<!--", text) else ".txt"


def read_passages(text: str, suffix: str, folder: Path | None = None) -> list[Passage]:
    if not text.strip():
        raise InputError("There is nothing to check.", "Write a claim such as: check E[2*X] = 2*E[X]")
    if len(text) > MAX_DOCUMENT:
        raise InputError(
            f"The document is longer than {MAX_DOCUMENT:,} characters.", "Check it a chapter at a time."
        )
    kind = kind_of(text, suffix)
    passages = (
        _from_lines(text) if kind == ".txt" else _from_document(read_document(text, kind in MARKDOWN, folder))
    )
    found, links = [], 0
    for passage in passages:
        links += len(passage.chain.signs) if isinstance(passage, Claim) else 0
        if links > MAX_LINKS:
            raise InputError(
                f"The document has more than {MAX_LINKS:,} links.", "Check it a chapter at a time."
            )
        found.append(passage)
    return found


def _from_document(parts: Sequence[Part]) -> Iterator[Passage]:
    formulas = [part for part in parts if isinstance(part, Formula)]
    earlier: Chain | None = None
    number = 0
    for part in parts:
        if isinstance(part, Directive):
            yield from _from_directive(part)
        elif isinstance(part, Boundary):
            yield Heading(forgets=False)
        elif isinstance(part, Wording):
            yield from _from_wording(part, number)
        else:
            number += 1
            for passage in _from_formula(part, number, earlier, formulas[number : number + 3]):
                earlier = passage.chain if isinstance(passage, Claim) else earlier
                yield passage


def _from_formula(
    formula: Formula, number: int, earlier: Chain | None, following: Sequence[Formula]
) -> Iterator[Passage]:
    try:
        tokens, ranges = _tokens(formula), _range_after(formula, following)
        found = chains(tokens, earlier if formula.is_display and not formula.before.strip() else None)
    except InputError as error:
        yield Unread(error, formula.body.origins[0])
        return
    is_lone = len(found) == 1 and not found[0].signs
    yield Prose(formula.before, tuple(tokens) if is_lone else (), formula.after)
    words = formula.before, formula.after, formula.sentence
    yield from (Claim(chain, number, formula.is_display, True, False, *words, ranges) for chain in found)


def _from_wording(wording: Wording, number: int) -> Iterator[Claim]:
    with suppress(InputError):
        tokens = tokenize(wording.formula, latex=True)
        placed = [token._replace(span=Span(wording.offset, wording.offset + 1)) for token in tokens]
        yield from (
            Claim(chain, number, False, sentence=wording.sentence, is_worded=True) for chain in chains(placed)
        )


def _range_after(formula: Formula, following: Sequence[Formula]) -> tuple[Token, ...]:
    ranges: list[Token] = []
    for each in following:
        if each.is_display or not _LEADS_TO_RANGE.fullmatch(formula.after):
            break
        if len(each.body.text) > MAX_RANGE:
            break
        tokens = [token for token in _tokens(each) if not token.is_sign(".")]
        if not any(token.is_sign("<", "<=", ">", ">=", "in", ",") for token in tokens) or any(
            token.is_sign("~") for token in tokens
        ):
            break
        ranges, formula = [*ranges, STOP._replace(kind="sign", text=","), *tokens], each
    return tuple(ranges)


def _from_directive(directive: Directive) -> Iterator[Passage]:
    for _, pieces in split_problem(directive.text):
        for text, offset in pieces:
            try:
                yield Said(parse_statement(text, offset=directive.offset + offset))
            except InputError as error:
                yield Unread(error, directive.offset + offset)


def _tokens(formula: Formula) -> list[Token]:
    """With spans in the source. A typed `~` is a space, unless a law follows."""
    text, origins = formula.body
    tokens = formula.habits.applied(tokenize(text, latex=True))
    placed = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        start, end = token.span
        if text[start:end] != "~" or (following and following.text in _LAW_WORDS):
            first = origins[min(start, len(origins) - 1)]
            placed.append(token._replace(span=Span(first, first + end - start)))
    return placed


def _from_lines(text: str) -> Iterator[Passage]:
    """With no `check` at all, the last statement is the claim."""
    sections = split_problem(text)
    is_bare = not any(_CHECK.match(line) for _, pieces in sections for line, _ in pieces)
    for _, pieces in sections:
        yield Heading(forgets=True)
        context, names = letters_of(pieces)
        groups = _grouped(pieces)
        for group in groups:
            line, offset = group[0]
            keyword = _CHECK.match(line)
            if keyword or len(group) > 1 or (is_bare and group is groups[-1] and not line.startswith("find")):
                skipped = keyword.end() if keyword else 0
                yield from _claims([(line[skipped:], offset + skipped), *group[1:]], names)
            else:
                yield _said(line, offset, context, names)


def _said(line: str, offset: int, context: Context, names: Names) -> Said:
    statements = parse_statement(line, offset=offset, context=context, names=names)
    return Said(tuple(each for each in statements if not isinstance(each, Find)))


def _grouped(pieces: Sequence[Piece]) -> list[list[Piece]]:
    groups: list[list[Piece]] = []
    for piece in pieces:
        if groups and _continues(groups[-1], piece[0]):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return groups


def _continues(group: Sequence[Piece], line: str) -> bool:
    """A line that starts with a sign, or follows one that ends with a sign, goes on with the claim."""
    if group[-1][0].lower().endswith((*"=+-*/", "check", "check:")):
        return True
    tokens = tokenize(line.lstrip("& ")[:200], latex=is_latex(line))
    if not tokens or tokens[0].is_sign(*LINK_SIGNS, *ARROWS):
        return bool(tokens)
    is_claim = len(group) > 1 or _CHECK.match(group[0][0]) is not None
    return (
        is_claim
        and tokens[0].is_sign("+", "-", "*", "/")
        and not any(each.is_sign("<", "<=") for each in tokens)
    )


def _claims(lines: Sequence[Piece], names: Names) -> Iterator[Claim]:
    tokens = [
        token
        for line, offset in lines
        for token in tokenize(line, latex=is_latex(line), names=names, offset=offset)
    ]
    found = chains(tokens)
    if not any(chain.signs for chain in found):
        line, offset = lines[0]
        raise InputError(
            "This claim has no sign.", "Write it as LEFT = RIGHT.", Span(offset, offset + len(line))
        )
    latex = any(is_latex(line) for line, _ in lines)
    return (Claim(chain, lines[0][1], latex=latex, closed=True) for chain in found)
