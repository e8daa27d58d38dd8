"""Hypotheses about a parameter that has a prior: how far the data move the odds between them."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from derive.errors import InputError, Unsolved
from derive.inference.testing.formulas import ONE, over, times
from derive.inference.testing.hypotheses import H0, H1, no_null, overlap
from derive.inference.testing.names import computed, introduce, value
from derive.numbers import number_of
from derive.probability.conditioning import is_discrete
from derive.syntax import tree as t
from derive.work import Work, words


class Claim(NamedTuple):
    """A hypothesis as an event, or as a point at which a continuous parameter has only a density."""

    event: t.Node
    is_point: bool
    is_sure: bool = False
    """It leaves out only points."""

    def question(self, given: t.Node | None) -> t.Call:
        if self.is_point and isinstance(self.event, t.Rel):
            return t.Call("Density", self.event.operands, given)
        return t.Call("P", (self.event,), given)


def claims_with_priors(work: Work) -> tuple[Claim, Claim] | None:
    """H0 and H1, if they are about parameters that have priors."""
    problem = work.problem
    stated = [problem.hypotheses.get(name, ()) for name in ("H0", "H1")]
    if not stated[0]:
        raise no_null()
    if not all(isinstance(each, t.Rel | t.Logic) for claims in stated for each in claims):
        return None
    events = [t.Logic("and", claims) if claims[1:] else claims[0] for claims in stated if claims]
    if not problem.is_random(work.reader.condition(events[0])):
        return None
    null = _claim(events[0], work)
    if events[1:]:
        return null, _claim(events[1], work)
    return null, Claim(t.Logic("not", (null.event,)), False, null.is_point)


def _claim(event: t.Node, work: Work) -> Claim:
    condition = work.reader.condition(event)
    if not condition.has(sp.Eq, sp.Ne) or is_discrete(condition, work.problem):
        return Claim(event, False)
    if not isinstance(event, t.Rel) or event.signs not in (("=",), ("!=",)):
        raise Unsolved("With a continuous prior, a hypothesis is a range or one equation.")
    if work.problem.is_random(work.read(event.operands[1])):
        raise Unsolved("With a continuous prior, an equation must give a parameter a fixed value.")
    return Claim(event, event.signs == ("=",), event.signs == ("!=",))


def chance_of(claim: Claim, name: t.Sym, given: t.Node | None, work: Work) -> t.Node:
    """Its probability or density, before or after the data, under a short name."""
    if claim.is_sure:
        return ONE
    question = claim.question(given)
    found = work.ask(question)
    letter = "f" if claim.is_point else "q"
    names = [t.Sym(letter, t.Num(name.name[1]), "star" if given else "")]
    kind = "density at" if claim.is_point else "probability of"
    reason = words(f"the {'posterior' if given else 'prior'} {kind} {{}}", claim.event)
    if found.expression is not None:
        return introduce(names, found.formula or found.expression, reason, work)
    assert isinstance(found.value, float)
    return computed(names, found.value, reason, work)


def check_apart(claims: tuple[Claim, Claim], given: t.Node, work: Work) -> None:
    null, rival = claims
    if null.is_sure:
        raise InputError(
            "A null hypothesis cannot be that two things differ.", "Swap H0 and H1.", null.event.span
        )
    if null.is_point or rival.is_point:
        shared = null.event == rival.event
    else:
        both = work.scratch().ask(t.Call("P", (t.Logic("and", (null.event, rival.event)),), given))
        shared = bool(both.value if both.expression is None else number_of(both.expression, work))
    if shared:
        raise overlap(rival.event)


def bayes_factor(claims: tuple[Claim, Claim], given: t.Node, work: Work) -> tuple[t.Node, list[t.Node]]:
    """H1 over H0, and each one's chance under the parameter's prior. A point's is a density (Savage and Dickey)."""
    if work.problem.has_improper_prior:
        raise Unsolved(
            "A Bayes factor needs a proper prior: an improper one has no probabilities to compare with."
        )
    after, before = (
        [chance_of(claim, name, data, work) for claim, name in zip(claims, (H0, H1), strict=True)]
        for data in (given, None)
    )
    if any(value(each, work) == 0 for each in before):
        raise InputError(
            "The prior rules out one of the hypotheses.", "Widen the prior.", claims[0].event.span
        )
    factor = over(times(after[1], before[0]), times(after[0], before[1]))
    reason = words(
        "the Bayes factor, {} over {}: the data multiply each chance by its average likelihood", H1, H0
    )
    return introduce([t.Sym("B"), t.Sym("K")], factor, reason, work), before
