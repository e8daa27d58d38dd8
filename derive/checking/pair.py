"""One link of a chain, and the loose ways of writing it made exact."""

from __future__ import annotations

from dataclasses import dataclass, replace

from derive.checking.ledger import Ledger
from derive.checking.letters import CONSTANTS, calls, is_law, letter, letters, symbols
from derive.checking.sides import Side
from derive.checking.trial import Trials
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name

_SPARE = tuple(map(t.Sym, "cCK"))


@dataclass(frozen=True)
class Pair:
    """Two sides of a chain that begins at `head`, and what stands round them."""

    left: Side
    sign: str
    right: Side
    head: t.Node | None = None
    following: Side | None = None
    """The next side, if `=` leads to it."""
    closed: bool = False
    prose: str = ""
    mark: str = ""
    """What is written over the sign."""
    is_grounded: bool = False
    """Whether a correct link led to the left side."""

    is_supposed: bool = False
    """Whether a word such as "if" leads to it."""

    @property
    def claim(self) -> t.Rel:
        return t.relation(self.left.node, self.sign, self.right.node)

    @property
    def tails(self) -> tuple[int, ...]:
        """The readings of a quantile to try. An inequality would hold too easily with the other tail's."""
        return (
            (0,)
            if self.sign[0] in "<>" and not any(name.name in ("chi", "F") for name in symbols(self.claim))
            else (0, 1)
        )

    def restated(self, left: t.Node, sign: str, right: t.Node) -> Pair:
        return replace(self, left=Side((left,)), sign=sign, right=Side((right,)))


def with_constants(pair: Pair, ledger: Ledger) -> Pair:
    """A new `c` or `C` that is added, or that multiplies, only gathers constants."""
    marked: dict[t.Node, t.Node] = {
        call: call.args[0] for call in calls(pair.claim, "transpose") if call.args[0] in _SPARE
    }
    if marked and pair.sign == "=":
        pair = pair.restated(t.swap(pair.left.node, marked), "=", t.swap(pair.right.node, marked))
    left, right = pair.claim.operands
    spare = [name for name in symbols(right) if name.name in ("c", "C", "K") and not ledger.knows(name)]
    if pair.sign != "=" or len(spare) != 1:
        return pair
    is_likelihood = calls(pair.head or right, "LogLik", "Likelihood") or (
        isinstance(pair.head, t.Apply) and pair.head.function.name in ("ell", "l")
    )
    if letter(spare[0]) in letters(left) and not is_likelihood:
        return pair
    if isinstance(right, t.Add) and spare[0] in right.terms:
        renaming: dict[t.Node, t.Node] = {spare[0]: CONSTANTS[0]}
        return pair.restated(t.swap(left, renaming), "=", t.swap(right, renaming))
    is_kernel = isinstance(pair.head, t.Apply) or pair.head == t.Call("Likelihood")
    is_scaled = isinstance(right, t.Mul) and right.factors[0] == spare[0]
    return replace(pair, sign="propto") if is_kernel and is_scaled else pair


def with_densities(pair: Pair, ledger: Ledger, trials: Trials) -> Pair:
    """In a chain of densities a law stands for its density; but `p(theta | x) = LAW` is a claim of that law."""
    left, right = pair.claim.operands
    if isinstance(left, t.Call) and isinstance(right, t.Call) and is_law(left) and is_law(right):
        is_same_family = family_name(left.name) == family_name(right.name)
        sign = "approx" if pair.sign == "approx" else "="
        return pair.restated(t.Group(left.args), sign, t.Group(right.args)) if is_same_family else pair
    head = pair.head
    if not (is_law(left) or is_law(right)) or not isinstance(head, t.Apply) or len(head.args) != 1:
        return pair
    if left == head:
        return replace(pair, sign="~")
    statements = ledger.statements_about(pair.claim)
    ours, theirs = (trials.density(side, head.args[0], statements) for side in (left, right))
    return pair.restated(ours, "propto" if is_law(right) else pair.sign, theirs)
