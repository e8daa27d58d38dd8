"""Text for pdflatex, which knows few characters beyond Latin ones."""

from __future__ import annotations

import re

from pylatexenc import latexencode

from derive.syntax.spelling.dialects import GREEK, LATEX, SUBSCRIPTS, SUPERSCRIPTS, UNICODE

_SHARED = ["-", "+-", "*", "times", "!=", "<", "<=", ">", ">=", "approx", "propto", "->", "in", "=>", "<=>"]
_SHARED += ["sum", "prod", "integral", "partial", "event and", "event or"]
_SIGNS = {UNICODE[mark].strip(): LATEX[mark].strip() for mark in _SHARED}
_SIGNS |= {"∞": r"\infty", "√": r"\surd", "|": "|", "‖": r"\|", "′": "'", "✓": r"\checkmark", "✗": r"\times"}
_SIGNS |= {"ᵀ": r"^\top", "ᶜ": "^c"} | {glyph: "\\" + name for name, glyph in reversed(GREEK.items())}
_SIGNS |= {small: "^" + mark.replace("−", "-") for mark, small in SUPERSCRIPTS.items()}
_SIGNS |= {small: "_" + mark.replace("−", "-") for mark, small in SUBSCRIPTS.items()}
_ACCENTS = {UNICODE[accent][-1]: LATEX[accent] for accent in ("hat", "tilde", "bar")}
_TEXT = {
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "…": r"\dots{}",
    "\n": " ",
    "\t": " ",
}
_TEXT |= {"[": "{[}", "]": "{]}", '"': r"\textquotedbl{}", "`": r"\textasciigrave{}"}
# The library spells these with commands that a standard installation has.
_LATIN = re.compile("[ -~À-ÖØ-öø-ĥĨ-İĹ-ľŁ-ňŌ-ťŨ-ž§©°£¡¿]")


def _accented(match: re.Match[str]) -> str:
    return rf"\ensuremath{{{_ACCENTS[match[2]] % _SIGNS.get(match[1], match[1])}}}"


def _rules() -> list[latexencode.UnicodeToLatexConversionRule]:
    known = latexencode.get_builtin_uni2latex_dict()
    table = {code: text for code, text in known.items() if _LATIN.match(chr(code))}
    table |= {ord(sign): rf"\ensuremath{{{command}}}" for sign, command in _SIGNS.items()}
    table |= {ord(sign): text for sign, text in _TEXT.items()}
    accent = re.compile(f"([A-Za-z{''.join(GREEK.values())}])([{''.join(_ACCENTS)}])")
    return [
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_REGEX, [(accent, _accented)]),
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_DICT, table),
    ]


escape_latex = latexencode.UnicodeToLatexEncoder(
    conversion_rules=_rules(),
    unknown_char_policy=lambda character: f"{{[}}U+{ord(character):04X}{{]}}",
    unknown_char_warning=False,
).unicode_to_latex
