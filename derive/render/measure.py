"""How wide a LaTeX formula will be, in ems, without running TeX. It errs on the wide side."""

from __future__ import annotations

import re
from collections import deque

SCRIPT_SIZE = 0.75
_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\[A-Za-z]+|\\.|\S")
_TEXT = re.compile(r"\\(?:text|operatorname|mathrm)\{([^{}]*)\}")


def _each(tokens: str, width: float) -> dict[str, float]:
    return dict.fromkeys(tokens.split(), width)


_WIDTHS = (
    _each(r"\hat \bar \tilde \mathbf \boldsymbol \mathrm \text \operatorname } \end", 0.0)
    | _each(r"\, \thinspace", 0.17)
    | _each(r"' . ! \lvert \rvert", 0.3)
    | _each(r"( ) [ ] i j l t r I \ell", 0.42)
    | _each(r"0 1 2 3 4 5 6 7 8 9 / , \{ \} \lVert \rVert", 0.5)
    | _each(r"\left \right \Bigl \Bigr", 0.42)
    | _each(r"m w \cdot \mid \colon \top", 0.88)
    | _each(r"\quad \infty \int M W \sqrt", 1.1)
    | _each(r"+ - \pm \times \cap \cup", 1.23)
    | _each(r"= < > \le \ge \ne \approx \propto \sim \in \dots", 1.35)
    | _each(r"\sum \prod \log \exp \sin \cos \tan \det \to", 1.75)
    | _each(r"\min \max \sinh \cosh \tanh", 2.1)
    | _each(r"\implies \iff", 3.0)
)
_SIGNS = frozenset("+-=")


def ems(formula: str) -> float:
    upright = _TEXT.sub(lambda match: "{" + "".join(map(_stand_in, match[1])) + "}", formula)
    tokens, total = deque(_TOKEN.findall(upright)), 0.0
    while tokens:
        total += _item(tokens)
    return total


def _stand_in(letter: str) -> str:
    """An upright letter's like in width."""
    return "A" if letter.isupper() or letter in "mw" else "0"


def _run(tokens: deque[str], ends: tuple[str, ...]) -> float:
    total = 0.0
    while tokens and not tokens[0].startswith(ends):
        total += _item(tokens)
    return total


def _item(tokens: deque[str]) -> float:
    """One symbol or group with its scripts, which share a column."""
    limits = tokens[0] in (r"\sum", r"\prod")
    base, script = _argument(tokens), 0.0
    while tokens and tokens[0] in ("_", "^"):
        tokens.popleft()
        script = max(script, SCRIPT_SIZE * _argument(tokens, small=True))
    return max(base, script + 0.3) if limits else base + script


def _argument(tokens: deque[str], small: bool = False) -> float:
    if not tokens:
        return 0.0
    token = tokens.popleft()
    if token == "{":
        count = len(tokens)
        signs = [each in _SIGNS for each in tokens] if small else []
        width = _run(tokens, ("}",)) - 0.35 * sum(signs[: count - len(tokens)])
        _argument(tokens)
        return width
    if token in (r"\frac", r"\binom"):
        return max(_argument(tokens), _argument(tokens)) + (0.3 if token == r"\frac" else 1.5)
    if token.startswith(r"\begin"):
        return _array(tokens)
    return _WIDTHS.get(token, 0.82 if token.lstrip("\\")[:1].isupper() else 0.6)


def _array(tokens: deque[str]) -> float:
    columns: dict[int, float] = {}
    place = 0
    while tokens:
        columns[place] = max(columns.get(place, 0), _run(tokens, ("&", "\\\\", r"\end")))
        mark = tokens.popleft() if tokens else r"\end"
        if mark.startswith(r"\end"):
            break
        place = place + 1 if mark == "&" else 0
    return sum(columns.values()) + len(columns) + 1
