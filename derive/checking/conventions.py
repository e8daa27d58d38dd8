"""Families that textbooks parametrise in two ways. A document's words, or else its first result, say which."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from derive.checking.ledger import Ledger
from derive.checking.letters import calls, has
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES, family_name
from derive.syntax.parser import parse

_WORDS = {
    "Exponential": (r"\brate\b", r"\b(mean|scale)\b"),
    "Gamma": (r"\brate\b", r"\bscale\b"),
    "Normal": (r"\bvariance\b", r"(?!)"),
    "Geometric": (r"\btrials\b", r"\bfailures\b"),
    "NegativeBinomial": (r"\bfailures\b", r"\btrials\b"),
}
"""The words that name a family's usual convention, and its other one."""
_KEYWORDS = {"Exponential": "mean", "Gamma": "scale", "Normal": "sd"}
"""What some textbooks mean by a family's last parameter."""
_SHIFTED = {
    "Geometric": "pmf(p*(1 - p)^x, x = 0..oo)",
    "NegativeBinomial": "pmf(binomial(x - 1, r - 1)*p^r*(1 - p)^(x - r), x = r..oo)",
}


def as_worded(law: s.Distributed, sentence: str, ledger: Ledger) -> s.Distributed:
    """The law in the convention that its sentence names. A lambda is a rate."""
    patterns = _WORDS.get(family_name(law.law.name) or "")
    if patterns is None:
        return law
    usual, other = (bool(re.search(pattern, sentence)) for pattern in patterns)
    if other and not usual and not has(law.law, t.Div):
        law = _in_other_convention(law) or law
    elif usual or t.Sym("lambda") in law.law.args:
        ledger.settled.add(law)
    variances = (form for head, form in ledger.written.items() if calls(head, "Var"))
    if law.law.args and law.law.args[-1] in (*variances, ledger.values.get(parse("sigma^2"))):
        ledger.settled.add(law)
    return law


def has_square_spread(law: s.Distributed) -> bool:
    """The 64 of `N(80, 64)` is seldom a standard deviation."""
    spread = law.law.args[-1]
    return (
        family_name(law.law.name) == "Normal"
        and isinstance(spread, t.Num)
        and math.sqrt(spread.value) % 1 == 0
    )


def other_conventions(claim: t.Rel, ledger: Ledger) -> Iterator[tuple[s.Distributed, s.Distributed]]:
    """Each law of the claim that is still in doubt, with its other form."""
    for entry in ledger.basis(claim) if calls(claim) or has(claim, t.Apply) or claim.signs == ("~",) else ():
        law = entry.statement
        if (
            isinstance(law, s.Distributed)
            and law not in ledger.settled
            and (other := _in_other_convention(law))
        ):
            yield law, other


def claimed_otherwise(law: t.Node, subject: t.Node, ledger: Ledger) -> t.Node | None:
    """A statistic's law may be in the other convention, unless the model's laws use the usual one."""
    if not isinstance(law, t.Call) or (family := family_name(law.name) or "") not in _KEYWORDS:
        return None
    kin = {"Normal"} if family == "Normal" else set(_KEYWORDS) - {"Normal"}
    statements = (each.statement for each in ledger.basis(subject))
    laws = [each.law for each in statements if isinstance(each, s.Distributed)]
    is_other = [has(each, t.Rel) for each in laws if family_name(each.name) in kin]
    if not (any(is_other) or (not is_other and family != "Normal")):
        return None
    other = _in_other_convention(s.Distributed((t.Sym("X"),), law))
    return other and other.law


def _in_other_convention(law: s.Distributed) -> s.Distributed | None:
    family, arguments = family_name(law.law.name) or "", law.law.args
    if family in _SHIFTED:
        values = (each.operands[-1] if isinstance(each, t.Rel) else each for each in arguments)
        letters = map(t.Sym, FAMILIES[family].parameters.split())
        shifted = t.swap(parse(_SHIFTED[family]), dict(zip(letters, values, strict=False)))
        point = t.swap(shifted, {t.Sym("x"): t.Sym(law.names[0].name.lower())})
        return replace(law, law=point) if isinstance(point, t.Call) else None
    if family not in _KEYWORDS or not arguments or any(isinstance(each, t.Rel) for each in arguments):
        return None
    *first, last = arguments
    if family == "Normal" and (has(last, t.Pow, t.Div) or last == t.Num("1")):
        return None
    return replace(law, law=replace(law.law, args=(*first, t.relation(t.Sym(_KEYWORDS[family]), "=", last))))
