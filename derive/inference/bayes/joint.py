"""Bayes' rule: the likelihood times the prior, down to the factors that hold the unknowns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.ranges import Range
from derive.algebra.signs import Signs
from derive.algebra.sums import Obs, Total, normal_form, substitute
from derive.algebra.tidy import tidy
from derive.errors import Undefined, Unsolved
from derive.inference.bayes.evidence import Evidence, conditions_in, listed
from derive.inference.bayes.kernel import Powers, as_expression, at, without_constants, written
from derive.inference.likelihood.factors import Power, powers_as_written, powers_of, product_tree
from derive.inference.likelihood.product import Likelihood, describe, free_name, likelihood_of
from derive.inference.optimise.domain import LOWER, UPPER, Domain, domain_of
from derive.model.law import Bound, Law, Support
from derive.model.problem import Problem, Variable
from derive.numbers import number_of
from derive.probability.calculus import times
from derive.probability.joint import ranges_of, with_values
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Chain, Reason, Work, tree, words

MOST_LISTED = 12


@dataclass(frozen=True)
class Joint:
    """The posterior is proportional to the product of `data` and `prior` on the `supports`."""

    evidence: Evidence
    likelihood: Likelihood
    priors: tuple[Law, ...]
    data: Powers
    prior: Powers
    supports: dict[sp.Symbol, Support]
    bounds: tuple[Bound, ...]
    """All that limits the unknowns."""
    loose: tuple[Bound, ...]
    """Those of the bounds that the supports do not express."""
    signs: Signs
    letter: t.Sym
    """The name of every density."""

    @property
    def letters(self) -> tuple[sp.Symbol, ...]:
        return self.evidence.letters

    @property
    def powers(self) -> Powers:
        return (*self.data, *self.prior)

    def listed_values(self, letter: sp.Symbol) -> tuple[sp.Expr, ...]:
        """All its values, if they are few enough for a table."""
        over = self.range_of(letter)
        few = range(over.terms) if over.terms and over.terms <= MOST_LISTED else ()
        return self.supports[letter].values or tuple(over.lower + step for step in few)

    @property
    def is_listed(self) -> bool:
        return len(self.letters) == 1 and bool(self.listed_values(self.letters[0]))

    @property
    def is_on_simplex(self) -> bool:
        """Whether the unknowns are shares that add to 1."""
        last = self.priors[0].supports[-1]
        return len(self.letters) > 1 and last.lower == last.upper == 1 - sum(self.letters[:-1])

    def range_of(self, letter: sp.Symbol) -> Range:
        support = self.supports[letter]
        return Range(letter, support.lower, support.upper, support.discrete)

    def density(self, *letters: sp.Expr, given: tuple[sp.Expr, ...] = ()) -> t.Node:
        """f(theta | x), which may be given other unknowns too."""
        seen = [_as_seen(name, value) for name, value in self.evidence.values.items()]
        seen = conditions_in(self.evidence.given) if self.evidence.statistics else seen
        return t.Apply(self.letter, tuple(map(tree, letters)), listed([*map(tree, given), *seen]))

    @property
    def ranges(self) -> tuple[Range, ...]:
        """To integrate over. The last of the shares is fixed by the others."""
        if self.is_on_simplex:
            return ranges_of(self.priors[0])[:-1]
        return tuple(map(self.range_of, self.letters))

    def spelled_out(self, expression: sp.Basic) -> sp.Basic:
        return self.likelihood.blank.spelled_out(expression)


def _as_seen(name: sp.Expr, value: sp.Expr) -> t.Node:
    if isinstance(value, Obs) and value.index.is_Symbol:
        return tree(value.base)
    return tree(value if str(value) == str(name).lower() else sp.Eq(name, value, evaluate=False))


def impossible(letter: sp.Symbol) -> Undefined:
    return Undefined(spoken(words("No value of {} that the prior allows could give these data.", letter)))


def multiply(evidence: Evidence, work: Work) -> Joint:
    """Write the model, the likelihood and the prior."""
    letters = evidence.letters
    lower_case = {
        work.problem.as_random(letter): letter
        for letter in letters
        if work.problem.as_random(letter) != letter
    }
    data = [replace(each, law=each.law and with_values(each.law, lower_case)) for each in evidence.data]
    with work.section("Prior"):
        priors = tuple(_prior(each, evidence, work) for each in evidence.unknowns)
    likelihood = likelihood_of(work, letters, data)
    limits = (*_stated_bounds(evidence, work.problem), *likelihood.blank.bounds)
    bounds = (*limits, *(bound for law in priors for bound in _support_bounds(law, work.problem)))
    domain = domain_of(letters, bounds, likelihood.blank.signs, work.problem.symbols)
    supports = {
        x: _support(x, own, domain) for law in priors for x, own in zip(law.points, law.supports, strict=True)
    }
    facts = [
        fact for x, each in supports.items() for fact in Range(x, each.lower, each.upper, each.discrete).facts
    ]
    signs = likelihood.blank.signs.assuming(*facts)
    kernel = _in_statistics(likelihood, evidence, signs)
    prior = without_constants([power for law in priors for power in prior_powers(law, work)], letters, signs)
    name = free_name(["f", "p", "pi"], work.problem)
    joint = Joint(evidence, likelihood, priors, kernel, prior, supports, bounds, domain.loose, signs, name)
    _check_possible(joint, work)
    return joint


def bayes_rule(joint: Joint, work: Work) -> Chain:
    """Write the product and drop its constants."""
    evidence, letters = joint.evidence, joint.letters
    for letter, support in joint.supports.items():
        if joint.likelihood.limits and not (joint.loose or support.values):
            work.say("The data and the prior together allow only {}. There:", support.written(letter))
    prior = t.Apply(joint.letter, tuple(map(tree, letters)))
    product = t.Mul((joint.likelihood.call, prior))
    work.given(t.relation(joint.density(*letters), "propto", product), "Bayes' rule")
    if joint.is_listed:
        return Chain(work, product, work.steps[-1])
    densities = [_written(law, work.problem) for law in joint.priors]
    whole = times(product_tree(joint.likelihood.powers), *densities)
    chain = _go_on(work, t.relation(product, "=", whole), "put in the likelihood and the prior")
    reason = words("drop the factors that are free of {}", listed([tree(letter) for letter in letters]))
    if not evidence.statistics:
        return chain.link("propto", written(joint.powers), reason, varying=letters)
    data = without_constants(joint.likelihood.powers, letters, joint.signs)
    chain.link("propto", written((*data, *joint.prior)), reason, varying=letters)
    if data == joint.data:
        return chain
    line = t.relation(chain.last, "propto", written(joint.powers))
    return _go_on(work, line, words("the data enter only through {}", evidence.given))


def _go_on(work: Work, line: t.Rel, reason: Reason) -> Chain:
    """A link that only puts in what is stated."""
    work.given(line, reason)
    work.steps[-1] = replace(work.steps[-1], continues=True)
    return Chain(work, line.operands[-1], work.steps[-1])


def _written(law: Law, problem: Problem) -> t.Node:
    if law.written is None or _has_parents(law, problem):
        return tree(problem.as_observed(law.density))
    return law.written


def _has_parents(law: Law, problem: Problem) -> bool:
    return problem.as_observed(law.density) != law.density


def prior_powers(law: Law, work: Work) -> Iterator[Power]:
    if law.table:
        masses = ((mass, sp.Eq(law.point, outcome[0])) for outcome, mass in law.table)
        return iter([Power(sp.Piecewise(*masses, (0, True)))])
    if law.written is None or law.components or law.cases or _has_parents(law, work.problem):
        return powers_of(work.problem.as_observed(law.density))
    return powers_as_written(law.written, work.read)


def _stated_bounds(evidence: Evidence, problem: Problem) -> Iterator[Bound]:
    """The user's own, and what the laws ask of their parameters."""
    known = {base for each in (*evidence.seen, *evidence.unknowns) for base in each.bases}
    for bound in problem.bounds:
        if all(each.bases[0] in known for each in problem.variables_in(bound.quantity)):
            quantity = problem.as_observed(substitute(bound.quantity, evidence.values))
            top, bottom = sp.fraction(quantity)
            # 1/theta > 0 is theta > 0.
            yield (
                Bound(bottom, closed=False)
                if top.is_positive and bottom != 1
                else replace(bound, quantity=quantity)
            )


def _support_bounds(law: Law, problem: Problem) -> Iterator[Bound]:
    for point, support in zip(law.points, law.supports, strict=True):
        for side, end in ((1, support.lower), (-1, support.upper)):
            if not end.is_infinite and not (len(law.points) > 1 and support.lower == support.upper):
                yield Bound(side * (point - problem.as_observed(end)), closed=True)


def _support(letter: sp.Symbol, own: Support, domain: Domain) -> Support:
    if own.values:
        return own
    discrete, ends = own.discrete or bool(letter.is_integer), domain.ends[letter]
    lower, upper = (
        end.value - side * int(discrete and end.finite and not end.closed) for side, end in ends.items()
    )
    return Support(lower, upper, discrete)


def _prior(variable: Variable, evidence: Evidence, work: Work) -> Law:
    law, problem = variable.law, work.problem
    assert law is not None
    stated = domain_of(law.points, list(_stated_bounds(evidence, problem)), problem.signs, problem.symbols)
    if law.kind == "proper":
        describe(variable, work)
        _note_cut(law, stated, work)
        return law
    if law.kind == "Jeffreys":
        with work.inside(*stated.interior()):
            density = _jeffreys(law.points, work)
        law = replace(law, density=density, written=tree(density), kind="propto")
    if all(each == Support() for each in law.supports):
        law = replace(law, supports=tuple(_support(point, Support(), stated) for point in law.points))
    work.problem = work.problem.declaring(replace(variable, law=law))
    line = t.relation(
        t.Apply(free_name(["f", "p", "pi"], problem), tuple(map(tree, law.points))),
        "propto",
        _written(law, problem),
    )
    work.say(
        "The prior is {} for {}. It need not have a finite integral, but the posterior must.",
        line,
        t.Group(law.ranges, ""),
    )
    return law


def _note_cut(law: Law, stated: Domain, work: Work) -> None:
    ends, own = stated.ends[law.point], law.support
    outside = (
        side * (end - ends[side].value)
        for side, end in ((LOWER, own.lower), (UPPER, own.upper))
        if ends[side].finite
    )
    if (
        len(law.points) == 1
        and not own.values
        and any(gap == sp.oo or work.problem.signs.positive(gap) for gap in outside)
    ):
        allowed = Support(ends[LOWER].value, ends[UPPER].value).written(law.point)
        work.say("The model needs {}, so the prior is cut to that range.", allowed)


def _jeffreys(points: tuple[sp.Symbol, ...], work: Work) -> sp.Expr:
    from derive.inference.estimators.information import Irregular, information_entry
    from derive.inference.estimators.sampling import parameters_fixed

    with parameters_fixed(work):
        try:
            entries = [[information_entry(a, b, work) for b in points] for a in points]
        except Irregular as reason:
            raise Unsolved(f"Jeffreys' prior needs the Fisher information. {reason}") from None
        signs = work.problem.signs
        information = tidy(sp.Matrix(entries).det(), signs)
        density = as_expression(without_constants([Power(information, sp.S.Half)], points, signs))
        root = t.Call("sqrt", (tree(information),))
        name = t.Apply(free_name(["f", "p", "pi"], work.problem), tuple(map(tree, points)))
        of = "information" if len(points) == 1 else "determinant of the information"
        work.given(t.relation(name, "propto", root), f"Jeffreys' prior is the square root of the {of}")
        Chain(work, root, work.steps[-1]).link("propto", density, "drop the constants", varying=points)
    return density


def _in_statistics(likelihood: Likelihood, evidence: Evidence, signs: Signs) -> Powers:
    """Given a sufficient statistic, the posterior is the same as given the whole sample."""
    data, limited = without_constants(likelihood.powers, evidence.letters, signs), bool(likelihood.limits)
    if not evidence.statistics:
        return data
    totals, stand_ins = {}, {}
    for statistic, value in evidence.statistics:
        scale, core = normal_form(statistic).as_independent(Total, as_Add=False)
        totals[core] = (stand_in := sp.Dummy(real=True)) / scale
        stand_ins[stand_in] = value
    opened = tuple(Power(*(sp.expand_mul(normal_form(part)) for part in power)) for power in data)
    short = without_constants(at(opened, totals), evidence.letters, signs)
    members = sp.Tuple(*(statistic for statistic, _ in evidence.statistics)).atoms(Obs)
    if limited or as_expression(short).has(*members):
        cause = words(
            "The likelihood does not rest on {} alone. Condition on the whole sample.", evidence.given
        )
        raise Unsolved(spoken(cause))
    return at(short, stand_ins)


def _check_possible(joint: Joint, work: Work) -> None:
    for variable in joint.evidence.seen:
        assert variable.law is not None
        for name, value, support in zip(
            variable.symbols, variable.observed, variable.law.supports, strict=True
        ):
            gaps = (value - support.lower, support.upper - value)
            if value.is_number and (any(gap.is_negative for gap in gaps) or _is_skipped(value, support)):
                raise Undefined(spoken(words("{} never takes the value {}.", name, value)))
    for letter, support in joint.supports.items():
        width = support.upper - support.lower
        if not (width.has(sp.oo) or support.values):
            number = number_of(joint.spelled_out(width), work)
            if number is not None and (number < 0 or (number == 0 and not support.discrete)):
                raise impossible(letter)


def _is_skipped(value: sp.Expr, support: Support) -> bool:
    if support.values:
        return all(each.is_number and each != value for each in support.values)
    return support.discrete and not value.is_integer
