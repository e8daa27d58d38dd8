"""First links that claim nothing: they define a name, give it a value, or state a moment."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from derive.checking.comparison import Examiner, Pair
from derive.checking.feedback import given
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    ESTIMATE_MARKS,
    ESTIMATORS,
    MOMENTS,
    calls,
    has,
    is_law,
    is_member,
    is_number,
    label_of,
    letter,
    letters,
    name_of,
    stems,
    symbols,
    without_hats,
)  # fmt: skip
from derive.checking.link import Finding
from derive.checking.passages import Claim
from derive.checking.sides import Side, sides_of
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.work import words

ZERO = t.Num("0")
EQUATION = "It is an equation to be solved."


def can_define(head: t.Node, body: t.Node) -> bool:
    name = name_of(head)
    if name is None or name.accent == "bar" or is_number(body) or calls(body, "ArgMax", "ArgMin"):
        return False
    is_observed = (
        isinstance(body, t.Sym)
        and body.name.lower() == name.name.lower()
        and not (name.accent or body.accent)
    )
    return not is_observed and name not in symbols(body) and not isinstance(body, t.Group | t.Dots | t.Range)


def define(head: t.Node, body: t.Node, ledger: Ledger) -> None:
    name = name_of(head)
    assert name is not None
    is_circular = any(
        letter(name) in entry.letters - {entry.defined} and entry.defined for entry in ledger.about(body)
    )
    if is_circular or not can_define(head, body):
        ledger.forget(name)
    elif isinstance(head, t.Apply):
        ledger.state(s.FunctionStated(head, body))
    else:
        ledger.state(s.Fact(t.relation(head, "=", body)))


def is_estimate(node: t.Node) -> bool:
    name = name_of(node)
    return name is not None and (name.accent in ESTIMATE_MARKS or bool(label_of(name)))


def define_estimate(head: t.Node, body: t.Node, ledger: Ledger) -> bool:
    """The row that ends the solving also defines the estimate, if it has a hat."""
    if is_estimate(head):
        define(head, body, ledger)
    return is_estimate(head)


def define_ahead(sides: Sequence[Side], ahead: Sequence[Claim], ledger: Ledger) -> None:
    """A name may be used first and defined after, as in "where S = ..."."""
    used = letters(*(side.node for side in sides if side.readings and not name_of(side.node)))
    for claim in ahead:
        if claim.is_display or len(claim.chain.sides[0]) > 6 or claim.chain.signs[0].text not in ("=", ":="):
            return
        head, body, *_ = sides_of(claim, ledger)
        name = name_of(head.node) if head.readings and body.readings and not body.is_guessed else None
        is_explained = re.search(r"\b(where|with|writing|and)\W*$", claim.before) or not claim.before.strip(
            " ,\n"
        )
        if name and is_explained and letter(name) in used and not ledger.knows(name) and not name.accent:
            if is_number(body.node):
                ledger.values[head.node] = body.node
            else:
                define(head.node, body.node, ledger)


def unmodelled_density(pair: Pair, ledger: Ledger) -> Finding | None:
    """`p(theta) propto ...` states a prior, and a posterior with no model behind it is only named."""
    head, body = pair.claim.operands
    if isinstance(head, t.Call) and head.name == "Distribution":
        head = t.Apply(t.Sym("p"), head.args, head.given)
    if not isinstance(head, t.Apply):
        is_new = (name := name_of(head)) is not None and not ledger.knows(name) and not is_member(name)
        return given(pair.claim, "It names a quantity for which no model is stated.") if is_new else None
    if ledger.definition(head.function) and head.given is None:
        return None
    if all(map(ledger.law_of, head.args)) and (
        head.given is None or any(map(ledger.law_of, symbols(head.given)))
    ):
        return None
    if head.given is None and is_law(body) and isinstance(body, t.Call) and isinstance(head.args[0], t.Sym):
        ledger.state(s.Distributed((head.args[0],), body))
    elif not has(body, t.Apply) and not is_law(body):
        ledger.state(s.FunctionStated(head, body))
    return given(pair.claim, "It names a density for which no model is stated.")


def opening(pair: Pair, claim: Claim, examiner: Examiner, is_solved_next: bool) -> Finding | None:
    """A first link that defines a name, gives it a value, or states a moment."""
    left, right, ledger = pair.left.node, pair.right.node, examiner.ledger
    if pair.sign not in ("=", "approx"):
        return None
    if name := name_of(left):
        return _named(name, pair, claim, examiner, is_solved_next)
    if isinstance(left, t.Reduce) and is_number(right) and right != ZERO:
        return _valued(pair, examiner)
    if isinstance(left, t.Call) and left.name in ("Likelihood", "LogLik", "Fisher") and not claim.closed:
        return _of_the_model(pair, examiner)
    if _is_plain_moment(left) and _is_open(pair, claim, examiner):
        ledger.state(s.Fact(t.relation(left, "=", right)))
        return given(pair.claim, "It states the model.")
    return None if is_solved_next or not calls(left) else names_result(pair, ledger)


def _of_the_model(pair: Pair, examiner: Examiner) -> Finding | None:
    """A likelihood written in terms of a density that has no formula is a definition."""
    unknown = [
        part
        for part in t.walk(pair.right.node)
        if isinstance(part, t.Apply) and not examiner.ledger.definition(part.function)
    ]
    if unknown and examiner.compare(pair, explain=False).verdict != "correct":
        return given(pair.claim, "It is the definition.")
    return None


def _valued(pair: Pair, examiner: Examiner) -> Finding | None:
    left, right = pair.claim.operands
    found = examiner.compare(pair, explain=False)
    is_determined = examiner.value(left) is not None and left not in examiner.ledger.values
    if found.verdict == "correct" or is_determined:
        return found if found.verdict == "correct" else examiner.compare(pair)
    examiner.ledger.values[left] = right
    examiner.ledger.constraints += [pair.claim] * isinstance(left, t.Reduce)
    return given(pair.claim, "It gives a value.")


def _named(name: t.Sym, pair: Pair, claim: Claim, examiner: Examiner, is_solved_next: bool) -> Finding | None:
    left, right, ledger = pair.left.node, pair.right.node, examiner.ledger
    entry = ledger.definition(name)
    if (
        claim.closed
        and (entry or is_member(name))
        or is_solved_next
        and not is_estimate(left)
        and not isinstance(left, t.Apply)
        and (is_member(name) or ledger.is_parameter(name) or name in symbols(right))
    ):
        return None
    if is_number(right) and not isinstance(left, t.Apply):
        return _valued(pair, examiner)
    if label_of(name) in ESTIMATORS.values() and not entry and ledger.laws and not calls(right):
        question = Side((t.Call(label_of(name), (without_hats(left),)),))
        found = examiner.compare(replace(pair, left=question))
        if found.verdict == "correct" or found.verdict == "wrong" and not ledger.has_slip:
            define(left, right, ledger)
            return found
    is_density = (
        isinstance(left, t.Apply)
        and name.name in ("f", "p", "pi")
        and not entry
        and all(map(ledger.law_of, left.args[:1]))
    )
    if entry or is_density or ledger.knows(name) or name.accent == "bar":
        found = examiner.compare(pair, explain=False)
        is_same_problem = (
            entry is not None
            and entry.problem == ledger.problem
            and claim.is_display
            and isinstance(left, t.Apply)
            and left.args == getattr(entry.statement, "function", left).args
            and name.name not in ("f", "g", "h", "p")
        )
        is_own_mean = name.accent == "bar" and letters(right) - {"n"} == letters(left)
        if found.verdict == "correct":
            return found
        if found.verdict == "wrong" and (is_density or is_same_problem or is_own_mean):
            return examiner.compare(pair)
    if _is_plain_moment(right) and not ledger.statements_about(right):
        ledger.state(s.Fact(t.relation(right, "=", left)))
        return given(pair.claim, "It states the model.")
    if (
        name.accent == "bar"
        or ledger.is_parameter(name)
        and not isinstance(left, t.Apply)
        and (stems(right) & {stem for law in ledger.laws for stem in stems(*law.variables)})
    ):
        return given(pair.claim, EQUATION)
    if not isinstance(left, t.Apply) and not is_estimate(left):
        ledger.forget_law([name] if ledger.law_of(name) else [])
    define(left, right, ledger)
    return given(pair.claim, "It is a definition.")


def _is_plain_moment(node: t.Node) -> bool:
    """Such as `E[X^2]`, `Cov[X, Y]` or `P(A | not B)`."""
    if not isinstance(node, t.Call) or node.name not in ("E", "Var", "SD", "Cov", "Corr", "P"):
        return False
    parts = [part for child in t.children(node) for part in t.walk(child)]
    allowed = t.Sym | t.Num | t.Pow | t.Mul | t.Logic | (t.Rel if node.name == "P" else t.Sym)
    return all(isinstance(part, allowed) and getattr(part, "accent", "") != "bar" for part in parts)


def _is_open(pair: Pair, claim: Claim, examiner: Examiner) -> bool:
    """Whether nothing stated so far settles this moment, so that the link can state it."""
    left, right, ledger = pair.left.node, pair.right.node, examiner.ledger
    if (
        calls(right, *MOMENTS)
        or has(right, t.Integral, t.Reduce, t.Apply)
        or not letters(left).isdisjoint(letters(right))
    ):
        return False
    about = ledger.statements_about(left)
    if any(ledger.law_of(name) or ledger.definition(name) for name in symbols(left)):
        return False
    if ("value", left) in ledger.entries:
        return not claim.closed and not claim.is_display
    found = examiner.trials.derive(left, about) if about else None
    return found is None or found.formula is None or bool(calls(found.formula, *MOMENTS))


def names_result(pair: Pair, ledger: Ledger) -> Finding | None:
    """A new name at the end of a link is being defined."""
    left, right = pair.claim.operands
    name = name_of(right)
    if (
        pair.sign != "="
        or name is None
        or ledger.knows(name)
        or is_member(name)
        or letter(name) in letters(left) | {"n"}
    ):
        return None
    if pair.closed and not _is_plain_moment(left):
        return None
    if is_number(left) and not isinstance(right, t.Apply):
        ledger.values[right] = left
    elif _is_plain_moment(left) and not any(map(ledger.knows, symbols(left))):
        ledger.state(s.Fact(t.relation(left, "=", right)))
    else:
        define(right, left, ledger)
    return Finding("given", pair.claim, note=words("It defines {}.", right))
