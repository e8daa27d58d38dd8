"""From a kernel to the posterior's law, one unknown at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy as sp

from derive.algebra.convergence import Divergent
from derive.algebra.functions import Indicator, NamedLaw, named_law
from derive.algebra.integrals import NoClosedForm, work_out
from derive.algebra.kernels import Kernel, match_dirichlet, match_kernel
from derive.algebra.moves import Area
from derive.algebra.ranges import Range
from derive.algebra.sums import Total, depends, substitute
from derive.algebra.tidy import tidy
from derive.algebra.timelimit import within
from derive.errors import Undefined, Unsolved
from derive.inference.bayes.evidence import listed
from derive.inference.bayes.joint import Joint, prior_powers
from derive.inference.bayes.kernel import (
    Powers,
    as_expression,
    collected,
    is_inside_a_product,
    without_constants,
    written,
)  # fmt: skip
from derive.inference.bayes.squares import complete_the_square, squares_of, vertex
from derive.inference.likelihood.factors import Power, powers_of
from derive.model.families import law_of, tabulated
from derive.model.law import Law
from derive.numbers import number_of
from derive.probability.calculus import evaluate, under
from derive.probability.joint import with_values
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Chain, Reason, Work, tree, words

SECONDS_FOR_THE_CONSTANT = 3.0


@dataclass(frozen=True)
class Part:
    """The posterior law of some unknowns, given any others that it mentions.

    With a `standard` law, the unknown is `location + scale*U` for a variable U of that law.
    """

    law: Law
    standard: NamedLaw | None = None
    location: sp.Expr = sp.S.Zero
    scale: sp.Expr = sp.S.One
    total: sp.Expr = sp.S.One
    """The denominator that the probabilities of a table share."""


def law_formula(law: Law) -> t.Node:
    """As it would be typed after `~`."""
    if law.named is not None:
        return tree(law.named)
    if law.table:
        return t.Call("pmf", tuple(t.Pair(tree(value), tree(mass)) for (value,), mass in law.table))
    if law.components:
        return t.Call(
            "Mixture", tuple(t.Pair(tree(weight), law_formula(part)) for weight, part in law.components)
        )
    ranges = [
        shown
        for shown, s in zip(law.ranges, law.supports, strict=True)
        if s.discrete or not (s.lower.is_infinite and s.upper.is_infinite)
    ]
    return t.Call("pmf" if law.discrete else "pdf", (tree(law.density), *ranges))


def improper(reason: str) -> Undefined:
    return Undefined(f"The posterior is improper: {reason}. Use a proper prior, or more data.")


@dataclass
class Namer:
    """Each method continues a chain that ends in the kernel, and declines with None before it writes."""

    joint: Joint
    work: Work

    def parts(self, chain: Chain, wanted: sp.Basic) -> list[Part] | None:
        """Those that others are conditional on come first."""
        joint = self.joint
        if part := self._dirichlet(chain):
            return [part]
        if any(len(law.points) > 1 and law.table for law in joint.priors):
            raise Unsolved(
                "A prior that is a table of pairs is not handled. State it as two laws, one given the other."
            )
        if len(joint.letters) == 1:
            part = self._alone(chain, joint.powers, joint.letters[0], ())
            return [part] if part else None
        if joint.loose:
            return None
        with self.work.attempt():
            return self._several(chain, joint.powers, list(joint.letters), wanted)
        return None

    def _several(
        self, chain: Chain, powers: Powers, letters: list[sp.Symbol], wanted: sp.Basic
    ) -> list[Part]:
        if len(letters) == 1:
            if (part := self._alone(chain, powers, letters[0], ())) is None:
                raise Unsolved
            return [part]
        powers = self._collect(chain, powers, letters)
        order = sorted(
            reversed(letters), key=lambda x: (depends(wanted, x), not self._squares(self._own(powers, x), x))
        )
        for letter in order:
            others = [each for each in letters if each != letter]
            with self.work.attempt():
                part, rest = self._conditional(powers, letter, others)
                with self.work.section("Integrate out {}", letter):
                    area = under(written(powers), [self.joint.range_of(letter)])
                    self.work.given(
                        t.relation(self.joint.density(*others), "propto", area), "a marginal density"
                    )
                    marginal = Chain(self.work, area, self.work.steps[-1])
                    marginal.link(
                        "propto", written(rest), "the kernel's integral is known from its law", varying=others
                    )
                    return [*self._several(marginal, rest, others, wanted), part]
        raise Unsolved

    def _own(self, powers: Powers, letter: sp.Symbol) -> Powers:
        return without_constants(powers, [letter], self.joint.signs)

    def _conditional(self, powers: Powers, letter: sp.Symbol, others: list[sp.Symbol]) -> tuple[Part, Powers]:
        """The letter's law given the others, and what is left when it is integrated out."""
        own, signs = self._own(powers, letter), self.joint.signs
        given = tuple(each for each in others if depends(as_expression(own), each))
        kernel = None if is_inside_a_product(own, letter) else self._match(own, self.joint.range_of(letter))
        if kernel is None or self.joint.supports[letter].values:
            raise Unsolved
        title = (
            words("{} given {}", letter, listed([tree(x) for x in given]))
            if given
            else words("The law of {}", letter)
        )
        with self.work.section("{}" * len(title), *title):
            line = t.relation(self.joint.density(letter, given=given), "propto", written(own))
            self.work.given(line, words("keep the factors that hold {}", letter))
            part = self._alone(Chain(self.work, written(own), self.work.steps[-1]), own, letter, given)
        assert part is not None
        outside = [
            Power(p.base, p.exponent - sum(q.exponent for q in own if q.base == p.base)) for p in powers
        ]
        if squares := self._squares(own, letter):
            weight, _, residual = vertex(squares, letter, signs)
            inside = [Power(weight, -sp.S.Half), Power(sp.E, sp.expand_mul(-residual / 2, deep=False))]
        else:
            inside = list(powers_of(kernel.mass))
        rest = without_constants([p for p in (*outside, *inside) if p.exponent != 0], others, signs)
        return part, rest

    def _alone(self, chain: Chain, powers: Powers, x: sp.Symbol, given: tuple[sp.Symbol, ...]) -> Part | None:
        over, joint = self.joint.range_of(x), self.joint
        if joint.listed_values(x):
            return self._table(powers, over)
        if (squares := self._squares(powers, x)) and not over.discrete and not joint.loose:
            normal = complete_the_square(chain, squares, x, self.work)
            self._require([1 / normal.parameters[1]])
            if over.lower.is_infinite and over.upper.is_infinite:
                return self._named(normal, x, given, "a density is fixed by its kernel")
            mean, variance = normal.parameters
            return self._normalised((Power(sp.E, -((x - mean) ** 2) / (2 * variance)),), over)
        powers = self._collect(chain, powers, [x])
        if is_inside_a_product(powers, x) or joint.loose:
            return None
        if kernel := self._match(powers, over):
            self._require(kernel.positives)
            return self._named(kernel.law, x, given, f"this is the kernel of that {_noun(over)}")
        routes: tuple[Callable[[Powers, Range], Part | None], ...] = (
            self._mixture,
            self._shifted,
            self._student,
            self._normalised,
        )
        return next(filter(None, (route(powers, over) for route in routes)), None)

    def _collect(self, chain: Chain, powers: Powers, letters: Sequence[sp.Symbol]) -> Powers:
        continuous = not any(self.joint.supports[x].discrete for x in letters)
        short = collected(powers, letters, continuous)
        logged = any(p.base != sp.E and not depends(p.base, *letters) for p in powers) and continuous
        chain.equals(
            written(short), "collect the powers" + ", writing a constant's power as an exponential" * logged
        )
        return short

    def _squares(self, powers: Powers, x: sp.Symbol) -> list | None:
        if not all(power.base == sp.E for power in powers):
            return None
        terms = (term for power in powers for term in sp.Add.make_args(power.exponent))
        return squares_of(sp.Add(*(-2 * term for term in terms)), x)

    def _match(self, powers: Powers, over: Range) -> Kernel | None:
        return match_kernel(as_expression(powers), *over, self.work.problem.signs)

    def _require(self, positives: Sequence[sp.Expr]) -> None:
        """With proper priors the posterior is proper too."""
        joint, work = self.joint, self.work
        for quantity in map(joint.spelled_out, positives):
            if joint.signs.positive(quantity):
                continue
            if joint.evidence.is_proper or depends(quantity, *joint.letters):
                work.problem = work.problem.assuming(quantity > 0)
                continue
            if (number := number_of(quantity, work)) is not None and number <= 0:
                raise improper(
                    spoken(words("its integral is finite only if {}, which is not so here", quantity > 0))
                )
            work.require(quantity > 0)

    def _state(self, subject: t.Node, law: t.Node, reason: Reason, given: tuple[sp.Symbol, ...] = ()) -> None:
        problem, condition = self.work.problem, self.joint.evidence.given
        items = condition.items if isinstance(condition, t.Group) else (condition,)
        condition = listed([*(tree(problem.as_random(each)) for each in given), *items])
        self.work.claim(t.relation(t.Call("Distribution", (subject,), condition), "~", law), reason)

    def _subject(self, x: sp.Symbol) -> t.Node:
        return tree(self.work.problem.as_random(x))

    def _named(self, named: NamedLaw, x: sp.Symbol, given: tuple[sp.Symbol, ...], reason: Reason) -> Part:
        self._state(self._subject(x), tree(named), reason, given)
        named = self.joint.spelled_out(named)
        return Part(law_of(named, x), named)

    def _dirichlet(self, chain: Chain) -> Part | None:
        joint, last = self.joint, self.joint.priors[0].supports[-1]
        letters = joint.letters
        if len(joint.priors) > 1 or len(letters) < 2 or not last.lower == last.upper == 1 - sum(letters[:-1]):
            return None
        kernel = match_dirichlet(as_expression(collected(joint.powers, letters, True)), letters, joint.signs)
        if kernel is None:
            raise Unsolved(
                "The likelihood is no product of powers of the shares, so the posterior is not Dirichlet."
            )
        self._collect(chain, joint.powers, letters)
        self._state(
            t.Group(tuple(map(self._subject, letters))),
            tree(kernel.law),
            "this is the kernel of that density",
        )
        return Part(law_of(joint.spelled_out(kernel.law), *letters))

    def _table(self, powers: Powers, over: Range) -> Part:
        joint, x = self.joint, over.variable
        values = joint.listed_values(x)
        if joint.is_listed and not joint.evidence.statistics:
            powers = (*joint.likelihood.powers, *prior_powers(joint.priors[0], self.work))
        inside = sp.Mul(*map(Indicator, joint.likelihood.limits))
        rows = []
        for value in values:
            allowed = substitute(inside, {x: value})
            kernel = sp.Mul(
                *(Power(*(substitute(part, {x: value}) for part in power)).expression for power in powers)
            )
            rows.append((value, sp.S.Zero if allowed == 0 else kernel * allowed))
        total = sp.Add(*(weight for _, weight in rows))
        if (
            total == 0
            or total.has(sp.nan, sp.zoo)
            or number_of(sp.sign(joint.spelled_out(total)), self.work) == 0
        ):
            raise Undefined(spoken(words("No value of {} that the prior allows could give these data.", x)))
        law = tabulated((x,), [((value,), joint.spelled_out(weight / total)) for value, weight in rows])
        return Part(law, total=joint.spelled_out(total))

    def _mixture(self, powers: Powers, over: Range) -> Part | None:
        """A prior that is a mixture is updated part by part, and each weight by how well its part predicts."""
        joint, x = self.joint, over.variable
        components = joint.priors[0].components if len(joint.priors) == 1 else ()
        if not components or any(part.support != joint.supports[x] for _, part in components):
            return None
        kernels = [self._match((*joint.data, *powers_of(part.density)), over) for _, part in components]
        if not all(kernels):
            return None
        signs, rows = joint.signs, []
        for (weight, part), kernel in zip(components, filter(None, kernels), strict=True):
            rows.append((tidy(weight * kernel.mass, signs), kernel.law))
            product = t.Mul((written(joint.data), tree(weight), part.written or tree(part.density)))
            self.work.claim(
                t.relation(under(product, [over]), "=", tree(rows[-1][0])),
                words("this part is the kernel of {}", kernel.law),
            )
        total = sp.Add(*(mass for mass, _ in rows))
        parts = tuple(
            (joint.spelled_out(mass / total), law_of(joint.spelled_out(named), x)) for mass, named in rows
        )
        density = sp.Add(*(weight * part.density for weight, part in parts))
        law = Law((x,), density, (joint.supports[x],), components=parts)
        self._state(
            self._subject(x), law_formula(law), "each part's share of the whole integral is its new weight"
        )
        return Part(law)

    def _standardised(self, named: NamedLaw, location: sp.Expr, scale: sp.Expr, over: Range) -> Part:
        x, joint = over.variable, self.joint
        shifted = sum_of(self._subject(x), -location)
        subject = shifted if scale == 1 else t.Div(shifted, tree(scale))
        self._state(subject, tree(named), f"in that variable, this is the kernel of that {_noun(over)}")
        named, location, scale = map(joint.spelled_out, (named, location, scale))
        density = law_of(named, x).at((x - location) / scale) / (1 if over.discrete else scale)
        return Part(Law((x,), density, (joint.supports[x],)), named, location, scale)

    def _shifted(self, powers: Powers, over: Range) -> Part | None:
        """The kernel of a named law once the range starts at 0, and ends at 1 if it is a finite interval."""
        if over.lower.is_infinite:
            return None
        scale = over.upper - over.lower if over.finite and not over.discrete else sp.S.One
        u = sp.Dummy("u", **{"integer": True, "nonnegative": True} if over.discrete else {"positive": True})
        moved = tuple(
            Power(*(substitute(part, {over.variable: over.lower + scale * u}) for part in p)) for p in powers
        )
        kernel = self._match(
            moved,
            Range(
                u,
                sp.S.Zero,
                sp.cancel((over.upper - over.lower) / scale) if over.finite else sp.oo,
                over.discrete,
            ),
        )
        if kernel is None:
            return None
        self._require(kernel.positives)
        return self._standardised(kernel.law, over.lower, scale, over)

    def _student(self, powers: Powers, over: Range) -> Part | None:
        """A negative power of a sum of squares."""
        x, signs = over.variable, self.joint.signs
        if (
            len(powers) != 1
            or not (over.lower.is_infinite and over.upper.is_infinite)
            or depends(powers[0].exponent, x)
        ):
            return None
        if not (squares := squares_of(powers[0].base, x)):
            return None
        weight, centre, residual = vertex(squares, x, signs)
        freedom = sp.expand(-2 * powers[0].exponent - 1)
        self._require([freedom, residual])
        square = t.Mul((tree(weight), t.Pow(sum_of(tree(x), -centre), t.Num("2"))))
        self.work.claim(
            t.relation(tree(powers[0].base), "=", t.Add((square, tree(residual)))), "complete the square"
        )
        spread = sp.Pow(
            tidy(residual / (weight * freedom), signs)
            if not residual.is_Add
            else residual / tidy(weight * freedom, signs),
            sp.S.Half,
            evaluate=False,
        )
        return self._standardised(named_law("StudentT", freedom), centre, spread, over)

    def _normalised(self, powers: Powers, over: Range) -> Part | None:
        """No named law, but the constant may still be found."""
        x, kernel, work = over.variable, as_expression(powers), self.work
        if any(depends(total, x) for total in kernel.atoms(Total)):
            return None
        try:
            worked = within(SECONDS_FOR_THE_CONSTANT, work_out, Area(kernel, over), work.problem.signs)
        except NoClosedForm:
            return None
        except Divergent as divergence:
            end = t.relation(tree(x), "->", tree(divergence.tail.end))
            raise improper(
                spoken(words("likelihood times prior has no finite integral as {}", end))
            ) from None
        if worked is None:
            return None
        self._require([each.gts - each.lts for each in worked.conditions if isinstance(each, sp.Gt | sp.Lt)])
        mass = evaluate((sp.Sum if over.discrete else sp.Integral)(kernel, (x, over.lower, over.upper)), work)
        law = Law((x,), kernel / mass, (self.joint.supports[x],))
        self._state(self._subject(x), law_formula(law), "divide the kernel by its total")
        return Part(with_values(law, self.joint.likelihood.blank.abbreviations))


def _noun(over: Range) -> str:
    return "mass function" if over.discrete else "density"


def sum_of(name: t.Node, shift: sp.Expr) -> t.Node:
    if shift == 0:
        return name
    return t.Add((name, t.Neg(tree(-shift)))) if not shift.is_positive else t.Add((name, tree(shift)))
