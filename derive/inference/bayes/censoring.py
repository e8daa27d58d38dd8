"""An observation that is known only through an event, such as Y > 100: its likelihood is the event's chance."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.functions import named_law
from derive.errors import Unsolved
from derive.inference.bayes.evidence import ancestors, conditions_in, whole_variable
from derive.inference.estimators.sampling import parameters_fixed, without_priors
from derive.model.families import law_of
from derive.model.problem import Variable
from derive.notation.joining import listing
from derive.probability.chance import chance
from derive.syntax import tree as t
from derive.work import Result, Work, tree


def given_an_event(call: t.Call, target: sp.Basic, work: Work) -> Result | None:
    """None where the rules of probability can take the whole model: its priors are proper, and no sample is given."""
    problem, parts = work.problem, conditions_in(call.given)
    events = [
        each for each in parts if isinstance(each, t.Rel | t.Logic) and getattr(each, "signs", ()) != ("=",)
    ]
    others = [each for each in parts if each not in events]
    if not events or not (
        problem.has_improper_prior
        or call.name in ("MAP", "Credible")
        or any(whole_variable(each, problem) for each in others)
    ):
        return None
    event, fixed = sp.And(*map(work.reader.condition, events)), without_priors(problem)
    own = ancestors(fixed.variables_in(event), fixed.variables)
    rest = [whole_variable(part, problem) for each in others for part in t.walk(each)]
    rest += fixed.variables_in(
        sp.Tuple(target, *(work.read(each) for each in others if not whole_variable(each, problem)))
    )
    if not own or any(each in own for each in ancestors(filter(None, rest), fixed.variables)):
        raise Unsolved(
            "An event in the condition must be about other observations than the rest of the question."
        )
    with work.section("The chance of the event"), parameters_fixed(work):
        known = set(work.conditions)
        share = chance(event, work)
        if any(problem.is_random(each) for each in set(work.conditions) - known):
            raise Unsolved("The event's chance has no one formula for all values of the parameters.")
    name, seen = (problem.symbols.fresh(names, integer=True) for names in ("CDIJ", "cdij"))
    work.say("Let {} be 1 if {}, and 0 if not.", name, listing(events))
    law = law_of(named_law("Bernoulli", share), seen)
    work.problem = work.problem.declaring(Variable((name,), (seen,), law))
    condition = listing([*others, t.relation(tree(name), "=", t.Num("1"))])
    return replace(work.ask(replace(call, given=condition)), subject=call)
