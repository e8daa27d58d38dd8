"""Links that state a moment or a chance of variables with no law."""

from __future__ import annotations

from derive.checking.carrying import under_written_laws
from derive.checking.comparison import Examiner
from derive.checking.feedback import given
from derive.checking.letters import (
    calls,
    has,
    is_number,
    letters,
    symbols,
)
from derive.checking.link import Finding
from derive.checking.pair import Pair
from derive.checking.passages import Claim
from derive.checking.settings import Z, rests_on_independence
from derive.errors import InputError
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.verify.meaning.moments import MOMENTS

_MODEL = "It states the model."


def is_plain_moment(node: t.Node) -> bool:
    """Such as `E[X^2]`, `Cov[X, Y]` or `P(A | not B)`."""
    if not isinstance(node, t.Call) or node.name not in ("E", "Var", "SD", "Cov", "Corr", "P"):
        return False
    allowed = (
        t.Sym,
        t.Num,
        t.Neg,
        t.Pow,
        t.Mul,
        t.Logic,
        *[t.Rel] * (node.name == "P" or node.given is not None),
    )
    return all(isinstance(part, allowed) for part in list(t.walk(node))[1:]) and not any(
        name.accent == "bar" for name in symbols(node)
    )


def is_open(pair: Pair, claim: Claim, examiner: Examiner) -> bool:
    """Whether nothing stated so far settles this moment, so that the link can state it."""
    (left, right), ledger = pair.claim.operands, examiner.ledger
    basis = ledger.basis(left)
    if (
        isinstance(left, t.Call)
        and isinstance(left.given, t.Rel)
        and not (pair.closed or ledger.laws or letters(left.given) & letters(right))
    ):
        return left not in ledger.written
    if next(under_written_laws(pair.claim, ledger), None):
        return False
    if rests_on_independence(left, ledger) and not calls(right, *MOMENTS):
        return left not in ledger.written
    is_summed = has(right, t.Integral, t.Reduce, t.Apply)
    if is_summed and not basis and not pair.closed and not calls(right, "E", "Var", "Cov"):
        return True
    if calls(right, *MOMENTS) or is_summed or letters(left) & letters(right):
        return False
    if any(entry.kind != "moment" for entry in basis) or (
        not basis and Z in symbols(left) and has(left, t.Rel)
    ):
        return False
    if ledger.entry_of(s.Fact(t.relation(left, "=", right))):
        return not claim.closed and not claim.is_display
    return not basis or not examiner.is_settled(left)


def state_moment(moment: t.Node, value: t.Node, examiner: Examiner) -> Finding:
    """One that the model cannot use is still what the writer wrote for it."""
    fact, ledger = s.Fact(t.relation(moment, "=", value)), examiner.ledger
    ledger.written[moment] = value
    _complete_table(moment, examiner)
    if rests_on_independence(moment, ledger):
        return given(fact.relation, _MODEL)
    if has(value, t.Integral, t.Reduce, t.Apply):
        return given(fact.relation, "No law is stated for it, so it is taken as written.")
    try:
        examiner.trials.problem(
            (*(each.statement for each in ledger.basis(moment) if each != ledger.entry_of(fact)), fact)
        )
    except InputError:
        return given(fact.relation, _MODEL)
    if not has(moment, t.Rel):
        ledger.state(fact)
    return given(fact.relation, _MODEL)


def _complete_table(moment: t.Node, examiner: Examiner) -> None:
    """Stated chances of a variable's values become its law once they add to 1."""
    tables: dict[t.Sym, list[t.Pair]] = {}
    for head, chance in examiner.ledger.written.items():
        match head:
            case t.Call("P", (t.Rel((t.Sym() as variable, value), ("=",)),), None) if is_number(value):
                tables.setdefault(variable, []).append(t.Pair(value, chance))
    for variable, rows in tables.items():
        total = t.relation(t.Add(tuple(row.value for row in rows)), "=", t.Num("1"))
        if (
            variable in symbols(moment)
            and len(rows) > 1
            and examiner.trials.link(total, (), rounding=False).holds
        ):
            examiner.ledger.state(s.Distributed((variable,), t.Call("pmf", tuple(rows))))
