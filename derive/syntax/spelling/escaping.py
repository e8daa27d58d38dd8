"""Text for pdflatex, which knows few characters beyond Latin ones."""

from __future__ import annotations

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from derive.syntax.spelling.dialects import GREEK

_SIGNS = {"−": "-", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "→": r"\to", "∞": r"\infty"}
_SIGNS |= {"±": r"\pm", "×": r"\times", "·": r"\cdot", "∑": r"\sum", "√": r"\surd", "∂": r"\partial"}
_SIGNS |= {"<": "<", ">": ">", "|": "|", "✓": r"\checkmark", "✗": r"\times"}
_SIGNS |= {glyph: "\\" + name for name, glyph in GREEK.items()}
_SIGNS |= {small: f"^{{{mark}}}" for small, mark in zip("⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ⁻", "0123456789n-", strict=True)}
_SIGNS |= {small: f"_{{{mark}}}" for small, mark in zip("₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₙ", "0123456789ijkn", strict=True)}
_TEXT = {"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\dots{}", "\n": " "}
_TEXT |= {"[": "{[}", "]": "{]}", '"': r"\textquotedbl{}", "`": r"\textasciigrave{}"}
_LAST_LATIN = 0x17F


def _rules() -> list[UnicodeToLatexConversionRule]:
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    # Past Latin Extended-A, the library's table needs packages that a document may not load.
    table = {code: text for code, text in get_builtin_uni2latex_dict().items() if code <= _LAST_LATIN}
    table |= {ord(sign): rf"\ensuremath{{{command}}}" for sign, command in _SIGNS.items()}
    table |= {ord(sign): text for sign, text in _TEXT.items()}
    return [UnicodeToLatexConversionRule(RULE_DICT, table)]


escape_latex = UnicodeToLatexEncoder(
    conversion_rules=_rules(),
    unknown_char_policy=lambda character: f"{{[}}U+{ord(character):04X}{{]}}",
    unknown_char_warning=False,
).unicode_to_latex
