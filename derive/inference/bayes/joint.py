"""Bayes' rule: the likelihood times the prior, down to the factors that hold the unknowns."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.ranges import Range
from derive.algebra.signs import Signs
from derive.algebra.sums import Obs, Total, normal_form, substitute
from derive.errors import Undefined, Unsolved
from derive.inference.bayes.evidence import Evidence, conditions_in
from derive.inference.bayes.kernel import Powers, as_expression, at, without_constants, written
from derive.inference.bayes.priors import (
    density_of,
    prior_powers,
    prior_tree,
    state_prior,
    stated_bounds,
    support_bounds,
    support_in,
)
from derive.inference.likelihood.factors import Power, product_tree
from derive.inference.likelihood.product import Likelihood, likelihood_of
from derive.inference.optimise.domain import domain_of
from derive.model.law import Bound, Law, Support
from derive.model.problem import Problem
from derive.notation.joining import listing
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
    problem: Problem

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
        return density_of(letters, self.problem, listing([*map(tree, given), *seen]))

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


def is_plain(evidence: Evidence) -> bool:
    """A plain variable given another has no prior or posterior, as a parameter has."""
    is_single = all(each.index is None for each in (*evidence.data, *evidence.unknowns))
    return is_single and all(each.symbols != each.observed for each in evidence.unknowns)


def titles(evidence: Evidence) -> tuple[tuple, tuple, tuple]:
    """Of the three stages, each a template with its mathematics."""
    if not is_plain(evidence):
        return ("Prior",), ("Likelihood",), ("Posterior",)
    names = t.Group(tuple(tree(symbol) for each in evidence.unknowns for symbol in each.symbols), "")
    return (
        ("The law of {}", names),
        ("What is given, as a function of {}", t.Group(tuple(map(tree, evidence.letters)), "")),
        ("The law of {} given {}", names, evidence.given),
    )


def multiply(evidence: Evidence, work: Work) -> Joint:
    """Write the prior, the model and the likelihood."""
    letters = evidence.letters
    with work.section(*titles(evidence)[0]):
        priors = tuple(state_prior(each, evidence, work) for each in evidence.unknowns)
    capitals = {work.problem.as_random(x): x for x in letters if work.problem.as_random(x) != x}
    data = [replace(each, law=each.law and with_values(each.law, capitals)) for each in evidence.data]
    likelihood, problem = likelihood_of(work, letters, data, titles(evidence)[1]), work.problem
    own = (bound for law in priors for bound in support_bounds(law, problem))
    bounds = (*stated_bounds(evidence, problem), *likelihood.blank.bounds, *own)
    domain = domain_of(letters, bounds, likelihood.blank.signs, problem.symbols)
    ranges = (pair for law in priors for pair in zip(law.points, law.supports, strict=True))
    supports = {x: support_in(domain, x, support) for x, support in ranges}
    inside = (Range(x, each.lower, each.upper, each.discrete) for x, each in supports.items())
    signs = likelihood.blank.signs.assuming(*(fact for over in inside for fact in over.facts))
    kernel = _in_statistics(likelihood, evidence, signs)
    prior = without_constants([power for law in priors for power in prior_powers(law, work)], letters, signs)
    joint = Joint(evidence, likelihood, priors, kernel, prior, supports, bounds, domain.loose, signs, problem)
    _check_possible(joint, work)
    return joint


def bayes_rule(joint: Joint, work: Work) -> Chain:
    letters = joint.letters
    source = "The two laws" if is_plain(joint.evidence) else "The data and the prior"
    for letter, support in joint.supports.items():
        if joint.likelihood.limits and not (joint.loose or support.values):
            work.say(f"{source} together allow only {{}}. There:", support.written(letter))
    product = t.Mul((joint.likelihood.call, density_of(letters, work.problem)))
    return stated(t.relation(joint.density(*letters), "propto", product), "Bayes' rule", work)


def to_the_kernel(rule: Chain, joint: Joint, work: Work) -> Chain:
    """Carry on from Bayes' rule: write the product out, and drop its constants."""
    evidence, letters = joint.evidence, joint.letters
    likelihood = work.problem.definitions[t.key(joint.likelihood.name)].body
    if any(each.index is not None for each in evidence.data) or len(evidence.data) > 1:
        likelihood = product_tree(joint.likelihood.powers)
    whole = times(likelihood, *(prior_tree(law, work.problem) for law in joint.priors))
    factors = "the two factors" if is_plain(evidence) else "the likelihood and the prior"
    chain = stated(t.relation(rule.last, "=", whole), "put in " + factors, work, continues=True)
    reason = words("drop the factors that are free of {}", listing([tree(letter) for letter in letters]))
    if not evidence.statistics:
        with work.inside(*(fact for letter in letters for fact in joint.range_of(letter).facts)):
            return chain.link("propto", written(joint.powers), reason, varying=letters)
    data = without_constants(joint.likelihood.powers, letters, joint.signs)
    chain.link("propto", written((*data, *joint.prior)), reason, varying=letters)
    if data == joint.data:
        return chain
    line = t.relation(chain.last, "propto", written(joint.powers))
    return stated(line, words("the data enter only through {}", evidence.given), work, continues=True)


def stated(line: t.Rel, reason: Reason, work: Work, continues: bool = False) -> Chain:
    """A line that only puts in what is stated, and the chain that carries on from it."""
    work.given(line, reason)
    work.steps[-1] = replace(work.steps[-1], continues=continues)
    return Chain(work, line.operands[-1], work.steps[-1])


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
            value = substitute(value, work.problem.at) if value.is_Symbol else value
            gaps = (value - support.lower, support.upper - value)
            if value.is_number and (any(gap.is_negative for gap in gaps) or _is_skipped(value, support)):
                raise Undefined(spoken(words("{} never takes the value {}.", name, value)))
    for letter, support in joint.supports.items():
        width = support.upper - support.lower
        if not (width.has(sp.oo) or support.values):
            number = number_of(joint.spelled_out(width), work)
            if number is not None and (number < 0 or (number == 0 and not support.discrete)):
                raise impossible(letter)
            is_single = all(each.index is None for each in joint.evidence.data)
            if number is None and is_single and not support.discrete and not width.has(*joint.letters):
                work.require(
                    *(
                        upper > lower
                        for lower in _ends(support.lower, sp.Max)
                        for upper in _ends(support.upper, sp.Min)
                    )
                )


def _ends(end: sp.Expr, kind: type[sp.Expr]) -> tuple[sp.Expr, ...]:
    return end.args if isinstance(end, kind) else (end,)


def _is_skipped(value: sp.Expr, support: Support) -> bool:
    if support.values:
        return all(each.is_number and each != value for each in support.values)
    return support.discrete and not value.is_integer
