"""The posterior mode."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import sympy as sp

from derive.algebra.ranges import positive
from derive.algebra.sums import depends
from derive.algebra.tidy import tidy
from derive.errors import Undefined
from derive.inference.bayes.evidence import Evidence
from derive.inference.bayes.joint import Joint, bayes_rule, to_the_kernel
from derive.inference.bayes.kernel import Powers, log_terms, split, written
from derive.inference.bayes.naming import collect
from derive.inference.bayes.posterior import joint_of, posterior_of
from derive.inference.likelihood.product import free_name, merged
from derive.inference.optimise.objective import Objective, sum_tree
from derive.inference.optimise.search import optimise
from derive.numbers import number_of, numeral
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words


def posterior_mode(call: t.Call, target: sp.Basic, evidence: Evidence, work: Work) -> Result:
    joint = joint_of(evidence, work)
    if any(support.discrete for support in joint.supports.values()):
        return _most_probable(call, target, evidence, work)
    if not evidence.is_proper:
        # An improper posterior may have a peak, but it has no mode.
        _check_proper(evidence, target, work)
    key = (posterior_mode, evidence.given, joint.letters)
    if key not in work.memory:
        work.memory[key] = optimise(_log_posterior(joint, work), work)
    if len(joint.letters) > 1:
        work.remark("This is the joint mode of {}.", t.Group(tuple(map(tree, joint.letters))))
    if not isinstance(target, sp.Tuple) and target not in joint.letters:
        work.remark("This is {} at the mode. Its own posterior density may peak elsewhere.", target)
    return replace(work.memory[key].result(target, work, call, "put in the mode"), subject=call)


def _check_proper(evidence: Evidence, target: sp.Basic, work: Work) -> None:
    board = work.scratch()
    posterior = posterior_of(evidence, target, board)
    work.require(*board.conditions)
    with board.attempt():
        _ = posterior.parts or posterior.quadrature.density


def _log_posterior(joint: Joint, work: Work) -> Objective:
    letters = joint.letters
    with work.section("Posterior"):
        powers = collect(to_the_kernel(bayes_rule(joint, work), joint, work), joint.powers, letters, joint)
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
    scale, loss = split(data[0], joint.letters)
    if joint.signs.sign(scale) == -1:
        parts = (split(term, joint.letters) for term in prior)
        penalty = sum_tree([tidy(weight / scale, joint.signs) * function for weight, function in parts])
        work.say(
            "So the mode minimises {}: the prior acts as the penalty {}.", sum_tree([loss, penalty]), penalty
        )


def _most_probable(call: t.Call, target: sp.Basic, evidence: Evidence, work: Work) -> Result:
    posterior = posterior_of(evidence, target, work)
    (values,), shares = posterior.quadrature.density.atoms()
    best, letter = values[shares >= np.max(shares) * (1 - 1e-11)], posterior.joint.letters[0]
    if len(best) > 1:
        raise Undefined(
            spoken(words("It is not unique: {} and {} are equally probable.", *map(numeral, best[:2])))
        )
    work.say(
        "The most probable value of {} is {}, with probability {}.",
        letter,
        numeral(best[0]),
        numeral(np.max(shares)),
    )
    return Result(status="numeric", value=float(posterior.quadrature.function(target)(best)[0]))
