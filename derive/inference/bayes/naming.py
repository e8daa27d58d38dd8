"""From the kernel of one unknown to its law."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.convergence import Divergent
from derive.algebra.functions import NamedLaw, named_law
from derive.algebra.integrals import NoClosedForm, work_out
from derive.algebra.kernels import Kernel, match_kernel
from derive.algebra.moves import Area
from derive.algebra.ranges import Range, positive
from derive.algebra.sums import Total, depends, masked
from derive.algebra.tidy import product_of
from derive.algebra.timelimit import within
from derive.errors import Undefined
from derive.inference.bayes.evidence import conditions_in
from derive.inference.bayes.joint import Joint
from derive.inference.bayes.kernel import Powers, as_expression, at, collected, is_inside_a_product, written
from derive.inference.bayes.squares import complete_the_square, in_exponent, squares_of, vertex
from derive.inference.bayes.tables import Table, table_of
from derive.inference.likelihood.factors import Power, powers_of
from derive.inference.optimise.objective import sum_tree
from derive.model.families import law_of
from derive.model.law import Law
from derive.notation.joining import listing
from derive.numbers import number_of
from derive.probability.calculus import evaluate, under
from derive.probability.joint import with_values
from derive.probability.laws import law_formula
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Chain, Maths, Reason, Work, tree, words

SECONDS_FOR_THE_CONSTANT = 3.0
IS_KERNEL = "this is that law's kernel"


@dataclass(frozen=True)
class Part:
    """The posterior law of some unknowns, given any others that it mentions.

    With a `standard` law, the unknown is `location + scale*U` for a variable U of that law.
    """

    law: Law
    standard: NamedLaw | None = None
    location: sp.Expr = sp.S.Zero
    scale: sp.Expr = sp.S.One
    table: Table | None = None


def improper(reason: str) -> Undefined:
    return Undefined(f"The posterior is improper: {reason}. Use a proper prior, or more data.")


def rehearsal(work: Work) -> Work:
    """A scratch board whose new letters are not taken from the main one."""
    board = work.scratch()
    board.problem = replace(work.problem, symbols=work.problem.symbols.copy())
    return board


def is_broken(condition: sp.Basic, work: Work) -> bool:
    gap = number_of(condition.lhs - condition.rhs, work) if isinstance(condition, sp.Rel) else None
    return condition is sp.false or (gap is not None and not condition.func(gap, 0))


def _in_proportion(masses: list[sp.Expr]) -> list[sp.Expr]:
    """Without the factors that all share, and with no number in front of the first."""
    factors = sp.Mul.make_args(masses[0])
    shared = sp.Mul(
        *(each for each in factors if each.is_number or all(each in mass.args for mass in masses))
    )
    return [mass / shared for mass in masses]


def collect(chain: Chain, powers: Powers, letters: Sequence[sp.Symbol], joint: Joint) -> Powers:
    continuous = not any(joint.supports[letter].discrete for letter in letters)
    short = collected(powers, letters, continuous)
    logged = continuous and any(base != sp.E and not depends(base, *letters) for base, _ in powers)
    if set(short) != set(powers):
        chain.equals(written(short), "collect the powers" + ", with a constant's as an exponential" * logged)
    return short


@dataclass(frozen=True)
class Namer:
    """Names the law of `x`, which may be `given` other unknowns. A route that does not apply writes nothing."""

    joint: Joint
    x: sp.Symbol
    work: Work
    given: tuple[sp.Symbol, ...] = ()

    @property
    def over(self) -> Range:
        return self.joint.range_of(self.x)

    @property
    def is_unbounded(self) -> bool:
        return bool(self.over.lower.is_infinite and self.over.upper.is_infinite)

    def name(self, chain: Chain, powers: Powers) -> Part | None:
        """The chain ends in the product of the powers."""
        joint, x = self.joint, self.x
        if joint.listed_values(x):
            table = table_of(powers, x, joint, self.work)
            return Part(table.law, table=table)
        if not (self.over.discrete or joint.loose) and (squares := in_exponent(powers, x)):
            normal = complete_the_square(chain, squares, x, self.work)
            mean, variance = normal.parameters
            self._require([1 / variance])
            if self.is_unbounded:
                return self._named(normal, "a density is fixed by its kernel")
            return self._normalised((Power(sp.E, -((x - mean) ** 2) / (2 * variance)),))
        powers = collect(chain, powers, [x], joint)
        if is_inside_a_product(powers, x) or joint.loose:
            return None
        if kernel := self.match(powers):
            self._require(kernel.positives)
            return self._named(kernel.law, IS_KERNEL)
        return self._shifted(chain, powers) or self._student(powers) or self._normalised(powers)

    def match(self, powers: Powers, over: Range | None = None) -> Kernel | None:
        return match_kernel(as_expression(powers), *(over or self.over), self.work.problem.signs)

    def _require(self, positives: Sequence[sp.Expr]) -> None:
        """What makes the posterior proper. Proper priors see to that by themselves."""
        joint, work = self.joint, self.work
        for quantity in map(joint.spelled_out, positives):
            if (condition := positive(quantity, joint.signs)) is sp.true:
                continue
            if joint.evidence.is_proper or depends(quantity, *joint.letters):
                work.problem = work.problem.assuming(condition)
                continue
            if (number := number_of(quantity, work)) is not None and number <= 0:
                raise improper(
                    spoken(
                        words(
                            "its integral is finite only if {}",
                            quantity > 0 if condition is sp.false else condition,
                        )
                    )
                )
            work.require(condition)

    def _state(self, subject: t.Node, law: Maths, reason: Reason) -> None:
        others = [tree(self.work.problem.as_random(each)) for each in self.given]
        condition = listing([*others, *conditions_in(self.joint.evidence.given)])
        self.work.claim(t.relation(t.Call("Distribution", (subject,), condition), "~", tree(law)), reason)

    def _state_density(self, density: sp.Expr, reason: Reason) -> None:
        with self.work.inside(*self.over.facts):
            name = self.joint.density(self.x, given=self.given)
            self.work.claim(t.relation(name, "=", tree(density)), reason)

    def _named(self, named: NamedLaw, reason: Reason) -> Part:
        self._state(tree(self.work.problem.as_random(self.x)), named, reason)
        named = self.joint.spelled_out(named)
        return Part(law_of(named, self.x), named)

    def mixture(self) -> Part | None:
        """A prior that is a mixture is updated part by part, and each weight by how well its part predicts."""
        joint, x, work = self.joint, self.x, self.work
        components = joint.priors[0].components
        if not components or any(part.support != joint.supports[x] or part.table for _, part in components):
            return None
        found = [self.match((*joint.data, *powers_of(part.density))) for _, part in components]
        if len(kernels := [kernel for kernel in found if kernel]) < len(found):
            return None
        masses = _in_proportion(
            [weight * each.mass for (weight, _), each in zip(components, kernels, strict=True)]
        )
        masses = [joint.spelled_out(mass) for mass in masses]
        laws = [law_of(joint.spelled_out(kernel.law), x) for kernel in kernels]
        part_density = t.Apply(t.Sym("g"), (tree(x),))
        rule = under(t.Mul((joint.likelihood.call, part_density)), [self.over])
        work.table(
            words(
                "Each part {} gives a kernel, and its weight is multiplied by {}",
                part_density,
                rule,
            ),
            ["prior weight", "prior part", "posterior part", "new weight, up to a constant"],
            [
                (w, law_formula(old), law.named, mass)
                for (w, old), law, mass in zip(components, laws, masses, strict=True)
            ],
        )
        parts = tuple(
            (product_of(mass, 1 / sp.Add(*masses)), law) for mass, law in zip(masses, laws, strict=True)
        )
        density = sp.Add(*(weight * part.density for weight, part in parts))
        law = Law((x,), density, (joint.supports[x],), components=parts)
        self._state(tree(work.problem.as_random(x)), law_formula(law), "scale the weights to add to 1")
        return Part(law)

    def _standardised(self, named: NamedLaw, location: sp.Expr, scale: sp.Expr) -> Part:
        x, joint = self.x, self.joint
        unknown = tree(self.work.problem.as_random(x))
        shifted = unknown if location == 0 else t.Add((unknown, t.Neg(tree(location))))
        self._state(
            shifted if scale == 1 else t.Div(shifted, tree(scale)),
            named,
            "in that variable, it is that law's kernel",
        )
        named, location, scale = map(joint.spelled_out, (named, location, scale))
        density = law_of(named, x).at((x - location) / scale) / scale
        return Part(Law((x,), density, (joint.supports[x],)), named, location, scale)

    def _shifted(self, chain: Chain, powers: Powers) -> Part | None:
        """A named law's kernel, once the range starts at 0 and a finite interval ends at 1."""
        over = self.over
        if over.lower.is_infinite:
            return None
        width = over.upper - over.lower
        scale = width if over.finite and not over.discrete else sp.S.One
        u = sp.Dummy("u", integer=True, nonnegative=True) if over.discrete else sp.Dummy("u", positive=True)
        standard = Range(u, sp.S.Zero, width if scale == 1 else sp.S.One, over.discrete)
        if (kernel := self.match(at(powers, {self.x: over.lower + scale * u}), standard)) is None:
            return None
        self._require(kernel.positives)
        if over.discrete:
            form = t.swap(tree(kernel.form), {tree(u): tree(self.x - over.lower)})
            with self.work.inside(*over.facts):
                chain.link("propto", form, words("write it in {}", self.x - over.lower), varying=[self.x])
        return self._standardised(kernel.law, over.lower, scale)

    def _student(self, powers: Powers) -> Part | None:
        """A negative power of a sum of squares."""
        x, signs = self.x, self.joint.signs
        if len(powers) != 1 or not self.is_unbounded or self.over.discrete or depends(powers[0].exponent, x):
            return None
        if not (squares := squares_of(powers[0].base, x)):
            return None
        weight, centre, residual = vertex(squares, x, signs)
        freedom = sp.expand(-2 * powers[0].exponent - 1)
        self._require([freedom, residual])
        square = t.Mul((tree(weight), t.Pow(sum_tree([x, t.Neg(tree(centre))]), t.Num("2"))))
        self.work.claim(
            t.relation(tree(powers[0].base), "=", sum_tree([square, residual])), "complete the square"
        )
        top, bottom = sp.fraction(masked(sp.factor, 1 / (weight * freedom)))
        spread = product_of(sp.expand_mul(top * residual, deep=False), 1 / bottom)
        return self._standardised(
            named_law("StudentT", freedom), centre, sp.sqrt(spread, evaluate=spread.is_number)
        )

    def _normalised(self, powers: Powers) -> Part | None:
        """No named law, but the constant may still be found."""
        x, over, kernel = self.x, self.over, as_expression(powers)
        if any(depends(total, x) for total in kernel.atoms(Total)):
            return None
        try:
            worked = within(SECONDS_FOR_THE_CONSTANT, work_out, Area(kernel, over), self.work.problem.signs)
        except NoClosedForm:
            return None
        except Divergent as divergence:
            end = t.relation(tree(x), "->", tree(divergence.tail.end))
            raise improper(
                spoken(words("likelihood times prior has no finite integral as {}", end))
            ) from None
        if worked is None or any(
            is_broken(self.joint.spelled_out(each), self.work) for each in worked.conditions
        ):
            return None
        if not self.joint.evidence.is_proper:
            self._require(
                [each.gts - each.lts for each in worked.conditions if isinstance(each, sp.Gt | sp.Lt)]
            )
        mass = evaluate(
            (sp.Sum if over.discrete else sp.Integral)(kernel, (x, over.lower, over.upper)), self.work
        )
        self._state_density(kernel / mass, "divide the kernel by that")
        law = Law((x,), kernel / mass, (self.joint.supports[x],))
        return Part(with_values(law, self.joint.likelihood.blank.abbreviations))
