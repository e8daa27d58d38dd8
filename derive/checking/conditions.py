"""Links that fail as identities, and were never meant as such: equations to be solved, conditions and events."""

from __future__ import annotations

import re

from derive.checking.editing import ZERO
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    ESTIMATE_MARKS,
    calls,
    has,
    is_member,
    is_number,
    letter,
    letters,
    name_of,
    symbols,
)
from derive.checking.pair import Pair
from derive.checking.passages import Claim
from derive.syntax import tree as t
from derive.verify.meaning.moments import MOMENTS


def is_function_value(node: t.Node) -> bool:
    """A derivative, a function or a likelihood: a formula after it says what it is."""
    return isinstance(node, t.Derivative | t.Apply) or node in (t.Call("LogLik"), t.Call("Likelihood"))


def is_slope(node: t.Node | None) -> bool:
    return node is not None and any(
        (isinstance(part, t.Derivative) and len(part.variables) == 1)
        or (isinstance(part, t.Apply) and part.primes == 1)
        for part in t.walk(node)
    )


def sets_up(pair: Pair, ledger: Ledger) -> bool:
    """A derivative set to zero, or a moment matched to the sample's."""
    left, right = pair.claim.operands
    if pair.sign != "=":
        return False
    if (right == ZERO and (is_slope(pair.head) or is_slope(left))) or (left == ZERO and is_slope(right)):
        return True
    if re.search(r"set|!", pair.mark):
        return True
    data = [name for name in symbols(right) if is_member(name)]
    is_sample_moment = (
        bool(data) and all(map(ledger.law_of, data)) and (isinstance(right, t.Sym) or has(right, t.Reduce))
    )
    is_moment = (
        pair.head is not None
        and isinstance(pair.head, t.Call)
        and pair.head.name in ("E", "Var")
        and pair.head.given is None
    )
    has_data = not calls(left) and any(map(is_member, symbols(left)))
    return is_moment and is_sample_moment and not (has_data or calls(right) or pair.closed)


def is_condition(pair: Pair, claim: Claim, ledger: Ledger) -> bool:
    """A first link that fails as an identity, but was never meant as one."""
    left, right = pair.claim.operands
    if sets_up(pair, ledger):
        return True
    if claim.closed or is_number(pair.claim) or pair.sign == "approx":
        return False
    if (claim.is_supposed or claim.follows_zeroing) and not is_function_value(left):
        return True
    if pair.sign != "=":
        return not calls(pair.claim, *MOMENTS) and (not claim.is_display or _is_event(left, right))
    if calls(pair.claim, *MOMENTS):
        is_recursion = (
            len(set(calls(pair.claim))) == 1
            and calls(left)
            and calls(right)
            and not ledger.basis(pair.claim)
            and len(letters(pair.claim)) == 1
        )
        return (
            bool(is_recursion and name_of(calls(left)[0].args[0]))
            or _asks_for_constant(left, right, ledger)
            or _asks_for_constant(right, left, ledger)
        )
    if left == t.Num("1") and has(right, t.Integral, t.Reduce):
        return True
    if (
        any(name.accent in ESTIMATE_MARKS and not ledger.definition(name) for name in symbols(left))
        and any(map(is_member, symbols(right)))
        and not any(map(is_member, symbols(left)))
    ):
        return True
    if not calls(pair.claim) and {_kind(left, ledger), _kind(right, ledger)} == {"parameters", "data"}:
        return True
    if (
        calls(left)
        or (has(pair.claim, t.Derivative, t.Integral) and not is_number(right))
        or len(claim.chain.signs) > 1
    ):
        return False
    names = list(symbols(pair.claim))
    if any(name.accent in ESTIMATE_MARKS and not ledger.definition(name) for name in names):
        return letters(left) != letters(right)
    if any(entry.kind == "definition" for entry in ledger.basis(pair.claim)) or not names:
        return False
    has_unknown = any(not is_member(name) and name.name != "n" for name in names)
    is_lopsided = bool(letters(left) - letters(right) - {"n"}) and bool(
        letters(right) - letters(left) - {"n"}
    )
    is_constant = isinstance(left, t.Num) or isinstance(right, t.Num)
    return (is_constant and (has_unknown or not claim.is_display)) or (is_lopsided and not claim.is_display)


def _kind(side: t.Node, ledger: Ledger) -> str:
    """Whether a formula comes down to parameters alone, or to data alone."""
    definitions = [each.statement for each in ledger.basis(side) if each.kind == "definition"]
    names = [
        name
        for name in symbols(t.Group((side, *definitions)))
        if name.name != "n" and not ledger.definition(name)
    ]
    if not names or has(side, t.Apply, t.Derivative, t.Integral):
        return ""
    return (
        "parameters" if all(map(ledger.is_parameter, names)) else "data" if all(map(is_member, names)) else ""
    )


def _is_event(left: t.Node, right: t.Node) -> bool:
    """A statistic against a threshold, as in a rejection region."""
    is_statistic = [
        any(is_member(name) or name.accent or name.name[0].isupper() for name in symbols(side))
        for side in (left, right)
    ]
    return sum(is_statistic) == 1 or bool(name_of(left) or name_of(right))


def _asks_for_constant(left: t.Node, right: t.Node, ledger: Ledger) -> bool:
    """As in `P(X > c) = alpha` or `E[c T] = theta`, where nothing has said what c is."""
    free = [
        name
        for name in symbols(left)
        if name.name in ("c", "k", "n") and (name.name != "n" or is_number(right)) and not ledger.knows(name)
    ]
    return any(letter(name) not in letters(right) for name in free) and not calls(right)
