"""Normal approximations, which are right if they use the statistic's own mean and variance."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from derive.checking.editing import ONE, TWO, ZERO
from derive.checking.letters import calls, has, is_law, is_number, symbols
from derive.checking.link import Finding
from derive.checking.pair import Pair
from derive.checking.quantiles import tail_chance
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES, family_name

if TYPE_CHECKING:
    from derive.checking.comparison import Examiner

HALF = t.Div(t.Num("1"), t.Num("2"))
_NOTE = ("It holds as a normal approximation.",)
_NEARLY_NORMAL = {"Binomial", "Poisson", "Gamma", "ChiSquared", "NegativeBinomial"}


def by_central_limit(pair: Pair, examiner: Examiner) -> Finding | None:
    left, right = pair.claim.operands
    is_normal = isinstance(right, t.Call) and is_law(right) and family_name(right.name) == "Normal"
    if (
        is_normal
        and pair.sign in ("~", "approx")
        and isinstance(right, t.Call)
        and (pair.mark or not pair.closed)
    ):
        return _law(pair, right, examiner)
    match left:
        case t.Call("P", (t.Rel() as event,), None) if (
            calls(right, "Phi") and pair.sign in ("=", "approx") and not pair.closed
        ):
            return _chance(pair, event, examiner)
    return None


def from_two_moments(pair: Pair, examiner: Examiner) -> Finding | None:
    """A normal approximation or Chebyshev's bound, neither of which needs the exact chance."""
    match pair.left.node:
        case t.Call("P", (t.Rel((t.Call("abs", (gap,)), end), (">" | ">=",)),), None) if pair.sign == "<=":
            if not (is_number(end) and examiner.is_true(pair.restated(end, ">", ZERO))):
                return None
            bound = t.Div(t.Add((t.Call("Var", (gap,)), t.Pow(t.Call("E", (gap,)), TWO))), t.Pow(end, TWO))
            holds = examiner.is_true(pair.restated(bound, "<=", pair.right.node))
            return (
                Finding("correct", pair.claim, "numeric", ("It holds by Chebyshev's inequality.",))
                if holds
                else None
            )
        case t.Call("P") if pair.sign == "approx":
            return by_central_limit(pair, examiner)
    return None


def _families(statistic: t.Node, examiner: Examiner) -> set[str | None]:
    statements = (each.statement for each in examiner.ledger.basis(statistic))
    return {family_name(law.law.name) for law in statements if isinstance(law, s.Distributed)}


def _is_nearly_normal(statistic: t.Node, examiner: Examiner) -> bool:
    """A sum or a mean, or a variable whose family is closed under sums."""
    basis = examiner.ledger.basis(t.Call("E", (statistic,)))
    whole = t.Group((statistic, *(each.statement for each in basis if each.kind == "definition")))
    is_total = has(whole, t.Reduce, t.Dots) or any(name.accent == "bar" for name in symbols(whole))
    families = _families(statistic, examiner)
    return (
        any(each.kind != "definition" for each in basis)
        and families != {"Normal"}
        and (is_total or families <= _NEARLY_NORMAL)
    )


def _law(pair: Pair, law: t.Call, examiner: Examiner) -> Finding | None:
    statistic = pair.left.node
    if (
        calls(statistic)
        or len(law.args) != 2
        or has(t.Group(law.args), t.Rel)
        or not _is_nearly_normal(statistic, examiner)
    ):
        return None
    moments = (
        pair.restated(t.Call(name, (statistic,)), "=", value)
        for name, value in zip(("E", "Var"), law.args, strict=True)
    )
    mean, variance = map(examiner.compare, moments)
    if mean.verdict == variance.verdict == "correct":
        return Finding("correct", pair.claim, variance.verified, _NOTE)
    is_spread = examiner.is_true(pair.restated(t.Call("SD", (statistic,)), "=", law.args[1]))
    is_unbiased = mean.verdict == "correct" and not any(name.accent == "hat" for name in symbols(pair.claim))
    return (
        variance
        if is_unbiased and variance.verdict == "wrong" and not is_spread and not calls(statistic, "log")
        else None
    )


def _chance(pair: Pair, event: t.Rel, examiner: Examiner) -> Finding | None:
    random = [
        each for each in event.operands if any(name.name.isupper() or name.accent for name in symbols(each))
    ]
    match event:
        case t.Rel((t.Call("abs", (inner,)), end), (sign,)) if sign[0] in "<>":
            within = "<=" if sign in ("<=", ">") else "<"
            chance = pair.right.node if sign[0] == "<" else t.Add((ONE, t.Neg(pair.right.node)))
            found = _chance(
                pair.restated(pair.left.node, "=", chance),
                t.Rel((t.Neg(end), inner, end), (within, within)),
                examiner,
            )
            return replace(found, claim=pair.claim) if found and found.verdict == "correct" else None
    if len(random) != 1 or calls(random[0], "abs") or not _is_nearly_normal(random[0], examiner):
        return None
    families = (FAMILIES.get(name or "") for name in _families(random[0], examiner))
    is_counted = not any(family and not family.discrete for family in families)
    chances = (tail_chance(each, is_reference=True) for each in _standardised(event, random[0], is_counted))
    findings = [examiner.compare(pair.restated(each, "=", pair.right.node)) for each in chances if each]
    if found := next((each for each in findings if each.verdict == "correct"), None):
        return replace(found, claim=pair.claim, note=_NOTE)
    return findings[0] if findings and findings[0].verdict == "wrong" else None


def _standardised(event: t.Rel, statistic: t.Node, is_counted: bool) -> Iterator[t.Rel]:
    """The event in Z as it stands, and then with each end moved by a half."""
    place = event.operands.index(statistic)

    def score(rank: int, is_corrected: bool) -> t.Node:
        end, sign = event.operands[rank], event.signs[min(rank, place)]
        is_upper = (rank > place) == (sign[0] == "<")
        shift = [HALF if is_upper == sign.endswith("=") else t.Neg(HALF)] * (is_corrected and is_number(end))
        return t.Div(t.Add((end, *shift, t.Neg(t.Call("E", (statistic,))))), t.Call("SD", (statistic,)))

    for is_corrected in (False, True)[: 1 + is_counted]:
        ranks = range(len(event.operands))
        yield replace(
            event,
            operands=tuple(t.Sym("Z") if rank == place else score(rank, is_corrected) for rank in ranks),
        )
