"""Distribution and Density: of a posterior, of a function or a prediction under it, and of the data."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.regions import Cell
from derive.algebra.sums import substitute
from derive.errors import Unsolved
from derive.inference.bayes.boards import Board
from derive.inference.bayes.evidence import Evidence
from derive.inference.bayes.kernel import as_expression, collected
from derive.inference.bayes.posterior import Posterior, in_numbers, joint_of
from derive.inference.bayes.priors import density_of
from derive.model.law import Law, Support
from derive.numbers import numeral
from derive.probability.calculus import evaluate, times, under, unevaluated
from derive.probability.joint import ranges_of, with_values
from derive.probability.laws import find_law, law_formula
from derive.probability.moments import result_of
from derive.probability.pieces import where
from derive.steps import spoken
from derive.syntax import tree as t
from derive.verify.judge import judge
from derive.work import Result, Work, tree, words

SUMMARY_LEVELS = (0.025, 0.5, 0.975)


def law_given_data(call: t.Call, target: sp.Basic, posterior: Posterior, work: Work) -> Result:
    law = _law(target, posterior, work)
    status = result_of(law.density).status
    if call.name == "Distribution":
        if shown := in_numbers(law, work):
            work.remark("On these numbers, {}.", t.relation(call, "~", shown))
        return Result(law.named, law_formula(law), call, "~", status)
    place = work.reader.number(call.args[1]) if len(call.args) > 1 else law.point
    if law.table:
        density = sp.Piecewise(*((mass, sp.Eq(place, value)) for (value,), mass in law.table), (0, True))
    else:
        inside = substitute(where(ranges_of(law)[0]), {law.point: place})
        whole = sp.Eq(sp.floor(place), place) if law.discrete else sp.true
        density = sp.Piecewise((_at(law, place), sp.And(inside, whole)), (0, True))
    name = t.Call("Density", (call.args[0], tree(place)), call.given)
    shown = tree(density)
    if place.is_Symbol and not law.discrete and law.support != Support():
        rows = (
            t.Pair(tree(_at(law, place)), law.support.written(place)),
            t.Pair(tree(0), t.Sym("otherwise")),
        )
        shown = t.Call("cases", rows)
    line = t.relation(name, "=", shown)
    # A parameter is its own point, and Density[theta, theta | X] would read as a slip.
    name = replace(name, args=name.args[:1]) if name.args[0] == name.args[1] else name
    reason = "that law's " + ("mass function" if law.discrete else "density")
    work.record(t.relation(name, "=", shown), reason, lambda: judge(line, work.problem))
    return Result(density, shown, name, status=status)


def _at(law: Law, place: sp.Expr) -> sp.Expr:
    """An integral in the constant keeps its own variable."""
    constants = {
        part: sp.Dummy()
        for part in law.density.atoms(sp.Integral, sp.Sum)
        if law.point not in part.free_symbols
    }
    value = substitute(law.density.xreplace(constants), {law.point: place})
    return value.xreplace({dummy: part for part, dummy in constants.items()})


def _law(target: sp.Basic, posterior: Posterior, work: Work) -> Law:
    joint, letter = posterior.joint, work.problem.as_observed(target)
    if not posterior.parts:
        if letter not in joint.letters:
            cause = "The law of {} has no closed form. Ask for its moments, probabilities or Credible."
            raise Unsolved(spoken(words(cause, target)))
        return _unnormalised(letter, posterior, work)
    if isinstance(letter, sp.Tuple):
        if posterior.parts[0].law.points != tuple(letter):
            raise Unsolved(
                "The joint posterior is the product of the laws above. Ask for one unknown at a time."
            )
        return posterior.parts[0].law
    if letter in joint.letters and (part := posterior.part_of(letter, work)):
        return part.law
    with work.section("The law of {}", target):
        board = Board.after_the_data(target, posterior, work)
        law = with_values(board.run(lambda inner: find_law(board.put(target), inner)), board.names)
        if board.names and law.named is not None:
            subject = t.Call("Distribution", (tree(board.put(target)),), joint.evidence.given)
            work.claim(t.relation(subject, "~", law_formula(law)), "in the problem's own letters")
    return law


def _unnormalised(letter: sp.Symbol, posterior: Posterior, work: Work) -> Law:
    """The kernel over its own integral, with a table of its summaries where there are numbers."""
    joint = posterior.joint
    if joint.loose:
        raise Unsolved("The posterior has no closed form. Ask for its moments, probabilities or Credible.")
    if posterior.quadrature.has_numbers:
        _describe(letter, posterior, work)
    elif not joint.evidence.is_proper:
        work.remark("This is a density only if the integral is finite.")
    kernel = joint.spelled_out(as_expression(collected(joint.powers, joint.letters, continuous=False)))
    others = tuple(joint.range_of(each) for each in joint.letters if each != letter)
    total = unevaluated(Cell(kernel, (joint.range_of(letter), *others)))
    return Law((letter,), unevaluated(Cell(kernel, others)) / total, (joint.supports[letter],))


def _describe(letter: sp.Symbol, posterior: Posterior, work: Work) -> None:
    quadrature = posterior.quadrature
    quantiles = [numeral(quadrature.quantile(letter, level)) for level in SUMMARY_LEVELS]
    work.table(
        words("The posterior quantiles of {}, by quadrature", letter),
        [f"{level:.1%}" for level in SUMMARY_LEVELS],
        [quantiles],
    )


def marginal_of_sample(evidence: Evidence, work: Work) -> Result:
    """The density of the whole sample before it is seen: the constant that Bayes' rule divides by."""
    joint = joint_of(evidence, work)
    is_cut = any(work.problem.variable(each.symbol) != each for each in evidence.unknowns)
    if not evidence.is_proper or joint.loose or is_cut:
        raise Unsolved(
            "The sample's marginal law needs a proper prior that lies inside the parameter's range."
        )
    name = density_of(tuple(value.base for value in evidence.values.values()), work.problem)
    ranges = joint.ranges
    priors = sp.Mul(*(work.problem.as_observed(law.density) for law in joint.priors))
    body = as_expression(joint.likelihood.powers) * priors
    with work.section("The marginal law of the sample"):
        product = times(joint.likelihood.call, density_of(joint.letters, work.problem))
        if (values := joint.supports[joint.letters[0]].values) and len(ranges) == 1:
            body *= Indicator(sp.And(*joint.likelihood.limits))
            density = sp.Add(*(substitute(body, {joint.letters[0]: value}) for value in values))
            work.chain(name).equals(density, "add likelihood times prior over the values")
        else:
            work.given(t.relation(name, "=", under(product, ranges)), "average the likelihood over the prior")
            density = evaluate(unevaluated(Cell(body, ranges)), work)
    return replace(result_of(joint.spelled_out(density)), subject=name)
