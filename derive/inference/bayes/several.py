"""A posterior of several unknowns: a Dirichlet law, or a marginal law followed by conditional ones."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import sympy as sp

from derive.algebra.functions import named_law
from derive.algebra.kernels import match_dirichlet
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import length
from derive.algebra.timelimit import within
from derive.errors import Unsolved
from derive.inference.bayes.joint import Joint, stated
from derive.inference.bayes.kernel import (
    Powers,
    as_expression,
    collected,
    holds,
    is_inside_a_product,
    without_constants,
    written,
)
from derive.inference.bayes.naming import IS_KERNEL, SECONDS_FOR_THE_CONSTANT, Namer, Part, collect, rehearsal
from derive.inference.bayes.squares import in_exponent, vertex
from derive.inference.bayes.tables import table_of
from derive.inference.likelihood.factors import Power, powers_of
from derive.inference.likelihood.product import merged
from derive.model.families import law_of
from derive.notation.joining import listing
from derive.probability.calculus import under
from derive.syntax import tree as t
from derive.work import Chain, Work, tree


def factorise(chain: Chain, joint: Joint, wanted: sp.Basic, work: Work) -> list[Part] | None:
    """The parts that others are conditional on come first. What is not `wanted` is integrated out first."""
    letters = joint.letters
    if any(len(law.points) > 1 and law.table for law in joint.priors):
        raise Unsolved(
            "A prior that is a table of pairs is not handled. State one law, and the other given it."
        )
    powers = collect(chain, joint.powers, letters, joint)
    if joint.is_on_simplex:
        return _dirichlet(powers, joint, work)
    asked = [letter for letter in letters if depends(wanted, letter)]
    if len(asked) == 1 and joint.listed_values(asked[0]) and joint.evidence.is_proper:
        return _between_models(powers, asked[0], joint, work)
    if not joint.loose:
        with work.attempt():
            in_turn = partial(_one_at_a_time, powers, list(letters), joint, wanted)
            if len(letters) < 3 or within(SECONDS_FOR_THE_CONSTANT, in_turn, rehearsal(work)) is not None:
                return in_turn(work)
    return None


def _between_models(powers: Powers, letter: sp.Symbol, joint: Joint, work: Work) -> list[Part] | None:
    """Each value of the letter is a model, which is weighted by how well it predicts the data on average."""
    others = [over for over in joint.ranges if over.variable != letter]
    if joint.likelihood.limits or any(joint.supports[over.variable].values for over in others):
        return None
    table = table_of(powers, letter, joint, work, others)
    return [Part(table.law, table=table)]


def _dirichlet(powers: Powers, joint: Joint, work: Work) -> list[Part] | None:
    kernel = match_dirichlet(as_expression(powers), joint.letters, joint.signs)
    if kernel is None:
        return None
    shares = t.Group(tuple(tree(work.problem.as_random(letter)) for letter in joint.letters))
    work.claim(
        t.relation(t.Call("Distribution", (shares,), joint.evidence.given), "~", tree(kernel.law)), IS_KERNEL
    )
    return [Part(law_of(joint.spelled_out(kernel.law), *joint.letters))]


def share_of(part: Part, needed: set[sp.Basic], joint: Joint, work: Work) -> Part:
    """One share of a Dirichlet law alone has a beta law. Any other part is returned as it is."""
    named, points = part.law.named, [point for point in part.law.points if point in needed]
    if named is None or named.family != "Dirichlet" or len(points) != 1:
        return part
    own, total = named.parameters[part.law.points.index(points[0])], sp.Add(*named.parameters)
    counts = {
        joint.spelled_out(k): joint.spelled_out(v) for k, v in joint.likelihood.blank.identities.items()
    }
    beta = named_law("Beta", own, min(total - own, sp.expand(substitute(total, counts)) - own, key=length))
    subject = t.Call("Distribution", (tree(work.problem.as_random(points[0])),), joint.evidence.given)
    work.given(t.relation(subject, "~", tree(beta)), "one share of a Dirichlet law: the other shapes add")
    return Part(law_of(beta, points[0]), beta)


def _one_at_a_time(
    powers: Powers, letters: list[sp.Symbol], joint: Joint, wanted: sp.Basic, work: Work
) -> list[Part]:
    if all(sum(holds(factor, [letter]) for letter in letters) < 2 for factor in _factors(powers)):
        work.say("No factor holds two of the unknowns, so they are independent given the data.")
        return [_conditional(powers, letter, (), joint, work) for letter in letters]

    def order(letter: sp.Symbol) -> tuple[bool, bool, int]:
        is_normal = in_exponent(without_constants(powers, [letter], joint.signs), letter)
        return depends(wanted, letter), not is_normal, -letters.index(letter)

    for letter in sorted(letters, key=order):
        others = [each for each in letters if each != letter]
        with work.attempt():
            _integrated(powers, Namer(joint, letter, work))  # declines before any line is checked
            part = _conditional(powers, letter, tuple(others), joint, work)
            with work.section("Integrate out {}", letter):
                chain, rest = _integrate_out(letter, powers, others, joint, work)
                if len(others) > 1:
                    return [
                        *_one_at_a_time(collect(chain, rest, others, joint), others, joint, wanted, work),
                        part,
                    ]
                return [_or_unsolved(Namer(joint, others[0], work).name(chain, rest)), part]
    raise Unsolved


def _integrate_out(
    letter: sp.Symbol, powers: Powers, others: list[sp.Symbol], joint: Joint, work: Work
) -> tuple[Chain, Powers]:
    rest = without_constants(_integrated(powers, Namer(joint, letter, work)), others, joint.signs)
    area = under(written(powers), [joint.range_of(letter)])
    chain = stated(t.relation(joint.density(*others), "propto", area), "the marginal density", work)
    reason = "that kernel's integral is known from its law"
    return chain.link("propto", written(rest), reason, varying=others), rest


def reduced(joint: Joint, wanted: sp.Basic, work: Work) -> Joint:
    """With unwanted unknowns integrated out in closed form, for as long as too many are left for quadrature."""
    for variable, prior in list(zip(joint.evidence.unknowns, joint.priors, strict=True))[::-1]:
        letter, is_mixed = prior.point, any(each.discrete for each in joint.supports.values())
        if joint.loose or len(joint.letters) <= 2 - is_mixed:
            break
        if len(prior.points) > 1 or depends(wanted, letter):
            continue
        others = [each for each in joint.letters if each != letter]
        with work.attempt(), work.section("Integrate out {}", letter):
            _, rest = _integrate_out(
                letter, collected(joint.powers, joint.letters, False), others, joint, work
            )
            unknowns = tuple(each for each in joint.evidence.unknowns if each != variable)
            joint = replace(
                joint,
                evidence=replace(joint.evidence, unknowns=unknowns),
                priors=tuple(each for each in joint.priors if each is not prior),
                data=rest,
                prior=(),
                supports={each: joint.supports[each] for each in others},
            )
    return joint


def _factors(powers: Powers) -> list[Power]:
    return [Power(base, term) for base, exponent in powers for term in sp.Add.make_args(exponent)]


def _or_unsolved(part: Part | None) -> Part:
    if part is None:
        raise Unsolved
    return part


def _conditional(
    powers: Powers, letter: sp.Symbol, given: tuple[sp.Symbol, ...], joint: Joint, work: Work
) -> Part:
    own = without_constants(powers, [letter], joint.signs)
    title = (
        ("{} given {}", letter, listing([tree(each) for each in given]))
        if given
        else ("The law of {}", letter)
    )
    with work.section(*title):
        line = t.relation(joint.density(letter, given=given), "propto", written(own))
        chain = stated(line, "keep the factors that hold it", work)
        return _or_unsolved(Namer(joint, letter, work, given).name(chain, own))


def _integrated(powers: Powers, namer: Namer) -> list[Power]:
    """What is left when one unknown is integrated out, which its kernel must be a named law's to allow."""
    x, joint = namer.x, namer.joint
    own = without_constants(powers, [x], joint.signs)
    if joint.listed_values(x) or is_inside_a_product(own, x) or (kernel := namer.match(own)) is None:
        raise Unsolved
    outside = [factor for factor in _factors(powers) if not holds(factor, [x])]
    mixed = (
        part for power in powers if power.base.is_Mul and depends(power.base, x) for part in powers_of(*power)
    )
    outside += [part for part in mixed if not holds(part, [x])]
    if squares := in_exponent(own, x):
        weight, _, residual = vertex(squares, x, joint.signs)
        inside = [
            Power(weight, -sp.S.Half),
            Power(sp.E, sp.Add(*(-term / 2 for term in sp.Add.make_args(residual)))),
        ]
    else:
        inside = list(powers_of(kernel.mass))
    return [*merged(outside), *inside]
