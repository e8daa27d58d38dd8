"""The posterior, derived once for each board."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import sympy as sp

from derive.algebra.sums import depends
from derive.inference.bayes.evidence import Evidence
from derive.inference.bayes.joint import Joint, bayes_rule, multiply
from derive.inference.bayes.naming import Namer, Part
from derive.inference.bayes.numerical import NoNumbers, Quadrature, confirm
from derive.numbers import numeral
from derive.work import Work, tree, words
from numeric.posterior import Atoms


@dataclass(frozen=True)
class Posterior:
    joint: Joint
    parts: tuple[Part, ...]
    """There are none where it has no closed form."""
    quadrature: Quadrature

    @property
    def is_listed(self) -> bool:
        return len(self.parts) == 1 and bool(self.parts[0].law.table)

    def part_of(self, letter: sp.Symbol) -> Part | None:
        """Its marginal law, where that is known."""
        own = (part for part in self.parts if part.law.points == (letter,))
        return next((part for part in own if part.law.free_symbols.isdisjoint(self.joint.letters)), None)


def joint_of(evidence: Evidence, work: Work) -> Joint:
    key = (Joint, evidence.given, evidence.letters)
    if key not in work.memory:
        work.memory[key] = multiply(evidence, work)
    return work.memory[key]


def posterior_of(evidence: Evidence, wanted: sp.Basic, work: Work) -> Posterior:
    """Of several unknowns, those that are not `wanted` are integrated out first."""
    key = (
        Posterior,
        evidence.given,
        tuple(depends(wanted, letter) for letter in evidence.letters),
        evidence.letters,
    )
    if len(evidence.letters) == 1:
        key = (Posterior, evidence.given, (), evidence.letters)
    if key not in work.memory:
        joint = joint_of(evidence, work)
        with work.section("Posterior"):
            note_range(joint, work)
            parts = Namer(joint, work).parts(bayes_rule(joint, work), wanted)
            posterior = Posterior(joint, tuple(parts or ()), Quadrature(joint, work.problem))
            if posterior.is_listed:
                _tabulate(posterior, work)
            elif not parts:
                work.say("This is the kernel of no named law, and no formula is found for its integral.")
        if parts and not posterior.is_listed:
            confirm(joint, parts, work)
        work.memory[key] = posterior
    return work.memory[key]


def note_range(joint: Joint, work: Work) -> None:
    if joint.likelihood.limits and not joint.loose:
        for letter, support in joint.supports.items():
            if not support.values:
                work.say("The data and the prior together allow only {}. There:", support.written(letter))


def _tabulate(posterior: Posterior, work: Work) -> None:
    """The table of Bayes' rule: in numbers where there are any."""
    joint, law = posterior.joint, posterior.parts[0].law
    caption = "Multiply at each value, and divide by the total"
    try:
        density = posterior.quadrature.density
    except NoNumbers:
        work.table(caption, [law.point, "posterior"], [(value, mass) for (value,), mass in law.table])
        return
    assert isinstance(density, Atoms)
    (values,), shares = density.atoms()
    prior = np.exp(posterior.quadrature.log_prior(values))
    logs = posterior.quadrature.log_likelihood(values)
    likelihood = np.exp(
        np.nan_to_num(logs, nan=-np.inf, neginf=-np.inf)
        - (0 if abs(np.nanmax(logs)) < 300 else np.nanmax(logs))
    )
    prior /= prior.sum()
    rows = zip(
        (tree(value) for (value,), _ in law.table),
        *(map(numeral, c) for c in (prior, likelihood, prior * likelihood, shares)),
        strict=True,
    )
    work.table(
        words(caption),
        [joint.letters[0], "prior", "likelihood, up to a constant", "product", "posterior"],
        rows,
    )
