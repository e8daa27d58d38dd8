"""What differs between the spellings. Where brackets go is the printer's business."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
    "chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega varepsilon vartheta varphi varpi ell"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩεϑφϖℓ", strict=True))
GLYPHS = {**GREEK, "eps": "ε", "oo": "∞", "nabla": "∇", "Reals": "ℝ", "Naturals": "ℕ", "Integers": "ℤ"}
_COMMANDS = {name: "\\" + name for name in [*GREEK, "nabla"]}
_COMMANDS |= {"eps": r"\varepsilon", "epsilon": r"\varepsilon", "oo": r"\infty"}
_COMMANDS |= {"Reals": r"\mathbb{R}", "Naturals": r"\mathbb{N}", "Integers": r"\mathbb{Z}"}
_LATEX_OPERATORS = frozenset({"exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "min", "max", "det"})
_TALL = re.compile(r"\\(frac|sum|prod|int|binom|begin)(?![a-z])")
SUBSCRIPTS = dict(zip("0123456789+−=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
SUPERSCRIPTS = dict(zip("0123456789+−n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", strict=True))


@dataclass(frozen=True, eq=False)
class Dialect:
    marks: Mapping[str, str]
    """Signs, and templates with a `%s` for each part."""
    letter: Callable[[str], str]
    function: Callable[[str], str]
    prose: Callable[[str], str]
    sub: Callable[[str], str]
    sup: Callable[[str], str]
    fence: Callable[[str, str, str], str]
    adjoin: Callable[[str, str], str]
    """What stands between two factors that are written with no sign."""
    loose_fence: Callable[[str, str, str], str] | None = None
    """Brackets that may stand on different lines."""
    abbreviates: bool = True
    typeset: bool = False
    """Whether scripts may hold any formula."""
    stacked: bool = False
    """Whether a fraction takes two storeys."""

    def __getitem__(self, mark: str) -> str:
        return self.marks[mark]

    @cached_property
    def inline(self) -> Dialect:
        """For scripts, where a fraction is written with a slash."""
        return replace(self, stacked=False) if self.stacked else self


# fmt: off
_MARKS = {
    # name        plain          unicode      latex                           typst
    "+":         (" + ",         " + ",       " + ",                          " + "),
    "-":         (" - ",         " − ",       " - ",                          " - "),
    "negative":  ("-",           "−",         "-",                            "-"),
    "+-":        (" +- ",        " ± ",       r" \pm ",                       " ± "),
    "*":         ("*",           "·",         r" \cdot ",                     " dot.op "),
    "wide *":    (" * ",         " · ",       r" \cdot ",                     " dot.op "),
    "times":     ("*",           "×",         r" \times ",                    " × "),
    "/":         ("/",           "/",         "/",                            r"\/"),
    "wide /":    ("/",           " / ",       " / ",                          r" \/ "),
    "fraction":  ("",            "",          r"\frac{%s}{%s}",               "frac(%s, %s)"),
    "=":         ("=",           "=",         "=",                            "="),
    "!=":        ("!=",          "≠",         r"\ne",                         "≠"),
    "<":         ("<",           "<",         "<",                            "<"),
    "<=":        ("<=",          "≤",         r"\le",                         "≤"),
    ">":         (">",           ">",         ">",                            ">"),
    ">=":        (">=",          "≥",         r"\ge",                         "≥"),
    "approx":    ("approx",      "≈",         r"\approx",                     "≈"),
    "propto":    ("propto",      "∝",         r"\propto",                     "∝"),
    "~":         ("~",           "~",         r"\sim",                        "∼"),
    "->":        ("->",          "→",         r"\to",                         "→"),
    "in":        ("in",          "∈",         r"\in",                         "∈"),
    ":=":        (":=",          ":=",        ":=",                           "≔"),
    "=>":        ("=>",          "⇒",         r"\implies",                    "⟹"),
    "<=>":       ("<=>",         "⇔",         r"\iff",                        "⟺"),
    ",":         (", ",          ", ",        ", ",                           r"\, "),
    "wide ,":    (", ",          ", ",        r", \quad ",                    r"\, quad "),
    ":":         (": ",          ": ",        r"\colon ",    ' class("punctuation", colon) thin '),
    "|":         (" | ",         " | ",       r" \mid ",                      ' class("relation", bar.v) '),
    "...":       ("...",         "…",         r"\dots",                       "dots.h"),
    "gap":       (" ",           " ",         r"\ ",                          " #h(0.33em) "),
    "thin":      (" ",           " ",         r"\, ",                         " thin "),
    "and":       (" and ",       " and ",     r" \text{ and } ",              ' "and" '),
    "or":        (" or ",        " or ",      r" \text{ or } ",               ' "or" '),
    "not":       ("not %s",      "not %s",    r"\text{not } %s",              '"not" %s'),
    "event and": (" and ",       " ∩ ",       r" \cap ",                      " ∩ "),
    "event or":  (" or ",        " ∪ ",       r" \cup ",                      " ∪ "),
    "event not": ("not %s",      "%sᶜ",       "%s^c",                         "%s^c"),
    "hat":       ("",            "%s\u0302",  r"\hat{%s}",                    "hat(%s)"),
    "tilde":     ("",            "%s\u0303",  r"\tilde{%s}",                  "tilde(%s)"),
    "bar":       ("",            "%s\u0304",  r"\bar{%s}",                    "macron(%s)"),
    "star":      ("",            "%s*",       "%s^*",                         "%s^*"),
    "bold":      ("%s",          "%s",        r"\boldsymbol{%s}",             "bold(%s)"),
    "prime":     ("'",           "′",         "'",                            "prime "),
    "primes":    ("%s",          "%s",        "%s",                           "^(%s)"),
    "factorial": ("!",           "!",         "!",                            " !"),
    "transpose": ("%s'",         "%sᵀ",       r"%s^\top",                     "%s^top"),
    "sqrt":      ("",            "√%s",       r"\sqrt{%s}",                   "sqrt(%s)"),
    "binomial":  ("",            "C(%s, %s)", r"\binom{%s}{%s}",              "binom(%s, %s)"),
    "indicator": ("1",           "1",         r"\mathbf{1}",                  "bold(1)"),
    "sum":       ("",            "∑",         r"\sum",                        "sum"),
    "prod":      ("",            "∏",         r"\prod",                       "product"),
    "integral":  ("",            "∫",         r"\int",                        "integral"),
    "partial":   ("",            "∂",         r"\partial",                    "∂"),
    "d":         ("",            "d",         "d",                            "d"),
    "at":        ("",            "[%s]",      r"\left. %s \right|",           r"lr(%s |, size: #120%%)"),
    "matrix":    ("[[%s]]",      "[%s]",      r"\begin{pmatrix} %s \end{pmatrix}", "mat(gap: #0.7em, %s)"),
    "column":    (", ",          ", ",        " & ",                          ", "),
    "row":       ("], [",        "; ",        r" \\ ",                        "; "),
    "cases":     ("",            "{%s}",      r"\begin{cases} %s \end{cases}", "cases(gap: #0.5em, %s)"),
    "case":      ("",            "%s if %s",  r"%s & \text{if } %s",          '%s quad & "if" %s'),
    "otherwise": ("",            "%s otherwise", r"%s & \text{otherwise}",    '%s quad & "otherwise"'),
    "next case": ("",            "; ",        r" \\ ",                        ", "),
}
# fmt: on


def _marks(column: int) -> dict[str, str]:
    return {name: row[column] for name, row in _MARKS.items()}


def _as_typed(text: str) -> str:
    return text


def _fence(opening: str, text: str, closing: str) -> str:
    return opening + text + closing


def _one_token(text: str) -> bool:
    return text.isascii() and (text.isdigit() or text.isalpha())


def _plain_sub(text: str) -> str:
    return f"_{text}" if _one_token(text) else f"_{{{text}}}"


def _small(text: str, letters: Mapping[str, str]) -> str | None:
    packed = text.replace(" ", "")
    return "".join(map(letters.__getitem__, packed)) if letters.keys() >= set(packed) else None


def _unicode_sub(text: str) -> str:
    return _small(text, SUBSCRIPTS) or (f"_{text}" if text.isalnum() else f"_{{{text}}}")


def _unicode_sup(text: str) -> str:
    bare = re.fullmatch(r"(?![\d])\w[\u0300-\u036f]?|∞|[\d.]+", text)
    return _small(text, SUPERSCRIPTS) or (f"^{text}" if bare else f"^({text})")


def latex_text(text: str) -> str:
    """Any text, made safe to stand in a LaTeX paragraph."""
    if re.fullmatch(r"[A-Za-z0-9 .,;:()=+/]*", text):
        return text
    from derive.syntax.spelling.escaping import escape_latex

    return escape_latex(text)


def _latex_letter(name: str) -> str:
    if name in _COMMANDS:
        return _COMMANDS[name]
    if name.isascii() and name.isalnum():
        return name if len(name) == 1 else rf"\mathrm{{{name}}}"
    return _latex_prose(name)


def _latex_function(name: str) -> str:
    if name in _LATEX_OPERATORS:
        return "\\" + name
    return name if len(name) == 1 else rf"\operatorname{{{latex_text(name)}}}"


def _latex_prose(text: str) -> str:
    return rf"\text{{{latex_text(text)}}}"


def _latex_script(sign: str) -> Callable[[str], str]:
    return lambda text: sign + (text if len(text) == 1 else f"{{{text}}}")


def _latex_fence(before: str, after: str) -> Callable[[str, str, str], str]:
    """`before` and `after` size the brackets round something tall."""

    def fence(opening: str, text: str, closing: str) -> str:
        left = {"{": r"\{", "|": r"\lvert ", "‖": r"\lVert ", "⌊": r"\lfloor ", "⌈": r"\lceil "}.get(
            opening, opening
        )
        right = {"}": r"\}", "|": r"\rvert", "‖": r"\rVert", "⌋": r"\rfloor", "⌉": r"\rceil"}.get(
            closing, closing
        )
        return before + left + text + after + right if _TALL.search(text) else left + text + right

    return fence


def _latex_adjoin(left: str, right: str) -> str:
    after_script = re.search(r"[_^].$", left)
    return " " if after_script or (right[0].isalnum() and not left[-1].isdigit()) else ""


def typst_string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ") + '"'


def _typst_letter(name: str) -> str:
    if name in GLYPHS or (len(name) == 1 and name.isalpha()):
        return GLYPHS.get(name, name)
    return f"upright({typst_string(name)})"


def _typst_fence(opening: str, text: str, closing: str) -> str:
    if opening in "|‖":
        return f"{'abs' if opening == '|' else 'norm'}({text})"
    size = ", size: #85%" if re.search(r"\b(sum|product)_", text) else ""
    return f" lr(\\{opening} {text} \\{closing}{size})"


def _typst_loose_fence(opening: str, text: str, closing: str) -> str:
    size = "1.8em" if re.search(r"\b(frac|sum|product|integral|binom|mat|cases)(?![a-z])", text) else "1em"
    return f" lr(\\{opening}, size: #{size}) {text} lr(\\{closing}, size: #{size})"


PLAIN = Dialect(
    _marks(0),
    letter=_as_typed,
    function=_as_typed,
    prose=_as_typed,
    sub=_plain_sub,
    sup=lambda text: "^" + text,
    fence=_fence,
    adjoin=lambda left, right: "*",
    abbreviates=False,
)
UNICODE = Dialect(
    _marks(1),
    letter=lambda name: GLYPHS.get(name, name),
    function=_as_typed,
    prose=_as_typed,
    sub=_unicode_sub,
    sup=_unicode_sup,
    fence=_fence,
    adjoin=lambda left, right: "",
)
LATEX = Dialect(
    _marks(2),
    letter=_latex_letter,
    function=_latex_function,
    prose=_latex_prose,
    sub=_latex_script("_"),
    sup=_latex_script("^"),
    fence=_latex_fence(r"\left", r"\right"),
    loose_fence=_latex_fence(r"\Bigl", r"\Bigr"),
    adjoin=_latex_adjoin,
    typeset=True,
    stacked=True,
)
TYPST = Dialect(
    _marks(3),
    letter=_typst_letter,
    function=lambda name: name if len(name) == 1 else f"op({typst_string(name)})",
    prose=lambda text: f"upright({typst_string(text)})",
    sub=lambda text: f"_({text})",
    sup=lambda text: f"^({text})",
    fence=_typst_fence,
    loose_fence=_typst_loose_fence,
    adjoin=lambda left, right: " ",
    typeset=True,
    stacked=True,
)
