"""The posterior, derived once for each board."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import sympy as sp

from derive.algebra.sums import depends
from derive.inference.bayes.evidence import Evidence
from derive.inference.bayes.joint import Joint, bayes_rule, multiply, titles, to_the_kernel
from derive.inference.bayes.naming import Namer, Part
from derive.inference.bayes.numerical import NoNumbers, Quadrature, confirm
from derive.inference.bayes.several import factorise, reduced, share_of
from derive.inference.bayes.tables import Table, tabled_likelihood
from derive.model.law import Law
from derive.notation.joining import listing
from derive.numbers import number_of, numeral
from derive.probability.laws import law_formula
from derive.syntax import tree as t
from derive.work import Work, tree

SMALLEST_LOG = -600


@dataclass(frozen=True)
class Posterior:
    joint: Joint
    parts: tuple[Part, ...]
    """There are none where it has no closed form."""
    quadrature: Quadrature

    @property
    def table(self) -> Table | None:
        return self.parts[0].table if len(self.parts) == 1 else None

    def for_quadrature(self, target: sp.Basic, work: Work) -> Posterior:
        """Of fewer unknowns, where there are too many and the target does without some."""
        if self.table or self.joint.evidence.later_in(work.problem.as_random(target), work.problem):
            return self
        joint = reduced(self.joint, work.problem.as_observed(target), work)
        return self if joint is self.joint else Posterior(joint, (), Quadrature(joint, work.problem))

    def part_of(self, letter: sp.Symbol, work: Work) -> Part | None:
        """Its marginal law, where that is known."""
        for part in self.parts:
            if letter in part.law.points and part.law.free_symbols.isdisjoint(self.joint.letters):
                marginal = share_of(part, {letter}, self.joint, work)
                return marginal if len(marginal.law.points) == 1 else None
        return None


def joint_of(evidence: Evidence, work: Work) -> Joint:
    key = (Joint, evidence.given, evidence.letters)
    if key not in work.memory:
        work.memory[key] = multiply(evidence, work)
    return work.memory[key]


def posterior_of(evidence: Evidence, wanted: sp.Basic, work: Work) -> Posterior:
    """Of several unknowns, those that are not `wanted` are integrated out first."""
    letters = evidence.letters
    key = (Posterior, evidence.given, letters, tuple(depends(wanted, x) for x in letters if len(letters) > 1))
    if key in work.memory:
        return work.memory[key]
    joint = joint_of(evidence, work)
    with work.section(*titles(evidence)[2]):
        parts = _parts(joint, wanted, work)
        posterior = work.memory[key] = Posterior(joint, tuple(parts), Quadrature(joint, work.problem))
        if joint.is_listed:
            _tabulate(posterior.quadrature, work)
        elif not parts:
            work.say("This is no named law's kernel, and no formula is found for its total.")
    if len(parts) == 1 and not posterior.table and (law := in_numbers(parts[0].law, work)):
        unknowns = tuple(tree(work.problem.as_random(letter)) for letter in letters)
        subject = listing(unknowns, "()")
        work.remark(
            "On these numbers, {}.", t.relation(t.Call("Distribution", (subject,), evidence.given), "~", law)
        )
    if parts and not posterior.table:
        confirm(joint, parts, work)
    return posterior


def _parts(joint: Joint, wanted: sp.Basic, work: Work) -> list[Part]:
    chain, namer = bayes_rule(joint, work), Namer(joint, joint.letters[0], work)
    if len(joint.letters) > 1:
        return factorise(to_the_kernel(chain, joint, work), joint, wanted, work) or []
    part = namer.mixture() or namer.name(
        chain if joint.is_listed else to_the_kernel(chain, joint, work), joint.powers
    )
    return [part] if part else []


def in_numbers(law: Law, work: Work) -> t.Node | None:
    """A named law, a table or a mixture with its parameters worked out, where that changes how it reads."""
    laws = [part for _, part in law.components] or [law]
    values = [value for each in laws if each.named is not None for value in each.named.parameters]
    values += [mass for _, mass in law.table] + [weight for weight, _ in law.components]
    numbers = {tree(value): number_of(value, work) for value in values if not value.is_Integer}
    if not numbers or None in numbers.values():
        return None
    return t.swap(law_formula(law), {node: numeral(number) for node, number in numbers.items()})


def _tabulate(quadrature: Quadrature, work: Work) -> None:
    """Bayes' rule in numbers, where there are any."""
    joint = quadrature.joint
    try:
        (values,), shares = quadrature.density.atoms()
        logs = np.where(
            shares > 0, quadrature.log_of(tabled_likelihood(joint))(values), quadrature.log_likelihood(values)
        )
    except NoNumbers:
        return
    logs, prior = np.nan_to_num(logs, nan=-np.inf, neginf=-np.inf), np.exp(quadrature.log_prior(values))
    is_tiny = abs(logs.max()) > -SMALLEST_LOG
    prior, likelihood = prior / prior.sum(), np.exp(logs - logs.max() * is_tiny)
    columns = (map(numeral, column) for column in (prior, likelihood, prior * likelihood, shares))
    is_relative = is_tiny or tabled_likelihood(joint) != tuple(joint.likelihood.powers)
    header = [
        joint.letters[0],
        "prior",
        "relative " * int(is_relative) + "likelihood",
        "product",
        "posterior",
    ]
    work.table("In numbers", header, zip(joint.listed_values(joint.letters[0]), *columns, strict=True))
