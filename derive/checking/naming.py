"""Links that claim nothing: they define a name, give it a value, or state a moment."""

from __future__ import annotations

import re
from dataclasses import replace

from derive.checking.approximations import by_central_limit
from derive.checking.arithmetic import Arithmetic
from derive.checking.comparison import Examiner
from derive.checking.defining import define
from derive.checking.editing import product_of
from derive.checking.feedback import given
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    calls,
    has,
    is_estimate,
    is_law,
    is_member,
    is_number,
    letter,
    letters,
    name_of,
    parts,
    symbols,
    without_hats,
)
from derive.checking.link import Finding
from derive.checking.moments import is_open, is_plain_moment, state_moment
from derive.checking.pair import Pair
from derive.checking.passages import Claim
from derive.checking.quantiles import is_tabled
from derive.checking.restating import as_claim, inversion
from derive.checking.sentences import POSTERIOR
from derive.checking.sides import Side
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.indices import reindexed
from derive.work import words

EQUATION = "It is an equation to be solved."
_DEFINITION = "It is a definition."
_D = t.Sym("d")


def differential(pair: Pair, examiner: Examiner) -> Finding | None:
    """`du = 2x dx` is a claim of du/dx where u is defined."""
    products = [
        each
        for each in parts(pair.claim, t.Mul)
        if each.factors[-2] == _D and isinstance(each.factors[-1], t.Sym)
    ]
    if pair.left.node not in products or len(products) != 2 or examiner.ledger.knows(_D):
        return None
    first, second = (each.factors[-1] for each in products)
    for new, old in ((first, second), (second, first)):
        if isinstance(new, t.Sym) and isinstance(old, t.Sym) and (body := examiner.ledger.body_of(new, old)):
            steps: dict[t.Node, t.Node] = {new: t.Derivative(body, (old,)), old: t.Num("1")}
            slopes: dict[t.Node, t.Node] = {
                each: product_of([*each.factors[:-2], steps[each.factors[-1]]]) for each in products
            }
            left, right = (t.swap(side, slopes) for side in pair.claim.operands)
            return examiner.compare(pair.restated(left, "=", right))
    return given(pair.claim, _DEFINITION)


def unmodelled_density(pair: Pair, examiner: Examiner) -> Finding | None:
    """`p(theta) propto ...` states a prior, and a posterior with no model behind it is only named."""
    (head, body), ledger = pair.claim.operands, examiner.ledger
    if head == t.Sym(POSTERIOR):
        return Finding("undecided")
    if isinstance(head, t.Call) and head.name == "Distribution":
        head = t.Apply(t.Sym("p"), head.args, head.given)
    if not isinstance(head, t.Apply):
        is_new = (name := name_of(head)) is not None and not ledger.knows(name) and not ledger.basis(name)
        is_new |= (
            pair.sign == "~"
            and not pair.closed
            and not any(each.kind == "law" for each in ledger.basis(head))
        )
        return given(pair.claim, "It names a quantity for which no model is stated.") if is_new else None
    is_modelled = all(map(ledger.is_random, symbols(t.Group(head.args)))) and (
        head.given is None or any(map(ledger.is_random, symbols(head.given)))
    )
    if not is_modelled and is_law(body) and (kernel := ledger.posterior) and kernel.args == head.args:
        return examiner.compare(
            replace(pair, left=Side((ledger.written[kernel],)), sign="propto", head=kernel)
        )
    if (
        head.given is None
        and head.function.name in ("p", "pi")
        and (calls(body, "Fisher") or re.search("Jeffreys|flat|improper", pair.prose))
        and (has(body, t.Apply) or calls(body) or is_number(body))
    ):
        return given(pair.claim, "It names a prior.")
    if is_modelled or (ledger.definition(head.function) and head.given is None):
        return None
    match head, body:
        case t.Apply(_, (t.Sym() as parameter,), None), t.Call() as law if is_law(law):
            ledger.state(s.Distributed((parameter,), law))
        case t.Apply(given=None), _ if not has(body, t.Apply):
            ledger.state(s.FunctionStated(head, body))
    return given(pair.claim, "It names a density for which no model is stated.")


def opening(pair: Pair, claim: Claim, examiner: Examiner, is_solved: bool) -> Finding | None:
    """A first link that defines a name, gives it a value, or states a moment, unless it `is_solved` next."""
    (left, right), ledger = pair.claim.operands, examiner.ledger
    if pair.sign not in ("=", "approx"):
        return None
    if name := name_of(left):
        is_unknown = is_member(name) or ledger.is_parameter(name) or name in symbols(right)
        if is_solved and is_unknown and not is_estimate(left) and not isinstance(left, t.Apply):
            return None
        return (
            None
            if pair.closed
            and (is_member(name) or any(letter(name) in entry.letters for entry in ledger.entries.values()))
            else named(pair, examiner, claim.is_display)
        )
    if (
        isinstance(left, t.Group)
        and all(name_of(each) or each == t.Dots() for each in left.items)
        and not pair.closed
    ):
        return _several(pair, examiner)
    if isinstance(left, t.Reduce) and is_number(right) and right != t.Num("0") and not pair.closed:
        return _valued(pair, examiner)
    if calls(left, "Likelihood", "LogLik", "Fisher") and not pair.closed:
        is_generic = not all(ledger.definition(call.function) for call in parts(right, t.Apply))
        return (
            given(pair.claim, _DEFINITION)
            if is_generic and examiner.compare(pair).verdict != "correct"
            else None
        )
    if (
        isinstance(left, t.Apply)
        and is_number(t.Group(left.args))
        and not (ledger.laws or ledger.definition(left.function) or pair.closed)
    ):
        return given(pair.claim, "It gives a value.")
    if (
        left == t.Sym("e")
        and not isinstance(right, t.Num | t.Reduce)
        and not calls(right, "Limit")
        and not pair.closed
    ):
        return given(pair.claim, _DEFINITION)
    match left:
        case t.Call("E", (t.Sym(bold=True) as weights,)) if weights in symbols(
            right
        ) and not ledger.is_random(weights):
            return given(pair.claim, _DEFINITION)
    if pair.following and pair.following.readings and is_plain_moment(left) and is_plain_moment(right):
        shared = [replace(pair, left=side, right=pair.following) for side in (pair.left, pair.right)]
        if not calls(pair.following.node) and all(is_open(each, claim, examiner) for each in shared):
            stated = [state_moment(each.left.node, each.right.node, examiner) for each in shared]
            return replace(stated[0], claim=pair.claim)
    if found := by_central_limit(pair, examiner) if not ledger.laws else None:
        return found
    if is_plain_moment(left) and is_open(pair, claim, examiner):
        return state_moment(left, right, examiner)
    return names_result(pair, examiner) if calls(left) and not is_solved else None


def _several(pair: Pair, examiner: Examiner) -> Finding:
    left, right = pair.claim.operands
    heads, bodies = (side.items if isinstance(side, t.Group) else () for side in (left, right))
    for head, body in zip(heads, bodies, strict=False):
        if is_estimate(head):
            define(head, body, examiner.ledger)
    return given(pair.claim, _DEFINITION)


def _valued(pair: Pair, examiner: Examiner) -> Finding:
    """A number for a name is a claim only if the numbers given before settle it."""
    (left, right), ledger = pair.claim.operands, examiner.ledger
    if left not in ledger.values and not pair.is_supposed and (formula := _instance(left, ledger)):
        evaluated = pair.restated(formula, pair.sign, right)
        if is_number(Arithmetic(examiner, evaluated).filled(formula, ledger.values)):
            found = examiner.compare(evaluated)
            return replace(found, claim=pair.claim) if found.verdict == "correct" else found
    found = examiner.compare(pair)
    if pair.is_supposed and found.verdict != "correct" and ledger.definition(name_of(left) or t.Sym("")):
        return given(pair.claim, "It is a supposition.")
    if found.verdict == "correct" or (
        left not in ledger.values and (is_tabled(left) or examiner.value(left) is not None)
    ):
        return found
    if pair.right.is_guessed:
        return given(pair.claim, "It lists values.")
    ledger.values[left] = right
    if isinstance(left, t.Reduce):
        ledger.constraints[pair.claim] = ledger.clock
    return given(pair.claim, "It gives a value.")


def _instance(name: t.Node, ledger: Ledger) -> t.Node | None:
    """The formula for `w_1` from that for `w_i`, or for an observed `s_p^2` from the statistic's."""
    index = t.Sym("i")
    for entry in ledger.entries.values():
        if entry.kind == "definition" and isinstance(entry.statement, s.Fact) and not ledger.is_past(entry):
            head, body = entry.statement.relation.operands
            if isinstance(name, t.Sym) and isinstance(name.sub, t.Num) and head == replace(name, sub=index):
                return None if has(body, t.Reduce) else reindexed(body, index, name.sub)
            if head != name and _observed(head) == name:
                return _observed(body)
    return None


def _observed(node: t.Node) -> t.Node:
    return t.swap(node, {each: replace(each, name=each.name.lower()) for each in symbols(node)})


def named(pair: Pair, examiner: Examiner, is_display: bool) -> Finding:
    """A link whose left side is only a name."""
    (left, right), ledger = pair.claim.operands, examiner.ledger
    name, is_function = name_of(left), isinstance(left, t.Apply)
    assert name is not None
    if is_number(right) and not is_function:
        return _valued(pair, examiner)
    if found := inversion(name, pair, examiner) or as_claim(name, pair, examiner, is_display):
        return found
    if is_plain_moment(right) and not is_function and not any(map(ledger.knows, symbols(right))):
        return replace(state_moment(right, left, examiner), claim=pair.claim)
    entry = ledger.definition(name)
    is_statistic = (
        entry is not None
        and not is_function
        and not is_estimate(left)
        and not _has_parameter(entry.statement, ledger)
    )
    if is_statistic and _has_parameter(without_hats(right), ledger):
        return given(pair.claim, EQUATION)
    has_data = any(is_member(each) or ledger.law_of(each) for each in symbols(right))
    if name.accent == "bar" or (
        not is_function and ledger.is_parameter(name) and has_data and not ledger.law_of(name)
    ):
        return given(pair.claim, EQUATION)
    if ledger.law_of(name) and t.key(name) in tuple("xyz"):
        ledger.written[left] = right
        return given(pair.claim, "It changes the variable.")
    if not is_function and not is_estimate(left):
        ledger.forget_law(name)
    define(left, right, ledger)
    return given(pair.claim, _DEFINITION)


def _has_parameter(node: t.Node, ledger: Ledger) -> bool:
    return any(ledger.is_parameter(name) for name in symbols(node) if name.name not in ("n", "m"))


def names_result(pair: Pair, examiner: Examiner) -> Finding | None:
    """A new name at the end of a link is being defined."""
    (left, right), ledger = pair.claim.operands, examiner.ledger
    name = name_of(right)
    if (
        pair.sign != "="
        or pair.closed
        or name is None
        or is_member(name)
        or letter(name) in letters(left, without_hats(left)) | {"n"}
    ):
        return None
    if (
        (ledger.is_parameter(name) and not is_estimate(right))
        or ledger.law_of(name)
        or ledger.definition(name)
    ):
        return None
    if is_number(left) and not isinstance(right, t.Apply):
        ledger.values[right] = left
    elif is_plain_moment(left) and not any(map(ledger.knows, symbols(left))):
        state_moment(left, right, examiner)
    else:
        define(right, left, ledger)
    return Finding("given", pair.claim, note=words("It defines {}.", right))
