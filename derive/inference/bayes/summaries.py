"""Posterior and predictive means, variances and probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import length, tidy
from derive.algebra.timelimit import within
from derive.errors import Undefined, Unsolved
from derive.inference.bayes.boards import Board
from derive.inference.bayes.joint import Joint
from derive.inference.bayes.naming import is_broken, rehearsal
from derive.inference.bayes.numerical import show_constant, show_number
from derive.inference.bayes.posterior import Posterior
from derive.inference.estimators.settling import not_decisive
from derive.model.families import law_of
from derive.notation.joining import listing
from derive.numbers import numeral
from derive.probability.calculus import times, under
from derive.probability.chance import chance
from derive.probability.laws import find_law
from derive.probability.moments import result_of
from derive.probability.rewriting import work_out
from derive.probability.stated import as_moments
from derive.syntax import tree as t
from derive.work import Result, Work, tree

SECONDS_FOR_A_FORMULA = 4.0
LONGEST_SPELLED_OUT = 60
SECONDS_FOR_A_ROUTE = 1.0
MOST_CASES = 3
TITLES = {"P": "Probability", "E": "Mean", "SD": "Standard deviation", "Var": "Variance"}
Written = tuple[sp.Expr, t.Node]


def summarise(call: t.Call, operands: list[sp.Basic], posterior: Posterior, work: Work) -> Result:
    with work.section(TITLES.get(call.name, "Covariance")):
        if posterior.parts and not posterior.table and _has_formula(call, operands, posterior, work):
            return _closed(call, operands, posterior, work)
        value, shown = _Average(posterior.for_quadrature(sp.Tuple(*operands), work), work).of(call, operands)
    if posterior.table is None:
        return Result(status="numeric", value=float(value))
    if value.is_Rational:
        return Result(value)
    return replace(result_of(value), formula=posterior.table.spelled_out(shown), brief=shown)


def _has_formula(call: t.Call, operands: list[sp.Basic], posterior: Posterior, work: Work) -> bool:
    """With numbers, quadrature is better than an integral left undone, or a formula whose conditions they break."""
    if not posterior.quadrature.has_numbers:
        return True
    trial = rehearsal(work)
    try:
        found = within(SECONDS_FOR_A_FORMULA, _closed, call, operands, posterior, trial)
    except Unsolved:
        return False
    except Undefined:
        return True
    if found is None or found.expression.has(sp.Integral, sp.Sum, sp.Float):
        return False
    # The engine derives again at a size that breaks a condition, which shows why a moment does not exist.
    sizes = set(work.problem.symbols.sizes.values())
    return not any(is_broken(each, work) and not each.free_symbols <= sizes for each in trial.conditions)


def _worked(name: str, operands: Sequence[sp.Basic], board: Board) -> sp.Expr:
    here = [board.put(operand) for operand in operands]

    def moments(work: Work) -> sp.Expr:
        expression, chain = as_moments(name, here, ()), work.chain(t.Call(name, tuple(map(tree, here))))
        if name in ("SD", "Corr"):
            chain.equals(expression, "the definition")
        return work_out(expression, work, chain)

    return board.run((lambda work: chance(here[0], work)) if name == "P" else moments)


def _closed(call: t.Call, operands: list[sp.Basic], posterior: Posterior, work: Work) -> Result:
    joint, target = posterior.joint, sp.Tuple(*operands)
    is_quoted = len(operands) == 1 and work.problem.as_observed(operands[0]) in joint.letters
    if call.name == "P" and joint.evidence.later_in(target, work.problem):
        board, short = _predicted(call, operands[0], posterior, work)
    else:
        board = Board.after_the_data(target, posterior, work, shorten=not is_quoted)
        short = _worked(call.name, operands, board)
    if board.cases:
        raise Unsolved("The formula changes with the unknowns.")
    value = substitute(short, board.names)
    if length(value) > LONGEST_SPELLED_OUT and board.names:
        return Result(value, brief=tree(short))
    if board.names or board.replacements:
        value = min(value, tidy(value, work.problem.signs), key=length)
        work.claim(t.relation(call, "=", tree(value)), "in the problem's own letters")
    return Result(value)


def _predicted(call: t.Call, event: sp.Basic, posterior: Posterior, work: Work) -> tuple[Board, sp.Expr]:
    """The chance of an event in new observations, by the first route that reaches a formula."""
    for route in (_by_predictive_law, _by_averaging):
        with work.attempt(), not_decisive():
            if within(SECONDS_FOR_A_ROUTE, route, call, event, posterior, rehearsal(work)):
                return route(call, event, posterior, work)
    board = Board.after_the_data(event, posterior, work)
    return board, _worked("P", [event], board)


def _by_predictive_law(
    call: t.Call, event: sp.Basic, posterior: Posterior, work: Work
) -> tuple[Board, sp.Expr]:
    """Where the event is in one continuous observation, whose predictive law has a name."""
    board = Board.after_the_data(event, posterior, work)
    held = [each for each in board.variables if depends(board.put(event), *each.symbols)]
    if len(held) != 1 or held[0].index is not None or held[0].law is None or held[0].law.discrete:
        raise Unsolved
    named = board.run(lambda inner: find_law(held[0].symbol, inner)).named
    if named is None or board.cases:
        raise Unsolved
    board.variables = [replace(held[0], law=law_of(named, held[0].law.point))]
    return board, _worked("P", [event], board)


def _by_averaging(call: t.Call, event: sp.Basic, posterior: Posterior, work: Work) -> tuple[Board, sp.Expr]:
    """P(A | X) = E[P(A | theta) | X]"""
    _state_prediction(call, posterior.joint, work)
    inner = given_the_unknowns("P", [event], posterior, work)
    if inner.atoms(sp.Function) - inner.atoms(sp.exp) or inner.has(sp.Sum, sp.Integral):
        raise Unsolved
    function = work.problem.as_random(inner)
    board = Board.after_the_data(function, posterior, work)
    mean = _worked("E", [function], board)
    if board.cases or mean.has(sp.Sum, sp.Integral, sp.Float):
        raise Unsolved
    if not (board.names or board.replacements):
        work.claim(t.relation(call, "=", tree(mean)), "from above")
    return board, mean


def _state_prediction(call: t.Call, joint: Joint, work: Work) -> None:
    if not any(over.discrete for over in joint.ranges):
        own = t.Call("P", call.args, listing([tree(letter) for letter in joint.letters]))
        average = under(times(own, joint.density(*joint.letters)), joint.ranges)
        work.given(
            t.relation(call, "=", average), "a prediction averages the model's chance over the posterior"
        )


def given_the_unknowns(
    name: str, operands: Sequence[sp.Basic], posterior: Posterior, work: Work, facts: Sequence[sp.Basic] = ()
) -> sp.Expr:
    """E, Cov or P as a function of the unknowns alone, case by case where its formula changes with them."""
    board = Board.given_the_unknowns(sp.Tuple(*operands), posterior.joint.evidence, work)
    if not board.variables:
        here = board.put(operands[0])
        return Indicator(here) if name == "P" else here if name == "E" else sp.S.Zero
    board.facts += facts
    value = _worked("Var" if name == "Cov" and len(operands) == 1 else name, operands, board)
    for place, case in enumerate(board.cases):
        if len(facts) > MOST_CASES:
            raise Unsolved("The prediction's formula changes with the unknowns in too many ways.")
        if not posterior.joint.signs.holds(case):
            work.say("That needs {}. Otherwise:", case)
            other = given_the_unknowns(name, operands, posterior, work, [*facts, *board.cases[:place], ~case])
            value = sp.Piecewise((other, ~case & sp.And(*board.cases[:place])), (value, True))
    return value


@dataclass(frozen=True)
class _Average:
    """Every summary comes from means of functions of the unknowns: over a table, or else by quadrature."""

    posterior: Posterior
    work: Work

    def of(self, call: t.Call, operands: list[sp.Basic]) -> Written:
        if call.name in ("E", "P"):
            return self._mean(call, given_the_unknowns(call.name, operands, self.posterior, self.work))
        first, second = operands[0], operands[-1]
        if call.name in ("Var", "Cov"):
            return self._covariance(first, second)
        variance, shown = self._covariance(first, first)
        if call.name == "SD":
            return self._conclude(
                call, sp.sqrt(variance), t.Call("sqrt", (shown,)), "the root of the variance"
            )
        (other, also), (covariance, top) = self._covariance(second, second), self._covariance(first, second)
        if variance * other == 0:
            raise Undefined("A constant has variance 0, so it has no correlation.")
        ratio = t.Div(top, t.Call("sqrt", (t.Mul((shown, also)),)))
        return self._conclude(call, covariance / sp.sqrt(variance * other), ratio, "the definition")

    def _question(self, name: str, *operands: sp.Basic) -> t.Call:
        return t.Call(name, tuple(map(tree, operands)), self.posterior.joint.evidence.given)

    def _covariance(self, first: sp.Basic, second: sp.Basic) -> Written:
        functions = {
            each: given_the_unknowns("E", [each], self.posterior, self.work)
            for each in dict.fromkeys((first, second))
        }
        means = {each: self._mean(self._question("E", each), g) for each, g in functions.items()}
        inner = given_the_unknowns("Cov", list(functions), self.posterior, self.work)
        question = self._question("Var" if first == second else "Cov", *functions)
        (a, left), (b, right) = means[first], means[second]
        if self.posterior.table is None:
            return self._mean(question, inner + (functions[first] - a) * (functions[second] - b))
        product, shown = self._mean(
            self._question("E", first * second), inner + functions[first] * functions[second]
        )
        both = t.Pow(left, t.Num("2")) if first == second else t.Mul((left, right))
        reason = "the mean of the product minus the product of the means"
        return self._conclude(question, product - a * b, t.Add((shown, t.Neg(both))), reason)

    def _conclude(self, question: t.Node, value: sp.Expr, shown: t.Node, reason: str) -> Written:
        if value.is_Float:
            self.work.given(t.relation(question, "approx", shown), reason)
            show_number(
                t.relation(shown, "approx", numeral(float(value))), "work out", self.work, True, question
            )
        else:
            chain = self.work.chain(question).equals(shown, reason)
            chain.equals(value if value.is_Rational else shown, "work out")
        return value, shown

    def _mean(self, question: t.Node, function: sp.Expr) -> Written:
        key, table, memory = (_Average, question), self.posterior.table, self.work.memory
        if key in memory:
            return memory[key]
        if table is None:
            memory[key] = self._integrated(question, function)
        elif depends(function, *set(self.posterior.joint.letters) - {table.letter}):
            raise Unsolved("This needs the joint posterior of all the unknowns, which is not found.")
        else:
            is_event = isinstance(function, Indicator)
            reason = (
                "Bayes' rule: its share of the total weight" if is_event else "average over the posterior"
            )
            memory[key] = self._conclude(question, *table.average(function), reason)
        return memory[key]

    def _integrated(self, question: t.Node, function: sp.Expr) -> Written:
        joint, quadrature, work = self.posterior.joint, self.posterior.quadrature, self.work
        if quadrature.has_numbers and not self.posterior.parts:
            show_constant(quadrature, work)
        shown = function.xreplace({number: sp.Float(number, 6) for number in function.atoms(sp.Float)})
        integral = under(times(shown, joint.density(*joint.letters)), joint.ranges)
        work.given(t.relation(question, "=", integral), "average over the posterior")
        value = quadrature.mean(function)
        show_number(t.relation(integral, "approx", numeral(value)), "numerically", work, True, question)
        return sp.Float(value, 17), numeral(value)
