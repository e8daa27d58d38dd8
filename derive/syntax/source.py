"""A problem's text to its statements."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from itertools import accumulate

from derive.errors import InputError, Span
from derive.syntax.clauses import read_clauses
from derive.syntax.cursor import Context
from derive.syntax.data import SEPARATOR, read_data
from derive.syntax.limits import MAX_PROBLEM, MAX_STATEMENTS
from derive.syntax.parser import Parser
from derive.syntax.questions import QUESTIONS
from derive.syntax.requests import settled_values
from derive.syntax.runs import run_parts
from derive.syntax.sentences import prose_words, refuse_prose, sentences, with_remarks_read
from derive.syntax.spelling import plain
from derive.syntax.statements import (
    Data,
    Distributed,
    Fact,
    Find,
    Hypothesis,
    Reject,
    Section,
    Statement,
    Values,
)
from derive.syntax.tidying import with_spoken_accents
from derive.syntax.tokens import NO_NAMES, STOP, Names, Token, is_latex, tokenize
from derive.syntax.tree import Call, Dots, Node, Rel, Sym, walk
from derive.syntax.vocabulary import CALLABLE_WORDS, QUESTION_WORDS, WORDS

KEYWORDS = ("find", "data", "at", "start", "reject", "check")
_ASKING = (
    "compute|calculate|determine|derive|evaluate|obtain|what is|what are|construct|write down|carry out|perform"
    "|conduct|(?:give|state|write|identify|report)(?= (?:the|an?) )"
)
_STATING = (
    "let|define|consider|(?:assume|suppose|we observe)(?: that)?|(?:use|put|place|take)(?= (?:the|an?) )"
)
_LABEL = r"\(?\w{1,3}[.)]\s+"
_NUMBERING = (
    rf"(?:{_LABEL})?(?:(?:hence(?: or otherwise)?|also|now|then|first|next|finally|we(?! test )|thus"
    r"|therefore),?\s+)?"
)
_REQUESTING = (
    "test|estimate|show|prove|verify|check|decide|is|are|do|does|should|can|use|using|how|what|for|if|given"
    "|under|approximate|identify|choose|state|apply|when|assuming|by|which|compare|name|deduce|specify"
    "|provide|fit|develop|express|write|work|set up|among|approximately|from|conclude|confirm|argue|predict|give"
)
_KEYWORD = re.compile(
    rf"{_NUMBERING}(?:(?P<keyword>{'|'.join(KEYWORDS)})(?!(?<=check) (?:whether|if|that|your) )"
    rf"|(?P<asking>{_ASKING})|{_STATING}|(?=(?:{_REQUESTING}) ))"
    r"\b(?!\s*[=~_^])[:\s]*",
    re.IGNORECASE,
)
_OBSERVED = re.compile(
    r"(?:(?:suppose )?we observed?|observed:?|(?:the )?(?:observed )?(?:data|observations|values|sample)(?: are| is|:))"
    r":?\s+(?=[-−(\[{]?[0-9.]|[A-Za-z] ?=)",
    re.IGNORECASE,
)
_NAMED_VALUES = re.compile(
    r"the (?:observed )?(?:values of |(?=\$?[a-z]\$?[ -]values))(?=\$?[a-z]\$?(?:[ -]values)? (?:are|were):? )",
    re.IGNORECASE,
)
_COLUMN = re.compile(
    r"([xyXY]) ?(?::|=(?=[^,]*,[^,]*,)) *[-−]?\.?[0-9][0-9.]*(?:[, ]+[-−]?\.?[0-9][0-9.]*)+$"
)
_PART = re.compile(r"\(?([a-z]|[ivx]{1,4})[.)]\s")
_INNER_PART = re.compile(r"\s\((?:[a-h]|[iv]{1,3})\)\s")
_COMMENT = re.compile(r"//|^\s*%|\s#\s")
_UNKNOWN = re.compile(r"=\s*\?\$?$")
_BARE_CALL = re.compile(r"[A-Za-z]+[(\[][^=]*[)\]] ?\?")
_HYPOTHESIS = re.compile(r"\$?H(?:_?\{?([01aA])\}?|([₀₁ₐ]))\$?\s*(?::|\\colon)\s*")
_LINE = re.compile(r"(?:,[ \t\r]*\n(?=[ \t]*[-+.(\[]?[0-9.]+\s*(?:[,:)\]\n]|\Z))|[^\n])+")
_OPENERS = "Find|Let|The|What|Suppose|Assume|Compute|Calculate|Determine|Derive|Test|Construct|Give|Obtain"
_ABBREVIATION = r"(?<!\.[A-Za-z])(?<!\.)(?<!\bvs)(?<!\biid)(?<!\bind)(?<!\bapprox)(?<!\\right)(?<!\bindep)"
_SENTENCE_END = rf"[.?](?=\$? +(?:{_OPENERS}) )|{_ABBREVIATION}[.?](?=\$? +(?:[A-Z$]|\([a-h]\) ))"
_NEXT_COLUMN = r"(?<=[0-9]),? and (?=the (?:values of )?\$?[A-Za-z]\$?(?:[ -]values)? (?:are|were):? [-−0-9])"
_PARTING = re.compile(rf"\\.|[;()\[\]{{}}]|{_SENTENCE_END}|{_NEXT_COLUMN}")
_LABELLED_QUESTION = re.compile(
    r"\(?(?:[a-h]|[iv]{1,3})\)\s+(?=the |\$?\\?[A-Za-z]+(?:\{\w+\})?(?:\\left)?[(\[])"
)
_REPORTED = re.compile(
    r"we (?:find|found|compute|calculate|obtain) (?:that |(?=an? sample|[^ (\[]+ ?=))", re.IGNORECASE
)
_LABELLED_STATEMENT = re.compile(r"\(?[a-h]\)\s+(?=[A-Z$]|[a-z]{3,}[ -][a-z]{2}|[0-9]+%)")
_STATES = re.compile(r"[=~:]|\\sim|\b(is|are|has|have)\b")
_NOTHING_KNOWN = Context()

Piece = tuple[str, int]
"""One statement's text, and where it starts."""


def parse_problem(text: str) -> tuple[Section, ...]:
    """The independent problems of a text, each opened by a `#` heading.

    >>> [len(section.statements) for section in parse_problem("X ~ Poisson(lambda); find E[X]")]
    [2]
    """
    try:
        sections = [Section(heading, _statements(pieces)) for heading, pieces in split_problem(text)]
    except InputError as error:
        raise error.within(text) from None
    return tuple(section for section in sections if section.statements)


def split_problem(text: str) -> list[tuple[str, list[Piece]]]:
    """Each heading with the statements under it, without comments."""
    if len(text) > MAX_PROBLEM:
        raise InputError(
            f"The text is longer than {MAX_PROBLEM:,} characters.", "Put the data in a CSV file."
        )
    sections: list[tuple[str, list[Piece]]] = [("", [])]
    count = 0
    for line in _LINE.finditer(text):
        if line[0].lstrip("\ufeff \t").startswith("#"):
            sections.append((line[0].strip("\ufeff# \t\r"), []))
            continue
        for piece in _pieces(_COMMENT.split(line[0])[0], line.start()):
            sections[-1][1].append(piece)
            if (count := count + 1) > MAX_STATEMENTS:
                place = Span(piece[1], piece[1] + 1)
                raise InputError(
                    f"There are more than {MAX_STATEMENTS:,} statements.", "Split the file.", place
                )
    return sections


def _pieces(line: str, offset: int) -> Iterator[Piece]:
    depth, cuts, starts = 0, [-1], [0]
    for found in _PARTING.finditer(line):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        continues_list = re.match(r"\s*[-+]?[0-9.]+\s*(;|$)", line[found.end() : found.end() + 40])
        is_label = found[0] == "." and re.fullmatch(r"\s*\(?\w{1,3}\)?", line[cuts[-1] + 1 : found.start()])
        is_end = found[0] in ";.?" or found[0].endswith(" and ")
        if is_end and not is_label and depth <= 0 and not continues_list:
            cuts.append(found.start())
            starts.append(found.end())
    for start, end in zip(starts, [*cuts[1:], len(line)], strict=True):
        piece = line[start:end].lstrip("\ufeff \t\r\xa0")
        if piece.strip():
            yield piece.rstrip(), offset + end - len(piece)


def _statements(pieces: Sequence[Piece]) -> tuple[Statement, ...]:
    context, names = letters_of(pieces)
    statements = tuple(
        replace(statement, part=part) if isinstance(statement, Find) else statement
        for (text, offset), part in zip(pieces, _parts(pieces), strict=True)
        for statement in parse_statement(text, offset=offset, context=context, names=names)
    )
    _refuse_range_as_data(pieces, statements)
    return statements


def _parts(pieces: Sequence[Piece]) -> list[str]:
    """Each statement's part label, which holds until the next. None counts if one repeats or stands mid-line."""
    labels = [found[1] if (found := _PART.match(text)) else "" for text, _ in pieces]
    typed = list(filter(None, labels))
    if len(set(typed)) < len(typed) or any(_INNER_PART.search(text) for text, _ in pieces):
        return [""] * len(pieces)
    held = [""]
    for label in labels:
        held.append(label or held[-1])
    return held[1:]


def _refuse_range_as_data(pieces: Sequence[Piece], statements: Sequence[Statement]) -> None:
    """Beside a formula in x, the line `x = 1, 2, 3` may be where that holds."""
    formulas = [each for each in statements if not isinstance(each, Data | Find | Values)]
    for text, offset in pieces:
        found = _COLUMN.match(text) if "=" in text else None
        if found and any(Sym(found[1].lower()) in walk(each) for each in formulas):
            mend = "Put a range on the formula's own line. For observations, write data X = 1, 2, 3."
            raise InputError("These may be a range or the data.", mend, Span(offset, offset + len(text)))


def letters_of(pieces: Iterable[Piece]) -> tuple[Context, Names]:
    """Which letters a problem defines as functions and which it uses as numbers, and its runs of letters."""
    texts = [text for text, _ in pieces]
    lines = _readable(texts, NO_NAMES)
    if parts := run_parts(lines):
        lines = _readable(texts, Names(parts=parts))
    stating = [tokens for word, tokens in lines if not word]
    # A density may be named after its variable, as in X ~ f(x), f(x) = 2*x.
    starts = (tokens[k + 1 :] for tokens in stating for k, each in enumerate(tokens) if each.is_sign(","))
    functions = {name for tokens in stating for name in defined_function(tokens)}
    functions |= {name for tokens in starts for name in defined_function(tokens[:40]) & set("fFpg")}
    numbers = {name for _, tokens in lines for name in standing_alone(tokens)}
    whole = {
        each.text for _, tokens in lines for each in tokens if each.kind == "name" and len(each.text) > 1
    }
    return Context(False, frozenset(functions), frozenset(numbers - functions)), Names(
        frozenset(whole), parts=parts
    )


def _readable(texts: Iterable[str], names: Names) -> list[tuple[str, list[Token]]]:
    """Each statement's keyword and tokens; of data, only the name."""
    lines = []
    for text in texts:
        word, skipped = _opening(text)
        formula = SEPARATOR.split(text[skipped:])[0] + "=" if word == "data" else text[skipped:]
        with suppress(InputError):
            lines += sentences(word, _tokens(formula, is_latex(text), names, 0))
    return lines


def _opening(text: str) -> tuple[str, int]:
    """The keyword, which is H0 or H1 for a hypothesis, and where the rest starts."""
    if found := _HYPOTHESIS.match(text):
        return "H0" if (found[1] or found[2]) in "0₀" else "H1", found.end()
    if found := _OBSERVED.match(text) or _NAMED_VALUES.match(text):
        return "data", found.end()
    if _COLUMN.match(text):
        return "data", 0
    if found := _REPORTED.match(text):
        return "", found.end()
    if (found := _LABELLED_QUESTION.match(text)) and not _STATES.search(
        _outside_brackets(text[found.end() :])
    ):
        return "find", found.end()
    found = _KEYWORD.match(text) or _LABELLED_STATEMENT.match(text)
    said = found.groupdict() if found else {}
    is_asking = said.get("asking") or _UNKNOWN.search(text[-20:]) or _BARE_CALL.fullmatch(text)
    return "find" if is_asking else (said.get("keyword") or "").lower(), found.end() if found else 0


def _outside_brackets(text: str) -> str:
    depths = accumulate((each in "([{") - (each in ")]}") for each in text)
    return "".join(each for each, depth in zip(text, depths, strict=True) if depth <= 0)


def _tokens(text: str, latex: bool, names: Names, offset: int) -> list[Token]:
    if latex:
        names = names._replace(whole=names.whole | prose_words(text))
    tokens = tokenize(_UNKNOWN.sub("", text), latex=latex, names=names, offset=offset)
    while tokens and (tokens[-1].is_sign(".", ",") or tokens[-1].text == "?"):
        tokens.pop()
    return with_spoken_accents(with_remarks_read(tokens))


def defined_function(tokens: Sequence[Token]) -> set[str]:
    """The name, if the tokens open as `f(x) =` or `f_1(x; theta) =` does."""
    shape = "".join("a" if token.kind == "name" else token.text for token in tokens[:40])
    letter = r"a(_[a0-9]|_\{[a0-9,]+\})?(\^[0-9]|\^\{[0-9]\})?"
    is_defined = re.match(rf"{letter}\({letter}([,;|]{letter})*\):?=", shape)
    return {tokens[0].text} if is_defined and tokens[0].text not in (*QUESTION_WORDS, "V") else set()


def standing_alone(tokens: Sequence[Token]) -> set[str]:
    """The letters that are neither called, subscripted nor themselves a superscript."""
    padded = [*tokens, STOP]
    return {
        token.text
        for rank, token in enumerate(tokens)
        if token.kind == "name"
        and not padded[rank + 1].is_sign("(", "[", "'", "_", "\\{")
        and not padded[rank - 1].is_sign("^", "_")
        and not (padded[rank - 1].is_sign("{") and padded[rank - 2].is_sign("^", "_"))
    }


def parse_statement(
    text: str,
    *,
    latex: bool = False,
    offset: int = 0,
    context: Context = _NOTHING_KNOWN,
    names: Names = NO_NAMES,
) -> tuple[Statement, ...]:
    """One line, which may say several things, as `X, Y ~ Normal(0, 1)` and `a, b > 0` do."""
    offset += len(text) - len(text.lstrip())
    text = text.strip()
    context = replace(context, latex=latex or is_latex(text))
    span = Span(offset, offset + len(text))
    word, skipped = _opening(text)
    if word == "data":
        return (replace(read_data(text[skipped:], offset + skipped, context), span=span),)
    if word == "check":
        raise InputError(
            "A claim to check stands in a problem to solve.", "Run derive check on this file.", span
        )
    typed = _tokens(text[skipped:], context.latex, names, offset + skipped)
    if word == "find" and not typed and text.endswith(":"):
        return ()
    statements: list[Statement] = []
    for keyword, tokens in sentences(word, typed):
        _refuse_near_keyword(tokens if not keyword else [])
        refuse_prose(keyword, tokens, typed)
        asked, values = settled_values(tokens)
        parser = Parser(asked, context, offset + skipped)
        if keyword == "find":
            finds = _finds(parser, text[skipped:], offset + skipped, asked != typed)
            statements += (
                _at_values(finds, Parser(values[1:], context, offset + skipped)) if values else finds
            )
        else:
            statements += _read(keyword, parser)
        parser.finish()
    return tuple(statement if statement.span else replace(statement, span=span) for statement in statements)


def _read(word: str, parser: Parser) -> list[Statement]:
    if word in ("at", "start"):
        return [Values(word, tuple(setting for item in parser.items() for setting in _settings(item, word)))]
    if word == "reject":
        parser.accept_word("H0")
        return [Reject(parser.implication())]
    return [hypothesis(word, parser)] if word else read_clauses(parser)


def _refuse_near_keyword(tokens: Sequence[Token]) -> None:
    first, second, *_ = [*tokens[:2], STOP, STOP]
    is_word = (
        first.kind == second.kind == "name"
        and len(first.text) > 2
        and second.text not in WORDS - CALLABLE_WORDS
    )
    if is_word and (close := get_close_matches(first.text.lower(), KEYWORDS, n=1, cutoff=0.7)):
        raise InputError(f'No statement starts with "{first.text}".', f"Did you mean {close[0]}?", first.span)


def _finds(parser: Parser, text: str, offset: int, is_reworded: bool) -> list[Find]:
    finds: list[Find] = []
    while not finds or parser.accept(","):
        start, question = parser.position, parser.implication()
        span = parser.span_from(start)
        name = QUESTION_WORDS.get(question.name, "") if isinstance(question, Sym) and not question.sub else ""
        if name and QUESTIONS[name].stands_alone and not (isinstance(question, Sym) and question.accent):
            question = Call(name, span=span)
        end = len(text) if parser.token.kind == "stop" and is_latex(text) else span.end - offset
        typed = text[span.start - offset if finds else 0 : end]
        is_cut = typed.count("$") % 2
        finds.append(Find(question, plain(question) if is_reworded or is_cut else typed, span=span))
    return finds


def _at_values(finds: list[Find], parser: Parser) -> list[Find]:
    items = parser.items()
    settings = tuple(
        setting
        for item in items
        for setting in (
            [item] if isinstance(item, Rel) and set(item.signs) != {"="} else _settings(item, "at")
        )
    )
    parser.finish()
    typed = ", ".join(map(plain, settings))
    return [replace(each, typed=f"{each.typed} at {typed}", settings=settings) for each in finds]


def _settings(item: Node, word: str) -> list[Rel]:
    """`n = m = 10` sets both."""
    if not isinstance(item, Rel) or set(item.signs) != {"="}:
        raise InputError(f'"{word}" takes values for names.', f"Write {word} a = 1, b = 2.", item.span)
    return [Rel((name, item.operands[-1]), ("=",), span=item.span) for name in item.operands[:-1]]


def hypothesis(name: str, parser: Parser) -> Hypothesis:
    if parser.accept_word("otherwise", "else") or (
        parser.token.is_sign("not") and parser.peek().is_name("H0")
    ):
        parser.position = len(parser.tokens) - 1
        return Hypothesis(name, ())
    has_dots = [token.text for token in parser.tokens[-3:-1]] == [",", "..."]
    if has_dots:
        del parser.tokens[-3:-1]
    claims: list[Node] = []
    for clause in read_clauses(parser):
        if not isinstance(clause, Fact | Distributed):
            raise InputError(
                "A hypothesis is a relation or a law.", f"Write {name}: p = 1/2.", parser.span_from(0)
            )
        claims.append(clause.relation if isinstance(clause, Fact) else clause)
    return Hypothesis(name, (*claims, *[Dots()] * has_dots))
