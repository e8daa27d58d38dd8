"""Plain, Unicode and LaTeX text to one stream of tokens, each with its place in the source."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

from derive.errors import InputError, Span
from derive.syntax import vocabulary as words
from derive.syntax.catalogue import family_name
from derive.syntax.limits import MAX_FORMULA, check_depth, check_numeral

Kind = Literal["number", "name", "sign", "command", "remark", "stray", "stop"]
TIGHT, SPACED, WIDE = range(3)


class Token(NamedTuple):
    kind: Kind
    text: str
    span: Span
    gap: int = TIGHT
    """The space before it."""
    style: str = ""
    """For a name: `typed` (in ASCII letters), `symbol`, `bold`, `upright` or `prose`."""
    note: str = ""
    """What is written over a sign, or the name of an environment."""

    def is_sign(self, *signs: str) -> bool:
        return self.kind == "sign" and self.text in signs

    def is_name(self, *names: str) -> bool:
        return self.kind == "name" and self.text in names


class Names(NamedTuple):
    """What the rest of a problem says of its runs of letters."""

    whole: frozenset[str] = frozenset()
    """These stay one name in LaTeX."""
    parts: Mapping[str, str] = MappingProxyType({})
    """Runs in plain text that are several tokens, each with its spelling in LaTeX."""


NO_NAMES = Names()
STOP = Token("stop", "", Span(0, 0))
_NUMBER = re.compile(r"(?:[0-9]+(?:(?:\{,\}|\\,|,(?=0))[0-9]{3}(?![0-9]))*(?:\.[0-9]+)?|\.[0-9]+)")
_EXPONENT = re.compile(r"[eE][-+]?[0-9]+")
_LATEX_EXPONENT = re.compile(r"[eE][-+]?[0-9]{2,}|(?<=\b1)e-[0-9]")
_RUN = re.compile(r"i\.i\.d\.?|[A-Za-z][A-Za-z0-9]*")
_LETTERS = re.compile(r"i\.i\.d\.?|[A-Za-z]+")
_ABBREVIATED = re.compile(
    r"(?:p\.[dm]\.f|c\.d\.f|m\.g\.f|m\.l\.e|(?:r\.v|d\.f|s\.d)(?![A-Za-z]))\.?|vs\.", re.IGNORECASE
)
_CRAMER = re.compile(r"Cram(?:é|e\u0301|\\'e|\\'\{e\}|\{\\'e\})r")
_COMMAND = re.compile(r"\\([A-Za-z]+|.)", re.DOTALL)
_SIGN = re.compile("|".join(map(re.escape, sorted(words.SIGNS, key=len, reverse=True))))
_OLD_FONT = re.compile(r"\{\s*\\(rm|sf|it|bf|cal)(?![A-Za-z])")
_ARGUMENT = re.compile(r"\s*(\\[A-Za-z]+|\\.|.)", re.DOTALL)
_CALLED = re.compile(r"\s*(\\left|\\[bB]igg?l?)?\s*[(\[]")
_LETTER = "|".join([*sorted(words.LETTER_NAMES), "[A-Za-z]"])
_DIFFERENTIAL = re.compile(rf"d({_LETTER})")
_CALCULUS = re.compile(
    rf"∫|\bint_|\bd(\^\d+|[²³])? ?({_LETTER})?(\([^()]*\))? ?/ ?\(?d ?(({_LETTER})(\b|_|²)|\(|[α-ω])"
)
_EMBEDDED = re.compile(r"log|ln|exp|[Vv]ar|[Cc]ov|Bias|MSE|sqrt")
_ACCENTED = re.compile(rf"({_LETTER})(bar|hat|tilde)")
_COMBINING = {"\u0304": "bar", "\u0305": "bar", "\u0302": "hat", "\u0303": "tilde"}
_WORD_SIGNS = frozenset({"and", "or", "not", "in", "approx", "propto", "for"})
_LAW_NAME = re.compile(r"(?P<iid>i\.?i\.?d\.? +|ind[a-z]*\.? +)?(?P<family>[a-z -]{1,30})", re.IGNORECASE)
_SPLIT_WORDS = {("Var", "ar"): "Var", ("V", "ar"): "Var", ("C", "ov"): "Cov"}
"""Those whose first letter is set in a font of its own."""
_HYPHENATED = re.compile(r"\$-[a-z]{2}")
"""The dollar in `$p$-value` parts nothing."""
_INVISIBLE = "$\ufeff\u200b\u2061\u2062"


def is_latex(text: str) -> bool:
    return "\\" in text or "$" in text


def tokenize(text: str, *, latex: bool = False, names: Names = NO_NAMES, offset: int = 0) -> list[Token]:
    """What cannot be read becomes a `stray` token."""
    if len(text) > MAX_FORMULA:
        raise InputError(
            f"This formula is longer than {MAX_FORMULA:,} characters.",
            "Name its parts in definitions of their own.",
            Span(offset, offset + 1),
        )
    scanner = _Scanner(text, latex, names, offset)
    scanner.scan(0, len(text))
    return _with_fractions(scanner.tokens) if latex and "\\over" in text else scanner.tokens


def _with_fractions(tokens: list[Token]) -> list[Token]:
    """`{d \\over dx}` as `\\frac{d}{dx}`, which acts on what follows."""
    spelled: list[Token] = []
    opened: list[int] = []
    for token in tokens:
        if (
            token.is_sign("over")
            and opened
            and spelled[opened[-1] :][1:2]
            and spelled[opened[-1] + 1].text in ("d", "partial")
        ):
            spelled.insert(opened[-1], token._replace(kind="command", text="frac"))
            spelled += [token._replace(text=brace) for brace in "}{"]
            continue
        opened = (
            [*opened, len(spelled)] if token.is_sign("{") else opened[:-1] if token.is_sign("}") else opened
        )
        spelled.append(token)
    return spelled


def closing_braces(text: str) -> dict[int, int]:
    """Where each `{` that is closed is closed."""
    closes, opened = {}, []
    for found in re.finditer(r"\\.|[{}]", text):
        if found[0] == "{":
            opened.append(found.start())
        elif found[0] == "}" and opened:
            closes[opened.pop()] = found.start()
    return closes


def _script(character: str) -> str:
    """`^` for a raised character, `_` for a lowered one."""
    return {"<super>": "^", "<sub>": "_"}.get(unicodedata.decomposition(character).partition(" ")[0], "")


class _Scanner:
    def __init__(self, text: str, latex: bool, names: Names, offset: int) -> None:
        self.text, self.latex, self.names, self.offset = text, latex, names, offset
        self.tokens: list[Token] = []
        self.gap = TIGHT
        self.depth = 0
        self.lefts: list[int | None] = []
        self.closes = closing_braces(text)
        self.has_differentials = not latex and bool(_CALCULUS.search(text))

    def span(self, start: int, end: int) -> Span:
        return Span(start + self.offset, end + self.offset)

    def add(self, kind: Kind, text: str, start: int, end: int, style: str = "", note: str = "") -> int:
        self.tokens.append(Token(kind, text, self.span(start, end), self.gap, style, note))
        self.gap = TIGHT
        return end

    def follows(self, *signs: str) -> bool:
        return bool(self.tokens) and self.tokens[-1].is_sign(*signs)

    def scan(self, at: int, end: int) -> None:
        self.depth += 1
        check_depth(self.depth - 1, self.span(at, at + 1))
        while at < end:
            at = self.step(at, end)
        self.depth -= 1

    def step(self, at: int, end: int) -> int:
        text, character = self.text, self.text[at]
        if character == "$" and _HYPHENATED.match(text, at, end) and text.count("$", 0, at) % 2:
            return at + 1
        if character.isspace() or character in _INVISIBLE:
            self.gap = max(self.gap, SPACED)
            return at + 1
        if found := _COMMAND.match(text, at, end):
            return self.command(found[1], at, found.end())
        if found := _NUMBER.match(text, at, end):
            return self.number(found, end)
        if found := _ABBREVIATED.match(text, at, end) or _CRAMER.match(text, at, end):
            word = "Cramer" if found.re is _CRAMER else found[0].replace(".", "").lower()
            return self.word(word, at, found.end())
        if found := (_LETTERS if self.latex else _RUN).match(text, at, end):
            return self.run(found[0], at)
        if (found := _OLD_FONT.match(text, at, end)) and at in self.closes:
            self.font(found[1], found.end(), self.closes[at], at)
            return self.closes[at] + 1
        if self.latex and text.startswith("{}", at):
            return at + 2
        if found := _SIGN.match(text, at, end):
            return self.sign(found[0], at)
        return self.symbol(at, end)

    def sign(self, typed: str, at: int) -> int:
        if typed == "″":
            self.add("sign", "'", at, at + 1)
            return self.add("sign", "'", at, at + 1)
        if typed in ("!=", "+-", "~=", "~~") and self.latex:
            typed = typed if typed == "!=" and self.gap else typed[0]
        sign = "and" if typed == "&" and not self.latex else words.SIGNS[typed]
        return self.add("sign", sign, at, at + len(typed))

    def number(self, found: re.Match[str], end: int) -> int:
        exponent = (_LATEX_EXPONENT if self.latex else _EXPONENT).match(self.text, found.end(), end)
        numeral = re.sub(r"[^0-9.]", "", found[0]) + (exponent[0] if exponent else "")
        start, stop = found.start(), (exponent or found).end()
        check_numeral(numeral, self.span(start, stop))
        return self.add("number", numeral, start, stop)

    def run(self, run: str, at: int) -> int:
        """A run of letters: one name, or the first factor of a product."""
        end = at + len(run)
        mark = self.text[end : end + 1]
        if len(run) > 1 and mark in _COMBINING:
            return self.run(run[:-1], at)
        if self.latex:
            return self.latex_run(run, at)
        if run in self.names.parts:
            return self.respell(self.names.parts[run], at, end)
        if run not in words.WORDS:
            if self.has_differentials and _DIFFERENTIAL.fullmatch(run):
                return self.name("d", at, at + 1)
            if (
                len(run) == 2
                and run.isalpha()
                and ((self.follows("_") and mark == "_") or _script(mark or " ") == "_")
            ):
                return self.name(run[0], at, at + 1)
            if self.follows("_") and len(run) > 2 and mark == "_" and run[1:] in words.LETTER_NAMES:
                return self.name(run[0], at, at + 1)
        return self.word(run, at, end)

    def latex_run(self, run: str, at: int) -> int:
        end = at + len(run)
        whole = _RUN.match(self.text, at)
        if whole and (whole[0] in self.names.whole or whole[0] in words.WORDS) and run != "nu":
            return self.word(whole[0], at, whole.end())
        is_label = self.text[max(0, at - 2) : at] == "_{" and self.text[end : end + 1] == "}"
        is_law = bool(self.tokens) and (self.follows("~") or self.tokens[-1].is_name("iid"))
        is_keyword = len(run) > 2 and self.follows("(", ",") and self.text[end:].lstrip().startswith("=")
        if (
            (run in words.WORDS and run != "nu")
            or is_label
            or is_keyword
            or (is_law and _CALLED.match(self.text, end))
        ):
            return self.word(run, at, end)
        if _ACCENTED.fullmatch(run):
            return self.word(run, at, end)
        if found := _EMBEDDED.match(run):
            return self.word(found[0], at, at + len(found[0]))
        is_script = self.follows("^", "_") or self.text[max(0, at - 2) : at] == "_{"
        is_argument = bool(self.tokens) and self.tokens[-1].text in ("frac", "binom")
        self.name(run[0], at, at + 1)
        if (
            len(run) == 1
            and not (is_script or is_argument)
            and re.match(r"[0-9](?![0-9.^])", self.text[end : end + 2])
        ):
            self.add("sign", "_", end, end)
        return at + 1

    def word(self, word: str, start: int, end: int, style: str = "typed") -> int:
        if self.tokens and (self.tokens[-1].text, word) in _SPLIT_WORDS:
            first = self.tokens.pop()
            return self.add(
                "name", _SPLIT_WORDS[first.text, word], first.span.start - self.offset, end, style
            )
        if word in _WORD_SIGNS and not self.follows("_") and not (word == "propto" and self.follows("~")):
            return self.add("sign", word, start, end)
        if found := _ACCENTED.fullmatch(word):
            self.add("command", found[2], start, start)
            word = found[1]
        return self.name(words.NAME_ALIASES.get(word, word), start, end, style)

    def name(self, name: str, start: int, end: int, style: str = "typed") -> int:
        if accent := _COMBINING.get(self.text[end : end + 1]):
            self.add("command", accent, start, start)
            end += 1
        return self.add("name", name, start, end, style)

    def symbol(self, at: int, end: int) -> int:
        """One character outside ASCII."""
        character = self.text[at]
        if script := _script(character):
            return self.script(script, at, end)
        if character in words.SYMBOL_COMMANDS:
            name = words.SYMBOL_COMMANDS[character]
            return self.add("name" if name == "indicator" else "command", name, at, at + 1)
        if character in words.SYMBOL_NAMES:
            return self.name(words.SYMBOL_NAMES[character], at, at + 1, "symbol")
        parts = unicodedata.normalize("NFKD", character)
        letter, marks = parts[0], parts[1:]
        if marks.startswith("⁄"):
            return self.respell(f"({parts})", at, at + 1)
        is_letter = letter in words.GREEK or (letter.isascii() and letter.isalpha())
        if not is_letter or any(mark not in _COMBINING for mark in marks):
            return self.add("stray", character, at, at + 1)
        for mark in marks:
            self.add("command", _COMBINING[mark], at, at)
        return self.name(words.GREEK.get(letter, letter), at, at + 1, "symbol")

    def script(self, sign: str, at: int, end: int) -> int:
        stop = at
        while stop < end and _script(self.text[stop]) == sign:
            stop += 1
        return self.respell(sign + "{" + unicodedata.normalize("NFKC", self.text[at:stop]) + "}", at, stop)

    def respell(self, text: str, start: int, end: int) -> int:
        for token in tokenize(text, latex=True):
            self.add(token.kind, token.text, start, end, token.style)
        return end

    def argument(self, at: int) -> tuple[int, int, int]:
        """Where a command's argument starts and ends, and where the text goes on."""
        found = _ARGUMENT.match(self.text, at)
        if not found:
            return at, at, at
        start = found.start(1)
        if start in self.closes:
            return start + 1, self.closes[start], self.closes[start] + 1
        return start, found.end(), found.end()

    def command(self, name: str, at: int, end: int) -> int:
        if name in ("left", "right"):
            return self.delimiter(name, at, end)
        if name in words.SPACES or name in words.WIDE_SPACES:
            self.gap = max(self.gap, WIDE if name in words.WIDE_SPACES else SPACED)
            return end
        if name == "not" and self.text.startswith("=", end):
            return self.add("sign", "!=", at, end + 1)
        if name in words.IGNORED:
            return end
        if name == "\\" and (spacing := re.match(r"\*?\[[-0-9. ]+[a-z]{2}\]", self.text[end : end + 20])):
            end += spacing.end()
        if name in words.LATEX_SIGNS:
            return self.add("sign", words.LATEX_SIGNS[name], at, end)
        if name in words.LATEX_COMMANDS:
            return self.add("command", words.LATEX_COMMANDS[name], at, end)
        if (name in words.WORDS and name not in words.CONNECTIVES) or name in ("arg", "V"):
            return self.word("Var" if name == "V" else name, at, end, "upright" if name == "E" else "symbol")
        if name == "iidsim":
            return self.add("sign", "~", at, end)
        return self.command_with_argument(name, at, end + self.text.startswith("*", end))

    def delimiter(self, side: str, at: int, end: int) -> int:
        """`\\left. F \\right|` brackets F, unseen."""
        start, stop, _ = self.argument(end)
        is_blank = self.text[start:stop] == "."
        if side == "left":
            self.lefts.append(len(self.tokens) if is_blank else None)
        elif (
            self.lefts
            and (first := self.lefts.pop()) is not None
            and self.text[start:stop] in ("|", "\\vert", "\\rvert")
        ):
            self.add("sign", "}", at, at)
            self.tokens.insert(first, self.tokens[first]._replace(kind="sign", text="{"))
        return stop if is_blank else end

    def command_with_argument(self, name: str, at: int, end: int) -> int:
        start, stop, after = self.argument(end)
        inside = self.text[start:stop].strip()
        if name in ("begin", "end"):
            after = self.argument(after)[2] if (name, inside) == ("begin", "array") else after
            return self.add("sign", name, at, after, note=inside)
        if name == "tag" and " " in inside:
            self.gap = WIDE
            self.add("remark", inside, start, stop)
        elif name in words.DROPPED_WITH_ARGUMENT:
            self.gap = WIDE if name == "hspace" else self.gap
        elif name in words.TRANSPARENT:
            self.scan(start, stop)
        elif name in words.STACKED or name == "textcolor":
            return self.stacked(inside if name in words.STACKED else "", at, after)
        elif name == "xrightarrow":
            self.add("sign", "->", at, after, note=inside)
        elif name in ("underbrace", "overbrace"):
            self.scan(end, after)
            label = re.match(r"\s*[_^]", self.text[after:])
            return self.argument(after + label.end())[2] if label else after
        elif name in words.TEXT_FONTS | words.WORD_FONTS and self.law_name(inside, at, after):
            return after
        elif name in words.TEXT_FONTS:
            self.prose(start, stop)
        elif name in words.BOLD_FONTS | words.WORD_FONTS | words.BLACKBOARD_FONTS:
            self.font(name, start, stop, at)
        else:
            return self.add("stray", "\\" + name, at, end)
        return after

    def law_name(self, text: str, start: int, end: int) -> bool:
        """Take words such as "i.i.d. inverse gamma" after a tilde."""
        said = _LAW_NAME.fullmatch(re.sub(r"\\[,; ]|~", " ", text))
        family = said and self.follows("~") and family_name(said["family"])
        if not (said and family) or _RUN.fullmatch(text):
            return False
        if said["iid"]:
            self.word("iid", start, end, "prose")
        self.word(family, start, end, "prose")
        return True

    def stacked(self, note: str, at: int, end: int) -> int:
        start, stop, after = self.argument(end)
        first = len(self.tokens)
        self.scan(start, stop)
        if note and len(self.tokens) == first + 1:
            self.tokens[first] = self.tokens[first]._replace(note=note, span=self.span(at, after))
        return after

    def font(self, font: str, start: int, stop: int, at: int) -> None:
        inside = re.sub(r"\\[,;! ]|-(?=[A-Z][a-z])", "", self.text[start:stop]).strip()
        end = stop + self.text.startswith("}", stop)
        if font in words.BLACKBOARD_FONTS and len(inside) == 1:
            self.word(words.BLACKBOARD.get(inside, inside), at, end, "upright")
        elif font in words.WORD_FONTS and _RUN.fullmatch(inside) and not _DIFFERENTIAL.fullmatch(inside):
            self.word(inside, at, end, "upright")
        else:
            first = len(self.tokens)
            self.scan(start, stop)
            if font in words.BOLD_FONTS:
                self.tokens[first:] = [token._replace(style="bold") for token in self.tokens[first:]]

    def prose(self, start: int, stop: int) -> None:
        """`\\text{..}` is a name, words that the grammar knows (perhaps round a formula), or a remark."""
        inside = self.text[start:stop]
        said = re.sub(r"\$[^$]*\$|[,:]", " ", inside).split()
        word = re.sub(r"-(?=[A-Z][a-z])", "", inside.strip())
        self.gap = max(self.gap, SPACED if inside[:1].isspace() else TIGHT)
        if all(each in words.CONNECTIVES or each in words.DECLARATIONS for each in said):
            self.scan(start, stop)
        elif _RUN.fullmatch(word.rstrip(".")) and (word[-1] != "." or word[:-1] in words.WORDS):
            self.word(word.rstrip("."), start, stop + self.text.startswith("}", stop), "prose")
        elif _NUMBER.fullmatch(word):
            self.scan(start, stop)
        else:
            self.add("remark", inside.strip(), start, stop)
