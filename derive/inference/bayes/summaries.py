"""Posterior and predictive means, variances and probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from derive.algebra.functions import Indicator, named_law
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import length, tidy
from derive.algebra.timelimit import within
from derive.errors import Undefined, Unsolved
from derive.inference.bayes.boards import Board
from derive.inference.bayes.evidence import listed
from derive.inference.bayes.naming import Part
from derive.inference.bayes.numerical import NoNumbers
from derive.inference.bayes.posterior import Posterior
from derive.model.families import law_of
from derive.numbers import number_of, numeral
from derive.probability.calculus import plus, times, under
from derive.probability.chance import chance
from derive.probability.rewriting import work_out
from derive.probability.stated import as_moments
from derive.syntax import tree as t
from derive.verify.judge import Verdict
from derive.work import Result, Work, tree

SECONDS_FOR_A_FORMULA = 8.0


def summarise(call: t.Call, operands: list[sp.Basic], posterior: Posterior, work: Work) -> Result:
    """`call` is E, Var, SD, Cov, Corr or P."""
    title = "Probability" if call.name == "P" else "Mean" if call.name == "E" else "Spread"
    with work.section(title):
        if posterior.parts and not posterior.is_listed:
            if not has_numbers(posterior):
                return Result(_closed(call, operands, posterior, work))
            with work.attempt():
                value = within(SECONDS_FOR_A_FORMULA, _closed, call, operands, posterior, work)
                check_usable(value, work)
                return Result(value)
        return _Average(posterior, work).answer(call, operands)


def has_numbers(posterior: Posterior) -> bool:
    try:
        _ = posterior.quadrature.log_likelihood, posterior.quadrature.log_prior
    except NoNumbers:
        return False
    return True


def check_usable(formula: sp.Basic | None, work: Work) -> None:
    """Quadrature is better than an integral left undone, or a formula whose conditions the numbers break."""
    if formula is None or formula.has(sp.Integral, sp.Sum, sp.Float):
        raise Unsolved
    for condition in work.conditions:
        gap = number_of(condition.lhs - condition.rhs, work) if isinstance(condition, sp.Rel) else None
        if gap is not None and not condition.func(gap, 0):
            raise Unsolved


def after_the_data(target: sp.Basic, posterior: Posterior, work: Work, shorten: bool = True) -> Board:
    """A board on which the unknowns have their posterior laws."""
    evidence, problem = posterior.joint.evidence, work.problem
    board = Board(work, evidence, evidence.given)
    future = any(
        not depends(sp.Tuple(*each.observed), *evidence.letters) for each in problem.variables_in(target)
    )
    needed = set(evidence.letters) if future else problem.as_observed(target).free_symbols
    parts: list[Part] = []
    for part in reversed(posterior.parts):
        if not needed.isdisjoint(part.law.points):
            parts.insert(0, share_of(part, needed, posterior, work))
            needed |= part.law.free_symbols
    for part in parts:
        board.declare(part, shorten or part.law.named is None)
    board.include(target)
    return board


def share_of(part: Part, needed: set, posterior: Posterior, work: Work) -> Part:
    """One share of a Dirichlet law alone has a beta law."""
    named, points = part.law.named, [point for point in part.law.points if point in needed]
    if named is None or named.family != "Dirichlet" or len(points) > 1:
        return part
    own = named.parameters[part.law.points.index(points[0])]
    identities = posterior.joint.likelihood.blank.identities
    others = sp.Add(*named.parameters) - own
    spelled = {posterior.joint.spelled_out(k): posterior.joint.spelled_out(v) for k, v in identities.items()}
    others = min(others, sp.expand(substitute(sp.Add(*named.parameters), spelled)) - own, key=length)
    beta = named_law("Beta", own, others)
    subject = t.Call("Distribution", (tree(points[0]),), posterior.joint.evidence.given)
    work.given(t.relation(subject, "~", tree(beta)), "one share of a Dirichlet law: the other shapes add")
    return Part(law_of(beta, points[0]), beta)


def _worked(name: str, operands: Sequence[sp.Basic], board: Board) -> sp.Expr:
    here = [board.put(operand) for operand in operands]
    if name == "P":
        return board.run(lambda work: chance(here[0], work))

    def moments(work: Work) -> sp.Expr:
        expression = as_moments(name, here, ())
        chain = work.chain(t.Call(name, tuple(map(tree, here))))
        if name in ("SD", "Corr"):
            chain.equals(expression, "the square root of the variance" if name == "SD" else "the definition")
        return work_out(expression, work, chain)

    return board.run(moments)


def _closed(call: t.Call, operands: list[sp.Basic], posterior: Posterior, work: Work) -> sp.Expr:
    plain = call.name != "P" and all(operand.is_Symbol for operand in operands) and len(posterior.parts) == 1
    own = plain and all(work.problem.as_observed(operand) in posterior.joint.letters for operand in operands)
    board = after_the_data(sp.Tuple(*operands), posterior, work, shorten=not own)
    short = _worked(call.name, operands, board)
    value = substitute(short, board.names)
    if board.names or board.replacements:
        value = min(value, tidy(value, work.problem.signs), key=length) if length(value) < 60 else value
        shown = t.Call(call.name, tuple(tree(board.put(each)) for each in operands), call.given)
        work.claim(t.relation(shown, "=", tree(value)), "in terms of the data")
    return value


def given_the_unknowns(name: str, operands: Sequence[sp.Basic], posterior: Posterior, work: Work) -> sp.Expr:
    """E, Cov or P as a function of the unknowns alone."""
    evidence, problem = posterior.joint.evidence, work.problem
    unknowns = [problem.as_random(letter) for letter in evidence.letters]
    board = Board(work, evidence, listed([tree(unknown) for unknown in unknowns]))
    board.replacements |= dict(zip(unknowns, evidence.letters, strict=True))
    board.include(sp.Tuple(*operands))
    if board.variables:
        return _worked(name, operands, board)
    here = board.put(operands[0])
    return {"E": here, "Cov": sp.S.Zero}[name] if name != "P" else Indicator(here)


@dataclass
class _Average:
    """Every summary is a mean of some function of the unknowns: a sum over a table, or else a quadrature."""

    posterior: Posterior
    work: Work

    def answer(self, call: t.Call, operands: list[sp.Basic]) -> Result:
        value = self._value(call, operands)
        if self.posterior.is_listed:
            return Result(value)
        return Result(status="numeric", value=float(value))

    def _value(self, call: t.Call, operands: list[sp.Basic]) -> sp.Expr:
        if call.name in ("E", "P"):
            function = given_the_unknowns(call.name, operands, self.posterior, self.work)
            return self.mean(call, function)
        first, second = operands[0], operands[-1]
        if call.name in ("Var", "Cov"):
            return self._covariance(first, second)
        parts = [
            self._covariance(*pair)
            for pair in dict.fromkeys([(first, first), (second, second), (first, second)])
        ]
        value = (
            sp.sqrt(parts[0]) if call.name == "SD" else parts[-1] / sp.sqrt(parts[0] * parts[len(parts) // 2])
        )
        if value.has(sp.nan, sp.zoo):
            raise Undefined("A constant has variance 0, so it has no correlation.")
        self._conclude(
            call,
            value,
            "the square root of the variance"
            if call.name == "SD"
            else "the covariance over both standard deviations",
        )
        return value

    def _question(self, name: str, *operands: sp.Basic) -> t.Call:
        return t.Call(name, tuple(map(tree, operands)), self.posterior.joint.evidence.given)

    def _covariance(self, first: sp.Basic, second: sp.Basic) -> sp.Expr:
        posterior, work = self.posterior, self.work
        functions = {
            each: given_the_unknowns("E", [each], posterior, work) for each in dict.fromkeys((first, second))
        }
        centres = {each: self.mean(self._question("E", each), g) for each, g in functions.items()}
        inner = given_the_unknowns("Cov", list(functions), posterior, work)
        question = self._question("Var" if first == second else "Cov", *functions)
        if not posterior.is_listed:
            centred = (functions[first] - centres[first]) * (functions[second] - centres[second])
            return self.mean(question, inner + centred)
        square = self.mean(self._question("E", first * second), inner + functions[first] * functions[second])
        value = square - centres[first] * centres[second]
        self._conclude(
            question,
            value,
            "the mean of the product minus the product of the means"
            if first != second
            else "the mean of the square minus the square of the mean",
        )
        return value

    def _conclude(self, question: t.Node, value: sp.Expr, reason: str) -> None:
        if value.is_Float:
            self.work.given(t.relation(question, "approx", numeral(float(value))), reason)
        else:
            self.work.claim(t.relation(question, "=", tree(value)), reason)

    def mean(self, question: t.Node, function: sp.Expr) -> sp.Expr:
        return (self._summed if self.posterior.is_listed else self._integrated)(question, function)

    def _summed(self, question: t.Node, function: sp.Expr) -> sp.Expr:
        law = self.posterior.parts[0].law
        terms = [
            (substitute(function, {law.point: value}), mass) for (value,), mass in law.table if mass != 0
        ]
        if any(value.has(sp.zoo, sp.nan, sp.oo, -sp.oo, sp.I) for value, _ in terms):
            raise Undefined("It is not a finite number at one of the values that the posterior allows.")
        terms = [(value, mass) for value, mass in terms if value != 0]
        total = self.posterior.parts[0].total
        value = sp.Add(*(value * (mass * total) for value, mass in terms)) / total
        above = plus([times(value, mass * total) for value, mass in terms])
        reason = (
            "the event's share of the total"
            if isinstance(function, Indicator)
            else "average over the posterior"
        )
        chain = self.work.chain(question).equals(t.Div(above, tree(total)), reason)
        if value.is_number:
            chain.equals(value, "work out")
        return value

    def _integrated(self, question: t.Node, function: sp.Expr) -> sp.Expr:
        joint, quadrature = self.posterior.joint, self.posterior.quadrature
        ranges = [joint.range_of(letter) for letter in joint.letters]
        shown = function.xreplace({number: sp.Float(number, 6) for number in function.atoms(sp.Float)})
        integral = under(times(shown, joint.density(*joint.letters)), ranges)
        self.work.given(t.relation(question, "=", integral), "average over the posterior")
        value = quadrature.mean(function)
        method = "summed" if ranges[0].discrete else "integrated"
        line = t.relation(integral, "approx", numeral(value))
        self.work.record(
            line,
            f"{method} numerically, with the kernel divided by its total",
            lambda: Verdict(True, "numeric"),
            continues=True,
        )
        return sp.Float(value, 17)
