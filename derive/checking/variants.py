"""The other fair readings of a link. If it holds on one of them, it is not wrong."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from derive.checking.carrying import CARRIED, STAND_IN, carried, under_written_laws
from derive.checking.conventions import claimed_otherwise
from derive.checking.generic import on_a_count
from derive.checking.ledger import Ledger, Statements
from derive.checking.letters import CONSTANTS, calls, has, is_law, is_member, parts, symbols
from derive.checking.pair import Pair
from derive.checking.quantiles import with_quantiles
from derive.checking.settings import WITH_VALUES, Setting, settings, stated, with_values
from derive.checking.trial import Trials
from derive.steps import Words
from derive.syntax import tree as t
from derive.verify.meaning.moments import MOMENTS
from derive.work import words

_DROPS_CONSTANTS = re.compile(r"constant|ignor|drop|omit|not (depend|involv)|up to", re.IGNORECASE)
_NOT_STRICT = {"<": "<=", ">": ">="}
_EACH_OTHER = {t.Call("LogLik"): t.Call("Likelihood"), t.Call("Likelihood"): t.Call("LogLik")}
N = t.Sym("n")


class Variant(NamedTuple):
    claim: t.Rel
    setting: Setting
    shown: t.Rel
    """The claim in the writer's own terms."""


def variants(pair: Pair, ledger: Ledger, trials: Trials) -> Iterator[Variant]:
    usual = pair.claim
    left, right = usual.operands
    spelled = _mixed(usual, list(pair.left.readings[1:]), list(pair.right.readings[1:]))
    written = _mixed(usual, carried(left, ledger), carried(right, ledger))
    spelled = [
        each for each in spelled if pair.sign[0] not in "<>" or parts(each, t.Apply) == parts(usual, t.Apply)
    ]
    for claim in spelled:
        yield Variant(claim, Setting(stated(claim, ledger)), claim)
    for claim in (*written, *_from_kernel(usual, ledger, trials)):
        yield Variant(claim, Setting(stated(claim, ledger), CARRIED), usual)
    for claim, statements in under_laws(usual, ledger):
        yield Variant(claim, Setting(statements, CARRIED), usual)
    for claim, note in _customs(pair, ledger):
        yield Variant(claim, Setting(stated(usual, ledger), note), claim if note else usual)
    for setting in settings(usual, stated(usual, ledger), ledger, pair.closed):
        yield Variant(usual, setting, usual)
    if not pair.closed and ledger.heard.has_counts and (counted := on_a_count(usual, ledger)):
        yield Variant(usual, Setting(counted, ("It holds for a count.",)), usual)
    for claim in written[:1] + spelled[:2]:
        if (valued := with_values(stated(claim, ledger), claim, ledger)) != stated(claim, ledger):
            yield Variant(claim, Setting(valued, WITH_VALUES), usual)


def under_laws(usual: t.Rel, ledger: Ledger) -> Iterator[tuple[t.Rel, Statements]]:
    """The link under each law that was written for what it asks about."""
    for claim, law in under_written_laws(usual, ledger):
        others = (each for each in stated(t.Group((usual, law)), ledger) if each != ledger.law_of(STAND_IN))
        statements = (*others, law)
        yield from (
            (claim, each) for each in dict.fromkeys((statements, with_values(statements, claim, ledger)))
        )


def _mixed(usual: t.Rel, ours: list[t.Node], theirs: list[t.Node]) -> list[t.Rel]:
    """The link with another form of either side, or of both."""
    left, right = usual.operands
    sides = [
        *((left, each) for each in theirs),
        *((each, right) for each in ours),
        *zip(ours, theirs, strict=False),
    ]
    return [t.Rel(each, usual.signs) for each in sides]


def _from_kernel(claim: t.Rel, ledger: Ledger, trials: Trials) -> Iterator[t.Rel]:
    """A posterior's law may be read off the kernel that an earlier chain reached."""
    subject, law = claim.operands
    if not (
        isinstance(subject, t.Apply | t.Call) and subject.given and is_law(law) and len(subject.args) == 1
    ):
        return
    for head, kernel in ledger.written.items():
        if isinstance(head, t.Apply) and head.given and head.args == subject.args:
            sides = (trials.density(each, head.args[0], stated(claim, ledger)) for each in (kernel, law))
            yield t.Rel(tuple(sides), ("propto",))


def _customs(pair: Pair, ledger: Ledger) -> Iterator[tuple[t.Rel, Words]]:
    """Loose usage that a marker would accept."""
    left, right = pair.claim.operands
    is_logarithm = isinstance(pair.head, t.Call) and pair.head.name in ("LogLik", "log")
    if is_logarithm and (pair.sign == "propto" or (pair.sign == "=" and _DROPS_CONSTANTS.search(pair.prose))):
        yield t.relation(left, "=", t.Add((right, CONSTANTS[0]))), ("It holds up to a constant.",)
    has_data = any(is_member(name) for name in symbols(t.Group((pair.claim, *stated(pair.claim, ledger)))))
    if pair.sign in _NOT_STRICT and has_data and not calls(pair.claim, *MOMENTS):
        yield (
            t.relation(left, _NOT_STRICT[pair.sign], right),
            ("It holds except for data at which both sides are equal.",),
        )
    match left:
        case t.Derivative(t.Call("LogLik"), variables) if len(variables) < 3:
            question = t.Call("Score" if len(variables) == 1 else "Hessian", variables)
            yield t.relation(question, pair.sign, right), ("It holds where the probabilities add to 1.",)
    if pair.closed:
        return
    for rank in pair.tails:
        if (tabled := with_quantiles(pair.claim, rank)) != pair.claim and isinstance(tabled, t.Rel):
            yield tabled, ()
    if pair.sign == "~" and (law := claimed_otherwise(right, left, ledger)):
        yield t.relation(left, "~", law), words("It is read as {}.", law)
    yield from _by_inverse(pair.claim, ledger)
    yield from _for_the_sample(pair.claim, ledger)
    for claim in _for_one_observation(pair.claim, ledger):
        yield claim, ("It holds for one observation.",)
    if isinstance(left, t.Call) and left in _EACH_OTHER:
        yield (
            t.relation(_EACH_OTHER[left], pair.sign, right),
            words("That letter is read as {}.", _EACH_OTHER[left]),
        )


def _by_inverse(claim: t.Rel, ledger: Ledger) -> Iterator[tuple[t.Rel, Words]]:
    """With Y = g(X), the dx/dy of a change of variable is 1/g'(x), and y is g(x)."""
    for slope in parts(claim, t.Derivative):
        old, new = slope.body, slope.variables[0]
        if isinstance(old, t.Sym) and isinstance(new, t.Sym) and (body := ledger.body_of(new, old)):
            changed = t.swap(claim, {slope: t.Div(t.Num("1"), t.Derivative(body, (old,))), new: body})
            yield from [(changed, ())] if isinstance(changed, t.Rel) else []


def _for_the_sample(claim: t.Rel, ledger: Ledger) -> Iterator[tuple[t.Rel, Words]]:
    """`f(x | theta)` may be the density of all the data."""
    samples = {t.Sym(law.names[0].name.lower()) for law in ledger.laws if is_member(law.names[0])}
    wholes = {
        call: replace(call, function=t.Sym("p"))
        for call in parts(claim, t.Apply)
        if call.function == t.Sym("f") and len(call.args) == 1 and call.args[0] in samples
    }
    if wholes:
        yield t.Rel(tuple(t.swap(side, wholes) for side in claim.operands), claim.signs), ()


def _for_one_observation(claim: t.Rel, ledger: Ledger) -> Iterator[t.Rel]:
    left, right = claim.operands
    first: dict[t.Node, t.Node] = {
        name: replace(name, sub=t.Num("1"))
        for name in symbols(right)
        if name.name.islower() and (law := ledger.law_of(name)) and is_member(law.names[0])
    }
    if not first or any(map(is_member, symbols(right))) or calls(right):
        return
    sides = (t.swap(side, first) for side in claim.operands)
    if calls(left, "Likelihood", "LogLik"):
        yield t.Rel(tuple(t.Between(side, N, None, t.Num("1")) for side in sides), claim.signs)
    elif has(left, t.Apply):
        yield t.Rel(tuple(sides), claim.signs)
