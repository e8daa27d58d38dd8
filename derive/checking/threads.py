"""A chain in progress, and what it leaves behind for later chains."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from derive.checking.ledger import Ledger
from derive.checking.letters import calls, has, is_law, is_number, name_of
from derive.checking.passages import Claim
from derive.checking.sides import Side
from derive.syntax import tree as t

SHORT_PROSE = 80


KEEPS_VALUE = ("=", ":=", "approx", "propto")


@dataclass
class Thread:
    """A chain in progress, which later rows and formulas may go on with."""

    number: int
    head: Side
    last: Side
    claim: Claim
    signs: list[str] = field(default_factory=list)
    has_slip: bool = False
    is_grounded: bool = False
    """Whether its last link was correct."""
    arithmetic: t.Node | None = None
    """Its first side that holds only numbers, since its last slip."""
    anchor: Side | None = None
    """The last side before those that could not be checked."""
    is_equation: bool = False
    """Whether its head equals its last side only at a solution."""

    @property
    def keeps_value(self) -> bool:
        return bool(self.signs) and all(sign in KEEPS_VALUE for sign in self.signs) and not self.is_equation


def repeats(thread: Thread, claim: Claim, sides: Sequence[Side]) -> bool:
    """The same left side again, close by, continues the chain."""
    if claim.closed or not (sides[0].readings and sides[1].readings and thread.last.readings):
        return False
    apart = claim.formula - thread.claim.formula
    is_near = apart == 0 or (
        apart == 1 and len(claim.before.strip()) < (SHORT_PROSE if thread.claim.is_display else 1)
    )
    is_same = thread.head.readings[:1] == sides[0].readings[:1] and claim.chain.signs[0].text in KEEPS_VALUE
    is_another_value = isinstance(thread.last.node, t.Num) or (
        is_number(thread.last.node) and not is_number(sides[1].node)
    )
    is_condition = sides[1].node == t.Num("0") and not calls(sides[0].node, "E", "Cov")
    return (
        is_near and is_same and thread.keeps_value and not is_another_value and not (is_condition and apart)
    )


def has_result(thread: Thread, ledger: Ledger) -> bool:
    """Whether its last side is the value of its head, beyond a supposition."""
    return thread.keeps_value and not (thread.claim.is_supposed and ledger.basis(thread.head.node))


def record(thread: Thread, ledger: Ledger) -> None:
    """Note what the chain wrote for its head, right or wrong."""
    head, last = thread.head.node, thread.last.node
    if is_law(last) and isinstance(last, t.Call) and thread.signs:
        ledger.written_laws[head] = last
    if thread.is_equation and thread.has_slip and calls(head) and isinstance(head, t.Call):
        ledger.written[head] = last
    if not has_result(thread, ledger):
        return
    if thread.has_slip:
        ledger.slipped.add(head)
    name = name_of(head)
    is_defined = name is not None and ledger.definition(name) is not None
    is_slipped = thread.has_slip and not name and not is_number(head)
    if head != last and (
        is_defined or is_slipped or calls(head) or has(head, t.Derivative, t.Apply, t.Integral, t.Reduce)
    ):
        ledger.written.pop(head, None)
        ledger.written[head] = last
    ledger.unrounded[head] = thread.arithmetic or last
    is_scalar = not isinstance(head, t.Apply) and not has(last, t.Group)
    if name and is_number(last) and (is_scalar or has(last, t.Matrix)):
        ledger.values[head] = last
