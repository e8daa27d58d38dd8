"""Formulas as MathML, by way of their LaTeX."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache

from latex2mathml.converter import convert

from derive.syntax.spelling.dialects import LATEX


def _text(text: str) -> str:
    """The converter copies text into its output unescaped, so all but letters go as code points."""
    return r"\text{" + re.sub(r"[^\w ]|_", lambda match: f"&#x{ord(match[0]):X};", text) + "}"


def _is_simple(name: str) -> bool:
    return name.isascii() and name.isalnum()


CONVERTIBLE = replace(
    LATEX,
    prose=_text,
    letter=lambda name: LATEX.letter(name) if _is_simple(name) else _text(name),
    function=lambda name: LATEX.function(name) if _is_simple(name) else _text(name),
)
"""The LaTeX that `mathml` takes."""

_THIN = '<mspace width="0.17em"/>'
_OPERATOR_NAME = r"<mi>(?:log|exp|sin|cos|tan)</mi>"
_BIG_BRACKETS = {"[lr]vert": "|", "[lr]Vert": "‖", r"\{": "{", r"\}": "}", "lfloor": "⌊", "rfloor": "⌋"}
_BIG_BRACKETS |= {"lceil": "⌈", "rceil": "⌉"}
# The converter mistakes some signs for letters and some letters for signs, and a browser spaces them so.
_REPAIRS = (
    *((rf">\\{command}</mo>", f">{glyph}</mo>") for command, glyph in _BIG_BRACKETS.items()),
    (' display="block"', ' displaystyle="true"'),
    (r"<mo>([A-Za-z]\w+|&#x0221E;|&#x02202;|&#x022A4;|&#x0003F;)</mo>", r"<mi>\1</mi>"),
    (r"<mi>&#x0007E;</mi>", "<mo>∼</mo>"),
    (r"<mi>(&#x000B1;|&#x027F9;|&#x027FA;)</mi>", r"<mo>\1</mo>"),
    (r"<mi>&#x0003A;</mi>", '<mo lspace="0.1em" rspace="0.33em">:</mo>'),
    (r"<mi>(&#x003[9A][0-9A-F];)</mi>", r'<mi mathvariant="normal">\1</mi>'),
    (r'<mn mathvariant="bold">1</mn>', "<mn>𝟏</mn>"),
    (r'<mo stretchy="true">&#x000AF;</mo>', '<mo stretchy="false">&#x000AF;</mo>'),
    (' fence="true"', ' fence="true" lspace="0" rspace="0"'),
    (r"<mo>&#x0005E;</mo>", '<mo stretchy="false">&#x0005E;</mo>'),
    (r"<mo>(&#x0007C;|&#x02016;|&#x0002F;)</mo>", r'<mo stretchy="false" lspace="0" rspace="0">\1</mo>'),
    (r"((?:&#x00028;|&#x0003D;|&#x0002C;|\[)</mo>)<mo>&#x02212;", r'\1<mo form="prefix">&#x02212;'),
    (rf"({_OPERATOR_NAME})(?=<m[ins])", rf"\1{_THIN}"),
    (rf"(</m(?:[in]|su[bp]|frac)>)(?={_OPERATOR_NAME})", rf"\1{_THIN}"),
)


@lru_cache(maxsize=4096)
def mathml(formula: str, display: bool = True) -> str:
    # Inside brackets the converter would put limits at the side. A browser moves them there when it should.
    limited = re.sub(r"\\(sum|prod)_", r"\\\1\\limits_", formula)
    markup = convert(limited, display="block" if display else "inline")
    for fault, repair in _REPAIRS:
        markup = re.sub(fault, repair, markup)
    return markup
