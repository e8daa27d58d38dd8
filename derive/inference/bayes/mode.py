"""The posterior mode."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np
import sympy as sp

from derive.algebra.ranges import positive
from derive.algebra.sums import depends
from derive.algebra.tidy import constant_and_rest, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.bayes.evidence import Evidence
from derive.inference.bayes.joint import Joint, bayes_rule, to_the_kernel
from derive.inference.bayes.kernel import Powers, log_terms, without_constants, written
from derive.inference.bayes.naming import collect
from derive.inference.bayes.posterior import joint_of, posterior_of
from derive.inference.likelihood.factors import powers_of
from derive.inference.likelihood.product import free_name, merged
from derive.inference.optimise.objective import Objective, sum_tree
from derive.inference.optimise.optimum import Optimum
from derive.inference.optimise.search import optimise
from derive.numbers import number_of, numeral
from derive.probability.calculus import times
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Result, Work, words


def posterior_mode(call: t.Call, target: sp.Basic, evidence: Evidence, work: Work) -> Result:
    joint = joint_of(evidence, work)
    if any(support.discrete for support in joint.supports.values()):
        return _most_probable(call, target, evidence, work)
    if not evidence.is_proper:
        # An improper posterior may have a peak, but it has no mode.
        _check_proper(evidence, target, work)
    slope = _slope(target, joint)
    key = (posterior_mode, evidence.given, joint.letters, slope)
    if key not in work.memory:
        work.memory[key] = optimise(_log_posterior(joint, target, slope, work), work)
    if len(joint.letters) > 1:
        work.remark("This is the joint mode of all the unknowns.")
    found = work.memory[key].result(target, work, call, "put in the mode")
    if _is_on_a_pole(work.memory[key], (*joint.powers, *slope), joint, work):
        work.remark("The posterior density grows without bound towards this point, so it has no finite peak.")
    return replace(found, subject=call)


def _is_on_a_pole(optimum: Optimum, powers: Powers, joint: Joint, work: Work) -> bool:
    for base, exponent in merged(powers):
        if depends(base, *joint.letters) and (number_of(joint.spelled_out(exponent), work) or 0) < 0:
            with suppress(Undefined):
                if optimum.number(base, work) == 0:
                    return True
    return False


def _slope(target: sp.Basic, joint: Joint) -> Powers:
    """The factors of 1/|g'|, by which the density of g(theta) differs from theta's. A linear g has none."""
    held = [letter for letter in joint.letters if depends(target, letter)]
    if isinstance(target, sp.Tuple) or not any(depends(target.diff(letter), *held) for letter in held):
        return ()
    slope = tidy(target.diff(held[0]), joint.signs)
    if len(held) > 1 or not (direction := joint.signs.sign(slope)):
        cause = "The posterior density of {} is not found. For the plug-in value, put MAP[...] inside the function."
        raise Unsolved(spoken(words(cause, target)))
    return without_constants(list(powers_of(direction * slope, -sp.S.One)), held, joint.signs)


def _check_proper(evidence: Evidence, target: sp.Basic, work: Work) -> None:
    board = work.scratch()
    posterior = posterior_of(evidence, target, board)
    work.require(*board.conditions)
    with board.attempt():
        _ = posterior.parts or posterior.quadrature.density


def _log_posterior(joint: Joint, target: sp.Basic, slope: Powers, work: Work) -> Objective:
    letters = joint.letters
    with work.section("Posterior"):
        powers = collect(to_the_kernel(bayes_rule(joint, work), joint, work), joint.powers, letters, joint)
        if slope:
            work.say(
                "A mode is not invariant: the density of {} is this over the size of its derivative.", target
            )
            chain = work.chain(times(written(powers), written(slope)))
            joint = replace(joint, prior=(*joint.prior, *slope))
            powers = collect(chain, (*powers, *slope), letters, joint)
        signs = joint.likelihood.blank.signs.assuming(*_for_an_inner_peak(powers, joint, work))
        name, terms = free_name(["g", "h"], work.problem), tuple(log_terms(powers))
        objective = replace(
            joint.likelihood.blank,
            name=name,
            terms=terms,
            signs=signs,
            bounds=joint.bounds,
            noun="log-posterior",
        )
        work.bind(objective.call, t.Call("log", (written(powers),)))
        work.chain(objective.call).equals(
            sum_tree(terms), "the kernel's logarithm, which peaks at the same place"
        )
        work.bind(objective.call, sum_tree(terms))
        _read_as_penalty(joint, work)
    return objective


def _for_an_inner_peak(powers: Powers, joint: Joint, work: Work) -> list[sp.Basic]:
    """p^(a + sum(x_i) - 1) peaks inside its range only if its exponent is positive, as it is for a > 1."""
    facts, from_data = [], dict(merged(joint.data))
    if len(powers) == 1 and powers[0].base == sp.E and len(joint.letters) == 1:
        # exp((n - 1)*theta) peaks at an end, unless it is flat.
        slope = powers[0].exponent.diff(joint.letters[0])
        if not depends(slope, *joint.letters) and joint.signs.nonnegative(slope):
            work.require(condition := positive(slope, joint.signs))
            facts.append(condition)
    for base, exponent in powers:
        own = from_data.get(base, sp.S.Zero)
        if (
            not depends(base, *joint.letters)
            or joint.signs.sign(exponent)
            or not joint.signs.nonnegative(own)
        ):
            continue
        for quantity in map(joint.spelled_out, (exponent - own, exponent)):
            if joint.signs.nonnegative(quantity):
                break
            number, condition = number_of(quantity, work), positive(quantity, joint.signs)
            if (number is None or number > 0) and condition is not sp.false:
                work.require(condition)
                facts += [condition, exponent > 0]
                break
    return facts


def _read_as_penalty(joint: Joint, work: Work) -> None:
    """Where the log-likelihood is one loss, such as a sum of squares, the prior adds a penalty to it."""
    data, prior = log_terms(joint.data), log_terms(joint.prior)
    if len(data) != 1 or not prior or not all(power.base == sp.E for power in joint.powers):
        return
    scale, loss = constant_and_rest(data[0], joint.letters)
    if joint.signs.sign(scale) == -1:
        parts = (constant_and_rest(term, joint.letters) for term in prior)
        penalty = sum_tree([tidy(weight / scale, joint.signs) * function for weight, function in parts])
        work.say(
            "So the mode minimises {}: the prior acts as the penalty {}.", sum_tree([loss, penalty]), penalty
        )


def _most_probable(call: t.Call, target: sp.Basic, evidence: Evidence, work: Work) -> Result:
    posterior = posterior_of(evidence, target, work)
    quadrature = posterior.for_quadrature(target, work).quadrature
    points, shares = quadrature.density.atoms()
    values, groups = np.unique(quadrature.function(target)(*points), return_inverse=True)
    shares = np.bincount(groups, shares)
    best = values[shares >= np.max(shares) * (1 - 1e-11)]
    if len(best) > 1:
        raise Undefined(
            spoken(words("It is not unique: {} and {} are equally probable.", *map(numeral, best[:2])))
        )
    work.say(
        "The most probable value of {} is {}, with probability {}.",
        target,
        numeral(best[0]),
        numeral(shares.max()),
    )
    return Result(status="numeric", value=float(best[0]))
