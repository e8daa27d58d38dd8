"""The posterior on the problem's numbers: for what has no closed form, and to confirm what has."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.logs import expand_logs
from derive.algebra.sums import Obs, Reduction, depends, substitute
from derive.errors import Refuted, Undefined, Unsolved
from derive.inference.bayes.joint import Joint, is_plain
from derive.inference.bayes.kernel import Powers, log_terms, written
from derive.inference.bayes.naming import Part, improper
from derive.inference.bayes.squares import about_centres
from derive.inference.optimise.surface import Numbers
from derive.model.problem import Problem
from derive.numbers import numeral
from derive.probability.calculus import under
from derive.syntax import tree as t
from derive.verify.judge import Verdict, judge
from derive.verify.simulation import specimen
from derive.work import Work
from numeric.line import Line
from numeric.posterior import Atoms, Density, Function, Imprecise

BATCH = 200_000
"""How many terms of a sum over the sample are computed at once."""
LARGE = 10_000
SIMULATED_SIZE = 20
MOST_RECOMPUTED = 400


class NoNumbers(Unsolved):
    """A letter has no value."""

    def __str__(self) -> str:
        return (
            "No closed form was found. With data, and `at` for the other letters, it is computed numerically."
        )


@contextmanager
def precisely() -> Iterator[None]:
    try:
        yield
    except Imprecise:
        cause = "The quadrature did not settle: the posterior may be improper, lack this moment or have far peaks."
        raise Unsolved(cause) from None


@dataclass(frozen=True)
class Quadrature:
    joint: Joint
    problem: Problem

    @cached_property
    def _numbers(self) -> Numbers:
        # SymPy would work out the gamma function of a large whole number exactly.
        at = {
            name: sp.Float(v, 30) if v.is_Rational and abs(v) > LARGE else v
            for name, v in self.problem.at.items()
        }
        return Numbers(replace(self.joint.likelihood.blank, signs=self.joint.signs), self.problem.data, at)

    @property
    def letters(self) -> tuple[sp.Symbol, ...]:
        """The coordinates: the unknowns, less the last of any shares that add to 1."""
        return self.joint.letters[:-1] if self.joint.is_on_simplex else self.joint.letters

    @cached_property
    def _shares(self) -> dict[sp.Expr, sp.Expr]:
        """Each coordinate is the part that its share takes of what the earlier ones leave, so all run from 0 to 1."""
        shares, left = {}, sp.S.One
        for letter in self.letters if self.joint.is_on_simplex else ():
            shares[letter], left = left * letter, left * (1 - letter)
        return shares | {self.joint.letters[-1]: left} if shares else {}

    def function(self, expression: sp.Basic) -> Function:
        """Of one array for each coordinate."""
        letters, data = self.letters, self.problem.data
        expression = substitute(self.joint.spelled_out(expression), self._shares)
        members = {
            member: sp.Float(data[member.base.name][int(member.index) - 1])
            for member in expression.atoms(Obs)
            if member.index.is_Integer and member.index <= len(data.get(member.base.name, ()))
        }
        expression = about_centres(substitute(expression, members), letters)
        formula = self._numbers.compiled(expression, letters)
        if formula is None or any(member.index.is_Integer for member in expression.atoms(Obs)):
            raise NoNumbers
        passes = any(depends(part, *letters) for part in expression.atoms(Reduction))
        return _in_batches(formula, max(1, BATCH // max(1, self._numbers.count)) if passes else BATCH)

    def number(self, expression: sp.Expr) -> float:
        return float(self.function(expression)(*np.ones((len(self.letters), 1)))[0])

    def log_of(self, powers: Powers) -> Function:
        return self.function(sp.Add(*log_terms(powers)))

    @cached_property
    def log_prior(self) -> Function:
        return self.log_of(self.joint.prior)

    @cached_property
    def log_likelihood(self) -> Function:
        joint = self.joint
        limits = [bound.relation for bound in joint.loose if not (bound.quantity.has(Obs) or self._shares)]
        if joint.loose or any(each.values for each in joint.supports.values()):
            limits += joint.likelihood.limits
        height, inside = self.log_of(joint.data), self.function(Indicator(sp.And(*limits)))
        return lambda *point: np.where(inside(*point) > 0, height(*point), -np.inf)

    def log_posterior(self, *point: np.ndarray) -> np.ndarray:
        """Up to a constant."""
        return self.log_likelihood(*point) + self.log_prior(*point)

    def ends(self, letter: sp.Symbol) -> tuple[float, float]:
        support = self.joint.supports[letter]
        if self._shares:
            return 0.0, 1.0
        return self.number(support.lower), self.number(support.upper)

    @cached_property
    def has_numbers(self) -> bool:
        try:
            return all([self.log_likelihood, self.log_prior, *map(self.ends, self.joint.letters)])
        except NoNumbers:
            return False

    @cached_property
    def hints(self) -> list[float]:
        """Numbers near which a peak may lie."""
        whole = sp.Tuple(*(sp.Tuple(*power) for power in self.joint.powers))
        stated = (*self.problem.at.values(), *whole.atoms(sp.Rational))
        return [*self._numbers.guesses(whole), *sorted(float(each) for each in stated if each.is_number)]

    def _normalised(self, log_density: Function) -> Density:
        letters, supports = self.letters, list(self.joint.supports.values())
        if len(letters) == 2 and not any(each.discrete for each in supports):
            from numeric.plane import Plane

            lower, upper = np.transpose([self.ends(letter) for letter in letters])
            return Plane(log_density, lower, upper, self.hints)
        if len(letters) > 1:
            raise Unsolved(
                "No closed form was found, and quadrature takes one unknown, or two continuous ones."
            )
        if supports[0].values:
            return Atoms(log_density, np.array([self.number(value) for value in supports[0].values]))
        if supports[0].discrete:
            return Atoms.between(log_density, *self.ends(letters[0]))
        return Line(log_density, *self.ends(letters[0]), self.hints)

    @cached_property
    def density(self) -> Density:
        if not self.has_numbers:
            raise NoNumbers
        stretch = self.function(sp.Add(*(sp.log(self._shares[x] / x) for x in self.letters if self._shares)))
        with precisely():
            density = self._normalised(lambda *point: self.log_posterior(*point) + stretch(*point))
        if density.log_mass == np.inf:
            raise improper("likelihood times prior has no finite integral")
        if not np.isfinite(density.log_mass):
            raise Undefined("No value that the prior allows could give these data.")
        return density

    def mean(self, expression: sp.Expr) -> float:
        with precisely():
            if isinstance(expression, Indicator):
                event = expression.args[0]
                sides = (side for part in event.atoms(sp.Rel) for side in part.args)
                cuts = [self.number(side) for side in sides if not depends(side, *self.joint.letters)]
                holds = self.function(expression)
                return self.density.chance(lambda *point: holds(*point) > 0, cuts)
            value = self.density.mean(self.function(expression))
        if not math.isfinite(value):
            raise Undefined(
                "It does not exist as a finite number: its integral against the posterior diverges."
            )
        return value

    def quantile(self, expression: sp.Expr, level: float) -> float:
        with precisely():
            return self.density.quantile(self.function(expression), level)


def _in_batches(formula: Callable[..., np.ndarray], size: int) -> Function:
    def function(*point: np.ndarray) -> np.ndarray:
        flat = np.reshape(point, (len(point), -1))
        batches = (flat[:, start : start + size] for start in range(0, flat.shape[1], size))
        values = [np.broadcast_to(formula(batch), batch.shape[1]) for batch in batches]
        return np.concatenate(values or [np.zeros(0)]).reshape(point[0].shape)

    return function


def show_number(
    line: t.Rel, reason: str, work: Work, continues: bool = False, subject: t.Node | None = None
) -> None:
    """A number from quadrature, which has passed its own test of error. The verifier recomputes it where it can."""
    claim = t.Rel((subject or line.operands[0], *line.operands[1:]), line.signs)

    def check() -> Verdict:
        is_small = all(len(column) <= MOST_RECOMPUTED for column in work.problem.data.values())
        second = judge(claim, work.problem, pinned=True).holds if is_small else None
        return Verdict(second is not False, "numeric")

    work.record(line, reason, check, continues)


def show_constant(quadrature: Quadrature, work: Work) -> None:
    """What the kernel is divided by, once for each board."""
    joint, log_mass = quadrature.joint, quadrature.density.log_mass
    if (key := (show_constant, joint.evidence.given, joint.letters)) in work.memory:
        return
    work.memory[key] = log_mass
    total = under(written(joint.powers), joint.ranges)
    size = numeral(math.exp(log_mass)) if abs(log_mass) < 600 else t.Call("exp", (numeral(log_mass, 12),))
    work.say("The density is the kernel divided by {}, found numerically.", t.relation(total, "approx", size))


def with_numbers(joint: Joint, problem: Problem) -> tuple[Quadrature, str] | None:
    """On the problem's own numbers or else on simulated ones, with the words that say which."""
    if (own := Quadrature(joint, problem)).has_numbers:
        return own, "on these numbers"
    if (drawn := specimen(problem, SIMULATED_SIZE)) is None:
        return None
    simulated = Quadrature(
        joint, replace(problem, data=drawn[0], at={k: sp.S(v) for k, v in drawn[1].items()})
    )
    return (simulated, "on simulated data") if simulated.has_numbers else None


def confirm(joint: Joint, parts: list[Part], work: Work) -> None:
    """Set the closed form's density against likelihood times prior, normalised by quadrature."""
    if not work.checking or (found := with_numbers(joint, work.problem)) is None:
        return
    quadrature, source = found
    try:
        points, weights = quadrature.density.atoms()
        claimed = quadrature.function(sp.Add(*(_log_density(part, joint) for part in parts)))
    except (Unsolved, Undefined):
        return
    chosen = np.minimum(np.searchsorted(np.cumsum(weights), [0.1, 0.4, 0.6, 0.9]), len(weights) - 1)
    point = [column[chosen] for column in points]
    unscaled = quadrature.log_posterior(*point)
    with np.errstate(all="ignore"):
        error = np.max(np.abs(claimed(*point) - unscaled + quadrature.density.log_mass))
    if error < 1e-5:
        method = "Summing" if joint.supports[joint.letters[0]].discrete else "Integrating"
        digits = min(10, int(-math.log10(error + 1e-300)))
        whole, law = (
            ("the joint law", "conditional law")
            if is_plain(joint.evidence)
            else ("likelihood times prior", "posterior")
        )
        work.remark(f"{method} {whole} numerically, {source}, gives this {law} to {digits} digits.")
    elif 1e-2 < error < np.inf and all(part.standard for part in parts):
        raise Refuted(f"Quadrature {source} gives another posterior than the formula, so it is withdrawn.")


def _log_density(part: Part, joint: Joint) -> sp.Expr:
    return expand_logs(sp.log(part.law.density), joint.signs)
